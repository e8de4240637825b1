//! What a package reuses with no flags, and how little time its expected timeouts take.

use crate::support::{CommandOutput, Project, can_isolate};

/// A solution that uses as many milliseconds of CPU time as its input says.
const SLOW: &str = "#include <stdio.h>\n#include <time.h>\nint main(void) { long ms; scanf(\"%ld\", &ms); \
    while (clock() < ms * (CLOCKS_PER_SEC / 1000)); puts(\"done\"); }\n";
const RIGHT: &str = "echo done";
const ENDLESS: u32 = 60_000;

/// A package with a limit of 0.3 s and a margin of 2. Its secret cases `1`, `2` and so on hold these numbers.
fn package(numbers: &[u32]) -> Option<Project> {
    let project = Project::new();
    project
        .write("p/problem.yaml", "")
        .write("p/.timelimit", "0.3")
        .write("p/submissions/accepted/a.sh", RIGHT);
    for (index, number) in numbers.iter().enumerate() {
        project.case(&format!("p/data/secret/{}", index + 1), format!("{number}\n"), "done\n");
    }
    can_isolate(&project).then_some(project)
}

/// The verdicts of one solution, with a star after each one that was reused.
fn marked_verdicts(project: &Project, solution: &str) -> String {
    let results = project.results().into_iter().filter(|result| result["solution"] == solution);
    let mark = |result: serde_json::Value| {
        format!("{}{}", result["verdict"].as_str().unwrap(), if result["reused"] == true { "*" } else { "" })
    };
    results.map(mark).collect::<Vec<_>>().join(" ")
}

/// How many of the programs that `--verbose` lists have `text` in their line.
fn runs_with(output: &CommandOutput, text: &str) -> usize {
    output.stderr.lines().filter(|line| line.contains("Ran `") && line.contains(text)).count()
}

#[test]
fn results_are_reused_unless_the_user_says_otherwise() {
    let Some(project) = package(&[1, 2]) else { return };
    project.write("p/submissions/wrong_answer/b.sh", "echo no").run("run p").exits(0);
    project.run("run p").exits(0).prints("4 reused");
    project.write("p/submissions/accepted/a.sh", "echo done # edited").run("run p").exits(0);
    assert_eq!([marked_verdicts(&project, "a.sh"), marked_verdicts(&project, "b.sh")], ["AC AC", "WA* WA*"]);

    project.run("run p --no-reuse").exits(0);
    assert_eq!(project.reused(), 0);
    project.write("p/casejudge.toml", "reuse = false\n").run("run p").exits(0);
    assert_eq!(project.reused(), 0);
}

#[test]
fn a_speed_comparison_times_new_runs() {
    let Some(project) = package(&[1]) else { return };
    project.run("run p --solution p/submissions/accepted/a.sh --report-dir old").exits(0);
    project.run("run p --solution p/submissions/accepted/a.sh --baseline old --fail-slower 100000").exits(0);
    assert_eq!(project.reused(), 0);
}

#[test]
fn a_system_that_cannot_reuse_says_so_only_if_it_was_asked_to() {
    let Some(project) = package(&[1]) else { return };
    assert!(!project.run("run p --isolation off").exits(0).stdout.contains("reused"));
    project.run("run p --isolation off --reuse").exits(0).prints("no result was reused or stored");
}

#[test]
fn an_unexpected_failure_is_printed_at_once_and_never_reused() {
    let Some(project) = package(&[1, 2, 3]) else { return };
    project.write("p/submissions/accepted/b.sh", "read n; [ $n = 1 ] && echo done || echo no");
    project.write("p/submissions/accepted/c.c", "int main(");
    for expected in ["AC WA WA", "AC* WA WA"] {
        let output = project.run("run p -j 1").exits(1).prints_on_stderr("unexpected: WA secret/2 (b.sh)");
        assert_eq!(output.stderr.matches("unexpected: ").count(), 2, "{}", output.stderr);
        assert_eq!(
            [marked_verdicts(&project, "b.sh"), marked_verdicts(&project, "c.c")],
            [expected, "CE CE CE"]
        );
    }
}

