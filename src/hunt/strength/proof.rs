//! Confirms the failures that the search saw, and shrinks their inputs.
//!
//! The search takes shortcuts: it uses shared builds, short timeouts and cached verdicts. So a hole is reported only
//! for a mutant that has been built by itself, passes every case, and fails on its witness in fresh runs.

use std::collections::BTreeMap;
use std::time::Duration;

use super::budget::Stage;
use super::inputs::ValidatorTrust;
use super::killing::{self, MutantStatus};
use super::mutant_builder::MutantBuilder;
use super::mutants::Mutant;
use super::runner::{Executable, Runner, TestInput};
use super::solutions::{AcceptedSolution, SolutionId, is_disagreement};
use crate::error::Result;
use crate::hunt::shrink::{Effort, Shrinker};
use crate::hunt::workers;
use crate::model::{CaseResult, Verdict};
use crate::report::progress::Progress;

/// How far a slow accepted solution might raise a derived time limit above what the reference solution gives.
const DERIVED_LIMIT_MARGIN: Duration = Duration::from_secs(10);
/// The [`Effort`] that shrinking one input may take.
const SHRINKING_EFFORT: usize = 600;
/// The least time that the reference solution gets on a shrunk input that has not been validated yet.
const UNVALIDATED_TIMEOUT: Duration = Duration::from_millis(100);

/// Confirms one problem's holes and disagreements.
pub(super) struct Prover<'a> {
    pub(super) runner: &'a Runner<'a>,
    pub(super) builder: &'a MutantBuilder<'a>,
    pub(super) cases: &'a [TestInput<'a>],
    /// The indices of all `cases`, in the order to run them in.
    pub(super) case_order: &'a [usize],
    pub(super) other_solutions: &'a [AcceptedSolution],
    pub(super) trust: ValidatorTrust,
    pub(super) has_slow_validator: bool,
}

/// A surviving mutant that failed on a new input in the search.
pub(super) struct SuspectedHole<'a> {
    pub(super) mutant: &'a Mutant,
    pub(super) executable: &'a Executable,
    pub(super) witness: &'a TestInput<'a>,
}

/// A witness, with the holes that it proves.
pub(super) struct ProvenWitness<'a> {
    pub(super) input: TestInput<'a>,
    /// Each mutant, with its result on the input.
    pub(super) mutants: Vec<(&'a Mutant, CaseResult)>,
}

/// A valid input that some accepted solutions fail on.
pub(super) struct DisputedInput<'a> {
    pub(super) input: TestInput<'a>,
    /// The results of the accepted solutions, except for any that only exceeded a limit.
    pub(super) results: Vec<(SolutionId, CaseResult)>,
}

impl DisputedInput<'_> {
    fn is_failed_by(&self, solution: SolutionId) -> bool {
        self.results.iter().any(|(id, result)| *id == solution && result.verdict != Verdict::Accepted)
    }
}

