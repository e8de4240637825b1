//! Carries out the file operations that Landlock cannot confine.
//!
//! libc insists on `/tmp` and `/dev/shm` for `tmpfile`, `mkstemp`, `sem_open` and `shm_open`, so those files
//! are redirected into the scratch folder, except from a private `/tmp`. And Landlock would let a program change the mode or times of any
//! file, and so leave a message for a later run, so the broker makes those changes, to the program's files
//! only.

use std::ffi::{OsString, c_int};
use std::os::fd::OwnedFd;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::{fs, io};

use rustix::fs::{AtFlags, CWD, Mode, OFlags, Timespec, Timestamps};

use super::listener::{Answer, Call, open_beneath, path_of};
use super::state::BrokerState;
use super::tmp::Change;
use crate::exec::platform::linux::syscalls::{self, WRITING_FLAGS, older};
use crate::exec::scratch::TMP;

const SHARED_MEMORY: &str = "/dev/shm";
const OWNER_ONLY: Mode = Mode::RUSR.union(Mode::WUSR);

impl BrokerState {
    /// If files in `folder` are redirected, the prefix of their names at the top of the scratch folder.
    fn redirection_prefix(&self, folder: &Path) -> Option<&'static str> {
        if folder == Path::new(SHARED_MEMORY) {
            return Some("shm-");
        }
        (folder == Path::new(TMP) && !self.tmp.is_private()).then_some("tmp-")
    }

    /// The name of the file at the top of the scratch folder to which `path` is redirected, if it is.
    fn redirected_name(&self, path: &Path) -> Option<OsString> {
        let mut name = OsString::from(self.redirection_prefix(path.parent()?)?);
        name.push(path.file_name()?);
        Some(name)
    }

    /// The redirected name for the path in an argument of `call`, if it has one.
    fn redirected_argument(&self, call: &Call, argument: usize) -> Option<OsString> {
        self.redirected_name(&call.path(argument).ok()?)
    }

    /// Decides a call that may change a file or a folder.
    pub(super) fn change_files(&mut self, call: &Call) -> io::Result<Answer> {
        const AS_CREAT: libc::c_int = libc::O_CREAT | libc::O_WRONLY | libc::O_TRUNC;
        match call.number {
            libc::SYS_openat => self.open(call, 1, call.integer(2), call.integer(3)),
            number if older::OPEN.contains(&number) => self.open(call, 0, call.integer(1), call.integer(2)),
            number if older::CREAT.contains(&number) => self.open(call, 0, AS_CREAT, call.integer(1)),
            libc::SYS_memfd_create => self.unnamed_file(call.integer(1) as u32 & libc::MFD_CLOEXEC != 0),
            libc::SYS_linkat => self.link(call, 1, 3),
            number if older::LINK.contains(&number) => self.link(call, 0, 1),
            libc::SYS_unlinkat => self.unlink(call, 1),
            number if older::UNLINK.contains(&number) => self.unlink(call, 0),
            libc::SYS_utimensat => self.set_times(call),
            libc::SYS_fchmod => {
                self.set_mode(call.locate(call.integer(0), Path::new(""), true)?, call.integer(1))
            }
            libc::SYS_fchmodat => {
                self.set_mode(call.locate(call.integer(0), &call.path(1)?, true)?, call.integer(2))
            }
            syscalls::FCHMODAT2 => {
                let follows_link = call.integer(3) & libc::AT_SYMLINK_NOFOLLOW == 0;
                self.set_mode(call.locate(call.integer(0), &call.path(1)?, follows_link)?, call.integer(2))
            }
            number if older::CHMOD.contains(&number) => {
                self.set_mode(call.locate(libc::AT_FDCWD, &call.path(0)?, true)?, call.integer(1))
            }
            _ => Ok(Answer::Proceed),
        }
    }

    /// Decides an `open` whose path is the argument at index `argument`.
    fn open(&mut self, call: &Call, argument: usize, flags: c_int, mode: c_int) -> io::Result<Answer> {
        let Ok(path) = call.path(argument) else { return Ok(Answer::Proceed) };
        let closes_on_exec = flags & libc::O_CLOEXEC != 0;
        if flags & libc::O_TMPFILE == libc::O_TMPFILE && self.redirection_prefix(&path).is_some() {
            return self.unnamed_file(closes_on_exec);
        }
        // Only `mkstemp`, which passes O_EXCL, is redirected from /tmp. A redirected file cannot be found
        // again by its name, so any other file there is better denied at once.
        let is_redirected = path.starts_with(SHARED_MEMORY) || flags & libc::O_EXCL != 0;
        match self.redirected_name(&path) {
            Some(name) if is_redirected => {
                let file = self.open_redirected(name.as_ref(), flags, mode)?;
                if path.starts_with(TMP) {
                    self.report.add_refused_tmp_path(&path);
                    self.report.refused = Some(format!("any use of {} by its name", path.display()));
                }
                Ok(Answer::NewDescriptor { file, closes_on_exec })
            }
            _ => {
                if flags & WRITING_FLAGS != 0 {
                    self.record_write(&path);
                    let folder = if argument == 0 { libc::AT_FDCWD } else { call.integer(0) };
                    let change = if flags & libc::O_CREAT == 0 { Change::Alter } else { Change::Create };
                    self.note_tmp_change(call, folder, &path, change);
                }
                Ok(Answer::Proceed)
            }
        }
    }

    /// Opens the redirected file `name` for the program.
    fn open_redirected(&mut self, name: &Path, flags: c_int, mode: c_int) -> io::Result<OwnedFd> {
        self.report.wrote_files = true;
        let meaningful = OFlags::ACCMODE | OFlags::CREATE | OFlags::EXCL | OFlags::TRUNC | OFlags::APPEND;
        let flags = OFlags::from_bits_retain(flags as u32) & meaningful;
        let mode = if flags.contains(OFlags::CREATE) { mode as u32 & 0o777 } else { 0 };
        // The program may have put a FIFO there, and the broker must not wait on it.
        open_beneath(&self.scratch, name, flags | OFlags::NONBLOCK, Mode::from_bits_retain(mode))
    }

    /// Records an attempt to write to `path`, for the message of a failure. Landlock decides whether it
    /// succeeds.
    fn record_write(&mut self, path: &Path) {
        let is_device = path.starts_with("/dev") || path.starts_with("/proc");
        if path.is_relative() || self.is_writable(path) || self.tmp.is_own_path(path) {
            self.report.wrote_files = true;
        } else if !is_device && !path.iter().any(|part| part == "__pycache__") {
            self.report.refused = Some(format!("writing to {}", path.display()));
        }
    }

    /// Answers `O_TMPFILE` or `memfd_create` with a deleted file in the scratch folder, where its size is
    /// measured.
    fn unnamed_file(&mut self, closes_on_exec: bool) -> io::Result<Answer> {
        self.report.wrote_files = true;
        // Not every file system has O_TMPFILE.
        let name = Path::new("unnamed");
        let file =
            open_beneath(&self.scratch, name, OFlags::RDWR | OFlags::CREATE | OFlags::EXCL, OWNER_ONLY)?;
        rustix::fs::unlinkat(&self.scratch, name, AtFlags::empty())?;
        Ok(Answer::NewDescriptor { file, closes_on_exec })
    }

    /// Carries out a `link` between two redirected files. `sem_open` fills a file under a random name, and
    /// then links it to its real name.
    fn link(&self, call: &Call, old_argument: usize, new_argument: usize) -> io::Result<Answer> {
        let (Some(old), Some(new)) =
            (self.redirected_argument(call, old_argument), self.redirected_argument(call, new_argument))
        else {
            return Ok(Answer::Proceed);
        };
        rustix::fs::linkat(&self.scratch, old, &self.scratch, new, AtFlags::empty())?;
        Ok(Answer::Done)
    }

    /// Removes a redirected file. Any other `unlink` is left to Landlock.
    fn unlink(&self, call: &Call, argument: usize) -> io::Result<Answer> {
        let Some(name) = self.redirected_argument(call, argument) else { return Ok(Answer::Proceed) };
        match rustix::fs::unlinkat(&self.scratch, name, AtFlags::empty()) {
            Ok(()) => Ok(Answer::Done),
            Err(_) => Ok(Answer::Proceed),
        }
    }

    /// Carries out a `chmod`, without the set-user-id and set-group-id bits.
    fn set_mode(&mut self, file: OwnedFd, mode: libc::c_int) -> io::Result<Answer> {
        let permissions = fs::Permissions::from_mode(mode as u32 & 0o1777);
        self.change_if_writable(&file, "chmod", |path| fs::set_permissions(path, permissions))
    }

    /// Carries out `utimensat(folder, path, times, flags)`, in which both pointers may be null.
    fn set_times(&mut self, call: &Call) -> io::Result<Answer> {
        let path = if call.arguments[1] == 0 { PathBuf::new() } else { call.path(1)? };
        let follows_link = call.integer(3) & libc::AT_SYMLINK_NOFOLLOW == 0;
        let file = call.locate(call.integer(0), &path, follows_link)?;
        let times = requested_times(call)?;
        self.change_if_writable(&file, "setting the time", |path| {
            Ok(rustix::fs::utimensat(CWD, path, &times, AtFlags::empty())?)
        })
    }

    /// Applies `change` to `file` if that is inside a writable folder, and otherwise denies `action`.
    fn change_if_writable(
        &mut self,
        file: &OwnedFd,
        action: &str,
        change: impl FnOnce(PathBuf) -> io::Result<()>,
    ) -> io::Result<Answer> {
        let path = fs::read_link(path_of(file))?;
        // The writable folders themselves outlive the run, so only what is inside them may be changed.
        if !path.parent().is_some_and(|folder| self.is_writable(folder)) && !self.tmp.is_own_file(file) {
            return Ok(
                self.refuse(format!("{action} of {}, which is outside the program's folder", path.display()))
            );
        }
        self.report.changed_attributes = true;
        change(path_of(file))?;
        Ok(Answer::Done)
    }
}

/// Reads the `times` argument of `utimensat`. A null pointer means the current time.
fn requested_times(call: &Call) -> io::Result<Timestamps> {
    if call.arguments[2] == 0 {
        let now = Timespec { tv_sec: 0, tv_nsec: rustix::fs::UTIME_NOW };
        return Ok(Timestamps { last_access: now, last_modification: now });
    }
    let bytes = call.bytes(2, 4 * size_of::<i64>())?;
    let numbers: Vec<i64> = bytes.as_chunks().0.iter().copied().map(i64::from_ne_bytes).collect();
    let [access_seconds, access_nanoseconds, seconds, nanoseconds] = numbers[..] else {
        return Err(io::Error::from_raw_os_error(libc::EFAULT));
    };
    Ok(Timestamps {
        last_access: Timespec { tv_sec: access_seconds, tv_nsec: access_nanoseconds },
        last_modification: Timespec { tv_sec: seconds, tv_nsec: nanoseconds },
    })
}
