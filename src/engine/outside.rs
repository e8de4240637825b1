//! Has a setter's checker look at an output.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use super::excerpts::{self, Side};
use super::passes::Feedback;
use super::run::Trail;
use super::{Judge, OpenCase, checking, os_strings};
use crate::checkers::Source;
use crate::checkers::excerpt::{Place, View};
use crate::error::{Error, IoContext, Result};
use crate::exec::{self, Captured, Invocation, LeaseOptions};
use crate::files::Content;
use crate::model::{CaseResult, JuryProgram, PointScale, Verdict};
use crate::protocol::testlib::ROUNDING;
use crate::protocol::{self, CaseFiles, Reply};

impl Judge<'_> {
    /// All of `checkers` must accept.
    pub(super) fn check_outside<'p>(
        &'p self,
        case: &OpenCase,
        checkers: &[JuryProgram],
        output: &Content,
        terms: LeaseOptions,
        trail: &mut Trail<'p>,
    ) -> Result<CaseResult> {
        let mut result = CaseResult::new(Verdict::Accepted, "");
        for checker in checkers {
            (result, _) = self.ask(checker, case, output.source(), terms, trail)?;
            if case.spec.scoring.point_scale == PointScale::OfAnswer && result.score.is_some() {
                let answer = case.answer.as_ref().map_or(Source::Bytes(b""), Content::source);
                let (of_answer, _) = self.ask(checker, case, answer, terms, trail)?;
                hold_against(&of_answer, &mut result, case)?;
            }
            if result.verdict != Verdict::Accepted {
                show_openings(&mut result, case, output.source())?;
                break;
            }
        }
        Ok(result)
    }

    pub(super) fn ask<'p>(
        &'p self,
        checker: &JuryProgram,
        case: &OpenCase,
        output: Source,
        terms: LeaseOptions,
        trail: &mut Trail<'p>,
    ) -> Result<(CaseResult, Feedback)> {
        let program = self.helper(&checker.recipe)?;
        let mut runner = self.sandbox.pool.lease_on(program, terms)?;
        let arguments = arguments(checker, case, runner.working_folder())?;
        if let Some(name) = protocol::of(checker).output_file() {
            exec::put_in(runner.working_folder(), name, output)?;
        }
        let invocation = Invocation { program, arguments, limits: case.spec.jury_limits() };
        let Captured { mut finished, stdout, .. } = runner.run(&invocation, output)?;
        trail.follow(program, &mut finished);
        let folder = runner.working_folder();
        let reply =
            Reply { helper: checker, spec: case.spec, finished: &finished, stdout: &stdout, folder, output };
        let result = reply.result()?;
        if result.verdict != Verdict::Accepted {
            finished.hindrance.check_disk()?;
        }
        Ok((result, Feedback::left_in(folder, case)?))
    }
}

/// An output passes if it gets as many points as the answer does.
fn hold_against(of_answer: &CaseResult, result: &mut CaseResult, case: &OpenCase) -> Result<()> {
    let is_as_good = match (result.score, of_answer.score) {
        (Some(points), Some(full)) => points >= full - ROUNDING,
        _ if of_answer.verdict == Verdict::Accepted => false,
        _ => {
            return Err(Error::setup(format!("the checker rejects the answer: {}", of_answer.explanation())));
        }
    };
    result.verdict = if is_as_good { Verdict::Accepted } else { Verdict::WrongAnswer };
    // Beside cases that have points, one without earns none.
    result.score = case.spec.scoring.worth.or(result.score);
    Ok(())
}

/// An outside checker names no line, so the report shows the first ones.
pub(super) fn show_openings(result: &mut CaseResult, case: &OpenCase, output: Source) -> Result<()> {
    let evidence = result.evidence_mut();
    let Some(answer) = case.answer.as_ref().filter(|answer| !answer.is_empty()) else {
        evidence.output = Some(checking::opening(output).cannot("read", "the output")?);
        return Ok(());
    };
    let from_start = |source| Side { source, place: Place::line(1) };
    let openings = excerpts::aligned(from_start(answer.source()), from_start(output), View::TEXT);
    let (answer, output) = openings.cannot("read", "the output or the answer")?;
    evidence.answer = Some(answer);
    evidence.output = Some(output);
    Ok(())
}

/// A checker's or interactor's arguments, with any files that they need made in its working `folder`.
pub(super) fn arguments(helper: &JuryProgram, case: &OpenCase, folder: &Path) -> Result<Vec<OsString>> {
    let files = CaseFiles { input: input_file(case, folder)?, answer: answer_file(case, folder)? };
    let paths = protocol::of(helper).arguments(files, folder)?;
    case.feedback.put_back(folder)?;
    Ok(paths.into_iter().map(OsString::from).chain(os_strings(&helper.arguments)).collect())
}

pub(super) fn input_file(case: &OpenCase, folder: &Path) -> Result<PathBuf> {
    match case.clean_input() {
        Some(clean) => exec::put_in(folder, "input", clean.source()),
        None if case.is_on_disk && !case.is_input_altered => absolute(case.input_path),
        None => exec::put_in(folder, "input", case.input.source()),
    }
}

fn answer_file(case: &OpenCase, folder: &Path) -> Result<PathBuf> {
    match (case.answer_path, &case.answer) {
        (Some(path), _) if case.is_on_disk => absolute(path),
        (_, Some(answer)) => exec::put_in(folder, "answer", answer.source()),
        (_, None) => exec::put_in(folder, "answer", Source::Bytes(b"")),
    }
}

fn absolute(path: &Path) -> Result<PathBuf> {
    std::path::absolute(path).cannot("find", path)
}
