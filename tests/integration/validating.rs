//! `casejudge validate`, which finds and fixes defects in a set of cases.

use rustix::process::Signal;

use crate::support::{
    BOARD, CommandOutput, MISSION, Project, SWAPPING_PLAN, eventually, send_signal, summarise, utf16,
};

/// Runs `validate`, checks its exit code, and returns its findings as in `1.in=invalid-input`.
fn findings(project: &Project, flags: &str, code: i32) -> String {
    summarise(
        &project.run(&format!("validate --json {flags}")).exits(code).json()["findings"],
        "file",
        "code",
    )
    .replace("cases/", "")
}

/// Returns a different Gentlebots input for each number.
fn mission(number: u32) -> String {
    format!("0 0 0 {number} 9 9\n1 0 0 0 0 0\n")
}

/// Creates a set with one defect of each kind.
fn defective_set() -> Project {
    let project = Project::new();
    let alone =
        |row: &str| format!("0 0 0 0 0 0\n0 0 0 0 0 0\n{row}\n0 0 0 0 0 0\n0 0 0 0 0 0\n0 0 0 0 0 0\n");
    for (name, input) in [
        ("Twin", mission(1).into_bytes()),
        ("twin", mission(2).into()),
        ("bom", format!("\u{feff}{}", mission(3)).into()),
        ("wide", utf16(&format!("\u{feff}{}", mission(4)), false)),
        ("crlf", mission(5).replace('\n', "\r\n").into()),
        ("commas", mission(6).replace(' ', ",").into()),
        ("blanks", mission(7).replace("0\n", "0 \n").into()),
        ("unended", mission(8).trim_end().into()),
        ("range", mission(1001).into()),
    ] {
        project.write(format!("cases/gentlebots/{name}.in"), input);
    }
    project
        .case("cases/gentlebots/swap", MISSION, SWAPPING_PLAN)
        .case("cases/other/empty", "", "0\n")
        .write("cases/other/orphan.ans", "1\n");
    project.case("cases/rush-hour/board", BOARD, "6\n").case(
        "cases/rush-hour/renumbered",
        BOARD.replace('2', "x").replace('8', "2").replace('x', "8"),
        "6\n",
    );
    project.case("cases/rush-hour/truck", alone("0 0 0 1 1 1"), "3\n").case(
        "cases/rush-hour/wrong",
        alone("1 1 0 0 0 0"),
        "4\n",
    );
    project.write("cases/rush-hour/unanswered.in", alone("0 1 1 0 0 0"));
    project
}

#[test]
#[cfg(target_os = "linux")]
fn one_planted_error_of_each_kind_gives_exactly_those_findings() {
    let project = defective_set().with_env("GITHUB_ACTIONS", "true");
    let before = project.tree("cases");
    let ran = project
        .run("validate")
        .exits(1)
        .prints("::error file=cases/gentlebots/swap.ans,line=2,title=wrong-answer::");
    let listed: Vec<_> = ran
        .stdout
        .lines()
        .skip_while(|line| !line.starts_with("warning["))
        .filter(|line| !line.starts_with("::"))
        .collect();
    insta::assert_snapshot!(listed.join("\n"));
    let junit = project.read("reports/validate/junit.xml");
    assert_eq!(roxmltree::Document::parse(&junit).unwrap().root_element().attribute("failures"), Some("4"));
    assert_eq!(project.tree("cases"), before);
}

#[test]
fn our_cases_are_clean() {
    let project = Project::new();
    assert!(
        !project
            .copy("cases", "cases")
            .run("validate --strict")
            .exits(0)
            .prints("0 errors, 0 warnings")
            .stdout
            .contains("lacks")
    );
    project
        .run("validate cases/rush-hour/sample cases/gentlebots/sample")
        .exits(0)
        .prints("exactly 10; exactly 11")
        .prints("no case with encounter: following");
}

#[test]
fn fixing_keeps_every_verdict_and_a_second_fix_changes_nothing() {
    let project = defective_set();
    project
        .case(
            "cases/rush-hour/board",
            format!("Title\r\n{}", BOARD.replace(' ', ";\t")),
            utf16("\u{feff}6 \r\n\r\n", true),
        )
        .run("")
        .exits(2);
    let verdicts = project.verdicts();
    assert_eq!(project.run("validate --fix --json").json()["fixed"].as_array().unwrap().len(), 8);
    let fixed = project.tree("cases");
    assert!(!project.run("validate --fix").stdout.contains("fixed ") && project.tree("cases") == fixed);
    assert_eq!(
        (
            project.read("cases/rush-hour/board.in").as_str(),
            project.read("cases/rush-hour/board.ans").as_str()
        ),
        (BOARD, "6\n")
    );
    project.run("").exits(2);
    assert_eq!(project.verdicts(), verdicts);
}

