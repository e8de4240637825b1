//! Chooses what goes into the page, most urgent first, so that it stays under 5 MB.

use std::collections::HashMap;
use std::io;

use super::detail::{self, Detail};
use super::index::{DETAILS_IN_A_BLOCK, Index};
use super::marks::{Mark, Marks};
use super::packing::pack;
use super::{LeftOut, standings};
use crate::model::{CaseResult, Report, Verdict};
use crate::report::compare::Changes;
use crate::report::render::varied;

/// A browser takes more than a second or two to open more.
const MOST_RESULTS: usize = 250_000;
/// The header, the styles and the scripts take the rest.
const DATA_BYTES: usize = 4_500_000;
const INDEX_BYTES: usize = 3_900_000;

pub(super) struct Contents {
    pub(super) index: String,
    /// The page unpacks one when it is first needed.
    pub(super) detail_blocks: Vec<String>,
}

impl Contents {
    pub(super) fn of(report: &Report, changes: Option<&Changes>, left_out: &mut LeftOut) -> io::Result<Self> {
        let marks = Marks::of(report, changes);
        let detailed = ranked(report, &marks, |position| detail::exists(report, position));
        let numbering = Numbering::of(report, &detailed);
        let standings = standings::of(report, left_out);

        let total = report.results.len();
        let mut count = total.min(MOST_RESULTS);
        let index = loop {
            let shown = most_urgent(report, &marks, count);
            let index = pack(&Index::of(report, &shown, &marks, &numbering.by_position, &standings))?;
            if index.len() <= INDEX_BYTES || count == 0 {
                break index;
            }
            count = count * (INDEX_BYTES * 9 / 10) / index.len();
        };
        left_out.add(total - count, &format!("of {total} results, passing ones first"));

        let room = DATA_BYTES.saturating_sub(index.len());
        let detail_blocks = blocks_within(room, report, &numbering.owners)?;
        let without_room = numbering.owners.len().saturating_sub(detail_blocks.len() * DETAILS_IN_A_BLOCK);
        left_out.add(without_room, "results' details");
        Ok(Self { index, detail_blocks })
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Urgency {
    Regression,
    Surprise,
    Noteworthy,
    Plain,
}

fn urgency(result: &CaseResult, marks: &Marks, position: usize) -> Urgency {
    if marks.has(position, Mark::Regression) {
        Urgency::Regression
    } else if result.is_unexpected_failure() {
        Urgency::Surprise
    } else if result.verdict.is_failure() || result.flaky || marks.has_changed(position) {
        Urgency::Noteworthy
    } else {
        Urgency::Plain
    }
}

/// The wanted positions by urgency. Among equals the solutions take turns, so that none crowds another out.
fn ranked(report: &Report, marks: &Marks, is_wanted: impl Fn(usize) -> bool) -> Vec<usize> {
    let results = &report.results;
    let urgency_at = |position: &usize| urgency(&results[*position], marks, *position);
    let mut positions: Vec<usize> = (0..results.len()).filter(|position| is_wanted(*position)).collect();
    if report.has_several_solutions() {
        positions = varied(positions, |position| (&*results[*position].solution, urgency_at(position)));
    }
    positions.sort_by_key(urgency_at);
    positions
}

/// The positions of `count` results, in the report's order.
fn most_urgent(report: &Report, marks: &Marks, count: usize) -> Vec<usize> {
    if count == report.results.len() {
        return (0..count).collect();
    }
    let mut positions = ranked(report, marks, |_| true);
    positions.truncate(count);
    positions.sort_unstable();
    positions
}

/// Gives each detail a number. All the results that one compiler's message fails share one.
struct Numbering {
    by_position: HashMap<usize, usize>,
    /// By number, the position of the result that it is made from.
    owners: Vec<usize>,
}

impl Numbering {
    fn of(report: &Report, detailed: &[usize]) -> Self {
        let logs = first_with_each_log(report);
        let mut by_position = HashMap::new();
        let mut owners = Vec::new();
        for position in detailed {
            let result = &report.results[*position];
            let owner = log_key(result).and_then(|key| logs.get(&key)).unwrap_or(position);
            let number = *by_position.entry(*owner).or_insert_with(|| {
                owners.push(*owner);
                owners.len() - 1
            });
            by_position.insert(*position, number);
        }
        Self { by_position, owners }
    }
}

/// A solution, and a compiler's message or the case that has it.
type LogKey<'a> = (&'a str, &'a str);

fn log_key(result: &CaseResult) -> Option<LogKey<'_>> {
    if result.verdict != Verdict::CompileError {
        return None;
    }
    let message = result.message().unwrap_or_default();
    Some((&result.solution, message.strip_prefix(CaseResult::LOG_IS_WITH).unwrap_or(message)))
}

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

fn blocks_within(mut room: usize, report: &Report, positions: &[usize]) -> io::Result<Vec<String>> {
    /// That of the element around a block.
    const MARKUP_BYTES: usize = 80;
    let mut blocks = Vec::new();
    for positions in positions.chunks(DETAILS_IN_A_BLOCK) {
        let details: Vec<Detail> = positions.iter().map(|position| Detail::of(report, *position)).collect();
        let block = pack(&details)?;
        let Some(rest) = room.checked_sub(block.len() + MARKUP_BYTES) else { break };
        room = rest;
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
            results.extend(["1", "2", "3"].iter().zip(verdicts).map(|(case, own)| result(name, case, *own)));
        }
        report(results)
    }

    #[test]
    fn regressions_come_first_and_solutions_take_turns() {
        let old = of_verdicts(&[("a", [WA, WA, AC]), ("b", [AC, WA, AC])]);
        let new = of_verdicts(&[("a", [WA, WA, AC]), ("b", [AC, WA, WA])]);
        let changes = Changes::between(&old, &new);
        assert_eq!(ranked(&new, &Marks::of(&new, Some(&changes)), |_| true), [5, 0, 4, 1, 2, 3]);
    }

    #[test]
    fn a_compilers_message_is_one_detail_however_its_results_tell_it() {
        let mut report = of_verdicts(&[("a", [CE; 3]), ("b", [CE; 3])]);
        let pointer = format!("{}1", CaseResult::LOG_IS_WITH);
        for (result, message) in report.results.iter_mut().zip(["x", "x", "y", "x", &pointer, &pointer]) {
            result.message = Some(message.into());
        }
        let numbering = Numbering::of(&report, &[5, 4, 3, 2, 1, 0]);
        assert_eq!(numbering.owners, [3, 2, 0]);
        assert_eq!([0, 1, 2, 3, 4, 5].map(|position| numbering.by_position[&position]), [2, 2, 1, 0, 0, 0]);
    }
}
