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
    let cause = if !report.complete {
        "the run was interrupted, so it has no grades; run it again".into()
    } else if !report.is_whole() {
        "the run left cases out, so its scores are no grades; run all cases, or merge the shards".into()
    } else if let Some(error) = report.errors.first() {
        format!("the run could not judge everything, so its scores are no grades: {error}")
    } else if report.grades.is_empty() {
        "the report has no grades".into()
    } else {
        return Ok(audience::report_for_everyone(report));
    };
    Err(Error::content(path, None, cause))
}
