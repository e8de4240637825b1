//! Finds the old result that belongs to a new one: by the case's id and content, then by either.

use std::collections::{HashMap, HashSet, VecDeque};
use std::sync::OnceLock;

use super::pair::differ_in_content;
use super::unmet;
use crate::model::{CaseResult, Fingerprint, Grade, Report};

/// Of old cases that are all alike, so many are looked through for the likeliest.
const MOST_CANDIDATES: usize = 64;

/// A case's id and a solution's name.
type Key<'a> = (&'a str, &'a str);
/// A case's content and a solution's name.
type ContentKey<'a> = (Fingerprint, &'a str);

/// An old report's results, by case and solution.
pub(crate) struct Baseline<'a> {
    pub(super) report: &'a Report,
    ignores_names: bool,
    /// Built only if the two runs are not in step.
    positions: OnceLock<HashMap<Key<'a>, usize>>,
    /// Built only if a case is not found by its id.
    positions_by_content: OnceLock<HashMap<ContentKey<'a>, Vec<usize>>>,
}

pub(super) struct Pairing {
    /// For each new result, the position of the old one.
    pub(super) partners: Vec<Option<u32>>,
    /// For each old result.
    pub(super) is_paired: Vec<bool>,
}

impl Pairing {
    fn join(&mut self, new: usize, old: usize) {
        self.partners[new] = Some(old as u32);
        self.is_paired[old] = true;
    }
}

/// The old cases with one content that are still to be paired.
struct Candidates {
    positions: VecDeque<usize>,
    /// Whether a case that kept its name has this content too.
    is_common: bool,
}

impl<'a> Baseline<'a> {
    /// When both runs have one solution, they are compared whatever their names.
    pub(crate) fn new(report: &'a Report, new_has_several_solutions: bool) -> Self {
        let ignores_names = !new_has_several_solutions && !report.has_several_solutions();
        Self { report, ignores_names, positions: OnceLock::new(), positions_by_content: OnceLock::new() }
    }

    /// While a run goes on, a copy of a case cannot be told from a renamed one, so this errs towards yes.
    pub(crate) fn knows_failure(&self, new: &CaseResult) -> bool {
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
        self.on_same_case(new).is_some_and(|old| old.flaky)
    }

    /// The old result on the same content, under this id or else another.
    pub(crate) fn on_same_case(&self, new: &CaseResult) -> Option<&'a CaseResult> {
        let same_id = self.find(new, 0).map(|position| &self.report.results[position]);
        same_id.filter(|old| !differ_in_content(old, new)).or_else(|| self.with_content_of(new).next())
    }

    pub(super) fn pair_with(&self, results: &[CaseResult]) -> Pairing {
        let old_results = &self.report.results;
        let mut pairing =
            Pairing { partners: vec![None; results.len()], is_paired: vec![false; old_results.len()] };
        let mut open = Vec::new();
        let mut guess = 0;
        for (index, new) in results.iter().enumerate() {
            let same_id = self.find(new, guess);
            guess = same_id.map_or(guess, |position| position + 1);
            match same_id {
                Some(position) if !differ_in_content(&old_results[position], new) => {
                    pairing.join(index, position)
                }
                _ => open.push((index, same_id)),
            }
        }
        if !open.is_empty() && pairing.is_paired.contains(&false) {
            self.pair_by_content(results, open.iter().map(|(index, _)| *index), &mut pairing);
        }
        for (index, same_id) in open {
            if let Some(position) = same_id
                && pairing.partners[index].is_none()
                && !pairing.is_paired[position]
            {
                pairing.join(index, position);
            }
        }
        pairing
    }

    fn pair_by_content(
        &self,
        results: &[CaseResult],
        open: impl Iterator<Item = usize>,
        pairing: &mut Pairing,
    ) {
        let mut by_content: HashMap<ContentKey, Candidates> = HashMap::new();
        for index in open {
            let new = &results[index];
            let Some(key) = self.content_key(new) else { continue };
            let candidates = by_content.entry(key).or_insert_with(|| {
                let all = self.positions_of(key);
                let positions: VecDeque<usize> =
                    all.iter().copied().filter(|old| !pairing.is_paired[*old]).collect();
                Candidates { is_common: positions.len() < all.len(), positions }
            });
            if let Some(position) = self.take_likeliest(candidates, new) {
                pairing.join(index, position);
            }
        }
    }

    fn take_likeliest(&self, candidates: &mut Candidates, new: &CaseResult) -> Option<usize> {
        let olds = || {
            candidates.positions.iter().take(MOST_CANDIDATES).map(|position| &self.report.results[*position])
        };
        let was_moved = olds().position(|old| last_part(&old.case) == last_part(&new.case));
        let fails_too = || {
            olds().position(|old| new.is_unexpected_failure() && (old.is_unexpected_failure() || old.flaky))
        };
        // Content that several cases have does not tell which of them this is.
        let any = || (!candidates.is_common).then_some(0);
        let place = was_moved.or_else(fails_too).or_else(any)?;
        candidates.positions.remove(place)
    }

    /// The position of the old result with the same id and solution. `guess` is tried first.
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
        positions.iter().take(MOST_CANDIDATES).map(|position| &self.report.results[*position])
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

    fn key<'b>(&self, result: &'b CaseResult) -> Key<'b> {
        (&result.case, self.compared_name(&result.solution))
    }

    fn content_key<'b>(&self, result: &'b CaseResult) -> Option<ContentKey<'b>> {
        Some((result.fingerprint?, self.compared_name(&result.solution)))
    }

    pub(super) fn compared_name<'b>(&self, solution: &'b str) -> &'b str {
        if self.ignores_names { "" } else { solution }
    }

    pub(super) fn newly_unmet<'b>(&self, new: &'b Report) -> Vec<&'b Grade> {
        let known: HashSet<&str> = unmet(self.report).map(|old| self.compared_name(&old.solution)).collect();
        unmet(new).filter(|new| !known.contains(self.compared_name(&new.solution))).collect()
    }
}

fn last_part(id: &str) -> &str {
    id.rsplit_once('/').map_or(id, |(_, last)| last)
}
