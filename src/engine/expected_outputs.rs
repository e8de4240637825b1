//! Checks all that a run has left: its output, and whatever else its case asks for.

use std::path::Path;

use super::keeping::Harvest;
use super::reuse::Recollection;
use super::run::Run;
use super::{Judge, OpenCase, checking, failure, open_case};
use crate::checkers::visible::escape;
use crate::error::{IoContext, Result};
use crate::files::{self, Content};
use crate::model::{CaseResult, Channel, Expected, ExpectedOutput, Verdict};

impl Judge<'_> {
    /// For a run that ended well. Of several faults, the first has its evidence shown and the others are named.
    pub(super) fn check_run(
        &self,
        case: &OpenCase,
        run: &Run,
        recollection: Option<&Recollection>,
    ) -> Result<CaseResult> {
        let of_output = self.check_once(case, &run.output, recollection)?;
        let mut harvest = Harvest::new(case);
        if harvest.wants_output(&of_output) {
            harvest.add_output(run.output.content()?);
        }
        let mut results = vec![of_output];
        for (expected_output, found) in case.expected_outputs().iter().zip(&run.leavings) {
            let Some(miss) = miss_of(case, expected_output, found.as_ref())? else { continue };
            results.push(miss);
            match found {
                Some(found) => harvest.add(expected_output.expected.file(), found),
                None => harvest.refuse("the solution did not write a file that it must"),
            }
        }

        let finished = &run.facts.finished;
        let expected_exit = case.spec.extras.as_ref().and_then(|extras| extras.exit.as_ref());
        let mut wrong_exit = None;
        if let (Some(expected), Some(code)) = (expected_exit, finished.termination.code())
            && code != expected.code
        {
            wrong_exit =
                Some(format!("the solution exited with code {code}, and must with {}", expected.code));
            harvest.add(expected.file.as_deref(), &Content::Small(format!("{code}\n").into()));
        }
        if wrong_exit.is_some() && failure::reports_a_crash(&finished.stderr) {
            harvest.refuse("the solution crashed, as its standard error shows");
        }
        harvest.finish();
        results.extend(wrong_exit.map(|cause| CaseResult::new(Verdict::WrongAnswer, cause)));
        Ok(combined(results))
    }
}

/// `results` start with that of the output.
fn combined(mut results: Vec<CaseResult>) -> CaseResult {
    let has_other_faults = results.len() > 1;
    if has_other_faults && results[0].verdict == Verdict::Accepted {
        results.remove(0);
    }
    let mut first = results.remove(0);
    if has_other_faults {
        // Part of the points for the output is nothing to a case that is failed otherwise.
        first.score = None;
    }
    for other in results {
        let cause = other.message().unwrap_or_default().lines().next().unwrap_or_default();
        first.add_line(&format!("also: {cause}"));
    }
    first
}

fn miss_of(
    case: &OpenCase,
    expected_output: &ExpectedOutput,
    found: Option<&Content>,
) -> Result<Option<CaseResult>> {
    let name = match &expected_output.channel {
        Channel::StandardError => "standard error".into(),
        Channel::File(place) => format!("the file {}", escape(&files::name_text(place))),
    };
    let Some(found) = found else {
        return Ok(Some(CaseResult::new(Verdict::WrongAnswer, format!("the solution did not write {name}"))));
    };
    let expected = open(&expected_output.expected)?;
    let path = expected_output.expected.file().unwrap_or(Path::new("what is expected"));
    let expected =
        open_case::as_expected_text(case.spec, &expected).cannot("read", path)?.unwrap_or(expected);
    let mut result = checking::compare_as_usual(case.spec, found, &expected).cannot("compare with", path)?;
    if result.verdict == Verdict::Accepted {
        return Ok(None);
    }
    let line = result.line.take().map(|line| format!(", line {line}")).unwrap_or_default();
    result.message = Some(format!("{name}{line}: {}", result.message().unwrap_or_default()).into());
    Ok(Some(result))
}

pub(super) fn open(expected: &Expected) -> Result<Content> {
    match expected {
        Expected::File(path) if path.symlink_metadata().is_ok() => Content::open(path),
        Expected::File(_) => Ok(Content::Small(Vec::new())),
        Expected::Marked(text) => Ok(Content::Small(text.clone())),
    }
}
