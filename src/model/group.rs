//! Groups of cases and the rules by which they are scored. `scoring/` applies the rules.

use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::is_default;

/// How a group's score is computed from the scores of its cases and subgroups. With `all-or-nothing`, the
/// group gets its maximum score if it is accepted and 0 otherwise.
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

/// When a group counts as accepted: if `all` of its cases and subgroups are, if `any` of them is, or
/// `always`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Acceptance {
    #[default]
    All,
    Any,
    Always,
}

/// A set of cases that are scored together, such as a subtask. Groups form a tree.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub(crate) struct Group {
    /// The group's `/`-separated name. The root's name is the empty string.
    pub(crate) name: Arc<str>,
    /// The name of the group that contains this one.
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) parent: Arc<str>,
    /// The number of cases directly in this group, not counting those in subgroups.
    pub(crate) cases: usize,
    /// How the scores of its cases and subgroups are combined.
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) scoring: Scoring,
    /// The maximum score, if the settings state one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) points: Option<f64>,
    /// The points for a passed case, unless its result has a `score`.
    pub(crate) case_points: f64,
    /// The points for a failed case, unless its result has a `score`.
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) failed_points: f64,
    /// Whether the checker decides the scores and no maximum is known.
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) unbounded: bool,
    /// Whether a lower score is better.
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) minimise: bool,
    /// When the group counts as accepted.
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) acceptance: Acceptance,
    /// Whether the cases and subgroups after the first failure are excluded from the score.
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) stop_at_failure: bool,
    /// Whether the group is excluded from its parent's score.
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) unscored: bool,
    /// Whether a grader program from the package scores the group. Its results are in each solution's
    /// "rulings".
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) has_grader: bool,
    /// Whether partly right outputs earn their `credit_ppm` where a failure would cost everything. An
    /// `all-or-nothing` group then scores the lowest credit among its cases, and no case counts for more than the
    /// lowest credit in the groups that this one `requires`, directly or not.
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) partial_credit: bool,
    /// The groups that must be passed in full. Otherwise this group scores 0, unless it has `partial_credit`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) requires: Vec<Arc<str>>,
    /// The CPU time limit of the group's first case, in milliseconds.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) time_limit_ms: Option<f64>,
}
