//! Notices when a file that a run depends on is saved.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, Receiver};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant, SystemTime};

use notify::{Config, Event, EventKindMask, RecommendedWatcher, RecursiveMode, Watcher as _};

use crate::build::languages::Languages;
use crate::cancel::Cancel;
use crate::error::{Error, Result};
use crate::files::{self, folder_of};
use crate::formats::config;
use crate::parallel::lock;
use crate::store::FileHashes;

/// Editors save in several steps, and a save counts as over after so long without one.
const QUIET: Duration = Duration::from_millis(15);
/// A file that is written without end does not hold a run up for longer.
const LONGEST_SAVE: Duration = Duration::from_secs(2);
const LOOK_FOR_SIGNALS_EVERY: Duration = Duration::from_millis(50);

pub(crate) struct Watcher {
    system: RecommendedWatcher,
    interest: Arc<Mutex<Interest>>,
    changes: Receiver<PathBuf>,
    /// The folders that the system watches, with how, and the inode that each had then.
    watched: BTreeMap<PathBuf, (RecursiveMode, u64)>,
}

/// All paths are absolute.
struct Interest {
    /// Files, and folders with all that is in them.
    paths: BTreeSet<PathBuf>,
    /// Files that a build or a program read, and paths at which one found nothing.
    read: BTreeSet<PathBuf>,
    /// Folders that a program listed, where a new folder may be a module or package that it would find.
    listed_folders: BTreeSet<PathBuf>,
    /// Where a lone source file lies, or a program listed the names. Any code there may be what it lacks.
    code_folders: BTreeSet<PathBuf>,
    /// What a run itself writes to.
    ignored: Vec<PathBuf>,
    /// The device and inode of standard output and error, which may be files in a watched folder.
    own_streams: Vec<(u64, u64)>,
    languages: Languages,
}

impl Watcher {
    /// Each change throws `cancel`, unless it lies in one of the `ignored` paths.
    pub(crate) fn new(cancel: &Cancel, ignored: &[PathBuf]) -> Result<Self> {
        let streams =
            ["/dev/stdout", "/dev/stderr"].into_iter().filter_map(|stream| fs::metadata(stream).ok());
        let interest = Arc::new(Mutex::new(Interest {
            paths: BTreeSet::new(),
            read: BTreeSet::new(),
            listed_folders: BTreeSet::new(),
            code_folders: BTreeSet::new(),
            ignored: ignored.iter().map(|path| files::resolve(path)).collect(),
            own_streams: streams.map(|stream| (stream.dev(), stream.ino())).collect(),
            languages: Languages::with(&BTreeMap::new()),
        }));
        let (sender, changes) = mpsc::channel();
        let shared = Arc::clone(&interest);
        let cancel = cancel.clone();
        let on_event = move |event: notify::Result<Event>| {
            // Held to the end, so that the switch is not reset between the news and the order to stop.
            let interest = lock(&shared);
            if let Some(path) = event.ok().and_then(|event| interest.changed_path(event)) {
                let _ = sender.send(path);
                cancel.cancel();
            }
        };
        let config = Config::default().with_event_kinds(EventKindMask::CORE).with_follow_symlinks(true);
        let system = RecommendedWatcher::new(on_event, config)
            .map_err(|error| Error::setup(format!("cannot watch for changes: {error}")))?;
        Ok(Self { system, interest, changes, watched: BTreeMap::new() })
    }

    /// Watches `paths` too, and all that is in them. Gives one that changed `since`, when it was not yet watched.
    pub(crate) fn add(&mut self, paths: &[PathBuf], since: SystemTime) -> Result<Option<PathBuf>> {
        self.add_with(Interest::add, paths, since)
    }

    /// Like [`Watcher::add`], for paths that programs read or sought. Of a folder, they saw only the names.
    pub(crate) fn add_read(&mut self, paths: &[PathBuf], since: SystemTime) -> Result<Option<PathBuf>> {
        self.add_with(Interest::add_read, paths, since)
    }

