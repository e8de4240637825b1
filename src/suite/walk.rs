//! Lists a tree of folders, following links, without ever opening a file.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use super::Remark;
use crate::files;
use crate::report::folder::MANIFEST;

pub(super) const DEEPEST: usize = 64;

pub(super) struct Folder {
    /// As the user would write it.
    pub(super) path: PathBuf,
    /// Below the root.
    pub(super) relative: PathBuf,
    /// An index into the listing, which has parents first.
    pub(super) parent: Option<usize>,
    /// Everything that is not a folder, dangling links included.
    pub(super) files: Vec<Box<OsStr>>,
    /// Whether casejudge writes reports here.
    pub(super) holds_report: bool,
    /// Where links in it lead.
    pub(super) link_targets: Vec<PathBuf>,
    /// Links that lead nowhere or in a circle.
    pub(super) bad_links: Vec<Remark>,
    /// Subfolders that could not be listed.
    pub(super) errors: Vec<Remark>,
}

impl Folder {
    fn new(path: &Path, root: &Path, parent: Option<usize>) -> Self {
        Self {
            path: path.into(),
            relative: path.strip_prefix(root).unwrap_or(path).into(),
            parent,
            files: Vec::new(),
            holds_report: false,
            link_targets: Vec::new(),
            bad_links: Vec::new(),
            errors: Vec::new(),
        }
    }

    pub(super) fn has(&self, name: &str) -> bool {
        self.files.iter().any(|file| **file == *name)
    }
}

/// `skipped` holds resolved folders to stay out of. With `shallow`, subfolders are not entered.
pub(super) fn list(root: &Path, skipped: &[PathBuf], shallow: bool) -> Vec<Folder> {
    let resolved_root = files::resolve(root);
    let mut folders = vec![Folder::new(root, root, None)];
    // The open folder at each depth.
    let mut open = vec![0];
    let mut entries = WalkDir::new(root)
        .min_depth(1)
        .max_depth(if shallow { 1 } else { DEEPEST + 1 })
        .follow_links(true)
        .into_iter();
    while let Some(entry) = entries.next() {
        let entry = match entry {
            Ok(entry) => entry,
            Err(error) => {
                note_error(&mut folders[open[error.depth().clamp(1, open.len()) - 1]], &error);
                continue;
            }
        };
        open.truncate(entry.depth());
        let (parent, name) = (open[entry.depth() - 1], entry.file_name());
        let is_litter = files::is_litter(name);
        folders[parent].holds_report |= is_litter && name == MANIFEST;
        if entry.path_is_symlink() && !is_litter {
            folders[parent].link_targets.push(entry.path().into());
        }
        if !entry.file_type().is_dir() {
            folders[parent].files.extend((!is_litter).then(|| name.into()));
            continue;
        }
        let folder = Folder::new(entry.path(), root, Some(parent));
        if is_litter || shallow || skipped.contains(&resolved_root.join(&folder.relative)) {
            entries.skip_current_dir();
        } else if entry.depth() > DEEPEST {
            folders[parent].errors.push(Remark::new(
                entry.path(),
                format!("over {DEEPEST} folders deep, so it was not searched"),
            ));
        } else {
            open.push(folders.len());
            folders.push(folder);
        }
    }
    folders
}

fn note_error(folder: &mut Folder, error: &walkdir::Error) {
    let path = error.path().unwrap_or(&folder.path).to_path_buf();
    let name = path.file_name().unwrap_or_default();
    match error.io_error() {
        _ if error.depth() > 0 && files::is_litter(name) => {}
        None => folder
            .bad_links
            .push(Remark::new(&path, "this link leads back to a folder above it, a loop; not followed")),
        Some(cause) if path.is_symlink() && !path.exists() => {
            folder.files.push(name.into());
            folder.bad_links.push(Remark::new(&path, format!("a dangling link: {cause}")));
        }
        Some(cause) => folder.errors.push(Remark::new(&path, format!("cannot list this folder: {cause}"))),
    }
}
