//! The page's tables of grades: one for each set of solutions that share a scope.

use std::collections::HashMap;

use serde::Serialize;

use super::{LeftOut, one_line};
use crate::model::{Build, Expectation, Grade, Report, Solution, Standing, within};
use crate::report::render::table;

const MOST_SOLUTIONS: usize = 5000;
/// With more groups, a table has only the totals.
const MOST_COLUMNS: usize = 40;
/// The groups of a lone solution are rows, and there is room for more of those.
const MOST_ROWS: usize = 500;
const MOST_REMARKS: usize = 10;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Table {
    scope: String,
    has_points: bool,
    groups: Vec<String>,
    entries: Vec<Entry>,
}

#[derive(Serialize)]
struct Entry {
    solution: String,
    total: Standing,
    /// One for each of the table's groups.
    groups: Vec<Option<Standing>>,
    expected: Vec<String>,
    unmet: Vec<String>,
    notes: Vec<String>,
    builds: Vec<String>,
}

pub(super) fn of(report: &Report, left_out: &mut LeftOut) -> Vec<Table> {
    let scopes_with_points = report.scopes_with_points();
    let positions = table::positions_of_groups(report);
    let builds: HashMap<&str, &[Build]> = report
        .builds
        .chunk_by(|left, right| left.solution == right.solution)
        .map(|own| (&*own[0].solution, own))
        .collect();
    let graded: Vec<_> = report.solutions.iter().zip(&report.grades).take(MOST_SOLUTIONS).collect();
    left_out.add(report.grades.len().saturating_sub(MOST_SOLUTIONS), "grades");
    let most_groups = if graded.len() == 1 { MOST_ROWS } else { MOST_COLUMNS };

    let mut tables = Vec::new();
    let mut lacks_groups = false;
    for peers in graded.chunk_by(|(left, _), (right, _)| left.scope == right.scope) {
        let scope = &*peers[0].0.scope;
        let grades = || peers.iter().map(|(_, grade)| *grade);
        let columns = table::columns(scope, grades(), &positions, most_groups);
        lacks_groups |= columns.is_none();
        let mut groups = columns.unwrap_or_default();
        if groups.is_empty() {
            groups = report.problems.iter().map(|problem| &*problem.name).collect();
        }
        let entry = |(solution, grade): &(&Solution, &Grade)| {
            Entry::of(solution, grade, &groups, builds.get(&*solution.name).copied().unwrap_or_default())
        };
        tables.push(Table {
            scope: one_line(scope),
            has_points: scopes_with_points.contains(scope),
            groups: groups.iter().map(|name| table::label(within(scope, name))).collect(),
            entries: peers.iter().map(entry).collect(),
        });
    }
    if lacks_groups {
        left_out.name(format!("the grades for each group, where there are over {most_groups} groups"));
    }
    tables
}

impl Entry {
    fn of(solution: &Solution, grade: &Grade, groups: &[&str], builds: &[Build]) -> Self {
        let standing_in = |name: &&str| {
            let group = grade.groups.iter().chain(&grade.problems).find(|group| &*group.name == *name)?;
            Some(group.standing())
        };
        Self {
            solution: crate::checkers::visible::escape(&*solution.name).into(),
            total: grade.standing(),
            groups: groups.iter().map(standing_in).collect(),
            expected: first_lines(
                solution.expect.iter().filter(|own| own.can_be_unmet()).map(Expectation::describe),
            ),
            unmet: first_lines(grade.unmet.iter().cloned()),
            notes: first_lines(table::notes(solution).into_iter().chain(solution.faults.iter().cloned())),
            builds: first_lines(builds.iter().map(Build::describe)),
        }
    }
}

fn first_lines(mut texts: impl Iterator<Item = String>) -> Vec<String> {
    let mut lines: Vec<String> = texts.by_ref().take(MOST_REMARKS).map(|text| one_line(&text)).collect();
    let others = texts.count();
    if others > 0 {
        lines.push(format!("and {others} more"));
    }
    lines
}
