//! `casejudge watch`: which changes start a new run, and what that run does.

use std::fs::{self, File};
use std::process::Child;

use rustix::process::Signal;

use crate::support::{Project, SUM_IN_C, can_isolate, eventually, send_signal, sum_project};

const IDLE: &str = "Watching for changes";

/// A running `casejudge watch`, which is interrupted when this is dropped.
///
/// Its output goes to a file beside the solution. Writing to that file must not start another run.
struct Watch<'a> {
    project: &'a Project,
    child: Child,
    /// How much of the output earlier calls of `wait_for` have returned.
    bytes_read: usize,
}

impl<'a> Watch<'a> {
    fn start(project: &'a Project, flags: &str) -> Self {
        let log = File::create(project.path("log")).unwrap();
        let child = project
            .judge(&format!("watch {flags}"))
            .stdout(log.try_clone().unwrap())
            .stderr(log)
            .spawn()
            .unwrap();
        Self { project, child, bytes_read: 0 }
    }

    /// Waits until a run has printed `text` and ended. Returns the output since the previous call.
    fn wait_for(&mut self, text: &str) -> String {
        let new_output = || {
            String::from_utf8_lossy(&fs::read(self.project.path("log")).unwrap()[self.bytes_read..])
                .into_owned()
        };
        eventually(&format!("it prints `{text}`"), || {
            new_output().split_once(text).is_some_and(|(_, rest)| rest.contains(IDLE))
        });
        let new_output = new_output();
        self.bytes_read += new_output.len();
        new_output
    }
}

impl Drop for Watch<'_> {
    fn drop(&mut self) {
        send_signal(&self.child, Signal::INT);
        let code = self.child.wait().unwrap().code();
        assert!(std::thread::panicking() || code == Some(130), "{code:?}");
    }
}

#[test]
fn a_save_reruns_what_it_affects_with_earlier_failures_first() {
    let project = sum_project();
    if !can_isolate(&project) {
        return;
    }
    project.write("a.sh", "read a b; echo $(((a + b) % 10))");
    let mut watch = Watch::start(&project, "--solution a.sh -j 1");
    watch.wait_for("1 AC, 1 WA");

    // Editors save by writing a temporary file and renaming it.
    project.write(".a.sh.new", "read a b; echo $((a + b))");
    fs::rename(project.path(".a.sh.new"), project.path("a.sh")).unwrap();
    let printed = watch.wait_for("Passed.");
    assert!(printed.contains("Changed: a.sh\nAC 2 ") && printed.contains("1 fixed"), "{printed}");

    project.case("cases/more/3", "5 5\n", "10\n");
    watch.wait_for("3 cases: 3 AC");
    assert!(project.result("1")["reused"] == true && project.result("2")["reused"] == true);

    project.write("casejudge.toml", "checker = 3");
    watch.wait_for("casejudge.toml:1");
    project.write("casejudge.toml", "checker = 'tokens'");
    watch.wait_for("3 AC (3 reused)");
}

#[test]
fn a_header_outside_the_solutions_folder_is_watched() {
    let project = sum_project();
    project.write("lib/sum.h", "#define SUM(a, b) a - b\n");
    project.write(
        "src/a.c",
        format!("#include \"../lib/sum.h\"\n#include \"own.h\"\n{}", SUM_IN_C.replace("a + b", "SUM(a, b)")),
    );
    let mut watch = Watch::start(&project, "--solution src/a.c");
    watch.wait_for("2 CE");
    project.write("src/own.h", "\n");
    watch.wait_for("2 WA");
    project.run("cache --clear").exits(0);
    fs::remove_dir_all(project.path("lib")).unwrap();
    watch.wait_for("2 CE");
    project.write("lib/sum.h", "#define SUM(a, b) a + b\n");
    watch.wait_for("2 AC");
}

