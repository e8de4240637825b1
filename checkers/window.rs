//! A sliding view of a stream, so that checking takes the same memory for any size of file.

use std::borrow::Cow;
use std::fs::File;
use std::io::{self, BufReader, Read};
use std::os::unix::fs::FileExt;

use super::encoding::{self, Encoding, Utf16Reader};

/// Small enough that two windows stay in a core's cache.
const WINDOW_BYTES: usize = 128 << 10;

/// Bytes that can be read from the start any number of times.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Source<'a> {
    Bytes(&'a [u8]),
    File(&'a File),
}

impl Source<'_> {
    pub(crate) fn reader(self) -> impl Read {
        SourceReader { source: self, offset: 0 }
    }
}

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

/// A read error looks like the end of the stream until [`Window::finish`] reports it.
pub(super) struct Window<'a> {
    buffer: Cow<'a, [u8]>,
    start: usize,
    end: usize,
    slid: u64,
    reader: Option<Box<dyn Read + 'a>>,
    error: Option<io::Error>,
}

impl<'a> Window<'a> {
    /// With `decode`, a byte order mark is dropped and UTF-16 becomes UTF-8.
    pub(super) fn open(source: Source<'a>, decode: bool) -> Self {
        let mut window = match source {
            Source::Bytes(bytes) => Self::over(bytes.into(), bytes.len(), None),
            Source::File(_) => Self::streaming(source.reader()),
        };
        if !decode {
            return window;
        }
        let encoding = Encoding::detect(window.at_least(encoding::SAMPLE_BYTES));
        if let Encoding::Utf16 { big_endian, .. } = encoding {
            let body = SourceReader { source, offset: encoding.mark_length() as u64 };
            return Self::streaming(Utf16Reader::new(BufReader::new(body), big_endian));
        }
        window.advance(encoding.mark_length());
        window
    }

    fn streaming(reader: impl Read + 'a) -> Self {
        Self::over(vec![0; WINDOW_BYTES].into(), 0, Some(Box::new(reader)))
    }

    fn over(buffer: Cow<'a, [u8]>, end: usize, reader: Option<Box<dyn Read + 'a>>) -> Self {
        Self { buffer, start: 0, end, slid: 0, reader, error: None }
    }

    /// The unread bytes in view: `count` or more, unless the stream ends first.
    #[inline]
    pub(super) fn at_least(&mut self, count: usize) -> &[u8] {
        if self.end - self.start < count && self.reader.is_some() {
            self.refill(count);
        }
        &self.buffer[self.start..self.end]
    }

    #[cold]
    fn refill(&mut self, count: usize) {
        let buffer = self.buffer.to_mut();
        buffer.copy_within(self.start..self.end, 0);
        self.slid += self.start as u64;
        self.end -= self.start;
        self.start = 0;
        while let Some(reader) = self.reader.as_mut().filter(|_| self.end < count) {
            match reader.read(&mut buffer[self.end..]) {
                Ok(0) => self.reader = None,
                Ok(read) => self.end += read,
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(error) => (self.reader, self.error) = (None, Some(error)),
            }
        }
    }

    #[inline]
    pub(super) fn peek(&mut self) -> Option<u8> {
        self.at_least(1).first().copied()
    }

    #[inline]
    pub(super) fn advance(&mut self, count: usize) {
        self.start += count;
    }

    /// Consumes `byte` if it comes next.
    #[inline]
    pub(super) fn eat(&mut self, byte: u8) -> bool {
        let found = self.peek() == Some(byte);
        self.advance(usize::from(found));
        found
    }

    /// Consumes LF, CRLF or CR if one comes next.
    #[inline]
    pub(super) fn eat_line_end(&mut self) -> bool {
        self.eat(b'\r') | self.eat(b'\n')
    }

    /// Consumes matching bytes and returns the first other one.
    #[inline]
    pub(super) fn skip_while(&mut self, matches: impl Fn(u8) -> bool) -> Option<u8> {
        loop {
            let view = self.at_least(1);
            let skipped = view.iter().position(|byte| !matches(*byte)).unwrap_or(view.len());
            let next = view.get(skipped).copied();
            self.advance(skipped);
            if next.is_some() || skipped == 0 {
                return next;
            }
        }
    }

    pub(super) fn offset(&self) -> u64 {
        self.slid + self.start as u64
    }

    pub(super) fn finish(self) -> io::Result<()> {
        self.error.map_or(Ok(()), Err)
    }
}
