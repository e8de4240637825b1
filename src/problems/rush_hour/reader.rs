//! Parses Rush Hour boards, from the contest's matrix of ids or from 36-character strings.

use std::path::Path;
use std::str::FromStr;

use crate::checkers::visible;
use crate::error::Error;
use crate::problems::InputError;
use crate::problems::rush_hour::SHAPE;
use crate::problems::rush_hour::board::{self, Board, Vehicle};
use crate::problems::table::{self, Table};

/// The id of the red car.
const RED: u64 = 1;

impl FromStr for Board {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let mut boards = read_boards(text.as_bytes()).map_err(|error| error.in_file(Path::new("board")))?;
        match boards.pop() {
            Some(board) if boards.is_empty() => Ok(board),
            _ => Err(Error::setup("expected one board, found several")),
        }
    }
}

/// What is wrong with a board, and on which of the 36 squares.
struct BoardError {
    square: usize,
    cause: String,
}

impl BoardError {
    fn on_line(self, line: u64) -> InputError {
        let Self { square, cause } = self;
        InputError::at(line, format!("row {}, column {}: {cause}", square / 6 + 1, square % 6 + 1))
    }

    fn in_table(self, table: &Table) -> InputError {
        let line = table.cells[self.square].line;
        self.on_line(line)
    }
}

/// Parses one matrix, or any number of board strings with one on each line.
pub(crate) fn read_boards(input: &[u8]) -> Result<Vec<Board>, InputError> {
    let matrix_error = match Table::read(input, SHAPE) {
        Ok(table) => return Ok(vec![from_table(&table)?]),
        Err(error) => error,
    };
    let text = table::decode_text(input);
    let mut lines: Vec<(u64, &str)> = (1..).zip(text.lines().map(without_counts)).collect();
    lines.retain(|(_, text)| !text.is_empty() && !text.starts_with('#'));
    if !lines.iter().any(|(_, text)| is_like_a_board_string(text)) {
        return Err(matrix_error);
    }
    let boards = match &lines[..] {
        [(_, title), rest @ ..] if title.contains(' ') => rest,
        all => all,
    };
    boards.iter().map(|(line, text)| from_string(text, *line)).collect()
}

/// Removes the numbers around a board string. Michael Fogleman's database has the number of moves before each
/// board, and the size of its cluster after it.
fn without_counts(line: &str) -> &str {
    let is_count = |word: &str| word.bytes().all(|byte| byte.is_ascii_digit());
    let words: Vec<&str> = line.split_ascii_whitespace().collect();
    match words[..] {
        [moves, board] if is_count(moves) && is_like_a_board_string(board) => board,
        [moves, board, cluster] if is_count(moves) && is_like_a_board_string(board) && is_count(cluster) => {
            board
        }
        _ => line.trim(),
    }
}

fn is_like_a_board_string(text: &str) -> bool {
    text.len() > 24 && text.bytes().all(|byte| byte.is_ascii_alphabetic() || byte == b'.')
}

/// Builds a board from a 6 x 6 matrix of ids.
pub(super) fn from_table(table: &Table) -> Result<Board, InputError> {
    let mut ids = [0; 36];
    for (square, cell) in table.cells.iter().enumerate() {
        let Ok(id) = u64::try_from(cell.value) else {
            let cause = format!("the id {} is negative", cell.value);
            return Err(BoardError { square, cause }.in_table(table));
        };
        ids[square] = id;
    }
    let empty = Board { vehicles: Vec::new(), walls: 0, lettered: false };
    add_vehicles(empty, &ids).map_err(|error| error.in_table(table))
}

/// Parses a 36-character board string that is on `line` of its file.
fn from_string(text: &str, line: u64) -> Result<Board, InputError> {
    let length = text.chars().count();
    if length != 36 {
        let cause = format!("a board string has 36 characters, but this line has {length}");
        return Err(InputError::at(line, cause));
    }
    let mut board = Board { vehicles: Vec::new(), walls: 0, lettered: true };
    let mut ids = [0; 36];
    for (square, character) in text.chars().enumerate() {
        match character {
            'o' | '.' => {}
            'x' => board.walls |= 1 << board::cell(square as u8 / 6, square as u8 % 6),
            'A'..='Z' => ids[square] = u64::from(character) - u64::from('A') + RED,
            _ => {
                let found = visible::quote(&character.to_string());
                let cause = format!("{found} is none of A to Z, `o`, `.` and `x`");
                return Err(BoardError { square, cause }.on_line(line));
            }
        }
    }
    add_vehicles(board, &ids).map_err(|error| error.on_line(line))
}

