//! Judges the jobs of the report, and delivers their results in the report's order.

use std::collections::BTreeMap;
use std::ops::ControlFlow;
use std::path::PathBuf;
use std::sync::Mutex;
use std::time::Duration;

use super::duplicates::DuplicateCases;
use super::expected_timeouts::ExpectedTimeouts;
use super::header::Header;
use super::job::{CacheUse, JobRunner, Unfinished};
use super::order::TaskOrder;
use super::queue::Queue;
use super::schedule::{self, Phase};
use super::task::Task;
use super::time_limits::TimeLimits;
use crate::cancel::Cancel;
use crate::event::{Event, Sink};
use crate::judge::{self, BuiltSolution, TimePolicy};
use crate::model::{CaseResult, Expectation, Verdict};
use crate::parallel::{self, Pace, lock};
use crate::plan::Job;
use crate::scoring::EarlyStop;

const NO_LIMIT: &str = "the package gives no time limit, and has no accepted submission that runs here to derive one \
                        from; pass --time-limit";
const LOST: &str = "this case got no result, which is a fault in casejudge";

/// Sees each result in the report's order, before any hidden case's data is taken out of it.
pub(super) type OnResult<'a> = &'a mut (dyn FnMut(Job, &CaseResult) + Send);

struct JudgingPhase<'a, 's> {
    runner: &'a JobRunner<'a>,
    duplicates: &'a DuplicateCases<'a>,
    order: &'a TaskOrder<'a>,
    time_limits: &'a TimeLimits<'a>,
    jobs: &'a [Job],
    header: Header<'a>,
    timeouts: ExpectedTimeouts<'a>,
    /// Cancelled by `--fail-fast`.
    stop: Cancel,
    output: Mutex<OrderedOutput<'s>>,
}

/// Holds results back until it is their turn.
struct OrderedOutput<'a> {
    sink: Sink<'a>,
    on_result: OnResult<'a>,
    /// No result is sent before the report's header.
    has_sent_header: bool,
    /// The index of the job whose result is sent next.
    next: usize,
    /// The results that came early, by the index of their job.
    waiting: BTreeMap<usize, CaseResult>,
}

/// Judges `jobs`, which are in the order of the report.
pub(super) fn run<'a>(
    runner: &'a JobRunner<'a>,
    duplicates: &'a DuplicateCases<'a>,
    order: &'a TaskOrder<'a>,
    time_limits: &'a TimeLimits<'a>,
    jobs: &'a [Job],
    sink: Sink,
    on_result: OnResult,
) {
    let builds = runner.builds;
    sink(Event::JudgingStarted(jobs.len()));
    let phase = JudgingPhase {
        runner,
        duplicates,
        order,
        time_limits,
        jobs,
        header: Header::new(builds),
        timeouts: ExpectedTimeouts::new(runner, time_limits),
        stop: Cancel::new(),
        output: Mutex::new(OrderedOutput {
            sink,
            on_result,
            has_sent_header: false,
            next: 0,
            waiting: BTreeMap::new(),
        }),
    };
    if builds.needs_scheduler() {
        schedule::run(&phase, builds, jobs, &phase.stop);
    } else {
        phase.run_in_batches();
    }
    phase.finish();
}

