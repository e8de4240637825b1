//! Turns the listed `data` folder into cases, groups and self-tests.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::checks::check_max_scores;
use super::generators::{DeclaredCase, DeclaredFile, DeclaredFolder};
use super::group_file::GroupFile;
use super::jury::{JuryPrograms, arguments_layer, unmatched_names};
use super::metadata::Metadata;
use super::tree::{DataEntry, DataFolder, holds_inputs};
use super::version::Version;
use crate::discover::ids::join;
use crate::discover::package::{ApplyOverrides, LoadedPackage};
use crate::discover::yaml::YamlFile;
use crate::error::{Error, Result};
use crate::files::name_text;
use crate::model::{
    Case, CaseSpec, Diagnostic, FindingCode, Group, JuryProgram, Recipe, ScoreFiles, SelfTest, SelfTestKind,
    SettingsLayer,
};

/// The folders whose cases test the package's validators, with the kind of test in each. The plurals are
/// older names.
const SELF_TESTS: [(&str, SelfTestFromPath); 8] = [
    ("invalid_input", |_| SelfTestKind::InvalidInput),
    ("invalid_inputs", |_| SelfTestKind::InvalidInput),
    ("invalid_answer", |_| SelfTestKind::InvalidAnswer),
    ("invalid_answers", |_| SelfTestKind::InvalidAnswer),
    ("invalid_output", SelfTestKind::WrongOutput),
    ("invalid_outputs", SelfTestKind::WrongOutput),
    ("valid_output", SelfTestKind::RightOutput),
    ("valid_outputs", SelfTestKind::RightOutput),
];

/// Creates a self-test's kind from the path of the case's `.out` file.
type SelfTestFromPath = fn(PathBuf) -> SelfTestKind;

/// The scoring settings that a case gets from its group.
#[derive(Clone)]
struct GroupMembership {
    /// The group's name within the package.
    group: String,
    score_files: ScoreFiles,
    /// The most points that each case can earn, if the group has a 2025-09 `max_score`.
    max_score: Option<f64>,
}

impl GroupMembership {
    fn of_root() -> Self {
        Self { group: String::new(), score_files: ScoreFiles::Ignored, max_score: None }
    }
}

/// Converts the [`DataFolder`] tree of one package.
pub(super) struct DataReader<'a> {
    metadata: &'a Metadata,
    jury: &'a JuryPrograms<'a>,
    root: &'a DataFolder,
    /// The settings that all cases share. Its jury programs have no arguments yet.
    base: CaseSpec,
    apply_overrides: ApplyOverrides<'a>,
    /// Whether scores follow the legacy grader. If so, every folder is a group.
    uses_grader: bool,
}

impl<'a> DataReader<'a> {
    pub(super) fn new(
        jury: &'a JuryPrograms<'a>,
        root: &'a DataFolder,
        base: CaseSpec,
        apply_overrides: ApplyOverrides<'a>,
    ) -> Self {
        let metadata = jury.metadata;
        let uses_grader =
            metadata.version == Version::Legacy || root.any_group_file(GroupFile::has_old_scoring);
        Self { metadata, jury, root, base, apply_overrides, uses_grader }
    }

    /// Adds the cases of `sample` and `secret` to `loaded`, followed by the self-tests in the other folders
    /// of `data`.
    pub(super) fn read_into(
        &self,
        declared: Option<&DeclaredFolder>,
        loaded: &mut LoadedPackage,
    ) -> Result<()> {
        self.add_cases(self.root, &GroupMembership::of_root(), loaded)?;
        loaded.notes.extend(self.root.notes.iter().cloned());
        if !self.uses_grader {
            check_max_scores(loaded);
        }
        let old_self_tests = self.root.path.join("bad");
        if holds_inputs(&old_self_tests) {
            let cause = "not used; the format's self-tests are in invalid_input and invalid_output";
            loaded.package.format_departures.push(Diagnostic::new(&old_self_tests, cause));
        }
        let mut names: BTreeSet<&str> = SELF_TESTS.iter().map(|(name, _)| *name).collect();
        names.extend(declared.iter().flat_map(|declared| declared.folders.keys()).map(String::as_str));
        for name in names.into_iter().filter(|name| !["sample", "secret"].contains(name)) {
            let path = self.root.path.join(name);
            let declared = declared.and_then(|declared| declared.folders.get(name));
            if path.is_dir() || declared.is_some() {
                let folder = DataFolder::list(&path, name, &self.root.file, declared, self.metadata)?;
                let kind = SELF_TESTS.iter().find(|(known, _)| *known == name).map(|(_, kind)| *kind);
                loaded.notes.extend(folder.notes.iter().cloned());
                self.add_self_tests(&folder, kind, loaded)?;
            }
        }
        Ok(())
    }

