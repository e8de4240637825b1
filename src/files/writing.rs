//! Writes files atomically, so that a reader sees either the whole of a file or none of it.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use tempfile::{NamedTempFile, TempPath};

use super::{Content, folder_of, for_each_chunk};
use crate::cancel::Cancel;
use crate::checkers::Source;
use crate::error::{Error, IoContext, Result};

/// Creates a file and the folders above it. It fails if the file already exists.
pub(crate) fn create(path: &Path, content: Source) -> Result<()> {
    write_new(path, content).cannot("create", path)
}

fn write_new(path: &Path, content: Source) -> io::Result<()> {
    fs::create_dir_all(folder_of(path))?;
    let mut file = temporary_beside(path)?;
    for_each_chunk(content, |chunk| file.write_all(chunk))?;
    file.persist_noclobber(path)?;
    Ok(())
}

/// The contents for a new file: bytes in memory, or an existing file to copy.
#[derive(Clone, Copy)]
pub(crate) enum FileData<'a> {
    Bytes(&'a [u8]),
    File(&'a Path),
}

impl FileData<'_> {
    /// Opens the contents, and calls `work` with them.
    pub(crate) fn with_source<T>(self, work: impl FnOnce(Source) -> Result<T>) -> Result<T> {
        match self {
            Self::Bytes(bytes) => work(Source::Bytes(bytes)),
            Self::File(path) => work(Content::open(path)?.source()),
        }
    }

    /// Whether the file at `path` has exactly these contents.
    pub(crate) fn is_at(self, path: &Path) -> Result<bool> {
        let content = Content::open(path)?;
        self.with_source(|contents| are_equal(contents, content.source()).cannot("read", path))
    }
}

fn are_equal(left: Source, right: Source) -> io::Result<bool> {
    let mut right = right.reader();
    let mut is_equal = true;
    let mut other = Vec::new();
    for_each_chunk(left, |chunk| {
        other.clear();
        (&mut right).take(chunk.len() as u64).read_to_end(&mut other)?;
        is_equal &= other == chunk;
        Ok(())
    })?;
    Ok(is_equal && right.read(&mut [0])? == 0)
}

/// Creates those of the `wanted` files that are missing. If any of them exists with other contents, it fails
/// and writes nothing.
pub(crate) fn create_all(wanted: &[(PathBuf, FileData)], cancel: &Cancel) -> Result<()> {
    let (present, missing): (Vec<_>, Vec<_>) =
        wanted.iter().partition(|(path, _)| path.symlink_metadata().is_ok());
    let differs = |(path, original): &&(PathBuf, FileData)| !original.is_at(path).unwrap_or(false);
    if let Some((path, _)) = present.into_par_iter().find_first(differs) {
        let cause = "this file exists with other content, so nothing was written; choose another folder";
        return Err(Error::content(path, None, cause));
    }
    missing.into_par_iter().try_for_each(|(path, original)| {
        cancel.check()?;
        original.with_source(|source| create(path, source))
    })
}

/// Creates or replaces a file with what `write` writes. Its permissions, and any symbolic link to it, are
/// preserved.
pub(crate) fn replace(path: &Path, write: impl FnOnce(&mut File) -> io::Result<()>) -> Result<()> {
    let target = fs::canonicalize(path).unwrap_or_else(|_| path.into());
    write_over(&target, write).cannot("write", path)
}

fn write_over(target: &Path, write: impl FnOnce(&mut File) -> io::Result<()>) -> io::Result<()> {
    // A device or pipe, such as /dev/null, is written to and never replaced.
    if fs::metadata(target).is_ok_and(|metadata| !metadata.is_file()) {
        return write(&mut File::options().write(true).open(target)?);
    }
    written_beside(target, write)?.persist(target)?;
    Ok(())
}

/// Writes a temporary file in the folder of `target`, with the permissions of `target` if that exists.
fn written_beside(target: &Path, write: impl FnOnce(&mut File) -> io::Result<()>) -> io::Result<TempPath> {
    let mut file = temporary_beside(target)?;
    write(file.as_file_mut())?;
    if let Ok(metadata) = fs::metadata(target) {
        file.as_file().set_permissions(metadata.permissions())?;
    }
    Ok(file.into_temp_path())
}

/// New contents for a file, written to a temporary file beside it.
///
/// Prepare several and then commit them all, so that a full disk changes none of the files. Dropping one
/// discards it.
pub(crate) struct Replacement {
    new: TempPath,
    target: PathBuf,
}

impl Replacement {
    /// Writes the new contents for `path`, which need not exist yet.
    pub(crate) fn prepare(path: &Path, content: Source) -> Result<Self> {
        let target = fs::canonicalize(path).unwrap_or_else(|_| path.into());
        fs::create_dir_all(folder_of(&target)).cannot("write", path)?;
        let write = |file: &mut File| for_each_chunk(content, |chunk| file.write_all(chunk));
        Ok(Self { new: written_beside(&target, write).cannot("write", path)?, target })
    }

    /// Renames the new contents over the file.
    pub(crate) fn commit(self) -> Result<()> {
        self.new.persist(&self.target).cannot("write", &self.target)
    }
}

/// Creates a temporary file in the folder of `path`, so that renaming it to `path` is atomic.
fn temporary_beside(path: &Path) -> io::Result<NamedTempFile> {
    tempfile::Builder::new().permissions(fs::Permissions::from_mode(0o666)).tempfile_in(folder_of(path))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nothing_is_written_if_one_file_has_other_contents() {
        let folder = tempfile::tempdir().unwrap();
        let new = folder.path().join("deep/new");
        let old = folder.path().join("old");
        let wanted = [(new.clone(), FileData::Bytes(b"1")), (old.clone(), FileData::Bytes(b"2"))];

        fs::write(&old, "mine").unwrap();
        assert!(create_all(&wanted, &Cancel::new()).is_err());
        assert!(!new.exists());

        fs::write(&old, "2").unwrap();
        create_all(&wanted, &Cancel::new()).unwrap();
        assert_eq!(fs::read(&new).unwrap(), b"1");
    }

    #[test]
    fn a_failed_replacement_leaves_the_old_bytes_and_no_temporary_file() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("file");
        fs::write(&path, "old").unwrap();
        let replaced = replace(&path, |file| {
            file.write_all(b"half")?;
            Err(io::Error::other("the disk is full"))
        });
        assert!(replaced.is_err());
        assert_eq!(fs::read(&path).unwrap(), b"old");
        assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);
    }
}
