//! `index.html`, and the other pages. `tests/browser/pages.mjs` uses them as a reader does.

use serde_json::{Value, json};

use crate::oracles::dice::Dice;
use crate::support::{BOARD, MISSION, Project, SWAPPING_PLAN, in_repository, page_data};

/// Has a page made of results that no run gave.
fn publish(project: &Project, mut report: Value, folder: &str) {
    report["format"] = 1.into();
    report["complete"] = true.into();
    report["shard"] = json!({"index": 1, "count": 1, "cases": "1", "settings": "1"});
    project.write("given.json", report.to_string());
    assert!(matches!(project.run(&format!("merge given.json --report-dir {folder}")).code, Some(0 | 1)));
}

fn index_of(page: &str) -> Value {
    serde_json::from_str(&page_data(page)[0]).unwrap()
}

fn random_text(dice: &mut Dice, length: usize) -> String {
    (0..length).map(|_| char::from(b'a' + dice.below(26) as u8)).collect()
}

#[test]
#[ignore = "a long sweep"]
fn a_hundred_thousand_results_fit_in_five_megabytes_and_the_page_says_what_it_omits() {
    for (count, name_length, is_whole) in [(100_000, 20, true), (10_000, 600, false)] {
        let project = Project::new();
        let mut dice = Dice::new(1);
        let mut results = Vec::new();
        for number in 0..count {
            let mut result =
                json!({"case": random_text(&mut dice, name_length), "solution": "s", "verdict": "AC"});
            result["cpu_ms"] = (dice.below(1_000_000) as f64 / 1000.0).into();
            result["peak_kib"] = dice.below(100_000).into();
            // Last, so that only their urgency keeps them.
            if number >= count - 1000 {
                result["verdict"] = "WA".into();
                result["message"] = random_text(&mut dice, 4000).into();
            }
            results.push(result);
        }
        publish(&project, json!({"results": results}), "out");
        let page = project.read("out/index.html");
        assert!(page.len() < 5_000_000 && page.contains("results&#39; details"), "{}", page.len());
        let rows = index_of(&page)["results"].as_array().unwrap().clone();
        assert_eq!(rows.iter().filter(|row| row[2] == "WA").count(), 1000);
        assert_eq!(rows.len() == count, is_whole);
        assert_eq!(page.contains("results, passing ones first"), !is_whole);
    }
}

#[test]
fn the_page_says_when_groups_are_too_many_for_its_grades() {
    for (groups, is_told) in [(40, false), (41, true)] {
        let project = Project::new();
        for group in 0..groups {
            project.case(&format!("cases/{group}/1"), "", "");
        }
        project.write("a.sh", "").write("b.sh", "").run("--solution a.sh --solution b.sh").exits(0);
        let page = project.read("reports/latest/index.html");
        assert_eq!(page.contains("the grades for each group, where there are over 40 groups"), is_told);
    }
}

#[test]
fn the_page_has_a_hidden_case_only_for_the_teacher() {
    let project = Project::new();
    project
        .case("cases/closed/1", "INPUT", "ANSWER")
        .write("cases/casejudge.toml", "[groups.closed]\nhidden = true");
    for (flags, is_shown) in [("--show-hidden", true), ("", false)] {
        project.run(&format!("--command 'sh -c \"cat; exit 1\"' {flags}")).exits(1);
        let page = String::from_utf8(project.tree("reports/latest").remove("index.html").unwrap()).unwrap();
        for secret in ["INPUT", "ANSWER", "1.ans", "Do not hand it out"] {
            assert_eq!(page.contains(secret), is_shown, "{secret}");
        }
    }
}

#[test]
fn a_crash_has_the_answer_beside_it_and_a_part_of_the_points_is_marked() {
    let project = Project::new();
    project.case("cases/crash", "exit 1", "wanted\n").case("cases/full", "echo 1", "").case(
        "cases/half",
        "echo 0.5",
        "",
    );
    project.case("cases/none", "echo 0", "").write("check.sh", "echo \"points $(cat \"$2\")\" >&2; exit 7\n");
    project.run("--command sh --checker testlib:check.sh").exits(1);
    let evidence = project.result("crash")["evidence"].clone();
    assert_eq!(evidence["expected"]["lines"], json!(["wanted"]));
    assert_eq!(evidence["answer_file"], "cases/crash.ans");
    let partial: Vec<bool> = project.results().iter().map(|result| result["partial"] == true).collect();
    assert_eq!(partial, [false, false, true, false]);
}

