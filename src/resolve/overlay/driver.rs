//! Chooses the teacher's file that calls the student's code, and finds which files it expects from the student.

use std::path::{Path, PathBuf};

use super::{Overlay, python_tests, usage};
use crate::files::{name_text, normalize_lexically};
use crate::model::Recipe;
use crate::resolve::languages::{Languages, Syntax, is_header};
use crate::resolve::plan::is_named_as_test;
use crate::resolve::scan::{code, python};
use crate::resolve::tree::{SourceTree, parent, prefer};
use crate::resolve::{BuildError, entry};

/// A source that contains one of these is written for a test framework whose results the judge cannot read.
const OTHER_FRAMEWORKS: &str = "unity.h\" unity.h> catch.hpp catch2/ catch_amalgamated gtest/ doctest.h <check.h> CUnit/ \
    cmocka.h criterion/ boost/test acutest.h org.junit junit.framework org.testng #[test] *testing.T node:test @jest/ \
    vitest minitest";

/// The names by which a script can reach the student's code without an import.
const DYNAMIC_CALLS: &str = "__import__ child_process doctest eval exec glob importlib iterdir listdir pexpect popen rglob \
    runpy scandir spawn subprocess system vm";

/// The overlay's files that could start a program.
#[derive(Default)]
pub(super) struct Drivers {
    pub(super) chosen: Option<PathBuf>,
    /// The files of Python tests that run after the driver, or in place of one.
    pub(super) python_tests: Vec<PathBuf>,
    /// Another driver in the same language that may hold tests, although no entry chose between the two.
    passed_over_test: Option<PathBuf>,
    /// The drivers for other languages or other entries.
    pub(super) unused: Vec<PathBuf>,
    /// The files that are there to be called, and whose own start is only a demonstration.
    pub(super) libraries: Vec<PathBuf>,
}

impl Drivers {
    /// Returns the file that the program is built from.
    pub(super) fn start(&self) -> Option<&PathBuf> {
        self.chosen.as_ref().or(self.python_tests.first())
    }

    /// Lists the driver and the files of tests.
    pub(super) fn running(&self) -> impl Iterator<Item = &PathBuf> {
        self.chosen.iter().chain(&self.python_tests)
    }
}

/// Chooses the driver for a student whose sources in `student` are `own`.
pub(super) fn choose(
    overlay: &Overlay,
    student: &SourceTree,
    own: &[PathBuf],
    recipe: &Recipe,
    languages: &Languages,
) -> Result<Drivers, BuildError> {
    let tree = &overlay.tree;
    let is_wanted = |path: &&Path| recipe.entry.as_ref().is_some_and(|entry| entry::names(entry, path));
    let is_test = |path: &&Path| python_tests::holds_tests(path, &tree.text(path));
    let sources: Vec<&Path> = tree.paths().filter(|path| languages.of_file(path).is_some()).collect();
    let is_imported = |path: &Path| {
        let mut others = sources
            .iter()
            .filter(|other| **other != path && Syntax::of(other) == Syntax::of(path) && !is_test(other));
        Syntax::of(path) != Syntax::Java
            && others.any(|other| tree.imports(other).iter().any(|name| name.file_name() == path.file_name()))
    };
    let can_start = |path: &&Path| code::may_start(Syntax::of(path), tree.bytes(path));
    let starts: Vec<&Path> = sources
        .iter()
        .copied()
        .filter(can_start)
        .filter(|path| !is_test(path) && !python_tests::is_support(path) && !is_imported(path))
        .collect();
    let (all, libraries): (Vec<&Path>, Vec<&Path>) = starts.iter().partition(|path| {
        let serves_student = || !recipe.expects_no_output && serves_student(path, tree, student, own);
        is_wanted(path)
            || is_named_as_driver(path)
            || !(is_library(path, overlay) || serves_driver(path, tree, &starts) || serves_student())
    });

    // All Python tests run, unless the entry names one of the overlay's Python files.
    let has_python = own.iter().any(|path| Syntax::of(path) == Syntax::Python);
    let mut tests: Vec<&Path> =
        sources.iter().copied().filter(|path| has_python && Syntax::of(path) == Syntax::Python).collect();
    tests.retain(|path| can_start(path) || is_test(path));
    prefer(&mut tests, is_wanted);
    tests.retain(is_test);

    let mut fitting = all.clone();
    if tests.iter().any(is_wanted) {
        fitting.clear();
    } else if fitting.iter().any(is_wanted) {
        fitting.retain(is_wanted);
        prefer(&mut fitting, |path| is_in_language(path, own));
    } else {
        fitting.retain(|path| is_in_language(path, own));
    }
    prefer(&mut fitting, |path| own.iter().any(|own| languages.of_file(own) == languages.of_file(path)));
    prefer(&mut fitting, |path| languages.of_file(path) == Some("cpp"));
    fitting.retain(|path| tests.is_empty() || Syntax::of(path) == Syntax::Python || is_wanted(path));
    let rivals = fitting.clone();
    prefer(&mut fitting, |path| is_named_as_driver(path));

    let chosen = match (&fitting[..], &tests[..]) {
        ([only], _) => Some(*only),
        ([], []) => refuse_unstarted_tests(overlay, &sources, &all).map(|()| None)?,
        ([], [only]) if python_tests::starts_itself(&tree.text(only)) => Some(*only),
        ([], _) => None,
        _ => {
            return Err(BuildError::unclear(
                "cannot tell which file is the overlay's driver",
                fitting.iter().map(name_text).collect(),
            ));
        }
    };
    let is_other = |path: &&Path| chosen != Some(*path);
    tests.retain(|_| chosen.is_none_or(|path| Syntax::of(path) == Syntax::Python));
    // The first file says where the student's work goes.
    tests.sort_by_cached_key(|path| overlay.wanted_by(path).is_empty());
    Ok(Drivers {
        chosen: chosen.map(PathBuf::from),
        python_tests: tests.into_iter().map(PathBuf::from).collect(),
        passed_over_test: rivals
            .into_iter()
            .filter(is_other)
            .find(|path| recipe.expects_no_output || is_named_as_test(path))
            .map(PathBuf::from),
        unused: all
            .into_iter()
            .filter(is_other)
            .filter(|path| Syntax::of(path) != Syntax::Shell)
            .map(PathBuf::from)
            .collect(),
        libraries: libraries.into_iter().map(PathBuf::from).collect(),
    })
}

