//! Records the files that a piece of work depended on, and tells later whether they are unchanged.
//!
//! A key can only hold what is known before the work starts. The rest shows while it runs: a compiler opens headers
//! and libraries, an interpreter imports modules, a checker reads a data file, and each looks for files that are not
//! there. Whatever is stored therefore names a list of the paths that its programs looked at, with what they found.
//!
//! Most work looks at the same paths as other work, so each list is stored once and checked once in a run.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::ffi::{OsStr, OsString};
use std::fs::{self, Metadata};
use std::io;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};

use super::{Cache, FileHashes, Key};
use crate::exec::{LoggedRead, ReadKind, ReadLog};
use crate::files;
use crate::parallel::lock;
use crate::units::Bytes;

/// Raise this whenever a list changes its layout or its meaning.
const VERSION: u32 = 1;
/// Reading a larger file to recognise it would take longer than most work does.
const LARGEST_FILE: Bytes = Bytes::mib(1024);
/// The hash of a larger file, such as a compiler, is kept in the cache so that no later run has to read it.
const LARGEST_REHASHED: Bytes = Bytes::mib(1);
/// Some file systems keep times no more finely, so a second change this soon may leave a file's times alone.
const COARSEST_CLOCK: Duration = Duration::from_secs(3);

/// Names a stored list of the paths that some work looked at.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub(crate) struct Dependencies(Key);

type List = BTreeMap<OsString, Dependency>;

#[derive(Serialize, Deserialize)]
struct Dependency {
    /// Whether the program could have learned what a file or folder at this path holds.
    is_open: bool,
    state: State,
    /// While the path has these stamps, its state need not be worked out. A freshly changed file has none.
    stamps: Option<[Stamp; 2]>,
}

/// What is at a path. It is the same on two machines that have the same files.
#[derive(PartialEq, Serialize, Deserialize)]
enum State {
    Missing,
    Present {
        /// What a link at the path says.
        link: Option<OsString>,
        /// Where the path leads in the end.
        resolved: OsString,
        target: Target,
    },
}

/// The keys are absent where the program could not look inside.
#[derive(PartialEq, Serialize, Deserialize)]
enum Target {
    Nothing,
    File { size: u64, mode: u32, bytes: Option<Key> },
    Folder { names: Option<Key> },
    Special,
}

/// No program can write to a file or replace it, and keep all of these.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
struct Stamp {
    inode: u64,
    size: u64,
    modified: (i64, i64),
    changed: (i64, i64),
}

impl Stamp {
    fn of(file: &Metadata) -> Self {
        Self {
            inode: file.ino(),
            size: file.len(),
            modified: (file.mtime(), file.mtime_nsec()),
            changed: (file.ctime(), file.ctime_nsec()),
        }
    }
}

/// The metadata of a path that exists. `target` differs from `own` only for a link, and is `None` if that dangles.
struct Status {
    own: Metadata,
    target: Option<Metadata>,
}

impl Status {
    fn of(path: &Path) -> Option<Self> {
        let own = fs::symlink_metadata(path).ok()?;
        let target = if own.is_symlink() { fs::metadata(path).ok() } else { Some(own.clone()) };
        Some(Self { own, target })
    }

    fn stamps(&self) -> Option<[Stamp; 2]> {
        Some([Stamp::of(&self.own), Stamp::of(self.target.as_ref()?)])
    }
}

/// Whether a file changed so long ago that any further change will show in its stamp.
fn has_settled(file: &Metadata) -> bool {
    FileHashes::is_unchanged_since(file, SystemTime::now() - COARSEST_CLOCK)
}

/// What one run has learned about the files that stored work depends on.
#[derive(Default)]
pub(super) struct Tracker {
    hashes: FileHashes,
    /// Whether each list is current, as far as this run has asked.
    lists: Mutex<HashMap<Dependencies, Arc<OnceLock<bool>>>>,
    /// Each path's status when a stored list first asked for it.
    statuses: Mutex<HashMap<OsString, Arc<Option<Status>>>>,
    resolved_folders: Mutex<HashMap<OsString, PathBuf>>,
    /// The paths that this run's work depends on.
    paths_read: Mutex<HashSet<OsString>>,
}

impl Dependencies {
    /// Stands for dependencies that are not known. They are current only in the run that asks for them.
    pub(super) fn for_this_run(cache: &Cache) -> Self {
        let own = Self(Key::of("one run", VERSION, &(std::process::id(), SystemTime::now())));
        own.mark_current(cache);
        own
    }

