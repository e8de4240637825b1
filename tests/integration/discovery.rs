//! Finding cases, and deciding which problem they belong to.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use crate::support::{BOARD, CommandOutput, MISSION, Project, for_each_account, utf16, zip_of};

#[test]
fn every_layout_is_found_in_natural_order() {
    let project = Project::new();
    for (input, answer) in [
        ("a/10.in", "a/10.out"),
        ("a/2.in", "a/2.expected"),
        ("a/B.IN", "a/b.Ans"),
        ("a/c.inp", "a/c.out"),
        ("a/x.in/my case.v2 é.in", "a/x.in/my case.v2 é.ans"),
        ("folders/one/input.txt", "folders/one/output.txt"),
        ("folders/two/Input.TXT", "folders/two/expected.txt"),
        ("polygon/01", "polygon/01.a"),
        ("rank/input/input0.txt", "rank/output/output0.txt"),
    ] {
        project.write(format!("cases/{input}"), BOARD).write(format!("cases/{answer}"), "6\n");
    }
    project.run("").exits(0);
    assert_eq!(
        project.verdicts(),
        "a/2=AC a/10=AC a/B=AC a/c=AC a/x.in/my case.v2 é=AC folders/one=AC folders/two=AC polygon/01=AC rank/input/input0=AC"
    );
}

#[test]
#[cfg(target_os = "linux")]
fn names_that_are_not_utf8_stay_distinct() {
    let project = Project::new();
    for (name, answer) in [(b"cases/\xfe", "6"), (b"cases/\xff", "7")] {
        let path = Path::new(OsStr::from_bytes(name));
        project.write(path.with_extension("in"), BOARD).write(path.with_extension("ans"), answer);
    }
    project.run("").exits(1);
    assert_eq!(project.verdicts(), r"\xfe=AC \xff=WA");
}

#[test]
fn ids_do_not_depend_on_the_starting_folder() {
    let project = Project::new();
    project.case("cases/g/1", BOARD, "6").case("more/1", BOARD, "6");
    for script in [
        "casejudge",
        "casejudge run $PWD/cases/",
        "cd cases/g && casejudge .. --report-dir ../../reports/latest",
        "casejudge cases cases/g",
    ] {
        project.shell(script).exits(0);
        assert_eq!(project.verdicts(), "g/1=AC");
    }
    project.run("cases more/1.in").exits(0);
    assert_eq!(project.verdicts(), "cases/g/1=AC more/1=AC");
}

#[test]
fn backups_hidden_files_and_reports_are_ignored() {
    let project = Project::new();
    project.case("1", BOARD, "6");
    for name in [
        ".git/1.in",
        "__MACOSX/1.in",
        "._1.in",
        "1.in~",
        "#1.in#",
        ".1.in.swp",
        "1.in.bak",
        "a.out",
        "libx.a",
        "notes.txt",
    ] {
        project.write(name, "junk");
    }
    project.run(". --report-dir old").exits(0);
    project.run(".").exits(0);
    assert_eq!(project.verdicts(), "1=AC");
}

#[test]
fn an_unpaired_file_is_never_accepted_and_a_second_answer_is_noted_once() {
    let project = Project::new();
    project.write("cases/lone-input.in", BOARD).write("cases/lone-answer.ans", "6");
    project
        .case("cases/1", BOARD, "6")
        .write("cases/1.out", "7")
        .case("cases/2", BOARD, "6")
        .write("cases/2.out", "7")
        .write("cases/2.inp", BOARD);
    let ran = project.run("").exits(2);
    assert_eq!(ran.stdout.matches("not used, because").count(), 1);
    assert_eq!(project.result("1")["verdict"], "AC");
    project.assert_result("lone-input", "JE", "no answer");
    project.assert_result("lone-answer", "JE", "no input");
    project.assert_result("2 (2.inp)", "JE", "same id");
}

