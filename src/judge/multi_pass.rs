//! Runs a solution to a multi-pass problem, in which the checker or interactor can have it run again on a new input.

use std::path::{Path, PathBuf};

use super::case::OpenCase;
use super::run_result::{ObservedReads, Output, ProgramRun, RunFacts};
use super::time_policy::RunLimits;
use super::{checker_program, interactive, launch, verdict};
use crate::context::Context;
use crate::error::{Error, IoContext, Result};
use crate::exec::{LeaseOptions, Program};
use crate::files::Content;
use crate::model::{CaseResult, Checker, Verdict};
use crate::protocol::icpc::{FEEDBACK_FOLDER, NEXT_INPUT};

/// One run of the solution, with what the checker or interactor made of it.
struct Pass {
    facts: RunFacts,
    result: CaseResult,
    /// The files in the feedback folder, by their paths from the jury program's working folder.
    feedback: Vec<(PathBuf, Content)>,
}

/// Runs all passes, and returns them as one run.
///
/// Each pass has the full limits, so the run reports the most time and memory that any pass used.
pub(super) fn run<'a>(
    context: &Context,
    case: &OpenCase,
    program: &'a Program,
    limits: RunLimits,
    max_passes: u32,
) -> Result<ProgramRun<'a>> {
    let next_input_path = Path::new(FEEDBACK_FOLDER).join(NEXT_INPUT);
    let mut pass = run_pass(context, case, program, limits)?;
    let mut number = 1;
    while pass.result.verdict == Verdict::Accepted
        && let Some(position) = pass.feedback.iter().position(|(name, _)| *name == next_input_path)
    {
        if number == max_passes {
            let cause =
                format!("the checker asks for more than the {max_passes} passes of `validation_passes`");
            return Err(Error::setup(cause));
        }
        number += 1;
        let (_, input) = pass.feedback.remove(position);
        let earlier = pass.facts.process.termination;
        let refused_earlier = pass.facts.process.circumstances.refused_tmp_path;
        pass = run_pass(context, &case.for_next_pass(input, pass.feedback)?, program, limits)?;

        let termination = &mut pass.facts.process.termination;
        termination.cpu = termination.cpu.max(earlier.cpu);
        termination.wall = termination.wall.max(earlier.wall);
        termination.peak = termination.peak.max(earlier.peak);
        let refused = &mut pass.facts.process.circumstances.refused_tmp_path;
        *refused = refused_earlier.or(refused.take());
    }

    let Pass { mut facts, mut result, .. } = pass;
    if result.verdict != Verdict::Accepted {
        result.message = Some(format!("in pass {number}: {}", result.message().unwrap_or_default()).into());
    }
    facts.interaction.get_or_insert_default().result = Some(result);
    Ok(ProgramRun::new(program, limits.judged, facts, Output::empty()))
}

/// Runs one pass. If recording a jury program's reads may have disturbed it, the pass is repeated without that.
fn run_pass(context: &Context, case: &OpenCase, program: &Program, limits: RunLimits) -> Result<Pass> {
    let mut reads = ObservedReads::default();
    let pass = try_pass(context, case, program, limits, case.lease_options, &mut reads);
    if !reads.was_interrupted() {
        return pass;
    }
    let unrecorded = case.lease_options.without_recording();
    try_pass(context, case, program, limits, unrecorded, &mut reads)
}

fn try_pass(
    context: &Context,
    case: &OpenCase,
    program: &Program,
    limits: RunLimits,
    options: LeaseOptions,
    reads: &mut ObservedReads,
) -> Result<Pass> {
    let wrong_protocol =
        || Error::setup("a multi-pass problem needs one checker or interactor of the ICPC protocol");
    if let Some(interactor) = &case.spec.checking.interactor {
        let (run, mut lease) = interactive::run(context, case, program, interactor, limits, options)?;
        *reads = run.reads;
        let result = run.facts.interaction_result().cloned().ok_or_else(wrong_protocol)?;
        return Ok(Pass { facts: run.facts, result, feedback: read_feedback(lease.working_folder())? });
    }

    let Some(Checker::External(checkers)) = &case.spec.checking.checker else { return Err(wrong_protocol()) };
    let [checker] = &checkers[..] else { return Err(wrong_protocol()) };
    let run = launch::run(context, case, program, limits, options)?;
    let output = run.output.content()?.source();
    let (mut result, feedback) = match verdict::run_failure(&run, case) {
        Some(failure) => (failure, Vec::new()),
        None => {
            let (result, mut lease) = checker_program::run(context, case, checker, output, options, reads)?;
            (result, read_feedback(lease.working_folder())?)
        }
    };
    if result.verdict != Verdict::Accepted {
        checker_program::show_first_lines(&mut result, case, output)?;
    }
    Ok(Pass { facts: run.facts, result, feedback })
}

fn read_feedback(working_folder: &Path) -> Result<Vec<(PathBuf, Content)>> {
    let mut feedback = Vec::new();
    for entry in walkdir::WalkDir::new(working_folder.join(FEEDBACK_FOLDER)) {
        let entry = entry.cannot("read", "the feedback folder")?;
        if entry.file_type().is_file()
            && let Ok(name) = entry.path().strip_prefix(working_folder)
        {
            feedback.push((name.into(), Content::open(entry.path())?));
        }
    }
    Ok(feedback)
}
