//! A property of `--reuse`: whichever file a result depends on is edited, the next run equals a fresh run.

use proptest::prelude::*;
use serde_json::Value;

use crate::oracles::properties::for_all;
use crate::support::{Project, can_isolate};

/// The files that the result depends on, each with the contents that it can have. An empty content deletes the file.
const DEPENDENCIES: [(&str, &[&str]); 14] = [
    ("a/main.sh", &[MAIN, "echo $((TERM)) > /dev/null; exit 3", "echo 1"]),
    ("a/own.sh", &["own=1", "own=2"]),
    ("a/optional.sh", &["", "own=5"]),
    ("lib/shared", &["10", "20", ""]),
    ("lib/folder/first", &["x", ""]),
    ("tool/run", &["#!/bin/sh\ntool=0 exec sh \"$@\"\n", "#!/bin/sh\ntool=1 exec sh \"$@\"\n"]),
    ("p/data/secret/1.in", &["100\n", "101\n"]),
    ("p/data/secret/1.ans", &["1112\n", "1113\n", "1122\n"]),
    (
        "p/data/secret/1.yaml",
        &["args: ['0']\n", "args: ['1']\n", "args: ['0']\noutput_validator_args: [strict]\n"],
    ),
    ("p/data/secret/1.files/extra", &["1000", "1001", ""]),
    ("p/output_validator/check.sh", &[CHECKER, "#!/bin/sh\nexit 42\n", "#!/bin/sh\nexit 1\n"]),
    ("slack", &["0", "1", ""]),
    ("p/problem.yaml", &[PROBLEM, "problem_format_version: 2025-09\nlimits: {time_limit: 9, memory: 64}\n"]),
    ("limit", &["1M", "2B"]),
];

/// A solution whose output depends on every file that it can read.
const MAIN: &str = ". ./own.sh; [ -e optional.sh ] && . ./optional.sh; read n; count=$(ls lib/folder | wc -l)
    echo $((n + own + tool + $1 + count + 0$(cat lib/shared | sed 's/^/+/') + 0$(cat extra | sed 's/^/+/')))";
const CHECKER: &str =
    "#!/bin/sh\nread found; read wanted < \"$2\"; slack=$(cat \"${1%/p/data/*}/slack\" || echo 10)
    [ \"$4\" = strict ] && slack=-1
    echo \"$found for $wanted\" > \"$3/judgemessage.txt\"; off=$((found - wanted))
    [ ${off#-} -le $slack ] && exit 42; exit 43\n";
const PROBLEM: &str = "problem_format_version: 2025-09\nlimits: {time_limit: 10}\n";

fn write_variant(project: &Project, dependency: usize, choice: usize) {
    let (name, texts) = DEPENDENCIES[dependency];
    project.write(name, texts[choice % texts.len()]);
    if texts[choice % texts.len()].is_empty() {
        std::fs::remove_file(project.path(name)).unwrap();
    }
}

/// Runs the solution. Returns the exit code with the results (without measurements), and how many were reused.
fn judge(project: &Project, flag: &str) -> ((Option<i32>, Vec<Value>), usize) {
    let limit = project.read("limit");
    let code = project
        .run(&format!("p --solution a --entry main.sh --allow-read lib --output-limit {limit} {flag}"))
        .code;
    let mut results = project.results();
    for result in &mut results {
        for varying in ["cpu_ms", "wall_ms", "peak_kib", "reused"] {
            result.as_object_mut().unwrap().remove(varying);
        }
    }
    ((code, results), project.reused())
}

fn project() -> Project {
    let project = Project::new();
    (0..DEPENDENCIES.len()).for_each(|dependency| write_variant(&project, dependency, 0));
    let language = format!(
        "[languages.bash]\nextensions = ['sh']\nrun = '{} {{main}}'\n",
        project.path("tool/run").display()
    );
    project.write("p/casejudge.toml", language).shell("chmod +x tool/run").exits(0);
    project
}

#[test]
fn each_dependency_affects_the_result_and_invalidates_the_cache() {
    let project = project();
    if !can_isolate(&project) {
        return;
    }
    let (first, _) = judge(&project, "--reuse");
    assert_eq!(first.0, Some(0), "{first:?}");
    for (dependency, (name, _)) in DEPENDENCIES.iter().enumerate() {
        assert_eq!(judge(&project, "--reuse"), (first.clone(), 1), "before {name}");
        write_variant(&project, dependency, 1);
        let (fresh, _) = judge(&project, "--no-reuse");
        assert_eq!(judge(&project, "--reuse").0, fresh, "{name}");
        // These two change nothing by themselves.
        assert!(fresh != first || ["slack", "p/problem.yaml"].contains(name), "{name}");
        write_variant(&project, dependency, 0);
        assert_eq!(judge(&project, "--reuse").0, first, "after {name}");
    }
}

#[test]
fn after_any_edits_reuse_equals_a_fresh_run() {
    if !can_isolate(&Project::new()) {
        return;
    }
    let edits = || proptest::collection::vec((0..DEPENDENCIES.len(), 0..6usize), 6).no_shrink();
    for_all(10, edits, |edits| {
        let project = project();
        judge(&project, "--reuse");
        for (dependency, choice) in edits {
            write_variant(&project, dependency, choice);
            assert_eq!(
                judge(&project, "--reuse").0,
                judge(&project, "--no-reuse").0,
                "{}",
                DEPENDENCIES[dependency].0
            );
        }
    });
}
