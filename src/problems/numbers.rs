//! Reads a table of integers as people, editors and spreadsheets save it.

use super::InputError;
use crate::checkers::{encoding, visible};

#[derive(Clone, Copy, Debug)]
pub(crate) struct Cell {
    pub(super) value: i64,
    pub(super) line: u64,
}

/// Exactly rows x columns integers.
#[derive(Debug)]
pub(crate) struct Table {
    pub(super) cells: Vec<Cell>,
}

impl Table {
    pub(super) fn read(input: &[u8], (rows, columns): (usize, usize)) -> Result<Self, InputError> {
        let mut cells = Vec::with_capacity(rows * columns);
        let mut title = None;
        if read_plain(input, &mut cells).is_none() {
            cells.clear();
            title = read_as_saved(input, &mut cells)?;
        }
        check_shape(&cells, rows, columns).map_err(|mut error| {
            if let Some(line) = title {
                error.cause += &format!("; line {line} is not numbers, so it was taken as a title");
            }
            error
        })?;
        Ok(Self { cells })
    }
}

/// The fast path: short numbers without signs, spaces and LF.
fn read_plain(input: &[u8], cells: &mut Vec<Cell>) -> Option<()> {
    let (mut line, mut number) = (1, None::<i64>);
    for byte in input {
        match byte {
            b'0'..=b'9' if number < Some(1 << 32) => {
                number = Some(number.unwrap_or(0) * 10 + i64::from(byte - b'0'))
            }
            b' ' | b'\n' => {
                cells.extend(number.take().map(|value| Cell { value, line }));
                line += u64::from(*byte == b'\n');
            }
            _ => return None,
        }
    }
    cells.extend(number.map(|value| Cell { value, line }));
    Some(())
}

/// Returns the last line that was skipped as a title.
fn read_as_saved(input: &[u8], cells: &mut Vec<Cell>) -> Result<Option<u64>, InputError> {
    let decoded = encoding::decode(input);
    let text = String::from_utf8_lossy(&decoded).replace("\r\n", "\n");
    let mut title = None;
    for (line, text) in (1..).zip(text.split(['\n', '\r'])) {
        if let Some(control) =
            text.chars().find(|character| character.is_ascii_control() && !character.is_whitespace())
        {
            let cause = format!("binary data, not text: found the byte 0x{:02x}", u32::from(control));
            return Err(InputError::at(line, cause));
        }
        if text.trim_start().starts_with('#') {
            continue;
        }
        let words: Vec<&str> = text.split(is_separator).filter(|word| !word.is_empty()).collect();
        if cells.is_empty() && is_title(&words) {
            title = Some(line);
            continue;
        }
        for (column, word) in (1..).zip(words) {
            let value = integer(word).map_err(|cause| {
                let row = 1 + cells
                    .chunk_by(|left, right| left.line == right.line)
                    .filter(|row| row[0].line < line)
                    .count();
                InputError::at(line, format!("row {row}, column {column}: {} {cause}", visible::quote(word)))
            })?;
            cells.push(Cell { value, line });
        }
    }
    Ok(title)
}

fn is_separator(character: char) -> bool {
    character.is_whitespace() || ",;|()[]{}\"，；、（）［］\u{feff}".contains(character)
}

/// A row with a slip in it is mostly numbers, and must be reported, not skipped.
fn is_title(words: &[&str]) -> bool {
    let numbers = words.iter().filter(|word| integer(word).is_ok()).count();
    let has_letters =
        words.iter().any(|word| word.chars().filter(|character| character.is_alphabetic()).count() > 1);
    let is_wordy = numbers == 0 && words.iter().any(|word| word.contains(char::is_alphabetic));
    is_wordy || (has_letters && numbers <= words.len() - numbers + 2)
}

fn integer(word: &str) -> Result<i64, &'static str> {
    let ascii = word.chars().map(|character| match character {
        '０'..='９' => char::from(b'0' + (u32::from(character) - u32::from('０')) as u8),
        '−' | '－' => '-',
        other => other,
    });
    ascii.collect::<String>().parse().map_err(|error: std::num::ParseIntError| match error.kind() {
        std::num::IntErrorKind::PosOverflow | std::num::IntErrorKind::NegOverflow => "is too large",
        _ => "is not an integer",
    })
}

/// Rows of any one length are taken, as `scanf` would; ragged rows mean that a number slipped.
fn check_shape(cells: &[Cell], rows: usize, columns: usize) -> Result<(), InputError> {
    let lines = || cells.chunk_by(|left, right| left.line == right.line);
    let Some(first) = lines().next() else {
        return Err(InputError { line: None, cause: "the input is empty: it holds no numbers".into() });
    };
    if cells.len() == rows * columns && lines().all(|line| line.len() == first.len()) {
        return Ok(());
    }
    let wanted =
        format!("expected {} numbers in {rows} rows of {columns}, found {}", rows * columns, cells.len());
    let odd = lines().enumerate().find(|(row, line)| line.len() != columns || *row >= rows);
    let (line, row, column, fault) = match odd {
        Some((row, line)) if row >= rows => (line[0].line, row, 0, "is one row too many"),
        Some((row, line)) if line.len() > columns => (line[0].line, row, columns, "is one column too many"),
        Some((row, line)) => (line[0].line, row, line.len(), "is missing"),
        None => (cells[cells.len() - 1].line + 1, lines().count(), 0, "is missing"),
    };
    Err(InputError::at(line, format!("row {}, column {} {fault}: {wanted}", row + 1, column + 1)))
}
