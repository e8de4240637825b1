//! The seccomp policy: which system calls are denied, and which are sent to the broker. It covers only what
//! Landlock does not. A denied call fails with an error, and does not kill the program.

use libc::c_long;

use super::filter::{ARCHITECTURE, Action, Condition, Filter};
use crate::exec::isolation::{Confinement, Role};

// These are too new for every libc to name them. The numbers are the same on every architecture.
pub(super) const FCHMODAT2: c_long = 452;
const SETXATTRAT: c_long = 463;
const REMOVEXATTRAT: c_long = 466;
const FILE_SETATTR: c_long = 469;
const F_SETOWN_EX: u32 = 15;

/// The calls that newer architectures have dropped in favour of their `at` forms.
#[cfg(target_arch = "x86_64")]
#[rustfmt::skip]
pub(super) mod older {
    use libc::*;

    pub(crate) const OPEN: &[c_long] = &[SYS_open];
    pub(crate) const QUERYING: &[c_long] = &[SYS_stat, SYS_lstat, SYS_access, SYS_readlink];
    pub(crate) const CREAT: &[c_long] = &[SYS_creat];
    pub(crate) const LINK: &[c_long] = &[SYS_link];
    pub(crate) const UNLINK: &[c_long] = &[SYS_unlink];
    pub(crate) const CHMOD: &[c_long] = &[SYS_chmod];
    pub(crate) const OTHER_CHANGES: &[c_long] = &[SYS_mkdir, SYS_rmdir, SYS_mknod, SYS_symlink, SYS_rename];
    pub(crate) const DENIED: &[c_long] = &[SYS_chown, SYS_lchown, SYS_utime, SYS_utimes, SYS_futimesat];
}

#[cfg(not(target_arch = "x86_64"))]
pub(super) mod older {
    use libc::c_long;

    pub(crate) const OPEN: &[c_long] = &[];
    pub(crate) const QUERYING: &[c_long] = &[];
    pub(crate) const CREAT: &[c_long] = &[];
    pub(crate) const LINK: &[c_long] = &[];
    pub(crate) const UNLINK: &[c_long] = &[];
    pub(crate) const CHMOD: &[c_long] = &[];
    pub(crate) const OTHER_CHANGES: &[c_long] = &[];
    pub(crate) const DENIED: &[c_long] = &[];
}

/// The calls that always fail with `EPERM`.
#[rustfmt::skip]
const DENIED: &[c_long] = &[
    // A second way to reach files and the network.
    libc::SYS_io_uring_setup,
    // Objects that outlive the run.
    libc::SYS_shmat, libc::SYS_shmctl, libc::SYS_semctl, libc::SYS_semop, libc::SYS_semtimedop, libc::SYS_msgsnd,
    libc::SYS_msgrcv, libc::SYS_msgctl, libc::SYS_mq_unlink, libc::SYS_add_key, libc::SYS_request_key, libc::SYS_keyctl,
    // Changes to files that Landlock lets through.
    libc::SYS_fchown, libc::SYS_fchownat, FILE_SETATTR,
    // Other processes, and ways to gain privilege.
    libc::SYS_pidfd_getfd, libc::SYS_ioprio_set, libc::SYS_unshare, libc::SYS_setns, libc::SYS_bpf,
    libc::SYS_perf_event_open, libc::SYS_userfaultfd,
];

/// The calls that fail with `EOPNOTSUPP`. libc and `cp` then assume that the file system has no such feature,
/// and do without it.
#[rustfmt::skip]
const UNSUPPORTED: &[c_long] = &[
    // It could fill a disk between two samples.
    libc::SYS_fallocate,
    libc::SYS_setxattr, libc::SYS_lsetxattr, libc::SYS_fsetxattr, SETXATTRAT,
    libc::SYS_removexattr, libc::SYS_lremovexattr, libc::SYS_fremovexattr, REMOVEXATTRAT,
];

/// The `ioctl` requests that can store a number in any readable file of the same user: `FS_IOC_SETFLAGS`,
/// `FS_IOC_SETVERSION`, ext4's form of that, and `FS_IOC_FSSETXATTR`.
const ATTRIBUTE_REQUESTS: [u32; 4] = [0x4008_6602, 0x4008_7602, 0x4008_6604, 0x401C_5820];

/// The `ioctl` requests `FIOSETOWN` and `SIOCSPGRP`. Like `F_SETOWN`, they can direct a socket's signals at
/// any process.
const OWNER_REQUESTS: [u32; 2] = [0x8901, 0x8902];

/// Both bits of the access mode in the flags of `open`. musl's `O_ACCMODE` includes `O_PATH`, so it cannot be
/// the mask.
const NO_ACCESS: libc::c_int = libc::O_WRONLY | libc::O_RDWR;

