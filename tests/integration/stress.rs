//! `casejudge stress`.

use crate::generating::subtly_wrong;
use crate::support::{Project, can_isolate};

#[test]
fn a_built_in_problems_failure_is_found_shrunk_and_reproduced() {
    let project = Project::new();
    for (problem, wrong) in subtly_wrong(&project) {
        let ran = project
            .run(&format!("stress --problem {problem} --solution {wrong} --out {wrong}-found"))
            .exits(1);
        project.shell(ran.stdout.lines().last().unwrap()).exits(1).prints("1 WA");
        let numbers: Vec<i32> = project
            .read(&format!("{wrong}-found/stress-1.in"))
            .split_whitespace()
            .map(|word| word.parse().unwrap())
            .collect();
        let largest = match wrong {
            "no-exit.c" => 1,
            "swaps.c" => 2,
            _ => 6,
        };
        assert!(numbers.iter().all(|number| number.abs() <= largest), "{wrong}: {numbers:?}");
    }
    project
        .run("stress --problem gentlebots --solution gentlebots.c --out none --count 300")
        .exits(0)
        .prints("No failure in 300 inputs");
    assert!(!project.path("none").exists());
}

#[test]
fn a_generator_and_a_reference_supply_the_cases() {
    let project = Project::new();
    project
        .write("gen.sh", "echo $1")
        .write("right.sh", "read n; echo $((n % 100))")
        .write("wrong.sh", "cat")
        .write("crash.sh", "exit 1");
    for number in [1, 2] {
        project
            .run("stress --generator gen.sh --reference right.sh --solution wrong.sh --out found --seed 90")
            .exits(1);
        assert_eq!(
            ["in", "ans"].map(|extension| project.read(&format!("found/stress-{number}.{extension}"))),
            ["100\n", "0\n"]
        );
    }
    project
        .run("stress --generator crash.sh --reference right.sh --solution wrong.sh --out found")
        .exits(2)
        .prints_on_stderr("with seed 1, the generator");
    project
        .run("stress --generator gen.sh --reference crash.sh --solution wrong.sh --out found")
        .exits(2)
        .prints_on_stderr("the reference solution");
}

#[test]
fn allow_read_does_not_open_a_hidden_case_to_the_solution() {
    let project = Project::new();
    if !can_isolate(&project) {
        return;
    }
    project.case("cases/open/1", "1\n", "public\n").case("cases/secret/1", "2\n", "classified\n");
    let [open, secret] = ["open", "secret"].map(|group| project.path(format!("cases/{group}/1.ans")));
    project.write("gen.sh", "echo 1").write("right.sh", "echo 1");
    project.write("spy.sh", format!("echo $(cat {open:?} {secret:?})"));
    for (setting, flag) in [("", "--allow-read cases"), ("allow-read = ['.']", "")] {
        project.write("cases/casejudge.toml", format!("{setting}\ngroups.secret.hidden = true\n"));
        let line = format!(
            "stress --generator gen.sh --reference right.sh --solution spy.sh --out cases/new {flag}"
        );
        let printed = project.run(&line).exits(1).prints("public").stdout;
        assert!(!printed.contains("classified"), "{printed}");
    }

    // A set may have no cases yet.
    project.write("empty/casejudge.toml", "allow-read = ['.']");
    project
        .run("stress --generator gen.sh --reference right.sh --solution right.sh --count 2 --out empty")
        .exits(0);
}
