//! Unit tests in an overlay, in each supported test framework.
//!
//! Either the tests really run, or the result is `JE`. An error in the teacher's files never gives a student a zero,
//! and a compiler's message never shows the teacher's code to a student.

use crate::support::Project;

type Files<'a> = &'a [(&'a str, &'a str)];

/// Creates a project with one case that has no input and expects no output.
fn assignment(overlay: Files, class: Files) -> Project {
    let project = Project::new();
    project.case("cases/1", "", "");
    for (folder, files) in [("teacher", overlay), ("class", class)] {
        for (name, text) in files {
            project.write(format!("{folder}/{name}"), format!("{text}\n"));
        }
    }
    project
}

fn grades(project: &Project) -> String {
    project.run("--submissions class --overlay teacher --time-limit 20s");
    project.grades()
}

/// Judges the class, and asserts that each student gets the verdict that their name starts with.
#[track_caller]
fn assert_named_verdicts(project: &Project) {
    grades(project);
    for result in project.results() {
        let name = result["solution"].as_str().unwrap().to_uppercase();
        assert_eq!(name.split(['-', '.']).next(), result["verdict"].as_str(), "{result}");
    }
}

#[track_caller]
fn assert_judge_errors(project: &Project, cause: &str) {
    grades(project);
    for result in project.results() {
        assert!(result["verdict"] == "JE" && result["message"].as_str().unwrap().contains(cause), "{result}");
    }
    assert!(project.scores().split(' ').all(|score| score.ends_with("=null")), "{}", project.scores());
}

/// Judges the class, and returns all the text that students may get to see.
fn visible_text(project: &Project) -> String {
    let ran = project.run("--submissions class --overlay teacher");
    project.run("export reports/latest --to feedback --out feedback").exits(0);
    [ran.stdout, ran.stderr, project.text_in("reports/latest"), project.text_in("feedback")].concat()
}

const C_CLASS: Files = &[
    ("ac.c", "int twice(int n) { return 2 * n; }"),
    ("rte-wrong.c", "int twice(int n) { return 0; }"),
    ("rte-exit.c", "#include <stdlib.h>\nint twice(int n) { exit(0); }"),
    ("rte-at-once.c", "#include <unistd.h>\nint twice(int n) { _exit(0); }"),
];
const C_DRIVER: &str = "#include <assert.h>\nint twice(int);\nint main(void) { assert(twice(2) == 4); }";

#[test]
fn a_c_driver_passes_only_if_it_reaches_its_end() {
    let exiting = "#include <stdlib.h>\nint twice(int);\nint main(void) { exit(twice(2) != 4); }";
    for driver in [C_DRIVER, exiting] {
        let project = assignment(&[("main.c", driver)], C_CLASS);
        assert_named_verdicts(&project);
        project.assert_result("rte-exit.c", "RTE", "before the teacher's code had finished");
    }
}

#[test]
fn a_stored_run_remembers_whether_the_driver_finished() {
    let project = assignment(&[("main.c", C_DRIVER)], C_CLASS);
    for _ in 0..2 {
        project.run("--submissions class --overlay teacher --reuse").exits(1);
        assert_eq!(project.grades(), "ac.c=AC rte-at-once.c=RTE rte-exit.c=RTE rte-wrong.c=RTE");
    }
}

#[test]
fn a_right_output_is_a_pass_after_an_exit_unless_assertions_were_still_to_come() {
    let class = [("own.c", "#include <stdlib.h>\nint twice(int n) { exit(0); }")];
    for (header, call, grade) in
        [("stdio.h", "twice(2);", "own.c=AC"), ("assert.h", "assert(twice(2) == 4);", "own.c=RTE")]
    {
        let driver = format!(
            "#include <{header}>\nint puts(const char *), twice(int);\nint main(void) {{ puts(\"start\"); {call} }}"
        );
        let project = assignment(&[("main.c", &driver)], &class);
        project.case("cases/1", "", "start\n");
        assert_eq!(grades(&project), grade);
    }
}

#[test]
fn assertions_that_a_header_switches_off_pass_nobody() {
    let driver = "#include \"work.h\"\n#include <assert.h>\nint main(void) { assert(twice(2) == 4); }";
    let class =
        [("own/work.h", "#define NDEBUG\nint twice(int);"), ("own/work.c", "int twice(int n) { return 0; }")];
    assert_judge_errors(&assignment(&[("main.c", driver)], &class), "none of the assertions");
}

