//! Turns the `data` folder into cases, groups and self-tests.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::generators::{DeclaredCase, DeclaredFile, DeclaredFolder};
use super::groups::GroupFile;
use super::helpers::Helpers;
use super::metadata::Metadata;
use super::tree::{DataFolder, Entry};
use super::version::Version;
use super::{arguments, scores};
use crate::error::{Error, Result};
use crate::files::name_text;
use crate::formats::join;
use crate::formats::package::{Finish, ReadPackage};
use crate::formats::yaml::Document;
use crate::model::{
    Case, CaseSpec, Code, Diagnostic, Group, JuryProgram, Recipe, ScoreFiles, SelfTest, SelfTestKind,
    SettingsLayer,
};

/// The folders of cases that test the package's helpers. The plurals are older names.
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

/// Makes the claim from the path of the case's `.out` file.
type SelfTestFromPath = fn(PathBuf) -> SelfTestKind;

/// What a group decides for its cases.
#[derive(Clone)]
struct Membership {
    /// Within the package.
    group: String,
    score_files: ScoreFiles,
    worth: Option<f64>,
}

impl Membership {
    fn of_root() -> Self {
        Self { group: String::new(), score_files: ScoreFiles::Ignored, worth: None }
    }
}

pub(super) struct DataReader<'a> {
    metadata: &'a Metadata,
    helpers: &'a Helpers<'a>,
    root: &'a DataFolder,
    /// With the package's helpers, before any arguments.
    base: CaseSpec,
    finish: Finish<'a>,
    /// Whether scores follow the legacy default grader, and so every folder is a group.
    uses_grader: bool,
}

impl<'a> DataReader<'a> {
    pub(super) fn new(
        helpers: &'a Helpers<'a>,
        root: &'a DataFolder,
        base: CaseSpec,
        finish: Finish<'a>,
    ) -> Self {
        let metadata = helpers.metadata;
        let uses_grader = metadata.version == Version::Legacy || root.any_file(GroupFile::has_old_scoring);
        Self { metadata, helpers, root, base, finish, uses_grader }
    }

    pub(super) fn read_into(&self, declared: Option<&DeclaredFolder>, read: &mut ReadPackage) -> Result<()> {
        self.add_cases(self.root, &Membership::of_root(), read)?;
        read.notes.extend(self.root.notes.iter().cloned());
        if !self.uses_grader {
            scores::check_best(read);
        }
        let mut names: BTreeSet<&str> = SELF_TESTS.iter().map(|(name, _)| *name).collect();
        names.extend(declared.iter().flat_map(|declared| declared.folders.keys()).map(String::as_str));
        for name in names.into_iter().filter(|name| !["sample", "secret"].contains(name)) {
            let path = self.root.path.join(name);
            let declared = declared.and_then(|declared| declared.folders.get(name));
            if path.is_dir() || declared.is_some() {
                let folder = DataFolder::list(&path, name, &self.root.file, declared, self.metadata)?;
                let kind = SELF_TESTS.iter().find(|(own, _)| *own == name).map(|(_, kind)| *kind);
                read.notes.extend(folder.notes.iter().cloned());
                self.add_self_tests(&folder, kind, read)?;
            }
        }
        Ok(())
    }

    fn add_cases(&self, folder: &DataFolder, above: &Membership, read: &mut ReadPackage) -> Result<()> {
        let membership =
            if self.is_group(folder) { self.add_group(folder, above, read)? } else { above.clone() };
        let shared = self.spec(&folder.file, &folder.path, None, &membership, read)?;
        for entry in &folder.entries {
            match entry {
                Entry::Folder(inner) => self.add_cases(inner, &membership, read)?,
                Entry::Input(input, declared) => {
                    let case = self.case(folder, input, declared.as_deref(), &membership, &shared, read)?;
                    if entry.is_case() {
                        read.package.self_tests.extend(self.test_of_example_output(&case));
                        read.cases.push(case);
                    } else {
                        read.package.other_cases.push(case);
                    }
                }
                Entry::LoneAnswer(answer) => read.notes.push(lone_answer(answer)),
            }
        }
        Ok(())
    }

    /// A sample's `.out` file is shown in the statement, and so has to be right.
    fn test_of_example_output(&self, case: &Case) -> Option<SelfTest> {
        let is_meant = self.metadata.version != Version::Legacy && case.spec.checks_one_output();
        let output = case.input.with_extension("out");
        let answer =
            case.answer.as_deref().filter(|answer| is_meant && output.exists() && answer.exists())?;
        let case =
            Case::new(case.id.clone(), case.input.to_path_buf(), Some(answer.into()), Arc::clone(&case.spec));
        Some(SelfTest { case, claim: SelfTestKind::RightOutput(output) })
    }

    /// With no `kind`, the cases test nothing that we run.
    fn add_self_tests(
        &self,
        folder: &DataFolder,
        kind: Option<SelfTestFromPath>,
        read: &mut ReadPackage,
    ) -> Result<()> {
        let membership = Membership::of_root();
        let shared = self.spec(&folder.file, &folder.path, None, &membership, read)?;
        for entry in &folder.entries {
            match entry {
                Entry::Folder(inner) => self.add_self_tests(inner, kind, read)?,
                Entry::Input(input, declared) => {
                    let case = self.case(folder, input, declared.as_deref(), &membership, &shared, read)?;
                    match kind {
                        Some(kind) => {
                            let claim = kind(input.with_extension("out"));
                            read.package.self_tests.push(SelfTest { case, claim });
                        }
                        None if case.declared.is_some() => read.package.other_cases.push(case),
                        None => {}
                    }
                }
                Entry::LoneAnswer(answer) => read.notes.push(lone_answer(answer)),
            }
        }
        Ok(())
    }

