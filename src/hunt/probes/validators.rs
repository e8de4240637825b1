//! Gives the input validators damaged inputs, to see whether they notice.
//!
//! What counts as broken depends on the problem. So a damage is tried only if it breaks a pattern that all surveyed
//! cases follow, such as a token being a number, or a count saying how many lines follow.

use super::damage::{Damage, JUNK, JUNK_TOKEN, Original, ProbeDepth, evenly_spaced, size_if_small};
use crate::files::Content;
use crate::hunt::text::Span;
use crate::judge::OpenCase;
use crate::model::{Case, Finding, FindingCode};
use crate::reuse::{JuryCache, Keep};

/// How many cases are read to learn what an input looks like.
const SURVEYED_CASES: usize = 64;
/// With fewer distinct inputs than this, a pattern in their lengths may be chance.
const MIN_INPUTS_FOR_PATTERN: usize = 3;
/// How many numbers of the first line are considered.
const MAX_HEADER_NUMBERS: usize = 6;

/// The invalid inputs that a problem's validators accept.
pub(crate) struct Leniency {
    pub(crate) finding: Finding,
    /// Whether they accept junk, or an input with a line or token missing.
    pub(crate) accepts_malformed: bool,
    /// Whether they accept numbers of any size.
    pub(crate) accepts_huge_numbers: bool,
}

/// What a damage breaks.
#[derive(Clone, Copy, PartialEq)]
enum Violation {
    /// A solution could not parse the input.
    Structure,
    /// A number is out of any plausible range.
    Range,
    /// The input is untidy in a way that most solutions would not notice.
    Formatting,
}

/// Probes the input validators that all `cases` share. A damage is caught if any one of them rejects it.
pub(crate) fn probe_validators(jury: &JuryCache, cases: &[&Case], depth: ProbeDepth) -> Option<Leniency> {
    let last = cases.last()?;
    let validators = &last.spec.validation.validators;
    let path = &validators.first()?.recipe.path;
    if validators.iter().any(|validator| jury.context.jury_program(validator).is_err()) {
        return None;
    }
    let leniency = |message: String, missed: &[Violation]| Leniency {
        finding: Finding::new(FindingCode::LenientValidator, path, None, message),
        accepts_malformed: missed.contains(&Violation::Structure),
        accepts_huge_numbers: missed.contains(&Violation::Range),
    };
    if is_accepted(jury, last, JUNK) {
        let message = "no input validator rejects a junk input".into();
        return Some(leniency(message, &[Violation::Structure, Violation::Range]));
    }

    let survey = InputSurvey::of(cases);
    let count = if depth == ProbeDepth::Quick { 1 } else { 3 };
    let mut missed = Vec::new();
    let mut descriptions = Vec::new();
    let mut first_case = None;
    let smallest = survey.0.iter().take(4 * count);
    for (case, input) in
        smallest.filter(|(case, input)| is_accepted(jury, case, &input.text.bytes)).take(count)
    {
        for (violation, damage) in survey.damages(input, depth) {
            if is_accepted(jury, case, &damage.bytes) {
                missed.push(violation);
                // The message describes only one case.
                if *first_case.get_or_insert(&case.id) == &case.id {
                    descriptions.push(damage.description);
                }
            }
        }
    }
    let message = format!("no input validator rejects {} with {}", first_case?, descriptions.join(", or "));
    Some(leniency(message, &missed))
}

/// Whether all of a case's input validators accept `input`.
fn is_accepted(jury: &JuryCache, case: &Case, input: &[u8]) -> bool {
    let open = OpenCase::new(&case.spec, Content::Small(input.into()), &case.input);
    matches!(jury.validate_input(&open, Keep::AnyResult), Ok(None))
}

/// A selection of a problem's distinct inputs, smallest first.
struct InputSurvey<'a>(Vec<(&'a Case, Original)>);

