//! Turns an attempt into a file or folder that can be built.
//!
//! An attempt that needs no change is built where it is. Any other is copied into a staging folder, where its files
//! get their original names back and its archives are unpacked.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use super::attempts::Attempt;
use super::entry::{DownloadEntry, EntryContent};
use super::file_names;
use super::submission::{Assignment, Submission};
use super::unpacking::{self, Unpacker};
use crate::files::archive::UnpackBudget;
use crate::files::{self, SMALL_FILE};
use crate::model::CourseSystem;
use crate::units::Bytes;

/// How much may be copied and unpacked for one student. It is the same limit as for any project folder.
const BUDGET: UnpackBudget = UnpackBudget::new(Bytes::mib(256), 20_000);

/// A submission that is only one file of these kinds was uploaded by mistake.
const DOCUMENT_EXTENSIONS: [&str; 7] = ["pdf", "doc", "docx", "odt", "rtf", "png", "jpg"];

/// Prepares an attempt for building, using `folder` if it needs a copy. `folder` must not exist yet.
///
/// This cannot fail: an error is stored in the submission, so that it affects no other student.
pub(crate) fn stage(attempt: &Attempt, folder: &Path, assignment: &Assignment) -> Submission {
    let mut stager = Stager { attempt, folder, assignment, notes: Vec::from_iter(attempt.note.clone()) };
    let (path, error) = match stager.prepare() {
        Ok(path) => (path, None),
        Err(error) => (folder.into(), Some(error.to_string())),
    };
    Submission {
        display_path: attempt.display_path.clone(),
        path,
        student: attempt.student.clone(),
        error,
        notes: stager.notes,
    }
}

/// The state that is needed while one attempt is staged.
struct Stager<'a> {
    attempt: &'a Attempt<'a>,
    folder: &'a Path,
    assignment: &'a Assignment<'a>,
    notes: Vec<String>,
}

impl Stager<'_> {
    /// Returns the file or folder to build.
    fn prepare(&mut self) -> io::Result<PathBuf> {
        if let Some(error) = self.attempt.entries.iter().find_map(|entry| entry.extraction_error.as_deref()) {
            return Err(io::Error::other(error));
        }
        let mut uploads = self.attempt.entries.clone();
        uploads.retain(|entry| {
            !matches!(entry.content(), Some(EntryContent::OnlineText | EntryContent::Receipt))
        });
        if uploads.is_empty() {
            return Err(io::Error::other("no file was submitted, only text, a link or a comment"));
        }
        let in_place = match uploads[..] {
            [only] if self.can_build_in_place(only) => Some(&only.path),
            _ => None,
        };
        if let Some(path) = in_place
            && !self.is_from_course_system()
        {
            return Ok(path.clone());
        }
        // A link may lead to another student's work. The builder checks for that in a path that it is given as it is,
        // but listing or copying the link here would follow it unchecked.
        if let Some(link) = uploads.iter().find(|entry| entry.path.is_symlink()) {
            return Err(io::Error::other(format!(
                "{} is a link; replace it with the submitted files",
                link.name
            )));
        }
        if let Some(folder) = in_place {
            return path_to_build(folder);
        }
        let mut budget = BUDGET;
        fs::create_dir_all(self.folder)?;
        self.copy(&uploads, &mut budget)?;
        let Self { folder, assignment, .. } = *self;
        Unpacker { folder, budget, assignment, notes: &mut self.notes }.unpack_all()?;
        path_to_build(folder)
    }

    fn system(&self) -> Option<CourseSystem> {
        self.attempt.student.as_ref().map(|student| student.system)
    }

    /// Returns whether the attempt was uploaded to a course system, as opposed to being a clone or a plain entry.
    fn is_from_course_system(&self) -> bool {
        self.system().is_some_and(|system| system != CourseSystem::Git)
    }

    /// Returns whether an entry has nothing to rename and nothing to unpack.
    fn can_build_in_place(&self, entry: &DownloadEntry) -> bool {
        if matches!(entry.content(), Some(EntryContent::File(_))) {
            return false;
        }
        // Links must not be followed here. See `prepare`.
        if entry.path.is_symlink() {
            return true;
        }
        if !entry.path.is_dir() {
            return !unpacking::is_archive(&entry.path);
        }
        // In a repository or a plain project folder that has code, an archive is the program's data.
        unpacking::archives_in(&entry.path).is_empty()
            || (!self.is_from_course_system() && unpacking::contains_code(&entry.path, self.assignment))
    }

    /// Copies the uploads into the staging folder, giving single files their original names.
    fn copy(&mut self, uploads: &[&DownloadEntry], budget: &mut UnpackBudget) -> io::Result<()> {
        let (folders, mut loose_files): (Vec<&DownloadEntry>, Vec<&DownloadEntry>) =
            uploads.iter().partition(|entry| entry.path.is_dir());
        for entry in folders {
            copy_folder(&entry.path, self.folder, budget)?;
        }
        loose_files.sort_by_key(|entry| entry.attribution.as_ref().map(|attribution| attribution.serial));
        let uploaded_names: Vec<&str> = loose_files.iter().map(|entry| uploaded_name(entry)).collect();
        let sources: Vec<String> = loose_files.iter().filter_map(|entry| self.source_text(entry)).collect();
        let texts: Vec<&str> =
            sources.iter().chain([&self.assignment.teacher_text]).map(String::as_str).collect();
        let names = file_names::restore(&uploaded_names, self.system() == Some(CourseSystem::Canvas), &texts);
        for (entry, name) in loose_files.iter().zip(names) {
            match name {
                Some(name) => copy_file(&entry.path, &self.folder.join(name), budget)?,
                None => {
                    self.notes.push(format!("{} was not used: a later upload has the same name", entry.name))
                }
            }
        }
        Ok(())
    }

    /// Returns the start of an entry's text, if it is a readable source file.
    fn source_text(&self, entry: &DownloadEntry) -> Option<String> {
        if !(self.assignment.is_code)(&entry.path) {
            return None;
        }
        let start = files::Content::open(&entry.path).ok()?.head(SMALL_FILE.0 as usize).ok()?;
        Some(String::from_utf8_lossy(&start).into_owned())
    }
}

