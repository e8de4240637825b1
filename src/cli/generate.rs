//! `casejudge gen`

use std::path::PathBuf;

use clap::Args;

use super::options::{Jobs, ProblemParser, command_line};
use super::{Exit, console};
use crate::error::Result;
use crate::problems::Problem;
use crate::units::counted;
use crate::{files, generate};

#[derive(Args)]
#[command(
    after_help = "Example:\n  casejudge gen rush-hour --out cases/rush-hour/random --count 200 --seed 7"
)]
pub(super) struct Arguments {
    /// The built-in problem
    #[arg(value_parser = ProblemParser)]
    problem: &'static dyn Problem,
    /// The folder to write to. No file in it is overwritten
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// How many cases
    #[arg(long, value_name = "N", default_value_t = 100, value_parser = clap::value_parser!(u32).range(1..=1_000_000))]
    count: u32,
    /// The same seed gives the same cases on any machine
    #[arg(long, value_name = "S", default_value_t = 1)]
    seed: u64,
    #[command(flatten)]
    jobs: Jobs,
}

impl Arguments {
    pub(super) fn execute(self) -> Result<Exit> {
        self.jobs.start()?;
        generate::write_set(self.problem, &self.out, self.count as usize, self.seed)?;
        let command = command_line(["run", &files::name_text(&self.out), "--problem", self.problem.name()]);
        console::print(&format!(
            "Wrote {}. Judge them with:\n  {command}\n",
            counted(self.count as usize, "case")
        ));
        Ok(Exit::Passed)
    }
}
