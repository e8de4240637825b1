//! The times of one run, and what comparing such times came to.

use crate::model::{CaseResult, Measure, SpeedFinding, Verdict};

/// A clock may show no time at all, and a ratio needs more than that.
const LEAST_MS: f64 = 0.01;

/// The CPU time and the wall time of one run, in milliseconds.
#[derive(Clone, Copy)]
pub(super) struct Times {
    pub(super) cpu: f64,
    pub(super) wall: f64,
}

/// The outcome of timing one case.
pub(super) struct Measurement {
    pub(super) finding: SpeedFinding,
    pub(super) measure: Measure,
    pub(super) old_ms: f64,
    pub(super) new_ms: f64,
    pub(super) ratio: f64,
    /// The confidence interval of `ratio`. There is none if the old time was a stored one.
    pub(super) interval: Option<[f64; 2]>,
    /// How often each program was run.
    pub(super) runs: usize,
}

impl Times {
    /// The times of a result, if a program ran and passed. The time of a wrong run says nothing.
    pub(super) fn of(result: &CaseResult) -> Option<Self> {
        let times = Self { cpu: result.cpu_ms?.into(), wall: result.wall_ms?.into() };
        (result.verdict == Verdict::Accepted).then_some(times)
    }

    pub(super) fn by(self, measure: Measure) -> f64 {
        match measure {
            Measure::Cpu => self.cpu.max(LEAST_MS),
            Measure::Wall => self.wall.max(LEAST_MS),
        }
    }

    /// Whether the program mostly waited, so that its CPU time says little about how long it takes.
    pub(super) fn mostly_waits(self) -> bool {
        self.cpu < self.wall / 10.0
    }
}
