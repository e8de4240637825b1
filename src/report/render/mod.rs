//! One file for each way of showing a report. Each escapes user text for its own medium.

pub(crate) mod diff;
pub(crate) mod github;
pub(super) mod grade_sheet;
pub(crate) mod junit;
pub(crate) mod markdown;
mod table;
pub(crate) mod terminal;

use super::compare::{Changes, Pair};
use super::{CaseResult, Report, Tally, Verdict};
use crate::checkers::visible::escape;
use crate::units::{counted, show_millis};

/// The case, and the solution if there are several.
fn title(result: &CaseResult, several_solutions: bool) -> String {
    if several_solutions {
        format!("{} ({})", escape(&*result.case), escape(&*result.solution))
    } else {
        escape(&*result.case).into()
    }
}

/// The first line of the explanation.
fn brief(result: &CaseResult) -> String {
    let explanation = result.explanation();
    let line = explanation.lines().next().unwrap_or_default();
    let kept = line.floor_char_boundary(400);
    format!("{}{}", &line[..kept], if kept < line.len() { "…" } else { "" })
}

/// The totals in a line, such as `12 cases: 11 AC, 1 WA`.
pub(crate) fn totals(report: &Report) -> String {
    let count = match report.solutions.len() {
        ..=1 => counted(report.results.len(), "case"),
        solutions => format!("{solutions} solutions, {}", counted(report.results.len(), "result")),
    };
    let shard = report
        .shard
        .as_ref()
        .map(|shard| format!("Shard {}/{}, ", shard.index, shard.count))
        .unwrap_or_default();
    let foreseen = report.results.iter().filter(|result| result.expected).count();
    let foreseen =
        if foreseen > 0 { format!(" ({} expected)", counted(foreseen, "failure")) } else { String::new() };
    format!("{shard}{count}: {}{foreseen}", Tally::of(&report.results))
}

/// The run's outcome in a word or two, in step with the exit code.
pub(crate) fn status(report: &Report, changes: Option<&Changes>) -> (bool, &'static str) {
    match changes {
        _ if !report.complete => (false, "Interrupted"),
        _ if report.has_judge_error() => (false, "Could not judge"),
        Some(changes) if changes.is_worse() => (false, "Regressed"),
        Some(_) => (true, "No regressions"),
        None if report.has_failure() => (false, "Failed"),
        None => (true, "Passed"),
    }
}

/// Errors, unmet expectations, skipped solutions and notes, each with a label. Escaped.
pub(super) fn remarks(report: &Report) -> Vec<(&'static str, String)> {
    let mut remarks: Vec<_> = report.errors.iter().map(|error| ("error", error.clone())).collect();
    for grade in &report.grades {
        remarks.extend(grade.unmet.iter().map(|unmet| ("unexpected", format!("{} {unmet}", grade.solution))));
    }
    for results in
        report.by_solution().filter(|results| results.iter().all(|result| result.verdict == Verdict::Skipped))
    {
        remarks.push((
            "skipped",
            format!("{}: {}", results[0].solution, results[0].message().unwrap_or_default()),
        ));
    }
    let reruns = report.results.iter().filter(|result| result.rerun_alone).count();
    remarks.extend(
        (reruns > 0).then(|| {
            ("note", format!("{} had a borderline time and ran again alone", counted(reruns, "case")))
        }),
    );
    remarks.extend(report.notes.iter().map(|note| ("note", note.clone())));
    remarks.into_iter().map(|(label, text)| (label, escape(&text).into())).collect()
}

/// What happened to one case between two reports, such as `AC -> WA`.
pub(super) fn transition(pair: &Pair) -> String {
    let verdicts = match (pair.old, pair.new) {
        (Some(old), Some(new)) if old.verdict != new.verdict => format!("{} -> {}", old.verdict, new.verdict),
        _ => pair.subject.verdict.to_string(),
    };
    match pair.old.and_then(|old| old.cpu_ms).zip(pair.new.and_then(|new| new.cpu_ms)) {
        _ if pair.is_changed() => format!("{verdicts}, input or answer changed"),
        Some((old, new)) if verdicts == "AC" => {
            format!("AC, {} -> {}", show_millis(old.into()), show_millis(new.into()))
        }
        _ => verdicts,
    }
}

/// The failures that a reader should see first: with a baseline, only what is new or could not be judged.
pub(super) fn urgent<'a>(report: &'a Report, changes: Option<&Changes<'a>>) -> Vec<&'a CaseResult> {
    let Some(changes) = changes else {
        return report.results.iter().filter(|result| result.is_surprise()).collect();
    };
    let unjudged = changes.still_failing.iter().filter(|pair| pair.subject.verdict == Verdict::JudgeError);
    changes.new_failures().chain(unjudged).map(|pair| pair.subject).collect()
}
