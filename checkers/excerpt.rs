//! Reads a few bounded lines out of a stream of any size.

use std::io;

use super::{Source, Window, visible};

/// How many bytes of one line are shown.
const LINE_BYTES: usize = 160;
/// How much of a long line is shown before the column of interest.
const LEAD_BYTES: u64 = 40;

/// A line, counted from 1, and a byte column, counted from 0.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Place {
    pub(crate) line: u64,
    pub(crate) column: u64,
}

impl Place {
    pub(crate) const fn line(line: u64) -> Self {
        Self { line, column: 0 }
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct View {
    pub(super) decode: bool,
    pub(super) line_ends: bool,
}

impl View {
    pub(crate) const TEXT: Self = Self { decode: true, line_ends: false };
}

/// Escaped lines, with their place in the whole.
#[derive(Debug)]
pub(crate) struct Lines {
    pub(crate) first: u64,
    pub(crate) lines: Vec<String>,
    pub(crate) total: u64,
}

/// Up to `before` lines, the line at `place`, and up to `after` more.
pub(crate) fn around(source: Source, view: View, place: Place, before: u64, after: u64) -> io::Result<Lines> {
    let mut window = Window::open(source, view.decode);
    let first = place.line.saturating_sub(before).max(1);
    let (mut lines, mut total) = (Vec::new(), 0);
    while window.peek().is_some() {
        total += 1;
        if (first..=place.line + after).contains(&total) {
            let far = total == place.line && place.column >= LINE_BYTES as u64 - LEAD_BYTES;
            lines.push(read_line(&mut window, if far { place.column - LEAD_BYTES } else { 0 }, view));
        } else {
            skip_in_line(&mut window, u64::MAX);
            window.eat_line_end();
        }
    }
    window.finish()?;
    Ok(Lines { first, lines, total })
}

fn read_line(window: &mut Window, from: u64, view: View) -> String {
    let mut skipped = skip_in_line(window, from);
    while (1..from + 3).contains(&skipped) && window.peek().is_some_and(visible::is_continuation) {
        skipped += skip_in_line(window, 1);
    }
    let rest = window.at_least(LINE_BYTES + 1);
    let rest = &rest[..rest.len().min(LINE_BYTES + 1)];
    let shown = visible::cut(&rest[..memchr::memchr2(b'\n', b'\r', rest).unwrap_or(rest.len())], LINE_BYTES);
    let (mut text, length) = (visible::escape_line(shown), shown.len());
    window.advance(length);
    if skipped > 0 {
        text = format!("[{skipped} bytes]…{text}");
    }
    let left_out = skip_in_line(window, u64::MAX);
    if left_out > 0 {
        text += &format!("…[{left_out} more bytes]");
    }
    let ending = match (window.eat(b'\r'), window.eat(b'\n')) {
        (true, true) => "\\r\\n",
        (true, false) => "\\r",
        (false, true) => "\\n",
        (false, false) => "",
    };
    if view.line_ends { text + ending } else { text }
}

/// Consumes up to `limit` bytes, stopping before a line end, and returns how many.
fn skip_in_line(window: &mut Window, limit: u64) -> u64 {
    let mut skipped = 0;
    loop {
        let view = window.at_least(1);
        let view = &view[..(limit - skipped).min(view.len() as u64) as usize];
        let end = memchr::memchr2(b'\n', b'\r', view);
        let length = end.unwrap_or(view.len());
        window.advance(length);
        skipped += length as u64;
        if end.is_some() || length == 0 {
            return skipped;
        }
    }
}

/// Moves `window` forward to `offset` and says where that is.
pub(super) fn seek(window: &mut Window, offset: u64) -> Place {
    let mut line = 1;
    loop {
        let column = skip_in_line(window, offset.saturating_sub(window.offset()));
        let inside_crlf = window.offset() + 1 == offset && window.at_least(2).starts_with(b"\r\n");
        if window.offset() >= offset || inside_crlf || !window.eat_line_end() {
            return Place { line, column };
        }
        line += 1;
    }
}
