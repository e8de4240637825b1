//! What a Python file imports, whether it does anything, and how it has to be started.

use std::path::{Path, PathBuf};

use super::code;
use crate::build::languages::Syntax;
use crate::build::sources::{Sources, parent};

/// Each statement on one line, with its indentation.
fn statements(text: &str) -> Vec<String> {
    let code = code::bare(Syntax::Python, text).replace("\\\r\n", " ").replace("\\\n", " ");
    let mut statements = vec![String::new()];
    let mut depth = 0usize;
    let mut is_after_semicolon = false;
    for character in code.chars() {
        match character {
            '(' | '[' | '{' => depth += 1,
            ')' | ']' | '}' => depth = depth.saturating_sub(1),
            '\n' if depth == 0 => {
                statements.push(String::new());
                is_after_semicolon = false;
                continue;
            }
            ';' if depth == 0 => {
                // The next statement belongs to the same block, also in `def f(): a; b`.
                let is_in_block =
                    statements.last().is_some_and(|last| last.starts_with([' ', '\t']) || last.contains(':'));
                statements.push(if is_in_block { " ".into() } else { String::new() });
                is_after_semicolon = true;
                continue;
            }
            ' ' | '\t' if is_after_semicolon => continue,
            _ => {}
        }
        is_after_semicolon = false;
        statements.last_mut().expect("it starts with one").push(character);
    }
    statements
}

/// The module before `import`, if there is a `from`, and the names after it.
fn imports(text: &str) -> Vec<(String, Vec<String>)> {
    let mut imports = Vec::new();
    for statement in statements(text) {
        // As in `try: import x`.
        let statement = statement.rsplit(':').next().unwrap_or_default().replace(['(', ')'], " ");
        let words: Vec<&str> = statement.split_whitespace().collect();
        let (module, names) = match &words[..] {
            ["from", module, "import", names @ ..] => (*module, names),
            ["import", names @ ..] => ("", names),
            _ => continue,
        };
        let list = names.join(" ");
        let names = list.split(',').filter_map(|item| item.split_whitespace().next()).map(String::from);
        imports.push((module.to_string(), names.collect()));
    }
    imports
}

/// No real import comes near these, and each part of one is a path to keep.
const LONGEST_IMPORT: usize = 255;
const DEEPEST_IMPORT: usize = 16;

fn leading_dots(module: &str) -> usize {
    module.len() - module.trim_start_matches('.').len()
}

pub(super) fn imported_files(text: &str) -> Vec<String> {
    let mut files = Vec::new();
    for (module, names) in imports(text) {
        let up = "../".repeat(leading_dots(&module).saturating_sub(1));
        for name in names.iter().filter(|name| module.len() + name.len() <= LONGEST_IMPORT) {
            let mut path = up.clone();
            for part in
                module.split('.').chain(name.split('.')).filter(|part| !part.is_empty()).take(DEEPEST_IMPORT)
            {
                path += part;
                files.extend([format!("{path}.py"), format!("{path}/__init__.py")]);
                path.push('/');
            }
        }
    }
    files
}

/// False for a file that only imports, defines and assigns.
pub(crate) fn does_something(text: &str) -> bool {
    let is_action = |statement: &String| {
        let tokens = code::tokens(statement);
        let before_brackets = tokens.iter().take_while(|token| **token != "(");
        match tokens.first() {
            _ if statement.starts_with(char::is_whitespace) => false,
            None | Some(&("import" | "from" | "def" | "async" | "class" | "@" | "pass")) => false,
            Some(&("if" | "for" | "while" | "with" | "try" | "assert")) => true,
            Some(_) => before_brackets.clone().all(|token| *token != "=") && tokens.contains(&"("),
        }
    };
    statements(text).iter().any(is_action)
}

/// A program may carry its own tests, but a test reads no input.
pub(super) fn is_test(text: &str) -> bool {
    let is_framework = |name: &str| ["unittest", "pytest"].contains(&name);
    let has_framework = imports(text)
        .iter()
        .any(|(module, names)| is_framework(module) || names.iter().any(|name| is_framework(name)));
    has_framework && !reads_input(text)
}

fn reads_input(text: &str) -> bool {
    let code = code::bare(Syntax::Python, text);
    code::tokens(&code).windows(3).any(|three| match three {
        ["." | "def", "input", _] => false,
        [_, "input", "("] | [_, "stdin", "." | ":"] => true,
        _ => false,
    })
}

/// The packages that a file imports whatever happens.
pub(crate) fn needed_packages(text: &str) -> Vec<String> {
    let is_unconditional =
        |statement: &String| statement.starts_with("import ") || statement.starts_with("from ");
    let unconditional: Vec<String> = statements(text).into_iter().filter(is_unconditional).collect();
    let mut packages = Vec::new();
    for (module, names) in imports(&unconditional.join("\n")) {
        let modules = if module.is_empty() { names } else { vec![module] };
        packages.extend(modules.iter().filter_map(|module| module.split('.').next()).map(String::from));
    }
    packages
}

/// How many folders up a file's relative imports reach; 0 if it has none.
pub(crate) fn relative_depth(text: &str) -> usize {
    imports(text).iter().map(|(module, _)| leading_dots(module)).max().unwrap_or(0)
}

/// Whether the program's top folder is itself the package that `main` belongs to, and so needs a name.
pub(crate) fn is_package_itself(sources: &Sources, main: &Path) -> bool {
    let reaches_the_top = relative_depth(&sources.text(main)) > parent(main).iter().count();
    let imports_own_folder = sources.has("__init__.py")
        && sources.root.file_name().is_some_and(|name| {
            imported_files(&sources.text(main)).contains(&format!("{}/__init__.py", name.display()))
        });
    Syntax::of(main) == Syntax::Python && (reaches_the_top || imports_own_folder)
}

/// The folder from which the package that holds `main` is imported.
pub(crate) fn import_root(sources: &Sources, main: &Path) -> PathBuf {
    let mut root = parent(main);
    let mut depth = relative_depth(&sources.text(main));
    while (depth > 0 || sources.has(root.join("__init__.py")))
        && let Some(above) = root.parent()
    {
        root = above;
        depth = depth.saturating_sub(1);
    }
    root.into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn imports_are_read_in_every_form() {
        let files = imported_files(
            "import a.b as c, d\nfrom ..e import (f,\n g)\n'''\nimport no\n'''\ntry: import h\n",
        );
        for file in ["a/__init__.py", "a/b.py", "d.py", "../e.py", "../e/g.py", "h.py"] {
            assert!(files.contains(&file.into()), "{file}");
        }
        for file in ["c.py", "no.py", "f.py"] {
            assert!(!files.contains(&file.into()), "{file}");
        }
    }

    #[test]
    fn an_endless_import_names_few_files() {
        assert_eq!(imported_files(&format!("import {}a", "a.".repeat(100))).len(), 2 * DEEPEST_IMPORT);
        assert_eq!(imported_files(&format!("import {}a", "a.".repeat(100_000))), [""; 0]);
    }

    #[test]
    fn a_library_does_nothing() {
        assert!(!does_something(
            "'''Doc.'''\nimport os\nTABLE = dict(\na=1)\n@cache\ndef f():\n    print(1)\n"
        ));
        assert!(does_something("def f(): pass\nif __name__ == '__main__':\n    f()\n"));
        assert!(does_something("print(1, end='')"));
        assert!(does_something("t = Thread(); t.start()") && does_something("assert work.LIMIT == 4"));
        assert!(!does_something("def f(): a = 1; print(a); print(a)"));
    }
}
