//! Finds out what a problem's validators, checker and generators are good for.

use std::collections::BTreeMap;
use std::path::Path;

use rayon::prelude::*;
use walkdir::WalkDir;

use super::bench::Bench;
use super::cast::{left_out, starts_quickly};
use super::inputs::{self, Generator, Vouching};
use super::subject::Subject;
use crate::build::{BuildError, Builder};
use crate::error::{Error, Result};
use crate::exec::Role;
use crate::files::Content;
use crate::model::{Case, Finding, GeneratorCall, Recipe, Verdict};
use crate::validate::probes::{CheckerFault, Depth, Leniency, probe_checker};

const MOST_REFUSED: usize = 5;

pub(super) fn checkers_fault(bench: &Bench, subject: &Subject) -> Option<Finding> {
    let reference = Some(&bench.reference.program);
    let CheckerFault { case, mut finding, error } =
        probe_checker(bench.judge, &subject.cases, reference, Depth::Thorough)?;
    if let Some(error) = error
        && bench.audience.sees(&case.spec)
    {
        finding.message += &format!(": {error}");
    }
    Some(finding)
}

/// How far the validators can be trusted. One that does not compile is an error.
pub(super) fn vouching(
    bench: &Bench,
    subject: &Subject,
    leniency: Option<&Leniency>,
    notes: &mut Vec<String>,
) -> Result<Vouching> {
    if let Some(cause) = unrun_validator(bench, subject)? {
        notes.push(format!("{cause}; so no input is changed"));
        return Ok(Vouching::No);
    }
    if subject.model().spec.checking.problem.is_some() {
        return Ok(Vouching::Yes);
    }
    if subject.cases.iter().any(|case| case.spec.validation.validators.is_empty()) {
        return Ok(Vouching::No);
    }
    match leniency {
        Some(Leniency { of_shape: true, .. }) => {
            notes.push("no input is changed, since the validators let broken ones through".into());
            Ok(Vouching::No)
        }
        Some(Leniency { of_size: true, .. }) => Ok(Vouching::UpTo(largest_number(&subject.cases))),
        _ => Ok(Vouching::Yes),
    }
}

/// Why some validator cannot run here. It may be the only one that checks some rule.
fn unrun_validator(bench: &Bench, subject: &Subject) -> Result<Option<String>> {
    for validator in &subject.model().spec.validation.validators {
        if let Some(error @ BuildError::Unsupported(_)) = bench.judge.build_error(&validator.recipe) {
            return Ok(Some(left_out(&validator.recipe.path, error)));
        }
        bench.judge.helper(&validator.recipe)?;
    }
    let mut unsupported = subject.package.iter().flat_map(|package| &package.unsupported);
    Ok(unsupported.find(|remark| is_validator(&remark.path)).map(|remark| remark.text.clone()))
}

/// On thousands of tiny inputs, PyPy would spend its time starting.
pub(super) fn quick_to_start(validator: &Recipe) -> Recipe {
    let is_python = validator.path.extension().is_some_and(|extension| extension == "py");
    Recipe { prefers_pypy: validator.prefers_pypy && !is_python, ..validator.clone() }
}

/// Whether asking the validators costs more than running many mutants.
pub(super) fn has_slow_validator(builder: &Builder, subject: &Subject) -> bool {
    let validators = &subject.model().spec.validation.validators;
    let mut builds = validators
        .iter()
        .flat_map(|validator| builder.build(&quick_to_start(&validator.recipe), Role::Trusted));
    builds.any(|built| !starts_quickly(&built.account))
}

fn is_validator(path: &Path) -> bool {
    path.iter().any(|part| part == "input_validators" || part == "input_format_validators")
}

fn largest_number(cases: &[&Case]) -> u64 {
    let of_case = |case: &&Case| match Content::open(&case.input) {
        Ok(Content::Small(input)) => inputs::largest_number(&input),
        _ => 0,
    };
    cases.iter().map(of_case).max().unwrap_or(0)
}

