//! ICPC and testlib checkers. Each case's input is the script that its checker runs.

use crate::support::Project;

fn assert_verdicts(protocol: &str, config: &str, expected: &[(&str, &str, &str)]) -> Project {
    let project = Project::new();
    project.write("checker.sh", ". \"$1\"").write(
        "cases/casejudge.toml",
        format!("checker = '{protocol}:../checker.sh'\nchecker-time-limit = '300ms'\n{config}"),
    );
    (0..).zip(expected).for_each(|(number, (script, ..))| {
        _ = project.case(&format!("cases/{number}"), script, "\u{feff}answer\n")
    });
    project.run("--command 'echo output'");
    (0..).zip(expected).for_each(|(number, (_, verdict, message))| {
        project.assert_result(&format!("{number}"), verdict, message)
    });
    assert_eq!(project.leftovers(), [""; 0]);
    project
}

#[test]
fn the_icpc_protocol() {
    let project = assert_verdicts(
        "icpc",
        "groups.'.'.points = 100",
        &[
            ("echo 0.25 > $3score_multiplier.txt; exit 42", "AC", ""),
            ("[ \"$(cat - $2 | xargs)\" = 'output answer' ] && exit 42", "AC", ""),
            ("echo too short > $3judgemessage.txt; exit 43", "WA", "too short"),
            ("exit 0", "JE", "code 0"),
            ("kill -SEGV $$", "JE", "SIGSEGV"),
            ("while :; do :; done", "JE", "CPU time limit"),
            ("sleep 50", "JE", "wall time limit"),
            ("echo 1 > $3score.txt; exit 43", "JE", "rejected"),
            ("echo 11 > $3score.txt; exit 42", "JE", "worth 10"),
            ("echo nan > $3score.txt; exit 42", "JE", "`nan`"),
        ],
    );
    assert_eq!(project.result("0")["score"], 2.5);
    assert!(project.report()["grades"][0].get("score").is_none(), "no grade is given where the judge failed");
}

#[test]
fn the_testlib_protocol() {
    let project = assert_verdicts(
        "testlib",
        "",
        &[
            ("echo 'points 0.5 half' >&2; exit 7", "WA", "half"),
            ("[ $# = 3 ] && [ \"$(cat $2 $3 | xargs)\" = 'output answer' ]", "AC", ""),
            ("echo 'wrong answer 1st differs' >&2; exit 1", "WA", "1st differs"),
            ("echo 'wrong output format' >&2; exit 2", "WA", "format"),
            ("echo 'partially correct (0) none' >&2; exit 0", "WA", "none"),
            ("echo 'partially correct (3) few' >&2; exit 3", "WA", "few"),
            ("echo 'points 1' >&2; exit 7", "AC", ""),
            ("echo 'points 40' >&2; exit 7", "JE", "checker-points"),
            ("echo 'FAIL bad answer' >&2; exit 3", "JE", "bad answer"),
            ("echo 'Traceback (most recent call last):' >&2; exit 1", "JE", "crashed"),
            ("exit 42", "JE", "code 42"),
        ],
    );
    assert_eq!([&project.result("0")["score"], &project.result("5")["score"]], [0.5, 0.03]);
}

#[test]
fn a_checker_that_does_not_build_is_a_judge_error() {
    let project = Project::new();
    project
        .case("cases/1", "", "")
        .write("checker.c", "nonsense")
        .run("--command true --checker testlib:checker.c")
        .exits(2);
    project.assert_result("1", "JE", "checker.c");
    project.write("ok.sh", "exit 42").run("check icpc:ok.sh cases/1.in cases/1.ans").exits(0);
}