#[test]
fn a_newer_save_cancels_the_run() {
    let project = sum_project();
    project.write("a/main.sh", "touch waiting; sleep 600");
    let mut watch = Watch::start(&project, "--solution a --time-limit 600s --report-dir a/out/report");
    eventually("the solution runs", || project.running_solution_has_created("waiting"));
    project.write("a/main.sh", "read a b; echo $((a + b))");
    let printed = watch.wait_for("Passed.");
    assert!(!printed.contains("Interrupted"), "{printed}");
    drop(watch);
    assert_eq!(project.leftovers(), [""; 0]);
    project.run("watch nowhere").exits(2).prints_on_stderr("cannot watch nowhere");
}

#[test]
fn the_target_of_a_link_and_the_files_that_a_checker_reads_are_watched() {
    let project = Project::new();
    if !can_isolate(&project) {
        return;
    }
    project
        .write("cases/1.in", "a\n")
        .write("pool/answer", "a\n")
        .link("cases/1.ans", "../pool/answer")
        .write("pool/code", "42");
    let checker = format!(
        "#!/bin/sh\ncmp -s - \"$2\" || exit 43; exit $(cat {})\n",
        project.path("pool/code").display()
    );
    project.write("check.sh", checker);
    let mut watch = Watch::start(&project, "--command cat --checker icpc:check.sh");
    watch.wait_for("1 AC");
    project.write("pool/code", "1");
    watch.wait_for("1 JE");
    project.write("pool/answer", "b\n");
    watch.wait_for("1 WA");
}

#[test]
fn a_missing_header_is_watched_for_in_another_folder() {
    let project = sum_project();
    project.write("src/a.c", format!("#include \"../lib/deep/own.h\"\n{SUM_IN_C}"));
    let mut watch = Watch::start(&project, "--solution src/a.c");
    watch.wait_for("2 CE");
    project.write("new/deep/own.h", "\n");
    fs::rename(project.path("new"), project.path("lib")).unwrap();
    watch.wait_for("2 AC");
}

#[test]
fn a_newly_installed_language_is_noticed() {
    let project = sum_project();
    let path = format!("{}:{}", project.path("tools/bin").display(), std::env::var("PATH").unwrap());
    let project = project.with_env("PATH", &path);
    project.write("casejudge.toml", "[languages.new]\nextensions = ['new']\nrun = 'new-language {main}'\n");
    project.write("a.new", "read a b; echo $((a + b))").write("tools/bin/other", "");
    let mut watch = Watch::start(&project, "--solution a.new");
    watch.wait_for("2 JE");
    project.write_executable("tools/download", "#!/bin/sh\nexec sh \"$@\"\n");
    fs::rename(project.path("tools/download"), project.path("tools/bin/new-language")).unwrap();
    watch.wait_for("2 AC");
}

#[test]
fn a_file_that_a_checker_failed_to_open_is_watched_for() {
    let project = sum_project();
    if !can_isolate(&project) {
        return;
    }
    project.write("check.sh", format!("exit $(cat {:?} || echo 1)\n", project.path("pool/code")));
    project.write("pool/other", "");
    let mut watch = Watch::start(&project, "cases --command cat --checker icpc:check.sh --no-reuse");
    watch.wait_for("2 JE");
    project.write("pool/code", "42");
    watch.wait_for("2 AC");
}

#[test]
fn a_settings_file_is_watched_in_any_spelling() {
    let project = sum_project();
    let mut watch = Watch::start(&project, "cases --command cat");
    watch.wait_for("2 WA");
    project.write("CaseJudge.toml.txt", "checker = 3");
    watch.wait_for("CaseJudge.toml.txt:1");
}

#[test]
fn a_changed_baseline_is_compared_again() {
    let project = sum_project();
    project.run("--command 'echo 3' --save-baseline base.json").exits(1);
    project.run("--command 'echo 42' --save-baseline other.json").exits(1);
    let mut watch = Watch::start(&project, "--command 'echo 3' --baseline base.json");
    watch.wait_for("No regressions");
    project.write("base.json", project.read("other.json"));
    watch.wait_for("Regressed");
}