/// The numbers in the source of the validators, or of the reference solution if those name none.
pub(super) fn likely_bounds(subject: &Subject, reference: &Recipe) -> Vec<i64> {
    let mut sources = Vec::new();
    for validator in &subject.model().spec.validation.validators {
        let recipe = &validator.recipe;
        sources.extend(small_files(&recipe.path));
        sources.extend(recipe.made_header.iter().map(|(_, text)| text.as_bytes().to_vec()));
        let settings = validator.arguments.iter().chain(recipe.constants.0.values());
        sources.extend(
            settings
                .chain(validator.environment.iter().map(|(_, value)| value))
                .map(|text| text.clone().into()),
        );
    }
    let bounds = inputs::bounds::named_in(&sources);
    if bounds.is_empty() { inputs::bounds::named_in(&small_files(&reference.path)) } else { bounds }
}

/// A large file among a validator's is a library, whose numbers say nothing of the problem.
fn small_files(path: &Path) -> Vec<Vec<u8>> {
    const LARGEST: usize = 8 << 10;
    let entries = WalkDir::new(path).max_depth(1).sort_by_file_name().into_iter().flatten();
    let texts = entries.filter_map(|entry| Content::open(entry.path()).ok()?.head(LARGEST + 1).ok());
    texts.filter(|text| text.len() <= LARGEST || path.is_file()).collect()
}

/// The user's own comes first. Without a validator, only a call that declares its seed can be made anew.
pub(super) fn generators<'a>(
    builder: &Builder,
    subject: &Subject<'a>,
    users: Option<&'a GeneratorCall>,
    vouching: Vouching,
    notes: &mut Vec<String>,
) -> Result<Vec<Generator<'a>>> {
    let mut declared: BTreeMap<&Path, Vec<(&GeneratorCall, &Case)>> = BTreeMap::new();
    for case in &subject.cases {
        if let Some(call) = case.declared.as_ref().and_then(|declaration| declaration.generator.as_ref())
            && (call.seed.is_some() || vouching == Vouching::Yes)
        {
            declared.entry(&call.recipe.path).or_default().push((call, case));
        }
    }
    let own = users.map(|call| vec![(call, subject.model())]);
    let all: Vec<_> = own.into_iter().chain(declared.into_values()).collect();
    let build = |calls: &Vec<(&GeneratorCall, &Case)>| {
        let (call, case) = calls[0];
        builder.build_generator(&Recipe {
            tool_settings: case.spec.tool_settings.clone(),
            ..Recipe::clone(&call.recipe)
        })
    };
    let builds: Vec<_> = all.par_iter().map(build).collect();

    let mut generators = Vec::new();
    for (index, (calls, built)) in all.into_iter().zip(builds).enumerate() {
        let path = &calls[0].0.recipe.path;
        match built {
            Ok(built) => generators.push(Generator { program: built.program, calls }),
            Err(BuildError::Failed(error)) => return Err(error),
            Err(error) if index == 0 && users.is_some() => return Err(Error::content(path, None, error)),
            Err(error) => notes.push(left_out(path, &error)),
        }
    }
    Ok(generators)
}

/// Takes the smallest case for a new input. That shows a validator that refuses everything, and a checker that wants
/// an answer which is no output.
pub(super) fn why_nothing_new_can_be_judged(bench: &Bench, cases: &[&Case]) -> Result<Option<String>> {
    let size_of = |case: &&&Case| case.input.metadata().map_or(0, |metadata| metadata.len());
    let mut by_size: Vec<&&Case> = cases.iter().collect();
    by_size.sort_by_cached_key(size_of);
    let mut refused = None;
    // A few may well be invalid, or beyond a built-in problem's constraints.
    for case in by_size.into_iter().take(MOST_REFUSED) {
        let Content::Small(input) = Content::open(&case.input)? else { break };
        let Some(sample) = bench.new_sample(case, input)? else {
            refused = refused.or(case.spec.checking.problem.is_none().then_some(case));
            continue;
        };
        let verdict = bench.baseline(&sample)?.verdict;
        let cause = format!(
            "with its own output as the answer to {}, the reference solution gets {verdict}",
            case.id
        );
        return Ok((verdict != Verdict::Accepted).then_some(cause));
    }
    Ok(refused.map(|case| format!("the validators refuse even {}; see `casejudge validate`", case.id)))
}
