//! Lists a tree of folders, following links, without opening any case.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use bstr::ByteSlice;
use walkdir::{DirEntry, WalkDir};

use super::archive::{self, Unpacked};
use super::{PACKAGE_FORMATS, plain, settings_files};
use crate::files;
use crate::model::Diagnostic;
use crate::model::REPORT_MARK;
use crate::units::Bytes;

pub(super) const DEEPEST: usize = 64;
const LARGEST_REPORT_MARK: Bytes = Bytes::mib(256);

pub(super) struct Folder {
    /// As the user would write it.
    pub(super) path: PathBuf,
    /// Below the root.
    pub(super) relative: PathBuf,
    /// An index into the listing, which has parents first.
    pub(super) parent: Option<usize>,
    /// Everything that is not a folder, dangling links included.
    pub(super) files: Vec<Box<OsStr>>,
    /// The subfolders that are named as parts of a case are, such as `NAME.files`.
    pub(super) case_folders: Vec<Box<OsStr>>,
    /// Whether casejudge writes reports here.
    holds_report: bool,
    /// The subfolders that are not searched, because they are hidden, backups or solutions.
    pub(super) passed_over: Vec<PathBuf>,
    /// Where links in it lead.
    pub(super) link_targets: Vec<PathBuf>,
    /// Whether it is reached by a link.
    pub(super) is_link: bool,
    /// Links that lead in a circle, or to a missing file.
    pub(super) bad_links: Vec<Diagnostic>,
    /// Links that lead nowhere, and may stand for a folder, an archive or settings. What they held is not judged.
    pub(super) missing_parts: Vec<Diagnostic>,
    /// Subfolders that could not be listed.
    pub(super) errors: Vec<Diagnostic>,
}

impl Folder {
    pub(super) fn new(path: &Path, root: &Path, parent: Option<usize>) -> Self {
        Self {
            path: path.into(),
            relative: path.strip_prefix(root).unwrap_or(path).into(),
            parent,
            files: Vec::new(),
            case_folders: Vec::new(),
            holds_report: false,
            passed_over: Vec::new(),
            link_targets: Vec::new(),
            is_link: false,
            bad_links: Vec::new(),
            missing_parts: Vec::new(),
            errors: Vec::new(),
        }
    }

    /// The settings file with this name, in any spelling.
    pub(super) fn settings_file(&self, name: &str) -> Option<PathBuf> {
        self.files
            .iter()
            .find(|file| settings_files::is_called(file, name))
            .map(|file| self.path.join(&**file))
    }

    fn note_entry(&mut self, entry: &DirEntry) {
        if entry.path_is_symlink() {
            self.link_targets.push(entry.path().into());
        }
        if !entry.file_type().is_dir() {
            self.files.push(entry.file_name().into());
        } else if plain::may_be_folder_of_a_case(entry.file_name()) {
            self.case_folders.push(entry.file_name().into());
        }
    }

    fn note_error(&mut self, error: &walkdir::Error) {
        let path = error.path().unwrap_or(&self.path);
        let name = path.file_name().unwrap_or_default();
        if error.depth() > 0 && files::is_litter(name) {
            return;
        }
        match error.io_error() {
            None => {
                let cause = "this link leads back to a folder above it, a loop; not followed";
                self.bad_links.push(Diagnostic::new(path, cause));
            }
            Some(cause) if path.is_symlink() && !path.exists() => {
                self.files.push(name.into());
                let links = if may_be_missed(name) { &mut self.missing_parts } else { &mut self.bad_links };
                links.push(Diagnostic::new(path, format!("a dangling link: {cause}")));
            }
            Some(cause) => {
                self.errors.push(Diagnostic::new(path, format!("cannot list this folder: {cause}")))
            }
        }
    }
}

/// Whether a dangling link with this name could go unnoticed. A case's file or a source fails when it is opened.
fn may_be_missed(name: &OsStr) -> bool {
    let extension = Path::new(name).extension().unwrap_or_default();
    let is_file = extension.as_bytes().first().is_some_and(u8::is_ascii_alphabetic);
    !is_file
        || archive::has_archive_name(name)
        || plain::may_be_folder_of_a_case(name)
        || ["yaml", "yml", "ini"].iter().any(|settings| extension.eq_ignore_ascii_case(settings))
}

