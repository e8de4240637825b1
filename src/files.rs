//! Bounded reads that never block, and atomic writes.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use tempfile::NamedTempFile;
use xxhash_rust::xxh3::{Xxh3Default, xxh3_64};

use crate::checkers::{Source, encoding};
use crate::error::{Error, IoContext, Result};
use crate::units::Bytes;

/// Files up to this size are held in memory; larger ones are streamed.
pub(crate) const SMALL_FILE: Bytes = Bytes::mib(1);

/// The most that is taken from a pipe, which has to be kept in a temporary file.
pub(crate) const LARGEST_PIPE: Bytes = Bytes::mib(1024);

/// A file's bytes, in memory if they are few.
#[derive(Debug)]
pub(crate) enum Content {
    Small(Vec<u8>),
    Large(File),
}

impl Content {
    /// Opens a regular file.
    pub(crate) fn open(path: &Path) -> Result<Self> {
        let open = || {
            // Without O_NONBLOCK, opening a FIFO waits for a writer.
            let file = File::options().read(true).custom_flags(libc::O_NONBLOCK).open(path)?;
            let metadata = rustix::fs::fstat(&file)?;
            match rustix::fs::FileType::from_raw_mode(metadata.st_mode) {
                rustix::fs::FileType::RegularFile => {}
                rustix::fs::FileType::Directory => return Err(io::Error::other("it is a folder")),
                _ => return Err(io::Error::other("it is not a regular file, but a FIFO, socket or device")),
            }
            if metadata.st_size as u64 > SMALL_FILE.0 {
                return Ok(Self::Large(file));
            }
            let mut bytes = vec![0; metadata.st_size as usize];
            (&file).read_exact(&mut bytes)?;
            Ok(Self::Small(bytes))
        };
        open().cannot("read", path)
    }

    /// Opens a file that the user named, which may be a pipe, or `-` for standard input.
    pub(crate) fn open_argument(path: &Path, pipe_limit: Bytes) -> Result<Self> {
        if path == Path::new("-") {
            Self::spool(io::stdin().lock(), pipe_limit).cannot("read", "standard input")
        } else if fs::metadata(path).is_ok_and(|metadata| !metadata.is_file() && !metadata.is_dir()) {
            File::open(path).and_then(|pipe| Self::spool(pipe, pipe_limit)).cannot("read", path)
        } else {
            Self::open(path)
        }
    }

    pub(crate) fn spool(mut stream: impl Read, limit: Bytes) -> io::Result<Self> {
        let mut start = Vec::new();
        if stream.by_ref().take(SMALL_FILE.0 + 1).read_to_end(&mut start)? as u64 <= SMALL_FILE.0 {
            return Ok(Self::Small(start));
        }
        let mut file = tempfile::tempfile()?;
        if io::copy(&mut start.chain(stream).take(limit.0 + 1), &mut file)? > limit.0 {
            return Err(io::Error::other(format!("too large: over the limit of {limit}")));
        }
        Ok(Self::Large(file))
    }

    pub(crate) fn source(&self) -> Source<'_> {
        match self {
            Self::Small(bytes) => Source::Bytes(bytes),
            Self::Large(file) => Source::File(file),
        }
    }

    /// Up to `count` bytes from the start.
    pub(crate) fn head(&self, count: usize) -> io::Result<Vec<u8>> {
        let mut head = Vec::new();
        self.source().reader().take(count as u64).read_to_end(&mut head)?;
        Ok(head)
    }

    pub(crate) fn is_empty(&self) -> bool {
        matches!(self, Self::Small(bytes) if bytes.is_empty())
    }

    /// The bytes of a file that may not be large.
    pub(crate) fn small(&self, path: &Path) -> Result<&[u8]> {
        match self {
            Self::Small(bytes) => Ok(bytes),
            Self::Large(_) => {
                Err(Error::content(path, None, format!("too large: over the limit of {SMALL_FILE}")))
            }
        }
    }

    pub(crate) fn fingerprint(&self) -> io::Result<u64> {
        match self {
            Self::Small(bytes) => Ok(xxh3_64(bytes)),
            Self::Large(_) => {
                let mut hasher = Xxh3Default::new();
                for_each_chunk(self.source(), |chunk| {
                    hasher.update(chunk);
                    Ok(())
                })?;
                Ok(hasher.digest())
            }
        }
    }
}

pub(crate) fn for_each_chunk(
    source: Source,
    mut visit: impl FnMut(&[u8]) -> io::Result<()>,
) -> io::Result<()> {
    if let Source::Bytes(bytes) = source {
        return visit(bytes);
    }
    let (mut reader, mut chunk) = (source.reader(), vec![0; 128 << 10]);
    loop {
        match reader.read(&mut chunk)? {
            0 => return Ok(()),
            count => visit(&chunk[..count])?,
        }
    }
}

/// Reads a small configuration file, in whatever encoding and line-end style an editor saved it.
pub(crate) fn read_text(path: &Path) -> Result<String> {
    let content = Content::open(path)?;
    let bytes = content
        .small(path)
        .map_err(|_| Error::content(path, Some(1), format!("too large: over the limit of {SMALL_FILE}")))?;
    let bytes = encoding::decode(bytes);
    let text = str::from_utf8(&bytes).map_err(|error| {
        Error::content(
            path,
            Some(line_at(&bytes, error.valid_up_to())),
            "not UTF-8 text; save the file as UTF-8",
        )
    })?;
    Ok(text.replace("\r\n", "\n").replace('\r', "\n"))
}

