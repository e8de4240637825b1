//! Finds the folder of a solution that a suite's files belong in.
//!
//! Students wrap their work in folders, keep old copies of it and rename it. The suite goes into the folder that has
//! the most of the files that it wants. Any other copy of those files is a further placement, and the tests then show
//! whether the choice matters.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use super::TeachersFiles;
use crate::files::{name_of, name_text};
use crate::model::{Framework, TestRunner};
use crate::resolve::entry::Entry;
use crate::resolve::languages::{Languages, Syntax};
use crate::resolve::plan::{self, is_named_as_test};
use crate::resolve::scan::code;
use crate::resolve::tree::{SourceTree, parent, prefer};
use crate::resolve::{BuildError, MOST_CANDIDATES};

/// One way to give a solution's files to a suite.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Placement {
    /// The solution's folder that stands for the top of the suite.
    pub(crate) anchor: PathBuf,
    /// The solution's files that the suite wants, each with the path at which it wants it.
    pub(crate) found: Vec<(PathBuf, PathBuf)>,
    /// Whether another placement fits better.
    pub(crate) is_fallback: bool,
}

impl Placement {
    /// Moves the files to their places, and returns the paths of those that were found, from the anchor.
    pub(super) fn apply(&self, tree: &mut SourceTree) -> Vec<PathBuf> {
        for (path, place) in self.found.iter().filter(|(path, place)| path != place) {
            let folders = parent(place).ancestors().filter(|folder| *folder != Path::new(""));
            tree.folders.extend(folders.map(PathBuf::from));
            tree.rename(path, place.clone());
        }
        self.found
            .iter()
            .filter_map(|(_, place)| Some(place.strip_prefix(&self.anchor).ok()?.into()))
            .collect()
    }

    /// Names the placement by the solution's files that it uses.
    pub(crate) fn name(&self) -> String {
        crate::units::list_first_few(self.found.iter().map(|(path, _)| name_text(path)), 3)
    }

    fn uses(&self, path: &Path) -> bool {
        self.found.iter().any(|(own, _)| own == path)
    }
}

impl TeachersFiles {
    /// Lists the placements of the suite in a solution. There is at least one, and the first fits best.
    pub(crate) fn placements(
        &self,
        tree: &SourceTree,
        entry: Option<Entry>,
        languages: &Languages,
    ) -> Result<Vec<Placement>, BuildError> {
        let mut all = self.placements_by_path(tree);
        prefer(&mut all, |one| {
            entry.is_some_and(|entry| one.found.iter().any(|(path, _)| entry.covers(path)))
        });
        let copies = |one: &Placement| self.copies_in(tree, &one.anchor);
        all.sort_by_cached_key(|one| {
            (Reverse(one.found.len()), one.anchor.iter().count(), Reverse(copies(one)))
        });

        let mut placements: Vec<Placement> = Vec::new();
        for one in all {
            if !placements.iter().any(|better| one.found.iter().all(|(path, _)| better.uses(path))) {
                let fits_better = |other: &Placement| {
                    other.found.len() > one.found.len()
                        || one.anchor.starts_with(&other.anchor)
                        || copies(other) > copies(&one)
                };
                placements.push(Placement { is_fallback: placements.iter().any(fits_better), ..one });
            }
        }
        if placements.is_empty() {
            placements = self.placements_by_name(tree, entry, languages)?;
        } else if self.runner != TestRunner::Framework(Framework::Junit) {
            placements.extend(self.other_versions(tree, &placements[0], languages));
        }
        // A linter has no tests that could show which copy is meant, so it sees all that fit equally well.
        if self.runner.is_one_test() {
            let mut best = placements.remove(0);
            for other in placements.drain(..).filter(|other| !other.is_fallback) {
                while !other.anchor.starts_with(&best.anchor) {
                    best.anchor.pop();
                }
            }
            placements.push(best);
        }
        if placements.len() > MOST_CANDIDATES {
            return Err(BuildError::too_many_candidates());
        }
        Ok(placements)
    }

    /// Lists a placement for each folder that has some of the wanted files at their exact paths.
    fn placements_by_path(&self, tree: &SourceTree) -> Vec<Placement> {
        let mut by_anchor: BTreeMap<&Path, BTreeSet<&Path>> = BTreeMap::new();
        for path in tree.own_paths() {
            for mut anchor in path.ancestors().skip(1) {
                if !path.strip_prefix(anchor).is_ok_and(|within| self.wanted.contains(within)) {
                    continue;
                }
                // Java's packages start below the top of a project.
                while self.runner == TestRunner::Framework(Framework::Junit)
                    && ["src", "src/main", "src/main/java"].iter().any(|root| anchor.ends_with(root))
                {
                    anchor = parent(anchor);
                }
                by_anchor.entry(anchor).or_default().insert(path);
            }
        }
        let placement = |(anchor, paths): (&Path, BTreeSet<&Path>)| Placement {
            anchor: anchor.into(),
            found: paths.into_iter().map(|path| (path.into(), path.into())).collect(),
            is_fallback: false,
        };
        by_anchor.into_iter().map(placement).collect()
    }

