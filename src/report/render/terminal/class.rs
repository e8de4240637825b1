//! What a run prints for a class: the grades first, and then what the teacher should look into.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::fmt::Write;

use super::failures;
use super::style::{STRONG, aligned, style_of, width_of};
use crate::checkers::visible::escape;
use crate::model::{CaseResult, Report, Verdict, VerdictCounts};
use crate::report::compare::Changes;
use crate::report::render::decisions::{Decisions, Reason};
use crate::report::render::notices::{Notice, NoticeKind};
use crate::report::render::table::{self, Table};
use crate::report::render::wording::failures_to_show;
use crate::units::{counted, two_decimals};

const MAX_TABLE_WIDTH: usize = 120;
const MAX_CELL_CHARS: usize = 36;
const HARDEST_CASES: usize = 5;
const LOG_LINES: usize = 8;
const MAX_LOG_LINE_BYTES: usize = 200;
const MAX_DECISIONS: usize = 40;
const MAX_NOTES: usize = 20;
/// In a class larger than this, individual failures are not printed, because they would bury the overview.
const FEW_STUDENTS: usize = 10;

/// Renders the grades, their statistics, the hardest cases, the submissions that got `CE`, and the open decisions.
pub(super) fn overview(report: &Report, changes: Option<&Changes>) -> String {
    let mut sections: Vec<String> = Vec::new();
    for table in table::tables(report) {
        sections.push(aligned(&narrowed(without_judge_error_scores(table))));
    }
    sections.extend([score_statistics(report), hardest_cases(report), compile_errors(report)]);
    sections.retain(|section| !section.is_empty());
    let mut text = sections.join("\n") + "\n";
    if report.solutions.len() <= FEW_STUDENTS || changes.is_some() {
        let mut failures = failures_to_show(report, changes);
        failures.retain(|result| Verdict::RUN_FAILURES.contains(&result.verdict));
        text += &failures::failures(report, failures);
    }
    // This comes last, since it is what the teacher has to act on.
    match decisions(report) {
        decisions if decisions.is_empty() => text,
        decisions => format!("{}\n\n{decisions}\n", text.trim_end()),
    }
}

/// Replaces all but the last `MAX_NOTES` notes with a count. The last ones are about the run as a whole, and
/// the others about single students.
pub(super) fn limit_notes(notices: &mut Vec<Notice>) {
    let first_note =
        notices.iter().position(|notice| matches!(notice.label, NoticeKind::Note)).unwrap_or(notices.len());
    let surplus = (notices.len() - first_note).saturating_sub(MAX_NOTES);
    if surplus > 0 {
        let text = format!("{} in the report", counted(surplus, "more note"));
        notices.splice(
            first_note..first_note + surplus,
            [Notice { label: NoticeKind::Note, text, details: Vec::new() }],
        );
    }
}

/// Shortens a cell such as `JE 0/2` to `JE`, because the number would read as a score of zero.
fn without_judge_error_scores(mut table: Table) -> Table {
    let code = Verdict::JudgeError.code();
    let has_no_score = |cell: &&mut String| cell.starts_with(code) && !cell.ends_with("pts");
    for cell in table.rows.iter_mut().flat_map(|row| &mut row[1..]).filter(has_no_score) {
        *cell = code.into();
    }
    table
}

/// Makes a table fit in `MAX_TABLE_WIDTH`, since wrapped lines would make it unreadable.
///
/// It takes as many of these steps as it needs: shorten long cells, drop the verdicts from the groups'
/// columns, and drop those columns altogether.
fn narrowed(mut table: Table) -> Table {
    if width_of(&table) > MAX_TABLE_WIDTH {
        for cell in table.rows.iter_mut().flatten().chain(&mut table.heading) {
            *cell = without_middle(cell);
        }
    }
    let total = table.heading.iter().rposition(|cell| cell == "total").unwrap_or(1);
    if width_of(&table) > MAX_TABLE_WIDTH {
        for cell in table.rows.iter_mut().flat_map(|row| &mut row[1..total]) {
            if let Some(score) = cell.split(' ').nth(1) {
                *cell = score.into();
            }
        }
    }
    if width_of(&table) > MAX_TABLE_WIDTH {
        for row in table.rows.iter_mut().chain([&mut table.heading]) {
            row.drain(1..total);
        }
    }
    table
}

/// Shortens a long cell by cutting out its middle. The end stays, because a student's name often ends in
/// their id.
fn without_middle(cell: &str) -> String {
    let characters: Vec<char> = cell.chars().collect();
    if characters.len() <= MAX_CELL_CHARS {
        return cell.into();
    }
    let end = &characters[characters.len() - MAX_CELL_CHARS / 3..];
    characters[..MAX_CELL_CHARS - end.len() - 1].iter().chain(&['…']).chain(end).collect()
}

/// Gives the mean and the median, if at least two students have a score.
fn score_statistics(report: &Report) -> String {
    let mut scores: Vec<f64> = report.grades.iter().filter_map(|grade| grade.score).collect();
    if scores.len() < 2 {
        return String::new();
    }
    scores.sort_by(f64::total_cmp);
    let mean = two_decimals(scores.iter().sum::<f64>() / scores.len() as f64);
    let median = two_decimals(f64::midpoint(scores[(scores.len() - 1) / 2], scores[scores.len() / 2]));
    let passed = report.grades.iter().filter(|grade| grade.verdict == Verdict::Accepted).count();
    let mut line =
        format!("{} graded: mean {mean}, median {median}, {passed} passed every case", scores.len());
    if scores.len() < report.grades.len() {
        let _ = write!(line, "; {} without a grade", report.grades.len() - scores.len());
    }
    line + ".\n"
}

