//! A solution's grade on each problem of an assignment.

use super::points::rounded;
use super::tree::Tree;
use crate::model::{CaseResult, Group, GroupGrade, Report, Scoring, Verdict};

impl Report {
    /// `groups` are the solution's grades on all groups.
    pub(super) fn grade_problems(
        &self,
        tree: &Tree,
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
        for graded in groups {
            if let Some(group) = group_named(&graded.name)
                && let Some(problem) = self.problem_holding(group)
                && group_named(&group.parent).is_none_or(|parent| self.problem_holding(parent).is_none())
                && !group.unscored
            {
                add_points(&mut grades[problem], graded.score, graded.max_score);
                grades[problem].incomplete |= graded.incomplete;
            }
        }
        for result in results {
            let Some(problem) = self.problem_of(&result.case) else { continue };
            add_verdict(&mut grades[problem], result.verdict);
            grades[problem].incomplete |= result.verdict == Verdict::Skipped && !result.spared;
            // The points of a group that several problems share can be told apart only if they are a sum.
            if let Some(group) = group_named(&result.group)
                && self.problem_holding(group).is_none()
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

    /// The root is in none, since it holds all other groups.
    fn problem_holding(&self, group: &Group) -> Option<usize> {
        if group.name.is_empty() || &*group.name == "." { None } else { self.problem_of(&group.name) }
    }
}

fn add_points(grade: &mut GroupGrade, score: f64, max_score: Option<f64>) {
    grade.score += score;
    grade.max_score = grade.max_score.zip(max_score).map(|(own, more)| own + more);
}

fn add_verdict(grade: &mut GroupGrade, verdict: Verdict) {
    let has_failed = grade.verdict.is_failure();
    let is_news = !has_failed && (verdict != Verdict::Accepted || grade.cases == 0);
    if is_news || verdict == Verdict::JudgeError {
        grade.verdict = verdict;
    }
    grade.cases += 1;
    grade.passed += usize::from(verdict == Verdict::Accepted);
}
