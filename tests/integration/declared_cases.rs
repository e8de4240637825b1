//! Cases that are generated from a declaration in `generators.yaml` or `[[generate]]`, and need not be committed.

use crate::support::{Project, can_isolate, summarise};

const ADD: &str = "read a b; echo $((a + b))\n";
const DECLARATION: &str = "p/generators/generators.yaml";

/// Creates a package with no cases on disk, whose `generators.yaml` has the given lines under `data`.
fn package_declaring(data: &str) -> Project {
    let project = Project::new();
    project
        .write("p/problem.yaml", "problem_format_version: 2025-09\nlimits:\n  time_limit: 1\n")
        .write("p/submissions/accepted/add.sh", ADD)
        .write("p/input_validators/small.sh", "read a b; [ $a -le 100 ] && exit 42; exit 43\n")
        .write("p/generators/pair.sh", "echo $1 $2\n")
        .write(DECLARATION, format!("data:\n{data}"));
    project
}

fn two_pairs() -> Project {
    package_declaring("  secret:\n    data:\n      - one: pair.sh 1 2\n      - two: pair.sh 3 4\n")
}

fn finding_codes(project: &Project, line: &str) -> String {
    summarise(&project.run(&format!("{line} --json")).json()["findings"], "file", "code")
}

#[test]
fn declared_cases_are_judged_and_nothing_is_written_in_the_package() {
    let project = two_pairs();
    project.write("p/submissions/wrong_answer/three.sh", "echo 3\n");
    let before = project.tree("p");
    project.run("p").exits(0);
    assert_eq!(project.verdicts(), "secret/1-one=AC secret/2-two=AC secret/1-one=AC secret/2-two=WA");
    project.run("validate p").exits(0).prints("2 cases: 0 errors");
    assert_eq!(project.tree("p"), before);
}

#[test]
fn names_seeds_and_files_are_those_of_bapctools() {
    let project = package_declaring(
        "  sample:
    data:
      - '':
          in: 1 1
  secret:
    data:
      - seeded:
          generate: gen.py {seed} 10
          count: 2
      - salted:
          generate: gen.py {seed} 10
          random_salt: abc
      - copied:
          copy: manual/case
      - both: both.sh
generators:
  gen.py: [swap.sh]
",
    );
    project
        .write("p/generators/swap.sh", "echo $2 $1\n")
        .write("p/generators/both.sh", "echo 5 5 > testcase.in; echo 10.0 > testcase.ans\n")
        .write("p/generators/manual/case.in", "7 8\n");
    project.run("gen p --out made").exits(0).prints("Wrote 6 cases");
    for (name, input, answer) in [
        ("sample/1", "1 1\n", "2\n"),
        ("secret/2-seeded-1", "10 1438169198\n", "1438169208\n"),
        ("secret/3-seeded-2", "10 2029072358\n", "2029072368\n"),
        ("secret/4-salted", "10 1648978056\n", "1648978066\n"),
        ("secret/5-copied", "7 8\n", "15\n"),
        ("secret/6-both", "5 5\n", "10.0\n"),
    ] {
        assert_eq!(project.read(&format!("made/{name}.in")), input);
        assert_eq!(project.read(&format!("made/{name}.ans")), answer);
    }
}

#[test]
fn a_case_that_cannot_be_generated_is_never_a_pass() {
    for (command, cause) in [
        ("fail.sh", "out of ideas"),
        ("silent.sh", "printed nothing"),
        ("absent.sh", "absent.sh"),
        ("pair.sh 101 1", "small.sh"),
    ] {
        let project = package_declaring(&format!(
            "  secret:\n    data:\n      good: pair.sh 1 2\n      odd: {command}\n"
        ));
        project
            .write("p/generators/fail.sh", "echo out of ideas >&2; exit 1\n")
            .write("p/generators/silent.sh", ":\n");
        project.run("p").exits(2);
        assert_eq!(project.verdicts(), "secret/good=AC secret/odd=JE");
        project.assert_result("secret/odd", "JE", "generators.yaml:5: cannot make secret/odd");
        project.assert_result("secret/odd", "JE", cause);
        assert_ne!(project.run("validate p").code, Some(0));
        project.run("gen p --out made").exits(2).prints_on_stderr(cause);
    }
}

#[test]
fn a_package_without_secret_cases_is_never_a_pass() {
    let project = package_declaring("  sample:\n    data:\n      one: pair.sh 1 2\n");
    project.run("p").exits(2).prints("no secret cases");
    std::fs::remove_file(project.path(DECLARATION)).unwrap();
    project.case("p/data/sample/1", "1 2\n", "3\n").write("p/data/generator.sh", "touch ran\n");
    project.run("p").exits(2).prints("does not run p/data/generator.sh");
    assert!(finding_codes(&project, "validate p").contains("no-secret-data"));
}

