//! The library's `Run`, which lets another program judge solutions. Here that program is the test itself.

use std::time::Duration;

use casejudge::{Cancel, Event, Run, Verdict};

use crate::support::{BOARD, Project};

#[test]
fn runs_in_one_process_share_nothing() {
    let project = Project::new();
    project.write("cases/casejudge.toml", "groups.secret.hidden = true");
    project.case("cases/secret/1", "confidential", "other");
    for number in 1..=30 {
        project.case(&format!("cases/{number}"), "same", "same");
    }
    let run = Run::new(project.path("cases")).command("cat").jobs(3);

    let cancel = Cancel::new();
    let cancelled = run.clone().jobs(1).judge(&cancel, |event| {
        if let Event::Judged(_) = event {
            cancel.cancel();
        }
    });
    let cancelled = cancelled.unwrap();
    assert!(!cancelled.complete && cancelled.results.len() == 1);

    let mut events = Vec::new();
    let whole = run.judge(&Cancel::new(), |event| match event {
        Event::Started(count) => events.push(count.to_string()),
        Event::Judged(result) => {
            events.push(format!("{} {}", result.case(), result.message().unwrap_or("passed")))
        }
        _ => {}
    });
    assert!(whole.unwrap().complete);
    assert_eq!(events[..3], ["31", "1 passed", "2 passed"]);
    assert_eq!(events[30..], ["30 passed", "secret/1 this case is hidden"]);
    assert!(!project.path("reports").exists());
}

#[test]
fn the_built_in_solvers_need_no_solution_and_no_cases_is_an_error() {
    let project = Project::new();
    project.case("rush-hour/1", BOARD, "6").write("empty/notes.txt", "");
    let report = Run::new(project.path("rush-hour")).judge(&Cancel::new(), |_| {}).unwrap();
    assert_eq!(report.results[0].verdict(), Verdict::Accepted);
    let error = Run::new(project.path("empty")).judge(&Cancel::new(), |_| {}).unwrap_err();
    assert!(error.to_string().starts_with("no cases under"));
}

#[test]
fn limits_a_checker_and_a_filter_apply_and_results_have_their_figures() {
    let project = Project::new();
    project.write("cases/casejudge.toml", "time-limit = '60s'\n[groups.a]\npoints = 30\n");
    project.program("misbehave.c").case("cases/a/slow", "spin 5000", "ok").case("cases/b/1", "spin 1", "no");
    project.case("cases/a/fast", "spin 30", "OK");
    let run = Run::new(project.path("cases")).solution(project.path("misbehave.c")).filter("a/*");
    let run = run.checker("icpc-default").time_limit(Duration::from_millis(200)).memory_limit(64 << 20);

    let report = run.judge(&Cancel::new(), |_| {}).unwrap();
    let [fast, slow] = &report.results[..] else { panic!("{:?}", report.results) };
    assert_eq!(
        (fast.case(), fast.verdict(), report.score_of(fast)),
        ("a/fast", Verdict::Accepted, Some(15.0))
    );
    assert!((Duration::from_millis(25)..Duration::from_millis(200)).contains(&fast.cpu_time().unwrap()));
    assert!((1 << 10..64 << 20).contains(&fast.peak_memory_bytes().unwrap()));
    assert_eq!((slow.verdict(), report.score_of(slow)), (Verdict::TimeLimit, Some(0.0)));
    assert!(slow.message().unwrap().contains("200"), "{slow:?}");

    let flooding = Run::new(project.path("cases/b")).command("yes").output_limit(1000);
    assert_eq!(flooding.judge(&Cancel::new(), |_| {}).unwrap().results[0].verdict(), Verdict::OutputLimit);
}

#[test]
fn a_malformed_setting_is_an_error_that_names_it() {
    let project = Project::new();
    project.case("cases/1", "1", "1");
    let run = || Run::new(project.path("cases")).command("cat");
    for (run, part) in [
        (run().checker("nearly"), "nearly"),
        (run().filter("[1"), "[1"),
        (run().time_limit(Duration::ZERO), "not a time"),
        (run().time_limit(Duration::MAX), "not a time"),
        (run().memory_limit(u64::MAX), "not a size"),
        (run().output_limit(0), "not a size"),
    ] {
        let error = run.judge(&Cancel::new(), |_| {}).unwrap_err().to_string();
        assert!(error.contains(part), "{error}");
    }
}
