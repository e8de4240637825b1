//! Interactive problems, in both protocols.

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
