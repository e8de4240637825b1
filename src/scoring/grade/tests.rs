//! Tests of the scoring rules, through `Report::compute_grades`.

use super::*;
use crate::model::Verdict::{Accepted as AC, JudgeError as JE, TimeLimit as TLE, WrongAnswer as WA};
use crate::model::{Acceptance, Expectation};

/// Returns a group whose cases earn 10 points each. Its parent is the folder above its name.
fn group(name: &str, cases: usize) -> Group {
    let parent = name.rsplit_once('/').map_or("", |(parent, _)| parent);
    Group { name: name.into(), parent: parent.into(), cases, case_points: 10.0, ..Group::default() }
}

fn result(group: &str, verdict: Verdict) -> CaseResult {
    CaseResult { solution: "s".into(), group: group.into(), verdict, ..CaseResult::default() }
}

fn report(groups: Vec<Group>, results: Vec<CaseResult>) -> Report {
    let solutions = vec![Solution { name: "s".into(), ..Solution::default() }];
    Report { complete: true, groups, solutions, results, ..Report::default() }
}

fn graded(mut report: Report) -> Grade {
    report.compute_grades();
    report.grades.remove(0)
}

fn grade(groups: Vec<Group>, verdicts: &[(&str, Verdict)]) -> Grade {
    graded(report(groups, verdicts.iter().map(|(group, verdict)| result(group, *verdict)).collect()))
}

fn grade_root(root: Group, verdicts: &[Verdict]) -> Grade {
    graded(report(vec![root], verdicts.iter().map(|verdict| result("", *verdict)).collect()))
}

fn points(grade: &Grade) -> (f64, f64) {
    (grade.score.unwrap(), grade.max_score.unwrap())
}

#[test]
fn each_way_of_scoring() {
    for (scoring, with_a_failure, best) in [
        (Scoring::Sum, 30.0, 40.0),
        (Scoring::AllOrNothing, 0.0, 40.0),
        (Scoring::Min, 0.0, 10.0),
        (Scoring::Max, 10.0, 10.0),
        (Scoring::Average, 7.5, 10.0),
    ] {
        let root = Group { scoring, ..group("", 4) };
        assert_eq!(points(&grade_root(root.clone(), &[AC, WA, AC, AC])), (with_a_failure, best));
        assert_eq!(points(&grade_root(root, &[AC; 4])), (best, best));
    }
}

#[test]
fn a_checkers_score_wins_over_the_groups_points() {
    let root = Group { failed_points: -1.0, ..group("", 3) };
    let results = vec![CaseResult { score: Some(2.5), ..result("", AC) }, result("", WA), result("", AC)];
    assert_eq!(points(&graded(report(vec![root], results))), (11.5, 30.0));
}

#[test]
fn three_thirds_make_the_stated_points() {
    let root = Group { points: Some(10.0), case_points: 10.0 / 3.0, ..group("", 3) };
    assert_eq!(points(&grade_root(root.clone(), &[AC; 3])), (10.0, 10.0));
    assert_eq!(points(&grade_root(root, &[AC, WA, WA])), (3.333333, 10.0));
}

#[test]
fn an_unbounded_group_leaves_its_parent_without_a_best_score() {
    let grade = grade(vec![group("", 0), Group { unbounded: true, ..group("a", 1) }], &[("a", AC)]);
    assert_eq!((grade.score, grade.max_score), (Some(10.0), None));
}

#[test]
fn an_unscored_group_gives_a_verdict_but_no_points() {
    let groups = vec![group("", 0), Group { unscored: true, ..group("sample", 2) }, group("secret", 1)];
    let grade = grade(groups, &[("sample", AC), ("sample", WA), ("secret", AC)]);
    assert_eq!(points(&grade), (10.0, 10.0));
    assert_eq!((grade.verdict, grade.passed, grade.cases), (WA, 2, 3));
}

#[test]
fn a_group_scores_only_if_what_it_requires_passed_completely() {
    let hard = Group { requires: vec!["easy".into()], ..group("hard", 1) };
    let groups = vec![group("", 0), group("easy", 1), group("easy/more", 1), hard];
    let score = |verdicts: &[(&str, Verdict)]| grade(groups.clone(), verdicts).score;
    assert_eq!(score(&[("easy", AC), ("easy/more", AC), ("hard", AC)]), Some(30.0));
    assert_eq!(score(&[("easy", AC), ("easy/more", WA), ("hard", AC)]), Some(10.0));
    assert_eq!(score(&[("easy", AC), ("hard", AC)]), Some(10.0), "a case that was not run did not pass");
}

