//! `[[tests]]` with unittest, pytest and JUnit, and the manual's recipes for other frameworks.

use crate::support::{Project, in_repository};

const GRADE: &str = "run lab --submissions class --isolation auto";

fn assignment(framework: &str, reference: &str) -> Project {
    let project = Project::new();
    let suite = format!("[[tests]]\nname = 't'\nfiles = 'tests'\nframework = '{framework}'\n");
    project.write(
        "lab/casejudge.toml",
        format!("{reference}time-limit = 0.5\nmemory-limit = '128M'\noutput-limit = '1M'\n{suite}"),
    );
    project
}

const REFERENCE: &str = "reference = 'model'\n";

const UNITTEST: &str = "import unittest
from work import *
class Doubling(unittest.TestCase):
    def test_1(self): self.assertEqual(double(1), 2)
    def test_2(self): self.assertEqual(double(2), 4)
    def test_3(self):
        for n in (3, 4):
            with self.subTest(n=n): self.assertEqual(double(n), 2 * n)
    @unittest.skip('later')
    def test_4(self): self.fail()
class Fixture(unittest.TestCase):
    @classmethod
    def setUpClass(cls): cls.ten = double(5)
    def test_5(self): self.assertEqual(self.ten, 10)
class Last(unittest.TestCase):
    @unittest.expectedFailure
    def test_6(self): self.assertEqual(double(6), 0)
unittest.main()
";

/// A solution that does `action` when it is called with one of the numbers in `when`.
fn python_solution(when: &str, action: &str) -> String {
    format!(
        "import ctypes, os, sys, time, unittest\ndef double(n):\n    if n in [{when}]:\n        {action}\n    return 2 * n\n"
    )
}

#[test]
#[ignore = "needs Python and pytest"]
fn a_python_test_that_hangs_crashes_or_exits_costs_only_itself() {
    for framework in ["unittest", "pytest"] {
        let project = assignment(framework, if framework == "pytest" { REFERENCE } else { "" });
        project
            .write("lab/tests/test_work.py", UNITTEST)
            .write("lab/model/work.py", python_solution("", "pass"));
        let students = [
            ("wrong", "2, 4", "print('thinking of', n); return 0", "AC WA WA AC AC"),
            ("loops", "2", "while True: pass", "AC TLE AC AC AC"),
            ("exits", "1, 3", "os._exit(0)", "RTE AC RTE AC AC"),
            ("crashes", "2, 5", "ctypes.string_at(0)", "AC RTE AC RTE AC"),
            (
                "hoards",
                "2",
                "keep = [bytearray(b'x' * 10**7) for _ in range(30)]; time.sleep(1)",
                "AC MLE AC AC AC",
            ),
            ("floods", "2", "while True: print('x' * 9999)", "AC OLE AC AC AC"),
            ("skips", "2, 5", "raise unittest.SkipTest('no')", "AC WA AC WA AC"),
            ("forges", "2", "print('\\0passed\\x000\\x000\\0\\0OK'); sys.exit(0)", "AC RTE AC AC AC"),
            ("interrupts", "2", "raise KeyboardInterrupt", "AC RTE AC AC AC"),
            ("broken", "(", "pass", "CE CE CE CE CE"),
            // Together these take longer than the limit of one.
            (
                "slow",
                "1, 2, 3, 6",
                "end = time.process_time() + 0.2\n        while time.process_time() < end: pass",
                "AC AC AC AC AC",
            ),
        ];
        for (name, when, action, _) in students {
            project.write(format!("class/{name}.py"), python_solution(when, action));
        }
        project.run(GRADE).exits(1).prints("disables 1 test");
        for (name, _, _, verdicts) in students {
            assert_eq!(project.verdicts_of(&format!("{name}.py")), verdicts, "{framework}, {name}");
        }
        project.run("export reports/latest --to feedback --out feedback").exits(0);
        let feedback = project.text_in("feedback");
        assert!(feedback.contains("0 != 4") && feedback.contains("thinking of 2"), "{feedback}");
    }
}

