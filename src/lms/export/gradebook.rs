//! Fills the scores into the sheet that the teacher downloaded.

use std::collections::BTreeMap;
use std::path::Path;

use super::matching::{self, Matches};
use super::sheet::{HeaderFinder, Sheet};
use super::work::Work;
use super::{Destination, canvas, moodle};
use crate::error::{Error, Result};
use crate::model::{CourseSystem, Report};
use crate::units::{counted, two_decimals};

/// How one course system's sheet is read.
pub(super) struct Format {
    pub(super) system: CourseSystem,
    pub(super) find_header: HeaderFinder,
    /// Takes the index of the header, and the user's name for the column of grades.
    pub(super) read: fn(&Sheet, usize, Option<&str>) -> Result<Layout>,
    /// What to say of a file that has no such header.
    pub(super) expectation: &'static str,
}

pub(super) struct Layout {
    /// That of the grades, or why it is not known.
    pub(super) column: Result<usize, String>,
    /// The row and column of the best grade.
    pub(super) maximum: Option<(usize, usize)>,
    pub(super) people: Vec<Person>,
}

/// What is not known is empty.
#[derive(Default)]
pub(super) struct Person {
    pub(super) row: usize,
    /// The course system's own.
    pub(super) id: String,
    /// Moodle's whole identifier, such as `Participant 123`.
    pub(super) identifier: String,
    pub(super) name: String,
    /// Logins, student numbers and e-mail addresses.
    pub(super) keys: Vec<String>,
    pub(super) group: String,
    pub(super) is_late: bool,
    /// Whether the course system will not take a new grade.
    pub(super) is_locked: bool,
}

pub(crate) struct Request<'a> {
    pub(crate) system: CourseSystem,
    pub(crate) roster: &'a Path,
    pub(crate) out: Destination<'a>,
    pub(crate) column: Option<&'a str>,
    /// Whether scores are brought to the sheet's maximum.
    pub(crate) scales: bool,
}

/// What was done, and all that the teacher has to look into.
#[derive(Default)]
pub(crate) struct Outcome {
    pub(crate) column: String,
    pub(crate) filled: usize,
    pub(crate) notes: Vec<String>,
    /// Each has a heading and names.
    pub(crate) lists: Vec<(&'static str, Vec<String>)>,
}

/// A sheet, and whose its rows are.
struct Roll {
    sheet: Sheet,
    header: usize,
    layout: Layout,
    matches: Matches,
}

/// The best grade, as the sheet writes it.
#[derive(Clone, Copy)]
struct Maximum {
    points: f64,
    has_decimal_comma: bool,
}

pub(crate) fn export(report: &Report, request: &Request) -> Result<Outcome> {
    let format = if request.system == CourseSystem::Canvas { &canvas::FORMAT } else { &moodle::FORMAT };
    let class = Work::all_in(report);
    let roll = Roll::read(&class, request.roster, format, request.column)?;
    let column = roll.layout.column.clone().map_err(|cause| roll.sheet.fault(roll.header, cause))?;
    let maximum = roll.maximum()?;
    let mut outcome =
        Outcome { column: roll.sheet.rows[roll.header].cell(column).into(), ..Outcome::default() };

    let mut values = BTreeMap::new();
    let [mut ungraded, mut excused, mut changed, mut late, mut locked] = [const { Vec::new() }; 5];
    for (person, work) in &roll.matches.by_person {
        let Person { row, name, is_late, is_locked, .. } = &roll.layout.people[*person];
        let work = &class[*work];
        let old = roll.sheet.rows[*row].cell(column);
        let Some(score) = score_for(work, maximum, request.scales) else {
            ungraded.push(format!("{name}: {}", work.why_ungraded()));
            continue;
        };
        if old.eq_ignore_ascii_case("EX") {
            excused.push(name.clone());
            continue;
        }
        if !old.is_empty() && number_in(old) != Ok(score) {
            changed.push(format!("{name}: {old} -> {score}"));
        }
        if *is_locked {
            locked.push(name.clone());
        }
        if work.is_late() || *is_late {
            late.push(name.clone());
        }
        let point = if maximum.is_some_and(|own| own.has_decimal_comma) { "," } else { "." };
        values.insert(*row, score.to_string().replace('.', point));
    }
    request.out.write_file(&roll.sheet.with_column(column, &values))?;

    outcome.filled = values.len();
    outcome.notes.extend(about_scaling(&class, maximum, request.scales));
    outcome.notes.extend(roll.about_uploading(request.system));
    if !report.left_out.is_empty() {
        outcome.notes.push(format!("the run left out {}", counted(report.left_out.len(), "student")));
    }
    outcome.lists = vec![
        ("Not judged, so the cell is as it was", ungraded),
        ("Several solutions fit, so the cell is as it was", roll.disputed(&class)),
        ("Excused, so the cell is as it was", excused),
        ("In the sheet only, so the cell is as it was", roll.absent()),
        ("In the report only", roll.matches.strangers),
        ("Locked, so the upload will skip the grade", locked),
        ("Had another grade", changed),
        ("Late, with no penalty applied", late),
    ];
    outcome.lists.retain(|(_, names)| !names.is_empty());
    Ok(outcome)
}

/// The name, the participant number and the work of each person in Moodle's worksheet who has any.
pub(super) fn participants<'a>(class: &[Work<'a>], roster: &Path) -> Result<Vec<(String, String, Work<'a>)>> {
    let Roll { layout, matches, .. } = Roll::read(class, roster, &moodle::FORMAT, None)?;
    let entry = |(person, work): (usize, usize)| {
        let Person { name, id, .. } = &layout.people[person];
        (name.clone(), id.clone(), class[work])
    };
    Ok(matches.by_person.into_iter().map(entry).collect())
}