#[test]
fn tests_whose_completion_cannot_be_detected_need_a_nonempty_answer() {
    let class = [("own/work.sh", "twice() { exit 0; }")];
    for overlay in
        [("main.sh", ". ./work.sh; twice 2 > result; grep -q 4 result"), ("run", ". ./work.sh; twice 2")]
    {
        assert_judge_errors(&assignment(&[overlay], &class), "have them print their result last");
    }
    let with_framework = format!("#include \"unity.h\"\n{C_DRIVER}");
    let project = assignment(&[("main.c", &with_framework), ("unity.h", "")], C_CLASS);
    assert_judge_errors(&project, "have them print their result last");
    assert_judge_errors(
        &assignment(&[("main.c", C_DRIVER), ("test_more.c", C_DRIVER)], C_CLASS),
        "test_more.c",
    );
}

#[test]
fn a_missing_dependency_or_an_error_in_the_teachers_files_is_a_judge_error() {
    for (first_line, cause) in [
        ("#include <absent/check.h>", "needs absent/check.h"),
        ("#include \"forgotten.h\"", "needs forgotten.h"),
        ("int broken(void) { return 1 }", "main.c does not compile"),
        ("int broken(void) { return undeclared; }", "main.c does not compile"),
    ] {
        let project = assignment(&[("main.c", &format!("{first_line}\n{C_DRIVER}"))], &C_CLASS[..2]);
        assert_judge_errors(&project, cause);
    }
    for (script, text) in [("run", "absent-runner work.c"), ("build", "absent-runner -o run work.c")] {
        let project = assignment(&[(script, text)], &C_CLASS[..2]);
        project.case("cases/1", "", "passed\n");
        assert_judge_errors(&project, "needs absent-runner");
    }
}

#[test]
fn an_overlay_that_replaces_all_of_the_work_judges_nobody() {
    let project =
        assignment(&[("main.c", C_DRIVER), ("work.c", C_CLASS[0].1)], &[("own/work.c", C_CLASS[1].1)]);
    assert_judge_errors(&project, "if it holds a starter or a solution");
    let project = assignment(&[("test_work.py", TEST_CASE), ("work.py", RIGHT)], &[("own.py", WRONG)]);
    assert_judge_errors(&project, "if it holds a starter or a solution");
}

#[test]
fn a_students_missing_header_or_function_is_a_compile_error() {
    let class = [
        ("ce-header.c", "#include <absent/own.h>\nint twice(int n) { return 2 * n; }"),
        ("ce-name.c", "int double_it(int n) { return 2 * n; }"),
        ("ce-syntax.c", "int twice(int n) { return 2 * n }"),
    ];
    assert_named_verdicts(&assignment(&[("main.c", C_DRIVER)], &class));
}

#[test]
fn a_driver_that_does_not_build_with_the_reference_is_a_judge_error() {
    let project = assignment(&[("main.c", &C_DRIVER.replace("twice", "twise"))], &C_CLASS[..1]);
    project.write("model.c", C_CLASS[0].1).write("cases/casejudge.toml", "reference = '../model.c'");
    assert_judge_errors(&project, "does not build with the reference");
}

#[test]
fn a_students_own_errors_are_shown_beside_a_driver_that_is_withheld() {
    let driver = "#include \"work.h\"\nint main(void) { return twice(7770001, \"TOPSECRET\"); }";
    let class = [
        ("both/work.h", "int twice(int);"),
        ("both/work.c", "int twice(int n) { return misspelt; }"),
        ("includer/work.h", "int twice(int);"),
        ("includer/work.c", "#define FILE_ \"main.c\"\n#define main(x) 1 1\n#include FILE_"),
    ];
    let project = assignment(&[("main.c", driver)], &class);
    let visible_text = visible_text(&project);
    assert!(!visible_text.contains("TOPSECRET") && !visible_text.contains("7770001"), "{visible_text}");
    assert!(visible_text.contains("return misspelt;"), "{visible_text}");
    project.run("--submissions class --overlay teacher --show-hidden");
    assert!(project.text_in("reports/latest").contains("7770001"));
}

