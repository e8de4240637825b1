//! Notices when a file that a run depends on is saved, for `casejudge watch`.
//!
//! The system reports changes by folder, and editors create and remove temporary files as they save. So the [`Watcher`]
//! watches more than it needs to, and [`WatchedPaths`] decides which of the changes matter.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, Receiver};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant, SystemTime};

use notify::{Config, Event, EventKindMask, RecommendedWatcher, RecursiveMode, Watcher as _};

use crate::cancel::Cancel;
use crate::discover::config;
use crate::error::{Error, Result};
use crate::files::{self, folder_of};
use crate::parallel::lock;
use crate::resolve::languages::Languages;
use crate::store::FileHashes;

/// Editors save in several steps. A save counts as finished after this long without a change.
const QUIET_PERIOD: Duration = Duration::from_millis(15);
/// A file that is being written without end delays the next run by no more than this.
const LONGEST_SAVE: Duration = Duration::from_secs(2);
const LOOK_FOR_SIGNALS_EVERY: Duration = Duration::from_millis(50);

/// Watches a growing set of paths, and cancels the current run when one of them changes.
pub(crate) struct Watcher {
    system: RecommendedWatcher,
    paths_of_interest: Arc<Mutex<WatchedPaths>>,
    changes: Receiver<PathBuf>,
    /// The folders that the system is watching, each with its mode and the inode that it had when the watch began.
    watched: BTreeMap<PathBuf, (RecursiveMode, u64)>,
}

/// The paths whose changes matter. All of them are absolute.
struct WatchedPaths {
    /// Files that the run names, and folders together with everything in them.
    paths: BTreeSet<PathBuf>,
    /// Files that a build or a program read, and paths at which one found nothing.
    read: BTreeSet<PathBuf>,
    /// Folders that a program listed, where a new folder may be a module or package that it would find.
    listed_folders: BTreeSet<PathBuf>,
    /// Folders that hold a single-file solution, or that a program listed. A new source file there may be one that it needs.
    code_folders: BTreeSet<PathBuf>,
    /// The paths that a run itself writes to.
    ignored: Vec<PathBuf>,
    /// The device and inode of standard output and error, which may be files in a watched folder.
    own_streams: Vec<(u64, u64)>,
    languages: Languages,
}

impl Watcher {
    /// Makes a watcher that cancels `cancel` on each change, except below the `ignored` paths.
    pub(crate) fn new(cancel: &Cancel, ignored: &[PathBuf]) -> Result<Self> {
        let streams =
            ["/dev/stdout", "/dev/stderr"].into_iter().filter_map(|stream| fs::metadata(stream).ok());
        let paths_of_interest = Arc::new(Mutex::new(WatchedPaths {
            paths: BTreeSet::new(),
            read: BTreeSet::new(),
            listed_folders: BTreeSet::new(),
            code_folders: BTreeSet::new(),
            ignored: ignored.iter().map(|path| files::resolve(path)).collect(),
            own_streams: streams.map(|stream| (stream.dev(), stream.ino())).collect(),
            languages: Languages::with(&BTreeMap::new()),
        }));
        let (sender, changes) = mpsc::channel();
        let shared = Arc::clone(&paths_of_interest);
        let cancel = cancel.clone();
        let on_event = move |event: notify::Result<Event>| {
            // The lock is held to the end, so that the token is not reset between sending the path and cancelling.
            let paths_of_interest = lock(&shared);
            if let Some(path) = event.ok().and_then(|event| paths_of_interest.changed_path(event)) {
                let _ = sender.send(path);
                cancel.cancel();
            }
        };
        let config = Config::default().with_event_kinds(EventKindMask::CORE).with_follow_symlinks(true);
        let system = RecommendedWatcher::new(on_event, config)
            .map_err(|error| Error::setup(format!("cannot watch for changes: {error}")))?;
        Ok(Self { system, paths_of_interest, changes, watched: BTreeMap::new() })
    }

    /// Starts to watch `paths` and everything in them. It returns one that changed after `since`, before it was watched.
    pub(crate) fn add(&mut self, paths: &[PathBuf], since: SystemTime) -> Result<Option<PathBuf>> {
        self.add_with(WatchedPaths::add, paths, since)
    }

