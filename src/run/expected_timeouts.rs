//! Keeps the solutions that are allowed to time out from using more time than their grades need.
//!
//! Making sure of a `TLE` is costly: the program runs on past the limit, a borderline run is repeated alone, and a
//! cached time near the limit is not trusted. That care is taken only while a case is *decisive*, which means that its
//! verdict could still change the solution's score or whether it meets its expectations, or that the solution has yet
//! to show its margin. Any other case is judged too, but after the decisive work, and its run stops at the limit.

use std::sync::Mutex;

use super::job::{CacheUse, JobRunner, Unfinished};
use super::task::Task;
use super::time_limits::{TimeLimits, UnprovenMargins};
use crate::judge::{CLEAR_FACTOR, TimePolicy};
use crate::model::{CaseResult, Verdict};
use crate::parallel::lock;
use crate::plan::Job;
use crate::scoring::EarlyStop;
use crate::units::millis;

/// Runs the tasks of the judging phase, each with as much care about its time as it needs.
pub(super) struct ExpectedTimeouts<'a> {
    runner: &'a JobRunner<'a>,
    /// By solution. It is `None` for one that may not time out on any case.
    progress: Vec<Option<Mutex<Progress<'a>>>>,
}

/// What the results so far have settled about one solution.
struct Progress<'a> {
    early_stop: EarlyStop<'a>,
    unproven_margins: UnprovenMargins,
    /// Whether a run that may show the margin is under way. Until it ends, the solution's other runs stop at the limit.
    is_trying_margin: bool,
}

impl<'a> ExpectedTimeouts<'a> {
    pub(super) fn new(runner: &'a JobRunner<'a>, time_limits: &TimeLimits) -> Self {
        let solutions = runner.builds.solutions.iter().enumerate();
        let progress = solutions.map(|(index, solution)| {
            solution.record.may_time_out().then(|| {
                Mutex::new(Progress {
                    early_stop: EarlyStop::new(&runner.groups, &solution.record).needing_each_group(),
                    unproven_margins: time_limits.margins_to_prove(index),
                    is_trying_margin: false,
                })
            })
        });
        Self { runner, progress: progress.collect() }
    }

    /// Runs `task` under the limit of `time`, or returns [`Unfinished::Postponed`]. A task is postponed at most once.
    pub(super) fn run(&self, task: &mut Task, time: TimePolicy) -> Result<Vec<CaseResult>, Unfinished> {
        let Some(progress) = &self.progress[task.jobs[0].solution()] else {
            return task.run(self.runner, time, CacheUse::ClearResults);
        };
        let may_time_out = task.jobs.iter().all(|job| self.runner.permits_timeout(*job));
        // `--lazy` and `--fail-fast` depend on the order of the tasks.
        let request = &self.runner.builds.plan.request;
        let may_postpone = may_time_out && task.may_be_postponed && !request.lazy && !request.fail_fast;

        let mut state = lock(progress);
        let overrun_factor = state.unproven_margins.factor_for(&task.jobs);
        let is_decisive = !may_time_out
            || overrun_factor.is_some()
            || task.jobs.iter().any(|job| state.early_stop.needs(self.runner.builds.pending_case(*job)));
        let is_beside_margin_run = may_postpone && overrun_factor.is_some() && state.is_trying_margin;
        let tries_margin = may_postpone && overrun_factor.is_some() && !state.is_trying_margin;
        state.is_trying_margin |= tries_margin;
        drop(state);

        let stopping = TimePolicy { stops_at_limit: true, ..time };
        if !is_decisive {
            return match task.provisional_results.take() {
                Some(results) => Ok(results),
                None if may_postpone => Err(Unfinished::Postponed),
                None => task.run(self.runner, stopping, CacheUse::AllResults),
            };
        }

        let time = if is_beside_margin_run { stopping } else { TimePolicy { overrun_factor, ..time } };
        let cache_use = if may_postpone { CacheUse::AllResults } else { CacheUse::ClearResults };
        let outcome = task.run(self.runner, time, cache_use);

        let mut state = lock(progress);
        state.is_trying_margin &= !tries_margin;
        let results = outcome?;
        let mut is_final = true;
        for (job, result) in task.jobs.iter().zip(&results) {
            let is_doubtful = may_postpone && self.is_in_doubt(*job, result, time);
            if !is_doubtful {
                state.record(*job, result);
            }
            // The cached run may have been stopped before it could show the margin.
            let may_hide_margin = may_postpone
                && result.reused
                && result.verdict == Verdict::TimeLimit
                && state.unproven_margins.factor_for(&[*job]).is_some();
            is_final &= !is_doubtful && !may_hide_margin;
        }
        if is_final {
            return Ok(results);
        }
        task.provisional_results = Some(results);
        Err(Unfinished::Postponed)
    }

    /// Takes a result that was obtained without [`ExpectedTimeouts::run`].
    pub(super) fn record(&self, job: Job, result: &CaseResult) {
        if let Some(progress) = &self.progress[job.solution()] {
            lock(progress).record(job, result);
        }
    }

    /// Whether a careful run could give another verdict than `result`, which was obtained under `time`.
    fn is_in_doubt(&self, job: Job, result: &CaseResult, time: TimePolicy) -> bool {
        if !result.reused {
            return time.stops_at_limit && result.verdict == Verdict::TimeLimit;
        }
        let limit = millis(time.limits(&self.runner.builds.case_of(job).spec).judged.cpu);
        let near_limit = limit / CLEAR_FACTOR..limit * CLEAR_FACTOR;
        result.cpu_ms.is_some_and(|time| near_limit.contains(&f64::from(time)))
    }
}

impl Progress<'_> {
    fn record(&mut self, job: Job, result: &CaseResult) {
        self.unproven_margins.record(job, result);
        self.early_stop.record(job.index(), result);
    }
}