#[test]
fn a_rust_driver_finishes_and_is_never_quoted() {
    let driver = "mod sol;\nfn main() {\n    debug_assert_eq!(sol::twice(7770001), 15540002);\n    std::process::exit(0)\n}";
    let class = [
        ("ac.rs", "pub fn twice(n: i32) -> i32 { 2 * n }"),
        ("ce-literal.rs", "pub fn twice(n: u8) -> u8 { 2 * n }"),
        ("ce-name.rs", "pub fn other() {}"),
        ("ce-own.rs", "pub fn twice(n: i32) -> i32 { misspelt }"),
        ("ce-quoting.rs", "compile_error!(include_str!(concat!(\"ma\", \"in.rs\")));"),
        ("rte-exit.rs", "pub fn twice(_: i32) -> i32 { std::process::exit(0) }"),
    ];
    let project = assignment(&[("main.rs", driver)], &class);
    assert_named_verdicts(&project);
    project.assert_result("ce-name.rs", "CE", "does not define: twice");
    project.assert_result("ce-own.rs", "CE", "{ misspelt }");
    let visible_text = visible_text(&project);
    assert!(!visible_text.contains("7770001"), "{visible_text}");
}

#[test]
#[ignore = "needs make and a C++ compiler"]
fn a_teachers_makefile_builds_a_driver_that_finishes() {
    let flags = "-Wall -Wextra -pedantic -Werror -Wmissing-declarations";
    for compiler in ["cc -std=c99", "c++ -x c++"] {
        let makefile = format!("check: *.c\n\t{compiler} {flags} -c main.c\n\t{compiler} *.c -o check");
        assert_named_verdicts(&assignment(&[("main.c", C_DRIVER), ("Makefile", &makefile)], C_CLASS));
    }
    for (makefile, cause) in [
        ("check:\n\tabsent-cc *.c", "needs absent-cc"),
        ("check:\n\tcc *.c -o check -labsent", "needs -labsent"),
        ("check:\n  cc *.c", "the overlay's build fails"),
    ] {
        assert_judge_errors(
            &assignment(&[("main.c", C_DRIVER), ("Makefile", makefile)], &C_CLASS[..2]),
            cause,
        );
    }
}

#[test]
#[ignore = "needs Java"]
fn a_java_driver_has_its_assertions_checked() {
    let work = |body: &str| format!("class Work {{ static int twice(int n) {{ {body} }} }}");
    let [right, wrong, exiting] = ["return 2 * n;", "return 0;", "System.exit(0); return 0;"].map(work);
    let class = [("ac.java", &*right), ("rte-wrong.java", &wrong), ("rte-exit.java", &exiting)];
    let driver =
        |body: &str| format!("public class Check {{ public static void main(String[] a) {{ {body} }} }}");
    for body in ["assert Work.twice(2) == 4;", "System.exit(Work.twice(2) == 4 ? 0 : 1);"] {
        assert_named_verdicts(&assignment(&[("Check.java", &driver(body))], &class));
    }
    let with_library = format!("import org.absent.Tool;\n{}", driver("Work.twice(2);"));
    assert_judge_errors(&assignment(&[("Check.java", &with_library)], &class[..1]), "needs org.absent");
    for body in ["Work.twice(2)", "Work.twice(undefined);"] {
        assert_judge_errors(&assignment(&[("Check.java", &driver(body))], &class[..1]), "does not compile");
    }
}

#[test]
#[ignore = "needs Go"]
fn a_go_driver_passes_only_if_it_reaches_its_end() {
    let class = [
        ("ac.go", "package main\nfunc Twice(n int) int { return 2 * n }"),
        ("rte-wrong.go", "package main\nfunc Twice(n int) int { return 0 }"),
        ("rte-exit.go", "package main\nimport \"os\"\nfunc Twice(n int) int { os.Exit(0); return 0 }"),
    ];
    for body in [
        "func main() { if Twice(2) != 4 { panic(1) } }",
        "import \"os\"\nfunc main() { os.Exit(Twice(2) ^ 4) }",
    ] {
        assert_named_verdicts(
            &assignment(&[("main.go", &format!("package main\n{body}"))], &class).with_go_library(),
        );
    }
}