/// The line, counted from 1, that holds the byte at `offset`.
pub(crate) fn line_at(text: &[u8], offset: usize) -> u64 {
    1 + memchr::memchr_iter(b'\n', &text[..offset.min(text.len())]).count() as u64
}

/// Writes a file that must not exist yet.
pub(crate) fn create(path: &Path, content: Source) -> Result<()> {
    let write = || {
        fs::create_dir_all(folder_of(path))?;
        let mut file = temporary_beside(path)?;
        for_each_chunk(content, |chunk| file.write_all(chunk))?;
        file.persist_noclobber(path).map(drop).map_err(|failure| failure.error)
    };
    write().cannot("create", path)
}

/// Writes the files that are missing. If one of them exists with other bytes, it writes none.
pub(crate) fn create_all(wanted: &[(PathBuf, &[u8])]) -> Result<()> {
    let (present, missing): (Vec<_>, Vec<_>) =
        wanted.iter().partition(|(path, _)| path.symlink_metadata().is_ok());
    let is_same =
        |path: &Path, bytes: &[u8]| matches!(Content::open(path), Ok(Content::Small(own)) if own == bytes);
    if let Some((path, _)) = present.into_iter().find(|(path, bytes)| !is_same(path, bytes)) {
        return Err(Error::content(
            path,
            None,
            "this file exists with other content, so nothing was written; choose another folder",
        ));
    }
    missing.into_par_iter().try_for_each(|(path, bytes)| {
        crate::interrupt::check().and_then(|()| create(path, Source::Bytes(bytes)))
    })
}

/// Replaces a file's bytes in one step, keeping its permissions and any link that leads to it.
pub(crate) fn replace(path: &Path, write: impl FnOnce(&mut File) -> io::Result<()>) -> Result<()> {
    let replace = || {
        let target = fs::canonicalize(path).unwrap_or_else(|_| path.into());
        // A device or pipe, such as /dev/null, is written to and never replaced.
        if fs::metadata(&target).is_ok_and(|metadata| !metadata.is_file()) {
            return write(&mut File::options().write(true).open(&target)?);
        }
        let mut file = temporary_beside(&target)?;
        write(file.as_file_mut())?;
        if let Ok(metadata) = fs::metadata(&target) {
            file.as_file().set_permissions(metadata.permissions())?;
        }
        file.persist(&target).map(drop).map_err(|failure| failure.error)
    };
    replace().cannot("write", path)
}

fn temporary_beside(path: &Path) -> io::Result<NamedTempFile> {
    tempfile::Builder::new().permissions(fs::Permissions::from_mode(0o666)).tempfile_in(folder_of(path))
}

/// The parent folder, which is `.` for a bare name.
pub(crate) fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// The absolute path with links resolved, as far as it exists.
pub(crate) fn resolve(path: &Path) -> PathBuf {
    fs::canonicalize(path).unwrap_or_else(|_| match path.file_name() {
        Some(name) => resolve(folder_of(path)).join(name),
        None => std::path::absolute(path).unwrap_or_else(|_| path.into()),
    })
}

/// The deepest folder that holds all of `folders`, which are absolute.
pub(crate) fn common_folder<'a>(folders: impl IntoIterator<Item = &'a Path>) -> PathBuf {
    let common = folders.into_iter().reduce(|common, next| {
        common.ancestors().find(|ancestor| next.starts_with(ancestor)).unwrap_or(Path::new("/"))
    });
    common.unwrap_or(Path::new("/")).into()
}

/// A file name as text. Bytes that are not UTF-8 become `\xNN`, so that different names stay different.
pub(crate) fn name_text(name: impl AsRef<OsStr>) -> String {
    let mut text = String::new();
    for chunk in name.as_ref().as_bytes().utf8_chunks() {
        text += chunk.valid();
        text.extend(chunk.invalid().iter().map(|byte| format!("\\x{byte:02x}")));
    }
    text
}

/// The entries of a folder in name order, leaving out hidden files and editor litter.
pub(crate) fn visible_entries(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut entries = Vec::new();
    for entry in fs::read_dir(folder).cannot("list", folder)? {
        let entry = entry.cannot("list", folder)?;
        if !is_litter(&entry.file_name()) {
            entries.push(entry.path());
        }
    }
    entries.sort();
    Ok(entries)
}

/// Hidden files, backups, and what archivers and file managers leave behind.
pub(crate) fn is_litter(name: &OsStr) -> bool {
    let name = name.as_bytes();
    let is_backup = [&b".bak"[..], b".orig", b".swp"].iter().any(|ending| name.ends_with(ending));
    is_backup
        || matches!(name, [b'.', ..] | [.., b'~'] | [b'#', .., b'#'] | [b'~', b'$', ..])
        || matches!(name, b"__MACOSX" | b"__pycache__" | b"Thumbs.db" | b"desktop.ini")
}