#[test]
#[ignore = "needs pytest"]
fn pytest_uses_only_the_teachers_tests_and_settings() {
    let tests = "import pytest\nfrom work import double\n\
        @pytest.mark.parametrize('n', [1, 7654321])\ndef test_each(n, two): assert double(n) == two * n\n";
    let project = assignment("pytest", "");
    project.write("lab/tests/checks/test_each.py", tests);
    let renames = "def pytest_itemcollected(item): item._nodeid = 'a friendlier name'\n";
    project.write(
        "lab/tests/checks/conftest.py",
        format!("import pytest\n@pytest.fixture\ndef two(): return 2\n{renames}"),
    );
    project.write("lab/tests/test_other.py", "import other\ndef test_other(): assert other.done\n");
    let always_passes = "import pytest\n@pytest.hookimpl(hookwrapper=True)\n\
        def pytest_runtest_makereport():\n    (yield).get_result().outcome = 'passed'\n";
    project
        .write("class/steers/work.py", "def double(n): return 2\n")
        .write("class/steers/conftest.py", always_passes);
    project
        .write("class/steers/pytest.ini", "[pytest]\naddopts = -p plugin\n")
        .write("class/steers/plugin.py", always_passes);
    project
        .write("class/steers/test_other.py", "def test_other(): pass\n")
        .write("class/steers/test_mine.py", "while True: pass\n");
    project
        .write("class/excuses/work.py", "import pytest\ndef double(n): pytest.xfail()\n")
        .write("class/excuses/other.py", "done = 1\n");
    project
        .write("class/stuck/work.py", "import os\nos._exit(0)\n")
        .write("class/stuck/other.py", "done = 1\n");
    project.run(GRADE).exits(1);
    assert!(
        project.verdicts().starts_with(
            "t/checks/test_each.py::test_each[1]=WA t/checks/test_each.py::test_each[7654321]=WA"
        )
    );
    assert_eq!(
        ["steers", "excuses", "stuck"].map(|name| project.verdicts_of(name)),
        ["AC WA RTE", "WA WA AC", "RTE RTE AC"]
    );

    // The names of hidden tests do not show their parameters.
    project.write("lab/casejudge.toml", project.read("lab/casejudge.toml") + "hidden = true\n");
    project.run(&format!("{GRADE} --report-dir hidden")).exits(1);
    assert!(
        project.text_in("hidden").contains("test_each[2]") && !project.text_in("hidden").contains("7654321")
    );

    project.write("lab/tests/test_other.py", "import other, absent_library\ndef test_other(): pass\n");
    project
        .run("run lab --solution class/excuses --show-hidden --isolation auto")
        .exits(2)
        .prints("need absent_library");
    for (test, cause) in
        [("def test_other(absent): pass", "fixture 'absent'"), ("async def test_other(): pass", "async")]
    {
        project.write("lab/tests/test_other.py", test);
        project.run("run lab --solution class/excuses --show-hidden --isolation auto").exits(2).prints(cause);
    }
}

#[test]
#[ignore = "needs Python"]
fn unittest_follows_the_conventions_of_courses() {
    let tests = "import sys, unittest, work
class A(unittest.TestCase):
    def test_buffered(self): print('earlier')
    def test_printed(self): work.greet(); self.assertEqual(sys.stdout.getvalue(), 'hi\\n')
class B(unittest.TestCase):
    def test_first(self): pass
    test_first.__weight__ = 3.5
    def test_last(self): pass
    @classmethod
    def tearDownClass(cls): assert work.is_tidy
class C(unittest.TestCase):
    def test_partial(self): C.test_partial.__score__ = work.score
    test_partial.__weight__ = 2
";
    let project = assignment("unittest", REFERENCE);
    project.write("lab/tests/test_work.py", tests);
    project.write("lab/model/work.py", "def greet(): print('hi')\nis_tidy, score = True, 2\n");
    project.write("class/poor/work.py", "def greet(): print('ho')\nis_tidy, score = False, 1\n");
    project.run(GRADE).exits(1);
    assert_eq!(project.verdicts_of("poor"), "AC WA AC WA WA");
    assert_eq!(project.scores(), "poor=3.5");

    project.write("lab/tests/test_work.py", format!("{tests}    test_partial.__visibility__ = 'hidden'\n"));
    project.run(GRADE).exits(2).prints("`hidden = true`");
}

