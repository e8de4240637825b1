//! The table of grades by solution and group, as rows of escaped text for the terminal and Markdown.

use std::collections::{BTreeSet, HashMap};

use crate::checkers::visible::escape;
use crate::model::{CaseResult, Grade, GradeSummary, Report, Solution, Verdict, is_within, relative_to};
use crate::units::show_millis;

/// With more groups than this, a table shows only totals. `grades.csv` and `report.json` have the rest.
const MAX_COLUMNS: usize = 10;
/// How many groups are listed for a single solution.
const MAX_ROWS: usize = 30;

/// The cell in the "as expected" column for a solution that did not meet its expectation.
pub(super) const NOT_AS_EXPECTED: &str = "NO";

/// A table of escaped text. Every row has as many cells as the heading.
#[derive(Debug)]
pub(crate) struct Table {
    pub(crate) heading: Vec<String>,
    pub(crate) rows: Vec<Vec<String>>,
}

/// What a cell shows after the verdict.
#[derive(Clone, Copy, PartialEq)]
enum CellUnit {
    Points,
    PassedCases,
}

/// What a table shows about one solution.
struct SolutionRow<'a> {
    solution: &'a Solution,
    grade: &'a Grade,
    /// Its slowest result, and that result's time in milliseconds.
    slowest: Option<(&'a CaseResult, f32)>,
}

/// Builds a table for each scope, which is the package or group on which some solutions are judged.
pub(super) fn tables(report: &Report) -> Vec<Table> {
    let has_expectations = report.solutions.iter().any(Solution::has_expectation);
    if let [grade] = &report.grades[..]
        && !has_expectations
        && !report.is_class_report()
    {
        let unit = if report.has_points() { CellUnit::Points } else { CellUnit::PassedCases };
        // The closing line of a run says all that such a table would.
        if unit == CellUnit::PassedCases && grade.groups.len() <= 1 {
            return Vec::new();
        }
        return vec![by_group(grade, unit)];
    }
    let scopes_with_points = report.scopes_with_points();
    let positions = positions_of_groups(report);
    let results: HashMap<&str, &[CaseResult]> =
        report.by_solution().map(|results| (&*results[0].solution, results)).collect();
    let time_limits = report.time_limits_ms();
    let mut solution_rows = Vec::new();
    for (solution, grade) in report.solutions.iter().zip(&report.grades) {
        let slowest = results.get(&*solution.name).and_then(|results| slowest(results, &time_limits));
        solution_rows.push(SolutionRow { solution, grade, slowest });
    }
    let mut tables = Vec::new();
    for peers in solution_rows.chunk_by(|left, right| left.solution.scope == right.solution.scope) {
        let scope = &*peers[0].solution.scope;
        let unit = if scopes_with_points.contains(scope) { CellUnit::Points } else { CellUnit::PassedCases };
        let columns = match &report.problems[..] {
            [] => columns(scope, peers.iter().map(|peer| peer.grade), &positions, MAX_COLUMNS)
                .unwrap_or_default(),
            problems => problems.iter().map(|problem| &*problem.name).collect(),
        };
        tables.push(by_solution(scope, peers, &columns, unit));
    }
    tables
}

/// Builds the table for a run of one solution, with a row for each group.
fn by_group(grade: &Grade, unit: CellUnit) -> Table {
    let mut rows = Vec::new();
    for group in grade.groups.iter().take(MAX_ROWS) {
        rows.push(vec![group_label(&group.name), cell(group.summary(), unit)]);
    }
    if grade.groups.len() > MAX_ROWS {
        rows.push(vec![format!("… {} more", grade.groups.len() - MAX_ROWS), String::new()]);
    }
    if unit == CellUnit::Points {
        rows.push(vec!["total".into(), cell(grade.summary(), unit)]);
    }
    Table { heading: vec!["group".into(), escape(&*grade.solution).into()], rows }
}

/// Maps each group's name to its position in the report.
pub(in crate::report) fn positions_of_groups(report: &Report) -> HashMap<&str, usize> {
    report.groups.iter().map(|group| &*group.name).zip(0..).collect()
}

/// Returns the groups that need a column: those in which `grades` have results, in the order of their
/// `positions`.
///
/// The list is empty if its only column would repeat the total. It is `None` if there are more than `limit`.
pub(in crate::report) fn columns<'a>(
    scope: &str,
    grades: impl Iterator<Item = &'a Grade>,
    positions: &HashMap<&str, usize>,
    limit: usize,
) -> Option<Vec<&'a str>> {
    let mut found = BTreeSet::new();
    for group in grades.flat_map(|grade| &grade.groups) {
        if let Some(position) = positions.get(&*group.name) {
            found.insert((*position, &*group.name));
        }
        if found.len() > limit {
            return None;
        }
    }
    let names: Vec<&str> = found.into_iter().map(|(_, name)| name).collect();
    Some(if names == [scope] { Vec::new() } else { names })
}

