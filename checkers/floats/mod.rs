//! The fast path of a comparison with a tolerance, for long runs of numbers that differ as text.
//!
//! It only skips tokens that the general path in `tokens.rs` would accept too, and stops at anything else. So it
//! can never cause a rejection, and removing it would change no verdict.
//!
//! Most pairs differ only in their decimals, as `-12.345679` and `-12.3456789012` do. [`close_decimals`] compares
//! those as integers, without converting either to a float. Other numbers go to the ordinary parser. On the
//! benchmark's file, the tight loop here takes about half the time of the general path, and comparing decimals
//! as integers brings that down to a third.

mod digits;
#[cfg(test)]
mod tests;

use crate::checkers::number::{self, Tolerance};
use crate::checkers::prefix::is_space;
use digits::{Digits, WORD_BYTES};

/// How far the fast path looks ahead. It leaves a token that does not end within this many bytes.
const LOOKAHEAD_BYTES: usize = 48;

/// After this many equal pairs in a row the two texts are probably identical, and comparing bytes is faster.
const MAX_EQUAL_PAIRS: u32 = 4;

/// Decimals are compared as integer multiples of 10^-16, called units. This many units make 1.
const UNITS_PER_ONE: f64 = 1e16;

/// By how many units the error that the general path computes can exceed the one computed here, for each length
/// of the integer part.
///
/// With N digits before the point, rounding the two numbers to binary accounts for less than 2.3 * 10^N units.
/// The other roundings, and the decimals after the 16th, account for less than 6.
const SAFETY_MARGIN: [u64; WORD_BYTES] = [4, 40, 400, 4_000, 40_000, 400_000, 4_000_000, 40_000_000];

/// The length of an exponent as `printf` writes it: a letter, a sign and two digits.
const EXPONENT_BYTES: usize = 4;

/// The bytes from the start of a token on. The fixed length saves bounds checks.
type Lookahead = [u8; LOOKAHEAD_BYTES];

/// A token of the output and a token of the answer that match.
struct MatchedPair {
    output_length: usize,
    answer_length: usize,
    /// Whether they appear to be the same text. This only affects when the fast path hands over.
    looks_equal: bool,
}

/// A [`Tolerance`] converted to units and rounded down.
#[derive(Clone, Copy)]
struct UnitTolerance {
    absolute: u64,
    relative: u64,
}

/// Returns how many leading bytes of the output and of the answer consist of tokens that match.
///
/// Both slices must start at a token, and both lengths end at the end of one.
#[inline(never)]
pub(super) fn matching_lengths(
    output: &[u8],
    answer: &[u8],
    tolerance: Tolerance,
    exact_space: bool,
) -> [usize; 2] {
    let to_units = |epsilon: f64| (epsilon.min(1.0) * UNITS_PER_ONE) as u64;
    let in_units =
        UnitTolerance { absolute: to_units(tolerance.absolute), relative: to_units(tolerance.relative) };
    let (mut output_rest, mut answer_rest) = (output, answer);
    let mut equal_pairs = 0;
    while equal_pairs < MAX_EQUAL_PAIRS
        && let Some((output_space, found)) = next_token(output_rest)
        && let Some((answer_space, expected)) = next_token(answer_rest)
        && (!exact_space || output_space.iter().eq(answer_space))
        && let Some(pair) = close_decimals(found, expected, in_units)
            .or_else(|| close_numbers(found, expected, tolerance))
            .or_else(|| same_text(found, expected))
    {
        // This multiplies because a branch here would often be mispredicted.
        equal_pairs = (equal_pairs + 1) * u32::from(pair.looks_equal);
        output_rest = &output_rest[output_space.len() + pair.output_length..];
        answer_rest = &answer_rest[answer_space.len() + pair.answer_length..];
    }
    [output.len() - output_rest.len(), answer.len() - answer_rest.len()]
}

/// Splits off the leading whitespace and returns it with the bytes after it, unless too few of those are left.
#[inline(always)]
fn next_token(bytes: &[u8]) -> Option<(&[u8], &Lookahead)> {
    let (space, rest) = bytes.split_at(bytes.iter().position(|byte| !is_space(*byte))?);
    Some((space, rest.first_chunk()?))
}

