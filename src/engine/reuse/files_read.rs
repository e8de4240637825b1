//! The files that a whole run depended on: for `watch` to wait on, and for a regrade to check.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use crate::build::Builder;
use crate::engine::event::RunSummary;
use crate::engine::{Judge, Plan};
use crate::files;
use crate::model::Case;
use crate::store::{self, FileHashes};

/// Where the system keeps its own programs, libraries and settings.
const SYSTEM_FOLDERS: [&str; 8] = ["/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/etc", "/nix"];
/// In place of a hash, for a path at which there is nothing to read.
const ABSENT: &str = "absent";
/// In place of a hash, for a file that changed during the run. It matches no later state.
const CHANGED: &str = "changed";

/// Fills in the files that a run depended on. `began` is when it started to judge.
pub(in crate::engine) fn describe(
    plan: &Plan,
    judge: &Judge,
    builder: &Builder,
    began: SystemTime,
    closing: &mut RunSummary,
) {
    closing.sources = builder.users_files();
    closing.files_read = all(judge, builder);
    closing.files_read.retain(|path| !plan.is_temporary(path));
    if judge.reuse.is_some() || judge.notes_helpers_reads {
        let users_paths = of_users(&closing.files_read, builder);
        if !plan.request.classes.is_empty() {
            closing.helper_files = of_helpers(plan, judge, &users_paths, began);
        }
        closing.sources.extend(users_paths.into_iter().filter(|path| path.is_file()));
    }
    closing.sources.retain(|path| !plan.is_temporary(path));
    closing.files_read.extend(builder.paths_sought());
}

/// Every path outside the cache that the run's builds and programs depended on. Some do not exist.
fn all(judge: &Judge, builder: &Builder) -> Vec<PathBuf> {
    // A checker that runs in place needs no build, so its reads may be the first use of the cache.
    let cache = if judge.notes_helpers_reads { builder.cache().ok() } else { builder.cache_if_open() };
    let Some(cache) = cache else { return Vec::new() };
    cache.note_reads(&judge.reads);
    cache.paths_read().into_iter().filter(|path| !path.starts_with(cache.folder())).collect()
}

/// Those of `paths` that belong to neither the system nor an installed language.
fn of_users(paths: &[PathBuf], builder: &Builder) -> BTreeSet<PathBuf> {
    // A tool in `~/bin` makes the whole home folder look like its installation.
    let working_folders = [std::env::home_dir(), std::env::current_dir().ok()];
    let is_only_a_tools =
        |folder: &PathBuf| !working_folders.iter().flatten().any(|own| own.starts_with(folder));
    let mut foreign: Vec<PathBuf> = builder.installations().into_iter().filter(is_only_a_tools).collect();
    foreign.extend(SYSTEM_FOLDERS.map(PathBuf::from).into_iter().filter(is_only_a_tools));
    // Shells look for commands along PATH, and Python for its library in each folder above its own.
    let search_path: Vec<PathBuf> =
        std::env::split_paths(&std::env::var_os("PATH").unwrap_or_default()).collect();
    let libraries: Vec<PathBuf> =
        foreign.iter().flat_map(|folder| folder.ancestors()).map(|above| above.join("lib")).collect();
    let is_users = |path: &&PathBuf| {
        let is_routine_search = search_path.iter().any(|folder| folder == files::folder_of(path))
            || libraries.iter().any(|folder| folder == *path || folder == files::folder_of(path));
        (!is_routine_search || path.exists()) && !foreign.iter().any(|folder| path.starts_with(folder))
    };
    paths.iter().filter(is_users).cloned().collect()
}

/// The users' files that a class's grades rest on besides the cases and the hand-ins, each with a hash.
///
/// These are mostly what checkers and interactors read by themselves. It is `None` if one of them ran where reads
/// cannot be noted.
fn of_helpers(
    plan: &Plan,
    judge: &Judge,
    users_paths: &BTreeSet<PathBuf>,
    began: SystemTime,
) -> Option<BTreeMap<String, String>> {
    if !judge.reads.is_complete() && !judge.sandbox.pool.can_note_reads() {
        return None;
    }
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
    let hashes = FileHashes::default();
    let mut found = BTreeMap::new();
    for path in users_paths {
        let is_changing = changing.iter().any(|own| path.starts_with(own) || own.starts_with(path));
        if is_changing || *path == scratch || cases.contains(path) {
            continue;
        }
        let has_changed = path.metadata().is_ok_and(|file| !FileHashes::is_unchanged_since(&file, began));
        found.insert(
            files::name_text(path),
            if has_changed { CHANGED.into() } else { hash_of(path, &hashes) },
        );
    }
    Some(found)
}

impl Plan {
    /// The first path of an earlier run's [`RunSummary::helper_files`] that no longer holds what it did.
    pub(crate) fn changed_helper_file(earlier: &BTreeMap<String, String>) -> Option<&str> {
        let hashes = FileHashes::default();
        earlier
            .iter()
            .find(|(path, hash)| hash_of(path.as_ref(), &hashes) != **hash)
            .map(|(path, _)| path.as_str())
    }
}

fn hash_of(path: &Path, hashes: &FileHashes) -> String {
    let key = if path.is_dir() { store::names_in(path) } else { hashes.of(path) };
    key.map_or(ABSENT.into(), |key| key.to_string())
}
