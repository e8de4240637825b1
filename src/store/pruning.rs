//! Lists what is in the cache, and removes the least recently used things when it exceeds its size limit.
//!
//! Programs run straight from their entries. So each run holds a shared lock on the cache folder, and builds
//! are removed only under an exclusive lock. Records can be removed at any time.

use std::fs::{self, File};
use std::io::{self, Read};
use std::os::unix::fs::{FileExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, SystemTime};

use super::key::KEY_DIGITS;
use super::layout::{
    ENTRY_PREFIX, FILES, MANIFEST, RECORDS_FOLDER, SIZE_ESTIMATE, TOOL_MARKER, TOOL_PREFIX,
    UNFINISHED_PREFIX, disk_space_of, seal, size_on_disk, unseal,
};
use crate::error::{Error, Result};
use crate::units::Bytes;
use crate::{exec, files};

/// The environment variable that sets the cache's size limit.
pub(crate) const SIZE_VARIABLE: &str = "CASEJUDGE_CACHE_SIZE";
const DEFAULT_SIZE: Bytes = Bytes::mib(2048);

/// How long the estimate is trusted. It misses what killed runs wrote, and what compilers put in their
/// caches.
const RECOUNT_AFTER: Duration = Duration::from_secs(3600);

/// The cache's size limit. It fails if [`SIZE_VARIABLE`] is set to something that is not a size.
pub(crate) fn size_limit() -> Result<Bytes> {
    match std::env::var(SIZE_VARIABLE) {
        Ok(text) if !text.is_empty() => {
            text.parse().map_err(|cause| Error::setup(format!("{SIZE_VARIABLE}: {cause}")))
        }
        _ => Ok(DEFAULT_SIZE),
    }
}

/// One run's shared lock on the cache, and its count of what it wrote. Dropping it prunes the cache if
/// necessary.
pub(super) struct CacheLease {
    folder: PathBuf,
    limit: Bytes,
    /// The locked folder, or `None` on a file system that has no locks.
    lock: Option<File>,
    /// The number of bytes that this run has stored.
    added: AtomicU64,
}

impl CacheLease {
    /// Takes the shared lock, waiting while another process prunes or clears the cache.
    pub(super) fn begin(folder: &Path, limit: Bytes) -> Self {
        let lock = File::open(folder).ok().filter(|handle| handle.lock_shared().is_ok());
        Self { folder: folder.into(), limit, lock, added: AtomicU64::new(0) }
    }

    /// Counts `size` as stored by this run.
    pub(super) fn add(&self, size: Bytes) {
        self.added.fetch_add(size.0, Ordering::Relaxed);
    }

    /// Whether this run alone has stored more than the size limit.
    pub(super) fn has_filled_the_cache(&self) -> bool {
        self.added.load(Ordering::Relaxed) > self.limit.0
    }

    /// Adds `added` bytes to the size estimate. If that is then over the limit, old or damaged, it counts and
    /// prunes.
    fn update_size_estimate(&self, added: u64) -> io::Result<()> {
        let mut options = File::options();
        options.read(true).write(true).create(true).truncate(false).custom_flags(libc::O_NONBLOCK);
        let Ok(estimate_file) = options.open(self.folder.join(RECORDS_FOLDER).join(SIZE_ESTIMATE)) else {
            self.prune();
            return Ok(());
        };
        let _ = estimate_file.lock();
        let mut bytes = Vec::new();
        (&estimate_file).take(1024).read_to_end(&mut bytes)?;
        let is_recent = |counted: SystemTime| counted.elapsed().is_ok_and(|age| age < RECOUNT_AFTER);
        let estimate = match unseal::<(u64, SystemTime)>(&bytes) {
            Some((size, counted)) if size + added <= self.limit.0 && is_recent(counted) => {
                (size + added, counted)
            }
            _ => (self.prune().0, SystemTime::now()),
        };
        let bytes = seal(&estimate);
        estimate_file.write_all_at(&bytes, 0)?;
        estimate_file.set_len(bytes.len() as u64)
    }

    /// Removes the least recently used things if the cache is over its limit, and returns the remaining size.
    fn prune(&self) -> Bytes {
        let mut inventory = Inventory::of(&self.folder);
        let mut size = inventory.size();
        if size <= self.limit {
            return size;
        }
        let has_exclusive_lock =
            self.lock.as_ref().is_some_and(|lock| lock.unlock().is_ok() && lock.try_lock().is_ok());
        // Pruning goes below the limit, so that the next run need not prune again.
        let goal = Bytes(self.limit.0 / 5 * 4);
        inventory.items.sort_by_key(|item| item.used);
        for item in inventory.items.iter().filter(|item| has_exclusive_lock || item.kind == ItemKind::Record)
        {
            if size <= goal {
                break;
            }
            item.remove();
            size.0 -= item.size.0;
        }
        size
    }
}

impl Drop for CacheLease {
    fn drop(&mut self) {
        let added = *self.added.get_mut();
        if added > 0 {
            // A cache that cannot be pruned is no reason to fail a run.
            let _ = self.update_size_estimate(added);
        }
    }
}

