//! Makes the part of a report that is known before its results: its settings, groups, solutions and builds.

use std::collections::HashMap;

use super::builds::{Builds, SolutionBuild};
use super::time_limits::TimeLimits;
use crate::identity::{self, Purpose, RunIdentity};
use crate::model::{Case, Diagnostic, Group, Report, Shard, Suite, TestList};
use crate::plan::Participation;
use crate::units::millis;

/// The report of a run without its results, which can be finished once the solutions are built.
pub(super) struct Header<'a> {
    builds: &'a Builds<'a>,
    /// Set for a shard.
    shard_identity: Option<RunIdentity<'a>>,
    /// Set for a class.
    class_identity: Option<RunIdentity<'a>>,
}

impl<'a> Header<'a> {
    /// Hashes the cases, if the report needs that.
    ///
    /// That is done in parallel, and so before the judging starts: a worker that waited for it later could steal a
    /// solution's whole queue meanwhile, and no result can be delivered before the header.
    pub(super) fn new(builds: &'a Builds<'a>) -> Self {
        let Builds { context, plan, .. } = builds;
        let request = &plan.request;
        let identity = |purpose| {
            RunIdentity::new(context, &plan.suite, purpose, request.entry.as_deref(), request.repeat)
        };
        Self {
            builds,
            shard_identity: request.shard.map(|_| identity(Purpose::Shard)),
            class_identity: request.is_class().then(|| identity(Purpose::Regrade)),
        }
    }

    pub(super) fn finish(&self, time_limits: &TimeLimits) -> Report {
        let builds = self.builds;
        let Builds { context, plan, solutions, .. } = builds;
        let (request, suite) = (&plan.request, &plan.suite);
        let runs_programs =
            (0..solutions.len()).any(|index| builds.finished(index).is_some_and(SolutionBuild::is_program));

        let mut report = Report {
            format: Report::FORMAT,
            filtered: plan.is_filtered(),
            only_failed: plan.only_failed.is_some(),
            missing_cases: !suite.errors.is_empty(),
            shard: request.shard.zip(self.shard_identity.as_ref()).map(|(shard, identity)| {
                let (cases, settings) = identity.of_shard(&plan.sharding.balanced);
                Shard { index: shard.index, count: shard.count, cases, settings }
            }),
            assignment: self.class_identity.as_ref().map(RunIdentity::of_assignment),
            case_paths: request.is_class().then(|| request.hash_of_case_paths()),
            adjustment_sheet: plan.adjustments.clone(),
            shows_hidden: request.show_hidden,
            problems: plan.problems(),
            test_lists: test_lists(suite),
            isolation: runs_programs.then(|| context.sandbox.protections()),
            machine: runs_programs.then(identity::machine_fingerprint),
            repeat: request.repeat,
            errors: [texts(suite, &suite.errors), unproven_packages(builds)].concat(),
            notes: [plan.class.notes.clone(), texts(suite, &suite.notes)].concat(),
            groups: groups_with_time_limits(suite, time_limits),
            ..Report::default()
        };
        for (index, solution) in solutions.iter().enumerate() {
            let name = &solution.record.name;
            match solution.participation {
                Participation::Reported => {
                    let build = builds.finished(index);
                    report.solutions.push(build.map_or(&solution.record, |build| &build.record).clone());
                    report.builds.extend(build.iter().flat_map(|build| &build.programs).cloned());
                    report.origins.extend(solution.origin(suite).map(|origin| (name.clone(), origin)));
                }
                Participation::LeftOut => report.left_out.push(name.clone()),
                Participation::OnlyTimed => {}
            }
        }
        report
    }
}

fn test_lists(suite: &Suite) -> Vec<TestList> {
    let tests = suite.specs().filter_map(|spec| spec.unit_test.as_ref());
    tests.filter(|test| test.index == 0).map(|test| TestList::clone(&test.list)).collect()
}

fn texts(suite: &Suite, diagnostics: &[Diagnostic]) -> Vec<String> {
    diagnostics.iter().map(|diagnostic| suite.with_archive_names(&diagnostic.text)).collect()
}

/// An error for each package that would otherwise pass with no evidence that its problem can be solved.
fn unproven_packages(builds: &Builds) -> Vec<String> {
    let Builds { plan, solutions, .. } = builds;
    let is_skipped = |index: usize| builds.finished(index).is_some_and(SolutionBuild::is_skipped);
    let runs_nothing = (0..solutions.len()).filter(|index| solutions[*index].is_reported()).all(is_skipped);
    // A solution that `--only` excludes still counts as runnable, unless every selected solution was skipped.
    let counts = |index: &usize| match solutions[*index].participation {
        Participation::Reported => !is_skipped(*index),
        Participation::LeftOut => !runs_nothing,
        Participation::OnlyTimed => false,
    };

    let mut errors = Vec::new();
    for package in plan.suite.selected_packages() {
        let running = (0..solutions.len()).filter(counts).map(|index| &solutions[index]);
        let mut running = running.filter(|solution| solution.cases.contains(&package.cases.start)).peekable();
        let missing = if running.peek().is_none() {
            "no submission"
        } else if !running.any(|solution| {
            // A solution that the user names is taken to be meant as a right one.
            solution.in_package().is_none_or(|listed| solution.must_pass_under(&listed.expect, &plan.suite))
        }) {
            "no accepted submission"
        } else {
            continue;
        };
        let path = package.path.display();
        errors.push(format!("{path}: the package has {missing} that can run here; give one with --solution"));
    }
    errors
}

/// The suite's groups, each with the time limit of its first case.
fn groups_with_time_limits(suite: &Suite, time_limits: &TimeLimits) -> Vec<Group> {
    let mut limits = HashMap::new();
    let mut index = 0;
    for neighbours in suite.cases.chunk_by(Case::shares_spec) {
        let spec = &neighbours[0].spec;
        let limit = time_limits.limit_for(index).unwrap_or(spec.solution_limits().cpu);
        limits.entry(&spec.scoring.group).or_insert(limit);
        index += neighbours.len();
    }
    let with_limit = |group: &Group| Group {
        time_limit_ms: limits.get(&group.name).copied().map(millis),
        ..group.clone()
    };
    suite.groups.iter().map(with_limit).collect()
}
