//! Which of a solution's remaining cases can still change its verdict, its score or whether it did as expected.

use super::Expectations;
use super::losses::{Exactness, Losses};
use super::points::gives_points;
use super::tree::Tree;
use crate::model::{CaseResult, Expectation, Solution};

/// Where a case stands.
#[derive(Clone, Copy)]
pub(crate) struct Place<'a> {
    /// Any number that rises with the order of the cases.
    pub(crate) position: usize,
    pub(crate) case: &'a str,
    pub(crate) group: &'a str,
}

/// What the results so far have settled. They may come in any order.
pub(crate) struct EarlyStop<'a> {
    expectations: Expectations<'a>,
    /// For each expectation.
    progress: Vec<Progress>,
    losses: Losses<'a>,
    /// False while each case just counts for one, and the solution passes or fails as a whole.
    is_scored: bool,
    exactness: Exactness,
    first_failure: Option<usize>,
    has_expected_failure: bool,
    has_surprise: bool,
}

#[derive(Clone, Default)]
struct Progress {
    is_broken: bool,
    has_required_verdict: bool,
    has_message: bool,
}

impl<'a> EarlyStop<'a> {
    pub(crate) fn new(tree: &'a Tree<'a>, solution: &'a Solution) -> Self {
        let has_points =
            tree.subtree(&solution.scope).iter().any(|index| gives_points(tree.node(*index).group));
        let about_scores = || solution.expect.iter().filter(|own| own.score.is_some() || own.partial);
        let names_groups = about_scores().any(|own| own.cases.is_some());
        Self {
            expectations: Expectations::of(solution),
            progress: vec![Progress::default(); solution.expect.len()],
            losses: Losses::new(tree),
            is_scored: has_points || about_scores().next().is_some(),
            exactness: if names_groups { Exactness::EachGroup } else { Exactness::Total },
            first_failure: None,
            has_expected_failure: false,
            has_surprise: false,
        }
    }

    pub(crate) fn is_scored(&self) -> bool {
        self.is_scored
    }

    /// Whether it makes no difference to the score which case of a group fails.
    pub(crate) fn one_failure_settles(&self, group: &str) -> bool {
        !self.is_scored || self.losses.is_lost_by_any_failure(group)
    }

    pub(crate) fn has_surprise(&self) -> bool {
        self.has_surprise
    }

    /// A result that says nothing about the solution settles nothing.
    pub(crate) fn note(&mut self, position: usize, result: &CaseResult) {
        if !result.verdict.is_judged() {
            return;
        }
        self.is_scored |= result.score.is_some();
        for index in self.expectations.covering(&result.case, &result.group) {
            self.progress[index].note(&self.expectations.all[index], result);
        }
        if !result.verdict.is_failure() {
            return;
        }
        self.losses.note_failure(position, result);
        self.first_failure = Some(self.first_failure.map_or(position, |first| first.min(position)));
        if self.expectations.excuse(result) {
            self.has_expected_failure = true;
        } else {
            self.has_surprise = true;
        }
    }

    pub(crate) fn needs(&self, place: Place) -> bool {
        self.needs_for_verdict(place) || self.needs_for_score(place) || self.needs_for_expectations(place)
    }

    /// The verdict is the first failure's. Of a solution that is meant to fail, any such failure will do.
    fn needs_for_verdict(&self, place: Place) -> bool {
        !self.has_expected_failure && self.first_failure.is_none_or(|first| place.position < first)
    }

    fn needs_for_score(&self, place: Place) -> bool {
        self.is_scored && self.losses.can_change(place.position, place.group, self.exactness)
    }

    fn needs_for_expectations(&self, place: Place) -> bool {
        let mut covering = self.expectations.covering(place.case, place.group).peekable();
        if covering.peek().is_none() {
            return !self.has_surprise;
        }
        covering.any(|index| self.progress[index].is_open(&self.expectations.all[index]))
    }
}

impl Progress {
    fn note(&mut self, expectation: &Expectation, result: &CaseResult) {
        self.is_broken |= !expectation.permitted.contains(&result.verdict);
        self.has_required_verdict |= expectation.required.contains(&result.verdict);
        if let Some(wanted) = &expectation.message {
            self.has_message |= result.has_message(wanted);
        }
    }

    /// Where some failures are permitted, the others are not looked for once the required one has come.
    fn is_open(&self, expectation: &Expectation) -> bool {
        let lacks_verdict = !expectation.required.is_empty() && !self.has_required_verdict;
        let lacks_message = expectation.message.is_some() && !self.has_message;
        !self.is_broken && (lacks_verdict || lacks_message || !expectation.permits_a_failure())
    }
}

/// Whether the score from `results` is the one that the cases which were spared could not have changed.
pub(super) fn has_exact_score(tree: &Tree, results: &[CaseResult]) -> bool {
    if !results.iter().any(|result| result.spared) {
        return true;
    }
    let mut losses = Losses::new(tree);
    for (position, result) in results.iter().enumerate() {
        if result.verdict.is_failure() {
            losses.note_failure(position, result);
        }
    }
    let mut spared = results.iter().enumerate().filter(|(_, result)| result.spared);
    spared.all(|(position, result)| !losses.can_change(position, &result.group, Exactness::Total))
}

#[cfg(test)]
mod tests;
