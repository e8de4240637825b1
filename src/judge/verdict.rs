//! Turns the way in which a program ended into a verdict. This is where `TLE`, `MLE`, `OLE` and `RTE` are decided.
//!
//! The supervisor in `exec/` kills a program that exceeds a limit, and reports which one that was. It may have been given
//! more CPU time than the real limit (see [`TimePolicy`](super::TimePolicy)), so CPU time is compared again here.

use std::ops::RangeInclusive;

use super::case::OpenCase;
use super::run_result::ProgramRun;
use crate::exec::{ExceededLimit, Exit, ProcessResult, Program, Termination};
use crate::model::{CaseResult, Limits, Verdict};

/// A shell exits with 128 plus the number of the signal that killed its last command.
pub(super) const SHELL_SIGNAL_CODES: RangeInclusive<i32> = 129..=159;

/// What language runtimes print for a crash that ends in an exit code rather than a signal.
const CRASH_MESSAGES: [&str; 6] = [
    "Traceback (most recent call last)",
    "Exception in thread",
    "Unhandled exception",
    "panicked at",
    "\ngoroutine ",
    "\n    at ",
];

/// The failure of a process, or `None` if it exited with code 0 within its limits.
///
/// An exceeded limit takes precedence over a signal, since the signal is often only the result of it.
pub(super) fn process_failure(
    process: &ProcessResult,
    limits: &Limits,
    program: &Program,
) -> Option<CaseResult> {
    let termination =
        Termination { exceeded: exceeded_limit(process, limits, program), ..process.termination };
    let message = || format!("the solution {}", termination.describe(limits));
    (termination.code() != Some(0)).then(|| CaseResult::new(of_failure(termination.exceeded), message()))
}

/// The verdict of a process that did not end well, given the limit that it exceeded, if any.
pub(super) fn of_failure(exceeded: Option<ExceededLimit>) -> Verdict {
    use ExceededLimit::{Cpu, Files, Memory, Processes, Starved, Stderr, Stdout, Wall};
    match exceeded {
        Some(Cpu | Wall) => Verdict::TimeLimit,
        Some(Memory) => Verdict::MemoryLimit,
        Some(Stdout | Stderr | Files) => Verdict::OutputLimit,
        Some(Starved) => Verdict::JudgeError,
        Some(Processes) | None => Verdict::RuntimeError,
    }
}

/// The limit that a process exceeded, including those that its supervisor does not know of.
pub(super) fn exceeded_limit(
    process: &ProcessResult,
    limits: &Limits,
    program: &Program,
) -> Option<ExceededLimit> {
    let ProcessResult { termination, stderr, .. } = process;
    if termination.cpu > limits.cpu {
        return Some(ExceededLimit::Cpu);
    }
    // A runtime such as the JVM is told the memory limit, and stops itself there without the supervisor knowing.
    let says_out_of_memory = program.out_of_memory.as_ref().is_some_and(|message| stderr.contains(message));
    if termination.exceeded.is_none() && termination.code() != Some(0) && says_out_of_memory {
        return Some(ExceededLimit::Memory);
    }
    termination.exceeded
}

/// The failure of a run on `case`, or `None` if its outputs should be checked.
///
/// This is [`process_failure`] with the case's own rules added: an expected exit code, a shell line, and an output
/// limit for all that was written together.
pub(super) fn run_failure(run: &ProgramRun, case: &OpenCase) -> Option<CaseResult> {
    let ProgramRun { facts, limits, program, .. } = run;
    let expected = case.expected_exit();

    let failure = match (process_failure(&facts.process, limits, program), facts.process.termination.code()) {
        (Some(failure), Some(code)) if failure.verdict == Verdict::RuntimeError => {
            if case.script().is_some()
                && expected.and_then(|exit| exit.code) != Some(code)
                && SHELL_SIGNAL_CODES.contains(&code)
            {
                Some(CaseResult::new(
                    Verdict::RuntimeError,
                    format!("the solution {}", Exit::Signal(code - 128)),
                ))
            } else {
                // If the case expects an exit code, a different one is `WA` rather than `RTE`.
                expected.is_none().then_some(failure)
            }
        }
        (failure, _) => failure,
    };
    if failure.is_none() && case.spec.limits.output_is_total && facts.written > limits.output {
        let cause = format!("the solution wrote over {} to its streams and files together", limits.output);
        return Some(CaseResult::new(Verdict::OutputLimit, cause));
    }
    failure
}

/// Whether standard error holds a runtime's report of an uncaught exception or a panic.
pub(super) fn reports_a_crash(stderr: &str) -> bool {
    CRASH_MESSAGES.iter().any(|message| stderr.contains(message))
}
