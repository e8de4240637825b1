//! All of a report that is known before its results.

use std::collections::HashMap;

use super::identity::{assignment_key, shard_record};
use super::solutions::{Part, PlannedSolution};
use super::time_limits::TimeLimits;
use super::{Judge, Plan, speed};
use crate::model::{Case, Group, Remark, Report, Suite};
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
    errors.extend(packages_without_solutions(suite, solutions));
    let left_out = solutions.iter().filter(|solution| solution.part == Part::LeftOut);
    let runs_programs = solutions.iter().any(PlannedSolution::is_program);
    Report {
        format: Report::FORMAT,
        filtered: plan.is_filtered(),
        only_failed: plan.only_failed.is_some(),
        left_out: left_out.map(|solution| solution.record.name.clone()).collect(),
        shard: plan.request.shard.map(|shard| shard_record(shard, plan, judge)),
        assignment: (!plan.request.classes.is_empty()).then(|| assignment_key(plan, judge, hashes)),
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

fn texts(remarks: &[Remark]) -> Vec<String> {
    remarks.iter().map(|remark| remark.text.clone()).collect()
}

/// Such a package would otherwise pass with nothing judged.
fn packages_without_solutions(suite: &Suite, solutions: &[PlannedSolution]) -> Vec<String> {
    let all_chosen_are_skipped =
        solutions.iter().filter(|solution| solution.is_reported()).all(PlannedSolution::is_skipped);
    let counts = |solution: &PlannedSolution| match solution.part {
        Part::Reported => !solution.is_skipped(),
        Part::LeftOut => !all_chosen_are_skipped,
        Part::ForTiming => false,
    };
    let mut errors = Vec::new();
    for package in suite.selected_packages() {
        let mut on_it = solutions.iter().filter(|solution| solution.cases.contains(&package.cases.start));
        if !on_it.any(counts) {
            let path = package.path.display();
            errors.push(format!(
                "{path}: the package has no submission that can run here; give one with --solution"
            ));
        }
    }
    errors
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
