//! Turns a [`Request`] into the list of jobs to judge. Nothing is built or run here.
//!
//! [`Plan::new`] discovers the cases and unpacks a class's submissions. [`Plan::solutions`] lists the solutions, each
//! with its name and what is expected of it, and marks those that `--only` or `--only-failed` leave out.
//! [`Plan::jobs`] pairs them with their cases, in the order of the report.
//!
//! A partial run plans the whole run first, and then leaves parts of it out. That is why its solutions get the same
//! names, expectations and time limits as they would in the whole run.

mod adjustments;
mod assignment;
mod expectations;
mod request;
mod selection;
mod sharding;
mod solutions;
mod unit_tests;

use std::collections::HashSet;
use std::path::{Path, PathBuf};

pub(crate) use assignment::entries_if_several;
pub(crate) use request::{BaselineSolution, Request};
pub(crate) use selection::Failures;
use sharding::Sharding;
pub(crate) use solutions::{Participation, PlannedSolution, SolutionSource, recipe_for};
pub(crate) use unit_tests::test_weights;

use crate::error::{Error, Result};
use crate::lms::Class;
use crate::model::{AdjustmentSheet, AssignedProblem, Case, Package, Report, Suite, TestList, TestSuite};
use crate::{discover, files};

/// A request, with the cases and the submissions that were found for it.
pub(crate) struct Plan {
    /// The request. Its `programs` include the class's submissions, and no solution is named twice.
    pub(crate) request: Request,
    pub(crate) suite: Suite,
    /// The students' submissions, and the unpacked copies of solutions that are archives.
    pub(crate) class: Class,
    pub(crate) sharding: Sharding,
    /// With `--only-failed`, the failures that are to be judged again.
    pub(crate) only_failed: Option<Failures>,
    /// The teacher's decisions about a class, once [`Plan::read_adjustments`] has read them.
    pub(crate) adjustments: Option<AdjustmentSheet>,
}

/// One solution on one case. A run can have millions of these, so the indices are kept small.
#[derive(Clone, Copy)]
pub(crate) struct Job {
    index: u32,
    solution: u32,
    case: u32,
    /// The job's index in the whole run, of which this run may be one shard.
    pub(crate) position: u32,
}

impl Job {
    /// A job of a run that is not sharded.
    pub(crate) fn new(index: usize, solution: usize, case: usize) -> Self {
        Self { index: index as u32, solution: solution as u32, case: case as u32, position: index as u32 }
    }

    /// The job's index in its list.
    pub(crate) fn index(self) -> usize {
        self.index as usize
    }

    /// An index into [`Plan::solutions`].
    pub(crate) fn solution(self) -> usize {
        self.solution as usize
    }

    /// An index into the suite's cases.
    pub(crate) fn case(self) -> usize {
        self.case as usize
    }
}

impl Plan {
    /// Finds the cases and the submissions for `request`.
    pub(crate) fn new(mut request: Request) -> Result<Self> {
        request.check_paths()?;
        if request.is_class() {
            request.flags.decodes_text = Some(true);
        }
        let mut suite = discover::discover(&request.paths, &request.flags, &request.paths_to_skip()?)?;
        tracing::debug!("Found {} cases and {} packages.", suite.cases.len(), suite.packages.len());

        // Unit tests can be selected only once they have been listed.
        let sharding =
            if suite.test_suites.is_empty() { select(&request, &mut suite)? } else { Sharding::default() };
        let class = assignment::gather_class(&request, &suite)?;
        // A student's archive that is also named as a solution is judged once, as the student's.
        if !class.unpacked_solutions.is_empty() {
            let students: HashSet<PathBuf> = class
                .submissions
                .iter()
                .map(|submission| files::resolve_parent(&submission.display_path))
                .collect();
            request.programs.retain(|path| !students.contains(&files::resolve_parent(path)));
        }
        request.programs.extend(class.submissions.iter().map(|submission| submission.path.clone()));
        request.drop_repeated_solutions();
        Ok(Self { request, suite, class, sharding, only_failed: None, adjustments: None })
    }

