//! The protocols of external checkers, interactors and validators: how such a program is called, and what its
//! exit code and messages mean.
//!
//! Nothing here starts a process. The caller finds a [`JuryProgram`]'s protocol with [`of`], asks it for the
//! arguments, and runs the program. It then describes the finished run in a [`Reply`], and [`Reply::result`]
//! turns that into a verdict, a message and a score. Any behaviour that the protocol does not define is an
//! error, which becomes `JE`. It is never blamed on the solution.
//!
//! This module also parses the names by which a user chooses these programs, such as `testlib:check.cpp`.
//!
//! To add a protocol, implement [`Protocol`] in a new file and list it in [`ALL`].

pub(crate) mod cms;
pub(crate) mod icpc;
pub(crate) mod library_checker;
pub(crate) mod testlib;

use std::fmt::Display;
use std::path::{Path, PathBuf};

use crate::checkers::{Comparison, Source};
use crate::error::{Error, Result};
use crate::exec::ProcessResult;
use crate::files::Content;
use crate::model::{CaseResult, CaseSpec, Checker, JuryProgram, Recipe};
use crate::problems;

/// Every protocol.
static ALL: [&dyn Protocol; 4] =
    [&icpc::Icpc, &testlib::Testlib, &cms::Cms, &library_checker::LibraryChecker];

/// The message for a rejection when the checker gives none.
const DEFAULT_REJECTION: &str = "the checker rejected the output";

/// A convention for calling a jury program and interpreting its result.
pub(crate) trait Protocol: Sync {
    /// Returns the name that selects the protocol, as in `NAME:PATH`.
    fn name(&self) -> &'static str;
    /// Returns the arguments for a checker or interactor that runs in `folder`. It also creates whatever they
    /// refer to in that folder, except the output file.
    fn arguments(&self, case: CaseFiles, folder: &Path) -> Result<Vec<PathBuf>>;
    /// Returns the name of the file, in the working folder, from which a checker reads the output and to
    /// which an interactor writes one. `None` means that a checker reads standard input.
    fn output_file(&self) -> Option<&'static str>;
    /// Returns whether the solution can still pass after an interactor exits with `code`.
    fn may_accept(&self, code: i32) -> bool;
    /// Returns the exit code with which an input validator accepts an input.
    fn valid_input_code(&self) -> i32;
    /// Returns the arguments for a validator that the user names, as opposed to one from a package.
    fn default_validator_arguments(&self) -> Vec<String> {
        Vec::new()
    }
    /// Returns whether a user can write `NAME:PATH`. If not, only a package format can choose this protocol.
    fn is_user_selectable(&self) -> bool {
        true
    }

    /// Interprets a finished run. An error means that the program failed or broke the protocol.
    fn result(&self, reply: &Reply) -> Result<CaseResult>;
}

/// The absolute paths of the case's files, to pass to a checker or interactor.
pub(crate) struct CaseFiles {
    pub(crate) input: PathBuf,
    pub(crate) answer: PathBuf,
}

/// A finished run of a checker or interactor.
pub(crate) struct Reply<'a> {
    /// The program that ran.
    pub(crate) jury: &'a JuryProgram,
    /// The settings of the case, which give the limits and the scoring.
    pub(crate) spec: &'a CaseSpec,
    /// How the program ended, and its standard error.
    pub(crate) process: &'a ProcessResult,
    /// The standard output of a checker. It is empty for an interactor.
    pub(crate) stdout: &'a Content,
    /// The program's working folder, where it may have left feedback files.
    pub(crate) folder: &'a Path,
    /// The solution's output, as the program received it.
    pub(crate) output: Source<'a>,
}

