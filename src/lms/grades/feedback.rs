//! Composes the feedback for one student, and renders it as `feedback.html` and `feedback.txt`.
//!
//! Feedback is made from that student's results alone, and never names a hidden case or a hidden group. Gradescope's
//! results use the same wording, so the functions that describe a submission are shared.

use std::collections::BTreeMap;
use std::fmt::Write;

use askama::Template;
use unicode_width::UnicodeWidthStr;

use super::destination::{Destination, TextFile};
use super::explanation::{EXPECTED, Explanation, FOUND, Part, describe_verdict};
use super::submission::{GradedSubmission, GroupResults};
use crate::checkers::visible::{escape, escape_block};
use crate::error::{Error, Result};
use crate::files;
use crate::model::{AdjustmentSheet, AssignedProblem, CaseResult, Report, Solution, Verdict};
use crate::report::render::diff;
use crate::report::render::table::describe_adjustments;
use crate::resolve::BuildError;
use crate::units::{counted, two_decimals};

/// How many failures are shown with their details. Further ones are only named.
const MAX_EXPLAINED_FAILURES: usize = 20;
/// How many failures are named. Further ones are only counted.
const MAX_NAMED_FAILURES: usize = 200;
/// The length at which a note or a comment is cut off.
const MAX_NOTICE_BYTES: usize = 64 << 10;
const SCORE_TABLE_HEADER: [&str; 3] = ["Part", "Cases passed", "Points"];
const TEXT_FILE: &str = "feedback.txt";
/// The last line of each file.
const SIGNATURE: &str = "Made by casejudge.";

/// A map from the name of each feedback folder to the submission whose feedback goes there.
pub(crate) type FeedbackFolders<'a> = BTreeMap<String, GradedSubmission<'a>>;

/// What an export of feedback did.
pub(crate) struct FeedbackSummary {
    /// How many students got feedback.
    pub(crate) students: usize,
    /// The names of the solutions whose feedback was left out, because they match nobody in the roster for certain.
    pub(crate) unmatched: Vec<String>,
    /// The folders of feedback that an earlier export left, for students who are not in this report.
    pub(crate) outdated: Vec<String>,
}

/// Writes a subfolder of feedback for each solution, named after the solution.
pub(crate) fn write_folder(report: &Report, out: Destination) -> Result<FeedbackSummary> {
    let class = GradedSubmission::all_in(report);
    let folders = folder_for_each(&class, |solution| diff::solution_folder(&solution.name), out)?;
    out.write_folder(&render_files(&folders, report)?)?;
    let present = files::visible_entries(out.path).unwrap_or_default();
    let names =
        present.iter().filter(|folder| folder.join(TEXT_FILE).exists()).map(|folder| files::name_of(folder));
    let outdated = names.filter(|name| !folders.contains_key(name)).collect();
    Ok(FeedbackSummary { students: folders.len(), unmatched: Vec::new(), outdated })
}

/// Gives each submission the folder that `folder_name` returns for it. It is an error if two would share a folder.
pub(crate) fn folder_for_each<'a>(
    class: &[GradedSubmission<'a>],
    folder_name: fn(&Solution) -> String,
    out: Destination,
) -> Result<FeedbackFolders<'a>> {
    let mut folders = FeedbackFolders::new();
    for submission in class {
        if let Some(other) = folders.insert(folder_name(submission.solution), *submission) {
            let (first, second) = (other.name(), submission.name());
            let cause = format!("`{first}` and `{second}` would share a folder of feedback; rename one");
            return Err(Error::content(out.path, None, cause));
        }
    }
    Ok(folders)
}

/// Renders the two files of each folder.
pub(crate) fn render_files(folders: &FeedbackFolders, report: &Report) -> Result<Vec<TextFile>> {
    let mut files = Vec::new();
    for (folder, submission) in folders {
        let feedback = Feedback::new(*submission, report);
        files.push(TextFile {
            name: format!("{folder}/feedback.html"),
            text: feedback.render().map_err(Error::setup)?,
        });
        files.push(TextFile { name: format!("{folder}/{TEXT_FILE}"), text: feedback.plain_text() });
    }
    Ok(files)
}

/// Everything that one student is told. Control characters in it are already escaped, and the template escapes HTML.
#[derive(Template)]
#[template(config = "src/askama.toml", path = "lms/grades/feedback.html")]
struct Feedback {
    /// The name of the solution.
    name: String,
    /// The score, or a sentence that says that there is none.
    headline: String,
    notices: Vec<String>,
    /// The rows below [`SCORE_TABLE_HEADER`]. There are none if the submission has no score, or no case was judged.
    score_table: Vec<[String; 3]>,
    failures: Vec<Explanation>,
    /// Sentences that count the failures which are not listed.
    unlisted_failures: Vec<String>,
}

