//! Compares whitespace-separated tokens, for `tokens`, `float:EPS`, `icpc-default` and `cms-default`.

use crate::checkers::floats;
use crate::checkers::number::{self, Tolerance};
use crate::checkers::prefix::{self, is_space};
use crate::checkers::window::{Decoding, Mismatch, Window};

/// A longer token is compared as text, even if it is all digits.
pub(super) const MAX_NUMBER_BYTES: usize = 4096;

/// The options of a token comparison. The default is the `tokens` checker.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct TokenRules {
    /// Whether the case of ASCII letters is ignored.
    pub(super) fold_case: bool,
    /// Whether the whitespace must be identical too.
    pub(super) exact_space: bool,
    /// Whether each token must be on the same line in both files. This cannot be combined with a tolerance,
    /// because the fast path for numbers does not count lines.
    pub(super) same_lines: bool,
    pub(super) decoding: Decoding,
    /// The tolerance for tokens that are numbers. Without one, numbers are compared as text.
    pub(super) tolerance: Option<Tolerance>,
}

impl TokenRules {
    /// Finds the first token that differs, or the first whitespace if that counts.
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
            let matches = self.skip_run_of_numbers(output, answer)
                || self.skip_close_numbers(output, answer)
                || self.skip_same_text(output, answer);
            if !matches {
                return Some(token_start);
            }
        }
    }

    /// Consumes whole tokens that line up byte for byte. This is the fast path for equal text.
    #[inline]
    fn skip_matching_tokens(self, output: &mut Window, answer: &mut Window) {
        let left = output.at_least(1);
        let right = answer.at_least(1);
        let compares_spaces = self.exact_space || self.same_lines;
        let length = if compares_spaces {
            prefix::identical(left, right)
        } else {
            prefix::equal_up_to_spaces(left, right)
        };
        let whole = left[..length].iter().rposition(|byte| is_space(*byte)).map_or(0, |space| space + 1);
        output.advance(whole);
        answer.advance(whole);
    }

    /// Consumes the whitespace before the next tokens, and returns whether it matches.
    #[inline]
    fn skip_space(self, output: &mut Window, answer: &mut Window) -> bool {
        if self.same_lines {
            return skip_same_line_ends(output, answer);
        }
        if !self.exact_space {
            output.skip_while(is_space);
            answer.skip_while(is_space);
            return true;
        }
        loop {
            let left = output.peek().filter(|byte| is_space(*byte));
            let right = answer.peek().filter(|byte| is_space(*byte));
            if left != right {
                return false;
            }
            if left.is_none() {
                return true;
            }
            output.advance(1);
            answer.advance(1);
        }
    }

    /// Consumes as many matching tokens as the fast path for numbers can, and returns whether there were any.
    #[inline]
    fn skip_run_of_numbers(self, output: &mut Window, answer: &mut Window) -> bool {
        let Some(tolerance) = self.tolerance else { return false };
        let [output_length, answer_length] =
            floats::matching_lengths(output.at_least(1), answer.at_least(1), tolerance, self.exact_space);
        output.advance(output_length);
        answer.advance(answer_length);
        output_length > 0
    }

    /// Consumes the next two tokens if they are numbers within the tolerance, and returns whether it did.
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

    /// Consumes the common prefix of the next two tokens, and returns whether they are equal.
    fn skip_same_text(self, output: &mut Window, answer: &mut Window) -> bool {
        loop {
            let left = output.at_least(1);
            let right = answer.at_least(1);
            let length = left
                .iter()
                .zip(right)
                .take_while(|(left, right)| self.continues_token(**left, **right))
                .count();
            if length == 0 {
                return ends_token(left.first()) && ends_token(right.first());
            }
            output.advance(length);
            answer.advance(length);
        }
    }

    #[inline]
    fn continues_token(self, left: u8, right: u8) -> bool {
        !is_space(left) && (left == right || (self.fold_case && left.eq_ignore_ascii_case(&right)))
    }
}

/// Consumes whitespace, and returns whether both streams have the same number of line endings in it. Blank
/// lines at the end of a stream do not count.
fn skip_same_line_ends(output: &mut Window, answer: &mut Window) -> bool {
    loop {
        let is_space_in_line = |byte| is_space(byte) && byte != b'\n';
        output.skip_while(is_space_in_line);
        answer.skip_while(is_space_in_line);
        match (output.peek(), answer.peek()) {
            (Some(b'\n'), Some(b'\n')) => {
                output.advance(1);
                answer.advance(1);
            }
            (Some(b'\n'), None) => output.advance(1),
            (None, Some(b'\n')) => answer.advance(1),
            (Some(b'\n'), _) | (_, Some(b'\n')) => return false,
            _ => return true,
        }
    }
}

fn ends_token(next: Option<&u8>) -> bool {
    next.is_none_or(|byte| is_space(*byte))
}

/// Returns the value and the length of the next token if it is a number, without consuming it.
#[inline]
fn next_number(window: &mut Window) -> Option<(f64, usize)> {
    let view = window.at_least(MAX_NUMBER_BYTES + 1);
    number::parse_prefix(&view[..view.len().min(MAX_NUMBER_BYTES)])
        .filter(|(_, length)| ends_token(view.get(*length)))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::checkers::Source;

    /// The offsets of the first difference in the output and in the answer.
    fn mismatch(rules: TokenRules, output: &str, answer: &str) -> Option<[u64; 2]> {
        let mut output = Window::open(Source::Bytes(output.as_bytes()), rules.decoding);
        let mut answer = Window::open(Source::Bytes(answer.as_bytes()), rules.decoding);
        rules.compare(&mut output, &mut answer).map(|at| [at.output, at.answer])
    }

    #[test]
    fn a_mismatch_is_at_the_start_of_each_token() {
        assert_eq!(mismatch(TokenRules::default(), "1   abc", "1 abd"), Some([4, 2]));
        assert_eq!(mismatch(TokenRules::default(), "1 ab", "1 abc"), Some([2, 2]));
        assert_eq!(mismatch(TokenRules::default(), " 1\r\n2", "1 2\n"), None);
    }

    #[test]
    fn an_overlong_number_is_text() {
        let rules = TokenRules { tolerance: Some(Tolerance::inclusive(0.5)), ..TokenRules::default() };
        let longest = format!("1.{}", "0".repeat(MAX_NUMBER_BYTES - 2));
        assert_eq!(mismatch(rules, &longest, "1"), None);
        assert_eq!(mismatch(rules, &format!("{longest}0"), "1"), Some([0, 0]));
    }
}
