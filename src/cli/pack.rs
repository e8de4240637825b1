//! `casejudge pack`: parses the flags, has [`pack`] write the zip, and prints what is in it.

use std::fmt::Write;
use std::path::PathBuf;
use std::sync::Arc;

use clap::{Args, ValueEnum};

use super::options::Jobs;
use super::signals::Signals;
use super::{Exit, console};
use crate::checkers::visible::escape;
use crate::error::Result;
use crate::exec::Pool;
use crate::files;
use crate::lms::export::Destination;
use crate::model::IsolationMode;
use crate::pack::{self, KitSummary};
use crate::units::counted;

/// At most this many of the teacher's own files are listed.
const MAX_LISTED: usize = 40;

#[derive(Args)]
#[command(after_help = "Example:\n  casejudge pack lab --for students --out lab-kit.zip")]
pub(super) struct Arguments {
    /// The folder of the assignment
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
    /// Whether to isolate generators and the reference solution
    #[arg(long, value_enum, value_name = "MODE", default_value_t)]
    isolation: IsolationMode,
    #[command(flatten)]
    jobs: Jobs,
}

/// The values of `--for`.
#[derive(Clone, Copy, ValueEnum)]
enum Reader {
    /// The visible cases and tests, with which students check their own work
    Students,
}

impl Arguments {
    pub(super) fn execute(self, signals: &Signals) -> Result<Exit> {
        self.jobs.run(signals, |cancel| {
            let pool = Arc::new(Pool::new(self.isolation, cancel)?);
            let out = Destination { path: &self.out, replace: self.replace };
            let summary = match self.reader {
                Reader::Students => pack::write_kit(&self.path, out, pool)?,
            };
            console::print(&self.describe(&summary));
            Ok(Exit::Passed)
        })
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
