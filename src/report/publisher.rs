//! Chooses the files of a run's report folder and stages them: a `.diff` for each failure as it arrives, and
//! every other rendering at the end.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rayon::prelude::*;

use super::folder::{PREVIOUS, ReportFolder};
use super::journal::{self, Journal};
use super::outcome::Evaluation;
use super::render::diff::{self, BuildLogs};
use super::{json, renderings};
use crate::error::{Error, Result};
use crate::model::{CaseResult, Report};

/// How many bytes of evidence (excerpts, standard error and so on) a report holds. Beyond that, a failure's
/// details are only in its `.diff`. This bounds memory and the size of `report.json`.
const EVIDENCE_BUDGET: usize = 16 << 20;

/// Writes one run's report folder. Nothing is visible there until [`Self::publish`] succeeds.
pub(crate) struct Publisher {
    folder: ReportFolder,
    budget: EvidenceBudget,
    build_logs: BuildLogs,
    /// The first error from staging a file. Judging carries on, and [`Self::publish`] returns it.
    write_error: Option<Error>,
}

impl Publisher {
    /// Opens the report folder, and fails at once if a report could not be published there.
    pub(crate) fn open(path: &Path) -> Result<Self> {
        let names: Vec<_> = renderings::always_wanted().map(|rendering| rendering.file_name).collect();
        Ok(Self {
            folder: ReportFolder::open(path, &names)?,
            budget: EvidenceBudget::default(),
            build_logs: BuildLogs::default(),
            write_error: None,
        })
    }

    /// Adds `result` to `report`, and stages its diff if it is a failure.
    ///
    /// If the result comes from an existing report, such as a shard's, `old_folder` is that report's folder.
    pub(crate) fn record(&mut self, report: &mut Report, mut result: CaseResult, old_folder: Option<&Path>) {
        if result.verdict.is_failure() && self.write_error.is_none() {
            self.write_error = self.stage_diff(report, &result, old_folder).err();
        }
        self.budget.charge(report, &mut result);
        report.results.push(result);
    }

    fn stage_diff(&mut self, report: &Report, result: &CaseResult, old_folder: Option<&Path>) -> Result<()> {
        let name = diff::file_name(result, report.has_several_solutions());
        // Evidence that went over the old report's budget survives only in the old diff.
        if result.evidence.is_none()
            && let Some(old_folder) = old_folder
            && let Ok(old_diff) = fs::read(old_folder.join(&name))
        {
            return self.folder.stage(&name, |file| file.write_all(&old_diff));
        }
        let text = self.build_logs.text(report, result);
        self.folder.stage(&name, |file| file.write_all(text.as_bytes()))
    }

    /// See [`ReportFolder::lock`].
    pub(super) fn lock(&mut self) -> Result<&Path> {
        self.folder.lock()
    }

    /// See [`ReportFolder::back_up`].
    pub(super) fn back_up(&self, only: Option<&str>) -> Result<Option<PathBuf>> {
        self.folder.back_up(only)
    }

    /// Stages `report` as `previous.json`, which would otherwise be the last run's `report.json`.
    pub(crate) fn stage_previous(&mut self, report: &Report) {
        if self.write_error.is_none() {
            self.write_error = self.folder.stage(PREVIOUS, |file| json::write(report, file)).err();
        }
    }

    /// Whether `history.json` can be written, which it cannot if the user has a file of that name.
    pub(crate) fn may_write_journal(&self) -> bool {
        self.folder.may_write(journal::FILE_NAME)
    }

    pub(crate) fn stage_journal(&mut self, journal: &Journal) {
        if self.write_error.is_none() {
            self.write_error = self.folder.stage(journal::FILE_NAME, |file| json::write(journal, file)).err();
        }
    }

    /// Renders every file in parallel, and then moves them into place. If anything cannot be written, the old
    /// report stays as it was.
    pub(crate) fn publish(mut self, evaluation: &Evaluation) -> Result<()> {
        if let Some(error) = self.write_error {
            return Err(error);
        }
        let wanted: Vec<_> = renderings::wanted_for(evaluation.report).collect();
        wanted.par_iter().with_max_len(1).try_for_each(|rendering| {
            self.folder.write(rendering.file_name, |file| (rendering.write)(evaluation, file))
        })?;
        for rendering in wanted {
            self.folder.mark_staged(rendering.file_name);
        }
        self.folder.publish()
    }
}

/// Counts the bytes of evidence that a report holds.
///
/// Unexpected failures have a separate budget, so that the debug output of passing cases cannot crowd them
/// out.
#[derive(Default)]
pub(super) struct EvidenceBudget {
    spent_on_unexpected_failures: usize,
    spent_on_others: usize,
    /// In a class, the student whose evidence is being counted. The counts start again for each student.
    student: Arc<str>,
}

impl EvidenceBudget {
    /// Counts the result's evidence, and drops it if that goes over the budget. Each student of a class has
    /// an equal share, so results must come solution by solution.
    pub(super) fn charge(&mut self, report: &Report, result: &mut CaseResult) {
        let is_unexpected_failure = result.is_unexpected_failure();
        let Some(evidence) = &mut result.evidence else { return };
        let mut limit = EVIDENCE_BUDGET;
        if report.is_class_report() {
            limit /= (report.solutions.len() + report.left_out.len()).max(1);
            if self.student != result.solution {
                *self = Self { student: result.solution.clone(), ..Self::default() };
            }
        }
        let spent = if is_unexpected_failure {
            &mut self.spent_on_unexpected_failures
        } else {
            &mut self.spent_on_others
        };
        if *spent > limit / 2 {
            evidence.drop_whole_texts();
        }
        *spent += evidence.memory_size();
        if *spent > limit {
            result.evidence = None;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::Verdict;

    #[test]
    fn passing_cases_do_not_spend_the_budget_of_failures() {
        let mut budget = EvidenceBudget::default();
        let mut has_evidence_after_charge = |verdict| {
            let mut result = CaseResult::new(verdict, "");
            result.evidence_mut().stderr = "x".repeat(EVIDENCE_BUDGET / 2);
            budget.charge(&Report::default(), &mut result);
            result.evidence.is_some()
        };
        assert!(has_evidence_after_charge(Verdict::Accepted));
        assert!(!has_evidence_after_charge(Verdict::Accepted));
        assert!(has_evidence_after_charge(Verdict::WrongAnswer));
        assert!(!has_evidence_after_charge(Verdict::WrongAnswer));
    }
}
