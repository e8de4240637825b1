//! Turns the offsets of a difference into a message.

use std::io;

use super::excerpt::{self, Place};
use super::number::{self, Tolerance};
use super::prefix::is_space;
use super::tokens::{LONGEST_NUMBER, TokenRules};
use super::{Focus, Method, Mismatch, Rejection, Source, Window, visible};

/// One stream at the difference.
struct Side {
    place: Place,
    /// The token or whitespace byte there; empty at the end of the stream.
    token: Vec<u8>,
}

impl Side {
    fn read(source: Source, offset: u64, method: Method) -> io::Result<Self> {
        let mut window = Window::open(source, method.view().decode);
        let place = excerpt::seek(&mut window, offset);
        let rest = window.at_least(LONGEST_NUMBER);
        let length = rest.iter().take(LONGEST_NUMBER).take_while(|byte| !is_space(**byte)).count();
        let token = rest[..length.max(1).min(rest.len())].to_vec();
        window.finish()?;
        Ok(Self { place, token })
    }

    fn describe(&self, source: Source, method: Method) -> io::Result<String> {
        let by_token = matches!(method, Method::Tokens(_));
        if self.token.is_empty() && (by_token || self.place.column == 0) {
            return Ok("the end of the output".into());
        }
        if by_token {
            return Ok(visible::quote(&self.token));
        }
        Ok(match excerpt::around(source, method.view(), self.place, 0, 0)?.lines.pop() {
            Some(line) if !line.is_empty() => format!("`{line}`"),
            _ => "an empty line".into(),
        })
    }
}

pub(super) fn rejection(
    method: Method,
    at: Mismatch,
    output: Source,
    answer: Source,
) -> io::Result<Rejection> {
    let (found, expected) = (Side::read(output, at.output, method)?, Side::read(answer, at.answer, method)?);
    let mut message =
        format!("expected {}, found {}", expected.describe(answer, method)?, found.describe(output, method)?);
    if let Method::Tokens(TokenRules { tolerance: Some(_), .. }) = method {
        match (number::parse(&found.token), number::parse(&expected.token)) {
            (Some(found), Some(expected)) => {
                message += &format!(" (off by {:.3e})", (found - expected).abs())
            }
            (None, Some(_)) if !found.token.is_empty() => message += ", which is not a number",
            _ => {}
        }
    }
    if let Some(hint) = looser_checker(method, output, answer)? {
        message += &format!("; {hint}");
    }
    let focus = Focus::Difference { output: found.place, answer: expected.place };
    Ok(Rejection { rule: None, line: found.place.line, message, focus })
}

fn looser_checker(used: Method, output: Source, answer: Source) -> io::Result<Option<&'static str>> {
    let tokens = TokenRules::default();
    let float = TokenRules { tolerance: Some(Tolerance::inclusive(1e-6)), ..tokens };
    let ladder = [
        (Method::Lines, "the `exact` checker would accept it"),
        (Method::Tokens(tokens), "only whitespace differs, so the `tokens` checker would accept it"),
        (Method::Tokens(float), "the `float:1e-6` checker would accept it"),
        (
            Method::Tokens(TokenRules { fold_case: true, ..tokens }),
            "only letter case differs, so the `icpc-default` checker would accept it",
        ),
    ];
    for (method, hint) in ladder {
        if method != used && method.first_mismatch(output, answer)?.is_none() {
            return Ok(Some(hint));
        }
    }
    Ok(None)
}
