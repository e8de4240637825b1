//! `--reuse`: which results are taken from the cache, and which never are.

use rustix::process::Signal;

use crate::support::{
    CommandOutput, Project, SUM_IN_C, can_isolate, eventually, for_each_account, send_signal, sum_project,
};

const SUM: &str = "read a b; echo $((a + b))";
const EXACT_CHECKER: &str = "#!/bin/sh\ncmp -s - \"$2\" && exit 42; exit 43\n";

/// A solution that uses as many milliseconds of CPU time as its input says.
const BUSY_LOOP: &str = "#include <stdio.h>\n#include <time.h>\nint main(void) { long ms; scanf(\"%ld\", &ms); \
    while (clock() < ms * (CLOCKS_PER_SEC / 1000)); puts(\"done\"); }\n";

/// Runs with `--reuse`, and returns the verdicts with a star after each one that was reused.
fn verdicts_with_reuse(project: &Project, flags: &str) -> String {
    project.run(&format!("--reuse {flags}"));
    let mark = |result: &serde_json::Value| {
        format!("{}{}", result["verdict"].as_str().unwrap(), if result["reused"] == true { "*" } else { "" })
    };
    project.results().iter().map(mark).collect::<Vec<_>>().join(" ")
}

#[test]
fn an_unchanged_run_is_reused_marked_and_counted() {
    for_each_account(|project| {
        if !can_isolate(&project) {
            return;
        }
        project.case("cases/1", "1 2\n", "3\n").case("cases/2", "2 2\n", "5\n").write("a.c", SUM_IN_C);
        project.run("--solution a.c").exits(1);
        assert_eq!(verdicts_with_reuse(&project, "--solution a.c"), "AC WA", "only --reuse stores");
        let diff = project.read("reports/latest/diffs/2.diff");
        project.run("--solution a.c --reuse").exits(1).prints("1 AC, 1 WA (2 reused)");
        assert_eq!(project.read("reports/latest/diffs/2.diff").replace(", reused", ""), diff);

        project.write("cases/casejudge.toml", "reuse = true\n").run("--solution a.c").prints("(2 reused)");
        project.run("--solution a.c --no-reuse").exits(1);
        assert_eq!(project.reused(), 0);
    });
}

#[test]
fn a_changed_answer_or_checker_runs_no_solution() {
    let project = sum_project();
    if !can_isolate(&project) {
        return;
    }
    let long = "x".repeat(2 << 20);
    project.case("cases/3", "0 0\n", format!("{long}\n")).write("check.sh", EXACT_CHECKER);
    project.write("a.sh", "read a b; if [ $a = 0 ]; then head -c 2097152 /dev/zero | tr '\\0' x; echo; else echo $((a + b)); fi");
    assert_eq!(verdicts_with_reuse(&project, "--solution a.sh"), "AC AC AC");
    project.write("cases/1.ans", " 3\n").write("cases/3.ans", format!(" {long}\n"));
    assert_eq!(verdicts_with_reuse(&project, "--solution a.sh"), "WA* AC* WA*");
    assert_eq!(verdicts_with_reuse(&project, "--solution a.sh --checker tokens"), "AC* AC* AC*");
    assert_eq!(verdicts_with_reuse(&project, "--solution a.sh --checker icpc:check.sh"), "WA* AC* WA*");
    project.write("check.sh", "#!/bin/sh\nexit 42\n");
    assert_eq!(verdicts_with_reuse(&project, "--solution a.sh --checker icpc:check.sh"), "AC* AC* AC*");
}

#[test]
fn a_checkers_result_is_reused_until_a_file_that_it_accessed_changes() {
    let project = sum_project();
    if !can_isolate(&project) {
        return;
    }
    let checker = "#!/bin/sh\ncat /proc/sys/kernel/random/uuid > \"$3/judgemessage.txt\"\n\
        [ -e \"$1.code\" ] || exit 42\nexit $(cat \"$1.code\")\n";
    project.write("a.sh", SUM).write("check.sh", checker);
    let flags = "--solution a.sh --checker icpc:check.sh";
    assert_eq!(verdicts_with_reuse(&project, flags), "AC AC");
    let message = project.result("2")["message"].clone();
    project.write("cases/1.in.code", "43");
    assert_eq!(verdicts_with_reuse(&project, flags), "WA* AC*");
    project.write("cases/1.in.code", "42");
    assert_eq!(verdicts_with_reuse(&project, flags), "AC* AC*");
    assert_eq!(project.result("2")["message"], message, "the checker was not asked again");

    project.write("cases/1.in.code", "1");
    assert_eq!(
        [verdicts_with_reuse(&project, flags), verdicts_with_reuse(&project, flags)],
        ["JE AC*", "JE AC*"]
    );
}

