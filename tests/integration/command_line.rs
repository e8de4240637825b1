//! The command line as a whole: help, completions, closed pipes and tight resource limits.

use std::process::Stdio;

use crate::support::{BOARD, CommandOutput, Project};

#[test]
fn every_command_has_an_example_and_is_completed() {
    let project = Project::new();
    let scripts =
        ["bash", "zsh", "fish"].map(|shell| project.run(&format!("completions {shell}")).exits(0).stdout);
    for command in
        "run validate solve check gen stress compare merge init doctor schema completions".split(' ')
    {
        project
            .run(&format!("{command} --help"))
            .exits(0)
            .prints("Example")
            .prints(&format!("casejudge {command}"));
        assert!(scripts.iter().all(|script| script.contains(command)));
    }
    project.write("complete", "source <(casejudge completions bash); COMP_WORDS=(casejudge run --subm); COMP_CWORD=2; _casejudge casejudge --subm run; echo $COMPREPLY");
    project.shell("bash complete").exits(0).prints("--submissions");
    ["--no-such-flag", "-j 0", "--time-limit 0", "gen chess --out x", "stress --solution a --out b"]
        .iter()
        .for_each(|line| _ = project.run(line).exits(2));
}

#[test]
fn the_help_starts_with_the_five_flags_that_matter() {
    let help = Project::new().run("run --help").exits(0).stdout;
    let first_group = help.split("\n\n").find(|group| group.starts_with("Options:")).unwrap();
    let flags: Vec<&str> = first_group.split_whitespace().filter(|word| word.starts_with("--")).collect();
    assert_eq!(flags, ["--solution", "--submissions", "--command", "--checker", "--time-limit", "--help"]);
}

#[test]
fn a_closed_pipe_changes_nothing() {
    let project = Project::new();
    project.case("cases/1", BOARD, "7").write("far.in", "-1000 0 0 1000 9 9\n1 1 1 0 0 0\n");
    for (line, code) in [
        ("", 1),
        ("validate --problem rush-hour", 1),
        ("solve gentlebots far.in", 0),
        ("completions bash", 0),
        ("doctor", 0),
        ("nowhere", 2),
    ] {
        let closed = || Stdio::from(std::io::pipe().unwrap().1);
        CommandOutput::finish(project.judge(line).stdout(closed()).stderr(closed()).spawn().unwrap())
            .exits(code);
    }
    assert_eq!(project.verdicts(), "1=WA");
}

#[test]
fn a_low_open_file_limit_never_gives_a_wrong_verdict() {
    let project = Project::new();
    (0..8).for_each(|number| _ = project.case(&format!("cases/a/b/c/{number}"), "x", "x"));
    for limit in [4, 5, 6, 8, 10, 12, 14, 16, 20, 24, 32, 48] {
        let ran = project.shell(&format!("ulimit -n {limit}; exec casejudge --command cat -j 4"));
        assert!(matches!(ran.code, Some(0 | 2)), "{limit}: {ran:?}");
        assert!(!ran.stdout.contains("RTE") && !ran.stdout.contains("WA"), "{limit}: {ran:?}");
    }
    project.shell("ulimit -n 64; exec casejudge --command cat -j 4").exits(0);
}

#[test]
#[cfg(target_os = "linux")]
fn what_is_past_a_limit_is_refused_under_a_memory_cap() {
    let project = Project::new();
    let sparse = |name: &str, size: u64| {
        std::fs::File::create(project.write(name, "").path(name)).unwrap().set_len(size).unwrap()
    };
    ["huge/rush-hour/1.in", "config/casejudge.toml", "icpc/problem.yaml", "polygon/problem.xml", "huge.json"]
        .iter()
        .for_each(|name| sparse(name, 8 << 30));
    sparse("one-line", 120 << 20);
    let capped = |command: &str| {
        project.shell(&format!("ulimit -d 100000; RAYON_NUM_THREADS=2 exec casejudge {command}"))
    };
    capped("huge").exits(2).prints("over the limit of 1 MiB");
    for command in ["config", "icpc", "polygon", "compare huge.json huge.json", "solve rush-hour /dev/zero"] {
        capped(command).exits(2).prints_on_stderr("too large");
    }
    capped("compare one-line one-line").exits(2).prints_on_stderr("not a casejudge report");
    for checker in ["exact", "tokens", "float:1e-6"] {
        capped(&format!("check {checker} one-line one-line one-line")).exits(0);
    }
}