impl<'a> JudgingPhase<'a, '_> {
    /// Judges jobs that start no process. Each takes microseconds, so they are simply handed out in order, in batches.
    fn run_in_batches(&self) {
        let builds = self.runner.builds;
        for (index, _) in builds.solutions.iter().enumerate().filter(|(_, solution)| solution.is_reported()) {
            builds.get(index);
        }
        self.builds_finished();

        let files_of = |index: usize| {
            let case = builds.case_of(self.jobs[index]);
            let mut files: Vec<PathBuf> =
                [&case.input].into_iter().chain(&case.answer).map(|path| path.to_path_buf()).collect();
            if let BuiltSolution::Outputs(folder) = builds.solution_of(self.jobs[index]) {
                files.push(judge::saved_output_path(folder, &case.id));
            }
            files
        };
        let work = |index: usize| {
            let mut task = Task::new(vec![self.jobs[index]], self.stop.clone());
            task.run(self.runner, TimePolicy::default(), CacheUse::Off).ok()?.pop()
        };
        let collect = |index: usize, result: Option<CaseResult>| {
            result.into_iter().for_each(|result| self.deliver(self.jobs[index], result));
            if self.stop.is_cancelled() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        };
        parallel::in_order_reading(
            self.jobs.len(),
            Pace::Quick,
            builds.context.cancel(),
            files_of,
            work,
            collect,
        );
    }

    /// The result of a job that need not be run: it was run to derive the limit, or there is no limit to run it under.
    fn result_without_running(&self, job: Job) -> Option<CaseResult> {
        if let Some(result) = self.time_limits.timed_result(job) {
            return Some(self.runner.complete_result(job, result.clone()));
        }
        let builds = self.runner.builds;
        let has_no_limit = self.limit_for(job).is_none()
            && builds.plan.suite.package_of(job.case()).is_some()
            && builds.get(job.solution()).is_program();
        has_no_limit.then(|| self.runner.not_run(job, Verdict::JudgeError, NO_LIMIT))
    }

    /// The student's own time limit, or else that of the job's case if it was set or derived.
    fn limit_for(&self, job: Job) -> Option<Duration> {
        let builds = self.runner.builds;
        let own = builds.own_time_limit(&builds.solutions[job.solution()], builds.case_of(job));
        own.or_else(|| self.time_limits.limit_for(job.case()))
    }

    /// Sends the waiting results whose turn has come.
    fn send_waiting(&self, output: &mut OrderedOutput) {
        while output.has_sent_header
            && !self.stop.is_cancelled()
            && let Some(result) = output.waiting.remove(&output.next)
        {
            self.send(output, self.jobs[output.next], result);
        }
    }

    fn send(&self, output: &mut OrderedOutput, job: Job, result: CaseResult) {
        let fails_fast = self.runner.builds.plan.request.fail_fast;
        if fails_fast && result.is_unexpected_failure() && !self.runner.is_known_failure(&result) {
            self.stop.cancel();
        }
        (output.on_result)(job, &result);
        (output.sink)(Event::Judged(result));
        output.next = job.index() + 1;
    }

    /// Sends whatever is left: a `SKIP` for each job after `--fail-fast`, or the scattered results of a cancelled run.
    fn finish(&self) {
        if !lock(&self.output).has_sent_header {
            self.builds_finished();
        }
        let output = &mut *lock(&self.output);
        if self.stop.is_cancelled() {
            for job in &self.jobs[output.next..] {
                let skipped = self.runner.not_run(*job, Verdict::Skipped, CaseResult::SKIPPED_BY_FAIL_FAST);
                (output.sink)(Event::Judged(skipped));
            }
        } else {
            // A job that got lost must not let the run pass.
            if !self.runner.builds.context.cancel().is_cancelled() {
                for job in &self.jobs[output.next..] {
                    let lost = || self.runner.not_run(*job, Verdict::JudgeError, LOST);
                    output.waiting.entry(job.index()).or_insert_with(lost);
                }
            }
            for (index, result) in std::mem::take(&mut output.waiting) {
                self.send(output, self.jobs[index], result);
            }
        }
    }

    fn early_stop(&self, solution: usize) -> Option<EarlyStop<'a>> {
        let builds = self.runner.builds;
        builds
            .plan
            .request
            .lazy
            .then(|| EarlyStop::new(&self.runner.groups, &builds.solutions[solution].record))
    }
}

impl<'a> Phase<'a> for JudgingPhase<'a, '_> {
    fn new_queue(&self, solution: usize) -> Queue<'a> {
        let margins = self.time_limits.margins_to_prove(solution);
        let lazy_queue = |early_stop| Queue::lazy(self.runner, self.time_limits, early_stop, margins);
        self.early_stop(solution).map(lazy_queue).unwrap_or_default()
    }

    fn goes_first(&self, jobs: &[Job]) -> bool {
        self.order.goes_first(jobs)
    }

    fn replays_in_order(&self) -> bool {
        self.runner.builds.plan.request.lazy && self.runner.result_cache().is_some()
    }

    fn tasks(&self, jobs: &[Job]) -> Vec<Vec<Job>> {
        let (builds, solution) = (self.runner.builds, jobs[0].solution());
        let mut tasks = self.duplicates.group(jobs, |job| self.time_limits.timed_result(job).is_none());
        // To fail fast is to stop at the first failure in the order of the report.
        if builds.plan.request.fail_fast {
            return tasks;
        }
        let may_fail = builds.solutions[solution].record.expect.iter().any(Expectation::permits_a_failure);
        match self.early_stop(solution) {
            Some(early_stop) if may_fail => self.order.likeliest_failures_first(&mut tasks, &early_stop),
            Some(_) => {}
            None => self.order.longest_first(&mut tasks),
        }
        self.order.previous_failures_first(&mut tasks);
        tasks
    }

    fn run(&self, task: &mut Task) -> Result<Vec<CaseResult>, Unfinished> {
        let known: Option<Vec<CaseResult>> =
            task.jobs.iter().map(|job| self.result_without_running(*job)).collect();
        if let Some(results) = known {
            task.jobs.iter().zip(&results).for_each(|(job, result)| self.timeouts.record(*job, result));
            return Ok(results);
        }
        let time = TimePolicy {
            limit: self.limit_for(task.jobs[0]),
            // Even a single job can run beside a checker's compiler.
            ..TimePolicy::parallel(self.jobs.len() + self.runner.builds.jury.len())
        };
        self.timeouts.run(task, time)
    }

    fn deliver(&self, job: Job, result: CaseResult) {
        let output = &mut *lock(&self.output);
        if self.stop.is_cancelled() {
            return;
        }
        (output.sink)(Event::Completed(&result));
        if output.has_sent_header && job.index() == output.next {
            self.send(output, job, result);
            self.send_waiting(output);
        } else {
            output.waiting.insert(job.index(), result);
        }
    }

    fn builds_finished(&self) {
        let header = self.header.finish(self.time_limits);
        let output = &mut *lock(&self.output);
        (output.sink)(Event::Header(Box::new(header)));
        output.has_sent_header = true;
        self.send_waiting(output);
    }
}
