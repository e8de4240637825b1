//! Shares builds and tasks out among the workers, with rayon.
//!
//! All builds are started first, since they are long and few. Each finished build spawns the work on its solution, so
//! a worker that finds no build left can start judging while the last ones are still compiling.
//!
//! A worker takes a whole solution and goes through its [`Queue`] in order, and idle workers steal tasks from it. Under
//! `--lazy` a stolen task may prove needless, so a queue is not shared while other solutions are waiting for a worker.
//!
//! A solution's postponed tasks, most of which cannot change its grade, wait until every built solution has a worker.
//!
//! A run with a borderline time is set aside, and is repeated when the other work has ended and the machine is idle.
//! So no worker has to pause in the middle of the run.
//!
//! Results are delivered out of order, and wait in memory for those before them. To bound that, the jobs are done in
//! consecutive windows of at most [`WINDOW_JOBS`].

use std::collections::{HashMap, VecDeque};
use std::iter;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};

use rayon::ScopeFifo;
use rayon::prelude::*;

use super::builds::Builds;
use super::job::Unfinished;
use super::queue::Queue;
use super::task::Task;
use crate::cancel::Cancel;
use crate::context::JuryRole;
use crate::model::{CaseResult, Recipe};
use crate::parallel::lock;
use crate::plan::Job;

/// The most jobs whose results can be waiting for their turn. The workers idle briefly at the end of each window.
const WINDOW_JOBS: usize = 4096;

/// What is done with the jobs: either timing them to derive limits, or judging them.
pub(super) trait Phase<'a>: Sync {
    /// An empty queue for the solution with this index.
    fn new_queue(&self, _solution: usize) -> Queue<'a> {
        Queue::default()
    }

    /// Whether the solution is built and judged before the others.
    fn goes_first(&self, _jobs: &[Job]) -> bool {
        false
    }

    /// Whether a solution's tasks are run one at a time for as long as their results come from the cache.
    fn replays_in_order(&self) -> bool {
        false
    }

    /// Groups some jobs of one solution into tasks, in the order in which to run them. The solution has been built.
    fn tasks(&self, jobs: &[Job]) -> Vec<Vec<Job>>;

    /// Runs a task, and returns a result for each of its jobs.
    fn run(&self, task: &mut Task) -> Result<Vec<CaseResult>, Unfinished>;

    /// Takes a result that is final. Results come in any order, and from any worker.
    fn deliver(&self, job: Job, result: CaseResult);

    /// Called once all builds have finished, unless the run is cancelled first.
    fn builds_finished(&self) {}
}

/// Builds the jury's programs and the solutions, and does `phase` with all of `jobs`, which are in the report's order.
///
/// Cancelling `stop` ends the phase early, without cancelling the run.
pub(super) fn run<'a>(phase: &impl Phase<'a>, builds: &Builds, jobs: &[Job], stop: &Cancel) {
    let scheduler = Scheduler {
        phase,
        builds,
        stop,
        queues: (0..builds.solutions.len()).map(|solution| Mutex::new(phase.new_queue(solution))).collect(),
        reruns: Mutex::default(),
        waiting: Mutex::default(),
    };
    // `--fail-fast` stops at the first failure in the report's order, so all workers should be on the same solution.
    for (number, mut window) in windows(jobs, builds.plan.request.fail_fast).into_iter().enumerate() {
        window.sort_by_cached_key(|jobs| !phase.goes_first(jobs));
        if number == 0 {
            scheduler.build_all_and_judge(&window);
        } else {
            rayon::scope_fifo(|scope| window.iter().for_each(|jobs| scheduler.add_solution(scope, jobs)));
        }
        scheduler.rerun_borderline_tasks();
    }
}

/// Splits `jobs` into windows, and each window into the jobs of one solution after another. There is at least one.
///
/// A solution is split between windows only if it has more jobs than fit in one.
fn windows(jobs: &[Job], is_one_solution_each: bool) -> Vec<Vec<&[Job]>> {
    let by_solution = jobs.chunk_by(|left, right| left.solution() == right.solution());
    let (mut windows, mut window, mut size) = (Vec::new(), Vec::new(), 0);
    for jobs in by_solution.flat_map(|jobs| jobs.chunks(WINDOW_JOBS)) {
        if size + jobs.len() > WINDOW_JOBS || (is_one_solution_each && size > 0) {
            windows.push(std::mem::take(&mut window));
            size = 0;
        }
        size += jobs.len();
        window.push(jobs);
    }
    windows.push(window);
    windows
}

