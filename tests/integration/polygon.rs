//! Polygon packages as they are exported, with no answers and only the manual tests.

use crate::support::{Project, summarise};

const ADD: &str = "read a b; echo $((a + b))\n";

/// `files` and `validator` go inside the elements of those names.
fn export(tests: &[&str], files: &str, solution: &str, validator: &str) -> Project {
    let count = tests.len();
    let tests = tests.concat();
    let xml = format!(
        r#"<problem short-name="sum"><judging input-file="" output-file=""><testset name="tests">
<time-limit>1000</time-limit><memory-limit>268435456</memory-limit><test-count>{count}</test-count>
<input-path-pattern>tests/%02d</input-path-pattern><answer-path-pattern>tests/%02d.a</answer-path-pattern>
<tests>{tests}</tests></testset></judging>
<files>{files}<executables><executable><source path="files/pair.sh"/></executable></executables></files>
<assets><checker type="testlib"><source path="files/check.sh"/></checker>
<validators><validator><source path="files/valid.sh"/>{validator}</validator></validators>
<solutions><solution tag="main"><source path="solutions/{solution}"/></solution></solutions></assets></problem>"#
    );
    let project = Project::new();
    project
        .write("p/problem.xml", xml.replace('\n', "\r\n"))
        .write("p/tests/01", "2 3\r\n")
        .write("p/files/pair.sh", "echo $1 $2\n")
        .write("p/files/check.sh", "cmp -s $2 $3\n")
        .write("p/files/valid.sh", "read -r line && ! read -r more && echo $line | grep -qx '[0-9] [0-9]'\n")
        .write("p/solutions/add.sh", ADD);
    project
}

const MANUAL: &str = r#"<test method="manual"/>"#;

