//! The tree of groups, with their dependencies, sizes and maximum scores. It is built once and shared by all solutions.

use std::collections::{HashMap, HashSet};

use crate::model::{Group, Scoring};

/// A group and its links to other groups, which are indices into the [`Tree`].
pub(super) struct GroupNode<'a> {
    pub(super) group: &'a Group,
    pub(super) parent: Option<usize>,
    pub(super) children: Vec<usize>,
    /// The groups that must pass completely for this one to score.
    pub(super) requires: Vec<usize>,
    /// The groups that have this one in their `requires`.
    pub(super) required_by: Vec<usize>,
    /// How many cases are in this group and all groups below it, whether or not they have results.
    pub(super) total_cases: usize,
    /// The best possible score, or `None` if a checker's scores in or below this group have no known bound.
    pub(super) max_score: Option<f64>,
}

/// The groups of a suite, linked into a tree.
///
/// A group is identified by its index in the slice that the tree was built from. A parent's index is always lower than
/// its children's, so going through the indices backwards visits subgroups before their parents.
pub(crate) struct GroupTree<'a> {
    nodes: Vec<GroupNode<'a>>,
    by_name: HashMap<&'a str, usize>,
}

impl<'a> GroupTree<'a> {
    /// Links `groups`, which must list the root first and each parent before its subgroups.
    pub(crate) fn new(groups: &'a [Group]) -> Self {
        let by_name = groups.iter().enumerate().map(|(index, group)| (&*group.name, index)).collect();
        let mut tree = Self { nodes: Vec::with_capacity(groups.len()), by_name };
        for group in groups {
            tree.add(group);
        }
        for index in (0..groups.len()).rev() {
            tree.nodes[index].total_cases = tree.count_cases(index);
            tree.nodes[index].max_score = tree.compute_max_score(index);
            for required in tree.nodes[index].requires.clone() {
                tree.nodes[required].required_by.push(index);
            }
        }
        tree
    }

    pub(super) fn node(&self, index: usize) -> &GroupNode<'a> {
        &self.nodes[index]
    }

    /// Returns the index of the group with this name.
    pub(super) fn find(&self, name: &str) -> Option<usize> {
        self.by_name.get(name).copied()
    }

    /// Returns the group itself, then its parent, and so on up to the root.
    pub(super) fn ancestors(&self, index: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(index), |index| self.nodes[*index].parent)
    }

    /// Returns the groups that a solution with this `scope` is graded on: the group of that name and all below it,
    /// parents first. An unknown name stands for the root.
    pub(super) fn scope(&self, scope: &str) -> Vec<usize> {
        if self.nodes.is_empty() {
            return Vec::new();
        }
        self.subtree(self.find(scope).unwrap_or(0))
    }

    /// Returns a group and all groups below it, parents first.
    fn subtree(&self, top: usize) -> Vec<usize> {
        let mut subtree = Vec::new();
        let mut pending = vec![top];
        while let Some(index) = pending.pop() {
            subtree.push(index);
            pending.extend(&self.nodes[index].children);
        }
        subtree.sort_unstable();
        subtree
    }

    /// Adds a group to `marked`, together with every group whose result depends on it.
    ///
    /// If a group does not pass completely, then neither do its ancestors. A group that requires it counts as not run,
    /// and so do that group's subgroups. Both rules apply transitively. The same holds for a group that was not
    /// completely judged.
    pub(super) fn mark_with_dependents(&self, index: usize, marked: &mut HashSet<usize>) {
        let mut pending = vec![index];
        while let Some(index) = pending.pop() {
            if !marked.insert(index) {
                continue;
            }
            let node = &self.nodes[index];
            pending.extend(node.parent);
            for dependent in &node.required_by {
                pending.extend(self.subtree(*dependent));
            }
        }
    }

    fn add(&mut self, group: &'a Group) {
        let index = self.nodes.len();
        // Only an earlier group can be the parent, so even a damaged report cannot make a cycle.
        let parent = self.find(&group.parent).filter(|parent| *parent < index);
        if let Some(parent) = parent {
            self.nodes[parent].children.push(index);
        }
        let requires = group.requires.iter().filter_map(|name| self.find(name)).collect();
        self.nodes.push(GroupNode {
            group,
            parent,
            children: Vec::new(),
            requires,
            required_by: Vec::new(),
            total_cases: 0,
            max_score: None,
        });
    }

    /// Computes [`GroupNode::total_cases`]. The subgroups must have theirs already.
    fn count_cases(&self, index: usize) -> usize {
        let node = &self.nodes[index];
        node.children
            .iter()
            .map(|child| self.nodes[*child].total_cases)
            .fold(node.group.cases, usize::saturating_add)
    }

    /// Computes [`GroupNode::max_score`]: the group's stated points, or else the score for passing everything in it.
    /// The subgroups must have theirs already.
    fn compute_max_score(&self, index: usize) -> Option<f64> {
        let GroupNode { group, children, .. } = &self.nodes[index];
        if group.points.is_some() {
            return group.points;
        }
        if group.unbounded {
            return None;
        }
        let mut max_scores = Vec::new();
        for child in children.iter().rev().map(|child| &self.nodes[*child]) {
            if !child.group.unscored {
                max_scores.push(child.max_score?);
            }
        }
        if group.cases > 0 {
            max_scores.push(match group.scoring {
                Scoring::Sum | Scoring::AllOrNothing => group.cases as f64 * group.case_points,
                Scoring::Min | Scoring::Max | Scoring::Average => group.case_points,
            });
        }
        Some(group.scoring.combine(max_scores.into_iter()))
    }
}
