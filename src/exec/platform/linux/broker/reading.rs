//! Notes the paths that a program opens or asks about. Landlock still decides what it may read.

use std::ffi::{OsStr, c_long};
use std::fs;
use std::io::{self, Read};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};

use super::Ledger;
use super::listener::Call;
use crate::exec::platform::linux::syscalls::{self, older};
use crate::exec::{ReadKind, Reads};
use crate::files;

/// Which argument of a call is its path.
#[derive(Clone, Copy, PartialEq)]
enum PathArgument {
    First,
    /// The first is then the folder that a relative path starts from.
    Second,
}

fn reading_call(number: c_long) -> Option<(PathArgument, ReadKind)> {
    if number == libc::SYS_openat {
        Some((PathArgument::Second, ReadKind::Opened))
    } else if older::OPEN.contains(&number) {
        Some((PathArgument::First, ReadKind::Opened))
    } else if syscalls::ASKING_FROM_FOLDER.contains(&number) {
        Some((PathArgument::Second, ReadKind::Asked))
    } else if syscalls::ASKING.contains(&number) || older::ASKING.contains(&number) {
        Some((PathArgument::First, ReadKind::Asked))
    } else {
        None
    }
}

/// Whether a call is here only to be noted.
pub(super) fn only_reads(call: &Call) -> bool {
    match reading_call(call.number) {
        Some((argument, ReadKind::Opened)) => {
            let flags = call.integer(if argument == PathArgument::First { 1 } else { 2 });
            flags & syscalls::WRITING_FLAGS == 0 && flags & syscalls::SHM_OPEN_MASK != libc::O_NOFOLLOW
        }
        Some((_, ReadKind::Asked)) => true,
        None => false,
    }
}

impl Ledger {
    pub(super) fn note_call(&mut self, call: &Call) {
        let Some((argument, touch)) = reading_call(call.number) else { return };
        if !self.reads().count_call() {
            return;
        }
        match named_path(call, argument) {
            Ok(Some(path)) => {
                if call.number == libc::SYS_execve || call.number == libc::SYS_execveat {
                    self.note_interpreters(call, &path);
                }
                self.note_path(path, touch);
            }
            Ok(None) => {}
            Err(_) => self.reads().note_gap(),
        }
    }

    fn note_path(&mut self, path: PathBuf, touch: ReadKind) {
        // A link in the scratch folder may lead out of it, and will be gone when the path is looked at again.
        let path = if path.starts_with(&self.scratch_path) { files::resolve(&path) } else { path };
        let is_on_the_way = touch == ReadKind::Asked && self.scratch_path.starts_with(&path);
        if !path.starts_with(&self.scratch_path) && !is_on_the_way {
            self.reads().note(&path, touch);
        }
    }

    /// The kernel opens these by itself. One may be a script in turn.
    fn note_interpreters(&mut self, call: &Call, program: &Path) {
        const MOST_NESTED: usize = 5;
        let working_folder = fs::read_link(call.folder_link(libc::AT_FDCWD)).unwrap_or_default();
        let interpreter_of = |script: &Path| Some(working_folder.join(named_interpreter(script)?));
        let interpreters = std::iter::successors(interpreter_of(program), |script| interpreter_of(script));
        for interpreter in interpreters.take(MOST_NESTED) {
            self.note_path(interpreter, ReadKind::Opened);
        }
    }

    pub(super) fn reads(&mut self) -> &mut Reads {
        self.footprint.reads.get_or_insert_default()
    }
}

/// The first word after `#!`, if a file starts with that.
fn named_interpreter(script: &Path) -> Option<PathBuf> {
    /// As much as the kernel looks at.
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

/// The absolute path that a call names. `None` if it names none, and is about an open file or will fail.
fn named_path(call: &Call, argument: PathArgument) -> io::Result<Option<PathBuf>> {
    let (folder, index) = match argument {
        PathArgument::First => (libc::AT_FDCWD, 0),
        PathArgument::Second => (call.integer(0), 1),
    };
    if call.arguments[index] == 0 {
        return Ok(None);
    }
    let path = call.path(index)?;
    if path.as_os_str().is_empty() {
        return Ok(None);
    }
    if path.is_absolute() {
        return Ok(Some(path));
    }
    Ok(Some(fs::read_link(call.folder_link(folder))?.join(path)))
}
