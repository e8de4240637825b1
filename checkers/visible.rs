//! Makes arbitrary bytes safe to show, by escaping whatever could mislead a terminal, a parser or a reader.

use std::borrow::Cow;

use bstr::ByteSlice;

/// The most bytes that [`quote`] shows.
const QUOTED_BYTES: usize = 60;

/// Escapes control characters, invisible characters and bytes that are not UTF-8.
///
/// `ByteSlice::escape_bytes` is not suitable: it escapes spaces and backslashes, and lets invisible
/// characters through.
pub(crate) fn escape(bytes: &(impl AsRef<[u8]> + ?Sized)) -> Cow<'_, str> {
    let bytes = bytes.as_ref();
    if let Ok(text) = str::from_utf8(bytes)
        && bytes.iter().all(|byte| (b' '..=b'~').contains(byte))
    {
        return text.into();
    }
    let mut text = String::with_capacity(bytes.len() + 8);
    for chunk in bytes.utf8_chunks() {
        for character in chunk.valid().chars() {
            push_character(&mut text, character);
        }
        push_escaped_bytes(&mut text, chunk.invalid());
    }
    text.into()
}

fn push_character(text: &mut String, character: char) {
    if character.is_ascii_control() {
        push_escaped_bytes(text, &[character as u8]);
    } else if is_invisible(character) {
        text.extend(character.escape_unicode());
    } else {
        text.push(character);
    }
}

fn push_escaped_bytes(text: &mut String, bytes: &[u8]) {
    text.extend(bytes.escape_ascii().map(char::from));
}

/// Does the same as [`escape`], and shows the spaces at either end as `·`.
pub(crate) fn escape_line(bytes: &[u8]) -> String {
    let text = escape(bytes);
    let rest = text.trim_start_matches(' ');
    let middle = rest.trim_end_matches(' ');
    let leading = "·".repeat(text.len() - rest.len());
    let trailing = "·".repeat(rest.len() - middle.len());
    format!("{leading}{middle}{trailing}")
}

/// Escapes the first `limit` bytes but preserves their line breaks, and adds a note if there were more.
pub(crate) fn escape_block(bytes: &[u8], limit: usize) -> String {
    let kept = cut(bytes, limit);
    let lines: Vec<_> = kept.trim_ascii_end().lines().map(escape).collect();
    let mut text = lines.join("\n");
    if kept.len() < bytes.len() {
        text += &format!("\n… and more: only the first {} bytes are kept", kept.len());
    }
    text
}

/// Returns the start of `bytes`, escaped and in backticks, for use in a message.
pub(crate) fn quote(bytes: &(impl AsRef<[u8]> + ?Sized)) -> String {
    let bytes = bytes.as_ref();
    let kept = cut(bytes, QUOTED_BYTES);
    let ellipsis = if kept.len() < bytes.len() { "…" } else { "" };
    format!("`{}{ellipsis}`", escape(kept))
}

/// Returns at most the first `limit` bytes, without splitting a UTF-8 character.
pub(crate) fn cut(bytes: &[u8], limit: usize) -> &[u8] {
    if bytes.len() <= limit {
        return bytes;
    }
    let end = (limit.saturating_sub(3)..=limit).rev().find(|at| !is_continuation(bytes[*at]));
    &bytes[..end.unwrap_or(limit)]
}

/// Returns at most the first `limit` bytes of `text`, followed by an ellipsis if it is longer.
pub(crate) fn shortened(text: &str, limit: usize) -> String {
    if text.len() <= limit { text.into() } else { format!("{}…", &text[..text.floor_char_boundary(limit)]) }
}

/// Returns whether `byte` continues a UTF-8 character.
pub(super) fn is_continuation(byte: u8) -> bool {
    byte & 0xC0 == 0x80
}

/// Returns whether a non-ASCII character is blank, has no width, or is a control character or a noncharacter.
fn is_invisible(character: char) -> bool {
    let code = u32::from(character);
    matches!(code,
        0x80..=0xA0 | 0xAD | 0x34F | 0x61C | 0x115F | 0x1160 | 0x1680 | 0x180E | 0x2000..=0x200F | 0x2028..=0x202F
        | 0x205F..=0x206F | 0x3000 | 0x3164 | 0xFDD0..=0xFDEF | 0xFEFF | 0xFFA0 | 0xFFF0..=0xFFFB | 0xE0000..=0xE007F)
        || code & 0xFFFE == 0xFFFE
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn visible_characters_are_not_escaped() {
        assert_eq!(escape(r#"a "b" \n é中"#), r#"a "b" \n é中"#);
    }

    #[test]
    fn invisible_characters_are_escaped() {
        assert_eq!(escape("\0\t\r\n\x1b\x7f"), r"\x00\t\r\n\x1b\x7f");
        assert_eq!(escape("\u{85}\u{200b}\u{1ffff}"), r"\u{85}\u{200b}\u{1ffff}");
        assert_eq!(escape(b"\xffa\xe2\x80"), r"\xffa\xe2\x80");
    }

    #[test]
    fn blanks_show_at_the_ends_of_a_line() {
        assert_eq!(escape_line(b" a b  "), "·a b··");
        assert_eq!(escape_line(b"  "), "··");
    }

    #[test]
    fn a_block_keeps_its_lines_and_says_what_is_cut() {
        assert_eq!(escape_block(b"a\r\n\nb\rc\r\r\nd\n\n", 99), "a\n\nb\\rc\\r\nd");
        assert_eq!(escape_block("aé".as_bytes(), 2), "a\n… and more: only the first 1 bytes are kept");
    }

    #[test]
    fn a_long_quotation_ends_in_an_ellipsis() {
        assert_eq!(quote(&"x".repeat(61)), format!("`{}…`", "x".repeat(60)));
    }
}
