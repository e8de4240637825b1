//! Parses eight decimal digits at a time with arithmetic on one 64-bit word.
//!
//! The number of digits varies at random in real outputs, so a parser that branches on each byte spends most
//! of its time on mispredicted branches.

pub(super) const WORD_BYTES: usize = 8;

/// The run of up to eight digits at the start of eight bytes of text.
#[derive(Clone, Copy)]
pub(super) struct Digits {
    /// The value of one digit in each byte, with the first digit in the lowest. The bytes after `count` are
    /// garbage.
    values: u64,
    pub(super) count: usize,
}

impl Digits {
    /// Reads the digits at `start`. Returns `None` if fewer than eight bytes are left.
    #[inline(always)]
    pub(super) fn at(text: &[u8], start: usize) -> Option<Self> {
        let word = u64::from_le_bytes(*text.get(start..)?.first_chunk()?);
        // The XOR turns a digit into its value and any other byte into 10 or more, which the addition pushes
        // into the high bit. A carry can only corrupt the bytes after a non-digit, and those are ignored.
        let values = word ^ in_each_byte(b'0');
        let non_digits = (values | values.wrapping_add(in_each_byte(0x80 - 10))) & in_each_byte(0x80);
        Some(Self { values, count: non_digits.trailing_zeros() as usize / 8 })
    }

    /// Returns whether all eight bytes are digits, so that more may follow.
    #[inline(always)]
    pub(super) fn is_full(self) -> bool {
        self.count == WORD_BYTES
    }

    /// Returns the digits padded with zeros to eight, as decimals are: `25` gives 25,000,000.
    #[inline(always)]
    pub(super) fn as_fraction(self) -> u32 {
        let unused_bits = 8 * (WORD_BYTES - self.count) as u32;
        decimal_value(self.values & u64::MAX.unbounded_shr(unused_bits))
    }
}

const fn in_each_byte(byte: u8) -> u64 {
    u64::from_le_bytes([byte; WORD_BYTES])
}

/// Converts eight digit values to a number. Each multiplication joins neighbours: digits into pairs, pairs
/// into fours, and fours into the result.
#[inline(always)]
fn decimal_value(digits: u64) -> u32 {
    let pairs = (digits.wrapping_mul(10 << 8 | 1) >> 8) & 0x00FF_00FF_00FF_00FF;
    let fours = (pairs.wrapping_mul(100 << 16 | 1) >> 16) & 0x0000_FFFF_0000_FFFF;
    (fours.wrapping_mul(10_000 << 32 | 1) >> 32) as u32
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_non_digit_ends_the_digits_at_any_position() {
        for other in (0..=u8::MAX).filter(|byte| !byte.is_ascii_digit()) {
            for count in 0..=WORD_BYTES {
                let mut text = *b"908172635";
                text[count] = other;
                let scale = 10u32.pow((WORD_BYTES - count) as u32);
                let digits = Digits::at(&text, 0).unwrap();
                assert_eq!(digits.count, count);
                assert_eq!(digits.as_fraction(), 90_817_263 / scale * scale);
            }
        }
    }
}
