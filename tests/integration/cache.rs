//! Tests `casejudge cache` and the cache's size limit.

use crate::support::{
    CommandOutput, Project, SUM_IN_C, can_isolate, eventually, send_signal, sum_project, tree,
};

fn size_of_cache(project: &Project) -> usize {
    tree(&project.cache()).values().map(Vec::len).sum()
}

#[test]
fn clearing_removes_only_what_we_put_there() {
    let project = sum_project();
    project
        .run("cache")
        .exits(0)
        .prints(project.cache().to_str().unwrap())
        .prints("Size:   0 bytes")
        .prints("2048 MiB");
    project.write("a.c", SUM_IN_C).run("--solution a.c --reuse").exits(0);
    project.write("../cache/notes.txt", "mine").write("../cache/results/mine/table.csv", "mine");
    let checkout = format!("{}/src/files/main.c", "a1".repeat(20));
    project.write("../cache/tool-chain/cc", "mine").write(format!("../cache/{checkout}"), "mine");
    project.run("cache").exits(0).prints("KiB of builds");
    project.run("cache --clear").exits(0).prints("Removed ").prints("Size:   0 bytes");
    assert_eq!(
        Vec::from_iter(tree(&project.cache()).into_keys()),
        [&checkout, "notes.txt", "results/mine/table.csv", "tool-chain/cc"]
    );
    project.run("--solution a.c --reuse").exits(0);
    assert_eq!(project.reused(), 0);
}

#[test]
fn the_least_recently_used_entries_are_pruned() {
    let project = Project::new().with_env("CASEJUDGE_CACHE_SIZE", "1M");
    if !can_isolate(&project) {
        return;
    }
    project.case("cases/1", "", "");
    let judge = |number: u32| {
        let program = format!("yes {number} | head -c 200000");
        project.write("a.sh", program).run("--solution a.sh --reuse").exits(1);
        project.reused()
    };
    for number in 0..10 {
        assert_eq!(judge(number), 0);
        assert!(size_of_cache(&project) <= 1 << 20);
    }
    assert_eq!([judge(9), judge(0)], [1, 0]);
    let project = project.with_env("CASEJUDGE_CACHE_SIZE", "lots");
    project.run("--solution a.sh").exits(2).prints_on_stderr("CASEJUDGE_CACHE_SIZE: `lots` is not a size");
}

#[test]
fn a_build_is_not_removed_from_under_a_run() {
    let project = sum_project().with_env("CASEJUDGE_CACHE_SIZE", "1K");
    project.write("sleep.c", "#include <unistd.h>\nint main(void) { sleep(600); }\n").write("a.c", SUM_IN_C);
    let child = project.judge("--solution sleep.c --time-limit 600s --report-dir other").spawn().unwrap();
    let is_running = |line: &String| line.starts_with(project.cache().to_str().unwrap());
    eventually("the program runs", || project.processes().iter().any(is_running));
    let mut builds = tree(&project.cache());
    builds.retain(|name, _| !name.starts_with("results/"));
    project.run("--solution a.c").exits(0);
    project.run("cache --clear").exits(2).prints_on_stderr("a run is using the cache");
    assert!(builds.keys().all(|name| project.cache().join(name).exists()));

    send_signal(&child, rustix::process::Signal::TERM);
    CommandOutput::finish(child).exits(143);
    assert!(size_of_cache(&project) <= 1024);
}
