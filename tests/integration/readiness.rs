//! What tells a head judge whether a contest is ready: the table of problems, the margins, and unreached bounds.

use rustix::process::Signal;

use crate::support::{CommandOutput, Project, eventually, send_signal};

/// A submission that is busy for as many milliseconds as its input says, and then prints that.
const BUSY: &str = "#include <stdio.h>\n#include <time.h>\n\
    int main(void) { long ms; scanf(\"%ld\", &ms); while (clock() < ms * (CLOCKS_PER_SEC / 1000)); printf(\"%ld\\n\", ms); }\n";

fn problem(project: &Project, folder: &str, limits: &str) {
    project
        .write(
            format!("{folder}/problem.yaml"),
            format!("problem_format_version: 2025-09\nname: A\nlimits: {{{limits}}}\n"),
        )
        .write(format!("{folder}/input_validators/v.sh"), "case $(cat) in [1-9]??) exit 42;; esac; exit 43")
        .write(format!("{folder}/submissions/accepted/cat.sh"), "cat")
        .case(&format!("{folder}/data/secret/1"), "300\n", "300\n");
}

/// Returns the cells of the last row that starts with `name`.
fn row(printed: &str, name: &str) -> Vec<String> {
    let line = printed.lines().rfind(|line| line.starts_with(&format!("{name}   "))).expect(printed);
    line.split("   ").map(str::trim).filter(|cell| !cell.is_empty()).map(String::from).collect()
}

#[test]
fn run_and_validate_end_with_a_row_for_each_problem() {
    let project = Project::new();
    problem(&project, "contest/fine", "time_resolution: 0.2");
    project.write("contest/fine/submissions/time_limit_exceeded/spin.sh", "while :; do :; done");
    problem(&project, "contest/thin", "time_limit: 0.5");
    project.write("contest/thin/submissions/accepted/busy.c", BUSY);
    project.write("contest/thin/submissions/wrong_answer/right.sh", "cat");
    project.shell("rm -r contest/thin/input_validators").exits(0);
    problem(&project, "contest/broken", "time_limit: soon");

    let printed = project.run("run contest").exits(2).stdout;
    let fine = row(&printed, "fine");
    assert_eq!(
        [&fine[..3], &fine[4..]].concat(),
        ["fine", "1", "200 ms, derived", "1.5x or more", "2 of 2", "1", "none"]
    );
    let thin = row(&printed, "thin");
    assert!(thin[3].ends_with("x, SHORT of 2x"), "{printed}");
    assert_eq!(thin[4..], ["-", "NO, 2 of 3", "NONE", "none"]);
    assert_eq!(row(&printed, "broken"), ["broken", "NONE read", "-", "-", "-", "-", "-", "1 ERROR"]);
    assert!(
        printed.contains("note: thin: time limit 500 ms; slowest in time: ")
            && !printed.contains("note: fine"),
        "{printed}"
    );
    assert!(project.read("reports/latest/summary.md").contains("| margin below |"));

    let printed = project.run("validate contest").exits(1).stdout;
    assert_eq!(row(&printed, "fine"), ["fine", "1", "to be derived", "2", "1", "none"]);
    assert_eq!(row(&printed, "thin"), ["thin", "1", "500 ms", "3", "NONE", "1 warning"]);
    assert_eq!(row(&printed, "broken"), ["broken", "NONE read", "-", "-", "-", "1 ERROR"]);
}

#[test]
fn an_interrupted_run_gives_no_problem_a_row() {
    let project = Project::new();
    problem(&project, "p", "time_limit: 60");
    let started = project.path("started");
    project.write("p/submissions/accepted/nap.sh", format!("touch '{}'; sleep 50", started.display()));
    let child = project.judge("run p --isolation off").spawn().unwrap();
    eventually("the submission runs", || started.exists());
    send_signal(&child, Signal::INT);
    let printed = CommandOutput::finish(child).exits(130).prints("Interrupted").stdout;
    assert!(!printed.contains("margin"), "{printed}");
    assert!(project.report()["packages"].as_array().is_none_or(Vec::is_empty));
}

#[test]
fn an_accepted_submission_that_times_out_leaves_no_margin() {
    let project = Project::new();
    problem(&project, "p", "time_limit: 0.1");
    project.write("p/submissions/accepted/busy.c", BUSY);
    let printed = project.run("run p").exits(1).stdout;
    assert_eq!(row(&printed, "p")[3], "NONE, a TLE");
    assert!(!printed.contains("in time"), "{printed}");
}

