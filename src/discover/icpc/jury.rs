//! Finds a package's jury programs (its validators and its grader), and gives them the arguments from the
//! group files.
//!
//! The format's "output validator" is our checker or, in an interactive problem, our interactor.

use std::path::{Path, PathBuf};

use super::group_file::GroupFile;
use super::languages::EXTENSIONS;
use super::metadata::Metadata;
use super::version::Version;
use crate::checkers::Comparison;
use crate::discover::package::{LoadedPackage, NO_VALIDATOR};
use crate::discover::settings_files::is_one_of;
use crate::discover::yaml::{Words, YamlFile};
use crate::error::{Error, Result};
use crate::files::{self, Content, name_text};
use crate::model::{CaseSpec, Checker, Diagnostic, JuryProgram, Recipe, SettingsLayer};
use crate::resolve::languages::Languages;
use crate::{protocol, resolve};

const CHECKTESTDATA: &str = "checktestdata";

/// Finds the jury programs of one package.
pub(super) struct JuryPrograms<'a> {
    /// The build settings that they share.
    pub(super) recipe: &'a Recipe,
    pub(super) metadata: &'a Metadata,
    /// The languages that casejudge knows here, including those of `casejudge.toml`.
    pub(super) languages: Languages,
}

impl JuryPrograms<'_> {
    /// Returns the settings that name the checker, the interactor and the validators. Programs that cannot be
    /// run are recorded in the package.
    pub(super) fn layer(&self, loaded: &mut LoadedPackage, document: &YamlFile) -> Result<SettingsLayer> {
        let metadata = self.metadata;
        let mut checkers: Vec<JuryProgram> =
            self.output_validators(loaded)?.into_iter().map(|path| self.program(path)).collect();
        let takes_only_one = metadata.is_interactive || metadata.is_multi_pass;
        if let Some(key) = metadata.validator_needed_by
            && (checkers.is_empty() || (takes_only_one && checkers.len() > 1))
        {
            let cause = format!("this needs an output validator, but the package has {}", checkers.len());
            return Err(document.error(&[key], cause));
        }
        let validators = self.validators(["input_validators", "input_format_validators"], loaded)?;
        if validators.is_empty() && loaded.package.unsupported.is_empty() {
            loaded.record_missing("input_validators", NO_VALIDATOR);
        }
        let answer_validators = self.validators(["answer_validators", "answer_format_validators"], loaded)?;
        let mut layer = SettingsLayer {
            validators: Some(validators),
            answer_validators: Some(answer_validators),
            ..SettingsLayer::default()
        };
        if metadata.is_interactive {
            // The interactor's verdict is the only one.
            layer.interactor = checkers.pop();
            layer.checker = Some(Checker::External(Vec::new()));
        } else if !checkers.is_empty() {
            layer.checker = Some(Checker::External(checkers));
        }
        Ok(layer)
    }

    /// Finds the program for `grading: custom`.
    pub(super) fn grader(&self, loaded: &mut LoadedPackage) -> Result<JuryProgram> {
        let folder = loaded.package.path.join("graders");
        match &self.programs_in(&folder, loaded)?[..] {
            [only] => Ok(self.program(only.clone())),
            others => {
                let cause =
                    format!("`grading: custom` needs one program here, but there are {}", others.len());
                Err(Error::content(&folder, None, cause))
            }
        }
    }

    fn program(&self, path: PathBuf) -> JuryProgram {
        JuryProgram::new(protocol::icpc::NAME, Recipe { path, ..self.recipe.clone() })
    }

    /// Finds the output validators, in the folder that any version uses. A legacy package uses them only if
    /// `problem.yaml` asks for that.
    fn output_validators(&self, loaded: &mut LoadedPackage) -> Result<Vec<PathBuf>> {
        let folder = loaded.package.path.join("output_validator");
        let notes_before = loaded.notes.len();
        let programs = match &self.entries_of(&folder, loaded)?[..] {
            [] => self.programs_in(&loaded.package.path.join("output_validators"), loaded)?,
            // The drafts had the program one folder further down.
            [only] if only.is_dir() => vec![only.clone()],
            _ => vec![folder],
        };
        if self.metadata.version == Version::Legacy && self.metadata.validator_needed_by.is_none() {
            // Nothing here is used, so the files that are not programs need no note.
            loaded.notes.truncate(notes_before);
            let cause = "not run: problem.yaml does not say `validation: custom`";
            loaded.notes.extend(programs.iter().map(|path| Diagnostic::new(path, cause)));
            return Ok(Vec::new());
        }
        Ok(programs)
    }

    /// Finds the input or answer validators. `folders` has the current name of their folder and the older
    /// one.
    fn validators(&self, folders: [&str; 2], loaded: &mut LoadedPackage) -> Result<Vec<JuryProgram>> {
        let mut validators = Vec::new();
        for folder in folders {
            for path in self.programs_in(&loaded.package.path.join(folder), loaded)? {
                let path = match &self.entries_of(&path, loaded)?[..] {
                    [only] if has_extension(only, "ctd") || has_extension(only, "viva") => only.clone(),
                    _ => path,
                };
                if has_extension(&path, "viva") {
                    loaded
                        .package
                        .unsupported
                        .push(Diagnostic::new(&path, "not run: VIVA validators are not supported"));
                    continue;
                }
                let mut validator = self.program(path);
                if has_extension(&validator.recipe.path, "ctd") {
                    validator.recipe.language = Some(CHECKTESTDATA.into());
                }
                validators.push(validator);
            }
        }
        Ok(validators)
    }

    /// Lists the programs in `folder`. Anything else gets a note and is left out, as in problemtools.
    fn programs_in(&self, folder: &Path, loaded: &mut LoadedPackage) -> Result<Vec<PathBuf>> {
        let mut entries = self.entries_of(folder, loaded)?;
        for path in entries.extract_if(.., |path| !self.may_be_program(path)) {
            loaded.notes.push(Diagnostic::new(&path, "not run: this is not a program in any known language"));
        }
        Ok(entries)
    }

    /// Returns whether a file, or any file in a folder, is a source, a script or an executable.
    ///
    /// A source in a language that only the format knows counts, and so does a file that cannot be read. Those must
    /// fail to build, because skipping one could let a wrong output pass.
    fn may_be_program(&self, path: &Path) -> bool {
        let may_run = |file: &Path| {
            let start = Content::open(file).ok().and_then(|content| content.head(4).ok());
            self.languages.of_file(file).is_some()
                || is_one_of(&name_text(file.extension().unwrap_or_default()), EXTENSIONS)
                || files::is_executable(file)
                || start.is_none_or(|start| start.starts_with(b"#!") || start == b"\x7fELF")
        };
        let mut entries = walkdir::WalkDir::new(path).follow_links(true).into_iter();
        entries
            .any(|entry| entry.ok().is_none_or(|entry| entry.file_type().is_file() && may_run(entry.path())))
    }

    /// Lists the entries of `folder`, leaving out headers and READMEs.
    fn entries_of(&self, folder: &Path, loaded: &mut LoadedPackage) -> Result<Vec<PathBuf>> {
        if !folder.is_dir() {
            return Ok(Vec::new());
        }
        let is_readme =
            |path: &Path| path.file_stem().is_some_and(|stem| stem.eq_ignore_ascii_case("readme"));
        let mut entries = self.metadata.version.entries(folder, &mut loaded.notes)?;
        entries.retain(|path| !resolve::is_header(path) && !is_readme(path));
        Ok(entries)
    }
}

