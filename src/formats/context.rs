//! What a folder inherits from the folders above it.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::config::{Config, DeclaredGroups, GroupPoints};
use super::plain::CustomLayout;
use crate::error::Result;
use crate::model::{Case, CaseSpec, Diagnostic};
use crate::{files, problems};

/// A folder that changes nothing shares the context of the one above it.
#[derive(Clone, Default)]
pub(super) struct Context {
    pub(super) spec: CaseSpec,
    /// Whether a `casejudge.toml` chose the problem, so that folder names no longer do.
    is_problem_chosen: bool,
    /// Those of each `casejudge.toml` above, the nearest last.
    /// They are shared, because each of thousands of groups has a context of its own.
    groups: Vec<Arc<DeclaredGroups>>,
    /// The nearest folder that has points.
    pub(super) scored: Option<ScoredFolder>,
    /// The nearest one, which takes the place of the usual layouts.
    pub(super) layout: Option<Arc<CustomLayout>>,
    /// What to tell the user if a package is found here: the keys above that do not reach it.
    pub(super) notes_for_packages: Vec<Diagnostic>,
}

#[derive(Clone)]
pub(super) struct ScoredFolder {
    pub(super) path: PathBuf,
    pub(super) points: GroupPoints,
}

impl Context {
    /// That of a resolved `folder`, which need not exist. `is_in_path` says which folders are at or below PATH.
    pub(super) fn of(folder: &Path, is_in_path: impl Fn(&Path) -> bool) -> Result<Arc<Self>> {
        let mut context = Arc::new(Self::default());
        for above in folder.ancestors().collect::<Vec<_>>().into_iter().rev() {
            context = context.enter(above, Config::in_folder(above, None)?.as_ref(), is_in_path(above));
        }
        Ok(context)
    }

    /// The context of `folder`, which is directly inside this one's and may have a `config`.
    ///
    /// Its name declares a built-in problem only if it `is_in_path`: at or below the PATH that the user gave.
    /// What the folders above that are called is chance.
    pub(super) fn enter(
        self: &Arc<Self>,
        folder: &Path,
        config: Option<&Config>,
        is_in_path: bool,
    ) -> Arc<Self> {
        let mut context = Arc::clone(self);
        if is_in_path
            && !self.is_problem_chosen
            && let Some(problem) = folder.file_name().and_then(|name| problems::named(name.to_str()?))
        {
            Arc::make_mut(&mut context).spec.checking.problem = Some(problem);
        }
        if let Some(config) = config {
            Arc::make_mut(&mut context).lay(config, folder);
        }
        if context.groups.is_empty() {
            return context;
        }
        // A group may be reached through a link.
        let target = files::resolve(folder);
        if !context.spec.hidden && context.hides(&target) {
            Arc::make_mut(&mut context).spec.hidden = true;
        }
        if let Some(points) = context.points_of(&target) {
            Arc::make_mut(&mut context).scored = Some(ScoredFolder { path: folder.into(), points });
        }
        context
    }

    /// Adds the settings from above the folder that `link` leads to, which hold for its cases however they are reached.
    pub(super) fn through_link(self: &Arc<Self>, link: &Path) -> Result<Arc<Self>> {
        let (location, target) = (files::location(link), files::resolve(link));
        let only_above_target = target.ancestors().skip(1).take_while(|above| !location.starts_with(above));
        let mut context = Arc::clone(self);
        for above in only_above_target.collect::<Vec<_>>().into_iter().rev() {
            if let Some(config) = Config::in_folder(above, None)? {
                let context = Arc::make_mut(&mut context);
                context.lay(&config, above);
                // A layout describes paths from its own folder, and the link's path is not one of them.
                context.layout.clone_from(&self.layout);
            }
        }
        Ok(context)
    }

    fn lay(&mut self, config: &Config, folder: &Path) {
        self.spec = std::mem::take(&mut self.spec).under(&config.layer());
        self.spec.validation.home = Some(folder.into());
        self.is_problem_chosen |= config.names_problem();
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

    pub(super) fn hides(&self, resolved: &Path) -> bool {
        self.groups.iter().any(|groups| groups.hides(resolved))
    }

    /// Hides `case` if it takes a file from a hidden group: by a link, or by a declaration that copies it.
    pub(super) fn hide_if_linked(&self, case: &mut Case) {
        if case.spec.hidden || !self.groups.iter().any(|groups| groups.hides_any()) {
            return;
        }
        let declared = case.declared.iter().flat_map(|own| own.sources());
        if case
            .files()
            .filter(|file| file.is_symlink())
            .chain(declared)
            .any(|file| self.hides(&files::resolve(file)))
        {
            Arc::make_mut(&mut case.spec).hidden = true;
        }
    }

    /// Whether `folder`, or one in it, is given points.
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

    fn enter(above: &Arc<Context>, folder: &Path, text: &str) -> Arc<Context> {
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
        let problem_in = |above: &Arc<Context>| {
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