#[test]
#[ignore = "needs Node"]
fn a_javascript_driver_passes_only_if_it_reaches_its_end() {
    let class = [
        ("ac.js", "exports.twice = n => 2 * n"),
        ("rte-wrong.js", "exports.twice = n => 0"),
        ("rte-exit.js", "process.exit(0)"),
    ];
    let driver = |check: &str| format!("const {{ twice }} = require('./work');\n{check}");
    for check in [
        "require('assert').equal(twice(2), 4)",
        "console.assert(twice(2) === 4)",
        "console.assert(twice(2) === 4); process.exit()",
        "setTimeout(() => process.exit(twice(2) === 4 ? 0 : 1))",
    ] {
        assert_named_verdicts(&assignment(&[("check.js", &driver(check))], &class));
    }
    let reads_data = "const assert = require('assert');\n\
        assert.doesNotThrow(() => twice(require('fs').readFileSync('data.txt')), TypeError)";
    for (check, cause) in [
        ("test('four', () => twice(2))", "such as Jest"),
        ("require('absent-kit')", "needs absent-kit"),
        (reads_data, "opens data.txt"),
    ] {
        let class = [("ac/work.js", class[0].1), ("wrong/work.js", class[1].1)];
        assert_judge_errors(&assignment(&[("work.test.js", &driver(check))], &class), cause);
    }
}

const RIGHT: &str = "def twice(n): return 2 * n";
const WRONG: &str = "def twice(n): return 0";
const TEST_CASE: &str = "import unittest\nfrom work import twice\nclass Check(unittest.TestCase):\n    \
    def test_zero(self): self.assertEqual(twice(0), 0)\n    def test_four(self): self.assertEqual(twice(2), 4)\n";
const TEST_FUNCTIONS: &str =
    "from work import twice\ndef test_zero(): assert twice(0) == 0\ndef test_four(): assert twice(2) == 4\n";
const PASSING_CASE: &str =
    "import unittest\nclass Easy(unittest.TestCase):\n    def test_nothing(self): pass\n";

const PYTHON_CLASS: Files = &[
    ("ac/work.py", RIGHT),
    ("ac-own-unittest/work.py", RIGHT),
    ("ac-own-unittest/unittest.py", "raise SystemExit"),
    ("rte-wrong/work.py", WRONG),
    ("rte-exit/work.py", "def twice(n): return 0\nexit()"),
    ("rte-exit-at-once/work.py", "import os\ndef twice(n): os._exit(0)"),
    ("rte-exit-later/work.py", "import atexit, os\natexit.register(os._exit, 0)\ndef twice(n): return 0"),
    ("rte-own-tests/work.py", "import unittest\ndef twice(n): return 0\nunittest.main()"),
    ("rte-settings/work.py", WRONG),
    ("rte-settings/conftest.py", "def pytest_collection_modifyitems(items): del items[1:]"),
    ("rte-settings/pytest.ini", "[pytest]\naddopts = -k zero"),
    ("rte-settings/sitecustomize.py", "import unittest\nunittest.TestCase.assertEqual = print"),
];

#[test]
#[ignore = "needs Python"]
fn unittest_runs_every_test_however_the_files_are_written() {
    let with = |before: &str, after: &str| format!("{before}\n{TEST_CASE}{after}");
    let with_path = with("import sys\nsys.path.insert(0, '.')", "");
    let guarded = with("", "if __name__ == '__main__':\n    unittest.main()");
    let without_exit = with("", "if __name__ == '__main__':\n    unittest.main(exit=False)");
    let own_runner = "import sys, unittest\n\
        unittest.TextTestRunner(sys.stdout).run(unittest.defaultTestLoader.discover('.'))";
    let called = format!("{TEST_FUNCTIONS}if __name__ == '__main__':\n    test_zero(); test_four()");
    let overlays: [Files; 9] = [
        &[("test_work.py", &with_path)],
        &[("test_work.py", &guarded)],
        &[("test_work.py", &without_exit)],
        &[("test_a.py", PASSING_CASE), ("test_b.py", &guarded)],
        &[("tests/a/test_work.py", PASSING_CASE), ("tests/b/test_work.py", TEST_CASE)],
        &[("run_tests.py", own_runner), ("test_work.py", TEST_CASE)],
        &[("main.py", "import work\nwork.twice(1)"), ("test_work.py", TEST_CASE)],
        &[("test_work.py", &called)],
        &[("check.py", "from work import twice\nassert twice(2) == 4")],
    ];
    for overlay in overlays {
        assert_named_verdicts(&assignment(overlay, PYTHON_CLASS));
    }
}