#[test]
fn fixing_leaves_what_may_be_data() {
    let project = Project::new();
    project.case("cases/text", "2 \r\nab  \r\n", "x \n").case("cases/binary", b"\0\r\n ", "y\n");
    project
        .case("cases/raw/1", "a \r\n", "b")
        .write("cases/raw/casejudge.toml", "checker = 'bytes'")
        .write("real", "7")
        .link("cases/linked.in", "../real")
        .write("cases/linked.ans", "7\n");
    assert_eq!(findings(&project, "--fix", 0), "text.in=trailing-blanks");
    let contents =
        ["cases/text.in", "cases/text.ans", "cases/binary.in", "cases/raw/1.in", "cases/raw/1.ans", "real"]
            .map(|name| project.read(name));
    assert_eq!(contents, ["2\nab  \n", "x\n", "\0\r\n ", "a \r\n", "b", "7\n"]);
    assert!(project.path("cases/linked.in").is_symlink());
    findings(&project, "--strict", 1);
    project.write("casejudge.toml", "validate.ignore = ['trailing-blanks']");
    assert_eq!(findings(&project, "--strict", 0), "");
}

/// An input found by fuzzing.
#[test]
fn fixing_does_not_uncover_the_mark_of_another_encoding() {
    let (project, input) = (Project::new(), b"\xEF\xBB\xBF\xFE\xFF???");
    project.case("cases/marks", input, "1\n").run("validate --fix").exits(0);
    assert_eq!(std::fs::read(project.path("cases/marks.in")).unwrap(), input);
}

#[test]
fn missing_answers_are_written_in_their_layout_and_wrong_ones_are_kept() {
    let project = Project::new();
    for (input, text) in [
        ("a.in", "1"),
        ("folder/input.txt", "2"),
        ("rank/input/input0.txt", "3"),
        ("07", "4"),
        ("wrong.in", "5"),
    ] {
        project.write(format!("cases/{input}"), format!("{text}\n"));
    }
    project
        .write("cases/rank/output/.keep", "")
        .write("cases/wrong.ans", "11\n")
        .write("double.sh", "read n; echo $((2 * n))")
        .write("cases/rush-hour/1.in", BOARD);
    assert_eq!(findings(&project, "--write-answers --reference double.sh", 1), "wrong.ans=wrong-answer");
    let answers =
        ["a.ans", "folder/output.txt", "rank/output/output0.txt", "07.a", "wrong.ans", "rush-hour/1.ans"]
            .map(|name| project.read(&format!("cases/{name}")));
    assert_eq!(answers.concat(), "2\n4\n6\n8\n11\n6\n");
    project.write("cases/b.in", "9\n").write("crash.sh", "echo partial; exit 1");
    assert!(
        findings(&project, "--write-answers --reference crash.sh", 2).contains("b.in=cannot-check")
            && !project.path("cases/b.ans").exists()
    );
}

#[test]
fn external_validators_and_checkers_are_run() {
    let project = Project::new();
    project.case("cases/good", "5\n", "5\n").case("cases/large", "500\n", "500\n");
    project.write("icpc.sh", "read n; [ $n -le 100 ] && exit 42; exit 43").write(
        "testlib.sh",
        "read n; [ $n -le 100 ] || { echo 'FAIL too big (stdin, line 1)' >&2; exit 3; }",
    );
    for protocol in ["icpc", "testlib"] {
        assert_eq!(
            findings(&project, &format!("--validator {protocol}:{protocol}.sh"), 1),
            format!("large.in=invalid-input {protocol}.sh=lenient-validator")
        );
    }
    project.run("validate --validator testlib:testlib.sh").prints("large.in:1:").prints("too big");
    for (script, expected) in [
        ("exit 42", "checker.sh=lenient-checker"),
        ("[ -n \"$(cat)\" ] && exit 42; exit 43", "checker.sh=lenient-checker"),
        ("cmp -s - $2 && exit 42; exit 43", ""),
    ] {
        assert_eq!(findings(project.write("checker.sh", script), "--checker icpc:checker.sh", 0), expected);
    }
}

#[test]
fn a_validator_that_lets_damaged_inputs_through_is_named() {
    let project = Project::new();
    project.unpack("strength", ".").write("any.sh", "exit 42");
    assert_eq!(findings(&project, "--validator icpc:validator.c", 0), "");
    assert_eq!(findings(&project, "--validator icpc:any.sh", 0), "any.sh=lenient-validator");
    for (check, instead, damage) in [
        ("getchar() == EOF ? 42 : 43", "42", "with a line of junk at its end"),
        (
            "digits > 10 ||",
            "!(most = most > 50 ? 1L << 62 : most) ||",
            "with 999999999999999999 for its last number\n",
        ),
    ] {
        let lenient = project.read("validator.c").replace(check, instead);
        project
            .write("lenient.c", lenient)
            .run("validate --validator icpc:lenient.c")
            .exits(0)
            .prints(damage);
    }
}

