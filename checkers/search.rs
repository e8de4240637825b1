//! The `contains` and `regex` checkers, which look for each line of the answer in the output, in order.
//!
//! A match can be anywhere, so unlike the other comparisons these hold both texts in memory.

use std::io::{self, Read};
use std::ops::Range;

use bstr::ByteSlice;
use regex::bytes::{Regex, RegexBuilder};

use crate::checkers::excerpt::TextPosition;
use crate::checkers::{Focus, Rejection, Source, encoding, visible};

/// What a line of the answer stands for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Sought {
    /// Its own text.
    Text,
    /// Its own text, without a letter or a digit directly before or after it. Only hints use this.
    WholeWords,
    /// Whatever it matches as a regular expression.
    Pattern,
}

/// One line of the answer, ready to be looked for.
enum Needle<'a> {
    Text(&'a [u8]),
    Pattern(Regex),
}

/// Returns why the output is rejected, or `None` if every line is found. A line that is no pattern is an error.
pub(super) fn search(sought: Sought, output: Source, answer: Source) -> io::Result<Option<Rejection>> {
    let (output, answer) = (read(output)?, read(answer)?);
    let mut needles = Vec::new();
    for (number, line) in (1..).zip(answer.lines()) {
        // Blanks at the end of a line do not count, unless a pattern escapes one.
        let trimmed = line.trim_ascii_end();
        let line = if sought == Sought::Pattern && trimmed.ends_with(b"\\") { line } else { trimmed };
        if !line.is_empty() {
            let needle = Needle::new(sought, line)
                .map_err(|cause| io::Error::other(format!("line {number}: {cause}")))?;
            needles.push((number, line, needle));
        }
    }

    let rejection = first_missing(sought, &needles, &output);
    if rejection.is_some() && sought == Sought::Pattern {
        // Blanks at the ends of the output's lines must not keep `$` from matching.
        let trimmed = bstr::join("\n", output.split_str("\n").map(<[u8]>::trim_ascii_end));
        return Ok(first_missing(sought, &needles, &trimmed));
    }
    Ok(rejection)
}

/// Rejects `output` for the first of `needles` that it lacks. Each has its line's number and text.
fn first_missing(sought: Sought, needles: &[(u64, &[u8], Needle)], output: &[u8]) -> Option<Rejection> {
    let mut previous: Option<Range<usize>> = None;
    for &(number, line, ref needle) in needles {
        let end = previous.as_ref().map_or(0, |found| found.end);
        let find_from = |start| needle.find(output, start, sought == Sought::WholeWords);
        // Two lines of the answer cannot share one empty match, so two `^$` need two empty lines.
        let found = find_from(end);
        previous = if found == previous { find_from(end + 1) } else { found };
        if previous.is_some() {
            continue;
        }
        let output_line = 1 + output[..end].find_iter("\n").count() as u64;
        let what = if sought == Sought::Pattern { "a match for " } else { "" };
        let place = if end == 0 {
            "in the output".into()
        } else {
            format!("after the text found on line {output_line}")
        };
        return Some(Rejection {
            rule: None,
            line: output_line,
            message: format!("expected {what}{} {place}", visible::quote(line)),
            focus: Focus::Difference {
                output: TextPosition::line(output_line),
                answer: TextPosition::line(number),
            },
        });
    }
    None
}

fn read(source: Source) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    source.reader().read_to_end(&mut bytes)?;
    Ok(encoding::decode(&bytes).replace("\r\n", "\n").replace("\r", "\n"))
}

impl<'a> Needle<'a> {
    fn new(sought: Sought, line: &'a [u8]) -> Result<Self, String> {
        if sought != Sought::Pattern {
            return Ok(Self::Text(line));
        }
        let text = line.to_str().map_err(|_| "a pattern must be UTF-8")?;
        RegexBuilder::new(text).multi_line(true).build().map(Self::Pattern).map_err(|error| {
            let error = error.to_string();
            let cause = error.rsplit("error: ").next().unwrap_or_default();
            format!("{} is not a regular expression: {cause}", visible::quote(line))
        })
    }

    /// Finds the first match in `output` that begins at or after `start`.
    fn find(&self, output: &[u8], start: usize, wants_whole_words: bool) -> Option<Range<usize>> {
        match self {
            _ if start > output.len() => None,
            Self::Pattern(pattern) => pattern.find_at(output, start).map(|found| found.range()),
            Self::Text(text) => {
                let is_in_word = |index: Option<usize>| {
                    index.and_then(|index| output.get(index)).is_some_and(u8::is_ascii_alphanumeric)
                };
                let mut ranges =
                    output[start..].find_iter(text).map(|offset| start + offset..start + offset + text.len());
                ranges.find(|range| {
                    !wants_whole_words
                        || !(is_in_word(range.start.checked_sub(1)) || is_in_word(Some(range.end)))
                })
            }
        }
    }
}
