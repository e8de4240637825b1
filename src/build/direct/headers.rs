//! Asks a C or C++ compiler which headers it misses, and fetches those that the program may have.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::{Attempt, Plan};
use crate::build::build_dir::BuildDir;
use crate::build::gather::find_companion;
use crate::build::sources::{Sources, parent};
use crate::build::{BuildError, dependencies};
use crate::exec::Command;

/// Says whether `sources` gained anything. A header may ask for another, so the caller goes round again.
pub(super) fn supply_missing(
    build_dir: &mut BuildDir,
    sources: &mut Sources,
    plan: &Plan,
    attempt: &Attempt,
) -> Result<bool, BuildError> {
    let Some(name) = attempt.template.tool() else { return Ok(false) };
    if !build_dir.tool(name)?.is_c_compiler() {
        return Ok(false);
    }
    let tool_cache = build_dir.cache()?.tool_folder(&plan.name);
    let mut command = plan.command(build_dir, sources, attempt, &tool_cache)?;
    let mut folders: BTreeSet<PathBuf> =
        sources.paths().map(|path| sources.root.join(parent(path))).collect();
    folders.extend(include_folders(&command).map(|folder| sources.root.join(folder)));
    let first = sources.root.join(parent(plan.main.as_deref().unwrap_or(Path::new(""))));
    let folders: Vec<&Path> = [&first].into_iter().chain(&folders).map(PathBuf::as_path).collect();
    // With -MG, a header that is not there is listed as the source spells it.
    for flag in ["-M", "-MG", "-MF", "-"] {
        command.push(flag);
    }
    let mut has_gained = false;
    for mention in dependencies::prerequisites(&build_dir.ask(command)?) {
        if build_dir.folder.join(&mention).exists() {
            continue;
        }
        let Some(companion) = find_companion(&mention, &folders, build_dir.recipe, build_dir.policy) else {
            build_dir.note_missing(&mention, &folders);
            has_gained |= respell(sources, &mention);
            continue;
        };
        let is_new = !companion.place.strip_prefix(&sources.root).is_ok_and(|path| sources.has(path));
        if is_new {
            build_dir.note_supplied(&companion.origin);
            sources.add_companion(&companion.place, &companion.origin)?;
            has_gained = true;
        }
    }
    Ok(has_gained)
}

/// Windows and macOS find `Add.h` under the name `add.h`. Says whether a header of the program's was meant so.
fn respell(sources: &mut Sources, mention: &Path) -> bool {
    let Some(name) = mention.file_name() else { return false };
    let is_meant = |path: &&Path| path.file_name().is_some_and(|own| own.eq_ignore_ascii_case(name));
    let meant: Vec<&Path> = sources.paths().filter(is_meant).collect();
    let [header] = meant[..] else { return false };
    let respelled = header.with_file_name(name);
    if respelled == header {
        return false;
    }
    // A copy would slip past `#pragma once`.
    let text = format!("#include \"{}\"\n", header.file_name().unwrap_or_default().display());
    sources.companions.insert(respelled.clone());
    sources.files.insert(respelled, text.into_bytes());
    true
}

/// The folders of `-Ilib` and `-I lib`.
fn include_folders(command: &Command) -> impl Iterator<Item = PathBuf> {
    command.argv.windows(2).filter_map(|pair| match &*pair[0].text() {
        "-I" | "-iquote" => Some(pair[1].text().into_owned().into()),
        word => word.strip_prefix("-I").map(PathBuf::from),
    })
}
