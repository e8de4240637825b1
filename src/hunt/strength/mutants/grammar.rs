//! The languages that can be mutated, what their tree-sitter parsers call things, and small helpers for syntax trees.

use std::path::Path;

use tree_sitter::{Language, Node, Parser, Tree};

/// A language whose source can be parsed and mutated.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Grammar {
    C,
    Cpp,
    Java,
    Python,
    Rust,
}

impl Grammar {
    /// The languages, as a list for messages.
    pub(crate) const NAMES: &str = "C, C++, Python, Java or Rust";

    /// Looks up a language by its name in the builder's table.
    pub(crate) fn of_language(language: &str) -> Option<Self> {
        match language {
            "c" => Some(Self::C),
            "cpp" => Some(Self::Cpp),
            "java" => Some(Self::Java),
            "python2" | "python3" | "pypy3" => Some(Self::Python),
            "rust" => Some(Self::Rust),
            _ => None,
        }
    }

    /// Whether a file in a program's folder is in this language.
    pub(crate) fn matches_extension(self, path: &Path) -> bool {
        let extensions: &[&str] = match self {
            Self::C => &["c", "h"],
            Self::Cpp => &["cpp", "cc", "cxx", "c++", "C", "h", "hh", "hpp"],
            Self::Java => &["java"],
            Self::Python => &["py", "py2", "py3"],
            Self::Rust => &["rs"],
        };
        path.extension().is_some_and(|found| extensions.iter().any(|extension| found == *extension))
    }

    pub(crate) fn is_c_or_cpp(self) -> bool {
        matches!(self, Self::C | Self::Cpp)
    }

    pub(super) fn parse(self, text: &[u8]) -> Option<Tree> {
        let language: Language = match self {
            Self::C => tree_sitter_c::LANGUAGE.into(),
            Self::Cpp => tree_sitter_cpp::LANGUAGE.into(),
            Self::Java => tree_sitter_java::LANGUAGE.into(),
            Self::Python => tree_sitter_python::LANGUAGE.into(),
            Self::Rust => tree_sitter_rust::LANGUAGE.into(),
        };
        let mut parser = Parser::new();
        parser.set_language(&language).ok()?;
        parser.parse(text, None)
    }

    /// Returns the literal for `true` or `false`.
    pub(super) fn boolean_literal(self, value: bool) -> &'static str {
        let [yes, no] = match self {
            Self::C => ["1", "0"],
            Self::Python => ["True", "False"],
            Self::Cpp | Self::Java | Self::Rust => ["true", "false"],
        };
        if value { yes } else { no }
    }

    pub(super) fn empty_statement(self) -> &'static str {
        if self == Self::Python { "pass" } else { "{}" }
    }

    pub(super) fn integer_division(self) -> &'static str {
        if self == Self::Python { "//" } else { "/" }
    }
}

pub(super) fn is_binary(kind: &str) -> bool {
    matches!(kind, "binary_expression" | "binary_operator" | "boolean_operator" | "comparison_operator")
}

pub(super) fn is_compound_assignment(kind: &str) -> bool {
    matches!(kind, "assignment_expression" | "augmented_assignment" | "compound_assignment_expr")
}

pub(super) fn is_number(kind: &str) -> bool {
    matches!(kind, "number_literal" | "integer" | "decimal_integer_literal" | "integer_literal")
}

pub(super) fn is_list(kind: &str) -> bool {
    let is_python_list = matches!(kind, "list" | "tuple" | "set" | "dictionary" | "expression_list");
    is_python_list || matches!(kind, "initializer_list" | "array_initializer" | "array_expression")
}

pub(super) fn is_call(kind: &str) -> bool {
    matches!(kind, "call_expression" | "call" | "method_invocation")
}

pub(super) fn is_branch(kind: &str) -> bool {
    matches!(
        kind,
        "if_statement" | "elif_clause" | "if_expression" | "conditional_expression" | "ternary_expression"
    )
}

/// Whether this kind of statement can be dropped as a whole.
pub(super) fn is_simple_statement(kind: &str) -> bool {
    matches!(kind, "expression_statement" | "break_statement" | "continue_statement" | "return_statement")
}

/// Whether the compiler must know the values inside this kind of node.
pub(super) fn is_constant_context(kind: &str) -> bool {
    matches!(
        kind,
        "template_argument_list"
            | "template_parameter_list"
            | "array_declarator"
            | "enumerator"
            | "bitfield_clause"
            | "parameter_list"
            | "sizeof_expression"
            | "decltype"
            | "switch_label"
            | "match_pattern"
            | "array_type"
            | "const_item"
            | "static_item"
    )
}

/// Splits source into its identifiers, keywords and numbers.
pub(super) fn words(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    text.split(|byte| !is_word_byte(*byte)).filter(|word| !word.is_empty())
}

pub(super) fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_'
}

pub(super) fn children(node: Node) -> Vec<Node> {
    node.children(&mut node.walk()).collect()
}

/// Returns a node's named children, without comments.
pub(super) fn operands(node: Node) -> Vec<Node> {
    node.named_children(&mut node.walk()).filter(|child| !child.is_extra()).collect()
}
