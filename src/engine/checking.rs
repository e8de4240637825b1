//! Checks one output, and gathers the evidence for a rejection.

use std::io;
use std::num::NonZeroU64;
use std::path::Path;
use std::sync::LazyLock;

use super::excerpts::{self, LINES_AFTER, LINES_BEFORE, Side};
use super::keeping::Harvest;
use super::reuse::{Recollection, WordSlot};
use super::run::{Output, Trail};
use super::{Judge, OpenCase};
use crate::checkers::excerpt::{self, Place, View};
use crate::checkers::{Comparison, Focus, Outcome, Source};
use crate::error::{Error, IoContext, Result};
use crate::exec::LeaseOptions;
use crate::files::Content;
use crate::model::{CaseResult, CaseSpec, Checker, Excerpt, Mask, Verdict};
use crate::units::Bytes;

/// Where a rule is broken on one line, little that follows matters.
const LINES_AFTER_A_FAULT: u64 = 2;
/// A pattern can match any stretch of a text, so all of that has to be in memory.
const LARGEST_MASKED: Bytes = Bytes::mib(256);

static EXACT: LazyLock<Comparison> = LazyLock::new(Comparison::exact);

impl Judge<'_> {
    pub(crate) fn check(&self, case: &OpenCase, output: &Content) -> Result<CaseResult> {
        self.check_on_trail(case, output, case.terms, &mut Trail::default())
    }

    /// For an output that no run stands behind.
    pub(super) fn check_and_keep(&self, case: &OpenCase, output: &Content) -> Result<CaseResult> {
        let result = self.check(case, output)?;
        let mut harvest = Harvest::new(case);
        if harvest.wants_output(&result) {
            harvest.add_output(output);
        }
        harvest.finish();
        Ok(result)
    }

    /// Takes the checker's stored word on this output if there is one, and otherwise stores it.
    pub(super) fn check_once(
        &self,
        case: &OpenCase,
        output: &Output,
        recollection: Option<&Recollection>,
    ) -> Result<CaseResult> {
        let slot = recollection.and_then(|recollection| recollection.word_on(output));
        if let Some(word) = slot.as_ref().and_then(WordSlot::find) {
            return Ok(word);
        }
        let _shared = self.share_machine();
        let mut trail = Trail::default();
        let word = self.check_on_trail(case, output.content()?, case.terms, &mut trail);
        if trail.was_interrupted() {
            // The noting of its reads may have disturbed the checker, so its word counts only without that.
            let terms = LeaseOptions { notes_reads: false, ..case.terms };
            let plain = self.check_on_trail(case, output.content()?, terms, &mut Trail::default())?;
            let is_alike =
                word.is_ok_and(|noted| noted.verdict == plain.verdict && noted.score == plain.score);
            if is_alike && let Some(slot) = slot {
                slot.keep(&plain, &trail);
            }
            return Ok(plain);
        }
        let word = word?;
        if let Some(slot) = slot {
            slot.keep(&word, &trail);
        }
        Ok(word)
    }

    fn check_on_trail<'p>(
        &'p self,
        case: &OpenCase,
        output: &Content,
        terms: LeaseOptions,
        trail: &mut Trail<'p>,
    ) -> Result<CaseResult> {
        match &case.spec.checking.checker {
            Some(Checker::Outside(checkers)) if !checkers.is_empty() => {
                illustrated(case, self.check_outside(case, checkers, output, terms, trail)?, output)
            }
            _ => check_in_process(case, output),
        }
    }
}

/// Checks by the case's comparison, or else as its built-in problem does, or else by `exact`.
pub(crate) fn check_in_process(case: &OpenCase, output: &Content) -> Result<CaseResult> {
    let result = match &case.spec.checking.checker {
        Some(Checker::Compare(comparison)) => compare(case, comparison, output)?,
        Some(Checker::Outside(_)) => {
            return Err(Error::setup("an interactive problem has no output to check"));
        }
        Some(Checker::OfProblem(_)) | None => check_by_problem(case, output)?,
    };
    illustrated(case, result, output)
}

