//! Checks one output. This is the only way in which a checker is called on a finished run.
//!
//! A case's checker is a comparison from `checkers/`, a built-in problem's own checker, or a program of the jury's.

use std::io;
use std::num::NonZeroU64;
use std::path::Path;
use std::sync::LazyLock;

use super::case::OpenCase;
use super::run_result::ObservedReads;
use super::{checker_program, excerpts};
use crate::checkers::excerpt::View;
use crate::checkers::{Comparison, Focus, Outcome, Source};
use crate::context::Context;
use crate::error::{Error, IoContext, Result};
use crate::exec::LeaseOptions;
use crate::files::Content;
use crate::model::{CaseResult, CaseSpec, Checker, Mask, Verdict};
use crate::units::Bytes;

/// A mask's pattern can match any stretch of a text, so the whole text has to be in memory.
const LARGEST_MASKED: Bytes = Bytes::mib(256);

static EXACT: LazyLock<Comparison> = LazyLock::new(Comparison::exact);

/// What [`check`] returns.
pub(crate) struct CheckResult {
    /// The checker's verdict, score and message, with the evidence for a rejection.
    pub(crate) result: CaseResult,
    /// The files that a checker program read.
    pub(crate) reads: ObservedReads,
}

/// Checks `output` with the checker of `case`.
pub(crate) fn check(context: &Context, case: &OpenCase, output: &Content) -> Result<CheckResult> {
    let checkers = match &case.spec.checking.checker {
        Some(Checker::External(checkers)) if !checkers.is_empty() => checkers,
        _ => {
            return Ok(CheckResult {
                result: check_in_process(case, output)?,
                reads: ObservedReads::default(),
            });
        }
    };
    let run_checkers = |options: LeaseOptions| {
        let mut reads = ObservedReads::default();
        (checker_program::run_all(context, case, checkers, output, options, &mut reads), reads)
    };

    let (mut result, mut reads) = run_checkers(case.lease_options);
    if reads.was_interrupted() {
        // Recording its reads may have made a call of the checker's fail, so only a run without recording counts.
        let (unrecorded, _) = run_checkers(case.lease_options.without_recording());
        let summary =
            |result: &Result<CaseResult>| result.as_ref().ok().map(|result| (result.verdict, result.score));
        if summary(&result) != summary(&unrecorded) {
            reads = ObservedReads::unknown();
        }
        result = unrecorded;
    }
    Ok(CheckResult { result: with_picture_if_wrong(case, result?, output)?, reads })
}

/// Checks `output` with a checker that needs no other process, and therefore no [`Context`].
///
/// That is the case's comparison, or else its built-in problem's checker, or else `exact`.
pub(crate) fn check_in_process(case: &OpenCase, output: &Content) -> Result<CaseResult> {
    let problem_outcome = match &case.spec.checking.checker {
        Some(Checker::External(_)) => {
            return Err(Error::setup("an interactive problem has no output to check"));
        }
        Some(Checker::Compare(_)) => None,
        Some(Checker::BuiltIn(_)) | None => {
            case.instance.as_ref().and_then(|instance| instance.check(output.source()))
        }
    };
    let result = match (problem_outcome, &case.answer) {
        (Some(outcome), _) => outcome
            .and_then(|outcome| describe(outcome, output.source(), None))
            .cannot("read", "the output")?,
        (None, Some(answer)) => compare(case.spec, comparison_of(case.spec), output, answer)
            .cannot("compare the output with", case.answer_path.unwrap_or(Path::new("the answer")))?,
        (None, None) if case.spec.ignores_output() => CaseResult::new(Verdict::Accepted, ""),
        (None, None) => {
            return Err(Error::setup(format!("the `{}` checker needs an answer", comparison_of(case.spec))));
        }
    };
    with_picture_if_wrong(case, result, output)
}

