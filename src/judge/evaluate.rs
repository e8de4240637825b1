//! Makes the result of a run, from the limits, the checker and whatever else the case expects.

use std::path::Path;

use super::case::{OpenCase, open_expected};
use super::run_result::{Output, ProgramRun, RunResult};
use super::{check, driver, excerpts, hints, private_tmp, text, verdict};
use crate::build;
use crate::checkers::Outcome;
use crate::checkers::visible::escape;
use crate::context::Context;
use crate::error::{IoContext, Result};
use crate::exec::ProcessResult;
use crate::files::{self, Content};
use crate::model::{CaseResult, ExpectedOutput, OutputChannel, Verdict};
use crate::units::millis;

/// What [`evaluate`] makes of a run.
pub(crate) struct Judgement {
    /// The verdict, with its message, evidence and measurements. It does not yet name its case or its solution.
    pub(crate) result: CaseResult,
    /// Which outputs were not as expected. It is `None` if the run did not get as far as having them checked.
    pub(crate) mismatches: Option<Mismatches>,
    /// Whether the run was too slow by so little that it must be repeated while nothing else runs.
    pub(crate) needs_rerun_alone: bool,
}

/// The outputs of a run that differ from what its case expects. `accept` can make them the new answers.
#[derive(Default)]
pub(crate) struct Mismatches {
    /// Whether the checker rejected the main output.
    pub(crate) output: bool,
    /// Indices into [`OpenCase::other_expected_outputs`].
    pub(crate) other_outputs: Vec<usize>,
    /// The exit code, if it is not the one that the case names.
    pub(crate) exit_code: Option<i32>,
    /// Whether standard error shows that the wrong exit code comes from a crash.
    pub(crate) has_crashed: bool,
}

/// Decides the result of `run` on `case`.
///
/// `check` is called at most once, with the output, if the run ended normally. It is a parameter so that a caller can
/// put a cache in front of [`check`](super::check).
pub(crate) fn evaluate(
    context: &Context,
    case: &OpenCase,
    run: &RunResult,
    check: impl FnOnce(&Output) -> Result<CaseResult>,
) -> Result<Judgement> {
    let (mut result, mismatches) = match run {
        RunResult::Program(run) => evaluate_program(case, run, check)?,
        RunResult::Output { output, solve_time } => {
            let result = CaseResult { wall_ms: solve_time.map(|time| millis(time) as f32), ..check(output)? };
            let mismatches =
                Mismatches { output: result.verdict == Verdict::WrongAnswer, ..Mismatches::default() };
            (result, Some(mismatches))
        }
        RunResult::NoOutput(result) => ((**result).clone(), None),
    };

    if !result.is_independent_of_case {
        find_expected_messages(case, &mut result);
        if result.verdict.is_failure() {
            let program = run.program_run().map(|run| run.program);
            hints::explain_failure(&context.sandbox, case, program, &mut result)
                .cannot("read", case.input_path)?;
        }
    }
    let needs_rerun_alone = run.program_run().is_some_and(|run| run.needs_rerun_alone);
    Ok(Judgement { result, mismatches, needs_rerun_alone })
}

fn evaluate_program(
    case: &OpenCase,
    run: &ProgramRun,
    check: impl FnOnce(&Output) -> Result<CaseResult>,
) -> Result<(CaseResult, Option<Mismatches>)> {
    let process = &run.facts.process;
    let (mut result, mismatches) = if let Some(finding) = &run.facts.sanitizer_finding {
        (with_unfinished_output(CaseResult::new(Verdict::RuntimeError, finding), case, &run.output)?, None)
    } else if let Some(result) = run.facts.interaction_result() {
        (result.clone(), None)
    } else if let Some(mut failure) = verdict::run_failure(run, case) {
        if fails_only_by_its_exit_code(case, run) {
            failure
                .add_hint("the output is right; with `any` in NAME.rc, the case would accept any exit code");
        }
        (with_unfinished_output(failure, case, &run.output)?, None)
    } else if driver::has_passed_tests(case, process) {
        (check(&Output::empty())?, None)
    } else {
        let (result, mismatches) = check_other_outputs(case, run, check(&run.output)?)?;
        (result, Some(mismatches))
    };

    if let Some(driver) = &run.program.driver
        && let Some(overruled) = driver::overrule(result.verdict, driver, case, process)
    {
        result = overruled;
    }
    if result.verdict == Verdict::RuntimeError
        && let Some(cause) = build::missing_package(&process.stderr, &run.program.declared_packages)
    {
        result = CaseResult::new(Verdict::JudgeError, escape(&cause));
    }
    if let Some(interaction) = &run.facts.interaction
        && result.verdict.is_failure()
    {
        interaction.interactor_circumstances.check_disk()?;
        result.evidence_mut().dialogue.clone_from(&interaction.transcript);
    }
    // A score from a checker may be a partial one.
    let may_have_lost_points = result.verdict != Verdict::Accepted || result.score.is_some();
    if may_have_lost_points && let Some(cause) = private_tmp::describe_refusal(process) {
        return Ok((with_measurements(CaseResult::new(Verdict::JudgeError, cause), process)?, None));
    }
    Ok((with_measurements(result, process)?, mismatches))
}

/// Whether a run that has failed would pass if the case accepted any exit code. No checker program is run to find out.
fn fails_only_by_its_exit_code(case: &OpenCase, run: &ProgramRun) -> bool {
    let process = &run.facts.process;
    let is_right = |output: &Content| {
        matches!(output, Content::Small(_))
            && check::check_in_process(case, output).is_ok_and(|result| result.verdict == Verdict::Accepted)
    };
    process.termination.code().is_some_and(|code| code != 0)
        && process.termination.cpu <= run.limits.cpu
        && case.expected_exit().is_none()
        && run.program.driver.is_none()
        && !verdict::reports_a_crash(&process.stderr)
        && run.output.content().is_ok_and(is_right)
}

