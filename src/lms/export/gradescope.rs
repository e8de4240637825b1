//! Gradescope's `results.json`.

use std::path::Path;

use serde::Serialize;

use super::Destination;
use super::letter::{self, in_words};
use super::work::{Section, Work};
use crate::checkers::visible::escape;
use crate::error::{Error, Result};
use crate::model::{CaseResult, Report, Verdict};
use crate::scoring::rounded;

/// Gradescope's default for the top-level output renders HTML.
const PLAIN: &str = "text";
/// Of the failures in a group that is one test.
const MOST_EXPLAINED: usize = 5;

#[derive(Serialize)]
struct Results {
    score: f64,
    output: String,
    output_format: &'static str,
    test_output_format: &'static str,
    test_name_format: &'static str,
    stdout_visibility: &'static str,
    tests: Vec<Test>,
}

#[derive(Serialize)]
struct Test {
    name: String,
    score: f64,
    #[serde(skip_serializing_if = "Option::is_none")]
    max_score: Option<f64>,
    status: &'static str,
    output: String,
    visibility: &'static str,
    /// The name of its group.
    tags: [String; 1],
}

/// Gives the score.
pub(crate) fn export(report: &Report, report_path: &Path, out: Destination) -> Result<f64> {
    let refuse = |cause: String| Err(Error::content(report_path, None, cause));
    let class = Work::all_in(report);
    let [work] = class[..] else {
        return refuse(format!("Gradescope takes the report of one solution, and this has {}", class.len()));
    };
    // The format has no way to say "no grade", and Gradescope shows a missing file as the autograder's failure.
    let Some(score) = work.grade.score else {
        return refuse(format!("the solution has no grade, so nothing was written: {}", work.why_ungraded()));
    };
    let mut paragraphs = letter::notices(work);
    for topic in letter::build_failures(work, report) {
        paragraphs.push(format!("{}\n{}", topic.title, topic.body));
    }
    let results = Results {
        score,
        output: paragraphs.join("\n\n"),
        output_format: PLAIN,
        test_output_format: PLAIN,
        test_name_format: PLAIN,
        stdout_visibility: "hidden",
        tests: work.sections(report).iter().flat_map(|section| tests(section, report)).collect(),
    };
    out.write_file(format!("{:#}\n", serde_json::json!(results)).as_bytes())?;
    Ok(score)
}

/// One for each case if their points add up, or else one for the group.
fn tests(section: &Section, report: &Report) -> Vec<Test> {
    let test = |name: &str, results: &[&CaseResult], score: f64, max_score: Option<f64>| Test {
        name: escape(name).into(),
        score,
        max_score,
        status: if results.iter().all(|own| own.verdict == Verdict::Accepted) { "passed" } else { "failed" },
        output: output(results, report),
        visibility: if results.iter().all(|own| own.hidden) { "hidden" } else { "visible" },
        tags: [escape(section.name()).into()],
    };
    if !section.is_a_sum {
        return vec![test(section.name(), &section.results, section.score, section.max_score)];
    }
    let group = section.group;
    let share = if group.unbounded { None } else { Some(rounded(group.case_points)) };
    let of_case = |result: &&CaseResult| {
        let score = rounded(group.score_of(result));
        // Where cases differ in worth, only those that pass tell theirs.
        let max_score =
            if result.verdict == Verdict::Accepted { share.map(|own| own.max(score)) } else { share };
        test(&result.case, &[result], score, max_score)
    };
    section.results.iter().map(of_case).collect()
}

fn output(results: &[&CaseResult], report: &Report) -> String {
    let failures = results.iter().copied().filter(|result| result.verdict.is_failure());
    let (hidden, shown): (Vec<&CaseResult>, Vec<&CaseResult>) = failures.partition(|result| result.hidden);
    let mut paragraphs = Vec::new();
    for (index, result) in shown.into_iter().enumerate() {
        let mut paragraph = format!("{}: {}", escape(&*result.case), in_words(result.verdict));
        if index < MOST_EXPLAINED && result.verdict != Verdict::CompileError {
            paragraph += &format!("\n{}", letter::explanation(report, result));
        }
        paragraphs.push(paragraph);
    }
    paragraphs.extend(letter::about_hidden(&hidden));
    paragraphs.join("\n\n")
}
