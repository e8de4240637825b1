//! The rayon pool of a command, and a parallel loop whose results are collected in order.

use std::collections::BTreeMap;
use std::ops::ControlFlow;
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};

use rayon::prelude::*;

use crate::cancel::Cancel;
use crate::error::{Error, Result};
use crate::files;

/// Workers get as much stack as a main thread has, because parsers recurse.
const STACK_BYTES: usize = 8 << 20;
/// [`in_order`] finishes this many batches for each worker before it starts any more. That bounds the results that
/// can pile up behind a slow one, at the cost of a short idle moment each time.
const BATCHES_PER_WINDOW: usize = 512;

/// Does `work` in a new rayon pool, which all parallel code inside it uses. By default it has a worker for each core.
pub(crate) fn with_workers<T: Send>(
    count: Option<usize>,
    work: impl FnOnce() -> Result<T> + Send,
) -> Result<T> {
    let builder = rayon::ThreadPoolBuilder::new().num_threads(count.unwrap_or(0)).stack_size(STACK_BYTES);
    let pool = builder.build().map_err(|error| Error::setup(format!("cannot start the workers: {error}")))?;
    pool.install(work)
}

/// Takes the lock even if a thread panicked while holding it, so that one panic does not cause others.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// How long one item of work takes.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Pace {
    /// Microseconds. Items are handed out in batches, so that passing them around costs less than doing them.
    Quick,
    /// As long as running a program. Items are handed out one at a time.
    Slow,
}

/// Calls `work` on each index below `count` in parallel, and `collect` on the results in the order of their indices.
///
/// It stops early if `collect` breaks or `cancel` is cancelled. The workers call `collect` under a lock, so it must not
/// use rayon itself.
pub(crate) fn in_order<T: Send>(
    count: usize,
    pace: Pace,
    cancel: &Cancel,
    work: impl Fn(usize) -> T + Sync,
    collect: impl FnMut(usize, T) -> ControlFlow<()> + Send,
) {
    let workers = rayon::current_num_threads();
    let batch = match pace {
        Pace::Quick => (count / (workers * 32)).clamp(1, 64),
        Pace::Slow => 1,
    };
    let window = batch * workers * BATCHES_PER_WINDOW;
    let stopped = AtomicBool::new(false);
    let goes_on = |_: &usize| !stopped.load(Ordering::Relaxed) && !cancel.is_cancelled();
    let collector = Mutex::new(Collector { collect, batch, waiting: BTreeMap::new(), next: 0 });

    for first in (0..count).step_by(window) {
        (first..count.min(first + window)).step_by(batch).take_while(goes_on).par_bridge().for_each(
            |start| {
                let outcomes = (start..count.min(start + batch)).take_while(goes_on).map(&work).collect();
                if lock(&collector).take(start, outcomes).is_break() {
                    stopped.store(true, Ordering::Relaxed);
                }
            },
        );
    }
}

/// Like [`in_order`], for work that reads the files that `files_of` lists.
///
/// On a cold disk, quick work would spend its time waiting for those files, so they are prefetched. Slow work may be
/// timing programs, which the prefetching threads would disturb.
pub(crate) fn in_order_reading<T: Send, Files: IntoIterator<Item: AsRef<Path>>>(
    count: usize,
    pace: Pace,
    cancel: &Cancel,
    files_of: impl Fn(usize) -> Files + Sync,
    work: impl Fn(usize) -> T + Sync,
    collect: impl FnMut(usize, T) -> ControlFlow<()> + Send,
) {
    files::prefetching(count, cancel, files_of, |starting| {
        let announced_work = |index| {
            if pace == Pace::Quick {
                starting(index);
            }
            work(index)
        };
        in_order(count, pace, cancel, announced_work, collect);
    });
}

/// Puts batches back in order.
struct Collector<T, F> {
    collect: F,
    batch: usize,
    /// Batches that came early, by their first index.
    waiting: BTreeMap<usize, Vec<T>>,
    next: usize,
}

impl<T, F: FnMut(usize, T) -> ControlFlow<()>> Collector<T, F> {
    /// Takes the batch that begins at `start`. After a break, `next` stays on a batch that is gone, so nothing more is
    /// collected.
    fn take(&mut self, start: usize, outcomes: Vec<T>) -> ControlFlow<()> {
        self.waiting.insert(start, outcomes);
        while let Some(outcomes) = self.waiting.remove(&self.next) {
            for (index, outcome) in (self.next..).zip(outcomes) {
                (self.collect)(index, outcome)?;
            }
            self.next += self.batch;
        }
        ControlFlow::Continue(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn outcomes_come_in_order_and_end_at_a_break() {
        for pace in [Pace::Quick, Pace::Slow] {
            let mut seen = Vec::new();
            let collect = |index, square| {
                seen.push(square);
                if index < 7000 { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
            };
            let work = || {
                in_order(10_000, pace, &Cancel::new(), |index| index * index, collect);
                Ok(())
            };
            with_workers(Some(5), work).unwrap();
            assert_eq!(seen, (0..=7000).map(|index| index * index).collect::<Vec<_>>());
        }
    }
}
