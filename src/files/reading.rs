//! Reads files without ever blocking on a FIFO or holding a large file in memory.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};

use bstr::ByteSlice;
use rustix::fs::FileType;
use tempfile::{SpooledData, SpooledTempFile};
use xxhash_rust::xxh3::{Xxh3Default, xxh3_64};

use super::is_junk;
use crate::checkers::{Source, encoding};
use crate::error::{Error, IoContext, Result};
use crate::units::Bytes;

/// Files up to this size are held in memory; larger ones are streamed.
pub(crate) const SMALL_FILE: Bytes = Bytes::mib(1);

/// The most that is read from a pipe, whose contents have to be stored in a temporary file.
pub(crate) const LARGEST_PIPE: Bytes = Bytes::mib(1024);

const CHUNK_BYTES: usize = 128 << 10;

/// Bytes that can be read any number of times, such as an input, an answer or a program's output.
#[derive(Debug)]
pub(crate) enum Content {
    /// At most [`SMALL_FILE`] bytes, in memory.
    Small(Vec<u8>),
    /// An open file, which may be a temporary one.
    Large(File),
}

impl Content {
    /// Opens a regular file. It fails, without blocking, on anything else.
    pub(crate) fn open(path: &Path) -> Result<Self> {
        Self::read(path).cannot("read", path)
    }

    fn read(path: &Path) -> io::Result<Self> {
        let (mut file, length) = open_regular(path)?;
        if length > SMALL_FILE.0 {
            return Ok(Self::Large(file));
        }
        let mut bytes = vec![0; length as usize];
        file.read_exact(&mut bytes)?;
        Ok(Self::Small(bytes))
    }

    /// Opens a path from the command line, which may also be a pipe, or `-` for standard input. A pipe is
    /// read to its end, and may hold up to `pipe_limit`.
    pub(crate) fn open_argument(path: &Path, pipe_limit: Bytes) -> Result<Self> {
        if path == Path::new("-") {
            return Self::spool(io::stdin().lock(), pipe_limit).cannot("read", "standard input");
        }
        let is_stream = fs::metadata(path).is_ok_and(|metadata| !metadata.is_file() && !metadata.is_dir());
        if !is_stream {
            return Self::open(path);
        }
        let stream = File::open(path).cannot("read", path)?;
        Self::spool(stream, pipe_limit).cannot("read", path)
    }

    /// Reads `stream` to its end. It fails if that is longer than `limit`.
    pub(crate) fn spool(stream: impl Read, limit: Bytes) -> io::Result<Self> {
        let mut spool = Self::empty_spool();
        let length = io::copy(&mut stream.take(limit.0 + 1), &mut spool)?;
        if length > limit.0 {
            return Err(io::Error::other(too_large(limit)));
        }
        Ok(spool.into())
    }

    /// Creates a buffer that converts into a `Content`. It moves to a temporary file only once it is large.
    pub(crate) fn empty_spool() -> SpooledTempFile {
        SpooledTempFile::new(SMALL_FILE.0 as usize)
    }

