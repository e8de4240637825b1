//! Decides which copy of a student's work a `[[tests]]` suite is given, by running it on each.
//!
//! The copy that fits best stands, unless another passes a test that it fails. Copies that fit equally well must pass
//! the same tests, or none. Otherwise the solution gets `JE`, so more copies never earn more than one would.

use crate::build::{BuildError, Candidate};
use crate::context::Context;
use crate::exec::{LeaseOptions, Program};
use crate::judge::{SuiteRun, TimePolicy};
use crate::model::{CaseSpec, TestRunner, TestSetup, UnitTest, Verdict};

/// Chooses among `candidates`, the first of which fits best. `spec` is that of any of the suite's tests.
pub(super) fn choose(
    context: &Context,
    spec: &CaseSpec,
    time: TimePolicy,
    mut candidates: Vec<Candidate>,
) -> Result<Candidate, BuildError> {
    let Some(UnitTest { list, .. }) = &spec.unit_test else { return Ok(candidates.swap_remove(0)) };
    let list = &list.tests[..];
    // A candidate has no name if the suite asked for none of its files.
    if candidates[0].name.is_empty()
        && candidates[0].program.is_ok()
        && passes_without_solution(context, spec, list)?
    {
        let cause =
            "the suite passes without any solution; remove the one among its files, or set a `reference`";
        return Err(BuildError::Unsupported(cause.into()));
    }
    if candidates.len() == 1 {
        return Ok(candidates.swap_remove(0));
    }
    let run = |candidate: &Candidate| passed_tests(context, spec, time, list, &candidate.program);
    let passed: Vec<Vec<bool>> = candidates.iter().map(run).collect::<Result<_, _>>()?;

    let passes_any = |index: &usize| passed[*index].contains(&true);
    let best =
        (0..candidates.len()).filter(|index| !candidates[*index].is_fallback).find(passes_any).unwrap_or(0);
    let agrees = |other: usize| match candidates[other].is_fallback {
        true => passed[other].iter().zip(&passed[best]).all(|(other, best)| *best || !other),
        false => passed[other] == passed[best],
    };
    if (0..candidates.len()).filter(passes_any).all(agrees) {
        return Ok(candidates.swap_remove(best));
    }
    let score = |(candidate, passed): (&Candidate, &Vec<bool>)| {
        format!(
            "{} (passes {} of {})",
            candidate.name,
            passed.iter().filter(|passed| **passed).count(),
            list.len()
        )
    };
    Err(BuildError::unclear(
        "the tests do not show which copy is meant",
        candidates.iter().zip(&passed).map(score).collect(),
    ))
}

/// Returns whether the teacher's files pass a built-in framework's tests by themselves. A reference rules that out
/// before anyone is graded, and a `run` line, such as a linter's, may rightly pass on nothing.
fn passes_without_solution(context: &Context, spec: &CaseSpec, list: &[String]) -> Result<bool, BuildError> {
    let is_in_doubt =
        |setup: &TestSetup| !setup.has_reference() && matches!(setup.runner, TestRunner::Framework(_));
    if !spec.tool_settings.tests.as_ref().is_some_and(is_in_doubt) {
        return Ok(false);
    }
    let program = context.builder.suite_without_solution(&spec.tool_settings);
    Ok(!passed_tests(context, spec, TimePolicy::default(), list, &program)?.contains(&false))
}

/// Returns whether `program` passes each test in `list`.
fn passed_tests(
    context: &Context,
    spec: &CaseSpec,
    time: TimePolicy,
    list: &[String],
    program: &Result<Program, BuildError>,
) -> Result<Vec<bool>, BuildError> {
    let Ok(program) = program else { return Ok(vec![false; list.len()]) };
    let lease_options = LeaseOptions::default();
    let results = SuiteRun { context, spec, program, list: Some(list), time, lease_options }.execute()?;
    Ok(results.tests.iter().map(|(_, result)| result.verdict == Verdict::Accepted).collect())
}
