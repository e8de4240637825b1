//! Reads boards: the contest's matrix of ids, and 36-character strings.

use std::path::Path;
use std::str::FromStr;

use super::super::InputError;
use super::super::numbers::Table;
use super::board::{self, Board, Vehicle};
use crate::checkers::{encoding, visible};
use crate::error::Error;

const RED: u64 = 1;

impl FromStr for Board {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let mut boards = read_boards(text.as_bytes()).map_err(|error| error.in_file(Path::new("board")))?;
        boards
            .pop()
            .filter(|_| boards.is_empty())
            .ok_or_else(|| Error::setup("expected one board, found several"))
    }
}

/// One matrix, or any number of board strings.
pub(crate) fn read_boards(input: &[u8]) -> Result<Vec<Board>, InputError> {
    let matrix_error = match Table::read(input, (6, 6)) {
        Ok(table) => return Ok(vec![from_table(&table)?]),
        Err(error) => error,
    };
    let text = String::from_utf8_lossy(&encoding::decode(input)).replace("\r\n", "\n");
    let lines = (1..).zip(text.split(['\n', '\r']).map(str::trim));
    let lines: Vec<_> = lines.filter(|(_, line)| !line.is_empty() && !line.starts_with('#')).collect();
    let is_board_like =
        |line: &str| line.len() > 24 && line.bytes().all(|byte| byte.is_ascii_alphabetic() || byte == b'.');
    if !lines.iter().any(|(_, line)| is_board_like(line)) {
        return Err(matrix_error);
    }
    let has_title = lines[0].1.contains(' ');
    lines.into_iter().skip(has_title.into()).map(|(line, text)| from_string(text, line)).collect()
}

pub(super) fn from_table(table: &Table) -> Result<Board, InputError> {
    let fault = |cell: usize, cause: &str| {
        InputError::at(table.cells[cell].line, format!("{}: {cause}", place(cell)))
    };
    let mut ids = [0; 36];
    for (cell, number) in table.cells.iter().enumerate() {
        ids[cell] = number
            .value
            .try_into()
            .map_err(|_| fault(cell, &format!("the id {} is negative", number.value)))?;
    }
    assemble(&ids, 0, false).map_err(|(cell, cause)| fault(cell, &cause))
}

fn from_string(text: &str, line: u64) -> Result<Board, InputError> {
    let fault = |cell: usize, cause: &str| InputError::at(line, format!("{}: {cause}", place(cell)));
    let length = text.chars().count();
    if length != 36 {
        return Err(InputError::at(
            line,
            format!("a board string has 36 characters, but this line has {length}"),
        ));
    }
    let (mut ids, mut walls) = ([0; 36], 0);
    for (cell, character) in text.chars().enumerate() {
        match character {
            'o' | '.' => {}
            'x' => walls |= 1 << board::cell(cell as u8 / 6, cell as u8 % 6),
            'A'..='Z' => ids[cell] = u64::from(character) - u64::from('A') + RED,
            _ => {
                let found = visible::quote(&character.to_string());
                return Err(fault(cell, &format!("{found} is none of A to Z, `o`, `.` and `x`")));
            }
        }
    }
    assemble(&ids, walls, true).map_err(|(cell, cause)| fault(cell, &cause))
}

fn place(cell: usize) -> String {
    format!("row {}, column {}", cell / 6 + 1, cell % 6 + 1)
}

/// On failure, gives the faulty cell and the cause.
fn assemble(ids: &[u64; 36], walls: u64, lettered: bool) -> Result<Board, (usize, String)> {
    let mut board = Board { vehicles: Vec::with_capacity(board::MAX_VEHICLES), walls, lettered };
    let mut claimed = 0u64;
    for (cell, id) in ids.iter().copied().enumerate() {
        if id == 0 || claimed >> cell & 1 != 0 {
            continue;
        }
        let fault = |cause: &str| Err((cell, format!("vehicle {} {cause}", board.label(id))));
        if board.vehicles.iter().any(|vehicle| vehicle.id == id) {
            return fault("is bent or in two pieces");
        }
        let across = ids[cell..cell / 6 * 6 + 6].iter().take_while(|other| **other == id).count();
        let down = ids[cell..].iter().step_by(6).take_while(|other| **other == id).count();
        let (length, stride) = if across > 1 { (across, 1) } else { (down, 6) };
        match length {
            1 if ids[cell + 1..].contains(&id) => return fault("is in two pieces"),
            1 => return fault("has only 1 cell; a vehicle has 2 or 3"),
            2 | 3 => claimed |= (0..length).map(|part| 1 << (cell + part * stride)).sum::<u64>(),
            _ => return fault(&format!("has {length} cells; a vehicle has 2 or 3")),
        }
        let (row, column) = (cell as u8 / 6, cell as u8 % 6);
        board.vehicles.push(Vehicle { id, row, column, length: length as u8, horizontal: stride == 1 });
    }
    let Some(red) = board.vehicles.iter().position(|vehicle| vehicle.id == RED) else {
        let cause =
            format!("there is no vehicle {}, the red car, in this row or any other", board.label(RED));
        return Err((usize::from(board::EXIT_ROW) * 6, cause));
    };
    board.vehicles[..=red].rotate_right(1);
    Ok(board)
}

impl Board {
    pub(super) fn label(&self, id: u64) -> String {
        if self.lettered { char::from(b'A' + (id - RED) as u8).into() } else { id.to_string() }
    }
}
