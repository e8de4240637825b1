//! Starts and reaps processes, with the calls that every Unix has.

use std::ffi::{CString, OsStr, OsString, c_char, c_int};
use std::io;
use std::os::fd::{AsRawFd, OwnedFd};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::sync::LazyLock;
use std::time::Duration;

use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

use crate::exec::termination::Exit;
use crate::model::Limits;
use crate::units::Bytes;

/// The id of a process, a process group or a thread.
pub(crate) type Pid = libc::pid_t;

/// The signals that a supervisor has handlers for.
pub(crate) const HANDLED_SIGNALS: [c_int; 4] = [libc::SIGCHLD, libc::SIGINT, libc::SIGTERM, libc::SIGHUP];

/// The largest stack limit to ask for. macOS refuses 64 MiB or more, and Node crashes if it is promised more
/// than it has.
const LARGEST_STACK: Bytes = if cfg!(target_vendor = "apple") { Bytes::mib(63) } else { Bytes(u64::MAX) };

impl Limits {
    /// The memory limit, capped at the machine's memory. The kernel refuses to reserve more than that.
    pub(in crate::exec) fn usable_memory(&self) -> Bytes {
        static MACHINE: LazyLock<Bytes> = LazyLock::new(physical_memory);
        self.memory.min(*MACHINE)
    }

    /// The stack size for a program under these limits.
    ///
    /// It is a little over the memory limit, so that endless recursion exceeds that limit before it crashes.
    /// Every thread reserves this much, so it is capped well below the machine's memory.
    pub(in crate::exec) fn stack(&self) -> Bytes {
        let most = Limits { memory: Bytes::mib(16 << 10), ..*self }.usable_memory().0 / 2;
        let wanted = Bytes((self.memory.0.min(most) + Bytes::mib(8).0).next_multiple_of(1 << 16));
        wanted.min(LARGEST_STACK)
    }
}

/// The size of the machine's memory.
fn physical_memory() -> Bytes {
    // SAFETY: the call takes no pointers.
    let pages = unsafe { libc::sysconf(libc::_SC_PHYS_PAGES) };
    Bytes(u64::try_from(pages).unwrap_or(u64::MAX).saturating_mul(rustix::param::page_size() as u64))
}

/// A command in the form that `execve` takes. It is prepared in advance, because a child may not allocate
/// between fork and exec.
pub(crate) struct PreparedCommand {
    executable: CString,
    arguments: StringArray,
    environment: StringArray,
    folder: CString,
    /// Standard input, output and error.
    streams: [OwnedFd; 3],
    resources: [(Resource, Rlimit); 4],
}

/// A null-terminated array of C strings.
struct StringArray {
    pointers: Vec<*const c_char>,
    /// Holds the memory that `pointers` point into.
    _strings: Vec<CString>,
}

impl StringArray {
    fn new(strings: &[OsString]) -> io::Result<Self> {
        let strings = strings.iter().map(|string| c_string(string)).collect::<io::Result<Vec<_>>>()?;
        let pointers = strings.iter().map(|string| string.as_ptr()).chain([std::ptr::null()]).collect();
        Ok(Self { pointers, _strings: strings })
    }
}

fn c_string(text: &OsStr) -> io::Result<CString> {
    Ok(CString::new(text.as_bytes())?)
}

impl PreparedCommand {
    pub(crate) fn new(
        executable: &OsStr,
        arguments: &[OsString],
        environment: &[OsString],
        folder: &Path,
        limits: &Limits,
        streams: Vec<OwnedFd>,
    ) -> io::Result<Self> {
        let capped = |resource: Resource, value: u64| {
            let value = Some(getrlimit(resource).maximum.map_or(value, |maximum| maximum.min(value)));
            (resource, Rlimit { current: value, maximum: value })
        };
        // The program may raise its stack limit as far as it could in a terminal. Its memory is limited
        // anyway.
        let (_, stack) = capped(Resource::Stack, limits.stack().0);
        let stack = Rlimit { maximum: getrlimit(Resource::Stack).maximum, ..stack };
        Ok(Self {
            executable: c_string(executable)?,
            arguments: StringArray::new(arguments)?,
            environment: StringArray::new(environment)?,
            folder: c_string(folder.as_os_str())?,
            streams: streams.try_into().map_err(|_| io::Error::other("too many open files"))?,
            resources: [
                (Resource::Stack, stack),
                // This is one byte more, so that a program that ignores SIGXFSZ is still seen to exceed the
                // limit.
                capped(Resource::Fsize, limits.output.0 + 1),
                // RLIMIT_CPU counts whole seconds, so it is only a backstop for the sampling.
                capped(Resource::Cpu, limits.cpu.as_secs() + 2),
                capped(Resource::Core, 0),
            ],
        })
    }

