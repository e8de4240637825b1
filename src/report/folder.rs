//! The report folder on disk.
//!
//! A run writes its files into a private folder inside it, then moves them into place under a lock.
//! A list of the files that we wrote tells them from the user's, which are never touched.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Component, Path, PathBuf};

use tempfile::TempDir;

use super::journal::{self, Journal};
use super::render::diff;
use super::{json, renderings};
use crate::error::{Error, IoContext, Result};
use crate::files;
use crate::model::REPORT_MARK;
use crate::model::Report;

/// Lists our files, one a line. It also marks the folder as holding no cases.
const MANIFEST: &str = REPORT_MARK;
pub(super) const PREVIOUS: &str = "previous.json";
const STAGING_PREFIX: &str = ".casejudge-new-";

pub(crate) struct ReportFolder {
    path: PathBuf,
    staging: TempDir,
    /// Held to show that the staging folder's run is alive.
    _claim: File,
    /// The lock on the folder itself, from the moment that this run begins to publish.
    publishing_lock: Option<File>,
    owned_at_start: BTreeSet<String>,
    staged: BTreeSet<String>,
}

impl ReportFolder {
    /// Fails now, before any work, if the folder cannot be written or one of `names` is somebody else's file.
    pub(crate) fn open(path: &Path, names: &[&str]) -> Result<Self> {
        fs::create_dir_all(path).cannot("create the report folder", path)?;
        let _lock = lock(path).cannot("create the report folder", path)?;
        let owned = owned_files(path);
        refuse_foreign(path, &owned, names.iter().copied())?;
        Self::start_staging(path, owned).cannot("write in the report folder", path)
    }

    fn start_staging(path: &Path, owned_at_start: BTreeSet<String>) -> io::Result<Self> {
        remove_abandoned_staging(path)?;
        let staging = tempfile::Builder::new().prefix(STAGING_PREFIX).tempdir_in(path)?;
        let claim = lock(staging.path())?;
        Ok(Self {
            path: path.into(),
            staging,
            _claim: claim,
            publishing_lock: None,
            owned_at_start,
            staged: BTreeSet::new(),
        })
    }

    /// Writes a file without listing it, so that several threads can.
    pub(super) fn write(
        &self,
        name: &str,
        write: impl FnOnce(&mut BufWriter<File>) -> io::Result<()>,
    ) -> Result<()> {
        write_file(&self.staging.path().join(name), write).cannot("write", self.path.join(name))
    }

    /// False if a file of that name is somebody else's.
    pub(super) fn may_write(&self, name: &str) -> bool {
        let is_free = || self.path.join(name).symlink_metadata().is_err();
        // Another run may have written it meanwhile.
        self.owned_at_start.contains(name) || is_free() || owned_files(&self.path).contains(name)
    }

    pub(super) fn list(&mut self, name: &str) {
        self.staged.insert(name.into());
    }

    pub(crate) fn stage(
        &mut self,
        name: &str,
        write: impl FnOnce(&mut BufWriter<File>) -> io::Result<()>,
    ) -> Result<()> {
        self.write(name, write)?;
        self.list(name);
        Ok(())
    }

    /// Waits until no other run is publishing here, and keeps them out until this one has published.
    pub(super) fn lock(&mut self) -> Result<&Path> {
        if self.publishing_lock.is_none() {
            self.publishing_lock = Some(lock(&self.path).cannot("lock", &self.path)?);
        }
        Ok(&self.path)
    }

    /// Copies our published files, or `only` one of them, to a new folder beside this one, and returns that folder.
    /// Publishing then replaces the originals. `None` if there is no such file.
    pub(super) fn copy_aside(&self, only: Option<&str>) -> Result<Option<PathBuf>> {
        let mut names = owned_files(&self.path);
        names.retain(|name| only.is_none_or(|only| name == only) && self.path.join(name).is_file());
        if names.is_empty() {
            return Ok(None);
        }
        let sibling =
            new_sibling(&self.path).cannot("keep the earlier grades in a folder beside", &self.path)?;
        for name in &names {
            let copy = sibling.join(name);
            in_new_folder(&copy, || fs::copy(self.path.join(name), &copy)).cannot("write", &copy)?;
        }
        write_manifest(&sibling, names.iter())?;
        Ok(Some(sibling))
    }

    /// Moves the staged files into place. With a new `report.json`, the old run's other files go.
    pub(crate) fn publish(mut self) -> Result<()> {
        self.lock()?;
        let owned = owned_files(&self.path);
        let replaces_run = self.staged.contains(json::FILE_NAME);
        if replaces_run && owned.contains(json::FILE_NAME) && !self.staged.contains(PREVIOUS) {
            self.stage_previous();
        }
        refuse_foreign(&self.path, &owned, self.staged.iter().map(String::as_str))?;
        // Listed first, so that a kill at any later moment leaves no file of ours unlisted.
        if !self.staged.is_subset(&owned) || !self.path.join(MANIFEST).exists() {
            write_manifest(&self.path, owned.union(&self.staged))?;
        }
        for name in self.staged.iter().filter(|name| *name != json::FILE_NAME) {
            self.move_into_place(name, &owned)?;
        }
        if replaces_run {
            // Last, so that whoever sees the new report finds its other files.
            self.move_into_place(json::FILE_NAME, &owned)?;
            self.remove_stale(&owned)?;
        }
        Ok(())
    }

    fn stage_previous(&mut self) {
        let last = self.path.join(json::FILE_NAME);
        let kept = self.staging.path().join(PREVIOUS);
        if fs::hard_link(&last, &kept).is_ok() || fs::copy(&last, &kept).is_ok() {
            self.list(PREVIOUS);
        }
    }

