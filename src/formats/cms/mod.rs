//! Reads the batch tasks of CMS and task-maker, in their `italy_yaml` format.

mod cases;
mod cases_gen;
mod constraints;
mod gen_file;
mod listing;
mod outline;
mod programs;
mod settings;
mod solutions;

use std::path::Path;

use programs::Programs;
use settings::Settings;

use super::package::{NO_REFERENCE, NO_VALIDATOR, PackageFormat, PackageSource, ReadPackage};
use super::settings_files;
use crate::checkers::Comparison;
use crate::error::Result;
use crate::model::{Checker, JuryProgram, Limits, SettingsLayer};
use crate::protocol;
use crate::units::Bytes;

pub(super) const FORMAT: PackageFormat = PackageFormat {
    markers: &[settings::FILE, settings::ORIGINAL_FILE],
    recognises,
    needs: "a key such as `time_limit`, and `gen/GEN`, `gen/cases.gen` or `input`",
    data_folder: "input",
    read,
};

/// What CMS lets a solution write, unless it is set up otherwise.
const LARGEST_OUTPUT: Bytes = Bytes::mib(1024);

/// Other tools have a `task.yaml` too.
fn recognises(folder: &Path) -> bool {
    let has_cases = folder.join("input").exists()
        || [gen_file::NAME, cases_gen::NAME]
            .iter()
            .any(|name| settings_files::exists(&folder.join("gen"), name));
    has_cases && settings_files::mentions(settings::path_in(folder), &settings::TELLING_KEYS)
}

fn read(source: PackageSource) -> Result<ReadPackage> {
    let PackageSource { folder, scope, base, finish } = source;
    let mut read = ReadPackage::new(folder, scope);
    let settings = Settings::read(folder, &mut read.notes)?;
    let programs = Programs::find(folder, &settings)?;
    let mut outline = if let Some(path) = settings_files::find(&folder.join("gen"), cases_gen::NAME)? {
        cases_gen::read(folder, &path, &programs)?
    } else if let Some(path) = settings_files::find(&folder.join("gen"), gen_file::NAME)? {
        gen_file::read(folder, &path, &programs)?
    } else {
        listing::read(folder, &settings, &programs, &mut read.errors)?
    };
    settings.apply_to(&mut outline, programs.checker.is_some())?;

    read.package.recipe = programs.for_solutions.clone();
    solutions::read(&programs, &outline, &mut read)?;
    solutions::note_folders(&folder.join("sol"), &mut read.notes)?;
    let base = base.under(&layer(&settings, &programs));
    cases::add(&outline, &base, finish, &mut read)?;

    if programs.references.is_empty() {
        read.note_lack("sol/solution.*", NO_REFERENCE);
    }
    if outline.subtasks.iter().all(|subtask| subtask.validator.is_none()) {
        read.note_lack("gen/validator.*", NO_VALIDATOR);
    }
    read.leave_aside(&["statement", "testo"]);
    Ok(read)
}

fn layer(settings: &Settings, programs: &Programs) -> SettingsLayer {
    let checker = match &programs.checker {
        Some(recipe) => Checker::Outside(vec![JuryProgram::new(protocol::cms::NAME, recipe.clone())]),
        None => Checker::Compare(Comparison::cms_default()),
    };
    SettingsLayer {
        checker: Some(checker),
        reference: programs.references.first().cloned(),
        time: settings.time,
        memory: settings.memory,
        output: Some(LARGEST_OUTPUT),
        jury_limits: Some(Limits::generous(Bytes::mib(64))),
        input_file: settings.input_file.clone(),
        output_file: settings.output_file.clone(),
        ..SettingsLayer::default()
    }
}