fn has_extension(path: &Path, extension: &str) -> bool {
    path.extension().is_some_and(|found| found == extension)
}

/// Returns the settings that give the solution and the jury programs in `base` their arguments from `file`.
/// It fails if the output validator would not get its arguments, or does not accept them.
pub(super) fn arguments_layer(
    file: &GroupFile,
    base: &CaseSpec,
    metadata: &Metadata,
) -> Result<SettingsLayer, String> {
    let written = &file.output_validator_args;
    let with_flags = |program: &JuryProgram| with_arguments(program, &metadata.validator_flags, written, &[]);
    let checker = match &base.checking.checker {
        Some(Checker::External(checkers)) => {
            if let Some(name) = unmatched_names(written, base.jury_programs()).first() {
                return Err(format!(
                    "there are arguments for the output validator `{name}`, which does not exist"
                ));
            }
            Checker::External(checkers.iter().map(with_flags).collect())
        }
        _ => {
            // The default validator has no name, so it takes the arguments under any.
            let named = written.iter().flat_map(|words| words.by_name.values()).flat_map(|words| &words.all);
            let flags = metadata.validator_flags.iter().chain(all_words(written)).chain(named);
            Checker::Compare(default_checker(&flags.cloned().collect::<Vec<_>>(), metadata.version)?)
        }
    };
    let solutions = all_words(&file.args);
    let of_input = |validator| with_arguments(validator, &[], &file.input_validator_args, solutions);
    let input_path = [JuryProgram::INPUT_PATH.to_string()];
    let of_answer = |validator| with_arguments(validator, &input_path, &file.answer_validator_args, &[]);
    Ok(SettingsLayer {
        checker: Some(checker),
        interactor: base.checking.interactor.as_ref().map(with_flags),
        validators: Some(base.validation.validators.iter().map(of_input).collect()),
        answer_validators: Some(base.validation.answer_validators.iter().map(of_answer).collect()),
        arguments: Some(all_words(&file.args).to_vec()),
        ..SettingsLayer::default()
    })
}

