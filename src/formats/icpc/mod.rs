//! Reads ICPC/Kattis problem packages: `legacy`, `2025-09` and its drafts.

mod arguments;
mod data;
mod domjudge;
mod generators;
mod groups;
mod helpers;
mod lacks;
mod languages;
mod limits;
mod metadata;
mod rule;
mod rules;
mod scores;
mod submissions;
mod tree;
mod version;

use std::path::Path;
use std::sync::Arc;

use data::DataReader;
use groups::GroupFile;
use helpers::Helpers;
use metadata::Metadata;
use tree::DataFolder;
use version::Version;

use super::package::{NO_REFERENCE, PackageFormat, PackageSource, ReadPackage};
use super::settings_files;
use super::walk::Folder;
use super::yaml::Document;
use crate::error::{Error, Result};
use crate::model::{CaseSpec, Diagnostic, Package, Recipe, SettingsLayer, lies_within};

pub(super) const FORMAT: PackageFormat = PackageFormat {
    markers: &[MARKER, domjudge::INI_FILE],
    recognises,
    needs: "`data/secret`",
    data_folder: DATA_FOLDER,
    read,
};

const MARKER: &str = "problem.yaml";
const DATA_FOLDER: &str = "data";
const LEFT_ASIDE: [&str; 5] =
    ["statement", "problem_statement", "input_visualizer", "output_visualizer", "visualizers"];

/// DOMjudge's oldest packages have their cases beside the ini file, as a plain set does.
fn recognises(folder: &Path) -> bool {
    ["data/sample", "data/secret"].iter().any(|name| folder.join(name).symlink_metadata().is_ok())
        || settings_files::exists(folder, MARKER)
}

/// For a folder that is read as a plain set.
pub(super) fn unused_settings(folder: &Folder) -> Option<Diagnostic> {
    let cause = "not used without `data/secret`; give the time limit and checker in casejudge.toml";
    folder.settings_file(domjudge::INI_FILE).map(|path| Diagnostic::new(&path, cause))
}

fn read(source: PackageSource) -> Result<ReadPackage> {
    let PackageSource { folder, scope, base, finish } = source;
    let document = Document::read_or_empty(&settings_files::locate(folder, MARKER)?)?;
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
    let mut read = ReadPackage::new(folder, scope);
    read.notes.append(&mut metadata.notes);
    read.package.data_folder = folder.join(DATA_FOLDER);
    read.leave_aside(&LEFT_ASIDE);
    set_terms_for_solutions(&mut read.package, &recipe, &metadata)?;
    let rules = submissions::read(&folder.join("submissions"), metadata.version, &mut read)?;
    let helpers = Helpers { recipe: &recipe, metadata: &metadata };
    let base = shared_spec(base, &helpers, &document, &mut read)?;

    let declared = generators::read(&mut read, &recipe, &metadata)?;
    let data =
        DataFolder::list(&folder.join(DATA_FOLDER), "", &GroupFile::default(), declared.as_ref(), &metadata)?;
    if data.any_file(GroupFile::has_static_validation) {
        return Err(unsupported(folder, "static validation"));
    }
    DataReader::new(&helpers, &data, base, finish).read_into(declared.as_ref(), &mut read)?;
    let sample = read.full_name("sample");
    read.samples =
        read.cases.iter().map(|case| case.id.clone()).filter(|id| lies_within(&sample, id)).collect();
    lacks::check(&data, declared.is_some(), &mut read)?;
    rules.check_globs(&mut read);
    Ok(read)
}

/// What all cases have in common, before their group files have their say.
fn shared_spec(
    base: CaseSpec,
    helpers: &Helpers,
    document: &Document,
    read: &mut ReadPackage,
) -> Result<CaseSpec> {
    let metadata = helpers.metadata;
    let limits = &metadata.limits;
    let programs = helpers.layer(read, document)?;
    let of_domjudge = domjudge::time_limit(&read.package.path, programs.checker.is_some(), &mut read.notes)?;
    let reference = submissions::likely_reference(&read.package);
    if reference.is_none() {
        read.note_lack("submissions/accepted", NO_REFERENCE);
    }
    let mut spec = base.under(&SettingsLayer {
        reference: reference.filter(|_| !metadata.takes_answers),
        time: limits.time.or(of_domjudge),
        memory: Some(limits.memory),
        output: Some(limits.output),
        output_is_total: Some(metadata.version != Version::Legacy),
        jury_limits: Some(limits.for_jury),
        ..programs
    });
    spec.checking.most_passes = metadata.is_multi_pass.then_some(limits.passes);
    spec.checking.sought_messages = submissions::expected_messages(&read.package);
    spec.validation.answer_is_output = metadata.answer_is_output;
    Ok(spec)
}

/// Reads `text` as each kind of YAML file.
#[cfg(fuzzing)]
pub(crate) fn parse_for_fuzzing(text: &str) {
    let document = Document::new(Path::new(MARKER), text.into());
    let _ = Metadata::parse(&document);
    let _ = GroupFile::parse(&document, Version::Draft);
    let _ = rules::Rules::parse(document, Version::Draft);
}

fn unsupported(package: &Path, kind: &str) -> Error {
    Error::content(&package.join(MARKER), None, format!("not judged: {kind} problems are not supported"))
}

/// `recipe` is what solutions have in common with helpers.
fn set_terms_for_solutions(package: &mut Package, recipe: &Recipe, metadata: &Metadata) -> Result<()> {
    package.recipe = Recipe {
        is_jury_program: false,
        overlays: languages::overlays(&package.path.join("include"), &metadata.languages)?,
        flags: languages::flags_for_all(&metadata.languages),
        prefers_pypy: true,
        permitted_languages: metadata.languages.iter().map(|code| languages::ours(code)).collect(),
        ..recipe.clone()
    };
    package.takes_answers = metadata.takes_answers;
    package.timing = (!metadata.takes_answers).then_some(metadata.limits.timing);
    package.code_limit = metadata.limits.code;
    Ok(())
}
