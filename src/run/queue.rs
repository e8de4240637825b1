//! The tasks of one solution that have yet to start, and what `--lazy` skips of them.
//!
//! Under `--lazy`, whether a task is skipped depends only on the results of the tasks before it in the queue. An idle
//! worker may start a later task on the chance that it is needed; if it turns out not to be, it is cancelled and its
//! result is discarded. So what is skipped does not depend on the number of workers.

use std::collections::{HashMap, VecDeque};

use super::job::JobRunner;
use super::task::Task;
use super::time_limits::{TimeLimits, UnprovenMargins};
use crate::cancel::Cancel;
use crate::model::{CaseResult, Verdict};
use crate::plan::Job;
use crate::scoring::EarlyStop;

/// One solution's tasks, in the order in which they are started.
#[derive(Default)]
pub(super) struct Queue<'a> {
    unstarted: VecDeque<Task>,
    /// The tasks that wait until the other solutions have had their turn.
    postponed: Vec<Task>,
    /// Results that are final, and have not been taken yet.
    finished: Vec<(Job, CaseResult)>,
    lazy: Option<Lazy<'a>>,
    /// Whether no task is handed out for now, because one that may make the others needless is waiting for its rerun.
    pub(super) is_paused: bool,
}

/// What `--lazy` knows about one solution.
pub(super) struct Lazy<'a> {
    runner: &'a JobRunner<'a>,
    time_limits: &'a TimeLimits<'a>,
    early_stop: EarlyStop<'a>,
    unproven_margins: UnprovenMargins,
    /// The jobs and the cancel token of each task that is not final yet, in the queue's order.
    undecided: VecDeque<(Vec<Job>, Cancel)>,
    /// The results of undecided tasks that have finished, by the index of their first job.
    results: HashMap<usize, Vec<CaseResult>>,
    /// The undecided tasks that were passed over because they seemed needless, by the index of their first job.
    passed_over: HashMap<usize, Task>,
}

impl<'a> Queue<'a> {
    /// A queue that skips the tasks that can no longer change the solution's grade.
    pub(super) fn lazy(
        runner: &'a JobRunner<'a>,
        time_limits: &'a TimeLimits<'a>,
        early_stop: EarlyStop<'a>,
        unproven_margins: UnprovenMargins,
    ) -> Self {
        let lazy = Lazy {
            runner,
            time_limits,
            early_stop,
            unproven_margins,
            undecided: VecDeque::new(),
            results: HashMap::new(),
            passed_over: HashMap::new(),
        };
        Self { lazy: Some(lazy), ..Self::default() }
    }

    pub(super) fn extend(&mut self, tasks: Vec<Task>) {
        if let Some(lazy) = &mut self.lazy {
            lazy.undecided.extend(tasks.iter().map(|task| (task.jobs.clone(), task.cancel.clone())));
        }
        self.unstarted.extend(tasks);
    }

    /// Puts back a task that was started and has more to do.
    pub(super) fn push_front(&mut self, task: Task) {
        self.unstarted.push_front(task);
    }

    /// Keeps a task back until [`Queue::resume_postponed`].
    pub(super) fn postpone(&mut self, mut task: Task) {
        task.may_be_postponed = false;
        self.postponed.push(task);
    }

    /// Queues the postponed tasks again, and returns whether there are any.
    pub(super) fn resume_postponed(&mut self) -> bool {
        let has_any = !self.postponed.is_empty();
        self.unstarted.extend(self.postponed.drain(..));
        has_any
    }

    /// Whether [`Queue::next`] has anything left to look at.
    pub(super) fn has_work(&self) -> bool {
        !self.is_paused && !self.unstarted.is_empty()
    }

    /// Takes the next task that is worth starting.
    pub(super) fn next(&mut self) -> Option<Task> {
        while !self.is_paused {
            let task = self.unstarted.pop_front()?;
            match &mut self.lazy {
                _ if task.cancel.is_cancelled() => {}
                Some(lazy) if !lazy.needs(&task.jobs) => {
                    drop(lazy.passed_over.insert(task.jobs[0].index(), task))
                }
                _ => return Some(task),
            }
        }
        None
    }

    /// Records the results of a task, in the order of its jobs.
    pub(super) fn finish(&mut self, task: Task, results: Vec<CaseResult>) {
        match &mut self.lazy {
            None => self.finished.extend(task.jobs.into_iter().zip(results)),
            // The task was skipped while it ran, and its jobs already have their results.
            Some(_) if task.cancel.is_cancelled() => {}
            Some(lazy) => drop(lazy.results.insert(task.jobs[0].index(), results)),
        }
    }

    /// Takes the results that have become final, including those of skipped jobs.
    pub(super) fn take_finished(&mut self) -> Vec<(Job, CaseResult)> {
        if let Some(lazy) = &mut self.lazy {
            let mut had_unexpected_failure = lazy.early_stop.has_unexpected_failure();
            while let Some(results) = lazy.decide_next() {
                self.finished.extend(results);
                // After an unexpected failure only earlier cases can change the verdict, so go on in the report's order.
                if lazy.early_stop.has_unexpected_failure() && !had_unexpected_failure {
                    had_unexpected_failure = true;
                    lazy.undecided.make_contiguous().sort_by_key(|(jobs, _)| jobs[0].index());
                    self.unstarted.make_contiguous().sort_by_key(|task| task.jobs[0].index());
                }
            }
            // A result can make a task needed after all, as when a checker gives the first score.
            if let Some((jobs, _)) = lazy.undecided.front()
                && let Some(task) = lazy.passed_over.remove(&jobs[0].index())
            {
                self.unstarted.push_front(task);
            }
        }
        std::mem::take(&mut self.finished)
    }
}

impl Lazy<'_> {
    /// The final results of the first undecided task, or `None` if it is needed and has not finished.
    fn decide_next(&mut self) -> Option<Vec<(Job, CaseResult)>> {
        let (jobs, _) = self.undecided.front()?;
        let first = jobs[0].index();
        let results = self.results.remove(&first);
        let results = if self.needs(jobs) { Some(results?) } else { None };
        self.passed_over.remove(&first);

        let (jobs, cancel) = self.undecided.pop_front()?;
        let Some(results) = results else {
            cancel.cancel();
            let skipped = |job| self.runner.not_run(job, Verdict::Skipped, "not run, because of --lazy");
            return Some(
                jobs.into_iter()
                    .map(|job| (job, CaseResult { skipped_by_lazy: true, ..skipped(job) }))
                    .collect(),
            );
        };
        for (job, result) in jobs.iter().zip(&results) {
            self.unproven_margins.record(*job, result);
            if !self.runner.is_known_failure(result) {
                self.early_stop.record(job.index(), result);
            }
        }
        Some(jobs.into_iter().zip(results).collect())
    }

    /// Whether any of `jobs` can still change the solution's grade, or has a result that costs nothing.
    fn needs(&self, jobs: &[Job]) -> bool {
        let needs_job = |job: &Job| {
            self.time_limits.timed_result(*job).is_some()
                || !self.runner.has_something_to_run(*job)
                || self.early_stop.needs(self.runner.builds.pending_case(*job))
        };
        (self.unproven_margins.factor_for(jobs).is_some() && !self.early_stop.has_unexpected_failure())
            || jobs.iter().any(needs_job)
    }
}
