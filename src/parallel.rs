//! The one parallel loop: work starts in order on the rayon pool, and one collector sees it in order.

use std::collections::BTreeMap;
use std::ops::ControlFlow;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, PoisonError};

use rayon::prelude::*;

use crate::interrupt;

/// Calls `work` for `0..count` and gives each outcome to `collect`, until that breaks or the judge is interrupted.
/// Work that `is_quick` is handed out in batches, so that passing it around does not cost more than doing it.
///
/// Workers take turns to run `collect` under a lock, so it must not wait for the pool.
pub(crate) fn in_order<T: Send>(
    count: usize,
    is_quick: bool,
    work: impl Fn(usize) -> T + Sync,
    collect: impl FnMut(usize, T) -> ControlFlow<()> + Send,
) {
    let batch = if is_quick { (count / (rayon::current_num_threads() * 32)).clamp(1, 256) } else { 1 };
    let stopped = AtomicBool::new(false);
    let goes_on = || !stopped.load(Ordering::Relaxed) && interrupt::received().is_none();
    let collector = Mutex::new((collect, BTreeMap::new(), 0));
    (0..count).step_by(batch).take_while(|_| goes_on()).par_bridge().for_each(|start| {
        let outcomes: Vec<T> =
            (start..count.min(start + batch)).take_while(|_| goes_on()).map(&work).collect();
        let (collect, waiting, next) = &mut *collector.lock().unwrap_or_else(PoisonError::into_inner);
        waiting.insert(start, outcomes);
        // After a break, `next` stays on a batch that is gone, so nothing more is collected.
        while let Some(outcomes) = waiting.remove(next) {
            match (*next..).zip(outcomes).try_for_each(|(index, outcome)| collect(index, outcome)) {
                ControlFlow::Continue(()) => *next += batch,
                ControlFlow::Break(()) => stopped.store(true, Ordering::Relaxed),
            }
        }
    });
}
