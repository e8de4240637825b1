//! Turns a report into what a course system takes back.

mod canvas;
pub(crate) mod feedback;
pub(crate) mod gradebook;
pub(crate) mod gradescope;
mod letter;
mod matching;
mod moodle;
mod names;
mod output;
mod sheet;
mod work;

use std::path::Path;

pub(crate) use output::Destination;

use crate::error::{Error, Result};
use crate::model::Report;
use crate::report::audience;

/// The report as students may see it. One whose scores are only a part of the grades is refused.
pub(crate) fn load(path: &Path) -> Result<Report> {
    let report = Report::load(path)?;
    let cause = if let Some(error) = report.errors.first() {
        format!("the run could not judge everything, so its scores are no grades: {error}")
    } else if let Some(reason) = report.coverage().why_partial() {
        format!("{reason}, so the scores are no grades; export a whole run, or the merge of all its shards")
    } else if report.grades.is_empty() {
        "the report has no grades".into()
    } else {
        return Ok(audience::report_for_students(report));
    };
    Err(Error::content(path, None, cause))
}
