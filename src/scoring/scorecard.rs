//! Computes one solution's score and verdict in each group, from the leaves of the group tree up.
//!
//! The rules follow the ICPC package format, which covers the other formats too. A group's members are its own cases
//! and its direct subgroups. Each member is accepted or not and has a score, and the group combines those.

use std::collections::{BTreeMap, HashSet};

use super::points::rounded;
use super::tree::{GroupNode, GroupTree};
use crate::model::{Acceptance, CaseResult, GraderResult, Group, GroupGrade, Scoring, Verdict};

/// A function that supplies the result of a package's custom grader for a group, given the verdict and score of each
/// of the group's members. If it returns `None`, the group scores 0 and is not accepted.
pub(crate) type GraderFn<'a> = &'a mut dyn FnMut(&Group, &[(Verdict, f64)]) -> Option<GraderResult>;

/// Calls `grader` for each group in `scope` that has a custom grader, subgroups before their parents.
///
/// A run uses this to run the graders, and stores what they return in the report. Grading later replays those
/// results, so that a report can be regraded without running anything.
pub(crate) fn run_custom_graders(tree: &GroupTree, scope: &str, results: &[CaseResult], grader: GraderFn) {
    Scorecard::new(tree, results).grade_groups(&tree.scope(scope), grader);
}

/// The position given to whatever has no result, so that it sorts after everything that has one.
const NO_POSITION: usize = usize::MAX;

/// One solution's results, sorted into the groups of a tree.
pub(super) struct Scorecard<'a> {
    tree: &'a GroupTree<'a>,
    /// The tally of each group, by its index. Groups are added on demand, since a report may have thousands of
    /// packages and a solution has results in only one.
    tallies: BTreeMap<usize, GroupTally>,
}

/// One solution's results in one group.
#[derive(Default)]
struct GroupTally {
    counts: ResultCounts,
    /// How many results are on cases directly in the group.
    direct_results: usize,
    /// The group's own cases, and those of its subgroups that have been graded so far.
    members: Vec<MemberScore>,
}

/// The result of a case or subgroup, as the group that contains it sees it.
#[derive(Clone, Copy)]
struct MemberScore {
    /// The index, among the solution's results, of the member's first result.
    position: usize,
    score: f64,
    /// The lowest credit, from 0 to 1, of the member's cases.
    credit: f64,
    accepted: bool,
    /// The verdict that a custom grader is given for this member.
    verdict: Verdict,
}

/// Counts of the results in a group and in all groups below it.
#[derive(Clone, Copy)]
struct ResultCounts {
    cases: usize,
    passed: usize,
    /// How many results were judged, or were skipped by `--lazy` because they could not change the grade.
    decided: usize,
    /// The lowest credit, from 0 to 1, of any result.
    lowest_credit: f64,
    first_position: usize,
    /// The position and verdict of the first result that did not pass, ignoring those that `--lazy` skipped.
    first_not_passed: (usize, Verdict),
    has_judge_error: bool,
}

impl<'a> Scorecard<'a> {
    /// Sorts one solution's `results`, which must be in the report's order. A result in an unknown group is ignored.
    pub(super) fn new(tree: &'a GroupTree<'a>, results: &[CaseResult]) -> Self {
        let mut scorecard = Self { tree, tallies: BTreeMap::new() };
        scorecard.add_results(results);
        scorecard.add_counts_to_ancestors();
        scorecard
    }

    fn add_results(&mut self, results: &[CaseResult]) {
        let mut position = 0;
        for same_group in results.chunk_by(|left, right| left.group == right.group) {
            let Some(index) = self.tree.find(&same_group[0].group) else { continue };
            let group = self.tree.node(index).group;
            let tally = self.tallies.entry(index).or_default();
            tally.direct_results += same_group.len();
            for result in same_group {
                tally.members.push(MemberScore::of_case(position, result, group));
                tally.counts.add(ResultCounts::of_case(position, result));
                position += 1;
            }
        }
    }

    /// Goes from the highest index down. A group's index is above its parent's, so each is complete when it is reached.
    fn add_counts_to_ancestors(&mut self) {
        let mut pending = std::mem::take(&mut self.tallies);
        while let Some((index, tally)) = pending.pop_last() {
            if let Some(parent) = self.tree.node(index).parent {
                pending.entry(parent).or_default().counts.add(tally.counts);
            }
            self.tallies.insert(index, tally);
        }
    }

