//! Chooses the order in which tasks are started. It affects how long a run takes, and not the order of the report.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::sync::OnceLock;

use super::builds::Builds;
use crate::model::{CaseResult, Report, Verdict};
use crate::plan::Job;
use crate::scoring::EarlyStop;

/// Inputs below this size count as equally large, so that small cases keep their order.
const SMALL_INPUT_BYTES: u64 = 4096;
/// Runs below this time count as equally long.
const SHORT_RUN_MS: f32 = 50.0;

/// What is known about jobs before they run: their input sizes, and how they did last time.
///
/// Its methods sort tasks, each of which is given as its list of jobs.
pub(super) struct TaskOrder<'a> {
    builds: &'a Builds<'a>,
    /// The previous results that were failures or slow, by the names of the solution and the case.
    previous: HashMap<(&'a str, &'a str), &'a CaseResult>,
    /// By case. They are looked up on first use.
    input_sizes: Vec<OnceLock<u64>>,
    /// Whether somebody is waiting to see if the previous failures are fixed, as with `watch`.
    wants_failures_first: bool,
}

impl<'a> TaskOrder<'a> {
    pub(super) fn new(
        builds: &'a Builds<'a>,
        previous: Option<&'a Report>,
        wants_failures_first: bool,
    ) -> Self {
        // Other runs are not reordered, and can have millions of jobs.
        let is_used = builds.needs_scheduler();
        let results = previous.filter(|_| is_used).into_iter().flat_map(|report| &report.results);
        let previous = results
            .filter(|result| result.verdict.is_failure() || result.cpu_ms > Some(SHORT_RUN_MS))
            .map(|result| ((&*result.solution, &*result.case), result))
            .collect();
        let input_sizes = vec![OnceLock::new(); if is_used { builds.plan.suite.cases.len() } else { 0 }];
        Self { builds, previous, input_sizes, wants_failures_first }
    }

    /// Whether the solution with these jobs goes before the others.
    ///
    /// Normally that is one that may time out, since it would otherwise keep one worker busy long after the rest.
    pub(super) fn goes_first(&self, jobs: &[Job]) -> bool {
        if self.wants_failures_first {
            return self.failed_unexpectedly(jobs);
        }
        self.builds.solutions[jobs[0].solution()].record.may_time_out()
    }

    /// Starts the longest tasks first, so that no worker is left with one at the end.
    pub(super) fn longest_first(&self, tasks: &mut [Vec<Job>]) {
        if rayon::current_num_threads() == 1 {
            return;
        }
        tasks.sort_by_cached_key(|jobs| {
            let millis = self.previous_result(jobs[0]).and_then(|result| result.cpu_ms).unwrap_or(0.0);
            let time_magnitude = ((millis / SHORT_RUN_MS) as u64).checked_ilog2();
            let size_magnitude = (self.input_size(jobs[0]) / SMALL_INPUT_BYTES).checked_ilog2();
            Reverse((time_magnitude, size_magnitude))
        });
    }

    /// Starts with the cases that failed last time, and then the largest, wherever one failure decides the rest.
    pub(super) fn likeliest_failures_first(&self, tasks: &mut [Vec<Job>], early_stop: &EarlyStop) {
        let group_of = |jobs: &[Job]| &*self.builds.case_of(jobs[0]).spec.scoring.group;
        let are_scored_together =
            |left: &Vec<Job>, right: &Vec<Job>| !early_stop.is_scored() || group_of(left) == group_of(right);
        for tasks in tasks.chunk_by_mut(are_scored_together) {
            if early_stop.any_failure_decides_score(group_of(&tasks[0])) {
                tasks.sort_by_cached_key(|jobs| {
                    let previous = self.previous_result(jobs[0]);
                    let has_failed =
                        previous.is_some_and(|result| Verdict::RUN_FAILURES.contains(&result.verdict));
                    // The longest timeout is the one that showed the margin, and that the cache can stand in for.
                    let timeout = previous.filter(|result| result.verdict == Verdict::TimeLimit);
                    let timeout_ms = timeout.and_then(|result| result.cpu_ms).map(|time| time as u64);
                    Reverse((has_failed, timeout_ms, self.input_size(jobs[0]), jobs[0].index()))
                });
            }
        }
    }

    /// For `watch`, moves the previous unexpected failures to the front. Otherwise it does nothing.
    pub(super) fn previous_failures_first(&self, tasks: &mut [Vec<Job>]) {
        if self.wants_failures_first {
            tasks.sort_by_cached_key(|jobs| !self.failed_unexpectedly(jobs));
        }
    }

    fn failed_unexpectedly(&self, jobs: &[Job]) -> bool {
        jobs.iter().any(|job| self.previous_result(*job).is_some_and(CaseResult::is_unexpected_failure))
    }

    fn previous_result(&self, job: Job) -> Option<&CaseResult> {
        let solution = &*self.builds.solutions[job.solution()].record.name;
        self.previous.get(&(solution, &*self.builds.case_of(job).id)).copied()
    }

    fn input_size(&self, job: Job) -> u64 {
        let measure = || self.builds.case_of(job).input.metadata().map_or(0, |input| input.len());
        *self.input_sizes[job.case()].get_or_init(measure)
    }
}
