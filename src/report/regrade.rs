//! Judging some students of a class again, while the report keeps the grades of the others.

use std::collections::{HashMap, HashSet};
use std::mem;
use std::path::Path;
use std::sync::Arc;

use super::audience;
use super::join::{carry_over, join};
use super::publisher::Publisher;
use crate::identity;
use crate::model::{Report, Solution, Student};
use crate::units::list_solutions;

/// A regrade of some students, against the report in which their class was last judged.
///
/// Its methods take `part`, the report of the new run, which holds only the students who are judged again.
#[derive(Clone, Copy)]
pub(crate) struct Regrade<'a> {
    pub(crate) earlier: &'a Report,
}

impl<'a> Regrade<'a> {
    /// Completes the new run's report, before it has results, with what is known about the class.
    ///
    /// The other students are listed as left out, so that diffs are named and evidence is budgeted as in a run of
    /// the whole class.
    pub(crate) fn complete_header(self, part: &mut Report) {
        if !self.earlier.is_class_report() || self.earlier.assignment != part.assignment {
            return;
        }
        self.correct_logins(part);
        let listed: HashSet<Arc<str>> = part.left_out.iter().cloned().collect();
        let others = self.other_students(part).map(|solution| solution.name.clone());
        part.left_out.extend(others.filter(|name| !listed.contains(name)));
    }

    /// Splits each student's folder name into a prefix and a login as was done for the class.
    ///
    /// The prefix is whatever all the names share, which a download of only a few students cannot show.
    fn correct_logins(self, part: &mut Report) {
        let class = students(self.earlier);
        let prefixes =
            class.iter().filter_map(|(name, student)| student.prefix_in(name)).map(String::from).collect();
        for Solution { name, student, .. } in &mut part.solutions {
            let Some(student) = student else { continue };
            student.recompute_login(name, &prefixes);
        }
    }

    /// Lists the students whom `part` judges on an older attempt than the earlier run did, if there are any.
    pub(super) fn with_older_attempt(self, part: &Report) -> Option<String> {
        let before: HashMap<&str, &Solution> =
            self.earlier.solutions.iter().map(|one| (&*one.name, one)).collect();
        let is_older = |now: &&Solution| {
            let Some(then) = before.get(&*now.name).filter(|then| then.work != now.work) else {
                return false;
            };
            let both = then.student.as_ref().zip(now.student.as_ref());
            both.is_some_and(|(then, now)| !now.attempt.is_empty() && then.attempt > now.attempt)
        };
        let names = Vec::from_iter(part.solutions.iter().filter(is_older).map(|solution| &solution.name));
        (!names.is_empty()).then(|| list_solutions(names.iter()))
    }

    /// Returns a reason why joining `part` with the earlier grades might not equal a run of the whole class.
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
        if let Some(sheet) = &part.adjustment_sheet
            && let outdated = sheet.outdated(self.other_students(part))
            && !outdated.is_empty()
        {
            let names = list_solutions(outdated.iter());
            return Some(format!(
                "the entry or the time limit of {names} has changed, and --only leaves them out"
            ));
        }
        match &earlier.jury_files {
            Some(files) => identity::first_changed_file(files)
                .map(|path| format!("{path} has changed since the class's run")),
            None => Some(
                "without full isolation, nothing shows that the files which the checker reads are unchanged"
                    .into(),
            ),
        }
    }

    /// Returns the report of the whole class, and stages the other students' diffs, which are now in `folder`.
    pub(super) fn whole_class(self, part: &Report, publisher: &mut Publisher, folder: &Path) -> Report {
        let judged_again: HashSet<&str> = part.solutions.iter().map(|solution| &*solution.name).collect();
        let others: HashSet<&str> = self.other_students(part).map(|solution| &*solution.name).collect();
        // An interrupted run may have judged a student on only some of the cases. That is no grade to keep.
        let case_count: usize = part.groups.iter().map(|group| group.cases).sum();
        let finished = self.earlier.by_solution().filter(|results| results.len() == case_count);
        let kept: HashSet<&str> =
            finished.map(|results| &*results[0].solution).filter(|name| others.contains(name)).collect();

        // A student who is judged again keeps their row in the class, but none of their old results.
        let has_row = |name: &Arc<str>| kept.contains(&**name) || judged_again.contains(&**name);
        let mut earlier = carry_over(self.earlier.clone(), has_row);
        earlier.results.retain(|result| kept.contains(&*result.solution));
        if !part.shows_hidden {
            earlier = audience::report_for_everyone(earlier);
        }
        let mut whole_class = join(part.clone(), [earlier]);
        let judged_before: HashSet<&str> = self.earlier.by_solution().map(|own| &*own[0].solution).collect();
        for solution in &mut whole_class.solutions {
            solution.regraded |=
                judged_again.contains(&*solution.name) && judged_before.contains(&*solution.name);
        }
        whole_class.apply_adjustments();

        // Diffs that were written for another audience may show hidden cases, so they are never copied.
        let old_diffs = (self.earlier.shows_hidden == part.shows_hidden).then_some(folder);
        for result in mem::take(&mut whole_class.results) {
            if kept.contains(&*result.solution) {
                publisher.record(&mut whole_class, result, old_diffs);
            } else {
                whole_class.results.push(result);
            }
        }
        whole_class
    }

    /// Returns the students of the earlier run whom `part` does not judge again, under the same name or a new one.
    pub(super) fn other_students(self, part: &Report) -> impl Iterator<Item = &'a Solution> + use<'a> {
        let names = part.solutions.iter().map(|solution| solution.name.clone()).collect();
        self.earlier.students_other_than(names, part.origins.values().copied().collect())
    }
}

/// Returns the report's students by the names of their solutions.
fn students(report: &Report) -> HashMap<&str, &Student> {
    let solutions = report.solutions.iter();
    solutions.filter_map(|solution| Some((&*solution.name, solution.student.as_ref()?))).collect()
}
