//! Which system calls a program may make: what Landlock does not cover. A denied call fails; it does not kill.

use libc::c_long;

use super::filter::{ARCHITECTURE, Action, Filter, Test};
use super::{Confinement, Role};

// New enough that not every libc names them. The numbers are the same on every architecture.
pub(super) const FCHMODAT2: c_long = 452;
const SETXATTRAT: c_long = 463;
const REMOVEXATTRAT: c_long = 466;
const FILE_SETATTR: c_long = 469;
const F_SETOWN_EX: u32 = 15;

/// Calls that newer architectures have dropped for their `at` forms.
#[cfg(target_arch = "x86_64")]
#[rustfmt::skip]
pub(super) mod older {
    use libc::*;

    pub(crate) const OPEN: &[c_long] = &[SYS_open];
    pub(crate) const ASKING: &[c_long] = &[SYS_stat, SYS_lstat, SYS_access, SYS_readlink];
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
    pub(crate) const ASKING: &[c_long] = &[];
    pub(crate) const CREAT: &[c_long] = &[];
    pub(crate) const LINK: &[c_long] = &[];
    pub(crate) const UNLINK: &[c_long] = &[];
    pub(crate) const CHMOD: &[c_long] = &[];
    pub(crate) const OTHER_CHANGES: &[c_long] = &[];
    pub(crate) const DENIED: &[c_long] = &[];
}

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

/// Told that the file system lacks these, libc and `cp` take another way.
#[rustfmt::skip]
const UNSUPPORTED: &[c_long] = &[
    // It could fill a disk between two samples.
    libc::SYS_fallocate,
    libc::SYS_setxattr, libc::SYS_lsetxattr, libc::SYS_fsetxattr, SETXATTRAT,
    libc::SYS_removexattr, libc::SYS_lremovexattr, libc::SYS_fremovexattr, REMOVEXATTRAT,
];

/// These store a number in any file that the caller owns and can read: `FS_IOC_SETFLAGS`, `FS_IOC_SETVERSION`,
/// ext4's own form of that, and `FS_IOC_FSSETXATTR`.
const ATTRIBUTE_REQUESTS: [u32; 4] = [0x4008_6602, 0x4008_7602, 0x4008_6604, 0x401C_5820];

/// `FIOSETOWN` and `SIOCSPGRP`. Like `F_SETOWN`, they choose any process to receive a socket's signals.
const OWNER_REQUESTS: [u32; 2] = [0x8901, 0x8902];

/// Both bits of an open's access mode. musl's `O_ACCMODE` also has `O_PATH`, so it cannot serve as the mask.
const NO_ACCESS: libc::c_int = libc::O_WRONLY | libc::O_RDWR;

pub(super) const SYSTEM_IPC: [c_long; 4] =
    [libc::SYS_shmget, libc::SYS_semget, libc::SYS_msgget, libc::SYS_mq_open];

/// Each takes its target as the first argument.
pub(super) const SIGNALLING: [c_long; 5] = [
    libc::SYS_kill,
    libc::SYS_tkill,
    libc::SYS_tgkill,
    libc::SYS_rt_sigqueueinfo,
    libc::SYS_rt_tgsigqueueinfo,
];

/// Likewise.
pub(super) const SCHEDULING: [c_long; 4] = [
    libc::SYS_sched_setaffinity,
    libc::SYS_sched_setscheduler,
    libc::SYS_sched_setparam,
    libc::SYS_sched_setattr,
];

/// With the opens that write, and the changes of mode and time, these are all the ways to change a folder.
#[rustfmt::skip]
const FOLDER_CHANGES: &[c_long] = &[
    libc::SYS_linkat, libc::SYS_unlinkat, libc::SYS_mkdirat, libc::SYS_mknodat, libc::SYS_symlinkat,
    libc::SYS_renameat2, libc::SYS_truncate, libc::SYS_bind,
    #[cfg(not(target_arch = "riscv64"))]
    libc::SYS_renameat,
];

pub(super) const WRITING_FLAGS: libc::c_int = libc::O_WRONLY | libc::O_RDWR | libc::O_CREAT | libc::O_TRUNC;

/// Of these flags, `shm_open` passes `O_NOFOLLOW` alone, even to read.
pub(super) const SHM_OPEN_MASK: libc::c_int = libc::O_NOFOLLOW | libc::O_DIRECTORY | libc::O_PATH;

/// With the opens, these are the ways to learn of a file by its path, which is their first argument.
pub(super) const ASKING: [c_long; 2] = [libc::SYS_execve, libc::SYS_chdir];

/// Likewise, but a folder comes before the path.
#[rustfmt::skip]
pub(super) const ASKING_FROM_FOLDER: [c_long; 6] = [
    libc::SYS_newfstatat, libc::SYS_statx, libc::SYS_faccessat, libc::SYS_faccessat2, libc::SYS_readlinkat,
    libc::SYS_execveat,
];

const REFUSE: Action = Action::Fail(libc::EPERM);

pub(super) fn is_available() -> bool {
    let action = libc::SECCOMP_RET_ERRNO;
    // SAFETY: the call only reads `action`.
    let answer =
        unsafe { libc::syscall(libc::SYS_seccomp, libc::SECCOMP_GET_ACTION_AVAIL, 0, &raw const action) };
    answer == 0 && ARCHITECTURE.is_some()
}

