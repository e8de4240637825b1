//! Tests when a precompiled header is made, and that it changes nothing but the build time.
//!
//! Most of these tests give g++ a tiny `bits/stdc++.h`, since the real one takes seconds to compile.

#![cfg(target_os = "linux")]

use std::fs;
use std::path::PathBuf;

use crate::support::{CommandOutput, Project, can_isolate};

const INCLUDE: &str = "#include <bits/stdc++.h>\n";
const MAIN: &str = "int main() { printf(\"%d\\n\", answer()); }\n";
const TINY_HEADER: &str = "#pragma once\n#include <stdio.h>\n#include <answer.h>\n";
const ANSWER: &str = "#ifdef NDEBUG\n#define answer() 0\n#else\ninline int answer() { return 42; }\n#endif\n";
/// Enough solutions for one worker to make the header.
const CLASS: [&str; 4] = ["a.cpp", "b.cpp", "c.cpp", "d.cpp"];
const RUN_CLASS: &str = "run cases --submissions class -j 1";

/// A project whose g++ has private system headers, and writes its arguments to a file in each build's folder.
fn with_tiny_library() -> Project {
    let project = Project::new();
    project.case("cases/1", "", "42\n");
    project.write("gcc/include/bits/stdc++.h", TINY_HEADER).write("gcc/include/answer.h", ANSWER);
    install_compiler(&project, "");
    let path = format!("{}:{}", project.path("gcc/bin").display(), std::env::var("PATH").unwrap());
    project.with_env("PATH", &path)
}

/// Installs a wrapper for g++. `first` is a line of shell that runs before the real compiler.
fn install_compiler(project: &Project, first: &str) {
    let real = which::which("g++").unwrap();
    let [front, include] = ["gcc/front", "gcc/include"].map(|folder| project.path(folder));
    let script = format!(
        "#!/bin/sh\ncase \"$*\" in *solution.bin*) echo \"$@\" > arguments;; esac\n{first}\n\
         exec {real:?} -isystem {front:?} -isystem {include:?} \"$@\"\n"
    );
    project.write_executable("gcc/bin/g++", script);
}

fn write_class(project: &Project, source: &str) {
    for name in CLASS {
        project.write(format!("class/{name}"), source);
    }
}

/// A project whose cache holds the header.
fn with_header() -> Project {
    let project = with_tiny_library();
    write_class(&project, &format!("{INCLUDE}{MAIN}"));
    project.run(RUN_CLASS).exits(0);
    assert_eq!(headers(&project).len(), 1);
    project
}

fn cached_files(project: &Project, ending: &str) -> Vec<PathBuf> {
    let entries = walkdir::WalkDir::new(project.path("../cache")).into_iter().flatten();
    entries.map(|entry| entry.into_path()).filter(|path| path.to_string_lossy().ends_with(ending)).collect()
}

fn headers(project: &Project) -> Vec<PathBuf> {
    cached_files(project, ".gch")
}

fn was_built_with_header(project: &Project, name: &str) -> bool {
    let sources = cached_files(project, &format!("/{name}"));
    assert_eq!(sources.len(), 1, "{name} was not built exactly once");
    fs::read_to_string(sources[0].with_file_name("arguments")).unwrap().contains("-include")
}

/// Judges a source that no run has seen.
fn judge_new(project: &Project, name: &str, source: &str) -> CommandOutput {
    project.write(name, source).run(&format!("run cases --solution {name}"))
}

#[test]
#[ignore = "needs g++"]
fn the_real_header_leaves_the_program_and_the_report_as_they_were() {
    let source = "// A sum.\n#include <iostream>\n#pragma GCC optimize(\"O3\")\n#define int long long\n\
        signed main() { int a, b; std::cin >> a >> b; std::cout << a + b << std::endl; }\n";
    let build = |arguments: &str| {
        let project = crate::support::sum_project();
        write_class(&project, source);
        project.run(arguments).exits(0);
        let program = cached_files(&project, "/a.cpp")[0].with_file_name("solution.bin");
        let steps = project.report()["builds"][0]["build"].clone();
        (headers(&project).len(), fs::read(program).unwrap(), steps)
    };
    let (headers_alone, program_alone, steps_alone) = build("run cases --solution class/a.cpp");
    let (headers_in_class, program_in_class, steps_in_class) = build(RUN_CLASS);
    assert_eq!([headers_alone, headers_in_class], [0, 1]);
    assert!(program_alone == program_in_class, "the programs differ");
    assert_eq!(steps_alone, steps_in_class);
}

#[test]
#[ignore = "needs g++"]
fn a_run_with_few_builds_to_do_makes_no_header() {
    let project = with_tiny_library();
    for name in CLASS {
        judge_new(&project, name, &format!("{INCLUDE}{MAIN}")).exits(0);
    }
    assert_eq!(headers(&project).len(), 0);

    // Four builds are too few for two workers. For one they would be enough, but only the edited file is built then.
    write_class(&project, &format!("{INCLUDE}{MAIN}// In class.\n"));
    project.run("run cases --submissions class -j 2").exits(0);
    project.write("class/a.cpp", format!("{INCLUDE}{MAIN}// Edited.\n")).run(RUN_CLASS).exits(0);
    assert_eq!(headers(&project).len(), 0);
}

#[test]
#[ignore = "needs g++"]
fn students_with_a_folder_each_share_a_header() {
    let project = with_tiny_library();
    for name in CLASS {
        project.write(format!("class/{}/{name}", &name[..1]), format!("#include <cstdio>\n{INCLUDE}{MAIN}"));
    }
    project.run(RUN_CLASS).exits(0);
    assert!(was_built_with_header(&project, "d.cpp"));
}

