//! Parses a table of integers, in any of the forms in which people, editors and spreadsheets save one.

use std::num::{IntErrorKind, ParseIntError};

use crate::checkers::{encoding, visible};
use crate::problems::InputError;

/// The number of rows and columns that a table must have.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Shape {
    pub(super) rows: usize,
    pub(super) columns: usize,
}

/// One integer, and the line of the file that it is on.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Cell {
    pub(super) value: i64,
    pub(super) line: u64,
}

/// The integers of an input in reading order. There are exactly as many as its [`Shape`] requires.
#[derive(Debug)]
pub(crate) struct Table {
    pub(super) cells: Vec<Cell>,
}

impl Table {
    /// Parses `input` and checks that it has `shape`.
    pub(super) fn read(input: &[u8], shape: Shape) -> Result<Self, InputError> {
        let mut cells = Vec::with_capacity(shape.rows * shape.columns);
        let mut title = None;
        if !read_canonical(input, &mut cells) {
            cells.clear();
            title = read_lenient(input, &mut cells)?;
        }
        if let Err(mut error) = check_shape(&cells, shape) {
            if let Some(line) = title {
                error.cause += &format!("; line {line} is not numbers, so it was taken as a title");
            }
            return Err(error);
        }
        Ok(Self { cells })
    }
}

/// The fast path, for an input of short unsigned numbers, spaces and LF. Returns false if it finds anything
/// else.
fn read_canonical(input: &[u8], cells: &mut Vec<Cell>) -> bool {
    let mut line = 1;
    let mut number: Option<i64> = None;
    for byte in input {
        match byte {
            b'0'..=b'9' if number < Some(1 << 32) => {
                number = Some(number.unwrap_or(0) * 10 + i64::from(byte - b'0'));
            }
            b' ' | b'\n' => {
                if let Some(value) = number.take() {
                    cells.push(Cell { value, line });
                }
                if *byte == b'\n' {
                    line += 1;
                }
            }
            _ => return false,
        }
    }
    if let Some(value) = number {
        cells.push(Cell { value, line });
    }
    true
}

/// Decodes the input to text with LF line endings.
pub(super) fn decode_text(input: &[u8]) -> String {
    String::from_utf8_lossy(&encoding::decode(input)).replace("\r\n", "\n").replace('\r', "\n")
}

/// The general path, which accepts other encodings and separators, comments and a title. Returns the number
/// of the last line that it skipped as a title.
fn read_lenient(input: &[u8], cells: &mut Vec<Cell>) -> Result<Option<u64>, InputError> {
    if encoding::has_nuls_like_utf16(input) {
        return Err(InputError::at(1, format!("the input {}", encoding::UNMARKED_UTF16)));
    }
    let mut title = None;
    for (line, text) in (1..).zip(decode_text(input).lines()) {
        check_is_text(text, line)?;
        if text.trim_start().starts_with('#') {
            continue;
        }
        let words: Vec<&str> = text.split(is_separator).filter(|word| !word.is_empty()).collect();
        if cells.is_empty() && is_title(&words) {
            title = Some(line);
        } else {
            read_row(&words, line, cells)?;
        }
    }
    Ok(title)
}

/// Rejects a line that holds a control character, because the file is then probably binary.
fn check_is_text(text: &str, line: u64) -> Result<(), InputError> {
    let is_binary = |character: &char| character.is_ascii_control() && !character.is_whitespace();
    let Some(control) = text.chars().find(is_binary) else { return Ok(()) };
    Err(InputError::at(line, format!("binary data, not text: found the byte 0x{:02x}", u32::from(control))))
}

fn read_row(words: &[&str], line: u64, cells: &mut Vec<Cell>) -> Result<(), InputError> {
    let row_start = cells.len();
    for (column, word) in (1..).zip(words) {
        match integer(word) {
            Ok(value) => cells.push(Cell { value, line }),
            Err(cause) => {
                let row = rows_of(&cells[..row_start]).count() + 1;
                let word = visible::quote(word);
                return Err(InputError::at(line, format!("row {row}, column {column}: {word} {cause}")));
            }
        }
    }
    Ok(())
}

/// Groups the cells by the line that they are on.
fn rows_of(cells: &[Cell]) -> impl Iterator<Item = &[Cell]> {
    cells.chunk_by(|left, right| left.line == right.line)
}

fn is_separator(character: char) -> bool {
    character.is_whitespace() || ",;|()[]{}\"，；、（）［］\u{feff}".contains(character)
}