    fn move_into_place(&self, name: &str, owned: &BTreeSet<String>) -> Result<()> {
        let source = self.staging.path().join(name);
        let target = self.path.join(name);
        let is_derived = ![json::FILE_NAME, PREVIOUS, journal::FILE_NAME].contains(&name);
        if is_derived && owned.contains(name) && exchange(&source, &target) {
            return Ok(());
        }
        in_new_folder(&target, || fs::rename(&source, &target)).cannot("write", &target)
    }

    /// Removes the files of ours that this run did not write.
    fn remove_stale(&self, owned: &BTreeSet<String>) -> Result<()> {
        if owned.is_subset(&self.staged) {
            return Ok(());
        }
        for name in owned.difference(&self.staged) {
            let _ = fs::remove_file(self.path.join(name));
            self.remove_empty_folders_above(name);
        }
        write_manifest(&self.path, self.staged.iter())
    }

    fn remove_empty_folders_above(&self, name: &str) {
        for folder in Path::new(name).ancestors().skip(1) {
            // Removal fails at the first folder that still holds something.
            if folder.as_os_str().is_empty() || fs::remove_dir(self.path.join(folder)).is_err() {
                break;
            }
        }
    }
}

fn write_manifest<'a>(folder: &Path, names: impl Iterator<Item = &'a String>) -> Result<()> {
    let text: String = names.flat_map(|name| [name, "\n"]).collect();
    files::replace(&folder.join(MANIFEST), |file| file.write_all(text.as_bytes()))
}

/// Creates the first of `FOLDER-1`, `FOLDER-2` and so on that does not exist.
fn new_sibling(folder: &Path) -> io::Result<PathBuf> {
    let folder = if folder.file_name().is_some() { folder.to_path_buf() } else { folder.canonicalize()? };
    let mut number = 1;
    loop {
        let mut name = folder.file_name().unwrap_or_default().to_os_string();
        name.push(format!("-{number}"));
        let sibling = folder.with_file_name(name);
        match fs::create_dir(&sibling) {
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => number += 1,
            created => return created.map(|()| sibling),
        }
    }
}

/// Waits for the lock. A file system that has no locks gets none.
fn lock(folder: &Path) -> io::Result<File> {
    let handle = File::open(folder)?;
    let _ = handle.lock();
    Ok(handle)
}

fn write_file(path: &Path, write: impl FnOnce(&mut BufWriter<File>) -> io::Result<()>) -> io::Result<()> {
    let file = in_new_folder(path, || File::create(path))?;
    let mut writer = BufWriter::with_capacity(64 << 10, file);
    write(&mut writer)?;
    writer.flush()
}

/// Swaps two files, where the system can. A rename over a file makes ext4 write it to disk first, which is
/// slow, and is worth it only for what cannot be made again after a power cut.
fn exchange(source: &Path, target: &Path) -> bool {
    target.symlink_metadata().is_ok_and(|old| old.is_file()) && crate::exec::exchange(source, target).is_ok()
}

/// Does `action`, making `path`'s folder first if it turns out to be missing.
fn in_new_folder<T>(path: &Path, action: impl Fn() -> io::Result<T>) -> io::Result<T> {
    if let Ok(done) = action() {
        return Ok(done);
    }
    fs::create_dir_all(files::folder_of(path))?;
    action()
}

/// Artifact stores drop hidden files, so without the list a valid `report.json` vouches for its own files.
fn owned_files(folder: &Path) -> BTreeSet<String> {
    if let Ok(manifest) = fs::read_to_string(folder.join(MANIFEST)) {
        return manifest.lines().filter(|name| stays_inside(name)).map(String::from).collect();
    }
    let Ok(report) = Report::load(folder) else { return BTreeSet::new() };
    let mut names = files_of(&report);
    if Journal::load(folder).is_ok() {
        names.insert(journal::FILE_NAME.into());
    }
    names
}

fn stays_inside(name: &str) -> bool {
    Path::new(name).components().all(|part| matches!(part, Component::Normal(_)))
}

/// The files that were published with `report`.
fn files_of(report: &Report) -> BTreeSet<String> {
    let mut names = BTreeSet::from([PREVIOUS.to_string()]);
    names.extend(renderings::wanted_for(report).map(|rendering| rendering.file_name.to_string()));
    let several = report.has_several_solutions();
    let failures = report.results.iter().filter(|result| result.verdict.is_failure());
    names.extend(failures.map(|result| diff::file_name(result, several)));
    names
}

fn refuse_foreign<'a>(
    folder: &Path,
    owned: &BTreeSet<String>,
    names: impl Iterator<Item = &'a str>,
) -> Result<()> {
    const CAUSE: &str =
        "casejudge did not write this file and will not replace it; move it, or choose another --report-dir";
    for name in names.filter(|name| !owned.contains(*name)) {
        let path = folder.join(name);
        if path.symlink_metadata().is_ok() {
            return Err(Error::content(&path, None, CAUSE));
        }
    }
    Ok(())
}

fn remove_abandoned_staging(folder: &Path) -> io::Result<()> {
    for entry in fs::read_dir(folder)?.flatten() {
        if entry.file_name().as_encoded_bytes().starts_with(STAGING_PREFIX.as_bytes())
            && File::open(entry.path()).is_ok_and(|claim| claim.try_lock().is_ok())
        {
            let _ = fs::remove_dir_all(entry.path());
        }
    }
    Ok(())
}