impl Roll {
    fn read(class: &[Work], path: &Path, format: &Format, column: Option<&str>) -> Result<Self> {
        let Some((sheet, header)) = Sheet::open(path, format.find_header)? else {
            return Err(Error::content(
                path,
                Some(1),
                format!("not {}'s sheet: {}", format.system, format.expectation),
            ));
        };
        let layout = (format.read)(&sheet, header, column)?;
        let matches = matching::find(class, &layout.people, format.system);
        if matches.by_person.is_empty() && matches.disputed.is_empty() {
            let example =
                matches.strangers.first().map(|name| format!(", such as {name},")).unwrap_or_default();
            let cause =
                format!("none of the report's students{example} is in the sheet; is it of this assignment?");
            return Err(Error::content(path, None, cause));
        }
        Ok(Self { sheet, header, layout, matches })
    }

    fn maximum(&self) -> Result<Option<Maximum>> {
        let Some((row, column)) = self.layout.maximum else { return Ok(None) };
        let cell = self.sheet.rows[row].cell(column);
        if cell.is_empty() {
            return Ok(None);
        }
        let points =
            number_in(cell).map_err(|cause| self.sheet.fault(row, format!("the best grade {cause}")))?;
        Ok(Some(Maximum { points, has_decimal_comma: decimal_point_in(cell) == Some(',') }))
    }

    fn absent(&self) -> Vec<String> {
        let Matches { by_person, disputed, .. } = &self.matches;
        let people = self.layout.people.iter().enumerate();
        let absent =
            people.filter(|(index, _)| !by_person.contains_key(index) && !disputed.contains_key(index));
        absent.map(|(_, person)| format!("{} ({})", person.name, person.id)).collect()
    }

    fn disputed(&self, class: &[Work]) -> Vec<String> {
        let line = |(person, works): (&usize, &Vec<usize>)| {
            let names: Vec<&str> = works.iter().map(|work| &*class[*work].solution.name).collect();
            format!("{}: {}", self.layout.people[*person].name, names.join(", "))
        };
        self.matches.disputed.iter().map(line).collect()
    }

    /// What a spreadsheet did to the file, and the course system will not take.
    fn about_uploading(&self, system: CourseSystem) -> Vec<String> {
        let mut notes = Vec::new();
        if self.header > 0 {
            notes.push(format!(
                "{system} wants the header first, so delete the rows above it before you upload"
            ));
        }
        match (system, self.sheet.delimiter) {
            (CourseSystem::Canvas, b'\t') => {
                notes.push("Canvas takes no tabs, so save the sheet with commas".into())
            }
            (CourseSystem::Moodle, b';' | b'\t') => {
                notes.push("the sheet has no commas; choose its separator when you upload".into())
            }
            _ => {}
        }
        if !self.sheet.is_utf8() {
            notes.push("the sheet is not UTF-8, and its bytes are kept as they were".into());
        }
        notes
    }
}

