//! Changes a student's files just enough for the teacher's driver to call them.

use std::path::{Path, PathBuf};

use bstr::ByteSlice;
use regex::Regex;

use super::{driver, usage};
use crate::build::evidence::{self, code};
use crate::build::languages::Syntax;
use crate::build::sources::Sources;
use crate::files;

/// With a number after it.
pub(crate) const RENAMED_MAIN: &str = "unused_main_";

pub(super) struct Caller<'a> {
    pub(super) overlay: &'a Sources,
    pub(super) driver: &'a Path,
    /// The files of tests that run besides the driver.
    pub(super) tests: &'a [PathBuf],
    /// The student's folder that stands for the top of the overlay.
    pub(super) anchor: &'a Path,
}

impl Caller<'_> {
    /// `own` are the student's sources.
    pub(super) fn name_files(&self, sources: &mut Sources, own: &[PathBuf], entry: Option<&str>) {
        for path in own {
            let Ok(within) = path.strip_prefix(self.anchor) else { continue };
            let running = [self.driver].into_iter().chain(self.tests.iter().map(PathBuf::as_path));
            let wanted: Vec<PathBuf> =
                running.flat_map(|caller| driver::names_wanted(path, self.overlay, caller)).collect();
            let is_alike = |name: &&PathBuf| name.as_os_str().eq_ignore_ascii_case(within);
            let name = match wanted.iter().find(is_alike) {
                Some(name) => Some(name.clone()),
                None if own.len() == 1 && !self.is_program_over_library(sources, path) => {
                    self.name_for_lone(within, &wanted, entry)
                }
                None => None,
            };
            if let Some(place) = name.map(|name| self.anchor.join(name))
                && !sources.has(&place)
                && let Some(bytes) = sources.files.remove(path)
            {
                sources.files.insert(place, bytes);
            }
        }
    }

    /// Whether the student's file imports the driver, which then cannot be importing it under another name.
    fn is_program_over_library(&self, sources: &Sources, path: &Path) -> bool {
        let imported = evidence::mentions::of(Syntax::of(path), path, &sources.text(path));
        Syntax::of(path) == Syntax::Python && imported.iter().any(|name| name == self.driver)
    }

    /// A student's only file is what the driver asks for, whatever it is called.
    fn name_for_lone(&self, lone: &Path, wanted: &[PathBuf], entry: Option<&str>) -> Option<PathBuf> {
        let syntax = Syntax::of(lone);
        let is_named = if syntax == Syntax::Python {
            !self.overlay.has(lone) && usage::names_file(self.overlay, lone)
        } else {
            driver::asked_for(self.overlay, self.driver).iter().any(|path| path == lone)
        };
        if syntax == Syntax::Java || is_named {
            return None;
        }
        // A driver in a folder looks for one name both there and at the top.
        if let Some(topmost) = wanted.iter().min_by_key(|path| path.iter().count())
            && wanted.iter().all(|path| path.file_name() == topmost.file_name())
        {
            return Some(if syntax == Syntax::Python { topmost } else { &wanted[0] }.clone());
        }
        if let Some(stated) = entry.map(|entry| files::normalize_lexically(entry.as_ref()))
            && stated.extension() == lone.extension()
            && stated.is_relative()
            && !stated.starts_with("..")
            && !self.overlay.has(&stated)
        {
            return Some(stated);
        }
        // These compilers take a file of any name.
        let is_in_the_way = lone == self.driver && matches!(syntax, Syntax::C | Syntax::Go);
        is_in_the_way.then(|| lone.with_file_name(format!("own-{}", files::name_of(lone))))
    }
}

/// A `main` that the student tried the work with would clash with the driver's.
pub(super) fn rename_mains(sources: &mut Sources, syntax: Syntax) {
    for (index, (path, bytes)) in sources.files.iter_mut().enumerate() {
        if Syntax::of(path) == syntax {
            rename_main(bytes, syntax, &format!("{RENAMED_MAIN}{index}"));
        }
    }
}

/// Renames the `main` of each of the teacher's compiled `libraries`, so that it starts nothing and clashes with none.
pub(super) fn rename_demos(overlay: &mut Sources, libraries: &[PathBuf]) {
    for (index, path) in libraries.iter().enumerate() {
        if let (syntax @ (Syntax::C | Syntax::Go | Syntax::Java), Some(bytes)) =
            (Syntax::of(path), overlay.files.get_mut(path))
        {
            rename_main(bytes, syntax, &format!("unused_demo_{index}"));
        }
    }
}

fn rename_main(bytes: &mut Vec<u8>, syntax: Syntax, name: &str) {
    if !evidence::defines_main(syntax, &String::from_utf8_lossy(bytes)) {
        return;
    }
    if syntax == Syntax::C {
        make_ordinary_function(bytes);
    }
    *bytes = bytes.lines_with_terminator().flat_map(|line| with_main_called(name, line)).collect();
}

/// Gives `main` the prototype and the last `return` that only it may do without, since warnings may be errors.
fn make_ordinary_function(bytes: &mut Vec<u8>) {
    let code = code::blanked(Syntax::C, bytes);
    let head =
        Regex::new(r"\b(?:int|signed|int32_t)\s+(main\s*\([^(){};#]*\))\s*\{").expect("the pattern is valid");
    let mut insertions = Vec::new();
    for found in head.captures_iter(&code) {
        let (Some(whole), Some(declarator)) = (found.get(0), found.get(1)) else { continue };
        let before = &code[..whole.start()];
        if before.matches('{').count() == before.matches('}').count() {
            insertions
                .push((declarator.start(), format!("{}; int ", declarator.as_str().replace('\n', " "))));
            insertions
                .extend(code::closing(&code, whole.end(), *b"{}").map(|end| (end, "return 0; ".into())));
        }
    }
    insertions.sort();
    for (place, text) in insertions.into_iter().rev() {
        bytes.splice(place..place, text.bytes());
    }
}

/// Each line stays where it was, since the compiler quotes it.
fn with_main_called(name: &str, line: &[u8]) -> Vec<u8> {
    const MAIN: &str = "main";
    let is_in_name = |byte: &u8| byte.is_ascii_alphanumeric() || *byte == b'_';
    let is_the_function = |start: &usize| {
        let before = &line[..*start];
        let after = line[*start + MAIN.len()..].trim_ascii_start();
        let is_in_string = before.find_iter("\"").count() % 2 == 1;
        let is_go_package = before.trim_ascii() == b"package";
        let is_a_call = after.starts_with(b"(") || (after.is_empty() && !is_go_package);
        is_a_call && !is_in_string && !before.last().is_some_and(is_in_name)
    };
    let mut renamed = line.to_vec();
    for start in line.rfind_iter(MAIN).filter(is_the_function) {
        renamed.splice(start..start + MAIN.len(), name.bytes());
    }
    renamed
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_function_is_renamed() {
        let renamed = |line: &str| String::from_utf8(with_main_called("x", line.as_bytes())).unwrap();
        assert_eq!(
            renamed("int main () { puts(\"main()\"); domain(); main(); }"),
            "int x () { puts(\"main()\"); domain(); x(); }"
        );
        assert_eq!(renamed("int main\r\n"), "int x\r\n");
        assert_eq!(renamed("package main\n"), "package main\n");
    }
}
