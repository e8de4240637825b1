//! Finds and undoes what we read past but a contestant's `scanf` may not.

use std::sync::LazyLock;

use crate::checkers::encoding::{self, Encoding};
use crate::files::line_at;
use crate::model::Code;

static UNMARKED_UTF16: LazyLock<String> = LazyLock::new(|| format!("the file {}", encoding::UNMARKED_UTF16));

/// Which blanks at the end of a line can go without changing what the file means.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Blanks {
    /// All, and blank lines at the end too.
    Meaningless,
    /// Only those after numbers. After text, they may be part of the data.
    MaybeData,
}

#[derive(Debug, PartialEq)]
pub(crate) struct Flaw {
    pub(super) code: Code,
    pub(super) line: u64,
    pub(super) message: &'static str,
    pub(super) is_fixable: bool,
}

#[derive(Debug, Default)]
pub(crate) struct Tidied {
    /// The first of each kind.
    pub(crate) flaws: Vec<Flaw>,
    /// `None` if nothing would change.
    pub(crate) clean: Option<Vec<u8>>,
}

impl Tidied {
    fn note_fixable(&mut self, code: Code, line: u64, message: &'static str) {
        self.note(Flaw { code, line, message, is_fixable: true });
    }

    fn note(&mut self, flaw: Flaw) {
        if !self.flaws.iter().any(|known| known.code == flaw.code && known.is_fixable == flaw.is_fixable) {
            self.flaws.push(flaw);
        }
    }
}

/// A binary file is left as it is.
pub(crate) fn tidy(bytes: &[u8], blanks: Blanks) -> Tidied {
    let mut tidied = Tidied::default();
    if encoding::has_nuls_like_utf16(bytes) {
        // It could as well be binary data, which rewriting would destroy.
        tidied.note(Flaw { code: Code::Utf16, line: 1, message: &UNMARKED_UTF16, is_fixable: false });
        return tidied;
    }
    let encoding = Encoding::detect(bytes);
    let decoded = encoding::decode(bytes);
    let text = without_marks(&decoded);
    if is_binary(text, encoding) {
        return tidied;
    }
    match encoding {
        Encoding::Utf8Bom => {
            tidied.note_fixable(Code::Bom, 1, "the file starts with a byte order mark (BOM)")
        }
        Encoding::Utf16 { .. } => tidied.note_fixable(Code::Utf16, 1, "the file is saved as UTF-16"),
        Encoding::Plain => {}
    }
    let clean = tidy_lines(text, blanks, &mut tidied);
    if clean != bytes {
        tidied.clean = Some(clean);
    }
    tidied
}

fn without_marks(mut text: &[u8]) -> &[u8] {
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

/// Returns the clean form of `text`.
fn tidy_lines(text: &[u8], blanks: Blanks, tidied: &mut Tidied) -> Vec<u8> {
    let mut clean = Vec::with_capacity(text.len() + 1);
    let mut line = 0;
    let mut rest = text;
    while !rest.is_empty() {
        line += 1;
        let length = memchr::memchr2(b'\r', b'\n', rest).unwrap_or(rest.len());
        let (content, termination) = rest.split_at(length);
        clean.extend_from_slice(tidy_blanks(content, line, blanks, tidied));
        clean.push(b'\n');
        rest = match termination {
            [b'\r', b'\n', after @ ..] | [b'\r', after @ ..] => {
                tidied.note_fixable(Code::Crlf, line, "the line ends with CRLF or CR, not LF");
                after
            }
            [_line_feed, after @ ..] => after,
            [] => {
                tidied.note_fixable(Code::NoFinalNewline, line, "the file does not end with a newline");
                termination
            }
        };
    }
    while blanks == Blanks::Meaningless && clean.ends_with(b"\n\n") {
        tidied.note_fixable(Code::TrailingBlanks, line, "the file ends with blank lines");
        clean.pop();
    }
    clean
}

/// Returns what is to be kept of a line's `content`.
fn tidy_blanks<'a>(content: &'a [u8], line: u64, blanks: Blanks, tidied: &mut Tidied) -> &'a [u8] {
    let blank_count = content.iter().rev().take_while(|byte| matches!(byte, b' ' | b'\t')).count();
    if blank_count == 0 {
        return content;
    }
    let trimmed = &content[..content.len() - blank_count];
    let is_fixable = blanks == Blanks::Meaningless || is_numbers(trimmed);
    tidied.note(Flaw { code: Code::TrailingBlanks, line, message: "the line ends with blanks", is_fixable });
    if is_fixable { trimmed } else { content }
}

