//! What a file's name and folder say about its part in a project.

use std::path::Path;

use crate::build::languages::has_extension;
use crate::build::sources::parent;

const TEST_FOLDERS: &str = "test tests testing testcases test_cases test-cases testdata test_data unittest unittests \
    unit_tests __tests__ spec specs step_definitions";
const OUTPUT_FOLDERS: &str = "build out obj target dist debug release x64 classes htmlcov coverage";
const OTHER_FOLDERS: &str = "doc docs example examples sample samples bench benches benchmark benchmarks script \
    scripts tool tools vendor third_party external extern old backup venv env node_modules gradle generators";
const SOURCE_FOLDERS: &str = "src source sources app cmd";
const STARTER_FOLDERS: &str =
    "starter starters starter_code starter-code startercode template templates skeleton";
const ASIDE_STEMS: &str = "test tests tester conftest setup noxfile gen generate generator bench benchmark \
    gulpfile gruntfile assemblyinfo module-info package-info run_tests runtests tempcoderunnerfile";
const ASIDE_PATHS: [&str; 4] = ["build.rs", "submit.sh", "bin/console", "features/support/env.rb"];
const ASIDE_STARTS: [&str; 5] = ["test_", "test-", "tests_", "gen_", "generate_"];
const ASIDE_ENDINGS: [&str; 8] = ["_test", "_tests", "-test", "-tests", ".test", ".spec", "_spec", ".config"];

/// Whether it is a test, a tool or a build's output. Such a file counts only where the program is nowhere else,
/// since a name proves nothing.
pub(crate) fn is_aside(path: &Path) -> bool {
    let mut lists = [TEST_FOLDERS, OUTPUT_FOLDERS, OTHER_FOLDERS].into_iter();
    is_named_as_aside(path) || lists.any(|list| lies_in(path, list))
}

pub(crate) fn is_in_tests(path: &Path) -> bool {
    lies_in(path, TEST_FOLDERS)
}

pub(crate) fn is_named_as_test(path: &Path) -> bool {
    is_in_tests(path) || (is_named_as_aside(path) && path.to_string_lossy().to_lowercase().contains("test"))
}

pub(super) fn is_in_sources(path: &Path) -> bool {
    lies_in(path, SOURCE_FOLDERS) || parent(path).starts_with("src/main")
}

/// The student may have worked in there, or on a copy.
pub(crate) fn is_in_a_starter(path: &Path) -> bool {
    lies_in(path, STARTER_FOLDERS)
}

/// Whether a file that is not code is of no use to the program: a test's data, or an old build's product.
pub(crate) fn is_surplus(path: &Path) -> bool {
    let is_build_file =
        path.ends_with("CMakeLists.txt") || path.ends_with("Makefile") || has_extension(path, &["mk"]);
    let is_product =
        has_extension(path, &["o", "obj", "class", "jar", "exe", "dll", "pdb", "ilk", "pch", "ipch"]);
    (is_in_tests(path) && !is_build_file) || (is_product && lies_in(path, OUTPUT_FOLDERS))
}

pub(crate) fn is_named_as_aside(path: &Path) -> bool {
    let stem = path.file_stem().unwrap_or_default().to_string_lossy();
    let lowered = stem.to_lowercase();
    let is_camel_case_test = stem.ends_with("Test")
        || stem.ends_with("Tests")
        || stem.strip_prefix("Test").is_some_and(|rest| rest.starts_with(char::is_uppercase));
    is_camel_case_test
        || ASIDE_PATHS.iter().any(|termination| path.ends_with(termination))
        || is_among(ASIDE_STEMS, lowered.trim_end_matches(|character: char| character.is_ascii_digit()))
        || ASIDE_STARTS.iter().any(|start| lowered.starts_with(start))
        || ASIDE_ENDINGS.iter().any(|termination| lowered.ends_with(termination))
}

/// Below Maven's `src/main`, folders are packages and may have any name.
fn lies_in(path: &Path, names: &str) -> bool {
    let folders: Vec<String> =
        parent(path).iter().map(|folder| folder.to_string_lossy().to_lowercase()).collect();
    let main_sources = folders.windows(2).position(|pair| pair == ["src", "main"]);
    folders[..main_sources.unwrap_or(folders.len())].iter().any(|folder| is_among(names, folder))
}

fn is_among(names: &str, name: &str) -> bool {
    names.split_whitespace().any(|own| own == name)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tests_and_tools_are_told_from_the_program() {
        for path in
            ["tests/a.c", "src/test/java/A.java", "test_sum.py", "SumTest.java", "a.spec.js", "Debug/a.c"]
        {
            assert!(is_aside(Path::new(path)), "{path}");
        }
        for path in
            ["contest.c", "latest/a.c", "src/main/java/test/tools/A.java", "Testament.java", "genes.py"]
        {
            assert!(!is_aside(Path::new(path)), "{path}");
        }
    }
}
