//! What works in a terminal works under isolation, and passes nothing from one run to the next.

#![cfg(target_os = "linux")]

use std::time::Duration;

use rustix::process::Signal;

use crate::support::{
    CommandOutput, Project, SUM_IN_C, can_isolate, eventually, for_each_account, send_signal, sum_project,
};

const NEED_A_BROKER: [&str; 8] =
    ["tmpfile", "mkstemp", "memfd", "shm", "semaphore", "chmod", "times", "socket"];

fn with_actions<'a>(project: &'a Project, actions: &[&str]) -> &'a Project {
    for action in actions {
        project.case(&format!("cases/{action}"), action, "ok").case(
            &format!("cases/{action}-again"),
            action,
            "ok",
        );
    }
    project.program("terminal.c")
}

#[test]
fn temporary_files_modes_and_child_processes_work_and_leave_nothing() {
    let test = |project: Project| {
        if !can_isolate(&project) {
            return;
        }
        with_actions(&project, &[&NEED_A_BROKER[..], &["helper", "thread", "vfork"]].concat());
        project
            .run("--solution terminal.c --memory-limit 256M --time-limit 10s --isolation required -j 1")
            .exits(0);
        assert_eq!(project.leftovers(), [""; 0]);
        assert!(!std::path::Path::new("/dev/shm/casejudge-test").exists());
    };
    for_each_account(test);
    test(Project::new().with_env("CASEJUDGE_SANDBOX", "landlock:4"));
}

#[test]
fn a_refused_call_is_named_with_how_to_allow_it() {
    let project = Project::new();
    if !can_isolate(&project) {
        return;
    }
    with_actions(&project, &["fixed-name"]).run("--solution terminal.c").exits(1);
    project.assert_result(
        "fixed-name",
        "RTE",
        "isolation refused writing to /var/tmp/casejudge-test-refused",
    );
    let project = Project::new().with_env("CASEJUDGE_SANDBOX", "no-listener");
    with_actions(&project, &NEED_A_BROKER).run("--solution terminal.c").exits(1);
    for action in NEED_A_BROKER {
        project.assert_result(action, "RTE", "isolation refuses");
        project.assert_result(action, "RTE", "--isolation off");
    }
}

#[test]
fn the_stack_limit_can_be_raised_and_any_memory_limit_given() {
    let project = Project::new();
    let can_raise = rustix::process::getrlimit(rustix::process::Resource::Stack).maximum.is_none();
    with_actions(&project, if can_raise { &["stack", "thread"] } else { &["thread"] });
    for limit in ["64M", "1024G"] {
        project.run(&format!("--solution terminal.c --memory-limit {limit}")).exits(0);
    }
}

#[test]
fn each_run_finds_its_files_as_they_were() {
    let changes = [
        "true",
        "echo 1 > data",
        "rm data",
        "chmod 600 data",
        "touch -d 2020-01-01 data \"$0\"",
        "mkdir new ../new",
        "ln -s data link",
        "mv data moved",
        "chmod 500 .",
        "echo >> \"$0\"",
    ];
    for level in ["", "no-listener", "portable"] {
        let project = Project::new().with_env("CASEJUDGE_SANDBOX", level);
        let look = "ls -A . ..; cat data; stat -c '%n %a %s %Y' data \"$0\"; stat -c %a .";
        project
            .write("work/data", "0\n")
            .write("work/main.sh", format!("{look}\nread change; eval \"$change\"; exit 0\n"));
        project.case("first/1", "true", "").run("first --solution work").exits(1);
        let lines = project.result("1")["evidence"]["output"]["lines"].as_array().unwrap().clone();
        let pristine: Vec<&str> = lines.iter().map(|line| line.as_str().unwrap()).collect();
        for (number, change) in changes.iter().chain(["true"].iter()).enumerate() {
            project.case(&format!("cases/{number}"), change, pristine.join("\n"));
        }
        project.run("--solution work -j 1").exits(0);
    }
}

#[test]
fn no_file_outside_the_scratch_folder_takes_a_message() {
    let project = Project::new();
    if !can_isolate(&project) {
        return;
    }
    let facts = || project.shell("stat -c '%a %Y' table.txt").exits(0).stdout;
    project.write("table.txt", "ok\n").case("cases/1", "", "ok");
    let before = facts();
    project.write(
        "a.sh",
        "touch -d 2020-01-01 table.txt - < table.txt 1< table.txt; chmod 600 table.txt; cat table.txt",
    );
    project.run("--solution a.sh --allow-read table.txt").exits(0);
    assert_eq!(facts(), before);
}

#[test]
fn suspending_the_judge_costs_no_time() {
    for level in ["", "portable"] {
        let project = Project::new().with_env("CASEJUDGE_SANDBOX", level);
        // It waits for the test, and then writes more than a pipe holds.
        let waiting = format!(
            "#include <unistd.h>\n#include <stdio.h>\nint main(void) {{ while (access({:?}, F_OK)) usleep(5000); printf(\"%300000s\", \"ok\"); }}",
            project.path("go")
        );
        project.write("a.c", waiting).case("cases/1", "", "ok");
        let judge = project.judge("--solution a.c --checker tokens --time-limit 500ms").spawn().unwrap();
        eventually("the solution runs", || {
            project.processes().iter().any(|line| line.ends_with(" ./solution.bin\0"))
        });
        send_signal(&judge, Signal::STOP);
        project.write("go", "");
        std::thread::sleep(Duration::from_millis(2500));
        send_signal(&judge, Signal::CONT);
        CommandOutput::finish(judge).exits(0);
    }
}

