//! Builds a solution together with a `[[tests]]` suite, into a program that runs the suite.
//!
//! `resolve::unit_tests` combines the files. They are then stored as a cache entry, which no other suite's program can
//! read, and each run gets a copy. `python`, `java` and `shell_line` each make the command for one kind of suite. The
//! built-in frameworks are driven by the runners in `python/` and `java/`, which log each test for `judge::unit_tests`.

mod java;
mod python;
mod shell_line;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock};

pub(crate) use shell_line::{REPORT_NAME, REPORT_VARIABLE};

use super::build_dir::{BuildDir, Inputs, OUTPUT_PREFIX};
use super::tools::Tool;
use super::{BuildError, BuildSummary, Builder, Candidate, Candidates, sanitize};
use crate::exec::{BuildOutput, Command, Program, ProgramFiles, Role, WORKING_FOLDER, WorkingDir};
use crate::files::name_text;
use crate::model::{Fingerprint, Framework, Recipe, TestRunner, TestSetup, ToolSettings};
use crate::parallel::lock;
use crate::resolve::access_policy::AccessPolicy;
use crate::resolve::entry::Entry;
use crate::resolve::gather;
use crate::resolve::languages::{Languages, Syntax};
use crate::resolve::overlay::Overlay;
use crate::resolve::scan::manifests;
use crate::resolve::tree::SourceTree;
use crate::resolve::unit_tests::{Placement, TeachersFiles, junit_list};
use crate::store::{CacheEntry, Key};

/// It is raised whenever the same key could give other files.
const KEY_VERSION: u32 = 1;

/// The environment variable that holds the folder which the suite runs in, as a path from the working folder.
const TOP_VARIABLE: &str = "CASEJUDGE_TEST_FOLDER";

/// What a student is told in place of a compiler's message, which may quote the hidden tests.
pub(crate) const HIDDEN_BUILD_FAILURE: &str = "the solution does not build with the hidden tests; check the names, parameters and types that the assignment asks for";

/// The suites of one command, each of which is prepared by the first thread to ask for it.
#[derive(Default)]
pub(super) struct PreparedSuites(Mutex<BTreeMap<Arc<ToolSettings>, Arc<OnceLock<Preparation>>>>);

type Preparation = Result<Arc<PreparedSuite>, BuildError>;

/// What all solutions share of one suite.
pub(crate) struct PreparedSuite {
    files: TeachersFiles,
    launcher: Launcher,
    /// The paths of the reference solution's sources, if there is one.
    pub(crate) solution_files: Vec<PathBuf>,
}

/// What starts a suite's tests.
enum Launcher {
    /// A command that is the same for every solution.
    Command(Command),
    Java(java::Junit),
}

/// The settings and the policy under which some files are built.
#[derive(Clone, Copy)]
struct Site<'a> {
    builder: &'a Builder,
    recipe: &'a Recipe,
    policy: &'a AccessPolicy<'a>,
}

impl PreparedSuite {
    /// Returns a hash of the teacher's files and of what runs them.
    pub(crate) fn fingerprint(&self, runner: &TestRunner) -> Fingerprint {
        Fingerprint::of(Key::of("suite", 1, &(self.files.tree().digest().as_bytes(), runner)).as_bytes())
    }

    /// Lists the JUnit tests in the teacher's sources, each with whether it is disabled.
    pub(crate) fn junit_tests(&self) -> Result<Vec<(String, bool)>, String> {
        junit_list::list(self.files.tree(), &self.files.test_files)
    }
}

impl Builder {
    /// Reads the suite of these settings, and finds its framework. An error is worded to follow "the suite `NAME`
    /// cannot be used:".
    pub(crate) fn prepare_suite(&self, settings: &Arc<ToolSettings>) -> Preparation {
        let slot = Arc::clone(lock(&self.suites.0).entry(Arc::clone(settings)).or_default());
        slot.get_or_init(|| self.with_site(settings, |site| site.prepare().map(Arc::new))).clone()
    }

    /// Makes a program of the suite's files alone.
    pub(crate) fn suite_without_solution(&self, settings: &Arc<ToolSettings>) -> Result<Program, BuildError> {
        let suite = self.prepare_suite(settings)?;
        let program = self.with_site(settings, |site| {
            site.program(&suite, suite.files.laid_over(SourceTree::default()), Path::new(""))
        });
        Ok(program?.0)
    }

    fn with_site<T>(&self, settings: &Arc<ToolSettings>, work: impl FnOnce(Site) -> T) -> T {
        let recipe = Recipe { tool_settings: Arc::clone(settings), ..Recipe::at("the unit tests") };
        let languages = Languages::for_recipe(&recipe);
        let policy = AccessPolicy::around(&recipe.path, &self.protected, &languages, false);
        work(Site { builder: self, recipe: &recipe, policy: &policy })
    }

