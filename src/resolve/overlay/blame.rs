//! Tells the faults of the teacher's set-up from the student's, by what a failed build or run has said.
//!
//! A student can forge any of these messages, and gains only a `JE` by that.

use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;

use crate::model::Driver;
use crate::resolve::scan::code::has_word;

/// How tools say that a module, header, library or program is absent. Each pattern captures its name.
static ABSENCES: LazyLock<Vec<Regex>> = LazyLock::new(|| {
    compiled(&[
        r"No module named '?([\w.]+)",
        r"Cannot find (?:module|package) '([^'\s]+)'",
        r"cannot load such file -- (\S+)",
        r"fatal error: '?([^:'\s]+)(?:: No such file|: Permission denied|' file not found)",
        r"package ([\w.]+) (?:does not exist)",
        r"(?:Could not find or load main class|ClassNotFoundException:) ([\w.]+)",
        r#"(?:cannot find package "|no required module provides package )([\w./-]+)"#,
        r"package ([\w./-]+) is not in (?:GOROOT|std)",
        r"(?:find crate for|not found for module|unresolved import|crate or module|unlinked crate) `(\w+)`",
        r"no matching package named `([\w-]+)`",
        r"Could not find module [‘'`]([\w.]+)",
        r"cannot find (-l[\w.+-]+)",
        r"No rule to make target [`']([^'\s]+)'",
        r"(?m)(?:^|\s)([\w+-][\w.+-]*): (?:[Cc]ommand )?not found",
        r"(?m)^(?:make(?:\[\d+\])?|\S*env): [‘']?([\w+-][\w.+-]*)[’']?: (?:No such file|Permission denied)",
        r"\s(/[\w./+-]+): (?:No such file|Permission denied|not found)",
    ])
});

/// How compilers and linkers say that a name is not defined. Each pattern captures the name, and no other text.
static UNDEFINED_NAMES: LazyLock<Vec<Regex>> = LazyLock::new(|| {
    compiled(&[
        r"undefined reference to [`'‘]([A-Za-z_][\w:]*)",
        r#""_(\w+)", referenced from"#,
        r"error: (?:implicit declaration of function|unknown type name) ['‘](\w+)",
        // After the first of these, the compiler also misses the driver's variables of the undefined type.
        r"(?s)['‘]([A-Za-z_]\w*)['’] (?:was not declared|has not been declared|undeclared|does not name a type).*",
        r"['‘]([A-Za-z_]\w*)['’] is not a member of",
        r"no member named ['‘](\w+)",
        r"symbol: +(?:method|class|variable) (\w+)",
        r"(?:undefined:|has no field or method) ([A-Za-z_][\w.]*)",
        r"error\[E\d+\]: (?:cannot find|no|unresolved|failed to resolve:) [a-z, ]+`([A-Za-z_][\w:]*)`",
        r"(?:not in scope:|does not export|nresolved reference:?|contain a definition for) [‘'`]?([A-Za-z_]\w*)",
    ])
});

pub(super) fn compiled(patterns: &[&str]) -> Vec<Regex> {
    patterns.iter().map(|pattern| Regex::new(pattern).expect("the built-in patterns are valid")).collect()
}

fn captured<'a>(patterns: &'a [Regex], log: &'a str) -> impl Iterator<Item = &'a str> {
    patterns
        .iter()
        .flat_map(move |pattern| pattern.captures_iter(log))
        .filter_map(|found| Some(found.get(1)?.as_str()))
}

fn stem_of(name: &str) -> &str {
    Path::new(name).file_stem().and_then(|stem| stem.to_str()).unwrap_or(name)
}

/// Names what the teacher's files need and `log` shows to be absent, unless that was the student's to submit.
pub(crate) fn absent_dependency<'a>(log: &'a str, driver: &Driver) -> Option<&'a str> {
    let is_teachers_need = |name: &&str| {
        // Node and Ruby name a local module by its whole path.
        let is_named =
            has_word(&driver.text, name) || (name.starts_with('/') && has_word(&driver.text, stem_of(name)));
        (is_named || name.starts_with("-l")) && !is_students_module(name, driver)
    };
    captured(&ABSENCES, log).find(is_teachers_need)
}

/// Says what an overlay lacks, if `log` shows that.
pub(super) fn missing_from_overlay(log: &str, driver: &Driver) -> Option<String> {
    let name = absent_dependency(log, driver)?;
    Some(format!(
        "the overlay needs {name}, which is neither installed nor submitted; install it, or put it in the overlay"
    ))
}

fn is_students_module(name: &str, driver: &Driver) -> bool {
    driver.student_modules.iter().any(|module| module == stem_of(name))
}

