//! Holds a solution's speed against an older program's, or against a baseline's times.
//!
//! This comes after the judging, so that each run has the machine to itself as far as we are concerned.

mod duel;
mod estimate;
mod stored;

use std::cell::Cell;
use std::collections::{BTreeMap, HashMap};
use std::path::PathBuf;
use std::sync::Arc;

use super::event::{Event, Sink};
use super::reuse::keys;
use super::solutions::{self, PlannedSolution};
use super::time_limits::TimeLimits;
use super::{Clock, Judge, OpenCase, Plan, SolutionForm, Steering};
use crate::build::Builder;
use crate::error::{Error, Result};
use crate::model::{Case, CaseResult, Fingerprint, Measure, Speed, SpeedCheck, SpeedFinding, Verdict};
use crate::units::counted;

/// Where the speed is only reported.
const USUAL_PERCENT: f64 = 10.0;

const OLD_PROGRAM: &str = "the baseline solution";
const FOREIGN_TIMES: &str = "the baseline has no times from this machine, and those of another machine are no \
    evidence; give the older program with --baseline-solution";

#[derive(Clone, Debug, Default)]
pub(crate) struct SpeedRequest {
    /// A slowdown of more than this fails the run.
    pub(crate) percent: Option<f64>,
    pub(crate) older: Option<OlderProgram>,
}

#[derive(Clone, Debug)]
pub(crate) enum OlderProgram {
    Path(PathBuf),
    Command(String),
}

impl SpeedRequest {
    pub(super) fn older_path(&self) -> Option<PathBuf> {
        match &self.older {
            Some(OlderProgram::Path(path)) => Some(path.clone()),
            _ => None,
        }
    }

    /// Whether a report's times were taken on this machine.
    pub(crate) fn trusts(machine: Option<Fingerprint>) -> bool {
        machine == Some(this_machine())
    }

    fn is_made(&self) -> bool {
        self.percent.is_some() || self.older.is_some()
    }
}

pub(super) fn this_machine() -> Fingerprint {
    Fingerprint::of(keys::of_machine().as_bytes())
}

/// One run's, in milliseconds.
#[derive(Clone, Copy)]
struct Times {
    cpu: f64,
    wall: f64,
}

impl Times {
    /// `None` unless a program ran, and passed.
    fn of(result: &CaseResult) -> Option<Self> {
        let times = Self { cpu: result.cpu_ms?.into(), wall: result.wall_ms?.into() };
        (result.verdict == Verdict::Accepted).then_some(times)
    }

    fn by(self, measure: Measure) -> f64 {
        /// A clock may show nothing at all, and a ratio needs more.
        const LEAST_MS: f64 = 0.01;
        match measure {
            Measure::Cpu => self.cpu.max(LEAST_MS),
            Measure::Wall => self.wall.max(LEAST_MS),
        }
    }

    /// Whether its CPU time tells little of how long it takes.
    fn mostly_waits(self) -> bool {
        self.cpu < self.wall / 10.0
    }
}

/// What the timing of one case came to.
struct Reading {
    finding: SpeedFinding,
    measure: Measure,
    old_ms: f64,
    new_ms: f64,
    ratio: f64,
    interval: Option<[f64; 2]>,
    runs: usize,
}

/// A result that passed.
struct Entrant {
    solution: Arc<str>,
    case: Arc<str>,
    judged: Option<Times>,
    /// If so, its time may be from any machine.
    is_reused: bool,
    /// The baseline's result on the same case.
    stored: Option<CaseResult>,
}

pub(super) struct Speedway<'a> {
    plan: &'a Plan,
    solutions: &'a [PlannedSolution<'a>],
    older: Option<PlannedSolution<'a>>,
    entrants: Vec<Entrant>,
}

