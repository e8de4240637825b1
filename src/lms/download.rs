//! The entries at the top of a zip or folder, and whose each one is.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use super::{Assignment, Label, blackboard, canvas, clones, gradescope, moodle};
use crate::error::{Error, IoContext, Result};
use crate::files::archive::{self, Kind, UnpackBudget};
use crate::model::CourseSystem;
use crate::units::counted;
use crate::{build, files};

/// Labels the entries of a folder that are its system's. It may add notes for the user.
type Reader = fn(&Path, &mut [Entry], &mut Vec<String>) -> Result<()>;

/// The first that knows an entry has the whole folder.
const READERS: [Reader; 5] =
    [gradescope::label, moodle::label, blackboard::label, canvas::label, clones::label];

/// What teachers and their tools keep beside a download.
const PAPER_EXTENSIONS: [&str; 9] = ["csv", "xlsx", "json", "yml", "md", "txt", "html", "pdf", "log"];

pub(super) struct Download {
    /// As the user named it.
    pub(super) path: PathBuf,
    pub(super) entries: Vec<Entry>,
}

pub(super) struct Entry {
    pub(super) name: String,
    pub(super) path: PathBuf,
    /// Why it could not be taken out of the zip whole.
    pub(super) damage: Option<String>,
    /// `None` for an entry that is a solution by itself.
    pub(super) label: Option<Label>,
}

impl Download {
    /// A zip is unpacked to `spare_folder`.
    pub(super) fn open(path: &Path, spare_folder: &Path, notes: &mut Vec<String>) -> Result<Self> {
        if path.metadata().cannot("list", path)?.is_dir() {
            return Ok(Self { path: path.into(), entries: entries_of_folder(path, notes)? });
        }
        if !path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("zip")) {
            let cause = "--submissions takes a folder or a .zip; name one program with --solution";
            return Err(Error::content(path, None, cause));
        }
        let root = spare_folder.join(path.file_stem().unwrap_or_default());
        let mut allowance = UnpackBudget::LARGE;
        let losses = archive::unpack(path, Kind::Zip, &root, &mut allowance).cannot("unpack", path)?;
        let damaged: Vec<_> =
            losses.damaged.iter().map(|(name, error)| (root.join(name), error.to_string())).collect();
        let mut entries = labelled_entries(&root, &damaged, notes)?;
        // Zipping a folder puts the folder itself at the top.
        while let [Entry { path: wrapper, label: None, .. }] = &entries[..]
            && wrapper.is_dir()
            && !wrapper.is_symlink()
        {
            let is_outermost = files::folder_of(wrapper) == root;
            let inner = labelled_entries(wrapper, &damaged, notes)?;
            if !is_outermost && !has_labels(&inner) {
                break;
            }
            entries = inner;
        }
        for entry in entries.iter_mut().filter(|entry| entry.path.is_symlink()) {
            entry.damage = Some(format!("{} is a link", entry.name));
        }
        Ok(Self { path: path.into(), entries })
    }

    fn system(&self) -> Option<CourseSystem> {
        self.entries.iter().find_map(|entry| Some(entry.label.as_ref()?.student.system))
    }

    /// Headers are there to be included, and a gradebook beside a download is nobody's work.
    pub(super) fn leave_out_clutter(&mut self, assignment: &Assignment, notes: &mut Vec<String>) {
        let is_download = self.system().is_some();
        let mut papers = Vec::new();
        self.entries.retain(|entry| {
            if entry.label.is_some() || entry.path.is_dir() {
                return true;
            }
            let extension = entry.path.extension().unwrap_or_default();
            let is_paper = PAPER_EXTENSIONS.iter().any(|known| extension.eq_ignore_ascii_case(known));
            if is_download && (is_paper || entry.name == "submissions.zip") {
                papers.push(entry.name.clone());
                return false;
            }
            assignment.takes_headers || !build::is_header(&entry.path)
        });
        papers.retain(|name| name != gradescope::METADATA);
        if !papers.is_empty() {
            notes.push(format!(
                "{}: not taken for a student's work: {}",
                self.path.display(),
                papers.join(", ")
            ));
        }
    }

    /// Says how it was read, unless each entry is simply a solution.
    pub(super) fn description(&self) -> Option<String> {
        let system = self.system().filter(|system| *system != CourseSystem::Git)?;
        let labels = self.entries.iter().filter_map(|entry| entry.label.as_ref());
        let students: BTreeSet<String> =
            labels.map(|label| label.student.identity(&label.solution)).collect();
        let size = counted(students.len(), "student");
        Some(format!("{} is read as a {system} download of {size}", self.path.display()))
    }
}

/// Unzipping a download may have made a folder around it.
fn entries_of_folder(folder: &Path, notes: &mut Vec<String>) -> Result<Vec<Entry>> {
    let entries = labelled_entries(folder, &[], notes)?;
    if let [Entry { path: wrapper, label: None, .. }] = &entries[..]
        && wrapper.is_dir()
    {
        let inner = labelled_entries(wrapper, &[], notes)?;
        let is_git = |label: &Label| label.student.system == CourseSystem::Git;
        if inner.iter().flat_map(|entry| &entry.label).any(|label| !is_git(label)) {
            return Ok(inner);
        }
    }
    Ok(entries)
}

/// `damaged` are the paths that could not be unpacked, which may not be there at all.
fn labelled_entries(
    folder: &Path,
    damaged: &[(PathBuf, String)],
    notes: &mut Vec<String>,
) -> Result<Vec<Entry>> {
    let mut found: BTreeMap<PathBuf, Option<String>> =
        files::visible_entries(folder)?.into_iter().map(|path| (path, None)).collect();
    for (path, cause) in damaged {
        let Ok(within) = path.strip_prefix(folder) else { continue };
        let Some(top) = within.iter().next().filter(|top| !files::is_litter(top)) else { continue };
        let damage = format!("{} cannot be unpacked from the download: {cause}", within.display());
        found.entry(folder.join(top)).or_default().get_or_insert(damage);
    }
    let mut entries = Vec::new();
    for (path, damage) in found {
        let name = files::name_of(&path);
        entries.push(Entry { name, path, damage, label: None });
    }
    for reader in READERS {
        reader(folder, &mut entries, notes)?;
        if has_labels(&entries) {
            break;
        }
    }
    Ok(entries)
}

fn has_labels(entries: &[Entry]) -> bool {
    entries.iter().any(|entry| entry.label.is_some())
}
