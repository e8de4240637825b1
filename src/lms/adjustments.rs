//! Reads the teacher's sheet of adjustments.
//!
//! The sheet decides grades, so nothing in it is passed over: a column, a value or a student that cannot be understood
//! is an error. What the adjustments do to a score is in `scoring::adjustments`.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use super::grades::names;
use super::grades::sheet::{Row, Sheet, parse_number, quoted_list};
use super::students::{Students, is_same_text};
use crate::checkers::visible::quote;
use crate::error::{Error, Result};
use crate::files;
use crate::model::{Adjustment, AdjustmentSheet, AssignedProblem, Solution};
use crate::units;

/// A header that starts with this marks a column for the teacher's own notes.
const NOTES_MARK: char = '#';
const MOST_POINTS: f64 = 1e12;

/// Reads the sheet at `path`, for a class with these `solutions` and `problems`.
pub(crate) fn read(
    path: &Path,
    solutions: &[&Solution],
    problems: &[AssignedProblem],
) -> Result<AdjustmentSheet> {
    let Some((sheet, header_row)) = Sheet::read(path, find_header)? else {
        let cause =
            format!("no row has the header `student`; start with {}", AdjustmentSheet::COLUMNS.join(","));
        return Err(Error::content(path, Some(1), cause));
    };
    let students = Students::new(solutions.iter().copied());
    let mut columns = Vec::new();
    let mut by_solution: BTreeMap<Arc<str>, Vec<Adjustment>> = BTreeMap::new();
    // For each name that matches no solution, the index of its first row.
    let mut strangers = BTreeMap::new();
    let mut other_names = BTreeMap::new();
    for (index, row) in sheet.rows.iter().enumerate().skip(header_row) {
        let at_row = |cause: String| sheet.error_at(index, cause);
        // A header may come again with other columns, as it does when rows are pasted together with theirs.
        if index == header_row || is_repeated_header(row) {
            columns = read_header(row).map_err(at_row)?;
            continue;
        }
        let Some((student, adjustment)) = read_row(row, &columns, problems).map_err(at_row)? else {
            continue;
        };
        let name = students.find(student).map_err(at_row)?.unwrap_or_else(|| {
            strangers.entry(student).or_insert(index);
            student.into()
        });
        if *name != *student {
            other_names.insert(student.into(), Arc::clone(&name));
        }
        combine(by_solution.entry(name).or_default(), adjustment).map_err(at_row)?;
    }
    for (student, row) in strangers {
        if by_solution[student].iter().all(|adjustment| adjustment.score.is_none()) {
            let cause =
                format!("{}. A student who handed nothing in needs a `score`", students.none_is(student));
            return Err(sheet.error_at(row, cause));
        }
    }
    for adjustments in by_solution.values_mut() {
        adjustments
            .retain(|one| *one != Adjustment { problem: one.problem.clone(), ..Adjustment::default() });
        // The problems' adjustments take effect before that of the whole assignment, and are shown in that order.
        adjustments.sort_by_key(|adjustment| (adjustment.problem.is_none(), adjustment.problem.clone()));
    }
    Ok(AdjustmentSheet {
        path: files::resolve(path),
        columns,
        separator: sheet.delimiter.into(),
        by_solution,
        other_names,
    })
}

/// Finds the first row with the header `student` that is not a title. An empty sheet needs no header.
fn find_header(sheet: &Sheet) -> Option<usize> {
    let filled = |row: &Row| row.cells().filter(|cell| !cell.is_empty()).count();
    let has_student = |row: &Row| row.cells().any(|cell| column_called(cell) == Some("student"));
    let rows = || sheet.rows.iter();
    let header = rows().position(|row| has_student(row) && filled(row) > 1).or(rows().position(has_student));
    header.or(rows().all(|row| filled(row) == 0).then_some(0))
}

fn is_repeated_header(row: &Row) -> bool {
    let columns: Vec<&str> = row.cells().filter_map(column_called).collect();
    columns.contains(&"student") && columns.len() > 1
}

/// Returns the column that a header means, in any letter case, with any separator, and in the plural too.
fn column_called(header: &str) -> Option<&'static str> {
    let typed = names::normalise(header);
    let is_meant = |column: &&str| names::normalise(column) == typed.strip_suffix('s').unwrap_or(&typed);
    AdjustmentSheet::COLUMNS.into_iter().find(is_meant).filter(|_| !header.starts_with(NOTES_MARK))
}

/// Returns the header's cells, with the names of columns in their usual spelling.
fn read_header(row: &Row) -> Result<Vec<String>, String> {
    let mut columns: Vec<String> = Vec::new();
    for cell in row.cells() {
        match column_called(cell) {
            Some(column) if columns.iter().any(|earlier| earlier == column) => {
                return Err(format!("there are two columns `{column}`"));
            }
            Some(column) => columns.push(column.into()),
            None if cell.is_empty() || cell.starts_with(NOTES_MARK) => columns.push(cell.into()),
            None => {
                return Err(format!(
                    "the column {} is none of {}; if it holds your own notes, start its header with {NOTES_MARK}",
                    quote(cell),
                    quoted_list(AdjustmentSheet::COLUMNS.into_iter())
                ));
            }
        }
    }
    Ok(columns)
}

