//! Decides, for `--lazy`, which of a solution's remaining cases still have to be run.
//!
//! A case may be skipped only if no result on it could change the solution's verdict, its score, or whether it meets
//! its expectations. For example, once one case of an all-or-nothing subtask has failed, the subtask's later cases no
//! longer matter.
//!
//! Only failures ever make a case unnecessary, and results arrive in any order. So every rule here has the form "given
//! these failures, this case cannot matter, whatever happens on the others". Where that is not certain, the case is
//! run. [`LostPoints`] mirrors the scoring rules in [`super::scorecard`], and a property test checks that a lazy run
//! gets the same grade as a full one.

use std::collections::{HashMap, HashSet};

use super::expectations::{ExpectationProgress, Expectations};
use super::points::gives_points;
use super::tree::{GroupNode, GroupTree};
use crate::model::{Acceptance, CaseResult, Scoring, Solution};

/// Identifies a case that has not been run yet.
#[derive(Clone, Copy)]
pub(crate) struct PendingCase<'a> {
    /// Any number that increases with the order of the cases in the report.
    pub(crate) position: usize,
    /// The id of the case.
    pub(crate) case: &'a str,
    /// The name of the group that the case is directly in.
    pub(crate) group: &'a str,
}

/// Tracks one solution's results so far, and says which of its other cases are still needed.
///
/// The caller passes each result to [`Self::record`], in any order, and asks [`Self::needs`] before it runs a case.
pub(crate) struct EarlyStop<'a> {
    expectations: Expectations<'a>,
    /// The progress of each expectation, in the order of the solution's `expect`.
    progress: Vec<ExpectationProgress>,
    lost_points: LostPoints<'a>,
    is_scored: bool,
    needed_scores: NeededScores,
    /// The lowest position at which a case has failed.
    first_failure: Option<usize>,
    has_expected_failure: bool,
    has_unexpected_failure: bool,
}

/// Which scores must come out the same as in a full run.
#[derive(Clone, Copy, PartialEq)]
enum NeededScores {
    Total,
    /// The score of every group is needed, as when an expectation is about the score of some group.
    EachGroup,
}

impl<'a> EarlyStop<'a> {
    pub(crate) fn new(tree: &'a GroupTree<'a>, solution: &'a Solution) -> Self {
        let has_points =
            tree.scope(&solution.scope).iter().any(|index| gives_points(tree.node(*index).group));
        let score_expectations = || {
            solution.expect.iter().filter(|expectation| expectation.score.is_some() || expectation.partial)
        };
        let expects_group_score = score_expectations().any(|expectation| expectation.cases.is_some());
        Self {
            expectations: Expectations::of(solution),
            progress: vec![ExpectationProgress::default(); solution.expect.len()],
            lost_points: LostPoints::new(tree),
            is_scored: has_points || score_expectations().next().is_some(),
            needed_scores: if expects_group_score { NeededScores::EachGroup } else { NeededScores::Total },
            first_failure: None,
            has_expected_failure: false,
            has_unexpected_failure: false,
        }
    }

    /// Makes the score of every group count, even where the total does not depend on it.
    pub(crate) fn needing_each_group(self) -> Self {
        Self { needed_scores: NeededScores::EachGroup, ..self }
    }

    /// Returns whether the solution's score matters. It does if a group has points, an expectation is about a score,
    /// or a checker has given one. Otherwise the solution simply passes or fails.
    pub(crate) fn is_scored(&self) -> bool {
        self.is_scored
    }

    /// Returns whether any one failure in `group` decides its score, so that it pays to run likely failures first.
    pub(crate) fn any_failure_decides_score(&self, group: &str) -> bool {
        !self.is_scored || self.lost_points.any_failure_loses_all(group)
    }

    /// Returns whether the solution has failed a case in a way that its expectations do not permit.
    pub(crate) fn has_unexpected_failure(&self) -> bool {
        self.has_unexpected_failure
    }

