//! The checkers that compare an output with an answer, and their names.
//!
//! A comparison is one streaming pass that yields only the offsets of the first difference.
//! Lines, previews and hints are worked out afterwards, so accepted outputs never pay for them.

use std::str::FromStr;
use std::{fmt, io};

use bstr::ByteSlice;

use crate::checkers::encoding::{self, Encoding};
use crate::checkers::excerpt::View;
use crate::checkers::number::{self, Tolerance};
use crate::checkers::tokens::TokenRules;
use crate::checkers::values::{self, Leads, Makeup, ValueRules};
use crate::checkers::window::{Reading, Window};
use crate::checkers::{Outcome, Source, explain, icpc_flags, lines};

/// A way to compare an output with an answer. Parse one from its name: `exact`, `bytes`, `tokens`,
/// `float:EPS`, `values`, `values:EPS`, `cms-default`, or `icpc-default` with optional flags after a colon.
#[derive(Clone, Debug, PartialEq)]
pub struct Comparison {
    name: String,
    method: Method,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Method {
    Bytes,
    Lines,
    Tokens(TokenRules),
    Values(ValueRules),
}

/// The first difference, as offsets into the decoded streams.
#[derive(Clone, Copy, Debug)]
pub(super) struct Mismatch {
    pub(super) output: u64,
    pub(super) answer: u64,
}

impl Mismatch {
    pub(super) fn here(output: &Window, answer: &Window) -> Self {
        Self { output: output.offset(), answer: answer.offset() }
    }
}

/// A checker name or flag that cannot be used.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{0}")]
pub struct ParseComparisonError(String);

impl Comparison {
    /// Compares `output` with `answer`.
    pub fn check(&self, output: &[u8], answer: &[u8]) -> Outcome {
        self.check_sources(Source::Bytes(output), Source::Bytes(answer)).expect("reading memory cannot fail")
    }

    pub(crate) fn exact() -> Self {
        Self { name: "exact".into(), method: Method::Lines }
    }

    /// What CMS does for a task that has no checker.
    pub(crate) fn cms_default() -> Self {
        let rules = TokenRules { keeps_lines: true, ..TokenRules::default() };
        Self { name: "cms-default".into(), method: Method::Tokens(rules) }
    }

    /// The ICPC default output validator with the given flags.
    pub(crate) fn icpc_default(flags: &[String]) -> Result<Self, ParseComparisonError> {
        let rules = icpc_flags::parse(flags).map_err(ParseComparisonError)?;
        let separator = if flags.is_empty() { "" } else { ":" };
        Ok(Self {
            name: format!("icpc-default{separator}{}", flags.join(" ")),
            method: Method::Tokens(rules),
        })
    }

    pub(crate) fn takes_bytes_as_they_are(&self) -> bool {
        matches!(self.method, Method::Tokens(TokenRules { reading: Reading::Raw, .. }))
    }

    pub(crate) fn counts_whitespace(&self) -> bool {
        self.view().line_ends
    }

    /// Undoes the encoding and the line-end style of `text`, as far as this comparison ignores them.
    /// A pattern then matches the text however it was saved.
    pub(crate) fn normalize(&self, mut text: Vec<u8>) -> Vec<u8> {
        if self.view().reading == Reading::Decoded && Encoding::detect(&text) != Encoding::Plain {
            text = encoding::decode(&text).into_owned();
        }
        if !self.counts_whitespace() && text.contains_str("\r\n") {
            text = text.replace("\r\n", "\n");
        }
        text
    }

    pub(crate) fn check_sources(&self, output: Source, answer: Source) -> io::Result<Outcome> {
        let Some(mismatch) = self.method.first_mismatch(output, answer)? else {
            return Ok(Outcome::Accepted);
        };
        Ok(Outcome::Rejected(explain::rejection(self.method, mismatch, output, answer)?))
    }

    /// How much of the raw text a diff has to show for this comparison's rejections to make sense.
    pub(crate) fn view(&self) -> View {
        self.method.view()
    }
}

impl Method {
    pub(super) fn float(epsilon: f64) -> Self {
        Self::Tokens(TokenRules { tolerance: Some(Tolerance::inclusive(epsilon)), ..TokenRules::default() })
    }

    pub(super) fn view(self) -> View {
        match self {
            Self::Bytes => View { reading: Reading::Raw, line_ends: true },
            Self::Lines | Self::Values(_) => View::TEXT,
            Self::Tokens(rules) => View { reading: rules.reading, line_ends: rules.exact_space },
        }
    }

