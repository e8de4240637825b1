//! Tasks of CMS and task-maker.

use crate::support::{Project, SUM_IN_C, sum_project, summarise};

const ADD: &str = "read a b; echo $((a + b))\n";
const SMALL: &str = "read a b; [ $a -gt 9 ] && a=0; echo $((a + b))\n";
const STREAMS: &str = "time_limit: 1\nmemory_limit: 64\ninfile: ''\noutfile: ''\n";

fn task() -> Project {
    let project = Project::new();
    project
        .write("t/task.yaml", STREAMS)
        .write(
            "t/gen/GEN",
            "#ST: 30\n#STNAME: small\n#COPY: first.txt\n3 4\n#ST: 70\n#STNAME: large\n5 6\n10 1\n",
        )
        .write("t/first.txt", "1 2\n")
        .write("t/gen/generator.sh", "echo $1 $2\n")
        .write("t/gen/validator.sh", "read a b < $1; [ $2 = 2 ] || [ $a -le 9 ]\n")
        .write("t/sol/solution.sh", ADD)
        .write("t/sol/small.sh", SMALL);
    project
}

fn scores(project: &Project) -> String {
    summarise(&project.report()["grades"], "solution", "score")
}

#[test]
fn a_subtask_scores_as_its_worst_case_and_has_its_own_constraints() {
    let project = task();
    project.run("t").exits(0);
    assert_eq!(scores(&project), "small.sh=30.0 solution.sh=100.0");
    project.run("gen t --out made").exits(0);
    assert_eq!(project.read("made/input/input3.txt"), "10 1\n");
    assert_eq!(project.read("made/output/output0.txt"), "3\n");

    project.write("t/first.txt", "10 2\n").run("t").exits(2);
    project.assert_result("input/input0", "JE", "validator.sh");
}

#[test]
fn check_comments_say_what_a_solution_must_do() {
    let project = task();
    project.write("t/sol/small.sh", format!("# @check-accepted: small\n# @check-wrong-answer: l*\n{SMALL}"));
    project.run("t").exits(0);
    project.write("t/sol/small.sh", format!("# @check-accepted: *\n{SMALL}")).run("t").exits(1);
    project.write("t/sol/small.sh", format!("# @check-fine: *\n{SMALL}"));
    project.run("t").exits(2).prints("small.sh:1: not checked");
    assert_eq!(project.grades(), "small.sh=WA solution.sh=AC");
}

#[test]
fn cases_gen_names_generators_and_dependencies() {
    let project = task();
    let cases = ": GEN default gen/generator.sh A B\n: CONSTRAINT $A <= 10\n: SUBTASK 40 hard\n10 1\n\
        : SUBTASK 35 easy\n1 1\n: SUBTASK 25 both\n: STDEP hard\n: RUN default 2 2\n";
    project.write("t/gen/cases.gen", cases).run("t").exits(0);
    assert_eq!(scores(&project), "small.sh=35.0 solution.sh=100.0");
    project.write("t/gen/cases.gen", format!("{cases}11 1\n"));
    project.run("t").exits(2).prints_on_stderr("cases.gen:10: these arguments break the constraint");
}

#[test]
fn a_task_has_files_a_grader_and_a_checker() {
    let project = Project::new();
    let grader = "#include <stdio.h>\nint add(int, int);\nint main(void) { int a, b;\n\
        fscanf(fopen(\"input.txt\", \"r\"), \"%d %d\", &a, &b); fprintf(fopen(\"output.txt\", \"w\"), \"%d\", add(a, b)); }\n";
    project
        .write("t/task.yaml", "time_limit: 1\nmemory_limit: 64\nn_input: 2\n")
        .write("t/input/input0.txt", "1 2\n")
        .write("t/input/input1.txt", "3 0\n")
        .write("t/check/checker.sh", "if cmp -s $2 $3; then echo 1; else echo 0.5; fi\n")
        .write("t/sol/grader.c", grader)
        .write("t/sol/solution.c", "int add(int a, int b) { return a + b; }\n")
        .write("t/sol/first.c", "int add(int a, int b) { return a; }\n");
    project.run("t").exits(0);
    assert_eq!(scores(&project), "first.c=75.0 solution.c=100.0");
    project
        .write("t/check/manager.c", "")
        .run("t")
        .exits(2)
        .prints_on_stderr("communication tasks are not supported");
}

