//! The less common kinds of ICPC problem, and what DOMjudge and BAPCtools add to the format.

use crate::support::{Project, summarise};

const ADD: &str = "read a b; echo $((a + b))\n";
const NEW: &str = "problem_format_version: 2025-09\nlimits:\n  time_limit: 1\n";

fn package(metadata: &str) -> Project {
    let project = Project::new();
    project
        .write("p/problem.yaml", metadata)
        .case("p/data/secret/1", "2 3\n", "5\n")
        .case("p/data/secret/2", "4 4\n", "8\n")
        .write("p/submissions/accepted/add.sh", ADD);
    project
}

#[test]
#[ignore = "needs Python"]
fn a_submission_that_fails_is_not_saved_by_another_of_its_files() {
    let project = package(NEW);
    let right = "print(sum(map(int, input().split())))\n";
    for (folder, start, text) in [
        ("constant", "__main__.py", "print(0)\n"),
        ("crash", "main.py", "input()\nprint(1 / 0)\n"),
        ("idle", "__main__.py", "def main(): pass\n"),
        ("imports", "__main__.py", "import absent_module\n"),
        ("named", "sol.py", "print(0)\n"),
        ("syntax", "__main__.py", "def f(:\n"),
        ("two-mains", "__main__.py", "print(0)\n"),
    ] {
        project
            .write(format!("p/submissions/accepted/{folder}/{start}"), text)
            .write(format!("p/submissions/accepted/{folder}/sol_old.py"), right);
    }
    project
        .write("p/submissions/accepted/two-mains/main.py", right)
        .write("p/submissions/submissions.yaml", "accepted/named: {entrypoint: sol}\n");
    project.run("p");
    assert_eq!(
        project.grades(),
        "add.sh=AC constant=WA crash=RTE idle=WA imports=RTE named=WA syntax=CE two-mains=WA"
    );
}

#[test]
fn a_multi_pass_checker_gives_the_next_input_and_keeps_its_notes() {
    let project = package(&format!("type: multi-pass\n{NEW}"));
    let checker = "read found
if [ ! -e $3/seen ]; then touch $3/seen; echo $found 10 > $3/nextpass.in; exit 42; fi
[ $found = $(($(cat $2) + 10)) ] && exit 42; exit 43\n";
    project
        .write("p/output_validator/check.sh", checker)
        .write("p/submissions/wrong_answer/once.sh", "read a b; [ $b = 10 ] && b=0; echo $((a + b))\n");
    project.run("p").exits(0);
    assert_eq!(project.grades(), "add.sh=AC once.sh=WA");
    project.assert_result("once.sh", "WA", "in pass 2");

    project.write("memo.sh", "[ -e memo ] && exit 1; touch memo; read a b; echo $((a + b))\n");
    project.run("p --solution memo.sh").exits(0);

    project.write("p/output_validator/check.sh", "echo 1 1 > $3/nextpass.in; exit 42\n");
    project.run("p").exits(2);
    project.assert_result("add.sh", "JE", "more than the 2 passes");
}

#[test]
fn a_submit_answer_problem_judges_output_files() {
    let project = package("problem_format_version: 2025-09\ntype: submit-answer\n");
    std::fs::remove_file(project.path("p/submissions/accepted/add.sh")).unwrap();
    project
        .write("p/submissions/accepted/both/1.out", "5\n")
        .write("p/submissions/accepted/both/2.out", "8\n")
        .write("p/submissions/wrong_answer/half/1.out", "5\n");
    project.run("p").exits(0);
    assert_eq!(project.verdicts_of("both"), "AC AC");
    assert_eq!(project.verdicts_of("half"), "AC WA");
}

#[test]
fn a_custom_grader_scores_its_groups() {
    let project = package("type: scoring\n");
    project
        .write("p/.timelimit", "1\n")
        .write("p/data/secret/testdata.yaml", "grading: custom\non_reject: continue\ngrader_flags: 7\n")
        .write("p/graders/count.sh", "echo AC $(($(grep -c ^AC) * $1))\n")
        .write("p/submissions/partially_accepted/five.sh", "echo 5\n");
    project.run("p").exits(0);
    assert_eq!(summarise(&project.report()["grades"], "solution", "score"), "add.sh=14.0 five.sh=7.0");

    project.write("p/graders/count.sh", "echo maybe\n").run("p").exits(2).prints("count.sh printed `maybe");
    assert_eq!(summarise(&project.report()["grades"], "solution", "score"), "add.sh=null five.sh=null");
}