/// Returns the problems whose total is not shown by the column of one of these `groups`.
pub(in crate::report) fn problems_without_column<'a>(report: &'a Report, groups: &[&str]) -> Vec<&'a str> {
    let is_one_group = |name: &str| groups.iter().filter(|group| is_within(name, group)).eq([&name]);
    report.problems.iter().map(|problem| &*problem.name).filter(|name| !is_one_group(name)).collect()
}

/// Builds the table for `peers`, the solutions of one scope, with a row for each.
fn by_solution(scope: &str, peers: &[SolutionRow], columns: &[&str], unit: CellUnit) -> Table {
    let has_expectations = peers.iter().any(|peer| peer.solution.has_expectation());
    let mut heading = vec![if scope.is_empty() { "solution".into() } else { escape(scope).into() }];
    heading.extend(columns.iter().map(|name| group_label(relative_to(scope, name))));
    heading.push("total".into());
    let has_adjustments = peers.iter().any(|peer| peer.grade.adjusted);
    if has_adjustments {
        heading.push("judged".into());
    }
    if has_expectations {
        heading.push("as expected".into());
    }
    let has_times = has_expectations && peers.iter().any(|peer| peer.slowest.is_some());
    if has_times {
        heading.push("slowest".into());
    }
    let has_notes = peers.iter().any(|peer| !notes_cell(peer.solution).is_empty());
    if has_notes {
        heading.push("notes".into());
    }
    let mut rows = Vec::new();
    for peer in peers {
        let mut row = grade_cells(peer.grade, columns, unit);
        if has_adjustments {
            row.push(judged_cell(peer.grade.summary()));
        }
        if has_expectations {
            row.push(expectation_cell(peer).into());
        }
        if has_times {
            row.push(slowest_cell(scope, peer));
        }
        if has_notes {
            row.push(notes_cell(peer.solution));
        }
        rows.push(row);
    }
    Table { heading, rows }
}

fn notes_cell(solution: &Solution) -> String {
    escape(&notes(solution).join("; ")).into()
}

/// Gives the score before the adjustments, if they say anything about it.
fn judged_cell(GradeSummary { adjusted, judged, .. }: GradeSummary) -> String {
    match judged {
        _ if !adjusted => String::new(),
        Some(score) => score.to_string(),
        None => "none".into(),
    }
}

/// Says whether a student's submission was late, incomplete, regraded or adjusted. The text is not escaped.
pub(in crate::report) fn notes(solution: &Solution) -> Vec<String> {
    let mut notes = Vec::new();
    if solution.student.as_ref().is_some_and(|student| student.late) {
        notes.push("late".into());
    }
    if !solution.missing.is_empty() {
        notes.push(format!("missing {}", solution.missing.join(", ")));
    }
    notes.extend(solution.absent.then(|| "handed nothing in".into()));
    notes.extend(solution.regraded.then(|| "regraded".into()));
    notes.extend(describe_adjustments(solution));
    notes
}

/// Describes each of a student's adjustments, except for its comment. The text is not escaped.
pub(crate) fn describe_adjustments(solution: &Solution) -> impl Iterator<Item = String> {
    solution.adjustments.iter().filter_map(|adjustment| {
        let steps = adjustment.steps();
        (!steps.is_empty()).then(|| adjustment.labelled(&steps.join(", ")))
    })
}

fn slowest<'a>(results: &'a [CaseResult], time_limits: &HashMap<&str, f64>) -> Option<(&'a CaseResult, f32)> {
    let time_of = |result: &CaseResult| result.displayed_ms(time_limits.get(&*result.group).copied());
    // `max_by` returns the last of equal times, so the order is reversed to name the first.
    let timed = results.iter().rev().filter_map(|result| Some((result, time_of(result)?)));
    timed.max_by(|(_, left), (_, right)| left.total_cmp(right))
}

fn slowest_cell(scope: &str, peer: &SolutionRow) -> String {
    match peer.slowest {
        Some((result, time)) => {
            format!("{} on {}", show_millis(time.into()), escape(relative_to(scope, &result.case)))
        }
        None => "-".into(),
    }
}

fn grade_cells(grade: &Grade, columns: &[&str], unit: CellUnit) -> Vec<String> {
    let mut row = vec![escape(&*grade.solution).into()];
    for name in columns {
        // A linear search is enough, since a table has columns only if there are few groups.
        match grade.problems.iter().chain(&grade.groups).find(|group| &*group.name == *name) {
            Some(group) => row.push(cell(group.summary(), unit)),
            None => row.push("-".into()),
        }
    }
    row.push(cell(grade.summary(), unit));
    row
}