/// Four regressions among thirty known failures, and a case that is gone.
fn gate_page(project: &Project) {
    let long_board = std::fs::read(in_repository("cases/rush-hour/edge/exactly-11-steps.in")).unwrap();
    project.case("cases/rush-hour/board", BOARD, "6\n").case("cases/rush-hour/long", long_board, "-1\n");
    project.write("cases/gentlebots/exchange.in", MISSION).case("cases/gone", "", "");
    project.case("cases/text/<b>words", "", "one two three\nsame\n");
    for number in 1..=30 {
        project.case(&format!("cases/known/{number}"), "", "never written");
    }
    for (case, old, new) in [
        ("rush-hour/board", "6", "7"),
        ("rush-hour/long", "-1", "11"),
        ("text/<b>words", "one two three\nsame", "one </script><img> three\nsame"),
        ("gentlebots/exchange", include_str!("../../cases/gentlebots/sample/3.ans"), SWAPPING_PLAN),
    ] {
        project.write(format!("old/{case}.out"), old).write(format!("new/{case}.out"), new);
    }
    project.run("--outputs old --report-dir base").exits(1);
    project.shell("rm cases/gone.*").exits(0);
    for _ in 0..2 {
        project.run("--outputs new --baseline base --report-dir gate").exits(1);
    }
}

/// Forty students. A third are right, a third get half of one case, and a third crash on two.
fn class_pages(project: &Project) {
    let long_input: String = (1..=100).map(|line| format!("{line}\n")).collect();
    project.case("task/easy/1", "0\n", "2\n").case("task/hard/1", long_input, "2\n").case(
        "task/hard/2",
        "2\n",
        "2\n",
    );
    project.write("task/check.sh", "echo \"points $(cat \"$2\")\" >&2; exit 7\n");
    let groups = "[groups.easy]\npoints = 40\n[groups.hard]\npoints = 60\n";
    project.write("task/casejudge.toml", format!("checker = 'testlib:check.sh'\n{groups}"));
    let kinds = ["echo 1", "read n; [ $n = 1 ] && echo 0.5 || echo 1", "read n; echo 1; exit $n"];
    for student in 0..39 {
        project.write(format!("students/student{student}.sh"), kinds[student % 3]);
    }
    project.write("students/broken.c", "int main(void) { return undeclared_name; }");
    project.run("task --submissions students --report-dir class").exits(1);
    project.run("export class --to feedback --out feedback").exits(0);
}

/// A class without points, on two problems. One student is not judged, one is regraded, and one has a penalty.
fn term_pages(project: &Project) {
    let lines: String = (1..=30).map(|line| format!("{line}\n")).collect();
    project.case("lab/add/easy/1", "1\n", "1\n").case("lab/add/hard/1", lines, "-7\nend\n");
    project.write("lab/add/hard/1.args", "-v").write("lab/add/hard/1.files/data.txt", "in the file\n");
    project.case("lab/echo/1", "3\n", "3\n").case("lab/echo/2", "4\n", "4\n");
    project.write("lab/add/casejudge.toml", "entry = 'p1'").write("lab/echo/casejudge.toml", "entry = 'p2'");
    project.write("term/zero/p1.sh", "echo 7; echo end").write("term/zero/p2.sh", "");
    project.write("term/again/p1.sh", "").write("term/again/p2.sh", "cat");
    project
        .write("term/unbuilt/p1.c", "int main(void) { return undeclared_name; }")
        .write("term/unjudged.rar", "");
    project.write("term/late/p1.sh", "cat").write("term/late/p2.sh", "cat");
    project.write("decisions.csv", "student,penalty,comment\nlate,50,Two days late");
    let grade = "run lab --submissions term --adjustments decisions.csv --report-dir term-report";
    project.run(grade).exits(2);
    project.write("term/again/p1.sh", "cat").run(&format!("{grade} --only again")).exits(1);
    project.run("export term-report --to feedback --out term-feedback").exits(0);
}

