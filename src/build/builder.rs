//! Takes a program from the user's files, through the cache, to something that can be run.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock};

use serde::Serialize;
use tracing::debug;

use super::access_policy::{AccessPolicy, ProtectedPaths};
use super::build_dir::BuildDir;
use super::dependencies::{SearchPaths, absolute_paths_in};
use super::evidence::{EntryPoint, Survey, python};
use super::languages::{Languages, Syntax};
use super::manifest::{Inputs, Manifest, StoredBuild};
use super::rejections::CachedBuildFailure;
use super::sources::Sources;
use super::standard::NewestStandard;
use super::start::{self, GENERATORS_FOLDER, RunCommandBuilder, Start};
use super::tools::Tools;
use super::{BuildError, BuildSummary, Built, assignment, direct, gather, precompiled, projects, script};
use crate::checkers::visible::escape;
use crate::error::{Error, IoContext, Result};
use crate::exec::{
    Argument, BuildOutput, Command, Program, ProgramFiles, Role, Sandbox, WORKING_FOLDER, WorkingDir,
};
use crate::files::{self, Content};
use crate::model::{Language, Limits, Protections, Recipe, ToolSettings};
use crate::parallel::lock;
use crate::store::{Cache, Key, content_hash};

/// Raised whenever the same key could give another program, or a manifest changes its layout.
const KEY_VERSION: u32 = 9;

/// All that is known to go into a build before it runs. Its manifest has the rest.
#[derive(Serialize)]
struct BuildKeyInputs<'a> {
    release: &'a str,
    role: Role,
    isolation: Protections,
    files: [u8; 32],
    single: Option<&'a OsStr>,
    has_grader: bool,
    folders: Vec<&'a OsStr>,
    companions: Vec<&'a OsStr>,
    overlaid: Vec<&'a OsStr>,
    has_driver: bool,
    languages: &'a [(String, Language)],
    language: Option<&'a str>,
    entry: Option<&'a str>,
    prefers_pypy: bool,
    limits: Option<Limits>,
    other_entries: &'a [String],
    header_folders: Vec<OsString>,
    reachable: Vec<OsString>,
    environment: BTreeMap<OsString, OsString>,
}

/// Programs stay runnable for as long as their builder lives.
pub(crate) struct Builder {
    pub(super) sandbox: Arc<Sandbox>,
    pub(super) secrets: Arc<ProtectedPaths>,
    pub(super) tools: Tools,
    pub(super) newest_standard: NewestStandard,
    pub(super) search_paths: SearchPaths,
    pub(super) precompiled: precompiled::HeaderCache,
    users_files: Mutex<BTreeSet<PathBuf>>,
    missing_headers: Mutex<BTreeSet<PathBuf>>,
    cache: OnceLock<Result<Cache, String>>,
}

impl Builder {
    pub(crate) fn new(sandbox: Arc<Sandbox>, secrets: Arc<ProtectedPaths>) -> Self {
        Self {
            sandbox,
            secrets,
            tools: Tools::default(),
            newest_standard: NewestStandard::default(),
            search_paths: SearchPaths::default(),
            precompiled: precompiled::HeaderCache::default(),
            users_files: Mutex::default(),
            missing_headers: Mutex::default(),
            cache: OnceLock::new(),
        }
    }

    /// The files that programs were made from, as far as building them has shown.
    pub(crate) fn users_files(&self) -> Vec<PathBuf> {
        lock(&self.users_files).iter().cloned().collect()
    }

    pub(super) fn note_users_files(&self, paths: impl IntoIterator<Item = PathBuf>) {
        lock(&self.users_files).extend(paths);
    }

    /// The paths at which a new file would change a build, although no command looked there: where a tool was sought,
    /// and where a missing header could be.
    pub(crate) fn paths_sought(&self) -> Vec<PathBuf> {
        self.tools.paths_sought().into_iter().chain(lock(&self.missing_headers).iter().cloned()).collect()
    }

    pub(super) fn note_missing(&self, paths: impl IntoIterator<Item = PathBuf>) {
        lock(&self.missing_headers).extend(paths);
    }

