//! Solutions that are whole project folders: each common layout is built, and the right program in it is started.

use crate::support::{Project, SUM_IN_C, page_data, sum_project};

const CLASS_WITH_LOOSE_LIMITS: &str = "--submissions class --time-limit 10s --memory-limit 256M";

#[test]
fn every_shape_of_project_in_c_rust_or_shell_is_accepted() {
    let project = sum_project();
    project.write("cases/casejudge.toml", "allow-read = ['../class/body.h', '../class/inner.h']");
    project
        .unpack("c", "class")
        .run(CLASS_WITH_LOOSE_LIMITS)
        .exits(0)
        .prints("22 solutions, 44 results: 44 AC");
    let account = project.build_record("src-and-include");
    assert!(
        account.contains(r#""compiled":["src/main.c","src/maths/add.c"]"#)
            && account.contains("-iquote./include"),
        "{account}"
    );
    assert!(project.build_record("cargo-with-library").contains("cargo build --release --offline"));
    assert!(project.read("reports/latest/summary.md").contains("own-scripts: built with"));
    assert!(page_data(&project.read("reports/latest/index.html"))[0].contains("Started as: sh ./run"));
    let builds = project.report()["builds"].clone();
    project.run(CLASS_WITH_LOOSE_LIMITS).exits(0);
    assert_eq!(project.report()["builds"], builds, "the cache gives the same programs");
    assert!(!builds.to_string().contains(project.path("..").canonicalize().unwrap().to_str().unwrap()));
}

#[test]
#[ignore = "needs make, CMake, C++ and Python"]
fn makefiles_and_cmake_are_used() {
    let project = sum_project();
    project.unpack("make", "class");
    // A committed program that is out of date, and would pass for current.
    project.write("old.c", "int main(void) {}").shell("cc old.c -o class/flag/sum").exits(0);
    project
        .run(CLASS_WITH_LOOSE_LIMITS)
        .exits(0)
        .prints("11 solutions")
        .prints("compiler-is-absent: built without make");
    assert!(project.build_record("clion").contains("cmake --build"));
    assert!(project.build_record("objects-and-tests").contains("./bin/calculator"));
}

#[test]
#[ignore = "needs every built-in language"]
fn every_shape_of_project_in_the_other_languages_is_accepted() {
    let project = sum_project().with_go_library();
    let java = "// d\u{e9}j\u{e0} vu\npublic class Main { public static void main(String[] a) { var in = new java.util.Scanner(System.in); System.out.println(in.nextLong() + in.nextLong() + ('\u{e9}' - 233)); } }";
    project.write("class/windows.java", java.chars().map(|character| character as u8).collect::<Vec<u8>>());
    project
        .unpack("languages", "class")
        .run(CLASS_WITH_LOOSE_LIMITS)
        .exits(0)
        .prints("38 solutions, 76 results: 76 AC");
    assert!(project.build_record("python-package").contains("-m adder.__main__"));
    assert!(project.build_record("contest.cs").contains("mcs "));
}

#[test]
#[ignore = "needs the .NET SDK in CASEJUDGE_TEST_DOTNET"]
fn modern_c_sharp_needs_dotnet_and_says_so() {
    let project = sum_project();
    let using = r#"<ItemGroup><Using Include="System.Console" Static="true"/></ItemGroup>"#;
    project.write("lab/lab.csproj", format!(r#"<Project Sdk="Microsoft.NET.Sdk">{using}</Project>"#));
    project.write("lab/Program.cs", "WriteLine(ReadLine()!.Split().Select(long.Parse).Total());");
    project
        .write("lab/Point.cs", "namespace Lab;\nrecord Point(int X, int Y);")
        .write("lab/lint.sh", "echo linting");
    project.write(
        "lab/Sums.cs",
        "static class Sums { public static long Total(this IEnumerable<long> all) => all.Sum(); }",
    );
    project.write("lab/Tests/Tests.cs", "using Xunit;\nclass Tests { [Fact] void A() {} }");
    project.write(
        "hog.cs",
        "var all = new List<byte[]>(); for (;;) all.Add(Enumerable.Repeat((byte)1, 1 << 20).ToArray());",
    );
    project.run("--solution lab").exits(2).prints("`dotnet` is not installed");
    let flags = "--solution lab --solution hog.cs --memory-limit 256M --time-limit 10s";
    project.shell(&format!("PATH=${{CASEJUDGE_TEST_DOTNET:?}}:$PATH casejudge {flags}")).exits(1);
    assert_eq!(project.grades(), "lab=AC hog.cs=MLE");
}

#[test]
fn an_entry_says_which_program_is_judged() {
    let project = sum_project();
    project.write("work/right.c", SUM_IN_C).write("work/wrong.c", SUM_IN_C.replace("a + b", "a - b"));

    project.run("--solution work --entry right").exits(0);
    project.write("cases/casejudge.toml", "entry = 'wrong.c'").run("--solution work").exits(1);
    project.run("--solution work --entry right.c").exits(0);
    project.run("--solution work --entry other").exits(2);
    project.assert_result("1", "JE", "no entry point called `other`");
    project.run("--solution work/right.c").exits(0);
}

#[test]
#[ignore = "needs make, Java and Python"]
fn an_entry_may_be_a_target_a_class_or_a_script() {
    let project = sum_project();
    project
        .write("made/one.c", SUM_IN_C.replace("a + b", "a SIGN b"))
        .write("made/two.c", "#include <stdio.h>\nint main(void) { puts(\"0\"); }");
    project.write(
        "made/Makefile",
        "all: first second\nfirst: one.c\n\tcc -DSIGN=+ -o $@ $^\nsecond: two.c\n\tcc -o $@ $^\n",
    );
    let java = |name: &str, sign: &str| {
        format!(
            "class {name} {{ public static void main(String[] a) {{ var in = new java.util.Scanner(System.in); System.out.println(in.nextLong() {sign} in.nextLong()); }} }}\n"
        )
    };
    project.write("classes/Both.java", java("first", "+") + &java("second", "-"));
    project
        .write("scripts/first.py", "print(sum(map(int, input().split())))")
        .write("scripts/second.py", "print(0)");
    let all = "--solution made --solution classes --solution scripts --time-limit 10s";
    project.run(all).exits(0);
    project.run(&format!("{all} --entry first")).exits(0);
    project.run(&format!("{all} --entry second")).exits(1);
    assert_eq!(project.grades(), "made=WA classes=WA scripts=WA");
    project.run("--solution made --entry one.c").exits(0);
}

#[test]
#[ignore = "needs make, Java, Go, Node and Python"]
fn a_mistake_is_a_compile_error_and_a_missing_library_is_not() {
    let project = sum_project();
    project
        .write("class/make/Makefile", "sum: sum.c\n")
        .write("class/make/sum.c", "int main(void) { return x; }");
    project.write("class/cargo/Cargo.toml", "[package]\nname = 'a'\n[dependencies]\nrand = '0.8'");
    project.write("class/cargo/src/main.rs", "use rand::random;\nfn main() {}");
    project.write("class/maven/pom.xml", "<dependency><artifactId>guava</artifactId></dependency>");
    project.write(
        "class/maven/src/main/java/A.java",
        "import com.google.common.Thing; class A { public static void main(String[] a) {} }",
    );
    project.write("class/go/go.mod", "module a\n").write("class/go/a.go", "package main\nfunc main() { x }");
    project.write("class/npm/package.json", r#"{"dependencies": {"no-such-package": "1"}}"#);
    project.write("class/npm/index.js", "const ask = require('no-such-package');");
    project.write("class/pip/requirements.txt", "no-such-package==1\n");
    project.write("class/pip/main.py", "from no_such_package import ask\nask()");
    project.write("class/python2.py", "print sum(map(int, raw_input().split()))");
    project.write("class/scripted/Makefile", "sum: sum.c\n").write("class/scripted/run", "#!/bin/sh\n./sum");
    project.write("class/scripted/sum.c", "int main(void) { return x; }");
    project.write("class/typescript/src/index.ts", "console.log(3);");
    project.write("class/typescript/jest.config.js", "module.exports = {};");
    project.run("--submissions class").exits(2);
    assert_eq!(
        project.grades(),
        "cargo=JE go=CE make=CE maven=JE npm=JE pip=JE python2.py=JE scripted=CE typescript=JE"
    );
    project.assert_result("npm", "JE", "package.json asks for the package no-such-package");
    project.assert_result("pip", "JE", "requirements.txt asks for the package no-such-package");
    project.assert_result("typescript", "JE", "no language is known for src/index.ts");
    project.assert_result("cargo", "JE", "cargo vendor");
}

#[test]
fn a_custom_language_gets_its_headers_from_the_compiler() {
    let project = Project::new();
    project
        .case("cases/1", "1 2", "3")
        .write("src/a.c", "#include <body.h>\n")
        .write("src/lib/body.h", SUM_IN_C);
    project.write("casejudge.toml", "[languages.c99]\nextensions = ['c']\nbuild = 'gcc -std=c99 -Ilib -o {binary} {sources}'\nrun = '{binary}'");
    project.run("--solution src/a.c").exits(0);
    let digest = project.report()["solutions"][0]["digest"].clone();
    project.write("src/lib/body.h", SUM_IN_C.replace("a + b", "a - b")).run("--solution src/a.c").exits(1);
    assert_ne!(project.report()["solutions"][0]["digest"], digest);
}

#[test]
fn a_committed_program_called_run_does_not_stand_in_for_a_broken_source() {
    let project = sum_project();
    project.write("own/main.c", SUM_IN_C).shell("cc -o own/run own/main.c").exits(0);
    project.write("own/main.c", "oops").run("--solution own").exits(1);
    assert_eq!(project.grades(), "own=CE");
}

#[test]
fn an_allowed_folder_is_merged_with_the_projects_folder_of_that_name() {
    let project = Project::new();
    project.case("cases/1", "", "3\n4\n").write("own/main.sh", "cat data/three.txt data/four.txt");
    project.write("own/data/three.txt", "3\n").write("data/four.txt", "4\n");
    project.run("--solution own").exits(1).prints("holds its own files only");
    project.run("--solution own --allow-read data").exits(0);
}