#[test]
fn the_margin_of_a_slow_submission_counts_only_the_cases_that_its_rule_covers() {
    let project = Project::new();
    problem(&project, "p", "time_resolution: 0.25");
    project.case("p/data/secret/2", "900\n", "900\n").write("p/submissions/other/busy.c", BUSY);
    project.write("p/submissions/submissions.yaml", "other/busy.c:\n  secret/1:\n    required: [TLE]\n");
    for flags in ["", "--lazy"] {
        project
            .run(&format!("run p --no-reuse {flags}"))
            .exits(2)
            .prints("x, SHORT of 1.5x. No limit meets both margins");
    }
    project.write("p/submissions/submissions.yaml", "other/busy.c:\n  secret/2:\n    required: [TLE]\n");
    assert_eq!(row(&project.run("run p --lazy").exits(0).stdout, "p")[4], "1.5x or more");
}

#[test]
#[ignore = "needs Python"]
fn a_limit_that_comes_from_cpython_says_so() {
    let project = Project::new();
    problem(&project, "p", "time_resolution: 0.1");
    project.write(
        "p/submissions/accepted/busy.py",
        "import time\nwhile time.process_time() < 0.1: pass\nprint(input())\n",
    );
    let without_pypy = "mkdir bin; ln -s $(python3 -c 'import sys; print(sys.executable)') bin/python3; \
                        for name in sh bash cat casejudge; do ln -s $(command -v $name) bin; done; PATH=$PWD/bin casejudge run p";
    project.shell(without_pypy).exits(0).prints("that time is CPython's");
    let with_pypy = project.shell("printf '#!/bin/sh\\nexec python3 \"$@\"' > bin/pypy3; chmod +x bin/pypy3; PATH=$PWD/bin casejudge run p");
    assert!(!with_pypy.exits(0).stdout.contains("CPython"));
}

