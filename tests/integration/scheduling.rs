//! How jobs are shared out among the workers, and how a run is stopped.

use std::time::Duration;

use rustix::process::Signal;

use crate::support::{CommandOutput, Project, eventually, send_signal};

/// More cases than the scheduler takes on at once.
const MANY: usize = 4200;

#[test]
fn lazy_skips_the_same_cases_in_a_set_that_is_judged_in_several_windows() {
    let project = Project::new();
    project.case("template", "1\n", "1\n").write("wrong.txt", "2\n");
    for folder in ["cases", "early", "late"] {
        std::fs::create_dir(project.path(folder)).unwrap();
    }
    for number in 1..=MANY {
        let link = |original: &str, name: String| {
            std::fs::hard_link(project.path(original), project.path(name)).unwrap()
        };
        link("template.in", format!("cases/{number}.in"));
        link("template.ans", format!("cases/{number}.ans"));
        link(if number == 10 { "wrong.txt" } else { "template.in" }, format!("early/{number}.out"));
        link(if number == 4150 { "wrong.txt" } else { "template.in" }, format!("late/{number}.out"));
    }

    project.run("--outputs early --outputs late --lazy -j 5").exits(1);
    let failing_at =
        |number: usize| format!("{}WA{}", "AC ".repeat(number - 1), " SKIP".repeat(MANY - number));
    assert!(project.verdicts_of("early") == failing_at(10));
    assert!(project.verdicts_of("late") == failing_at(4150));
}

#[test]
fn a_borderline_run_is_repeated_after_the_other_jobs_and_does_not_hold_them_up() {
    let project = Project::new();
    project.program("misbehave.c").case("cases/1", "spin 330", "ok").case("cases/2", "spin 250", "ok");
    for number in 3..=8 {
        project.case(&format!("cases/{number}"), "spin 50", "ok");
    }
    let ran = project.run("--solution misbehave.c --time-limit 300ms -j 2 --verbose").exits(1);
    let last_verdict = ran.stderr.lines().rfind(|line| line.contains("The verdict is")).unwrap();
    assert!(last_verdict.contains("case=\"1\"") && last_verdict.ends_with("TLE."), "{}", ran.stderr);
    assert_eq!(project.result("1")["rerun_alone"], true);
}

#[test]
fn a_borderline_failure_stops_a_lazy_or_fail_fast_run_where_one_worker_would() {
    let project = Project::new();
    project.program("misbehave.c").case("cases/1", "spin 1", "ok").case("cases/2", "spin 330", "ok");
    project.case("cases/3", "spin 1", "ok").case("cases/4", "spin 330", "ok").case("cases/5", "spin 1", "ok");
    for flag in ["--lazy", "--fail-fast", "--lazy --repeat 2"] {
        project.run(&format!("--solution misbehave.c --time-limit 300ms -j 3 {flag}")).exits(1);
        assert_eq!(project.verdicts(), "1=AC 2=TLE 3=SKIP 4=SKIP 5=SKIP", "{flag}");
    }
}

#[test]
fn a_second_interrupt_ends_a_process_that_the_first_cannot() {
    // Nobody reads this pipe, so casejudge blocks when it opens it, after the report is written.
    let project = Project::new().with_env("GITHUB_ACTIONS", "true").with_env("GITHUB_STEP_SUMMARY", "pipe");
    project.case("cases/1", "1", "1").shell("mkfifo pipe").exits(0);
    let mut child = project.judge("--command cat").spawn().unwrap();
    eventually("the report is written", || project.path("reports/latest/report.json").exists());

    send_signal(&child, Signal::INT);
    std::thread::sleep(Duration::from_millis(300));
    assert!(child.try_wait().unwrap().is_none());
    eventually("the process ends", || {
        send_signal(&child, Signal::INT);
        child.try_wait().unwrap().is_some()
    });
    CommandOutput::finish(child).exits(130);
}
