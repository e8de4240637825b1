//! Chooses the results and details that go into the page. The most urgent come first, and the rest are left
//! out once the page would exceed 5 MB.

use std::collections::HashMap;
use std::io;

use super::detail::{self, Detail};
use super::index::{DETAILS_IN_A_BLOCK, Index};
use super::marks::{Mark, Marks};
use super::packing::{Omissions, pack};
use super::standings;
use crate::model::{CaseResult, Report, Verdict};
use crate::report::compare::Changes;
use crate::report::render::wording::interleave_by_kind;

/// With more results than this, a browser takes over a second or two to open the page.
const MAX_RESULTS: usize = 250_000;
/// The limit for all packed data. The header, the styles and the scripts take the rest of the 5 MB.
const DATA_BYTES: usize = 4_500_000;
/// The limit for the index alone, so that some details always fit.
const INDEX_BYTES: usize = 3_900_000;

/// The packed data of one page.
pub(super) struct Contents {
    pub(super) index: String,
    /// The details, in blocks of `DETAILS_IN_A_BLOCK`. The page unpacks a block when it is first needed.
    pub(super) detail_blocks: Vec<String>,
}

impl Contents {
    /// Packs as much of the report as fits, and records the rest in `left_out`.
    pub(super) fn of(
        report: &Report,
        changes: Option<&Changes>,
        left_out: &mut Omissions,
    ) -> io::Result<Self> {
        let marks = Marks::of(report, changes);
        let detailed = ranked(report, &marks, |position| detail::exists(report, position));
        let detail_numbers = DetailNumbers::of(report, &detailed);
        let standings = standings::of(report, left_out);

        let total = report.results.len();
        let mut count = total.min(MAX_RESULTS);
        let index = loop {
            let shown = most_urgent(report, &marks, count);
            let index = pack(&Index::of(report, &shown, &marks, &detail_numbers.by_position, &standings))?;
            if index.len() <= INDEX_BYTES || count == 0 {
                break index;
            }
            count = count * (INDEX_BYTES * 9 / 10) / index.len();
        };
        left_out.add(total - count, &format!("of {total} results, passing ones first"));

        let bytes_left = DATA_BYTES.saturating_sub(index.len());
        let detail_blocks = blocks_within(bytes_left, report, &detail_numbers.sources)?;
        let omitted_details =
            detail_numbers.sources.len().saturating_sub(detail_blocks.len() * DETAILS_IN_A_BLOCK);
        left_out.add(omitted_details, "results' details");
        Ok(Self { index, detail_blocks })
    }
}

/// How much a result deserves to be on the page, most urgent first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Urgency {
    Regression,
    UnexpectedFailure,
    /// An expected failure, a flaky case, or a result that changed since the baseline.
    Noteworthy,
    Plain,
}

fn urgency(result: &CaseResult, marks: &Marks, position: usize) -> Urgency {
    if marks.has(position, Mark::Regression) {
        Urgency::Regression
    } else if result.is_unexpected_failure() {
        Urgency::UnexpectedFailure
    } else if result.verdict.is_failure() || result.flaky || marks.has_changed(position) {
        Urgency::Noteworthy
    } else {
        Urgency::Plain
    }
}

/// Returns the positions of the wanted results, most urgent first. Results of equal urgency alternate between
/// solutions, so that no solution crowds out the others.
fn ranked(report: &Report, marks: &Marks, is_wanted: impl Fn(usize) -> bool) -> Vec<usize> {
    let results = &report.results;
    let urgency_at = |position: &usize| urgency(&results[*position], marks, *position);
    let mut positions: Vec<usize> = (0..results.len()).filter(|position| is_wanted(*position)).collect();
    if report.has_several_solutions() {
        positions =
            interleave_by_kind(positions, |position| (&*results[*position].solution, urgency_at(position)));
    }
    positions.sort_by_key(urgency_at);
    positions
}

/// Returns the positions of the `count` most urgent results, in the report's order.
fn most_urgent(report: &Report, marks: &Marks, count: usize) -> Vec<usize> {
    if count == report.results.len() {
        return (0..count).collect();
    }
    let mut positions = ranked(report, marks, |_| true);
    positions.truncate(count);
    positions.sort_unstable();
    positions
}

