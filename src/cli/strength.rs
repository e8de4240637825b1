//! `casejudge strength`

use std::path::PathBuf;
use std::time::Duration;

use clap::Args;

use super::options::{Jobs, Judging, generator_words};
use super::signals::Signals;
use super::{Exit, conclusion, console};
use crate::cancel::Cancel;
use crate::context::{Context, FileAccess};
use crate::error::{Error, IoContext, Result};
use crate::model::{Case, GeneratorCall, JuryProgram, Recipe, SettingsLayer, Suite};
use crate::report::audience::Audience;
use crate::report::folder::ReportFolder;
use crate::report::{html, journal, run_info};
use crate::strength::{self, Options};
use crate::{formats, protocol, units};

#[derive(Args)]
#[command(after_help = "Examples:
  casejudge strength problems/sum --out problems/sum/data/secret
  casejudge strength tests --reference model.cpp --generator 'gen.py 10 {seed}'

Exit codes: 0 no hole found, 1 a hole or a disagreement, 2 could not measure.")]
pub(super) struct Arguments {
    /// Folders of cases or problem packages
    #[arg(value_name = "PATH", default_value = "cases")]
    paths: Vec<PathBuf>,
    /// The right solution to make mistakes in [default: the package's or set's]
    #[arg(long, value_name = "PATH")]
    reference: Option<PathBuf>,
    /// A program that prints an input, and its arguments. The seed is the last one, or stands for {seed}
    #[arg(long, value_name = "PATH")]
    generator: Option<PathBuf>,
    /// An input validator, which lets the set's inputs be changed: icpc:PATH, testlib:PATH or cms:PATH
    #[arg(long, value_name = "NAME", value_parser = protocol::parse_validator)]
    validator: Option<JuryProgram>,
    /// The folder to save the cases that close the holes in. No file in it is overwritten
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Print the findings as JSON
    #[arg(long)]
    json: bool,
    /// The most mutants to make of a solution
    #[arg(long, value_name = "N", default_value_t = 150, value_parser = clap::value_parser!(u16).range(1..=10_000))]
    mutants: u16,
    /// How many new inputs to make [default: 1500, or fewer where programs start slowly]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(..=1_000_000))]
    count: Option<u32>,
    /// Chooses the mutants and the inputs
    #[arg(long, value_name = "S", default_value_t = 1)]
    seed: u64,
    /// The time for each problem, such as 90s or 10m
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
    judging: Judging,
}

impl Arguments {
    pub(super) fn execute(self, signals: &Signals) -> Result<Exit> {
        self.jobs.run(signals, |cancel| self.work(cancel))
    }

    fn work(&self, cancel: &Cancel) -> Result<Exit> {
        let mut suite = self.discover()?;
        let options = self.options(&suite)?;
        let of_packages = suite.packages.iter().flat_map(|package| &package.solutions);
        let mut solutions: Vec<PathBuf> = of_packages.map(|solution| solution.recipe.path.clone()).collect();
        solutions.extend(self.reference.clone());
        let generator = options.generator.iter().map(|call| call.recipe.path.clone());
        let private: Vec<PathBuf> = generator.chain(self.out.clone()).collect();
        let access = FileAccess { solutions: &solutions, private: &private, ..FileAccess::default() };
        let Context { sandbox, builder, .. } = self.judging.context(cancel, &suite, access)?;
        let mut folder = ReportFolder::open(&self.report_dir, &[html::FILE_NAME])?;
        let found = strength::measure(&mut suite, &sandbox, &builder, &options)?;

        if self.json {
            console::json(&found);
        } else {
            console::print(&found.terminal(self.out.is_some()));
        }
        found.errors.iter().for_each(|cause| console::error(&Error::setup(cause)));
        let run_info = run_info::of_this_run(&self.report_dir, journal::current_commit());
        folder.stage(html::FILE_NAME, |file| found.write_page(&run_info, file))?;
        folder.publish()?;
        if !self.json {
            console::print(&conclusion::report_line(&self.report_dir));
        }
        if !found.errors.is_empty() {
            Ok(Exit::CouldNotJudge)
        } else if found.holes.is_empty() && found.disagreements.is_empty() {
            Ok(Exit::Passed)
        } else {
            Ok(Exit::Failed)
        }
    }

    /// `--reference` makes the declared answers only where the set names no solution for that.
    fn discover(&self) -> Result<Suite> {
        let validators = self.validator.clone().map(|validator| vec![validator]);
        let flags = SettingsLayer { validators, ..self.judging.overrides(None)? };
        let not_cases: Vec<PathBuf> = self.reference.iter().cloned().collect();
        let suite = formats::discover(&self.paths, &flags, &not_cases)?;
        let Some(path) = &self.reference else { return Ok(suite) };
        path.metadata().cannot("read the reference solution", path)?;
        let lacks_reference =
            |case: &Case| case.declared.is_some() && case.spec.validation.reference.is_none();
        if !suite.cases.iter().any(lacks_reference) {
            return Ok(suite);
        }
        formats::discover(
            &self.paths,
            &SettingsLayer { reference: Some(Recipe::at(path)), ..flags },
            &not_cases,
        )
    }

    fn options(&self, suite: &Suite) -> Result<Options> {
        if let Some(out) = self.out.as_ref().filter(|out| out.exists() && !out.is_dir()) {
            return Err(Error::content(out, None, "--out needs a folder, and this is a file"));
        }
        let mut generator = None;
        if let (Some(command), Some(spec)) = (&self.generator, suite.specs().last()) {
            let (path, arguments) = generator_words(command)?;
            path.metadata().cannot("read the generator", &path)?;
            let call = GeneratorCall::new(spec.recipe_for_generator(path).into(), arguments);
            generator = Some(GeneratorCall { seed: Some(self.seed), ..call });
        }
        Ok(Options {
            reference: self.reference.clone(),
            generator,
            out: self.out.clone(),
            seed: self.seed,
            most_mutants: self.mutants.into(),
            tries: self.count.map(|count| count as usize),
            budget: self.budget,
            audience: Audience::new(self.show_hidden),
        })
    }
}
