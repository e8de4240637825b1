//! `casejudge export`: parses the flags, calls [`export::export`], and prints what it wrote.

use std::fmt::Write;
use std::path::PathBuf;

use clap::{Args, ValueEnum};

use super::{Exit, console};
use crate::checkers::visible::escape;
use crate::error::Result;
use crate::files;
use crate::lms::export::gradebook::GradebookSummary;
use crate::lms::export::{self, Destination, ExportFormat, ExportRequest, ExportSummary, FeedbackSummary};
use crate::report::render::terminal::{ODD, STRONG};
use crate::units::counted;

#[derive(Args)]
#[command(after_help = "Examples:
  casejudge export reports/latest --to canvas --roster gradebook.csv --out upload.csv
  casejudge export reports/latest --to feedback --out feedback/")]
pub(super) struct Arguments {
    /// A report.json, or the folder that holds it
    report: PathBuf,
    /// The format to export
    #[arg(long, value_name = "FORMAT")]
    to: Format,
    /// The file to write. For feedback, a folder, or a .zip to upload to Moodle
    #[arg(long, value_name = "PATH")]
    out: PathBuf,
    /// The gradebook or grading worksheet that you downloaded from Canvas or Moodle
    #[arg(long, value_name = "CSV", required_if_eq_any = [("to", "canvas"), ("to", "moodle")])]
    roster: Option<PathBuf>,
    /// The header of the column to fill in, if the sheet has several assignments or an unknown language
    #[arg(long, value_name = "NAME", requires = "roster")]
    column: Option<String>,
    /// Write the scores as they are, instead of scaling them to the sheet's maximum
    #[arg(long, requires = "roster")]
    no_scale: bool,
    /// The decisions about single students [default: the file that the run used]
    #[arg(long, value_name = "FILE")]
    adjustments: Option<PathBuf>,
    /// Show the hidden cases in this student's feedback, from a run with --show-hidden; repeatable
    #[arg(long, value_name = "STUDENT")]
    reveal: Vec<String>,
    /// Replace the marks and files that somebody has edited, or that export did not write
    #[arg(long)]
    replace: bool,
}

/// The values of `--to`.
#[derive(Clone, Copy, ValueEnum)]
enum Format {
    /// Canvas's gradebook, with the scores filled in
    Canvas,
    /// Moodle's grading worksheet, with the scores filled in
    Moodle,
    /// An autograder's results.json, from the report of one solution
    Gradescope,
    /// An HTML page and a text file for each student
    Feedback,
}

impl Arguments {
    pub(super) fn execute(self) -> Result<Exit> {
        let (summary, notes) = export::export(&ExportRequest {
            report: &self.report,
            format: match self.to {
                Format::Canvas => ExportFormat::CanvasGradebook,
                Format::Moodle => ExportFormat::MoodleWorksheet,
                Format::Gradescope => ExportFormat::GradescopeResults,
                Format::Feedback => ExportFormat::Feedback,
            },
            out: Destination { path: &self.out, replace: self.replace },
            roster: self.roster.as_deref(),
            column: self.column.as_deref(),
            scales: !self.no_scale,
            adjustments: self.adjustments.as_deref(),
            reveal: &self.reveal,
        })?;
        let out = escape(&files::name_text(&self.out)).into_owned();
        console::print(&note_lines(&notes));
        console::print(&match summary {
            ExportSummary::Gradebook(summary) => describe_gradebook(&summary, &out),
            ExportSummary::Gradescope { score } => format!("Wrote {out}, with a score of {score}.\n"),
            ExportSummary::Feedback(FeedbackSummary { students, unmatched, outdated }) => {
                let left_out = list("Left out, because no participant matches for certain", &unmatched)
                    + &list("Not in this report, but left in the folder by an earlier export", &outdated);
                format!("{left_out}Wrote feedback for {} to {out}.\n", counted(students, "student"))
            }
        });
        Ok(Exit::Passed)
    }
}

fn describe_gradebook(summary: &GradebookSummary, out: &str) -> String {
    let lists = [
        ("Not judged, so the cell is unchanged", &summary.ungraded),
        ("Several submissions match, so the cell is unchanged", &summary.ambiguous),
        ("Excused, so the cell is unchanged", &summary.excused),
        ("In the sheet only, so the cell is unchanged", &summary.only_in_sheet),
        ("No score now, but the cell keeps the mark of an earlier export", &summary.outdated),
        ("In the report only", &summary.only_in_report),
        ("Locked, so the upload will skip the grade", &summary.locked),
        ("Shown as N/A, so Canvas may skip the grade", &summary.not_assigned),
        ("Over the maximum, so the upload will skip the grade", &summary.over_maximum),
        ("Adjusted", &summary.adjusted),
        ("Replaced a different grade", &summary.changed),
        ("Late, with no penalty applied", &summary.late),
    ];
    let mut text: String = lists.into_iter().map(|(heading, lines)| list(heading, lines)).collect();
    text += &note_lines(&summary.notes);
    let grades = counted(summary.filled, "grade");
    format!("{text}Wrote {out}, with {grades} under `{}`.\n", escape(&summary.column))
}

fn note_lines(notes: &[String]) -> String {
    notes.iter().map(|note| format!("{ODD}note:{ODD:#} {}\n", escape(note))).collect()
}

/// Formats a heading with a count and its indented lines. An empty list gives an empty string.
fn list(heading: &str, lines: &[String]) -> String {
    if lines.is_empty() {
        return String::new();
    }
    let mut text = format!("{STRONG}{heading} ({}){STRONG:#}\n", lines.len());
    for line in lines {
        let _ = writeln!(text, "  {}", escape(line));
    }
    text
}
