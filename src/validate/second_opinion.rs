//! Asks a package's other accepted submissions whether its reference solution or an answer is at fault.
//!
//! The reference is only one of the submissions that the package calls right, so its output alone is no reason to
//! call an answer wrong, or to write one. The others are built only when they are needed.

use std::collections::BTreeMap;
use std::sync::Mutex;

use super::Validator;
use super::building::build_reference;
use crate::build::Builder;
use crate::engine::{Clock, OpenCase, SolutionForm};
use crate::error::Result;
use crate::exec::Program;
use crate::files;
use crate::model::{Package, PackageSolution, Recipe, RecipeId, Verdict};
use crate::parallel::lock;

/// The accepted submissions of a suite's packages.
pub(super) struct AcceptedSubmissions<'a> {
    packages: &'a [Package],
    builder: &'a Builder,
    /// Those that have been built so far, with `None` for one that did not build.
    built: Mutex<BTreeMap<RecipeId, Option<Program>>>,
}

/// What the other accepted submissions make of an answer.
pub(super) enum SecondOpinion {
    /// There is no other to ask.
    Unavailable,
    /// None of them can run here. This is the name of the first.
    CannotRun(String),
    /// The submission with this name passes the case.
    Agrees(String),
    /// All that can run fail the case. This is the name of the first.
    Disagrees(String),
}

impl<'a> AcceptedSubmissions<'a> {
    pub(super) fn new(packages: &'a [Package], builder: &'a Builder) -> Self {
        Self { packages, builder, built: Mutex::default() }
    }

    /// The accepted submissions of the package that holds `reference`, apart from that one.
    fn beside(&self, reference: &Recipe) -> impl Iterator<Item = &Recipe> {
        let is_reference = |solution: &PackageSolution| solution.recipe.path == reference.path;
        let must_pass = |solution: &PackageSolution| {
            solution.expect.iter().any(|own| own.cases.is_none() && !own.permits_a_failure())
        };
        let solutions = self.package_of(reference).into_iter().flat_map(|package| &package.solutions);
        solutions
            .filter(move |own| own.skip.is_none() && must_pass(own) && !is_reference(own))
            .map(|own| &own.recipe)
    }

    pub(super) fn package_of(&self, reference: &Recipe) -> Option<&Package> {
        self.packages.iter().find(|package| reference.path.starts_with(&package.path))
    }

    fn program(&self, recipe: &Recipe) -> Option<Program> {
        if let Some(known) = lock(&self.built).get(&recipe.id()) {
            return known.clone();
        }
        // The lock is not held meanwhile, since a worker that waits for a build may take up another case.
        let program = build_reference(self.builder, recipe).ok();
        lock(&self.built).insert(recipe.id(), program.clone());
        program
    }
}

impl Validator<'_> {
    /// Judges the other accepted submissions by the case's answer, up to the first that passes.
    pub(super) fn second_opinion(&self, open: &OpenCase) -> Result<SecondOpinion> {
        let mut opinion = SecondOpinion::Unavailable;
        let Some(reference) = &open.spec.validation.reference else { return Ok(opinion) };
        if self.options.trust_reference || !self.can_check(open.spec) {
            return Ok(opinion);
        }
        for recipe in self.accepted.beside(reference) {
            let name = files::name_of(&recipe.path);
            let Some(program) = self.accepted.program(recipe) else {
                if matches!(opinion, SecondOpinion::Unavailable) {
                    opinion = SecondOpinion::CannotRun(name);
                }
                continue;
            };
            let result = self.judge.attempt(open, "", &SolutionForm::Program(program), Clock::PATIENT)?;
            if result.verdict == Verdict::Accepted {
                return Ok(SecondOpinion::Agrees(name));
            }
            if !matches!(opinion, SecondOpinion::Disagrees(_)) {
                opinion = SecondOpinion::Disagrees(name);
            }
        }
        Ok(opinion)
    }
}
