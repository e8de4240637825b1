//! Keeps the cache within its size, by removing what has gone unused for longest.
//!
//! Programs run from their entries, so each run holds a shared lock on the folder, and builds are removed only
//! under an exclusive one.

use std::fs::File;
use std::io::{self, Read};
use std::os::unix::fs::{FileExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, SystemTime};

use super::inventory::{Inventory, Kind};
use super::records::RECORDS_FOLDER;
use super::sealing::{seal, unseal};
use crate::error::{Error, Result};
use crate::units::Bytes;

pub(crate) const SIZE_VARIABLE: &str = "CASEJUDGE_CACHE_SIZE";
const DEFAULT_SIZE: Bytes = Bytes::mib(2048);

/// Results are too many to count after each run. This file among them holds the size at the last count, with what
/// runs have added since, and the time of that count.
pub(super) const LEDGER: &str = ".casejudge-size";
/// A run that is killed adds nothing to the ledger, and nor does a compiler's own cache.
const RECOUNT_AFTER: Duration = Duration::from_secs(3600);

pub(crate) fn size_limit() -> Result<Bytes> {
    match std::env::var(SIZE_VARIABLE) {
        Ok(text) if !text.is_empty() => {
            text.parse().map_err(|cause| Error::setup(format!("{SIZE_VARIABLE}: {cause}")))
        }
        _ => Ok(DEFAULT_SIZE),
    }
}

/// One run's use of the cache. It prunes when it ends.
pub(super) struct CacheLease {
    folder: PathBuf,
    limit: Bytes,
    /// `None` on a file system that has no locks.
    lock: Option<File>,
    added: AtomicU64,
}

impl CacheLease {
    pub(super) fn begin(folder: &Path, limit: Bytes) -> Self {
        let lock = File::open(folder).ok().filter(|handle| handle.lock_shared().is_ok());
        Self { folder: folder.into(), limit, lock, added: AtomicU64::new(0) }
    }

    pub(super) fn add(&self, size: Bytes) {
        self.added.fetch_add(size.0, Ordering::Relaxed);
    }

    pub(super) fn has_filled_the_cache(&self) -> bool {
        self.added.load(Ordering::Relaxed) > self.limit.0
    }

    fn settle(&self, added: u64) -> io::Result<()> {
        let mut options = File::options();
        options.read(true).write(true).create(true).truncate(false).custom_flags(libc::O_NONBLOCK);
        let Ok(ledger) = options.open(self.folder.join(RECORDS_FOLDER).join(LEDGER)) else {
            self.prune();
            return Ok(());
        };
        let _ = ledger.lock();
        let mut bytes = Vec::new();
        (&ledger).take(1024).read_to_end(&mut bytes)?;
        let is_recent = |counted: SystemTime| counted.elapsed().is_ok_and(|age| age < RECOUNT_AFTER);
        let entry = match unseal::<(u64, SystemTime)>(&bytes) {
            Some((size, counted)) if size + added <= self.limit.0 && is_recent(counted) => {
                (size + added, counted)
            }
            _ => (self.prune().0, SystemTime::now()),
        };
        let bytes = seal(&entry);
        ledger.write_all_at(&bytes, 0)?;
        ledger.set_len(bytes.len() as u64)
    }

    /// Gives the size that is left.
    fn prune(&self) -> Bytes {
        let mut inventory = Inventory::of(&self.folder);
        let mut size = inventory.size();
        if size <= self.limit {
            return size;
        }
        let is_alone =
            self.lock.as_ref().is_some_and(|lock| lock.unlock().is_ok() && lock.try_lock().is_ok());
        // Some room is made, so that the next run need not prune again.
        let goal = Bytes(self.limit.0 / 5 * 4);
        inventory.entries.sort_by_key(|entry| entry.used);
        for entry in inventory.entries.iter().filter(|entry| is_alone || entry.kind == Kind::Result) {
            if size <= goal {
                break;
            }
            entry.remove();
            size.0 -= entry.size.0;
        }
        size
    }
}

impl Drop for CacheLease {
    fn drop(&mut self) {
        let added = *self.added.get_mut();
        if added > 0 {
            // A cache that cannot be pruned is no reason to fail a run.
            let _ = self.settle(added);
        }
    }
}
