//! `summary.md`, which is also what a GitHub Actions job shows on its page.

use std::fmt::Write as _;
use std::io::{self, Write};

use super::notices::notices;
use super::table::{self, Table};
use super::wording::{caveats, failures_to_show, short_message, title, totals, transition};
use super::{diff, problem_table};
use crate::checkers::visible::escape;
use crate::model::{Build, CaseResult, Report};
use crate::report::compare::{ChangeList, Changes, Pair};
use crate::report::outcome::Evaluation;

const MAX_LISTED: usize = 50;
/// How many failures are shown with their evidence.
const MAX_DETAILED: usize = 10;
/// The summary is cut off at this size, because GitHub rejects one of over 1 MiB.
const MAX_BYTES: usize = 900 << 10;

pub(crate) fn write(evaluation: &Evaluation, output: &mut impl Write) -> io::Result<()> {
    output.write_all(summary(evaluation).as_bytes())
}

/// Renders the whole summary.
pub(crate) fn summary(evaluation: &Evaluation) -> String {
    let Evaluation { report, outcome, .. } = *evaluation;
    let changes = evaluation.changes.as_ref();
    let several = report.has_several_solutions();
    let mut page = format!("## casejudge: {outcome}\n\n{}{}\n\n", totals(report), text(&caveats(evaluation)));
    if let Some(changes) = changes {
        page += &change_lists(changes, several);
    }
    for table in problem_table::of_run(report).into_iter().chain(table::tables(report)) {
        page += &pipe_table(&table);
    }
    page += &list(
        "Notes",
        notices(report).iter().map(|notice| format!("{}: {}", notice.label, text(&notice.text))),
    );
    page += &failures(report, &failures_to_show(report, changes), several);
    page += &list("Builds", report.builds.iter().map(build_item));
    cut_to_fit(page)
}

fn build_item(build: &Build) -> String {
    format!("{}: {}", text(&escape(&*build.solution)), text(&escape(&build.describe())))
}

fn change_lists(changes: &Changes, several_solutions: bool) -> String {
    let item = |pair: &Pair| {
        format!("{}: {}", text(&title(pair.subject, several_solutions)), text(&transition(pair)))
    };
    let mut section = format!("Against the baseline: {}.\n\n", changes.one_line());
    for ChangeList { name, pairs } in changes.lists() {
        let heading = name[..1].to_uppercase() + &name[1..];
        section += &list(&heading, pairs.iter().map(item));
    }
    section
}

pub(crate) fn pipe_table(table: &Table) -> String {
    let mut section = pipe_row(&table.heading);
    let _ = writeln!(section, "|{}", "---|".repeat(table.heading.len()));
    for row in &table.rows {
        section += &pipe_row(row);
    }
    section + "\n"
}

fn pipe_row(cells: &[String]) -> String {
    let cells: Vec<_> = cells.iter().map(|cell| text(cell)).collect();
    format!("| {} |\n", cells.join(" | "))
}

/// Lists the failures, and then shows the evidence of the first few.
fn failures(report: &Report, failures: &[&CaseResult], several_solutions: bool) -> String {
    let name = |result: &CaseResult| text(&title(result, several_solutions));
    let item = |result: &CaseResult| {
        format!("**{}** {}: {}", result.verdict, name(result), text(&short_message(result)))
    };
    let mut section = list("Failures", failures.iter().copied().map(item));
    for result in failures.iter().filter(|result| result.evidence.is_some()).take(MAX_DETAILED) {
        let block = code_block(&diff::body(report, result));
        let _ = writeln!(section, "#### {} {}\n\n{block}", result.verdict, name(result));
    }
    section
}

/// Makes an indented code block. Unlike a fenced block, it cannot be closed by a line of its own content.
fn code_block(code: &str) -> String {
    code.lines().flat_map(|line| ["    ", line, "\n"]).collect()
}

fn cut_to_fit(mut page: String) -> String {
    if page.len() > MAX_BYTES {
        let fitting = &page[..page.floor_char_boundary(MAX_BYTES)];
        page.truncate(fitting.rfind('\n').unwrap_or(0));
        page += "\n\nThe rest is left out; see `report.json`.\n";
    }
    page
}

/// Renders a heading and the first of `items`, which must already be Markdown. It is empty if there are no
/// items.
pub(crate) fn list(heading: &str, items: impl ExactSizeIterator<Item = String>) -> String {
    let count = items.len();
    if count == 0 {
        return String::new();
    }
    let mut section = format!("### {heading} ({count})\n\n");
    for item in items.take(MAX_LISTED) {
        let _ = writeln!(section, "- {item}");
    }
    if count > MAX_LISTED {
        let _ = writeln!(section, "- … and {} more", count - MAX_LISTED);
    }
    section + "\n"
}

/// Quotes one line of escaped text, so that Markdown shows it literally and GitHub mentions nobody.
pub(crate) fn text(line: &str) -> String {
    let mut inert = String::with_capacity(line.len());
    for character in line.chars() {
        match character {
            '<' => inert += "&lt;",
            '>' => inert += "&gt;",
            '&' => inert += "&amp;",
            '\\' | '`' | '*' | '_' | '[' | ']' | '|' | '#' | '~' | '!' | '$' | '@' => {
                inert.extend(['\\', character])
            }
            _ => inert.push(character),
        }
    }
    inert
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn markup_in_a_name_is_inert() {
        assert_eq!(text("<b>|[x](y) @me"), r"&lt;b&gt;\|\[x\](y) \@me");
    }

    #[test]
    fn a_long_list_says_how_much_it_leaves_out() {
        let numbers = |count: usize| list("N", (0..count).map(|number| number.to_string()));
        assert_eq!(numbers(0), "");
        assert_eq!(numbers(2), "### N (2)\n\n- 0\n- 1\n\n");
        assert!(numbers(53).ends_with("- 49\n- … and 3 more\n\n"));
    }

    #[test]
    fn a_huge_page_is_cut_at_a_line() {
        let page = format!("kept\n{}", "語".repeat(MAX_BYTES));
        assert_eq!(cut_to_fit(page), "kept\n\nThe rest is left out; see `report.json`.\n");
    }
}
