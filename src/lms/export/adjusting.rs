//! Applies the adjustments to a report that is being exported, and keeps one export from undoing those of another.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::ExportRequest;
use crate::error::{Error, Result};
use crate::lms::adjustments;
use crate::model::{Report, Solution};
use crate::{files, units};

/// The file in a report's folder that names the sheet which was last exported with it, on the line after a hash of the
/// cases' paths.
const RECORD_NAME: &str = ".casejudge-adjustments";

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
            units::list_first_few(outdated.iter(), 12)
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
    let path = report_folder.join(RECORD_NAME);
    match &report.adjustment_sheet {
        Some(sheet) => {
            let sheet = files::relative_path(report_folder, &files::resolve(&sheet.path));
            let _ = files::replace(&path, |file| write!(file, "{}{}", heading(report), sheet.display()));
        }
        None => _ = std::fs::remove_file(path),
    }
}

/// Returns the resolved path of the sheet that the last export of the same cases applied.
fn last_exported(report: &Report, report_folder: &Path) -> Option<PathBuf> {
    let record = files::read_text(&report_folder.join(RECORD_NAME)).ok()?;
    Some(files::resolve(&files::normalize_lexically(
        &report_folder.join(record.strip_prefix(&heading(report))?),
    )))
}

fn heading(report: &Report) -> String {
    format!("{}\n", serde_json::json!(report.case_paths))
}
