//! Runs an old and a new program in turns, until it is clear whether the new one is slower.

use super::estimate::{Estimate, median};
use super::{Reading, Times};
use crate::error::Result;
use crate::model::{Measure, Speed, SpeedFinding};

const FEWEST_ROUNDS: usize = 3;
/// Each look at the figures is a chance to be wrong, and the first few are the likeliest to be.
const FEWEST_TO_FAIL: usize = 5;
const MOST_ROUNDS: usize = 40;
const MOST_MS: f64 = 60_000.0;

#[derive(Clone, Copy)]
struct Round {
    old: Times,
    new: Times,
}

/// `allowed` is the greatest ratio that is no slowdown.
pub(super) fn fight(
    run_old: impl Fn() -> Result<Times>,
    run_new: impl Fn() -> Result<Times>,
    allowed: f64,
) -> Result<Reading> {
    let first = series(&run_old, &run_new, allowed)?;
    if first.finding != SpeedFinding::Slower {
        return Ok(first);
    }
    // Among hundreds of cases, chance makes one look slower. It will not pick the same one twice.
    series(&run_old, &run_new, allowed)
}

fn series(
    run_old: impl Fn() -> Result<Times>,
    run_new: impl Fn() -> Result<Times>,
    allowed: f64,
) -> Result<Reading> {
    let mut rounds: Vec<Round> = Vec::new();
    loop {
        // Each goes first as often as the other, so that a drift in the machine's speed favours neither.
        rounds.push(if rounds.len().is_multiple_of(2) {
            Round { old: run_old()?, new: run_new()? }
        } else {
            Round { new: run_new()?, old: run_old()? }
        });
        if rounds.len() >= FEWEST_ROUNDS
            && let Some(reading) = decide(&rounds, allowed)
        {
            return Ok(reading);
        }
    }
}

/// `None` if more rounds are wanted.
fn decide(rounds: &[Round], allowed: f64) -> Option<Reading> {
    let spent_ms: f64 = rounds.iter().map(|round| round.old.wall + round.new.wall).sum();
    let may_fail = rounds.len() >= FEWEST_TO_FAIL;
    let is_last = rounds.len() >= MOST_ROUNDS || (may_fail && spent_ms > MOST_MS);
    let cpu = Standing::of(rounds, Measure::Cpu, allowed);
    let wall = Standing::of(rounds, Measure::Wall, allowed);
    for standing in [&cpu, &wall] {
        if (may_fail && standing.is_surely_slower()) || (is_last && standing.is_likely_slower()) {
            return Some(standing.reading(SpeedFinding::Slower));
        }
    }
    // On a busy machine wall times never settle, so they have to only where they are the ones that tell.
    let mostly_waits = rounds.iter().all(|round| round.new.mostly_waits());
    let (telling, other) = if mostly_waits { (&wall, &cpu) } else { (&cpu, &wall) };
    if telling.is_surely_within() && (is_last || !other.looks_slower()) {
        return Some(telling.reading(SpeedFinding::Within));
    }
    is_last.then(|| telling.reading(SpeedFinding::Unsure))
}

/// The rounds so far, by one measure.
struct Standing {
    measure: Measure,
    estimate: Estimate,
    old_ms: f64,
    allowed: f64,
    runs: usize,
}

impl Standing {
    fn of(rounds: &[Round], measure: Measure, allowed: f64) -> Self {
        let old_ms = median(rounds.iter().map(|round| round.old.by(measure)));
        let estimate = Estimate::of(rounds.iter().map(|round| round.new.by(measure) / round.old.by(measure)));
        Self {
            measure,
            estimate,
            old_ms,
            allowed: allowed.max(1.0 + Speed::SMALLEST_DIFFERENCE_MS / old_ms),
            runs: rounds.len(),
        }
    }

    fn looks_slower(&self) -> bool {
        self.estimate.ratio > self.allowed
    }

    fn is_likely_slower(&self) -> bool {
        self.looks_slower() && self.estimate.low > 1.0
    }

    fn is_surely_slower(&self) -> bool {
        self.estimate.low > self.allowed
    }

    fn is_surely_within(&self) -> bool {
        self.estimate.high <= self.allowed
    }

    fn reading(&self, finding: SpeedFinding) -> Reading {
        let Self { measure, estimate: Estimate { ratio, low, high }, old_ms, runs, .. } = *self;
        Reading { finding, measure, old_ms, new_ms: old_ms * ratio, ratio, interval: Some([low, high]), runs }
    }
}

#[cfg(test)]
mod tests {
    use std::cell::RefCell;

    use rand_chacha::ChaCha8Rng;
    use rand_chacha::rand_core::{RngCore, SeedableRng};

    use super::*;

    /// A machine on which CPU times vary by up to `noise`, and wall times by far more.
    fn trial(seed: u64, slowdown: f64, noise: f64) -> Reading {
        let random = RefCell::new(ChaCha8Rng::seed_from_u64(seed));
        let chance = || f64::from(random.borrow_mut().next_u32()) / f64::from(u32::MAX);
        let run = |millis: f64| {
            let cpu = millis * (1.0 + noise * chance());
            Ok(Times { cpu, wall: cpu * (1.0 + 2.0 * chance()) })
        };
        fight(|| run(100.0), || run(100.0 * slowdown), 1.1).unwrap()
    }

    #[test]
    fn a_slowdown_is_told_from_noise() {
        let failures = |slowdown| {
            (0..400).filter(|seed| trial(*seed, slowdown, 0.3).finding == SpeedFinding::Slower).count()
        };
        assert!(failures(1.2) >= 396, "{}", failures(1.2));
        assert_eq!(failures(1.0), 0);
    }

    #[test]
    fn only_an_unsure_result_is_repeated() {
        assert_eq!(trial(1, 2.0, 0.01).runs, FEWEST_TO_FAIL);
        assert_eq!(trial(1, 0.3, 0.01).runs, FEWEST_ROUNDS);
        let on_the_edge = trial(1, 1.1, 0.3);
        assert_eq!((on_the_edge.finding, on_the_edge.runs), (SpeedFinding::Unsure, MOST_ROUNDS));
    }

    #[test]
    fn waiting_longer_is_slower_and_a_fraction_of_a_millisecond_is_not() {
        let finding = |old: Times, new: Times| fight(|| Ok(old), || Ok(new), 1.1).unwrap().finding;
        assert_eq!(
            finding(Times { cpu: 1.0, wall: 100.0 }, Times { cpu: 1.0, wall: 120.0 }),
            SpeedFinding::Slower
        );
        assert_eq!(
            finding(Times { cpu: 0.5, wall: 0.6 }, Times { cpu: 0.9, wall: 1.0 }),
            SpeedFinding::Within
        );
    }
}