#[test]
fn a_cms_checker_gets_the_output_last_and_prints_the_outcome() {
    for (checker, verdicts) in [
        ("[ $(cat $2) = 3 ] && [ $(cat $3) = mine ] && echo 1.0 || echo 0", "1=AC 2=WA"),
        ("echo 1; exit 1", "1=JE 2=JE"),
        ("echo 2", "1=JE 2=JE"),
    ] {
        let project = sum_project();
        project.write("check.sh", checker).write("mine.sh", "echo mine\n");
        project.run("cases --solution mine.sh --checker cms:check.sh");
        assert_eq!(project.verdicts(), verdicts, "{checker}");
    }
}

#[test]
fn a_task_with_only_the_original_settings_is_found_and_uses_the_standard_streams() {
    let project = task();
    std::fs::remove_file(project.path("t/task.yaml")).unwrap();
    project.write("t/task.yaml.orig", "time_limit: 1\nmemory_limit: 64\n");
    project.run("t").exits(0);
    assert_eq!(scores(&project), "small.sh=30.0 solution.sh=100.0");
}

#[test]
fn settings_that_cannot_be_followed_never_leave_a_plain_set_or_fewer_points() {
    for (settings, cause) in [
        (&b"title: Citt\xe0"[..], "not UTF-8"),
        (b"score_type_parameters: [[40, 1], [60, 2]]", "subtask 2"),
        (b"score_type_parameters: [[40, ['0', 'one']]]", "subtask 1"),
        (b"total_value: -1", "0 or more"),
    ] {
        let project = Project::new();
        for number in 0..2 {
            project
                .write(format!("t/input/input{number}.txt"), "")
                .write(format!("t/output/output{number}.txt"), "");
        }
        project.write("t/task.yaml", [b"time_limit: 1\nmemory_limit: 64\nn_input: 2\n", settings].concat());
        project.run("t --command true").exits(2).prints_on_stderr(cause);
    }
}

#[test]
fn a_reference_in_each_language_must_pass() {
    let project = task();
    project.write("t/sol/solution.c", SUM_IN_C).run("t").exits(0);
    assert_eq!(scores(&project), "small.sh=30.0 solution.c=100.0 solution.sh=100.0");
    project.write("t/sol/solution.sh", SMALL).run("t").exits(1).prints("solution.sh got WA");
}

#[test]
fn an_output_only_task_says_how_outputs_are_given() {
    let project = task();
    project.write("t/task.yaml", format!("{STREAMS}output_only: True\n"));
    project.run("t").exits(0).prints("outputs with --outputs DIR");
    for (number, sum) in ["3", "7", "11", "wrong"].into_iter().enumerate() {
        project.write(format!("given/input/input{number}.out"), sum);
    }
    project.run("t --outputs given").exits(1);
    assert_eq!(scores(&project), "given=30.0");
}

#[test]
fn what_is_not_judged_is_named() {
    let project = task();
    project.write("t/sol/old/first.sh", ADD).run("t").exits(0).prints("t/sol/old: not run");
    std::fs::remove_file(project.path("t/gen/GEN")).unwrap();
    project.run("t").exits(2).prints_on_stderr("t/task.yaml: no cases: a package also needs a key");
}

