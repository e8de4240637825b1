//! Starts a program as `vfork` does, which is cheaper than copying the supervisor's page tables.

use std::cell::Cell;
use std::ffi::{c_int, c_void};
use std::io;
use std::mem::MaybeUninit;
use std::os::fd::{AsRawFd, OwnedFd};

use crate::exec::platform::process::{self, HANDLED_SIGNALS, Pid, PreparedCommand};

/// The memory through which the supervisor and its child communicate until the child execs.
struct ChildContext<'a> {
    command: &'a PreparedCommand,
    ruleset: Option<c_int>,
    /// The child stores the cause here if it cannot execute the program.
    error_number: Cell<c_int>,
}

/// Starts the program under the Landlock `ruleset`, and returns once it is executing.
pub(super) fn spawn(command: &PreparedCommand, ruleset: Option<&OwnedFd>) -> io::Result<Pid> {
    let mut stack = [MaybeUninit::<u128>::uninit(); 4096];
    let context =
        ChildContext { command, ruleset: ruleset.map(AsRawFd::as_raw_fd), error_number: Cell::new(0) };
    let flags = libc::CLONE_VM | libc::CLONE_VFORK | libc::SIGCHLD;
    // The child shares our memory, so none of our handlers may run in it.
    set_signal_mask(libc::sigfillset);
    // SAFETY: the child has its own stack, and CLONE_VFORK holds this thread until the child execs or exits.
    let child = unsafe {
        let stack_top = stack.as_mut_ptr_range().end.cast();
        libc::clone(child_main, stack_top, flags, (&raw const context).cast_mut().cast())
    };
    let clone_error = io::Error::last_os_error();
    set_signal_mask(libc::sigemptyset);
    if child < 0 {
        return Err(clone_error);
    }
    match context.error_number.get() {
        0 => Ok(child),
        error_number => Err(process::failed_start(child, error_number)),
    }
}

/// The entry point of the child. It also arranges for the program to be killed if the supervisor dies.
extern "C" fn child_main(context: *mut c_void) -> c_int {
    // SAFETY: the parent is suspended, so `context` stays valid and unshared; only system calls follow.
    unsafe {
        let context = &*context.cast::<ChildContext>();
        for signal in HANDLED_SIGNALS {
            libc::signal(signal, libc::SIG_DFL);
        }
        set_signal_mask(libc::sigemptyset);
        let confine = || {
            libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL as libc::c_ulong) == 0
                && context
                    .ruleset
                    .is_none_or(|ruleset| libc::syscall(libc::SYS_landlock_restrict_self, ruleset, 0) == 0)
        };
        context.error_number.set(context.command.exec(confine));
        libc::_exit(127)
    }
}

/// Blocks, in this thread, exactly the signals that `fill` puts in a set.
fn set_signal_mask(fill: unsafe extern "C" fn(*mut libc::sigset_t) -> c_int) {
    let mut set = MaybeUninit::uninit();
    // SAFETY: `fill` initialises the set before it is read.
    unsafe {
        fill(set.as_mut_ptr());
        libc::pthread_sigmask(libc::SIG_SETMASK, set.as_ptr(), std::ptr::null_mut());
    }
}
