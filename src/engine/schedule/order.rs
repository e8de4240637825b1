//! The order in which a solution's cases are tried. The report's order is another matter.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::sync::OnceLock;

use super::lane::Turn;
use super::{Job, Schedule};
use crate::model::{CaseResult, Verdict};
use crate::scoring::EarlyStop;

/// In a longer lane no one job matters much, and results that wait for their place in the report fill the memory.
const MOST_REORDERED: usize = 20_000;
/// Inputs and times below these count as alike, so that small cases keep their order.
const SMALL_INPUT_BYTES: u64 = 4096;
const SHORT_RUN_MS: f32 = 50.0;

/// What is known of jobs before they run.
pub(super) struct Forecast<'a> {
    schedule: &'a Schedule<'a>,
    jobs: &'a [Job],
    /// By solution and case.
    earlier: HashMap<(&'a str, &'a str), &'a CaseResult>,
    /// By case.
    input_sizes: Vec<OnceLock<u64>>,
}

impl<'a> Forecast<'a> {
    pub(super) fn new(schedule: &'a Schedule<'a>, jobs: &'a [Job]) -> Self {
        let results = schedule.steering.earlier.iter().flat_map(|report| &report.results);
        let is_telling =
            |result: &&CaseResult| result.verdict.is_failure() || result.cpu_ms > Some(SHORT_RUN_MS);
        let earlier =
            results.filter(is_telling).map(|result| ((&*result.solution, &*result.case), result)).collect();
        Self { schedule, jobs, earlier, input_sizes: vec![OnceLock::new(); schedule.plan.suite.cases.len()] }
    }

    /// Each solution's turns, in the order of the report.
    pub(super) fn turns_by_solution(&self) -> Vec<(usize, Vec<Turn>)> {
        let mut by_solution = Vec::new();
        let mut index = 0;
        for own in self.jobs.chunk_by(|left, right| left.solution == right.solution) {
            let mut turns: Vec<Turn> = Vec::new();
            let mut turn_of_case = HashMap::new();
            for job in own {
                let turn =
                    *turn_of_case.entry(self.schedule.twins.first_of(job.case())).or_insert(turns.len());
                if turn == turns.len() {
                    turns.push(Turn::new());
                }
                turns[turn].push(index);
                index += 1;
            }
            by_solution.push((own[0].solution(), turns));
        }
        by_solution
    }

    /// So that no worker is left with a long one at the end.
    pub(super) fn put_longest_first(&self, turns: &mut [Turn]) {
        if turns.len() > MOST_REORDERED || rayon::current_num_threads() == 1 {
            return;
        }
        turns.sort_by_cached_key(|turn| {
            let millis = self.earlier(turn[0]).and_then(|result| result.cpu_ms).unwrap_or(0.0);
            let time_class = ((millis / SHORT_RUN_MS) as u64).checked_ilog2();
            let size_class = (self.input_size(turn[0]) / SMALL_INPUT_BYTES).checked_ilog2();
            Reverse((time_class, size_class))
        });
    }

    /// What failed before, and then the largest inputs, wherever one failure settles the rest.
    pub(super) fn put_likeliest_failure_first(&self, turns: &mut [Turn], settlement: &EarlyStop) {
        let group_of = |turn: &Turn| &*self.schedule.case(self.jobs[turn[0]]).spec.scoring.group;
        let is_one_block =
            |left: &Turn, right: &Turn| !settlement.is_scored() || group_of(left) == group_of(right);
        for block in turns.chunk_by_mut(is_one_block) {
            if block.len() <= MOST_REORDERED && settlement.one_failure_settles(group_of(&block[0])) {
                block.sort_by_cached_key(|turn| {
                    let has_failed =
                        self.earlier(turn[0]).is_some_and(|result| is_a_runs_failure(result.verdict));
                    Reverse((has_failed, self.input_size(turn[0]), turn[0]))
                });
            }
        }
    }

    /// Says whether there were any.
    pub(super) fn put_earlier_surprises_first(&self, turns: &mut [Turn]) -> bool {
        let was_surprise = |turn: &Turn| {
            turn.iter().any(|job| self.earlier(*job).is_some_and(CaseResult::is_unexpected_failure))
        };
        turns.sort_by_cached_key(|turn| !was_surprise(turn));
        turns.first().is_some_and(was_surprise)
    }

    fn earlier(&self, job: usize) -> Option<&CaseResult> {
        let job = self.jobs[job];
        let solution = &*self.schedule.solutions[job.solution()].record.name;
        self.earlier.get(&(solution, &*self.schedule.case(job).id)).copied()
    }

    fn input_size(&self, job: usize) -> u64 {
        let job = self.jobs[job];
        let measure = || self.schedule.case(job).input.metadata().map_or(0, |input| input.len());
        *self.input_sizes[job.case()].get_or_init(measure)
    }
}

fn is_a_runs_failure(verdict: Verdict) -> bool {
    Verdict::RUN_FAILURES.contains(&verdict)
}
