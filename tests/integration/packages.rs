//! ICPC and Polygon packages, from `tests/data/packages`.

use std::io::Write;

use crate::support::{Project, summarise};

fn with(package: &str) -> Project {
    let project = Project::new();
    project.copy(&format!("tests/data/packages/{package}"), "p");
    project
}

fn edit(project: &Project, name: &str, from: &str, to: &str) {
    assert!(project.read(name).contains(from), "{name} has no `{from}`");
    project.write(name, project.read(name).replace(from, to));
}

fn scores(project: &Project) -> String {
    summarise(&project.report()["grades"], "solution", "score")
}

#[test]
fn a_legacy_package_derives_its_limit_and_checks_its_submissions() {
    let project = with("legacy");
    project.run("p").exits(0).prints("   1 s, derived").prints("skipped: half.ml: no language is known");
    assert_eq!(project.grades(), "half.c=AC half.ml=SKIP crash.sh=RTE spin.sh=TLE floor.sh=WA");
    assert!(project.verdicts().starts_with("sample/1=AC secret/10=AC secret/9=AC"), "lexicographic order");
    project.run("p/data/secret --solution p/submissions/wrong_answer/floor.sh").exits(1);
    assert_eq!(project.verdicts(), "secret/10=AC secret/9=WA");
    project.write(
        "p/submissions/time_limit_exceeded/spin.sh",
        project.read("p/submissions/wrong_answer/floor.sh"),
    );
    project.run("p").exits(1).prints("spin.sh must get TLE on some case");
    assert_eq!(project.run("validate p --json").exits(0).json()["findings"], serde_json::json!([]));
    project
        .case("p/data/secret/big", "101\n", "50.5\n")
        .run("validate p")
        .exits(1)
        .prints("error[invalid-input] p/data/secret/big.in");
}

#[test]
fn legacy_scoring_follows_the_default_grader() {
    let project = with("legacy-scoring");
    project.run("p").exits(0);
    assert_eq!(scores(&project), "all.sh=100.0 small.sh=30.0");
    project
        .write("p/submissions/partially_accepted/small.sh", "cat")
        .run("p")
        .exits(1)
        .prints("without the best score");
    edit(&project, "p/data/secret/testdata.yaml", "on_reject: continue", "grading: custom");
    project.run("p").exits(2).prints_on_stderr("`grading: custom` needs one program here");
}

#[test]
fn a_2025_package_uses_its_groups_arguments_files_and_rules() {
    let project = with("2025-09");
    project.run("p").exits(0).prints("   500 ms, derived");
    assert_eq!(scores(&project), "right.sh=100.0 close.sh=70.0 locked.sh=0.0");
    project.run("validate p").exits(0);
    project.write("p/data/invalid_input/fine.in", "1\n").write("p/data/valid_output/1.out", "9\n");
    assert_eq!(project.run("validate p").exits(1).stdout.matches("error[self-test]").count(), 2);
    for (from, to, complaint) in
        [("[60, 80]", "50", "must score from 50 to 50"), ("off by one", "off by two", "no checker message")]
    {
        let project = with("2025-09");
        edit(&project, "p/submissions/submissions.yaml", from, to);
        project.run("p").exits(1).prints(complaint);
    }
}

#[test]
fn interactive_packages_run_in_both_formats() {
    let project = with("interactive");
    project
        .copy("tests/data/programs/guess-interactor.c", "p/output_validator/main.c")
        .copy("tests/data/programs/guesser.sh", "p/submissions/accepted/guesser.sh");
    project.run("p").exits(0);
    assert_eq!(project.grades(), "guesser.sh=AC linear.sh=WA");
    let project = with("polygon");
    project
        .copy("tests/data/programs/guess-interactor.c", "p/files/interactor.c")
        .program("guesser.sh")
        .write("p/files/check.sh", "[ $(cat $2) -le 6 ]");
    edit(
        &project,
        "p/problem.xml",
        "<validators>",
        "<interactor><source path=\"files/interactor.c\"/></interactor><validators>",
    );
    project
        .write("p/tests/01", "50")
        .write("p/tests/02", "25")
        .write("p/tests/03", "100")
        .run("p --solution guesser.sh")
        .exits(1);
    assert_eq!(
        project.verdicts(),
        "tests/01=AC tests/02=AC tests/03=WA",
        "the checker reads what the interactor wrote"
    );
}

#[test]
fn a_polygon_package_has_tags_points_and_limits() {
    let project = with("polygon");
    project.run("p").exits(0).prints("it is tagged `do-not-run`");
    assert_eq!(scores(&project), "main.sh=100.0 small.sh=20.0 notes.sh=null");
    project.run("validate p").exits(0).prints("0 errors");
    edit(
        &project,
        "p/problem.xml",
        "input-file=\"\" output-file=\"\"",
        "input-file=\"input.txt\" output-file=\"output.txt\"",
    );
    project
        .write("p/solutions/main.sh", "cp input.txt output.txt")
        .write("files.sh", "cp input.txt output.txt")
        .write("link.sh", format!("ln -s {} output.txt", project.path("p/tests/01.a").display()));
    project.run("p --solution files.sh --solution link.sh").exits(1);
    assert_eq!(scores(&project), "files.sh=100.0 link.sh=0.0");
    std::fs::remove_file(project.path("p/tests/02")).unwrap();
    project.run("p").exits(2).prints("problem.xml:12: cannot make tests/02");
}

