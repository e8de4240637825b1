//! One file for each way of showing a report. Each escapes user text for its own medium.
//!
//! This file has the wording that they share.

mod class;
pub(crate) mod diff;
pub(crate) mod github;
pub(super) mod grade_sheet;
pub(crate) mod junit;
pub(crate) mod markdown;
mod remarks;
pub(super) mod speed;
pub(super) mod table;
pub(crate) mod terminal;

pub(super) use remarks::{Label, Remark, remarks};

use std::collections::{HashMap, HashSet};
use std::hash::Hash;

use super::compare::{Changes, Pair};
use super::outcome;
use crate::checkers::visible::{escape, shortened};
use crate::model::{CaseResult, Report, Verdict, VerdictCounts};
use crate::scoring::{Gap, Selection};
use crate::units::{counted, first_few, show_millis};

const LONGEST_BRIEF: usize = 400;
const MOST_NAMED: usize = 5;

/// The case, and the solution if there are several.
pub(super) fn title(result: &CaseResult, several_solutions: bool) -> String {
    escape(&plain_title(&result.case, &result.solution, several_solutions)).into()
}

/// Not escaped.
fn plain_title(case: &str, solution: &str, several_solutions: bool) -> String {
    if several_solutions { format!("{case} ({solution})") } else { case.into() }
}

/// The first line of the explanation.
fn brief(result: &CaseResult) -> String {
    let explanation = result.explanation();
    shortened(explanation.lines().next().unwrap_or_default(), LONGEST_BRIEF)
}

/// The totals in a line, such as `12 cases: 11 AC, 1 WA`.
pub(crate) fn totals(report: &Report) -> String {
    let mut line = String::new();
    if let Some(shard) = &report.shard {
        line += &format!("Shard {}/{}, ", shard.index, shard.count);
    }
    line += &match report.solutions.len() {
        ..=1 => counted(report.results.len(), "case"),
        solutions => format!("{solutions} solutions, {}", counted(report.results.len(), "result")),
    };
    line += &format!(": {}", VerdictCounts::of(&report.results));
    let undeclared: HashSet<&str> = report
        .solutions
        .iter()
        .filter(|solution| !solution.has_expectation())
        .map(|own| &*own.name)
        .collect();
    let (permitted, expected): (Vec<_>, Vec<_>) = report
        .results
        .iter()
        .filter(|result| result.expected)
        .partition(|result| undeclared.contains(&*result.solution));
    let reused = report.results.iter().filter(|result| result.reused).count();
    let details = [
        (!expected.is_empty()).then(|| format!("{} expected", counted(expected.len(), "failure"))),
        (!permitted.is_empty())
            .then(|| format!("{} with no expectation", counted(permitted.len(), "failure"))),
        (reused > 0).then(|| format!("{reused} reused")),
    ];
    let details: Vec<String> = details.into_iter().flatten().collect();
    if !details.is_empty() {
        line += &format!(" ({})", details.join(", "));
    }
    line
}

/// The end of the closing line: what was left out or not judged, where the totals do not show it. The text is escaped.
pub(crate) fn caveats(report: &Report, changes: Option<&Changes>) -> String {
    let coverage = outcome::coverage(report, changes);
    let mut parts = Vec::from_iter(changes.and_then(|changes| removed_cases(report, changes)));
    if coverage.submissions_not_run > 0 {
        parts.push(format!("{} not run", counted(coverage.submissions_not_run, "submission")));
    }
    // The totals start by naming a shard.
    parts.extend(
        coverage.selection.filter(|selection| *selection != Selection::Shard).map(|own| own.to_string()),
    );
    if coverage.skipped_as_settled > 0 {
        parts.push(format!("--lazy skipped {}", counted(coverage.skipped_as_settled, "case")));
    }
    for gap in coverage.gaps {
        match gap {
            Gap::Interrupted | Gap::JudgeErrors(_) | Gap::Speed => {}
            Gap::SetUpErrors(_) | Gap::MissingCases | Gap::SkippedCases(_) | Gap::RemovedCases => {
                parts.push(gap.to_string());
            }
        }
    }
    if let Some(check) = report.speed.as_ref().filter(|check| !check.is_conclusive()) {
        parts.push(if check.cases.is_empty() {
            Gap::Speed.to_string()
        } else {
            "speed was judged only in part".into()
        });
    }
    parts.iter().map(|part| format!("; {part}")).collect()
}

/// Such as `2 removed: a, b`. Escaped.
pub(crate) fn removed_cases(report: &Report, changes: &Changes) -> Option<String> {
    let several = report.has_several_solutions();
    let names = changes.removed.iter().map(|pair| title(pair.subject, several));
    (names.len() > 0).then(|| format!("{} removed: {}", names.len(), first_few(names, MOST_NAMED)))
}

/// How a solution was built and started. Escaped.
pub(super) struct BuildLine {
    pub(super) solution: String,
    pub(super) how: String,
}

