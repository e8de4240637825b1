//! The `bytes` and `exact` comparisons.

use super::prefix::{identical, is_blank};
use super::{Mismatch, Window};

pub(super) fn compare_bytes(output: &mut Window, answer: &mut Window) -> Option<Mismatch> {
    skip_identical(output, answer);
    (output.peek().is_some() || answer.peek().is_some()).then(|| Mismatch::here(output, answer))
}

pub(super) fn compare_lines(output: &mut Window, answer: &mut Window) -> Option<Mismatch> {
    loop {
        // CR against CRLF parts in the middle of a line end.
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
                let is_padding = |byte| is_blank(byte) || byte == b'\r' || byte == b'\n';
                let more = output.skip_while(is_padding).or(answer.skip_while(is_padding));
                return more.map(|_| Mismatch::here(output, answer));
            }
            _ => return Some(difference),
        }
    }
}

/// Consumes the common prefix and returns its last byte.
#[inline]
fn skip_identical(output: &mut Window, answer: &mut Window) -> Option<u8> {
    let mut last = None;
    loop {
        let (left, right) = (output.at_least(1), answer.at_least(1));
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
