//! Makes any bytes safe to show: what a terminal, parser or reader could mistake is spelled out.

use std::borrow::Cow;
use std::fmt::Write;

/// Escapes control characters, invisible characters and bytes that are not UTF-8.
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
            // Writing to a string cannot fail.
            let _ = match character {
                '\t' | '\r' | '\n' => write!(text, "{}", character.escape_default()),
                '\0'..='\x1F' | '\x7F' => write!(text, "\\x{:02x}", u32::from(character)),
                _ if is_invisible(character) => write!(text, "{}", character.escape_unicode()),
                _ => text.write_char(character),
            };
        }
        for byte in chunk.invalid() {
            let _ = write!(text, "\\x{byte:02x}");
        }
    }
    text.into()
}

/// As [`escape`], and blanks at either end become `·`.
pub(crate) fn escape_line(bytes: &[u8]) -> String {
    let text = escape(bytes);
    let rest = text.trim_start_matches(' ');
    let middle = rest.trim_end_matches(' ');
    format!("{}{middle}{}", "·".repeat(text.len() - rest.len()), "·".repeat(rest.len() - middle.len()))
}

/// Escapes the first `limit` bytes line by line, and says how much is left out.
pub(crate) fn escape_block(bytes: &[u8], limit: usize) -> String {
    let kept = cut(bytes, limit);
    let lines = kept.trim_ascii_end().split(|byte| *byte == b'\n');
    let mut text =
        lines.map(|line| escape(line.strip_suffix(b"\r").unwrap_or(line))).collect::<Vec<_>>().join("\n");
    if kept.len() < bytes.len() {
        let _ = write!(text, "\n… and more: only the first {} bytes are kept", kept.len());
    }
    text
}

/// A short quotation for a message.
pub(crate) fn quote(bytes: &(impl AsRef<[u8]> + ?Sized)) -> String {
    let bytes = bytes.as_ref();
    let kept = cut(bytes, 60);
    format!("`{}{}`", escape(kept), if kept.len() < bytes.len() { "…" } else { "" })
}

/// At most `limit` bytes, not ending inside a character.
pub(crate) fn cut(bytes: &[u8], limit: usize) -> &[u8] {
    if bytes.len() <= limit {
        return bytes;
    }
    let end = (limit.saturating_sub(3)..=limit).rev().find(|at| !is_continuation(bytes[*at]));
    &bytes[..end.unwrap_or(limit)]
}

pub(super) fn is_continuation(byte: u8) -> bool {
    byte & 0xC0 == 0x80
}

fn is_invisible(character: char) -> bool {
    let code = u32::from(character);
    matches!(code,
        0x80..=0xA0 | 0xAD | 0x34F | 0x61C | 0x115F | 0x1160 | 0x1680 | 0x180E | 0x2000..=0x200F | 0x2028..=0x202F
        | 0x205F..=0x206F | 0x3000 | 0x3164 | 0xFDD0..=0xFDEF | 0xFEFF | 0xFFA0 | 0xFFF0..=0xFFFB | 0xE0000..=0xE007F)
        || code & 0xFFFE == 0xFFFE
}
