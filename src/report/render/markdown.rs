//! `summary.md`, which is also what a GitHub job's page shows.

use std::fmt::Write;

use super::super::Report;
use super::super::compare::Changes;
use super::{brief, diff, remarks, status, table, title, totals, transition, urgent};

const LISTED: usize = 50;
const DETAILED: usize = 10;
/// GitHub refuses a summary of over 1 MiB.
const LARGEST: usize = 900 << 10;

pub(crate) fn summary(report: &Report, changes: Option<&Changes>) -> String {
    let several = report.has_several_solutions();
    let mut page = format!("## casejudge: {}\n\n{}\n\n", status(report, changes).1, totals(report));
    if let Some(changes) = changes {
        let _ = writeln!(page, "Against the baseline: {}.\n", changes.one_line());
        for (name, pairs) in changes.lists().into_iter().filter(|(_, pairs)| !pairs.is_empty()) {
            let items = pairs
                .iter()
                .map(|pair| format!("{}: {}", text(&title(pair.subject, several)), text(&transition(pair))));
            page += &list(&format!("{}{}", name[..1].to_uppercase(), &name[1..]), items);
        }
    }
    for rows in table::tables(report) {
        for (index, row) in rows.iter().enumerate() {
            let _ =
                writeln!(page, "| {} |", row.iter().map(|cell| text(cell)).collect::<Vec<_>>().join(" | "));
            if index == 0 {
                let _ = writeln!(page, "|{}", "---|".repeat(row.len()));
            }
        }
        page.push('\n');
    }
    page +=
        &list("Remarks", remarks(report).iter().map(|(label, remark)| format!("{label}: {}", text(remark))));
    let failures = urgent(report, changes);
    let line = |result: &&super::CaseResult| {
        format!("**{}** {}: {}", result.verdict, text(&title(result, several)), text(&brief(result)))
    };
    page += &list("Failures", failures.iter().map(line));
    for result in failures.iter().filter(|result| result.evidence.is_some()).take(DETAILED) {
        // No line of an indented block can close it, as one could a fence.
        let block: String =
            diff::body(report, result).lines().flat_map(|line| ["    ", line, "\n"]).collect();
        let _ = writeln!(page, "#### {} {}\n\n{}", result.verdict, text(&title(result, several)), block);
    }
    if page.len() > LARGEST {
        page.truncate(page[..page.floor_char_boundary(LARGEST)].rfind('\n').unwrap_or(0));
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
    let shown: String = items.take(LISTED).map(|item| format!("- {item}\n")).collect();
    let more = if count > LISTED { format!("- … and {} more\n", count - LISTED) } else { String::new() };
    format!("### {heading} ({count})\n\n{shown}{more}\n")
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
