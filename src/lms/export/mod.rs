//! The job of `casejudge export`: turns a report into something that a course system or a student can be given.
//!
//! [`export`] loads the report, refuses it unless its scores are final grades, applies the adjustments in [`adjusting`],
//! removes what students may not see, and calls the writer for the requested [`ExportFormat`]. [`gradebook`] decides what
//! goes into each cell of a gradebook, and [`marks`] remembers that.
//! The other writers are in the course systems' modules and in [`feedback`]. Nothing here prints: the caller gets an
//! [`ExportSummary`].

mod adjusting;
pub(crate) mod gradebook;
mod marks;

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub(crate) use super::grades::Destination;
use super::grades::feedback;
pub(crate) use super::grades::feedback::FeedbackSummary;
use super::students::Students;
use super::{gradescope, moodle};
use crate::error::{Error, Result};
use crate::files;
use crate::model::{CaseResult, CourseSystem, Report};
use crate::report::{self, audience};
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
    /// The sheet of adjustments, if it is not the one that the report names.
    pub(crate) adjustments: Option<&'a Path>,
    /// The students whose feedback shows the hidden cases.
    pub(crate) reveal: &'a [String],
}

impl ExportRequest<'_> {
    /// Returns the resolved folder that holds the report.
    fn report_folder(&self) -> PathBuf {
        files::resolve(files::folder_of(&report::locate(self.report)))
    }
}

/// What an export wrote.
pub(crate) enum ExportSummary {
    Gradebook(Box<GradebookSummary>),
    Gradescope { score: f64 },
    Feedback(FeedbackSummary),
}

/// Carries out an export. Besides what it wrote, it returns notes on the adjustments.
pub(crate) fn export(request: &ExportRequest) -> Result<(ExportSummary, Vec<String>)> {
    let mut report = load_final_grades(request.report)?;
    let notes = adjusting::read_again(&mut report, request)?;
    let revealed = find_revealed(&report, request)?;
    let report = audience::report_for_students(report, &revealed);
    let summary = write(&report, request)?;
    adjusting::record(&report, &request.report_folder());
    Ok((summary, notes))
}

fn write(report: &Report, request: &ExportRequest) -> Result<ExportSummary> {
    let ExportRequest { report: report_path, format, out, roster, column, scales, .. } = *request;
    let fill_in = |system, roster| {
        let report_folder = &request.report_folder();
        let request = gradebook::Request { system, roster, out, column, scales, report_folder };
        gradebook::export(report, &request).map(|summary| ExportSummary::Gradebook(summary.into()))
    };
    let is_zip = out.path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("zip"));
    match (format, roster) {
        (ExportFormat::CanvasGradebook, Some(roster)) => fill_in(CourseSystem::Canvas, roster),
        (ExportFormat::MoodleWorksheet, Some(roster)) => fill_in(CourseSystem::Moodle, roster),
        (ExportFormat::CanvasGradebook | ExportFormat::MoodleWorksheet, None) => {
            Err(Error::setup("this format needs --roster"))
        }
        (ExportFormat::GradescopeResults, None) => {
            Ok(ExportSummary::Gradescope { score: gradescope::write_results(report, report_path, out)? })
        }
        (ExportFormat::GradescopeResults, Some(_)) => Err(Error::setup("Gradescope takes no --roster")),
        (ExportFormat::Feedback, _) if is_zip => {
            moodle::write_feedback_zip(report, roster, out).map(ExportSummary::Feedback)
        }
        (ExportFormat::Feedback, None) => feedback::write_folder(report, out).map(ExportSummary::Feedback),
        (ExportFormat::Feedback, Some(_)) => {
            Err(Error::setup("feedback uses --roster only for Moodle's zip, so --out must end in .zip"))
        }
    }
}

/// Loads a report. A run that did not cover every case is refused, since its scores are too low.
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
        return Ok(report);
    };
    Err(Error::content(path, None, cause))
}

/// Returns the names of the solutions that `--reveal` means, after checking that the report has their hidden cases.
fn find_revealed(report: &Report, request: &ExportRequest) -> Result<HashSet<Arc<str>>> {
    let students = Students::new(&report.solutions);
    let mut revealed = HashSet::new();
    for text in request.reveal {
        if matches!(request.format, ExportFormat::CanvasGradebook | ExportFormat::MoodleWorksheet) {
            return Err(Error::setup("--reveal is for feedback, and a gradebook has none"));
        }
        let found = students.find(text).and_then(|name| name.ok_or_else(|| students.none_is(text)));
        let name = found.map_err(|cause| Error::setup(format!("--reveal: {cause}")))?;
        // A regrade with `--show-hidden` brings back the hidden cases of only the students that it judges.
        let is_withheld = |result: &CaseResult| {
            result.solution == name && result.message() == Some(CaseResult::HIDDEN_MESSAGE)
        };
        if !report.shows_hidden || report.results.iter().any(is_withheld) {
            let cause = format!(
                "--reveal: the report does not have the hidden cases of {name}; judge again with --show-hidden --only {}",
                shell_words::quote(&name)
            );
            return Err(Error::content(request.report, None, cause));
        }
        revealed.insert(name);
    }
    Ok(revealed)
}
