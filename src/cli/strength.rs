//! `casejudge strength`

use std::path::PathBuf;
use std::time::Duration;

use clap::Args;

use super::options::{Jobs, JudgingFlags, generator_words, paths_or_default};
use super::signals::Signals;
use super::{Exit, conclusion, console};
use crate::cancel::Cancel;
use crate::error::{Error, Result};
use crate::hunt::strength::{self, StrengthPlan, StrengthRequest};
use crate::model::{JuryProgram, SettingsLayer};
use crate::report::audience::Audience;
use crate::report::folder::ReportFolder;
use crate::report::{html, journal, run_info};
use crate::{protocol, units};

#[derive(Args)]
#[command(after_help = "Examples:
  casejudge strength problems/sum --out problems/sum/data/secret
  casejudge strength tests --reference model.cpp --generator 'gen.py 10 {seed}'

Exit codes: 0 no hole found, 1 a hole or a disagreement, 2 could not measure.")]
pub(super) struct Arguments {
    /// Folders of cases or problem packages
    /// [default: cases, or else the package or contest that you are in]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// The correct solution to mutate [default: the package's or set's]
    #[arg(long, value_name = "PATH")]
    reference: Option<PathBuf>,
    /// A program that prints an input, with its arguments. The seed replaces {seed}, or is added at the end
    #[arg(long, value_name = "PATH")]
    generator: Option<PathBuf>,
    /// An input validator, needed to vary the set's inputs and shrink new ones: icpc:PATH, testlib:PATH or cms:PATH
    #[arg(long, value_name = "NAME", value_parser = protocol::parse_validator)]
    validator: Option<JuryProgram>,
    /// The folder to save the cases that close the holes in. No file in it is overwritten
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Print the findings as JSON
    #[arg(long)]
    json: bool,
    /// How many mutants to make, at most
    #[arg(long, value_name = "N", default_value_t = 150, value_parser = clap::value_parser!(u16).range(1..=10_000))]
    mutants: u16,
    /// How many new inputs to make [default: 1500, or fewer where programs start slowly]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(..=1_000_000))]
    count: Option<u32>,
    /// The seed for choosing mutants and making inputs
    #[arg(long, value_name = "S", default_value_t = 1)]
    seed: u64,
    /// The time allowed for each problem, such as 90s or 10m
    #[arg(long, value_name = "TIME", default_value = "5m", value_parser = units::parse_time)]
    budget: Duration,
    /// Show inputs that were made from hidden cases
    #[arg(long)]
    show_hidden: bool,
    /// Where to write index.html
    #[arg(long, value_name = "DIR", default_value = "reports/strength")]
    report_dir: PathBuf,
    #[command(flatten)]
    jobs: Jobs,
    #[command(flatten)]
    judging: JudgingFlags,
}

impl Arguments {
    pub(super) fn execute(self, signals: &Signals) -> Result<Exit> {
        self.jobs.run(signals, |cancel| self.work(cancel))
    }

    fn work(&self, cancel: &Cancel) -> Result<Exit> {
        let plan = StrengthPlan::new(self.request()?)?;
        let context = self.judging.context(cancel, &plan.suite, plan.file_access())?;
        let mut folder = ReportFolder::open(&self.report_dir, &[html::FILE_NAME])?;
        let report = strength::measure(&context, plan)?;

        if self.json {
            console::json(&report);
        } else {
            console::print(&report.terminal_text(self.out.is_some()));
        }
        report.errors.iter().for_each(|cause| console::error(&Error::setup(cause)));
        let run_info = run_info::of_this_run(&self.report_dir, journal::current_commit());
        folder.stage(html::FILE_NAME, |file| report.write_page(&run_info, file))?;
        folder.publish()?;
        if !self.json {
            console::print(&conclusion::report_line(&self.report_dir));
        }

        if !report.errors.is_empty() {
            Ok(Exit::CouldNotJudge)
        } else if report.has_failing_inputs() {
            Ok(Exit::Failed)
        } else {
            Ok(Exit::Passed)
        }
    }

    fn request(&self) -> Result<StrengthRequest> {
        let validators = self.validator.clone().map(|validator| vec![validator]);
        Ok(StrengthRequest {
            paths: paths_or_default(&self.paths),
            overrides: SettingsLayer { validators, ..self.judging.overrides(None)? },
            reference: self.reference.clone(),
            generator: self.generator.as_deref().map(generator_words).transpose()?,
            out: self.out.clone(),
            seed: self.seed,
            max_mutants: self.mutants.into(),
            input_count: self.count.map(|count| count as usize),
            budget: self.budget,
            audience: Audience::new(self.show_hidden),
        })
    }
}