pub(super) fn builds(report: &Report) -> impl ExactSizeIterator<Item = BuildLine> {
    report.builds.iter().map(|build| BuildLine {
        solution: escape(&*build.solution).into(),
        how: escape(&build.describe()).into(),
    })
}

/// What happened to one case between two reports, such as `AC -> WA`.
pub(super) fn transition(pair: &Pair) -> String {
    let mut text = match (pair.old, pair.new) {
        (Some(old), Some(new)) if old.verdict != new.verdict && !old.flaky => {
            format!("{} -> {}", old.verdict, new.verdict)
        }
        (Some(old), Some(new)) if old.flaky && !new.flaky && new.is_unexpected_failure() => {
            format!("flaky -> {}, with no run that passed", new.verdict)
        }
        _ => pair.subject.verdict.to_string(),
    };
    if let Some((old, new)) = pair.old.zip(pair.new)
        && old.score != new.score
        && let Some((old_score, new_score)) = score_text(old).zip(score_text(new))
    {
        text += &format!(", score {old_score} -> {new_score}");
    }
    if let Some(name) = pair.old_name() {
        text += &format!(", was {}", escape(name));
    }
    if pair.is_changed() {
        return format!("{text}, input or answer changed");
    }
    if text == Verdict::Accepted.code()
        && let Some(old_ms) = pair.old_cpu_ms()
        && let Some(new_ms) = pair.new_cpu_ms()
    {
        return format!("{text}, {} -> {}", show_millis(old_ms.into()), show_millis(new_ms.into()));
    }
    text
}

fn score_text(result: &CaseResult) -> Option<String> {
    match result.score {
        Some(score) => Some(crate::scoring::rounded(score).to_string()),
        None if result.verdict == Verdict::Accepted => Some("full".into()),
        None => result.verdict.is_judged().then(|| "none".into()),
    }
}

/// The failures that a reader should see first: with a baseline, only what is new or could not be judged.
pub(super) fn urgent<'a>(report: &'a Report, changes: Option<&Changes<'a>>) -> Vec<&'a CaseResult> {
    let Some(changes) = changes else {
        return report.results.iter().filter(|result| result.is_unexpected_failure()).collect();
    };
    let unjudged = changes.still_failing.iter().filter(|pair| pair.subject.verdict == Verdict::JudgeError);
    changes
        .regressions()
        .chain(unjudged)
        .map(|pair| pair.subject)
        .filter(|result| result.is_unexpected_failure())
        .collect()
}

/// One of each kind first, then a second of each, and so on, so that no one cause takes all the room.
pub(crate) fn varied<T, Kind: Hash + Eq>(
    items: impl IntoIterator<Item = T>,
    kind_of: impl Fn(&T) -> Kind,
) -> Vec<T> {
    let mut seen: HashMap<Kind, usize> = HashMap::new();
    let mut ranked = Vec::new();
    for item in items {
        let rank = seen.entry(kind_of(&item)).or_default();
        *rank += 1;
        ranked.push((*rank, item));
    }
    ranked.sort_by_key(|(rank, _)| *rank);
    ranked.into_iter().map(|(_, item)| item).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::Expectation;
    use crate::model::Verdict::{Accepted as AC, JudgeError as JE, WrongAnswer as WA};
    use crate::report::outcome::Outcome;
    use crate::report::samples::{report, result};

    #[test]
    fn a_brief_is_one_line_cut_between_characters() {
        assert_eq!(brief(&CaseResult::new(WA, "first\nsecond")), "first");
        assert_eq!(brief(&CaseResult::new(WA, "語".repeat(200))), "語".repeat(133) + "…");
    }

    #[test]
    fn totals_count_expected_failures() {
        let mut report =
            report(vec![result("a", "1", AC), CaseResult { expected: true, ..result("b", "1", WA) }]);
        report.solutions[1].expect = vec![Expectation::new(&[WA], &[])];
        assert_eq!(totals(&report), "2 solutions, 2 results: 1 AC, 1 WA (1 failure expected)");
        assert_eq!(Outcome::of(&report, None), Outcome::Passed);
    }

    #[test]
    fn a_baseline_excuses_a_known_failure_but_no_judge_error() {
        let failed = report(vec![result("a", "1", WA)]);
        assert_eq!(Outcome::of(&failed, None), Outcome::Failed);
        assert_eq!(Outcome::of(&failed, Some(&Changes::between(&failed, &failed))), Outcome::NoRegressions);

        let unjudged = report(vec![result("a", "1", JE)]);
        let changes = Changes::between(&failed, &unjudged);
        assert_eq!(Outcome::of(&unjudged, Some(&changes)), Outcome::CouldNotJudge);
        assert_eq!(urgent(&unjudged, Some(&changes)).len(), 1);
        assert_eq!(transition(&changes.still_failing[0]), "WA -> JE");
    }
}
