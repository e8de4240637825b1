//! Fills a report's scores into the gradebook that the teacher downloaded, and lists everything that the teacher
//! should check before uploading it.

use std::collections::BTreeMap;
use std::path::Path;

use crate::error::{Error, Result};
use crate::lms::canvas::CanvasGradebook;
use crate::lms::grades::roster::{GradebookFormat, Person, Roster};
use crate::lms::grades::sheet::{CellAddress, decimal_separator, parse_number};
use crate::lms::grades::{Destination, GradedSubmission, Matches};
use crate::lms::moodle::MoodleWorksheet;
use crate::model::{CourseSystem, Report};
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
    /// The submissions and group members that match no row for certain.
    pub(crate) only_in_report: Vec<String>,
    /// The students whose cell was filled in although the course system will ignore it.
    pub(crate) locked: Vec<String>,
    /// The students whose cell held a different grade, each with the old and the new one.
    pub(crate) changed: Vec<String>,
    /// The students whose submission was late. No penalty is applied.
    pub(crate) late: Vec<String>,
}

/// Writes a copy of the roster with the score of each matched student in the assignment's column.
pub(crate) fn export(report: &Report, request: &Request) -> Result<GradebookSummary> {
    let Some(format) = FORMATS.into_iter().find(|format| format.system() == request.system) else {
        return Err(Error::setup(format!("a {} gradebook cannot be filled in", request.system)));
    };
    let class = GradedSubmission::all_in(report);
    let roster = Roster::read(request.roster, format, request.column)?;
    let matches = Matches::find(&class, &roster)?;
    let Roster { sheet, header_row, layout, .. } = &roster;
    let column = layout.grade_column.clone().map_err(|cause| sheet.error_at(*header_row, cause))?;
    let scale = GradeScale::read(&roster, request.scales)?;

    let mut summary = GradebookSummary::default();
    let mut values = BTreeMap::new();
    for (person, submission) in &matches.matched {
        let Person { row, name, is_late, is_locked, .. } = roster.person(*person);
        let old = sheet.rows[*row].cell(column);
        let Some(grade) = scale.grade_for(submission) else {
            summary.ungraded.push(format!("{name}: {}", submission.why_ungraded()));
            continue;
        };
        if old.eq_ignore_ascii_case("EX") {
            summary.excused.push(name.clone());
            continue;
        }
        if !old.is_empty() && parse_number(old) != Ok(grade) {
            summary.changed.push(format!("{name}: {old} -> {grade}"));
        }
        if *is_locked {
            summary.locked.push(name.clone());
        }
        if submission.is_late() || *is_late {
            summary.late.push(name.clone());
        }
        values.insert(*row, scale.format(grade));
    }
    request.out.write_file(&sheet.with_column(column, &values))?;

    let mut notes = Vec::from_iter(scale.note(&class));
    notes.extend(upload_warnings(&roster));
    if !report.left_out.is_empty() {
        notes.push(format!("the run left out {}", counted(report.left_out.len(), "student")));
    }
    Ok(GradebookSummary {
        column: sheet.rows[*header_row].cell(column).into(),
        filled: values.len(),
        notes,
        ambiguous: list_ambiguous(&roster, &matches),
        only_in_sheet: list_without_submission(&roster, &matches),
        only_in_report: matches.unmatched,
        ..summary
    })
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
        let score = submission.grade.score?;
        Some(two_decimals(match (submission.grade.max_score, self.maximum) {
            (Some(max_score), Some(maximum)) if self.scales && max_score > 0.0 && maximum > 0.0 => {
                score / max_score * maximum
            }
            _ => score,
        }))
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