#[test]
fn stop_at_failure_drops_later_cases_and_subgroups() {
    let root = Group { stop_at_failure: true, ..group("", 3) };
    assert_eq!(points(&grade_root(root.clone(), &[AC, WA, AC])), (10.0, 30.0));

    let groups = vec![Group { cases: 1, ..root }, group("a", 2), group("b", 1)];
    let grade = grade(groups, &[("a", WA), ("a", AC), ("", AC), ("b", AC)]);
    assert_eq!(points(&grade), (10.0, 40.0));
}

#[test]
fn acceptance_decides_what_the_parent_sees() {
    for (acceptance, verdicts, score) in [
        (Acceptance::All, [AC, WA], 0.0),
        (Acceptance::Any, [AC, WA], 20.0),
        (Acceptance::Any, [WA, WA], 0.0),
        (Acceptance::Always, [WA, WA], 20.0),
    ] {
        let root = Group { scoring: Scoring::AllOrNothing, ..group("", 0) };
        let groups = vec![root, Group { acceptance, ..group("a", 2) }];
        assert_eq!(grade(groups, &verdicts.map(|verdict| ("a", verdict))).score, Some(score));
    }
}

#[test]
fn a_case_without_a_result_is_not_passed() {
    let grade = grade_root(Group { scoring: Scoring::Min, ..group("", 2) }, &[AC]);
    assert_eq!((grade.verdict, grade.score), (AC, Some(0.0)));
}

#[test]
fn the_verdict_is_that_of_the_first_failure_unless_the_judge_failed() {
    let groups = vec![group("", 0), group("a", 2), group("b", 1)];
    assert_eq!(grade(groups.clone(), &[("a", AC), ("b", TLE), ("a", WA)]).verdict, TLE);

    let unjudged = grade(groups.clone(), &[("a", WA), ("a", AC), ("b", JE)]);
    assert_eq!((unjudged.verdict, unjudged.score), (JE, None));
    assert_eq!(grade(groups, &[]).verdict, Verdict::Skipped);
}

#[test]
fn only_groups_with_cases_and_results_are_listed() {
    let grade = grade(vec![group("", 0), group("a", 0), group("a/x", 1), group("b", 1)], &[("a/x", AC)]);
    assert_eq!(grade.groups.iter().map(|group| &*group.name).collect::<Vec<_>>(), ["a/x"]);
}

#[test]
fn a_lower_score_can_be_the_best() {
    let root = Group { minimise: true, points: Some(5.0), ..group("", 1) };
    let is_best = |score| {
        let results = vec![CaseResult { score: Some(score), ..result("", AC) }];
        graded(report(vec![root.clone()], results)).groups[0].is_best
    };
    assert!(is_best(5.0));
    assert!(!is_best(6.0));
}

#[test]
fn a_required_verdict_is_checked_only_for_a_solution_that_ran_on_every_case() {
    let mut report = report(vec![group("", 1)], vec![result("", AC)]);
    report.solutions[0].expect = vec![Expectation::new(&[WA], &[])];
    report.filtered = true;
    assert_eq!(graded(report.clone()).unmet, ["must get WA on some case, but did not"]);
    assert!(graded(Report { groups: vec![group("", 2)], ..report }).unmet.is_empty());
}

#[test]
fn groups_that_are_each_others_parents_do_not_loop() {
    let groups =
        vec![Group { parent: "b".into(), ..group("a", 1) }, Group { parent: "a".into(), ..group("b", 1) }];
    assert_eq!(points(&grade(groups, &[("a", AC), ("b", AC)])), (20.0, 20.0));
}

#[test]
fn thousands_of_solutions_are_each_graded_on_their_own_scope() {
    let mut report = Report { groups: vec![group("", 0)], ..Report::default() };
    for number in 0..5000 {
        let name = number.to_string();
        report.groups.push(Group { case_points: f64::from(number), ..group(&name, 1) });
        report.results.push(CaseResult { solution: name.as_str().into(), ..result(&name, AC) });
        report.solutions.push(Solution {
            name: name.as_str().into(),
            scope: name.into(),
            ..Solution::default()
        });
    }
    report.compute_grades();
    assert_eq!(report.grades.len(), 5000);
    for (number, grade) in report.grades.iter().enumerate() {
        assert_eq!(points(grade), (number as f64, number as f64));
        assert_eq!(grade.groups.len(), 1);
    }
}

#[test]
fn thousands_of_nested_groups_add_up() {
    let names: Vec<String> = (0..5000).map(|depth| depth.to_string()).collect();
    let mut groups = vec![group(&names[0], 1)];
    for pair in names.windows(2) {
        groups.push(Group { parent: pair[0].as_str().into(), ..group(&pair[1], 1) });
    }
    let grade = graded(report(groups, names.iter().map(|name| result(name, AC)).collect()));
    assert_eq!(points(&grade), (50_000.0, 50_000.0));
    assert_eq!(grade.groups[4000].passed, 1000);
}
