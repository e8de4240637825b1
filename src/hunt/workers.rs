//! Parallel loops over `0..count` whose results do not depend on the number of workers.

use std::ops::ControlFlow;

use crate::cancel::Cancel;
use crate::error::Result;
use crate::parallel::{self, Pace};
use crate::report::progress::Progress;

/// Returns the results of `work` in index order, or its first error. A progress bar shows `activity` meanwhile.
pub(super) fn map<T: Send>(
    cancel: &Cancel,
    activity: &'static str,
    count: usize,
    work: impl Fn(usize) -> Result<T> + Sync,
) -> Result<Vec<T>> {
    map_with_progress(cancel, &Progress::counting(activity, count), count, work)
}

/// Like [`map`], but advances a progress bar that spans several loops.
pub(super) fn map_with_progress<T: Send>(
    cancel: &Cancel,
    progress: &Progress,
    count: usize,
    work: impl Fn(usize) -> Result<T> + Sync,
) -> Result<Vec<T>> {
    let mut results = Vec::with_capacity(count);
    find_map(cancel, count, work, |_, result| {
        progress.step();
        results.push(result);
        None::<()>
    })?;
    Ok(results)
}

/// Returns the lowest index for which `work` finds something, and what it found.
pub(super) fn find_first<T: Send>(
    cancel: &Cancel,
    count: usize,
    work: impl Fn(usize) -> Result<Option<T>> + Sync,
) -> Result<Option<(usize, T)>> {
    find_map(cancel, count, work, |index, found| Some((index, found?)))
}

/// Passes the results of `work` to `inspect` in index order, until that returns a value or `work` fails.
///
/// Work on later indices may already have run by then, and its results are dropped. None is still running when this
/// returns. It is an error if the loop is cancelled before it finds a value.
pub(super) fn find_map<T: Send, U: Send>(
    cancel: &Cancel,
    count: usize,
    work: impl Fn(usize) -> Result<T> + Sync,
    mut inspect: impl FnMut(usize, T) -> Option<U> + Send,
) -> Result<Option<U>> {
    let mut found = None;
    parallel::in_order(count, Pace::Slow, cancel, work, |index, result| {
        found = result.map(|value| inspect(index, value)).transpose();
        if found.is_some() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    });
    if !matches!(found, Some(Ok(_))) {
        cancel.check()?;
    }
    found.transpose()
}
