//! A mutant: a source file, and the edits that put one mistake into it.

use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;

use bstr::ByteSlice;

use super::grammar::Grammar;
use crate::files;

/// A range of bytes in a source file.
pub(super) type Span = Range<usize>;

/// One file of the reference solution.
#[derive(Debug)]
pub(crate) struct SourceFile {
    pub(crate) path: PathBuf,
    pub(crate) text: Vec<u8>,
    pub(crate) grammar: Grammar,
}

/// The kinds of mistake. The manual has examples of each.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Mistake {
    Boundary,
    OffByOne,
    DroppedBranch,
    DroppedStatement,
    SwappedOperator,
    SwappedFunction,
    Narrowed,
    NoModulus,
    SmallArray,
}

/// A replacement of one span of source.
#[derive(Clone, Debug)]
pub(super) struct SourceEdit {
    pub(super) span: Span,
    pub(super) text: Vec<u8>,
}

/// A statement or expression that contains a mistake. A shared build compiles it both with and without the mistake,
/// and switches between them at run time.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct SwitchSite {
    pub(super) span: Span,
    pub(super) kind: SiteKind,
}

/// What the code at a [`SwitchSite`] is, which decides how the switch is written.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum SiteKind {
    /// A statement, which the mutant skips.
    Statement,
    /// An expression of which only the truth matters, so its versions may have different types.
    Condition,
    Value,
}

/// The reference solution with one mistake.
#[derive(Clone, Debug)]
pub(crate) struct Mutant {
    pub(crate) file: Arc<SourceFile>,
    pub(super) mistake: Mistake,
    /// There is at least one. They are in source order, and do not overlap.
    pub(super) edits: Vec<SourceEdit>,
    /// The source that is quoted to describe the mistake. It contains the first edit.
    pub(super) shown: Span,
    /// It is `None` if the mutant needs a build of its own.
    pub(super) site: Option<SwitchSite>,
}

impl Mutant {
    /// Returns the whole file with the mistake in it.
    pub(crate) fn text(&self) -> Vec<u8> {
        self.edited(&(0..self.file.text.len()))
    }

    pub(crate) fn is_narrowed(&self) -> bool {
        self.mistake == Mistake::Narrowed
    }

    /// Returns the line of the first edit, counting from 1.
    pub(crate) fn line(&self) -> u64 {
        files::line_at(&self.file.text, self.edits[0].span.start)
    }

    /// Describes the mistake, as in "`i < n` becomes `i <= n`".
    pub(crate) fn description(&self) -> String {
        let before = quoted(&self.file.text[self.shown.clone()]);
        let after = quoted(&self.edited(&self.shown));
        if self.edits[0].text == self.file.grammar.empty_statement().as_bytes() {
            format!("{before} is dropped")
        } else if self.edits.iter().any(|edit| edit.span.end > self.shown.end) {
            format!("{before} becomes {after}, here and further on")
        } else {
            format!("{before} becomes {after}")
        }
    }

    /// Returns a span of the source with the edits in it applied. The span must not start after the first edit.
    pub(super) fn edited(&self, span: &Span) -> Vec<u8> {
        let mut text = Vec::new();
        let mut copied = span.start;
        for edit in self.edits.iter().filter(|edit| edit.span.end <= span.end) {
            text.extend(&self.file.text[copied..edit.span.start]);
            text.extend(&edit.text);
            copied = edit.span.end;
        }
        text.extend(&self.file.text[copied..span.end]);
        text
    }
}

/// Puts code on one line, in backticks.
fn quoted(code: &[u8]) -> String {
    let code = code.to_str_lossy();
    let words: Vec<&str> = code.split_whitespace().collect();
    format!("`{}`", words.join(" "))
}
