//! Reads Gradescope's export of submissions, and writes the `results.json` of an autograder.
//!
//! **The export** has a folder `submission_ID` for each submission, and a YAML file that lists the authors of each.
//!
//! **`results.json`** is about one submission, because Gradescope runs the autograder once for each. It has the total
//! score and a list of tests, which students see unless they are marked as hidden.

use std::collections::BTreeMap;
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::download::{Attribution, DownloadEntry, EntryContent};
use super::grades::explanation::Explanation;
use super::grades::{Destination, GradedSubmission, GroupResults, feedback};
use crate::checkers::visible::escape;
use crate::discover::yaml;
use crate::error::{Error, Result};
use crate::model::{CaseResult, CourseSystem, Member, Report, Student, Verdict};
use crate::scoring::rounded;
use crate::units::{Bytes, two_decimals};

const METADATA_FILE: &str = "submission_metadata.yml";
/// The limit is high because the file also holds the autograder's output for every attempt.
const MAX_METADATA_SIZE: Bytes = Bytes::mib(128);

/// One submission in the metadata file. The keys start with a colon because they are Ruby symbols.
#[derive(Deserialize)]
struct SubmissionMetadata {
    #[serde(rename = ":submitters", default)]
    submitters: Vec<Submitter>,
    #[serde(rename = ":created_at")]
    created_at: Option<String>,
}

/// One author of a submission in the metadata file.
#[derive(Deserialize)]
struct Submitter {
    #[serde(rename = ":name")]
    name: Option<String>,
    #[serde(rename = ":sid")]
    student_id: Option<String>,
    #[serde(rename = ":email")]
    email: Option<String>,
}

/// Attributes each entry that the metadata file lists, and marks that file as not being a submission.
pub(super) fn read_download(
    folder: &Path,
    entries: &mut [DownloadEntry],
    notes: &mut Vec<String>,
) -> Result<()> {
    let Some(metadata_entry) = entries.iter_mut().find(|entry| entry.name == METADATA_FILE) else {
        return Ok(());
    };
    metadata_entry.is_metadata = true;
    let mut listed: BTreeMap<String, SubmissionMetadata> =
        yaml::read_large(&folder.join(METADATA_FILE), MAX_METADATA_SIZE)?;
    for entry in entries {
        if let Some(metadata) = listed.remove(&entry.name) {
            entry.attribution = attribute(entry, metadata);
        }
    }
    if !listed.is_empty() {
        let authors = listed.into_values().flat_map(|metadata| metadata.submitters);
        let names = authors.filter_map(|author| author.name).collect::<Vec<_>>().join(", ");
        notes.push(format!("{METADATA_FILE} lists submissions that are not in the download, by {names}"));
    }
    Ok(())
}

/// Returns `None` if the metadata lists no author.
fn attribute(entry: &DownloadEntry, metadata: SubmissionMetadata) -> Option<Attribution> {
    let mut members = Vec::new();
    for Submitter { name, student_id, email } in metadata.submitters {
        let [name, id, email] = [name, student_id, email].map(Option::unwrap_or_default);
        members.push(Member { name, id, email });
    }
    // Sorting gives a group the same identity whichever member uploaded its work.
    members.sort_by(|left, right| (&left.name, &left.email).cmp(&(&right.name, &right.email)));
    let first = members.first()?;
    let id = [&first.id, &first.email, &entry.name].into_iter().find(|id| !id.is_empty())?;
    let name = members.iter().map(|member| member.name.as_str()).collect::<Vec<_>>().join(", ");
    let solution_name = format!("{name}_{id}");
    let student = Student::new(CourseSystem::Gradescope, id, &name);
    let content =
        if entry.path.is_dir() { EntryContent::Folder } else { EntryContent::File(entry.name.clone()) };
    // Including the entry's name keeps two folders with the same time from being merged into one attempt.
    let time = format!("{} {}", metadata.created_at.unwrap_or_default(), entry.name);
    Some(Attribution { time, ..Attribution::new(Student { members, ..student }, solution_name, content) })
}

/// The format that all text is marked with. Gradescope would otherwise render a program's output as HTML.
const PLAIN_TEXT: &str = "text";
/// How many failures are explained in a test that stands for a whole group. The rest are only named.
const MAX_EXPLAINED_FAILURES: usize = 5;

/// The contents of `results.json`.
#[derive(Serialize)]
struct AutograderResults {
    score: f64,
    output: String,
    output_format: &'static str,
    test_output_format: &'static str,
    test_name_format: &'static str,
    stdout_visibility: &'static str,
    tests: Vec<AutograderTest>,
}

/// One test in `results.json`, which stands for a case or for a whole group.
#[derive(Serialize)]
struct AutograderTest {
    name: String,
    score: f64,
    #[serde(skip_serializing_if = "Option::is_none")]
    max_score: Option<f64>,
    status: &'static str,
    output: String,
    visibility: &'static str,
    /// The only tag is the name of the group.
    tags: [String; 1],
}

