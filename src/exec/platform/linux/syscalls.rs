//! Seccomp filters: what Landlock does not cover. A denied call fails with an error; it does not kill.

use std::collections::BTreeMap;
use std::io;

use libc::c_long;
use seccompiler::{
    BpfProgram, SeccompAction, SeccompCmpArgLen as Width, SeccompCmpOp as Test, SeccompCondition,
    SeccompFilter, SeccompRule, TargetArch, sock_filter,
};

use super::{Confinement, Role};

/// A system call, denied when all the tests on its arguments hold.
pub(super) type Denial = (c_long, Vec<(u8, Width, Test, u64)>);

// New enough that not every libc names them. The numbers are the same on every architecture.
const FCHMODAT2: c_long = 452;
const SETXATTRAT: c_long = 463;
const REMOVEXATTRAT: c_long = 466;
const FILE_SETATTR: c_long = 469;
const F_SETOWN_EX: u64 = 15;

#[rustfmt::skip]
const ALWAYS_DENIED: &[c_long] = &[
    // The network, and a second way to reach it.
    libc::SYS_socket, libc::SYS_io_uring_setup,
    // Memory that is not resident, and objects that outlive the run.
    libc::SYS_memfd_create, libc::SYS_shmget, libc::SYS_shmat, libc::SYS_shmctl, libc::SYS_semget, libc::SYS_semctl,
    libc::SYS_msgget, libc::SYS_msgsnd, libc::SYS_msgrcv, libc::SYS_msgctl, libc::SYS_mq_open, libc::SYS_mq_unlink,
    libc::SYS_add_key, libc::SYS_request_key, libc::SYS_keyctl,
    // Changes to files that Landlock lets through.
    libc::SYS_fchown, libc::SYS_fchownat, libc::SYS_setxattr, libc::SYS_lsetxattr, libc::SYS_fsetxattr, SETXATTRAT,
    libc::SYS_removexattr, libc::SYS_lremovexattr, libc::SYS_fremovexattr, REMOVEXATTRAT, FILE_SETATTR,
    // Other processes, and ways to gain privilege.
    libc::SYS_pidfd_getfd, libc::SYS_ioprio_set, libc::SYS_unshare, libc::SYS_setns, libc::SYS_bpf,
    libc::SYS_perf_event_open, libc::SYS_userfaultfd,
];

#[cfg(target_arch = "x86_64")]
const OLDER_FORMS: (&[c_long], &[c_long]) = (
    &[libc::SYS_chown, libc::SYS_lchown, libc::SYS_utime, libc::SYS_utimes, libc::SYS_futimesat],
    &[libc::SYS_chmod],
);
#[cfg(not(target_arch = "x86_64"))]
const OLDER_FORMS: (&[c_long], &[c_long]) = (&[], &[]);

pub(super) fn is_available() -> bool {
    let action = libc::SECCOMP_RET_ERRNO;
    // SAFETY: the call only reads `action`.
    let answer =
        unsafe { libc::syscall(libc::SYS_seccomp, libc::SECCOMP_GET_ACTION_AVAIL, 0, &raw const action) };
    answer == 0 && TargetArch::try_from(std::env::consts::ARCH).is_ok()
}

