//! Solutions that hold several programs: the cases decide which is judged, and where they cannot, there is no grade.

use crate::support::{Project, SUM_IN_C, sum_project};

type Files<'a> = &'a [(&'a str, &'a str)];

const RIGHT: &str = "read a b; echo $((a + b))";
/// It passes the first of the two cases of `sum_project`.
const HALF_RIGHT: &str = "read a b; echo 3";
const WRONG: &str = "read a b; echo 0";
const DEMO: &str = "echo demo";

/// Adds a student for each of `class`, judges them, and asserts that each gets the verdict that their name starts with.
#[track_caller]
fn assert_named_verdicts(project: &Project, class: &[(&str, Files)]) {
    for (student, files) in class {
        for (name, text) in *files {
            project.write(format!("class/{student}/{name}"), format!("{text}\n"));
        }
    }
    project.run("--submissions class --time-limit 20s");
    for grade in project.grades().split(' ') {
        let (name, verdict) = grade.split_once('=').unwrap();
        assert_eq!(name.split('-').next(), Some(&*verdict.to_lowercase()), "{}", project.result(name));
    }
}

#[test]
fn the_result_stands_only_if_the_choice_cannot_change_it() {
    let project = sum_project();
    assert_named_verdicts(
        &project,
        &[
            ("ac-beside-a-demo", &[("main.sh", DEMO), ("tests/test_gen.sh", RIGHT)]),
            ("ac-beside-a-wrong-one", &[("v1/main.sh", WRONG), ("final/sum.sh", RIGHT)]),
            ("ac-copies", &[("a.sh", RIGHT), ("old/a.sh", RIGHT), ("demo.sh", DEMO)]),
            ("je-differing", &[("main.sh", HALF_RIGHT), ("old/main.sh", RIGHT)]),
            ("je-by-chance", &[("demo.sh", "echo 3"), ("sum.sh", WRONG)]),
            ("je-below-a-crash", &[("main.sh", "exit 1"), ("old/main.sh", RIGHT)]),
            ("je-halves", &[("a.sh", HALF_RIGHT), ("b.sh", "echo 42")]),
            ("je-below-a-reader", &[("main.sh", WRONG), ("example/main.sh", RIGHT)]),
            ("je-below-a-reopener", &[("main.sh", "cat /dev/stdin"), ("example/main.sh", RIGHT)]),
            ("je-below-a-typo", &[("main.c", "int main(void) { typo }"), ("example/main.sh", RIGHT)]),
            ("je-unknown-language", &[("helper.sh", DEMO), ("sum.lua", "print(3)")]),
            ("ac-despite-its-script", &[("run", "echo see the README"), ("sum.sh", RIGHT)]),
            ("ac-despite-its-build", &[("build", "absent-tool"), ("run", "./sum"), ("sum.c", SUM_IN_C)]),
            ("wa-all", &[("a.sh", WRONG), ("b.sh", DEMO)]),
            ("wa-only-half", &[("a.sh", HALF_RIGHT), ("b.sh", DEMO)]),
        ],
    );
    project.assert_result(
        "je-differing",
        "JE",
        "main.sh (passes 1 of 2), old/main.sh (passes 2 of 2). Name one as the student's `entry` in the adjustments",
    );
    assert!(project.scores().contains("je-differing=null"), "{}", project.scores());
    assert!(project.build_record("ac-beside-a-demo").contains("no case is passed by main.sh"));
}

#[test]
fn a_file_that_does_nothing_earns_no_point_for_an_empty_answer() {
    let project = sum_project();
    project.case("cases/0", "0 0\n", "");
    let quiet = "read a b; [ $a = 0 ] || echo $((a + b))";
    assert_named_verdicts(
        &project,
        &[
            ("ac", &[("lib.sh", "f() { :; }"), ("sum.sh", quiet)]),
            ("wa", &[("lib.sh", "f() { :; }"), ("sum.sh", WRONG)]),
        ],
    );
    assert_eq!(project.scores(), "ac=3.0 wa=0.0");
}

