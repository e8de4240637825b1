//! `casejudge pack --for domjudge` and `--for kattis`.

use std::collections::BTreeMap;

use crate::support::{CommandOutput, Project, unzipped};

const NEW: &str = "problem_format_version: 2025-09\nname: Half\nuuid: 8ee7605a-ab1a-8226-1d71-e346ab1e688d\n";

/// Creates a package `Half-1` that declares its data, and has no time limit.
fn package() -> Project {
    let project = Project::new();
    let generators = "solution: /submissions/accepted/half.sh\ndata:\n  sample:\n    data:\n      - two: {in: '2'}\n  \
                      secret:\n    data:\n      - eight: number.sh 8\n";
    project
        .write("Half-1/problem.yaml", NEW)
        .write("Half-1/statement/problem.en.tex", "Halve it.\n")
        .write("Half-1/generators/generators.yaml", generators)
        .write("Half-1/generators/number.sh", "echo $1")
        .write("Half-1/input_validators/v.sh", "case $(cat) in [1-9]) exit 42;; esac; exit 43")
        .write("Half-1/submissions/accepted/half.sh", "read n; echo $((n / 2))");
    project
}

fn pack(project: &Project, system: &str) -> CommandOutput {
    project.run(&format!("pack Half-1 --for {system} --out {system}.zip"))
}

fn packed(project: &Project, system: &str) -> BTreeMap<String, String> {
    pack(project, system).exits(0);
    let files = unzipped(&std::fs::read(project.path(format!("{system}.zip"))).unwrap());
    files.into_iter().map(|(name, text)| (name.trim_start_matches("half1/").into(), text)).collect()
}

fn names(files: &BTreeMap<String, String>) -> String {
    Vec::from_iter(files.keys().map(String::as_str)).join(" ")
}

#[test]
fn a_zip_has_the_data_and_the_derived_limit_and_the_same_bytes_each_time() {
    let project = package();
    project
        .write("Half-1/reports/latest/notes.txt", "")
        .write("Half-1/submissions/accepted/.half.sh.swp", "");
    let files = packed(&project, "domjudge");
    assert_eq!(
        names(&files),
        ".timelimit data/sample/1-two.ans data/sample/1-two.in data/secret/2-eight.ans data/secret/2-eight.in \
         input_validators/v.sh problem.yaml statement/problem.en.tex submissions/accepted/half.sh"
    );
    assert_eq!((&*files["data/secret/2-eight.ans"], &*files[".timelimit"]), ("4\n", "1\n"));
    assert!(files["problem.yaml"].ends_with("limits:\n  time_limit: 1\n"), "{}", files["problem.yaml"]);
    assert!(!project.path("Half-1/data").exists());

    pack(&project, "kattis")
        .exits(0)
        .prints("Wrote kattis.zip for Kattis, with 2 cases and a time limit of 1 s.");
    project.shell("touch Half-1/*/*; rm -r $CASEJUDGE_CACHE_DIR; casejudge pack Half-1 --for kattis --out again.zip -j 1").exits(0);
    let bytes = |name| std::fs::read(project.path(name)).unwrap();
    assert!(bytes("kattis.zip") == bytes("again.zip"));
    assert!(unzipped(&bytes("kattis.zip")).iter().all(|(name, _)| name.starts_with("half1/")));
    project.run("run kattis.zip").exits(0);
}

#[test]
fn a_package_that_fails_is_refused_whatever_an_earlier_run_found() {
    let project = package();
    project.write("Half-1/submissions/wrong_answer/right.sh", "read n; echo $((n / 2))");
    pack(&project, "domjudge").exits(1).prints("right.sh must get WA").prints("No zip was written");
    project.write("Half-1/submissions/wrong_answer/right.sh", "echo 0").case(
        "Half-1/data/secret/big",
        "20\n",
        "10\n",
    );
    pack(&project, "kattis").exits(1).prints("error[invalid-input] Half-1/data/secret/big.in");
    assert!(!project.path("domjudge.zip").exists() && !project.path("kattis.zip").exists());

    project.shell("rm -r Half-1/data; casejudge run Half-1").exits(0);
    let said = project.run("pack Half-1 --for kattis --out kattis.zip --verbose").exits(0).stderr;
    assert!(!said.contains("Reusing"), "{said}");
}