#[test]
fn odd_files_are_reported_without_a_hang() {
    for_each_account(|project| {
        project
            .case("elsewhere/real", BOARD, "6")
            .link("cases/linked.in", "../elsewhere/real.in")
            .link("cases/linked.ans", "../elsewhere/real.ans");
        project
            .link("cases/folder", "../elsewhere")
            .link("cases/loop", ".")
            .link("cases/dangling.in", "nowhere")
            .link("cases/self.in", "self.in");
        project
            .case("cases/secret", BOARD, "6")
            .write("cases/fifo.ans", "6")
            .shell("mkfifo cases/fifo.in")
            .exits(0);
        std::fs::set_permissions(project.path("cases/secret.in"), PermissionsExt::from_mode(0o000)).unwrap();
        project.run("").exits(2).prints("a loop");
        let secret = if project.runs_as_root() { "AC" } else { "JE" };
        assert_eq!(
            project.verdicts(),
            format!("dangling=JE fifo=JE folder/real=AC linked=AC secret={secret} self=JE")
        );
        project.assert_result("fifo", "JE", "FIFO");
    });
}

#[test]
fn no_cases_and_an_empty_filter_say_where_they_looked() {
    let project = Project::new();
    project.run("").exits(2).prints_on_stderr("cases").prints_on_stderr("casejudge init");
    project
        .write("cases/readme.txt", "")
        .run("")
        .exits(2)
        .prints_on_stderr("no cases under cases")
        .prints_on_stderr("NAME.in");
    project.case("cases/g/deep/one", BOARD, "6").case("cases/h/two", BOARD, "6");
    project.run("--filter three").exits(2).prints_on_stderr("filter `three`");
    for glob in ["g", "g/*", "*on*", "one", "g/deep/one", "{g,z}/**"] {
        project.run(&format!("--filter '{glob}'")).exits(0);
        assert_eq!(project.verdicts(), "g/deep/one=AC", "{glob}");
    }
}

#[test]
fn flags_beat_the_nearest_file_which_beats_folder_names_which_beat_shape() {
    let project = Project::new();
    project
        .write("cases/shape/1.in", MISSION)
        .write("cases/Gentle_Bots/1.in", MISSION)
        .write("cases/RushHour/1.in", MISSION);
    project
        .write("cases/set/casejudge.toml", "problem = 'gentlebots'")
        .write("cases/set/rush-hour/1.in", MISSION);
    project.write("cases/set/inner/casejudge.toml", "problem = 'rush-hour'").case(
        "cases/set/inner/1",
        BOARD,
        "6",
    );
    project.run("").exits(2);
    assert_eq!(
        project.verdicts(),
        "Gentle_Bots/1=AC RushHour/1=JE set/inner/1=AC set/rush-hour/1=AC shape/1=AC"
    );
    project.run("cases/set/rush-hour").exits(0);
    project.run("--problem gentlebots").exits(2);
    assert_eq!(
        project.verdicts(),
        "Gentle_Bots/1=AC RushHour/1=AC set/inner/1=JE set/rush-hour/1=AC shape/1=AC"
    );
}

#[test]
fn the_problem_is_never_guessed_for_a_users_solution() {
    let project = Project::new();
    project.case("cases/1", MISSION, "some plan\n").write("boards/rush-hour/1.in", BOARD.replace(' ', ", "));
    project.run("--command 'echo other plan'").exits(1).prints("--problem gentlebots");
    // It is given the clean form, and the built-in solver stands in for a missing answer.
    project
        .write("six.sh", "read row; [ \"$row\" = '0 2 0 6 6 0' ] && echo 6")
        .run("boards --solution six.sh")
        .exits(0);
    project.run("boards --command 'echo 7'").exits(1);
}

