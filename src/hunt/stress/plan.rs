//! Works out which settings and programs a stress test uses, from the package or configured set that it is run in.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use globset::Glob;

use super::trial::FailingCase;
use crate::cancel::Cancel;
use crate::context::FileAccess;
use crate::discover::{self, FolderSettings, config};
use crate::error::{Error, Result};
use crate::files;
use crate::hunt::new_case::{CaseDestination, find_saved};
use crate::model::{Case, CaseSpec, GeneratorCall, IsolationMode, Package, Recipe, SettingsLayer, Suite};
use crate::plan::{Plan, Request, recipe_for};
use crate::report::progress::ProgressSink;
use crate::run::{Harness, RunOptions};

/// What the user asked `stress` for.
pub(crate) struct StressRequest {
    pub(crate) solution: PathBuf,
    /// Where the solution starts, if it is a folder.
    pub(crate) entry: Option<String>,
    /// The folder that a failing case is saved in.
    pub(crate) out: PathBuf,
    /// The generator's path and arguments. Without one, the inputs come from a built-in problem or from the declared generators.
    pub(crate) generator: Option<(PathBuf, Vec<String>)>,
    /// A reference solution to use in place of the package's or set's.
    pub(crate) reference: Option<PathBuf>,
    /// The settings from the command line.
    pub(crate) overrides: SettingsLayer,
    pub(crate) isolation: IsolationMode,
    /// Whether `--allow-read` was given.
    pub(crate) allows_reads: bool,
}

/// The settings and programs of a stress test. Nothing in it has been built yet.
pub(crate) struct StressPlan {
    /// The settings that every generated input is judged by.
    pub(crate) spec: CaseSpec,
    /// The package, or the folder of the `casejudge.toml`, that the settings come from.
    pub(crate) settings_folder: Option<PathBuf>,
    /// The existing cases. They are never judged, but the solution must not be able to read them.
    pub(crate) suite: Suite,
    pub(super) solution: Recipe,
    /// One of its arguments contains [`GeneratorCall::SEED`].
    pub(super) generator: Option<GeneratorCall>,
    pub(super) reference: Option<Recipe>,
    /// The indices in `suite` of the cases whose generator calls are used if there is no `generator`.
    pub(super) declared: Vec<usize>,
    out: PathBuf,
    /// Whether `out` is inside `settings_folder`, or there is none.
    settings_cover_out: bool,
    /// In a package, the index in `suite` of the case that `spec` comes from.
    model: Option<usize>,
    /// The sources of the jury's programs.
    jury_sources: Vec<PathBuf>,
}

impl StressPlan {
    /// Resolves a request. This runs a package's accepted submissions if its time limit has to be derived from them.
    pub(crate) fn new(request: StressRequest, cancel: &Cancel) -> Result<Self> {
        let (setting, settings_cover_out) = find_settings(&request)?;
        let (mut spec, package_case, settings_folder) = match setting {
            Some(FolderSettings { spec, package, home }) => (spec, package, Some(home)),
            None => {
                let defaults =
                    CaseSpec { tool_settings: config::nearby_tool_settings()?, ..CaseSpec::default() };
                (defaults.with_layer(&request.overrides).finish(), None, None)
            }
        };
        let package = package_case.as_ref().and_then(|(suite, _)| suite.packages.first());
        let model = package_case.as_ref().map(|(_, index)| *index);
        let uses_declared = request.generator.is_none() && request.overrides.problem.is_none();

        let mut solution = solution_recipe(&request.solution, &spec, package);
        solution.entry = request.entry.clone().or(solution.entry).or(spec.tool_settings.entry.clone());
        let generator = request
            .generator
            .clone()
            .map(|(path, arguments)| GeneratorCall::new(spec.recipe_for_generator(path).into(), arguments));
        let reference = reference_recipe(&request, &spec, package)?;

        if let (None, Some(package), Some((suite, index))) = (spec.limits.time, package, &package_case) {
            spec.limits.time = derive_time_limit(&request, package, &suite.cases[*index], cancel)?;
        }

        let jury_programs = spec.jury_programs().chain(&spec.validation.validators).map(|jury| &jury.recipe);
        let jury_recipes = jury_programs.chain(&reference).chain(generator.iter().map(|call| &*call.recipe));
        let jury_sources = jury_recipes.map(|recipe| recipe.path.clone()).collect();
        let allows_reads = request.allows_reads || !spec.tool_settings.allow_read.is_empty();
        let suite = match (package_case, &settings_folder) {
            (Some((suite, _)), _) => suite,
            // A solution can reach a set's cases only through a path that it is allowed to read.
            (None, Some(folder)) if allows_reads || uses_declared => cases_in(folder, &request.overrides),
            (None, _) => Suite::default(),
        };
        let declared =
            if uses_declared { cases_with_generators(&suite, &spec, &request.out) } else { Vec::new() };
        Ok(Self {
            declared,
            spec,
            settings_folder,
            suite,
            solution,
            generator,
            reference,
            out: request.out,
            settings_cover_out,
            model,
            jury_sources,
        })
    }