    /// Returns a grade for each group of `scope`, in the same order. `scope` must list parents before their subgroups.
    pub(super) fn grade_groups(mut self, scope: &[usize], grader: GraderFn) -> Vec<GroupGrade> {
        let not_passed = self.groups_short_of(scope, |counts| counts.passed);
        let undecided = self.groups_short_of(scope, |counts| counts.decided);
        let mut grades = Vec::with_capacity(scope.len());
        for index in scope.iter().rev() {
            let requirements_passed =
                !self.tree.node(*index).requires.iter().any(|required| not_passed.contains(required));
            let grade = self.grade_group(*index, requirements_passed, grader);
            grades.push(GroupGrade { incomplete: undecided.contains(index), ..grade });
        }
        grades.reverse();
        grades
    }

    /// Grades a group whose subgroups have been graded, and adds it to its parent's members. A group whose
    /// requirements did not pass scores 0, unless it has partial credit.
    fn grade_group(&mut self, index: usize, requirements_passed: bool, grader: GraderFn) -> GroupGrade {
        let node = self.tree.node(index);
        let credit_cap = node.group.partial_credit.then(|| self.lowest_credit_in_requirements(index));
        let tally = self.tallies.entry(index).or_default();
        let counts = tally.counts;
        let mut combined = MemberScore {
            position: counts.first_position,
            verdict: counts.verdict(),
            credit: counts.lowest_credit,
            ..MemberScore::MISSING
        };
        if let Some(cap) = credit_cap {
            let members = tally.take_scored_members(node.group);
            combined.apply_scoring(node, &members);
            combined.accepted &= requirements_passed;
            combined.score = score_with_partial_credit(node, &members, cap);
        } else if requirements_passed {
            let members = tally.take_scored_members(node.group);
            if node.group.has_grader {
                combined.apply_custom_grader(node.group, &members, grader);
            } else {
                combined.apply_scoring(node, &members);
            }
        }
        if let Some(parent) = node.parent
            && !node.group.unscored
        {
            self.tallies.entry(parent).or_default().members.push(combined);
        }
        group_grade(node, counts, combined)
    }

    /// Returns the lowest credit of any case in the groups that a group requires, directly or not. A case without a
    /// result has none.
    fn lowest_credit_in_requirements(&self, index: usize) -> f64 {
        let mut lowest: f64 = 1.0;
        let mut seen = HashSet::new();
        let mut pending = self.tree.node(index).requires.clone();
        while let Some(required) = pending.pop() {
            if seen.insert(required) {
                let node = self.tree.node(required);
                let counts = self.tallies.get(&required).map(|tally| tally.counts).unwrap_or_default();
                lowest =
                    lowest.min(if counts.cases == node.total_cases { counts.lowest_credit } else { 0.0 });
                pending.extend(&node.requires);
            }
        }
        lowest
    }

    /// Returns the groups in which `count` is not the full number of cases, and the groups that depend on those.
    fn groups_short_of(&self, scope: &[usize], count: fn(&ResultCounts) -> usize) -> HashSet<usize> {
        let mut short = HashSet::new();
        for index in scope {
            if self.tallies.get(index).map_or(0, |tally| count(&tally.counts))
                != self.tree.node(*index).total_cases
            {
                self.tree.mark_with_dependents(*index, &mut short);
            }
        }
        short
    }
}

impl GroupTally {
    /// Returns the members that count towards the group's score, in the order of their results.
    fn take_scored_members(&mut self, group: &Group) -> Vec<MemberScore> {
        let mut members = std::mem::take(&mut self.members);
        members.sort_by_key(|member| member.position);
        if self.direct_results < group.cases {
            members.push(MemberScore::MISSING);
        }
        if group.stop_at_failure
            && let Some(failure) = members.iter().position(|member| !member.accepted)
        {
            members.truncate(failure + 1);
        }
        members
    }
}

impl MemberScore {
    /// Stands for all of a group's cases that have no result, so that a missing case never counts as passed.
    const MISSING: Self =
        Self { position: NO_POSITION, score: 0.0, credit: 0.0, accepted: false, verdict: Verdict::Skipped };

    fn of_case(position: usize, result: &CaseResult, group: &Group) -> Self {
        let accepted = result.verdict == Verdict::Accepted;
        Self {
            position,
            score: group.score_of(result),
            credit: credit_of(result),
            accepted,
            verdict: result.verdict,
        }
    }