    fn add_with(
        &mut self,
        add: fn(&mut Interest, &Path) -> bool,
        paths: &[PathBuf],
        since: SystemTime,
    ) -> Result<Option<PathBuf>> {
        let mut missed = None;
        for path in paths.iter().flat_map(|path| [files::location(path), files::resolve(path)]) {
            let is_new = add(&mut lock(&self.interest), &path);
            let has_changed = |file: fs::Metadata| {
                let is_future = !FileHashes::is_unchanged_since(&file, SystemTime::now());
                file.is_file() && !FileHashes::is_unchanged_since(&file, since) && !is_future
            };
            if is_new && fs::metadata(&path).is_ok_and(has_changed) {
                missed = Some(path);
            }
        }
        let interest = lock(&self.interest);
        let (trees, files, listed) =
            (interest.paths.clone(), interest.read.clone(), interest.listed_folders.clone());
        drop(interest);
        for tree in trees.iter().filter(|path| path.is_dir() && !path.is_symlink()) {
            self.watch(tree, RecursiveMode::Recursive).map_err(|error| {
                Error::setup(format!("cannot watch {} for changes: {error}", tree.display()))
            })?;
        }
        // A file is often saved by moving another into its place, which only its folder sees.
        let parents = trees.iter().chain(&files).map(|path| folder_of(path));
        let folders: BTreeSet<&Path> =
            parents.chain(listed.iter().map(PathBuf::as_path)).flat_map(Path::ancestors).collect();
        for folder in folders {
            // One far above may not be ours to list.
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

    /// Readies `cancel` for the next run.
    pub(crate) fn reset(&self, cancel: &Cancel) {
        let _interest = lock(&self.interest);
        cancel.reset();
    }

    /// Waits for a save to be over, and gives a path that it changed. `None` if `should_stop` first.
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
            && let Ok(path) = self.changes.recv_timeout(QUIET)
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

impl Interest {
    /// Says whether it was not of interest before.
    fn add(&mut self, path: &Path) -> bool {
        let was_known = self.holds(path);
        if self.languages.is_code(path) {
            self.code_folders.insert(folder_of(path).into());
        }
        self.paths.insert(path.into());
        !was_known
    }

    /// Says whether it was not of interest before.
    fn add_read(&mut self, path: &Path) -> bool {
        let was_known = self.holds(path);
        if !path.is_dir() {
            self.read.insert(path.into());
        } else if path != files::resolve(&std::env::temp_dir()) {
            // Each run makes its own scratch folders in the temporary one.
            self.listed_folders.insert(path.into());
            self.code_folders.insert(path.into());
        }
        !was_known
    }

    fn changed_path(&self, event: Event) -> Option<PathBuf> {
        if event.need_rescan() {
            return self.paths.first().cloned();
        }
        event.paths.into_iter().find(|path| self.holds(path) && !self.is_our_own(path))
    }

    fn holds(&self, path: &Path) -> bool {
        if self.read.contains(path) {
            return true;
        }
        if let Some(depth) = path.ancestors().position(|place| self.paths.contains(place)) {
            return !path.iter().rev().take(depth).any(is_passing);
        }
        if path.file_name().is_some_and(is_passing) {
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

    fn is_our_own(&self, path: &Path) -> bool {
        let is_stream =
            fs::metadata(path).is_ok_and(|file| self.own_streams.contains(&(file.dev(), file.ino())));
        // The folders on the way to the report are made for it.
        let is_on_the_way = |own: &PathBuf| own.starts_with(path) && !self.paths.contains(path);
        is_stream || self.ignored.iter().any(|own| path.starts_with(own) || is_on_the_way(own))
    }
}

fn has_one_within(paths: &BTreeSet<PathBuf>, folder: &Path) -> bool {
    // Paths sort by their parts, so all that lie in a folder follow it at once.
    paths.range(folder.to_path_buf()..).next().is_some_and(|own| own.starts_with(folder))
}

/// Litter comes and goes as editors work. A package's `.timelimit` is hidden, and no litter.
fn is_passing(name: &std::ffi::OsStr) -> bool {
    // Vim tries this name to see whether it may write in a folder.
    (files::is_litter(name) && name != ".timelimit") || name == "4913"
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_folder_above_a_watched_path_is_of_interest_and_its_neighbours_are_not() {
        let interest = Interest {
            paths: ["/top/a-b/cases", "/top/a/cases"].map(PathBuf::from).into(),
            read: BTreeSet::new(),
            listed_folders: BTreeSet::new(),
            code_folders: BTreeSet::new(),
            ignored: Vec::new(),
            own_streams: Vec::new(),
            languages: Languages::with(&BTreeMap::new()),
        };
        for path in ["/top", "/top/a", "/top/a-b", "/top/a/casejudge.toml", "/top/a/cases/1.in"] {
            assert!(interest.holds(Path::new(path)), "{path}");
        }
        for path in ["/top/a-", "/top/b/casejudge.toml", "/top/a/notes.txt", "/top/a/cases/4913"] {
            assert!(!interest.holds(Path::new(path)), "{path}");
        }
    }
}
