//! Replaces the files of a report folder safely.
//!
//! A run writes its files into a private staging folder inside the report folder. It then takes a lock and
//! moves them into place, `report.json` last, so a crash leaves a readable report and two runs never mix
//! their files. A manifest lists the files that casejudge wrote. Any other file is the user's, and is never
//! replaced or removed.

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
use crate::model::{ADJUSTMENTS_RECORD, MARKS_RECORD, REPORT_MARKER, Report};

/// The file that lists our files, one per line. It also tells discovery that the folder holds no cases.
const MANIFEST: &str = REPORT_MARKER;
pub(super) const PREVIOUS: &str = "previous.json";
const STAGING_PREFIX: &str = ".casejudge-new-";

/// A report folder that one run is about to publish in. Dropping it discards the staged files.
///
/// File names in its methods are relative to the folder, and may contain slashes.
pub(crate) struct ReportFolder {
    path: PathBuf,
    staging: TempDir,
    /// A lock on the staging folder. It shows other runs that the folder is in use, and not left over from a
    /// crash.
    _staging_lock: File,
    /// The lock on the report folder itself, which is held from the moment that this run begins to publish.
    publishing_lock: Option<File>,
    /// The files that the manifest listed when the folder was opened.
    owned_at_start: BTreeSet<String>,
    /// The files that [`Self::publish`] will move into place.
    staged: BTreeSet<String>,
}

impl ReportFolder {
    /// Opens or creates the folder. It fails now, before any work is done, if the folder cannot be written or
    /// if one of `names` is a file that casejudge did not write.
    pub(crate) fn open(path: &Path, names: &[&str]) -> Result<Self> {
        fs::create_dir_all(path).cannot("create the report folder", path)?;
        let _lock = lock(path).cannot("create the report folder", path)?;
        let owned = owned_files(path);
        refuse_to_replace_others(path, &owned, names.iter().copied())?;
        Self::start_staging(path, owned).cannot("write in the report folder", path)
    }

    fn start_staging(path: &Path, owned_at_start: BTreeSet<String>) -> io::Result<Self> {
        remove_abandoned_staging(path)?;
        let staging = tempfile::Builder::new().prefix(STAGING_PREFIX).tempdir_in(path)?;
        let staging_lock = lock(staging.path())?;
        Ok(Self {
            path: path.into(),
            staging,
            _staging_lock: staging_lock,
            publishing_lock: None,
            owned_at_start,
            staged: BTreeSet::new(),
        })
    }

    /// Writes a file in the staging folder. Several threads can do this at once, but the file is published
    /// only if [`Self::mark_staged`] is called for it afterwards.
    pub(super) fn write(
        &self,
        name: &str,
        write: impl FnOnce(&mut BufWriter<File>) -> io::Result<()>,
    ) -> Result<()> {
        write_file(&self.staging.path().join(name), write).cannot("write", self.path.join(name))
    }

    /// Whether `name` is free or ours, as opposed to being the user's file.
    pub(super) fn may_write(&self, name: &str) -> bool {
        let is_free = || self.path.join(name).symlink_metadata().is_err();
        // Another run may have written it meanwhile.
        self.owned_at_start.contains(name) || is_free() || owned_files(&self.path).contains(name)
    }

    pub(super) fn mark_staged(&mut self, name: &str) {
        self.staged.insert(name.into());
    }

    /// Writes a file in the staging folder and marks it for publishing.
    pub(crate) fn stage(
        &mut self,
        name: &str,
        write: impl FnOnce(&mut BufWriter<File>) -> io::Result<()>,
    ) -> Result<()> {
        self.write(name, write)?;
        self.mark_staged(name);
        Ok(())
    }

    /// Waits until no other run is publishing here, and keeps others out until this one has published.
    /// Returns the folder's path.
    pub(super) fn lock(&mut self) -> Result<&Path> {
        if self.publishing_lock.is_none() {
            self.publishing_lock = Some(lock(&self.path).cannot("lock", &self.path)?);
        }
        Ok(&self.path)
    }

    /// Copies our published files, or `only` one of them, to a new folder beside this one. Returns that
    /// folder, or `None` if there was nothing to copy.
    pub(super) fn back_up(&self, only: Option<&str>) -> Result<Option<PathBuf>> {
        let mut names = owned_files(&self.path);
        names.retain(|name| only.is_none_or(|only| name == only) && self.path.join(name).is_file());
        if names.is_empty() {
            return Ok(None);
        }
        let sibling =
            new_sibling(&self.path).cannot("keep the earlier grades in a folder beside", &self.path)?;
        for name in &names {
            let copy = sibling.join(name);
            with_parent_folder(&copy, || fs::copy(self.path.join(name), &copy)).cannot("write", &copy)?;
        }
        write_manifest(&sibling, names.iter())?;
        // An export of the copy needs these. Most reports have none.
        for name in [MARKS_RECORD, ADJUSTMENTS_RECORD].into_iter().filter(|_| only.is_none()) {
            let _ = fs::copy(self.path.join(name), sibling.join(name));
        }
        Ok(Some(sibling))
    }

