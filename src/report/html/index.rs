//! All that the page needs before a result is opened. `script/data.js` reads it.

use std::borrow::Cow;
use std::collections::HashMap;

use serde::Serialize;

use super::marks::{Mark, Marks};
use super::standings::Table;
use crate::checkers::visible::escape;
use crate::model::{Report, Verdict};
use crate::report::render::title;
use crate::scoring::rounded;

pub(super) const DETAILS_IN_A_BLOCK: usize = 50;
const MOST_REMOVED: usize = 500;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Index<'a> {
    /// Each with its time limit in milliseconds.
    cases: Vec<(Cow<'a, str>, Option<f64>)>,
    /// Each with its scope.
    solutions: Vec<(Cow<'a, str>, Cow<'a, str>)>,
    results: Vec<Row>,
    marks: [Mark; Mark::ALL.len()],
    details_in_a_block: usize,
    tables: &'a [Table],
    baseline: Option<AgainstBaseline>,
}

/// Indices of the case and the solution, the verdict, the marks' bits, milliseconds, KiB, the score, the number of the
/// detail, and the change.
#[derive(Serialize)]
struct Row(u32, u32, Verdict, u16, Option<f32>, Option<u32>, Option<f64>, Option<u32>, Box<str>);

/// What no result can be marked with.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct AgainstBaseline {
    summary: String,
    removed: Vec<String>,
    removed_count: usize,
    newly_unmet: Vec<String>,
}

impl<'a> Index<'a> {
    /// `shown` are positions, and `details` gives the numbers for them.
    pub(super) fn of(
        report: &'a Report,
        shown: &[usize],
        marks: &Marks,
        details: &HashMap<usize, usize>,
        tables: &'a [Table],
    ) -> Self {
        let limits = report.time_limits_ms();
        let scopes: HashMap<&str, &str> =
            report.solutions.iter().map(|own| (&*own.name, &*own.scope)).collect();
        let mut cases = Interned::default();
        let mut solutions = Interned::default();
        let mut results = Vec::with_capacity(shown.len());
        for position in shown {
            let result = &report.results[*position];
            let limit = limits.get(&*result.group).copied();
            let scope = || scopes.get(&*result.solution).copied().unwrap_or_default();
            results.push(Row(
                cases.number(&result.case, || limit),
                solutions.number(&result.solution, || escape(scope())),
                result.verdict,
                marks.bits(*position),
                // A built-in solver has no CPU time of its own.
                result.displayed_ms(limit).or(result.wall_ms),
                result.peak_kib,
                result.score.map(rounded),
                details.get(position).map(|number| *number as u32),
                marks.change(*position).into(),
            ));
        }
        Self {
            cases: cases.entries,
            solutions: solutions.entries,
            results,
            marks: Mark::ALL,
            details_in_a_block: DETAILS_IN_A_BLOCK,
            tables,
            baseline: AgainstBaseline::of(report, marks),
        }
    }
}

impl AgainstBaseline {
    fn of(report: &Report, marks: &Marks) -> Option<Self> {
        let changes = marks.changes?;
        let several = report.has_several_solutions();
        Some(Self {
            summary: changes.one_line(),
            removed: changes
                .removed
                .iter()
                .take(MOST_REMOVED)
                .map(|pair| title(pair.subject, several))
                .collect(),
            removed_count: changes.removed.len(),
            newly_unmet: changes.newly_unmet.iter().map(|grade| escape(&*grade.solution).into()).collect(),
        })
    }
}

/// Names in the order of their first use, each with one fact.
#[derive(Default)]
struct Interned<'a, Fact> {
    numbers: HashMap<&'a str, u32>,
    entries: Vec<(Cow<'a, str>, Fact)>,
}

impl<'a, Fact> Interned<'a, Fact> {
    fn number(&mut self, name: &'a str, fact: impl FnOnce() -> Fact) -> u32 {
        *self.numbers.entry(name).or_insert_with(|| {
            self.entries.push((escape(name), fact()));
            self.entries.len() as u32 - 1
        })
    }
}
