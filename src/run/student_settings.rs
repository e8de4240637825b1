//! The entry point and the time limit that a class's adjustments give to single students.

use std::time::Duration;

use super::builds::Builds;
use crate::build::BuildError;
use crate::model::{AdjustmentSheet, AssignedProblem, Case, CaseSpec, ToolSettings};
use crate::plan::PlannedSolution;

impl Builds<'_> {
    /// The time limit that the adjustments give to `solution` on `case`, if they give one.
    pub(super) fn own_time_limit(&self, solution: &PlannedSolution, case: &Case) -> Option<Duration> {
        if solution.record.adjustments.is_empty() {
            return None;
        }
        let problem = AssignedProblem::containing(&self.problems, &case.id);
        solution.record.own_time_limit(problem.map(|index| &*self.problems[index].name))
    }

    /// The entry point that the adjustments give to `solution` for the cases with these settings, if they give one.
    pub(super) fn own_entry(&self, solution: &PlannedSolution, settings: &ToolSettings) -> Option<String> {
        let problems = self.problems.iter().filter(|problem| settings.entry.as_ref() == Some(&problem.entry));
        let mut names = problems.map(|problem| Some(&*problem.name)).chain([None]);
        names.find_map(|problem| solution.record.adjustment(problem)?.entry.clone())
    }

    /// Words `error` for the teacher of a class, who settles an entry point in the adjustments.
    pub(super) fn for_teacher(
        &self,
        error: BuildError,
        solution: &PlannedSolution,
        spec: &CaseSpec,
    ) -> BuildError {
        let advice = AdjustmentSheet::ENTRY_ADVICE;
        match error {
            // A mistake in the adjustments must not cost the student the problem.
            BuildError::Missing(cause) if self.own_entry(solution, &spec.tool_settings).is_some() => {
                BuildError::Unclear(format!("{cause}. {advice}"))
            }
            BuildError::Unclear(cause) if self.plan.request.is_class() => {
                BuildError::Unclear(cause.replace(BuildError::ENTRY_ADVICE, advice))
            }
            other => other,
        }
    }
}
