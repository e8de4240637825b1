//! Overlays: which of their files go into a program, which file is started, and whether the program really tests the
//! student's code.

use crate::support::{Project, zip_of};

type Files<'a> = &'a [(&'a str, &'a str)];

const RIGHT: &str = "int twice(int n) { return 2 * n; }";
const WRONG: &str = "int twice(int n) { return 0; }";
const DRIVER: &str = "#include <assert.h>\nint twice(int);\nint main(void) { assert(twice(2) == 4); }";
const C_CLASS: Files = &[("right/work.c", RIGHT), ("wrong/work.c", WRONG)];
const SUBMISSION_UNUSED: &str = "uses none of the submitted files";

/// Creates a project with one case that has no input and expects `answer`.
fn assignment(answer: &str, overlay: Files, class: Files) -> Project {
    let project = Project::new();
    project.case("cases/1", "", answer);
    for (folder, files) in [("teacher", overlay), ("class", class)] {
        for (name, text) in files {
            project.write(format!("{folder}/{name}"), format!("{text}\n"));
        }
    }
    project
}

fn grades(answer: &str, overlay: Files, class: Files) -> String {
    let project = assignment(answer, overlay, class);
    project.run("--submissions class --overlay teacher --time-limit 20s");
    project.grades()
}

#[track_caller]
fn assert_judge_errors(overlay: Files, class: Files, cause: &str) {
    let project = assignment("", overlay, class);
    project.run("--submissions class --overlay teacher --time-limit 20s").exits(2);
    for result in project.results() {
        assert!(result["verdict"] == "JE" && result["message"].as_str().unwrap().contains(cause), "{result}");
    }
}

#[test]
fn cases_reports_submissions_and_the_reference_stay_out_of_an_overlay() {
    let project = Project::new();
    project.case("lab/open/1", "", "./main.sh\n./open/helper.sh\n./words.txt\n./work.sh\n");
    project.case("lab/secret/1", "", "./given.txt\n./main.sh\n./open/helper.sh\n./words.txt\n./work.sh\n");
    project.write("lab/secret/1.files/given.txt", "secret").write("lab/secret/1.args", "secret");
    project.write("lab/casejudge.toml", "overlay = '.'\nreference = 'model.sh'\ngroups.secret.hidden = true");
    project
        .write("lab/main.sh", ". ./work.sh; list")
        .write("lab/open/helper.sh", "")
        .write("lab/words.txt", "");
    let work = "list() { find . -type f | sort; }";
    project.write("lab/model.sh", work).write("lab/class/ann/work.sh", work);
    project.write("lab/late.zip", zip_of(&[("bob/work.sh", work), ("eve/work.sh", work)]));
    for folder in ["first", "second"] {
        let flags = format!("--report-dir lab/{folder} --isolation auto");
        project.run(&format!("lab --submissions lab/class --submissions lab/late.zip {flags}")).exits(0);
    }
}

#[test]
fn an_overlay_that_holds_the_solution_judges_nobody() {
    let with_header = DRIVER.replace("int twice(int);", "#include \"work.h\"");
    let class = [("own/work.c", WRONG), ("own/work.h", "int twice(int);")];
    assert_judge_errors(&[("main.c", &with_header), ("work.c", RIGHT)], &class, SUBMISSION_UNUSED);
    let class = [
        ("demo/work.c", WRONG),
        ("demo/demo.c", "int twice(int);\nint main(void) { return twice(0); }"),
        ("other-file.c", WRONG),
        ("other-name.c", "int double_it(int n) { return 0; }"),
    ];
    assert_judge_errors(&[("main.c", DRIVER), ("work.c", RIGHT)], &class, SUBMISSION_UNUSED);
    let class = [("own/work.sh", "twice() { echo 0; }"), ("own/demo.sh", ". ./work.sh")];
    let overlay = [("main.sh", ". ./work.sh; twice 2"), ("work.sh", "twice() { echo 4; }")];
    assert_eq!(grades("4\n", &overlay, &class), "own=JE");
}

#[test]
fn a_definition_in_any_style_counts_as_used() {
    for (driver, work) in [
        ("extern int table[];\nint main(void) { return table[0] != 4; }", "int table[] = {4};"),
        ("int twice();\nint main(void) { return twice(2) != 4; }", "int twice(n)\nint n;\n{ return 2 * n; }"),
        (DRIVER, "  int\n  twice(int n)\n  {\n    return 2 * n;\n  }"),
    ] {
        assert_eq!(grades("", &[("main.c", driver)], &[("own.c", work)]), "own.c=AC", "{work}");
    }
}

