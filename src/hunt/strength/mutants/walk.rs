//! Walks a syntax tree, and collects the mutants of each node that takes part in solving the problem.

use std::sync::Arc;

use bstr::ByteSlice;
use tree_sitter::Node;

use super::collector::MutantCollector;
use super::grammar::{self, Grammar, children, words};
use super::macros::{self, LoopMacros};
use super::mutant::{Mutant, SourceFile};

/// Statements that start with one of these are assertions, debugging output or I/O set-up. A mistake in them would
/// say nothing about the cases.
const BOILERPLATE: [&str; 24] = [
    "assert",
    "static_assert",
    "debug",
    "dbg",
    "cerr",
    "clog",
    "fprintf(stderr",
    "eprint",
    "System.err",
    "sys.stderr",
    "sys.setrecursionlimit",
    "setrecursionlimit",
    "threading.stack_size",
    "ios::sync",
    "ios_base::sync",
    "cin.sync",
    "cout.sync",
    "cin.tie",
    "cout.tie",
    "cin.exceptions",
    "cout.precision",
    "cout.setf",
    "freopen",
    "srand",
];
/// Deeper nodes are skipped, so that the recursion cannot overflow the stack.
const MAX_DEPTH: usize = 200;

/// Lists the mutants of a file, in no particular order and with possible duplicates.
pub(super) fn collect(file: &Arc<SourceFile>) -> Vec<Mutant> {
    let grammar = file.grammar;
    let macros = if grammar.is_c_or_cpp() { LoopMacros::defined_in(file) } else { LoopMacros::default() };
    let parsable = match grammar {
        Grammar::Rust => macros::with_printing_as_calls(&file.text),
        _ => macros.with_loops_as_ifs(&file.text),
    };
    let Some(tree) = grammar.parse(&parsable) else { return Vec::new() };
    let mut collector = MutantCollector::new(file, macros);
    collector.visit(tree.root_node(), !grammar.is_c_or_cpp(), 0);
    collector.narrow_everywhere();
    collector.mutants
}

impl MutantCollector<'_> {
    /// Collects the mutants of a subtree. `is_runtime` is false where the compiler must know the values, since
    /// only sizes and types are mutated there.
    fn visit(&mut self, node: Node, is_runtime: bool, depth: usize) {
        if depth > MAX_DEPTH || is_table(node) || self.is_boilerplate(node) || self.is_unused_function(node) {
            return;
        }
        if !node.has_error() {
            self.mutate_sizes(node);
            if is_runtime {
                self.mutate_expression(node);
                self.mutate_statement(node);
            }
        }
        for child in children(node) {
            let is_child_runtime = match node.kind() {
                "function_definition" => child.kind() != "function_declarator" && !self.is_constant(node),
                "lambda_expression" => true,
                "case_statement" => is_runtime && node.child_by_field_name("value") != Some(child),
                "declaration" | "if_statement" => is_runtime && !self.is_constant(node),
                kind => is_runtime && !grammar::is_constant_context(kind),
            };
            self.visit(child, is_child_runtime, depth + 1);
        }
    }

    /// Whether a node is an attribute, or a statement in [`BOILERPLATE`].
    fn is_boilerplate(&self, node: Node) -> bool {
        let kind = node.kind();
        let may_be =
            matches!(kind, "expression_statement" | "assert_statement" | "static_assert_declaration");
        let text = self.text(node);
        let text = text.strip_prefix(b"std::").unwrap_or(text);
        kind == "attribute_item" || (may_be && BOILERPLATE.iter().any(|start| text.starts_with_str(start)))
    }

    /// Whether a node is a C or C++ function that is never called. Contest programs often carry whole libraries.
    fn is_unused_function(&self, node: Node) -> bool {
        if node.kind() != "function_definition" || !self.grammar.is_c_or_cpp() || !self.has_main {
            return false;
        }
        let name = node
            .child_by_field_name("declarator")
            .and_then(|declarator| declarator.child_by_field_name("declarator"));
        let Some(name) = name.filter(|name| matches!(name.kind(), "identifier" | "field_identifier")) else {
            return false;
        };
        let name = self.text(name);
        // A range-based `for` calls `begin` and `end` without naming them.
        let is_called_implicitly = [&b"main"[..], b"begin", b"end"].contains(&name);
        !is_called_implicitly && self.is_named_once(name)
    }

    /// Whether a C or C++ declaration, function or `if` may be evaluated at compile time.
    fn is_constant(&self, node: Node) -> bool {
        let has_keyword =
            |wanted: &str| children(node).iter().any(|child| self.text(*child) == wanted.as_bytes());
        let is_plain_number = || {
            let value = self.text(node).split_once_str("=").map_or(&b""[..], |(_, value)| value);
            words(value).all(|word| word[0].is_ascii_digit())
        };
        has_keyword("constexpr")
            || has_keyword("consteval")
            || (node.kind() == "declaration" && has_keyword("static"))
            || (node.kind() == "declaration" && has_keyword("const") && is_plain_number())
    }
}

/// Whether a node is a large table of precomputed values. A slip in one of thousands is not a plausible mistake.
fn is_table(node: Node) -> bool {
    const MAX_EXPRESSION_BYTES: usize = 2000;
    let may_be = grammar::is_list(node.kind()) || grammar::is_binary(node.kind());
    may_be && node.byte_range().len() > MAX_EXPRESSION_BYTES
}
