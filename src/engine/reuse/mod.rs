//! Stores what solutions did and what checkers said, and finds it again.
//!
//! A run is stored under all that is known to go into it beforehand ([`keys`]), with the files that it then looked
//! at (its [`Dependencies`]). Limits are no part of that: [`standing`] says whether the stored facts still tell what would
//! happen. A checker's word is stored apart, under the output that it is about.

pub(super) mod files_read;
pub(super) mod keys;
mod standing;

use std::cell::OnceCell;
use std::io;
use std::path::PathBuf;
use std::sync::OnceLock;
use std::time::SystemTime;

use serde::{Deserialize, Serialize};

use super::run::{Facts, Output, Run, Trail, Word};
use super::{Clock, Judge};
use crate::build::Builder;
use crate::exec::{Program, ReadLog};
use crate::files::Content;
use crate::model::{Case, CaseResult, Checker, Excerpt, Limits, Verdict};
use crate::store::{Cache, Dependencies, FileHashes, Key};
use standing::Occasion;

/// An output up to this many bytes lies in its run's record, and is quicker to compare again than to look up.
const LONGEST_INLINE: usize = 3 << 10;

pub(super) struct Reuse<'a> {
    cache: &'a Cache,
    hashes: &'a FileHashes,
    machine: Key,
    /// Why something could not be stored.
    trouble: OnceLock<io::Error>,
}

#[derive(Serialize, Deserialize)]
struct StoredRun {
    facts: Facts,
    output: StoredOutput,
    /// The keys of their blobs.
    leavings: Vec<Option<Key>>,
    /// Those that it was judged by.
    limits: Limits,
    machine: Key,
    dependencies: Dependencies,
}

#[derive(Serialize, Deserialize)]
enum StoredOutput {
    Inline(Vec<u8>),
    Blob(Key),
    Opening(Excerpt),
}

#[derive(Serialize, Deserialize)]
struct StoredWord {
    word: Word,
    dependencies: Dependencies,
}

impl<'a> Reuse<'a> {
    /// The error says why nothing can be reused here.
    pub(super) fn new(judge: &Judge, builder: &'a Builder, hashes: &'a FileHashes) -> Result<Self, String> {
        if !judge.sandbox.pool.can_note_reads() {
            return Err(
                "only full isolation shows which files a program reads; see `casejudge doctor`".into()
            );
        }
        let cache = builder.cache().map_err(|error| error.to_string())?;
        if !cache.is_lasting() {
            return Err("the cache folder cannot be written; point CASEJUDGE_CACHE_DIR elsewhere".into());
        }
        Ok(Self { cache, hashes, machine: keys::of_machine(), trouble: OnceLock::new() })
    }

    pub(super) fn trouble(&self) -> Option<&io::Error> {
        self.trouble.get()
    }

    /// A cache that is full or damaged costs only time.
    fn note(&self, stored: io::Result<()>) {
        if let Err(error) = stored {
            let _ = self.trouble.set(error);
        }
    }
}

/// What the cache has on one program and one case.
pub(super) struct Recollection<'a> {
    reuse: &'a Reuse<'a>,
    judge: &'a Judge<'a>,
    case: &'a Case,
    program: &'a Program,
    /// Nothing is stored that rests on a file which has changed since.
    opened: SystemTime,
}

impl<'a> Recollection<'a> {
    pub(super) fn new(
        reuse: &'a Reuse,
        judge: &'a Judge,
        case: &'a Case,
        program: &'a Program,
        opened: SystemTime,
    ) -> Self {
        Self { reuse, judge, case, program, opened }
    }

