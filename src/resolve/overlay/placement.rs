//! Finds the student's folder that the overlay goes into, and the student's file that the driver imports.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::driver::Drivers;
use super::{Overlay, usage};
use crate::files::{name_of, normalize_lexically};
use crate::resolve::entry::without_copy_number;
use crate::resolve::languages::{Syntax, is_header};
use crate::resolve::plan::is_build_file;
use crate::resolve::scan::code;
use crate::resolve::tree::{SourceTree, parent, prefer};

/// One place for the overlay among a student's files.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Placement {
    /// The student's folder that stands for the top of the overlay.
    anchor: PathBuf,
    /// The student's files that get another name, each with that name.
    renamed: Vec<(PathBuf, PathBuf)>,
    /// The student's files that belong to other placements.
    other_versions: Vec<PathBuf>,
    /// The student's file that sets this placement apart.
    pub(super) name: Option<PathBuf>,
    pub(crate) is_fallback: bool,
}

impl Placement {
    /// Renames and sets aside the student's files, and returns the folder for the overlay.
    pub(super) fn apply(&self, tree: &mut SourceTree) -> PathBuf {
        tree.supporting.extend(self.other_versions.iter().cloned());
        for (old, new) in &self.renamed {
            tree.rename(old, new.clone());
        }
        self.anchor.clone()
    }
}

/// Returns the folder in which `file` stands for the relative path `name`, if it does in any letter case or as a copy.
fn anchor_of<'a>(file: &'a Path, name: &Path) -> Option<&'a Path> {
    let stem = name.file_stem()?.as_encoded_bytes();
    file.file_name()?
        .as_encoded_bytes()
        .get(..stem.len())
        .filter(|start| start.eq_ignore_ascii_case(stem))?;
    let plain = file.with_file_name(without_copy_number(name_of(file).as_ref()));
    let matches =
        Path::new(&plain.as_os_str().to_ascii_lowercase()).ends_with(name.as_os_str().to_ascii_lowercase());
    file.ancestors().nth(name.iter().count()).filter(|_| matches)
}

/// Lists the placements of the overlay. There is at least one, and the first is not a fallback.
///
/// `own` are the student's sources, and `named` are those of them that `entry` names.
pub(super) fn find(
    overlay: &Overlay,
    drivers: &Drivers,
    tree: &SourceTree,
    own: &[PathBuf],
    named: &[PathBuf],
    entry: Option<&str>,
) -> Vec<Placement> {
    let is_alike = |left: &Path, right: &Path| {
        Syntax::of(left) == Syntax::of(right) && is_header(left) == is_header(right)
    };
    let wanted: BTreeSet<PathBuf> = drivers.running().flat_map(|caller| overlay.wanted_by(caller)).collect();
    let best = best_anchor(overlay, drivers, tree, own, &wanted);
    let found_at = |anchor: &Path, name: &Path| {
        let mut files: Vec<&PathBuf> =
            own.iter().filter(|file| anchor_of(file, name) == Some(anchor)).collect();
        files.sort_by_key(|file| **file != anchor.join(name));
        files
    };

    // Each other copy of a file that the driver gets from the best folder makes another version.
    let mut keys: Vec<&Path> =
        wanted.iter().map(PathBuf::as_path).filter(|name| !found_at(&best, name).is_empty()).collect();
    let has_wanted = !keys.is_empty();
    if !has_wanted && (drivers.start().is_some() || overlay.has_build_file()) {
        keys.extend(
            own.iter()
                .filter_map(|file| file.strip_prefix(&best).ok())
                .filter(|name| !name.ends_with("__init__.py")),
        );
    }
    let mut anchors = vec![&*best];
    for anchor in keys.iter().flat_map(|key| own.iter().filter_map(|file| anchor_of(file, key))) {
        anchors.extend((!anchors.contains(&anchor)).then_some(anchor));
    }
    // A version inside the best folder is not a part of it.
    keys.retain(|key| {
        !anchors[1..].iter().any(|anchor| anchor.starts_with(&best) && best.join(key).starts_with(anchor))
    });
    let mut placements = Vec::new();
    for &anchor in &anchors {
        let mut placement = Placement { anchor: anchor.into(), ..Placement::default() };
        let mut copies = Vec::new();
        for key in &keys {
            let others =
                anchors.iter().filter(|other| **other != anchor).flat_map(|other| found_at(other, key));
            let [first, rest @ ..] = &found_at(anchor, key)[..] else { continue };
            placement.other_versions.extend(others.cloned());
            placement.name.get_or_insert_with(|| first.into());
            placement.renamed.push((first.into(), anchor.join(key)));
            copies.extend(
                rest.iter().filter(|_| has_wanted).map(|copy| (copy.to_path_buf(), anchor.join(key))),
            );
        }
        placements.push(placement.clone());
        for (copy, name) in copies {
            let renamed = [&placement.renamed[..], &[(copy.clone(), name)]].concat();
            placements.push(Placement { renamed, name: Some(copy), ..placement.clone() });
        }
    }

    let Some(driver) = drivers.start() else { return placements };
    let is_package = |name: &Path| tree.folders.contains(&best.join(name).with_extension(""));
    let as_wanted = |file: &PathBuf, name: &Path, is_fallback| Placement {
        anchor: parent(file).into(),
        renamed: vec![(file.clone(), parent(file).join(name))],
        other_versions: Vec::new(),
        name: Some(file.clone()),
        is_fallback,
    };
    let mut lone: Vec<&PathBuf> = own.iter().collect();
    prefer(&mut lone, |file| named.contains(file));
    if let ([lone], false) = (&lone[..], has_wanted) {
        let names: Vec<&PathBuf> =
            wanted.iter().filter(|name| is_alike(name, lone) && !is_package(name)).collect();
        if let Some(name) = name_for_lone_file(overlay, tree, driver, lone, &names, entry) {
            return vec![as_wanted(lone, &name, false)];
        }
    }
    // The work may be in any other file, if the one that the driver names is a starter or is not there.
    if let [name] = Vec::from_iter(&wanted)[..] {
        if !has_wanted {
            placements.iter_mut().for_each(|placement| placement.name = Some(name.clone()));
        }
        let others = own.iter().filter(|file| is_alike(file, name) && anchor_of(file, name).is_none());
        placements.extend(others.map(|file| as_wanted(file, name, true)));
    }
    placements
}

