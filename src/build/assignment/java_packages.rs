//! An IDE puts a student's classes in packages, where a driver that knows none cannot see them.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use bstr::ByteSlice;

use super::driver;
use crate::build::evidence::layout;
use crate::build::languages::Syntax;
use crate::build::sources::{Sources, parent};

/// `anchor` is the student's folder that the overlay's files go into.
pub(super) fn bring_together(sources: &mut Sources, overlay: &mut Sources, anchor: &Path) {
    let own = java_files(sources);
    let packages: BTreeSet<String> = own.iter().filter_map(|path| package_of(&sources.text(path))).collect();
    let names_a_package = |text: &str| packages.iter().any(|package| reaches_into(text, package));
    let knows_a_package = |path: &PathBuf| {
        let text = overlay.text(path);
        package_of(&text).is_some() || names_a_package(&text)
    };
    if packages.is_empty() || java_files(overlay).iter().any(knows_a_package) {
        return;
    }
    let needs_its_packages =
        packages.len() > 1 || own.iter().any(|path| names_a_package(&sources.text(path)));
    match packages.first() {
        // Then the classes have the names that the teacher's do, should the driver print one.
        Some(only) if !needs_its_packages => leave(only, sources, &own),
        _ => join(sources, &own, overlay, anchor),
    }
}

/// `java.util.List` does not reach into the student's `util`.
fn reaches_into(java: &str, package: &str) -> bool {
    let is_in_a_name = |character: char| character.is_alphanumeric() || "._".contains(character);
    java.match_indices(&format!("{package}.")).any(|(start, _)| !java[..start].ends_with(is_in_a_name))
}

fn leave(package: &str, sources: &mut Sources, own: &[PathBuf]) {
    let declaration = format!("package {package};");
    for (_, bytes) in sources.files.iter_mut().filter(|(path, _)| own.contains(path)) {
        *bytes = bytes.replacen(&declaration, " ".repeat(declaration.len()), 1);
    }
}

/// Puts the teacher's classes in the package at `anchor`, with imports for what they name in the others.
fn join(sources: &Sources, own: &[PathBuf], overlay: &mut Sources, anchor: &Path) {
    let at_anchor: Vec<&PathBuf> = own.iter().filter(|path| parent(path) == anchor).collect();
    let home = at_anchor.iter().find_map(|path| package_of(&sources.text(path)));
    let is_elsewhere = |path: &&PathBuf| {
        !layout::is_aside(path) && at_anchor.iter().all(|near| near.file_name() != path.file_name())
    };
    for teachers in java_files(overlay) {
        let asked_for = driver::asked_for(overlay, &teachers);
        let mut opening = home.as_ref().map(|home| format!("package {home};")).unwrap_or_default();
        for path in own.iter().filter(is_elsewhere) {
            if let (Some(package), Some(class)) = (package_of(&sources.text(path)), path.file_stem())
                && asked_for.iter().any(|name| name.file_name() == path.file_name())
            {
                opening += &format!("import {package}.{};", class.display());
            }
        }
        let text = [opening.as_bytes(), b"\n", &overlay.files[&teachers]].concat();
        overlay.files.insert(teachers, text);
    }
}

fn java_files(sources: &Sources) -> Vec<PathBuf> {
    sources.own_paths().filter(|path| Syntax::of(path) == Syntax::Java).map(PathBuf::from).collect()
}

pub(super) fn package_of(java: &str) -> Option<String> {
    let declared = java.lines().find_map(|line| line.trim_start().strip_prefix("package ")?.split_once(';'));
    declared.map(|(name, _)| name.into())
}
