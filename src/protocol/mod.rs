//! How a setter's checker, interactor or validator is called, and what its answer means.
//! Anything unforeseen is an error, never a verdict. A new protocol is a module and a line in [`ALL`].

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

static ALL: [&dyn Protocol; 4] =
    [&icpc::Icpc, &testlib::Testlib, &cms::Cms, &library_checker::LibraryChecker];

/// For a checker that rejects without a word.
const REJECTED: &str = "the checker rejected the output";

pub(crate) trait Protocol: Sync {
    /// As in `NAME:PATH`.
    fn name(&self) -> &'static str;
    /// Also makes whatever they name in the helper's working `folder`, apart from the output file.
    fn arguments(&self, case: CaseFiles, folder: &Path) -> Result<Vec<PathBuf>>;
    /// The file in the working folder from which a checker reads the output, and to which an interactor writes one.
    fn output_file(&self) -> Option<&'static str>;
    /// Whether the solution may still pass after an interactor exits with this code.
    fn may_accept(&self, code: i32) -> bool;
    /// What an input validator exits with to accept.
    fn valid_input_code(&self) -> i32;
    /// For a validator that the user names.
    fn usual_validator_arguments(&self) -> Vec<String> {
        Vec::new()
    }
    /// False for one that only a package can ask for.
    fn is_offered(&self) -> bool {
        true
    }

    fn result(&self, reply: &Reply) -> Result<CaseResult>;
}

/// Absolute paths.
pub(crate) struct CaseFiles {
    pub(crate) input: PathBuf,
    pub(crate) answer: PathBuf,
}

/// A checker or interactor that has ended.
pub(crate) struct Reply<'a> {
    pub(crate) helper: &'a JuryProgram,
    pub(crate) spec: &'a CaseSpec,
    pub(crate) finished: &'a ProcessResult,
    /// What a checker printed. Empty for an interactor.
    pub(crate) stdout: &'a Content,
    /// Its working folder.
    pub(crate) folder: &'a Path,
    /// What it was given of the solution's.
    pub(crate) output: Source<'a>,
}

impl Reply<'_> {
    pub(crate) fn result(&self) -> Result<CaseResult> {
        of(self.helper).result(self)
    }

    fn broken(&self, cause: impl Display) -> Error {
        let mut text = format!("the checker {} {cause}", self.helper.name());
        if !self.finished.stderr.is_empty() {
            text = format!("{text}\n{}", self.finished.stderr);
        }
        Error::setup(text)
    }

    /// `codes` says which exit codes the protocol has.
    fn ended_badly(&self, codes: &str) -> Error {
        let how = self.finished.termination.describe(&self.spec.jury_limits());
        match self.finished.termination.code() {
            Some(_) => self.broken(format!("{how}, but {codes}")),
            None => self.broken(how),
        }
    }
}

pub(crate) fn of(helper: &JuryProgram) -> &'static dyn Protocol {
    let found = ALL.into_iter().find(|protocol| protocol.name() == helper.protocol);
    found.expect("a helper is made with the name of a protocol in the table")
}

fn offered() -> impl Iterator<Item = &'static dyn Protocol> {
    ALL.into_iter().filter(|protocol| protocol.is_offered())
}

fn named(name: &str) -> Option<&'static dyn Protocol> {
    offered().find(|protocol| protocol.name() == name)
}

/// Reads `PROTOCOL:PATH`.
fn parse_helper(text: &str) -> Result<JuryProgram, String> {
    if let Some((name, path)) = text.split_once(':')
        && let Some(protocol) = named(name)
        && !path.is_empty()
    {
        return Ok(JuryProgram::new(protocol.name(), Recipe::at(path)));
    }
    let forms: Vec<String> = offered().map(|protocol| format!("`{}:PATH`", protocol.name())).collect();
    Err(format!("`{text}` is not {}", forms.join(" or ")))
}

pub(crate) fn parse_validator(text: &str) -> Result<JuryProgram, String> {
    let helper = parse_helper(text)?;
    Ok(JuryProgram { arguments: of(&helper).usual_validator_arguments(), ..helper })
}

pub(crate) fn parse_interactor(text: &str) -> Result<JuryProgram, String> {
    let helper = parse_helper(text)?;
    if helper.protocol == cms::NAME {
        return Err(
            "CMS's communication tasks are not supported; an interactor is `icpc:PATH` or `testlib:PATH`"
                .into(),
        );
    }
    Ok(helper)
}

/// Reads a built-in problem's name, `PROTOCOL:PATH`, or a comparison.
pub(crate) fn parse_checker(text: &str) -> Result<Checker, String> {
    if let Some(problem) = problems::named(text) {
        return Ok(Checker::OfProblem(problem));
    }
    if text.split_once(':').is_some_and(|(name, _)| named(name).is_some()) {
        return Ok(Checker::Outside(vec![parse_helper(text)?]));
    }
    text.parse::<Comparison>().map(Checker::Compare).map_err(|error| error.to_string())
}

#[cfg(fuzzing)]
pub(crate) fn read_for_fuzzing(code: u8, said: &[u8], output: &[u8]) {
    testlib::read_for_fuzzing(code, &String::from_utf8_lossy(said), output);
    if let Ok(outcome) = cms::outcome(said) {
        assert!((0.0..=1.0).contains(&outcome));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_helper_needs_a_known_protocol_and_a_path() {
        let helper = parse_helper("testlib:a:b.cpp").unwrap();
        assert_eq!((helper.protocol, helper.name().as_str()), ("testlib", "a:b.cpp"));
        for text in ["icpc:", "other:a.cpp", "a.cpp"] {
            assert_eq!(
                parse_helper(text).unwrap_err(),
                format!("`{text}` is not `icpc:PATH` or `testlib:PATH` or `cms:PATH`")
            );
        }
        assert!(matches!(parse_checker("icpc-default:case_sensitive"), Ok(Checker::Compare(_))));
    }
}
