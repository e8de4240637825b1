//! Files that released versions wrote must keep opening.
//!
//! The samples under `tests/data/formats` are frozen: add new ones, and never edit those that are there.

use casejudge::{Report, Verdict};

use crate::support::{Project, in_repository, sum_project, summarise};

#[test]
fn a_format_1_report_opens_whole() {
    let path = in_repository("tests/data/formats/1/report.json");
    let report = Report::load(&path).unwrap();
    let swap = report
        .results
        .iter()
        .find(|result| result.case() == "gentlebots/1" && result.solution() == "wrong.sh")
        .unwrap();
    assert!(
        report.complete
            && swap.verdict() == Verdict::WrongAnswer
            && swap.message().unwrap().contains("exchange")
    );
    let stored: serde_json::Value = serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap();
    assert_eq!(
        serde_json::from_str::<serde_json::Value>(&serde_json::to_string(&report).unwrap()).unwrap(),
        stored
    );
}

#[test]
fn a_format_1_config_keeps_its_meaning() {
    let project = Project::new();
    project
        .copy("tests/data/formats/1", "")
        .run("cases --solution right.shell --solution wrong.sh --shard 1/1 --baseline report.json")
        .exits(0);
    let (stored, fresh) = (project.json("report.json"), project.report());
    for field in ["groups", "grades", "solutions"] {
        assert_eq!(fresh[field], stored[field], "{field}");
    }
    // The sample's validator accepts anything.
    let findings = project.run("validate cases/echo --json").exits(0).json()["findings"].clone();
    assert_eq!(summarise(&findings, "code", "severity"), "lenient-validator=warning");
}

#[test]
fn a_format_1_history_and_saved_baseline_keep_their_meaning() {
    let project = sum_project();
    project.run("--command 'echo 3'").exits(1);
    project.copy("tests/data/formats/1/history.json", "reports/latest/history.json");
    project.copy("tests/data/formats/1/saved-baseline.json", "baseline.json");
    let ran = project.run("--command 'echo 3' --baseline baseline.json").exits(0);
    ran.prints("Against the baseline: 1 still failing")
        .prints("since 2026-12-29 21:59:04 UTC (commit ed127755bb): 2");
}

#[test]
fn the_tracked_schema_is_current() {
    let tracked = std::fs::read_to_string(in_repository("reports/report.schema.json")).unwrap();
    assert!(
        Project::new().run("schema").stdout == tracked,
        "run `casejudge schema > reports/report.schema.json`"
    );
}

#[test]
#[ignore = "needs the Python packages jsonschema and junitparser"]
fn independent_parsers_read_our_reports() {
    let project = Project::new();
    project.copy("tests/data/formats/1", "").copy("reports/report.schema.json", "schema.json");
    project.run("cases --solution right.shell --solution wrong.sh --expect wrong.sh=AC").exits(1);
    project.shell("python3 -m jsonschema -i report.json -i reports/latest/report.json schema.json").exits(0);
    project
        .write("bad.json", project.read("report.json").replace("\"WA\"", "\"BAD\""))
        .shell("python3 -m jsonschema -i bad.json schema.json")
        .exits(1);
    project.shell("python3 -m junitparser merge reports/latest/junit.xml -").exits(0).prints("type=\"WA\"");
}