/// Returns whether a line is a title. A row with a typo is still mostly numbers, and must be reported and not
/// skipped.
fn is_title(words: &[&str]) -> bool {
    let numbers = words.iter().filter(|word| integer(word).is_ok()).count();
    let has_letters =
        words.iter().any(|word| word.chars().filter(|character| character.is_alphabetic()).count() > 1);
    let is_only_words = numbers == 0 && words.iter().any(|word| word.contains(char::is_alphabetic));
    is_only_words || (has_letters && numbers <= words.len() - numbers + 2)
}

fn integer(word: &str) -> Result<i64, &'static str> {
    let ascii: String = word.chars().map(to_ascii).collect();
    ascii.parse().map_err(|error| describe_parse_error(&error))
}

/// Converts the full-width digits and the minus signs that input methods and word processors produce.
fn to_ascii(character: char) -> char {
    match character {
        '０'..='９' => char::from(b'0' + (u32::from(character) - u32::from('０')) as u8),
        '−' | '－' => '-',
        other => other,
    }
}

fn describe_parse_error(error: &ParseIntError) -> &'static str {
    match error.kind() {
        IntErrorKind::PosOverflow | IntErrorKind::NegOverflow => "is too large",
        _ => "is not an integer",
    }
}

/// Checks the number of cells. Rows of any equal length are accepted, as `scanf` would accept them, but
/// ragged rows mean that a number is missing or misplaced.
fn check_shape(cells: &[Cell], shape: Shape) -> Result<(), InputError> {
    let Some(first) = rows_of(cells).next() else {
        return Err(InputError { line: None, cause: "the input is empty: it holds no numbers".into() });
    };
    let Shape { rows, columns } = shape;
    let count = rows * columns;
    if cells.len() == count && rows_of(cells).all(|row| row.len() == first.len()) {
        return Ok(());
    }
    let mut error = first_shape_error(cells, shape);
    error.cause += &format!(": expected {count} numbers in {rows} rows of {columns}, found {}", cells.len());
    Err(error)
}

/// Describes the first position at which `cells` depart from `shape`. `cells` must not be empty.
fn first_shape_error(cells: &[Cell], shape: Shape) -> InputError {
    let mut rows_seen = 0;
    for row in rows_of(cells) {
        rows_seen += 1;
        let (column, cause) = if rows_seen > shape.rows {
            (1, "is one row too many")
        } else if row.len() > shape.columns {
            (shape.columns + 1, "is one column too many")
        } else if row.len() < shape.columns {
            (row.len() + 1, "is missing")
        } else {
            continue;
        };
        return InputError::at(row[0].line, format!("row {rows_seen}, column {column} {cause}"));
    }
    let next_line = cells[cells.len() - 1].line + 1;
    InputError::at(next_line, format!("row {}, column 1 is missing", rows_seen + 1))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(input: &str) -> Result<Vec<i64>, InputError> {
        let table = Table::read(input.as_bytes(), Shape { rows: 2, columns: 2 })?;
        Ok(table.cells.iter().map(|cell| cell.value).collect())
    }

    #[test]
    fn rows_of_any_equal_length_are_accepted() {
        for input in ["1 2\n3 4\n", "1 2 3 4", "1\r2\r\n3\n4", "Case 7\n# 5\n[１, 2]\n(3;+4)"] {
            assert_eq!(read(input), Ok(vec![1, 2, 3, 4]), "{input:?}");
        }
    }

    #[test]
    fn an_error_names_its_line_row_and_column() {
        for (input, line, cause) in [
            ("1 2\n\n3 x", 3, "row 2, column 2: `x` is not an integer"),
            (
                "1 2 3\n4",
                1,
                "row 1, column 3 is one column too many: expected 4 numbers in 2 rows of 2, found 4",
            ),
            ("1 2\n3", 2, "row 2, column 2 is missing"),
            ("\n1 2", 3, "row 2, column 1 is missing"),
            ("1 2\n3 4\n5", 3, "row 3, column 1 is one row too many"),
            ("1 2\n3 4\0", 2, "binary data, not text: found the byte 0x00"),
            ("1\0 \x002\0\n\0", 1, "the input has NUL bytes, as UTF-16 without a byte order mark"),
        ] {
            let error = read(input).unwrap_err();
            assert_eq!(error.line, Some(line), "{input:?}");
            assert!(error.cause.starts_with(cause), "{}", error.cause);
        }
    }

    #[test]
    fn a_row_with_a_typo_is_not_a_title() {
        assert!(is_title(&["Puzzle", "12"]));
        assert!(!is_title(&["1", "1", "0", "oo", "0", "0"]));
    }
}
