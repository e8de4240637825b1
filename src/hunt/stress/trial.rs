//! Builds the programs of a stress test, and judges the solution on one input.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use rayon::prelude::*;

use super::plan::StressPlan;
use crate::build::BuildError;
use crate::context::{Context, JuryRole, distinct_recipes};
use crate::error::{Error, Result};
use crate::exec::{LeaseOptions, Program, Role};
use crate::files::{self, Content};
use crate::generate::{generator_recipe, run_generator};
use crate::hunt::generators::{self, Generator};
use crate::judge::{self, BuiltSolution, OpenCase, TimePolicy};
use crate::model::{Case, CaseResult, CaseSpec, GeneratorCall, Recipe, Verdict};
use crate::problems::Problem;
use crate::problems::random::Random;

/// One call of a declared generator in this many keeps the sizes that it is declared with.
const LARGE_INPUT_RATIO: i32 = 20;

/// A stress test whose programs have been built.
pub(crate) struct StressTest<'a> {
    /// A warning for each input validator that is skipped because its language is not installed.
    pub(crate) warnings: Vec<String>,
    pub(super) context: &'a Context,
    /// The plan's settings, without the skipped validators.
    pub(super) spec: CaseSpec,
    solution: BuiltSolution,
    inputs: InputSource<'a>,
    /// Without a reference solution, the answer comes from the built-in solver, or is empty for an interactor.
    reference: Option<Arc<Program>>,
}

/// Where the inputs come from.
enum InputSource<'a> {
    BuiltIn(&'static dyn Problem),
    Generator(Arc<Program>, &'a GeneratorCall),
    Declared(Vec<Generator<'a>>),
}

/// The result of judging the solution on one input.
pub(super) enum Trial {
    Passed,
    /// A validator rejected the input, with this message.
    Invalid(String),
    Failed(Box<FailingCase>),
    /// The solution was too slow by so little that the other workers may be the cause. It must be judged again alone.
    Borderline(Content),
}

/// An input that the solution fails on, with the right answer.
pub(crate) struct FailingCase {
    pub(crate) result: CaseResult,
    pub(super) input: Content,
    answer: Option<Content>,
}

impl<'a> StressTest<'a> {
    /// Builds all of the plan's programs, in parallel. It is an error if one does not compile.
    pub(crate) fn build(context: &'a Context, plan: &'a StressPlan) -> Result<Self> {
        let spec = &plan.spec;
        let jury_programs = spec.jury_programs().chain(&spec.validation.validators).map(|jury| &jury.recipe);
        let trusted = distinct_recipes(jury_programs.chain(plan.generator.iter().map(|call| &*call.recipe)));
        let mut builds: Vec<_> = trusted.into_iter().map(|recipe| (recipe, JuryRole::Trusted)).collect();
        builds.extend(plan.reference.iter().map(|recipe| (recipe, JuryRole::Reference)));
        let (solution, ()) = rayon::join(
            || context.builder.build(&plan.solution, Role::Solution),
            || builds.par_iter().for_each(|(recipe, role)| drop(context.build(recipe, *role))),
        );
        context.cancel().check()?;
        let solution = solution.map_err(|error| error.to_error(&plan.solution.path))?;

        let built =
            |recipe: &Recipe, role| context.build(recipe, role).map_err(|error| error.to_error(&recipe.path));
        let mut warnings = Vec::new();
        let mut validators = Vec::new();
        for validator in &spec.validation.validators {
            let path = &validator.recipe.path;
            match context.build(&validator.recipe, JuryRole::Trusted).as_ref().map_err(Arc::as_ref) {
                Ok(_) => validators.push(validator.clone()),
                Err(BuildError::Unsupported(cause)) => {
                    warnings.push(format!("{}: not run: {cause}", path.display()))
                }
                Err(error) => return Err(error.to_error(path)),
            }
        }
        let inputs = match (&plan.generator, spec.checking.problem) {
            (Some(call), _) => InputSource::Generator(built(&call.recipe, JuryRole::Trusted)?, call),
            (None, Some(problem)) => InputSource::BuiltIn(problem),
            (None, None) => InputSource::Declared(build_declared(context, plan, !validators.is_empty())?),
        };
        let reference =
            plan.reference.as_ref().map(|recipe| built(recipe, JuryRole::Reference)).transpose()?;
        let mut spec = spec.clone();
        spec.validation.validators = validators;
        let solution = BuiltSolution::Program(solution.program.into());
        Ok(Self { warnings, context, spec, solution, inputs, reference })
    }

    /// Generates input number `index`, counting from 0, and judges the solution on it.
    pub(super) fn try_generated(&self, first_seed: u64, index: u64, time: TimePolicy) -> Result<Trial> {
        let _span = tracing::debug_span!("stress", input = index + 1).entered();
        match &self.inputs {
            InputSource::BuiltIn(problem) => {
                let instance = problem.generate(&mut Random::new(first_seed, index), index);
                self.try_input(Content::Small(instance.canonical_text().into()), time)
            }
            InputSource::Declared(generators) => {
                let random = &mut Random::new(first_seed, index);
                let Generator { program, calls, .. } = &generators[random.below(generators.len())];
                let (call, case) = random.pick(calls);
                let has_validator = !self.spec.validation.validators.is_empty();
                // Small inputs are quick to judge, and show most mistakes.
                let lowers_numbers = has_validator && !random.one_in(LARGE_INPUT_RATIO);
                let trial = match generators::generate(self.context, program, call, lowers_numbers, random)? {
                    Ok(input) => self.try_input(Content::Small(input), time),
                    Err(cause) => Ok(Trial::Invalid(cause)),
                };
                with_origin(&format!("with a call like that of {}", case.id), trial)
            }
            InputSource::Generator(program, call) => {
                let seed = first_seed.wrapping_add(index);
                let trial = self.generate(program, call, seed).and_then(|input| self.try_input(input, time));
                with_origin(&format!("with seed {seed}"), trial)
            }
        }
    }

    fn generate(&self, program: &Program, call: &GeneratorCall, seed: u64) -> Result<Content> {
        let call =
            GeneratorCall { arguments: GeneratorCall::with_seed(&call.arguments, seed), ..call.clone() };
        match run_generator(self.context, program, &call, LeaseOptions::default())? {
            Ok(output) => output.into_input(&call),
            Err(failure) => Err(Error::setup(format!("the generator {}", failure.description))),
        }
    }

    /// Validates `input`, makes its answer, and judges the solution on it.
    pub(super) fn try_input(&self, input: Content, time: TimePolicy) -> Result<Trial> {
        let mut case = OpenCase::new(&self.spec, input, Path::new("the generated input"));
        case.parse_input(false)?;
        if let Some(rejection) = judge::validate_input(self.context, &case)? {
            return Ok(Trial::Invalid(rejection.message));
        }
        case.answer = match &self.reference {
            Some(reference) => Some(judge::reference_output(self.context, &case, reference)?),
            None if !self.spec.is_batch() => Some(Content::Small(Vec::new())),
            None => None,
        };
        case.prepare_answer(true)?;

        let judgement = judge::judge(self.context, &case, &self.solution, time)?;
        let (result, OpenCase { input, answer, .. }) = (judgement.result, case);
        match result.verdict {
            _ if judgement.needs_rerun_alone => Ok(Trial::Borderline(input)),
            Verdict::Accepted => Ok(Trial::Passed),
            Verdict::JudgeError => Err(Error::setup(result.explanation())),
            _ => Ok(Trial::Failed(Box::new(FailingCase { result, input, answer }))),
        }
    }
}

/// Builds the declared generators that a plan uses. It is an error if there are none.
fn build_declared<'a>(
    context: &Context,
    plan: &'a StressPlan,
    has_validator: bool,
) -> Result<Vec<Generator<'a>>> {
    let cases = Vec::from_iter(plan.declared.iter().map(|index| &plan.suite.cases[*index]));
    let declared = generators::declared_calls(&cases, has_validator);
    if declared.is_empty() {
        return Err(Error::setup(
            "give --generator, since no case here declares a generator that can be given new seeds",
        ));
    }
    let build = |calls: Vec<(&'a GeneratorCall, &'a Case)>| {
        let (call, case) = calls[0];
        let built = context.build(&generator_recipe(case, call), JuryRole::Generator);
        Ok(Generator {
            program: built.map_err(|error| error.to_error(&call.recipe.path))?,
            calls,
            is_requested: false,
        })
    };
    declared.into_par_iter().map(build).collect()
}

