//! Unpacks the archives that a student handed in.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use super::{Assignment, file_names};
use crate::files;
use crate::files::archive::{self, UnpackBudget};

/// Students zip a folder that holds their zip.
const MOST_LAYERS: usize = 3;

type IsCode<'a> = &'a (dyn Fn(&Path) -> bool + Sync);

pub(super) struct Unpacking<'a> {
    /// Our own copy of the student's files.
    pub(super) folder: &'a Path,
    pub(super) allowance: UnpackBudget,
    pub(super) assignment: &'a Assignment<'a>,
    pub(super) remarks: &'a mut Vec<String>,
}

impl Unpacking<'_> {
    pub(super) fn unpack_all(mut self) -> io::Result<()> {
        for _ in 0..MOST_LAYERS {
            let archives = archives_in(self.folder);
            if holds_code(self.folder, self.assignment.is_code) {
                return archives
                    .iter()
                    .try_for_each(|archive| self.unpack_beside_code(archive, archives.len()));
            }
            for archive in &archives {
                let unpacked = self.unpack(archive)?;
                fs::remove_file(archive)?;
                self.move_in(unpacked.path(), archive, archives.len())?;
            }
            if holds_code(self.folder, self.assignment.is_code) {
                break;
            }
        }
        Ok(())
    }

    /// It may be more of the work, the same work again, or the program's data. `count` is that of all archives.
    fn unpack_beside_code(&mut self, archive: &Path, count: usize) -> io::Result<()> {
        let is_code = self.assignment.is_code;
        let unpacked = self.unpack(archive)?;
        let packed: Vec<PathBuf> = code_files(unpacked.path(), is_code, usize::MAX).collect();
        if packed.is_empty() {
            return Ok(());
        }
        let is_a_part = self.is_asked_for(&folder_for(archive));
        for loose in code_files(self.folder, is_code, 1).collect::<Vec<_>>() {
            let namesakes: Vec<&PathBuf> =
                packed.iter().filter(|own| own.file_name() == loose.file_name()).collect();
            if let ([copy], false) = (&namesakes[..], is_a_part) {
                if fs::read(copy)? != fs::read(&loose)? {
                    let [name, archive] = [&*loose, archive].map(files::name_of);
                    self.remarks.push(format!("{name} was judged, and not the other {name} in {archive}"));
                }
                fs::rename(&loose, copy)?;
            }
        }
        fs::remove_file(archive)?;
        self.move_in(unpacked.path(), archive, count)
    }

    fn move_in(&self, unpacked: &Path, archive: &Path, count: usize) -> io::Result<()> {
        let own_folder = folder_for(archive);
        let is_one_part = count > 1 || self.is_asked_for(&own_folder);
        move_contents(&self.without_wrapper(unpacked), if is_one_part { &own_folder } else { self.folder })
    }

    fn unpack(&mut self, archive: &Path) -> io::Result<tempfile::TempDir> {
        let refuse =
            |cause: String| io::Error::other(format!("cannot unpack {}: {cause}", files::name_of(archive)));
        let Some((_, Some(kind))) = archive::ending_of(&files::name_of(archive)) else {
            return Err(refuse("only .zip, .tar and .tar.gz are read".into()));
        };
        let unpacked = tempfile::tempdir_in(files::folder_of(self.folder))?;
        let losses = archive::unpack(archive, kind, unpacked.path(), &mut self.allowance)
            .map_err(|error| refuse(error.to_string()))?;
        // A virtualenv has links to the author's system, so stray ones are simply left out.
        match losses.damaged.first() {
            Some((name, error)) => Err(refuse(format!("{name}: {error}"))),
            None => Ok(unpacked),
        }
    }

    /// Zipping a folder puts that folder around all else. One that has a part in the program's layout stays.
    fn without_wrapper(&self, folder: &Path) -> PathBuf {
        let entries = files::visible_entries(folder).unwrap_or_default();
        let [only] = &entries[..] else { return folder.into() };
        let has_a_part =
            only.ends_with("src") || only.join("__init__.py").exists() || self.is_asked_for(only);
        if only.is_dir() && !only.is_symlink() && !has_a_part { only.clone() } else { folder.into() }
    }

    fn is_asked_for(&self, folder: &Path) -> bool {
        file_names::has_word(
            &self.assignment.own_words.to_lowercase(),
            &files::name_of(folder).to_lowercase(),
        )
    }
}

pub(super) fn is_archive(path: &Path) -> bool {
    archive::ending_of(&files::name_of(path)).is_some()
        && path.symlink_metadata().is_ok_and(|metadata| metadata.is_file())
}

/// Those at its top.
pub(super) fn archives_in(folder: &Path) -> Vec<PathBuf> {
    let mut entries = files::visible_entries(folder).unwrap_or_default();
    entries.retain(|entry| is_archive(entry));
    entries
}

/// Beside the archive, and named as it is.
fn folder_for(archive: &Path) -> PathBuf {
    archive.with_file_name(archive::without_ending(&files::name_of(archive)))
}

pub(super) fn holds_code(folder: &Path, is_code: IsCode) -> bool {
    code_files(folder, is_code, usize::MAX).next().is_some()
}

fn code_files(folder: &Path, is_code: IsCode, depth: usize) -> impl Iterator<Item = PathBuf> {
    let walk = walkdir::WalkDir::new(folder).min_depth(1).max_depth(depth).into_iter();
    let entries = walk.filter_entry(|entry| !files::is_litter(entry.file_name())).flatten();
    entries
        .filter(move |entry| entry.file_type().is_file() && is_code(entry.path()))
        .map(walkdir::DirEntry::into_path)
}

/// A file that is there already stays.
fn move_contents(from: &Path, to: &Path) -> io::Result<()> {
    fs::create_dir_all(to)?;
    for entry in fs::read_dir(from)? {
        let entry = entry?;
        let target = to.join(entry.file_name());
        match target.symlink_metadata() {
            Err(_) => fs::rename(entry.path(), target)?,
            Ok(there) if there.is_dir() && entry.file_type()?.is_dir() => {
                move_contents(&entry.path(), &target)?
            }
            Ok(_) => {}
        }
    }
    Ok(())
}
