//! Cache invalidation: a stored build, generated case or result is never used once a file or a setting that went into
//! it has changed.

use std::fs;

use crate::support::{Project, can_isolate};

const ADD: &str = "read a b; echo $((a + b))\n";

/// Makes the static library `FOLDER/libanswer.a`, whose function `answer` returns `number`.
fn make_library(project: &Project, folder: &str, number: u32) {
    project.write(format!("{folder}/answer.c"), format!("int answer(void) {{ return {number}; }}\n"));
    project.shell(&format!("cd {folder} && cc -c answer.c && ar rcs libanswer.a answer.o")).exits(0);
}

/// Creates a project with one case whose answer is 42. Its `gcc` is a wrapper that looks for system headers and
/// libraries in `gcc/front` and then in `gcc/back`.
fn with_compiler_wrapper() -> Project {
    let project = Project::new();
    let real = which::which("gcc").unwrap();
    let [front, back] = ["gcc/front", "gcc/back"].map(|folder| project.path(folder));
    let script = format!(
        "#!/bin/sh\nexport LIBRARY_PATH={front:?}:{back:?}\n\
         exec {real:?} -isystem {front:?} -isystem {back:?} \"$@\"\n"
    );
    project.case("cases/1", "", "42\n").write_executable("gcc/bin/gcc", script);
    project.write("gcc/front/keep", "").write("gcc/back/keep", "");
    let path = format!("{}:{}", project.path("gcc/bin").display(), std::env::var("PATH").unwrap());
    project.with_env("PATH", &path)
}

/// Counts the builds in the cache that contain a file called `name`.
fn cached_builds_of(project: &Project, name: &str) -> usize {
    let entries = walkdir::WalkDir::new(project.cache()).into_iter().flatten();
    entries.filter(|entry| entry.file_name() == name).count()
}

#[test]
fn a_build_depends_on_the_static_library_that_the_linker_would_find() {
    for isolation in ["auto", "off"] {
        let project = with_compiler_wrapper();
        let language = "[languages.c]\nextensions = ['c']\nbuild = 'gcc -o {binary} {sources} -lanswer'\nrun = '{binary}'";
        let source =
            "#include <stdio.h>\nint answer(void);\nint main(void) { printf(\"%d\\n\", answer()); }\n";
        project.write("cases/casejudge.toml", language).write("a.c", source);
        let run = || project.run(&format!("run cases --solution a.c --isolation {isolation}"));
        make_library(&project, "gcc/back", 42);
        run().exits(0);
        run().exits(0);
        assert_eq!(cached_builds_of(&project, "a.c"), 1, "{isolation}");
        make_library(&project, "gcc/back", 43);
        run().exits(1);
        make_library(&project, "gcc/front", 42);
        run().exits(0);
    }
}

#[test]
fn a_build_depends_on_a_header_that_appears_earlier_in_the_search_path() {
    for isolation in ["auto", "off"] {
        let project = with_compiler_wrapper();
        let source =
            "#include <stdio.h>\n#include <answer.h>\nint main(void) { printf(\"%d\\n\", ANSWER); }\n";
        project.write("gcc/back/answer.h", "#define ANSWER 42\n").write("a.c", source);
        let run = || project.run(&format!("run cases --solution a.c --isolation {isolation}"));
        run().exits(0);
        project.write("gcc/front/answer.h", "#define ANSWER 43\n");
        run().exits(1);
    }
}

#[test]
fn a_build_script_depends_on_the_files_that_it_read_or_is_not_cached() {
    for isolation in ["auto", "off"] {
        let project = Project::new();
        let build = format!("#!/bin/sh\ncat {:?} > number\n", project.path("data/number"));
        project.case("cases/1", "", "42\n").write("data/number", "42\n");
        project.write_executable("a/build", build);
        project.write_executable("a/run", "#!/bin/sh\ncat \"$(dirname \"$0\")/number\"\n");
        let run =
            || project.run(&format!("run cases --solution a --allow-read data --isolation {isolation}"));
        run().exits(0);
        project.write("data/number", "43\n");
        run().exits(1);
        if isolation == "off" {
            assert_eq!(cached_builds_of(&project, "number"), 0);
        }
    }
}

/// Creates a set with one generated case, `a`, whose input is `1 2`.
fn generated_set() -> Project {
    let project = Project::new();
    project
        .write(
            "set/casejudge.toml",
            "reference = 'add.sh'\n[[generate]]\nname = 'a'\ncommand = 'pair.sh 1'\n",
        )
        .write("set/pair.sh", "echo $1 2\n")
        .write("set/add.sh", ADD)
        .write("add.sh", ADD);
    project
}

/// Creates a [`generated_set`] whose case has been written to disk.
fn written_set() -> Project {
    let project = generated_set();
    project.run("gen set --out set").exits(0);
    project.run("run set --solution add.sh").exits(0);
    project
}

fn edit(project: &Project, name: &str, old: &str, new: &str) {
    project.write(name, project.read(name).replace(old, new));
}

fn prepend_settings(project: &Project, lines: &str) {
    project.write("set/casejudge.toml", format!("{lines}\n{}", project.read("set/casejudge.toml")));
}