    /// Lists the placements for a solution that has no file where the suite wants one. Its files are then moved
    /// there if they have such names, as after an upload that lost their folders, or if there is only one.
    fn placements_by_name(
        &self,
        tree: &SourceTree,
        entry: Option<Entry>,
        languages: &Languages,
    ) -> Result<Vec<Placement>, BuildError> {
        let is_own = |path: &&Path| {
            languages.is_code(path)
                && self.tree().paths().all(|teachers| teachers.file_name() != path.file_name())
        };
        let mut own: Vec<&Path> = tree.own_paths().filter(is_own).collect();
        if let Some(entry) = entry {
            let matches = entry.matches(tree, &own);
            let is_meant =
                |path: &&Path| matches.named.iter().chain(&matches.similar).any(|meant| meant == path);
            if !entry.others.is_empty() && !own.iter().any(is_meant) {
                return Err(plan::missing_entry(tree, entry, Vec::new()));
            }
            prefer(&mut own, is_meant);
        }
        prefer(&mut own, |path| !is_named_as_test(path));

        let mut by_anchor: BTreeMap<&Path, Vec<(PathBuf, PathBuf)>> = BTreeMap::new();
        for &path in own.iter().filter(|path| Syntax::of(path) != Syntax::Java) {
            let is_called = |place: &&PathBuf| {
                let name = name_of(place);
                let entry = Entry { name: &name, others: &[], languages };
                entry.is_called(&name, path) || (self.needed.contains(*place) && entry.is_part_of_name(path))
            };
            let alike =
                Vec::from_iter(self.needed.iter().filter(|place| place.extension() == path.extension()));
            let only = alike.first().copied().filter(|_| own.len() == 1 && alike.len() == 1);
            let named = self.wanted.iter().filter(is_called).min_by_key(|place| place.iter().count());
            if let Some(place) = named.or(only) {
                by_anchor.entry(parent(path)).or_default().push((path.into(), parent(path).join(place)));
            }
        }
        let mut placements = Vec::new();
        for (anchor, all) in by_anchor {
            // Two files that could have one name are two versions.
            let mut first = Placement { anchor: anchor.into(), ..Placement::default() };
            let mut versions = Vec::new();
            for (path, place) in all {
                match first.found.iter().position(|(_, taken)| *taken == place) {
                    Some(index) => versions.push((index, path)),
                    None => first.found.push((path, place)),
                }
            }
            placements.push(first.clone());
            placements.extend(versions.into_iter().map(|(index, path)| with_version(&first, index, path)));
        }
        if placements.is_empty() {
            placements.push(Placement { anchor: self.unwrapped_top(tree), ..Placement::default() });
        }
        Ok(placements)
    }

    /// Lists a fallback for each file that may be a later version of one in `best`, such as `calc_final.py`.
    fn other_versions(&self, tree: &SourceTree, best: &Placement, languages: &Languages) -> Vec<Placement> {
        let mut versions = Vec::new();
        for (index, (path, _)) in best.found.iter().enumerate() {
            let name = name_of(path);
            let entry = Entry { name: &name, others: &[], languages };
            let uses = |from: &Path, to: &Path| tree.imports(from).iter().any(|used| to.ends_with(used));
            let is_version = |other: &&Path| {
                parent(other) == parent(path)
                    && !best.uses(other)
                    && entry.is_part_of_name(other)
                    && !(is_named_as_test(other) || uses(path, other) || uses(other, path))
            };
            let others =
                tree.own_paths().filter(is_version).map(|other| with_version(best, index, other.into()));
            versions.extend(others.map(|version| Placement { is_fallback: true, ..version }));
        }
        versions
    }

    /// Counts the suite's own files that the solution has in `folder`, as it does if they came with the starter code.
    fn copies_in(&self, tree: &SourceTree, folder: &Path) -> usize {
        self.tree().paths().filter(|path| tree.has(folder.join(path))).count()
    }

    /// Returns the solution's folder that has the most of the suite's own files. Failing that, it is the top, without
    /// any folders that only wrap the rest and that the suite does not mention.
    fn unwrapped_top(&self, tree: &SourceTree) -> PathBuf {
        let copies = |folder: &&PathBuf| self.copies_in(tree, folder);
        let top = PathBuf::new();
        let folders = [&top].into_iter().chain(&tree.folders);
        if let Some(best) =
            folders.min_by_key(|folder| Reverse(copies(folder))).filter(|best| copies(best) > 0)
        {
            return best.clone();
        }
        let text = self.describe().text;
        let first = tree.paths().next().unwrap_or(&top);
        let wraps = |folder: &&Path| {
            tree.paths().all(|path| path.starts_with(folder))
                && !folder.iter().any(|name| code::has_word(&text, &name_text(name)))
        };
        first.ancestors().skip(1).find(wraps).unwrap_or(&top).into()
    }
}

/// Returns `placement` with `path` in place of the file that it has at `index`.
fn with_version(placement: &Placement, index: usize, path: PathBuf) -> Placement {
    let mut version = placement.clone();
    version.found[index].0 = path;
    version
}
