//! Records the paths that a program opens or queries. This only observes: Landlock still decides what it may
//! read.

use std::ffi::{OsStr, c_long};
use std::fs;
use std::io::{self, Read};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{FileExt, OpenOptionsExt};
use std::path::{Path, PathBuf};

use super::listener::{Call, up_to_nul};
use super::state::BrokerState;
use crate::exec::broker_report::{ReadKind, Reads};
use crate::exec::platform::linux::syscalls::{self, older};
use crate::exec::platform::process::Pid;
use crate::files;

/// Which argument of a call is its path.
#[derive(Clone, Copy, PartialEq)]
enum PathArgument {
    First,
    /// The first argument is then the descriptor of the folder that a relative path starts from.
    Second,
}

/// The memory of the thread whose call was recorded last. Opening it for every call would cost more than the rest of
/// the recording.
#[derive(Default)]
pub(super) struct CallerMemory(Option<(Pid, fs::File)>);

impl CallerMemory {
    /// Reads the path that an argument points to. Unlike [`Call::path`], it does not check that the call is still
    /// waiting: if it is not, answering it fails, and the run counts as interrupted.
    fn path(&mut self, call: &Call, argument: usize) -> io::Result<PathBuf> {
        /// Nearly all paths are shorter than this.
        const USUAL_LENGTH: usize = 256;
        if self.0.as_ref().is_none_or(|(thread, _)| *thread != call.caller) {
            self.0 = Some((call.caller, fs::File::open(call.in_proc("mem"))?));
        }
        let mut start = [0; USUAL_LENGTH];
        let length =
            self.0.as_ref().and_then(|(_, memory)| memory.read_at(&mut start, call.arguments[argument]).ok());
        match length.map(|length| &start[..length]) {
            Some(start) if start.contains(&0) => Ok(up_to_nul(start.into())),
            _ => call.path(argument),
        }
    }

    /// Closes the file. That is needed when a thread starts another program, which has new memory under the same id.
    pub(super) fn close(&mut self) {
        self.0 = None;
    }
}

/// Classifies a system call, or returns `None` if it reveals nothing about a path.
fn reading_call(number: c_long) -> Option<(PathArgument, ReadKind)> {
    if number == libc::SYS_openat {
        Some((PathArgument::Second, ReadKind::Opened))
    } else if older::OPEN.contains(&number) {
        Some((PathArgument::First, ReadKind::Opened))
    } else if syscalls::QUERYING_AT.contains(&number) {
        Some((PathArgument::Second, ReadKind::Queried))
    } else if syscalls::QUERYING.contains(&number) || older::QUERYING.contains(&number) {
        Some((PathArgument::First, ReadKind::Queried))
    } else {
        None
    }
}

/// Whether a call was sent to the broker only to be recorded, so that there is nothing to decide.
pub(super) fn only_reads(call: &Call) -> bool {
    match reading_call(call.number) {
        Some((argument, ReadKind::Opened)) => {
            let flags = call.integer(if argument == PathArgument::First { 1 } else { 2 });
            flags & syscalls::WRITING_FLAGS == 0 && flags & syscalls::SHM_OPEN_MASK != libc::O_NOFOLLOW
        }
        Some((_, ReadKind::Queried)) => true,
        None => false,
    }
}

impl BrokerState {
    /// Records the path that `call` accesses, if it accesses one.
    pub(super) fn record_call(&mut self, call: &Call) {
        let Some((argument, kind)) = reading_call(call.number) else { return };
        if !self.reads().count_call() {
            return;
        }
        let is_exec = call.number == libc::SYS_execve || call.number == libc::SYS_execveat;
        let path = named_path(call, argument, &mut self.caller_memory);
        if is_exec {
            self.caller_memory.close();
        }
        match path {
            Ok(Some(path)) => {
                if is_exec {
                    self.record_interpreters(call, &path);
                }
                self.record_path(path, kind);
            }
            Ok(None) => {}
            Err(_) => self.reads().mark_incomplete(),
        }
    }

    /// Records `path`, unless it is the program's own, or is a folder above the scratch folder that was only queried.
    fn record_path(&mut self, path: PathBuf, kind: ReadKind) {
        let is_own = |path: &Path| path.starts_with(&self.scratch_path) || self.tmp.is_own_path(path);
        // A link of the program's may lead to another file, and will be gone when the cache checks the path.
        let path = if is_own(&path) { files::resolve(&path) } else { path };
        let is_ancestor = kind == ReadKind::Queried && self.scratch_path.starts_with(&path);
        if !is_own(&path) && !is_ancestor {
            self.reads().record(&path, kind);
        }
    }

    /// Records the `#!` interpreter of `program`, which the kernel opens without a system call. The
    /// interpreter may be a script too.
    fn record_interpreters(&mut self, call: &Call, program: &Path) {
        const MAX_NESTING: usize = 5;
        let working_folder = fs::read_link(call.folder_link(libc::AT_FDCWD)).unwrap_or_default();
        let interpreter_of = |script: &Path| Some(working_folder.join(named_interpreter(script)?));
        let interpreters = std::iter::successors(interpreter_of(program), |script| interpreter_of(script));
        for interpreter in interpreters.take(MAX_NESTING) {
            self.record_path(interpreter, ReadKind::Opened);
        }
    }

    /// The record of the current run.
    pub(super) fn reads(&mut self) -> &mut Reads {
        self.report.reads.get_or_insert_default()
    }
}

/// The path after `#!`, if `script` starts with that.
fn named_interpreter(script: &Path) -> Option<PathBuf> {
    /// The kernel reads this much of a script to find its interpreter.
    const START_BYTES: u64 = 256;
    if !script.is_file() {
        return None;
    }
    let file = fs::File::options().read(true).custom_flags(libc::O_NONBLOCK).open(script).ok()?;
    let mut start = Vec::new();
    file.take(START_BYTES).read_to_end(&mut start).ok()?;
    let mut words = start.strip_prefix(b"#!")?.split(|byte| b" \t\n\0".contains(byte));
    Some(OsStr::from_bytes(words.find(|word| !word.is_empty())?).into())
}

/// The absolute path that a call names. It is `None` if the path is null or empty, in which case the call is
/// about an open file or will fail.
fn named_path(call: &Call, argument: PathArgument, memory: &mut CallerMemory) -> io::Result<Option<PathBuf>> {
    let (folder, index) = match argument {
        PathArgument::First => (libc::AT_FDCWD, 0),
        PathArgument::Second => (call.integer(0), 1),
    };
    if call.arguments[index] == 0 {
        return Ok(None);
    }
    let path = memory.path(call, index)?;
    if path.as_os_str().is_empty() {
        return Ok(None);
    }
    if path.is_absolute() {
        return Ok(Some(path));
    }
    Ok(Some(fs::read_link(call.folder_link(folder))?.join(path)))
}
