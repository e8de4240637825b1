//! The arithmetic of points, and whether a suite uses points at all rather than counting each case as 1.

use std::collections::HashSet;

use crate::model::{CaseResult, Group, Report, Scoring, Verdict};

impl Scoring {
    /// Combines the scores of a group's cases and subgroups. No scores give 0. For `AllOrNothing` this is the score if
    /// all of them passed, which the caller has to check.
    pub(super) fn combine(self, scores: impl ExactSizeIterator<Item = f64>) -> f64 {
        match self {
            Self::Sum | Self::AllOrNothing => scores.sum(),
            Self::Min => scores.reduce(f64::min).unwrap_or(0.0),
            Self::Max => scores.reduce(f64::max).unwrap_or(0.0),
            Self::Average => {
                let count = scores.len().max(1);
                scores.sum::<f64>() / count as f64
            }
        }
    }
}

impl Group {
    /// Returns the score of one case directly in this group: the checker's score if it gave one, and otherwise the
    /// group's points for a passed or failed case.
    pub(crate) fn score_of(&self, result: &CaseResult) -> f64 {
        let default = if result.verdict == Verdict::Accepted { self.case_points } else { self.failed_points };
        result.score.unwrap_or(default)
    }
}

/// Rounds a score to six decimals, which hides floating-point error: three thirds of 10 points are then 10.
///
/// A score of a billion or more is returned as it is, since scaling it could overflow or lose digits.
pub(crate) fn rounded(score: f64) -> f64 {
    // Adding zero turns -0 into 0.
    if score.abs() < 1e9 { (score * 1e6).round() / 1e6 + 0.0 } else { score }
}

/// Returns whether a group's settings give points, as opposed to the default of 1 for each case.
pub(crate) fn gives_points(group: &Group) -> bool {
    group.points.is_some() || group.unbounded || (group.cases > 0 && group.case_points != 1.0)
}

impl Report {
    /// Returns whether any group or checker gave points, as opposed to each case counting as 1.
    pub(crate) fn has_points(&self) -> bool {
        self.groups_with_points().next().is_some()
    }

    /// Returns the name of each group with points and of every folder above one. A solution whose scope is in this
    /// set is shown with points.
    pub(crate) fn scopes_with_points(&self) -> HashSet<&str> {
        let mut scopes = HashSet::new();
        for mut scope in self.groups_with_points() {
            // If a scope is already in the set, so are the folders above it.
            while scopes.insert(scope) {
                scope = scope.rsplit_once('/').map_or("", |(above, _)| above);
            }
        }
        scopes
    }

    /// Returns the names of the groups that state points or have a checker's score. A name may be repeated.
    fn groups_with_points(&self) -> impl Iterator<Item = &str> {
        let stated = self.groups.iter().filter(|group| gives_points(group)).map(|group| &*group.name);
        let runs = self.results.chunk_by(|left, right| left.group == right.group);
        let scored = runs.filter(|run| run.iter().any(|result| result.score.is_some()));
        stated.chain(scored.map(|run| &*run[0].group))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn group(name: &str, case_points: f64) -> Group {
        Group { name: name.into(), cases: 1, case_points, ..Group::default() }
    }

    #[test]
    fn no_scores_combine_to_zero() {
        for scoring in [Scoring::Sum, Scoring::AllOrNothing, Scoring::Min, Scoring::Max, Scoring::Average] {
            assert_eq!(rounded(scoring.combine([].into_iter())).to_string(), "0");
        }
    }

    #[test]
    fn rounding_hides_binary_fractions_and_leaves_huge_scores_alone() {
        assert_eq!(rounded(0.1 + 0.2), 0.3);
        assert_eq!(rounded(f64::MAX), f64::MAX);
    }

    #[test]
    fn one_point_for_each_case_does_not_count_as_points() {
        let report = Report { groups: vec![group("", 1.0)], ..Report::default() };
        assert!(!report.has_points());
        assert!(report.scopes_with_points().is_empty());
    }

    #[test]
    fn points_count_for_every_scope_above_them() {
        let report = Report {
            groups: vec![group("a/secret/1", 5.0), group("ab", 1.0), group("c", 1.0)],
            results: vec![CaseResult { group: "c".into(), score: Some(0.5), ..CaseResult::default() }],
            ..Report::default()
        };
        assert!(report.has_points());
        assert_eq!(report.scopes_with_points(), HashSet::from(["", "a", "a/secret", "a/secret/1", "c"]));
    }
}
