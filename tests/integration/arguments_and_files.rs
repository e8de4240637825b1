//! Cases that have more than an input and an answer: arguments, files, exit codes, masks, shell commands and custom
//! layouts.

use crate::support::{Project, SUM_IN_C, in_repository, sum_project, summarise, utf16};

#[test]
fn arguments_are_split_into_words_and_need_no_input() {
    let project = Project::new();
    project.write("cases/1.args", "'a  b' $HOME\r\n*\r\n").write("cases/1.ans", "[a  b][$HOME][*]");
    project.write("each.sh", "for word; do printf '[%s]' \"$word\"; done; cat\n");
    project.run("--solution each.sh").exits(0);
    project.write("cases/1.in", "!").run("--solution each.sh").exits(1);
    project.write("cases/1.args", "'open").run("--solution each.sh").exits(2);
    project.assert_result("1", "JE", "1.args");
}

#[test]
fn an_exit_code_is_a_wrong_answer_and_a_signal_is_a_crash() {
    let project = Project::new();
    for (name, input) in [("met", "exit 3"), ("other", "exit 4"), ("signal", "kill -SEGV $$"), ("zero", "")] {
        project.case(&format!("cases/{name}"), input, "").write(format!("cases/{name}.rc"), "3\n");
    }
    project.case("cases/without", "exit 3", "").run("--command sh").exits(1);
    assert_eq!(project.verdicts(), "met=AC other=WA signal=RTE without=RTE zero=WA");
    project.assert_result("other", "WA", "exited with code 4, but should exit with 3");
    project.write("cases/met.rc", "three").run("--command sh").exits(2);
    project.assert_result("met", "JE", "met.rc:1");
}

#[test]
fn standard_error_counts_with_an_exit_code_or_when_asked_for() {
    let project = Project::new();
    project.case("cases/1", "echo no >&2", "").write("cases/1.err", "yes\n");
    project.case("cases/2", "echo chatter >&2", "");
    project.run("--command sh").exits(0).prints("1.err");
    project.write("cases/1.rc", "0").run("--command sh").exits(1);
    assert_eq!(project.verdicts(), "1=WA 2=AC");
    project.assert_result("1", "WA", "standard error, line 1");
    project.write("cases/1.err", "no\n").write("cases/casejudge.toml", "check-stderr = true\n");
    project.run("--command sh").exits(1);
    assert_eq!(project.verdicts(), "1=AC 2=WA");
}

#[test]
fn a_case_gets_a_copy_of_its_files_and_must_write_others() {
    let project = Project::new();
    for (name, script) in [
        ("link", "mkdir out; ln -s \"$WANTED\" out/b.txt"),
        ("missing", ""),
        ("right", "mkdir out; tr a b < data/1.in > out/b.txt; echo gone > data/1.in"),
        ("wrong", "mkdir out; cp data/1.in out/b.txt"),
    ] {
        let wanted = format!("cases/{name}.written/out/b.txt");
        let script = script.replace("$WANTED", project.path(&wanted).to_str().unwrap());
        project.case(&format!("cases/{name}"), script, "");
        project.write(format!("cases/{name}.files/data/1.in"), "a\n").write(wanted, "b\n");
    }
    project.run("--command sh").exits(1);
    assert_eq!(project.verdicts(), "link=WA missing=WA right=AC wrong=WA");
    project.assert_result("missing", "WA", "did not write the file out/b.txt");
    assert_eq!(project.read("cases/right.files/data/1.in"), "a\n");
}

#[test]
fn an_exit_code_file_without_a_case_is_reported() {
    sum_project().write("cases/3.rc", "1").write("sum.c", SUM_IN_C).run("--solution sum.c").prints("3.rc");
}

