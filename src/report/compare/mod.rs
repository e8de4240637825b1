//! Works out what changed between two reports, and whether any of it is a regression.
//!
//! [`Changes::between`] works in two steps. First `baseline` pairs each new result with the old result for
//! the same solution and case, following cases that were renamed. Then this file sorts each [`Pair`] into
//! lists such as `regressed` and `fixed`, with `scores` deciding whether a score rose or fell.
//!
//! While a run is in progress, the run queries a [`Baseline`] directly, for example to ask whether a
//! failure is already known.

mod baseline;
mod pair;
mod scores;
#[cfg(test)]
mod tests;

use std::collections::{BTreeSet, HashMap, HashSet};

use serde::{Serialize, Serializer};

pub(crate) use baseline::Baseline;
pub(super) use baseline::unmet_grades;
pub(crate) use pair::Pair;

use crate::model::{CaseResult, Grade, Report, Verdict};
use scores::{ScoreChange, ScoreComparer};

/// Without a speed measurement, a case is listed as slower if it takes more than this many times its old CPU
/// time, plus `SLOWER_MARGIN_MS`. That is far more than two runs of one program differ by.
const SLOWER_FACTOR: f32 = 1.5;
const SLOWER_MARGIN_MS: f32 = 50.0;

/// The differences between an old report and a new one. Its serialised form is the output of `compare
/// --json`.
///
/// A pair can be in several lists: a case may be both renamed and fixed, for example.
#[derive(Debug, Default, Serialize)]
pub(crate) struct Changes<'a> {
    /// Cases that passed and now fail, or whose score fell. An expected failure counts as a pass.
    pub(crate) regressed: Vec<Pair<'a>>,
    /// Cases that failed and now pass.
    pub(crate) fixed: Vec<Pair<'a>>,
    pub(crate) still_failing: Vec<Pair<'a>>,
    /// Cases that only the new report has.
    pub(crate) added: Vec<Pair<'a>>,
    /// Cases that only the old report has. It is empty unless the new run was asked for every case.
    pub(crate) removed: Vec<Pair<'a>>,
    /// Cases that became slower. Being in this list does not by itself fail a run.
    pub(crate) slower: Vec<Pair<'a>>,
    /// Cases whose input or answer is different.
    pub(crate) changed: Vec<Pair<'a>>,
    /// Solutions that do not meet their expectations, and that either met them before or are new.
    #[serde(serialize_with = "solution_names")]
    pub(crate) newly_unmet: Vec<&'a Grade>,
    /// Cases that have an old case's content under a new id.
    pub(crate) renamed: Vec<Pair<'a>>,
    /// Cases that are flaky in the new run, or that were flaky and have not been shown to be stable.
    pub(crate) flaky: Vec<Pair<'a>>,
    /// Cases whose score rose, without going from failing to passing.
    pub(crate) improved: Vec<Pair<'a>>,
    /// Whether a removed case counts as a regression. `Evaluation::with_changes` sets it.
    #[serde(skip)]
    pub(crate) fail_removed: bool,
    /// Whether `slower` compares the times of two different machines.
    #[serde(skip)]
    has_times_from_other_machine: bool,
}

/// One of the lists of [`Changes`], with the name under which it is shown.
#[derive(Clone, Copy)]
pub(crate) struct ChangeList<'a> {
    pub(crate) name: &'static str,
    pub(crate) pairs: &'a [Pair<'a>],
}

/// What is needed to classify a pair, besides its two results.
struct ComparisonContext<'a> {
    scores: ScoreComparer<'a>,
    /// Whether the new run repeated its cases often enough to show that one is no longer flaky.
    rules_out_flakiness: bool,
    /// For each solution and case that the speed gate timed, whether it was slower.
    measured: HashMap<(&'a str, &'a str), bool>,
}

