//! Decides when a header is worth making, and who makes it.
//!
//! Making one takes as long as one or two plain builds, and then saves half to three quarters of each. It is made only by
//! a run that has enough builds to gain by it, and never for the sake of later runs.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, OnceLock};

use super::header::{Header, HeaderSpec};
use super::opening;
use crate::build::build_dir::BuildDir;
use crate::files::Content;
use crate::parallel::lock;
use crate::resolve::languages::{Syntax, is_header};
use crate::store::{Cache, Key};

/// Enough of a source for the comments that it opens with.
const OPENING_BYTES: usize = 16 << 10;

/// The precompiled headers of one run.
#[derive(Default)]
pub(crate) struct HeaderCache {
    expected: Mutex<Arc<ExpectedBuilds>>,
    /// The headers that were found in the cache or made, by their keys.
    slots: Mutex<BTreeMap<Key, Arc<Slot>>>,
}

/// The programs that are about to be built.
#[derive(Default)]
struct ExpectedBuilds {
    programs: Vec<PathBuf>,
    /// If it is changed copies of the programs that will be built, how many there are of each.
    variants: Option<usize>,
    /// How many builds would use each header, by its key. A run that compiles nothing never counts them.
    users: Mutex<BTreeMap<Key, usize>>,
}

/// What the run knows of one header.
#[derive(Default)]
struct Slot {
    found: OnceLock<Option<Arc<Header>>>,
    made: OnceLock<Option<Arc<Header>>>,
    /// The builds that have asked for it since it became worth making. The first of them makes it.
    askers: AtomicUsize,
}

impl HeaderCache {
    pub(crate) fn announce_builds(&self, programs: Vec<PathBuf>, variants: Option<usize>) {
        *lock(&self.expected) = Arc::new(ExpectedBuilds { programs, variants, users: Mutex::default() });
    }

    /// `None` if it is quicker to build without.
    pub(super) fn header(&self, build_dir: &BuildDir, spec: &HeaderSpec) -> Option<Arc<Header>> {
        let cache = build_dir.cache().ok()?;
        let key = spec.key(build_dir.builder);
        let expected = Arc::clone(&lock(&self.expected));
        let users =
            *lock(&expected.users).entry(key).or_insert_with(|| expected.count_users(cache, spec.name, key));

        let slot = Arc::clone(lock(&self.slots).entry(key).or_default());
        let found = slot.found.get_or_init(|| Header::find(build_dir.builder, key).map(Arc::new));
        if let Some(header) = found.as_ref().or_else(|| slot.made.get()?.as_ref()) {
            return Some(Arc::clone(header));
        }
        let workers = rayon::current_num_threads();
        if !pays_at_once(users, workers)
            || goes_on_without(slot.askers.fetch_add(1, Ordering::Relaxed), workers, spec.name)
        {
            return None;
        }
        slot.made.get_or_init(|| Header::make(build_dir, spec, key).map(Arc::new)).clone()
    }
}

impl ExpectedBuilds {
    /// Counts the builds that start with the header called `name`, and that the cache is unlikely to have.
    ///
    /// Each source leaves a record, so that after an edit to one of many programs, the others are not counted again.
    fn count_users(&self, cache: &Cache, name: &str, header: Key) -> usize {
        let mut new_sources = Vec::new();
        for source in self.programs.iter().filter_map(|path| source_starting_with(name, path)) {
            let key = Key::of("counted source", 1, &(header, source));
            if self.variants.is_some() || cache.record::<()>(key).is_none() {
                new_sources.push(key);
            }
        }
        for key in &new_sources {
            let _ = cache.put_record(*key, &());
        }
        new_sources.len() * self.variants.unwrap_or(1)
    }
}

/// The hash of a program's only source file, if that starts with the header called `name`.
fn source_starting_with(name: &str, program: &Path) -> Option<Key> {
    let files = match fs::read_dir(program) {
        Ok(entries) => entries.flatten().map(|entry| entry.path()).collect(),
        Err(_) => vec![program.to_path_buf()],
    };
    let is_source = |path: &&PathBuf| Syntax::of(path) == Syntax::C && !is_header(path);
    let [source] = files.iter().filter(is_source).collect::<Vec<_>>()[..] else { return None };
    let content = Content::open(source).ok()?;
    let start = content.head(OPENING_BYTES).ok()?;
    let header =
        opening::header_to_precompile(String::from_utf8_lossy(&start).trim_start_matches('\u{feff}'))?;
    (header == name).then(|| Key::of_bytes(content.source()).ok())?
}

/// Whether the workers would still be building when the header is ready, with enough left to make up for it.
fn pays_at_once(users: usize, workers: usize) -> bool {
    2 * users >= 5 * workers + 2
}

/// Whether the asker at this `place` is done sooner without the header called `name`. Later ones find it nearly made,
/// and wait.
fn goes_on_without(place: usize, workers: usize, name: &str) -> bool {
    let builds_while_making = if name == "iostream" { 1 } else { 2 };
    (1..=builds_while_making * (workers - 1)).contains(&place)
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
        let places = [0, 1, 2, 3];
        assert_eq!(
            places.map(|place| goes_on_without(place, 2, "bits/stdc++.h")),
            [false, true, true, false]
        );
        assert_eq!(places.map(|place| goes_on_without(place, 2, "iostream")), [false, true, false, false]);
        assert!(!goes_on_without(1, 1, "iostream"));
    }
}
