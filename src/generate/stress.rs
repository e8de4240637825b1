//! Hunts for an input that a solution fails on, and shrinks it.

use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use crate::checkers::Source;
use crate::error::{Error, Result};
use crate::exec::program::Program;
use crate::exec::{Invocation, Limits};
use crate::files::{self, Content};
use crate::judge::{Clock, Contestant, Judge, Loaded};
use crate::problems::random::Random;
use crate::problems::{Instance, Problem};
use crate::progress::Progress;
use crate::report::{CaseResult, Verdict};
use crate::suite::Settings;
use crate::units::Bytes;
use crate::{interrupt, parallel};

/// Where inputs and their answers come from.
pub(crate) enum Supply {
    BuiltIn(&'static dyn Problem),
    Programs { generator: Box<Program>, reference: Box<Program> },
}

pub(crate) struct Stress<'a> {
    pub(crate) judge: &'a Judge<'a>,
    pub(crate) settings: &'a Settings,
    pub(crate) solution: &'a Contestant,
    pub(crate) supply: &'a Supply,
}

pub(crate) struct Failure {
    pub(crate) result: CaseResult,
    /// How many inputs were tried, this one included.
    pub(crate) tried: usize,
    /// How many times it was made smaller.
    pub(crate) shrunk: usize,
    input: Content,
    answer: Option<Content>,
    instance: Option<Box<dyn Instance>>,
}

impl Stress<'_> {
    /// The first of `count` inputs that fails, shrunk as far as it goes.
    pub(crate) fn hunt(&self, count: usize, seed: u64) -> Result<Option<Failure>> {
        let Some(mut failure) =
            self.first_failure("stressing", count, |index| self.generated(seed, index as u64))?
        else {
            return Ok(None);
        };
        while let Some(simpler) = failure.instance.as_ref().map(|instance| instance.simpler()) {
            match self.first_failure("shrinking", simpler.len(), |index| {
                self.load(Content::Small(simpler[index].clean_text().into()))
            }) {
                Ok(Some(smaller)) => {
                    failure = Failure { tried: failure.tried, shrunk: failure.shrunk + 1, ..smaller }
                }
                // What was found so far is worth keeping.
                Err(error) if !error.is_interrupted() => return Err(error),
                _ => break,
            }
        }
        Ok(Some(failure))
    }

    fn first_failure<'a>(
        &'a self,
        activity: &'static str,
        count: usize,
        case: impl Fn(usize) -> Result<Loaded<'a>> + Sync,
    ) -> Result<Option<Failure>> {
        let attempt = |index: usize| {
            let loaded = case(index)?;
            let result = self.judge.attempt(&loaded, "", self.solution, Clock::among(count))?;
            let Loaded { input, answer, instance, .. } = loaded;
            match result.verdict {
                Verdict::Accepted => Ok(None),
                Verdict::JudgeError => Err(Error::setup(result.explanation())),
                _ => Ok(Some(Failure { result, tried: index + 1, shrunk: 0, input, answer, instance })),
            }
        };
        let (mut progress, mut found) = (Progress::start(activity, count), Ok(None));
        parallel::in_order(count, false, attempt, |_, outcome| {
            progress.advance(false);
            found = outcome;
            if matches!(found, Ok(None)) { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        });
        if matches!(found, Ok(None)) {
            interrupt::check()?;
        }
        found
    }

    fn generated(&self, seed: u64, index: u64) -> Result<Loaded<'_>> {
        let generator = match self.supply {
            Supply::BuiltIn(problem) => {
                return self.load(Content::Small(
                    problem.generate(&mut Random::new(seed, index), index).clean_text().into(),
                ));
            }
            Supply::Programs { generator, .. } => generator,
        };
        let (seed, limits) = (seed.wrapping_add(index), Limits::generous(Bytes::mib(256)));
        let invocation = Invocation { program: generator, arguments: vec![seed.to_string().into()], limits };
        let run = self.judge.sandbox.pool.lease(generator.role)?.run(&invocation, Source::Bytes(b""))?;
        if run.ending.code() != Some(0) {
            return Err(Error::setup(format!(
                "with seed {seed}, the generator {}\n{}",
                run.ending.describe(&limits),
                run.stderr
            )));
        }
        self.load(run.stdout).map_err(|error| {
            if error.is_interrupted() { error } else { Error::setup(format!("with seed {seed}, {error}")) }
        })
    }

    fn load(&self, input: Content) -> Result<Loaded<'_>> {
        let mut loaded = Loaded::new(self.settings, input, Path::new("the generated input"));
        loaded.understand(false)?;
        if let Supply::Programs { reference, .. } = self.supply {
            loaded.answer = Some(self.judge.reference_output(&loaded, reference)?);
        }
        loaded.settle_answer(true)?;
        Ok(loaded)
    }
}

impl Failure {
    /// Writes it as an ordinary case under a name that is free, and returns the input's path.
    pub(crate) fn save(&self, folder: &Path) -> Result<PathBuf> {
        let is_free = |input: &PathBuf| {
            [input.clone(), input.with_extension("ans")].iter().all(|path| path.symlink_metadata().is_err())
        };
        let path = (1..)
            .map(|number: u64| folder.join(format!("stress-{number}.in")))
            .find(is_free)
            .unwrap_or_default();
        files::create(&path, self.input.source())?;
        self.answer
            .iter()
            .try_for_each(|answer| files::create(&path.with_extension("ans"), answer.source()))?;
        Ok(path)
    }
}
