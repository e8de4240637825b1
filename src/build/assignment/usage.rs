//! Tells whether the teacher's code uses any of the student's.
//!
//! It does not if the overlay still holds the solution or the starter, or if a library's demonstration was taken for
//! the driver. Every student would then get the result of the teacher's own code.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::driver::{self, Drivers};
use super::{SCRIPTS, python_tests, steers_the_build};
use crate::build::BuildError;
use crate::build::evidence::{self, Survey, code, layout, mentions};
use crate::build::languages::{Languages, Syntax, has_extension, is_header};
use crate::build::sources::Sources;

/// The name after one of these is being defined.
const DEFINING_WORDS: [&str; 7] = ["class", "enum", "interface", "record", "struct", "type", "union"];
/// These can stand where the name of a function does.
const NOT_FUNCTIONS: &str = "__attribute__ catch const decltype defined for func if import main noexcept return sizeof switch var while";

/// What the sources show before the build. Only the build tells work that nothing needs from work that is misnamed.
#[derive(Clone, Copy)]
pub(crate) enum Usage {
    Used,
    /// The teacher's code names only what both it and the student's define.
    DefinedTwice,
    Unused,
}

impl Usage {
    /// Refuses a program that has been built although it has no use for the student's code.
    pub(crate) fn check_built(self) -> Result<(), BuildError> {
        if matches!(self, Self::Unused) { Err(unused()) } else { Ok(()) }
    }

    /// The error for a failed build, which is the set-up's fault if the overlay has its own version of the work.
    pub(crate) fn explain(self, error: BuildError) -> BuildError {
        let is_clash = |log: &str| {
            ["multiple definition", "duplicate class", "duplicate symbol", "redeclared in this block"]
                .iter()
                .any(|sign| log.contains(sign))
        };
        match &error {
            BuildError::Rejected(log) | BuildError::WithOverlay { whole: log, .. }
                if !matches!(self, Self::Used) && is_clash(log) =>
            {
                unused()
            }
            _ => error,
        }
    }
}

fn unused() -> BuildError {
    BuildError::Unsupported(
        "the overlay uses none of the files that were handed in; if it holds a starter or a solution, take that out, \
         and if it holds a library, remove that library's own main program"
            .into(),
    )
}

/// `sources` are the student's files that stay. `replaced` are the overlay's files that took the place of other text.
pub(super) fn of(
    overlay: &Sources,
    sources: &Sources,
    drivers: &Drivers,
    replaced: &[PathBuf],
    languages: &Languages,
) -> Result<Usage, BuildError> {
    let may_be_the_work = |path: &&PathBuf| {
        let is_run = drivers.running().any(|start| start == *path) || layout::is_named_as_test(path);
        let only_declares = || is_header(path) && defined_names(Syntax::C, &overlay.text(path)).is_empty();
        languages.is_code(path) && !is_run && !only_declares()
    };
    let replaced: Vec<&PathBuf> = replaced.iter().filter(may_be_the_work).collect();
    let is_teachers_header =
        |path: &Path| is_header(path) && overlay.paths().any(|own| own.file_name() == path.file_name());
    let own: Vec<&Path> =
        sources.paths().filter(|path| languages.is_code(path) && !is_teachers_header(path)).collect();
    let Some(start) = drivers.start().or(replaced.first().copied()) else { return Ok(Usage::Used) };
    if own.is_empty() {
        return Err(unused());
    }
    if drivers.start().is_none() {
        if Survey::of(sources, languages).files.iter().any(|file| file.can_start) {
            return Ok(Usage::Used);
        } else if !SCRIPTS.iter().any(|name| overlay.has(name)) {
            // The only program left to start may be one of the teacher's.
            let starts = Survey::of(overlay, languages).files.iter().any(|file| file.can_start);
            return if starts { Err(unused()) } else { Ok(Usage::Used) };
        }
    }
    let syntax = Syntax::of(start);
    if matches!(syntax, Syntax::C | Syntax::Go | Syntax::Java) {
        return Ok(by_definitions(syntax, overlay, sources, &own, &replaced));
    }
    // Cargo passes the library to the other files under the name of the package.
    let is_named = |path: &Path| names_file(overlay, path) || path.ends_with("src/lib.rs");
    let is_used = match syntax {
        Syntax::CSharp | Syntax::Kotlin | Syntax::Unknown => true,
        _ if !replaced.is_empty() => own.into_iter().any(is_named),
        Syntax::Python | Syntax::JavaScript | Syntax::Rust => {
            let asks_for_work = |path: &Path| {
                !driver::names_wanted(path, overlay, path).is_empty() || driver::may_call_any(overlay, path)
            };
            overlay.paths().filter(|path| Syntax::of(path) == syntax).any(asks_for_work)
                || sources.paths().any(is_named)
                || overlay.has("Cargo.toml")
        }
        _ => true,
    };
    if is_used { Ok(Usage::Used) } else { Err(unused()) }
}