/// A listing of what casejudge has stored in a cache folder.
///
/// The user may have other things in that folder. They are never listed, and so never removed.
pub(crate) struct Inventory {
    items: Vec<StoredItem>,
}

/// Something in the cache that can be removed as a unit.
struct StoredItem {
    path: PathBuf,
    kind: ItemKind,
    size: Bytes,
    /// When it was last used.
    used: SystemTime,
}

/// The kinds of things in the cache.
#[derive(Clone, Copy, PartialEq)]
enum ItemKind {
    /// An entry, which is a folder of files such as a built program.
    Entry,
    /// A folder that a compiler uses as its cache.
    Tool,
    /// A record, which is a single file such as a stored result.
    Record,
}

impl Inventory {
    /// Lists the cache in `folder`. Anything that cannot be read is left out.
    pub(crate) fn of(folder: &Path) -> Self {
        let mut inventory = Self { items: Vec::new() };
        for (name, path) in children(folder) {
            if is_key(&name) {
                let builds = children(&path).filter(|(name, build)| is_build(name, build));
                builds.for_each(|(_, build)| inventory.add(build, ItemKind::Entry));
            } else if name.starts_with(TOOL_PREFIX) && path.join(TOOL_MARKER).exists() {
                inventory.add(path, ItemKind::Tool);
            }
        }
        for (_, subfolder) in children(&folder.join(RECORDS_FOLDER)) {
            let is_record = |name: &str| {
                (is_key(name) && subfolder.ends_with(&name[..2])) || name.starts_with(UNFINISHED_PREFIX)
            };
            let records = children(&subfolder).filter(|(name, _)| is_record(name));
            records.for_each(|(_, record)| inventory.add(record, ItemKind::Record));
        }
        inventory
    }

    fn add(&mut self, path: PathBuf, kind: ItemKind) {
        let Ok(metadata) = path.symlink_metadata() else { return };
        let size = if kind == ItemKind::Record { disk_space_of(&metadata) } else { size_on_disk(&path) };
        let used = metadata.modified().unwrap_or(SystemTime::UNIX_EPOCH);
        self.items.push(StoredItem { path, kind, size, used });
    }

    /// The disk space that all of it takes.
    pub(crate) fn size(&self) -> Bytes {
        Bytes(self.items.iter().map(|item| item.size.0).sum())
    }

    /// The disk space that the records take.
    pub(crate) fn size_of_results(&self) -> Bytes {
        Bytes(self.items.iter().filter(|item| item.kind == ItemKind::Record).map(|item| item.size.0).sum())
    }

    /// Removes everything that casejudge stored in `folder`, and returns its size. It fails while a run is
    /// using the cache.
    pub(crate) fn clear(folder: &Path) -> Result<Bytes> {
        let Ok(lock) = File::open(folder) else { return Ok(Bytes(0)) };
        if let Err(fs::TryLockError::WouldBlock) = lock.try_lock() {
            return Err(Error::content(
                folder,
                None,
                "a run is using the cache; clear it when that has ended",
            ));
        }
        let before = Self::of(folder);
        before.items.iter().for_each(StoredItem::remove);
        let _ = fs::remove_file(folder.join(RECORDS_FOLDER).join(SIZE_ESTIMATE));
        let _ = fs::remove_dir(folder.join(RECORDS_FOLDER));
        match Self::of(folder).items.first() {
            Some(left) => Err(Error::content(&left.path, None, "this entry of the cache cannot be removed")),
            None => Ok(before.size()),
        }
    }
}

impl StoredItem {
    fn remove(&self) {
        if self.path.symlink_metadata().is_ok_and(|metadata| metadata.is_dir()) {
            exec::remove_folder(&self.path);
        } else {
            let _ = fs::remove_file(&self.path);
        }
        // The folder above it is removed too, if this was the last thing in it.
        if self.kind != ItemKind::Tool {
            let _ = fs::remove_dir(files::folder_of(&self.path));
        }
    }
}

/// Whether `path` is one of our entries. One that a killed run left may be incomplete, or hold a temporary
/// manifest.
fn is_build(name: &str, path: &Path) -> bool {
    let is_part = |part: &str| part == FILES || part == MANIFEST || part.starts_with(".tmp");
    name.starts_with(ENTRY_PREFIX) && path.is_dir() && children(path).all(|(part, _)| is_part(&part))
}

fn is_key(name: &str) -> bool {
    name.len() == KEY_DIGITS && name.bytes().all(|byte| byte.is_ascii_hexdigit())
}

/// The name and path of each entry of `folder`. There are none if `folder` is a link.
fn children(folder: &Path) -> impl Iterator<Item = (String, PathBuf)> + use<> {
    let listing = if folder.is_symlink() { None } else { fs::read_dir(folder).ok() };
    listing.into_iter().flatten().flatten().map(|item| (files::name_text(item.file_name()), item.path()))
}
