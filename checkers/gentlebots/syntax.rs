//! Reads one line of a plan.

use super::super::prefix::is_blank;
use super::super::{Window, visible};
use super::{MAX_COORDINATE, Positions};

pub(super) enum Line {
    /// A coordinate that is out of bounds stays so, but may lose its value.
    Positions(Positions),
    Malformed(String),
    /// A blank line that more text follows.
    Blank,
    End,
}

/// Room for any line that the fast path takes.
const FAST_BYTES: usize = 64;

#[inline]
pub(super) fn read_line(plan: &mut Window) -> Line {
    if let Some((positions, length)) = plan.at_least(FAST_BYTES).first_chunk().and_then(read_usual_line) {
        plan.advance(length);
        return Line::Positions(positions);
    }
    read_any_line(plan)
}

/// The fast path: single spaces, up to four digits and LF.
#[inline]
fn read_usual_line(text: &[u8; FAST_BYTES]) -> Option<(Positions, usize)> {
    let byte = |at: usize| text[at % FAST_BYTES];
    let mut positions = Positions::default();
    let mut at = 0;
    for (point, after) in positions.iter_mut().zip(*b" \n") {
        (byte(at) == b'(').then_some(())?;
        at += 1;
        for (coordinate, after) in point.iter_mut().zip(*b"  )") {
            let negative = byte(at) == b'-';
            if negative {
                at += 1;
            }
            let (first, mut value) = (at, 0);
            while at < first + 4 && byte(at).is_ascii_digit() {
                value = value * 10 + i32::from(byte(at) - b'0');
                at += 1;
            }
            (at > first && byte(at) == after).then_some(())?;
            at += 1;
            *coordinate = if negative { -value } else { value };
        }
        (byte(at) == after).then_some(())?;
        at += 1;
    }
    Some((positions, at))
}

#[inline(never)]
fn read_any_line(plan: &mut Window) -> Line {
    if matches!(plan.skip_while(is_blank), None | Some(b'\r' | b'\n')) {
        let more = plan.skip_while(|byte| is_blank(byte) || byte == b'\r' || byte == b'\n');
        return if more.is_some() { Line::Blank } else { Line::End };
    }
    read_positions(plan).map_or_else(|wanted| Line::Malformed(complaint(plan, wanted)), Line::Positions)
}

/// On failure, says what was wanted and leaves `plan` where it was missed.
fn read_positions(plan: &mut Window) -> Result<Positions, &'static str> {
    let mut positions = Positions::default();
    for point in &mut positions {
        plan.eat(b'(').then_some(()).ok_or("`(`")?;
        for (axis, coordinate) in point.iter_mut().enumerate() {
            if axis > 0 && !plan.peek().is_some_and(is_blank) {
                return Err("a space and another integer");
            }
            plan.skip_while(is_blank);
            *coordinate = read_integer(plan).ok_or("an integer")?;
        }
        plan.skip_while(is_blank);
        plan.eat(b')').then_some(()).ok_or("`)`")?;
        plan.skip_while(is_blank);
    }
    if !matches!(plan.at_least(2), [] | [b'\r'] | [b'\n', ..] | [b'\r', b'\n', ..]) {
        return Err(LINE_END);
    }
    plan.eat_line_end();
    Ok(positions)
}

const LINE_END: &str = "the end of the line";

fn read_integer(plan: &mut Window) -> Option<i32> {
    let negative = plan.eat(b'-');
    let mut value = None;
    while let Some(digit) = plan.peek().filter(u8::is_ascii_digit) {
        value = Some((value.unwrap_or(0) * 10 + i32::from(digit - b'0')).min(MAX_COORDINATE + 1));
        plan.advance(1);
    }
    value.map(|value| if negative { -value } else { value })
}

fn complaint(plan: &mut Window, wanted: &str) -> String {
    let rest = plan.at_least(FAST_BYTES);
    let rest = &rest[..rest.iter().take(FAST_BYTES).take_while(|byte| **byte != b'\n').count()];
    let rest = rest.strip_suffix(b"\r").unwrap_or(rest);
    let found = if rest.is_empty() { LINE_END.into() } else { visible::quote(rest) };
    let hint = match rest.first() {
        Some(b',') => "; separate with spaces, not commas",
        Some(b'\r') => "; end lines with LF or CRLF",
        _ if wanted == LINE_END => "; remove the trailing text",
        _ => "",
    };
    format!("expected {wanted}, found {found}{hint}")
}
