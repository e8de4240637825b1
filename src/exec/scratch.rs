//! Manages the scratch folder, which is the only place where a running program may write. This file fills it,
//! measures it and empties it.

use std::fs;
use std::io::{self, Write};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};

use super::termination::MAX_FILES;
use crate::checkers::Source;
use crate::error::{Error, IoContext, Result};
use crate::files::{self, Content};
use crate::units::Bytes;

/// The name of the subfolder of a scratch folder in which programs start.
pub(crate) const WORKING_FOLDER: &str = "work";

/// The name, in a scratch folder, of the file by which a program counts its steps. See `supervisor::steps`.
pub(super) const STEP_COUNTER: &str = ".casejudge-steps";

/// The folder in which programs expect to be able to write, whatever `TMPDIR` says.
pub(crate) const TMP: &str = "/tmp";

/// The entry of `/tmp` that `path` is, or is inside.
pub(crate) fn top_tmp_entry(path: &Path) -> Option<PathBuf> {
    match path.strip_prefix(TMP).ok()?.components().next()? {
        Component::Normal(name) => Some(Path::new(TMP).join(name)),
        _ => None,
    }
}

/// Files below this depth are not measured. Reaching a file takes longer the deeper it is, and the running
/// program waits for the same kernel locks.
const MAX_MEASURED_DEPTH: usize = 256;

/// The files that a program finds in its scratch folder. Each run gets a copy that no earlier run has
/// changed.
#[derive(Clone, Debug, Default)]
pub(crate) struct ProgramFiles {
    /// The folders to create, relative to the scratch folder, with parents first.
    pub(crate) folders: Vec<PathBuf>,
    /// The files to copy: a path relative to the scratch folder, and the path of the original.
    pub(crate) files: Vec<(PathBuf, PathBuf)>,
    /// The symbolic links to create, in the same form.
    pub(crate) links: Vec<(PathBuf, PathBuf)>,
}

impl ProgramFiles {
    /// Adds a link to `original` at `path`, unless one of the program's files is in the way.
    ///
    /// If the program has a folder at `path`, the entries of `original` are linked into that folder one by
    /// one.
    pub(crate) fn link_if_free(&mut self, path: PathBuf, original: PathBuf) {
        if self.folders.contains(&path) {
            for entry in files::visible_entries(&original).unwrap_or_default() {
                self.link_if_free(path.join(entry.file_name().unwrap_or_default()), entry);
            }
            return;
        }
        let mut taken = self.files.iter().chain(&self.links).map(|(path, _)| path);
        if !taken.any(|other| other.starts_with(&path) || path.starts_with(other)) {
            self.links.push((path, original));
        }
    }
}

/// A temporary folder that belongs to one supervisor. It is removed when this is dropped.
///
/// Most runs change nothing in it. So it tracks whether it is dirty, and is emptied and refilled only then.
pub(super) struct ScratchDir {
    pub(super) root: PathBuf,
    pub(super) working_folder: PathBuf,
    /// The program's files that it holds. They stay from run to run for as long as nothing changes.
    pub(super) program_files: Option<Arc<ProgramFiles>>,
    /// The last measurement, or `None` if the folder may have changed since.
    usage: Option<DiskUsage>,
    /// Whether it may hold anything but unchanged `program_files`.
    is_dirty: bool,
}

impl ScratchDir {
    pub(super) fn create() -> Result<Self> {
        let temporary = std::env::temp_dir();
        let create = || {
            let folder = tempfile::Builder::new()
                .prefix("casejudge-")
                .permissions(fs::Permissions::from_mode(0o700))
                .tempdir_in(files::resolve(&temporary))?;
            fs::create_dir(folder.path().join(WORKING_FOLDER))?;
            io::Result::Ok(folder.keep())
        };
        let root = create().cannot("make a scratch folder in", &temporary)?;
        Ok(Self {
            working_folder: root.join(WORKING_FOLDER),
            root,
            program_files: None,
            usage: None,
            is_dirty: false,
        })
    }

    /// Whether it was last filled with exactly these files.
    pub(super) fn holds(&self, program_files: Option<&Arc<ProgramFiles>>) -> bool {
        self.program_files.as_ref().map(Arc::as_ptr) == program_files.map(Arc::as_ptr)
    }

    /// Makes it hold `program_files` and nothing else.
    pub(super) fn fill(&mut self, program_files: Option<&Arc<ProgramFiles>>) -> Result<()> {
        if self.holds(program_files) {
            return Ok(());
        }
        self.is_dirty |= self.program_files.is_some();
        self.clean().cannot("empty", &self.root)?;
        let Some(program_files) = program_files else { return Ok(()) };
        self.mark_changed();
        self.copy(program_files).cannot("copy the program's files to", &self.root)?;
        self.program_files = Some(Arc::clone(program_files));
        self.is_dirty = false;
        Ok(())
    }

    fn copy(&self, program_files: &ProgramFiles) -> io::Result<()> {
        // File times are coarse. With an old date, a file shows even a change made right after it was copied.
        let long_ago = SystemTime::UNIX_EPOCH + Duration::from_secs(1_000_000_000);
        for folder in &program_files.folders {
            fs::create_dir_all(self.root.join(folder))?;
        }
        for (path, original) in &program_files.files {
            let copy = self.root.join(path);
            fs::copy(original, &copy)?;
            fs::File::open(copy)?.set_modified(long_ago)?;
        }
        for (path, original) in &program_files.links {
            let link = self.root.join(path);
            fs::create_dir_all(files::folder_of(&link))?;
            std::os::unix::fs::symlink(original, link)?;
        }
        Ok(())
    }

