//! Chooses the teacher's file that calls the student's, and tells which files it asks for.

use std::path::{Path, PathBuf};

use super::{python_tests, steers_the_build, usage};
use crate::build::BuildError;
use crate::build::evidence::{self, SourceFile, Survey, code, layout, mentions, prefer, python};
use crate::build::languages::{Languages, Syntax, is_header};
use crate::build::sources::{Sources, parent};
use crate::files::{name_text, normalize_lexically};
use crate::model::Recipe;

/// Modules that a Python driver does not expect from a student: the standard library, and the commonest packages.
const INSTALLED_MODULES: &str = "\
    __future__ __main__ _thread abc aifc annotationlib antigravity argparse array ast asynchat asyncio \
    asyncore atexit audioop base64 bdb binascii bisect builtins bz2 calendar cgi cgitb chunk cmath cmd code \
    codecs codeop collections colorsys compileall compression concurrent configparser contextlib contextvars \
    copy copyreg cProfile crypt csv ctypes curses dataclasses datetime dbm decimal difflib dis distutils \
    doctest email encodings ensurepip enum errno faulthandler fcntl filecmp fileinput fnmatch fractions \
    ftplib functools gc genericpath getopt getpass gettext glob graphlib grp gzip hashlib heapq hmac html \
    http idlelib imaplib imghdr imp importlib inspect io ipaddress itertools json keyword lib2to3 linecache \
    locale logging lzma mailbox mailcap marshal math mimetypes mmap modulefinder msilib msvcrt \
    multiprocessing netrc nis nntplib nt ntpath nturl2path numbers numpy opcode operator optparse os \
    ossaudiodev pandas pathlib pdb pickle pickletools pipes pkgutil platform plistlib poplib posix posixpath \
    pprint profile pstats pty pwd py_compile pyclbr pydoc pydoc_data pyexpat pytest queue quopri random re \
    readline reprlib resource rlcompleter runpy sched scipy secrets select selectors shelve shlex shutil \
    signal site smtpd smtplib sndhdr socket socketserver spwd sqlite3 sre_compile sre_constants sre_parse \
    ssl stat statistics string stringprep struct subprocess sunau symtable sys sysconfig syslog tabnanny \
    tarfile telnetlib tempfile termios textwrap this threading time timeit tkinter token tokenize tomllib \
    trace traceback tracemalloc tty turtle turtledemo types typing unicodedata unittest urllib uu uuid venv \
    warnings wave weakref webbrowser winreg winsound wsgiref xdrlib xml xmlrpc zipapp zipfile zipimport zlib \
    zoneinfo";

/// A source that holds one of these is written for a test framework whose results the judge cannot read.
const OTHER_FRAMEWORKS: [&str; 22] = [
    "unity.h\"",
    "unity.h>",
    "catch.hpp",
    "catch2/",
    "catch_amalgamated",
    "gtest/",
    "doctest.h",
    "<check.h>",
    "CUnit/",
    "cmocka.h",
    "criterion/",
    "boost/test",
    "acutest.h",
    "org.junit",
    "junit.framework",
    "org.testng",
    "#[test]",
    "*testing.T",
    "node:test",
    "@jest/",
    "vitest",
    "minitest",
];

/// The names by which code can reach the student's without an import.
const WAYS_TO_CALL: &str = "__import__ child_process doctest eval exec glob importlib iterdir listdir pexpect popen rglob \
    runpy scandir spawn subprocess system vm";

/// The overlay's files that could start a program.
#[derive(Default)]
pub(super) struct Drivers {
    pub(super) chosen: Option<PathBuf>,
    /// The files of Python tests that run after the driver, or in place of one.
    pub(super) python_tests: Vec<PathBuf>,
    /// Another driver in the same language that may hold tests, although no entry chose between them.
    passed_over_test: Option<PathBuf>,
    /// Those for other languages, or other entries.
    pub(super) spare: Vec<PathBuf>,
    /// Those that are there to be called, and whose own start is only a demonstration.
    pub(super) libraries: Vec<PathBuf>,
}

impl Drivers {
    /// The file that the program is built from.
    pub(super) fn start(&self) -> Option<&PathBuf> {
        self.chosen.as_ref().or(self.python_tests.first())
    }

