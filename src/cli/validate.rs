//! `casejudge validate`

use std::io::Write;
use std::path::PathBuf;

use clap::Args;

use super::options::{Jobs, Judging};
use super::signals::Signals;
use super::{Exit, console};
use crate::cancel::Cancel;
use crate::context::{Context, FileAccess};
use crate::error::{Error, Result};
use crate::model::{JuryProgram, Recipe, SettingsLayer, Severity};
use crate::report::audience::Audience;
use crate::report::folder::ReportFolder;
use crate::validate::{self, Options, Validation};
use crate::{formats, protocol};

const JUNIT_FILE: &str = "junit.xml";
const SUMMARY_FILE: &str = "summary.md";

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
    /// Rewrite the data that is not as declared, and the answers that reject the reference solution
    #[arg(long)]
    refresh: bool,
    /// Treat warnings as errors
    #[arg(long)]
    strict: bool,
    /// Print the findings as JSON
    #[arg(long)]
    json: bool,
    /// An input validator: icpc:PATH, testlib:PATH or cms:PATH
    #[arg(long, value_name = "NAME", value_parser = protocol::parse_validator)]
    validator: Option<JuryProgram>,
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
    pub(super) fn execute(self, signals: &Signals) -> Result<Exit> {
        self.jobs.run(signals, |cancel| self.work(cancel))
    }

    fn work(&self, cancel: &Cancel) -> Result<Exit> {
        let flags = self.flags()?;
        let mut suite = formats::discover(&self.paths, &flags, &[])?;
        if (self.fix || self.write_answers) && suite.is_unpacked() {
            return Err(Error::setup("--fix and --write-answers cannot change an archive; unpack it first"));
        }
        if self.refresh && suite.is_unpacked() {
            return Err(Error::setup("--refresh cannot change an archive; unpack it first"));
        }
        let access = FileAccess { allowed: &self.judging.allow_read, ..FileAccess::default() };
        let context = Context::new(self.judging.pool(cancel)?, &suite, access)?;
        let folder = ReportFolder::open(&self.report_dir, &[JUNIT_FILE, SUMMARY_FILE])?;
        let validation = validate::validate(&mut suite, &context, self.options())?;
        self.show(&validation);
        publish(&validation, folder)?;
        Ok(exit_for(&validation))
    }

    fn flags(&self) -> Result<SettingsLayer> {
        Ok(SettingsLayer {
            validators: self.validator.clone().map(|validator| vec![validator]),
            reference: self.reference.clone().map(Recipe::at),
            ..self.judging.overrides(None)?
        })
    }

    fn options(&self) -> Options {
        Options {
            fix: self.fix,
            write_answers: self.write_answers,
            refresh: self.refresh,
            strict: self.strict,
            trust_reference: self.reference.is_some(),
            audience: Audience::new(self.show_hidden),
        }
    }

    fn show(&self, validation: &Validation) {
        if self.json {
            console::json(validation);
        } else {
            console::print(&validation.terminal());
        }
        console::tell_github(self.json, || (validation.annotations(), validation.markdown()));
    }
}

fn publish(validation: &Validation, mut folder: ReportFolder) -> Result<()> {
    folder.stage(JUNIT_FILE, |file| validation.write_junit(file))?;
    folder.stage(SUMMARY_FILE, |file| file.write_all(validation.markdown().as_bytes()))?;
    folder.publish()
}

fn exit_for(validation: &Validation) -> Exit {
    if validation.unchecked > 0 {
        Exit::CouldNotJudge
    } else if validation.count(Severity::Error) > 0 {
        Exit::Failed
    } else {
        Exit::Passed
    }
}
