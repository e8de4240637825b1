//! Makes the cases that a solution is tried on.

use std::path::Path;

use super::{Stress, Trial};
use crate::checkers::Source;
use crate::engine::{Clock, OpenCase, os_strings};
use crate::error::{Error, Result};
use crate::exec::{Invocation, Program};
use crate::files::Content;
use crate::model::{GeneratorCall, Limits};
use crate::problems::Problem;
use crate::problems::random::Random;
use crate::units::Bytes;

const LARGEST_GENERATED: Bytes = Bytes::mib(256);

/// Where inputs and their answers come from.
pub(crate) enum Supply {
    BuiltIn(&'static dyn Problem),
    /// Without a reference, the answer is the built-in solver's or is empty.
    Programs {
        generator: Box<Generator>,
        reference: Option<Box<Program>>,
    },
}

pub(crate) struct Generator {
    pub(crate) program: Program,
    /// Some word holds [`GeneratorCall::SEED`].
    pub(crate) arguments: Vec<String>,
}

impl Stress<'_> {
    pub(super) fn generated_trial(&self, seed: u64, index: u64, clock: Clock) -> Result<Trial> {
        match self.supply {
            Supply::BuiltIn(problem) => {
                let instance = problem.generate(&mut Random::new(seed, index), index);
                self.trial(Content::Small(instance.clean_text().into()), clock)
            }
            Supply::Programs { generator, .. } => {
                let seed = seed.wrapping_add(index);
                match self.generate(generator, seed).and_then(|input| self.trial(input, clock)) {
                    Ok(Trial::Invalid(objection)) => {
                        Ok(Trial::Invalid(format!("with seed {seed}, {objection}")))
                    }
                    Err(error) if !error.is_interrupted() => {
                        Err(Error::setup(format!("with seed {seed}, {error}")))
                    }
                    outcome => outcome,
                }
            }
        }
    }

    fn generate(&self, generator: &Generator, seed: u64) -> Result<Content> {
        let limits = Limits::generous(LARGEST_GENERATED);
        let program = &generator.program;
        let arguments = os_strings(&GeneratorCall::with_seed(&generator.arguments, seed));
        let run = self
            .judge
            .sandbox
            .pool
            .lease(program)?
            .run(&Invocation { program, arguments, limits }, Source::Bytes(b""))?;
        if run.finished.termination.code() != Some(0) {
            let termination = run.finished.termination.describe(&limits);
            return Err(Error::setup(format!("the generator {termination}\n{}", run.finished.stderr)));
        }
        Ok(run.stdout)
    }

    /// Judges the solution on `input`, if that is valid.
    pub(super) fn trial(&self, input: Content, clock: Clock) -> Result<Trial> {
        let mut case = OpenCase::new(self.spec, input, Path::new("the generated input"));
        case.understand(false)?;
        if let Some(objection) = self.judge.objection_to_input(&case)? {
            return Ok(Trial::Invalid(objection.message));
        }
        case.answer = match self.supply {
            Supply::Programs { reference: Some(reference), .. } => {
                Some(self.judge.reference_output(&case, reference)?)
            }
            _ if !self.spec.checks_one_output() => Some(Content::Small(Vec::new())),
            _ => None,
        };
        case.settle_answer(true)?;
        self.attempt(case, clock)
    }
}