#[test]
fn a_filter_or_a_shard_does_not_change_the_choice() {
    let project = sum_project();
    project.write("work/a.sh", HALF_RIGHT).write("work/b.sh", RIGHT);
    for flags in ["--filter 1", "--filter 2", "--lazy"] {
        project.run(&format!("--solution work {flags}")).exits(2).prints("a.sh (passes 1 of 2)");
    }
    for shard in 1..=2 {
        project.run(&format!("--solution work --shard {shard}/2 --report-dir shard{shard}"));
    }
    project.run("merge shard1 shard2").exits(2).prints("2 JE");

    let project = Project::new();
    let declared =
        |name: &str, input: &str| format!("[[generate]]\nname = '{name}'\ncommand = 'gen.sh {input}'\n");
    project.write(
        "cases/casejudge.toml",
        format!("reference = 'ref.sh'\n{}{}", declared("a", "1 2"), declared("b", "5 5")),
    );
    project.write("cases/gen.sh", "echo $@").write("cases/ref.sh", RIGHT);
    project.write("work/a.sh", HALF_RIGHT).write("work/b.sh", RIGHT);
    project.run("--solution work --filter a").exits(2).prints("a.sh (passes 1 of 2)");
}

#[test]
fn candidates_cost_few_runs_and_their_number_is_limited() {
    let project = Project::new();
    (0..20).for_each(|number| {
        _ = project.case(&format!("cases/{number}"), format!("{number} 1\n"), format!("{}\n", number + 1))
    });
    let logged =
        |name: &str, script: &str| format!("echo {name} >> {}; {script}", project.path("log").display());
    project.write("work/a.sh", logged("demo", DEMO)).write("work/b.sh", logged("sum", RIGHT));
    project.run("--solution work --isolation off").exits(0);
    let log = project.read("log");
    assert_eq!([log.matches("demo").count(), log.matches("sum").count()], [1, 21]);

    project.write("work/b.sh", logged("wrong", WRONG)).run("--solution work --isolation off").exits(1);
    assert_eq!(project.read("log").matches("wrong").count(), 21);
    project.write("work/b.sh", RIGHT);

    (0..63).for_each(|number| _ = project.write(format!("work/{number}.sh"), DEMO));
    project.run("--solution work").exits(2).prints("more than 64 programs");
    project.run("--solution work --entry b").exits(0);
}

#[test]
fn without_answers_no_program_is_chosen() {
    let project = Project::new();
    project.write("cases/1.in", "1 2\n").write("work/main.sh", DEMO).write("work/sum.sh", RIGHT);
    project.run("--solution work").exits(2).prints("no case has an answer");
}

