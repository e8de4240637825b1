//! `casejudge stress`

use std::path::PathBuf;

use clap::{ArgGroup, Args};

use super::options::{Jobs, JudgingFlags, command_line, generator_words};
use super::signals::Signals;
use super::{Exit, console};
use crate::cancel::Cancel;
use crate::checkers::visible::escape;
use crate::error::Result;
use crate::files::name_text;
use crate::hunt::stress::{StressFailure, StressPlan, StressRequest, StressTest};
use crate::model::{CaseResult, Report};
use crate::report::audience::Audience;
use crate::report::render::terminal::{self, GOOD};
use crate::units::counted;

#[derive(Args)]
#[command(group = ArgGroup::new("inputs").args(["problem", "generator"]))]
#[command(after_help = "Examples:
  casejudge stress --problem gentlebots --solution greedy.cpp --out found
  casejudge stress --generator gen.py --reference slow.py --solution fast.cpp --out found
  casejudge stress --solution fast.cpp --out data/secret

Inside a package or configured set, its checker, limits, generators, input validators and reference solution are used.")]
pub(super) struct Arguments {
    /// The solution to test
    #[arg(long, value_name = "PATH")]
    solution: PathBuf,
    /// The file, class or target that the solution starts from, if it is a folder
    #[arg(long, value_name = "NAME")]
    entry: Option<String>,
    /// The folder to save a failing case in
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// A program that prints an input, with its arguments. The seed replaces {seed}, or is added at the end
    /// [default: the declared generators]
    #[arg(long, value_name = "PATH")]
    generator: Option<PathBuf>,
    /// A solution that is known to be right [default: the package's or set's]
    #[arg(long, value_name = "PATH", conflicts_with = "problem")]
    reference: Option<PathBuf>,
    /// How many inputs to try
    #[arg(long, value_name = "N", default_value_t = 2000, value_parser = clap::value_parser!(u32).range(1..))]
    count: u32,
    /// The first seed; a generator gets S, S+1, and so on
    #[arg(long, value_name = "S", default_value_t = 1)]
    seed: u64,
    /// Show the failing case even if --out is in a hidden group
    #[arg(long)]
    show_hidden: bool,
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
        let plan = StressPlan::new(self.request()?, cancel)?;
        let context = self.judging.context(cancel, &plan.suite, plan.file_access())?;
        let test = StressTest::build(&context, &plan)?;
        test.warnings.iter().for_each(|warning| console::warning(warning));
        if let Some(folder) = &plan.settings_folder {
            console::status(&format!("Judging by the settings of {}.", escape(&name_text(folder))));
        }

        let report = test.run(self.count as usize, self.seed)?;
        if let Some(rejection) = &report.first_rejection {
            console::warning(&format!("left out {}; {rejection}", counted(report.invalid, "invalid input")));
        }
        if let Some(failure) = report.failure {
            self.save_and_print(failure, &plan)?;
            return Ok(Exit::Failed);
        }
        console::print(&format!("{GOOD}Passed.{GOOD:#} No failure in {}\n", counted(report.passed, "input")));
        Ok(Exit::Passed)
    }

    fn request(&self) -> Result<StressRequest> {
        Ok(StressRequest {
            solution: self.solution.clone(),
            entry: self.entry.clone(),
            out: self.out.clone(),
            generator: self.generator.as_deref().map(generator_words).transpose()?,
            reference: self.reference.clone(),
            overrides: self.judging.overrides(None)?,
            isolation: self.judging.isolation(),
            allows_reads: !self.judging.allow_read.is_empty(),
        })
    }

    fn save_and_print(&self, failure: StressFailure, plan: &StressPlan) -> Result<()> {
        let (saved, case) = plan.save(&failure.case)?;
        let path = name_text(&saved);
        let result = CaseResult { case: path.as_str().into(), ..failure.case.result };
        let result = Audience::new(self.show_hidden).result(&plan.spec, result);
        let mut shrinking = match failure.times_shrunk {
            0 => String::new(),
            times => format!(", and was shrunk {}", counted(times, "time")),
        };
        if let Some(caveat) = failure.caveat {
            shrinking += &format!(" ({caveat})");
        }
        let next_step = match case {
            Some(case) => format!("Reproduce with:\n  {}", self.command_to_reproduce(&name_text(case))),
            None => "To judge it by the same settings again, add it to their cases.".into(),
        };
        console::print(&format!(
            "{}\nInput number {} failed{shrinking}. It is saved as {}. {next_step}\n",
            terminal::failure(&Report::default(), &result),
            failure.input_number,
            escape(&path),
        ));
        Ok(())
    }

    fn command_to_reproduce(&self, input: &str) -> String {
        let mut words = vec!["run".into(), input.into(), "--solution".into(), name_text(&self.solution)];
        if let Some(entry) = &self.entry {
            words.extend(["--entry".into(), entry.clone()]);
        }
        words.extend(self.judging.words());
        command_line(words)
    }
}
