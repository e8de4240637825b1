//! `casejudge gen`.

use crate::support::Project;

/// Writes a correct solution to each built-in problem, and subtly wrong variants of them. Returns the problem and the
/// file name of each wrong one.
pub fn subtly_wrong(project: &Project) -> [(&'static str, &'static str); 4] {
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
        .prints_on_stderr("seed1-0002.in");
    assert_eq!(project.tree("out").into_values().collect::<Vec<_>>(), [b"mine"]);
}

#[test]
fn gen_on_a_mistyped_package_names_no_built_in_problem() {
    let stderr = Project::new().run("gen summ --out out").exits(2).prints_on_stderr("summ").stderr;
    assert!(!stderr.contains("rush-hour"), "{stderr}");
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
