//! Builds a problem's accepted solutions, and reads the source of the one that mistakes are made in.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use rayon::prelude::*;
use walkdir::WalkDir;

use super::bench::{Bench, Runnable, Sample};
use super::mutants::{Grammar, SourceFile};
use crate::build::{BuildError, BuildSummary, Builder};
use crate::checkers::encoding;
use crate::error::{Error, IoContext, Result};
use crate::exec::Role;
use crate::files::{self, Content};
use crate::model::{BuildFlag, Recipe, Verdict};

/// The languages whose programs start within a few milliseconds.
const QUICK_LANGUAGES: [&str; 6] = ["c", "cpp", "go", "haskell", "pascal", "rust"];

pub(super) struct Solution {
    pub(super) recipe: Recipe,
    pub(super) runnable: Runnable,
    pub(super) starts_quickly: bool,
    account: BuildSummary,
}

impl Solution {
    pub(super) fn build(builder: &Builder, recipe: &Recipe) -> Result<Self, BuildError> {
        let built = builder.build(recipe, Role::Solution)?;
        Ok(Self {
            recipe: recipe.clone(),
            runnable: Runnable::new(built.program, builder.cache()?),
            starts_quickly: starts_quickly(&built.account),
            account: built.account,
        })
    }

    pub(super) fn name(&self) -> String {
        files::name_text(&self.recipe.path)
    }

    pub(super) fn verdict(&self, bench: &Bench, sample: &Sample) -> Result<Verdict> {
        bench.verdict_within(&self.runnable, sample, bench.time_limit(&sample.like.spec))
    }

    fn grammar(&self) -> Option<Grammar> {
        Grammar::of_language(self.account.language.as_deref()?)
    }

    /// Its recipe, held to the dialect that it was built in. A mutant that fails is then not tried in all others.
    pub(super) fn recipe_for_mutants(&self) -> Recipe {
        let mut recipe = self.recipe.clone();
        let words = self.account.build.iter().flat_map(|step| step.split(' '));
        if let Some(standard) = words.rev().find(|word| word.starts_with("-std=")) {
            let language = if self.grammar() == Some(Grammar::C) { "c" } else { "cpp" };
            recipe.flags.push(BuildFlag::new(language, standard));
        }
        recipe
    }

    /// A lone file without the headers and modules that it asks for, or a folder's files in its language.
    pub(super) fn source_files(&self) -> Result<Vec<Arc<SourceFile>>> {
        let Some(grammar) = self.grammar() else { return Ok(Vec::new()) };
        let mut paths: Vec<PathBuf> = Vec::new();
        let top = &self.recipe.path;
        let is_own = |path: &Path| {
            !files::is_litter(path.file_name().unwrap_or_default()) && !path.join("CACHEDIR.TAG").exists()
        };
        for entry in WalkDir::new(top)
            .sort_by_file_name()
            .into_iter()
            .filter_entry(|entry| entry.depth() == 0 || is_own(entry.path()))
        {
            let entry = entry.cannot("read", top)?;
            if entry.path().is_file() && (entry.depth() == 0 || grammar.owns(entry.path())) {
                paths.push(entry.into_path());
            }
        }
        let read = |path: PathBuf| {
            let text = encoding::decode(Content::open(&path)?.small(&path)?).into_owned();
            Ok(Arc::new(SourceFile { path, text, grammar }))
        };
        paths.into_iter().map(read).collect()
    }
}

pub(super) struct Cast {
    pub(super) reference: Solution,
    /// The other accepted solutions.
    pub(super) rivals: Vec<Solution>,
}

impl Cast {
    /// The reference is the first of `accepted` whose source can be read. With `is_chosen`, that must be the first.
    pub(super) fn build(
        builder: &Builder,
        accepted: &[Recipe],
        is_chosen: bool,
        notes: &mut Vec<String>,
    ) -> Result<Self> {
        let builds: Vec<_> = accepted.par_iter().map(|recipe| Solution::build(builder, recipe)).collect();
        let mut rivals = Vec::new();
        for (index, (recipe, built)) in accepted.iter().zip(builds).enumerate() {
            match built {
                Ok(solution) => rivals.push(solution),
                Err(BuildError::Failed(error)) => return Err(error),
                Err(error) if index == 0 && (is_chosen || accepted.len() == 1) => {
                    return Err(Error::content(&recipe.path, None, error));
                }
                Err(error) => notes.push(left_out(&recipe.path, &error)),
            }
        }
        match rivals.iter().position(|solution| solution.grammar().is_some()) {
            Some(index) if index == 0 || !is_chosen => Ok(Self { reference: rivals.remove(index), rivals }),
            _ => {
                let cause = format!(
                    "mistakes can be made only in source in {}; name such a solution with --reference",
                    Grammar::NAMES
                );
                Err(Error::content(&accepted[0].path, None, cause))
            }
        }
    }
}

pub(super) fn starts_quickly(account: &BuildSummary) -> bool {
    account.language.as_deref().is_none_or(|name| QUICK_LANGUAGES.contains(&name))
}

pub(super) fn left_out(path: &Path, cause: &impl ToString) -> String {
    format!("{} is left out: {}", path.display(), cause.to_string().lines().next().unwrap_or_default())
}