    /// Stores what the programs in `log` found, apart from the paths that the work's key covers.
    ///
    /// It gives `None` if that is not known: if the reads could not be noted, or a file has changed `since` the work
    /// began. The work must then not be stored.
    pub(crate) fn store(
        cache: &Cache,
        log: &ReadLog,
        since: SystemTime,
        is_covered: impl Fn(&Path) -> bool,
    ) -> io::Result<Option<Self>> {
        let mut list = List::new();
        let mut is_known = log.is_complete();
        log.for_each(|read| {
            let is_listed = list.get(read.path.as_os_str()).is_some_and(|known| known.is_open);
            if is_listed || is_covered(read.path) {
                return;
            }
            let Some((path, dependency)) = cache.dependency(&read, since) else {
                is_known = false;
                lock(&cache.tracker.paths_read).insert(read.path.into());
                return;
            };
            if dependency.is_open || !list.contains_key(path.as_os_str()) {
                list.insert(path.into(), dependency);
            }
        });
        cache.note_paths_read(&list);
        if !is_known {
            return Ok(None);
        }
        let own = Self(Key::of("dependencies", VERSION, &list));
        if own.verdict(cache).get() != Some(&true) {
            cache.put_record(own.0, &list)?;
            own.mark_current(cache);
        }
        Ok(Some(own))
    }

    /// Whether every path is as the work found it.
    pub(crate) fn are_current(self, cache: &Cache) -> bool {
        *self.verdict(cache).get_or_init(|| {
            let Some(list) = cache.large_record::<List>(self.0) else { return false };
            let is_current = list.iter().all(|(path, dependency)| cache.is_current(path, dependency));
            if is_current {
                cache.note_paths_read(&list);
            }
            is_current
        })
    }

    fn verdict(self, cache: &Cache) -> Arc<OnceLock<bool>> {
        Arc::clone(lock(&cache.tracker.lists).entry(self).or_default())
    }

    fn mark_current(self, cache: &Cache) {
        lock(&cache.tracker.lists).insert(self, Arc::new(OnceLock::from(true)));
    }
}

impl Cache {
    /// The paths that this run's work has depended on so far, whether it was done or taken from the cache.
    ///
    /// A path need not exist. A folder is among them only if a program listed it.
    pub(crate) fn paths_read(&self) -> Vec<PathBuf> {
        lock(&self.tracker.paths_read).iter().map(PathBuf::from).collect()
    }

    /// Adds to [`Cache::paths_read`] the reads of work that is not stored, or not as a whole.
    pub(crate) fn note_reads(&self, log: &ReadLog) {
        log.for_each(|read| {
            let is_new = !lock(&self.tracker.paths_read).contains(read.path.as_os_str());
            if is_new && read.may_read(&files::resolve(read.path), false) {
                let is_passed_through = read.touch() == ReadKind::Asked && read.path.is_dir();
                lock(&self.tracker.paths_read).extend((!is_passed_through).then(|| read.path.into()));
            }
        });
    }

    fn note_paths_read(&self, list: &List) {
        let mut paths = lock(&self.tracker.paths_read);
        for (path, _) in list.iter().filter(|(_, dependency)| dependency.is_open) {
            if !paths.contains(path) {
                paths.insert(path.clone());
            }
        }
    }

    /// What a read depends on, and at which path. It is `None` if the program may have found something else.
    fn dependency<'a>(&self, read: &LoggedRead<'a>, since: SystemTime) -> Option<(&'a Path, Dependency)> {
        let status = Status::of(read.path);
        let target = status.as_ref().and_then(|status| status.target.as_ref());
        if !read.found(target) {
            return None;
        }
        let Some(status) = &status else {
            // One missing folder stands for all that was sought in it.
            let is_missing = |path: &&Path| fs::symlink_metadata(path).is_err();
            let top = read.path.ancestors().skip(1).take_while(is_missing).last().unwrap_or(read.path);
            let is_open = read.may_read(&self.resolve(top, false), false);
            return Some((top, Dependency { is_open, state: State::Missing, stamps: None }));
        };
        // Python takes a module's compiled form after only asking about its source, so a file counts as read.
        let is_folder = target.is_some_and(Metadata::is_dir);
        let is_open = (read.touch() == ReadKind::Opened || target.is_none_or(Metadata::is_file))
            && read.may_read(&self.resolve(read.path, status.own.is_symlink()), is_folder);
        if is_open && target.is_some_and(|file| !FileHashes::is_unchanged_since(file, since)) {
            return None;
        }
        // The stamp of a folder that was only passed through changes often, and would make equal lists differ.
        let is_stamp_telling = is_open && has_settled(&status.own) && target.is_some_and(has_settled);
        let stamps = status.stamps().filter(|_| is_stamp_telling);
        Some((read.path, Dependency { is_open, state: self.state(read.path, status, is_open)?, stamps }))
    }

    fn is_current(&self, path: &OsStr, then: &Dependency) -> bool {
        match &*self.status(path) {
            None => then.state == State::Missing,
            Some(now) if then.stamps.is_some() && now.stamps() == then.stamps => true,
            Some(now) => self.state(path.as_ref(), now, then.is_open).as_ref() == Some(&then.state),
        }
    }

    fn status(&self, path: &OsStr) -> Arc<Option<Status>> {
        if let Some(known) = lock(&self.tracker.statuses).get(path) {
            return Arc::clone(known);
        }
        let status = Arc::new(Status::of(path.as_ref()));
        lock(&self.tracker.statuses).insert(path.into(), Arc::clone(&status));
        status
    }

    /// It is `None` for what cannot be recognised again, such as what came out of a pipe.
    fn state(&self, path: &Path, status: &Status, is_open: bool) -> Option<State> {
        let target = match &status.target {
            None => Target::Nothing,
            Some(folder) if folder.is_dir() => {
                Target::Folder { names: if is_open { names_in(path) } else { None } }
            }
            Some(file) if is_open && (!file.is_file() || file.len() > LARGEST_FILE.0) => return None,
            Some(file) if !file.is_file() => Target::Special,
            Some(file) => Target::File {
                size: file.len(),
                mode: file.permissions().mode(),
                bytes: if is_open { self.hash(path, file) } else { None },
            },
        };
        let is_link = status.own.is_symlink();
        let link = if is_link { fs::read_link(path).ok().map(PathBuf::into_os_string) } else { None };
        Some(State::Present { link, resolved: self.resolve(path, is_link).into(), target })
    }

    /// Like [`files::resolve`], but each folder is resolved only once.
    fn resolve(&self, path: &Path, is_link: bool) -> PathBuf {
        let Some(name) = path.file_name().filter(|_| !is_link) else { return files::resolve(path) };
        let folder = files::folder_of(path);
        if let Some(resolved) = lock(&self.tracker.resolved_folders).get(folder.as_os_str()) {
            return resolved.join(name);
        }
        let resolved = files::resolve(folder);
        lock(&self.tracker.resolved_folders).insert(folder.into(), resolved.clone());
        resolved.join(name)
    }

    fn hash(&self, path: &Path, file: &Metadata) -> Option<Key> {
        if file.len() <= LARGEST_REHASHED.0 || !has_settled(file) {
            return self.tracker.hashes.of_version(path, file);
        }
        let key = Key::of("file hash", VERSION, &Stamp::of(file));
        self.record(key).or_else(|| {
            let hash = self.tracker.hashes.of_version(path, file)?;
            // If it cannot be kept, the next run reads the file again.
            let _ = self.put_record(key, &hash);
            Some(hash)
        })
    }
}