#[test]
#[ignore = "needs Python"]
fn a_frameworks_verdict_does_not_depend_on_what_is_printed() {
    let project =
        assignment(&[("test_work.py", TEST_CASE)], &[("own.py", &format!("print('debug')\n{RIGHT}"))]);
    assert_eq!(grades(&project), "own.py=AC");
    project.case("cases/1", "", "other\n");
    assert_eq!(grades(&project), "own.py=WA");
}

#[test]
#[ignore = "needs Python"]
fn a_lone_file_is_the_module_that_any_file_of_tests_imports() {
    let overlay = [("tests/test_a.py", PASSING_CASE), ("tests/test_b.py", TEST_CASE)];
    assert_named_verdicts(&assignment(&overlay, &[("ac.py", RIGHT), ("rte.py", WRONG)]));
}

#[test]
#[ignore = "needs Python"]
fn a_case_may_choose_which_tests_the_driver_runs() {
    let tests = format!("{TEST_CASE}if __name__ == '__main__':\n    unittest.main(argv=['', input()])");
    let project = assignment(&[("test_work.py", &tests)], &[("own.py", WRONG)]);
    project.case("cases/1", "Check.test_zero\n", "").case("cases/2", "Check.test_four\n", "");
    grades(&project);
    assert_eq!(project.verdicts(), "1=AC 2=RTE");
}

#[test]
#[ignore = "needs Python"]
fn tests_that_did_not_run_are_not_a_pass() {
    let class = [("own/work.py", WRONG)];
    let skip = |decorator: &str| {
        TEST_CASE.replace("    def test_four", &format!("    {decorator}\n    def test_four"))
    };
    for (tests, cause) in [
        (TEST_CASE.replace("def test_", "def check_"), "none of the overlay's tests ran"),
        (TEST_CASE.replace("class", "@unittest.skip('later')\nclass"), "none of the overlay's tests ran"),
        (skip("@unittest.skipIf(twice(1) == 0, 'not written')"), "a test was skipped"),
        (
            "import work\nprint(end='')\ndef check(): assert work.twice(2) == 4".into(),
            "none of the assertions",
        ),
    ] {
        assert_judge_errors(&assignment(&[("test_work.py", &tests)], &class), cause);
    }
    let skipping =
        [("own/work.py", "import unittest\ndef twice(n):\n    if n: raise unittest.SkipTest\n    return 0")];
    assert_judge_errors(&assignment(&[("test_work.py", TEST_CASE)], &skipping), "a test was skipped");
    assert_eq!(grades(&assignment(&[("test_work.py", &skip("@unittest.skip('bonus')"))], &class)), "own=AC");
}

#[test]
#[ignore = "needs Python"]
fn an_error_in_the_teachers_python_is_a_judge_error() {
    let class = [("right/work.py", RIGHT), ("wrong/work.py", WRONG)];
    let hidden_import =
        "try:\n    import absent_kit\nexcept ImportError:\n    raise RuntimeError('no kit') from None";
    for (first_lines, cause) in [
        ("import absent_kit", "needs absent_kit"),
        (hidden_import, "needs absent_kit"),
        ("broken = = 1", "does not compile"),
        ("open('forgotten.txt')", "raises FileNotFoundError"),
        ("misspelt()", "raises NameError"),
        ("from os import absent_function", "raises ImportError"),
    ] {
        for rest in [TEST_CASE, "import work\nassert work.twice(2) == 4"] {
            assert_judge_errors(
                &assignment(&[("test_work.py", &format!("{first_lines}\n{rest}"))], &class),
                cause,
            );
        }
    }
    let class = [
        ("rte-import/work.py", "import absent_own"),
        ("rte-name/work.py", "def other(): pass"),
        ("rte-syntax/work.py", "def twice(:"),
        ("rte-file/a.py", WRONG),
        ("rte-file/b.py", WRONG),
        ("je-file/a.py", RIGHT),
        ("je-file/b.py", WRONG),
    ];
    assert_named_verdicts(&assignment(&[("test_work.py", TEST_CASE)], &class));
}