impl Feedback {
    fn new(submission: GradedSubmission, report: &Report) -> Self {
        let GradedSubmission { grade, results, .. } = submission;
        let headline = match grade.score {
            Some(score) => format!("Score: {}", format_points(score, grade.max_score)),
            None => "No score yet: your work could not be judged in full. Please ask your teacher.".into(),
        };
        let failed = results.iter().filter(|result| Verdict::RUN_FAILURES.contains(&result.verdict));
        let (hidden, visible): (Vec<&CaseResult>, Vec<&CaseResult>) =
            failed.partition(|result| result.hidden);
        let has_judged_part = results.iter().any(|result| result.verdict.is_judged());
        let mut failures = build_failures(submission, report);
        for (index, result) in visible.iter().enumerate().take(MAX_NAMED_FAILURES) {
            let is_explained = index < MAX_EXPLAINED_FAILURES;
            failures.push(if is_explained {
                Explanation::of_case(report, result)
            } else {
                Explanation::title_only(result)
            });
        }
        let mut unlisted_failures = Vec::new();
        if visible.len() > MAX_NAMED_FAILURES {
            unlisted_failures
                .push(format!("{} failed.", counted(visible.len() - MAX_NAMED_FAILURES, "more case")));
        }
        unlisted_failures.extend(summarise_hidden(&hidden));
        Self {
            name: escape(submission.name()).into(),
            headline,
            notices: notices(submission, true),
            score_table: if grade.score.is_some() && has_judged_part {
                score_table(submission, report)
            } else {
                Vec::new()
            },
            failures,
            unlisted_failures,
        }
    }

    fn plain_text(&self) -> String {
        let mut text = format!("Feedback for {}\n\n{}\n", self.name, self.headline);
        for notice in &self.notices {
            let _ = writeln!(text, "{notice}");
        }
        if !self.score_table.is_empty() {
            let mut rows = vec![SCORE_TABLE_HEADER];
            rows.extend(self.score_table.iter().map(|row| row.each_ref().map(String::as_str)));
            let widest = rows.iter().map(|[name, ..]| name.width()).max().unwrap_or(0);
            text.push('\n');
            for [name, passed, points] in rows {
                let _ =
                    writeln!(text, "{name}{}   {passed:<12}   {points}", " ".repeat(widest - name.width()));
            }
        }
        for failure in &self.failures {
            let _ = writeln!(text, "\n{}", failure.plain_text());
        }
        for line in self.unlisted_failures.iter().map(String::as_str).chain([SIGNATURE]) {
            let _ = writeln!(text, "\n{line}");
        }
        text
    }
}

/// Returns what the student should know about the submission as a whole: what the teacher decided, that it was late, why
/// it could not be judged, and which files were not used. `shows_total` allows the judged total to be given.
pub(crate) fn notices(submission: GradedSubmission, shows_total: bool) -> Vec<String> {
    let GradedSubmission { solution, grade, .. } = submission;
    let mut notices = Vec::new();
    if solution.absent {
        notices.push("Your teacher gave this score by hand.".into());
    }
    if solution.is_late_without_decision() {
        notices.push("This was submitted late. The score includes no penalty.".into());
    } else if submission.is_late() {
        notices.push("This was submitted late.".into());
    }
    if let Some(judged) = grade.judged_score.filter(|_| shows_total) {
        notices.push(format!("The cases gave {}.", format_points(judged, grade.max_score)));
    }
    notices.extend(describe_adjustments(solution).map(|steps| format!("Adjusted by your teacher: {steps}.")));
    for adjustment in &solution.adjustments {
        notices.extend(
            adjustment.comment.iter().map(|text| format!("From your teacher: {}", adjustment.labelled(text))),
        );
    }
    // What follows the cause of an error is advice for the teacher.
    let causes = solution.errors.iter().map(|error| error.split("; ").next().unwrap_or_default());
    let causes = causes.map(|cause| {
        cause
            .trim_end_matches(AdjustmentSheet::ENTRY_ADVICE)
            .trim_end_matches(BuildError::ENTRY_ADVICE)
            .trim_end()
    });
    notices
        .extend(causes.chain(solution.notes.iter().map(String::as_str)).map(|note| format!("Note: {note}")));
    notices.iter().map(|notice| escape_block(notice.as_bytes(), MAX_NOTICE_BYTES)).collect()
}

