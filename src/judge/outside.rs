//! The ICPC and testlib protocols for checkers and interactors. Anything unforeseen is JE, never a verdict.

use std::ffi::OsString;
use std::path::Path;

use super::running::{left_in, os_strings, write_copy};
use super::{Judge, Loaded, checking};
use crate::checkers::{Source, number, visible};
use crate::error::{Error, IoContext, Result};
use crate::exec::{Ending, Invocation};
use crate::files::Content;
use crate::report::{CaseResult, Verdict};
use crate::suite::{Helper, PointScale, Protocol, ScoreFiles, Settings};

/// The file in the scratch folder that holds the output for a testlib checker, or from a testlib interactor.
pub(super) const OUTPUT_FILE: &str = "output";
const FEEDBACK_FOLDER: &str = "feedback";
const LONGEST_MESSAGE: usize = 4096;

impl Judge<'_> {
    pub(super) fn check_outside(
        &self,
        loaded: &Loaded,
        checkers: &[Helper],
        output: &Content,
    ) -> Result<CaseResult> {
        let mut result = CaseResult::new(Verdict::Accepted, "");
        for checker in checkers {
            let (program, limits) = (self.helper(&checker.recipe)?, loaded.settings.helper_limits());
            let mut runner = self.sandbox.pool.lease(program.role)?;
            let arguments = arguments(checker, loaded, runner.scratch())?;
            if checker.protocol == Protocol::Testlib {
                write_copy(output.source(), &runner.scratch().join(OUTPUT_FILE))?;
            }
            let run = runner.run(&Invocation { program, arguments, limits }, output.source())?;
            result = Reply {
                helper: checker,
                settings: loaded.settings,
                ending: &run.ending,
                stderr: &run.stderr,
            }
            .verdict(runner.scratch())?;
            if result.verdict != Verdict::Accepted {
                result.evidence_mut().output =
                    Some(checking::opening(output.source()).cannot("read", "the output")?);
                let answer = loaded.answer.as_ref().filter(|answer| !answer.is_empty());
                result.evidence_mut().answer = answer
                    .map(|answer| checking::opening(answer.source()))
                    .transpose()
                    .cannot("read", "the answer")?;
                break;
            }
        }
        Ok(result)
    }
}

/// The protocol's arguments, with any files that they need made in `scratch`.
pub(super) fn arguments(helper: &Helper, loaded: &Loaded, scratch: &Path) -> Result<Vec<OsString>> {
    let file = |path: Option<&Path>, content: Option<&Content>, name: &str| match path
        .filter(|_| loaded.is_on_disk)
    {
        Some(path) => std::path::absolute(path).cannot("find", path),
        None => write_copy(content.map_or(Source::Bytes(b""), Content::source), &scratch.join(name))
            .map(|()| scratch.join(name)),
    };
    let clean = loaded.clean_input();
    let input = file(
        Some(loaded.input_path).filter(|_| clean.is_none()),
        clean.as_ref().or(Some(&loaded.input)),
        "input",
    )?;
    let answer = file(loaded.answer_path, loaded.answer.as_ref(), "answer")?;
    let paths = match helper.protocol {
        Protocol::Testlib => [input, scratch.join(OUTPUT_FILE), answer],
        Protocol::Icpc => {
            // Joining "" gives the closing separator that the protocol demands.
            let feedback = scratch.join(FEEDBACK_FOLDER).join("");
            std::fs::create_dir(&feedback).cannot("create", &feedback)?;
            [input, answer, feedback]
        }
    };
    Ok(paths.into_iter().map(OsString::from).chain(os_strings(&helper.arguments)).collect())
}

/// How a checker or interactor ended.
pub(super) struct Reply<'a> {
    pub(super) helper: &'a Helper,
    pub(super) settings: &'a Settings,
    pub(super) ending: &'a Ending,
    pub(super) stderr: &'a str,
}

