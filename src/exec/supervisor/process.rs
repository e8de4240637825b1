//! Starts a supervisor, which is a second copy of the running executable.

#![allow(unsafe_code)]

use std::io;
use std::os::fd::OwnedFd;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use super::server;
use crate::exec::platform::{self, Pid};

/// The environment variable that makes a new copy of the executable a supervisor.
const ROLE_VARIABLE: &str = "CASEJUDGE_SUPERVISOR";

/// The loader calls this before `main`. So any program that links the library can act as its supervisor,
/// without its author doing anything.
#[used]
#[cfg_attr(target_vendor = "apple", unsafe(link_section = "__DATA,__mod_init_func"))]
#[cfg_attr(not(target_vendor = "apple"), unsafe(link_section = ".init_array"))]
static BEFORE_MAIN: extern "C" fn() = supervise_if_asked;

extern "C" fn supervise_if_asked() {
    if std::env::var_os(ROLE_VARIABLE).is_some() {
        // SAFETY: the call takes no pointers. Rust does the same just before `main`.
        unsafe { libc::signal(libc::SIGPIPE, libc::SIG_IGN) };
        exit_after(server::serve);
    }
}

/// Runs `work` and ends the process, without unwinding into the host program or running its exit handlers.
fn exit_after(work: impl FnOnce() -> io::Result<()> + std::panic::UnwindSafe) -> ! {
    let has_failed = !matches!(std::panic::catch_unwind(work), Ok(Ok(())));
    // SAFETY: the call takes no pointers.
    unsafe { libc::_exit(has_failed.into()) }
}

/// A running supervisor. Dropping this waits for it to exit, so close its socket first.
pub(crate) struct SupervisorProcess(Pid);

/// How a supervisor process is created.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum StartMethod {
    /// Forks the judge, on Linux and while it has one thread; otherwise this is the same as `Exec`.
    ///
    /// Not loading the executable again saves a sixth of a one-case run. Use it only at start-up: the copy
    /// inherits all of the judge's memory, and that becomes the least peak memory of every program that it
    /// runs.
    Fork,
    /// Executes the judge's executable again.
    Exec,
}

impl SupervisorProcess {
    /// Starts a supervisor that talks to the judge on `stdin`.
    #[cfg_attr(not(target_os = "linux"), allow(unused_variables))]
    pub(crate) fn start(method: StartMethod, stdin: OwnedFd) -> io::Result<Self> {
        #[cfg(target_os = "linux")]
        if method == StartMethod::Fork && platform::has_one_thread() {
            return Self::fork(&stdin);
        }
        // This reference stops the linker from discarding the hook.
        std::hint::black_box(&BEFORE_MAIN);
        let mut command = Command::new(current_executable()?);
        // The argument is only for people who list processes.
        command.arg("__supervise").env_clear().env(ROLE_VARIABLE, "1");
        command.stdin(stdin).stdout(Stdio::null()).stderr(Stdio::null());
        Ok(Self(command.spawn()?.id() as Pid))
    }

    pub(crate) fn id(&self) -> Pid {
        self.0
    }

    #[cfg(target_os = "linux")]
    fn fork(stdin: &OwnedFd) -> io::Result<Self> {
        use rustix::stdio::{dup2_stderr, dup2_stdin, dup2_stdout};
        let null = std::fs::File::options().write(true).open("/dev/null")?;
        let run = || {
            dup2_stdin(stdin).and(dup2_stdout(&null)).and(dup2_stderr(&null))?;
            server::serve()
        };
        // SAFETY: no other thread can hold a lock. The child never returns, so it drops nothing of the parent's.
        match unsafe { libc::fork() } {
            ..0 => Err(io::Error::last_os_error()),
            0 => exit_after(run),
            child => Ok(Self(child)),
        }
    }
}

impl Drop for SupervisorProcess {
    fn drop(&mut self) {
        platform::wait_for(self.0);
    }
}

/// The path of the running executable. On Linux it works even after the file was rebuilt or replaced.
fn current_executable() -> io::Result<PathBuf> {
    let path = std::env::current_exe()?;
    Ok(if cfg!(target_os = "linux") && !path.exists() { "/proc/self/exe".into() } else { path })
}