    /// The driver and the files of tests.
    pub(super) fn running(&self) -> impl Iterator<Item = &PathBuf> {
        self.chosen.iter().chain(&self.python_tests)
    }
}

/// `own` are the student's sources.
pub(super) fn choose(
    overlay: &Sources,
    sources: &Sources,
    own: &[PathBuf],
    recipe: &Recipe,
    languages: &Languages,
) -> Result<Drivers, BuildError> {
    let entry = recipe.entry.as_deref();
    let survey = Survey::of(overlay, languages);
    let is_wanted = |file: &&SourceFile| entry.is_some_and(|entry| evidence::names(entry, file.path));
    let python_tests = python_tests(overlay, own, entry);
    let is_test = |file: &SourceFile| python_tests::holds_tests(file.path, &overlay.text(file.path));
    let starts = survey.files.iter().filter(|file| {
        let is_run_by_framework = python_tests::is_support(file.path) || is_test(file);
        // A script may do all of its work in an assignment, such as `result = check()`.
        let only_assigns = || {
            file.syntax == Syntax::Python
                && is_named_as_driver(file)
                && !names_wanted(file.path, overlay, file.path).is_empty()
        };
        (file.can_start || only_assigns()) && !file.is_imported && !is_run_by_framework
    });
    let starts: Vec<&SourceFile> = starts.collect();
    let (all, libraries): (Vec<&SourceFile>, Vec<&SourceFile>) = starts.iter().partition(|file| {
        let serves_student = || !recipe.expects_no_output && serves_student(file, overlay, sources, own);
        let is_meant_to_start = is_wanted(file) || is_named_as_driver(file);
        is_meant_to_start
            || !(is_library(file, overlay) || serves_driver(file, overlay, &starts) || serves_student())
    });
    let libraries = libraries.iter().map(|file| file.path.to_path_buf()).collect();
    let mut fitting = all.clone();
    let is_entry_a_test =
        survey.files.iter().any(|file| is_wanted(&file) && python_tests.iter().any(|test| test == file.path));
    if is_entry_a_test {
        fitting.clear();
    } else if fitting.iter().any(is_wanted) {
        fitting.retain(is_wanted);
        prefer(&mut fitting, |file| is_in_language(file, own));
    } else {
        fitting.retain(|file| is_in_language(file, own));
    }
    prefer(&mut fitting, |file| own.iter().any(|path| languages.of_file(path) == Some(file.language)));
    prefer(&mut fitting, |file| file.language == "cpp");
    if !python_tests.is_empty() {
        fitting.retain(|file| file.syntax == Syntax::Python || is_wanted(file));
    }
    let rivals = fitting.clone();
    prefer(&mut fitting, is_named_as_driver);
    let chosen = match fitting[..] {
        [only] => Some(only.path.to_path_buf()),
        [] if !python_tests.is_empty() => match &python_tests[..] {
            [only] if python_tests::starts_itself(&overlay.text(only)) => Some(only.clone()),
            _ => None,
        },
        [] => {
            check_needs_no_driver(overlay, &survey, &all)?;
            None
        }
        _ => return Err(BuildError::unclear(None, fitting.iter().map(|file| name_text(file.path)))),
    };
    let others =
        all.iter().filter(|file| file.syntax != Syntax::Shell && chosen.as_deref() != Some(file.path));
    let spare = others.map(|file| file.path.to_path_buf()).collect();
    let mut passed_over = rivals.iter().map(|file| file.path).filter(|path| chosen.as_deref() != Some(path));
    let passed_over_test = passed_over
        .find(|path| recipe.expects_no_output || layout::is_named_as_test(path))
        .map(PathBuf::from);
    let is_python = chosen.as_deref().is_none_or(|path| Syntax::of(path) == Syntax::Python);
    let mut python_tests = if is_python { python_tests } else { Vec::new() };
    // The first file says where the student's work goes and what a lone file is called.
    python_tests.sort_by_cached_key(|path| names_wanted(path, overlay, path).is_empty());
    Ok(Drivers { chosen, python_tests, passed_over_test, spare, libraries })
}

