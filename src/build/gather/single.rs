//! A program that is one file, with the local files that it asks for.

use std::path::{Path, PathBuf};

use crate::build::BuildError;
use crate::build::access_policy::AccessPolicy;
use crate::build::evidence::mentions;
use crate::build::languages::{Syntax, is_header};
use crate::build::sources::Sources;
use crate::files::{self, folder_of, resolve_parent};
use crate::model::Recipe;

/// A file that a source asks for. Both paths are absolute.
pub(crate) struct Companion {
    /// Where the source expects it.
    pub(crate) place: PathBuf,
    pub(crate) origin: PathBuf,
}

/// For C and C++ this is only a first guess, which usually saves asking the compiler.
pub(crate) fn of_file(recipe: &Recipe, syntax: Syntax, policy: &AccessPolicy) -> Result<Sources, BuildError> {
    let main = resolve_parent(&recipe.path);
    let name = PathBuf::from(main.file_name().unwrap_or_default());
    let mut sources = Sources::at(folder_of(&main).into());
    sources.add(name.clone(), &main, true)?;
    sources.single = Some(name);
    add_mentioned(&mut sources, vec![main.clone()], folder_of(&main), syntax, recipe, policy)?;
    Ok(sources)
}

/// A Python module or package in `root`, with whatever it imports from there.
pub(crate) fn with_imports(module: &Path, root: &Path, policy: &AccessPolicy) -> Result<Sources, BuildError> {
    let name = PathBuf::from(module.file_name().unwrap_or_default());
    let mut sources = Sources::at(root.into());
    if module.is_dir() {
        super::folder::add_folder(&mut sources, &policy.home, &name, policy)?;
    } else {
        sources.add(name, module, true)?;
    }
    let scripts = sources
        .paths()
        .filter(|path| Syntax::of(path) == Syntax::Python)
        .map(|path| root.join(path))
        .collect();
    add_mentioned(&mut sources, scripts, root, Syntax::Python, &Recipe::default(), policy)?;
    Ok(sources)
}

/// Adds what the files at `pending` ask for, and so on. `top` is where the program's first file is.
fn add_mentioned(
    sources: &mut Sources,
    mut pending: Vec<PathBuf>,
    top: &Path,
    syntax: Syntax,
    recipe: &Recipe,
    policy: &AccessPolicy,
) -> Result<(), BuildError> {
    while let Some(place) = pending.pop() {
        let path = place.strip_prefix(&sources.root).unwrap_or(&place);
        for mention in mentions::of(syntax, path, &sources.text(path)) {
            let Some(companion) = find_companion(&mention, &[folder_of(&place), top], recipe, policy) else {
                continue;
            };
            if !companion.place.strip_prefix(&sources.root).is_ok_and(|path| sources.has(path)) {
                sources.add_companion(&companion.place, &companion.origin)?;
                pending.push(companion.place);
            }
        }
    }
    Ok(())
}

/// Looks for `mention` in each of `folders`, and then among the package's headers.
pub(crate) fn find_companion(
    mention: &Path,
    folders: &[&Path],
    recipe: &Recipe,
    policy: &AccessPolicy,
) -> Option<Companion> {
    // The compiler reads such a file in place, if isolation lets it.
    if mention.is_absolute() {
        return None;
    }
    for folder in folders {
        let origin = folder.join(mention);
        if origin.is_file() && policy.admits(&files::resolve(&origin)) {
            return Some(Companion { place: files::normalize_lexically(&origin), origin });
        }
    }
    let place = files::normalize_lexically(&folders.first()?.join(mention));
    for headers in &recipe.headers {
        let origin = files::resolve(&headers.join(mention));
        let is_offered = origin.starts_with(files::resolve(headers)) && is_header(&origin);
        if origin.is_file() && (is_offered || policy.admits(&origin)) {
            return Some(Companion { place, origin });
        }
    }
    None
}
