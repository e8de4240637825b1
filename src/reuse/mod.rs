//! The cache of results behind `--reuse`, which is on by default in a package. It sits in front of
//! `judge::execute_program` and `judge::check`.
//!
//! A cached run is used in place of a new one when all three of these hold, which [`CaseCache::find_run`] tests in turn:
//!
//! 1. Its key matches. That covers everything known before the run starts: the program, its arguments and
//!    environment, the input, the case's files and the isolation in force.
//! 2. Its time, memory and output size are clearly on one side of today's limits. See [`validity`].
//! 3. Every other file that it read or looked for, such as a library, is unchanged. See [`Dependencies`].
//!
//! A checker's result is cached separately, under the output that it is about. So a new checker or a corrected answer
//! runs no solution again, and a changed solution with the same output runs no checker. An interactive run is the
//! exception: the interactor, the answer and the limits are all part of its key.
//!
//! `run/` does not consult the cache at all for a solution that is not a program, for a multi-pass case, or for the runs
//! of `--repeat`. Without full isolation it cannot be opened, since the files that programs read are then unknown.
//!
//! [`JuryCache`] does the same for `validate`.
//!
//! A cache that is full or damaged costs time, and never changes a result.

mod jury;
mod unit_tests;
mod validity;

use std::cell::OnceCell;
use std::io;
use std::path::PathBuf;
use std::sync::OnceLock;
use std::time::SystemTime;

use serde::{Deserialize, Serialize};
use tracing::debug;

use crate::context::Context;
use crate::error::Result;
use crate::exec::Program;
use crate::files::Content;
use crate::identity::{self, CaseKeys, Purpose};
use crate::judge::{self, CheckResult, ObservedReads, OpenCase, Output, ProgramRun, RunFacts, TimePolicy};
use crate::model::{Case, CaseResult, CaseSpec, Checker, Excerpt, JuryProgram, Limits, Verdict};
use crate::store::{Cache, Dependencies, Key};
pub(crate) use jury::{JuryCache, Keep};
use validity::Conditions;

/// Raise this whenever the same ingredients could give another result, or a record changes its layout.
const VERSION: u32 = 8;
/// An output of up to this many bytes is stored inside its run's record. Comparing it with an answer again is quicker
/// than looking up the result.
const LONGEST_INLINE_OUTPUT: usize = 3 << 10;

/// The cache of results, as one run uses it.
pub(crate) struct ResultCache<'a> {
    context: &'a Context,
    cache: &'a Cache,
    machine: Key,
    /// The first reason why something could not be stored.
    store_error: OnceLock<io::Error>,
}

/// The cache of results, for one case.
pub(crate) struct CaseCache<'a> {
    results: &'a ResultCache<'a>,
    case: &'a Case,
    /// When the case's files were opened. Nothing is stored that depends on a file which has changed since.
    opened: SystemTime,
}

/// The record of one execution.
#[derive(Serialize, Deserialize)]
struct CachedRun {
    facts: RunFacts,
    output: CachedOutput,
    /// The keys of the blobs with the case's other outputs.
    other_outputs: Vec<Option<Key>>,
    /// The limits that the run was judged by.
    limits: Limits,
    machine: Key,
    dependencies: Dependencies,
}

#[derive(Serialize, Deserialize)]
enum CachedOutput {
    Inline(Vec<u8>),
    Blob(Key),
    FirstLines(Excerpt),
}

/// The record of a checker's result on one output.
#[derive(Serialize, Deserialize)]
struct CachedCheck {
    #[serde(with = "judge::as_json")]
    result: CaseResult,
    dependencies: Dependencies,
}

/// Whether results on cases with these settings are cached. Those of a multi-pass problem never are.
fn caches_results(spec: &CaseSpec) -> bool {
    spec.reuses_results() && spec.checking.max_passes.is_none()
}

impl<'a> ResultCache<'a> {
    /// Opens the cache. The error says why nothing can be reused on this system.
    pub(crate) fn open(context: &'a Context) -> Result<Self, String> {
        if !context.sandbox.pool.can_record_reads() {
            return Err(
                "only full isolation shows which files a program reads; see `casejudge doctor`".into()
            );
        }
        let cache = context.cache().map_err(|error| error.to_string())?;
        if !cache.is_persistent() {
            return Err("the cache folder cannot be written; point CASEJUDGE_CACHE_DIR elsewhere".into());
        }
        Ok(Self { context, cache, machine: identity::machine_key(), store_error: OnceLock::new() })
    }

    /// The cache for `case`, or `None` if its results are not cached. Call this before opening the case's files.
    pub(crate) fn for_case(&'a self, case: &'a Case) -> Option<CaseCache<'a>> {
        caches_results(&case.spec).then(|| CaseCache { results: self, case, opened: SystemTime::now() })
    }

    /// Why some result could not be stored, if that happened.
    pub(crate) fn store_error(&self) -> Option<&io::Error> {
        self.store_error.get()
    }

    fn note_error(&self, stored: io::Result<()>) {
        if let Err(error) = stored {
            let _ = self.store_error.set(error);
        }
    }
}

