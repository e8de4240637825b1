//! The students about whom the teacher has yet to decide, and the rows that would record each decision.

use std::collections::HashMap;

use super::grade_sheet::text_cell;
use super::wording::short_message;
use crate::checkers::visible::escape;
use crate::model::{AdjustmentSheet, CaseResult, Report, Solution, Verdict};
use crate::units::{counted, list_first_few};

/// If more students than this have the same `JE`, the set-up needs mending, and they get no rows.
const MOST_WITH_ONE_CAUSE: usize = 10;
const NAMES_PER_REASON: usize = 3;

/// What is left for the teacher to decide about a class. All text is escaped.
pub(in crate::report) struct Decisions {
    /// A line that counts the students.
    pub(in crate::report) heading: String,
    pub(in crate::report) reasons: Vec<Reason>,
    /// A sentence that says what to do with the rows.
    pub(in crate::report) advice: String,
    /// The lines to paste into the adjustments. They start with a header, unless the sheet's own has their columns.
    pub(in crate::report) rows: Vec<String>,
    /// Whether some reasons or rows have been left out.
    pub(in crate::report) is_cut: bool,
}

/// One reason for a decision, with the students that it applies to.
pub(in crate::report) struct Reason {
    /// `JE`, `CE` or `late`.
    pub(in crate::report) label: &'static str,
    pub(in crate::report) students: String,
    pub(in crate::report) text: String,
}

/// A row to paste, which has a placeholder in each of its `open_columns`.
struct OpenRow<'a> {
    student: &'a str,
    problem: Option<&'a str>,
    open_columns: Vec<&'static str>,
}

impl Decisions {
    /// Returns `None` if the report is not a class's, or nothing is left to decide.
    pub(in crate::report) fn of(report: &Report) -> Option<Self> {
        if !report.is_class_report() {
            return None;
        }
        let errors: Vec<&CaseResult> = report.open_judge_errors().collect();
        let mut reasons = Vec::new();
        let mut rows = Vec::new();
        let mut students: Vec<&str> = Vec::new();
        for results in by_message(&errors) {
            let by_student: Vec<_> =
                results.chunk_by(|left, right| left.solution == right.solution).collect();
            let names: Vec<&str> = by_student.iter().map(|own| &*own[0].solution).collect();
            reasons.push(Reason::new(Verdict::JudgeError.code(), &names, short_message(results[0])));
            if names.len() <= MOST_WITH_ONE_CAUSE {
                by_student.iter().for_each(|own| add_rows_for_errors(&mut rows, report, own));
            }
            students.extend(names);
        }
        // Such work is likelier to be misnamed, or in the wrong form, than to deserve its 0.
        let lacks_everything = |solution: &&Solution| {
            !solution.missing.is_empty()
                && report.problems.iter().all(|problem| solution.missing.contains(&problem.entry))
                && !solution.is_scored_by_hand(None)
        };
        let empty =
            Vec::from_iter(report.solutions.iter().filter(lacks_everything).map(|solution| &*solution.name));
        if !empty.is_empty() {
            let text = "no file is named after any problem, so the score is 0; give a score, or each problem an `entry`";
            reasons.push(Reason::new(Verdict::CompileError.code(), &empty, text.into()));
        }
        empty.iter().for_each(|student| add_row(&mut rows, student, None, "score"));

        let late = report.solutions.iter().filter(|solution| solution.is_late_without_decision());
        let late: Vec<&str> = late.map(|solution| &*solution.name).collect();
        if !late.is_empty() {
            reasons.push(Reason::new("late", &late, "no penalty has been given; 0 waives it".into()));
        }
        late.iter().for_each(|student| add_row(&mut rows, student, None, "penalty"));

        students.extend(empty.into_iter().chain(late));
        students.sort_unstable();
        students.dedup();
        let verb = if students.len() == 1 { "needs" } else { "need" };
        let sheet = report.adjustment_sheet.as_ref();
        let place = match sheet {
            Some(sheet) => {
                format!("to {}", crate::files::escaped(sheet.path.file_name().unwrap_or_default()))
            }
            None => "to a file, name it with --adjustments".into(),
        };
        (!students.is_empty()).then(|| Self {
            heading: format!("{} {verb} a decision", counted(students.len(), "student")),
            reasons,
            advice: format!(
                "To decide, add these lines {place}, and replace each {}",
                AdjustmentSheet::PLACEHOLDER
            ),
            rows: lines(&rows, sheet),
            is_cut: false,
        })
    }