#[test]
fn a_jury_program_may_be_a_committed_executable() {
    let project = task();
    std::fs::remove_file(project.path("t/gen/generator.sh")).unwrap();
    project.write(
        "echo.c",
        "#include <stdio.h>\nint main(int n, char **w) { printf(\"%s %s\\n\", w[1], w[2]); }",
    );
    project.shell("cc -o t/gen/generator.cpp echo.c").exits(0);
    project.run("t").exits(0);
    assert_eq!(scores(&project), "small.sh=30.0 solution.sh=100.0");
}

#[test]
fn a_single_subtask_is_summed_only_where_cms_would_sum_it() {
    let project = task();
    project
        .write("t/gen/validator.sh", "true\n")
        .write("t/gen/GEN", "1 1\n2 2\n3 3\n10 1\n")
        .run("t")
        .exits(0);
    assert_eq!(scores(&project), "small.sh=75.0 solution.sh=100.0");
    project.write("t/gen/GEN", "#ST: 100\n1 1\n2 2\n3 3\n10 1\n").run("t").exits(0);
    assert_eq!(scores(&project), "small.sh=0.0 solution.sh=100.0");
    project.write("t/task.yaml", format!("{STREAMS}score_type: sum\n"));
    project.run("t").exits(0).prints("task.yaml:5: CMS would ignore this");
    assert_eq!(scores(&project), "small.sh=75.0 solution.sh=100.0");
    project.write("t/task.yaml.orig", STREAMS).run("t").exits(0);
    assert_eq!(scores(&project), "small.sh=75.0 solution.sh=100.0");
}

#[test]
fn three_keys_together_replace_the_listed_subtasks() {
    let project = task();
    let with = |keys: &str| project.write("t/task.yaml", format!("{STREAMS}{keys}\n")).run("t");
    // The last case is valid only in the second listed subtask.
    with("n_input: 4\nscore_type: GroupMin\nscore_type_parameters: [[10, ['003']], [90, '00[012]']]")
        .exits(0);
    assert_eq!(scores(&project), "small.sh=90.0 solution.sh=100.0");
    with("n_input: 4\nscore_type: Sum\nscore_type_parameters: 5").exits(0);
    assert_eq!(scores(&project), "small.sh=15.0 solution.sh=20.0");
    with("score_type_parameters: [[90, 3], [10, 1]]").exits(0).prints("task.yaml:5: not used");
    assert_eq!(scores(&project), "small.sh=30.0 solution.sh=100.0");
    with("n_input: 5\nscore_type: Sum\nscore_type_parameters: 20")
        .exits(2)
        .prints_on_stderr("it lists 4 cases");

    project.write("t/sol/small.sh", format!("# @check-accepted: small\n{SMALL}"));
    with("n_input: 4\nscore_type: GroupMin\nscore_type_parameters: [[45, 2], [55, 2]]").exits(0);
    assert_eq!(scores(&project), "small.sh=45.0 solution.sh=100.0");
}

#[test]
fn a_task_with_nothing_to_make_its_answers_is_refused_once() {
    let project = task();
    std::fs::remove_file(project.path("t/sol/solution.sh")).unwrap();
    let refused = project.run("t").exits(2).prints_on_stderr("no `sol/solution.*` to make them");
    assert_eq!((refused.stdout.as_str(), refused.stderr.lines().count()), ("", 1));
}

#[test]
fn a_partly_right_output_is_not_the_wrong_answer_that_a_check_asks_for() {
    let project = task();
    project
        .write("t/check/checker.sh", "if cmp -s $2 $3; then echo 1; else echo 0.5; fi\n")
        .write("t/sol/small.sh", format!("# @check-wrong-answer: large\n{SMALL}"));
    project.run("t").exits(1).prints("scored 35 in subtask large");
}

#[test]
fn a_key_may_be_given_under_both_of_its_names() {
    let project = task();
    project.write("t/task.yaml", format!("name: t\nnome_breve: t\ntimeout: 9\n{STREAMS}")).run("t").exits(0);
    assert_eq!(project.report()["groups"][1]["time_limit_ms"], 1000.0);
}
