//! Small reports for unit tests.

use crate::model::{CaseResult, Group, Report, Solution, Verdict};

/// Returns a result whose group is the folder in the case's id.
pub(super) fn result(solution: &str, case: &str, verdict: Verdict) -> CaseResult {
    let group = case.rsplit_once('/').map_or("", |(folder, _)| folder);
    CaseResult {
        solution: solution.into(),
        case: case.into(),
        group: group.into(),
        verdict,
        ..CaseResult::default()
    }
}

/// Returns a whole, graded run. It has the solutions that `results` name, and the groups of the first
/// solution.
pub(super) fn report(results: Vec<CaseResult>) -> Report {
    let mut report = Report { format: Report::FORMAT, complete: true, results, ..Report::default() };
    let names = report.by_solution().map(|results| results[0].solution.clone());
    report.solutions = names.map(|name| Solution { name, ..Solution::default() }).collect();

    let mut groups = vec![group("", 0)];
    let first = report.by_solution().next().unwrap_or_default();
    for run in first.chunk_by(|left, right| left.group == right.group) {
        match &*run[0].group {
            "" => groups[0].cases += run.len(),
            name => groups.push(group(name, run.len())),
        }
    }
    report.groups = groups;
    report.compute_grades();
    report
}

/// Returns a top-level group in which each case is worth one point.
pub(super) fn group(name: &str, cases: usize) -> Group {
    Group { name: name.into(), cases, case_points: 1.0, ..Group::default() }
}

/// Lists the results in their order, such as `a1=AC a2=WA` for solution `a` on cases `1` and `2`.
pub(super) fn listing(report: &Report) -> String {
    let describe = |result: &CaseResult| format!("{}{}={}", result.solution, result.case, result.verdict);
    report.results.iter().map(describe).collect::<Vec<_>>().join(" ")
}
