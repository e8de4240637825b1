//! The folder that a program may write in: stocking, measuring and emptying it.

use std::fs;
use std::io::{self, Write};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};

use super::termination::MAX_FILES;
use crate::checkers::Source;
use crate::error::{Error, IoContext, Result};
use crate::files::{self, Content};
use crate::units::Bytes;

/// The part of a scratch folder in which programs start.
pub(crate) const WORKING_FOLDER: &str = "work";

const DEEPEST_MEASURED: usize = 256;

/// A program's own files. Each run finds a copy that no earlier run has changed.
#[derive(Clone, Debug, Default)]
pub(crate) struct ProgramFiles {
    /// Within the scratch folder, parents first.
    pub(crate) folders: Vec<PathBuf>,
    /// Each file's place within the scratch folder, and its original.
    pub(crate) files: Vec<(PathBuf, PathBuf)>,
    /// Likewise, for what is only linked to.
    pub(crate) links: Vec<(PathBuf, PathBuf)>,
}

impl ProgramFiles {
    /// The program's own files stay. A folder that it has too gains what it lacks.
    pub(crate) fn link_if_free(&mut self, place: PathBuf, original: PathBuf) {
        if self.folders.contains(&place) {
            for entry in files::visible_entries(&original).unwrap_or_default() {
                self.link_if_free(place.join(entry.file_name().unwrap_or_default()), entry);
            }
            return;
        }
        let mut taken = self.files.iter().chain(&self.links).map(|(place, _)| place);
        if !taken.any(|other| other.starts_with(&place) || place.starts_with(other)) {
            self.links.push((place, original));
        }
    }
}

pub(super) struct Scratch {
    pub(super) root: PathBuf,
    pub(super) working_folder: PathBuf,
    /// Kept from run to run for as long as nothing changes.
    pub(super) stock: Option<Arc<ProgramFiles>>,
    /// `None` if it may have changed since it was measured.
    usage: Option<Usage>,
    /// Whether it may hold anything but its stock.
    is_dirty: bool,
}

impl Scratch {
    pub(super) fn create() -> Result<Self> {
        let temporary = std::env::temp_dir();
        let create = || {
            let folder = tempfile::Builder::new()
                .prefix("casejudge-")
                .permissions(fs::Permissions::from_mode(0o700))
                .tempdir_in(files::resolve(&temporary))?;
            fs::create_dir(folder.path().join(WORKING_FOLDER))?;
            io::Result::Ok(folder.keep())
        };
        let root = create().cannot("make a scratch folder in", &temporary)?;
        Ok(Self {
            working_folder: root.join(WORKING_FOLDER),
            root,
            stock: None,
            usage: None,
            is_dirty: false,
        })
    }

    pub(super) fn holds(&self, stock: Option<&Arc<ProgramFiles>>) -> bool {
        self.stock.as_ref().map(Arc::as_ptr) == stock.map(Arc::as_ptr)
    }

    /// Makes it hold `stock` and nothing else.
    pub(super) fn restock(&mut self, stock: Option<&Arc<ProgramFiles>>) -> Result<()> {
        if self.holds(stock) {
            return Ok(());
        }
        self.is_dirty |= self.stock.is_some();
        self.clean().cannot("empty", &self.root)?;
        let Some(stock) = stock else { return Ok(()) };
        self.mark_changed();
        self.copy(stock).cannot("copy the program's files to", &self.root)?;
        self.stock = Some(Arc::clone(stock));
        self.is_dirty = false;
        Ok(())
    }

    fn copy(&self, stock: &ProgramFiles) -> io::Result<()> {
        // Clocks tick coarsely. Dated long ago, a file shows even a change made right after its copying.
        let long_ago = SystemTime::UNIX_EPOCH + Duration::from_secs(1_000_000_000);
        for folder in &stock.folders {
            fs::create_dir_all(self.root.join(folder))?;
        }
        for (place, original) in &stock.files {
            let copy = self.root.join(place);
            fs::copy(original, &copy)?;
            fs::File::open(copy)?.set_modified(long_ago)?;
        }
        for (place, original) in &stock.links {
            let link = self.root.join(place);
            fs::create_dir_all(files::folder_of(&link))?;
            std::os::unix::fs::symlink(original, link)?;
        }
        Ok(())
    }

    pub(super) fn mark_changed(&mut self) {
        self.usage = None;
        self.is_dirty = true;
    }

    pub(super) fn usage(&mut self) -> Usage {
        *self.usage.get_or_insert_with(|| measure(&self.root))
    }

