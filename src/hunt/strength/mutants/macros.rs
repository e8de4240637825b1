//! Rewrites common macros so that a parser can see into them: the loops of contest C++, such as `rep(i, 0, n)`, and
//! Rust's `println!`. Each rewrite keeps the length of the text, so offsets in the tree are offsets in the source.

use bstr::ByteSlice;

use super::grammar::{children, is_word_byte};
use super::mutant::SourceFile;

/// The macros of a C or C++ file that expand to the head of a `for` loop.
#[derive(Default)]
pub(super) struct LoopMacros {
    loops: Vec<LoopMacro>,
}

struct LoopMacro {
    name: Vec<u8>,
    /// Whether it counts an index, rather than iterating over a container.
    is_counting: bool,
}

impl LoopMacros {
    pub(super) fn defined_in(file: &SourceFile) -> Self {
        let Some(tree) = file.grammar.parse(&file.text) else { return Self::default() };
        let mut loops = Vec::new();
        for definition in children(tree.root_node()) {
            let field = |name: &str| Some(&file.text[definition.child_by_field_name(name)?.byte_range()]);
            if definition.kind() == "preproc_function_def"
                && let (Some(name), Some(body)) = (field("name"), field("value"))
                && let Some(head) = body
                    .trim_start_with(|character| character.is_whitespace() || character == '\\')
                    .strip_prefix(b"for")
                && head.trim_ascii_end().ends_with(b")")
                && name.len() >= "if".len()
            {
                let is_counting = head.contains(&b';') && !head.contains_str("begin");
                loops.push(LoopMacro { name: name.into(), is_counting });
            }
        }
        Self { loops }
    }

    /// Replaces each use of a loop macro with `if`, since `if (i, 0, n) body` parses and has the same shape.
    pub(super) fn with_loops_as_ifs(&self, text: &[u8]) -> Vec<u8> {
        let mut rewritten = Vec::with_capacity(text.len());
        for piece in text.chunk_by(|left, right| is_word_byte(*left) == is_word_byte(*right)) {
            let end = rewritten.len() + piece.len();
            let is_call = text[end..].trim_ascii_start().starts_with(b"(");
            let is_definition = rewritten.trim_ascii_end().ends_with(b"define");
            if is_call && !is_definition && self.named(piece).is_some() {
                rewritten.resize(end - "if".len(), b' ');
                rewritten.extend(b"if");
            } else {
                rewritten.extend(piece);
            }
        }
        rewritten
    }

    /// Returns the macro's `is_counting` if the `if` at `offset` stands for a loop, and `None` if it is a real `if`.
    pub(super) fn loop_at(&self, text: &[u8], offset: usize) -> Option<bool> {
        let before = text[..offset].iter().rev().take_while(|byte| is_word_byte(**byte)).count();
        self.named(text.get(offset - before..offset + "if".len())?).map(|loop_macro| loop_macro.is_counting)
    }

    fn named(&self, name: &[u8]) -> Option<&LoopMacro> {
        self.loops.iter().find(|loop_macro| loop_macro.name == name)
    }
}

/// Turns Rust's formatting macros into function calls. The parser treats a macro's arguments as plain tokens.
pub(super) fn with_printing_as_calls(text: &[u8]) -> Vec<u8> {
    let mut rewritten = text.to_vec();
    for name in ["print", "println", "write", "writeln", "format"] {
        rewritten = rewritten.replace(format!("{name}!("), format!("{name} ("));
    }
    rewritten
}
