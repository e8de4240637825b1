//! What a command needs in order to build and run programs. Each command makes one [`Context`] for its suite.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock};

use crate::build::{BuildError, Builder};
use crate::cancel::Cancel;
use crate::error::Result;
use crate::exec::{Pool, Program, Role, Sandbox};
use crate::model::{Case, IsolationMode, JuryProgram, Recipe, RecipeId, Suite};
use crate::parallel::lock;
use crate::resolve::ProtectedPaths;
use crate::store::{self, Cache, FileHashes};

/// The sandbox, the builder, the cache and the cancel token of one command, with the jury's programs.
///
/// A jury program is built when it is first asked for, and only once. Commands build theirs ahead of time, in
/// parallel, so that no case has to wait for a compiler.
pub(crate) struct Context {
    pub(crate) sandbox: Arc<Sandbox>,
    pub(crate) builder: Builder,
    /// The hashes of the files that have been read so far. `watch` keeps them from one run to the next.
    pub(crate) hashes: Arc<FileHashes>,
    programs: Mutex<BTreeMap<(JuryRole, ProgramId), BuildSlot>>,
}

/// What solutions may and may not read, besides the suite's own files, which are always closed to them.
#[derive(Clone, Copy, Default)]
pub(crate) struct FileAccess<'a> {
    /// The paths of all solutions that may be run. None of them may read another.
    pub(crate) solutions: &'a [PathBuf],
    /// Other files that solutions may not read, such as reports and saved outputs.
    pub(crate) private: &'a [PathBuf],
    /// The paths given to `--submissions`. If there are any, every case is as secret as a hidden one.
    pub(crate) classes: &'a [PathBuf],
    /// A folder that new cases will be saved in.
    pub(crate) new_cases: Option<&'a Path>,
    /// The paths given to `--allow-read`.
    pub(crate) allowed: &'a [PathBuf],
}

/// What one of the jury's programs is for. This decides how it is built and how far it is confined.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum JuryRole {
    /// A checker, an interactor, a validator, a grader, or the generator given to `stress`. It may read any file.
    Trusted,
    /// A generator of declared data. It is built from any of the setter's files, and runs confined.
    Generator,
    /// A reference solution. It is built and confined like any other solution.
    Reference,
}

/// A program, or the reason why it did not build.
pub(crate) type BuildResult = Result<Arc<Program>, Arc<BuildError>>;

/// A build that is made by the first thread to ask for it.
type BuildSlot = Arc<OnceLock<BuildResult>>;

/// The parts of a recipe in which two programs of one suite can differ.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct ProgramId {
    recipe: RecipeId,
    extra_sources: Vec<PathBuf>,
    entry: Option<String>,
    prefers_pypy: bool,
}

impl ProgramId {
    fn of(recipe: &Recipe) -> Self {
        let Recipe { extra_sources, entry, prefers_pypy, .. } = recipe;
        Self {
            recipe: recipe.id(),
            extra_sources: extra_sources.clone(),
            entry: entry.clone(),
            prefers_pypy: *prefers_pypy,
        }
    }
}

impl Context {
    /// Makes the context for work on `suite`. Programs are started by the supervisors of `pool`.
    pub(crate) fn new(pool: impl Into<Arc<Pool>>, suite: &Suite, access: FileAccess) -> Result<Self> {
        let mut protected = protected_paths(suite, access.solutions, access.private);
        if let Some(folder) = access.new_cases {
            protected.add_case_folder(folder);
        }
        let mut private = protected.private_paths();
        private.extend_from_slice(access.classes);
        private.extend(secret_case_files(suite, access));

        let sandbox = Arc::new(Sandbox::new(pool, private, access.allowed.to_vec())?);
        let builder = Builder::new(Arc::clone(&sandbox), Arc::new(protected));
        Ok(Self { sandbox, builder, hashes: Arc::default(), programs: Mutex::default() })
    }

    /// The token that stops all of the command's work.
    pub(crate) fn cancel(&self) -> &Cancel {
        &self.sandbox.pool.cancel
    }

    /// The cache folder, which is opened on first use.
    pub(crate) fn cache(&self) -> Result<&Cache> {
        self.builder.cache()
    }

    /// Lists what solutions can still reach, if isolation is on and this system cannot provide all of it.
    pub(crate) fn isolation_gaps(&self) -> Option<String> {
        let protections = self.sandbox.protections();
        protections.gaps().filter(|_| protections.mode == IsolationMode::Auto)
    }

