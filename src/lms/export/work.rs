//! One student's part of a report.

use std::collections::{HashMap, HashSet};

use crate::model::{CaseResult, Grade, Group, Report, Scoring, Solution};
use crate::scoring::rounded;

#[derive(Clone, Copy)]
pub(super) struct Work<'a> {
    pub(super) solution: &'a Solution,
    pub(super) grade: &'a Grade,
    pub(super) results: &'a [CaseResult],
}

/// The results on a group's own cases, and what they earned together.
pub(super) struct Section<'a> {
    pub(super) group: &'a Group,
    pub(super) results: Vec<&'a CaseResult>,
    pub(super) score: f64,
    pub(super) max_score: Option<f64>,
    /// Whether each case earns its share by itself.
    pub(super) is_a_sum: bool,
}

impl<'a> Work<'a> {
    pub(super) fn all_in(report: &'a Report) -> Vec<Self> {
        let results: HashMap<&str, &[CaseResult]> =
            report.by_solution().map(|own| (&*own[0].solution, own)).collect();
        let grades: HashMap<&str, &Grade> =
            report.grades.iter().map(|grade| (&*grade.solution, grade)).collect();
        let work_of = |solution: &'a Solution| {
            let results = results.get(&*solution.name).copied().unwrap_or_default();
            Some(Self { solution, grade: grades.get(&*solution.name)?, results })
        };
        report.solutions.iter().filter_map(work_of).collect()
    }

    pub(super) fn is_late(&self) -> bool {
        self.solution.student.as_ref().is_some_and(|student| student.late)
    }

    /// For the teacher, if there is no score.
    pub(super) fn why_ungraded(&self) -> &'a str {
        let unjudged = self.results.iter().find(|result| !result.verdict.is_judged());
        // A hidden case may have lost the message.
        let fault = self.solution.faults.first().map(String::as_str);
        let cause = fault.or(unjudged.and_then(CaseResult::message)).unwrap_or("not every case was judged");
        cause.lines().next().unwrap_or_default()
    }

    pub(super) fn sections(&self, report: &'a Report) -> Vec<Section<'a>> {
        let groups: HashMap<&str, &Group> = report.groups.iter().map(|group| (&*group.name, group)).collect();
        let subgroups = report.groups.iter().filter(|group| !group.name.is_empty());
        let parents: HashSet<&str> = subgroups.map(|group| &*group.parent).collect();
        let mut by_group: HashMap<&str, Vec<&CaseResult>> = HashMap::new();
        for result in self.results {
            by_group.entry(&result.group).or_default().push(result);
        }
        let mut sections = Vec::new();
        for graded in &self.grade.groups {
            let (Some(group), Some(results)) = (groups.get(&*graded.name), by_group.remove(&*graded.name))
            else {
                continue;
            };
            let sum = rounded(results.iter().map(|result| group.score_of(result)).sum());
            // A parent's grade holds its subgroups' too.
            let (score, max_score) = if group.unscored {
                (0.0, Some(0.0))
            } else if parents.contains(&*group.name) {
                (sum, Some(rounded(group.case_points * results.len() as f64)))
            } else {
                (graded.score, graded.max_score)
            };
            let is_a_sum =
                group.scoring == Scoring::Sum && !group.unscored && !group.has_grader && sum == score;
            sections.push(Section { group, results, score, max_score, is_a_sum });
        }
        sections
    }
}

impl Section<'_> {
    pub(super) fn is_hidden(&self) -> bool {
        self.results.iter().all(|result| result.hidden)
    }

    pub(super) fn name(&self) -> &str {
        if matches!(&*self.group.name, "" | ".") { "cases" } else { &self.group.name }
    }
}