/// Adds the vehicles that `ids` describe to a board that has none.
fn add_vehicles(mut board: Board, ids: &[u64; 36]) -> Result<Board, BoardError> {
    board.vehicles = Vec::with_capacity(board::MAX_VEHICLES);
    let mut claimed = 0u64;
    for (square, id) in ids.iter().copied().enumerate() {
        if id == 0 || claimed >> square & 1 != 0 {
            continue;
        }
        let vehicle = vehicle_at(ids, square);
        if let Some(defect) = defect(vehicle, &board.vehicles, &ids[square + 1..]) {
            return Err(BoardError { square, cause: format!("vehicle {} {defect}", board.label(id)) });
        }
        let stride = if vehicle.horizontal { 1 } else { 6 };
        for part in 0..usize::from(vehicle.length) {
            claimed |= 1 << (square + part * stride);
        }
        board.vehicles.push(vehicle);
    }
    let Some(red) = board.vehicles.iter().position(|vehicle| vehicle.id == RED) else {
        let cause =
            format!("there is no vehicle {}, the red car, in this row or any other", board.label(RED));
        return Err(BoardError { square: usize::from(board::EXIT_ROW) * 6, cause });
    };
    board.vehicles[..=red].rotate_right(1);
    Ok(board)
}

/// Returns the straight run of one id that starts at `square`, whatever its length.
#[inline]
fn vehicle_at(ids: &[u64; 36], square: usize) -> Vehicle {
    let id = ids[square];
    let row = square / 6;
    let across = ids[square..row * 6 + 6].iter().take_while(|other| **other == id).count();
    let down = ids[square..].iter().step_by(6).take_while(|other| **other == id).count();
    let horizontal = across > 1;
    let length = if horizontal { across } else { down };
    Vehicle { id, row: row as u8, column: square as u8 % 6, length: length as u8, horizontal }
}

/// Returns the reason why a run is not a legal vehicle, if there is one.
#[inline]
fn defect(run: Vehicle, earlier: &[Vehicle], later_ids: &[u64]) -> Option<String> {
    if earlier.iter().any(|vehicle| vehicle.id == run.id) {
        return Some("is bent or in two pieces".into());
    }
    match run.length {
        2 | 3 => None,
        1 if later_ids.contains(&run.id) => Some("is in two pieces".into()),
        1 => Some("has only 1 cell; a vehicle has 2 or 3".into()),
        length => Some(format!("has {length} cells; a vehicle has 2 or 3")),
    }
}

impl Board {
    /// Returns a vehicle's id as the input wrote it: a letter or a number.
    pub(super) fn label(&self, id: u64) -> String {
        if self.lettered { char::from(b'A' + (id - RED) as u8).into() } else { id.to_string() }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const BOARD: &str = "CC.BBB......AA...x..................";

    #[test]
    fn the_red_car_comes_first_and_the_others_in_reading_order() {
        let board: Board = BOARD.parse().unwrap();
        let labels: Vec<String> = board.vehicles.iter().map(|vehicle| board.label(vehicle.id)).collect();
        assert_eq!(labels, ["A", "C", "B"]);
        assert_eq!(board.walls, 1 << board::EXIT_CELL);
    }

    #[test]
    fn a_list_may_have_a_title_and_comments() {
        let list = format!("My boards\r\n{BOARD}\r# another\n\n{BOARD}");
        assert_eq!(read_boards(list.as_bytes()).unwrap().len(), 2);
        assert!(list.parse::<Board>().unwrap_err().to_string().contains("found several"));
    }

    #[test]
    fn an_error_in_a_string_names_the_letter_and_its_cell() {
        let error = from_string(&BOARD.replace("BBB", "B.B"), 4).unwrap_err();
        assert_eq!(error, InputError::at(4, "row 1, column 4: vehicle B is in two pieces".into()));
    }
}
