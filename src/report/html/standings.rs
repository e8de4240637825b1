//! The data for the page's tables of grades. `script/standings.js` draws them.

use std::collections::HashMap;

use serde::Serialize;

use super::packing::{Omissions, one_line};
use crate::checkers::visible::escape;
use crate::model::{Build, Expectation, Grade, GradeSummary, GroupGrade, Report, Solution, relative_to};
use crate::report::render::table;
use crate::units::list_first_few;

const MAX_SOLUTIONS: usize = 5000;
/// With more groups than this, a table of several solutions has only their totals.
const MAX_COLUMNS: usize = 40;
/// The limit on groups when there is one solution. Its groups are rows, so more of them fit.
const MAX_ROWS: usize = 500;
/// How many lines one cell of a table lists.
const MAX_NOTES: usize = 10;
/// How many of one solution's builds are described, and how many files of each are named.
const MAX_BUILDS: usize = 20;
const MAX_FILES: usize = 20;

/// The grades of the solutions that share a scope, such as the submissions of one package.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct GradeTable {
    scope: String,
    has_points: bool,
    /// The headings of the columns for groups, and for problems' totals.
    groups: Vec<String>,
    entries: Vec<GradeRow>,
}

/// One solution's row.
#[derive(Serialize)]
struct GradeRow {
    solution: String,
    total: GradeSummary,
    /// Its grade in each of the table's groups, if it has results there.
    groups: Vec<Option<GradeSummary>>,
    expected: Vec<String>,
    unmet: Vec<String>,
    notes: Vec<String>,
    builds: Vec<String>,
}

/// Builds a table for each scope, and records in `left_out` what did not fit.
pub(super) fn of(report: &Report, left_out: &mut Omissions) -> Vec<GradeTable> {
    let scopes_with_points = report.scopes_with_points();
    let positions = table::positions_of_groups(report);
    let builds: HashMap<&str, &[Build]> = report
        .builds
        .chunk_by(|left, right| left.solution == right.solution)
        .map(|builds| (&*builds[0].solution, builds))
        .collect();
    let graded: Vec<_> = report.solutions.iter().zip(&report.grades).take(MAX_SOLUTIONS).collect();
    left_out.add(report.grades.len().saturating_sub(MAX_SOLUTIONS), "grades");
    let max_groups = if graded.len() == 1 { MAX_ROWS } else { MAX_COLUMNS };

    let mut tables = Vec::new();
    let mut omits_groups = false;
    for peers in graded.chunk_by(|(left, _), (right, _)| left.scope == right.scope) {
        let scope = &*peers[0].0.scope;
        let grades = || peers.iter().map(|(_, grade)| *grade);
        let columns = table::columns(scope, grades(), &positions, max_groups);
        omits_groups |= columns.is_none();
        let mut columns = columns.unwrap_or_default();
        let group_count = columns.len();
        columns.extend(table::problems_without_column(report, &columns));
        let heading = |(index, name): (usize, &&str)| {
            let label = table::group_label(relative_to(scope, name));
            if index < group_count { label } else { format!("{label} total") }
        };
        let entry = |(solution, grade): &(&Solution, &Grade)| {
            GradeRow::of(
                solution,
                grade,
                columns.split_at(group_count),
                builds.get(&*solution.name).copied().unwrap_or_default(),
            )
        };
        tables.push(GradeTable {
            scope: one_line(scope),
            has_points: scopes_with_points.contains(scope),
            groups: columns.iter().enumerate().map(heading).collect(),
            entries: peers.iter().map(entry).collect(),
        });
    }
    if omits_groups {
        left_out.push(format!("the grades for each group, where there are over {max_groups} groups"));
    }
    tables
}

impl GradeRow {
    /// The table's columns are the `groups`, and then the `problems` that have several groups.
    fn of(
        solution: &Solution,
        grade: &Grade,
        (groups, problems): (&[&str], &[&str]),
        builds: &[Build],
    ) -> Self {
        let find = |grades: &[GroupGrade], name: &str| {
            grades.iter().find(|grade| *grade.name == *name).map(GroupGrade::summary)
        };
        // A problem that is a single group has only that group's column for its adjustments.
        let of_group = |name: &&str| {
            find(&grade.problems, name).filter(|_| !problems.contains(name)).or(find(&grade.groups, name))
        };
        let of_problems = problems.iter().map(|name| find(&grade.problems, name));
        let comments =
            solution.adjustments.iter().filter_map(|one| Some(one.labelled(one.comment.as_ref()?)));
        let notes = table::notes(solution).into_iter().chain(comments.map(|comment| format!("“{comment}”")));
        Self {
            solution: escape(&*solution.name).into(),
            total: grade.summary(),
            groups: groups.iter().map(of_group).chain(of_problems).collect(),
            expected: first_lines(
                solution
                    .expect
                    .iter()
                    .filter(|expectation| expectation.can_fail())
                    .map(Expectation::describe),
            ),
            unmet: first_lines(grade.unmet.iter().cloned()),
            notes: first_lines(notes.chain(solution.errors.iter().cloned())),
            builds: builds.iter().take(MAX_BUILDS).map(build_lines).collect(),
        }
    }
}

/// Describes a build in a few labelled lines.
fn build_lines(build: &Build) -> String {
    let names = |paths: &[String]| list_first_few(paths.iter(), MAX_FILES);
    let mut lines = vec![
        ("For cases such as", build.first_case.as_deref().unwrap_or_default().into()),
        ("Files", names(&build.compiled)),
        ("Left out", names(&build.left_out)),
    ];
    lines.extend(build.build.iter().take(MAX_NOTES).map(|command| ("Built with", command.clone())));
    lines.extend([
        ("Started as", build.run.clone()),
        ("Judged because", build.reason.clone().unwrap_or_default()),
    ]);
    lines.retain(|(_, text)| !text.is_empty());
    Vec::from_iter(lines.iter().map(|(label, text)| format!("{label}: {}", one_line(text)))).join("\n")
}

/// Returns the first `MAX_NOTES` texts, followed by a count of the others.
fn first_lines(mut texts: impl Iterator<Item = String>) -> Vec<String> {
    let mut lines: Vec<String> = texts.by_ref().take(MAX_NOTES).map(|text| one_line(&text)).collect();
    let others = texts.count();
    if others > 0 {
        lines.push(format!("and {others} more"));
    }
    lines
}
