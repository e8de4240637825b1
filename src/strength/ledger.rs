//! What earlier runs found out about one reference solution, so that a run does only the work that is new.
//!
//! It is one record in the cache, since a file for each of some ten thousand verdicts would cost more than it saves.
//! So the facts share their dependencies too: when a file changes that any of the programs read, all are dropped.

use std::collections::{BTreeSet, HashMap};
use std::sync::{Mutex, MutexGuard};
use std::time::SystemTime;

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::error::Result;
use crate::exec::ReadLog;
use crate::parallel::lock;
use crate::store::{Cache, Dependencies, Key};

/// Raised whenever the same question could get another answer.
const VERSION: u32 = 2;
/// The facts that an earlier run needed are dropped past this size.
const MOST_BYTES: usize = 1_000_000;

/// The start of a key. Among the facts that fit, no two will share one.
type Label = [u8; 8];

type Record = (BTreeSet<Dependencies>, Vec<(Label, Vec<u8>)>);

pub(super) struct Ledger<'a> {
    cache: &'a Cache,
    key: Key,
    facts: Mutex<HashMap<Label, Fact>>,
    /// What the facts from earlier runs depend on.
    dependencies: BTreeSet<Dependencies>,
    /// Every program whose run leads to a fact must be logged here.
    pub(super) reads: ReadLog,
    opened: SystemTime,
}

struct Fact {
    bytes: Vec<u8>,
    /// Whether this run has needed it.
    is_current: bool,
}

impl<'a> Ledger<'a> {
    pub(super) fn open(cache: &'a Cache, reference: Key) -> Self {
        let key = Key::of("strength", VERSION, &(env!("CARGO_PKG_VERSION"), reference));
        let opened = SystemTime::now();
        let is_current = |(dependencies, _): &Record| dependencies.iter().all(|list| list.are_current(cache));
        let (dependencies, stored) = cache.large_record(key).filter(is_current).unwrap_or_default();
        let facts = stored.into_iter().map(|(label, bytes)| (label, Fact { bytes, is_current: false }));
        Self {
            cache,
            key,
            facts: Mutex::new(facts.collect()),
            dependencies,
            reads: ReadLog::default(),
            opened,
        }
    }

    pub(super) fn get<T: DeserializeOwned>(&self, question: &impl Serialize) -> Option<T> {
        let mut facts = self.facts();
        let fact = facts.get_mut(&label(question))?;
        fact.is_current = true;
        postcard::from_bytes(&fact.bytes).ok()
    }

    pub(super) fn put(&self, question: &impl Serialize, answer: &impl Serialize) {
        if let Ok(bytes) = postcard::to_stdvec(answer) {
            self.facts().insert(label(question), Fact { bytes, is_current: true });
        }
    }

    /// The stored answer, or else that of `find_out`.
    pub(super) fn recall<T: Serialize + DeserializeOwned>(
        &self,
        question: &impl Serialize,
        find_out: impl FnOnce() -> Result<T>,
    ) -> Result<T> {
        if let Some(answer) = self.get(question) {
            return Ok(answer);
        }
        let answer = find_out()?;
        self.put(question, &answer);
        Ok(answer)
    }

    /// Stores the facts, first those that this run needed. It gives false if it is not known what they depend on.
    pub(super) fn save(&self) -> std::io::Result<bool> {
        let Some(own) = Dependencies::store(self.cache, &self.reads, self.opened, |_| false)? else {
            return Ok(false);
        };
        let mut dependencies = self.dependencies.clone();
        dependencies.insert(own);
        let facts = self.facts();
        let mut all: Vec<(&Label, &Fact)> = facts.iter().collect();
        all.sort_by_key(|(_, fact)| !fact.is_current);
        let mut kept = Vec::new();
        let mut size = 0;
        for (label, fact) in all {
            size += label.len() + fact.bytes.len() + 2;
            if size > MOST_BYTES {
                break;
            }
            kept.push((label, &fact.bytes));
        }
        self.cache.put_record(self.key, &(dependencies, kept)).map(|()| true)
    }

    fn facts(&self) -> MutexGuard<'_, HashMap<Label, Fact>> {
        lock(&self.facts)
    }
}

fn label(question: &impl Serialize) -> Label {
    let key = Key::of("fact", VERSION, question);
    std::array::from_fn(|index| key.as_bytes()[index])
}
