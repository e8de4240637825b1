//! What changed between two reports.

mod baseline;
mod pair;
mod scores;
#[cfg(test)]
mod tests;

use std::collections::{BTreeSet, HashMap, HashSet};

use serde::{Serialize, Serializer};

pub(crate) use baseline::Baseline;
pub(crate) use pair::Pair;

use crate::model::{CaseResult, Grade, Report, Verdict};
use scores::{ScoreChange, Scores};

/// "Slower" is this many times the old CPU time, plus the margin: far beyond what two runs of one program differ by.
const SLOWER_FACTOR: f32 = 1.5;
const SLOWER_MARGIN_MS: f32 = 50.0;

/// The grades of the solutions that did not meet their expectations.
pub(super) fn unmet(report: &Report) -> impl Iterator<Item = &Grade> {
    report.grades.iter().filter(|grade| !grade.unmet.is_empty())
}

#[derive(Debug, Default, Serialize)]
pub(crate) struct Changes<'a> {
    pub(crate) regressed: Vec<Pair<'a>>,
    pub(crate) fixed: Vec<Pair<'a>>,
    pub(crate) still_failing: Vec<Pair<'a>>,
    pub(crate) added: Vec<Pair<'a>>,
    pub(crate) removed: Vec<Pair<'a>>,
    pub(crate) slower: Vec<Pair<'a>>,
    pub(crate) changed: Vec<Pair<'a>>,
    /// Solutions that met their expectations before, or are new, and do not meet them.
    #[serde(serialize_with = "solution_names")]
    pub(crate) newly_unmet: Vec<&'a Grade>,
    pub(crate) renamed: Vec<Pair<'a>>,
    pub(crate) flaky: Vec<Pair<'a>>,
    /// In their score.
    pub(crate) improved: Vec<Pair<'a>>,
    /// Whether a removed case counts as a regression.
    #[serde(skip)]
    pub(crate) forbids_removal: bool,
    #[serde(skip)]
    has_foreign_times: bool,
}

/// The pairs that changed in one way.
#[derive(Clone, Copy)]
pub(crate) struct ChangeList<'a> {
    pub(crate) name: &'static str,
    pub(crate) pairs: &'a [Pair<'a>],
}

/// What a pair is judged with, besides its two results.
struct Context<'a> {
    scores: Scores<'a>,
    /// Whether the new run had enough repeats to show that a case is flaky no more.
    rules_out_flakiness: bool,
    /// By solution and case, whether a measurement found it slower.
    measured: HashMap<(&'a str, &'a str), bool>,
}

impl<'a> Changes<'a> {
    pub(crate) fn between(old_report: &'a Report, new_report: &'a Report) -> Self {
        let baseline = Baseline::new(old_report, new_report.has_several_solutions());
        let speeds = new_report.speeds().iter();
        let context = Context {
            scores: Scores::new(&baseline, new_report),
            rules_out_flakiness: new_report.rules_out_flakiness(),
            measured: speeds.map(|own| ((&*own.solution, &*own.case), own.is_slower())).collect(),
        };
        let machines = old_report.machine.zip(new_report.machine);
        let has_foreign_times =
            new_report.speeds().is_empty() && machines.is_some_and(|(old, new)| old != new);
        let mut changes = Self { has_foreign_times, ..Self::default() };
        let pairing = baseline.pair_with(&new_report.results);
        for (new, partner) in new_report.results.iter().zip(&pairing.partners) {
            match partner {
                Some(position) => changes.classify(&old_report.results[*position as usize], new, &context),
                None => changes.add(new),
            }
        }
        // What a shard, a filter or an interruption left out has not vanished.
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

    fn classify(&mut self, old: &'a CaseResult, new: &'a CaseResult, context: &Context) {
        let pair = Pair { old: Some(old), new: Some(new), subject: new };
        if pair.was_flaky() {
            self.classify_flaky(pair, context);
        } else {
            self.classify_steady(old, pair, context);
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

    fn classify_flaky(&mut self, pair: Pair<'a>, context: &Context) {
        let new = pair.subject;
        match new.verdict {
            Verdict::Skipped => {}
            Verdict::JudgeError => self.still_failing.push(pair),
            // Bad luck excuses a failure only if the case was seen to pass in the same run.
            _ if new.is_unexpected_failure() && !new.flaky => self.regressed.push(pair),
            _ if new.flaky || !context.rules_out_flakiness => self.flaky.push(pair),
            _ => self.fixed.push(pair),
        }
    }

    fn classify_steady(&mut self, old: &CaseResult, pair: Pair<'a>, context: &Context) {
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

    /// An expectation that fails with a flaky case, and with no new failure, has met bad luck.
    fn excuse_flaky_solutions(&mut self) {
        let unlucky =
            self.flaky.iter().filter(|pair| pair.was_flaky() && pair.subject.is_unexpected_failure());
        let mut excused: HashSet<&str> = unlucky.map(|pair| &*pair.subject.solution).collect();
        for pair in self.regressions() {
            excused.remove(&*pair.subject.solution);
        }
        self.newly_unmet.retain(|grade| !excused.contains(&*grade.solution));
    }

    /// Passing cases that now fail, scores that fell, and new cases that fail.
    pub(crate) fn regressions(&self) -> impl Iterator<Item = &Pair<'a>> {
        self.regressed.iter().chain(self.added_failures())
    }

    /// The regressions that are no failed case.
    pub(crate) fn fallen_scores(&self) -> impl Iterator<Item = &Pair<'a>> {
        self.regressed.iter().filter(|pair| !pair.subject.is_unexpected_failure())
    }

    /// The ids of the cases that failed in the old report too, although they had an answer there.
    pub(crate) fn known_failures(&self) -> BTreeSet<String> {
        let failed_before =
            |pair: &&Pair| pair.old.is_some_and(|old| old.is_unexpected_failure() && old.verdict.is_judged());
        let failing = self.still_failing.iter().chain(&self.regressed);
        failing.filter(failed_before).map(|pair| pair.subject.case.to_string()).collect()
    }

    fn added_failures(&self) -> impl Iterator<Item = &Pair<'a>> {
        self.added.iter().filter(|pair| pair.subject.is_unexpected_failure())
    }

    pub(crate) fn has_forbidden_removal(&self) -> bool {
        self.forbids_removal && !self.removed.is_empty()
    }

    pub(crate) fn is_worse(&self) -> bool {
        self.regressions().next().is_some() || !self.newly_unmet.is_empty() || self.has_forbidden_removal()
    }

    /// The lists that are not empty, most urgent first.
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

    pub(crate) fn one_line(&self) -> String {
        let failing = self.added_failures().count();
        let mut parts = Vec::new();
        for ChangeList { name, pairs } in self.lists() {
            let count = pairs.len();
            parts.push(match name {
                "added" if failing > 0 => format!("{count} added ({failing} failing)"),
                "slower" if self.has_foreign_times => {
                    format!("{count} slower (by times from another machine, which are no evidence)")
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
