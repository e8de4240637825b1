//! Runs a checker that the jury wrote. `protocol/` says how it is called and what its reply means.

use std::borrow::Cow;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use super::case::OpenCase;
use super::excerpts;
use super::launch::os_strings;
use super::run_result::ObservedReads;
use crate::checkers::Source;
use crate::context::Context;
use crate::error::{Error, IoContext, Result};
use crate::exec::{self, Captured, Invocation, Lease, LeaseOptions};
use crate::files::Content;
use crate::model::{CaseResult, CaseSpec, JuryProgram, PointScale, ScoreFiles, Verdict};
use crate::protocol::testlib::ROUNDING;
use crate::protocol::{self, CaseFiles, Reply};

/// Runs each of `checkers` on `output`, until one of them does not accept it.
///
/// The first score that one of them gives is the output's, as problemtools takes the first validator's. The later
/// ones can still reject the output, but need not score it.
pub(super) fn run_all(
    context: &Context,
    case: &OpenCase,
    checkers: &[JuryProgram],
    output: &Content,
    options: LeaseOptions,
    reads: &mut ObservedReads,
) -> Result<CaseResult> {
    let mut accepted = CaseResult::new(Verdict::Accepted, "");
    for checker in checkers {
        let mut spec = Cow::Borrowed(case.spec);
        if accepted.score.is_some() {
            spec.to_mut().scoring.score_files = ScoreFiles::Ignored;
        }
        let mut result = run_with_spec(context, case, &spec, checker, output.source(), options, reads)?.0;
        if case.spec.scoring.point_scale == PointScale::OfAnswer && result.score.is_some() {
            let answer = case.answer.as_ref().map_or(Source::Bytes(b""), Content::source);
            let (answer_result, _) = run(context, case, checker, answer, options, reads)?;
            result = relative_to_answer(result, &answer_result, case)?;
        }
        if let (Some(earlier), Some(own)) = (accepted.expected_messages, &mut result.expected_messages) {
            *own = earlier.into_iter().chain(own.iter().cloned()).collect();
        }
        if result.verdict != Verdict::Accepted {
            show_first_lines(&mut result, case, output.source())?;
            return Ok(result);
        }
        accepted = CaseResult {
            score: accepted.score.or(result.score),
            message: accepted.message.or(result.message),
            ..result
        };
    }
    Ok(accepted)
}

/// Runs one checker on `output`. The lease keeps its working folder, with any files that it wrote.
pub(super) fn run<'a>(
    context: &'a Context,
    case: &OpenCase,
    checker: &JuryProgram,
    output: Source,
    options: LeaseOptions,
    reads: &mut ObservedReads,
) -> Result<(CaseResult, Lease<'a>)> {
    run_with_spec(context, case, case.spec, checker, output, options, reads)
}

/// Does the same as [`run`], but interprets the checker's reply by `spec`.
fn run_with_spec<'a>(
    context: &'a Context,
    case: &OpenCase,
    spec: &CaseSpec,
    checker: &JuryProgram,
    output: Source,
    options: LeaseOptions,
    reads: &mut ObservedReads,
) -> Result<(CaseResult, Lease<'a>)> {
    let program = &*context.jury_program(checker)?;
    let mut lease = context.sandbox.pool.lease_with(program, options)?;
    let arguments = arguments(checker, case, lease.working_folder())?;
    if let Some(name) = protocol::of(checker).output_file() {
        exec::write_working_file(lease.working_folder(), name, output)?;
    }

    let invocation = Invocation { program, arguments, limits: case.spec.jury_limits() };
    let Captured { mut process, stdout, .. } = lease.run(&invocation, output)?;
    reads.take_from(program, &mut process);

    let folder = lease.working_folder();
    let result =
        Reply { jury: checker, spec, process: &process, stdout: &stdout, folder, output }.result()?;
    if result.verdict != Verdict::Accepted {
        process.circumstances.check_disk()?;
    }
    Ok((result, lease))
}

/// Accepts an output only if the checker gives it as many points as it gives the answer.
fn relative_to_answer(result: CaseResult, answer_result: &CaseResult, case: &OpenCase) -> Result<CaseResult> {
    let is_as_good = match (result.score, answer_result.score) {
        (Some(points), Some(full)) => points >= full - ROUNDING,
        _ if answer_result.verdict == Verdict::Accepted => false,
        _ => {
            return Err(Error::setup(format!(
                "the checker rejects the answer: {}",
                answer_result.explanation()
            )));
        }
    };
    let verdict = if is_as_good { Verdict::Accepted } else { Verdict::WrongAnswer };
    // If the case has a maximum score, that replaces the checker's points. It is 0 where only other cases have points.
    Ok(CaseResult { verdict, score: case.spec.scoring.max_score.or(result.score), ..result })
}

/// Adds the first lines of the output and the answer to a rejection, since a checker program names no line.
pub(super) fn show_first_lines(result: &mut CaseResult, case: &OpenCase, output: Source) -> Result<()> {
    let evidence = result.evidence_mut();
    match case.answer.as_ref().filter(|answer| !answer.is_empty()) {
        Some(answer) => {
            let (answer, output) = excerpts::first_lines_of_both(answer.source(), output)
                .cannot("read", "the output or the answer")?;
            (evidence.answer, evidence.output) = (Some(answer), Some(output));
        }
        None => evidence.output = Some(excerpts::first_lines(output).cannot("read", "the output")?),
    }
    Ok(())
}

/// The arguments of a checker or interactor. Any files that they name are made in its working `folder`.
pub(super) fn arguments(jury: &JuryProgram, case: &OpenCase, folder: &Path) -> Result<Vec<OsString>> {
    let files = CaseFiles { input: input_file(case, folder)?, answer: answer_file(case, folder)? };
    let paths = protocol::of(jury).arguments(files, folder)?;
    for (name, content) in &case.feedback {
        exec::write_working_file(folder, name, content.source())?;
    }
    Ok(paths.into_iter().map(OsString::from).chain(os_strings(&jury.arguments)).collect())
}

/// The absolute path of the case's input, or of a copy in `folder` if no file holds exactly what the solution got.
pub(super) fn input_file(case: &OpenCase, folder: &Path) -> Result<PathBuf> {
    match case.clean_input() {
        Some(clean) => exec::write_working_file(folder, "input", clean.source()),
        None if case.is_on_disk && !case.is_input_altered => absolute(case.input_path),
        None => exec::write_working_file(folder, "input", case.input.source()),
    }
}

fn answer_file(case: &OpenCase, folder: &Path) -> Result<PathBuf> {
    match (case.answer_path, &case.answer) {
        (Some(path), _) if case.is_on_disk => absolute(path),
        (_, Some(answer)) => exec::write_working_file(folder, "answer", answer.source()),
        (_, None) => exec::write_working_file(folder, "answer", Source::Bytes(b"")),
    }
}

fn absolute(path: &Path) -> Result<PathBuf> {
    std::path::absolute(path).cannot("find", path)
}
