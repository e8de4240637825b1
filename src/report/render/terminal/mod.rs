//! What a run prints in the terminal.
//!
//! This file puts the summary together. `failures` shows failed cases, `class` replaces them with an overview
//! when the solutions are a class's submissions, and `style` has the colours and lays out tables. All of them
//! return text with colour codes, which the console drops when the output is not a terminal.

mod class;
mod failures;
mod style;

use std::fmt::Write;
use std::time::Duration;

pub(crate) use failures::{failure, heading};
pub(crate) use style::{BAD, GOOD, ODD, STRONG, aligned_problems, style_of};

use super::notices::{Notice, NoticeKind, notices};
use super::wording::{caveats, failures_to_show, title, totals, transition};
use super::{problem_table, table};
use crate::checkers::visible::escape;
use crate::model::Report;
use crate::report::compare::{ChangeList, Changes};
use crate::report::outcome::Evaluation;
use crate::units::show_time;
use failures::failures;
use style::aligned;

/// How many results of each kind of change a run's summary lists.
const LISTED_CHANGES: usize = 10;

/// Renders the failures, the grades, the notices, the changes against the baseline, and a row for each package.
pub(crate) fn summary(report: &Report, changes: Option<&Changes>) -> String {
    let mut notices = notices(report);
    let mut text = String::new();
    if report.is_class_report() {
        text += &class::overview(report, changes);
        class::limit_notes(&mut notices);
    } else {
        text += &failures(report, failures_to_show(report, changes));
        for table in table::tables(report) {
            text += &aligned(&table);
            text.push('\n');
        }
    }
    for Notice { label, text: message, details } in notices {
        let style = match label {
            NoticeKind::Error | NoticeKind::Unexpected | NoticeKind::Slower => BAD,
            NoticeKind::Skipped | NoticeKind::Flaky | NoticeKind::Note => ODD,
            NoticeKind::Speed | NoticeKind::History => STRONG,
        };
        let _ = writeln!(text, "{style}{label}:{style:#} {message}");
        for line in details {
            let _ = writeln!(text, "{}", format!("  | {line}").trim_end());
        }
    }
    if let Some(changes) = changes {
        text += &change_lists(changes, report.has_several_solutions(), LISTED_CHANGES);
    }
    if let Some(table) = problem_table::of_run(report) {
        text = format!("{}\n\n{}\n", text.trim_end(), aligned_problems(&table));
    }
    text
}

/// Renders the last line of a run, such as `Failed. 12 cases: 11 AC, 1 WA in 40 ms`.
pub(crate) fn closing_line(evaluation: &Evaluation, elapsed: Option<Duration>) -> String {
    let outcome = evaluation.outcome;
    let style = if outcome.is_pass() { GOOD } else { BAD };
    let time = elapsed.map(|time| format!(" in {}", show_time(time))).unwrap_or_default();
    format!("{style}{outcome}.{style:#} {}{time}{}\n", totals(evaluation.report), caveats(evaluation))
}

/// Lists each kind of change, with up to `limit` results of each.
pub(crate) fn change_lists(changes: &Changes, several_solutions: bool, limit: usize) -> String {
    let mut text: String = changes.lists().map(|list| change_list(list, several_solutions, limit)).collect();
    for grade in &changes.newly_unmet {
        let _ = writeln!(text, "{BAD}no longer as expected:{BAD:#} {}", escape(&*grade.solution));
    }
    text
}

fn change_list(ChangeList { name, pairs }: ChangeList, several_solutions: bool, limit: usize) -> String {
    let style = match name {
        "regressed" => BAD,
        "fixed" | "improved" => GOOD,
        _ => STRONG,
    };
    let mut text = format!("{style}{name} ({}){style:#}\n", pairs.len());
    let failing = pairs.iter().filter(|pair| pair.subject.is_unexpected_failure());
    let passing = pairs.iter().filter(|pair| !pair.subject.is_unexpected_failure());
    for pair in failing.chain(passing).take(limit) {
        let _ = writeln!(text, "  - {}: {}", title(pair.subject, several_solutions), transition(pair));
    }
    if pairs.len() > limit {
        let _ = writeln!(text, "  … and {} more; `casejudge compare --json` lists all", pairs.len() - limit);
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::Verdict;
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
}
