//! Tells whether the teacher's code uses any of the student's.
//!
//! It does not if the overlay still holds the solution or the starter, or if a library's demonstration was taken for
//! the driver. Every student would then get the result of the teacher's own code.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::driver::Drivers;
use super::student_files::RENAMED_MAIN;
use super::{Overlay, python_tests};
use crate::resolve::BuildError;
use crate::resolve::languages::{Languages, Syntax, has_extension, is_header};
use crate::resolve::plan::{is_build_file, is_named_as_test};
use crate::resolve::scan::code::{self, defined_names};
use crate::resolve::scan::imports;
use crate::resolve::tree::SourceTree;

/// What the sources show before the build. Only the build tells work that nothing needs from work that is misnamed.
#[derive(Clone, Copy)]
pub(crate) enum Usage {
    Used,
    /// The teacher's code names only what both it and the student's define.
    DefinedTwice,
    Unused,
}

impl Usage {
    /// Corrects the result of a build. It is the set-up's error if the program was built without the student's code, or
    /// failed because the overlay has its own version of that.
    pub(crate) fn check<T>(self, built: Result<T, BuildError>) -> Result<T, BuildError> {
        const CLASHES: [&str; 4] =
            ["multiple definition", "duplicate class", "duplicate symbol", "redeclared in this block"];
        match (self, &built) {
            (Self::Unused, Ok(_)) => Err(unused_submission()),
            (Self::Unused | Self::DefinedTwice, Err(error))
                if CLASHES.iter().any(|sign| error.to_string().contains(sign)) =>
            {
                Err(unused_submission())
            }
            _ => built,
        }
    }
}

pub(crate) fn unused_submission() -> BuildError {
    BuildError::Unsupported(
        "the overlay uses none of the submitted files; if it holds a starter or a solution, take that out, and if it \
         holds a library, remove that library's own main program"
            .into(),
    )
}

/// `student` has the student's files that stay. `replaced` are the overlay's files that took the place of other text.
pub(super) fn of(
    overlay: &Overlay,
    student: &SourceTree,
    drivers: &Drivers,
    replaced: &[PathBuf],
    languages: &Languages,
) -> Result<Usage, BuildError> {
    let teacher = &overlay.tree;
    let may_be_the_work = |path: &&PathBuf| {
        let is_run = drivers.running().any(|start| start == *path) || is_named_as_test(path);
        let only_declares = || is_header(path) && defined_names(Syntax::C, teacher.bytes(path)).is_empty();
        languages.is_code(path) && !is_run && !only_declares()
    };
    let replaced: Vec<&PathBuf> = replaced.iter().filter(may_be_the_work).collect();
    let is_teachers_header =
        |path: &Path| is_header(path) && teacher.paths().any(|own| own.file_name() == path.file_name());
    let own: Vec<&Path> =
        student.paths().filter(|path| languages.is_code(path) && !is_teachers_header(path)).collect();
    let Some(start) = drivers.start().or(replaced.first().copied()) else { return Ok(Usage::Used) };
    let syntax = Syntax::of(start);
    let can_start = |path: &&Path| code::may_start(Syntax::of(path), student.bytes(path));
    let is_used = match syntax {
        _ if own.is_empty() => false,
        _ if drivers.start().is_none() && (overlay.script().is_none() || own.iter().any(can_start)) => true,
        Syntax::C | Syntax::Go | Syntax::Java => {
            return Ok(by_definitions(syntax, teacher, student, &own, &replaced));
        }
        Syntax::CSharp | Syntax::Kotlin | Syntax::Unknown => true,
        // Cargo passes the library to the other files under the name of the package.
        _ if own.iter().any(|path| names_file(overlay, path) || path.ends_with("src/lib.rs")) => true,
        _ if !replaced.is_empty() => false,
        Syntax::Python | Syntax::JavaScript | Syntax::Rust => {
            teacher.paths().any(|path| Syntax::of(path) == syntax && overlay.may_call_student(path))
                || student.paths().any(|path| names_file(overlay, path))
                || teacher.has("Cargo.toml")
        }
        _ => true,
    };
    if is_used { Ok(Usage::Used) } else { Err(unused_submission()) }
}

