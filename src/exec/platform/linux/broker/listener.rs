//! Wraps the kernel's interface for answering another process's system calls. See `seccomp_unotify(2)`.

use std::ffi::{OsString, c_int, c_long};
use std::fs::File;
use std::io;
use std::os::fd::{AsRawFd, OwnedFd};
use std::os::unix::ffi::OsStringExt;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use rustix::fs::{Mode, OFlags};
use rustix::ioctl::{Opcode, opcode};

use crate::exec::platform::process::Pid;

const RECEIVE: Opcode = opcode::read_write::<libc::seccomp_notif>(b'!', 0);
const SEND: Opcode = opcode::read_write::<libc::seccomp_notif_resp>(b'!', 1);
const IS_WAITING: Opcode = opcode::write::<u64>(b'!', 2);
const ADD_DESCRIPTOR: Opcode = opcode::write::<libc::seccomp_notif_addfd>(b'!', 3);

const SET_FLAGS: Opcode = opcode::write::<u64>(b'!', 4);

/// The descriptor on which a seccomp filter sends calls to the broker.
pub(super) struct Listener(OwnedFd);

/// A system call that is suspended until [`Call::answer`] is called.
pub(super) struct Call<'a> {
    listener: &'a Listener,
    /// The kernel numbers the calls of one filter consecutively.
    pub(super) id: u64,
    /// The thread that made the call.
    pub(super) caller: Pid,
    pub(super) number: c_long,
    pub(super) arguments: [u64; 6],
}

/// The broker's decision about a call.
pub(super) enum Answer {
    /// The kernel carries the call out, under Landlock.
    ///
    /// By then the caller may have changed the memory that its arguments point to. So nothing read from that
    /// memory may be the reason for this answer.
    Proceed,
    /// The broker has carried the call out, and it returns 0.
    Done,
    /// The call fails with this error number.
    Fail(c_int),
    /// The call returns a new descriptor for this file.
    NewDescriptor { file: OwnedFd, closes_on_exec: bool },
    /// The call returns 0, and the caller's descriptor `number` now refers to this file.
    ReplaceDescriptor { number: c_int, file: OwnedFd, closes_on_exec: bool },
}

impl Listener {
    pub(super) fn new(descriptor: OwnedFd) -> Self {
        // Since Linux 6.6, the caller and the broker can hand one core back and forth, which is much quicker.
        const SYNC_WAKE_UP: libc::c_ulong = 1;
        // SAFETY: this request takes its flags by value.
        unsafe { libc::ioctl(descriptor.as_raw_fd(), SET_FLAGS as _, SYNC_WAKE_UP) };
        Self(descriptor)
    }

    /// Waits for the next call. It returns `None` if the caller died first, or a signal interrupted the wait.
    pub(super) fn receive(&self) -> Option<Call<'_>> {
        // SAFETY: the structure is plain data, which the kernel wants zeroed.
        let mut question: libc::seccomp_notif = unsafe { std::mem::zeroed() };
        self.control(RECEIVE, &mut question).ok()?;
        Some(Call {
            listener: self,
            id: question.id,
            caller: question.pid as Pid,
            number: question.data.nr.into(),
            arguments: question.data.args,
        })
    }

    fn control<T>(&self, request: Opcode, data: &mut T) -> io::Result<c_int> {
        // SAFETY: each request code above is used only with the structure that it is made from.
        let result = unsafe { libc::ioctl(self.0.as_raw_fd(), request as _, std::ptr::from_mut(data)) };
        if result < 0 { Err(io::Error::last_os_error()) } else { Ok(result) }
    }
}

