//! What the reader of a package format is given, and what it gives back.

use std::collections::{HashMap, HashSet};
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::{join, settings_files};
use crate::error::Result;
use crate::model::{Case, CaseSpec, Code, Diagnostic, Group, Package};

pub(super) struct PackageFormat {
    /// Any of these files makes a folder a package.
    pub(super) markers: &'static [&'static str],
    /// Whether a folder with a marker is one indeed. Some markers' names have other uses too.
    pub(super) recognises: fn(&Path) -> bool,
    /// What `recognises` looks for, in words.
    pub(super) needs: &'static str,
    /// The folder beside the marker that holds the cases. A path inside it selects part of the package.
    pub(super) data_folder: &'static str,
    pub(super) read: fn(PackageSource) -> Result<ReadPackage>,
}

impl PackageFormat {
    pub(super) fn is_format_of(&self, folder: &Path) -> bool {
        self.markers.iter().any(|marker| settings_files::exists(folder, marker)) && (self.recognises)(folder)
    }

    pub(super) fn is_marker(&self, name: &OsStr) -> bool {
        self.markers.iter().any(|marker| settings_files::is_called(name, marker))
    }
}

pub(super) const NO_VALIDATOR: &str = "the package has no input validator";
pub(super) const NO_REFERENCE: &str = "the package has no accepted submission";

/// A package to read.
pub(super) struct PackageSource<'a> {
    /// As the user would write it.
    pub(super) folder: &'a Path,
    /// What its case ids and group names start with.
    pub(super) scope: &'a str,
    /// What the package's own settings are laid over.
    pub(super) base: CaseSpec,
    pub(super) finish: Finish<'a>,
}

/// Lays `casejudge.toml` and the flags over a package's own settings.
pub(super) type Finish<'a> = &'a dyn Fn(CaseSpec) -> Arc<CaseSpec>;

/// What a reader yields. Its cases are in order, and its root group comes first.
pub(super) struct ReadPackage {
    pub(super) package: Package,
    pub(super) cases: Vec<Case>,
    /// The ids of the cases that contestants are shown. All others are secret.
    pub(super) samples: HashSet<Arc<str>>,
    /// The place of the original input of each case that one group includes from another, by the case's id.
    pub(super) included: HashMap<Arc<str>, PathBuf>,
    pub(super) groups: GroupList,
    pub(super) notes: Vec<Diagnostic>,
    /// What it declares and cannot be judged. The rest is, but the run does not pass.
    pub(super) errors: Vec<Diagnostic>,
}

impl ReadPackage {
    pub(super) fn new(path: &Path, scope: &str) -> Self {
        Self {
            package: Package::new(path, scope),
            cases: Vec::new(),
            samples: HashSet::new(),
            included: HashMap::new(),
            groups: GroupList::default(),
            notes: Vec::new(),
            errors: Vec::new(),
        }
    }

    /// Notes those of `names` that the package has.
    pub(super) fn leave_aside(&mut self, names: &[&'static str]) {
        let present = names.iter().filter(|name| self.package.path.join(name).exists());
        self.package.left_aside.extend(present);
    }

    /// `wanted` is where the format would have the missing part.
    pub(super) fn note_lack(&mut self, wanted: &str, cause: &str) {
        let remark = Diagnostic::new(&self.package.path.join(wanted), cause);
        self.package.lacks.push(remark.with_code(Code::Incomplete));
    }

    /// What the suite calls a case or group of this package.
    pub(super) fn full_name(&self, name: &str) -> String {
        join(&self.package.scope, name)
    }

    /// A group in which each case counts for one. The names are within the package, whose root is "".
    pub(super) fn new_group(&self, parent: &str, name: &str) -> Group {
        let parent = if name.is_empty() { String::new() } else { self.full_name(parent) };
        Group {
            name: self.full_name(name).into(),
            parent: parent.into(),
            case_points: 1.0,
            ..Group::default()
        }
    }
}

/// Groups in the order in which they were added, which can be found by their full names without a search.
#[derive(Default)]
pub(super) struct GroupList {
    groups: Vec<Group>,
    positions: HashMap<Arc<str>, usize>,
}

impl GroupList {
    pub(super) fn push(&mut self, group: Group) {
        self.positions.entry(Arc::clone(&group.name)).or_insert(self.groups.len());
        self.groups.push(group);
    }

    pub(super) fn contains(&self, name: &str) -> bool {
        self.positions.contains_key(name)
    }

    pub(super) fn get_mut(&mut self, name: &str) -> Option<&mut Group> {
        let position = *self.positions.get(name)?;
        Some(&mut self.groups[position])
    }

    /// The group that has the name of `group`, which is added if there is none.
    pub(super) fn get_or_push(&mut self, group: Group) -> &mut Group {
        let position = *self.positions.entry(Arc::clone(&group.name)).or_insert(self.groups.len());
        if position == self.groups.len() {
            self.groups.push(group);
        }
        &mut self.groups[position]
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = &Group> {
        self.groups.iter()
    }

    pub(super) fn into_vec(self) -> Vec<Group> {
        self.groups
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn groups_keep_their_order_and_are_found_by_full_name() {
        let mut read = ReadPackage::new(Path::new("p"), "contest/a");
        for name in ["", "z", "b", "z"] {
            let group = read.new_group("", name);
            read.groups.get_or_push(group).cases += 1;
        }
        assert!(read.groups.contains("contest/a/b"));
        assert!(read.groups.get_mut("b").is_none());
        let groups = read.groups.into_vec();
        let listed: Vec<_> = groups.iter().map(|group| (&*group.name, &*group.parent, group.cases)).collect();
        assert_eq!(
            listed,
            [("contest/a", "", 1), ("contest/a/z", "contest/a", 2), ("contest/a/b", "contest/a", 1)]
        );
    }
}
