//! The wording of what `--fail-slower` and `--baseline-solution` found. Nothing here is escaped.

use super::{Label, plain_title};
use crate::model::{Measure, Report, Speed, SpeedCheck, SpeedFinding};
use crate::units::{counted, show_millis};

const MOST_SLOWER: usize = 10;
const MOST_OTHERS: usize = 3;

/// Such as `1.21 times the old CPU time (99% interval 1.15 to 1.27; 100 ms -> 121 ms; 7 runs of each)`.
pub(in crate::report) fn describe(speed: &Speed) -> String {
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

pub(super) fn name(report: &Report, speed: &Speed) -> String {
    plain_title(&speed.case, &speed.solution, report.has_several_solutions())
}

pub(super) fn remarks(report: &Report) -> Vec<(Label, String)> {
    let Some(check) = &report.speed else { return Vec::new() };
    let line = |speed: &Speed| format!("{}: {}", name(report, speed), describe(speed));
    let slower = with_finding(check, SpeedFinding::Slower);
    let unsure = with_finding(check, SpeedFinding::Unsure);
    let within = with_finding(check, SpeedFinding::Within);
    let mut lines: Vec<_> =
        slower.iter().take(MOST_SLOWER).map(|speed| (Label::Slower, line(speed))).collect();
    lines.extend(
        unsure.iter().take(MOST_OTHERS).map(|speed| (Label::Speed, format!("unsure of {}", line(speed)))),
    );
    lines.extend(within.iter().take(MOST_OTHERS).map(|speed| (Label::Speed, line(speed))));
    if !check.cases.is_empty() {
        let timed = counted(check.cases.len(), "case");
        let mut totals = format!("{timed} timed, {} slower by more than {}%", slower.len(), check.percent);
        if !unsure.is_empty() {
            totals += &format!(", {} too noisy to tell", unsure.len());
        }
        lines.push((Label::Speed, totals));
    }
    if check.without_old_time > 0 {
        let cases = counted(check.without_old_time, "case");
        lines.push((
            Label::Speed,
            format!("no old time for {cases}, which did not pass before or did not exist"),
        ));
    }
    lines.extend(check.gaps.iter().map(|gap| (Label::Skipped, gap.clone())));
    lines
}

/// Those that gained or lost the most time come first.
fn with_finding(check: &SpeedCheck, finding: SpeedFinding) -> Vec<&Speed> {
    let difference = |speed: &Speed| (speed.new_ms - speed.old_ms).abs();
    let mut speeds: Vec<&Speed> = check.cases.iter().filter(|speed| speed.finding == finding).collect();
    speeds.sort_by(|left, right| difference(right).total_cmp(&difference(left)));
    speeds
}