    /// Builds one of the jury's programs, or returns the result of having built it.
    ///
    /// If another thread is building the same program, this waits for it.
    pub(crate) fn build(&self, recipe: &Recipe, role: JuryRole) -> BuildResult {
        let id = (role, ProgramId::of(recipe));
        let slot = Arc::clone(lock(&self.programs).entry(id).or_default());
        let build = || match role {
            JuryRole::Trusted => self.builder.build(recipe, Role::Trusted),
            JuryRole::Generator => self.builder.build_generator(recipe),
            JuryRole::Reference => {
                self.builder.build(&Recipe { is_jury_program: true, ..recipe.clone() }, Role::Solution)
            }
        };
        slot.get_or_init(|| build().map(|built| Arc::new(built.program)).map_err(Arc::new)).clone()
    }

    /// The program of a checker, interactor, validator or grader. It is an error if that does not build.
    pub(crate) fn jury_program(&self, jury: &JuryProgram) -> Result<Arc<Program>> {
        // A build that was cut short by cancelling is not the program's error.
        self.build(&jury.recipe, JuryRole::Trusted)
            .map_err(|error| self.cancel().check().err().unwrap_or_else(|| error.to_error(&jury.recipe.path)))
    }
}

/// Drops the recipes that repeat an earlier one, so that no worker waits for another's build of the same program.
pub(crate) fn distinct_recipes<'a>(recipes: impl IntoIterator<Item = &'a Recipe>) -> Vec<&'a Recipe> {
    let mut seen = BTreeSet::new();
    recipes.into_iter().filter(|recipe| seen.insert(ProgramId::of(recipe))).collect()
}

/// Collects the paths that a solution may neither read nor be built from: the cases, the jury's programs, the cache,
/// the adjustments, the other `solutions`, and whatever is `private`.
pub(crate) fn protected_paths(suite: &Suite, solutions: &[PathBuf], private: &[PathBuf]) -> ProtectedPaths {
    let mut protected = ProtectedPaths::default();
    for folder in &suite.case_folders {
        protected.add_case_folder(folder);
    }
    for package in &suite.packages {
        protected.add_package(&package.path);
    }

    let overlays: BTreeSet<&PathBuf> =
        suite.specs().flat_map(|spec| spec.tool_settings.teachers_folders()).collect();
    for folder in &overlays {
        protected.add_overlay(folder);
    }
    if !overlays.is_empty() {
        protected.add_case_parts(suite.cases.iter().flat_map(Case::files));
        protected.add_case_parts(suite.specs().filter_map(|spec| spec.io.files.as_deref()));
    }
    // Listing every case is costly, and only a folder can have cases inside it.
    if !overlays.is_empty() || solutions.iter().any(|path| path.is_dir()) {
        protected.add_case_files(suite.cases.iter().flat_map(Case::files));
    }

    let sheets: BTreeSet<&PathBuf> = suite.specs().flat_map(|spec| &spec.adjustments).collect();
    sheets.into_iter().for_each(|sheet| protected.close(sheet));
    let cache = store::cache_folder();
    for path in jury_sources(suite).into_iter().chain(private.iter().chain(&cache).map(PathBuf::as_path)) {
        protected.close(path);
    }
    protected.add_solutions(solutions);
    protected
}

/// The sources of the suite's checkers, interactors, validators, graders, generators and reference solutions.
fn jury_sources(suite: &Suite) -> BTreeSet<&Path> {
    let mut sources = BTreeSet::new();
    for spec in suite.specs() {
        let recipes = spec.jury_programs().chain(spec.validation.all_validators()).map(|jury| &jury.recipe);
        sources.extend(recipes.chain(&spec.validation.reference).map(|recipe| recipe.path.as_path()));
    }
    let graders = suite.packages.iter().flat_map(|package| package.group_graders.values());
    sources.extend(graders.map(|grader| grader.recipe.path.as_path()));
    sources
        .extend(suite.cases.iter().flat_map(|case| &case.declared).flat_map(|declared| declared.sources()));
    sources
}

/// The files of hidden cases and of a class's cases. They stay closed even where the user allows reading their folder.
fn secret_case_files(suite: &Suite, access: FileAccess) -> Vec<PathBuf> {
    if access.allowed.is_empty() && suite.specs().all(|spec| spec.tool_settings.allow_read.is_empty()) {
        return Vec::new();
    }
    let mut paths = Vec::new();
    for case in suite.cases.iter().filter(|case| case.spec.hidden || !access.classes.is_empty()) {
        paths.extend(case.files().map(PathBuf::from));
        paths.extend(case.spec.io.files.clone().filter(|_| case.spec.hidden));
    }
    paths
}