#[test]
fn whatever_a_solution_reads_is_part_of_its_key() {
    let project = sum_project();
    if !can_isolate(&project) {
        return;
    }
    project.write("data/offset", "0").write("data/unread", "0");
    project.write(
        "a.sh",
        "read a b; [ $a = 1 ] && c=$(cat data/offset data/more* 2> /dev/null); echo $((a + b + c))",
    );
    let flags = "--solution a.sh --allow-read data";
    assert_eq!(verdicts_with_reuse(&project, flags), "AC AC");
    project.write("data/unread", "1");
    assert_eq!(verdicts_with_reuse(&project, flags), "AC* AC*");

    let time = project.path("data/offset").metadata().unwrap().modified().unwrap();
    project.write("data/offset", "1");
    std::fs::File::open(project.path("data/offset")).unwrap().set_modified(time).unwrap();
    assert_eq!(verdicts_with_reuse(&project, flags), "WA AC*");
    project.write("data/more", "-1");
    assert_eq!(verdicts_with_reuse(&project, flags), "AC AC*");
    project.write("outside", "1").shell("ln -sf ../outside data/offset").exits(0);
    assert_eq!(verdicts_with_reuse(&project, flags), "WA AC*", "the same bytes, but out of its reach");
    assert_eq!(verdicts_with_reuse(&project, "--solution a.sh"), "AC AC");
}

#[test]
fn a_changed_library_or_interpreter_is_seen() {
    let project = sum_project();
    if !can_isolate(&project) {
        return;
    }
    let build_library = |body: &str| {
        project.write("lib/add.c", format!("long add(long a, long b) {{ return {body}; }}"));
        project.shell("cc -shared -fPIC lib/add.c -o lib/libadd.so").exits(0);
    };
    build_library("a + b");
    project.write("main.c", format!("long add(long, long);\n{}", SUM_IN_C.replace("a + b", "add(a, b)")));
    project.shell("cc main.c -Llib -ladd -Wl,-rpath,$PWD/lib -o main").exits(0);
    let flags = "--solution main --allow-read lib";
    assert_eq!(
        [verdicts_with_reuse(&project, flags), verdicts_with_reuse(&project, flags)],
        ["AC AC", "AC* AC*"]
    );
    build_library("a - b");
    assert_eq!(verdicts_with_reuse(&project, flags), "WA WA");
}

#[test]
fn a_changed_limit_judges_stored_times_again_unless_they_are_near_it() {
    let project = Project::new();
    if !can_isolate(&project) {
        return;
    }
    project.case("cases/1", "0\n", "done\n").case("cases/2", "200\n", "done\n").write("a.c", BUSY_LOOP);
    let under = |limit: &str| verdicts_with_reuse(&project, &format!("--solution a.c --time-limit {limit}"));
    assert_eq!(under("80ms"), "AC TLE");
    assert_eq!(under("80ms"), "AC* TLE*");
    assert_eq!(under("20s"), "AC* AC", "a run that was stopped does not say how long it takes");
    assert_eq!(under("10s"), "AC* AC*");
    assert_eq!(under("100ms"), "AC* TLE*");
    project.assert_result("2", "TLE", "limit of 100 ms");
    assert_eq!([under("280ms"), under("280ms")], ["AC* AC", "AC* AC"]);
}

#[test]
fn a_package_is_reused_whole_with_its_derived_limit_and_dialogues() {
    let project = Project::new();
    if !can_isolate(&project) {
        return;
    }
    project.copy("tests/data/packages/legacy", "p");
    for flags in ["p --reuse --lazy", "p --reuse"] {
        project.run(flags).exits(0);
        let grades = project.grades();
        project.run(flags).exits(0).prints("1 s, derived");
        let judged = project.results().iter().filter(|result| result["verdict"] != "SKIP").count();
        assert_eq!((project.grades(), project.reused()), (grades, judged), "{flags}");
    }

    project.case("talk/1", "7\n", "").write("a.sh", "read n; echo $n");
    project.write("judge.sh", "#!/bin/sh\ncat \"$1\"; read n; [ $n = 7 ] && exit 42; exit 43\n");
    let flags = "talk --solution a.sh --interactor icpc:judge.sh";
    assert_eq!([verdicts_with_reuse(&project, flags), verdicts_with_reuse(&project, flags)], ["AC", "AC*"]);
    project.write("judge.sh", project.read("judge.sh").replace('7', "8"));
    assert_eq!([verdicts_with_reuse(&project, flags), verdicts_with_reuse(&project, flags)], ["WA", "WA*"]);
    assert_eq!(project.result("1")["evidence"]["dialogue"], serde_json::json!(["< 7", "> 7"]));
}

