//! Detects and decodes the encodings in which editors save text.
//!
//! A file is decoded only if it starts with a byte order mark (BOM). Any other file is treated as plain
//! bytes.

use std::borrow::Cow;
use std::io::Read;

use crate::checkers::utf16::{ByteOrder, Utf16Reader};

/// The number of leading bytes that [`Encoding::detect`] and [`has_nuls_like_utf16`] need.
pub(crate) const SAMPLE_BYTES: usize = 4096;

/// The advice for a file for which [`has_nuls_like_utf16`] is true. It follows a subject such as "the input
/// ".
pub(crate) const UNMARKED_UTF16: &str =
    "has NUL bytes, as UTF-16 without a byte order mark would; save it as UTF-8";

/// The encoding that a file's byte order mark declares.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Encoding {
    /// There is no byte order mark.
    Plain,
    Utf8Bom,
    Utf16 {
        order: ByteOrder,
    },
}

impl Encoding {
    /// Returns the encoding of a file that begins with `start`.
    pub(crate) fn detect(start: &[u8]) -> Self {
        match start {
            [0xEF, 0xBB, 0xBF, ..] => Self::Utf8Bom,
            [0xFF, 0xFE, ..] => Self::Utf16 { order: ByteOrder::Little },
            [0xFE, 0xFF, ..] => Self::Utf16 { order: ByteOrder::Big },
            _ => Self::Plain,
        }
    }

    pub(crate) fn is_utf16(self) -> bool {
        matches!(self, Self::Utf16 { .. })
    }

    /// Returns the length of the byte order mark in bytes.
    pub(crate) fn mark_length(self) -> usize {
        match self {
            Self::Plain => 0,
            Self::Utf8Bom => 3,
            Self::Utf16 { .. } => 2,
        }
    }
}

/// Converts `bytes` to UTF-8 without a byte order mark. Bytes that are not valid UTF-8 are passed through.
pub(crate) fn decode(bytes: &[u8]) -> Cow<'_, [u8]> {
    let encoding = Encoding::detect(bytes);
    let body = &bytes[encoding.mark_length()..];
    let Encoding::Utf16 { order } = encoding else { return body.into() };
    let mut decoded = Vec::with_capacity(body.len());
    Utf16Reader::new(body, order).read_to_end(&mut decoded).expect("reading memory cannot fail");
    decoded.into()
}

/// Returns whether a file that begins with `start` looks like UTF-16 without a byte order mark.
///
/// This is a guess, so it may choose a message but must never decide a verdict.
pub(crate) fn has_nuls_like_utf16(start: &[u8]) -> bool {
    let sample = &start[..start.len().min(SAMPLE_BYTES)];
    Encoding::detect(sample) == Encoding::Plain
        && (is_mostly_utf16_ascii(sample, ByteOrder::Little) || is_mostly_utf16_ascii(sample, ByteOrder::Big))
}

/// Returns whether most of `sample`, read as UTF-16, is printable ASCII.
fn is_mostly_utf16_ascii(sample: &[u8], order: ByteOrder) -> bool {
    let (pairs, _odd_byte) = sample.as_chunks::<2>();
    let mut ascii_count = 0;
    for pair in pairs {
        match order.code_unit(*pair) {
            0x09..=0x0D | 0x20..=0x7E => ascii_count += 1,
            // Other control characters are a sign of binary data.
            0x00..=0x1F => return false,
            _ => {}
        }
    }
    // A single NUL is more likely a stray one.
    ascii_count >= 2 && ascii_count * 2 > pairs.len()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn marked_text_becomes_utf8() {
        for saved in [&b"\xef\xbb\xbf6\xc3\xa9"[..], b"\xff\xfe6\0\xe9\0", b"\xfe\xff\x006\0\xe9"] {
            assert_eq!(decode(saved), "6é".as_bytes());
        }
    }

    #[test]
    fn bytes_after_a_utf8_mark_are_untouched() {
        assert_eq!(*decode(b"\xef\xbb\xbf\xff\xfe\0\xc3"), *b"\xff\xfe\0\xc3");
    }

    #[test]
    fn only_the_first_mark_is_dropped() {
        assert_eq!(decode(b"\xff\xfe\xff\xfe6\0"), "\u{feff}6".as_bytes());
    }

    #[test]
    fn a_file_with_no_mark_is_bytes() {
        assert_eq!(*decode(b"6\0\n\0"), *b"6\0\n\0");
    }

    #[test]
    fn unmarked_utf16_is_distinguished_from_other_nuls() {
        for wide in [&b"6\0\n\0"[..], b"\x006\0\n", b"a\0\x2d\x4e\n\0"] {
            assert!(has_nuls_like_utf16(wide), "{wide:?}");
        }
        for other in [&b""[..], b"6\n", b"6\0", b"6\0\n", b"\x01\0\x02\0", b"a\0b\0\0\0", b"\xff\xfe6\0\n\0"]
        {
            assert!(!has_nuls_like_utf16(other), "{other:?}");
        }
    }
}