#[test]
fn a_cached_failure_is_run_again_once_it_is_no_longer_expected() {
    let Some(project) = package(&[1]) else { return };
    project.write("p/submissions/wrong_answer/b.sh", "echo no").run("run p").exits(0);
    std::fs::rename(
        project.path("p/submissions/wrong_answer/b.sh"),
        project.path("p/submissions/accepted/b.sh"),
    )
    .unwrap();
    project.run("run p").exits(1);
    assert_eq!(marked_verdicts(&project, "b.sh"), "WA");
}

#[test]
fn a_wrong_submission_that_passes_every_case_is_run_again() {
    let Some(project) = package(&[1, 2]) else { return };
    project.write("p/submissions/wrong_answer/lucky.sh", "echo  done");
    project.run("run p").exits(1);
    project.run("run p").exits(1).prints("must get WA");
    assert_eq!(
        [marked_verdicts(&project, "a.sh"), marked_verdicts(&project, "lucky.sh")],
        ["AC* AC*", "AC AC"]
    );
}

#[test]
fn a_too_slow_submission_shows_its_margin_once_and_is_then_reused_whole() {
    for jobs in [1, 3] {
        let Some(project) = package(&[ENDLESS, ENDLESS + 1, 1, ENDLESS + 2]) else { return };
        project.write("p/submissions/time_limit_exceeded/slow.c", SLOW);
        let output = project.run(&format!("run p -j {jobs} --verbose")).exits(0).prints("2x or more");
        assert_eq!(marked_verdicts(&project, "slow.c"), "TLE TLE AC TLE");
        assert_eq!(runs_with(&output, "solution.bin`"), 4, "{}", output.stderr);
        let times = project.results().into_iter().map(|result| result["cpu_ms"].as_f64().unwrap());
        assert_eq!(times.filter(|time| *time >= 600.0).count(), 1);
        assert!(runs_with(&output, "killed at 300 ms") >= 2, "{}", output.stderr);

        project.run(&format!("run p -j {jobs}")).exits(0).prints("2x or more");
        assert_eq!(marked_verdicts(&project, "slow.c"), "TLE* TLE* AC* TLE*");
    }
}

#[test]
fn a_run_that_was_stopped_at_the_limit_is_repeated_when_it_comes_to_matter() {
    let Some(project) = package(&[ENDLESS, 480]) else { return };
    project.write("p/submissions/time_limit_exceeded/slow.c", SLOW).run("run p -j 1").exits(0);
    project.case("p/data/secret/1", "1\n", "done\n").run("run p -j 1").exits(0).prints("a margin of 1.6x");
    assert_eq!(marked_verdicts(&project, "slow.c"), "AC TLE");
}

#[test]
fn a_case_that_ran_beside_a_failed_try_at_the_margin_gets_its_own() {
    let Some(project) = package(&[480, 481, ENDLESS]) else { return };
    project.write("p/submissions/time_limit_exceeded/slow.c", SLOW);
    project.run("run p -j 3 --no-reuse").exits(0).prints("2x or more");
}

#[test]
fn a_time_near_the_limit_is_run_again_only_where_the_other_verdict_would_count() {
    let Some(project) = package(&[1, 1]) else { return };
    project.write("p/.timelimit", "0.6").write("p/problem.yaml", "type: scoring\n");
    project.write("p/data/secret/testdata.yaml", "on_reject: continue\n");
    for (group, numbers) in [("lost", [ENDLESS, 420]), ("won", [2, 421])] {
        project
            .write(format!("p/data/secret/{group}/testdata.yaml"), "grader_flags: min\naccept_score: 10\n");
        for (index, number) in numbers.iter().enumerate() {
            project.case(&format!("p/data/secret/{group}/{index}"), format!("{number}\n"), "done\n");
        }
    }
    project.write("p/submissions/partially_accepted/slow.c", SLOW);
    for _ in 0..2 {
        project.run("run p -j 1 --filter lost --filter won");
    }
    assert_eq!(marked_verdicts(&project, "slow.c"), "TLE* AC* AC* AC");
}

#[test]
fn a_borderline_case_with_repeats_left_is_not_lost() {
    let Some(project) = package(&[335, ENDLESS]) else { return };
    project.write("p/submissions/time_limit_exceeded/slow.c", SLOW).run("run p -j 2 --repeat 2").exits(0);
    assert_eq!(marked_verdicts(&project, "slow.c"), "TLE TLE");
}

