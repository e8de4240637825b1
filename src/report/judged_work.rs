//! Keeps a score that the teacher gave by hand from hiding work that the teacher has not seen.
//!
//! The adjustments do not say which upload a score is for. So the report folder records all work that has been judged
//! into it, and a run is refused if it is the first to judge the work of a student who has a score.

use std::collections::BTreeSet;
use std::io::Write;
use std::path::Path;

use crate::checkers::visible::escape;
use crate::error::{Error, Result};
use crate::files;
use crate::model::{Report, Solution};
use crate::units::list_solutions;

/// Each line of this file has the hash of an assignment's case paths, and then that of one student's work.
const FILE_NAME: &str = ".casejudge-work";

/// Refuses the `new` report of a class, or returns the lines of the record with its work added. `folder` must be locked,
/// and held the `previous` report.
pub(super) fn check(folder: &Path, previous: Option<&Report>, new: &Report) -> Result<BTreeSet<String>> {
    let prefix = |report: &Report| format!("{} ", serde_json::json!(report.case_paths));
    let line = |report: &Report, solution: &Solution| {
        Some(format!("{}{}", prefix(report), serde_json::json!(solution.work?)))
    };
    let lines = |report: &Report| Vec::from_iter(report.solutions.iter().filter_map(|one| line(report, one)));
    let mut known: BTreeSet<String> =
        files::read_text(&folder.join(FILE_NAME)).unwrap_or_default().lines().map(String::from).collect();
    // A report that `merge` wrote has no record beside it.
    known.extend(previous.into_iter().flat_map(lines));

    let is_hidden_by_score = |solution: &&Solution| {
        solution.adjustments.iter().any(|adjustment| adjustment.score.is_some())
            && line(new, solution).is_some_and(|line| !known.contains(&line))
    };
    let names = Vec::from_iter(new.solutions.iter().filter(is_hidden_by_score).map(|one| &one.name));
    let is_first_run = !known.iter().any(|line| line.starts_with(&prefix(new)));
    if let Some(sheet) = new.adjustment_sheet.as_ref().filter(|_| !names.is_empty() && !is_first_run) {
        let cause = format!(
            "a `score` would hide new work of {}, so the report is unchanged. \
             Empty that cell and run again; you can then put the score back if it still holds",
            list_solutions(names.iter())
        );
        return Err(Error::content(files::relative_to_current_dir(&sheet.path), None, escape(&cause)));
    }
    known.extend(lines(new));
    Ok(known)
}

/// Writes the record that [`check`] has returned.
pub(super) fn save(folder: &Path, lines: &BTreeSet<String>) -> Result<()> {
    files::replace(&folder.join(FILE_NAME), |file| lines.iter().try_for_each(|line| writeln!(file, "{line}")))
}
