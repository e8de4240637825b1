//! Separates code from comments and strings, and finds the names that a source defines.

use std::collections::{BTreeSet, VecDeque};

use super::python;
use crate::resolve::languages::Syntax;

/// The name after one of these words is that of a type.
const TYPE_KEYWORDS: [&str; 8] =
    ["class", "enum", "interface", "object", "record", "struct", "type", "union"];
/// These words can stand where the name of a function does.
const NOT_FUNCTIONS: &str = "__attribute__ catch const decltype defined for func if import main noexcept return sizeof switch var while";

/// Lists what opens and what closes each kind of comment or string. The first pair that fits is taken.
fn delimiters(syntax: Syntax) -> &'static [(&'static str, &'static str)] {
    match syntax {
        Syntax::Python => &[("#", "\n"), ("\"\"\"", "\"\"\""), ("'''", "'''"), ("\"", "\""), ("'", "'")],
        Syntax::Haskell => &[("--", "\n"), ("{-", "-}"), ("\"", "\"")],
        Syntax::Pascal => &[("//", "\n"), ("{", "}"), ("(*", "*)"), ("'", "'")],
        Syntax::Go => &[("//", "\n"), ("/*", "*/"), ("`", "`"), ("\"", "\""), ("'", "'")],
        Syntax::C => &[("//", "\n"), ("/*", "*/"), ("R\"(", ")\""), ("\"", "\""), ("'", "'")],
        // A lone `'` starts a lifetime.
        Syntax::Rust => &[("//", "\n"), ("/*", "*/"), ("'\"", "'"), ("\"", "\"")],
        _ => &[("//", "\n"), ("/*", "*/"), ("\"\"\"", "\"\"\""), ("\"", "\""), ("'", "'")],
    }
}

/// Returns the source with spaces over its comments and strings, and `_` for each byte that is not ASCII.
///
/// Every other byte, and every line end, keeps its offset.
pub(crate) fn blanked(syntax: Syntax, source: impl AsRef<[u8]>) -> String {
    let ascii = |byte: &u8| if byte.is_ascii() { char::from(*byte) } else { '_' };
    let text: String = source.as_ref().iter().map(ascii).collect();
    let mut code = String::with_capacity(text.len());
    while code.len() < text.len() {
        let rest = &text[code.len()..];
        match delimiters(syntax).iter().find(|(open, _)| rest.starts_with(open)) {
            Some((open, close)) => {
                let length = rest.len() - after(close, &rest[open.len()..], syntax != Syntax::Pascal).len();
                code.extend(
                    rest[..length].chars().map(|character| if character == '\n' { '\n' } else { ' ' }),
                );
            }
            None => code.push_str(&rest[..1]),
        }
    }
    code
}

/// Returns what follows `close`. A plain string ends with its line at the latest, so that a stray quote hides little.
fn after<'a>(close: &str, text: &'a str, has_escapes: bool) -> &'a str {
    let ends_with_line = ["\n", "\"", "'"].contains(&close);
    let mut characters = text.char_indices();
    while let Some((at, character)) = characters.next() {
        if ends_with_line && character == '\n' {
            return &text[at..];
        }
        if let Some(rest) = text[at..].strip_prefix(close) {
            return rest;
        }
        if character == '\\' && has_escapes && close.starts_with(['"', '\'']) {
            characters.next();
        }
    }
    ""
}

/// Returns the offset of the bracket that closes the one just before `start`.
pub(crate) fn closing(code: &str, start: usize, [open, close]: [u8; 2]) -> Option<usize> {
    let mut depth = 1;
    let offset = code[start..].bytes().position(|byte| {
        depth += i32::from(byte == open) - i32::from(byte == close);
        depth == 0
    })?;
    Some(start + offset)
}

pub(crate) fn is_in_name(character: char) -> bool {
    character.is_alphanumeric() || character == '_' || character == '$'
}

/// Splits code into names and single punctuation marks. A list of them would be many times the size of the source.
pub(crate) fn tokens(code: &str) -> impl Iterator<Item = &str> {
    let mut rest = code;
    std::iter::from_fn(move || {
        rest = rest.trim_start();
        let first = rest.chars().next()?;
        let name_length = rest.find(|character| !is_in_name(character)).unwrap_or(rest.len());
        let token;
        (token, rest) = rest.split_at(name_length.max(first.len_utf8()));
        Some(token)
    })
}

