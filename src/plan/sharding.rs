//! Decides which cases belong to this shard of a run.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, HashMap};
use std::path::Path;

use super::request::Request;
use crate::discover::selection::ShardChoice;
use crate::error::{Error, Result};
use crate::model::{Package, Report, Suite};

/// What any case costs besides its solution's time. Without this, all the quick cases could end up in one shard.
const OVERHEAD_MICROS: u64 = 100;

/// The assignment of cases to shards: by a hash of their ids, or by their times in an earlier report.
#[derive(Default)]
pub(crate) struct Sharding {
    choice: Option<ShardChoice>,
    /// With `--balance-by`, each case's shard, counted from 0. Otherwise this is empty.
    pub(crate) balanced: Vec<u32>,
}

impl Sharding {
    pub(super) fn new(request: &Request, suite: &Suite) -> Result<Self> {
        if request.shard.is_some_and(|shard| shard.count > 1) {
            check_can_be_sharded(request, suite)?;
        }
        let balanced = match (request.shard, &request.balance_by) {
            (Some(shard), Some(path)) => balance(&costs(suite, path)?, shard.count),
            _ => Vec::new(),
        };
        Ok(Self { choice: request.shard, balanced })
    }

    /// Whether this shard judges the case with this index and id.
    pub(super) fn includes(&self, case: usize, id: &str) -> bool {
        match (self.choice, self.balanced.get(case)) {
            (None, _) => true,
            (Some(choice), Some(shard)) => shard + 1 == choice.index,
            (Some(choice), None) => choice.contains(id),
        }
    }
}

/// Refuses a package that needs all of its results in one run.
fn check_can_be_sharded(request: &Request, suite: &Suite) -> Result<()> {
    if let Some(package) = suite.selected_packages().find(|package| !package.group_graders.is_empty()) {
        let cause = "this package's grader needs all of its cases in one run, so it cannot be sharded";
        return Err(Error::content(&package.path, None, cause));
    }
    let has_margin_to_check = |package: &&Package| {
        suite.derives_time_limit(package)
            && package.time_limit_rules.is_some_and(|rules| rules.is_strict)
            && package.solutions.iter().any(|solution| !solution.too_slow_cases.is_empty())
    };
    if !request.names_solutions()
        && let Some(package) = suite.selected_packages().find(has_margin_to_check)
    {
        let cause = "only a run of all cases can check the margins of this package's derived time limit; to shard it, \
                     give --time-limit";
        return Err(Error::content(&package.path, None, cause));
    }
    Ok(())
}

/// Each case's time in the report at `path`. A case that has none there gets the mean.
///
/// The times are whole microseconds, so that every machine computes the same shards.
fn costs(suite: &Suite, path: &Path) -> Result<Vec<u64>> {
    let report = Report::load(path)?;
    let mut times: HashMap<&str, u64> = HashMap::new();
    for result in &report.results {
        if let Some(millis) = result.wall_ms.or(result.cpu_ms) {
            let time = times.entry(&result.case).or_default();
            // The cap keeps sums from overflowing.
            *time = time.saturating_add((millis * 1000.0) as u64).min(u64::from(u32::MAX) << 8);
        }
    }
    let known: Vec<u64> = suite.cases.iter().filter_map(|case| times.get(&*case.id).copied()).collect();
    if known.is_empty() {
        let cause = "--balance-by: it has no times for these cases; give a run's report.json, which --save-baseline's \
                     file is not";
        return Err(Error::content(path, None, cause));
    }
    let mean = known.iter().sum::<u64>() / known.len() as u64;
    let cost = |id: &str| times.get(id).copied().unwrap_or(mean) + OVERHEAD_MICROS;
    Ok(suite.cases.iter().map(|case| if case.selected { cost(&case.id) } else { 0 }).collect())
}

/// Assigns the cases to `count` shards, longest first, each to the shard with the least work so far.
fn balance(costs: &[u64], count: u32) -> Vec<u32> {
    let mut order: Vec<usize> = (0..costs.len()).collect();
    order.sort_by_key(|case| Reverse(costs[*case]));
    let mut loads: BinaryHeap<Reverse<(u64, u32)>> =
        (0..count).take(costs.len()).map(|shard| Reverse((0, shard))).collect();
    let mut shards = vec![0; costs.len()];
    for case in order {
        if let Some(mut lightest) = loads.peek_mut() {
            let Reverse((load, shard)) = &mut *lightest;
            *load += costs[case];
            shards[case] = *shard;
        }
    }
    shards
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_longest_case_gets_a_shard_to_itself() {
        assert_eq!(balance(&[1, 1, 9, 2, 2, 3], 2), [1, 1, 0, 1, 1, 1]);
        assert_eq!(balance(&[5, 5], u32::MAX), [0, 1]);
    }
}
