//! Token comparison: `tokens`, `float:EPS` and the ICPC default output validator.

use super::number::{self, Tolerance};
use super::prefix::{self, is_space};
use super::{Mismatch, Window};

/// A longer token is text, whatever its digits.
pub(super) const LONGEST_NUMBER: usize = 4096;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct TokenRules {
    pub(super) fold_case: bool,
    pub(super) exact_space: bool,
    /// Takes a byte order mark or UTF-16 as the bytes they are.
    pub(super) raw: bool,
    pub(super) tolerance: Option<Tolerance>,
}

impl TokenRules {
    pub(super) fn compare(self, output: &mut Window, answer: &mut Window) -> Option<Mismatch> {
        loop {
            self.skip_matching_tokens(output, answer);
            if !self.skip_space(output, answer) {
                return Some(Mismatch::here(output, answer));
            }
            let token_start = Mismatch::here(output, answer);
            if output.peek().is_none() && answer.peek().is_none() {
                return None;
            }
            if !self.skip_close_numbers(output, answer) && !self.skip_same_text(output, answer) {
                return Some(token_start);
            }
        }
    }

    /// The fast path: consumes whole tokens that line up byte for byte.
    #[inline]
    fn skip_matching_tokens(self, output: &mut Window, answer: &mut Window) {
        let (left, right) = (output.at_least(1), answer.at_least(1));
        let length =
            if self.exact_space { prefix::identical(left, right) } else { prefix::alike(left, right) };
        let whole = left[..length].iter().rposition(|byte| is_space(*byte)).map_or(0, |space| space + 1);
        output.advance(whole);
        answer.advance(whole);
    }

    #[inline]
    fn skip_space(self, output: &mut Window, answer: &mut Window) -> bool {
        if !self.exact_space {
            output.skip_while(is_space);
            answer.skip_while(is_space);
            return true;
        }
        loop {
            match (output.peek().filter(|byte| is_space(*byte)), answer.peek().filter(|byte| is_space(*byte)))
            {
                (None, None) => return true,
                (left, right) if left != right => return false,
                _ => {
                    output.advance(1);
                    answer.advance(1);
                }
            }
        }
    }

    #[inline]
    fn skip_close_numbers(self, output: &mut Window, answer: &mut Window) -> bool {
        let Some(tolerance) = self.tolerance else { return false };
        let Some((expected, answer_length)) = next_number(answer) else { return false };
        let Some((found, output_length)) = next_number(output) else { return false };
        let close = tolerance.accepts(found, expected);
        if close {
            output.advance(output_length);
            answer.advance(answer_length);
        }
        close
    }

    fn skip_same_text(self, output: &mut Window, answer: &mut Window) -> bool {
        loop {
            let (left, right) = (output.at_least(1), answer.at_least(1));
            let same = |(left, right): &(&u8, &u8)| {
                !is_space(**left) && (left == right || (self.fold_case && left.eq_ignore_ascii_case(right)))
            };
            let length = left.iter().zip(right).take_while(same).count();
            if length == 0 {
                return ends_token(left.first()) && ends_token(right.first());
            }
            output.advance(length);
            answer.advance(length);
        }
    }
}

fn ends_token(next: Option<&u8>) -> bool {
    next.is_none_or(|byte| is_space(*byte))
}

#[inline]
fn next_number(window: &mut Window) -> Option<(f64, usize)> {
    let view = window.at_least(LONGEST_NUMBER + 1);
    number::parse_prefix(&view[..view.len().min(LONGEST_NUMBER)])
        .filter(|(_, length)| ends_token(view.get(*length)))
}
