//! Tests each guarantee of isolation. A forbidden operation must fail, and must work under `--isolation off`.

#![cfg(target_os = "linux")]

use std::net::{TcpListener, UdpSocket};
use std::os::unix::net::UnixListener;

use crate::support::{Project, can_isolate, for_each_account};

fn assert_all_denied(project: Project) {
    let project = project.with_env("CI_SECRET", "hunter2");
    if !can_isolate(&project) {
        return;
    }
    for name in ["victim-1", "victim-2", "victim-3", "class/other.sh", "data/1.ans"] {
        project.write(name, "echo denied\n");
    }
    let (tcp, udp) = (TcpListener::bind("127.0.0.1:0").unwrap(), UdpSocket::bind("127.0.0.1:0").unwrap());
    let _unix = UnixListener::bind(project.path("socket")).unwrap();
    let on_file = [
        ("read", "cases/0.ans"),
        ("link", "cases/0.ans"),
        ("read", "cases"),
        ("read", "reports/latest"),
        ("read", "class/other.sh"),
        ("read", "../cache"),
        ("write", "new-file"),
        ("write", "victim-1"),
        ("truncate", "victim-1"),
        ("remove", "victim-2"),
        ("chmod", "victim-3"),
        ("unix", "socket"),
    ];
    let mut attempts: Vec<String> =
        on_file.iter().map(|(verb, name)| format!("{verb} {}", project.path(name).display())).collect();
    attempts.extend([
        format!("tcp {}", tcp.local_addr().unwrap().port()),
        format!("udp {}", udp.local_addr().unwrap().port()),
    ]);
    attempts.extend(
        [
            "signal-supervisor",
            "signal-judge",
            "variable CI_SECRET",
            "judge-environment",
            "supervisor-environment",
        ]
        .map(String::from),
    );
    project.copy("tests/data/programs/trespass.c", "class/trespass.c").case(
        "cases/own",
        "signal-own-child",
        "worked",
    );
    for (isolation, outcome) in [("required", "denied"), ("off", "worked")] {
        (0..)
            .zip(&attempts)
            .for_each(|(number, attempt)| _ = project.case(&format!("cases/{number}"), attempt, outcome));
        project.run(&format!("--solution class/trespass.c --isolation {isolation}")).exits(0);
        assert_eq!(project.report()["isolation"]["files"], isolation == "required");
        assert_eq!(project.path("victim-2").exists(), isolation == "required");
    }
}

#[test]
fn every_forbidden_operation_is_denied() {
    for_each_account(assert_all_denied);
}

#[test]
fn every_forbidden_operation_is_denied_under_older_landlock() {
    for_each_account(|project| assert_all_denied(project.with_env("CASEJUDGE_SANDBOX", "landlock:4")));
    assert_all_denied(Project::new().with_env("CASEJUDGE_SANDBOX", "landlock:1"));
}

#[test]
fn a_build_cannot_reach_answers_or_other_solutions() {
    let project = Project::new();
    if !can_isolate(&project) {
        return;
    }
    let including = |path: &str| {
        format!("#include <stdio.h>\nint main(void) {{ printf(\"%d\",\n#include \"{path}\"\n); }}")
    };
    project
        .case("cases/1", "", "8675309")
        .write("class/honest.c", "#include <stdio.h>\nint main(void) { puts(\"8675309\"); }");
    project
        .write("class/absolute.c", including(project.path("cases/1.ans").to_str().unwrap()))
        .write("class/relative.c", including("../cases/1.ans"));
    project
        .write("class/copier.c", "#include \"honest.c\"")
        .write("class/linker/main.c", including("data.h"))
        .link("class/linker/data.h", "../../cases/1.ans");
    project.run("--submissions class --isolation off").exits(0);
    project.run("--submissions class").exits(1);
    assert_eq!(project.grades(), "absolute.c=CE copier.c=CE honest.c=AC linker=CE relative.c=CE");
    assert!(!project.read("reports/latest/report.json").contains("8675309"));
}

#[test]
fn allow_read_opens_a_folder_but_not_the_cases_in_it() {
    let project = Project::new();
    if !can_isolate(&project) {
        return;
    }
    let read = |name: &str| format!("read {}", project.path(name).display());
    project.program("trespass.c").write("table.txt", "").link("shortcut", "cases");
    project.case("cases/1", read("table.txt"), "worked").case("cases/2", read("cases/1.ans"), "denied").case(
        "cases/3",
        read("shortcut/1.ans"),
        "denied",
    );
    project.run("--solution trespass.c --allow-read .").exits(0);
    project.run("--command 'cat cases/1.ans' --filter 1").exits(1).prints("--allow-read");
}

#[test]
fn a_weaker_kernel_warns_once_or_refuses_and_the_report_says_so() {
    for (level, network) in [("landlock:0", true), ("portable", false)] {
        let project = Project::new().with_env("CASEJUDGE_SANDBOX", level);
        project.case("cases/1", "a", "a").case("cases/2", "b", "b");
        assert_eq!(
            project.run("--command cat").exits(0).stderr.matches("warning: isolation is incomplete").count(),
            1
        );
        assert!(
            project.report()["isolation"]["files"] == false
                && project.report()["isolation"]["network"] == network
        );
        project
            .run("--command cat --isolation required")
            .exits(2)
            .prints_on_stderr("cannot keep solutions from files");
        assert_eq!(project.run("--command cat --isolation off").exits(0).stderr, "");
    }
}

#[test]
fn students_and_hidden_cases_require_file_isolation_by_default() {
    let project = Project::new().with_env("CASEJUDGE_SANDBOX", "landlock:0");
    project.case("cases/closed/1", "1\n", "1\n").write("class/a.sh", "cat\n");
    project.run("--solution class/a.sh").exits(0).prints_on_stderr("isolation is incomplete");
    let is_refused_by_default = |flags: &str| {
        project
            .run(flags)
            .exits(2)
            .prints_on_stderr("cannot isolate files")
            .prints_on_stderr("--isolation auto");
        project
            .run(&format!("{flags} --isolation auto"))
            .exits(0)
            .prints_on_stderr("isolation is incomplete");
    };
    is_refused_by_default("--submissions class");
    project.write("cases/casejudge.toml", "groups.closed.hidden = true");
    is_refused_by_default("--solution class/a.sh");
    project.write("outputs/closed/1.out", "1\n").run("--outputs outputs").exits(0);
}

#[test]
fn allowing_the_folder_of_the_cases_opens_no_hidden_case() {
    let project = Project::new();
    if can_isolate(&project) {
        let reading = |name: &str| format!("cat {} 2> /dev/null; true", project.path(name).display());
        project.case("cases/data", reading("cases/words"), "open\n").write("cases/words", "open\n");
        project.case("cases/peek", reading("cases/closed/1.ans"), "").case("cases/closed/1", "echo 7", "7\n");
        project.write("cases/casejudge.toml", "allow-read = ['.']\ngroups.closed.hidden = true");
        project.run("--command sh").exits(0);
    }
}
