//! Which files a program looked at, so that a stored result can be dropped when one of them changes.
#![cfg_attr(not(target_os = "linux"), allow(dead_code, reason = "only the broker notes reads"))]

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::fs::{self, Metadata};
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::{LeaseOptions, Program};
use crate::files;
use crate::parallel::lock;

/// Past this many different paths, no more are noted.
const MOST_PATHS: usize = 20_000;
/// About three times what noting a call was measured to add to a program's CPU time.
const COST_OF_A_CALL: Duration = Duration::from_micros(10);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) enum ReadKind {
    /// It asked whether the path exists, or what it is.
    Asked,
    Opened,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
struct Read {
    touch: ReadKind,
    /// The device and inode that the path led to then.
    found: Option<(u64, u64)>,
}

impl Read {
    fn now(path: &Path, touch: ReadKind) -> Self {
        Self { touch, found: fs::metadata(path).ok().as_ref().map(identity) }
    }
}

fn identity(file: &Metadata) -> (u64, u64) {
    (file.dev(), file.ino())
}

/// Absolute paths outside the scratch folder, whether or not they exist, or could be read.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Reads {
    paths: BTreeMap<OsString, Read>,
    calls: u32,
    has_gaps: bool,
    /// A signal came while a call waited to be noted. The call may then have failed, as it never does otherwise.
    pub(crate) was_interrupted: bool,
}

impl Reads {
    /// The most CPU time that noting them may have cost the program.
    pub(crate) fn cost(&self) -> Duration {
        COST_OF_A_CALL * self.calls
    }

    /// Counts a call, and says whether its path is still wanted.
    pub(super) fn count_call(&mut self) -> bool {
        self.calls = self.calls.saturating_add(1);
        self.has_gaps |= self.paths.len() > MOST_PATHS;
        !self.has_gaps
    }

    /// For a path that could not be made out.
    pub(super) fn note_gap(&mut self) {
        self.has_gaps = true;
    }

    pub(super) fn note(&mut self, path: &Path, touch: ReadKind) {
        if leads_out_of_proc(path) {
            self.note_gap();
        } else if let Some(read) = self.paths.get_mut(path.as_os_str()) {
            read.touch = read.touch.max(touch);
        } else if !is_state_of_the_moment(path) {
            self.paths.insert(path.into(), Read::now(path, touch));
        }
    }
}

/// Collects the reads of all the runs that go into one piece of work. Its clones share one log.
#[derive(Clone, Default)]
pub(crate) struct ReadLog(Arc<Mutex<Entries>>);

#[derive(Default)]
struct Entries {
    /// The program is `None` for reads that nobody saw, and that may be of any file.
    by_program: Vec<(Option<Program>, BTreeMap<OsString, Read>)>,
    has_gaps: bool,
    interruptions: u64,
}

/// One path that a program looked at.
pub(crate) struct LoggedRead<'a> {
    pub(crate) path: &'a Path,
    read: Read,
    program: Option<&'a Program>,
}

impl LoggedRead<'_> {
    pub(crate) fn touch(&self) -> ReadKind {
        self.read.touch
    }

    /// Whether the path still leads where it did. `now` is `None` if it leads nowhere.
    pub(crate) fn found(&self, now: Option<&Metadata>) -> bool {
        self.read.found == now.map(identity)
    }

    /// Whether isolation let the program see into what is at the `resolved` form of the path.
    pub(crate) fn may_read(&self, resolved: &Path, is_folder: bool) -> bool {
        self.program.is_none_or(|program| program.may_read(resolved, is_folder))
    }
}

impl ReadLog {
    /// The terms of a lease whose runs are added to this log.
    pub(crate) fn terms(&self) -> LeaseOptions<'_> {
        LeaseOptions { notes_reads: true, log: Some(self), ..LeaseOptions::default() }
    }

    /// Does `work`, which must run its programs on the terms that it is given.
    ///
    /// Noting lets a signal interrupt a call. If that happened, the outcome comes from a second try without noting.
    pub(crate) fn record<'a, T>(&'a self, mut work: impl FnMut(LeaseOptions<'a>) -> T) -> T {
        let before = self.interruptions();
        let outcome = work(self.terms());
        if self.interruptions() == before { outcome } else { work(LeaseOptions::default()) }
    }

    /// Adds one run. `reads` is `None` if they were not noted. A program's own files are left out, since its key
    /// covers them.
    pub(crate) fn add(&self, program: &Program, reads: Option<&Reads>) {
        let entries = &mut *lock(&self.0);
        entries.has_gaps |= reads.is_none_or(|reads| reads.has_gaps);
        let Some(reads) = reads else { return };
        entries.interruptions += u64::from(reads.was_interrupted);
        let is_same = |other: &Program| Arc::ptr_eq(&other.surroundings, &program.surroundings);
        let known = entries.by_program.iter().rposition(|(other, _)| other.as_ref().is_some_and(is_same));
        let index = known.unwrap_or_else(|| {
            entries.by_program.push((Some(program.clone()), BTreeMap::new()));
            entries.by_program.len() - 1
        });
        let paths = &mut entries.by_program[index].1;
        for (path, read) in &reads.paths {
            if let Some(earlier) = paths.get_mut(path) {
                earlier.touch = earlier.touch.max(read.touch);
                entries.has_gaps |= earlier.found != read.found;
            } else if !is_own(program, path.as_ref(), read.touch) {
                paths.insert(path.clone(), *read);
            }
        }
    }

    /// Adds a path that a program is known to have opened or sought, although that was not noted.
    pub(crate) fn assume_read(&self, path: &Path) {
        lock(&self.0).by_program.push((None, [(path.into(), Read::now(path, ReadKind::Opened))].into()));
    }

    /// Whether it holds every read of every run that was added.
    pub(crate) fn is_complete(&self) -> bool {
        !lock(&self.0).has_gaps
    }

    /// How many of the runs had a call interrupted while it was being noted.
    pub(crate) fn interruptions(&self) -> u64 {
        lock(&self.0).interruptions
    }

    pub(crate) fn for_each(&self, mut visit: impl FnMut(LoggedRead)) {
        for (program, paths) in &lock(&self.0).by_program {
            for (path, read) in paths {
                visit(LoggedRead { path: path.as_ref(), read: *read, program: program.as_ref() });
            }
        }
    }
}

/// Whether a path lies in the program's entry of the cache, or is only asked about on the way there.
fn is_own(program: &Program, path: &Path, touch: ReadKind) -> bool {
    let Some(home) = &program.home else { return false };
    let is_inside = path.starts_with(&home.folder) && files::without_dots(path).starts_with(&home.folder);
    is_inside || (touch == ReadKind::Asked && home.folder.starts_with(path))
}

fn is_state_of_the_moment(path: &Path) -> bool {
    ["/proc", "/sys", "/dev"].iter().any(|folder| path.starts_with(folder)) && !path.starts_with("/dev/shm")
}

/// As `/proc/self/cwd/NAME` does, to a file that the same path does not reach for us.
fn leads_out_of_proc(path: &Path) -> bool {
    let Ok(within) = path.strip_prefix("/proc") else { return false };
    let below_process: Vec<_> = within.iter().skip(1).map(OsStr::to_str).collect();
    matches!(below_process[..], [Some("cwd" | "root"), _, ..] | [Some("fd"), _, _, ..])
}