#[test]
fn generated_tests_and_all_answers_are_made() {
    let project = export(&[MANUAL, r#"<test method="generated" cmd="pair 4 4"/>"#], "", "add.sh", "");
    project.write("five.sh", "echo 5\n").run("p --solution five.sh").exits(1);
    assert_eq!(project.verdicts(), "tests/01=AC tests/02=WA");
    project.run("validate p --strict").exits(0);
}

#[test]
fn one_generator_may_write_several_tests() {
    let several = r#"<test method="generated" cmd="pair"/>"#;
    let project = export(&[MANUAL, several, several], "", "add.sh", "");
    project.write("p/files/pair.sh", "echo 1 1 > 2; echo 2 2 > 03\n");
    project.run("gen p --out made").exits(0);
    assert_eq!([project.read("made/tests/02.a"), project.read("made/tests/03.a")], ["2\n", "4\n"]);
}

#[test]
fn a_grader_is_built_with_each_solution() {
    let grader = r#"<resources><file path="files/grader.c" for-types="c.*"><stages><stage name="compile"/></stages>
<assets><asset name="solution"/></assets></file></resources>"#;
    let project = export(&[MANUAL], grader, "add.c", "");
    let main = r#"int main(void) { int a, b; scanf("%d %d", &a, &b); printf("%d\n", add(a, b)); }"#;
    project
        .write("p/files/grader.c", format!("#include <stdio.h>\nint add(int, int);\n{main}\n"))
        .write("p/solutions/add.c", "int add(int a, int b) { return a + b; }\n")
        .write("five.c", "int add(int a, int b) { return 5; }\n")
        .write("six.c", "int add(int a, int b) { return 6; }\n");
    project.run("p --solution five.c --solution six.c").exits(1);
    assert_eq!(project.grades(), "five.c=AC six.c=WA");
}

#[test]
fn a_checker_gets_the_group_and_may_give_points_to_a_test_worth_zero() {
    let tests = [
        r#"<test method="manual" group="a" points="0"/>"#,
        r#"<test method="generated" cmd="pair 1 1" group="b" points="10"/>"#,
    ];
    let project = export(&tests, "", "add.sh", "");
    let checker =
        "case \"$*\" in *'--testset tests --group '[ab]) echo points 7.5 >&2; exit 7; esac; exit 3\n";
    project.write("p/files/check.sh", checker).write("any.sh", "echo\n").run("p --solution any.sh").exits(1);
    assert_eq!(summarise(&project.report()["grades"], "solution", "score"), "any.sh=7.5");
}

#[test]
fn a_validators_own_tests_run() {
    let tests = r#"<testset><test-count>2</test-count><input-path-pattern>files/tests/%02d</input-path-pattern>
<tests><test verdict="valid"/><test verdict="invalid"/></tests></testset>"#;
    let project = export(&[MANUAL], "", "add.sh", tests);
    project
        .write("p/files/tests/01", "1 1\r\n")
        .write("p/files/tests/02", "x\r\n")
        .run("validate p")
        .exits(0);
    project
        .write("p/files/tests/02", "2 2\r\n")
        .run("validate p")
        .exits(1)
        .prints("error[self-test] p/files/tests/02");
}

#[test]
fn a_test_beyond_the_count_is_an_error() {
    let project = export(&[MANUAL, r#"<test method="generated" cmd="pair 4 4"/>"#], "", "add.sh", "");
    project.write("p/problem.xml", project.read("p/problem.xml").replace("<test-count>2", "<test-count>1"));
    project.run("p").exits(2).prints_on_stderr("there are more tests than <test-count> says");
}

#[test]
fn a_checker_that_is_not_utf8_gets_the_group_too() {
    let project = export(&[r#"<test method="manual" group="a"/>"#], "", "add.sh", "");
    project.write("p/files/check.sh", b"# \xf2\xe5\xf1\xf2\n[ \"$6 $7\" = '--group a' ] || exit 3\n");
    project.run("p").exits(0);
}

#[test]
fn a_comment_may_split_a_value_and_points_must_be_a_number() {
    let project = export(&[r#"<test method="manual" points="5"/>"#], "", "add.sh", "");
    let xml = project.read("p/problem.xml").replace(">1000<", "><!-- ms -->15<!-- and -->00<");
    project.write("p/problem.xml", &xml).run("p").exits(0);
    let groups = project.report()["groups"].clone();
    assert!(groups.as_array().unwrap().iter().any(|group| group["time_limit_ms"] == 1500.0), "{groups}");

    project.write("p/problem.xml", xml.replace(r#"points="5""#, r#"points="NaN""#));
    project.run("p").exits(2).prints_on_stderr("problem.xml:4: `NaN` is not a number of points");
}

#[test]
fn an_extra_tag_is_checked_on_its_group() {
    let tests =
        [r#"<test method="manual" group="a"/>"#, r#"<test method="generated" cmd="pair 4 4" group="b"/>"#];
    let project = export(&tests, "", "add.sh", "");
    let xml = project.write("p/solutions/five.sh", "echo 5\n").read("p/problem.xml");
    let with = |attributes: &str| {
        let solution = format!(
            r#"<solution tag="wrong-answer"><source path="solutions/five.sh"/>
<extra-tags><extra-tag {attributes}/></extra-tags></solution></solutions>"#
        );
        project.write("p/problem.xml", xml.replace("</solutions>", &solution)).run("p")
    };
    with(r#"group="a" tag="accepted""#).exits(0);
    with(r#"group="b" tag="accepted""#).exits(1).prints("got WA on tests/02, but may only get AC");
    with(r#"group="a" tag="wrong-answer""#).exits(1).prints("must get WA on some case in group a");
    with(r#"testset="tests" tag="accepted""#).exits(1);
    with(r#"testset="pretests" tag="accepted""#).exits(0);
    with(r#"group="c" tag="accepted""#).exits(0).prints("no test is in the group `c`");
}

#[test]
fn points_in_percent_scale_a_complete_group_and_cap_its_dependents() {
    // Each test is a group, its points, and the percentage that `echo.sh` gets on it.
    let tests = [
        ("zero", 0, 60),
        ("whole", 40, 80),
        ("whole", 0, 50),
        ("each", 10, 100),
        ("each", 10, 30),
        ("last", 20, 100),
        ("wrong", 5, 0),
        ("wrong", 5, 100),
        ("lost", 10, 100),
    ];
    let elements = tests
        .map(|(group, points, _)| format!(r#"<test method="manual" group="{group}" points="{points}"/>"#));
    let project = export(&elements.each_ref().map(String::as_str), "", "add.sh", "");
    for (number, (_, _, percent)) in (1..).zip(tests) {
        project.write(format!("p/tests/{number:02}"), format!("{percent}\n"));
    }
    let groups = [
        ("whole", "complete-group", "zero"),
        ("each", "each-test", "zero"),
        ("last", "complete-group", "each"),
        ("wrong", "complete-group", "zero"),
        ("lost", "each-test", "wrong"),
    ];
    let groups = groups.map(|(name, policy, required)| {
        format!(
            r#"<group name="{name}" points-policy="{policy}">
<dependencies><dependency group="{required}"/></dependencies></group>"#
        )
    });
    let xml = project
        .read("p/problem.xml")
        .replace("<judging ", r#"<judging treat-points-from-checker-as-percent="true" "#)
        .replace("</tests>", &format!("</tests><groups>{}</groups>", groups.concat()));
    project
        .write("p/problem.xml", xml)
        .write("p/files/check.sh", "echo points $(cat $2) >&2; exit 7\n")
        .write("p/solutions/add.sh", "echo 100\n")
        .write("echo.sh", "cat\n");
    for flags in ["--lazy", "", "--no-reuse"] {
        project.run(&format!("p --solution echo.sh {flags}")).exits(1);
        assert_eq!(
            summarise(&project.report()["grades"][0]["groups"], "name", "score"),
            "group zero=0.0 group whole=20.0 group each=9.0 group last=6.0 group wrong=0.0 group lost=0.0"
        );
        assert_eq!(project.scores(), "echo.sh=35.0", "{flags}");
    }
}