#[test]
fn a_c_file_that_does_not_compile_is_dropped_only_if_nothing_needs_it() {
    let project = sum_project();
    let with_abs = SUM_IN_C.replace("a + b", "abs(a) + b").replace("int main", "int abs(int);\nint main");
    let with_add = SUM_IN_C.replace("a + b", "add(a, b)").replace("int main", "int add(int, int);\nint main");
    let add = "int add(int a, int b) { return a + b; }";
    let broken = "int add(int a, int b) { return a + b }";
    let with_header = format!("#include \"add.h\"\n{with_add}");
    assert_named_verdicts(
        &project,
        &[
            (
                "ac-tests",
                &[
                    ("main.c", &with_add),
                    ("add.c", add),
                    ("check.c", "#include <absent.h>\nTEST(a) { add(1, 2); }"),
                ],
            ),
            (
                "ac-versions",
                &[("v2/main.c", &with_add), ("v2/add.c", add), ("v1/add.c", &add.replace('+', "-"))],
            ),
            ("ac-two-parts", &[("main.c", &with_add), ("new.c", add), ("old.c", &add.replace('+', "-"))]),
            ("ce-library", &[("main.c", &with_abs), ("own.c", "int abs(int x) { return x }")]),
            ("ce-needed", &[("main.c", &with_add), ("add.c", "int add(int a, int b) {")]),
            ("ce-backup", &[("main.c", &with_add), ("add.c", broken), ("backup/add.c", add)]),
            ("je-original", &[("main.c", &with_add), ("add.c", broken), ("add_old.c", add)]),
            ("ac-include", &[("src/main.c", &with_header), ("include/add.h", add), ("backup/add.h", broken)]),
            ("je-headers", &[("src/main.c", &with_header), ("a/add.h", add), ("b/add.h", broken)]),
            ("ac-hidden-main", &[("a.c", "#include \"a.h\""), ("a.h", SUM_IN_C), ("lint.sh", DEMO)]),
            ("ce-flag", &[("main.c", &format!("{SUM_IN_C}\n#ifdef ONLINE_JUDGE\ntypo\n#endif"))]),
        ],
    );
    let record = project.build_record("ac-tests");
    assert!(
        record.contains(r#""compiled":["main.c","add.c"]"#) && record.contains(r#""left_out":["check.c"]"#),
        "{record}"
    );
    assert!(project.build_record("ce-needed").contains("./add.c"));
}

#[test]
fn each_source_is_compiled_once() {
    let project = sum_project();
    project.write("work/a.c", SUM_IN_C).write("work/b.c", SUM_IN_C).write("work/part.c", "int unused;");
    let log = project.run("--solution work --verbose").exits(0).stderr;
    for source in ["a.c", "b.c", "part.c"] {
        assert_eq!(
            log.lines()
                .filter(|line| line.contains("Building") && line.contains(&format!(" ./{source} ")))
                .count(),
            1,
            "{log}"
        );
    }
}

#[test]
#[ignore = "needs make"]
fn a_makefile_says_what_starts_unless_that_passes_nothing() {
    let project = sum_project();
    let [half, wrong] = ["3", "0"].map(|value| SUM_IN_C.replace("a + b", value));
    let demo = "#include <stdio.h>\nint main(void) { puts(\"demo\"); }";
    assert_named_verdicts(
        &project,
        &[
            ("ac-beside-old", &[("Makefile", "sum: sum.c"), ("sum.c", SUM_IN_C), ("old.c", &half)]),
            (
                "ac-namesake",
                &[
                    ("Makefile", "old: v1/main.c\n\tcc -o $@ $^"),
                    ("v1/main.c", demo),
                    ("v2/main.c", SUM_IN_C),
                ],
            ),
            ("ac-makes-two", &[("Makefile", "all: sum main"), ("sum.c", SUM_IN_C), ("main.c", demo)]),
            (
                "ac-makes-only-tests",
                &[("Makefile", "check: check.c"), ("sum.c", SUM_IN_C), ("check.c", demo)],
            ),
            (
                "ce-makes-only-a-demo",
                &[("Makefile", "all: sum demo"), ("sum.c", "int main(void) { typo }"), ("demo.c", demo)],
            ),
            ("je-beside-a-right-one", &[("Makefile", "sum: sum.c"), ("sum.c", &wrong), ("old.c", SUM_IN_C)]),
            (
                "je-names-a-broken-one",
                &[("Makefile", "sum: sum.c"), ("sum.c", "int main(void) { typo }"), ("old.c", SUM_IN_C)],
            ),
            ("wa-beside-a-right-one", &[("Makefile", "sum: sum.c"), ("sum.c", &half), ("old.c", SUM_IN_C)]),
        ],
    );
}

#[test]
#[ignore = "needs Java and Python"]
fn java_and_python_programs_are_found_whatever_they_are_called() {
    let project = sum_project();
    let java = |name: &str, body: &str| {
        format!(
            "import java.util.*;\npublic class {name} {{ public static void main(String[] a) {{ {body} }} }}"
        )
    };
    let sum = |name: &str| {
        java(name, "var in = new Scanner(System.in); System.out.println(in.nextLong() + in.nextLong());")
    };
    let demo = java("Main", "System.out.println(\"größer\");");
    let reflection =
        r#"try { Class.forName("S" + "um").getMethod("go").invoke(null); } catch (Exception error) {}"#;
    let junit = "import org.junit.Test;\nclass MainTest { public static void main(String[] a) {} }";
    assert_named_verdicts(
        &project,
        &[
            ("ac-java", &[("Main.java", &demo), ("SumTest.java", &sum("SumTest")), ("MainTest.java", junit)]),
            ("ac-java-versions", &[("v1/Main.java", &demo), ("v2/Main.java", &sum("Main"))]),
            (
                "ac-python",
                &[
                    ("gen.py", "def f(): print(sum(map(int, input().split())))\nx = f()"),
                    ("main.py", "print(1)"),
                ],
            ),
            (
                "ac-reflection",
                &[
                    ("Main.java", &java("Main", reflection)),
                    ("Sum.java", &sum("Sum").replace("main(String[] a)", "go()")),
                    ("T.java", "import org.junit.Test;\nclass T {}"),
                ],
            ),
            (
                "je-broken-module",
                &[
                    ("a.py", "import part\npart.f()"),
                    ("part.py", "def f(:"),
                    ("old/b.py", "print(sum(map(int, input().split())))"),
                ],
            ),
            ("ce-own-scanner", &[("Sum.java", &sum("Sum")), ("Scanner.java", "class Scanner { typo }")]),
        ],
    );
    assert!(!project.build_record("ac-java").contains("{stack_kib}"));
}

#[test]
fn a_first_line_fixes_the_interpreter_but_not_its_path() {
    let project = sum_project();
    assert_named_verdicts(
        &project,
        &[
            ("ac", &[("a.sh", &format!("#!/opt/own/bin/bash\n{RIGHT}"))]),
            ("je", &[("a.sh", &format!("#!/usr/bin/env absent-shell\n{RIGHT}"))]),
        ],
    );
}

#[test]
fn a_program_finds_its_own_data_whatever_its_size_or_folder() {
    let project = Project::new();
    project
        .case("cases/1", "", "5000000\nhidden\nspec\n")
        .write("work/main.sh", "wc -c < large.pdf | tr -d ' '; cat .data spec/a");
    project
        .write("work/large.pdf", vec![0; 5_000_000])
        .write("work/.data", "hidden\n")
        .write("work/spec/a", "spec\n");
    project.write("work/.git/HEAD", "").run("--solution work --reuse").exits(0);
    assert!(project.build_record("work").contains(r#""left_out":[".git/"]"#));
    assert!(project.tree("../cache").values().all(|bytes| bytes.len() < 5_000_000));
    project.write("work/large.pdf", vec![0; 5_000_001]).run("--solution work --reuse").exits(1);
}

#[test]
fn a_generator_and_a_validator_find_their_data() {
    let project = Project::new();
    project.write(
        "cases/casejudge.toml",
        "reference = 'ref.sh'\nvalidator = 'icpc:check'\n[[generate]]\nname = 'a'\ncommand = 'gen.sh'",
    );
    project
        .write("cases/gen.sh", "cat words.txt")
        .write("cases/words.txt", "apple\n")
        .write("cases/ref.sh", "cat");
    project
        .write("cases/check/main.sh", "grep -qf known.txt && exit 42")
        .write("cases/check/known.txt", "apple\n");
    project.run("gen cases --out made").exits(0);
    assert_eq!(project.read("made/a.in"), "apple\n");
}

#[test]
fn a_compiled_program_can_start_itself_again() {
    let again = "#include <stdio.h>\n#include <unistd.h>\n\
        int main(int n, char **v) { return n > 1 ? puts(\"again\") < 0 : execl(v[0], v[0], \"x\", NULL); }";
    Project::new().case("cases/1", "", "again\n").write("a.c", again).run("--solution a.c").exits(0);
}

#[test]
fn a_stale_executable_does_not_pass_for_a_broken_source() {
    let project = sum_project();
    project.write("work/main.c", SUM_IN_C).shell("cc -o work/old work/main.c").exits(0);
    project.write("work/main.c", "int main(void) { typo }").write("work/start.sh", "./old");
    project.run("--solution work").exits(2).prints("main.c (does not compile), start.sh (passes 2 of 2)");
}

#[test]
fn a_backup_does_not_stand_in_for_the_work_under_a_driver() {
    let project = sum_project();
    project.write(
        "teacher/main.c",
        SUM_IN_C.replace("a + b", "add(a, b)").replace("int main", "int add(int, int);\nint main"),
    );
    for (path, sign) in [("work/add.c", '-'), ("work/backup/add.c", '+')] {
        project.write(path, format!("int add(int a, int b) {{ return a {sign} b; }}"));
    }
    project.run("--solution work --overlay teacher").exits(2).prints("add.c (passes 0 of 2)");
}

#[test]
fn data_is_found_from_an_ides_build_folder() {
    let project = Project::new();
    project.case("cases/1", "", "7\n").write("work/main.sh", "cat '../data/a'").write("work/data/a", "7\n");
    project.run("--solution work").exits(0);
}

#[test]
#[ignore = "needs make"]
fn a_lone_file_gets_the_name_that_the_teachers_makefile_lacks() {
    let project = sum_project();
    project.write(
        "teacher/main.c",
        SUM_IN_C.replace("a + b", "add(a, b)").replace("int main", "int add(int, int);\nint main"),
    );
    project
        .write("teacher/Makefile", "main: main.o add.o")
        .write("ann.c", "int add(int a, int b) { return a + b; }");
    project.run("--solution ann.c --overlay teacher").exits(0);
}
