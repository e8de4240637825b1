//! Lays out an answer beside an output, line by line, for the report's page and for students' feedback.

use serde::Serialize;
use similar::{ChangeTag, DiffOp, TextDiff};

use super::diff;
use crate::model::Excerpt;

/// One row of the table. The `DiffRow` type in `html/script/detail.js` must match it.
#[derive(Debug, PartialEq, Serialize)]
pub(crate) struct DiffRow {
    pub(crate) differs: bool,
    /// The answer's line, unless the output has a line too many here.
    pub(crate) answer: Option<DiffLine>,
    /// The output's line, unless it is missing.
    pub(crate) output: Option<DiffLine>,
}

/// One line of an answer or an output.
#[derive(Debug, PartialEq, Serialize)]
pub(crate) struct DiffLine {
    pub(crate) number: u64,
    /// The pieces of the line, each after a flag that says whether it differs from the other side.
    pub(crate) pieces: Vec<(bool, String)>,
}

impl DiffLine {
    pub(crate) fn text(&self) -> String {
        self.pieces.iter().map(|(_, piece)| piece.as_str()).collect()
    }
}

/// Pairs the lines of two excerpts.
pub(crate) fn rows(answer: &Excerpt, output: &Excerpt) -> Vec<DiffRow> {
    let diff = diff::compare(answer, output);
    diff.ops().iter().flat_map(|operation| rows_of(&diff, operation, answer, output)).collect()
}

fn rows_of(diff: &TextDiff<str>, operation: &DiffOp, answer: &Excerpt, output: &Excerpt) -> Vec<DiffRow> {
    let mut answer_side = Vec::new();
    let mut output_side = Vec::new();
    let mut differs = false;
    for change in diff.iter_inline_changes(operation) {
        let mut pieces: Vec<(bool, String)> =
            change.iter_strings_lossy().map(|(is_marked, piece)| (is_marked, piece.into())).collect();
        if change.tag() != ChangeTag::Equal {
            differs = true;
            // A line that has nothing in common with the other side comes as one unmarked piece.
            if let [(is_marked, _)] = &mut pieces[..] {
                *is_marked = true;
            }
        }
        if let Some(index) = change.old_index() {
            answer_side.push(DiffLine { number: answer.line_number(index), pieces: pieces.clone() });
        }
        if let Some(index) = change.new_index() {
            output_side.push(DiffLine { number: output.line_number(index), pieces });
        }
    }
    let height = answer_side.len().max(output_side.len());
    let (mut answer_side, mut output_side) = (answer_side.into_iter(), output_side.into_iter());
    (0..height).map(|_| DiffRow { differs, answer: answer_side.next(), output: output_side.next() }).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_missing_line_is_marked_whole_beside_a_gap() {
        let answer = Excerpt { first_line: 7, lines: vec!["a".into(), "b".into()], total_lines: 8 };
        let output = Excerpt { first_line: 7, lines: vec!["a".into()], total_lines: 7 };
        let line =
            |number, is_marked, text: &str| Some(DiffLine { number, pieces: vec![(is_marked, text.into())] });
        assert_eq!(
            rows(&answer, &output),
            [
                DiffRow { differs: false, answer: line(7, false, "a"), output: line(7, false, "a") },
                DiffRow { differs: true, answer: line(8, true, "b"), output: None },
            ]
        );
    }
}
