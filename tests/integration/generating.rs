//! `casejudge gen` and `casejudge stress`.

use crate::support::Project;

/// Writes a correct solution to each built-in problem, and subtly wrong variants of them. Returns the problem and the
/// file name of each wrong one.
fn subtly_wrong(project: &Project) -> [(&'static str, &'static str); 4] {
    project.program("rush-hour.c").copy("docs/examples/students/polite.c", "gentlebots.c");
    [
        ("rush-hour", "nine.c", "LIMIT 9"),
        ("rush-hour", "eleven.c", "LIMIT 11"),
        ("rush-hour", "no-exit.c", "EXIT_STEPS 0"),
        ("gentlebots", "swaps.c", "MAY_SWAP 1"),
    ]
    .map(|(problem, name, mistake)| {
        project.write(name, format!("#define {mistake}\n{}", project.read(&format!("{problem}.c"))));
        (problem, name)
    })
}

#[test]
fn a_seed_gives_the_same_valid_distinct_cases_everywhere() {
    let project = Project::new();
    for (problem, digest) in [("rush-hour", "ad8b0b6a9684f55e"), ("gentlebots", "eba8853090247cef")] {
        for (folder, flags) in [("one", "--seed 7 -j 1"), ("many", "--seed 7 -j 5"), ("other", "--seed 8")] {
            project.run(&format!("gen {problem} --count 200 --out {folder}/{problem} {flags}")).exits(0);
        }
        let [one, many, other] =
            ["one", "many", "other"].map(|folder| project.tree(&format!("{folder}/{problem}")));
        assert!(one == many && !one.values().eq(other.values()));
        assert_eq!(
            &blake3::hash(format!("{one:?}").as_bytes()).to_hex()[..16],
            digest,
            "the stream is part of the interface"
        );
    }
    assert!(!project.run("validate one --strict").exits(0).prints("400 cases").stdout.contains("lacks"));
}

#[test]
fn gen_overwrites_nothing() {
    let project = Project::new();
    project
        .write("out/seed1-0002.in", "mine")
        .run("gen rush-hour --count 3 --out out")
        .exits(2)
        .complains("seed1-0002.in");
    assert_eq!(project.tree("out").into_values().collect::<Vec<_>>(), [b"mine"]);
}

#[test]
fn a_generated_set_catches_subtly_wrong_solutions_and_passes_right_ones() {
    let project = Project::new();
    for (problem, wrong) in subtly_wrong(&project) {
        project.run(&format!("gen {problem} --count 200 --out {problem}")).exits(0);
        project
            .run(&format!("{problem} --solution {problem}.c --solution {wrong} --expect {wrong}=WA"))
            .exits(0);
    }
}

#[test]
fn stress_finds_shrinks_and_reproduces() {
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
fn stress_takes_a_generator_and_a_reference() {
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
        .complains("with seed 1, the generator");
    project
        .run("stress --generator gen.sh --reference crash.sh --solution wrong.sh --out found")
        .exits(2)
        .complains("the reference solution");
}
