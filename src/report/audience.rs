//! Decides what a reader may see of hidden cases, for every command.
//!
//! Commands work with whole results, errors and findings, and pass them through this module just before they are
//! printed or stored. Whatever touched a hidden case is withheld whole. No text is searched for secrets.

use std::collections::HashSet;
use std::sync::Arc;

use crate::error::Error;
use crate::event::Event;
use crate::model::{CaseResult, CaseSpec, Finding, Report, Verdict};

/// Stands in for a withheld message, in a command that has the flag.
const WITHHELD: &str = "this case is hidden; pass --show-hidden for the details";

/// Who reads what a command prints and writes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Audience {
    /// Anyone, including the authors of the solutions.
    Everyone,
    /// The user who passed `--show-hidden`.
    Teacher,
}

impl Audience {
    pub(crate) fn new(show_hidden: bool) -> Self {
        if show_hidden { Self::Teacher } else { Self::Everyone }
    }

    /// Whether these readers may see the data of a case with this spec, and whatever was made from that data.
    pub(crate) fn sees(self, spec: &CaseSpec) -> bool {
        self == Self::Teacher || !spec.hidden
    }

    /// An error from work on the case with this `id`. It may quote a generator, a checker or a solution.
    pub(crate) fn error(self, spec: &CaseSpec, id: &str, error: Error) -> Error {
        if self.sees(spec) || error.is_interrupted() {
            error
        } else {
            Error::setup(format!("{id}: {WITHHELD}"))
        }
    }

    /// A finding about a case. A hidden case's keeps only its file, code, severity and fix.
    pub(crate) fn finding(self, spec: &CaseSpec, finding: Finding) -> Finding {
        if self.sees(spec) { finding } else { Finding { line: None, message: WITHHELD.into(), ..finding } }
    }

    /// An event of a run, as these readers may see it.
    ///
    /// The result in [`Event::Completed`] or [`Event::Timed`] stays whole, so show no more of it than a hidden result keeps.
    pub(crate) fn event(self, event: Event) -> Event {
        match event {
            Event::Judged(result) if self == Self::Everyone => Event::Judged(without_secrets(result)),
            other => other,
        }
    }

    /// A result that did not come from a run's stream of events.
    pub(crate) fn result(self, spec: &CaseSpec, result: CaseResult) -> CaseResult {
        match self {
            Self::Teacher => result,
            Self::Everyone => without_secrets(CaseResult { hidden: spec.hidden, ..result }),
        }
    }
}

/// A stored report as everyone may see it, whoever it was made for.
pub(crate) fn report_for_everyone(mut report: Report) -> Report {
    if std::mem::take(&mut report.shows_hidden) {
        report.results = report.results.into_iter().map(stored_without_secrets).collect();
        report.errors.iter_mut().for_each(|error| error.truncate(Report::split_error(error).0.len()));
    }
    report
}

/// A stored report as students may see it. A package's secret cases, which its setter sees, are hidden as well.
///
/// To the solutions that are `revealed`, no case is hidden. They still do not see what quotes the overlay.
pub(crate) fn report_for_students(mut report: Report, revealed: &HashSet<Arc<str>>) -> Report {
    let secret_folders: HashSet<String> = report.results.iter().filter_map(secret_folder_of).collect();
    let results = std::mem::take(&mut report.results);
    let for_student = |result: CaseResult| {
        if revealed.contains(&result.solution) {
            let is_hidden_test = result.hidden && report.is_unit_test(&result);
            let visible = CaseResult { hidden: false, ..result };
            return if is_hidden_test { visible } else { stored_without_secrets(visible) };
        }
        let is_secret = result.secret || secret_folders.iter().any(|folder| result.case.starts_with(folder));
        if !report.shows_hidden && (result.hidden || !is_secret) {
            return result;
        }
        stored_without_secrets(CaseResult { hidden: result.hidden || is_secret, ..result })
    };
    let results = results.into_iter().map(for_student).collect();
    Report { results, ..report_for_everyone(report) }
}

/// The prefix of the ids in `data/secret`, if this failure's file is there.
///
/// A stored report may not mark its secret cases, and then nothing else shows which they are.
fn secret_folder_of(result: &CaseResult) -> Option<String> {
    let file = format!("/{}", result.file.as_ref()?);
    let case = format!("/{}", result.case);
    let (package, _) = case.split_once("/secret/").filter(|_| file.contains("/data/secret/"))?;
    Some(format!("{package}/secret/")[1..].into())
}

/// Withholds a hidden case's data from a result that was read from a report, which does not record what a message is about.
pub(crate) fn stored_without_secrets(result: CaseResult) -> CaseResult {
    let is_independent_of_case = matches!(result.verdict, Verdict::CompileError | Verdict::Skipped);
    without_secrets(CaseResult { is_independent_of_case, ..result })
}

fn without_secrets(mut result: CaseResult) -> CaseResult {
    if result.hidden {
        return without_case_data(result);
    }
    if result.is_independent_of_case {
        result.evidence = None;
    } else if let Some(evidence) = &mut result.evidence {
        evidence.withheld = String::new();
    }
    result
}

/// Keeps only what says nothing about the case. Even a line number, an exit code or a hash can reveal a small one.
fn without_case_data(result: CaseResult) -> CaseResult {
    let message = match result.verdict {
        _ if result.is_independent_of_case => result.message,
        Verdict::Accepted => None,
        Verdict::JudgeError => {
            Some("this hidden case could not be judged; `casejudge validate` looks for the cause".into())
        }
        _ => Some(CaseResult::HIDDEN_MESSAGE.into()),
    };
    // Each field is named, so that a new one is not shown until somebody has thought about it.
    CaseResult {
        case: result.case,
        solution: result.solution,
        verdict: result.verdict,
        expected: result.expected,
        cpu_ms: result.cpu_ms,
        wall_ms: result.wall_ms,
        peak_kib: result.peak_kib,
        rerun_alone: result.rerun_alone,
        reused: result.reused,
        flaky: result.flaky,
        skipped_by_lazy: result.skipped_by_lazy,
        score: result.score,
        max_score: result.max_score,
        partial: result.partial,
        credit_ppm: result.credit_ppm,
        group: result.group,
        hidden: result.hidden,
        secret: result.secret,
        is_independent_of_case: result.is_independent_of_case,
        position: result.position,
        expected_messages: result.expected_messages,
        message,
        rule: None,
        line: None,
        fingerprint: None,
        file: None,
        evidence: None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::Fingerprint;

    #[test]
    fn a_hidden_result_keeps_only_what_is_not_about_the_case() {
        let mut result = CaseResult::new(Verdict::WrongAnswer, "expected secret");
        result.evidence_mut().stderr = "secret".into();
        result.rule = Some("secret".into());
        result.file = Some("secret.in".into());
        result.line = 7.try_into().ok();
        result.fingerprint = Some(Fingerprint::of(b"secret"));
        result.cpu_ms = Some(1.5);
        assert_eq!(
            serde_json::to_string(&without_case_data(result)).unwrap(),
            r#"{"case":"","solution":"","verdict":"WA","message":"this case is hidden","cpu_ms":1.5}"#
        );
        let unbuilt =
            CaseResult { is_independent_of_case: true, ..CaseResult::new(Verdict::CompileError, "no main") };
        assert_eq!(without_case_data(unbuilt).message(), Some("no main"));
    }
}
