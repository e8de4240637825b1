//! Assignments with several problems, for which a submission has one part each, and overlays, which add the teacher's
//! files to a submission.

use crate::support::{Project, SUM_IN_C, can_isolate, sum_project, summarise, zip_of};

const DRIVER_WITH_HEADER: &str = "#include <stdio.h>\n#include \"add.h\"\n\
    int main(void) { int a, b; scanf(\"%d %d\", &a, &b); printf(\"%d\\n\", add(a, b)); }";
const ADD_IN_C: &str = "int add(int a, int b) { return a + b; }\n";

/// Creates an assignment with the problems `add` and `times`, whose parts are called `p1` and `p2`.
fn two_problems() -> Project {
    let project = Project::new();
    project.case("cases/add/open/1", "2 3\n", "5\n").case("cases/add/secret/1", "4 4\n", "8\n");
    project.write(
        "cases/add/casejudge.toml",
        "entry = 'p1'\ngroups.open.points = 10\ngroups.secret.points = 30",
    );
    project.case("cases/times/1", "2 3\n", "6\n");
    project.write("cases/times/casejudge.toml", "entry = 'p2'\ngroups.'.'.points = 60");
    project
}

#[test]
fn each_problem_takes_its_own_part_and_a_missing_one_scores_nothing() {
    let project = two_problems();
    project.unpack("parts", "class").write("class/zipped.zip", zip_of(&[("p1/sum.c", SUM_IN_C)]));
    let ran = project.run("--submissions class").exits(2);
    let table: Vec<&str> = ran.stdout.lines().take_while(|line| !line.is_empty()).collect();
    insta::assert_snapshot!(format!("{}\n\n{}", table.join("\n"), project.read("reports/latest/grades.csv")));
    let ran = ran.prints("CE half (times): p2 is missing; the submission has P1.c, p2.pdf");
    assert_eq!(ran.stdout.matches("return nothing").count(), 1, "{}", ran.stdout);
    ran.prints("JE foreign: no language is known for p2.lua");

    project.shell("rm -r reports").exits(0);
    project.run("--submissions class --filter times --only half").exits(1);
    project.assert_result("half", "CE", "p2 is missing");
}

#[test]
fn each_part_that_does_not_compile_has_its_own_log() {
    let project = two_problems();
    project.write("own/p1.c", "#error FIRST\n").write("own/p2.c", "#error SECOND\n");
    project.run("--solution own").exits(1);
    for (folder, own, other) in [("add", "FIRST", "SECOND"), ("times", "SECOND", "FIRST")] {
        let diffs = project.text_in(&format!("reports/latest/diffs/{folder}"));
        assert!(diffs.contains(own) && !diffs.contains(other), "{diffs}");
    }
}

#[test]
fn problems_may_share_their_points() {
    let project = two_problems();
    project
        .write("cases/add/casejudge.toml", "entry = 'p1'")
        .write("cases/times/casejudge.toml", "entry = 'p2'");
    project.write("cases/casejudge.toml", "groups.'.'.points = 9").write("own/p1.c", SUM_IN_C);
    project.run("--solution own").exits(1);
    let problems = project.report()["grades"][0]["problems"].clone();
    assert_eq!(summarise(&problems, "score", "max_score"), "6.0=6.0 0.0=3.0");
}

#[test]
fn students_submit_a_function_and_the_teachers_files_win() {
    let project = sum_project();
    project.unpack("overlay", ".");
    let before = project.tree("class");
    project.run("--submissions class --overlay teacher").exits(2);
    assert_eq!(
        project.grades(),
        "cheat=WA header.h=AC lone.c=AC misnamed.c=CE nested=AC notes.txt=JE other=AC own-main.c=AC"
    );
    assert_eq!(project.tree("class"), before);

    project.write("cases/casejudge.toml", "overlay = '../teacher'").run("--solution class/lone.c").exits(0);
    project.write("teacher/main.c", project.read("teacher/main.c").replace("add(a, b)", "add(a, a)"));
    project.run("--solution class/lone.c --reuse").exits(1);
    project.run("--command cat").exits(2).prints("an overlay cannot be applied to a --command");
    project
        .write("cases/casejudge.toml", "\noverlay = 'absent'")
        .run("")
        .exits(2)
        .prints_on_stderr("casejudge.toml:2: the overlay");
}

