//! The solution-by-group table, as rows of escaped text for the terminal and Markdown.

use std::collections::HashMap;

use super::super::expectation::within;
use super::super::grade::GroupGrade;
use super::super::{Grade, Report, Verdict};
use crate::checkers::visible::escape;

/// More groups than this are left to `grades.csv`, or to `report.json`.
const MOST_COLUMNS: usize = 10;
const MOST_ROWS: usize = 30;

/// The first row is the heading.
pub(super) type Table = Vec<Vec<String>>;

/// One table for each set of solutions that share a scope.
pub(super) fn tables(report: &Report) -> Vec<Table> {
    if let [grade] = &report.grades[..] {
        let has_points = report.has_points("");
        return [by_group(grade, has_points)]
            .into_iter()
            .filter(|table| table.len() > 2 || has_points)
            .collect();
    }
    let graded: Vec<_> = report.solutions.iter().zip(&report.grades).collect();
    let table = |peers: &[(&super::super::Solution, &Grade)]| {
        let scope = &peers[0].0.scope;
        let has_points = report.has_points(scope);
        let with_results: std::collections::HashSet<_> =
            peers.iter().flat_map(|(_, grade)| &grade.groups).map(|group| &group.name).collect();
        let mut columns: Vec<&str> = report
            .groups
            .iter()
            .filter(|group| with_results.contains(&group.name))
            .map(|group| &*group.name)
            .collect();
        if columns.len() > MOST_COLUMNS || columns == [&**scope] {
            columns.clear();
        }
        let has_expectations = peers.iter().any(|(solution, _)| !solution.expect.is_empty());
        let mut heading = vec![if scope.is_empty() { "solution".into() } else { escape(&**scope).into() }];
        heading.extend(columns.iter().map(|name| label(within(scope, name))));
        heading.push("total".into());
        heading.extend(has_expectations.then(|| "as expected".into()));
        let rows = peers.iter().map(|(solution, grade)| {
            let groups: HashMap<&str, &GroupGrade> =
                grade.groups.iter().map(|group| (&*group.name, group)).collect();
            let mut row = vec![escape(&*grade.solution).into()];
            row.extend(
                columns
                    .iter()
                    .map(|name| groups.get(name).map_or("-".into(), |group| group_cell(group, has_points))),
            );
            row.push(total_cell(grade, has_points));
            row.extend(has_expectations.then(|| match grade.verdict {
                _ if !grade.unmet.is_empty() => "NO".into(),
                Verdict::Skipped | Verdict::JudgeError => "-".into(),
                _ if solution.expect.is_empty() => "-".into(),
                _ => "yes".into(),
            }));
            row
        });
        [heading].into_iter().chain(rows).collect()
    };
    graded.chunk_by(|left, right| left.0.scope == right.0.scope).map(table).collect()
}

fn by_group(grade: &Grade, has_points: bool) -> Table {
    let mut table = vec![vec!["group".into(), escape(&*grade.solution).into()]];
    table.extend(
        grade
            .groups
            .iter()
            .take(MOST_ROWS)
            .map(|group| vec![label(&group.name), group_cell(group, has_points)]),
    );
    if grade.groups.len() > MOST_ROWS {
        table.push(vec![format!("… {} more", grade.groups.len() - MOST_ROWS), String::new()]);
    }
    table.extend(has_points.then(|| vec!["total".into(), total_cell(grade, true)]));
    table
}

fn label(group: &str) -> String {
    if group.is_empty() { ".".into() } else { escape(group).into() }
}

fn group_cell(group: &GroupGrade, has_points: bool) -> String {
    let score = (has_points && group.verdict.is_judged()).then_some((group.score, group.max_score));
    cell(group.verdict, group.passed, group.cases, score)
}

fn total_cell(grade: &Grade, has_points: bool) -> String {
    cell(
        grade.verdict,
        grade.passed,
        grade.cases,
        grade.score.filter(|_| has_points).map(|score| (score, grade.max_score)),
    )
}

fn cell(verdict: Verdict, passed: usize, cases: usize, score: Option<(f64, Option<f64>)>) -> String {
    let short = |points: f64| (points * 100.0).round() / 100.0;
    match score {
        Some((score, Some(best))) if best != 0.0 => format!("{verdict} {}/{} pts", short(score), short(best)),
        Some((score, None)) => format!("{verdict} {} pts", short(score)),
        _ => format!("{verdict} {passed}/{cases}"),
    }
}