/// Returns each distinct compiler message and each missing problem once, however many cases it failed.
pub(crate) fn build_failures(submission: GradedSubmission, report: &Report) -> Vec<Explanation> {
    let has_build_log =
        |result: &&CaseResult| result.verdict == Verdict::CompileError && !result.repeats_build_log();
    let mut results: Vec<&CaseResult> = submission.results.iter().filter(has_build_log).collect();
    results.dedup_by(|next, first| next.message == first.message);
    let mut failures: Vec<Explanation> = Vec::new();
    for result in results {
        let has_built_elsewhere = |other: &CaseResult| {
            !other.hidden
                && other.verdict.is_judged()
                && other.verdict != Verdict::CompileError
                && report.problem_of(&other.case) == report.problem_of(&result.case)
        };
        let mut title = match report.problem_of(&result.case).map(|index| &report.problems[index]) {
            Some(problem) if submission.solution.missing.contains(&problem.entry) => {
                format!("{} was not submitted", escape(&problem.entry))
            }
            Some(problem) => format!("{} did not build", escape(&problem.entry)),
            None => "Your program did not build".into(),
        };
        if result.hidden && submission.results.iter().any(has_built_elsewhere) {
            title += " with the hidden tests";
        }
        let failure = Explanation::of_build(title, report, result);
        if failures.iter().all(|earlier| earlier.details() != failure.details()) {
            failures.push(failure);
        }
    }
    failures
}

/// Returns a sentence that counts hidden failures by verdict, or `None` if there are none.
pub(crate) fn summarise_hidden(failures: &[&CaseResult]) -> Option<String> {
    if failures.is_empty() {
        return None;
    }
    let mut counts = Vec::new();
    for verdict in Verdict::ALL {
        let count = failures.iter().filter(|result| result.verdict == verdict).count();
        if count > 0 {
            counts.push(format!("{count} {}", describe_verdict(verdict)));
        }
    }
    Some(format!("{} failed: {}.", counted(failures.len(), "hidden case"), counts.join(", ")))
}

fn format_points(score: f64, max_score: Option<f64>) -> String {
    match max_score {
        Some(max_score) => format!("{} of {}", two_decimals(score), two_decimals(max_score)),
        None => two_decimals(score).to_string(),
    }
}

/// The totals of the groups that share one row of the score table.
struct ScoreRow {
    label: String,
    passed: usize,
    cases: usize,
    /// It is `None` if some case was not judged.
    score: Option<f64>,
    max_score: Option<f64>,
}

/// Returns a row for each visible group, and one row for all hidden groups of each problem.
fn score_table(submission: GradedSubmission, report: &Report) -> Vec<[String; 3]> {
    let mut rows: Vec<ScoreRow> = Vec::new();
    for group in submission.by_group(report) {
        let label = row_label(&group, submission, report);
        let index = rows.iter().position(|row| row.label == label).unwrap_or(rows.len());
        if index == rows.len() {
            rows.push(ScoreRow { label, passed: 0, cases: 0, score: Some(0.0), max_score: Some(0.0) });
        }
        let row = &mut rows[index];
        row.passed += group.results.iter().filter(|result| result.verdict == Verdict::Accepted).count();
        row.cases += group.results.len();
        row.score = row.score.filter(|_| group.is_judged()).map(|total| total + group.score);
        row.max_score = row.max_score.zip(group.max_score).map(|(total, more)| total + more);
    }
    let cells = |row: ScoreRow| match row.score {
        Some(score) => {
            [row.label, format!("{} of {}", row.passed, row.cases), format_points(score, row.max_score)]
        }
        None => [row.label, String::new(), "not judged".into()],
    };
    rows.into_iter().map(cells).collect()
}

/// Returns a group's label in the score table. A hidden group's name is left out, since it may reveal what is tested.
fn row_label(results: &GroupResults, submission: GradedSubmission, report: &Report) -> String {
    if !results.is_hidden() {
        return escape(results.name()).into();
    }
    let Some(index) = report.problem_of(&results.group.name) else { return "hidden cases".into() };
    let AssignedProblem { name, entry } = &report.problems[index];
    // The problem's other rows start with its folder's name. If it has none, that name is hidden too.
    let is_shown = |result: &CaseResult| !result.hidden && report.problem_of(&result.case) == Some(index);
    format!(
        "hidden cases of {}",
        escape(if submission.results.iter().any(is_shown) { &**name } else { &**entry })
    )
}
