//! Canvas's gradebook: `Student, ID, …, Section`, and a column `TITLE (ID)` for each assignment.

use super::gradebook::{Format, Layout, Person, plain_id};
use super::sheet::{Row, Sheet};
use crate::error::Result;
use crate::model::CourseSystem;

pub(super) const FORMAT: Format = Format {
    system: CourseSystem::Canvas,
    find_header,
    read,
    expectation: "no row has the headers `Student` and `ID`; export the gradebook from Canvas's Grades page",
};

const KEY_COLUMNS: [&str; 3] = ["SIS User ID", "SIS Login ID", "Integration ID"];
/// Canvas works these out, and skips them on import.
const TOTALS: [&str; 3] = ["Current ", "Final ", "Override "];

fn find_header(sheet: &Sheet) -> Option<usize> {
    let has_name =
        |row: &Row| row.column_called(&["Student", "Student Name", "LastName", "Section"]).is_some();
    sheet.rows.iter().position(|row| row.column_called(&["ID"]).is_some() && has_name(row))
}

fn read(sheet: &Sheet, header: usize, wanted: Option<&str>) -> Result<Layout> {
    let heading = &sheet.rows[header];
    let id_column = heading.column_called(&["ID"]).unwrap_or(1);
    let whole_name = heading.column_called(&["Student", "Student Name"]).unwrap_or(0);
    let name_columns = match [heading.column_called(&["LastName"]), heading.column_called(&["FirstName"])] {
        [Some(last), Some(first)] => vec![last, first],
        _ => vec![whole_name],
    };
    let key_columns: Vec<usize> =
        KEY_COLUMNS.iter().filter_map(|name| heading.column_called(&[name])).collect();
    let mut layout = Layout { column: Ok(0), maximum: None, people: Vec::new() };
    let mut points_row = None;
    // The rows above the students that have a label: `Points Possible` in another language, or a teacher's note.
    let mut labelled_rows = Vec::new();
    for (index, row) in sheet.rows.iter().enumerate().skip(header + 1) {
        let name = name_columns.iter().map(|column| row.cell(*column)).collect::<Vec<_>>().join(", ");
        let id = plain_id(row.cell(id_column)).map_err(|cause| sheet.fault(index, cause))?;
        let is_named = !row.cell(name_columns[0]).is_empty();
        let is_points_row = row.cells.iter().any(|cell| cell.to_lowercase().contains("points possible"));
        if id.is_empty() && is_points_row {
            points_row.get_or_insert(index);
        } else if id.is_empty() && is_named && layout.people.is_empty() && !name.contains(',') {
            labelled_rows.push(index);
        } else if (is_named || !id.is_empty()) && name != "Student, Test" && row.cells != heading.cells {
            let keys = key_columns.iter().map(|column| row.cell(*column).into()).collect();
            layout.people.push(Person { row: index, id, name, keys, ..Person::default() });
        }
    }
    layout.column = grade_column(heading, wanted);
    if let Ok(column) = layout.column {
        labelled_rows.retain(|row| !sheet.rows[*row].cell(column).is_empty());
        if let (None, [_, second, ..]) = (points_row, &labelled_rows[..]) {
            let cause =
                "this row or an earlier one may hold the best grade; call the right one `Points Possible`";
            return Err(sheet.fault(*second, cause));
        }
        layout.maximum = points_row.or(labelled_rows.first().copied()).map(|row| (row, column));
    }
    Ok(layout)
}

fn grade_column(heading: &Row, wanted: Option<&str>) -> Result<usize, String> {
    let last_of_student = ["ID", "Section", "Root Account"].iter().chain(&KEY_COLUMNS);
    let last_of_student =
        last_of_student.filter_map(|name| heading.column_called(&[name])).max().unwrap_or(1);
    let is_total = |cell: &str| {
        let ends_as_one = ["Score", "Points", "Grade"].iter().any(|termination| cell.ends_with(termination));
        ends_as_one && TOTALS.iter().any(|word| cell.contains(word))
    };
    let columns = || heading.cells.iter().map(String::as_str).enumerate();
    let others = columns().skip(last_of_student + 1).filter(|(_, cell)| !cell.is_empty() && !is_total(cell));
    let known: Vec<(usize, &str)> = columns().filter(|(_, cell)| title_and_id(cell).is_some()).collect();
    // A column without an id is a note of the teacher's, or an assignment that Canvas is yet to make.
    let candidates: Vec<(usize, &str)> = if known.is_empty() { others.clone().collect() } else { known };
    let Some(wanted) = wanted else {
        return match candidates[..] {
            [(column, _)] => Ok(column),
            [] => {
                Err("the sheet has no column for an assignment; export it again once that is published"
                    .into())
            }
            _ => Err(format!(
                "the sheet has several assignments; choose one with --column: {}",
                listed(&candidates)
            )),
        };
    };
    let is_wanted = |(_, cell): &(usize, &str)| {
        let (title, id) = title_and_id(cell).unwrap_or((cell, cell));
        [cell, title, id].iter().any(|name| name.to_lowercase() == wanted.to_lowercase())
    };
    let mut matches: Vec<(usize, &str)> = candidates.iter().copied().filter(is_wanted).collect();
    if matches.is_empty() {
        matches = others.filter(is_wanted).collect();
    }
    match matches[..] {
        [(column, _)] => Ok(column),
        [] => Err(format!("no assignment is called `{wanted}`; there are {}", listed(&candidates))),
        _ => Err(format!("several assignments are called `{wanted}`; give the number: {}", listed(&matches))),
    }
}

fn title_and_id(heading: &str) -> Option<(&str, &str)> {
    let (title, id) = heading.strip_suffix(')')?.rsplit_once('(')?;
    id.parse::<u64>().is_ok().then_some((title.trim_end(), id))
}

fn listed(columns: &[(usize, &str)]) -> String {
    columns.iter().map(|(_, heading)| format!("`{heading}`")).collect::<Vec<_>>().join(", ")
}
