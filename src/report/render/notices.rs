//! The lines that a report shows besides its results: set-up errors, unmet expectations, flaky cases, speed
//! measurements and notes.

use std::fmt;

use super::wording::{MAX_NAMES, plain_title};
use crate::checkers::visible::escape;
use crate::model::{CaseResult, Measure, Report, Speed, SpeedCheck, SpeedFinding, Verdict};
use crate::units::{counted, list_first_few, show_millis};

const MAX_HISTORY_LINES: usize = 10;
const MAX_SLOWER_CASES: usize = 10;
const MAX_OTHER_TIMED_CASES: usize = 3;

/// A line that is about the run, or about a solution, and not about one result.
pub(in crate::report) struct Notice {
    pub(in crate::report) label: NoticeKind,
    /// The message, already escaped.
    pub(in crate::report) text: String,
    /// The lines that an error quotes, such as a test's failure. They are escaped too.
    pub(in crate::report) details: Vec<String>,
}

/// The kind of a notice, which is printed before it as in `note: …`.
#[derive(Clone, Copy)]
pub(in crate::report) enum NoticeKind {
    Error,
    /// A solution did not meet its expectation.
    Unexpected,
    /// A case is slower than the threshold allows.
    Slower,
    Skipped,
    Flaky,
    /// Any other finding of a speed measurement.
    Speed,
    /// Some cases have failed since an earlier run.
    History,
    Note,
}

impl fmt::Display for NoticeKind {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(match self {
            Self::Error => "error",
            Self::Unexpected => "unexpected",
            Self::Slower => "slower",
            Self::Skipped => "skipped",
            Self::Flaky => "flaky",
            Self::Speed => "speed",
            Self::History => "history",
            Self::Note => "note",
        })
    }
}

/// Collects a report's notices. Errors come first, and those of kind `Note` last.
pub(in crate::report) fn notices(report: &Report) -> Vec<Notice> {
    let mut notices = Vec::new();
    for error in &report.errors {
        let (text, details) = Report::split_error(error);
        let details = details.lines().map(|line| escape(line).into()).collect();
        notices.push(Notice { label: NoticeKind::Error, text: escape(text).into(), details });
    }
    let mut add =
        |label, text: &str| notices.push(Notice { label, text: escape(text).into(), details: Vec::new() });
    for grade in &report.grades {
        for unmet in &grade.unmet {
            add(NoticeKind::Unexpected, &format!("{} {unmet}", grade.solution));
        }
    }
    for results in report.by_solution() {
        if results.iter().all(|result| result.verdict == Verdict::Skipped) {
            let first = &results[0];
            add(NoticeKind::Skipped, &format!("{}: {}", first.solution, first.message().unwrap_or_default()));
        }
    }
    for (label, text) in about_speed(report).into_iter().chain(about_history(report)) {
        add(label, &text);
    }
    let reruns = report.results.iter().filter(|result| result.rerun_alone).count();
    if reruns > 0 {
        add(
            NoticeKind::Note,
            &format!("{} had a borderline time and ran again alone", counted(reruns, "case")),
        );
    }
    if let Some(unchecked) = unchecked_by_lazy(report) {
        add(NoticeKind::Note, &unchecked);
    }
    if !report.left_out.is_empty() {
        add(
            NoticeKind::Note,
            &format!("this run left out {}", counted(report.left_out.len(), "other solution")),
        );
    }
    for solution in &report.solutions {
        for note in &solution.notes {
            add(NoticeKind::Note, &format!("{}: {note}", solution.name));
        }
    }
    for build in &report.builds {
        if let Some(note) = &build.note {
            add(NoticeKind::Note, &format!("{}: {note}", build.solution));
        }
    }
    for note in &report.notes {
        add(NoticeKind::Note, note);
    }
    notices
}

/// Lists the flaky cases, and says since when others have failed. The text is not escaped.
fn about_history(report: &Report) -> Vec<(NoticeKind, String)> {
    let several = report.has_several_solutions();
    let name = |result: &CaseResult| plain_title(&result.case, &result.solution, several);
    let mut lines = Vec::new();
    let flaky: Vec<&CaseResult> = report.results.iter().filter(|result| result.flaky).collect();
    if !flaky.is_empty() {
        lines.push((NoticeKind::Flaky, list_first_few(flaky.into_iter().map(name), MAX_NAMES)));
    }
    for since in report.failing_since.iter().take(MAX_HISTORY_LINES) {
        let names = since.results.iter().map(|position| name(&report.results[*position]));
        lines.push((
            NoticeKind::History,
            format!("failing since {}: {}", since.when, list_first_few(names, MAX_NAMES)),
        ));
    }
    if report.failing_since.len() > MAX_HISTORY_LINES {
        lines.push((NoticeKind::History, "history.json has the older failures".into()));
    }
    lines
}