#[test]
fn generated_data_depends_on_the_files_that_its_programs_read() {
    let project = generated_set();
    let [left, offset, most] = ["left", "offset", "most"].map(|name| project.path(format!("data/{name}")));
    prepend_settings(&project, "allow-read = ['../data']\nvalidator = 'icpc:small.sh'");
    project
        .write("data/left", "1")
        .write("data/offset", "0")
        .write("data/most", "9")
        .write("set/pair.sh", format!("echo $(cat {left:?}) 2\n"))
        .write("set/add.sh", format!("read a b; echo $((a + b + $(cat {offset:?})))\n"))
        .write("set/small.sh", format!("read a b; [ $a -le $(cat {most:?}) ] && exit 42; exit 43\n"))
        .write("three.sh", "echo 3\n");
    let run = || project.run("run set --solution three.sh");
    run().exits(0);
    for (name, changed, usual, code) in
        [("left", "5", "1", 1), ("offset", "1", "0", 1), ("most", "0", "9", 2)]
    {
        project.write(format!("data/{name}"), changed);
        run().exits(code);
        project.write(format!("data/{name}"), usual);
        run().exits(0);
    }
}

#[test]
fn data_on_disk_does_not_pass_once_its_declaration_generates_something_else() {
    for (name, old, new, cause) in [
        ("set/pair.sh", "2", "3", "a.in: this is not what"),
        ("set/casejudge.toml", "pair.sh 1", "pair.sh 5", "a.in: this is not what"),
        ("set/a.in", "1 2", "2 1", "a.in: this is not what"),
        ("set/add.sh", "a + b", "a * b", "a.ans: this is not what"),
    ] {
        let project = written_set();
        edit(&project, name, old, new);
        project.run("run set --solution add.sh").exits(2);
        project.assert_result("a", "JE", cause);
        project.run("validate set --refresh").exits(0);
        project.run("run set --solution set/add.sh").exits(0);
    }
}

#[test]
fn data_on_disk_does_not_pass_if_its_generator_fails_or_cannot_run() {
    let absent = "[languages.absent]\nextensions = ['absent']\nrun = 'no-such-interpreter {main}'\n";
    for (generator, cause) in [("fail.sh", "out of ideas"), ("pair.absent", "no-such-interpreter")] {
        let project = written_set();
        project.write(format!("set/{generator}"), "echo out of ideas >&2; exit 3\n");
        project.write(
            "set/casejudge.toml",
            project.read("set/casejudge.toml").replace("pair.sh", generator) + absent,
        );
        project.run("run set --solution add.sh").exits(2);
        project.assert_result("a", "JE", cause);
        project.run("validate set --refresh").exits(2).prints(cause);
        assert_eq!(project.read("set/a.in"), "1 2\n");
    }
}

#[test]
fn an_answer_on_disk_is_valid_while_the_checker_accepts_the_references_output_against_it() {
    let project = written_set();
    prepend_settings(&project, "checker = 'icpc:among.sh'");
    project.write("set/among.sh", "read found; grep -qx \"$found\" \"$2\" && exit 42; exit 43\n");
    project.write("set/a.ans", "3\nthree\n").write("word.sh", "echo three\n");
    project.run("run set --solution word.sh").exits(0);
    project.write("set/a.ans", "three\n");
    project.run("run set --solution word.sh").exits(2);
    // When the reference solution itself is judged, the mismatch is its wrong answer and not a judge error.
    project.run("run set --solution set/add.sh").exits(1);
}

#[test]
fn a_new_declaration_is_judged_beside_the_data_on_disk_and_a_removed_one_leaves_a_plain_case() {
    let project = written_set();
    let declared = project.read("set/casejudge.toml");
    project
        .write("set/casejudge.toml", format!("{declared}[[generate]]\nname = 'b'\ncommand = 'pair.sh 5'\n"));
    project.write("three.sh", "echo 3\n").run("run set --solution three.sh").exits(1);
    assert_eq!(project.verdicts(), "a=AC b=WA");
    project.write("set/casejudge.toml", "").write("set/a.in", "7 7\n").write("set/a.ans", "14\n");
    project.run("run set --solution three.sh").exits(1);
    assert_eq!(project.verdicts(), "a=WA");
}

#[test]
fn unchanged_data_on_disk_is_checked_without_running_its_generator_again() {
    let project = generated_set();
    if !can_isolate(&project) {
        return;
    }
    // A second run of this generator would give another input.
    project.write("set/pair.sh", "echo 1 $(od -An -N4 -tu4 /dev/urandom)\n");
    project.run("gen set --out set").exits(0);
    project.run("run set --solution add.sh").exits(0);
    fs::remove_dir_all(project.cache()).unwrap();
    project.run("run set --solution add.sh").exits(2);
}