/// Returns each token of `code` together with the two after it. Past the end, those are empty.
pub(crate) fn triples(code: &str) -> impl Iterator<Item = [&str; 3]> {
    let slide = |window: &mut [_; 3], token| {
        *window = [window[1], window[2], token];
        Some(*window)
    };
    tokens(code).chain(["", ""]).scan([""; 3], slide).skip(2)
}

/// Splits a script or a Makefile into the words that could name a program or a file.
pub(crate) fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|character: char| !character.is_alphanumeric() && !"_+.-".contains(character))
}

/// Returns the text between each pair of quotes on a line.
pub(crate) fn quoted(text: &str) -> impl Iterator<Item = &str> {
    text.lines().flat_map(|line| line.split(['"', '\'', '`']).skip(1).step_by(2))
}

/// Returns whether `word` occurs in `text` with no part of a name on either side.
pub(crate) fn has_word(text: &str, word: &str) -> bool {
    text.match_indices(word).any(|(start, _)| {
        !text[..start].ends_with(is_in_name) && !text[start + word.len()..].starts_with(is_in_name)
    })
}

/// Returns whether a source could start a program: it seems to define `main`, or it is a script.
pub(crate) fn may_start(syntax: Syntax, source: impl AsRef<[u8]>) -> bool {
    let code = blanked(syntax, source);
    let follows = |keyword: &str| triples(&code).any(|three| three == [keyword, "main", "("]);
    let declares = |name: &str| {
        let is_call = |before: &str| [".", ":", "=", "(", ",", "{", "return"].contains(&before);
        tokens(&code).take(2).eq([name, "("])
            || triples(&code).any(|three| three[1..] == [name, "("] && !is_call(three[0]))
    };
    match syntax {
        Syntax::C => declares("main"),
        Syntax::CSharp => declares("Main") || has_top_level_statements(&code),
        Syntax::Go => follows("func"),
        Syntax::Java => follows("void"),
        Syntax::Kotlin => follows("fun"),
        Syntax::Rust => follows("fn"),
        Syntax::Haskell => code
            .lines()
            .any(|line| line.trim_start_matches("> ").starts_with("main") && has_word(line, "main")),
        Syntax::Pascal => !tokens(&code).next().is_some_and(|first| first.eq_ignore_ascii_case("unit")),
        Syntax::Python => python::runs_statements(&code),
        Syntax::JavaScript | Syntax::Ruby | Syntax::Shell | Syntax::Unknown => true,
    }
}

/// Returns whether blanked C# `code` has a statement before its first type. Such a file is the program's `Main`.
fn has_top_level_statements(code: &str) -> bool {
    const OPENINGS: &str =
        "[ namespace public internal static sealed abstract partial readonly ref unsafe file delegate";
    let lines: Vec<&str> = code.lines().filter(|line| !line.trim_start().starts_with('#')).collect();
    let code = lines.join("\n");
    let is_directive = |words: &Vec<&str>| matches!(words[..], ["global" | "using" | "extern", second, ..] if second != "(" && second != "var");
    let statement = code
        .split(';')
        .map(|statement| tokens(statement).take(2).collect())
        .find(|words| !is_directive(words))
        .unwrap_or_default();
    statement
        .first()
        .is_some_and(|first| !OPENINGS.split(' ').chain(TYPE_KEYWORDS).any(|word| word == *first))
}

/// A type that is declared outside any other.
pub(crate) struct TopLevelType<'a> {
    /// The name, as a slice of the code that was scanned.
    pub(crate) name: &'a str,
    pub(crate) is_public: bool,
    /// Whether other files may declare more of it, as with C#'s `partial`.
    pub(crate) is_partial: bool,
}

/// Lists the top-level types in the blanked `code` of a Java, Kotlin or C# source.
pub(crate) fn top_level_types(code: &str) -> Vec<TopLevelType<'_>> {
    let is_type_name = |name: &str| name.starts_with(is_in_name) && !TYPE_KEYWORDS.contains(&name);
    let (mut types, mut depth) = (Vec::new(), 0isize);
    // The last few tokens of the current declaration, among which its modifiers are.
    let mut recent = VecDeque::new();
    for [token, next, _] in triples(code) {
        let has = |modifier: &str| recent.contains(&modifier);
        match [token, next] {
            ["{", _] if has("namespace") => {}
            ["{" | "(", _] => depth += 1,
            ["}" | ")", _] => depth = (depth - 1).max(0),
            [keyword, name] if depth == 0 && TYPE_KEYWORDS.contains(&keyword) && is_type_name(name) => {
                types.push(TopLevelType { name, is_public: has("public"), is_partial: has("partial") });
            }
            _ => {}
        }
        recent.push_front(token);
        recent.truncate(if depth == 0 && ["{", "}", ";"].contains(&token) { 0 } else { 16 });
    }
    types
}

