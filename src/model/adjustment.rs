//! The teacher's decisions about single students, which come from the sheet that `--adjustments` names.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Solution;
use crate::units::{show_millis, two_decimals};

/// The sheet of adjustments that a report's grades follow.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub(crate) struct AdjustmentSheet {
    /// The path of the sheet. In a file, it is relative to that file's folder.
    pub(crate) path: PathBuf,
    /// The cells of the sheet's last header row. One that names a column is in that column's usual spelling.
    pub(crate) columns: Vec<String>,
    /// The character between the sheet's cells.
    pub(crate) separator: char,
    /// The adjustments by the name of each solution, including those that this run does not judge. It is filled in only
    /// when the sheet has been read.
    #[serde(skip)]
    pub(crate) by_solution: BTreeMap<Arc<str>, Vec<Adjustment>>,
    /// Each text that the sheet has in place of a solution's name, with that name. It is filled in likewise.
    #[serde(skip)]
    pub(crate) other_names: BTreeMap<String, Arc<str>>,
}

/// What the teacher has decided about one student's work, or about one problem of it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Adjustment {
    /// The name of the problem. If it is absent, the adjustment is about the whole assignment.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) problem: Option<Arc<str>>,
    /// The entry point of this student's program.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) entry: Option<String>,
    /// This student's CPU time limit, in milliseconds.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) time_limit_ms: Option<f64>,
    /// The score that replaces the judged one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) score: Option<f64>,
    /// The percentage that is then taken off.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) penalty: Option<f64>,
    /// The points that are then added. They may be negative.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) add: Option<f64>,
    /// A text for the student.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) comment: Option<String>,
}

impl AdjustmentSheet {
    /// The headers of all columns.
    pub(crate) const COLUMNS: [&str; 8] =
        ["student", "problem", "entry", "time-limit", "score", "penalty", "add", "comment"];
    /// Marks the cell to fill in, in a row that is offered for pasting. Until then, it counts as an empty cell.
    pub(crate) const PLACEHOLDER: &str = "?";
    /// The end of the message for a student's work whose entry point is in doubt.
    pub(crate) const ENTRY_ADVICE: &str = "Name one as the student's `entry` in the adjustments";
}

impl Adjustment {
    /// Returns whether the adjustment says anything about the score.
    pub(crate) fn affects_score(&self) -> bool {
        self.score.or(self.penalty).or(self.add).is_some()
    }

    /// Lists what the adjustment does, in the order in which it is done. The comment is left out.
    pub(crate) fn steps(&self) -> Vec<String> {
        let addition = |points: f64| {
            let change = if points < 0.0 { "deducted" } else { "added" };
            format!("{} {change}", two_decimals(points.abs()))
        };
        let steps = [
            self.entry.as_ref().map(|entry| format!("entry {entry}")),
            self.time_limit_ms.map(|limit| format!("time limit {}", show_millis(limit))),
            self.score.map(|score| format!("score set to {}", two_decimals(score))),
            self.penalty.map(|percent| format!("{}% penalty", two_decimals(percent))),
            self.add.map(addition),
        ];
        steps.into_iter().flatten().collect()
    }

    /// Puts the name of the adjustment's problem, if it has one, in front of `text`.
    pub(crate) fn labelled(&self, text: &str) -> String {
        self.problem.as_ref().map_or_else(|| text.into(), |problem| format!("{problem}: {text}"))
    }
}

impl Solution {
    /// Returns the adjustment that is about exactly this problem, or about the whole assignment for `None`.
    pub(crate) fn adjustment(&self, problem: Option<&str>) -> Option<&Adjustment> {
        self.adjustments.iter().find(|adjustment| adjustment.problem.as_deref() == problem)
    }

    /// Returns the adjustments that apply to a problem's cases: its own, and then that of the whole assignment.
    pub(crate) fn adjustments_for(&self, problem: Option<&str>) -> impl Iterator<Item = &Adjustment> {
        problem.and_then(|problem| self.adjustment(Some(problem))).into_iter().chain(self.adjustment(None))
    }

    /// Returns the student's own time limit on the cases of `problem`, if there is one.
    pub(crate) fn own_time_limit(&self, problem: Option<&str>) -> Option<Duration> {
        let limit = self.adjustments_for(problem).find_map(|adjustment| adjustment.time_limit_ms)?;
        Duration::try_from_secs_f64(limit / 1000.0).ok()
    }

    /// Returns whether the teacher's score stands in for the results on the cases of `problem`.
    pub(crate) fn is_scored_by_hand(&self, problem: Option<&str>) -> bool {
        self.adjustments_for(problem).any(|adjustment| adjustment.score.is_some())
    }

    /// Returns whether the work was late, and the teacher has given it neither a score, a penalty nor a deduction.
    pub(crate) fn is_late_without_decision(&self) -> bool {
        self.student.as_ref().is_some_and(|student| student.late) && !self.has_decision_on_lateness()
    }

    /// Returns whether some adjustment could be the teacher's answer to late work. A penalty of 0 is one.
    pub(crate) fn has_decision_on_lateness(&self) -> bool {
        let decides = |adjustment: &Adjustment| {
            adjustment
                .score
                .or(adjustment.penalty)
                .or(adjustment.add.filter(|points| *points < 0.0))
                .is_some()
        };
        self.adjustments.iter().any(decides)
    }
}
