//! The report folder, and text staying text in every rendering.

use rustix::process::Signal;

use crate::support::{BOARD, CommandOutput, Project, eventually, send_signal};

#[test]
fn stale_diffs_go_and_the_users_files_stay() {
    let project = Project::new();
    project.case("cases/g/1", BOARD, "7").run("").exits(1);
    project.write("reports/latest/diffs/mine.diff", "mine").write("reports/latest/grades.csv", "mine");
    project
        .case("cases/g/1", BOARD, "6")
        .run("")
        .exits(0)
        .prints("Since the previous run: 1 fixed, 1 changed");
    assert_eq!(Vec::from_iter(project.tree("reports/latest/diffs").into_keys()), ["mine.diff"]);
    assert!(
        !project.path("reports/latest/diffs/g").exists()
            && project.read("reports/latest/grades.csv") == "mine"
    );
    assert_eq!(project.json("reports/latest/previous.json")["results"][0]["verdict"], "WA");
    project
        .write("site/index.html", "mine")
        .run("--report-dir site")
        .exits(2)
        .prints_on_stderr("did not write this file");
    assert_eq!(project.tree("site").len(), 1);
}

#[test]
fn a_report_folder_that_lost_its_hidden_file_is_still_recognised() {
    let project = Project::new();
    project.case("cases/1", BOARD, "7").run("").exits(1);
    std::fs::remove_file(project.path("reports/latest/.casejudge-report")).unwrap();
    project.case("cases/1", BOARD, "6").run("").exits(0);
    assert!(project.tree("reports/latest/diffs").is_empty());
}

fn many_failures(project: &Project, folder: &str, count: usize) {
    (0..count).for_each(|number| _ = project.case(&format!("{folder}/{folder}{number}"), "", "1"));
    project.write("out/.keep", "");
}

#[test]
fn a_failed_write_leaves_the_last_report() {
    let project = Project::new();
    many_failures(&project, "cases", 300);
    project.run("--outputs out --filter cases7").exits(1);
    let before = project.tree("reports/latest");
    // A limit on file size fails writes as a full disk does.
    project
        .shell("trap '' XFSZ; ulimit -f 20; casejudge --outputs out")
        .exits(2)
        .prints_on_stderr("cannot write reports/latest/");
    assert_eq!(project.tree("reports/latest"), before);
    project
        .write("file", "")
        .run("--outputs out --report-dir file/sub")
        .exits(2)
        .prints_on_stderr("file/sub");
}

#[test]
fn a_kill_at_any_moment_leaves_a_readable_report() {
    let project = Project::new();
    many_failures(&project, "cases", 400);
    let started = std::time::Instant::now();
    project.run("--outputs out").exits(1);
    let whole_run = started.elapsed();
    for twentieths in 0..25 {
        let mut child = project.judge("--outputs out").spawn().unwrap();
        std::thread::sleep(whole_run * twentieths / 20);
        child.kill().unwrap();
        child.wait().unwrap();
        assert_eq!(project.results().len(), 400);
    }
    project.run("--outputs out --filter cases7").exits(1);
    assert_eq!(
        Vec::from_iter(
            project
                .tree("reports/latest")
                .into_keys()
                .filter(|name| name.contains("diff") || name.contains("new"))
        ),
        ["diffs/cases7.diff"]
    );
}

#[test]
fn two_runs_into_one_folder_do_not_mix() {
    let project = Project::new();
    ["left", "right"].iter().for_each(|folder| many_failures(&project, folder, 200));
    for _ in 0..5 {
        for run in
            ["left", "right"].map(|folder| project.judge(&format!("{folder} --outputs out")).spawn().unwrap())
        {
            CommandOutput::finish(run).exits(1);
        }
        let loser = if project.verdicts().starts_with("left") { "right1" } else { "left1" };
        let mut files = project.tree("reports/latest");
        files.remove("previous.json");
        assert_eq!(files.keys().filter(|name| name.starts_with("diffs/")).count(), 200);
        assert!(files.values().all(|bytes| !String::from_utf8_lossy(bytes).contains(loser)));
    }
}

