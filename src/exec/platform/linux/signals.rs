//! Keeps signals inside a program's own tree on kernels whose Landlock cannot.
//!
//! A filter alone cannot tell whose process an id is, so it asks the supervisor. The supervisor is
//! under the same filter; its own calls carry a random pass in an argument that `kill` ignores.

use std::hash::{BuildHasher, RandomState};
use std::io;
use std::os::fd::{AsRawFd, FromRawFd, OwnedFd};

use seccompiler::{SeccompAction, SeccompCmpArgLen, SeccompCmpOp};

use super::{Pid, syscalls, tree};

/// Each takes its target as the first argument.
const SIGNALLING_CALLS: [libc::c_long; 5] = [
    libc::SYS_kill,
    libc::SYS_tkill,
    libc::SYS_tgkill,
    libc::SYS_rt_sigqueueinfo,
    libc::SYS_rt_tgsigqueueinfo,
];

const RECEIVE: rustix::ioctl::Opcode = rustix::ioctl::opcode::read_write::<libc::seccomp_notif>(b'!', 0);
const SEND: rustix::ioctl::Opcode = rustix::ioctl::opcode::read_write::<libc::seccomp_notif_resp>(b'!', 1);

pub(super) struct Gate {
    pub(super) listener: OwnedFd,
    pass: u64,
}

impl Gate {
    /// Letting a call go on needs Linux 5.5, and some containers already use the one listener allowed.
    pub(super) fn is_available() -> bool {
        let release = std::fs::read_to_string("/proc/sys/kernel/osrelease").unwrap_or_default();
        let version: Vec<u32> = release.split('.').map_while(|part| part.parse().ok()).collect();
        // A filter binds only the thread that installs it.
        let try_in_thread = || std::thread::spawn(|| Self::install().is_ok()).join().unwrap_or(false);
        version[..] >= [5, 5][..] && try_in_thread()
    }

    pub(super) fn install() -> io::Result<Self> {
        let pass = RandomState::new().hash_one(0);
        let without_pass =
            SIGNALLING_CALLS.map(|call| (call, vec![(5, SeccompCmpArgLen::Qword, SeccompCmpOp::Ne, pass)]));
        // seccompiler has no action for asking a listener, so another stands in and is replaced.
        let mut filter = syscalls::compile(without_pass.into(), SeccompAction::Log)?;
        for instruction in &mut filter {
            if u32::from(instruction.code) == libc::BPF_RET && instruction.k == libc::SECCOMP_RET_LOG {
                instruction.k = libc::SECCOMP_RET_USER_NOTIF;
            }
        }
        rustix::thread::set_no_new_privs(true)?;
        let program = libc::sock_fprog { len: filter.len() as u16, filter: filter.as_mut_ptr().cast() };
        // SAFETY: `program` points at `filter`, which has the kernel's layout and outlives the call.
        let listener = unsafe {
            libc::syscall(
                libc::SYS_seccomp,
                libc::SECCOMP_SET_MODE_FILTER,
                libc::SECCOMP_FILTER_FLAG_NEW_LISTENER,
                &raw const program,
            )
        };
        if listener < 0 {
            return Err(io::Error::last_os_error());
        }
        // SAFETY: the kernel has just given this descriptor to us alone.
        Ok(Self { listener: unsafe { OwnedFd::from_raw_fd(listener as _) }, pass })
    }

    /// Lets one waiting call go on or fail. If its caller has died meanwhile, there is nothing to do.
    pub(super) fn answer(&self) {
        // SAFETY: the structure is plain data, zeroed as the kernel demands, and matches the request code.
        let (received, question) = unsafe {
            let mut question: libc::seccomp_notif = std::mem::zeroed();
            (libc::ioctl(self.listener.as_raw_fd(), RECEIVE as _, &raw mut question) == 0, question)
        };
        if !received {
            return;
        }
        let (error, flags) = match refusal(question.pid as Pid, question.data.args[0] as Pid) {
            Some(error_number) => (-error_number, 0),
            None => (0, libc::SECCOMP_USER_NOTIF_FLAG_CONTINUE as u32),
        };
        let mut answer = libc::seccomp_notif_resp { id: question.id, val: 0, error, flags };
        // SAFETY: the structure matches the request code.
        unsafe { libc::ioctl(self.listener.as_raw_fd(), SEND as _, &raw mut answer) };
    }
}

/// The error for a signal that would leave the tree. The supervisor's session holds only itself and the tree.
fn refusal(caller: Pid, target: Pid) -> Option<libc::c_int> {
    let supervisor = std::process::id() as Pid;
    let group = match target {
        0 => tree::Status::read(caller).map_or(supervisor, |status| status.group),
        1.. if tree::Status::read(target).is_none() => return Some(libc::ESRCH),
        1.. => return (!tree::is_descendant(target)).then_some(libc::EPERM),
        _ => target.saturating_neg(),
    };
    let is_ours = group != supervisor && tree::descendants().iter().any(|(_, status)| status.group == group);
    (!is_ours).then_some(libc::EPERM)
}

pub(super) fn kill(target: Pid, gate: Option<&Gate>) {
    // SAFETY: the call takes no pointers.
    unsafe {
        libc::syscall(
            libc::SYS_kill,
            target,
            libc::SIGKILL,
            0usize,
            0usize,
            0usize,
            gate.map_or(0, |gate| gate.pass),
        )
    };
}
