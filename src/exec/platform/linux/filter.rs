//! Assembles and installs a seccomp filter. The rules themselves are in `syscalls`.
//!
//! The BPF is written by hand. The kernel's time to load filters matters in a short run, so one compact
//! filter must hold every rule, and the usual crates can neither mix actions in one filter nor notify a
//! listener.

use std::io;
use std::os::fd::{FromRawFd, OwnedFd};

use libc::{BPF_ABS, BPF_ALU, BPF_AND, BPF_JEQ, BPF_JGE, BPF_JMP, BPF_K, BPF_LD, BPF_RET, BPF_W};
use libc::{c_int, c_long, c_ulong, sock_filter};

/// This machine's `AUDIT_ARCH` value, or `None` if we have no filter for it. All of ours are little-endian.
pub(super) const ARCHITECTURE: Option<u32> = if cfg!(target_arch = "x86_64") {
    Some(0xC000_003E)
} else if cfg!(all(target_arch = "aarch64", target_endian = "little")) {
    Some(0xC000_00B7)
} else if cfg!(target_arch = "riscv64") {
    Some(0xC000_00F3)
} else {
    None
};

// Offsets into `struct seccomp_data`.
const CALL_NUMBER: u32 = 0;
const CALL_ARCHITECTURE: u32 = 4;
const CALL_ARGUMENTS: u32 = 16;

/// The x32 ABI offers every system call a second time, under numbers from this one up.
const FIRST_X32_CALL: u32 = 0x4000_0000;

/// What the filter does with a system call.
#[derive(Clone, Copy)]
pub(super) enum Action {
    /// The call is allowed, even if a later rule would match it.
    Allow,
    /// The call fails with this error number.
    Fail(c_int),
    /// The call reports success and does nothing.
    FakeSuccess,
    /// The call waits for the broker to decide.
    AskBroker,
}

/// A condition on one argument of a call. BPF loads 32 bits at a time, so it covers one half of the argument.
#[derive(Clone, Copy)]
pub(super) struct Condition {
    offset: u32,
    mask: u32,
    value: u32,
    holds_if_equal: bool,
}

impl Condition {
    pub(super) fn equals(argument: u32, value: u32) -> Self {
        Self { offset: CALL_ARGUMENTS + 8 * argument, mask: u32::MAX, value, holds_if_equal: true }
    }

    pub(super) fn differs(argument: u32, value: u32) -> Self {
        Self { holds_if_equal: false, ..Self::equals(argument, value) }
    }

    /// Compares only the bits in `mask`.
    pub(super) fn masked(self, mask: c_int) -> Self {
        Self { mask: mask as u32, ..self }
    }

    /// Compares the upper 32 bits instead of the lower.
    pub(super) fn upper_half(self) -> Self {
        Self { offset: self.offset + 4, ..self }
    }
}

/// A list of rules in BPF. The first rule that matches a call decides, and a call that matches none is
/// allowed.
pub(super) struct Filter(Vec<sock_filter>);

impl Filter {
    /// Creates a filter that rejects only the calls of other ABIs, whose numbers would evade the rules.
    pub(super) fn new() -> Self {
        Self(vec![
            load(CALL_ARCHITECTURE),
            jump(BPF_JEQ, ARCHITECTURE.unwrap_or(0), 1, 0),
            return_value(libc::SECCOMP_RET_KILL_PROCESS),
            load(CALL_NUMBER),
            jump(BPF_JGE, FIRST_X32_CALL, 0, 1),
            answer(Action::Fail(libc::ENOSYS)),
        ])
    }

    /// Adds a rule that applies `action` to each of `calls`, whatever its arguments.
    pub(super) fn always(&mut self, calls: &[c_long], action: Action) {
        let Some((last, others)) = calls.split_last() else { return };
        for (index, call) in others.iter().enumerate() {
            self.0.push(jump(BPF_JEQ, *call as u32, others.len() - index, 0));
        }
        self.0.push(jump(BPF_JEQ, *last as u32, 0, 1));
        self.0.push(answer(action));
    }

