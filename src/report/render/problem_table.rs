//! The table with a row for each problem package, from which a head judge can tell whether a contest is ready.
//!
//! A cell that needs attention has a word in capitals, so that it stands out without colour too.

use super::table::Table;
use crate::checkers::visible::escape;
use crate::model::{Grade, PackageSummary, Report, Solution, TimeLimitMargins, Verdict};
use crate::units::counted;

const UNKNOWN: &str = "-";
const ALARMING_WORDS: [&str; 6] = ["NO", "NONE", "SHORT", "TLE", "ERROR", "ERRORS"];

/// Builds the table for a run. It returns `None` if no package's own submissions were judged.
pub(crate) fn of_run(report: &Report) -> Option<Table> {
    let heading = [
        "problem",
        "cases",
        "time limit",
        "margin below",
        "margin above",
        "as expected",
        "validators",
        "findings",
    ];
    let row = |package: &PackageSummary| {
        let graded = report.solutions.iter().zip(&report.grades);
        let own = graded.filter(|(solution, _)| package.cases > 0 && solution.scope == package.scope);
        let margins = package.time_limit.as_ref();
        vec![
            escape(&package.name).into(),
            cases_cell(package),
            margins.map_or(UNKNOWN.into(), TimeLimitMargins::describe_limit),
            margins.and_then(lower_margin_cell).unwrap_or(UNKNOWN.into()),
            margins.and_then(TimeLimitMargins::upper).map_or(UNKNOWN.into(), |margin| margin.describe()),
            expectations_cell(own),
            validators_cell(package),
            findings_cell(package.errors, package.notes, "note"),
        ]
    };
    let rows = Vec::from_iter(report.packages.iter().map(row));
    (!rows.is_empty()).then(|| Table { heading: heading.map(String::from).into(), rows })
}

/// Builds the table for `validate` from the results of [`validation_row`]. It times no submission, so it has no margins.
pub(crate) fn of_validation(rows: Vec<Vec<String>>) -> Table {
    let heading = ["problem", "cases", "time limit", "submissions", "validators", "findings"];
    Table { heading: heading.map(String::from).into(), rows }
}

pub(crate) fn validation_row(
    package: &PackageSummary,
    limit: String,
    submissions: usize,
    warnings: usize,
) -> Vec<String> {
    let submissions = match (package.cases, submissions) {
        (0, _) => UNKNOWN.into(),
        (_, 0) => "NONE".into(),
        _ => submissions.to_string(),
    };
    let findings = findings_cell(package.errors, warnings, "warning");
    vec![
        escape(&package.name).into(),
        cases_cell(package),
        limit,
        submissions,
        validators_cell(package),
        findings,
    ]
}

/// Whether a cell of such a table, other than a problem's name, needs attention.
pub(crate) fn is_alarming(cell: &str) -> bool {
    cell.split([' ', ',']).any(|word| ALARMING_WORDS.contains(&word))
}

fn cases_cell(package: &PackageSummary) -> String {
    if package.cases == 0 { "NONE read".into() } else { package.cases.to_string() }
}

fn validators_cell(package: &PackageSummary) -> String {
    match package {
        PackageSummary { cases: 0, .. } => UNKNOWN.into(),
        PackageSummary { validators: 0, .. } => "NONE".into(),
        PackageSummary { validators, .. } => validators.to_string(),
    }
}

/// Counts the errors, and the `others`, which are called `noun`.
fn findings_cell(errors: usize, others: usize, noun: &str) -> String {
    match (errors, others) {
        (0, 0) => "none".into(),
        (0, _) => counted(others, noun),
        (_, 0) => counted(errors, "error").to_uppercase(),
        _ => format!("{}, {}", counted(errors, "error").to_uppercase(), counted(others, noun)),
    }
}

fn lower_margin_cell(margins: &TimeLimitMargins) -> Option<String> {
    margins.slowest_in_time.as_ref()?;
    Some(margins.lower().map_or("NONE, a TLE".into(), |margin| margin.describe()))
}

/// Says how many of a package's submissions did what was expected of them. A skipped one is counted apart.
fn expectations_cell<'a>(submissions: impl Iterator<Item = (&'a Solution, &'a Grade)>) -> String {
    let (mut met, mut unmet, mut skipped) = (0, 0, 0);
    for (solution, grade) in submissions {
        match grade.verdict {
            Verdict::JudgeError => unmet += 1,
            _ if !grade.unmet.is_empty() => unmet += 1,
            Verdict::Skipped => skipped += 1,
            _ => met += usize::from(solution.has_expectation()),
        }
    }
    let cell = match (met, unmet) {
        (0, 0) => UNKNOWN.into(),
        (_, 0) => format!("{met} of {met}"),
        _ => format!("NO, {met} of {}", met + unmet),
    };
    if skipped > 0 { format!("{cell}, {skipped} skipped") } else { cell }
}
