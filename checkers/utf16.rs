//! A streaming UTF-16 decoder that preserves invalid input.
//!
//! Ready-made readers replace everything invalid with U+FFFD, which would make different files compare equal.

use std::collections::VecDeque;
use std::io::{self, BufRead, Read, Write};

use encoding_rs::{Decoder, DecoderResult, UTF_16BE, UTF_16LE};

const CHUNK_BYTES: usize = 4096;
/// How much of the previous chunk is retained. The decoder may report a code unit as invalid only after it
/// has read the next one.
const LOOK_BACK_BYTES: usize = 4;
/// The byte that is written before the value of an invalid code unit. It never occurs in valid UTF-8.
const INVALID_MARKER: u8 = 0xFF;

/// The byte order of UTF-16 text.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum ByteOrder {
    Little,
    Big,
}

impl ByteOrder {
    pub(super) fn code_unit(self, pair: [u8; 2]) -> u16 {
        match self {
            Self::Little => u16::from_le_bytes(pair),
            Self::Big => u16::from_be_bytes(pair),
        }
    }
}

/// A reader that converts UTF-16 to UTF-8.
pub(super) struct Utf16Reader<R> {
    reader: R,
    order: ByteOrder,
    decoder: Decoder,
    /// The last bytes of the previous chunk, followed by the current chunk.
    encoded: Vec<u8>,
    /// The UTF-8 that the caller has not read yet.
    decoded: VecDeque<u8>,
    is_finished: bool,
}

impl<R: BufRead> Utf16Reader<R> {
    /// Creates a decoder for `reader`, which must start after the byte order mark.
    pub(super) fn new(reader: R, order: ByteOrder) -> Self {
        let encoding = match order {
            ByteOrder::Little => UTF_16LE,
            ByteOrder::Big => UTF_16BE,
        };
        Self {
            reader,
            order,
            decoder: encoding.new_decoder_without_bom_handling(),
            encoded: Vec::new(),
            decoded: VecDeque::new(),
            is_finished: false,
        }
    }

    /// Reads the next chunk into `encoded`, and returns the index at which it starts.
    fn read_chunk(&mut self) -> io::Result<usize> {
        let available = self.reader.fill_buf()?;
        let length = available.len().min(CHUNK_BYTES);
        self.encoded.drain(..self.encoded.len().saturating_sub(LOOK_BACK_BYTES));
        let start = self.encoded.len();
        self.encoded.extend_from_slice(&available[..length]);
        self.reader.consume(length);
        self.is_finished = length == 0;
        Ok(start)
    }

    /// Decodes `encoded` from `position` to its end, and appends the result to `decoded`.
    fn decode_from(&mut self, mut position: usize) -> io::Result<()> {
        let mut text = [0; 2 * CHUNK_BYTES];
        loop {
            let rest = &self.encoded[position..];
            let (result, read, written) =
                self.decoder.decode_to_utf8_without_replacement(rest, &mut text, self.is_finished);
            position += read;
            self.decoded.extend(&text[..written]);
            match result {
                DecoderResult::InputEmpty => return Ok(()),
                DecoderResult::OutputFull => {}
                DecoderResult::Malformed(length, read_since) => {
                    let end = position - usize::from(read_since);
                    let broken = &self.encoded[end - usize::from(length)..end];
                    write_invalid(broken, self.order, &mut self.decoded)?;
                }
            }
        }
    }
}

impl<R: BufRead> Read for Utf16Reader<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.decoded.is_empty() && !self.is_finished {
            let start = self.read_chunk()?;
            self.decode_from(start)?;
        }
        self.decoded.read(buffer)
    }
}

/// Writes invalid code units in hexadecimal. A comparison could mistake the raw bytes for whitespace and skip
/// them.
fn write_invalid(broken: &[u8], order: ByteOrder, text: &mut impl Write) -> io::Result<()> {
    let (pairs, odd_byte) = broken.as_chunks::<2>();
    for pair in pairs {
        text.write_all(&[INVALID_MARKER])?;
        write!(text, "{:04x}", order.code_unit(*pair))?;
    }
    if let [byte] = odd_byte {
        text.write_all(&[INVALID_MARKER])?;
        write!(text, "{byte:02x}")?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::sample::select;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn decode(bytes: &[u8], order: ByteOrder, bytes_at_a_time: usize) -> Vec<u8> {
        let reader = io::BufReader::with_capacity(bytes_at_a_time, bytes);
        let mut decoded = Vec::new();
        Utf16Reader::new(reader, order).read_to_end(&mut decoded).unwrap();
        decoded
    }

    fn decode_with_std(units: &[u16], odd_byte: Option<u8>) -> Vec<u8> {
        let mut text = Vec::new();
        for character in char::decode_utf16(units.iter().copied()) {
            match character {
                Ok(character) => text.extend(character.to_string().bytes()),
                Err(error) => {
                    text.push(INVALID_MARKER);
                    text.extend(format!("{:04x}", error.unpaired_surrogate()).bytes());
                }
            }
        }
        if let Some(byte) = odd_byte {
            text.push(INVALID_MARKER);
            text.extend(format!("{byte:02x}").bytes());
        }
        text
    }

    #[test]
    fn invalid_code_units_keep_their_value() {
        assert_eq!(decode(b"\x0a\xd8a\0\x20", ByteOrder::Little, 64), b"\xffd80aa\xff20");
    }

    #[test]
    fn text_may_span_many_chunks() {
        let text = "中中😀".repeat(CHUNK_BYTES + 1) + "a" + &"😀".repeat(CHUNK_BYTES);
        let bytes: Vec<u8> = text.encode_utf16().flat_map(u16::to_be_bytes).collect();
        assert_eq!(decode(&bytes, ByteOrder::Big, bytes.len()), text.as_bytes());
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            cases: 4000,
            rng_seed: RngSeed::Fixed(1),
            failure_persistence: None,
            ..ProptestConfig::default()
        })]

        #[test]
        fn agrees_with_std_wherever_the_chunks_end(
            units in prop::collection::vec(select(&[0u16, 0x0A, 0x61, 0x4E2D, 0xFEFF, 0xD800, 0xDB20, 0xDC0A]), 0..24),
            odd_byte: Option<u8>,
            order in select(&[ByteOrder::Little, ByteOrder::Big]),
            bytes_at_a_time in prop_oneof![1..8usize, Just(64)],
        ) {
            let encode = match order {
                ByteOrder::Little => u16::to_le_bytes,
                ByteOrder::Big => u16::to_be_bytes,
            };
            let bytes: Vec<u8> = units.iter().copied().flat_map(encode).chain(odd_byte).collect();
            prop_assert_eq!(decode(&bytes, order, bytes_at_a_time), decode_with_std(&units, odd_byte));
        }
    }
}
