//! A settings file that applies is read, however its name is spelt and wherever the cases are kept.

use crate::support::{Project, utf16, zip_of};

const GROUPS: &str = "[groups.small]\npoints = 4\n[groups.large]\npoints = 6\nhidden = true\n";
const CASES: [(&str, &str); 4] =
    [("small/1.in", "1\n"), ("small/1.ans", "1\n"), ("large/1.in", "7\n"), ("large/1.ans", "8\n")];

/// `cat` earns the 4 points of `small`, and fails the hidden case.
#[track_caller]
fn assert_groups_apply(project: &Project, path: &str) {
    project.run(&format!("run {path} --command cat")).exits(1);
    assert_eq!(project.scores(), "cat=4.0");
    assert_eq!(project.result("large/1")["hidden"], true);
}

fn lab() -> Project {
    let project = Project::new();
    for (name, text) in CASES {
        project.write(format!("lab/{name}"), text);
    }
    project
}

fn zip_of_cases(top: &str, more: &[(&str, &str)]) -> Vec<u8> {
    zip_of(&CASES.iter().chain(more).map(|(name, text)| (format!("{top}{name}"), text)).collect::<Vec<_>>())
}

#[test]
fn any_spelling_of_the_name_and_any_marked_encoding_is_read() {
    for (name, bytes) in [
        ("Casejudge.toml", GROUPS.into()),
        ("casejudge.toml.txt", format!("\u{feff}{GROUPS}").into_bytes()),
        ("CASEJUDGE.TOML.TXT", utf16(&format!("\u{feff}{GROUPS}"), false)),
    ] {
        let project = lab();
        assert_groups_apply(project.write(format!("lab/{name}"), bytes), "lab");
        project.run("run lab/large/1.in --command cat").exits(1);
        assert_eq!(project.result("1")["hidden"], true, "{name} above PATH");
    }
}

#[test]
fn two_spellings_in_one_folder_are_refused() {
    let project = lab();
    project.write("lab/casejudge.toml", "").write("lab/casejudge.toml.txt", GROUPS);
    for path in ["lab", "lab/small"] {
        project
            .run(&format!("run {path} --command cat"))
            .exits(2)
            .prints_on_stderr("casejudge.toml.txt beside it");
    }
}

#[test]
fn commands_without_cases_read_the_config_too() {
    let project = Project::new();
    project.write("Casejudge.toml.txt", "no-such-key = 1").write("a", "1");
    for line in ["doctor", "check icpc:a a a a", "stress --problem rush-hour --solution a --out found"] {
        project.run(line).exits(2).prints_on_stderr("Casejudge.toml.txt:1");
    }
}

#[test]
fn a_config_applies_inside_beside_and_above_a_zip() {
    for top in ["", "wrapper/"] {
        let project = Project::new();
        project.write("lab/cases.zip", zip_of_cases(top, &[("Casejudge.toml.txt", GROUPS)]));
        assert_groups_apply(&project, "lab/cases.zip");

        project.write("lab/cases.zip", zip_of_cases(top, &[]));
        assert_groups_apply(project.write("lab/casejudge.toml", GROUPS), "lab/cases.zip");

        let by_path = GROUPS.replace("small", "'lab/cases/small'").replace("large", "'lab/cases/large'");
        project.write("lab/casejudge.toml", "").write("casejudge.toml", by_path);
        assert_groups_apply(&project, "lab/cases.zip");

        project.write("casejudge.toml", "[groups.lagre]\nhidden = true");
        project.run("run lab/cases.zip --command cat").exits(2).prints_on_stderr("`lagre` is not a folder");
    }
}

#[test]
fn a_layout_beside_a_zip_describes_its_contents() {
    let project = Project::new();
    project.write("casejudge.toml", "[layout]\ninput = 'tests/{name}.src'\nanswer = 'tests/{name}.want'");
    project.write("tests.zip", zip_of(&[("a.src", "1"), ("a.want", "1"), ("b.src", "1"), ("b.want", "2")]));
    project.run("run tests.zip --command cat").exits(1);
    assert_eq!(project.verdicts(), "a=AC b=WA");
}

#[test]
fn a_config_applies_to_a_path_that_is_a_link() {
    let project = Project::new();
    project.case("elsewhere/1", "1", "2").link("lab/large", "../elsewhere");
    project
        .write("lab/casejudge.toml", "groups.large.hidden = true")
        .run("run lab/large --command cat")
        .exits(1);
    assert_eq!(project.result("1")["hidden"], true);
}

/// A package whose only case passes `cat` if numbers are compared with a tolerance.
fn package(marker: &str, version: &str) -> Project {
    let project = Project::new();
    project.write(
        format!("p/{marker}"),
        format!("problem_format_version: {version}\nlimits:\n  time_limit: 5\n"),
    );
    project.case("p/data/secret/1", "1.01\n", "1\n").write("p/submissions/accepted/a.sh", "cat\n");
    project
}

#[test]
fn a_packages_own_files_are_read_under_any_spelling() {
    let tolerance = "output_validator_args: [float_tolerance, '0.1']";
    for (marker, version, name, text) in [
        ("Problem.yaml", "2025-09", "data/secret/Test_Group.yml", tolerance),
        ("problem.yml", "2025-09", "data/secret/1.yaml.txt", tolerance),
        (
            "problem.yaml.txt",
            "legacy",
            "data/testdata.yaml.txt",
            "output_validator_flags: float_tolerance 0.1",
        ),
        ("problem.yaml", "legacy", "data/secret/test_group.yaml", tolerance),
        ("problem.yaml", "2025-09", "Casejudge.toml.txt", "checker = 'float:0.1'"),
    ] {
        let project = package(marker, version);
        project.run("run p").exits(1);
        project.write(format!("p/{name}"), text).run("run p").exits(0);
    }
}

#[test]
fn the_expectations_of_submissions_are_read_under_any_spelling() {
    let project = package("problem.yaml", "2025-09");
    project.write("p/submissions/accepted/a.sh", "echo 1").write("p/submissions/rejected/b.sh", "cat");
    project.run("run p").exits(0);
    project.write("p/submissions/Submissions.yml", "rejected/b.sh:\n  required: [TLE]").run("run p").exits(1);
}

#[test]
fn a_file_that_cannot_reach_a_packages_cases_is_refused_or_named() {
    let project = package("problem.yaml", "2025-09");
    project
        .write("casejudge.toml", "checker = 'float:0.1'")
        .run("run p")
        .exits(1)
        .prints("its own `checker`");
    project.write("p/data/secret/casejudge.toml", "checker = 'float:0.1'");
    project.run("run p").exits(2).prints_on_stderr("only in its top folder");
}
