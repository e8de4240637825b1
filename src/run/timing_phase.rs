//! Times the submissions from which a package's time limit is derived.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, PoisonError};

use super::duplicates::DuplicateCases;
use super::job::{CacheUse, JobRunner, Unfinished};
use super::order::TaskOrder;
use super::schedule::{self, Phase};
use super::task::Task;
use crate::cancel::Cancel;
use crate::event::{Event, Sink};
use crate::judge::TimePolicy;
use crate::model::{CaseResult, Verdict};
use crate::parallel::lock;
use crate::plan::Job;

struct TimingPhase<'a, 's> {
    runner: &'a JobRunner<'a>,
    duplicates: &'a DuplicateCases<'a>,
    order: &'a TaskOrder<'a>,
    /// By solution, whether it has exceeded even the generous limit. It then sets no limit, and is timed no further.
    never_ends: Vec<AtomicBool>,
    results: Mutex<Vec<(Job, CaseResult)>>,
    sink: Mutex<Sink<'s>>,
}

/// Runs `jobs` under a generous limit, and returns their results in no particular order.
pub(super) fn run<'a>(
    runner: &'a JobRunner<'a>,
    duplicates: &'a DuplicateCases<'a>,
    order: &'a TaskOrder<'a>,
    jobs: &[Job],
    sink: Sink,
) -> Vec<(Job, CaseResult)> {
    sink(Event::TimingStarted(jobs.len()));
    let never_ends = runner.builds.solutions.iter().map(|_| AtomicBool::default()).collect();
    let phase = TimingPhase {
        runner,
        duplicates,
        order,
        never_ends,
        results: Mutex::default(),
        sink: Mutex::new(sink),
    };
    schedule::run(&phase, runner.builds, jobs, &Cancel::new());

    // It is a matter of chance which other cases a solution that never ends got to, so only its TLEs are kept.
    let mut results = phase.results.into_inner().unwrap_or_else(PoisonError::into_inner);
    results.retain(|(job, result)| {
        result.verdict == Verdict::TimeLimit || !phase.never_ends[job.solution()].load(Ordering::Relaxed)
    });
    results
}

impl<'a> Phase<'a> for TimingPhase<'a, '_> {
    fn tasks(&self, jobs: &[Job]) -> Vec<Vec<Job>> {
        let mut tasks = self.duplicates.group(jobs, |_| true);
        self.order.longest_first(&mut tasks);
        tasks
    }

    fn run(&self, task: &mut Task) -> Result<Vec<CaseResult>, Unfinished> {
        let never_ends = &self.never_ends[task.jobs[0].solution()];
        if never_ends.load(Ordering::Relaxed) {
            return Err(Unfinished::Cancelled);
        }
        let results = task.run(self.runner, TimePolicy::GENEROUS, CacheUse::ClearResults)?;
        never_ends
            .fetch_or(results.iter().any(|result| result.verdict == Verdict::TimeLimit), Ordering::Relaxed);
        Ok(results)
    }

    fn deliver(&self, job: Job, result: CaseResult) {
        let builds = self.runner.builds;
        let is_reported = builds.solutions[job.solution()].is_reported() && builds.case_of(job).selected;
        lock(&self.sink)(Event::Timed(is_reported.then_some(&result)));
        lock(&self.results).push((job, result));
    }
}
