//! Reads a CSV file so that it can be written back with a few cells replaced and every other byte unchanged.
//!
//! Course systems are particular about the sheets that they import, and a teacher may have edited this one. Writing it
//! out again would change its quoting, line endings and encoding. So a [`Sheet`] keeps the original text and the byte
//! offset of each cell, and splices new values in. It uses `csv_core`, the parser inside the `csv` crate, because
//! `csv`'s own reader gives offsets only for whole rows.
//!
//! This file also parses numbers and ids as spreadsheet programs leave them.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::{Path, PathBuf};

use csv_core::ReadFieldResult;

use super::names;
use crate::checkers::encoding::{self, Encoding};
use crate::error::{Error, Result};
use crate::files;
use crate::units::Bytes;

const MAX_SHEET_SIZE: Bytes = Bytes::mib(32);
/// Cells are limited as well as bytes, because an empty cell takes one byte in the file and dozens in memory.
const MAX_CELLS: usize = 2_000_000;
const UTF8_BOM: &[u8] = b"\xEF\xBB\xBF";
/// The delimiters to try, in order.
const DELIMITERS: [u8; 3] = *b",;\t";

/// A parsed CSV file together with its original text.
pub(crate) struct Sheet {
    pub(crate) path: PathBuf,
    /// The file's bytes without a byte order mark. UTF-16 has been converted to UTF-8, and anything else is unchanged.
    text: Vec<u8>,
    has_bom: bool,
    pub(crate) delimiter: u8,
    /// All rows, including the header. Blank lines are not rows.
    pub(crate) rows: Vec<Row>,
}

/// One record of a [`Sheet`]. It has at least one cell, and rows may differ in length.
pub(crate) struct Row {
    /// The offset in the sheet's text at which the first cell starts.
    start: usize,
    cells: Vec<Cell>,
}

/// One field of a [`Row`].
struct Cell {
    /// The unquoted value, without leading and trailing whitespace.
    value: Box<str>,
    /// The offset in the sheet's text of the delimiter or line ending that follows the cell, or else the text's length.
    end: usize,
}

/// The indices of a cell's row and column.
#[derive(Clone, Copy)]
pub(crate) struct CellAddress {
    pub(crate) row: usize,
    pub(crate) column: usize,
}

impl Sheet {
    /// Reads a file, trying each delimiter until `find_header` finds the header row.
    ///
    /// Returns the sheet and the index of that row, or `None` if there is no header with any delimiter.
    pub(crate) fn read(
        path: &Path,
        find_header: impl Fn(&Self) -> Option<usize>,
    ) -> Result<Option<(Self, usize)>> {
        let bytes = files::read_up_to(path, MAX_SHEET_SIZE)?;
        // These are the signatures of a zip, which includes .xlsx and .ods, and of an old .xls.
        let cause = if bytes.starts_with(b"PK\x03\x04") || bytes.starts_with(b"\xD0\xCF\x11\xE0") {
            "this is a spreadsheet workbook or a zip; save the sheet as CSV".into()
        } else if encoding::has_nuls_like_utf16(&bytes) {
            format!("the file {}", encoding::UNMARKED_UTF16)
        } else if has_too_many_cells(&bytes) {
            format!("too large: over the limit of {MAX_CELLS} cells")
        } else {
            return Ok(Self::parse(path, &bytes, find_header));
        };
        Err(Error::content(path, None, cause))
    }

    fn parse(
        path: &Path,
        bytes: &[u8],
        find_header: impl Fn(&Self) -> Option<usize>,
    ) -> Option<(Self, usize)> {
        let text = encoding::decode(bytes).into_owned();
        let has_bom = Encoding::detect(bytes).mark_length() > 0;
        let mut sheet = Self { path: path.into(), text, has_bom, delimiter: b',', rows: Vec::new() };
        for delimiter in DELIMITERS {
            sheet.delimiter = delimiter;
            sheet.rows = parse_rows(&sheet.text, delimiter);
            if let Some(header_row) = find_header(&sheet) {
                return Some((sheet, header_row));
            }
        }
        None
    }

    /// Returns an error that names the file and the line on which `row` starts.
    pub(crate) fn error_at(&self, row: usize, cause: impl ToString) -> Error {
        Error::content(&self.path, Some(self.line_of(row)), cause)
    }

    /// Returns the number of the line on which `row` starts.
    pub(crate) fn line_of(&self, row: usize) -> u64 {
        files::line_at(&self.text, self.rows[row].start)
    }

    pub(crate) fn is_utf8(&self) -> bool {
        str::from_utf8(&self.text).is_ok()
    }