#[test]
fn data_is_generated_again_only_when_its_programs_change() {
    let project = package_declaring("  secret:\n    data:\n      one: chance.sh\n");
    let made = |folder: &str| {
        project.run(&format!("gen p --out {folder}")).exits(0);
        ["in", "ans"].map(|part| project.read(&format!("{folder}/secret/one.{part}")))
    };
    if !can_isolate(&project) {
        return;
    }
    project.write("p/generators/chance.sh", "echo 1 $(od -An -N4 -tu4 /dev/urandom)\n");
    let first = made("a");
    assert_eq!(made("b"), first);
    project.write("p/submissions/accepted/add.sh", "echo new\n");
    assert_eq!(made("c"), [first[0].as_str(), "new\n"]);
    project.write("p/generators/chance.sh", "echo 2 2\n");
    assert_eq!(made("d"), ["2 2\n", "new\n"]);
}

#[test]
fn committed_data_is_checked_against_its_declaration() {
    let project = two_pairs();
    project.run("gen p --out p/data").exits(0);
    assert!(!finding_codes(&project, "validate p").contains("not-as-declared"));
    project.write("p/generators/pair.sh", "echo $1 9\n");
    project.run("p").exits(2).prints("p/data/secret/1-one.in: this is not what");
    project.run("validate p").exits(1).prints("error[not-as-declared] p/data/secret/1-one.in:1");

    let before = project.tree("p");
    project.run("gen p --out p/data").exits(2).prints_on_stderr("1-one");
    assert_eq!(project.tree("p"), before);
    project.run("validate p --refresh").exits(0);
    assert_eq!(project.read("p/data/secret/2-two.in"), "3 9\n");
    assert_eq!(project.read("p/data/secret/2-two.ans"), "12\n");
}

#[test]
fn an_answer_is_made_for_an_input_on_disk_only_if_that_is_the_declared_one() {
    let project = two_pairs();
    project.write("p/data/secret/1-one.in", "1 2\r\n").write("always.sh", "echo 3\n");
    project.run("p --solution always.sh").exits(1);
    assert_eq!(project.verdicts(), "secret/1-one=AC secret/2-two=WA");
    project.write("p/data/secret/1-one.in", "2 1\n");
    project.run("p --solution always.sh").exits(2);
    assert_eq!(project.verdicts(), "secret/1-one=JE secret/2-two=WA");
}

#[test]
fn groups_are_declared_with_their_files_and_may_include_each_other() {
    let project = package_declaring(
        "  secret:
    data:
      small:
        test_group.yaml: {max_score: 30}
        data:
          one: pair.sh 1 2
      whole:
        test_group.yaml: {max_score: 70}
        include: [small]
        data:
          two: pair.sh 3 4
",
    );
    project
        .write("p/problem.yaml", "problem_format_version: 2025-09\ntype: scoring\nlimits: {time_limit: 1}\n")
        .write("three.sh", "echo 3\n");
    project.run("p --solution three.sh").exits(1).prints("30/100");
    assert_eq!(project.verdicts(), "secret/small/one=AC secret/whole/one=AC secret/whole/two=WA");
}

#[test]
fn a_generator_cannot_write_in_the_package_and_a_solution_cannot_read_generated_data() {
    let project = two_pairs();
    if !can_isolate(&project) {
        return;
    }
    let planted = project.path("p/planted");
    project.write("p/generators/pair.sh", format!("touch {}; echo $1 $2\n", planted.display())).write(
        "peek.sh",
        format!("cat $(grep -rlx 3 {} 2> /dev/null) < /dev/null\n", project.cache().display()),
    );
    project.run("p --solution peek.sh").exits(1);
    assert_eq!(project.verdicts(), "secret/1-one=WA secret/2-two=WA");
    assert!(!planted.exists());
    project.shell("sh peek.sh").prints("3");
}

#[test]
fn an_error_in_the_declaration_is_reported_with_its_line() {
    for (data, location) in [
        ("  secret:\n    data:\n      - a:\n", "generators.yaml:4:"),
        ("  secret:\n    data:\n      a: {generate: pair.sh, count: 101}\n", "generators.yaml:4:"),
        ("  secret:\n    include: [nothing]\n", "generators.yaml:3:"),
        ("  secret:\n    data:\n      ../a: pair.sh 1 2\n", "generators.yaml:4:"),
        ("  secret:\n    data:\n      a: pair.sh 1 2\n      a: pair.sh 3 4\n", "generators.yaml:"),
    ] {
        package_declaring(data).run("p").exits(2).prints_on_stderr(location);
    }
}

