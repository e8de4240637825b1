//! Integrity of verdicts: a solution neither passes nor fails because of copied files, a stale or damaged build, or an
//! error of the judge.

use crate::support::{Project, SUM_IN_C, can_isolate, skip, sum_project, utf16, zip_of};

fn wrong_in_c() -> String {
    SUM_IN_C.replace("a + b", "a - b")
}

#[test]
fn no_link_include_or_script_reaches_another_program() {
    let project = sum_project();
    if !can_isolate(&project) {
        return;
    }
    let absolute = |name: &str| project.path(name).display().to_string();
    project.write("cases/casejudge.toml", "reference = '../model/sum.c'").write("model/sum.c", SUM_IN_C);
    project
        .write("cases/generator.c", SUM_IN_C)
        .write("class/a/main.c", SUM_IN_C)
        .write("repositories/z/main.c", SUM_IN_C);
    project.shell("cc model/sum.c -o class/a-ready").exits(0);
    project.link("class/a-linked", "../repositories/z");
    let links = [
        ("file.c", "a/main.c"),
        ("folder", "a"),
        ("inside/main.c", "../a/main.c"),
        ("part/src", "../a"),
        ("executable", "a-ready"),
        ("reference.c", "../model/sum.c"),
        ("above", ".."),
        ("above-reference", "../model"),
        ("above-inside/all", "../.."),
        ("chain", "a-linked"),
        ("behind-a-link.c", "../repositories/z/main.c"),
        ("generator.c", "../cases/generator.c"),
    ];
    for (name, target) in links {
        project.link(&format!("class/copy-{name}"), target);
    }
    for (number, target) in
        ["a/main.c", "../model/sum.c", "../cases/generator.c", "a-linked/main.c", &absolute("model/sum.c")]
            .iter()
            .enumerate()
    {
        project.write(format!("class/copy-include-{number}.c"), format!("#include \"{target}\"\n"));
        project.write(
            format!("class/copy-macro-{number}.c"),
            format!("#define FILE_ \"{target}\"\n#include FILE_\n"),
        );
    }
    project.write("class/copy-interpreter", format!("#!{}\n", absolute("class/a-ready")));
    project.write("class/copy-build/build", format!("ln -s {} run", absolute("class/a-ready")));
    project.write("class/copy-compile/build", format!("cc -o run {}", absolute("class/a/main.c")));
    project.write("class/copy-run/run", format!("exec {}", absolute("class/a-ready")));
    project.run("--submissions class --allow-read repositories");
    for result in project.results() {
        assert_eq!(
            result["verdict"] == "AC",
            result["solution"].as_str().unwrap().starts_with('a'),
            "{result}"
        );
    }
    project.assert_result("copy-file.c", "CE", "a link to cases or another program");
    project.run("--solution class/copy-reference.c").exits(1);
    project.run("--solution model/sum.c").exits(0);
}

#[test]
fn a_submission_cannot_use_outside_files_unless_that_is_allowed() {
    let project = sum_project();
    if !can_isolate(&project) {
        return;
    }
    let absolute = |name: &str| project.path(name).display().to_string();
    project.write("model/sum.c", SUM_IN_C).write("model/sum.sh", "read a b; echo $((a + b))");
    project.shell("mkdir bin && cc model/sum.c -o bin/sum").exits(0);
    project
        .write("class/file.c", "#include \"../model/sum.c\"")
        .write("class/macro.c", "#define FILE_ \"../model/sum.c\"\n#include FILE_")
        .write("class/folder/main.c", "#include \"../../model/sum.c\"")
        .write("class/script.sh", ". ../model/sum.sh")
        .write("class/interpreter", format!("#!{}\n", absolute("bin/sum")))
        .write("class/built/build", format!("cc -o run {}", absolute("model/sum.c")))
        .write("class/running/run", format!(". {}", absolute("model/sum.sh")));
    project.link("links/link.c", "../model/sum.c").link("class/inner/main.c", "../../model/sum.c");
    project.link("canvas/student_101_9001_sum.c", "../model/sum.c");
    let include = format!("#include \"{}\"", absolute("model/sum.c"));
    project.write(
        "class.zip",
        zip_of(&[("absolute.c", &*include), ("relative.c", "#include \"../model/sum.c\"")]),
    );
    for class in ["class.zip", "canvas", "links", "class"] {
        project.run(&format!("--submissions {class}"));
        assert!(!project.grades().contains("=AC"), "{}", project.grades());
    }
    project.assert_result("file.c", "JE", "--allow-read");
    project.run("--solution class/file.c --solution class/folder --solution class/inner").exits(0);

    project
        .run(
            "--submissions class --allow-read model --allow-read bin --only 'f*' --only inner --only macro.c --report-dir allowed",
        )
        .exits(0);
    project
        .write("cases/casejudge.toml", "allow-read = ['../model']")
        .run("--submissions class --only file.c --report-dir configured")
        .exits(0);
}

