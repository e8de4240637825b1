//! Finds the old result that corresponds to a new one.
//!
//! A case matches an old case with the same id and content. Failing that, it matches one with the same
//! content, and was renamed. Failing that too, it matches one with the same id, and was edited.

use std::collections::{HashMap, HashSet, VecDeque};
use std::sync::OnceLock;

use super::pair::differ_in_content;
use crate::model::{CaseResult, Fingerprint, Grade, Report};

/// How many old cases with the same content are searched for the best match. The limit keeps a suite of
/// identical cases from taking quadratic time.
const MAX_CANDIDATES: usize = 64;

/// A case's id and a solution's name.
type IdKey<'a> = (&'a str, &'a str);
/// A case's content and a solution's name.
type ContentKey<'a> = (Fingerprint, &'a str);

/// An old report, indexed for finding the result that corresponds to a new one.
pub(crate) struct Baseline<'a> {
    pub(super) report: &'a Report,
    /// Whether each report has only one solution. They are then compared even if their names differ.
    ignores_names: bool,
    /// The results by case id. It is built only if the two reports list their results in different orders.
    positions: OnceLock<HashMap<IdKey<'a>, usize>>,
    /// The results by case content. It is built only if some case is not found by its id.
    positions_by_content: OnceLock<HashMap<ContentKey<'a>, Vec<usize>>>,
}

/// A one-to-one matching of new results with old ones.
pub(super) struct Pairing {
    /// For each new result, the position of its old result, if it has one.
    pub(super) old_positions: Vec<Option<u32>>,
    /// For each old result, whether some new result was matched with it.
    pub(super) is_paired: Vec<bool>,
}

impl Pairing {
    fn pair(&mut self, new: usize, old: usize) {
        self.old_positions[new] = Some(old as u32);
        self.is_paired[old] = true;
    }
}

/// The old results with one content that have not been paired yet.
struct Candidates {
    positions: VecDeque<usize>,
    /// Whether a case that kept its id also has this content.
    is_common: bool,
}

impl<'a> Baseline<'a> {
    /// Wraps an old report. The indexes are built when they are first needed.
    pub(crate) fn new(report: &'a Report, new_has_several_solutions: bool) -> Self {
        let ignores_names = !new_has_several_solutions && !report.has_several_solutions();
        Self { report, ignores_names, positions: OnceLock::new(), positions_by_content: OnceLock::new() }
    }

    /// Whether the baseline already has this failure.
    ///
    /// During a run, a copy of a failing case cannot be distinguished from a rename of it, so both count as
    /// known. The final comparison does distinguish them.
    pub(crate) fn is_known_failure(&self, new: &CaseResult) -> bool {
        let same_id = self.find(new, 0).map(|position| &self.report.results[position]);
        same_id
            .into_iter()
            .chain(self.with_content_of(new))
            .any(|old| if old.flaky { new.flaky } else { old.is_unexpected_failure() })
    }

    pub(crate) fn has_flaky_cases(&self) -> bool {
        self.report.results.iter().any(|old| old.flaky)
    }

    /// Whether the old result on the same case is marked as flaky.
    pub(crate) fn marks_flaky(&self, new: &CaseResult) -> bool {
        self.result_for_same_case(new).is_some_and(|old| old.flaky)
    }

