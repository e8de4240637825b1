//! Fills a report's scores into the gradebook that the teacher downloaded, and lists everything that the teacher
//! should check before uploading it.

use std::collections::BTreeMap;
use std::path::Path;

use super::marks::WrittenMarks;
use crate::checkers::visible::escape;
use crate::error::{Error, Result};
use crate::files;
use crate::lms::canvas::CanvasGradebook;
use crate::lms::grades::roster::{GradebookFormat, Person, Roster};
use crate::lms::grades::sheet::{CellAddress, decimal_separator, parse_number};
use crate::lms::grades::{Destination, GradedSubmission, Matches};
use crate::lms::moodle::MoodleWorksheet;
use crate::model::{Adjustment, CourseSystem, Report};
use crate::report::render::table::describe_adjustments;
use crate::scoring::rounded;
use crate::units::{counted, two_decimals};

/// The course systems whose gradebooks can be filled in.
const FORMATS: [&dyn GradebookFormat; 2] = [&CanvasGradebook, &MoodleWorksheet];

/// The options for filling in one gradebook.
pub(crate) struct Request<'a> {
    /// The course system that the gradebook is from. The submissions may be from another.
    pub(crate) system: CourseSystem,
    pub(crate) roster: &'a Path,
    pub(crate) out: Destination<'a>,
    /// The header of the column to fill in, if the user chose one.
    pub(crate) column: Option<&'a str>,
    /// Whether scores are scaled to the gradebook's maximum.
    pub(crate) scales: bool,
    pub(crate) report_folder: &'a Path,
}

/// What was filled in, and what the teacher should check. Each list has a line for each student that it applies to.
#[derive(Default)]
pub(crate) struct GradebookSummary {
    /// The header of the column that was filled in.
    pub(crate) column: String,
    /// How many cells were filled in.
    pub(crate) filled: usize,
    /// Notes on scaling, and on anything that may make the upload fail.
    pub(crate) notes: Vec<String>,
    /// The students whose submission has no score, each with the reason. Their cells are unchanged.
    pub(crate) ungraded: Vec<String>,
    /// The students who match several submissions. Their cells are unchanged.
    pub(crate) ambiguous: Vec<String>,
    /// The students whose cell says `EX`. Their cells are unchanged.
    pub(crate) excused: Vec<String>,
    /// The students who match no submission. Their cells are unchanged.
    pub(crate) only_in_sheet: Vec<String>,
    /// The students who have no score now, but whose cell has the mark of an earlier export.
    pub(crate) outdated: Vec<String>,
    /// The submissions and group members that match no row for certain.
    pub(crate) only_in_report: Vec<String>,
    /// The students whose cell was filled in although the course system will ignore it.
    pub(crate) locked: Vec<String>,
    /// The students whose cell said `N/A`. Canvas writes that if it keeps the assignment or its grades from them.
    pub(crate) not_assigned: Vec<String>,
    /// The students whose grade is higher than the course system allows.
    pub(crate) over_maximum: Vec<String>,
    /// The students whose score was adjusted, each with the judged and the final one.
    pub(crate) adjusted: Vec<String>,
    /// The students whose cell held a different grade, each with the old and the new one.
    pub(crate) changed: Vec<String>,
    /// The students whose submission was late, and whom the adjustments give no penalty.
    pub(crate) late: Vec<String>,
}

