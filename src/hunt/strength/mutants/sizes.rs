//! Mistakes that make an integer type too narrow, or an array too small.

use bstr::ByteSlice;
use tree_sitter::Node;

use super::collector::{MutantCollector, shown_around};
use super::grammar::{self, Grammar, children, operands, words};
use super::mutant::{Mistake, SourceEdit, Span};

/// Java's and Rust's names that involve a wide integer, each with its narrower counterpart.
const NARROWER_NAMES: [(&str, &str); 9] = [
    ("long", "int"),
    ("Long", "Integer"),
    ("nextLong", "nextInt"),
    ("parseLong", "parseInt"),
    ("longValue", "intValue"),
    ("i64", "i32"),
    ("u64", "u32"),
    ("i128", "i64"),
    ("u128", "u64"),
];

impl MutantCollector<'_> {
    /// Adds the mutants of one node, if it is a wide integer type or an array of a fixed size.
    pub(super) fn mutate_sizes(&mut self, node: Node) {
        match self.grammar {
            Grammar::C | Grammar::Cpp => self.narrow_in_c(node),
            Grammar::Java | Grammar::Rust => self.record_narrowing(node),
            Grammar::Python => {}
        }
        if let Some(size) = self.array_size(node) {
            self.shrink_array(node, size);
        }
    }

    /// Narrows one use of a wide type in C or C++, and records the aliases that are defined for such types.
    fn narrow_in_c(&mut self, node: Node) {
        let text = self.text(node);
        if node.kind() == "number_literal" {
            self.drop_suffix(node);
        }
        let may_be_type = matches!(
            node.kind(),
            "sized_type_specifier" | "primitive_type" | "type_identifier" | "preproc_arg"
        );
        let Some(parent) =
            node.parent().filter(|parent| may_be_type && parent.kind() != "sized_type_specifier")
        else {
            return;
        };
        let Some(narrower) = self.narrower_type(text) else { return };
        let span = node.start_byte()..node.start_byte() + text.trim_ascii_end().len();
        if let Some(name) = alias_defined_by(parent) {
            if name == node || self.is_named_once(self.text(name)) {
                return;
            }
            self.wide_aliases.push(self.text(name));
        } else if self.wide_aliases.contains(&&b"int"[..]) {
            // Under `#define int long long`, there is no way to name a narrower type.
            return;
        }
        match parent.parent().filter(|cast| cast.kind() == "cast_expression") {
            Some(cast) => self.narrow_value(cast, span, narrower),
            None => {
                self.add(Mistake::Narrowed, span.clone(), narrower, self.rest_of_declaration(&span), None)
            }
        }
    }

    /// Returns the C type with half the width, if `name` is an integer type of 64 bits or more.
    fn narrower_type(&self, name: &[u8]) -> Option<&'static str> {
        let is_integer_word = |word: &[u8]| matches!(word, b"long" | b"int" | b"signed" | b"unsigned");
        let is_long = words(name).all(is_integer_word) && name.contains_str("long");
        match name.trim_ascii() {
            _ if is_long => Some(if name.contains_str("unsigned") { "unsigned" } else { "int" }),
            b"int64_t" => Some("int"),
            b"uint64_t" => Some("unsigned"),
            b"__int128" | b"__int128_t" => Some("long long"),
            b"int" => None,
            alias if self.wide_aliases.contains(&alias) => Some("int"),
            _ => None,
        }
    }

    /// Drops the `LL` in an expression such as `1LL * a * b`.
    fn drop_suffix(&mut self, number: Node) {
        let text = self.text(number);
        let digits = text.trim_end_with(|letter| matches!(letter, 'l' | 'L'));
        let is_small = digits.to_str().is_ok_and(|digits| digits.parse::<i32>().is_ok());
        let is_operand = number.parent().is_some_and(|parent| grammar::is_binary(parent.kind()));
        if digits.len() < text.len() && is_small && is_operand {
            self.narrow_value(number, number.start_byte() + digits.len()..number.end_byte(), "");
        }
    }

    /// Narrows a cast or a literal. The new type affects code outside any switch, so it needs a build of its own.
    fn narrow_value(&mut self, value: Node, part: Span, text: &str) {
        let shown = shown_around(value, &part);
        self.add(Mistake::Narrowed, part, text, shown, None);
    }

    /// Extends the span of a type to the name that it declares.
    fn rest_of_declaration(&self, span: &Span) -> Span {
        const MAX_BYTES: usize = 40;
        let rest = self.whole_text()[span.end..].iter().take(MAX_BYTES);
        span.start..span.end + rest.take_while(|byte| !b";=({),\r\n".contains(byte)).count()
    }

    /// Records the edit that narrows a Java or Rust token. These languages do not mix widths implicitly, so all of
    /// a file's integers are narrowed together.
    fn record_narrowing(&mut self, node: Node) {
        if node.child_count() > 0 || node.kind().contains("comment") || node.kind().contains("string") {
            return;
        }
        let text = self.text(node);
        let is_number = grammar::is_number(node.kind());
        let is_named = |wide: &str| text == wide.as_bytes() || (is_number && text.ends_with_str(wide));
        let narrower = match NARROWER_NAMES.iter().find(|(wide, _)| is_named(wide)) {
            Some((wide, narrow)) => Some((wide.len(), *narrow)),
            None if is_number && matches!(text.last(), Some(b'l' | b'L')) => Some((1, "")),
            None => None,
        };
        let Some((length, narrow)) = narrower else { return };
        let span = node.end_byte() - length..node.end_byte();
        let cast = std::iter::successors(node.parent(), Node::parent)
            .take(2)
            .find(|ancestor| ancestor.kind() == "cast_expression");
        if self.grammar == Grammar::Java && (is_number || cast.is_some()) {
            self.narrow_value(cast.unwrap_or(node), span.clone(), narrow);
        }
        self.narrowings.push(SourceEdit { span, text: narrow.into() });
    }

    /// Adds the one mutant that has all recorded narrowings.
    pub(super) fn narrow_everywhere(&mut self) {
        let edits = std::mem::take(&mut self.narrowings);
        if let Some(first) = edits.first() {
            let before = self.whole_text()[..first.span.start].iter().rev();
            let shown =
                first.span.start - before.take_while(|byte| byte.is_ascii_digit()).count()..first.span.end;
            self.add_edits(Mistake::Narrowed, edits, shown, None);
        }
    }

    /// Returns the span of the size, if `node` makes an array whose size is a constant.
    fn array_size(&self, node: Node) -> Option<Span> {
        let size = match node.kind() {
            "array_declarator" if !is_parameter(node) => {
                return node.child_by_field_name("size").map(|size| size.byte_range());
            }
            "dimensions_expr" => operands(node).first()?.byte_range(),
            "array_expression" => node.child_by_field_name("length")?.byte_range(),
            "binary_operator" if self.has_operator(node, &["*"]) => match operands(node)[..] {
                [items, count] if items.kind() == "list" => count.byte_range(),
                _ => return None,
            },
            "macro_invocation" if self.text(node).starts_with(b"vec!") => {
                let tokens = children(*children(node).last()?);
                let separator = tokens.iter().position(|token| token.kind() == ";")?;
                tokens.get(separator + 1)?.start_byte()..node.end_byte() - 1
            }
            _ => return None,
        };
        let is_constant = |word: &[u8]| word[0].is_ascii_digit() || !word.iter().any(u8::is_ascii_lowercase);
        words(self.whole_text().get(size.clone())?).all(is_constant).then_some(size)
    }

    /// Makes an array a tenth smaller. Removing one item would do nothing, since authors leave a margin.
    fn shrink_array(&mut self, array: Node, size: Span) {
        let text = &self.whole_text()[size.clone()];
        let division = self.grammar.integer_division();
        let smaller = match text.to_str().ok().and_then(|text| text.parse::<u32>().ok()) {
            Some(..=1) => return,
            Some(count) => (count - count.div_ceil(10)).to_string(),
            None if words(text).eq([text]) => format!("({} * 9 {division} 10)", text.as_bstr()),
            None => format!("(({}) * 9 {division} 10)", text.as_bstr()),
        };
        let shown = shown_around(array, &size);
        self.add(Mistake::SmallArray, size, smaller, shown, None);
    }
}

/// Returns the name that a `typedef`, `using` or `#define` defines. `holder` is the parent of the type's node.
fn alias_defined_by(holder: Node) -> Option<Node> {
    match holder.kind() {
        "type_definition" => holder.child_by_field_name("declarator"),
        "preproc_def" => holder.child_by_field_name("name"),
        _ => {
            holder.parent().filter(|parent| parent.kind() == "alias_declaration")?.child_by_field_name("name")
        }
    }
}

fn is_parameter(declarator: Node) -> bool {
    let is_declarator = |node: &Node| node.kind().ends_with("_declarator");
    let owner = std::iter::successors(Some(declarator), Node::parent).find(|node| !is_declarator(node));
    owner.is_some_and(|owner| owner.kind() == "parameter_declaration")
}
