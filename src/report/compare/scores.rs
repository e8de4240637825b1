//! Decides whether a case's score got better or worse between two reports.

use std::collections::{HashMap, HashSet};

use super::baseline::Baseline;
use crate::model::{CaseResult, Group, Report, Verdict};

/// A relative difference below this is floating-point rounding, and not a change.
const TOLERANCE: f64 = 1e-9;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum ScoreChange {
    Worse,
    Same,
    Better,
}

/// Compares scores, using the scoring rules of each report's groups.
pub(super) struct ScoreComparer<'a> {
    old_groups: HashMap<&'a str, &'a Group>,
    new_groups: HashMap<&'a str, &'a Group>,
    /// The solutions that are scored with points, and whose total is lower than it was.
    with_lower_total: HashSet<&'a str>,
}

impl<'a> ScoreComparer<'a> {
    pub(super) fn new(baseline: &Baseline<'a>, new: &'a Report) -> Self {
        let groups = |report: &'a Report| report.groups.iter().map(|group| (&*group.name, group)).collect();
        Self {
            old_groups: groups(baseline.report),
            new_groups: groups(new),
            with_lower_total: with_lower_total(baseline, new),
        }
    }

    /// Compares two results of one case. In a group that minimises, a higher score is worse.
    pub(super) fn change(&self, old: &CaseResult, new: &CaseResult) -> ScoreChange {
        if !old.verdict.is_judged() || !new.verdict.is_judged() {
            return ScoreChange::Same;
        }
        // A solution that is expected to fail may fail on different cases each time. That is a regression only
        // if its total has fallen.
        if new.expected && old.verdict == Verdict::Accepted {
            return if self.with_lower_total.contains(&*new.solution) {
                ScoreChange::Worse
            } else {
                ScoreChange::Same
            };
        }
        if old.score.is_none() && new.score.is_none() {
            return ScoreChange::Same;
        }
        let default_group = Group { case_points: 1.0, ..Group::default() };
        let old_group = self.old_groups.get(&*old.group).copied().unwrap_or(&default_group);
        let new_group = self.new_groups.get(&*new.group).copied().unwrap_or(&default_group);
        if !new_group.minimise {
            return compare(fraction_of_points(old_group, old), fraction_of_points(new_group, new));
        }
        match (old.score, new.score) {
            (Some(old_cost), Some(new_cost)) => compare(-old_cost, -new_cost),
            _ => ScoreChange::Same,
        }
    }
}

/// Returns the score as a fraction of the case's points, or the score itself if there is no maximum. A case
/// is worth fewer points when its group gains cases, and that must not look like a regression.
fn fraction_of_points(group: &Group, result: &CaseResult) -> f64 {
    let has_best = !group.unbounded && group.case_points > 0.0;
    if has_best { group.score_of(result) / group.case_points } else { group.score_of(result) }
}

fn compare(old: f64, new: f64) -> ScoreChange {
    if (new - old).abs() <= TOLERANCE * old.abs().max(1.0) {
        ScoreChange::Same
    } else if new < old {
        ScoreChange::Worse
    } else {
        ScoreChange::Better
    }
}

/// Finds the solutions whose total fell. Only expected failures need this, so it is empty if there are none.
fn with_lower_total<'a>(baseline: &Baseline, new: &'a Report) -> HashSet<&'a str> {
    let mut with_lower_total = HashSet::new();
    if !new.is_whole() || !new.results.iter().any(|result| result.expected) {
        return with_lower_total;
    }
    let scored = new.scopes_with_points();
    let old_grades = baseline.report.grades.iter();
    let old_scores: HashMap<&str, f64> = old_grades
        .filter_map(|grade| Some((baseline.compared_name(&grade.solution), grade.unadjusted_score()?)))
        .collect();
    for (solution, grade) in new.solutions.iter().zip(&new.grades) {
        if let Some(old_score) = old_scores.get(baseline.compared_name(&grade.solution))
            && grade.unadjusted_score().is_some_and(|score| compare(*old_score, score) == ScoreChange::Worse)
            && scored.contains(&*solution.scope)
        {
            with_lower_total.insert(&*grade.solution);
        }
    }
    with_lower_total
}
