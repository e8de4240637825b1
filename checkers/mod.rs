//! Checkers: bytes in, outcome out. Nothing here knows about cases, processes or reports.
//!
//! A comparison is one streaming pass that yields only the offsets of the first difference.
//! Lines, previews and hints are worked out afterwards, so accepted outputs never pay for them.

pub(crate) mod encoding;
pub(crate) mod excerpt;
mod explain;
pub(crate) mod gentlebots;
mod icpc_flags;
mod lines;
pub(crate) mod number;
mod prefix;
mod tokens;
pub(crate) mod visible;
mod window;

use std::{fmt, io, str::FromStr};

use number::Tolerance;
use tokens::TokenRules;
pub(crate) use window::Source;
use window::Window;

/// A way to compare an output with an answer. Parse one from its name: `exact`, `bytes`, `tokens`,
/// `float:EPS`, or `icpc-default` with optional flags after a colon.
#[derive(Clone, Debug, PartialEq)]
pub struct Comparison {
    name: String,
    method: Method,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Method {
    Bytes,
    Lines,
    Tokens(TokenRules),
}

/// What a checker made of an output.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Outcome {
    /// The output is right.
    Accepted,
    /// The output is wrong.
    Rejected(Rejection),
}

/// Where and why an output is wrong.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Rejection {
    /// The rule that was broken, for checkers that have named rules.
    pub rule: Option<&'static str>,
    /// The first faulty line of the output, counted from 1.
    pub line: u64,
    /// What was expected and what was found, with unprintable bytes escaped.
    pub message: String,
    pub(crate) focus: Focus,
}

/// What a report should point at.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Focus {
    Difference { output: excerpt::Place, answer: excerpt::Place },
    Robots([bool; 2]),
}

/// The first difference, as offsets into the decoded streams.
#[derive(Clone, Copy, Debug)]
struct Mismatch {
    output: u64,
    answer: u64,
}

impl Mismatch {
    fn here(output: &Window, answer: &Window) -> Self {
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

    /// The ICPC default output validator with the given flags.
    pub(crate) fn icpc_default(flags: &[String]) -> Result<Self, ParseComparisonError> {
        let rules = icpc_flags::parse(flags).map_err(ParseComparisonError)?;
        let separator = if flags.is_empty() { "" } else { ":" };
        Ok(Self {
            name: format!("icpc-default{separator}{}", flags.join(" ")),
            method: Method::Tokens(rules),
        })
    }

    pub(crate) fn is_icpc_default(&self) -> bool {
        matches!(self.method, Method::Tokens(TokenRules { raw: true, .. }))
    }

    pub(crate) fn counts_whitespace(&self) -> bool {
        self.view().line_ends
    }

    pub(crate) fn check_sources(&self, output: Source, answer: Source) -> io::Result<Outcome> {
        Ok(match self.method.first_mismatch(output, answer)? {
            None => Outcome::Accepted,
            Some(mismatch) => Outcome::Rejected(explain::rejection(self.method, mismatch, output, answer)?),
        })
    }

    /// How much of the raw text a diff has to show for this comparison's rejections to make sense.
    pub(crate) fn view(&self) -> excerpt::View {
        self.method.view()
    }
}

impl Method {
    fn view(self) -> excerpt::View {
        match self {
            Self::Bytes => excerpt::View { decode: false, line_ends: true },
            Self::Lines => excerpt::View::TEXT,
            Self::Tokens(rules) => excerpt::View { decode: !rules.raw, line_ends: rules.exact_space },
        }
    }

    fn first_mismatch(self, output: Source, answer: Source) -> io::Result<Option<Mismatch>> {
        let decode = self.view().decode;
        let (mut output, mut answer) = (Window::open(output, decode), Window::open(answer, decode));
        let mismatch = match self {
            Self::Bytes => lines::compare_bytes(&mut output, &mut answer),
            Self::Lines => lines::compare_lines(&mut output, &mut answer),
            Self::Tokens(rules) => rules.compare(&mut output, &mut answer),
        };
        output.finish()?;
        answer.finish()?;
        Ok(mismatch)
    }
}

impl FromStr for Comparison {
    type Err = ParseComparisonError;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        let method = match name.split_once(':').unwrap_or((name, "")) {
            _ if name == "exact" => Method::Lines,
            _ if name == "bytes" => Method::Bytes,
            _ if name == "tokens" => Method::Tokens(TokenRules::default()),
            ("float", epsilon) => {
                let epsilon =
                    number::parse(epsilon.as_bytes()).filter(|epsilon| *epsilon >= 0.0).ok_or_else(|| {
                        ParseComparisonError(format!(
                            "`{name}` needs a tolerance of 0 or more, as in `float:1e-6`"
                        ))
                    })?;
                Method::Tokens(TokenRules {
                    tolerance: Some(Tolerance::inclusive(epsilon)),
                    ..Default::default()
                })
            }
            ("icpc-default", flags) => {
                return Self::icpc_default(&flags.split_whitespace().map(String::from).collect::<Vec<_>>());
            }
            _ => {
                return Err(ParseComparisonError(format!(
                    "unknown checker `{name}`; use exact, bytes, tokens, float:EPS, icpc-default, gentlebots, \
                     icpc:PATH or testlib:PATH"
                )));
            }
        };
        Ok(Self { name: name.into(), method })
    }
}

impl fmt::Display for Comparison {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.name)
    }
}
