//! `casejudge gen`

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
use crate::generate::{self, Written};
use crate::model::{IsolationMode, SettingsLayer, Suite};
use crate::problems::{self, Problem};
use crate::report::audience::Audience;
use crate::units::counted;
use crate::{files, formats};

const USUAL_COUNT: u32 = 100;
const USUAL_SEED: u64 = 1;
/// One generator that does not build fails all of its cases.
const MOST_MESSAGES: usize = 10;

#[derive(Args)]
#[command(after_help = "Examples:
  casejudge gen problems/sum --out problems/sum/data
  casejudge gen rush-hour --out cases/rush-hour/random --count 200 --seed 7")]
pub(super) struct Arguments {
    /// A package or set that declares its cases, or a built-in problem: rush-hour or gentlebots
    #[arg(value_name = "PATH")]
    subject: PathBuf,
    /// The folder to write to. No file in it is overwritten
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// How many cases of a built-in problem [default: 100]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=1_000_000))]
    count: Option<u32>,
    /// The same seed gives the same cases of a built-in problem on any machine [default: 1]
    #[arg(long, value_name = "S")]
    seed: Option<u64>,
    /// Confinement of generators and solutions
    #[arg(long, value_enum, value_name = "MODE", default_value_t)]
    isolation: IsolationMode,
    /// Give the details of failures in hidden groups
    #[arg(long)]
    show_hidden: bool,
    #[command(flatten)]
    jobs: Jobs,
}

impl Arguments {
    pub(super) fn execute(self, signals: &Signals) -> Result<Exit> {
        self.jobs.run(signals, |cancel| self.work(cancel))
    }

    /// A folder that has a built-in problem's name is reached as `./NAME`.
    fn work(&self, cancel: &Cancel) -> Result<Exit> {
        let name = files::name_text(&self.subject);
        match problems::parse_name(&name) {
            Ok(problem) => self.write_random(problem, cancel),
            Err(cause) if !name.contains('/') && !self.subject.exists() => {
                Err(Error::setup(format!("{cause}; nor is there a package or set at this path")))
            }
            Err(_) => self.write_declared(cancel),
        }
    }

    fn write_random(&self, problem: &dyn Problem, cancel: &Cancel) -> Result<Exit> {
        let count = self.count.unwrap_or(USUAL_COUNT) as usize;
        generate::write_set(problem, &self.out, count, self.seed.unwrap_or(USUAL_SEED), cancel)?;
        let command = command_line(["run", &files::name_text(&self.out), "--problem", problem.name()]);
        console::print(&format!("Wrote {}. Judge them with:\n  {command}\n", counted(count, "case")));
        Ok(Exit::Passed)
    }

    fn write_declared(&self, cancel: &Cancel) -> Result<Exit> {
        if self.count.is_some() || self.seed.is_some() {
            return Err(Error::setup(
                "--count and --seed are for a built-in problem; a declaration has its own",
            ));
        }
        let suite = formats::discover(std::slice::from_ref(&self.subject), &SettingsLayer::default(), &[])?;
        check_declares_cases(&suite, &self.subject)?;
        let context = Context::new(Pool::new(self.isolation, cancel)?, &suite, FileAccess::default())?;
        let Context { sandbox, builder, .. } = context;
        let Written { cases, mut failures, doubts } =
            generate::write_declared(&suite, &self.out, &sandbox, &builder, Audience::new(self.show_hidden))?;
        failures.extend(suite.errors.iter().map(|error| error.text.clone()));
        show_some(&doubts, console::warning);
        show_some(&failures, |cause| console::error(&Error::setup(cause)));
        console::print(&format!(
            "Wrote {} to {}.\n",
            counted(cases, "case"),
            escape(&files::name_text(&self.out))
        ));
        Ok(if failures.is_empty() { Exit::Passed } else { Exit::CouldNotJudge })
    }
}

fn check_declares_cases(suite: &Suite, path: &Path) -> Result<()> {
    if suite.cases.iter().any(|case| case.selected && case.declared.is_some()) {
        return Ok(());
    }
    let cause = "no case here is declared, so there is nothing to make; `[[generate]]` in casejudge.toml declares some";
    Err(Error::content(path, None, cause))
}

fn show_some(messages: &[String], show: impl Fn(&str)) {
    messages.iter().take(MOST_MESSAGES).for_each(|message| show(message));
    if messages.len() > MOST_MESSAGES {
        show(&format!("and {} more", messages.len() - MOST_MESSAGES));
    }
}
