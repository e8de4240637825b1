//! The files that make up a plain case: how inputs, answers and sidecar files are named, and how the small
//! sidecars are parsed.
//!
//! A sidecar is an optional file or folder beside the input, such as `NAME.args` or `NAME.files`.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use super::settings_files;
use crate::error::{Error, Result};
use crate::files::{self, name_text};
use crate::model::ExpectedExit;

/// The standard layouts, as listed in the message about finding no cases.
pub(super) const LAYOUTS: &[&str] = &[
    "NAME.in or NAME.inp (with NAME.ans, .out or .expected)",
    "NAME with NAME.a",
    "input.txt",
    "input/input0.txt",
];

/// The extensions of an answer, best first.
const ANSWER_EXTENSIONS: [&str; 4] = ["ans", "expected", "out", "a"];
/// The names of an answer to an `input.txt`, best first.
const ANSWER_PREFIXES: [&str; 4] = ["expected_output", "expected", "answer", "output"];
/// The role of a `NAME.a` file.
const DOT_A: FileRole = FileRole::Answer { rank: 3 };
const INPUT_FOLDERS: &[&str] = &["input", "inputs"];
const OUTPUT_FOLDERS: &[&str] = &["output", "outputs"];

/// The part of a file name that an input shares with its answer.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum PairingKey<'a> {
    /// The `NAME` of `NAME.in`.
    Stem(&'a [u8]),
    /// The `0` of `input0.txt`.
    Suffix(&'a [u8]),
}

/// A [`PairingKey`] in lower case.
#[derive(PartialEq, Eq, Hash)]
pub(super) enum FoldedKey {
    Stem(String),
    Suffix(String),
}

impl PairingKey<'_> {
    pub(super) fn folded(self) -> FoldedKey {
        let fold = |text| name_text(OsStr::from_bytes(text)).to_lowercase();
        match self {
            Self::Stem(stem) => FoldedKey::Stem(fold(stem)),
            Self::Suffix(suffix) => FoldedKey::Suffix(fold(suffix)),
        }
    }
}

/// Whether a file is an input or an answer.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum FileRole {
    Input,
    /// If an input has several answers, the one with the lowest rank is used.
    Answer {
        rank: usize,
    },
}

/// A file whose name marks it as an input or an answer.
#[derive(Clone, Copy)]
pub(super) struct CaseFile<'a> {
    folder: &'a Path,
    name: &'a OsStr,
    pub(super) key: PairingKey<'a>,
    pub(super) role: FileRole,
}

impl<'a> CaseFile<'a> {
    /// Recognises an input or an answer by its name alone.
    pub(super) fn classify(folder: &'a Path, name: &'a OsStr) -> Option<Self> {
        let file = |key, role| Some(Self { folder, name, key, role });
        // Notepad saves `1.in` as `1.in.txt`.
        let bytes = settings_files::without_txt(name).as_bytes();
        let has_txt = bytes.len() < name.len();
        if let Some(dot) = memchr::memrchr(b'.', bytes) {
            let has_extension = |known: &str| bytes[dot + 1..].eq_ignore_ascii_case(known.as_bytes());
            if has_extension("in") || has_extension("inp") {
                return file(PairingKey::Stem(&bytes[..dot]), FileRole::Input);
            }
            if let Some(rank) = ANSWER_EXTENSIONS.into_iter().position(has_extension) {
                return file(PairingKey::Stem(&bytes[..dot]), FileRole::Answer { rank });
            }
        }
        if !has_txt {
            return None;
        }
        if let Some(suffix) = suffix_after("input", bytes) {
            return file(PairingKey::Suffix(suffix), FileRole::Input);
        }
        for (rank, prefix) in ANSWER_PREFIXES.into_iter().enumerate() {
            if let Some(suffix) = suffix_after(prefix, bytes) {
                return file(PairingKey::Suffix(suffix), FileRole::Answer { rank });
            }
        }
        None
    }

