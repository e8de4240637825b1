//! Lists the solutions of a run, and gives each one a name and a range of cases.

use std::collections::HashMap;
use std::ops::Range;
use std::path::Path;

use super::request::{BaselineSolution, Request};
use crate::error::{Error, Result};
use crate::files;
use crate::lms::{Class, Submission};
use crate::model::{
    CourseSystem, Expectation, Fingerprint, Package, PackageSolution, Recipe, Solution, Suite,
};
use crate::scoring::Expectations;

/// A solution of a run, before it is built.
pub(crate) struct PlannedSolution<'a> {
    /// What the report says about it, as far as that is known before the build.
    pub(crate) record: Solution,
    pub(crate) source: SolutionSource<'a>,
    /// The indices of the suite's cases that it is judged on.
    pub(crate) cases: Range<usize>,
    pub(crate) participation: Participation,
}

/// Where a solution comes from.
pub(crate) enum SolutionSource<'a> {
    /// The solvers of the built-in problems.
    BuiltIn,
    /// A folder given to `--outputs`.
    Outputs(&'a Path),
    /// A command line given to `--command`.
    Command(&'a str),
    /// A program given to `--solution`, with the package that all the cases belong to, if there is one.
    Program(Box<Recipe>, Option<&'a Package>),
    /// A student's submission from `--submissions`, or an archive given to `--solution`, with the package likewise.
    Student(&'a Submission, Box<Recipe>, Option<&'a Package>),
    /// One of a package's own submissions.
    InPackage(&'a PackageSolution, &'a Package),
}

/// The part that a solution takes in a run.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Participation {
    /// It is judged and reported.
    Reported,
    /// A whole run would report it, but this one does not. It may still be timed to derive its package's limit.
    LeftOut,
    /// It is only timed, to derive a limit or to compare speed.
    OnlyTimed,
}

impl SolutionSource<'_> {
    /// The solution's path, as the user knows it.
    pub(crate) fn path(&self) -> Option<&Path> {
        match self {
            Self::BuiltIn | Self::Command(_) => None,
            Self::Outputs(folder) => Some(folder),
            Self::Program(recipe, _) => Some(&recipe.path),
            Self::Student(submission, ..) => Some(&submission.display_path),
            Self::InPackage(solution, _) => Some(&solution.recipe.path),
        }
    }

    /// How to build the solution, if it has sources.
    pub(crate) fn recipe(&self) -> Option<&Recipe> {
        match self {
            Self::Program(recipe, _) | Self::Student(_, recipe, _) => Some(recipe),
            Self::InPackage(solution, _) if solution.skip.is_none() => Some(&solution.recipe),
            _ => None,
        }
    }

    /// Whether judging the solution means running a program.
    pub(crate) fn starts_processes(&self) -> bool {
        !matches!(self, Self::BuiltIn | Self::Outputs(_))
    }
}

impl<'a> PlannedSolution<'a> {
    fn new(source: SolutionSource<'a>, name: String, participation: Participation, suite: &Suite) -> Self {
        let mut record = Solution { name: name.into(), ..Solution::default() };
        let mut cases = 0..suite.cases.len();
        match &source {
            SolutionSource::BuiltIn => cases = suite.plain_cases(),
            SolutionSource::Student(submission, ..) => {
                record.student.clone_from(&submission.student);
                record.notes.clone_from(&submission.notes);
                record.work = Some(submission.work);
            }
            SolutionSource::InPackage(solution, package) => {
                cases = package.cases.clone();
                record.scope = package.scope.clone();
                record.expect = solution.expect.clone();
            }
            _ => {}
        }
        Self { record, source, cases, participation }
    }

    pub(crate) fn is_reported(&self) -> bool {
        self.participation == Participation::Reported
    }

