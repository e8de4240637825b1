//! Shows failed cases in the terminal: the first few with their evidence, and some more in a line each.

use std::collections::HashSet;
use std::fmt::Write;

use anstyle::{AnsiColor, Style};

use super::style::{STRONG, style_of};
use crate::model::{CaseResult, Report, Verdict, cause_of_failure};
use crate::report::render::diff;
use crate::report::render::wording::{short_message, title};
use crate::units::{Bytes, counted, show_millis};

const FULL_FAILURES: usize = 3;
const BRIEF_FAILURES: usize = 10;
/// How many lines of a failure's `.diff` are printed.
const BODY_LINES: usize = 45;

/// Renders the first of `failures`, and counts the rest.
///
/// Only a solution's first failure is shown if the run has several solutions, or if it did not compile. Each cause of a
/// judge error is shown once, whichever solutions and cases it affects.
pub(super) fn failures(report: &Report, mut failures: Vec<&CaseResult>) -> String {
    let several = report.has_several_solutions();
    let total = failures.len();
    let mut causes = HashSet::new();
    failures.retain(|result| {
        result.verdict != Verdict::JudgeError
            || causes.insert(cause_of_failure(result.message().unwrap_or_default()))
    });
    failures.dedup_by(|next, first| {
        next.solution == first.solution && (several || first.verdict == Verdict::CompileError)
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
        let _ = writeln!(text, "{style}{}{style:#} {name}: {}", result.verdict, short_message(result));
    }
    if total > failures.len() {
        let _ = writeln!(text, "… and {} in the report", counted(total - failures.len(), "more failure"));
    }
    if total > in_full.len() {
        text.push('\n');
    }
    text
}

/// Renders the verdict, the case, the time and the memory in one line. All of those may be shown for a hidden
/// case, so the result need not be redacted.
pub(crate) fn heading(result: &CaseResult, several_solutions: bool) -> String {
    let style = style_of(result.verdict);
    let name = title(result, several_solutions);
    let line = format!("{style}{}{style:#} {STRONG}{name}{STRONG:#}  {}", result.verdict, usage(result));
    format!("{}\n", line.trim_end())
}

/// Lists a result's time and memory, and whether it was reused or is flaky.
fn usage(result: &CaseResult) -> String {
    let time = result.cpu_ms.map(|time| show_millis(time.into()));
    let memory = result.peak_kib.map(|peak| Bytes::kib(peak.into()).to_string());
    let reused = result.reused.then(|| "reused".into());
    let flaky = result.flaky.then(|| "flaky".into());
    time.into_iter().chain(memory).chain(reused).chain(flaky).collect::<Vec<_>>().join(", ")
}

/// Renders one failure with its evidence.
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

/// Colours the lines of the answer green, and those of the output red.
fn diff_line_style(line: &str) -> Style {
    match line.as_bytes().first() {
        Some(b'-') => AnsiColor::Green.on_default(),
        Some(b'+' | b'>') => AnsiColor::Red.on_default(),
        _ => Style::new(),
    }
}