/// Writes `results.json` for the report's only solution, and returns its score. `report_path` is for error messages.
pub(super) fn write_results(report: &Report, report_path: &Path, out: Destination) -> Result<f64> {
    let refuse = |cause: String| Err(Error::content(report_path, None, cause));
    let class = GradedSubmission::all_in(report);
    let [submission] = class[..] else {
        return refuse(format!("Gradescope takes the report of one solution, and this has {}", class.len()));
    };
    // The format cannot say "no grade". Gradescope shows a missing file as a failed autograder, which is no zero.
    let Some(score) = submission.grade.score else {
        let cause = submission.why_ungraded();
        return refuse(format!("the solution has no grade, so nothing was written: {cause}"));
    };
    // Gradescope hides the total if any test is hidden.
    let mut paragraphs =
        feedback::notices(submission, submission.results.iter().all(|result| !result.hidden));
    for failure in feedback::build_failures(submission, report) {
        paragraphs.push(failure.plain_text());
    }
    let mut tests =
        Vec::from_iter(submission.by_group(report).iter().flat_map(|group| tests_for(group, report)));
    round_points(&mut tests);
    let score = two_decimals(score);
    let results = AutograderResults {
        score,
        output: paragraphs.join("\n\n"),
        output_format: PLAIN_TEXT,
        test_output_format: PLAIN_TEXT,
        test_name_format: PLAIN_TEXT,
        stdout_visibility: "hidden",
        tests,
    };
    out.write_file(format!("{:#}\n", serde_json::json!(results)).as_bytes())?;
    Ok(score)
}

/// Rounds the tests' points to two decimals, in such a way that they add up to their rounded total.
///
/// Each test gets the step between two running totals, so three thirds of 10 are 3.33, 3.34 and 3.33. The tests with full
/// marks go first, where both totals are the same, so they keep full marks.
fn round_points(tests: &mut [AutograderTest]) {
    let mut in_order: Vec<&mut AutograderTest> = tests.iter_mut().collect();
    in_order.sort_by_key(|test| test.max_score.map(rounded) != Some(rounded(test.score)));
    let step = |total: &mut f64, points: f64| {
        let before = two_decimals(rounded(*total));
        *total += points;
        two_decimals(two_decimals(rounded(*total)) - before) + 0.0
    };
    let (mut scores, mut maximums) = (0.0, 0.0);
    for test in in_order {
        test.score = step(&mut scores, test.score);
        test.max_score = test.max_score.map(|points| step(&mut maximums, points).max(test.score));
    }
}

/// Returns a test for each case if the cases' points add up to the group's score, or else one test for the group.
fn tests_for(graded: &GroupResults, report: &Report) -> Vec<AutograderTest> {
    let test = |name: &str, results: &[&CaseResult], score: f64, max_score: Option<f64>| AutograderTest {
        name: escape(name).into(),
        score,
        max_score,
        status: if results.iter().all(|result| result.verdict == Verdict::Accepted) {
            "passed"
        } else {
            "failed"
        },
        output: describe_failures(results, report),
        visibility: if results.iter().all(|result| result.hidden) { "hidden" } else { "visible" },
        tags: [escape(graded.name()).into()],
    };
    if !graded.is_sum_of_cases {
        return vec![test(graded.name(), &graded.results, graded.score, graded.max_score)];
    }
    let group = graded.group;
    let case_points = (!group.unbounded).then_some(group.case_points);
    let test_for_case = |result: &&CaseResult| {
        let score = group.score_of(result);
        let max_score = result.max_score.or(case_points.map(|points| points.max(score)));
        test(&result.case, &[result], score, max_score)
    };
    graded.results.iter().map(test_for_case).collect()
}

/// Returns the text of one test: its visible failures, and a count of the hidden ones.
fn describe_failures(results: &[&CaseResult], report: &Report) -> String {
    let failures = results.iter().copied().filter(|result| result.verdict.is_failure());
    let (hidden, visible): (Vec<&CaseResult>, Vec<&CaseResult>) = failures.partition(|result| result.hidden);
    let mut paragraphs = Vec::new();
    for (index, result) in visible.into_iter().enumerate() {
        // The compiler's message is already in the top-level output, and so is the cause of a `JE`.
        let is_explained = index < MAX_EXPLAINED_FAILURES && Verdict::RUN_FAILURES.contains(&result.verdict);
        let failure =
            if is_explained { Explanation::of_case(report, result) } else { Explanation::title_only(result) };
        paragraphs.push(failure.plain_text());
    }
    paragraphs.extend(feedback::summarise_hidden(&hidden));
    paragraphs.join("\n\n")
}