#[test]
fn answer_validators_run_and_have_their_own_tests() {
    let project = package(NEW);
    project.write("p/answer_validators/small.sh", "[ $(cat) -lt 9 ] && exit 42; exit 43\n").case(
        "p/data/invalid_answer/large",
        "5 5\n",
        "10\n",
    );
    project.run("validate p").exits(0);
    project.case("p/data/secret/3", "5 4\n", "9\n").case("p/data/invalid_answer/fine", "1 1\n", "2\n");
    project
        .run("validate p")
        .exits(1)
        .prints("error[invalid-answer] p/data/secret/3.ans")
        .prints("error[self-test] p/data/invalid_answer/fine");
}

#[test]
fn domjudge_gives_a_time_limit_and_expected_results() {
    let project = package("name: Sum\n");
    let tagged = "# @EXPECTED_RESULTS@: WRONG-ANSWER, RUN-ERROR\n";
    project
        .write("p/domjudge-problem.ini", "timelimit='4'\ncolor = #ff0000\n")
        .write("p/submissions/mixed/five.sh", format!("{tagged}echo 5\n"));
    project.run("p").exits(0).prints("   4 s   ");
    project.write("p/submissions/mixed/five.sh", format!("{tagged}{ADD}")).run("p").exits(1);
    project.write("p/domjudge-problem.ini", "special_compare=float\n");
    project.run("p").exits(2).prints_on_stderr("domjudge-problem.ini:1: not judged");
}

#[test]
fn domjudge_settings_beside_plain_cases_are_noted_as_unused() {
    let project = Project::new();
    project.case("p/1", "2 3\n", "5\n").write("p/domjudge-problem.ini", "timelimit=4\n").write("add.sh", ADD);
    project.run("p --solution add.sh").exits(0).prints("p/domjudge-problem.ini: not used");
}

#[test]
fn a_score_that_the_package_does_not_ask_for_is_not_dropped() {
    let project = package("type: scoring\nvalidation: custom\n");
    project.write("p/output_validators/half.sh", "echo 0.5 > $3/score.txt; exit 42\n").run("p").exits(2);
    project.assert_result("secret/1", "JE", "`validation: custom score`");
    project.write("p/problem.yaml", "type: scoring\nvalidation: custom score\n").run("p").exits(0);
    assert_eq!(summarise(&project.report()["grades"], "solution", "score"), "add.sh=1.0");
}

#[test]
fn a_link_repeats_an_input_on_purpose_and_a_copy_does_not() {
    let project = package(NEW);
    project.link("p/data/sample/1.in", "../secret/1.in").link("p/data/sample/1.ans", "../secret/1.ans");
    assert!(!project.run("validate p").stdout.contains("duplicate-input"));
    project
        .case("p/data/secret/3", "4 4\n", "8\n")
        .run("validate p")
        .prints("duplicate-input] p/data/secret/3.in");
}

#[test]
fn an_unknown_key_is_named_and_refuses_nothing() {
    let project = package(&format!("verified: true\n{NEW}  generator_time: 30\nflavour: mint\n"));
    let ran = project.run("p").exits(0).prints("problem.yaml:6:").prints("`flavour`");
    assert!(!ran.stdout.contains("verified") && !ran.stdout.contains("generator_time"), "{}", ran.stdout);
}

#[test]
fn validate_names_the_missing_parts_of_a_package() {
    let project = package(NEW);
    std::fs::remove_file(project.path("p/submissions/accepted/add.sh")).unwrap();
    project.write("p/output_validator/never.sh", "exit 43\n");
    let findings =
        summarise(&project.run("validate p --strict --json").exits(1).json()["findings"], "file", "code");
    for finding in [
        "p/submissions/accepted=incomplete",
        "p/input_validators=incomplete",
        "p/data/secret/1.ans=rejected-answer",
    ] {
        assert!(findings.contains(finding), "{findings}");
    }
    project.write("p/input_validators/any.sh", "exit 42\n").run("validate p").prints("lenient-validator");
}

#[test]
#[ignore = "needs the checktestdata package"]
fn checktestdata_validates_inputs() {
    let project = package(NEW);
    project.write("p/input_validators/pair.ctd", "INT(1, 4) SPACE INT(1, 4) NEWLINE\n");
    project.run("validate p --strict").exits(0);
    project.case("p/data/secret/3", "5 1\n", "6\n");
    project.run("validate p").exits(1).prints("error[invalid-input] p/data/secret/3.in");
    project
        .write("p/input_validators/pair.ctd", "INT(1,\n")
        .run("validate p")
        .exits(2)
        .prints("cannot-check");
}

