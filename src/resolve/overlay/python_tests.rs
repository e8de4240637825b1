//! Finds the Python tests of an overlay, and adds the script that runs them and the driver.

use std::path::{Path, PathBuf};

use crate::files::{name_of, name_text};
use crate::resolve::languages::Syntax;
use crate::resolve::plan::is_named_as_test;
use crate::resolve::scan::code::{self, has_word};
use crate::resolve::tree::SourceTree;

/// The name of the script that starts a Python driver. No student's file has it, since such names are reserved.
pub(crate) const PYTHON_RUNNER: &str = ".casejudge-run.py";

/// Files with these names would steer Python or its test frameworks, so a student's are left out.
const STEERING_FILES: [&str; 7] = [
    "conftest.py",
    "sitecustomize.py",
    "usercustomize.py",
    "unittest.py",
    "pytest.py",
    "doctest.py",
    "py.py",
];
const STEERING_PACKAGES: [&str; 5] = ["sitecustomize", "usercustomize", "unittest", "pytest", "_pytest"];

/// Whether a file may hold tests for unittest or pytest. The runner finds out which tests it really has.
pub(crate) fn holds_tests(path: &Path, text: &str) -> bool {
    if Syntax::of(path) != Syntax::Python || is_support(path) {
        return false;
    }
    let code = code::blanked(Syntax::Python, text);
    let is_test = |line: &str| {
        let takes_nothing = line.trim_end().trim_end_matches(':').contains("()");
        (line.starts_with("def test_") && takes_nothing) || line.starts_with("class Test")
    };
    let defines_a_case = bases_in(&code).any(|bases| bases.contains("TestCase"));
    let is_meant_as_test = is_named_as_test(path) || code.contains("pytest") || code.lines().any(is_test);
    let defines_functions =
        code.contains("def test") && is_meant_as_test && !calls_its_own_tests(&code, text);
    defines_a_case || defines_functions || holds_only_examples(path, text)
}

/// What follows the opening bracket in the head of each class that has one.
fn bases_in(code: &str) -> impl Iterator<Item = &str> {
    code.match_indices("class ")
        .filter(|(start, _)| *start == 0 || code[..*start].ends_with('\n'))
        .filter_map(|(start, _)| Some(code[start..].split(':').next()?.split_once('(')?.1))
}

/// Whether a file is a plain driver that names its own functions or classes like tests. It uses each of them, and it
/// either prints its results or lets the case choose.
fn calls_its_own_tests(code: &str, text: &str) -> bool {
    let has_any = |words: &[&str]| words.iter().any(|word| code.contains(word));
    let is_used = |line: &str| {
        let name = line.split([' ', '(', ':']).nth(1).unwrap_or_default();
        code.lines().any(|other| other != line && has_word(other, name))
    };
    let mut heads =
        code.lines().filter(|line| line.starts_with("def test") || line.starts_with("class Test"));
    !has_any(&["unittest", "pytest"])
        && (!has_any(&["assert"]) || has_any(&["input(", "stdin", "argv"]))
        && code::may_start(Syntax::Python, text)
        && heads.all(is_used)
}

/// Whether a file is named as a test and has examples for doctest, but no other checks.
pub(super) fn holds_only_examples(path: &Path, text: &str) -> bool {
    let name = name_of(path);
    let has_no_other_checks = || {
        let code = code::blanked(Syntax::Python, text);
        !["def test", "class ", "assert", "print(", "doctest"].iter().any(|word| code.contains(word))
    };
    (name.starts_with("test") || name.ends_with("_test.py"))
        && text.lines().any(|line| line.trim_start().starts_with(">>> "))
        && (name.ends_with(".txt") || (name.ends_with(".py") && has_no_other_checks()))
}

