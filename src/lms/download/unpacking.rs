//! Unpacks the archives that a student submitted, inside that student's staging folder.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use tempfile::TempDir;

use super::file_names;
use super::submission::Assignment;
use crate::files;
use crate::files::archive::{self, UnpackBudget};

/// How deeply nested archives are unpacked. Students do zip a folder that already holds their zip.
const MAX_NESTING: usize = 3;

/// The state that is needed while one submission's archives are unpacked.
pub(super) struct Unpacker<'a> {
    /// The staging folder. It is our own copy, so it may be changed freely.
    pub(super) folder: &'a Path,
    /// What is left of the student's limit on bytes and files. All archives share it.
    pub(super) budget: UnpackBudget,
    pub(super) assignment: &'a Assignment<'a>,
    pub(super) notes: &'a mut Vec<String>,
}

impl Unpacker<'_> {
    /// Replaces the archives at the top of the folder with their contents, repeating until some code appears. Archives
    /// that come out together with code are the program's data, and stay packed.
    pub(super) fn unpack_all(mut self) -> io::Result<()> {
        if contains_code(self.folder, self.assignment) {
            let archives = archives_in(self.folder);
            return archives.iter().try_for_each(|archive| self.unpack_beside_code(archive, archives.len()));
        }
        for _ in 0..MAX_NESTING {
            let archives = archives_in(self.folder);
            for archive in &archives {
                let unpacked = self.unpack(archive)?;
                self.replace_archive(archive, unpacked.path(), archives.len())?;
            }
            if contains_code(self.folder, self.assignment) {
                break;
            }
        }
        Ok(())
    }

    /// Handles an archive that was uploaded together with loose source files.
    ///
    /// An archive without code is the program's data, and stays packed. Any other is merged with the loose files. A
    /// loose file replaces its copy in the archive, unless the archive is named after a problem of the assignment.
    fn unpack_beside_code(&mut self, archive: &Path, archive_count: usize) -> io::Result<()> {
        let unpacked = self.unpack(archive)?;
        let packed_files: Vec<PathBuf> = source_files(unpacked.path(), self.assignment, usize::MAX).collect();
        if packed_files.is_empty() {
            return Ok(());
        }
        if !self.is_expected_name(&folder_named_after(archive)) {
            for loose in source_files(self.folder, self.assignment, 1).collect::<Vec<_>>() {
                let mut copies = packed_files.iter().filter(|packed| packed.file_name() == loose.file_name());
                let (Some(copy), None) = (copies.next(), copies.next()) else { continue };
                if fs::read(copy)? != fs::read(&loose)? {
                    let [name, archive] = [&*loose, archive].map(files::name_of);
                    self.notes
                        .push(format!("{name} was judged instead of the different {name} in {archive}"));
                }
                fs::rename(&loose, copy)?;
            }
        }
        self.replace_archive(archive, unpacked.path(), archive_count)
    }

    /// Deletes an archive and moves its `unpacked` contents into the staging folder. They get a subfolder if the
    /// archive is one of several, or is named after a problem.
    fn replace_archive(&self, archive: &Path, unpacked: &Path, archive_count: usize) -> io::Result<()> {
        fs::remove_file(archive)?;
        let subfolder = folder_named_after(archive);
        let needs_subfolder = archive_count > 1 || self.is_expected_name(&subfolder);
        move_contents(&self.skip_wrapper(unpacked), if needs_subfolder { &subfolder } else { self.folder })
    }

    /// Unpacks an archive into a new temporary folder beside the staging folder.
    fn unpack(&mut self, archive: &Path) -> io::Result<TempDir> {
        let name = files::name_of(archive);
        let failure = |cause: String| io::Error::other(format!("cannot unpack {name}: {cause}"));
        let Some((_, Some(kind))) = archive::archive_extension(&name) else {
            return Err(failure("only .zip, .tar and .tar.gz are read".into()));
        };
        let folder = tempfile::tempdir_in(files::folder_of(self.folder))?;
        let unpacked = archive::unpack(archive, kind, folder.path(), &mut self.budget)
            .map_err(|error| failure(error.to_string()))?;
        // Only damaged files are an error. Links that lead out of the archive are dropped, since every virtualenv has
        // some.
        match unpacked.damaged.first() {
            Some((file, error)) => Err(failure(format!("{file}: {error}"))),
            None => Ok(folder),
        }
    }

    /// Returns the only subfolder of `folder` if that is just the wrapper that zipping a folder adds, or else `folder`.
    /// A `src` folder, a Python package and a folder that the assignment mentions are not wrappers.
    fn skip_wrapper(&self, folder: &Path) -> PathBuf {
        let entries = files::visible_entries(folder).unwrap_or_default();
        let [only] = &entries[..] else { return folder.into() };
        let is_meaningful =
            only.ends_with("src") || only.join("__init__.py").exists() || self.is_expected_name(only);
        if only.is_dir() && !only.is_symlink() && !is_meaningful { only.clone() } else { folder.into() }
    }

    /// Returns whether an `entry` setting or the overlay mentions the name of `folder`, in any letter case.
    fn is_expected_name(&self, folder: &Path) -> bool {
        file_names::mentions(
            &self.assignment.teacher_text.to_lowercase(),
            &files::name_of(folder).to_lowercase(),
        )
    }
}

/// Returns whether `path` is a regular file with the extension of an archive, even of a kind that cannot be unpacked.
pub(super) fn is_archive(path: &Path) -> bool {
    archive::archive_extension(&files::name_of(path)).is_some()
        && path.symlink_metadata().is_ok_and(|metadata| metadata.is_file())
}

/// Lists the archives directly inside `folder`.
pub(super) fn archives_in(folder: &Path) -> Vec<PathBuf> {
    let mut entries = files::visible_entries(folder).unwrap_or_default();
    entries.retain(|entry| is_archive(entry));
    entries
}

/// Returns whether `folder` has a source file at any depth.
pub(super) fn contains_code(folder: &Path, assignment: &Assignment) -> bool {
    source_files(folder, assignment, usize::MAX).next().is_some()
}

fn source_files(folder: &Path, assignment: &Assignment, max_depth: usize) -> impl Iterator<Item = PathBuf> {
    let walk = walkdir::WalkDir::new(folder).min_depth(1).max_depth(max_depth).into_iter();
    let entries = walk.filter_entry(|entry| !files::is_junk(entry.file_name())).flatten();
    entries
        .filter(|entry| entry.file_type().is_file() && (assignment.is_code)(entry.path()))
        .map(walkdir::DirEntry::into_path)
}

/// Returns the archive's path without its extension.
fn folder_named_after(archive: &Path) -> PathBuf {
    archive.with_file_name(archive::without_extension(&files::name_of(archive)))
}

/// Moves the contents of `from` into `to`, merging folders. A file that already exists in `to` is kept.
fn move_contents(from: &Path, to: &Path) -> io::Result<()> {
    fs::create_dir_all(to)?;
    for entry in fs::read_dir(from)? {
        let entry = entry?;
        let target = to.join(entry.file_name());
        match target.symlink_metadata() {
            Err(_) => fs::rename(entry.path(), target)?,
            Ok(existing) if existing.is_dir() && entry.file_type()?.is_dir() => {
                move_contents(&entry.path(), &target)?
            }
            Ok(_) => {}
        }
    }
    Ok(())
}