/// The usage in a language whose files call each other without naming a file.
fn by_definitions(
    syntax: Syntax,
    overlay: &Sources,
    sources: &Sources,
    own: &[&Path],
    replaced: &[&PathBuf],
) -> Usage {
    let alike = || overlay.paths().filter(|path| Syntax::of(path) == syntax);
    let teachers: String = alike().map(|path| overlay.text(path) + "\n").collect();
    let teachers_names = defined_names(syntax, &teachers);
    let code = code::bare(syntax, &teachers);
    let mut named: BTreeSet<&str> = code::tokens(&code).into_iter().collect();
    // Reflection names a class in a string.
    named.extend(code::strings(syntax, &teachers).into_iter().filter_map(|text| text.rsplit('.').next()));
    let included: Vec<PathBuf> =
        alike().flat_map(|path| mentions::of(Syntax::C, path, &overlay.text(path))).collect();

    let own: Vec<&Path> = own.iter().copied().filter(|path| Syntax::of(path) == syntax).collect();
    // A header of the student's own shows that the source of that name was theirs to write too.
    let has_lost_its_source = |path: &&Path| {
        is_header(path) && replaced.iter().any(|source| source.file_stem() == path.file_stem())
    };
    if own.iter().any(has_lost_its_source) {
        return Usage::Unused;
    }
    let defined = own.iter().flat_map(|path| defined_names(syntax, &sources.text(path)));
    let called: BTreeSet<String> = defined.filter(|name| named.contains(name.as_str())).collect();
    let is_included = |path: &&Path| included.iter().any(|name| name.file_stem() == path.file_stem());
    let has_assembly = sources.paths().any(|path| has_extension(path, &["s", "asm"]));
    let looks_names_up = ["forName", "loadClass", "dlsym"].iter().any(|way| named.contains(way));
    let may_be_used = (replaced.is_empty() && (looks_names_up || !called.is_empty()))
        || (own.iter().any(is_included) && replaced.iter().all(|path| is_header(path)));
    if !called.is_subset(&teachers_names) || has_assembly {
        Usage::Used
    } else if may_be_used {
        Usage::DefinedTwice
    } else {
        Usage::Unused
    }
}

/// Whether any of the overlay's sources or scripts imports the student's file at `path`, or names it in a string.
pub(super) fn names_file(overlay: &Sources, path: &Path) -> bool {
    let is_its_name = |word: &str| path.file_name() == Some(word.as_ref());
    overlay.paths().any(|teachers| {
        let syntax = Syntax::of(teachers);
        if layout::is_named_as_test(teachers) && is_imported_in_doctest(overlay, teachers, path) {
            return true;
        }
        if syntax == Syntax::Unknown && !steers_the_build(teachers) {
            return false;
        }
        let text = overlay.text(teachers);
        if matches!(syntax, Syntax::Unknown | Syntax::Shell) {
            return evidence::words(&text).any(is_its_name);
        }
        let strings = code::strings(syntax, &text);
        let is_its_module = |text: &&str| path.file_stem() == Some(text.trim_start_matches("./").as_ref());
        let is_it = |name: &PathBuf| {
            let within: PathBuf = name.iter().skip_while(|part| *part == "..").collect();
            within.file_name().is_some() && path.ends_with(within)
        };
        driver::asked_for(overlay, teachers).iter().any(is_it)
            || strings.iter().flat_map(|text| evidence::words(text)).any(is_its_name)
            || (strings.iter().any(is_its_module) && driver::may_call_any(overlay, teachers))
    })
}

