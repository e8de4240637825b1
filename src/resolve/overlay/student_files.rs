//! Changes a student's files just enough for the teacher's driver to call them.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use bstr::ByteSlice;
use regex::Regex;

use super::Overlay;
use crate::files::name_text;
use crate::resolve::languages::{Syntax, is_header};
use crate::resolve::scan::{code, python};
use crate::resolve::tree::{SourceTree, parent};

/// The name of a student's `main` under a driver. A number follows it.
pub(super) const RENAMED_MAIN: &str = "unused_main_";

/// Removes what would keep `driver` from the student's code: a second `main`, or a package that it does not know.
///
/// `anchor` is the student's folder that the overlay goes into. It moves up if that is inside a Python package.
pub(super) fn make_callable(
    tree: &mut SourceTree,
    overlay: &mut Overlay,
    driver: &Path,
    anchor: &mut PathBuf,
) {
    match Syntax::of(driver) {
        syntax @ (Syntax::C | Syntax::Go) => {
            for (index, (_, bytes)) in
                tree.files.iter_mut().filter(|(path, _)| Syntax::of(path) == syntax).enumerate()
            {
                rename_main(bytes, syntax, &format!("{RENAMED_MAIN}{index}"));
            }
        }
        Syntax::Java => join_java_packages(tree, overlay, anchor),
        Syntax::Python => *anchor = leave_python_package(tree, &overlay.wanted_by(driver), anchor),
        _ => {}
    }
}

/// Removes the student's files that the overlay has its own version of, and returns the overlay's paths of those that
/// differed. A header is replaced wherever it is, since the compiler would find the student's copy first.
pub(crate) fn remove_copies(tree: &mut SourceTree, overlay: &SourceTree, anchor: &Path) -> Vec<PathBuf> {
    let mut replaced = Vec::new();
    let words = |text: &[u8]| text.fields_with(char::is_whitespace).collect::<Vec<_>>().concat();
    for (path, bytes) in &overlay.files {
        let place = anchor.join(path);
        let package = place.with_extension("").join("__init__.py");
        for own in [&place].into_iter().chain(Some(&package).filter(|_| Syntax::of(path) == Syntax::Python)) {
            if tree.files.remove(own).is_some_and(|copy| words(&copy) != words(bytes)) {
                replaced.push(path.clone());
            }
        }
        let copies = tree.paths().filter(|own| is_header(path) && own.file_name() == path.file_name());
        for copy in copies.map(PathBuf::from).collect::<Vec<_>>() {
            tree.put_over(copy, bytes.clone());
        }
    }
    replaced
}

/// Lets a driver that names no package see classes that an IDE has put in one.
fn join_java_packages(tree: &mut SourceTree, overlay: &mut Overlay, anchor: &Path) {
    let java_files = |tree: &SourceTree| -> Vec<(PathBuf, String)> {
        let files = tree.own_paths().filter(|path| Syntax::of(path) == Syntax::Java);
        files
            .map(|path| {
                (path.into(), code::package_of(&code::blanked(Syntax::Java, tree.bytes(path))).into())
            })
            .collect()
    };
    let (own, teachers) = (java_files(tree), java_files(&overlay.tree));
    let packages: BTreeSet<&str> =
        own.iter().map(|(_, package)| &**package).filter(|package| !package.is_empty()).collect();
    // `java.util.List` does not reach into the student's `util`.
    let names_a_package = |text: &str| {
        let mut starts = packages.iter().flat_map(|package| {
            text.match_indices(&format!("{package}.")).map(|(start, _)| start).collect::<Vec<_>>()
        });
        starts.any(|start| {
            !text[..start].ends_with(|character| code::is_in_name(character) || character == '.')
        })
    };
    if packages.is_empty()
        || teachers
            .iter()
            .any(|(path, package)| !package.is_empty() || names_a_package(&overlay.tree.text(path)))
    {
        return;
    }
    if packages.len() == 1 && !own.iter().any(|(path, _)| names_a_package(&tree.text(path))) {
        // The classes then have the names that the teacher's do, should the driver print one.
        for (path, package) in &own {
            let declaration = format!("package {package};");
            tree.files.insert(
                path.clone(),
                tree.bytes(path).replacen(&declaration, " ".repeat(declaration.len()), 1),
            );
        }
        return;
    }
    let (near, far): (Vec<_>, Vec<_>) =
        own.iter().filter(|(_, package)| !package.is_empty()).partition(|(path, _)| parent(path) == anchor);
    for (teachers, _) in teachers {
        let mut opening = near.first().map(|(_, package)| format!("package {package};")).unwrap_or_default();
        let asked_for = overlay.asked_for(&teachers);
        for (path, package) in
            far.iter().filter(|(path, _)| near.iter().all(|(other, _)| other.file_name() != path.file_name()))
        {
            if asked_for.iter().any(|name| name.file_name() == path.file_name()) {
                opening += &format!("import {package}.{};", path.file_stem().unwrap_or_default().display());
            }
        }
        let text = [opening.as_bytes(), b" ", overlay.tree.bytes(&teachers)].concat();
        overlay.tree.files.insert(teachers, text);
    }
}

