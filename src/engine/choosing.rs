//! Which solutions and cases a partial run keeps.

use std::collections::{HashMap, HashSet};
use std::path::Path;
use std::sync::Arc;

use super::Plan;
use super::solutions::{Part, PlannedSolution};
use crate::error::{Error, Result};
use crate::files;
use crate::model::{CaseResult, PathGlob, Report};
use crate::units::{counted, first_few};

const MOST_NAMED: usize = 12;

/// What went wrong in a run, by solution.
#[derive(Clone, Debug)]
pub(crate) struct Failures {
    by_solution: HashMap<Arc<str>, Failed>,
    /// The results that were skipped after a failure, and may be failures too.
    skipped: usize,
}

#[derive(Clone, Debug)]
enum Failed {
    Cases(HashSet<Arc<str>>),
    /// It did not do what was expected of it, which only all of its cases can show.
    Whole,
}

impl Failures {
    pub(crate) fn of(report: &Report) -> Self {
        let mut failures = HashMap::new();
        for grade in report.grades.iter().filter(|grade| !grade.unmet.is_empty()) {
            failures.insert(grade.solution.clone(), Failed::Whole);
        }
        for results in report.by_solution() {
            let surprises = results.iter().filter(|result| result.is_unexpected_failure());
            let cases: HashSet<Arc<str>> = surprises.map(|result| result.case.clone()).collect();
            if !cases.is_empty() {
                failures.entry(results[0].solution.clone()).or_insert(Failed::Cases(cases));
            }
        }
        for slowdown in report.slowdowns() {
            let failed = failures.entry(slowdown.solution.clone()).or_insert(Failed::Cases(HashSet::new()));
            if let Failed::Cases(cases) = failed {
                cases.insert(slowdown.case.clone());
            }
        }
        Self { by_solution: failures, skipped: skipped_after_failures(report) }
    }

    pub(crate) fn has_skipped(&self) -> bool {
        self.skipped > 0
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.by_solution.is_empty()
    }

    pub(crate) fn holds(&self, solution: &str, case: &str) -> bool {
        match self.by_solution.get(solution) {
            Some(Failed::Cases(cases)) => cases.contains(case),
            Some(Failed::Whole) => true,
            None => false,
        }
    }

    /// The names of the solutions that failed and are not among `solutions`.
    fn others<'a>(&self, solutions: impl Iterator<Item = &'a PlannedSolution<'a>>) -> Vec<&str> {
        let known: HashSet<&str> = solutions.map(|solution| &*solution.record.name).collect();
        let mut names: Vec<&str> =
            self.by_solution.keys().map(|name| &**name).filter(|name| !known.contains(name)).collect();
        names.sort_unstable();
        names
    }
}

/// What a lazy run spared a solution that failed as expected is not in doubt.
fn skipped_after_failures(report: &Report) -> usize {
    let mut skipped = 0;
    for results in report.by_solution() {
        let is_as_expected = results.iter().any(|result| result.expected)
            && !results.iter().any(CaseResult::is_unexpected_failure);
        let is_in_doubt = |result: &&CaseResult| {
            result.message() == Some(CaseResult::SKIPPED_BY_FAIL_FAST) || (result.spared && !is_as_expected)
        };
        skipped += results.iter().filter(is_in_doubt).count();
    }
    skipped
}

/// What a run of earlier failures leaves open, so that its pass is not taken for more.
pub(super) fn unanswered(plan: &Plan, solutions: &[PlannedSolution]) -> Vec<String> {
    let Some(failures) = &plan.only_failed else { return Vec::new() };
    let mut notes = vec!["--only-failed judged only what had failed before".to_string()];
    let others = failures.others(solutions.iter().filter(|solution| solution.is_reported()));
    if !others.is_empty() {
        notes.push(format!("the failures of {} were not judged again", listed(others)));
    }
    if failures.has_skipped() {
        notes.push(format!("still not judged: {} that had been skipped", counted(failures.skipped, "case")));
    }
    notes
}

/// Marks the solutions that the request leaves out. It is an error to ask for what is not there.
pub(super) fn apply(plan: &Plan, solutions: &mut [PlannedSolution]) -> Result<()> {
    if !plan.request.only.is_empty() {
        keep_named(&plan.request.only, solutions)?;
    }
    match &plan.only_failed {
        Some(failures) => keep_failed(plan, failures, solutions),
        None => Ok(()),
    }
}

fn keep_named(patterns: &[String], solutions: &mut [PlannedSolution]) -> Result<()> {
    let mut is_kept = vec![false; solutions.len()];
    for pattern in patterns {
        let glob = PathGlob::new(pattern).map_err(|cause| Error::setup(format!("--only: {cause}")))?;
        let mut has_match = false;
        for (solution, is_kept) in solutions.iter().zip(&mut is_kept) {
            let is_match = is_named(pattern, &glob, solution);
            *is_kept |= is_match;
            has_match |= is_match;
        }
        if !has_match {
            let names = listed(solutions.iter().map(|solution| &*solution.record.name).collect());
            return Err(Error::setup(format!("--only: no solution matches `{pattern}`; there are {names}")));
        }
    }
    for (solution, is_kept) in solutions.iter_mut().zip(is_kept) {
        if !is_kept {
            solution.part = Part::LeftOut;
        }
    }
    Ok(())
}

/// By its name, by its student's id or name, by any ending of its path, or by a folder that it lies in.
fn is_named(pattern: &str, glob: &PathGlob, solution: &PlannedSolution) -> bool {
    let name = &*solution.record.name;
    if name == pattern || glob.matches(name) {
        return true;
    }
    if let Some(student) = &solution.record.student {
        let members = student.members.iter().flat_map(|member| [&member.name, &member.id, &member.email]);
        if members.chain([&student.id, &student.name]).any(|own| own.eq_ignore_ascii_case(pattern)) {
            return true;
        }
    }
    let Some(path) = solution.source.path() else { return false };
    let location = files::location(path);
    let parts: Vec<String> = location.iter().skip(1).map(files::name_text).collect();
    (0..parts.len()).any(|start| glob.matches(&parts[start..].join("/")))
        || files::folder_of(&location).ends_with(pattern)
        || location.starts_with(files::location(Path::new(pattern)))
}

fn keep_failed(plan: &Plan, failures: &Failures, solutions: &mut [PlannedSolution]) -> Result<()> {
    for solution in solutions.iter_mut() {
        let mut cases = plan.suite.cases[solution.cases.clone()].iter();
        if !cases.any(|case| case.selected && failures.holds(&solution.record.name, &case.id)) {
            solution.part = Part::LeftOut;
        }
    }
    if solutions.iter().any(PlannedSolution::is_reported) {
        return Ok(());
    }
    let cause = match failures.others(solutions.iter()) {
        names if names.is_empty() => {
            "none of the last run's failures is among the chosen solutions and cases".into()
        }
        names => format!("the last run's failures are of {}; name the same solutions again", listed(names)),
    };
    Err(Error::setup(format!("--only-failed: {cause}")))
}

fn listed(names: Vec<&str>) -> String {
    if names.is_empty() { "none".into() } else { first_few(names.into_iter(), MOST_NAMED) }
}
