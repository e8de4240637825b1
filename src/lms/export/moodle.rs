//! Moodle's grading worksheet, whose headers are in the teacher's language.

use super::gradebook::{Format, Layout, Person, number_in};
use super::sheet::{Row, Sheet};
use crate::error::Result;
use crate::model::CourseSystem;

pub(super) const FORMAT: Format = Format {
    system: CourseSystem::Moodle,
    find_header,
    read,
    expectation: "no column has identifiers like `Participant 123`; use the assignment's \"Download grading worksheet\"",
};

const IDENTIFIER: [&str; 5] = ["Identifier", "ID", "Identifiant", "Identificador", "Identificativo"];
const NAME: [&str; 6] =
    ["Full name", "Vollständiger Name", "Nom complet", "Nombre completo", "Nome completo", "Volledige naam"];
const GRADE: [&str; 10] = [
    "Grade",
    "Bewertung",
    "Note",
    "Calificación",
    "Qualificació",
    "Nota",
    "Valutazione",
    "Cijfer",
    "Ocena",
    "Оценка",
];
const MAXIMUM: [&str; 4] = ["Maximum Grade", "Bestwertung", "Note maximale", "Calificación máxima"];
const SCALE: [&str; 4] = ["Scale", "Skala", "Barème", "Escala"];
const GROUP: [&str; 5] = ["Group", "Gruppe", "Groupe", "Grupo", "Gruppo"];
const KEYS: [&str; 4] = ["ID number", "Username", "ID-Nummer", "Anmeldename"];

/// Blank rows and the teacher's notes may lie between.
const ROWS_TO_A_PARTICIPANT: usize = 20;

/// The number in `Participant 123`, whatever the word.
fn participant(cell: &str) -> Option<&str> {
    let word = cell.trim_end_matches(|character: char| character.is_ascii_digit());
    let is_word = word.contains(char::is_alphabetic)
        && !word.contains(|own: char| own.is_ascii_digit() || ",;\t".contains(own));
    (is_word && word.len() < cell.len()).then(|| &cell[word.len()..])
}

fn identifier_column(heading: &Row) -> usize {
    heading.column_called(&IDENTIFIER).unwrap_or(0)
}

/// In a language that is not known, it is the first wide row above a participant.
fn find_header(sheet: &Sheet) -> Option<usize> {
    let is_above_a_participant = |(index, heading): &(usize, &Row)| {
        let column = identifier_column(heading);
        let mut below = sheet.rows[index + 1..].iter().take(ROWS_TO_A_PARTICIPANT);
        participant(heading.cell(column)).is_none()
            && below.any(|row| participant(row.cell(column)).is_some())
    };
    let is_wide = |(_, row): &(usize, &Row)| row.cells.iter().filter(|cell| !cell.is_empty()).count() >= 3;
    let candidates = || sheet.rows.iter().enumerate().filter(is_wide).filter(is_above_a_participant);
    let known = candidates().find(|(_, row)| row.column_called(&GRADE).is_some());
    known.or_else(|| candidates().next()).map(|(index, _)| index)
}

fn read(sheet: &Sheet, header: usize, wanted: Option<&str>) -> Result<Layout> {
    let heading = &sheet.rows[header];
    let id_column = identifier_column(heading);
    // Under blind marking there is no name.
    let name_column =
        heading.column_called(&NAME).or(heading.column_called(&IDENTIFIER).is_none().then_some(1));
    let group_column = heading.column_called(&GROUP);
    let status_column = heading.column_called(&["Status"]);
    let lock_column = heading.column_called(&["Grade can be changed", "Bewertung kann geändert werden"]);
    let key_columns: Vec<usize> = KEYS.iter().filter_map(|name| heading.column_called(&[name])).collect();
    let mut people = Vec::new();
    for (index, row) in sheet.rows.iter().enumerate().skip(header + 1) {
        let Some(id) = participant(row.cell(id_column)) else { continue };
        let addresses =
            row.cells.iter().filter(|cell| cell.contains('@') && !cell.contains(' ')).take(1).cloned();
        people.push(Person {
            row: index,
            id: id.into(),
            identifier: row.cell(id_column).into(),
            name: row.cell(name_column.unwrap_or(id_column)).into(),
            keys: key_columns.iter().map(|column| row.cell(*column).into()).chain(addresses).collect(),
            group: group_column.map(|column| row.cell(column).into()).unwrap_or_default(),
            is_late: status_column.is_some_and(|column| row.cell(column).contains(" late")),
            is_locked: lock_column.is_some_and(|column| ["No", "Nein"].contains(&row.cell(column))),
        });
    }
    let column = grade_column(heading, wanted);
    let maximum = column.as_ref().ok().and_then(|column| place_of_maximum(sheet, heading, &people, *column));
    Ok(Layout { column, maximum, people })
}

/// The row and column of the best grade. Moodle repeats it in each row, right after the grade.
fn place_of_maximum(sheet: &Sheet, heading: &Row, people: &[Person], grade: usize) -> Option<(usize, usize)> {
    let known = heading.column_called(&MAXIMUM);
    let column = known.unwrap_or(grade + 1);
    let cells = people.iter().map(|person| (person.row, sheet.rows[person.row].cell(column)));
    let mut filled = cells.filter(|(_, cell)| !cell.is_empty());
    let (row, first) = filled.next()?;
    let is_numeric =
        first.chars().all(|own| own.is_ascii_digit() || ".,".contains(own) || own.is_whitespace());
    let is_repeated = filled.all(|(_, cell)| number_in(cell) == number_in(first));
    (known.is_some() || (is_numeric && is_repeated)).then_some((row, column))
}

fn grade_column(heading: &Row, wanted: Option<&str>) -> Result<usize, String> {
    if heading.column_called(&SCALE).is_some() {
        return Err("the assignment is graded on a scale of words; set its grade type to points".into());
    }
    let headers = heading.cells.iter().map(|cell| format!("`{cell}`")).collect::<Vec<_>>().join(", ");
    let columns: Vec<usize> =
        heading.columns_called(wanted.as_ref().map_or(&GRADE[..], std::slice::from_ref)).collect();
    match (&columns[..], wanted) {
        ([column], _) => Ok(*column),
        ([], Some(name)) => Err(format!("no column is called `{name}`; there are {headers}")),
        ([], None) => Err(format!(
            "no header is `Grade` in a language that casejudge knows; name that column with --column: {headers}"
        )),
        (_, Some(name)) => Err(format!("several columns are called `{name}`; rename all but Moodle's own")),
        // A teacher's own column `Note` has the header that Moodle gives the grade in French.
        (_, None) => Err(format!("several headers may mean `Grade`; choose one with --column: {headers}")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_identifier_is_a_word_and_a_number() {
        for cell in ["Participant 42", "Teilnehmer/in42", "参加者42", "Participant_42"] {
            assert_eq!(participant(cell), Some("42"), "{cell}");
        }
        for cell in ["42", "Participant", "Participant 1;x;42", ""] {
            assert_eq!(participant(cell), None, "{cell}");
        }
    }
}
