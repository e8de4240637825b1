//! A sliding window over a stream, which lets a checker handle a file of any size in constant memory.

use std::borrow::Cow;
use std::io::{self, Read};

use crate::checkers::Source;
use crate::checkers::encoding::{self, Encoding};

/// The size of a window's buffer. It is small enough for two of them to stay in a core's cache.
const WINDOW_BYTES: usize = 128 << 10;

/// How to read a stream that starts with a byte order mark.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) enum Decoding {
    /// The mark is dropped, and UTF-16 is converted to UTF-8.
    #[default]
    Decoded,
    /// The bytes are read unchanged.
    Raw,
}

/// A buffered reader with lookahead.
///
/// Its methods cannot fail, which keeps the checkers' loops simple. A read error looks like the end of the
/// stream, so the caller must call [`Window::finish`] before it trusts a result.
pub(super) struct Window<'a> {
    /// The buffered bytes, of which `start..end` are unread. A source in memory is borrowed whole.
    buffer: Cow<'a, [u8]>,
    start: usize,
    end: usize,
    /// The offset in the stream of the buffer's first byte.
    buffer_offset: u64,
    /// The rest of the stream, or `None` once all of it is in the buffer.
    reader: Option<Box<dyn Read + 'a>>,
    error: Option<io::Error>,
}

impl<'a> Window<'a> {
    pub(super) fn open(source: Source<'a>, decoding: Decoding) -> Self {
        let mut window = match source {
            Source::Bytes(bytes) => Self::over(bytes.into(), bytes.len(), None),
            Source::File(_) => Self::streaming(source.reader()),
        };
        if decoding == Decoding::Raw {
            return window;
        }
        let encoding = Encoding::detect(window.at_least(encoding::SAMPLE_BYTES));
        if encoding.is_utf16() {
            return Self::streaming(source.decoded(encoding));
        }
        window.advance(encoding.mark_length());
        window
    }

    fn streaming(reader: impl Read + 'a) -> Self {
        Self::over(vec![0; WINDOW_BYTES].into(), 0, Some(Box::new(reader)))
    }

    fn over(buffer: Cow<'a, [u8]>, end: usize, reader: Option<Box<dyn Read + 'a>>) -> Self {
        Self { buffer, start: 0, end, buffer_offset: 0, reader, error: None }
    }

    /// Returns the buffered unread bytes: `count` or more, unless the stream ends first. `count` must not
    /// exceed [`WINDOW_BYTES`].
    #[inline]
    pub(super) fn at_least(&mut self, count: usize) -> &[u8] {
        if self.end - self.start < count && self.reader.is_some() {
            self.refill(count);
        }
        &self.buffer[self.start..self.end]
    }

    /// Moves the unread bytes to the front of the buffer, and reads until there are `count` of them.
    #[cold]
    fn refill(&mut self, count: usize) {
        let buffer = self.buffer.to_mut();
        buffer.copy_within(self.start..self.end, 0);
        self.buffer_offset += self.start as u64;
        self.end -= self.start;
        self.start = 0;
        while self.end < count
            && let Some(reader) = &mut self.reader
        {
            match reader.read(&mut buffer[self.end..]) {
                Ok(0) => self.reader = None,
                Ok(read) => self.end += read,
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(error) => {
                    self.reader = None;
                    self.error = Some(error);
                }
            }
        }
    }

    #[inline]
    pub(super) fn peek(&mut self) -> Option<u8> {
        self.at_least(1).first().copied()
    }

    /// Consumes `count` bytes, which [`Window::at_least`] must have returned already.
    #[inline]
    pub(super) fn advance(&mut self, count: usize) {
        self.start += count;
    }

    /// Consumes `byte` if it comes next, and returns whether it did.
    #[inline]
    pub(super) fn eat(&mut self, byte: u8) -> bool {
        let found = self.peek() == Some(byte);
        if found {
            self.advance(1);
        }
        found
    }

    /// Consumes LF, CRLF or CR if one comes next, and returns whether it did.
    #[inline]
    pub(super) fn eat_line_end(&mut self) -> bool {
        self.eat(b'\r') | self.eat(b'\n')
    }

    /// Consumes bytes for as long as they match. Returns the next byte without consuming it.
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

    /// Returns the offset in the stream of the next unread byte.
    pub(super) fn offset(&self) -> u64 {
        self.buffer_offset + self.start as u64
    }

    /// Returns the read error that cut the stream short, if there was one.
    pub(super) fn finish(self) -> io::Result<()> {
        match self.error {
            Some(error) => Err(error),
            None => Ok(()),
        }
    }
}

/// The position of the first difference, as a byte offset into each of the decoded streams.
#[derive(Clone, Copy, Debug)]
pub(super) struct Mismatch {
    pub(super) output: u64,
    pub(super) answer: u64,
}

impl Mismatch {
    /// Returns a mismatch at the current position of both windows.
    pub(super) fn here(output: &Window, answer: &Window) -> Self {
        Self { output: output.offset(), answer: answer.offset() }
    }
}

/// Opens a window on each source and runs `find_mismatch` on them. A read error overrides its result.
pub(super) fn compare(
    output: Source,
    answer: Source,
    decoding: Decoding,
    find_mismatch: impl FnOnce(&mut Window, &mut Window) -> Option<Mismatch>,
) -> io::Result<Option<Mismatch>> {
    let mut output = Window::open(output, decoding);
    let mut answer = Window::open(answer, decoding);
    let mismatch = find_mismatch(&mut output, &mut answer);
    output.finish()?;
    answer.finish()?;
    Ok(mismatch)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn offsets_keep_counting_as_the_window_slides() {
        let spaces = io::repeat(b' ').take(3 * WINDOW_BYTES as u64);
        let mut window = Window::streaming(spaces.chain(&b"x"[..]));
        assert_eq!(window.skip_while(|byte| byte == b' '), Some(b'x'));
        assert_eq!(window.offset(), 3 * WINDOW_BYTES as u64);
    }

    #[test]
    fn a_mark_is_dropped_only_when_decoding() {
        let marked = Source::Bytes(b"\xff\xfe6\0");
        assert_eq!(Window::open(marked, Decoding::Decoded).at_least(9), b"6");
        assert_eq!(Window::open(marked, Decoding::Raw).at_least(9), b"\xff\xfe6\0");
    }

    #[test]
    fn a_read_error_ends_the_stream_and_is_reported_last() {
        struct Failing;
        impl Read for Failing {
            fn read(&mut self, _: &mut [u8]) -> io::Result<usize> {
                Err(io::Error::other("bad disk"))
            }
        }
        let mut window = Window::streaming(b"ab".chain(Failing));
        assert_eq!(window.at_least(9), b"ab");
        assert_eq!(window.finish().unwrap_err().to_string(), "bad disk");
    }
}