    /// Like [`Watcher::add`], for paths that programs read or looked for. In a folder, only the entries' names matter.
    pub(crate) fn add_read(&mut self, paths: &[PathBuf], since: SystemTime) -> Result<Option<PathBuf>> {
        self.add_with(WatchedPaths::add_read, paths, since)
    }

    fn add_with(
        &mut self,
        add: fn(&mut WatchedPaths, &Path) -> bool,
        paths: &[PathBuf],
        since: SystemTime,
    ) -> Result<Option<PathBuf>> {
        let mut missed = None;
        for path in paths.iter().flat_map(|path| [files::resolve_parent(path), files::resolve(path)]) {
            let is_new = add(&mut lock(&self.paths_of_interest), &path);
            let has_changed = |file: fs::Metadata| {
                let is_future = !FileHashes::is_unchanged_since(&file, SystemTime::now());
                file.is_file() && !FileHashes::is_unchanged_since(&file, since) && !is_future
            };
            if is_new && fs::metadata(&path).is_ok_and(has_changed) {
                missed = Some(path);
            }
        }
        let paths_of_interest = lock(&self.paths_of_interest);
        let (trees, files, listed) = (
            paths_of_interest.paths.clone(),
            paths_of_interest.read.clone(),
            paths_of_interest.listed_folders.clone(),
        );
        drop(paths_of_interest);
        for tree in trees.iter().filter(|path| path.is_dir() && !path.is_symlink()) {
            self.watch(tree, RecursiveMode::Recursive).map_err(|error| {
                Error::setup(format!("cannot watch {} for changes: {error}", tree.display()))
            })?;
        }
        // A file is often saved by moving another into its place, which only a watch on its folder reports.
        let parents = trees.iter().chain(&files).map(|path| folder_of(path));
        let folders: BTreeSet<&Path> =
            parents.chain(listed.iter().map(PathBuf::as_path)).flat_map(Path::ancestors).collect();
        for folder in folders {
            // We may have no permission to list a distant ancestor.
            let _ = self.watch(folder, RecursiveMode::NonRecursive);
        }
        Ok(missed)
    }

    fn watch(&mut self, folder: &Path, mode: RecursiveMode) -> notify::Result<()> {
        let inode = fs::metadata(folder)?.ino();
        let is_tree = |above: &Path| matches!(self.watched.get(above), Some((RecursiveMode::Recursive, _)));
        let is_watched = match self.watched.get(folder) {
            Some((known_mode, known_inode)) => {
                *known_inode == inode && (*known_mode == mode || *known_mode == RecursiveMode::Recursive)
            }
            None => folder.ancestors().any(is_tree),
        };
        if !is_watched {
            self.system.watch(folder, mode)?;
            self.watched.insert(folder.into(), (mode, inode));
        }
        Ok(())
    }

    /// Makes `cancel` ready for the next run.
    pub(crate) fn reset(&self, cancel: &Cancel) {
        let _interest = lock(&self.paths_of_interest);
        cancel.reset();
    }

    /// Waits until a save has finished, and returns a path that it changed. It returns `None` if `should_stop` first.
    pub(crate) fn next_change(&mut self, should_stop: impl Fn() -> bool) -> Option<PathBuf> {
        let first = loop {
            if should_stop() {
                return None;
            }
            if let Ok(path) = self.changes.recv_timeout(LOOK_FOR_SIGNALS_EVERY) {
                break path;
            }
        };
        let started = Instant::now();
        let mut changed = vec![first];
        while started.elapsed() < LONGEST_SAVE
            && let Ok(path) = self.changes.recv_timeout(QUIET_PERIOD)
        {
            changed.push(path);
        }
        // A folder that was made anew may have the old one's inode.
        for path in &changed {
            self.watched.remove(path);
        }
        // The file that an editor wrote first, and then moved, is not the one that the user saved.
        let saved = changed.iter().position(|path| path.exists()).unwrap_or(0);
        Some(changed.swap_remove(saved))
    }
}