impl Reply<'_> {
    /// Interprets the run according to the program's protocol.
    pub(crate) fn result(&self) -> Result<CaseResult> {
        of(self.jury).result(self)
    }

    /// Returns the error "the checker NAME `cause`", followed by the program's standard error.
    fn judge_error(&self, cause: impl Display) -> Error {
        let mut text = format!("the checker {} {cause}", self.jury.name());
        if !self.process.stderr.is_empty() {
            text = format!("{text}\n{}", self.process.stderr);
        }
        Error::setup(text)
    }

    /// Returns the error for a crash, an exceeded limit or an undefined exit code. `codes` describes the exit
    /// codes that the protocol defines.
    fn unexpected_exit(&self, codes: &str) -> Error {
        let how = self.process.termination.describe(&self.spec.jury_limits());
        match self.process.termination.code() {
            Some(_) => self.judge_error(format!("{how}, but {codes}")),
            None => self.judge_error(how),
        }
    }
}

/// Returns the protocol of a jury program.
pub(crate) fn of(program: &JuryProgram) -> &'static dyn Protocol {
    let found = ALL.into_iter().find(|protocol| protocol.name() == program.protocol);
    found.expect("a program is made with the name of a protocol in the table")
}

fn user_selectable() -> impl Iterator<Item = &'static dyn Protocol> {
    ALL.into_iter().filter(|protocol| protocol.is_user_selectable())
}

/// Returns the protocol that a user can select by `name`.
fn named(name: &str) -> Option<&'static dyn Protocol> {
    user_selectable().find(|protocol| protocol.name() == name)
}

/// Parses `PROTOCOL:PATH`.
fn parse_program(text: &str) -> Result<JuryProgram, String> {
    if let Some((name, path)) = text.split_once(':')
        && let Some(protocol) = named(name)
        && !path.is_empty()
    {
        return Ok(JuryProgram::new(protocol.name(), Recipe::at(path)));
    }
    let forms: Vec<String> =
        user_selectable().map(|protocol| format!("`{}:PATH`", protocol.name())).collect();
    Err(format!("`{text}` is not {}", forms.join(" or ")))
}

/// Parses an input validator given as `PROTOCOL:PATH`.
pub(crate) fn parse_validator(text: &str) -> Result<JuryProgram, String> {
    let program = parse_program(text)?;
    Ok(JuryProgram { arguments: of(&program).default_validator_arguments(), ..program })
}

/// Parses an interactor given as `PROTOCOL:PATH`.
pub(crate) fn parse_interactor(text: &str) -> Result<JuryProgram, String> {
    let program = parse_program(text)?;
    if program.protocol == cms::NAME {
        return Err(
            "CMS's communication tasks are not supported; an interactor is `icpc:PATH` or `testlib:PATH`"
                .into(),
        );
    }
    Ok(program)
}

/// Parses a checker: the name of a built-in problem, `PROTOCOL:PATH`, or the name of a [`Comparison`].
pub(crate) fn parse_checker(text: &str) -> Result<Checker, String> {
    if let Some(problem) = problems::named(text) {
        return Ok(Checker::BuiltIn(problem));
    }
    if text.split_once(':').is_some_and(|(name, _)| named(name).is_some()) {
        return Ok(Checker::External(vec![parse_program(text)?]));
    }
    text.parse::<Comparison>().map(Checker::Compare).map_err(|error| error.to_string())
}

/// Runs the parsers of checkers' messages on arbitrary data, for the fuzzer.
#[cfg(fuzzing)]
pub(crate) fn read_for_fuzzing(code: u8, messages: &[u8], output: &[u8]) {
    testlib::read_for_fuzzing(code, &String::from_utf8_lossy(messages), output);
    if let Ok(outcome) = cms::outcome(messages) {
        assert!((0.0..=1.0).contains(&outcome));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_program_needs_a_known_protocol_and_a_path() {
        let program = parse_program("testlib:a:b.cpp").unwrap();
        assert_eq!((program.protocol, program.name().as_str()), ("testlib", "a:b.cpp"));
        for text in ["icpc:", "other:a.cpp", "a.cpp"] {
            assert_eq!(
                parse_program(text).unwrap_err(),
                format!("`{text}` is not `icpc:PATH` or `testlib:PATH` or `cms:PATH`")
            );
        }
        assert!(matches!(parse_checker("icpc-default:case_sensitive"), Ok(Checker::Compare(_))));
    }
}