fn check_by_problem(case: &OpenCase, output: &Content) -> Result<CaseResult> {
    let Some(outcome) = case.instance.as_ref().and_then(|instance| instance.check(output.source())) else {
        return compare(case, &EXACT, output);
    };
    outcome.and_then(|outcome| describe(outcome, output.source(), None)).cannot("read", "the output")
}

fn compare(case: &OpenCase, comparison: &Comparison, output: &Content) -> Result<CaseResult> {
    let Some(answer) = &case.answer else {
        return Err(Error::setup(format!("the `{comparison}` checker needs an answer")));
    };
    let result = compare_masked(&case.spec.checking.masks, comparison, output, answer);
    result.cannot("compare the output with", case.answer_path.unwrap_or(Path::new("the answer")))
}

/// By the case's checker if that is one that compares, or else by `exact`.
pub(super) fn compare_as_usual(
    spec: &CaseSpec,
    found: &Content,
    expected: &Content,
) -> io::Result<CaseResult> {
    let comparison = match &spec.checking.checker {
        Some(Checker::Compare(comparison)) => comparison,
        _ => &EXACT,
    };
    compare_masked(&spec.checking.masks, comparison, found, expected)
}

fn compare_masked(
    masks: &[Mask],
    comparison: &Comparison,
    output: &Content,
    answer: &Content,
) -> io::Result<CaseResult> {
    if masks.is_empty() {
        return compare_sources(comparison, output.source(), answer.source());
    }
    let output = Mask::apply_all(masks, comparison.normalize(output.whole(LARGEST_MASKED)?));
    let answer = Mask::apply_all(masks, comparison.normalize(answer.whole(LARGEST_MASKED)?));
    compare_sources(comparison, Source::Bytes(&output), Source::Bytes(&answer))
}

fn compare_sources(comparison: &Comparison, output: Source, answer: Source) -> io::Result<CaseResult> {
    let outcome = comparison.check_sources(output, answer)?;
    describe(outcome, output, Some(Compared { answer, view: comparison.view() }))
}

/// What an output was compared with, and how.
struct Compared<'a> {
    answer: Source<'a>,
    view: View,
}

fn describe(outcome: Outcome, output: Source, compared: Option<Compared>) -> io::Result<CaseResult> {
    let Outcome::Rejected(rejection) = outcome else {
        return Ok(CaseResult { verdict: Verdict::Accepted, ..CaseResult::default() });
    };
    let mut result = CaseResult::new(Verdict::WrongAnswer, rejection.message);
    result.rule = rejection.rule.map(Box::from);
    result.line = NonZeroU64::new(rejection.line);
    let evidence = result.evidence_mut();
    match (rejection.focus, compared) {
        (Focus::Difference { output: found, answer: expected }, Some(Compared { answer, view })) => {
            let answer = Side { source: answer, place: expected };
            let (answer, output) = excerpts::aligned(answer, Side { source: output, place: found }, view)?;
            evidence.answer = Some(answer);
            evidence.output = Some(output);
        }
        _ => {
            let place = Place::line(rejection.line);
            evidence.output =
                Some(excerpt::around(output, View::TEXT, place, LINES_BEFORE, LINES_AFTER_A_FAULT)?.into());
        }
    }
    Ok(result)
}

/// The first lines of a stream, for when no one line is at fault.
pub(super) fn opening(source: Source) -> io::Result<Excerpt> {
    Ok(excerpt::around(source, View::TEXT, Place::line(1), 0, LINES_AFTER)?.into())
}

fn illustrated(case: &OpenCase, mut result: CaseResult, output: &Content) -> Result<CaseResult> {
    if result.verdict == Verdict::WrongAnswer {
        illustrate(case, &mut result, output.source()).cannot("read", "the output")?;
    }
    Ok(result)
}

/// Adds what a built-in problem can show about a failure.
pub(super) fn illustrate(case: &OpenCase, result: &mut CaseResult, output: Source) -> io::Result<()> {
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
