//! `casejudge pack --for students`: what a kit has, what it lacks, and that it judges as the teacher does.

use crate::support::{CommandOutput, Project, unzipped, zip_of};

/// Every name and every text that students must not see has this in it.
const SECRET: &str = "SECRET";

fn pack(project: &Project) -> CommandOutput {
    project.run("pack course/lab --for students --out kit.zip")
}

/// Packs the assignment, and checks that the kit gives each student of the class the teacher's visible verdicts.
///
/// It returns the names in the kit, and the verdicts.
fn check_kit(project: &Project) -> (Vec<String>, String) {
    project.run("run course/lab --submissions class --isolation auto");
    let results = project.results();
    let printed = pack(project).exits(0).stdout;
    let command = printed.split_once("Students run:\n  ").unwrap().1.trim();
    let kit = unzipped(&project.tree("")["kit.zip"]);
    assert!(!format!("{kit:?}").contains(SECRET), "{kit:#?}");

    // The student has nothing of the teacher's but the kit.
    project.shell("rm -r course reports").exits(0);
    let mut all = Vec::new();
    for student in project.path("class").read_dir().unwrap().flatten() {
        let name = student.file_name().into_string().unwrap();
        let visible = results.iter().filter(|result| result["solution"] == name && result["hidden"] != true);
        let expected = crate::support::summarise(&visible.cloned().collect(), "case", "verdict");
        project.shell(&command.replace("YOUR_WORK", &format!("class/{name}")));
        assert_eq!(project.verdicts(), expected, "{name}");
        all.push(format!("{name}: {}", project.verdicts_of(&name)));
    }
    all.sort();
    (kit.into_iter().map(|(name, _)| name).collect(), all.join(", "))
}

#[test]
fn a_kit_has_the_visible_cases_with_their_files_and_nothing_else() {
    let project = Project::new();
    let settings = "# SECRET remark\nreference = 'SECRET.sh'\nchecker = 'tokens'\nvalidator = 'testlib:SECRET-v.sh'\n\
        adjustments = 'SECRET.csv'\nexpect.'SECRET*' = 'WA'\ntime_limit = 3\n\
        groups.open.points = 6\ngroups.'open/SECRET-part'.hidden = true\ngroups.SECRET = { points = 4, hidden = true }\n\
        [[generate]]\nname = 'open/made'\ncommand = 'SECRET-gen.sh 5'\n\
        [[generate]]\nname = 'SECRET/made'\ncommand = 'SECRET-gen.sh 6'\n";
    project.write("course/lab/casejudge.toml", settings).write("course/lab/SECRET.csv", "");
    project
        .write("course/lab/SECRET.sh", "cat # SECRET")
        .write("course/lab/SECRET-gen.sh", "echo $1 # SECRET");
    project.write("course/lab/SECRET-v.sh", "cat").write("course/lab/SECRET-notes.txt", SECRET);
    project.case("course/lab/SECRET/1", SECRET, SECRET).case("course/lab/open/SECRET-part/1", SECRET, SECRET);
    project
        .link("course/lab/open/SECRET-link.in", "../SECRET/1.in")
        .write("course/lab/open/SECRET-link.ans", SECRET);
    project.case("course/lab/open/windows", "\u{feff}a\r\n", "a\r\n");
    project.case("course/lab/open/files", "", "b\n").write("course/lab/open/files.args", "data");
    project.write("course/lab/open/files.files/data", "b\n").write("course/lab/open/files.rc", "0");
    project.write("class/right.sh", "if [ $1 ]; then cat $1; else read a; echo \"  $a\" | tr '\\r' R; fi");
    project.write("class/wrong/main.sh", "cat");

    let (names, verdicts) = check_kit(&project);
    assert_eq!(verdicts, "right.sh: AC AC AC, wrong: WA AC AC");
    assert_eq!(
        names.join(" ").replace("lab-kit/open/", ""),
        "lab-kit/.casejudge-kit lab-kit/README.md lab-kit/casejudge.toml files.ans files.args files.files/data files.in files.rc made.ans made.in \
         windows.ans windows.in"
    );
    // The visible cases keep their share of the group's points.
    assert_eq!(project.report()["grades"][0]["max_score"], 3.6);
}