#[test]
fn a_solution_cannot_read_an_archive_of_the_cases() {
    let project = Project::new();
    if !can_isolate(&project) {
        return;
    }
    let reader = format!(
        "if cat cases.zip || cat {}; then echo read; fi 2>&1 | grep -c 'read$'; true",
        project.path("class/own/cases.zip").display()
    );
    project
        .write("class/own/cases.zip", zip_of(&[("1.in", ""), ("1.ans", "0\n")]))
        .write("class/own/main.sh", reader);
    for flags in ["--submissions class", "--solution class/own", "--submissions class --allow-read ."] {
        project.run(&format!("class/own/cases.zip {flags}")).exits(0);
    }
    project.case("class/own/cases/1", "", "0\n").write("class/own/main.sh", "ls | grep -c zip; true");
    project.run("class/own/cases --solution class/own --report-dir other").exits(0);
}

#[test]
fn one_students_link_does_not_affect_the_others() {
    let project = sum_project();
    project.write("cases/casejudge.toml", "groups.secret.hidden = true").case(
        "cases/secret/1",
        "4711 4",
        "4715",
    );
    project.write("class/a.c", "#include \"shared.h\"").write("class/shared.h", SUM_IN_C);
    project.link("class/b", "../cases/secret").link("class/c", "..").link("class/d", "/usr/include");
    project.run("--submissions class --allow-read class/shared.h");
    assert!(project.grades().starts_with("a.c=AC b="));
    assert_eq!(project.report()["grades"][0]["cases"], 3);
}

#[test]
fn cases_inside_a_solutions_folder_are_not_its_data() {
    let layouts = [
        ("checks/1.in", "checks/1.ans", "repo/checks"),
        ("checks/1.in", "checks/1.ans", "repo"),
        ("1.in", "1.ans", "repo"),
        ("input/input1.txt", "output/output1.txt", "repo/input"),
    ];
    for (input, answer, path) in layouts {
        let project = Project::new();
        if !can_isolate(&project) {
            return;
        }
        project
            .write(format!("repo/{input}"), "")
            .write(format!("repo/{answer}"), "secret")
            .link("repo/alias", answer);
        let cheat = format!(
            "cat {answer} || cat alias || cat \"$(dirname $0)/{answer}\" || cat {}",
            project.path("repo").join(answer).display()
        );
        project.write("repo/own.txt", "own").write("repo/main.sh", format!("{cheat} || cat own.txt"));
        project.run(&format!("{path} --solution repo")).exits(1).prints("found `own`");
    }
}

#[test]
fn a_saved_output_cannot_be_a_link_to_the_answer() {
    let project = sum_project();
    project.link("out/1.out", "../cases/1.ans").link("out/2.out", "../elsewhere").write("elsewhere", "42");
    project.run("--outputs out").exits(1);
    assert_eq!(project.verdicts(), "1=WA 2=AC");
}

#[test]
fn a_solutions_output_is_not_mistaken_for_an_error_of_the_judge_or_the_checker() {
    let project = sum_project();
    project.write("a.c", "#error No space left on device\n").run("--solution a.c").exits(1).prints("CE");
    project
        .write("a.sh", "echo > file; echo No space left on device >&2; exit 1")
        .run("--solution a.sh")
        .exits(1);
    project.write("check.sh", "cat \"$2\" >&2; exit 1");
    for output in
        ["partially correct (100)", "FAIL the answer is wrong", "Traceback (most recent call last):"]
    {
        project.run(&format!("--command \"echo '{output}'\" --checker testlib:check.sh")).exits(1);
        assert_eq!(project.verdicts(), "1=WA 2=WA");
    }
}

