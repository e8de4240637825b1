//! Suites of unit tests: `[[tests]]` with `run` lines, which need only a shell, and how their results are used.
//!
//! `test_frameworks.rs` has the built-in frameworks and the recipes for others.

use crate::support::{Project, can_isolate, page_data};

/// A tiny framework. It calls `add` from `work.sh` on each line of `checks.txt`, and writes JUnit XML.
const FRAMEWORK: &str = r#". ./work.sh
echo '<testsuite>'
while read -r name a b sum; do
    got=$(add "$a" "$b")
    echo "<testcase classname='sums' name='$name'>"
    [ "$got" = "$sum" ] || echo "<failure message='expected $sum, got $got'/>"
    echo '</testcase>'
done < checks.txt
echo '</testsuite>'
"#;
const RIGHT: &str = "add() { echo $(($1 + $2)); }\n";
const WRAPS_AT_100: &str = "add() { echo $((($1 + $2) % 100)); }\n";
const SECRET: &str = "7654321";

/// Creates an assignment with a visible suite of three tests and a hidden one of one, and a class of two.
fn assignment(more_settings: &str) -> Project {
    let project = Project::new();
    let suite = |name: &str| {
        format!("[[tests]]\nname = '{name}'\nfiles = '{name}'\nrun = 'sh check.sh > {{report}}'\n")
    };
    let (open, secret) = (suite("open"), suite("secret"));
    project.write(
        "lab/casejudge.toml",
        format!("reference = 'model'\n{open}points = 10\nweights = {{ '*large' = 3 }}\n{secret}points = 5\nhidden = true\n{more_settings}"),
    );
    project
        .write("lab/open/check.sh", FRAMEWORK)
        .write("lab/open/checks.txt", "small 1 2 3\nzero 0 0 0\nlarge 90 20 110\n");
    project
        .write("lab/secret/check.sh", FRAMEWORK)
        .write("lab/secret/checks.txt", format!("huge {SECRET} 0 {SECRET}\n"));
    project
        .write("lab/model/work.sh", RIGHT)
        .write("class/right/work.sh", RIGHT)
        .write("class/wraps/work.sh", WRAPS_AT_100);
    project
}

const GRADE: &str = "run lab --submissions class --isolation auto";