    /// Where 2025-09 gives scores, a folder inside `sample` or `secret` is a group only if it has a group file.
    fn is_group(&self, folder: &DataFolder) -> bool {
        self.uses_grader || !self.metadata.is_scoring || !folder.name.contains('/') || folder.has_own_file
    }

    /// The cases in `folder`, and in subfolders that are not groups.
    fn count_cases(&self, folder: &DataFolder) -> usize {
        let mut count = 0;
        for entry in &folder.entries {
            match entry {
                Entry::Input(..) => count += usize::from(entry.is_case()),
                Entry::Folder(inner) if !self.is_group(inner) => count += self.count_cases(inner),
                Entry::Folder(_) | Entry::LoneAnswer(_) => {}
            }
        }
        count
    }

    fn add_group(
        &self,
        folder: &DataFolder,
        above: &Membership,
        read: &mut ReadPackage,
    ) -> Result<Membership> {
        let fault = |cause: &str| Error::content(&folder.path, None, cause);
        let mut group = read.new_group(&above.group, &folder.name);
        group.cases = self.count_cases(folder);
        let membership = self.set_up_scoring(&mut group, folder).map_err(fault)?;
        for required in &folder.file.require_pass.all {
            let name = read.full_name(required);
            if required != "sample" && !read.groups.contains(&name) {
                return Err(fault(&format!(
                    "`require_pass` names `{required}`, which is not an earlier group"
                )));
            }
            group.requires.push(name.into());
        }
        if group.has_grader {
            let arguments = folder.file.grader_flags().map(String::from).collect();
            let grader = JuryProgram { arguments, ..self.helpers.grader(read)? };
            read.package.scorers.insert(group.name.clone(), grader);
        }
        read.groups.push(group);
        Ok(membership)
    }

    fn set_up_scoring(&self, group: &mut Group, folder: &DataFolder) -> Result<Membership, &'static str> {
        let mut membership =
            Membership { group: folder.name.clone(), score_files: ScoreFiles::Ignored, worth: None };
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
        } else if folder.is_root() || folder.name.split('/').next() == Some("sample") {
            group.case_points = 0.0;
        } else {
            membership.score_files = folder.file.score_by_aggregation(group, &folder.name)?;
            if group.points.is_some() {
                membership.worth = Some(group.case_points);
            }
        }
        Ok(membership)
    }

    /// The case has the `shared` spec of its folder, unless it has a `.yaml` or `.files` of its own.
    fn case(
        &self,
        folder: &DataFolder,
        input: &Path,
        declared: Option<&DeclaredCase>,
        membership: &Membership,
        shared: &Arc<CaseSpec>,
        read: &mut ReadPackage,
    ) -> Result<Case> {
        let mut spec = Arc::clone(shared);
        if self.metadata.version != Version::Legacy {
            let found = folder.file_of_case(input.file_stem().unwrap_or_default())?;
            let own_path = found.unwrap_or_else(|| input.with_extension("yaml"));
            let document = match declared.map(|declared| &declared.own_file) {
                Some(DeclaredFile::Written(document)) => Some(document.clone()),
                // The format has constants filled in only in a group's file.
                _ => Document::read(&own_path, str::to_string)?,
            };
            let own_file =
                document.map(|document| GroupFile::parse(&document, self.metadata.version)).transpose()?;
            read.notes.extend(own_file.iter().flat_map(|file| file.notes.clone()));
            let own_file = own_file.map(|file| file.inheriting(&folder.file));
            let files = Some(input.with_extension("files")).filter(|files| files.is_dir());
            if own_file.is_some() || files.is_some() {
                let file = own_file.as_ref().unwrap_or(&folder.file);
                spec = self.spec(file, &own_path, files, membership, read)?;
            }
        }
        let id = join(&read.full_name(&folder.name), &name_text(input.file_stem().unwrap_or_default()));
        if let Some(declared) = declared {
            read.included
                .extend(declared.included_from.clone().map(|original| (id.as_str().into(), original)));
            return Ok(Case::declared(id, declared.declaration.clone(), with_solution(spec, declared)));
        }
        let answer = Some(input.with_extension("ans")).filter(|answer| answer.symlink_metadata().is_ok());
        Ok(Case::new(id, input.into(), answer, spec))
    }

    /// Bad arguments are blamed on `origin`.
    fn spec(
        &self,
        file: &GroupFile,
        origin: &Path,
        files: Option<PathBuf>,
        membership: &Membership,
        read: &ReadPackage,
    ) -> Result<Arc<CaseSpec>> {
        let layer = arguments::layer(file, &self.base, self.metadata);
        let layer = layer.map_err(|cause| Error::content(origin, None, cause))?;
        let mut spec = self.base.clone().under(&SettingsLayer { files, ..layer });
        spec.scoring.group = read.full_name(&membership.group).into();
        spec.scoring.score_files = membership.score_files;
        spec.scoring.worth = membership.worth;
        Ok((self.finish)(spec))
    }
}

/// The solution that makes a case's answer is its reference.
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

/// In this format only an input declares a case.
fn lone_answer(path: &Path) -> Diagnostic {
    Diagnostic {
        code: Code::MissingInput,
        ..Diagnostic::new(path, "this answer has no input, so nothing is judged on it")
    }
}