#[test]
#[ignore = "needs g++"]
fn a_source_that_could_mean_another_header_gets_none() {
    let project = with_header();
    judge_new(&project, "defines.cpp", &format!("#define NDEBUG\n{INCLUDE}{MAIN}")).exits(1);
    assert_eq!(project.verdicts(), "1=WA");
    judge_new(&project, "pragma.cpp", &format!("#pragma GCC optimize(\"O3\")\n{INCLUDE}{MAIN}")).exits(0);
    project.write("own/bits/stdc++.h", "#include <stdio.h>\nint answer() { return 6 * 7; }\n");
    judge_new(&project, "own/quotes.cpp", &format!("#include \"bits/stdc++.h\"\n{MAIN}")).exits(0);
    for name in ["defines.cpp", "pragma.cpp", "quotes.cpp"] {
        assert!(!was_built_with_header(&project, name), "{name}");
    }
}

#[test]
#[ignore = "needs g++"]
fn errors_and_older_dialects_are_as_without_a_header() {
    let wrong = format!("{INCLUDE}int main() {{ return answer(1); }}\n");
    let [log_with, log_without] = [with_header(), with_tiny_library()].map(|project| {
        let old = format!("{INCLUDE}int concept;\n{MAIN}");
        judge_new(&project, "wrong.cpp", &wrong).exits(1);
        let log = project.report()["solutions"][0]["build_log"].as_str().unwrap().to_string();
        judge_new(&project, "old.cpp", &old).exits(0);
        assert!(project.build_record("old.cpp").contains("-std=gnu++17"));
        log.replace(project.path("").to_str().unwrap(), "")
    });
    assert!(log_with.contains("from ./wrong.cpp:1"), "{log_with}");
    assert_eq!(log_with, log_without);
}

#[test]
#[ignore = "needs g++"]
fn a_changed_system_header_reaches_the_programs_that_were_built_with_a_header() {
    let project = with_header();
    assert!(was_built_with_header(&project, "a.cpp"));
    project.write("gcc/include/answer.h", ANSWER.replace("42", "43"));
    project.run("run cases --solution class/a.cpp").exits(1);
    assert_eq!(project.verdicts(), "1=WA");
}

#[test]
#[ignore = "needs g++"]
fn a_new_compiler_or_a_header_installed_in_front_makes_the_header_stale() {
    let project = with_header();
    project.write("gcc/front/answer.h", ANSWER.replace("42", "43"));
    judge_new(&project, "shadowed.cpp", &format!("{INCLUDE}{MAIN}")).exits(1);
    assert_eq!(project.verdicts(), "1=WA");

    fs::remove_dir_all(project.path("gcc/front")).unwrap();
    install_compiler(&project, "# The next release.");
    judge_new(&project, "upgraded.cpp", &format!("{INCLUDE}{MAIN}")).exits(0);
    assert!(!was_built_with_header(&project, "upgraded.cpp"));
}

#[test]
#[ignore = "needs g++"]
fn a_damaged_or_unfinished_header_is_not_used() {
    let project = with_header();
    let header = headers(&project).remove(0);
    let whole = fs::read(&header).unwrap();
    let unfinished = header.ancestors().nth(3).unwrap().join("unfinished/files");
    fs::create_dir_all(&unfinished).unwrap();
    fs::write(unfinished.join(header.file_name().unwrap()), &whole[..whole.len() / 2]).unwrap();
    fs::write(&header, &whole[..whole.len() / 2]).unwrap();

    judge_new(&project, "later.cpp", &format!("{INCLUDE}{MAIN}")).exits(0);
    assert!(!was_built_with_header(&project, "later.cpp"));
    assert!(!header.exists());
}

#[test]
#[ignore = "needs g++"]
fn a_header_that_cannot_be_made_changes_no_verdict() {
    let project = with_tiny_library();
    install_compiler(&project, "case \"$*\" in *c++-header*) exit 1;; esac");
    write_class(&project, &format!("{INCLUDE}{MAIN}"));
    project.run(RUN_CLASS).exits(0);
    assert!(!was_built_with_header(&project, "d.cpp"));
}

#[test]
#[ignore = "needs g++"]
fn a_build_may_only_read_the_header() {
    let project = with_tiny_library();
    if !can_isolate(&project) {
        return;
    }
    let write_to_it = "for last; do :; done\n\
        case $last in /*.h) echo '#error changed' >> \"$last\"; rm -f \"$last.gch\";; esac";
    install_compiler(&project, write_to_it);
    write_class(&project, &format!("{INCLUDE}{MAIN}"));
    project.run(RUN_CLASS).exits(0);
    assert!(was_built_with_header(&project, "d.cpp"));
    assert_eq!(fs::read_to_string(headers(&project)[0].with_extension("")).unwrap(), INCLUDE);
}

#[test]
#[ignore = "needs g++"]
fn two_judges_can_fill_one_cache_at_once() {
    let project = with_tiny_library();
    write_class(&project, &format!("{INCLUDE}{MAIN}"));
    let start = |reports| project.judge(&format!("{RUN_CLASS} --report-dir {reports}")).spawn().unwrap();
    for judge in ["first", "second"].map(start) {
        CommandOutput::finish(judge).exits(0);
    }
    judge_new(&project, "later.cpp", &format!("{INCLUDE}{MAIN}")).exits(0);
    assert!(was_built_with_header(&project, "later.cpp"));
}
