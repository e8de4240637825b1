//! What a report says besides its results.

use std::fmt;

use super::{MOST_NAMED, plain_title, speed};
use crate::checkers::visible::escape;
use crate::model::{CaseResult, Report, Verdict};
use crate::units::{counted, first_few};

const MOST_ONSETS: usize = 10;

/// Something to say that belongs to no one case.
pub(in crate::report) struct Remark {
    pub(in crate::report) label: Label,
    /// Escaped.
    pub(in crate::report) text: String,
}

#[derive(Clone, Copy)]
pub(in crate::report) enum Label {
    Error,
    Unexpected,
    Slower,
    Skipped,
    Flaky,
    Speed,
    History,
    Note,
}

impl fmt::Display for Label {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(match self {
            Self::Error => "error",
            Self::Unexpected => "unexpected",
            Self::Slower => "slower",
            Self::Skipped => "skipped",
            Self::Flaky => "flaky",
            Self::Speed => "speed",
            Self::History => "history",
            Self::Note => "note",
        })
    }
}

/// Errors, unmet expectations, skipped solutions and notes.
pub(in crate::report) fn remarks(report: &Report) -> Vec<Remark> {
    let mut remarks = Vec::new();
    let mut add = |label, text: &str| remarks.push(Remark { label, text: escape(text).into() });
    for error in &report.errors {
        add(Label::Error, error);
    }
    for grade in &report.grades {
        for unmet in &grade.unmet {
            add(Label::Unexpected, &format!("{} {unmet}", grade.solution));
        }
    }
    for results in report.by_solution() {
        if results.iter().all(|result| result.verdict == Verdict::Skipped) {
            let first = &results[0];
            add(Label::Skipped, &format!("{}: {}", first.solution, first.message().unwrap_or_default()));
        }
    }
    for (label, text) in speed::remarks(report).into_iter().chain(about_the_past(report)) {
        add(label, &text);
    }
    let reruns = report.results.iter().filter(|result| result.rerun_alone).count();
    if reruns > 0 {
        add(Label::Note, &format!("{} had a borderline time and ran again alone", counted(reruns, "case")));
    }
    if let Some(unchecked) = unchecked_by_lazy(report) {
        add(Label::Note, &unchecked);
    }
    if !report.left_out.is_empty() {
        add(Label::Note, &format!("this run left out {}", counted(report.left_out.len(), "other solution")));
    }
    for solution in &report.solutions {
        for remark in &solution.remarks {
            add(Label::Note, &format!("{}: {remark}", solution.name));
        }
    }
    for build in &report.builds {
        if let Some(note) = &build.note {
            add(Label::Note, &format!("{}: {note}", build.solution));
        }
    }
    for note in &report.notes {
        add(Label::Note, note);
    }
    remarks
}

/// Which cases are flaky, and since when others have failed.
fn about_the_past(report: &Report) -> Vec<(Label, String)> {
    let several = report.has_several_solutions();
    let name = |result: &CaseResult| plain_title(&result.case, &result.solution, several);
    let mut lines = Vec::new();
    let flaky: Vec<&CaseResult> = report.results.iter().filter(|result| result.flaky).collect();
    if !flaky.is_empty() {
        lines.push((Label::Flaky, first_few(flaky.into_iter().map(name), MOST_NAMED)));
    }
    for onset in report.failing_since.iter().take(MOST_ONSETS) {
        let names = onset.results.iter().map(|position| name(&report.results[*position]));
        lines.push((
            Label::History,
            format!("failing since {}: {}", onset.when, first_few(names, MOST_NAMED)),
        ));
    }
    if report.failing_since.len() > MOST_ONSETS {
        lines.push((Label::History, "history.json has the older failures".into()));
    }
    lines
}

fn unchecked_by_lazy(report: &Report) -> Option<String> {
    let cut_short: Vec<&[CaseResult]> =
        report.by_solution().filter(|results| results.iter().any(|result| result.spared)).collect();
    let whose = match cut_short[..] {
        [] => return None,
        [results] => results[0].solution.to_string(),
        _ => counted(cut_short.len(), "solution"),
    };
    let spared = counted(report.results.iter().filter(|result| result.spared).count(), "case");
    let may_hide_surprises =
        cut_short.iter().any(|results| !results.iter().any(CaseResult::is_unexpected_failure));
    let unchecked = if may_hide_surprises {
        "whether those fail in a way that is not expected, or before the failure that gave the verdict"
    } else {
        "how many of those fail"
    };
    Some(format!("--lazy skipped {spared} of {whose}, so it did not check {unchecked}"))
}