#[test]
fn a_stored_result_does_not_outlive_a_change_to_any_part_of_its_case() {
    let parts =
        [("1.args", "other"), ("1.rc", "1"), ("1.err", "x"), ("1.files/a", "x"), ("1.written/b", "x")];
    for (name, content) in parts {
        let project = Project::new();
        project.case("cases/1", "", "a\n").write("cases/1.args", "a").write("cases/1.rc", "0");
        project.write("cases/1.err", "").write("cases/1.files/a", "a\n").write("cases/1.written/b", "a\n");
        project.write("copy.sh", "tee b < \"$1\"\n").run("--solution copy.sh --reuse").exits(0);
        project.write(format!("cases/{name}"), content).run("--solution copy.sh --reuse").exits(1);
    }
}

#[test]
fn masks_hide_only_what_they_match() {
    let project = Project::new();
    project.write("cases/casejudge.toml", r"mask = ['\d+ ms', ['/tmp/\S+/(\w+)', '$1']]");
    project.case("cases/1", "took 12 ms in /tmp/a/x\n", "took 7 ms in /tmp/b/c/x\n");
    project.case("cases/2", "took 12 ms in /tmp/a/x\n", "took 7 ms in /tmp/a/y\n");
    project.case("cases/3", "took 12 s\n", "took 7 ms\n").run("--command cat").exits(1);
    assert_eq!(project.verdicts(), "1=AC 2=WA 3=WA");
    project.write("cases/casejudge.toml", "\nmask = ['(']").run("--command cat").exits(2);
}

#[test]
fn the_input_can_be_passed_as_a_private_copy_of_its_file() {
    let project = Project::new();
    project.case("cases/a b;c", "text\n", "text\n");
    project.write_executable("show", "#!/bin/sh\ncat \"$1\" -; echo spoilt > \"$1\"\n");
    project.run("--command './show {input}'").exits(0);
    assert_eq!(project.read("cases/a b;c.in"), "text\n");
}

/// Creates a project with one of the example layouts, and checks that the manual shows that example verbatim.
fn with_example_layout(name: &str) -> Project {
    let project = Project::new();
    project.copy(&format!("docs/examples/layouts/{name}.toml"), "casejudge.toml");
    let manual = std::fs::read_to_string(in_repository("docs/programs.md")).unwrap();
    assert!(manual.contains(&project.read("casejudge.toml")), "the manual shows another {name}.toml");
    project
}

#[test]
fn tests_that_are_shell_commands_start_the_solution_by_its_name() {
    let project = with_example_layout("ostep");
    for (name, command, output, code) in [
        (1, "./wgrep b tests/1.in", "b\n", 0),
        (2, "cat tests/1.in | ./wgrep z", "", 1),
        (3, "./wgrep a made > tests-out/3.other", "", 0),
        (4, "cat tests/4.out 2>/dev/null", "secret\n", 0),
    ] {
        project.write(format!("tests/{name}.run"), command).write(format!("tests/{name}.out"), output);
        project.write(format!("tests/{name}.rc"), format!("{code}\n")).write(format!("tests/{name}.err"), "");
    }
    project
        .write("tests/1.in", "a\nb\n")
        .write("tests/3.pre", "cp tests/1.in made")
        .write("tests/3.other", "a\n");
    project.write("find.sh", "exec grep \"$@\"\n").run(". --solution find.sh").exits(1);
    assert_eq!(project.verdicts(), "tests/1=AC tests/2=AC tests/3=AC tests/4=WA");
    project.write("find.sh", "exec grep -v \"$@\"\n").run(". --solution find.sh").exits(1);
    assert_eq!(project.verdicts(), "tests/1=WA tests/2=WA tests/3=WA tests/4=WA");
}

#[test]
fn a_compiler_is_judged_by_what_its_programs_print() {
    let project = with_example_layout("c-testsuite");
    let write = |name: &str, body: &str, expected: &str| {
        let path = format!("tests/single-exec/{name}");
        project.write(format!("{path}.c"), format!("#include <stdio.h>\nint main(void) {{ {body} }}\n"));
        project.write(format!("{path}.c.expected"), expected).write(format!("{path}.c.tags"), "c89\n");
    };
    write("1", "fputs(\"a\", stderr);", "a");
    write("2", "puts(\"a\");", "a");
    write("3", "return 1;", "");
    project.write("tests/single-exec/4.c.expected", "").run(". --command cc").exits(2);
    assert_eq!(project.verdicts().replace("tests/single-exec/", ""), "1=AC 2=WA 3=RTE 4=JE");
}