    /// Sets this group's result from its `members`, by the group's `acceptance` and `scoring`.
    fn apply_scoring(&mut self, node: &GroupNode, members: &[Self]) {
        self.accepted = match node.group.acceptance {
            Acceptance::All => members.iter().all(|member| member.accepted),
            Acceptance::Any => members.iter().any(|member| member.accepted),
            Acceptance::Always => true,
        };
        self.score = match node.group.scoring {
            Scoring::AllOrNothing if self.accepted => node.max_score.unwrap_or(0.0),
            Scoring::AllOrNothing => 0.0,
            scoring => scoring.combine(members.iter().map(|member| member.score)),
        };
        if self.accepted {
            self.verdict = Verdict::Accepted;
        } else if let Some(rejected) = members.iter().find(|member| !member.accepted) {
            self.verdict = rejected.verdict;
        }
    }

    /// Sets this group's result to what the package's grader makes of its `members`.
    fn apply_custom_grader(&mut self, group: &Group, members: &[Self], grader: GraderFn) {
        let input: Vec<(Verdict, f64)> =
            members.iter().map(|member| (member.verdict, member.score)).collect();
        if let Some(GraderResult { verdict, score, .. }) = grader(group, &input) {
            *self = Self { verdict, score, accepted: verdict == Verdict::Accepted, ..*self };
        }
    }
}

impl Default for ResultCounts {
    fn default() -> Self {
        Self {
            cases: 0,
            passed: 0,
            decided: 0,
            lowest_credit: 1.0,
            first_position: NO_POSITION,
            first_not_passed: (NO_POSITION, Verdict::Skipped),
            has_judge_error: false,
        }
    }
}

impl ResultCounts {
    fn of_case(position: usize, result: &CaseResult) -> Self {
        let verdict = result.verdict;
        let decided = usize::from(is_decided(result));
        let one_case = Self {
            cases: 1,
            decided,
            lowest_credit: credit_of(result),
            first_position: position,
            ..Self::default()
        };
        if verdict == Verdict::Accepted {
            return Self { passed: 1, ..one_case };
        }
        if result.skipped_by_lazy {
            return one_case;
        }
        Self {
            first_not_passed: (position, verdict),
            has_judge_error: verdict == Verdict::JudgeError,
            ..one_case
        }
    }

    fn add(&mut self, other: Self) {
        self.cases += other.cases;
        self.passed += other.passed;
        self.decided += other.decided;
        self.lowest_credit = self.lowest_credit.min(other.lowest_credit);
        self.first_position = self.first_position.min(other.first_position);
        if other.first_not_passed.0 < self.first_not_passed.0 {
            self.first_not_passed = other.first_not_passed;
        }
        self.has_judge_error |= other.has_judge_error;
    }

    /// Returns `JE` if any result has it, `AC` if all passed, and otherwise the first verdict that is not a pass. With
    /// no results at all, that is `SKIP`.
    fn verdict(&self) -> Verdict {
        if self.has_judge_error {
            Verdict::JudgeError
        } else if self.cases > 0 && self.passed == self.cases {
            Verdict::Accepted
        } else {
            self.first_not_passed.1
        }
    }
}

/// Returns how right an output was, from 0 to 1.
fn credit_of(result: &CaseResult) -> f64 {
    match result.credit_ppm {
        _ if result.verdict == Verdict::Accepted => 1.0,
        Some(credit) => f64::from(credit.get()) / CaseResult::FULL_CREDIT_PPM,
        None => 0.0,
    }
}

/// Returns the score of a group that has [`Group::partial_credit`]. No member counts for more than the credit `cap`.
fn score_with_partial_credit(node: &GroupNode, members: &[MemberScore], cap: f64) -> f64 {
    let capped = |member: &MemberScore| {
        if member.credit > cap { member.score * cap / member.credit } else { member.score }
    };
    match node.group.scoring {
        Scoring::AllOrNothing => {
            node.max_score.unwrap_or(0.0) * members.iter().map(|member| member.credit).fold(cap, f64::min)
        }
        scoring => scoring.combine(members.iter().map(capped)),
    }
}

/// Returns whether a result leaves nothing open: it was judged, or `--lazy` showed that it cannot matter.
pub(super) fn is_decided(result: &CaseResult) -> bool {
    result.verdict.is_judged() || result.skipped_by_lazy
}

fn group_grade(node: &GroupNode, counts: ResultCounts, combined: MemberScore) -> GroupGrade {
    let score = rounded(combined.score);
    let max_score = node.max_score.map(rounded);
    let is_best =
        max_score.is_some_and(|best| if node.group.minimise { score <= best } else { score >= best });
    GroupGrade {
        adjusted_score: None,
        name: node.group.name.clone(),
        verdict: counts.verdict(),
        passed: counts.passed,
        cases: counts.cases,
        score,
        max_score,
        incomplete: false,
        accepted: combined.accepted,
        is_best,
    }
}
