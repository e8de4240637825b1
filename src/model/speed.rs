//! How fast a solution was beside an older program, or beside a baseline's times.

use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Report, is_default};

/// What `--fail-slower` or `--baseline-solution` found.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub(crate) struct SpeedCheck {
    /// The slowdown that is allowed.
    pub(crate) percent: f64,
    /// Whether a greater one fails the run.
    pub(crate) is_gate: bool,
    /// The cases that were timed.
    pub(crate) cases: Vec<Speed>,
    /// How many cases have no old time to be slower than, because they are new or did not pass before.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) without_old_time: usize,
    /// What else was not timed, and why.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) gaps: Vec<String>,
}

/// One solution's time on one case, against the old time.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Speed {
    pub(crate) case: Arc<str>,
    pub(crate) solution: Arc<str>,
    pub(crate) finding: SpeedFinding,
    pub(crate) measure: Measure,
    pub(crate) old_ms: f64,
    pub(crate) new_ms: f64,
    /// New to old.
    pub(crate) ratio: f64,
    /// The ratio's 99% confidence interval. Absent if the old time is a stored one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) interval: Option<[f64; 2]>,
    /// Of each program.
    pub(crate) runs: usize,
}

/// How a time stands to the slowdown that is allowed.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum SpeedFinding {
    Slower,
    Unsure,
    Within,
}

/// Which time it is.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Measure {
    Cpu,
    Wall,
}

impl Speed {
    /// The start of a process varies by this much with where its file lies, so a smaller difference never counts.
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

    /// Whether it has evidence on every case that could have become slower.
    ///
    /// A case whose times are too noisy to tell counts only if its best estimate is within what is allowed.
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
    pub(crate) fn speeds(&self) -> &[Speed] {
        self.speed.as_ref().map_or(&[], |check| &check.cases)
    }

    /// Those that fail the run.
    pub(crate) fn slowdowns(&self) -> impl Iterator<Item = &Speed> {
        let gate = self.speed.iter().filter(|check| check.is_gate);
        gate.flat_map(|check| &check.cases).filter(|speed| speed.is_slower())
    }
}
