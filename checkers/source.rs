//! The input of a checker: bytes in memory or in a file.

use std::fs::File;
use std::io::{self, BufReader, Read};
use std::os::unix::fs::FileExt;

use crate::checkers::encoding::{self, Encoding};
use crate::checkers::utf16::Utf16Reader;

/// Bytes that can be read from the start any number of times. Reading a file does not move its cursor.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Source<'a> {
    Bytes(&'a [u8]),
    File(&'a File),
}

impl<'a> Source<'a> {
    /// Returns a reader that converts the bytes from `encoding` to UTF-8 and skips the byte order mark.
    pub(crate) fn decoded(self, encoding: Encoding) -> Box<dyn Read + 'a> {
        let body = SourceReader { source: self, offset: encoding.mark_length() as u64 };
        match encoding {
            Encoding::Utf16 { order } => Box::new(Utf16Reader::new(BufReader::new(body), order)),
            Encoding::Plain | Encoding::Utf8Bom => Box::new(body),
        }
    }

    /// Returns a reader of the raw bytes, from the start.
    pub(crate) fn reader(self) -> impl Read {
        SourceReader { source: self, offset: 0 }
    }

    /// Applies [`encoding::has_nuls_like_utf16`] to the first bytes.
    pub(super) fn has_nuls_like_utf16(self) -> io::Result<bool> {
        let mut start = Vec::with_capacity(encoding::SAMPLE_BYTES);
        self.reader().take(encoding::SAMPLE_BYTES as u64).read_to_end(&mut start)?;
        Ok(encoding::has_nuls_like_utf16(&start))
    }
}

/// A reader of a [`Source`] that tracks its position itself.
struct SourceReader<'a> {
    source: Source<'a>,
    offset: u64,
}

impl Read for SourceReader<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = match self.source {
            Source::Bytes(bytes) => (&bytes[self.offset as usize..]).read(buffer)?,
            Source::File(file) => file.read_at(buffer, self.offset)?,
        };
        self.offset += count as u64;
        Ok(count)
    }
}