#[test]
fn recording_reads_turns_no_wrong_answer_into_an_expected_timeout() {
    let Some(project) = package(&[ENDLESS, 0]) else { return };
    let wrong = "for (long n = 0; !ms && n < 80000; n++) access(\"/\", F_OK); puts(ms ? \"done\" : \"no\");";
    let source = format!("#include <unistd.h>\n{}", SLOW.replace("puts(\"done\");", wrong));
    project.write("p/submissions/time_limit_exceeded/slow.c", source).run("run p -j 1").exits(0);
    assert_eq!(marked_verdicts(&project, "slow.c"), "TLE WA");
}

#[test]
fn the_other_cases_of_a_too_slow_submission_wait_for_the_other_submissions() {
    let Some(project) = package(&[ENDLESS, ENDLESS + 1]) else { return };
    let output =
        project.write("p/submissions/time_limit_exceeded/slow.c", SLOW).run("run p -j 1 --verbose").exits(0);
    let verdicts = output.stderr.lines().filter_map(|line| line.split_once("The verdict is "));
    assert_eq!(verdicts.map(|(_, verdict)| verdict).collect::<Vec<_>>(), ["TLE.", "AC.", "AC.", "TLE."]);
}

/// A package with an input validator, an answer-checking output validator and a test of each.
fn package_to_validate() -> Option<Project> {
    let project = package(&[1, 2, 30])?;
    project.write("p/problem.yaml", "validation: custom\n").case("p/data/sample/1", "4\n", "done\n");
    project
        .write("p/input_validators/check.sh", "[ \"$(grep -cvxE '[0-9]{1,2}')\" = 0 ] && exit 42; exit 43");
    project.write("p/output_validators/same.sh", "cmp -s - \"$2\" && exit 42; exit 43");
    Some(project)
}

#[test]
fn validate_runs_nothing_twice_and_a_changed_case_costs_only_itself() {
    let Some(project) = package_to_validate() else { return };
    let validate = |flags: &str| project.run(&format!("validate p --verbose {flags}")).exits(0);
    let [first, second] = [validate(""), validate("")];
    assert_eq!(first.stdout, second.stdout);
    assert_eq!(runs_with(&second, ""), 0, "{}", second.stderr);
    assert!(runs_with(&validate("--no-reuse"), "") > 16);

    project.case("p/data/secret/3", "31\n", "done\n");
    let third = validate("");
    // The validator and the reference solution run once, and the checker sees both the answer and the output.
    assert_eq!(runs_with(&third, "case=\"secret/3\""), 4, "{}", third.stderr);
    assert_eq!(runs_with(&third, "case="), 4);
}

#[test]
fn validate_notices_each_change_after_a_cached_pass() {
    let changes = [
        ("p/data/secret/2.in", "200\n", "invalid-input"),
        ("p/data/secret/2.ans", "other\n", "wrong-answer"),
        ("p/input_validators/check.sh", "exit 43", "invalid-input"),
        ("p/output_validators/same.sh", "exit 43", "rejected-answer"),
        ("p/submissions/accepted/a.sh", "echo no", "wrong-answer"),
    ];
    for (file, content, code) in changes {
        let Some(project) = package_to_validate() else { return };
        project.run("validate p").exits(0);
        project.write(file, content);
        let [first, second] = [(); 2].map(|()| project.run("validate p --verbose").exits(1).prints(code));
        assert_eq!(first.stdout, second.stdout);
        assert!(runs_with(&second, "case=") > 0, "the failure after changing {file} was not checked again");
    }
}

#[test]
fn validate_notices_a_change_to_a_file_that_a_validator_read() {
    let Some(project) = package_to_validate() else { return };
    let script =
        format!("read n; read most < {:?}; [ \"$n\" -le $most ] && exit 42; exit 43", project.path("most"));
    project.write("most", "50\n").write("p/input_validators/most.sh", script).run("validate p").exits(0);
    project.write("most", "10\n").run("validate p").exits(1).prints("invalid-input");
}
