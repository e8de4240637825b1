//! The files that a package adds to a program.

use std::path::{Path, PathBuf};

use super::folder::add_folder;
use crate::build::BuildError;
use crate::build::access_policy::AccessPolicy;
use crate::build::languages::{Syntax, is_header};
use crate::build::sources::{Sources, parent};
use crate::files;
use crate::model::{Constants, Graders, Language, Recipe};

/// Lays the setter's files over the program's.
pub(crate) fn add_overlay(
    sources: &mut Sources,
    folder: &Path,
    constants: &Constants,
    policy: &AccessPolicy,
) -> Result<(), BuildError> {
    let setters = policy.unenforced_around(folder);
    let mut overlay = Sources::default();
    add_folder(&mut overlay, &setters.home, Path::new(""), &setters)?;
    overlay.fill_in(constants);
    sources.companions.retain(|path| !overlay.has(path));
    sources.files.append(&mut overlay.files);
    sources.folders.append(&mut overlay.folders);
    Ok(())
}

/// Lays more of the setter's files and folders beside the program's source.
pub(crate) fn add_parts(
    sources: &mut Sources,
    parts: &[PathBuf],
    policy: &AccessPolicy,
) -> Result<(), BuildError> {
    for part in parts {
        if part.is_dir() {
            let setters = policy.unenforced_around(part);
            add_folder(sources, &setters.home, &place_beside(sources, part), &setters)?;
        } else {
            add_beside(sources, part, policy.languages.is_code(part))?;
        }
    }
    Ok(())
}

/// It takes the place of an old copy on disk.
pub(crate) fn add_generated_header(sources: &mut Sources, recipe: &Recipe) {
    let Some((place, text)) = &recipe.generated_header else { return };
    let place = files::resolve_parent(place);
    if files::resolve_parent(&recipe.path).starts_with(files::folder_of(&place)) {
        let path = sources.make_room_for_companion(&place);
        sources.files.insert(path, text.as_bytes().into());
    }
}

/// Puts the recipe's altered text in place of the file's own.
pub(crate) fn alter(sources: &mut Sources, recipe: &Recipe) -> Result<(), BuildError> {
    let Some((file, text)) = &recipe.replaced_source else { return Ok(()) };
    let place = files::resolve_parent(file);
    let own = place.strip_prefix(&sources.root).ok().and_then(|path| sources.files.get_mut(path));
    let cause = || BuildError::Rejected(format!("{} is no part of the program", file.display()));
    *own.ok_or_else(cause)? = text.to_vec();
    Ok(())
}

/// Makes the grader in `language`, if there is one, the start of the program.
pub(crate) fn add_graders(
    sources: &mut Sources,
    graders: &Graders,
    language: &Language,
) -> Result<(), BuildError> {
    let own: Vec<&PathBuf> = graders.files.iter().filter(|file| language.has_extension_of(file)).collect();
    let takes_headers =
        language.extensions.iter().any(|extension| Syntax::of_language(extension) == Syntax::C);
    if takes_headers {
        for header in graders.files.iter().filter(|file| is_header(file)) {
            add_beside(sources, header, true)?;
        }
    }
    let Some(first) = own.first() else { return Ok(()) };
    if language.mentions("main") {
        name_as_modules(sources, &graders.modules);
    } else {
        make_way_for(sources, &own);
    }
    for file in &own {
        add_beside(sources, file, true)?;
    }
    sources.single = Some(place_beside(sources, first));
    sources.has_grader = true;
    Ok(())
}

/// Where the compiler is given only the grader, that finds the solution by name.
fn name_as_modules(sources: &mut Sources, modules: &[String]) {
    let Some(solution) = sources.single.clone() else { return };
    let bytes = sources.files.get(&solution).cloned().unwrap_or_default();
    for module in modules {
        let name = Path::new(module).with_extension(solution.extension().unwrap_or_default());
        sources.files.insert(solution.with_file_name(name), bytes.clone());
    }
}

/// A lone solution that is named like a grader would be lost under it.
fn make_way_for(sources: &mut Sources, graders: &[&PathBuf]) {
    let Some(solution) = sources.single.clone() else { return };
    if graders.iter().any(|grader| grader.file_name() == solution.file_name()) {
        let name = format!("own-{}", files::name_of(&solution));
        let bytes = sources.files.remove(&solution).unwrap_or_default();
        sources.files.insert(solution.with_file_name(name), bytes);
    }
}

fn add_beside(sources: &mut Sources, file: &Path, is_code: bool) -> Result<(), BuildError> {
    let place = place_beside(sources, file);
    sources.companions.remove(&place);
    sources.add(place, file, is_code)
}

fn place_beside(sources: &Sources, file: &Path) -> PathBuf {
    let folder = sources.single.as_deref().map_or(Path::new(""), parent);
    folder.join(file.file_name().unwrap_or_default())
}
