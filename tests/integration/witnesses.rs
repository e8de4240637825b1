//! What `strength` and `stress` say about the inputs that they find, and how those become cases of a package.

use crate::support::Project;

const SIZE: &str = "#include <stdio.h>\nint main(void) { int n; scanf(\"%d\", &n); puts(n >= 10 ? \"big\" : \"little\"); }\n";
const VALIDATOR: &str = "case $(cat) in [1-9] | [1-9][0-9]) exit 42;; esac; exit 43";

/// Creates a package without data, whose only boundary is at 10.
fn package() -> Project {
    let project = Project::new();
    project
        .write("p/problem.yaml", "problem_format_version: 2025-09\nname: Size\nlimits: {time_limit: 1}\n")
        .write("p/input_validators/v.sh", VALIDATOR)
        .write("p/submissions/accepted/size.c", SIZE)
        .write("near.sh", "echo $(($1 % 4 + 8))")
        .write("wrong.sh", "read n; [ $n -gt 10 ] && echo big || echo little");
    project
}

fn declare(project: &Project, cases: &str) {
    let header = "solution: /submissions/accepted/size.c\ndata:\n  secret:\n    data:\n";
    project.write("p/generators/generators.yaml", format!("{header}{cases}"));
}

#[test]
fn a_witness_is_declared_in_a_package_that_declares_its_data() {
    let project = package();
    declare(&project, "    - low: {in: '3'}  # the least\n    - high: {in: '90'}\n");
    let command = "strength p --generator near.sh --count 100 --out p/data/secret";
    project.run(command).exits(1).prints("The saved inputs are now cases");
    let declared = project.read("p/generators/generators.yaml");
    assert!(declared.contains("# the least\n") && declared.contains("\n    - witnesses:\n"), "{declared}");
    assert!(!project.path("p/data").exists());
    project.run("validate p --strict").exits(0);
    project.run("run p --solution wrong.sh").exits(1);
    project.run(command).exits(0);
}

#[test]
fn a_witness_joins_the_subtask_that_it_was_made_for() {
    let project = package();
    project.case("p/data/sample/1", "1\n", "little\n").case("p/data/secret/g1/1", "3\n", "little\n");
    project.case("p/data/secret/g1/2", "90\n", "big\n");
    project
        .run("strength p --generator near.sh --count 20 --out p")
        .exits(1)
        .prints("saved as p/data/secret/g1/hole-");
    project.run("stress --solution wrong.sh --generator near.sh --out p/data/secret").exits(1);
    assert_eq!(project.read("p/data/secret/g1/stress-1.in"), "10\n");
}

#[test]
fn stress_uses_the_declared_generators_and_declares_what_it_finds() {
    let project = package();
    project.write("p/generators/near.sh", project.read("near.sh"));
    declare(&project, "      high: {in: '90'}\n");
    let command = "stress --solution wrong.sh --out p/data/secret";
    project.run(command).exits(2).prints_on_stderr("give --generator");

    declare(&project, "      near: near.sh {seed}\n");
    let found = project.run(command).exits(1).prints("saved as p/generators/manual/stress-1.in");
    project.shell(found.stdout.lines().last().unwrap()).exits(1).prints("1 WA");
    assert!(
        project.read("p/generators/generators.yaml").ends_with("\n      stress-1: {copy: manual/stress-1}\n")
    );
    project.run("stress --solution p/submissions/accepted/size.c --out p/data/secret --count 30").exits(0);

    project.write("set/casejudge.toml", "reference = '../p/submissions/accepted/size.c'\n[[generate]]\nname = 'a'\ncommand = '../near.sh {seed}'\n");
    project.run("stress --solution wrong.sh --out set/found").exits(1);
    assert_eq!(project.read("set/found/stress-1.in"), "10\n");
}