/// The filter for a supervisor that has a broker, which can tell a program's own files from others.
pub(super) fn with_broker(confinement: Confinement, role: Role) -> Filter {
    let ask = Action::AskBroker;
    let mut filter = common(confinement);
    let changes = [FOLDER_CHANGES, older::CREAT, older::LINK, older::UNLINK, older::OTHER_CHANGES].concat();
    filter.always(&changes, ask);
    filter.always(&[libc::SYS_utimensat, libc::SYS_memfd_create, libc::SYS_socket, libc::SYS_connect], ask);
    filter.always(&SYSTEM_IPC, ask);
    answer_tuning_by_id(&mut filter, ask);
    if role != Role::Trusted {
        filter.always(&mode_changes(), ask);
    }
    if confinement.vet_signals {
        filter.always(&SIGNALLING, ask);
        filter.always(&[libc::SYS_pidfd_send_signal], REFUSE);
    }
    for (call, flags) in opens() {
        filter.when(call, &[Test::differs(flags, 0).masked(WRITING_FLAGS)], ask);
        let like_shm_open = Test::equals(flags, libc::O_NOFOLLOW as u32);
        filter.when(call, &[like_shm_open.masked(SHM_OPEN_MASK)], ask);
    }
    if confinement.notes_reads {
        // libc's `fstat` is such a call with an empty path, and there are many of those.
        filter.when(libc::SYS_newfstatat, &[Test::differs(3, 0).masked(libc::AT_EMPTY_PATH)], Action::Allow);
        let reading =
            [&[libc::SYS_openat], older::OPEN, &ASKING, older::ASKING, &ASKING_FROM_FOLDER].concat();
        filter.always(&reading, ask);
    }
    filter
}

/// The filter for a supervisor without a broker. What could touch another's file is refused for all files.
pub(super) fn without_broker(confinement: Confinement, role: Role) -> Filter {
    let mut filter = common(confinement);
    filter.always(&[libc::SYS_memfd_create, libc::SYS_socket], REFUSE);
    filter.always(&SYSTEM_IPC, REFUSE);
    // Mono complains on standard output if this fails.
    answer_tuning_by_id(&mut filter, Action::Pretend);
    // `touch` sets the time of a file that it has just made.
    filter.always(&[libc::SYS_utimensat], Action::Pretend);
    match role {
        Role::Solution => filter.always(&mode_changes(), REFUSE),
        // Build tools insist on chmod. All built files are made executable anyway.
        Role::Compiler => filter.always(&mode_changes(), Action::Pretend),
        Role::Trusted => {}
    }
    filter
}

fn common(confinement: Confinement) -> Filter {
    let mut filter = Filter::new();
    filter.always(&[DENIED, older::DENIED].concat(), REFUSE);
    filter.always(UNSUPPORTED, Action::Fail(libc::EOPNOTSUPP));
    // Its flags lie behind a pointer, where a filter cannot look. Callers fall back on `openat`.
    filter.always(&[libc::SYS_openat2], Action::Fail(libc::ENOSYS));
    // Access mode 3 opens a file for neither reading nor writing, so Landlock lets it through for any path.
    // Such an open can still truncate the file, and its descriptor takes `ioctl` requests.
    for (call, flags) in opens() {
        filter.when(call, &[Test::equals(flags, NO_ACCESS as u32).masked(NO_ACCESS)], REFUSE);
    }
    for request in ATTRIBUTE_REQUESTS.into_iter().chain(OWNER_REQUESTS) {
        filter.when(libc::SYS_ioctl, &[Test::equals(1, request)], REFUSE);
    }
    // A datagram pair can be pointed at any named socket. SOCK_RAW is taken as one, and shares this bit.
    filter.when(libc::SYS_socketpair, &[Test::differs(1, 0).masked(libc::SOCK_DGRAM)], REFUSE);
    filter.when(libc::SYS_socketpair, &[Test::differs(0, libc::AF_UNIX as u32)], REFUSE);
    for command in [libc::F_SETOWN as u32, F_SETOWN_EX] {
        filter.when(libc::SYS_fcntl, &[Test::equals(1, command)], REFUSE);
    }
    // The priority of a whole group or user.
    filter.when(libc::SYS_setpriority, &[Test::differs(0, 0)], REFUSE);
    if confinement.landlock_abi == 0 {
        filter.always(&[libc::SYS_ptrace, libc::SYS_process_vm_readv, libc::SYS_process_vm_writev], REFUSE);
    }
    if confinement.landlock_abi < 3 {
        // Until then Landlock does not see truncation, even by a read-only open.
        filter.always(&[libc::SYS_truncate], REFUSE);
        for (call, flags) in opens() {
            let truncates = Test::equals(flags, libc::O_TRUNC as u32);
            filter.when(call, &[truncates.masked(libc::O_TRUNC | NO_ACCESS)], REFUSE);
        }
    }
    filter
}

/// Threads tune themselves by id, and a filter cannot tell whose an id is.
fn answer_tuning_by_id(filter: &mut Filter, action: Action) {
    let has_id = Test::differs(0, 0);
    for call in SCHEDULING {
        filter.when(call, &[has_id], action);
    }
    filter.when(libc::SYS_setpriority, &[Test::differs(1, 0)], action);
    let sets_a_limit = Test::differs(2, 0);
    filter.when(libc::SYS_prlimit64, &[has_id, sets_a_limit], action);
    filter.when(libc::SYS_prlimit64, &[has_id, sets_a_limit.upper_half()], action);
}

fn mode_changes() -> Vec<c_long> {
    [&[libc::SYS_fchmod, libc::SYS_fchmodat, FCHMODAT2], older::CHMOD].concat()
}

/// Each call that opens a file, and which argument holds its flags.
fn opens() -> impl Iterator<Item = (c_long, u32)> {
    older::OPEN.iter().map(|call| (*call, 1)).chain([(libc::SYS_openat, 2)])
}