/// Works out the usage in a language whose files call each other without naming a file.
fn by_definitions(
    syntax: Syntax,
    teacher: &SourceTree,
    student: &SourceTree,
    own: &[&Path],
    replaced: &[&PathBuf],
) -> Usage {
    let alike = || teacher.paths().filter(|path| Syntax::of(path) == syntax);
    let text: String = alike().map(|path| teacher.text(path) + "\n").collect();
    let code = code::blanked(syntax, &text);
    let mut named: BTreeSet<&str> = code::tokens(&code).collect();
    // Reflection names a class in a string.
    named.extend(code::quoted(&text).filter_map(|text| text.rsplit('.').next()));
    let included: Vec<PathBuf> =
        alike().filter(|_| syntax == Syntax::C).flat_map(|path| teacher.imports(path)).collect();

    let own: Vec<&Path> = own.iter().copied().filter(|path| Syntax::of(path) == syntax).collect();
    // A header of the student's own shows that the source of that name was theirs to write too.
    if own
        .iter()
        .any(|path| is_header(path) && replaced.iter().any(|source| source.file_stem() == path.file_stem()))
    {
        return Usage::Unused;
    }
    let defined = own.iter().flat_map(|path| defined_names(syntax, student.bytes(path)));
    let called: BTreeSet<String> =
        defined.filter(|name| named.contains(&**name) && !name.starts_with(RENAMED_MAIN)).collect();
    let is_included = |path: &&Path| included.iter().any(|name| name.file_stem() == path.file_stem());
    let looks_names_up = ["forName", "loadClass", "dlsym"].iter().any(|name| named.contains(name));
    if !called.is_subset(&defined_names(syntax, &text))
        || student.paths().any(|path| has_extension(path, &["s", "asm"]))
    {
        Usage::Used
    } else if (replaced.is_empty() && (looks_names_up || !called.is_empty()))
        || (own.iter().any(is_included) && replaced.iter().all(|path| is_header(path)))
    {
        Usage::DefinedTwice
    } else {
        Usage::Unused
    }
}

/// Returns whether any of the overlay's sources or scripts imports the student's file at `path`, or names it in a string.
pub(super) fn names_file(overlay: &Overlay, path: &Path) -> bool {
    let is_its_name = |word: &str| path.file_name() == Some(word.as_ref());
    let is_it = |name: &PathBuf| {
        let within: PathBuf = name.iter().skip_while(|part| *part == "..").collect();
        within.file_name().is_some() && path.ends_with(within)
    };
    overlay.tree.paths().any(|teachers| {
        let text = overlay.tree.text(teachers);
        let is_its_module = |text: &str| path.file_stem() == Some(text.trim_start_matches("./").as_ref());
        match Syntax::of(teachers) {
            _ if python_tests::holds_only_examples(teachers, &text) => {
                imports::of(Syntax::Python, path, &text.replace(['\'', '"'], " ")).iter().any(is_it)
            }
            Syntax::Unknown if !is_build_file(teachers) => false,
            Syntax::Unknown | Syntax::Shell => code::words(&text).any(is_its_name),
            _ => {
                overlay.asked_for(teachers).iter().any(is_it)
                    || code::quoted(&text).flat_map(code::words).any(is_its_name)
                    || (code::quoted(&text).any(is_its_module) && overlay.calls_dynamically(teachers))
            }
        }
    })
}

/// Returns whether the source `caller` names something that `callee` defines and that it does not define itself.
pub(super) fn calls(syntax: Syntax, caller: &str, callee: &str) -> bool {
    if !matches!(syntax, Syntax::C | Syntax::Go | Syntax::Java) {
        return false;
    }
    let offered = &defined_names(syntax, callee) - &defined_names(syntax, caller);
    let code = code::blanked(syntax, caller);
    code::triples(&code)
        .any(|[name, next, _]| offered.contains(name) && (syntax == Syntax::Java || next == "("))
}
