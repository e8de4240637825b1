//! What a case is besides standard input and output: how it starts a solution, and what else it asks of it.

use std::path::{Path, PathBuf};
use std::sync::Arc;

/// In a command, an argument or a script, it stands for the path of a copy of the input.
pub(crate) const INPUT_WORD: &str = "{input}";
/// In a layout, it stands for the part of a path that differs from case to case.
pub(crate) const NAME_WORD: &str = "{name}";

#[derive(Clone, Debug)]
pub(crate) struct CaseExtras {
    pub(crate) input: InputKind,
    pub(crate) script: Option<Script>,
    /// What a layout has copied into the working folder.
    pub(crate) given: Vec<GivenFile>,
    /// Those of the working folder in which a layout has files written.
    pub(crate) folders: Vec<PathBuf>,
    /// Standard output. A file need not exist.
    pub(crate) answer: Expected,
    pub(crate) exit: Option<ExpectedExit>,
    pub(crate) expected_outputs: Vec<ExpectedOutput>,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum InputKind {
    Ordinary,
    /// The case's `input` is the file that holds its arguments.
    Absent,
    /// A layout found it at this path below its own folder, which its copy has too.
    LaidOut(PathBuf),
}

/// A line for the shell, which starts the solution as `./PROGRAM`.
#[derive(Clone, Debug, serde::Serialize)]
pub(crate) struct Script {
    pub(crate) line: Arc<str>,
    pub(crate) program: Arc<str>,
    /// What `{name}` stands for.
    pub(crate) name: String,
}

#[derive(Clone, Debug)]
pub(crate) struct GivenFile {
    /// Within the working folder.
    pub(crate) place: Arc<Path>,
    pub(crate) original: Arc<Path>,
    /// False for a file that every case gets, and that tells none from another.
    pub(crate) is_own: bool,
}

#[derive(Clone, Debug)]
pub(crate) enum Expected {
    File(PathBuf),
    /// Gathered from comments in the input.
    Marked(Vec<u8>),
}

#[derive(Clone, Debug)]
pub(crate) struct ExpectedExit {
    pub(crate) code: i32,
    /// `None` if it comes from comments in the input.
    pub(crate) file: Option<PathBuf>,
}

/// Something that a solution must write. Where the expected file is missing, that is nothing.
#[derive(Clone, Debug)]
pub(crate) struct ExpectedOutput {
    pub(crate) channel: Channel,
    pub(crate) expected: Expected,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Channel {
    StandardError,
    /// Within the working folder.
    File(PathBuf),
}

impl Expected {
    pub(crate) fn file(&self) -> Option<&Path> {
        match self {
            Self::File(path) => Some(path),
            Self::Marked(_) => None,
        }
    }
}

impl CaseExtras {
    /// Whether it asks for something that only a running program can show.
    pub(crate) fn needs_a_program(&self) -> bool {
        self.script.is_some() || self.exit.is_some() || !self.expected_outputs.is_empty()
    }

    /// The files that say what is expected, besides the answer.
    pub(crate) fn expected_files(&self) -> impl Iterator<Item = &Path> {
        let of_exit = self.exit.iter().filter_map(|exit| exit.file.as_deref());
        of_exit
            .chain(self.expected_outputs.iter().filter_map(|expected_output| expected_output.expected.file()))
    }
}