/// Writes a copy of the roster with the score of each matched student in the assignment's column.
///
/// It writes nothing if that would change a mark that the last export did not write, unless the user allows that.
pub(crate) fn export(report: &Report, request: &Request) -> Result<GradebookSummary> {
    let Some(format) = FORMATS.into_iter().find(|format| format.system() == request.system) else {
        return Err(Error::setup(format!("a {} gradebook cannot be filled in", request.system)));
    };
    let class = GradedSubmission::all_in(report);
    let roster = Roster::read(request.roster, format, request.column)?;
    let matches = Matches::find(&class, &roster)?;
    report.adjustment_sheet.iter().try_for_each(|sheet| matches.check_names_in(sheet, &roster))?;
    let Roster { sheet, header_row, layout, .. } = &roster;
    let column = layout.grade_column.clone().map_err(|cause| sheet.error_at(*header_row, cause))?;
    let scale = GradeScale::read(&roster, request.scales)?;

    let header = sheet.rows[*header_row].cell(column);
    let out = files::resolve(request.out.path);
    let mut folders = vec![request.report_folder];
    folders.extend((!request.out.is_stream()).then(|| files::folder_of(&out)));
    let mut written = WrittenMarks::load(&folders, request.roster, header);

    let mut summary = GradebookSummary::default();
    let mut values = BTreeMap::new();
    let mut foreign_marks = Vec::new();
    for (index, submission) in &matches.matched {
        let person = roster.person(*index);
        let old = sheet.rows[person.row].cell(column);
        let Some(grade) = scale.grade_for(submission) else {
            summary.ungraded.push(format!("{}: {}", person.name, submission.why_ungraded()));
            continue;
        };
        if old.eq_ignore_ascii_case("EX") {
            summary.excused.push(person.name.clone());
            continue;
        }
        let key = key_of(person);
        let old_mark = parse_number(old).ok();
        if old.eq_ignore_ascii_case("N/A") {
            summary.not_assigned.push(person.name.clone());
        } else if !matches!(old, "" | "-") && old_mark.map(two_decimals) != Some(grade) {
            summary.changed.push(format!("{}: {old} -> {grade}", person.name));
            if !old_mark.is_some_and(|mark| written.contains(key, mark)) {
                let student = matches.name_for(*index, &roster);
                foreign_marks.push(describe_foreign_mark(&roster, person, submission, student, old, &scale));
            }
        }
        if !format.allows_extra_credit() && scale.maximum.is_some_and(|maximum| grade > maximum) {
            summary.over_maximum.push(format!("{}: {grade}", person.name));
        }
        summary.add_remarks_on(person, submission);
        written.add(key, grade, old_mark);
        values.insert(person.row, scale.format(grade));
    }
    for person in layout.people.iter().filter(|person| !values.contains_key(&person.row)) {
        let old = sheet.rows[person.row].cell(column);
        if parse_number(old).is_ok_and(|mark| written.contains(key_of(person), mark)) {
            summary.outdated.push(format!("{}: {old}", person.name));
        }
    }
    if !foreign_marks.is_empty() && !request.out.replace {
        return Err(Error::content(&sheet.path, None, refusal(header, &foreign_marks)));
    }
    request.out.write_file(&sheet.with_column(column, &values))?;
    written.save()?;

    let mut notes = Vec::from_iter(scale.note(&class));
    notes.extend(upload_warnings(&roster));
    if !report.left_out.is_empty() {
        notes.push(format!("the run left out {}", counted(report.left_out.len(), "student")));
    }
    Ok(GradebookSummary {
        column: header.into(),
        filled: values.len(),
        notes,
        ambiguous: list_ambiguous(&roster, &matches),
        only_in_sheet: list_without_submission(&roster, &matches),
        only_in_report: matches.unmatched,
        ..summary
    })
}

impl GradebookSummary {
    /// Notes whatever else the teacher should know about a grade that is filled in.
    fn add_remarks_on(&mut self, person: &Person, submission: &GradedSubmission) {
        let (name, grade) = (&person.name, submission.grade.summary());
        if person.is_locked {
            self.locked.push(name.clone());
        }
        if (submission.is_late() || person.is_late) && !submission.solution.has_decision_on_lateness() {
            self.late.push(name.clone());
        }
        if let (true, Some(score)) = (grade.adjusted, grade.score) {
            let judged = grade.judged.map_or("not judged".into(), |judged| format!("judged {judged}"));
            let steps = Vec::from_iter(describe_adjustments(submission.solution)).join("; ");
            self.adjusted.push(format!("{name}: {judged}, final {score} ({steps})"));
        }
    }
}

/// Returns the key under which a person's marks are recorded.
fn key_of(person: &Person) -> &str {
    if person.id.is_empty() { &person.name } else { &person.id }
}

/// Names a cell whose mark is not the last export's, with the score that would keep that mark. `student` is what the
/// adjustments can call this person.
fn describe_foreign_mark(
    roster: &Roster,
    person: &Person,
    submission: &GradedSubmission,
    student: Option<&str>,
    mark: &str,
    scale: &GradeScale,
) -> String {
    let line = roster.sheet.line_of(person.row);
    let grade = scale.grade_for(submission).unwrap_or_default();
    let mut text = format!("line {line}, {}: {mark} would become {grade}", person.name);
    if let (Ok(mark), Some(student)) = (parse_number(mark), student) {
        let score = mark / scale.factor(submission);
        // A number with three decimals could be read as one with thousands.
        let score = if two_decimals(score) == rounded(score) {
            two_decimals(score).to_string()
        } else {
            format!("{score:.5}")
        };
        text += &format!("; to keep it, give {student} the score {score}");
        let changes_it = |adjustment: &Adjustment| adjustment.penalty.or(adjustment.add).is_some();
        if student == submission.name() && submission.solution.adjustment(None).is_some_and(changes_it) {
            text += " with no penalty and nothing added";
        }
    }
    escape(&text).into()
}