#[test]
fn comments_in_an_input_say_what_is_expected() {
    let project = with_example_layout("lox");
    // The interpreter here is a shell, for which `#` hides the marks.
    project.write("test/a/print.lox", "echo 1 # // expect: 1\necho # // expect:\n");
    project.write("test/a/surplus.lox", "echo 1\n").write("test/benchmark/long.lox", "exit 9");
    project.write("test/compile.lox", "\necho '[line 2] Error: x' >&2; exit 65 # // Error: x\n");
    project.write("test/place.lox", "\necho '[line 1] Error: x' >&2; exit 65 # // Error: x\n");
    let failing = "printf 'No.\\n[line 1] in f()\\n[line 9] in script\\n' >&2; exit 70";
    project.write("test/runtime.lox", format!("{failing} # // expect runtime error: No.\n"));
    project.run(". --command 'sh {input}'").exits(1);
    assert_eq!(
        project.verdicts().replace("test/", ""),
        "a/print=AC a/surplus=WA compile=AC place=WA runtime=AC"
    );
    project.run("accept").exits(1).prints("edit the comments");
}

#[test]
fn a_layout_that_cannot_work_says_why() {
    for (layout, cause) in [
        ("input = '*.t'\nanswer = '{name}.o'", "must have {name} once"),
        ("input = '{name}.t'", "either `answer`, or `marks`"),
        ("input = '{name}.t'\nanswer = '{name}.t'", "`input` is also what is expected"),
        ("input = '{name}.txt'\nanswer = '{name}.o'", "{name}.txt"),
    ] {
        let project = Project::new();
        project.write("1.t", "").write("casejudge.toml", format!("[layout]\n{layout}\n"));
        project.run(". --command cat").exits(2).prints_on_stderr(cause);
    }
}

#[test]
fn files_too_large_to_copy_are_refused() {
    let project = Project::new();
    project.case("cases/1", "", "").write("cases/1.files/huge", "");
    let file = std::fs::File::options().write(true).open(project.path("cases/1.files/huge"));
    file.unwrap().set_len(5 << 30).unwrap();
    for flags in ["", "--reuse"] {
        project.run(&format!("--command true {flags}")).exits(2);
        project.assert_result("1", "JE", "cannot copy cases/1.files: it holds over 4096 MiB");
    }
}

/// Writes a set of one case, which runs the shell command `line` and expects `answer`.
fn write_shell_case(project: &Project, line: &str, answer: &str) {
    let layout = "input = '{name}.src'\nanswer = '{name}.out'\nexit-code = '{name}.rc'";
    project.write("cases/casejudge.toml", format!("[layout]\n{layout}\nrun = '''{line}'''\n"));
    project.write("cases/a.src", "./solution abort | sort\n").write("cases/a.out", answer);
}

const EXITS_AS_ARGUMENT_SAYS: &str = r#"#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
int main(int count, char **words) {
    const char *order = words[count - 1];
    if (!strcmp(order, "name")) return puts(words[0]) < 0;
    if (!strcmp(order, "copy")) return putchar(getchar()) < 0;
    if (!strcmp(order, "persist")) signal(SIGPIPE, SIG_IGN);
    puts("half");
    fflush(stdout);
    if (!strcmp(order, "abort")) abort();
    if (!strcmp(order, "wait")) pause();
    if (!strcmp(order, "throw")) fputs("Traceback (most recent call last):\n", stderr);
    if (!strcmp(order, "flood") || !strcmp(order, "persist")) while (puts("more") >= 0) {}
    return 3;
}
"#;

