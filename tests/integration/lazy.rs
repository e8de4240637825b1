//! How a run avoids work: `--lazy`, one execution for duplicate cases, and building while other solutions run.

use crate::support::{Project, summarise};

/// A solution that echoes its number, and prints a random id on standard error to identify the execution.
const ECHO: &str = "read n; cat /proc/sys/kernel/random/uuid >&2; echo $n";

/// Returns a solution that is wrong on every number from `first` up.
fn wrong_from(first: u32) -> String {
    format!("read n; if [ $n -ge {first} ]; then echo no; else echo $n; fi")
}

/// Adds a case for each number, with that number as its name, its input and its answer.
fn add_cases(project: &Project, folder: &str, numbers: impl IntoIterator<Item = u32>) {
    for number in numbers {
        project.case(&format!("{folder}/{number}"), format!("{number}\n"), format!("{number}\n"));
    }
}

fn package(settings: &str) -> Project {
    let project = Project::new();
    project
        .write("p/problem.yaml", settings)
        .write("p/.timelimit", "0.3")
        .write("p/submissions/accepted/echo.sh", ECHO);
    project
}

/// Creates a package with three all-or-nothing subtasks, worth 20, 30 and 50 points.
fn subtasks() -> Project {
    let project = package("type: scoring\n");
    project.write("p/data/testdata.yaml", "on_reject: continue\nrange: 0 100\n");
    for (group, points, numbers) in [("a", 20, 1..=2), ("b", 30, 3..=6), ("c", 50, 7..=9)] {
        let rules =
            format!("on_reject: break\ngrader_flags: min\naccept_score: {points}\nrange: 0 {points}\n");
        project.write(format!("p/data/secret/{group}/testdata.yaml"), rules);
        add_cases(&project, &format!("p/data/secret/{group}"), numbers);
    }
    project
        .write("p/data/secret/testdata.yaml", "on_reject: continue\ngrader_flags: accept_if_any_accepted\n");
    project
}

/// Returns the id that [`ECHO`] printed for each case. Cases that shared an execution have the same id.
fn execution_ids(project: &Project) -> Vec<String> {
    let results = project.results().into_iter().filter(|result| result["solution"] == "echo.sh");
    results.map(|result| result["evidence"]["stderr"].as_str().unwrap().to_string()).collect()
}

#[test]
fn each_solution_stops_at_its_first_failure_however_many_workers_run() {
    let project = Project::new();
    add_cases(&project, "cases", 1..=6);
    project.write("s/early.sh", wrong_from(2)).write("s/late.sh", wrong_from(5)).write("s/right.sh", ECHO);
    project.write("s/unbuilt.c", "int main(");
    for jobs in [1, 7] {
        project
            .run(&format!("--submissions s --lazy -j {jobs}"))
            .exits(1)
            .prints("--lazy skipped 5 cases of 2 solutions");
        assert_eq!(project.verdicts_of("early.sh"), "AC WA SKIP SKIP SKIP SKIP");
        assert_eq!(project.verdicts_of("late.sh"), "AC AC AC AC WA SKIP");
        assert_eq!(project.grades(), "early.sh=WA late.sh=WA right.sh=AC unbuilt.c=CE");
    }
    // A count of passed cases would be too low.
    assert!(project.read("reports/latest/grades.csv").contains("early.sh,,6,WA,1,6\n"));
}

#[test]
fn cases_that_can_still_earn_points_are_run() {
    let project = Project::new();
    add_cases(&project, "cases/each", [1, 8, 9]);
    add_cases(&project, "cases/whole", [7, 8, 9]);
    let groups = "[groups.each]\npoints = 30\n[groups.whole]\npoints = 70\nscoring = 'all-or-nothing'\n";
    project.write("cases/casejudge.toml", groups).write("a.sh", "read n; [ $n = 9 ] && echo 9; true");
    project.run("--solution a.sh --lazy").exits(1).prints("10/100 pts");
    assert_eq!(project.verdicts_of("a.sh"), "WA WA AC WA SKIP SKIP");
}

#[test]
fn a_failure_that_the_baseline_knows_hides_no_regression() {
    let project = Project::new();
    add_cases(&project, "cases", 1..=4);
    project.write("a.sh", "read n; [ $n = 1 ] || echo $n").run("--solution a.sh --report-dir old").exits(1);
    project.write("a.sh", "read n; [ $n = 1 -o $n = 3 ] || echo $n");
    project.run("--solution a.sh --lazy --baseline old").exits(1).prints("1 regressed");
    assert_eq!(project.verdicts_of("a.sh"), "WA AC WA SKIP");
}

#[test]
fn a_submission_that_should_time_out_gets_the_largest_case_first() {
    let project = package("");
    add_cases(&project, "p/data/secret", [1, 2, 30000, 4, 5]);
    project.write(
        "p/submissions/time_limit_exceeded/slow.sh",
        "read n; while [ $n -gt 9 ]; do :; done; echo $n",
    );
    project
        .run("p --lazy")
        .exits(0)
        .prints("did not check whether those fail in a way that is not expected")
        .prints("on secret/30000");
    assert_eq!(project.verdicts_of("slow.sh"), "SKIP SKIP TLE SKIP SKIP");
    assert_eq!(project.grades(), "echo.sh=AC slow.sh=TLE");

    project.write("p/submissions/time_limit_exceeded/slow.sh", wrong_from(5));
    project.run("p --lazy").exits(1).prints("slow.sh must get TLE on some case");
    assert_eq!(project.verdicts_of("slow.sh"), "AC AC WA AC WA");
}