/// Whether a file may get its tests from a class in one of the files `tests`.
fn may_inherit_tests(path: &Path, text: &str, tests: &[PathBuf]) -> bool {
    let code = code::blanked(Syntax::Python, text);
    let is_imported = |test: &PathBuf| {
        let module = name_text(test.file_stem().unwrap_or_default());
        code.lines().any(|line| line.contains("import ") && has_word(line, &module))
    };
    let is_safe_to_import =
        is_named_as_test(path) || !code::may_start(Syntax::Python, text) || text.contains("__main__");
    bases_in(&code).next().is_some() && tests.iter().any(is_imported) && is_safe_to_import
}

/// Whether a file only sets the tests up, and so is no driver whatever it does.
pub(super) fn is_support(path: &Path) -> bool {
    path.ends_with("conftest.py")
}

/// Whether a file of tests has code of its own for starting them, which may print what a case expects.
pub(super) fn starts_itself(text: &str) -> bool {
    text.contains("__main__") || text.contains("unittest.main(")
}

pub(crate) fn remove_students_settings(tree: &mut SourceTree) {
    let steers = |path: &Path| {
        let is_package = |folder: &Path| STEERING_PACKAGES.contains(&name_of(folder).as_str());
        STEERING_FILES.contains(&name_of(path).as_str()) || path.parent().is_some_and(is_package)
    };
    // pytest would take the folder of the tests for a package, and import them from above it.
    tree.files.retain(|path, _| !steers(path) && path != Path::new("__init__.py"));
}

/// The text of the runner. The paths are relative to the top of the overlay, where the runner is.
pub(super) fn runner(overlay: &SourceTree, driver: Option<&Path>, tests: &[PathBuf]) -> Vec<u8> {
    let is_python = |path: &&Path| Syntax::of(path) == Syntax::Python;
    let mut others: Vec<&Path> = overlay
        .paths()
        .filter(|path| driver != Some(path) && !tests.iter().any(|test| test == path))
        .collect();
    // Tests are left out only where an entry has chosen among them, and then nothing is added.
    if others.iter().any(|path| is_python(path) && holds_tests(path, &overlay.text(path))) {
        others.clear();
    }
    let mut tests = tests.to_vec();
    while let Some(index) = others.iter().position(|path| {
        is_python(path) && !is_support(path) && may_inherit_tests(path, &overlay.text(path), &tests)
    }) {
        tests.push(others.remove(index).into());
    }
    let has_examples = |path: &&Path| {
        (is_python(path) || name_of(path).starts_with("test"))
            && holds_only_examples(path, &overlay.text(path))
    };
    let (mut examples, tests): (Vec<&Path>, Vec<&Path>) =
        tests.iter().map(PathBuf::as_path).partition(has_examples);
    // Where the teacher's code starts doctest itself, it also chooses the files.
    if !overlay.paths().filter(is_python).any(|path| overlay.text(path).contains("import doctest")) {
        examples.extend(others.iter().copied().filter(has_examples));
    }
    others.retain(is_python);

    // JSON's strings and lists are Python's too.
    let literal = |path: &Path| serde_json::Value::from(name_text(path));
    let driver = driver.map_or("None".into(), |path| literal(path).to_string());
    let [tests, examples, others, all] = [tests, examples, others, overlay.paths().collect()]
        .map(|paths| paths.into_iter().map(literal).collect::<serde_json::Value>());
    let script = include_str!("run_driver.py");
    format!("{script}\n\nmain({driver}, {tests}, {examples}, {others}, {all})\n").into_bytes()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tests_are_found_under_any_name() {
        let holds = |path: &str, text: &str| holds_tests(path.as_ref(), text);
        assert!(holds("check.py", "class A(unittest.TestCase):\n    pass"));
        assert!(holds("check.py", "def test_four():\n    assert f()"));
        assert!(holds("tests/sums.py", "def test_four(fixture):\n    assert f()"));
        assert!(!holds("kit.py", "def test_prime(number):\n    return True"));
        assert!(!holds("test_sums.py", "# def test_four(): TestCase\nassert f()"));
    }
}