/// Keeps the student's own program from passing in place of tests that never ran.
fn refuse_unstarted_tests(overlay: &Overlay, sources: &[&Path], drivers: &[&Path]) -> Result<(), BuildError> {
    let tree = &overlay.tree;
    let names: Vec<String> =
        drivers.iter().filter(|path| Syntax::of(path) != Syntax::Shell).map(name_text).collect();
    let is_test = |path: &&Path| {
        let is_code = sources.contains(path) && Syntax::of(path) != Syntax::Shell;
        python_tests::holds_tests(path, &tree.text(path))
            || python_tests::is_support(path)
            || path.ends_with("pytest.ini")
            || (is_named_as_test(path) && (is_code || tree.text(path).contains(">>> ")))
    };
    let cause = match tree.paths().find(is_test) {
        _ if overlay.has_build_file() => return Ok(()),
        _ if !names.is_empty() => {
            format!("the overlay has no driver in its language, only {}", names.join(", "))
        }
        Some(test) => format!(
            "nothing starts the overlay's {}; give it a `main`, or add a `run` script that starts the tests",
            name_text(test)
        ),
        None => return Ok(()),
    };
    Err(BuildError::Unsupported(cause))
}

/// Returns a file of tests that nothing here runs, and that only a case's answer could show to have passed.
pub(super) fn unfollowed_tests(overlay: &SourceTree, own: &[PathBuf], drivers: &Drivers) -> Option<PathBuf> {
    let uses_framework = |path: &&Path| {
        !matches!(Syntax::of(path), Syntax::Python | Syntax::Unknown)
            && own.iter().any(|own| Syntax::of(own) == Syntax::of(path))
            && OTHER_FRAMEWORKS.split_whitespace().any(|sign| overlay.text(path).contains(sign))
    };
    overlay.paths().find(uses_framework).map(PathBuf::from).or(drivers.passed_over_test.clone())
}

/// Returns whether a driver is in the student's language. A shell script beside other sources only builds or tries them.
fn is_in_language(driver: &Path, own: &[PathBuf]) -> bool {
    let is_alike = |path: &PathBuf| match Syntax::of(driver) {
        Syntax::Unknown => path.extension() == driver.extension(),
        syntax => Syntax::of(path) == syntax,
    };
    if Syntax::of(driver) == Syntax::Shell { own.iter().all(is_alike) } else { own.iter().any(is_alike) }
}

fn is_named_as_driver(path: &Path) -> bool {
    ["main", "__main__", "driver"].contains(&&*name_text(path.file_stem().unwrap_or_default()).to_lowercase())
}

/// Returns whether a script asks for nothing of the student's. It is then a module for the student to use.
fn is_library(path: &Path, overlay: &Overlay) -> bool {
    matches!(Syntax::of(path), Syntax::Python | Syntax::JavaScript | Syntax::Ruby)
        && !is_named_as_test(path)
        && !overlay.may_call_student(path)
}

