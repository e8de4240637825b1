//! The `[groups]` table of `casejudge.toml`, which gives points to folders and hides them.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use serde::Deserialize;

use crate::model::Scoring;

pub(super) const MAX_POINTS: f64 = 1e12;

/// One entry of `[groups]` as it is written.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct GroupEntry {
    points: Option<f64>,
    scoring: Option<Scoring>,
    pub(super) hidden: bool,
}

impl GroupEntry {
    /// Checks the entry. An error is worded to follow "the group `NAME`".
    pub(super) fn check(&self) -> Result<(), &'static str> {
        match self.points {
            Some(total) if !(0.0..MAX_POINTS).contains(&total) => Err("needs points of 0 or more"),
            None if self.scoring.is_some() => Err("has `scoring` but no `points`"),
            _ => Ok(()),
        }
    }
}

/// How many points a group is worth, and how the results of its cases combine into them.
#[derive(Clone, Copy, Debug)]
pub(crate) struct GroupPoints {
    pub(crate) total: f64,
    pub(crate) scoring: Scoring,
}

/// The groups of one file, keyed by resolved folder.
#[derive(Debug, Default)]
pub(crate) struct DeclaredGroups {
    hidden: HashSet<PathBuf>,
    points: HashMap<PathBuf, GroupPoints>,
}

impl DeclaredGroups {
    pub(crate) fn has_points(&self) -> bool {
        !self.points.is_empty()
    }

    pub(super) fn add(&mut self, resolved: PathBuf, entry: &GroupEntry) {
        if let Some(total) = entry.points {
            self.points
                .insert(resolved.clone(), GroupPoints { total, scoring: entry.scoring.unwrap_or_default() });
        }
        if entry.hidden {
            self.hidden.insert(resolved);
        }
    }

    /// Returns whether `resolved`, or any folder below it, has points.
    pub(crate) fn has_points_within(&self, resolved: &Path) -> bool {
        self.points.keys().any(|folder| folder.starts_with(resolved))
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.hidden.is_empty() && self.points.is_empty()
    }

    pub(crate) fn hides_any(&self) -> bool {
        !self.hidden.is_empty()
    }

    /// Returns whether `resolved` is a hidden group or is inside one.
    pub(crate) fn hides(&self, resolved: &Path) -> bool {
        self.hides_any() && resolved.ancestors().any(|folder| self.hidden.contains(folder))
    }

    pub(crate) fn points_of(&self, resolved: &Path) -> Option<GroupPoints> {
        self.points.get(resolved).copied()
    }
}