#[test]
fn a_kit_has_the_checker_the_overlay_and_the_settings_from_around_the_assignment() {
    let project = Project::new();
    project.write("course/casejudge.toml", "checker = 'testlib:tools/check.c'\nallow-read = ['shared']");
    project.write("course/tools/check.c", "#include <stdio.h>\n#include <string.h>\n#include \"read.h\"\n\
        int main(int n, char **a) { char p[999]; sprintf(p, \"%s.margin\", a[1]); int d = number(a[2]) - number(a[3]);\n\
        return d * d > number(p); }\n");
    project.write(
        "course/tools/read.h",
        "static int number(char *p) { int v = -99; fscanf(fopen(p, \"r\"), \"%d\", &v); return v; }",
    );
    project
        .write("course/tools/SECRET.c", SECRET)
        .write("course/shared/words", "")
        .write("course/other/SECRET.in", "");
    project.write("course/lab/a/casejudge.toml", "entry = 'p1'\noverlay = '../driver'");
    project.write("course/lab/b/casejudge.toml", "entry = 'p2'");
    project.write(
        "course/lab/SECRET/casejudge.toml",
        "groups.'.'.hidden = true\nentry = 'p1'\noverlay = '../SECRET-driver'",
    );
    for folder in ["driver", "SECRET-driver"] {
        project.write(format!("course/lab/{folder}/run"), "#!/bin/sh\n. ./p1.sh; read a; twice $a");
    }
    for case in ["a/1", "b/1", "SECRET/1"] {
        project
            .case(&format!("course/lab/{case}"), "4\n", "8\n")
            .write(format!("course/lab/{case}.in.margin"), "1");
    }
    project.write("class/near/p1.sh", "twice() { echo $(($1 * 2 + 1)); }").write("class/near/p2.sh", "cat");
    project.write("class/p1.sh", "twice() { echo 8; }");

    let (names, verdicts) = check_kit(&project);
    assert_eq!(verdicts, "near: AC WA, p1.sh: AC CE");
    assert!(
        names.contains(&"course-kit/shared/words".into())
            && names.contains(&"course-kit/tools/read.h".into()),
        "{names:?}"
    );
}

#[test]
fn a_kit_has_the_visible_tests_and_their_list_without_the_reference() {
    let project = Project::new();
    let suite = |name: &str| {
        format!("[[tests]]\nname = '{name}'\nfiles = '{name}'\nrun = 'sh check.sh > {{report}}'\n")
    };
    project.write(
        "course/lab/casejudge.toml",
        format!("reference = 'model'\n{}points = 4\n{}hidden = true", suite("open"), suite(SECRET)),
    );
    let check = ". ./work.sh; echo '<testsuite>'; for n in 1 2; do echo \"<testcase name='t$n'>\"; \
        [ \"$(twice $n)\" = $((n + n)) ] || echo '<failure/>'; echo '</testcase>'; done; echo '</testsuite>'";
    project.write("course/lab/open/check.sh", check).write("course/lab/SECRET/check.sh", check);
    project.write("course/lab/SECRET/SECRET-test.sh", "").write("course/lab/model/SECRET-test.sh", "");
    project.write("course/lab/model/work.sh", "twice() { echo $(($1 * 2)); } # SECRET");
    project.write("class/nested/v1/work.sh", "twice() { echo 2; }").write("class/exits.sh", "exit");

    let (names, verdicts) = check_kit(&project);
    assert_eq!(
        names,
        [".casejudge-kit", "README.md", "casejudge.toml", "open/check.sh"]
            .map(|name| format!("lab-kit/{name}"))
    );
    assert_eq!(verdicts, "exits.sh: RTE RTE, nested: AC WA");
}

#[test]
fn a_kit_keeps_a_layout() {
    let project = Project::new();
    let layout = "groups.'t/SECRET'.hidden = true\n[layout]\ninput = 't/{name}.run'\nanswer = 't/{name}.out'\n\
        args = 't/{name}.words'\nfiles = ['data/*']\nrun = 'sh {input}'";
    project.write("course/lab/casejudge.toml", layout).write("course/lab/data/a", "b\n");
    for name in ["1", "SECRET/1"] {
        project
            .write(format!("course/lab/t/{name}.run"), "./solution < data/a")
            .write(format!("course/lab/t/{name}.out"), "b\n");
    }
    project.write("class/right.sh", "cat").write("class/wrong.sh", "echo c");
    assert_eq!(check_kit(&project).1, "right.sh: AC, wrong.sh: WA");
}

