//! Interactive problems, with interactors in the ICPC and testlib protocols.

use crate::support::Project;

#[test]
fn verdicts_follow_who_failed_first() {
    let solutions = [
        ("right", "", "AC"),
        ("wrong-then-dies-at-the-end-of-input", "echo -1; read reply || exit 5", "WA"),
        ("wrong-then-spins", "echo -1; while :; do :; done", "WA"),
        ("quits-quietly", "exit 0", "WA"),
        ("crashes-first", "exit 5", "RTE"),
        ("waits-without-asking", "read reply", "TLE"),
        ("floods-without-reading", "yes 1", "WA"),
        ("right-then-crashes", "; exit 5", "RTE"),
        ("right-then-spins", "; exec >&-; while :; do :; done", "TLE"),
    ];
    for protocol in ["icpc", "testlib"] {
        let project = Project::new();
        project.program("guess-interactor.c").program("guesser.sh").write("cases/1.in", "37");
        for (name, script, _) in solutions {
            let start = if name.starts_with("right") { project.read("guesser.sh") } else { String::new() };
            project.write(format!("class/{name}.sh"), format!("{}{script}", start.trim_end()));
        }
        project
            .run(&format!(
                "--submissions class --interactor {protocol}:guess-interactor.c --time-limit 300ms"
            ))
            .exits(1);
        solutions
            .iter()
            .for_each(|(name, _, verdict)| project.assert_result(&format!("{name}.sh"), verdict, ""));
        assert!(
            project
                .read("reports/latest/diffs/right-then-crashes.sh/1.diff")
                .contains("| > 50\n       | < lower\n")
        );
        project
            .write("cases/1.in", "0")
            .run(&format!("--solution guesser.sh --interactor {protocol}:guess-interactor.c"))
            .exits(2)
            .prints("SIGABRT");
        assert_eq!(project.leftovers(), [""; 0]);
    }
}

#[test]
fn both_sides_may_write_more_than_a_pipe_holds_before_reading() {
    let project = Project::new();
    project
        .write("cases/1.in", "")
        .write("solution.sh", "seq 200000; [ $(head -n 200000 | wc -l) = 200000 ]");
    project.write("interactor.sh", "seq 200000; [ $(wc -l) = 200000 ] && exit 42");
    project.run("--solution solution.sh --interactor icpc:interactor.sh").exits(0);
}

/// A solution that executes the placeholder `REPLY` for each number that it reads, until it reads 0.
const ECHO_SOLUTION: &str = "#include <stdio.h>\n#include <stdlib.h>\nint main(void) { int x; while (scanf(\"%d\", &x) == 1 && x) { REPLY; fflush(stdout); } }";
/// An interactor that sends the numbers from 1 to its input, and expects each one back.
const COUNTING_INTERACTOR: &str = "#include <stdio.h>\nint main(int c, char **v) { int n, x; fscanf(fopen(v[1], \"r\"), \"%d\", &n); for (int i = 1; i <= n; i++) { printf(\"%d\\n\", i); fflush(stdout); if (scanf(\"%d\", &x) != 1 || x != i) return 43; } puts(\"0\"); return 42; }";

#[test]
fn a_long_rapid_dialogue_gets_the_verdicts_of_a_short_one() {
    let project = Project::new();
    let solutions = [
        ("right", "", "AC"),
        ("wrong", "if (x == 9000) x = 1", "WA"),
        ("crashes", "if (x == 9000) abort()", "RTE"),
        ("quits", "if (x == 9000) return 0", "WA"),
        ("waits", "if (x == 9000) continue", "TLE"),
        ("says-too-much", "if (x > 9000) printf(\"%999s\", \"\")", "OLE"),
    ];
    for (name, mistake, _) in solutions {
        project.write(
            format!("class/{name}.c"),
            ECHO_SOLUTION.replace("REPLY", &format!("{mistake}; printf(\"%d\\n\", x)")),
        );
    }
    project.write("cases/1.in", "10000").write("ask.c", COUNTING_INTERACTOR);
    project.run("--submissions class --interactor icpc:ask.c --time-limit 1s --output-limit 512K").exits(1);
    for (name, _, verdict) in solutions {
        project.assert_result(&format!("{name}.c"), verdict, "");
    }
    assert_eq!(project.result("wrong.c")["evidence"]["dialogue"][1], "> 1");
}

#[test]
fn neither_a_busy_machine_nor_a_slow_interactor_costs_wall_time() {
    let project = Project::new();
    let jobs = 8 * std::thread::available_parallelism().unwrap().get().min(4);
    (0..jobs).for_each(|number| _ = project.write(format!("cases/{number}.in"), "5000"));
    project.write("echo.c", ECHO_SOLUTION.replace("REPLY", "printf(\"%d\\n\", x)"));
    project.write(
        "ask.c",
        COUNTING_INTERACTOR.replace("i++) {", "i++) { for (volatile int j = 0; j < 50000; j++) {}"),
    );
    project.run(&format!("--solution echo.c --interactor icpc:ask.c --time-limit 300ms -j {jobs}")).exits(0);
}

#[test]
fn the_interactor_sees_the_end_only_when_the_solution_has_ended() {
    let project = Project::new();
    project.write("cases/1.in", "").write("ask.sh", "read line && exit 42; exit 43");
    project
        .write("a.sh", "exec >&-; sleep 0.5; exit 3")
        .run("--solution a.sh --interactor icpc:ask.sh")
        .exits(1);
    project.assert_result("1", "RTE", "code 3");
}

#[test]
fn flooding_the_interactor_is_blamed_on_the_solution() {
    let project = Project::new();
    project.write("cases/1.in", "").write("cases/casejudge.toml", "checker-time-limit = '300ms'");
    project.write("class/endless.sh", "yes ask").write("class/then-leaves.sh", "yes ask | head -n 500000");
    project.write("class/takes-turns.sh", "while echo ask; do read reply; done");
    project.write("sleeps.sh", "while read line; do sleep 0.001; echo no; done; exit 43");
    project.write("works.sh", "while read line; do for i in 1 2 3 4 5; do :; done; echo no; done; exit 43");
    for (interactor, solutions) in [
        ("sleeps", "--solution class/endless.sh --solution class/then-leaves.sh"),
        ("works", "--submissions class"),
    ] {
        project.run(&format!("{solutions} --interactor icpc:{interactor}.sh --time-limit 500ms")).exits(1);
        for result in project.results() {
            assert!(result["verdict"] == "TLE" || result["verdict"] == "OLE", "{result}");
        }
    }
}