    /// Returns the file's bytes with some cells of one column replaced. `values` maps a row's index to its new value,
    /// which must not contain a quote or a line break.
    ///
    /// A value is quoted if the old one was, or if it contains the delimiter. A row that is too short is extended.
    pub(crate) fn with_column(&self, column: usize, values: &BTreeMap<usize, String>) -> Vec<u8> {
        let mut bytes = if self.has_bom { UTF8_BOM.to_vec() } else { Vec::new() };
        let mut copied = 0;
        for (row, value) in values {
            let row = &self.rows[*row];
            let span = row.span(column);
            let missing_cells = (column + 1).saturating_sub(row.cells.len());
            bytes.extend(&self.text[copied..span.start]);
            bytes.extend(std::iter::repeat_n(self.delimiter, missing_cells));
            let needs_quotes =
                value.as_bytes().contains(&self.delimiter) || self.text[span.clone()].starts_with(b"\"");
            bytes.extend(if needs_quotes { format!("\"{value}\"") } else { value.clone() }.bytes());
            copied = span.end;
        }
        bytes.extend(&self.text[copied..]);
        bytes
    }
}

impl Row {
    /// Returns the value in a column, or an empty string if the row ends before it.
    pub(crate) fn cell(&self, column: usize) -> &str {
        self.cells.get(column).map_or("", |cell| &cell.value)
    }

    pub(crate) fn cells(&self) -> impl Iterator<Item = &str> {
        self.cells.iter().map(|cell| &*cell.value)
    }

    /// Returns the columns of this header row that have one of `headers`, ignoring letter case and punctuation.
    pub(crate) fn find_columns(&self, headers: &[&str]) -> impl Iterator<Item = usize> {
        let is_wanted =
            move |cell: &str| headers.iter().any(|header| names::normalise(cell) == names::normalise(header));
        (0..self.cells.len()).filter(move |column| is_wanted(self.cell(*column)))
    }

    /// Returns the first of [`Self::find_columns`].
    pub(crate) fn find_column(&self, headers: &[&str]) -> Option<usize> {
        self.find_columns(headers).next()
    }

    /// Returns where a cell is in the sheet's text, including its quotes. For a column past the end of the row, that
    /// is the empty range at the row's end.
    fn span(&self, column: usize) -> Range<usize> {
        let Some(cell) = self.cells.get(column) else {
            let end = self.cells.last().map_or(self.start, |last| last.end);
            return end..end;
        };
        let start = column.checked_sub(1).map_or(self.start, |previous| self.cells[previous].end + 1);
        start..cell.end
    }
}

/// Checks an upper bound on the number of cells, which holds for any delimiter, without parsing.
fn has_too_many_cells(bytes: &[u8]) -> bool {
    let may_end_cell = |byte: &&u8| DELIMITERS.contains(byte) || matches!(byte, b'\r' | b'\n');
    bytes.iter().filter(may_end_cell).count() > MAX_CELLS
}

fn parse_rows(text: &[u8], delimiter: u8) -> Vec<Row> {
    let mut reader = csv_core::ReaderBuilder::new().delimiter(delimiter).build();
    // No value is longer than the text, so this buffer never fills up.
    let mut value = vec![0; text.len() + 1];
    let mut value_length = 0;
    let mut position = 0;
    let mut previous_row_end = 0;
    let mut cells = Vec::new();
    let mut rows = Vec::new();
    loop {
        let (result, read, written) = reader.read_field(&text[position..], &mut value[value_length..]);
        position += read;
        value_length += written;
        let ends_row = match result {
            ReadFieldResult::Field { record_end } => record_end,
            // The next call passes empty input, which makes the reader finish the last cell.
            ReadFieldResult::InputEmpty => continue,
            ReadFieldResult::End | ReadFieldResult::OutputFull => return rows,
        };
        // The reader has consumed the one byte that ended the cell, unless the end of the text did that.
        let end = if read == 0 { position } else { position - 1 };
        cells.push(Cell { value: String::from_utf8_lossy(&value[..value_length]).trim().into(), end });
        value_length = 0;
        if ends_row {
            let line_endings =
                text[previous_row_end..].iter().take_while(|byte| matches!(byte, b'\r' | b'\n'));
            rows.push(Row {
                start: previous_row_end + line_endings.count(),
                cells: std::mem::take(&mut cells),
            });
            previous_row_end = end;
        }
    }
}

/// Formats headers for an error message, such as `` `Quiz`, `Lab` ``.
pub(crate) fn quoted_list<'a>(headers: impl Iterator<Item = &'a str>) -> String {
    headers.map(|header| format!("`{header}`")).collect::<Vec<_>>().join(", ")
}

/// Returns the decimal separator of a number. As in Canvas, that is the last `.` or `,`, unless the same character
/// occurs twice and so separates thousands.
pub(crate) fn decimal_separator(cell: &str) -> Option<char> {
    cell.chars().rfind(|character| ".,".contains(*character)).filter(|last| cell.matches(*last).count() == 1)
}