/// Says where an input came from, if it was invalid or could not be judged.
fn with_origin(origin: &str, trial: Result<Trial>) -> Result<Trial> {
    match trial {
        Ok(Trial::Invalid(message)) => Ok(Trial::Invalid(format!("{origin}, {message}"))),
        Err(error) if !error.is_interrupted() => Err(Error::setup(format!("{origin}, {error}"))),
        trial => trial,
    }
}

impl FailingCase {
    /// Saves the case in `folder` under a name that is not taken, and returns the path of its input.
    pub(super) fn save(&self, folder: &Path) -> Result<PathBuf> {
        let path = unused_input_path(folder);
        files::create(&path, self.input.source())?;
        if let Some(answer) = &self.answer {
            files::create(&path.with_extension("ans"), answer.source())?;
        }
        Ok(path)
    }
}

/// Returns the first `stress-N.in` in `folder` for which neither the input nor the answer exists.
fn unused_input_path(folder: &Path) -> PathBuf {
    let is_unused = |path: &Path| path.symlink_metadata().is_err();
    let mut number: u64 = 1;
    loop {
        let input = folder.join(format!("stress-{number}.in"));
        if is_unused(&input) && is_unused(&input.with_extension("ans")) {
            return input;
        }
        number += 1;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_is_taken_by_an_input_or_by_an_answer() {
        let folder = tempfile::tempdir().unwrap();
        for name in ["stress-1.in", "stress-2.ans", "stress-4.in"] {
            std::fs::write(folder.path().join(name), "").unwrap();
        }
        assert_eq!(unused_input_path(folder.path()), folder.path().join("stress-3.in"));
    }
}
