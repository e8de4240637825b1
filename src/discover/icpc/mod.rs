//! Reads ICPC/Kattis problem packages in the versions `legacy` and `2025-09`, and the drafts between them.
//!
//! `read` goes through a package in this order:
//!
//! - `metadata`, `limits` and `version` parse `problem.yaml`.
//! - `submissions` lists the example solutions, and `rules` says what is expected of each. `languages` maps
//!   the format's language codes to ours.
//! - `jury` finds the validators and the grader.
//! - `generators` reads the cases that BAPCtools' `generators.yaml` declares.
//! - `tree` lists the `data` folder and merges the declared cases into it, reading a `group_file` for each
//!   folder.
//! - `data` turns that tree into cases, groups and self-tests, and `checks` looks for missing data and
//!   impossible scores.
//!
//! `domjudge` handles DOMjudge's extensions. An unknown key gets a note and not an error, because real
//! packages carry keys for many tools.

mod checks;
mod data;
mod domjudge;
mod generators;
mod group_file;
mod jury;
mod languages;
mod limits;
mod metadata;
mod rules;
mod submissions;
mod tree;
mod version;

use std::path::Path;
use std::sync::Arc;

use data::DataReader;
use group_file::GroupFile;
use jury::JuryPrograms;
use metadata::Metadata;
use tree::DataFolder;
use version::Version;

use super::package::{LoadedPackage, NO_REFERENCE, PackageFormat, PackageSource};
use super::settings_files;
use super::yaml::YamlFile;
use crate::error::{Error, Result};
use crate::model::{CaseSpec, Package, Recipe, SettingsLayer, is_within};
use crate::resolve::languages::Languages;

pub(crate) use domjudge::DOMJUDGE_INI_FILE;
pub(crate) use generators::Declarations;

pub(super) const FORMAT: PackageFormat = PackageFormat {
    markers: &[MARKER, DOMJUDGE_INI_FILE],
    recognises,
    needs: "`data/secret`",
    data_folder: DATA_FOLDER,
    read,
};

const MARKER: &str = "problem.yaml";
const DATA_FOLDER: &str = "data";

/// Returns whether a folder with a marker is a package. DOMjudge's oldest packages have their cases directly
/// beside the ini file, and are read as plain sets.
fn recognises(folder: &Path) -> bool {
    ["data/sample", "data/secret"].iter().any(|name| folder.join(name).symlink_metadata().is_ok())
        || settings_files::exists(folder, MARKER)
}

fn read(source: PackageSource) -> Result<LoadedPackage> {
    let PackageSource { folder, scope, base, apply_overrides } = source;
    let document = YamlFile::read_or_empty(&settings_files::locate(folder, MARKER)?)?;
    let mut metadata = Metadata::parse(&document)?;
    if folder.join("static_validator").exists() {
        return Err(unsupported(folder, "static validation"));
    }
    let recipe = Recipe {
        is_jury_program: true,
        constants: Arc::clone(&metadata.constants),
        build_limits: Some(metadata.limits.for_builds),
        ..Recipe::default()
    };
    let mut loaded = LoadedPackage::new(folder, scope);
    loaded.notes.append(&mut metadata.notes);
    loaded.package.data_folder = folder.join(DATA_FOLDER);
    loaded.package.format_departures.append(&mut metadata.harmless_departures);
    set_solution_defaults(&mut loaded.package, &recipe, &metadata)?;
    let rules = submissions::read(&folder.join("submissions"), metadata.version, &mut loaded)?;
    let languages = Languages::with(&apply_overrides(base.clone()).tool_settings.languages);
    let jury = JuryPrograms { recipe: &recipe, metadata: &metadata, languages };
    let base = shared_spec(base, &jury, &document, &mut loaded)?;

    let declared = generators::read(&mut loaded, &recipe, &metadata)?;
    let data =
        DataFolder::list(&folder.join(DATA_FOLDER), "", &GroupFile::default(), declared.as_ref(), &metadata)?;
    if data.any_group_file(GroupFile::has_static_validation) {
        return Err(unsupported(folder, "static validation"));
    }
    DataReader::new(&jury, &data, base, apply_overrides).read_into(declared.as_ref(), &mut loaded)?;
    let sample = loaded.full_name("sample");
    loaded.samples =
        loaded.cases.iter().map(|case| case.id.clone()).filter(|id| is_within(&sample, id)).collect();
    checks::check_for_missing_data(&data, declared.is_some(), &mut loaded)?;
    rules.check_globs(&mut loaded);
    Ok(loaded)
}

/// Builds the settings that all cases of the package share, before any group file applies.
fn shared_spec(
    base: CaseSpec,
    jury: &JuryPrograms,
    document: &YamlFile,
    loaded: &mut LoadedPackage,
) -> Result<CaseSpec> {
    let metadata = jury.metadata;
    let limits = &metadata.limits;
    let programs = jury.layer(loaded, document)?;
    let of_domjudge =
        domjudge::time_limit(&loaded.package.path, programs.checker.is_some(), &mut loaded.notes)?;
    let reference = submissions::likely_reference(&loaded.package);
    if reference.is_none() {
        loaded.record_missing("submissions/accepted", NO_REFERENCE);
    }
    let mut spec = base.with_layer(&SettingsLayer {
        reference: reference.filter(|_| !metadata.is_output_only),
        time: limits.time.or(of_domjudge),
        memory: Some(limits.memory),
        output: Some(limits.output),
        output_is_total: Some(metadata.version != Version::Legacy),
        jury_limits: Some(limits.for_jury),
        ..programs
    });
    spec.checking.max_passes = metadata.is_multi_pass.then_some(limits.passes);
    spec.checking.expected_messages = submissions::expected_messages(&loaded.package);
    spec.validation.answer_is_output = metadata.answer_is_output;
    Ok(spec)
}

/// Returns whether `folder` is a package in this format.
pub(crate) fn is_package(folder: &Path) -> bool {
    FORMAT.is_format_of(folder)
}

/// Parses `text` as each kind of YAML file in a package.
#[cfg(fuzzing)]
pub(crate) fn parse_for_fuzzing(text: &str) {
    let document = YamlFile::new(Path::new(MARKER), text.into());
    let _ = Metadata::parse(&document);
    let _ = GroupFile::parse(&document, Version::Draft);
    let _ = rules::Rules::parse(document, Version::Draft);
}

fn unsupported(package: &Path, kind: &str) -> Error {
    Error::content(&package.join(MARKER), None, format!("not judged: {kind} problems are not supported"))
}

/// Sets how any solution to this package is built and timed. `recipe` has the build settings that solutions
/// share with jury programs.
fn set_solution_defaults(package: &mut Package, recipe: &Recipe, metadata: &Metadata) -> Result<()> {
    package.recipe = Recipe {
        is_jury_program: false,
        overlays: languages::overlays(&package.path.join("include"), &metadata.languages)?,
        flags: languages::flags_for_all(&metadata.languages),
        prefers_pypy: true,
        permitted_languages: metadata.languages.iter().map(|code| languages::language_name(code)).collect(),
        ..recipe.clone()
    };
    package.is_output_only = metadata.is_output_only;
    package.time_limit_rules = (!metadata.is_output_only).then_some(metadata.limits.timing);
    package.code_limit = metadata.limits.code;
    Ok(())
}
