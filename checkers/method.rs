//! The algorithms behind the comparing checkers, and the one place that dispatches between them.

use std::io;

use crate::checkers::excerpt::View;
use crate::checkers::number::Tolerance;
use crate::checkers::tokens::TokenRules;
use crate::checkers::values::ValueRules;
use crate::checkers::window::{self, Decoding, Mismatch};
use crate::checkers::{Source, exact};

/// An algorithm for comparing an output with an answer, with its options. Several checker names share `Tokens`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Method {
    /// The bytes must be identical.
    Bytes,
    /// The lines must be identical, apart from line endings and trailing whitespace.
    Lines,
    /// The whitespace-separated tokens must match.
    Tokens(TokenRules),
    /// The values must match, whatever prompts and labels surround them.
    Values(ValueRules),
}

impl Method {
    /// Returns the method of `float:EPS`.
    pub(super) fn float(epsilon: f64) -> Self {
        Self::Tokens(TokenRules { tolerance: Some(Tolerance::inclusive(epsilon)), ..TokenRules::default() })
    }

    /// Returns where the output first differs from the answer, or `None` if it is correct.
    pub(super) fn first_mismatch(self, output: Source, answer: Source) -> io::Result<Option<Mismatch>> {
        let decoding = self.view().decoding;
        match self {
            Self::Bytes => window::compare(output, answer, decoding, exact::compare_bytes),
            Self::Lines => window::compare(output, answer, decoding, exact::compare_lines),
            Self::Tokens(rules) => {
                window::compare(output, answer, decoding, |output, answer| rules.compare(output, answer))
            }
            Self::Values(rules) => rules.first_mismatch(output, answer),
        }
    }

    /// Returns whether the method sees byte order marks and line endings. If it does, excerpts must show them.
    pub(super) fn view(self) -> View {
        match self {
            Self::Bytes => View { decoding: Decoding::Raw, line_ends: true },
            Self::Lines | Self::Values(_) => View::TEXT,
            Self::Tokens(rules) => View { decoding: rules.decoding, line_ends: rules.exact_space },
        }
    }

    /// Returns whether a rejection quotes the token at the mismatch, as opposed to the whole line.
    pub(super) fn quotes_tokens(self) -> bool {
        match self {
            Self::Bytes | Self::Lines => false,
            Self::Tokens(_) | Self::Values(_) => true,
        }
    }
}
