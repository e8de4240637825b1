//! Builds the helpers and reference solutions that a suite names.

use std::collections::BTreeMap;
use std::path::Path;

use rayon::prelude::*;

use crate::build::{BuildError, Builder};
use crate::engine::{Judge, SolutionForm};
use crate::error::Result;
use crate::exec::{Program, Role, Sandbox};
use crate::model::{Code, Finding, Recipe, RecipeId, Suite};
use crate::parallel::Pace;

type Recipes<'a> = BTreeMap<RecipeId, &'a Recipe>;

pub(super) struct Programs<'a> {
    /// It holds the helpers.
    pub(super) judge: Judge<'a>,
    pub(super) references: BTreeMap<RecipeId, SolutionForm>,
    /// One for each program that did not build.
    pub(super) failures: Vec<Finding>,
    /// How long a case takes to inspect, which depends on whether there are programs to run.
    pub(super) pace: Pace,
}

impl<'a> Programs<'a> {
    pub(super) fn build(suite: &Suite, sandbox: &'a Sandbox, builder: &Builder) -> Result<Self> {
        let helpers = helper_recipes(suite);
        let reference_recipes = reference_recipes(suite);
        let (judge, built_references) = rayon::join(
            || Judge::new(sandbox, builder, helpers.values().copied()),
            || build_references(builder, reference_recipes),
        );
        judge.cancel().check()?;

        let mut failures = Vec::new();
        for recipe in helpers.values() {
            if let Some(error) = judge.build_error(recipe) {
                failures.push(build_failure(suite, &recipe.path, error));
            }
        }
        let mut references = BTreeMap::new();
        for (recipe, built) in built_references {
            match built {
                Ok(program) => {
                    references.insert(recipe.id(), SolutionForm::Program(program));
                }
                Err(error) => failures.push(build_failure(suite, &recipe.path, &error)),
            }
        }
        let pace = if helpers.is_empty() && references.is_empty() { Pace::Quick } else { Pace::Slow };
        Ok(Self { judge, references, failures, pace })
    }
}

fn helper_recipes(suite: &Suite) -> Recipes<'_> {
    let helpers = suite.specs().flat_map(|spec| spec.jury_programs().chain(spec.validation.all_validators()));
    let helpers = helpers.chain(suite.packages.iter().flat_map(|package| package.scorers.values()));
    helpers.map(|helper| (helper.recipe.id(), &helper.recipe)).collect()
}

fn reference_recipes(suite: &Suite) -> Recipes<'_> {
    let references = suite.specs().flat_map(|spec| &spec.validation.reference);
    references.map(|recipe| (recipe.id(), recipe)).collect()
}

fn build_references<'a>(
    builder: &Builder,
    recipes: Recipes<'a>,
) -> Vec<(&'a Recipe, Result<Program, BuildError>)> {
    recipes.into_par_iter().map(|(_, recipe)| (recipe, build_reference(builder, recipe))).collect()
}

pub(super) fn build_reference(builder: &Builder, recipe: &Recipe) -> Result<Program, BuildError> {
    let recipe = Recipe { is_jury_program: true, ..recipe.clone() };
    Ok(builder.build(&recipe, Role::Solution)?.program)
}

fn build_failure(suite: &Suite, path: &Path, error: &BuildError) -> Finding {
    let is_in_package = suite.packages.iter().any(|package| path.starts_with(&package.path));
    match error {
        BuildError::Unsupported(_) if is_in_package => {
            Finding::new(Code::Unsupported, path, None, format!("not run: {error}"))
        }
        _ => Finding::new(Code::CannotCheck, path, None, error),
    }
}