    /// Makes cases of the unit tests, and applies the filter and the shard. `list` finds the tests of one suite.
    pub(crate) fn add_unit_tests(&mut self, list: impl Fn(&TestSuite) -> Result<TestList>) -> Result<()> {
        for tests in std::mem::take(&mut self.suite.test_suites) {
            match list(&tests) {
                Err(error) if error.is_interrupted() => return Err(error),
                list => unit_tests::add(&mut self.suite, &tests, list),
            }
        }
        self.sharding = select(&self.request, &mut self.suite)?;
        Ok(())
    }

    /// Lists every solution that takes part in the run, including those that are only timed to derive a limit.
    pub(crate) fn solutions(&self) -> Result<Vec<PlannedSolution<'_>>> {
        let Self { request, suite, class, .. } = self;
        let mut listed = solutions::of_whole_run(request, suite, class)?;
        expectations::apply(&mut listed, suite, &request.expect)?;
        if let Some(sheet) = &self.adjustments {
            for PlannedSolution { record, .. } in &mut listed {
                record.adjustments = sheet.by_solution.get(&record.name).cloned().unwrap_or_default();
            }
        }
        if !request.only.is_empty() {
            selection::keep_named(&request.only, &mut listed)?;
        }
        if let Some(failures) = &self.only_failed {
            failures.keep_failed(suite, &mut listed)?;
        }
        listed.extend(solutions::for_timing(request, suite));
        Ok(listed)
    }

    /// How many solutions a whole run has. It is 0 if they cannot be listed, and running the plan then says why.
    pub(crate) fn solution_count(&self) -> usize {
        solutions::sources(&self.request, &self.suite, &self.class).map_or(0, |sources| sources.len())
    }

    /// The older program that the solution's speed is compared with, if the request names one.
    pub(crate) fn baseline_solution(&self) -> Result<Option<PlannedSolution<'_>>> {
        solutions::baseline_solution(&self.request, &self.suite, &self.class)
    }

    /// The jobs of this run in the order of the report: solution by solution, and case by case.
    pub(crate) fn jobs(&self, solutions: &[PlannedSolution]) -> Vec<Job> {
        let mut jobs = Vec::new();
        let mut position = 0;
        for (index, solution) in solutions.iter().enumerate().filter(|(_, solution)| solution.is_reported()) {
            for case in solution.cases.clone() {
                let Case { id, selected, .. } = &self.suite.cases[case];
                let name = &solution.record.name;
                if !selected || self.only_failed.as_ref().is_some_and(|failures| !failures.contains(name, id))
                {
                    continue;
                }
                if self.sharding.includes(case, id) {
                    jobs.push(Job { position, ..Job::new(jobs.len(), index, case) });
                }
                position += 1;
            }
        }
        jobs
    }

    /// Narrows the plan to what failed in `last`, the previous report in `report_folder`, as `--only-failed` does.
    ///
    /// It returns false if there is nothing to judge, because that run judged all of this plan and nothing failed.
    pub(crate) fn keep_only_failures(&mut self, last: Option<&Report>, report_folder: &Path) -> Result<bool> {
        let refuse = |cause| Err(Error::content(report_folder, None, format!("--only-failed: {cause}")));
        let Some(last) = last else { return refuse("there is no report of an earlier run here") };
        let failures = Failures::of(last);
        if !failures.is_empty() {
            self.only_failed = Some(failures);
            return Ok(true);
        }
        if !last.is_whole() || !last.coverage().gaps.is_empty() || failures.has_skipped() {
            return refuse(
                "no case failed in the last run, but it did not judge everything; run again without --only-failed",
            );
        }
        if !self.is_covered_by(last)? {
            return refuse(
                "the last run did not judge all of these solutions and cases; run without --only-failed first",
            );
        }
        Ok(false)
    }

    /// Whether `report` has a result for every job of this plan.
    fn is_covered_by(&self, report: &Report) -> Result<bool> {
        let judged: HashSet<(&str, &str)> =
            report.results.iter().map(|result| (&*result.solution, &*result.case)).collect();
        let is_covered = |solution: &PlannedSolution| {
            let name = &solution.record.name;
            let is_another_file =
                report.origins.get(name).is_some_and(|origin| solution.origin(&self.suite) != Some(*origin));
            let mut cases = self.suite.cases[solution.cases.clone()].iter().filter(|case| case.selected);
            !is_another_file && cases.all(|case| judged.contains(&(name, &case.id)))
        };
        Ok(self.solutions()?.iter().filter(|solution| solution.is_reported()).all(is_covered))
    }

    /// Whether a path, `--filter` or `--only-failed` leaves out some cases.
    pub(crate) fn is_filtered(&self) -> bool {
        self.only_failed.is_some() || self.suite.cases.iter().any(|case| !case.selected)
    }

    /// Whether this run judges every case of the suite.
    pub(crate) fn has_every_case(&self) -> bool {
        !self.is_filtered() && self.request.shard.is_none_or(|shard| shard.count == 1)
    }

    /// The problems of an assignment whose folders of cases name different entries. Otherwise this is empty.
    pub(crate) fn problems(&self) -> Vec<AssignedProblem> {
        assignment::problems(&self.request, &self.suite)
    }

    /// The indices of the declared cases that this run judges or derives a time limit from.
    pub(crate) fn declared_cases(&self) -> Vec<usize> {
        let suite = &self.suite;
        let timed: Vec<&Package> =
            suite.selected_packages().filter(|package| suite.derives_time_limit(package)).collect();
        let is_needed = |index: &usize| {
            let case = &suite.cases[*index];
            let is_timed = || timed.iter().any(|package| package.cases.contains(index));
            case.declared.is_some()
                && ((case.selected && self.sharding.includes(*index, &case.id)) || is_timed())
        };
        (0..suite.cases.len()).filter(is_needed).collect()
    }

    /// The path of every solution that may be built.
    pub(crate) fn program_paths(&self) -> Vec<PathBuf> {
        let in_packages = self.suite.packages.iter().flat_map(|package| &package.solutions);
        let mut paths = self.request.programs.clone();
        paths.extend(self.request.baseline_solution_path().cloned());
        paths.extend(self.class.unpacked_solutions.iter().map(|solution| solution.path.clone()));
        paths.extend(in_packages.map(|solution| solution.recipe.path.clone()));
        paths
    }

    /// The files and folders that the request and the cases' settings name, which `watch` has to watch.
    pub(crate) fn named_paths(&self) -> Vec<PathBuf> {
        let mut named = self.request.named_paths();
        named.extend(self.suite.packages.iter().map(|package| package.path.clone()));
        for spec in self.suite.specs() {
            named.extend(spec.adjustments.clone().filter(|_| self.request.is_class()));
            named.extend(spec.jury_programs().map(|jury| jury.recipe.path.clone()));
            named.extend(
                spec.tool_settings.allow_read.iter().chain(spec.tool_settings.teachers_folders()).cloned(),
            );
            named.extend(spec.tool_settings.tests.iter().flat_map(|tests| tests.reference.clone()));
            if let Some(folder) = &spec.validation.root_folder {
                let existing = discover::config::file_in(folder).ok().flatten();
                named.push(existing.unwrap_or_else(|| folder.join(discover::config::FILE_NAME)));
            }
        }
        for case in &self.suite.cases {
            named.extend(case.files().filter(|path| path.is_symlink()).map(files::resolve));
            if let Some(declaration) = &case.declared {
                named.extend(declaration.sources().into_iter().map(PathBuf::from));
                let validation = &case.spec.validation;
                let validators = validation.validators.iter().map(|validator| &validator.recipe);
                named.extend(validators.chain(&validation.reference).map(|recipe| recipe.path.clone()));
            }
            // A layout may keep a case's files outside the folders that were named.
            if let Some(extras) = &case.spec.extras {
                named.extend(case.files().filter(|path| path.exists()).map(PathBuf::from));
                named.extend(extras.provided_files.iter().map(|file| file.source.to_path_buf()));
            }
        }
        named.retain(|path| !self.is_temporary(path));
        named.sort_unstable();
        named.dedup();
        named
    }

    /// Whether `path` is in an unpacked copy of an archive, which is removed when the run ends.
    pub(crate) fn is_temporary(&self, path: &Path) -> bool {
        self.suite.is_temporary(path) || self.class.is_temporary(path)
    }
}

/// Deselects the cases that `--filter` leaves out, and shares the rest among the shards.
fn select(request: &Request, suite: &mut Suite) -> Result<Sharding> {
    let searched: Vec<String> = request.paths.iter().map(|path| path.display().to_string()).collect();
    suite.filter(&request.filter, &searched.join(", "))?;
    Sharding::new(request, suite)
}
