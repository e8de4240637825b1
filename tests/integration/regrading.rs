//! Judging some students of a class again.

use serde_json::Value;

use crate::support::{CommandOutput, Project, can_isolate, sum_project, zip_of};

const RIGHT: &str = "read a b; echo $((a + b))\n";

fn download(second: (&str, &str)) -> Vec<u8> {
    zip_of(&[("a_1_11_sum.sh", "echo 3\n"), second, ("c_3_13_sum.c", "broken\n")])
}

/// The report without what differs from run to run, and the diffs.
fn outcome(project: &Project) -> (Value, String) {
    let mut report = project.report();
    for result in report["results"].as_array_mut().unwrap() {
        result.as_object_mut().unwrap().retain(|key, _| !["cpu_ms", "wall_ms", "peak_kib"].contains(&&**key));
    }
    for solution in report["solutions"].as_array_mut().unwrap() {
        solution.as_object_mut().unwrap().remove("regraded");
    }
    report.as_object_mut().unwrap().remove("notes");
    (report, project.text_in("reports/latest/diffs"))
}

#[test]
fn a_regrade_leaves_the_report_of_a_whole_run() {
    let project = sum_project();
    let resubmission = ("b_LATE_2_14_sum-1.sh", RIGHT);
    project.write("new.zip", download(resubmission)).run("--submissions new.zip").exits(1);
    let whole = outcome(&project);

    project
        .write("old.zip", download(("b_2_12_sum.sh", "echo 0\n")))
        .write("late.zip", zip_of(&[resubmission]));
    for regrade in ["--submissions new.zip --only b", "--submissions late.zip --only 2"] {
        project.run("--submissions old.zip").exits(1);
        project.run(regrade).exits(0).prints("2 fixed").prints("keeps the grades of 2 other students");
        assert_eq!(outcome(&project), whole, "{regrade}");
    }
    project
        .write("more.zip", zip_of(&[("d_4_15_sum.sh", RIGHT)]))
        .run("--submissions more.zip --only '*'")
        .exits(0);
    assert_eq!(project.scores(), "a_1=1.0 b_2=2.0 c_3=0.0 d_4=2.0");
    project.run("--submissions late.zip").exits(0).prints("The class's report was copied to");
}

/// A class of three that has been judged.
fn graded_class() -> Project {
    let project = sum_project();
    project.write("class.zip", download(("b_2_12_sum.sh", RIGHT))).run("--submissions class.zip").exits(1);
    project
}

#[test]
fn a_regrade_that_would_differ_from_a_whole_run_is_refused() {
    for (change, flags, cause) in [
        ("echo 4 > cases/1.ans", "", "the cases, the settings"),
        ("echo \"checker = 'tokens'\" > cases/casejudge.toml", "", "the cases, the settings"),
        ("", "--time-limit 5s", "the cases, the settings"),
        ("", "--filter 1", "left cases out"),
        ("", "--only c --fail-fast", "--fail-fast skipped"),
        ("truncate -s -40 reports/latest/report.json", "", "cannot be read"),
        ("sed -i 's/\"format\":1/\"format\":9/' reports/latest/report.json", "", "newer than"),
    ] {
        let project = graded_class();
        project.shell(change).exits(0);
        let before = project.text_in("reports");
        project.run(&format!("--submissions class.zip --only a {flags}")).exits(2).prints_on_stderr(cause);
        assert_eq!(project.text_in("reports"), before, "{change}{flags}");
    }
}

#[test]
fn a_regrade_is_refused_once_the_checkers_data_has_changed() {
    let project = sum_project();
    if !can_isolate(&project) {
        return;
    }
    project
        .write("check.sh", format!("exit $(cat {})\n", project.path("code").display()))
        .write("code", "42");
    let run = "--submissions class.zip --checker icpc:check.sh";
    project.write("class.zip", download(("b_2_12_sum.sh", RIGHT))).run(run).exits(1);
    project.run(&format!("{run} --only a")).exits(0);
    project.write("code", "43").run(&format!("{run} --only a")).exits(2).prints_on_stderr("code has changed");
}

#[test]
fn only_a_whole_run_of_the_class_replaces_its_grades() {
    for (change, line, is_copied) in [
        ("", "--submissions class.zip", false),
        ("echo 4 > cases/1.ans", "--submissions class.zip --time-limit 5s", false),
        ("", "--command true", true),
        ("", "--submissions class.zip --filter 1", true),
        ("", "--submissions class.zip --fail-fast", true),
        ("cp -r cases next; echo 4 > next/1.ans", "next --submissions class.zip", true),
        ("cp -r cases next; echo 4 > next/1.ans", "next --submissions class.zip --only a", true),
        ("echo 4 | tee cases/1.ans > cases/2.ans", "--submissions class.zip", true),
        (
            "mkdir next; echo 'echo 1' > next/a_1_31_b.sh; cp next/a_1_31_b.sh next/b_2_32_b.sh; cp next/a_1_31_b.sh next/c_3_33_b.sh",
            "--submissions next --checker tokens",
            true,
        ),
        ("echo > reports/latest/report.json", "--submissions class.zip", true),
        ("echo by hand >> reports/latest/grades.csv", "--submissions class.zip --only a", true),
    ] {
        let project = graded_class();
        project.shell(change).exits(0);
        let sheet = project.read("reports/latest/grades.csv");
        let ran = project.run(line).exits(1);
        assert_eq!(ran.stdout.contains("was copied to reports/latest-1."), is_copied, "{change}: {line}");
        assert_eq!(project.path("reports/latest-1").exists(), is_copied);
        assert!(!is_copied || project.read("reports/latest-1/grades.csv") == sheet);
    }
}