impl<'a> Changes<'a> {
    /// Compares two reports.
    pub(crate) fn between(old_report: &'a Report, new_report: &'a Report) -> Self {
        let baseline = Baseline::new(old_report, new_report.has_several_solutions());
        let speeds = new_report.speeds().iter();
        let context = ComparisonContext {
            scores: ScoreComparer::new(&baseline, new_report),
            rules_out_flakiness: new_report.rules_out_flakiness(),
            measured: speeds.map(|speed| ((&*speed.solution, &*speed.case), speed.is_slower())).collect(),
        };
        let machines = old_report.machine.zip(new_report.machine);
        let has_times_from_other_machine =
            new_report.speeds().is_empty() && machines.is_some_and(|(old, new)| old != new);
        let mut changes = Self { has_times_from_other_machine, ..Self::default() };
        let pairing = baseline.pair_with(&new_report.results);
        for (new, old_position) in new_report.results.iter().zip(&pairing.old_positions) {
            match old_position {
                Some(position) => changes.classify(&old_report.results[*position as usize], new, &context),
                None => changes.add(new),
            }
        }
        // A case that a shard, a filter or an interruption left out has not been removed.
        if new_report.is_whole() {
            let left_out: HashSet<&str> = new_report.left_out.iter().map(|name| &**name).collect();
            for (old, is_paired) in old_report.results.iter().zip(pairing.is_paired) {
                if !is_paired && !left_out.contains(&*old.solution) {
                    changes.removed.push(Pair { old: Some(old), new: None, subject: old });
                }
            }
        }
        changes.newly_unmet = baseline.newly_unmet(new_report);
        changes.excuse_flaky_solutions();
        changes
    }

    fn add(&mut self, new: &'a CaseResult) {
        let pair = Pair { old: None, new: Some(new), subject: new };
        self.added.push(pair);
        if new.flaky {
            self.flaky.push(pair);
        }
    }

    /// Adds a case that is in both reports to each list that applies.
    fn classify(&mut self, old: &'a CaseResult, new: &'a CaseResult, context: &ComparisonContext) {
        let pair = Pair { old: Some(old), new: Some(new), subject: new };
        if pair.was_flaky() {
            self.classify_flaky(pair, context);
        } else {
            self.classify_not_flaky(old, pair, context);
        }
        if pair.old_name().is_some() {
            self.renamed.push(pair);
        }
        if pair.is_changed() {
            self.changed.push(pair);
            return;
        }
        let measured = context.measured.get(&(&*new.solution, &*new.case));
        if measured.copied().unwrap_or_else(|| looks_slower(old, new)) {
            self.slower.push(pair);
        }
    }

    /// Classifies a case that the old report marks as flaky. Its old verdict was chance, and is ignored.
    fn classify_flaky(&mut self, pair: Pair<'a>, context: &ComparisonContext) {
        let new = pair.subject;
        match new.verdict {
            Verdict::Skipped => {}
            Verdict::JudgeError => self.still_failing.push(pair),
            // Flakiness excuses a failure only if the case also passed at least once in this run.
            _ if new.is_unexpected_failure() && !new.flaky => self.regressed.push(pair),
            _ if new.flaky || !context.rules_out_flakiness => self.flaky.push(pair),
            _ => self.fixed.push(pair),
        }
    }

    fn classify_not_flaky(&mut self, old: &CaseResult, pair: Pair<'a>, context: &ComparisonContext) {
        let new = pair.subject;
        if new.flaky {
            self.flaky.push(pair);
        }
        let score = context.scores.change(old, new);
        match (old.is_unexpected_failure(), new.is_unexpected_failure()) {
            (false, true) => self.regressed.push(pair),
            // A program that no longer builds was not run, so nothing shows that it fails as it did.
            (true, true) if new.verdict == Verdict::CompileError && old.verdict != new.verdict => {
                self.regressed.push(pair)
            }
            _ if score == ScoreChange::Worse => self.regressed.push(pair),
            (true, false) if new.verdict != Verdict::Skipped => self.fixed.push(pair),
            (true, true) => self.still_failing.push(pair),
            _ => {}
        }
        if score == ScoreChange::Better && old.is_unexpected_failure() == new.is_unexpected_failure() {
            self.improved.push(pair);
        }
    }

