//! The report folder on disk.
//!
//! A run writes its files into a private folder inside it, then moves them into place under a lock.
//! A list of the files that we wrote tells them from the user's, which are never touched.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Component, Path, PathBuf};

use tempfile::TempDir;

use super::render::diff;
use super::{Report, json};
use crate::error::{Error, IoContext, Result};
use crate::files;

/// Lists our files, one a line. It also marks the folder as holding no cases.
pub(crate) const MANIFEST: &str = ".casejudge-report";
pub(super) const PREVIOUS: &str = "previous.json";
pub(super) const RENDERINGS: [&str; 4] = ["junit.xml", "summary.md", "index.html", "grades.csv"];
const STAGING_PREFIX: &str = ".casejudge-new-";

pub(crate) struct ReportFolder {
    path: PathBuf,
    staging: TempDir,
    /// Held to show that the staging folder's run is alive.
    _claim: File,
    staged: BTreeSet<String>,
}

/// Waits for the lock. A file system that has no locks gets none.
fn lock(folder: &Path) -> io::Result<File> {
    let handle = File::open(folder)?;
    let _ = handle.lock();
    Ok(handle)
}

impl ReportFolder {
    /// Fails now, before any work, if the folder cannot be written or one of `names` is somebody else's file.
    pub(crate) fn open(path: &Path, names: &[&str]) -> Result<Self> {
        let _lock =
            fs::create_dir_all(path).and_then(|()| lock(path)).cannot("create the report folder", path)?;
        refuse_foreign(path, &owned_files(path), names.iter().copied())?;
        let open = || {
            remove_abandoned_staging(path)?;
            let staging = tempfile::Builder::new().prefix(STAGING_PREFIX).tempdir_in(path)?;
            io::Result::Ok(Self {
                path: path.into(),
                _claim: lock(staging.path())?,
                staging,
                staged: BTreeSet::new(),
            })
        };
        open().cannot("write in the report folder", path)
    }

    /// Writes a file without listing it, so that several threads can.
    pub(super) fn write(
        &self,
        name: &str,
        write: impl FnOnce(&mut BufWriter<File>) -> io::Result<()>,
    ) -> Result<()> {
        let path = self.staging.path().join(name);
        let attempt = || {
            let mut writer =
                BufWriter::with_capacity(64 << 10, in_new_folder(&path, || File::create(&path))?);
            write(&mut writer)?;
            writer.flush()
        };
        attempt().cannot("write", self.path.join(name))
    }

    pub(super) fn list(&mut self, name: &str) {
        self.staged.insert(name.into());
    }

    pub(crate) fn stage(
        &mut self,
        name: &str,
        write: impl FnOnce(&mut BufWriter<File>) -> io::Result<()>,
    ) -> Result<()> {
        self.write(name, write).map(|()| self.list(name))
    }

    /// Moves the staged files into place. With a new `report.json`, the old run's other files go.
    pub(crate) fn publish(mut self) -> Result<()> {
        let _lock = lock(&self.path).cannot("lock", &self.path)?;
        let owned = owned_files(&self.path);
        let replaces_run = self.staged.contains(json::FILE_NAME);
        if replaces_run && owned.contains(json::FILE_NAME) {
            let (last, kept) = (self.path.join(json::FILE_NAME), self.staging.path().join(PREVIOUS));
            if fs::hard_link(&last, &kept).is_ok() || fs::copy(&last, &kept).is_ok() {
                self.list(PREVIOUS);
            }
        }
        refuse_foreign(&self.path, &owned, self.staged.iter().map(String::as_str))?;
        // Listed first, so that a kill at any later moment leaves no file of ours unlisted.
        if !self.staged.is_subset(&owned) || !self.path.join(MANIFEST).exists() {
            self.write_manifest(owned.union(&self.staged))?;
        }
        let (json, others): (Vec<_>, Vec<_>) = self.staged.iter().partition(|name| *name == json::FILE_NAME);
        for name in others.into_iter().chain(json) {
            let (source, target) = (self.staging.path().join(name), self.path.join(name));
            let is_derived = name != json::FILE_NAME && name != PREVIOUS;
            if !(is_derived && owned.contains(name) && exchange(&source, &target)) {
                in_new_folder(&target, || fs::rename(&source, &target)).cannot("write", &target)?;
            }
        }
        let stale: Vec<_> = owned.difference(&self.staged).filter(|_| replaces_run).collect();
        for name in &stale {
            let _ = fs::remove_file(self.path.join(name));
            // This stops at the first folder that still holds something.
            let folders = Path::new(name).ancestors().skip(1).filter(|folder| !folder.as_os_str().is_empty());
            let _ = folders.into_iter().try_for_each(|folder| fs::remove_dir(self.path.join(folder)));
        }
        if stale.is_empty() { Ok(()) } else { self.write_manifest(self.staged.iter()) }
    }

    fn write_manifest<'a>(&self, names: impl Iterator<Item = &'a String>) -> Result<()> {
        let text: String = names.flat_map(|name| [name, "\n"]).collect();
        files::replace(&self.path.join(MANIFEST), |file| file.write_all(text.as_bytes()))
    }
}

/// Swaps two files, where the system can. A rename over a file makes ext4 write it to disk first, which is
/// slow, and is worth it only for what cannot be made again after a power cut.
fn exchange(source: &Path, target: &Path) -> bool {
    target.symlink_metadata().is_ok_and(|old| old.is_file()) && crate::exec::exchange(source, target).is_ok()
}

/// Does `action`, making `path`'s folder first if it turns out to be missing.
fn in_new_folder<T>(path: &Path, action: impl Fn() -> io::Result<T>) -> io::Result<T> {
    action().or_else(|_| fs::create_dir_all(files::folder_of(path)).and_then(|()| action()))
}

/// Artifact stores drop hidden files, so without the list a valid `report.json` vouches for its own files.
fn owned_files(folder: &Path) -> BTreeSet<String> {
    if let Ok(text) = fs::read_to_string(folder.join(MANIFEST)) {
        let stays_inside =
            |name: &&str| Path::new(name).components().all(|part| matches!(part, Component::Normal(_)));
        return text.lines().filter(stays_inside).map(String::from).collect();
    }
    let Ok(report) = Report::load(folder) else { return BTreeSet::new() };
    let several = report.has_several_solutions();
    let diffs = report
        .results
        .iter()
        .filter(|result| result.verdict.is_failure())
        .map(|result| diff::file_name(result, several));
    let renderings =
        RENDERINGS.into_iter().filter(|name| *name != "grades.csv" || report.wants_grade_sheet());
    renderings.chain([json::FILE_NAME, PREVIOUS]).map(String::from).chain(diffs).collect()
}

fn refuse_foreign<'a>(
    folder: &Path,
    owned: &BTreeSet<String>,
    names: impl Iterator<Item = &'a str>,
) -> Result<()> {
    let mut foreign = names.filter(|name| !owned.contains(*name)).map(|name| folder.join(name));
    foreign.find(|path| path.symlink_metadata().is_ok()).map_or(Ok(()), |path| {
        Err(Error::content(&path, None, "casejudge did not write this file and will not replace it; move it, or choose another --report-dir"))
    })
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