/// Checks standard error, the written files and the exit code, and combines them with the result of the main output.
///
/// Of several mismatches, the first has its evidence shown, and the others get a line each.
fn check_other_outputs(
    case: &OpenCase,
    run: &ProgramRun,
    output_result: CaseResult,
) -> Result<(CaseResult, Mismatches)> {
    let mut mismatches =
        Mismatches { output: output_result.verdict == Verdict::WrongAnswer, ..Mismatches::default() };
    let mut failures = Vec::new();
    for (index, (expected, written)) in
        case.other_expected_outputs().iter().zip(&run.other_outputs).enumerate()
    {
        if let Some(failure) = compare_other_output(case, expected, written.as_ref())? {
            failures.push(failure);
            mismatches.other_outputs.push(index);
        }
    }
    let process = &run.facts.process;
    if let (Some(expected), Some(code)) =
        (case.expected_exit().and_then(|exit| exit.code), process.termination.code())
        && code != expected
    {
        let message = format!("the solution exited with code {code}, but should exit with {expected}");
        failures.push(CaseResult::new(Verdict::WrongAnswer, message));
        mismatches.exit_code = Some(code);
        mismatches.has_crashed = verdict::reports_a_crash(&process.stderr);
    }
    if failures.is_empty() {
        return Ok((output_result, mismatches));
    }

    let first = if output_result.verdict == Verdict::Accepted { failures.remove(0) } else { output_result };
    // A case that fails in another way earns no partial score for its output.
    let mut result = CaseResult { score: None, ..first };
    for other in failures {
        let cause = other.message().unwrap_or_default().lines().next().unwrap_or_default();
        result.add_line(&format!("also: {cause}"));
    }
    Ok((result, mismatches))
}

/// The failure for one expected file or for standard error, or `None` if the solution wrote what it should.
fn compare_other_output(
    case: &OpenCase,
    expected: &ExpectedOutput,
    written: Option<&Content>,
) -> Result<Option<CaseResult>> {
    let name = match &expected.channel {
        OutputChannel::StandardError => "standard error".into(),
        OutputChannel::File(path) => format!("the file {}", escape(&files::name_text(path))),
    };
    let Some(written) = written else {
        return Ok(Some(CaseResult::new(Verdict::WrongAnswer, format!("the solution did not write {name}"))));
    };

    let path = expected.expected.file().unwrap_or(Path::new("what is expected"));
    let saved = open_expected(&expected.expected)?;
    let expected = text::decode_expected(case.spec, &saved).cannot("read", path)?.unwrap_or(saved);
    let mut result = check::compare_other(case.spec, written, &expected).cannot("compare with", path)?;
    if result.verdict == Verdict::Accepted {
        return Ok(None);
    }
    let line = result.line.take().map(|line| format!(", line {line}")).unwrap_or_default();
    result.message = Some(format!("{name}{line}: {}", result.message().unwrap_or_default()).into());
    Ok(Some(result))
}

/// Adds what a killed or crashed solution had printed, next to what it should have printed.
fn with_unfinished_output(mut result: CaseResult, case: &OpenCase, output: &Output) -> Result<CaseResult> {
    if let Some(lines) = output.first_lines()? {
        result.evidence_mut().output = Some(lines);
    }
    if let Some(answer) = case.answer.as_ref().filter(|answer| !answer.is_empty()) {
        result.evidence_mut().expected =
            Some(excerpts::first_lines(answer.source()).cannot("read", "the answer")?);
    }
    let Some(instance) = &case.instance else { return Ok(result) };

    // A solution that printed too many lines would have failed even with more time.
    let output = output.content()?.source();
    if let Some(Outcome::Rejected(rejection)) =
        instance.check(output).transpose().cannot("read", "the output")?
        && let Some(rule @ "line-limit") = rejection.rule
    {
        result.add_hint(&format!("by then it had broken the rule `{rule}`: {}", rejection.message));
    }
    check::add_picture(case, &mut result, output).cannot("read", "the output")?;
    Ok(result)
}

/// Adds a run's times, memory and standard error to its result. It is an error if a full disk may have caused a failure.
fn with_measurements(mut result: CaseResult, process: &ProcessResult) -> Result<CaseResult> {
    if matches!(result.verdict, Verdict::WrongAnswer | Verdict::RuntimeError | Verdict::TimeLimit) {
        process.circumstances.check_disk()?;
        if let Some(hint) = hints::about_isolation(process, result.verdict) {
            result.add_hint(&hint);
        }
    }
    let ProcessResult { termination, stderr, .. } = process;
    result.cpu_ms = Some(millis(termination.cpu) as f32);
    result.wall_ms = Some(millis(termination.wall) as f32);
    result.peak_kib = termination.peak.in_kib().try_into().ok();
    if !stderr.is_empty() {
        result.evidence_mut().stderr.clone_from(stderr);
    }
    Ok(result)
}

/// Records which of the texts that some expectation looks for are in the checker's message.
///
/// This cannot wait until grading, since a hidden case has lost its message by then.
fn find_expected_messages(case: &OpenCase, result: &mut CaseResult) {
    let wanted = &case.spec.checking.expected_messages;
    if !wanted.is_empty() {
        result.expected_messages =
            Some(wanted.iter().filter(|text| result.has_message(text)).cloned().collect());
    }
}