    /// Removes from `newly_unmet` each solution that failed a case known to be flaky and has no regression.
    /// The flaky case is then taken to be why it missed its expectation.
    fn excuse_flaky_solutions(&mut self) {
        let flaky_failures =
            self.flaky.iter().filter(|pair| pair.was_flaky() && pair.subject.is_unexpected_failure());
        let mut excused: HashSet<&str> = flaky_failures.map(|pair| &*pair.subject.solution).collect();
        for pair in self.regressions() {
            excused.remove(&*pair.subject.solution);
        }
        self.newly_unmet.retain(|grade| !excused.contains(&*grade.solution));
    }

    /// Returns the cases that now fail, the scores that fell, and the new cases that fail.
    pub(crate) fn regressions(&self) -> impl Iterator<Item = &Pair<'a>> {
        self.regressed.iter().chain(self.added_failures())
    }

    /// Returns the regressions in which the score fell although the case did not fail.
    pub(crate) fn fallen_scores(&self) -> impl Iterator<Item = &Pair<'a>> {
        self.regressed.iter().filter(|pair| !pair.subject.is_unexpected_failure())
    }

    /// Returns the ids of the failing cases that were also judged as failing in the old report.
    pub(crate) fn known_failures(&self) -> BTreeSet<String> {
        let failed_before =
            |pair: &&Pair| pair.old.is_some_and(|old| old.is_unexpected_failure() && old.verdict.is_judged());
        let failing = self.still_failing.iter().chain(&self.regressed);
        failing.filter(failed_before).map(|pair| pair.subject.case.to_string()).collect()
    }

    fn added_failures(&self) -> impl Iterator<Item = &Pair<'a>> {
        self.added.iter().filter(|pair| pair.subject.is_unexpected_failure())
    }

    pub(crate) fn fails_on_removal(&self) -> bool {
        self.fail_removed && !self.removed.is_empty()
    }

    /// Whether these changes fail the run.
    pub(crate) fn is_worse(&self) -> bool {
        self.regressions().next().is_some() || !self.newly_unmet.is_empty() || self.fails_on_removal()
    }

    /// Returns the lists that are not empty, most important first.
    pub(crate) fn lists(&self) -> impl Iterator<Item = ChangeList<'_>> {
        let lists = [
            ChangeList { name: "regressed", pairs: &self.regressed },
            ChangeList { name: "fixed", pairs: &self.fixed },
            ChangeList { name: "improved", pairs: &self.improved },
            ChangeList { name: "slower", pairs: &self.slower },
            ChangeList { name: "flaky", pairs: &self.flaky },
            ChangeList { name: "added", pairs: &self.added },
            ChangeList { name: "removed", pairs: &self.removed },
            ChangeList { name: "renamed", pairs: &self.renamed },
            ChangeList { name: "changed", pairs: &self.changed },
            ChangeList { name: "still failing", pairs: &self.still_failing },
        ];
        lists.into_iter().filter(|list| !list.pairs.is_empty())
    }

    /// Counts the changes in a line, such as `1 regressed, 2 added (1 failing)`.
    pub(crate) fn one_line(&self) -> String {
        let failing = self.added_failures().count();
        let mut parts = Vec::new();
        for ChangeList { name, pairs } in self.lists() {
            let count = pairs.len();
            parts.push(match name {
                "added" if failing > 0 => format!("{count} added ({failing} failing)"),
                "slower" if self.has_times_from_other_machine => {
                    format!("{count} slower (the old times are from another machine, so this is no evidence)")
                }
                _ => format!("{count} {name}"),
            });
        }
        if !self.newly_unmet.is_empty() {
            parts.push(format!("{} no longer as expected", self.newly_unmet.len()));
        }
        if parts.is_empty() { "no changes".into() } else { parts.join(", ") }
    }
}

/// Whether a passing case took so much longer that a single run of each is enough to mention it.
fn looks_slower(old: &CaseResult, new: &CaseResult) -> bool {
    let both_passed = old.verdict == Verdict::Accepted && new.verdict == Verdict::Accepted;
    match (old.cpu_ms, new.cpu_ms) {
        (Some(old_ms), Some(new_ms)) => both_passed && new_ms > old_ms * SLOWER_FACTOR + SLOWER_MARGIN_MS,
        _ => false,
    }
}

fn solution_names<S: Serializer>(grades: &[&Grade], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(grades.iter().map(|grade| &grade.solution))
}
