//! The checks that run the setter's programs: input validators, the reference solution, and the checker itself.

use std::path::Path;

use super::Validator;
use crate::checkers::visible;
use crate::error::{Error, IoContext, Result};
use crate::exec::Invocation;
use crate::exec::program::Program;
use crate::files::Content;
use crate::findings::{Code, Finding};
use crate::judge::{Clock, Contestant, Judge, Loaded, os_strings};
use crate::report::Verdict;
use crate::suite::{Case, Checker, Protocol, SelfTest};

/// The first input validator's objection, with the line that it names. One that did not build is reported elsewhere.
pub(super) fn input_rejection(judge: &Judge, loaded: &Loaded) -> Result<Option<(Option<u64>, String)>> {
    for validator in &loaded.settings.validators {
        let Ok(program) = judge.helper(&validator.recipe) else { continue };
        let limits = loaded.settings.helper_limits();
        let invocation = Invocation { program, arguments: os_strings(&validator.arguments), limits };
        let run = judge.lease_with_files(loaded, program)?.run(&invocation, loaded.input.source())?;
        let ending = run.ending.describe(&limits);
        if run.ending.breach.is_some() {
            return Err(Error::setup(format!("the validator {} {ending}", validator.name())));
        }
        if run.ending.code() != Some(if validator.protocol == Protocol::Icpc { 42 } else { 0 }) {
            let stdout =
                visible::escape_block(&run.stdout.head(1025).cannot("read", "the validator's output")?, 1024);
            let said = [run.stderr, stdout].join("\n");
            let line =
                said.split_once("(stdin, line ").and_then(|(_, rest)| rest.split_once(')')?.0.parse().ok());
            let message = format!(
                "the validator {} does not accept it: it {ending}\n{}",
                validator.name(),
                said.trim()
            );
            return Ok(Some((line, message.trim_end().into())));
        }
    }
    Ok(None)
}

impl Validator<'_> {
    fn reference_contestant(&self, loaded: &Loaded) -> Option<&Contestant> {
        self.references.get(&loaded.settings.reference.as_ref()?.path)
    }

    pub(super) fn reference(&self, loaded: &Loaded) -> Option<&Program> {
        if let Contestant::Program(program) = self.reference_contestant(loaded)? {
            Some(program)
        } else {
            None
        }
    }

    pub(super) fn reference_objection(&self, loaded: &mut Loaded) -> Result<Option<(Option<u64>, String)>> {
        let Some(reference) =
            self.reference_contestant(loaded).filter(|_| loaded.uses_answer() && self.can_check(loaded))
        else {
            return Ok(None);
        };
        loaded.settle_answer(false)?;
        let result = self.judge.attempt(loaded, "", reference, Clock::PATIENT)?;
        let message = result.message().unwrap_or_default();
        match result.verdict {
            Verdict::Accepted => Ok(None),
            Verdict::WrongAnswer => Ok(Some((
                result.line.map(Into::into),
                format!("the reference solution is rejected by this answer: {message}"),
            ))),
            verdict => Err(Error::setup(format!("the reference solution got {verdict}: {message}"))),
        }
    }

    /// A checker that did not build is reported once, not for every case.
    fn can_check(&self, loaded: &Loaded) -> bool {
        loaded.settings.judging_helpers().all(|helper| self.judge.build_error(&helper.recipe).is_none())
    }

    /// Gives an outside checker outputs that no problem would accept.
    pub(super) fn probe_checker(&self, case: &Case) -> Option<Finding> {
        let Some(Checker::Outside(checkers)) = &case.settings.checker else { return None };
        let mut loaded = Loaded::open(case, false)
            .ok()
            .filter(|loaded| case.settings.interactor.is_none() && self.can_check(loaded))?;
        loaded.settle_answer(true).ok()?;
        let is_blank = |answer: &Content| answer.head(64).is_ok_and(|start| start.trim_ascii().is_empty());
        let probes: [(&str, &[u8]); 2] =
            [("empty output", b""), ("junk output", b"junk \xff\x01 that answers nothing -1e999 ((\n")];
        let (path, first) =
            (&checkers.first()?.recipe.path, usize::from(loaded.answer.as_ref().is_some_and(is_blank)));
        probes[first..].iter().find_map(|(what, output)| {
            let message = match self.judge.check(&loaded, &Content::Small(output.to_vec())) {
                Ok(result) if result.verdict == Verdict::Accepted => {
                    format!("the checker accepts {what} on {}", case.id)
                }
                Ok(_) => return None,
                Err(_) if case.settings.hidden => format!("the checker fails on {what} on {}", case.id),
                Err(error) => format!("the checker fails on {what} on {}: {error}", case.id),
            };
            Some(Finding::new(Code::LenientChecker, path, None, message))
        })
    }

    pub(super) fn run_self_test(&self, test: &SelfTest) -> Option<Finding> {
        let file: &Path = test.output.as_ref().map_or(&test.case.input, |(output, _)| output);
        let attempt = || {
            let mut loaded = Loaded::open(&test.case, false)?;
            let rejection = input_rejection(self.judge, &loaded)?;
            let Some((output, must_pass)) = &test.output else {
                let can_tell = loaded
                    .settings
                    .validators
                    .iter()
                    .any(|validator| self.judge.build_error(&validator.recipe).is_none());
                let (code, message) = if can_tell {
                    (Code::SelfTest, "every input validator that was run accepts this invalid input")
                } else {
                    (Code::Unsupported, "not tested: no input validator can run here")
                };
                return Ok(rejection.is_none().then(|| (code, message.to_string())));
            };
            loaded.settle_answer(false)?;
            let result = self.judge.check(&loaded, &Content::open(output)?)?;
            let complaint = match (rejection, result.verdict == Verdict::Accepted) {
                (Some((_, message)), _) => Some(format!("its input is not valid: {message}")),
                (None, true) if !must_pass => Some("the output validator accepts this invalid output".into()),
                (None, false) if *must_pass => {
                    Some(format!("the output validator rejects this valid output: {}", result.explanation()))
                }
                _ => None,
            };
            Ok::<_, Error>(complaint.map(|message| (Code::SelfTest, message)))
        };
        let (code, message) =
            attempt().unwrap_or_else(|error| Some((Code::CannotCheck, error.to_string())))?;
        Some(Finding::new(code, file, None, message))
    }
}