impl<'a> InputSurvey<'a> {
    fn of(cases: &[&'a Case]) -> Self {
        let mut inputs = Vec::new();
        for case in evenly_spaced(cases, SURVEYED_CASES).filter(|case| size_if_small(&case.input).is_some()) {
            if let Ok(Content::Small(bytes)) = Content::open(&case.input) {
                inputs.extend(Original::new(bytes).map(|input| (*case, input)));
            }
        }
        inputs.sort_by(|(_, Original { text: left }), (_, Original { text: right })| {
            (left.bytes.len(), &left.bytes).cmp(&(right.bytes.len(), &right.bytes))
        });
        inputs.dedup_by(|(_, left), (_, right)| left.text.bytes == right.text.bytes);
        Self(inputs)
    }

    fn inputs(&self) -> impl Iterator<Item = &Original> {
        self.0.iter().map(|(_, input)| input)
    }

    /// Lists the damaged copies of `input` that break a pattern of the surveyed inputs.
    fn damages(&self, input: &Original, depth: ProbeDepth) -> Vec<(Violation, Damage)> {
        let mut damages = Vec::new();
        let mut add = |violation, description: &str, bytes: Vec<u8>| {
            damages.push((violation, Damage::new(description, bytes)));
        };
        add(Violation::Formatting, "a line of junk at its end", input.with_extra_line(JUNK));
        if self.is_predictable(|input| input.text.lines.len()) {
            add(Violation::Structure, "its last line missing", input.without_last_line());
            add(Violation::Formatting, "its last line twice", input.with_last_line_twice());
        }
        if self.is_predictable(|input| input.last_line().tokens.len()) {
            add(Violation::Structure, "its last token missing", input.without_last_token());
            add(Violation::Structure, "its last token twice", input.with_last_token_twice());
        }
        damages.extend(self.number_damages(
            input,
            "its last number",
            |input| Some(input.last_token()),
            depth,
        ));
        let header_numbers = if depth == ProbeDepth::Quick { 1 } else { MAX_HEADER_NUMBERS };
        for index in 0..header_numbers {
            if input.first_line().tokens.get(index) != Some(input.last_token()) {
                let name = format!("number {} of its first line", index + 1);
                damages.extend(self.number_damages(
                    input,
                    &name,
                    |input| input.first_line().tokens.get(index),
                    depth,
                ));
            }
        }
        // A validator that checks only the first line and the last number misses the body of most inputs.
        for index in 0..if depth == ProbeDepth::Quick { 0 } else { MAX_HEADER_NUMBERS / 2 } {
            let name = format!("number {} of its second line", index + 1);
            if input.second_line_token(index) != Some(input.last_token()) {
                damages.extend(self.number_damages(
                    input,
                    &name,
                    |input| input.second_line_token(index),
                    depth,
                ));
            }
        }
        damages
    }

    /// Whether `length` is the same in every input, or is always one number of the first line plus a constant.
    fn is_predictable(&self, length: impl Fn(&Original) -> usize) -> bool {
        let is_predicted_by = |header_index: Option<usize>| {
            let mut differences = self.inputs().map(|input| {
                let stated = match header_index {
                    Some(index) => input.text.integer(input.first_line().tokens.get(index)?)?,
                    None => 0,
                };
                (length(input) as i64).checked_sub(stated)
            });
            let first = differences.next().flatten();
            first.is_some() && differences.all(|difference| difference == first)
        };
        self.0.len() >= MIN_INPUTS_FOR_PATTERN
            && (is_predicted_by(None) || (0..MAX_HEADER_NUMBERS).map(Some).any(is_predicted_by))
    }

    /// Lists the damages to the token that `locate` finds, provided that it is an integer in every input.
    fn number_damages(
        &self,
        input: &Original,
        name: &str,
        locate: impl Fn(&Original) -> Option<&Span>,
        depth: ProbeDepth,
    ) -> Vec<(Violation, Damage)> {
        let values: Option<Vec<i64>> =
            self.inputs().map(|input| input.text.integer(locate(input)?)).collect();
        let (Some(values), Some(token)) = (values, locate(input)) else { return Vec::new() };
        // Stay within 64 bits if possible. Otherwise a validator with no range check would still fail to parse it.
        let digits = if values.iter().all(|value| value.unsigned_abs() < 10u64.pow(13)) { 18 } else { 40 };
        let huge = "9".repeat(digits);
        let replaced = |violation, what: &str, replacement: &str| {
            (violation, Damage::new(format!("{what} {name}"), input.text.replaced(token, replacement)))
        };
        let mut damages = vec![
            replaced(Violation::Structure, "a word for", JUNK_TOKEN),
            replaced(Violation::Range, &format!("{huge} for"), &huge),
        ];
        if depth == ProbeDepth::Thorough {
            damages.push(replaced(Violation::Range, &format!("-{huge} for"), &format!("-{huge}")));
            if let Some(value @ 0..) = input.text.integer(token) {
                damages.push(replaced(Violation::Formatting, "a leading zero in", &format!("0{value}")));
            }
        }
        damages
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn damages_of_first(inputs: &[&str]) -> String {
        let case = Case::new("1", "1.in".into(), None, Default::default());
        let survey = InputSurvey(
            inputs.iter().map(|input| (&case, Original::new((*input).into()).unwrap())).collect(),
        );
        let damages = survey.damages(&survey.0[0].1, ProbeDepth::Quick);
        damages.into_iter().map(|(_, damage)| damage.description).collect::<Vec<_>>().join("; ")
    }

    #[test]
    fn only_patterns_that_all_inputs_follow_are_damaged() {
        let counted = damages_of_first(&["1\n5\n", "2\n5\n6\n", "3\n5\n6\n7\n"]);
        assert!(
            counted.contains("last line missing") && counted.contains("9 for its last number"),
            "{counted}"
        );
        let free_text = damages_of_first(&["7\n", "a b\nc d e\n", "007 x\ny\nz z\n"]);
        assert_eq!(free_text, "a line of junk at its end");
        let until_eof = damages_of_first(&["1 2\n", "1 2\n3 4\n", "9 2\n3 4\n5 6\n"]);
        assert!(!until_eof.contains("last line") && until_eof.contains("token missing"), "{until_eof}");
    }
}