fn refusal(header: &str, foreign_marks: &[String]) -> String {
    format!(
        "nothing was written, because `{}` has {} that the last export did not write:\n  {}\n\
         To keep a mark, put it in the adjustments. To overwrite them all, pass --replace",
        escape(header),
        counted(foreign_marks.len(), "mark"),
        foreign_marks.join("\n  ")
    )
}

/// How a score in the report becomes a grade in the sheet.
struct GradeScale {
    /// The sheet's maximum grade, if it states one.
    maximum: Option<f64>,
    /// Whether the sheet writes its maximum with a decimal comma. Grades are then written the same way.
    has_decimal_comma: bool,
    /// Whether scores are scaled to `maximum`.
    scales: bool,
}

impl GradeScale {
    fn read(roster: &Roster, scales: bool) -> Result<Self> {
        let mut scale = Self { maximum: None, has_decimal_comma: false, scales };
        if let Some(CellAddress { row, column }) = roster.layout.maximum_cell
            && let cell = roster.sheet.rows[row].cell(column)
            && !cell.is_empty()
        {
            let invalid = |cause| roster.sheet.error_at(row, format!("the maximum grade {cause}"));
            scale.maximum = Some(parse_number(cell).map_err(invalid)?);
            scale.has_decimal_comma = decimal_separator(cell) == Some(',');
        }
        Ok(scale)
    }

    /// Returns the grade, rounded to two decimals, or `None` if the submission has no score.
    fn grade_for(&self, submission: &GradedSubmission) -> Option<f64> {
        Some(two_decimals(rounded(submission.grade.score? * self.factor(submission))))
    }

    /// Returns how much of a grade one point of the submission's score is worth.
    fn factor(&self, submission: &GradedSubmission) -> f64 {
        match (submission.grade.max_score, self.maximum) {
            (Some(max_score), Some(maximum)) if self.scales && max_score > 0.0 && maximum > 0.0 => {
                maximum / max_score
            }
            _ => 1.0,
        }
    }

    fn format(&self, grade: f64) -> String {
        grade.to_string().replace('.', if self.has_decimal_comma { "," } else { "." })
    }

    /// Returns a note for the teacher if the report's maximum is not known to be the sheet's.
    fn note(&self, class: &[GradedSubmission]) -> Option<String> {
        let max_score = two_decimals(class.iter().find_map(|submission| submission.grade.max_score)?);
        let Some(maximum) = self.maximum else {
            return Some(format!("the sheet states no maximum grade, so the scores are out of {max_score}"));
        };
        if max_score == maximum || max_score <= 0.0 || maximum <= 0.0 {
            return None;
        }
        Some(if self.scales {
            format!(
                "scores out of {max_score} are scaled to the sheet's {maximum}; --no-scale writes them as they are"
            )
        } else {
            format!("the scores are out of {max_score}, and the sheet's are out of {maximum}")
        })
    }
}

/// Returns a note for each change that a spreadsheet program made to the file and that the course system may reject.
fn upload_warnings(roster: &Roster) -> Vec<String> {
    let mut notes = Vec::new();
    if roster.header_row > 0 {
        let system = roster.format.system();
        notes.push(format!(
            "{system} expects the header first, so delete the rows above it before you upload"
        ));
    }
    notes.extend(roster.format.delimiter_warning(roster.sheet.delimiter).map(String::from));
    if !roster.sheet.is_utf8() {
        notes.push("the sheet is not UTF-8, and its encoding was left unchanged".into());
    }
    notes
}

fn list_ambiguous(roster: &Roster, matches: &Matches) -> Vec<String> {
    let line = |(person, submissions): (&usize, &Vec<GradedSubmission>)| {
        let names: Vec<&str> = submissions.iter().map(GradedSubmission::name).collect();
        format!("{}: {}", roster.person(*person).name, names.join(", "))
    };
    matches.ambiguous.iter().map(line).collect()
}

fn list_without_submission(roster: &Roster, matches: &Matches) -> Vec<String> {
    let has_submission =
        |index: &usize| matches.matched.contains_key(index) || matches.ambiguous.contains_key(index);
    let people = roster.layout.people.iter().enumerate().filter(|(index, _)| !has_submission(index));
    people.map(|(_, person)| format!("{} ({})", person.name, person.id)).collect()
}
