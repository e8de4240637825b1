//! Chooses the solutions and cases of a partial run, for `--only` and `--only-failed`.

use std::collections::{HashMap, HashSet};
use std::path::Path;
use std::sync::Arc;

use super::solutions::{Participation, PlannedSolution};
use crate::error::{Error, Result};
use crate::files;
use crate::model::{CaseResult, PathGlob, Report, Suite};
use crate::units::{counted, list_solutions};

/// What failed in an earlier run.
#[derive(Clone, Debug)]
pub(crate) struct Failures {
    by_solution: HashMap<Arc<str>, Failed>,
    /// How many results were skipped after a failure, and might be failures too.
    skipped: usize,
}

/// What one solution failed.
#[derive(Clone, Debug)]
enum Failed {
    Cases(HashSet<Arc<str>>),
    /// It did not meet an expectation, which only a run on all of its cases can check.
    Expectation,
}

impl Failures {
    /// The unexpected failures, unmet expectations and slowdowns of `report`.
    pub(crate) fn of(report: &Report) -> Self {
        let mut by_solution = HashMap::new();
        for grade in report.grades.iter().filter(|grade| !grade.unmet.is_empty()) {
            by_solution.insert(grade.solution.clone(), Failed::Expectation);
        }
        let failed = report.results.iter().filter(|result| result.is_unexpected_failure());
        let failed = failed.map(|result| (&result.solution, &result.case));
        for (solution, case) in failed.chain(report.slowdowns().map(|speed| (&speed.solution, &speed.case))) {
            if let Failed::Cases(cases) =
                by_solution.entry(solution.clone()).or_insert(Failed::Cases(HashSet::new()))
            {
                cases.insert(case.clone());
            }
        }
        Self { by_solution, skipped: skipped_after_failures(report) }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.by_solution.is_empty()
    }

    pub(super) fn has_skipped(&self) -> bool {
        self.skipped > 0
    }

    /// Whether `solution` has to be judged on `case` again.
    pub(crate) fn contains(&self, solution: &str, case: &str) -> bool {
        match self.by_solution.get(solution) {
            Some(Failed::Cases(cases)) => cases.contains(case),
            Some(Failed::Expectation) => true,
            None => false,
        }
    }

    /// Leaves out the solutions that failed none of the selected cases. It is an error if that is all of them.
    pub(super) fn keep_failed(&self, suite: &Suite, solutions: &mut [PlannedSolution]) -> Result<()> {
        for solution in solutions.iter_mut() {
            let mut cases = suite.cases[solution.cases.clone()].iter();
            if !cases.any(|case| case.selected && self.contains(&solution.record.name, &case.id)) {
                solution.participation = Participation::LeftOut;
            }
        }
        if solutions.iter().any(PlannedSolution::is_reported) {
            return Ok(());
        }
        let cause = match self.solutions_not_among(solutions.iter()) {
            names if names.is_empty() => {
                "none of the last run's failures is among the chosen solutions and cases".into()
            }
            names => {
                format!("the last run's failures are of {}; name the same solutions again", listed(names))
            }
        };
        Err(Error::setup(format!("--only-failed: {cause}")))
    }

    /// The notes that say what a run of only these failures leaves open, so that its pass is not taken for more.
    pub(crate) fn notes(&self, solutions: &[PlannedSolution]) -> Vec<String> {
        let mut notes = vec!["--only-failed judged only what had failed before".to_string()];
        let others = self.solutions_not_among(solutions.iter().filter(|solution| solution.is_reported()));
        if !others.is_empty() {
            notes.push(format!("the failures of {} were not judged again", listed(others)));
        }
        if self.has_skipped() {
            notes.push(format!("still not judged: {} that had been skipped", counted(self.skipped, "case")));
        }
        notes
    }

    /// The names of the solutions that failed and are not among `solutions`.
    fn solutions_not_among<'a>(&self, solutions: impl Iterator<Item = &'a PlannedSolution<'a>>) -> Vec<&str> {
        let present: HashSet<&str> = solutions.map(|solution| &*solution.record.name).collect();
        let mut names: Vec<&str> =
            self.by_solution.keys().map(|name| &**name).filter(|name| !present.contains(name)).collect();
        names.sort_unstable();
        names
    }
}

/// Counts the results that `--fail-fast` or `--lazy` skipped, except those of a solution that failed as expected.
fn skipped_after_failures(report: &Report) -> usize {
    let mut skipped = 0;
    for results in report.by_solution() {
        let failed_as_expected = results.iter().any(|result| result.expected)
            && !results.iter().any(CaseResult::is_unexpected_failure);
        let is_open = |result: &&CaseResult| {
            result.message() == Some(CaseResult::SKIPPED_BY_FAIL_FAST)
                || (result.skipped_by_lazy && !failed_as_expected)
        };
        skipped += results.iter().filter(is_open).count();
    }
    skipped
}

/// Leaves out the solutions that match none of `patterns`. A pattern that matches no solution is an error.
pub(super) fn keep_named(patterns: &[String], solutions: &mut [PlannedSolution]) -> Result<()> {
    let mut kept = HashSet::new();
    for pattern in patterns {
        let glob = PathGlob::new(pattern).map_err(|cause| Error::setup(format!("--only: {cause}")))?;
        let matching: Vec<usize> =
            (0..solutions.len()).filter(|index| matches(pattern, &glob, &solutions[*index])).collect();
        if matching.is_empty() {
            let names = listed(solutions.iter().map(|solution| &*solution.record.name).collect());
            return Err(Error::setup(format!("--only: no solution matches `{pattern}`; there are {names}")));
        }
        kept.extend(matching);
    }
    for (index, solution) in solutions.iter_mut().enumerate() {
        if !kept.contains(&index) {
            solution.participation = Participation::LeftOut;
        }
    }
    Ok(())
}

/// Whether `pattern` is the solution's name, its student's id or name, a suffix of its path, or a folder that it is in.
fn matches(pattern: &str, glob: &PathGlob, solution: &PlannedSolution) -> bool {
    if solution.record.is_called(pattern) || glob.matches(&solution.record.name) {
        return true;
    }
    let Some(path) = solution.source.path() else { return false };
    let location = files::resolve_parent(path);
    let components: Vec<String> = location.iter().skip(1).map(files::name_text).collect();
    (0..components.len()).any(|start| glob.matches(&components[start..].join("/")))
        || files::folder_of(&location).ends_with(pattern)
        || location.starts_with(files::resolve_parent(Path::new(pattern)))
}

fn listed(names: Vec<&str>) -> String {
    if names.is_empty() { "none".into() } else { list_solutions(names.into_iter()) }
}