/// The names that `log` says are not defined, and the student's modules that it says are absent.
pub(super) fn lacking_names<'a>(log: &'a str, driver: &Driver) -> Vec<&'a str> {
    let modules = captured(&ABSENCES, log).filter(|name| is_students_module(name, driver));
    let mut names: Vec<&str> = captured(&UNDEFINED_NAMES, log).chain(modules).collect();
    names.sort_unstable();
    names.dedup();
    names
}

/// Says why the teacher's files are to blame for a failed run that wrote `stderr`, if they are.
pub(crate) fn setup_fault_in_run(stderr: &str, driver: &Driver) -> Option<String> {
    static UNKNOWN_GLOBAL: LazyLock<Vec<Regex>> =
        LazyLock::new(|| compiled(&[r"ReferenceError: (\w+) is not defined\n +at .*?([^/\s(]+):\d+:\d+"]));
    if stderr.is_empty() {
        return None;
    }
    if let Some(found) = UNKNOWN_GLOBAL[0].captures(stderr)
        && driver.file_names.iter().any(|name| *name == found[2])
    {
        return Some(format!(
            "the overlay's {} uses `{}`, which is not defined; if it needs a test runner such as Jest, add a `run` \
             script that starts one",
            &found[2], &found[1]
        ));
    }
    if stderr.contains("error while loading shared libraries") {
        return Some(
            "the overlay's program needs a shared library that is not found; allow it with --allow-read"
                .into(),
        );
    }
    missing_from_overlay(stderr, driver).or_else(|| absent_data(stderr, driver))
}

/// Names the cache folder of the script that Node loads before each program, and so marks that script's stack frames.
pub(crate) const NODE_PRELUDE_TOOL: &str = "node-prelude";

/// Says which file the teacher's code opened in vain, if the trace of that error has none of the student's code.
fn absent_data(stderr: &str, driver: &Driver) -> Option<String> {
    /// These are the errors of Node, Java, Go and Ruby. Each pattern captures the path.
    static ABSENT_FILES: LazyLock<Vec<Regex>> = LazyLock::new(|| {
        compiled(&[
            r"ENOENT: no such file or directory, \w+ '([^']+)'",
            r"(?m)(?:FileNotFound|NoSuchFile)Exception: (.+?)(?: \(No such file.*)?$",
            r"panic: open (.+): no such file",
            r"No such file or directory @ \w+ - (.+) \(Errno",
        ])
    });
    static FRAME: LazyLock<Vec<Regex>> =
        LazyLock::new(|| compiled(&[r"([^/\s(]+\.(?:[cm]?js|java|go|rb)):\d"]));
    let name = captured(&ABSENT_FILES, stderr).next()?.rsplit('/').next()?;
    let is_runtimes = |line: &&str| line.contains("at java.base/") || line.contains(NODE_PRELUDE_TOOL);
    let mut frames = stderr.lines().filter(|line| !is_runtimes(line)).flat_map(|line| captured(&FRAME, line));
    let is_teachers = frames.all(|file| driver.file_names.iter().any(|own| own == file));
    (is_teachers && !name.is_empty() && has_word(&driver.text, name)).then(|| {
        format!(
            "the overlay opens {name}, which is not there; put it in the overlay, or if the solution is to write it, \
             have the driver check that it exists"
        )
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn driver(text: &str) -> Driver {
        Driver { text: text.into(), student_modules: vec!["work".into()], ..Driver::default() }
    }

    #[test]
    fn only_what_the_teachers_files_name_is_their_need() {
        let driver = driver("import work, numpy\n#include <gtest/gtest.h>\nabsent-cc -o prog; ./prog");
        for (log, is_teachers) in [
            ("ModuleNotFoundError: No module named 'numpy'", true),
            ("a.c:1:10: fatal error: gtest/gtest.h: No such file or directory", true),
            ("make: absent-cc: No such file or directory", true),
            ("./run: 2: absent-cc: not found", true),
            ("ModuleNotFoundError: No module named 'work'", false),
            ("ModuleNotFoundError: No module named 'num'", false),
            ("./run: 2: ./prog: not found", false),
        ] {
            assert_eq!(absent_dependency(log, &driver).is_some(), is_teachers, "{log}");
        }
    }

    #[test]
    fn lacking_names_hold_nothing_else_of_a_message() {
        let log = "m.cpp:3: error: 'Stack' was not declared\nm.cpp:4: error: 'secret' was not declared\n\
            undefined reference to `add(int, Secret)'\nerror[E0425]: cannot find function `twice` in module `sol`";
        assert_eq!(lacking_names(log, &driver("")), ["Stack", "add", "twice"]);
    }
}