    /// Borrows the bytes in the form that checkers read.
    pub(crate) fn source(&self) -> Source<'_> {
        match self {
            Self::Small(bytes) => Source::Bytes(bytes),
            Self::Large(file) => Source::File(file),
        }
    }

    pub(crate) fn try_clone(&self) -> io::Result<Self> {
        match self {
            Self::Small(bytes) => Ok(Self::Small(bytes.clone())),
            Self::Large(file) => file.try_clone().map(Self::Large),
        }
    }

    /// Returns a copy without carriage returns, or `None` if there are none to remove.
    pub(crate) fn with_unix_line_ends(&self) -> io::Result<Option<Self>> {
        let mut has_any = false;
        for_each_chunk(self.source(), |chunk| {
            has_any |= memchr::memchr(b'\r', chunk).is_some();
            Ok(())
        })?;
        if !has_any {
            return Ok(None);
        }
        let mut spool = Self::empty_spool();
        for_each_chunk(self.source(), |chunk| spool.write_all(&chunk.replace(b"\r", b"")))?;
        Ok(Some(spool.into()))
    }

    /// Reads up to `count` bytes from the start.
    pub(crate) fn head(&self, count: usize) -> io::Result<Vec<u8>> {
        let mut head = Vec::new();
        self.source().reader().take(count as u64).read_to_end(&mut head)?;
        Ok(head)
    }

    pub(crate) fn length(&self) -> io::Result<u64> {
        match self {
            Self::Small(bytes) => Ok(bytes.len() as u64),
            Self::Large(file) => Ok(file.metadata()?.len()),
        }
    }

    /// Reads everything into memory. It fails if that is more than `limit`.
    pub(crate) fn read_all(&self, limit: Bytes) -> io::Result<Vec<u8>> {
        let length = self.length()?;
        if length > limit.0 {
            return Err(io::Error::other(too_large(limit)));
        }
        self.head(length as usize)
    }

    pub(crate) fn is_empty(&self) -> bool {
        matches!(self, Self::Small(bytes) if bytes.is_empty())
    }

    /// Borrows the bytes, and fails if they are not in memory. `path` names the file in the error.
    pub(crate) fn small_bytes(&self, path: &Path) -> Result<&[u8]> {
        match self {
            Self::Small(bytes) => Ok(bytes),
            Self::Large(_) => Err(Error::content(path, None, too_large(SMALL_FILE))),
        }
    }

    /// A fast, non-cryptographic hash (XXH3) of the bytes.
    pub(crate) fn fingerprint(&self) -> io::Result<u64> {
        if let Self::Small(bytes) = self {
            return Ok(xxh3_64(bytes));
        }
        let mut hasher = Xxh3Default::new();
        for_each_chunk(self.source(), |chunk| {
            hasher.update(chunk);
            Ok(())
        })?;
        Ok(hasher.digest())
    }
}

impl From<SpooledTempFile> for Content {
    fn from(spool: SpooledTempFile) -> Self {
        match spool.into_inner() {
            SpooledData::InMemory(cursor) => Self::Small(cursor.into_inner()),
            SpooledData::OnDisk(file) => Self::Large(file),
        }
    }
}

/// Opens a regular file, and returns it with its length.
pub(super) fn open_regular(path: &Path) -> io::Result<(File, u64)> {
    // Without O_NONBLOCK, opening a FIFO waits for a writer.
    let file = File::options().read(true).custom_flags(libc::O_NONBLOCK).open(path)?;
    let metadata = rustix::fs::fstat(&file)?;
    match FileType::from_raw_mode(metadata.st_mode) {
        FileType::RegularFile => Ok((file, metadata.st_size as u64)),
        FileType::Directory => Err(io::Error::other("it is a folder")),
        _ => Err(io::Error::other("it is not a regular file, but a FIFO, socket or device")),
    }
}

fn too_large(limit: Bytes) -> String {
    format!("too large: over the limit of {limit}")
}

/// Calls `visit` with all the bytes of `source`, in order, one chunk at a time.
pub(crate) fn for_each_chunk(
    source: Source,
    mut visit: impl FnMut(&[u8]) -> io::Result<()>,
) -> io::Result<()> {
    if let Source::Bytes(bytes) = source {
        return visit(bytes);
    }
    let mut reader = source.reader();
    let mut chunk = vec![0; CHUNK_BYTES];
    loop {
        match reader.read(&mut chunk)? {
            0 => return Ok(()),
            count => visit(&chunk[..count])?,
        }
    }
}

/// Reads a whole file into memory. It fails if the file is longer than `limit`.
pub(crate) fn read_up_to(path: &Path, limit: Bytes) -> Result<Vec<u8>> {
    Content::open(path)?.read_all(limit).cannot("read", path)
}

