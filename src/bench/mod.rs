//! The speed gate: finds the cases on which a solution has become slower.
//!
//! It runs after the judging, one program at a time, on the cases that passed. The old time comes either from the
//! older program itself, which [`paired`] runs alternately with the new one, or from a baseline that was recorded on
//! this machine, which [`stored`] handles.

mod estimate;
mod paired;
mod stored;
mod times;

use std::cell::Cell;
use std::collections::BTreeMap;

use crate::context::Context;
use crate::error::{Error, Result};
use crate::event::{Event, Sink};
use crate::judge::{self, BuiltSolution, OpenCase, TimePolicy};
use crate::model::{Case, CaseResult, Speed, SpeedCheck, Verdict};
use crate::units::counted;
use times::{Measurement, Times};

const OLD_PROGRAM: &str = "the baseline solution";
const NEW_PROGRAM: &str = "the solution, run again,";

/// A case that a solution has passed, with what its speed is to be compared with.
pub(crate) struct PassedCase<'a> {
    pub(crate) case: &'a Case,
    pub(crate) solution: &'a BuiltSolution,
    /// The result that the solution got when it was judged.
    pub(crate) result: &'a CaseResult,
    pub(crate) time: TimePolicy,
    pub(crate) old: OldTime<'a>,
}

/// Where the old time of a case comes from.
pub(crate) enum OldTime<'a> {
    /// It is measured now, by running the older program.
    Program(&'a BuiltSolution),
    /// It is in the baseline's result on the same case, if there is one.
    Stored(Option<&'a CaseResult>),
}

/// Times each of `cases` and adds what was found to `check`, whose `percent` says how much slower a case may be.
pub(crate) fn compare_speed(context: &Context, cases: &[PassedCase], check: &mut SpeedCheck, sink: Sink) {
    let allowed = 1.0 + check.percent / 100.0;
    let mut ids_by_error: BTreeMap<String, Vec<&str>> = BTreeMap::new();
    sink(Event::SpeedComparisonStarted(cases.len()));
    for case in cases {
        match case.measure(context, allowed) {
            Ok(Some(measurement)) => check.cases.push(case.record(measurement)),
            Ok(None) => check.without_old_time += 1,
            Err(error) if error.is_interrupted() => break,
            Err(error) => ids_by_error.entry(error.to_string()).or_default().push(&case.case.id),
        }
        sink(Event::Timed(None));
    }
    for (cause, ids) in ids_by_error {
        check.gaps.push(format!(
            "speed was not judged on {}, such as {}: {cause}",
            counted(ids.len(), "case"),
            ids[0]
        ));
    }
}

impl PassedCase<'_> {
    /// Compares the new time with the old. It is `None` if there is no old time, because the case is new or failed before.
    fn measure(&self, context: &Context, allowed: f64) -> Result<Option<Measurement>> {
        let judged = Times::of(self.result).ok_or_else(|| Error::setup("no program was run"))?;
        let run_new = || times_of(&self.run(context, self.solution, NEW_PROGRAM)?, NEW_PROGRAM);
        match self.old {
            OldTime::Program(old) => {
                let first_verdict = Cell::new(None);
                let run_old = || {
                    let result = self.run(context, old, OLD_PROGRAM)?;
                    first_verdict.set(first_verdict.get().or(Some(result.verdict)));
                    times_of(&result, OLD_PROGRAM)
                };
                let measurement = paired::compare(run_old, run_new, allowed);
                let failed_before =
                    first_verdict.get().is_some_and(|verdict| Verdict::RUN_FAILURES.contains(&verdict));
                if failed_before { Ok(None) } else { measurement.map(Some) }
            }
            OldTime::Stored(Some(old)) if !old.verdict.is_failure() => {
                // A reused result may have been timed on any machine.
                let stored = Times::of(old).filter(|_| !old.reused);
                let stored = stored.ok_or_else(|| {
                    Error::setup("the baseline has no time of a fresh run; make it with --no-reuse")
                })?;
                let judged = if self.result.reused { run_new()? } else { judged };
                stored::compare(stored, judged, run_new, allowed).map(Some)
            }
            OldTime::Stored(_) => Ok(None),
        }
    }

    /// Judges `solution` once. An error calls it `name`, and leaves out the cause, which may quote a hidden case.
    fn run(&self, context: &Context, solution: &BuiltSolution, name: &str) -> Result<CaseResult> {
        context.cancel().check()?;
        let judged = OpenCase::open(self.case, false).and_then(|mut open| {
            open.prepare_answer(true)?;
            judge::judge(context, &open, solution, self.time)
        });
        match judged {
            Ok(judgement) => Ok(judgement.result),
            Err(error) if error.is_interrupted() => Err(error),
            Err(_) => Err(Error::setup(format!("{name} could not be judged"))),
        }
    }

    /// The entry of the report for this case.
    fn record(&self, measurement: Measurement) -> Speed {
        let Measurement { finding, measure, old_ms, new_ms, ratio, interval, runs } = measurement;
        let rounded = |number: f64| (number * 1000.0).round() / 1000.0;
        Speed {
            case: self.result.case.clone(),
            solution: self.result.solution.clone(),
            finding,
            measure,
            old_ms: rounded(old_ms),
            new_ms: rounded(new_ms),
            ratio: rounded(ratio),
            interval: interval.map(|ends| ends.map(rounded)),
            runs,
        }
    }
}

/// The times of a run of the program called `name`. It is an error if the run failed.
fn times_of(result: &CaseResult, name: &str) -> Result<Times> {
    Times::of(result).ok_or_else(|| Error::setup(format!("{name} got {}", result.verdict)))
}
