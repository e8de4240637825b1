//! Groups of cases, and how a solution did on them.

use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Verdict, is_default};
use crate::units::two_decimals;

/// How a group's score follows from those of its cases and subgroups.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Scoring {
    #[default]
    Sum,
    #[serde(alias = "all_or_nothing")]
    AllOrNothing,
    Min,
    Max,
    Average,
}

/// When a group counts as accepted by its parent.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Acceptance {
    #[default]
    All,
    Any,
    Always,
}

/// Cases that are scored together. The root is called "".
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub(crate) struct Group {
    pub(crate) name: Arc<str>,
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) parent: Arc<str>,
    /// How many cases it holds, not counting its subgroups'.
    pub(crate) cases: usize,
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) scoring: Scoring,
    /// The best score, where it is stated.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) points: Option<f64>,
    /// What a passed case earns.
    pub(crate) case_points: f64,
    /// What a failed case earns.
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) failed_points: f64,
    /// Whether the checker decides scores, with no best one known.
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) unbounded: bool,
    /// Whether a lower score is the better one.
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) minimise: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) acceptance: Acceptance,
    /// Whether what follows the first failure is left out of the score.
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) stop_at_failure: bool,
    /// Whether its parent's score leaves it out.
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) unscored: bool,
    /// Whether a program of the package's scores it. A solution's `rulings` hold what that said.
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) has_grader: bool,
    /// Groups that must pass whole, or this one scores 0.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) requires: Vec<Arc<str>>,
    /// The CPU time limit of its first case.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) time_limit_ms: Option<f64>,
}

/// A verdict and a score for a group.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct GraderResult {
    pub(crate) group: Arc<str>,
    pub(crate) verdict: Verdict,
    pub(crate) score: f64,
}

/// How one solution did.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Grade {
    pub(crate) solution: Arc<str>,
    /// JE if any case has it, or else that of the first case that did not pass, among those that `--lazy` did not skip.
    pub(crate) verdict: Verdict,
    pub(crate) passed: usize,
    pub(crate) cases: usize,
    /// Absent unless every case that could change it was judged.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) score: Option<f64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) max_score: Option<f64>,
    /// The expectations that it did not meet.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) unmet: Vec<String>,
    /// The groups that hold cases of their own and have results.
    #[serde(default)]
    pub(crate) groups: Vec<GroupGrade>,
    /// One for each of the report's `problems`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) problems: Vec<GroupGrade>,
}

impl Grade {
    pub(crate) fn standing(&self) -> Standing {
        let Self { verdict, passed, cases, score, max_score, .. } = *self;
        Standing { verdict, passed, cases, score: score.map(two_decimals), best: max_score.map(two_decimals) }
    }
}

/// How a solution did on a group or in all, rounded for a table.
#[derive(Serialize)]
pub(crate) struct Standing {
    pub(crate) verdict: Verdict,
    pub(crate) passed: usize,
    pub(crate) cases: usize,
    pub(crate) score: Option<f64>,
    pub(crate) best: Option<f64>,
}

/// How one solution did on one group.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub(crate) struct GroupGrade {
    pub(crate) name: Arc<str>,
    pub(crate) verdict: Verdict,
    pub(crate) passed: usize,
    /// The cases that have a result, subgroups included.
    pub(crate) cases: usize,
    pub(crate) score: f64,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) max_score: Option<f64>,
    /// Whether a case that could change `score` was left out. That is then no score of the group.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) incomplete: bool,
    #[serde(skip)]
    pub(crate) accepted: bool,
    #[serde(skip)]
    pub(crate) is_best: bool,
}

impl GroupGrade {
    /// The score, if every case that could change it was judged.
    pub(crate) fn known_score(&self) -> Option<f64> {
        (self.verdict.is_judged() && !self.incomplete).then_some(self.score)
    }

    pub(crate) fn standing(&self) -> Standing {
        let Self { verdict, passed, cases, max_score, .. } = *self;
        let score = self.known_score().map(two_decimals);
        Standing { verdict, passed, cases, score, best: max_score.map(two_decimals) }
    }
}