#[test]
fn a_provided_library_is_used_despite_its_demo_or_a_students_copy() {
    let driver = "int twice(int), four(void);\nint main(void) { return twice(2) != four(); }";
    let class = [
        ("copy/work.c", RIGHT),
        ("copy/given/kit.c", "int four(void) { return 4; }"),
        ("edited/work.c", WRONG),
        ("edited/kit.c", "int four(void) { return 0; }"),
    ];
    for demo in ["int main(void) { return 0; }", "#ifdef DEMO\nint main(void) { return 0; }\n#endif"] {
        let kit = format!("int four(void) {{ return 4; }}\n{demo}");
        assert_eq!(grades("", &[("check.c", driver), ("kit.c", &kit)], &class), "copy=AC edited=RTE");
    }
}

#[test]
fn a_librarys_demo_never_runs_in_place_of_the_students_program() {
    let class = [
        ("user.c", "int show(void);\nint main(void) { show(); }"),
        ("without.c", "#include <stdio.h>\nint main(void) { puts(\"4\"); }"),
    ];
    for demo in ["int main(void) { return 0; }", "#ifdef DEMO\nint main(void) { return 0; }\n#endif"] {
        let kit = format!("#include <stdio.h>\nint show(void) {{ return puts(\"4\"); }}\n{demo}");
        assert_eq!(grades("4\n", &[("kit.c", &kit)], &class), "user.c=AC without.c=JE");
    }
}

#[test]
fn checks_that_would_not_count_pass_nobody() {
    assert_judge_errors(&[("main.c", DRIVER), ("check.c", DRIVER)], C_CLASS, "check.c");
    let checks = "#include \"work.h\"\n#include <assert.h>\nvoid check(void) { assert(twice(2) == 4); }";
    let overlay = [("main.c", "void check(void);\nint main(void) { check(); }"), ("checks.c", checks)];
    let class = [("own/work.h", "#define NDEBUG\nint twice(int);"), ("own/work.c", WRONG)];
    assert_judge_errors(&overlay, &class, "none of the assertions");
    for ending in ["return failed;", "if (failed) { return failed; } return 0;"] {
        let driver =
            format!("int twice(int);\nint main(void) {{ int failed = 64 * (4 - twice(2)); {ending} }}");
        assert_eq!(grades("", &[("main.c", &driver)], C_CLASS), "right=AC wrong=RTE");
    }
}

#[test]
fn a_class_reads_the_overlays_data_without_its_byte_order_mark() {
    let project = assignment("4\n", &[], &[("own.sh", "read n < data.txt; echo $((2 * n))")]);
    for saved in [&b"\xef\xbb\xbf2\r\n"[..], b"\xff\xfe2\0\r\0\n\0"] {
        project.write("teacher/data.txt", saved).run("--submissions class --overlay teacher").exits(0);
    }
}

#[test]
#[ignore = "needs make and a C++ compiler"]
fn a_renamed_main_raises_no_warning() {
    let makefile =
        "check:\n\tc++ -O2 -Wall -Wextra -Wmissing-declarations -Werror -o check main.cpp work.cpp";
    let driver = "#include <cassert>\nint twice(int);\nint main() { auto f = [](int n) { return n / 2.0; };\n\
        assert(twice(2) == 4); return f(1) != 0.5; }";
    let work = format!("int twice(int);\n{RIGHT}\nint main()\n{{\n  if (twice(1))\n    twice(2);\n}}");
    assert_eq!(
        grades("", &[("main.cpp", driver), ("Makefile", makefile)], &[("own/work.cpp", &work)]),
        "own=AC"
    );
}

#[test]
#[ignore = "needs Python"]
fn a_python_file_keeps_the_name_that_the_overlay_uses() {
    let test = |module: &str| {
        format!(
            "import unittest, subprocess, sys, {module}\nclass T(unittest.TestCase):\n    \
             def test(self): subprocess.run([sys.executable, 'hello.py'], check=True)"
        )
    };
    let class = [("hello.py", "print('hello')"), ("other.py", "print('hello')")];
    assert_eq!(grades("", &[("test_hello.py", &test("difflib"))], &class), "hello.py=AC other.py=AC");
    assert_judge_errors(&[("test_hello.py", &test("absent_kit"))], &class, "needs absent_kit");
}

#[test]
#[ignore = "needs Python and Node"]
fn a_scripts_solution_in_the_overlay_judges_nobody() {
    let test = "# execute me\nimport base64, work\nassert work.twice(2) == 4";
    let wrong = "def twice(n): return 0";
    let class = [("demo/work.py", wrong), ("demo/demo.py", "import work"), ("lone.py", wrong)];
    assert_judge_errors(
        &[("test_work.py", test), ("work.py", "def twice(n): return 2 * n")],
        &class,
        SUBMISSION_UNUSED,
    );
    assert_judge_errors(&[("hello.py", "print(end='')")], &[("own/hello.py", "print(1)")], SUBMISSION_UNUSED);
    let driver = "require('assert').equal(require('./work').twice(2), 4)";
    let wrong = "exports.twice = n => 0";
    let class = [("two/work.js", wrong), ("two/jest.config.js", "module.exports = {}"), ("lone.js", wrong)];
    assert_judge_errors(
        &[("main.js", driver), ("work.js", "exports.twice = n => 2 * n")],
        &class,
        SUBMISSION_UNUSED,
    );
}

