//! The colours of the terminal's output, and the layout of its tables.

use std::fmt::Write;

use anstyle::{AnsiColor, Effects, Style};
use unicode_width::UnicodeWidthStr;

use crate::model::Verdict;
use crate::report::render::problem_table::is_alarming;
use crate::report::render::table::{self, Table};

pub(crate) const GOOD: Style = AnsiColor::Green.on_default().bold();
pub(crate) const BAD: Style = AnsiColor::Red.on_default().bold();
/// The style for what is neither a pass nor a failure, such as a warning or a `JE`.
pub(crate) const ODD: Style = AnsiColor::Yellow.on_default().bold();
pub(crate) const STRONG: Style = Style::new().bold();

/// A long table repeats its heading after this many rows.
const ROWS_PER_HEADING: usize = 50;
const COLUMN_GAP: usize = 3;

pub(crate) fn style_of(verdict: Verdict) -> Style {
    match verdict {
        Verdict::Accepted => GOOD,
        Verdict::Skipped | Verdict::JudgeError => ODD,
        _ => BAD,
    }
}

/// Renders a table with its columns lined up and its verdicts coloured.
pub(super) fn aligned(table: &Table) -> String {
    aligned_with(table, cell_style)
}

/// Renders a table of problems, in which only the cells that need attention are coloured.
pub(crate) fn aligned_problems(table: &Table) -> String {
    aligned_with(table, |column, cell| if column > 0 && is_alarming(cell) { BAD } else { Style::new() })
}

fn aligned_with(table: &Table, cell_style: fn(usize, &str) -> Style) -> String {
    let widths = column_widths(table);
    let mut text = aligned_row(&table.heading, &widths, |_, _| STRONG);
    for (index, row) in table.rows.iter().enumerate() {
        if index > 0 && index.is_multiple_of(ROWS_PER_HEADING) {
            text.push('\n');
            text += &aligned_row(&table.heading, &widths, |_, _| STRONG);
        }
        text += &aligned_row(row, &widths, cell_style);
    }
    text
}

/// Returns how many terminal columns the rendered table takes.
pub(super) fn width_of(table: &Table) -> usize {
    column_widths(table).iter().map(|width| width + COLUMN_GAP).sum()
}

/// Measures each column in terminal cells. A CJK character takes two, and a combining accent none.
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

    #[test]
    fn a_name_is_not_coloured_as_a_verdict() {
        assert_eq!(cell_style(0, "WA"), Style::new());
        assert_eq!(cell_style(1, "WA 0/1"), AnsiColor::Red.on_default());
    }
}
