//! Protects a class's grades when another report is published in their folder.
//!
//! Only a whole new run of the same class replaces them. A regrade of some students is joined with them, or
//! refused. Before any other run is published, the class's report is copied to a new folder beside this one.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

use super::previous::PreviousResults;
use super::publisher::Publisher;
use super::regrade::Regrade;
use super::render::grade_sheet;
use super::{json, judged_work};
use crate::checkers::visible::escape;
use crate::error::{Error, Result};
use crate::model::{Report, Verdict};

/// What was done to preserve the grades that a report folder held.
#[derive(Default)]
pub(super) struct PreservedGrades {
    /// After a regrade, the new results joined with those of the other students. This is the report to publish.
    pub(super) whole_class: Option<Report>,
    pub(super) backup: Option<Backup>,
}

/// A copy of files that the new report is about to replace.
pub(crate) struct Backup {
    pub(crate) reason: BackupReason,
    /// The new folder that holds the copy, beside the report folder.
    pub(crate) folder: PathBuf,
}

/// Why a backup was made.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum BackupReason {
    /// The old report may hold grades, but it cannot be read.
    UnreadableReport,
    /// The new run is neither a whole run of the same class nor a regrade of it.
    DifferentRun,
    /// The old report judged some student on a later attempt than the new one does.
    LaterAttempts,
    /// The old report has adjustments, and the new run names no sheet of them.
    LostAdjustments,
    /// Somebody has edited `grades.csv`. Only that file is copied.
    EditedSheet,
}

/// Makes it safe to publish `new`. The folder stays locked from here on, so no other run can publish in between.
///
/// `previous` is what the folder held when the run began. An error means that nothing may be published.
pub(super) fn preserve(
    publisher: &mut Publisher,
    new: &Report,
    is_regrade: bool,
    previous: Option<&PreviousResults>,
) -> Result<PreservedGrades> {
    let folder = publisher.lock()?.to_path_buf();
    let previous = previous.map(|previous| &previous.report);
    let work = new.is_class_report().then(|| judged_work::check(&folder, previous, new)).transpose()?;
    let preserved = preserve_in(&folder, publisher, new, is_regrade, previous)?;
    work.iter().try_for_each(|work| judged_work::save(&folder, work))?;
    Ok(preserved)
}

/// Joins `new` with the report in `folder`, makes a backup of that, or refuses.
fn preserve_in(
    folder: &Path,
    publisher: &mut Publisher,
    new: &Report,
    is_regrade: bool,
    previous: Option<&Report>,
) -> Result<PreservedGrades> {
    let has_sheet = folder.join(grade_sheet::FILE_NAME).exists();
    // Another run may have published meanwhile, so the report is read again. That is slow for a large report, and
    // is skipped if the folder is known to hold no grades.
    let may_hold_grades = match previous {
        Some(previous) => previous.is_class_report(),
        None => folder.join(json::FILE_NAME).exists(),
    };
    if !has_sheet && !may_hold_grades {
        return Ok(PreservedGrades::default());
    }
    let old = match Report::load(folder) {
        Ok(old) => old,
        Err(error) if is_regrade => {
            return Err(refusal(folder, &format!("its report cannot be read ({error})")));
        }
        Err(_) => {
            let backup = back_up(publisher, BackupReason::UnreadableReport)?;
            return Ok(PreservedGrades { whole_class: None, backup });
        }
    };

    let regrade = Regrade { earlier: &old };
    let with_older_attempt = regrade.with_older_attempt(new);
    if is_regrade
        && !is_of_other_cases(&old, new)
        && let Some(names) = &with_older_attempt
    {
        let cause = format!(
            "cannot regrade, because the report has a later attempt of {names}. The report is unchanged. \
             Name the later download too, or give another --report-dir to see what the older attempt gets"
        );
        return Err(Error::content(folder, None, escape(&cause)));
    }
    let mut whole_class = None;
    if holds_grades(&old) && !is_superseded(&old, new) {
        if !is_regrade || is_of_other_cases(&old, new) {
            let backup = back_up(publisher, BackupReason::DifferentRun)?;
            return Ok(PreservedGrades { whole_class: None, backup });
        }
        if let Some(cause) = regrade.why_impossible(new) {
            return Err(refusal(folder, &cause));
        }
        whole_class = Some(regrade.whole_class(new, publisher, folder));
    }
    let backup = if with_older_attempt.is_some() {
        back_up(publisher, BackupReason::LaterAttempts)?
    } else if new.adjustment_sheet.is_none() && old.solutions.iter().any(|one| !one.adjustments.is_empty()) {
        back_up(publisher, BackupReason::LostAdjustments)?
    } else if has_sheet && has_edited_sheet(&old, folder) {
        back_up(publisher, BackupReason::EditedSheet)?
    } else {
        None
    };
    Ok(PreservedGrades { whole_class, backup })
}

