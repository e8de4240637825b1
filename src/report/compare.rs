//! What changed between two reports.

use std::collections::HashMap;

use serde::Serialize;

use super::{CaseResult, Grade, Report, Verdict};

/// "Slower" is this many times the old CPU time, plus the margin: far beyond what two runs of one program differ by.
const SLOWER_FACTOR: f32 = 1.5;
const SLOWER_MARGIN_MS: f32 = 50.0;

/// One case and solution, before and after.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Pair<'a> {
    pub(crate) old: Option<&'a CaseResult>,
    pub(crate) new: Option<&'a CaseResult>,
    /// The newer of the two.
    pub(crate) subject: &'a CaseResult,
}

impl Pair<'_> {
    /// Whether the input or the answer is not what it was.
    pub(crate) fn is_changed(&self) -> bool {
        let prints = self.old.and_then(|old| old.fingerprint).zip(self.new.and_then(|new| new.fingerprint));
        prints.is_some_and(|(old, new)| old != new)
    }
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
}

/// An old report's results, by case and solution.
pub(crate) struct Baseline<'a> {
    report: &'a Report,
    ignores_names: bool,
    /// Built only if the two runs are not in step.
    index: std::sync::OnceLock<HashMap<(&'a str, &'a str), usize>>,
}

impl<'a> Baseline<'a> {
    /// When both runs have one solution, they are compared whatever their names.
    pub(crate) fn new(report: &'a Report, new_has_several_solutions: bool) -> Self {
        Self {
            report,
            ignores_names: !new_has_several_solutions && !report.has_several_solutions(),
            index: Default::default(),
        }
    }

    fn key<'b>(&self, result: &'b CaseResult) -> (&'b str, &'b str) {
        (&result.case, if self.ignores_names { "" } else { &result.solution })
    }

    fn find(&self, new: &CaseResult, guess: usize) -> Option<usize> {
        if self.report.results.get(guess).is_some_and(|old| self.key(old) == self.key(new)) {
            return Some(guess);
        }
        let build =
            || self.report.results.iter().enumerate().map(|(index, old)| (self.key(old), index)).collect();
        let index: &HashMap<(&str, &str), usize> = self.index.get_or_init(build);
        index.get(&self.key(new)).copied()
    }

    pub(crate) fn knows_failure(&self, new: &CaseResult) -> bool {
        self.find(new, 0).is_some_and(|old| self.report.results[old].is_surprise())
    }
}

impl<'a> Changes<'a> {
    pub(crate) fn between(old_report: &'a Report, new_report: &'a Report) -> Self {
        let baseline = Baseline::new(old_report, new_report.has_several_solutions());
        let mut changes = Self::default();
        let (mut seen, mut guess) = (vec![false; old_report.results.len()], 0);
        for new in &new_report.results {
            let found = baseline.find(new, guess);
            if let Some(index) = found {
                (seen[index], guess) = (true, index + 1);
            }
            changes.sort(Pair {
                old: found.map(|index| &old_report.results[index]),
                new: Some(new),
                subject: new,
            });
        }
        // A case that a shard, a filter or an interruption left out has not vanished.
        if new_report.is_whole() {
            let vanished = old_report.results.iter().zip(seen).filter(|(_, seen)| !seen);
            changes.removed.extend(vanished.map(|(old, _)| Pair { old: Some(old), new: None, subject: old }));
        }
        let was_unmet = |new: &Grade| {
            old_report
                .grades
                .iter()
                .any(|old| (baseline.ignores_names || old.solution == new.solution) && !old.unmet.is_empty())
        };
        changes.newly_unmet =
            new_report.grades.iter().filter(|new| !new.unmet.is_empty() && !was_unmet(new)).collect();
        changes
    }

    fn sort(&mut self, pair: Pair<'a>) {
        let new = pair.subject;
        let Some(old) = pair.old else { return self.added.push(pair) };
        match (old.is_surprise(), new.is_surprise()) {
            (false, true) => self.regressed.push(pair),
            (true, true) => self.still_failing.push(pair),
            (true, false) if new.verdict != Verdict::Skipped => self.fixed.push(pair),
            _ => {}
        }
        let both_passed = old.verdict == Verdict::Accepted && new.verdict == Verdict::Accepted;
        let times = old.cpu_ms.zip(new.cpu_ms).filter(|_| both_passed);
        if pair.is_changed() {
            self.changed.push(pair);
        } else if times.is_some_and(|(old, new)| new > old * SLOWER_FACTOR + SLOWER_MARGIN_MS) {
            self.slower.push(pair);
        }
    }

    /// Passing cases that now fail, and new cases that fail.
    pub(crate) fn new_failures(&self) -> impl Iterator<Item = &Pair<'a>> {
        self.regressed.iter().chain(self.added.iter().filter(|pair| pair.subject.is_surprise()))
    }

    pub(crate) fn is_worse(&self) -> bool {
        self.new_failures().next().is_some() || !self.newly_unmet.is_empty()
    }

    /// Each list with its name, most urgent first.
    pub(crate) fn lists(&self) -> [(&'static str, &[Pair<'a>]); 7] {
        [
            ("regressed", &self.regressed),
            ("fixed", &self.fixed),
            ("slower", &self.slower),
            ("added", &self.added),
            ("removed", &self.removed),
            ("changed", &self.changed),
            ("still failing", &self.still_failing),
        ]
    }

    pub(crate) fn one_line(&self) -> String {
        let failing = self.new_failures().count() - self.regressed.len();
        let describe = |(name, pairs): (&str, &[Pair])| match name {
            "added" if failing > 0 => format!("{} added ({failing} failing)", pairs.len()),
            _ => format!("{} {name}", pairs.len()),
        };
        let mut parts: Vec<_> =
            self.lists().into_iter().filter(|(_, pairs)| !pairs.is_empty()).map(describe).collect();
        if !self.newly_unmet.is_empty() {
            parts.push(format!("{} no longer as expected", self.newly_unmet.len()));
        }
        if parts.is_empty() { "no changes".into() } else { parts.join(", ") }
    }
}

fn solution_names<S: serde::Serializer>(grades: &[&Grade], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(grades.iter().map(|grade| &grade.solution))
}

impl Serialize for Pair<'_> {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        use serde::ser::SerializeMap;
        let mut item = serializer.serialize_map(None)?;
        item.serialize_entry("case", &self.subject.case)?;
        item.serialize_entry("solution", &self.subject.solution)?;
        for (verdict_key, time_key, result) in
            [("old", "old_cpu_ms", self.old), ("new", "new_cpu_ms", self.new)]
        {
            result.iter().try_for_each(|result| item.serialize_entry(verdict_key, &result.verdict))?;
            result
                .and_then(|result| result.cpu_ms)
                .iter()
                .try_for_each(|time| item.serialize_entry(time_key, time))?;
        }
        if self.is_changed() {
            item.serialize_entry("changed", &true)?;
        }
        item.end()
    }
}
