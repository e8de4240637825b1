//! Decides whose fault a failed build with an overlay is, and which part of its message a student may see.
//!
//! A compiler may quote the teacher's code anywhere in its message, so nothing is searched for or cut out. Instead the
//! student's files are built once more with the teacher's emptied. The lines that both builds print cannot quote what
//! the second never saw. Of the rest, the student learns only the names that their code lacks.

use std::collections::HashSet;
use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;

use super::blame;
use crate::files::name_of;
use crate::model::Driver;
use crate::resolve::BuildError;
use crate::resolve::languages::{Syntax, has_extension, is_header};
use crate::resolve::plan::is_build_file;
use crate::resolve::scan::code::{self, has_word};
use crate::resolve::tree::SourceTree;

const WITHHELD: &str = "More is not shown, since it may quote the teacher's code.";
const MISMATCH: &str = "The teacher's code does not build with this solution. Check the names, parameters and types \
    that the assignment asks for.";

/// A copy of the program in which the teacher's files say nothing, and only take in the student's.
///
/// The headers stay, since the student's code does not compile without them, and so do the build's own files.
pub(crate) fn without_teachers_text(tree: &SourceTree) -> SourceTree {
    let mut copy = tree.clone();
    let is_needed = |path: &Path| {
        is_header(path)
            || is_build_file(path)
            || has_extension(path, &["jar", "a", "so", "mk", "toml", "mod", "cmake"])
    };
    for path in tree.overlaid.iter().filter(|path| !is_needed(path)) {
        copy.files.insert(path.clone(), stand_in(tree, path).into_bytes());
    }
    copy
}

fn stand_in(tree: &SourceTree, path: &Path) -> String {
    let syntax = Syntax::of(path);
    let text = tree.text(path);
    let used = students_files_used_by(tree, path);
    let has_main = code::may_start(syntax, &*text);
    let main = |definition: &'static str| if has_main { definition } else { "" };
    match syntax {
        Syntax::C => {
            let includes: String = used.iter().map(|name| format!("#include \"{name}\"\n")).collect();
            includes + main("int main(void) { return 0; }\n")
        }
        Syntax::Rust => {
            let modules = tree.imports(path);
            let stems =
                modules.iter().filter(|name| name.iter().count() == 1).filter_map(|name| name.file_stem());
            let declarations: String = stems.map(|stem| format!("mod {};\n", stem.display())).collect();
            declarations + main("fn main() {}\n")
        }
        Syntax::Go => {
            let clause =
                text.lines().find_map(|line| line.strip_prefix("package ")?.split([' ', ';']).next());
            format!("package {}\n{}", clause.unwrap_or("main"), main("func main() {}\n"))
        }
        _ => String::new(),
    }
}

/// The names by which one of the teacher's files asks for files that the student wrote.
fn students_files_used_by(tree: &SourceTree, path: &Path) -> Vec<String> {
    let is_students = |name: &Path| {
        let has_name = |path: &Path| path.file_name() == name.file_name();
        tree.paths().any(has_name) && !tree.overlaid.iter().any(|path| has_name(path))
    };
    let mentioned = tree.imports(path);
    mentioned.iter().filter(|name| is_students(name)).map(crate::files::name_text).collect()
}

/// The error for a build that failed with `log`. `second_log` is that of [`without_teachers_text`].
pub(crate) fn explain(log: String, second_log: &str, tree: &SourceTree, driver: &Driver) -> BuildError {
    if let Some(cause) = blame::missing_from_overlay(&log, driver) {
        return BuildError::WithOverlay { is_setups_fault: true, shown: cause, whole: log };
    }
    let own_lines = students_lines(&log, second_log, tree, driver);
    let has_own_error = own_lines.iter().any(|line| is_error(line));
    let names = blame::lacking_names(&log, driver);
    if tree.start.is_some() && names.contains(&"main") {
        let shown = "the `main` of the overlay's driver is not compiled; if that file is a library, remove its `main`";
        return BuildError::WithOverlay { is_setups_fault: true, shown: shown.into(), whole: log };
    }
    if !has_own_error && let Some(cause) = broken_overlay(&log, tree, driver, !names.is_empty()) {
        let shown = format!("{cause}; --show-hidden shows the message");
        return BuildError::WithOverlay { is_setups_fault: true, shown, whole: log };
    }
    if log.lines().skip(1).eq(own_lines.iter().copied()) {
        return BuildError::Rejected(log);
    }
    // The first line is the judge's own, and says how the build ended.
    let mut lines = vec![log.lines().next().unwrap_or_default().to_string()];
    let own_text = own_lines.join("\n");
    let unsaid = blame::lacking_names(&own_text, driver);
    let names: Vec<&str> = names.into_iter().filter(|name| !unsaid.contains(name)).collect();
    if !names.is_empty() {
        lines.push(format!("The solution does not define: {}", names.join(", ")));
    } else if !has_own_error {
        lines.push(MISMATCH.into());
    }
    lines.extend(own_lines.iter().map(ToString::to_string));
    lines.push(WITHHELD.into());
    BuildError::WithOverlay { is_setups_fault: false, shown: lines.join("\n"), whole: log }
}

