//! Decides what becomes of a class's grades when another report is published in their folder.
//!
//! Only a whole new run of the same class replaces them. A regrade of some students is merged with them or refused.
//! Before any other run is published, the class's report moves to a folder beside its own.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

use super::history::History;
use super::json;
use super::publisher::Publisher;
use super::regrade::Regrade;
use super::render::grade_sheet;
use crate::error::{Error, Result};
use crate::model::{Report, Verdict};

/// What was done to keep the grades that a report folder held.
#[derive(Default)]
pub(crate) struct KeptGrades {
    /// After a regrade, the new results together with those of the other students. This is the report to publish.
    pub(crate) whole_class: Option<Report>,
    /// What was moved out of the way, and the folder that now holds it.
    pub(crate) moved: Option<(&'static str, PathBuf)>,
}

/// Makes it safe to publish `new`. The folder stays locked from here on, so no other run comes in between.
///
/// `history` is what the folder held when the run began. An error means that nothing may be published.
pub(crate) fn keep(
    publisher: &mut Publisher,
    new: &Report,
    is_regrade: bool,
    history: Option<&History>,
) -> Result<KeptGrades> {
    let folder = publisher.lock()?.to_path_buf();
    let has_sheet = folder.join(grade_sheet::FILE_NAME).exists();
    // Reading a large report again is slow, so that is left out where it is known to hold no grades.
    let may_hold_grades = match history {
        Some(history) => history.report.is_class_report(),
        None => folder.join(json::FILE_NAME).exists(),
    };
    if !has_sheet && !may_hold_grades {
        return Ok(KeptGrades::default());
    }
    let old = match Report::load(&folder) {
        Ok(old) => old,
        Err(error) if is_regrade => {
            return Err(refusal(&folder, &format!("its report cannot be read ({error})")));
        }
        Err(_) => return move_aside(publisher, "The earlier report, which could not be read,", None),
    };

    let mut whole_class = None;
    if holds_grades(&old) && !is_superseded(&old, new) {
        if !is_regrade || is_of_other_cases(&old, new) {
            return move_aside(publisher, "The class's report", None);
        }
        let regrade = Regrade { earlier: &old };
        if let Some(cause) = regrade.why_impossible(new) {
            return Err(refusal(&folder, &cause));
        }
        whole_class = Some(regrade.update(new, publisher, &folder));
    }
    if (Regrade { earlier: &old }).has_later_attempts_than(new) {
        let kept =
            move_aside(publisher, "The class's report, which has later attempts than this run,", None)?;
        return Ok(KeptGrades { whole_class, ..kept });
    }
    if has_sheet && has_edited_sheet(&old, &folder) {
        let kept = move_aside(publisher, "The edited grades.csv", Some(grade_sheet::FILE_NAME))?;
        return Ok(KeptGrades { whole_class, ..kept });
    }
    Ok(KeptGrades { whole_class, moved: None })
}

fn holds_grades(report: &Report) -> bool {
    report.is_class_report() && report.grades.iter().any(|grade| grade.score.is_some())
}

/// Whether `new` is a whole run of the same assignment, with an outcome for every student of `old`.
fn is_superseded(old: &Report, new: &Report) -> bool {
    let has_outcomes =
        new.grades.iter().all(|grade| grade.score.is_some() || grade.verdict == Verdict::JudgeError);
    is_same_assignment(old, new)
        && new.coverage().why_partial().is_none()
        && has_outcomes
        && Regrade { earlier: old }.others(new).next().is_none()
}

/// An assignment stays the same while its teacher mends some cases or changes a setting. Next week's may lie in the
/// same folder and even have the same cases, but then no program is the same.
fn is_same_assignment(old: &Report, new: &Report) -> bool {
    let cases = |report: &Report| -> HashSet<_> {
        report.results.iter().filter_map(|result| result.fingerprint).collect()
    };
    let programs = |report: &Report| -> HashSet<_> {
        report.solutions.iter().filter_map(|own| own.digest.clone()).collect()
    };
    let has_same_paths = old.case_paths.is_some() && old.case_paths == new.case_paths;
    old.assignment == new.assignment
        || (has_same_paths
            && !cases(old).is_disjoint(&cases(new))
            && !programs(old).is_disjoint(&programs(new)))
}

fn is_of_other_cases(old: &Report, new: &Report) -> bool {
    old.assignment != new.assignment && old.case_paths.is_some() && old.case_paths != new.case_paths
}

/// Whether `grades.csv` is no longer what was written with `report`.
fn has_edited_sheet(report: &Report, folder: &Path) -> bool {
    let mut written = Vec::new();
    grade_sheet::write(report, None, &mut written).is_ok()
        && fs::read(folder.join(grade_sheet::FILE_NAME)).is_ok_and(|now| now != written)
}

fn move_aside(publisher: &Publisher, what: &'static str, only: Option<&str>) -> Result<KeptGrades> {
    let moved = publisher.copy_aside(only)?.map(|folder| (what, folder));
    Ok(KeptGrades { whole_class: None, moved })
}

fn refusal(folder: &Path, cause: &str) -> Error {
    let advice =
        "Judge the whole class again, or give another --report-dir to judge these students by themselves";
    Error::content(
        folder,
        None,
        format!("cannot regrade, because {cause}. The report is unchanged. {advice}"),
    )
}
