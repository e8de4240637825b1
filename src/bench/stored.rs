//! Compares a solution's time with the one in a baseline that was recorded on this machine.
//!
//! Noise only ever adds time, so a case is slower only if even its fastest run is.

use super::times::{Measurement, Times};
use crate::error::Result;
use crate::model::{Measure, SpeedFinding};

const MOST_RUNS: usize = 6;
/// One stored time cannot show a smaller difference.
const FLOOR_MS: f64 = 10.0;

/// Compares `judged`, the times of the run that gave the verdict, with `stored`. If it looks slower, `run` is called to
/// try again. `allowed` is the greatest ratio that does not count as a slowdown.
pub(super) fn compare(
    stored: Times,
    judged: Times,
    run: impl Fn() -> Result<Times>,
    allowed: f64,
) -> Result<Measurement> {
    let measure = if stored.mostly_waits() || judged.mostly_waits() { Measure::Wall } else { Measure::Cpu };
    let old_ms = stored.by(measure);
    let most_ms = (old_ms * allowed).max(old_ms + FLOOR_MS);
    let mut new_ms = judged.by(measure);
    let mut runs = 1;
    while new_ms > most_ms && runs < MOST_RUNS {
        new_ms = new_ms.min(run()?.by(measure));
        runs += 1;
    }
    let finding = if new_ms > most_ms { SpeedFinding::Slower } else { SpeedFinding::Within };
    Ok(Measurement { finding, measure, old_ms, new_ms, ratio: new_ms / old_ms, interval: None, runs })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn busy(millis: f64) -> Times {
        Times { cpu: millis, wall: millis * 2.0 }
    }

    fn outcome(stored: Times, judged: Times, again: Times) -> (SpeedFinding, usize) {
        let measurement = compare(stored, judged, || Ok(again), 1.1).unwrap();
        (measurement.finding, measurement.runs)
    }

    #[test]
    fn only_a_case_that_looks_slower_is_run_again() {
        assert_eq!(outcome(busy(200.0), busy(210.0), busy(900.0)), (SpeedFinding::Within, 1));
        assert_eq!(outcome(busy(200.0), busy(300.0), busy(205.0)), (SpeedFinding::Within, 2));
        assert_eq!(outcome(busy(200.0), busy(300.0), busy(290.0)), (SpeedFinding::Slower, 6));
        assert_eq!(outcome(busy(1.0), busy(5.0), busy(5.0)), (SpeedFinding::Within, 1));
    }

    #[test]
    fn a_program_that_waits_is_held_to_its_wall_time() {
        let waiting = |wall| Times { cpu: 1.0, wall };
        assert_eq!(outcome(waiting(100.0), waiting(150.0), waiting(150.0)).0, SpeedFinding::Slower);
    }
}
