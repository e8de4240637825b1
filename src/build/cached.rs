//! Takes the build of one [`SourceTree`] from the cache, or makes it and stores it there.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use tracing::debug;

use super::build_dir::{BuildDir, Inputs};
use super::compile::{self, BEFORE_CAUSE, Products};
use super::dependencies::absolute_paths_in;
use super::start::Start;
use super::{BuildError, Builder, Scope};
use crate::exec::Role;
use crate::files;
use crate::model::Recipe;
use crate::resolve::access_policy::AccessPolicy;
use crate::resolve::overlay::build_failure;
use crate::resolve::plan::BuildPlan;
use crate::resolve::tree::SourceTree;
use crate::resolve::{MOST_CANDIDATES, script};
use crate::store::{CacheEntry, Key};

/// It is raised whenever the same key could give another program, or the manifest changes its layout.
const KEY_VERSION: u32 = 10;

/// What the cache stores beside the files of a build.
#[derive(Serialize, Deserialize)]
pub(super) struct Manifest {
    inputs: Inputs,
    pub(super) products: Products,
}

/// A finished build.
pub(super) type StoredBuild = CacheEntry<Manifest>;

/// Everything that is known to go into a build before it runs.
pub(super) struct BuildRequest<'a> {
    pub(super) builder: &'a Builder,
    pub(super) recipe: &'a Recipe,
    pub(super) policy: &'a AccessPolicy<'a>,
    pub(super) role: Role,
    pub(super) tree: &'a SourceTree,
    pub(super) plan: &'a BuildPlan,
    pub(super) scope: Scope,
    pub(super) has_cases: bool,
}

/// What a [`BuildRequest`] gives.
pub(super) enum BuildOutcome {
    /// At least one candidate was built.
    Stored(StoredBuild),
    Failed(Products),
}