#[test]
fn a_shell_command_hides_no_crash() {
    let project = Project::new();
    project.write("a.c", EXITS_AS_ARGUMENT_SAYS);
    for (line, cause) in [
        ("./solution abort | sort", "SIGABRT"),
        ("./solution abort; true", "SIGABRT"),
        ("echo $(./solution abort 2>/dev/null)", "SIGABRT"),
        ("sh {input}", "SIGABRT"),
        ("./solution fail | sort", "code 3"),
        ("./solution throw || true", "code 3"),
    ] {
        write_shell_case(&project, line, "half\n");
        project.run("--solution a.c").exits(1);
        project.assert_result("a", "RTE", cause);
    }
    write_shell_case(&project, "./solution abort | sort", "whole\n");
    project.run("--solution a.c").exits(1);
    project.run("accept").exits(1);
    assert_eq!(project.read("cases/a.out"), "whole\n");
}

#[test]
fn a_script_that_crashes_in_a_pipeline_is_seen_under_any_name() {
    let project = Project::new();
    write_shell_case(&project, "./solution | sort", "half\n");
    for name in ["a.sh", "own/solution"] {
        let solution = name.trim_end_matches("/solution");
        project
            .write_executable(name, "#!/bin/sh\necho half\n")
            .run(&format!("--solution {solution}"))
            .exits(0);
        project.write_executable(name, "#!/bin/sh\necho half; kill -SEGV $$\n");
        project.run(&format!("--solution {solution}")).exits(1);
        project.assert_result("a", "RTE", "SIGSEGV");
    }
}

#[test]
fn what_a_shell_command_does_on_purpose_is_not_a_crash() {
    let project = Project::new();
    project.write("a.c", EXITS_AS_ARGUMENT_SAYS);
    let mut lines = vec![
        ("./solution flood | head -n 1", "half\n"),
        ("./solution fail; echo $?", "half\n3\n"),
        ("./solution fail || echo refused", "half\nrefused\n"),
        ("echo x | ./solution copy", "x"),
        ("mkfifo f; ./solution wait > f & read word < f; kill $!; wait $!; echo $word $?", "half 143\n"),
    ];
    if std::path::Path::new("/bin/bash").exists() {
        lines.extend([("./solution persist | head -n 1", "half\n"), ("./solution name", "./solution\n")]);
    }
    for (line, answer) in lines {
        write_shell_case(&project, line, answer);
        project.run("--solution a.c").exits(0);
    }
    write_shell_case(&project, "./solution fail | sort", "half\n");
    project.write("cases/a.rc", "3").run("--solution a.c").exits(0);
}

#[test]
fn a_replacement_cannot_name_a_group_that_its_pattern_lacks() {
    let project = Project::new();
    project.case("cases/1", "99 items in 5ms", "3 items in 4ms");
    let with_mask = |replacement: &str| {
        project.write(
            "cases/casejudge.toml",
            format!(r"mask = [['(?<count>\d+) items in \S+', '{replacement}']]"),
        )
    };
    for (replacement, group) in [("$1items", "1items"), ("$2", "2"), ("${cuont}", "cuont")] {
        with_mask(replacement)
            .run("--command cat")
            .exits(2)
            .prints_on_stderr(&format!("the group `{group}`"));
    }
    for replacement in ["${1}items", "$count $$5"] {
        with_mask(replacement).run("--command cat").exits(1);
    }
    let with_mark = |template: &str| {
        let layout =
            format!("[layout]\ninput = '{{name}}.in'\nmarks = [{{ find = '# (.)', stdout = '{template}' }}]");
        project.write("cases/casejudge.toml", layout).write("cases/1.in", "echo a1 # a")
    };
    with_mark("$2").run("--command sh").exits(2).prints_on_stderr("the group `2`");
    with_mark("$1{line}").run("--command sh").exits(0);
}

#[test]
fn a_mask_matches_however_the_answer_was_saved() {
    let project = Project::new();
    let answer = "\u{feff}99 ms\r\nend\r\n";
    project.write("cases/casejudge.toml", r"mask = ['^\d+ ms\n']");
    project.case("cases/1", "12 ms\nend\n", answer).case("cases/2", "12 ms\nend\n", utf16(answer, false));
    project.case("cases/3", "12 ms\nother\n", utf16(answer, true)).run("--command cat").exits(1);
    assert_eq!(project.verdicts(), "1=AC 2=AC 3=WA");
}

