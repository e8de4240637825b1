//! `--shard`, `merge`, and the Slurm script.

use serde_json::Value;

use std::collections::BTreeMap;

use crate::support::{Project, in_repository, page_data};

const RUN: &str = "run cases --outputs good --outputs bad";

fn class() -> Project {
    let project = Project::new();
    project.write(
        "cases/casejudge.toml",
        "groups.a = { points = 30 }\ngroups.b = { points = 70, scoring = 'all-or-nothing' }",
    );
    for name in ["a/1", "a/2", "a/10", "b/1", "b/2", "b/3"] {
        project
            .case(&format!("cases/{name}"), name, "1")
            .write(format!("good/{name}.out"), "1")
            .write(format!("bad/{name}.out"), &name[2..]);
    }
    project
}

fn run_shard(project: &Project, index: usize, count: usize, flags: &str) {
    let code =
        project.run(&format!("{RUN} --shard {index}/{count} --report-dir {count}/{index} {flags}")).code;
    assert!(matches!(code, Some(0 | 1)), "{code:?}");
}

/// A report folder, without what says when and how it was made.
fn timeless(project: &Project, folder: &str) -> BTreeMap<String, Vec<u8>> {
    let mut files = project.tree(folder);
    files.remove("history.json");
    let page = project.read(&format!("{folder}/index.html"));
    files.insert("index.html".into(), page_data(&page).concat().replace("../", "").into());
    files
}

#[test]
fn merged_shards_equal_one_run() {
    let project = class();
    project.run(RUN).exits(1);
    for count in [1, 2, 3, 12] {
        (1..=count).for_each(|index| run_shard(&project, index, count, ""));
        project.shell(&format!("casejudge merge {count}/* --report-dir merged{count}")).exits(1);
        assert_eq!(
            timeless(&project, &format!("merged{count}")),
            timeless(&project, "reports/latest"),
            "{count} shards"
        );
    }
    let size =
        |index: usize| project.json(&format!("12/{index}/report.json"))["results"].as_array().unwrap().len();
    assert_eq!(
        (1..=12).map(size).collect::<Vec<_>>(),
        [2, 4, 0, 0, 0, 0, 2, 2, 0, 0, 2, 0],
        "which shard holds a case never changes"
    );
    project.shell("casejudge merge 3/* --baseline reports/latest --report-dir again").exits(0);
}

#[test]
fn a_dead_shard_is_named_and_can_be_run_again_alone() {
    let project = class();
    [1, 3].iter().for_each(|index| run_shard(&project, *index, 3, ""));
    project.run("merge 3/1 3/2 3/3").exits(2).prints_on_stderr("shard 2/3 is missing");
    assert!(!project.path("reports").exists());
    run_shard(&project, 2, 3, "");
    let mut interrupted: Value = project.json("3/2/report.json");
    interrupted["complete"] = false.into();
    project
        .write("cut.json", interrupted.to_string())
        .run("merge 3/1 cut.json 3/3")
        .exits(2)
        .prints_on_stderr("shard 2/3 (cut.json) is incomplete");
    project.run("merge 3/3 3/1/report.json 3/2").exits(1);
}

#[test]
fn repeated_and_mismatched_shards_are_refused_by_name() {
    let project = class();
    run_shard(&project, 1, 2, "");
    project.run("merge 2/1 2/1").exits(2).prints_on_stderr("shard 1/2 (2/1) is repeated");
    for (flags, what) in
        [("--checker tokens", "checker"), ("--filter a", "set of cases"), ("--command true", "solution")]
    {
        run_shard(&project, 2, 2, flags);
        project
            .run("merge 2/1 2/2")
            .exits(2)
            .prints_on_stderr("shard 2/2 (2/2) does not match")
            .prints_on_stderr(what);
    }
    run_shard(&project, 2, 3, "");
    project.run("merge 2/1 3/2").exits(2).prints_on_stderr("number of shards");
    project.run(RUN).exits(1);
    project.run("merge reports/latest").exits(2).prints_on_stderr("is not a shard");
    ["0/2", "3/2", "1/0", "x"]
        .iter()
        .for_each(|shard| _ = project.run(&format!("--shard {shard}")).exits(2).prints_on_stderr("K/N"));
}

#[test]
#[ignore = "needs Slurm and root"]
fn the_slurm_script_gives_the_same_report_on_two_nodes() {
    let project = class();
    project.run(RUN).exits(1);
    let (cluster, script) =
        (in_repository("tests/slurm/with-cluster"), in_repository("docs/examples/slurm-judge"));
    let submit = format!("'{}' --wait 4 job cases --outputs good --outputs bad", script.display());
    // The second submission finds one shard gone, and runs that one alone.
    let script = format!("{submit}; echo first=$?; rm -r job/shard-3 job/merged; {submit}; echo second=$?");
    project
        .write("script", script)
        .shell(&format!("'{}' sh script", cluster.display()))
        .exits(0)
        .prints("first=1")
        .prints("Submitted shards 3 of 4")
        .prints("second=1");
    assert_eq!(timeless(&project, "job/merged"), timeless(&project, "reports/latest"));
    let logs: String =
        project.tree("job/logs").into_values().map(|log| String::from_utf8(log).unwrap()).collect();
    assert!(logs.contains("on node d1") && logs.contains("on node d2"), "{logs}");
}