    /// Treats `name` as an input without an extension, whose answer is `NAME.a`.
    pub(super) fn bare_input(folder: &'a Path, name: &'a OsStr) -> Self {
        Self { folder, name, key: PairingKey::Stem(name.as_bytes()), role: FileRole::Input }
    }

    /// Treats a `NAME.args` file as the input of a case that has no other.
    pub(super) fn standing_in_for_input(folder: &'a Path, name: &'a OsStr) -> Self {
        let stem = Path::new(settings_files::without_txt(name)).file_stem().unwrap_or_default();
        Self { folder, name, key: PairingKey::Stem(stem.as_bytes()), role: FileRole::Input }
    }

    pub(super) fn path(&self) -> PathBuf {
        let mut path = PathBuf::with_capacity(self.folder.as_os_str().len() + 1 + self.name.len());
        path.extend([self.folder, self.name.as_ref()]);
        path
    }

    /// Returns the last component of the case id. It is empty if the folder itself is the case.
    pub(super) fn stem(&self) -> String {
        match self.key {
            PairingKey::Stem(stem) => name_text(OsStr::from_bytes(stem)),
            PairingKey::Suffix([]) => String::new(),
            PairingKey::Suffix(_) => name_text(Path::new(self.name).file_stem().unwrap_or_default()),
        }
    }

    pub(super) fn is_better_answer_than(&self, other: &Self) -> bool {
        (self.role, self.name) < (other.role, other.name)
    }

    pub(super) fn is_dot_a(&self) -> bool {
        self.role == DOT_A && matches!(self.key, PairingKey::Stem(_))
    }

    pub(super) fn is_numbered(&self) -> bool {
        matches!(self.key, PairingKey::Stem(stem) if stem.iter().all(u8::is_ascii_digit))
    }

    /// Returns whether to report this file if it has no input. A compiler's `a.out` and a library's `libm.a`
    /// are not answers.
    pub(super) fn is_likely_answer(&self) -> bool {
        if self.is_dot_a() { self.is_numbered() } else { self.name != "a.out" }
    }
}

/// Returns whether `name` by itself marks a file as an input. An input without an extension does not qualify.
pub(super) fn is_input_name(name: &OsStr) -> bool {
    CaseFile::classify(Path::new(""), name).is_some_and(|file| file.role == FileRole::Input)
}

/// Returns what follows `prefix` in `stem`, provided that it is empty or starts with a number.
fn suffix_after<'a>(prefix: &str, stem: &'a [u8]) -> Option<&'a [u8]> {
    let (start, suffix) = stem.split_at_checked(prefix.len())?;
    if !start.eq_ignore_ascii_case(prefix.as_bytes()) {
        return None;
    }
    match suffix {
        [] | [b'0'..=b'9', ..] | [b'_' | b'-' | b'.', b'0'..=b'9', ..] => Some(suffix),
        _ => None,
    }
}

/// If `folder` is called `input`, returns the `output` folder beside it.
pub(super) fn answer_folder(folder: &Path, resolved: &Path) -> Option<PathBuf> {
    if !name_matches(resolved, INPUT_FOLDERS) {
        return None;
    }
    sibling(folder, resolved, OUTPUT_FOLDERS)
}

/// Returns whether `folder` is called `output` and has an `input` folder beside it.
pub(super) fn is_answer_folder(folder: &Path, resolved: &Path) -> bool {
    name_matches(resolved, OUTPUT_FOLDERS) && sibling(folder, resolved, INPUT_FOLDERS).is_some()
}

fn name_matches(path: &Path, names: &[&str]) -> bool {
    path.file_name().is_some_and(|actual| names.iter().any(|name| actual.eq_ignore_ascii_case(name)))
}

/// Finds a folder beside `folder` that has one of `names`.
fn sibling(folder: &Path, resolved: &Path, names: &[&str]) -> Option<PathBuf> {
    let parent = if folder.file_name().is_some() { files::folder_of(folder) } else { resolved.parent()? };
    let siblings = files::visible_entries(parent).ok()?;
    siblings.into_iter().find(|sibling| name_matches(sibling, names) && sibling.is_dir())
}