    /// Records the result of the case at `position`. `JE` and `SKIP` say nothing about the solution, and are ignored.
    pub(crate) fn record(&mut self, position: usize, result: &CaseResult) {
        if !result.verdict.is_judged() {
            return;
        }
        self.is_scored |= result.score.is_some();
        self.expectations.record(result, &mut self.progress);
        if !result.verdict.is_failure() {
            return;
        }
        self.lost_points.record_failure(position, result);
        self.first_failure = Some(self.first_failure.map_or(position, |first| first.min(position)));
        if self.expectations.is_expected_failure(result) {
            self.has_expected_failure = true;
        } else {
            self.has_unexpected_failure = true;
        }
    }

    /// Returns whether a case has to be run, given the results recorded so far.
    pub(crate) fn needs(&self, case: PendingCase) -> bool {
        self.needs_for_verdict(case) || self.needs_for_score(case) || self.needs_for_expectations(case)
    }

    /// A solution's verdict is that of its first failing case, so the cases before a known failure are still needed.
    /// For a solution that is meant to fail, any expected failure will do.
    fn needs_for_verdict(&self, case: PendingCase) -> bool {
        !self.has_expected_failure && self.first_failure.is_none_or(|first| case.position < first)
    }

    fn needs_for_score(&self, case: PendingCase) -> bool {
        self.is_scored && self.lost_points.can_change_score(case.position, case.group, self.needed_scores)
    }

    /// A case is needed while an expectation that covers it is undecided. A case that none covers has to pass, so it
    /// is needed until the solution has failed unexpectedly anyway.
    fn needs_for_expectations(&self, case: PendingCase) -> bool {
        let mut covering = self.expectations.covering(case.case, case.group).peekable();
        if covering.peek().is_none() {
            return !self.has_unexpected_failure;
        }
        covering.any(|index| self.progress[index].is_undecided(self.expectations.get(index)))
    }
}

/// Returns whether the cases that `--lazy` skipped in `results` could not have changed the total score.
///
/// Grading checks this for itself. A solution without points is stopped at its first failure, and its count of passed
/// cases must not then be reported as a score.
pub(super) fn has_exact_score(tree: &GroupTree, results: &[CaseResult]) -> bool {
    if !results.iter().any(|result| result.skipped_by_lazy) {
        return true;
    }
    let mut lost_points = LostPoints::new(tree);
    for (position, result) in results.iter().enumerate() {
        if result.verdict.is_failure() {
            lost_points.record_failure(position, result);
        }
    }
    let mut skipped = results.iter().enumerate().filter(|(_, result)| result.skipped_by_lazy);
    skipped
        .all(|(position, result)| !lost_points.can_change_score(position, &result.group, NeededScores::Total))
}

/// The effect that a solution's failures have already had on each group's score, whatever it does on its other cases.
struct LostPoints<'a> {
    tree: &'a GroupTree<'a>,
    /// An entry for each group that is certain to have a rejected case or subgroup, by the group's index.
    failures: HashMap<usize, GroupFailure>,
    /// The groups that can no longer pass completely. See [`Tree::mark_with_dependents`].
    cannot_pass: HashSet<usize>,
}

/// The earliest known failure that makes one of a group's cases or direct subgroups count as rejected.
struct GroupFailure {
    /// The position of the failing case.
    position: usize,
    /// The direct subgroup that the failure is in, or `None` if it is one of the group's own cases.
    subgroup: Option<usize>,
    /// Whether any case directly in the group, not only the earliest, has failed with a score of 0.
    has_zero: bool,
}

impl<'a> LostPoints<'a> {
    fn new(tree: &'a GroupTree<'a>) -> Self {
        Self { tree, failures: HashMap::new(), cannot_pass: HashSet::new() }
    }

