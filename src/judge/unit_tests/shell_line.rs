//! Runs a suite's `run` line, and takes its results from its JUnit XML or from its exit code.

use std::collections::{HashMap, HashSet};

use super::junit_xml::{self, ReportedTest};
use super::log::Outcome;
use super::{Ended, Execution, SuiteResults, SuiteRun, millis, missing_result, reported_result};
use crate::build::{REPORT_NAME, REPORT_VARIABLE};
use crate::checkers::visible::{escape, escape_block};
use crate::error::Result;
use crate::exec::Exit;
use crate::judge::sanitize;
use crate::judge::verdict::{self, SHELL_SIGNAL_CODES};
use crate::model::{CaseResult, Verdict};

/// Runs the line, and returns the results as [`SuiteResults::tests`](super::SuiteResults::tests) describes them.
///
/// With `--sanitize`, the line is run again with sanitized compilers. A finding fails each test that did not pass then.
pub(super) fn run(execution: &mut Execution) -> Result<Vec<(String, CaseResult)>> {
    let request = execution.request;
    let ended = execution.start(request.program, b"", REPORT_VARIABLE, REPORT_NAME)?;
    let usual = ended.process.termination;
    execution.note_times(&usual);
    let mut results = results_of(execution, &ended)?;
    let Some(program) = &request.program.sanitized else { return Ok(results) };

    let request = SuiteRun { program, lease_options: request.lease_options.without_recording(), ..request };
    let limits = sanitize::limits_after(&usual, execution.limits.judged);
    let mut second = Execution { request, limits, results: SuiteResults::default() };
    let ended = second.start(program, b"", REPORT_VARIABLE, REPORT_NAME)?;
    let said = format!("{}\n{}", ended.process.stderr, escape_block(&ended.output, usize::MAX));
    if let Some(finding) = sanitize::finding(program, &said, &ended.process.termination, &usual)? {
        let mut passed = results_of(&mut second, &ended)?;
        passed.retain(|(_, result)| result.verdict == Verdict::Accepted);
        // A line may hide the failure that the finding has caused, and then no test can be cleared.
        let is_hidden = results.iter().all(|(name, _)| passed.iter().any(|(other, _)| other == name));
        for (name, result) in results.iter_mut().filter(|(_, result)| result.verdict != Verdict::Skipped) {
            if is_hidden || passed.iter().all(|(other, _)| other != name) {
                *result = CaseResult::new(Verdict::RuntimeError, &finding);
            }
        }
    }
    Ok(results)
}

fn results_of(execution: &mut Execution, ended: &Ended) -> Result<Vec<(String, CaseResult)>> {
    let request = execution.request;
    if request.spec.tool_settings.tests.as_ref().is_some_and(|setup| setup.runner.is_one_test()) {
        return Ok(vec![(String::new(), result_of_line(execution, ended, None)?)]);
    }

    let (mut tests, mut defect) =
        (Vec::new(), ended.written.is_empty().then(|| "wrote no report".to_string()));
    for report in &ended.written {
        match junit_xml::parse(report) {
            Ok(reported) => tests.extend(reported),
            Err(cause) => defect = Some(format!("wrote a report that {cause}")),
        }
    }
    let (mut names, mut results) = (Vec::new(), HashMap::<String, CaseResult>::new());
    let failed: HashSet<String> =
        (tests.iter().filter(|test| matches!(test.outcome, Outcome::Failed | Outcome::Raised)))
            .map(|test| test.name.clone())
            .collect();
    for ReportedTest { name, outcome, message, printed, wall } in tests {
        let mut result = CaseResult {
            wall_ms: wall.and_then(millis),
            ..reported_result(outcome, &message, request.list.is_none())
        };
        if result.verdict.is_failure() {
            result = execution.explain(result, printed.as_bytes(), ended)?;
        }
        // Of two tests with one name, the one that fails counts.
        match results.get(&name) {
            Some(first) if first.verdict.is_failure() || result.verdict == Verdict::Skipped => continue,
            Some(_) => {}
            None => names.push(name.clone()),
        }
        results.insert(name, result);
    }

    let Some(list) = request.list else {
        let mut tests: Vec<_> = names.into_iter().filter_map(|name| results.remove_entry(&name)).collect();
        // A framework may say only by its exit code that a file of tests did not load.
        let has_ended_well = defect.is_none() && ended.process.termination.code() == Some(0);
        if !has_ended_well && tests.iter().all(|(_, result)| !result.verdict.is_failure()) {
            tests.push(("*".into(), result_of_line(execution, ended, defect.as_deref())?));
        }
        return Ok(tests);
    };
    let mut missing = missing_result();
    if list.iter().any(|name| !results.contains_key(name)) {
        missing =
            result_of_line(execution, ended, Some(defect.as_deref().unwrap_or("gave this test no result")))?;
    }
    let mut tests = Vec::from_iter(
        list.iter().map(|name| (name.clone(), results.remove(name).unwrap_or_else(|| missing.clone()))),
    );

    // A failure outside the list, such as a teardown's, must not leave full marks. The last test takes it.
    if tests.iter().all(|(_, result)| result.verdict == Verdict::Accepted)
        && let Some((_, last)) = tests.last_mut()
    {
        let mut unlisted = names.iter().filter_map(|name| Some((name, results.remove(name)?)));
        if let Some((name, result)) = unlisted.find(|(name, _)| failed.contains(*name)) {
            let message = format!(
                "this test passed, but {} did not\n{}",
                escape(name),
                result.message().unwrap_or_default()
            );
            *last = CaseResult { message: Some(message.into()), ..result };
        } else if ended.process.termination.code() != Some(0) {
            *last = result_of_line(execution, ended, Some("its report shows no failure"))?;
        }
    }
    Ok(tests)
}

/// Makes a result of the way in which the line ended. `defect` says what was wrong with its report, if anything.
fn result_of_line(execution: &mut Execution, ended: &Ended, defect: Option<&str>) -> Result<CaseResult> {
    let (limits, process) = (execution.limits.judged, &ended.process);
    let mut termination = process.termination;
    termination.exceeded = verdict::exceeded_limit(process, &limits, execution.request.program);
    if let Some(code) = termination.code().filter(|code| SHELL_SIGNAL_CODES.contains(code)) {
        termination.exit = Exit::Signal(code - 128);
    }
    let verdict = match (termination.code(), defect) {
        (Some(0), None) => Verdict::Accepted,
        (Some(_), None) => Verdict::WrongAnswer,
        _ => verdict::of_failure(termination.exceeded),
    };
    let mut result = CaseResult::new(verdict, "");
    // A line such as `! grep` also exits with 0 if its program is missing.
    let is_not_found = |line: &&str| line.starts_with("/bin/sh: ") && line.ends_with("not found");
    if let Some(line) = process.stderr.lines().find(is_not_found).filter(|_| verdict == Verdict::Accepted) {
        execution.results.is_uncertain = true;
        result = CaseResult::new(Verdict::JudgeError, format!("a command of the suite is missing: {line}"));
    }
    if verdict != Verdict::Accepted {
        let defect = defect.map(|defect| format!(", and {defect}")).unwrap_or_default();
        let failure =
            CaseResult::new(verdict, format!("the command {}{defect}", termination.describe(&limits)));
        result = execution.explain(failure, &ended.output, ended)?;
        if !process.stderr.is_empty() {
            result.evidence_mut().stderr.clone_from(&process.stderr);
        }
    }
    let peak_kib = termination.peak.in_kib().try_into().ok();
    Ok(CaseResult { cpu_ms: millis(termination.cpu), wall_ms: millis(termination.wall), peak_kib, ..result })
}
