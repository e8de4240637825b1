//! Applies the adjustments to a report that is being exported, and keeps one export from undoing those of another.

use std::collections::HashSet;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::ExportRequest;
use crate::error::{Error, Result};
use crate::lms::adjustments;
use crate::model::{ADJUSTMENTS_RECORD, Fingerprint, Report, Solution};
use crate::{files, units};

/// What the last export of a report folder applied.
#[derive(Serialize, Deserialize)]
struct Record {
    /// The path of the sheet, from the report's folder.
    sheet: String,
    /// The students' work, which tells this assignment from the next one in the same folder.
    work: HashSet<Fingerprint>,
}

/// Applies the adjustments as they are now, so that a new score or comment needs no new run. It returns notes on that.
pub(super) fn read_again(report: &mut Report, request: &ExportRequest) -> Result<Vec<String>> {
    let stored = report.adjustment_sheet.as_ref().map(|sheet| files::relative_to_current_dir(&sheet.path));
    if request.adjustments.is_none()
        && !request.out.replace
        && let Some(last) = last_exported(report, &request.report_folder())
        && stored.map(files::resolve).as_ref() != Some(&last)
    {
        let cause = "the last export applied these adjustments, and the run did not; \
            name the right ones with --adjustments, or pass --replace to undo them";
        return Err(Error::content(files::relative_to_current_dir(&last), None, cause));
    }
    let Some(path) = request.adjustments.or(stored).map(Path::to_path_buf) else { return Ok(Vec::new()) };
    // A report may have been copied to another machine without its sheet.
    if request.adjustments.is_none() && !path.exists() {
        return Ok(vec![format!(
            "{} was not found, so the adjustments are those in the report",
            path.display()
        )]);
    }
    let left_out: Vec<Solution> = report
        .left_out
        .iter()
        .map(|name| Solution { name: Arc::clone(name), ..Solution::default() })
        .collect();
    let students = report.solutions.iter().filter(|solution| !solution.absent).chain(&left_out);
    let sheet = adjustments::read(&path, &Vec::from_iter(students), &report.problems)?;
    let outdated = sheet.outdated(report.solutions.iter());
    if !outdated.is_empty() {
        let cause = format!(
            "the entry or the time limit of {} has changed since the run; judge them again with --only",
            units::list_solutions(outdated.iter())
        );
        return Err(Error::content(&path, None, cause));
    }

    let before = report.solutions.clone();
    report.adjustment_sheet = Some(sheet);
    report.apply_adjustments();
    let note =
        format!("{} is applied as it is now; the report shows that after a run with it", path.display());
    Ok(Vec::from_iter((before != report.solutions).then_some(note)))
}

/// Records which sheet `report` has been exported with. A folder that cannot be written to keeps no record.
pub(super) fn record(report: &Report, report_folder: &Path) {
    let path = report_folder.join(ADJUSTMENTS_RECORD);
    match &report.adjustment_sheet {
        Some(sheet) => {
            let sheet = files::name_text(files::relative_path(report_folder, &files::resolve(&sheet.path)));
            let work = report.solutions.iter().filter_map(|solution| solution.work).collect();
            let _ =
                files::replace(&path, |file| writeln!(file, "{}", serde_json::json!(Record { sheet, work })));
        }
        None => _ = std::fs::remove_file(path),
    }
}

/// Returns the resolved path of the sheet that the last export applied, if that was about some of the same work.
fn last_exported(report: &Report, report_folder: &Path) -> Option<PathBuf> {
    let text = files::read_text(&report_folder.join(ADJUSTMENTS_RECORD)).ok()?;
    let Record { sheet, work } = serde_json::from_str(&text).ok()?;
    let mut now = report.solutions.iter().filter_map(|solution| solution.work);
    now.any(|one| work.contains(&one))
        .then(|| files::resolve(&files::normalize_lexically(&report_folder.join(sheet))))
}
