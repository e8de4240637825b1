//! `junit.xml`: a test suite for each solution, and one named `casejudge` for errors that belong to no one
//! case.

mod writer;

use std::borrow::Cow;
use std::io::{self, Write};

pub(crate) use writer::{Status, TestCase, Writer};

use super::diff;
use super::notices::{describe_speed, speed_title};
use super::wording::{plain_title, removed_cases, short_message, transition};
use crate::model::{CaseResult, Report, Verdict};
use crate::report::compare;
use crate::report::outcome::{Evaluation, Outcome};
use crate::scoring::CoverageGap;

pub(crate) fn write(evaluation: &Evaluation, output: &mut impl Write) -> io::Result<()> {
    let report = evaluation.report;
    let general = general_tests(evaluation);
    let general_statuses = general.iter().map(|test| test.status);
    let general_counts = general_statuses.clone().collect();
    let all_counts = report.results.iter().map(status).chain(general_statuses).collect();

    let mut writer = Writer::start(output, all_counts)?;
    for results in report.by_solution() {
        let counts = results.iter().map(status).collect();
        writer.suite(&results[0].solution, counts, results.iter().map(|result| test_case(report, result)))?;
    }
    if !general.is_empty() {
        writer.suite("casejudge", general_counts, general.into_iter())?;
    }
    writer.finish()
}

/// Returns a test for each thing that went wrong outside the cases. Without these, a CI system would show a
/// failed run as all green.
fn general_tests(evaluation: &Evaluation) -> Vec<TestCase<'static>> {
    let Evaluation { report, changes, coverage, outcome } = evaluation;
    let mut tests = Vec::new();
    let mut add = |status, name: String, message| {
        tests.push(TestCase {
            name: name.into(),
            status,
            kind: "unexpected",
            message,
            ..TestCase::default()
        });
    };
    // CI systems collapse tests that have the same name, so these are numbered.
    for (error, number) in report.errors.iter().zip(1..) {
        let name = if number == 1 { "set-up".into() } else { format!("set-up {number}") };
        add(Status::Error, name, error.clone());
    }
    for gap in &coverage.gaps {
        let name = match gap {
            CoverageGap::Interrupted => "interrupted",
            CoverageGap::SkippedCases(_) if *outcome == Outcome::CouldNotJudge => "skipped cases",
            CoverageGap::Speed => "speed",
            CoverageGap::RemovedCases => "removed cases",
            // These already appear as tests, or follow from a failure that does.
            CoverageGap::MissingCases
            | CoverageGap::SetUpErrors(_)
            | CoverageGap::JudgeErrors(_)
            | CoverageGap::SkippedCases(_) => continue,
        };
        add(Status::Error, name.into(), gap.to_string());
    }
    for grade in compare::unmet_grades(report) {
        add(Status::Failure, grade.solution.to_string(), grade.unmet.join("; "));
    }
    for slowdown in report.slowdowns() {
        add(Status::Failure, format!("speed of {}", speed_title(report, slowdown)), describe_speed(slowdown));
    }
    if let Some(check) = report.speed.as_ref().filter(|check| !check.is_gate && !check.gaps.is_empty()) {
        add(Status::Skipped, "speed".into(), check.gaps.join("; "));
    }
    let Some(changes) = changes else { return tests };
    for pair in changes.fallen_scores() {
        let name = plain_title(&pair.subject.case, &pair.subject.solution, report.has_several_solutions());
        add(Status::Failure, format!("score of {name}"), transition(pair));
    }
    if let Some(removed) = removed_cases(report, changes).filter(|_| changes.fail_removed) {
        add(Status::Failure, "removed cases".into(), removed);
    }
    tests
}

fn status(result: &CaseResult) -> Status {
    match result.verdict {
        Verdict::Skipped => Status::Skipped,
        Verdict::JudgeError => Status::Error,
        _ if result.is_unexpected_failure() => Status::Failure,
        _ => Status::Passed,
    }
}

fn test_case<'a>(report: &Report, result: &'a CaseResult) -> TestCase<'a> {
    let verdict = result.verdict;
    let mut test = TestCase {
        name: Cow::Borrowed(&result.case),
        status: status(result),
        file: result.file.as_deref(),
        millis: result.wall_ms.unwrap_or(0.0),
        kind: verdict.code(),
        ..TestCase::default()
    };
    if verdict == Verdict::Accepted {
        return test;
    }
    if result.expected {
        test.details = format!("{verdict}, as expected: {}", short_message(result));
        return test;
    }
    test.message = format!("{verdict}: {}", short_message(result));
    test.details = match verdict {
        // A compiler's whole message is not repeated for every case.
        Verdict::CompileError => result.explanation(),
        _ => diff::body(report, result),
    };
    test
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn set_up_errors_have_distinct_names() {
        let report = Report { complete: true, errors: vec!["a".into(), "b".into()], ..Report::default() };
        let names: Vec<_> =
            general_tests(&Evaluation::of(&report)).into_iter().map(|test| test.name).collect();
        assert_eq!(names, ["set-up", "set-up 2"]);
    }
}
