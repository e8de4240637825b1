//! Wrappers that deserialise values of `casejudge.toml` with the same parsers that the command-line flags
//! use.

use std::time::Duration;

use regex::bytes::Regex;
use serde::Deserialize;

use crate::model::{Checker, JuryProgram, Mask, parse_pattern};
use crate::problems::{self, Problem};
use crate::protocol;
use crate::units::{self, Bytes};

/// The value of `problem`. `None` stands for "none": no built-in problem, whatever the folder is called.
#[derive(Debug, Deserialize)]
#[serde(try_from = "String")]
pub(super) struct ProblemName(pub(super) Option<&'static dyn Problem>);

impl TryFrom<String> for ProblemName {
    type Error = String;

    fn try_from(name: String) -> Result<Self, String> {
        if name == "none" {
            return Ok(Self(None));
        }
        let problem = problems::parse_name(&name).map_err(|error| error + ", or none")?;
        Ok(Self(Some(problem)))
    }
}

/// The value of `checker`.
#[derive(Debug, Deserialize)]
#[serde(try_from = "String")]
pub(super) struct CheckerName(pub(super) Checker);

impl TryFrom<String> for CheckerName {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        protocol::parse_checker(&text).map(Self)
    }
}

/// The value of `interactor`.
#[derive(Debug, Deserialize)]
#[serde(try_from = "String")]
pub(super) struct InteractorName(pub(super) JuryProgram);

impl TryFrom<String> for InteractorName {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        protocol::parse_interactor(&text).map(Self)
    }
}

/// The value of `validator`.
#[derive(Debug, Deserialize)]
#[serde(try_from = "String")]
pub(super) struct ValidatorName(pub(super) JuryProgram);

impl TryFrom<String> for ValidatorName {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        protocol::parse_validator(&text).map(Self)
    }
}

/// A time limit, such as `"500ms"` or a number of seconds.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(try_from = "toml::Value")]
pub(super) struct Time(pub(super) Duration);

/// A size limit, such as `"256M"`.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(try_from = "toml::Value")]
pub(super) struct Size(pub(super) Bytes);

/// Converts a value to text, so that a bare number is parsed as it would be on the command line.
fn value_text(value: toml::Value) -> String {
    match value {
        toml::Value::String(text) => text,
        other => other.to_string(),
    }
}

impl TryFrom<toml::Value> for Time {
    type Error = String;

    fn try_from(value: toml::Value) -> Result<Self, String> {
        units::parse_time(&value_text(value)).map(Self)
    }
}

impl TryFrom<toml::Value> for Size {
    type Error = String;

    fn try_from(value: toml::Value) -> Result<Self, String> {
        value_text(value).parse().map(Self)
    }
}

/// A regular expression.
#[derive(Debug, Deserialize)]
#[serde(try_from = "String")]
pub(super) struct Pattern(pub(super) Regex);

impl TryFrom<String> for Pattern {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        parse_pattern(&text).map(Self)
    }
}

/// One entry of `mask`: a pattern, or a list of a pattern and its replacement.
#[derive(Debug, Deserialize)]
#[serde(try_from = "toml::Value")]
pub(super) struct MaskEntry(pub(super) Mask);

impl TryFrom<toml::Value> for MaskEntry {
    type Error = String;

    fn try_from(value: toml::Value) -> Result<Self, String> {
        use toml::Value::String as Text;
        let (pattern, replacement) = match (&value, value.as_array().map(Vec::as_slice)) {
            (Text(pattern), _) => (pattern, Mask::DEFAULT_REPLACEMENT),
            (_, Some([Text(pattern), Text(replacement)])) => (pattern, replacement.as_str()),
            _ => return Err("a mask is a pattern, or a list of a pattern and its replacement".into()),
        };
        Mask::parse(pattern, replacement).map(Self)
    }
}