#[test]
fn a_plain_set_declares_cases_beside_those_on_disk() {
    let project = Project::new();
    let entry = "[[generate]]\nname = 'random/pair'\ncommand = 'pair.sh 10 {seed}'\ncount = 2\n";
    project
        .case("set/kept", "1 1\n", "2\n")
        .write("set/pair.sh", "echo $1 $2\n")
        .write("set/add.sh", ADD)
        .write("eleven.sh", "echo 11\n")
        .write("set/casejudge.toml", format!("reference = 'add.sh'\n{entry}"));
    project.run("set --solution eleven.sh").exits(1);
    assert_eq!(project.verdicts(), "kept=WA random/pair-1=AC random/pair-2=WA");
    project.run("set/random/pair-1.in --solution eleven.sh").exits(0).prints("1 case");

    project
        .write("set/casejudge.toml", entry)
        .run("set --solution eleven.sh")
        .exits(2)
        .prints("no reference");
    project.write("set/casejudge.toml", entry.replace("{seed}", "1"));
    project.run("set --solution eleven.sh").exits(2).prints_on_stderr("would be the same");
}

#[test]
#[ignore = "needs Python"]
fn a_new_problem_passes_at_once() {
    let project = Project::new();
    project.run("init --package mine").exits(0);
    project.run("mine").exits(0);
    assert_eq!(project.grades(), "running_sum.py=AC allows_empty.py=WA");
    project.run("validate mine --strict").exits(0);
}

#[test]
fn a_folder_of_an_unknown_format_gets_one_message() {
    let project = Project::new();
    for number in 1..=5 {
        project.case(&format!("set/{number}"), "1 2 3\n", "6\n");
    }
    let ran = project.run("set").exits(2);
    let printed = ran.stdout + &ran.stderr;
    assert_eq!(printed.matches("--solution").count(), 1, "{printed}");
    assert!(!printed.contains("row"), "{printed}");
}

#[test]
fn gen_uses_the_python_that_pyenv_chooses_now() {
    let project = package_declaring("  secret:\n    data:\n      one: version.py\n");
    let root = project.path("pyenv").display().to_string();
    // These Pythons print their version, whatever they run.
    for version in 1..=2 {
        let python = format!("pyenv/versions/{version}/bin/python3");
        project.write_executable(&python, format!("#!/bin/sh\necho {version} 0\n"));
    }
    let shim = format!(
        "#!/bin/sh\nhome={root}/versions/$(cat {root}/version)\nprintf 'path:%s\\n' $home/bin/python3 $home $home"
    );
    // A package prefers PyPy, so a real one must not be found either.
    project.write_executable("pyenv/shims/python3", &shim).write_executable("pyenv/shims/pypy3", &shim);
    project.write("p/generators/version.py", "");
    let path = format!("{root}/shims:{}", std::env::var("PATH").unwrap());
    let project = project.with_env("PATH", &path);
    for version in ["1", "2"] {
        project.write("pyenv/version", version).run(&format!("gen p --out {version}")).exits(0);
        assert_eq!(project.read(&format!("{version}/secret/one.in")), format!("{version} 0\n"));
    }
}

#[test]
fn a_validator_that_is_linked_among_the_generators_generates() {
    let project = package_declaring("  secret:\n    data:\n      one: both 7\n");
    let source = r#"#include <stdio.h>
#include <string.h>
int main(int count, char **words) {
    if (!strstr(words[0], "/generators/")) return 42;
    printf("%s 1\n", words[1]);
}"#;
    project
        .write("p/input_validators/both/both.c", source)
        .link("p/generators/both", "../input_validators/both");
    project.run("gen p --out made").exits(0);
    assert_eq!(project.read("made/secret/one.ans"), "8\n");
    project.write("zero.sh", "echo 0\n");
    project
        .run("stress --solution zero.sh --generator p/generators/both --count 1 --out p/data/secret")
        .exits(1);
}

#[test]
fn declared_answers_are_not_refreshed_from_a_reference_that_is_shown_to_be_wrong() {
    let project = two_pairs();
    project.run("gen p --out p/data").exits(0);
    let before = project.tree("p/data");
    project.write("p/submissions/accepted/add.sh", "echo 0\n").write("p/submissions/accepted/right.sh", ADD);
    project.run("validate p --refresh").exits(1).prints("error[failing-submission]");
    assert_eq!(project.tree("p/data"), before);
    // A new input is not written without its answer.
    project
        .write("p/generators/pair.sh", "echo $1 9\n")
        .run("validate p --refresh")
        .exits(2)
        .prints("right.sh disagrees");
    assert_eq!(project.tree("p/data"), before);
}