#[test]
fn stress_takes_the_checker_validators_and_reference_of_its_package() {
    let project = package(NEW);
    project
        .write("p/data/secret/test_group.yaml", "output_validator_args: [float_tolerance, '0.1']\n")
        .write("p/input_validators/pair.sh", "grep -qx '[1-9][0-9]\\? [1-9][0-9]\\?' && exit 42; exit 43\n")
        .write("pair.sh", "echo $(($1 * 30)) $2\n")
        .write("near.sh", "read a b; echo $((a + b)).01\n")
        .write("small.sh", "read a b; [ $a -ge 50 ] && a=0; echo $((a + b))\n");
    let stress = "stress --generator 'pair.sh {seed} 77' --count 5 --out p/data/secret --solution";
    project
        .run(&format!("{stress} near.sh"))
        .exits(0)
        .prints("in 3 inputs")
        .prints_on_stderr("2 invalid inputs");
    project.run(&format!("{stress} small.sh")).exits(1);
    assert_eq!(project.read("p/data/secret/stress-1.in"), "50 1\n");
    assert_eq!(project.read("p/data/secret/stress-1.ans"), "51\n");
}

#[test]
fn a_setters_submission_folder_may_link_to_another_submission_but_not_to_data() {
    let project = package(NEW);
    let folder = project.path("p/submissions/accepted/borrowed");
    std::fs::create_dir(&folder).unwrap();
    std::os::unix::fs::symlink("../add.sh", folder.join("main.sh")).unwrap();
    project.run("p").exits(0);
    assert_eq!(project.verdicts_of("borrowed"), "AC AC");

    std::fs::remove_file(folder.join("main.sh")).unwrap();
    std::os::unix::fs::symlink("../../../data/secret/1.ans", folder.join("main.sh")).unwrap();
    project.run("p").exits(1);
    project.assert_result("borrowed", "CE", "is a link to cases");
}

#[test]
fn the_default_grader_knows_no_errors_and_ignores_an_unknown_flag_with_a_note() {
    let project = package("type: scoring\n");
    project
        .write("p/.timelimit", "1\n")
        .write("p/data/secret/testdata.yaml", "grader_flags: always_accept no_errors\naccept_score: 5\n")
        .write("p/submissions/partially_accepted/five.sh", "echo 5\n");
    assert!(!project.run("p").exits(1).prints("five.sh must be accepted").stdout.contains("not known"));

    project.write("p/data/secret/testdata.yaml", "grader_flags: always_accept mim\naccept_score: 5\n");
    project.run("p").exits(0).prints("secret/testdata.yaml: the grader flag `mim` is not known");
    assert_eq!(project.scores(), "add.sh=10.0 five.sh=5.0");
}

#[test]
fn the_oldest_scoring_keys_in_problem_yaml_apply_to_every_group() {
    let project = package("type: scoring\ngrading:\n  accept_score: 50\n  on_reject: grade\n");
    project.write("p/.timelimit", "1\n").write("p/data/secret/testdata.yaml", "accept_score: 3\n");
    project.write("eight.sh", "echo 8\n").run("p --solution eight.sh").exits(1);
    assert_eq!(project.scores(), "eight.sh=50.0");
    project.write("p/problem.yaml", "type: scoring\ngrading:\n  range: all\n");
    project.run("p").exits(2).prints_on_stderr("problem.yaml:3: `range` takes two numbers");
}

#[test]
fn legacy_flags_may_name_their_validator() {
    let project = package("validation: custom\nvalidator_flags: all\n");
    let flags =
        "output_validator_flags: {name: a, flags: x y}\ninput_validator_flags: {name: v.sh, flags: z}\n";
    project
        .write("p/.timelimit", "1\n")
        .write("p/data/secret/testdata.yaml", flags)
        .write("p/output_validators/a.sh", "shift 3; [ \"$*\" = 'all x y' ] && exit 42; exit 43\n")
        .write("p/output_validators/b.sh", "shift 3; [ \"$*\" = all ] && exit 42; exit 43\n")
        .write("p/input_validators/v.sh", "[ \"$*\" = z ] && exit 42; exit 43\n");
    project.run("p").exits(0);
    project.run("validate p").exits(0);

    project.write("p/data/secret/testdata.yaml", flags.replace("v.sh", "w"));
    project.run("p").exits(0).prints("there is no input validator `w`");
    project.write("p/data/secret/testdata.yaml", flags.replace("name: a", "name: c"));
    project.run("p").exits(2).prints_on_stderr("the output validator `c`, which does not exist");
}

#[test]
fn the_default_validator_takes_legacy_flags_under_any_name() {
    let project = package("name: Sum\n");
    project
        .write("p/.timelimit", "1\n")
        .write(
            "p/data/testdata.yaml",
            "output_validator_flags: {name: default, flags: float_tolerance 0.1}\n",
        )
        .write("near.sh", "read a b; echo $((a + b)).01\n");
    project.run("p --solution near.sh").exits(0);
}