impl BuildRequest<'_> {
    pub(super) fn find_or_build(&self) -> Result<BuildOutcome, BuildError> {
        let (key, path) = (self.key(), files::escaped(&self.recipe.path));
        let has_program =
            |stored: &StoredBuild| stored.manifest.products.list.iter().any(|product| product.start.is_ok());
        let is_usable = |stored: &StoredBuild| {
            (has_program(stored) || self.recipe.caches_compile_errors) && self.is_current(stored)
        };
        let Some(mut stored) = self.builder.cache()?.find(key, is_usable) else {
            debug!(
                "Building {path}, because the cache has no current build of these sources with these settings."
            );
            return self.build(key);
        };
        debug!("Using the cached build of {path}.");
        if has_program(&stored) {
            return Ok(BuildOutcome::Stored(stored));
        }
        for product in &mut stored.manifest.products.list {
            if let Err(BuildError::Rejected(log)) = &product.start {
                product.start = Err(BuildError::RejectedBefore(log.clone()));
            }
        }
        Ok(BuildOutcome::Failed(stored.manifest.products))
    }

    fn key(&self) -> Key {
        // The fields that are left out have had their effect by now: on the tree, the plan or the languages.
        let Recipe {
            entry,
            other_entries,
            language,
            permitted_languages,
            prefers_pypy,
            is_jury_program,
            build_limits,
            is_sanitized,
            path: _,
            tool_settings: _,
            is_from_student: _,
            expects_no_output: _,
            flags: _,
            overlays: _,
            graders: _,
            extra_sources: _,
            headers: _,
            generated_header: _,
            replaced_source: _,
            constants: _,
            caches_compile_errors: _,
        } = self.recipe;
        let Self { builder, role, tree, plan, scope, has_cases, .. } = self;
        // Under isolation a build inherits nothing, except that a setter's finds its tools as the user does.
        let is_inherited = |(name, _): &(OsString, OsString)| {
            !builder.sandbox.is_isolating() || (*role == Role::Trusted && (name == "PATH" || name == "HOME"))
        };
        let environment: BTreeMap<OsString, OsString> = std::env::vars_os().filter(is_inherited).collect();
        let reachable: Vec<OsString> = self.reachable_paths().into_iter().map(OsString::from).collect();
        // A Python package may go by the name of the top folder.
        let top = tree.root.file_name().filter(|_| {
            tree.paths().any(|path| path.ends_with("__init__.py") || path.ends_with("__main__.py"))
        });
        let layout = format!(
            "{:?}",
            (plan, top, &tree.folders, &tree.supporting, &tree.overlaid, &tree.start, tree.driver.is_some())
        );
        let settings = (
            entry,
            other_entries,
            language,
            permitted_languages,
            prefers_pypy,
            is_jury_program,
            build_limits,
            is_sanitized,
        );
        let machine = (env!("CARGO_PKG_VERSION"), builder.sandbox.protections(), reachable, environment);
        let inputs = (
            tree.digest().as_bytes().to_vec(),
            layout,
            settings,
            &self.policy.languages.0,
            (role, scope, has_cases),
            machine,
        );
        Key::of("build", KEY_VERSION, &inputs)
    }

    /// Lists the user's files that the build may read in place: what is allowed, and what its commands name.
    fn reachable_paths(&self) -> Vec<PathBuf> {
        let mut paths = self.recipe.tool_settings.allow_read.clone();
        let names = self.plan.starts.iter().filter_map(|file| file.language.as_deref());
        for language in names.filter_map(|name| self.policy.languages.named(name)) {
            paths.extend(language.allow_read.iter().cloned());
            paths.extend(
                language
                    .build
                    .iter()
                    .flat_map(|build| &build.words[1..])
                    .flat_map(|word| absolute_paths_in(word)),
            );
        }
        self.builder.sandbox.readable_with(&paths)
    }

    /// Returns whether what only building showed a program to depend on is still as it was.
    fn is_current(&self, stored: &StoredBuild) -> bool {
        let Err(cause) = stored.manifest.inputs.are_current(self.builder, &stored.folder) else {
            return true;
        };
        debug!("A cached build of {} is stale, because {cause}.", files::escaped(&self.recipe.path));
        false
    }

    fn build(&self, key: Key) -> Result<BuildOutcome, BuildError> {
        let Self { builder, recipe, tree, .. } = *self;
        let cache = builder.cache()?;
        let draft = cache.begin(key)?;
        let mut dir = BuildDir::new(builder, recipe, self.policy, self.role, draft.folder());
        dir.has_cases = self.has_cases;
        let products = compile::run(&mut dir, tree, self.plan, self.scope);
        builder.sandbox.pool.cancel.check()?;
        let mut products = products?;
        let errors = || products.list.iter().filter_map(|product| product.start.as_ref().err());
        if let Some(error) = errors().find(|error| matches!(error, BuildError::Failed(_))) {
            return Err(error.clone());
        }
        if products.list.len() > MOST_CANDIDATES {
            return Err(BuildError::too_many_candidates());
        }
        let has_program = errors().count() < products.list.len();
        let is_chance = dir.was_ever_stopped && errors().next().is_some();
        let is_lasting_failure = tree.driver.is_none()
            && errors()
                .all(|error| matches!(error, BuildError::Rejected(log) if compile::is_about_the_source(log)));
        self.withhold_overlay(&mut products)?;

        let dependencies = dir.store_dependencies().filter(|_| !is_chance);
        let keeps_failure = recipe.caches_compile_errors && is_lasting_failure && dependencies.is_some();
        if !has_program && !keeps_failure {
            return Ok(BuildOutcome::Failed(products));
        }
        if dependencies.is_none() {
            let path = files::escaped(&recipe.path);
            debug!(
                "The build of {path} is not cached for later runs, because what it depends on is not known."
            );
        }
        dir.inputs.dependencies.push(dependencies.unwrap_or_else(|| cache.restrict_to_this_run(&draft)));
        if !has_program {
            dir.lay_out(&SourceTree::default())?;
            return Ok(BuildOutcome::Failed(
                draft.publish(Manifest { inputs: dir.inputs, products })?.manifest.products,
            ));
        }
        dir.tidy(tree)?;
        self.remove_compiled_overlay(&dir, &products);
        Ok(BuildOutcome::Stored(draft.publish(Manifest { inputs: dir.inputs, products })?))
    }

    /// Rewrites the errors and notes that may quote the teacher's code. See [`build_failure`].
    fn withhold_overlay(&self, products: &mut Products) -> Result<(), BuildError> {
        let Some(driver) = &self.tree.driver else { return Ok(()) };
        let mut second_log = None;
        for product in &mut products.list {
            product.summary.note = product
                .summary
                .note
                .take()
                .and_then(|note| note.split(BEFORE_CAUSE).next().map(String::from));
            let Err(BuildError::Rejected(log)) = &product.start else { continue };
            if second_log.is_none() && log.starts_with("the build exited") {
                second_log = Some(self.log_without_teachers_text()?);
            }
            product.start = Err(build_failure::explain(
                log.clone(),
                second_log.as_deref().unwrap_or_default(),
                self.tree,
                driver,
            ));
        }
        Ok(())
    }

    fn log_without_teachers_text(&self) -> Result<String, BuildError> {
        let draft = self.builder.cache()?.begin(self.key())?;
        let mut dir = BuildDir::new(self.builder, self.recipe, self.policy, self.role, draft.folder());
        dir.wants_messages_only = true;
        let products =
            compile::run(&mut dir, &build_failure::without_teachers_text(self.tree), self.plan, self.scope);
        self.builder.sandbox.pool.cancel.check()?;
        let error = products
            .map_or_else(Some, |products| products.list.into_iter().find_map(|product| product.start.err()));
        Ok(if let Some(BuildError::Rejected(log)) = error { log } else { String::new() })
    }

    /// Removes the teacher's sources from the build of a compiled program, which has no need of them and could print them.
    fn remove_compiled_overlay(&self, dir: &BuildDir, products: &Products) {
        let languages = self.policy.languages;
        let is_compiled = |start: &Start| match start {
            Start::Language(start) => {
                languages.named(&start.language).is_some_and(|language| !language.is_interpreted())
            }
            Start::File(path) => dir.head_of(path.as_ref()).is_some_and(|head| script::is_native(&head)),
            Start::Assembly(_) => true,
        };
        if products.list.iter().filter_map(|product| product.start.as_ref().ok()).all(is_compiled) {
            self.tree
                .overlaid
                .iter()
                .chain(&dir.copies)
                .filter(|path| languages.is_code(path))
                .for_each(|path| dir.remove(path));
        }
    }
}
