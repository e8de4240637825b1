//! Tells a compiler where the parts of a project lie, as the author's IDE does.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use super::units::is_c;
use crate::build::build_dir::BuildDir;
use crate::build::evidence::{declared, layout};
use crate::build::languages::CLASS_PATH_FLAGS;
use crate::build::languages::{Syntax, has_extension, is_header};
use crate::build::sources::{Sources, parent};
use crate::build::tools::Tool;
use crate::exec::{Argument, Command};

pub(super) fn add(
    build_dir: &BuildDir,
    tool: &Tool,
    sources: &Sources,
    main: &Path,
    keeps_c_apart: bool,
    command: &mut Command,
) {
    let flags = match tool.kind() {
        _ if tool.is_c_compiler() => {
            for word in command.argv.iter_mut().filter(|word| word.text() == "-std=newest") {
                let newest = build_dir.builder.newest_standard.flag(tool, build_dir.cache().ok());
                *word = Argument::Fixed(newest.into());
            }
            tool.tune(command);
            if keeps_c_apart {
                mark_c_files(command);
            }
            header_flags(sources)
        }
        "javac" | "kotlinc" => class_path_flags(tool, sources, command),
        "ghc" => haskell_flags(sources, main),
        "fpc" => {
            let folders = folders_with(sources, |path| Syntax::of(path) == Syntax::Pascal || is_header(path));
            folders.iter().flat_map(|folder| [joined("-Fu", folder), joined("-Fi", folder)]).collect()
        }
        _ => Vec::new(),
    };
    // After the command's own flags, so that those are searched first.
    command.argv.extend(flags.into_iter().map(Argument::Fixed));
}

fn joined(flag: &str, folder: &Path) -> OsString {
    [flag.as_ref(), Path::new(".").join(folder).as_os_str()].join("".as_ref())
}

/// The folders below the top that hold such a file, at any depth. Those of tests and tools come last.
fn folders_with(sources: &Sources, fits: impl Fn(&Path) -> bool) -> Vec<&Path> {
    let folders = sources.paths().filter(|path| fits(path)).flat_map(|path| parent(path).ancestors());
    let distinct: BTreeSet<&Path> = folders.filter(|folder| !folder.as_os_str().is_empty()).collect();
    let mut folders: Vec<&Path> = distinct.into_iter().collect();
    folders.sort_by_key(|folder| layout::is_aside(&folder.join("x")));
    folders
}

/// Only a folder that is named for it may hide a header of the system's.
fn header_flags(sources: &Sources) -> Vec<OsString> {
    if sources.single.is_some() {
        return Vec::new();
    }
    let flag = |folder: &&Path| {
        let is_for_headers =
            ["include", "includes", "inc", "headers"].iter().any(|name| folder.ends_with(name));
        joined(if is_for_headers { "-I" } else { "-idirafter" }, folder)
    };
    folders_with(sources, is_header).iter().map(flag).collect()
}

/// Flags that the sources may need, and that may also break a build which does without them.
pub(super) fn for_second_try(syntax: Syntax, sources: &Sources) -> Vec<String> {
    let uses_openmp = |path: &Path| Syntax::of(path) == Syntax::C && sources.text(path).contains("<omp.h>");
    match syntax {
        Syntax::C if sources.paths().any(uses_openmp) => vec!["-fopenmp".into()],
        Syntax::Haskell => {
            declared::haskell_extensions(sources).iter().map(|name| format!("-X{name}")).collect()
        }
        _ => Vec::new(),
    }
}

fn mark_c_files(command: &mut Command) {
    let fixed = |word: &str| Argument::Fixed(word.into());
    for word in std::mem::take(&mut command.argv) {
        if is_c(Path::new(&*word.text())) {
            command.argv.extend([fixed("-xc"), word, fixed("-xnone")]);
        } else {
            command.argv.push(word);
        }
    }
}

/// The project's libraries and resources.
pub(super) fn class_path(sources: &Sources) -> Vec<PathBuf> {
    let jars =
        sources.paths().filter(|path| has_extension(path, &["jar"]) && !path.ends_with("gradle-wrapper.jar"));
    let is_for_resources =
        |folder: &&PathBuf| ["resources", "res", "src"].iter().any(|name| folder.ends_with(name));
    jars.map(PathBuf::from).chain(sources.folders.iter().filter(is_for_resources).cloned()).collect()
}

fn class_path_flags(tool: &Tool, sources: &Sources, command: &Command) -> Vec<OsString> {
    let has_own = command.argv.iter().any(|word| CLASS_PATH_FLAGS.contains(&&*word.text()));
    let mut places = class_path(sources);
    places.retain(|place| sources.has(place));
    if tool.kind() == "javac" {
        // It then finds any source that it needs and was not given.
        let sources_below = folders_with(sources, |path| Syntax::of(path) == Syntax::Java);
        let roots = sources_below
            .into_iter()
            .filter(|folder| folder.ends_with("src") || folder.ends_with("main/java"));
        places.extend(roots.map(PathBuf::from));
    }
    let places: Vec<PathBuf> = places.iter().map(|place| Path::new(".").join(place)).collect();
    match std::env::join_paths([Path::new(".")].into_iter().chain(places.iter().map(PathBuf::as_path))) {
        Ok(path) if !has_own && !places.is_empty() => vec!["-cp".into(), path],
        _ => Vec::new(),
    }
}

fn haskell_flags(sources: &Sources, main: &Path) -> Vec<OsString> {
    let folders = folders_with(sources, |path| Syntax::of(path) == Syntax::Haskell);
    let mut flags: Vec<OsString> = folders.iter().map(|folder| joined("-i", folder)).collect();
    let text = sources.text(main);
    let header = text.lines().find_map(|line| line.strip_prefix("module "));
    if let Some(module) = header.and_then(|rest| rest.trim().split([' ', '(']).next())
        && module != "Main"
    {
        flags.extend(["-main-is".into(), module.into()]);
    }
    flags
}
