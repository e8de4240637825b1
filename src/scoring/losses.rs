//! The points that a solution's failures have already lost, whatever it does on its other cases.

use std::collections::{HashMap, HashSet};

use super::tree::{Node, Tree};
use crate::model::{Acceptance, CaseResult, Scoring};

pub(super) struct Losses<'a> {
    tree: &'a Tree<'a>,
    /// Only the groups that have a failure in or below them.
    by_group: HashMap<usize, Loss>,
    /// The groups that can no longer pass whole.
    rejected: HashSet<usize>,
}

#[derive(Default)]
struct Loss {
    /// The earliest of its cases and subgroups that is known not to be accepted.
    rejected: Option<Rejected>,
    /// Whether one of its own cases earned nothing.
    has_zero: bool,
}

#[derive(Clone, Copy)]
struct Rejected {
    /// Of the failure, among the solution's cases.
    position: usize,
    /// `None` for one of the group's own cases.
    subgroup: Option<usize>,
}

/// Whose scores have to come out as in a whole run.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Exactness {
    Total,
    EachGroup,
}

impl<'a> Losses<'a> {
    pub(super) fn new(tree: &'a Tree<'a>) -> Self {
        Self { tree, by_group: HashMap::new(), rejected: HashSet::new() }
    }

    /// `position` is among the solution's cases.
    pub(super) fn note_failure(&mut self, position: usize, result: &CaseResult) {
        let Some(own) = self.tree.find(&result.group) else { return };
        let score = result.score.unwrap_or(self.tree.node(own).group.failed_points);
        self.by_group.entry(own).or_default().has_zero |= score == 0.0;
        self.tree.reject(own, &mut self.rejected);

        let mut rejected = Some(Rejected { position, subgroup: None });
        for index in self.tree.lineage(own) {
            let loss = self.by_group.entry(index).or_default();
            if rejected.is_none() {
                continue;
            }
            if loss.rejected.is_none_or(|known| position < known.position) {
                loss.rejected = rejected;
            }
            let group = self.tree.node(index).group;
            let is_seen_above = group.acceptance == Acceptance::All && !group.unscored;
            rejected = is_seen_above.then_some(Rejected { position, subgroup: Some(index) });
        }
    }

    /// Whether the result on the case at `position` in `group` can still change a score.
    pub(super) fn can_change(&self, position: usize, group: &str, exactness: Exactness) -> bool {
        let Some(own) = self.tree.find(group) else { return true };
        if self.tree.lineage(own).any(|index| self.may_unlock_another(index)) {
            return true;
        }
        if exactness == Exactness::EachGroup {
            return !self.is_closed(own, position, None);
        }
        let mut subgroup = None;
        for index in self.tree.lineage(own) {
            if self.tree.node(index).group.unscored || self.is_closed(index, position, subgroup) {
                return false;
            }
            subgroup = Some(index);
        }
        true
    }

    /// Whether a group's score is beyond the reach of a case, which is its own or lies in `subgroup`.
    fn is_closed(&self, index: usize, position: usize, subgroup: Option<usize>) -> bool {
        if self.is_locked(index) {
            return true;
        }
        let Some(Loss { rejected: Some(rejected), has_zero }) = self.by_group.get(&index) else {
            return false;
        };
        let node = self.tree.node(index);
        let is_in_rejected_subgroup = subgroup.is_some() && subgroup == rejected.subgroup;
        if node.group.stop_at_failure && rejected.position < position && !is_in_rejected_subgroup {
            return true;
        }
        is_all_or_nothing(node) || (*has_zero && falls_to_zero(node))
    }

    pub(super) fn is_lost_by_any_failure(&self, group: &str) -> bool {
        let node = self.tree.find(group).map(|index| self.tree.node(index));
        node.is_some_and(|node| is_all_or_nothing(node) || falls_to_zero(node))
    }

    fn is_locked(&self, index: usize) -> bool {
        self.tree.node(index).requires.iter().any(|required| self.rejected.contains(required))
    }

    fn may_unlock_another(&self, index: usize) -> bool {
        let may_pass_whole = !self.rejected.contains(&index);
        may_pass_whole && self.tree.node(index).required_by.iter().any(|other| !self.is_locked(*other))
    }
}

fn is_all_or_nothing(node: &Node) -> bool {
    node.group.scoring == Scoring::AllOrNothing && node.group.acceptance == Acceptance::All
}

/// Whether one case that earns nothing makes that the group's score.
fn falls_to_zero(node: &Node) -> bool {
    let group = node.group;
    let zero_is_least = node.children.is_empty()
        && !group.unbounded
        && group.failed_points == 0.0
        && group.case_points >= 0.0;
    group.scoring == Scoring::Min && zero_is_least && group.acceptance != Acceptance::Any
}
