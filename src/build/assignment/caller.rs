//! Changes a student's files just enough for the teacher's driver to call them.

use std::path::{Path, PathBuf};

use bstr::ByteSlice;

use super::driver;
use crate::build::evidence;
use crate::build::languages::Syntax;
use crate::build::sources::Sources;
use crate::files;

/// With a number after it.
pub(crate) const RENAMED_MAIN: &str = "unused_main_";

pub(super) struct Caller<'a> {
    pub(super) overlay: &'a Sources,
    pub(super) driver: &'a Path,
    /// The student's folder that stands for the top of the overlay.
    pub(super) anchor: &'a Path,
}

impl Caller<'_> {
    /// `own` are the student's sources.
    pub(super) fn name_files(&self, sources: &mut Sources, own: &[PathBuf], entry: Option<&str>) {
        for path in own {
            let Ok(within) = path.strip_prefix(self.anchor) else { continue };
            let wanted = driver::names_wanted(path, self.overlay, self.driver);
            let is_alike = |name: &&PathBuf| name.as_os_str().eq_ignore_ascii_case(within);
            let name = match wanted.iter().find(is_alike) {
                Some(name) => Some(name.clone()),
                None if own.len() == 1 => self.name_for_lone(within, &wanted, entry),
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

    /// A student's only file is what the driver asks for, whatever it is called.
    fn name_for_lone(&self, lone: &Path, wanted: &[PathBuf], entry: Option<&str>) -> Option<PathBuf> {
        let syntax = Syntax::of(lone);
        if syntax == Syntax::Java
            || driver::asked_for(self.overlay, self.driver).iter().any(|path| path == lone)
        {
            return None;
        }
        // A driver in a folder looks for one name both there and at the top.
        if let Some(topmost) = wanted.iter().min_by_key(|path| path.iter().count())
            && wanted.iter().all(|path| path.file_name() == topmost.file_name())
        {
            return Some(if syntax == Syntax::Python { topmost } else { &wanted[0] }.clone());
        }
        if let Some(stated) = entry.map(|entry| files::without_dots(entry.as_ref()))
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
        if Syntax::of(path) != syntax || !evidence::defines_main(syntax, &String::from_utf8_lossy(bytes)) {
            continue;
        }
        let name = format!("{RENAMED_MAIN}{index}");
        *bytes = bytes.lines_with_terminator().flat_map(|line| with_main_called(&name, line)).collect();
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
