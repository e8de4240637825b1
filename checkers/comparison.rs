//! The checkers that compare an output with an answer, and the parsing of their names and flags.

use std::str::FromStr;
use std::{fmt, io};

use bstr::ByteSlice;

use crate::checkers::encoding::{self, Encoding};
use crate::checkers::excerpt::{TextPosition, View};
use crate::checkers::method::Method;
use crate::checkers::number::{self, Tolerance};
use crate::checkers::search::{Sought, search};
use crate::checkers::tokens::TokenRules;
use crate::checkers::values::ValueRules;
use crate::checkers::window::Decoding;
use crate::checkers::{Focus, NAMES, Outcome, Rejection, Source, explain};

/// A checker that compares an output with an answer.
///
/// Parse one from its name: `exact`, `bytes`, `tokens`, `float:EPS`, `values`, `values:EPS`, `contains`, `regex`,
/// `ignore`, `cms-default`, or `icpc-default` with optional flags after a colon.
#[derive(Clone, Debug, PartialEq)]
pub struct Comparison {
    /// The name with its arguments. It identifies the comparison in cache keys and reports.
    name: String,
    rule: Rule,
}

/// What a comparison asks of an output.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Rule {
    /// It must match the whole answer.
    Match(Method),
    /// Each line of the answer must be found in it.
    Search(Sought),
    Nothing,
}

/// The error for an unknown checker name, or for an invalid tolerance or flag.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{0}")]
pub struct ParseComparisonError(String);

impl Comparison {
    /// Compares `output` with `answer`. Under `regex`, an answer that is no pattern rejects every output, with a
    /// message that says so.
    pub fn check(&self, output: &[u8], answer: &[u8]) -> Outcome {
        self.check_sources(Source::Bytes(output), Source::Bytes(answer)).unwrap_or_else(|error| {
            let focus = Focus::Difference { output: TextPosition::line(1), answer: TextPosition::line(1) };
            Outcome::Rejected(Rejection {
                rule: None,
                line: 1,
                message: format!("the answer's {error}"),
                focus,
            })
        })
    }

    /// Returns the default checker, `exact`.
    pub(crate) fn exact() -> Self {
        Self { name: "exact".into(), rule: Rule::Match(Method::Lines) }
    }

    /// Returns the comparison that CMS uses for a task that has no checker.
    pub(crate) fn cms_default() -> Self {
        let rules = TokenRules { same_lines: true, ..TokenRules::default() };
        Self { name: "cms-default".into(), rule: Rule::Match(Method::Tokens(rules)) }
    }

    /// Returns the ICPC default output validator with the given flags.
    pub(crate) fn icpc_default(flags: &[String]) -> Result<Self, ParseComparisonError> {
        let rules = parse_icpc_flags(flags).map_err(ParseComparisonError)?;
        let separator = if flags.is_empty() { "" } else { ":" };
        Ok(Self {
            name: format!("icpc-default{separator}{}", flags.join(" ")),
            rule: Rule::Match(Method::Tokens(rules)),
        })
    }

    /// Returns whether this is `icpc-default`, which compares tokens without decoding a byte order mark or
    /// UTF-16.
    pub(crate) fn is_icpc_default(&self) -> bool {
        matches!(self.rule, Rule::Match(Method::Tokens(TokenRules { decoding: Decoding::Raw, .. })))
    }

    /// Returns whether the answer is a whole output, so that an output could become the answer.
    pub(crate) fn matches_whole_output(&self) -> bool {
        matches!(self.rule, Rule::Match(_))
    }

    /// Returns whether this is `ignore`, which needs no answer.
    pub(crate) fn ignores_output(&self) -> bool {
        self.rule == Rule::Nothing
    }

    /// Returns advice for the setter, if `contains`, `regex` or `ignore` would accept an `output` that this has rejected.
    pub(crate) fn suggest_search(&self, output: &[u8], answer: &[u8]) -> Option<&'static str> {
        let finds = |sought| {
            search(sought, Source::Bytes(output), Source::Bytes(answer)).is_ok_and(|found| found.is_none())
        };
        if !self.matches_whole_output() {
            None
        } else if answer.trim_ascii().is_empty() {
            Some("the answer is empty; if the output does not matter, the `ignore` checker would accept it")
        } else if finds(Sought::WholeWords) {
            Some("each line of the answer is in the output, so the `contains` checker would accept it")
        } else if answer.find_byteset(b"\\^$*[|").is_some() && finds(Sought::Pattern) {
            Some("the answer's lines match as patterns, so the `regex` checker would accept it")
        } else {
            None
        }
    }

    /// Returns whether a difference in line endings or trailing whitespace can fail an output.
    pub(crate) fn is_whitespace_sensitive(&self) -> bool {
        self.view().line_ends
    }

    /// Converts `text` to UTF-8 with LF line endings, as far as this comparison ignores those differences. A
    /// mask's pattern then matches the text however it was saved.
    pub(crate) fn normalize(&self, mut text: Vec<u8>) -> Vec<u8> {
        if self.view().decoding == Decoding::Decoded && Encoding::detect(&text) != Encoding::Plain {
            text = encoding::decode(&text).into_owned();
        }
        if !self.is_whitespace_sensitive() && text.contains_str("\r\n") {
            text = text.replace("\r\n", "\n");
        }
        text
    }

    /// Compares `output` with `answer`, either of which may be a file of any size.
    pub(crate) fn check_sources(&self, output: Source, answer: Source) -> io::Result<Outcome> {
        let rejection = match self.rule {
            Rule::Match(method) => {
                let mismatch = method.first_mismatch(output, answer)?;
                mismatch.map(|mismatch| explain::rejection(method, mismatch, output, answer)).transpose()?
            }
            Rule::Search(sought) => search(sought, output, answer)?,
            Rule::Nothing => None,
        };
        Ok(rejection.map_or(Outcome::Accepted, Outcome::Rejected))
    }

    /// Returns how excerpts must show the text for this comparison's rejections to make sense.
    pub(crate) fn view(&self) -> View {
        match self.rule {
            Rule::Match(method) => method.view(),
            Rule::Search(_) | Rule::Nothing => View::TEXT,
        }
    }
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
            "contains" => return Ok(Self { name: name.into(), rule: Rule::Search(Sought::Text) }),
            "regex" => return Ok(Self { name: name.into(), rule: Rule::Search(Sought::Pattern) }),
            "ignore" => return Ok(Self { name: name.into(), rule: Rule::Nothing }),
            "exact" => Method::Lines,
            "bytes" => Method::Bytes,
            "tokens" => Method::Tokens(TokenRules::default()),
            "cms-default" => return Ok(Self::cms_default()),
            "values" => Method::Values(ValueRules::default()),
            _ if kind == "float" => Method::float(parse_tolerance(name, kind, argument)?),
            _ if kind == "values" => {
                let tolerance = Tolerance::inclusive(parse_tolerance(name, kind, argument)?);
                Method::Values(ValueRules { tolerance: Some(tolerance) })
            }
            _ => return Err(ParseComparisonError(format!("unknown checker `{name}`; use {NAMES}"))),
        };
        Ok(Self { name: name.into(), rule: Rule::Match(method) })
    }
}

