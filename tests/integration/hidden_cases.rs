//! Hidden cases: no command, report or export shows their data.

use crate::support::Project;

/// A number that appears only in the hidden case.
const SECRET: &str = "7654321";
const GROUP: &str = "groups.secret.hidden = true\n";
const ECHO_SOLUTION: &str = r#"#include <stdio.h>
int main(void) { int n; scanf("%d", &n); printf("%d\n", n); }
"#;
/// A program that fails on the hidden case, and prints its input on standard error.
const LEAKING_SOLUTION: &str = r#"#include <stdio.h>
int main(void) { int n; scanf("%d", &n); fprintf(n == 1 ? stdout : stderr, "%d\n", n); return n != 1; }
"#;

/// Creates a set that asks for its input back, with `settings` in its `casejudge.toml`.
fn echo_project(settings: &str) -> Project {
    let project = Project::new().with_env("GITHUB_ACTIONS", "true");
    project.case("cases/open/1", "1\n", "1\n").case(
        "cases/secret/1",
        format!("{SECRET}\n"),
        format!("{SECRET}\n"),
    );
    project.write("cases/casejudge.toml", format!("{GROUP}{settings}"));
    project.write("cases/right.c", ECHO_SOLUTION).write("cases/talkative.c", LEAKING_SOLUTION);
    project
}

/// Checks that a command prints and reports the secret with `--show-hidden`, and not without.
#[track_caller]
fn assert_secret_needs_show_hidden(project: &Project, command: &str) {
    for (flag, is_shown) in [("", false), ("--show-hidden", true)] {
        let ran = project.run(&format!("{command} {flag}"));
        let text = [ran.stdout, ran.stderr, project.text_in("reports")].concat();
        assert_eq!(text.contains(SECRET), is_shown, "{command} {flag}\n{text}");
    }
}

#[test]
fn no_jury_program_is_quoted_on_a_hidden_case() {
    let checker = "read a < $1; [ $a = 1 ] && exit 42; echo $a >&2; exit 1\n";
    for (settings, commands) in [
        ("reference = 'talkative.c'", &["validate", "validate --json"][..]),
        ("reference = 'right.c'\nvalidator = 'testlib:talkative.c'", &["validate"]),
        (
            "reference = 'right.c'\nchecker = 'icpc:checker.sh'",
            &["validate", "strength cases", "run --command cat"],
        ),
    ] {
        for command in commands {
            assert_secret_needs_show_hidden(
                echo_project(settings).write("cases/checker.sh", checker),
                command,
            );
        }
    }
}

#[test]
fn a_failure_to_generate_a_hidden_case_does_not_leak_it() {
    let declaration = format!("[[generate]]\nname = 'secret/2'\ncommand = 'make.sh {SECRET}'\n");
    for (generator, reference) in [("exit 1", "right.c"), ("echo $1", "talkative.c")] {
        for command in ["validate", "run --command cat", "gen cases --out made", "strength cases"] {
            for is_on_disk in [false, true] {
                let project = echo_project(&format!("reference = '{reference}'\n{declaration}"));
                project.write("cases/make.sh", generator).case("cases/secret/1", "1\n", "1\n");
                if is_on_disk {
                    project.case("cases/secret/2", "1\n", "1\n");
                    let ran = project.run(command);
                    let text = [ran.stdout, ran.stderr, project.text_in("reports")].concat();
                    assert!(!text.contains(SECRET), "{command}\n{text}");
                } else {
                    assert_secret_needs_show_hidden(&project, command);
                }
            }
        }
    }
}

#[test]
fn validate_does_not_name_the_visible_case_that_a_hidden_one_repeats() {
    for visible in ["open/twin", "visible/twin"] {
        let project = echo_project("");
        project.case(&format!("cases/{visible}"), format!("{SECRET}\n"), "1\n");
        let ran = project.run("validate").exits(0).prints("warning[duplicate-input] cases/secret/1.in");
        assert!(!ran.stdout.contains("twin"), "{}", ran.stdout);
        project.run("validate --show-hidden").prints("twin");
    }
}

#[test]
fn stress_does_not_print_a_case_that_it_saves_in_a_hidden_group() {
    let project = echo_project("reference = 'right.c'");
    project.write("make.sh", format!("echo {SECRET}")).write("wrong.sh", "echo 0");
    let stress = "stress --generator make.sh --solution wrong.sh --count 1 --out";
    assert_secret_needs_show_hidden(&project, &format!("{stress} cases/secret"));
    assert_eq!(project.read("cases/secret/stress-1.in"), format!("{SECRET}\n"));
    project.run(&format!("{stress} cases/open")).exits(1).prints(SECRET);
}