/// Judges the class. Returns all that the run printed and reported, and the feedback that is exported from it.
fn run_and_export(project: &Project, flags: &str) -> [String; 2] {
    let ran = project.run(&format!("--submissions class --overlay teacher {flags}"));
    project.run("export reports/latest --to feedback --out feedback").exits(0);
    [[ran.stdout, ran.stderr, project.text_in("reports/latest")].concat(), project.text_in("feedback")]
}

#[test]
fn only_the_teacher_sees_the_drivers_text() {
    let project = sum_project();
    project.unpack("overlay", ".");
    project
        .write("class/void.h", "void add(int, int) {}\n")
        .write("class/typo.c", "int add(int a, int b) { return c; }\n");
    project.write(
        "class/reader.c",
        "#include <stdlib.h>\nint add(int a, int b) { return system(\"cat main.c >&2\"); }\n",
    );
    let [run, feedback] = run_and_export(&project, "--show-hidden");
    assert!(run.contains("TOPSECRET") && !feedback.contains("TOPSECRET"));

    let [run, feedback] = run_and_export(&project, "");
    assert!(!run.contains("TOPSECRET"), "{run}");
    for needed in ["does not define: add", "int add(int a, int b) { return c; }"] {
        assert!(run.contains(needed) && feedback.contains(needed), "{needed}: {feedback}");
    }
}

#[test]
fn a_student_cannot_include_a_driver_from_the_overlays_folder() {
    let project = sum_project();
    if can_isolate(&project) {
        project.unpack("overlay", ".").write("thief/add.c", "#include \"../teacher/main.cpp\"\n");
        project.run("--solution thief --overlay teacher").exits(1).prints("main.cpp: No such file");
    }
}

#[test]
#[ignore = "needs Python, Java, Node and Go"]
fn an_overlay_has_a_driver_for_each_language() {
    let project = sum_project().with_go_library();
    project.unpack("drivers", ".");
    let [run, feedback] = run_and_export(&project, "");
    let failed = "bad.java=CE bad.js=RTE bad.py=RTE bad.rs=CE";
    assert_eq!(
        project.grades(),
        format!(
            "{failed} capital=AC good.java=AC good.js=AC good.py=AC good.rs=AC own-main=AC packaged=AC project=AC"
        )
    );
    assert!(!run.contains("TOPSECRET") && !feedback.contains("TOPSECRET"), "{feedback}");
    assert!(
        feedback.contains("ZeroDivisionError") && feedback.contains("does not define: add"),
        "{feedback}"
    );
}

#[test]
#[ignore = "needs Java"]
fn two_parts_may_have_classes_of_one_name() {
    let project = two_problems();
    let program = |sign: &str| {
        format!(
            "public class Main {{ public static void main(String[] w) {{ var s = new java.util.Scanner(System.in); \
             System.out.println(Op.of(s.nextInt(), s.nextInt())); }} }}\nclass Op {{ static int of(int a, int b) {{ return a {sign} b; }} }}"
        )
    };
    project.write("class/files/p1.java", program("+")).write("class/files/p2.java", program("*"));
    project
        .write("class/folders/p1/src/Main.java", program("+"))
        .write("class/folders/p2/src/Main.java", program("*"));
    project.run("--submissions class").exits(0);
}

#[test]
fn the_c_library_does_not_stand_in_for_a_file_that_does_not_compile() {
    let project = Project::new();
    project.case("cases/1", "", "2\n").write(
        "teacher/main.c",
        "#include <stdio.h>\n#include <stdlib.h>\nint main(void) { printf(\"%d\\n\", atoi(\"2\")); }",
    );
    project
        .write("class/alone.c", "nonsense")
        .write("class/both/own.c", "int atoi(const char *s) {")
        .write("class/both/stdio.c", "");
    project.run("--submissions class --overlay teacher").exits(1);
    assert_eq!(project.grades(), "alone.c=CE both=CE");
}