    /// What the solution may not read, besides the files of `suite`.
    pub(crate) fn file_access(&self) -> FileAccess<'_> {
        FileAccess {
            solutions: std::slice::from_ref(&self.solution.path),
            private: &self.jury_sources,
            new_cases: Some(&self.out),
            ..FileAccess::default()
        }
    }

    /// Saves a failing case under a name that is not taken.
    ///
    /// It returns the path of the input's file, and the path by which `casejudge run` would judge the case by the same
    /// settings, if there is one. Being inside a package is not enough, since its format decides which files are cases.
    pub(crate) fn save(&self, case: &FailingCase) -> Result<(PathBuf, Option<PathBuf>)> {
        let Some(model) = self.model else {
            let saved = case.save(&self.out)?;
            return Ok((saved.clone(), self.settings_cover_out.then_some(saved)));
        };
        let Suite { cases, packages, .. } = &self.suite;
        let destination =
            CaseDestination::choose(&self.out, packages.first(), &Vec::from_iter(cases), &cases[model])?;
        let saved = case.save(&destination.folder)?;
        destination.declare(&files::name_of(&saved.with_extension("")))?;
        let selected_by = find_saved(&saved, self.settings_folder.as_slice(), &SettingsLayer::default());
        Ok((saved, selected_by))
    }
}

/// Chooses the declared cases whose generator calls are repeated: those in `out` if it has any, and otherwise all.
///
/// A hidden case's call is used only for an input that will be hidden too.
fn cases_with_generators(suite: &Suite, spec: &CaseSpec, out: &Path) -> Vec<usize> {
    let is_generated = |index: &usize| {
        let case = &suite.cases[*index];
        case.declared.as_ref().is_some_and(|declaration| declaration.generator.is_some())
            && (spec.hidden || !case.spec.hidden)
    };
    let all: Vec<usize> = (0..suite.cases.len()).filter(is_generated).collect();
    let out = files::resolve(out);
    let is_in_out =
        |index: &usize| files::resolve_parent(suite.cases[*index].input_location()).starts_with(&out);
    let in_out: Vec<usize> = all.iter().copied().filter(is_in_out).collect();
    if in_out.is_empty() { all } else { in_out }
}

/// Finds the settings around the output folder, or else around the current one. The flag is false in the second case.
fn find_settings(request: &StressRequest) -> Result<(Option<FolderSettings>, bool)> {
    let overrides = &request.overrides;
    let is_built_in = overrides.problem.is_some();
    // A package's settings are for its own problem, so they do not apply to a built-in problem's inputs.
    let applies = |setting: &FolderSettings| setting.package.is_none() || !is_built_in;
    if let Some(setting) = discover::settings_for_folder(&request.out, overrides)?.filter(applies) {
        return Ok((Some(setting), true));
    }
    if !is_built_in && let Some(setting) = discover::settings_for_folder(Path::new("."), overrides)? {
        return Ok((Some(setting), false));
    }
    Ok((None, true))
}

fn solution_recipe(path: &Path, spec: &CaseSpec, package: Option<&Package>) -> Recipe {
    Recipe { tool_settings: Arc::clone(&spec.tool_settings), ..recipe_for(path, package) }
}

/// Chooses the solution that makes the answers. A built-in problem or an interactor can do without one.
fn reference_recipe(
    request: &StressRequest,
    spec: &CaseSpec,
    package: Option<&Package>,
) -> Result<Option<Recipe>> {
    if request.overrides.problem.is_some() {
        return Ok(None);
    }
    let requested = request.reference.as_deref().map(|path| solution_recipe(path, spec, package));
    let reference = requested.or(spec.validation.reference.clone());
    if reference.is_none() && spec.is_batch() && spec.checking.problem.is_none() {
        return Err(Error::setup(match request.generator {
            Some(_) => {
                "--generator needs --reference, since no package or set here names a reference solution"
            }
            None => {
                "give --problem, or --generator and --reference, since no package or set here names a reference solution"
            }
        }));
    }
    Ok(reference)
}

/// Derives a package's time limit as `run` does, by judging the solution on one `case` of it.
fn derive_time_limit(
    request: &StressRequest,
    package: &Package,
    case: &Case,
    cancel: &Cancel,
) -> Result<Option<Duration>> {
    let mut plan = Plan::new(Request {
        paths: vec![package.path.clone()],
        filter: vec![Glob::new(&globset::escape(&case.id)).map_err(Error::setup)?],
        programs: vec![request.solution.clone()],
        ..Request::default()
    })?;
    let mut progress = ProgressSink::default();
    let harness = Harness::new(request.isolation, cancel)?;
    let report = harness.run(&mut plan, RunOptions::default(), |event| progress.take(event))?.report;
    cancel.check()?;
    if let Some(result) = report.results.iter().find(|result| !result.verdict.is_judged()) {
        return Err(Error::setup(result.explanation()));
    }
    let group = report.groups.iter().find(|group| group.name == case.spec.scoring.group);
    Ok(group.and_then(|group| group.time_limit_ms).map(|millis| Duration::from_secs_f64(millis / 1000.0)))
}

/// Discovers the cases of a configured set. That fails if it has none yet, and its folder is then protected as a whole.
fn cases_in(folder: &Path, overrides: &SettingsLayer) -> Suite {
    discover::discover(&[folder.into()], overrides, &[])
        .unwrap_or_else(|_| Suite { case_folders: vec![folder.into()], ..Suite::default() })
}