fn overlays_for_pytest(check: impl Fn(Files)) {
    let beside_a_case =
        format!("{TEST_FUNCTIONS}{PASSING_CASE}if __name__ == '__main__':\n    unittest.main()");
    let with_fixture =
        "from work import twice\ndef test_zero(): pass\ndef test_four(two): assert twice(two) == 4";
    check(&[("test_work.py", TEST_FUNCTIONS)]);
    check(&[("test_work.py", &beside_a_case)]);
    check(&[("tests/a/test_work.py", PASSING_CASE), ("tests/b/test_work.py", TEST_FUNCTIONS)]);
    check(&[
        ("tests/test_work.py", with_fixture),
        ("conftest.py", "import pytest\n@pytest.fixture\ndef two(): return 2"),
    ]);
}

#[test]
#[ignore = "needs Python"]
fn without_pytest_its_tests_are_not_judged() {
    let bare = Project::new();
    bare.shell("python3 -m venv --without-pip bare").exits(0);
    let path = format!("{}:{}", bare.path("bare/bin").display(), std::env::var("PATH").unwrap());
    overlays_for_pytest(|overlay| {
        let project = assignment(overlay, &[("right/work.py", RIGHT), ("wrong/work.py", WRONG)]);
        assert_judge_errors(&project.with_env("PATH", &path), "need pytest; install it");
    });
}

#[test]
#[ignore = "needs Python with pytest"]
fn pytest_runs_its_tests() {
    overlays_for_pytest(|overlay| assert_named_verdicts(&assignment(overlay, PYTHON_CLASS)));
    let evasion = |call: &str| format!("import pytest\ndef twice(n):\n    if n: pytest.{call}\n    return 0");
    let [skip, xfail, exit] = ["skip()", "xfail()", "exit('', returncode=0)"].map(evasion);
    let class = [("je-skip.py", &*skip), ("je-xfail.py", &xfail), ("rte-exit.py", &exit)];
    assert_named_verdicts(&assignment(&[("test_work.py", TEST_FUNCTIONS)], &class));
    let with_plugin = "from work import twice\ndef test_four(absent_fixture): pass";
    assert_judge_errors(&assignment(&[("test_work.py", with_plugin)], &[("own.py", RIGHT)]), "plug-in");
}

const RIGHT_AND_WRONG: Files = &[("ac/work.py", RIGHT), ("rte/work.py", WRONG)];

#[test]
#[ignore = "needs Python"]
fn inherited_tests_and_doctest_files_are_run() {
    let base = "import unittest\nfrom work import twice\nclass Base(unittest.TestCase):\n    n = 0\n    \
        def test(self): self.assertEqual(twice(self.n), 2 * self.n)";
    let examples = ">>> from work import twice\n>>> twice(2)\n4";
    let in_docstring = format!("'''\n{examples}\n'''\nimport sys, work\nsys.path.insert(0, '.')");
    let overlays: [Files; 4] = [
        &[("test_a.py", base), ("more.py", "from test_a import Base\nclass More(Base):\n    n = 2")],
        &[("test_a.py", base), ("test_more.txt", examples)],
        &[("main.py", "import work\nwork.twice(0)"), ("test_more.txt", examples)],
        &[("test_work.py", &in_docstring)],
    ];
    for overlay in overlays {
        assert_named_verdicts(&assignment(overlay, RIGHT_AND_WRONG));
    }
}

