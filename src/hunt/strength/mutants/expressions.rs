//! Mistakes in operators, numbers and function calls.

use bstr::ByteSlice;
use tree_sitter::Node;

use super::collector::MutantCollector;
use super::grammar::{self, Grammar, children, operands};
use super::mutant::{Mistake, SourceEdit};

/// Each comparison, with the one that differs from it only at the boundary.
const BOUNDARIES: [(&str, &str); 4] = [("<", "<="), ("<=", "<"), (">", ">="), (">=", ">")];
/// Each operator, with one that could be typed in its place.
const SWAPS: [(&str, &str); 17] = [
    ("+", "-"),
    ("-", "+"),
    ("*", "+"),
    ("/", "*"),
    ("//", "/"),
    ("==", "!="),
    ("!=", "=="),
    ("&&", "||"),
    ("||", "&&"),
    ("and", "or"),
    ("or", "and"),
    ("&", "|"),
    ("|", "^"),
    ("^", "|"),
    ("+=", "="),
    ("-=", "+="),
    ("|=", "="),
];
/// Pairs of functions that are easily confused with each other.
const CONFUSABLE_FUNCTIONS: [(&str, &str); 9] = [
    ("min", "max"),
    ("fmin", "fmax"),
    ("chmin", "chmax"),
    ("min_element", "max_element"),
    ("lower_bound", "upper_bound"),
    ("bisect_left", "bisect_right"),
    ("floor", "ceil"),
    ("front", "back"),
    ("any", "all"),
];
const COMPARISONS: [&str; 6] = ["<", "<=", ">", ">=", "==", "!="];
/// A larger number is changed only in a comparison. Elsewhere it is usually a modulus or stands for infinity.
const MAX_SMALL_LITERAL: u64 = 100;

