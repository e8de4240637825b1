//! Lists and hashes the files of a cache entry, so that damage to them is detected before they are used.

use std::ffi::OsString;
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::key::Key;
use crate::files::Content;

/// The folders and files of one entry.
///
/// Paths are relative to the entry's folder. They are `OsString`s because serde rejects a path that is not
/// UTF-8.
#[derive(Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Contents {
    folders: Vec<OsString>,
    files: Vec<(OsString, FileChecksum)>,
}

/// What must be unchanged about one file.
#[derive(PartialEq, Serialize, Deserialize)]
struct FileChecksum {
    /// The hash of its bytes, or `None` if it is not a readable regular file.
    hash: Option<u64>,
    may_run: bool,
}

impl Contents {
    /// Reads and hashes everything in `folder`.
    pub(super) fn of(folder: &Path) -> io::Result<Self> {
        let mut contents = Self::default();
        for entry in walkdir::WalkDir::new(folder).min_depth(1).sort_by_file_name() {
            let entry = entry?;
            let name = entry.path().strip_prefix(folder).unwrap_or(entry.path()).into();
            if entry.file_type().is_dir() {
                contents.folders.push(name);
                continue;
            }
            let metadata = entry.metadata()?;
            let hash = if metadata.is_file() { content_hash(entry.path()) } else { None };
            let may_run = metadata.permissions().mode() & 0o100 != 0;
            contents.files.push((name, FileChecksum { hash, may_run }));
        }
        Ok(contents)
    }

    /// A hash of the contents that is the same for two equal builds.
    ///
    /// It leaves out `__pycache__`, whose files hold the time of the build and are never run.
    pub(crate) fn key(&self) -> Key {
        let is_persistent =
            |(name, _): &&(OsString, _)| !Path::new(name).iter().any(|part| part == "__pycache__");
        let files: Vec<_> = self.files.iter().filter(is_persistent).collect();
        Key::of("contents", 1, &(&self.folders, files))
    }

    /// The folders, with parents before their children.
    pub(crate) fn folders(&self) -> impl Iterator<Item = &Path> {
        self.folders.iter().map(Path::new)
    }

    pub(crate) fn files(&self) -> impl ExactSizeIterator<Item = &Path> {
        self.files.iter().map(|(name, _)| Path::new(name))
    }
}

/// A fast, non-cryptographic hash of a file's bytes, or `None` if it is not a readable regular file.
pub(crate) fn content_hash(path: &Path) -> Option<u64> {
    Content::open(path).ok()?.fingerprint().ok()
}
