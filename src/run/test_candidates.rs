//! Decides which copy of a student's work a `[[tests]]` suite is given, by running it on each.
//!
//! The copy that fits best stands, unless another passes a test that it fails. Copies that fit equally well must pass
//! the same tests, or none. Otherwise the solution gets `JE`, so more copies never earn more than one would.

use crate::build::{BuildError, Candidate};
use crate::context::Context;
use crate::exec::LeaseOptions;
use crate::judge::{SuiteRun, TimePolicy};
use crate::model::{CaseSpec, Verdict};

/// Chooses among `candidates`, the first of which fits best. `spec` is that of any of the suite's tests.
pub(super) fn choose(
    context: &Context,
    spec: &CaseSpec,
    mut candidates: Vec<Candidate>,
) -> Result<Candidate, BuildError> {
    let (Some(test), [_, _, ..]) = (&spec.unit_test, &candidates[..]) else {
        return Ok(candidates.swap_remove(0));
    };
    let list = &test.list.tests[..];
    let mut passed: Vec<Vec<bool>> = Vec::new();
    for candidate in &candidates {
        passed.push(match &candidate.program {
            Ok(program) => {
                let (time, lease_options) = (TimePolicy::default(), LeaseOptions::default());
                let results =
                    SuiteRun { context, spec, program, list: Some(list), time, lease_options }.execute()?;
                results.tests.iter().map(|(_, result)| result.verdict == Verdict::Accepted).collect()
            }
            Err(_) => vec![false; list.len()],
        });
    }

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