/// Returns the folder for the driver. If the `wanted` modules work only as parts of a package, that is the folder
/// above it, which gets a stand-in for each.
fn leave_python_package(tree: &mut SourceTree, wanted: &[PathBuf], anchor: &Path) -> PathBuf {
    let names: Vec<&PathBuf> = wanted.iter().filter(|name| tree.has(anchor.join(name))).collect();
    let root_of = |module: &Path| match python::relative_depth(&tree.text(module)) {
        0 => {
            let imported: Vec<PathBuf> =
                tree.imports(module).into_iter().filter(|name| !tree.has(anchor.join(name))).collect();
            let leads_back = |path: PathBuf| path.starts_with(anchor) && tree.has(path);
            anchor.ancestors().skip(1).find(|root| imported.iter().any(|name| leads_back(root.join(name))))
        }
        depth => anchor.ancestors().nth(depth),
    };
    let Some(root) = names.iter().find_map(|name| root_of(&anchor.join(name))) else { return anchor.into() };
    for name in names {
        let module = name_text(anchor.strip_prefix(root).unwrap_or(anchor).join(name).with_extension(""))
            .replace('/', ".");
        let stand_in =
            format!("import importlib, sys\nsys.modules[__name__] = importlib.import_module({module:?})\n");
        tree.files.entry(root.join(name)).or_insert(stand_in.into_bytes());
    }
    root.into()
}

/// Renames the `main` of each of the teacher's compiled `libraries`, so that it starts nothing and clashes with none.
pub(super) fn rename_demos(overlay: &mut SourceTree, libraries: &[PathBuf]) {
    for (index, path) in libraries.iter().enumerate() {
        if let (syntax @ (Syntax::C | Syntax::Go | Syntax::Java), Some(bytes)) =
            (Syntax::of(path), overlay.files.get_mut(path))
        {
            rename_main(bytes, syntax, &format!("unused_demo_{index}"));
        }
    }
}

fn rename_main(bytes: &mut Vec<u8>, syntax: Syntax, name: &str) {
    if !code::may_start(syntax, &*bytes) {
        return;
    }
    if syntax == Syntax::C {
        make_ordinary_function(bytes);
    }
    *bytes = bytes.lines_with_terminator().flat_map(|line| with_main_called(name, line)).collect();
}

/// Gives `main` the prototype and the last `return` that only it may do without, since warnings may be errors.
fn make_ordinary_function(bytes: &mut Vec<u8>) {
    let code = code::blanked(Syntax::C, &*bytes);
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

/// Renames `main` in one line. Each line stays where it was, since the compiler quotes it.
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
