//! The problems that `validate` can report.

use std::fmt;
use std::path::Path;

use serde::{Deserialize, Serialize};

/// The kind of a [`Finding`]. `docs/validating.md` describes each one.
///
/// The kebab-case names are stable, because `casejudge.toml` and scripts refer to them. The order of the
/// variants sets the severity: those up to `SelfTest` are errors, and the rest are warnings.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum FindingCode {
    // Errors.
    InvalidInput,
    InvalidAnswer,
    WrongAnswer,
    FailingSubmission,
    MissingAnswer,
    Unreadable,
    CannotCheck,
    NotAsDeclared,
    NondeterministicGenerator,
    SelfTest,
    // Warnings.
    BeyondConstraints,
    MissingInput,
    EmptyFile,
    DuplicateInput,
    NameCollision,
    Bom,
    #[serde(rename = "utf-16")]
    Utf16,
    Crlf,
    OddSeparator,
    TrailingBlanks,
    NoFinalNewline,
    LenientChecker,
    LenientValidator,
    UnreachedBound,
    RejectedAnswer,
    NoSecretData,
    Incomplete,
    UnusedFile,
    Unsupported,
}

/// How serious a finding is.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Severity {
    Error,
    Warning,
}

/// One problem that `validate` found, in the form that `--json` prints.
#[derive(Clone, Debug, Serialize)]
pub(crate) struct Finding {
    /// The file that has the problem.
    pub(crate) file: String,
    /// The line within that file, counted from 1.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) line: Option<u64>,
    pub(crate) severity: Severity,
    pub(crate) code: FindingCode,
    pub(crate) message: String,
    /// Advice on how to fix the problem.
    pub(crate) fix: &'static str,
}

impl Finding {
    /// Creates a finding whose severity and advice follow from `code`.
    pub(crate) fn new(code: FindingCode, file: &Path, line: Option<u64>, message: impl ToString) -> Self {
        let severity = if code <= FindingCode::SelfTest { Severity::Error } else { Severity::Warning };
        Self {
            file: crate::files::name_text(file),
            line,
            severity,
            code,
            message: message.to_string(),
            fix: code.advice(),
        }
    }
}

impl FindingCode {
    fn advice(self) -> &'static str {
        match self {
            Self::InvalidInput => "correct the input, or remove the case",
            Self::InvalidAnswer => "correct the answer, or the solution that made it",
            Self::WrongAnswer => {
                "correct the answer, or delete it and run `casejudge validate --write-answers`"
            }
            Self::FailingSubmission => {
                "correct the submission, or name the solution that is right with `--reference`"
            }
            Self::MissingAnswer => "add the answer, or run `casejudge validate --write-answers`",
            Self::Unreadable => "make it a readable regular file, or remove it",
            Self::CannotCheck => "fix the program or setting that the message names",
            Self::NotAsDeclared => "run `casejudge validate --refresh`, or correct the declaration",
            Self::NondeterministicGenerator => "seed its random numbers from its arguments, such as `{seed}`",
            Self::SelfTest => "fix the validator, or move the test to the right folder",
            Self::BeyondConstraints => "bring the input within the contest's constraints",
            Self::MissingInput => "add the input, or remove the answer",
            Self::EmptyFile => "fill it in, or ignore `empty-file` if it is meant to be empty",
            Self::DuplicateInput => "remove one of the two cases",
            Self::NameCollision => "rename one of the two",
            Self::Bom
            | Self::Utf16
            | Self::Crlf
            | Self::OddSeparator
            | Self::TrailingBlanks
            | Self::NoFinalNewline => "run `casejudge validate --fix`",
            Self::LenientChecker => "make the checker read and verify the whole output",
            Self::NoSecretData => "add the cases, or declare them in generators/generators.yaml",
            Self::LenientValidator => "make the validator read and verify the whole input",
            Self::UnreachedBound => "add such cases, or ignore `unreached-bound`",
            Self::RejectedAnswer => {
                "correct the answer or the checker; if answers are not outputs here, ignore `rejected-answer`"
            }
            Self::Incomplete => "add it, or ignore `incomplete`",
            Self::UnusedFile => "remove it",
            Self::Unsupported => "check it with another tool, or ignore `unsupported`",
        }
    }
}

impl fmt::Display for FindingCode {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        self.serialize(formatter)
    }
}