fn holds_grades(report: &Report) -> bool {
    report.is_class_report() && report.grades.iter().any(|grade| grade.score.is_some())
}

/// Whether `new` is a whole run of the same assignment, with a score or a `JE` for every student of `old`.
fn is_superseded(old: &Report, new: &Report) -> bool {
    let has_outcomes =
        new.grades.iter().all(|grade| grade.score.is_some() || grade.verdict == Verdict::JudgeError);
    is_same_assignment(old, new)
        && new.coverage().why_partial().is_none()
        && has_outcomes
        && Regrade { earlier: old }.other_students(new).next().is_none()
}

/// Whether two class reports are for the same assignment.
///
/// An assignment is still the same after its teacher fixes some cases or changes a setting. Next week's
/// assignment may be in the same folder and even share cases with it, but then no submission is the same.
fn is_same_assignment(old: &Report, new: &Report) -> bool {
    let cases = |report: &Report| -> HashSet<_> {
        report.results.iter().filter_map(|result| result.fingerprint).collect()
    };
    // A unit test has no fingerprint, and is known by its name.
    let tests = |report: &Report| -> HashSet<_> {
        let tests = report.results.iter().filter(|result| report.is_unit_test(result));
        tests.map(|result| result.case.clone()).collect()
    };
    let work = |report: &Report| -> HashSet<_> {
        report.solutions.iter().filter_map(|solution| solution.work).collect()
    };
    let has_same_paths = old.case_paths.is_some() && old.case_paths == new.case_paths;
    old.assignment == new.assignment
        || (has_same_paths
            && !(cases(old).is_disjoint(&cases(new)) && tests(old).is_disjoint(&tests(new)))
            && !work(old).is_disjoint(&work(new)))
}

/// Whether `new` took its cases from other paths, and so is a different assignment and not an edit of this
/// one.
fn is_of_other_cases(old: &Report, new: &Report) -> bool {
    old.assignment != new.assignment && old.case_paths.is_some() && old.case_paths != new.case_paths
}

/// Whether `grades.csv` differs from what was written with `report`.
fn has_edited_sheet(report: &Report, folder: &Path) -> bool {
    let mut written = Vec::new();
    grade_sheet::write(report, &mut written).is_ok()
        && fs::read(folder.join(grade_sheet::FILE_NAME)).is_ok_and(|now| now != written)
}

/// Copies the files that `reason` calls for. Returns `None` if casejudge wrote no such file in the folder.
fn back_up(publisher: &Publisher, reason: BackupReason) -> Result<Option<Backup>> {
    let only = (reason == BackupReason::EditedSheet).then_some(grade_sheet::FILE_NAME);
    Ok(publisher.back_up(only)?.map(|folder| Backup { reason, folder }))
}

/// Builds the error for a regrade that cannot be joined with the class's report.
fn refusal(folder: &Path, cause: &str) -> Error {
    let advice =
        "Judge the whole class again, or give another --report-dir to judge these students by themselves";
    Error::content(
        folder,
        None,
        format!("cannot regrade, because {cause}. The report is unchanged. {advice}"),
    )
}