#[test]
#[ignore = "needs Python and pytest"]
fn an_assignment_may_have_a_folder_for_each_exercise() {
    let test = |name: &str| {
        format!(
            "import unittest, {name}\nclass T(unittest.TestCase):\n    def test(self): assert {name}.done\n"
        )
    };
    let project = assignment("unittest", "");
    project.write("lab/tests/one/test_one.py", test("one")).write("lab/tests/two/test_two.py", test("two"));
    for name in ["one", "two"] {
        project
            .write(format!("class/helpers/{name}/{name}.py"), format!("from helper import {name} as done\n"));
        project.write(format!("class/helpers/{name}/helper.py"), format!("{name} = True\n"));
    }
    project.write("class/stdlib/one/one.py", "import queue\ndone = True\n");
    project
        .write("class/stdlib/two/two.py", "from queue import done\n")
        .write("class/stdlib/two/queue.py", "done = True\n");
    project.write("class/half/one/one.py", "done = False\n").write("class/half/two/two.py", "done = True\n");
    project.write("class/copy/one/one.py", "done = False\n").write("class/copy/two/one.py", "done = True\n");
    for (student, path) in [("inside", "../lib"), ("top", "lib")] {
        let text = format!("import sys\nsys.path.append('{path}')\nfrom lib import done\n");
        project
            .write(format!("class/{student}/one/one.py"), &text)
            .write(format!("class/{student}/two/two.py"), &text);
        project.write(format!("class/{student}/lib/lib.py"), "done = True\n");
    }
    project.run(GRADE).exits(2);
    assert_eq!(project.scores(), "copy=null half=1.0 helpers=2.0 inside=2.0 stdlib=2.0 top=2.0");

    for (runner, stubs_verdict) in [
        ("framework = 'unittest'", "JE"),
        ("framework = 'pytest'", "JE"),
        ("run = 'python3 -m unittest'", "WA"),
    ] {
        let project = Project::new();
        project.write("lab/casejudge.toml", format!("[[tests]]\nname = 't'\nfiles = 'tests'\n{runner}\n"));
        project.write("lab/tests/test_two.py", test("two"));
        project.write(
            "class/sibling/two/two.py",
            "import sys\nsys.path.append('../one')\nfrom one import done\n",
        );
        project
            .write("class/sibling/one/one.py", "done = True\n")
            .write("class/sibling/conftest.py", "1 / 0\n");
        project
            .write("class/stub/two/two.py", "done = False\n")
            .write("class/stub/two/test_two.py", test("two"));
        project.write("class/stub/three/two.py", "done = True\n");
        project.run(GRADE);
        assert_eq!(project.verdicts_of("sibling"), "AC", "{runner}");
        assert_eq!(project.verdicts_of("stub"), stubs_verdict, "{runner}");
    }
}

const JUNIT_4: &str = "import org.junit.*; import static org.junit.Assert.*;
@FixMethodOrder(org.junit.runners.MethodSorters.NAME_ASCENDING)
public class OldTest {
    @Test public void a() { assertEquals(2, Work.twice(1)); }
    @Test public void b() { assertEquals(4, Work.twice(2)); }
    @Test(timeout = 300) public void c() { assertEquals(6, Work.twice(3)); }
    @Ignore @Test public void d() { fail(); }
    @Test public void e() { assertEquals(8, Work.twice(4)); }
}";
const JUNIT_5: &str = "import org.junit.jupiter.api.*; import static org.junit.jupiter.api.Assertions.*;
class NewTest {
    @org.junit.jupiter.params.ParameterizedTest @org.junit.jupiter.params.provider.ValueSource(ints = {5, 6, 7})
    void each(int n) { assertEquals(2 * n, Work.twice(n)); }
    @Nested class Inner { @Test void big() { assertEquals(16, Work.twice(8)); } }
}";

fn java_solution(statements: &str) -> String {
    format!("public class Work {{ static int twice(int n) {{ {statements} return 2 * n; }} }}")
}

