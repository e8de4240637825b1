//! `casejudge stress`

use std::path::{Path, PathBuf};

use clap::{ArgGroup, Args};

use super::options::{Jobs, Judging, command_line};
use super::{Exit, console};
use crate::checkers::visible::escape;
use crate::error::{Error, Result};
use crate::exec::Role;
use crate::exec::program::{BuildError, Builder, Recipe};
use crate::files::name_text;
use crate::generate::stress::{Failure, Stress, Supply};
use crate::judge::{Contestant, Judge};
use crate::report::Report;
use crate::report::render::terminal::{self, GOOD};
use crate::suite::{Settings, config};
use crate::units::counted;

#[derive(Args)]
#[command(group = ArgGroup::new("inputs").args(["problem", "generator"]).required(true))]
#[command(after_help = "Examples:
  casejudge stress --problem gentlebots --solution greedy.cpp --out found
  casejudge stress --generator gen.py --reference slow.py --solution fast.cpp --out found")]
pub(super) struct Arguments {
    /// The solution to test
    #[arg(long, value_name = "PATH")]
    solution: PathBuf,
    /// The folder to save a failing case in
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// A program that takes a seed as its argument and prints an input
    #[arg(long, value_name = "PATH", requires = "reference")]
    generator: Option<PathBuf>,
    /// A solution that is known to be right
    #[arg(long, value_name = "PATH", requires = "generator")]
    reference: Option<PathBuf>,
    /// How many inputs to try
    #[arg(long, value_name = "N", default_value_t = 2000, value_parser = clap::value_parser!(u32).range(1..))]
    count: u32,
    /// The seed; a generator gets S, S+1, and so on
    #[arg(long, value_name = "S", default_value_t = 1)]
    seed: u64,
    #[command(flatten)]
    jobs: Jobs,
    #[command(flatten)]
    judging: Judging,
}

impl Arguments {
    pub(super) fn execute(self) -> Result<Exit> {
        self.jobs.start()?;
        let settings = self.judging.overrides(None)?.apply(Settings::default());
        let programs: Vec<PathBuf> = self.reference.iter().chain([&self.solution]).cloned().collect();
        let private = [&programs, std::slice::from_ref(&self.out)].concat();
        let sandbox = self.judging.sandbox(self.judging.pool()?, private, &[], true)?;
        let builder = Builder::new(&sandbox, &config::nearby_languages()?, &programs);
        let build = |path: &Path, role: Role| {
            builder.build(&Recipe::at(path), role).map_err(|error| match error {
                BuildError::Failed(error) => error,
                other => Error::content(path, None, other),
            })
        };
        let supply = || match (self.judging.problem, self.generator.as_ref().zip(self.reference.as_ref())) {
            (Some(problem), _) => Ok(Supply::BuiltIn(problem)),
            (None, Some((generator, reference))) => Ok(Supply::Programs {
                generator: build(generator, Role::Trusted)?.into(),
                reference: build(reference, Role::Solution)?.into(),
            }),
            (None, None) => Err(Error::setup("give --problem, or --generator and --reference")),
        };
        let (solution, supply) = rayon::join(|| build(&self.solution, Role::Solution), supply);
        let judge = Judge::new(&sandbox, &builder, settings.judging_helpers().map(|helper| &helper.recipe));
        let stress = Stress {
            judge: &judge,
            settings: &settings,
            solution: &Contestant::Program(solution?),
            supply: &supply?,
        };
        match stress.hunt(self.count as usize, self.seed)? {
            Some(failure) => self.save_and_show(failure).map(|()| Exit::Failed),
            None => {
                console::print(&format!(
                    "{GOOD}Passed.{GOOD:#} No failure in {}\n",
                    counted(self.count as usize, "input")
                ));
                Ok(Exit::Passed)
            }
        }
    }

    fn save_and_show(&self, mut failure: Failure) -> Result<()> {
        let path = name_text(failure.save(&self.out)?);
        failure.result.case = path.as_str().into();
        let words = ["run".into(), path.clone(), "--solution".into(), name_text(&self.solution)];
        let shrunk = if failure.shrunk > 0 {
            format!(", and was shrunk {}", counted(failure.shrunk, "time"))
        } else {
            String::new()
        };
        console::print(&format!(
            "{}\nInput number {} failed{shrunk}. It is saved as {}. Reproduce with:\n  {}\n",
            terminal::failure(&Report::default(), &failure.result),
            failure.tried,
            escape(&path),
            command_line(words.into_iter().chain(self.judging.words())),
        ));
        Ok(())
    }
}