#[test]
fn a_lax_validator_casts_doubt_on_the_witnesses() {
    let project = package();
    project.case("p/data/secret/1", "3\n", "little\n").case("p/data/secret/2", "90\n", "big\n");
    let command = "strength p --generator near.sh --count 20";
    assert!(!project.run(command).exits(1).stdout.contains("may break the statement"));

    for name in ["b", "c"] {
        let solution = format!(
            "read n; [ $n = 9 ] && {{ echo {name} was promised no 9 >&2; exit 1; }}; [ $n -ge 10 ] && echo big || echo little"
        );
        project.write(format!("p/submissions/accepted/{name}.sh"), solution);
    }
    project
        .run("strength p --generator near.sh --count 200")
        .exits(1)
        .prints("    | b was promised no 9\n")
        .prints("may break the statement: several accepted solutions fail on new inputs");

    project.write("p/input_validators/v.sh", "case $(cat) in *[!0-9]*) exit 43;; esac; exit 42");
    project
        .run(command)
        .exits(1)
        .prints("may break the statement: the validators accept numbers of any size");
    assert!(project.read("reports/strength/index.html").contains("accept numbers of any size"));
}

#[test]
fn a_generated_input_is_shown_whichever_folder_is_hidden() {
    for hidden in ["a", "b"] {
        let project = package();
        project.case("set/a/1", "3\n", "little\n").case("set/b/1", "90\n", "big\n");
        project.write("set/casejudge.toml", format!("[groups.{hidden}]\nhidden = true\n"));
        let command = "strength set --reference p/submissions/accepted/size.c --generator near.sh --count 20";
        project.run(command).exits(1).prints("    10\n");
        assert!(!project.read("reports/strength/index.html").contains("hidden case"), "{hidden}");
    }
}

#[test]
fn a_type_that_no_longer_fits_scanf_is_no_mutant() {
    let project = Project::new();
    let source = "#include <stdio.h>\nint main(void) {\nlong long side;\nscanf(\"%lld\", &side);\nlong long area = side * side;\nprintf(\"%lld\\n\", area);\n}\n";
    project
        .write("area.c", source)
        .case("set/1", "3\n", "9\n")
        .write("large.sh", "echo $(($1 % 9 + 100000))");
    let found =
        project.run("strength set --reference area.c --generator large.sh --count 5 --json").exits(1).json();
    let changes = format!("{}{}", found["holes"], found["unproven"]);
    assert!(changes.contains("`int area`") && !changes.contains("`int side`"), "{changes}");
}

#[test]
fn a_timeout_that_a_busy_machine_could_explain_is_not_stored() {
    let project = Project::new();
    let source = "#include <stdio.h>\n#include <unistd.h>\nint main(void) {\nint n = 0;\nscanf(\"%d\", &n);\nif (n < 1) sleep(30);\nputs(\"ok\");\n}\n";
    project.write("wait.c", source).case("set/1", "1\n", "ok\n");
    let command = "strength set --reference wait.c --count 0 --time-limit 100ms --verbose";
    project.run(command).exits(0);
    assert!(project.run(command).exits(0).stderr.contains("It would have been killed at 100 ms"));
}

#[test]
fn a_witness_changes_neither_the_numbers_of_other_cases_nor_the_line_ends() {
    let project = package();
    project.write("p/generators/near.sh", project.read("near.sh"));
    let eight: String = (21..29).map(|n| format!("    - n{n}: {{in: '{n}'}}\n")).collect();
    declare(&project, &format!("{eight}    - near: near.sh {{seed}}\n"));
    let before = project.read("p/generators/generators.yaml").replace('\n', "\r\n");
    project.write("p/generators/generators.yaml", &before).run("gen p --out p/data").exits(0);
    for _ in 0..2 {
        project
            .run("stress --solution wrong.sh --out p/data/secret")
            .exits(1)
            .prints("p/data/secret/1-witnesses/stress-");
    }
    assert!(project.read("p/generators/generators.yaml").starts_with(&before));
    let found = project.run("validate p").exits(0).prints("11 cases").stdout;
    assert!(!found.contains("unused-file"), "{found}");
}
