//! Cuts the lines that a report shows out of an output and its answer.

use std::io;

use similar::{Algorithm, DiffTag};

use crate::checkers::Source;
use crate::checkers::excerpt::{self, TextPosition, View};
use crate::model::Excerpt;

const LINES_BEFORE: u64 = 3;
const LINES_AFTER: u64 = 12;
/// Where a rule is broken on one line, little that follows matters.
const LINES_AFTER_BROKEN_RULE: u64 = 2;
/// How many lines past the first difference are searched for lines that the two texts have in common.
const LOOK_AHEAD: u64 = 200;

/// The first lines of a text, for a failure that belongs to no particular line.
pub(super) fn first_lines(text: Source) -> io::Result<Excerpt> {
    Ok(excerpt::around(text, View::TEXT, TextPosition::line(1), 0, LINES_AFTER)?.into())
}

/// The lines of an output around one that breaks a rule.
pub(super) fn around_line(output: Source, line: u64) -> io::Result<Excerpt> {
    Ok(excerpt::around(output, View::TEXT, TextPosition::line(line), LINES_BEFORE, LINES_AFTER_BROKEN_RULE)?
        .into())
}

/// The first lines of an answer and of an output, in that order.
pub(super) fn first_lines_of_both(answer: Source, output: Source) -> io::Result<(Excerpt, Excerpt)> {
    around_difference((answer, TextPosition::line(1)), (output, TextPosition::line(1)), View::TEXT)
}

/// The lines of an answer and of an output around the places where they first differ, in that order.
///
/// Both end at corresponding lines. Otherwise their diff would show a line as added only because the other excerpt
/// ends before it.
pub(super) fn around_difference(
    answer: (Source, TextPosition),
    output: (Source, TextPosition),
    view: View,
) -> io::Result<(Excerpt, Excerpt)> {
    let read = |(text, position): (Source, TextPosition)| -> io::Result<(Excerpt, usize)> {
        let lines: Excerpt = excerpt::around(text, view, position, LINES_BEFORE, LOOK_AHEAD)?.into();
        let most_lines = position.line + LINES_AFTER + 1 - lines.first_line;
        Ok((lines, most_lines as usize))
    };
    let (mut answer, most_of_answer) = read(answer)?;
    let (mut output, most_of_output) = read(output)?;

    if answer.lines.len() > most_of_answer || output.lines.len() > most_of_output {
        let (of_answer, of_output) =
            aligned_lengths(&answer.lines, &output.lines, most_of_answer, most_of_output);
        answer.lines.truncate(of_answer);
        output.lines.truncate(of_output);
        answer.lines.shrink_to_fit();
        output.lines.shrink_to_fit();
    }
    Ok((answer, output))
}

/// How many lines of each text correspond to each other, up to the point where one of them reaches its maximum.
fn aligned_lengths(
    answer: &[String],
    output: &[String],
    most_of_answer: usize,
    most_of_output: usize,
) -> (usize, usize) {
    for operation in similar::capture_diff_slices(Algorithm::Myers, answer, output) {
        let (tag, in_answer, in_output) = operation.as_tag_tuple();
        if in_answer.end <= most_of_answer && in_output.end <= most_of_output {
            continue;
        }
        if tag == DiffTag::Equal {
            let shown = most_of_answer
                .saturating_sub(in_answer.start)
                .min(most_of_output.saturating_sub(in_output.start));
            return (in_answer.start + shown, in_output.start + shown);
        }
        return (in_answer.end.min(most_of_answer), in_output.end.min(most_of_output));
    }
    (answer.len(), output.len())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shown(answer: &str, output: &str) -> (String, String) {
        let lines = |text: &str| text.chars().map(String::from).collect::<Vec<_>>();
        let (of_answer, of_output) = aligned_lengths(&lines(answer), &lines(output), 5, 5);
        (answer[..of_answer].into(), output[..of_output].into())
    }

    #[test]
    fn both_end_at_the_same_line() {
        assert_eq!(shown("abcdefgh", "acdefgh"), ("abcde".into(), "acde".into()));
        assert_eq!(shown("acdefgh", "aXYcdefgh"), ("acd".into(), "aXYcd".into()));
    }

    #[test]
    fn a_gap_that_is_longer_than_the_excerpt_adds_nothing() {
        assert_eq!(shown("abcdefghij", "ahij"), ("abcde".into(), "a".into()));
        assert_eq!(shown("abcdefgh", "aSTUVWXY"), ("abcde".into(), "aSTUV".into()));
    }
}