    /// Builds a candidate for each place in the solution's `tree` that the suite may belong in.
    pub(super) fn build_with_tests(
        &self,
        tree: SourceTree,
        recipe: &Recipe,
        policy: &AccessPolicy,
    ) -> Result<Candidates, BuildError> {
        let (suite, languages) = (self.prepare_suite(&recipe.tool_settings)?, policy.languages);
        let site = Site { builder: self, recipe, policy };
        let entry =
            recipe.entry.as_deref().map(|name| Entry { name, others: &recipe.other_entries, languages });
        let mut list = Vec::new();
        for placement in suite.files.placements(&tree, entry, languages)? {
            let mut summary = site.summary(&tree, &placement);
            let combined = suite.files.combine(tree.clone(), &placement);
            let built = combined.and_then(|(combined, top)| site.program(&suite, combined, &top));
            let program = built.map(|(mut program, note)| {
                summary.note = note.filter(|_| !site.setup().is_hidden);
                program.digest = tree.digest().to_hex()[..16].into();
                program.declared_packages = manifests::packages(&tree);
                program
            });
            list.push(Candidate {
                name: placement.name(),
                depth: placement.anchor.iter().count(),
                is_fallback: placement.is_fallback,
                summary,
                program: program.map_err(|error| site.withhold_if_hidden(error)),
            });
        }
        Ok(Candidates { list, has_fallbacks: false })
    }
}