#[test]
fn an_empty_folder_of_expected_files_is_a_judge_error() {
    let project = Project::new();
    project.case("cases/1", "echo hi > made", "").write("cases/1.written/.gitkeep", "");
    project.run("--command sh").exits(2);
    project.assert_result("1", "JE", "1.written: this folder is empty");
    project.write("cases/1.written/made", "").run("--command sh").exits(1);
    project.run("accept").exits(0);
    assert_eq!(project.read("cases/1.written/made"), "hi\n");
}

#[test]
fn byte_order_marks_are_decoded_for_a_class_and_not_for_other_solutions() {
    let project = Project::new();
    let marked = "\u{feff}1 2\r\n";
    project.case("cases/bom", marked, "1 2\n").case("cases/wide", utf16(marked, true), utf16(marked, false));
    project.case("cases/binary", b"\xff\xfe\x00\xd8\r", b"\xff\xfe\x00\xd8\r");
    project.write("cases/file.args", "\u{feff}data").write("cases/file.rc", utf16("\u{feff}0\r\n", false));
    project.write("cases/file.files/data", marked).write("cases/file.ans", "1 2\n");
    project.write("class/a.sh", "cat \"$@\"\n");
    let fingerprints = || summarise(&project.report()["results"], "case", "fingerprint");

    project.run("--solution class/a.sh --checker bytes").exits(1);
    assert_eq!(project.verdicts(), "binary=AC bom=WA file=WA wide=WA");
    let of_saved_bytes = fingerprints();
    project.run("--submissions class --checker bytes --isolation auto").exits(0);
    assert_eq!(fingerprints(), of_saved_bytes);

    project.write("same.sh", "cmp \"$1\" \"$2\" && cmp \"$1\" \"$3\"\n");
    project.run("--submissions class --checker testlib:same.sh --filter '{bom,wide}' --isolation auto --report-dir r").exits(0);
}

#[test]
fn a_class_gets_a_text_input_with_unix_line_ends() {
    let project = Project::new();
    project.case("cases/text", "1 2\r\n", "4\n").case("cases/binary", "1\0\r\n", "4\n");
    project.write("class/a.sh", "echo $(wc -c)\n").run("--solution class/a.sh").exits(1);
    let of_saved_bytes = project.result("text")["fingerprint"].clone();
    project.run("--submissions class --isolation auto").exits(0);
    assert_eq!(project.result("text")["fingerprint"], of_saved_bytes);
    project.run("--submissions class --isolation auto --checker bytes").exits(1);
    assert_eq!(project.verdicts(), "binary=AC text=WA");
}

#[test]
fn a_class_is_not_failed_on_an_input_that_may_be_utf16_without_a_byte_order_mark() {
    let project = Project::new();
    project.case("cases/1", utf16("1 2\n", false), "1 2\n").write("class/a.sh", "cat\n");
    project.run("--submissions class --isolation auto").exits(2);
    project.assert_result("1", "JE", "save it as UTF-8");
}

#[test]
fn a_built_program_sees_a_steady_name_however_it_is_run() {
    let source = "#include <stdio.h>\nint main(int count, char **words) { puts(words[0]); }\n";
    let project = Project::new();
    project.write("usage.c", source).case("cases/1", "", "./solution.bin\n");
    project.run("--solution usage.c").exits(0);
    project.write("ask.sh", "read name; [ $name = ./solution.bin ] && exit 42; exit 43\n");
    project.run("--solution usage.c --interactor icpc:ask.sh").exits(0);

    let checker =
        "[ $(cat) = ./solution.bin ] || exit 43\n[ -s $1 ] || echo again > $3/nextpass.in; exit 42\n";
    project.write(
        "p/problem.yaml",
        "problem_format_version: 2025-09\ntype: multi-pass\nlimits: {time_limit: 5}\n",
    );
    project.write("p/output_validator/check.sh", checker).case("p/data/secret/1", "", "");
    project.run("p --solution usage.c").exits(0);

    project.write("tool/usage.c", source).write("tool/build", "#!/bin/sh\ncc -o run usage.c\n");
    project.case("cases/1", "", "./run\n").run("--solution tool").exits(0);
}
