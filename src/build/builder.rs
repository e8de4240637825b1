//! Takes a program from the user's files to something that can be run.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use tracing::debug;

use super::cached::{BuildOutcome, BuildRequest, StoredBuild};
use super::compile::Product;
use super::dependencies::SearchPaths;
use super::standard::NewestStandard;
use super::start::{Launch, Start};
use super::tools::Tools;
use super::unit_tests::PreparedSuites;
use super::{BuildError, Built, Candidate, Candidates, Scope, precompiled, sanitize};
use crate::checkers::visible::escape;
use crate::error::{IoContext, Result};
use crate::exec::{
    Argument, BuildOutput, Command, Program, ProgramFiles, Role, Sandbox, WORKING_FOLDER, WorkingDir,
};
use crate::files::{self, Content, name_text};
use crate::model::{Recipe, ToolSettings};
use crate::parallel::lock;
use crate::resolve::access_policy::{AccessPolicy, ProtectedPaths};
use crate::resolve::entry::Entry;
use crate::resolve::languages::{Languages, Syntax};
use crate::resolve::overlay::{self, Overlay, Submission, Version};
use crate::resolve::scan::manifests;
use crate::resolve::tree::{SourceTree, depth, prefer};
use crate::resolve::{MOST_CANDIDATES, gather, plan, script};
use crate::store::{Cache, Key, LazyCache};

/// What a program is built for.
#[derive(Clone, Copy)]
struct Purpose {
    /// The role that decides which files may go into it.
    role: Role,
    /// The role that it runs in.
    runs_as: Role,
    scope: Scope,
    /// Whether cases will choose between its candidates.
    has_cases: bool,
}

/// Builds programs through the cache. They stay runnable for as long as their builder lives.
pub(crate) struct Builder {
    pub(super) sandbox: Arc<Sandbox>,
    pub(super) protected: Arc<ProtectedPaths>,
    pub(super) tools: Tools,
    pub(super) newest_standard: NewestStandard,
    pub(super) search_paths: SearchPaths,
    pub(super) precompiled: precompiled::HeaderCache,
    pub(super) suites: PreparedSuites,
    /// What Python said when it was asked for a set of modules. A class asks the same question for each student.
    installed_modules: Mutex<BTreeMap<BTreeSet<String>, BTreeSet<String>>>,
    users_files: Mutex<BTreeSet<PathBuf>>,
    missing_headers: Mutex<BTreeSet<PathBuf>>,
    cache: Arc<LazyCache>,
}

impl Builder {
    pub(crate) fn new(sandbox: Arc<Sandbox>, protected: Arc<ProtectedPaths>) -> Self {
        let cache = Arc::<LazyCache>::default();
        Self {
            sandbox,
            protected,
            tools: Tools::with_cache(Arc::clone(&cache)),
            newest_standard: NewestStandard::default(),
            search_paths: SearchPaths::default(),
            precompiled: precompiled::HeaderCache::default(),
            suites: PreparedSuites::default(),
            installed_modules: Mutex::default(),
            users_files: Mutex::default(),
            missing_headers: Mutex::default(),
            cache,
        }
    }

    /// Lists the files that programs were made from, as far as building them has shown.
    pub(crate) fn users_files(&self) -> Vec<PathBuf> {
        lock(&self.users_files).iter().cloned().collect()
    }

    pub(super) fn note_users_files(&self, paths: impl IntoIterator<Item = PathBuf>) {
        lock(&self.users_files).extend(paths);
    }

    /// Lists the paths at which a new file would change a build, although no command looked there: where a tool was
    /// sought, and where a missing header could be.
    pub(crate) fn paths_sought(&self) -> Vec<PathBuf> {
        self.tools.paths_sought().into_iter().chain(lock(&self.missing_headers).iter().cloned()).collect()
    }

    /// Lists the folders that the tools of these builds are installed in.
    pub(crate) fn installations(&self) -> Vec<PathBuf> {
        self.tools.installations()
    }

