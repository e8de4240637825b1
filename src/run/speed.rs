//! Collects the cases that a run has passed, and hands them to the speed gate in `bench/`.

use super::builds::{Builds, SolutionBuild};
use super::time_limits::TimeLimits;
use crate::bench::{self, OldTime, PassedCase};
use crate::error::{Error, Result};
use crate::event::Sink;
use crate::identity;
use crate::judge::{BuiltSolution, TimePolicy};
use crate::model::{CaseResult, Report, SpeedCheck, Verdict};
use crate::plan::Job;
use crate::report::compare::Baseline;

/// The slowdown that is reported where `--fail-slower` gives none.
const DEFAULT_PERCENT: f64 = 10.0;
const FOREIGN_TIMES: &str = "the baseline has no times from this machine, and those of another machine are no \
                             evidence; give the older program with --baseline-solution";

/// The speed comparison of one run.
pub(super) struct SpeedGate<'a> {
    builds: &'a Builds<'a>,
    old_program: Option<SolutionBuild>,
    /// The baseline, if its times were measured on this machine.
    stored_times: Option<&'a Baseline<'a>>,
    passed: Vec<(Job, CaseResult)>,
}

impl<'a> SpeedGate<'a> {
    /// Returns `None` if the request asks for no comparison.
    ///
    /// The older program is built now, so that an error in it shows before the wait for the judging.
    pub(super) fn new(
        builds: &'a Builds<'a>,
        baseline_report: Option<&Report>,
        baseline: Option<&'a Baseline<'a>>,
    ) -> Result<Option<Self>> {
        let request = &builds.plan.request;
        if request.allowed_slowdown.is_none() && request.baseline_solution.is_none() {
            return Ok(None);
        }
        let is_from_this_machine =
            baseline_report.is_some_and(|report| report.machine == Some(identity::machine_fingerprint()));
        let stored_times = baseline.filter(|_| is_from_this_machine);
        Ok(Some(Self { builds, old_program: build_old_program(builds)?, stored_times, passed: Vec::new() }))
    }

    pub(super) fn record(&mut self, job: Job, result: &CaseResult) {
        if result.verdict == Verdict::Accepted {
            self.passed.push((job, CaseResult { evidence: None, ..result.clone() }));
        }
    }

    /// Times the recorded cases.
    pub(super) fn run(self, time_limits: &TimeLimits, sink: Sink) -> SpeedCheck {
        let Self { builds, old_program, stored_times, passed } = &self;
        let request = &builds.plan.request;
        let percent = request.allowed_slowdown.unwrap_or(DEFAULT_PERCENT);
        let mut check =
            SpeedCheck { percent, is_gate: request.allowed_slowdown.is_some(), ..SpeedCheck::default() };
        if old_program.is_none() && stored_times.is_none() {
            check.gaps.push(format!("speed was not judged: {FOREIGN_TIMES}"));
            return check;
        }

        let (tests, passed): (Vec<_>, Vec<_>) =
            passed.iter().partition(|(job, _)| builds.case_of(*job).spec.unit_test.is_some());
        if !tests.is_empty() {
            check.gaps.push("speed was not judged on the unit tests; leave them out with --filter".into());
        }

        let mut cases = Vec::new();
        for (job, result) in passed {
            let case = builds.case_of(*job);
            let old = match old_program {
                Some(build) => OldTime::Program(build.for_case(case)),
                None => {
                    OldTime::Stored(stored_times.and_then(|baseline| baseline.result_for_same_case(result)))
                }
            };
            let time = TimePolicy { limit: time_limits.limit_for(job.case()), ..TimePolicy::default() };
            cases.push(PassedCase { case, solution: builds.solution_of(*job), result, time, old });
        }
        bench::compare_speed(builds.context, &cases, &mut check, sink);
        // A shard may have only new cases, so for shards this is decided when they are merged.
        if request.shard.is_none() {
            check.require_a_timed_case();
        }
        check
    }
}

fn build_old_program(builds: &Builds) -> Result<Option<SolutionBuild>> {
    let Some(solution) = builds.plan.baseline_solution()? else { return Ok(None) };
    let reported: Vec<_> = builds.solutions.iter().filter(|solution| solution.is_reported()).collect();
    if !matches!(reported[..], [only] if only.source.starts_processes()) {
        return Err(Error::setup(
            "a baseline solution is timed beside one program; name it with --solution or --command",
        ));
    }
    let build = builds.build(&solution);
    for case in builds.plan.suite.cases.iter().filter(|case| case.selected) {
        if let BuiltSolution::Unavailable(result) = build.for_case(case) {
            let (name, cause) = (&solution.record.name, result.message().unwrap_or_default());
            return Err(Error::setup(format!("the baseline solution {name} cannot run: {cause}")));
        }
    }
    Ok(Some(build))
}
