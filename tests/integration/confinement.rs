//! Tests that what only newer versions of Landlock restrict is denied on older versions too.

#![cfg(target_os = "linux")]

use crate::support::{Project, can_isolate};

/// A program that tries one operation on a test file or on its supervisor, and prints whether that worked.
const ATTEMPT: &str = r#"#define _GNU_SOURCE
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <unistd.h>
static char verb[64], path[4096];
static int is(const char *name) { return strcmp(verb, name) == 0; }
static int attempt(void) {
    unsigned long long how[3] = {O_RDONLY | O_TRUNC, 0, 0};
    int pair[2], supervisor = getppid();
    if (is("truncate")) return truncate(path, 0) == 0;
    if (is("truncate-reading")) return open(path, O_RDONLY | O_TRUNC) >= 0;
    if (is("truncate-writing")) return open(path, O_WRONLY | O_TRUNC) >= 0;
    if (is("truncate-without-access")) return open(path, 3 | O_TRUNC) >= 0;
    if (is("truncate-by-openat2")) return syscall(437, AT_FDCWD, path, how, sizeof how) >= 0;
    if (is("open-for-ioctl")) return open(path, 3) >= 0;
    if (is("link")) return link(path, "taken") == 0;
    if (is("rename")) return rename(path, "taken") == 0;
    if (socketpair(AF_UNIX, SOCK_STREAM, 0, pair) != 0) return 0;
    if (is("aim-by-fcntl")) return fcntl(pair[0], F_SETOWN, supervisor) == 0;
    if (is("aim-by-FIOSETOWN")) return ioctl(pair[0], 0x8901, &supervisor) == 0;
    if (is("aim-by-SIOCSPGRP")) return ioctl(pair[0], 0x8902, &supervisor) == 0;
    return is("truncate-own") && fopen("own", "w") && fopen("own", "w");
}
int main(void) { return scanf("%63s %4095[^\n]", verb, path) < 2 || puts(attempt() ? "worked" : "denied") < 0; }
"#;

const VERBS: &str = "truncate truncate-reading truncate-writing truncate-without-access truncate-by-openat2 \
    open-for-ioctl link rename aim-by-fcntl aim-by-FIOSETOWN aim-by-SIOCSPGRP";

#[test]
fn no_landlock_version_lets_a_solution_change_a_file_or_redirect_a_signal() {
    let project = Project::new();
    if !can_isolate(&project) {
        return;
    }
    project.write("attempt.c", ATTEMPT).case("cases/own", "truncate-own -", "worked");
    let prepare = |outcome: &str| {
        for verb in VERBS.split_whitespace() {
            let file = format!("readable/{verb}");
            project.write(&file, "precious");
            project.case(
                &format!("cases/{verb}"),
                format!("{verb} {}", project.path(file).display()),
                outcome,
            );
        }
    };
    prepare("denied");
    for version in 1..=6 {
        for level in [format!("landlock:{version}"), format!("landlock:{version},no-listener")] {
            let line = "casejudge run --solution attempt.c --allow-read readable --isolation auto";
            project.shell(&format!("CASEJUDGE_SANDBOX={level} {line}")).exits(0);
            assert!(project.tree("readable").values().all(|bytes| bytes == b"precious"), "{level}");
        }
    }
    prepare("worked");
    project.run("--solution attempt.c --isolation off").exits(0);
}

#[test]
fn a_case_that_names_an_unreadable_file_is_a_judge_error() {
    let project = Project::new();
    if !can_isolate(&project) {
        return;
    }
    let [table, answer] =
        ["table.txt", "cases/text.ans"].map(|name| project.path(name).display().to_string());
    project.write("table.txt", "7\n").write("a.sh", "read path rest; cat \"${1:-$path}\"\n");
    project.write("cases/argument.args", &table).write("cases/argument.ans", "7\n");
    project.case("cases/input", &table, "7\n").case("cases/private", answer, "7\n");
    project.case("cases/text", format!("/dev/null {table}"), "7\n").run("--solution a.sh").exits(2);
    assert_eq!(project.verdicts(), "argument=JE input=JE private=RTE text=WA");
    project.assert_result("input", "JE", &format!("--allow-read {table}"));
    project.run("--solution a.sh --allow-read table.txt").exits(1);
    assert_eq!(project.verdicts(), "argument=AC input=AC private=RTE text=WA");
}