#[test]
fn an_interrupted_run_leaves_a_partial_report_and_nothing_else() {
    for (signal, code) in [(Signal::INT, 130), (Signal::TERM, 143)] {
        let project = Project::new();
        project.case("cases/1", "0", "done").case("cases/2", "50", "done").case("cases/3", "0", "done");
        project.write(
            "nap.sh",
            format!(
                "read time; [ $time = 0 ] || touch '{}'; sleep $time; echo done",
                project.path("started").display()
            ),
        );
        let child = project.judge("--solution nap.sh -j 1 --time-limit 60s --isolation off").spawn().unwrap();
        eventually("the second case runs", || project.path("started").exists());
        send_signal(&child, signal);
        CommandOutput::finish(child).exits(code).prints("Interrupted");
        assert_eq!((project.verdicts().as_str(), &project.report()["complete"]), ("1=AC", &false.into()));
        assert_eq!(project.leftovers(), [""; 0]);
    }
}

const NASTY: &str = "\x1b[31m\u{9b}\u{ffff}]]><script>alert(1)<&|*`##[error]";

#[test]
fn text_from_programs_and_names_stays_text() {
    let project =
        Project::new().with_env("GITHUB_ACTIONS", "true").with_env("GITHUB_STEP_SUMMARY", "page.md");
    project
        .case(
            &format!("cases/{}\n::warning::name", NASTY.replace('\u{ffff}', "")),
            NASTY,
            "1\n::notice::answer\n",
        )
        .write("page.md", "earlier\n");
    let script =
        format!("printf '%s\\0\\n::notice::answer\\n```\\n</script>\\n' '{NASTY}' | tee /dev/stderr");
    project.write("class/=1+1.sh", &script).write("class/::error::x.sh", &script);
    let ran = project.run("--submissions class").exits(1);
    let commands: Vec<_> = ran.stdout.lines().filter(|line| line.trim_start().starts_with("::")).collect();
    assert!(
        commands.len() == 2 && commands.iter().all(|line| line.starts_with("::error file=cases/")),
        "{commands:?}"
    );
    assert!(!ran.stdout.contains("##["));
    let mut texts = project.tree("reports/latest");
    texts.remove("report.json");
    texts.insert("terminal".into(), ran.stdout.into());
    for (name, bytes) in texts {
        assert!(!String::from_utf8(bytes).unwrap().contains(['\x1b', '\0', '\u{9b}', '\u{ffff}']), "{name}");
    }
    let junit = project.read("reports/latest/junit.xml");
    let document = roxmltree::Document::parse(&junit).unwrap();
    assert!(
        document
            .descendants()
            .filter(|node| node.has_tag_name("failure"))
            .all(|node| node.text().unwrap().contains("]]><script>"))
    );
    assert!(!project.read("reports/latest/index.html").contains("<script>alert"));
    let summary = project.read("reports/latest/summary.md");
    assert!(summary.lines().all(|line| line.starts_with("    ") || !line.contains('<')));
    assert_eq!(project.read("page.md"), format!("earlier\n{summary}"));
    assert!(project.read("reports/latest/grades.csv").contains("\n'=1+1.sh,0,1,WA"));
}

#[test]
fn every_format_has_every_solution_with_the_same_verdict() {
    let project = Project::new();
    project
        .case("cases/1", "", "1")
        .write("class/ac.sh", "echo 1")
        .write("class/ce.c", "nonsense")
        .write("class/je.xyz", "?");
    project
        .write("class/rte.sh", "exit 3")
        .write("class/tle.sh", "while :; do :; done")
        .write("class/wa.sh", "echo 2")
        .write("class/zz.sh", "");
    let ran = project.run("--submissions class --time-limit 200ms").exits(2);
    let junit = project.read("reports/latest/junit.xml");
    let document = roxmltree::Document::parse(&junit).unwrap();
    let counts = ["tests", "failures", "errors"].map(|name| document.root_element().attribute(name).unwrap());
    assert_eq!(counts, ["7", "5", "1"]);
    for name in ["ac.sh", "ce.c", "je.xyz", "rte.sh", "tle.sh", "wa.sh"] {
        let verdict = name.split('.').next().unwrap().to_uppercase();
        assert_eq!(project.result(name)["verdict"], verdict);
        let case = document.descendants().find(|node| node.attribute("classname") == Some(name)).unwrap();
        assert_eq!(
            case.first_element_child().map_or("AC", |outcome| outcome.attribute("type").unwrap()),
            verdict
        );
        for table in [
            &ran.stdout,
            &project.read("reports/latest/summary.md"),
            &project.read("reports/latest/grades.csv"),
        ] {
            assert!(
                table
                    .lines()
                    .any(|line| line.trim_start_matches("| ").starts_with(name) && line.contains(&verdict)),
                "{name} in {table}"
            );
        }
    }
    project.run("--submissions class --fail-fast").exits(1);
    assert_eq!(project.read("reports/latest/junit.xml").matches("<skipped").count(), 5);
}
