//! `casejudge pack`: parses the flags, has [`pack`] write the zip, and prints what is in it.

use std::fmt::Write;
use std::path::PathBuf;
use std::sync::Arc;

use clap::{Args, ValueEnum};

use super::options::Jobs;
use super::signals::Signals;
use super::{Exit, console};
use crate::checkers::visible::escape;
use crate::error::{Error, Result};
use crate::exec::Pool;
use crate::files;
use crate::lms::export::Destination;
use crate::model::IsolationMode;
use crate::pack::{self, ContestSystem, KitSummary, UploadReport, UploadSummary};
use crate::report::outcome::Evaluation;
use crate::report::render::terminal::{self, ODD};
use crate::resolve::languages::has_extension;
use crate::units::{counted, show_time};

/// At most this many of the teacher's own files are listed.
const MAX_LISTED: usize = 40;

#[derive(Args)]
#[command(after_help = "Examples:
  casejudge pack sums --for domjudge --out sums.zip
  casejudge pack lab --for students --out lab-kit.zip")]
pub(super) struct Arguments {
    /// The problem package, or the folder of the assignment
    path: PathBuf,
    /// Who the zip is for
    #[arg(long = "for", value_name = "READER")]
    reader: Reader,
    /// The zip file to write
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
    /// Replace a file that somebody has edited, or that pack did not write
    #[arg(long)]
    replace: bool,
    /// Whether to isolate generators and solutions
    #[arg(long, value_enum, value_name = "MODE", default_value_t)]
    isolation: IsolationMode,
    #[command(flatten)]
    jobs: Jobs,
}

/// The values of `--for`.
#[derive(Clone, Copy, ValueEnum)]
enum Reader {
    /// A problem to import into DOMjudge, with all its data and its time limit
    Domjudge,
    /// The same for Kattis
    Kattis,
    /// The visible cases and tests, with which students check their own work
    Students,
}

impl Arguments {
    pub(super) fn execute(self, signals: &Signals) -> Result<Exit> {
        if !has_extension(&self.out, &["zip"]) {
            return Err(Error::content(&self.out, None, "this will be a zip, so its name must end in .zip"));
        }
        self.jobs.run(signals, |cancel| {
            let out = Destination { path: &self.out, replace: self.replace };
            let system = match self.reader {
                Reader::Domjudge => ContestSystem::Domjudge,
                Reader::Kattis => ContestSystem::Kattis,
                Reader::Students => {
                    let pool = Arc::new(Pool::new(self.isolation, cancel)?);
                    console::print(&self.describe(&pack::write_kit(&self.path, out, pool)?));
                    return Ok(Exit::Passed);
                }
            };
            Ok(self.conclude(pack::write_upload(&self.path, system, out, self.isolation, cancel)?, system))
        })
    }

    /// Prints the findings and the results of a package, and whether it was packed.
    fn conclude(
        &self,
        UploadReport { validation, run, summary }: UploadReport,
        system: ContestSystem,
    ) -> Exit {
        let mut text = validation.terminal();
        let mut exit = if validation.has_unchecked() { Exit::CouldNotJudge } else { Exit::Failed };
        if let Some(report) = &run {
            let evaluation = Evaluation::of(report);
            text += &format!(
                "\n{}{}",
                terminal::summary(report, None),
                terminal::closing_line(&evaluation, None)
            );
            exit = evaluation.outcome.into();
        }
        let Some(UploadSummary { cases, time_limit, notes }) = summary else {
            console::print(&format!(
                "{text}No zip was written, since the package must pass `validate` and `run`.\n"
            ));
            return if matches!(exit, Exit::Passed) { Exit::CouldNotJudge } else { exit };
        };
        text.extend(notes.iter().map(|note| format!("{ODD}note:{ODD:#} {}\n", escape(note))));
        let (out, cases, time_limit) =
            (files::escaped(&self.out), counted(cases, "case"), show_time(time_limit));
        console::print(&format!(
            "{text}Wrote {out} for {system}, with {cases} and a time limit of {time_limit}.\n"
        ));
        Exit::Passed
    }

    fn describe(&self, summary: &KitSummary) -> String {
        let KitSummary { cases, tests, hidden_cases, hidden_suites, other_files, command } = summary;
        let list = |counts: [(&usize, &str); 2]| {
            let present = counts.into_iter().filter(|(count, _)| **count > 0);
            Vec::from_iter(present.map(|(count, noun)| counted(*count, noun))).join(" and ")
        };
        let mut text = String::new();
        if !other_files.is_empty() {
            text += "Students will be able to read these files:\n";
        }
        for name in other_files.iter().take(MAX_LISTED) {
            let _ = writeln!(text, "  {}", escape(name));
        }
        if other_files.len() > MAX_LISTED {
            let _ = writeln!(text, "  … and {} more", other_files.len() - MAX_LISTED);
        }
        let _ = write!(
            text,
            "Wrote {}, with {}.",
            files::escaped(&self.out),
            list([(cases, "case"), (tests, "test")])
        );
        match list([(hidden_cases, "hidden case"), (hidden_suites, "hidden suite")]) {
            hidden if hidden.is_empty() => text += " Nothing is marked as hidden.",
            hidden => text += &format!(" It leaves out {hidden}."),
        }
        format!("{text} Students run:\n  {}\n", escape(command))
    }
}
