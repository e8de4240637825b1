//! The shrinker, which makes a failing input simpler for as long as it still fails.
//!
//! It is greedy. Each round lists the simplifications of the current input, tests them in parallel, and continues from
//! the first that still fails. The caller decides what counts as failing, which includes being valid.

use super::simplify::Simplifications;
use super::workers;
use crate::cancel::Cancel;
use crate::error::Result;
use crate::problems::Problem;
use crate::report::progress::Progress;

/// A candidate costs one more unit of [`Effort`] for each this many bytes of input.
const BYTES_PER_UNIT: usize = 16 << 10;

/// The settings for shrinking one input.
pub(super) struct Shrinker<'a> {
    pub(super) cancel: &'a Cancel,
    /// The built-in problem that the input belongs to, if any. It knows the simpler inputs, so none are guessed.
    pub(super) problem: Option<&'static dyn Problem>,
    pub(super) effort: Effort,
    /// Is asked before each candidate. Once it returns true, shrinking stops.
    pub(super) is_out_of_time: &'a (dyn Fn() -> bool + Sync),
    /// Whether each round draws a progress bar. It is false where the caller draws one.
    pub(super) shows_progress: bool,
}

/// A limit on the work of shrinking, in runs of a fast program on a tiny input.
///
/// Counting runs rather than seconds gives the same result on every machine.
#[derive(Clone, Copy)]
pub(super) struct Effort {
    pub(super) total: usize,
    /// The cost of testing one candidate. It must be at least 1.
    pub(super) per_candidate: usize,
    /// The extra cost of a candidate that still fails. It is high if failing means waiting for a timeout.
    pub(super) per_success: usize,
}

impl Effort {
    pub(super) const UNLIMITED: Self = Self { total: usize::MAX, per_candidate: 1, per_success: 0 };
}

impl Shrinker<'_> {
    /// Shrinks `input` until no simplification fails, or the effort or the time runs out.
    ///
    /// `test` returns a value if a candidate is valid and still fails. `accept` receives that value for each candidate
    /// that becomes the current input, so the caller has the best result so far even after an interruption.
    pub(super) fn shrink<T: Send>(
        &self,
        mut input: Vec<u8>,
        test: impl Fn(&[u8]) -> Result<Option<T>> + Sync,
        mut accept: impl FnMut(T),
    ) -> Result<()> {
        let mut remaining = self.effort.total;
        let mut first = 0;
        while remaining > 0 && !(self.is_out_of_time)() {
            let cost = self.effort.per_candidate + input.len() / BYTES_PER_UNIT;
            let candidates = Candidates::simpler_than(input, self.problem);
            let count = candidates.count().min(remaining.div_ceil(cost));
            let progress = self.shows_progress.then(|| Progress::counting("shrinking", count));
            let test_at = |step: usize| {
                progress.iter().for_each(Progress::step);
                if (self.is_out_of_time)() {
                    return Ok(None);
                }
                let Some(candidate) = candidates.get((first + step) % candidates.count()) else {
                    return Ok(None);
                };
                Ok(test(&candidate)?.map(|failure| (candidate, failure)))
            };
            let Some((step, (simpler, failure))) = workers::find_first(self.cancel, count, test_at)? else {
                break;
            };
            // The candidates that were just rejected would most likely be rejected again, so the next round starts
            // where this one succeeded.
            first = (first + step) % candidates.count();
            remaining = remaining.saturating_sub((step + 1) * cost + self.effort.per_success);
            input = simpler;
            accept(failure);
        }
        Ok(())
    }
}

/// The inputs to test in one round.
enum Candidates {
    /// The simpler instances of a built-in problem.
    Known(Vec<String>),
    Guessed(Simplifications),
}

impl Candidates {
    fn simpler_than(input: Vec<u8>, problem: Option<&'static dyn Problem>) -> Self {
        match problem.and_then(|problem| problem.read(&input).ok()) {
            Some(instance) => {
                Self::Known(instance.simpler().iter().map(|simpler| simpler.canonical_text()).collect())
            }
            None => Self::Guessed(Simplifications::of(input)),
        }
    }

    fn count(&self) -> usize {
        match self {
            Self::Known(inputs) => inputs.len(),
            Self::Guessed(simplifications) => simplifications.count(),
        }
    }

    fn get(&self, index: usize) -> Option<Vec<u8>> {
        match self {
            Self::Known(inputs) => Some(inputs[index].clone().into()),
            Self::Guessed(simplifications) => simplifications.get(index),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Shrinks a counted list while it stays well formed and has a value of at least 10.
    fn shrunk(effort: Effort, is_out_of_time: bool) -> String {
        let mut best = String::from("6\n3 81 5 700 2 9\n");
        let test = |candidate: &[u8]| {
            let text = String::from_utf8(candidate.into()).unwrap();
            let numbers: Vec<usize> = text.split_whitespace().map(|token| token.parse().unwrap()).collect();
            let fails = numbers.split_first().is_some_and(|(count, values)| {
                *count == values.len() && values.iter().any(|value| *value >= 10)
            });
            Ok(fails.then_some(text))
        };
        let shrinker = Shrinker {
            cancel: &Cancel::new(),
            problem: None,
            effort,
            is_out_of_time: &|| is_out_of_time,
            shows_progress: false,
        };
        shrinker.shrink(best.clone().into(), test, |simpler| best = simpler).unwrap();
        best
    }

    #[test]
    fn shrinking_reaches_a_minimum_unless_effort_or_time_runs_out() {
        assert_eq!(shrunk(Effort::UNLIMITED, false), "1\n10\n");
        assert_eq!(shrunk(Effort { total: 100, per_candidate: 1, per_success: 100 }, false), "3\n3 81 5\n");
        assert_eq!(shrunk(Effort::UNLIMITED, true), "6\n3 81 5 700 2 9\n");
    }
}
