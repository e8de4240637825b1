//! Tries new inputs on the mutants that survived the set, and on the other accepted solutions.
//!
//! The search goes in rounds. A round's inputs are tried in parallel against a fixed state, and their results are then
//! recorded in order. So the outcome does not depend on which worker finishes first.

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

use rayon::prelude::*;

use super::budget::Stage;
use super::inputs::{Candidate, InputSources, SMALL_INPUT_BYTES};
use super::runner::{Executable, Runner, TestInput};
use super::solutions::{AcceptedSolution, SolutionId, is_disagreement};
use crate::error::Result;
use crate::hunt::workers;
use crate::model::Verdict;
use crate::report::progress::Progress;
use crate::store::Key;

/// Rounds start this short and double, so that a mutant which hangs on most inputs is not waited for many times.
const FIRST_ROUND: usize = 4;
const LONGEST_ROUND: usize = 32;
/// An accepted solution that is slow to start is run on one input in this many.
const SLOW_SOLUTION_INTERVAL: usize = 8;
/// One input in this many may be as large as the problem allows. They come last.
const LARGE_INPUT_RATIO: usize = 40;

/// A search in progress.
pub(super) struct Search<'a> {
    pub(super) runner: &'a Runner<'a>,
    pub(super) sources: InputSources<'a>,
    /// The mutants to find witnesses for, each with its index among all mutants.
    pub(super) survivors: &'a [(usize, &'a Executable)],
    pub(super) other_solutions: &'a [AcceptedSolution],
    pub(super) results: SearchResults<'a>,
}

/// The failures that a search has seen. None of them has been confirmed or shrunk yet.
#[derive(Default)]
pub(super) struct SearchResults<'a> {
    /// The first input that each mutant failed on, by the mutant's index.
    pub(super) witnesses: BTreeMap<usize, TestInput<'a>>,
    /// The first input that each accepted solution failed on, with its verdict.
    pub(super) disagreements: BTreeMap<SolutionId, (TestInput<'a>, Verdict)>,
    /// The keys of the valid inputs that were tried.
    pub(super) tried: HashSet<Key>,
    /// Why the requested generator's first input was of no use. It is cleared once any of its inputs is used.
    pub(super) generator_error: Option<String>,
    has_generator_worked: bool,
}

/// A candidate, with the input that it gives unless that is repeated or too large.
struct Attempt<'a> {
    candidate: Candidate<'a>,
    input: Option<TestInput<'a>>,
}

/// The programs that failed on one new input.
struct InputResults<'a> {
    input: TestInput<'a>,
    failed_mutants: Vec<usize>,
    failed_solutions: Vec<(SolutionId, Verdict)>,
}