    /// Adds the cases and groups in and below `folder`. `above` is the membership of the parent folder's
    /// cases.
    fn add_cases(
        &self,
        folder: &DataFolder,
        above: &GroupMembership,
        loaded: &mut LoadedPackage,
    ) -> Result<()> {
        let membership =
            if self.is_group(folder) { self.add_group(folder, above, loaded)? } else { above.clone() };
        let shared = self.spec(&folder.file, &folder.path, None, &membership, loaded)?;
        if folder.has_group_file {
            for name in unmatched_names(&folder.file.input_validator_args, &self.base.validation.validators) {
                let cause = format!("there is no input validator `{name}`, so its arguments have no effect");
                loaded.notes.push(Diagnostic::new(&folder.path, cause).with_code(FindingCode::Unsupported));
            }
        }
        for entry in &folder.entries {
            match entry {
                DataEntry::Folder(inner) => self.add_cases(inner, &membership, loaded)?,
                DataEntry::Input(input, declared) => {
                    let case = self.case(folder, input, declared.as_deref(), &membership, &shared, loaded)?;
                    if entry.is_case() {
                        loaded.package.self_tests.extend(self.test_of_example_output(&case));
                        loaded.cases.push(case);
                    } else {
                        loaded.package.unjudged_cases.push(case);
                    }
                }
                DataEntry::OrphanAnswer(answer) => loaded.notes.push(orphan_answer(answer)),
            }
        }
        Ok(())
    }

    /// Returns a self-test for the case's `.out` file, if it has one. That file is shown in the statement, so
    /// the output validator must accept it.
    fn test_of_example_output(&self, case: &Case) -> Option<SelfTest> {
        let is_meant = self.metadata.version != Version::Legacy && case.spec.is_batch();
        let output = case.input.with_extension("out");
        let answer =
            case.answer.as_deref().filter(|answer| is_meant && output.exists() && answer.exists())?;
        let case =
            Case::new(case.id.clone(), case.input.to_path_buf(), Some(answer.into()), Arc::clone(&case.spec));
        Some(SelfTest { case, kind: SelfTestKind::RightOutput(output) })
    }

    /// Adds the cases in and below `folder` as self-tests of `kind`. Without a `kind` they are not run, but
    /// declared ones are recorded so that they can be generated.
    fn add_self_tests(
        &self,
        folder: &DataFolder,
        kind: Option<SelfTestFromPath>,
        loaded: &mut LoadedPackage,
    ) -> Result<()> {
        let membership = GroupMembership::of_root();
        let shared = self.spec(&folder.file, &folder.path, None, &membership, loaded)?;
        for entry in &folder.entries {
            match entry {
                DataEntry::Folder(inner) => self.add_self_tests(inner, kind, loaded)?,
                DataEntry::Input(input, declared) => {
                    let case = self.case(folder, input, declared.as_deref(), &membership, &shared, loaded)?;
                    match kind {
                        Some(kind) => {
                            let kind = kind(input.with_extension("out"));
                            loaded.package.self_tests.push(SelfTest { case, kind });
                        }
                        None if case.declared.is_some() => loaded.package.unjudged_cases.push(case),
                        None => {}
                    }
                }
                DataEntry::OrphanAnswer(answer) => loaded.notes.push(orphan_answer(answer)),
            }
        }
        Ok(())
    }

    /// Returns whether `folder` is a group. Under 2025-09 scoring, a folder inside `sample` or `secret` is
    /// one only if it has a group file.
    fn is_group(&self, folder: &DataFolder) -> bool {
        self.uses_grader || !self.metadata.is_scoring || !folder.name.contains('/') || folder.has_group_file
    }

    /// Counts the cases in `folder` and in those of its subfolders that are not groups.
    fn count_cases(&self, folder: &DataFolder) -> usize {
        let mut count = 0;
        for entry in &folder.entries {
            match entry {
                DataEntry::Input(..) => count += usize::from(entry.is_case()),
                DataEntry::Folder(inner) if !self.is_group(inner) => count += self.count_cases(inner),
                DataEntry::Folder(_) | DataEntry::OrphanAnswer(_) => {}
            }
        }
        count
    }

    /// Adds the group for `folder`, and returns the membership of its cases.
    fn add_group(
        &self,
        folder: &DataFolder,
        above: &GroupMembership,
        loaded: &mut LoadedPackage,
    ) -> Result<GroupMembership> {
        let error = |cause: &str| Error::content(&folder.path, None, cause);
        let mut group = loaded.new_group(&above.group, &folder.name);
        group.cases = self.count_cases(folder);
        let membership = self.set_up_scoring(&mut group, folder).map_err(error)?;
        for required in &folder.file.require_pass.all {
            let name = loaded.full_name(required);
            if required != "sample" && !loaded.groups.contains(&name) {
                return Err(error(&format!(
                    "`require_pass` names `{required}`, which is not an earlier group"
                )));
            }
            group.requires.push(name.into());
        }
        if group.has_grader {
            let arguments = folder.file.grader_flags().map(String::from).collect();
            let grader = JuryProgram { arguments, ..self.jury.grader(loaded)? };
            loaded.package.group_graders.insert(group.name.clone(), grader);
        }
        loaded.groups.push(group);
        Ok(membership)
    }