impl<'a> Site<'a> {
    fn setup(self) -> &'a TestSetup {
        self.recipe.tool_settings.tests.as_ref().expect("only a suite's settings come here")
    }

    /// Finds the tool that runs the programs of a built-in `language`, which the user may have changed.
    fn runtime(self, language: &str) -> Result<Tool, BuildError> {
        let name = self.policy.languages.named(language).and_then(|known| known.run.tool());
        self.builder.tools.find(name.unwrap_or(language)).map_err(BuildError::Unsupported)
    }

    fn prepare(self) -> Result<PreparedSuite, BuildError> {
        let Self { builder, recipe, policy } = self;
        let (setup, languages) = (self.setup(), policy.languages);
        let mut overlay = match &recipe.tool_settings.overlay {
            Some(folder) => Overlay::read(folder, &builder.protected, languages)?,
            None => Overlay::default(),
        };
        let mut own = Vec::new();
        if let Some(folder) = &setup.files {
            let suite = Overlay::read_with_settings(folder, &builder.protected, languages)?.tree;
            own.extend(suite.paths().map(PathBuf::from));
            overlay.tree.folders.extend(suite.folders);
            suite.files.into_iter().for_each(|(path, bytes)| overlay.tree.put_over(path, bytes));
        }
        if own.iter().any(|path| Syntax::of(path) == Syntax::Python) {
            overlay.installed_modules =
                builder.installed_python_modules(overlay.python_modules(), languages)?;
        }
        let mut reference = setup.solution_files.clone().unwrap_or_default();
        if let (Some(path), None) = (&setup.reference, &setup.solution_files) {
            let policy = AccessPolicy::around(path, &builder.protected, languages, false);
            let tree = gather::read(&Recipe::at(path), &policy)?;
            reference.extend(tree.own_paths().filter(|path| languages.is_code(path)).map(PathBuf::from));
        }

        let files = TeachersFiles::new(overlay, &own, &setup.runner, &reference, languages)
            .map_err(|cause| BuildError::Unsupported(format!("it {cause}")))?;
        let launcher = match &setup.runner {
            TestRunner::Framework(_) if files.test_files.is_empty() => {
                return Err(BuildError::Unsupported("none of its files holds a test".into()));
            }
            TestRunner::Framework(Framework::Junit) => Launcher::Java(java::Junit::find(self, &files)?),
            TestRunner::Framework(framework) => Launcher::Command(python::command(self, *framework, &files)?),
            TestRunner::Line(line) => Launcher::Command(shell_line::command(self, line, &files)?),
        };
        Ok(PreparedSuite { files, launcher, solution_files: reference })
    }

    /// Stores the combined files, and makes the program that tests them in their folder `top`. It may come with a note
    /// for the reader.
    fn program(
        self,
        suite: &PreparedSuite,
        tree: SourceTree,
        top: &Path,
    ) -> Result<(Program, Option<String>), BuildError> {
        let (stored, mut command, note) = match &suite.launcher {
            Launcher::Command(command) => (self.store(&tree, &(), |_| Ok(None))?, command.clone(), None),
            Launcher::Java(junit) => junit.build(self, &tree)?,
        };
        command.set(TOP_VARIABLE, Path::new(".").join(top));
        command.needs.readable.push(stored.folder.clone());
        command.needs.readable.extend(tree.linked.values().map(|(original, _)| original.clone()));

        let in_working_folder = |path: &Path| Path::new(WORKING_FOLDER).join(path);
        let is_source = |path: &&Path| !path.starts_with(OUTPUT_PREFIX);
        let copy = |path: &Path| (in_working_folder(path), stored.folder.join(path));
        let files = ProgramFiles {
            folders: stored.contents.folders().filter(is_source).map(in_working_folder).collect(),
            files: stored.contents.files().filter(is_source).map(copy).collect(),
            links: tree.linked.iter().map(|(path, link)| (in_working_folder(path), link.0.clone())).collect(),
        };
        let settings = &self.recipe.tool_settings;
        let working_dir = WorkingDir::CopyOf(Arc::new(files));
        let make_program =
            |command| self.builder.program(Role::Solution, command, working_dir.clone(), settings);
        let mut program = make_program(command.clone());
        let has_c = tree.paths().any(|path| Syntax::of(path) == Syntax::C);
        if settings.sanitize == Some(true) && has_c && matches!(self.setup().runner, TestRunner::Line(_)) {
            let sanitized = make_program(shell_line::with_sanitizers(self, command)?);
            program.sanitized = Some(Arc::new(sanitize::mark(&sanitized, &tree)));
        }
        // A reference that passes has shown that nothing is missing.
        program.driver = (!self.setup().has_reference()).then(|| Arc::new(suite.files.describe()));
        let digest = *stored.contents.key().as_bytes();
        program.build_output = Some(BuildOutput { folder: stored.folder, digest });
        Ok((program, note))
    }

    /// Returns the cache entry that holds `tree` after `build` has worked on it. `ingredients` are whatever else
    /// decides the result, and `build` may return a note for the reader.
    fn store(
        self,
        tree: &SourceTree,
        ingredients: &impl serde::Serialize,
        build: impl FnOnce(&mut BuildDir) -> Result<Option<String>, BuildError>,
    ) -> Result<Stored, BuildError> {
        let cache = self.builder.cache()?;
        let folders = Vec::from_iter(tree.folders.iter().map(name_text));
        let key = Key::of("unit tests", KEY_VERSION, &(tree.digest().as_bytes(), folders, ingredients));
        let is_current =
            |stored: &Stored| stored.manifest.0.are_current(self.builder, &stored.folder).is_ok();
        if let Some(stored) = cache.find(key, is_current) {
            return Ok(stored);
        }
        let draft = cache.begin(key)?;
        let mut dir = BuildDir::new(self.builder, self.recipe, self.policy, Role::Solution, draft.folder());
        dir.lay_out(tree)?;
        let note = build(&mut dir)?;
        if !dir.steps.is_empty() {
            let dependencies = dir.store_dependencies();
            dir.inputs.dependencies.push(dependencies.unwrap_or_else(|| cache.restrict_to_this_run(&draft)));
        }
        dir.tidy(tree)?;
        Ok(draft.publish((dir.inputs, note))?)
    }

    /// Describes the build for the report. `tested` names the solution's files that the suite was given.
    /// Describes the build of a solution's `tree`. It names none of the suite's files, since those may be hidden.
    fn summary(self, tree: &SourceTree, placement: &Placement) -> BuildSummary {
        let run = match &self.setup().runner {
            TestRunner::Framework(framework) => format!("{framework:?}").to_lowercase(),
            TestRunner::Line(_) if self.setup().is_hidden => "the hidden suite's `run` line".into(),
            TestRunner::Line(line) => line.clone(),
        };
        let tested = placement.name();
        let reason = if tested.is_empty() { tested } else { format!("the tests use {tested}") };
        let is_junit = self.setup().runner == TestRunner::Framework(Framework::Junit);
        let build = Vec::from_iter(is_junit.then(java::describe_compiling));
        // `javac` is given every source, and in other suites the tests choose theirs.
        let compiled = if is_junit {
            tree.own_paths().filter(|path| Syntax::of(path) == Syntax::Java).map(name_text).collect()
        } else {
            placement.found.iter().map(|(path, _)| name_text(path)).collect()
        };
        BuildSummary { build, run, compiled, reason, ..BuildSummary::default() }
    }

    fn withhold_if_hidden(self, error: BuildError) -> BuildError {
        match error {
            BuildError::Rejected(whole) if self.setup().is_hidden => {
                BuildError::WithOverlay { is_setups_fault: false, shown: HIDDEN_BUILD_FAILURE.into(), whole }
            }
            other => other,
        }
    }
}

/// A cache entry of combined files, with any note about their build.
type Stored = CacheEntry<(Inputs, Option<String>)>;

/// Makes a tree of some of casejudge's own sources, each given by its name and its text.
fn own_sources(sources: &[(&str, &str)]) -> SourceTree {
    let mut tree = SourceTree::default();
    sources.iter().for_each(|(name, text)| tree.put_over(name.into(), text.as_bytes().into()));
    tree
}
