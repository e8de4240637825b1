//! Decides which solutions are judged on which cases.

use std::collections::HashMap;
use std::ops::Range;
use std::path::Path;
use std::sync::OnceLock;

use super::forms::Forms;
use super::{OlderProgram, Plan, choosing, expecting, naming};
use crate::error::{Error, Result};
use crate::files;
use crate::lms::Submission;
use crate::model::{CourseSystem, Fingerprint, Package, PackageSolution, Recipe, Solution, Suite};

/// Where a solution comes from.
pub(super) enum SolutionSource<'a> {
    BuiltIn,
    Outputs(&'a Path),
    Command(&'a str),
    /// The user's own, with the package that all the cases belong to, if there is one.
    Program(Box<Recipe>, Option<&'a Package>),
    /// Likewise, from `--submissions`.
    Student(&'a Submission, Box<Recipe>, Option<&'a Package>),
    InPackage(&'a PackageSolution, &'a Package),
}

impl SolutionSource<'_> {
    /// As the user knows it.
    pub(super) fn path(&self) -> Option<&Path> {
        match self {
            Self::BuiltIn | Self::Command(_) => None,
            Self::Outputs(folder) => Some(folder),
            Self::Program(recipe, _) => Some(&recipe.path),
            Self::Student(hand_in, ..) => Some(&hand_in.place),
            Self::InPackage(own, _) => Some(&own.recipe.path),
        }
    }

    /// Set if it has to be built.
    pub(super) fn recipe(&self) -> Option<&Recipe> {
        match self {
            Self::Program(recipe, _) | Self::Student(_, recipe, _) => Some(recipe),
            Self::InPackage(own, _) if own.skip.is_none() => Some(&own.recipe),
            _ => None,
        }
    }

    pub(super) fn starts_processes(&self) -> bool {
        !matches!(self, Self::BuiltIn | Self::Outputs(_))
    }
}

/// The part that a solution has in a run.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Part {
    Reported,
    /// A whole run would report it. It may still be run to derive its package's time limit.
    LeftOut,
    /// It is there only for that.
    ForTiming,
}

pub(super) struct PlannedSolution<'a> {
    /// What the report says of it, as far as that is known before it is built.
    pub(super) record: Solution,
    pub(super) source: SolutionSource<'a>,
    /// Indices into the suite's cases.
    pub(super) cases: Range<usize>,
    pub(super) part: Part,
    pub(super) forms: OnceLock<Forms>,
}

/// Every solution that has a part in the plan, with its name and what is expected of it.
pub(super) fn list(plan: &Plan) -> Result<Vec<PlannedSolution<'_>>> {
    let mut solutions = named(sources(plan)?, Part::Reported, &plan.suite);
    expecting::apply(&mut solutions, &plan.suite, &plan.request.expect)?;
    choosing::apply(plan, &mut solutions)?;
    solutions.extend(named(sources_for_timing(plan), Part::ForTiming, &plan.suite));
    Ok(solutions)
}

/// The program whose speed the run's solution is held against.
pub(super) fn older(plan: &Plan) -> Result<Option<PlannedSolution<'_>>> {
    let source = match &plan.request.speed.older {
        None => return Ok(None),
        Some(OlderProgram::Command(line)) => SolutionSource::Command(line),
        Some(OlderProgram::Path(path)) => {
            let package = sole_package(&plan.suite)?;
            SolutionSource::Program(Box::new(named_recipe(plan, path, package)), package)
        }
    };
    Ok(named(vec![source], Part::ForTiming, &plan.suite).pop())
}

fn named_recipe(plan: &Plan, path: &Path, package: Option<&Package>) -> Recipe {
    let recipe = recipe_for(path, package);
    Recipe { entry: plan.request.entry.clone().or(recipe.entry), ..recipe }
}

fn named<'a>(sources: Vec<SolutionSource<'a>>, part: Part, suite: &Suite) -> Vec<PlannedSolution<'a>> {
    let names = naming::distinct_names(&sources);
    sources
        .into_iter()
        .zip(names)
        .map(|(source, name)| PlannedSolution::new(source, name, part, suite))
        .collect()
}