    /// Sets how `group` is scored, by the rules of the package's version, and returns the membership of its
    /// cases.
    fn set_up_scoring(
        &self,
        group: &mut Group,
        folder: &DataFolder,
    ) -> Result<GroupMembership, &'static str> {
        let mut membership =
            GroupMembership { group: folder.name.clone(), score_files: ScoreFiles::Ignored, max_score: None };
        if !self.metadata.is_scoring {
            if folder.file.has_new_scoring() || folder.file.has_custom_grader() {
                return Err("a pass-fail problem cannot have scoring keys or a grader");
            }
            if !self.uses_grader {
                membership.score_files = ScoreFiles::Forbidden;
            }
            return Ok(membership);
        }
        let scores_sample = self.uses_grader && !self.root.file.ignores_sample();
        group.unscored = folder.name == "sample" && !scores_sample;
        if self.uses_grader {
            membership.score_files = folder.file.score_by_grader(group, self.metadata);
            // After the legacy version, an output validator may give scores without being declared to.
            if self.metadata.version != Version::Legacy
                && membership.score_files == ScoreFiles::Forbidden
                && self.base.jury_programs().next().is_some()
            {
                membership.score_files = ScoreFiles::Optional;
                group.unbounded = true;
            }
        } else if folder.is_root() || folder.name.split('/').next() == Some("sample") {
            group.case_points = 0.0;
        } else {
            membership.score_files = folder.file.score_by_aggregation(group, &folder.name)?;
            if group.points.is_some() {
                membership.max_score = Some(group.case_points);
            }
        }
        Ok(membership)
    }

    /// Builds the case for `input`. It uses the `shared` spec of its folder, unless it has a `NAME.yaml` or
    /// `NAME.files`.
    fn case(
        &self,
        folder: &DataFolder,
        input: &Path,
        declared: Option<&DeclaredCase>,
        membership: &GroupMembership,
        shared: &Arc<CaseSpec>,
        loaded: &mut LoadedPackage,
    ) -> Result<Case> {
        let mut spec = Arc::clone(shared);
        if self.metadata.version != Version::Legacy {
            let found = folder.file_of_case(input.file_stem().unwrap_or_default())?;
            let settings_path = found.unwrap_or_else(|| input.with_extension("yaml"));
            let document = match declared.map(|declared| &declared.settings_file) {
                Some(DeclaredFile::Written(document)) => Some(document.clone()),
                // The format substitutes constants in a group's file, but not in a case's.
                _ => YamlFile::read(&settings_path, str::to_string)?,
            };
            let settings_file =
                document.map(|document| GroupFile::parse(&document, self.metadata.version)).transpose()?;
            loaded.notes.extend(settings_file.iter().flat_map(|file| file.notes.clone()));
            let settings_file = settings_file.map(|file| file.inheriting(&folder.file));
            let files = Some(input.with_extension("files")).filter(|files| files.is_dir());
            if settings_file.is_some() || files.is_some() {
                let file = settings_file.as_ref().unwrap_or(&folder.file);
                spec = self.spec(file, &settings_path, files, membership, loaded)?;
            }
        }
        let id = join(&loaded.full_name(&folder.name), &name_text(input.file_stem().unwrap_or_default()));
        if let Some(declared) = declared {
            loaded
                .included
                .extend(declared.included_from.clone().map(|original| (id.as_str().into(), original)));
            return Ok(Case::declared(id, declared.declaration.clone(), with_solution(spec, declared)));
        }
        let answer = Some(input.with_extension("ans")).filter(|answer| answer.symlink_metadata().is_ok());
        Ok(Case::new(id, input.into(), answer, spec))
    }

    /// Builds the spec for the cases that `file` applies to. An error about invalid arguments names the path
    /// `origin`.
    fn spec(
        &self,
        file: &GroupFile,
        origin: &Path,
        files: Option<PathBuf>,
        membership: &GroupMembership,
        loaded: &LoadedPackage,
    ) -> Result<Arc<CaseSpec>> {
        let layer = arguments_layer(file, &self.base, self.metadata);
        let layer = layer.map_err(|cause| Error::content(origin, None, cause))?;
        let mut spec = self.base.clone().with_layer(&SettingsLayer { files, ..layer });
        spec.scoring.group = loaded.full_name(&membership.group).into();
        spec.scoring.score_files = membership.score_files;
        spec.scoring.max_score = membership.max_score;
        Ok((self.apply_overrides)(spec))
    }
}

/// Makes the solution that generates a declared case's answer the reference for that case.
fn with_solution(mut spec: Arc<CaseSpec>, declared: &DeclaredCase) -> Arc<CaseSpec> {
    let path_of = |recipe: &Option<Recipe>| recipe.as_ref().map(|recipe| recipe.path.clone());
    if let Some(solution) = &declared.solution
        && path_of(solution) != path_of(&spec.validation.reference)
    {
        let tool_settings = Arc::clone(&spec.tool_settings);
        Arc::make_mut(&mut spec).validation.reference =
            solution.clone().map(|recipe| Recipe { tool_settings, ..recipe });
    }
    spec
}

/// Returns the note for an answer without an input. It is not an error, because in this format only an input
/// defines a case.
fn orphan_answer(path: &Path) -> Diagnostic {
    Diagnostic {
        code: FindingCode::MissingInput,
        ..Diagnostic::new(path, "this answer has no input, so nothing is judged on it")
    }
}
