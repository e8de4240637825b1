//! One student's share of a report: the solution, its grade and its results.

use std::collections::{HashMap, HashSet};

use crate::model::{CaseResult, Grade, Group, Report, Scoring, Solution, Verdict};
use crate::scoring::rounded;

/// Everything that a report says about one submission.
#[derive(Clone, Copy)]
pub(crate) struct GradedSubmission<'a> {
    pub(crate) solution: &'a Solution,
    pub(crate) grade: &'a Grade,
    pub(crate) results: &'a [CaseResult],
}

/// One submission's results on the cases directly in one group, and the points that they earned together.
pub(crate) struct GroupResults<'a> {
    pub(crate) group: &'a Group,
    pub(crate) results: Vec<&'a CaseResult>,
    pub(crate) score: f64,
    pub(crate) max_score: Option<f64>,
    /// Whether `score` is simply the sum of the cases' scores, so that points can be shown case by case.
    pub(crate) is_sum_of_cases: bool,
}

impl<'a> GradedSubmission<'a> {
    /// Returns each solution that has a grade, in the report's order.
    pub(crate) fn all_in(report: &'a Report) -> Vec<Self> {
        let results: HashMap<&str, &[CaseResult]> =
            report.by_solution().map(|results| (&*results[0].solution, results)).collect();
        let grades: HashMap<&str, &Grade> =
            report.grades.iter().map(|grade| (&*grade.solution, grade)).collect();
        let graded = |solution: &'a Solution| {
            let results = results.get(&*solution.name).copied().unwrap_or_default();
            Some(Self { solution, grade: grades.get(&*solution.name)?, results })
        };
        report.solutions.iter().filter_map(graded).collect()
    }

    /// Returns the solution's name in the report.
    pub(crate) fn name(&self) -> &'a str {
        &self.solution.name
    }

    /// Returns whether the download marked the submission as late.
    pub(crate) fn is_late(&self) -> bool {
        self.solution.student.as_ref().is_some_and(|student| student.late)
    }

    /// Returns one line that tells the teacher why the submission has no score.
    pub(crate) fn why_ungraded(&self) -> &'a str {
        // The solution's error comes first, because a hidden case's result may have had its message removed.
        let solution_error = self.solution.errors.first().map(String::as_str);
        let unjudged = self.results.iter().find(|result| !result.verdict.is_judged());
        let cause =
            solution_error.or(unjudged.and_then(CaseResult::message)).unwrap_or("not every case was judged");
        cause.lines().next().unwrap_or_default()
    }

    /// Splits the results by group. Each result is in exactly one entry, so no points are counted twice.
    pub(crate) fn by_group(&self, report: &'a Report) -> Vec<GroupResults<'a>> {
        let groups: HashMap<&str, &Group> = report.groups.iter().map(|group| (&*group.name, group)).collect();
        let subgroups = report.groups.iter().filter(|group| !group.name.is_empty());
        let parents: HashSet<&str> = subgroups.map(|group| &*group.parent).collect();
        let mut results_by_group: HashMap<&str, Vec<&CaseResult>> = HashMap::new();
        for result in self.results {
            results_by_group.entry(&result.group).or_default().push(result);
        }
        let mut split = Vec::new();
        for grade in &self.grade.groups {
            let (Some(group), Some(results)) =
                (groups.get(&*grade.name), results_by_group.remove(&*grade.name))
            else {
                continue;
            };
            let sum = rounded(results.iter().map(|result| group.score_of(result)).sum());
            let (score, max_score) = if group.unscored {
                (0.0, Some(0.0))
            } else if parents.contains(&*group.name) {
                // A parent's grade includes its subgroups' points, so only its direct cases are added up here.
                (sum, Some(rounded(group.case_points * results.len() as f64)))
            } else {
                (grade.score, grade.max_score)
            };
            let is_sum_of_cases =
                group.scoring == Scoring::Sum && !group.unscored && !group.has_grader && sum == score;
            split.push(GroupResults { group, results, score, max_score, is_sum_of_cases });
        }
        split
    }
}

impl GroupResults<'_> {
    /// Returns whether all of the cases are hidden from students.
    pub(crate) fn is_hidden(&self) -> bool {
        self.results.iter().all(|result| result.hidden)
    }

    /// Returns whether none of the cases is `JE`.
    pub(crate) fn is_judged(&self) -> bool {
        self.results.iter().all(|result| result.verdict != Verdict::JudgeError)
    }

    /// Returns the name to show for the group. The top-level group has none of its own, and is called `cases`.
    pub(crate) fn name(&self) -> &str {
        if matches!(&*self.group.name, "" | ".") { "cases" } else { &self.group.name }
    }
}
