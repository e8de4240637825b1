//! Makes a student's files into the program that one problem of an assignment asks for.

mod blame;
pub(super) mod build_failure;
mod caller;
mod completion;
mod driver;
mod finding;
mod java_packages;
mod overlay;
mod parts;
mod python_packages;
mod python_tests;
mod usage;
mod versions;

use std::path::Path;
use std::sync::Arc;

pub(crate) use blame::setup_fault_in_run;
pub(super) use caller::RENAMED_MAIN;
pub(crate) use overlay::overlay_code;
pub(super) use overlay::remove_compiled_overlay;
pub(super) use python_tests::PYTHON_RUNNER;

use self::usage::Usage;
use super::languages::Languages;
use super::projects::make;
use super::sources::Sources;
use super::{BuildError, ProtectedPaths};
use crate::model::{Driver, Recipe};

/// Either of these takes the build out of our hands.
const SCRIPTS: [&str; 2] = ["build", "run"];

pub(super) struct AppliedAssignment {
    /// What to say if the build finds no such entry after all.
    pub(super) doubt: Option<BuildError>,
    pub(super) note: Option<String>,
    /// Set if the program has an overlay.
    pub(super) driver: Option<Arc<Driver>>,
    pub(super) usage: Usage,
}

/// `recipe` gets the entry to build from.
pub(super) fn fit(
    sources: &mut Sources,
    recipe: &mut Recipe,
    overlay: Option<&Path>,
    secrets: &ProtectedPaths,
    languages: &Languages,
) -> Result<AppliedAssignment, BuildError> {
    let mut overlay = overlay.map(|folder| overlay::read(folder, secrets, languages)).transpose()?;
    if let Some(overlay) = overlay.as_mut().filter(|_| recipe.is_from_student) {
        overlay::decode_data(overlay);
    }
    let is_teachers = |entry: &str| overlay.as_ref().is_some_and(|own| parts::has_file_called(own, entry));
    let names_students_work = recipe.entry.as_deref().is_some_and(|entry| !is_teachers(entry));
    let is_one_of_several = !recipe.other_entries.is_empty();
    let wanted = match &overlay {
        None if !is_one_of_several => Vec::new(),
        Some(overlay) if !names_students_work => driver::names_mentioned(overlay),
        _ => recipe.entry.iter().cloned().collect(),
    };
    let note = wanted
        .iter()
        .find_map(|name| versions::note_passed_over(name, sources, recipe, languages, overlay.is_some()));
    let mut doubt = None;
    if names_students_work && is_one_of_several {
        doubt = parts::select(sources, recipe, languages, overlay.is_some())?;
    }
    let usage = match overlay {
        Some(overlay) => overlay::lay(overlay, sources, recipe, languages)?,
        None => Usage::Used,
    };
    Ok(AppliedAssignment { doubt, note, driver: sources.driver.clone(), usage })
}

/// For a file that is no source code, and would run as it is.
pub(super) fn check_ready_program(recipe: &Recipe, has_overlay: bool) -> Result<(), BuildError> {
    if has_overlay {
        return Err(overlay::without_source());
    }
    parts::check_lone_program(recipe)
}

/// Whether it tells a tool which sources to compile, and how.
pub(super) fn steers_the_build(path: &Path) -> bool {
    make::FILE_NAMES.iter().chain(&SCRIPTS).chain(&["CMakeLists.txt"]).any(|name| path.ends_with(name))
}
