//! Gets a solution's output on a case. This is the only way in which a solution is run.

use std::time::Instant;

use super::case::OpenCase;
use super::run_result::{Output, ProgramRun, RunResult};
use super::solution::BuiltSolution;
use super::time_policy::{RunLimits, TimePolicy};
use super::{interactive, launch, multi_pass, private_tmp, sanitize, saved_outputs};
use crate::context::Context;
use crate::error::{Error, Result};
use crate::exec::{LeaseOptions, Program};
use crate::files::Content;
use crate::model::{Verdict, relative_to};

/// Runs `solution` on `case`, or finds the output that it saved.
pub(crate) fn execute<'a>(
    context: &Context,
    case: &OpenCase,
    solution: &'a BuiltSolution,
    time: TimePolicy,
) -> Result<RunResult<'a>> {
    match solution {
        BuiltSolution::Program(program) => {
            Ok(RunResult::Program(execute_program(context, case, program, time)?.into()))
        }
        BuiltSolution::Unavailable(result) => Ok(RunResult::NoOutput(result.clone())),
        _ if !case.spec.is_batch() => {
            Err(Error::setup("an interactive or multi-pass problem needs a program as its solution"))
        }
        _ if case.spec.extras.as_ref().is_some_and(|extras| extras.needs_a_program()) => {
            let cause = "this case asks for more than an output, so it needs a program as its solution";
            Err(Error::content(case.input_path, None, cause))
        }
        BuiltSolution::BuiltIn => solve_built_in(case),
        BuiltSolution::Outputs(folder) => saved_outputs::from_outputs_folder(context, case, folder),
        BuiltSolution::OutputOnly { folder, scope } => {
            saved_outputs::from_submission(context, case, folder, relative_to(scope, case.id))
        }
    }
}

fn solve_built_in(case: &OpenCase) -> Result<RunResult<'static>> {
    let Some(instance) = &case.instance else {
        let cause = "not a case of a built-in problem; give a solution with --solution";
        return Err(Error::content(case.input_path, None, cause));
    };
    let started = Instant::now();
    let output = Output::Content(Content::Small(instance.solve()));
    Ok(RunResult::Output { output, solve_time: Some(started.elapsed()) })
}

/// Runs a program on `case`.
///
/// Recording which files a program reads slows it down a little, and lets a signal interrupt its system calls. If
/// either may have mattered, the program is run again without recording, and that run counts. The recorded reads are
/// then kept only if both runs behaved alike.
pub(crate) fn execute_program<'a>(
    context: &Context,
    case: &OpenCase,
    program: &'a Program,
    time: TimePolicy,
) -> Result<ProgramRun<'a>> {
    let limits = time.limits(case.spec);
    let mut run = run_once(context, case, program, limits, case.lease_options)?;

    run.facts.recording_overhead = run.reads.overhead();
    let termination = &run.facts.process.termination;
    if run.reads.was_interrupted()
        || time.is_distorted_by(run.facts.recording_overhead, termination, limits.judged.cpu)
    {
        tracing::debug!("Running it again, since recording its reads may have changed the result.");
        let unrecorded = case.lease_options.without_recording();
        let recorded = std::mem::replace(&mut run, run_once(context, case, program, limits, unrecorded)?);
        if run.behaved_like(&recorded) {
            run.reads = recorded.reads;
        }
    }
    run.needs_rerun_alone = time.is_borderline(&run.facts, &limits.judged);
    if let Some(sanitized) = program.sanitized.as_ref().filter(|_| !run.needs_rerun_alone) {
        let usual = run.facts.process.termination;
        let (limits, options) =
            (sanitize::limits_after(&usual, limits.judged), case.lease_options.without_recording());
        let process = run_once(context, case, sanitized, limits, options)?.facts.process;
        run.facts.sanitizer_finding =
            sanitize::finding(sanitized, &process.stderr, &process.termination, &usual)?;
    }
    Ok(run)
}

fn run_once<'a>(
    context: &Context,
    case: &OpenCase,
    program: &'a Program,
    limits: RunLimits,
    options: LeaseOptions,
) -> Result<ProgramRun<'a>> {
    let checking = &case.spec.checking;
    match (checking.max_passes, &checking.interactor) {
        (Some(max_passes), _) => multi_pass::run(context, case, program, limits, max_passes),
        (None, Some(_)) if program.takes_input_path() => {
            Err(Error::setup("a solution to an interactive problem is not given {input}"))
        }
        (None, Some(interactor)) => {
            Ok(interactive::run(context, case, program, interactor, limits, options)?.0)
        }
        (None, None) => launch::run(context, case, program, limits, options),
    }
}

/// The output of a reference solution, to be used as an answer. It is an error if the solution fails.
///
/// For an interactive case, this is the output that the interactor leaves for the checker.
pub(crate) fn reference_output(context: &Context, case: &OpenCase, program: &Program) -> Result<Content> {
    // Its time is not used, so the cost of recording its reads is no reason to run it twice.
    let time = TimePolicy { derives_limit: false, ..TimePolicy::GENEROUS };
    let ProgramRun { facts, output, limits, .. } = execute_program(context, case, program, time)?;
    let process = &facts.process;
    if let Some(cause) = private_tmp::describe_refusal(process) {
        return Err(Error::setup(format!("the reference solution's output cannot be trusted: {cause}")));
    }
    let is_expected =
        |code: i32| case.expected_exit().map_or(code == 0, |exit| exit.code.is_none_or(|own| own == code));
    let has_ended_well = process.termination.code().is_some_and(is_expected);

    let cause = match (facts.interaction_result(), output) {
        (Some(result), _) if result.verdict != Verdict::Accepted => {
            format!("got {}: {}", result.verdict, result.explanation())
        }
        (_, Output::Content(content)) if has_ended_well => {
            process.circumstances.check_disk()?;
            return Ok(content);
        }
        _ => format!("{}\n{}", process.termination.describe(&limits), process.stderr),
    };
    Err(Error::setup(format!("the reference solution {}", cause.trim_end())))
}
