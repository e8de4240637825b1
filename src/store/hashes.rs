//! Hashes the contents of files, reading each file only once in a run.

use std::collections::HashMap;
use std::fs::{self, Metadata};
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::sync::{Arc, Mutex, OnceLock};
use std::time::SystemTime;

use super::key::Key;
use crate::files::Content;
use crate::parallel::lock;

/// A thread-safe memo of files' hashes. Each version of a file is read once, however many links lead to it.
#[derive(Default)]
pub(crate) struct FileHashes(Mutex<HashMap<FileVersion, Lookup>>);

/// One file's hash. A thread that needs it while another is computing it waits.
type Lookup = Arc<OnceLock<Option<Key>>>;

/// Identifies a file and the state of its contents.
#[derive(PartialEq, Eq, Hash)]
struct FileVersion {
    device: u64,
    inode: u64,
    size: u64,
    /// The status change time, in seconds and nanoseconds. Unlike the modification time, it cannot be set
    /// back.
    changed: (i64, i64),
}

impl FileHashes {
    /// The hash of the file at `path`, or `None` if it is not a readable regular file.
    pub(crate) fn of(&self, path: &Path) -> Option<Key> {
        self.of_version(path, &fs::metadata(path).ok()?)
    }

    /// Like [`FileHashes::of`], for a caller that has just read the file's `metadata`.
    pub(crate) fn of_version(&self, path: &Path, metadata: &Metadata) -> Option<Key> {
        let version = FileVersion {
            device: metadata.dev(),
            inode: metadata.ino(),
            size: metadata.len(),
            changed: changed(metadata),
        };
        let mut lookups = lock(&self.0);
        let lookup = Arc::clone(lookups.entry(version).or_default());
        drop(lookups);
        *lookup.get_or_init(|| Key::of_bytes(Content::open(path).ok()?.source()).ok())
    }

    /// Whether a file has not changed since `moment`. If it has, nobody knows which bytes a program read from
    /// it.
    pub(crate) fn is_unchanged_since(metadata: &Metadata, moment: SystemTime) -> bool {
        let moment = moment.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default();
        changed(metadata) < (moment.as_secs() as i64, moment.subsec_nanos().into())
    }
}

fn changed(metadata: &Metadata) -> (i64, i64) {
    (metadata.ctime(), metadata.ctime_nsec())
}
