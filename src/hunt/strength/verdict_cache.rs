//! Remembers the results of earlier runs for one reference solution, so that a run does only the work that is new.
//!
//! It is a map from queries, such as "this mutant's verdict on this input", to their answers. The whole map is one
//! record in the cache, since a file for each of some ten thousand verdicts would cost more than it saves. So the
//! answers share their dependencies too: if any file that any of the programs read changes, all are dropped.

use std::collections::{BTreeSet, HashMap};
use std::sync::Mutex;
use std::time::SystemTime;

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::error::Result;
use crate::exec::ReadLog;
use crate::parallel::lock;
use crate::store::{Cache, Dependencies, Key};

/// Raise this whenever the same query could get a different answer.
const VERSION: u32 = 4;
/// The largest size of the stored record. Answers that this run did not use are dropped first.
const MAX_BYTES: usize = 1_000_000;

/// The first bytes of a query's hash. A collision is negligible among the answers that fit in [`MAX_BYTES`].
type QueryHash = [u8; 8];
/// The layout of the record in the cache.
type StoredRecord = (BTreeSet<Dependencies>, Vec<(QueryHash, Vec<u8>)>);

/// The answers that are known for one reference solution. They are written to disk only by [`VerdictCache::save`].
pub(super) struct VerdictCache<'a> {
    cache: &'a Cache,
    key: Key,
    answers: Mutex<HashMap<QueryHash, CachedAnswer>>,
    /// The files that the answers from earlier runs depend on.
    earlier_dependencies: BTreeSet<Dependencies>,
    /// The files that this run's programs read. Every run that leads to a cached answer must be recorded here.
    pub(super) reads: ReadLog,
    opened: SystemTime,
}

struct CachedAnswer {
    serialized: Vec<u8>,
    /// Whether this run has read or written it.
    is_used: bool,
    /// Whether it may be saved for later runs.
    is_lasting: bool,
}

impl<'a> VerdictCache<'a> {
    /// Loads the answers for the reference solution with this key, unless a file that they depend on has changed.
    pub(super) fn open(cache: &'a Cache, reference: Key) -> Self {
        let key = Key::of("strength", VERSION, &(env!("CARGO_PKG_VERSION"), reference));
        let opened = SystemTime::now();
        let is_current =
            |(dependencies, _): &StoredRecord| dependencies.iter().all(|list| list.are_current(cache));
        let (earlier_dependencies, stored) = cache.large_record(key).filter(is_current).unwrap_or_default();
        let answers = stored
            .into_iter()
            .map(|(hash, serialized)| (hash, CachedAnswer { serialized, is_used: false, is_lasting: true }));
        let answers = Mutex::new(answers.collect());
        Self { cache, key, answers, earlier_dependencies, reads: ReadLog::default(), opened }
    }

    pub(super) fn get<T: DeserializeOwned>(&self, query: &impl Serialize) -> Option<T> {
        let hash = hash_of(query);
        let mut answers = lock(&self.answers);
        let answer = answers.get_mut(&hash)?;
        answer.is_used = true;
        postcard::from_bytes(&answer.serialized).ok()
    }

    pub(super) fn insert(&self, query: &impl Serialize, answer: &impl Serialize) {
        self.remember(query, answer, true);
    }

    /// Caches an answer. Unless it `is_lasting`, it holds for this run only, since the load on the machine may explain it.
    pub(super) fn remember(&self, query: &impl Serialize, answer: &impl Serialize, is_lasting: bool) {
        if let Ok(serialized) = postcard::to_stdvec(answer) {
            let hash = hash_of(query);
            lock(&self.answers).insert(hash, CachedAnswer { serialized, is_used: true, is_lasting });
        }
    }

    /// Returns the cached answer, or computes and caches it. An error is not cached.
    pub(super) fn get_or_compute<T: Serialize + DeserializeOwned>(
        &self,
        query: &impl Serialize,
        compute: impl FnOnce() -> Result<T>,
        is_lasting: impl FnOnce(&T) -> bool,
    ) -> Result<T> {
        if let Some(answer) = self.get(query) {
            return Ok(answer);
        }
        let answer = compute()?;
        self.remember(query, &answer, is_lasting(&answer));
        Ok(answer)
    }

    /// Writes the answers to the cache. It returns false and writes nothing if the programs' reads are not known.
    pub(super) fn save(&self) -> std::io::Result<bool> {
        let Some(new_dependencies) = Dependencies::store(self.cache, &self.reads, self.opened, |_| false)?
        else {
            return Ok(false);
        };
        let mut dependencies = self.earlier_dependencies.clone();
        dependencies.insert(new_dependencies);

        let answers = lock(&self.answers);
        let mut used_first: Vec<_> = answers.iter().filter(|(_, answer)| answer.is_lasting).collect();
        used_first.sort_by_key(|(_, answer)| !answer.is_used);
        let mut stored = Vec::new();
        let mut size = 0;
        for (hash, answer) in used_first {
            size += hash.len() + answer.serialized.len() + 2;
            if size > MAX_BYTES {
                break;
            }
            stored.push((hash, &answer.serialized));
        }
        self.cache.put_record(self.key, &(dependencies, stored)).map(|()| true)
    }
}

fn hash_of(query: &impl Serialize) -> QueryHash {
    let key = Key::of("strength query", VERSION, query);
    std::array::from_fn(|index| key.as_bytes()[index])
}