#[test]
fn a_bad_config_names_the_file_and_line() {
    let project = Project::new();
    project.case("cases/1", BOARD, "6");
    for (line, error) in [
        ("time-limt = '2s'", "unknown field `time-limt`"),
        ("time-limit = 'soon'", "is not a time"),
        ("memory-limit = 256", "with a unit"),
        ("checker = 'fuzzy'", "unknown checker"),
        ("problem = “rush-hour”", "curly quotes"),
        ("[groups.secert]\nhidden = true", "is not a folder"),
        ("validate.ignore = ['crfl']", "unknown variant `crfl`"),
        ("format = 2", "upgrade"),
    ] {
        let ran: CommandOutput =
            project.write("cases/casejudge.toml", format!("# a comment\n{line}\n")).run("");
        ran.exits(2).prints_on_stderr("casejudge.toml:2:").prints_on_stderr(error);
    }
    project
        .write("cases/casejudge.toml", utf16("\u{feff}problem = 'gentlebots'\r\n", false))
        .run("")
        .exits(2)
        .prints("2 rows of 6");
}

#[test]
fn a_tree_that_is_too_deep_is_refused_by_name() {
    let project = Project::new();
    project.case("cases/1", BOARD, "6").case(&format!("cases/{}1", "d/".repeat(70)), BOARD, "6");
    project.run("").exits(2).prints("over 64 folders deep");
    assert_eq!(project.verdicts(), "1=AC");
}

#[test]
fn each_of_thousands_of_groups_has_its_own_points() {
    let project = Project::new();
    let mut config = String::new();
    for number in 1..=2000 {
        project.case(&format!("cases/g{number}/1"), BOARD, if number == 1500 { "7" } else { "6" });
        config += &format!("[groups.g{number}]\npoints = {number}\n");
    }
    project.write("cases/casejudge.toml", config).run("").exits(1);
    let report = project.report();
    let groups = report["groups"].as_array().unwrap();
    assert_eq!(groups.len(), 2001, "with the root");
    for (number, group) in groups.iter().enumerate().skip(1) {
        assert_eq!(group["name"], format!("g{number}"));
        assert_eq!(group["points"], number as f64);
    }
    assert_eq!(report["grades"][0]["max_score"], 2_001_000.0);
    assert_eq!(report["grades"][0]["score"], 1_999_500.0);
}

/// The files of a package below `top`, whose accepted submission is `script`.
fn echo_package(top: &str, script: &str) -> Vec<(String, String)> {
    let files = [
        ("problem.yaml", "problem_format_version: 2025-09\nlimits:\n  time_limit: 5\n"),
        ("data/secret/1.in", "4\n"),
        ("data/secret/1.ans", "4\n"),
        ("submissions/accepted/a.sh", script),
    ];
    files.iter().map(|(name, text)| (format!("{top}{name}"), text.to_string())).collect()
}

fn contest() -> Project {
    let project = Project::new();
    for (name, text) in echo_package("contest/first/", "cat") {
        project.write(name, text);
    }
    project
}

#[test]
fn a_zipped_package_in_a_contest_is_judged() {
    let project = contest();
    project.write("contest/second.zip", zip_of(&echo_package("", "echo 0")));
    project.write("contest/third.kpp", zip_of(&echo_package("wrapper/", "cat")));
    project.write("contest/first.zip", zip_of(&echo_package("", "echo old")));
    project.write("contest/pictures.zip", zip_of(&[("a.png", "")]));
    project.run("contest").exits(1).prints("first.zip: this archive was not searched");
    assert_eq!(project.verdicts(), "first/secret/1=AC second/secret/1=WA third/secret/1=AC");
    project.run("contest/second.zip contest/third.kpp").exits(1);
    assert_eq!(project.verdicts(), "second/secret/1=WA third/secret/1=AC");

    let packages = [("a.zip", zip_of(&echo_package("", "cat"))), ("b.zip", zip_of(&echo_package("", "cat")))];
    project.write("all.zip", zip_of(&packages)).run("all.zip").exits(0);
    assert_eq!(project.verdicts(), "a/secret/1=AC b/secret/1=AC");

    project.write("contest/second.zip", "cut short").run("contest").exits(2).prints("second.zip");
}

