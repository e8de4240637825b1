//! Builds mutants: as many as possible together, and the rest alone.

use std::sync::Arc;

use rayon::prelude::*;

use super::bench::{Bench, Runnable, Sample};
use super::budget::Stage;
use super::mutants::Mutant;
use super::mutants::switch::{Blame, Switched};
use super::{stages, sweep};
use crate::build::{BuildError, Builder};
use crate::error::Result;
use crate::exec::Role;
use crate::files;
use crate::model::{BuildFlag, Recipe};

/// A compiler takes more than twice as long over a function that is twice as large.
const MOST_TOGETHER: usize = 150;
/// Fewer are as quickly built alone as sorted out.
const FEWEST_TOGETHER: usize = 3;

pub(super) struct Breeder<'a> {
    pub(super) bench: &'a Bench<'a>,
    pub(super) builder: &'a Builder,
    /// The reference solution's.
    pub(super) recipe: Recipe,
}

#[derive(Clone)]
pub(super) enum Bred {
    Built(Box<Runnable>),
    /// The compiler caught the mistake, so it is no mutant.
    Invalid,
    OutOfTime,
}

/// A mutant, by its index among all.
type Numbered<'m> = (usize, &'m Mutant);

impl Breeder<'_> {
    /// One for each of `mutants`. A shared build has to pass the small `cases` before it is used.
    pub(super) fn breed(&self, mutants: &[Mutant], cases: &[Sample]) -> Result<Vec<Bred>> {
        let (switchable, single): (Vec<Numbered>, Vec<Numbered>) =
            mutants.iter().enumerate().partition(|(_, mutant)| mutant.can_be_switched());
        let of_one_file = switchable.chunk_by(|(_, left), (_, right)| Arc::ptr_eq(&left.file, &right.file));
        let mut batches: Vec<&[Numbered]> =
            of_one_file.flat_map(|batch| batch.chunks(MOST_TOGETHER)).collect();
        batches.extend(single.chunks(1));
        self.builder.foresee(std::iter::repeat_n(&self.recipe, single.len()));

        let mut all = vec![Bred::OutOfTime; mutants.len()];
        let build = |index: usize| self.together(batches[index].into(), cases);
        for (index, bred) in
            stages::each(self.bench, "building mutants", batches.len(), build)?.into_iter().flatten()
        {
            all[index] = bred;
        }
        Ok(all)
    }

    pub(super) fn alone(&self, mutant: &Mutant) -> Result<Option<Runnable>> {
        Ok(self.build(mutant, mutant.text(), &[])?.ok())
    }

    fn each_alone(&self, mutants: &[Numbered]) -> Result<Vec<(usize, Bred)>> {
        let build = |(index, mutant): &Numbered| {
            if self.bench.budget.is_spent(Stage::Building) {
                return Ok((*index, Bred::OutOfTime));
            }
            Ok((*index, self.alone(mutant)?.map_or(Bred::Invalid, |runnable| Bred::Built(runnable.into()))))
        };
        mutants.par_iter().map(build).collect()
    }

    fn together(&self, mut batch: Vec<Numbered>, cases: &[Sample]) -> Result<Vec<(usize, Bred)>> {
        let mut bred = Vec::new();
        let mut outcasts = Vec::new();
        while batch.len() >= FEWEST_TOGETHER && !self.bench.budget.is_spent(Stage::Building) {
            let first = batch[0].1;
            let switched = Switched::new(&first.file, &batch);
            // Warnings would crowd the errors out of the log.
            let log = match self.build(first, switched.text.clone(), &["-w"])? {
                Ok(shared) if self.acts_as_reference(&shared, cases)? => {
                    let shared = Arc::new(shared);
                    let chosen = |index| (index, Bred::Built(Runnable::switched(&shared, index).into()));
                    bred.extend(batch.drain(..).map(|(index, _)| chosen(index)));
                    break;
                }
                Ok(_) => String::new(),
                Err(log) => log,
            };
            let blames = switched.blamed_in(&log, &files::name_of(&first.file.path));
            if blames.is_empty() {
                let other = batch.split_off(batch.len() / 2);
                let halves = rayon::join(
                    || self.together(std::mem::take(&mut batch), cases),
                    || self.together(other, cases),
                );
                bred.extend(halves.0?.into_iter().chain(halves.1?));
                break;
            }
            let invalid = batch.extract_if(.., |(index, _)| blames.contains(&Blame::Change(*index)));
            bred.extend(invalid.map(|(index, _)| (index, Bred::Invalid)));
            outcasts.extend(batch.extract_if(.., |(index, _)| blames.contains(&Blame::Switch(*index))));
        }
        outcasts.extend(batch);
        bred.extend(self.each_alone(&outcasts)?);
        Ok(bred)
    }

    fn acts_as_reference(&self, shared: &Runnable, cases: &[Sample]) -> Result<bool> {
        let small = cases.par_iter().filter(|case| sweep::is_small(case));
        let fault = small
            .map(|case| self.bench.is_sound_on(shared, case))
            .find_any(|outcome| !matches!(outcome, Ok(true)));
        fault.unwrap_or(Ok(true))
    }

    /// The program with `text` in place of the mutant's file, or the compiler's log.
    fn build(&self, mutant: &Mutant, text: Vec<u8>, flags: &[&str]) -> Result<Result<Runnable, String>> {
        let question = ("refused", mutant.file.path.file_name(), &text);
        if let Some(log) = self.bench.ledger.get(&question) {
            return Ok(Err(log));
        }
        let mut recipe = Recipe {
            altered: Some((mutant.file.path.clone(), text.as_slice().into())),
            ..self.recipe.clone()
        };
        for flag in flags {
            recipe.flags.extend(["c", "cpp"].map(|language| BuildFlag::new(language, *flag)));
        }
        match self.builder.build(&recipe, Role::Solution) {
            Ok(built) => Ok(Ok(Runnable::new(built.program, self.bench.cache))),
            Err(BuildError::Failed(error)) => Err(error),
            Err(refusal) => {
                self.bench.ledger.put(&question, &refusal.to_string());
                Ok(Err(refusal.to_string()))
            }
        }
    }
}