impl Call<'_> {
    /// Resumes the caller with `answer`, and returns whether it was still waiting.
    pub(super) fn answer(self, answer: Answer) -> bool {
        let mut response = libc::seccomp_notif_resp { id: self.id, val: 0, error: 0, flags: 0 };
        let value = match answer {
            Answer::Proceed => {
                response.flags = libc::SECCOMP_USER_NOTIF_FLAG_CONTINUE as u32;
                Ok(0)
            }
            Answer::Done => Ok(0),
            Answer::Fail(error) => Err(io::Error::from_raw_os_error(error)),
            Answer::NewDescriptor { file, closes_on_exec } => {
                self.add_descriptor(&file, None, closes_on_exec)
            }
            Answer::ReplaceDescriptor { number, file, closes_on_exec } => {
                self.add_descriptor(&file, Some(number), closes_on_exec).map(|_| 0)
            }
        };
        match value {
            Ok(value) => response.val = value.into(),
            Err(error) => response.error = -error.raw_os_error().unwrap_or(libc::EPERM),
        }
        self.listener.control(SEND, &mut response).is_ok()
    }

    /// Installs `file` in the caller, as descriptor `number` or else as a new one, and returns its number.
    fn add_descriptor(
        &self,
        file: &OwnedFd,
        number: Option<c_int>,
        closes_on_exec: bool,
    ) -> io::Result<c_int> {
        let mut request = libc::seccomp_notif_addfd {
            id: self.id,
            flags: if number.is_some() { libc::SECCOMP_ADDFD_FLAG_SETFD as u32 } else { 0 },
            srcfd: file.as_raw_fd() as u32,
            newfd: number.unwrap_or(0) as u32,
            newfd_flags: if closes_on_exec { libc::O_CLOEXEC as u32 } else { 0 },
        };
        self.listener.control(ADD_DESCRIPTOR, &mut request)
    }

    /// The argument at this index, as a C `int`.
    pub(super) fn integer(&self, argument: usize) -> c_int {
        self.arguments[argument] as c_int
    }

    /// Reads up to `count` bytes of the caller's memory, from where an argument points.
    pub(super) fn bytes(&self, argument: usize, count: usize) -> io::Result<Vec<u8>> {
        let memory = File::open(self.in_proc("mem"))?;
        let mut bytes = vec![0; count];
        let length = memory.read_at(&mut bytes, self.arguments[argument])?;
        bytes.truncate(length);
        // If the call is no longer waiting, the caller's id may have been reused by another process.
        self.listener.control(IS_WAITING, &mut self.id.clone())?;
        Ok(bytes)
    }

    /// Reads the path that an argument points to.
    pub(super) fn path(&self, argument: usize) -> io::Result<PathBuf> {
        Ok(up_to_nul(self.bytes(argument, libc::PATH_MAX as usize)?))
    }

    /// Opens an `O_PATH` handle on the file that `path` means to the caller, starting from its descriptor
    /// `folder`.
    ///
    /// An empty path means the file of that descriptor itself.
    pub(super) fn locate(&self, folder: c_int, path: &Path, follows_link: bool) -> io::Result<OwnedFd> {
        let start = self.folder_link(folder);
        let mut flags = OFlags::PATH | OFlags::CLOEXEC;
        if path.as_os_str().is_empty() {
            return Ok(rustix::fs::open(start, flags, Mode::empty())?);
        }
        flags.set(OFlags::NOFOLLOW, !follows_link);
        let path = match path.strip_prefix("/proc/self") {
            Ok(rest) => self.in_proc(rest),
            Err(_) => start.join(path),
        };
        Ok(rustix::fs::open(path, flags, Mode::empty())?)
    }

    /// The link in `/proc` to the caller's descriptor `folder`, or to its working directory for `AT_FDCWD`.
    pub(super) fn folder_link(&self, folder: c_int) -> PathBuf {
        if folder == libc::AT_FDCWD { self.in_proc("cwd") } else { self.in_proc(format!("fd/{folder}")) }
    }

    /// The path of `name` in the caller's folder in `/proc`.
    pub(super) fn in_proc(&self, name: impl AsRef<Path>) -> PathBuf {
        Path::new("/proc").join(self.caller.to_string()).join(name)
    }
}

/// Converts a C string, which may be followed by other bytes, to a path.
pub(super) fn up_to_nul(mut bytes: Vec<u8>) -> PathBuf {
    bytes.truncate(memchr::memchr(0, &bytes).unwrap_or(bytes.len()));
    OsString::from_vec(bytes).into()
}

/// A path that leads to exactly the file of `handle`, whatever has been renamed since it was opened.
pub(super) fn path_of(handle: &OwnedFd) -> PathBuf {
    format!("/proc/self/fd/{}", handle.as_raw_fd()).into()
}

/// Opens `path` below `root` without following any link that a program may have planted.
pub(super) fn open_beneath(root: &OwnedFd, path: &Path, flags: OFlags, mode: Mode) -> io::Result<OwnedFd> {
    use rustix::fs::ResolveFlags;
    let resolve = ResolveFlags::BENEATH | ResolveFlags::NO_SYMLINKS;
    Ok(rustix::fs::openat2(root, path, flags | OFlags::CLOEXEC, mode, resolve)?)
}
