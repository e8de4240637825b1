//! Lists a tree of folders, following links, without opening any case.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use bstr::ByteSlice;
use walkdir::{DirEntry, WalkDir};

use super::archive::{self, UnpackedArchive};
use super::package::MAX_FOLDER_DEPTH;
use super::{case_files, registry, settings_files};
use crate::files;
use crate::model::{Diagnostic, REPORT_MARKER};
use crate::units::Bytes;

const MAX_REPORT_MARK_SIZE: Bytes = Bytes::mib(256);

/// The names in one folder, and the problems found while listing it.
pub(super) struct FolderListing {
    /// The path as the user would write it.
    pub(super) path: PathBuf,
    /// The path relative to the search root.
    pub(super) relative: PathBuf,
    /// The parent's index in the result of [`list`], or `None` for the root.
    pub(super) parent: Option<usize>,
    /// The names of all entries that are not folders, including dangling links.
    pub(super) files: Vec<Box<OsStr>>,
    /// The subfolders that are named like part of a case: `NAME.files` and `NAME.written`.
    pub(super) case_folders: Vec<Box<OsStr>>,
    /// Whether casejudge has written a report here.
    has_report: bool,
    /// The subfolders that are not searched, because they are hidden, backups or solutions.
    pub(super) skipped_folders: Vec<PathBuf>,
    /// The links in this folder. Their targets are test data too, wherever they are.
    pub(super) link_targets: Vec<PathBuf>,
    /// Whether this folder is itself a link.
    pub(super) is_link: bool,
    /// Links that form a loop or point to a missing file.
    pub(super) broken_links: Vec<Diagnostic>,
    /// Dangling links that may stand for a folder, an archive or a settings file, whose contents would go
    /// unjudged.
    pub(super) critical_links: Vec<Diagnostic>,
    /// Errors for subfolders that could not be listed.
    pub(super) errors: Vec<Diagnostic>,
}

impl FolderListing {
    pub(super) fn new(path: &Path, root: &Path, parent: Option<usize>) -> Self {
        Self {
            path: path.into(),
            relative: path.strip_prefix(root).unwrap_or(path).into(),
            parent,
            files: Vec::new(),
            case_folders: Vec::new(),
            has_report: false,
            skipped_folders: Vec::new(),
            link_targets: Vec::new(),
            is_link: false,
            broken_links: Vec::new(),
            critical_links: Vec::new(),
            errors: Vec::new(),
        }
    }

    /// Returns the path of the settings file with this name, in any accepted spelling.
    pub(super) fn settings_file(&self, name: &str) -> Option<PathBuf> {
        self.files
            .iter()
            .find(|file| settings_files::name_matches(file, name))
            .map(|file| self.path.join(&**file))
    }

    fn add_entry(&mut self, entry: &DirEntry) {
        if entry.path_is_symlink() {
            self.link_targets.push(entry.path().into());
        }
        if !entry.file_type().is_dir() {
            self.files.push(entry.file_name().into());
        } else if case_files::is_sidecar_folder_name(entry.file_name()) {
            self.case_folders.push(entry.file_name().into());
        }
    }

    fn add_error(&mut self, error: &walkdir::Error) {
        let path = error.path().unwrap_or(&self.path);
        let name = path.file_name().unwrap_or_default();
        if error.depth() > 0 && files::is_junk(name) {
            return;
        }
        match error.io_error() {
            None => {
                let cause = "this link leads back to a folder above it, a loop; not followed";
                self.broken_links.push(Diagnostic::new(path, cause));
            }
            Some(cause) if path.is_symlink() && !path.exists() => {
                self.files.push(name.into());
                let links = if is_critical(name) { &mut self.critical_links } else { &mut self.broken_links };
                links.push(Diagnostic::new(path, format!("a dangling link: {cause}")));
            }
            Some(cause) => {
                self.errors.push(Diagnostic::new(path, format!("cannot list this folder: {cause}")))
            }
        }
    }
}

/// Returns whether a dangling link with this name could go unnoticed. A link to a case's file or to a source
/// cannot, because opening it fails later.
fn is_critical(name: &OsStr) -> bool {
    let extension = Path::new(name).extension().unwrap_or_default();
    let is_file = extension.as_bytes().first().is_some_and(u8::is_ascii_alphabetic);
    !is_file
        || archive::has_archive_name(name)
        || case_files::is_sidecar_folder_name(name)
        || ["yaml", "yml", "ini"].iter().any(|settings| extension.eq_ignore_ascii_case(settings))
}

