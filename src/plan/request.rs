//! What the user asked to have judged. The command line and the library both describe a run with a [`Request`].

use std::collections::{BTreeSet, HashSet};
use std::path::PathBuf;

use globset::Glob;

use crate::discover::selection::ShardChoice;
use crate::error::{IoContext, Result};
use crate::files;
use crate::model::{AllowedVerdicts, Fingerprint, SettingsLayer};

/// The cases to judge, the solutions to judge on them, and how.
///
/// If it names no solution of any kind, the built-in solvers and each package's own submissions are judged.
#[derive(Clone, Debug, Default)]
pub(crate) struct Request {
    /// Where to look for cases.
    pub(crate) paths: Vec<PathBuf>,
    /// Settings that override whatever the cases' own files say.
    pub(crate) flags: SettingsLayer,
    /// Globs for the ids of the cases to judge. If it is empty, all are judged.
    pub(crate) filter: Vec<Glob>,
    pub(crate) shard: Option<ShardChoice>,
    /// A report whose times are used to give the shards equal loads.
    pub(crate) balance_by: Option<PathBuf>,

    /// Solutions that are source files, executables, project folders or archives.
    pub(crate) programs: Vec<PathBuf>,
    /// Folders or zip files that hold a submission for each student.
    pub(crate) classes: Vec<PathBuf>,
    /// Solutions that are command lines.
    pub(crate) commands: Vec<String>,
    /// Solutions that are folders of outputs.
    pub(crate) outputs: Vec<PathBuf>,
    /// The file, class or target from which a project folder starts.
    pub(crate) entry: Option<String>,
    /// Expected verdicts, each with a glob for the names of the solutions that it applies to.
    pub(crate) expect: Vec<(String, AllowedVerdicts)>,
    /// Globs for the solutions to judge. If it is empty, all are judged.
    pub(crate) only: Vec<String>,

    /// Whether only what failed in the report folder's last run is judged.
    pub(crate) only_failed: bool,
    /// Whether every case after the first new failure is skipped.
    pub(crate) fail_fast: bool,
    /// Whether a solution skips the cases that can no longer change its grade.
    pub(crate) lazy: bool,
    /// How often each case is run, if more than once.
    pub(crate) repeat: Option<u32>,
    /// The percentage by which a case may be slower than before. If this is not set, a slowdown fails nothing.
    pub(crate) allowed_slowdown: Option<f64>,
    /// The program whose speed the solution is compared with.
    pub(crate) baseline_solution: Option<BaselineSolution>,

    pub(crate) allow_read: Vec<PathBuf>,
    /// Whether a class or hidden cases may be judged although this system cannot keep solutions from reading files.
    pub(crate) accepts_weak_isolation: bool,
    /// Whether the report shows hidden cases in full.
    pub(crate) show_hidden: bool,
    /// The paths of reports and baselines, which solutions may not read.
    pub(crate) reports: Vec<PathBuf>,
}

/// The older version of a solution, for comparing speed.
#[derive(Clone, Debug)]
pub(crate) enum BaselineSolution {
    Path(PathBuf),
    Command(String),
}

impl Request {
    /// Whether the user named any solution that is a program.
    pub(crate) fn names_programs(&self) -> bool {
        !(self.programs.is_empty() && self.classes.is_empty() && self.commands.is_empty())
    }

    /// Whether the user named any solution at all.
    pub(crate) fn names_solutions(&self) -> bool {
        self.names_programs() || !self.outputs.is_empty()
    }

    /// Whether the solutions are students' submissions.
    pub(crate) fn is_class(&self) -> bool {
        !self.classes.is_empty()
    }

    /// Whether only some students of a class are judged, and the report is to keep the others' grades.
    pub(crate) fn is_regrade(&self) -> bool {
        self.is_class() && !self.only.is_empty()
    }

    /// A hash of the paths of the cases, relative to the current folder, which is the same in every checkout.
    pub(crate) fn hash_of_case_paths(&self) -> Fingerprint {
        let name = |path: &PathBuf| files::name_text(files::relative_to_current_dir(&files::resolve(path)));
        let mut names: Vec<String> = self.paths.iter().map(name).collect();
        names.sort_unstable();
        Fingerprint::of(names.join("\0").as_bytes())
    }

    /// Every path of cases, solutions and allowed files that the user named.
    pub(crate) fn named_paths(&self) -> Vec<PathBuf> {
        let mut paths =
            [&self.paths[..], &self.programs, &self.classes, &self.outputs, &self.allow_read].concat();
        paths.extend(self.baseline_solution_path().cloned());
        paths
    }

    /// The paths that the search for cases must skip, because they hold solutions or the overlay.
    pub(crate) fn paths_to_skip(&self) -> Result<Vec<PathBuf>> {
        let mut paths = [&self.programs[..], &self.outputs, &self.classes].concat();
        for folder in self.classes.iter().filter(|path| path.is_dir()) {
            paths.extend(files::visible_entries(folder)?);
        }
        paths.extend(self.flags.tool_settings.overlay.clone());
        paths.extend(self.baseline_solution_path().cloned());
        Ok(paths)
    }

    pub(super) fn baseline_solution_path(&self) -> Option<&PathBuf> {
        match &self.baseline_solution {
            Some(BaselineSolution::Path(path)) => Some(path),
            _ => None,
        }
    }

    /// Refuses a path that does not exist, before any slow work starts.
    pub(super) fn check_paths(&self) -> Result<()> {
        for path in &self.classes {
            path.metadata().cannot("list", path)?;
        }
        for folder in self.outputs.iter().chain(&self.flags.tool_settings.overlay) {
            std::fs::read_dir(folder).cannot("list", folder)?;
        }
        for path in &self.programs {
            path.symlink_metadata().cannot("read the solution", path)?;
        }
        if let Some(path) = self.baseline_solution_path() {
            path.symlink_metadata().cannot("read the baseline solution", path)?;
        }
        for path in &self.allow_read {
            path.metadata().cannot("allow reading", path)?;
        }
        Ok(())
    }

    /// Keeps one of each solution that was named more than once.
    pub(super) fn drop_repeated_solutions(&mut self) {
        let mut seen = HashSet::new();
        self.programs.retain(|path| seen.insert(files::resolve_parent(path)));
        self.outputs.retain(|path| seen.insert(files::resolve_parent(path)));
        let commands: BTreeSet<String> = self.commands.drain(..).collect();
        self.commands.extend(commands);
    }
}