    /// What the package says about the solution, if it is one of a package's own submissions.
    pub(crate) fn in_package(&self) -> Option<&'a PackageSolution> {
        match self.source {
            SolutionSource::InPackage(solution, _) => Some(solution),
            _ => None,
        }
    }

    /// Whether the solution must pass every one of its cases, given these expectations of it.
    pub(crate) fn must_pass_under(&self, expect: &[Expectation], suite: &Suite) -> bool {
        let record = Solution { expect: expect.to_vec(), ..self.record.clone() };
        let expectations = Expectations::of(&record);
        let mut cases = suite.cases[self.cases.clone()].iter();
        !cases.any(|case| expectations.permits_failure_on(&case.id, &case.spec.scoring.group))
    }

    /// A hash that tells this solution from another of the same name in another run.
    ///
    /// It is made from the path relative to the current folder, so it is the same in every checkout.
    pub(crate) fn origin(&self, suite: &Suite) -> Option<Fingerprint> {
        // An archive is unpacked to a different folder each time.
        if suite.is_unpacked() && self.in_package().is_some() {
            return None;
        }
        // A student is the same person in every download, wherever that was saved.
        if let Some(student) = &self.record.student
            && student.system != CourseSystem::Git
        {
            let name = files::name_text(self.source.path()?.file_name()?);
            return Some(Fingerprint::of(
                format!("{}\0{}", student.system, student.identity(&name)).as_bytes(),
            ));
        }
        let location = files::resolve_parent(self.source.path()?);
        Some(Fingerprint::of(files::relative_to_current_dir(&location).as_os_str().as_encoded_bytes()))
    }
}

/// The solutions that a whole run reports.
pub(super) fn of_whole_run<'a>(
    request: &'a Request,
    suite: &'a Suite,
    class: &'a Class,
) -> Result<Vec<PlannedSolution<'a>>> {
    Ok(with_names(sources(request, suite, class)?, Participation::Reported, suite))
}

/// Where the solutions of a whole run come from.
pub(super) fn sources<'a>(
    request: &'a Request,
    suite: &'a Suite,
    class: &'a Class,
) -> Result<Vec<SolutionSource<'a>>> {
    let mut sources = Vec::new();
    if !request.names_solutions() {
        if !suite.plain_cases().is_empty() {
            sources.push(SolutionSource::BuiltIn);
        }
        for package in suite.selected_packages() {
            sources.extend(
                package.solutions.iter().map(|solution| SolutionSource::InPackage(solution, package)),
            );
        }
        return Ok(sources);
    }

    let submissions: HashMap<&Path, &Submission> =
        class.submissions.iter().map(|submission| (&*submission.path, submission)).collect();
    for path in &request.programs {
        let submission = submissions.get(&**path).copied().or_else(|| unpacked_copy(class, path));
        sources.push(named_program(request, suite, path, submission)?);
    }
    sources.extend(request.commands.iter().map(|line| SolutionSource::Command(line)));
    sources.extend(request.outputs.iter().map(|folder| SolutionSource::Outputs(folder)));
    Ok(sources)
}

/// The package submissions that must be timed, although they are not reported, to give the user's programs a limit.
pub(super) fn for_timing<'a>(request: &Request, suite: &'a Suite) -> Vec<PlannedSolution<'a>> {
    let mut sources = Vec::new();
    if request.names_programs() {
        for package in suite.selected_packages().filter(|package| suite.derives_time_limit(package)) {
            let timed = package.solutions.iter().filter(|solution| !solution.limit_setting_cases.is_empty());
            sources.extend(timed.map(|solution| SolutionSource::InPackage(solution, package)));
        }
    }
    with_names(sources, Participation::OnlyTimed, suite)
}

/// The solution given to `--baseline-solution` or `--baseline-command`.
pub(super) fn baseline_solution<'a>(
    request: &'a Request,
    suite: &'a Suite,
    class: &'a Class,
) -> Result<Option<PlannedSolution<'a>>> {
    let source = match &request.baseline_solution {
        None => return Ok(None),
        Some(BaselineSolution::Command(line)) => SolutionSource::Command(line),
        Some(BaselineSolution::Path(path)) => {
            named_program(request, suite, path, unpacked_copy(class, path))?
        }
    };
    Ok(with_names(vec![source], Participation::OnlyTimed, suite).pop())
}

