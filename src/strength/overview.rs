//! Finds the bounds that no case reaches, from the overview that a testlib validator writes of each input.

use std::collections::BTreeMap;

use super::bench::Bench;
use super::budget::Stage;
use super::stages;
use crate::engine::OpenCase;
use crate::error::Result;
use crate::model::{Case, Code, Finding, JuryProgram};

const LOG_FLAG: &str = "--testOverviewLogFileName";
const LOG_FILE: &str = "overview.log";

/// What the logs of some cases say together.
#[derive(Default)]
struct Overview {
    /// By variable: whether its least value occurs, and its greatest.
    variables: BTreeMap<String, [bool; 2]>,
    /// By variable, each bound that is the same in all logs.
    bounds: BTreeMap<String, [Option<String>; 2]>,
    /// What the validator calls features, and whether each occurs.
    features: BTreeMap<String, bool>,
}

/// A finding for each validator that tells of some.
pub(super) fn unreached(bench: &Bench, cases: &[&Case]) -> Result<Vec<Finding>> {
    let mut findings = Vec::new();
    let model = cases[cases.len() - 1];
    for validator in &model.spec.validation.validators {
        if bench.judge.build_error(&validator.recipe).is_some() || log_of(bench, model, validator)?.is_none()
        {
            continue;
        }
        let work = |index: usize| {
            let is_spent = bench.budget.is_spent(Stage::Proving);
            if is_spent { Ok(None) } else { log_of(bench, cases[index], validator).map(Some) }
        };
        let logs: Option<Vec<_>> =
            stages::each(bench, "reading bounds", cases.len(), work)?.into_iter().collect();
        // A case that was not read may be the one that reaches a bound.
        let Some(logs) = logs else { continue };
        let mut overview = Overview::default();
        logs.iter().flatten().for_each(|log| overview.add(log));
        let gaps = overview.gaps();
        if !gaps.is_empty() {
            let message = format!("no case has {}", gaps.join(", or "));
            findings.push(Finding::new(Code::UnreachedBound, &validator.recipe.path, None, message));
        }
    }
    Ok(findings)
}

/// A case may call the validator with arguments of its own, or not at all.
fn log_of(bench: &Bench, case: &Case, validator: &JuryProgram) -> Result<Option<String>> {
    let mut validators = case.spec.validation.validators.iter();
    let Some(own) = validators.find(|own| own.recipe.path == validator.recipe.path) else { return Ok(None) };
    bench.ledger.recall(&("overview", bench.case(case)?.key, own.name()), || {
        let ask = |open: &OpenCase| bench.judge.validators_log(open, own, &[LOG_FLAG, LOG_FILE], LOG_FILE);
        let log = bench.logged(&mut OpenCase::open(case, false)?, ask)?;
        log.map(|log| Ok(String::from_utf8_lossy(log.small(LOG_FILE.as_ref())?).into())).transpose()
    })
}

impl Overview {
    fn add(&mut self, log: &str) {
        for line in log.lines() {
            let Some((kind, rest)) = line.split_once('"') else { continue };
            let Some((name, facts)) = rest.rsplit_once("\":") else { continue };
            match kind.trim() {
                "" => {
                    let [least, greatest] = self.variables.entry(name.into()).or_default();
                    *least |= facts.contains("min-value-hit");
                    *greatest |= facts.contains("max-value-hit");
                }
                "feature" => *self.features.entry(name.into()).or_default() |= facts.contains("hit"),
                "constant-bounds" => self.add_bounds(name, facts),
                _ => {}
            }
        }
    }

    fn add_bounds(&mut self, name: &str, facts: &str) {
        let mut words = facts.split_whitespace();
        let own = [(); 2].map(|()| words.next().filter(|word| *word != "?").map(String::from));
        let known = self.bounds.entry(name.into()).or_insert(own.clone());
        for (known, own) in known.iter_mut().zip(own) {
            known.take_if(|known| Some(&*known) != own.as_ref());
        }
    }

    fn gaps(&self) -> Vec<String> {
        let mut gaps = Vec::new();
        for (name, hits) in &self.variables {
            for (end, word) in ["least", "greatest"].into_iter().enumerate().filter(|(end, _)| !hits[*end]) {
                let bound = self.bounds.get(name).and_then(|bounds| bounds[end].as_ref());
                gaps.push(format!(
                    "the {word} `{name}`{}",
                    bound.map(|bound| format!(" ({bound})")).unwrap_or_default()
                ));
            }
        }
        let missed = self.features.iter().filter(|(_, is_hit)| !**is_hit);
        gaps.extend(missed.map(|(name, _)| format!("the feature `{name}`")));
        gaps
    }
}

#[cfg(fuzzing)]
pub(super) fn read_for_fuzzing(log: &str) {
    let mut overview = Overview::default();
    overview.add(log);
    overview.gaps();
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_bound_is_reached_if_any_case_reaches_it() {
        let mut overview = Overview::default();
        overview.add("\"k\":\n\"n\": min-value-hit\nfeature \"loop\":\nfeature \"tree\": hit\nconstant-bounds \"k\": 1 5\nvariable \"n\"\n");
        overview.add("\"k\":\n\"n\": max-value-hit\nfeature \"tree\":\nconstant-bounds \"k\": 1 7\n");
        assert_eq!(overview.gaps(), ["the least `k` (1)", "the greatest `k`", "the feature `loop`"]);
    }
}
