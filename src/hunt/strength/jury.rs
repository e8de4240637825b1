//! Builds a problem's checker, validators and generators, and works out how far the search can rely on them.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;

use rayon::prelude::*;
use walkdir::WalkDir;

use super::inputs::{self, Bounds, ValidatorTrust};
use super::plan::ProblemCases;
use super::report::Disagreement;
use super::runner::Runner;
use super::solutions::{left_out_note, starts_fast};
use crate::build::BuildError;
use crate::context::{Context, JuryRole, distinct_recipes};
use crate::error::Result;
use crate::exec::Role;
use crate::files::Content;
use crate::generate::generator_recipe;
use crate::hunt::generators::{self, Generator};
use crate::hunt::probes::Leniency;
use crate::model::{Case, GeneratorCall, JuryProgram, Recipe, Suite, Verdict};

/// Makes the suite's Python validators run under CPython. On thousands of tiny inputs, PyPy would mostly be starting.
pub(super) fn prefer_fast_starting_validators(suite: &mut Suite) {
    let uses_pypy = |validator: &JuryProgram| {
        validator.recipe.prefers_pypy
            && validator.recipe.path.extension().is_some_and(|extension| extension == "py")
    };
    for cases in suite.cases.chunk_by_mut(Case::shares_spec) {
        let mut spec = Arc::clone(&cases[0].spec);
        if spec.validation.validators.iter().any(uses_pypy) {
            let validators = Arc::make_mut(&mut spec).validation.validators.iter_mut();
            validators
                .filter(|validator| uses_pypy(validator))
                .for_each(|validator| validator.recipe.prefers_pypy = false);
            cases.iter_mut().for_each(|case| case.spec = Arc::clone(&spec));
        }
    }
}

/// Builds a problem's checkers, interactors and input validators. Only a validator may fail to build without an error
/// from here, since [`validator_trust`] deals with that.
pub(super) fn build(context: &Context, problem: &ProblemCases) -> Result<()> {
    let specs = problem.cases.chunk_by(|left, right| left.shares_spec(right)).map(|cases| &cases[0].spec);
    let all = specs.clone().flat_map(|spec| spec.jury_programs().chain(&spec.validation.validators));
    let recipes = distinct_recipes(all.map(|jury| &jury.recipe));
    recipes.par_iter().for_each(|recipe| drop(context.build(recipe, JuryRole::Trusted)));
    specs.flat_map(|spec| spec.jury_programs()).try_for_each(|jury| context.jury_program(jury).map(drop))
}

/// Decides how far the validators can be trusted, given what the probes found. One that does not compile is an error.
pub(super) fn validator_trust(
    context: &Context,
    problem: &ProblemCases,
    leniency: Option<&Leniency>,
    notes: &mut Vec<String>,
) -> Result<ValidatorTrust> {
    if let Some(cause) = unsupported_validator(context, problem)? {
        notes.push(format!("{cause}; so the set's inputs are not varied"));
        return Ok(ValidatorTrust::None);
    }
    if problem.default_case().spec.checking.problem.is_some() {
        return Ok(ValidatorTrust::Full);
    }
    if problem.cases.iter().any(|case| case.spec.validation.validators.is_empty()) {
        return Ok(ValidatorTrust::None);
    }
    Ok(match leniency {
        Some(Leniency { accepts_malformed: true, .. }) => {
            notes.push("the set's inputs are not varied, since the validators accept malformed ones".into());
            ValidatorTrust::None
        }
        Some(Leniency { accepts_huge_numbers: true, .. }) => {
            ValidatorTrust::UpTo(largest_number(&problem.cases))
        }
        _ => ValidatorTrust::Full,
    })
}

/// Returns a warning if there is evidence that the validators accept inputs which the statement does not allow.
///
/// `disagreements` are those of this problem. One accepted solution may well have a bug, but if several fail on inputs
/// that no case is like, they more likely rely on a promise which no validator checks.
pub(super) fn why_inputs_may_be_invalid(
    problem: &ProblemCases,
    leniency: Option<&Leniency>,
    disagreements: &[Disagreement],
) -> Option<String> {
    let spec = &problem.default_case().spec;
    let failing =
        BTreeSet::from_iter(disagreements.iter().flat_map(|one| &one.failed).map(|solution| &solution.file));
    let cause = match leniency {
        _ if spec.checking.problem.is_some() => return None,
        _ if spec.validation.validators.is_empty() => "no input validator has checked them",
        Some(Leniency { accepts_malformed: true, .. }) => "the validators accept malformed inputs",
        Some(Leniency { accepts_huge_numbers: true, .. }) => "the validators accept numbers of any size",
        _ if failing.len() > 1 => {
            "several accepted solutions fail on new inputs, so the validators may miss a constraint"
        }
        _ if disagreements.iter().any(|one| one.passed.is_empty()) => {
            "the reference solution fails on a new input, so the validators may miss a constraint"
        }
        _ => return None,
    };
    let which = if problem.name.is_empty() { String::new() } else { format!(" for {}", problem.name) };
    Some(format!("the inputs that were found{which} may break the statement: {cause}"))
}

