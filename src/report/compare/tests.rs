use super::*;
use crate::model::Fingerprint;
use crate::model::Verdict::{Accepted as AC, Skipped as SKIP, TimeLimit as TLE, WrongAnswer as WA};
use crate::report::samples::{report, result};

fn run(verdicts: &[(&str, Verdict)]) -> Report {
    report(verdicts.iter().map(|(case, verdict)| result("a", case, *verdict)).collect())
}

fn timed(cpu_ms: f32, data: &[u8]) -> Report {
    let fingerprint = Some(Fingerprint::of(data));
    report(vec![CaseResult { cpu_ms: Some(cpu_ms), fingerprint, ..result("a", "1", AC) }])
}

fn cases<'a>(pairs: &[Pair<'a>]) -> Vec<&'a str> {
    pairs.iter().map(|pair| &*pair.subject.case).collect()
}

fn summary(old: &Report, new: &Report) -> String {
    Changes::between(old, new).one_line()
}

#[test]
fn results_are_paired_in_any_order() {
    let old = run(&[("same", AC), ("broken", AC), ("repaired", WA), ("bad", WA), ("gone", AC)]);
    let new = run(&[("bad", TLE), ("fresh", WA), ("repaired", AC), ("same", AC), ("broken", WA)]);
    let changes = Changes::between(&old, &new);
    assert_eq!(cases(&changes.regressed), ["broken"]);
    assert_eq!(cases(&changes.fixed), ["repaired"]);
    assert_eq!(cases(&changes.still_failing), ["bad"]);
    assert_eq!(cases(&changes.added), ["fresh"]);
    assert_eq!(cases(&changes.removed), ["gone"]);
    assert_eq!(changes.one_line(), "1 regressed, 1 fixed, 1 added (1 failing), 1 removed, 1 still failing");
}

#[test]
fn only_new_failures_are_worse() {
    let old = run(&[("1", WA)]);
    assert!(!Changes::between(&old, &run(&[("1", TLE), ("2", AC)])).is_worse());
    assert!(Changes::between(&old, &run(&[("1", AC), ("2", WA)])).is_worse());
    assert!(Baseline::new(&old, false).is_known_failure(&result("a", "1", TLE)));
    assert!(!Baseline::new(&old, false).is_known_failure(&result("a", "2", WA)));
}

#[test]
fn what_was_not_run_is_neither_fixed_nor_removed() {
    let new = Report { filtered: true, ..run(&[("1", SKIP)]) };
    assert_eq!(summary(&run(&[("1", WA), ("2", AC)]), &new), "no changes");
}

#[test]
fn a_failure_that_was_skipped_before_is_a_regression() {
    let old = run(&[("1", SKIP), ("2", SKIP)]);
    let new = run(&[("1", WA), ("2", AC)]);
    assert_eq!(summary(&old, &new), "1 regressed");
    assert!(Changes::between(&old, &new).is_worse());
}

#[test]
fn names_matter_only_among_several_solutions() {
    let old = run(&[("1", AC)]);
    assert_eq!(summary(&old, &report(vec![result("b", "1", WA)])), "1 regressed");
    let two = report(vec![result("b", "1", WA), result("a", "1", AC)]);
    assert_eq!(summary(&old, &two), "1 added (1 failing)");
}

#[test]
fn slower_is_beyond_the_factor_and_the_margin_on_the_same_data() {
    let old = timed(100.0, b"data");
    assert_eq!(summary(&old, &timed(200.0, b"data")), "no changes");
    assert_eq!(summary(&old, &timed(201.0, b"data")), "1 slower");
    assert_eq!(summary(&old, &timed(900.0, b"other")), "1 changed");
}

#[test]
fn an_expectation_that_was_unmet_before_is_not_a_regression() {
    let mut old = report(vec![result("a", "1", AC), result("b", "1", AC)]);
    old.grades[0].unmet = vec!["must get WA".into()];
    let mut new = old.clone();
    new.grades[1].unmet = vec!["must get TLE".into()];
    let changes = Changes::between(&old, &new);
    assert!(changes.is_worse());
    assert_eq!(serde_json::to_value(&changes).unwrap()["newly_unmet"], serde_json::json!(["b"]));
}

#[test]
fn json_leaves_out_absent_fields() {
    let old = timed(1.5, b"data");
    let mut new = timed(2.5, b"other");
    new.results.push(result("a", "2", WA));
    let changes = Changes::between(&old, &new);
    assert_eq!(
        serde_json::to_string(&changes.changed[0]).unwrap(),
        r#"{"case":"1","solution":"a","old":"AC","old_cpu_ms":1.5,"new":"AC","new_cpu_ms":2.5,"changed":true}"#
    );
    assert_eq!(
        serde_json::to_string(&changes.added[0]).unwrap(),
        r#"{"case":"2","solution":"a","new":"WA"}"#
    );
}

fn with_content(case: &str, verdict: Verdict, data: &str) -> CaseResult {
    CaseResult { fingerprint: Some(Fingerprint::of(data.as_bytes())), ..result("a", case, verdict) }
}