struct Scheduler<'a, 'q, P> {
    phase: &'a P,
    builds: &'a Builds<'a>,
    stop: &'a Cancel,
    /// By solution.
    queues: Vec<Mutex<Queue<'q>>>,
    /// The tasks that had a borderline time.
    reruns: Mutex<Vec<Task>>,
    waiting: Mutex<WaitingSolutions<'a>>,
}

/// The solutions that have work to do and no worker. Each has one job on rayon's queue, which takes the first of them.
#[derive(Default)]
struct WaitingSolutions<'a> {
    /// The jobs of those that have not been started.
    unstarted: VecDeque<&'a [Job]>,
    /// The indices of those that have only postponed tasks left.
    postponed: VecDeque<usize>,
}

enum Build<'a> {
    Jury(&'a Recipe),
    Solution(usize),
}

impl<'a, 'q, P: Phase<'q>> Scheduler<'a, 'q, P> {
    /// Does every build of the run, and judges the solutions of the first window as they become ready.
    fn build_all_and_judge(&self, window: &[&'a [Job]]) {
        let Builds { context, solutions, jury, .. } = self.builds;
        let jobs_by_solution: HashMap<usize, &'a [Job]> =
            window.iter().map(|jobs| (jobs[0].solution(), *jobs)).collect();
        let is_for_later =
            |index: &usize| solutions[*index].is_reported() && !jobs_by_solution.contains_key(index);
        let all: Vec<Build> = (jury.iter().map(|recipe| Build::Jury(recipe)))
            .chain(window.iter().map(|jobs| Build::Solution(jobs[0].solution())))
            .chain((0..solutions.len()).filter(is_for_later).map(Build::Solution))
            .collect();

        let unfinished = AtomicUsize::new(all.len());
        rayon::scope_fifo(|scope| {
            all.iter().take_while(|_| !context.cancel().is_cancelled()).par_bridge().for_each(|build| {
                match build {
                    // A jury program that does not build fails the cases that need it, when they ask for it.
                    Build::Jury(recipe) => drop(context.build(recipe, JuryRole::Trusted)),
                    Build::Solution(index) => match jobs_by_solution.get(index) {
                        Some(jobs) => {
                            self.builds.get(*index);
                            self.add_solution(scope, jobs);
                        }
                        None => self.builds.prepare(*index),
                    },
                }
                if unfinished.fetch_sub(1, Ordering::AcqRel) == 1 {
                    self.phase.builds_finished();
                }
            });
        });
    }

    /// Has a worker judge some jobs of one solution, after the solutions that are already waiting.
    fn add_solution<'s>(&'s self, scope: &ScopeFifo<'s>, jobs: &'a [Job]) {
        lock(&self.waiting).unstarted.push_back(jobs);
        scope.spawn_fifo(|scope| self.take_waiting_solution(scope));
    }

    /// Works on the first solution that has not been started, or else on the first that has postponed tasks.
    fn take_waiting_solution<'s>(&'s self, scope: &ScopeFifo<'s>) {
        let mut waiting = lock(&self.waiting);
        if let Some(jobs) = waiting.unstarted.pop_front() {
            drop(waiting);
            self.judge_solution(jobs);
            if lock(&self.queues[jobs[0].solution()]).resume_postponed() {
                lock(&self.waiting).postponed.push_back(jobs[0].solution());
                scope.spawn_fifo(|scope| self.take_waiting_solution(scope));
            }
        } else if let Some(solution) = waiting.postponed.pop_front() {
            drop(waiting);
            self.work_through_queue(solution);
        }
    }

    /// Queues some jobs of one solution, and works through them.
    fn judge_solution(&self, jobs: &[Job]) {
        if self.is_stopped() {
            return;
        }
        let solution = jobs[0].solution();
        let tasks =
            self.phase.tasks(jobs).into_iter().map(|jobs| Task::new(jobs, self.stop.child())).collect();
        lock(&self.queues[solution]).extend(tasks);

        // Cached results are replayed one at a time. In parallel, a worker could start a job that the earlier run skipped
        // or cut short, and that is therefore not in the cache.
        let mut is_replaying = self.phase.replays_in_order();
        let others_are_waiting =
            || self.builds.plan.request.lazy && !lock(&self.waiting).unstarted.is_empty();
        while (is_replaying || others_are_waiting())
            && let Some(task) = self.next_task(solution)
        {
            is_replaying &= self.run_task(task);
        }
        self.work_through_queue(solution);
    }

    /// Runs a solution's tasks, on any workers that are free, until its queue is empty or paused.
    fn work_through_queue(&self, solution: usize) {
        loop {
            iter::from_fn(|| self.next_task(solution)).par_bridge().for_each(|task| {
                self.run_task(task);
            });
            self.deliver_finished(solution);
            if self.is_stopped() || !lock(&self.queues[solution]).has_work() {
                return;
            }
        }
    }

    fn next_task(&self, solution: usize) -> Option<Task> {
        if self.is_stopped() { None } else { lock(&self.queues[solution]).next() }
    }

    /// Runs a task and delivers its results. It returns whether they all came from the cache.
    fn run_task(&self, mut task: Task) -> bool {
        let solution = task.jobs[0].solution();
        match self.phase.run(&mut task) {
            Ok(results) => {
                let is_reused = results.iter().all(|result| result.reused);
                lock(&self.queues[solution]).finish(task, results);
                self.deliver_finished(solution);
                return is_reused;
            }
            Err(Unfinished::NeedsRerunAlone) => {
                let request = &self.builds.plan.request;
                lock(&self.queues[solution]).is_paused = request.lazy || request.fail_fast;
                task.may_be_postponed = false;
                lock(&self.reruns).push(task);
            }
            Err(Unfinished::HasRepeatsLeft) => lock(&self.queues[solution]).push_front(task),
            Err(Unfinished::Postponed) => lock(&self.queues[solution]).postpone(task),
            Err(Unfinished::Cancelled) => {}
        }
        false
    }

    fn deliver_finished(&self, solution: usize) {
        let finished = lock(&self.queues[solution]).take_finished();
        finished.into_iter().for_each(|(job, result)| self.phase.deliver(job, result));
    }

    /// Repeats the borderline tasks one at a time, and then resumes the queues that were waiting for them.
    fn rerun_borderline_tasks(&self) {
        loop {
            let mut tasks = std::mem::take(&mut *lock(&self.reruns));
            if tasks.is_empty() {
                return;
            }
            tasks.sort_by_key(|task| task.jobs[0].index());
            let mut solutions: Vec<usize> = tasks.iter().map(|task| task.jobs[0].solution()).collect();
            solutions.dedup();
            for mut task in tasks {
                if !self.is_stopped() && !task.cancel.is_cancelled() {
                    task.is_rerun_alone = true;
                    self.run_task(task);
                }
            }
            solutions.into_par_iter().with_max_len(1).for_each(|solution| {
                lock(&self.queues[solution]).is_paused = false;
                self.work_through_queue(solution);
            });
        }
    }

    fn is_stopped(&self) -> bool {
        self.stop.is_cancelled() || self.builds.context.cancel().is_cancelled()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_window_is_bounded_and_splits_only_a_solution_that_does_not_fit_in_one() {
        let counts = [3000, 1000, 100, 2 * WINDOW_JOBS + 5, 7];
        let solutions =
            counts.iter().enumerate().flat_map(|(solution, count)| iter::repeat_n(solution, *count));
        let jobs: Vec<Job> =
            solutions.enumerate().map(|(index, solution)| Job::new(index, solution, 0)).collect();
        let sizes: Vec<Vec<usize>> = windows(&jobs, false)
            .iter()
            .map(|window| window.iter().map(|jobs| jobs.len()).collect())
            .collect();
        assert_eq!(sizes, [vec![3000, 1000], vec![100], vec![WINDOW_JOBS], vec![WINDOW_JOBS], vec![5, 7]]);
        assert!(windows(&jobs, true).iter().all(|window| window.len() == 1));
    }
}