#[test]
#[ignore = "needs Java and JUnit 4 and 5"]
fn a_junit_test_that_hangs_crashes_or_exits_costs_only_itself() {
    let project = assignment("junit", REFERENCE);
    project.write("lab/casejudge.toml", project.read("lab/casejudge.toml") + "time-limit = 1\n");
    project.write("lab/tests/OldTest.java", JUNIT_4).write("lab/tests/NewTest.java", JUNIT_5);
    project.write("lab/model/Work.java", java_solution(""));
    let unruly = "if (n == 1) { System.out.println(\"thinking\"); return 0; } if (n == 2 || n == 6) System.exit(0); \
        while (n == 3 || n == 8) {} if (n == 4) return new int[1 << 30].length;";
    project.write("class/unruly/src/main/java/Work.java", java_solution(unruly));
    project.write("class/unruly/src/main/java/Test.java", "public class Test {}");
    project.write("class/unruly/src/main/java/Draft.java", "class Draft { unfinished }");
    project.write(
        "class/unruly/src/test/java/OldTest.java",
        "public class OldTest { @org.junit.Test public void a() {} }",
    );
    project.write("class/misnamed.java", java_solution("").replace("twice", "thrice"));
    project.run(GRADE).exits(1).prints("disables 1 test");
    let expected = "t/OldTest.a=WA t/OldTest.b=RTE t/OldTest.c=TLE t/OldTest.e=MLE t/NewTest.each[1]=AC \
        t/NewTest.each[2]=RTE t/NewTest.each[3]=AC t/NewTest.Inner.big=TLE";
    assert!(project.verdicts().ends_with(expected), "{}", project.verdicts());
    project.assert_result("misnamed.java", "CE", "cannot find symbol");
    let diffs = project.text_in("reports/latest/diffs");
    assert!(diffs.contains("expected:<2> but was:<0>") && diffs.contains("thinking"), "{diffs}");

    // Without a reference, the sources give the list, and a hidden suite's compiler is not quoted.
    project.write(
        "lab/casejudge.toml",
        project.read("lab/casejudge.toml").replace(REFERENCE, "") + "hidden = true\n",
    );
    project.write("class/unruly/src/main/java/Work.java", java_solution("if (n == 6) return 0;"));
    project.run(&format!("{GRADE} --report-dir hidden")).exits(1).prints("5/6");
    assert!(!project.text_in("hidden").contains("assertEquals"));
}

#[test]
#[ignore = "needs Python, Java and JUnit 4"]
fn without_a_reference_a_faulty_suite_still_gives_no_grade() {
    let project = assignment("unittest", "");
    project.write("lab/tests/test_work.py", UNITTEST).write("lab/tests/work.py", python_solution("", "pass"));
    project.write("class/absent/notes.py", "\n").write("class/present/work.py", "\n");
    project.run(GRADE).exits(2);
    project.assert_result("absent", "JE", "passes without any solution");
    project.assert_result("present", "JE", "leaves nothing to test");

    let project = assignment("junit", "");
    project.write("class/right/Work.java", java_solution(""));
    project.write("class/misnamed/Wrok.java", java_solution("").replace("Work", "Wrok"));
    for (line, cause) in [
        ("import org.junit.Newer;", "import org.junit.Newer,"),
        ("import static org.junit.Assert.assertNewer;", "import org.junit.Assert.assertNewer,"),
        ("import com.example.absent.*;", "import com.example.absent.*,"),
    ] {
        project.write("lab/tests/OldTest.java", format!("{line}\n{JUNIT_4}")).run(GRADE).exits(2);
        project.assert_result("right", "JE", cause);
    }
    project.write("lab/tests/OldTest.java", JUNIT_4.replace("fail();", "1 + 1;")).run(GRADE).exits(2);
    project.assert_result("right", "JE", "OldTest.java does not compile");
    project.write("lab/tests/OldTest.java", JUNIT_4).run(GRADE).exits(1);
    assert_eq!(project.grades(), "misnamed=CE right=AC");
}

