//! What the earlier runs into a report folder have shown.
//!
//! After a run that left something out, that is its results laid over those of the runs before. The next run keeps
//! this as `previous.json`, so nothing is lost however many partial runs follow each other.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};
use std::path::Path;
use std::sync::Arc;

use super::{folder, json};
use crate::model::{CaseResult, Fingerprint, Report, Solution, Verdict};

pub(crate) struct History {
    /// The latest result of each solution on each case.
    pub(crate) report: Report,
    /// False if it is simply the last run's report.
    pub(crate) is_composed: bool,
}

impl History {
    /// `None` if the folder holds no report that can be read.
    pub(crate) fn of(report_folder: &Path) -> Option<Self> {
        let load = |name: &str| {
            let path = report_folder.join(name);
            if path.is_file() { Report::load(path).ok() } else { None }
        };
        let last = load(json::FILE_NAME)?;
        if !last.coverage().has_every_result()
            && let Some(older) = load(folder::PREVIOUS)
            && let Some(older) = seen_from(&last, &older).map(Cow::into_owned)
        {
            return Some(Self { report: laid_over(older, last), is_composed: true });
        }
        Some(Self { report: last, is_composed: false })
    }

    /// What `new` can be compared with. `None` if it has no solution in common with the earlier runs.
    pub(crate) fn for_comparing_with(&self, new: &Report) -> Option<Cow<'_, Report>> {
        seen_from(new, &self.report)
    }
}

/// `old` with each solution under the name that it has in `new`, and without those whose name is another's there.
/// `None` if they have no solution in common.
fn seen_from<'a>(new: &Report, old: &'a Report) -> Option<Cow<'a, Report>> {
    let roll = Roll::of(new);
    let mut has_common = old.solutions.iter().any(|solution| new.left_out.contains(&solution.name));
    let mut renamed: HashMap<Arc<str>, Option<Arc<str>>> = HashMap::new();
    for Solution { name, .. } in &old.solutions {
        let new_name = roll.name_of(name, old.origins.get(name));
        has_common |= new_name.is_some();
        let keeps_its_name = match new_name {
            Some(new_name) => new_name == name,
            None => !roll.names.contains(name),
        };
        if !keeps_its_name {
            renamed.insert(name.clone(), new_name.cloned());
        }
    }
    if !has_common {
        return None;
    }
    Some(if renamed.is_empty() { Cow::Borrowed(old) } else { Cow::Owned(with_names(old.clone(), &renamed)) })
}

/// The solutions of a report, for finding one that another report has.
struct Roll<'a> {
    report: &'a Report,
    names: HashSet<&'a Arc<str>>,
    by_origin: HashMap<&'a Fingerprint, &'a Arc<str>>,
}

impl<'a> Roll<'a> {
    fn of(report: &'a Report) -> Self {
        Self {
            report,
            names: report.solutions.iter().map(|solution| &solution.name).collect(),
            by_origin: report.origins.iter().map(|(name, origin)| (origin, name)).collect(),
        }
    }

    /// Names decide only where a path is not known.
    fn name_of(&self, name: &Arc<str>, origin: Option<&Fingerprint>) -> Option<&'a Arc<str>> {
        if let Some(own) = origin.and_then(|origin| self.by_origin.get(origin)) {
            return Some(own);
        }
        let have_other_paths = origin.is_some() && self.report.origins.contains_key(name);
        if have_other_paths { None } else { self.names.get(name).copied() }
    }
}

/// A solution whose new name is `None` is dropped.
fn with_names(mut report: Report, renamed: &HashMap<Arc<str>, Option<Arc<str>>>) -> Report {
    let rename = |name: &mut Arc<str>| match renamed.get(name) {
        Some(Some(new_name)) => {
            *name = new_name.clone();
            true
        }
        Some(None) => false,
        None => true,
    };
    report.solutions.retain_mut(|solution| rename(&mut solution.name));
    let mut origins = Vec::from_iter(std::mem::take(&mut report.origins));
    origins.retain_mut(|(name, _)| rename(name));
    report.origins.extend(origins);
    report.builds.retain_mut(|build| rename(&mut build.solution));
    report.grades.retain_mut(|grade| rename(&mut grade.solution));
    report.results.retain_mut(|result| rename(&mut result.solution));
    report
}

