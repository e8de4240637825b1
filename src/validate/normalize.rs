//! Normalizes the encoding, line ends and trailing blanks of a text file, and lists what was wrong with them.
//!
//! casejudge reads past all of these, but a contestant's `scanf` may not. Nothing here touches the disk.

use std::sync::LazyLock;

use crate::checkers::encoding::{self, Encoding};
use crate::files::line_at;
use crate::model::FindingCode;

static UNMARKED_UTF16: LazyLock<String> = LazyLock::new(|| format!("the file {}", encoding::UNMARKED_UTF16));

/// Which spaces and tabs at the end of a line can be removed without changing what the file means.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum TrailingBlanks {
    /// All of them can, and so can blank lines at the end of the file.
    Insignificant,
    /// Only those after numbers can. After text, they may be part of the data.
    MayBeData,
}

/// One way in which a file differs from its normal form.
#[derive(Debug, PartialEq)]
pub(crate) struct FormIssue {
    pub(super) code: FindingCode,
    pub(super) line: u64,
    pub(super) message: &'static str,
    /// Whether normalizing removes it. An issue that may be part of the data is only reported.
    pub(super) is_fixable: bool,
}

/// The result of normalizing a file.
#[derive(Debug, Default)]
pub(crate) struct Normalized {
    /// The first issue of each kind.
    pub(crate) issues: Vec<FormIssue>,
    /// The normalized content, or `None` if nothing would change.
    pub(crate) bytes: Option<Vec<u8>>,
}

impl Normalized {
    fn add_fixable(&mut self, code: FindingCode, line: u64, message: &'static str) {
        self.add(FormIssue { code, line, message, is_fixable: true });
    }

    fn add(&mut self, issue: FormIssue) {
        if !self.issues.iter().any(|known| known.code == issue.code && known.is_fixable == issue.is_fixable) {
            self.issues.push(issue);
        }
    }
}

/// Converts text to UTF-8 without a BOM, with LF after every line and no trailing blanks. Binary data is left alone.
pub(crate) fn normalize(bytes: &[u8], blanks: TrailingBlanks) -> Normalized {
    let mut normalized = Normalized::default();
    if encoding::has_nuls_like_utf16(bytes) {
        // It could as well be binary data, which rewriting would destroy.
        normalized.add(FormIssue {
            code: FindingCode::Utf16,
            line: 1,
            message: &UNMARKED_UTF16,
            is_fixable: false,
        });
        return normalized;
    }
    let encoding = Encoding::detect(bytes);
    let decoded = encoding::decode(bytes);
    let text = strip_boms(&decoded);
    if is_binary(text, encoding) {
        return normalized;
    }
    match encoding {
        Encoding::Utf8Bom => {
            normalized.add_fixable(FindingCode::Bom, 1, "the file starts with a byte order mark (BOM)")
        }
        Encoding::Utf16 { .. } => {
            normalized.add_fixable(FindingCode::Utf16, 1, "the file is saved as UTF-16")
        }
        Encoding::Plain => {}
    }
    let clean = normalize_lines(text, blanks, &mut normalized);
    if clean != bytes {
        normalized.bytes = Some(clean);
    }
    normalized
}

fn strip_boms(mut text: &[u8]) -> &[u8] {
    while let Some(rest) = text.strip_prefix("\u{feff}".as_bytes()) {
        text = rest;
    }
    text
}

fn is_binary(text: &[u8], saved_as: Encoding) -> bool {
    // Without its BOM, a file could start with the mark of UTF-16 and be read as something else.
    let claims_utf16 = saved_as.is_utf16() || Encoding::detect(text).is_utf16();
    text.contains(&0) || (claims_utf16 && str::from_utf8(text).is_err())
}

/// Returns `text` with its line ends and trailing blanks normalized, and records each issue in `normalized`.
fn normalize_lines(text: &[u8], blanks: TrailingBlanks, normalized: &mut Normalized) -> Vec<u8> {
    let mut clean = Vec::with_capacity(text.len() + 1);
    let mut line = 0;
    let mut rest = text;
    while !rest.is_empty() {
        line += 1;
        let length = memchr::memchr2(b'\r', b'\n', rest).unwrap_or(rest.len());
        let (content, line_end) = rest.split_at(length);
        clean.extend_from_slice(trim_line(content, line, blanks, normalized));
        clean.push(b'\n');
        rest = match line_end {
            [b'\r', b'\n', after @ ..] | [b'\r', after @ ..] => {
                normalized.add_fixable(FindingCode::Crlf, line, "the line ends with CRLF or CR, not LF");
                after
            }
            [_line_feed, after @ ..] => after,
            [] => {
                normalized.add_fixable(
                    FindingCode::NoFinalNewline,
                    line,
                    "the file does not end with a newline",
                );
                line_end
            }
        };
    }
    while blanks == TrailingBlanks::Insignificant && clean.ends_with(b"\n\n") {
        normalized.add_fixable(FindingCode::TrailingBlanks, line, "the file ends with blank lines");
        clean.pop();
    }
    clean
}