impl<'a> Prover<'a> {
    /// Returns the final status of each suspect, in order, and a small set of witnesses for those that are holes.
    pub(super) fn prove_holes(
        &self,
        suspects: &[SuspectedHole<'a>],
    ) -> Result<(Vec<MutantStatus>, Vec<ProvenWitness<'a>>)> {
        let cancel = self.runner.cancel();
        let mut statuses = vec![MutantStatus::Survived; suspects.len()];
        // The suspects that are still holes when built by themselves: each one's index, and that build.
        let mut confirmed: Vec<(usize, Executable)> = Vec::new();
        let results =
            workers::map(cancel, "confirming", suspects.len(), |index| self.confirm(&suspects[index]))?;
        for (index, result) in results.into_iter().enumerate() {
            match result {
                Ok(executable) => confirmed.push((index, executable)),
                Err(status) => statuses[index] = status,
            }
        }

        let queue = confirmed.iter().map(|(index, executable)| (suspects[*index].witness, executable));
        let witnesses = self.shrink_witnesses(queue.collect())?;
        let failures = workers::map(cancel, "sharing witnesses", confirmed.len(), |index| {
            witnesses.iter().map(|witness| self.runner.mutant_fails(&confirmed[index].1, witness)).collect()
        })?;
        let assigned = assign_witnesses(&failures, witnesses.len());
        let results = workers::map(cancel, "proving", confirmed.len(), |index| match assigned[index] {
            Some(witness) => self.reproduce_failure(&confirmed[index].1, &witnesses[witness]),
            None => Ok(None),
        })?;

        let mut proven: Vec<_> =
            witnesses.into_iter().map(|input| ProvenWitness { input, mutants: Vec::new() }).collect();
        for (((index, _), witness), result) in confirmed.iter().zip(assigned).zip(results) {
            if let (Some(witness), Some(result)) = (witness, result) {
                statuses[*index] = MutantStatus::Hole;
                proven[witness].mutants.push((suspects[*index].mutant, result));
            }
        }
        proven.retain(|witness| !witness.mutants.is_empty());
        Ok((statuses, proven))
    }

    /// Builds a suspect by itself, and returns that build if it passes every case and fails on the witness. Otherwise
    /// it returns the mutant's new status.
    fn confirm(&self, suspect: &SuspectedHole) -> Result<Result<Executable, MutantStatus>> {
        let mut executable = suspect.executable.clone();
        if executable.shared_build.is_some() {
            if self.runner.budget.is_spent(Stage::Proving) {
                return Ok(Err(MutantStatus::OutOfTime));
            }
            let Some(built) = self.builder.build_alone(suspect.mutant)? else {
                return Ok(Err(MutantStatus::Survived));
            };
            executable = built;
        }
        match killing::run_until_killed(
            self.runner,
            &executable,
            self.cases,
            self.case_order,
            Stage::Proving,
        )? {
            MutantStatus::Survived if self.runner.mutant_fails(&executable, suspect.witness)? => {
                Ok(Ok(executable))
            }
            status => Ok(Err(status)),
        }
    }

    /// Shrinks each mutant's witness, smallest first. Shrinking is slow, so a mutant is skipped if it already fails on
    /// an earlier result.
    fn shrink_witnesses(&self, mut queue: Vec<(&TestInput<'a>, &Executable)>) -> Result<Vec<TestInput<'a>>> {
        queue.sort_by_key(|(witness, _)| witness.bytes().len());
        let progress = Progress::counting("shrinking", queue.len());
        let mut witnesses: Vec<TestInput> = Vec::new();
        for (witness, mutant) in queue {
            let fails_on =
                |index: usize| Ok(self.runner.mutant_fails(mutant, &witnesses[index])?.then_some(()));
            if workers::find_first(self.runner.cancel(), witnesses.len(), fails_on)?.is_none() {
                for input in [self.shrink_witness(mutant, witness)?, witness.clone()] {
                    if self.is_answer_trusted(&input)? {
                        witnesses.push(input);
                        break;
                    }
                }
            }
            progress.step();
        }
        Ok(witnesses)
    }

    fn shrink_witness(&self, mutant: &Executable, witness: &TestInput<'a>) -> Result<TestInput<'a>> {
        let verdict = self.runner.mutant_verdict(mutant, witness)?;
        // A mutant that exceeds a limit has to be waited for each time that it fails.
        let per_success = if is_disagreement(verdict) { 0 } else { 100 };
        let effort = Effort { total: SHRINKING_EFFORT, per_candidate: 1, per_success };
        self.shrink(witness.clone(), effort, |input| {
            Ok(self.runner.reference_run(input)?.verdict == Verdict::Accepted
                && self.runner.mutant_verdict(mutant, input)? == verdict)
        })
    }

    /// Whether the reference solution's answer can be believed. It cannot if another accepted solution contradicts it
    /// and none agrees with it, since the mutant may then be the one that is right.
    fn is_answer_trusted(&self, input: &TestInput) -> Result<bool> {
        let mut is_contradicted = false;
        for solution in self.other_solutions {
            match solution.verdict(self.runner, input)? {
                Verdict::Accepted => return Ok(true),
                verdict => is_contradicted |= is_disagreement(verdict),
            }
        }
        Ok(!is_contradicted)
    }

    /// Runs a mutant on its witness again, with more than the full time limit. It returns the result if the mutant
    /// fails twice in the same way.
    fn reproduce_failure(&self, mutant: &Executable, witness: &TestInput) -> Result<Option<CaseResult>> {
        let spec = &witness.case.spec;
        let limit = self.runner.time_limit(spec);
        let time = if self.runner.has_derived_limit(spec) {
            limit + DERIVED_LIMIT_MARGIN
        } else {
            limit.mul_f64(1.5)
        };
        let result = self.runner.fresh_result(mutant, witness, time)?;
        // A timeout is too slow to repeat, and the search has seen it as well.
        let is_repeated = result.verdict == Verdict::TimeLimit
            || self.runner.fresh_result(mutant, witness, time)?.verdict == result.verdict;
        Ok((is_repeated && Verdict::RUN_FAILURES.contains(&result.verdict)).then_some(result))
    }

    /// Shrinks and confirms the inputs that accepted solutions failed on. A solution that also fails on an earlier
    /// result gets none of its own.
    pub(super) fn prove_disagreements(
        &self,
        seen: &BTreeMap<SolutionId, (TestInput<'a>, Verdict)>,
    ) -> Result<Vec<DisputedInput<'a>>> {
        let progress = Progress::counting("shrinking", seen.len());
        let mut disputed: Vec<DisputedInput> = Vec::new();
        for (&id, (input, verdict)) in seen {
            progress.step();
            if disputed.iter().any(|earlier| earlier.is_failed_by(id)) {
                continue;
            }
            let other = match id {
                SolutionId::Reference => None,
                SolutionId::Other(index) => Some(&self.other_solutions[index]),
            };
            let still_fails = |input: &TestInput| match (other, self.runner.reference_run(input)?.verdict) {
                (Some(other), Verdict::Accepted) => Ok(other.verdict(self.runner, input)? == *verdict),
                (Some(_), _) => Ok(false),
                (None, of_reference) => Ok(of_reference == *verdict),
            };
            let per_candidate = if other.is_none_or(AcceptedSolution::starts_fast) { 1 } else { 4 };
            let effort = Effort { total: SHRINKING_EFFORT, per_candidate, per_success: 0 };
            let rerun = self.rerun_all_solutions(self.shrink(input.clone(), effort, still_fails)?)?;
            disputed.extend(rerun.is_failed_by(id).then_some(rerun));
        }
        Ok(disputed)
    }

    /// Runs the accepted solutions on `input` without the cache. If the reference fails, the others have no answer to
    /// be judged by, and are not run.
    fn rerun_all_solutions(&self, input: TestInput<'a>) -> Result<DisputedInput<'a>> {
        let (_, of_reference) = self.runner.run_reference(&input)?;
        let has_answer = of_reference.verdict == Verdict::Accepted;
        let mut results = vec![(SolutionId::Reference, of_reference)];
        if has_answer {
            let time = self.runner.time_limit(&input.case.spec);
            for (index, solution) in self.other_solutions.iter().enumerate() {
                results.push((
                    SolutionId::Other(index),
                    self.runner.fresh_result(&solution.executable, &input, time)?,
                ));
            }
        }
        results.retain(|(_, result)| result.verdict == Verdict::Accepted || is_disagreement(result.verdict));
        Ok(DisputedInput { input, results })
    }

    /// Returns the simplest valid input that the shrinker finds for which `still_fails` holds.
    fn shrink(
        &self,
        mut best: TestInput<'a>,
        effort: Effort,
        still_fails: impl Fn(&TestInput) -> Result<bool> + Sync,
    ) -> Result<TestInput<'a>> {
        if self.trust == ValidatorTrust::None {
            return Ok(best);
        }
        let (runner, case) = (self.runner, best.case);
        let timeout = UNVALIDATED_TIMEOUT + runner.reference_run(&best)?.cpu * 4;
        let test = |bytes: &[u8]| {
            let Some(input) = runner.unvalidated_input(case, bytes.into())? else { return Ok(None) };
            let is_witness = if self.has_slow_validator {
                // Few candidates still fail, so it is cheaper to validate only those.
                runner.reference_ends_within(&input, timeout)?
                    && still_fails(&input)?
                    && runner.is_valid(&input)?
            } else {
                runner.is_valid(&input)? && still_fails(&input)?
            };
            Ok(is_witness.then_some(input))
        };
        let shrinker = Shrinker {
            cancel: runner.cancel(),
            problem: case.spec.checking.problem,
            effort,
            is_out_of_time: &|| runner.budget.is_spent(Stage::Proving),
            shows_progress: false,
        };
        shrinker.shrink(best.bytes().into(), test, |simpler| best = simpler)?;
        Ok(best)
    }
}

/// Assigns each mutant a witness that it fails on, using few different ones. This is greedy set cover.
///
/// `failures` has a row for each mutant and a column for each witness.
fn assign_witnesses(failures: &[Vec<bool>], witness_count: usize) -> Vec<Option<usize>> {
    let mut assigned = vec![None; failures.len()];
    loop {
        let newly_covered = |witness: usize| -> Vec<usize> {
            (0..failures.len())
                .filter(|mutant| assigned[*mutant].is_none() && failures[*mutant][witness])
                .collect()
        };
        // Earlier witnesses are smaller, and `max_by_key` takes the last of equals, so they are reversed.
        let coverage = (0..witness_count).rev().map(|witness| (witness, newly_covered(witness)));
        match coverage.max_by_key(|(_, mutants)| mutants.len()) {
            Some((witness, mutants)) if !mutants.is_empty() => {
                mutants.into_iter().for_each(|mutant| assigned[mutant] = Some(witness));
            }
            _ => return assigned,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_witness_that_others_make_unnecessary_is_not_used() {
        let rows =
            ["110", "010", "001", "000", "011"].map(|row| row.chars().map(|mark| mark == '1').collect());
        assert_eq!(assign_witnesses(&rows, 3), [Some(1), Some(1), Some(2), None, Some(1)]);
    }
}
