//! Keeps the rest of a class in the report when some students are judged again.

use std::collections::{HashMap, HashSet};
use std::path::Path;
use std::sync::Arc;

use super::audience;
use super::publisher::Publisher;
use crate::engine::Plan;
use crate::model::{Report, Solution, Student};
use crate::units::counted;

/// The class as it was last judged.
#[derive(Clone, Copy)]
pub(crate) struct Regrade<'a> {
    pub(crate) earlier: &'a Report,
}

impl<'a> Regrade<'a> {
    /// Tells a run's outline of the students who will be kept.
    pub(crate) fn announce(self, outline: &mut Report) {
        if !self.earlier.is_class_report() || self.earlier.assignment != outline.assignment {
            return;
        }
        self.recognise(outline);
        let known: HashSet<Arc<str>> = outline.left_out.iter().cloned().collect();
        let kept: Vec<Arc<str>> = self.others(outline).map(|solution| solution.name.clone()).collect();
        outline.left_out.extend(kept.into_iter().filter(|name| !known.contains(name)));
    }

    /// A download of a few students tells less about them than that of the class did.
    fn recognise(self, outline: &mut Report) {
        let known = students(self.earlier);
        let prefixes =
            known.iter().filter_map(|(name, student)| student.prefix_in(name)).map(String::from).collect();
        for Solution { name, student, .. } in &mut outline.solutions {
            let Some(student) = student else { continue };
            student.refit_login(name, &prefixes);
        }
    }

    /// Whether `new` judges some student on an older attempt than the earlier run did.
    pub(super) fn has_later_attempts_than(self, new: &Report) -> bool {
        let before = students(self.earlier);
        students(new)
            .iter()
            .any(|(name, now)| before.get(name).is_some_and(|then| then.attempt > now.attempt))
    }

    /// Says why `part` and the earlier grades together would not be what a run of the whole class gives, if so.
    pub(super) fn why_impossible(self, part: &Report) -> Option<String> {
        if let Some(cause) = part.coverage().why_partial() {
            return Some(cause);
        }
        if part.grades.iter().any(|grade| grade.verdict.is_judged() && grade.score.is_none()) {
            return Some("--lazy left a student without a score".into());
        }
        let earlier = self.earlier;
        if earlier.assignment != part.assignment || earlier.time_limits_ms() != part.time_limits_ms() {
            return Some(
                "the cases, the settings or the release of casejudge differ from those of the class's run"
                    .into(),
            );
        }
        match &earlier.helper_files {
            Some(files) => Plan::changed_helper_file(files)
                .map(|path| format!("{path} has changed since the class's run")),
            None => Some(
                "without full isolation, nothing shows that the files which the checker reads are unchanged"
                    .into(),
            ),
        }
    }

    /// `part` with the results of the other students, whose diffs are in `folder`.
    pub(super) fn update(self, part: &Report, publisher: &mut Publisher, folder: &Path) -> Report {
        let case_count: usize = part.groups.iter().map(|group| group.cases).sum();
        let others: HashSet<&str> = self.others(part).map(|solution| &*solution.name).collect();
        let is_kept = |results: &&[_]| results.len() == case_count;
        let kept: Vec<_> = self
            .earlier
            .by_solution()
            .filter(is_kept)
            .filter(|own| others.contains(&*own[0].solution))
            .collect();
        let names: HashSet<&str> = kept.iter().map(|results| &*results[0].solution).collect();
        let mut whole = self.with_records(part.clone(), &names);
        // A teacher's diffs may not be copied into a report for everyone.
        let old_diffs = if self.earlier.shows_hidden == part.shows_hidden { Some(folder) } else { None };
        let must_hide = self.earlier.shows_hidden && !part.shows_hidden;
        for result in kept.into_iter().flatten().cloned() {
            let result = if must_hide { audience::stored_without_secrets(result) } else { result };
            publisher.record(&mut whole, result, old_diffs);
        }
        self.restore_order(&mut whole);
        whole.regrade();
        whole
    }

    /// What to tell the user of a run whose report is now `whole`.
    pub(crate) fn describe(part: &Report, whole: &Report) -> String {
        let kept = whole.solutions.len() - part.solutions.len();
        format!("The report keeps the grades of {}.\n", counted(kept, "other student"))
    }

    /// Those of the earlier run that `part` does not judge again, under their name or another.
    pub(super) fn others(self, part: &Report) -> impl Iterator<Item = &'a Solution> + use<'a> {
        let names: HashSet<Arc<str>> = part.solutions.iter().map(|solution| solution.name.clone()).collect();
        let origins: HashSet<_> = part.origins.values().copied().collect();
        let earlier = self.earlier;
        earlier.solutions.iter().filter(move |solution| {
            let is_renamed = earlier.origins.get(&solution.name).is_some_and(|own| origins.contains(own));
            !names.contains(&solution.name) && !is_renamed
        })
    }

    fn with_records(self, mut report: Report, names: &HashSet<&str>) -> Report {
        let Report { solutions, builds, origins, isolation, .. } = self.earlier;
        report.solutions.extend(solutions.iter().filter(|own| names.contains(&*own.name)).cloned());
        report.builds.extend(builds.iter().filter(|own| names.contains(&*own.solution)).cloned());
        report.origins.extend(origins.clone().into_iter().filter(|(name, _)| names.contains(&**name)));
        report.add_helper_files(self.earlier.helper_files.clone());
        report.left_out.retain(|name| !names.contains(&**name));
        report.isolation =
            report.isolation.into_iter().chain(*isolation).reduce(|own, other| own.weakest(other));
        report
    }

    /// Newcomers go last.
    fn restore_order(self, report: &mut Report) {
        let positions: HashMap<&str, usize> =
            self.earlier.solutions.iter().map(|own| &*own.name).zip(0..).collect();
        let position = |name: &str| positions.get(name).copied().unwrap_or(usize::MAX);
        report.solutions.sort_by_key(|solution| position(&solution.name));
        report.builds.sort_by_key(|build| position(&build.solution));
        report.results.sort_by_cached_key(|result| position(&result.solution));
    }
}

/// The report's students, by the names of their solutions.
fn students(report: &Report) -> HashMap<&str, &Student> {
    report.solutions.iter().filter_map(|own| Some((&*own.name, own.student.as_ref()?))).collect()
}