    /// The folders that the tools of these builds are installed in.
    pub(crate) fn installations(&self) -> Vec<PathBuf> {
        self.tools.installations()
    }

    /// Names the programs that are about to be built, so that work which they share is done once if that pays.
    pub(crate) fn announce_builds<'r>(&self, recipes: impl Iterator<Item = &'r Recipe>) {
        self.precompiled.announce_builds(recipes.map(|recipe| recipe.path.clone()).collect());
    }

    /// `role` is [`Role::Solution`] or [`Role::Trusted`].
    pub(crate) fn build(&self, recipe: &Recipe, role: Role) -> Result<Built, BuildError> {
        self.build_to_run_as(recipe, role, role)
    }

    /// A generator is made from any of the setter's files, but then runs as confined as a solution does.
    /// So what it makes depends on nothing but itself and its arguments, and can be kept.
    pub(crate) fn build_generator(&self, recipe: &Recipe) -> Result<Built, BuildError> {
        self.build_to_run_as(recipe, Role::Trusted, Role::Solution)
    }

    fn build_to_run_as(&self, recipe: &Recipe, role: Role, runs_as: Role) -> Result<Built, BuildError> {
        let languages = Languages::for_recipe(recipe);
        let is_enforced = role != Role::Trusted && self.sandbox.is_isolating();
        let mut policy = AccessPolicy::around(&recipe.path, &self.secrets, &languages, is_enforced);
        policy.fit_to(recipe, self.sandbox.allowed());
        policy.check_link(&recipe.path)?;
        let mut recipe = recipe.clone();
        let overlay = if role == Role::Solution { recipe.tool_settings.overlay.clone() } else { None };
        let mut sources = if recipe.path.is_dir() {
            gather::of_folder(&policy)?
        } else {
            recipe.language = language_of_file(&recipe, &languages)?;
            let syntax = match (Syntax::of(&recipe.path), &recipe.language) {
                (Syntax::Unknown, Some(name)) => Syntax::of_language(name),
                (syntax, Some(_)) => syntax,
                // A header can be all that a driver needs.
                (Syntax::C, None) if overlay.is_some() => Syntax::C,
                (_, None) => {
                    assignment::check_ready_program(&recipe, overlay.is_some())?;
                    return self.executable(&recipe, runs_as, &policy);
                }
            };
            gather::of_file(&recipe, syntax, &policy)?
        };
        gather::alter(&mut sources, &recipe)?;
        gather::add_parts(&mut sources, &recipe.extra_sources, &policy)?;
        gather::add_generated_header(&mut sources, &recipe);
        self.note_users_files(recipe.extra_sources.iter().chain(&recipe.graders.files).cloned());
        self.note_users_files(sources.companions.iter().map(|path| sources.root.join(path)));
        let fitted =
            assignment::fit(&mut sources, &mut recipe, overlay.as_deref(), &self.secrets, &languages)?;
        let root = sources.root.clone();
        let language = prepare(&mut sources, &recipe, &policy)?;
        let is_single = sources.single.is_some();
        let key = self.key(&sources, &recipe, language.as_deref(), &policy, role);
        let is_current = |stored: &StoredBuild| {
            let inputs = &stored.manifest.inputs;
            if inputs.built_at.as_ref().is_some_and(|folder| *folder != stored.folder) {
                debug!(
                    "A cached build of {} is stale, because the cache has moved.",
                    files::escaped(&recipe.path)
                );
                return false;
            }
            self.are_unchanged(&recipe, inputs, &sources, &policy)
        };
        let stored = match self.cache()?.find(key, is_current) {
            Some(stored) => {
                debug!("Using the cached build of {}.", files::escaped(&recipe.path));
                stored
            }
            None => match (self.make(key, sources, &recipe, &policy, role), fitted.doubt) {
                (Err(BuildError::Unclear(_)), Some(cause)) => return Err(cause),
                (Err(error), _) => return Err(fitted.usage.explain(error).with_note(fitted.note.as_deref())),
                (Ok(stored), _) => stored,
            },
        };
        fitted.usage.check_built()?;
        self.note_users_files(stored.manifest.inputs.supplied.keys().map(|path| root.join(path)));
        let (mut command, run, working_dir) =
            RunCommandBuilder { builder: self, stored: &stored, policy: &policy, role, is_single }.start()?;
        let mut working_dir = if runs_as == role { working_dir } else { WorkingDir::Empty };
        let is_generator = runs_as != role
            || (role == Role::Trusted && files::folder_of(&recipe.path).ends_with(GENERATORS_FOLDER));
        if is_generator && matches!(working_dir, WorkingDir::Empty) {
            working_dir = start::as_generator(&mut command, &stored.folder);
        }
        debug!("{} is started with `{}`.", files::escaped(&recipe.path), escape(&run));
        let mut program = self.program(runs_as, command, working_dir, &recipe.tool_settings);
        program.digest = stored.manifest.digest;
        program.driver = fitted.driver;
        let account = stored.manifest.summary;
        let digest = *Key::of("home", 1, &(stored.contents.key(), &account.build)).as_bytes();
        program.build_output = Some(BuildOutput { folder: stored.folder, digest });
        let language = account.language.or(language);
        let note = [fitted.note, account.note]
            .into_iter()
            .flatten()
            .reduce(|first, next| format!("{first}; {next}"));
        Ok(Built { program, summary: BuildSummary { language, build: account.build, run, note } })
    }

    fn key(
        &self,
        sources: &Sources,
        recipe: &Recipe,
        language: Option<&str>,
        policy: &AccessPolicy,
        role: Role,
    ) -> Key {
        // The fields that are left out have had their effect by now: on the sources, the language or its commands.
        let Recipe {
            entry,
            other_entries,
            prefers_pypy,
            headers,
            build_limits,
            path: _,
            tool_settings: _,
            language: _,
            permitted_languages: _,
            is_jury_program: _,
            is_from_student: _,
            expects_no_output: _,
            flags: _,
            overlays: _,
            graders: _,
            extra_sources: _,
            generated_header: _,
            replaced_source: _,
            constants: _,
            caches_compile_errors: _,
        } = recipe;
        // Under isolation a build inherits nothing, except that a setter's finds its tools as the user does.
        let is_inherited = |(name, _): &(OsString, OsString)| {
            !self.sandbox.is_isolating() || (role == Role::Trusted && (name == "PATH" || name == "HOME"))
        };
        let from_sources =
            |folder: &PathBuf| files::relative_path(&sources.root, &files::resolve(folder)).into();
        let inputs = BuildKeyInputs {
            release: env!("CARGO_PKG_VERSION"),
            role,
            isolation: self.sandbox.protections(),
            files: *sources.digest().as_bytes(),
            single: sources.single.as_deref().map(Path::as_os_str),
            has_grader: sources.has_grader,
            folders: sources.folders.iter().map(|path| path.as_os_str()).collect(),
            companions: sources.companions.iter().map(|path| path.as_os_str()).collect(),
            overlaid: sources.overlaid.iter().map(|path| path.as_os_str()).collect(),
            has_driver: sources.has_driver,
            languages: &policy.languages.0,
            language,
            entry: entry.as_deref(),
            prefers_pypy: *prefers_pypy,
            limits: *build_limits,
            other_entries,
            header_folders: headers.iter().map(from_sources).collect(),
            reachable: self.reachable(recipe, language, policy).into_iter().map(OsString::from).collect(),
            environment: std::env::vars_os().filter(is_inherited).collect(),
        };
        Key::of("build", KEY_VERSION, &inputs)
    }

    /// The user's files that a build may read in place: what is allowed, and what its command names.
    fn reachable(&self, recipe: &Recipe, language: Option<&str>, policy: &AccessPolicy) -> Vec<PathBuf> {
        let mut paths = recipe.tool_settings.allow_read.clone();
        if let Some(language) = language.and_then(|name| policy.languages.named(name)) {
            paths.extend(language.allow_read.iter().cloned());
            for word in language.build.iter().flat_map(|build| &build.words[1..]) {
                paths.extend(absolute_paths_in(word));
            }
        }
        self.sandbox.readable_with(&paths)
    }

    /// Whether what only building showed a program to depend on is still as it was.
    fn are_unchanged(
        &self,
        recipe: &Recipe,
        inputs: &Inputs,
        sources: &Sources,
        policy: &AccessPolicy,
    ) -> bool {
        let has_hash = |path: &Path, hash: &Option<u64>| hash.is_some() && content_hash(path) == *hash;
        let is_same_tool = |(name, identity): &(&String, &Option<String>)| {
            self.tools.find(name).ok().map(|tool| tool.identity()) == **identity
        };
        let is_same_file = |(path, hash): &(&OsString, &Option<u64>)| {
            let path = files::resolve(&sources.root.join(path));
            policy.admits(&path) && has_hash(&path, hash)
        };
        let cause = if let Some((name, _)) = inputs.tools.iter().find(|tool| !is_same_tool(tool)) {
            format!("the tool `{}` has changed", escape(name))
        } else if !self
            .cache()
            .is_ok_and(|cache| inputs.dependencies.iter().all(|list| list.are_current(cache)))
        {
            "a file that it depends on may have changed".into()
        } else if let Some((path, _)) = inputs.supplied.iter().find(|file| !is_same_file(file)) {
            format!("{} has changed or is no longer allowed", files::escaped(path))
        } else {
            return true;
        };
        debug!("A cached build of {} is stale, because {cause}.", files::escaped(&recipe.path));
        false
    }

    fn make(
        &self,
        key: Key,
        mut sources: Sources,
        recipe: &Recipe,
        policy: &AccessPolicy,
        role: Role,
    ) -> Result<StoredBuild, BuildError> {
        if recipe.caches_compile_errors
            && let Some(rejection) = CachedBuildFailure::find(self.cache()?, key)
            && self.are_unchanged(recipe, &rejection.inputs, &sources, policy)
        {
            self.note_users_files(rejection.inputs.supplied.keys().map(|path| sources.root.join(path)));
            debug!("Using the cached compile error of {}.", files::escaped(&recipe.path));
            return Err(BuildError::RejectedBefore(rejection.log));
        }
        debug!(
            "Building {}, because the cache has no current build of these sources with these settings.",
            files::escaped(&recipe.path)
        );
        let draft = self.cache()?.begin(key)?;
        let mut build_dir = BuildDir::new(self, recipe, policy, role, draft.folder(), sources.root.clone());
        let digest = sources.digest();
        let built = projects::build(&mut build_dir, &mut sources);
        let dependencies = build_dir.store_dependencies();
        let may_be_kept =
            recipe.caches_compile_errors && dependencies.is_some() && !build_dir.was_ever_stopped;
        build_dir.inputs.dependencies.extend(dependencies);
        let projects::BuiltProject { start, note } = match built {
            Err(BuildError::Rejected(log)) if may_be_kept => {
                let rejection = CachedBuildFailure { inputs: build_dir.inputs, log };
                rejection.keep(self.cache()?, key);
                return Err(BuildError::Rejected(rejection.log));
            }
            built => built?,
        };
        if dependencies.is_none() {
            debug!(
                "The build of {} is not cached for later runs, because the files that it read could not be recorded.",
                files::escaped(&recipe.path)
            );
            build_dir.inputs.dependencies.push(self.cache()?.restrict_to_this_run(&draft));
        }
        build_dir.tidy(&sources)?;
        assignment::remove_compiled_overlay(&build_dir, &sources, &start)?;
        let language = match &start {
            Start::Language(start) => Some(start.language.clone()),
            _ => None,
        };
        let manifest = Manifest {
            digest: build_dir.digest_with_supplied(digest),
            summary: BuildSummary { language, build: build_dir.steps, run: String::new(), note },
            inputs: build_dir.inputs,
            start,
        };
        Ok(draft.publish(manifest)?)
    }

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

    /// What `--allow-read` names in the current folder is found under the same name in the working folder.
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
        self.cache
            .get_or_init(|| Cache::open().map_err(|error| error.to_string()))
            .as_ref()
            .map_err(Error::setup)
    }

    /// The cache, unless nothing has needed it.
    pub(crate) fn cache_if_open(&self) -> Option<&Cache> {
        self.cache.get()?.as_ref().ok()
    }
}

