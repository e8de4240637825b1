//! Gives a checker junk and damaged outputs, to see whether it accepts one or crashes.

use super::damage::{Damage, JUNK, JUNK_TOKEN, Original, ProbeDepth, evenly_spaced, size_if_small};
use crate::error::{Error, Result};
use crate::exec::Program;
use crate::files::Content;
use crate::judge::{self, OpenCase};
use crate::model::{Case, CaseResult, Checker, Finding, FindingCode, Verdict};
use crate::report::audience::Audience;
use crate::reuse::{JuryCache, Keep};

/// How many cases of each group get an empty output and a junk output.
const JUNK_CASES_PER_GROUP: usize = 2;
/// A number that fits in 64 bits but is too large to be an index.
const HUGE: &str = "987654321987654321";

/// Probes the external checker that all `cases` share, and reports the first defect that it shows.
///
/// `reference` supplies a correct output for a case whose answer file is not one.
pub(crate) fn probe_checker(
    jury: &JuryCache,
    cases: &[&Case],
    reference: Option<&Program>,
    depth: ProbeDepth,
    audience: Audience,
) -> Option<Finding> {
    let spec = &*cases.first()?.spec;
    let Some(Checker::External(checkers)) = &spec.checking.checker else { return None };
    if !spec.is_batch() || checkers.iter().any(|checker| jury.context.jury_program(checker).is_err()) {
        return None;
    }
    let path = &checkers.first()?.recipe.path;
    let prober = CheckerProber { jury, reference, depth };
    let Defect { case, output, error } = prober.try_junk(cases).or_else(|| prober.try_damages(cases))?;
    let verb = if error.is_some() { "fails on" } else { "accepts" };
    let mut message = format!("the checker {verb} {output} on {}", case.id);
    // The checker's error may quote the case. The rest of the message does not.
    if let Some(error) = error.filter(|_| audience.sees(&case.spec)) {
        message += &format!(": {error}");
    }
    Some(Finding::new(FindingCode::LenientChecker, path, None, message))
}

/// A bad output that the checker accepted or crashed on.
struct Defect<'a> {
    case: &'a Case,
    /// A description of the output.
    output: String,
    /// How the checker failed, or `None` if it accepted the output.
    error: Option<Error>,
}

/// What it means if the checker accepts a damaged output.
#[derive(Clone, Copy, PartialEq)]
enum IfAccepted {
    Defect,
    /// The output may be correct for some cases, so it is a defect only if no case rejects this damage.
    DefectIfAlways,
    /// The output may be correct. It is only there to see whether the checker crashes.
    Fine,
}

/// The settings for probing one checker.
struct CheckerProber<'a> {
    jury: &'a JuryCache<'a>,
    reference: Option<&'a Program>,
    depth: ProbeDepth,
}

impl CheckerProber<'_> {
    /// Tries outputs that have nothing to do with the case, on the first cases of each group.
    fn try_junk<'a>(&self, cases: &[&'a Case]) -> Option<Defect<'a>> {
        let groups = cases.chunk_by(|left, right| left.spec.scoring.group == right.spec.scoring.group);
        for case in groups.flat_map(|group| group.iter().take(JUNK_CASES_PER_GROUP)) {
            let Some(open) = open_with_answer(case) else { continue };
            for Damage { description, bytes } in junk_outputs(open.answer.as_ref()) {
                match self.check(&open, &Content::Small(bytes)) {
                    Ok(result) if result.verdict != Verdict::Accepted => {}
                    checked => return Some(Defect { case, output: description, error: checked.err() }),
                }
            }
        }
        None
    }

    /// Tries damaged copies of correct outputs. It starts with the longest answer, where a checker has most to miss.
    fn try_damages<'a>(&self, cases: &[&'a Case]) -> Option<Defect<'a>> {
        let size_of = |case: &Case| case.answer.as_deref().map_or(Some(0), size_if_small);
        let mut by_size: Vec<&Case> = cases.iter().copied().filter(|case| size_of(case).is_some()).collect();
        by_size.sort_by_cached_key(|case| size_of(case));
        let count = if self.depth == ProbeDepth::Quick { 3 } else { 8 };
        let mut suspected: Vec<Defect> = Vec::new();
        let mut cleared = Vec::new();
        for case in evenly_spaced(&by_size, count) {
            let Some(open) = open_with_answer(case) else { continue };
            let Some((original, full_score)) = self.correct_output(&open) else { continue };
            for (if_accepted, Damage { description, bytes }) in damages(&original, self.depth) {
                let output = format!("a right output with {description}");
                let result = match self.check(&open, &Content::Small(bytes)) {
                    Ok(result) => result,
                    Err(error) => return Some(Defect { case, output, error: Some(error) }),
                };
                let is_accepted = result.verdict == Verdict::Accepted && result.score == full_score;
                match if_accepted {
                    IfAccepted::Defect if is_accepted => return Some(Defect { case, output, error: None }),
                    IfAccepted::DefectIfAlways if is_accepted => {
                        suspected.push(Defect { case, output, error: None })
                    }
                    _ => cleared.push(output),
                }
            }
        }
        suspected.into_iter().find(|defect| !cleared.contains(&defect.output))
    }

    /// Finds an output that the checker accepts, and the score that it gets. That is the answer file if possible, and
    /// otherwise the reference solution's output.
    fn correct_output(&self, open: &OpenCase) -> Option<(Original, Option<f64>)> {
        let if_accepted = |output: &Content| {
            let original = Original::new(output.small_bytes(open.input_path).ok()?.into())?;
            let result = self.check(open, output).ok()?;
            (result.verdict == Verdict::Accepted).then_some((original, result.score))
        };
        let of_reference =
            || if_accepted(&judge::reference_output(self.jury.context, open, self.reference?).ok()?);
        open.answer.as_ref().and_then(if_accepted).or_else(of_reference)
    }

    fn check(&self, open: &OpenCase, output: &Content) -> Result<CaseResult> {
        self.jury.check(open, output, Keep::AnyResult)
    }
}