    /// Looks whether a run changed anything.
    pub(super) fn inspect(&mut self) {
        let now = Some(measure(&self.root));
        self.is_dirty |= now != self.usage;
        self.usage = now;
    }

    /// Removes whatever a run or the judge has added, and the stock with it.
    pub(super) fn clean(&mut self) -> io::Result<()> {
        if self.is_dirty {
            self.stock = None;
            self.usage = None;
            empty(&self.root)?;
            fs::create_dir(&self.working_folder)?;
            self.is_dirty = false;
        }
        Ok(())
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        remove(&self.root);
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Usage {
    pub(super) bytes: u64,
    entries: u64,
    /// Differs if any entry's name, kind, size or times do.
    fingerprint: u64,
}

impl Usage {
    fn add(&mut self, path: &Path, metadata: &fs::Metadata) {
        self.entries += 1;
        if metadata.is_file() {
            self.bytes += metadata.len();
        }
        let times = [metadata.mtime(), metadata.mtime_nsec(), metadata.ctime(), metadata.ctime_nsec()];
        let mut facts = path.as_os_str().as_encoded_bytes().to_vec();
        facts.extend(times.map(i64::to_le_bytes).as_flattened());
        facts.extend(
            [metadata.ino(), metadata.len(), metadata.mode().into()].map(u64::to_le_bytes).as_flattened(),
        );
        self.fingerprint ^= xxhash_rust::xxh3::xxh3_64(&facts);
    }

    /// This and what `folder` holds.
    pub(super) fn with(mut self, folder: &Path) -> Self {
        // The time to reach a file grows with its depth, and the program waits for the same locks.
        let entries = walkdir::WalkDir::new(folder).min_depth(1).max_depth(DEEPEST_MEASURED);
        for entry in entries.into_iter().take(8 * MAX_FILES as usize) {
            match entry.and_then(|entry| Ok((entry.metadata()?, entry))) {
                Ok((metadata, entry)) => self.add(entry.path(), &metadata),
                Err(_) => self.entries += 1,
            }
        }
        self
    }

    /// Whether more than `limit` was added since the folder held `before`.
    pub(super) fn exceeds(self, before: Self, limit: Bytes) -> bool {
        self.bytes > before.bytes + limit.0 || self.entries > before.entries + MAX_FILES
    }
}

pub(super) fn measure(folder: &Path) -> Usage {
    Usage::default().with(folder)
}

/// Writes a file into a working folder, and gives its path.
pub(crate) fn put_in(folder: &Path, name: impl AsRef<Path>, content: Source) -> Result<PathBuf> {
    let path = folder.join(name);
    let write = || {
        fs::create_dir_all(files::folder_of(&path))?;
        let mut file = fs::File::create(&path)?;
        files::for_each_chunk(content, |chunk| file.write_all(chunk))
    };
    write().map_err(|error| Error::setup(format!("cannot copy a file for the program: {error}")))?;
    Ok(path)
}

/// A file that a program left in its working folder. A link does not count: it could lead to the answer.
pub(crate) fn left_in(folder: &Path, name: impl AsRef<Path>) -> Result<Option<Content>> {
    let path = folder.join(name);
    if !path.is_file() || files::resolve(&path) != path {
        return Ok(None);
    }
    Content::open(&path).map(Some)
}

/// Removes everything in `folder`. Nested folders are moved up first, so no depth is too great.
fn empty(folder: &Path) -> io::Result<()> {
    let unlock = |path: &Path| _ = fs::set_permissions(path, fs::Permissions::from_mode(0o700));
    let mut lifted = 0u64;
    let mut pending = true;
    while std::mem::take(&mut pending) {
        for entry in fs::read_dir(folder)?.collect::<io::Result<Vec<_>>>()? {
            if !entry.file_type()?.is_dir() {
                fs::remove_file(entry.path())?;
                continue;
            }
            unlock(&entry.path());
            for inner in fs::read_dir(entry.path())? {
                let inner = inner?;
                if inner.file_type()?.is_dir() {
                    unlock(&inner.path());
                    lifted += 1;
                    pending = true;
                    fs::rename(inner.path(), folder.join(format!(".casejudge-lifted-{lifted}")))?;
                } else {
                    fs::remove_file(inner.path())?;
                }
            }
            fs::remove_dir(entry.path())?;
        }
    }
    Ok(())
}

/// Removes a folder that a program has written in, whatever it left there.
pub(crate) fn remove(folder: &Path) {
    // Nobody is left to tell about a failure.
    let _ = empty(folder).and_then(|()| fs::remove_dir(folder));
}