#[test]
fn a_report_that_was_moved_can_be_regraded_where_it_is() {
    let project = graded_class();
    project.run("--command true").exits(1);
    let regrade = "--submissions class.zip --only b --report-dir reports/latest-1";
    project.run(regrade).exits(0).prints("keeps the grades of 2 other students");
}

#[test]
fn two_regrades_at_once_both_count() {
    let project = graded_class();
    let slow = format!("sleep 0.3; {RIGHT}");
    project.write("late.zip", zip_of(&[("a_1_21_sum.sh", &slow), ("c_3_23_sum.sh", &slow)]));
    let start = |name| project.judge(&format!("--submissions late.zip --only {name}")).spawn().unwrap();
    for child in ["a", "c"].map(start) {
        CommandOutput::finish(child).exits(0);
    }
    assert_eq!(project.scores(), "a_1=2.0 b_2=2.0 c_3=2.0");
}

#[test]
fn a_student_judged_alone_gets_nothing_from_a_classmate() {
    let project = sum_project();
    if can_isolate(&project) {
        project
            .write("class/a.sh", RIGHT)
            .write("class/b.sh", ". ./a.sh\n")
            .run("--submissions class")
            .exits(1);
        project.run("--submissions class --only b.sh").exits(1);
        assert_eq!(project.scores(), "a.sh=2.0 b.sh=0.0");
    }
}

#[test]
fn the_teachers_view_does_not_outlive_its_run() {
    let project = sum_project();
    project
        .case("cases/secret/1", "0 0\n", "TOPSECRET\n")
        .write("cases/casejudge.toml", "groups.secret.hidden = true");
    project.write("class.zip", download(("b_2_12_sum.sh", RIGHT)));
    project.run("--submissions class.zip --show-hidden").exits(1).prints("TOPSECRET");
    assert!(project.text_in("reports/latest/diffs").contains("TOPSECRET"));
    project.run("--submissions class.zip --only b").exits(1);
    assert_eq!(project.scores(), "a_1=1.0 b_2=2.0 c_3=0.0");
    assert!(!project.text_in("reports/latest").contains("TOPSECRET"));
}

#[test]
fn a_compile_error_is_reused_only_while_nothing_could_fix_it() {
    let project = sum_project();
    if !can_isolate(&project) {
        return;
    }
    project.write(
        "class/typo/main.c",
        "#define OWN \"value.h\"\n#include OWN\nint main(void) { return value; }\n",
    );
    project.write("class/lacking.c", "#include <absent.h>\n").write("class/typo/value.h", "");
    let mut logs = Vec::new();
    for (flags, reused) in [("--reuse", 0), ("--reuse", 2), ("", 0)] {
        project.run(&format!("--submissions class {flags}")).exits(1);
        assert_eq!(project.reused(), reused, "{flags}");
        logs.push(project.text_in("reports/latest/diffs"));
    }
    assert_eq!(logs[0], logs[1]);
    project.write("class/typo/value.h", "int value;\n").run("--submissions class --reuse").exits(1);
    assert_eq!(project.grades(), "lacking.c=CE typo=WA");
}

#[test]
fn a_few_late_students_are_known_by_the_logins_of_the_class() {
    let project = sum_project();
    let logins = || {
        let solutions = project.report()["solutions"].as_array().unwrap().clone();
        solutions
            .iter()
            .map(|solution| solution["student"]["id"].as_str().unwrap())
            .collect::<Vec<_>>()
            .join(" ")
    };
    for clone in ["first/lab-a", "first/lab-c", "late/lab-b-a", "late/lab-b-c"] {
        project.write(format!("{clone}/sum.sh"), RIGHT).write(format!("{clone}/.git/HEAD"), "");
    }
    for commands in [&["first", "late --only '*'"][..], &["first --submissions late"]] {
        for flags in commands {
            project.run(&format!("--submissions {flags}")).exits(0);
        }
        assert_eq!(logins(), "a c b-a b-c");
    }

    let attempt = |login: &str, day: u8| format!("Lab_{login}_attempt_2026-01-0{day}-10-00-00_sum.sh");
    project.write("first.zip", zip_of(&[(attempt("a", 1), RIGHT), (attempt("b_a", 1), RIGHT)]));
    project
        .write("late.zip", zip_of(&[(attempt("b_a", 2), "echo 3")]))
        .run("--submissions first.zip")
        .exits(0);
    project.run("--submissions late.zip --only '*'").exits(1);
    assert_eq!([logins(), project.scores()], ["a b_a", "Lab_a=2.0 Lab_b_a=1.0"]);
    project
        .run("--submissions first.zip --only b_a")
        .exits(2)
        .prints_on_stderr("has a later attempt of Lab_b_a");
    assert_eq!(project.scores(), "Lab_a=2.0 Lab_b_a=1.0");
    project.run("--submissions first.zip").exits(0).prints("has later attempts than this run, was copied to");
}
