//! `casejudge validate`: checks test data and the jury's programs.

use std::path::PathBuf;

use clap::Args;

use super::options::{Jobs, JudgingFlags, paths_or_default};
use super::signals::Signals;
use super::{Exit, console};
use crate::cancel::Cancel;
use crate::context::{Context, FileAccess};
use crate::error::Result;
use crate::model::{JuryProgram, Recipe, SettingsLayer};
use crate::report::audience::Audience;
use crate::report::folder::ReportFolder;
use crate::validate::{self, ValidateOptions, ValidationReport};
use crate::{discover, protocol};

#[derive(Args)]
#[command(after_help = "Examples:
  casejudge validate cases --strict
  casejudge validate tests --validator testlib:val.cpp --reference model.cpp --fix --write-answers")]
pub(super) struct Arguments {
    /// Folders of cases, single inputs or problem packages
    /// [default: cases, or else the package or contest that you are in]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Normalize encodings, line ends and trailing blanks, where that keeps a file's meaning
    #[arg(long)]
    fix: bool,
    /// Write missing answers with the built-in solver or the reference solution
    #[arg(long)]
    write_answers: bool,
    /// Replace wrong answers, and files that differ from their declaration
    #[arg(long)]
    refresh: bool,
    /// Treat warnings as errors
    #[arg(long)]
    strict: bool,
    /// Run every program again, even in a package or if casejudge.toml sets `reuse`
    #[arg(long)]
    no_reuse: bool,
    /// Print the findings as JSON
    #[arg(long)]
    json: bool,
    /// An input validator: icpc:PATH, testlib:PATH or cms:PATH
    #[arg(long, value_name = "NAME", value_parser = protocol::parse_validator)]
    validator: Option<JuryProgram>,
    /// A solution that is known to be right
    #[arg(long, value_name = "PATH")]
    reference: Option<PathBuf>,
    /// Show the details of findings in hidden groups
    #[arg(long)]
    show_hidden: bool,
    /// Where to write junit.xml and summary.md
    #[arg(long, value_name = "DIR", default_value = "reports/validate")]
    report_dir: PathBuf,
    #[command(flatten)]
    jobs: Jobs,
    #[command(flatten)]
    judging: JudgingFlags,
}

impl Arguments {
    pub(super) fn execute(self, signals: &Signals) -> Result<Exit> {
        self.jobs.run(signals, |cancel| self.run(cancel))
    }

    fn run(&self, cancel: &Cancel) -> Result<Exit> {
        let options = self.options();
        let mut suite = discover::discover(&paths_or_default(&self.paths), &self.settings()?, &[])?;
        options.check_writable(&suite)?;
        let access = FileAccess { allowed: &self.judging.allow_read, ..FileAccess::default() };
        let context = Context::new(self.judging.pool(cancel)?, &suite, access)?;
        let folder = ReportFolder::open(&self.report_dir, validate::REPORT_FILES)?;
        let report = validate::validate(&context, &mut suite, options)?;
        self.print(&report);
        report.publish(folder)?;
        Ok(if report.has_unchecked() {
            Exit::CouldNotJudge
        } else if report.has_errors() {
            Exit::Failed
        } else {
            Exit::Passed
        })
    }

    /// The settings that the flags override.
    fn settings(&self) -> Result<SettingsLayer> {
        Ok(SettingsLayer {
            validators: self.validator.clone().map(|validator| vec![validator]),
            reference: self.reference.clone().map(Recipe::at),
            reuse: self.no_reuse.then_some(false),
            ..self.judging.overrides(None)?
        })
    }

    fn options(&self) -> ValidateOptions {
        ValidateOptions {
            fix: self.fix,
            write_answers: self.write_answers,
            refresh: self.refresh,
            strict: self.strict,
            trust_reference: self.reference.is_some(),
            audience: Audience::new(self.show_hidden),
        }
    }

    fn print(&self, report: &ValidationReport) {
        if self.json {
            console::json(report);
        } else {
            console::print(&report.terminal());
        }
        console::report_to_github(self.json, || (report.annotations(), report.markdown()));
    }
}