/// The lines after the first that both builds printed, if any of them is about a student's file.
fn students_lines<'a>(log: &str, second_log: &'a str, tree: &SourceTree, driver: &Driver) -> Vec<&'a str> {
    let first: HashSet<&str> = log.lines().collect();
    // The second build had the teacher's headers, and a compiler names a file before it quotes it.
    let headers: Vec<&String> = driver.file_names.iter().filter(|name| is_header(name.as_ref())).collect();
    let names_no_header = |line: &&str| !headers.iter().any(|name| line.contains(&format!("{name}:")));
    let lines: Vec<&str> =
        second_log.lines().skip(1).take_while(names_no_header).filter(|line| first.contains(line)).collect();
    let is_named = |path: &Path| lines.iter().any(|line| has_word(line, &name_of(path)));
    let is_about_student = tree.paths().any(|path| !tree.overlaid.contains(path) && is_named(path));
    if is_about_student { lines } else { Vec::new() }
}

/// Whether a line reports an error in a source, and is no warning or summary.
fn is_error(line: &str) -> bool {
    static ERROR: LazyLock<Vec<Regex>> = LazyLock::new(|| {
        blame::compiled(&[r"\d\)?:? (?:fatal )?[Ee]rror|^error[\[:]|\.go:\d+|^\w+Error|undefined reference"])
    });
    ERROR[0].is_match(line) && !line.starts_with("error: aborting") && !line.starts_with("error: could not")
}

/// Returns the name of the first of the teacher's files in which `log` shows a syntax error.
pub(crate) fn file_with_syntax_error(log: &str, is_teachers: impl Fn(&str) -> bool) -> Option<String> {
    /// Each pattern captures the file that has the error.
    static SYNTAX_ERRORS: LazyLock<Vec<Regex>> = LazyLock::new(|| {
        blame::compiled(&[
            r"(?m)([^/\s]+?):[\d:]+ (?:error: )?(?:expected|syntax error|parse error|illegal|reached end|unclosed|stray|missing term|not a statement|#error|.* preview feature|.* expected$|.* imported and not used|.* declared (?:and|but) not used)",
            r"error: (?:expected|unexpected|unknown start|this file contains|mismatched closing|cannot find macro).*\n *--> \S*?([^/\s]+?):\d",
            r"error\[E0765\].*\n *--> \S*?([^/\s]+?):\d",
        ])
    });
    first_teachers_match(&SYNTAX_ERRORS, log, is_teachers)
}

/// Returns the first name that one of `patterns` captures in `log` and that `is_teachers`.
fn first_teachers_match(patterns: &[Regex], log: &str, is_teachers: impl Fn(&str) -> bool) -> Option<String> {
    let mut places = patterns.iter().flat_map(|pattern| pattern.captures_iter(log));
    places.find(|found| is_teachers(&found[1])).map(|found| found[1].to_string())
}

/// Says what is wrong with the teacher's files, if the log shows a fault that no student's code could fix.
fn broken_overlay(log: &str, tree: &SourceTree, driver: &Driver, lacks_names: bool) -> Option<String> {
    /// Each pattern captures the file or the class that has the error.
    static UNDEFINED_LOCALS: LazyLock<Vec<Regex>> = LazyLock::new(|| {
        blame::compiled(&[
            r"symbol: +(?:variable|method) [a-z].*\n *location: class (\w+)",
            r"cannot find (?:value|function) `\w+` in this scope\n *--> \S*?([^/\s]+?):\d",
        ])
    });
    let is_teachers =
        |name: &str| driver.file_names.iter().any(|own| own == name || *own == format!("{name}.java"));
    let takes_in_names =
        ["::*", "import static", " extends ", "include!"].iter().any(|sign| driver.text.contains(sign));
    // An undefined type makes a compiler misread the code that uses it.
    let place = if lacks_names { None } else { file_with_syntax_error(log, is_teachers) }
        .or_else(|| {
            if takes_in_names { None } else { first_teachers_match(&UNDEFINED_LOCALS, log, is_teachers) }
        })
        .or_else(|| failed_on_its_own(log, tree));
    if let Some(place) = place {
        return Some(format!("the overlay's {place} does not compile"));
    }
    let is_at_a_limit = !log.starts_with("the build exited");
    let has_compiled = lacks_names || log.contains("multiple definition") || log.lines().any(is_error);
    (has_teachers_build(tree) && !has_compiled && !is_at_a_limit).then(|| "the overlay's build fails".into())
}

/// The teacher's file that has an error although its compiler read nothing of the student's with it.
fn failed_on_its_own(log: &str, tree: &SourceTree) -> Option<String> {
    let uses_students_headers = tree
        .overlaid
        .iter()
        .any(|path| Syntax::of(path) == Syntax::C && !students_files_used_by(tree, path).is_empty());
    tree.overlaid.iter().map(|path| (path, name_of(path))).find_map(|(path, name)| {
        let mut lines = log.lines().filter(|line| has_word(line, &name));
        let has_failed = match Syntax::of(path) {
            Syntax::C if !is_header(path) && !uses_students_headers => {
                lines.any(|line| line.contains(&format!("{name}:")) && line.contains(": error: "))
            }
            // The build of a script only checks the syntax of the file that starts it.
            Syntax::Python | Syntax::JavaScript | Syntax::Ruby => {
                !has_teachers_build(tree) && lines.next().is_some()
            }
            _ => false,
        };
        has_failed.then_some(name)
    })
}

fn has_teachers_build(tree: &SourceTree) -> bool {
    tree.overlaid.iter().any(|path| is_build_file(path))
}