impl WatchedPaths {
    /// Adds a path, and returns whether it is new.
    fn add(&mut self, path: &Path) -> bool {
        let was_known = self.contains(path);
        if self.languages.is_code(path) {
            self.code_folders.insert(folder_of(path).into());
        }
        self.paths.insert(path.into());
        !was_known
    }

    /// Adds a path, and returns whether it is new.
    fn add_read(&mut self, path: &Path) -> bool {
        let was_known = self.contains(path);
        if !path.is_dir() {
            self.read.insert(path.into());
        } else if path != files::resolve(&std::env::temp_dir()) {
            // Each run makes its own scratch folders in the temporary one.
            self.listed_folders.insert(path.into());
            self.code_folders.insert(path.into());
        }
        !was_known
    }

    /// The path that `event` changed, if that matters.
    fn changed_path(&self, event: Event) -> Option<PathBuf> {
        if event.need_rescan() {
            return self.paths.first().cloned();
        }
        event.paths.into_iter().find(|path| self.contains(path) && !self.is_written_by_us(path))
    }

    /// Whether a change to `path` could change the result of a run.
    fn contains(&self, path: &Path) -> bool {
        if self.read.contains(path) {
            return true;
        }
        if let Some(depth) = path.ancestors().position(|ancestor| self.paths.contains(ancestor)) {
            return !path.iter().rev().take(depth).any(is_temporary_name);
        }
        if path.file_name().is_some_and(is_temporary_name) {
            return false;
        }
        let folder = folder_of(path);
        let is_config = path.file_name().is_some_and(config::is_file_name) && self.has_a_path_within(folder);
        // Such a folder may have been removed, or made again.
        let is_on_the_way = self.has_a_path_within(path) || has_one_within(&self.read, path);
        let is_module = self.listed_folders.contains(folder) && path.is_dir();
        is_config
            || is_on_the_way
            || is_module
            || (self.code_folders.contains(folder) && self.languages.is_code(path))
    }

    fn has_a_path_within(&self, folder: &Path) -> bool {
        has_one_within(&self.paths, folder)
    }

    fn is_written_by_us(&self, path: &Path) -> bool {
        let is_stream =
            fs::metadata(path).is_ok_and(|file| self.own_streams.contains(&(file.dev(), file.ino())));
        // The folders on the way to the report are made for it.
        let is_on_the_way = |other: &PathBuf| other.starts_with(path) && !self.paths.contains(path);
        is_stream || self.ignored.iter().any(|other| path.starts_with(other) || is_on_the_way(other))
    }
}

fn has_one_within(paths: &BTreeSet<PathBuf>, folder: &Path) -> bool {
    // Paths sort by their parts, so everything in a folder comes directly after it.
    paths.range(folder.to_path_buf()..).next().is_some_and(|other| other.starts_with(folder))
}

/// Whether a file with this name is an editor's or the system's temporary one. A package's `.timelimit` is not.
fn is_temporary_name(name: &std::ffi::OsStr) -> bool {
    // Vim tries this name to see whether it may write in a folder.
    (files::is_junk(name) && name != ".timelimit") || name == "4913"
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_folder_above_a_watched_path_is_of_interest_and_its_neighbours_are_not() {
        let paths_of_interest = WatchedPaths {
            paths: ["/top/a-b/cases", "/top/a/cases"].map(PathBuf::from).into(),
            read: BTreeSet::new(),
            listed_folders: BTreeSet::new(),
            code_folders: BTreeSet::new(),
            ignored: Vec::new(),
            own_streams: Vec::new(),
            languages: Languages::with(&BTreeMap::new()),
        };
        for path in ["/top", "/top/a", "/top/a-b", "/top/a/casejudge.toml", "/top/a/cases/1.in"] {
            assert!(paths_of_interest.contains(Path::new(path)), "{path}");
        }
        for path in ["/top/a-", "/top/b/casejudge.toml", "/top/a/notes.txt", "/top/a/cases/4913"] {
            assert!(!paths_of_interest.contains(Path::new(path)), "{path}");
        }
    }
}
