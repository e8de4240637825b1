//! Turns the offsets of a mismatch into a [`Rejection`] with a line number, a message and hints.

use std::io;

use crate::checkers::encoding::UNMARKED_UTF16;
use crate::checkers::excerpt::{self, TextPosition};
use crate::checkers::method::Method;
use crate::checkers::prefix::is_space;
use crate::checkers::tokens::{MAX_NUMBER_BYTES, TokenRules};
use crate::checkers::window::{Mismatch, Window};
use crate::checkers::{Focus, Rejection, Source, number, visible};

/// What one of the two streams holds at the mismatch.
struct MismatchSide {
    position: TextPosition,
    /// The token or the whitespace byte at that position. It is empty at the end of the stream.
    token: Vec<u8>,
}

impl MismatchSide {
    fn read(source: Source, offset: u64, method: Method) -> io::Result<Self> {
        let mut window = Window::open(source, method.view().decoding);
        let position = excerpt::seek(&mut window, offset);
        let rest = window.at_least(MAX_NUMBER_BYTES);
        let length = rest.iter().take(MAX_NUMBER_BYTES).take_while(|byte| !is_space(**byte)).count();
        let token = rest[..length.max(1).min(rest.len())].to_vec();
        window.finish()?;
        Ok(Self { position, token })
    }

    /// Quotes the token or the line, for "expected …, found …".
    fn describe(&self, source: Source, method: Method) -> io::Result<String> {
        let by_token = method.quotes_tokens();
        if self.token.is_empty() && (by_token || self.position.column == 0) {
            return Ok("the end of the output".into());
        }
        if by_token {
            return Ok(visible::quote(&self.token));
        }
        let mut excerpt = excerpt::around(source, method.view(), self.position, 0, 0)?;
        match excerpt.lines.pop() {
            Some(line) if !line.is_empty() => Ok(format!("`{line}`")),
            _ => Ok("an empty line".into()),
        }
    }
}

/// Explains the mismatch `at`. This reads both sources again, several times.
pub(super) fn rejection(
    method: Method,
    at: Mismatch,
    output: Source,
    answer: Source,
) -> io::Result<Rejection> {
    let found = MismatchSide::read(output, at.output, method)?;
    let expected = MismatchSide::read(answer, at.answer, method)?;
    let mut message =
        format!("expected {}, found {}", expected.describe(answer, method)?, found.describe(output, method)?);
    if let Method::Tokens(TokenRules { tolerance: Some(_), .. }) = method
        && let Some(detail) = describe_number_error(&found.token, &expected.token)
    {
        message += &detail;
    }
    if let Some(hint) = suggest_looser_checker(method, output, answer)? {
        message += &format!("; {hint}");
    }
    if let Some(stream) = unmarked_utf16_stream(method, output, answer)? {
        message += &format!("; the {stream} {UNMARKED_UTF16}");
    }
    let focus = Focus::Difference { output: found.position, answer: expected.position };
    Ok(Rejection { rule: None, line: found.position.line, message, focus })
}

/// If `expected` is a number, describes how far off `found` is, or that it is not a number.
fn describe_number_error(found: &[u8], expected: &[u8]) -> Option<String> {
    let expected = number::parse(expected)?;
    match number::parse(found) {
        Some(found) => Some(format!(" (off by {:.3e})", (found - expected).abs())),
        None if found.is_empty() => None,
        None => Some(", which is not a number".into()),
    }
}

/// Returns the name of the stream that looks like UTF-16 without a byte order mark, if that may be the cause.
fn unmarked_utf16_stream(method: Method, output: Source, answer: Source) -> io::Result<Option<&'static str>> {
    match (output.has_nuls_like_utf16()?, answer.has_nuls_like_utf16()?) {
        (false, false) => Ok(None),
        // The setter asks for exactly these bytes, so their encoding is not the cause.
        (true, true) if method == Method::Bytes => Ok(None),
        (_, true) => Ok(Some("answer")),
        (true, false) => Ok(Some("output")),
    }
}

/// Returns a hint that names the strictest other checker that would accept the output.
fn suggest_looser_checker(used: Method, output: Source, answer: Source) -> io::Result<Option<&'static str>> {
    if matches!(used, Method::Values(_)) {
        return Ok(None);
    }
    let tokens = TokenRules::default();
    let candidates = [
        (Method::Lines, "the `exact` checker would accept it"),
        (Method::Tokens(tokens), "only whitespace differs, so the `tokens` checker would accept it"),
        (Method::float(1e-6), "the `float:1e-6` checker would accept it"),
        (
            Method::Tokens(TokenRules { fold_case: true, ..tokens }),
            "only letter case differs, so the `icpc-default` checker would accept it",
        ),
    ];
    for (method, hint) in candidates {
        if method != used && method.first_mismatch(output, answer)?.is_none() {
            return Ok(Some(hint));
        }
    }
    Ok(None)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_number_error_is_described_only_if_a_number_was_expected() {
        assert_eq!(describe_number_error(b"2.5", b"2").unwrap(), " (off by 5.000e-1)");
        assert_eq!(describe_number_error(b"two", b"2").unwrap(), ", which is not a number");
        assert_eq!(describe_number_error(b"", b"2"), None);
        assert_eq!(describe_number_error(b"2", b"two"), None);
    }

    #[test]
    fn the_stream_that_looks_like_utf16_is_named() {
        let plain = Source::Bytes(b"6\n");
        let wide = Source::Bytes(b"6\0\n\0");
        assert_eq!(unmarked_utf16_stream(Method::Lines, plain, plain).unwrap(), None);
        assert_eq!(unmarked_utf16_stream(Method::Lines, wide, plain).unwrap(), Some("output"));
        assert_eq!(unmarked_utf16_stream(Method::Lines, wide, wide).unwrap(), Some("answer"));
        assert_eq!(unmarked_utf16_stream(Method::Bytes, plain, wide).unwrap(), Some("answer"));
        assert_eq!(unmarked_utf16_stream(Method::Bytes, wide, wide).unwrap(), None);
    }
}