/// Returns whether another of the overlay's compiled programs calls `path`, and is not called by it.
fn serves_driver(path: &Path, overlay: &SourceTree, starts: &[&Path]) -> bool {
    let (syntax, text) = (Syntax::of(path), overlay.text(path));
    let mut others = starts
        .iter()
        .filter(|other| Syntax::of(other) == syntax && **other != path)
        .map(|other| overlay.text(other));
    others.any(|other| usage::calls(syntax, &other, &text) && !usage::calls(syntax, &text, &other))
}

/// Returns whether the student's own compiled program calls `path`, which checks nothing and calls nothing of theirs.
fn serves_student(path: &Path, overlay: &SourceTree, student: &SourceTree, own: &[PathBuf]) -> bool {
    let (syntax, text) = (Syntax::of(path), overlay.text(path));
    let students: String =
        own.iter().filter(|own| Syntax::of(own) == syntax).map(|own| student.text(own) + "\n").collect();
    code::may_start(syntax, &students)
        && !is_named_as_test(path)
        && !code::blanked(syntax, &*text).contains("assert")
        && usage::calls(syntax, &students, &text)
        && !usage::calls(syntax, &text, &students)
}

/// Lists the modules and headers that the overlay uses and that only the student can be meant to provide.
///
/// That is one which is named like a C file of the student's, or the only one that a script or a Rust driver lacks.
pub(super) fn student_modules(overlay: &Overlay, own: &[PathBuf], drivers: &Drivers) -> Vec<String> {
    let stem = |path: &PathBuf| name_text(path.file_stem().unwrap_or_default());
    let mut names: Vec<String> = own.iter().filter(|path| Syntax::of(path) == Syntax::C).map(stem).collect();
    let callers = drivers.running().filter(|path| Syntax::of(path) != Syntax::C);
    let wanted = std::collections::BTreeSet::from_iter(
        callers.flat_map(|path| overlay.wanted_by(path)).map(|path| stem(&path)),
    );
    // If the overlay reaches the work under another name, the module is something that the teacher needs.
    let is_other_work = |path: &PathBuf| !wanted.contains(&stem(path)) && usage::names_file(overlay, path);
    if wanted.len() == 1 && !own.iter().any(is_other_work) {
        names.extend(wanted);
    }
    names
}

impl Overlay {
    /// Returns whether the teacher's script at `path` imports, or has another way to run, code of the student's.
    pub(super) fn may_call_student(&self, path: &Path) -> bool {
        !self.wanted_by(path).is_empty() || self.calls_dynamically(path)
    }

    /// Returns whether the teacher's script at `path` has a way to run code that it does not import by name.
    pub(super) fn calls_dynamically(&self, path: &Path) -> bool {
        let (syntax, text) = (Syntax::of(path), self.tree.text(path));
        let code = code::blanked(syntax, &*text);
        // A name that is written out is a string, and so is not among the tokens.
        let computes_a_name =
            |three: [&str; 3]| matches!(three, ["require" | "import", "(", name] if name != ")");
        let is_module = |name: &str| ["child_process", "vm"].contains(&name.trim_start_matches("node:"));
        code::tokens(&code).any(|token| DYNAMIC_CALLS.split_whitespace().any(|name| name == token))
            || (syntax == Syntax::JavaScript
                && (code::triples(&code).any(computes_a_name) || code::quoted(&text).any(is_module)))
    }

    /// Lists the scripts in its own language that the teacher's file names in a string, and has a way to run.
    fn scripts_run_by(&self, path: &Path) -> Vec<PathBuf> {
        let (syntax, text) = (Syntax::of(path), self.tree.text(path));
        if !matches!(syntax, Syntax::Python | Syntax::JavaScript) || !self.calls_dynamically(path) {
            return Vec::new();
        }
        let words =
            code::quoted(&text).flat_map(str::split_whitespace).map(|word| word.trim_start_matches("./"));
        let names = words.filter(|word| code::words(word).eq([*word])).map(PathBuf::from);
        names
            .filter(|name| Syntax::of(name) == syntax && !self.tree.paths().any(|path| path.ends_with(name)))
            .collect()
    }

    /// Lists every path, from the top of the overlay, at which the teacher's file `caller` may look for a file in vain.
    pub(crate) fn asked_for(&self, caller: &Path) -> Vec<PathBuf> {
        let places =
            |name: PathBuf| [normalize_lexically(&parent(caller).join(&name)), normalize_lexically(&name)];
        let places = self.tree.imports(caller).into_iter().chain(self.scripts_run_by(caller)).map(places);
        let mut paths: Vec<PathBuf> =
            places.filter(|pair| !pair.iter().any(|path| self.tree.has(path))).flatten().collect();
        paths.dedup();
        paths
    }