impl<'a> Search<'a> {
    /// Makes up to `count` inputs, valid or not. It stops early if nothing is left to look for, or time runs out.
    pub(super) fn run(mut self, count: usize) -> Result<SearchResults<'a>> {
        let progress = Progress::counting("trying new inputs", count);
        let first_large = count - count / LARGE_INPUT_RATIO;
        let mut start = 0;
        while start < count && self.has_work() {
            let round = start.clamp(FIRST_ROUND, LONGEST_ROUND).min(count - start);
            let Some(attempts) = self.make_attempts(start, round, first_large)? else { break };
            self.screen(&attempts)?;
            let try_one = |offset: usize| {
                if self.runner.budget.is_spent(Stage::Searching) {
                    return Ok(None);
                }
                let input = attempts[offset].input.clone();
                Ok(Some(input.map(|input| self.try_input(input, start + offset)).transpose()?.flatten()))
            };
            let tried = workers::map_with_progress(self.runner.cancel(), &progress, round, try_one)?;
            for (attempt, results) in attempts.iter().zip(tried) {
                let Some(results) = results else { return Ok(self.results) };
                self.record(&attempt.candidate, results)?;
            }
            start += round;
        }
        Ok(self.results)
    }

    fn has_work(&self) -> bool {
        let has_survivors = self.results.witnesses.len() < self.survivors.len();
        (has_survivors || self.agreeing_solutions().next().is_some()) && !self.sources.are_exhausted()
    }

    /// Iterates over the other accepted solutions that have not failed yet.
    fn agreeing_solutions(&self) -> impl Iterator<Item = (SolutionId, &AcceptedSolution)> {
        let all = self
            .other_solutions
            .iter()
            .enumerate()
            .map(|(index, solution)| (SolutionId::Other(index), solution));
        all.filter(|(id, _)| !self.results.disagreements.contains_key(id))
    }

    /// Makes `count` attempts, numbered from `start`. It returns `None` if the time runs out first.
    fn make_attempts(
        &self,
        start: usize,
        count: usize,
        first_large: usize,
    ) -> Result<Option<Vec<Attempt<'a>>>> {
        let make = |offset: usize| {
            let has_time = !self.runner.budget.is_spent(Stage::Searching);
            has_time.then(|| self.make_attempt(start + offset, start + offset >= first_large)).transpose()
        };
        let mut attempts = Vec::new();
        workers::find_map(self.runner.cancel(), count, make, |_, attempt| {
            attempts.push(attempt);
            None::<()>
        })?;
        Ok(attempts.into_iter().collect())
    }

    fn make_attempt(&self, number: usize, is_large: bool) -> Result<Attempt<'a>> {
        let candidate = self.sources.make(number, is_large)?;
        let may_be_large = is_large || candidate.is_from_requested_generator;
        let input = match &candidate.bytes {
            Ok(bytes) if may_be_large || bytes.len() <= SMALL_INPUT_BYTES => {
                self.runner.unvalidated_input(candidate.case, bytes.clone())?
            }
            _ => None,
        };
        Ok(Attempt { candidate, input: input.filter(|input| !self.results.tried.contains(&input.key)) })
    }

    /// Has the validators look at a round's small inputs in a few batches.
    fn screen(&self, attempts: &[Attempt<'a>]) -> Result<()> {
        let inputs = attempts.iter().flat_map(|attempt| &attempt.input);
        let mut small: Vec<&TestInput> =
            inputs.filter(|input| input.bytes().len() <= SMALL_INPUT_BYTES).collect();
        small.sort_by_key(|input| Arc::as_ptr(&input.case.spec));
        let with_same_settings = small.chunk_by(|left, right| left.case.shares_spec(right.case));
        let batches = with_same_settings
            .flat_map(|inputs| inputs.chunks(LONGEST_ROUND / 2))
            .filter(|batch| batch.len() > 1);
        batches.collect::<Vec<_>>().into_par_iter().try_for_each(|batch| self.runner.screen(batch))
    }

    /// Runs the programs on a new input. It returns `None` if the input is invalid, or if the reference solution exceeds
    /// a limit on it.
    fn try_input(&self, input: TestInput<'a>, number: usize) -> Result<Option<InputResults<'a>>> {
        if !self.runner.seems_valid(&input)? {
            return Ok(None);
        }
        let (failed_mutants, failed_solutions) = match self.runner.reference_run(&input)?.verdict {
            Verdict::Accepted => {
                let failed_mutants = self.failed_mutants(&input)?;
                // An input on which a mutant fails is the likeliest to show a bug in an accepted solution too.
                let tries_slow_ones =
                    number.is_multiple_of(SLOW_SOLUTION_INTERVAL) || !failed_mutants.is_empty();
                (failed_mutants, self.failed_solutions(&input, tries_slow_ones)?)
            }
            verdict if is_disagreement(verdict) => (Vec::new(), vec![(SolutionId::Reference, verdict)]),
            _ => return Ok(None),
        };
        let has_failure = !(failed_mutants.is_empty() && failed_solutions.is_empty());
        if has_failure && !self.runner.is_valid(&input)? {
            return Ok(None);
        }
        Ok(Some(InputResults { input, failed_mutants, failed_solutions }))
    }

    fn failed_mutants(&self, input: &TestInput) -> Result<Vec<usize>> {
        let mut failed = Vec::new();
        for (index, mutant) in self.survivors {
            if !self.results.witnesses.contains_key(index)
                && !self.runner.budget.is_spent(Stage::Searching)
                && self.runner.mutant_fails(mutant, input)?
            {
                failed.push(*index);
            }
        }
        Ok(failed)
    }

    fn failed_solutions(
        &self,
        input: &TestInput,
        tries_slow_ones: bool,
    ) -> Result<Vec<(SolutionId, Verdict)>> {
        let mut failed = Vec::new();
        for (id, solution) in self.agreeing_solutions() {
            if solution.starts_fast() || tries_slow_ones {
                let verdict = solution.verdict(self.runner, input)?;
                failed.extend(is_disagreement(verdict).then_some((id, verdict)));
            }
        }
        Ok(failed)
    }

    fn record(&mut self, candidate: &Candidate<'a>, results: Option<InputResults<'a>>) -> Result<()> {
        self.sources.record(candidate, results.as_ref().and_then(|results| results.input.generated.as_ref()));
        if candidate.is_from_requested_generator {
            self.record_requested_generator(candidate, results.is_some())?;
        }
        let Some(InputResults { input, failed_mutants, failed_solutions }) = results else { return Ok(()) };
        self.results.tried.insert(input.key);
        for mutant in failed_mutants {
            self.results.witnesses.entry(mutant).or_insert_with(|| input.clone());
        }
        for (solution, verdict) in failed_solutions {
            self.results.disagreements.entry(solution).or_insert_with(|| (input.clone(), verdict));
        }
        Ok(())
    }

    /// Keeps [`SearchResults::generator_error`] up to date.
    fn record_requested_generator(&mut self, candidate: &Candidate, was_used: bool) -> Result<()> {
        let results = &mut self.results;
        results.has_generator_worked |= was_used;
        if results.has_generator_worked {
            results.generator_error = None;
        } else if results.generator_error.is_none() {
            results.generator_error = match &candidate.bytes {
                Ok(bytes) => self.runner.validator_error(candidate.case, bytes)?,
                Err(cause) => cause.clone(),
            };
        }
        Ok(())
    }
}