fn package_page(project: &Project) {
    for problem in ["first", "second"] {
        project.write(format!("contest/{problem}/problem.yaml"), "name: A\n");
        project.case(&format!("contest/{problem}/data/secret/1"), "", "1\n");
        project.write(format!("contest/{problem}/submissions/accepted/a.sh"), "echo 1");
        project.write(format!("contest/{problem}/submissions/wrong_answer/b.sh"), "echo 2");
    }
    project.write("contest/second/submissions/wrong_answer/right.sh", "echo 1");
    project.run("contest --time-limit 2s --report-dir package").exits(1);

    // No submission is fast enough for this margin.
    project.write("lazy/problem.yaml", "name: A\nlimits: {time_multiplier: 100000}\n");
    for name in ["sample/1", "secret/1", "secret/2"] {
        project.case(&format!("lazy/data/{name}"), name, "1\n");
    }
    project.write("lazy/submissions/accepted/a.sh", "echo 1");
    project.write("lazy/submissions/run_time_error/b.sh", "exit 1");
    project.run("lazy --lazy -j 1 --time-limit 2s --report-dir lazy-package").exits(0);
}

fn page_of_marks(project: &Project) {
    let results = json!([
        {"case": "flaky", "solution": "a", "verdict": "WA", "flaky": true},
        {"case": "reused", "solution": "a", "verdict": "AC", "reused": true},
        {"case": "slow", "solution": "a", "verdict": "AC", "cpu_ms": 150},
    ]);
    let slowdown = json!({"case": "slow", "solution": "a", "finding": "slower", "measure": "cpu",
        "old_ms": 100, "new_ms": 150, "ratio": 1.5, "interval": [1.4, 1.6], "runs": 5});
    publish(
        project,
        json!({"results": results, "speed": {"percent": 10, "is_gate": true, "cases": [slowdown]}}),
        "marks",
    );
}

fn page_of_a_large_class(project: &Project) {
    let mut results = Vec::new();
    let mut solutions = Vec::new();
    for student in 0..40 {
        let name = format!("student-{student}");
        for case in 0..500 {
            let mut result = json!({"case": format!("case-{case}"), "solution": name, "verdict": "AC"});
            if (case + 1) * (student + 1) % 100 == 0 {
                result["verdict"] = "WA".into();
                result["message"] = "line 3 is wrong".into();
            }
            result["position"] = results.len().into();
            results.push(result);
        }
        solutions.push(json!({"name": name}));
    }
    publish(
        project,
        json!({"solutions": solutions, "results": results, "groups": [{"cases": 500, "case_points": 1}]}),
        "large",
    );
}

fn page_of_holes(project: &Project) {
    project.case("set/1", "5\n", "small\n").case("set/2", "70\n", "large\n");
    project.write("size.py", "# <b>\nprint('large' if int(input()) >= 10 else 'small')\n");
    project.write("near.sh", "echo $(($1 % 4 + 8))\n");
    project
        .run("strength set --reference size.py --generator near.sh --count 20 --report-dir strength")
        .exits(1);
}

#[test]
#[ignore = "needs Chromium, Firefox, Python, and `npm ci` in tests/browser"]
fn the_pages_work_in_two_browsers_in_light_and_dark() {
    let project = Project::new();
    for make in [
        gate_page,
        class_pages,
        term_pages,
        package_page,
        page_of_marks,
        page_of_a_large_class,
        page_of_holes,
    ] {
        make(&project);
    }
    let script = in_repository("tests/browser/pages.mjs");
    // Each browser and each colour scheme gets every test, and the other two pairings get the first.
    let first = "--test-name-pattern=^regressions";
    for (only, visitor) in
        [("", "chromium light"), ("", "firefox dark"), (first, "chromium dark"), (first, "firefox light")]
    {
        project.shell(&format!("node {only} '{}' {visitor}", script.display())).exits(0);
    }
}