#[test]
fn a_reference_that_fails_a_literal_answer_refreshes_no_other() {
    let project = package_declaring(
        "  secret:\n    data:\n      - one: pair.sh 1 2\n      - two: {in: 2 2, ans: '4'}\n",
    );
    project.run("gen p --out p/data").exits(0);
    project.write("p/submissions/accepted/add.sh", "echo 0\n").run("validate p --refresh").exits(1);
    assert_eq!(project.read("p/data/secret/1-one.ans"), "3\n");
}

#[test]
fn an_answer_on_disk_counts_without_its_input() {
    let project = two_pairs();
    project.write("p/data/secret/1-one.ans", "3\n").run("p").exits(0);
    project.write("p/submissions/accepted/add.sh", "echo 0\n").run("p").exits(1);
    assert_eq!(project.verdicts(), "secret/1-one=WA secret/2-two=AC");
    project.run("validate p").exits(1).prints("error[wrong-answer] p/data/secret/1-one.ans");
}

#[test]
fn a_declared_input_on_disk_must_be_valid_too() {
    let project = two_pairs();
    project.run("gen p --out p/data").exits(0);
    project.write("p/input_validators/small.sh", "read a b; [ $a -le 1 ] && exit 42; exit 43\n");
    project.run("p").exits(2);
    assert_eq!(project.verdicts(), "secret/1-one=AC secret/2-two=JE");
}

#[test]
fn a_declared_case_has_the_expectations_of_any_other() {
    let entry = "reference = 'add.sh'\n[[generate]]\nname = 'x'\ncommand = 'pair.sh'\n";
    let project = Project::new();
    project.write("set/casejudge.toml", entry).write("set/pair.sh", "echo 1 2\n").write("set/x.rc", "3\n");
    project.write("set/add.sh", "echo 3; exit 3\n").run("set --solution set/add.sh").exits(0);
    project.write("add.sh", ADD).run("set --solution add.sh").exits(1);

    project.write("set/casejudge.toml", format!("check-stderr = true\n{}", entry.replace("'x'", "'new/x'")));
    project.write("set/add.sh", ADD).shell("rm set/x.rc").exits(0);
    project.run("set --solution add.sh").exits(0);
    project.write("noisy.sh", "echo 3; echo noise >&2\n").run("set --solution noisy.sh").exits(1);
}

#[test]
fn a_case_that_is_included_from_a_hidden_group_is_hidden() {
    let project = package_declaring(
        "  secret:\n    data:\n      g1:\n        data:\n          a: pair.sh 1 987653\n      g2:\n        include: [g1]\n",
    );
    project
        .write("p/data/secret/g1/.keep", "")
        .write("p/casejudge.toml", "groups.'data/secret/g1'.hidden = true");
    let ran = project.write("zero.sh", "echo 0\n").run("p --solution zero.sh").exits(1);
    assert_eq!(project.verdicts(), "secret/g1/a=WA secret/g2/a=WA");
    assert!(!(ran.stdout + &project.text_in("reports")).contains("98765"));
}

#[test]
fn a_generator_that_lacks_a_data_file_is_told_two_ways_to_get_it() {
    let project = Project::new();
    let settings = "reference = 'same.sh'\n[[generate]]\nname = 'word'\ncommand = 'pick.sh'\n";
    project
        .write("set/same.sh", "cat\n")
        .write("set/words.txt", "apple\n")
        .write("set/pick.sh", "name=words; cat $name.txt\n")
        .write("set/casejudge.toml", settings);
    project.run("gen set --out none").exits(2).prints_on_stderr("hint: a generator is isolated");

    project
        .write("set/pick.sh", format!("cat {}\n", project.path("set/words.txt").display()))
        .write("set/casejudge.toml", format!("allow-read = ['words.txt']\n{settings}"));
    project.run("gen set --out allowed").exits(0);
    assert!(project.text_in("allowed").contains("apple"));

    project
        .write("set/pick/main.sh", "name=words; cat $name.txt\n")
        .write("set/pick/words.txt", "pear\n")
        .write("set/casejudge.toml", settings.replace("pick.sh", "pick"));
    project.run("gen set --out folder").exits(0);
    assert!(project.text_in("folder").contains("pear"));
}
