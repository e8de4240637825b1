//! `casejudge run` with the built-in solvers and saved outputs.

use crate::support::{BOARD, MISSION, Project, SWAPPING_PLAN};

#[test]
fn init_then_run_passes_and_writes_the_report_folder() {
    let project = Project::new();
    project.run("init").exits(0);
    let ran = project.run("").exits(0).prints("Passed. 110 cases: 110 AC");
    assert!(ran.stderr.is_empty() && !ran.stdout.contains('\x1b'));
    assert_eq!(
        Vec::from_iter(project.tree("reports/latest").into_keys()),
        [".casejudge-report", "history.json", "index.html", "junit.xml", "report.json", "summary.md"]
    );
    project.run("init").exits(0);
    project
        .write("cases/rush-hour/sample/1.ans", "mine")
        .run("init")
        .exits(2)
        .prints_on_stderr("sample/1.ans");
    assert_eq!(project.read("cases/rush-hour/sample/1.ans"), "mine");
}

#[test]
fn each_bad_case_is_one_judge_error_and_the_rest_are_judged() {
    let project = Project::new();
    let bad = [
        ("corrupt", BOARD.replace("7 0\n0 3 4", "7 0\n0 3 ?"), "6", "row 4, column 3"),
        ("empty", String::new(), "6", "empty"),
        ("binary", "\x7fELF\0\0\x01".into(), "6", "binary"),
        ("oversized", format!("{BOARD}{}", " ".repeat(1 << 20)), "6", "1 MiB"),
        ("empty-answer", BOARD.into(), "\n", "the answer is empty"),
    ];
    for folder in ["rush-hour", "unnamed"] {
        bad.iter().for_each(|(name, input, answer, _)| {
            _ = project.case(&format!("{folder}/{name}"), input, answer)
        });
        project.case(&format!("{folder}/good"), BOARD, "6").case(&format!("{folder}/wrong"), BOARD, "7");
        project.run(folder).exits(2).prints("1 AC, 1 WA, 5 JE");
        bad.iter().for_each(|(name, _, _, cause)| project.assert_result(name, "JE", cause));
    }
}

#[test]
fn diffs_show_the_board_and_mark_the_robot() {
    let project = Project::new();
    project.case("cases/rush-hour/1", BOARD, "6\n").write("out/rush-hour/1.out", " 7\t\n");
    project.write("cases/gentlebots/swap.in", MISSION).write("out/gentlebots/swap.out", SWAPPING_PLAN);
    project
        .write("cases/gentlebots/jump.in", MISSION)
        .write("out/gentlebots/jump.out", "(0 0 0) (1 0 0)\n(0 0 0) (1 1 1)\n(0 0 0) (1 1 0)\n");
    project.run("--outputs out").exits(1).prints("^^^^^^^ robot 2").prints("An optimal solution, 6 steps");
    insta::assert_snapshot!(
        project
            .tree("reports/latest/diffs")
            .into_iter()
            .map(|(name, text)| format!("=== {name}\n{}", String::from_utf8(text).unwrap()))
            .collect::<String>()
    );
}

#[test]
fn a_saved_output_may_be_missing_but_may_not_be_the_answer_file() {
    let project = Project::new();
    project.case("cases/g/1", "", "1").case("cases/g/2", "", "2").write("out/g/1.out", "1\n");
    project.run("--outputs out").exits(1);
    assert_eq!(project.verdicts(), "g/1=AC g/2=WA");
    project.run("--outputs nowhere").exits(2).prints_on_stderr("nowhere");
    project
        .write("same/1.in", "")
        .write("same/1.out", "1")
        .run("same --outputs same")
        .exits(2)
        .prints("both the output and the answer");
}

#[test]
fn results_do_not_depend_on_the_number_of_jobs() {
    let project = Project::new();
    (1..=300).for_each(|number| {
        _ = project.case(&format!("cases/{number}"), BOARD, if number % 70 == 2 { "7" } else { "6" })
    });
    let outcome = |flags: &str| {
        (
            project.run(flags).exits(1).stdout.lines().next().map(String::from),
            project.verdicts(),
            project.tree("reports/latest/diffs"),
        )
    };
    assert_eq!(outcome("-j 1"), outcome("-j 7"));
    let stopped = outcome("-j 7 --fail-fast");
    assert_eq!(stopped, outcome("-j 1 --fail-fast"));
    assert!(
        stopped.0.unwrap() == "WA 2"
            && stopped.1.starts_with("1=AC 2=WA 3=SKIP")
            && stopped.1.matches("SKIP").count() == 298
    );
}