/// Parses a number in the notation of any locale. One that has two meanings, such as `1,500`, is an error.
pub(crate) fn parse_number(cell: &str) -> Result<f64, String> {
    let (whole, fraction) =
        decimal_separator(cell).and_then(|separator| cell.split_once(separator)).unwrap_or((cell, ""));
    let groups: Vec<&str> =
        whole.split(|character: char| ".,'’".contains(character) || character.is_whitespace()).collect();
    let is_grouped_in_thousands = groups.iter().skip(1).all(|group| group.len() == 3);
    let number = match format!("{}.{fraction}", groups.concat()).parse::<f64>() {
        Ok(number) if number.is_finite() && is_grouped_in_thousands => number,
        _ => return Err(format!("`{cell}` is not a number")),
    };
    if fraction.len() == 3 && (1..=3).contains(&whole.len()) && !whole.starts_with('0') {
        return Err(format!(
            "`{cell}` is ambiguous, since its separator could mark thousands or decimals; \
             write it without the separator, or with two decimals"
        ));
    }
    Ok(number)
}

/// Returns an id without the formatting that a spreadsheet program adds to numbers, as in `12,340.00` or `="12340"`.
/// An id in scientific notation has lost digits, and is an error.
pub(crate) fn parse_id(cell: &str) -> Result<String, String> {
    if cell.to_uppercase().contains("E+") {
        return Err(format!("a spreadsheet has rounded the id `{cell}`; download the sheet again"));
    }
    let bare = cell.trim_start_matches(['\'', '=']).trim_matches('"');
    let whole = [".0", ",0", ".00", ",00"].iter().find_map(|zeros| bare.strip_suffix(zeros)).unwrap_or(bare);
    Ok(whole.chars().filter(|character| character.is_alphanumeric()).collect())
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

    fn read_with_csv_crate(text: &[u8]) -> Vec<Vec<String>> {
        let reader = csv::ReaderBuilder::new().has_headers(false).flexible(true).from_reader(text);
        reader.into_records().map(|record| record.unwrap().iter().map(String::from).collect()).collect()
    }

    #[test]
    fn only_the_cell_changes() {
        let text = b"\xEF\xBB\xBFa,b\r\n\r\n\"x \"\",\n\xe9\",old, z \r\nshort";
        assert_eq!(filled(text, 1, 1, "7"), b"\xEF\xBB\xBFa,b\r\n\r\n\"x \"\",\n\xe9\",7, z \r\nshort");
        assert!(filled(text, 2, 2, "7,5").ends_with(b"\r\nshort,,\"7,5\""));
    }

    #[test]
    fn the_last_cell_is_filled_however_the_file_ends() {
        for ending in ["", "\n", "\r", "\r\n", "\r\n\r\n"] {
            for (old, new) in [("a", "a,7"), ("a,", "a,7"), ("a,old", "a,7"), ("a,\"old\"", "a,\"7\"")] {
                let text = format!("h\r\n{old}{ending}");
                assert_eq!(filled(text.as_bytes(), 1, 1, "7"), format!("h\r\n{new}{ending}").as_bytes());
            }
        }
    }

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

        #[test]
        fn a_csv_reader_finds_the_value_and_no_other_change(text in "x[a,\"\r\n ]{0,30}", row in 0usize..5, column in 0usize..4) {
            // An unclosed quote at the end would swallow whatever is added.
            let text = text + "\"\n\"\nz";
            let mut expected = read_with_csv_crate(text.as_bytes());
            prop_assume!(row + 1 < expected.len());
            let width = expected[row].len().max(column + 1);
            expected[row].resize(width, String::new());
            expected[row][column] = "7".into();
            prop_assert_eq!(read_with_csv_crate(&filled(text.as_bytes(), row, column, "7")), expected);
        }

        #[test]
        fn the_values_are_those_that_a_csv_reader_finds(text in "[a,\"\r\n ]{0,30}") {
            let expected = read_with_csv_crate(text.as_bytes());
            let rows = sheet(text.as_bytes()).rows;
            prop_assert_eq!(rows.len(), expected.len());
            for (row, values) in rows.iter().zip(expected) {
                prop_assert!(row.cells().eq(values.iter().map(|value| value.trim())));
            }
        }
    }

    #[test]
    fn numbers_are_read_as_spreadsheets_write_them() {
        for (cell, number) in [("10", 10.0), ("10,50", 10.5), ("1,000.00", 1000.0), ("1.000,00", 1000.0)] {
            assert_eq!(parse_number(cell), Ok(number));
        }
        for (cell, number) in
            [("1,500,000", 1.5e6), ("1 500", 1500.0), ("0.125", 0.125), ("1500.000", 1500.0)]
        {
            assert_eq!(parse_number(cell), Ok(number));
        }
        for cell in ["1,000", "1,500", "12.250"] {
            assert!(parse_number(cell).unwrap_err().contains("thousands"), "{cell}");
        }
        assert!(parse_number("10,5,3").is_err() && parse_number("1 2").is_err());
        assert!(parse_number("(read only)").is_err() && parse_number("inf").is_err());
    }

    #[test]
    fn an_id_survives_a_spreadsheet_unless_it_was_rounded() {
        for cell in ["12340", "12340.0", "12,340", "12 340,00", "=\"12340\""] {
            assert_eq!(parse_id(cell).as_deref(), Ok("12340"), "{cell}");
        }
        assert!(parse_id("1.2E+11").is_err());
    }
}
