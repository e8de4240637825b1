//! The `[groups]` table of `casejudge.toml`.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use serde::Deserialize;

use crate::model::Scoring;

const MOST_POINTS: f64 = 1e12;

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct GroupConfig {
    points: Option<f64>,
    scoring: Option<Scoring>,
    hidden: bool,
}

impl GroupConfig {
    /// An error says what is wrong with the group.
    pub(super) fn check(&self) -> Result<(), &'static str> {
        match self.points {
            Some(total) if !(0.0..MOST_POINTS).contains(&total) => Err("needs points of 0 or more"),
            None if self.scoring.is_some() => Err("has `scoring` but no `points`"),
            _ => Ok(()),
        }
    }
}

/// What a group is worth, and how its cases earn that.
#[derive(Clone, Copy, Debug)]
pub(crate) struct GroupPoints {
    pub(crate) total: f64,
    pub(crate) scoring: Scoring,
}

/// One file's groups, by resolved folder.
#[derive(Debug, Default)]
pub(crate) struct DeclaredGroups {
    hidden: HashSet<PathBuf>,
    points: HashMap<PathBuf, GroupPoints>,
}

impl DeclaredGroups {
    pub(crate) fn has_points(&self) -> bool {
        !self.points.is_empty()
    }

    pub(super) fn add(&mut self, resolved: PathBuf, entry: &GroupConfig) {
        if let Some(total) = entry.points {
            self.points
                .insert(resolved.clone(), GroupPoints { total, scoring: entry.scoring.unwrap_or_default() });
        }
        if entry.hidden {
            self.hidden.insert(resolved);
        }
    }

    /// Whether `resolved`, or a folder in it, is given points.
    pub(crate) fn has_points_within(&self, resolved: &Path) -> bool {
        self.points.keys().any(|folder| folder.starts_with(resolved))
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.hidden.is_empty() && self.points.is_empty()
    }

    pub(crate) fn hides_any(&self) -> bool {
        !self.hidden.is_empty()
    }

    /// Whether `resolved` is a hidden group, or lies in one.
    pub(crate) fn hides(&self, resolved: &Path) -> bool {
        self.hides_any() && resolved.ancestors().any(|folder| self.hidden.contains(folder))
    }

    pub(crate) fn points_of(&self, resolved: &Path) -> Option<GroupPoints> {
        self.points.get(resolved).copied()
    }
}
