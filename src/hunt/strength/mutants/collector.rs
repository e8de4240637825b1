//! The state of a walk over one file: what has been learnt about it, and the mutants found so far.
//!
//! `expressions`, `statements` and `sizes` each add methods to [`MutantCollector`] that recognize some kinds of node.
//! This file has what they share.

use std::sync::Arc;

use bstr::ByteSlice;
use tree_sitter::Node;

use super::grammar::{self, Grammar, is_word_byte, words};
use super::macros::LoopMacros;
use super::mutant::{Mistake, Mutant, SiteKind, SourceEdit, SourceFile, Span, SwitchSite};

/// The longest expression that is quoted around a mistake, in bytes.
const MAX_SHOWN_BYTES: usize = 70;

/// Collects the mutants of one source file.
pub(super) struct MutantCollector<'a> {
    file: &'a Arc<SourceFile>,
    pub(super) grammar: Grammar,
    pub(super) macros: LoopMacros,
    /// The aliases for a 64-bit integer that a C or C++ file has defined so far, such as `ll`.
    pub(super) wide_aliases: Vec<&'a [u8]>,
    /// The edits that narrow every integer of a Java or Rust file. Together they make one mutant.
    pub(super) narrowings: Vec<SourceEdit>,
    /// Whether the file mentions `main`. If it does not, a grader may call any of its functions.
    pub(super) has_main: bool,
    pub(super) mutants: Vec<Mutant>,
}

impl<'a> MutantCollector<'a> {
    pub(super) fn new(file: &'a Arc<SourceFile>, macros: LoopMacros) -> Self {
        Self {
            file,
            grammar: file.grammar,
            macros,
            wide_aliases: Vec::new(),
            narrowings: Vec::new(),
            has_main: words(&file.text).any(|word| word == b"main"),
            mutants: Vec::new(),
        }
    }

    pub(super) fn text(&self, node: Node) -> &'a [u8] {
        &self.file.text[node.byte_range()]
    }

    pub(super) fn whole_text(&self) -> &'a [u8] {
        &self.file.text
    }

    /// Returns the operator of a binary expression or an assignment.
    pub(super) fn operator<'tree>(&self, node: Node<'tree>) -> Option<Node<'tree>> {
        node.child_by_field_name("operator").or_else(|| node.child_by_field_name("operators"))
    }

    /// Whether `node` is a binary expression with one of these operators.
    pub(super) fn has_operator(&self, node: Node, operators: &[&str]) -> bool {
        let is_wanted =
            |candidate: Node| operators.iter().any(|operator| operator.as_bytes() == self.text(candidate));
        grammar::is_binary(node.kind()) && self.operator(node).is_some_and(is_wanted)
    }

    /// Adds a mutant that replaces `part` of `expression` with `text`.
    pub(super) fn change_value(
        &mut self,
        mistake: Mistake,
        expression: Node,
        part: Span,
        text: impl AsRef<[u8]>,
    ) {
        // The switch goes around the outermost binary expression, since a new operator may have another precedence,
        // and a new type changes everything that is computed from it.
        let mut whole = expression;
        while let Some(parent) = whole.parent().filter(|parent| grammar::is_binary(parent.kind())) {
            whole = parent;
        }
        let kind =
            if self.has_operator(whole, &["&&", "||"]) { SiteKind::Condition } else { SiteKind::Value };
        let site = SwitchSite { span: whole.byte_range(), kind };
        let shown = shown_around(expression, &part);
        self.add(mistake, part, text, shown, (!whole.has_error()).then_some(site));
    }

    /// Adds a mutant with a single edit.
    pub(super) fn add(
        &mut self,
        mistake: Mistake,
        part: Span,
        text: impl AsRef<[u8]>,
        shown: Span,
        site: Option<SwitchSite>,
    ) {
        self.add_edits(mistake, vec![SourceEdit { span: part, text: text.as_ref().into() }], shown, site);
    }

    /// Adds a mutant. Its `site` is dropped if it cannot be part of a shared build.
    pub(super) fn add_edits(
        &mut self,
        mistake: Mistake,
        edits: Vec<SourceEdit>,
        shown: Span,
        site: Option<SwitchSite>,
    ) {
        // A shared build repeats the site's code, which does not work with a preprocessor directive in it.
        let site = site.filter(|site| self.grammar.is_c_or_cpp() && !self.has_directive(&site.span));
        let shown = self.with_preceding_name(shown);
        self.mutants.push(Mutant { file: Arc::clone(self.file), mistake, edits, shown, site });
    }

    /// Extends a span that starts with a bracket to the name before it, as in `min(a, b)`.
    fn with_preceding_name(&self, span: Span) -> Span {
        if self.file.text[span.start] != b'(' {
            return span;
        }
        let before = self.file.text[..span.start].trim_end_with(|blank| blank == ' ');
        let name_length = before.iter().rev().take_while(|byte| is_word_byte(**byte)).count();
        if name_length == 0 { span } else { before.len() - name_length..span.end }
    }

    /// Whether `name` occurs only once in the file, which must be its definition.
    pub(super) fn is_named_once(&self, name: &[u8]) -> bool {
        words(&self.file.text).filter(|word| *word == name).count() == 1
    }

    fn has_directive(&self, span: &Span) -> bool {
        self.file.text[span.clone()].lines().any(|line| line.trim_ascii_start().starts_with(b"#"))
    }
}

/// Returns enough source around `part` to recognize it by. A lone name or number gets its enclosing expression.
pub(super) fn shown_around(node: Node, part: &Span) -> Span {
    const SHORT: usize = 12;
    let mut shown = node;
    while shown.byte_range().len() < SHORT
        && let Some(parent) = shown.parent()
        && parent.byte_range().len() <= MAX_SHOWN_BYTES
        && !parent.kind().ends_with("_statement")
    {
        shown = parent;
    }
    shown.start_byte().min(part.start)..shown.end_byte().max(part.end)
}