/// The student's own program must not pass in place of tests that never ran.
fn check_needs_no_driver(
    overlay: &Sources,
    survey: &Survey,
    drivers: &[&SourceFile],
) -> Result<(), BuildError> {
    if overlay.paths().any(steers_the_build) {
        return Ok(());
    }
    let names: Vec<String> =
        drivers.iter().filter(|file| file.syntax != Syntax::Shell).map(|file| name_text(file.path)).collect();
    if !names.is_empty() {
        let cause = format!("the overlay has no driver in its language, only {}", names.join(", "));
        return Err(BuildError::Unsupported(cause));
    }
    let is_test = |file: &&SourceFile| {
        let holds_tests = python_tests::holds_tests(file.path, &overlay.text(file.path));
        holds_tests || (layout::is_named_as_test(file.path) && file.syntax != Syntax::Shell)
    };
    let is_for_pytest = |path: &&Path| {
        let holds_doctests = name_text(path).ends_with(".txt") && overlay.text(path).contains(">>> ");
        python_tests::is_support(path)
            || path.ends_with("pytest.ini")
            || (holds_doctests && layout::is_named_as_test(path))
    };
    match survey.files.iter().find(is_test).map(|file| file.path).or(overlay.paths().find(is_for_pytest)) {
        Some(test) => Err(BuildError::Unsupported(format!(
            "nothing starts the overlay's {}; give it a `main`, or add a `run` script that starts the tests",
            name_text(test)
        ))),
        None => Ok(()),
    }
}

/// The Python tests that are to be run: all of them, unless `entry` names one of the overlay's Python files.
fn python_tests(overlay: &Sources, own: &[PathBuf], entry: Option<&str>) -> Vec<PathBuf> {
    if !own.iter().any(|path| Syntax::of(path) == Syntax::Python) {
        return Vec::new();
    }
    let is_wanted = |path: &&Path| entry.is_some_and(|entry| evidence::names(entry, path));
    let is_start = |path: &&Path| {
        let text = overlay.text(path);
        Syntax::of(path) == Syntax::Python
            && (python::does_something(&text) || python_tests::holds_tests(path, &text))
    };
    let mut paths: Vec<&Path> = overlay.paths().filter(is_start).collect();
    if paths.iter().any(is_wanted) {
        paths.retain(is_wanted);
    }
    paths.retain(|path| python_tests::holds_tests(path, &overlay.text(path)));
    paths.into_iter().map(PathBuf::from).collect()
}

/// A file of tests that nothing here runs, and that only a case's answer could show to have passed.
pub(super) fn tests_not_followed(overlay: &Sources, own: &[PathBuf], drivers: &Drivers) -> Option<PathBuf> {
    let is_students_language = |path: &&Path| own.iter().any(|own| Syntax::of(own) == Syntax::of(path));
    let mut paths =
        overlay.paths().filter(is_students_language).filter(|path| Syntax::of(path) != Syntax::Unknown);
    let uses_framework = |path: &&Path| {
        let text = overlay.text(path);
        Syntax::of(path) != Syntax::Python && OTHER_FRAMEWORKS.iter().any(|sign| text.contains(sign))
    };
    paths.find(uses_framework).map(PathBuf::from).or(drivers.passed_over_test.clone())
}

/// A shell script beside other sources only builds or tries them.
fn is_in_language(file: &SourceFile, own: &[PathBuf]) -> bool {
    let is_alike = |path: &PathBuf| match file.syntax {
        Syntax::Unknown => path.extension() == file.path.extension(),
        syntax => Syntax::of(path) == syntax,
    };
    if file.syntax == Syntax::Shell { own.iter().all(is_alike) } else { own.iter().any(is_alike) }
}

fn is_named_as_driver(file: &&SourceFile) -> bool {
    let stem = name_text(file.path.file_stem().unwrap_or_default()).to_lowercase();
    ["main", "__main__", "driver"].contains(&stem.as_str())
}

