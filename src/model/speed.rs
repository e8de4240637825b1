//! The result of comparing a solution's speed with an older version's.

use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Report, is_default};

/// The result of the speed comparison that `--fail-slower` or `--baseline-solution` asks for.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub(crate) struct SpeedCheck {
    /// The slowdown that is allowed, in percent.
    pub(crate) percent: f64,
    /// Whether a greater slowdown fails the run.
    pub(crate) is_gate: bool,
    /// The cases that were timed.
    pub(crate) cases: Vec<Speed>,
    /// The number of cases that have no old time to compare with, because they are new or did not pass
    /// before.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) without_old_time: usize,
    /// Anything else that was not timed, each with the reason.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) gaps: Vec<String>,
}

/// The old and the new time of one solution on one case.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Speed {
    /// The case's id.
    pub(crate) case: Arc<str>,
    /// The solution's name.
    pub(crate) solution: Arc<str>,
    pub(crate) finding: SpeedFinding,
    pub(crate) measure: Measure,
    /// The old time, in milliseconds.
    pub(crate) old_ms: f64,
    /// The new time, in milliseconds.
    pub(crate) new_ms: f64,
    /// The new time divided by the old time.
    pub(crate) ratio: f64,
    /// The 99% confidence interval of the ratio. It is absent if the old time is a stored one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) interval: Option<[f64; 2]>,
    /// How many times each program was run.
    pub(crate) runs: usize,
}

/// Whether a case is `slower` than allowed, is `within` the allowance, or has times so noisy that the judge
/// is `unsure`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum SpeedFinding {
    Slower,
    Unsure,
    Within,
}

/// Whether CPU time or wall time was compared.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Measure {
    Cpu,
    Wall,
}

impl Speed {
    /// The smallest difference that can count as a slowdown. The start-up time of a process varies by this
    /// much with the location of its file.
    pub(crate) const SMALLEST_DIFFERENCE_MS: f64 = 1.0;

    pub(crate) fn is_slower(&self) -> bool {
        self.finding == SpeedFinding::Slower
    }
}

impl SpeedCheck {
    /// Records a gap if no case had an old time, since nothing was then compared.
    pub(crate) fn require_a_timed_case(&mut self) {
        if self.cases.is_empty() && self.gaps.is_empty() && self.without_old_time > 0 {
            self.gaps.push("speed was not judged: no case that passes now also passed before".into());
        }
    }

    /// Returns whether there is evidence on every case that could have become slower.
    ///
    /// A case whose times are too noisy to decide counts only if its best estimate is within the allowance.
    pub(crate) fn is_conclusive(&self) -> bool {
        let looks_slower = |speed: &Speed| {
            speed.finding == SpeedFinding::Unsure
                && speed.ratio > 1.0 + self.percent / 100.0
                && speed.new_ms - speed.old_ms > Speed::SMALLEST_DIFFERENCE_MS
        };
        self.gaps.is_empty() && !self.cases.iter().any(looks_slower)
    }
}

impl Report {
    /// Returns the cases whose speed was compared.
    pub(crate) fn speeds(&self) -> &[Speed] {
        self.speed.as_ref().map_or(&[], |check| &check.cases)
    }

    /// Returns the slowdowns that fail the run.
    pub(crate) fn slowdowns(&self) -> impl Iterator<Item = &Speed> {
        let gate = self.speed.iter().filter(|check| check.is_gate);
        gate.flat_map(|check| &check.cases).filter(|speed| speed.is_slower())
    }
}
