//! Runs an old and a new program alternately, until it is clear whether the new one is slower.

use super::estimate::{Estimate, median};
use super::times::{Measurement, Times};
use crate::error::Result;
use crate::model::{Measure, Speed, SpeedFinding};

const FEWEST_PAIRS: usize = 3;
/// Reporting a slowdown takes more pairs than ruling one out, since each early look at the figures can mislead.
const FEWEST_TO_FAIL: usize = 5;
const MOST_PAIRS: usize = 40;
/// The most wall time to spend on one case, once there are enough pairs to decide.
const MOST_MS: f64 = 60_000.0;

/// One run of each program.
#[derive(Clone, Copy)]
struct Pair {
    old: Times,
    new: Times,
}

/// Times both programs. `allowed` is the greatest ratio of new to old time that does not count as a slowdown.
pub(super) fn compare(
    run_old: impl Fn() -> Result<Times>,
    run_new: impl Fn() -> Result<Times>,
    allowed: f64,
) -> Result<Measurement> {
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
) -> Result<Measurement> {
    let mut pairs: Vec<Pair> = Vec::new();
    loop {
        // Each goes first as often as the other, so that a drift in the machine's speed favours neither.
        pairs.push(if pairs.len().is_multiple_of(2) {
            Pair { old: run_old()?, new: run_new()? }
        } else {
            Pair { new: run_new()?, old: run_old()? }
        });
        if pairs.len() >= FEWEST_PAIRS
            && let Some(measurement) = decide(&pairs, allowed)
        {
            return Ok(measurement);
        }
    }
}

/// The finding from `pairs`, or `None` if more are needed.
fn decide(pairs: &[Pair], allowed: f64) -> Option<Measurement> {
    let spent_ms: f64 = pairs.iter().map(|pair| pair.old.wall + pair.new.wall).sum();
    let may_fail = pairs.len() >= FEWEST_TO_FAIL;
    let is_last = pairs.len() >= MOST_PAIRS || (may_fail && spent_ms > MOST_MS);
    let cpu = Summary::of(pairs, Measure::Cpu, allowed);
    let wall = Summary::of(pairs, Measure::Wall, allowed);
    for summary in [&cpu, &wall] {
        if (may_fail && summary.is_surely_slower()) || (is_last && summary.is_likely_slower()) {
            return Some(summary.measurement(SpeedFinding::Slower));
        }
    }
    // On a busy machine wall times never settle, so they decide only for a program that mostly waits.
    let mostly_waits = pairs.iter().all(|pair| pair.new.mostly_waits());
    let (deciding, other) = if mostly_waits { (&wall, &cpu) } else { (&cpu, &wall) };
    if deciding.is_surely_within() && (is_last || !other.looks_slower()) {
        return Some(deciding.measurement(SpeedFinding::Within));
    }
    is_last.then(|| deciding.measurement(SpeedFinding::Unsure))
}

/// The pairs so far, summarised by either CPU time or wall time.
struct Summary {
    measure: Measure,
    estimate: Estimate,
    old_ms: f64,
    allowed: f64,
    runs: usize,
}

impl Summary {
    fn of(pairs: &[Pair], measure: Measure, allowed: f64) -> Self {
        let old_ms = median(pairs.iter().map(|pair| pair.old.by(measure)));
        let estimate = Estimate::of(pairs.iter().map(|pair| pair.new.by(measure) / pair.old.by(measure)));
        Self {
            measure,
            estimate,
            old_ms,
            allowed: allowed.max(1.0 + Speed::SMALLEST_DIFFERENCE_MS / old_ms),
            runs: pairs.len(),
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

    fn measurement(&self, finding: SpeedFinding) -> Measurement {
        let Self { measure, estimate: Estimate { ratio, low, high }, old_ms, runs, .. } = *self;
        Measurement {
            finding,
            measure,
            old_ms,
            new_ms: old_ms * ratio,
            ratio,
            interval: Some([low, high]),
            runs,
        }
    }
}

#[cfg(test)]
mod tests {
    use std::cell::RefCell;

    use rand_chacha::ChaCha8Rng;
    use rand_chacha::rand_core::{RngCore, SeedableRng};

    use super::*;

    /// A machine on which CPU times vary by up to `noise`, and wall times by far more.
    fn trial(seed: u64, slowdown: f64, noise: f64) -> Measurement {
        let random = RefCell::new(ChaCha8Rng::seed_from_u64(seed));
        let chance = || f64::from(random.borrow_mut().next_u32()) / f64::from(u32::MAX);
        let run = |millis: f64| {
            let cpu = millis * (1.0 + noise * chance());
            Ok(Times { cpu, wall: cpu * (1.0 + 2.0 * chance()) })
        };
        compare(|| run(100.0), || run(100.0 * slowdown), 1.1).unwrap()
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
        assert_eq!(trial(1, 0.3, 0.01).runs, FEWEST_PAIRS);
        let on_the_edge = trial(1, 1.1, 0.3);
        assert_eq!((on_the_edge.finding, on_the_edge.runs), (SpeedFinding::Unsure, MOST_PAIRS));
    }

    #[test]
    fn waiting_longer_is_slower_and_a_fraction_of_a_millisecond_is_not() {
        let finding = |old: Times, new: Times| compare(|| Ok(old), || Ok(new), 1.1).unwrap().finding;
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