/// Returns the name under which a file was uploaded. The student chose that name, so any folders in it are dropped to
/// keep the copy inside the staging folder.
fn uploaded_name(entry: &DownloadEntry) -> &str {
    let Some(EntryContent::File(name)) = entry.content() else { return &entry.name };
    match name.rsplit(['/', '\\']).next() {
        Some("" | "." | "..") | None => &entry.name,
        Some(last) => last,
    }
}

/// Returns the folder's only file, or else the folder. A single file is built as a file so that it may have any name.
fn path_to_build(folder: &Path) -> io::Result<PathBuf> {
    match &files::visible_entries(folder).map_err(io::Error::other)?[..] {
        [] => Err(io::Error::other("no file was submitted")),
        [only] if is_document(only) => {
            let name = only.file_name().unwrap_or_default().display();
            Err(io::Error::other(format!("only {name} was submitted, which is not a program")))
        }
        [only] if only.is_file() && !only.is_symlink() => Ok(only.clone()),
        _ => Ok(folder.into()),
    }
}

fn is_document(path: &Path) -> bool {
    let extension = path.extension().unwrap_or_default();
    DOCUMENT_EXTENSIONS.iter().any(|known| extension.eq_ignore_ascii_case(known))
}

/// Copies the contents of `original` into `folder`, except for `.git`, links and special files.
fn copy_folder(original: &Path, folder: &Path, budget: &mut UnpackBudget) -> io::Result<()> {
    let is_wanted = |entry: &walkdir::DirEntry| entry.file_name() != ".git";
    for entry in walkdir::WalkDir::new(original).min_depth(1).into_iter().filter_entry(is_wanted) {
        let entry = entry?;
        let target = folder.join(entry.path().strip_prefix(original).unwrap_or(entry.path()));
        if entry.file_type().is_dir() {
            budget.spend(0, 1)?;
            fs::create_dir_all(target)?;
        } else if entry.file_type().is_file() {
            copy_file(entry.path(), &target, budget)?;
        }
    }
    Ok(())
}

fn copy_file(original: &Path, target: &Path, budget: &mut UnpackBudget) -> io::Result<()> {
    let mut copy = || {
        let metadata = original.metadata()?;
        if !metadata.is_file() {
            return Err(io::Error::other("it is not a plain file"));
        }
        budget.spend(metadata.len(), 1)?;
        fs::copy(original, target).map(drop)
    };
    let name = target.file_name().unwrap_or_default().display();
    copy().map_err(|error| io::Error::other(format!("cannot copy {name}: {error}")))
}
