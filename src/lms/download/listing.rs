//! Opens a zip or folder, lists its top-level entries, and has the course systems' readers attribute them.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use super::entry::{DownloadEntry, DownloadReader, covers_most};
use crate::error::{Error, IoContext, Result};
use crate::files::archive::{self, ArchiveFormat, SharedBudget, UnpackBudget};
use crate::model::CourseSystem;
use crate::units::counted;
use crate::{files, resolve};

/// One zip or folder that `--submissions` names.
pub(crate) struct Download {
    /// The path as the user gave it.
    pub(crate) path: PathBuf,
    /// The top-level entries, in name order.
    pub(crate) entries: Vec<DownloadEntry>,
    /// For a zip, the time of its newest file. That comes from the course system, whereas the times in a folder may only
    /// show when it was copied.
    pub(crate) time: Option<u32>,
}

impl Download {
    /// Lists a folder, or unpacks a zip below `unpack_to` and lists that. One of `readers` attributes the
    /// entries: the first that recognises most of them, or else the first that recognises any.
    pub(crate) fn open(
        path: &Path,
        unpack_to: &Path,
        readers: &[DownloadReader],
        class_budget: &SharedBudget,
        notes: &mut Vec<String>,
    ) -> Result<Self> {
        let mut lister = Lister { readers, damaged: Vec::new(), notes };
        let entries = if path.metadata().cannot("list", path)?.is_dir() {
            lister.list_folder(path)?
        } else if path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("zip")) {
            lister.list_zip(path, unpack_to, UnpackBudget::LARGE.within(class_budget))?
        } else {
            let cause = "--submissions takes a folder or a .zip; name one program with --solution";
            return Err(Error::content(path, None, cause));
        };
        Ok(Self { path: path.into(), entries, time: archive::newest_time_in_zip(path) })
    }

    /// Removes the unattributed files that are nobody's submission.
    ///
    /// In a course system's download, those are the teacher's documents, and a note lists them. In any folder they
    /// are also header files, which are there to be included, unless `takes_headers` is set.
    pub(crate) fn drop_non_submissions(&mut self, takes_headers: bool, notes: &mut Vec<String>) {
        let is_recognised = system_of(&self.entries).is_some();
        let mut ignored = Vec::new();
        self.entries.retain(|entry| {
            if entry.attribution.is_some() || entry.path.is_dir() {
                return true;
            }
            if is_recognised && entry.is_teacher_file() {
                if !entry.is_metadata {
                    ignored.push(entry.name.clone());
                }
                return false;
            }
            takes_headers || !resolve::is_header(&entry.path)
        });
        if !ignored.is_empty() {
            let path = self.path.display();
            notes.push(format!("{path}: ignored files that are not submissions: {}", ignored.join(", ")));
        }
    }

    /// Returns a note that says which course system was recognised. There is none for clones or a plain folder, where
    /// each entry is simply one solution.
    pub(crate) fn description(&self) -> Option<String> {
        let system = system_of(&self.entries).filter(|system| *system != CourseSystem::Git)?;
        let attributions = self.entries.iter().filter_map(|entry| entry.attribution.as_ref());
        let students: BTreeSet<String> = attributions
            .map(|attribution| attribution.student.identity(&attribution.solution_name))
            .collect();
        let size = counted(students.len(), "student");
        Some(format!("{} is read as a {system} download of {size}", self.path.display()))
    }
}

/// The state that is needed while one download is listed.
struct Lister<'a> {
    readers: &'a [DownloadReader],
    /// The paths that could not be extracted from the zip, each with the cause. They may not exist on disk.
    damaged: Vec<(PathBuf, String)>,
    notes: &'a mut Vec<String>,
}

impl Lister<'_> {
    /// Lists a folder. If its only entry is a folder that holds a course system's download, as unzipping often leaves
    /// it, this lists that one instead.
    fn list_folder(&mut self, folder: &Path) -> Result<Vec<DownloadEntry>> {
        let entries = self.list(folder)?;
        if let Some(wrapper) = wrapper_folder(&entries) {
            let inner = self.list(wrapper)?;
            if system_of(&inner).is_some_and(|system| system != CourseSystem::Git) {
                return Ok(inner);
            }
        }
        Ok(entries)
    }

    /// Unpacks a zip and lists it.
    ///
    /// Zipping a folder puts the folder itself at the top, so one wrapper folder is always skipped. A further one is
    /// skipped only if a reader recognises its entries, since it may otherwise be the only student's project.
    fn list_zip(
        &mut self,
        zip: &Path,
        unpack_to: &Path,
        mut budget: UnpackBudget,
    ) -> Result<Vec<DownloadEntry>> {
        let root = unpack_to.join(zip.file_stem().unwrap_or_default());
        let unpacked = archive::unpack(zip, ArchiveFormat::Zip, &root, &mut budget).cannot("unpack", zip)?;
        self.damaged =
            unpacked.damaged.iter().map(|(name, error)| (root.join(name), error.to_string())).collect();
        let mut entries = self.list(&root)?;
        while let Some(wrapper) = wrapper_folder(&entries).filter(|wrapper| !wrapper.is_symlink()) {
            let is_outermost = files::folder_of(wrapper) == root;
            let inner = self.list(wrapper)?;
            if !is_outermost && system_of(&inner).is_none() {
                break;
            }
            entries = inner;
        }
        for entry in entries.iter_mut().filter(|entry| entry.path.is_symlink()) {
            entry.extraction_error = Some(format!("{} is a link", entry.name));
        }
        Ok(entries)
    }

    /// Returns the attributed entries of exactly this folder. An entry that could not be extracted is included, so
    /// that its author is reported rather than silently missing.
    fn list(&mut self, folder: &Path) -> Result<Vec<DownloadEntry>> {
        let mut errors_by_path: BTreeMap<PathBuf, Option<String>> =
            files::visible_entries(folder)?.into_iter().map(|path| (path, None)).collect();
        for (path, cause) in &self.damaged {
            let Ok(relative) = path.strip_prefix(folder) else { continue };
            let Some(top) = relative.iter().next().filter(|top| !files::is_junk(top)) else { continue };
            let error = format!("{} cannot be unpacked from the download: {cause}", relative.display());
            errors_by_path.entry(folder.join(top)).or_default().get_or_insert(error);
        }
        let mut entries: Vec<DownloadEntry> =
            errors_by_path.into_iter().map(|(path, error)| DownloadEntry::new(path, error)).collect();
        // A student can give one upload a name of another system's form, so one entry does not settle the system.
        let mut chosen = Vec::new();
        for read in self.readers {
            read(folder, &mut entries, self.notes)?;
            let found: Vec<_> = entries.iter_mut().map(|entry| entry.attribution.take()).collect();
            let is_settled = covers_most(&entries, &found);
            if is_settled || chosen.iter().all(Option::is_none) {
                chosen = found;
            }
            if is_settled {
                break;
            }
        }
        for (entry, attribution) in entries.iter_mut().zip(chosen) {
            entry.attribution = attribution;
        }
        Ok(entries)
    }
}

/// Returns the course system whose reader attributed these entries, if any did.
fn system_of(entries: &[DownloadEntry]) -> Option<CourseSystem> {
    entries.iter().find_map(|entry| Some(entry.attribution.as_ref()?.student.system))
}

/// Returns the path of the only entry, if that is a folder which belongs to no student.
fn wrapper_folder(entries: &[DownloadEntry]) -> Option<&Path> {
    match entries {
        [DownloadEntry { path, attribution: None, .. }] if path.is_dir() => Some(path),
        _ => None,
    }
}
