//! What the page shows of the one result that is opened. `script/detail.js` reads it.

use std::path::Path;

use serde::Serialize;
use serde_json::{Value, json};
use similar::{ChangeTag, DiffOp, TextDiff};

use super::links;
use crate::checkers::gentlebots::rule_text;
use crate::checkers::visible::escape;
use crate::model::{Evidence, Excerpt, Report, Verdict};
use crate::problems::picture::Picture;
use crate::problems::rush_hour::drawing;
use crate::report::render::diff;

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Detail<'a> {
    message: String,
    rule: Option<&'static str>,
    line: Option<u64>,
    failing_since: Option<&'a str>,
    diff: Option<Diff>,
    picture: Option<&'a Picture>,
    why_no_answer: Option<String>,
    expected: Option<&'a Excerpt>,
    output: Option<&'a Excerpt>,
    dialogue: String,
    stderr: &'a str,
    withheld: &'a str,
    input: Option<&'a Excerpt>,
    input_file: Option<WholeFile>,
    answer_file: Option<WholeFile>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Diff {
    rows: Value,
    left_out_of_answer: u64,
    left_out_of_output: u64,
}

#[derive(Serialize)]
struct WholeFile {
    name: String,
    /// From the report folder. `None` for a file that was generated, or unpacked, for the run alone.
    address: Option<String>,
}

pub(super) fn exists(report: &Report, position: usize) -> bool {
    let result = &report.results[position];
    result.verdict.is_failure() || result.message.is_some() || result.evidence.is_some() || result.rerun_alone
}

impl<'a> Detail<'a> {
    pub(super) fn of(report: &'a Report, position: usize) -> Self {
        let result = &report.results[position];
        if result.verdict == Verdict::CompileError {
            return Self { message: diff::body(report, result), ..Self::default() };
        }
        let onset = report.failing_since.iter().find(|onset| onset.results.binary_search(&position).is_ok());
        let whole_file = |name: &str| WholeFile::seen_from(&report.run_info.folder, name);
        let evidence = result.evidence.as_deref();
        Self {
            message: result.explanation(),
            rule: result.rule.as_deref().and_then(rule_text),
            line: result.line.map(u64::from),
            failing_since: onset.map(|onset| &*onset.when),
            input_file: result.file.as_deref().map(whole_file),
            answer_file: evidence.and_then(|own| own.answer_file.as_deref()).map(whole_file),
            ..evidence.map(Self::from_evidence).unwrap_or_default()
        }
    }

    fn from_evidence(evidence: &'a Evidence) -> Self {
        let mut detail = Self {
            picture: evidence.picture.as_ref(),
            expected: evidence.expected.as_ref(),
            dialogue: evidence.dialogue.join("\n"),
            stderr: &evidence.stderr,
            withheld: &evidence.withheld,
            input: evidence.input.as_ref(),
            ..Self::default()
        };
        match (&evidence.answer, &evidence.output) {
            (Some(answer), Some(output)) => {
                detail.diff = Some(Diff {
                    rows: side_by_side(answer, output),
                    left_out_of_answer: answer.left_out(),
                    left_out_of_output: output.left_out(),
                });
            }
            (_, output) => detail.output = output.as_ref(),
        }
        if let Some(Picture::Board(board)) = &evidence.picture {
            detail.why_no_answer = drawing::why_no_answer(board);
        }
        detail
    }
}

impl WholeFile {
    /// `folder` is resolved.
    fn seen_from(folder: &Path, name: &str) -> Self {
        Self { name: escape(name).into(), address: links::address_of(Path::new(name), folder) }
    }
}

/// Rows of `[differs, answer side, output side]`. A side is its line number and pieces, each marked if it changed.
fn side_by_side(answer: &Excerpt, output: &Excerpt) -> Value {
    let diff = diff::compare(answer, output);
    diff.ops().iter().flat_map(|operation| rows(&diff, operation, answer, output)).collect()
}

fn rows(diff: &TextDiff<str>, operation: &DiffOp, answer: &Excerpt, output: &Excerpt) -> Vec<Value> {
    let mut answer_side = Vec::new();
    let mut output_side = Vec::new();
    let mut differs = false;
    for change in diff.iter_inline_changes(operation) {
        let mut pieces: Vec<_> = change.iter_strings_lossy().collect();
        if change.tag() != ChangeTag::Equal {
            differs = true;
            // A line that has nothing in common with the other side comes as one unmarked piece.
            if let [(is_marked, _)] = &mut pieces[..] {
                *is_marked = true;
            }
        }
        if let Some(index) = change.old_index() {
            answer_side.push(json!([answer.number(index), pieces]));
        }
        if let Some(index) = change.new_index() {
            output_side.push(json!([output.number(index), pieces]));
        }
    }
    let height = answer_side.len().max(output_side.len());
    (0..height).map(|row| json!([differs, answer_side.get(row), output_side.get(row)])).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_missing_line_is_marked_whole_beside_a_gap() {
        let answer = Excerpt { first_line: 7, lines: vec!["a".into(), "b".into()], total_lines: 8 };
        let output = Excerpt { first_line: 7, lines: vec!["a".into()], total_lines: 7 };
        assert_eq!(
            side_by_side(&answer, &output),
            json!([[false, [7, [[false, "a"]]], [7, [[false, "a"]]]], [true, [8, [[true, "b"]]], null]])
        );
    }
}
