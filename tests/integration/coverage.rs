//! A run passes only if all that was asked for was judged.

use crate::support::{Project, sum_project};

const ADD: &str = "read a b; echo $((a + b))\n";
const NEW_PACKAGE: &str = "problem_format_version: 2025-09\nname: Echo\n";

/// A package whose answers are its inputs, with a time limit and no submissions.
fn echoing_package() -> Project {
    let project = Project::new();
    project.write("p/problem.yaml", format!("{NEW_PACKAGE}limits: {{time_limit: 5}}\n"));
    project.case("p/data/secret/1", "1\n", "1\n").case("p/data/secret/2", "2\n", "2\n");
    project
}

#[test]
fn a_package_passes_only_if_an_accepted_submission_ran() {
    let project = echoing_package();
    project.write("p/submissions/wrong_answer/one.sh", "echo 1\n");
    project.run("p").exits(2).prints("no accepted submission");
    project.write("p/submissions/accepted/a.no-such-language", "?\n");
    project.run("p").exits(2).prints("no accepted submission").prints("Could not judge.");
    project.write("p/submissions/accepted/cat.sh", "cat\n");
    project.run("p").exits(0).prints("; 1 submission not run");
    project.run("p --only one.sh").exits(0);
}

#[test]
fn a_score_needs_every_case_that_counts() {
    let project = Project::new();
    project.write(
        "cases/casejudge.toml",
        "groups.a.points = 10\ngroups.b = { points = 90, scoring = 'average' }",
    );
    project.case("cases/a/1", "1 1", "2").case("cases/b/1", "1 2", "3").case("cases/b/2", "1 3", "0");
    project.case("cases/b/3", "1 4", "5").write("add.sh", ADD);
    for (flags, row) in [
        ("", "add.sh,70,100,WA,3,4,10,60"),
        ("--filter a --filter b/1", "add.sh,,100,AC,2,2,10,"),
        ("--fail-fast", "add.sh,,100,WA,2,4,10,"),
    ] {
        project.run(&format!("--solution add.sh {flags}"));
        assert_eq!(project.read("reports/latest/grades.csv").lines().nth(1), Some(row), "{flags}");
    }
    project
        .run("export reports/latest --to gradescope --out results.json")
        .exits(2)
        .prints_on_stderr("--fail-fast");
}

#[test]
fn a_group_that_was_not_run_is_not_accepted_for_those_that_require_it() {
    let project = Project::new();
    project.write("p/problem.yaml", format!("{NEW_PACKAGE}type: scoring\nlimits: {{time_limit: 5}}\n"));
    for (group, settings) in [
        ("a", "max_score: 10"),
        ("b", "max_score: 20\nrequire_pass: secret/a"),
        ("c", "max_score: 30\nrequire_pass: secret/b"),
        ("d", "max_score: 40"),
    ] {
        project.case(&format!("p/data/secret/{group}/1"), group, group);
        project.write(format!("p/data/secret/{group}/test_group.yaml"), settings);
    }
    for flags in ["", "--lazy"] {
        project.run(&format!("p --command 'tr a z' {flags}")).exits(1);
        assert_eq!(project.scores(), "tr a z=40.0", "{flags}");
    }
    assert_eq!(project.verdicts_of("tr a z"), "WA SKIP SKIP AC");
}

#[test]
fn a_comparison_does_not_pass_on_cases_that_were_skipped() {
    let project = sum_project();
    project.run("--command 'echo 42' --report-dir old").exits(1);
    project.run("--command 'echo 0' --fail-fast --report-dir new").exits(1).prints("skipped 1 case");
    project.run("compare old new").exits(2).prints_on_stderr("--fail-fast skipped 1 case");
    project
        .run("--command 'echo 42' --baseline old --fail-removed --filter 2")
        .exits(2)
        .prints("--fail-removed");
    assert!(project.read("reports/latest/junit.xml").contains("<error"));
}

#[test]
fn a_speed_gate_passes_only_on_evidence() {
    let project = sum_project();
    project.write("add.sh", ADD).run("--solution add.sh --save-baseline saved.json").exits(0);
    let gate = "--solution add.sh --fail-slower 1000";
    project.run(&format!("{gate} --baseline saved.json")).exits(2).prints("; speed was not judged");
    project.run(&format!("{gate} --baseline-command false")).exits(2).prints("; speed was not judged");
    // A case that the old program fails cannot have become slower.
    project.write("old.sh", "sleep 0.2; echo 3\n");
    project.run(&format!("{gate} --baseline-solution old.sh")).exits(0).prints("no old time for 1 case");
}

#[test]
fn merge_refuses_a_shard_that_did_not_judge_all_of_its_cases() {
    let project = Project::new();
    for number in 0..8 {
        project.case(&format!("cases/{number}"), "", "1");
    }
    project.run("--command true --shard 1/2 --report-dir first").exits(1);
    project.run("--command true --shard 2/2 --report-dir second").exits(1);
    for (flag, cause) in [("--only-failed", "only what had failed"), ("--fail-fast", "--fail-fast skipped")] {
        project.run(&format!("--command true --shard 2/2 --report-dir second {flag}")).exits(1);
        project
            .run("merge first second")
            .exits(2)
            .prints_on_stderr("shard 2/2 (second) is incomplete")
            .prints_on_stderr(cause);
    }
}

