//! A CSV file that is written back byte for byte, but for the cells that are filled in.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::{Path, PathBuf};

use unicode_normalization::UnicodeNormalization;

use crate::checkers::encoding::{self, Encoding};
use crate::error::{Error, Result};
use crate::files;
use crate::units::Bytes;

const LARGEST_SHEET: Bytes = Bytes::mib(32);
/// A cell takes far more memory than its delimiter does.
const MOST_CELLS: usize = 2_000_000;
const BYTE_ORDER_MARK: &[u8] = b"\xEF\xBB\xBF";
const DELIMITERS: [u8; 3] = *b",;\t";

pub(super) struct Sheet {
    path: PathBuf,
    /// Without the byte order mark.
    text: Vec<u8>,
    has_mark: bool,
    pub(super) delimiter: u8,
    pub(super) rows: Vec<Row>,
}

pub(super) struct Row {
    /// The offset of its first cell.
    start: usize,
    /// Without blanks at their ends.
    pub(super) cells: Vec<String>,
}

impl Row {
    pub(super) fn cell(&self, column: usize) -> &str {
        self.cells.get(column).map_or("", String::as_str)
    }

    /// The first column that is headed by one of `names`, in any letter case.
    pub(super) fn column_called(&self, names: &[&str]) -> Option<usize> {
        self.columns_called(names).next()
    }

    pub(super) fn columns_called(&self, names: &[&str]) -> impl Iterator<Item = usize> {
        let is_called_so = move |cell: &str| names.iter().any(|name| letters(cell) == letters(name));
        (0..self.cells.len()).filter(move |column| is_called_so(&self.cells[*column]))
    }
}