    /// Names the programs that are about to be built, so that work which they share is done once if that pays.
    pub(crate) fn announce_builds<'r>(&self, recipes: impl Iterator<Item = &'r Recipe>) {
        self.precompiled.announce_builds(recipes.map(|recipe| recipe.path.clone()).collect(), None);
    }

    /// Like [`Builder::announce_builds`], for `count` changed copies of one program.
    pub(crate) fn announce_variants(&self, recipe: &Recipe, count: usize) {
        self.precompiled.announce_builds(vec![recipe.path.clone()], Some(count));
    }

    /// Builds the programs that a solution holds, for the cases to choose from.
    pub(crate) fn candidates(&self, recipe: &Recipe, scope: Scope) -> Result<Candidates, BuildError> {
        let purpose = Purpose { role: Role::Solution, runs_as: Role::Solution, scope, has_cases: true };
        let mut candidates = self.build_all(recipe, purpose)?;
        let settings = &recipe.tool_settings;
        // A suite's `run` line does its own compiling.
        if settings.sanitize == Some(true)
            && settings.tests.is_none()
            && candidates.list.iter().any(sanitize::may_apply_to)
        {
            let sanitized = self.build_all(&Recipe { is_sanitized: true, ..recipe.clone() }, purpose)?.list;
            candidates.list.iter_mut().try_for_each(|candidate| sanitize::attach(candidate, &sanitized))?;
        }
        Ok(candidates)
    }

    /// Builds a program that no cases can choose, such as a checker. `role` is [`Role::Solution`] or [`Role::Trusted`].
    pub(crate) fn build(&self, recipe: &Recipe, role: Role) -> Result<Built, BuildError> {
        self.build_one(recipe, role, role)
    }

    /// Builds a generator. It is made from any of the setter's files, but then runs as confined as a solution does.
    /// So its output depends on nothing but itself and its arguments, and can be cached.
    pub(crate) fn build_generator(&self, recipe: &Recipe) -> Result<Built, BuildError> {
        self.build_one(recipe, Role::Trusted, Role::Solution)
    }

    fn build_one(&self, recipe: &Recipe, role: Role, runs_as: Role) -> Result<Built, BuildError> {
        let mut list =
            self.build_all(recipe, Purpose { role, runs_as, scope: Scope::Main, has_cases: false })?.list;
        prefer(&mut list, |candidate| !plan::is_named_as_test(candidate.name.as_ref()));
        match <[Candidate; 1]>::try_from(list) {
            Ok([Candidate { program, summary, .. }]) => Ok(Built { program: program?, summary }),
            Err(list) => Err(BuildError::unclear(
                "cannot tell where the program starts",
                list.into_iter().map(|one| one.name).collect(),
            )),
        }
    }

    fn build_all(&self, recipe: &Recipe, purpose: Purpose) -> Result<Candidates, BuildError> {
        let languages = Languages::for_recipe(recipe);
        let is_trusted = purpose.role == Role::Trusted;
        let mut policy = AccessPolicy::around(
            &recipe.path,
            &self.protected,
            &languages,
            !is_trusted && self.sandbox.is_isolating(),
        );
        policy.fit_to(recipe, self.sandbox.allowed());
        policy.takes_data_files = is_trusted;
        policy.check_link(&recipe.path)?;
        if let Some(name) = recipe.language.as_ref().filter(|name| languages.named(name).is_none()) {
            return Err(BuildError::Unsupported(format!("the language `{name}` is not known")));
        }
        let overlay = recipe.tool_settings.overlay.as_deref().filter(|_| !is_trusted);
        let has_tests = recipe.tool_settings.tests.is_some() && !is_trusted;
        if !has_tests && runs_in_place(recipe, &languages, overlay.is_some())? {
            return self.executable(recipe, purpose.runs_as, &policy).map(Candidates::from);
        }
        let tree = gather::read(recipe, &policy)?;
        self.note_users_files(recipe.extra_sources.iter().chain(&recipe.graders.files).cloned());
        self.note_users_files(tree.supporting.iter().map(|path| tree.root.join(path)));
        lock(&self.missing_headers).extend(tree.missing_headers.iter().cloned());
        let mut candidates = match overlay {
            _ if has_tests => self.build_with_tests(tree, recipe, &policy)?,
            Some(folder) => self.build_with_overlay(tree, folder, recipe, &policy, purpose)?,
            None => self.build_version(Version::plain(tree), recipe, &policy, purpose)?,
        };
        // A package's own submission may be meant to fail, so its failure is no reason to try another of its files.
        candidates.has_fallbacks &= !recipe.is_jury_program;
        for candidate in &mut candidates.list {
            if let (Err(error), Some(refusal)) = (&candidate.program, policy.refusal())
                && error.is_compile_error()
            {
                candidate.program = Err(refusal);
            }
        }
        Ok(candidates)
    }

    fn build_with_overlay(
        &self,
        tree: SourceTree,
        folder: &Path,
        recipe: &Recipe,
        policy: &AccessPolicy,
        purpose: Purpose,
    ) -> Result<Candidates, BuildError> {
        let mut overlay = Overlay::read(folder, &self.protected, policy.languages)?;
        if recipe.is_from_student {
            overlay.decode_data();
        }
        if tree.paths().any(|path| Syntax::of(path) == Syntax::Python) {
            overlay.installed_modules =
                self.installed_python_modules(overlay.python_modules(), policy.languages)?;
        }
        let submission = Submission::new(tree, &overlay, recipe, policy.languages)?;
        let (fallbacks, main): (Vec<_>, Vec<_>) =
            submission.placements.iter().partition(|one| one.is_fallback);
        let takes_fallbacks = purpose.scope == Scope::Fallbacks && !fallbacks.is_empty();
        let mut all = Candidates { list: Vec::new(), has_fallbacks: !fallbacks.is_empty() };
        let (placements, purpose) = if takes_fallbacks {
            (fallbacks, Purpose { scope: Scope::Main, ..purpose })
        } else {
            (main, purpose)
        };
        if placements.len() > MOST_CANDIDATES {
            return Err(BuildError::too_many_candidates());
        }
        for placement in placements {
            let version = submission.version(placement, recipe, policy.languages);
            let built = version.and_then(|version| self.build_version(version, recipe, policy, purpose));
            if takes_fallbacks {
                // Most files are not what the driver wants, and many show that by not building with it.
                all.list
                    .extend(built.into_iter().flat_map(|built| built.list).filter(|one| one.program.is_ok()));
            } else {
                let Candidates { list, has_fallbacks } = built?;
                all.list.extend(list);
                all.has_fallbacks |= has_fallbacks;
            }
        }
        if let Some(first) = all.list.first_mut().filter(|first| !first.is_fallback) {
            first.summary.note = joined_notes(submission.note(policy.languages), first.summary.note.take());
        }
        Ok(all)
    }

    /// Asks Python which of the top-level `modules` it has.
    pub(super) fn installed_python_modules(
        &self,
        modules: BTreeSet<String>,
        languages: &Languages,
    ) -> Result<BTreeSet<String>, BuildError> {
        const QUESTION: &str = "import sys; sys.path[:] = filter(None, sys.path); import importlib.util as u\n\
            print('found:', *(name for name in sys.argv[1:] if name in sys.modules or u.find_spec(name)))";
        let mut answers = lock(&self.installed_modules);
        if !modules.is_empty() && !answers.contains_key(&modules) {
            let name =
                languages.named("python3").and_then(|language| language.run.tool()).unwrap_or("python3");
            let arguments: Vec<&str> =
                ["-E", "-c", QUESTION].into_iter().chain(modules.iter().map(String::as_str)).collect();
            let answer = self
                .tools
                .find(name)
                .and_then(|python| python.ask(&arguments))
                .map_err(BuildError::Unsupported)?;
            answers.insert(modules.clone(), answer.split_whitespace().map(String::from).collect());
        }
        Ok(answers.get(&modules).cloned().unwrap_or_default())
    }

    /// Builds the candidates of one tree.
    fn build_version(
        &self,
        mut version: Version,
        recipe: &Recipe,
        policy: &AccessPolicy,
        purpose: Purpose,
    ) -> Result<Candidates, BuildError> {
        let recipe =
            &Recipe { entry: recipe.entry.clone().filter(|_| !version.has_script), ..recipe.clone() };
        let Purpose { role, scope, has_cases, .. } = purpose;
        let plan = plan::resolve(&mut version.tree, recipe, policy.languages, has_cases);
        let tree = &version.tree;
        let starts = plan.starts.iter().map(|file| files::escaped(&file.path));
        debug!(
            "The files of {} that can start a program are [{}].",
            files::escaped(&recipe.path),
            Vec::from_iter(starts).join(", ")
        );
        let request =
            BuildRequest { builder: self, recipe, policy, role, tree, plan: &plan, scope, has_cases };
        let outcome = request.find_or_build()?;
        let (products, stored) = match &outcome {
            BuildOutcome::Stored(stored) => (&stored.manifest.products, Some(stored)),
            BuildOutcome::Failed(products) => (products, None),
        };
        let mut list = Vec::new();
        for product in &products.list {
            let Product { is_fallback, mut summary, start, .. } = product.clone();
            let (name, depth) = identify(product, &version);
            let program = version.usage.check(start).and_then(|start| {
                let stored = stored.expect("a build that made a program is stored");
                let (program, run) = self.program_for(&request, stored, &start, purpose.runs_as, &name)?;
                summary.run = run;
                Ok(program)
            });
            summary.left_out.extend(tree.left_out.iter().map(|folder| name_text(folder) + "/"));
            summary.note = joined_notes(plan.note.clone().filter(|_| !is_fallback), summary.note);
            list.push(Candidate {
                name,
                depth,
                is_fallback: is_fallback || version.is_fallback,
                summary,
                program,
            });
        }
        Ok(Candidates { list, has_fallbacks: products.has_fallbacks })
    }

    /// Makes the program for the product `name` of a build, and returns it with its command for people to read.
    fn program_for(
        &self,
        request: &BuildRequest,
        stored: &StoredBuild,
        start: &Start,
        runs_as: Role,
        name: &str,
    ) -> Result<(Program, String), BuildError> {
        let BuildRequest { recipe, tree, .. } = request;
        let (command, run, working_dir) = Launch { request, stored, start, runs_as }.prepare()?;
        debug!("{} can be started with `{}`.", files::escaped(&recipe.path), escape(&run));
        let mut program = self.program(runs_as, command, working_dir, &recipe.tool_settings);
        program.digest = tree.digest().to_hex()[..16].into();
        program.driver.clone_from(&tree.driver);
        program.declared_packages = manifests::packages(tree);
        let steps =
            Vec::from_iter(stored.manifest.products.list.iter().map(|product| &product.summary.build));
        let digest = *Key::of("home", 2, &(stored.contents.key(), steps, name)).as_bytes();
        program.build_output = Some(BuildOutput { folder: stored.folder.clone(), digest });
        if recipe.is_sanitized {
            program = sanitize::mark(&program, tree);
        }
        Ok((program, run))
    }

    /// Makes the program that `command` starts.
    pub(super) fn program(
        &self,
        role: Role,
        mut command: Command,
        working_dir: WorkingDir,
        tool_settings: &ToolSettings,
    ) -> Program {
        command.needs.readable.extend(tool_settings.allow_read.iter().cloned());
        if role != Role::Solution {
            return self.sandbox.program(role, command, working_dir);
        }
        command.variables.insert(0, ("ONLINE_JUDGE".into(), Argument::Fixed("1".into())));
        let working_dir = match working_dir {
            WorkingDir::Empty => self.with_allowed_files(ProgramFiles::default()),
            WorkingDir::CopyOf(program_files) => self.with_allowed_files(Arc::unwrap_or_clone(program_files)),
            other => other,
        };
        self.sandbox.program(role, command, working_dir)
    }

    /// Links what `--allow-read` names in the current folder under the same name in the working folder.
    fn with_allowed_files(&self, mut program_files: ProgramFiles) -> WorkingDir {
        for path in self.sandbox.allowed() {
            let name = files::normalize_lexically(path);
            if matches!(name.components().next(), Some(std::path::Component::Normal(_))) {
                program_files.link_if_free(Path::new(WORKING_FOLDER).join(&name), files::resolve(path));
            }
        }
        if program_files.files.is_empty() && program_files.links.is_empty() {
            WorkingDir::Empty
        } else {
            WorkingDir::CopyOf(Arc::new(program_files))
        }
    }

    pub(crate) fn cache(&self) -> Result<&Cache> {
        self.cache.get()
    }

    /// Returns the cache, unless nothing has needed it.
    pub(crate) fn cache_if_open(&self) -> Option<&Cache> {
        self.cache.if_open()
    }
}

