//! The job of `casejudge export`: turns a report into something that a course system or a student can be given.
//!
//! [`export`] loads the report, refuses it unless its scores are final grades, removes what students may not see, and
//! calls the writer for the requested [`ExportFormat`]. [`gradebook`] decides what goes into each cell of a gradebook.
//! The other writers are in the course systems' modules and in [`feedback`]. Nothing here prints: the caller gets an
//! [`ExportSummary`].

pub(crate) mod gradebook;

use std::path::Path;

pub(crate) use super::grades::Destination;
use super::grades::feedback;
pub(crate) use super::grades::feedback::FeedbackSummary;
use super::{gradescope, moodle};
use crate::error::{Error, Result};
use crate::model::{CourseSystem, Report};
use crate::report::audience;
use gradebook::GradebookSummary;

/// What to make of a report.
#[derive(Clone, Copy)]
pub(crate) enum ExportFormat {
    CanvasGradebook,
    MoodleWorksheet,
    GradescopeResults,
    /// A page and a text file for each student. They go into Moodle's feedback zip if the destination ends in `.zip`,
    /// and otherwise into a folder.
    Feedback,
}

/// The options of one export.
pub(crate) struct ExportRequest<'a> {
    /// A `report.json`, or the folder that holds it.
    pub(crate) report: &'a Path,
    pub(crate) format: ExportFormat,
    pub(crate) out: Destination<'a>,
    /// The teacher's sheet. A gradebook needs one, Moodle's feedback zip may have one, and the rest refuse it.
    pub(crate) roster: Option<&'a Path>,
    /// The header of the gradebook's column to fill in, if the user chose one.
    pub(crate) column: Option<&'a str>,
    /// Whether scores are scaled to the gradebook's maximum.
    pub(crate) scales: bool,
}

/// What an export wrote.
pub(crate) enum ExportSummary {
    Gradebook(Box<GradebookSummary>),
    Gradescope { score: f64 },
    Feedback(FeedbackSummary),
}

/// Carries out an export.
pub(crate) fn export(request: &ExportRequest) -> Result<ExportSummary> {
    let ExportRequest { report: report_path, format, out, roster, column, scales } = *request;
    let report = load_final_grades(report_path)?;
    let fill_in = |system, roster| {
        let request = gradebook::Request { system, roster, out, column, scales };
        gradebook::export(&report, &request).map(|summary| ExportSummary::Gradebook(summary.into()))
    };
    let is_zip = out.path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("zip"));
    match (format, roster) {
        (ExportFormat::CanvasGradebook, Some(roster)) => fill_in(CourseSystem::Canvas, roster),
        (ExportFormat::MoodleWorksheet, Some(roster)) => fill_in(CourseSystem::Moodle, roster),
        (ExportFormat::CanvasGradebook | ExportFormat::MoodleWorksheet, None) => {
            Err(Error::setup("this format needs --roster"))
        }
        (ExportFormat::GradescopeResults, None) => {
            Ok(ExportSummary::Gradescope { score: gradescope::write_results(&report, report_path, out)? })
        }
        (ExportFormat::GradescopeResults, Some(_)) => Err(Error::setup("Gradescope takes no --roster")),
        (ExportFormat::Feedback, _) if is_zip => {
            moodle::write_feedback_zip(&report, roster, out).map(ExportSummary::Feedback)
        }
        (ExportFormat::Feedback, None) => feedback::write_folder(&report, out).map(ExportSummary::Feedback),
        (ExportFormat::Feedback, Some(_)) => {
            Err(Error::setup("feedback uses --roster only for Moodle's zip, so --out must end in .zip"))
        }
    }
}

/// Loads a report as students may see it. A run that did not cover every case is refused, since its scores are too low.
fn load_final_grades(path: &Path) -> Result<Report> {
    let report = Report::load(path)?;
    let cause = if let Some((error, _)) = report.errors.first().map(|error| Report::split_error(error)) {
        format!("the run could not judge everything, so its scores are not final grades: {error}")
    } else if let Some(reason) = report.coverage().why_partial() {
        format!(
            "{reason}, so its scores are not final grades; export a whole run, or the merge of all its shards"
        )
    } else if report.grades.is_empty() {
        "the report has no grades".into()
    } else {
        return Ok(audience::report_for_students(report));
    };
    Err(Error::content(path, None, cause))
}