    /// Adds a rule that applies `action` to `call` if all of `tests` hold.
    pub(super) fn when(&mut self, call: c_long, tests: &[Condition], action: Action) {
        const INSTRUCTIONS_FOR_A_TEST: usize = 3;
        self.0.push(jump(BPF_JEQ, call as u32, 0, tests.len() * INSTRUCTIONS_FOR_A_TEST + 2));
        for (index, test) in tests.iter().enumerate() {
            let past_the_answer = (tests.len() - index - 1) * INSTRUCTIONS_FOR_A_TEST + 1;
            self.0.push(load(test.offset));
            self.0.push(instruction(BPF_ALU | BPF_AND | BPF_K, test.mask));
            if test.holds_if_equal {
                self.0.push(jump(BPF_JEQ, test.value, 0, past_the_answer));
            } else {
                self.0.push(jump(BPF_JEQ, test.value, past_the_answer, 0));
            }
        }
        self.0.push(answer(action));
        self.0.push(load(CALL_NUMBER));
    }

    /// Applies the filter, for good, to this thread and to every process that it starts.
    pub(super) fn install(&self) -> io::Result<()> {
        self.install_with(0).map(drop)
    }

    /// Like [`Filter::install`], and returns the descriptor on which [`Action::AskBroker`] sends its calls.
    pub(super) fn install_with_listener(&self) -> io::Result<OwnedFd> {
        // Since Linux 5.19, a signal need not interrupt a call that the broker is already carrying out.
        const WAIT_KILLABLE_RECV: c_ulong = 1 << 5;
        let flags = libc::SECCOMP_FILTER_FLAG_NEW_LISTENER;
        let listener = self.install_with(flags | WAIT_KILLABLE_RECV).or_else(|_| self.install_with(flags))?;
        // SAFETY: the kernel has just given this descriptor to us alone.
        Ok(unsafe { OwnedFd::from_raw_fd(listener) })
    }

    fn install_with(&self, flags: c_ulong) -> io::Result<c_int> {
        let mut instructions = self.0.clone();
        instructions.push(return_value(libc::SECCOMP_RET_ALLOW));
        let program = libc::sock_fprog { len: instructions.len() as u16, filter: instructions.as_mut_ptr() };
        rustix::thread::set_no_new_privs(true)?;
        // SAFETY: `program` points at `instructions`, which outlives the call.
        let result = unsafe {
            libc::syscall(libc::SYS_seccomp, libc::SECCOMP_SET_MODE_FILTER, flags, &raw const program)
        };
        if result < 0 { Err(io::Error::last_os_error()) } else { Ok(result as c_int) }
    }
}

fn instruction(code: u32, operand: u32) -> sock_filter {
    sock_filter { code: code as u16, jt: 0, jf: 0, k: operand }
}

fn load(offset: u32) -> sock_filter {
    instruction(BPF_LD | BPF_W | BPF_ABS, offset)
}

fn jump(comparison: u32, value: u32, skip_if_true: usize, skip_if_false: usize) -> sock_filter {
    let test = instruction(BPF_JMP | comparison | BPF_K, value);
    sock_filter { jt: skip_if_true as u8, jf: skip_if_false as u8, ..test }
}

fn return_value(value: u32) -> sock_filter {
    instruction(BPF_RET | BPF_K, value)
}

fn answer(action: Action) -> sock_filter {
    return_value(match action {
        Action::Allow => libc::SECCOMP_RET_ALLOW,
        Action::Fail(error) => libc::SECCOMP_RET_ERRNO | error as u32,
        Action::FakeSuccess => libc::SECCOMP_RET_ERRNO,
        Action::AskBroker => libc::SECCOMP_RET_USER_NOTIF,
    })
}