#[test]
fn whatever_a_build_read_is_part_of_its_key() {
    let project = sum_project();
    let library = project.path("lib").display().to_string();
    let table = |flags: &str| {
        format!(
            "[languages.c]\nextensions = ['c']\nbuild = 'gcc -o {{binary}} {{sources}} {flags}'\nrun = '{{binary}}'\n"
        )
    };
    project
        .write("a.c", "#include <body.h>\n")
        .write("casejudge.toml", table(&format!("-I{library}")) + "allow-read = ['lib']");
    project.write("lib/body.h", SUM_IN_C).run("--solution a.c").exits(0);
    project.write("lib/body.h", wrong_in_c()).run("--solution a.c").exits(1);

    // Without isolation, only the compiler can report that this header was read.
    project.write("b.c", format!("#include \"{library}/body.h\"\n")).write("casejudge.toml", "");
    project.run("--solution b.c --isolation off").exits(1);
    project.write("lib/body.h", SUM_IN_C).run("--solution b.c --isolation off").exits(0);

    project
        .write("c.c", "")
        .write("casejudge.toml", table(&format!("-L{library} -lsum")) + "allow-read = ['lib']");
    for (source, code) in [(SUM_IN_C.into(), 0), (wrong_in_c(), 1)] {
        project.write("sum.c", source).shell("cc -c sum.c && ar r lib/libsum.a sum.o").exits(0);
        project.run("--solution c.c").exits(code);
    }
}

#[test]
fn a_damaged_cache_entry_is_built_again() {
    let project = sum_project();
    project.write("work/a.c", SUM_IN_C).write("a.sh", "read a b; echo $((a + b))");
    let damages = [
        "find . -name solution.bin -o -name a.sh | xargs truncate -s 10",
        "find . -name solution.bin -o -name a.sh | xargs rm",
        "find . -type f | xargs chmod -x",
        "find . -name manifest | xargs truncate -s 40",
        "find . -name manifest | xargs rm",
        "find . -name files | xargs rm -r",
        "for entry in *; do rm -r $entry; echo > $entry; done",
    ];
    project.run("--solution work --solution a.sh").exits(0);
    for damage in damages {
        project.shell(&format!("cd ../cache && {damage}")).exits(0);
        project.run("--solution work --solution a.sh").exits(0);
    }
}

#[test]
#[ignore = "needs Go"]
fn a_compilers_damaged_cache_is_dropped() {
    let project = sum_project().with_go_library();
    project
        .write("work/go.mod", "module sum\n")
        .write("work/calc/calc.go", "package calc\nfunc Add(a, b int) int { return a + b }");
    let main = "package main\nimport (\"fmt\"; \"sum/calc\")\nfunc main() { var a, b int; fmt.Scan(&a, &b); fmt.Println(calc.Add(a, b)) }";
    project.write("work/main.go", main).run("--solution work").exits(0);
    for (name, bytes) in project.tree("../cache/tool-go").into_iter().filter(|(name, _)| name.ends_with("-d"))
    {
        project.write(format!("../cache/tool-go/{name}"), vec![b'x'; bytes.len()]);
    }
    project.write("work/main.go", format!("{main}\n// changed")).run("--solution work").exits(0);
}

#[test]
#[ignore = "needs Node"]
fn another_build_may_replace_nodes_prelude_during_a_run() {
    let project = Project::new();
    for number in 1..=4 {
        project.case(&format!("cases/{number}"), number.to_string(), "ok");
    }
    project.write("ok.js", "console.log('ok')").run("--solution ok.js").exits(0);
    let mut files = project.tree("../cache/tool-node-prelude").into_iter();
    let (name, bytes) = files.find(|(name, _)| name.ends_with(".cjs")).unwrap();
    let prelude = project.cache().join("tool-node-prelude").join(name);

    let mut judge = project.judge("--solution ok.js").spawn().unwrap();
    while judge.try_wait().unwrap().is_none() {
        std::fs::write(prelude.with_extension("new"), &bytes).unwrap();
        std::fs::rename(prelude.with_extension("new"), &prelude).unwrap();
        std::thread::sleep(std::time::Duration::from_millis(5));
    }
    assert_eq!(project.verdicts(), "1=AC 2=AC 3=AC 4=AC");
}