fn is_numbers(text: &[u8]) -> bool {
    !text.is_empty() && text.iter().all(|byte| byte.is_ascii_digit() || b" \t+-.".contains(byte))
}

/// For an input of a built-in problem, whose `clean` form is known.
pub(crate) fn tidy_to(bytes: &[u8], clean: &[u8]) -> Tidied {
    if bytes == clean {
        return Tidied::default();
    }
    let mut tidied = tidy(bytes, Blanks::Meaningless);
    let plain = tidied.clean.as_deref().unwrap_or(bytes);
    if plain != clean {
        let agreeing = plain.iter().zip(clean).take_while(|(left, right)| left == right).count();
        let message = "not plain numbers between single spaces, a row on each line";
        tidied.note_fixable(Code::OddSeparator, line_at(clean, agreeing), message);
    }
    tidied.clean = Some(clean.into());
    tidied
}

/// Like [`tidy_to`], for an input whose problem is only a guess. It mends only what it would mend in any input.
pub(super) fn tidy_towards(bytes: &[u8], clean: &[u8]) -> Tidied {
    let mut tidied = tidy(bytes, Blanks::MaybeData);
    let odd = tidy_to(bytes, clean).flaws.into_iter().filter(|flaw| flaw.code == Code::OddSeparator);
    tidied.flaws.extend(odd.map(|flaw| Flaw { is_fixable: false, ..flaw }));
    tidied
}

#[cfg(test)]
mod tests {
    use super::*;

    fn codes_and_lines(tidied: &Tidied) -> Vec<(Code, u64)> {
        tidied.flaws.iter().map(|flaw| (flaw.code, flaw.line)).collect()
    }

    #[test]
    fn the_first_flaw_of_each_kind_is_noted_and_all_are_mended() {
        let tidied = tidy("\u{feff}a\nb \r\nc\t\rd".as_bytes(), Blanks::Meaningless);
        assert_eq!(
            codes_and_lines(&tidied),
            [(Code::Bom, 1), (Code::TrailingBlanks, 2), (Code::Crlf, 2), (Code::NoFinalNewline, 4)]
        );
        assert_eq!(tidied.clean.unwrap(), b"a\nb\nc\nd\n");
    }

    #[test]
    fn blanks_that_may_be_data_go_only_after_numbers() {
        assert_eq!(tidy(b"1.5 \na \n\n", Blanks::MaybeData).clean.unwrap(), b"1.5\na \n\n");
        assert_eq!(tidy(b"1.5 \na \n\n", Blanks::Meaningless).clean.unwrap(), b"1.5\na\n");
    }

    #[test]
    fn binary_data_is_left_alone() {
        for binary in [&b"\0\r\n "[..], b"\xff\xfe\x00\xd8", b"\xff\xfe6\0\n"] {
            let tidied = tidy(binary, Blanks::Meaningless);
            assert_eq!(tidied.flaws, []);
            assert_eq!(tidied.clean, None);
        }
    }

    #[test]
    fn unmarked_utf16_is_reported_but_not_rewritten() {
        let tidied = tidy(b"6\0\r\0\n\0", Blanks::Meaningless);
        assert_eq!(codes_and_lines(&tidied), [(Code::Utf16, 1)]);
        assert!(!tidied.flaws[0].is_fixable);
        assert_eq!(tidied.clean, None);
    }

    #[test]
    fn what_tidying_does_not_explain_is_an_odd_separator() {
        let tidied = tidy_to(b"1 2\r\n3,4\r\n", b"1 2\n3 4\n");
        assert_eq!(codes_and_lines(&tidied), [(Code::Crlf, 1), (Code::OddSeparator, 2)]);
        assert_eq!(tidied.clean.unwrap(), b"1 2\n3 4\n");
    }
}
