//! Builds the generators, reference solutions and helpers that some declared cases need.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::sync::Arc;

use rayon::prelude::*;

use super::Order;
use crate::build::{BuildError, Builder};
use crate::checkers::visible;
use crate::engine::Judge;
use crate::engine::forms::SHORT_LOG;
use crate::error::{Error, Result};
use crate::exec::{Program, Role, Sandbox};
use crate::model::{ANSWER, AnswerSource, CaseSpec, GeneratorCall, JuryProgram, Recipe, RecipeId};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Job {
    Generator,
    Reference,
}

type ProgramId = (Job, RecipeId, Vec<PathBuf>);

pub(super) struct Programs<'a> {
    /// It holds the validators and interactors.
    pub(super) judge: Judge<'a>,
    built: BTreeMap<ProgramId, Result<Program, BuildError>>,
}

impl<'a> Programs<'a> {
    pub(super) fn build(orders: &[Order], sandbox: &'a Sandbox, builder: &Builder) -> Self {
        let mut recipes = BTreeMap::new();
        let mut helpers: Vec<&JuryProgram> = Vec::new();
        for order in orders {
            let spec = &*order.case.spec;
            if let Some(call) = &order.declaration.generator
                && order.needs_generator()
            {
                recipes.entry(generator_id(call, spec)).or_insert_with(|| generator_recipe(call, spec));
            }
            if order.needs_validators() {
                helpers.extend(&spec.validation.validators);
            }
            if order.has_answer_to_check() {
                helpers.extend(spec.jury_programs());
            }
            if let Some(reference) = &spec.validation.reference
                && may_need_reference(order)
            {
                recipes
                    .entry(reference_id(reference))
                    .or_insert_with(|| Recipe { is_jury_program: true, ..reference.clone() });
                helpers.extend(&spec.checking.interactor);
            }
        }
        builder.foresee(recipes.values());
        let build = |(id, recipe): (ProgramId, Recipe)| {
            let built = match id.0 {
                Job::Generator => builder.build_generator(&recipe),
                Job::Reference => builder.build(&recipe, Role::Solution),
            };
            (id, built.map(|built| built.program))
        };
        let (built, judge) = rayon::join(
            || recipes.into_par_iter().map(build).collect(),
            || Judge::new(sandbox, builder, helpers.iter().map(|helper| &helper.recipe)),
        );
        Self { judge, built }
    }

    pub(super) fn generator(&self, call: &GeneratorCall, spec: &CaseSpec) -> Result<&Program> {
        self.find(&generator_id(call, spec), &call.recipe)
    }

    pub(super) fn reference(&self, recipe: &Recipe) -> Result<&Program> {
        self.find(&reference_id(recipe), recipe)
    }

    /// Whether a reference solution cannot run because its language is not installed.
    pub(super) fn lacks_language_of(&self, reference: &Recipe) -> bool {
        matches!(self.built.get(&reference_id(reference)), Some(Err(BuildError::Unsupported(_))))
    }

    fn find(&self, id: &ProgramId, recipe: &Recipe) -> Result<&Program> {
        match self.built.get(id) {
            Some(Ok(program)) => Ok(program),
            Some(Err(BuildError::Failed(error))) => Err(Error::setup(error)),
            Some(Err(error)) => {
                let log = visible::escape_block(error.to_string().as_bytes(), SHORT_LOG);
                Err(Error::content(&recipe.path, None, log))
            }
            None => Err(Error::content(&recipe.path, None, "it was not built")),
        }
    }

    /// Whether any input validator can run here. One that does not compile is an error.
    pub(super) fn has_validator(&self, spec: &CaseSpec) -> Result<bool> {
        let mut has_any = false;
        for validator in spec.validation.validators.iter().filter(|own| self.why_left_out(own).is_none()) {
            self.judge.helper(&validator.recipe)?;
            has_any = true;
        }
        Ok(has_any)
    }

    /// A note for each validator whose language is not installed.
    pub(super) fn validators_left_out(&self, orders: &[Order]) -> BTreeSet<String> {
        let mut notes = BTreeSet::new();
        for order in orders.iter().filter(|order| order.needs_validators()) {
            for validator in &order.case.spec.validation.validators {
                if let Some(cause) = self.why_left_out(validator) {
                    let path = validator.recipe.path.display();
                    notes.insert(format!("{path}: not run on the generated inputs: {cause}"));
                }
            }
        }
        notes
    }

    fn why_left_out(&self, validator: &JuryProgram) -> Option<&str> {
        match self.judge.build_error(&validator.recipe) {
            Some(BuildError::Unsupported(cause)) => Some(cause),
            _ => None,
        }
    }
}

fn may_need_reference(order: &Order) -> bool {
    let is_made =
        order.declaration.answer == AnswerSource::Reference && !order.declaration.given.contains_key(ANSWER);
    is_made && (!order.has_answer_to_check() || order.needs_answer_to_compare())
}

fn generator_recipe(call: &GeneratorCall, spec: &CaseSpec) -> Recipe {
    Recipe { tool_settings: Arc::clone(&spec.tool_settings), ..Recipe::clone(&call.recipe) }
}

fn generator_id(call: &GeneratorCall, spec: &CaseSpec) -> ProgramId {
    (Job::Generator, (call.recipe.path.clone(), Arc::clone(&spec.tool_settings)), call.recipe.parts.clone())
}

fn reference_id(recipe: &Recipe) -> ProgramId {
    (Job::Reference, recipe.id(), recipe.parts.clone())
}