/// A script that asks for nothing of the student's is a module for the student to use, with a demo in it.
fn is_library(file: &SourceFile, overlay: &Sources) -> bool {
    let is_script = matches!(file.syntax, Syntax::Python | Syntax::JavaScript | Syntax::Ruby);
    let calls_student =
        || !names_wanted(file.path, overlay, file.path).is_empty() || may_call_any(overlay, file.path);
    is_script && !layout::is_named_as_test(file.path) && !calls_student()
}

/// Whether another of the overlay's compiled programs calls `file`, and is not called by it.
fn serves_driver(file: &SourceFile, overlay: &Sources, starts: &[&SourceFile]) -> bool {
    let text = overlay.text(file.path);
    starts.iter().filter(|other| other.syntax == file.syntax && other.path != file.path).any(|other| {
        let others = overlay.text(other.path);
        usage::calls(file.syntax, &others, &text) && !usage::calls(file.syntax, &text, &others)
    })
}

/// Whether the student's own compiled program calls `file`, which checks nothing and calls nothing of theirs.
fn serves_student(file: &SourceFile, overlay: &Sources, sources: &Sources, own: &[PathBuf]) -> bool {
    let text = overlay.text(file.path);
    let alike = own.iter().filter(|path| Syntax::of(path) == file.syntax);
    let students: String = alike.map(|path| sources.text(path) + "\n").collect();
    evidence::defines_main(file.syntax, &students)
        && !layout::is_named_as_test(file.path)
        && !code::bare(file.syntax, &text).contains("assert")
        && usage::calls(file.syntax, &students, &text)
        && !usage::calls(file.syntax, &text, &students)
}

/// Whether the overlay's script at `path` has a way to run code that it does not import by name.
pub(super) fn may_call_any(overlay: &Sources, path: &Path) -> bool {
    let (syntax, text) = (Syntax::of(path), overlay.text(path));
    let code = code::bare(syntax, &text);
    let tokens = code::tokens(&code);
    let is_way = |name: &&str| WAYS_TO_CALL.split_whitespace().any(|way| way == *name);
    // A name that is written out is a string, and so is not among the tokens.
    let computes_a_name = |three: &[&str]| matches!(three, ["require" | "import", "(", name] if *name != ")");
    let is_module = |name: &str| ["child_process", "vm"].contains(&name.trim_start_matches("node:"));
    tokens.iter().any(is_way)
        || (syntax == Syntax::JavaScript
            && (tokens.windows(3).any(computes_a_name)
                || code::strings(syntax, &text).into_iter().any(is_module)))
}

/// The scripts in its own language that the overlay's file names in a string, and has a way to run.
fn scripts_run_by(overlay: &Sources, path: &Path) -> Vec<PathBuf> {
    let (syntax, text) = (Syntax::of(path), overlay.text(path));
    if !matches!(syntax, Syntax::Python | Syntax::JavaScript) || !may_call_any(overlay, path) {
        return Vec::new();
    }
    let words = code::strings(syntax, &text).into_iter().flat_map(str::split_whitespace);
    let is_plain = |word: &&str| evidence::words(word).eq([*word]);
    let names = words.map(|word| word.trim_start_matches("./")).filter(is_plain).map(PathBuf::from);
    names.filter(|name| Syntax::of(name) == syntax).collect()
}

/// The paths, from the top of the overlay, of what the driver names and the overlay does not hold.
pub(super) fn asked_for(overlay: &Sources, driver: &Path) -> Vec<PathBuf> {
    let mut mentioned = mentions::of(Syntax::of(driver), driver, &overlay.text(driver));
    let is_teachers = |name: &PathBuf| overlay.paths().any(|path| path.ends_with(name));
    mentioned.extend(scripts_run_by(overlay, driver).into_iter().filter(|name| !is_teachers(name)));
    let places = |mention: &PathBuf| {
        [normalize_lexically(&parent(driver).join(mention)), normalize_lexically(mention)]
    };
    let is_held = |mention: &&PathBuf| places(mention).iter().any(|place| overlay.has(place));
    let mut paths: Vec<PathBuf> =
        mentioned.iter().filter(|mention| !is_held(mention)).flat_map(places).collect();
    paths.dedup();
    paths
}