impl<'a> CaseCache<'a> {
    /// The cached run of `program`, as it would go today. With `accepts_near_limit`, its time need not be clearly on
    /// one side of the limit.
    pub(crate) fn find_run(
        &self,
        program: &'a Program,
        time: TimePolicy,
        accepts_near_limit: bool,
    ) -> Option<ProgramRun<'a>> {
        let found = self.look_up_run(program, time, accepts_near_limit);
        match found {
            Ok(_) => debug!("Reusing a cached run."),
            Err(reason) => debug!("Not reusing a run: {reason}."),
        }
        found.ok()
    }

    fn look_up_run(
        &self,
        program: &'a Program,
        time: TimePolicy,
        accepts_near_limit: bool,
    ) -> Result<ProgramRun<'a>, &'static str> {
        let ResultCache { cache, machine, .. } = self.results;
        let limits = time.limits(&self.case.spec).judged;
        let key =
            self.run_key(program, &limits).ok_or("one of the case's files is changing, or cannot be read")?;
        let cached: CachedRun =
            cache.record(key).ok_or("none is cached for this program, input and settings")?;

        let is_same_machine = cached.machine == *machine;
        let memory_allowed = program.enforced_limits(limits).memory;
        let conditions = Conditions {
            then: cached.limits,
            now: limits,
            memory_allowed,
            time,
            is_same_machine,
            accepts_near_limit,
        };
        let facts = conditions.predict(cached.facts).ok_or(if is_same_machine {
            "the cached run's time, memory or output size is not clearly on one side of the limit"
        } else {
            "the cached run was measured on another machine"
        })?;
        if !cached.dependencies.are_current(cache) {
            return Err("a file that the cached run read has changed");
        }

        let output = match cached.output {
            CachedOutput::Inline(bytes) => Output::Content(Content::Small(bytes)),
            CachedOutput::Blob(key) => Output::Cached { cache, key, content: OnceCell::new() },
            CachedOutput::FirstLines(excerpt) => Output::FirstLines(excerpt),
        };
        let mut run = ProgramRun::new(program, limits, facts, output);
        for key in cached.other_outputs {
            let blob = key.map(|key| cache.blob(key).ok_or("a file that it wrote is no longer in the cache"));
            run.other_outputs.push(blob.transpose()?);
        }
        Ok(run)
    }

    /// Removes the cached run of `program`, if there is one.
    pub(crate) fn forget_run(&self, program: &Program, time: TimePolicy) {
        if let Some(key) = self.run_key(program, &time.limits(&self.case.spec).judged) {
            self.results.cache.remove_record(key);
        }
    }

    /// Stores a new run, unless its outcome may not be the solution's own doing.
    pub(crate) fn store_run(&self, run: &ProgramRun) {
        if validity::is_cacheable(&run.facts) {
            self.results.note_error(self.write_run(run));
        } else {
            debug!("Not caching this run, since it hit the wall limit or something else disturbed it.");
        }
    }

    fn write_run(&self, run: &ProgramRun) -> io::Result<()> {
        let Some(key) = self.run_key(run.program, &run.limits) else { return Ok(()) };
        let Some(dependencies) = self.store_dependencies(&run.reads)? else { return Ok(()) };
        let content = run.output.content().map_err(io::Error::other)?;
        let expects_exit_code = self.case.spec.extras.as_ref().is_some_and(|extras| extras.exit.is_some());
        let will_be_checked =
            run.facts.process.termination.code().is_some_and(|code| code == 0 || expects_exit_code);
        let output = match content {
            Content::Small(bytes) if bytes.len() <= LONGEST_INLINE_OUTPUT => {
                CachedOutput::Inline(bytes.clone())
            }
            // No checker will ever see this output, and a program that prints without end would fill the cache.
            Content::Large(_) if !will_be_checked => CachedOutput::FirstLines(
                run.output.first_lines().map_err(io::Error::other)?.unwrap_or_default(),
            ),
            _ => CachedOutput::Blob(self.store_blob(content)?),
        };
        let mut other_outputs = Vec::new();
        for written in &run.other_outputs {
            other_outputs.push(written.as_ref().map(|content| self.store_blob(content)).transpose()?);
        }
        let (facts, limits, machine) = (run.facts.clone(), run.limits, self.results.machine);
        self.results
            .cache
            .put_record(key, &CachedRun { facts, output, other_outputs, limits, machine, dependencies })
    }

    /// Returns the checker's cached result on `output`, or else runs the checker and stores what it says.
    pub(crate) fn check(&self, case: &OpenCase, output: &Output) -> Result<CaseResult> {
        let cache = self.results.cache;
        let keys = self.check_keys(output);
        if let Some((_, key)) = keys
            && let Some(cached) = cache.record::<CachedCheck>(key)
            && cached.dependencies.are_current(cache)
        {
            debug!("Reusing the checker's cached result.");
            return Ok(cached.result);
        }
        self.check_and_store(case, output, keys)
    }

    /// Runs the checker on `output`, and replaces any cached result with what it says.
    pub(crate) fn check_again(&self, case: &OpenCase, output: &Output) -> Result<CaseResult> {
        self.check_and_store(case, output, self.check_keys(output))
    }

    /// The key of `output`, and that of the checker's result on it.
    fn check_keys(&self, output: &Output) -> Option<(Key, Key)> {
        let output = self.output_key(output)?;
        Some((output, self.check_key(output)?))
    }

    fn check_and_store(
        &self,
        case: &OpenCase,
        output: &Output,
        keys: Option<(Key, Key)>,
    ) -> Result<CaseResult> {
        let checked = judge::check(self.results.context, case, output.content()?)?;
        // The key is made again, because it is `None` if one of the case's files changed while the checker ran.
        if let Some((output, key)) = keys
            && checked.result.verdict != Verdict::JudgeError
            && self.check_key(output) == Some(key)
        {
            self.results.note_error(self.write_check(key, &checked));
        }
        Ok(checked.result)
    }

    fn write_check(&self, key: Key, checked: &CheckResult) -> io::Result<()> {
        let Some(dependencies) = self.store_dependencies(&checked.reads)? else { return Ok(()) };
        self.results.cache.put_record(key, &CachedCheck { result: checked.result.clone(), dependencies })
    }

    fn store_blob(&self, content: &Content) -> io::Result<Key> {
        let key = Key::of_bytes(content.source())?;
        self.results.cache.put_blob(key, content.source())?;
        Ok(key)
    }

    /// Stores the list of files that were read, leaving out the input and the answer, which are in the key.
    ///
    /// It returns `None` if that list is not fully known, and the work can then not be cached.
    fn store_dependencies(&self, reads: &ObservedReads) -> io::Result<Option<Dependencies>> {
        let case_files = self.case_files().unwrap_or_default();
        let is_in_key = |path: &std::path::Path| case_files.iter().any(|file| file == path);
        let dependencies = match reads.to_log() {
            Some(log) => Dependencies::store(self.results.cache, &log, self.opened, is_in_key)?,
            None => None,
        };
        if dependencies.is_none() {
            debug!(
                "Not caching this, since the files that were read are not all known, or changed meanwhile."
            );
        }
        Ok(dependencies)
    }

    /// The absolute paths of the answer and the input.
    fn case_files(&self) -> Option<Vec<PathBuf>> {
        self.case.answer.iter().chain([&self.case.input]).map(|path| std::path::absolute(path).ok()).collect()
    }

    fn run_key(&self, program: &Program, limits: &Limits) -> Option<Key> {
        let spec = &self.case.spec;
        let ingredients = (
            self.case_key(Purpose::Run)?,
            self.results.context.sandbox.protections().list(),
            identity::program_key(program, limits, self.results.cache),
            judge::input_copy_path(spec, &self.case.input, program),
            // Which side of an interaction is responsible for a failure depends on the limits.
            spec.checking.interactor.as_ref().map(|_| limits),
        );
        Some(Key::of("run", VERSION, &ingredients))
    }

    /// The key of `output`, or `None` if a checker's result on it is not worth caching.
    fn output_key(&self, output: &Output) -> Option<Key> {
        let runs_a_checker = matches!(self.case.spec.checking.checker, Some(Checker::External(_)));
        match output {
            Output::Content(Content::Small(bytes))
                if bytes.len() <= LONGEST_INLINE_OUTPUT && !runs_a_checker =>
            {
                None
            }
            Output::Content(content) => Key::of_bytes(content.source()).ok(),
            Output::Cached { key, .. } => Some(*key),
            Output::FirstLines(_) => None,
        }
    }

    fn check_key(&self, output: Key) -> Option<Key> {
        Some(Key::of("check", VERSION, &(self.case_key(Purpose::Check)?, output)))
    }

    /// The case's key. It is `None` if a jury program did not build, or a file has changed since the case was opened.
    fn case_key(&self, purpose: Purpose) -> Option<Key> {
        let context = self.results.context;
        // A jury program is given the paths of the case's files, and may look for more files next to them.
        let jury_key = &|jury: &JuryProgram| {
            let paths: Vec<_> = self.case_files()?.into_iter().map(PathBuf::into_os_string).collect();
            Some(Key::of(
                "jury",
                VERSION,
                &(identity::jury_program_key(context, jury, &self.case.spec)?, paths),
            ))
        };
        CaseKeys { purpose, hashes: &context.hashes, since: Some(self.opened), jury_key }.of_case(self.case)
    }
}