    pub(super) fn first_mismatch(self, output: Source, answer: Source) -> io::Result<Option<Mismatch>> {
        let Some(strict) = self.compare(output, answer, Leads::AsLabels)? else { return Ok(None) };
        if matches!(self, Self::Values(_)) {
            self.compare(output, answer, Leads::AsValues)
        } else {
            Ok(Some(strict))
        }
    }

    /// `leads` matters only to `values`.
    fn compare(self, output: Source, answer: Source, leads: Leads) -> io::Result<Option<Mismatch>> {
        let reading = self.view().reading;
        let answer_source = answer;
        let mut output = Window::open(output, reading);
        let mut answer = Window::open(answer, reading);
        let mismatch = match self {
            Self::Bytes => lines::compare_bytes(&mut output, &mut answer),
            Self::Lines => lines::compare_lines(&mut output, &mut answer),
            Self::Tokens(rules) => rules.compare(&mut output, &mut answer),
            Self::Values(rules) => match makeup_of(answer_source)? {
                // Otherwise any drawing would pass for a drawing.
                Makeup::Nothing => TokenRules::default().compare(&mut output, &mut answer),
                makeup => rules.compare(&mut output, &mut answer, makeup, leads),
            },
        };
        output.finish()?;
        answer.finish()?;
        Ok(mismatch)
    }
}

fn makeup_of(answer: Source) -> io::Result<Makeup> {
    let mut window = Window::open(answer, Reading::Decoded);
    let makeup = values::makeup(&mut window);
    window.finish()?;
    Ok(makeup)
}

impl FromStr for Comparison {
    type Err = ParseComparisonError;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        let (kind, argument) = name.split_once(':').unwrap_or((name, ""));
        if kind == "icpc-default" {
            let flags: Vec<String> = argument.split_whitespace().map(String::from).collect();
            return Self::icpc_default(&flags);
        }
        let method = match name {
            "exact" => Method::Lines,
            "bytes" => Method::Bytes,
            "tokens" => Method::Tokens(TokenRules::default()),
            "cms-default" => return Ok(Self::cms_default()),
            "values" => Method::Values(ValueRules::default()),
            _ if kind == "float" => Method::float(epsilon(name, kind, argument)?),
            _ if kind == "values" => {
                let tolerance = Tolerance::inclusive(epsilon(name, kind, argument)?);
                Method::Values(ValueRules { tolerance: Some(tolerance) })
            }
            _ => return Err(unknown_checker(name)),
        };
        Ok(Self { name: name.into(), method })
    }
}

fn epsilon(name: &str, kind: &str, argument: &str) -> Result<f64, ParseComparisonError> {
    let cause = || format!("`{name}` needs a tolerance of 0 or more, as in `{kind}:1e-6`");
    number::parse_epsilon(argument).ok_or_else(|| ParseComparisonError(cause()))
}

fn unknown_checker(name: &str) -> ParseComparisonError {
    ParseComparisonError(format!(
        "unknown checker `{name}`; use exact, bytes, tokens, float:EPS, values, icpc-default, cms-default, \
         gentlebots, icpc:PATH, testlib:PATH or cms:PATH"
    ))
}

impl fmt::Display for Comparison {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.name)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(name: &str) -> Comparison {
        name.parse().unwrap()
    }

    #[test]
    fn names_choose_the_method() {
        assert_eq!(parse("exact"), Comparison::exact());
        assert_eq!(parse("bytes").method, Method::Bytes);
        assert_eq!(parse("float:0.5").method, Method::float(0.5));
        assert!(parse("icpc-default").takes_bytes_as_they_are());
        assert!(!parse("tokens").takes_bytes_as_they_are());
    }

    #[test]
    fn flags_are_named_with_single_spaces() {
        assert_eq!(parse("icpc-default:").to_string(), "icpc-default");
        assert_eq!(parse("icpc-default: float_tolerance  1").to_string(), "icpc-default:float_tolerance 1");
    }

    #[test]
    fn whitespace_counts_only_where_it_can_fail_an_output() {
        let names = ["bytes", "icpc-default:space_change_sensitive", "icpc-default", "exact", "tokens"];
        assert_eq!(names.map(|name| parse(name).counts_whitespace()), [true, true, false, false, false]);
    }
}