impl Reply<'_> {
    pub(super) fn verdict(&self, scratch: &Path) -> Result<CaseResult> {
        match self.helper.protocol {
            Protocol::Icpc => self.icpc(&scratch.join(FEEDBACK_FOLDER)),
            Protocol::Testlib => self.testlib(),
        }
    }

    fn broken(&self, cause: impl std::fmt::Display) -> Error {
        let said = if self.stderr.is_empty() { String::new() } else { format!("\n{}", self.stderr) };
        Error::setup(format!("the checker {} {cause}{said}", self.helper.name()))
    }

    fn broken_by_ending(&self, codes: &str) -> Error {
        let how = self.ending.describe(&self.settings.helper_limits());
        self.broken(if self.ending.code().is_some() { format!("{how}, but {codes}") } else { how })
    }

    fn icpc(&self, feedback: &Path) -> Result<CaseResult> {
        let verdict = match self.ending.code() {
            Some(42) => Verdict::Accepted,
            Some(43) => Verdict::WrongAnswer,
            _ => return Err(self.broken_by_ending("the ICPC protocol has only 42 and 43")),
        };
        let text = |name: &str| -> Result<Option<String>> {
            let start = left_in(feedback, name)?
                .map(|file| file.head(LONGEST_MESSAGE + 1))
                .transpose()
                .cannot("read", name)?;
            Ok(start.map(|start| visible::escape_block(&start, LONGEST_MESSAGE)))
        };
        let mut said: Vec<String> = [text("judgemessage.txt")?, text("teammessage.txt")?]
            .into_iter()
            .flatten()
            .filter(|text| !text.is_empty())
            .collect();
        if said.is_empty() && verdict == Verdict::WrongAnswer {
            said.push(
                if self.stderr.is_empty() { "the checker rejected the output" } else { self.stderr }.into(),
            );
        }
        let score = self
            .icpc_score(verdict, text("score.txt")?, text("score_multiplier.txt")?)
            .map_err(|cause| self.broken(cause))?;
        Ok(CaseResult { score, ..CaseResult::new(verdict, said.join("\n")) })
    }

    fn icpc_score(
        &self,
        verdict: Verdict,
        score: Option<String>,
        multiplier: Option<String>,
    ) -> Result<Option<f64>, String> {
        let Settings { score_files, worth, .. } = *self.settings;
        let parse = |text: &str| {
            number::parse(text.trim().as_bytes())
                .ok_or_else(|| format!("wrote {} as a score", visible::quote(text)))
        };
        match (score, multiplier) {
            _ if score_files == ScoreFiles::Ignored => Ok(None),
            (None, _) if score_files == ScoreFiles::Required && verdict == Verdict::Accepted => {
                Err("accepted the output but wrote no score.txt".into())
            }
            (None, None) => Ok(None),
            _ if verdict != Verdict::Accepted => Err("wrote a score for an output that it rejected".into()),
            _ if score_files == ScoreFiles::Forbidden => Err("wrote a score for a pass-fail case".into()),
            (Some(_), Some(_)) => Err("wrote both score.txt and score_multiplier.txt".into()),
            (Some(score), None) => match (parse(&score)?, worth) {
                (score, Some(worth)) if !(0.0..=worth + 1e-9).contains(&score) => {
                    Err(format!("gave a score of {score}, but the case is worth {worth}"))
                }
                (score, _) => Ok(Some(score)),
            },
            (None, Some(multiplier)) => match parse(&multiplier)? {
                multiplier @ 0.0..=1.0 => Ok(Some(multiplier * worth.unwrap_or(1.0))),
                multiplier => {
                    Err(format!("gave a score multiplier of {multiplier}, which is not from 0 to 1"))
                }
            },
        }
    }

    /// A partial score exits with its own number, so the words on standard error are read before the code.
    fn testlib(&self) -> Result<CaseResult> {
        let unknown = || self.broken_by_ending("testlib has 0 for ok, 1 and 2 for wrong, and 7 for points");
        let code = self.ending.code().ok_or_else(unknown)?;
        let number_after = |start: &str| {
            let rest = self.stderr.lines().find_map(|line| line.strip_prefix(start))?;
            number::parse(rest.split([' ', ')']).next()?.as_bytes())
        };
        let says = |start: &str| self.stderr.lines().any(|line| line.starts_with(start));
        let worth = self.settings.worth.unwrap_or(1.0);
        let (points, full) = match (number_after("partially correct ("), code) {
            (Some(percent), _) => (percent, 100.0),
            _ if says("FAIL ") || code == 3 => {
                return Err(self.broken("found a fault in the case or in itself"));
            }
            // An interpreter that meets an exception exits with 1 too.
            _ if code != 0
                && (says("Traceback (most recent call last)")
                    || says("Exception in thread")
                    || says("    at ")) =>
            {
                return Err(self.broken("crashed"));
            }
            (_, 0) if !says("wrong ") => return Ok(CaseResult::new(Verdict::Accepted, "")),
            (_, 1 | 2 | 4 | 8) if self.stderr.is_empty() => {
                return Ok(CaseResult::new(Verdict::WrongAnswer, "the checker rejected the output"));
            }
            (_, 1 | 2 | 4 | 8) => return Ok(CaseResult::new(Verdict::WrongAnswer, self.stderr)),
            (_, 5) if says("wrong answer") => return Ok(CaseResult::new(Verdict::WrongAnswer, self.stderr)),
            (_, 7) => {
                let full = match self.settings.point_scale {
                    PointScale::Fraction => 1.0,
                    PointScale::Percent => 100.0,
                    PointScale::Absolute => worth,
                };
                (
                    number_after("points ")
                        .ok_or_else(|| self.broken("exited with 7 but named no points"))?,
                    full,
                )
            }
            _ => return Err(unknown()),
        };
        if !(0.0..=full + 1e-9).contains(&points) {
            return Err(self.broken(format!(
                "gave {points} points where {full} is the most; set `checker-points` in casejudge.toml"
            )));
        }
        let verdict = if points >= full - 1e-9 { Verdict::Accepted } else { Verdict::WrongAnswer };
        let score = if full > 0.0 { worth * points / full } else { 0.0 };
        Ok(CaseResult { score: Some(score), ..CaseResult::new(verdict, self.stderr) })
    }
}
