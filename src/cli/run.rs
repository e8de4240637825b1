//! `casejudge run`

use std::path::PathBuf;
use std::time::Instant;

use clap::Args;
use globset::Glob;

use super::Exit;
use super::conclusion::Reporting;
use super::options::{Jobs, Judging};
use crate::error::{Error, Result};
use crate::exec::program::Builder;
use crate::judge::Judge;
use crate::judge::entrants::{self, Wanted};
use crate::judge::run::Run;
use crate::report::VerdictChoice;
use crate::report::publisher::Publisher;
use crate::suite::selection::ShardChoice;
use crate::suite::{self, Helper};

#[derive(Args)]
#[command(after_help = "Examples:
  casejudge run                                  the built-in solvers on ./cases
  casejudge run tests --solution a.cpp           your program on your cases
  casejudge run cases --submissions students/    a grade for each student
  casejudge run contest/                         every package's own submissions")]
pub(super) struct Arguments {
    /// Folders of cases, single inputs, problem packages, or .zip files of them
    #[arg(value_name = "PATH", default_value = "cases")]
    paths: Vec<PathBuf>,
    /// A source file, an executable, or a folder that is one program; repeatable
    #[arg(long, value_name = "PATH")]
    solution: Vec<PathBuf>,
    /// A folder in which every entry is a solution
    #[arg(long, value_name = "DIR")]
    submissions: Vec<PathBuf>,
    /// A solution as a command line, split into words and run without a shell
    #[arg(long, value_name = "WORDS")]
    command: Vec<String>,
    /// Judge outputs made elsewhere: PATH/g/1.in has DIR/g/1.out
    #[arg(long, value_name = "DIR")]
    outputs: Vec<PathBuf>,
    /// A solution that must get a verdict, such as slow.py=TLE; repeatable
    #[arg(long, value_name = "NAME=VERDICT", value_parser = parse_expectation)]
    expect: Vec<(String, VerdictChoice)>,
    /// Make the problem interactive, with icpc:PATH or testlib:PATH
    #[arg(long, value_name = "NAME")]
    interactor: Option<Helper>,
    #[command(flatten)]
    jobs: Jobs,
    /// Judge only the cases whose id, or a part of it, matches; repeatable
    #[arg(long, value_name = "GLOB")]
    filter: Vec<Glob>,
    /// Skip the cases after the first failure
    #[arg(long)]
    fail_fast: bool,
    /// Judge part K of N, counted from 1; `casejudge merge` joins the parts
    #[arg(long, value_name = "K/N")]
    shard: Option<ShardChoice>,
    #[command(flatten)]
    judging: Judging,
    #[command(flatten)]
    reporting: Reporting,
}

fn parse_expectation(text: &str) -> Result<(String, VerdictChoice), String> {
    let (name, verdict) = text.rsplit_once('=').ok_or("expected NAME=VERDICT, such as slow.py=TLE")?;
    Ok((name.into(), verdict.parse()?))
}

impl Arguments {
    pub(super) fn execute(self) -> Result<Exit> {
        let started = Instant::now();
        let pool = self.judging.pool()?;
        if !(self.solution.is_empty() && self.submissions.is_empty() && self.command.is_empty()) {
            pool.warm_up();
        }
        self.jobs.start()?;
        let mut wanted = Wanted { programs: self.solution, commands: self.command, outputs: self.outputs };
        self.submissions.iter().try_for_each(|folder| wanted.add_submissions(folder))?;
        wanted.check_paths()?;
        let overrides = self.judging.overrides(self.interactor)?;
        let not_cases = [
            &wanted.programs[..],
            &wanted.outputs,
            &self.submissions,
            &self.reporting.paths().collect::<Vec<_>>(),
        ]
        .concat();
        let (earlier, suite) =
            rayon::join(|| self.reporting.earlier(), || suite::discover(&self.paths, &overrides, &not_cases));
        let (earlier, mut suite) = (earlier?, suite?);
        suite.filter(
            &self.filter,
            &self.paths.iter().map(|path| path.display().to_string()).collect::<Vec<_>>().join(", "),
        )?;

        let solutions = wanted.paths(&suite);
        let private = [&suite.private[..], &not_cases, &solutions].concat();
        let sandbox = self.judging.sandbox(
            pool,
            private,
            &suite.allow_read,
            solutions.len() + wanted.commands.len() > wanted.outputs.len(),
        )?;
        let mut publisher = Publisher::open(&self.reporting.report_dir)?;
        let builder = Builder::new(&sandbox, &suite.languages, &solutions);
        let helpers =
            || suite.settings().flat_map(|settings| settings.judging_helpers()).map(|helper| &helper.recipe);
        let (judge, entrants) = rayon::join(
            || Judge::new(&sandbox, &builder, helpers()),
            || entrants::assemble(&suite, &wanted, &builder),
        );
        let mut entrants = entrants?;
        // A file may name solutions that are not in this run, but a flag that matches nobody is a slip.
        entrants::expect(&mut entrants, &suite.expect)?;
        if let Some(name) = entrants::expect(&mut entrants, &self.expect)?.first() {
            return Err(Error::setup(format!("--expect: no solution is called `{name}`")));
        }

        let run = Run {
            judge: &judge,
            suite: &suite,
            entrants: &entrants,
            shard: self.shard,
            fail_fast: self.fail_fast,
            baseline: earlier.baseline(),
        };
        let report = run.execute(&mut publisher);
        sandbox.pool.wind_down();
        self.reporting.conclude(publisher, report, earlier, Some(started.elapsed()))
    }
}
