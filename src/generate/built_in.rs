//! Writes a set of distinct random cases for a built-in problem.

use std::collections::HashSet;
use std::ops::ControlFlow;
use std::path::Path;

use crate::cancel::Cancel;
use crate::error::Result;
use crate::files::{self, FileData};
use crate::parallel::{self, Pace};
use crate::problems::Problem;
use crate::problems::random::Random;
use crate::report::progress::Progress;

/// Candidates are generated in parallel rounds of at least this many, so that the last few do not take a round each.
const MIN_ROUND: usize = 16;

/// A random case, which is dropped if it repeats an earlier one.
struct Candidate {
    /// A hash that is equal for inputs that are the same test, such as one board with its cars renumbered.
    identity: u128,
    input: String,
    answer: Option<Vec<u8>>,
}

impl Candidate {
    /// Generates the candidate at `index`. Each has its own random stream, so the number of threads does not matter.
    fn new(problem: &dyn Problem, seed: u64, index: u64) -> Self {
        let instance = problem.generate(&mut Random::new(seed, index), index);
        let answer = if problem.has_answers() { Some(instance.solve()) } else { None };
        Self { identity: instance.identity(), input: instance.canonical_text(), answer }
    }
}

/// Writes `count` distinct cases into `folder`. The same `seed` gives the same files on any machine.
pub(crate) fn write_random(
    problem: &dyn Problem,
    folder: &Path,
    count: usize,
    seed: u64,
    cancel: &Cancel,
) -> Result<()> {
    let mut progress = Progress::start("generating", count);
    let cases = distinct_cases(problem, count, seed, cancel, &mut progress)?;
    let mut new_files = Vec::with_capacity(2 * count);
    for (number, case) in (1..).zip(&cases) {
        let path = |extension: &str| folder.join(format!("seed{seed}-{number:04}.{extension}"));
        new_files.push((path("in"), FileData::Bytes(case.input.as_bytes())));
        if let Some(answer) = &case.answer {
            new_files.push((path("ans"), FileData::Bytes(answer)));
        }
    }
    files::create_all(&new_files, cancel)
}

/// Returns the first `count` candidates that repeat no earlier one.
fn distinct_cases(
    problem: &dyn Problem,
    count: usize,
    seed: u64,
    cancel: &Cancel,
    progress: &mut Progress,
) -> Result<Vec<Candidate>> {
    let mut cases = Vec::with_capacity(count);
    let mut seen = HashSet::new();
    let mut tried = 0;
    while cases.len() < count {
        let round = (count - cases.len()).max(MIN_ROUND);
        let make = |offset: usize| Candidate::new(problem, seed, (tried + offset) as u64);
        parallel::in_order(round, Pace::Quick, cancel, make, |_, candidate| {
            if seen.insert(candidate.identity) {
                cases.push(candidate);
                progress.advance(false);
            }
            if cases.len() < count { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        });
        cancel.check()?;
        tried += round;
    }
    Ok(cases)
}