    /// Returns the old result for a case with the same content, preferring the one that also has the same id.
    pub(crate) fn result_for_same_case(&self, new: &CaseResult) -> Option<&'a CaseResult> {
        let same_id = self.find(new, 0).map(|position| &self.report.results[position]);
        same_id.filter(|old| !differ_in_content(old, new)).or_else(|| self.with_content_of(new).next())
    }

    /// Matches each of the new `results` with at most one old result, and the other way round.
    pub(super) fn pair_with(&self, results: &[CaseResult]) -> Pairing {
        let old_results = &self.report.results;
        let mut pairing =
            Pairing { old_positions: vec![None; results.len()], is_paired: vec![false; old_results.len()] };
        let mut unpaired = Vec::new();
        let mut guess = 0;
        for (index, new) in results.iter().enumerate() {
            let same_id = self.find(new, guess);
            guess = same_id.map_or(guess, |position| position + 1);
            match same_id {
                Some(position) if !differ_in_content(&old_results[position], new) => {
                    pairing.pair(index, position)
                }
                _ => unpaired.push((index, same_id)),
            }
        }
        if !unpaired.is_empty() && pairing.is_paired.contains(&false) {
            self.pair_by_content(results, unpaired.iter().map(|(index, _)| *index), &mut pairing);
        }
        for (index, same_id) in unpaired {
            if let Some(position) = same_id
                && pairing.old_positions[index].is_none()
                && !pairing.is_paired[position]
            {
                pairing.pair(index, position);
            }
        }
        pairing
    }

    /// Matches the `unpaired` new results, given by their indices, with old results that have the same
    /// content.
    fn pair_by_content(
        &self,
        results: &[CaseResult],
        unpaired: impl Iterator<Item = usize>,
        pairing: &mut Pairing,
    ) {
        let mut by_content: HashMap<ContentKey, Candidates> = HashMap::new();
        for index in unpaired {
            let new = &results[index];
            let Some(key) = self.content_key(new) else { continue };
            let candidates = by_content.entry(key).or_insert_with(|| {
                let all = self.positions_of(key);
                let positions: VecDeque<usize> =
                    all.iter().copied().filter(|old| !pairing.is_paired[*old]).collect();
                Candidates { is_common: positions.len() < all.len(), positions }
            });
            if let Some(position) = self.take_likeliest(candidates, new) {
                pairing.pair(index, position);
            }
        }
    }

    /// Removes and returns the candidate that `new` is most likely a rename of. That is one with the same
    /// name in another folder, or else one that also fails, or else the first.
    fn take_likeliest(&self, candidates: &mut Candidates, new: &CaseResult) -> Option<usize> {
        let olds = || {
            candidates.positions.iter().take(MAX_CANDIDATES).map(|position| &self.report.results[*position])
        };
        let was_moved = olds().position(|old| base_name(&old.case) == base_name(&new.case));
        let fails_too = || {
            olds().position(|old| new.is_unexpected_failure() && (old.is_unexpected_failure() || old.flaky))
        };
        // If a case that kept its id has this content too, the content alone does not identify a rename.
        let any = || (!candidates.is_common).then_some(0);
        let index = was_moved.or_else(fails_too).or_else(any)?;
        candidates.positions.remove(index)
    }

    /// Returns the position of the old result with the same case id and solution. Trying `guess` first avoids
    /// building the index when both reports are in the same order.
    fn find(&self, new: &CaseResult, guess: usize) -> Option<usize> {
        let key = self.key(new);
        if self.report.results.get(guess).is_some_and(|old| self.key(old) == key) {
            return Some(guess);
        }
        let index = || {
            self.report.results.iter().enumerate().map(|(position, old)| (self.key(old), position)).collect()
        };
        self.positions.get_or_init(index).get(&key).copied()
    }

    fn with_content_of<'s>(
        &'s self,
        new: &'s CaseResult,
    ) -> impl Iterator<Item = &'a CaseResult> + use<'a, 's> {
        let positions = self.content_key(new).map(|key| self.positions_of(key)).unwrap_or_default();
        positions.iter().take(MAX_CANDIDATES).map(|position| &self.report.results[*position])
    }

    fn positions_of<'s>(&'s self, key: ContentKey<'s>) -> &'s [usize] {
        let index = || {
            let mut positions: HashMap<ContentKey, Vec<usize>> = HashMap::new();
            for (position, old) in self.report.results.iter().enumerate() {
                if let Some(key) = self.content_key(old) {
                    positions.entry(key).or_default().push(position);
                }
            }
            positions
        };
        self.positions_by_content.get_or_init(index).get(&key).map_or(&[], Vec::as_slice)
    }

    fn key<'b>(&self, result: &'b CaseResult) -> IdKey<'b> {
        (&result.case, self.compared_name(&result.solution))
    }

    fn content_key<'b>(&self, result: &'b CaseResult) -> Option<ContentKey<'b>> {
        Some((result.fingerprint?, self.compared_name(&result.solution)))
    }

    /// Returns the name by which a solution is matched, which is empty if names are ignored.
    pub(super) fn compared_name<'b>(&self, solution: &'b str) -> &'b str {
        if self.ignores_names { "" } else { solution }
    }

    /// Returns the grades in `new` that miss an expectation, except for solutions that missed one in the
    /// baseline too.
    pub(super) fn newly_unmet<'b>(&self, new: &'b Report) -> Vec<&'b Grade> {
        let known: HashSet<&str> =
            unmet_grades(self.report).map(|old| self.compared_name(&old.solution)).collect();
        unmet_grades(new).filter(|new| !known.contains(self.compared_name(&new.solution))).collect()
    }
}

/// Returns the grades of the solutions that did not meet their expectations.
pub(in crate::report) fn unmet_grades(report: &Report) -> impl Iterator<Item = &Grade> {
    report.grades.iter().filter(|grade| !grade.unmet.is_empty())
}

fn base_name(id: &str) -> &str {
    id.rsplit_once('/').map_or(id, |(_, last)| last)
}
