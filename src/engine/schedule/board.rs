//! The work that is still to be done, and which piece a free worker should take.

use std::collections::{BTreeSet, HashMap, VecDeque};
use std::ops::ControlFlow;
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};

use super::lane::{Arrival, Lane};
use crate::cancel::Cancel;
use crate::model::CaseResult;
use crate::parallel::lock;

/// By index.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Build {
    JuryProgram(usize),
    Solution(usize),
}

/// What the workers do. Jobs are named by their indices.
pub(super) trait Work: Sync {
    fn build(&self, build: Build);
    /// Called once, unless the work is stopped first.
    fn all_are_built(&self) {}
    /// A result for each of `jobs`, which are twins. `None` if it was cancelled first.
    fn judge(&self, jobs: &[usize], cancel: &Cancel) -> Option<Vec<CaseResult>>;
    /// Takes what is final, in any order. A break stops all work.
    fn deliver(&self, arrivals: Vec<Arrival>) -> ControlFlow<()>;
}

/// Does `builds`, and builds and judges the solutions of `lanes`, which come in the order of their urgency.
pub(super) fn work_through(work: &impl Work, builds: Vec<Build>, lanes: Vec<Lane>, cancel: &Cancel) {
    let shared = Shared { board: Mutex::new(Board::new(builds, lanes)), changed: Condvar::new() };
    if shared.board().unfinished_builds == 0 {
        work.all_are_built();
    }
    rayon::broadcast(|_| {
        let _leaving = Leaving(&shared);
        while let Some(task) = shared.next_task(cancel) {
            shared.carry_out(task, work);
        }
    });
}

enum Task {
    Build(Build),
    Turn { lane: usize, turn: usize, jobs: Vec<usize>, cancel: Cancel },
}

struct Shared<'a> {
    board: Mutex<Board<'a>>,
    changed: Condvar,
}

/// A worker that panics must not leave the others waiting for it.
struct Leaving<'a, 'b>(&'a Shared<'b>);

impl Drop for Leaving<'_, '_> {
    fn drop(&mut self) {
        self.0.board().stop();
        self.0.changed.notify_all();
    }
}

impl<'a> Shared<'a> {
    fn board(&self) -> MutexGuard<'_, Board<'a>> {
        lock(&self.board)
    }

    /// Waits while there is nothing to do, but another worker's task may yet bring something.
    fn next_task(&self, cancel: &Cancel) -> Option<Task> {
        let mut board = self.board();
        loop {
            if board.is_stopped || cancel.is_cancelled() {
                return None;
            }
            if let Some(task) = board.take() {
                board.tasks_under_way += 1;
                return Some(task);
            }
            if board.tasks_under_way == 0 {
                return None;
            }
            board.waiting_workers += 1;
            board = self.changed.wait(board).unwrap_or_else(PoisonError::into_inner);
            board.waiting_workers -= 1;
        }
    }

    fn carry_out(&self, task: Task, work: &impl Work) {
        match task {
            Task::Build(build) => {
                work.build(build);
                if self.report(|board| board.note_built(build)) {
                    work.all_are_built();
                }
            }
            Task::Turn { lane, turn, jobs, cancel } => {
                let results = work.judge(&jobs, &cancel);
                let arrivals = self.report(|board| board.lanes[lane].finish(turn, results));
                if work.deliver(arrivals).is_break() {
                    self.board().stop();
                }
            }
        }
    }

    /// Ends a task, with the change to the board that it brings.
    fn report<T>(&self, change: impl FnOnce(&mut Board<'a>) -> T) -> T {
        let mut board = self.board();
        board.tasks_under_way -= 1;
        let outcome = change(&mut board);
        if board.waiting_workers > 0 {
            self.changed.notify_all();
        }
        outcome
    }
}

struct Board<'a> {
    lanes: Vec<Lane<'a>>,
    lane_of_solution: HashMap<usize, usize>,
    /// The lanes whose solutions are built, and that have turns to give.
    open: BTreeSet<usize>,
    /// The builds that some lane waits for.
    builds: VecDeque<Build>,
    other_builds: VecDeque<Build>,
    unfinished_builds: usize,
    unfinished_helpers: usize,
    tasks_under_way: usize,
    waiting_workers: usize,
    is_stopped: bool,
}

impl<'a> Board<'a> {
    fn new(wanted: Vec<Build>, lanes: Vec<Lane<'a>>) -> Self {
        let lane_of_solution: HashMap<usize, usize> =
            lanes.iter().map(|lane| lane.solution).zip(0..).collect();
        let mut builds = VecDeque::new();
        let mut other_builds = VecDeque::new();
        for build in wanted {
            match build {
                Build::JuryProgram(_) => builds.push_back(build),
                Build::Solution(index) if !lane_of_solution.contains_key(&index) => {
                    other_builds.push_back(build)
                }
                Build::Solution(_) => {}
            }
        }
        let unfinished_helpers = builds.len();
        builds.extend(lanes.iter().map(|lane| Build::Solution(lane.solution)));
        Self {
            unfinished_builds: builds.len() + other_builds.len(),
            unfinished_helpers,
            lanes,
            lane_of_solution,
            open: BTreeSet::new(),
            builds,
            other_builds,
            tasks_under_way: 0,
            waiting_workers: 0,
            is_stopped: false,
        }
    }

    /// An urgent lane starts as soon as it is built. Otherwise builds go first, since runs are short and many, and
    /// fill the gaps at the end better. A turn that may prove needless comes last.
    fn take(&mut self) -> Option<Task> {
        if !self.builds.is_empty() {
            return self.urgent_turn().or_else(|| self.builds.pop_front().map(Task::Build));
        }
        self.turn_of_first(Lane::has_a_sure_turn)
            .or_else(|| self.other_builds.pop_front().map(Task::Build))
            .or_else(|| self.turn_of_first(Lane::may_run_ahead))
    }

    fn urgent_turn(&mut self) -> Option<Task> {
        let has_urgent = self.open.first().is_some_and(|lane| self.lanes[*lane].is_urgent);
        if !has_urgent {
            return None;
        }
        self.turn_of_first(|lane| lane.is_urgent && lane.is_idle())
    }

    fn turn_of_first(&mut self, fits: impl Fn(&Lane<'a>) -> bool) -> Option<Task> {
        if self.unfinished_helpers > 0 {
            return None;
        }
        loop {
            let lane = *self.open.iter().find(|lane| fits(&self.lanes[**lane]))?;
            if let Some((turn, jobs, cancel)) = self.lanes[lane].start_turn() {
                return Some(Task::Turn { lane, turn, jobs, cancel });
            }
            self.open.remove(&lane);
        }
    }

    /// Says whether it was the last build.
    fn note_built(&mut self, build: Build) -> bool {
        match build {
            Build::JuryProgram(_) => self.unfinished_helpers -= 1,
            Build::Solution(index) => self.open.extend(self.lane_of_solution.get(&index)),
        }
        self.unfinished_builds -= 1;
        self.unfinished_builds == 0
    }

    fn stop(&mut self) {
        if !self.is_stopped {
            self.is_stopped = true;
            self.lanes.iter().for_each(Lane::cancel_turns);
        }
    }
}
