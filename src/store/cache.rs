//! Stores and finds the two kinds of cached data: entries, which are folders, and records, which are single
//! files.
//!
//! One key can have several entries, because work with the same key can turn out to read different files. An
//! entry is created at its final path, so that paths that a compiler writes into it stay valid. Its manifest
//! is written last and atomically, and other runs ignore an entry that has none.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock};

use serde::Serialize;
use serde::de::DeserializeOwned;
use tempfile::TempDir;
use tracing::debug;

use super::contents::Contents;
use super::file_state::FileTracker;
use super::key::Key;
use super::layout::{
    self, ENTRY_PREFIX, FILES, MANIFEST, RECORDS_FOLDER, TOOL_PREFIX, UNFINISHED_PREFIX, seal, unseal,
};
use super::pruning::{self, CacheLease};
use crate::checkers::Source;
use crate::error::{Error, IoContext, Result};
use crate::exec;
use crate::files::{self, Content};
use crate::parallel::lock;

/// The cache, opened for one run. Several threads and several processes may use the same folder at once.
pub(crate) struct Cache {
    folder: PathBuf,
    lease: Arc<CacheLease>,
    /// What this run has learned about the files that cached work depends on.
    pub(super) tracker: FileTracker,
    /// The entries to remove when this run ends, because no later run could validate them.
    single_use: Mutex<Vec<PathBuf>>,
    /// The temporary folder that serves as the cache if the user's cannot be written.
    temporary: Option<TempDir>,
}

/// The user's cache, which is opened when something first needs it.
#[derive(Default)]
pub(crate) struct LazyCache(OnceLock<Result<Cache, String>>);

impl LazyCache {
    pub(crate) fn get(&self) -> Result<&Cache> {
        self.0.get_or_init(|| Cache::open().map_err(|error| error.to_string())).as_ref().map_err(Error::setup)
    }

    /// Returns the cache, unless nothing has needed it.
    pub(crate) fn if_open(&self) -> Option<&Cache> {
        self.0.get()?.as_ref().ok()
    }
}

/// A finished entry. `M` is what its creator stored about it.
pub(crate) struct CacheEntry<M> {
    /// The folder that holds its files.
    pub(crate) folder: PathBuf,
    pub(crate) contents: Contents,
    pub(crate) manifest: M,
}

/// An entry that is being created. Dropping it without [`Draft::publish`] removes it.
pub(crate) struct Draft {
    /// The entry's folder, which holds `files` and later the manifest.
    path: PathBuf,
    lease: Arc<CacheLease>,
    is_published: bool,
}

impl Cache {
    /// Opens the user's cache, or a temporary one if that cannot be written.
    pub(crate) fn open() -> Result<Self> {
        if let Some(folder) = layout::cache_folder()
            && fs::create_dir_all(&folder).is_ok()
            && rustix::fs::access(&folder, rustix::fs::Access::WRITE_OK).is_ok()
        {
            return Self::in_folder(&folder, None);
        }
        let temporary = tempfile::tempdir().cannot("make a build folder in", std::env::temp_dir())?;
        Self::in_folder(&PathBuf::from(temporary.path()), Some(temporary))
    }

    /// Opens the cache in `folder`. `temporary` is removed when the cache is dropped.
    pub(super) fn in_folder(folder: &Path, temporary: Option<TempDir>) -> Result<Self> {
        let folder = files::resolve(folder);
        let lease = Arc::new(CacheLease::begin(&folder, pruning::size_limit()?));
        Ok(Self { folder, lease, tracker: FileTracker::default(), single_use: Mutex::default(), temporary })
    }

    /// The resolved path of the cache.
    pub(crate) fn folder(&self) -> &Path {
        &self.folder
    }

    /// Whether what is stored will still be there for the next run.
    pub(crate) fn is_persistent(&self) -> bool {
        self.temporary.is_none()
    }

    /// The folder in which a language's compiler may cache things between builds. It need not exist yet.
    pub(crate) fn tool_folder(&self, language: &str) -> PathBuf {
        let folder = self.folder.join(format!("{TOOL_PREFIX}{}", language.replace('/', "-")));
        layout::mark_used(&folder);
        folder
    }

    /// Finds an undamaged entry of `key` for which `is_current` holds. Damaged entries are removed on the
    /// way.
    pub(crate) fn find<M: DeserializeOwned>(
        &self,
        key: Key,
        is_current: impl Fn(&CacheEntry<M>) -> bool,
    ) -> Option<CacheEntry<M>> {
        for entry in fs::read_dir(self.folder.join(key.to_string())).ok()?.flatten() {
            let path = entry.path();
            let Ok(bytes) = fs::read(path.join(MANIFEST)) else { continue };
            let Some((contents, manifest)) = unseal(&bytes) else {
                debug!(
                    "Removing the cache entry {}, because its manifest is damaged.",
                    files::escaped(&path)
                );
                exec::remove_folder(&path);
                continue;
            };
            let stored = CacheEntry { folder: path.join(FILES), contents, manifest };
            if !is_current(&stored) {
                continue;
            }
            if Contents::of(&stored.folder).is_ok_and(|now| now == stored.contents) {
                layout::mark_used(&path);
                return Some(stored);
            }
            debug!("Removing the cache entry {}, because its files were changed.", files::escaped(&path));
            exec::remove_folder(&path);
        }
        None
    }

