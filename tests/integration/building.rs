//! Tests building and starting solutions: languages, folders, commands and the build cache.

use crate::support::{Project, sum_project, utf16};

const ADD_IN_C: &str = "#include <stdio.h>\n#include \"lib/add.h\"\nint main(void) { int a, b; scanf(\"%d %d\", &a, &b); printf(\"%d\\n\", ADD(a, b)); }\n";
const ADD_IN_SHELL: &str = "read a b; echo $((a + b))\n";

#[test]
fn a_changed_source_header_or_flag_gives_the_right_binary() {
    let project = sum_project();
    project.write("add.c", ADD_IN_C);
    let mut sizes = Vec::new();
    for (operator, code) in [("+", 0), ("-", 1), ("+", 0)] {
        project
            .write("lib/add.h", format!("#ifndef ADD\n#define ADD(a, b) a {operator} b\n#endif\n"))
            .run("--solution add.c")
            .exits(code);
        sizes.push(std::fs::read_dir(project.path("../cache")).unwrap().count());
    }
    assert!(sizes[0] < sizes[1] && sizes[1] == sizes[2], "the first build is used again: {sizes:?}");
    project.write("casejudge.toml", "[languages.c]\nextensions = ['c']\nbuild = 'gcc -DADD(a,b)=a*b -o {binary} {sources}'\nrun = '{binary}'");
    project.run("--solution add.c").exits(1).prints("found `440`");
}

#[test]
fn files_folders_scripts_executables_and_commands_all_run() {
    let project = sum_project();
    let header = "#define ADD(a, b) a + b\n";
    project
        .write("class/folder/main.c", ADD_IN_C)
        .write("class/folder/lib/add.h", header)
        .write("class/.DS_Store", "");
    project.write(
        "class/saved on windows.c",
        utf16(
            &format!(
                "\u{feff}{header}{}",
                ADD_IN_C.replace("#include \"lib/add.h\"", "").replace('\n', "\r\n")
            ),
            false,
        ),
    );
    project
        .write("class/-dash.sh", ADD_IN_SHELL)
        .write("class/script", format!("#!/usr/bin/env sh\n{ADD_IN_SHELL}"));
    project
        .write("class/scripted/build", "set -e; cp source run; chmod +x run")
        .write("class/scripted/source", ADD_IN_SHELL);
    project.write("class/rust.rs", "fn main() { let mut s = String::new(); std::io::stdin().read_line(&mut s).unwrap(); println!(\"{}\", s.split_whitespace().map(|n| n.parse::<i32>().unwrap()).sum::<i32>()); }");
    project.shell("cc class/folder/main.c -o class/ready").exits(0);
    project
        .write("my add.txt", ADD_IN_SHELL)
        .run("--submissions class --command \"sh 'my add.txt'\" --command class/ready")
        .exits(0)
        .prints("9 solutions");
    project.run("--command 'echo 3; echo $HOME'").exits(1).prints("3; echo $HOME");
}

#[test]
fn names_have_parent_folders_only_where_needed() {
    let project = sum_project();
    ["x/a/main.sh", "x/b/main.sh", "x/b/other.sh"]
        .iter()
        .for_each(|name| _ = project.write(name, ADD_IN_SHELL));
    project.run("--solution x/a/main.sh --submissions x/b --solution ./x/b/other.sh").exits(0);
    assert_eq!(project.grades(), "a/main.sh=AC other.sh=AC b/main.sh=AC");
}

#[test]
fn a_build_failure_is_a_compile_error_and_a_missing_compiler_is_a_judge_error() {
    let project = sum_project();
    project.write("bad.c", "int main(void) { return undeclared; }").run("--solution bad.c").exits(1);
    project.assert_result("1", "CE", "undeclared");
    project.write(
        "casejudge.toml",
        "[languages.zig]\nextensions = ['zig']\nbuild = 'no-such-compiler {main}'\nrun = '{binary}'",
    );
    project.write("a.zig", "").run("--solution a.zig").exits(2);
    project.assert_result("1", "JE", "`no-such-compiler` is not installed");
    project.run("doctor").exits(0).prints("missing zig").prints("found   c ");
    project.run("--solution nowhere.c").exits(2).prints_on_stderr("nowhere.c");
}

#[test]
fn a_failure_on_an_oddly_saved_input_points_at_its_encoding() {
    let project = Project::new();
    project.case("cases/bom", "\u{feff}1 2\n", "3").case("cases/crlf", "1 2\r\n", "3").case(
        "cases/wide",
        utf16("\u{feff}1 2\n", false),
        "3",
    );
    project.write("add.sh", ADD_IN_SHELL).run("--solution add.sh").exits(1);
    for (case, hint) in [("bom", "BOM"), ("crlf", "CRLF"), ("wide", "UTF-16")] {
        assert!(project.result(case)["message"].as_str().unwrap().contains(hint));
    }
}

#[test]
#[ignore = "needs C++, Python, Java, Node and Go"]
fn every_language_starts_isolated_under_a_small_memory_limit() {
    let project = sum_project().with_go_library();
    project.copy("tests/data/languages", "class");
    project.write("casejudge.toml", "[languages.asan]\nextensions = ['asan']\nbuild = 'gcc -fsanitize=address -x c -o {binary} {sources}'\nrun = '{binary}'");
    project
        .run("--submissions class --memory-limit 256M --time-limit 10s --isolation required")
        .exits(0)
        .prints("8 solutions");
    project.shell("python3 -m venv --without-pip env && echo 'total = sum' > $(echo env/lib/*/site-packages)/only_here.py").exits(0);
    project.write("venv.py", "from only_here import total\nprint(total(map(int, input().split())))");
    project.shell(". env/bin/activate && casejudge --solution venv.py --command 'python venv.py' --isolation required").exits(0);
    project.write("Hog.java", "public class Hog { public static void main(String[] a) { System.out.println(new long[1 << 27].length); } }");
    project
        .write("typo.py", "print(")
        .run("--solution Hog.java --solution typo.py --memory-limit 256M")
        .exits(1);
    assert_eq!(project.grades(), "Hog.java=MLE typo.py=CE");
}

#[test]
fn links_that_multiply_folders_are_refused() {
    let project = sum_project();
    project.write("program/main.sh", ADD_IN_SHELL).write("program/d7/data", "");
    // Seven levels of twenty links make over a billion folders. More levels would only make each path slower to open.
    for level in 0..7 {
        for name in 0..20 {
            project.link(&format!("program/d{level}/{name}"), format!("../d{}", level + 1));
        }
    }
    std::fs::remove_file(project.path("program/d7/data")).unwrap();
    project.run("--solution program").exits(2).prints("over 20000 folders");
}
