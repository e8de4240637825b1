//! The cache of what the jury's programs said, for `validate` and for the probes of `strength`.
//!
//! These commands also give the programs inputs and outputs that are in no file, so a key here is made from the
//! contents of an [`OpenCase`]. A result that would be reported as an error in a real case is never stored.

use std::path::{self, Path, PathBuf};
use std::sync::{Arc, OnceLock};
use std::time::SystemTime;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use tracing::debug;

use super::{ResultCache, VERSION, caches_results};
use crate::context::Context;
use crate::error::Result;
use crate::exec::Program;
use crate::files::Content;
use crate::identity::{self, Purpose};
use crate::judge::{self, BuiltSolution, OpenCase, TimePolicy, ValidatorError};
use crate::model::{CaseResult, Checker, JuryProgram, Verdict};
use crate::store::{Dependencies, FileHashes, Key};

/// Runs validators, checkers and reference solutions, unless the cache has their results.
///
/// Its methods are those of [`judge`] with the same names.
pub(crate) struct JuryCache<'a> {
    pub(crate) context: &'a Context,
    /// Whether anything can be reused on this system. It is found out on first use.
    is_usable: OnceLock<bool>,
    /// Nothing is stored that depends on a file which has changed since this moment.
    opened: SystemTime,
}

/// Which results of a validator or checker are worth keeping.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Keep {
    /// The data is meant to be right, so a rejection is always checked again.
    Acceptance,
    /// The data is wrong on purpose.
    AnyResult,
}

impl<'a> JuryCache<'a> {
    /// Call this after any declared cases have been generated, and before their files are opened.
    pub(crate) fn new(context: &'a Context) -> Self {
        Self { context, is_usable: OnceLock::new(), opened: SystemTime::now() }
    }

    pub(crate) fn validate_input(&self, case: &OpenCase, keep: Keep) -> Result<Option<ValidatorError>> {
        if case.spec.validation.validators.is_empty() {
            return Ok(None);
        }
        self.find_or_run(
            case,
            || self.key(case, Purpose::Validation, &()),
            |rejection: &Option<_>| keep == Keep::AnyResult || rejection.is_none(),
            |case| judge::validate_input(self.context, case),
        )
    }

    pub(crate) fn validator_log(
        &self,
        case: &OpenCase,
        validator: &JuryProgram,
        flag: &str,
    ) -> Result<String> {
        let call = (flag, validator.name(), &validator.arguments, &validator.environment);
        self.find_or_run(
            case,
            || self.key(case, Purpose::Validation, &call),
            |_| true,
            |case| judge::validator_log(self.context, case, validator, flag),
        )
    }

    pub(crate) fn validate_answer(
        &self,
        case: &OpenCase,
        answer: &Content,
        keep: Keep,
    ) -> Result<Option<ValidatorError>> {
        if case.spec.validation.answer_validators.is_empty() {
            return Ok(None);
        }
        self.find_or_run(
            case,
            || self.key(case, Purpose::AnswerValidation, &Key::of_bytes(answer.source()).ok()?),
            |rejection: &Option<_>| keep == Keep::AnyResult || rejection.is_none(),
            |case| judge::validate_answer(self.context, case, answer),
        )
    }

    pub(crate) fn check(&self, case: &OpenCase, output: &Content, keep: Keep) -> Result<CaseResult> {
        // A comparison takes no longer than hashing the output would.
        let runs_a_checker = matches!(case.spec.checking.checker, Some(Checker::External(_)));
        let key = || self.key(case, Purpose::Check, &Key::of_bytes(output.source()).ok()?);
        self.find_or_judge(
            case,
            || runs_a_checker.then(key)?,
            keep,
            |case| Ok(judge::check(self.context, case, output)?.result),
        )
    }

    /// Judges a solution whose speed is not in question. A result from the cache has the times of an earlier run.
    pub(crate) fn judge(&self, case: &OpenCase, program: Arc<Program>) -> Result<CaseResult> {
        let key = || {
            let program =
                identity::program_key(&program, &case.spec.solution_limits(), self.context.cache().ok()?);
            self.key(case, Purpose::Regrade, &(program, case.input_path.as_os_str()))
        };
        let solution = BuiltSolution::Program(Arc::clone(&program));
        let time = TimePolicy { derives_limit: false, ..TimePolicy::GENEROUS };
        self.find_or_judge(case, key, Keep::Acceptance, |case| {
            Ok(judge::judge(self.context, case, &solution, time)?.result)
        })
    }

    fn find_or_judge(
        &self,
        case: &OpenCase,
        key: impl FnOnce() -> Option<Key>,
        keep: Keep,
        work: impl Fn(&OpenCase) -> Result<CaseResult>,
    ) -> Result<CaseResult> {
        let is_kept = |StoredResult(result): &StoredResult| {
            result.verdict == Verdict::Accepted
                || (keep == Keep::AnyResult && result.verdict == Verdict::WrongAnswer)
        };
        Ok(self.find_or_run(case, key, is_kept, |case| work(case).map(StoredResult))?.0)
    }

    /// Returns what is stored under `key`. Otherwise it does `work` on `case`, and stores a result that `is_kept`.
    fn find_or_run<T: Serialize + DeserializeOwned>(
        &self,
        case: &OpenCase,
        key: impl FnOnce() -> Option<Key>,
        is_kept: impl Fn(&T) -> bool,
        work: impl Fn(&OpenCase) -> Result<T>,
    ) -> Result<T> {
        let is_cached = caches_results(case.spec)
            && *self.is_usable.get_or_init(|| ResultCache::open(self.context).is_ok());
        let Some((cache, key)) = is_cached.then(|| Some((self.context.cache().ok()?, key()?))).flatten()
        else {
            return work(case);
        };
        if let Some((result, dependencies)) = cache.record::<(T, Dependencies)>(key)
            && is_kept(&result)
            && dependencies.are_current(cache)
        {
            debug!("Reusing a jury program's cached result.");
            return Ok(result);
        }

        let files: Vec<&Path> = case.paths_on_disk().collect();
        let (result, dependencies) = Dependencies::record(cache, self.opened, &files, |options| {
            work(&case.with_lease_options(options)?)
        })?;
        let is_unchanged = |path: &&Path| {
            path.metadata().is_ok_and(|file| FileHashes::is_unchanged_since(&file, self.opened))
        };
        if let Some(dependencies) = dependencies
            && is_kept(&result)
            && files.iter().all(is_unchanged)
        {
            // If this cannot be stored, the next run does the work again.
            let _ = cache.put_record(key, &(&result, dependencies));
        }
        Ok(result)
    }

    /// The key of `case` for this purpose, together with `more`.
    fn key(&self, case: &OpenCase, purpose: Purpose, more: &impl Serialize) -> Option<Key> {
        let input = Key::of_bytes(case.input.source()).ok()?;
        let answer = case.answer.as_ref().map(|answer| Key::of_bytes(answer.source())).transpose().ok()?;
        let settings = identity::case_key(self.context, purpose, case.spec, input, None).ok()?;
        // A jury program is given these paths, and may look for more files next to them.
        let paths: Vec<_> =
            case.paths_on_disk().flat_map(path::absolute).map(PathBuf::into_os_string).collect();
        let isolation = self.context.sandbox.protections().list();
        Some(Key::of("jury result", VERSION, &(settings, answer, paths, isolation, more)))
    }
}

/// A [`CaseResult`] in the form that the cache can hold.
#[derive(Serialize, Deserialize)]
struct StoredResult(#[serde(with = "judge::as_json")] CaseResult);