/// A folder's position in the search.
#[derive(Clone, Copy)]
pub(super) struct FolderLocation<'a> {
    /// The prefix that the folder contributes to case ids.
    pub(super) name: &'a str,
    pub(super) resolved: &'a Path,
    /// If PATH selects only some cases, the resolved path that they must be at or below.
    pub(super) only: Option<&'a Path>,
    pub(super) id_base: IdBase<'a>,
}

/// The base that turns a path into a case id or a group name.
#[derive(Clone, Copy)]
pub(super) struct IdBase<'a> {
    /// The resolved folder that ids are relative to.
    pub(super) folder: &'a Path,
    /// The archive being searched, if any. Its files are named as if it were a folder.
    pub(super) archive: Option<&'a UnpackedArchive>,
}

impl IdBase<'_> {
    /// Returns the id for a resolved path, or `None` if the path is not at or below the base.
    pub(super) fn name_of(self, resolved: &Path) -> Option<String> {
        let in_archive = self.archive.and_then(|archive| archive.virtual_path(resolved));
        in_archive.as_deref().unwrap_or(resolved).strip_prefix(self.folder).ok().map(files::name_text)
    }
}

/// How much of a tree to list.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Depth {
    RootOnly,
    WholeTree,
}

/// Lists `root` and the folders below it, parents before children. `skipped` has resolved folders to stay out
/// of.
pub(super) fn list(root: &Path, skipped: &[PathBuf], depth: Depth) -> Vec<FolderListing> {
    let resolved_root = files::resolve(root);
    let mut folders = vec![FolderListing::new(root, root, None)];
    // The index of the current folder at each depth.
    let mut open = vec![0];
    let max_depth = match depth {
        Depth::RootOnly => 1,
        Depth::WholeTree => MAX_FOLDER_DEPTH + 1,
    };
    let mut entries = WalkDir::new(root).min_depth(1).max_depth(max_depth).follow_links(true).into_iter();
    while let Some(entry) = entries.next() {
        let entry = match entry {
            Ok(entry) => entry,
            Err(error) => {
                let parent = open[error.depth().clamp(1, open.len()) - 1];
                folders[parent].add_error(&error);
                continue;
            }
        };
        open.truncate(entry.depth());
        let parent = open[entry.depth() - 1];
        let is_junk = is_junk(entry.file_name());
        if is_junk {
            folders[parent].has_report |= entry.file_name() == REPORT_MARKER;
        } else {
            folders[parent].add_entry(&entry);
        }
        if !entry.file_type().is_dir() {
            continue;
        }
        let folder = FolderListing {
            is_link: entry.path_is_symlink(),
            ..FolderListing::new(entry.path(), root, Some(parent))
        };
        if is_junk || depth == Depth::RootOnly || skipped.contains(&resolved_root.join(&folder.relative)) {
            entries.skip_current_dir();
            folders[parent].skipped_folders.push(folder.path);
        } else if entry.depth() > MAX_FOLDER_DEPTH {
            let cause = format!("over {MAX_FOLDER_DEPTH} folders deep, so it was not searched");
            folders[parent].errors.push(Diagnostic::new(entry.path(), cause));
        } else {
            open.push(folders.len());
            folders.push(folder);
        }
    }
    remove_report_files(&mut folders);
    folders
}

/// Removes the files of casejudge's reports from the listings. Any other file in a report folder may belong
/// to a case.
fn remove_report_files(folders: &mut [FolderListing]) {
    let marked = folders.iter().filter(|folder| folder.has_report);
    let report_files: HashSet<PathBuf> = marked.flat_map(|folder| files_of_report(&folder.path)).collect();
    let holders: HashSet<&Path> = report_files.iter().filter_map(|path| path.parent()).collect();
    for folder in folders.iter_mut().filter(|folder| holders.contains(folder.path.as_path())) {
        folder.files.retain(|name| !report_files.contains(&folder.path.join(&**name)));
    }
}

/// Returns the files that casejudge wrote into `folder` as a report, according to the marker file there.
pub(super) fn files_of_report(folder: &Path) -> Vec<PathBuf> {
    let list = files::read_up_to(&folder.join(REPORT_MARKER), MAX_REPORT_MARK_SIZE).unwrap_or_default();
    list.lines().map(|name| folder.join(OsStr::from_bytes(name))).collect()
}

/// Returns whether to ignore a hidden or backup file. A package's marker is kept even if it looks like a
/// backup, as `task.yaml.orig` does.
fn is_junk(name: &OsStr) -> bool {
    files::is_junk(name) && !registry::is_marker(name)
}
