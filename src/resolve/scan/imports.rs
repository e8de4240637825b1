//! Lists the local files that a source may include or import. Listing one too many does no harm.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::code::{self, quoted};
use super::python;
use crate::resolve::languages::Syntax;

/// Each path is relative to the folder of the source at `path`, or to that of the file that starts the program.
pub(crate) fn of(syntax: Syntax, path: &Path, text: &str) -> Vec<PathBuf> {
    let lines_with = |words: [&'static str; 2]| {
        text.lines().filter(move |line| words.iter().any(|word| line.contains(word)))
    };
    let names: Vec<String> = match syntax {
        Syntax::C => text.lines().filter_map(included).map(String::from).collect(),
        Syntax::Haskell => {
            let imports = text.lines().filter_map(|line| line.strip_prefix("import "));
            let modules = imports
                .filter_map(|rest| rest.split([' ', '(']).find(|word| word.starts_with(char::is_uppercase)));
            modules.map(|module| format!("{}.hs", module.trim().replace('.', "/"))).collect()
        }
        Syntax::Java => {
            // A class in the same package needs no import, so any capitalised name may be one.
            let code = code::blanked(syntax, text);
            let declared: Vec<&str> = code::top_level_types(&code).iter().map(|found| found.name).collect();
            let used = code::tokens(&code).filter(|name| name.starts_with(char::is_uppercase));
            let imported =
                code.lines().filter_map(|line| line.trim().strip_prefix("import ")?.strip_suffix(';'));
            let names = used.filter(|name| !declared.contains(name)).chain(imported);
            names.map(|name| format!("{}.java", name.trim().replace('.', "/"))).collect()
        }
        Syntax::JavaScript => {
            let local = quoted(text).filter(|name| name.starts_with("./") || name.starts_with("../"));
            let files = local.flat_map(|name| {
                [name.into(), format!("{name}.js"), format!("{}/index.js", name.trim_end_matches('/'))]
            });
            // The manifest says whether a `.js` file is an ES module.
            files
                .chain(text.lines().any(|line| line.starts_with("import ")).then(|| "package.json".into()))
                .collect()
        }
        Syntax::Pascal => pascal(text),
        Syntax::Python => python::imported_files(text),
        Syntax::Ruby => {
            let names = lines_with(["require", "load"]).flat_map(quoted);
            names.map(|name| format!("{}.rb", name.trim_end_matches(".rb"))).collect()
        }
        Syntax::Rust => {
            // The modules of `a.rs` are beside it if it starts the program, and otherwise in `a/`.
            let stem = path.file_stem().unwrap_or_default().to_string_lossy();
            let code = code::blanked(syntax, text);
            let modules = code::triples(&code).filter(|three| three[0] == "mod" && three[2] == ";");
            let modules = modules.flat_map(|three| [three[1].into(), format!("{stem}/{}", three[1])]);
            let files = modules.flat_map(|module| [format!("{module}.rs"), format!("{module}/mod.rs")]);
            files.chain(lines_with(["include", "#[path"]).flat_map(quoted).map(String::from)).collect()
        }
        Syntax::Shell => shell(text),
        Syntax::CSharp | Syntax::Go | Syntax::Kotlin | Syntax::Unknown => Vec::new(),
    };
    names.into_iter().collect::<BTreeSet<_>>().into_iter().map(PathBuf::from).collect()
}

/// Returns the file that an `#include` names, or that a `#define` may name for one.
pub(crate) fn included(line: &str) -> Option<&str> {
    let directive = line.trim_start().strip_prefix('#')?.trim_start();
    let name = directive.split(['"', '<', '>']).nth(1)?;
    let is_file = || Syntax::of(Path::new(name)) == Syntax::C;
    (directive.starts_with("include") || (directive.starts_with("define") && is_file())).then_some(name)
}

fn pascal(text: &str) -> Vec<String> {
    let mut names = Vec::new();
    let code = code::blanked(Syntax::Pascal, text);
    for statement in code.split(';') {
        for unit in code::tokens(statement).skip_while(|token| !token.eq_ignore_ascii_case("uses")).skip(1) {
            for name in [unit.to_string(), unit.to_lowercase()] {
                names.extend([format!("{name}.pas"), format!("{name}.pp")]);
            }
        }
    }
    let directives = text.split("{$").skip(1).filter_map(|rest| rest.split_once('}')?.0.split_once(' '));
    let includes = directives.filter(|(name, _)| ["i", "include"].contains(&name.to_lowercase().as_str()));
    names.extend(includes.map(|(_, file)| file.trim_matches([' ', '\'']).to_string()));
    names
}

/// Lists the words that end like a source file, without a leading `$(dirname "$0")/` or `$HERE/`.
fn shell(text: &str) -> Vec<String> {
    let lines = text.lines().filter(|line| !line.trim_start().starts_with('#'));
    let words =
        lines.flat_map(|line| line.split([' ', '\t', '\r', '"', '\'', ';', '(', ')', '}', '|', '<', '`']));
    let without_folder = |word: &str| match word.split_once('/') {
        Some((_, rest)) if word.starts_with(['$', '/']) => rest.into(),
        _ => word.into(),
    };
    words.filter(|word| Syntax::of(Path::new(word)) != Syntax::Unknown).map(without_folder).collect()
}
