//! The `bytes` and `exact` comparisons.

use crate::checkers::prefix::{identical, is_blank, is_padding};
use crate::checkers::window::{Mismatch, Window};

/// Finds the first byte that differs.
pub(super) fn compare_bytes(output: &mut Window, answer: &mut Window) -> Option<Mismatch> {
    skip_identical(output, answer);
    expect_ends(output, answer)
}

/// Finds the first difference between lines. It ignores the style of line endings, blanks at the end of a
/// line, and blank lines at the end of the file.
pub(super) fn compare_lines(output: &mut Window, answer: &mut Window) -> Option<Mismatch> {
    loop {
        // If one line ends in CR and the other in CRLF, the common prefix stops between the CR and the LF.
        if skip_identical(output, answer) == Some(b'\r') && (output.eat(b'\n') | answer.eat(b'\n')) {
            continue;
        }
        let difference = Mismatch::here(output, answer);
        match (output.skip_while(is_blank), answer.skip_while(is_blank)) {
            (Some(b'\r' | b'\n'), Some(b'\r' | b'\n')) => {
                output.eat_line_end();
                answer.eat_line_end();
            }
            (None, None | Some(b'\r' | b'\n')) | (Some(b'\r' | b'\n'), None) => {
                output.skip_while(is_padding);
                answer.skip_while(is_padding);
                return expect_ends(output, answer);
            }
            _ => return Some(difference),
        }
    }
}

/// Returns a mismatch unless both streams have ended.
fn expect_ends(output: &mut Window, answer: &mut Window) -> Option<Mismatch> {
    if output.peek().is_none() && answer.peek().is_none() {
        return None;
    }
    Some(Mismatch::here(output, answer))
}

/// Consumes the common prefix and returns its last byte.
#[inline]
fn skip_identical(output: &mut Window, answer: &mut Window) -> Option<u8> {
    let mut last = None;
    loop {
        let left = output.at_least(1);
        let right = answer.at_least(1);
        let length = identical(left, right);
        let stopped = length == 0 || length < left.len().min(right.len());
        last = left[..length].last().copied().or(last);
        output.advance(length);
        answer.advance(length);
        if stopped {
            return last;
        }
    }
}