/// Returns the package or namespace that blanked `code` declares first, or an empty string.
pub(crate) fn package_of(code: &str) -> &str {
    let starts = ["package", "namespace"].into_iter().flat_map(|keyword| {
        let rests = code.match_indices(keyword).map(|(start, keyword)| &code[start + keyword.len()..]);
        rests.filter(|rest| rest.starts_with(char::is_whitespace)).take(1)
    });
    let name = starts.max_by_key(|rest| rest.len()).unwrap_or_default().trim_start();
    name.split(|character| !is_in_name(character) && character != '.').next().unwrap_or_default()
}

/// Lists the classes of a Java source, or the types, functions and global variables of one in C, C++ or Go.
pub(crate) fn defined_names(syntax: Syntax, source: impl AsRef<[u8]>) -> BTreeSet<String> {
    let code = blanked(syntax, source);
    if syntax == Syntax::Java {
        return top_level_types(&code).iter().map(|declared| declared.name.into()).collect();
    }
    let mut names = BTreeSet::new();
    // For each bracket that is open, the token before it.
    let mut open_brackets: Vec<&str> = Vec::new();
    let (mut depth, mut is_declaration, mut previous) = (0usize, false, "");
    for [token, next, after_next] in triples(&code) {
        let is_global = depth == 0 && open_brackets.is_empty();
        match token {
            "type" if syntax == Syntax::Go => _ = names.insert(next),
            word if TYPE_KEYWORDS.contains(&word) && matches!(after_next, "{" | ":" | "final") => {
                names.insert(next);
            }
            "operator" => _ = names.insert("operator"),
            "(" => open_brackets.push(previous),
            ")" => {
                let name = open_brackets.pop();
                // Go has the result type after the parameters, and C++ has qualifiers there.
                let is_global = depth == 0 && open_brackets.is_empty();
                if matches!(next, "{" | "const" | "noexcept" | "override")
                    || (is_global && !matches!(next, ";" | "," | "__attribute__" | "#"))
                {
                    names.extend(name);
                }
            }
            "{" => depth += 1,
            "}" => depth = depth.saturating_sub(1),
            "extern" | "using" | "typedef" => is_declaration = true,
            name if is_global && !is_declaration && matches!(next, "=" | "[" | ";") => _ = names.insert(name),
            _ => {}
        }
        is_declaration &= !matches!(token, ";" | "{" | "}");
        previous = token;
    }
    let is_name = |name: &&str| {
        name.starts_with(|first: char| first.is_alphabetic() || first == '_')
            && !NOT_FUNCTIONS.split_whitespace().any(|word| word == *name)
    };
    names.into_iter().filter(is_name).map(String::from).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_main_in_a_comment_a_string_or_a_call_starts_nothing() {
        for source in ["/* int main() */", "char *s = \"int main(\";", "int f() { return main(); }"] {
            assert!(!may_start(Syntax::C, source), "{source}");
        }
        assert!(may_start(Syntax::C, "#include <stdio.h>\nmain() {}"));
        assert!(may_start(Syntax::CSharp, "static async Task<int> Main() {}"));
        assert!(may_start(Syntax::CSharp, "#nullable enable\nusing static System.Console;\nWriteLine(1);"));
        assert!(!may_start(Syntax::CSharp, "using System;\nnamespace A;\nclass B {}"));
        assert!(may_start(Syntax::C, "auto s = R\"(\" /* )\";\nint main() {}"));
    }

    #[test]
    fn only_types_outside_other_types_are_top_level() {
        let code = "package a.b;\n@Tag(A.class) public\nfinal class A { class Inner {} }\nenum B {}";
        let types: Vec<_> = top_level_types(code).iter().map(|found| (found.name, found.is_public)).collect();
        assert_eq!((package_of(code), types), ("a.b", vec![("A", true), ("B", false)]));
        assert!(top_level_types("namespace N { partial class C {} }")[0].is_partial);
    }

    #[test]
    fn definitions_are_found_in_a_file_that_does_not_compile() {
        let names =
            defined_names(Syntax::C, "int puts(char *);\nint abs(int x) { if (x) { puts(\"\") \nint f() {");
        assert_eq!(Vec::from_iter(names), ["abs", "f"]);
    }
}
