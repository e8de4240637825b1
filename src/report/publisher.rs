//! Takes results in order, and writes the whole report folder.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rayon::prelude::*;

use super::compare::Changes;
use super::folder::{PREVIOUS, ReportFolder};
use super::journal::{self, Journal};
use super::render::diff::{self, BuildLogs};
use super::{json, renderings};
use crate::error::{Error, Result};
use crate::model::{CaseResult, Report};

/// Past this much evidence, a failure's details are in its `.diff` alone. This bounds memory and `report.json`.
const EVIDENCE_BUDGET: usize = 16 << 20;

pub(crate) struct Publisher {
    folder: ReportFolder,
    budget: EvidenceBudget,
    build_logs: BuildLogs,
    /// Why a file could not be written. `publish` returns it.
    write_error: Option<Error>,
}

impl Publisher {
    pub(crate) fn open(path: &Path) -> Result<Self> {
        let names: Vec<_> = renderings::always_wanted().map(|rendering| rendering.file_name).collect();
        Ok(Self {
            folder: ReportFolder::open(path, &names)?,
            budget: EvidenceBudget::default(),
            build_logs: BuildLogs::default(),
            write_error: None,
        })
    }

    /// Adds `result` to `report` and writes its diff. `origin` is the folder of the shard that it came from.
    pub(crate) fn record(&mut self, report: &mut Report, mut result: CaseResult, origin: Option<&Path>) {
        if result.verdict.is_failure() && self.write_error.is_none() {
            self.write_error = self.stage_diff(report, &result, origin).err();
        }
        self.budget.charge(report, &mut result);
        report.results.push(result);
    }

    fn stage_diff(&mut self, report: &Report, result: &CaseResult, origin: Option<&Path>) -> Result<()> {
        let name = diff::file_name(result, report.has_several_solutions());
        // The evidence that a shard's report had no room for is still in its diff.
        if result.evidence.is_none()
            && let Some(origin) = origin
            && let Ok(carried) = fs::read(origin.join(&name))
        {
            return self.folder.stage(&name, |file| file.write_all(&carried));
        }
        let text = self.build_logs.text(report, result);
        self.folder.stage(&name, |file| file.write_all(text.as_bytes()))
    }

    /// See [`ReportFolder::lock`].
    pub(super) fn lock(&mut self) -> Result<&Path> {
        self.folder.lock()
    }

    /// See [`ReportFolder::copy_aside`].
    pub(super) fn copy_aside(&self, only: Option<&str>) -> Result<Option<PathBuf>> {
        self.folder.copy_aside(only)
    }

    /// Has `report` kept as that of the runs before, in place of the last one's.
    pub(crate) fn keep_as_previous(&mut self, report: &Report) {
        if self.write_error.is_none() {
            self.write_error = self.folder.stage(PREVIOUS, |file| json::write(report, None, file)).err();
        }
    }

    /// False if the folder has a file of the journal's name that is not ours.
    pub(crate) fn may_keep_journal(&self) -> bool {
        self.folder.may_write(journal::FILE_NAME)
    }

    pub(crate) fn keep_journal(&mut self, journal: &Journal) {
        if self.write_error.is_none() {
            self.write_error =
                self.folder.stage(journal::FILE_NAME, |file| json::write_by_lines(journal, file)).err();
        }
    }

    /// Writes every rendering, then puts them in place. On any failure the old report stays as it was.
    pub(crate) fn publish(mut self, report: &Report, changes: Option<&Changes>) -> Result<()> {
        if let Some(error) = self.write_error {
            return Err(error);
        }
        let wanted: Vec<_> = renderings::wanted_for(report).collect();
        wanted.par_iter().with_max_len(1).try_for_each(|rendering| {
            self.folder.write(rendering.file_name, |file| (rendering.write)(report, changes, file))
        })?;
        for rendering in wanted {
            self.folder.list(rendering.file_name);
        }
        self.folder.publish()
    }
}

/// Two accounts, so that the debug text of passing cases cannot crowd out failures.
#[derive(Default)]
pub(super) struct EvidenceBudget {
    spent_on_surprises: usize,
    spent_on_others: usize,
    /// In a class, whose accounts these are.
    student: Arc<str>,
}

impl EvidenceBudget {
    /// Drops the result's evidence if there is no room for it. Each student of a class has an equal share.
    pub(super) fn charge(&mut self, report: &Report, result: &mut CaseResult) {
        let Some(evidence) = &result.evidence else { return };
        let mut room = EVIDENCE_BUDGET;
        if report.is_class_report() {
            room /= (report.solutions.len() + report.left_out.len()).max(1);
            if self.student != result.solution {
                *self = Self { student: result.solution.clone(), ..Self::default() };
            }
        }
        let spent = if result.is_unexpected_failure() {
            &mut self.spent_on_surprises
        } else {
            &mut self.spent_on_others
        };
        *spent += evidence.weight();
        if *spent > room {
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
        let mut keeps_evidence = |verdict| {
            let mut result = CaseResult::new(verdict, "");
            result.evidence_mut().stderr = "x".repeat(EVIDENCE_BUDGET / 2);
            budget.charge(&Report::default(), &mut result);
            result.evidence.is_some()
        };
        assert!(keeps_evidence(Verdict::Accepted));
        assert!(!keeps_evidence(Verdict::Accepted));
        assert!(keeps_evidence(Verdict::WrongAnswer));
        assert!(!keeps_evidence(Verdict::WrongAnswer));
    }
}
