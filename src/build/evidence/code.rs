//! Just enough reading of source to tell code from comments and strings.

use crate::build::languages::Syntax;

/// What opens a comment or a string, and what closes it. The first that fits is taken.
type Delimiters = &'static [(&'static str, &'static str)];

fn delimiters(syntax: Syntax) -> Delimiters {
    match syntax {
        Syntax::Python => &[("#", "\n"), ("\"\"\"", "\"\"\""), ("'''", "'''"), ("\"", "\""), ("'", "'")],
        Syntax::Haskell => &[("--", "\n"), ("{-", "-}"), ("\"", "\"")],
        Syntax::Pascal => &[("//", "\n"), ("{", "}"), ("(*", "*)"), ("'", "'")],
        Syntax::Go => &[("//", "\n"), ("/*", "*/"), ("`", "`"), ("\"", "\""), ("'", "'")],
        // A lone `'` starts a lifetime.
        Syntax::Rust => &[("//", "\n"), ("/*", "*/"), ("'\"", "'"), ("\"", "\"")],
        _ => &[("//", "\n"), ("/*", "*/"), ("\"\"\"", "\"\"\""), ("\"", "\""), ("'", "'")],
    }
}

/// The text with a space in place of each comment and string.
pub(crate) fn bare(syntax: Syntax, text: &str) -> String {
    let mut code = String::with_capacity(text.len());
    let mut rest = text;
    while let Some(character) = rest.chars().next() {
        match delimiters(syntax).iter().find(|(open, _)| rest.starts_with(open)) {
            Some((open, close)) => {
                code.push(' ');
                rest = after(close, &rest[open.len()..], syntax != Syntax::Pascal);
            }
            None => {
                code.push(character);
                rest = &rest[character.len_utf8()..];
            }
        }
    }
    code
}

/// The source with blanks over its comments and strings. Every other ASCII byte, and each line end, keeps its place.
pub(crate) fn blanked(syntax: Syntax, source: &[u8]) -> String {
    let text: String =
        source.iter().map(|byte| if byte.is_ascii() { char::from(*byte) } else { '_' }).collect();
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

/// The contents of the strings in single or double quotes. Comments and triple-quoted strings are passed over.
pub(crate) fn strings(syntax: Syntax, text: &str) -> Vec<&str> {
    let mut strings = Vec::new();
    let mut rest = text;
    while let Some(character) = rest.chars().next() {
        let Some((open, close)) = delimiters(syntax).iter().find(|(open, _)| rest.starts_with(open)) else {
            rest = &rest[character.len_utf8()..];
            continue;
        };
        let inside = &rest[open.len()..];
        rest = after(close, inside, syntax != Syntax::Pascal);
        if ["\"", "'"].contains(open) {
            strings.push(inside[..inside.len() - rest.len()].trim_end_matches(close));
        }
    }
    strings
}

/// The place of the bracket that closes the one just before `start`.
pub(crate) fn closing(code: &str, start: usize, [open, close]: [u8; 2]) -> Option<usize> {
    let mut depth = 1;
    let offset = code[start..].bytes().position(|byte| {
        depth += i32::from(byte == open) - i32::from(byte == close);
        depth == 0
    })?;
    Some(start + offset)
}

/// What follows `close`. A plain string ends with its line at the latest, so that one stray quote hides little.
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

fn is_in_name(character: char) -> bool {
    character.is_alphanumeric() || character == '_' || character == '$'
}

/// Names and single marks, without the blanks between them.
pub(crate) fn tokens(code: &str) -> Vec<&str> {
    let mut tokens = Vec::new();
    let mut rest = code.trim_start();
    while let Some(first) = rest.chars().next() {
        let name_length = rest.find(|character| !is_in_name(character)).unwrap_or(rest.len());
        let (token, tail) = rest.split_at(name_length.max(first.len_utf8()));
        tokens.push(token);
        rest = tail.trim_start();
    }
    tokens
}

/// The words of a script or Makefile that could name a program.
pub(crate) fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|character: char| !character.is_alphanumeric() && !"_+.-".contains(character))
}

/// Whether a source in a compiled language has the function that programs start in.
pub(crate) fn defines_main(syntax: Syntax, text: &str) -> bool {
    let code = bare(syntax, text);
    let tokens = tokens(&code);
    let follows = |keyword: &str| tokens.windows(3).any(|three| three == [keyword, "main", "("]);
    let is_declared = |name: &str| {
        let is_call = |before: &str| [".", ">", ":", "=", "(", ",", "{", "return"].contains(&before);
        tokens.starts_with(&[name, "("])
            || tokens.windows(3).any(|three| three[1..] == [name, "("] && !is_call(three[0]))
    };
    match syntax {
        Syntax::C => is_declared("main"),
        Syntax::CSharp => is_declared("Main") || tokens.windows(3).any(|three| three == [">", "Main", "("]),
        Syntax::Go => follows("func"),
        Syntax::Java => follows("void"),
        Syntax::Kotlin => follows("fun"),
        Syntax::Rust => follows("fn"),
        Syntax::Haskell => {
            code.lines().any(|line| line.starts_with("main") && self::tokens(line)[0] == "main")
        }
        Syntax::Pascal => !tokens.first().is_some_and(|first| first.eq_ignore_ascii_case("unit")),
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn main_is_found_in_code_only() {
        let found = [
            (Syntax::C, "signed\nmain (void) {}"),
            (Syntax::C, "main(){}"),
            (Syntax::C, "char q = '\"'; // it's\nint main() {}"),
            (Syntax::Rust, "fn f<'a>() {} fn main() {}"),
            (Syntax::CSharp, "static async Task<int> Main() {}"),
            (Syntax::Haskell, "f' = 1\nmain = print f'"),
            (Syntax::Pascal, "{ unit } begin end."),
        ];
        for (syntax, text) in found {
            assert!(defines_main(syntax, text), "{text}");
        }
        let absent = [
            (
                Syntax::C,
                "/* int main() */ char *s = \"\\\" int main(\"; int domain(); void f() { x.main(); }",
            ),
            (Syntax::Java, "// void main(\nclass A { String s = \"\"\"\nvoid main(\"\"\"; }"),
            (Syntax::Haskell, "-- main = 1\nmainly = 2"),
            (Syntax::Pascal, "(* a *) UNIT calc; end."),
        ];
        for (syntax, text) in absent {
            assert!(!defines_main(syntax, text), "{text}");
        }
    }
}
