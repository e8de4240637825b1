//! Finds the bounds that no case reaches, from the test overview log that a testlib validator can write.

use std::collections::BTreeMap;

use super::budget::Stage;
use super::plan::ProblemCases;
use super::runner::Runner;
use crate::error::Result;
use crate::hunt::workers;
use crate::judge::{self, OpenCase};
use crate::model::{Case, Finding, FindingCode, JuryProgram};

const LOG_FLAG: &str = "--testOverviewLogFileName";
const LOG_FILE: &str = "overview.log";

/// Returns a finding for each validator whose logs show a bound or a feature that no case has.
pub(super) fn find(runner: &Runner, problem: &ProblemCases) -> Result<Vec<Finding>> {
    let mut findings = Vec::new();
    let default_case = problem.default_case();
    for validator in &default_case.spec.validation.validators {
        if runner.context.jury_program(validator).is_err()
            || read_log(runner, default_case, validator)?.is_none()
        {
            continue;
        }
        let logs = workers::map(runner.cancel(), "reading bounds", problem.cases.len(), |index| {
            let has_time = !runner.budget.is_spent(Stage::Proving);
            has_time.then(|| read_log(runner, problem.cases[index], validator)).transpose()
        })?;
        // If time ran out, a case that was skipped may be the one that reaches a bound.
        let Some(logs) = logs.into_iter().collect::<Option<Vec<_>>>() else { continue };
        let mut overview = TestOverview::default();
        logs.iter().flatten().for_each(|log| overview.add(log));
        let unreached = overview.unreached();
        if !unreached.is_empty() {
            let message = format!("no case has {}", unreached.join(", or "));
            findings.push(Finding::new(FindingCode::UnreachedBound, &validator.recipe.path, None, message));
        }
    }
    Ok(findings)
}

/// Runs `validator` on a case, with the arguments that the case gives it, and returns its log.
///
/// It returns `None` if the case does not use this validator, or if the validator writes no log.
fn read_log(runner: &Runner, case: &Case, validator: &JuryProgram) -> Result<Option<String>> {
    let mut validators = case.spec.validation.validators.iter();
    let Some(validator) = validators.find(|other| other.recipe.path == validator.recipe.path) else {
        return Ok(None);
    };
    runner.verdicts.get_or_compute(&("overview", runner.case_input(case)?.key, validator.name()), || {
        let log = runner.recording_reads(&mut OpenCase::open(case, false)?, |open| {
            judge::validator_log(runner.context, open, validator, &[LOG_FLAG, LOG_FILE], LOG_FILE)
        })?;
        log.map(|log| Ok(String::from_utf8_lossy(log.small_bytes(LOG_FILE.as_ref())?).into())).transpose()
    })
}

/// The logs of several cases, combined. Each pair has the lower bound first.
#[derive(Default)]
struct TestOverview {
    /// For each variable, whether any case reaches each of its bounds.
    variables: BTreeMap<String, [bool; 2]>,
    /// For each variable, the value of each bound that is the same in all logs.
    bounds: BTreeMap<String, [Option<String>; 2]>,
    /// For each feature that the validator declares, whether any case has it.
    features: BTreeMap<String, bool>,
}

impl TestOverview {
    /// Adds one log, whose lines look like `"n": min-value-hit` or `constant-bounds "n": 1 100`.
    fn add(&mut self, log: &str) {
        for line in log.lines() {
            let Some((kind, rest)) = line.split_once('"') else { continue };
            let Some((name, details)) = rest.rsplit_once("\":") else { continue };
            match kind.trim() {
                "" => {
                    let [has_min, has_max] = self.variables.entry(name.into()).or_default();
                    *has_min |= details.contains("min-value-hit");
                    *has_max |= details.contains("max-value-hit");
                }
                "feature" => *self.features.entry(name.into()).or_default() |= details.contains("hit"),
                "constant-bounds" => self.add_bounds(name, details),
                _ => {}
            }
        }
    }

    fn add_bounds(&mut self, name: &str, details: &str) {
        let mut values = details.split_whitespace();
        let in_this_log = [(); 2].map(|()| values.next().filter(|value| *value != "?").map(String::from));
        let common = self.bounds.entry(name.into()).or_insert(in_this_log.clone());
        for (common, value) in common.iter_mut().zip(in_this_log) {
            common.take_if(|common| Some(&*common) != value.as_ref());
        }
    }

    /// Describes each bound and feature that no log has, as a phrase to follow "no case has".
    fn unreached(&self) -> Vec<String> {
        let mut phrases = Vec::new();
        for (name, is_reached) in &self.variables {
            for (end, adjective) in
                ["least", "greatest"].into_iter().enumerate().filter(|(end, _)| !is_reached[*end])
            {
                let value = self.bounds.get(name).and_then(|bounds| bounds[end].as_ref());
                let value = value.map(|value| format!(" ({value})")).unwrap_or_default();
                phrases.push(format!("the {adjective} `{name}`{value}"));
            }
        }
        let missing = self.features.iter().filter(|(_, is_present)| !**is_present);
        phrases.extend(missing.map(|(name, _)| format!("the feature `{name}`")));
        phrases
    }
}

#[cfg(fuzzing)]
pub(super) fn read_for_fuzzing(log: &str) {
    let mut overview = TestOverview::default();
    overview.add(log);
    overview.unreached();
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_bound_is_reached_if_any_case_reaches_it() {
        let mut overview = TestOverview::default();
        overview.add("\"k\":\n\"n\": min-value-hit\nfeature \"loop\":\nfeature \"tree\": hit\nconstant-bounds \"k\": 1 5\nvariable \"n\"\n");
        overview.add("\"k\":\n\"n\": max-value-hit\nfeature \"tree\":\nconstant-bounds \"k\": 1 7\n");
        assert_eq!(overview.unreached(), ["the least `k` (1)", "the greatest `k`", "the feature `loop`"]);
    }
}
