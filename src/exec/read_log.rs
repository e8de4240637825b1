//! Collects the paths that programs accessed, so that a cached result can be discarded when one of them
//! changes.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs::Metadata;
use std::path::Path;
use std::sync::{Arc, Mutex};

use serde::Serialize;

use super::broker_report::{PathAccess, ReadKind, Reads, identity};
use super::program::Program;
use crate::files;
use crate::parallel::lock;

/// Collects the paths accessed by all the runs that produce one cached result. Clones share one log.
#[derive(Clone, Default)]
pub(crate) struct ReadLog(Arc<Mutex<SharedLog>>);

/// The state that the clones of a [`ReadLog`] share.
#[derive(Default)]
struct SharedLog {
    /// The accesses of each program. The program is `None` for those from [`ReadLog::assume_read`].
    by_program: Vec<(Option<Program>, BTreeMap<OsString, PathAccess>)>,
    /// Whether an access is missing, or a path led to different files in different runs.
    is_incomplete: bool,
    interruptions: u64,
}

/// One entry of a [`ReadLog`].
pub(crate) struct LoggedRead<'a> {
    pub(crate) path: &'a Path,
    read: PathAccess,
    program: Option<&'a Program>,
}

impl LoggedRead<'_> {
    /// How the path was accessed.
    pub(crate) fn kind(&self) -> ReadKind {
        self.read.kind
    }

    /// Whether the path still leads to the same file. `now` is its current metadata, or `None` if it is
    /// missing.
    pub(crate) fn found(&self, now: Option<&Metadata>) -> bool {
        self.read.found == now.map(identity)
    }

    /// Whether isolation let the program read the contents. `resolved` is the path with its links resolved.
    pub(crate) fn may_read(&self, resolved: &Path, is_folder: bool) -> bool {
        self.program.is_none_or(|program| program.may_read(resolved, is_folder))
    }
}

impl ReadLog {
    /// Adds one run. `reads` is `None` if they could not be recorded, which makes the log incomplete.
    ///
    /// The program's built files are left out, because the cache key already covers them.
    pub(crate) fn add(&self, program: &Program, reads: Option<&Reads>) {
        let entries = &mut *lock(&self.0);
        entries.is_incomplete |= reads.is_none_or(|reads| reads.is_incomplete);
        let Some(reads) = reads else { return };
        entries.interruptions += u64::from(reads.was_interrupted);
        let is_same = |other: &Program| Arc::ptr_eq(&other.profile, &program.profile);
        let known = entries.by_program.iter().rposition(|(other, _)| other.as_ref().is_some_and(is_same));
        let index = known.unwrap_or_else(|| {
            entries.by_program.push((Some(program.clone()), BTreeMap::new()));
            entries.by_program.len() - 1
        });
        let paths = &mut entries.by_program[index].1;
        for (path, read) in &reads.paths {
            if let Some(earlier) = paths.get_mut(path) {
                earlier.kind = earlier.kind.max(read.kind);
                entries.is_incomplete |= earlier.found != read.found;
            } else if !is_built_file(program, path.as_ref(), read.kind) {
                paths.insert(path.clone(), *read);
            }
        }
    }

    /// Adds a path that a program is known to have opened or looked for, although no broker recorded it.
    pub(crate) fn assume_read(&self, path: &Path) {
        lock(&self.0)
            .by_program
            .push((None, [(path.into(), PathAccess::now(path, ReadKind::Opened))].into()));
    }

    /// Whether the log holds every access of every run that was added.
    pub(crate) fn is_complete(&self) -> bool {
        !lock(&self.0).is_incomplete
    }

    /// The number of runs in which a signal interrupted a call that was being recorded.
    pub(crate) fn interruptions(&self) -> u64 {
        lock(&self.0).interruptions
    }

    /// For each program, in the order of [`ReadLog::for_each`], how many entries it has, and the paths that it may
    /// read and list. Equal values mean that [`LoggedRead::may_read`] gives the same answers.
    pub(crate) fn readable_paths(&self) -> impl Serialize + use<> {
        let describe = |(program, paths): &(Option<Program>, BTreeMap<_, _>)| {
            let profile = program.as_ref().map(|program| &program.profile);
            (paths.len(), profile.map(|profile| (profile.readable.clone(), profile.listable.clone())))
        };
        lock(&self.0).by_program.iter().map(describe).collect::<Vec<_>>()
    }

    /// Visits every entry. A path comes once for each program that accessed it. The log is locked meanwhile.
    pub(crate) fn for_each(&self, mut visit: impl FnMut(LoggedRead)) {
        for (program, paths) in &lock(&self.0).by_program {
            for (path, read) in paths {
                visit(LoggedRead { path: path.as_ref(), read: *read, program: program.as_ref() });
            }
        }
    }
}

/// Whether `path` is inside the program's cache entry, or is a folder above it that was only queried.
fn is_built_file(program: &Program, path: &Path, kind: ReadKind) -> bool {
    let Some(home) = &program.build_output else { return false };
    let is_inside =
        path.starts_with(&home.folder) && files::normalize_lexically(path).starts_with(&home.folder);
    is_inside || (kind == ReadKind::Queried && home.folder.starts_with(path))
}