/// Returns the path at which the answer to `input` belongs, in the layout that the input's name implies.
pub(crate) fn answer_path_for(input: &Path) -> PathBuf {
    let folder = files::folder_of(input);
    let file = CaseFile::classify(folder, input.file_name().unwrap_or_default());
    let beside = match file.map(|file| file.key) {
        Some(PairingKey::Stem(stem)) => input.with_file_name(OsStr::from_bytes(&[stem, b".ans"].concat())),
        Some(PairingKey::Suffix(suffix)) => {
            input.with_file_name(OsStr::from_bytes(&[b"output", suffix, b".txt"].concat()))
        }
        None => input.with_added_extension("a"),
    };
    match answer_folder(folder, &files::resolve(folder)) {
        Some(answers) => answers.join(beside.file_name().unwrap_or_default()),
        None => beside,
    }
}

/// The extension of the sidecar with the command-line arguments.
pub(super) const ARGUMENTS: &str = "args";
/// The extension of the sidecar with the expected exit code.
pub(super) const EXIT_CODE: &str = "rc";
/// The extension of the sidecar with the expected standard error.
pub(super) const STANDARD_ERROR: &str = "err";
/// The extension of the folder of files that the solution is given.
pub(super) const GIVEN: &str = "files";
/// The extension of the folder of files that the solution must write.
pub(super) const WRITTEN: &str = "written";

/// Returns the one of `known` that is the extension of `name`, ignoring letter case and an extra `.txt`.
pub(super) fn extension_among(name: &OsStr, known: &[&'static str]) -> Option<&'static str> {
    let actual = Path::new(settings_files::without_txt(name)).extension()?;
    known.iter().copied().find(|extension| actual.eq_ignore_ascii_case(extension))
}

pub(super) fn is_arguments_file(name: &OsStr) -> bool {
    extension_among(name, &[ARGUMENTS]).is_some()
}

pub(super) fn is_sidecar_folder_name(name: &OsStr) -> bool {
    extension_among(name, &[GIVEN, WRITTEN]).is_some()
}

/// Returns whether `name` has the form `NAME.rc` or `NAME.written`.
pub(super) fn is_expectation_name(name: &OsStr) -> bool {
    extension_among(name, &[EXIT_CODE, WRITTEN]).is_some()
}

/// Returns whether a sidecar that belongs to no case really states an expectation. Other tools have `.rc`
/// files too.
pub(super) fn is_expectation(path: &Path) -> bool {
    is_expectation_name(path.as_os_str()) && (path.is_dir() || read_exit_code(path.into()).is_ok())
}

/// Returns the `NAME` of a case's sidecars. It is `input` if the folder itself is the case.
pub(super) fn stem_for(case_stem: &str) -> &str {
    if case_stem.is_empty() { "input" } else { case_stem }
}

/// Reads a file of command-line arguments, which are split as a shell would split them.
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
    let text = files::read_text(&path)?;
    match text.trim().parse::<u8>() {
        Ok(code) => Ok(ExpectedExit { code: Some(code.into()), file: Some(path) }),
        Err(_) if text.trim().eq_ignore_ascii_case("any") => {
            Ok(ExpectedExit { code: None, file: Some(path) })
        }
        Err(_) => Err(Error::content(
            &path,
            Some(1),
            "this must be an exit code: one number from 0 to 255, or `any`",
        )),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_answer_is_named_after_its_input() {
        for (input, answer) in [
            ("set/1.in", "set/1.ans"),
            ("set/a.b.INP", "set/a.b.ans"),
            ("set/input.txt", "set/output.txt"),
            ("set/Input_07.txt", "set/output_07.txt"),
            ("set/01", "set/01.a"),
            ("set/inputs.txt", "set/inputs.txt.a"),
        ] {
            assert_eq!(answer_path_for(Path::new(input)), Path::new(answer));
        }
    }
}
