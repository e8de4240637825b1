//! Computes each solution's overall grade, and its grade on each problem of an assignment.
//!
//! Grading one solution looks only at its own results and the groups in its scope, so a report with thousands of
//! packages is graded in linear time.

use std::collections::HashMap;

use super::adjustments::adjust;
use super::early_stop::has_exact_score;
use super::expectations::Expectations;
use super::points::rounded;
use super::scorecard::{Scorecard, is_decided};
use super::tree::GroupTree;
use crate::model::{CaseResult, Grade, Group, GroupGrade, Report, Scoring, Solution, Verdict};

impl Report {
    /// Replaces `grades` with the grades that follow from the report's results. Call it after any change to those.
    pub(crate) fn compute_grades(&mut self) {
        let tree = GroupTree::new(&self.groups);
        let by_solution: HashMap<&str, &[CaseResult]> =
            self.by_solution().map(|results| (&*results[0].solution, results)).collect();
        let mut grades = Vec::with_capacity(self.solutions.len());
        for solution in &self.solutions {
            let results = by_solution.get(&*solution.name).copied().unwrap_or_default();
            grades.push(self.grade_solution(&tree, solution, results));
        }
        self.grades = grades;
    }

    /// Grades one solution. The grade has a score only if every case that could change it was judged.
    fn grade_solution(&self, tree: &GroupTree, solution: &Solution, results: &[CaseResult]) -> Grade {
        let scope = tree.scope(&solution.scope);
        let mut is_grader_result_missing = false;
        let mut groups = Scorecard::new(tree, results).grade_groups(&scope, &mut |group, _| {
            let stored = solution.grader_results.iter().find(|stored| stored.group == group.name).cloned();
            is_grader_result_missing |= stored.is_none();
            stored
        });
        let total = groups.first().cloned().unwrap_or_default();

        // Even a filtered or interrupted run may have covered all of this solution's scope.
        let covers_scope = scope.first().is_some_and(|top| tree.node(*top).total_cases == results.len());
        let has_every_result = self.is_whole() || covers_scope;
        let is_fully_judged = has_every_result && results.iter().all(is_decided) && !is_grader_result_missing;
        let unmet = Expectations::of(solution).unmet(results, is_fully_judged.then_some(&groups));

        // Cases that could not be found are never in a package that was read, so they do not affect its submissions.
        let may_be_missing_cases = self.missing_cases && solution.scope.is_empty();
        let is_uncertain =
            may_be_missing_cases || is_grader_result_missing || !has_exact_score(tree, results);
        for group in &mut groups {
            group.incomplete |= is_uncertain;
        }
        let mut problems = self.grade_problems(tree, results, &groups);
        for problem in &mut problems {
            problem.incomplete |= is_uncertain || !has_every_result;
        }
        let mut listed_groups = Vec::new();
        for (index, grade) in scope.into_iter().zip(groups) {
            if grade.cases > 0 && tree.node(index).group.cases > 0 {
                listed_groups.push(grade);
            }
        }
        let has_score = total.verdict.is_judged() && is_fully_judged && !is_uncertain;
        let mut grade = Grade {
            solution: solution.name.clone(),
            verdict: total.verdict,
            passed: total.passed,
            cases: total.cases,
            score: has_score.then_some(total.score),
            max_score: total.max_score,
            adjusted: false,
            judged_score: None,
            unmet,
            groups: listed_groups,
            problems,
        };
        if !solution.adjustments.is_empty() {
            let is_settled = |result| is_decided(result) || self.has_score_by_hand(solution, result);
            let has_total = has_every_result && !is_uncertain && results.iter().all(is_settled);
            let points_so_far = if solution.absent { Some(0.0) } else { has_total.then_some(total.score) };
            adjust(&mut grade, solution, points_so_far);
        }
        grade
    }

    /// Returns a solution's grade on each of the report's `problems`, given its grades in all `groups`.
    ///
    /// Problems are folders of cases, and need not line up with groups. A problem gets the points of the outermost
    /// groups inside it, and of its cases in any group that spans several problems.
    fn grade_problems(
        &self,
        tree: &GroupTree,
        results: &[CaseResult],
        groups: &[GroupGrade],
    ) -> Vec<GroupGrade> {
        if self.problems.is_empty() {
            return Vec::new();
        }
        let mut grades = Vec::new();
        for problem in &self.problems {
            grades.push(GroupGrade {
                name: problem.name.clone(),
                max_score: Some(0.0),
                ..GroupGrade::default()
            });
        }
        let group_named = |name: &str| tree.find(name).map(|index| tree.node(index).group);
        for group_grade in groups {
            if let Some(group) = group_named(&group_grade.name)
                && let Some(problem) = self.problem_containing(group)
                && group_named(&group.parent).is_none_or(|parent| self.problem_containing(parent).is_none())
                && !group.unscored
            {
                add_points(&mut grades[problem], group_grade.score, group_grade.max_score);
                grades[problem].incomplete |= group_grade.incomplete;
            }
        }
        for result in results {
            let Some(problem) = self.problem_of(&result.case) else { continue };
            add_verdict(&mut grades[problem], result.verdict);
            grades[problem].incomplete |= result.verdict == Verdict::Skipped && !result.skipped_by_lazy;
            // The points of a group that spans several problems can be divided among them only if they are a sum.
            if let Some(group) = group_named(&result.group)
                && self.problem_containing(group).is_none()
                && group.scoring == Scoring::Sum
            {
                add_points(&mut grades[problem], group.score_of(result), Some(group.case_points));
            }
        }
        for grade in &mut grades {
            grade.score = rounded(grade.score);
            grade.max_score = grade.max_score.map(rounded);
        }
        grades
    }

    /// Returns the index of the problem that a group is in. The root is in none, since it contains all other groups.
    fn problem_containing(&self, group: &Group) -> Option<usize> {
        if matches!(&*group.name, "" | ".") { None } else { self.problem_of(&group.name) }
    }
}

fn add_points(grade: &mut GroupGrade, score: f64, max_score: Option<f64>) {
    grade.score += score;
    grade.max_score = grade.max_score.zip(max_score).map(|(total, more)| total + more);
}

/// Counts one more case in a problem's grade. The first failure sets the verdict, and only `JE` overrides it.
fn add_verdict(grade: &mut GroupGrade, verdict: Verdict) {
    let replaces_verdict = !grade.verdict.is_failure() && (verdict != Verdict::Accepted || grade.cases == 0);
    if replaces_verdict || verdict == Verdict::JudgeError {
        grade.verdict = verdict;
    }
    grade.cases += 1;
    grade.passed += usize::from(verdict == Verdict::Accepted);
}

#[cfg(test)]
mod tests;