#[test]
fn a_renamed_case_keeps_what_is_known_of_it() {
    let old = report(vec![with_content("1", WA, "x"), with_content("2", AC, "y")]);
    let new = report(vec![with_content("one", WA, "x"), with_content("two", WA, "y")]);
    assert_eq!(summary(&old, &new), "1 regressed, 2 renamed, 1 still failing");
    assert!(Baseline::new(&old, false).is_known_failure(&new.results[0]));
    assert!(!Baseline::new(&old, false).is_known_failure(&new.results[1]));
}

#[test]
fn renumbered_cases_are_known_by_their_content_before_their_ids() {
    let old = report(vec![with_content("1", AC, "x"), with_content("2", WA, "y")]);
    let new =
        report(vec![with_content("1", AC, "new"), with_content("2", AC, "x"), with_content("3", WA, "y")]);
    assert_eq!(summary(&old, &new), "1 added, 2 renamed, 1 still failing");
}

#[test]
fn a_copy_of_a_failing_case_is_a_new_failure() {
    let old = report(vec![with_content("1", WA, "x")]);
    let new = report(vec![with_content("0", WA, "x"), with_content("1", WA, "x")]);
    assert_eq!(summary(&old, &new), "1 added (1 failing), 1 still failing");
}

#[test]
fn content_that_other_cases_have_too_does_not_identify_a_rename() {
    let old = report(vec![with_content("1", AC, "x"), with_content("2", AC, "x")]);
    let new = report(vec![with_content("1", AC, "x"), with_content("3", AC, "x")]);
    assert_eq!(summary(&old, &new), "1 added, 1 removed");
}

fn scored(verdict: Verdict, score: Option<f64>) -> Report {
    report(vec![CaseResult { score, ..result("a", "1", verdict) }])
}

#[test]
fn a_fall_in_score_is_a_regression_whatever_the_verdict() {
    assert_eq!(summary(&scored(AC, Some(30.0)), &scored(AC, Some(3.0))), "1 regressed");
    assert_eq!(summary(&scored(AC, None), &scored(AC, Some(0.5))), "1 regressed");
    assert_eq!(summary(&scored(WA, Some(0.9)), &scored(TLE, None)), "1 regressed");
    assert_eq!(summary(&scored(AC, Some(3.0)), &scored(AC, Some(30.0))), "1 improved");
    assert_eq!(summary(&scored(AC, Some(0.3)), &scored(AC, Some(0.1 + 0.2))), "no changes");
    assert_eq!(summary(&scored(AC, Some(0.9)), &scored(SKIP, None)), "no changes");
}

#[test]
fn where_less_is_better_a_rise_is_the_regression() {
    let cost = |score| {
        let mut report = scored(AC, Some(score));
        report.groups[0].minimise = true;
        report
    };
    assert_eq!(summary(&cost(3.0), &cost(30.0)), "1 regressed");
    assert_eq!(summary(&cost(30.0), &cost(3.0)), "1 improved");
}

#[test]
fn points_that_are_shared_among_more_cases_have_not_fallen() {
    let half_of = |case_points: f64| {
        let mut report = scored(AC, Some(case_points / 2.0));
        report.groups[0].case_points = case_points;
        report
    };
    assert_eq!(summary(&half_of(50.0), &half_of(25.0)), "no changes");
}

#[test]
fn a_permitted_failure_counts_where_it_costs_points() {
    let with = |verdict, case_points| {
        let mut report = report(vec![CaseResult { expected: verdict != AC, ..result("a", "1", verdict) }]);
        report.groups[0].case_points = case_points;
        report.compute_grades();
        report
    };
    assert_eq!(summary(&with(AC, 30.0), &with(TLE, 30.0)), "1 regressed");
    assert_eq!(summary(&with(AC, 1.0), &with(TLE, 1.0)), "no changes");
}

#[test]
fn a_case_that_is_known_to_be_flaky_blocks_nothing_while_it_can_pass() {
    let flaky = |verdict| report(vec![CaseResult { flaky: true, ..with_content("1", verdict, "x") }]);
    let steady = |verdict, data| report(vec![with_content("1", verdict, data)]);
    for old in [flaky(AC), flaky(WA), flaky(SKIP)] {
        assert_eq!(summary(&old, &flaky(WA)), "1 flaky");
        assert_eq!(summary(&old, &steady(WA, "x")), "1 regressed");
        assert_eq!(summary(&old, &steady(AC, "x")), "1 flaky");
        assert_eq!(summary(&old, &steady(Verdict::CompileError, "x")), "1 regressed");
        assert_eq!(summary(&old, &Report { repeat: Some(20), ..steady(AC, "x") }), "1 fixed");
    }
    assert_eq!(summary(&flaky(AC), &steady(WA, "other")), "1 regressed, 1 changed");
    assert_eq!(summary(&steady(AC, "x"), &flaky(WA)), "1 regressed, 1 flaky");
}