    /// Sets up this process, calls `confine`, and executes the program. It returns only on failure, with the
    /// error number.
    ///
    /// # Safety
    /// Call it only in a child between fork and exec. It makes system calls and does nothing else, and the
    /// same must hold for `confine`.
    pub(super) unsafe fn exec(&self, confine: impl FnOnce() -> bool) -> c_int {
        // SAFETY: the descriptors are open and the arrays null-terminated for as long as `self` lives.
        unsafe {
            libc::signal(libc::SIGPIPE, libc::SIG_DFL);
            let is_ready = libc::setpgid(0, 0) == 0
                && (0..)
                    .zip(&self.streams)
                    .all(|(number, stream)| libc::dup2(stream.as_raw_fd(), number) == number)
                && libc::chdir(self.folder.as_ptr()) == 0
                && confine();
            if is_ready {
                for (resource, limit) in self.resources {
                    if let Err(error) = setrlimit(resource, limit) {
                        return error.raw_os_error();
                    }
                }
                libc::execve(
                    self.executable.as_ptr(),
                    self.arguments.pointers.as_ptr(),
                    self.environment.pointers.as_ptr(),
                );
            }
        }
        io::Error::last_os_error().raw_os_error().unwrap_or(libc::EINVAL)
    }
}

/// Reaps a child whose exec failed with `error_number`, and returns that as an error.
pub(super) fn failed_start(child: Pid, error_number: c_int) -> io::Error {
    wait_for(child);
    io::Error::from_raw_os_error(error_number)
}

/// Blocks until `child` has ended, and reaps it.
pub(crate) fn wait_for(child: Pid) {
    let child = rustix::process::Pid::from_raw(child);
    let _ =
        rustix::io::retry_on_intr(|| rustix::process::waitpid(child, rustix::process::WaitOptions::empty()));
}

/// The result of one call of [`reap`].
pub(crate) enum Reaped {
    /// A child has ended. The figures include the children that it had waited for.
    Child {
        pid: Pid,
        exit: Exit,
        cpu: Duration,
        peak: Bytes,
    },
    /// There are children, but none has ended.
    StillRunning,
    NoChildren,
}

/// Reaps one child that has ended, without blocking.
pub(crate) fn reap() -> Reaped {
    let mut status = 0;
    // SAFETY: `rusage` is plain data, and both pointers are valid for the call.
    let (pid, usage) = unsafe {
        let mut usage: libc::rusage = std::mem::zeroed();
        (libc::wait4(-1, &mut status, libc::WNOHANG, &mut usage), usage)
    };
    match pid {
        0 => return Reaped::StillRunning,
        ..0 => return Reaped::NoChildren,
        _ => {}
    }
    let time = |time: libc::timeval| Duration::new(time.tv_sec as u64, time.tv_usec as u32 * 1000);
    let exit = if libc::WIFEXITED(status) {
        Exit::Code(libc::WEXITSTATUS(status))
    } else {
        Exit::Signal(libc::WTERMSIG(status))
    };
    let peak = if cfg!(target_vendor = "apple") {
        Bytes(usage.ru_maxrss as u64)
    } else {
        Bytes::kib(usage.ru_maxrss as u64)
    };
    Reaped::Child { pid, exit, cpu: time(usage.ru_utime) + time(usage.ru_stime), peak }
}

/// Closes the descriptors that the judge's parent left open, which programs must not inherit.
///
/// Call it before the supervisor opens anything.
pub(crate) fn close_inherited_descriptors() {
    let entries = std::fs::read_dir("/dev/fd").into_iter().flatten().flatten();
    let open: Vec<c_int> = entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok()).collect();
    for descriptor in open.into_iter().filter(|descriptor| *descriptor > 2) {
        // SAFETY: nothing that this process will still use owns a descriptor above 2.
        unsafe { libc::close(descriptor) };
    }
}