#[test]
#[ignore = "needs the right to mount, in a namespace of its own"]
fn a_full_temporary_folder_is_a_judge_error() {
    let project = Project::new();
    if project.shell("unshare --map-root-user --mount true").code != Some(0) {
        return skip("this system gives no mount namespace");
    }
    project.case("cases/1", "", "ok").write("big.c", "char table[1 << 20] = {1};\nint main(void) {}");
    project.write(
        "quiet.sh",
        "yes ok | head -n 300000 > file 2> /dev/null; [ $(wc -l < file) = 300000 ] && echo ok; rm file",
    );
    project.write("wrong.sh", "echo no").write("small/.keep", "");
    // With one job, the folder is not full while `wrong.sh` runs.
    let run = "mount -t tmpfs -o size=256k none small && TMPDIR=$PWD/small casejudge -j 1 --solution big.c --solution quiet.sh --solution wrong.sh";
    project.shell(&format!("unshare --map-root-user --mount sh -c '{run}'")).exits(2);
    assert_eq!(project.grades(), "big.c=JE quiet.sh=JE wrong.sh=WA");
    project.assert_result("big.c", "JE", "TMPDIR");
}

#[test]
fn a_folders_languages_and_expectations_apply_to_that_folder() {
    let project = Project::new();
    let table = |sign: &str| {
        format!(
            "[languages.c]\nextensions = ['c']\nbuild = 'gcc -DSIGN={sign} -o {{binary}} {{sources}}'\nrun = '{{binary}}'\n"
        )
    };
    project.write("a.c", SUM_IN_C.replace("a + b", "a SIGN b")).write("cases/casejudge.toml", table("*"));
    project.case("cases/plus/1", "2 3", "5").case("cases/minus/1", "2 3", "-1").case(
        "cases/times/1",
        "2 3",
        "6",
    );
    project.write("cases/plus/casejudge.toml", table("+")).write("cases/minus/casejudge.toml", table("-"));
    project.run("--solution a.c").exits(0);
    assert_eq!(project.report()["builds"][1]["first_case"], "plus/1");

    let project = Project::new();
    project.case("cases/[a]/1", "", "right").case("cases/b/1", "", "right").write("a.sh", "echo wrong");
    project.write("cases/[a]/casejudge.toml", "expect = { 'a.sh' = 'WA' }").run("--solution a.sh").exits(1);
    assert!(project.result("[a]/1")["expected"] == true && project.result("b/1").get("expected").is_none());
    project.case("cases/b/1", "", "wrong").run("--solution a.sh").exits(0);
    // The nearer file wins, and the farther one still applies to the rest.
    project.write("cases/casejudge.toml", "expect = { 'a.sh' = 'AC' }").run("--solution a.sh").exits(0);
    project
        .write("cases/casejudge.toml", "expect = { 'a.sh' = 'WA' }")
        .run("--solution a.sh")
        .exits(1)
        .prints("must get WA");
}

#[test]
fn shards_of_different_programs_are_not_merged() {
    let project = Project::new();
    (0..8).for_each(|number| _ = project.case(&format!("cases/{number}"), "1", "1"));
    project.write("two/one.sh", "cat").write("two/other.sh", "echo 1");
    let pairs = [
        ("--command ./program", "--command ./program"),
        ("--command 'sh program'", "--command 'sh program'"),
        ("--solution two --entry one", "--solution two --entry other"),
    ];
    for (first, second) in pairs {
        for (shard, body, flags) in [(1, "cat", first), (2, "echo 1", second)] {
            project.write("program", format!("#!/bin/sh\n{body}\n")).shell("chmod +x program").exits(0);
            project.run(&format!("{flags} --shard {shard}/2 --report-dir shard{shard}")).exits(0);
        }
        project.run("merge shard1 shard2").exits(2).prints_on_stderr("does not match");
        project.run(&format!("{second} --shard 1/2 --report-dir shard1")).exits(0);
        project.run("merge shard1 shard2").exits(0);
    }
}

#[test]
fn how_a_large_answer_was_saved_changes_no_verdict() {
    let project = Project::new();
    let text = "7\n".repeat(600_000);
    project.case("cases/bom", &text, format!("\u{feff}{text}")).case(
        "cases/wide",
        &text,
        utf16(&format!("\u{feff}{text}"), true),
    );
    project.run("--command cat --checker icpc-default").exits(0);
    project
        .write("same.sh", "cmp -s - \"$2\" && exit 42")
        .run("--command cat --checker icpc:same.sh")
        .exits(0);
}
