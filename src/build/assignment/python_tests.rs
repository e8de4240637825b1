//! Finds the Python tests of an overlay, and adds the script that runs them and the driver.

use std::path::{Path, PathBuf};

use crate::build::evidence::{code, layout};
use crate::build::languages::Syntax;
use crate::build::sources::Sources;
use crate::files::{name_of, name_text};

/// The name of the script that starts a Python driver. No student's file has it, since hidden files are left out.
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
pub(super) fn holds_tests(path: &Path, text: &str) -> bool {
    if Syntax::of(path) != Syntax::Python || is_support(path) {
        return false;
    }
    let code = code::bare(Syntax::Python, text);
    let is_test = |line: &str| {
        let takes_nothing = line.trim_end().trim_end_matches(':').contains("()");
        (line.starts_with("def test_") && takes_nothing) || line.starts_with("class Test")
    };
    let defines_a_case = code.lines().any(|line| line.starts_with("class ") && line.contains("TestCase"));
    let is_meant_as_test =
        layout::is_named_as_test(path) || code.contains("pytest") || code.lines().any(is_test);
    defines_a_case || (code.contains("def test") && is_meant_as_test)
}

/// Whether a file only sets the tests up, and so is no driver whatever it does.
pub(super) fn is_support(path: &Path) -> bool {
    path.ends_with("conftest.py")
}

/// Whether a file of tests has code of its own for starting them, which may print what a case expects.
pub(super) fn starts_itself(text: &str) -> bool {
    text.contains("__main__") || text.contains("unittest.main(")
}

pub(super) fn remove_students_settings(sources: &mut Sources) {
    let steers = |path: &Path| {
        let is_package = |folder: &Path| STEERING_PACKAGES.contains(&name_of(folder).as_str());
        STEERING_FILES.contains(&name_of(path).as_str()) || path.parent().is_some_and(is_package)
    };
    sources.files.retain(|path, _| !steers(path));
}

/// The text of the runner. The paths are relative to the top of the overlay, where it lies.
pub(super) fn runner(overlay: &Sources, driver: Option<&Path>, tests: &[PathBuf]) -> Vec<u8> {
    // JSON's strings and lists are Python's too.
    let literal = |path: &Path| serde_json::Value::from(name_text(path));
    let driver = driver.map_or("None".into(), |path| literal(path).to_string());
    let tests: serde_json::Value = tests.iter().map(|path| literal(path)).collect();
    let all: serde_json::Value = overlay.paths().map(literal).collect();
    format!("{}\n\nmain({driver}, {tests}, {all})\n", include_str!("run_driver.py")).into_bytes()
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
