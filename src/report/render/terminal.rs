//! What a run prints. The text carries colour codes, which the console drops where they do not belong.

use std::fmt::Write;

use anstyle::{AnsiColor, Effects, Style};
use unicode_width::UnicodeWidthStr;

use super::table::{self, Table};
use super::{Label, Remark, brief, class, diff, remarks, title, transition, urgent};
use crate::checkers::visible::escape;
use crate::model::{CaseResult, Report, Verdict};
use crate::report::compare::{ChangeList, Changes};
use crate::units::counted;

pub(crate) const GOOD: Style = AnsiColor::Green.on_default().bold();
pub(crate) const BAD: Style = AnsiColor::Red.on_default().bold();
pub(crate) const ODD: Style = AnsiColor::Yellow.on_default().bold();
pub(crate) const STRONG: Style = Style::new().bold();

const FULL_FAILURES: usize = 3;
const BRIEF_FAILURES: usize = 10;
const BODY_LINES: usize = 45;
const LISTED_CHANGES: usize = 10;
const ROWS_UNDER_A_HEADING: usize = 50;
const COLUMN_GAP: usize = 3;

pub(crate) fn style_of(verdict: Verdict) -> Style {
    match verdict {
        Verdict::Accepted => GOOD,
        Verdict::Skipped | Verdict::JudgeError => ODD,
        _ => BAD,
    }
}

/// Everything above the closing line of a run.
pub(crate) fn summary(report: &Report, changes: Option<&Changes>) -> String {
    let mut remarks = remarks(report);
    let mut text = String::new();
    if report.is_class_report() {
        text += &class::overview(report, changes);
        class::shorten(&mut remarks);
    } else {
        text += &failures(report, urgent(report, changes));
        for table in table::tables(report) {
            text += &aligned(&table);
            text.push('\n');
        }
    }
    for Remark { label, text: remark } in remarks {
        let style = match label {
            Label::Error | Label::Unexpected | Label::Slower => BAD,
            Label::Skipped | Label::Flaky | Label::Note => ODD,
            Label::Speed | Label::History => STRONG,
        };
        let _ = writeln!(text, "{style}{label}:{style:#} {remark}");
    }
    if let Some(changes) = changes {
        text += &change_lists(changes, report.has_several_solutions(), LISTED_CHANGES);
    }
    text
}

/// With several solutions, or one cause, only the first failure of each solution is shown.
pub(super) fn failures(report: &Report, mut failures: Vec<&CaseResult>) -> String {
    let several = report.has_several_solutions();
    let total = failures.len();
    failures.dedup_by(|next, first| {
        let is_one_cause = first.verdict == Verdict::CompileError
            || (first.verdict == Verdict::JudgeError && first.message == next.message);
        next.solution == first.solution && (several || is_one_cause)
    });
    failures.truncate(FULL_FAILURES + BRIEF_FAILURES);
    let (in_full, in_brief) = failures.split_at(failures.len().min(FULL_FAILURES));

    let mut text = String::new();
    for result in in_full {
        text += &failure(report, result);
        text.push('\n');
    }
    for result in in_brief {
        let style = style_of(result.verdict);
        let name = title(result, several);
        let _ = writeln!(text, "{style}{}{style:#} {name}: {}", result.verdict, brief(result));
    }
    if total > failures.len() {
        let _ = writeln!(text, "… and {} in the report", counted(total - failures.len(), "more failure"));
    }
    if total > in_full.len() {
        text.push('\n');
    }
    text
}

/// The verdict, the case, and the time and memory, in a line. It shows nothing that a hidden case hides.
pub(crate) fn heading(result: &CaseResult, several_solutions: bool) -> String {
    let style = style_of(result.verdict);
    let name = title(result, several_solutions);
    let line =
        format!("{style}{}{style:#} {STRONG}{name}{STRONG:#}  {}", result.verdict, diff::usage(result));
    format!("{}\n", line.trim_end())
}

/// One failure with its evidence.
pub(crate) fn failure(report: &Report, result: &CaseResult) -> String {
    let mut text = heading(result, report.has_several_solutions());
    let body = diff::body(report, result);
    let mut lines = body.lines();
    for line in lines.by_ref().take(BODY_LINES) {
        let indent = if line.is_empty() { "" } else { "    " };
        let style = diff_line_style(line);
        let _ = writeln!(text, "{indent}{style}{line}{style:#}");
    }
    if lines.next().is_some() {
        text += "    … the rest is in the .diff file\n";
    }
    text
}

