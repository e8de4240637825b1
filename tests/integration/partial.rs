//! `--only`, `--only-failed`, and how a partial run affects the comparison with the previous run.

use crate::support::{Project, can_isolate, sum_project};

const SUM: &str = "read a b; echo $((a + b))";
const ONLY_SMALL: &str = "read a b; echo $(((a + b) % 10))";

fn legacy_package() -> Project {
    let project = Project::new();
    project.copy("tests/data/packages/legacy", "p");
    project
}

fn class() -> Project {
    let project = sum_project();
    project.write("s/ann.sh", SUM).write("s/bob.sh", ONLY_SMALL).write("s/cy.sh", "echo 0");
    project
}

#[test]
fn only_still_applies_a_submissions_expectation_and_the_derived_limit() {
    let project = legacy_package();
    for pattern in
        ["floor.sh", "'wrong_answer/*'", "wrong_answer", "p/submissions/wrong_answer/floor.sh", "'fl*'"]
    {
        project
            .run(&format!("p --only {pattern}"))
            .exits(0)
            .prints("1 s, derived")
            .prints("left out 4 other");
        assert_eq!(project.grades(), "floor.sh=WA", "{pattern}");
    }
    project.run("p --only floor.sh --only 'c*'").exits(0);
    assert_eq!(project.grades(), "crash.sh=RTE floor.sh=WA");

    project.write("p/submissions/run_time_error/crash.sh", "echo 0");
    project.run("p --only crash.sh").exits(1).prints("RTE on some case, but did not");
    project.run("p --only-failed").exits(1).prints("RTE on some case, but did not");
    project
        .run("p --only flor.sh")
        .exits(2)
        .prints_on_stderr("no solution matches `flor.sh`; there are half.c,");
    project.run("p --only half.ml").exits(2).prints("no submission that can run here");
}

#[test]
fn only_still_hides_the_other_solutions() {
    let project = class();
    if !can_isolate(&project) {
        return;
    }
    project.write("s/cy.sh", format!("sh {}", project.path("s/ann.sh").display()));
    project.run("--submissions s --only cy.sh --allow-read . --expect bob.sh=WA").exits(1);
    assert_eq!(project.grades(), "cy.sh=RTE");
}

#[test]
fn only_failed_narrows_until_nothing_is_left() {
    let project = class();
    project.run("--submissions s --only-failed").exits(2).prints_on_stderr("no report of an earlier run");
    project.run("--submissions s").exits(1);
    project
        .run("--only-failed")
        .exits(2)
        .prints_on_stderr("failures are of bob.sh, cy.sh; name the same solutions");
    project
        .write("s/cy.sh", ONLY_SMALL)
        .run("--submissions s --only-failed")
        .exits(1)
        .prints("1 fixed, 2 still failing");
    assert_eq!(
        (project.grades().as_str(), project.verdicts().as_str()),
        ("bob.sh=WA cy.sh=WA", "2=WA 1=AC 2=WA")
    );

    project.write("s/cy.sh", SUM).run("--submissions s --only cy.sh").exits(0);
    project.write("s/bob.sh", SUM).run("--submissions s --only-failed").exits(0);
    assert_eq!((project.grades().as_str(), project.verdicts().as_str()), ("bob.sh=AC", "2=AC"));
    project.run("--submissions s --only-failed").exits(0).prints("Nothing failed in the last run");
    project.run("--submissions s").exits(0).prints("Since the previous run: no changes");
}

#[test]
fn partial_runs_do_not_spoil_the_next_comparison() {
    let project = class();
    project.run("--submissions s").exits(1);
    for part in ["--only ann.sh", "--filter 1", "--only-failed", "--lazy", "--shard 2/2", "--fail-fast"] {
        let printed =
            project.run(&format!("--submissions s {part}")).prints("Since the previous run: ").stdout;
        assert!(
            !["added", "removed", "regressed"].iter().any(|change| printed.contains(change)),
            "{printed}"
        );
    }
    project
        .write("s/ann.sh", ONLY_SMALL)
        .run("--submissions s")
        .prints("previous run: 1 regressed, 3 still failing\n");
    project
        .run("compare reports/latest/previous.json reports/latest")
        .prints("In all: 1 regressed, 3 still failing\n");
}

#[test]
fn a_selected_solution_is_compared_with_its_own_results_in_the_baseline() {
    let project = class();
    project.run("--submissions s --report-dir all").exits(1);
    project
        .run("--submissions s --only bob.sh --baseline all")
        .exits(0)
        .prints("baseline: 1 still failing\n");
    project.run("--submissions s --only cy.sh --report-dir one").exits(1);
    project.run("--submissions s --only bob.sh --baseline one").exits(1).prints("2 added (1 failing)");
}

#[test]
fn a_solution_is_not_compared_with_an_unrelated_one() {
    let project = class();
    project.write("other/bob.sh", SUM).run("--solution s/ann.sh").exits(0);
    for unrelated in ["s/bob.sh", "other/bob.sh"] {
        let printed = project.run(&format!("--solution {unrelated}")).stdout;
        assert!(!printed.contains("previous run"), "{printed}");
    }
    project
        .write("other/bob.sh", ONLY_SMALL)
        .run("--solution ./other/bob.sh")
        .prints("previous run: 1 regressed");
}

#[test]
fn only_failed_reports_what_is_still_not_judged() {
    let project = class();
    project.run("--solution s/cy.sh --lazy").exits(1);
    project
        .write("s/cy.sh", ONLY_SMALL)
        .run("--solution s/cy.sh --only-failed")
        .exits(0)
        .prints("still not judged: 1 case");
    project.run("--solution s/cy.sh --only-failed").exits(2).prints_on_stderr("did not judge everything");

    project.run("--submissions s").exits(1);
    project
        .write("s/cy.sh", SUM)
        .run("--solution s/cy.sh --only-failed")
        .exits(0)
        .prints("failures of bob.sh were not judged");

    project.run("--solution s/ann.sh").exits(0);
    project
        .run("--solution s/bob.sh --only-failed")
        .exits(2)
        .prints_on_stderr("did not judge all of these solutions");
}

#[test]
fn rerunning_only_the_failures_gives_no_score() {
    let project = class();
    project
        .write("cases/casejudge.toml", "[groups.'.']\npoints = 10\n")
        .run("--submissions s")
        .prints("WA 5/10 pts");
    let printed = project.run("--submissions s --only-failed").exits(1).stdout;
    assert!(
        printed.contains("bob.sh     WA 0/1 ") && printed.contains("cy.sh      WA 0/10 pts"),
        "{printed}"
    );
    assert!(project.read("reports/latest/grades.csv").contains("bob.sh,,10,WA"));
}
