//! The parts of a case beyond standard input and output: a script that starts the solution, files for it to
//! read, and the exit code, standard error and files that it must produce.

use std::path::{Path, PathBuf};
use std::sync::Arc;

/// The placeholder, in a command, an argument or a script, for the path of a copy of the input.
pub(crate) const INPUT_PLACEHOLDER: &str = "{input}";
/// The placeholder, in a custom layout, for the part of a path that differs from case to case.
pub(crate) const NAME_PLACEHOLDER: &str = "{name}";

/// What one case provides and expects beyond an input and an answer. It comes from a custom layout in
/// `casejudge.toml` or from files beside the input.
#[derive(Clone, Debug)]
pub(crate) struct CaseExtras {
    /// What kind of file the case's `input` path refers to.
    pub(crate) input: InputKind,
    /// The shell command that starts the solution, if it is not started directly.
    pub(crate) script: Option<Script>,
    /// The file that holds the case's arguments, if it has one.
    pub(crate) arguments_file: Option<PathBuf>,
    /// The files that a custom layout copies into the working folder.
    pub(crate) provided_files: Vec<ProvidedFile>,
    /// The folders to create in the working folder, because the layout expects files to be written there.
    pub(crate) folders: Vec<PathBuf>,
    /// The expected standard output. If it is a file, that file need not exist.
    pub(crate) answer: ExpectedText,
    /// The expected exit code, if the case specifies one.
    pub(crate) exit: Option<ExpectedExit>,
    /// What the solution must write besides standard output.
    pub(crate) expected_outputs: Vec<ExpectedOutput>,
}

/// What kind of file a case's `input` path refers to.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum InputKind {
    /// An ordinary input file.
    Ordinary,
    /// The case has no input. Its `input` path is the file that holds its arguments.
    Absent,
    /// A custom layout found the input at this path, relative to the layout's folder. The input's copy gets
    /// the same relative path.
    FromLayout(PathBuf),
}

/// A shell command line that starts the solution as `./PROGRAM`.
#[derive(Clone, Debug, serde::Serialize)]
pub(crate) struct Script {
    pub(crate) line: Arc<str>,
    /// The name by which `line` calls the solution.
    pub(crate) program: Arc<str>,
    /// The value of `{name}` for this case.
    pub(crate) name: String,
}

/// A file that is copied into the solution's working folder.
#[derive(Clone, Debug)]
pub(crate) struct ProvidedFile {
    /// The path of the copy, relative to the working folder.
    pub(crate) destination: Arc<Path>,
    /// The file to copy.
    pub(crate) source: Arc<Path>,
    /// Whether the file is specific to this case. A file that every case gets does not help to identify one.
    pub(crate) is_case_specific: bool,
}

/// The source of an expected text.
#[derive(Clone, Debug)]
pub(crate) enum ExpectedText {
    /// The content of this file.
    File(PathBuf),
    /// Text collected from marker comments in the input, such as `// expect: 3`.
    FromComments(Vec<u8>),
}

/// The exit code that a case expects.
#[derive(Clone, Debug)]
pub(crate) struct ExpectedExit {
    /// The code, or `None` if any will do.
    pub(crate) code: Option<i32>,
    /// The file that holds the code, or `None` if the code comes from comments in the input.
    pub(crate) file: Option<PathBuf>,
}

/// A text that a solution must write somewhere other than standard output. If the file with the expected text
/// is missing, the solution must write nothing there.
#[derive(Clone, Debug)]
pub(crate) struct ExpectedOutput {
    pub(crate) channel: OutputChannel,
    pub(crate) expected: ExpectedText,
}

/// Where a solution must write an [`ExpectedOutput`].
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum OutputChannel {
    StandardError,
    /// A file, relative to the working folder.
    File(PathBuf),
}

impl ExpectedText {
    /// Returns the file that holds the text, unless the text comes from comments.
    pub(crate) fn file(&self) -> Option<&Path> {
        match self {
            Self::File(path) => Some(path),
            Self::FromComments(_) => None,
        }
    }
}

impl CaseExtras {
    /// Returns whether judging the case requires running a program, so that a stored output is not enough.
    pub(crate) fn needs_a_program(&self) -> bool {
        self.script.is_some() || self.exit.is_some() || !self.expected_outputs.is_empty()
    }

    /// Returns the files that hold the expected exit code and outputs. The answer is not among them.
    pub(crate) fn expected_files(&self) -> impl Iterator<Item = &Path> {
        let of_exit = self.exit.iter().filter_map(|exit| exit.file.as_deref());
        of_exit
            .chain(self.expected_outputs.iter().filter_map(|expected_output| expected_output.expected.file()))
    }
}