    /// Starts a new entry for `key`.
    pub(crate) fn begin(&self, key: Key) -> Result<Draft> {
        let entries = self.folder.join(key.to_string());
        let begin = || {
            layout::make_folder(&entries)?;
            tempfile::Builder::new().prefix(ENTRY_PREFIX).tempdir_in(&entries)
        };
        // This tries twice, because another judge removes the key's folder when its last draft there fails.
        let path = begin().or_else(|_| begin()).cannot("make a build folder in", &self.folder)?;
        Ok(Draft { path: path.keep(), lease: Arc::clone(&self.lease), is_published: false })
    }

    /// Arranges for the entry of `draft` to be removed when this run ends.
    pub(super) fn remove_after_this_run(&self, draft: &Draft) {
        lock(&self.single_use).push(draft.path.clone());
    }
}

// Records.
impl Cache {
    /// Reads a record of up to [`files::SMALL_FILE`]. It returns `None` if the record is missing or damaged.
    ///
    /// Another run may prune a record at any time, even one that was just written.
    pub(crate) fn record<T: DeserializeOwned>(&self, key: Key) -> Option<T> {
        let path = self.record_path(key);
        let value = unseal(Content::open(&path).ok()?.small_bytes(&path).ok()?)?;
        layout::mark_used(&path);
        Some(value)
    }

    /// Stores `value` with a checksum, replacing any earlier record of `key`.
    pub(crate) fn put_record(&self, key: Key, value: &impl Serialize) -> io::Result<()> {
        self.write(key, Source::Bytes(&seal(value)))
    }

    /// Removes the record of `key`, if there is one.
    pub(crate) fn remove_record(&self, key: Key) {
        let _ = fs::remove_file(self.record_path(key));
    }

    /// Like [`Cache::record`], for a record of any size.
    pub(crate) fn large_record<T: DeserializeOwned>(&self, key: Key) -> Option<T> {
        let path = self.record_path(key);
        // Damage may have left a pipe here, which would block.
        let value = unseal(&fs::read(Some(&path).filter(|path| path.is_file())?).ok()?)?;
        layout::mark_used(&path);
        Some(value)
    }

    /// Stores `bytes` without a checksum, replacing any earlier record of `key`. The reader must validate
    /// them.
    pub(crate) fn put_unchecked(&self, key: Key, bytes: Source) -> io::Result<()> {
        self.write(key, bytes)
    }

    /// Opens what [`Cache::put_unchecked`] stored.
    pub(crate) fn unchecked(&self, key: Key) -> Option<fs::File> {
        fs::File::open(self.record_path(key)).ok()
    }

    /// Reads the bytes whose [`Key::of_bytes`] is `key`. It returns `None` if they are missing or damaged.
    pub(crate) fn blob(&self, key: Key) -> Option<Content> {
        let path = self.record_path(key);
        let content = Content::open(&path).ok()?;
        if Key::of_bytes(content.source()).ok()? != key {
            let _ = fs::remove_file(&path);
            return None;
        }
        layout::mark_used(&path);
        Some(content)
    }

    /// Stores `bytes`, whose [`Key::of_bytes`] must be `key`. Correct solutions tend to print the same
    /// output, and that is stored only once.
    pub(crate) fn put_blob(&self, key: Key, bytes: Source) -> io::Result<()> {
        let path = self.record_path(key);
        if path.is_file() {
            layout::mark_used(&path);
            return Ok(());
        }
        self.write(key, bytes)
    }

    /// Writes a record atomically. It fails once this run alone has written more than the cache's size limit.
    fn write(&self, key: Key, bytes: Source) -> io::Result<()> {
        if self.lease.has_filled_the_cache() {
            return Err(io::Error::other("this run has already stored more than its size limit"));
        }
        let path = self.record_path(key);
        let subfolder = files::folder_of(&path);
        let begin = || tempfile::Builder::new().prefix(UNFINISHED_PREFIX).tempfile_in(subfolder);
        let mut file = begin().or_else(|_| {
            // The folder is private, because outputs reveal the answers of hidden cases.
            layout::make_private_folder(subfolder)?;
            begin()
        })?;
        files::for_each_chunk(bytes, |chunk| file.write_all(chunk))?;
        self.lease.add(layout::disk_space_of(&file.persist(&path)?.metadata()?));
        Ok(())
    }

    /// The path of a record. The first two digits of the key name a subfolder, so that no folder grows large.
    fn record_path(&self, key: Key) -> PathBuf {
        let name = key.to_string();
        self.folder.join(RECORDS_FOLDER).join(&name[..2]).join(name)
    }
}

impl Drop for Cache {
    fn drop(&mut self) {
        lock(&self.single_use).iter().for_each(|path| remove_entry(path));
    }
}

/// Removes an entry, and its key's folder if that was the last entry in it.
fn remove_entry(path: &Path) {
    exec::remove_folder(path);
    let _ = fs::remove_dir(files::folder_of(path));
}

impl Draft {
    /// The path at which the caller is to create the entry's files. It does not exist yet.
    pub(crate) fn folder(&self) -> PathBuf {
        self.path.join(FILES)
    }

    /// Finishes the entry, and makes it visible to other runs.
    pub(crate) fn publish<M: Serialize>(mut self, manifest: M) -> Result<CacheEntry<M>> {
        let folder = self.folder();
        let contents = Contents::of(&folder).cannot("read", &folder)?;
        files::replace(&self.path.join(MANIFEST), |file| file.write_all(&seal(&(&contents, &manifest))))?;
        self.is_published = true;
        self.lease.add(layout::size_on_disk(&self.path));
        Ok(CacheEntry { folder, contents, manifest })
    }
}

impl Drop for Draft {
    fn drop(&mut self) {
        if !self.is_published {
            remove_entry(&self.path);
        }
    }
}
