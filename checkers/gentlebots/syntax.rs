//! Parses one line of a GentleBots plan.

use crate::checkers::gentlebots::{MAX_COORDINATE, Point, Positions};
use crate::checkers::prefix::{is_blank, is_padding};
use crate::checkers::visible;
use crate::checkers::window::Window;

/// The result of parsing one line.
#[derive(Debug, PartialEq)]
pub(super) enum Line {
    /// A well-formed line. A coordinate that is out of bounds is clamped to just beyond them.
    Positions(Positions),
    /// A syntax error, with its message.
    Malformed(String),
    /// A blank line that is followed by more text.
    Blank,
    /// The end of the plan, possibly after blank lines.
    End,
}

/// The lookahead of the fast path. It is longer than any line that the fast path accepts.
const FAST_BYTES: usize = 64;

const LINE_END: &str = "the end of the line";

/// Consumes and parses the next line.
#[inline]
pub(super) fn read_line(plan: &mut Window) -> Line {
    if let Some((positions, length)) = plan.at_least(FAST_BYTES).first_chunk().and_then(read_canonical_line) {
        plan.advance(length);
        return Line::Positions(positions);
    }
    read_any_line(plan)
}

/// The fast path, for a line with single spaces, up to four digits in each number, and LF. Also returns the
/// line's length.
#[inline]
fn read_canonical_line(text: &[u8; FAST_BYTES]) -> Option<(Positions, usize)> {
    // The index is always in range. Taking the remainder only lets the compiler drop the bounds check.
    let byte = |at: usize| text[at % FAST_BYTES];
    let mut positions = Positions::default();
    let mut at = 0;
    for (point, after) in positions.iter_mut().zip(*b" \n") {
        if byte(at) != b'(' {
            return None;
        }
        at += 1;
        for (coordinate, after) in point.iter_mut().zip(*b"  )") {
            let negative = byte(at) == b'-';
            if negative {
                at += 1;
            }
            let first = at;
            let mut value = 0;
            while at < first + 4 && byte(at).is_ascii_digit() {
                value = value * 10 + i32::from(byte(at) - b'0');
                at += 1;
            }
            if at == first || byte(at) != after {
                return None;
            }
            at += 1;
            *coordinate = if negative { -value } else { value };
        }
        if byte(at) != after {
            return None;
        }
        at += 1;
    }
    Some((positions, at))
}

/// The general path, which accepts any spacing and explains errors.
#[inline(never)]
fn read_any_line(plan: &mut Window) -> Line {
    if matches!(plan.skip_while(is_blank), None | Some(b'\r' | b'\n')) {
        let more = plan.skip_while(is_padding);
        return if more.is_some() { Line::Blank } else { Line::End };
    }
    match read_positions(plan) {
        Ok(positions) => Line::Positions(positions),
        Err(expected) => Line::Malformed(syntax_error_message(plan, expected)),
    }
}

/// Reads both points and the line ending. On failure, it returns what was expected and leaves `plan` at the
/// error.
fn read_positions(plan: &mut Window) -> Result<Positions, &'static str> {
    let positions = [read_point(plan)?, read_point(plan)?];
    if !matches!(plan.at_least(2), [] | [b'\r'] | [b'\n', ..] | [b'\r', b'\n', ..]) {
        return Err(LINE_END);
    }
    plan.eat_line_end();
    Ok(positions)
}

/// Reads `(X Y Z)` and the blanks after it.
#[inline]
fn read_point(plan: &mut Window) -> Result<Point, &'static str> {
    if !plan.eat(b'(') {
        return Err("`(`");
    }
    let mut point = Point::default();
    for (axis, coordinate) in point.iter_mut().enumerate() {
        if axis > 0 && !plan.peek().is_some_and(is_blank) {
            return Err("a space and another integer");
        }
        plan.skip_while(is_blank);
        *coordinate = read_integer(plan).ok_or("an integer")?;
    }
    plan.skip_while(is_blank);
    if !plan.eat(b')') {
        return Err("`)`");
    }
    plan.skip_while(is_blank);
    Ok(point)
}

fn read_integer(plan: &mut Window) -> Option<i32> {
    let negative = plan.eat(b'-');
    let mut value = None;
    while let Some(digit) = plan.peek().filter(u8::is_ascii_digit) {
        let longer = value.unwrap_or(0) * 10 + i32::from(digit - b'0');
        value = Some(longer.min(MAX_COORDINATE + 1));
        plan.advance(1);
    }
    value.map(|value| if negative { -value } else { value })
}

/// Describes what was found at the current position in place of `expected`.
fn syntax_error_message(plan: &mut Window, expected: &str) -> String {
    let ahead = plan.at_least(FAST_BYTES);
    let length = ahead.iter().take(FAST_BYTES).take_while(|byte| **byte != b'\n').count();
    let rest = ahead[..length].strip_suffix(b"\r").unwrap_or(&ahead[..length]);
    let found = if rest.is_empty() { LINE_END.into() } else { visible::quote(rest) };
    let hint = match rest.first() {
        Some(b',') => "; separate with spaces, not commas",
        Some(b'\r') => "; end lines with LF or CRLF",
        _ if expected == LINE_END => "; remove the trailing text",
        _ => "",
    };
    format!("expected {expected}, found {found}{hint}")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::checkers::Source;
    use crate::checkers::window::Decoding;

    fn read(text: &str) -> Line {
        read_line(&mut Window::open(Source::Bytes(text.as_bytes()), Decoding::Raw))
    }

    #[test]
    fn both_paths_read_the_same_positions() {
        let line = "(-1000 0 7) (0012 -3 9999)\n";
        let positions = [[-1000, 0, 7], [12, -3, 9999]];
        let padded = format!("{line:FAST_BYTES$}");
        assert_eq!(
            read_canonical_line(padded.as_bytes().first_chunk().unwrap()),
            Some((positions, line.len()))
        );
        assert_eq!(read(line), Line::Positions(positions));
    }

    #[test]
    fn blank_lines_end_a_plan_only_if_nothing_follows() {
        assert_eq!(read(" \r\n\n"), Line::End);
        assert_eq!(read(" \r\nx"), Line::Blank);
    }

    #[test]
    fn syntax_errors_say_what_was_expected() {
        for (line, message) in [
            ("(1 2 3\r\n", "expected `)`, found the end of the line"),
            ("(1,2", "expected a space and another integer, found `,2`; separate with spaces, not commas"),
            ("(1 2 3) (4 5 6) x", "expected the end of the line, found `x`; remove the trailing text"),
        ] {
            assert_eq!(read(line), Line::Malformed(message.into()));
        }
    }
}
