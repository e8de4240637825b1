//! Makes cases: a whole set for a built-in problem, or one that a given solution fails.

pub(crate) mod stress;

use std::collections::HashSet;
use std::ops::ControlFlow;
use std::path::Path;

use crate::error::Result;
use crate::problems::Problem;
use crate::problems::random::Random;
use crate::progress::Progress;
use crate::{files, interrupt, parallel};

/// Writes `count` distinct cases. Each candidate has its own random stream, so threads do not change the result.
pub(crate) fn write_set(problem: &dyn Problem, folder: &Path, count: usize, seed: u64) -> Result<()> {
    let (mut cases, mut seen) = (Vec::with_capacity(count), HashSet::new());
    let mut progress = Progress::start("generating", count);
    let mut tried = 0;
    while cases.len() < count {
        let round = (count - cases.len()).max(16);
        let candidate = |offset: usize| {
            let index = (tried + offset) as u64;
            let instance = problem.generate(&mut Random::new(seed, index), index);
            (instance.identity(), instance.clean_text(), problem.has_answers().then(|| instance.solve()))
        };
        parallel::in_order(round, true, candidate, |_, (identity, input, answer)| {
            if seen.insert(identity) {
                cases.push((input, answer));
                progress.advance(false);
            }
            if cases.len() < count { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        });
        interrupt::check()?;
        tried += round;
    }
    let mut wanted = Vec::with_capacity(2 * count);
    for (number, (input, answer)) in (1..).zip(&cases) {
        let path = |extension: &str| folder.join(format!("seed{seed}-{number:04}.{extension}"));
        wanted.push((path("in"), input.as_bytes()));
        wanted.extend(answer.as_deref().map(|answer| (path("ans"), answer)));
    }
    files::create_all(&wanted)
}
