//! All of a report that is known before its results.

use std::collections::HashMap;
use std::path::PathBuf;

use super::identity::{assignment_key, shard_record};
use super::solutions::{Part, PlannedSolution};
use super::time_limits::TimeLimits;
use super::{Judge, Plan, speed};
use crate::files;
use crate::model::{Case, Diagnostic, Fingerprint, Group, Report, Solution, Suite};
use crate::scoring::Expectations;
use crate::store::FileHashes;
use crate::units::millis;

pub(super) fn of(
    plan: &Plan,
    solutions: &[PlannedSolution],
    judge: &Judge,
    hashes: &FileHashes,
    time_limits: &TimeLimits,
) -> Report {
    let suite = &plan.suite;
    let reported: Vec<&PlannedSolution> =
        solutions.iter().filter(|solution| solution.is_reported()).collect();
    let mut errors = texts(&suite.errors);
    errors.extend(packages_without_evidence(plan, solutions));
    let left_out = solutions.iter().filter(|solution| solution.part == Part::LeftOut);
    let runs_programs = solutions.iter().any(PlannedSolution::is_program);
    Report {
        format: Report::FORMAT,
        filtered: plan.is_filtered(),
        only_failed: plan.only_failed.is_some(),
        missing_cases: !suite.errors.is_empty(),
        left_out: left_out.map(|solution| solution.record.name.clone()).collect(),
        shard: plan.request.shard.map(|shard| shard_record(shard, plan, judge)),
        assignment: (!plan.request.classes.is_empty()).then(|| assignment_key(plan, judge, hashes)),
        case_paths: (!plan.request.classes.is_empty()).then(|| hash_of_paths(&plan.request.paths)),
        problems: plan.problems(),
        isolation: runs_programs.then(|| judge.sandbox.protections()),
        machine: runs_programs.then(speed::this_machine),
        repeat: plan.request.repeat,
        errors,
        notes: [plan.class.notes.clone(), texts(&suite.notes)].concat(),
        groups: groups_with_time_limits(suite, time_limits),
        solutions: reported.iter().map(|solution| solution.full_record()).collect(),
        origins: reported
            .iter()
            .filter_map(|own| Some((own.record.name.clone(), own.origin(suite)?)))
            .collect(),
        builds: reported.iter().flat_map(|solution| solution.builds()).cloned().collect(),
        ..Report::default()
    }
}

/// Paths are taken from the current folder, so that the hash is the same in every checkout.
fn hash_of_paths(paths: &[PathBuf]) -> Fingerprint {
    let mut names: Vec<String> =
        paths.iter().map(|path| files::name_text(files::from_here(&files::resolve(path)))).collect();
    names.sort_unstable();
    Fingerprint::of(names.join("\0").as_bytes())
}

fn texts(remarks: &[Diagnostic]) -> Vec<String> {
    remarks.iter().map(|remark| remark.text.clone()).collect()
}

/// An error for each package that would otherwise pass without evidence that its problem can be solved.
fn packages_without_evidence(plan: &Plan, solutions: &[PlannedSolution]) -> Vec<String> {
    let suite = &plan.suite;
    let runs_nothing =
        solutions.iter().filter(|solution| solution.is_reported()).all(PlannedSolution::is_skipped);
    // A solution that `--only` leaves out is not asked for, unless nothing at all runs in its place.
    let counts = |solution: &&PlannedSolution| match solution.part {
        Part::Reported => !solution.is_skipped(),
        Part::LeftOut => !runs_nothing,
        Part::ForTiming => false,
    };
    let mut errors = Vec::new();
    for package in suite.selected_packages() {
        let is_on_package = |solution: &&PlannedSolution| solution.cases.contains(&package.cases.start);
        let running: Vec<&PlannedSolution> = solutions.iter().filter(is_on_package).filter(counts).collect();
        let lack = if running.is_empty() {
            "no submission"
        } else if !running.iter().any(|solution| is_meant_to_pass(solution, suite)) {
            "no accepted submission"
        } else {
            continue;
        };
        let path = package.path.display();
        errors.push(format!("{path}: the package has {lack} that can run here; give one with --solution"));
    }
    errors
}

/// True for a solution that the user names, and for one that its package permits to fail on no case.
fn is_meant_to_pass(solution: &PlannedSolution, suite: &Suite) -> bool {
    let Some(own) = solution.in_package() else { return true };
    let declared = Solution { expect: own.expect.clone(), ..solution.record.clone() };
    let expectations = Expectations::of(&declared);
    let may_fail = |case: &Case| expectations.permit_a_failure_on(&case.id, &case.spec.scoring.group);
    !suite.cases[solution.cases.clone()].iter().any(may_fail)
}

/// A group's limit is that of its first case.
fn groups_with_time_limits(suite: &Suite, time_limits: &TimeLimits) -> Vec<Group> {
    let mut limits = HashMap::new();
    let mut index = 0;
    for neighbours in suite.cases.chunk_by(Case::shares_spec) {
        let spec = &neighbours[0].spec;
        let limit = time_limits.derived_for(index).unwrap_or(spec.solution_limits().cpu);
        limits.entry(&spec.scoring.group).or_insert(limit);
        index += neighbours.len();
    }
    let mut groups = suite.groups.clone();
    for group in &mut groups {
        group.time_limit_ms = limits.get(&group.name).copied().map(millis);
    }
    groups
}
