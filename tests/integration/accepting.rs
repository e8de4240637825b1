//! `casejudge accept`, which turns a solution's outputs into the expected answers.

use crate::support::{Project, for_each_account};

/// Creates cases whose inputs are shell scripts, to be judged with `--command sh`. Every answer is `old`.
fn scripted(cases: &[(&str, &str)]) -> Project {
    let project = Project::new();
    for (name, script) in cases {
        project.case(&format!("cases/{name}"), script, "old\n");
    }
    project
}

#[test]
fn outputs_become_the_answers_whole() {
    for_each_account(|project| {
        project.case("cases/long", "seq 400000", "old\n").case("cases/short", "printf 'a\\033'", "old\n");
        project.write("cases/new.in", "echo fresh").case("cases/right", "echo same", "same  \n");
        project.run("--command sh").exits(2);
        let before = project.tree("cases");
        let preview = project.run("accept --dry-run").exits(0).prints("Would accept 3 cases.");
        preview.prints("create cases/new.ans").prints("change cases/short.ans").prints("-old\n    +a\\x1b");
        assert_eq!(project.tree("cases"), before);

        project.run("accept").exits(0).prints("Accepted 3 cases.");
        assert_eq!(project.read("cases/long.ans").lines().count(), 400_000);
        assert_eq!(project.read("cases/right.ans"), "same  \n");
        project.run("accept").exits(0).prints("Nothing to accept.");
        project.run("--command sh").exits(0);
    });
}

#[test]
fn only_the_chosen_cases_are_accepted() {
    let project =
        scripted(&[("a/1", "echo new"), ("a/2", "echo new"), ("b/1", "echo new"), ("c/1", "echo new")]);
    project.run("--command sh").exits(1);
    project.run("accept cases/a --filter 2").exits(0).prints("Accepted 1 case.");
    project.run("accept cases/b/1.in").exits(0).prints("Accepted 1 case.");
    project.write("other/x", "").run("accept other").exits(2).prints_on_stderr("no case here");
    project.run("--command sh").exits(1);
    assert_eq!(project.verdicts(), "a/1=WA a/2=AC b/1=AC c/1=WA");
}

#[test]
fn the_exit_code_standard_error_and_files_are_accepted_too() {
    let project = scripted(&[("1", "echo a; echo b >&2; echo c > made; exit 3")]);
    project.write("cases/1.rc", "0\n").write("cases/1.err", "").write("cases/1.written/made", "");
    project.run("--command sh").exits(1);
    project.run("accept").exits(0);
    let parts =
        ["1.ans", "1.err", "1.written/made", "1.rc"].map(|name| project.read(&format!("cases/{name}")));
    assert_eq!(parts, ["a\n", "b\n", "c\n", "3\n"]);
}

#[test]
fn the_output_of_a_crash_is_refused() {
    let project = scripted(&[
        ("code", "echo half; exit 1"),
        ("fine", "echo new"),
        ("signal", "echo half; kill -SEGV $$"),
        ("trace", "echo 'Traceback (most recent call last):' >&2; exit 1"),
    ]);
    project.write("cases/trace.rc", "0").write("cases/unanswered.in", "echo half; exit 1");
    project.run("--command sh");
    project.run("accept").exits(1).prints("refused signal").prints("Accepted 1 case; 4 refused.");
    for name in ["code", "signal", "trace"] {
        assert_eq!(project.read(&format!("cases/{name}.ans")), "old\n");
    }
    assert!(!project.path("cases/unanswered.ans").exists());
}

#[test]
fn a_crash_on_a_case_that_is_not_chosen_is_ignored() {
    let project = scripted(&[("fine", "echo old"), ("crash", "exit 1")]);
    project.run("--command sh").exits(1);
    project.run("accept --filter fine").exits(0).prints("Nothing to accept.");
}

#[test]
fn an_output_that_is_out_of_date_is_refused() {
    let project = scripted(&[("1", ""), ("2", "")]);
    project.run("accept").exits(2).prints_on_stderr("run the cases first");
    project.write("a.sh", "echo new\n").run("--solution a.sh").exits(1);
    project.write("a.sh", "echo newer\n").run("accept").exits(2).prints_on_stderr("a.sh: it has changed");

    project.run("--solution a.sh").exits(1);
    project.write("cases/1.in", "other").write("cases/2.ans", "by hand\n");
    project.run("accept").exits(1).prints("its files have changed").prints("Nothing to accept; 2 refused.");
    assert_eq!(project.read("cases/2.ans"), "by hand\n");

    project.write("b.sh", "echo b\n").run("--solution a.sh --solution b.sh").exits(1);
    project.run("accept").exits(2).prints_on_stderr("several solutions");
}

#[test]
fn a_shared_answer_and_a_nondeterministic_output_are_refused() {
    let project = scripted(&[("1", "echo a"), ("random", "head -c 16 /dev/urandom | od")]);
    project.write("cases/2.in", "echo old").link("cases/2.ans", "1.ans");
    project.run("--command sh --repeat 2").exits(1);
    project.run("accept").exits(1).prints("another case's answer").prints("differs from run to run");
    assert_eq!(project.read("cases/1.ans"), "old\n");
}

#[test]
fn a_hidden_cases_output_is_accepted_without_being_shown() {
    let project = scripted(&[("secret/1", "echo classified")]);
    project.write("cases/casejudge.toml", "[groups.secret]\nhidden = true\n").run("--command sh").exits(1);
    assert!(!project.run("accept").exits(0).stdout.contains("classified"));
    assert_eq!(project.read("cases/secret/1.ans"), "classified\n");
}

#[test]
fn a_nonzero_exit_code_is_accepted_once_the_case_expects_it() {
    let project = Project::new();
    project.write("cases/1.in", "echo no; exit 3");
    project.run("--command sh").exits(2).prints("has that in NAME.rc");
    project.write("cases/1.ans", "").run("--command sh").exits(1);
    let refusal = project.run("accept").exits(1);
    assert!((refusal.stdout + &refusal.stderr).contains("has that in NAME.rc"));
    project.write("cases/1.rc", "3").run("--command sh").exits(1);
    project.run("accept").exits(0);
    assert_eq!(project.read("cases/1.ans"), "no\n");
}

#[test]
fn the_answers_of_known_failures_stay_unless_the_case_is_named() {
    for naming in ["cases/bug.in", "--filter bug"] {
        let project = scripted(&[("bug", "echo wrong"), ("fine", "echo old")]);
        project.run("--command sh --save-baseline base.json").exits(1);
        project.run("accept").exits(0).prints("Nothing to accept");
        project.write("cases/fine.in", "echo new").run("--command sh --baseline base.json").exits(1);
        if naming.starts_with("--") {
            project.run("--command sh --only-failed").exits(1);
        }
        for choice in ["", "cases", "--filter '*'"] {
            project.run(&format!("accept {choice}")).exits(0).prints("1 known failure of the baseline: bug.");
            assert_eq!([project.read("cases/bug.ans"), project.read("cases/fine.ans")], ["old\n", "new\n"]);
        }
        project.run(&format!("accept {naming}")).exits(0).prints("Accepted 1 case.");
        assert_eq!(project.read("cases/bug.ans"), "wrong\n");
    }
}

#[test]
fn a_case_that_ran_alone_does_not_replace_the_answer_that_it_shares() {
    let project = scripted(&[("1", "echo old")]);
    project
        .write("cases/2.in", "echo new")
        .link("cases/2.ans", "1.ans")
        .run("cases/2.in --command sh")
        .exits(1);
    project.run("accept").exits(1).prints("another case's answer");
    assert_eq!(project.read("cases/1.ans"), "old\n");
}
