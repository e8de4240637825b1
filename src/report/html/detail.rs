//! The data for the panel that shows one opened result. `script/detail.js` draws it.

use std::path::Path;

use serde::Serialize;

use super::links;
use crate::checkers::gentlebots::rule_text;
use crate::checkers::visible::escape;
use crate::model::{Evidence, Excerpt, Report, Verdict};
use crate::problems::picture::Picture;
use crate::problems::rush_hour::drawing;
use crate::report::render::diff;
use crate::report::render::side_by_side::{self, DiffRow};

/// A result's message and evidence. The `Detail` type in `script/detail.js` must match it.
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
    input_file: Option<FileLink>,
    answer_file: Option<FileLink>,
}

/// The answer beside the output, with the number of lines of each that are not shown.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Diff {
    rows: Vec<DiffRow>,
    left_out_of_answer: u64,
    left_out_of_output: u64,
}

/// A link to a case's whole input or answer.
#[derive(Serialize)]
struct FileLink {
    name: String,
    /// The URL, relative to the report folder. It is `None` for a file that was generated or unpacked only
    /// for the run.
    address: Option<String>,
}

/// Whether the result at `position` has anything to show beyond its row in the index.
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
        let since = report.failing_since.iter().find(|since| since.results.binary_search(&position).is_ok());
        let file_link = |name: &str| FileLink::seen_from(&report.run_info.folder, name);
        let evidence = result.evidence.as_deref();
        // A unit test's file is the one that declares its suite, and is no input.
        let has_input = !report.is_unit_test(result);
        Self {
            message: result.explanation(),
            rule: result.rule.as_deref().and_then(rule_text),
            line: result.line.map(u64::from),
            failing_since: since.map(|since| &*since.when),
            input_file: result.file.as_deref().filter(|_| has_input).map(file_link),
            answer_file: evidence.and_then(|evidence| evidence.answer_file.as_deref()).map(file_link),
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
                    rows: side_by_side::rows(answer, output),
                    left_out_of_answer: answer.omitted_lines(),
                    left_out_of_output: output.omitted_lines(),
                });
            }
            (_, output) => detail.output = output.as_ref(),
        }
        if let Some(Picture::Board(board)) = &evidence.picture {
            detail.why_no_answer = drawing::explain_minus_one(board);
        }
        detail
    }
}

impl FileLink {
    /// Links to the file `name` from a page in `folder`, which must be a resolved path.
    fn seen_from(folder: &Path, name: &str) -> Self {
        Self { name: escape(name).into(), address: links::relative_url(Path::new(name), folder) }
    }
}
