//! Asks the reference solution and the helpers about an answer.

use std::path::Path;

use super::Validator;
use super::inspection::Inspection;
use super::second_opinion::SecondOpinion;
use crate::engine::{Clock, Objection, OpenCase, SolutionForm};
use crate::error::{Error, Result};
use crate::exec::Program;
use crate::model::{CaseSpec, Code, Finding, JuryProgram, Verdict};

impl Validator<'_> {
    /// Judges the reference solution by the answer at `path`, and says which of the two is at fault if it fails.
    pub(super) fn check_with_reference(
        &self,
        open: &mut OpenCase,
        path: &Path,
        found: &mut Inspection,
    ) -> Option<Finding> {
        self.try_reference(open, path, found)
            .unwrap_or_else(|error| Some(Finding::new(Code::CannotCheck, path, None, error)))
    }

    fn try_reference(
        &self,
        open: &mut OpenCase,
        path: &Path,
        found: &mut Inspection,
    ) -> Result<Option<Finding>> {
        let spec = open.spec;
        let (Some(recipe), Some(reference)) = (&spec.validation.reference, self.reference(spec)) else {
            return Ok(None);
        };
        if !open.uses_answer() || !self.can_check(spec) {
            return Ok(None);
        }
        open.settle_answer(false)?;
        let result = self.judge.attempt(open, "", reference, Clock::PATIENT)?;
        let verdict = result.verdict;
        if verdict == Verdict::Accepted {
            return Ok(None);
        }
        let mut message = result.message().unwrap_or_default().to_string();
        if let Some(evidence) = result.evidence.as_ref().filter(|_| verdict == Verdict::RuntimeError) {
            message += format!("\n{}", evidence.stderr).trim_end();
        }
        let opinion = self.second_opinion(open)?;
        found.refutes_reference |= match opinion {
            SecondOpinion::Agrees(_) => true,
            SecondOpinion::Disagrees(_) => false,
            SecondOpinion::Unavailable | SecondOpinion::CannotRun(_) => found.answer_outranks_reference,
        };
        if let SecondOpinion::Agrees(other) = opinion {
            let answer = path.display();
            let message =
                format!("it gets {verdict} on {answer}, although {other} agrees with that answer: {message}");
            return Ok(Some(Finding::new(Code::FailingSubmission, &recipe.path, None, message)));
        }
        if verdict != Verdict::WrongAnswer {
            return Err(Error::setup(format!("the reference solution got {verdict}: {message}")));
        }
        let message = format!("the reference solution is rejected by this answer: {message}");
        Ok(Some(Finding::new(Code::WrongAnswer, path, result.line.map(u64::from), message)))
    }

    /// What the answer validators, or else the checker, have against an answer.
    pub(super) fn findings_on_answer_alone(&self, open: &mut OpenCase, path: &Path) -> Option<Finding> {
        match self.objection_to_answer(open) {
            Ok(found) => {
                found.map(|(code, Objection { line, message })| Finding::new(code, path, line, message))
            }
            Err(error) => Some(Finding::new(Code::CannotCheck, path, None, error)),
        }
    }

    pub(super) fn objection_to_answer(&self, open: &mut OpenCase) -> Result<Option<(Code, Objection)>> {
        let spec = open.spec;
        let asks_checker =
            spec.validation.answer_is_output && spec.jury_programs().next().is_some() && self.can_check(spec);
        if !asks_checker && spec.validation.answer_validators.is_empty() {
            return Ok(None);
        }
        open.settle_answer(false)?;
        let Some(answer) = &open.answer else { return Ok(None) };
        if let Some(objection) = self.judge.objection_to_answer(open, answer)? {
            return Ok(Some((Code::InvalidAnswer, objection)));
        }
        if !asks_checker {
            return Ok(None);
        }
        let message = match self.judge.check(open, answer) {
            Ok(result) if result.verdict == Verdict::Accepted => return Ok(None),
            Ok(result) => format!("the checker rejects this answer as an output: {}", result.explanation()),
            Err(error) => format!("given this answer as an output, {error}"),
        };
        Ok(Some((Code::RejectedAnswer, Objection { line: None, message })))
    }

    pub(super) fn reference(&self, spec: &CaseSpec) -> Option<&SolutionForm> {
        let recipe = spec.validation.reference.as_ref()?;
        self.references.get(&recipe.id())
    }

    pub(super) fn reference_program(&self, spec: &CaseSpec) -> Option<&Program> {
        match self.reference(spec)? {
            SolutionForm::Program(program) => Some(program),
            _ => None,
        }
    }

    /// A checker that did not build is reported once, not for every case.
    pub(super) fn can_check(&self, spec: &CaseSpec) -> bool {
        spec.jury_programs().all(|helper| self.was_built(helper))
    }

    pub(super) fn was_built(&self, helper: &JuryProgram) -> bool {
        self.judge.build_error(&helper.recipe).is_none()
    }
}