fn all_words(words: &Option<Words>) -> &[String] {
    words.as_ref().map_or(&[], |words| &words.all)
}

/// Returns the names by which a map of arguments may refer to a validator.
fn names_of(validator: &JuryProgram) -> [String; 2] {
    [name_text(validator.recipe.path.file_stem().unwrap_or_default()), validator.name()]
}

/// Returns the keys of a map of arguments that name none of `validators`.
pub(super) fn unmatched_names<'a, 'v>(
    words: &'a Option<Words>,
    validators: impl IntoIterator<Item = &'v JuryProgram>,
) -> Vec<&'a String> {
    let known: Vec<String> = validators.into_iter().flat_map(names_of).collect();
    words.iter().flat_map(|words| words.by_name.keys()).filter(|name| !known.contains(name)).collect()
}

/// Gives `validator` its arguments from `words`, between `before` and `after`. If `words` is a map, the
/// validator is looked up by name, with or without its extension. A Checktestdata script takes no arguments.
fn with_arguments(
    validator: &JuryProgram,
    before: &[String],
    words: &Option<Words>,
    after: &[String],
) -> JuryProgram {
    if validator.recipe.language.as_deref() == Some(CHECKTESTDATA) {
        return validator.clone();
    }
    let mut arguments = before.to_vec();
    if let Some(words) = words {
        let found = names_of(validator).iter().find_map(|name| words.by_name.get(name));
        arguments.extend_from_slice(&found.unwrap_or(words).all);
    }
    arguments.extend_from_slice(after);
    JuryProgram { arguments, ..validator.clone() }
}

/// Configures the format's default output validator from its flags.
fn default_checker(flags: &[String], version: Version) -> Result<Comparison, String> {
    let is_set_twice = |tolerance: &str| {
        flags.iter().filter(|flag| *flag == tolerance || *flag == "float_tolerance").count() > 1
    };
    if version == Version::Final
        && (is_set_twice("float_absolute_tolerance") || is_set_twice("float_relative_tolerance"))
    {
        return Err("the output validator's arguments set a tolerance twice".into());
    }
    Comparison::icpc_default(flags).map_err(|error| error.to_string())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_validator_is_named_with_or_without_its_extension() {
        let text = "args: [x]\ninput_validator_args: {a: [one], b.py: two three}";
        let file = GroupFile::parse(&YamlFile::of(text), Version::Final).unwrap();
        let arguments = |name: &str| {
            let validator = JuryProgram::new("", Recipe::at(name));
            with_arguments(&validator, &[], &file.input_validator_args, all_words(&file.args))
                .arguments
                .join(" ")
        };
        assert_eq!(["a.cpp", "b.py", "c.py"].map(arguments), ["one x", "two three x", "x"]);
    }

    #[test]
    fn only_the_final_version_refuses_a_second_tolerance() {
        let flags = ["float_tolerance", "0.1", "float_absolute_tolerance", "0.2"].map(String::from);
        assert!(default_checker(&flags, Version::Draft).is_ok());
        assert!(default_checker(&flags, Version::Final).unwrap_err().contains("twice"));
    }
}
