//! `summary.md`, which is also what a GitHub job's page shows.

use std::fmt::Write as _;
use std::io::{self, Write};

use super::table::{self, Table};
use super::{brief, builds, caveats, diff, remarks, title, totals, transition, urgent};
use crate::model::{CaseResult, Report};
use crate::report::compare::{ChangeList, Changes, Pair};
use crate::report::outcome::Outcome;

const LISTED: usize = 50;
const DETAILED: usize = 10;
/// GitHub refuses a summary of over 1 MiB.
const LARGEST: usize = 900 << 10;

pub(crate) fn write(report: &Report, changes: Option<&Changes>, output: &mut impl Write) -> io::Result<()> {
    output.write_all(summary(report, changes).as_bytes())
}

pub(crate) fn summary(report: &Report, changes: Option<&Changes>) -> String {
    let several = report.has_several_solutions();
    let status = Outcome::of(report, changes);
    let mut page =
        format!("## casejudge: {status}\n\n{}{}\n\n", totals(report), text(&caveats(report, changes)));
    if let Some(changes) = changes {
        page += &change_lists(changes, several);
    }
    for table in table::tables(report) {
        page += &pipe_table(&table);
    }
    page += &list(
        "Remarks",
        remarks(report).iter().map(|remark| format!("{}: {}", remark.label, text(&remark.text))),
    );
    page += &failures(report, &urgent(report, changes), several);
    page += &list(
        "Builds",
        builds(report).map(|build| format!("{}: {}", text(&build.solution), text(&build.how))),
    );
    cut_to_fit(page)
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

fn pipe_table(table: &Table) -> String {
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

/// A list of them, and then the evidence of the first few.
fn failures(report: &Report, failures: &[&CaseResult], several_solutions: bool) -> String {
    let name = |result: &CaseResult| text(&title(result, several_solutions));
    let item =
        |result: &CaseResult| format!("**{}** {}: {}", result.verdict, name(result), text(&brief(result)));
    let mut section = list("Failures", failures.iter().copied().map(item));
    for result in failures.iter().filter(|result| result.evidence.is_some()).take(DETAILED) {
        let block = code_block(&diff::body(report, result));
        let _ = writeln!(section, "#### {} {}\n\n{block}", result.verdict, name(result));
    }
    section
}

/// No line of an indented block can close it, as one could a fence.
fn code_block(code: &str) -> String {
    code.lines().flat_map(|line| ["    ", line, "\n"]).collect()
}

fn cut_to_fit(mut page: String) -> String {
    if page.len() > LARGEST {
        let fitting = &page[..page.floor_char_boundary(LARGEST)];
        page.truncate(fitting.rfind('\n').unwrap_or(0));
        page += "\n\nThe rest is left out; see `report.json`.\n";
    }
    page
}

/// A heading and the first items, which are already Markdown. Nothing if there are none.
pub(crate) fn list(heading: &str, items: impl ExactSizeIterator<Item = String>) -> String {
    let count = items.len();
    if count == 0 {
        return String::new();
    }
    let mut section = format!("### {heading} ({count})\n\n");
    for item in items.take(LISTED) {
        let _ = writeln!(section, "- {item}");
    }
    if count > LISTED {
        let _ = writeln!(section, "- … and {} more", count - LISTED);
    }
    section + "\n"
}

/// Makes one line of visible text inert.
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
        let page = format!("kept\n{}", "語".repeat(LARGEST));
        assert_eq!(cut_to_fit(page), "kept\n\nThe rest is left out; see `report.json`.\n");
    }
}
