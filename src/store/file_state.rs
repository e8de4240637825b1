//! Describes what is at a path, in a form that can be stored and compared in a later run.

use std::collections::{HashMap, HashSet};
use std::ffi::{OsStr, OsString};
use std::fs::{self, Metadata};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};

use super::dependencies::Dependencies;
use super::hashes::FileHashes;
use super::key::Key;
use crate::files;
use crate::parallel::lock;

/// The coarsest resolution of file times that we allow for. A second change within it may leave the times as
/// they were.
const FILE_TIME_RESOLUTION: Duration = Duration::from_secs(3);

/// What is at a path. It is equal on two machines that have the same files.
#[derive(PartialEq, Serialize, Deserialize)]
pub(super) enum PathState {
    Missing,
    Present {
        /// The text of the symbolic link at the path, if it is one.
        link: Option<OsString>,
        /// The path with all links resolved.
        resolved: OsString,
        target: PathTarget,
    },
}

/// What a path leads to. The hashes are absent if the program could not read the contents.
#[derive(PartialEq, Serialize, Deserialize)]
pub(super) enum PathTarget {
    /// The path is a dangling link.
    Nothing,
    File {
        size: u64,
        mode: u32,
        bytes: Option<Key>,
    },
    Folder {
        names: Option<Key>,
    },
    /// A device, a pipe or a socket.
    Special,
}

/// The metadata that identifies one version of a file. Writing or replacing the file always changes some of
/// it.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(super) struct FileStamp {
    inode: u64,
    size: u64,
    /// The modification time, in seconds and nanoseconds.
    modified: (i64, i64),
    /// The status change time, which no program can set back.
    changed: (i64, i64),
}

impl FileStamp {
    pub(super) fn of(file: &Metadata) -> Self {
        Self {
            inode: file.ino(),
            size: file.len(),
            modified: (file.mtime(), file.mtime_nsec()),
            changed: (file.ctime(), file.ctime_nsec()),
        }
    }
}

/// The metadata of a path that exists.
pub(super) struct PathMetadata {
    /// That of the path itself, without following a link.
    pub(super) unfollowed: Metadata,
    /// That of what the path leads to, or `None` for a dangling link.
    pub(super) target: Option<Metadata>,
}

impl PathMetadata {
    /// Returns `None` if nothing is at `path`.
    pub(super) fn of(path: &Path) -> Option<Self> {
        let unfollowed = fs::symlink_metadata(path).ok()?;
        let target = if unfollowed.is_symlink() { fs::metadata(path).ok() } else { Some(unfollowed.clone()) };
        Some(Self { unfollowed, target })
    }

    /// The stamps of the path and of its target, unless it is a dangling link.
    pub(super) fn stamps(&self) -> Option<[FileStamp; 2]> {
        Some([FileStamp::of(&self.unfollowed), FileStamp::of(self.target.as_ref()?)])
    }
}

/// Whether a file last changed so long ago that any further change will show in its stamp.
pub(super) fn has_reliable_stamp(file: &Metadata) -> bool {
    FileHashes::is_unchanged_since(file, SystemTime::now() - FILE_TIME_RESOLUTION)
}

/// What one run has learned about the files that cached work depends on. Each path is examined once in a run.
#[derive(Default)]
pub(super) struct FileTracker {
    pub(super) hashes: FileHashes,
    /// For each list of dependencies that this run has checked, whether it is current.
    pub(super) lists: Mutex<HashMap<Key, Arc<OnceLock<bool>>>>,
    /// The lists that this run has stored, by the key of the log that each was made from.
    pub(super) stored_logs: Mutex<HashMap<Key, Dependencies>>,
    /// The metadata of each path, from when a stored list first needed it.
    statuses: Mutex<HashMap<OsString, Arc<Option<PathMetadata>>>>,
    /// The resolved form of each folder that a dependency is in.
    resolved_folders: Mutex<HashMap<OsString, PathBuf>>,
    /// The paths that this run's work depends on, for `watch` to wait on.
    pub(super) paths_read: Mutex<HashSet<OsString>>,
}

impl FileTracker {
    /// The metadata of `path`, as it was when this run first asked.
    pub(super) fn status(&self, path: &OsStr) -> Arc<Option<PathMetadata>> {
        if let Some(known) = lock(&self.statuses).get(path) {
            return Arc::clone(known);
        }
        let status = Arc::new(PathMetadata::of(path.as_ref()));
        lock(&self.statuses).insert(path.into(), Arc::clone(&status));
        status
    }

    /// Like [`files::resolve`], but each folder is resolved only once in a run.
    pub(super) fn resolve(&self, path: &Path, is_link: bool) -> PathBuf {
        let Some(name) = path.file_name().filter(|_| !is_link) else { return files::resolve(path) };
        let folder = files::folder_of(path);
        if let Some(resolved) = lock(&self.resolved_folders).get(folder.as_os_str()) {
            return resolved.join(name);
        }
        let resolved = files::resolve(folder);
        lock(&self.resolved_folders).insert(folder.into(), resolved.clone());
        resolved.join(name)
    }
}
