//! What the way a program ended means.

use std::ops::RangeInclusive;

use super::hints;
use super::run::Facts;
use crate::error::Result;
use crate::exec::{ExceededLimit, Exit, ProcessResult, Program, Termination};
use crate::model::{CaseExtras, CaseResult, CaseSpec, Limits, Verdict};
use crate::units::millis;

/// A shell exits with 128 and the number of the signal that killed its last program.
pub(super) const SHELLS_SIGNAL_CODES: RangeInclusive<i32> = 129..=159;

/// How runtimes tell of a crash that ends in an exit code, and in no signal.
const SIGNS_OF_A_CRASH: [&str; 6] = [
    "Traceback (most recent call last)",
    "Exception in thread",
    "Unhandled exception",
    "panicked at",
    "\ngoroutine ",
    "\n    at ",
];

/// Whether standard error holds a runtime's report of an uncaught exception or a panic.
pub(super) fn reports_a_crash(stderr: &str) -> bool {
    SIGNS_OF_A_CRASH.iter().any(|sign| stderr.contains(sign))
}

/// As [`of`], and with the output limit held against all that was written, where the case says so.
pub(super) fn of_run(
    facts: &Facts,
    spec: &CaseSpec,
    limits: &Limits,
    program: &Program,
) -> Option<CaseResult> {
    let failure = match &spec.extras {
        Some(extras) => under_routine(&facts.finished, extras, limits, program),
        None => of(&facts.finished, limits, program),
    };
    if failure.is_none() && spec.limits.output_is_total && facts.written > limits.output {
        let cause = format!("the solution wrote over {} to its streams and files together", limits.output);
        return Some(CaseResult::new(Verdict::OutputLimit, cause));
    }
    failure
}

/// Where a case names an exit code, no code is a crash. The wrong one is a wrong answer.
fn under_routine(
    finished: &ProcessResult,
    extras: &CaseExtras,
    limits: &Limits,
    program: &Program,
) -> Option<CaseResult> {
    let failure = of(finished, limits, program)?;
    let Some(code) = finished.termination.code() else { return Some(failure) };
    let expected = extras.exit.as_ref().map(|exit| exit.code);
    if failure.verdict != Verdict::RuntimeError {
        return Some(failure);
    }
    if extras.script.is_some() && expected != Some(code) && SHELLS_SIGNAL_CODES.contains(&code) {
        let cause = format!("the solution {}", Exit::Signal(code - 128));
        return Some(CaseResult::new(Verdict::RuntimeError, cause));
    }
    if expected.is_some() { None } else { Some(failure) }
}

/// The result of a run that did not end well. Limits come before signals, which are often only their echo.
pub(super) fn of(finished: &ProcessResult, limits: &Limits, program: &Program) -> Option<CaseResult> {
    let termination = Termination { exceeded: exceeded(finished, limits, program), ..finished.termination };
    let verdict = match (termination.exceeded, termination.exit) {
        (None, Exit::Code(0)) => return None,
        (Some(ExceededLimit::Cpu | ExceededLimit::Wall), _) => Verdict::TimeLimit,
        (Some(ExceededLimit::Memory), _) => Verdict::MemoryLimit,
        (Some(ExceededLimit::Stdout | ExceededLimit::Stderr | ExceededLimit::Files), _) => {
            Verdict::OutputLimit
        }
        (Some(ExceededLimit::Starved), _) => Verdict::JudgeError,
        (Some(ExceededLimit::Processes) | None, _) => Verdict::RuntimeError,
    };
    Some(CaseResult::new(verdict, format!("the solution {}", termination.describe(limits))))
}

/// The supervisor knows only the looser limits, and not that a runtime stopped itself at the memory limit.
fn exceeded(finished: &ProcessResult, limits: &Limits, program: &Program) -> Option<ExceededLimit> {
    let ProcessResult { termination, stderr, .. } = finished;
    if termination.cpu > limits.cpu {
        return Some(ExceededLimit::Cpu);
    }
    let says_out_of_memory = program.out_of_memory.as_ref().is_some_and(|sign| stderr.contains(sign));
    if termination.exceeded.is_none() && termination.code() != Some(0) && says_out_of_memory {
        return Some(ExceededLimit::Memory);
    }
    termination.exceeded
}

/// Adds the facts of a run to its result. Fails if that may be the fault of a full disk.
pub(super) fn with_facts(mut result: CaseResult, finished: &ProcessResult) -> Result<CaseResult> {
    if matches!(result.verdict, Verdict::WrongAnswer | Verdict::RuntimeError | Verdict::TimeLimit) {
        finished.hindrance.check_disk()?;
        if let Some(hint) = hints::about_isolation(finished, result.verdict) {
            result.add_hint(&hint);
        }
    }
    let ProcessResult { termination, stderr, .. } = finished;
    result.cpu_ms = Some(millis(termination.cpu) as f32);
    result.wall_ms = Some(millis(termination.wall) as f32);
    result.peak_kib = termination.peak.in_kib().try_into().ok();
    if !stderr.is_empty() {
        result.evidence_mut().stderr.clone_from(stderr);
    }
    Ok(result)
}
