//! Decides when a header is worth making, and who makes it.
//!
//! Making one takes as long as about two and a half plain builds, and then saves half to three quarters of each.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, OnceLock};

use super::header::{Header, HeaderSpec};
use super::opening;
use crate::build::build_dir::BuildDir;
use crate::files::Content;
use crate::parallel::lock;
use crate::resolve::languages::Syntax;
use crate::store::{self, Cache, CacheEntry, Key};

/// The plain builds that a worker finishes while another makes the header.
const BUILDS_WHILE_MAKING: usize = 2;
/// When earlier runs have done this many builds without a header, more are likely to follow.
const MISSES_TO_BEAR: usize = 2;
/// Enough of a source for the comments that it opens with.
const OPENING_BYTES: usize = 16 << 10;

/// The precompiled headers of one run.
#[derive(Default)]
pub(crate) struct HeaderCache {
    foreseen: Mutex<Arc<ExpectedBuilds>>,
    slots: Mutex<BTreeMap<Key, Arc<Slot>>>,
}

/// The programs that are about to be built.
#[derive(Default)]
struct ExpectedBuilds {
    programs: Vec<PathBuf>,
    /// The header that each starts with. A run that compiles nothing never reads them.
    openings: OnceLock<Vec<&'static str>>,
}

/// What the run knows of one header.
#[derive(Default)]
struct Slot {
    found: OnceLock<Option<Arc<Header>>>,
    made: OnceLock<Option<Arc<Header>>>,
    earlier_misses: OnceLock<usize>,
    /// The builds that have asked for it since it became worth making. The first of them makes it.
    askers: AtomicUsize,
}

impl HeaderCache {
    pub(crate) fn announce_builds(&self, programs: Vec<PathBuf>) {
        let expected_builds = ExpectedBuilds { programs, openings: OnceLock::new() };
        *lock(&self.foreseen) = Arc::new(expected_builds);
    }

    /// `None` if it is quicker to build without.
    pub(super) fn header(&self, build_dir: &BuildDir, spec: &HeaderSpec) -> Option<Arc<Header>> {
        let cache = build_dir.cache().ok()?;
        let key = spec.key(build_dir.builder);
        let slot = self.slot(key);
        if let Some(header) = slot.found.get_or_init(|| Header::find(build_dir.builder, key).map(Arc::new)) {
            return Some(Arc::clone(header));
        }
        let workers = rayon::current_num_threads();
        let earlier_misses = *slot.earlier_misses.get_or_init(|| count_misses(cache, key));
        if earlier_misses < MISSES_TO_BEAR && !pays_at_once(self.foreseen_users(spec.name), workers) {
            note_miss(cache, key);
            return None;
        }
        let place = slot.askers.fetch_add(1, Ordering::Relaxed);
        if slot.made.get().is_none() && goes_on_without(place, workers) {
            return None;
        }
        slot.made.get_or_init(|| Header::make(build_dir, spec, key).map(Arc::new)).clone()
    }

    fn slot(&self, key: Key) -> Arc<Slot> {
        let mut slots = lock(&self.slots);
        Arc::clone(slots.entry(key).or_default())
    }

    fn foreseen_users(&self, name: &str) -> usize {
        let foreseen = Arc::clone(&lock(&self.foreseen));
        let read_all = || foreseen.programs.iter().filter_map(|path| opening_of(path)).collect();
        foreseen.openings.get_or_init(read_all).iter().filter(|opening| **opening == name).count()
    }
}

fn opening_of(path: &Path) -> Option<&'static str> {
    if Syntax::of(path) != Syntax::C {
        return None;
    }
    let start = Content::open(path).ok()?.head(OPENING_BYTES).ok()?;
    opening::first_header(String::from_utf8_lossy(&start).trim_start_matches('\u{feff}'))
}

/// Whether the workers would still be building when the header is ready, with enough left to make up for it.
fn pays_at_once(users: usize, workers: usize) -> bool {
    2 * users >= 5 * workers + 2
}

/// Whether the asker at this `place` is done sooner without the header. Later ones find it nearly made, and wait.
fn goes_on_without(place: usize, workers: usize) -> bool {
    (1..=BUILDS_WHILE_MAKING * (workers - 1)).contains(&place)
}

/// Each build that went without the header leaves an empty entry under this key.
fn key_of_misses(header: Key) -> Key {
    Key::of("missed header", 1, &header)
}

fn count_misses(cache: &Cache, header: Key) -> usize {
    let count = Cell::new(0);
    let has_counted_enough = |_: &CacheEntry<()>| {
        count.set(count.get() + 1);
        count.get() == MISSES_TO_BEAR
    };
    cache.find(key_of_misses(header), has_counted_enough);
    count.get()
}

fn note_miss(cache: &Cache, header: Key) {
    if count_misses(cache, header) < MISSES_TO_BEAR
        && let Ok(draft) = cache.begin(key_of_misses(header))
        && store::make_folder(&draft.folder()).is_ok()
    {
        // If it is lost, the header is only made one run later.
        let _ = draft.publish(());
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn more_workers_need_more_users_for_a_header_to_pay() {
        let fewest_users = |workers| (1..).find(|users| pays_at_once(*users, workers)).unwrap();
        assert_eq!([1, 2, 8].map(fewest_users), [4, 6, 21]);
    }

    #[test]
    fn the_first_asker_makes_the_header_and_late_ones_wait() {
        assert_eq!([0, 1, 2, 3].map(|place| goes_on_without(place, 2)), [false, true, true, false]);
        assert!(!goes_on_without(1, 1));
    }
}
