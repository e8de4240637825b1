//! Recognises and undoes the encodings that editors save text in.

use std::io::{self, BufRead, Read};

/// How many leading bytes [`Encoding::detect`] looks at.
pub(crate) const SAMPLE_BYTES: usize = 4096;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Encoding {
    Plain,
    Utf8Bom,
    Utf16 { big_endian: bool, bom: bool },
}

impl Encoding {
    pub(crate) fn detect(start: &[u8]) -> Self {
        match start {
            [0xEF, 0xBB, 0xBF, ..] => Self::Utf8Bom,
            [0xFF, 0xFE, ..] => Self::Utf16 { big_endian: false, bom: true },
            [0xFE, 0xFF, ..] => Self::Utf16 { big_endian: true, bom: true },
            [first, second, ..] if (*first == 0) != (*second == 0) => {
                let big_endian = *first == 0;
                if is_unmarked_utf16(&start[..start.len().min(SAMPLE_BYTES)], big_endian) {
                    Self::Utf16 { big_endian, bom: false }
                } else {
                    Self::Plain
                }
            }
            _ => Self::Plain,
        }
    }

    pub(crate) fn mark_length(self) -> usize {
        match self {
            Self::Utf8Bom => 3,
            Self::Utf16 { bom: true, .. } => 2,
            _ => 0,
        }
    }
}

/// Without a mark only whole lines of ASCII count, so that a stray NUL is still a difference.
fn is_unmarked_utf16(sample: &[u8], big_endian: bool) -> bool {
    let (pairs, odd_byte) = sample.as_chunks::<2>();
    let units = || pairs.iter().map(|pair| code_unit(*pair, big_endian));
    odd_byte.is_empty()
        && units().all(|unit| matches!(unit, 0x09..=0x0D | 0x20..=0x7E))
        && units().any(|unit| unit == u32::from(b'\n'))
}

fn code_unit(pair: [u8; 2], big_endian: bool) -> u32 {
    u32::from(if big_endian { u16::from_be_bytes(pair) } else { u16::from_le_bytes(pair) })
}

/// `bytes` as UTF-8 without a byte order mark. Bytes that are not text pass through.
pub(crate) fn decode(bytes: &[u8]) -> std::borrow::Cow<'_, [u8]> {
    let encoding = Encoding::detect(bytes);
    let body = &bytes[encoding.mark_length()..];
    let Encoding::Utf16 { big_endian, .. } = encoding else { return body.into() };
    let mut decoded = Vec::with_capacity(body.len());
    Utf16Reader::new(body, big_endian).read_to_end(&mut decoded).expect("reading memory cannot fail");
    decoded.into()
}

/// Turns UTF-16 into UTF-8. Broken input is never replaced by U+FFFD, which would make different files equal.
pub(super) struct Utf16Reader<R> {
    bytes: io::Bytes<R>,
    big_endian: bool,
    held_unit: Option<u32>,
    decoded: std::collections::VecDeque<u8>,
}

/// Stands for a last byte that has no partner; the low bits hold the byte.
const ODD_BYTE: u32 = 1 << 24;

impl<R: BufRead> Utf16Reader<R> {
    pub(super) fn new(reader: R, big_endian: bool) -> Self {
        Self { bytes: reader.bytes(), big_endian, held_unit: None, decoded: Default::default() }
    }

    fn next_unit(&mut self) -> io::Result<Option<u32>> {
        if let Some(unit) = self.held_unit.take() {
            return Ok(Some(unit));
        }
        let Some(first) = self.bytes.next().transpose()? else { return Ok(None) };
        Ok(Some(match self.bytes.next().transpose()? {
            Some(second) => code_unit([first, second], self.big_endian),
            None => ODD_BYTE | u32::from(first),
        }))
    }

    fn decode_one(&mut self) -> io::Result<bool> {
        let Some(mut code) = self.next_unit()? else { return Ok(false) };
        if (0xD800..0xDC00).contains(&code) {
            match self.next_unit()? {
                Some(low @ 0xDC00..0xE000) => code = 0x10000 + ((code - 0xD800) << 10) + (low - 0xDC00),
                other => self.held_unit = other,
            }
        }
        match char::from_u32(code) {
            Some(character) => self.decoded.extend(character.encode_utf8(&mut [0; 4]).bytes()),
            None => self.decoded.extend([0xFF, (code >> 8) as u8, code as u8]),
        }
        Ok(true)
    }
}

impl<R: BufRead> Read for Utf16Reader<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.decoded.len() < buffer.len() && self.decode_one()? {}
        self.decoded.read(buffer)
    }
}