#[test]
fn a_kit_that_would_leak_or_misjudge_is_not_written() {
    for (settings, cause) in [
        ("groups.'.'.hidden = true", "every case and test here is hidden"),
        (
            "groups.closed.hidden = true\nchecker = 'testlib:closed/check.sh'",
            "but it is part of a hidden group",
        ),
        (
            "reference = 'closed/check.sh'\nchecker = 'testlib:closed/check.sh'",
            "it is part of the reference solution",
        ),
        (
            "groups.closed.hidden = true\nchecker = 'testlib:peek.sh'",
            "closed/1.ans: the visible cases or tests need this file",
        ),
        ("checker = 'testlib:outside.sh'", "the case closed/1 would differ"),
    ] {
        let project = Project::new();
        project.case("course/lab/open/1", "", "").case("course/lab/closed/1", "", "").write("course/key", "");
        project.write("course/lab/closed/check.sh", "").write("course/lab/casejudge.toml", settings);
        project.write("course/lab/peek.sh", "cat \"${1%/*}\"/../clo*/1.a?s");
        project.write("course/lab/outside.sh", "cat \"${1%/*}\"/../../k?y");
        pack(&project).exits(2).prints_on_stderr(cause);
        assert!(!project.path("kit.zip").exists());
    }

    let project = Project::new();
    project.write("course/lab/1.in", "");
    pack(&project).exits(2).prints_on_stderr("1.in");
    project.write("course/lab/1.ans", "").write("kit.zip", "mine");
    project.run("pack course/lab --for students --out kit").exits(2).prints_on_stderr("must end in .zip");
    pack(&project).exits(2).prints_on_stderr("is not replaced");
    project.run("pack course/lab --for students --out kit.zip --replace").exits(0);
    let first = project.tree("")["kit.zip"].clone();
    pack(&project).exits(0).prints("Nothing is marked as hidden");
    assert_eq!(project.tree("")["kit.zip"], first);
    project.write("course/lab/problem.yaml", "name: A").case("course/lab/data/secret/1", "", "");
    pack(&project).exits(2).prints_on_stderr("this is a problem package");
}

#[test]
fn a_folder_that_the_teacher_works_in_is_not_packed_whole() {
    for (settings, cause) in [
        ("overlay = '.'", "it holds the whole assignment"),
        (
            "overlay = 'src'\nreference = 'src/model.sh'",
            "it also holds model.sh, which is part of the reference",
        ),
        ("overlay = '..'", "it holds the whole assignment"),
        ("allow-read = ['..']", "it holds the whole assignment"),
        ("checker = 'icpc:src/model.sh'", "the checker fails on the case closed/1"),
    ] {
        let project = Project::new();
        project.case("course/lab/open/1", "", "").case("course/lab/closed/1", "", "");
        project.write("course/lab/src/main.sh", "").write("course/lab/src/model.sh", "");
        project.write("course/lab/casejudge.toml", settings);
        pack(&project).exits(2).prints_on_stderr(cause);
        assert!(!project.path("kit.zip").exists());
    }
}

#[test]
fn a_kit_knows_the_other_problems_and_unpacks_a_students_archives() {
    let project = Project::new();
    project.case("course/lab/a/1", "4\n", "8\n").write("course/lab/a/1.other", "9\n").case(
        "course/lab/SECRET/1",
        "",
        "",
    );
    project
        .write("course/lab/a/casejudge.toml", "entry = 'p1'")
        .write("course/lab/SECRET/casejudge.toml", "entry = 'p2'");
    project.write("course/lab/casejudge.toml", "groups.SECRET.hidden = true\nchecker = 'testlib:check.sh'");
    project.write("course/lab/check.sh", "cmp -s $2 $3 || cmp -s $2 ${1%.in}.other");
    project.write("class/misnamed/work.sh", "echo 8").write("class/other/p1.sh", "echo 9");
    project.write("class/packed/p2.sh", "").write("class/packed/p1.zip", zip_of(&[("p1.sh", "echo 8")]));
    assert_eq!(check_kit(&project).1, "misnamed: CE, other: AC, packed: AC");
}

#[test]
fn a_kit_in_a_students_project_is_left_out_and_their_own_files_in_it_are_not() {
    let project = Project::new();
    project.write("course/lab/casejudge.toml", "[[tests]]\nname = 't'\nfiles = 't'\nrun = 'sh check.sh'");
    project
        .write("course/lab/t/check.sh", "[ -f lab-kit/own.sh ] && [ $(find . -name check.sh | wc -l) = 1 ]");
    project.write("class/ann/lab-kit/own.sh", "").write("class/ann/a.sh", "");
    pack(&project).exits(0);
    let kit = project.tree("")["kit.zip"].clone();
    for (name, text) in unzipped(&kit) {
        project.write(format!("class/ann/{name}"), text);
    }
    project.write("class/ann/kit.zip", kit);
    assert_eq!(check_kit(&project).1, "ann: AC");
}
