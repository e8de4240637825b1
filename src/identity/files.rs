//! Hashes of loose files, by which a regrade checks that nothing has changed since the class was graded.

use std::collections::BTreeMap;
use std::path::Path;
use std::time::SystemTime;

use crate::files;
use crate::store::{self, FileHashes};

/// Stands in for the hash of a path at which there is nothing to read.
const ABSENT: &str = "absent";
/// Stands in for the hash of a file that changed during the run. It matches no later state.
const CHANGED: &str = "changed";

/// A hash of each file or folder in `paths`, as a run that `began` at that time saw it.
pub(crate) fn hash_files<'a>(
    paths: impl Iterator<Item = &'a Path>,
    began: SystemTime,
) -> BTreeMap<String, String> {
    let hashes = FileHashes::default();
    let entry = |path: &Path| {
        let has_changed = path.metadata().is_ok_and(|file| !FileHashes::is_unchanged_since(&file, began));
        (files::name_text(path), if has_changed { CHANGED.into() } else { hash_of(path, &hashes) })
    };
    paths.map(entry).collect()
}

/// The first path in a result of [`hash_files`] that no longer holds what it did.
pub(crate) fn first_changed_file(earlier: &BTreeMap<String, String>) -> Option<&str> {
    let hashes = FileHashes::default();
    earlier
        .iter()
        .find(|(path, hash)| hash_of(path.as_ref(), &hashes) != **hash)
        .map(|(path, _)| path.as_str())
}

/// The hash of a file's bytes, or of the names in a folder.
fn hash_of(path: &Path, hashes: &FileHashes) -> String {
    let key = if path.is_dir() { store::hash_listing(path) } else { hashes.of(path) };
    key.map_or(ABSENT.into(), |key| key.to_string())
}
