//! Regression testing: what a run against a baseline must catch and must let through, and the history of runs.

use std::fs;

use crate::support::{Project, SUM_IN_C, sum_project, summarise};

/// A solution that passes the first case of [`sum_project`] and fails the second.
const FAILS_SECOND: &str = "--command 'echo 3'";

#[test]
fn a_fall_in_score_is_a_regression() {
    let project = sum_project();
    project.write("check.sh", "echo \"points $(cat \"$2\")\" >&2; exit 7\n");
    let run = |score: &str, flags: &str| {
        project.run(&format!("--command 'echo {score}' --checker testlib:check.sh {flags}"))
    };
    run("0.5", "--save-baseline base.json");
    run("0.5", "--baseline base.json").exits(0).prints("No regressions");
    run("0.9", "--baseline base.json").exits(0).prints("2 improved");
    run("0.1", "--baseline base.json").exits(1).prints("2 regressed");
    let changes = project.run("compare base.json reports/latest --json").exits(1).json();
    assert_eq!(summarise(&changes["regressed"], "old_score", "new_score"), "0.5=0.1 0.5=0.1");
    assert!(project.read("reports/latest/junit.xml").contains("<failure"));
}

#[test]
fn a_renamed_case_is_recognised_and_a_removed_one_is_reported() {
    let project = sum_project();
    project.run(&format!("{FAILS_SECOND} --save-baseline base.json")).exits(1);
    project.shell("cd cases; mv 2.in two.in; mv 2.ans two.ans").exits(0);
    let gate = format!("{FAILS_SECOND} --baseline base.json");
    project.run(&format!("{gate} --fail-removed")).exits(0).prints("1 renamed");

    project.shell("rm cases/1.*").exits(0);
    assert!(project.run(&gate).exits(0).stdout.lines().any(|line| line.ends_with("; 1 removed: 1")));
    project.run("compare base.json reports/latest --fail-removed").exits(1);
    project.run(&format!("{gate} --fail-removed")).exits(1);
    project.case("cases/3", "", "3\n");
    project.run(&format!("{gate} --fail-removed --filter two")).exits(2).prints("needs a whole run");
}

/// Creates a project whose solution `flaky.sh` fails on case 1 every second time. It keeps its state in a file outside
/// its working folder, so it needs `--isolation off`.
fn with_flaky_case() -> Project {
    let project = sum_project();
    let count = project.path("count").display().to_string();
    let script =
        format!("read a b\n[ $a = 1 ] && {{ rm {count} || {{ : > {count}; b=0; }}; }}\necho $((a + b))\n");
    project.write("flaky.sh", script);
    project
}

#[test]
fn a_flaky_case_is_found_remembered_and_blocks_nobody() {
    let project = with_flaky_case();
    let run = |flags: &str| project.run(&format!("--solution flaky.sh --isolation off {flags}"));
    run("--repeat 4 --save-baseline base.json").exits(1).prints("flaky: 1");
    project.assert_result("1", "WA", "flaky: its runs gave 2 WA, 2 AC");
    assert_eq!(project.verdicts(), "1=WA 2=AC");
    project.run("accept").exits(1).prints("it is flaky");

    for verdicts in ["1=WA 2=AC", "1=AC 2=AC"] {
        if verdicts.starts_with("1=AC") {
            project.write("count", "");
        }
        run("--baseline base.json --save-baseline base.json").exits(0).prints("1 flaky").prints("unchanged");
        assert_eq!(project.verdicts(), verdicts);
    }
    project.write("flaky.sh", "read a b; echo $((a + b))\n");
    run("--repeat 20 --baseline base.json --save-baseline base.json").exits(0).prints("1 fixed");
    project.write("flaky.sh", "echo 42\n");
    run("--baseline base.json").exits(1);
}

#[test]
fn a_case_that_turns_flaky_is_a_regression() {
    let project = with_flaky_case();
    project.write("sum.c", SUM_IN_C).run("--solution sum.c --save-baseline base.json").exits(0);
    project.run("--solution flaky.sh --isolation off --repeat 2 --baseline base.json").exits(1);
}