/// The answer is green, and the output red.
fn diff_line_style(line: &str) -> Style {
    match line.as_bytes().first() {
        Some(b'-') => AnsiColor::Green.on_default(),
        Some(b'+' | b'>') => AnsiColor::Red.on_default(),
        _ => Style::new(),
    }
}

/// Up to `most` pairs of each list.
pub(crate) fn change_lists(changes: &Changes, several_solutions: bool, most: usize) -> String {
    let mut text: String = changes.lists().map(|list| change_list(list, several_solutions, most)).collect();
    for grade in &changes.newly_unmet {
        let _ = writeln!(text, "{BAD}no longer as expected:{BAD:#} {}", escape(&*grade.solution));
    }
    text
}

fn change_list(ChangeList { name, pairs }: ChangeList, several_solutions: bool, most: usize) -> String {
    let style = match name {
        "regressed" => BAD,
        "fixed" | "improved" => GOOD,
        _ => STRONG,
    };
    let mut text = format!("{style}{name} ({}){style:#}\n", pairs.len());
    let failing = pairs.iter().filter(|pair| pair.subject.is_unexpected_failure());
    let passing = pairs.iter().filter(|pair| !pair.subject.is_unexpected_failure());
    for pair in failing.chain(passing).take(most) {
        let _ = writeln!(text, "  - {}: {}", title(pair.subject, several_solutions), transition(pair));
    }
    if pairs.len() > most {
        let _ = writeln!(text, "  … and {} more; `casejudge compare --json` lists all", pairs.len() - most);
    }
    text
}

pub(super) fn aligned(table: &Table) -> String {
    let widths = column_widths(table);
    let mut text = aligned_row(&table.heading, &widths, |_, _| STRONG);
    for (index, row) in table.rows.iter().enumerate() {
        if index > 0 && index.is_multiple_of(ROWS_UNDER_A_HEADING) {
            text.push('\n');
            text += &aligned_row(&table.heading, &widths, |_, _| STRONG);
        }
        text += &aligned_row(row, &widths, cell_style);
    }
    text
}

pub(super) fn width_of(table: &Table) -> usize {
    column_widths(table).iter().map(|width| width + COLUMN_GAP).sum()
}

/// In the terminal's own columns, of which a CJK character takes two and a combining accent none.
fn column_widths(table: &Table) -> Vec<usize> {
    let mut widths: Vec<usize> = table.heading.iter().map(|cell| cell.width()).collect();
    for row in &table.rows {
        for (width, cell) in widths.iter_mut().zip(row) {
            *width = cell.width().max(*width);
        }
    }
    widths
}

fn aligned_row(cells: &[String], widths: &[usize], style_at: fn(usize, &str) -> Style) -> String {
    let mut line = String::new();
    for (column, cell) in cells.iter().enumerate() {
        let style = style_at(column, cell);
        let padding = " ".repeat(widths[column] - cell.width() + COLUMN_GAP);
        let _ = write!(line, "{style}{cell}{style:#}{padding}");
    }
    format!("{}\n", line.trim_end())
}

fn cell_style(column: usize, cell: &str) -> Style {
    // The first column holds names, which may look like anything.
    if column == 0 {
        return Style::new();
    }
    if cell == table::NOT_AS_EXPECTED {
        return BAD;
    }
    let first_word = cell.split(' ').next().unwrap_or_default();
    match Verdict::ALL.into_iter().find(|verdict| verdict.code() == first_word) {
        Some(verdict) => style_of(verdict).effects(Effects::new()),
        None => Style::new(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::report::samples::{report, result};

    #[test]
    fn columns_line_up_after_wide_and_combining_characters() {
        let names = ["山田太郎.py", "e\u{301}.py", "plain.py"];
        let report = report(names.map(|name| result(name, "基本/1", Verdict::Accepted)).into());
        let text = anstream::adapter::strip_str(&summary(&report, None)).to_string();
        assert_eq!(
            text.lines().collect::<Vec<_>>(),
            [
                "solution      基本     total",
                "山田太郎.py   AC 1/1   AC 1/1",
                "e\u{301}.py          AC 1/1   AC 1/1",
                "plain.py      AC 1/1   AC 1/1",
                "",
            ]
        );
    }

    #[test]
    fn a_name_is_not_coloured_as_a_verdict() {
        assert_eq!(cell_style(0, "WA"), Style::new());
        assert_eq!(cell_style(1, "WA 0/1"), AnsiColor::Red.on_default());
    }
}