/// Returns `None` for a case that cannot be judged, which is reported elsewhere.
fn open_with_answer(case: &Case) -> Option<OpenCase<'_>> {
    let mut open = OpenCase::open(case, false).ok()?;
    open.prepare_answer(true).ok()?;
    Some(open)
}

/// Lists the junk outputs for a case. An empty output is left out if the answer is blank, since it may then be right.
fn junk_outputs(answer: Option<&Content>) -> Vec<Damage> {
    let is_blank = |answer: &Content| answer.head(64).is_ok_and(|start| start.trim_ascii().is_empty());
    let mut junk = vec![Damage::new("junk output", JUNK)];
    if !answer.is_some_and(is_blank) {
        junk.insert(0, Damage::new("empty output", b""));
    }
    junk
}

/// Lists the damaged copies of a correct output.
fn damages(original: &Original, depth: ProbeDepth) -> Vec<(IfAccepted, Damage)> {
    use IfAccepted::{Defect, DefectIfAlways, Fine};

    let text = &original.text;
    let tokens: Vec<_> = text.tokens().collect();
    let (first, middle, last) = (tokens[0], tokens[tokens.len() / 2], original.last_token());
    let mut damages = Vec::new();
    let mut add = |if_accepted, description: &str, bytes: Vec<u8>| {
        damages.push((if_accepted, Damage::new(description, bytes)));
    };
    if tokens.len() > 1 {
        add(Defect, "junk for its last token", text.replaced(last, JUNK_TOKEN));
        add(DefectIfAlways, "its last token missing", original.without_last_token());
    }
    if text.integer(last).is_some() {
        add(DefectIfAlways, &format!("{HUGE} for its last number"), text.replaced(last, HUGE));
    }
    if depth == ProbeDepth::Thorough {
        add(Defect, "junk for its first token", text.replaced(first, JUNK_TOKEN));
        add(Defect, "junk for a token in its middle", text.replaced(middle, JUNK_TOKEN));
        add(DefectIfAlways, "its last line missing", original.without_last_line());
        for (position, token) in [("first", first), ("last", last)] {
            if text.get(token).iter().all(|byte| b"-.0123456789".contains(byte)) {
                for (number, if_accepted) in
                    [("-1", Fine), ("0", Fine), ("2147483647", Fine), ("nan", Defect)]
                {
                    add(
                        if_accepted,
                        &format!("{number} for its {position} number"),
                        text.replaced(token, number),
                    );
                }
            }
        }
    }
    add(Defect, "junk after its end", original.with_extra_line(JUNK_TOKEN.as_bytes()));
    damages
}

#[cfg(test)]
mod tests {
    use super::*;

    fn junk_descriptions(answer: &str) -> Vec<String> {
        junk_outputs(Some(&Content::Small(answer.into())))
            .into_iter()
            .map(|damage| damage.description)
            .collect()
    }

    #[test]
    fn an_empty_output_is_not_tried_where_the_answer_is_blank() {
        assert_eq!(junk_descriptions("7\n"), ["empty output", "junk output"]);
        assert_eq!(junk_descriptions(" \n"), ["junk output"]);
    }
}