pub(super) fn restrict(confinement: Confinement, role: Role) -> io::Result<()> {
    let when = |call: c_long, argument: u8, test: Test, value: u64| {
        (call, vec![(argument, Width::Dword, test, value)])
    };
    let mut outright = [ALWAYS_DENIED, OLDER_FORMS.0].concat();
    let mut denied = vec![
        // A datagram pair can be pointed at any named socket. SOCK_RAW is taken as one, and shares this bit.
        when(libc::SYS_socketpair, 1, Test::MaskedEq(libc::SOCK_DGRAM as u64), libc::SOCK_DGRAM as u64),
        (libc::SYS_utimensat, vec![(1, Width::Qword, Test::Ne, 0)]),
        when(libc::SYS_fcntl, 1, Test::Eq, libc::F_SETOWN as u64),
        when(libc::SYS_fcntl, 1, Test::Eq, F_SETOWN_EX),
        (libc::SYS_prlimit64, vec![(0, Width::Dword, Test::Ne, 0), (2, Width::Qword, Test::Ne, 0)]),
        when(libc::SYS_setpriority, 0, Test::Ne, 0),
        when(libc::SYS_setpriority, 1, Test::Ne, 0),
    ];
    let scheduling = [libc::SYS_sched_setaffinity, libc::SYS_sched_setscheduler, libc::SYS_sched_setattr];
    denied.extend(scheduling.map(|call| when(call, 0, Test::Ne, 0)));
    if confinement.landlock_abi == 0 {
        outright.extend([libc::SYS_ptrace, libc::SYS_process_vm_readv, libc::SYS_process_vm_writev]);
    }
    if confinement.landlock_abi < 3 {
        // Until then Landlock does not see truncation, even by a read-only open.
        let truncating = |call, flags| {
            when(call, flags, Test::MaskedEq((libc::O_TRUNC | libc::O_ACCMODE) as u64), libc::O_TRUNC as u64)
        };
        outright.push(libc::SYS_truncate);
        denied.push(truncating(libc::SYS_openat, 2));
        #[cfg(target_arch = "x86_64")]
        denied.push(truncating(libc::SYS_open, 1));
    }
    if confinement.vet_signals {
        outright.push(libc::SYS_pidfd_send_signal);
    }
    let mode_changes = [&[libc::SYS_fchmod, libc::SYS_fchmodat, FCHMODAT2], OLDER_FORMS.1].concat();
    let mut filter = load_call_number();
    match role {
        Role::Solution => outright.extend(mode_changes),
        // Build tools insist on chmod, so it succeeds and does nothing. All built files are made executable anyway.
        Role::Compiler => filter.extend(answer(&mode_changes, 0)),
        Role::Trusted => {}
    }
    filter.extend(answer(&outright, libc::EPERM));
    // This call could fill a disk between two samples. On this error, libc writes the file instead.
    filter.extend(answer(&[libc::SYS_fallocate], libc::EOPNOTSUPP));
    filter.extend(compile(denied, SeccompAction::Errno(libc::EPERM as u32))?);
    seccompiler::apply_filter(&filter).map_err(io::Error::other)
}

pub(super) fn compile(denials: Vec<Denial>, action: SeccompAction) -> io::Result<BpfProgram> {
    let build = || {
        let mut rules = BTreeMap::<i64, Vec<SeccompRule>>::new();
        for (call, tests) in denials {
            let conditions = tests
                .into_iter()
                .map(|(argument, width, test, value)| SeccompCondition::new(argument, width, test, value));
            let conditions = conditions.collect::<Result<Vec<_>, _>>()?;
            rules.entry(call as _).or_default().push(SeccompRule::new(conditions)?);
        }
        SeccompFilter::new(rules, SeccompAction::Allow, action, std::env::consts::ARCH.try_into()?)?
            .try_into()
    };
    build().map_err(|error: seccompiler::BackendError| io::Error::other(error))
}

fn instruction(code: u32, k: u32, skip_if_true: usize, skip_if_false: u8) -> sock_filter {
    sock_filter { code: code as u16, jt: skip_if_true as u8, jf: skip_if_false, k }
}

fn fail_with(error: libc::c_int) -> sock_filter {
    instruction(libc::BPF_RET | libc::BPF_K, libc::SECCOMP_RET_ERRNO | error as u32, 0, 0)
}

/// Also denies the x32 interface, which offers every call again under another number.
fn load_call_number() -> BpfProgram {
    vec![
        instruction(libc::BPF_LD | libc::BPF_W | libc::BPF_ABS, 0, 0, 0),
        instruction(libc::BPF_JMP | libc::BPF_JGE | libc::BPF_K, 0x4000_0000, 0, 1),
        fail_with(libc::ENOSYS),
    ]
}

/// Gives `error` for any of `calls`. seccompiler would need a filter for each error and five instructions
/// for each call, and the kernel's time to load them counts in a short run.
fn answer(calls: &[c_long], error: libc::c_int) -> BpfProgram {
    let test = |(after, call): (usize, &c_long)| {
        instruction(libc::BPF_JMP | libc::BPF_JEQ | libc::BPF_K, *call as u32, after, (after == 0).into())
    };
    (0..calls.len()).rev().zip(calls).map(test).chain([fail_with(error)]).collect()
}