fn score_for(work: &Work, maximum: Option<Maximum>, scales: bool) -> Option<f64> {
    let score = work.grade.score?;
    match (work.grade.max_score, maximum) {
        (Some(own), Some(Maximum { points, .. })) if scales && own > 0.0 && points > 0.0 => {
            Some(two_decimals(score / own * points))
        }
        _ => Some(two_decimals(score)),
    }
}

fn about_scaling(class: &[Work], maximum: Option<Maximum>, scales: bool) -> Option<String> {
    let own = two_decimals(class.iter().find_map(|work| work.grade.max_score)?);
    let Some(Maximum { points, .. }) = maximum else {
        return Some(format!("the sheet states no best grade, so the scores are out of {own}"));
    };
    if own == points || own <= 0.0 || points <= 0.0 {
        return None;
    }
    Some(if scales {
        format!("scores out of {own} are scaled to the sheet's {points}; --no-scale writes them as they are")
    } else {
        format!("the scores are out of {own}, and the sheet's are out of {points}")
    })
}

/// The last `.` or `,` is the decimal point, as for Canvas, unless it occurs twice and so separates thousands.
fn decimal_point_in(cell: &str) -> Option<char> {
    cell.chars().rfind(|own| ".,".contains(*own)).filter(|point| cell.matches(*point).count() == 1)
}

/// Reads a number as any locale writes it. One that has two meanings, such as `1,500`, is an error.
pub(super) fn number_in(cell: &str) -> Result<f64, String> {
    let (whole, fraction) =
        decimal_point_in(cell).and_then(|point| cell.split_once(point)).unwrap_or((cell, ""));
    let groups: Vec<&str> = whole.split(|own: char| ".,'’".contains(own) || own.is_whitespace()).collect();
    let number = format!("{}.{fraction}", groups.concat()).parse().ok().filter(|own: &f64| own.is_finite());
    let is_grouped_in_thousands = groups.iter().skip(1).all(|group| group.len() == 3);
    let number =
        number.filter(|_| is_grouped_in_thousands).ok_or_else(|| format!("`{cell}` is not a number"))?;
    if fraction.len() == 3 && (1..=3).contains(&whole.len()) && !whole.starts_with('0') {
        return Err(format!(
            "`{cell}` may or may not be in thousands; write it without the separator, or with two decimals"
        ));
    }
    Ok(number)
}

/// An id without what a spreadsheet adds to a number.
pub(super) fn plain_id(cell: &str) -> Result<String, String> {
    if cell.to_uppercase().contains("E+") {
        return Err(format!("a spreadsheet has rounded the id `{cell}`; download the sheet again"));
    }
    let bare = cell.trim_start_matches(['\'', '=']).trim_matches('"');
    let whole = [".0", ",0", ".00", ",00"]
        .iter()
        .find_map(|termination| bare.strip_suffix(termination))
        .unwrap_or(bare);
    Ok(whole.chars().filter(|character| character.is_alphanumeric()).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_are_read_as_spreadsheets_write_them() {
        for (cell, number) in [("10", 10.0), ("10,50", 10.5), ("1,000.00", 1000.0), ("1.000,00", 1000.0)] {
            assert_eq!(number_in(cell), Ok(number));
        }
        for (cell, number) in
            [("1,500,000", 1.5e6), ("1 500", 1500.0), ("0.125", 0.125), ("1500.000", 1500.0)]
        {
            assert_eq!(number_in(cell), Ok(number));
        }
        for cell in ["1,000", "1,500", "12.250"] {
            assert!(number_in(cell).unwrap_err().contains("thousands"), "{cell}");
        }
        assert!(number_in("10,5,3").is_err() && number_in("1 2").is_err());
        assert!(number_in("(read only)").is_err() && number_in("inf").is_err());
    }

    #[test]
    fn an_id_survives_a_spreadsheet_unless_it_was_rounded() {
        for cell in ["12340", "12340.0", "12,340", "12 340,00", "=\"12340\""] {
            assert_eq!(plain_id(cell).as_deref(), Ok("12340"), "{cell}");
        }
        assert!(plain_id("1.2E+11").is_err());
    }
}