    /// Records that the folder must be measured again, and emptied before the next lease.
    pub(super) fn mark_changed(&mut self) {
        self.usage = None;
        self.is_dirty = true;
    }

    /// What the folder holds. It is measured only if it may have changed.
    pub(super) fn usage(&mut self) -> DiskUsage {
        *self.usage.get_or_insert_with(|| measure(&self.root))
    }

    /// Measures the folder after a run, and marks it dirty if anything differs.
    pub(super) fn inspect(&mut self) {
        let now = Some(measure(&self.root));
        self.is_dirty |= now != self.usage;
        self.usage = now;
    }

    /// Empties the folder if it is dirty. That removes the program's files too.
    pub(super) fn clean(&mut self) -> io::Result<()> {
        if self.is_dirty {
            self.program_files = None;
            self.usage = None;
            empty(&self.root)?;
            fs::create_dir(&self.working_folder)?;
            self.is_dirty = false;
        }
        Ok(())
    }
}

impl Drop for ScratchDir {
    fn drop(&mut self) {
        remove(&self.root);
    }
}

/// A measurement of what some folders hold.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct DiskUsage {
    /// The total size of the regular files.
    pub(super) bytes: u64,
    /// The number of files, folders and links.
    entries: u64,
    /// A hash that changes if any entry's name, type, size or times do.
    fingerprint: u64,
}

impl DiskUsage {
    fn add(&mut self, path: &Path, metadata: &fs::Metadata) {
        self.entries += 1;
        if metadata.is_file() {
            self.bytes += metadata.len();
        }
        let times = [metadata.mtime(), metadata.mtime_nsec(), metadata.ctime(), metadata.ctime_nsec()];
        let mut facts = path.as_os_str().as_encoded_bytes().to_vec();
        facts.extend(times.map(i64::to_le_bytes).as_flattened());
        facts.extend(
            [metadata.ino(), metadata.len(), metadata.mode().into()].map(u64::to_le_bytes).as_flattened(),
        );
        self.fingerprint ^= xxhash_rust::xxh3::xxh3_64(&facts);
    }

    /// Returns this measurement with the contents of `folder` added.
    pub(super) fn with(mut self, folder: &Path) -> Self {
        let entries = walkdir::WalkDir::new(folder).min_depth(1).max_depth(MAX_MEASURED_DEPTH);
        for entry in entries.into_iter().take(8 * MAX_FILES as usize) {
            match entry.and_then(|entry| Ok((entry.metadata()?, entry))) {
                Ok((metadata, entry)) => self.add(entry.path(), &metadata),
                Err(_) => self.entries += 1,
            }
        }
        self
    }

    /// Whether more than `limit` bytes, or too many entries, were added since the measurement `before`.
    pub(super) fn exceeds(self, before: Self, limit: Bytes) -> bool {
        self.bytes > before.bytes + limit.0 || self.entries > before.entries + MAX_FILES
    }
}

/// Measures what `folder` holds.
pub(super) fn measure(folder: &Path) -> DiskUsage {
    DiskUsage::default().with(folder)
}

/// Writes `content` to the file `name` in a working folder, and returns its path.
pub(crate) fn write_working_file(folder: &Path, name: impl AsRef<Path>, content: Source) -> Result<PathBuf> {
    let path = folder.join(name);
    let write = || {
        fs::create_dir_all(files::folder_of(&path))?;
        let mut file = fs::File::create(&path)?;
        files::for_each_chunk(content, |chunk| file.write_all(chunk))
    };
    write().map_err(|error| Error::setup(format!("cannot copy a file for the program: {error}")))?;
    Ok(path)
}

/// Opens a file that a program left in its working folder, if there is one.
///
/// A path through a symbolic link counts as missing, because the link could lead to the answer.
pub(crate) fn open_working_file(folder: &Path, name: impl AsRef<Path>) -> Result<Option<Content>> {
    let path = folder.join(name);
    if !path.is_file() || files::resolve(&path) != path {
        return Ok(None);
    }
    Content::open(&path).map(Some)
}

/// Removes everything in `folder`, whatever its permissions.
///
/// Nested folders are moved up to the top instead of being entered, so that no depth is too great.
fn empty(folder: &Path) -> io::Result<()> {
    let unlock = |path: &Path| _ = fs::set_permissions(path, fs::Permissions::from_mode(0o700));
    let mut moved_up = 0u64;
    let mut pending = true;
    while std::mem::take(&mut pending) {
        for entry in fs::read_dir(folder)?.collect::<io::Result<Vec<_>>>()? {
            if !entry.file_type()?.is_dir() {
                fs::remove_file(entry.path())?;
                continue;
            }
            unlock(&entry.path());
            for inner in fs::read_dir(entry.path())? {
                let inner = inner?;
                if inner.file_type()?.is_dir() {
                    unlock(&inner.path());
                    moved_up += 1;
                    pending = true;
                    fs::rename(inner.path(), folder.join(format!(".casejudge-lifted-{moved_up}")))?;
                } else {
                    fs::remove_file(inner.path())?;
                }
            }
            fs::remove_dir(entry.path())?;
        }
    }
    Ok(())
}

/// Removes a folder that a program has written in, whatever the program left there.
pub(crate) fn remove(folder: &Path) {
    // This is clean-up, and no caller could do anything about a failure.
    let _ = empty(folder).and_then(|()| fs::remove_dir(folder));
}
