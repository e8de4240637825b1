//! Undoes the encodings and line ends that editors save a case's files with.
//!
//! Each function returns `None` if the file is to be used as it is.

use std::io;

use bstr::ByteSlice;

use crate::checkers::encoding::{self, Encoding};
use crate::files::{Content, SMALL_FILE};
use crate::model::{CaseSpec, Checker};
use crate::units::Bytes;

/// The text that a solution gets in place of the case's input.
pub(super) fn decode_input(spec: &CaseSpec, saved: &Content) -> io::Result<Option<Content>> {
    let text = decode_given_file(spec, saved)?;
    // Where the checker counts whitespace, the input's line ends may be part of the task.
    let keeps_line_ends = matches!(&spec.checking.checker, Some(Checker::Compare(comparison)) if comparison.is_whitespace_sensitive());
    if text.is_none() && spec.io.decodes_text && !keeps_line_ends && is_text_with_crlf(saved)? {
        return saved.with_unix_line_ends();
    }
    Ok(text)
}

/// The text that a solution gets in place of one of the files that the case puts in its working folder.
pub(super) fn decode_given_file(spec: &CaseSpec, saved: &Content) -> io::Result<Option<Content>> {
    if !spec.io.decodes_text {
        return Ok(None);
    }
    let Some(text) = to_utf8(saved)? else { return Ok(None) };
    // The editors that write a byte order mark also end lines with CRLF.
    Ok(Some(text.with_unix_line_ends()?.unwrap_or(text)))
}

/// The text that a checker gets in place of an answer, or of another file that says what is expected.
pub(super) fn decode_expected(spec: &CaseSpec, saved: &Content) -> io::Result<Option<Content>> {
    // These checkers do no decoding of their own, and would reject a right output because of how the answer was saved.
    let takes_raw_bytes = match &spec.checking.checker {
        Some(Checker::Compare(comparison)) => comparison.is_icpc_default(),
        other => other.is_some(),
    };
    if takes_raw_bytes && !spec.io.decodes_text { to_utf8(saved) } else { decode_given_file(spec, saved) }
}

/// The text of a file that was saved with a byte order mark or as UTF-16.
fn to_utf8(content: &Content) -> io::Result<Option<Content>> {
    let encoding = Encoding::detect(&content.head(encoding::SAMPLE_BYTES)?);
    if encoding == Encoding::Plain {
        return Ok(None);
    }
    let text = Content::spool(content.source().decoded(encoding), Bytes(u64::MAX / 2))?;
    // Binary data can begin like a byte order mark.
    Ok(is_utf8(&text.head(SMALL_FILE.0 as usize)?).then_some(text))
}

fn is_text_with_crlf(content: &Content) -> io::Result<bool> {
    let start = content.head(SMALL_FILE.0 as usize)?;
    Ok(start.contains_str("\r\n") && !start.contains(&0) && is_utf8(&start))
}

/// Whether the first [`SMALL_FILE`] bytes of a file are UTF-8. They may end inside a character if the file is longer.
fn is_utf8(start: &[u8]) -> bool {
    let is_cut_short = start.len() as u64 == SMALL_FILE.0;
    str::from_utf8(start).err().is_none_or(|error| is_cut_short && error.error_len().is_none())
}