/// Returns whether `recipe` is of one file that needs no build, and is started where it is.
fn runs_in_place(recipe: &Recipe, languages: &Languages, has_overlay: bool) -> Result<bool, BuildError> {
    if recipe.path.is_dir() {
        return Ok(false);
    }
    let head = Content::open(&recipe.path)?.head(script::START_BYTES).cannot("read", &recipe.path)?;
    let is_source = recipe.language.is_some() || languages.of_file(&recipe.path).is_some();
    // A setter may commit a built program under the name that the format wants.
    if (is_source && !(recipe.is_jury_program && script::is_native(&head)))
        || (has_overlay && languages.is_code(&recipe.path))
    {
        return Ok(false);
    }
    if has_overlay {
        return Err(overlay::without_source());
    }
    // A student's script runs from a copy, as it would in a folder, and so does one that must lose its CRLF line ends.
    if head.starts_with(b"#!") && (recipe.is_from_student || head.contains(&b'\r')) {
        return Ok(false);
    }
    let file = Path::new(recipe.path.file_name().unwrap_or_default());
    let is_named = |name: &String| Entry { name, others: &[], languages }.covers(file);
    match &recipe.entry {
        Some(entry) if !is_named(entry) && recipe.other_entries.iter().any(is_named) => {
            Err(BuildError::Missing(format!("{entry} is missing; the submission has {}", name_text(file))))
        }
        _ => Ok(true),
    }
}

/// Returns the name of a candidate, and how far it is from the top of the solution.
fn identify(product: &Product, version: &Version) -> (String, usize) {
    let Product { name, choices, summary, .. } = product;
    if version.tree.start.is_none() {
        let name =
            if choices.is_empty() { name.clone() } else { format!("{name} with {}", choices.join(" and ")) };
        return (name, product.depth);
    }
    // Under a driver, what counts is which of the student's files it gets.
    let mut own: Vec<String> = version.name.iter().map(name_text).chain(choices.iter().cloned()).collect();
    if own.is_empty() {
        own.extend(
            summary.compiled.iter().find(|path| !version.tree.overlaid.contains(Path::new(path))).cloned(),
        );
    }
    let depth = own.iter().map(|path| depth(path.as_ref())).max().unwrap_or(0);
    (if own.is_empty() { name.clone() } else { own.join(" and ") }, depth)
}

pub(super) fn joined_notes(first: Option<String>, second: Option<String>) -> Option<String> {
    first.into_iter().chain(second).reduce(|first, second| format!("{first}; {second}"))
}