/// Numbers the details. All the results that fail with the same compiler's message share one detail.
struct DetailNumbers {
    /// Maps a result's position to the number of its detail.
    by_position: HashMap<usize, usize>,
    /// For each detail, the position of the result that it is made from.
    sources: Vec<usize>,
}

impl DetailNumbers {
    fn of(report: &Report, detailed: &[usize]) -> Self {
        let logs = first_with_each_log(report);
        let mut by_position = HashMap::new();
        let mut sources = Vec::new();
        for position in detailed {
            let result = &report.results[*position];
            let source = log_key(result).and_then(|key| logs.get(&key)).unwrap_or(position);
            let number = *by_position.entry(*source).or_insert_with(|| {
                sources.push(*source);
                sources.len() - 1
            });
            by_position.insert(*position, number);
        }
        Self { by_position, sources }
    }
}

/// Identifies a compiler's message: a solution's name, with either the message or the id of the case that
/// holds it.
type LogKey<'a> = (&'a str, &'a str);

fn log_key(result: &CaseResult) -> Option<LogKey<'_>> {
    if result.verdict != Verdict::CompileError {
        return None;
    }
    let message = result.message().unwrap_or_default();
    Some((&result.solution, message.strip_prefix(CaseResult::BUILD_LOG_REFERENCE).unwrap_or(message)))
}

/// Finds the result that holds each compiler's message. It is indexed under both forms of [`LogKey`], because
/// later results either repeat the message or refer to that case.
fn first_with_each_log(report: &Report) -> HashMap<LogKey<'_>, usize> {
    let mut firsts = HashMap::new();
    for (position, result) in report.results.iter().enumerate() {
        if let Some(key) = log_key(result)
            && !result.repeats_build_log()
            && !firsts.contains_key(&key)
        {
            firsts.insert(key, position);
            firsts.insert((&result.solution, &result.case), position);
        }
    }
    firsts
}

/// Packs the details of the results at `positions`, block by block, until the next would not fit in
/// `bytes_left`.
fn blocks_within(mut bytes_left: usize, report: &Report, positions: &[usize]) -> io::Result<Vec<String>> {
    /// The size of the `<script>` element around a block.
    const MARKUP_BYTES: usize = 80;
    let mut blocks = Vec::new();
    for positions in positions.chunks(DETAILS_IN_A_BLOCK) {
        let details: Vec<Detail> = positions.iter().map(|position| Detail::of(report, *position)).collect();
        let block = pack(&details)?;
        let Some(rest) = bytes_left.checked_sub(block.len() + MARKUP_BYTES) else { break };
        bytes_left = rest;
        blocks.push(block);
    }
    Ok(blocks)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::Verdict::{Accepted as AC, CompileError as CE, WrongAnswer as WA};
    use crate::report::samples::{report, result};

    fn of_verdicts(solutions: &[(&str, [Verdict; 3])]) -> Report {
        let mut results = Vec::new();
        for (name, verdicts) in solutions {
            results.extend(
                ["1", "2", "3"].iter().zip(verdicts).map(|(case, verdict)| result(name, case, *verdict)),
            );
        }
        report(results)
    }

    #[test]
    fn regressions_come_first_and_solutions_alternate() {
        let old = of_verdicts(&[("a", [WA, WA, AC]), ("b", [AC, WA, AC])]);
        let new = of_verdicts(&[("a", [WA, WA, AC]), ("b", [AC, WA, WA])]);
        let changes = Changes::between(&old, &new);
        assert_eq!(ranked(&new, &Marks::of(&new, Some(&changes)), |_| true), [5, 0, 4, 1, 2, 3]);
    }

    #[test]
    fn results_with_the_same_compiler_message_share_one_detail() {
        let mut report = of_verdicts(&[("a", [CE; 3]), ("b", [CE; 3])]);
        let pointer = format!("{}1", CaseResult::BUILD_LOG_REFERENCE);
        for (result, message) in report.results.iter_mut().zip(["x", "x", "y", "x", &pointer, &pointer]) {
            result.message = Some(message.into());
        }
        let detail_numbers = DetailNumbers::of(&report, &[5, 4, 3, 2, 1, 0]);
        assert_eq!(detail_numbers.sources, [3, 2, 0]);
        assert_eq!(
            [0, 1, 2, 3, 4, 5].map(|position| detail_numbers.by_position[&position]),
            [2, 2, 1, 0, 0, 0]
        );
    }
}
