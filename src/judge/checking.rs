//! Checks one output, and gathers the evidence for a rejection.

use std::io;
use std::num::NonZeroU64;
use std::sync::LazyLock;

use super::{Judge, Loaded};
use crate::checkers::excerpt::{self, Place, View};
use crate::checkers::{Comparison, Focus, Outcome, Source};
use crate::error::{Error, IoContext, Result};
use crate::files::Content;
use crate::report::{CaseResult, Excerpt, Verdict};
use crate::suite::Checker;

const LINES_BEFORE: u64 = 3;
const LINES_AFTER: u64 = 12;

static EXACT: LazyLock<Comparison> = LazyLock::new(Comparison::exact);

impl Judge<'_> {
    pub(crate) fn check(&self, loaded: &Loaded, output: &Content) -> Result<CaseResult> {
        match &loaded.settings.checker {
            Some(Checker::Outside(helpers)) if !helpers.is_empty() => {
                illustrated(loaded, self.check_outside(loaded, helpers, output)?, output)
            }
            _ => check_in_process(loaded, output),
        }
    }
}

/// Checks by the case's comparison, or else as its built-in problem does, or else by `exact`.
pub(crate) fn check_in_process(loaded: &Loaded, output: &Content) -> Result<CaseResult> {
    let source = output.source();
    let result = match &loaded.settings.checker {
        Some(Checker::Compare(comparison)) => compare(loaded, comparison, source)?,
        Some(Checker::Outside(_)) => {
            return Err(Error::setup("an interactive problem has no output to check"));
        }
        _ => match loaded.instance.as_ref().and_then(|instance| instance.check(source)) {
            Some(outcome) => {
                outcome.and_then(|outcome| describe(outcome, source, None)).cannot("read", "the output")?
            }
            None => compare(loaded, &EXACT, source)?,
        },
    };
    illustrated(loaded, result, output)
}

fn illustrated(loaded: &Loaded, mut result: CaseResult, output: &Content) -> Result<CaseResult> {
    if result.verdict == Verdict::WrongAnswer {
        illustrate(loaded, &mut result, output.source()).cannot("read", "the output")?;
    }
    Ok(result)
}

fn compare(loaded: &Loaded, comparison: &Comparison, output: Source) -> Result<CaseResult> {
    let answer = loaded
        .answer
        .as_ref()
        .ok_or_else(|| Error::setup(format!("the `{comparison}` checker needs an answer")))?
        .source();
    let result = comparison
        .check_sources(output, answer)
        .and_then(|outcome| describe(outcome, output, Some((answer, comparison.view()))));
    result.cannot("compare the output with", loaded.answer_path.unwrap_or("the answer".as_ref()))
}

fn describe(outcome: Outcome, output: Source, answer: Option<(Source, View)>) -> io::Result<CaseResult> {
    let Outcome::Rejected(rejection) = outcome else {
        return Ok(CaseResult { verdict: Verdict::Accepted, ..CaseResult::default() });
    };
    let mut result = CaseResult::new(Verdict::WrongAnswer, rejection.message);
    (result.rule, result.line) = (rejection.rule.map(Box::from), NonZeroU64::new(rejection.line));
    let evidence = result.evidence_mut();
    if let (Focus::Difference { output: found, answer: expected }, Some((answer, view))) =
        (rejection.focus, answer)
    {
        evidence.output = Some(excerpt::around(output, view, found, LINES_BEFORE, LINES_AFTER)?.into());
        evidence.answer = Some(excerpt::around(answer, view, expected, LINES_BEFORE, LINES_AFTER)?.into());
    } else {
        evidence.output =
            Some(excerpt::around(output, View::TEXT, Place::line(rejection.line), LINES_BEFORE, 2)?.into());
    }
    Ok(result)
}

/// The first lines of a stream, for when no one line is at fault.
pub(super) fn opening(source: Source) -> io::Result<Excerpt> {
    Ok(excerpt::around(source, View::TEXT, Place::line(1), 0, LINES_AFTER)?.into())
}

/// Adds what a built-in problem can show about a failure.
pub(super) fn illustrate(loaded: &Loaded, result: &mut CaseResult, output: Source) -> io::Result<()> {
    let Some(instance) = loaded.instance.as_ref().filter(|_| !loaded.settings.hidden) else { return Ok(()) };
    result.evidence_mut().picture = instance.picture(output)?;
    let has_exact_answers = loaded.problem.is_some_and(|problem| problem.has_answers());
    if result.verdict == Verdict::WrongAnswer
        && has_exact_answers
        && EXACT.check_sources(output, Source::Bytes(&instance.solve()))? == Outcome::Accepted
    {
        result.add_hint(
            "this is the built-in solver's output, so check the answer file with `casejudge validate`",
        );
    }
    Ok(())
}