/// A validator that writes a constraints file as `validation.h` does. Its first argument is the greatest `n`.
const LOGGING_VALIDATOR: &str = r#"n=$(cat); case $n in "" | *[!0-9]*) exit 43;; esac
[ ${#n} -le 6 ] && [ $n -ge 1 ] && [ $n -le $1 ] || exit 43
[ "$2" = --constraints_file ] && echo "v.cpp:9 n $((n == 1)) $((n == $1)) $n $n 1 $1" > $3; exit 42"#;

#[test]
fn validate_names_the_bounds_that_each_subtask_does_not_reach() {
    let project = Project::new();
    project
        .write(
            "p/problem.yaml",
            "problem_format_version: 2025-09\nname: A\ntype: scoring\nlimits: {time_limit: 1}\n",
        )
        .write("p/input_validators/v.sh", LOGGING_VALIDATOR)
        .write("p/submissions/accepted/cat.sh", "cat")
        .write("p/data/sample/test_group.yaml", "input_validator_args: [77]")
        .write("p/data/secret/g1/test_group.yaml", "input_validator_args: [10]\nmax_score: 40")
        .write(
            "p/data/secret/g2/test_group.yaml",
            "input_validator_args: [200000]\nmax_score: 60\nrequire_pass: secret/g1",
        );
    for (name, n) in [("sample/1", 5), ("secret/g1/1", 1), ("secret/g1/2", 10), ("secret/g2/1", 60000)] {
        project.case(&format!("p/data/{name}"), format!("{n}\n"), format!("{n}\n"));
    }
    project
        .run("validate p")
        .exits(0)
        .prints("p/input_validators/v.sh: no case of secret/g2 has the greatest `n` (200000; they stop at 60000)\n")
        .prints("0 errors, 1 warning");
    project.run("validate p/data/secret/g1 --strict").exits(0);
    project.case("p/data/secret/g2/2", "200000\n", "200000\n").run("validate p --strict").exits(0);
}

#[test]
fn a_generator_that_gives_other_data_on_a_second_run_is_one_finding() {
    let project = Project::new();
    let declare = |command: &str| {
        format!("reference = 'cat.sh'\n[[generate]]\nname = 'a'\ncommand = '{command} {{seed}}'\ncount = 3\n")
    };
    project
        .write("set/cat.sh", "cat")
        .write("set/clock.sh", "echo $1 $(date +%s)")
        .write("set/steady.sh", "echo $1");
    project.write("set/casejudge.toml", declare("clock.sh"));
    project
        .run("validate set")
        .exits(1)
        .prints("error[nondeterministic-generator] set/clock.sh: a second run gave another input for ")
        .prints("1 error, 0 warnings");

    project
        .case("set/a-1", "1 5\n", "1 5\n")
        .run("validate set --refresh")
        .exits(1)
        .prints("1 error, 0 warnings");
    assert_eq!(project.read("set/a-1.in"), "1 5\n");
    project.write("set/casejudge.toml", declare("steady.sh")).run("validate set --refresh --strict").exits(0);
}

#[test]
fn a_generator_that_fails_on_a_second_run_is_not_said_to_give_other_data() {
    let project = Project::new();
    project
        .write("set/cat.sh", "cat")
        .write("set/once.sh", format!("mkdir '{}' && echo 1", project.path("ran").display()))
        .write("set/casejudge.toml", "reference = 'cat.sh'\n[[generate]]\nname = 'a'\ncommand = 'once.sh'\n")
        .run("validate set --isolation off")
        .exits(1)
        .prints("set/once.sh: a second run failed or ran out of time for ");
}

#[test]
fn findings_in_an_archive_name_the_archive() {
    let project = Project::new();
    let files = [
        ("p/problem.yaml", "name: A\nflavour: 1\n"),
        ("p/data/secret/1.in", "1\n"),
        ("p/data/secret/1.ans", "1\r\n"),
    ];
    project.write("upload.zip", crate::support::zip_of(&files)).write("cat.sh", "cat");
    project
        .run("validate upload.zip")
        .prints("warning[crlf] upload.zip/p/data/secret/1.ans:1")
        .prints("fix: correct it in the folder that the archive was made from");
    project
        .run("run upload.zip --solution cat.sh")
        .prints("note: upload.zip/p/problem.yaml:2: the key `flavour`");
}

#[test]
fn a_broken_generator_is_one_finding_however_many_cases_it_makes() {
    let project = Project::new();
    let declare =
        |name: &str| format!("[[generate]]\nname = '{name}'\ncommand = '{name}.sh {{seed}}'\ncount = 19\n");
    project.write("set/casejudge.toml", format!("reference = 'cat.sh'\n{}{}", declare("a"), declare("b")));
    project.write("set/cat.sh", "cat").write("set/a.sh", "echo typo >&2; exit 1").write("set/b.sh", "exit 3");
    project
        .run("validate set")
        .exits(2)
        .prints("| typo\n  | The same goes for 18 more files.")
        .prints("2 errors");
    let said = project
        .run("gen set --out made")
        .exits(2)
        .prints_on_stderr("36 more cases failed in the same way")
        .stderr;
    assert_eq!(said.matches("error:").count(), 2, "{said}");
}

#[test]
fn one_cause_of_judge_errors_is_printed_once() {
    let project = Project::new();
    problem(&project, "p", "time_limit: 1");
    project
        .write("p/submissions/accepted/other.sh", "cat")
        .write("p/generators/typo.sh", "echo no such word >&2; exit 1")
        .write("p/generators/generators.yaml", "data: {secret: {data: {a: typo.sh 1, b: typo.sh 2}}}");
    let ran = project.run("run p").exits(2).prints("and 3 more failures");
    assert_eq!((ran.stdout.matches("no such word").count(), ran.stderr.matches("JE").count()), (1, 1));
}

#[test]
fn a_subtask_may_repeat_an_easier_one_but_not_itself() {
    let project = Project::new();
    problem(&project, "p", "time_limit: 1");
    project
        .write("p/problem.yaml", project.read("p/problem.yaml") + "type: scoring\n")
        .shell("rm p/data/secret/*")
        .exits(0);
    for group in ["a", "b"] {
        project.write(format!("p/data/secret/{group}/test_group.yaml"), "max_score: 50");
        project.case(&format!("p/data/secret/{group}/1"), "100\n", "100\n");
    }
    project.run("validate p --strict").exits(0);
    project
        .case("p/data/secret/b/2", "100\n", "100\n")
        .run("validate p")
        .prints("b/2.in: the same input as p/data/secret/b/1.in");
}