/// Returns a line's `content` without the trailing blanks that may be removed.
fn trim_line<'a>(
    content: &'a [u8],
    line: u64,
    blanks: TrailingBlanks,
    normalized: &mut Normalized,
) -> &'a [u8] {
    let blank_count = content.iter().rev().take_while(|byte| matches!(byte, b' ' | b'\t')).count();
    if blank_count == 0 {
        return content;
    }
    let trimmed = &content[..content.len() - blank_count];
    let is_fixable = blanks == TrailingBlanks::Insignificant || is_numbers(trimmed);
    normalized.add(FormIssue {
        code: FindingCode::TrailingBlanks,
        line,
        message: "the line ends with blanks",
        is_fixable,
    });
    if is_fixable { trimmed } else { content }
}

fn is_numbers(text: &[u8]) -> bool {
    !text.is_empty() && text.iter().all(|byte| byte.is_ascii_digit() || b" \t+-.".contains(byte))
}

/// Normalizes an input of a built-in problem, whose `clean` form is known from parsing it.
pub(crate) fn normalize_to(bytes: &[u8], clean: &[u8]) -> Normalized {
    if bytes == clean {
        return Normalized::default();
    }
    let mut normalized = normalize(bytes, TrailingBlanks::Insignificant);
    let plain = normalized.bytes.as_deref().unwrap_or(bytes);
    if plain != clean {
        let agreeing = plain.iter().zip(clean).take_while(|(left, right)| left == right).count();
        let message = "not plain numbers between single spaces, a row on each line";
        normalized.add_fixable(FindingCode::OddSeparator, line_at(clean, agreeing), message);
    }
    normalized.bytes = Some(clean.into());
    normalized
}

/// Like [`normalize_to`], for an input whose problem is only a guess. It fixes only what it would fix in any input.
pub(super) fn normalize_guessed(bytes: &[u8], clean: &[u8]) -> Normalized {
    let mut normalized = normalize(bytes, TrailingBlanks::MayBeData);
    let odd =
        normalize_to(bytes, clean).issues.into_iter().filter(|issue| issue.code == FindingCode::OddSeparator);
    normalized.issues.extend(odd.map(|issue| FormIssue { is_fixable: false, ..issue }));
    normalized
}

#[cfg(test)]
mod tests {
    use super::*;

    fn codes_and_lines(normalized: &Normalized) -> Vec<(FindingCode, u64)> {
        normalized.issues.iter().map(|issue| (issue.code, issue.line)).collect()
    }

    #[test]
    fn the_first_issue_of_each_kind_is_reported_and_all_are_fixed() {
        let normalized = normalize("\u{feff}a\nb \r\nc\t\rd".as_bytes(), TrailingBlanks::Insignificant);
        assert_eq!(
            codes_and_lines(&normalized),
            [
                (FindingCode::Bom, 1),
                (FindingCode::TrailingBlanks, 2),
                (FindingCode::Crlf, 2),
                (FindingCode::NoFinalNewline, 4)
            ]
        );
        assert_eq!(normalized.bytes.unwrap(), b"a\nb\nc\nd\n");
    }

    #[test]
    fn blanks_that_may_be_data_are_removed_only_after_numbers() {
        assert_eq!(normalize(b"1.5 \na \n\n", TrailingBlanks::MayBeData).bytes.unwrap(), b"1.5\na \n\n");
        assert_eq!(normalize(b"1.5 \na \n\n", TrailingBlanks::Insignificant).bytes.unwrap(), b"1.5\na\n");
    }

    #[test]
    fn binary_data_is_left_alone() {
        for binary in [&b"\0\r\n "[..], b"\xff\xfe\x00\xd8", b"\xff\xfe6\0\n"] {
            let normalized = normalize(binary, TrailingBlanks::Insignificant);
            assert_eq!(normalized.issues, []);
            assert_eq!(normalized.bytes, None);
        }
    }

    #[test]
    fn unmarked_utf16_is_reported_but_not_rewritten() {
        let normalized = normalize(b"6\0\r\0\n\0", TrailingBlanks::Insignificant);
        assert_eq!(codes_and_lines(&normalized), [(FindingCode::Utf16, 1)]);
        assert!(!normalized.issues[0].is_fixable);
        assert_eq!(normalized.bytes, None);
    }

    #[test]
    fn any_other_difference_from_the_clean_form_is_an_odd_separator() {
        let normalized = normalize_to(b"1 2\r\n3,4\r\n", b"1 2\n3 4\n");
        assert_eq!(codes_and_lines(&normalized), [(FindingCode::Crlf, 1), (FindingCode::OddSeparator, 2)]);
        assert_eq!(normalized.bytes.unwrap(), b"1 2\n3 4\n");
    }
}
