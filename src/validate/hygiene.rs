//! Finds and undoes what we read past but a contestant's `scanf` may not.

use crate::checkers::encoding::{self, Encoding};
use crate::files::line_at;
use crate::findings::Code;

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
    fn note(&mut self, code: Code, line: u64, message: &'static str, is_fixable: bool) {
        if !self.flaws.iter().any(|flaw| flaw.code == code && flaw.is_fixable == is_fixable) {
            self.flaws.push(Flaw { code, line, message, is_fixable });
        }
    }
}

/// A binary file is left as it is.
pub(crate) fn tidy(bytes: &[u8], blanks: Blanks) -> Tidied {
    let (mut tidied, text) = (Tidied::default(), encoding::decode(bytes));
    let encoding = Encoding::detect(bytes);
    let mut rest = &text[..];
    while let Some(after) = rest.strip_prefix("\u{feff}".as_bytes()) {
        rest = after;
    }
    // Without its BOM, a file could start with the mark of UTF-16 and be read as something else.
    let claims_utf16 =
        [encoding, Encoding::detect(rest)].iter().any(|one| matches!(one, Encoding::Utf16 { .. }));
    if text.contains(&0) || (claims_utf16 && str::from_utf8(&text).is_err()) {
        return tidied;
    }
    match encoding {
        Encoding::Utf8Bom => tidied.note(Code::Bom, 1, "the file starts with a byte order mark (BOM)", true),
        Encoding::Utf16 { .. } => tidied.note(Code::Utf16, 1, "the file is saved as UTF-16", true),
        Encoding::Plain => {}
    }
    let (mut clean, mut line) = (Vec::with_capacity(text.len() + 1), 0);
    while !rest.is_empty() {
        line += 1;
        let (content, after) = rest.split_at(memchr::memchr2(b'\r', b'\n', rest).unwrap_or(rest.len()));
        let blank_count = content.iter().rev().take_while(|byte| matches!(byte, b' ' | b'\t')).count();
        let trimmed = &content[..content.len() - blank_count];
        let is_numbers = || {
            !trimmed.is_empty()
                && trimmed.iter().all(|byte| byte.is_ascii_digit() || b" \t+-.".contains(byte))
        };
        let trims = blank_count > 0 && (blanks == Blanks::Meaningless || is_numbers());
        if blank_count > 0 {
            tidied.note(Code::TrailingBlanks, line, "the line ends with blanks", trims);
        }
        match after.first() {
            Some(b'\r') => tidied.note(Code::Crlf, line, "the line ends with CRLF or CR, not LF", true),
            None => tidied.note(Code::NoFinalNewline, line, "the file does not end with a newline", true),
            Some(_) => {}
        }
        clean.extend_from_slice(if trims { trimmed } else { content });
        clean.push(b'\n');
        rest = &after[if after.starts_with(b"\r\n") { 2 } else { after.len().min(1) }..];
    }
    while blanks == Blanks::Meaningless && clean.ends_with(b"\n\n") {
        tidied.note(Code::TrailingBlanks, line, "the file ends with blank lines", true);
        clean.pop();
    }
    Tidied { clean: (clean != bytes).then_some(clean), ..tidied }
}

/// For an input of a built-in problem, whose `clean` form is known.
pub(super) fn tidy_to(bytes: &[u8], clean: &[u8]) -> Tidied {
    if bytes == clean {
        return Tidied::default();
    }
    let mut tidied = tidy(bytes, Blanks::Meaningless);
    let plain = tidied.clean.replace(clean.into()).unwrap_or_else(|| bytes.into());
    if plain != clean {
        let line = line_at(clean, plain.iter().zip(clean).take_while(|(left, right)| left == right).count());
        tidied.note(
            Code::OddSeparator,
            line,
            "not plain numbers between single spaces, a row on each line",
            true,
        );
    }
    tidied
}