/// Returns a row's student and what it says about them, or `None` if it is empty.
fn read_row<'a>(
    row: &'a Row,
    columns: &[String],
    problems: &[AssignedProblem],
) -> Result<Option<(&'a str, Adjustment)>, String> {
    let mut student = None;
    let mut adjustment = Adjustment::default();
    let mut is_empty = true;
    for (index, cell) in row.cells().enumerate() {
        let column = columns.get(index).map_or("", String::as_str);
        if matches!(cell, "" | AdjustmentSheet::PLACEHOLDER) || column.starts_with(NOTES_MARK) {
            continue;
        }
        is_empty = false;
        if cell.contains(char::REPLACEMENT_CHARACTER) {
            return Err("this row is not in UTF-8; save the sheet as \"CSV UTF-8\"".into());
        }
        let in_column = |cause: String| format!("in the column `{column}`, {cause}");
        match column {
            // A spreadsheet takes a text with an apostrophe in front for no formula.
            "student" => student = Some(cell.strip_prefix('\'').unwrap_or(cell)),
            "problem" => adjustment.problem = Some(find_problem(cell, problems)?),
            "entry" => adjustment.entry = Some(cell.into()),
            "time-limit" => {
                let limit = units::parse_time(&cell.replace(',', ".")).map_err(in_column)?;
                adjustment.time_limit_ms = Some(units::millis(limit));
            }
            "score" => adjustment.score = Some(parse_score(cell).map_err(in_column)?),
            "penalty" => adjustment.penalty = Some(parse_penalty(cell).map_err(in_column)?),
            "add" => adjustment.add = Some(parse_points(cell).map_err(in_column)?),
            "comment" => adjustment.comment = Some(cell.into()),
            _ => {
                return Err(format!(
                    "{} is in a column without a header; a cell that contains the separator needs quotes",
                    quote(cell)
                ));
            }
        }
    }
    if adjustment.entry.is_some() && adjustment.problem.is_none() && !problems.is_empty() {
        return Err(format!("an `entry` needs its `problem`, which is one of {}", problem_names(problems)));
    }
    match student {
        None if is_empty => Ok(None),
        None => Err("this row names no student".into()),
        Some(student) => Ok(Some((student, adjustment))),
    }
}

/// Finds a problem by the name of its folder, or else by its entry point.
fn find_problem(text: &str, problems: &[AssignedProblem]) -> Result<Arc<str>, String> {
    if problems.is_empty() {
        return Err(format!("the assignment has one problem, so leave out {}", quote(text)));
    }
    let exact = problems.iter().filter(|problem| *problem.name == *text);
    let by_name = problems.iter().filter(|problem| is_same_text(text, &problem.name));
    let by_entry = problems.iter().filter(|problem| is_same_text(text, &problem.entry));
    let attempts: [Vec<&AssignedProblem>; 3] = [exact.collect(), by_name.collect(), by_entry.collect()];
    match attempts.iter().find(|found| !found.is_empty()).map(Vec::as_slice) {
        Some([problem]) => Ok(Arc::clone(&problem.name)),
        _ => Err(format!("{} is not one of the problems {}", quote(text), problem_names(problems))),
    }
}

fn problem_names(problems: &[AssignedProblem]) -> String {
    quoted_list(problems.iter().map(|problem| &*problem.name))
}

fn parse_points(cell: &str) -> Result<f64, String> {
    // Some spreadsheets write a typographic minus sign.
    let points = parse_number(&cell.replace('−', "-"))?;
    if points.abs() > MOST_POINTS { Err(format!("{} is too large", quote(cell))) } else { Ok(points) }
}

fn parse_score(cell: &str) -> Result<f64, String> {
    let score = parse_points(cell)?;
    if score < 0.0 {
        return Err(format!("{} is negative; to take points off, put it under `add`", quote(cell)));
    }
    Ok(score)
}

fn parse_penalty(cell: &str) -> Result<f64, String> {
    let percent = parse_number(cell.trim_end_matches('%').trim_end())?;
    if !(0.0..=100.0).contains(&percent) {
        return Err(format!("{} is not a percentage from 0 to 100", quote(cell)));
    }
    // A spreadsheet may save 10% as 0.1.
    if percent > 0.0 && percent < 1.0 && !cell.ends_with('%') {
        return Err(format!("{} may be a fraction or a percentage; write it with a % sign", quote(cell)));
    }
    Ok(percent)
}

/// Adds a row's adjustment to those that its student already has. Two rows may not give different values in one column.
fn combine(adjustments: &mut Vec<Adjustment>, row: Adjustment) -> Result<(), String> {
    fn set<T: PartialEq>(column: &str, earlier: &mut Option<T>, value: Option<T>) -> Result<(), String> {
        if earlier.is_some() && value.is_some() {
            return Err(format!("an earlier row gives this student's `{column}` too; keep one of the two"));
        }
        *earlier = value.or(earlier.take());
        Ok(())
    }
    let Some(earlier) = adjustments.iter_mut().find(|earlier| earlier.problem == row.problem) else {
        adjustments.push(row);
        return Ok(());
    };
    let Adjustment { problem: _, entry, time_limit_ms, score, penalty, add, comment } = row;
    earlier.comment =
        earlier.comment.take().into_iter().chain(comment).reduce(|first, next| first + "\n" + &next);
    set("entry", &mut earlier.entry, entry)?;
    set("time-limit", &mut earlier.time_limit_ms, time_limit_ms)?;
    set("score", &mut earlier.score, score)?;
    set("penalty", &mut earlier.penalty, penalty)?;
    set("add", &mut earlier.add, add)
}
