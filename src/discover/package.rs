//! The interface of a package reader: what it is given, what it returns, and the utilities that readers
//! share.

use std::collections::{HashMap, HashSet};
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::ids::join;
use super::settings_files;
use crate::error::{Error, IoContext, Result};
use crate::files::Content;
use crate::model::{Case, CaseSpec, Diagnostic, FindingCode, Group, Package};

/// The most cases that one file may declare.
pub(super) const MAX_CASES: usize = 100_000;
/// How many levels of folders are searched for cases.
pub(super) const MAX_FOLDER_DEPTH: usize = 64;

/// Describes how to recognise and read one package format.
pub(super) struct PackageFormat {
    /// The names of the files that mark a folder as a possible package. One is enough.
    pub(super) markers: &'static [&'static str],
    /// Decides whether a folder with a marker really is a package. Other tools use some of the same names.
    pub(super) recognises: fn(&Path) -> bool,
    /// What `recognises` looks for, worded to follow "a package also needs".
    pub(super) needs: &'static str,
    /// The folder beside the marker that contains the cases. A PATH inside it selects part of the package.
    pub(super) data_folder: &'static str,
    /// Reads a package. An error rejects this package only, and the rest of a contest is still judged.
    pub(super) read: fn(PackageSource) -> Result<LoadedPackage>,
}

impl PackageFormat {
    /// Returns whether `folder` is a package in this format.
    pub(super) fn is_format_of(&self, folder: &Path) -> bool {
        self.markers.iter().any(|marker| settings_files::exists(folder, marker)) && (self.recognises)(folder)
    }

    pub(super) fn is_marker(&self, name: &OsStr) -> bool {
        self.markers.iter().any(|marker| settings_files::name_matches(name, marker))
    }
}

pub(super) const BAD_TIME_LIMIT: &str = "the time limit is not from 1 ms to a day";
pub(super) const NO_VALIDATOR: &str = "the package has no input validator";
pub(super) const NO_REFERENCE: &str = "the package has no accepted submission";

/// The input of a package reader.
pub(super) struct PackageSource<'a> {
    /// The package's folder, as the user would write it.
    pub(super) folder: &'a Path,
    /// The prefix of the package's case ids and group names. It is empty if the package itself is the PATH.
    pub(super) scope: &'a str,
    /// The inherited settings, which the reader extends with the package's settings.
    pub(super) base: CaseSpec,
    /// The reader must pass the spec of every case through this last.
    pub(super) apply_overrides: ApplyOverrides<'a>,
}

/// A function that applies `casejudge.toml` and the flags on top of a package's settings.
pub(super) type ApplyOverrides<'a> = &'a dyn Fn(CaseSpec) -> Arc<CaseSpec>;

/// The output of a package reader. Its cases are in judging order, and its root group comes first.
pub(super) struct LoadedPackage {
    pub(super) package: Package,
    pub(super) cases: Vec<Case>,
    /// The ids of the cases that contestants can see. All other cases are secret.
    pub(super) samples: HashSet<Arc<str>>,
    /// For each case that a group includes from another group, the path of the original input, by case id.
    pub(super) included: HashMap<Arc<str>, PathBuf>,
    pub(super) groups: GroupList,
    pub(super) notes: Vec<Diagnostic>,
    /// The parts of the package that cannot be judged. The rest is judged, but the run cannot pass.
    pub(super) errors: Vec<Diagnostic>,
}

impl LoadedPackage {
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

    /// Records that the package has no part of some kind, for `validate` to report. `wanted` is the path at
    /// which the format expects it.
    pub(super) fn record_missing(&mut self, wanted: &str, cause: &str) {
        let diagnostic = Diagnostic::new(&self.package.path.join(wanted), cause);
        self.package.format_departures.push(diagnostic.with_code(FindingCode::Incomplete));
    }

    /// Prefixes the name of a case or group with the package's scope.
    pub(super) fn full_name(&self, name: &str) -> String {
        join(&self.package.scope, name)
    }

    /// Creates a group in which each case is worth one point. Both names are relative to the package, whose
    /// root group is "".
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

/// A list of groups in insertion order, indexed by full name.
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

    /// Returns the group with the same name as `group`, adding `group` if there is none.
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

/// How much of a file is searched for tags.
const TAG_SEARCH_BYTES: usize = 4 << 20;

/// Finds tags in a solution's comments, such as `@EXPECTED_RESULTS@:`. For each line that contains `mark` in
/// any letter case, it returns the line number and the rest of the line.
pub(super) fn find_tags(path: &Path, mark: &str) -> Result<Vec<(u64, String)>> {
    let start = Content::open(path)?.head(TAG_SEARCH_BYTES).cannot("read", path)?;
    Ok(tags_in_text(&String::from_utf8_lossy(&start), mark))
}

fn tags_in_text(text: &str, mark: &str) -> Vec<(u64, String)> {
    let mark = mark.to_ascii_lowercase();
    let mut tags = Vec::new();
    for (number, line) in (1..).zip(text.lines()).filter(|(_, line)| line.contains('@')) {
        if let Some(start) = line.to_ascii_lowercase().find(&mark) {
            let rest = line[start + mark.len()..].trim();
            tags.push((number, rest.strip_suffix("*/").unwrap_or(rest).trim_end().into()));
        }
    }
    tags
}

/// Turns the error from reading the package, archive or list at `path` into a diagnostic with the same text.
pub(super) fn unreadable(path: &Path, error: &Error) -> Diagnostic {
    Diagnostic { text: error.to_string(), ..Diagnostic::new(path, "") }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn groups_keep_their_order_and_are_found_by_full_name() {
        let mut loaded = LoadedPackage::new(Path::new("p"), "contest/a");
        for name in ["", "z", "b", "z"] {
            let group = loaded.new_group("", name);
            loaded.groups.get_or_push(group).cases += 1;
        }
        assert!(loaded.groups.contains("contest/a/b"));
        assert!(loaded.groups.get_mut("b").is_none());
        let groups = loaded.groups.into_vec();
        let listed: Vec<_> = groups.iter().map(|group| (&*group.name, &*group.parent, group.cases)).collect();
        assert_eq!(
            listed,
            [("contest/a", "", 1), ("contest/a/z", "contest/a", 2), ("contest/a/b", "contest/a", 1)]
        );
    }

    #[test]
    fn a_tag_runs_to_the_end_of_its_line_or_comment() {
        let text = "é // @Tag: a, b\r\nnone\n/* @TAG: st-* */";
        assert_eq!(tags_in_text(text, "@tag:"), [(1, "a, b".into()), (3, "st-*".into())]);
    }
}
