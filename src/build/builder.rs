//! Takes a program from the user's files, through the cache, to something that can be run.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock};

use serde::Serialize;

use super::dependencies::{SearchPaths, absolute_paths_in};
use super::evidence::{Survey, python};
use super::fence::{AccessPolicy, ProtectedPaths};
use super::languages::{Languages, Syntax};
use super::manifest::{Inputs, Manifest, StoredBuild};
use super::rejections::Rejection;
use super::sources::Sources;
use super::standard::NewestStandard;
use super::start::{self, GENERATORS_FOLDER, Start, Starter};
use super::tools::Tools;
use super::workshop::Workshop;
use super::{BuildError, BuildSummary, Built, assignment, direct, gather, precompiled, projects, script};
use crate::error::{Error, IoContext, Result};
use crate::exec::{Command, Home, Place, Program, ProgramFiles, Role, Sandbox, WORKING_FOLDER, Word};
use crate::files::{self, Content};
use crate::model::{Language, Limits, Protections, Recipe, ToolSettings};
use crate::parallel::lock;
use crate::store::{Cache, Key, content_hash};

/// Raised whenever the same key could give another program, or a manifest changes its layout.
const KEY_VERSION: u32 = 9;

/// All that is known to go into a build before it runs. Its manifest has the rest.
#[derive(Serialize)]
struct Ingredients<'a> {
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
    pub(super) precompiled: precompiled::Supply,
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
            precompiled: precompiled::Supply::default(),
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
    pub(crate) fn foresee<'r>(&self, recipes: impl Iterator<Item = &'r Recipe>) {
        self.precompiled.foresee(recipes.map(|recipe| recipe.path.clone()).collect());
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
        let is_fenced = role != Role::Trusted && self.sandbox.is_isolating();
        let mut fence = AccessPolicy::around(&recipe.path, &self.secrets, &languages, is_fenced);
        fence.fit_to(recipe, self.sandbox.allowed());
        fence.check_link(&recipe.path)?;
        let mut recipe = recipe.clone();
        let overlay = if role == Role::Solution { recipe.tool_settings.overlay.clone() } else { None };
        let mut sources = if recipe.path.is_dir() {
            gather::of_folder(&fence)?
        } else {
            recipe.language = language_of_file(&recipe, &languages)?;
            let syntax = match (Syntax::of(&recipe.path), &recipe.language) {
                (Syntax::Unknown, Some(name)) => Syntax::of_language(name),
                (syntax, Some(_)) => syntax,
                // A header can be all that a driver needs.
                (Syntax::C, None) if overlay.is_some() => Syntax::C,
                (_, None) => {
                    assignment::check_ready_program(&recipe, overlay.is_some())?;
                    return self.executable(&recipe, runs_as, &fence);
                }
            };
            gather::of_file(&recipe, syntax, &fence)?
        };
        gather::alter(&mut sources, &recipe)?;
        gather::add_parts(&mut sources, &recipe.parts, &fence)?;
        gather::add_made_header(&mut sources, &recipe);
        self.note_users_files(recipe.parts.iter().chain(&recipe.graders.files).cloned());
        self.note_users_files(sources.companions.iter().map(|path| sources.root.join(path)));
        let fitted =
            assignment::fit(&mut sources, &mut recipe, overlay.as_deref(), &self.secrets, &languages)?;
        let root = sources.root.clone();
        let language = prepare(&mut sources, &recipe, &fence)?;
        let is_single = sources.single.is_some();
        let key = self.key(&sources, &recipe, language.as_deref(), &fence, role);
        let is_current = |stored: &StoredBuild| {
            let inputs = &stored.manifest.inputs;
            inputs.built_at.as_ref().is_none_or(|folder| *folder == stored.folder)
                && self.are_unchanged(inputs, &sources, &fence)
        };
        let stored = match self.cache()?.find(key, is_current) {
            Some(stored) => stored,
            None => match (self.make(key, sources, &recipe, &fence, role), fitted.doubt) {
                (Err(BuildError::Unclear(_)), Some(cause)) => return Err(cause),
                (Err(error), _) => return Err(fitted.usage.explain(error).with_note(fitted.note.as_deref())),
                (Ok(stored), _) => stored,
            },
        };
        fitted.usage.check_built()?;
        self.note_users_files(stored.manifest.inputs.supplied.keys().map(|path| root.join(path)));
        let (mut command, run, place) =
            Starter { builder: self, stored: &stored, fence: &fence, role, is_single }.start()?;
        let mut place = if runs_as == role { place } else { Place::EmptyFolder };
        let is_generator = runs_as != role
            || (role == Role::Trusted && files::folder_of(&recipe.path).ends_with(GENERATORS_FOLDER));
        if is_generator && matches!(place, Place::EmptyFolder) {
            place = start::as_generator(&mut command, &stored.folder);
        }
        let mut program = self.program(runs_as, command, place, &recipe.tool_settings);
        program.digest = stored.manifest.digest;
        program.driver = fitted.driver;
        let account = stored.manifest.account;
        let digest = *Key::of("home", 1, &(stored.contents.key(), &account.build)).as_bytes();
        program.home = Some(Home { folder: stored.folder, digest });
        let language = account.language.or(language);
        let note = [fitted.note, account.note]
            .into_iter()
            .flatten()
            .reduce(|first, next| format!("{first}; {next}"));
        Ok(Built { program, account: BuildSummary { language, build: account.build, run, note } })
    }

    fn key(
        &self,
        sources: &Sources,
        recipe: &Recipe,
        language: Option<&str>,
        fence: &AccessPolicy,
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
            parts: _,
            made_header: _,
            altered: _,
            constants: _,
            reuses: _,
        } = recipe;
        // Under isolation a build inherits nothing, except that a setter's finds its tools as the user does.
        let is_inherited = |(name, _): &(OsString, OsString)| {
            !self.sandbox.is_isolating() || (role == Role::Trusted && (name == "PATH" || name == "HOME"))
        };
        let from_sources = |folder: &PathBuf| files::way(&sources.root, &files::resolve(folder)).into();
        let ingredients = Ingredients {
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
            languages: &fence.languages.0,
            language,
            entry: entry.as_deref(),
            prefers_pypy: *prefers_pypy,
            limits: *build_limits,
            other_entries,
            header_folders: headers.iter().map(from_sources).collect(),
            reachable: self.reachable(recipe, language, fence).into_iter().map(OsString::from).collect(),
            environment: std::env::vars_os().filter(is_inherited).collect(),
        };
        Key::of("build", KEY_VERSION, &ingredients)
    }

    /// The user's files that a build may read in place: what is allowed, and what its command names.
    fn reachable(&self, recipe: &Recipe, language: Option<&str>, fence: &AccessPolicy) -> Vec<PathBuf> {
        let mut paths = recipe.tool_settings.allow_read.clone();
        if let Some(language) = language.and_then(|name| fence.languages.named(name)) {
            paths.extend(language.allow_read.iter().cloned());
            for word in language.build.iter().flat_map(|build| &build.words[1..]) {
                paths.extend(absolute_paths_in(word));
            }
        }
        self.sandbox.opened(&paths)
    }

    /// Whether what only building showed a program to depend on is still as it was.
    fn are_unchanged(&self, inputs: &Inputs, sources: &Sources, fence: &AccessPolicy) -> bool {
        let has_hash = |path: &Path, hash: &Option<u64>| hash.is_some() && content_hash(path) == *hash;
        let is_same_tool = |(name, identity): (&String, &Option<String>)| {
            self.tools.find(name).ok().map(|tool| tool.identity()) == *identity
        };
        inputs.tools.iter().all(is_same_tool)
            && self.cache().is_ok_and(|cache| inputs.dependencies.iter().all(|list| list.are_current(cache)))
            && inputs.supplied.iter().all(|(path, hash)| {
                let path = files::resolve(&sources.root.join(path));
                fence.admits(&path) && has_hash(&path, hash)
            })
    }

    fn make(
        &self,
        key: Key,
        mut sources: Sources,
        recipe: &Recipe,
        fence: &AccessPolicy,
        role: Role,
    ) -> Result<StoredBuild, BuildError> {
        if recipe.reuses
            && let Some(rejection) = Rejection::find(self.cache()?, key)
            && self.are_unchanged(&rejection.inputs, &sources, fence)
        {
            self.note_users_files(rejection.inputs.supplied.keys().map(|path| sources.root.join(path)));
            return Err(BuildError::RejectedBefore(rejection.log));
        }
        let draft = self.cache()?.begin(key)?;
        let mut workshop = Workshop::new(self, recipe, fence, role, draft.folder(), sources.root.clone());
        let digest = sources.digest();
        let built = projects::build(&mut workshop, &mut sources);
        let dependencies = workshop.store_dependencies();
        let may_be_kept = recipe.reuses && dependencies.is_some() && !workshop.was_ever_stopped;
        workshop.inputs.dependencies.extend(dependencies);
        let projects::BuiltProject { start, note } = match built {
            Err(BuildError::Rejected(log)) if may_be_kept => {
                let rejection = Rejection { inputs: workshop.inputs, log };
                rejection.keep(self.cache()?, key);
                return Err(BuildError::Rejected(rejection.log));
            }
            built => built?,
        };
        if dependencies.is_none() {
            workshop.inputs.dependencies.push(self.cache()?.keep_for_this_run(&draft));
        }
        workshop.tidy(&sources)?;
        assignment::remove_compiled_overlay(&workshop, &sources, &start)?;
        let language = match &start {
            Start::Language(start) => Some(start.language.clone()),
            _ => None,
        };
        let manifest = Manifest {
            digest: workshop.digest_with_supplied(digest),
            account: BuildSummary { language, build: workshop.steps, run: String::new(), note },
            inputs: workshop.inputs,
            start,
        };
        Ok(draft.publish(manifest)?)
    }

    pub(super) fn program(
        &self,
        role: Role,
        mut command: Command,
        place: Place,
        tool_settings: &ToolSettings,
    ) -> Program {
        command.needs.readable.extend(tool_settings.allow_read.iter().cloned());
        if role != Role::Solution {
            return Program::new(&self.sandbox, role, command, place);
        }
        command.variables.insert(0, ("ONLINE_JUDGE".into(), Word::Fixed("1".into())));
        let place = match place {
            Place::EmptyFolder => self.with_allowed_files(ProgramFiles::default()),
            Place::CopyOf(stock) => self.with_allowed_files(Arc::unwrap_or_clone(stock)),
            other => other,
        };
        Program::new(&self.sandbox, role, command, place)
    }

    /// What `--allow-read` names in the current folder is found under the same name in the working folder.
    fn with_allowed_files(&self, mut stock: ProgramFiles) -> Place {
        for path in self.sandbox.allowed() {
            let name = files::without_dots(path);
            if matches!(name.components().next(), Some(std::path::Component::Normal(_))) {
                stock.link_if_free(Path::new(WORKING_FOLDER).join(&name), files::resolve(path));
            }
        }
        if stock.files.is_empty() && stock.links.is_empty() {
            Place::EmptyFolder
        } else {
            Place::CopyOf(Arc::new(stock))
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
    let name = match (&recipe.language, languages.of_file(&recipe.path)) {
        (Some(name), _) => Some(name.as_str()),
        (None, Some(_)) if asks_for_python2 => Some("python2"),
        (None, Some(name)) => Some(name),
        // Only a copy can be rid of its carriage returns.
        (None, None) if script::is_shell_script(&start) && start.contains(&b'\r') => Some("bash"),
        (None, None) => None,
    };
    Ok(name.map(String::from))
}

/// Brings the sources into the shape in which they are built. Gives their language, if that is clear.
fn prepare(
    sources: &mut Sources,
    recipe: &Recipe,
    fence: &AccessPolicy,
) -> Result<Option<String>, BuildError> {
    if recipe.is_jury_program {
        sources.fill_in(&recipe.constants);
    }
    let survey = Survey::of(sources, fence.languages);
    let entry = survey.entry(recipe.entry.as_deref());
    let is_scripted = sources.single.is_none() && (sources.has("build") || sources.has("run"));
    let name =
        if is_scripted { None } else { direct::language_name(recipe, &survey, &entry).map(String::from) };
    let main = entry.file().map(|file| file.path.to_path_buf());
    if let Some(name) = &name {
        if !recipe.permitted_languages.is_empty() && !recipe.permitted_languages.contains(name) {
            return Err(BuildError::Rejected(format!("the problem does not permit the language {name}")));
        }
        if let Some(overlay) = recipe.overlays.get(name).or(recipe.overlays.get(Recipe::ANY_LANGUAGE)) {
            gather::add_overlay(sources, overlay, &recipe.constants, fence)?;
        }
        if let Some(language) = fence.languages.named(name) {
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