impl MutantCollector<'_> {
    /// Adds the mutants of one node, if it is a kind of expression that has any.
    pub(super) fn mutate_expression(&mut self, node: Node) {
        match node.kind() {
            kind if grammar::is_binary(kind) => self.mutate_binary(node),
            kind if grammar::is_compound_assignment(kind) => self.swap_operator(node),
            kind if grammar::is_number(kind) => self.mutate_integer(node),
            kind if grammar::is_call(kind) => self.mutate_call(node),
            "range_expression" => self.mutate_range(node),
            _ => {}
        }
    }

    /// Swaps the operator of a binary expression, and drops an operand where that is a common slip.
    fn mutate_binary(&mut self, node: Node) {
        let Some(operator) = self.operator(node) else { return };
        let [left, .., right] = operands(node)[..] else { return };
        if self.is_string(left) || self.is_string(right) {
            if self.has_operator(node, &["==", "!="]) {
                self.swap_operator(node);
            }
            return;
        }
        self.swap_operator(node);
        let from_left = left.end_byte()..node.end_byte();
        let up_to_right = node.start_byte()..right.start_byte();
        match self.text(operator) {
            b"%" => self.change_value(Mistake::NoModulus, node, from_left, ""),
            b"+" if self.modulus_around(node) == Some(self.text(right)) => {
                self.change_value(Mistake::NoModulus, node, from_left, "");
            }
            // 0 is left out because it is usually the lowest possible value, so `<= 0` would mean the same.
            b"==" if grammar::is_number(right.kind()) && self.text(right) != b"0" => {
                for other in ["<=", ">="] {
                    self.change_value(Mistake::Boundary, node, operator.byte_range(), other);
                }
            }
            b"+" | b"-" if self.text(right) == b"1" => {
                self.change_value(Mistake::OffByOne, node, from_left, "")
            }
            b"&&" | b"||" | b"and" | b"or" => {
                self.change_value(Mistake::DroppedBranch, node, from_left, "");
                // In a chain such as `a && b && c`, the inner expression drops the operands further left.
                if self.operator(left).map(|inner| self.text(inner)) != Some(self.text(operator)) {
                    self.change_value(Mistake::DroppedBranch, node, up_to_right, "");
                }
            }
            b"<" if is_condition_of_for(node) => self.stop_early(node, right),
            _ => {}
        }
    }

    /// Returns the `m` if `sum` is inside `(sum) % m`.
    fn modulus_around(&self, sum: Node) -> Option<&[u8]> {
        let remainder = sum.parent()?.parent().filter(|outer| self.has_operator(*outer, &["%"]))?;
        Some(self.text(remainder.child_by_field_name("right")?))
    }

    /// Whether a node is a string literal or a concatenation with one.
    fn is_string(&self, node: Node) -> bool {
        let is_joined = self.has_operator(node, &["+"]) && self.text(node).contains(&b'"');
        node.kind().contains("string") || is_joined
    }

    fn swap_operator(&mut self, node: Node) {
        // There may be several operators, as in Python's `a < b < c`.
        for operator in children(node).into_iter().filter(|child| !child.is_named()) {
            for (mistake, table) in [(Mistake::Boundary, &BOUNDARIES[..]), (Mistake::SwappedOperator, &SWAPS)]
            {
                if let Some((_, other)) =
                    table.iter().find(|(original, _)| original.as_bytes() == self.text(operator))
                {
                    self.change_value(
                        mistake,
                        node,
                        operator.byte_range(),
                        self.spaced_operator(operator, other),
                    );
                }
            }
        }
    }

    /// Returns the `other` operator, with a space after it if needed. `a+-b` must not become `a--b`.
    fn spaced_operator(&self, operator: Node, other: &str) -> String {
        let touches_a_sign = operator.next_sibling().is_some_and(|next| {
            next.start_byte() == operator.end_byte()
                && matches!(self.text(next).first(), Some(b'+' | b'-' | b'&' | b'*'))
        });
        if touches_a_sign { format!("{other} ") } else { other.into() }
    }

    /// Subtracts one from `end`, which is a loop's limit inside `node`. It is skipped if another mutant does the same.
    pub(super) fn stop_early(&mut self, node: Node, end: Node) {
        let is_plus_one = self.has_operator(end, &["+"]) && self.text(end).trim_ascii_end().ends_with(b" 1");
        if grammar::is_number(end.kind()) || is_plus_one || self.text(end).ends_with(b"+1") {
            return;
        }
        let binds_loosely =
            grammar::is_binary(end.kind()) && !self.has_operator(end, &["+", "-", "*", "/", "//"]);
        let text = match self.text(end) {
            limit if binds_loosely || grammar::is_branch(end.kind()) => [b"(", limit, b") - 1"].concat(),
            limit => [limit, b" - 1"].concat(),
        };
        self.change_value(Mistake::OffByOne, node, end.byte_range(), text);
    }

    /// Changes an integer literal by one.
    fn mutate_integer(&mut self, node: Node) {
        let text = self.text(node);
        let is_octal = text.len() > 1 && text[0] == b'0';
        let Some(value) = text.to_str().ok().and_then(|text| text.parse::<i64>().ok()) else { return };
        let Some(parent) = node.parent() else { return };
        let is_compared = self.has_operator(parent, &COMPARISONS);
        let is_large = value.unsigned_abs() > MAX_SMALL_LITERAL;
        if is_octal || (is_large && !is_compared) || self.is_exempt_literal(node, parent) {
            return;
        }
        let others = match value {
            0 => vec![1],
            1 => vec![0],
            _ if is_compared => vec![value.saturating_sub(1), value.saturating_add(1)],
            _ => vec![value + 1],
        };
        for other in others {
            self.change_value(Mistake::OffByOne, node, node.byte_range(), other.to_string());
        }
    }

    /// Whether a literal should be left alone: an exit code, a tuple index, the 1 in `1 << k`, or the 1 in `n + 1`,
    /// which another mutant drops.
    fn is_exempt_literal(&self, node: Node, parent: Node) -> bool {
        let is_last = operands(parent).last() == Some(&node);
        let is_step = self.text(node) == b"1" && is_last && self.has_operator(parent, &["+", "-"]);
        let is_bit = !is_last && self.has_operator(parent, &["<<"]);
        let is_exit_code = match parent.kind() {
            "return_statement" => self.is_in_main(parent),
            _ => parent
                .parent()
                .is_some_and(|call| self.callee(call).is_some_and(|name| self.text(name) == b"exit")),
        };
        is_step || is_bit || is_exit_code || parent.kind() == "field_expression"
    }

    fn is_in_main(&self, node: Node) -> bool {
        let is_function = |node: &Node| matches!(node.kind(), "function_definition" | "lambda_expression");
        let function = std::iter::successors(Some(node), Node::parent).find(is_function);
        let declarator = function.and_then(|function| function.child_by_field_name("declarator"));
        declarator.is_some_and(|declarator| self.text(declarator).starts_with(b"main"))
    }

    /// Returns the last name in a call's function, such as `min` in `std::min<int>(a, b)`.
    fn callee<'tree>(&self, call: Node<'tree>) -> Option<Node<'tree>> {
        if !grammar::is_call(call.kind()) {
            return None;
        }
        let inner = |node: &Node<'tree>| {
            ["function", "name", "field", "attribute"]
                .into_iter()
                .find_map(|field| node.child_by_field_name(field))
        };
        std::iter::successors(inner(&call), inner).last()
    }

    /// Swaps a function for its counterpart, and shortens Python's `range`.
    fn mutate_call(&mut self, call: Node) {
        let Some(name) = self.callee(call) else { return };
        for (one, other) in
            CONFUSABLE_FUNCTIONS.into_iter().flat_map(|(left, right)| [(left, right), (right, left)])
        {
            // In C++, `all(v)` is a macro for both ends of `v`.
            let is_macro = self.grammar.is_c_or_cpp() && matches!(one, "any" | "all");
            if self.text(name) == one.as_bytes() && !is_macro {
                self.change_value(Mistake::SwappedFunction, call, name.byte_range(), other);
            }
        }
        if self.grammar == Grammar::Python && matches!(self.text(name), b"range" | b"xrange") {
            let arguments = call.child_by_field_name("arguments").map(operands).unwrap_or_default();
            match arguments[..] {
                [end] => {
                    self.stop_early(call, end);
                    self.change_value(
                        Mistake::OffByOne,
                        call,
                        end.byte_range(),
                        [b"1, ", self.text(end)].concat(),
                    );
                }
                [_, end] => self.stop_early(call, end),
                _ => {}
            }
        }
    }

    /// Moves the end of Rust's `a..b` or `a..=b` by one.
    fn mutate_range(&mut self, node: Node) {
        let [_, dots, end] = children(node)[..] else { return };
        let is_inclusive = self.text(dots) == b"..=";
        let edit = SourceEdit {
            span: dots.byte_range(),
            text: if is_inclusive { b"..".into() } else { b"..=".into() },
        };
        self.add_edits(Mistake::Boundary, vec![edit], node.byte_range(), None);
        if !is_inclusive {
            self.stop_early(node, end);
        }
    }
}

fn is_condition_of_for(node: Node) -> bool {
    node.parent().is_some_and(|parent| parent.kind() == "for_statement")
}