/// Where a folder stands in the search.
#[derive(Clone, Copy)]
pub(super) struct Place<'a> {
    /// The folder's part of a case id.
    pub(super) name: &'a str,
    pub(super) resolved: &'a Path,
    /// The resolved path that cases must be at or under, if only some are wanted.
    pub(super) only: Option<&'a Path>,
    pub(super) anchor: Anchor<'a>,
}

/// Turns the path of a folder or case into its part of an id.
#[derive(Clone, Copy)]
pub(super) struct Anchor<'a> {
    /// The resolved folder that ids start from.
    pub(super) folder: &'a Path,
    /// The archive that is being searched. Its files are named as if it were a folder.
    pub(super) archive: Option<&'a Unpacked>,
}

impl Anchor<'_> {
    /// `None` for a path that is not at or below the anchor.
    pub(super) fn name_of(self, resolved: &Path) -> Option<String> {
        let in_archive = self.archive.and_then(|archive| archive.nominal_path(resolved));
        in_archive.as_deref().unwrap_or(resolved).strip_prefix(self.folder).ok().map(files::name_text)
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Depth {
    RootOnly,
    WholeTree,
}

/// `skipped` holds resolved folders to stay out of.
pub(super) fn list(root: &Path, skipped: &[PathBuf], depth: Depth) -> Vec<Folder> {
    let resolved_root = files::resolve(root);
    let mut folders = vec![Folder::new(root, root, None)];
    // The open folder at each depth.
    let mut open = vec![0];
    let max_depth = match depth {
        Depth::RootOnly => 1,
        Depth::WholeTree => DEEPEST + 1,
    };
    let mut entries = WalkDir::new(root).min_depth(1).max_depth(max_depth).follow_links(true).into_iter();
    while let Some(entry) = entries.next() {
        let entry = match entry {
            Ok(entry) => entry,
            Err(error) => {
                let parent = open[error.depth().clamp(1, open.len()) - 1];
                folders[parent].note_error(&error);
                continue;
            }
        };
        open.truncate(entry.depth());
        let parent = open[entry.depth() - 1];
        let is_litter = is_litter(entry.file_name());
        if is_litter {
            folders[parent].holds_report |= entry.file_name() == REPORT_MARK;
        } else {
            folders[parent].note_entry(&entry);
        }
        if !entry.file_type().is_dir() {
            continue;
        }
        let folder =
            Folder { is_link: entry.path_is_symlink(), ..Folder::new(entry.path(), root, Some(parent)) };
        if is_litter || depth == Depth::RootOnly || skipped.contains(&resolved_root.join(&folder.relative)) {
            entries.skip_current_dir();
            folders[parent].passed_over.push(folder.path);
        } else if entry.depth() > DEEPEST {
            let cause = format!("over {DEEPEST} folders deep, so it was not searched");
            folders[parent].errors.push(Diagnostic::new(entry.path(), cause));
        } else {
            open.push(folders.len());
            folders.push(folder);
        }
    }
    leave_out_reports(&mut folders);
    folders
}

/// Drops the files that casejudge wrote as reports. Any other file in a report folder may belong to a case.
fn leave_out_reports(folders: &mut [Folder]) {
    let marked = folders.iter().filter(|folder| folder.holds_report);
    let report_files: HashSet<PathBuf> = marked.flat_map(|folder| files_of_report(&folder.path)).collect();
    let holders: HashSet<&Path> = report_files.iter().filter_map(|path| path.parent()).collect();
    for folder in folders.iter_mut().filter(|folder| holders.contains(folder.path.as_path())) {
        folder.files.retain(|name| !report_files.contains(&folder.path.join(&**name)));
    }
}

/// The files that the report mark in `folder` lists, if it has one.
pub(super) fn files_of_report(folder: &Path) -> Vec<PathBuf> {
    let list = files::read_up_to(&folder.join(REPORT_MARK), LARGEST_REPORT_MARK).unwrap_or_default();
    list.lines().map(|name| folder.join(OsStr::from_bytes(name))).collect()
}

/// A package's marker may look like a backup, as `task.yaml.orig` does.
fn is_litter(name: &OsStr) -> bool {
    files::is_litter(name) && !PACKAGE_FORMATS.iter().any(|format| format.is_marker(name))
}