#[test]
fn a_saved_baseline_changes_only_with_a_verdict() {
    let project = sum_project();
    project.run(&format!("{FAILS_SECOND} --save-baseline kept/base.json")).prints("base.json saved");
    let first = project.read("kept/base.json");
    project
        .run(&format!("{FAILS_SECOND} -j 1 --time-limit 5 --save-baseline kept/base.json"))
        .prints("unchanged");

    let flags = "--command 'echo 42' --save-baseline kept/base.json";
    project.run(&format!("{flags} --baseline kept/base.json")).exits(1).prints("not saved");
    project.run(&format!("{flags} --filter 2")).exits(2).prints_on_stderr("--filter");
    assert_eq!(project.read("kept/base.json"), first);
    project.run(flags).exits(1);
    assert_ne!(project.read("kept/base.json"), first);

    project.run(&format!("{FAILS_SECOND} --save-baseline cases/1.ans")).exits(2);
    assert_eq!(project.read("cases/1.ans"), "3\n");
}

#[test]
fn a_baseline_solution_is_timed_alternately_with_the_new_one() {
    let project = Project::new();
    project.case("cases/1", "", "").write("quick.sh", "").write("slow.sh", "sleep 0.2\n");
    let gate = "--fail-slower 10 --baseline-solution";
    project.run(&format!("--solution slow.sh {gate} quick.sh")).exits(1).prints("99% interval");
    assert_eq!(summarise(&project.report()["speed"]["cases"], "case", "finding"), "1=slower");
    project.run("--solution slow.sh --baseline-solution quick.sh").exits(0).prints("1 slower");
    // The time of a run with a wrong answer is not compared.
    project.write("wrong.sh", "echo 1\n");
    project.run(&format!("--solution slow.sh {gate} wrong.sh")).exits(2).prints("no old time for 1 case");
    project.write("broken.c", "?").run(&format!("--solution slow.sh {gate} broken.c")).exits(2);
}

#[test]
fn stored_times_count_only_on_the_machine_that_measured_them() {
    let project = Project::new();
    project.case("cases/1", "", "").write("a.sh", "").run("--solution a.sh --report-dir old").exits(0);
    let gate = "--solution a.sh --baseline old/report.json --fail-slower 10";
    project.write("a.sh", "sleep 0.5\n").run(gate).exits(1).prints("against a stored time");

    let machine = project.json("old/report.json")["machine"].as_str().unwrap().to_string();
    let foreign = project.read("old/report.json").replace(&machine, &"1".repeat(machine.len()));
    project.write("old/report.json", foreign);
    project.run(gate).exits(2).prints("no evidence").prints("; speed was not judged");
}

#[test]
fn the_history_says_since_when_a_case_has_failed() {
    let project = sum_project();
    project.write("a.sh", "read a b; echo $((a + b))\n").run("--solution a.sh").exits(0);
    project.write("a.sh", "echo 3\n").run("--solution a.sh --filter 2").exits(1);
    let began = project.json("reports/latest/history.json")["failures"][0]["since"].clone();
    assert_eq!(began["run"], 2);
    project.run("--solution a.sh --filter 1").exits(0);
    let whole = project.run("--solution a.sh").exits(1);
    whole.prints("Since the last whole run: 1 regressed").prints("history: failing since");
    assert_eq!(project.json("reports/latest/history.json")["failures"][0]["since"], began);

    project.write("a.sh", "read a b; echo $((a + b))\n").run("--solution a.sh").exits(0);
    assert_eq!(project.json("reports/latest/history.json")["failures"], serde_json::json!([]));
}

#[test]
#[ignore = "needs git"]
fn the_history_names_the_commit() {
    let project = sum_project();
    let commit =
        "git -c user.name=t -c user.email=t@localhost commit -q --allow-empty -m x && git rev-parse HEAD";
    let first = project.shell(&format!("git init -q && {commit}")).exits(0).stdout;
    project.run(FAILS_SECOND).exits(1);
    project.shell(commit).exits(0);
    project.run(FAILS_SECOND).exits(1).prints(&format!("(commit {}): 2", &first[..10]));
}

