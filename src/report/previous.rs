//! The latest known result of each solution on each case in a report folder.
//!
//! After a whole run, that is simply its `report.json`. After a partial run, such as one with `--filter`, it
//! is that report with its gaps filled from `previous.json`. The next run saves the filled-in report as the
//! new `previous.json`, so no result is lost however many partial runs follow each other.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};
use std::path::Path;
use std::sync::Arc;

use super::join::{carry_over, join};
use super::{folder, json};
use crate::model::{Fingerprint, Report, Solution, Verdict};

/// What the earlier runs into a report folder have shown. It serves `--only-failed`, the order of work, and
/// the line that says what changed since the previous run.
pub(crate) struct PreviousResults {
    /// The latest result of each solution on each case.
    pub(crate) report: Report,
    /// Whether `report` combines several runs. If not, it is the last run's report as it was written.
    pub(crate) is_joined: bool,
}

impl PreviousResults {
    /// Reads the results from a report folder. Returns `None` if it holds no report that can be read.
    pub(crate) fn load(report_folder: &Path) -> Option<Self> {
        let load = |name: &str| {
            let path = report_folder.join(name);
            if path.is_file() { Report::load(path).ok() } else { None }
        };
        let last = load(json::FILE_NAME)?;
        if !last.coverage().has_every_result()
            && let Some(older) = load(folder::PREVIOUS)
            && let Some(older) = with_names_of(&last, &older).map(Cow::into_owned)
        {
            return Some(Self { report: fill_gaps(last, older), is_joined: true });
        }
        Some(Self { report: last, is_joined: false })
    }

    /// Returns these results with each solution named as it is in `new`, or `None` if they have no solution
    /// in common.
    pub(crate) fn comparable_with(&self, new: &Report) -> Option<Cow<'_, Report>> {
        with_names_of(new, &self.report)
    }
}

/// Returns `old` with each solution under the name that it has in `new`, or `None` if they have no solution
/// in common.
///
/// A solution's name depends on which others are in the run, so solutions are matched by path. An old
/// solution is dropped if a different solution now has its name.
fn with_names_of<'a>(new: &Report, old: &'a Report) -> Option<Cow<'a, Report>> {
    let index = SolutionIndex::of(new);
    let mut has_common = old.solutions.iter().any(|solution| new.left_out.contains(&solution.name));
    let mut renamed: HashMap<Arc<str>, Option<Arc<str>>> = HashMap::new();
    for Solution { name, .. } in &old.solutions {
        let new_name = index.name_of(name, old.origins.get(name));
        has_common |= new_name.is_some();
        let is_unchanged = match new_name {
            Some(new_name) => new_name == name,
            None => !index.names.contains(name),
        };
        if !is_unchanged {
            renamed.insert(name.clone(), new_name.cloned());
        }
    }
    if !has_common {
        return None;
    }
    Some(if renamed.is_empty() {
        Cow::Borrowed(old)
    } else {
        Cow::Owned(rename_solutions(old.clone(), &renamed))
    })
}

/// Finds a report's solutions by path or by name.
struct SolutionIndex<'a> {
    report: &'a Report,
    names: HashSet<&'a Arc<str>>,
    by_origin: HashMap<&'a Fingerprint, &'a Arc<str>>,
}

impl<'a> SolutionIndex<'a> {
    fn of(report: &'a Report) -> Self {
        Self {
            report,
            names: report.solutions.iter().map(|solution| &solution.name).collect(),
            by_origin: report.origins.iter().map(|(name, origin)| (origin, name)).collect(),
        }
    }

    /// Returns this report's name for the solution that another report calls `name`. The name is compared
    /// only if one of the two reports does not record the solution's path.
    fn name_of(&self, name: &Arc<str>, origin: Option<&Fingerprint>) -> Option<&'a Arc<str>> {
        if let Some(name) = origin.and_then(|origin| self.by_origin.get(origin)) {
            return Some(name);
        }
        let have_other_paths = origin.is_some() && self.report.origins.contains_key(name);
        if have_other_paths { None } else { self.names.get(name).copied() }
    }
}

/// Applies `renamed`, which maps old names to new ones. A solution whose new name is `None` is dropped.
fn rename_solutions(mut report: Report, renamed: &HashMap<Arc<str>, Option<Arc<str>>>) -> Report {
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

/// Returns `newer` with the results that it left out taken from `older`.
fn fill_gaps(newer: Report, older: Report) -> Report {
    if !newer.is_whole() {
        return join(newer, [carry_over(older, |_| true)]);
    }
    // This run was asked for every case. A solution or a case that it does not mention no longer exists.
    let judged_again: HashSet<&Arc<str>> = newer.solutions.iter().map(|solution| &solution.name).collect();
    let left_out: HashSet<&Arc<str>> = newer.left_out.iter().collect();
    let skipped = newer.results.iter().filter(|result| result.verdict == Verdict::Skipped);
    let skipped: HashSet<_> = skipped.map(|result| (&*result.solution, &*result.case)).collect();
    let mut older = carry_over(older, |name| judged_again.contains(name) || left_out.contains(name));
    older.results.retain(|result| {
        !judged_again.contains(&result.solution) || skipped.contains(&(&*result.solution, &*result.case))
    });
    join(newer, [older])
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::Verdict::{Accepted as AC, Skipped as SKIP, WrongAnswer as WA};
    use crate::report::samples::{listing, report, result};

    fn older() -> Report {
        report(vec![result("a", "1", WA), result("a", "2", WA), result("b", "1", AC), result("b", "2", WA)])
    }

    #[test]
    fn what_a_run_left_out_keeps_its_old_result() {
        let filtered = Report { filtered: true, ..report(vec![result("a", "2", AC), result("a", "3", AC)]) };
        assert_eq!(listing(&fill_gaps(filtered, older())), "a1=WA a2=AC a3=AC b1=AC b2=WA");

        let only_b = Report { left_out: vec!["a".into()], ..report(vec![result("b", "1", WA)]) };
        assert_eq!(listing(&fill_gaps(only_b, older())), "a1=WA a2=WA b1=WA");

        let cut_short = report(vec![result("a", "1", AC), result("a", "2", SKIP)]);
        assert!(!cut_short.coverage().has_every_result() && older().coverage().has_every_result());
        assert_eq!(listing(&fill_gaps(cut_short, older())), "a1=AC a2=WA");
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
            Some(listing(&*with_names_of(&at(report(vec![result(name, "1", AC)]), paths), &old)?))
        };
        assert_eq!(seen("a", &["y/a"]), None);
        assert_eq!(seen("c", &[]), None);
        assert_eq!(seen("a", &["x/b"]).as_deref(), Some("a1=AC a2=WA"));
        assert_eq!(seen("a", &[]), Some(listing(&old)));
    }
}
