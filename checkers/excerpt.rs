//! Reads a few lines, each limited in length, from a stream of any size.

use std::io;

use crate::checkers::window::{Decoding, Window};
use crate::checkers::{Source, visible};

/// The most bytes of one line that are shown.
const LINE_BYTES: usize = 160;
/// How many bytes of a long line are shown before the column of interest.
const LEAD_BYTES: u64 = 40;

/// A position in a text: a line, counted from 1, and a byte column, counted from 0.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct TextPosition {
    pub(crate) line: u64,
    pub(crate) column: u64,
}

impl TextPosition {
    /// Returns the start of a line.
    pub(crate) const fn line(line: u64) -> Self {
        Self { line, column: 0 }
    }
}

/// How an excerpt shows a text. It must show whatever the checker was sensitive to.
#[derive(Clone, Copy, Debug)]
pub(crate) struct View {
    /// Whether a byte order mark is decoded or shown.
    pub(super) decoding: Decoding,
    /// Whether line endings are shown, as `\r` and `\n`.
    pub(super) line_ends: bool,
}

impl View {
    /// The view for ordinary text, which is decoded and shown without line endings.
    pub(crate) const TEXT: Self = Self { decoding: Decoding::Decoded, line_ends: false };
}

/// Consecutive lines of a stream, escaped for display.
#[derive(Debug)]
pub(crate) struct Lines {
    /// The number of the first of these lines, counted from 1.
    pub(crate) first: u64,
    pub(crate) lines: Vec<String>,
    /// The number of lines in the whole stream.
    pub(crate) total: u64,
}

/// Returns the line at `position`, with up to `before` lines before it and `after` lines after it.
pub(crate) fn around(
    source: Source,
    view: View,
    position: TextPosition,
    before: u64,
    after: u64,
) -> io::Result<Lines> {
    let mut window = Window::open(source, view.decoding);
    let first = position.line.saturating_sub(before).max(1);
    let mut lines = Vec::new();
    let mut total = 0;
    while window.peek().is_some() {
        total += 1;
        if (first..=position.line + after).contains(&total) {
            let from = if total == position.line { first_shown_column(position.column) } else { 0 };
            lines.push(read_line(&mut window, from, view));
        } else {
            skip_in_line(&mut window, u64::MAX);
            window.eat_line_end();
        }
    }
    window.finish()?;
    Ok(Lines { first, lines, total })
}

/// Returns the column from which to show a line so that `column` is visible.
fn first_shown_column(column: u64) -> u64 {
    if column >= LINE_BYTES as u64 - LEAD_BYTES { column - LEAD_BYTES } else { 0 }
}

/// Consumes a whole line and returns the part from column `from`, with notes on how much was omitted.
fn read_line(window: &mut Window, from: u64, view: View) -> String {
    let skipped = skip_to_character(window, from);
    let mut text = read_shown_part(window);
    if skipped > 0 {
        text = format!("[{skipped} bytes]…{text}");
    }
    let omitted = skip_in_line(window, u64::MAX);
    if omitted > 0 {
        text += &format!("…[{omitted} more bytes]");
    }
    let line_end = read_line_end(window);
    if view.line_ends {
        text += line_end;
    }
    text
}

/// Consumes `column` bytes, and the rest of a character that this would split. Returns the number consumed.
fn skip_to_character(window: &mut Window, column: u64) -> u64 {
    let mut skipped = skip_in_line(window, column);
    while (1..column + 3).contains(&skipped) && window.peek().is_some_and(visible::is_continuation) {
        skipped += skip_in_line(window, 1);
    }
    skipped
}

/// Consumes up to [`LINE_BYTES`] of the current line and returns them escaped.
fn read_shown_part(window: &mut Window) -> String {
    // One extra byte shows whether the cut would split a character.
    let ahead = window.at_least(LINE_BYTES + 1);
    let ahead = &ahead[..ahead.len().min(LINE_BYTES + 1)];
    let line_length = memchr::memchr2(b'\n', b'\r', ahead).unwrap_or(ahead.len());
    let shown = visible::cut(&ahead[..line_length], LINE_BYTES);
    let text = visible::escape_line(shown);
    let length = shown.len();
    window.advance(length);
    text
}

/// Consumes a line ending and returns it escaped.
fn read_line_end(window: &mut Window) -> &'static str {
    match (window.eat(b'\r'), window.eat(b'\n')) {
        (true, true) => "\\r\\n",
        (true, false) => "\\r",
        (false, true) => "\\n",
        (false, false) => "",
    }
}

/// Consumes up to `limit` bytes, stopping before a line ending. Returns the number consumed.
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

/// Moves `window` forward to `offset` and returns the line and column there.
pub(super) fn seek(window: &mut Window, offset: u64) -> TextPosition {
    let mut line = 1;
    loop {
        let column = skip_in_line(window, offset.saturating_sub(window.offset()));
        let inside_crlf = window.offset() + 1 == offset && window.at_least(2).starts_with(b"\r\n");
        if window.offset() >= offset || inside_crlf || !window.eat_line_end() {
            return TextPosition { line, column };
        }
        line += 1;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_excerpt_has_its_first_line_number_and_the_total() {
        let excerpt =
            around(Source::Bytes(b"a\nb\r\nc\rd\ne"), View::TEXT, TextPosition::line(3), 1, 1).unwrap();
        assert_eq!(excerpt.lines, ["b", "c", "d"]);
        assert_eq!(excerpt.first, 2);
        assert_eq!(excerpt.total, 5);
    }

    #[test]
    fn line_ends_are_shown_where_they_count() {
        let view = View { decoding: Decoding::Raw, line_ends: true };
        let excerpt = around(Source::Bytes(b"a\r\nb\rc\nd"), view, TextPosition::line(1), 0, 9).unwrap();
        assert_eq!(excerpt.lines, [r"a\r\n", r"b\r", r"c\n", "d"]);
    }

    #[test]
    fn a_long_line_is_cut_between_characters_around_the_column() {
        let line = "é".repeat(500);
        let position = TextPosition { line: 1, column: 501 };
        let excerpt = around(Source::Bytes(line.as_bytes()), View::TEXT, position, 0, 0).unwrap();
        assert_eq!(excerpt.lines, [format!("[462 bytes]…{}…[378 more bytes]", "é".repeat(80))]);
    }

    #[test]
    fn an_offset_inside_crlf_belongs_to_the_line_that_it_ends() {
        let position = |offset| seek(&mut Window::open(Source::Bytes(b"ab\r\ncd"), Decoding::Raw), offset);
        assert_eq!(position(3), TextPosition { line: 1, column: 2 });
        assert_eq!(position(5), TextPosition { line: 2, column: 1 });
    }
}
