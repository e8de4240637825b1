//! The tree of groups, with all that is the same for every solution worked out once.

use std::collections::{HashMap, HashSet};

use crate::model::{Group, Scoring};

/// A group's place in the tree. Groups are named by their index in the report, where a parent comes first.
pub(super) struct Node<'a> {
    pub(super) group: &'a Group,
    pub(super) parent: Option<usize>,
    pub(super) children: Vec<usize>,
    /// The groups that must pass whole.
    pub(super) requires: Vec<usize>,
    pub(super) required_by: Vec<usize>,
    /// All cases in it and below it, with a result or not.
    pub(super) size: usize,
    /// Absent if no best score is known.
    pub(super) max_score: Option<f64>,
}

pub(crate) struct Tree<'a> {
    nodes: Vec<Node<'a>>,
    by_name: HashMap<&'a str, usize>,
}

impl<'a> Tree<'a> {
    pub(crate) fn new(groups: &'a [Group]) -> Self {
        let by_name = groups.iter().enumerate().map(|(index, group)| (&*group.name, index)).collect();
        let mut tree = Self { nodes: Vec::with_capacity(groups.len()), by_name };
        for group in groups {
            tree.add(group);
        }
        for index in (0..groups.len()).rev() {
            tree.nodes[index].size = tree.size_of(index);
            tree.nodes[index].max_score = tree.max_score_of(index);
            for required in tree.nodes[index].requires.clone() {
                tree.nodes[required].required_by.push(index);
            }
        }
        tree
    }

    pub(super) fn node(&self, index: usize) -> &Node<'a> {
        &self.nodes[index]
    }

    pub(super) fn find(&self, name: &str) -> Option<usize> {
        self.by_name.get(name).copied()
    }

    /// A group, and each one above it.
    pub(super) fn lineage(&self, index: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(index), |index| self.nodes[*index].parent)
    }

    /// The group `scope` and all below it, parents first. An unknown scope stands for the root.
    pub(super) fn subtree(&self, scope: &str) -> Vec<usize> {
        if self.nodes.is_empty() {
            return Vec::new();
        }
        self.members(self.find(scope).unwrap_or(0))
    }

    /// A group and all below it, parents first.
    fn members(&self, top: usize) -> Vec<usize> {
        let mut members = Vec::new();
        let mut pending = vec![top];
        while let Some(index) = pending.pop() {
            members.push(index);
            pending.extend(&self.nodes[index].children);
        }
        members.sort_unstable();
        members
    }

    /// Adds to `rejected` a group that does not pass whole, and each group that then cannot pass whole either.
    ///
    /// A group that requires a rejected one counts as not run, and so do its subgroups. That rejects them in turn.
    pub(super) fn reject(&self, index: usize, rejected: &mut HashSet<usize>) {
        let mut pending = vec![index];
        while let Some(index) = pending.pop() {
            if !rejected.insert(index) {
                continue;
            }
            let node = &self.nodes[index];
            pending.extend(node.parent);
            for dependent in &node.required_by {
                pending.extend(self.members(*dependent));
            }
        }
    }

    fn add(&mut self, group: &'a Group) {
        let index = self.nodes.len();
        // Only an earlier group can be the parent, so no report can make a loop.
        let parent = self.find(&group.parent).filter(|parent| *parent < index);
        if let Some(parent) = parent {
            self.nodes[parent].children.push(index);
        }
        let requires = group.requires.iter().filter_map(|name| self.find(name)).collect();
        self.nodes.push(Node {
            group,
            parent,
            children: Vec::new(),
            requires,
            required_by: Vec::new(),
            size: 0,
            max_score: None,
        });
    }

    /// The subgroups must have their sizes already.
    fn size_of(&self, index: usize) -> usize {
        let node = &self.nodes[index];
        node.children
            .iter()
            .map(|child| self.nodes[*child].size)
            .fold(node.group.cases, usize::saturating_add)
    }

    /// The subgroups must have their best scores already.
    fn max_score_of(&self, index: usize) -> Option<f64> {
        let Node { group, children, .. } = &self.nodes[index];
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
