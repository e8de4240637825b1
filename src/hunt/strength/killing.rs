//! Runs a mutant on the set's cases until one kills it, trying the likeliest killers first.

use std::cmp::Reverse;
use std::collections::HashMap;

use super::budget::Stage;
use super::inputs::SMALL_INPUT_BYTES;
use super::runner::{Executable, Runner, TestInput};
use crate::error::Result;
use crate::hunt::workers;
use crate::model::Verdict;

/// What is known about a mutant so far.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum MutantStatus {
    /// It failed the case with this index.
    Killed { case: usize, verdict: Verdict },
    /// It has passed every case that it was run on.
    Survived,
    /// It passes every case, and has a witness.
    Hole,
    /// The budget ran out before it was built or had met every case.
    OutOfTime,
}

/// The order in which mutants meet the cases, as indices into them.
///
/// Small cases cost almost nothing, so every mutant meets those before any mutant meets a large one.
pub(super) struct CaseOrder {
    pub(super) small: Vec<usize>,
    pub(super) large: Vec<usize>,
}

impl CaseOrder {
    /// Ranks the cases by how many of `mutants` they reach. Times play no part, since they vary from run to run.
    pub(super) fn new(runner: &Runner, cases: &[TestInput], mutants: &[&Executable]) -> Result<Self> {
        let profile = |index: usize| {
            let case = &cases[index];
            let mut mutants_reached = 0;
            // Tracing a large case would take as long as running a mutant on it.
            if is_small(case) {
                for mutant in mutants {
                    mutants_reached += usize::from(runner.may_reach(mutant, case)?);
                }
            }
            Ok(CaseProfile { id: &case.case.id, size: size_of(case), mutants_reached })
        };
        let profiles = workers::map(runner.cancel(), "tracing", cases.len(), profile)?;
        let (small, large) = rank(&profiles).into_iter().partition(|index| is_small(&cases[*index]));
        Ok(Self { small, large })
    }

    pub(super) fn all(&self) -> Vec<usize> {
        [&self.small[..], &self.large].concat()
    }
}

/// Runs `mutant` on the cases at the indices in `order`, until it fails one or the budget for `stage` is spent.
pub(super) fn run_until_killed(
    runner: &Runner,
    mutant: &Executable,
    cases: &[TestInput],
    order: &[usize],
    stage: Stage,
) -> Result<MutantStatus> {
    for &case in order {
        if runner.budget.is_spent(stage) {
            return Ok(MutantStatus::OutOfTime);
        }
        let verdict = runner.mutant_verdict(mutant, &cases[case])?;
        if verdict != Verdict::Accepted {
            return Ok(MutantStatus::Killed { case, verdict });
        }
    }
    Ok(MutantStatus::Survived)
}

/// Whether running a program on one of the set's cases costs little more than starting it.
pub(super) fn is_small(case: &TestInput) -> bool {
    size_of(case) <= SMALL_INPUT_BYTES as u64
}

fn size_of(case: &TestInput) -> u64 {
    case.case.input.metadata().map_or(0, |metadata| metadata.len())
}

/// What a case is ranked by.
struct CaseProfile<'a> {
    id: &'a str,
    size: u64,
    mutants_reached: usize,
}

/// Returns the indices of the cases, with those that reach the most mutants first.
///
/// `random-2` will catch little that `random-1` missed. So cases whose names differ only in digits form a family, and
/// the best case of every family comes before the second best of any.
fn rank(profiles: &[CaseProfile]) -> Vec<usize> {
    let mut order: Vec<usize> = (0..profiles.len()).collect();
    order.sort_by_key(|index| (Reverse(profiles[*index].mutants_reached), profiles[*index].size));
    let mut family_sizes: HashMap<String, usize> = HashMap::new();
    let mut rank_in_family = vec![0; profiles.len()];
    for &index in &order {
        let family = profiles[index].id.replace(|character: char| character.is_ascii_digit(), "");
        let size = family_sizes.entry(family).or_default();
        rank_in_family[index] = *size;
        *size += 1;
    }
    order.sort_by_key(|index| rank_in_family[*index]);
    order
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn families_alternate_and_the_case_that_reaches_most_goes_first() {
        let profiles =
            [("random-1", 50, 7), ("random-2", 90, 9), ("random-3", 80, 9), ("empty", 1, 2), ("path", 70, 8)];
        let profiles = profiles.map(|(id, size, mutants_reached)| CaseProfile { id, size, mutants_reached });
        let names: Vec<&str> = rank(&profiles).into_iter().map(|index| profiles[index].id).collect();
        assert_eq!(names, ["random-3", "path", "empty", "random-2", "random-1"]);
    }
}
