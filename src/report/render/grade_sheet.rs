//! `grades.csv`: a row for each solution.

use std::collections::{HashMap, HashSet};
use std::io::{self, Write};

use super::super::Report;
use crate::checkers::visible::escape;

pub(in super::super) fn write(report: &Report, output: impl Write) -> io::Result<()> {
    let graded: HashSet<&str> =
        report.grades.iter().flat_map(|grade| &grade.groups).map(|group| &*group.name).collect();
    let columns: Vec<&str> = report
        .groups
        .iter()
        .map(|group| &*group.name)
        .filter(|name| !name.is_empty() && graded.contains(name))
        .collect();
    let mut sheet = csv::Writer::from_writer(output);
    let heading = ["solution", "score", "max_score", "verdict", "passed", "cases"].map(String::from);
    sheet.write_record(heading.into_iter().chain(columns.iter().map(|name| text(name))))?;
    let number = |value: Option<f64>| value.map(|value| value.to_string()).unwrap_or_default();
    for grade in &report.grades {
        let judged = grade.groups.iter().filter(|group| group.verdict.is_judged());
        let scores: HashMap<&str, f64> = judged.map(|group| (&*group.name, group.score)).collect();
        let row = [
            text(&grade.solution),
            number(grade.score),
            number(grade.max_score),
            grade.verdict.to_string(),
            grade.passed.to_string(),
            grade.cases.to_string(),
        ];
        sheet.write_record(
            row.into_iter().chain(columns.iter().map(|name| number(scores.get(name).copied()))),
        )?;
    }
    sheet.flush()
}

/// A leading apostrophe keeps a spreadsheet from taking a name as a formula.
fn text(name: &str) -> String {
    let name = escape(name);
    if name.trim_start().starts_with(['=', '+', '-', '@']) { format!("'{name}") } else { name.into() }
}
