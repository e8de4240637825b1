//! Backward compatibility: the flags, exit codes, report fields and library items of released versions.
//!
//! Add to these lists at each release, and never remove from them.

use std::fmt::{Debug, Display};
use std::process::ExitCode;
use std::str::FromStr;

use casejudge::{
    Board, CaseResult, Comparison, Error, Metric, Outcome, ParseComparisonError, Report, Verdict,
};
use serde_json::Value;

use crate::support::{BOARD, MISSION, Project, SUM_IN_C, SWAPPING_PLAN, in_repository, sum_project};

const JUDGING_FLAGS: &str =
    "--jobs --problem --checker --time-limit --memory-limit --output-limit --isolation --allow-read";

#[test]
fn the_released_flags_are_all_there() {
    let run =
        "--solution --submissions --command --outputs --expect --interactor --filter --fail-fast --shard";
    let validate = "--fix --write-answers --strict --json --validator --reference --show-hidden --report-dir";
    for (command, flags) in [
        ("", format!("{run} {JUDGING_FLAGS} --baseline --report-dir --version")),
        ("run", format!("{run} {JUDGING_FLAGS} --baseline --report-dir -j,")),
        ("validate", format!("{validate} {JUDGING_FLAGS}")),
        ("stress", format!("--solution --out --generator --reference --count --seed {JUDGING_FLAGS}")),
        ("solve", "--limit --metric --explain".into()),
        ("check", "--json --protocol".into()),
        ("gen", "--out --count --seed --jobs".into()),
        ("compare", "--json".into()),
        ("merge", "--baseline --report-dir".into()),
    ] {
        let help = Project::new().run(&format!("{command} --help")).exits(0).stdout;
        for flag in flags.split(' ') {
            assert!(help.split_whitespace().any(|word| word == flag), "`{command}` has lost {flag}");
        }
    }
}

#[test]
fn the_released_command_lines_keep_their_exit_codes() {
    let project = sum_project();
    project
        .write("sum.c", SUM_IN_C)
        .write("board", BOARD)
        .write("mission", MISSION)
        .write("plan", SWAPPING_PLAN);
    for (line, code) in [
        ("cases --solution sum.c --report-dir right", 0),
        ("run cases --command 'echo 3' --report-dir wrong", 1),
        ("run cases --command 'echo 3' --baseline wrong", 0),
        ("run cases --solution sum.c --expect sum.c=WA", 1),
        ("run nowhere", 2),
        ("compare right wrong", 1),
        ("compare wrong right", 0),
        ("validate cases --strict", 0),
        ("solve rush-hour board --limit none --metric moves --explain", 0),
        ("check exact cases/1.in cases/1.ans cases/1.ans", 0),
        ("check gentlebots mission plan --json", 1),
        ("check tokens --protocol testlib cases/1.in cases/1.ans cases/2.ans result -appes", 1),
        ("gen rush-hour --out made --count 2 --seed 3", 0),
        ("init fresh", 0),
    ] {
        assert_eq!(project.run(line).code, Some(code), "{line}");
    }
    let changes = project.run("compare right wrong --json").json();
    for list in
        ["regressed", "fixed", "still_failing", "added", "removed", "slower", "changed", "newly_unmet"]
    {
        assert!(changes[list].is_array(), "{list}");
    }
}

/// Asserts that the current schema contains all of the released one, apart from descriptions, and requires no new
/// field. `path` is the position in the schema, for the failure message.
fn assert_schema_compatible(released: &Value, current: &Value, path: &str) {
    let Some(fields) = released.as_object() else {
        match (released.as_array(), current.as_array()) {
            (Some(old), Some(new)) if !path.ends_with("/required") => {
                assert!(new.len() >= old.len(), "{path}");
                old.iter().zip(new).for_each(|(old, new)| assert_schema_compatible(old, new, path));
            }
            _ => assert_eq!(released, current, "{path}"),
        }
        return;
    };
    for (name, value) in fields.iter().filter(|(name, _)| *name != "description") {
        assert_schema_compatible(value, &current[name], &format!("{path}/{name}"));
    }
}

#[test]
fn the_released_report_fields_keep_their_names_and_types() {
    let released = std::fs::read(in_repository("tests/data/formats/1/report.schema.json")).unwrap();
    assert_schema_compatible(
        &serde_json::from_slice(&released).unwrap(),
        &Project::new().run("schema").json(),
        "",
    );
}

fn is_a_value<T: Clone + Debug + Send + Sync + 'static>() {}
fn is_an_error<T: std::error::Error + Send + Sync + 'static>() {}
fn is_serializable<T: serde::Serialize + serde::de::DeserializeOwned>() {}
fn is_parsed_and_displayed<T: FromStr + Display>() {}

/// Most of this is checked by compiling.
#[test]
fn the_released_library_keeps_its_types() {
    let _: fn() -> ExitCode = casejudge::main;
    let _: fn(&[u8]) -> Result<Vec<u8>, Error> = casejudge::solve_gentlebots;
    let _: fn(&[u8], &[u8]) -> Result<Outcome, Error> = casejudge::check_gentlebots;
    let _: fn(&Board, Metric, Option<u32>) -> Option<u32> = Board::solve;
    let _: [fn(&CaseResult) -> &str; 2] = [CaseResult::case, CaseResult::solution];
    let _: fn(&CaseResult) -> Option<&str> = CaseResult::message;
    is_a_value::<(Board, Metric, Comparison, Outcome, Report, CaseResult, Verdict)>();
    is_an_error::<Error>();
    is_an_error::<ParseComparisonError>();
    is_serializable::<(Report, CaseResult, Verdict)>();
    is_parsed_and_displayed::<Comparison>();

    let checker: Result<Comparison, ParseComparisonError> = "exact".parse();
    let Outcome::Rejected(rejection) = checker.unwrap().check(b"1", b"2") else { panic!("1 is not 2") };
    let parts: (Option<&'static str>, u64, String) = (rejection.rule, rejection.line, rejection.message);
    assert_eq!((parts.0, parts.1), (None, 1));
    let report: Result<Report, Error> = Report::load(in_repository("tests/data/formats/1/report.json"));
    let Report { complete, results, .. } = report.unwrap();
    let results: Vec<CaseResult> = results;
    assert!(complete && results.iter().any(|result| result.verdict().code() == "WA"));
}