/// Returns a group's name for display. The root group has no name, and is shown as `.`.
pub(in crate::report) fn group_label(group: &str) -> String {
    if group.is_empty() { ".".into() } else { escape(group).into() }
}

fn expectation_cell(SolutionRow { solution, grade, .. }: &SolutionRow) -> &'static str {
    if !grade.unmet.is_empty() {
        NOT_AS_EXPECTED
    } else if grade.verdict.is_judged() && solution.has_expectation() {
        "yes"
    } else {
        "-"
    }
}

fn cell(standing: GradeSummary, unit: CellUnit) -> String {
    let GradeSummary { verdict, passed, cases, score, best, adjusted, .. } = standing;
    // A count of cases cannot show an adjustment.
    match (if adjusted { CellUnit::Points } else { unit }, score, best) {
        _ if verdict == Verdict::Skipped && passed == 0 && !adjusted => verdict.to_string(),
        (CellUnit::Points, Some(score), None) => format!("{verdict} {score} pts"),
        (CellUnit::Points, Some(score), Some(best)) if best != 0.0 => format!("{verdict} {score}/{best} pts"),
        _ => format!("{verdict} {passed}/{cases}"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::Expectation;
    use crate::model::Verdict::{Accepted as AC, TimeLimit as TLE, WrongAnswer as WA};
    use crate::report::samples::{group, report, result};

    fn lines(table: &Table) -> Vec<String> {
        [&table.heading].into_iter().chain(&table.rows).map(|row| row.join("|")).collect()
    }

    #[test]
    fn one_solution_on_one_group_has_a_table_only_for_points() {
        let mut report = report(vec![result("a", "1", AC), result("a", "2", WA)]);
        assert!(tables(&report).is_empty());
        report.groups[0].case_points = 10.0 / 3.0;
        report.compute_grades();
        assert_eq!(lines(&tables(&report)[0]), ["group|a", ".|WA 3.33/6.67 pts", "total|WA 3.33/6.67 pts"]);
    }

    #[test]
    fn several_solutions_have_a_column_for_each_group() {
        let mut report = report(vec![result("a", "y/1", AC), result("a", "x/1", WA), result("b", "x/1", AC)]);
        report.solutions[0].expect = vec![Expectation::new(&[WA], &[])];
        assert_eq!(
            lines(&tables(&report)[0]),
            ["solution|y|x|total|as expected", "a|AC 1/1|WA 0/1|WA 1/2|yes", "b|-|AC 1/1|AC 1/1|-"]
        );
    }

    #[test]
    fn a_solution_with_an_expectation_has_its_slowest_case_named() {
        let timed = |solution, case, verdict, cpu_ms| CaseResult {
            cpu_ms: Some(cpu_ms),
            wall_ms: Some(9000.0),
            ..result(solution, case, verdict)
        };
        let mut report = report(vec![
            timed("busy", "1", AC, 20.0),
            timed("busy", "2", TLE, 1250.0),
            timed("asleep", "1", TLE, 1.0),
            timed("asleep", "2", AC, 900.0),
        ]);
        report.groups[0].time_limit_ms = Some(1000.0);
        report.solutions[0].expect = vec![Expectation::new(&[TLE], &[])];
        assert_eq!(
            lines(&tables(&report)[0])[1..],
            ["busy|TLE 1/2|yes|1.25 s on 2", "asleep|TLE 1/2|-|9 s on 1"]
        );
    }

    #[test]
    fn thousands_of_groups_are_summed_up() {
        let results = |solution| (0..5000).map(move |group| result(solution, &format!("{group}/1"), AC));
        let one = lines(&tables(&report(results("a").collect()))[0]);
        assert_eq!(one[MAX_ROWS..], ["29|AC 1/1", "… 4970 more|"]);
        let two = lines(&tables(&report(results("a").chain(results("b")).collect()))[0]);
        assert_eq!(two, ["solution|total", "a|AC 5000/5000", "b|AC 5000/5000"]);
    }

    #[test]
    fn thousands_of_scopes_each_have_a_table_with_their_own_measure() {
        let mut report = report(Vec::new());
        for number in 0..5000 {
            let scope = format!("p{number}");
            report.groups.push(group(&scope, 1));
            report.results.push(result(&scope, &format!("{scope}/1"), AC));
            report.solutions.push(Solution {
                name: scope.as_str().into(),
                scope: scope.into(),
                ..Solution::default()
            });
        }
        report.groups[5000].case_points = 7.0;
        report.compute_grades();
        let tables = tables(&report);
        assert_eq!(tables.len(), 5000);
        assert_eq!(lines(&tables[499]), ["p499|total", "p499|AC 1/1"]);
        assert_eq!(lines(&tables[4999]), ["p4999|total", "p4999|AC 7/7 pts"]);
    }
}