/// Returns why one of the validators cannot run here. It may be the only one that checks some constraint.
fn unsupported_validator(context: &Context, problem: &ProblemCases) -> Result<Option<String>> {
    for JuryProgram { recipe, .. } in &problem.default_case().spec.validation.validators {
        match context.build(recipe, JuryRole::Trusted).as_ref().map_err(Arc::as_ref) {
            Ok(_) => {}
            Err(error @ BuildError::Unsupported(_)) => return Ok(Some(left_out_note(&recipe.path, error))),
            Err(error) => return Err(error.to_error(&recipe.path)),
        }
    }
    let is_validator =
        |path: &Path| path.iter().any(|name| name == "input_validators" || name == "input_format_validators");
    let mut unsupported = problem.package.iter().flat_map(|package| &package.unsupported);
    Ok(unsupported.find(|file| is_validator(&file.path)).map(|file| file.text.clone()))
}

/// Returns the largest magnitude of any number in the cases that are small enough to read.
fn largest_number(cases: &[&Case]) -> u64 {
    let in_case = |case: &&Case| match Content::open(&case.input) {
        Ok(Content::Small(input)) => inputs::largest_number(&input),
        _ => 0,
    };
    cases.iter().map(in_case).max().unwrap_or(0)
}

/// Whether a validator is slow to start. Validating an input then costs more than running many mutants on it.
pub(super) fn has_slow_validator(context: &Context, problem: &ProblemCases) -> bool {
    let validators = &problem.default_case().spec.validation.validators;
    let mut builds =
        validators.iter().flat_map(|validator| context.builder.build(&validator.recipe, Role::Trusted));
    builds.any(|built| !starts_fast(&built.summary))
}

/// Guesses the bounds from the validators' source and settings, or from the reference solution if those have none.
pub(super) fn guess_bounds(problem: &ProblemCases, reference: &Recipe) -> Bounds {
    let mut sources = Vec::new();
    for validator in &problem.default_case().spec.validation.validators {
        let recipe = &validator.recipe;
        sources.extend(read_sources(&recipe.path));
        sources.extend(recipe.generated_header.iter().map(|(_, text)| text.as_bytes().to_vec()));
        let environment = validator.environment.iter().map(|(_, value)| value);
        let settings = validator.arguments.iter().chain(recipe.constants.0.values()).chain(environment);
        sources.extend(settings.map(|text| text.clone().into()));
    }
    let bounds = Bounds::in_sources(&sources);
    if bounds.is_empty() { Bounds::in_sources(&read_sources(&reference.path)) } else { bounds }
}

/// Reads the start of a single-file program, or the small files in a program's folder. A large file there is a library
/// such as `testlib.h`, whose numbers say nothing about the problem.
fn read_sources(path: &Path) -> Vec<Vec<u8>> {
    const MAX_BYTES: usize = 8 << 10;
    let entries = WalkDir::new(path).max_depth(1).sort_by_file_name().into_iter().flatten();
    let texts = entries.filter_map(|entry| Content::open(entry.path()).ok()?.head(MAX_BYTES + 1).ok());
    texts.filter(|text| text.len() <= MAX_BYTES || path.is_file()).collect()
}

/// Builds the `requested` generator and the declared ones. A declared one that does not build gets a note.
pub(super) fn build_generators<'a>(
    context: &Context,
    problem: &'a ProblemCases<'a>,
    requested: Option<&'a GeneratorCall>,
    trust: ValidatorTrust,
    notes: &mut Vec<String>,
) -> Result<Vec<Generator<'a>>> {
    let declared = generators::declared_calls(&problem.cases, trust == ValidatorTrust::Full);
    let requested_calls = requested.map(|call| vec![(call, problem.default_case())]);
    let calls_by_generator: Vec<_> = requested_calls.into_iter().chain(declared).collect();
    let build = |calls: &Vec<(&GeneratorCall, &Case)>| {
        let (call, case) = calls[0];
        context.build(&generator_recipe(case, call), JuryRole::Generator)
    };
    let builds: Vec<_> = calls_by_generator.par_iter().map(build).collect();
    context.cancel().check()?;

    let mut generators = Vec::new();
    for (index, (calls, built)) in calls_by_generator.into_iter().zip(builds).enumerate() {
        let path = &calls[0].0.recipe.path;
        let is_requested = index == 0 && requested.is_some();
        match built {
            Ok(program) => generators.push(Generator { program, calls, is_requested }),
            Err(error) if is_requested || matches!(*error, BuildError::Failed(_)) => {
                return Err(error.to_error(path));
            }
            Err(error) => notes.push(left_out_note(path, &error)),
        }
    }
    Ok(generators)
}

/// Returns why no new input could ever be judged, found by treating the smallest cases as if they were new.
///
/// This detects a validator that rejects everything, and a checker whose answer files are not outputs.
pub(super) fn why_new_inputs_cannot_be_judged(runner: &Runner, cases: &[&Case]) -> Result<Option<String>> {
    // A few cases may well be invalid, or exceed a built-in problem's constraints.
    const MAX_REJECTED: usize = 5;
    let mut by_size = cases.to_vec();
    by_size.sort_by_cached_key(|case| case.input.metadata().map_or(0, |metadata| metadata.len()));
    let mut first_rejected = None;
    for case in by_size.into_iter().take(MAX_REJECTED) {
        let Content::Small(bytes) = Content::open(&case.input)? else { break };
        let Some(input) = runner.valid_input(case, bytes)? else {
            first_rejected = first_rejected.or(case.spec.checking.problem.is_none().then_some(case));
            continue;
        };
        let verdict = runner.reference_run(&input)?.verdict;
        let cause = format!(
            "with its own output as the answer to {}, the reference solution gets {verdict}",
            case.id
        );
        return Ok((verdict != Verdict::Accepted).then_some(cause));
    }
    Ok(first_rejected
        .map(|case| format!("the validators reject even the case {}; see `casejudge validate`", case.id)))
}