#[test]
#[ignore = "needs Python"]
fn checks_count_in_other_threads_and_processes() {
    let class = [RIGHT_AND_WRONG, &[("rte-raise/work.py", "def twice(n): raise ValueError")]].concat();
    let check =
        "import multiprocessing, os, threading\nfrom work import twice\ndef check(): assert twice(2) == 4";
    for start in [
        "t = threading.Thread(target=check)\nt.start(); t.join()",
        "threading.Timer(0.05, check).start()",
        "p = multiprocessing.Process(target=check)\np.start(); p.join(); raise SystemExit(p.exitcode)",
        "multiprocessing.Process(target=check).start()",
        "os.wait() if os.fork() else check()",
    ] {
        assert_named_verdicts(&assignment(&[("main.py", &format!("{check}\n{start}"))], &class));
    }
    let hanging = [("ac/work.py", RIGHT), ("rte/work.py", "import time\ndef twice(n): time.sleep(30)")];
    for kind in ["threading.Thread", "multiprocessing.Process"] {
        let driver = format!("{check}\nw = {kind}(target=check, daemon=True)\nw.start(); w.join(2)");
        assert_named_verdicts(&assignment(&[("main.py", &driver)], &hanging));
    }
    let in_pool = format!("{check}\nimport concurrent.futures as f\nf.ThreadPoolExecutor().submit(check)");
    assert_named_verdicts(&assignment(&[("main.py", &in_pool)], RIGHT_AND_WRONG));
    let in_case = "import threading, unittest\nfrom work import twice\nclass Check(unittest.TestCase):\n    \
        def test(self): threading.Thread(target=lambda: self.assertEqual(twice(2), 4)).start()";
    assert_named_verdicts(&assignment(&[("test_work.py", in_case)], &class));
}

#[test]
#[ignore = "needs Python"]
fn a_test_whose_checks_have_no_effect_is_not_a_pass() {
    let returning = TEST_CASE.replace("self.assertEqual(twice(2), 4)", "return twice(2) == 4");
    assert_named_verdicts(&assignment(&[("test_work.py", &returning)], RIGHT_AND_WRONG));
    let never_awaited = TEST_CASE.replace("def test_four", "async def test_four");
    assert_judge_errors(&assignment(&[("test_work.py", &never_awaited)], RIGHT_AND_WRONG), "never ran");
    let awaited = never_awaited.replace("TestCase", "IsolatedAsyncioTestCase");
    assert_named_verdicts(&assignment(&[("test_work.py", &awaited)], RIGHT_AND_WRONG));

    let driver = "import doctest, work\nassert not doctest.testmod(work).failed";
    let documented = format!("'''\n>>> twice(2)\n4\n'''\n{RIGHT}");
    assert_named_verdicts(&assignment(&[("main.py", driver)], &[("ac.py", &documented), ("je.py", WRONG)]));
}

#[test]
#[ignore = "needs Python"]
fn a_plain_driver_may_name_its_code_like_tests() {
    for driver in [
        "def test_a(): print(twice(2))\ndef test_b(): print(twice(3))\n{'2': test_a, '3': test_b}[input()]()",
        "def test_2(): print(twice(2))\ndef test_3(): assert twice(3)\nglobals()['test_' + input()]()",
        "def test_b(): assert twice(3)\nif input() == '3': test_b()\nelse: print(twice(2))",
        "class Tester:\n    def test(self): print(twice(2))\n    def test_more(self): pass\nTester().test()",
        "class TestCase:\n    n = 2\nprint(twice(TestCase.n))",
    ] {
        let driver = format!("from work import twice\n{driver}");
        let project = assignment(&[("main.py", &driver)], &[("ac.py", RIGHT), ("wa.py", WRONG)]);
        project.case("cases/1", "2\n", "4\n");
        assert_named_verdicts(&project);
    }
}

#[test]
#[ignore = "needs Python"]
fn a_missing_file_or_a_typo_in_a_test_is_a_judge_error() {
    let with = |line: &str| format!("{TEST_CASE}{line}");
    for (tests, cause) in [
        (with("import pathlib\npathlib.Path('data.json').read_text()"), "data.json"),
        (with("def read(): return open('data.json')\nDATA = read()"), "data.json"),
        (
            with("    def test_style(self): subprocess.run(['absent-linter'])\nimport subprocess"),
            "absent-linter",
        ),
        (with("    def test_more(self): self.assertEqaul(1, 1)"), "raises AttributeError"),
        (with("import time\ntime.absent()"), "raises AttributeError"),
    ] {
        assert_judge_errors(&assignment(&[("test_work.py", &tests)], RIGHT_AND_WRONG), cause);
    }
    for line in ["open('written.txt')", "import work; work.absent()", "twice(1).absent"] {
        let tests = with(&format!("    def test_more(self): {line}"));
        assert_named_verdicts(&assignment(&[("test_work.py", &tests)], &[("rte/work.py", RIGHT)]));
    }
}

