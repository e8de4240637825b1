//! `--verbose`, which says what is being done and why.

use crate::support::{Project, can_isolate, sum_project};

#[test]
fn it_says_how_a_program_was_built_and_why_a_result_was_not_reused() {
    let project = sum_project();
    if !can_isolate(&project) {
        return;
    }
    project.write(
        "a.c",
        "#include <stdio.h>\nint main() { int a, b; scanf(\"%d%d\", &a, &b); printf(\"%d\\n\", a + b); }",
    );
    let first = project.run("run --solution a.c --reuse --verbose").exits(0);
    let first = first
        .prints_on_stderr("a.c")
        .prints_on_stderr("-O2")
        .prints_on_stderr("Not reusing a run: none is cached");
    assert!(!first.stdout.contains("reusing"), "{}", first.stdout);

    project.run("--verbose --solution a.c --reuse").exits(0).prints_on_stderr("Reusing a cached run");
    project
        .run("--solution a.c --reuse --memory-limit 64M --verbose")
        .exits(0)
        .prints_on_stderr("not clearly on one side of the limit");
    assert_eq!(project.run("--solution a.c --reuse").exits(0).stderr, "");
}

#[test]
fn it_gives_only_the_verdict_of_a_hidden_case() {
    let project = Project::new();
    project.write("cases/casejudge.toml", "groups.secret.hidden = true").case("cases/secret/1", "77\n", "");
    project.write("a.sh", "read n; exit $n").write("right.sh", "true");
    let flags = "--solution a.sh --isolation auto --verbose";
    let hidden = project.run(flags).exits(1).prints_on_stderr("The verdict is RTE");
    assert_eq!(hidden.stderr.matches("secret/1").count(), 1, "{}", hidden.stderr);
    let shown = project.run(&format!("{flags} --show-hidden")).exits(1);
    assert!(shown.stderr.matches("secret/1").count() > 1, "{}", shown.stderr);

    let timed = project.run("--solution right.sh --baseline-solution a.sh --isolation auto --verbose");
    assert!(timed.stderr.contains("a.sh") && !timed.stderr.contains("code 77"), "{}", timed.stderr);
}

#[test]
fn names_in_it_stay_text() {
    let project = Project::new();
    project.case("cases/\x1b[31m\n::error::x ##[error]", "1", "1").write("\x1b[2J.sh", "cat");
    let ran = project.run("--solution '\x1b[2J.sh' --verbose").exits(0).prints_on_stderr("The verdict is AC");
    let is_command = |line: &str| line.trim_start().starts_with("::") || line.contains("##[");
    assert!(!ran.stderr.contains('\x1b') && !ran.stderr.lines().any(is_command), "{}", ran.stderr);
}
