//! The settings that a folder inherits from the `casejudge.toml` files and folder names above it.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::config::{Config, DeclaredGroups, GroupPoints};
use super::custom_layout::CustomLayout;
use crate::error::Result;
use crate::model::{Case, CaseSpec, Diagnostic};
use crate::{files, problems};

/// The settings in effect in one folder.
///
/// Contexts are passed around in an `Arc` and copied on write, so a folder that changes nothing shares its
/// parent's.
#[derive(Clone, Default)]
pub(super) struct FolderContext {
    /// The settings for a case in this folder, before command-line flags are applied.
    pub(super) spec: CaseSpec,
    /// Whether a `casejudge.toml` has set `problem`. If so, folder names no longer choose one.
    is_problem_chosen: bool,
    /// The `[groups]` of each `casejudge.toml` above, nearest last. They are shared, because each of
    /// thousands of groups may have a separate context.
    groups: Vec<Arc<DeclaredGroups>>,
    /// The nearest folder at or above this one that has points.
    pub(super) scored: Option<ScoredFolder>,
    /// The nearest `[layout]`, which replaces pairing by the standard file names.
    pub(super) layout: Option<Arc<CustomLayout>>,
    /// Notes to show if a package is found here. They name the keys above that do not apply to packages.
    pub(super) notes_for_packages: Vec<Diagnostic>,
}

/// A folder that `[groups]` gives points to.
#[derive(Clone)]
pub(super) struct ScoredFolder {
    pub(super) path: PathBuf,
    pub(super) points: GroupPoints,
}

impl FolderContext {
    /// Builds the context of the resolved `folder`, which need not exist, by reading every `casejudge.toml`
    /// above it. `is_under_path` says which folders are at or below the PATH argument.
    pub(super) fn of(folder: &Path, is_under_path: impl Fn(&Path) -> bool) -> Result<Arc<Self>> {
        let mut context = Arc::new(Self::default());
        for above in folder.ancestors().collect::<Vec<_>>().into_iter().rev() {
            context = context.enter(above, Config::in_folder(above, None)?.as_ref(), is_under_path(above));
        }
        Ok(context)
    }

    /// Returns the context of `folder`, a direct subfolder of this context's folder. `config` is its
    /// `casejudge.toml`.
    ///
    /// A folder's name selects a built-in problem only if `is_under_path` is set, meaning that it is at or
    /// below the PATH argument. The names of the folders above PATH are incidental.
    pub(super) fn enter(
        self: &Arc<Self>,
        folder: &Path,
        config: Option<&Config>,
        is_under_path: bool,
    ) -> Arc<Self> {
        let mut context = Arc::clone(self);
        if is_under_path
            && !self.is_problem_chosen
            && let Some(problem) = folder.file_name().and_then(|name| problems::named(name.to_str()?))
        {
            Arc::make_mut(&mut context).spec.checking.problem = Some(problem);
        }
        if let Some(config) = config {
            Arc::make_mut(&mut context).apply_config(config, folder);
        }
        if context.groups.is_empty() {
            return context;
        }
        // Groups are keyed by resolved path, and this one may have been reached through a link.
        let target = files::resolve(folder);
        if !context.spec.hidden && context.hides(&target) {
            Arc::make_mut(&mut context).spec.hidden = true;
        }
        if let Some(points) = context.points_of(&target) {
            Arc::make_mut(&mut context).scored = Some(ScoredFolder { path: folder.into(), points });
        }
        context
    }

    /// Adds the settings from the folders above the target of `link`. They apply to the target's cases
    /// however those are reached.
    pub(super) fn through_link(self: &Arc<Self>, link: &Path) -> Result<Arc<Self>> {
        let (location, target) = (files::resolve_parent(link), files::resolve(link));
        let only_above_target = target.ancestors().skip(1).take_while(|above| !location.starts_with(above));
        let mut context = Arc::clone(self);
        for above in only_above_target.collect::<Vec<_>>().into_iter().rev() {
            if let Some(config) = Config::in_folder(above, None)? {
                let context = Arc::make_mut(&mut context);
                context.apply_config(&config, above);
                // A layout's patterns are relative to its file, so they cannot match the link's path.
                context.layout.clone_from(&self.layout);
            }
        }
        Ok(context)
    }