/// Whether the file `test` has doctest examples that are run, and that import the student's file at `path`.
fn is_imported_in_doctest(overlay: &Sources, test: &Path, path: &Path) -> bool {
    let text = overlay.text(test);
    if !python_tests::holds_only_examples(test, &text) {
        return false;
    }
    let examples: Vec<&str> =
        text.lines().filter_map(|line| line.trim_start().strip_prefix(">>> ")).collect();
    mentions::of(Syntax::Python, path, &examples.join("\n")).iter().any(|name| path.ends_with(name))
}

/// Whether the source `caller` names something that `callee` defines and that it does not define itself.
pub(super) fn calls(syntax: Syntax, caller: &str, callee: &str) -> bool {
    if !matches!(syntax, Syntax::C | Syntax::Go | Syntax::Java) {
        return false;
    }
    let offered = &defined_names(syntax, callee) - &defined_names(syntax, caller);
    let code = code::bare(syntax, caller);
    let is_call = |two: &[&str]| offered.contains(two[0]) && (syntax == Syntax::Java || two[1] == "(");
    code::tokens(&code).windows(2).any(is_call)
}

/// Whether the C source `copy` defines something, and nothing that `original` does not.
pub(super) fn defines_nothing_more(copy: &str, original: &str) -> bool {
    let names = defined_names(Syntax::C, copy);
    !names.is_empty() && names.is_subset(&defined_names(Syntax::C, original))
}

/// The classes of a Java source, or the types, functions and global variables of one in C, C++ or Go.
fn defined_names(syntax: Syntax, text: &str) -> BTreeSet<String> {
    let code = code::bare(syntax, text);
    let tokens = code::tokens(&code);
    let mut names = BTreeSet::new();
    let mut open_brackets: Vec<usize> = Vec::new();
    let mut depth = 0usize;
    let mut is_declaration = false;
    for (index, token) in tokens.iter().enumerate() {
        let next = tokens.get(index + 1).copied().unwrap_or_default();
        let is_global = depth == 0 && open_brackets.is_empty() && syntax != Syntax::Java;
        match *token {
            word if DEFINING_WORDS.contains(&word) => {
                let has_body = matches!(tokens.get(index + 2), Some(&("{" | ":" | "final")));
                // `record` and `type` are common names too.
                let is_a_type = match syntax {
                    Syntax::Java => next.starts_with(char::is_uppercase) || has_body,
                    Syntax::Go => word == "type",
                    _ => has_body,
                };
                if is_a_type {
                    names.insert(next);
                }
            }
            "operator" if syntax == Syntax::C => _ = names.insert("operator"),
            "(" => open_brackets.push(index),
            ")" => {
                let name = open_brackets.pop().and_then(|open| tokens.get(open.checked_sub(1)?));
                // Go has the result after the parameters, and C++ has qualifiers there.
                let is_head = matches!(next, "{" | "const" | "noexcept" | "override")
                    || (depth == 0
                        && open_brackets.is_empty()
                        && !matches!(next, ";" | "," | "__attribute__" | "#"));
                if is_head && syntax != Syntax::Java {
                    names.extend(name);
                }
            }
            "{" => depth += 1,
            "}" => depth = depth.saturating_sub(1),
            "extern" | "using" | "typedef" => is_declaration = true,
            name if is_global && !is_declaration && matches!(next, "=" | "[" | ";") => _ = names.insert(name),
            _ => {}
        }
        if matches!(*token, ";" | "{" | "}") {
            is_declaration = false;
        }
    }
    let is_name = |name: &&str| {
        name.starts_with(|first: char| first.is_alphabetic() || first == '_')
            && !NOT_FUNCTIONS.split(' ').any(|word| word == *name)
            && !name.starts_with(super::RENAMED_MAIN)
    };
    names.into_iter().filter(is_name).map(String::from).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn definitions_are_told_from_declarations_and_calls() {
        let names = |syntax, text| defined_names(syntax, text).into_iter().collect::<Vec<_>>().join(" ");
        let c = "using namespace std;\nint declared(int);\nextern int far;\nint table[2];\nstruct node *head(void);\n\
            namespace n { int inner(int a) { if (a) { called(a); } return 0; } }\nint main() {}";
        assert_eq!(names(Syntax::C, c), "inner table");
        assert_eq!(
            names(Syntax::Go, "import (\n)\ntype S struct {}\nfunc (s S) Size() int { f() }"),
            "S Size"
        );
        assert_eq!(names(Syntax::Java, "class A { int f() { return B.class.hashCode(); } }"), "A");
    }
}
