//! `casejudge stress`: judges a solution on generated inputs until it fails, and shrinks that input.
//!
//! [`StressPlan::new`] in [`plan`] finds the settings, the generator and the reference solution.
//! [`StressTest::build`] in [`trial`] builds them, and that file judges one input. This file has the two loops around
//! it: [`StressTest::run`] searches for the first failing input, and then hands it to the shrinker.

mod plan;
mod trial;

use std::time::{Duration, Instant};

pub(crate) use plan::{StressPlan, StressRequest};
pub(crate) use trial::StressTest;
use trial::{FailingCase, Trial};

use super::shrink::{Effort, Shrinker};
use super::workers;
use crate::error::{Error, IoContext, Result};
use crate::files::Content;
use crate::judge::TimePolicy;
use crate::model::Verdict;
use crate::report::progress::Progress;

/// The search gives up if this many inputs are invalid before any is valid.
const MAX_INVALID_AT_START: usize = 100;
const SHRINKING_TIME: Duration = Duration::from_secs(60);
const MAX_SHRUNK_BYTES: usize = 16 << 20;

/// The result of a stress test.
#[derive(Default)]
pub(crate) struct StressReport {
    pub(crate) failure: Option<StressFailure>,
    /// How many inputs the solution passed, before the failure if there is one.
    pub(crate) passed: usize,
    /// How many inputs the validators rejected.
    pub(crate) invalid: usize,
    /// What the validator said about the first of those.
    pub(crate) first_rejection: Option<String>,
}

/// The first input that the solution failed on, after shrinking.
pub(crate) struct StressFailure {
    pub(crate) case: FailingCase,
    /// The position of the original among the generated inputs, counting from 1.
    pub(crate) input_number: usize,
    pub(crate) times_shrunk: usize,
    /// Why the input may not be minimal.
    pub(crate) caveat: Option<&'static str>,
}

impl StressTest<'_> {
    /// Tries up to `count` inputs, and shrinks the first that fails.
    pub(crate) fn run(&self, count: usize, seed: u64) -> Result<StressReport> {
        let mut report = self.search(count, seed)?;
        if let Some(failure) = &mut report.failure {
            match self.shrink(failure) {
                // After an interruption, the smallest input so far is still worth saving.
                Err(error) if !error.is_interrupted() => return Err(error),
                _ => {}
            }
        } else if let (0, Some(rejection)) = (report.passed, &report.first_rejection) {
            let tries = report.invalid;
            return Err(Error::setup(format!(
                "the generator made no valid input in {tries} tries; {rejection}"
            )));
        }
        Ok(report)
    }

    /// Judges inputs in parallel, and stops at the first, in seed order, that fails or cannot be judged.
    fn search(&self, count: usize, seed: u64) -> Result<StressReport> {
        let progress = Progress::start("stressing", count);
        let mut report = StressReport::default();
        let time = TimePolicy::parallel(count);
        while report.tried() < count && !report.is_final() {
            let start = report.tried();
            let try_one = |offset: usize| self.try_generated(seed, (start + offset) as u64, time);
            // The parallel loop stops at a borderline run, so that its input can be judged with the machine idle.
            let stop = workers::find_map(self.context.cancel(), count - start, try_one, |_, trial| {
                progress.step();
                let borderline = report.record(trial);
                (borderline.is_some() || report.is_final()).then_some(borderline)
            })?;
            if let Some(input) = stop.flatten() {
                report.record(self.try_input(input, TimePolicy::default())?);
            }
        }
        Ok(report)
    }

    /// Replaces the failure's case with simpler ones, or sets its caveat to say why not.
    fn shrink(&self, failure: &mut StressFailure) -> Result<()> {
        let input = failure.case.input.head(MAX_SHRUNK_BYTES + 1).cannot("read", "the input")?;
        let verdict = failure.case.result.verdict;
        // A built-in problem lists the simpler inputs itself. They are few and valid, so they need no precautions.
        let problem = self.spec.checking.problem;
        let is_guessing = problem.is_none();
        if is_guessing && let Some(caveat) = self.why_not_shrink(verdict, input.len()) {
            failure.caveat = Some(caveat);
            return Ok(());
        }

        let deadline = Instant::now() + SHRINKING_TIME;
        let is_out_of_time = &|| is_guessing && Instant::now() >= deadline;
        let time = TimePolicy::parallel(rayon::current_num_threads());
        let test = |candidate: &[u8]| match self.try_input(Content::Small(candidate.into()), time) {
            // After a guessed edit, another verdict may be another bug.
            Ok(Trial::Failed(case)) if !is_guessing || case.result.verdict == verdict => Ok(Some(case)),
            // A validator may accept a guess that the reference solution or the checker cannot handle.
            Err(error) if !is_guessing || error.is_interrupted() => Err(error),
            _ => Ok(None),
        };
        let cancel = self.context.cancel();
        let shrinker =
            Shrinker { cancel, problem, effort: Effort::UNLIMITED, is_out_of_time, shows_progress: true };
        shrinker.shrink(input, test, |case| {
            failure.case = *case;
            failure.times_shrunk += 1;
        })?;
        failure.caveat = is_out_of_time().then_some("shrinking was stopped after a minute");
        Ok(())
    }

    fn why_not_shrink(&self, verdict: Verdict, input_size: usize) -> Option<&'static str> {
        if self.spec.validation.validators.is_empty() {
            Some("shrinking needs an input validator")
        } else if verdict == Verdict::TimeLimit {
            Some("a TLE is not shrunk, since that would only bring its time closer to the limit")
        } else if input_size > MAX_SHRUNK_BYTES {
            Some("an input of over 16 MiB is not shrunk")
        } else {
            None
        }
    }
}

impl StressReport {
    /// How many inputs have been recorded, not counting a failing one.
    fn tried(&self) -> usize {
        self.passed + self.invalid
    }

    /// Whether there is no point in trying more inputs.
    fn is_final(&self) -> bool {
        self.failure.is_some() || (self.passed == 0 && self.invalid >= MAX_INVALID_AT_START)
    }

    /// Records the trial of the next input. If the run was borderline, it records nothing and returns the input.
    fn record(&mut self, trial: Trial) -> Option<Content> {
        match trial {
            Trial::Passed => self.passed += 1,
            Trial::Invalid(rejection) => {
                self.invalid += 1;
                self.first_rejection.get_or_insert(rejection);
            }
            Trial::Failed(case) => {
                let input_number = self.tried() + 1;
                self.failure =
                    Some(StressFailure { case: *case, input_number, times_shrunk: 0, caveat: None });
            }
            Trial::Borderline(input) => return Some(input),
        }
        None
    }
}