/// Says what `--lazy` skipped, and what the run therefore cannot show.
fn unchecked_by_lazy(report: &Report) -> Option<String> {
    let cut_short: Vec<&[CaseResult]> =
        report.by_solution().filter(|results| results.iter().any(|result| result.skipped_by_lazy)).collect();
    let whose = match cut_short[..] {
        [] => return None,
        [results] => results[0].solution.to_string(),
        _ => counted(cut_short.len(), "solution"),
    };
    let skipped = counted(report.results.iter().filter(|result| result.skipped_by_lazy).count(), "case");
    let may_hide_unexpected_failures =
        cut_short.iter().any(|results| !results.iter().any(CaseResult::is_unexpected_failure));
    let unchecked = if may_hide_unexpected_failures {
        "whether those fail in a way that is not expected, or before the failure that gave the verdict"
    } else {
        "how many of those fail"
    };
    Some(format!("--lazy skipped {skipped} of {whose}, so it did not check {unchecked}"))
}

/// Describes one measurement, such as `1.21 times the old CPU time (99% interval 1.15 to 1.27; 100 ms -> 121
/// ms; 7 runs of each)`.
pub(in crate::report) fn describe_speed(speed: &Speed) -> String {
    let measure = match speed.measure {
        Measure::Cpu => "CPU",
        Measure::Wall => "wall",
    };
    let times = format!("{} -> {}", show_millis(speed.old_ms), show_millis(speed.new_ms));
    let runs = counted(speed.runs, "run");
    let evidence = match speed.interval {
        Some([low, high]) => format!("99% interval {low:.2} to {high:.2}; {times}; {runs} of each"),
        None => format!("{times}; the fastest of {runs}, against a stored time"),
    };
    format!("{:.2} times the old {measure} time ({evidence})", speed.ratio)
}

/// Names the case, and the solution if there are several, that was measured. The text is not escaped.
pub(super) fn speed_title(report: &Report, speed: &Speed) -> String {
    plain_title(&speed.case, &speed.solution, report.has_several_solutions())
}

/// Summarises what `--fail-slower` or `--baseline-solution` found. The text is not escaped.
fn about_speed(report: &Report) -> Vec<(NoticeKind, String)> {
    let Some(check) = &report.speed else { return Vec::new() };
    let line = |speed: &Speed| format!("{}: {}", speed_title(report, speed), describe_speed(speed));
    let slower = with_finding(check, SpeedFinding::Slower);
    let unsure = with_finding(check, SpeedFinding::Unsure);
    let within = with_finding(check, SpeedFinding::Within);
    let mut lines: Vec<_> =
        slower.iter().take(MAX_SLOWER_CASES).map(|speed| (NoticeKind::Slower, line(speed))).collect();
    lines.extend(
        unsure
            .iter()
            .take(MAX_OTHER_TIMED_CASES)
            .map(|speed| (NoticeKind::Speed, format!("unsure of {}", line(speed)))),
    );
    lines.extend(within.iter().take(MAX_OTHER_TIMED_CASES).map(|speed| (NoticeKind::Speed, line(speed))));
    if !check.cases.is_empty() {
        let timed = counted(check.cases.len(), "case");
        let mut totals = format!("{timed} timed, {} slower by more than {}%", slower.len(), check.percent);
        if !unsure.is_empty() {
            totals += &format!(", {} too noisy to tell", unsure.len());
        }
        lines.push((NoticeKind::Speed, totals));
    }
    if check.without_old_time > 0 {
        let cases = counted(check.without_old_time, "case");
        lines.push((
            NoticeKind::Speed,
            format!("no old time for {cases}, which did not pass before or did not exist"),
        ));
    }
    lines.extend(check.gaps.iter().map(|gap| (NoticeKind::Skipped, gap.clone())));
    lines
}

/// Returns the measurements with this finding, those with the largest change in time first.
fn with_finding(check: &SpeedCheck, finding: SpeedFinding) -> Vec<&Speed> {
    let difference = |speed: &Speed| (speed.new_ms - speed.old_ms).abs();
    let mut speeds: Vec<&Speed> = check.cases.iter().filter(|speed| speed.finding == finding).collect();
    speeds.sort_by(|left, right| difference(right).total_cmp(&difference(left)));
    speeds
}