#[test]
#[ignore = "needs Python"]
fn a_provided_python_module_is_not_a_driver_and_wins_over_a_package() {
    let kit = "import platform\ndef four():\n    'You may execute this.'\n    return 4\nif __name__ == '__main__': print(0)";
    assert_eq!(
        grades("4\n", &[("kit.py", kit)], &[("own.py", "import kit\nprint(kit.four())")]),
        "own.py=AC"
    );
    let overlay = [("main.py", "import kit, work\nassert work.twice(2) == kit.four()"), ("kit.py", kit)];
    let class = [("own/work.py", "def twice(n): return 0"), ("own/kit/__init__.py", "def four(): return 0")];
    assert_eq!(grades("", &overlay, &class), "own=RTE");
}

#[test]
#[ignore = "needs Java"]
fn java_overlays_with_libraries_threads_and_solutions() {
    let program = |name: &str, body: &str| {
        format!(
            "public class {name} {{ static int four() {{ return 4; }} \
             public static void main(String[] a) throws Exception {{ {body} }} }}"
        )
    };
    let [right, wrong] = [RIGHT, WRONG].map(|method| format!("class Work {{ static {method} }}"));
    let kit = program("Kit", "");
    let in_thread =
        "Thread t = new Thread(() -> { assert Work.twice(2) == Kit.four(); }); t.start(); t.join();";
    let check = program("Check", in_thread);
    let class = [("right/Work.java", &*right), ("right/given/Kit.java", &kit), ("wrong/Work.java", &wrong)];
    assert_eq!(grades("", &[("Check.java", &check), ("Kit.java", &kit)], &class), "right=AC wrong=RTE");

    let user = program("Own", "System.out.println(Kit.four());");
    assert_eq!(grades("4\n", &[("Kit.java", &kit)], &[("own/Own.java", &user)]), "own=AC");

    let class = [("own/Work.java", &*wrong), ("own/Own.java", &user)];
    assert_judge_errors(
        &[("Check.java", &check), ("Kit.java", &kit), ("Work.java", &right)],
        &class,
        SUBMISSION_UNUSED,
    );
}

#[test]
#[ignore = "needs Java and Node"]
fn a_drivers_missing_data_file_is_a_judge_error() {
    let driver = "public class Main { public static void main(String[] a) throws Exception { \
        new java.io.FileReader(\"data.txt\"); new Work(); } }";
    assert_judge_errors(&[("Main.java", driver)], &[("Work.java", "class Work {}")], "opens data.txt");
    let class = [("work.js", "exports.load = name => require('fs').readFileSync(name)")];
    let driver = "require('fs').readFileSync('data.txt'); require('./work')";
    assert_judge_errors(&[("main.js", driver)], &class, "opens data.txt");
    assert_eq!(grades("", &[("main.js", "require('./work').load('data.txt')")], &class), "work.js=RTE");
}

#[test]
#[ignore = "needs Python"]
fn no_python_check_is_skipped() {
    let class = [("own/work.py", "LIMIT = 0\ndef fail(): raise ValueError")];
    for driver in [
        ("check.py", "assert work.LIMIT == 4"),
        ("check.py", "n = 1; work.fail()"),
        ("check.py", "n = work.fail()"),
    ] {
        assert_eq!(grades("", &[(driver.0, &format!("import work\n{}", driver.1))], &class), "own=RTE");
    }
    let check = ("check.py", "import work\nassert work.LIMIT == 4");
    assert_judge_errors(&[("main.py", "import work\nprint(end='')"), check], &class, "check.py");

    assert_ne!(grades("", &[("test_work.txt", ">>> import work\n>>> work.LIMIT\n4")], &class), "own=AC");
}

#[test]
#[ignore = "needs Python"]
fn an_import_in_a_doctest_counts_only_if_it_is_run() {
    let examples = "'''\n>>> from work import four\n>>> four\n4\n'''\nimport sys\nsys.path.insert(0, '.')";
    let class = [("right/work.py", "four = 4"), ("wrong/work.py", "four = 0")];
    assert_eq!(grades("", &[("test_work.py", examples)], &class), "right=AC wrong=RTE");
    assert_judge_errors(
        &[("test_work.py", &format!("{examples}\ndef test_nothing(): pass"))],
        &class,
        SUBMISSION_UNUSED,
    );
}