/// Exports the last report as feedback and as Gradescope results, and returns the text of both.
fn exports(project: &Project) -> String {
    project.run("export reports/latest --to feedback --out out/feedback").exits(0);
    project.run("export reports/latest --to gradescope --out out/results.json").exits(0);
    project.text_in("out")
}

/// Judges a wrong solution on the package `p`, and asserts that the report shows the secret and the exports do not.
/// If the package has a sample, that contains 1112223 and must be exported.
#[track_caller]
fn assert_only_the_setter_sees_the_secret(project: &Project, has_sample: bool) {
    project.write("wrong.sh", "echo 0").run("p --solution wrong.sh --time-limit 5s").exits(1);
    assert!(project.text_in("reports/latest").contains(SECRET));
    let exported = exports(project);
    assert!(!exported.contains(SECRET), "{exported}");
    assert!(exported.contains("1 hidden case failed"), "{exported}");
    assert_eq!(exported.contains("1112223"), has_sample, "{exported}");
}

fn icpc_package() -> Project {
    let project = Project::new();
    project.write("p/problem.yaml", "name: Echo\n").case("p/data/sample/1", "1112223\n", "1112223\n");
    project.case("p/data/secret/1", SECRET, SECRET).case("p/data/secret/tricky", "0\n", "0\n");
    project
}

#[test]
fn exports_hide_the_secret_data_of_an_icpc_package() {
    assert_only_the_setter_sees_the_secret(&icpc_package(), true);
}

#[test]
fn exports_hide_data_secret_in_a_report_that_does_not_mark_it() {
    let project = icpc_package();
    project.write("wrong.sh", "echo 0").run("p --solution wrong.sh --time-limit 5s").exits(1);
    let marked = exports(&project);
    let mut report = project.report();
    for result in report["results"].as_array_mut().unwrap() {
        result.as_object_mut().unwrap().remove("secret");
    }
    project.write("reports/latest/report.json", report.to_string());
    assert_eq!(exports(&project), marked);
    assert!(!marked.contains(SECRET));
}

#[test]
fn exports_hide_the_tests_of_a_polygon_package_that_are_not_samples() {
    let project = Project::new();
    let description = r#"<problem><judging><testset name="tests"><time-limit>2000</time-limit>
        <memory-limit>268435456</memory-limit><test-count>2</test-count>
        <input-path-pattern>tests/%02d</input-path-pattern><answer-path-pattern>tests/%02d.a</answer-path-pattern>
        <tests><test method="manual" sample="true"/><test method="manual"/></tests></testset></judging>
        <assets><checker><source path="check.sh"/></checker></assets></problem>"#;
    project.write("p/problem.xml", description).write("p/check.sh", "exit 1");
    for (test, text) in [("01", "1112223"), ("02", SECRET)] {
        project.write(format!("p/tests/{test}"), text).write(format!("p/tests/{test}.a"), text);
    }
    assert_only_the_setter_sees_the_secret(&project, true);
}

#[test]
fn exports_hide_the_cases_of_a_cms_task() {
    let project = Project::new();
    project.write("p/task.yaml", "name: echo\ntime_limit: 2\nn_input: 1\ninfile: ''\noutfile: ''\n");
    project.write("p/input/input0.txt", SECRET).write("p/output/output0.txt", SECRET);
    assert_only_the_setter_sees_the_secret(&project, false);
}

#[test]
fn a_link_to_a_hidden_case_is_hidden_too() {
    for command in ["run --solution cases/talkative.c", "validate --reference cases/talkative.c"] {
        let project = echo_project("");
        project.link("cases/open/2.in", "../secret/1.in").link("cases/open/2.ans", "../secret/1.ans");
        assert_secret_needs_show_hidden(&project, command);
    }
}

#[test]
#[ignore = "needs a C++ compiler"]
fn exports_hide_all_but_the_examples_of_library_checker() {
    let project = Project::new();
    let tests = "[[tests]]\nname = 'example.in'\nnumber = 1\n[[tests]]\nname = 'small.in'\nnumber = 1\n";
    project.write("p/info.toml", format!("title = 'Echo'\ntimelimit = 2.0\n{tests}"));
    project.write("p/casejudge.toml", "checker = 'exact'");
    project.write("p/gen/example_00.in", "1112223").write("p/gen/small_00.in", SECRET);
    project.write("p/sol/correct.cpp", ECHO_SOLUTION);
    project.write("p/checker.cpp", "int main() {}").write("p/verifier.cpp", "int main() {}");
    assert_only_the_setter_sees_the_secret(&project, true);
}
