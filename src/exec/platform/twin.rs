//! A second copy of this program, as a child process.

use std::io;
use std::os::fd::OwnedFd;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use super::{Pid, process};

/// Dropping it waits for its end.
pub(in super::super) struct Twin(Pid);

impl Twin {
    /// The copy runs `entry`, which must be what this program does when given `argument`.
    ///
    /// A fork saves loading the program again, a sixth of a one-case run. It is sound only before there are
    /// threads, which is also before there is much memory for the copy to inherit.
    #[cfg_attr(not(target_os = "linux"), allow(unused_variables))]
    pub(in super::super) fn start(
        entry: fn() -> io::Result<()>,
        argument: &str,
        stdin: OwnedFd,
    ) -> io::Result<Self> {
        #[cfg(target_os = "linux")]
        if super::linux::has_one_thread() {
            return Self::fork(entry, &stdin);
        }
        let mut command = Command::new(own_executable()?);
        command.arg(argument).env_clear().stdin(stdin).stdout(Stdio::null()).stderr(Stdio::null());
        Ok(Self(command.spawn()?.id() as Pid))
    }

    #[cfg(target_os = "linux")]
    fn fork(entry: fn() -> io::Result<()>, stdin: &OwnedFd) -> io::Result<Self> {
        use rustix::stdio::{dup2_stderr, dup2_stdin, dup2_stdout};
        let null = std::fs::File::options().write(true).open("/dev/null")?;
        let run = || {
            dup2_stdin(stdin).and(dup2_stdout(&null)).and(dup2_stderr(&null))?;
            entry()
        };
        // SAFETY: no other thread can hold a lock. The child never returns, so it drops nothing of the parent's.
        match unsafe { libc::fork() } {
            ..0 => Err(io::Error::last_os_error()),
            0 => {
                let succeeded = matches!(std::panic::catch_unwind(run), Ok(Ok(())));
                // SAFETY: the call takes no pointers.
                unsafe { libc::_exit((!succeeded).into()) }
            }
            child => Ok(Self(child)),
        }
    }
}

impl Drop for Twin {
    fn drop(&mut self) {
        process::wait_for(self.0);
    }
}

/// On Linux, a path that still works after the program was rebuilt or replaced.
fn own_executable() -> io::Result<PathBuf> {
    let path = std::env::current_exe()?;
    Ok(if cfg!(target_os = "linux") && !path.exists() { "/proc/self/exe".into() } else { path })
}