    /// Lists the files that `caller` imports by name, and that neither the overlay nor the toolchain has.
    pub(crate) fn wanted_by(&self, caller: &Path) -> Vec<PathBuf> {
        let (syntax, text) = (Syntax::of(caller), self.tree.text(caller));
        let mut names = self.scripts_run_by(caller);
        if syntax == Syntax::Python {
            let imports = python::imports(&text);
            let modules = imports.iter().filter_map(|name| name.split('.').next());
            let missing = modules.filter(|name| !name.is_empty() && !self.installed_modules.contains(*name));
            names.extend(missing.map(|name| PathBuf::from(format!("{name}.py"))));
        } else {
            let is_local = |name: &PathBuf| match syntax {
                Syntax::C => is_header(name) && text.contains(&format!("\"{}\"", name_text(name))),
                Syntax::Ruby => text.lines().any(|line| {
                    line.contains("require_relative") && line.contains(&name_text(name.with_extension("")))
                }),
                Syntax::JavaScript => !name.ends_with("index.js") || text.contains("index"),
                // The compiler finds a class in any file.
                Syntax::Java => false,
                _ => parent(&normalize_lexically(name)) == Path::new(""),
            };
            let local = self
                .tree
                .imports(caller)
                .into_iter()
                .filter(|name| Syntax::of(name) == syntax && is_local(name));
            names.extend(local.map(|name| normalize_lexically(&parent(caller).join(name))));
        }
        let is_teachers = |name: &PathBuf| {
            self.tree.paths().any(|path| path.file_name() == name.file_name())
                || self.tree.folders.iter().any(|folder| folder.ends_with(name.with_extension("")))
        };
        names.retain(|name| name.is_relative() && !name.starts_with("..") && !is_teachers(name));
        names.sort();
        names.dedup();
        names
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const MAIN: &str = "int main() {}";

    fn overlay(files: &[(&str, &str)]) -> Overlay {
        Overlay { tree: SourceTree::of(files), installed_modules: ["sys".into()].into() }
    }

    fn chosen(teacher: &[(&str, &str)], student: &[(&str, &str)], entry: Option<&str>) -> String {
        let student = SourceTree::of(student);
        let own: Vec<PathBuf> = student.paths().map(PathBuf::from).collect();
        let recipe = Recipe { entry: entry.map(String::from), ..Recipe::default() };
        match choose(&overlay(teacher), &student, &own, &recipe, &Languages::with(&Default::default())) {
            Ok(drivers) => name_text(drivers.chosen.unwrap_or_default()),
            Err(error) => error.to_string(),
        }
    }

    #[test]
    fn the_driver_is_in_the_students_language() {
        let overlay = [("main.c", MAIN), ("main.cpp", MAIN), ("run_tests.py", "print(1)")];
        assert_eq!(chosen(&overlay, &[("a.c", ""), ("build.sh", "cc")], None), "main.c");
        assert_eq!(chosen(&overlay, &[("a.h", "")], Some("main")), "main.cpp");
        assert_eq!(chosen(&overlay, &[("main.py", "print(2)")], None), "run_tests.py");
        assert!(chosen(&overlay, &[("A.java", "class A {}")], None).contains("no driver in its language"));
    }

    #[test]
    fn a_module_with_a_demo_is_no_driver() {
        let overlay = [("shapes.py", "if __name__:\n  demo()")];
        assert_eq!(chosen(&overlay, &[("art.py", "import shapes\nshapes.go()")], None), "");
    }

    #[test]
    fn a_driver_wants_what_neither_the_overlay_nor_the_toolchain_has() {
        let wanted = |driver: &str, text: &str| {
            let names = overlay(&[(driver, text), ("kit.py", ""), ("kit.h", "")]).wanted_by(driver.as_ref());
            names.iter().map(name_text).collect::<Vec<_>>().join(" ")
        };
        assert_eq!(wanted("tests/m.py", "import sys, kit\nfrom stack import f"), "stack.py");
        assert_eq!(wanted("m.py", "import one, two"), "one.py two.py");
        assert_eq!(wanted("m.c", "#include <stdio.h>\n#include \"kit.h\"\n#include \"stack.h\""), "stack.h");
        assert_eq!(wanted("test/m.js", "require('../src/stack'), require('fs')"), "src/stack.js");
    }

    #[test]
    fn no_program_starts_in_place_of_the_teachers_tests() {
        let own = [("add.go", "func main() {}")];
        assert!(chosen(&[("add_test.go", "func TestAdd() {}")], &own, None).starts_with("nothing starts"));
        assert!(
            chosen(&[("check.py", "import add\nadd.go()")], &own, None).contains("no driver in its language")
        );
    }
}