/// The calls that create System V objects and POSIX message queues, which would outlive the run.
pub(super) const SYSTEM_IPC: [c_long; 4] =
    [libc::SYS_shmget, libc::SYS_semget, libc::SYS_msgget, libc::SYS_mq_open];

/// The calls that send a signal. The first argument of each is the target.
pub(super) const SIGNALLING: [c_long; 5] = [
    libc::SYS_kill,
    libc::SYS_tkill,
    libc::SYS_tgkill,
    libc::SYS_rt_sigqueueinfo,
    libc::SYS_rt_tgsigqueueinfo,
];

/// The calls that change how a thread is scheduled. The first argument of each is the target.
pub(super) const SCHEDULING: [c_long; 4] = [
    libc::SYS_sched_setaffinity,
    libc::SYS_sched_setscheduler,
    libc::SYS_sched_setparam,
    libc::SYS_sched_setattr,
];

/// The calls that change a folder, other than opening for writing and changing modes or times.
#[rustfmt::skip]
const FOLDER_CHANGES: &[c_long] = &[
    libc::SYS_linkat, libc::SYS_unlinkat, libc::SYS_mkdirat, libc::SYS_mknodat, libc::SYS_symlinkat,
    libc::SYS_renameat2, libc::SYS_truncate, libc::SYS_bind,
    #[cfg(not(target_arch = "riscv64"))]
    libc::SYS_renameat,
];

/// The flags with which `open` may change a file.
pub(super) const WRITING_FLAGS: libc::c_int = libc::O_WRONLY | libc::O_RDWR | libc::O_CREAT | libc::O_TRUNC;

/// Recognises `shm_open`, which passes `O_NOFOLLOW` and neither of the other two flags, even to read.
pub(super) const SHM_OPEN_MASK: libc::c_int = libc::O_NOFOLLOW | libc::O_DIRECTORY | libc::O_PATH;

/// The calls, other than `open`, that reveal something about the path in their first argument.
pub(super) const QUERYING: [c_long; 2] = [libc::SYS_execve, libc::SYS_chdir];

/// The calls like [`QUERYING`] that take a folder's descriptor first and the path second.
#[rustfmt::skip]
pub(super) const QUERYING_AT: [c_long; 6] = [
    libc::SYS_newfstatat, libc::SYS_statx, libc::SYS_faccessat, libc::SYS_faccessat2, libc::SYS_readlinkat,
    libc::SYS_execveat,
];

const REFUSE: Action = Action::Fail(libc::EPERM);

/// Whether the kernel has seccomp filters, and we have one for this architecture.
pub(super) fn is_available() -> bool {
    let action = libc::SECCOMP_RET_ERRNO;
    // SAFETY: the call only reads `action`.
    let answer =
        unsafe { libc::syscall(libc::SYS_seccomp, libc::SECCOMP_GET_ACTION_AVAIL, 0, &raw const action) };
    answer == 0 && ARCHITECTURE.is_some()
}

/// Builds the filter for a supervisor with a broker, which can distinguish a program's files from other
/// files.
pub(super) fn with_broker(confinement: Confinement, role: Role) -> Filter {
    let ask = Action::AskBroker;
    let mut filter = common(confinement);
    let changes = [FOLDER_CHANGES, older::CREAT, older::LINK, older::UNLINK, older::OTHER_CHANGES].concat();
    filter.always(&changes, ask);
    filter.always(&[libc::SYS_utimensat, libc::SYS_memfd_create, libc::SYS_socket, libc::SYS_connect], ask);
    filter.always(&SYSTEM_IPC, ask);
    filter_tuning_by_id(&mut filter, ask);
    if role != Role::Trusted {
        filter.always(&mode_changes(), ask);
    }
    if confinement.broker_checks_signals {
        filter.always(&SIGNALLING, ask);
        filter.always(&[libc::SYS_pidfd_send_signal], REFUSE);
    }
    for (call, flags) in opens() {
        filter.when(call, &[Condition::differs(flags, 0).masked(WRITING_FLAGS)], ask);
        let like_shm_open = Condition::equals(flags, libc::O_NOFOLLOW as u32);
        filter.when(call, &[like_shm_open.masked(SHM_OPEN_MASK)], ask);
    }
    if confinement.records_reads {
        // libc implements `fstat` as this call with an empty path. That is frequent, and names no file.
        filter.when(
            libc::SYS_newfstatat,
            &[Condition::differs(3, 0).masked(libc::AT_EMPTY_PATH)],
            Action::Allow,
        );
        let reading = [&[libc::SYS_openat], older::OPEN, &QUERYING, older::QUERYING, &QUERYING_AT].concat();
        filter.always(&reading, ask);
    }
    filter
}

