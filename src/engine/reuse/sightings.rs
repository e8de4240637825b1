//! What programs found at the paths that they looked at: libraries, modules, data files, and files that were not there.
//!
//! Most runs of a program look at the same ones, so each list is stored once and checked once.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ffi::OsString;
use std::fs::{self, Metadata};
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard};
use std::time::SystemTime;

use serde::{Deserialize, Serialize};

use crate::engine::run::Trail;
use crate::exec::{Program, Read, Touch};
use crate::files;
use crate::model::Case;
use crate::parallel::lock;
use crate::store::{Cache, FileHashes, Key};
use crate::units::Bytes;

/// Reading a larger file to know it again would take longer than most runs do.
const LARGEST_FILE: Bytes = Bytes::mib(1024);

type Sightings = BTreeMap<OsString, Sighting>;

#[derive(PartialEq, Serialize, Deserialize)]
struct Sighting {
    /// Whether the program could have learned what the file or folder holds.
    is_open: bool,
    /// What a link there says, and where the path leads in the end.
    link: Option<OsString>,
    resolved: OsString,
    found: Found,
}

/// The keys are absent where the program could not look inside.
#[derive(PartialEq, Serialize, Deserialize)]
enum Found {
    Nothing,
    File { size: u64, mode: u32, bytes: Option<Key> },
    Folder { names: Option<Key> },
    Special,
}

pub(super) struct Witness<'a> {
    cache: &'a Cache,
    hashes: &'a FileHashes,
    /// Whether each stored list holds, as far as this run has asked.
    verdicts: Mutex<HashMap<Key, bool>>,
    /// Those of the lists that hold.
    files: Mutex<BTreeSet<PathBuf>>,
}

impl<'a> Witness<'a> {
    pub(super) fn new(cache: &'a Cache, hashes: &'a FileHashes) -> Self {
        Self { cache, hashes, verdicts: Mutex::default(), files: Mutex::default() }
    }

    /// Stores what the programs of `trail` found, and gives its key. `None` if that is not known, as when a file has
    /// changed `since` they started.
    pub(super) fn testify(&self, trail: &Trail, case: &Case, since: SystemTime) -> io::Result<Option<Key>> {
        let Some(sightings) = self.sightings(trail, case, since) else { return Ok(None) };
        let key = Key::of("sightings", 2, &sightings);
        if self.verdicts().get(&key) != Some(&true) {
            self.cache.put_record(key, &sightings)?;
            self.verdicts().insert(key, true);
            self.note_files(&sightings);
        }
        Ok(Some(key))
    }

    pub(super) fn still_sees(&self, key: Key) -> bool {
        if let Some(verdict) = self.verdicts().get(&key) {
            return *verdict;
        }
        let holds = |(path, sighting): (&OsString, &Sighting)| {
            let path = Path::new(path);
            self.look(path, files::resolve(path), fs::metadata(path).ok(), sighting.is_open).as_ref()
                == Some(sighting)
        };
        let sightings: Option<Sightings> = self.cache.record(key);
        let verdict = sightings.as_ref().is_some_and(|sightings| sightings.iter().all(holds));
        if verdict && let Some(sightings) = &sightings {
            self.note_files(sightings);
        }
        self.verdicts().insert(key, verdict);
        verdict
    }

    /// The files that the programs of this run have read, or would have if they had run.
    pub(super) fn files(&self) -> Vec<PathBuf> {
        lock(&self.files).iter().cloned().collect()
    }

    fn note_files(&self, sightings: &Sightings) {
        let was_read = |sighting: &Sighting| sighting.is_open && matches!(sighting.found, Found::File { .. });
        let read =
            sightings.iter().filter(|(_, sighting)| was_read(sighting)).map(|(path, _)| PathBuf::from(path));
        lock(&self.files).extend(read);
    }

    fn sightings(&self, trail: &Trail, case: &Case, since: SystemTime) -> Option<Sightings> {
        let case_files = case.answer.iter().chain([&case.input]);
        let case_files: Vec<PathBuf> = case_files.filter_map(|path| std::path::absolute(path).ok()).collect();
        let mut sightings = Sightings::new();
        for (program, reads) in &trail.0 {
            for (path, read) in reads.as_ref()?.paths()? {
                let is_in_key =
                    is_own(program, path, read.touch) || case_files.iter().any(|file| file == path);
                let is_seen = sightings.get(path.as_os_str()).is_some_and(|sighting| sighting.is_open);
                if !is_in_key && !is_seen {
                    sightings.insert(path.into(), self.sighting(program, path, read, since)?);
                }
            }
        }
        Some(sightings)
    }

    fn sighting(&self, program: &Program, path: &Path, read: Read, since: SystemTime) -> Option<Sighting> {
        let metadata = fs::metadata(path).ok();
        if !read.found(metadata.as_ref()) {
            return None;
        }
        let resolved = files::resolve(path);
        // Python takes a module's compiled form after only asking about its source, so a file counts as read.
        let may_have_read = |file: &Metadata| file.is_file() || read.touch == Touch::Opened;
        let is_open = metadata
            .as_ref()
            .is_some_and(|file| may_have_read(file) && program.may_read(&resolved, file.is_dir()));
        if is_open && metadata.as_ref().is_some_and(|file| !FileHashes::is_unchanged_since(file, since)) {
            return None;
        }
        self.look(path, resolved, metadata, is_open)
    }

    /// `None` for what cannot be known again, such as what came out of a pipe.
    fn look(
        &self,
        path: &Path,
        resolved: PathBuf,
        metadata: Option<Metadata>,
        is_open: bool,
    ) -> Option<Sighting> {
        let found = match &metadata {
            Some(metadata) => self.find(path, metadata, is_open)?,
            None => Found::Nothing,
        };
        let link = fs::read_link(path).ok().map(PathBuf::into_os_string);
        Some(Sighting { is_open, link, resolved: resolved.into(), found })
    }

    fn find(&self, path: &Path, metadata: &Metadata, is_open: bool) -> Option<Found> {
        if metadata.is_dir() {
            return Some(Found::Folder { names: if is_open { names_in(path) } else { None } });
        }
        if !metadata.is_file() {
            return if is_open { None } else { Some(Found::Special) };
        }
        if is_open && metadata.len() > LARGEST_FILE.0 {
            return None;
        }
        Some(Found::File {
            size: metadata.len(),
            mode: metadata.permissions().mode(),
            bytes: if is_open { self.hashes.of_version(path, metadata) } else { None },
        })
    }

    fn verdicts(&self) -> MutexGuard<'_, HashMap<Key, bool>> {
        lock(&self.verdicts)
    }
}

/// Whether a path lies in the program's entry of the cache, or is only asked about on the way there.
fn is_own(program: &Program, path: &Path, touch: Touch) -> bool {
    let Some(home) = &program.home else { return false };
    let is_inside = path.starts_with(&home.folder) && files::without_dots(path).starts_with(&home.folder);
    is_inside || (touch == Touch::Asked && home.folder.starts_with(path))
}

fn names_in(folder: &Path) -> Option<Key> {
    let mut names = Vec::new();
    for entry in fs::read_dir(folder).ok()? {
        let entry = entry.ok()?;
        let kind = entry.file_type().ok()?;
        names.push((entry.file_name(), kind.is_dir(), kind.is_symlink()));
    }
    names.sort_unstable();
    Some(Key::of("names", 2, &names))
}
