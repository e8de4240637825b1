//! Turns each PATH argument into a folder to search.

use std::fs;
use std::path::{Path, PathBuf};

use super::archive::{self, UnpackedArchive};
use super::registry::{self, PACKAGE_FORMATS};
use super::{config, contest, other_formats, settings_files};
use crate::error::{Error, IoContext, Result};
use crate::files;
use crate::model::UnpackedFolder;

/// The folder to search for one PATH argument.
///
/// It is not always PATH itself. For a single file it is the file's folder, and for a path inside a package's
/// test data it is the whole package. `only` then narrows the selection.
pub(super) struct SearchRoot {
    /// The folder to search, as the user wrote it.
    pub(super) folder: PathBuf,
    /// The same folder as an absolute path without links.
    pub(super) resolved: PathBuf,
    /// If PATH is a file or is inside a package, the resolved path that selected cases must be at or below.
    pub(super) only: Option<PathBuf>,
    /// PATH, if it does not exist. It may still name declared cases that have not been generated.
    pub(super) absent: Option<PathBuf>,
    /// The archive, if `folder` is its temporary copy.
    pub(super) archive: Option<UnpackedArchive>,
}

impl SearchRoot {
    /// Creates the root for `path`. An archive is unpacked into a temporary folder, which is added to
    /// `unpacked`.
    pub(super) fn open(path: &Path, unpacked: &mut Vec<UnpackedFolder>) -> Result<Self> {
        if fs::symlink_metadata(path).is_err() {
            return Self::for_missing_path(path).ok_or_else(|| no_such_path(path));
        }
        // The path exists, but it may be a dangling link.
        fs::metadata(path).cannot("read", path)?;
        if !archive::is_archive(path) {
            return Ok(Self::at(path));
        }
        Ok(Self::in_archive(UnpackedArchive::new(path, unpacked)?))
    }

    pub(super) fn in_archive(archive: UnpackedArchive) -> Self {
        let folder = archive.root.clone();
        Self { resolved: folder.clone(), folder, only: None, absent: None, archive: Some(archive) }
    }

    /// Returns the resolved folder that this root stands for in case ids.
    pub(super) fn virtual_folder(&self) -> &Path {
        self.archive.as_ref().map_or(&self.resolved, |archive| &archive.virtual_folder)
    }

    /// Returns whether a resolved folder is at or below PATH. Only such a folder's name can select a built-in
    /// problem.
    pub(super) fn includes(&self, resolved: &Path) -> bool {
        match &self.archive {
            Some(archive) => resolved.starts_with(&archive.temporary),
            None => resolved.starts_with(self.only.as_ref().unwrap_or(&self.resolved)),
        }
    }

    /// Returns the resolved folders whose settings this root inherits, outermost first.
    pub(super) fn folders_above(&self) -> Vec<PathBuf> {
        if let Some(archive) = &self.archive {
            let inside = archive.root.ancestors().skip(1).take_while(|folder| *folder != archive.temporary);
            let mut folders: Vec<PathBuf> =
                inside.chain(archive.location.ancestors().skip(1)).map(Into::into).collect();
            folders.reverse();
            return folders;
        }
        let mut folders: Vec<PathBuf> = self.resolved.ancestors().skip(1).map(Into::into).collect();
        folders.reverse();
        // If PATH goes through a link, the folders that contain the link count as above it too.
        let written = files::normalize_lexically(&std::path::absolute(&self.folder).unwrap_or_default());
        if written != self.resolved && files::resolve(&written) == self.resolved {
            let holders: Vec<PathBuf> = written.ancestors().skip(1).map(files::resolve).collect();
            for holder in holders.into_iter().rev() {
                if !folders.contains(&holder) && !holder.starts_with(&self.resolved) {
                    folders.push(holder);
                }
            }
        }
        folders
    }

    /// Creates the root for a path that does not exist, from the nearest package or configured folder above
    /// it, which may declare cases there.
    fn for_missing_path(path: &Path) -> Option<Self> {
        let may_declare = |folder: &&Path| {
            settings_files::exists(folder, config::FILE_NAME) || registry::is_package(folder)
        };
        let only = files::resolve(path);
        let resolved = only.ancestors().find(may_declare)?;
        let as_written =
            path.ancestors().find(|folder| files::resolve(folder) == resolved && folder.is_dir());
        Some(Self {
            folder: as_written.unwrap_or(resolved).into(),
            resolved: resolved.into(),
            absent: Some(path.into()),
            only: Some(only),
            archive: None,
        })
    }

    /// Creates the root for an existing file or folder. A marker file, such as `problem.yaml`, stands for its
    /// package.
    fn at(path: &Path) -> Self {
        let is_folder = path.is_dir();
        let folder = if is_folder { path } else { files::folder_of(path) };
        let name = path.file_name().unwrap_or_default();
        let is_marker =
            PACKAGE_FORMATS.iter().any(|format| format.is_marker(name) && format.is_format_of(folder));
        let resolved = files::resolve(folder);
        let only = if is_folder || is_marker { None } else { Some(resolved.join(name)) };
        match package_above(&resolved) {
            Some(package) => Self {
                folder: package.clone(),
                resolved: package,
                only: only.or(Some(resolved)),
                absent: None,
                archive: None,
            },
            None => Self { folder: folder.into(), resolved, only, absent: None, archive: None },
        }
    }
}

/// Returns the PATH of a command that is given none.
///
/// That is `cases` if it exists. Otherwise it is the package that the current folder is in, or the current folder if
/// that is a contest, with a list of problems or a package directly in it.
pub(crate) fn default_path() -> PathBuf {
    let (cases, here) = (Path::new("cases"), Path::new("."));
    if cases.symlink_metadata().is_ok() {
        return cases.into();
    }
    let is_problem = |folder: &Path| registry::is_package(folder) || other_formats::is_problem(folder);
    match files::resolve(here).ancestors().position(is_problem) {
        Some(0) => return here.into(),
        Some(levels) => return std::iter::repeat_n("..", levels).collect(),
        None => {}
    }
    let shows_contest = |entry: &PathBuf| {
        contest::is_listing(entry.file_name().unwrap_or_default()) || (entry.is_dir() && is_problem(entry))
    };
    let is_contest = files::visible_entries(here).is_ok_and(|entries| entries.iter().any(shows_contest));
    if is_contest { here } else { cases }.into()
}

pub(super) fn no_such_path(path: &Path) -> Error {
    let hint = "no cases here: there is no such file or folder. `casejudge init` writes some to start from";
    Error::content(path, None, hint)
}

/// Returns the package whose test data contains `folder`, unless a `casejudge.toml` is nearer.
fn package_above(folder: &Path) -> Option<PathBuf> {
    let is_data = |data: &&Path| {
        PACKAGE_FORMATS
            .iter()
            .any(|format| data.ends_with(format.data_folder) && format.is_format_of(files::folder_of(data)))
    };
    let package = folder.ancestors().find(is_data)?.parent()?;
    let mut nearer = folder.ancestors().take_while(|above| *above != package);
    (!nearer.any(|above| settings_files::exists(above, config::FILE_NAME))).then(|| package.into())
}