#[test]
fn a_killed_run_resumes_where_it_stopped() {
    let project = sum_project();
    if !can_isolate(&project) {
        return;
    }
    project.write("gate/shut", "").write(
        "a.sh",
        "read a b; [ $a = 20 ] && [ -e gate/shut ] && { touch waiting; sleep 600; }; echo $((a + b))",
    );
    let flags = "--solution a.sh --allow-read gate -j 1 --time-limit 600s";
    let child = project.judge(&format!("--reuse {flags}")).spawn().unwrap();
    eventually("the second case has begun", || project.running_solution_has_created("waiting"));
    send_signal(&child, Signal::KILL);
    CommandOutput::finish(child);
    std::fs::remove_file(project.path("gate/shut")).unwrap();
    assert_eq!(verdicts_with_reuse(&project, flags), "AC* AC");
}

#[test]
fn a_solution_can_neither_read_nor_plant_entries() {
    let project = sum_project();
    if !can_isolate(&project) {
        return;
    }
    project.write("a.sh", SUM).run("--solution a.sh --reuse").exits(0);
    let results = project.cache().join("results");
    let records = || {
        Vec::from_iter(crate::support::tree(&results).into_iter().filter(|(name, _)| !name.starts_with('.')))
    };
    let stored = records();
    let entry = results.join(&stored[0].0);
    let attempts = format!(
        "cat {0} || ls {1} || echo x > {0} || echo x > {1}/new || echo refused",
        entry.display(),
        results.display()
    );
    project.case("spy/1", "", "refused\n").write("spy.sh", attempts);
    project.run(&format!("spy --solution spy.sh --allow-read {}", project.path("..").display())).exits(0);
    assert_eq!(records(), stored);
}

#[test]
fn nothing_is_reused_where_reads_cannot_be_tracked() {
    let project = sum_project();
    project.write("a.sh", SUM).run("--solution a.sh --reuse").exits(0);
    for _ in 0..2 {
        project
            .run("--solution a.sh --reuse --isolation off")
            .exits(0)
            .prints("no result was reused or stored");
        assert_eq!(project.reused(), 0);
    }
    let project = project.with_env("CASEJUDGE_SANDBOX", "no-listener");
    project.run("--solution a.sh --reuse").exits(0).prints("no result was reused or stored");
}

#[test]
fn a_damaged_or_moved_cache_gives_the_same_verdicts() {
    let project = sum_project();
    if !can_isolate(&project) {
        return;
    }
    project
        .case("cases/3", "3 3\n", "7\n")
        .write("a.c", SUM_IN_C.replace("a + b);", "a + b); printf(\"%9000s\", \"\");"));
    assert_eq!(verdicts_with_reuse(&project, "--solution a.c"), "AC AC WA");

    let elsewhere = Project::new();
    elsewhere
        .shell(&format!(
            "cp -r {}/. . && cp -r {}/. ../cache",
            project.path("").display(),
            project.cache().display()
        ))
        .exits(0);
    assert_eq!(verdicts_with_reuse(&elsewhere, "--solution a.c"), "AC* AC* WA*");

    let results = project.cache().join("results");
    for (name, mut bytes) in crate::support::tree(&results) {
        *bytes.last_mut().unwrap() ^= 1;
        std::fs::write(results.join(&name), bytes).unwrap();
        assert_eq!(verdicts_with_reuse(&project, "--solution a.c").replace('*', ""), "AC AC WA", "{name}");
    }
    assert_eq!(verdicts_with_reuse(&project, "--solution a.c"), "AC* AC* WA*");
}

#[test]
fn two_runs_share_the_cache() {
    let project = Project::new();
    if !can_isolate(&project) {
        return;
    }
    for number in 0..40 {
        project.case(&format!("cases/{number}"), format!("{number} 1\n"), format!("{}\n", number + 1));
    }
    project.write("a.c", SUM_IN_C);
    let start = |folder: &str| {
        project.judge(&format!("--solution a.c --reuse --report-dir {folder}")).spawn().unwrap()
    };
    for child in [start("one"), start("two")] {
        CommandOutput::finish(child).exits(0).prints("40 AC");
    }
    project.run("--solution a.c --reuse").exits(0).prints("40 AC (40 reused)");
}

