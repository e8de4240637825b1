//! The library's `Run`, which lets another program judge solutions. Here that program is the test itself.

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
