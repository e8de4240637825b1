//! The built-in checkers. A checker takes bytes and returns an [`Outcome`].
//!
//! Nothing here knows about cases, processes or reports, and nothing imports from `src/`. Checkers that are
//! separate programs are handled by `src/protocol/`.
//!
//! # How a comparison works
//!
//! 1. `comparison.rs` parses a checker's name into a [`Comparison`], which holds a `Method`.
//! 2. `method.rs` runs that method's algorithm: `exact.rs`, `tokens.rs` or `values.rs`. The algorithm streams
//!    the output and the answer through two `Window`s (`window.rs`), so its memory does not depend on their
//!    size. It returns only the offsets of the first difference.
//! 3. If there is one, `explain.rs` reads the files again to find the line, quote it and suggest a cause. An
//!    accepted output never pays for that.
//!
//! `contains` and `regex` search the output instead, in `search.rs`.
//!
//! `gentlebots/` is different: it checks an output against the problem's rules and needs no answer.
//!
//! The other files support these. `source.rs`, `encoding.rs` and `utf16.rs` read and decode text, `number.rs`
//! defines numbers and tolerances, and `prompts.rs` finds the prompts that `values` ignores. `prefix.rs` and
//! `floats/` are fast paths. `excerpt.rs` and `visible.rs` make text safe to show, and the rest of the
//! program uses them too.
//!
//! # Adding a comparing checker
//!
//! 1. In `comparison.rs`, add an arm for its name to `Comparison::from_str`. If it is a combination of the
//!    options in `TokenRules`, as `cms-default` is, that is all the code it needs.
//! 2. Otherwise, write a function from two `Window`s to an `Option<Mismatch>` (`exact.rs` is the shortest
//!    example) and add a variant for it to `Method` in `method.rs`. The compiler then points at the three
//!    matches in that file.
//! 3. List the name in [`NAMES`] and in `docs/checkers.md`.
//!
//! The command line, `casejudge.toml`, the cache and the reports know a comparison only by its name, so they
//! need no change.

mod comparison;
pub(crate) mod encoding;
mod exact;
pub(crate) mod excerpt;
mod explain;
mod floats;
pub(crate) mod gentlebots;
mod method;
pub(crate) mod number;
mod prefix;
mod prompts;
mod search;
mod source;
mod tokens;
mod utf16;
mod values;
pub(crate) mod visible;
mod window;

pub use comparison::{Comparison, ParseComparisonError};
pub(crate) use source::Source;

/// Every form that a checker's name can take, for `--help` and error messages.
pub(crate) const NAMES: &str = "exact, bytes, tokens, float:EPS, values[:EPS], contains, regex, ignore, \
                                icpc-default[:FLAGS], cms-default, gentlebots, icpc:PATH, testlib:PATH or cms:PATH";

/// A checker's decision on an output.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Outcome {
    /// The output is correct.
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
    /// The number of the first wrong line of the output, counted from 1.
    pub line: u64,
    /// What was expected and what was found, with unprintable bytes escaped.
    pub message: String,
    /// What a report should highlight.
    pub(crate) focus: Focus,
}

/// The part of a rejected output that a report should highlight.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Focus {
    /// The position of the first difference in each file.
    Difference { output: excerpt::TextPosition, answer: excerpt::TextPosition },
    /// For each GentleBots robot, whether it broke the rule.
    Robots([bool; 2]),
}