#[test]
#[ignore = "needs Python, Java and Node"]
fn runtimes_are_reused_and_a_changed_module_is_seen() {
    let project = sum_project();
    project.write("s/b.py", "import json, decimal\nprint(sum(map(int, input().split())))\n");
    project.write(
        "s/c.js",
        "const [a, b] = require('fs').readFileSync(0, 'utf8').split(' '); console.log(+a + +b);\n",
    );
    let java = "public class A { public static void main(String[] w) { var s = new java.util.Scanner(System.in); \
        System.out.println(s.nextLong() + s.nextLong()); } }";
    project.write("s/A.java", java);
    let flags = "--submissions s --time-limit 20s";
    assert_eq!(
        [verdicts_with_reuse(&project, flags), verdicts_with_reuse(&project, flags)],
        ["AC AC AC AC AC AC", "AC* AC* AC* AC* AC* AC*"]
    );

    project.shell("python3 -m venv --without-pip env").exits(0);
    let packages = project.shell("echo env/lib/*/site-packages").stdout;
    let module = format!("{}/adder.py", packages.trim());
    project.write(&module, "def add(a, b): return a + b\n");
    project.write("use.py", "import adder\nprint(adder.add(*map(int, input().split())))\n");
    let flags = "--command 'env/bin/python use.py'";
    assert_eq!(
        [verdicts_with_reuse(&project, flags), verdicts_with_reuse(&project, flags)],
        ["AC AC", "AC* AC*"]
    );
    project.write(&module, "def add(a, b): return a - b\n");
    assert_eq!(verdicts_with_reuse(&project, flags), "WA WA");
}

#[test]
fn a_signal_makes_no_system_call_fail_while_reads_are_tracked() {
    let project = sum_project();
    if !can_isolate(&project) {
        return;
    }
    let program = "#include <signal.h>\n#include <stdio.h>\n#include <sys/stat.h>\n#include <sys/time.h>\n\
        static void tick(int signal) {}\n\
        int main(void) { struct sigaction action = {.sa_handler = tick}; sigaction(SIGALRM, &action, 0);\n\
        struct itimerval timer = {{0, 50}, {0, 50}}, off = {0}; setitimer(ITIMER_REAL, &timer, 0); struct stat file;\n\
        for (int i = 0; i < 3000; i++) if (stat(\"/usr\", &file)) return 1;\n\
        setitimer(ITIMER_REAL, &off, 0); long a, b; scanf(\"%ld %ld\", &a, &b); printf(\"%ld\\n\", a + b); }\n";
    project.write("a.c", program);
    for _ in 0..2 {
        project.run("--solution a.c --reuse --time-limit 20s").exits(0);
    }
}

#[test]
fn a_file_deleted_during_the_run_is_not_recorded_as_missing_from_the_start() {
    let project = Project::new();
    if !can_isolate(&project) {
        return;
    }
    project.case("cases/1", "", "here\n").write("data/x", "here\n");
    project.write("a.sh", "cat data/x; touch waiting; while [ -e data/x ]; do sleep 0.01; done");
    let flags = "--solution a.sh --allow-read data --time-limit 60s";
    let child = project.judge(&format!("--reuse {flags}")).spawn().unwrap();
    eventually("the file is read", || project.running_solution_has_created("waiting"));
    std::fs::remove_file(project.path("data/x")).unwrap();
    // It may have been run a second time, without the file.
    CommandOutput::finish(child);
    assert_eq!(verdicts_with_reuse(&project, flags).replace('*', ""), "WA");
}

#[test]
fn the_interpreter_of_a_script_that_is_called_is_part_of_the_key() {
    let project = sum_project();
    if !can_isolate(&project) {
        return;
    }
    project
        .write("lib/tool", format!("#!{}\n{SUM}", project.path("lib/shell").display()))
        .write("a.sh", "lib/tool");
    project.shell("chmod +x lib/tool && cp /bin/sh lib/shell").exits(0);
    let flags = "--solution a.sh --allow-read lib";
    assert_eq!(
        [verdicts_with_reuse(&project, flags), verdicts_with_reuse(&project, flags)],
        ["AC AC", "AC* AC*"]
    );
    project.shell("cp /bin/false lib/shell").exits(0);
    assert_eq!(verdicts_with_reuse(&project, flags), "RTE RTE");
}