    /// Applies the `casejudge.toml` of `folder` on top of the inherited settings.
    fn apply_config(&mut self, config: &Config, folder: &Path) {
        self.spec = std::mem::take(&mut self.spec).with_layer(&config.layer());
        self.spec.validation.root_folder = Some(folder.into());
        self.is_problem_chosen |= config.sets_problem();
        if let Some(layout) = &config.layout {
            self.layout = Some(Arc::new(CustomLayout::new(Arc::clone(layout.get_ref()), folder)));
        }
        let keys = config.keys_that_packages_ignore();
        if !keys.is_empty() {
            let cause = format!(
                "a package below this folder has its own `{}`; only a file in its top folder overrides that",
                keys.join("`, `")
            );
            self.notes_for_packages.push(Diagnostic::new(&config.path, cause));
        }
        if !config.declared_groups.is_empty() {
            self.groups.push(Arc::clone(&config.declared_groups));
        }
    }

    /// Returns whether the resolved path is inside a hidden group.
    pub(super) fn hides(&self, resolved: &Path) -> bool {
        self.groups.iter().any(|groups| groups.hides(resolved))
    }

    /// Hides `case` if it takes a file from a hidden group, through a link or a declaration that copies the
    /// file.
    pub(super) fn hide_if_linked(&self, case: &mut Case) {
        if case.spec.hidden || !self.groups.iter().any(|groups| groups.hides_any()) {
            return;
        }
        let declared = case.declared.iter().flat_map(|declaration| declaration.sources());
        if case
            .files()
            .filter(|file| file.is_symlink())
            .chain(declared)
            .any(|file| self.hides(&files::resolve(file)))
        {
            Arc::make_mut(&mut case.spec).hidden = true;
        }
    }

    /// Returns whether `folder`, or any folder below it, has points.
    pub(super) fn has_points_within(&self, folder: &Path) -> bool {
        self.groups.iter().any(|groups| groups.has_points_within(&files::resolve(folder)))
    }

    fn points_of(&self, resolved: &Path) -> Option<GroupPoints> {
        self.groups.iter().rev().find_map(|groups| groups.points_of(resolved))
    }
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    fn enter(above: &Arc<FolderContext>, folder: &Path, text: &str) -> Arc<FolderContext> {
        fs::write(folder.join("casejudge.toml"), text).unwrap();
        above.enter(folder, Config::in_folder(folder, None).unwrap().as_ref(), true)
    }

    #[test]
    fn the_nearest_file_gives_the_points_and_any_file_hides() {
        let temporary = tempfile::tempdir().unwrap();
        let root = files::resolve(temporary.path());
        fs::create_dir_all(root.join("a/b")).unwrap();
        let outer = enter(&Arc::default(), &root, "groups.'a/b' = { points = 1, hidden = true }");
        let inner = enter(&outer, &root.join("a"), "groups.b.points = 2");
        assert!(inner.scored.is_none() && !inner.spec.hidden);

        let group = inner.enter(&root.join("a/b"), None, true);
        assert_eq!(group.scored.as_ref().unwrap().points.total, 2.0);
        assert!(group.spec.hidden);
        assert!(Arc::ptr_eq(&group.groups[0], &outer.groups[0]), "a file's groups are never copied");
        assert!(Arc::ptr_eq(&group.enter(&root.join("a/b/c"), None, true), &group));
    }

    #[test]
    fn a_folder_names_the_problem_until_a_file_does() {
        let problem_in = |above: &Arc<FolderContext>| {
            above
                .enter(Path::new("/a/rush-hour"), None, true)
                .spec
                .checking
                .problem
                .map(|problem| problem.name())
        };
        assert_eq!(problem_in(&Arc::default()), Some("rush-hour"));
        let folder = tempfile::tempdir().unwrap();
        assert_eq!(problem_in(&enter(&Arc::default(), folder.path(), "problem = 'none'")), None);
    }
}