/// `None` for a file that runs as it is.
fn language_of_file(recipe: &Recipe, languages: &Languages) -> Result<Option<String>> {
    let start = Content::open(&recipe.path)?.head(script::START_BYTES).cannot("read", &recipe.path)?;
    // A setter may commit a built program under the name that the format wants.
    if recipe.is_jury_program && script::is_native(&start) {
        return Ok(None);
    }
    let asks_for_python2 =
        script::interpreter_words(&start).first().is_some_and(|word| word.contains("python2"));
    let (name, reason) = match (&recipe.language, languages.of_file(&recipe.path)) {
        (Some(name), _) => (name.as_str(), "its settings say so"),
        (None, Some(_)) if asks_for_python2 => ("python2", "of its #! line"),
        (None, Some(name)) => (name, "of its extension"),
        // Only a copy can be rid of its carriage returns.
        (None, None) if script::is_shell_script(&start) && start.contains(&b'\r') => {
            ("bash", "it is a shell script with CRLF line ends")
        }
        (None, None) => return Ok(None),
    };
    debug!("The language of {} is {}, because {reason}.", files::escaped(&recipe.path), escape(name));
    Ok(Some(name.into()))
}

/// Brings the sources into the shape in which they are built. Gives their language, if that is clear.
fn prepare(
    sources: &mut Sources,
    recipe: &Recipe,
    policy: &AccessPolicy,
) -> Result<Option<String>, BuildError> {
    if recipe.is_jury_program {
        sources.fill_in(&recipe.constants);
    }
    let survey = Survey::of(sources, policy.languages);
    let entry = survey.entry(recipe.entry.as_deref());
    let is_scripted = sources.single.is_none() && (sources.has("build") || sources.has("run"));
    let name =
        if is_scripted { None } else { direct::language_name(recipe, &survey, &entry).map(String::from) };
    let main = entry.file().map(|file| file.path.to_path_buf());
    if recipe.path.is_dir() && !is_scripted {
        log_entry_point(recipe, &entry, name.as_deref());
    }
    if let Some(name) = &name {
        if !recipe.permitted_languages.is_empty() && !recipe.permitted_languages.contains(name) {
            return Err(BuildError::Rejected(format!("the problem does not permit the language {name}")));
        }
        if let Some(overlay) = recipe.overlays.get(name).or(recipe.overlays.get(Recipe::ANY_LANGUAGE)) {
            gather::add_overlay(sources, overlay, &recipe.constants, policy)?;
        }
        if let Some(language) = policy.languages.named(name) {
            sources.name_for(language);
            gather::add_graders(sources, &recipe.graders, language)?;
        }
    }
    sources.adapt();
    if let Some(main) = main
        && python::is_package_itself(sources, &main)
    {
        let folder = files::name_text(sources.root.file_name().unwrap_or("package".as_ref()));
        sources.move_into(folder.replace('.', "_").as_ref());
    }
    Ok(name)
}

/// Emits the `--verbose` events that say why a project folder has this entry point and this language.
fn log_entry_point(recipe: &Recipe, entry: &EntryPoint, language: Option<&str>) {
    let folder = || files::escaped(&recipe.path);
    match entry.file() {
        Some(file) => {
            debug!(
                "The entry point of {} is {}, because {}.",
                folder(),
                files::escaped(file.path),
                entry.reason
            );
        }
        None => debug!(
            "No single file is the entry point of {}. The candidates are [{}].",
            folder(),
            escape(&entry.candidate_names().join(", "))
        ),
    }
    if let Some(language) = language {
        let reason =
            if recipe.language.is_some() { "its settings say so" } else { "of its files' extensions" };
        debug!("The language of {} is {}, because {reason}.", folder(), escape(language));
    }
}