#[test]
fn a_large_earlier_report_does_not_count_as_the_solutions_memory() {
    let project = sum_project();
    let result = format!(
        "{{\"case\":\"1\",\"solution\":\"a.c\",\"verdict\":\"WA\",\"message\":\"{}\"}}",
        "x".repeat(1 << 20)
    );
    project.write(
        "old.json",
        format!("{{\"format\":1,\"complete\":true,\"results\":[{}]}}", vec![result; 48].join(",")),
    );
    project.write("p/problem.yaml", "limits:\n  memory: 32").write("p/submissions/accepted/a.c", SUM_IN_C);
    project.case("p/data/secret/1", "1 2", "3").run("p -j 1 --baseline old.json").exits(0).prints("1 AC");
}

#[test]
#[ignore = "needs Python"]
fn multiprocessing_and_modules_work_in_python() {
    let project = sum_project();
    let pool = |method: &str| {
        format!(
            "import multiprocessing as m\nif __name__ == '__main__':\n    with m.get_context('{method}').Pool(2) as pool: print(sum(pool.map(int, input().split())))"
        )
    };
    for method in ["fork", "spawn", "forkserver"] {
        project.write(format!("class/{method}.py"), pool(method));
    }
    project.write("class/manager.py", "import multiprocessing as m\nwith m.Manager() as manager: print(sum(manager.list(map(int, input().split()))[:]))");
    project.write("class/shared.py", "import multiprocessing as m\nfrom multiprocessing.shared_memory import ShareableList\nshared = ShareableList(list(map(int, input().split())))\nprint(m.Value('i', sum(shared)).value)");
    project.write(
        "tool/__main__.py",
        "from helper import total\nfrom . import parts\nprint(total(parts.read()))",
    );
    project
        .write("tool/parts.py", "def read(): return map(int, input().split())")
        .write("helper.py", "total = sum");
    project.write("script.py", "import helper\nprint(helper.total(map(int, input().split())))");
    let commands = "--command 'python3 -m tool' --command 'python3 -m script' --command 'python3 script.py'";
    project
        .run(&format!("--submissions class {commands} --time-limit 10s --isolation required"))
        .exits(0)
        .prints("8 solutions");
}

#[test]
#[ignore = "needs Java, Node and Go"]
fn garbage_is_not_memory_but_live_data_is() {
    let project = Project::new().with_go_library();
    // Each keeps this many MiB alive, and makes nine times as much garbage.
    project.case("cases/fits", "190", "ok").case("cases/too-much", "400", "ok");
    project.write("class/Main.java", "public class Main { public static void main(String[] a) { int[][] kept = new int[new java.util.Scanner(System.in).nextInt()][]; for (int i = 0; i < 10 * kept.length; i++) kept[i % kept.length] = new int[1 << 18]; System.out.println(\"ok\"); } }");
    project.write("class/One.java", "public class One { public static void main(String[] a) { byte[] all = new byte[new java.util.Scanner(System.in).nextInt() << 20]; java.util.Arrays.fill(all, (byte) 1); System.out.println(\"ok\"); } }");
    let node = |item: &str| {
        format!(
            "const count = +require('fs').readFileSync(0, 'utf8'), kept = []; for (let i = 0; i < 10 * count; i++) kept[i % count] = {item}; console.log('ok')"
        )
    };
    project
        .write("class/arrays.js", node("new Array(1 << 17).fill(0.5)"))
        .write("class/buffers.js", node("new Uint8Array(1 << 20).fill(1)"));
    project.write("class/a.go", "package main\nimport (\"bytes\"; \"fmt\")\nfunc main() { var n int; fmt.Scan(&n); kept := make([][]byte, n); for i := 0; i < 10*n; i++ { kept[i%n] = bytes.Repeat([]byte{1}, 1<<20) }; fmt.Println(\"ok\") }");
    project.write("class/scripted/build", "javac Main.java").write("class/scripted/run", "exec java Main");
    project.shell("cp class/Main.java class/scripted && javac -d classes class/Main.java").exits(0);
    let commands = "--command 'java -cp classes Main' --command 'node class/arrays.js'";
    project.run(&format!("--submissions class {commands} --memory-limit 256M --time-limit 30s")).exits(1);
    for result in project.results() {
        assert_eq!(result["verdict"], if result["case"] == "fits" { "AC" } else { "MLE" }, "{result}");
    }
    project
        .case("cases/little", "5", "ok")
        .run(&format!("--submissions class {commands} --memory-limit 1024G --time-limit 30s --filter little"))
        .exits(0);
}

#[test]
#[ignore = "needs Node"]
fn node_prints_everything_before_it_exits() {
    let project = Project::new();
    project.case("cases/1", "", "7\n".repeat(400_000));
    project.write("a.js", "#!/usr/bin/env node\nconsole.log('7\\n'.repeat(400000)); process.exit(0)");
    project.shell("cp a.js script").exits(0);
    for isolation in ["auto", "off"] {
        project
            .run(&format!("--solution a.js --solution script --command 'node a.js' --isolation {isolation}"))
            .exits(0);
    }
}
