//! Builds mutants. C and C++ mutants share one build where they can, and the rest are built one by one.
//!
//! One mutant that does not compile breaks a shared build. The compiler's errors usually show which mutants to take
//! out. If they do not, or if the build misbehaves, the batch is split in half.

use std::sync::Arc;

use bstr::ByteSlice;
use rayon::prelude::*;

use super::budget::Stage;
use super::killing;
use super::mutants::Mutant;
use super::mutants::shared_source::{ErrorCause, SharedSource};
use super::runner::{Executable, Runner, TestInput};
use crate::build::BuildError;
use crate::error::Result;
use crate::exec::Role;
use crate::files;
use crate::hunt::workers;
use crate::model::{BuildFlag, Recipe};

/// The most mutants in one build. Compile time grows faster than the size of a function.
const MAX_BATCH: usize = 150;
/// With fewer mutants than this, building each is as fast as sorting out a shared build.
const MIN_BATCH: usize = 3;

/// Builds the mutants of one reference solution.
pub(super) struct MutantBuilder<'a> {
    pub(super) runner: &'a Runner<'a>,
    /// The reference solution's recipe.
    pub(super) recipe: Recipe,
    /// The set's cases. A shared build must pass the small ones before it is used.
    pub(super) cases: &'a [TestInput<'a>],
}

/// The result of building one mutant.
#[derive(Clone)]
pub(super) enum MutantBuild {
    Built(Box<Executable>),
    /// The compiler caught the mistake, so this does not count as a mutant.
    CompileError,
    OutOfTime,
}

/// A mutant with its index among all mutants, which is also its number in a shared build.
type NumberedMutant<'m> = (usize, &'m Mutant);

