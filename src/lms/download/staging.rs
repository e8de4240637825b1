//! Turns an attempt into a file or folder that can be built.
//!
//! An attempt that needs no change is built where it is. Any other is copied into a staging folder, where its files
//! get their original names back and its archives are unpacked. The copies are hard links wherever the file system
//! allows that, so a file in a staging folder may be renamed or removed, but must never be written to.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use super::attempts::Attempt;
use super::entry::{DownloadEntry, EntryContent};
use super::file_names::{self, Upload};
use super::submission::{Assignment, Submission};
use super::unpacking::{self, Unpacker};
use crate::files;
use crate::files::archive::{self, ArchiveFormat, SharedBudget, UnpackBudget};
use crate::model::{CourseSystem, Fingerprint};
use crate::resolve::tree::prefer;
use crate::store::content_hash;
use crate::units::Bytes;

/// How much may be copied and unpacked for one student. It is the same limit as for any project folder.
const BUDGET: UnpackBudget = UnpackBudget::new(Bytes::mib(256), 20_000);

/// Prepares an attempt for building, using `folder` if it needs a copy. `folder` must not exist yet.
///
/// This cannot fail: an error is stored in the submission, so that it affects no other student. The caller has to
/// check `class_budget` afterwards.
pub(crate) fn stage(
    attempt: &Attempt,
    folder: &Path,
    assignment: &Assignment,
    class_budget: &SharedBudget,
) -> Submission {
    let unpacker = Unpacker {
        scratch: files::folder_of(folder),
        budget: BUDGET.within(class_budget),
        assignment,
        is_upload: attempt.student.as_ref().is_some_and(|student| student.system != CourseSystem::Git),
        notes: Vec::from_iter(attempt.note.clone()),
    };
    let mut stager = Stager { attempt, folder, assignment, unpacker };
    let (path, error) = match stager.prepare() {
        Ok(path) => (path, None),
        Err(error) => (folder.into(), Some(error.to_string())),
    };
    Submission {
        display_path: attempt.display_path.clone(),
        work: hash_of_work(&attempt.display_path, &path, assignment),
        path,
        student: attempt.student.clone(),
        error,
        notes: stager.unpacker.notes,
    }
}

/// Computes [`Submission::work`] for the file or folder at `path`.
fn hash_of_work(display_path: &Path, path: &Path, assignment: &Assignment) -> Fingerprint {
    let is_own = |entry: &walkdir::DirEntry| {
        let name = entry.file_name();
        entry.depth() == 0 || !(files::is_junk(name) || name == "node_modules" || name == "site-packages")
    };
    let entries = walkdir::WalkDir::new(path).sort_by_file_name().into_iter().filter_entry(is_own).flatten();
    let mut paths =
        Vec::from_iter(entries.filter(|entry| entry.file_type().is_file()).map(|entry| entry.into_path()));
    prefer(&mut paths, |path| (assignment.is_code)(path));
    let mut bytes = files::name_of(display_path).into_bytes();
    bytes.extend(paths.iter().filter_map(|path| content_hash(path)).flat_map(u64::to_le_bytes));
    Fingerprint::of(&bytes)
}

/// Spends from `class_budget` what the attempt's zips of code say that they hold, without unpacking them.
///
/// Staging takes at least as much, so this finds out in advance that a class is too large.
pub(crate) fn count_stated_size(attempt: &Attempt, assignment: &Assignment, class_budget: &SharedBudget) {
    let mut budget = BUDGET.within(class_budget);
    let entries = attempt.entries.iter().filter(|entry| !entry.path.is_symlink());
    for path in entries.flat_map(|entry| unpacking::archives_at(&entry.path)) {
        if let Some((_, Some(kind @ ArchiveFormat::Zip))) = archive::archive_extension(&files::name_of(&path))
            && let Ok(Some((bytes, entries))) = unpacking::size_if_code(&path, kind, &budget, assignment)
        {
            // An archive that is over the student's own limit is reported when it is staged.
            let _ = budget.spend(bytes, entries);
        }
    }
}