    /// Records a failure in its group, and in each ancestor that the rejection propagates to.
    fn record_failure(&mut self, position: usize, result: &CaseResult) {
        let Some(case_group) = self.tree.find(&result.group) else { return };
        // Partial credit lowers scores without settling any, since a later case may lower them further.
        if result.credit_ppm.is_some() && self.tree.node(case_group).group.partial_credit {
            return;
        }
        self.tree.mark_with_dependents(case_group, &mut self.cannot_pass);
        let is_zero = self.tree.node(case_group).group.score_of(result) == 0.0;

        let mut subgroup = None;
        for index in self.tree.ancestors(case_group) {
            let failure =
                self.failures.entry(index).or_insert(GroupFailure { position, subgroup, has_zero: false });
            if position < failure.position {
                (failure.position, failure.subgroup) = (position, subgroup);
            }
            failure.has_zero |= is_zero && subgroup.is_none();
            // The parent sees a rejection only if one failure rejects this group, and this group counts.
            let group = self.tree.node(index).group;
            if group.acceptance != Acceptance::All || group.unscored {
                break;
            }
            subgroup = Some(index);
        }
    }

    /// Returns whether the result of the case at `position` in `group` could still change one of the `needed` scores.
    fn can_change_score(&self, position: usize, group: &str, needed: NeededScores) -> bool {
        let Some(case_group) = self.tree.find(group) else { return true };
        if self.tree.ancestors(case_group).any(|index| self.may_unlock_another_group(index)) {
            return true;
        }
        if needed == NeededScores::EachGroup {
            return !self.ignores_case(case_group, position, None);
        }
        // The case reaches the total only if no group on the way up ignores it.
        let mut subgroup = None;
        for index in self.tree.ancestors(case_group) {
            if self.tree.node(index).group.unscored || self.ignores_case(index, position, subgroup) {
                return false;
            }
            subgroup = Some(index);
        }
        true
    }

    /// Returns whether the score of the group `index` no longer depends on the case at `position`. That case is in
    /// the direct subgroup `subgroup`, or is one of the group's own if that is `None`.
    fn ignores_case(&self, index: usize, position: usize, subgroup: Option<usize>) -> bool {
        if self.has_failed_requirement(index) {
            return true;
        }
        let Some(failure) = self.failures.get(&index) else { return false };
        let node = self.tree.node(index);
        // `stop_at_failure` drops what comes after the first rejected subgroup, but that subgroup's score still counts.
        let is_in_rejected_subgroup = subgroup.is_some() && subgroup == failure.subgroup;
        if node.group.stop_at_failure && failure.position < position && !is_in_rejected_subgroup {
            return true;
        }
        is_all_or_nothing(node) || (failure.has_zero && one_zero_scores_zero(node))
    }

    /// Returns whether any failure in `group` would cost all of its points.
    fn any_failure_loses_all(&self, group: &str) -> bool {
        let node = self.tree.find(group).map(|index| self.tree.node(index));
        node.is_some_and(|node| is_all_or_nothing(node) || one_zero_scores_zero(node))
    }

    /// Returns whether a group scores 0 because a group that it requires cannot pass.
    fn has_failed_requirement(&self, index: usize) -> bool {
        self.tree.node(index).requires.iter().any(|required| self.cannot_pass.contains(required))
    }

    /// Returns whether another group's score still depends on whether this one passes.
    fn may_unlock_another_group(&self, index: usize) -> bool {
        !self.cannot_pass.contains(&index)
            && self
                .tree
                .node(index)
                .required_by
                .iter()
                .any(|dependent| !self.has_failed_requirement(*dependent))
    }
}

/// Returns whether one rejected case or subgroup makes the group's score 0.
fn is_all_or_nothing(node: &GroupNode) -> bool {
    node.group.scoring == Scoring::AllOrNothing && node.group.acceptance == Acceptance::All
}

/// Returns whether one case that scores 0 fixes the group's score at 0. That holds for `min` scoring if no case can
/// score less, and if no later case could still make the group count as accepted.
fn one_zero_scores_zero(node: &GroupNode) -> bool {
    let group = node.group;
    let zero_is_lowest = node.children.is_empty()
        && !group.unbounded
        && group.failed_points == 0.0
        && group.case_points >= 0.0;
    group.scoring == Scoring::Min && zero_is_lowest && group.acceptance != Acceptance::Any
}

#[cfg(test)]
mod tests;
