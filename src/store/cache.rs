//! Entries in the cache folder.
//!
//! A key names a folder with a subfolder for each entry, since work with one key can differ in what it turns out
//! to read. An entry is made in its final place, so that paths written into it hold. Its manifest comes last,
//! in one step, and until then nobody else looks at it.

use std::fs;
use std::io::{self, Write};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use etcetera::BaseStrategy;
use serde::Serialize;
use serde::de::DeserializeOwned;
use tempfile::TempDir;

use super::contents::Contents;
use super::dependencies::{Dependencies, Tracker};
use super::pruning::{self, CacheLease};
use super::sealing::{seal, unseal};
use super::{Key, disk};
use crate::error::{IoContext, Result};
use crate::parallel::lock;
use crate::{exec, files};

pub(super) const ENTRY_PREFIX: &str = "entry-";
pub(super) const MANIFEST: &str = "manifest";
pub(super) const FILES: &str = "files";
pub(super) const TOOL_PREFIX: &str = "tool-";
/// Shows that a folder of that name is ours to remove.
pub(super) const TOOL_MARK: &str = ".casejudge-tool";

/// `$CASEJUDGE_CACHE_DIR`, or `casejudge` in the user's cache folder.
pub(crate) fn cache_folder() -> Option<PathBuf> {
    match std::env::var_os("CASEJUDGE_CACHE_DIR") {
        Some(folder) if !folder.is_empty() => Some(folder.into()),
        _ => Some(etcetera::base_strategy::choose_native_strategy().ok()?.cache_dir().join("casejudge")),
    }
}

pub(crate) struct Cache {
    pub(super) folder: PathBuf,
    pub(super) tenancy: Arc<CacheLease>,
    pub(super) tracker: Tracker,
    /// The folders of the entries that no later run can use.
    single_use: Mutex<Vec<PathBuf>>,
    /// Stands in for one run where the user's cache cannot be written.
    temporary: Option<TempDir>,
}

/// A finished entry.
pub(crate) struct CacheEntry<M> {
    /// Where its files are.
    pub(crate) folder: PathBuf,
    pub(crate) contents: Contents,
    pub(crate) manifest: M,
}

/// An entry under way. It is removed unless it is published.
pub(crate) struct Draft {
    place: PathBuf,
    tenancy: Arc<CacheLease>,
    is_published: bool,
}

impl Cache {
    pub(crate) fn open() -> Result<Self> {
        if let Some(folder) = cache_folder()
            && fs::create_dir_all(&folder).is_ok()
            && rustix::fs::access(&folder, rustix::fs::Access::WRITE_OK).is_ok()
        {
            return Self::in_folder(&folder, None);
        }
        let temporary = tempfile::tempdir().cannot("make a build folder in", std::env::temp_dir())?;
        Self::in_folder(&PathBuf::from(temporary.path()), Some(temporary))
    }

    pub(super) fn in_folder(folder: &Path, temporary: Option<TempDir>) -> Result<Self> {
        let folder = files::resolve(folder);
        let tenancy = Arc::new(CacheLease::begin(&folder, pruning::size_limit()?));
        Ok(Self { folder, tenancy, tracker: Tracker::default(), single_use: Mutex::default(), temporary })
    }

    pub(crate) fn folder(&self) -> &Path {
        &self.folder
    }

    /// Whether what is stored outlasts the run.
    pub(crate) fn is_lasting(&self) -> bool {
        self.temporary.is_none()
    }

    /// A folder that a language's tools keep between builds.
    pub(crate) fn tool_folder(&self, language: &str) -> PathBuf {
        let folder = self.folder.join(format!("{TOOL_PREFIX}{}", language.replace('/', "-")));
        disk::mark_used(&folder);
        folder
    }

    /// A whole entry of `key` that `is_current`. Damaged ones are removed on the way.
    pub(crate) fn find<M: DeserializeOwned>(
        &self,
        key: Key,
        is_current: impl Fn(&CacheEntry<M>) -> bool,
    ) -> Option<CacheEntry<M>> {
        for entry in fs::read_dir(self.folder.join(key.to_string())).ok()?.flatten() {
            let place = entry.path();
            let Ok(bytes) = fs::read(place.join(MANIFEST)) else { continue };
            let Some((contents, manifest)) = unseal(&bytes) else {
                exec::remove_folder(&place);
                continue;
            };
            let stored = CacheEntry { folder: place.join(FILES), contents, manifest };
            if !is_current(&stored) {
                continue;
            }
            if Contents::of(&stored.folder).is_ok_and(|now| now == stored.contents) {
                disk::mark_used(&place);
                return Some(stored);
            }
            exec::remove_folder(&place);
        }
        None
    }

    pub(crate) fn begin(&self, key: Key) -> Result<Draft> {
        let entries = self.folder.join(key.to_string());
        let begin = || {
            make_folder(&entries)?;
            tempfile::Builder::new().prefix(ENTRY_PREFIX).tempdir_in(&entries)
        };
        // Another judge removes the key's folder if its own draft fails and leaves that empty.
        let place = begin().or_else(|_| begin()).cannot("make a build folder in", &self.folder)?;
        Ok(Draft { place: place.keep(), tenancy: Arc::clone(&self.tenancy), is_published: false })
    }

    /// For a draft whose dependencies are not known: makes it serve this run alone, and removes it afterwards.
    pub(crate) fn keep_for_this_run(&self, draft: &Draft) -> Dependencies {
        lock(&self.single_use).push(draft.place.clone());
        Dependencies::for_this_run(self)
    }
}

impl Drop for Cache {
    fn drop(&mut self) {
        lock(&self.single_use).iter().for_each(|place| remove_entry(place));
    }
}

/// A key's folder goes with its last entry.
fn remove_entry(place: &Path) {
    exec::remove_folder(place);
    let _ = fs::remove_dir(files::folder_of(place));
}

/// Makes a folder of the cache, in place of any file that damage has left there.
pub(crate) fn make_folder(folder: &Path) -> io::Result<()> {
    if !folder.is_dir() {
        let _ = fs::remove_file(folder);
    }
    fs::create_dir_all(folder)?;
    if folder.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(TOOL_PREFIX.as_bytes())) {
        // A compiler can write there, and may have left a link of this name.
        let _ = fs::File::create_new(folder.join(TOOL_MARK));
    }
    Ok(())
}

/// Other users of the machine have no business with hidden cases.
pub(crate) fn make_private_folder(folder: &Path) -> io::Result<()> {
    fs::DirBuilder::new().recursive(true).mode(0o700).create(folder)
}

impl Draft {
    /// Where its files are to be.
    pub(crate) fn folder(&self) -> PathBuf {
        self.place.join(FILES)
    }

    pub(crate) fn publish<M: Serialize>(mut self, manifest: M) -> Result<CacheEntry<M>> {
        let folder = self.folder();
        let contents = Contents::of(&folder).cannot("read", &folder)?;
        files::replace(&self.place.join(MANIFEST), |file| file.write_all(&seal(&(&contents, &manifest))))?;
        self.is_published = true;
        self.tenancy.add(disk::size_on_disk(&self.place));
        Ok(CacheEntry { folder, contents, manifest })
    }
}

impl Drop for Draft {
    fn drop(&mut self) {
        if !self.is_published {
            remove_entry(&self.place);
        }
    }
}
