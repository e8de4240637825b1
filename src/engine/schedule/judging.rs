//! Judges the jobs of the report, each under the limit that holds for it.

use std::ops::ControlFlow;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};

use super::board::{self, Build, Work};
use super::lane::{Arrival, Lane, Laziness, Turn};
use super::order::Forecast;
use super::outlet::Outlet;
use super::{Job, Schedule};
use crate::cancel::Cancel;
use crate::engine::event::Sink;
use crate::engine::time_limits::{SlowestTimes, TimeLimits};
use crate::engine::{Clock, judge};
use crate::model::{CaseResult, Expectation, Verdict};
use crate::parallel::lock;
use crate::parallel::{self, Pace};
use crate::scoring::{EarlyStop, Expectations, Place, Tree};

const NO_LIMIT: &str = "the package gives no time limit, and has no accepted submission that runs here to derive one \
    from; pass --time-limit";

struct Judging<'a> {
    schedule: &'a Schedule<'a>,
    time_limits: &'a TimeLimits<'a>,
    /// By solution, like the next.
    expectations: Vec<Expectations<'a>>,
    /// One case past the margin is proof enough, and the others can stop at the limit.
    has_shown_margin: Vec<AtomicBool>,
    spared: CaseResult,
}

pub(super) fn judge(
    schedule: &Schedule,
    time_limits: &TimeLimits,
    builds: Vec<Build>,
    sink: Sink,
) -> SlowestTimes {
    let solutions = schedule.solutions;
    let judging = Judging {
        schedule,
        time_limits,
        expectations: solutions.iter().map(|solution| Expectations::of(&solution.record)).collect(),
        has_shown_margin: solutions.iter().map(|_| AtomicBool::default()).collect(),
        spared: CaseResult { spared: true, ..about_solution(Verdict::Skipped, "not run, because of --lazy") },
    };
    let outlet = Outlet::new(schedule, time_limits, sink);
    let outlet = if schedule.is_slow || schedule.plan.request.lazy {
        judging.by_lanes(builds, outlet)
    } else {
        judging.in_batches(builds, outlet)
    };
    let skipped = about_solution(Verdict::Skipped, CaseResult::SKIPPED_BY_FAIL_FAST);
    outlet.close(|job| judging.unrun(schedule.jobs[job], skipped.clone()))
}

fn about_solution(verdict: Verdict, message: &str) -> CaseResult {
    CaseResult { is_about_solution: true, ..CaseResult::new(verdict, message) }
}

