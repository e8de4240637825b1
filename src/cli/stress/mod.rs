//! `casejudge stress`

mod surroundings;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use clap::{ArgGroup, Args};
use surroundings::Surroundings;

use super::options::{Jobs, Judging, command_line, generator_words};
use super::signals::Signals;
use super::{Exit, console};
use crate::build::{BuildError, Builder};
use crate::cancel::Cancel;
use crate::checkers::visible::escape;
use crate::context::{Context, FileAccess};
use crate::engine::{Judge, SolutionForm, recipe_for};
use crate::error::{Error, Result};
use crate::exec::{Program, Role};
use crate::files::name_text;
use crate::model::{CaseSpec, Recipe, Report};
use crate::report::audience::Audience;
use crate::report::render::terminal::{self, GOOD};
use crate::stress::{Failure, Generator, Stress, Supply};
use crate::units::counted;

#[derive(Args)]
#[command(group = ArgGroup::new("inputs").args(["problem", "generator"]).required(true))]
#[command(after_help = "Examples:
  casejudge stress --problem gentlebots --solution greedy.cpp --out found
  casejudge stress --generator gen.py --reference slow.py --solution fast.cpp --out found
  casejudge stress --generator 'gen.py 10 {seed}' --solution fast.cpp --out data/secret

Inside a package or configured set, its checker, limits, input validators and reference solution are used.")]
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
    /// A program that prints an input, and its arguments. The seed is the last one, or stands for {seed}
    #[arg(long, value_name = "PATH")]
    generator: Option<PathBuf>,
    /// A solution that is known to be right [default: the package's or set's]
    #[arg(long, value_name = "PATH", requires = "generator")]
    reference: Option<PathBuf>,
    /// How many inputs to try
    #[arg(long, value_name = "N", default_value_t = 2000, value_parser = clap::value_parser!(u32).range(1..))]
    count: u32,
    /// The seed; a generator gets S, S+1, and so on
    #[arg(long, value_name = "S", default_value_t = 1)]
    seed: u64,
    /// Show the failing case, although --out is in a hidden group
    #[arg(long)]
    show_hidden: bool,
    #[command(flatten)]
    jobs: Jobs,
    #[command(flatten)]
    judging: Judging,
}

struct Programs {
    solution: Recipe,
    /// With its arguments.
    generator: Option<(Recipe, Vec<String>)>,
    reference: Option<Recipe>,
}

impl Arguments {
    pub(super) fn execute(self, signals: &Signals) -> Result<Exit> {
        self.jobs.run(signals, |cancel| self.work(cancel))
    }

    fn work(&self, cancel: &Cancel) -> Result<Exit> {
        let mut surroundings = Surroundings::find(&self.out, &self.judging.overrides(None)?)?;
        let programs = self.programs(&surroundings)?;
        surroundings.settle_time_limit(&self.solution, self.judging.isolation(), cancel)?;
        let spec = &surroundings.spec;
        let Context { sandbox, builder, .. } = self.context(cancel, &surroundings, &programs)?;
        let (solution, supply) = rayon::join(
            || build(&builder, &programs.solution, Role::Solution),
            || self.supply(&builder, &programs),
        );
        let helpers = spec.jury_programs().chain(&spec.validation.validators);
        let judge = Judge::new(&sandbox, &builder, helpers.map(|helper| &helper.recipe));
        let solution = SolutionForm::Program(solution?);
        let spec = &with_working_validators(spec, &judge)?;
        if let Some(home) = &surroundings.home {
            console::remark(&format!("Judging by the settings of {}.", escape(&name_text(home))));
        }

        let stress = Stress { judge: &judge, spec, solution: &solution, supply: &supply? };
        let hunt = stress.hunt(self.count as usize, self.seed)?;
        if let Some(objection) = &hunt.first_objection {
            console::warning(&format!("left out {}; {objection}", counted(hunt.invalid, "invalid input")));
        }
        if let Some(failure) = hunt.failure {
            self.save_and_show(failure, &surroundings)?;
            return Ok(Exit::Failed);
        }
        console::print(&format!("{GOOD}Passed.{GOOD:#} No failure in {}\n", counted(hunt.passed, "input")));
        Ok(Exit::Passed)
    }

