//! The Rush Hour board and its vehicles.
//!
//! There are two ways to number positions. A square is an index from 0 to 35, row by row. A cell is the index
//! of a bit in an 8 x 8 bitboard, which holds the board inside a border of walls so that no move needs a
//! bounds check.

/// The most vehicles that fit on a board.
pub(super) const MAX_VEHICLES: usize = 18;
/// The row of the exit, counted from 0.
pub(super) const EXIT_ROW: u8 = 2;

/// The bitboard of the walls around the board.
pub(super) const BORDER: u64 = 0xFF81_8181_8181_81FF;
/// The last cell before the exit.
pub(super) const EXIT_CELL: u8 = cell(EXIT_ROW, 5);

/// Returns the bit index for a row and a column, both counted from 0.
pub(super) const fn cell(row: u8, column: u8) -> u8 {
    (row + 1) * 8 + column + 1
}

/// How the length of a Rush Hour solution is counted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Metric {
    /// One for each cell that a vehicle moves, the red car's steps through the exit included.
    Steps,
    /// One for each slide of any length.
    Moves,
}

/// A legal Rush Hour board. Parse one from a 6 x 6 matrix of ids or a 36-character string.
#[derive(Clone, Debug)]
pub struct Board {
    /// The vehicles, with the red car first.
    pub(super) vehicles: Vec<Vehicle>,
    /// The bitboard of the walls inside the board.
    pub(super) walls: u64,
    /// Whether vehicles are shown as letters, as in a board string.
    pub(super) lettered: bool,
}

/// A car or a truck. `row` and `column` locate its head, which is its top or left end.
#[derive(Clone, Copy, Debug)]
pub(super) struct Vehicle {
    /// The number that identifies it in the input. In a board string, `A` is 1.
    pub(super) id: u64,
    pub(super) row: u8,
    pub(super) column: u8,
    pub(super) length: u8,
    pub(super) horizontal: bool,
}

/// One move in a solution.
#[derive(Clone, Copy, Debug)]
pub(super) struct Shift {
    /// The vehicle's index in [`Board::vehicles`].
    pub(super) vehicle: usize,
    /// How far it moves right or down. A negative distance is left or up.
    pub(super) cells: i8,
}

impl Vehicle {
    /// Returns the cell of the head.
    pub(super) fn head(self) -> u8 {
        cell(self.row, self.column)
    }

    /// Returns the square of the head.
    pub(super) fn first_square(self) -> u8 {
        self.row * 6 + self.column
    }

    /// Returns the difference between the bit indices of neighbouring cells of the vehicle.
    pub(super) fn stride(self) -> u8 {
        if self.horizontal { 1 } else { 8 }
    }

    /// Returns the bitboard of the vehicle as if its head were at bit 0.
    pub(super) fn shape(self) -> u64 {
        (0..self.length).map(|part| 1 << (part * self.stride())).sum()
    }

    /// Returns the bitboard of the cells that the vehicle occupies.
    pub(super) fn mask(self) -> u64 {
        self.shape() << self.head()
    }

    /// Returns whether the vehicle is horizontal and in the row of the exit.
    pub(super) fn is_on_exit_row(self) -> bool {
        self.horizontal && self.row == EXIT_ROW
    }

    /// Encodes the length and the axis as a number below 4.
    pub(super) fn kind(self) -> u128 {
        let axis = if self.horizontal { 1 } else { 0 };
        u128::from((self.length - 2) * 2 + axis)
    }
}

impl Board {
    /// Returns whether the red car faces the exit with only vertical vehicles in its way. If not, there is no
    /// solution.
    pub(super) fn exit_row_is_passable(&self) -> bool {
        let red = self.vehicles[0];
        let ahead = |other: &Vehicle| other.is_on_exit_row() && other.column > red.column;
        red.is_on_exit_row()
            && !self.vehicles.iter().any(ahead)
            && (red.head()..=EXIT_CELL).all(|cell| !self.has_wall(cell))
    }

    pub(super) fn has_wall(&self, cell: u8) -> bool {
        self.walls >> cell & 1 != 0
    }

    /// Returns the index of the vehicle on each of the 36 squares.
    pub(super) fn owners(&self) -> [Option<usize>; 36] {
        let mut owners = [None; 36];
        for (index, vehicle) in self.vehicles.iter().enumerate() {
            let stride = if vehicle.horizontal { 1 } else { 6 };
            for part in 0..vehicle.length {
                owners[usize::from(vehicle.first_square() + part * stride)] = Some(index);
            }
        }
        owners
    }
}