/// Lists the cases that the most students failed. Only programs that ran count, since a compile error says
/// nothing about a case.
fn hardest_cases(report: &Report) -> String {
    let has_failed = |result: &CaseResult| Verdict::RUN_FAILURES.contains(&result.verdict);
    let mut by_case: HashMap<&str, (usize, Vec<&CaseResult>)> = HashMap::new();
    for (position, result) in report.results.iter().enumerate() {
        if has_failed(result) || result.verdict == Verdict::Accepted {
            by_case.entry(&result.case).or_insert((position, Vec::new())).1.push(result);
        }
    }
    let mut cases = Vec::new();
    for (position, runs) in by_case.into_values().filter(|(_, runs)| runs.len() > 1) {
        let failures: Vec<&CaseResult> = runs.iter().copied().filter(|result| has_failed(result)).collect();
        if !failures.is_empty() {
            cases.push((position, runs.len(), failures));
        }
    }
    cases.sort_by_key(|(position, _, failures)| (Reverse(failures.len()), *position));
    let mut text = String::new();
    for (_, runs, failures) in cases.iter().take(HARDEST_CASES) {
        let case = escape(&*failures[0].case);
        let tally = VerdictCounts::of(failures.iter().copied());
        let hint =
            if failures.len() == *runs && *runs > FEW_STUDENTS { "; is its answer right?" } else { "" };
        let _ = writeln!(text, "  {case}: {} of {runs} ({tally}){hint}", failures.len());
    }
    with_heading("The cases that most failed, of the programs that ran", text)
}

/// Shows the start of the compiler's message for each submission that did not build.
fn compile_errors(report: &Report) -> String {
    let style = style_of(Verdict::CompileError);
    let mut text = String::new();
    for results in report.by_solution() {
        let failed = results
            .iter()
            .filter(|result| result.verdict == Verdict::CompileError && !result.repeats_build_log());
        let mut firsts: Vec<&CaseResult> = failed.filter(|result| result.is_unexpected_failure()).collect();
        // A Makefile that several problems share fails in the same way for each. Only the end of its log differs.
        let start = |result: &CaseResult| result.message().map(|log| log.lines().take(4).collect::<String>());
        firsts.dedup_by(|next, first| start(next) == start(first));
        for result in firsts {
            let problem = report.problem_of(&result.case).map(|index| &report.problems[index].name);
            let problem = problem.map(|name| format!(" ({})", escape(&**name))).unwrap_or_default();
            let _ = write!(text, "{style}CE{style:#} {}{problem}: ", escape(&*result.solution));
            text += &start_of_log(result);
        }
    }
    text
}

fn start_of_log(result: &CaseResult) -> String {
    let log = match &result.evidence {
        Some(evidence) if !evidence.withheld.is_empty() => evidence.withheld.clone(),
        _ => result.explanation(),
    };
    let cut = |line: &str| escape(&line[..line.floor_char_boundary(MAX_LOG_LINE_BYTES)]).into_owned();
    let mut lines: Vec<String> = log.lines().take(LOG_LINES + 1).map(cut).collect();
    if lines.len() > LOG_LINES {
        lines[LOG_LINES] = "… the rest is in the report".into();
    }
    lines.join("\n    ") + "\n"
}

/// Lists the students who need a decision, by reason, and then the rows to paste into the adjustments.
fn decisions(report: &Report) -> String {
    let Some(decisions) = Decisions::of(report) else { return String::new() };
    let Decisions { heading, reasons, advice, rows, is_cut } = decisions.first(MAX_DECISIONS);
    let style = style_of(Verdict::JudgeError);
    let mut text = String::new();
    for Reason { label, students, text: reason } in reasons {
        let _ = writeln!(text, "{style}{label}{style:#} {students}: {reason}");
    }
    if !rows.is_empty() {
        let _ = writeln!(text, "{advice}:\n{}", rows.join("\n"));
    }
    if is_cut {
        text += "… and more in the report\n";
    }
    with_heading(&heading, text)
}

fn with_heading(heading: &str, text: String) -> String {
    if text.is_empty() { text } else { format!("{STRONG}{heading}{STRONG:#}\n{text}") }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::Verdict::{Accepted as AC, CompileError as CE, TimeLimit as TLE, WrongAnswer as WA};
    use crate::report::samples::{report, result};

    #[test]
    fn the_hardest_case_comes_first_and_compile_errors_do_not_count() {
        let verdicts = [("a", [WA, WA, AC]), ("b", [AC, TLE, AC]), ("c", [CE, CE, CE])];
        let results = verdicts.iter().flat_map(|(name, verdicts)| {
            ["1", "2", "3"].into_iter().zip(verdicts).map(move |(case, verdict)| result(name, case, *verdict))
        });
        let text = hardest_cases(&report(results.collect()));
        assert_eq!(
            text.lines().skip(1).collect::<Vec<_>>(),
            ["  2: 2 of 2 (1 WA, 1 TLE)", "  1: 1 of 2 (1 WA)"]
        );
    }

    #[test]
    fn a_wide_table_loses_its_verdicts_and_then_its_parts() {
        let row_for = |parts: usize| {
            let line = |first: String, part: &str, last: &str| {
                [vec![first], vec![part.into(); parts], vec![last.into()]].concat()
            };
            let heading = line("solution".into(), "p", "total");
            let rows = vec![line("x".repeat(60) + "_42", "WA 10/20 pts", "WA 1/2 pts")];
            narrowed(Table { heading, rows }).rows.remove(0)
        };
        assert_eq!(row_for(1)[0].len(), 63);
        assert!(row_for(4)[0].ends_with("…xxxxxxxxx_42") && row_for(4)[1] == "WA 10/20 pts");
        assert_eq!(row_for(8)[1], "10/20");
        assert_eq!(row_for(20)[1..], ["WA 1/2 pts"]);
    }
}