#[test]
fn shards_must_agree_on_a_derived_time_limit() {
    let project = echoing_package();
    project.write("p/problem.yaml", NEW_PACKAGE).write("p/submissions/accepted/cat.sh", "cat\n");
    for number in 3..9 {
        project.case(&format!("p/data/secret/{number}"), "3\n", "3\n");
    }
    project.run("p --shard 1/2 --report-dir first").exits(0);
    project.run("p --shard 2/2 --report-dir second").exits(0);
    let mut slower_machine = project.json("second/report.json");
    for group in slower_machine["groups"].as_array_mut().unwrap() {
        group["time_limit_ms"] = 60_000.into();
    }
    project.write("slow.json", slower_machine.to_string());
    project.run("merge first slow.json").exits(2).prints_on_stderr("derived another time limit");

    project.write("p/submissions/time_limit_exceeded/slow.sh", "sleep 60\n");
    project.run("p --shard 1/2").exits(2).prints_on_stderr("give --time-limit");
}

#[test]
fn a_flaky_case_is_excused_only_while_it_can_still_pass() {
    let project = Project::new();
    project.case("cases/1", "", "1\n").write("tool.sh", "echo 1\n");
    project.run("--solution tool.sh --save-baseline base.json").exits(0);
    let mut baseline = project.json("base.json");
    baseline["results"][0]["flaky"] = true.into();
    baseline["results"][0]["verdict"] = "SKIP".into();
    project.write("base.json", baseline.to_string());

    // Each script counts its runs in a file, which it can only without isolation.
    let counter = project.path("runs").display().to_string();
    let run_with = |ending: &str| {
        project
            .write("runs", "")
            .write("tool.sh", format!("echo >> {counter}; n=$(wc -l < {counter}); {ending}"));
        let ran = project.run("--solution tool.sh --baseline base.json --isolation off");
        (ran.code, project.read("runs").len())
    };
    assert_eq!(run_with("echo 1"), (Some(0), 1));
    assert_eq!(run_with("echo $((n == 20))"), (Some(0), 20));
    assert_eq!(run_with("echo $((n == 21))"), (Some(1), 20));
    assert_eq!(run_with("exit $((n % 2))"), (Some(1), 20), "it fails in two ways, and never passes");
    project.run("compare base.json reports/latest").exits(1).prints("with no run that passed");
}

#[test]
fn a_solution_of_which_nothing_is_expected_is_not_called_as_expected() {
    let project = Project::new();
    project.write(
        "t/task.yaml",
        "name: t\ntitle: t\ntime_limit: 5\nmemory_limit: 256\ninfile: ''\noutfile: ''\n",
    );
    project.write("t/input/input0.txt", "7\n").write("t/output/output0.txt", "7\n");
    project.write("t/sol/solution.sh", "cat\n").write("t/sol/other.sh", "echo 0\n");
    let ran = project.run("t").exits(0).prints("(1 failure with no expectation)");
    let row = ran.stdout.lines().find(|line| line.starts_with("other.sh")).unwrap();
    assert!(!row.contains("yes"), "{row}");
}

#[test]
fn only_failed_does_not_pass_a_case_that_was_never_judged() {
    let project = sum_project();
    project.write("add.sh", ADD).run("--solution add.sh").exits(0);
    project.run("--solution add.sh --only-failed").exits(0);
    project
        .case("cases/3", "1 1\n", "0\n")
        .run("--solution add.sh --only-failed")
        .exits(2)
        .prints_on_stderr("did not judge");
}

#[test]
fn a_program_that_no_longer_builds_has_regressed_on_its_known_failures() {
    let project = sum_project();
    project
        .write("a.c", "int main(void) { return 1; }")
        .run("--solution a.c --save-baseline base.json")
        .exits(1);
    project.write("a.c", "broken").run("--solution a.c --baseline base.json").exits(1).prints("RTE -> CE");
}

#[test]
fn text_after_a_pipe_does_not_excuse_an_exit_code() {
    let project = Project::new();
    project.case("cases/1", "a\n", "a\n").write("a.sh", "cat; exit 3\n");
    for (line, code) in [("./solution < {input} | grep -v true", 1), ("./solution < {input} || true", 0)] {
        let layout = format!("[layout]\ninput = '{{name}}.in'\nanswer = '{{name}}.ans'\nrun = '{line}'\n");
        project.write("cases/casejudge.toml", layout).run("--solution a.sh").exits(code);
    }
}

#[test]
fn a_case_that_the_reference_fails_under_the_overlay_gives_no_zero() {
    let project = Project::new();
    project.case("cases/1", "", "4\n").write("cases/casejudge.toml", "reference = '../model.c'");
    project
        .write("model.c", "int twice(int n) { return 2 * n; }")
        .write("class/wrong.c", "int twice(int n) { return n; }");
    for (argument, scores) in [(2, "wrong.c=0.0"), (3, "wrong.c=null")] {
        let driver = format!(
            "#include <stdio.h>\nint twice(int);\nint main(void) {{ printf(\"%d\", twice({argument})); }}"
        );
        project.write("teacher/main.c", driver).run("--submissions class --overlay teacher");
        assert_eq!(project.scores(), scores);
    }
}