    /// The stored run, as it would go under `clock`.
    pub(super) fn run(&self, clock: Clock) -> Option<Run<'a>> {
        let Reuse { cache, machine, .. } = self.reuse;
        let limits = clock.limits(&self.case.spec).judged;
        let stored: StoredRun = cache.record(self.run_key(&limits)?)?;
        let occasion = Occasion {
            then: stored.limits,
            now: limits,
            memory_allowed: self.program.enforced(limits).memory,
            clock,
            is_same_machine: stored.machine == *machine,
        };
        let facts = occasion.replay(stored.facts)?;
        if !stored.dependencies.are_current(cache) {
            return None;
        }
        let output = match stored.output {
            StoredOutput::Inline(bytes) => Output::AtHand(Content::Small(bytes)),
            StoredOutput::Blob(key) => Output::InCache { cache, key, read: OnceCell::new() },
            StoredOutput::Opening(excerpt) => Output::Opening(excerpt),
        };
        let mut leavings = Vec::new();
        for key in stored.leavings {
            leavings.push(match key {
                Some(key) => Some(cache.blob(key)?),
                None => None,
            });
        }
        Some(Run { facts, output, leavings })
    }

    pub(super) fn keep_run(&self, run: &Run, trail: &Trail, clock: Clock) {
        if standing::is_about_the_solution(&run.facts) {
            self.reuse.note(self.store_run(run, trail, clock.limits(&self.case.spec).judged));
        }
    }

    fn store_run(&self, run: &Run, trail: &Trail, limits: Limits) -> io::Result<()> {
        let Some(key) = self.run_key(&limits) else { return Ok(()) };
        let Some(dependencies) = self.dependencies(trail)? else { return Ok(()) };
        let output = self.store_output(run)?;
        let mut leavings = Vec::new();
        for left in &run.leavings {
            leavings.push(left.as_ref().map(|content| self.store_blob(content)).transpose()?);
        }
        let machine = self.reuse.machine;
        let stored = StoredRun { facts: run.facts.clone(), output, leavings, limits, machine, dependencies };
        self.reuse.cache.put_record(key, &stored)
    }

    fn store_output(&self, run: &Run) -> io::Result<StoredOutput> {
        let content = run.output.content().map_err(io::Error::other)?;
        match content {
            Content::Small(bytes) if bytes.len() <= LONGEST_INLINE => Ok(StoredOutput::Inline(bytes.clone())),
            // No checker will ever want it, and a program that prints without end would fill the cache.
            Content::Large(_) if run.facts.finished.termination.code() != Some(0) => {
                Ok(StoredOutput::Opening(run.output.opening().map_err(io::Error::other)?.unwrap_or_default()))
            }
            _ => self.store_blob(content).map(StoredOutput::Blob),
        }
    }

    fn store_blob(&self, content: &Content) -> io::Result<Key> {
        let key = Key::of_bytes(content.source())?;
        self.reuse.cache.put_blob(key, content.source())?;
        Ok(key)
    }

    /// Where the checker's word on `output` is stored. `None` if it is not worth storing.
    pub(super) fn word_on(&self, output: &Output) -> Option<WordSlot<'_>> {
        let is_outside = matches!(self.case.spec.checking.checker, Some(Checker::Outside(_)));
        let output = match output {
            Output::AtHand(Content::Small(bytes)) if bytes.len() <= LONGEST_INLINE && !is_outside => {
                return None;
            }
            Output::AtHand(content) => Key::of_bytes(content.source()).ok()?,
            Output::InCache { key, .. } => *key,
            Output::Opening(_) => return None,
        };
        Some(WordSlot { recollection: self, key: self.check_key(output)?, output })
    }

    /// `None` if it is not known what the programs of `trail` got from the case, or from other files.
    fn dependencies(&self, trail: &Trail) -> io::Result<Option<Dependencies>> {
        let log = ReadLog::default();
        trail.0.iter().for_each(|(program, reads)| log.add(program, reads.as_ref()));
        let case_files = self.case.answer.iter().chain([&self.case.input]);
        let case_files: Vec<PathBuf> = case_files.filter_map(|path| std::path::absolute(path).ok()).collect();
        Dependencies::store(self.reuse.cache, &log, self.opened, |path| {
            case_files.iter().any(|file| file == path)
        })
    }
}

pub(super) struct WordSlot<'a> {
    recollection: &'a Recollection<'a>,
    key: Key,
    output: Key,
}

impl WordSlot<'_> {
    pub(super) fn find(&self) -> Option<CaseResult> {
        let reuse = self.recollection.reuse;
        let stored: StoredWord = reuse.cache.record(self.key)?;
        stored.dependencies.are_current(reuse.cache).then_some(stored.word.0)
    }

    pub(super) fn keep(&self, word: &CaseResult, trail: &Trail) {
        let is_case_unchanged = self.recollection.check_key(self.output) == Some(self.key);
        if word.verdict != Verdict::JudgeError && is_case_unchanged {
            self.recollection.reuse.note(self.store(word, trail));
        }
    }

    fn store(&self, word: &CaseResult, trail: &Trail) -> io::Result<()> {
        let Some(dependencies) = self.recollection.dependencies(trail)? else { return Ok(()) };
        self.recollection
            .reuse
            .cache
            .put_record(self.key, &StoredWord { word: Word(word.clone()), dependencies })
    }
}