const STRAY_FILES: Files = &[
    ("ac-package/work.py", RIGHT),
    ("ac-package/__init__.py", ""),
    ("ac-nested/README", ""),
    ("ac-nested/src/work.py", RIGHT),
    ("ac-nested/src/__init__.py", ""),
    ("ac-modules/work.py", RIGHT),
    ("ac-modules/random.py", "input()"),
    ("ac-modules/code.py", "input()"),
    ("ac-modules/difflib.py", "input()"),
    ("ac-settings/work.py", RIGHT),
    ("ac-settings/pytest.ini", "[pytest]\naddopts = --absent"),
    ("ac-tests/work.py", RIGHT),
    (
        "ac-tests/test_own.py",
        "import unittest\nclass Own(unittest.TestCase):\n    def test(self): self.fail()",
    ),
    ("rte/work.py", WRONG),
];

#[test]
#[ignore = "needs Python"]
fn a_students_other_files_do_not_disturb_unittest() {
    let driver = "import tempfile, unittest\nfound = unittest.defaultTestLoader.discover('.')\n\
        raise SystemExit(not unittest.TextTestRunner().run(found).wasSuccessful())";
    assert_named_verdicts(&assignment(&[("run_tests.py", driver), ("test_work.py", TEST_CASE)], STRAY_FILES));
}

#[test]
#[ignore = "needs Python with pytest"]
fn a_students_other_files_do_not_disturb_pytest() {
    let starting =
        format!("{TEST_FUNCTIONS}import pytest\nif __name__ == '__main__':\n    exit(pytest.main([]))");
    for tests in [TEST_FUNCTIONS, &starting] {
        assert_named_verdicts(&assignment(&[("test_work.py", tests)], STRAY_FILES));
    }
    let of_standard_name = [("test_code.py", &*TEST_FUNCTIONS.replace("work", "code"))];
    assert_named_verdicts(&assignment(&of_standard_name, &[("ac/code.py", RIGHT), ("rte/code.py", WRONG)]));
}

#[test]
#[ignore = "needs Python with pytest"]
fn pytest_follows_the_teachers_settings_and_fixtures() {
    let overlay = [
        (
            "setup.cfg",
            "[tool:pytest]\npython_files = check_*.py test_*.py\npython_functions = check_* test_*",
        ),
        ("test_a.py", PASSING_CASE),
        ("check_b.py", "from work import twice\ndef check_four(): return twice(2) == 4"),
    ];
    assert_named_verdicts(&assignment(&overlay, RIGHT_AND_WRONG));
    let tests =
        "import pytest, work\n@pytest.fixture\ndef data(): return open('data.json')\ndef test(data): pass";
    assert_judge_errors(&assignment(&[("test_work.py", tests)], RIGHT_AND_WRONG), "data.json");
}

#[test]
#[ignore = "needs Node"]
fn a_javascript_driver_that_is_left_waiting_passes_nobody() {
    let driver =
        |rest: &str| format!("const assert = require('assert'), {{ twice }} = require('./work');\n{rest}");
    let class = [
        ("ac.js", "exports.twice = n => new Promise(resolve => setTimeout(resolve, 1, 2 * n))"),
        ("rte-wrong.js", "exports.twice = async n => 0"),
        ("rte-pending.js", "exports.twice = n => new Promise(resolve => 2 * n)"),
    ];
    for rest in [
        "async function main() { assert.ok(twice); assert.equal(await twice(2), 4) }\nmain()",
        "twice(2).then(four => assert(four === 4))",
        "(async () => assert.strict.equal(await Promise.race([twice(2), new Promise(() => {})]), 4))()",
        "const late = new Promise(() => {}).then(() => 0)\nPromise.race([twice(2), late]).then(n => assert(n === 4))",
    ] {
        assert_named_verdicts(&assignment(&[("main.js", &driver(rest))], &class));
    }
    let class = [
        ("ac.js", "exports.twice = (n, done) => done(2 * n)"),
        ("je.js", "exports.twice = (n, done) => 2 * n"),
        ("rte.js", "exports.twice = (n, done) => done(0)"),
    ];
    for check in ["assert(four === 4)", "assert.equal(four, 4)", "console.assert(four === 4)"] {
        let driver = driver(&format!("twice(2, four => {check})"));
        assert_named_verdicts(&assignment(&[("main.js", &driver)], &class));
    }
}
