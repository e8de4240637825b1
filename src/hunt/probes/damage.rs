//! Small changes that break a correct input or output, and the choice of files to make them in.

use std::path::Path;

use crate::files::SMALL_FILE;
use crate::hunt::text::{Line, Span, Text};

/// A file that is no problem's input or output.
pub(super) const JUNK: &[u8] = b"junk \xff\x01 that answers nothing -1e999 ((\n";
pub(super) const JUNK_TOKEN: &str = "@junk@";

/// How many kinds of damage are tried, and on how many cases.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum ProbeDepth {
    /// A few runs of each jury program, for `validate`.
    Quick,
    /// Every kind of damage, on more cases, for `strength`.
    Thorough,
}

/// A damaged file.
pub(super) struct Damage {
    /// What was done, as a phrase for a finding, such as "its last line missing".
    pub(super) description: String,
    pub(super) bytes: Vec<u8>,
}

impl Damage {
    pub(super) fn new(description: impl Into<String>, bytes: impl Into<Vec<u8>>) -> Self {
        Self { description: description.into(), bytes: bytes.into() }
    }
}

/// A correct file to damage. It has at least one token, and blank lines do not count as lines.
pub(super) struct Original {
    pub(super) text: Text,
}

impl Original {
    /// Returns `None` if `bytes` is blank.
    pub(super) fn new(bytes: Vec<u8>) -> Option<Self> {
        let mut text = Text::new(bytes);
        text.lines.retain(|line| !line.tokens.is_empty());
        (!text.lines.is_empty()).then_some(Self { text })
    }

    pub(super) fn first_line(&self) -> &Line {
        &self.text.lines[0]
    }

    pub(super) fn second_line_token(&self, index: usize) -> Option<&Span> {
        self.text.lines.get(1)?.tokens.get(index)
    }

    pub(super) fn last_line(&self) -> &Line {
        &self.text.lines[self.text.lines.len() - 1]
    }

    pub(super) fn last_token(&self) -> &Span {
        let tokens = &self.last_line().tokens;
        &tokens[tokens.len() - 1]
    }

    pub(super) fn with_extra_line(&self, line: &[u8]) -> Vec<u8> {
        [self.text.bytes.trim_ascii_end(), b"\n", line.trim_ascii_end(), b"\n"].concat()
    }

    pub(super) fn with_last_line_twice(&self) -> Vec<u8> {
        self.with_extra_line(&self.text.bytes[self.last_line().tokens[0].start..])
    }

    pub(super) fn without_last_line(&self) -> Vec<u8> {
        self.text.bytes[..self.last_line().tokens[0].start].into()
    }

    pub(super) fn with_last_token_twice(&self) -> Vec<u8> {
        let token = self.text.get(self.last_token());
        self.text.replaced(self.last_token(), [token, b" ", token].concat())
    }

    pub(super) fn without_last_token(&self) -> Vec<u8> {
        let line = self.last_line();
        self.text.replaced(&line.span_to_remove(&(line.tokens.len() - 1..line.tokens.len())), "")
    }
}

/// Returns a file's size, or `None` if it is missing or too large to damage in memory.
pub(super) fn size_if_small(path: &Path) -> Option<u64> {
    path.metadata().ok().map(|metadata| metadata.len()).filter(|size| *size <= SMALL_FILE.0)
}

/// Picks at most `count` evenly spaced items, starting with the last and going backwards.
pub(super) fn evenly_spaced<T>(items: &[T], count: usize) -> impl Iterator<Item = &T> {
    items.iter().rev().step_by(items.len().div_ceil(count).max(1))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_damage_changes_one_thing() {
        let original = Original::new(b"2 07\n\n-5 6\r\n".into()).unwrap();
        assert_eq!(original.without_last_token(), b"2 07\n\n-5\r\n");
        assert_eq!(original.with_last_token_twice(), b"2 07\n\n-5 6 6\r\n");
        assert_eq!(original.without_last_line(), b"2 07\n\n");
        assert_eq!(original.with_last_line_twice(), b"2 07\n\n-5 6\n-5 6\n");
        assert!(Original::new(b" \n".into()).is_none());
    }
}