/// Its letters and digits, in lower case. Downloads and spreadsheets change the rest.
pub(super) fn letters(text: &str) -> String {
    text.nfc().filter(|character| character.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

/// Finds the index of a sheet's header.
pub(super) type HeaderFinder = fn(&Sheet) -> Option<usize>;

impl Sheet {
    /// With the first delimiter under which it has a header, and the index of that. `None` if there is none.
    pub(super) fn open(path: &Path, find_header: HeaderFinder) -> Result<Option<(Self, usize)>> {
        let saved = files::read_up_to(path, LARGEST_SHEET)?;
        let cause = if saved.starts_with(b"PK\x03\x04") || saved.starts_with(b"\xD0\xCF\x11\xE0") {
            "this is a spreadsheet's own file or a zip; save the sheet as CSV".into()
        } else if encoding::has_nuls_like_utf16(&saved) {
            format!("the file {}", encoding::UNMARKED_UTF16)
        } else if has_too_many_cells(&saved) {
            format!("too large: over the limit of {MOST_CELLS} cells")
        } else {
            return Ok(Self::parse(path, &saved, find_header));
        };
        Err(Error::content(path, None, cause))
    }

    fn parse(path: &Path, saved: &[u8], find_header: HeaderFinder) -> Option<(Self, usize)> {
        let text = encoding::decode(saved).into_owned();
        let has_mark = Encoding::detect(saved).mark_length() > 0;
        let mut sheet = Self { path: path.into(), text, has_mark, delimiter: b',', rows: Vec::new() };
        for delimiter in DELIMITERS {
            sheet.delimiter = delimiter;
            sheet.rows = rows(&sheet.text, delimiter);
            if let Some(header) = find_header(&sheet) {
                return Some((sheet, header));
            }
        }
        None
    }

    pub(super) fn fault(&self, row: usize, cause: impl ToString) -> Error {
        Error::content(&self.path, Some(files::line_at(&self.text, self.rows[row].start)), cause)
    }

    pub(super) fn is_utf8(&self) -> bool {
        str::from_utf8(&self.text).is_ok()
    }

    /// The whole file, with `values` in one column. They are numbers, by the index of their row.
    pub(super) fn with_column(&self, column: usize, values: &BTreeMap<usize, String>) -> Vec<u8> {
        let mut bytes = if self.has_mark { BYTE_ORDER_MARK.to_vec() } else { Vec::new() };
        let mut copied = 0;
        for (row, value) in values {
            let (span, lacking) = self.cell_span(&self.rows[*row], column);
            bytes.extend(&self.text[copied..span.start]);
            bytes.extend(std::iter::repeat_n(self.delimiter, lacking));
            let is_quoted =
                value.as_bytes().contains(&self.delimiter) || self.text[span.clone()].starts_with(b"\"");
            bytes.extend(if is_quoted { format!("\"{value}\"") } else { value.clone() }.bytes());
            copied = span.end;
        }
        bytes.extend(&self.text[copied..]);
        bytes
    }

    /// Where a cell is. For a row that ends before it, that is the row's end, and the number of delimiters it lacks.
    fn cell_span(&self, row: &Row, column: usize) -> (Range<usize>, usize) {
        let mut start = row.start;
        for passed in 0..column {
            let end = self.end_of_cell(start);
            if self.text.get(end) != Some(&self.delimiter) {
                return (end..end, column - passed);
            }
            start = end + 1;
        }
        (start..self.end_of_cell(start), 0)
    }

    /// The reader of the `csv` crate tells where a row starts, but not where a cell does.
    fn end_of_cell(&self, start: usize) -> usize {
        let mut position = start;
        while self.text.get(position) == Some(&b'"') {
            let closing = memchr::memchr(b'"', &self.text[position + 1..]);
            position = closing.map_or(self.text.len(), |offset| position + offset + 2);
        }
        let end = memchr::memchr3(self.delimiter, b'\r', b'\n', &self.text[position..]);
        end.map_or(self.text.len(), |offset| position + offset)
    }
}

/// Under any delimiter. One inside quotes counts too.
fn has_too_many_cells(saved: &[u8]) -> bool {
    let ends_a_cell = |byte: &&u8| DELIMITERS.contains(byte) || matches!(byte, b'\r' | b'\n');
    saved.iter().filter(ends_a_cell).count() > MOST_CELLS
}

fn rows(text: &[u8], delimiter: u8) -> Vec<Row> {
    let reader =
        csv::ReaderBuilder::new().has_headers(false).flexible(true).delimiter(delimiter).from_reader(text);
    let mut rows = Vec::new();
    for record in reader.into_byte_records().flatten() {
        let after_last = record.position().map_or(0, |position| position.byte() as usize);
        let line_ends = text[after_last..].iter().take_while(|byte| matches!(byte, b'\r' | b'\n')).count();
        let cells = record.iter().map(|cell| String::from_utf8_lossy(cell).trim().to_string()).collect();
        rows.push(Row { start: after_last + line_ends, cells });
    }
    rows
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    fn sheet(text: &[u8]) -> Sheet {
        Sheet::parse(Path::new("s.csv"), text, |_| Some(0)).unwrap().0
    }

    fn filled(text: &[u8], row: usize, column: usize, value: &str) -> Vec<u8> {
        sheet(text).with_column(column, &[(row, value.to_string())].into())
    }

    #[test]
    fn only_the_cell_changes() {
        let text = b"\xEF\xBB\xBFa,b\r\n\r\n\"x \"\",\n\xe9\",old, z \r\nshort";
        assert_eq!(filled(text, 1, 1, "7"), b"\xEF\xBB\xBFa,b\r\n\r\n\"x \"\",\n\xe9\",7, z \r\nshort");
        assert!(filled(text, 2, 2, "7,5").ends_with(b"\r\nshort,,\"7,5\""));
    }

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

        #[test]
        fn a_csv_reader_finds_the_value_and_no_other_change(text in "x[a,\"\r\n ]{0,30}", row in 0usize..5, column in 0usize..4) {
            // An open quote at the end would swallow whatever is added.
            let text = text + "\"\n\"\nz";
            let mut expected: Vec<Vec<String>> = sheet(text.as_bytes()).rows.into_iter().map(|row| row.cells).collect();
            prop_assume!(row + 1 < expected.len());
            let width = expected[row].len().max(column + 1);
            expected[row].resize(width, String::new());
            expected[row][column] = "7".into();
            let found = sheet(&filled(text.as_bytes(), row, column, "7")).rows;
            prop_assert_eq!(found.into_iter().map(|row| row.cells).collect::<Vec<_>>(), expected);
        }
    }
}
