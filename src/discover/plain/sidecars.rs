//! Attaches sidecars to plain cases. These are the files beside an input that give it arguments and files, or
//! state its expected exit code, standard error and written files.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::pairing::FilePair;
use crate::discover::case_files::{
    ARGUMENTS, EXIT_CODE, GIVEN, STANDARD_ERROR, WRITTEN, answer_path_for, extension_among,
    is_arguments_file, read_arguments, read_exit_code, stem_for,
};
use crate::discover::settings_files;
use crate::discover::walk::FolderListing;
use crate::error::{Error, IoContext, Result};
use crate::files::name_text;
use crate::model::{
    CaseExtras, CaseSpec, Diagnostic, ExpectedOutput, ExpectedText, InputKind, OutputChannel,
};

/// The sidecars of one case, by extension.
#[derive(Default)]
pub(super) struct Sidecars(HashMap<&'static str, PathBuf>);

/// The sidecars of one folder.
#[derive(Default)]
pub(super) struct FolderSidecars {
    /// The sidecars of each case, by the index of its pair.
    pub(super) by_pair: HashMap<usize, Sidecars>,
    /// The sidecars that belong to no case, or repeat another one in a different spelling.
    pub(super) orphans: Vec<PathBuf>,
}

/// Assigns each sidecar in `folder` to the pair with its name. Letter case matters only if several pairs
/// match.
pub(super) fn assign_to_pairs(folder: &FolderListing, pairs: &[FilePair]) -> FolderSidecars {
    let mut found = Vec::new();
    for name in &folder.files {
        found.extend(
            extension_among(name, &[ARGUMENTS, EXIT_CODE, STANDARD_ERROR, GIVEN, WRITTEN])
                .map(|kind| (name, kind)),
        );
    }
    for name in &folder.case_folders {
        found.extend(extension_among(name, &[GIVEN, WRITTEN]).map(|kind| (name, kind)));
    }
    let mut sidecars = FolderSidecars::default();
    if found.is_empty() || pairs.is_empty() {
        return sidecars;
    }
    let mut by_folded_stem: HashMap<String, Vec<usize>> = HashMap::new();
    for (index, pair) in pairs.iter().enumerate() {
        by_folded_stem.entry(stem_for(&pair.stem).to_lowercase()).or_default().push(index);
    }
    for (name, kind) in found {
        let path = folder.path.join(&**name);
        let stem = name_text(Path::new(settings_files::without_txt(name)).file_stem().unwrap_or_default());
        let owner = match by_folded_stem.get(&stem.to_lowercase()).map(Vec::as_slice) {
            Some([only]) => Some(*only),
            Some(several) => several.iter().copied().find(|index| pairs[*index].stem == stem),
            None => None,
        };
        match owner {
            Some(index) => {
                sidecars.orphans.extend(sidecars.by_pair.entry(index).or_default().0.insert(kind, path))
            }
            None => sidecars.orphans.push(path),
        }
    }
    sidecars
}

impl Sidecars {
    /// Returns the sidecars that are folders. They contain no cases, whatever their files are called.
    pub(super) fn folders(&self) -> impl Iterator<Item = &PathBuf> {
        [GIVEN, WRITTEN].into_iter().filter_map(|kind| self.0.get(kind))
    }

    /// Builds the case's spec by adding the sidecars to `shared`, or returns `None` if the case can use
    /// `shared` as it is.
    ///
    /// A `NAME.err` is checked only if the case has a `NAME.rc` or `check-stderr` is set. Otherwise it is
    /// added to `unchecked`.
    pub(super) fn case_spec(
        mut self,
        pair: &FilePair,
        input: &Path,
        shared: &CaseSpec,
        unchecked: &mut Vec<PathBuf>,
    ) -> Result<Option<CaseSpec>> {
        let checks_stderr = shared.checking.checks_stderr;
        if !checks_stderr && !self.0.contains_key(EXIT_CODE) {
            unchecked.extend(self.0.remove(STANDARD_ERROR));
        }
        if self.0.is_empty() && !checks_stderr {
            return Ok(None);
        }
        if let Some(file) = self.folders().find(|folder| !folder.is_dir()) {
            return Err(Error::content(file, None, "this must be a folder that holds the files"));
        }
        let beside = |extension: &str| input.with_file_name(format!("{}.{extension}", stem_for(&pair.stem)));
        let has_no_input = is_arguments_file(input.as_os_str());
        let answer = match &pair.answer {
            Some(answer) => answer.clone(),
            None if has_no_input => beside("ans"),
            None => answer_path_for(input),
        };
        let mut expected_outputs = Vec::new();
        if checks_stderr || self.0.contains_key(STANDARD_ERROR) {
            let file = self.0.remove(STANDARD_ERROR).unwrap_or_else(|| beside(STANDARD_ERROR));
            expected_outputs.push(ExpectedOutput {
                channel: OutputChannel::StandardError,
                expected: ExpectedText::File(file),
            });
        }
        if let Some(folder) = self.0.get(WRITTEN) {
            expected_outputs.extend(expected_files(folder)?);
        }
        let mut spec = shared.clone();
        if let Some(path) = self.0.get(ARGUMENTS) {
            spec.io.arguments = read_arguments(path)?;
        }
        spec.io.files = self.0.remove(GIVEN);
        spec.extras = Some(Arc::new(CaseExtras {
            input: if has_no_input { InputKind::Absent } else { InputKind::Ordinary },
            script: None,
            arguments_file: self.0.remove(ARGUMENTS),
            provided_files: Vec::new(),
            folders: Vec::new(),
            answer: ExpectedText::File(answer),
            exit: self.0.remove(EXIT_CODE).map(read_exit_code).transpose()?,
            expected_outputs,
        }));
        Ok(Some(spec))
    }
}

/// Returns an expected output for each file in a `NAME.written` folder.
fn expected_files(folder: &Path) -> Result<Vec<ExpectedOutput>> {
    let mut expected_outputs = Vec::new();
    let entries = walkdir::WalkDir::new(folder).follow_links(true).sort_by_file_name();
    for entry in entries {
        let path = entry.cannot("read", folder)?.into_path();
        let is_placeholder = [".DS_Store", ".gitkeep", ".keep"].iter().any(|name| path.ends_with(name));
        if let Ok(relative) = path.strip_prefix(folder)
            && !path.is_dir()
            && !is_placeholder
        {
            expected_outputs.push(ExpectedOutput {
                channel: OutputChannel::File(relative.into()),
                expected: ExpectedText::File(path),
            });
        }
    }
    if expected_outputs.is_empty() {
        let cause = "this folder is empty, so it checks nothing; put in it the files that must be written. \
                     They may be empty, and `casejudge accept` then fills them";
        return Err(Error::content(folder, None, cause));
    }
    Ok(expected_outputs)
}

/// Returns one note that names the first of `paths` and counts the others.
pub(super) fn summary_note(paths: &[PathBuf], cause: &str) -> Option<Diagnostic> {
    let mut note = Diagnostic::new(paths.iter().min()?, cause);
    if paths.len() > 1 {
        note.text += &format!("; likewise {}", crate::units::counted(paths.len() - 1, "other file"));
    }
    Some(note)
}
