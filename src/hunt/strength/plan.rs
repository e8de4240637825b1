//! Turns a request for `strength` into a suite, and splits the suite's cases by problem.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::time::Duration;

use crate::context::FileAccess;
use crate::error::{Error, IoContext, Result};
use crate::model::{Case, CaseSpec, GeneratorCall, Package, Recipe, SettingsLayer, Suite};
use crate::plan::recipe_for;
use crate::report::audience::Audience;
use crate::{discover, files};

/// What the user asked `strength` for.
pub(crate) struct StrengthRequest {
    pub(crate) paths: Vec<PathBuf>,
    /// The settings from the command line.
    pub(crate) overrides: SettingsLayer,
    /// The solution to mutate, in place of the set's reference solution.
    pub(crate) reference: Option<PathBuf>,
    /// The path and arguments of a generator to use besides the declared ones.
    pub(crate) generator: Option<(PathBuf, Vec<String>)>,
    /// The folder to save witnesses in. Without one they are saved in the cache.
    pub(crate) out: Option<PathBuf>,
    pub(crate) seed: u64,
    pub(crate) max_mutants: usize,
    /// How many new inputs to make. With `None` that depends on how fast the programs start.
    pub(crate) input_count: Option<usize>,
    /// The time allowed for each problem.
    pub(crate) budget: Duration,
    pub(crate) audience: Audience,
}

/// A request, with the cases that it refers to.
pub(crate) struct StrengthPlan {
    pub(crate) suite: Suite,
    pub(super) request: StrengthRequest,
    /// The request's generator, as a call with a seed.
    pub(super) generator: Option<GeneratorCall>,
    /// The paths of all solutions that may be run.
    solutions: Vec<PathBuf>,
    /// The request's generator and output folder, which solutions may not read.
    private: Vec<PathBuf>,
}

/// The selected cases of one problem. Each problem is measured separately.
pub(super) struct ProblemCases<'a> {
    /// The problem's name in messages and under `--out`. It is empty if there is only one problem.
    pub(super) name: String,
    /// There is always at least one.
    pub(super) cases: Vec<&'a Case>,
    pub(super) package: Option<&'a Package>,
    /// A case with the settings for new inputs that are not derived from any case. It is made on first use.
    default_case: OnceLock<Case>,
}

impl StrengthPlan {
    /// Discovers the cases, and checks the paths in the request.
    pub(crate) fn new(request: StrengthRequest) -> Result<Self> {
        let suite = discover(&request)?;
        if let Some(out) = request.out.as_ref().filter(|out| out.exists() && !out.is_dir()) {
            return Err(Error::content(out, None, "--out needs a folder, and this is a file"));
        }
        let mut generator = None;
        if let (Some((path, arguments)), Some(spec)) = (&request.generator, suite.specs().last()) {
            path.metadata().cannot("read the generator", path)?;
            let call = GeneratorCall::new(spec.recipe_for_generator(path.clone()).into(), arguments.clone());
            generator = Some(GeneratorCall { seed: Some(request.seed), ..call });
        }
        let submissions = suite.packages.iter().flat_map(|package| &package.solutions);
        let solutions =
            submissions.map(|solution| &solution.recipe.path).chain(&request.reference).cloned().collect();
        let private = generator.iter().map(|call| &call.recipe.path).chain(&request.out).cloned().collect();
        Ok(Self { suite, request, generator, solutions, private })
    }