#[test]
fn subtasks_get_the_scores_of_a_whole_run() {
    let project = subtasks();
    project.write("p/submissions/partially_accepted/small.sh", wrong_from(4));
    let scores = || summarise(&project.report()["grades"], "solution", "score");
    project.run("p --lazy").exits(0);
    assert_eq!(project.verdicts_of("small.sh"), "AC AC SKIP SKIP SKIP WA SKIP SKIP WA");
    assert_eq!(scores(), "echo.sh=100.0 small.sh=20.0");
    project.run("p").exits(0);
    assert_eq!(project.verdicts_of("small.sh"), "AC AC AC WA WA WA WA WA WA");
    assert_eq!(scores(), "echo.sh=100.0 small.sh=20.0");

    project.write("p/submissions/partially_accepted/small.sh", ECHO);
    project.run("p --lazy").exits(1).prints("without the best score");
}

#[test]
fn lazy_shards_merge_into_the_same_grades() {
    let project = subtasks();
    project.write("p/submissions/partially_accepted/small.sh", wrong_from(4));
    for index in [1, 2] {
        project.run(&format!("p --lazy --shard {index}/2 --report-dir s{index}")).exits(0);
    }
    project.run("merge s1 s2").exits(0).prints("--lazy skipped");
    assert_eq!(summarise(&project.report()["grades"], "solution", "score"), "echo.sh=100.0 small.sh=20.0");
}

#[test]
fn a_package_runs_a_solution_once_on_each_distinct_case() {
    let project = package("");
    project.case("p/data/secret/a/1", "1\n", "1\n").case("p/data/secret/a/2", "22\n", "22\n");
    project.link("p/data/secret/b/1.in", "../a/1.in").link("p/data/secret/b/1.ans", "../a/1.ans");
    project.case("p/data/secret/b/2", "22\n", "22\n").case("p/data/secret/b/3", "33\n", "33\n");
    project.case("p/data/secret/c/1", "22\n", "23\n");
    project.run("p").exits(1);
    assert_eq!(project.verdicts_of("echo.sh"), "AC AC AC AC AC WA", "each is checked by its own answer");
    let ids = execution_ids(&project);
    let first_with_each_id: Vec<_> =
        ids.iter().map(|id| ids.iter().position(|other| other == id).unwrap()).collect();
    assert_eq!(first_with_each_id, [0, 1, 0, 1, 4, 1]);
}

#[test]
fn the_same_input_with_other_arguments_or_outside_a_package_is_run_again() {
    let project = package("problem_format_version: 2025-09\n");
    project.case("p/data/secret/1", "1\n", "1\n").case("p/data/secret/2", "1\n", "1\n");
    project.write("p/data/secret/2.yaml", "args: [x]\n").run("p").exits(0);
    assert_ne!(execution_ids(&project)[0], execution_ids(&project)[1]);

    project.case("cases/1", "1\n", "1\n").case("cases/2", "1\n", "1\n");
    project.run("cases --solution p/submissions/accepted/echo.sh").exits(0);
    assert_ne!(execution_ids(&project)[0], execution_ids(&project)[1]);
}

#[test]
fn one_solution_is_judged_while_another_is_built() {
    let project = Project::new();
    add_cases(&project, "cases", [1]);
    // The build ends only once the other solution has run.
    let flag = project.path("ran").display().to_string();
    let language = format!(
        "[languages.slow]\nextensions = ['slow']\nbuild = \"sh -c 'until test -e {flag}; do sleep 0.01; done'\"\nrun = 'cat'\n"
    );
    project
        .write("cases/casejudge.toml", language)
        .write("s/a.slow", "")
        .write("s/b.sh", format!("touch {flag}; cat"));
    project.run("--submissions s -j 2 --isolation off").exits(0);
    assert_eq!(project.grades(), "a.slow=AC b.sh=AC");
}

#[test]
fn interactive_cases_run_separately_if_the_interactor_can_distinguish_them() {
    let project = package("problem_format_version: 2025-09\ntype: interactive\n");
    let interactor =
        "#!/bin/sh\necho 1; read n; [ $n = $(cat \"${1%.in}.key\" || echo 1) ] && exit 42; exit 43\n";
    project.write("p/output_validator/judge.sh", interactor).write("p/data/secret/c/1.key", "2");
    for name in ["a/1", "a/2", "b/1", "c/1"] {
        project.case(&format!("p/data/secret/{name}"), "same\n", "");
    }
    project.run("p").exits(1);
    assert_eq!(project.verdicts_of("echo.sh"), "AC AC AC WA");
    let ids = execution_ids(&project);
    assert!(ids[0] != ids[1] && ids[0] == ids[2], "{ids:?}");
}

#[test]
fn a_broken_case_is_reported_and_not_skipped() {
    let project = Project::new();
    add_cases(&project, "cases", [1, 3, 40]);
    project.write("cases/2.in", "2\n").write("a.sh", "echo no");
    project.run("--solution a.sh --lazy --expect a.sh=WA").exits(2);
    assert_eq!(project.verdicts_of("a.sh"), "SKIP JE SKIP WA");
}
