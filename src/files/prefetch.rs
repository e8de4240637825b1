//! Prefetches small files from a cold disk. A worker that waits for one small file at a time leaves the disk idle for most of the
//! run, so threads ask for the files of later items while the workers are still on earlier ones.
//!
//! Items are taken in blocks. One item of each is read as a sample, and only if that is slow does the block get
//! a thread. Nothing is kept and no error is reported: a worker still opens each file itself.

use std::fs::File;
use std::io::Read;
use std::ops::Range;
use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;
use std::time::{Duration, Instant};

use super::reading;
use crate::cancel::Cancel;

/// How many items share a sample and a thread.
const BLOCK: usize = 256;

/// How far the reading is ahead. A thread ends once the workers are past its block, so this also bounds the threads.
const LEAD: usize = 4 * BLOCK;

/// A cached file is opened and read in a few microseconds, and no disk answers this soon.
const SLOW_READ: Duration = Duration::from_micros(40);

/// Does `work`, which must call its argument with each index of `0..count` as it starts on that item, roughly in
/// order. `files_of` gives the files that an item will read.
pub(crate) fn prefetching<Files>(
    count: usize,
    cancel: &Cancel,
    files_of: impl Fn(usize) -> Files + Sync,
    work: impl FnOnce(&(dyn Fn(usize) + Sync)),
) where
    Files: IntoIterator<Item: AsRef<Path>>,
{
    let prefetch = &Prefetch { files_of, cancel, reached: AtomicUsize::new(0) };
    thread::scope(|scope| {
        work(&|index| {
            if !index.is_multiple_of(BLOCK) {
                return;
            }
            prefetch.reached.fetch_max(index, Ordering::Relaxed);
            for block in blocks_due(index, count).filter(|block| prefetch.is_cold(block)) {
                // With no thread to be had, the workers only wait longer.
                _ = thread::Builder::new().spawn_scoped(scope, move || prefetch.request(block));
            }
        });
        prefetch.reached.store(usize::MAX, Ordering::Relaxed);
    });
}

/// The blocks to look at on reaching the one that starts at `index`. The very first is left to the workers, so
/// that a small suite pays nothing.
fn blocks_due(index: usize, count: usize) -> impl Iterator<Item = Range<usize>> {
    let first = if index == 0 { BLOCK } else { index + LEAD };
    let end = count.min(index + LEAD + BLOCK);
    (first..end).step_by(BLOCK).map(move |start| start..end.min(start + BLOCK))
}

struct Prefetch<'a, FilesOf> {
    files_of: FilesOf,
    cancel: &'a Cancel,
    /// The start of the furthest block that a worker is in.
    reached: AtomicUsize,
}

impl<FilesOf, Files> Prefetch<'_, FilesOf>
where
    FilesOf: Fn(usize) -> Files,
    Files: IntoIterator<Item: AsRef<Path>>,
{
    /// Whether the block's files seem not to be in the page cache. The last item is sampled, because first items are read early to guess a folder's problem.
    fn is_cold(&self, block: &Range<usize>) -> bool {
        (self.files_of)(block.end - 1).into_iter().any(|path| is_slow_to_read(path.as_ref()))
    }

    fn request(&self, block: Range<usize>) {
        for index in block.clone() {
            if self.cancel.is_cancelled() || self.reached.load(Ordering::Relaxed) >= block.end {
                return;
            }
            for path in (self.files_of)(index) {
                start_reading(path.as_ref());
            }
        }
    }
}

/// Whether reading `path` had to wait for the disk. Timing it works on every system and file system, and also notices a slow `open`.
fn is_slow_to_read(path: &Path) -> bool {
    let started = Instant::now();
    read_first_byte(path);
    started.elapsed() > SLOW_READ
}

fn read_first_byte(path: &Path) {
    if let Some(mut file) = open(path) {
        _ = file.read(&mut [0]);
    }
}

/// Asks the kernel to read a file. This returns before the disk has answered, so one thread keeps many reads in flight.
#[cfg(target_os = "linux")]
fn start_reading(path: &Path) {
    // The kernel's own read-ahead serves the rest of a larger file.
    const HEAD_BYTES: u64 = 64 << 10;
    if let Some(file) = open(path) {
        _ = rustix::fs::fadvise(&file, 0, std::num::NonZero::new(HEAD_BYTES), rustix::fs::Advice::WillNeed);
    }
}

#[cfg(not(target_os = "linux"))]
fn start_reading(path: &Path) {
    read_first_byte(path);
}

fn open(path: &Path) -> Option<File> {
    reading::open_regular(path).ok().map(|(file, _)| file)
}

#[cfg(test)]
mod tests {
    use std::cell::Cell;
    use std::process::Command;

    use super::*;

    #[test]
    fn each_item_after_the_first_block_is_due_once() {
        for count in [0, 1, BLOCK, BLOCK + 1, LEAD, LEAD + BLOCK, 3 * LEAD + 7] {
            let due = (0..count).step_by(BLOCK).flat_map(|index| blocks_due(index, count)).flatten();
            assert!(due.eq(BLOCK..count), "{count}");
        }
    }

    /// How many items of `10..20` are asked for, each with `paths`, if the run is cancelled at item `cancel_at`.
    fn requested(paths: &[&Path], reached: usize, cancel_at: Option<usize>) -> usize {
        let cancel = Cancel::new();
        let asked = Cell::new(0);
        let files_of = |index| {
            asked.set(asked.get() + 1);
            if cancel_at == Some(index) {
                cancel.cancel();
            }
            paths
        };
        Prefetch { files_of, cancel: &cancel, reached: reached.into() }.request(10..20);
        asked.get()
    }

    #[test]
    fn reading_ends_on_a_cancel_or_once_the_workers_are_past() {
        assert_eq!(requested(&[], 10, None), 10);
        assert_eq!(requested(&[], 10, Some(12)), 3);
        assert_eq!(requested(&[], 20, None), 0);
    }

    #[test]
    fn what_is_no_regular_file_is_passed_over() {
        let folder = tempfile::tempdir().unwrap();
        let fifo = folder.path().join("fifo");
        assert!(Command::new("mkfifo").arg(&fifo).status().unwrap().success());
        let paths = [&fifo, folder.path(), &folder.path().join("missing")];
        assert!(paths.iter().all(|path| open(path).is_none()));
        assert_eq!(requested(&paths, 0, None), 10);
    }
}
