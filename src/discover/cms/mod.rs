//! Reads the batch tasks of CMS and task-maker in the `italy_yaml` format.
//!
//! A task lists its cases in one of three ways: in `gen/cases.gen` (`cases_gen`), in `gen/GEN` (`gen_file`),
//! or only by the files in `input`. Each of these yields a `TestPlan`, which `plan` turns into cases and
//! groups. `settings` reads `task.yaml`, `programs` finds the setter's programs by their conventional names,
//! and `solutions` reads what is expected of the solutions in `sol`.

mod cases_gen;
mod gen_file;
mod plan;
mod programs;
mod settings;
mod solutions;

use std::path::Path;

use plan::{InputSource, TestPlan, input_path};
use programs::TaskPrograms;
use settings::TaskSettings;

use super::package::{LoadedPackage, MAX_CASES, NO_REFERENCE, NO_VALIDATOR, PackageFormat, PackageSource};
use super::settings_files;
use crate::checkers::Comparison;
use crate::error::{Error, Result};
use crate::model::{Case, Checker, Diagnostic, JuryProgram, Limits, SettingsLayer};
use crate::units::Bytes;
use crate::{files, protocol};

pub(super) const FORMAT: PackageFormat = PackageFormat {
    markers: &[settings::FILE, settings::ORIGINAL_FILE],
    recognises,
    needs: "a key such as `time_limit`, and `gen/GEN`, `gen/cases.gen` or `input`",
    data_folder: "input",
    read,
};

/// The default output limit of CMS.
const OUTPUT_LIMIT: Bytes = Bytes::mib(1024);

/// Returns whether a folder with a `task.yaml` is a task. Other tools use that file name too.
fn recognises(folder: &Path) -> bool {
    let has_cases = folder.join("input").exists()
        || [gen_file::NAME, cases_gen::NAME]
            .iter()
            .any(|name| settings_files::exists(&folder.join("gen"), name));
    has_cases && settings_files::mentions(settings::path_in(folder), &settings::IDENTIFYING_KEYS)
}

fn read(source: PackageSource) -> Result<LoadedPackage> {
    let PackageSource { folder, scope, base, apply_overrides } = source;
    let mut loaded = LoadedPackage::new(folder, scope);
    let settings = TaskSettings::read(folder, &mut loaded.notes)?;
    let programs = TaskPrograms::find(folder, &settings)?;
    let mut plan = if let Some(path) = settings_files::find(&folder.join("gen"), cases_gen::NAME)? {
        cases_gen::read(folder, &path, &programs)?
    } else if let Some(path) = settings_files::find(&folder.join("gen"), gen_file::NAME)? {
        gen_file::read(folder, &path, &programs)?
    } else {
        plan_from_disk(folder, &settings, &programs, &mut loaded.errors)?
    };
    if settings.overrides_listed_subtasks()
        && let Some(count) = settings.input_count.filter(|count| *count != plan.cases.len())
    {
        // With these settings, CMS takes that many files from `input`, and never opens the list.
        let cause = format!("it lists {} cases, but `n_input` in task.yaml is {count}", plan.cases.len());
        if !folder.join("input").is_dir() {
            return Err(Error::content(&plan.file, None, cause));
        }
        loaded.notes.push(Diagnostic::new(&plan.file, format!("not used: {cause}")));
        plan = plan_from_disk(folder, &settings, &programs, &mut loaded.errors)?;
    }
    settings.apply_to(&mut plan, programs.checker.is_some(), &mut loaded.notes)?;

    loaded.package.recipe = programs.for_solutions.clone();
    solutions::read(&programs, &plan, &mut loaded)?;
    solutions::note_folders(&folder.join("sol"), &mut loaded.notes)?;
    let base = base.with_layer(&layer(&settings, &programs));
    plan::add_cases(&plan, &base, apply_overrides, &mut loaded)?;

    let lacks_answer = |case: &Case| {
        case.spec.validation.reference.is_none() && !case.answer.as_deref().is_some_and(Path::exists)
    };
    if loaded.cases.iter().all(lacks_answer) {
        let cause = "not judged: the task has no answers in `output`, and no `sol/solution.*` to make them";
        return Err(Error::content(folder, None, cause));
    }
    if programs.references.is_empty() {
        loaded.record_missing("sol/solution.*", NO_REFERENCE);
    }
    if !plan.has_validator() {
        loaded.record_missing("gen/validator.*", NO_VALIDATOR);
    }
    Ok(loaded)
}

/// Returns the settings that all cases of the task share.
fn layer(settings: &TaskSettings, programs: &TaskPrograms) -> SettingsLayer {
    let checker = match &programs.checker {
        Some(recipe) => Checker::External(vec![JuryProgram::new(protocol::cms::NAME, recipe.clone())]),
        None => Checker::Compare(Comparison::cms_default()),
    };
    SettingsLayer {
        checker: Some(checker),
        reference: programs.references.first().cloned(),
        time: settings.time,
        memory: settings.memory,
        output: Some(OUTPUT_LIMIT),
        jury_limits: Some(Limits::generous(Bytes::mib(64))),
        input_file: settings.input_file.clone(),
        output_file: settings.output_file.clone(),
        ..SettingsLayer::default()
    }
}

/// Builds the plan of a task that has no generator file, from `input/input0.txt` onwards. Inputs outside that
/// numbering are added to `errors`.
fn plan_from_disk(
    folder: &Path,
    settings: &TaskSettings,
    programs: &TaskPrograms,
    errors: &mut Vec<Diagnostic>,
) -> Result<TestPlan> {
    let on_disk = || (0..MAX_CASES).take_while(|number| input_path(folder, *number).exists()).count();
    let count = settings.input_count.unwrap_or_else(on_disk);
    let error = |cause: String| Error::content(settings.path(), None, cause);
    let mut plan = TestPlan::new(settings.path());
    plan.add_whole_task().validator = programs.default_validator(1);
    for _ in 0..count {
        plan.add_case(1, InputSource::OnDisk).map_err(error)?;
    }
    for path in files::visible_entries(&folder.join("input"))? {
        let name = files::name_of(&path);
        let Some(digits) = name.strip_prefix("input").and_then(|rest| rest.strip_suffix(".txt")) else {
            continue;
        };
        if !digits.parse().is_ok_and(|number| number < count && path == input_path(folder, number)) {
            let cause =
                format!("not judged: inputs are numbered from 0 without gaps, and this task has {count}");
            errors.push(Diagnostic::new(&path, cause));
        }
    }
    Ok(plan)
}