#[test]
fn settings_are_rewritten_in_each_systems_terms() {
    let project = package();
    let checker = r#"[ "$4 $5" = "1e-6 {{word}}" ] && [ "$(cat)" = "$(cat $2)" ] && exit 42; exit 43"#;
    project
        .write(
            "Half-1/problem.yaml",
            format!("{NEW}type: [pass-fail]\nverified: A\nconstants: {{word: loose}}\n"),
        )
        .write("Half-1/casejudge.toml", "time-limit = '1.5s'")
        .write("Half-1/statement/problem.en.tex", "It is \\constant{word}.\n")
        .write_executable("Half-1/output_validator/half/run", format!("#!/bin/sh\n{checker}"))
        .write("Half-1/data/secret/test_group.yaml", "# nothing yet\n")
        .write("Half-1/submissions/accepted/folder/half.sh", "read n; echo $((n / 2))")
        .write("Half-1/data/test_group.yaml", "output_validator_args: [1e-6, '{{word}}']\n")
        .write("Half-1/submissions/rejected/zero.sh", "echo 0");

    let files = packed(&project, "kattis");
    assert_eq!(files["data/testdata.yaml"], "output_validator_flags: \"1e-6 loose\"\n");
    assert_eq!(files["statement/problem.en.tex"], "It is loose.\n");
    assert!(files["output_validator/validator/run"].contains("1e-6 loose"));
    let yaml = &files["problem.yaml"];
    assert!(
        yaml.starts_with("problem_format_version: \"2023-07-draft\"\n") && !yaml.contains("verified"),
        "{yaml}"
    );
    assert!(yaml.contains("time_limit: 1.5\n") && !names(&files).contains("rejected"), "{yaml}");

    let files = packed(&project, "domjudge");
    let yaml = &files["problem.yaml"];
    assert!(
        yaml.contains("type: \"pass-fail\"\n") && yaml.contains("validator_flags: \"1e-6 loose\"\n"),
        "{yaml}"
    );
    assert!(names(&files).contains("submissions/rejected/zero.sh") && !names(&files).contains("test_group"));
    assert!(files.contains_key("submissions/accepted/folder/") && files.contains_key("output_validator/run"));
    project.run("run domjudge.zip").exits(0);
}

#[test]
fn kattis_gets_only_the_submissions_that_do_not_depend_on_submissions_yaml() {
    let project = package();
    let rules = "accepted: {permitted: [AC]}\naccepted/folder: {entrypoint: half.sh}\nwrong_answer: {message: odd}\n\
                 run_time_error: {required: [WA], permitted: [WA]}\n";
    project
        .write("Half-1/submissions/submissions.yaml", rules)
        .write(
            "Half-1/output_validator/a.sh",
            "[ \"$(cat)\" = $(cat $2) ] && exit 42; echo odd > $3/judgemessage.txt; exit 43",
        )
        .write("Half-1/submissions/accepted/folder/half.sh", "read n; echo $((n / 2))")
        .write("Half-1/submissions/accepted/folder/main.sh", "echo 0")
        .write("Half-1/submissions/run_time_error/zero.sh", "echo 0")
        .write("Half-1/submissions/wrong_answer/zero.sh", "echo 0");
    let note = "does not read: submissions/accepted/folder, submissions/run_time_error/zero.sh\n";
    pack(&project, "kattis").exits(0).prints(note);
    project.run("run kattis.zip").exits(0);
    assert_eq!(project.grades(), "half.sh=AC zero.sh=WA");
}

