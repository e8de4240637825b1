//! What the broker reports about one run: whether the program changed files, what it was denied, and which
//! paths it accessed.
#![cfg_attr(not(target_os = "linux"), allow(dead_code, reason = "only Linux has a broker"))]

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::fs::{self, Metadata};
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::time::Duration;

use serde::{Deserialize, Serialize};

/// Past this many distinct paths, recording stops and the record is incomplete.
const MAX_PATHS: usize = 20_000;
/// An upper bound on the CPU time that recording one call adds to a program. It is about three times the
/// measured cost.
const COST_OF_A_CALL: Duration = Duration::from_micros(10);

/// What the broker saw a program do during one run.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct BrokerReport {
    /// If this is false, the scratch folder is certainly unchanged.
    pub(super) may_have_changed_files: bool,
    /// Whether the program changed a file's mode or times.
    pub(super) changed_attributes: bool,
    /// Whether the program opened a file for writing in a folder that it may change.
    pub(super) wrote_files: bool,
    /// A description of the last operation that was denied.
    pub(super) refused: Option<String>,
    /// A path in `/tmp` that the program could not write to, or could not have found again by its name.
    pub(super) refused_tmp_path: Option<OsString>,
    /// The paths that the program accessed, if they were being recorded.
    pub(super) reads: Option<Reads>,
}

impl BrokerReport {
    /// Records a refused path in `/tmp`. The first of the deepest ones is kept, since a path inside a folder shows that
    /// the program needs that folder too.
    pub(super) fn add_refused_tmp_path(&mut self, path: &Path) {
        let depth = |path: &Path| path.components().count();
        if self.refused_tmp_path.as_ref().is_none_or(|known| depth(known.as_ref()) < depth(path)) {
            self.refused_tmp_path = Some(path.into());
        }
    }
}

/// How a program accessed a path. The later variant reveals more, and wins if both occur.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) enum ReadKind {
    /// It asked whether the path exists or what it is, as `stat` does.
    Queried,
    /// It opened the path.
    Opened,
}

/// A program's access to one path.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct PathAccess {
    pub(super) kind: ReadKind,
    /// The device and inode that the path led to at the time, or `None` if it did not exist.
    pub(super) found: Option<(u64, u64)>,
}

impl PathAccess {
    /// Describes an access to `path` that happens at this moment.
    pub(super) fn now(path: &Path, kind: ReadKind) -> Self {
        Self { kind, found: fs::metadata(path).ok().as_ref().map(identity) }
    }
}

/// The device and inode of a file.
pub(super) fn identity(file: &Metadata) -> (u64, u64) {
    (file.dev(), file.ino())
}

/// The paths outside its scratch folder that a program accessed in one run.
///
/// They are absolute, and include those that did not exist or that isolation denied.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Reads {
    pub(super) paths: BTreeMap<OsString, PathAccess>,
    /// The number of system calls that were intercepted.
    calls: u32,
    /// Whether some access is missing from `paths`.
    pub(super) is_incomplete: bool,
    /// Whether a signal arrived while a call waited for the broker. The call may then have failed with
    /// `EINTR`, which it never does without recording, so the run may be unrepresentative.
    pub(crate) was_interrupted: bool,
}

impl Reads {
    /// An upper bound on the CPU time that recording cost the program.
    pub(crate) fn cost(&self) -> Duration {
        COST_OF_A_CALL * self.calls
    }

    /// Counts an intercepted call, and returns whether its path is still worth recording.
    pub(super) fn count_call(&mut self) -> bool {
        self.calls = self.calls.saturating_add(1);
        self.is_incomplete |= self.paths.len() > MAX_PATHS;
        !self.is_incomplete
    }

    /// Marks the record as incomplete, because a call's path could not be determined.
    pub(super) fn mark_incomplete(&mut self) {
        self.is_incomplete = true;
    }

    /// Records an access to the absolute `path`.
    pub(super) fn record(&mut self, path: &Path, kind: ReadKind) {
        if leads_out_of_proc(path) {
            self.mark_incomplete();
        } else if let Some(read) = self.paths.get_mut(path.as_os_str()) {
            read.kind = read.kind.max(kind);
        } else if !is_kernel_state(path) {
            self.paths.insert(path.into(), PathAccess::now(path, kind));
        }
    }
}

/// Whether `path` shows the kernel's current state, and so is no file that a result can depend on.
fn is_kernel_state(path: &Path) -> bool {
    ["/proc", "/sys", "/dev"].iter().any(|folder| path.starts_with(folder)) && !path.starts_with("/dev/shm")
}

/// Whether `path` goes through a link such as `/proc/self/cwd`, and so means another file to us than to the
/// program.
fn leads_out_of_proc(path: &Path) -> bool {
    let Ok(within) = path.strip_prefix("/proc") else { return false };
    let below_process: Vec<_> = within.iter().skip(1).map(OsStr::to_str).collect();
    matches!(below_process[..], [Some("cwd" | "root"), _, ..] | [Some("fd"), _, _, ..])
}
