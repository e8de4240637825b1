//! The unit of work that a worker takes: the jobs that one execution of a solution serves.

use super::job::{CacheUse, JobOptions, JobRunner, SharedRun, Unfinished};
use super::repeats::Repeats;
use crate::cancel::Cancel;
use crate::judge::TimePolicy;
use crate::model::{CaseResult, Report, Verdict};
use crate::plan::Job;

/// One solution on one case, on several cases that are the same to it, or on the tests of one suite.
/// See [`duplicates`](super::duplicates).
pub(super) struct Task {
    /// The jobs, in the order of the report. There is at least one.
    pub(super) jobs: Vec<Job>,
    /// Stops this task without stopping the run.
    pub(super) cancel: Cancel,
    /// Whether the task had a borderline time, and is now being run while nothing else runs.
    pub(super) is_rerun_alone: bool,
    /// Whether the task can still be put off. It cannot once it has been, or once it has been set aside for a rerun.
    pub(super) may_be_postponed: bool,
    /// The results that the task had when it was postponed. They stand unless a more careful run proves necessary.
    pub(super) provisional_results: Option<Vec<CaseResult>>,
    /// The results so far, by job. They outlast a rerun, so that no failure among a job's repeats is lost.
    runs: Vec<Option<Repeats>>,
}

impl Task {
    pub(super) fn new(jobs: Vec<Job>, cancel: Cancel) -> Self {
        Self {
            runs: jobs.iter().map(|_| None).collect(),
            jobs,
            cancel,
            is_rerun_alone: false,
            may_be_postponed: true,
            provisional_results: None,
        }
    }

    /// Judges the jobs as often as each must be, and returns their results in the order of `jobs`.
    ///
    /// After an `Err` other than a cancellation, calling this again continues where it left off.
    pub(super) fn run(
        &mut self,
        runner: &JobRunner,
        time: TimePolicy,
        cache_use: CacheUse,
    ) -> Result<Vec<CaseResult>, Unfinished> {
        let time = TimePolicy { is_parallel: time.is_parallel && !self.is_rerun_alone, ..time };
        let is_unfinished =
            |runs: &Option<Repeats>| runs.as_ref().is_none_or(|runs| needs_another_run(runner, runs));
        while self.runs.iter().any(is_unfinished) {
            let mut shared_run = SharedRun::default();
            for (job, runs) in self.jobs.iter().zip(&mut self.runs).filter(|(_, runs)| is_unfinished(runs)) {
                let is_repeated = runs.is_some() || runner.builds.plan.request.repeat.is_some();
                let cache_use = if is_repeated { CacheUse::Off } else { cache_use };
                let options =
                    JobOptions { time, cancel: &self.cancel, cache_use, is_rerun_alone: self.is_rerun_alone };
                let result = runner.judge(*job, &mut shared_run, options)?;
                match runs {
                    Some(runs) => runs.add(result, is_minimised(runner, *job)),
                    None => *runs = Some(Repeats::new(result)),
                }
            }
            if std::mem::take(&mut self.is_rerun_alone) && self.runs.iter().any(is_unfinished) {
                return Err(Unfinished::HasRepeatsLeft);
            }
        }

        let finish = |(job, runs): (&Job, Repeats)| {
            // Combining several runs decides afresh whether the case is flaky, and the baseline's mark is added again.
            let result = if runs.count() > 1 {
                runner.complete_result(*job, runs.into_result())
            } else {
                runs.into_worst()
            };
            runner.blame_overlay(*job, result)
        };
        Ok(self.jobs.iter().zip(self.runs.iter_mut().flat_map(Option::take)).map(finish).collect())
    }
}

/// Whether a job must be run again: for `--repeat`, or because a case that used to be flaky has failed.
///
/// Such a failure is excused only once the case has been seen to pass again.
fn needs_another_run(runner: &JobRunner, runs: &Repeats) -> bool {
    let worst = runs.worst();
    let may_be_flaky = || {
        Verdict::RUN_FAILURES.contains(&worst.verdict)
            && !runs.is_flaky()
            && runs.count() < Report::STABLE_RUNS
            && runner.was_flaky(worst)
    };
    !worst.is_independent_of_case
        && (runs.count() < runner.builds.plan.request.repeat.unwrap_or(1) || may_be_flaky())
}

/// Whether a lower score is the better one on the job's case.
fn is_minimised(runner: &JobRunner, job: Job) -> bool {
    let name = &runner.builds.case_of(job).spec.scoring.group;
    runner.builds.plan.suite.groups.iter().any(|group| group.minimise && group.name == *name)
}