#[test]
fn each_test_is_a_result_with_its_share_of_the_points() {
    let project = assignment("[[tests]]\nname = 'style'\nrun = '! grep -n % *.sh'\npoints = 1\n");
    project.run(GRADE).exits(1);
    assert_eq!(project.scores(), "right=16.0 wraps=4.0");
    assert_eq!(project.verdicts_of("wraps"), "AC AC WA WA WA");
    assert!(
        project.verdicts().starts_with(
            "open/sums.small=AC open/sums.zero=AC open/sums.large=AC secret/sums.huge=AC style=AC"
        )
    );

    project.run("export reports/latest --to feedback --out feedback").exits(0);
    let feedback = project.read("feedback/wraps/feedback.txt");
    assert!(feedback.contains("expected 110, got 10") && feedback.contains("1:add()"), "{feedback}");
    assert!(![project.text_in("reports"), project.text_in("feedback")].concat().contains(SECRET));

    project.run("run lab --solution class/wraps --isolation auto").exits(1);
    let page = page_data(&project.read("reports/latest/index.html")).concat();
    assert!(page.contains("expected 110") && !page.contains(r#""inputFile":{"#), "{page}");
    project.run("export reports/latest --to gradescope --out results.json").exits(0);
    let tests = project.json("results.json")["tests"].clone();
    assert_eq!(
        crate::support::summarise(&tests, "score", "max_score"),
        "2.0=2.0 2.0=2.0 0.0=6.0 0.0=5.0 0.0=1.0"
    );
    let refused = project.run("accept");
    assert!([refused.stdout, refused.stderr].concat().contains("it is a unit test"));
}

#[test]
fn suites_share_an_assignment_with_ordinary_cases() {
    let project = assignment("[groups.io]\npoints = 2\n");
    // A suite's data is no case, whatever it is called.
    project.case("lab/io/1", "", "hello\n").write("lab/open/data/sample.in", "1\n");
    project.write("class/right/work.sh", format!("{RIGHT}[ \"$0\" = check.sh ] || echo hello\n"));
    project.run(GRADE).exits(1);
    assert_eq!(project.scores(), "right=17.0 wraps=4.0");
}

#[test]
fn nobody_is_graded_if_the_reference_fails() {
    let project = assignment("");
    project.write("lab/model/work.sh", WRAPS_AT_100);
    let ran = project.run(GRADE).exits(2);
    let said = [ran.stdout, ran.stderr].concat();
    assert!(said.contains("fails sums.large") && said.contains("expected 110, got 10"), "{said}");
    assert!(said.contains("fails sums.huge") && !said.contains(SECRET), "{said}");
    assert_eq!(project.scores(), "right=null wraps=null");
    project.run("validate lab").exits(2).prints("fails sums.large");
    project.run("validate lab --reference class/right").exits(0);
    project.run("strength lab --reference class/right").exits(2).prints_on_stderr("measures only cases");
}

#[test]
fn a_failure_outside_the_list_leaves_no_full_marks() {
    let project = assignment("");
    project.write("class/right/work.sh", format!("{RIGHT}trap 'exit 3' EXIT\n"));
    let unlisted = "<testcase name='teardown'><failure/></testcase>";
    project.write(
        "class/wraps/work.sh",
        format!(
            "add() {{ echo $(($1 + $2)); }}\nread() {{ command read \"$@\" || ! echo \"{unlisted}\"; }}\n"
        ),
    );
    project.run(GRADE).exits(1);
    assert_eq!(["right", "wraps"].map(|name| project.verdicts_of(name)), ["AC AC RTE RTE", "AC AC WA WA"]);
}

#[test]
fn a_mistake_in_the_settings_is_named() {
    let suite = "[[tests]]\nname = 'open'\nfiles = 'open'\n";
    let line = "run = 'sh check.sh > {report}'\n";
    let project = assignment("");
    for (settings, message) in [
        (format!("{suite}{line}"), "needs a `reference`"),
        (suite.into(), "needs a `framework` or a `run` line"),
        (format!("{suite}framework = 'jest'"), "give a `run` line"),
        (format!("{suite}framework = 'junit'"), "none of its files holds a test"),
        (format!("{suite}{line}{suite}{line}"), "the name of another suite"),
        (
            format!("{suite}{line}{}{line}hidden = true", suite.replace("name = 'open'", "name = 'b'")),
            "the same files",
        ),
        (format!("reference = 'model'\n{suite}{line}weights = {{ lrage = 2 }}"), "no such test"),
        (format!("reference = 'model'\n{suite}run = 'echo \"<a/>\" > {{report}}'"), "has no tests"),
        (format!("reference = 'model'\n{suite}run = 'true {{report}}'"), "wrote no report"),
        ("[[tests]]\nname = 'style'\nrun = 'absent-linter .'".into(), "need absent-linter"),
        ("[[tests]]\nname = 'style'\nrun = '! grepp goto .'".into(), "grepp"),
    ] {
        let ran = project.write("lab/casejudge.toml", &settings).run(GRADE).exits(2);
        assert!(
            [&*ran.stdout, &ran.stderr].concat().contains(message),
            "{settings}\n{}{}",
            ran.stdout,
            ran.stderr
        );
    }
    project
        .write("lab/casejudge.toml", format!("reference = 'model'\n{suite}{line}"))
        .write("lab/open/work.sh", RIGHT);
    project.run(GRADE).exits(2).prints("would replace every student's");
}

#[test]
fn only_the_teachers_files_and_the_listed_tests_count() {
    let project = assignment("");
    if !can_isolate(&project) {
        return;
    }
    project.write("class/wraps/checks.txt", "small 1 1 2\nzero 1 1 2\nlarge 1 1 2\n");
    project.write("class/quits/work.sh", "echo '<testsuite><testcase name=\"mine\"/></testsuite>'; exit 0\n");
    project.write("class/cut/work.sh", "echo '<testsuite>'; exit 0\n");
    let hidden = project.path("lab/secret/checks.txt");
    let spy = format!(
        "add() {{ cat {} ../*/checks.txt $(find {} -name checks.txt) | tr -dc 0-9; }} 2> /dev/null\n",
        hidden.display(),
        project.cache().display()
    );
    project.write("class/spy/work.sh", spy);
    project.run(GRADE).exits(1);
    assert_eq!(project.scores(), "cut=0.0 quits=0.0 right=15.0 spy=0.0 wraps=4.0");
    project.assert_result("quits", "RTE", "gave this test no result");
    project.assert_result("cut", "RTE", "is not XML");
    project.assert_result("spy", "WA", "got 12300");
    assert!(!project.text_in("reports").contains(SECRET));
}

#[test]
fn the_suite_finds_the_work_wherever_it_is_or_asks() {
    let project = assignment("");
    project.write("class/nested/repository/lab 1/work.sh", RIGHT).write("class/renamed/Work (1).sh", RIGHT);
    project.write("class/backup/work.sh", RIGHT).write("class/backup/old/work.sh", WRAPS_AT_100);
    project.write("class/starter/work.sh", WRAPS_AT_100).write("class/starter/final/work.sh", RIGHT);
    project.write("class/versions/work.sh", WRAPS_AT_100).write("class/versions/work_final.sh", RIGHT);
    project.run(GRADE).exits(2);
    assert_eq!(
        project.scores(),
        "backup=15.0 nested=15.0 renamed=15.0 right=15.0 starter=null versions=null wraps=4.0"
    );
    project.assert_result("starter", "JE", "work.sh (passes 2 of 3), final/work.sh (passes 3 of 3)");
    project.run("run lab --solution class/starter --entry final --isolation auto").exits(0);
}

#[test]
fn partial_and_repeated_runs_agree_with_a_whole_one() {
    let project = assignment("");
    if !can_isolate(&project) {
        return;
    }
    project.run(&format!("{GRADE} --reuse --save-baseline base.json")).exits(1);
    let whole = project.verdicts();
    project.run(&format!("{GRADE} --reuse --baseline base.json")).exits(0);
    assert_eq!((project.reused(), project.verdicts()), (8, whole.clone()));
    project.run(&format!("{GRADE} --lazy")).exits(1);
    assert_eq!(project.scores(), "right=15.0 wraps=4.0");
    project.run(&format!("{GRADE} --filter '*.large' --report-dir part")).exits(1);
    assert_eq!(project.json("part/report.json")["results"].as_array().unwrap().len(), 2);
    for shard in 1..=2 {
        project.run(&format!("{GRADE} --shard {shard}/2 --report-dir shard{shard}"));
    }
    project.run("merge shard1 shard2 --report-dir reports/latest").exits(1);
    assert_eq!(project.verdicts(), whole);

    // A regrade keeps the stored list, and so does not need the reference.
    project.run(GRADE).exits(1);
    project
        .write("class/wraps/work.sh", format!("# Corrected.\n{RIGHT}"))
        .write("lab/model/work.sh", WRAPS_AT_100);
    project.run(&format!("{GRADE} --only wraps")).exits(0).prints("keeps the grades of 1 other");
    assert_eq!(project.scores(), "right=15.0 wraps=15.0");

    project.write("lab/model/work.sh", RIGHT).write("lab/open/checks.txt", "small 1 2 3\nlarge 90 90 180\n");
    project.run(&format!("{GRADE} --only wraps")).exits(2);
    project.run(&format!("{GRADE} --reuse")).exits(0);
    assert_eq!(project.reused(), 1);
}
