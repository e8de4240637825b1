//! The one parallel loop: work starts in order on the rayon pool, and one collector sees it in order.

use std::collections::BTreeMap;
use std::ops::ControlFlow;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc;

use rayon::prelude::*;

use crate::interrupt;

/// Calls `work` for `0..count` and gives each outcome to `collect`, until that breaks or the judge is interrupted.
/// Work that `is_quick` is handed out in batches, so that passing it around does not cost more than doing it.
pub(crate) fn in_order<T: Send>(
    count: usize,
    is_quick: bool,
    work: impl Fn(usize) -> T + Sync,
    mut collect: impl FnMut(usize, T) -> ControlFlow<()>,
) {
    let threads = rayon::current_num_threads();
    let batch = if is_quick { (count / (threads * 32)).clamp(1, 256) } else { 1 };
    let stopped = AtomicBool::new(false);
    let goes_on = || !stopped.load(Ordering::Relaxed) && interrupt::received().is_none();
    let (sender, receiver) = mpsc::sync_channel(threads * 4);
    rayon::in_place_scope(|scope| {
        let (work, goes_on) = (&work, &goes_on);
        scope.spawn(move |_| {
            (0..count).step_by(batch).take_while(|_| goes_on()).par_bridge().for_each(|start| {
                let outcomes: Vec<T> =
                    (start..count.min(start + batch)).take_while(|_| goes_on()).map(work).collect();
                // The collector hangs up once it has seen enough.
                let _ = sender.send((start, outcomes));
            });
        });
        let (mut waiting, mut next) = (BTreeMap::new(), 0);
        let _ = receiver.into_iter().try_for_each(|(start, outcomes)| {
            waiting.insert(start, outcomes);
            while let Some(outcomes) = waiting.remove(&next) {
                (next..).zip(outcomes).try_for_each(|(index, outcome)| collect(index, outcome))?;
                next += batch;
            }
            ControlFlow::Continue(())
        });
        stopped.store(true, Ordering::Relaxed);
    });
}