impl MutantBuilder<'_> {
    /// Builds all `mutants`, and returns their results in the same order.
    pub(super) fn build_all(&self, mutants: &[Mutant]) -> Result<Vec<MutantBuild>> {
        let (sharing, separate): (Vec<NumberedMutant>, Vec<NumberedMutant>) =
            mutants.iter().enumerate().partition(|(_, mutant)| mutant.can_share_a_build());
        let by_file = sharing.chunk_by(|(_, left), (_, right)| Arc::ptr_eq(&left.file, &right.file));
        let mut batches: Vec<&[NumberedMutant]> = by_file.flat_map(|batch| batch.chunks(MAX_BATCH)).collect();
        batches.extend(separate.chunks(1));
        self.announce(separate.len());

        let build = |index: usize| self.build_batch(batches[index].into());
        let results = workers::map(self.runner.cancel(), "building mutants", batches.len(), build)?;
        let mut builds = vec![MutantBuild::OutOfTime; mutants.len()];
        for (index, build) in results.into_iter().flatten() {
            builds[index] = build;
        }
        Ok(builds)
    }

    /// Tells the builder that about `count` builds are coming, so that it can precompile a header for them.
    pub(super) fn announce(&self, count: usize) {
        self.runner.context.builder.announce_variants(&self.recipe, count);
    }

    /// Builds one mutant by itself. It returns `None` if the mutant does not compile.
    ///
    /// A variable that has become too narrow for its format in `scanf` counts as not compiling. That call would write
    /// past it, which is another mistake than the one that is described.
    pub(super) fn build_alone(&self, mutant: &Mutant) -> Result<Option<Executable>> {
        if mutant.is_narrowed() && mutant.file.text.contains_str("scanf") {
            let is_about_format = |line: &&str| line.contains("error: format ");
            match self.compile(mutant, mutant.text(), &["-Werror=format"])? {
                Ok(executable) => return Ok(Some(executable)),
                // Only `scanf` takes pointers to integers.
                Err(log) if log.lines().filter(is_about_format).any(|line| line.contains('*')) => {
                    return Ok(None);
                }
                Err(_) => {}
            }
        }
        Ok(self.compile(mutant, mutant.text(), &[])?.ok())
    }

    /// Builds mutants of one file, in as few builds as possible.
    fn build_batch(&self, mut batch: Vec<NumberedMutant>) -> Result<Vec<(usize, MutantBuild)>> {
        let mut builds = Vec::new();
        let mut separate = Vec::new();
        while batch.len() >= MIN_BATCH && !self.runner.budget.is_spent(Stage::BuildingMutants) {
            let first = batch[0].1;
            let source = SharedSource::new(&first.file, &batch);
            // Warnings are turned off because they would crowd the errors out of the log.
            let log = match self.compile(first, source.text.clone(), &["-w"])? {
                Ok(shared) if self.passes_small_cases(&shared)? => {
                    let shared = Arc::new(shared);
                    let select =
                        |number| MutantBuild::Built(Executable::in_shared_build(&shared, number).into());
                    builds.extend(batch.drain(..).map(|(number, _)| (number, select(number))));
                    break;
                }
                Ok(_) => String::new(),
                Err(log) => log,
            };
            let causes = source.error_causes(&log, &files::name_of(&first.file.path));
            if causes.is_empty() {
                self.announce(batch.len());
                let mut left = std::mem::take(&mut batch);
                let right = left.split_off(left.len() / 2);
                let (left, right) = rayon::join(|| self.build_batch(left), || self.build_batch(right));
                builds.extend(left?.into_iter().chain(right?));
                break;
            }
            let invalid = batch.extract_if(.., |(number, _)| causes.contains(&ErrorCause::Mistake(*number)));
            builds.extend(invalid.map(|(number, _)| (number, MutantBuild::CompileError)));
            separate
                .extend(batch.extract_if(.., |(number, _)| causes.contains(&ErrorCause::Switch(*number))));
        }
        separate.extend(batch);
        if separate.len() > 1 {
            self.announce(separate.len());
        }
        builds.extend(self.build_separately(&separate)?);
        Ok(builds)
    }

    fn build_separately(&self, mutants: &[NumberedMutant]) -> Result<Vec<(usize, MutantBuild)>> {
        let build = |&(number, mutant): &NumberedMutant| {
            if self.runner.budget.is_spent(Stage::BuildingMutants) {
                return Ok((number, MutantBuild::OutOfTime));
            }
            let built = self.build_alone(mutant)?;
            Ok((
                number,
                built.map_or(MutantBuild::CompileError, |executable| MutantBuild::Built(executable.into())),
            ))
        };
        mutants.par_iter().map(build).collect()
    }

    /// Whether a shared build behaves like the reference solution when no mutant is selected.
    fn passes_small_cases(&self, shared: &Executable) -> Result<bool> {
        let small = self.cases.par_iter().filter(|case| killing::is_small(case));
        let results = small.map(|case| self.runner.shared_build_passes(shared, case));
        results.find_any(|result| !matches!(result, Ok(true))).unwrap_or(Ok(true))
    }

    /// Builds the reference solution with `text` in place of the mutant's file. The inner error is the compiler's log.
    fn compile(&self, mutant: &Mutant, text: Vec<u8>, flags: &[&str]) -> Result<Result<Executable, String>> {
        let Runner { context, verdicts, .. } = self.runner;
        let query = ("compile error", mutant.file.path.file_name(), &text, flags);
        if let Some(log) = verdicts.get(&query) {
            return Ok(Err(log));
        }
        let replaced_source = Some((mutant.file.path.clone(), text.as_slice().into()));
        let mut recipe = Recipe { replaced_source, ..self.recipe.clone() };
        for flag in flags {
            recipe.flags.extend(["c", "cpp"].map(|language| BuildFlag::new(language, *flag)));
        }
        match context.builder.build(&recipe, Role::Solution) {
            Ok(built) => Ok(Ok(Executable::new(built.program, context.cache()?))),
            Err(BuildError::Failed(error)) => Err(error),
            Err(rejection) => {
                let log = rejection.to_string();
                verdicts.insert(&query, &log);
                Ok(Err(log))
            }
        }
    }
}