impl<'a> Speedway<'a> {
    /// Builds the older program, so that a fault in it shows before the wait.
    pub(super) fn prepare(
        plan: &'a Plan,
        solutions: &'a [PlannedSolution<'a>],
        builder: &Builder,
    ) -> Result<Self> {
        let older = solutions::older(plan)?;
        if let Some(older) = &older {
            let reported: Vec<_> = solutions.iter().filter(|solution| solution.is_reported()).collect();
            if !matches!(reported[..], [only] if only.source.starts_processes()) {
                return Err(Error::setup(
                    "a baseline solution is timed beside one program; name it with --solution or --command",
                ));
            }
            older.build(plan, builder);
            for case in plan.suite.cases.iter().filter(|case| case.selected) {
                if let SolutionForm::Absent(result) = older.form_for(case) {
                    let cause = result.message().unwrap_or_default();
                    return Err(Error::setup(format!(
                        "the baseline solution {} cannot run: {cause}",
                        older.record.name
                    )));
                }
            }
        }
        Ok(Self { plan, solutions, older, entrants: Vec::new() })
    }

    pub(super) fn note(&mut self, event: &Event, steering: Steering) {
        if let Event::Judged(result) = event
            && self.plan.request.speed.is_made()
            && result.verdict == Verdict::Accepted
        {
            let old = steering.stored_times.and_then(|find| find(result));
            self.entrants.push(Entrant {
                solution: result.solution.clone(),
                case: result.case.clone(),
                judged: Times::of(result),
                is_reused: result.reused,
                stored: old,
            });
        }
    }

    /// `None` if that was not asked for.
    pub(super) fn race(
        self,
        judge: &Judge,
        limits: &TimeLimits,
        steering: Steering,
        sink: Sink,
    ) -> Option<SpeedCheck> {
        let request = &self.plan.request.speed;
        if !request.is_made() {
            return None;
        }
        let percent = request.percent.unwrap_or(USUAL_PERCENT);
        let mut check = SpeedCheck { percent, is_gate: request.percent.is_some(), ..SpeedCheck::default() };
        if self.older.is_none() && steering.stored_times.is_none() {
            check.gaps.push(format!("speed was not judged: {FOREIGN_TIMES}"));
            return Some(check);
        }
        let cases = &self.plan.suite.cases;
        let indices: HashMap<&str, usize> = cases.iter().map(|case| &*case.id).zip(0..).collect();
        let solutions: HashMap<&str, _> =
            self.solutions.iter().rev().map(|own| (&*own.record.name, own)).collect();
        let mut untimed: BTreeMap<String, Vec<&str>> = BTreeMap::new();
        sink(Event::SpeedComparisonStarted(self.entrants.len()));
        for entrant in &self.entrants {
            let index = indices[&*entrant.case];
            let clock = Clock { limit: limits.limit_for(index), ..Clock::default() };
            let track = Track { judge, case: &cases[index], clock };
            match self.read(entrant, solutions[&*entrant.solution], &track, 1.0 + percent / 100.0) {
                Ok(Some(reading)) => check.cases.push(reading.of(entrant)),
                Ok(None) => check.without_old_time += 1,
                Err(error) if error.is_interrupted() => break,
                Err(error) => untimed.entry(error.to_string()).or_default().push(&entrant.case),
            }
            sink(Event::Timed);
        }
        for (cause, ids) in untimed {
            check.gaps.push(format!(
                "speed was not judged on {}, such as {}: {cause}",
                counted(ids.len(), "case"),
                ids[0]
            ));
        }
        // A shard may hold only new cases, so its merge decides this.
        if self.plan.request.shard.is_none() {
            check.require_a_timed_case();
        }
        Some(check)
    }

    /// `allowed` is the greatest ratio that is no slowdown. `None` if the case did not pass before, or is new.
    fn read(
        &self,
        entrant: &Entrant,
        solution: &PlannedSolution,
        track: &Track,
        allowed: f64,
    ) -> Result<Option<Reading>> {
        let judged = entrant.judged.ok_or_else(|| Error::setup("no program was run"))?;
        let run_new = || track.run(solution, "the solution, run again,");
        if let Some(older) = &self.older {
            let old_verdict = Cell::new(None);
            let run_old = || {
                let result = track.result_of(older, OLD_PROGRAM)?;
                old_verdict.set(old_verdict.get().or(Some(result.verdict)));
                times_of(&result, OLD_PROGRAM)
            };
            let reading = duel::fight(run_old, run_new, allowed);
            let failed_before = old_verdict.get().is_some_and(|first| Verdict::RUN_FAILURES.contains(&first));
            return if failed_before { Ok(None) } else { reading.map(Some) };
        }
        let Some(old) = entrant.stored.as_ref().filter(|old| !old.verdict.is_failure()) else {
            return Ok(None);
        };
        let stored = Times::of(old).filter(|_| !old.reused);
        let stored = stored.ok_or_else(|| Error::setup("the baseline has no time of a fresh run"))?;
        let judged = if entrant.is_reused { run_new()? } else { judged };
        stored::hold_against(stored, judged, run_new, allowed).map(Some)
    }
}

/// Where programs are timed.
struct Track<'a> {
    judge: &'a Judge<'a>,
    case: &'a Case,
    clock: Clock,
}

impl Track<'_> {
    fn run(&self, solution: &PlannedSolution, who: &str) -> Result<Times> {
        times_of(&self.result_of(solution, who)?, who)
    }

    /// `who` is what an error calls the solution. The cause is left out, since it may quote a hidden case.
    fn result_of(&self, solution: &PlannedSolution, who: &str) -> Result<CaseResult> {
        let unjudged = || Error::setup(format!("{who} could not be judged"));
        self.attempt(solution).map_err(|error| if error.is_interrupted() { error } else { unjudged() })
    }

    fn attempt(&self, solution: &PlannedSolution) -> Result<CaseResult> {
        self.judge.cancel().check()?;
        let mut open = OpenCase::open(self.case, false)?;
        open.settle_answer(true)?;
        self.judge.attempt(&open, &self.case.id, solution.form_for(self.case), self.clock)
    }
}

/// The time of a wrong run says nothing, so that is an error about `who`.
fn times_of(result: &CaseResult, who: &str) -> Result<Times> {
    Times::of(result).ok_or_else(|| Error::setup(format!("{who} got {}", result.verdict)))
}

impl Reading {
    fn of(self, entrant: &Entrant) -> Speed {
        let short = |number: f64| (number * 1000.0).round() / 1000.0;
        Speed {
            case: entrant.case.clone(),
            solution: entrant.solution.clone(),
            finding: self.finding,
            measure: self.measure,
            old_ms: short(self.old_ms),
            new_ms: short(self.new_ms),
            ratio: short(self.ratio),
            interval: self.interval.map(|ends| ends.map(short)),
            runs: self.runs,
        }
    }
}