/// `newer`, with what it left out taken from `older`.
fn laid_over(older: Report, mut newer: Report) -> Report {
    let has_every_case = newer.is_whole();
    newer.filtered = !has_every_case && !older.is_whole();
    newer.only_failed &= older.only_failed;
    newer.complete = true;
    newer.shows_hidden |= older.shows_hidden;
    newer.shard = None;
    if newer.machine != older.machine {
        newer.machine = None;
    }
    let mut old_results = by_solution(older.results);
    let mut new_results = by_solution(std::mem::take(&mut newer.results));

    let judged_again: HashSet<Arc<str>> =
        newer.solutions.iter().map(|solution| solution.name.clone()).collect();
    let is_carried =
        |name: &Arc<str>| !judged_again.contains(name) && (!has_every_case || newer.left_out.contains(name));
    newer.origins.extend(older.origins.into_iter().filter(|(name, _)| is_carried(name)));
    newer.builds.extend(older.builds.into_iter().filter(|build| is_carried(&build.solution)));
    newer.solutions.extend(older.solutions.into_iter().filter(|solution| is_carried(&solution.name)));

    for solution in &newer.solutions {
        let old = old_results.remove(&solution.name).unwrap_or_default();
        let new = new_results.remove(&solution.name).unwrap_or_default();
        if has_every_case && judged_again.contains(&solution.name) {
            newer.results.extend(with_skips_filled(new, old));
        } else {
            newer.results.extend(brought_up_to_date(old, new));
        }
    }
    let present: HashSet<&Arc<str>> = newer.solutions.iter().map(|solution| &solution.name).collect();
    newer.left_out.retain(|name| !present.contains(name));
    newer.regrade();
    newer
}

fn by_solution(results: Vec<CaseResult>) -> HashMap<Arc<str>, Vec<CaseResult>> {
    let mut by_solution: HashMap<Arc<str>, Vec<CaseResult>> = HashMap::new();
    for result in results {
        by_solution.entry(result.solution.clone()).or_default().push(result);
    }
    by_solution
}

/// Both are one solution's. Cases that only `old` has are gone from the suite.
fn with_skips_filled(mut new: Vec<CaseResult>, old: Vec<CaseResult>) -> Vec<CaseResult> {
    let mut old: HashMap<Arc<str>, CaseResult> =
        old.into_iter().map(|result| (result.case.clone(), result)).collect();
    for result in new.iter_mut().filter(|result| result.verdict == Verdict::Skipped) {
        if let Some(earlier) = old.remove(&result.case) {
            *result = earlier;
        }
    }
    new
}

/// Both are one solution's.
fn brought_up_to_date(mut old: Vec<CaseResult>, new: Vec<CaseResult>) -> Vec<CaseResult> {
    let positions: HashMap<Arc<str>, usize> = old.iter().map(|result| result.case.clone()).zip(0..).collect();
    for result in new {
        match positions.get(&result.case) {
            Some(_) if result.verdict == Verdict::Skipped => {}
            Some(position) => old[*position] = result,
            None => old.push(result),
        }
    }
    old
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::Verdict::{Accepted as AC, Skipped as SKIP, WrongAnswer as WA};
    use crate::report::samples::{report, result};

    fn listing(report: &Report) -> String {
        let results =
            report.results.iter().map(|own| format!("{}{}={}", own.solution, own.case, own.verdict));
        results.collect::<Vec<_>>().join(" ")
    }

    fn older() -> Report {
        report(vec![result("a", "1", WA), result("a", "2", WA), result("b", "1", AC), result("b", "2", WA)])
    }

    #[test]
    fn what_a_run_left_out_keeps_its_old_result() {
        let filtered = Report { filtered: true, ..report(vec![result("a", "2", AC), result("a", "3", AC)]) };
        assert_eq!(listing(&laid_over(older(), filtered)), "a1=WA a2=AC a3=AC b1=AC b2=WA");

        let only_b = Report { left_out: vec!["a".into()], ..report(vec![result("b", "1", WA)]) };
        assert_eq!(listing(&laid_over(older(), only_b)), "b1=WA a1=WA a2=WA");

        let cut_short = report(vec![result("a", "1", AC), result("a", "2", SKIP)]);
        assert!(!cut_short.coverage().has_every_result() && older().coverage().has_every_result());
        assert_eq!(listing(&laid_over(older(), cut_short)), "a1=AC a2=WA");
    }

    #[test]
    fn a_solution_is_known_by_its_path_before_its_name() {
        let at = |mut report: Report, paths: &[&str]| {
            for (solution, path) in report.solutions.iter().zip(paths) {
                report.origins.insert(solution.name.clone(), Fingerprint::of(path.as_bytes()));
            }
            report
        };
        let old = at(older(), &["x/a", "x/b"]);
        let seen = |name, paths: &[&str]| {
            Some(listing(&*seen_from(&at(report(vec![result(name, "1", AC)]), paths), &old)?))
        };
        assert_eq!(seen("a", &["y/a"]), None);
        assert_eq!(seen("c", &[]), None);
        assert_eq!(seen("a", &["x/b"]).as_deref(), Some("a1=AC a2=WA"));
        assert_eq!(seen("a", &[]), Some(listing(&old)));
    }
}