#[test]
fn a_part_may_call_another_under_its_own_driver() {
    let project = two_problems();
    let driver = "#include <stdio.h>\nint p2(int, int);\nint main(void) { printf(\"%d\\n\", p2(2, 3)); }";
    project
        .write("cases/times/driver/main.c", driver)
        .write("cases/times/casejudge.toml", "entry = 'p2'\noverlay = 'driver'");
    project
        .write("own/p1.h", "int add(int, int);")
        .write("own/p1.c", format!("{SUM_IN_C}int add(int a, int b) {{ return a + b; }}"));
    project.write(
        "own/p2.c",
        "#include \"p1.h\"\nint p2(int a, int b) { return a ? add(b, p2(a - 1, b)) : 0; }",
    );
    project.run("--solution own").exits(0);
}

#[test]
#[ignore = "needs make"]
fn a_makefile_gives_no_problem_the_program_of_another() {
    let project = two_problems();
    let product = SUM_IN_C.replace("a + b", "a * b");
    for (student, second) in [("right", &*product), ("unfinished", "int main(void) { TODO }")] {
        project
            .write(format!("class/{student}/p1.c"), SUM_IN_C)
            .write(format!("class/{student}/p2.c"), second);
        project.write(format!("class/{student}/Makefile"), "all:\n\tcc p1.c\n");
    }
    project.run("--submissions class").exits(1);
    assert_eq!(project.grades(), "right=AC unfinished=CE");

    project.write("teacher/Makefile", "p1: p1.c\n\tcc -Werror -Wunused -o p1 p1.c\n");
    project.write("own/p1.c", format!("static int unused;\n{SUM_IN_C}"));
    project.run("cases/add --solution own --overlay teacher").exits(1).prints("unused-variable");
}

#[test]
#[ignore = "needs Python"]
fn unit_tests_run_on_a_folder_for_each_problem() {
    let project = Project::new();
    for (name, result) in [("add", 5), ("times", 6)] {
        let test = format!(
            "import unittest\nfrom {name} import {name}\nclass T(unittest.TestCase):\n    def test(self):\n        self.assertEqual({name}(2, 3), {result})\n"
        );
        project
            .case(&format!("cases/{name}/1"), "", "")
            .write(format!("cases/{name}/tests/test_{name}.py"), test);
        project.write(format!("cases/{name}/casejudge.toml"), format!("entry = '{name}'\noverlay = 'tests'"));
        project.write(format!("own/{name}/{name}.py"), format!("def {name}(a, b):\n    return a + b\n"));
    }
    project.run("--solution own").exits(1).prints("AssertionError: 5 != 6");
    assert_eq!(project.verdicts(), "add/1=AC times/1=RTE");
}

#[test]
fn of_two_versions_the_cases_or_the_entry_choose() {
    for (file, driver, right, starter) in [
        ("add.sh", ". ./add.sh; read a b; add $a $b", "add() { echo $(($1 + $2)); }", "add() { echo 0; }"),
        (
            "add.c",
            "#include <stdio.h>\nint add(int, int);\nint main() { int a, b; scanf(\"%d %d\", &a, &b); printf(\"%d\\n\", add(a, b)); }",
            "int add(int a, int b) { return a + b; }",
            "int add(int a, int b) { return 0; }",
        ),
    ] {
        let project = sum_project();
        project.write(format!("teacher/{}", file.replace("add", "main")), driver);
        project.write(format!("own/hw/{file}"), right).write(format!("own/starter/{file}"), starter);
        project.run("--solution own --overlay teacher").exits(0);
        assert!(project.build_record("own").contains(&format!("no case is passed by starter/{file}")));
        project.run("--solution own --overlay teacher --entry hw").exits(0);
        project.run(&format!("--solution own --overlay teacher --entry starter/{file}")).exits(1);
    }
}