#[test]
fn only_what_is_no_program_is_left_out_of_the_validators() {
    let project = package("validation: custom\n");
    project
        .write("p/.timelimit", "1\n")
        .write("p/output_validators/same.sh", "cmp -s - $2 && exit 42; exit 43\n")
        .write("p/output_validators/draft.ctd.template", "to be filled in\n")
        .write("p/output_validators/include/shared.h", "\n");
    project.run("p").exits(0).prints("draft.ctd.template: not run").prints("include: not run");
    project
        .write("p/output_validators/strict.ml", "exit 43\n")
        .run("p")
        .exits(2)
        .prints("strict.ml: no language is known");
}

#[test]
fn the_first_output_validator_scores_and_a_later_one_may_reject() {
    let project = package("type: scoring\nvalidation: custom score\n");
    project
        .write("p/.timelimit", "1\n")
        .write("p/output_validators/a.sh", "echo 7 > $3/score.txt; exit 42\n")
        .write("five.sh", "echo 5\n");
    for second in
        ["cmp -s - $2 || exit 43; exit 42\n", "cmp -s - $2 || exit 43; echo 1 > $3/score.txt; exit 42\n"]
    {
        project.write("p/output_validators/b.sh", second).run("p --solution five.sh").exits(1);
        assert_eq!(project.verdicts(), "secret/1=AC secret/2=WA");
        assert_eq!(project.scores(), "five.sh=7.0");
    }
}

#[test]
fn a_draft_with_legacy_groups_takes_its_validators_scores() {
    let project = package("problem_format_version: 2023-07-draft\ntype: scoring\nlimits: {time_limit: 1}\n");
    project
        .write("p/data/secret/testdata.yaml", "grader_flags: sum\n")
        .write("p/output_validator/check.sh", "grep -q 5 && echo 7 > $3/score.txt; exit 42\n");
    project.run("p").exits(0);
    assert_eq!(project.scores(), "add.sh=8.0");
}

#[test]
fn a_malformed_tag_concerns_only_its_submission() {
    let project = package(NEW);
    project.write("p/submissions/mixed/five.sh", "echo 5\n# @EXPECTED_RESULTS@: SLOW\n");
    project.run("p").exits(0).prints("mixed/five.sh:2: this tag is not checked: `SLOW` is not a result");
    assert_eq!(project.grades(), "add.sh=AC five.sh=SKIP");
}

#[test]
fn a_run_has_no_notes_on_what_cannot_change_a_verdict() {
    let project = package(&format!("{NEW}source_url: x\n"));
    project.write("p/statement/problem.en.tex", "Add.\n").write("p/data/bad/1.in", "x\n");
    let printed = project.run("p").exits(0).stdout;
    assert!(!printed.contains("source_url") && !printed.contains("data/bad"), "{printed}");
    let printed = project.run("validate p").exits(0).prints("`source_url`").prints("data/bad").stdout;
    assert!(!printed.contains("statement"), "{printed}");
}

#[test]
fn an_old_generators_yaml_may_list_a_stored_case_by_its_name_alone() {
    let project = package(NEW);
    let declared = "visualizer: /visualizers/draw.py\ndata:\n  secret:\n    data:\n      '1':\n      '2':\n";
    let printed = project.write("p/generators/generators.yaml", declared).run("p").exits(0).stdout;
    assert_eq!(project.verdicts(), "secret/1=AC secret/2=AC");
    assert!(!printed.contains("generators.yaml"), "{printed}");

    project.write("p/generators/generators.yaml", format!("{declared}      '3':\n"));
    project.run("p").exits(2).prints_on_stderr("generators.yaml:7: this case is empty");
}

#[test]
fn a_compiled_program_among_the_submissions_is_skipped() {
    let project = package(NEW);
    project.write_executable("p/submissions/accepted/a", b"\x7fELF\x02\x01\x01");
    project.run("p").exits(0).prints("skipped: a: it is a compiled program");
}

#[test]
fn a_repeated_key_and_a_drafts_scoring_are_refused_by_name() {
    let project = package(&format!("{NEW}limits: {{}}\n"));
    project.run("p").exits(2).prints_on_stderr("p/problem.yaml:4: the key `limits` is here a second time");
    project.write("p/problem.yaml", NEW).write("p/data/secret/test_group.yaml", "scoring: {score: 30}");
    project.run("p").exits(2).prints_on_stderr("test_group.yaml:1: `scoring` is from an early draft");
}