#[test]
fn a_checker_that_ignores_part_of_the_output_or_breaks_on_it_is_named() {
    let project = Project::new();
    project.case("cases/1", "3\n", "3 1 2\n").case("cases/2", "2\n", "2 1\n");
    for (script, message) in [
        (
            "read got _; read want _ < $2; [ \"$got\" = $want ]",
            "accepts a right output with junk for its last token",
        ),
        ("read got; [ \"$got\" = \"$(cat $2)\" ]", "accepts a right output with junk after its end"),
        (
            "got=$(cat); case $got in *987654321*) exit 1;; esac; [ \"$got\" = \"$(cat $2)\" ]",
            "fails on a right output with 9876",
        ),
    ] {
        project.write("checker.sh", format!("{script} && exit 42; exit 43"));
        project
            .run("validate --checker icpc:checker.sh")
            .exits(0)
            .prints(&format!("checker.sh: the checker {message}"));
    }
}

#[test]
fn one_look_alike_does_not_make_a_set_a_built_in_problem() {
    let project = Project::new();
    project
        .case("cases/1", "1\n", "1\n")
        .case("cases/2", "2\n", "2\n")
        .case("cases/3", MISSION, "3\n")
        .case("boards/1", BOARD, "7\n");
    assert_eq!(findings(&project, "", 0), "");
    assert_eq!(findings(&project, "boards --problem rush-hour", 1), "boards/1.ans=wrong-answer");
}

#[test]
fn an_interrupted_probe_is_neither_a_finding_nor_a_pass() {
    let project = Project::new();
    // This validator is quick on the real case, and hangs on a damaged input.
    let validator = "[ \"$(cat)\" = '1 2' ] && exit 42; touch probed; sleep 50\n";
    project.case("cases/1", "1 2\n", "3\n").write("valid.sh", validator);
    let child = project.judge("validate --json --validator icpc:valid.sh").spawn().unwrap();
    eventually("a damaged input is tried", || project.running_solution_has_created("probed"));
    send_signal(&child, Signal::INT);
    let outcome = CommandOutput::finish(child).exits(130).json();
    assert_eq!(
        (&outcome["complete"], summarise(&outcome["findings"], "file", "code")),
        (&false.into(), String::new())
    );
}

#[test]
fn a_guess_from_the_shape_is_dropped_when_the_answers_disagree() {
    let project = Project::new();
    project.case("sums/1", "1 2 3 4 5 6\n7 8 9 10 11 12\n", "78\n").case("sums/2", mission(5000), "5019\n");
    project.case("counts/1", BOARD, "36\n");
    let before = [project.tree("sums"), project.tree("counts")];
    for folder in ["sums", "counts"] {
        assert_eq!(findings(&project, &format!("{folder} --refresh --fix --write-answers"), 0), "");
    }
    assert_eq!([project.tree("sums"), project.tree("counts")], before);
}

#[test]
fn a_guessed_problem_that_the_answers_confirm_gives_findings_and_writes_nothing() {
    let project = Project::new();
    let board = |row: &str| format!("{0}{0}{row}\n{0}{0}{0}", "0 0 0 0 0 0\n");
    project.case("cases/1", BOARD, "6\n").case("cases/2", board("0 0 0 0 1 1").replace(' ', ","), "2\n");
    project.case("cases/3", board("1 1 0 0 0 0"), "4\n").write("cases/4.in", board("0 1 1 0 0 0"));
    let before = project.tree("cases");
    let flags = "--refresh --fix --write-answers";
    assert_eq!(findings(&project, flags, 1), "2.in=odd-separator 3.ans=wrong-answer 4.in=missing-answer");
    assert_eq!(project.tree("cases"), before);

    assert_eq!(findings(&project, &format!("{flags} --problem rush-hour"), 0), "");
    assert_eq!([project.read("cases/3.ans"), project.read("cases/4.ans")], ["6\n", "5\n"]);
}

/// Creates a package whose reference solution, the first of its accepted submissions, is `first`.
fn package_with_submissions(first: &str, second: &str) -> Project {
    let project = Project::new();
    project.write("p/problem.yaml", "name: Echo\n").case("p/data/secret/1", "4\n", "4\n");
    project.write("p/casejudge.toml", "validate.ignore = ['incomplete']");
    project.write("p/submissions/accepted/a.sh", first).write("p/submissions/accepted/b.sh", second);
    project
}