/// Builds the filter for a supervisor without a broker. A call that could affect somebody else's file is
/// denied for all files.
pub(super) fn without_broker(confinement: Confinement, role: Role) -> Filter {
    let mut filter = common(confinement);
    filter.always(&[libc::SYS_memfd_create, libc::SYS_socket], REFUSE);
    filter.always(&SYSTEM_IPC, REFUSE);
    // Mono complains on standard output if this fails.
    filter_tuning_by_id(&mut filter, Action::FakeSuccess);
    // `kind` sets the time of a file that it has just made.
    filter.always(&[libc::SYS_utimensat], Action::FakeSuccess);
    match role {
        Role::Solution => filter.always(&mode_changes(), REFUSE),
        // Build tools insist on chmod. All built files are made executable anyway.
        Role::Compiler => filter.always(&mode_changes(), Action::FakeSuccess),
        Role::Trusted => {}
    }
    filter
}

/// Builds the rules that apply with and without a broker.
fn common(confinement: Confinement) -> Filter {
    let mut filter = Filter::new();
    filter.always(&[DENIED, older::DENIED].concat(), REFUSE);
    filter.always(UNSUPPORTED, Action::Fail(libc::EOPNOTSUPP));
    // Its flags are behind a pointer, which a filter cannot follow. Callers fall back on `openat`.
    filter.always(&[libc::SYS_openat2], Action::Fail(libc::ENOSYS));
    // Access mode 3 opens a file for neither reading nor writing, so Landlock lets it through for any path.
    // Such an open can still truncate the file, and its descriptor takes `ioctl` requests.
    for (call, flags) in opens() {
        filter.when(call, &[Condition::equals(flags, NO_ACCESS as u32).masked(NO_ACCESS)], REFUSE);
    }
    for request in ATTRIBUTE_REQUESTS.into_iter().chain(OWNER_REQUESTS) {
        filter.when(libc::SYS_ioctl, &[Condition::equals(1, request)], REFUSE);
    }
    // A datagram pair can be pointed at any named socket. SOCK_RAW is taken as one, and shares this bit.
    filter.when(libc::SYS_socketpair, &[Condition::differs(1, 0).masked(libc::SOCK_DGRAM)], REFUSE);
    filter.when(libc::SYS_socketpair, &[Condition::differs(0, libc::AF_UNIX as u32)], REFUSE);
    for command in [libc::F_SETOWN as u32, F_SETOWN_EX] {
        filter.when(libc::SYS_fcntl, &[Condition::equals(1, command)], REFUSE);
    }
    // The priority of a whole group or user.
    filter.when(libc::SYS_setpriority, &[Condition::differs(0, 0)], REFUSE);
    if confinement.landlock_abi == 0 {
        filter.always(&[libc::SYS_ptrace, libc::SYS_process_vm_readv, libc::SYS_process_vm_writev], REFUSE);
    }
    if confinement.landlock_abi < 3 {
        // Before version 3, Landlock does not restrict truncation, even by a read-only open.
        filter.always(&[libc::SYS_truncate], REFUSE);
        for (call, flags) in opens() {
            let truncates = Condition::equals(flags, libc::O_TRUNC as u32);
            filter.when(call, &[truncates.masked(libc::O_TRUNC | NO_ACCESS)], REFUSE);
        }
    }
    filter
}

/// Applies `action` to calls that set the scheduling, priority or limits of a process named by its id.
///
/// Threads do this to themselves, but a filter cannot know whom an id belongs to.
fn filter_tuning_by_id(filter: &mut Filter, action: Action) {
    let has_id = Condition::differs(0, 0);
    for call in SCHEDULING {
        filter.when(call, &[has_id], action);
    }
    filter.when(libc::SYS_setpriority, &[Condition::differs(1, 0)], action);
    let sets_a_limit = Condition::differs(2, 0);
    filter.when(libc::SYS_prlimit64, &[has_id, sets_a_limit], action);
    filter.when(libc::SYS_prlimit64, &[has_id, sets_a_limit.upper_half()], action);
}

/// Every form of `chmod`.
fn mode_changes() -> Vec<c_long> {
    [&[libc::SYS_fchmod, libc::SYS_fchmodat, FCHMODAT2], older::CHMOD].concat()
}

/// Each call that opens a file, with the index of the argument that holds its flags.
fn opens() -> impl Iterator<Item = (c_long, u32)> {
    older::OPEN.iter().map(|call| (*call, 1)).chain([(libc::SYS_openat, 2)])
}