/// The case's checker if that is a comparison, and otherwise `exact`.
fn comparison_of(spec: &CaseSpec) -> &Comparison {
    match &spec.checking.checker {
        Some(Checker::Compare(comparison)) => comparison,
        _ => &EXACT,
    }
}

/// Compares standard error or a written file with what is expected of it. `ignore` is only about the main output.
pub(super) fn compare_other(
    spec: &CaseSpec,
    written: &Content,
    expected: &Content,
) -> io::Result<CaseResult> {
    compare(spec, if spec.ignores_output() { &EXACT } else { comparison_of(spec) }, written, expected)
}

/// Compares `output` with `answer`, after applying the case's masks to both.
fn compare(
    spec: &CaseSpec,
    comparison: &Comparison,
    output: &Content,
    answer: &Content,
) -> io::Result<CaseResult> {
    let masks = &spec.checking.masks;
    let compare_sources = |output: Source, answer: Source| {
        let mut result =
            describe(comparison.check_sources(output, answer)?, output, Some((answer, comparison.view())))?;
        // A large file is not read into memory for the sake of a hint.
        if let (Verdict::WrongAnswer, None, Source::Bytes(output), Source::Bytes(answer)) =
            (result.verdict, spec.checking.problem, output, answer)
            && !result.message().is_some_and(|message| message.contains("checker would accept it"))
            && let Some(hint) = comparison.suggest_search(output, answer)
        {
            result.add_hint(hint);
        }
        Ok(result)
    };
    if masks.is_empty() {
        return compare_sources(output.source(), answer.source());
    }
    let output = Mask::apply_all(masks, comparison.normalize(output.read_all(LARGEST_MASKED)?));
    let answer = Mask::apply_all(masks, comparison.normalize(answer.read_all(LARGEST_MASKED)?));
    compare_sources(Source::Bytes(&output), Source::Bytes(&answer))
}

/// Turns a checker's outcome into a result, with excerpts around the place of a rejection.
///
/// `compared_with` is the answer and the way to show it, if the checker was a comparison.
fn describe(
    outcome: Outcome,
    output: Source,
    compared_with: Option<(Source, View)>,
) -> io::Result<CaseResult> {
    let Outcome::Rejected(rejection) = outcome else {
        return Ok(CaseResult { verdict: Verdict::Accepted, ..CaseResult::default() });
    };
    let mut result = CaseResult::new(Verdict::WrongAnswer, rejection.message);
    result.rule = rejection.rule.map(Box::from);
    result.line = NonZeroU64::new(rejection.line);

    let evidence = result.evidence_mut();
    match (rejection.focus, compared_with) {
        (Focus::Difference { output: in_output, answer: in_answer }, Some((answer, view))) => {
            let (answer, output) =
                excerpts::around_difference((answer, in_answer), (output, in_output), view)?;
            (evidence.answer, evidence.output) = (Some(answer), Some(output));
        }
        _ => evidence.output = Some(excerpts::around_line(output, rejection.line)?),
    }
    Ok(result)
}

fn with_picture_if_wrong(case: &OpenCase, mut result: CaseResult, output: &Content) -> Result<CaseResult> {
    if result.verdict == Verdict::WrongAnswer {
        add_picture(case, &mut result, output.source()).cannot("read", "the output")?;
    }
    Ok(result)
}

/// Adds what a built-in problem can show about a failure: a drawing, and a hint if the answer file looks wrong.
pub(super) fn add_picture(case: &OpenCase, result: &mut CaseResult, output: Source) -> io::Result<()> {
    let Some(instance) = &case.instance else { return Ok(()) };
    result.evidence_mut().picture = instance.picture(output)?;
    if result.verdict == Verdict::WrongAnswer
        && case.has_exact_answers()
        && EXACT.check_sources(output, Source::Bytes(&instance.solve()))? == Outcome::Accepted
    {
        result.add_hint(
            "this is the built-in solver's output, so check the answer file with `casejudge validate`",
        );
    }
    Ok(())
}