#[test]
fn an_accepted_submission_is_blamed_if_another_agrees_with_the_answer() {
    for faulty in ["echo 0", "exit 3"] {
        let project = package_with_submissions(faulty, "cat");
        assert_eq!(findings(&project, "p --refresh", 1), "p/submissions/accepted/a.sh=failing-submission");
        assert_eq!(project.read("p/data/secret/1.ans"), "4\n");
    }
    let project = package_with_submissions("echo 0", "cat");
    findings(&project, "p --refresh --reference p/submissions/accepted/a.sh", 0);
    assert_eq!(project.read("p/data/secret/1.ans"), "0\n");
}

#[test]
fn an_answer_is_written_only_if_the_accepted_submissions_do_not_dispute_it() {
    let project = package_with_submissions("echo 0", "echo 1");
    let before = project.write("p/data/secret/2.in", "5\n").tree("p");
    project.run("validate p --refresh --write-answers").exits(2).prints("b.sh disagrees");
    assert_eq!(project.tree("p"), before);

    project
        .write("p/submissions/accepted/b.sh", "echo 0")
        .run("validate p")
        .exits(1)
        .prints("error[wrong-answer]");
    project.run("validate p --refresh --write-answers").exits(0);
    assert_eq!([project.read("p/data/secret/1.ans"), project.read("p/data/secret/2.ans")], ["0\n"; 2]);
}

#[test]
fn a_check_that_was_not_made_rules_out_a_pass_until_it_is_waived() {
    let project = package_with_submissions("cat", "cat");
    project.write("p/problem.yaml", "name: Echo\ncolour: red\n").run("validate p").exits(0).prints("colour");
    project.write("p/input_validators/format.viva", "<n>;");
    project.run("validate p").exits(2).prints("error[unsupported]").prints("not everything was checked");
    project.write("p/casejudge.toml", "validate.ignore = ['unsupported']").run("validate p").exits(0);
}

#[test]
fn an_answer_is_kept_if_the_other_accepted_submissions_cannot_run() {
    let project = package_with_submissions("echo 0", "");
    project.shell("mv p/submissions/accepted/b.sh p/submissions/accepted/b.unknown").exits(0);
    project.run("validate p --refresh").exits(2).prints("b.unknown cannot run here");
    assert_eq!(project.read("p/data/secret/1.ans"), "4\n");
}

#[test]
fn nothing_is_written_from_a_reference_that_fails_a_sample() {
    let project = package_with_submissions("echo 0", "");
    project.shell("rm p/submissions/accepted/b.sh").exits(0);
    let before = project.case("p/data/sample/1", "7\n", "7\n").write("p/data/secret/2.in", "5\n").tree("p");
    project.run("validate p --refresh --write-answers").exits(1).prints("since it fails sample/1");
    assert_eq!(project.tree("p"), before);
    project.run("validate p --refresh --write-answers --reference p/submissions/accepted/a.sh").exits(0);
    assert_eq!(project.read("p/data/sample/1.ans"), "0\n");
}

#[test]
fn an_answer_that_the_checker_rejects_is_not_written() {
    let project = Project::new();
    project
        .case("cases/1", "6\n", "2 3\n")
        .write("cases/2.in", "9\n")
        .write("wrong.sh", "echo 2 4\n")
        .write("factors.sh", "read n < $1; read a b; [ $((a * b)) = $n ] && exit 42; exit 43\n");
    let before = project.tree("cases");
    project
        .run("validate --reference wrong.sh --checker icpc:factors.sh --refresh --write-answers")
        .exits(2)
        .prints("even with the new one");
    assert_eq!(project.tree("cases"), before);
}

#[test]
fn a_linked_answer_is_replaced_only_if_all_its_cases_need_the_same_one() {
    let project = Project::new();
    project.case("cases/1", "a\n", "a\n").write("cases/2.in", "b\n").link("cases/2.ans", "1.ans");
    for (reference, paths) in
        [("cat", "cases"), ("cat", "cases/2.in"), ("tr ab ba", "cases"), ("tr ab ca", "cases")]
    {
        project.write("model.sh", reference);
        project
            .run(&format!("validate {paths} --reference model.sh --refresh"))
            .exits(2)
            .prints("the same file");
        assert_eq!(project.read("cases/1.ans"), "a\n");
    }
    project.write("model.sh", "echo c").run("validate --reference model.sh --refresh").exits(0);
    assert_eq!(project.read("cases/2.ans"), "c\n");
    assert!(project.path("cases/2.ans").is_symlink());

    project.write("echo/1.in", "a\n").link("echo/1.ans", "1.in");
    project.run("validate echo --reference model.sh --refresh").exits(2);
    assert_eq!(project.read("echo/1.in"), "a\n");
}