    /// Keeps at most `count` reasons, and as many rows.
    pub(in crate::report) fn first(mut self, count: usize) -> Self {
        self.is_cut = self.reasons.len().max(self.rows.len()) > count;
        self.reasons.truncate(count);
        self.rows.truncate(count);
        self
    }
}

impl Reason {
    fn new(label: &'static str, students: &[&str], text: String) -> Self {
        Self { label, students: escape(&list_first_few(students.iter(), NAMES_PER_REASON)).into(), text }
    }
}

/// Groups results by their message, in the order in which the messages first occur.
fn by_message<'a>(results: &[&'a CaseResult]) -> Vec<Vec<&'a CaseResult>> {
    let mut groups: Vec<Vec<&CaseResult>> = Vec::new();
    let mut positions = HashMap::new();
    for result in results {
        let position = *positions.entry(&result.message).or_insert(groups.len());
        groups.resize_with(groups.len().max(position + 1), Vec::new);
        groups[position].push(result);
    }
    groups
}

/// Adds the rows for one student's `JE` results, which have the same message.
fn add_rows_for_errors<'a>(rows: &mut Vec<OpenRow<'a>>, report: &'a Report, errors: &[&'a CaseResult]) {
    let needs_entry =
        errors[0].message().is_some_and(|message| message.ends_with(AdjustmentSheet::ENTRY_ADVICE));
    let mut problems: Vec<_> = errors.iter().map(|result| report.problem_name_of(&result.case)).collect();
    problems.dedup();
    // Work that cannot be judged at all gets one score.
    if !needs_entry && problems.len() >= report.problems.len() {
        problems = vec![None];
    }
    for problem in problems {
        add_row(rows, &errors[0].solution, problem, if needs_entry { "entry" } else { "score" });
    }
}

fn add_row<'a>(
    rows: &mut Vec<OpenRow<'a>>,
    student: &'a str,
    problem: Option<&'a str>,
    column: &'static str,
) {
    match rows.iter_mut().find(|row| (row.student, row.problem) == (student, problem)) {
        Some(row) => row.open_columns.push(column),
        None => rows.push(OpenRow { student, problem, open_columns: vec![column] }),
    }
}

/// Formats the rows with the columns and the separator of the teacher's `sheet`, as far as that is possible.
fn lines(rows: &[OpenRow], sheet: Option<&AdjustmentSheet>) -> Vec<String> {
    let cell = |row: &OpenRow, column: &str| match column {
        "student" => text_cell(row.student),
        "problem" => text_cell(row.problem.unwrap_or_default()),
        _ if row.open_columns.contains(&column) => AdjustmentSheet::PLACEHOLDER.into(),
        _ => String::new(),
    };
    let is_used = |column: &str| rows.iter().any(|row| !cell(row, column).is_empty());
    let mut columns: Vec<&str> = sheet.iter().flat_map(|sheet| &sheet.columns).map(String::as_str).collect();
    let mut records: Vec<Vec<String>> = Vec::new();
    if AdjustmentSheet::COLUMNS.iter().any(|column| is_used(column) && !columns.contains(column)) {
        columns = AdjustmentSheet::COLUMNS.into();
        records.push(columns.iter().map(ToString::to_string).collect());
    }
    records.extend(rows.iter().map(|row| columns.iter().map(|column| cell(row, column)).collect()));

    let separator = sheet.and_then(|sheet| u8::try_from(sheet.separator).ok()).unwrap_or(b',');
    let mut writer = csv::WriterBuilder::new().delimiter(separator).from_writer(Vec::new());
    records
        .iter()
        .try_for_each(|record| writer.write_record(record))
        .expect("all records have the same length");
    String::from_utf8_lossy(&writer.into_inner().unwrap_or_default()).lines().map(String::from).collect()
}
