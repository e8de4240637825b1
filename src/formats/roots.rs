//! Turns each PATH argument into a folder to search.

use std::fs;
use std::path::{Path, PathBuf};

use tempfile::TempDir;

use super::archive::{self, Unpacked};
use super::{PACKAGE_FORMATS, config, settings_files};
use crate::error::{Error, IoContext, Result};
use crate::files;

/// One PATH argument.
pub(super) struct Root {
    /// The folder to search, as the user wrote it.
    pub(super) folder: PathBuf,
    pub(super) resolved: PathBuf,
    /// If PATH is a file, or lies inside a package: the resolved path that cases must be at or under.
    pub(super) only: Option<PathBuf>,
    /// PATH, if it does not exist. It may still name declared cases.
    pub(super) absent: Option<PathBuf>,
    /// Set if the folder is a temporary copy of an archive.
    pub(super) archive: Option<Unpacked>,
}

impl Root {
    /// An archive is unpacked to a temporary folder, which is added to `unpacked`.
    pub(super) fn open(path: &Path, unpacked: &mut Vec<TempDir>) -> Result<Self> {
        if fs::symlink_metadata(path).is_err() {
            return Self::around_absent(path).ok_or_else(|| no_such_path(path));
        }
        // It may still be a link that leads nowhere.
        fs::metadata(path).cannot("read", path)?;
        if !archive::is_archive(path) {
            return Ok(Self::at(path));
        }
        Ok(Self::in_archive(Unpacked::new(path, unpacked)?))
    }

    pub(super) fn in_archive(archive: Unpacked) -> Self {
        let folder = archive.root.clone();
        Self { resolved: folder.clone(), folder, only: None, absent: None, archive: Some(archive) }
    }

    /// The resolved folder that it stands for in ids.
    pub(super) fn nominal(&self) -> &Path {
        self.archive.as_ref().map_or(&self.resolved, |archive| &archive.nominal)
    }

    /// Whether a resolved folder is at or below PATH, so that its name may declare a built-in problem.
    pub(super) fn takes_in(&self, resolved: &Path) -> bool {
        match &self.archive {
            Some(archive) => resolved.starts_with(&archive.temporary),
            None => resolved.starts_with(self.only.as_ref().unwrap_or(&self.resolved)),
        }
    }

    /// The resolved folders whose settings it inherits, the farthest first.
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
        // Where PATH passes through a link, the folders that hold the link are above it too.
        let written = files::without_dots(&std::path::absolute(&self.folder).unwrap_or_default());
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

    /// The nearest package or configured folder above `path`.
    fn around_absent(path: &Path) -> Option<Self> {
        let may_declare = |folder: &&Path| {
            settings_files::exists(folder, config::FILE_NAME)
                || PACKAGE_FORMATS.iter().any(|format| format.is_format_of(folder))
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

pub(super) fn no_such_path(path: &Path) -> Error {
    let hint = "no cases here: there is no such file or folder. `casejudge init` writes some to start from";
    Error::content(path, None, hint)
}

/// The package whose test data holds `folder`, unless a `casejudge.toml` is nearer.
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
