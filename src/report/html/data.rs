//! Chooses what goes into the page, most urgent first, within fixed budgets that keep it under 5 MB.

use std::collections::{HashMap, HashSet};

use serde_json::{Value, json};
use similar::ChangeTag;

use super::super::compare::Changes;
use super::super::render::{diff, transition, urgent};
use super::super::{CaseResult, Excerpt, Report, Verdict};
use crate::checkers::gentlebots::rule_text;
use crate::checkers::visible::escape;

const MOST_RESULTS: usize = 10_000;
const RESULT_BYTES: usize = 1_500_000;
const DETAIL_BYTES: usize = 2_000_000;
const CHANGE_BYTES: usize = 50_000;
const MOST_CHANGES: usize = 100;
const SLOWEST: usize = 20;

/// JSON that is safe inside a script element.
fn embed(value: &impl serde::Serialize) -> String {
    serde_json::to_string(value).unwrap_or_default().replace('<', "\\u003c")
}

/// Takes items until their total size passes `bytes`.
fn within(bytes: usize, items: impl Iterator<Item = String>) -> Vec<String> {
    let mut spent = 0;
    let fits = |item: &String| {
        spent += item.len() + 1;
        spent <= bytes
    };
    items.take_while(fits).collect()
}

/// The page's data, and what it leaves out.
pub(super) fn collect(report: &Report, changes: Option<&Changes>) -> (String, Vec<String>) {
    let groups: HashMap<&str, f64> =
        report.groups.iter().filter_map(|group| Some((&*group.name, group.time_limit_ms?))).collect();
    let limit = |result: &CaseResult| groups.get(&*result.group).copied();
    let position = |result: &CaseResult| report.results.element_offset(result);
    let slowest = slowest(report, &limit);
    let urgent = urgent(report, changes);
    let failing = report.results.iter().filter(|result| result.verdict.is_failure());
    let changed = changes
        .into_iter()
        .flat_map(|changes| changes.lists())
        .flat_map(|(_, pairs)| pairs.iter().take(MOST_CHANGES));
    let ranked = (urgent.iter().take(MOST_CHANGES).chain(&slowest).copied())
        .chain(changed.filter_map(|pair| pair.new))
        .chain(urgent.iter().copied())
        .chain(failing)
        .chain(&report.results);
    let mut seen = HashSet::new();
    let chosen: Vec<&CaseResult> =
        ranked.filter(|result| seen.insert(position(result))).take(MOST_RESULTS).collect();
    let row = |result: &&CaseResult| {
        let names = (escape(&*result.case), escape(&*result.solution));
        embed(&(
            position(result),
            names.0,
            names.1,
            result.verdict,
            result.expected,
            time(result),
            limit(result),
            result.peak_kib,
        ))
    };
    let rows = within(RESULT_BYTES, chosen.iter().map(row));
    let has_detail =
        |result: &&&CaseResult| result.message.is_some() || result.evidence.is_some() || result.rerun_alone;
    let detailed = chosen[..rows.len()].iter().filter(has_detail);
    let details = within(
        DETAIL_BYTES,
        detailed.clone().map(|result| embed(&(position(result), detail(report, result)))),
    );
    let lists =
        changes.into_iter().flat_map(|changes| changes.lists()).filter(|(_, pairs)| !pairs.is_empty()).map(
            |(name, pairs)| {
                let items = pairs.iter().take(MOST_CHANGES).map(|pair| {
                    embed(&(
                        pair.new.and_then(position),
                        escape(&*pair.subject.case),
                        escape(&*pair.subject.solution),
                        transition(pair),
                    ))
                });
                format!("[{},{},[{}]]", embed(&name), pairs.len(), within(CHANGE_BYTES, items).join(","))
            },
        );
    let data = format!(
        "{{\"results\":[{}],\"details\":[{}],\"changes\":[{}],\"slowest\":{}}}",
        rows.join(","),
        details.join(","),
        lists.collect::<Vec<_>>().join(","),
        embed(&slowest.iter().map(|result| position(result)).collect::<Vec<_>>()),
    );
    let missing = [
        (
            report.results.len() - rows.len(),
            format!("of {} results, passing ones first", report.results.len()),
        ),
        (detailed.count() - details.len(), "results' details".into()),
    ];
    (
        data,
        missing
            .into_iter()
            .filter(|(count, _)| *count > 0)
            .map(|(count, what)| format!("{count} {what}"))
            .collect(),
    )
}

/// A built-in solver has no CPU time of its own.
fn time(result: &CaseResult) -> Option<f32> {
    result.cpu_ms.or(result.wall_ms)
}

/// The results that used the greatest share of their time limit.
fn slowest<'a>(report: &'a Report, limit: &dyn Fn(&CaseResult) -> Option<f64>) -> Vec<&'a CaseResult> {
    let mut slowest: Vec<(f64, &CaseResult)> = Vec::new();
    for run in report.results.chunk_by(|left, right| left.group == right.group) {
        let Some(limit) = limit(&run[0]) else { continue };
        // An expected TLE is no news, and a few of them would fill the chart.
        for result in run.iter().filter(|result| !(result.expected && result.verdict == Verdict::TimeLimit)) {
            let Some(share) = time(result).map(|time| f64::from(time) / limit) else { continue };
            if slowest.get(SLOWEST - 1).is_none_or(|(least, _)| share > *least) {
                slowest.insert(slowest.partition_point(|(other, _)| *other >= share), (share, result));
                slowest.truncate(SLOWEST);
            }
        }
    }
    slowest.into_iter().map(|(_, result)| result).collect()
}

fn detail(report: &Report, result: &CaseResult) -> Value {
    let mut detail = result.evidence.as_ref().map_or(json!({}), |evidence| json!(evidence));
    detail["message"] = if result.verdict == Verdict::CompileError {
        diff::body(report, result)
    } else {
        result.explanation()
    }
    .into();
    detail["rule"] = json!(result.rule.as_deref().and_then(rule_text));
    detail["line"] = json!(result.line);
    if let Some((answer, output)) =
        result.evidence.as_ref().and_then(|evidence| evidence.answer.as_ref().zip(evidence.output.as_ref()))
    {
        detail["diff"] = side_by_side(answer, output);
        detail["answer"] = answer.left_out().into();
        detail["output"] = output.left_out().into();
    }
    detail
}

/// Rows of `[differs, answer side, output side]`. A side is its line number and pieces, each marked if it changed.
fn side_by_side(answer: &Excerpt, output: &Excerpt) -> Value {
    let diff = diff::compare(&diff::lines(answer), &diff::lines(output));
    let mut rows = Vec::new();
    for operation in diff.ops() {
        let (mut left, mut right, mut differs) = (Vec::new(), Vec::new(), false);
        for change in diff.iter_inline_changes(operation) {
            differs |= change.tag() != ChangeTag::Equal;
            let mut pieces: Vec<_> = change.iter_strings_lossy().collect();
            if change.tag() != ChangeTag::Equal && pieces.len() == 1 {
                pieces[0].0 = true;
            }
            left.extend(change.old_index().map(|index| json!([answer.number(index), pieces])));
            right.extend(change.new_index().map(|index| json!([output.number(index), pieces])));
        }
        rows.extend(
            (0..left.len().max(right.len())).map(|row| json!([differs, left.get(row), right.get(row)])),
        );
    }
    rows.into()
}