/// The state that is needed while one attempt is staged.
struct Stager<'a> {
    attempt: &'a Attempt<'a>,
    folder: &'a Path,
    assignment: &'a Assignment<'a>,
    unpacker: Unpacker<'a>,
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
        let is_upload = self.unpacker.is_upload;
        // A link may lead to another student's work. The builder checks for that in a path that it is given as it is,
        // but listing or copying the link here would follow it unchecked.
        if is_upload && let Some(link) = uploads.iter().find(|entry| entry.path.is_symlink()) {
            let cause = format!("{} is a link; replace it with the submitted files", link.name);
            return Err(io::Error::other(cause));
        }
        let unpacked = match uploads[..] {
            [] => return Err(io::Error::other("no file was submitted, only text, a link or a comment")),
            [only] if only.path.is_dir() && !only.path.is_symlink() => {
                let unpacked = self.unpacker.unpack_all(&only.path)?;
                if unpacked.is_empty() {
                    return if is_upload { path_to_build(&only.path) } else { Ok(only.path.clone()) };
                }
                fs::create_dir(self.folder)?;
                self.copy_folder(&only.path, self.folder)?;
                unpacked
            }
            [only] if !is_upload && !unpacking::is_archive(&only.path) => return Ok(only.path.clone()),
            [only] if !is_upload && (self.assignment.is_private)(&files::resolve(&only.path)) => {
                return Err(io::Error::other("it is one of this run's own files, such as its cases"));
            }
            _ => {
                fs::create_dir(self.folder)?;
                self.copy_uploads(uploads)?;
                self.unpacker.unpack_all(self.folder)?
            }
        };
        unpacking::replace_archives(unpacked, self.folder)?;
        path_to_build(self.folder)
    }

    /// Copies the uploads into the staging folder, under their original names.
    fn copy_uploads(&mut self, mut entries: Vec<&DownloadEntry>) -> io::Result<()> {
        entries.sort_by_key(|entry| entry.attribution.as_ref().map(|attribution| attribution.serial));
        let read =
            |path: &Path| if (self.assignment.is_code)(path) { unpacking::read_if_small(path) } else { None };
        let uploads: Vec<Upload> = entries
            .iter()
            .map(|entry| Upload { name: uploaded_name(entry), source: read(&entry.path) })
            .collect();
        let is_from_canvas =
            self.attempt.student.as_ref().is_some_and(|student| student.system == CourseSystem::Canvas);
        let names =
            file_names::restore(&uploads, is_from_canvas, self.assignment).map_err(io::Error::other)?;
        for (entry, name) in entries.into_iter().zip(names) {
            let Some(name) = name else { continue };
            let mut target = self.folder.join(name);
            // Two uploads can have one name, but the names that the download gives them differ.
            if target.exists() {
                target = self.folder.join(&entry.name);
            }
            if entry.path.is_dir() {
                fs::create_dir(&target)?;
                self.copy_folder(&entry.path, &target)?;
            } else {
                self.copy_file(&entry.path, &target)?;
            }
        }
        Ok(())
    }

    /// Copies the contents of `original` into the empty `folder`, except for `.git`, special files and the run's own
    /// files. Links are copied as links, for the builder to check.
    fn copy_folder(&mut self, original: &Path, folder: &Path) -> io::Result<()> {
        let (original, is_private) = (files::resolve(original), self.assignment.is_private);
        let is_wanted = |entry: &walkdir::DirEntry| entry.file_name() != ".git" && !is_private(entry.path());
        let walk = walkdir::WalkDir::new(&original).min_depth(1).sort_by_file_name();
        for entry in walk.into_iter().filter_entry(is_wanted) {
            let entry = entry?;
            let target = folder.join(entry.path().strip_prefix(&original).unwrap_or(entry.path()));
            if entry.file_type().is_file() {
                self.copy_file(entry.path(), &target)?;
                continue;
            }
            self.unpacker.budget.spend(0, 1)?;
            if entry.file_type().is_dir() {
                fs::create_dir(target)?;
            } else if entry.file_type().is_symlink() {
                std::os::unix::fs::symlink(fs::read_link(entry.path())?, target)?;
            }
        }
        Ok(())
    }

    /// Makes a hard link to a file. Only if that is impossible are its bytes copied, and counted.
    fn copy_file(&mut self, original: &Path, target: &Path) -> io::Result<()> {
        let budget = &mut self.unpacker.budget;
        let mut copy = || {
            let metadata = original.metadata()?;
            if !metadata.is_file() {
                return Err(io::Error::other("it is not a plain file"));
            }
            budget.spend(0, 1)?;
            match fs::hard_link(original, target) {
                // An existing target may be a link to a file of the download, which a copy would overwrite.
                Err(_) if target.symlink_metadata().is_err() => {
                    budget.spend(metadata.len(), 0)?;
                    fs::copy(original, target).map(drop)
                }
                linked => linked,
            }
        };
        let name = target.file_name().unwrap_or_default().display();
        copy().map_err(|error| io::Error::other(format!("cannot copy {name}: {error}")))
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
        [only] if unpacking::is_document(only) => {
            let name = only.file_name().unwrap_or_default().display();
            Err(io::Error::other(format!("only {name} was submitted, which is not a program")))
        }
        [only] if only.is_file() && !only.is_symlink() => Ok(only.clone()),
        _ => Ok(folder.into()),
    }
}