/// The unpacked copy of the solution that the user named as `path`, if it has one.
fn unpacked_copy<'a>(class: &'a Class, path: &Path) -> Option<&'a Submission> {
    class.unpacked_solutions.iter().find(|solution| solution.display_path == path)
}

/// The program that the user named as `path`. If it was staged as `submission`, that is built in its place.
fn named_program<'a>(
    request: &Request,
    suite: &'a Suite,
    path: &Path,
    submission: Option<&'a Submission>,
) -> Result<SolutionSource<'a>> {
    let package = sole_package(suite)?;
    let recipe = recipe_for(submission.map_or(path, |submission| &submission.path), package);
    let recipe = Box::new(Recipe { entry: request.entry.clone().or(recipe.entry), ..recipe });
    Ok(match submission {
        Some(submission) => SolutionSource::Student(submission, recipe, package),
        None => SolutionSource::Program(recipe, package),
    })
}

/// The recipe for the solution at `path`. One of the package's own submissions is built as the package says.
pub(crate) fn recipe_for(path: &Path, package: Option<&Package>) -> Recipe {
    let Some(package) = package else { return Recipe::at(path) };
    let location = files::resolve_parent(path);
    let listed =
        package.solutions.iter().find(|solution| files::resolve_parent(&solution.recipe.path) == location);
    Recipe { path: path.into(), ..listed.map_or(&package.recipe, |solution| &solution.recipe).clone() }
}

/// The package that holds all of the cases, if one does.
///
/// A package that adds files to each solution cannot be judged together with other cases, so that is an error.
fn sole_package(suite: &Suite) -> Result<Option<&Package>> {
    if let Some(first) = suite.packages.first()
        && first.cases.len() == suite.cases.len()
    {
        return Ok(Some(first));
    }
    match suite.packages.iter().find(|package| package.recipe.adds_files() || package.is_output_only) {
        Some(package) => Err(Error::content(
            &package.path,
            None,
            "this package adds to each solution, so judge it by itself",
        )),
        None => Ok(None),
    }
}

/// Names each solution by its file or folder, with only as many parent folders as it takes to tell it from the others.
fn with_names<'a>(
    sources: Vec<SolutionSource<'a>>,
    participation: Participation,
    suite: &Suite,
) -> Vec<PlannedSolution<'a>> {
    let full_name = |source: &SolutionSource| match (source, source.path()) {
        (_, Some(path)) => files::resolve_parent(path).iter().skip(1).map(files::name_text).collect(),
        (SolutionSource::Command(line), None) => vec![line.to_string()],
        (_, None) => vec!["built-in".into()],
    };
    let names = shortest_distinct(&sources.iter().map(full_name).collect::<Vec<_>>());
    sources
        .into_iter()
        .zip(names)
        .map(|(source, name)| PlannedSolution::new(source, name, participation, suite))
        .collect()
}

/// For each path, given as its components, the shortest suffix that no other path has.
fn shortest_distinct(paths: &[Vec<String>]) -> Vec<String> {
    let mut uses = HashMap::<String, usize>::new();
    for suffix in paths.iter().flat_map(|path| suffixes(path)) {
        *uses.entry(suffix).or_default() += 1;
    }
    let name = |path: &Vec<String>| {
        suffixes(path).find(|suffix| uses[suffix] == 1).unwrap_or_else(|| path.join("/"))
    };
    paths.iter().map(name).collect()
}

/// The last component, the last two, and so on.
fn suffixes(path: &[String]) -> impl Iterator<Item = String> {
    (0..path.len()).rev().map(|start| path[start..].join("/"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_is_as_short_as_it_can_be() {
        let paths = ["x/a/main.c", "x/b/main.c", "x/b/other.c", "y/b/main.c", "b/main.c"];
        let full_names = paths.map(|path| path.split('/').map(String::from).collect());
        assert_eq!(
            shortest_distinct(&full_names),
            ["a/main.c", "x/b/main.c", "other.c", "y/b/main.c", "b/main.c"]
        );
    }
}
