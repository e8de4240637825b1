//! Records which files cached work depended on, and checks later whether they are unchanged.
//!
//! A key can only cover what is known before the work starts. The rest shows while it runs: a compiler opens
//! headers and libraries, an interpreter imports modules, a checker reads a data file, and each looks for
//! files that do not exist. So everything that is cached refers to a list of the paths that its programs
//! accessed, with what they found there.
//!
//! Most work accesses the same paths as other work, so each list is stored once, and checked once in a run.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::fs::{self, Metadata};
use std::io;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{self, Path, PathBuf};
use std::sync::{Arc, OnceLock};
use std::time::SystemTime;

use serde::{Deserialize, Serialize};
use tracing::debug;

use super::cache::{Cache, Draft};
use super::file_state::{FileStamp, PathMetadata, PathState, PathTarget, has_reliable_stamp};
use super::hashes::FileHashes;
use super::key::Key;
use crate::error::Result;
use crate::exec::{LeaseOptions, LoggedRead, ReadKind, ReadLog};
use crate::files;
use crate::parallel::lock;
use crate::units::Bytes;

/// The version of the stored lists. Raise it whenever their layout or meaning changes.
const VERSION: u32 = 1;
/// Work that reads a larger file is not cached, because hashing the file would take longer than most work
/// does.
const MAX_HASHED_SIZE: Bytes = Bytes::mib(1024);
/// The hash of a larger file, such as a compiler, is cached so that later runs need not read the file.
const MAX_REHASHED_SIZE: Bytes = Bytes::mib(1);

/// A reference to a stored list of the paths that some work accessed.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub(crate) struct Dependencies(Key);

/// A stored list: each absolute path, and what the work found there.
type DependencyList = BTreeMap<OsString, Dependency>;

/// What some work found at one path.
#[derive(Serialize, Deserialize)]
struct Dependency {
    /// Whether the program could have read the file's bytes or the folder's listing, so that those matter
    /// too.
    is_readable: bool,
    state: PathState,
    /// The stamps of the path and of its target. While they are the same, `state` is too and nothing need be
    /// hashed. They are absent for a file that had only just changed.
    stamps: Option<[FileStamp; 2]>,
}

impl Dependencies {
    /// Returns a placeholder for unknown dependencies. It is current in this run and in no other.
    fn for_this_run(cache: &Cache) -> Self {
        let dependencies = Self(Key::of("one run", VERSION, &(std::process::id(), SystemTime::now())));
        dependencies.mark_current(cache);
        dependencies
    }

    /// Stores the paths in `log` with what is at each, except those that `is_covered` by the work's key.
    ///
    /// It returns `None` if what the programs found is unknown: the log is incomplete, or a file has changed
    /// `since` the work began. The work must then not be cached.
    pub(crate) fn store(
        cache: &Cache,
        log: &ReadLog,
        since: SystemTime,
        is_covered: impl Fn(&Path) -> bool,
    ) -> io::Result<Option<Self>> {
        let log_key = key_of_log(log, since, &is_covered);
        if let Some(known) = log_key.and_then(|key| lock(&cache.tracker.stored_logs).get(&key).copied()) {
            return Ok(Some(known));
        }
        let mut list = DependencyList::new();
        let mut is_known = log.is_complete();
        log.for_each(|read| {
            let is_listed = list.get(read.path.as_os_str()).is_some_and(|known| known.is_readable);
            if is_listed || is_covered(read.path) {
                return;
            }
            let Some((path, dependency)) = cache.dependency(&read, since) else {
                is_known = false;
                lock(&cache.tracker.paths_read).insert(read.path.into());
                return;
            };
            if dependency.is_readable || !list.contains_key(path.as_os_str()) {
                list.insert(path.into(), dependency);
            }
        });
        cache.add_paths_read(&list);
        if !is_known {
            return Ok(None);
        }
        let dependencies = Self(Key::of("dependencies", VERSION, &list));
        if dependencies.check_result(cache).get() != Some(&true) {
            cache.put_record(dependencies.0, &list)?;
            dependencies.mark_current(cache);
        }
        // A file that changed while the list was made would leave the key and the list at odds.
        if log_key.is_some() && log_key == key_of_log(log, since, &is_covered) {
            lock(&cache.tracker.stored_logs).extend(log_key.map(|key| (key, dependencies)));
        }
        Ok(Some(dependencies))
    }