#[test]
fn a_legacy_package_stays_legacy_and_loses_a_validator_that_it_does_not_use() {
    let project = package();
    project
        .write("Half-1/problem.yaml", "name: Half\nvalidator_flags: float_tolerance 1e-6\n")
        .write("Half-1/domjudge-problem.ini", "timelimit = 3\ncolor = red\n")
        .write("Half-1/casejudge.toml", "time-limit = '2s'")
        .write("Half-1/problem.pdf", "a statement")
        .write("Half-1/output_validators/unused/check.sh", "exit 43");
    let files = packed(&project, "domjudge");
    assert_eq!((&*files[".timelimit"], &*files["domjudge-problem.ini"]), ("2\n", "color = red\n"));
    assert_eq!(files["problem.yaml"], "name: \"Half\"\nvalidator_flags: \"float_tolerance 1e-6\"\n");
    assert!(files.contains_key("problem.pdf") && !names(&files).contains("output_validator"));
    project.write("Half-1/problem.yaml", "name: {sv: Halva, en: Half}\n");
    let files = packed(&project, "kattis");
    assert!(
        files.contains_key("problem_statement/problem.en.tex")
            && files["problem.yaml"].starts_with("name: \"Half\"\n")
    );
}

#[test]
fn what_a_system_would_judge_differently_is_refused() {
    let scoring = format!("{NEW}type: scoring\n");
    for (system, file, text, cause) in [
        (
            "domjudge",
            "problem.yaml",
            &*scoring,
            "problem.yaml: no zip was written for DOMjudge: it would judge a scoring",
        ),
        ("kattis", "problem.yaml", &*scoring, "it scores only by the legacy keys"),
        ("kattis", "problem.yaml", "problem_format_version: 2025-09\nname: A\n", "it needs a `uuid`"),
        ("kattis", "data/secret/test_group.yaml", "args: [fast]", "it gives a submission no arguments"),
        (
            "domjudge",
            "data/secret/test_group.yaml",
            "output_validator_args: [case_sensitive]",
            "the same arguments on all",
        ),
        (
            "kattis",
            "data/secret/2-eight.yaml",
            "output_validator_args: [case_sensitive]",
            "would differ for secret/2-eight",
        ),
        (
            "domjudge",
            "output_validator/a.sh",
            "[ \"$(cat)\" = $(cat $2) ] && exit 42; exit 43",
            "needs a `build` or `run` script",
        ),
        ("domjudge", "include/default/extra.txt", "", "it adds no files to a submission"),
        ("domjudge", "casejudge.toml", "checker = 'tokens'", "it reads neither casejudge.toml"),
        (
            "kattis",
            "submissions/submissions.yaml",
            "accepted/half.sh: {entrypoint: half.sh}",
            "needs an accepted submission",
        ),
        ("kattis", "attachments/two words.txt", "", "it takes only names of letters"),
    ] {
        let project = package();
        project.write(format!("Half-1/{file}"), text);
        pack(&project, system).exits(2).prints_on_stderr(cause);
        assert!(!project.path(format!("{system}.zip")).exists(), "{cause}");
    }
}

#[test]
fn a_validator_must_build_from_the_zip_alone() {
    let project = package();
    project.write("Half-1/generators/codes.h", "#define VALID 42\n").write(
        "Half-1/input_validators/all.c",
        "#include \"../generators/codes.h\"\nint main(void) { return VALID; }\n",
    );
    pack(&project, "kattis").exits(2).prints_on_stderr("a program needs files from outside its folder");
}

#[test]
fn only_one_whole_icpc_package_can_be_packed() {
    let project = package();
    project.copy("tests/data/packages/polygon", "polygon").case("plain/1", "1\n", "1\n");
    for (path, cause) in
        [("polygon", "in another"), ("plain", "no problem package"), (".", "one whole problem")]
    {
        project.run(&format!("pack {path} --for kattis --out a.zip")).exits(2).prints_on_stderr(cause);
    }
}

#[test]
fn each_new_problem_has_its_own_uuid() {
    let project = Project::new();
    project.shell("casejudge init --package a && casejudge init --package b").exits(0);
    let pattern =
        regex::Regex::new("uuid: [0-9a-f]{8}-[0-9a-f]{4}-4[0-9a-f]{3}-[89ab][0-9a-f]{3}-[0-9a-f]{12}\n")
            .unwrap();
    assert!(pattern.is_match(&project.read("a/problem.yaml")), "{}", project.read("a/problem.yaml"));
    assert_ne!(project.read("a/problem.yaml"), project.read("b/problem.yaml"));
}