    fn programs(&self, surroundings: &Surroundings) -> Result<Programs> {
        let spec = &surroundings.spec;
        let tool_settings = || Arc::clone(&spec.tool_settings);
        let solution_at = |path: &Path| Recipe {
            tool_settings: tool_settings(),
            ..recipe_for(path, surroundings.package())
        };
        let mut solution = solution_at(&self.solution);
        solution.entry = self.entry.clone().or(solution.entry).or(spec.tool_settings.entry.clone());
        let Some(command) = &self.generator else {
            return Ok(Programs { solution, generator: None, reference: None });
        };

        let reference = self.reference.as_deref().map(solution_at).or(spec.validation.reference.clone());
        if reference.is_none() && spec.checks_one_output() && spec.checking.problem.is_none() {
            return Err(Error::setup(
                "--generator needs --reference, since no package or set here names a reference solution",
            ));
        }
        let (path, arguments) = generator_words(command)?;
        let generator = spec.recipe_for_generator(path);
        let reference = reference.map(|recipe| Recipe { is_jury_program: true, ..recipe });
        Ok(Programs { solution, generator: Some((generator, arguments)), reference })
    }

    fn supply(&self, builder: &Builder, programs: &Programs) -> Result<Supply> {
        let Some((recipe, arguments)) = &programs.generator else {
            return self
                .judging
                .problem
                .map(Supply::BuiltIn)
                .ok_or_else(|| Error::setup("give --problem or --generator"));
        };
        let generator =
            Generator { program: build(builder, recipe, Role::Trusted)?, arguments: arguments.clone() };
        let reference =
            programs.reference.as_ref().map(|recipe| build(builder, recipe, Role::Solution)).transpose()?;
        Ok(Supply::Programs { generator: generator.into(), reference: reference.map(Box::new) })
    }

    fn context(&self, cancel: &Cancel, surroundings: &Surroundings, programs: &Programs) -> Result<Context> {
        let spec = &surroundings.spec;
        let helpers = spec.jury_programs().chain(&spec.validation.validators).map(|helper| &helper.recipe);
        let suppliers = programs.reference.iter().chain(programs.generator.iter().map(|(recipe, _)| recipe));
        let closed: Vec<PathBuf> = helpers.chain(suppliers).map(|recipe| recipe.path.clone()).collect();
        let access = FileAccess {
            solutions: std::slice::from_ref(&self.solution),
            private: &closed,
            new_cases: Some(&self.out),
            ..FileAccess::default()
        };
        self.judging.context(cancel, &surroundings.suite, access)
    }

    fn save_and_show(&self, mut failure: Failure, surroundings: &Surroundings) -> Result<()> {
        let path = name_text(failure.save(&self.out)?);
        failure.result.case = path.as_str().into();
        let result = Audience::new(self.show_hidden).result(&surroundings.spec, failure.result);
        let mut shrunk = match failure.shrunk {
            0 => String::new(),
            times => format!(", and was shrunk {}", counted(times, "time")),
        };
        if let Some(caveat) = failure.caveat {
            shrunk += &format!(" ({caveat})");
        }
        let next_step = if surroundings.finds(Path::new(&path)) {
            format!("Reproduce with:\n  {}", self.command_to_reproduce(&path))
        } else {
            "To judge it by the same settings again, add it to their cases.".into()
        };
        console::print(&format!(
            "{}\nInput number {} failed{shrunk}. It is saved as {}. {next_step}\n",
            terminal::failure(&Report::default(), &result),
            failure.tried,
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

fn build(builder: &Builder, recipe: &Recipe, role: Role) -> Result<Program> {
    match builder.build(recipe, role) {
        Ok(built) => Ok(built.program),
        Err(BuildError::Failed(error)) => Err(error),
        Err(error) => Err(Error::content(&recipe.path, None, error)),
    }
}

/// One whose language is not installed is left out with a warning. One that does not compile is an error.
fn with_working_validators(spec: &CaseSpec, judge: &Judge) -> Result<CaseSpec> {
    let mut working = Vec::new();
    for validator in &spec.validation.validators {
        if let Some(BuildError::Unsupported(cause)) = judge.build_error(&validator.recipe) {
            console::warning(&format!("{}: not run: {cause}", validator.recipe.path.display()));
        } else {
            judge.helper(&validator.recipe)?;
            working.push(validator.clone());
        }
    }
    let mut spec = spec.clone();
    spec.validation.validators = working;
    Ok(spec)
}