    /// Moves the staged files into place.
    ///
    /// If they include `report.json`, the old one becomes `previous.json` unless that is staged too, and the
    /// old run's other files are removed.
    pub(crate) fn publish(mut self) -> Result<()> {
        self.lock()?;
        let owned = owned_files(&self.path);
        let replaces_run = self.staged.contains(json::FILE_NAME);
        if replaces_run && owned.contains(json::FILE_NAME) && !self.staged.contains(PREVIOUS) {
            self.stage_previous();
        }
        refuse_to_replace_others(&self.path, &owned, self.staged.iter().map(String::as_str))?;
        // The manifest is written first, so that a kill at any later moment leaves none of our files unlisted.
        if !self.staged.is_subset(&owned) || !self.path.join(MANIFEST).exists() {
            write_manifest(&self.path, owned.union(&self.staged))?;
        }
        for name in self.staged.iter().filter(|name| *name != json::FILE_NAME) {
            self.move_into_place(name, &owned)?;
        }
        if replaces_run {
            // `report.json` goes last, so that whoever sees the new report also finds its other files.
            self.move_into_place(json::FILE_NAME, &owned)?;
            self.remove_stale(&owned)?;
        }
        Ok(())
    }

    /// Stages the published `report.json` as `previous.json`.
    fn stage_previous(&mut self) {
        let last = self.path.join(json::FILE_NAME);
        let kept = self.staging.path().join(PREVIOUS);
        if fs::hard_link(&last, &kept).is_ok() || fs::copy(&last, &kept).is_ok() {
            self.mark_staged(PREVIOUS);
        }
    }

    fn move_into_place(&self, name: &str, owned: &BTreeSet<String>) -> Result<()> {
        let source = self.staging.path().join(name);
        let target = self.path.join(name);
        let is_derived = ![json::FILE_NAME, PREVIOUS, journal::FILE_NAME].contains(&name);
        if is_derived && owned.contains(name) && exchange(&source, &target) {
            return Ok(());
        }
        with_parent_folder(&target, || fs::rename(&source, &target)).cannot("write", &target)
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

/// Creates the first of `FOLDER-1`, `FOLDER-2` and so on that does not exist yet.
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

/// Waits for an exclusive lock on `folder`. On a file system without locks, it carries on without one.
fn lock(folder: &Path) -> io::Result<File> {
    let handle = File::open(folder)?;
    let _ = handle.lock();
    Ok(handle)
}

fn write_file(path: &Path, write: impl FnOnce(&mut BufWriter<File>) -> io::Result<()>) -> io::Result<()> {
    let file = with_parent_folder(path, || File::create(path))?;
    let mut writer = BufWriter::with_capacity(64 << 10, file);
    write(&mut writer)?;
    writer.flush()
}

/// Swaps two files atomically where the system can, and returns whether it did.
///
/// Renaming over a file makes ext4 flush the new one to disk first. That is slow, and is worth it only for
/// files that could not be rendered again after a power cut.
fn exchange(source: &Path, target: &Path) -> bool {
    target.symlink_metadata().is_ok_and(|old| old.is_file()) && crate::exec::exchange(source, target).is_ok()
}

/// Runs `action`. If that fails, creates the folder of `path` and tries once more.
fn with_parent_folder<T>(path: &Path, action: impl Fn() -> io::Result<T>) -> io::Result<T> {
    if let Ok(done) = action() {
        return Ok(done);
    }
    fs::create_dir_all(files::folder_of(path))?;
    action()
}

/// Returns the files in `folder` that casejudge wrote.
///
/// CI artifact stores drop hidden files such as the manifest. Without it, a valid `report.json` shows which
/// files were published with it.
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

/// Whether `name` is a relative path without `..`. An edited manifest must not make us remove files
/// elsewhere.
fn stays_inside(name: &str) -> bool {
    Path::new(name).components().all(|part| matches!(part, Component::Normal(_)))
}

/// Returns the names of the files that were published with `report`.
fn files_of(report: &Report) -> BTreeSet<String> {
    let mut names = BTreeSet::from([PREVIOUS.to_string()]);
    names.extend(renderings::wanted_for(report).map(|rendering| rendering.file_name.to_string()));
    let several = report.has_several_solutions();
    let failures = report.results.iter().filter(|result| result.verdict.is_failure());
    names.extend(failures.map(|result| diff::file_name(result, several)));
    names
}

/// Fails if one of `names` exists in `folder` and is not among the `owned` files.
fn refuse_to_replace_others<'a>(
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

/// Removes the staging folders of runs that were killed, which are those that nobody has locked.
fn remove_abandoned_staging(folder: &Path) -> io::Result<()> {
    for entry in fs::read_dir(folder)?.flatten() {
        if entry.file_name().as_encoded_bytes().starts_with(STAGING_PREFIX.as_bytes())
            && File::open(entry.path()).is_ok_and(|staging_lock| staging_lock.try_lock().is_ok())
        {
            let _ = fs::remove_dir_all(entry.path());
        }
    }
    Ok(())
}
