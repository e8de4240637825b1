//! Mistakes that leave out a statement or a branch.

use bstr::ByteSlice;
use tree_sitter::Node;

use super::collector::MutantCollector;
use super::grammar::{self, Grammar, operands, words};
use super::mutant::{Mistake, SiteKind, SwitchSite};

/// A statement that mentions one of these reads the input. Dropping it would fail every case.
const INPUT_NAMES: [&[u8]; 4] = [b"cin", b"scanf", b"input", b"stdin"];

impl MutantCollector<'_> {
    /// Adds the mutants of one node, if it is a simple statement or a branch.
    pub(super) fn mutate_statement(&mut self, node: Node) {
        if grammar::is_simple_statement(node.kind()) {
            self.drop_statement(node);
        } else if grammar::is_branch(node.kind()) {
            self.mutate_branch(node);
        }
    }

    fn drop_statement(&mut self, node: Node) {
        let text = self.text(node);
        if words(text).any(|word| INPUT_NAMES.contains(&word)) || !self.is_droppable(node) {
            return;
        }
        let mistake = if text.contains_str("%=") { Mistake::NoModulus } else { Mistake::DroppedStatement };
        let site = SwitchSite { span: node.byte_range(), kind: SiteKind::Statement };
        self.add(mistake, node.byte_range(), self.grammar.empty_statement(), node.byte_range(), Some(site));
    }

    /// Whether the program is likely to compile and run without this statement.
    fn is_droppable(&self, statement: Node) -> bool {
        let inner = operands(statement).first().map(Node::kind);
        // The initializer in `if (init; condition)` must stay an expression.
        let is_initializer = statement.parent().is_some_and(|parent| parent.kind() == "init_statement");
        match (statement.kind(), inner) {
            ("return_statement", value) => value.is_none(),
            // In Rust, loops, branches and a block's value are expression statements too, but have no semicolon.
            ("expression_statement", Some(kind)) if self.grammar == Grammar::Rust => {
                kind != "return_expression" && self.text(statement).ends_with(b";")
            }
            ("expression_statement", Some("string") | None) => false,
            // In Python, the first assignment declares the name.
            ("expression_statement", Some("assignment")) => !self.is_first_mention(statement),
            _ => !is_initializer,
        }
    }

    /// Whether the first name in a statement appears nowhere before it.
    fn is_first_mention(&self, statement: Node) -> bool {
        let Some(name) = words(self.text(statement)).next() else { return false };
        !words(&self.whole_text()[..statement.start_byte()]).any(|word| word == name)
    }

    /// Mutates an `if`, which may be a loop macro in disguise.
    fn mutate_branch(&mut self, branch: Node) {
        let Some(condition) = self.condition_of(branch) else { return };
        match self.macros.loop_at(self.whole_text(), branch.start_byte()) {
            Some(true) => {
                let last = std::iter::successors(Some(condition), |expression| match expression.kind() {
                    "comma_expression" => expression.child_by_field_name("right"),
                    _ => None,
                });
                if let Some(end) = last.skip(1).last() {
                    self.stop_early(end, end);
                }
            }
            Some(false) => {}
            None => self.force_condition(branch, condition),
        }
    }

    /// Returns a branch's condition without its brackets. It returns `None` if the condition declares a variable, or
    /// is Python's test of `__name__`.
    fn condition_of<'tree>(&self, branch: Node<'tree>) -> Option<Node<'tree>> {
        let condition = match branch.child_by_field_name("condition") {
            Some(condition) => condition,
            // Python's `a if condition else b`.
            None => *operands(branch).get(1)?,
        };
        let condition = match condition.kind() {
            "condition_clause" => condition.child_by_field_name("value")?,
            "parenthesized_expression" => *operands(condition).first()?,
            _ => condition,
        };
        let declares = matches!(condition.kind(), "declaration" | "let_condition" | "let_chain");
        let is_entry = self.text(condition).contains_str("__name__");
        (!declares && !is_entry).then_some(condition)
    }

    /// Makes the condition always false and, if there is an `else`, always true.
    fn force_condition(&mut self, branch: Node, condition: Node) {
        if self
            .text(branch)
            .strip_prefix(b"if")
            .is_some_and(|rest| rest.trim_ascii_start().starts_with(b"constexpr"))
        {
            return;
        }
        let is_expression = branch.kind().ends_with("_expression") && branch.kind() != "if_expression";
        let has_other = is_expression || branch.child_by_field_name("alternative").is_some();
        let values: &[bool] = if has_other { &[false, true] } else { &[false] };
        let span = condition.byte_range();
        for value in values {
            let site = SwitchSite { span: span.clone(), kind: SiteKind::Condition };
            self.add(
                Mistake::DroppedBranch,
                span.clone(),
                self.grammar.boolean_literal(*value),
                span.clone(),
                Some(site),
            );
        }
    }
}