/// The modules, classes and headers that the overlay's files use, without folder or ending. A student's copy of one
/// of its own modules does not count.
pub(super) fn names_mentioned(overlay: &Sources) -> Vec<String> {
    let mut names = Vec::new();
    for path in overlay.paths() {
        let mentioned = mentions::of(Syntax::of(path), path, &overlay.text(path));
        for used in mentioned.iter().filter(|used| is_header(used) || !overlay.has(used)) {
            names.extend(used.file_stem().map(name_text));
        }
    }
    names.sort();
    names.dedup();
    names
}

/// The modules and headers that the overlay uses and that only the student can be meant to bring.
///
/// That is one which is named like a file of the student's, or the only one that a script or a Rust driver lacks.
pub(super) fn student_modules(overlay: &Sources, own: &[PathBuf], drivers: &Drivers) -> Vec<String> {
    let stem = |path: &PathBuf| name_text(path.file_stem().unwrap_or_default());
    let mut names: Vec<String> = own.iter().filter(|path| Syntax::of(path) == Syntax::C).map(stem).collect();
    if let Some(start) = drivers.start().filter(|start| Syntax::of(start) != Syntax::C) {
        let wanted = drivers.running().flat_map(|path| names_wanted(start, overlay, path));
        let mut wanted: Vec<String> = wanted.map(|path| stem(&path)).collect();
        wanted.sort();
        wanted.dedup();
        // If the overlay reaches the work under another name, the module is something that the teacher needs.
        let is_other_work =
            |path: &PathBuf| !wanted.contains(&stem(path)) && usage::names_file(overlay, path);
        if wanted.len() == 1 && !own.iter().any(is_other_work) {
            names.append(&mut wanted);
        }
    }
    names
}

/// The names under which the driver looks for files like `own`.
pub(super) fn names_wanted(own: &Path, overlay: &Sources, driver: &Path) -> Vec<PathBuf> {
    let text = overlay.text(driver);
    let is_students = |path: &PathBuf| {
        let stem = name_text(path.file_stem().unwrap_or_default());
        match Syntax::of(path) {
            syntax if syntax != Syntax::of(own) => false,
            Syntax::C => {
                is_header(path) == is_header(own) && text.contains(&format!("{}\"", name_text(path)))
            }
            Syntax::Python => !INSTALLED_MODULES.split_whitespace().any(|module| module == stem),
            Syntax::Ruby => {
                text.lines().any(|line| line.contains("require_relative") && line.contains(&stem))
            }
            // The compiler finds a class in any file.
            Syntax::Java => false,
            _ => true,
        }
    };
    let mut names = asked_for(overlay, driver);
    let is_at_hand = |path: &Path| parent(path) == parent(driver) || parent(path) == Path::new("");
    names.retain(|path| {
        is_at_hand(path) && is_students(path) && !overlay.folders.contains(&path.with_extension(""))
    });
    names
}

#[cfg(test)]
mod tests {
    use super::*;

    const MAIN: &str = "int main() {}";

    fn chosen(overlay: &[(&str, &str)], student: &[(&str, &str)], entry: Option<&str>) -> String {
        let student = Sources::of(student);
        let own: Vec<PathBuf> = student.paths().map(PathBuf::from).collect();
        let recipe = Recipe { entry: entry.map(String::from), ..Recipe::default() };
        match choose(&Sources::of(overlay), &student, &own, &recipe, &Languages::with(&Default::default())) {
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
    fn a_lone_file_is_what_the_driver_lacks() {
        let name = |own: &str, driver: &str, text: &str| {
            let overlay = Sources::of(&[(driver, text), ("kit.py", ""), ("kit.h", "")]);
            names_wanted(own.as_ref(), &overlay, driver.as_ref())
                .iter()
                .map(name_text)
                .collect::<Vec<_>>()
                .join(" ")
        };
        assert_eq!(name("a.py", "m.py", "import sys, kit\nfrom stack import f"), "stack.py");
        assert_eq!(name("a.py", "m.py", "import one, two"), "one.py two.py");
        let includes = "#include <stdio.h>\n#include \"kit.h\"\n#include \"stack.h\"";
        assert_eq!(name("a.h", "m.c", includes), "stack.h");
        assert_eq!(name("a.c", "m.c", includes), "");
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