#[test]
fn strength_forgets_its_verdicts_when_a_checkers_data_or_a_mask_changes() {
    let project = Project::new();
    for (number, size) in [(5, "small"), (9, "small"), (10, "large"), (70, "large")] {
        project.case(&format!("set/{number}"), format!("{number}\n"), format!("{size}\n"));
    }
    let source = "#include <stdio.h>\nint main(void) { int n; scanf(\"%d\", &n); puts(n >= 10 ? \"large\" : \"small\"); }\n";
    let checker = format!(
        "read found; read answer < $2; read input < $1\n\
         grep -qx $input {:?} || [ \"$found\" = $answer ] && exit 42; exit 43\n",
        project.path("lenient")
    );
    project.write("size.c", source).write("near.sh", "echo $(($1 % 4 + 8))\n");
    project.write("lenient", "").write("check.sh", checker);
    let killed = |flags: &str| {
        let line = format!("strength set --reference size.c --generator near.sh --count 4 --json {flags}");
        project.run(&line).json()["killed"].as_u64().unwrap()
    };
    let by_strict_checker = killed("--checker icpc:check.sh");
    project.write("lenient", "5\n9\n10\n70\n");
    assert!(killed("--checker icpc:check.sh") < by_strict_checker);

    let unmasked = killed("");
    project.write("set/casejudge.toml", "mask = ['small|large']\n");
    assert!(killed("") < unmasked);
}

#[test]
fn multi_pass_cases_with_one_input_and_two_answers_do_not_share_a_run() {
    let project = Project::new();
    let checker = "read found\nif [ \"$(cat $1)\" = '2 3' ]; then echo $found 10 > $3/nextpass.in; exit 42; fi\n\
        [ $found = $(cat $2) ] && exit 42; exit 43\n";
    project
        .write(
            "p/problem.yaml",
            "problem_format_version: 2025-09\ntype: multi-pass\nlimits: {time_limit: 1}\n",
        )
        .write("p/output_validator/check.sh", checker)
        .case("p/data/secret/a/1", "2 3\n", "15\n")
        .case("p/data/secret/b/1", "2 3\n", "99\n")
        .write("add.sh", ADD);
    project.run("run p --solution add.sh").exits(1);
    assert_eq!(project.verdicts(), "secret/a/1=AC secret/b/1=WA");
}

#[test]
fn equal_cases_do_not_share_the_run_of_a_program_that_receives_the_inputs_name() {
    let project = Project::new();
    project
        .write("p/problem.yaml", "problem_format_version: 2025-09\nlimits: {time_limit: 1}\n")
        .case("p/data/secret/1", "same\n", "1.in\n")
        .case("p/data/secret/2", "same\n", "2.in\n");
    project.run("run p --command 'basename {input}'").exits(0);
}

#[test]
fn shards_of_cases_with_other_content_are_not_merged() {
    let project = Project::new();
    for copy in ["here", "there"] {
        project.case(&format!("{copy}/cases/1"), "1\n", "1\n").case(&format!("{copy}/cases/2"), "2\n", "2\n");
    }
    let merge = || {
        project.run("run here/cases --command cat --shard 1/2 --report-dir first");
        project.run("run there/cases --command cat --shard 2/2 --report-dir second");
        project.run("merge first second")
    };
    merge().exits(0);
    project.case("there/cases/1", "3\n", "3\n");
    merge().exits(2).prints_on_stderr("does not match");
}

#[test]
fn the_key_of_a_class_changes_with_each_setting_that_can_change_a_grade_and_with_no_other() {
    let project = Project::new();
    project.case("cases/1", "1 2\n", "3\n").write("class/ann.sh", ADD).write("data/table", "1");
    project.write("cases/half.sh", "echo 'points 0.5' >&2; exit 7\n");
    let runs = std::cell::Cell::new(0);
    let key = |settings: &str, flags: &str| {
        project.write("cases/casejudge.toml", format!("checker = 'testlib:half.sh'\n{settings}"));
        let folder = format!("reports/{}", runs.replace(runs.get() + 1));
        project.run(&format!("run cases --submissions class --isolation auto --report-dir {folder} {flags}"));
        project.json(&format!("{folder}/report.json"))["assignment"].as_str().unwrap().to_string()
    };
    let usual = key("", "");
    assert_eq!(key("", "--reuse --show-hidden -j 1"), usual);
    for settings in ["checker-points = 'percent'", "checker-time-limit = '3s'", "check-stderr = true"] {
        assert_ne!(key(settings, ""), usual, "{settings}");
    }
    let with_table = key("", "--allow-read data");
    project.write("data/table", "2");
    assert!(with_table != usual && key("", "--allow-read data") != with_table);
}

#[test]
fn a_class_report_names_a_checkers_data_and_none_of_the_machines_tools() {
    let project = with_compiler_wrapper();
    if !can_isolate(&project) {
        return;
    }
    let code = project.write("pool/code", "42").path("pool/code");
    project.write("class/ann.c", "int main(void) {}\n");
    project.write_executable("check", format!("#!/bin/sh\nread code < {code:?}; exit $code\n"));
    project.run("run cases --submissions class --checker icpc:./check").exits(0);
    let report = project.report();
    let paths: Vec<&String> = report["helper_files"].as_object().unwrap().keys().collect();
    assert_eq!(paths, [project.path("check").to_str().unwrap(), code.to_str().unwrap()]);
}
