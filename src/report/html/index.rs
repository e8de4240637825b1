//! The data that the page needs before any result is opened. `script/data.js` reads it.

use std::borrow::Cow;
use std::collections::HashMap;

use serde::Serialize;

use super::marks::{Mark, Marks};
use super::standings::GradeTable;
use crate::checkers::visible::escape;
use crate::model::{Report, Verdict};
use crate::report::render::wording::title;
use crate::scoring::rounded;

pub(super) const DETAILS_IN_A_BLOCK: usize = 50;
const MAX_REMOVED: usize = 500;

/// The index of a page. The `Index` type in `script/data.js` must match it.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Index<'a> {
    /// Each case's id, and its time limit in milliseconds.
    cases: Vec<(Cow<'a, str>, Option<f64>)>,
    /// Each solution's name and scope.
    solutions: Vec<(Cow<'a, str>, Cow<'a, str>)>,
    results: Vec<ResultRow>,
    /// The name of the mark for each bit of a row's marks.
    marks: [Mark; Mark::ALL.len()],
    details_in_a_block: usize,
    tables: &'a [GradeTable],
    baseline: Option<AgainstBaseline>,
}

/// One result, as a JSON array so that field names take no space.
///
/// Its items are the index of the case, the index of the solution, the verdict, the marks as bits, the time
/// in milliseconds, the peak memory in KiB, the score, the number of the detail, and the change since the
/// baseline.
#[derive(Serialize)]
struct ResultRow(u32, u32, Verdict, u16, Option<f32>, Option<u32>, Option<f64>, Option<u32>, Box<str>);

/// The changes since the baseline that cannot be shown as a mark on a result.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct AgainstBaseline {
    summary: String,
    removed: Vec<String>,
    removed_count: usize,
    newly_unmet: Vec<String>,
}

impl<'a> Index<'a> {
    /// Builds the index for the results at the positions in `shown`. `details` maps a position to its
    /// detail's number.
    pub(super) fn of(
        report: &'a Report,
        shown: &[usize],
        marks: &Marks,
        details: &HashMap<usize, usize>,
        tables: &'a [GradeTable],
    ) -> Self {
        let limits = report.time_limits_ms();
        let scopes: HashMap<&str, &str> =
            report.solutions.iter().map(|solution| (&*solution.name, &*solution.scope)).collect();
        let mut cases = Interned::default();
        let mut solutions = Interned::default();
        let mut results = Vec::with_capacity(shown.len());
        for position in shown {
            let result = &report.results[*position];
            let limit = limits.get(&*result.group).copied();
            let scope = || scopes.get(&*result.solution).copied().unwrap_or_default();
            results.push(ResultRow(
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
                .take(MAX_REMOVED)
                .map(|pair| title(pair.subject, several))
                .collect(),
            removed_count: changes.removed.len(),
            newly_unmet: changes.newly_unmet.iter().map(|grade| escape(&*grade.solution).into()).collect(),
        })
    }
}

/// Numbers names in the order of their first use, and stores some data with each.
#[derive(Default)]
struct Interned<'a, Data> {
    numbers: HashMap<&'a str, u32>,
    entries: Vec<(Cow<'a, str>, Data)>,
}

impl<'a, Data> Interned<'a, Data> {
    /// Returns the number of `name`. `data` is called only if the name is new.
    fn number(&mut self, name: &'a str, data: impl FnOnce() -> Data) -> u32 {
        *self.numbers.entry(name).or_insert_with(|| {
            self.entries.push((escape(name), data()));
            self.entries.len() as u32 - 1
        })
    }
}
