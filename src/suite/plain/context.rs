//! What a folder inherits from the folders above it.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::super::Settings;
use super::super::config::{Config, GroupConfig};
use crate::{files, problems};

#[derive(Clone, Default)]
pub(in super::super) struct Context {
    pub(in super::super) settings: Settings,
    /// Whether a `casejudge.toml` chose the problem, so that folder names no longer do.
    is_problem_set: bool,
    /// The groups of every `casejudge.toml` above, by resolved folder.
    groups: Vec<(PathBuf, GroupConfig)>,
    /// The nearest folder that has points.
    pub(super) scored: Option<(PathBuf, GroupConfig)>,
}

impl Context {
    /// The context of `folder`, which is directly inside this one's and may have a `config`.
    pub(in super::super) fn enter(self: &Arc<Self>, folder: &Path, config: Option<&Config>) -> Arc<Self> {
        let mut context = Arc::clone(self);
        if let Some(problem) = folder
            .file_name()
            .and_then(|name| problems::named(name.to_str()?))
            .filter(|_| !self.is_problem_set)
        {
            Arc::make_mut(&mut context).settings.problem = Some(problem);
        }
        if let Some(config) = config {
            let own = Arc::make_mut(&mut context);
            own.settings = config.apply(std::mem::take(&mut own.settings));
            own.settings.home = Some(folder.into());
            own.is_problem_set |= config.names_problem();
            own.groups.extend(config.group_folders.iter().cloned());
        }
        if context.groups.is_empty() {
            return context;
        }
        // A group may be reached through a link.
        let target = files::resolve(folder);
        if context.hides(&target) && !context.settings.hidden {
            Arc::make_mut(&mut context).settings.hidden = true;
        }
        if let Some((_, group)) =
            context.groups.iter().rfind(|(path, group)| *path == target && group.points.is_some()).cloned()
        {
            Arc::make_mut(&mut context).scored = Some((folder.into(), group));
        }
        context
    }

    pub(in super::super) fn hides(&self, resolved: &Path) -> bool {
        self.groups.iter().any(|(folder, group)| group.hidden && resolved.starts_with(folder))
    }
}
