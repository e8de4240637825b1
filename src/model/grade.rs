//! A solution's verdict and score, overall and for each group. `scoring/` computes them.

use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Verdict, is_default};
use crate::units::two_decimals;

/// The verdict and score that a package's grader program gave to one group.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct GraderResult {
    /// The group's name.
    pub(crate) group: Arc<str>,
    pub(crate) verdict: Verdict,
    pub(crate) score: f64,
}

/// One solution's overall verdict and score.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Grade {
    /// The solution's name.
    pub(crate) solution: Arc<str>,
    /// `JE` if any case has that verdict. Otherwise the verdict of the first case that did not pass, ignoring
    /// those that `--lazy` skipped, or `AC` if there is none.
    pub(crate) verdict: Verdict,
    /// The number of cases that passed.
    pub(crate) passed: usize,
    /// The number of cases that have a result.
    pub(crate) cases: usize,
    /// The total score, after any adjustments. It is absent unless every case that could change it was judged,
    /// or the teacher gave a score in its place.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) score: Option<f64>,
    /// The highest possible score, if it is known.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) max_score: Option<f64>,
    /// Whether the teacher's adjustments say anything about the score.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) adjusted: bool,
    /// For an adjusted grade, the score that the results alone give, if they give one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) judged_score: Option<f64>,
    /// A description of each expectation that the solution did not meet.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) unmet: Vec<String>,
    /// The grade for each group that directly contains cases and has results.
    #[serde(default)]
    pub(crate) groups: Vec<GroupGrade>,
    /// The grade for each of the report's `problems`, in the same order.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) problems: Vec<GroupGrade>,
}

impl Grade {
    /// Returns the score that the results give, without any adjustments.
    pub(crate) fn unadjusted_score(&self) -> Option<f64> {
        if self.adjusted { self.judged_score } else { self.score }
    }

    /// Returns the grade as a table shows it.
    pub(crate) fn summary(&self) -> GradeSummary {
        let Self { verdict, passed, cases, score, max_score, .. } = *self;
        GradeSummary {
            verdict,
            passed,
            cases,
            score: score.map(two_decimals),
            best: max_score.map(two_decimals),
            adjusted: self.adjusted,
            judged: self.unadjusted_score().map(two_decimals),
        }
    }
}

/// The figures that a table shows for a [`Grade`] or a [`GroupGrade`]. Scores are rounded to two decimals.
#[derive(Serialize)]
pub(crate) struct GradeSummary {
    pub(crate) verdict: Verdict,
    pub(crate) passed: usize,
    pub(crate) cases: usize,
    /// The final score, or `None` if a case that could change it was not judged.
    pub(crate) score: Option<f64>,
    /// The highest possible score, if it is known.
    pub(crate) best: Option<f64>,
    /// Whether the teacher's adjustments say anything about the score.
    pub(crate) adjusted: bool,
    /// The score before any adjustments.
    pub(crate) judged: Option<f64>,
}

/// One solution's verdict and score on one group.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub(crate) struct GroupGrade {
    /// The group's name.
    pub(crate) name: Arc<str>,
    /// The verdict over the group's cases, chosen in the same way as a solution's overall verdict.
    pub(crate) verdict: Verdict,
    /// The number of cases that passed, including those in subgroups.
    pub(crate) passed: usize,
    /// The number of cases that have a result, including those in subgroups.
    pub(crate) cases: usize,
    /// The points earned. Do not use this as a grade if `incomplete` is set or the verdict is `JE` or `SKIP`.
    pub(crate) score: f64,
    /// The highest possible score, if it is known.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) max_score: Option<f64>,
    /// For a problem, the score after the teacher's adjustment of that problem, if there is one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) adjusted_score: Option<f64>,
    /// Whether a case that could change `score` was not judged.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) incomplete: bool,
    /// Whether the group counts as accepted under its [`Acceptance`](super::Acceptance) rule.
    #[serde(skip)]
    pub(crate) accepted: bool,
    /// Whether the score is the best that the group allows.
    #[serde(skip)]
    pub(crate) is_best: bool,
}

impl GroupGrade {
    /// Returns the score if every case that could change it was judged.
    pub(crate) fn known_score(&self) -> Option<f64> {
        (self.verdict.is_judged() && !self.incomplete).then_some(self.score)
    }

    /// Returns the score after any adjustment.
    pub(crate) fn final_score(&self) -> Option<f64> {
        self.adjusted_score.or(self.known_score())
    }

    /// Returns the grade as a table shows it.
    pub(crate) fn summary(&self) -> GradeSummary {
        let Self { verdict, passed, cases, max_score, .. } = *self;
        GradeSummary {
            verdict,
            passed,
            cases,
            score: self.final_score().map(two_decimals),
            best: max_score.map(two_decimals),
            adjusted: self.adjusted_score.is_some(),
            judged: self.known_score().map(two_decimals),
        }
    }
}