/// Returns the name that a student's only file must have, if that is not its own. `wanted` are the driver's options.
fn name_for_lone_file(
    overlay: &Overlay,
    tree: &SourceTree,
    driver: &Path,
    lone: &Path,
    wanted: &[&PathBuf],
    entry: Option<&str>,
) -> Option<PathBuf> {
    let (syntax, own_name) = (Syntax::of(lone), Path::new(lone.file_name()?));
    let imports_driver = syntax == Syntax::Python && tree.imports(lone).iter().any(|name| name == driver);
    let is_named =
        syntax == Syntax::Python && !overlay.tree.has(own_name) && usage::names_file(overlay, own_name);
    if syntax == Syntax::Java || imports_driver || is_named {
        return None;
    }
    if let [name] = wanted {
        return Some(name.into());
    }
    let stated = entry.map(|entry| {
        normalize_lexically(entry.as_ref()).with_extension(lone.extension().unwrap_or_default())
    });
    let is_usable = |name: &PathBuf| name.is_relative() && !name.starts_with("..") && !overlay.tree.has(name);
    // These compilers take a file of any name, unless the teacher's build file asks for one.
    if matches!(syntax, Syntax::C | Syntax::Go) && !is_header(lone) {
        let build_files: String = overlay
            .tree
            .paths()
            .filter(|path| is_build_file(path))
            .map(|path| overlay.tree.text(path) + "\n")
            .collect();
        let extension = lone.extension()?;
        let sources = code::words(&build_files)
            .map(Path::new)
            .filter(|word| word.extension().is_some_and(|own| own == "o" || own == extension));
        let names: BTreeSet<PathBuf> = sources
            .map(|word| word.with_extension(extension))
            .filter(|name| {
                overlay.tree.paths().all(|own| is_header(own) || own.file_stem() != name.file_stem())
            })
            .collect();
        return match Vec::from_iter(names) {
            mut names if names.len() == 1 => names.pop(),
            _ => (own_name == driver).then(|| format!("own-{}", name_of(lone)).into()),
        };
    }
    stated.filter(is_usable)
}

/// Returns the student's folder that has the most of the overlay's files and of those that its driver asks for. If none
/// has any, it is the one that holds all of the student's sources.
fn best_anchor(
    overlay: &Overlay,
    drivers: &Drivers,
    tree: &SourceTree,
    own: &[PathBuf],
    wanted: &BTreeSet<PathBuf>,
) -> PathBuf {
    let mut landmarks = drivers.start().map(|driver| overlay.asked_for(driver)).unwrap_or_default();
    landmarks.extend(overlay.tree.paths().map(PathBuf::from));
    landmarks.retain(|name| !wanted.contains(name));
    let fit = |folder: &Path| {
        // `from add import add` may mean `add/add.py`, but far likelier means `add.py`.
        let weight = |name: &PathBuf| if parent(name) == Path::new("") { 2 } else { 1 };
        let has_wanted = |name: &&PathBuf| own.iter().any(|file| anchor_of(file, name) == Some(folder));
        landmarks.iter().filter(|name| tree.has(folder.join(name))).map(weight).sum::<usize>()
            + 2 * wanted.iter().filter(has_wanted).count()
            + overlay.tree.folders.iter().filter(|name| tree.folders.contains(&folder.join(name))).count()
    };
    // The files of a Go program must share a folder.
    let is_go = drivers.start().is_some_and(|driver| Syntax::of(driver) == Syntax::Go);
    let holds_work = |folder: &Path| match is_go {
        true => own.iter().any(|file| parent(file) == folder && Syntax::of(file) == Syntax::Go),
        false => own.iter().all(|file| file.starts_with(folder)),
    };
    let folders: BTreeSet<&Path> = own.iter().flat_map(|file| file.ancestors().skip(1)).collect();
    let best = folders.into_iter().max_by_key(|folder| match (fit(folder), folder.iter().count()) {
        (0, depth) if !is_go => (0, holds_work(folder), depth, Reverse(0)),
        (found, depth) => (found, !is_go || holds_work(folder), 0, Reverse(depth)),
    });
    best.map(PathBuf::from).unwrap_or_default()
}