/// The key of the names and kinds of a folder's entries.
pub(crate) fn names_in(folder: &Path) -> Option<Key> {
    let mut names = Vec::new();
    for entry in fs::read_dir(folder).ok()? {
        let entry = entry.ok()?;
        let kind = entry.file_type().ok()?;
        names.push((entry.file_name(), kind.is_dir(), kind.is_symlink()));
    }
    names.sort_unstable();
    Some(Key::of("names", VERSION, &names))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each call stands for a new run, which remembers nothing of the files.
    fn open(folder: &Path) -> Cache {
        Cache::in_folder(folder, None).unwrap()
    }

    fn store_read_of(path: &Path, cache: &Path, since: SystemTime) -> Option<Dependencies> {
        let log = ReadLog::default();
        log.assume_read(path);
        Dependencies::store(&open(cache), &log, since, |_| false).unwrap()
    }

    fn soon() -> SystemTime {
        SystemTime::now() + Duration::from_secs(1)
    }

    fn replace_keeping_time(path: &Path, text: &str) {
        let modified = fs::metadata(path).unwrap().modified().unwrap();
        let new = path.with_extension("new");
        fs::write(&new, text).unwrap();
        fs::File::open(&new).unwrap().set_modified(modified).unwrap();
        fs::rename(new, path).unwrap();
    }

    #[test]
    fn a_file_is_current_while_it_holds_the_same_bytes() {
        let folder = tempfile::tempdir().unwrap();
        let (cache, path) = (folder.path(), folder.path().join("a.h"));
        fs::write(&path, "one").unwrap();
        let dependencies = store_read_of(&path, cache, soon()).unwrap();
        assert!(dependencies.are_current(&open(cache)));
        replace_keeping_time(&path, "two");
        assert!(!dependencies.are_current(&open(cache)));
        replace_keeping_time(&path, "one");
        assert!(dependencies.are_current(&open(cache)));
        fs::remove_file(&path).unwrap();
        assert!(!dependencies.are_current(&open(cache)));
    }

    #[test]
    fn a_missing_file_is_current_until_it_appears() {
        let folder = tempfile::tempdir().unwrap();
        let (cache, path) = (folder.path(), folder.path().join("include/sys/a.h"));
        let dependencies = store_read_of(&path, cache, soon()).unwrap();
        assert!(dependencies.are_current(&open(cache)));
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, "").unwrap();
        assert!(!dependencies.are_current(&open(cache)));
    }

    #[test]
    fn work_is_not_stored_if_a_file_changed_while_it_ran() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("a.h");
        fs::write(&path, "one").unwrap();
        assert!(store_read_of(&path, folder.path(), SystemTime::now() - Duration::from_secs(60)).is_none());
    }

    #[test]
    fn unknown_dependencies_are_current_for_one_run_only() {
        let folder = tempfile::tempdir().unwrap();
        let cache = open(folder.path());
        let dependencies = Dependencies::for_this_run(&cache);
        assert!(dependencies.are_current(&cache));
        assert!(!dependencies.are_current(&open(folder.path())));
    }
}