#[test]
fn a_part_is_found_as_students_name_and_place_it() {
    let project = two_problems();
    let ran = project.unpack("untidy-parts", "class").run("--submissions class").exits(2);
    assert_eq!(
        project.grades(),
        "backslash=AC example=AC module=AC project=AC signed=AC spaced=AC twice=AC windows=JE"
    );
    assert_eq!(ran.stdout.matches("is taken to be").count(), 1);
    ran.prints("it uses conio.h").prints("p1 is taken to be p1.sh, not p1_final.sh");
    project.write("stub/p1.c", "int main( {").write("stub/p1_final.c", SUM_IN_C);
    project.run("--solution stub").exits(2).prints("p1.c (does not compile), p1_final.c (passes 2 of 2)");
}

#[test]
#[ignore = "needs CMake"]
fn a_target_that_is_named_for_one_problem_may_hold_another() {
    let project = two_problems();
    project.write("own/p1.c", SUM_IN_C).write("own/p2.c", SUM_IN_C.replace("a + b", "a * b"));
    project.write("own/CMakeLists.txt", "project(p1 C)\nadd_executable(p1 p2.c)\n");
    project.run("--solution own").exits(0);
}

#[test]
#[ignore = "needs Python and Java"]
fn a_driver_finds_code_in_packages_and_uses_no_old_copy() {
    let project = sum_project();
    project.unpack("drivers", "tidy").unpack("untidy-drivers", ".");
    let ran = project.run("--submissions class --overlay tidy/teacher").exits(2);
    assert_eq!(
        project.grades(),
        "python-package=AC scratch=AC second-copy=AC starter-only=JE two-packages=AC"
    );
    ran.prints("starter/solution.py (passes 0 of 2), work.py (passes 2 of 2)");
}

#[test]
fn all_the_work_may_be_in_a_header_beside_the_students_own_test() {
    let project = sum_project();
    project.write("teacher/main.c", DRIVER_WITH_HEADER).write("own/add.h", ADD_IN_C);
    project.write("own/try.c", "#include \"add.h\"\nint main(void) { return add(0, 0); }");
    project.run("--solution own --overlay teacher").exits(0);
}

#[test]
fn a_second_version_of_what_the_driver_calls_is_reported() {
    let project = sum_project();
    project.write("teacher/main.c", DRIVER_WITH_HEADER).write("teacher/add.h", "int add(int, int);");
    project.write("teacher/main.sh", ". ./add.sh; read a b; add $a $b");
    project.write("class/c/add.c", ADD_IN_C.replace("a + b", "0")).write("class/c/add_mine.c", ADD_IN_C);
    project.write("class/helper/add.c", "int sum(int, int);\nint add(int a, int b) { return sum(a, b); }");
    project.write("class/helper/add_tools.c", ADD_IN_C.replace("add", "sum"));
    let right = "add() { echo $(($1 + $2)); }";
    project.write("class/sh/add.sh", "add() { echo 0; }").write("class/sh/add_mine.sh", right);
    project.write("class/user/add.sh", right).write("class/user/use_add.sh", ". ./add.sh; add 1 2");
    project.write("class/noted/add.sh", right).write("class/noted/add_mine.sh", right);
    let ran = project.run("--submissions class --overlay teacher").exits(2);
    assert_eq!(project.grades(), "c=AC helper=AC noted=AC sh=JE user=AC");
    assert_eq!(ran.stdout.matches("is taken to be").count(), 1, "{}", ran.stdout);
    ran.prints("add.sh (passes 0 of 2), add_mine.sh (passes 2 of 2)")
        .prints("add is taken to be add.sh, not add_mine.sh");
}

#[test]
fn a_students_broken_test_program_costs_nothing() {
    let project = sum_project();
    project.write("teacher/main.c", DRIVER_WITH_HEADER).write("teacher/add.h", "int add(int, int);");
    let broken = "int main(void) { TODO }\n";
    project.write("class/apart/calc.c", ADD_IN_C).write("class/apart/driver.c", broken);
    project.write("class/within/calc.c", [ADD_IN_C, broken].concat());
    project.write("class/within/stub.c", ADD_IN_C.replace("a + b", "0"));
    project.run("--submissions class --overlay teacher").exits(2);
    assert_eq!(project.grades(), "apart=AC within=JE");
}