/// Parses the `EPS` of a name of the form `KIND:EPS`.
fn parse_tolerance(name: &str, kind: &str, argument: &str) -> Result<f64, ParseComparisonError> {
    let cause = || format!("`{name}` needs a tolerance of 0 or more, as in `{kind}:1e-6`");
    number::parse_epsilon(argument).ok_or_else(|| ParseComparisonError(cause()))
}

/// Parses the flags of the ICPC default output validator. A repeated tolerance takes its last value, as in
/// the legacy package format.
fn parse_icpc_flags(flags: &[String]) -> Result<TokenRules, String> {
    let mut rules = TokenRules { fold_case: true, decoding: Decoding::Raw, ..TokenRules::default() };
    let mut flags = flags.iter().map(String::as_str);
    while let Some(flag) = flags.next() {
        match flag {
            "case_sensitive" => rules.fold_case = false,
            "space_change_sensitive" => rules.exact_space = true,
            "float_absolute_tolerance" => {
                rules.tolerance.get_or_insert_default().absolute = flag_tolerance(flag, flags.next())?;
            }
            "float_relative_tolerance" => {
                rules.tolerance.get_or_insert_default().relative = flag_tolerance(flag, flags.next())?;
            }
            "float_tolerance" => {
                let epsilon = flag_tolerance(flag, flags.next())?;
                let tolerance = rules.tolerance.get_or_insert_default();
                tolerance.absolute = epsilon;
                tolerance.relative = epsilon;
            }
            _ => return Err(format!("the default output validator has no flag `{flag}`")),
        }
    }
    Ok(rules)
}

/// Parses the number that follows a tolerance flag.
fn flag_tolerance(flag: &str, value: Option<&str>) -> Result<f64, String> {
    value
        .and_then(number::parse_epsilon)
        .ok_or_else(|| format!("`{flag}` must be followed by a number of 0 or more"))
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
        assert_eq!(parse("bytes").rule, Rule::Match(Method::Bytes));
        assert_eq!(parse("float:0.5").rule, Rule::Match(Method::float(0.5)));
        assert!(parse("icpc-default").is_icpc_default());
        assert!(!parse("tokens").is_icpc_default());
    }

    #[test]
    fn flags_are_named_with_single_spaces() {
        assert_eq!(parse("icpc-default:").to_string(), "icpc-default");
        assert_eq!(parse("icpc-default: float_tolerance  1").to_string(), "icpc-default:float_tolerance 1");
    }

    #[test]
    fn whitespace_counts_only_where_it_can_fail_an_output() {
        let names = ["bytes", "icpc-default:space_change_sensitive", "icpc-default", "exact", "tokens"];
        assert_eq!(
            names.map(|name| parse(name).is_whitespace_sensitive()),
            [true, true, false, false, false]
        );
    }

    #[test]
    fn every_listed_comparison_parses() {
        for form in NAMES.split(", ").take_while(|form| *form != "gentlebots") {
            let name = form.replace("[:FLAGS]", "").replace(['[', ']'], "").replace("EPS", "1e-6");
            assert_eq!(parse(&name).to_string(), name);
        }
    }

    fn icpc_rules(flags: &str) -> Result<TokenRules, String> {
        parse_icpc_flags(&flags.split(' ').map(String::from).collect::<Vec<_>>())
    }

    #[test]
    fn a_later_tolerance_replaces_only_the_same_kind() {
        let rules = icpc_rules("float_tolerance 1 float_relative_tolerance 2").unwrap();
        assert_eq!(rules.tolerance, Some(Tolerance { absolute: 1.0, relative: 2.0, inclusive: false }));
    }

    #[test]
    fn a_tolerance_needs_its_number() {
        for flags in ["float_tolerance", "float_tolerance -1", "float_tolerance case_sensitive"] {
            assert_eq!(
                icpc_rules(flags).unwrap_err(),
                "`float_tolerance` must be followed by a number of 0 or more"
            );
        }
    }
}
