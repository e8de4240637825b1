//! Finds the package's validators and its grader.

use std::path::{Path, PathBuf};

use super::metadata::Metadata;
use super::version::Version;
use crate::error::{Error, Result};
use crate::formats::package::{NO_VALIDATOR, ReadPackage};
use crate::formats::yaml::Document;
use crate::model::{Checker, Diagnostic, JuryProgram, Recipe, SettingsLayer};
use crate::{build, protocol};

pub(super) const CHECKTESTDATA: &str = "checktestdata";

pub(super) struct Helpers<'a> {
    /// What they are built with.
    pub(super) recipe: &'a Recipe,
    pub(super) metadata: &'a Metadata,
}

impl Helpers<'_> {
    /// The layer that names them. Those that we cannot run are noted in the package.
    pub(super) fn layer(&self, read: &mut ReadPackage, document: &Document) -> Result<SettingsLayer> {
        let metadata = self.metadata;
        let mut checkers: Vec<JuryProgram> =
            self.output_validators(read)?.into_iter().map(|path| self.helper(path)).collect();
        let takes_only_one = metadata.is_interactive || metadata.is_multi_pass;
        if let Some(key) = metadata.validator_needed_by
            && (checkers.is_empty() || (takes_only_one && checkers.len() > 1))
        {
            let cause = format!("this needs an output validator, but the package has {}", checkers.len());
            return Err(document.fault(&[key], cause));
        }
        let validators = self.validators(["input_validators", "input_format_validators"], read)?;
        if validators.is_empty() && read.package.unsupported.is_empty() {
            read.note_lack("input_validators", NO_VALIDATOR);
        }
        let answer_validators = self.validators(["answer_validators", "answer_format_validators"], read)?;
        let mut layer = SettingsLayer {
            validators: Some(validators),
            answer_validators: Some(answer_validators),
            ..SettingsLayer::default()
        };
        if metadata.is_interactive {
            // The interactor's verdict is the only one.
            layer.interactor = checkers.pop();
            layer.checker = Some(Checker::Outside(Vec::new()));
        } else if !checkers.is_empty() {
            layer.checker = Some(Checker::Outside(checkers));
        }
        Ok(layer)
    }

    /// The program for `grading: custom`.
    pub(super) fn grader(&self, read: &mut ReadPackage) -> Result<JuryProgram> {
        let folder = read.package.path.join("graders");
        match &self.programs_in(&folder, read)?[..] {
            [only] => Ok(self.helper(only.clone())),
            others => {
                let cause =
                    format!("`grading: custom` needs one program here, but there are {}", others.len());
                Err(Error::content(&folder, None, cause))
            }
        }
    }

    fn helper(&self, path: PathBuf) -> JuryProgram {
        JuryProgram::new(protocol::icpc::NAME, Recipe { path, ..self.recipe.clone() })
    }

    fn output_validators(&self, read: &mut ReadPackage) -> Result<Vec<PathBuf>> {
        let folder = read.package.path.join("output_validator");
        let programs = match &self.programs_in(&folder, read)?[..] {
            [] => self.programs_in(&read.package.path.join("output_validators"), read)?,
            // The drafts kept the program one folder further down.
            [only] if only.is_dir() => vec![only.clone()],
            _ => vec![folder],
        };
        if self.metadata.version == Version::Legacy && self.metadata.validator_needed_by.is_none() {
            let cause = "not run: problem.yaml does not say `validation: custom`";
            read.notes.extend(programs.iter().map(|path| Diagnostic::new(path, cause)));
            return Ok(Vec::new());
        }
        Ok(programs)
    }

    fn validators(&self, folders: [&str; 2], read: &mut ReadPackage) -> Result<Vec<JuryProgram>> {
        let mut validators = Vec::new();
        for folder in folders {
            for path in self.programs_in(&read.package.path.join(folder), read)? {
                let path = match &self.programs_in(&path, read)?[..] {
                    [only] if has_extension(only, "ctd") || has_extension(only, "viva") => only.clone(),
                    _ => path,
                };
                if has_extension(&path, "viva") {
                    read.package
                        .unsupported
                        .push(Diagnostic::new(&path, "not run: VIVA validators are not supported"));
                    continue;
                }
                let mut validator = self.helper(path);
                if has_extension(&validator.recipe.path, "ctd") {
                    validator.recipe.language = Some(CHECKTESTDATA.into());
                }
                validators.push(validator);
            }
        }
        Ok(validators)
    }

    fn programs_in(&self, folder: &Path, read: &mut ReadPackage) -> Result<Vec<PathBuf>> {
        if !folder.is_dir() {
            return Ok(Vec::new());
        }
        let is_readme =
            |path: &Path| path.file_stem().is_some_and(|stem| stem.eq_ignore_ascii_case("readme"));
        let mut entries = self.metadata.version.entries(folder, &mut read.notes)?;
        entries.retain(|path| !build::is_header(path) && !is_readme(path));
        Ok(entries)
    }
}

fn has_extension(path: &Path, extension: &str) -> bool {
    path.extension().is_some_and(|own| own == extension)
}
