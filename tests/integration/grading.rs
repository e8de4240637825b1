//! Points, hidden groups and expected verdicts.

use crate::support::Project;

/// Creates a class whose task is to print the input. `partial.sh` fails the cases whose input starts with `hard`.
fn class(config: &str) -> Project {
    let project = Project::new();
    for (name, text) in [
        ("sample/1", "s"),
        ("easy/1", "a"),
        ("easy/deep/2", "b"),
        ("easy/3", "hard"),
        ("secret/1", "c"),
        ("secret/2", "hard-TOPSECRET"),
    ] {
        project.case(&format!("cases/{name}"), text, text);
    }
    project
        .write("class/full.sh", "tee /dev/stderr")
        .write("class/partial.sh", "tee /dev/stderr | sed s/^hard/soft/")
        .write("cases/casejudge.toml", config);
    project
}

#[test]
fn groups_score_by_sum_or_all_or_nothing() {
    let project = class(
        "groups.easy.points = 10\ngroups.secret = { points = 90, scoring = 'all-or-nothing', hidden = true }",
    );
    let ran = project.write("class/broken.sh", "exit 1").run("--submissions class").exits(1);
    let table: Vec<_> = ran.stdout.lines().skip_while(|line| !line.starts_with("solution")).take(4).collect();
    insta::assert_snapshot!(format!("{}\n\n{}", table.join("\n"), project.read("reports/latest/grades.csv")));
    project.run("--solution class/full.sh --filter secret/1").exits(0);
    assert_eq!(project.scores(), "full.sh=null", "all-or-nothing needs every case");
}

#[test]
fn hidden_data_appears_in_no_report_or_log() {
    for (config, is_shown) in [("", true), ("groups.secret.hidden = true", false)] {
        let project =
            class(config).with_env("GITHUB_ACTIONS", "true").with_env("GITHUB_STEP_SUMMARY", "page.md");
        project
            .write("class/crashes.sh", "cat >&2; exit 1")
            .write("reject.sh", "cat $1 >&2; exit 43")
            .write("broken.sh", "cat $2 >&2");
        let commands = [
            "run --submissions class --filter secret",
            "run cases/secret --solution class/full.sh --checker icpc:broken.sh",
            "run cases/secret/2.in --solution class/partial.sh",
            "run cases/secret",
            "validate --validator icpc:reject.sh",
            "validate --reference class/partial.sh",
        ];
        for command in commands {
            let ran = project.run(&format!("{command} --report-dir out"));
            let files: String =
                project.tree("out").into_values().map(|bytes| String::from_utf8(bytes).unwrap()).collect();
            let everything = [ran.stdout, ran.stderr, files, project.read("page.md")].concat();
            assert_eq!(everything.contains("TOPSECRET"), is_shown, "{command}");
        }
    }
}

#[test]
fn a_known_wrong_solution_must_fail_in_the_way_expected() {
    let project = class("[expect]\n'partial.*' = 'WA'\n'absent.py' = 'TLE'");
    project.run("--submissions class").exits(0).prints("2 failures expected");
    project.run("--submissions class --expect full.sh=fail").exits(1).prints("full.sh must get WA or");
    project.run("--submissions class --expect 'partial.sh=TLE|RTE'").exits(1).prints("got WA on easy/3");
    project.run("--submissions class --filter sample").exits(0);
    project.run("--submissions class --expect nobody=WA").exits(2).prints_on_stderr("nobody");
}

#[test]
fn a_group_with_points_and_no_cases_is_an_error() {
    let project = Project::new();
    project.case("cases/easy/1", "", "").write("cases/hard/1.txt", "");
    project.write("cases/casejudge.toml", "groups.easy.points = 40\ngroups.hard.points = 60");
    project.run("--command true").exits(2).prints("cases/hard: this group is given points, and has no cases");
    project.run("cases/easy --command true").exits(0);
}
