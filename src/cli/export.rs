//! `casejudge export`

use std::fmt::Write;
use std::path::PathBuf;

use clap::{Args, ValueEnum};

use super::{Exit, console};
use crate::checkers::visible::escape;
use crate::error::{Error, Result};
use crate::files;
use crate::lms::export::{self, Destination, feedback, gradebook, gradescope};
use crate::model::{CourseSystem, Report};
use crate::report::render::terminal::{ODD, STRONG};
use crate::units::counted;

#[derive(Args)]
#[command(after_help = "Examples:
  casejudge export reports/latest --to canvas --roster gradebook.csv --out upload.csv
  casejudge export reports/latest --to feedback --out feedback/")]
pub(super) struct Arguments {
    /// A report.json, or the folder that holds it
    report: PathBuf,
    /// What to make of it
    #[arg(long, value_name = "FORMAT")]
    to: Format,
    /// The file to write. For feedback it is a folder, or a .zip for Moodle
    #[arg(long, value_name = "PATH")]
    out: PathBuf,
    /// The sheet that you downloaded from Canvas or Moodle
    #[arg(long, value_name = "CSV", required_if_eq_any = [("to", "canvas"), ("to", "moodle")])]
    roster: Option<PathBuf>,
    /// The header of the column to fill in, where the sheet does not show which it is
    #[arg(long, value_name = "NAME", requires = "roster")]
    column: Option<String>,
    /// Write the scores as they are, and not scaled to the sheet's maximum
    #[arg(long, requires = "roster")]
    no_scale: bool,
    /// Replace files that somebody has edited, or that export did not write
    #[arg(long)]
    replace: bool,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    /// Canvas's gradebook, with the scores filled in
    Canvas,
    /// Moodle's grading worksheet, likewise
    Moodle,
    /// results.json, from the report of one solution
    Gradescope,
    /// A page and a text file for each student
    Feedback,
}

impl Arguments {
    pub(super) fn execute(self) -> Result<Exit> {
        let report = export::load(&self.report)?;
        let out = escape(&files::name_text(&self.out)).into_owned();
        let text = match self.to {
            Format::Canvas => self.fill_in(&report, CourseSystem::Canvas, &out)?,
            Format::Moodle => self.fill_in(&report, CourseSystem::Moodle, &out)?,
            Format::Gradescope if self.roster.is_some() => {
                return Err(Error::setup("Gradescope takes no --roster"));
            }
            Format::Gradescope => {
                format!(
                    "Wrote {out}, with a score of {}.\n",
                    gradescope::export(&report, &self.report, self.destination())?
                )
            }
            Format::Feedback => {
                let feedback::Outcome { students, strangers } =
                    feedback::export(&report, self.destination(), self.roster.as_deref())?;
                let missed = list("Left out, as no one participant fits", &strangers);
                format!("{missed}Wrote feedback for {} to {out}.\n", counted(students, "student"))
            }
        };
        console::print(&text);
        Ok(Exit::Passed)
    }

    fn destination(&self) -> Destination<'_> {
        Destination { path: &self.out, replace: self.replace }
    }

    fn fill_in(&self, report: &Report, system: CourseSystem, out: &str) -> Result<String> {
        let request = gradebook::Request {
            system,
            roster: self.roster.as_deref().ok_or_else(|| Error::setup("--roster is needed"))?,
            out: self.destination(),
            column: self.column.as_deref(),
            scales: !self.no_scale,
        };
        let outcome = gradebook::export(report, &request)?;
        let mut text: String = outcome.lists.iter().map(|(heading, names)| list(heading, names)).collect();
        for note in &outcome.notes {
            let _ = writeln!(text, "{ODD}note:{ODD:#} {}", escape(note));
        }
        let grades = counted(outcome.filled, "grade");
        Ok(format!("{text}Wrote {out}, with {grades} under `{}`.\n", escape(&outcome.column)))
    }
}

fn list(heading: &str, names: &[String]) -> String {
    if names.is_empty() {
        return String::new();
    }
    let mut text = format!("{STRONG}{heading} ({}){STRONG:#}\n", names.len());
    for name in names {
        let _ = writeln!(text, "  {}", escape(name));
    }
    text
}
