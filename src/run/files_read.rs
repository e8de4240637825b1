//! Collects the files that a whole run depended on, for `watch` to wait on and for a regrade to check.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use crate::build::Builder;
use crate::context::Context;
use crate::exec::ReadLog;
use crate::files;
use crate::identity;
use crate::model::Case;
use crate::plan::Plan;

/// Where the system keeps its own programs, libraries and settings.
const SYSTEM_FOLDERS: [&str; 8] = ["/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/etc", "/nix"];

/// The files that a run depended on, leaving out the cache and unpacked archives.
pub(super) struct FilesRead {
    /// The user's files that the programs were built from, or are known to have read.
    pub(super) sources: Vec<PathBuf>,
    /// Every path that a build or a program is known to have read or looked for. Some do not exist.
    pub(super) all: Vec<PathBuf>,
    /// For a class, the result of [`hashes_for_regrade`].
    pub(super) jury_file_hashes: Option<BTreeMap<String, String>>,
}

impl FilesRead {
    /// `reads` is what the programs read, if that was recorded. `began` is when the run started to judge.
    pub(super) fn collect(
        context: &Context,
        plan: &Plan,
        reads: Option<&ReadLog>,
        began: SystemTime,
    ) -> Self {
        let builder = &context.builder;
        // A checker that needs no build may have read files although the cache has not been opened yet.
        let cache = if reads.is_some() { builder.cache().ok() } else { builder.cache_if_open() };
        let mut all = Vec::new();
        if let Some(cache) = cache {
            reads.inspect(|reads| cache.add_reads(reads));
            all.extend(cache.paths_read());
            all.retain(|path| !path.starts_with(cache.folder()) && !plan.is_temporary(path));
        }

        let mut sources = builder.users_files();
        let mut jury_file_hashes = None;
        if let Some(reads) = reads {
            let users_paths = users_paths(&all, builder);
            if plan.request.is_class() && (reads.is_complete() || context.sandbox.pool.can_record_reads()) {
                jury_file_hashes = Some(hashes_for_regrade(plan, &users_paths, began));
            }
            sources.extend(users_paths.into_iter().filter(|path| path.is_file()));
        }
        sources.retain(|path| !plan.is_temporary(path));
        all.extend(builder.paths_sought());
        Self { sources, all, jury_file_hashes }
    }
}

/// Those of `paths` that belong to neither the system nor an installed language.
fn users_paths(paths: &[PathBuf], builder: &Builder) -> BTreeSet<PathBuf> {
    // A tool in `~/bin` makes the whole home folder look like its installation.
    let working_folders = [std::env::home_dir(), std::env::current_dir().ok()];
    let is_not_the_users =
        |folder: &PathBuf| !working_folders.iter().flatten().any(|other| other.starts_with(folder));
    let mut foreign: Vec<PathBuf> = builder.installations().into_iter().filter(is_not_the_users).collect();
    foreign.extend(SYSTEM_FOLDERS.map(PathBuf::from).into_iter().filter(is_not_the_users));
    // Shells look for commands along PATH, and Python for its library in each folder above its own.
    let search_path: Vec<PathBuf> =
        std::env::split_paths(&std::env::var_os("PATH").unwrap_or_default()).collect();
    let libraries: Vec<PathBuf> =
        foreign.iter().flat_map(|folder| folder.ancestors()).map(|above| above.join("lib")).collect();
    let is_users = |path: &&PathBuf| {
        let is_usual_search = search_path.iter().any(|folder| folder == files::folder_of(path))
            || libraries.iter().any(|folder| folder == *path || folder == files::folder_of(path));
        (!is_usual_search || path.exists()) && !foreign.iter().any(|folder| path.starts_with(folder))
    };
    paths.iter().filter(is_users).cloned().collect()
}

/// A hash of each of the user's files that a class's grades depend on, besides the cases and the submissions.
///
/// These are mostly files that checkers and interactors open by themselves.
fn hashes_for_regrade(
    plan: &Plan,
    users_paths: &BTreeSet<PathBuf>,
    began: SystemTime,
) -> BTreeMap<String, String> {
    let spellings = |path: &Path| [std::path::absolute(path).unwrap_or_default(), files::resolve(path)];
    let request = &plan.request;
    // These change from one run of a class to the next, and so do the listings of the folders above them.
    let changing: Vec<PathBuf> = request
        .classes
        .iter()
        .chain(&request.programs)
        .chain(&request.reports)
        .flat_map(|path| spellings(path))
        .collect();
    let cases: BTreeSet<PathBuf> = plan
        .suite
        .cases
        .iter()
        .flat_map(Case::files)
        .filter_map(|path| std::path::absolute(path).ok())
        .collect();
    let scratch = files::resolve(&std::env::temp_dir());
    let is_relevant = |path: &&PathBuf| {
        let is_changing = changing.iter().any(|other| path.starts_with(other) || other.starts_with(path));
        !is_changing && **path != scratch && !cases.contains(*path)
    };
    identity::hash_files(users_paths.iter().filter(is_relevant).map(PathBuf::as_path), began)
}