    /// Does `work`, and also returns the stored list of the files that its programs read, if that is known.
    ///
    /// `work` must start its programs with the given options. `keyed_files` are those whose contents are already part of
    /// its key, and so need no record.
    pub(crate) fn record<T>(
        cache: &Cache,
        since: SystemTime,
        keyed_files: &[&Path],
        work: impl Fn(LeaseOptions) -> Result<T>,
    ) -> Result<(T, Option<Self>)> {
        let reads = ReadLog::default();
        let result = reads.record(work)?;
        let keyed: Vec<PathBuf> = keyed_files.iter().filter_map(|file| path::absolute(file).ok()).collect();
        let is_keyed = |path: &Path| keyed.iter().any(|file| file == path);
        // A full cache only costs time.
        Ok((result, Self::store(cache, &reads, since, is_keyed).ok().flatten()))
    }

    /// Whether every path is still as the work found it. The first call in a run decides.
    pub(crate) fn are_current(self, cache: &Cache) -> bool {
        *self.check_result(cache).get_or_init(|| {
            let Some(list) = cache.large_record::<DependencyList>(self.0) else {
                debug!("Cached work is stale, because its list of dependencies is missing from the cache.");
                return false;
            };
            if let Some((path, recorded)) =
                list.iter().find(|(path, recorded)| !cache.is_current(path, recorded))
            {
                let change = match (&recorded.state, &*cache.tracker.status(path)) {
                    (PathState::Missing, _) => "been created",
                    (_, None) => "been removed",
                    _ => "changed",
                };
                debug!(
                    "Cached work that depends on {} is stale, because that has {change}.",
                    files::escaped(path)
                );
                return false;
            }
            cache.add_paths_read(&list);
            true
        })
    }

    /// The cell that holds this run's answer to [`Dependencies::are_current`].
    fn check_result(self, cache: &Cache) -> Arc<OnceLock<bool>> {
        Arc::clone(lock(&cache.tracker.lists).entry(self.0).or_default())
    }

    fn mark_current(self, cache: &Cache) {
        lock(&cache.tracker.lists).insert(self.0, Arc::new(OnceLock::from(true)));
    }
}

impl Cache {
    /// Restricts `draft`, whose dependencies are unknown, to this run, and removes it when the run ends.
    ///
    /// Store the returned value in its manifest, in place of the real dependencies.
    pub(crate) fn restrict_to_this_run(&self, draft: &Draft) -> Dependencies {
        self.remove_after_this_run(draft);
        Dependencies::for_this_run(self)
    }

    /// The paths that this run's work has depended on so far, whether that work was done or taken from the
    /// cache.
    ///
    /// A path need not exist. A folder is included only if a program listed it.
    pub(crate) fn paths_read(&self) -> Vec<PathBuf> {
        lock(&self.tracker.paths_read).iter().map(PathBuf::from).collect()
    }

    /// Adds to [`Cache::paths_read`] the reads of work that is not cached, or not cached as a whole.
    pub(crate) fn add_reads(&self, log: &ReadLog) {
        log.for_each(|read| {
            let is_new = !lock(&self.tracker.paths_read).contains(read.path.as_os_str());
            if is_new && read.may_read(&files::resolve(read.path), false) {
                let is_passed_through = read.kind() == ReadKind::Queried && read.path.is_dir();
                lock(&self.tracker.paths_read).extend((!is_passed_through).then(|| read.path.into()));
            }
        });
    }

    /// Adds the readable paths of `list` to [`Cache::paths_read`].
    fn add_paths_read(&self, list: &DependencyList) {
        let mut paths = lock(&self.tracker.paths_read);
        for (path, _) in list.iter().filter(|(_, dependency)| dependency.is_readable) {
            if !paths.contains(path) {
                paths.insert(path.clone());
            }
        }
    }

