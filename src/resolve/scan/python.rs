//! Reads what a Python file imports, and whether running it does anything.

use std::sync::LazyLock;

use regex::Regex;

use super::code;
use crate::resolve::languages::Syntax;

/// No real import comes near this length, and each of its parts is a path to look for.
const LONGEST_IMPORT: usize = 255;

/// Returns whether blanked `code` has a statement at its top level that can do more than define a name.
pub(super) fn runs_statements(code: &str) -> bool {
    code.lines().filter(|line| !line.starts_with([' ', '\t', '@'])).any(|line| {
        match code::tokens(line).next() {
            Some("def" | "async" | "class" | ")") => false,
            Some("import" | "from") => line.contains(';'),
            Some("if" | "for" | "while" | "with" | "try" | "match" | "assert" | "raise" | "print") => true,
            _ => line.contains('('),
        }
    })
}

/// Lists the dotted name of everything that `text` imports. `from a import b` gives `a.b`.
pub(crate) fn imports(text: &str) -> Vec<String> {
    static IMPORT: LazyLock<Regex> = LazyLock::new(|| {
        let pattern =
            r"(?-u)\b(?:from\s+([\w.]+)[\s\\]+)?import\b[ \t]*(?:\(([\w\s,]*)|((?:[\w., \t*]|\\\r?\n)*))";
        Regex::new(pattern).expect("the pattern is valid")
    });
    let code = code::blanked(Syntax::Python, text);
    // The blanked code has lost any letters beyond ASCII, so each name is taken from the original.
    let original = |name: &str| {
        let start = name.as_ptr().addr() - code.as_ptr().addr();
        text.get(start..start + name.len()).unwrap_or_default()
    };
    let mut names = Vec::new();
    for found in IMPORT.captures_iter(&code) {
        let module = found.get(1).map_or("", |module| original(module.as_str()));
        let dot = if module.is_empty() || module.ends_with('.') { "" } else { "." };
        let items = found.get(2).or(found.get(3)).map_or("", |list| list.as_str()).split(',');
        for name in items.filter_map(|item| item.split_whitespace().find(|word| *word != "\\")) {
            if module.len() + name.len() <= LONGEST_IMPORT {
                names.push(format!("{module}{dot}{}", original(name)));
            }
        }
    }
    names
}

fn leading_dots(name: &str) -> usize {
    name.len() - name.trim_start_matches('.').len()
}

/// Lists the relative paths at which the imports of `text` could be found.
pub(super) fn imported_files(text: &str) -> Vec<String> {
    let mut files = Vec::new();
    for name in imports(text) {
        let mut path = "../".repeat(leading_dots(&name).saturating_sub(1));
        for part in name.split('.').filter(|part| !["", "*"].contains(part)) {
            path += part;
            files.extend([format!("{path}.py"), format!("{path}/__init__.py")]);
            path.push('/');
        }
    }
    files
}

/// Returns how many packages deep a file must be for its relative imports to work, which is 0 if it has none.
pub(crate) fn relative_depth(text: &str) -> usize {
    imports(text).iter().map(|name| leading_dots(name)).max().unwrap_or(0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn imports_are_found_however_they_are_written() {
        let text = "import a, b.c as d # import e\ntry: from ..f import (g,\n h)\nfrom . import größe; import \\\n i";
        assert_eq!(imports(text), ["a", "b.c", "..f.g", "..f.h", ".größe", "i"]);
    }

    #[test]
    fn a_file_that_only_defines_names_runs_nothing() {
        assert!(!runs_statements(
            "import os\nN = 5\n@cache(3)\ndef f(\n  x\n):\n    print(x)\nclass A(B): pass"
        ));
        for code in ["status = main()", "import os; os.abort()", "while True:\n  f()"] {
            assert!(runs_statements(code), "{code}");
        }
    }
}