#[test]
fn a_contest_judges_each_package_and_names_those_it_cannot() {
    let project = Project::new();
    project
        .copy("tests/data/packages/legacy-scoring", "contest/a")
        .copy("tests/data/packages/polygon", "contest/b");
    project.run("contest").exits(0);
    assert!(project.verdicts().starts_with("a/sample/1=AC") && project.verdicts().contains("b/tests/01=AC"));
    project
        .write("contest/c/problem.yaml", "problem_format_version: 2025-09\ntype: multi-pass")
        .run("contest")
        .exits(2)
        .prints("c/problem.yaml:2: this needs an output validator");
    assert_eq!(
        scores(&project),
        "all.sh=100.0 small.sh=30.0 main.sh=100.0 small.sh=20.0 notes.sh=null"
            .replacen("small", "partially_accepted/small", 1)
            .replace(" small", " solutions/small")
    );
}

#[test]
fn a_zipped_package_is_unpacked_safely() {
    let project = with("legacy-scoring");
    for (archive, prefix, code) in [("p.kpp", "p/", 0), ("flat.zip", "", 0), ("evil.zip", "../../", 2)] {
        let mut writer = zip::ZipWriter::new(std::fs::File::create(project.path(archive)).unwrap());
        for (name, bytes) in project.tree("p") {
            writer.start_file(format!("{prefix}{name}"), zip::write::SimpleFileOptions::default()).unwrap();
            writer.write_all(&bytes).unwrap();
        }
        writer.finish().unwrap();
        project.run(archive).exits(code);
        assert_eq!(project.leftovers(), [""; 0]);
    }
}

#[test]
fn malformed_metadata_is_refused_with_its_line() {
    let aliases: String = (1..12)
        .map(|level| format!("  - &a{level} [{}]\n", format!("*a{}, ", level - 1).repeat(9)))
        .collect();
    for (name, content, place, cause) in [
        ("problem.yaml", "name: x\nlimits:\n  memory: [1\nsource: y\n".into(), "problem.yaml:", ""),
        ("problem.yaml", "limits:\n  memory: -5\n".into(), "problem.yaml:2:", "above 0"),
        ("problem.yaml", "name: x\nlimits:\n  memory: lots\n".into(), "problem.yaml:3:", ""),
        ("problem.yaml", "\nproblem_format_version: 2099-01\n".into(), "problem.yaml:2:", "2099-01"),
        ("problem.yaml", format!("keywords:\n  - &a0 [x]\n{aliases}"), "problem.yaml:", "alias"),
        ("problem.yaml", format!("keywords: {}", "[".repeat(100_000)), "problem.yaml:1:", ""),
        ("problem.xml", "<problem>\n<judging>\n</problem>".into(), "problem.xml:3:", ""),
        (
            "problem.xml",
            "<?xml version='1.0'?>\n<!DOCTYPE p [<!ENTITY a 'aa'>]>\n<problem>&a;</problem>".into(),
            "problem.xml:2:",
            "entities",
        ),
        ("problem.xml", "<a>".repeat(100_000), "problem.xml:1:", "ends before"),
        ("problem.xml", "<a>".repeat(100_000) + &"</a>".repeat(100_000), "problem.xml:1:", "nested"),
        ("problem.xml", "<problem>\n<judging/>\n</problem>".into(), "problem.xml:2:", "no <testset>"),
    ] {
        Project::new()
            .write(format!("p/{name}"), content)
            .run("p")
            .exits(2)
            .prints_on_stderr(place)
            .prints_on_stderr(cause);
    }
}

#[test]
fn a_yaml_error_names_the_line_of_the_key_and_not_of_a_lookalike() {
    for (name, content, complaint) in [
        ("problem.yaml", "name: a type of tree\ntype: guess\n", "problem.yaml:2: `guess` is not a `type`"),
        ("problem.yaml", "limits:\n  validation_memory: 1\n  memory: 0\n", "problem.yaml:3: `memory` is 0"),
        ("problem.yaml", "limits:\n  code: 1\n  memory: lots\n  output: 1\n", "problem.yaml:3:"),
        ("problem.yaml", "name: x\nvalidation: interactive\n", "problem.yaml:2: this needs an output"),
        ("data/secret/testdata.yaml", "input_validator_flags: range\nrange: 1\n", "testdata.yaml:2: `range`"),
        (
            "submissions/submissions.yaml",
            "accepted:\n  secret: {score: 1}\nrejected:\n  secret: {required: [MLE]}\n",
            "submissions.yaml:4: `MLE` is not",
        ),
    ] {
        with("legacy-scoring")
            .write(format!("p/{name}"), content)
            .run("p")
            .exits(2)
            .prints_on_stderr(complaint);
    }
}

#[test]
fn problem_xml_may_have_entities_and_cdata() {
    let project = with("polygon");
    edit(&project, "p/problem.xml", ">tests/%02d<", "><![CDATA[tests/]]>&#37;02d<");
    edit(&project, "p/problem.xml", "\"small\"", "'a &amp; b'");
    project.run("p").exits(0);
    assert_eq!(scores(&project), "main.sh=100.0 small.sh=20.0 notes.sh=null");
    assert_eq!(project.report()["groups"][2]["requires"][0], "group a & b");
    edit(&project, "p/problem.xml", ">1000<", ">&thousand;<");
    project
        .run("p")
        .exits(2)
        .prints_on_stderr("problem.xml:5:")
        .prints_on_stderr("unknown entity reference 'thousand'");
}