    /// Turns a logged read into a dependency, and returns it with the path to store it under.
    ///
    /// It returns `None` if the program may have found something other than what is there now.
    fn dependency<'a>(&self, read: &LoggedRead<'a>, since: SystemTime) -> Option<(&'a Path, Dependency)> {
        let status = PathMetadata::of(read.path);
        let target = status.as_ref().and_then(|status| status.target.as_ref());
        if !read.found(target) {
            return None;
        }
        let Some(status) = &status else {
            // The topmost missing folder represents everything that was looked for in it.
            let is_missing = |path: &&Path| fs::symlink_metadata(path).is_err();
            let top = read.path.ancestors().skip(1).take_while(is_missing).last().unwrap_or(read.path);
            let is_readable = read.may_read(&self.tracker.resolve(top, false), false);
            return Some((top, Dependency { is_readable, state: PathState::Missing, stamps: None }));
        };
        // Python loads a module's compiled form after only querying its source, so a queried file counts as
        // read.
        let is_folder = target.is_some_and(Metadata::is_dir);
        let is_readable = (read.kind() == ReadKind::Opened || target.is_none_or(Metadata::is_file))
            && read.may_read(&self.tracker.resolve(read.path, status.unfollowed.is_symlink()), is_folder);
        if is_readable && target.is_some_and(|file| !FileHashes::is_unchanged_since(file, since)) {
            return None;
        }
        // A folder that was only traversed gets no stamp. That changes often, and would make equal lists
        // differ.
        let is_stamp_useful =
            is_readable && has_reliable_stamp(&status.unfollowed) && target.is_some_and(has_reliable_stamp);
        let stamps = status.stamps().filter(|_| is_stamp_useful);
        Some((
            read.path,
            Dependency { is_readable, state: self.state(read.path, status, is_readable)?, stamps },
        ))
    }

    /// Whether `path` is still as `recorded` describes it.
    fn is_current(&self, path: &OsStr, recorded: &Dependency) -> bool {
        match &*self.tracker.status(path) {
            None => recorded.state == PathState::Missing,
            Some(now) if recorded.stamps.is_some() && now.stamps() == recorded.stamps => true,
            Some(now) => {
                self.state(path.as_ref(), now, recorded.is_readable).as_ref() == Some(&recorded.state)
            }
        }
    }

    /// Describes what is at `path`. It returns `None` for contents that cannot be compared later, such as a
    /// pipe's.
    fn state(&self, path: &Path, status: &PathMetadata, is_readable: bool) -> Option<PathState> {
        let target = match &status.target {
            None => PathTarget::Nothing,
            Some(folder) if folder.is_dir() => {
                PathTarget::Folder { names: if is_readable { hash_listing(path) } else { None } }
            }
            Some(file) if is_readable && (!file.is_file() || file.len() > MAX_HASHED_SIZE.0) => return None,
            Some(file) if !file.is_file() => PathTarget::Special,
            Some(file) => PathTarget::File {
                size: file.len(),
                mode: file.permissions().mode(),
                bytes: if is_readable { self.hash(path, file) } else { None },
            },
        };
        let is_link = status.unfollowed.is_symlink();
        let link = if is_link { fs::read_link(path).ok().map(PathBuf::into_os_string) } else { None };
        Some(PathState::Present { link, resolved: self.tracker.resolve(path, is_link).into(), target })
    }

    /// Hashes the file at `path`, whose metadata is `file`. The hash of a large file is itself cached.
    fn hash(&self, path: &Path, file: &Metadata) -> Option<Key> {
        if file.len() <= MAX_REHASHED_SIZE.0 || !has_reliable_stamp(file) {
            return self.tracker.hashes.of_version(path, file);
        }
        let key = Key::of("file hash", VERSION, &FileStamp::of(file));
        self.record(key).or_else(|| {
            let hash = self.tracker.hashes.of_version(path, file)?;
            // If it cannot be stored, the next run reads the file again.
            let _ = self.put_record(key, &hash);
            Some(hash)
        })
    }
}

/// A key that two logs share only if they give the same list of dependencies. Making it takes one system call for each
/// path, and a program usually reads the same files on every case.
///
/// It is `None` if only [`Cache::dependency`] can tell, as for a file that has changed lately.
fn key_of_log(log: &ReadLog, since: SystemTime, is_covered: impl Fn(&Path) -> bool) -> Option<Key> {
    let mut reads = Vec::new();
    let mut is_known = log.is_complete();
    log.for_each(|read| {
        if is_covered(read.path) {
            return;
        }
        let target = fs::metadata(read.path).ok();
        // A folder that was only passed through may change freely.
        let contents = target.as_ref().filter(|target| read.kind() == ReadKind::Opened || !target.is_dir());
        is_known &= read.found(target.as_ref())
            && contents
                .is_none_or(|file| has_reliable_stamp(file) && FileHashes::is_unchanged_since(file, since));
        let path = OsString::from(read.path);
        reads.push((path, read.kind(), target.as_ref().map(Metadata::ino), contents.map(FileStamp::of)));
    });
    is_known.then(|| Key::of("read log", VERSION, &(reads, log.readable_paths())))
}

/// Hashes the names and types of a folder's entries. It returns `None` if the folder cannot be listed.
pub(crate) fn hash_listing(folder: &Path) -> Option<Key> {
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
    use std::time::Duration;

    use super::*;

    /// Opens the cache as a new run would, which remembers nothing about any file.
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
