//! The names that inputs, answers and their folders go by.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use crate::files::{self, name_text};
use crate::formats::settings_files;

/// The layouts, as a user who has none of them is told.
pub(crate) const LAYOUTS: &[&str] = &[
    "NAME.in or NAME.inp (with NAME.ans, .out or .expected)",
    "NAME with NAME.a",
    "input.txt",
    "input/input0.txt",
];

/// In both lists, the earlier is the better answer.
const ANSWER_EXTENSIONS: [&str; 4] = ["ans", "expected", "out", "a"];
const ANSWER_PREFIXES: [&str; 4] = ["expected_output", "expected", "answer", "output"];
const DOT_A: Role = Role::Answer { rank: 3 };
const INPUT_FOLDERS: &[&str] = &["input", "inputs"];
const OUTPUT_FOLDERS: &[&str] = &["output", "outputs"];

/// What an input and its answer have in common.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Key<'a> {
    /// `NAME` in `NAME.in`.
    Stem(&'a [u8]),
    /// `0` in `input0.txt`.
    Suffix(&'a [u8]),
}

/// A [`Key`] in lower case.
#[derive(PartialEq, Eq, Hash)]
pub(super) enum FoldedKey {
    Stem(String),
    Suffix(String),
}

impl Key<'_> {
    pub(super) fn folded(self) -> FoldedKey {
        let fold = |text| name_text(OsStr::from_bytes(text)).to_lowercase();
        match self {
            Self::Stem(stem) => FoldedKey::Stem(fold(stem)),
            Self::Suffix(suffix) => FoldedKey::Suffix(fold(suffix)),
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Role {
    Input,
    /// Among the answers to one input, the lowest rank wins.
    Answer {
        rank: usize,
    },
}

/// A file that is named as part of a case.
#[derive(Clone, Copy)]
pub(super) struct CaseFile<'a> {
    folder: &'a Path,
    name: &'a OsStr,
    pub(super) key: Key<'a>,
    pub(super) role: Role,
}

impl<'a> CaseFile<'a> {
    pub(super) fn classify(folder: &'a Path, name: &'a OsStr) -> Option<Self> {
        let file = |key, role| Some(Self { folder, name, key, role });
        // Notepad saves `1.in` as `1.in.txt`.
        let bytes = settings_files::without_txt(name).as_bytes();
        let has_txt = bytes.len() < name.len();
        if let Some(dot) = memchr::memrchr(b'.', bytes) {
            let has_extension = |known: &str| bytes[dot + 1..].eq_ignore_ascii_case(known.as_bytes());
            if has_extension("in") || has_extension("inp") {
                return file(Key::Stem(&bytes[..dot]), Role::Input);
            }
            if let Some(rank) = ANSWER_EXTENSIONS.into_iter().position(has_extension) {
                return file(Key::Stem(&bytes[..dot]), Role::Answer { rank });
            }
        }
        if !has_txt {
            return None;
        }
        if let Some(suffix) = suffix_after("input", bytes) {
            return file(Key::Suffix(suffix), Role::Input);
        }
        for (rank, prefix) in ANSWER_PREFIXES.into_iter().enumerate() {
            if let Some(suffix) = suffix_after(prefix, bytes) {
                return file(Key::Suffix(suffix), Role::Answer { rank });
            }
        }
        None
    }

    /// The input `NAME` that goes with an answer `NAME.a`.
    pub(super) fn bare_input(folder: &'a Path, name: &'a OsStr) -> Self {
        Self { folder, name, key: Key::Stem(name.as_bytes()), role: Role::Input }
    }

    pub(super) fn in_place_of_input(folder: &'a Path, name: &'a OsStr) -> Self {
        let stem = Path::new(settings_files::without_txt(name)).file_stem().unwrap_or_default();
        Self { folder, name, key: Key::Stem(stem.as_bytes()), role: Role::Input }
    }

    pub(super) fn path(&self) -> PathBuf {
        let mut path = PathBuf::with_capacity(self.folder.as_os_str().len() + 1 + self.name.len());
        path.extend([self.folder, self.name.as_ref()]);
        path
    }

    /// The last part of the case id; empty if the folder is the case.
    pub(super) fn stem(&self) -> String {
        match self.key {
            Key::Stem(stem) => name_text(OsStr::from_bytes(stem)),
            Key::Suffix([]) => String::new(),
            Key::Suffix(_) => name_text(Path::new(self.name).file_stem().unwrap_or_default()),
        }
    }

    pub(super) fn is_better_answer_than(&self, other: &Self) -> bool {
        (self.role, self.name) < (other.role, other.name)
    }

    pub(super) fn is_dot_a(&self) -> bool {
        self.role == DOT_A && matches!(self.key, Key::Stem(_))
    }

    pub(super) fn is_numbered(&self) -> bool {
        matches!(self.key, Key::Stem(stem) if stem.iter().all(u8::is_ascii_digit))
    }

    /// A compiler's `a.out` and a library's `libm.a` are not answers that lost their input.
    pub(super) fn is_likely_answer(&self) -> bool {
        if self.is_dot_a() { self.is_numbered() } else { self.name != "a.out" }
    }
}

/// Whether `name` is that of an input, in a layout that needs no other file to tell.
pub(crate) fn is_input_name(name: &OsStr) -> bool {
    CaseFile::classify(Path::new(""), name).is_some_and(|file| file.role == Role::Input)
}

/// What follows `prefix` in `stem`, if that is nothing or starts with a number.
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

/// The `output` folder that goes with an `input` folder.
pub(crate) fn answer_folder(folder: &Path, resolved: &Path) -> Option<PathBuf> {
    if !is_called(resolved, INPUT_FOLDERS) {
        return None;
    }
    sibling(folder, resolved, OUTPUT_FOLDERS)
}

/// Whether this is the `output` folder of an `input` folder.
pub(super) fn is_answer_folder(folder: &Path, resolved: &Path) -> bool {
    is_called(resolved, OUTPUT_FOLDERS) && sibling(folder, resolved, INPUT_FOLDERS).is_some()
}

fn is_called(path: &Path, names: &[&str]) -> bool {
    path.file_name().is_some_and(|own| names.iter().any(|name| own.eq_ignore_ascii_case(name)))
}

/// The folder beside this one that has one of `names`.
fn sibling(folder: &Path, resolved: &Path, names: &[&str]) -> Option<PathBuf> {
    let parent = if folder.file_name().is_some() { files::folder_of(folder) } else { resolved.parent()? };
    let siblings = files::visible_entries(parent).ok()?;
    siblings.into_iter().find(|sibling| is_called(sibling, names) && sibling.is_dir())
}

/// Where the layout of `input` keeps its answer.
pub(crate) fn answer_path_for(input: &Path) -> PathBuf {
    let folder = files::folder_of(input);
    let file = CaseFile::classify(folder, input.file_name().unwrap_or_default());
    let beside = match file.map(|file| file.key) {
        Some(Key::Stem(stem)) => input.with_file_name(OsStr::from_bytes(&[stem, b".ans"].concat())),
        Some(Key::Suffix(suffix)) => {
            input.with_file_name(OsStr::from_bytes(&[b"output", suffix, b".txt"].concat()))
        }
        None => input.with_added_extension("a"),
    };
    match answer_folder(folder, &files::resolve(folder)) {
        Some(answers) => answers.join(beside.file_name().unwrap_or_default()),
        None => beside,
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
