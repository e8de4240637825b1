//! A class of 300 graded with unit tests, beside the framework run directly for each student.

use std::process::Stdio;

use rayon::prelude::*;

use crate::Options;
use crate::measure::{Bench, CASEJUDGE, Target, race, row};

const STUDENTS: usize = 300;
const TESTS: usize = 20;

struct Framework {
    name: &'static str,
    /// The solution's file and its source, in which `SUM` stands for the student's own expression.
    solution: (&'static str, &'static str),
    /// The teacher's file and its source, in which `TESTS` stands for all the tests.
    tests: (&'static str, &'static str),
    /// One test, in which `#` stands for its number.
    test: &'static str,
    /// The commands that a teacher's script would run.
    commands: &'static [&'static str],
    rounds: usize,
}

const PYTHON_SOLUTION: (&str, &str) = ("work.py", "def add(a, b):\n    return SUM\n");
const JARS: &str = "/usr/share/java/junit4.jar:/usr/share/java/hamcrest.jar:.";
const FRAMEWORKS: [Framework; 3] = [
    Framework {
        name: "unittest",
        solution: PYTHON_SOLUTION,
        tests: (
            "test_work.py",
            "import unittest\nfrom work import add\nclass Sums(unittest.TestCase):\nTESTS",
        ),
        test: "    def test_#(self): self.assertEqual(add(#, 7), # + 7)\n",
        commands: &["PYTHON -B -m unittest"],
        rounds: 3,
    },
    Framework {
        name: "pytest",
        solution: PYTHON_SOLUTION,
        tests: ("test_work.py", "from work import add\nTESTS"),
        test: "def test_#(): assert add(#, 7) == # + 7\n",
        commands: &["PYTHON -m pytest -p no:cacheprovider"],
        rounds: 1,
    },
    Framework {
        name: "junit",
        solution: ("Work.java", "class Work { static int add(int a, int b) { return SUM; } }"),
        tests: ("WorkTest.java", "public class WorkTest {\nTESTS}"),
        test: "@org.junit.Test public void test#() { org.junit.Assert.assertEquals(# + 7, Work.add(#, 7)); }\n",
        commands: &[
            "javac -cp JARS Work.java WorkTest.java",
            "java -cp JARS org.junit.runner.JUnitCore WorkTest",
        ],
        rounds: 1,
    },
];

/// One student in 7 fails the odd-numbered tests.
fn is_wrong(student: usize) -> bool {
    student % 7 == 6
}

pub fn run(bench: &Bench, _: &Options) {
    // A version manager's shim would be started for each run of the baseline, and is not by casejudge.
    let python = bench.run("python3", "-c 'import sys; print(sys.executable)'", "");
    let pool = rayon::ThreadPoolBuilder::new().num_threads(2).build().unwrap();
    for framework in &FRAMEWORKS {
        write_class(bench, framework);
        let name = framework.name;
        let directly = || {
            let grade = |student| run_directly(bench, framework, student, python.trim());
            pool.install(|| (0..STUDENTS).into_par_iter().with_max_len(1).for_each(grade));
        };
        let judged = || {
            bench.empty("cache");
            bench.empty("reports");
            let arguments = format!("run {name}/lab --submissions {name}/class -j 2 --isolation required");
            let printed = bench.command(CASEJUDGE, &arguments).output().unwrap().stdout;
            let printed = String::from_utf8_lossy(&printed);
            assert!(printed.contains("6000 results: 5580 AC, 420 WA in"), "{printed}");
        };
        let times = race(framework.rounds, &[&directly, &judged]);
        let work = format!("300 students, 20 tests, `{name}`, empty cache");
        row(&work, times[1], ("The framework alone", times[0]), Target::AtMostTimes(1.1));
    }
}

fn write_class(bench: &Bench, framework: &Framework) {
    let Framework { name, solution: (file, source), tests: (test_file, frame), .. } = *framework;
    let tests: String = (0..TESTS).map(|number| framework.test.replace('#', &number.to_string())).collect();
    let tests = frame.replace("TESTS", &tests);
    let settings =
        format!("reference = 'model'\n[[tests]]\nname = 't'\nfiles = 'tests'\nframework = '{name}'\n");
    bench.write(&format!("{name}/lab/casejudge.toml"), settings);
    bench.write(&format!("{name}/lab/tests/{test_file}"), &tests);
    bench.write(&format!("{name}/lab/model/{file}"), source.replace("SUM", "a + b"));
    for student in 0..STUDENTS {
        let error = if is_wrong(student) { "a % 2" } else { "0" };
        let source = source.replace("SUM", &format!("a + b + {error} + {student} * 0"));
        bench.write(&format!("{name}/class/{student}/{file}"), &source);
        bench.write(&format!("{name}/alone/{student}/{file}"), &source);
        bench.write(&format!("{name}/alone/{student}/{test_file}"), &tests);
    }
}

fn run_directly(bench: &Bench, framework: &Framework, student: usize, python: &str) {
    let has_passed = framework.commands.iter().all(|line| {
        let line = line.replace("PYTHON", python).replace("JARS", JARS);
        let (program, arguments) = line.split_once(' ').unwrap();
        let mut command = bench.command(program, arguments);
        command.current_dir(bench.path(&format!("{}/alone/{student}", framework.name)));
        command.stdout(Stdio::null()).stderr(Stdio::null()).status().unwrap().success()
    });
    assert_eq!(has_passed, !is_wrong(student), "{}, student {student}", framework.name);
}
