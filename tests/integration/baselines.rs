//! `compare` and `run --baseline`.

use serde_json::{Value, json};

use crate::support::{Project, summarise};

fn cases_in(list: &Value) -> Vec<&str> {
    list.as_array().unwrap().iter().map(|item| item["case"].as_str().unwrap()).collect()
}

/// Each case's answer is 1, and the output is as given.
fn set_outputs(project: &Project, folder: &str, outputs: &[(&str, &str)]) {
    let _ = std::fs::remove_dir_all(project.path("cases"));
    outputs.iter().for_each(|(name, output)| {
        _ = project.case(&format!("cases/{name}"), "", "1").write(format!("{folder}/{name}.out"), output)
    });
}

#[test]
fn every_kind_of_change_is_listed_whatever_the_solution_is_called() {
    let project = Project::new();
    set_outputs(
        &project,
        "v1",
        &[("breaks", "1"), ("mends", "0"), ("known", "0"), ("goes", "1"), ("edited", "1")],
    );
    project.run("--outputs v1 --report-dir old").exits(1);
    set_outputs(
        &project,
        "v2",
        &[("breaks", "0"), ("mends", "1"), ("known", "0"), ("comes", "1"), ("edited", "1")],
    );
    project
        .write("cases/edited.in", "other")
        .run("--outputs v2 --baseline old")
        .exits(1)
        .prints("breaks: AC -> WA")
        .prints("goes");
    let changes = project.run("compare old/report.json reports/latest --json").exits(1).json();
    for (list, case) in [
        ("regressed", "breaks"),
        ("fixed", "mends"),
        ("still_failing", "known"),
        ("added", "comes"),
        ("removed", "goes"),
        ("changed", "edited"),
    ] {
        assert_eq!(cases_in(&changes[list]), [case]);
    }
    assert_eq!(summarise(&changes["regressed"], "solution", "new"), "v2=WA");
    assert!(project.read("reports/latest/summary.md").contains("### Regressed (1)"));
}

#[test]
fn only_new_failures_turn_a_baseline_run_red() {
    let project = Project::new().with_env("GITHUB_ACTIONS", "true");
    set_outputs(&project, "out", &[("known", "0"), ("other", "1")]);
    project.run("--outputs out").exits(1).prints("::error file=cases/known.in");
    let ran =
        project.run("--outputs out --baseline reports/latest --fail-fast").exits(0).prints("No regressions");
    assert!(!ran.stdout.contains("::error") && project.verdicts() == "known=WA other=AC");
    assert!(
        !project
            .run("--outputs out --baseline reports/latest --filter other --report-dir part")
            .exits(0)
            .stdout
            .contains("removed")
    );
    project
        .case("cases/new", "", "1")
        .run("--outputs out --baseline reports/latest")
        .exits(1)
        .prints("1 added (1 failing)");
}

#[test]
fn slower_must_stand_clear_of_noise() {
    let project = Project::new();
    let report = |times: [f64; 4]| {
        let results: Vec<_> = (1..).zip(times).map(|(case, time)| json!({"case": format!("{case}"), "solution": "s", "verdict": "AC", "cpu_ms": time})).collect();
        json!({"format": 1, "complete": true, "results": results}).to_string()
    };
    project
        .write("old.json", report([1.0, 1000.0, 100.0, 400.0]))
        .write("new.json", report([30.0, 1400.0, 300.0, 100.0]));
    assert_eq!(cases_in(&project.run("compare old.json new.json --json").exits(0).json()["slower"]), ["3"]);
}

#[test]
fn a_bad_baseline_is_refused_before_any_work() {
    let project = Project::new();
    project.case("cases/1", "", "1").write("mark.sh", format!("touch '{}'", project.path("ran").display()));
    for (content, error) in [
        ("{\"format\": 1, \"comp", "base.json:1: not a casejudge report"),
        ("{\"results\": {}, \"format\": 2}", "format 2, which is newer"),
        ("{}", "not a casejudge report"),
    ] {
        project
            .write("base.json", content)
            .run("--solution mark.sh --isolation off --baseline base.json")
            .exits(2)
            .prints_on_stderr(error);
    }
    project.run("--solution mark.sh --isolation off --baseline nowhere").exits(2).prints_on_stderr("nowhere");
    assert!(!project.path("ran").exists() && !project.path("reports").exists());
}
