//! Builds a problem's accepted solutions, and reads the source of the one that is mutated.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use rayon::prelude::*;
use walkdir::WalkDir;

use super::mutants::{Grammar, SourceFile};
use super::runner::{Executable, Runner, TestInput};
use crate::build::{BuildError, BuildSummary};
use crate::checkers::encoding;
use crate::context::Context;
use crate::error::{Error, IoContext, Result};
use crate::exec::Role;
use crate::files::{self, Content};
use crate::model::{BuildFlag, Recipe, Verdict};

/// The languages whose programs start within a few milliseconds.
const FAST_STARTING_LANGUAGES: [&str; 6] = ["c", "cpp", "go", "haskell", "pascal", "rust"];

/// The solutions of one problem that are meant to pass every valid input.
pub(super) struct AcceptedSolutions {
    /// The solution that is mutated, and whose outputs are the answers to new inputs.
    pub(super) reference: AcceptedSolution,
    pub(super) others: Vec<AcceptedSolution>,
}

/// Identifies one of the [`AcceptedSolutions`].
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum SolutionId {
    Reference,
    /// An index into the other solutions.
    Other(usize),
}

/// An accepted solution that has been built.
pub(super) struct AcceptedSolution {
    pub(super) recipe: Recipe,
    pub(super) executable: Executable,
    build: BuildSummary,
}

impl AcceptedSolutions {
    /// Builds `recipes`, and makes the first that can be mutated the reference. One that does not build gets a note.
    ///
    /// If `is_first_requested`, the user named the first recipe, and no other may take its place.
    pub(super) fn build(
        context: &Context,
        recipes: &[Recipe],
        is_first_requested: bool,
        notes: &mut Vec<String>,
    ) -> Result<Self> {
        let builds: Vec<_> =
            recipes.par_iter().map(|recipe| AcceptedSolution::build(context, recipe)).collect();
        let mut others = Vec::new();
        for (index, (recipe, built)) in recipes.iter().zip(builds).enumerate() {
            let is_required = index == 0 && (is_first_requested || recipes.len() == 1);
            match built {
                Ok(solution) => others.push(solution),
                Err(BuildError::Failed(error)) => return Err(error),
                Err(error) if is_required => return Err(Error::content(&recipe.path, None, error)),
                Err(error) => notes.push(left_out_note(&recipe.path, &error)),
            }
        }
        match others.iter().position(|solution| solution.grammar().is_some()) {
            Some(index) if index == 0 || !is_first_requested => {
                Ok(Self { reference: others.remove(index), others })
            }
            _ => {
                let cause = format!(
                    "only source in {} can be mutated; name such a solution with --reference",
                    Grammar::NAMES
                );
                Err(Error::content(&recipes[0].path, None, cause))
            }
        }
    }
}

impl AcceptedSolution {
    fn build(context: &Context, recipe: &Recipe) -> Result<Self, BuildError> {
        let built = context.builder.build(recipe, Role::Solution)?;
        let executable = Executable::new(built.program, context.cache()?);
        Ok(Self { recipe: recipe.clone(), executable, build: built.summary })
    }

    pub(super) fn name(&self) -> String {
        files::name_text(&self.recipe.path)
    }

    pub(super) fn starts_fast(&self) -> bool {
        starts_fast(&self.build)
    }

    /// Returns its verdict, under the full time limit, on an input that the reference solution passes.
    pub(super) fn verdict(&self, runner: &Runner, input: &TestInput) -> Result<Verdict> {
        runner.verdict(&self.executable, input, runner.time_limit(&input.case.spec))
    }

    fn grammar(&self) -> Option<Grammar> {
        Grammar::of_language(self.build.language.as_deref()?)
    }

    /// Returns its recipe, pinned to the C or C++ standard that it was built with. Otherwise the builder would retry
    /// each mutant that does not compile under every other standard.
    pub(super) fn recipe_for_mutants(&self) -> Recipe {
        let mut recipe = self.recipe.clone();
        let arguments = self.build.build.iter().flat_map(|command| command.split(' '));
        if let Some(standard) = arguments.rev().find(|argument| argument.starts_with("-std=")) {
            let language = if self.grammar() == Some(Grammar::C) { "c" } else { "cpp" };
            recipe.flags.push(BuildFlag::new(language, standard));
        }
        recipe
    }

    /// Reads the files to mutate: a folder's files in its language, or a single file without what it imports.
    pub(super) fn source_files(&self) -> Result<Vec<Arc<SourceFile>>> {
        let Some(grammar) = self.grammar() else { return Ok(Vec::new()) };
        let root = &self.recipe.path;
        let is_ignored = |path: &Path| {
            files::is_junk(path.file_name().unwrap_or_default()) || path.join("CACHEDIR.TAG").exists()
        };
        let entries = WalkDir::new(root).sort_by_file_name().into_iter();
        let mut paths: Vec<PathBuf> = Vec::new();
        for entry in entries.filter_entry(|entry| entry.depth() == 0 || !is_ignored(entry.path())) {
            let entry = entry.cannot("read", root)?;
            if entry.path().is_file() && (entry.depth() == 0 || grammar.matches_extension(entry.path())) {
                paths.push(entry.into_path());
            }
        }
        let read = |path: PathBuf| {
            let text = encoding::decode(Content::open(&path)?.small_bytes(&path)?).into_owned();
            Ok(Arc::new(SourceFile { path, text, grammar }))
        };
        paths.into_iter().map(read).collect()
    }
}

/// Whether a program starts without an interpreter or a virtual machine.
pub(super) fn starts_fast(build: &BuildSummary) -> bool {
    build.language.as_deref().is_none_or(|name| FAST_STARTING_LANGUAGES.contains(&name))
}

/// Whether this verdict of an accepted solution is worth reporting. It may exceed a limit without being wrong.
pub(super) fn is_disagreement(verdict: Verdict) -> bool {
    matches!(verdict, Verdict::WrongAnswer | Verdict::RuntimeError)
}

/// Words the note for a program that is not used, with the first line of the cause.
pub(super) fn left_out_note(path: &Path, cause: &impl ToString) -> String {
    format!("{} is left out: {}", path.display(), cause.to_string().lines().next().unwrap_or_default())
}