/// Matches two numbers that have the same sign, integer part and exponent, and whose first 16 decimals prove
/// that they are within the tolerance. `None` does not mean that they are not.
#[inline(always)]
fn close_decimals(output: &Lookahead, answer: &Lookahead, tolerance: UnitTolerance) -> Option<MatchedPair> {
    let sign_length = usize::from(is_sign(output[0]));
    let integer_digits = Digits::at(output, sign_length)?.count;
    let point = sign_length + integer_digits;
    if integer_digits == 0 || point >= common_prefix_length(output, answer) || output[point] != b'.' {
        return None;
    }
    let (found, mut output_length) = read_decimals(output, point + 1)?;
    let (expected, mut answer_length) = read_decimals(answer, point + 1)?;
    let mut allowed = tolerance.absolute;
    if !ends_token(output, output_length) || !ends_token(answer, answer_length) {
        // Without a leading zero the answer is at least 10^exponent, and the error is scaled by the same power.
        // So the difference of the decimals is an upper bound on the relative error.
        if answer[sign_length] == b'0'
            || read_exponent(output, output_length)? != read_exponent(answer, answer_length)?
        {
            return None;
        }
        allowed = tolerance.relative;
        output_length += EXPONENT_BYTES;
        answer_length += EXPONENT_BYTES;
    }
    let is_close = found.abs_diff(expected) + SAFETY_MARGIN[integer_digits] <= allowed;
    let looks_equal = (found == expected) & (output_length == answer_length);
    is_close.then_some(MatchedPair { output_length, answer_length, looks_equal })
}

/// Matches two numbers of any form by parsing them, exactly as the general path does.
fn close_numbers(output: &Lookahead, answer: &Lookahead, tolerance: Tolerance) -> Option<MatchedPair> {
    let (found, output_length) = number::parse_prefix(output)?;
    let (expected, answer_length) = number::parse_prefix(answer)?;
    let is_close = ends_token(output, output_length)
        && ends_token(answer, answer_length)
        && tolerance.accepts(found, expected);
    let looks_equal = (found == expected) & (output_length == answer_length);
    is_close.then_some(MatchedPair { output_length, answer_length, looks_equal })
}

/// Matches two identical tokens, so that a label such as `Case #1:` does not stop the fast path on every line.
#[inline(always)]
fn same_text(output: &Lookahead, answer: &Lookahead) -> Option<MatchedPair> {
    let length = output.iter().zip(answer).position(|(left, right)| left != right || is_space(*left))?;
    let both_end = ends_token(output, length) && ends_token(answer, length);
    both_end.then_some(MatchedPair { output_length: length, answer_length: length, looks_equal: true })
}

/// Returns how many leading bytes are equal, up to [`WORD_BYTES`].
#[inline(always)]
fn common_prefix_length(output: &Lookahead, answer: &Lookahead) -> usize {
    let first_word = |text: &Lookahead| u64::from_le_bytes(text.as_chunks().0[0]);
    (first_word(output) ^ first_word(answer)).trailing_zeros() as usize / 8
}

/// Reads the digits at `start` as decimals. Returns the first 16 in units, and the index after the last digit.
#[inline(always)]
fn read_decimals(text: &Lookahead, start: usize) -> Option<(u64, usize)> {
    let mut digits = Digits::at(text, start)?;
    let mut units = u64::from(digits.as_fraction()) * 100_000_000;
    let mut end = start + digits.count;
    if digits.is_full() {
        digits = Digits::at(text, end)?;
        units += u64::from(digits.as_fraction());
        end += digits.count;
    }
    while digits.is_full() {
        digits = Digits::at(text, end)?;
        end += digits.count;
    }
    Some((units, end))
}

/// Returns the sign and the digits of an exponent that is at `start` and ends its token.
///
/// Only two digits are allowed, so that the number cannot overflow.
#[inline(always)]
fn read_exponent(text: &Lookahead, start: usize) -> Option<[u8; 3]> {
    let [letter, sign, tens, ones] = *text.get(start..)?.first_chunk()?;
    let is_exponent =
        matches!(letter, b'e' | b'E') && is_sign(sign) && tens.is_ascii_digit() && ones.is_ascii_digit();
    (is_exponent && ends_token(text, start + EXPONENT_BYTES)).then_some([sign, tens, ones])
}

/// Returns whether the byte at `index` is whitespace. The end of the lookahead does not end a token.
#[inline(always)]
fn ends_token(text: &Lookahead, index: usize) -> bool {
    text.get(index).is_some_and(|byte| is_space(*byte))
}

#[inline(always)]
fn is_sign(byte: u8) -> bool {
    (byte == b'-') | (byte == b'+')
}
