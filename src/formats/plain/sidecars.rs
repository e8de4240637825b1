//! The files beside a case that give it arguments, files, an exit code and more to write.

use std::collections::HashMap;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::layouts::answer_path_for;
use super::pairing::Pair;
use crate::error::{Error, IoContext, Result};
use crate::files::{self, name_text};
use crate::formats::settings_files;
use crate::formats::walk::Folder;
use crate::model::{
    CaseExtras, CaseSpec, Channel, Diagnostic, Expected, ExpectedExit, ExpectedOutput, InputKind,
};

const ARGUMENTS: &str = "args";
const EXIT_CODE: &str = "rc";
const STANDARD_ERROR: &str = "err";
const GIVEN: &str = "files";
const WRITTEN: &str = "written";

/// One case's, by extension.
#[derive(Default)]
pub(super) struct Sidecars(HashMap<&'static str, PathBuf>);

/// Those of one folder.
#[derive(Default)]
pub(super) struct Sorted {
    /// By the index of their pair.
    pub(super) by_pair: HashMap<usize, Sidecars>,
    pub(super) strays: Vec<PathBuf>,
}

fn extension_among(name: &OsStr, known: &[&'static str]) -> Option<&'static str> {
    let own = Path::new(settings_files::without_txt(name)).extension()?;
    known.iter().copied().find(|extension| own.eq_ignore_ascii_case(extension))
}

pub(super) fn holds_arguments(name: &OsStr) -> bool {
    extension_among(name, &[ARGUMENTS]).is_some()
}

pub(in crate::formats) fn may_be_folder_of_a_case(name: &OsStr) -> bool {
    extension_among(name, &[GIVEN, WRITTEN]).is_some()
}

/// Whether the name is that of a `NAME.rc` or a `NAME.written`.
pub(in crate::formats) fn may_be_expectation(name: &OsStr) -> bool {
    extension_among(name, &[EXIT_CODE, WRITTEN]).is_some()
}

/// Whether a sidecar without a case says what is expected. Other tools' files are called `.rc` too.
pub(super) fn is_expectation(path: &Path) -> bool {
    may_be_expectation(path.as_os_str()) && (path.is_dir() || read_exit_code(path.into()).is_ok())
}

/// The `NAME` that a case's sidecars have. In a folder that is one case, it is that of `input.txt`.
pub(super) fn stem_for(case_stem: &str) -> &str {
    if case_stem.is_empty() { "input" } else { case_stem }
}

pub(super) fn sort_out(folder: &Folder, pairs: &[Pair]) -> Sorted {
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
    let mut sorted = Sorted::default();
    if found.is_empty() || pairs.is_empty() {
        return sorted;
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
                sorted.strays.extend(sorted.by_pair.entry(index).or_default().0.insert(kind, path))
            }
            None => sorted.strays.push(path),
        }
    }
    sorted
}

impl Sidecars {
    /// They hold no cases, whatever their files are called.
    pub(super) fn folders(&self) -> impl Iterator<Item = &PathBuf> {
        [GIVEN, WRITTEN].into_iter().filter_map(|kind| self.0.get(kind))
    }

    /// The case's own spec, or `None` if nothing of this counts. `unchecked` gets a `NAME.err` that does not.
    pub(super) fn describe(
        mut self,
        pair: &Pair,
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
        let lacks_input = holds_arguments(input.as_os_str());
        let answer = match &pair.answer {
            Some(answer) => answer.clone(),
            None if lacks_input => beside("ans"),
            None => answer_path_for(input),
        };
        let mut expected_outputs = Vec::new();
        if checks_stderr || self.0.contains_key(STANDARD_ERROR) {
            let file = self.0.remove(STANDARD_ERROR).unwrap_or_else(|| beside(STANDARD_ERROR));
            expected_outputs
                .push(ExpectedOutput { channel: Channel::StandardError, expected: Expected::File(file) });
        }
        if let Some(folder) = self.0.get(WRITTEN) {
            expected_outputs.extend(files_to_write(folder)?);
        }
        let mut spec = shared.clone();
        if let Some(path) = self.0.get(ARGUMENTS) {
            spec.io.arguments = read_arguments(path)?;
        }
        spec.io.files = self.0.remove(GIVEN);
        spec.extras = Some(Arc::new(CaseExtras {
            input: if lacks_input { InputKind::Absent } else { InputKind::Ordinary },
            script: None,
            given: Vec::new(),
            folders: Vec::new(),
            answer: Expected::File(answer),
            exit: self.0.remove(EXIT_CODE).map(read_exit_code).transpose()?,
            expected_outputs,
        }));
        Ok(Some(spec))
    }
}

fn files_to_write(folder: &Path) -> Result<Vec<ExpectedOutput>> {
    let mut expected_outputs = Vec::new();
    let entries = walkdir::WalkDir::new(folder).follow_links(true).sort_by_file_name();
    for entry in entries {
        let path = entry.cannot("read", folder)?.into_path();
        let is_keepsake = [".DS_Store", ".gitkeep", ".keep"].iter().any(|name| path.ends_with(name));
        if let Ok(place) = path.strip_prefix(folder)
            && !path.is_dir()
            && !is_keepsake
        {
            expected_outputs.push(ExpectedOutput {
                channel: Channel::File(place.into()),
                expected: Expected::File(path),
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

pub(super) fn read_arguments(path: &Path) -> Result<Vec<String>> {
    let text = files::read_text(path)?;
    if let Some(offset) = text.find('\0') {
        let line = files::line_at(text.as_bytes(), offset);
        return Err(Error::content(path, Some(line), "an argument cannot hold a NUL"));
    }
    let in_file = |error| Error::content(path, None, format!("cannot split this into words: {error}"));
    shell_words::split(&text).map_err(in_file)
}

pub(super) fn read_exit_code(path: PathBuf) -> Result<ExpectedExit> {
    match files::read_text(&path)?.trim().parse::<u8>() {
        Ok(code) => Ok(ExpectedExit { code: code.into(), file: Some(path) }),
        Err(_) => Err(Error::content(&path, Some(1), "this must be an exit code: one number from 0 to 255")),
    }
}

/// One note for all of `paths`.
pub(super) fn note_on(paths: &[PathBuf], cause: &str) -> Option<Diagnostic> {
    let mut note = Diagnostic::new(paths.iter().min()?, cause);
    if paths.len() > 1 {
        note.text += &format!("; likewise {}", crate::units::counted(paths.len() - 1, "other file"));
    }
    Some(note)
}
