//! Checkers: bytes in, outcome out. Nothing here knows about cases, processes or reports.

mod comparison;
pub(crate) mod encoding;
pub(crate) mod excerpt;
mod explain;
mod floats;
pub(crate) mod gentlebots;
mod icpc_flags;
mod lines;
pub(crate) mod number;
mod prefix;
mod prompts;
mod source;
mod tokens;
mod utf16;
mod values;
pub(crate) mod visible;
mod window;

pub use comparison::{Comparison, ParseComparisonError};
pub(crate) use source::Source;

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
    Difference {
        output: excerpt::Place,
        answer: excerpt::Place,
    },
    /// Which of the two robots broke a rule.
    Robots([bool; 2]),
}