#[test]
fn a_missing_listed_problem_prevents_a_pass() {
    for (name, listing) in [
        ("problems.yaml", "- {id: first, label: A}\n- {id: second, label: B}"),
        ("Problemset.yml", "problems:\n- {letter: A, short-name: first}\n- {letter: B, short-name: second}"),
        ("problems.json", r#"[{"id": "first"}, {"id": "second"}]"#),
        ("contest.yaml", "tasks: [first, second]"),
        (
            "contest.xml",
            "<contest><problems><problem url='p/first'/><problem url='p/second'/></problems></contest>",
        ),
    ] {
        let project = contest();
        project
            .write(format!("contest/{name}"), listing)
            .run("contest")
            .exits(2)
            .prints("the problem `second`");
        project.run("contest/first").exits(0);
        project.write("contest/second.zip", zip_of(&echo_package("", "cat"))).run("contest").exits(0);
    }
    let project = Project::new();
    project
        .case("cases/1", BOARD, "6")
        .write("cases/contest.yaml", "tasks: [of, another, tool]")
        .run("")
        .exits(0);
}

#[test]
fn misnamed_package_data_prevents_a_pass() {
    for name in ["secret/2.IN", "secret/2.in.txt", "Samples/1.in"] {
        let project = contest();
        project
            .write(format!("contest/first/data/{name}"), "5\n")
            .run("contest")
            .exits(2)
            .prints("not judged");
    }
}

#[test]
fn a_report_never_hides_the_cases_beside_it() {
    let project = Project::new();
    project.case("cases/small/1", BOARD, "6").case("cases/large/1", BOARD, "7");
    for line in ["--report-dir cases/large", ""] {
        project.run(line).exits(1).prints("2 cases");
    }
    assert_eq!(project.verdicts(), "large/1=WA small/1=AC");
    // The report's own files are no cases, even where a layout would take them.
    project.write("cases/casejudge.toml", "[layout]\ninput = '{name}.json'\nanswer = '{name}.want'");
    project.write("cases/large/a.json", "1").write("cases/large/a.want", "1").run("--command cat").exits(0);
    assert_eq!(project.verdicts(), "large/a=AC");
}

#[test]
fn a_scored_group_is_never_skipped_silently() {
    let project = Project::new();
    project.case("cases/small/1", "1", "1").case("cases/.large/1", "1", "2");
    project.write("cases/casejudge.toml", "groups.small.points = 4\ngroups.'.large'.points = 6");
    project.run("--command cat").exits(2).prints(".large: a group here is given points");
}

#[test]
fn an_extra_txt_hides_no_part_of_a_case() {
    let project = Project::new();
    project.case("cases/1", "echo a", "a").write("cases/2.in.txt", "echo a").write("cases/2.ans.txt", "b");
    project.case("cases/3", "exit 3", "").write("cases/3.rc.txt", "3").run("--command sh").exits(1);
    assert_eq!(project.verdicts(), "1=AC 2=WA 3=AC");
}

#[test]
fn two_cases_with_one_id_are_both_reported() {
    let project = Project::new();
    for folder in ["cases", "cases/cases"] {
        project.write(format!("{folder}/input.txt"), "1").write(format!("{folder}/output.txt"), "1");
    }
    project.run("--command cat").exits(2);
    assert_eq!(project.verdicts(), "cases=AC cases (input.txt)=JE");
}

#[test]
fn only_a_folder_at_or_below_the_path_declares_a_problem() {
    let project = Project::new();
    project.case("rush-hour/homework/1", "text", "text");
    project.run("rush-hour/homework --command cat").exits(0);
    project.write("rush-hour.zip", zip_of(&[("homework/1.in", "text"), ("homework/1.ans", "text")]));
    for path in [".", "rush-hour", "rush-hour.zip"] {
        project.run(&format!("{path} --command cat")).exits(2);
        assert_eq!(project.results()[0]["verdict"], "JE", "the input is no board");
    }
}

/// A plain set `cases` and a package `p`, each of which passes with `cat`.
fn set_and_package() -> Project {
    let project = Project::new();
    project.case("cases/1", "a\n", "a\n").case("p/data/secret/1", "a\n", "a\n").case(
        "p/data/sample/1",
        "b\n",
        "b\n",
    );
    project.write("p/problem.yaml", "problem_format_version: 2025-09\nlimits:\n  time_limit: 1\n");
    project.write("p/submissions/accepted/a.sh", "cat");
    project
}

#[test]
fn a_dangling_link_that_may_stand_for_cases_or_jury_programs_prevents_a_pass() {
    for (link, path, code) in [
        ("cases/group", "cases", 2),
        ("cases/more.zip", "cases", 2),
        ("cases/notes.md", "cases", 0),
        ("cases/group", "cases/1.in", 0),
        ("p/data/secret/big", "p", 2),
        ("p/data/secret/big", "p/data/secret", 2),
        ("p/data/secret/big", "p/data/sample", 0),
        ("p/output_validator", "p/data/sample", 2),
        ("p/generators", "p", 2),
        ("p/submissions/wrong_answer", "p", 2),
        ("p/statement", "p", 0),
    ] {
        let project = set_and_package();
        let ran = project.link(link, "gone").run(&format!("{path} --command cat")).exits(code);
        if code == 2 {
            ran.prints(&format!("{link}: a dangling link"));
            project.run(&format!("validate {path}")).exits(1).prints("error[unreadable]");
        }
    }
}

#[test]
fn an_unchecked_expectation_prevents_a_pass() {
    for (file, text, code) in [
        ("cases/1.written", "x", 2),
        ("cases/2.written/made", "x", 2),
        ("cases/01.rc", "3", 2),
        ("cases/editor.rc", "set number", 0),
        ("p/data/secret/1.rc", "3", 2),
        ("p/submissions/casejudge.toml", "checker = 'bytes'", 2),
    ] {
        set_and_package().write(file, text).run("cases p --command cat").exits(code);
    }
}

#[test]
fn the_settings_above_a_linked_folder_apply_however_it_is_reached() {
    let project = Project::new();
    project.case("real/set/1", "a\n", "a \n").write("real/casejudge.toml", "checker = 'bytes'");
    project.link("top/set", "../real/set");
    for path in ["top/set", "top"] {
        project.run(&format!("{path} --command cat")).exits(1);
    }
}

#[test]
fn each_folder_and_each_filter_must_give_a_case() {
    let project = set_and_package();
    project.write("empty/.keep", "").run("cases empty --command cat").exits(2).prints("empty: not judged");
    project.run("cases --filter 1 --filter typo --command cat").exits(2).prints_on_stderr("filter `typo`");
    project.run("cases cases p p/data/sample empty/.keep --command cat").exits(0);
}

#[test]
fn a_mark_that_is_not_utf8_is_never_truncated() {
    let layout = |find: &str| {
        format!("[layout]\ninput = '{{name}}.src'\n[[layout.marks]]\nfind = '{find}'\nstdout = '$1'\n")
    };
    let project = Project::new();
    project.write("cases/1.src", b"# out: caf\xe9\n").write("cases/casejudge.toml", layout("# out: (.*)"));
    project.run("--command 'echo caf'").exits(2);
    project.assert_result("1", "JE", "1.src:1: this comment is not UTF-8");
    project.write("cases/casejudge.toml", layout("(?-u)# out: (.*)")).run("--command 'echo caf'").exits(1);
}

/// The files that make a folder a problem in each format that is not read, and the name that its refusal has.
const OTHER_FORMATS: [(&str, &[(&str, &str)]); 8] = [
    ("Terry", &[("task.yaml", "name: sum\nmax_score: 6\n"), ("managers/checker.py", "")]),
    ("rbx", &[("problem.rbx.yml", "name: sum\n")]),
    ("TPS", &[("problem.json", "{}"), ("subtasks.json", "{}")]),
    ("sinol", &[("config.yml", "sinol_task_id: sum\n")]),
    ("sinol", &[("config.yml", "title: Sum\n"), ("prog/sum.cpp", ""), ("in/sum0.in", "")]),
    ("DMOJ", &[("init.yml", "test_cases:\n- {in: 1.in, out: 1.ans}\n")]),
    ("DMOJ", &[("init.yml", "archive: sum.zip\n")]),
    ("task-maker", &[("task.toml", "time_limit = 1\nmemory_limit = 64\n"), ("gen/gen.toml", "")]),
];

#[test]
fn a_format_that_is_not_read_is_refused_once_by_its_name() {
    for (name, files) in OTHER_FORMATS {
        let project = Project::new();
        project.case("contest/p/tests/1", "4\n", "4\n").case("contest/p/tests/2", "5\n", "5\n");
        for (file, text) in files {
            project.write(format!("contest/p/{file}"), text);
        }
        let alone = project.run("contest/p --command cat").exits(2).prints_on_stderr(name);
        assert_eq!((alone.stdout.as_str(), alone.stderr.lines().count()), ("", 1), "{name}");

        project.copy("tests/data/packages/legacy-scoring", "contest/q");
        project.write("contest/problems.yaml", "[{id: p}, {id: q}]").run("contest").exits(2).prints(name);
        assert_eq!(project.report()["errors"].as_array().unwrap().len(), 1, "{name}");
        assert!(project.verdicts().starts_with("q/sample/1=AC"), "{name}");

        project.run("contest/p/tests --command cat").exits(0);
    }
}

#[test]
fn a_zipped_problem_in_another_format_is_refused_too() {
    let project = Project::new();
    let files = [("p/problem.rbx.yml", "name: sum\n")];
    project
        .copy("tests/data/packages/legacy-scoring", "contest/q")
        .write("contest/p.zip", crate::support::zip_of(&files));
    project.run("contest").exits(2).prints("this is an rbx problem");
}

#[test]
fn a_file_that_is_only_named_like_another_formats_leaves_plain_cases_alone() {
    let project = Project::new();
    project.case("cases/1", "4\n", "4\n");
    for name in ["config.yml", "init.yml", "problem.json", "task.toml"] {
        project
            .write(format!("cases/{name}"), "{\"time_limit\": 1, \"memory_limit\": 64, \"archive\": true}");
    }
    project.run("--command cat").exits(0);
    project.write("cases/init.yml", "test_cases: []\n").run("--command cat").exits(2);
    project.run("cases/1.in --command cat").exits(0);
    project.write("cases/casejudge.toml", "").run("--command cat").exits(0);
}

#[test]
fn an_input_of_an_unknown_problem_is_not_compared_with_the_built_in_ones() {
    let project = Project::new();
    let printed =
        project.case("cases/1", "4\n", "4\n").run("cases").exits(2).prints("give --solution").stdout;
    assert!(!printed.contains("rush-hour") && !printed.contains("gentlebots"), "{printed}");
}

#[test]
fn without_a_path_a_command_takes_the_package_or_contest_that_it_is_in() {
    let project = Project::new();
    project.copy("tests/data/packages/legacy-scoring", "contest/a");
    let first_case = |folder: &str| {
        project
            .shell(&format!(
                "cd {folder} && casejudge run --report-dir {}",
                project.path("reports/latest").display()
            ))
            .exits(0);
        project.results()[0]["case"].clone()
    };
    assert_eq!(first_case("contest/a"), "sample/1");
    assert_eq!(first_case("contest/a/submissions/accepted"), "sample/1");
    assert_eq!(first_case("contest"), "a/sample/1");
    project.shell("cd contest/a && casejudge validate").exits(0).prints("0 errors");
    project.run("validate").exits(2).prints_on_stderr("cases: no cases here");

    project.case("contest/cases/only", "4\n", "4\n");
    project.shell("cd contest && casejudge validate").exits(0).prints("1 case:");
}
