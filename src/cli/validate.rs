//! `casejudge validate`

use std::io::Write;
use std::path::PathBuf;

use clap::Args;

use super::options::{Jobs, Judging};
use super::{Exit, console};
use crate::error::{Error, Result};
use crate::findings::{Code, Severity};
use crate::report::folder::ReportFolder;
use crate::suite::{self, Helper, Overrides};
use crate::validate::{self, Options};

#[derive(Args)]
#[command(after_help = "Examples:
  casejudge validate cases --strict
  casejudge validate tests --validator testlib:val.cpp --reference model.cpp --fix --write-answers")]
pub(super) struct Arguments {
    /// Folders of cases, single inputs or problem packages
    #[arg(value_name = "PATH", default_value = "cases")]
    paths: Vec<PathBuf>,
    /// Rewrite files in the clean form, where that keeps their meaning
    #[arg(long)]
    fix: bool,
    /// Write missing answers with the built-in solver or the reference solution
    #[arg(long)]
    write_answers: bool,
    /// Treat warnings as errors
    #[arg(long)]
    strict: bool,
    /// Print the findings as JSON
    #[arg(long)]
    json: bool,
    /// An input validator: icpc:PATH or testlib:PATH
    #[arg(long, value_name = "NAME")]
    validator: Option<Helper>,
    /// A solution that is known to be right
    #[arg(long, value_name = "PATH")]
    reference: Option<PathBuf>,
    /// Give the details of findings in hidden groups
    #[arg(long)]
    show_hidden: bool,
    /// Where to write junit.xml and summary.md
    #[arg(long, value_name = "DIR", default_value = "reports/validate")]
    report_dir: PathBuf,
    #[command(flatten)]
    jobs: Jobs,
    #[command(flatten)]
    judging: Judging,
}

impl Arguments {
    pub(super) fn execute(self) -> Result<Exit> {
        self.jobs.start()?;
        let overrides = Overrides {
            validator: self.validator,
            reference: self.reference,
            ..self.judging.overrides(None)?
        };
        let suite = suite::discover(&self.paths, &overrides, std::slice::from_ref(&self.report_dir))?;
        if (self.fix || self.write_answers) && suite.is_unpacked() {
            return Err(Error::setup("--fix and --write-answers cannot change an archive; unpack it first"));
        }
        let sandbox =
            self.judging.sandbox(self.judging.pool()?, suite.private.clone(), &suite.allow_read, false)?;
        let mut folder = ReportFolder::open(&self.report_dir, &["junit.xml", "summary.md"])?;
        let options = Options {
            fix: self.fix,
            write_answers: self.write_answers,
            strict: self.strict,
            show_hidden: self.show_hidden,
        };
        let validation = validate::validate(&suite, &sandbox, options)?;
        if self.json {
            console::json(&validation)
        } else {
            console::print(&validation.terminal())
        }
        console::tell_github(self.json, || (validation.annotations(), validation.markdown()));
        folder.stage("junit.xml", |file| validation.write_junit(file))?;
        folder.stage("summary.md", |file| file.write_all(validation.markdown().as_bytes()))?;
        folder.publish()?;
        Ok(match () {
            _ if validation.findings.iter().any(|finding| finding.code == Code::CannotCheck) => {
                Exit::CouldNotJudge
            }
            _ if validation.count(Severity::Error) > 0 => Exit::Failed,
            _ => Exit::Passed,
        })
    }
}