    /// What solutions and their mutants may not read, besides the files of `suite`.
    pub(crate) fn file_access(&self) -> FileAccess<'_> {
        FileAccess { solutions: &self.solutions, private: &self.private, ..FileAccess::default() }
    }

    /// Splits the selected cases by problem.
    ///
    /// Each package is one problem. Plain cases belong together if they have the same reference solution and the same
    /// built-in problem.
    pub(super) fn problems(&self) -> Result<Vec<ProblemCases<'_>>> {
        let Self { suite, request, .. } = self;
        let identity = |case: &Case| {
            let reference = case.spec.validation.reference.as_ref().filter(|_| request.reference.is_none());
            let built_in = case.spec.checking.problem.map(|problem| problem.name());
            (reference.map(|recipe| files::resolve_parent(&recipe.path)), built_in)
        };
        let mut problems: Vec<ProblemCases> = Vec::new();
        let plain: Vec<&Case> =
            suite.cases[suite.plain_cases()].iter().filter(|case| case.selected).collect();
        for cases in plain.chunk_by(|left, right| left.shares_spec(right)) {
            match problems.iter_mut().find(|problem| identity(problem.cases[0]) == identity(cases[0])) {
                Some(problem) => problem.cases.extend(cases),
                None => problems.push(ProblemCases::new(String::new(), cases.into(), None)),
            }
        }
        for problem in &mut problems {
            let folders = problem.cases.iter().map(|case| files::folder_of(Path::new(&*case.id)));
            problem.name = files::name_text(files::common_folder(folders));
        }
        for package in suite.selected_packages() {
            let cases = suite.cases[package.cases.clone()].iter().filter(|case| case.selected).collect();
            problems.push(ProblemCases::new(package.scope.to_string(), cases, Some(package)));
        }

        if let [only] = &mut problems[..] {
            only.name.clear();
        }
        if problems.len() > 1 && (request.reference.is_some() || request.generator.is_some()) {
            let names: Vec<&str> = problems.iter().map(|problem| problem.name.as_str()).collect();
            let names = names.join(", ");
            return Err(Error::setup(format!(
                "--reference and --generator are for one problem, but there are {names}"
            )));
        }
        Ok(problems)
    }
}

/// Finds the cases. The requested reference solution makes declared answers only if the set names none for that.
fn discover(request: &StrengthRequest) -> Result<Suite> {
    let paths_to_skip = request.reference.as_slice();
    let suite = discover::discover(&request.paths, &request.overrides, paths_to_skip)?;
    if let Some(tests) = suite.test_suites.first().filter(|_| suite.cases.is_empty()) {
        return Err(tests.error("holds unit tests, and `strength` measures only cases with an input"));
    }
    let Some(path) = &request.reference else { return Ok(suite) };
    path.metadata().cannot("read the reference solution", path)?;
    let needs_reference = |case: &Case| case.declared.is_some() && case.spec.validation.reference.is_none();
    if !suite.cases.iter().any(needs_reference) {
        return Ok(suite);
    }
    let overrides = SettingsLayer { reference: Some(Recipe::at(path)), ..request.overrides.clone() };
    discover::discover(&request.paths, &overrides, paths_to_skip)
}

impl<'a> ProblemCases<'a> {
    fn new(name: String, cases: Vec<&'a Case>, package: Option<&'a Package>) -> Self {
        Self { name, cases, package, default_case: OnceLock::new() }
    }

    /// A case whose settings apply to a new input that is not derived from any case.
    ///
    /// They are those of the last case, since later groups tend to have wider constraints. Such an input holds nothing of
    /// that case, so it is hidden only if it is run with the arguments or files of a hidden case.
    pub(super) fn default_case(&self) -> &Case {
        self.default_case.get_or_init(|| {
            let last = self.cases[self.cases.len() - 1];
            let mut spec = CaseSpec::clone(&last.spec);
            spec.hidden &= !spec.io.arguments.is_empty() || spec.io.files.is_some() || spec.extras.is_some();
            Case {
                is_secret: last.is_secret,
                ..Case::new(last.id.clone(), last.input_location().into(), None, spec.into())
            }
        })
    }

    /// Lists the solutions that must pass every case, in order of trust: the `requested` one, the set's reference
    /// solution, and the package's accepted submissions. It is an error if there are none.
    pub(super) fn accepted_recipes(&self, requested: Option<&Path>) -> Result<Vec<Recipe>> {
        let spec = &self.default_case().spec;
        let requested = requested.map(|path| recipe_for(path, self.package));
        let submissions = self.package.iter().flat_map(|package| package.accepted_recipes()).cloned();
        let mut recipes: Vec<Recipe> = Vec::new();
        for recipe in requested.into_iter().chain(spec.validation.reference.clone()).chain(submissions) {
            if !recipes
                .iter()
                .any(|earlier| files::resolve_parent(&earlier.path) == files::resolve_parent(&recipe.path))
            {
                recipes.push(Recipe {
                    is_jury_program: true,
                    tool_settings: spec.tool_settings.clone(),
                    ..recipe
                });
            }
        }
        if recipes.is_empty() {
            let case_folder = files::folder_of(self.default_case().input_location());
            let path = self.package.map_or(case_folder, |package| &package.path);
            let cause = "there is no reference solution to mutate; name one with --reference";
            return Err(Error::content(path, None, cause));
        }
        Ok(recipes)
    }
}
