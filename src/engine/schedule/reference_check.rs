//! Tells whether a student's failure under an overlay is the overlay's own fault, by running the reference solution.

use std::sync::OnceLock;

use super::Schedule;
use crate::engine::judge::{self, Sitting};
use crate::engine::{Clock, SolutionForm};
use crate::exec::Role;
use crate::model::{Case, CaseResult, Recipe, Verdict};

/// A reference that is only slow or large says nothing against the overlay.
const TELLING_VERDICTS: [Verdict; 2] = [Verdict::WrongAnswer, Verdict::RuntimeError];

/// For each case of a class, the reference's verdict if it fails. It runs when the first student fails that case.
pub(super) struct ReferenceFailures(Vec<OnceLock<Option<Verdict>>>);

impl ReferenceFailures {
    /// `case_count` is 0 for a run that is not of a class.
    pub(super) fn new(case_count: usize) -> Self {
        Self(vec![OnceLock::new(); case_count])
    }
}

impl Schedule<'_> {
    /// Turns `result` into `JE` if the reference fails the case at `index` too.
    pub(super) fn checked_against_reference(&self, index: usize, result: CaseResult) -> CaseResult {
        let case = &self.plan.suite.cases[index];
        let is_in_doubt =
            TELLING_VERDICTS.contains(&result.verdict) && case.spec.tool_settings.overlay.is_some();
        let Some(known) = self.reference_failures.0.get(index).filter(|_| is_in_doubt) else { return result };
        let Some(verdict) = known.get_or_init(|| self.failure_of_reference(case)) else { return result };
        let cause = format!(
            "the reference solution gets {verdict} on this case too, so the overlay or the case is at fault; \
             judge the reference with --solution to see why"
        );
        let unjudged = CaseResult { is_about_solution: true, ..CaseResult::new(Verdict::JudgeError, cause) };
        CaseResult { fingerprint: result.fingerprint, ..judge::on_case(case, unjudged) }
    }

    fn failure_of_reference(&self, case: &Case) -> Option<Verdict> {
        let reference = case.spec.validation.reference.clone()?;
        let recipe =
            Recipe { entry: case.spec.tool_settings.entry.clone(), is_jury_program: true, ..reference };
        let form = SolutionForm::Program(self.builder.build(&recipe, Role::Solution).ok()?.program);
        let result =
            self.judge.judge(case, &mut Sitting::new(&form, Clock::default(), None), &OnceLock::new())?;
        TELLING_VERDICTS.contains(&result.verdict).then_some(result.verdict)
    }
}
