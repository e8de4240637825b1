//! Tests that a program which misbehaves gets the right verdict, and leaves no process or file behind.

use crate::support::{Project, eventually, for_each_account, sweep_size};

const LIMITS: &str = "--solution misbehave.c --time-limit 1s --memory-limit 256M --output-limit 4M";

/// Judges one case for each `(input, verdict, part of the message)`, named for its input.
fn assert_verdicts(project: &Project, flags: &str, expected: &[(&str, &str, &str)]) {
    project.program("misbehave.c");
    expected.iter().for_each(|(input, ..)| _ = project.case(&format!("cases/{input}"), input, "ok\n"));
    project.run(flags);
    expected.iter().for_each(|(input, verdict, message)| project.assert_result(input, verdict, message));
    assert_eq!(project.leftovers(), [""; 0]);
}

fn figure(project: &Project, case: &str, field: &str) -> f64 {
    project.result(case)[field].as_f64().unwrap()
}

const ON_EVERY_UNIX: &[(&str, &str, &str)] = &[
    ("spin 20000", "TLE", "CPU time limit of 1 s"),
    ("sleep 50", "TLE", "wall time limit of 3 s"),
    ("touch 1024", "MLE", "memory limit of 256 MiB"),
    ("reserve 2048", "AC", ""),
    ("flood 1", "OLE", "standard output"),
    ("flood 2", "OLE", "standard error"),
    ("big-file", "OLE", "files"),
    ("many-files", "OLE", "files"),
    ("debug", "AC", ""),
    ("exit 1", "RTE", "code 1"),
    ("signal 11", "RTE", "SIGSEGV"),
    ("signal 6", "RTE", "SIGABRT"),
    ("signal 9", "RTE", "SIGKILL"),
    ("linger", "AC", ""),
    ("empty-folder 1", "AC", ""),
    ("empty-folder 2", "AC", ""),
    ("empty-folder 3", "AC", ""),
];

#[test]
#[cfg(target_os = "linux")]
fn each_misbehaviour_gets_its_verdict() {
    let on_linux = [
        ("stop", "TLE", "wall"),
        ("stack 200", "AC", ""),
        ("stack 900", "MLE", ""),
        ("escape 0", "AC", ""),
        ("child-spins", "TLE", "CPU"),
        ("children-touch 120", "MLE", ""),
        ("children-share 120", "AC", ""),
        ("unlinked-files", "OLE", "files"),
        ("deep-folders", "AC", ""),
    ];
    for_each_account(|project| {
        assert_verdicts(&project, &format!("{LIMITS} -j 3"), &[ON_EVERY_UNIX, &on_linux].concat());
        assert!(
            figure(&project, "touch 1024", "peak_kib") < 700_000.0,
            "stopped before it had touched it all"
        );
        assert!(
            figure(&project, "stack 200", "peak_kib") > 200_000.0
                && figure(&project, "child-spins", "cpu_ms") > 1000.0
        );
        assert_eq!(project.result("debug")["evidence"]["stderr"], "a debug line");
    });
}

#[test]
fn the_portable_fallback_gives_the_same_verdicts() {
    assert_verdicts(
        &Project::new().with_env("CASEJUDGE_SANDBOX", "portable"),
        &format!("{LIMITS} -j 3"),
        ON_EVERY_UNIX,
    );
}

#[test]
#[cfg(target_os = "linux")]
fn process_trees_are_killed_when_the_broker_checks_signals() {
    let project = Project::new().with_env("CASEJUDGE_SANDBOX", "landlock:4");
    assert_verdicts(
        &project,
        LIMITS,
        &[("escape 0", "AC", ""), ("child-spins", "TLE", "CPU"), ("signal 6", "RTE", "SIGABRT")],
    );
}

#[test]
fn large_streams_neither_deadlock_nor_count_as_the_solutions_memory() {
    let project = Project::new();
    let (large, larger) = ("line\n".repeat(1 << 20), " ".repeat(100 << 20));
    project.program("misbehave.c").case("cases/1", format!("ok\n{large}{large}"), "ok").case(
        "cases/2",
        format!("echo 0{large}"),
        &large,
    );
    project.case("cases/3", "ok", format!("ok{larger}")).case("cases/4", "ok", "ok");
    project.run("--solution misbehave.c --filter 4").exits(0);
    let peak_alone = figure(&project, "4", "peak_kib");
    project.run("--solution misbehave.c -j 1").exits(0);
    assert!(figure(&project, "4", "peak_kib") < peak_alone + 6_000.0);
}

#[test]
fn more_jobs_than_cores_do_not_cause_a_time_limit() {
    let project = Project::new();
    let jobs = 8 * std::thread::available_parallelism().unwrap().get().min(4);
    (0..jobs).for_each(|number| _ = project.case(&format!("cases/{number}"), "spin 210", "ok"));
    project
        .program("misbehave.c")
        .run(&format!("--solution misbehave.c --time-limit 300ms -j {jobs}"))
        .exits(0);
}

#[test]
fn a_borderline_time_is_measured_again_alone() {
    let project = Project::new();
    project.program("misbehave.c").case("cases/close", "spin 550", "ok").case("cases/far", "spin 5000", "ok");
    project.run("--solution misbehave.c --time-limit 500ms -j 2").exits(1).prints("ran again alone");
    assert_eq!(project.verdicts(), "close=TLE far=TLE");
    assert!(
        project.result("close")["rerun_alone"] == true && project.result("far").get("rerun_alone").is_none()
    );
}

#[test]
#[cfg(target_os = "linux")]
fn killing_the_judge_ends_every_process() {
    for_each_account(|project| {
        project.program("misbehave.c").case("cases/1", "escape 50", "ok");
        let mut judge = project.judge("--solution misbehave.c --time-limit 60s").spawn().unwrap();
        eventually("the solution has forked", || project.processes().len() >= 2);
        judge.kill().unwrap();
        judge.wait().unwrap();
        let started = std::time::Instant::now();
        eventually("all is cleaned up", || project.leftovers().is_empty());
        assert!(started.elapsed().as_secs() < 40, "the processes ended only because their sleep was over");
    });
}

#[test]
#[ignore = "a long sweep"]
fn thousands_of_runs_are_all_accepted() {
    let project = Project::new();
    let count = sweep_size(3000);
    for number in 0..count {
        project.case(&format!("cases/{number}"), format!("echo 0 {number}"), format!(" {number}"));
    }
    project.program("misbehave.c").run("--solution misbehave.c -j 8").exits(0).prints(&format!("{count} AC"));
}