/// Those of a whole run.
pub(super) fn sources(plan: &Plan) -> Result<Vec<SolutionSource<'_>>> {
    let Plan { request, suite, class, .. } = plan;
    let mut sources = Vec::new();
    if !request.names_solutions() {
        if !suite.plain_cases().is_empty() {
            sources.push(SolutionSource::BuiltIn);
        }
        for package in suite.selected_packages() {
            sources.extend(package.solutions.iter().map(|own| SolutionSource::InPackage(own, package)));
        }
        return Ok(sources);
    }
    let hand_ins: HashMap<&Path, &Submission> = class.hand_ins.iter().map(|own| (&*own.path, own)).collect();
    for path in &request.programs {
        let package = sole_package(suite)?;
        let recipe = named_recipe(plan, path, package);
        sources.push(match hand_ins.get(&**path) {
            Some(hand_in) => SolutionSource::Student(hand_in, Box::new(recipe), package),
            None => SolutionSource::Program(Box::new(recipe), package),
        });
    }
    sources.extend(request.commands.iter().map(|line| SolutionSource::Command(line)));
    sources.extend(request.outputs.iter().map(|folder| SolutionSource::Outputs(folder)));
    Ok(sources)
}

/// One of the package's own solutions is built as the package says, also when the user names it.
pub(crate) fn recipe_for(path: &Path, package: Option<&Package>) -> Recipe {
    let Some(package) = package else { return Recipe::at(path) };
    let location = files::location(path);
    let own = package.solutions.iter().find(|own| files::location(&own.recipe.path) == location);
    let base = own.map_or(&package.recipe, |own| &own.recipe);
    Recipe { path: path.into(), ..base.clone() }
}

/// The package that holds all of the cases, if one does. A package that adds to each solution must be that one.
fn sole_package(suite: &Suite) -> Result<Option<&Package>> {
    if let Some(first) = suite.packages.first()
        && first.cases.len() == suite.cases.len()
    {
        return Ok(Some(first));
    }
    match suite.packages.iter().find(|package| package.recipe.adds_files() || package.takes_answers) {
        Some(package) => Err(Error::content(
            &package.path,
            None,
            "this package adds to each solution, so judge it by itself",
        )),
        None => Ok(None),
    }
}

/// The user's programs need a time limit, which may have to come from a package's own solutions.
fn sources_for_timing(plan: &Plan) -> Vec<SolutionSource<'_>> {
    let mut sources = Vec::new();
    if !plan.request.names_programs() {
        return sources;
    }
    for package in plan.suite.selected_packages().filter(|package| plan.suite.derives_time_limit(package)) {
        let bounding = package.solutions.iter().filter(|own| !own.lower_bound.is_empty());
        sources.extend(bounding.map(|own| SolutionSource::InPackage(own, package)));
    }
    sources
}

impl<'a> PlannedSolution<'a> {
    fn new(source: SolutionSource<'a>, name: String, part: Part, suite: &Suite) -> Self {
        let mut record = Solution { name: name.into(), ..Solution::default() };
        let mut cases = 0..suite.cases.len();
        match &source {
            SolutionSource::BuiltIn => cases = suite.plain_cases(),
            SolutionSource::Student(hand_in, ..) => {
                record.student.clone_from(&hand_in.student);
                record.remarks.clone_from(&hand_in.remarks);
            }
            SolutionSource::InPackage(own, package) => {
                cases = package.cases.clone();
                record.scope = package.scope.clone();
                record.expect = own.expect.clone();
            }
            _ => {}
        }
        Self { record, source, cases, part, forms: OnceLock::new() }
    }

    /// A hash of its path from the current folder, which is the same in every checkout.
    pub(super) fn origin(&self, suite: &Suite) -> Option<Fingerprint> {
        // An archive is unpacked to another folder each time.
        if suite.is_unpacked() && self.in_package().is_some() {
            return None;
        }
        // A student is the same in every download.
        if let Some(student) = &self.record.student
            && student.system != CourseSystem::Git
        {
            let name = files::name_text(self.source.path()?.file_name()?);
            return Some(Fingerprint::of(
                format!("{}\0{}", student.system, student.identity(&name)).as_bytes(),
            ));
        }
        let location = files::location(self.source.path()?);
        Some(Fingerprint::of(files::from_here(&location).as_os_str().as_encoded_bytes()))
    }

    pub(super) fn is_reported(&self) -> bool {
        self.part == Part::Reported
    }

    /// Set if a package brought it.
    pub(super) fn in_package(&self) -> Option<&'a PackageSolution> {
        match self.source {
            SolutionSource::InPackage(own, _) => Some(own),
            _ => None,
        }
    }
}
