//! Sorts a suite's cases by problem, and says which solutions each problem has.

use std::path::Path;

use crate::engine::recipe_for;
use crate::error::{Error, Result};
use crate::files;
use crate::model::{Case, Package, PackageSolution, Recipe, Suite};

/// One problem.
pub(super) struct Subject<'a> {
    /// Empty if it is the only one.
    pub(super) name: String,
    /// Never empty.
    pub(super) cases: Vec<&'a Case>,
    pub(super) package: Option<&'a Package>,
}

/// The cases of plain folders are one problem where they have one reference solution.
pub(super) fn subjects<'a>(suite: &'a Suite, has_own_reference: bool) -> Vec<Subject<'a>> {
    let problem_of = |case: &'a Case| {
        let reference = case.spec.validation.reference.as_ref().filter(|_| !has_own_reference);
        (
            reference.map(|recipe| files::location(&recipe.path)),
            case.spec.checking.problem.map(|problem| problem.name()),
        )
    };
    let mut subjects: Vec<Subject> = Vec::new();
    let selected: Vec<&Case> = suite.cases[suite.plain_cases()].iter().filter(|case| case.selected).collect();
    for run in selected.chunk_by(|left, right| left.shares_spec(right)) {
        match subjects.iter_mut().find(|subject| problem_of(subject.cases[0]) == problem_of(run[0])) {
            Some(subject) => subject.cases.extend(run),
            None => subjects.push(Subject { name: String::new(), cases: run.into(), package: None }),
        }
    }
    for subject in &mut subjects {
        let ids = subject.cases.iter().map(|case| files::folder_of(Path::new(&*case.id)));
        subject.name = files::name_text(files::common_folder(ids));
    }
    for package in suite.selected_packages() {
        let cases = suite.cases[package.cases.clone()].iter().filter(|case| case.selected).collect();
        subjects.push(Subject { name: package.scope.to_string(), cases, package: Some(package) });
    }
    if let [only] = &mut subjects[..] {
        only.name.clear();
    }
    subjects
}

impl<'a> Subject<'a> {
    /// Its settings hold for an input that comes from no case. Later groups tend to allow more.
    pub(super) fn model(&self) -> &'a Case {
        self.cases[self.cases.len() - 1]
    }

    /// The solutions that must pass every case, the likeliest to be right first. `chosen` goes before all.
    pub(super) fn accepted(&self, chosen: Option<&Path>) -> Result<Vec<Recipe>> {
        let chosen = chosen.map(|path| recipe_for(path, self.package));
        let must_pass = |own: &&PackageSolution| {
            own.expect.iter().any(|rule| rule.cases.is_none() && !rule.permits_a_failure())
        };
        let others = self.solutions().filter(must_pass).map(|own| own.recipe.clone());
        let mut recipes: Vec<Recipe> = Vec::new();
        for recipe in chosen.into_iter().chain(self.model().spec.validation.reference.clone()).chain(others) {
            if !recipes.iter().any(|earlier| files::location(&earlier.path) == files::location(&recipe.path))
            {
                recipes.push(self.as_setters(recipe));
            }
        }
        if recipes.is_empty() {
            let place =
                self.package.map_or(files::folder_of(self.model().input_place()), |package| &package.path);
            let cause = "there is no reference solution to make mistakes in; name one with --reference";
            return Err(Error::content(place, None, cause));
        }
        Ok(recipes)
    }

    /// Those that some case should fail, for another reason than time.
    pub(super) fn known_wrong(&self) -> Vec<Recipe> {
        let is_wrong = |own: &&PackageSolution| {
            !own.upper_bound && own.expect.iter().any(|rule| rule.permits_a_failure())
        };
        self.solutions().filter(is_wrong).map(|own| self.as_setters(own.recipe.clone())).collect()
    }

    fn solutions(&self) -> impl Iterator<Item = &'a PackageSolution> {
        self.package.into_iter().flat_map(|package| &package.solutions).filter(|own| own.skip.is_none())
    }

    fn as_setters(&self, recipe: Recipe) -> Recipe {
        Recipe { is_jury_program: true, tool_settings: self.model().spec.tool_settings.clone(), ..recipe }
    }
}
