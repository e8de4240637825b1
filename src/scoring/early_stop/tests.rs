//! Tests that `--lazy` skips what it can, and that it never changes a grade.

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

use super::*;
use crate::model::Verdict::{Accepted as AC, Skipped, TimeLimit as TLE, WrongAnswer as WA};
use crate::model::{Expectation, Grade, Group, Report, Verdict};

/// The name and number of cases of each group in the property test. Parents come before their subgroups.
const GROUPS: [(&str, usize); 7] = [("", 0), ("a", 2), ("b", 0), ("b/x", 3), ("b/y", 2), ("c", 3), ("d", 2)];
const CASES: usize = 12;

fn plain_group(name: &str, cases: usize) -> Group {
    let parent = name.rsplit_once('/').map_or("", |(parent, _)| parent);
    Group { name: name.into(), parent: parent.into(), cases, case_points: 1.0, ..Group::default() }
}

fn full_run(groups: Vec<Group>, verdicts: &[Verdict], expect: Vec<Expectation>) -> Report {
    let mut verdicts = verdicts.iter();
    let mut results = Vec::new();
    for group in &groups {
        for (number, verdict) in verdicts.by_ref().take(group.cases).enumerate() {
            results.push(CaseResult {
                case: format!("{}/{number}", group.name).into(),
                group: group.name.clone(),
                verdict: *verdict,
                ..CaseResult::default()
            });
        }
    }
    let solutions = vec![Solution { expect, ..Solution::default() }];
    Report { complete: true, groups, solutions, results, ..Report::default() }
}

/// Replays a full run as `--lazy` would, taking the cases in `order` and skipping those that are not needed.
fn lazy_run(full: &Report, order: impl IntoIterator<Item = usize>) -> Report {
    let mut lazy = full.clone();
    let tree = GroupTree::new(&full.groups);
    let mut early_stop = EarlyStop::new(&tree, &full.solutions[0]);
    for position in order {
        let result = &mut lazy.results[position];
        if early_stop.needs(PendingCase { position, case: &result.case, group: &result.group }) {
            early_stop.record(position, result);
        } else {
            result.verdict = Skipped;
            result.skipped_by_lazy = true;
        }
    }
    lazy
}

fn grade(mut report: Report) -> Grade {
    report.compute_grades();
    report.grades.remove(0)
}

/// Returns a dot for each case that was skipped, and the first letter of each other verdict.
fn trace(report: &Report) -> String {
    report
        .results
        .iter()
        .map(|result| if result.skipped_by_lazy { "." } else { &result.verdict.code()[..1] })
        .collect()
}

#[test]
fn without_points_the_first_failure_ends_the_run() {
    let full = full_run(vec![plain_group("", 5)], &[AC, WA, AC, TLE, AC], Vec::new());
    assert_eq!(trace(&lazy_run(&full, 0..5)), "AW...");
    assert_eq!(trace(&lazy_run(&full, [3, 0, 1, 2, 4])), "AW.T.");
    let grade = grade(lazy_run(&full, 0..5));
    assert_eq!((grade.verdict, grade.score), (WA, None));
}

#[test]
fn a_permitted_failure_is_not_yet_the_required_one() {
    let expect = vec![Expectation::new(&[TLE], &[WA])];
    let full = full_run(vec![plain_group("", 5)], &[AC, WA, AC, TLE, AC], expect);
    assert_eq!(trace(&lazy_run(&full, 0..5)), "AWAT.");
    let backwards = lazy_run(&full, (0..5).rev());
    assert_eq!(trace(&backwards), "...TA");
    assert_eq!(grade(backwards).verdict, TLE);
}

#[test]
fn cases_that_must_pass_are_all_run() {
    let must_pass = Expectation { cases: Some("a".into()), ..Expectation::new(&[], &[]) };
    let groups = vec![plain_group("", 0), plain_group("a", 2), plain_group("b", 2)];
    let full = full_run(groups, &[AC, AC, AC, WA], vec![Expectation::new(&[WA], &[]), must_pass]);
    assert_eq!(trace(&lazy_run(&full, (0..4).rev())), "AA.W");
}

#[test]
fn each_subtask_runs_until_its_points_are_lost() {
    let subtask = |name, scoring| Group { scoring, case_points: 10.0, ..plain_group(name, 3) };
    let groups = vec![
        plain_group("", 0),
        subtask("a", Scoring::Min),
        subtask("b", Scoring::Sum),
        Group { stop_at_failure: true, ..subtask("c", Scoring::Sum) },
        Group { requires: vec!["a".into()], ..subtask("d", Scoring::Sum) },
    ];
    let full = full_run(groups, &[WA, AC, AC, WA, AC, AC, AC, WA, AC, AC, AC, AC], Vec::new());
    let lazy = lazy_run(&full, 0..12);
    assert_eq!(trace(&lazy), "W..WAAAW....");
    assert_eq!(grade(lazy).score, Some(30.0));
}

fn any_group(index: usize) -> impl Strategy<Value = Group> {
    let (name, cases) = GROUPS[index];
    let scoring =
        select(&[Scoring::Sum, Scoring::AllOrNothing, Scoring::Min, Scoring::Max, Scoring::Average]);
    let acceptance = select(&[Acceptance::All, Acceptance::All, Acceptance::Any, Acceptance::Always]);
    let required = proptest::option::weighted(0.25, 1..GROUPS.len());
    let choices = (
        scoring,
        acceptance,
        any::<bool>(),
        proptest::bool::weighted(0.15),
        required,
        2..9u8,
        select(&[0u8, 0, 1]),
    );
    choices.prop_map(
        move |(scoring, acceptance, stop_at_failure, unscored, required, points, failed_points)| Group {
            scoring,
            acceptance,
            stop_at_failure,
            unscored: unscored && index > 0,
            requires: required.iter().map(|other| GROUPS[*other].0.into()).collect(),
            case_points: points.into(),
            failed_points: failed_points.into(),
            ..plain_group(name, cases)
        },
    )
}

fn any_expectations() -> impl Strategy<Value = Vec<Expectation>> {
    let anything = Expectation::new(&[], &[WA, TLE]);
    let ranged = Expectation { score: Some([4.0, 12.0]), ..anything.clone() };
    select(vec![
        vec![],
        vec![Expectation::new(&[TLE], &[WA])],
        vec![Expectation { partial: true, ..anything }],
        vec![ranged.clone()],
        vec![Expectation { cases: Some("b".into()), ..ranged }],
    ])
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 4000,
        rng_seed: RngSeed::Fixed(12),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn a_lazy_run_gets_the_grade_of_the_full_run(
        groups in Vec::from_iter((0..GROUPS.len()).map(any_group)),
        verdicts in proptest::collection::vec(select(&[AC, AC, AC, AC, WA, TLE]), CASES),
        expect in any_expectations(),
        order in Just(Vec::from_iter(0..CASES)).prop_shuffle(),
    ) {
        let may_fail = !expect.is_empty();
        let full = full_run(groups, &verdicts, expect);
        let lazy = grade(lazy_run(&full, order));
        let full = grade(full);
        prop_assert_eq!(lazy.score, full.score);
        prop_assert_eq!(lazy.unmet, full.unmet);
        prop_assert_eq!(lazy.verdict.is_failure(), full.verdict.is_failure());
        prop_assert!(may_fail || lazy.verdict == full.verdict);
    }
}
