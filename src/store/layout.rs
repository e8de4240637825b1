//! The cache's format on disk: where things are, how they are checksummed, and how their use is dated.
//!
//! ```text
//! KEY/entry-RANDOM/files/      an entry's files
//! KEY/entry-RANDOM/manifest    their hashes, and what the entry's creator stored
//! results/KE/KEY               a record
//! results/.casejudge-size      an estimate of the cache's size
//! tool-LANGUAGE/               a compiler's cache
//! ```

use std::fs::{self, File, Metadata};
use std::io;
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use etcetera::BaseStrategy;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::units::Bytes;

/// The prefix of the name of an entry's folder.
pub(super) const ENTRY_PREFIX: &str = "entry-";
/// The file of an entry that describes it, and whose presence shows that it is finished.
pub(super) const MANIFEST: &str = "manifest";
/// The subfolder of an entry that holds its files.
pub(super) const FILES: &str = "files";
/// The prefix of the name of a folder in which a compiler has its cache.
pub(super) const TOOL_PREFIX: &str = "tool-";
/// A file that shows that we created a tool folder, and so may remove it.
pub(super) const TOOL_MARKER: &str = ".casejudge-tool";
/// The subfolder of the cache that holds the records.
pub(super) const RECORDS_FOLDER: &str = "results";
/// The prefix of the name of a record that is still being written.
pub(super) const UNFINISHED_PREFIX: &str = ".casejudge-new-";
/// A file among the records that holds an estimate of the cache's size, and the time of the last full count.
///
/// There are too many records to count after each run, so a run only adds what it wrote to the estimate.
pub(super) const SIZE_ESTIMATE: &str = ".casejudge-size";

/// The time of last use is updated only once it is this old, so that most runs need not write it.
const USE_PRECISION: Duration = Duration::from_secs(60);

/// The path of the cache: `$CASEJUDGE_CACHE_DIR`, or else `casejudge` in the user's cache folder.
pub(crate) fn cache_folder() -> Option<PathBuf> {
    match std::env::var_os("CASEJUDGE_CACHE_DIR") {
        Some(folder) if !folder.is_empty() => Some(folder.into()),
        _ => Some(etcetera::base_strategy::choose_native_strategy().ok()?.cache_dir().join("casejudge")),
    }
}

/// Creates a folder in the cache, replacing any file that damage has left at its path.
pub(crate) fn make_folder(folder: &Path) -> io::Result<()> {
    if !folder.is_dir() {
        let _ = fs::remove_file(folder);
    }
    fs::create_dir_all(folder)?;
    if folder.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(TOOL_PREFIX.as_bytes())) {
        // A compiler can write there, and may have left a link of this name.
        let _ = fs::File::create_new(folder.join(TOOL_MARKER));
    }
    Ok(())
}

/// Creates a folder that other users of the machine cannot read, for data that may reveal hidden cases.
pub(crate) fn make_private_folder(folder: &Path) -> io::Result<()> {
    fs::DirBuilder::new().recursive(true).mode(0o700).create(folder)
}

/// Sets the modification time of an entry or record to now. Pruning removes the oldest first.
pub(super) fn mark_used(path: &Path) {
    let age = fs::metadata(path).and_then(|metadata| metadata.modified()).map(|used| used.elapsed());
    if matches!(age, Ok(Ok(age)) if age > USE_PRECISION) {
        let handle = File::options().read(true).custom_flags(libc::O_NONBLOCK).open(path);
        let _ = handle.and_then(|handle| handle.set_modified(SystemTime::now()));
    }
}

/// The disk space that one file takes, and at least its length.
pub(super) fn disk_space_of(metadata: &Metadata) -> Bytes {
    Bytes(metadata.len().max(metadata.blocks() * 512))
}

/// The disk space that `folder` and everything in it take.
pub(super) fn size_on_disk(folder: &Path) -> Bytes {
    let entries = walkdir::WalkDir::new(folder).follow_root_links(false).into_iter().flatten();
    Bytes(entries.filter_map(|entry| entry.metadata().ok()).map(|metadata| disk_space_of(&metadata).0).sum())
}

/// Serialises `value`, and appends a checksum so that damage is detected.
pub(super) fn seal(value: &impl Serialize) -> Vec<u8> {
    let mut bytes = postcard::to_stdvec(value).expect("what is stored is plain data");
    bytes.extend(*blake3::hash(&bytes).as_bytes());
    bytes
}

/// Reverses [`seal`]. It returns `None` if the bytes are damaged or do not hold a `T`.
pub(super) fn unseal<T: DeserializeOwned>(bytes: &[u8]) -> Option<T> {
    let (body, hash) = bytes.split_last_chunk()?;
    if blake3::hash(body).as_bytes() != hash {
        return None;
    }
    postcard::from_bytes(body).ok()
}