impl<'a> Judging<'a> {
    /// For jobs that start no process, and take less time than choosing one would.
    fn in_batches<'o>(&self, builds: Vec<Build>, mut outlet: Outlet<'o>) -> Outlet<'o> {
        let schedule = self.schedule;
        builds.into_iter().for_each(|build| schedule.build(build));
        outlet.outline();
        let work = |index: usize| {
            let job = schedule.jobs[index];
            let result = schedule.judge_in(job, &mut schedule.sitting(job, Clock::default(), None))?;
            Some(self.labelled(job, result))
        };
        let collect = |index: usize, result: Option<CaseResult>| match result {
            Some(result) => outlet.take(index, result),
            None => ControlFlow::Continue(()),
        };
        let files_of = |index: usize| schedule.files_of(schedule.jobs[index]);
        let cancel = schedule.judge.cancel();
        parallel::in_order_reading(schedule.jobs.len(), Pace::Quick, cancel, files_of, work, collect);
        outlet
    }

    fn by_lanes<'o>(&self, builds: Vec<Build>, outlet: Outlet<'o>) -> Outlet<'o> {
        let schedule = self.schedule;
        let forecast = Forecast::new(schedule, &schedule.jobs);
        let tree = Tree::new(&schedule.plan.suite.groups);
        let place_of = |job: usize| self.place_of(job);
        let mut lanes = Vec::new();
        for (solution, turns) in forecast.turns_by_solution() {
            let settlement = schedule
                .plan
                .request
                .lazy
                .then(|| EarlyStop::new(&tree, &schedule.solutions[solution].record));
            let mut lane = self.lane(solution, turns, &forecast, settlement.as_ref());
            if let Some(settlement) = settlement {
                let margin = self.time_limits.margin_of(solution);
                lane.make_lazy(Laziness::new(settlement, &place_of, schedule.steering, margin));
            }
            lanes.push(lane);
        }
        lanes.sort_by_key(|lane| !lane.is_urgent);
        let work = LaneWork { judging: self, outlet: Mutex::new(outlet) };
        board::work_through(&work, builds, lanes, schedule.judge.cancel());
        work.outlet.into_inner().unwrap_or_else(PoisonError::into_inner)
    }

    /// `settlement` is set for a lazy run.
    fn lane<'l>(
        &self,
        solution: usize,
        mut turns: Vec<Turn>,
        forecast: &Forecast,
        settlement: Option<&EarlyStop>,
    ) -> Lane<'l> {
        let Schedule { steering, solutions, judge, .. } = self.schedule;
        // To fail fast is to stop at the first failure in the order of the report.
        if steering.fail_fast {
            return Lane::new(solution, turns);
        }
        let expect = &solutions[solution].record.expect;
        match settlement {
            Some(settlement) if expect.iter().any(Expectation::permits_a_failure) => {
                forecast.put_likeliest_failure_first(&mut turns, settlement);
            }
            Some(_) => {}
            None => forecast.put_longest_first(&mut turns),
        }
        let has_failed = steering.failures_first && forecast.put_earlier_surprises_first(&mut turns);
        let may_time_out = expect.iter().any(|own| own.permitted.contains(&Verdict::TimeLimit));
        let mut lane = Lane::new(solution, turns);
        lane.is_urgent = if steering.failures_first { has_failed } else { may_time_out };
        if judge.reuse.is_some() && (settlement.is_some() || self.time_limits.margin_of(solution).is_some()) {
            lane.recall_first();
        }
        lane
    }

    /// `None` for a job whose result costs nothing.
    fn place_of(&self, index: usize) -> Option<Place<'a>> {
        let job = self.schedule.jobs[index];
        let case = self.schedule.case(job);
        let is_free =
            self.time_limits.timed_result(job).is_some() || !self.schedule.has_something_to_run(job);
        (!is_free).then_some(Place { position: index, case: &case.id, group: &case.spec.scoring.group })
    }

    /// `None` if it was cancelled first.
    fn judge_twins(&self, jobs: &[usize], cancel: &Cancel) -> Option<Vec<CaseResult>> {
        let schedule = self.schedule;
        let first = schedule.jobs[jobs[0]];
        let has_shown_margin = &self.has_shown_margin[first.solution()];
        let margin = self.time_limits.margin_of(first.solution());
        let clock = Clock {
            limit: self.time_limits.limit_for(first.case()),
            overrun: if has_shown_margin.load(Ordering::Relaxed) {
                None
            } else {
                margin.map(|margin| margin.factor)
            },
            ..Clock::among(schedule.jobs.len())
        };
        let lacks_limit = clock.limit.is_none()
            && schedule.plan.suite.package_of(first.case()).is_some()
            && schedule.solutions[first.solution()].is_program();
        let mut sitting = schedule.sitting(first, clock, Some(cancel));
        let mut results = Vec::new();
        for job in jobs.iter().map(|index| schedule.jobs[*index]) {
            let result = match self.time_limits.timed_result(job) {
                Some(result) => result.clone(),
                None if lacks_limit => {
                    judge::on_case(schedule.case(job), about_solution(Verdict::JudgeError, NO_LIMIT))
                }
                None => schedule.judge_in(job, &mut sitting)?,
            };
            has_shown_margin
                .fetch_or(margin.is_some_and(|margin| margin.is_shown_by(&result)), Ordering::Relaxed);
            results.push(self.labelled(job, result));
        }
        Some(results)
    }

    fn unrun(&self, job: Job, result: CaseResult) -> CaseResult {
        self.labelled(job, judge::on_case(self.schedule.case(job), result))
    }

    fn labelled(&self, job: Job, mut result: CaseResult) -> CaseResult {
        result.solution = self.schedule.solutions[job.solution()].record.name.clone();
        result.expected = self.expectations[job.solution()].excuse(&result);
        if self.schedule.plan.request.shard.is_some() {
            result.position = Some(job.position);
        }
        result
    }
}

struct LaneWork<'a, 'o> {
    judging: &'a Judging<'a>,
    outlet: Mutex<Outlet<'o>>,
}

impl<'o> LaneWork<'_, 'o> {
    fn outlet(&self) -> MutexGuard<'_, Outlet<'o>> {
        lock(&self.outlet)
    }
}

impl Work for LaneWork<'_, '_> {
    fn build(&self, build: Build) {
        self.judging.schedule.build(build);
    }

    fn all_are_built(&self) {
        self.outlet().outline();
    }

    fn judge(&self, jobs: &[usize], cancel: &Cancel) -> Option<Vec<CaseResult>> {
        self.judging.judge_twins(jobs, cancel)
    }

    fn deliver(&self, arrivals: Vec<Arrival>) -> ControlFlow<()> {
        let judging = self.judging;
        let mut outlet = self.outlet();
        for (job, result) in arrivals {
            let spared = || judging.unrun(judging.schedule.jobs[job], judging.spared.clone());
            outlet.take(job, result.unwrap_or_else(spared))?;
        }
        ControlFlow::Continue(())
    }
}
