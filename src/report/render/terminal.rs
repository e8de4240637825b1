//! What a run prints. The text carries colour codes, which the console drops where they do not belong.

use std::fmt::Write;

use anstyle::{AnsiColor, Style};

use super::super::compare::{Changes, Pair};
use super::super::{CaseResult, Report, Verdict};
use super::table::{self, Table};
use super::{brief, diff, remarks, title, transition, urgent};
use crate::checkers::visible::escape;
use crate::units::counted;

pub(crate) const GOOD: Style = AnsiColor::Green.on_default().bold();
pub(crate) const BAD: Style = AnsiColor::Red.on_default().bold();
pub(crate) const ODD: Style = AnsiColor::Yellow.on_default().bold();
pub(crate) const STRONG: Style = Style::new().bold();

const FULL_FAILURES: usize = 3;
const BRIEF_FAILURES: usize = 10;
const BODY_LINES: usize = 45;
const LISTED_CHANGES: usize = 10;

pub(crate) fn style_of(verdict: Verdict) -> Style {
    match verdict {
        Verdict::Accepted => GOOD,
        Verdict::Skipped | Verdict::JudgeError => ODD,
        _ => BAD,
    }
}

/// Everything above the closing line of a run.
pub(crate) fn summary(report: &Report, changes: Option<&Changes>) -> String {
    let mut text = failures(report, urgent(report, changes));
    for table in table::tables(report) {
        text += &(aligned(&table) + "\n");
    }
    for (label, remark) in remarks(report) {
        let style = if label == "error" || label == "unexpected" { BAD } else { ODD };
        let _ = writeln!(text, "{style}{label}:{style:#} {remark}");
    }
    if let Some(changes) = changes {
        text += &change_lists(changes, report.has_several_solutions(), LISTED_CHANGES);
    }
    text
}

/// With several solutions, only the first failure of each is shown.
fn failures(report: &Report, mut failures: Vec<&CaseResult>) -> String {
    let (several, total) = (report.has_several_solutions(), failures.len());
    failures.dedup_by(|next, first| {
        next.solution == first.solution && (several || first.verdict == Verdict::CompileError)
    });
    failures.truncate(FULL_FAILURES + BRIEF_FAILURES);
    let mut text = String::new();
    for (index, result) in failures.iter().enumerate() {
        if index < FULL_FAILURES {
            text += &(failure(report, result) + "\n");
        } else {
            let style = style_of(result.verdict);
            let _ = writeln!(
                text,
                "{style}{}{style:#} {}: {}",
                result.verdict,
                title(result, several),
                brief(result)
            );
        }
    }
    if total > failures.len() {
        let _ = writeln!(text, "… and {} in the report", counted(total - failures.len(), "more failure"));
    }
    if total > failures.len().min(FULL_FAILURES) {
        text.push('\n');
    }
    text
}

/// One failure with its evidence.
pub(crate) fn failure(report: &Report, result: &CaseResult) -> String {
    let (style, name) = (style_of(result.verdict), title(result, report.has_several_solutions()));
    let heading =
        format!("{style}{}{style:#} {STRONG}{name}{STRONG:#}  {}", result.verdict, diff::usage(result));
    let mut text = format!("{}\n", heading.trim_end());
    let body = diff::body(report, result);
    for line in body.lines().take(BODY_LINES) {
        let style = match line.as_bytes().first() {
            Some(b'-') => AnsiColor::Green.on_default(),
            Some(b'+' | b'>') => AnsiColor::Red.on_default(),
            _ => Style::new(),
        };
        let _ = writeln!(text, "{}{style}{line}{style:#}", if line.is_empty() { "" } else { "    " });
    }
    if body.lines().count() > BODY_LINES {
        text += "    … the rest is in the .diff file\n";
    }
    text
}

pub(crate) fn change_lists(changes: &Changes, several_solutions: bool, most: usize) -> String {
    let mut text = String::new();
    for (name, pairs) in changes.lists().into_iter().filter(|(_, pairs)| !pairs.is_empty()) {
        let style = match name {
            "regressed" => BAD,
            "fixed" => GOOD,
            _ => STRONG,
        };
        let _ = writeln!(text, "{style}{name} ({}){style:#}", pairs.len());
        let (failing, passing): (Vec<&Pair>, Vec<&Pair>) =
            pairs.iter().partition(|pair| pair.subject.is_surprise());
        for pair in failing.into_iter().chain(passing).take(most) {
            let _ = writeln!(text, "  - {}: {}", title(pair.subject, several_solutions), transition(pair));
        }
        if pairs.len() > most {
            let _ =
                writeln!(text, "  … and {} more; `casejudge compare --json` lists all", pairs.len() - most);
        }
    }
    for grade in &changes.newly_unmet {
        let _ = writeln!(text, "{BAD}no longer as expected:{BAD:#} {}", escape(&*grade.solution));
    }
    text
}

fn aligned(table: &Table) -> String {
    let width = |column: usize| table.iter().map(|row| row[column].chars().count()).max().unwrap_or(0);
    let widths: Vec<usize> = (0..table[0].len()).map(width).collect();
    let mut text = String::new();
    for (index, row) in table.iter().enumerate() {
        let cell = |(column, cell): (usize, &String)| {
            let verdict = Verdict::ALL
                .into_iter()
                .find(|verdict| column > 0 && cell.split(' ').next() == Some(verdict.code()));
            let style = match verdict {
                _ if index == 0 => STRONG,
                Some(verdict) => style_of(verdict).effects(anstyle::Effects::new()),
                None if column > 0 && cell == "NO" => BAD,
                None => Style::new(),
            };
            format!("{style}{cell}{style:#}{}", " ".repeat(widths[column] - cell.chars().count()))
        };
        let _ =
            writeln!(text, "{}", row.iter().enumerate().map(cell).collect::<Vec<_>>().join("   ").trim_end());
    }
    text
}