#[test]
fn the_history_is_bounded_and_never_stops_a_run() {
    let project = sum_project();
    project.run(FAILS_SECOND).exits(1);
    let mut history = project.json("reports/latest/history.json");
    history["runs"] = vec![history["runs"][0].clone(); 100].into();
    project.write("reports/latest/history.json", history.to_string()).run(FAILS_SECOND).exits(1);
    assert_eq!(project.json("reports/latest/history.json")["runs"].as_array().unwrap().len(), 100);
    project
        .write("reports/latest/history.json", "{")
        .run(FAILS_SECOND)
        .exits(1)
        .prints_on_stderr("starts afresh");

    project.write("mine/history.json", "mine").run(&format!("{FAILS_SECOND} --report-dir mine")).exits(1);
    assert_eq!(project.read("mine/history.json"), "mine");
}

#[test]
fn shards_are_balanced_by_a_reports_times() {
    let project = Project::new();
    for name in 1..=8 {
        project.case(&format!("cases/{name}"), "", "");
    }
    project.run("--command true --report-dir old").exits(0);
    let mut old = project.json("old/report.json");
    for (index, result) in old["results"].as_array_mut().unwrap().iter_mut().enumerate() {
        let millis = if index == 0 { 700.0 } else { 100.0 };
        result["cpu_ms"] = millis.into();
        result["wall_ms"] = millis.into();
    }
    project.write("times.json", old.to_string());
    let shard = |index, flags| {
        project.run(&format!("--command true --shard {index}/2 --report-dir s{index} {flags}"))
    };
    shard(1, "--balance-by times.json").exits(0).prints("1 case: 1 AC");
    shard(2, "--balance-by times.json").exits(0).prints("7 cases: 7 AC");
    project.run("merge s1 s2").exits(0).prints("8 cases: 8 AC");
    fs::remove_dir_all(project.path("s2")).unwrap();
    shard(2, "").exits(0);
    project.run("merge s1 s2").exits(2).prints_on_stderr("--balance-by");
}

#[test]
fn only_failed_repeats_a_slowdown_and_a_reused_time_is_not_compared() {
    let project = Project::new();
    project.case("cases/1", "", "").write("quick.sh", "").write("slow.sh", "sleep 0.1\n");
    let gate = "--solution slow.sh --baseline-solution quick.sh --fail-slower 10";
    project.run(gate).exits(1);
    project.run(&format!("{gate} --only-failed")).exits(1);

    project.run("--solution quick.sh --report-dir old").exits(0);
    let mut old = project.json("old/report.json");
    old["results"][0]["reused"] = true.into();
    project.write("old.json", old.to_string());
    project
        .run("--solution slow.sh --baseline old.json --fail-slower 10")
        .exits(2)
        .prints("speed was not judged");
}

#[test]
fn timing_does_not_leak_a_hidden_case() {
    let project = Project::new();
    project
        .case("cases/closed/1", "", "CLASSIFIED")
        .write("cases/casejudge.toml", "groups.closed.hidden = true");
    project.write("check.sh", "[ -s \"$2\" ] || exit 0; cat \"$3\" >&2; exit 3\n");
    let ran = project
        .run("--command true --baseline-command 'echo 1' --checker testlib:check.sh")
        .prints("not judged");
    assert!(!(ran.stdout + &project.text_in("reports/latest")).contains("CLASSIFIED"));
}

#[test]
fn a_history_that_is_too_large_to_read_starts_afresh() {
    let project = Project::new();
    project.case("cases/1", "", "").run("--command true").exits(0);
    let history = std::fs::File::options().write(true).open(project.path("reports/latest/history.json"));
    history.unwrap().set_len((128 << 20) + 1).unwrap();
    project.run("--command true").exits(0).prints_on_stderr("too large: over the limit of 128 MiB");
    assert_eq!(project.json("reports/latest/history.json")["runs"].as_array().unwrap().len(), 1);
}