/// Reads a small configuration file as text with `\n` line ends. It accepts UTF-8, and UTF-16 with a byte
/// order mark.
pub(crate) fn read_text(path: &Path) -> Result<String> {
    let Content::Small(saved) = Content::open(path)? else {
        return Err(Error::content(path, Some(1), too_large(SMALL_FILE)));
    };
    if encoding::has_nuls_like_utf16(&saved) {
        return Err(Error::content(path, Some(1), format!("the file {}", encoding::UNMARKED_UTF16)));
    }
    let bytes = encoding::decode(&saved);
    match str::from_utf8(&bytes) {
        Ok(text) => Ok(text.replace("\r\n", "\n").replace('\r', "\n")),
        Err(error) => {
            let line = line_at(&bytes, error.valid_up_to());
            Err(Error::content(path, Some(line), "not UTF-8 text; save the file as UTF-8"))
        }
    }
}

/// Whether the first [`SMALL_FILE`] bytes of a file contain `word`. The file need not be valid text.
pub(crate) fn mentions(path: &Path, word: &str) -> bool {
    let start = Content::open(path).ok().and_then(|content| content.head(SMALL_FILE.0 as usize).ok());
    start.is_some_and(|bytes| encoding::decode(&bytes).contains_str(word))
}

/// The number of the line, counted from 1, that holds the byte at `offset`.
pub(crate) fn line_at(text: &[u8], offset: usize) -> u64 {
    let before = &text[..offset.min(text.len())];
    1 + memchr::memchr_iter(b'\n', before).count() as u64
}

/// Lists a folder in name order, without hidden files and the others that [`is_junk`] matches.
pub(crate) fn visible_entries(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut entries = Vec::new();
    for entry in fs::read_dir(folder).cannot("list", folder)? {
        let entry = entry.cannot("list", folder)?;
        if !is_junk(&entry.file_name()) {
            entries.push(entry.path());
        }
    }
    entries.sort();
    Ok(entries)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn spooled(length: u64, limit: Bytes) -> io::Result<Content> {
        Content::spool(io::repeat(b'x').take(length), limit)
    }

    #[test]
    fn a_stream_goes_to_disk_only_once_it_is_large() {
        let small = spooled(SMALL_FILE.0, LARGEST_PIPE).unwrap();
        assert!(matches!(small, Content::Small(bytes) if bytes.len() as u64 == SMALL_FILE.0));

        let large = spooled(SMALL_FILE.0 + 1, LARGEST_PIPE).unwrap();
        assert!(matches!(large, Content::Large(_)));
        let same_bytes = Content::Small(vec![b'x'; SMALL_FILE.0 as usize + 1]);
        assert_eq!(large.fingerprint().unwrap(), same_bytes.fingerprint().unwrap());
        assert_eq!(large.head(3).unwrap(), b"xxx");
    }

    #[test]
    fn a_stream_may_reach_its_limit_but_not_exceed_it() {
        let limit = Bytes::mib(2);
        assert!(spooled(limit.0, limit).is_ok());
        let error = spooled(u64::MAX, limit).unwrap_err();
        assert_eq!(error.to_string(), "too large: over the limit of 2 MiB");
    }

    #[test]
    fn a_newline_belongs_to_the_line_that_it_ends() {
        assert_eq!([0, 1, 2, 3, 99].map(|offset| line_at(b"a\nb\n", offset)), [1, 1, 2, 2, 3]);
    }

    #[test]
    fn text_has_plain_line_ends_and_a_bad_byte_has_a_line() {
        let file = tempfile::NamedTempFile::new().unwrap();
        fs::write(&file, "\u{feff}a\r\nb\rc").unwrap();
        assert_eq!(read_text(file.path()).unwrap(), "a\nb\nc");
        fs::write(&file, b"a\nb\xff").unwrap();
        let error = read_text(file.path()).unwrap_err();
        assert!(error.to_string().ends_with(":2: not UTF-8 text; save the file as UTF-8"), "{error}");
    }
}
