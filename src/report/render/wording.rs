//! Phrases that several formats share, and the choice of which failures to show. Text is returned escaped,
//! unless its function says otherwise.

use std::collections::{HashMap, HashSet};
use std::hash::Hash;

use crate::checkers::visible::{escape, shortened};
use crate::model::{CaseResult, Report, Verdict, VerdictCounts};
use crate::report::compare::{Changes, Pair};
use crate::report::outcome::Evaluation;
use crate::scoring::{CaseSelection, CoverageGap};
use crate::units::{counted, list_first_few, show_millis};

const MAX_SHORT_MESSAGE_BYTES: usize = 400;
/// How many names a line lists before it only counts the rest.
pub(super) const MAX_NAMES: usize = 5;

/// Names a result by its case, and also by its solution if there are several.
pub(in crate::report) fn title(result: &CaseResult, several_solutions: bool) -> String {
    escape(&plain_title(&result.case, &result.solution, several_solutions)).into()
}

/// Like [`title`], but not escaped.
pub(super) fn plain_title(case: &str, solution: &str, several_solutions: bool) -> String {
    if several_solutions { format!("{case} ({solution})") } else { case.into() }
}

/// Returns the first line of a result's explanation, shortened if it is long.
pub(super) fn short_message(result: &CaseResult) -> String {
    let explanation = result.explanation();
    shortened(explanation.lines().next().unwrap_or_default(), MAX_SHORT_MESSAGE_BYTES)
}

/// Counts the results in a line, such as `12 cases: 11 AC, 1 WA`.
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
        .map(|solution| &*solution.name)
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

/// Lists what was left out or not judged, where the totals do not show that. Each item starts with `; `, so
/// the text can follow the totals directly.
pub(crate) fn caveats(evaluation: &Evaluation) -> String {
    let Evaluation { report, changes, coverage, .. } = evaluation;
    let mut parts = Vec::from_iter(changes.as_ref().and_then(|changes| removed_cases(report, changes)));
    if coverage.submissions_not_run > 0 {
        parts.push(format!("{} not run", counted(coverage.submissions_not_run, "submission")));
    }
    // A shard is already named at the start of the totals.
    parts.extend(
        coverage
            .selection
            .filter(|selection| *selection != CaseSelection::Shard)
            .as_ref()
            .map(CaseSelection::to_string),
    );
    if coverage.skipped_by_lazy > 0 {
        parts.push(format!("--lazy skipped {}", counted(coverage.skipped_by_lazy, "case")));
    }
    if coverage.scored_by_hand > 0 {
        parts.push(format!("{} with JE scored by hand", counted(coverage.scored_by_hand, "result")));
    }
    for gap in &coverage.gaps {
        match gap {
            CoverageGap::Interrupted | CoverageGap::JudgeErrors(_) | CoverageGap::Speed => {}
            CoverageGap::SetUpErrors(_)
            | CoverageGap::MissingCases
            | CoverageGap::SkippedCases(_)
            | CoverageGap::RemovedCases => {
                parts.push(gap.to_string());
            }
        }
    }
    if let Some(check) = report.speed.as_ref().filter(|check| !check.is_conclusive()) {
        parts.push(if check.cases.is_empty() {
            CoverageGap::Speed.to_string()
        } else {
            "speed was judged only in part".into()
        });
    }
    parts.iter().map(|part| format!("; {part}")).collect()
}

/// Names the removed cases, as in `2 removed: a, b`. Returns `None` if there are none.
pub(crate) fn removed_cases(report: &Report, changes: &Changes) -> Option<String> {
    let several = report.has_several_solutions();
    let names = changes.removed.iter().map(|pair| title(pair.subject, several));
    (names.len() > 0).then(|| format!("{} removed: {}", names.len(), list_first_few(names, MAX_NAMES)))
}

/// Describes what happened to one case between two reports, such as `AC -> WA`.
pub(in crate::report) fn transition(pair: &Pair) -> String {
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

/// Returns the unexpected failures. With a baseline, it returns only those that are new or are `JE`.
pub(in crate::report) fn failures_to_show<'a>(
    report: &'a Report,
    changes: Option<&Changes<'a>>,
) -> Vec<&'a CaseResult> {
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

/// Reorders `items` so that the first of each kind comes first, then the second of each, and so on. When only
/// the start of the list is shown, one kind then cannot crowd out the others.
pub(crate) fn interleave_by_kind<T, Kind: Hash + Eq>(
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
    fn a_short_message_is_one_line_cut_between_characters() {
        assert_eq!(short_message(&CaseResult::new(WA, "first\nsecond")), "first");
        assert_eq!(short_message(&CaseResult::new(WA, "語".repeat(200))), "語".repeat(133) + "…");
    }

    #[test]
    fn totals_count_expected_failures() {
        let mut report =
            report(vec![result("a", "1", AC), CaseResult { expected: true, ..result("b", "1", WA) }]);
        report.solutions[1].expect = vec![Expectation::new(&[WA], &[])];
        assert_eq!(totals(&report), "2 solutions, 2 results: 1 AC, 1 WA (1 failure expected)");
        assert_eq!(Evaluation::of(&report).outcome, Outcome::Passed);
    }

    #[test]
    fn a_baseline_excuses_a_known_failure_but_no_judge_error() {
        let failed = report(vec![result("a", "1", WA)]);
        let unjudged = report(vec![result("a", "1", JE)]);
        assert_eq!(Evaluation::of(&failed).outcome, Outcome::Failed);
        let against_failed =
            |new| Evaluation::with_changes(new, Changes::between(&failed, new), false).outcome;
        assert_eq!(against_failed(&failed), Outcome::NoRegressions);

        let changes = Changes::between(&failed, &unjudged);
        assert_eq!(against_failed(&unjudged), Outcome::CouldNotJudge);
        assert_eq!(failures_to_show(&unjudged, Some(&changes)).len(), 1);
        assert_eq!(transition(&changes.still_failing[0]), "WA -> JE");
    }
}
