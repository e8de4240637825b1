//! Marks are the tags, such as "regressed" or "flaky", by which the page filters results besides their
//! verdicts.

use std::collections::HashMap;

use serde::Serialize;

use crate::model::{Report, Speed};
use crate::report::compare::{Changes, Pair};
use crate::report::render::notices::describe_speed;
use crate::report::render::wording::transition;

/// A tag on a result. The page shows the serialised names, and its scripts and styles refer to them.
#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Mark {
    /// The result is a reason why the run failed against its baseline or its speed gate.
    #[serde(rename = "regressed")]
    Regression,
    Slower,
    Fixed,
    Improved,
    Added,
    Renamed,
    Changed,
    StillFailing,
    Flaky,
    Partial,
    Expected,
    Reused,
    Hidden,
}

impl Mark {
    /// Every mark, in the order of their bits.
    pub(super) const ALL: [Self; 13] = [
        Self::Regression,
        Self::Slower,
        Self::Fixed,
        Self::Improved,
        Self::Added,
        Self::Renamed,
        Self::Changed,
        Self::StillFailing,
        Self::Flaky,
        Self::Partial,
        Self::Expected,
        Self::Reused,
        Self::Hidden,
    ];

    fn bit(self) -> u16 {
        1 << self as u16
    }
}

/// The marks of every result in a report, and what happened to each since the baseline. Results are
/// identified by their positions.
pub(super) struct Marks<'a> {
    report: &'a Report,
    pub(super) changes: Option<&'a Changes<'a>>,
    bits: Vec<u16>,
    /// For each result that is in a list of changes, its pair. It is empty without a baseline.
    pairs: Vec<Option<&'a Pair<'a>>>,
    speeds: HashMap<usize, &'a Speed>,
}

impl<'a> Marks<'a> {
    pub(super) fn of(report: &'a Report, changes: Option<&'a Changes<'a>>) -> Self {
        let bits = vec![0; report.results.len()];
        let mut marks = Self { report, changes, bits, pairs: Vec::new(), speeds: HashMap::new() };
        marks.add_result_flags();
        marks.add_speeds();
        if let Some(changes) = changes {
            marks.add_changes(changes);
        }
        marks
    }

    fn add_result_flags(&mut self) {
        for (result, bits) in self.report.results.iter().zip(&mut self.bits) {
            for (mark, applies) in [
                (Mark::Flaky, result.flaky),
                (Mark::Partial, result.partial),
                (Mark::Expected, result.expected),
                (Mark::Reused, result.reused),
                (Mark::Hidden, result.hidden),
            ] {
                if applies {
                    *bits |= mark.bit();
                }
            }
        }
    }

    fn add_speeds(&mut self) {
        let Some(check) = &self.report.speed else { return };
        let by_names: HashMap<_, _> =
            check.cases.iter().map(|speed| ((&speed.solution, &speed.case), speed)).collect();
        for (position, result) in self.report.results.iter().enumerate() {
            let Some(speed) = by_names.get(&(&result.solution, &result.case)) else { continue };
            self.speeds.insert(position, speed);
            if speed.is_slower() {
                self.bits[position] |= Mark::Slower.bit();
            }
            if speed.is_slower() && check.is_gate {
                self.bits[position] |= Mark::Regression.bit();
            }
        }
    }

    fn add_changes(&mut self, changes: &'a Changes<'a>) {
        self.pairs = vec![None; self.bits.len()];
        self.add_pairs(Mark::Regression, changes.regressions());
        for (mark, pairs) in [
            (Mark::Slower, &changes.slower),
            (Mark::Fixed, &changes.fixed),
            (Mark::Improved, &changes.improved),
            (Mark::Added, &changes.added),
            (Mark::Renamed, &changes.renamed),
            (Mark::Changed, &changes.changed),
            (Mark::StillFailing, &changes.still_failing),
            (Mark::Flaky, &changes.flaky),
        ] {
            self.add_pairs(mark, pairs);
        }
    }

    fn add_pairs(&mut self, mark: Mark, pairs: impl IntoIterator<Item = &'a Pair<'a>>) {
        for pair in pairs {
            if let Some(position) = self.report.results.element_offset(pair.subject) {
                self.bits[position] |= mark.bit();
                self.pairs[position] = Some(pair);
            }
        }
    }

    pub(super) fn bits(&self, position: usize) -> u16 {
        self.bits[position]
    }

    pub(super) fn has(&self, position: usize, mark: Mark) -> bool {
        self.bits[position] & mark.bit() != 0
    }

    pub(super) fn has_changed(&self, position: usize) -> bool {
        self.pair(position).is_some() || self.has(position, Mark::Slower)
    }

    /// Describes how the result changed, such as `AC -> WA`, and what its speed measurement found. It is
    /// empty if there is nothing to say.
    pub(super) fn change(&self, position: usize) -> String {
        let timing = self.speeds.get(&position).map(|speed| describe_speed(speed));
        let change = match self.pair(position) {
            Some(pair) if pair.old.is_none() => Some("a new case".into()),
            Some(pair) => Some(transition(pair)),
            None => None,
        };
        // The bare verdict is on the page already.
        let change = change.filter(|text| text != self.report.results[position].verdict.code());
        change.into_iter().chain(timing).collect::<Vec<_>>().join("; ")
    }

    fn pair(&self, position: usize) -> Option<&'a Pair<'a>> {
        self.pairs.get(position).copied().flatten()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_list_of_marks_is_in_the_order_of_their_bits() {
        assert!(Mark::ALL.iter().zip(0..).all(|(mark, index)| mark.bit() == 1 << index));
    }
}
