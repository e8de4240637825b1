//! `casejudge gen`: writes out declared cases, or random cases of a built-in problem.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use clap::Args;

use super::options::{Jobs, command_line};
use super::signals::Signals;
use super::{Exit, console};
use crate::cancel::Cancel;
use crate::checkers::visible::escape;
use crate::context::{Context, FileAccess};
use crate::error::{Error, Result};
use crate::exec::Pool;
use crate::generate::{self, WriteSummary};
use crate::model::{IsolationMode, SettingsLayer, cause_of_failure};
use crate::problems::{self, Problem};
use crate::report::audience::Audience;
use crate::units::counted;
use crate::{discover, files};

const DEFAULT_COUNT: u32 = 100;
const DEFAULT_SEED: u64 = 1;
/// At most this many errors, and as many warnings, are shown.
const MAX_MESSAGES: usize = 10;

#[derive(Args)]
#[command(after_help = "Examples:
  casejudge gen problems/sum --out problems/sum/data
  casejudge gen rush-hour --out cases/rush-hour/random --count 200 --seed 7")]
pub(super) struct Arguments {
    /// A package or set that declares its cases, or a built-in problem: rush-hour or gentlebots
    /// [default: cases, or else the package or contest that you are in]
    #[arg(value_name = "PATH")]
    source: Option<PathBuf>,
    /// The folder to write to. No file in it is overwritten
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// How many cases to generate, for a built-in problem [default: 100]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=1_000_000))]
    count: Option<u32>,
    /// The random seed, for a built-in problem. It gives the same cases on any machine [default: 1]
    #[arg(long, value_name = "S")]
    seed: Option<u64>,
    /// Whether to isolate generators and solutions
    #[arg(long, value_enum, value_name = "MODE", default_value_t)]
    isolation: IsolationMode,
    /// Show the details of failures in hidden groups
    #[arg(long)]
    show_hidden: bool,
    #[command(flatten)]
    jobs: Jobs,
}

impl Arguments {
    pub(super) fn execute(self, signals: &Signals) -> Result<Exit> {
        self.jobs.run(signals, |cancel| self.run(cancel))
    }

    /// A built-in problem wins over a folder of the same name, which can be given as `./NAME`.
    fn run(&self, cancel: &Cancel) -> Result<Exit> {
        let Some(source) = &self.source else {
            return self.write_declared(&discover::default_path(), cancel);
        };
        match problems::named(&files::name_text(source)) {
            Some(problem) => self.write_random(problem, cancel),
            None => self.write_declared(source, cancel),
        }
    }

    fn write_random(&self, problem: &dyn Problem, cancel: &Cancel) -> Result<Exit> {
        let count = self.count.unwrap_or(DEFAULT_COUNT) as usize;
        generate::write_random(problem, &self.out, count, self.seed.unwrap_or(DEFAULT_SEED), cancel)?;
        let command = command_line(["run", &files::name_text(&self.out), "--problem", problem.name()]);
        console::print(&format!("Wrote {}. Judge them with:\n  {command}\n", counted(count, "case")));
        Ok(Exit::Passed)
    }

    fn write_declared(&self, source: &Path, cancel: &Cancel) -> Result<Exit> {
        if self.count.is_some() || self.seed.is_some() {
            return Err(Error::setup(
                "--count and --seed are for a built-in problem; declared cases set their own",
            ));
        }
        let suite = discover::discover(&[source.into()], &SettingsLayer::default(), &[])?;
        let context = Context::new(Pool::new(self.isolation, cancel)?, &suite, FileAccess::default())?;
        let audience = Audience::new(self.show_hidden);
        let WriteSummary { cases, errors, warnings } =
            generate::write_declared(&context, &suite, source, &self.out, audience)?;
        show_first(&warnings, console::warning);
        let mut causes = HashSet::new();
        let distinct =
            Vec::from_iter(errors.iter().filter(|error| causes.insert(cause_of_failure(error))).cloned());
        show_first(&distinct, |cause| console::error(&Error::setup(cause)));
        if errors.len() > distinct.len() {
            console::status(&format!(
                "{} failed in the same way.",
                counted(errors.len() - distinct.len(), "more case")
            ));
        }
        console::print(&format!(
            "Wrote {} to {}.\n",
            counted(cases, "case"),
            escape(&files::name_text(&self.out))
        ));
        Ok(if errors.is_empty() { Exit::Passed } else { Exit::CouldNotJudge })
    }
}

/// Shows the first few `messages`, and the number of the rest.
fn show_first(messages: &[String], show: impl Fn(&str)) {
    messages.iter().take(MAX_MESSAGES).for_each(|message| show(message));
    if messages.len() > MAX_MESSAGES {
        show(&format!("and {} more", messages.len() - MAX_MESSAGES));
    }
}