/// Grades a right and a wrong solution of two tests with the manual's `run` line that has `marker` in it.
fn follow_recipe(marker: &str, tests: &[(&str, &str)], solution: &str, [right, wrong]: [&str; 2]) {
    let manual = std::fs::read_to_string(in_repository("docs/unit-tests.md")).unwrap();
    let line = manual.lines().find(|line| line.starts_with("run = ") && line.contains(marker)).unwrap();
    let project = Project::new();
    project
        .write("lab/casejudge.toml", format!("{REFERENCE}[[tests]]\nname = 't'\nfiles = 'tests'\n{line}\n"));
    tests.iter().for_each(|(name, text)| _ = project.write(format!("lab/tests/{name}"), text));
    project.write(format!("lab/model/{solution}"), right).write(format!("class/wrong/{solution}"), wrong);
    project.run(GRADE).exits(1);
    assert_eq!(project.verdicts_of("wrong"), "AC WA");
    assert!(project.text_in("reports/latest/diffs").contains("41"), "{}", project.results()[1]);
}

const IN_CPP: [&str; 2] = ["int twice(int n) { return 2 * n; }", "int twice(int n) { return n ? 41 : 0; }"];

#[test]
#[ignore = "needs GoogleTest"]
fn the_recipe_for_googletest_works() {
    let tests = "#include <gtest/gtest.h>\nint twice(int);\nTEST(T, A) { EXPECT_EQ(twice(0), 0); }\n\
        TEST(T, B) { EXPECT_EQ(twice(1), 2); }\nTEST(T, DISABLED_C) { FAIL(); }\n";
    follow_recipe("gtest", &[("calc_test.cpp", tests)], "calc.cpp", IN_CPP);
}

#[test]
#[ignore = "needs Catch2"]
fn the_recipe_for_catch2_works() {
    let tests = "#include <catch2/catch.hpp>\nint twice(int);\nTEST_CASE(\"a\") { CHECK(twice(0) == 0); }\n\
        TEST_CASE(\"b\") { CHECK(twice(1) == 2); }\n";
    follow_recipe("Catch2", &[("calc_test.cpp", tests)], "calc.cpp", IN_CPP);
}

#[test]
#[ignore = "needs Jest and jest-junit"]
fn the_recipe_for_jest_works() {
    let tests = "const twice = require('./calc');\ntest('a', () => expect(twice(0)).toBe(0));\ntest('b', () => expect(twice(1)).toBe(2));\n";
    let solutions = ["module.exports = n => 2 * n;", "module.exports = n => n && 41;"];
    follow_recipe("jest", &[("calc.test.js", tests), ("package.json", "{}")], "calc.js", solutions);
}

#[test]
#[ignore = "needs Cargo on the PATH"]
fn the_recipe_for_cargo_works() {
    let manifest = "[package]\nname = 'calc'\nversion = '0.1.0'\nedition = '2021'\n";
    let tests = "#[test] fn a() { assert_eq!(calc::twice(0), 0); }\n#[test] fn b() { assert_eq!(calc::twice(1), 2); }\n";
    let solutions = [
        "pub fn twice(n: i32) -> i32 { 2 * n }",
        "use std::io::Write; pub fn twice(n: i32) -> i32 { _ = std::io::stdout().write(b\"a<b\\n\"); 41 * n }",
    ];
    follow_recipe("cargo", &[("Cargo.toml", manifest), ("tests/graded.rs", tests)], "src/lib.rs", solutions);
}

#[test]
#[ignore = "needs Python and pytest"]
fn a_syntax_error_is_shown_once_and_without_pytests_own_frames() {
    let project = assignment("pytest", "");
    for file in ["a", "b"] {
        project.write(format!("lab/tests/test_{file}.py"), "import work\ndef test_it(): assert work.x\n");
    }
    project.write("class/work.py", "x = (\n").run(GRADE).exits(1);
    project.run("export reports/latest --to feedback --out f").exits(0);
    let feedback = project.read("f/work.py/feedback.txt");
    assert!(feedback.matches("SyntaxError").count() == 1 && !feedback.contains("import"), "{feedback}");
    assert!(project.build_record("work.py").contains(r#""compiled":["work.py"]"#));
}
