//! Rush Hour: the fewest one-cell steps that take the red car off a 6 x 6 board.

mod board;
mod breadth_first;
mod deepening;
pub(crate) mod drawing;
mod generator;
mod reader;

use std::io;
use std::time::Duration;

pub use board::{Board, Metric};
pub(crate) use reader::read_boards;

use super::numbers::Table;
use super::picture::Picture;
use super::random::Random;
use super::{Dimension, InputError, Instance, Problem};
use crate::checkers::Source;
use crate::units::Bytes;

pub(crate) const NAME: &str = "rush-hour";
/// A board that needs more steps has the answer -1.
pub(crate) const CONTEST_STEPS: u32 = 10;
const CONTEST_VEHICLES: usize = 10;

#[derive(Debug)]
pub(super) struct RushHour;

impl Problem for RushHour {
    fn name(&self) -> &'static str {
        NAME
    }

    fn limits(&self) -> (Duration, Bytes) {
        (Duration::from_secs(2), Bytes::mib(1024))
    }

    fn has_answers(&self) -> bool {
        true
    }

    fn shape(&self) -> (usize, usize) {
        (6, 6)
    }

    fn interpret(&self, table: &Table) -> Result<Box<dyn Instance>, InputError> {
        Ok(Box::new(reader::from_table(table)?))
    }

    fn generate(&self, random: &mut Random, index: u64) -> Box<dyn Instance> {
        Box::new(generator::generate(random, index))
    }

    fn coverage(&self) -> &'static [Dimension] {
        &[
            Dimension { name: "steps", classes: &STEP_CLASSES },
            Dimension { name: "vehicles", classes: &["1", "2 to 4", "5 to 7", "8 or 9", "10 or more"] },
        ]
    }
}

const STEP_CLASSES: [&str; 12] = [
    "exactly 2",
    "exactly 3",
    "exactly 4",
    "exactly 5",
    "exactly 6",
    "exactly 7",
    "exactly 8",
    "exactly 9",
    "exactly 10",
    "exactly 11",
    "over 11 or stuck",
    "exit row blocked",
];

impl Board {
    /// The steps if they are 11 or fewer, and the index into [`STEP_CLASSES`].
    fn step_class(&self) -> (Option<u32>, usize) {
        let steps = self.solve(Metric::Steps, Some(CONTEST_STEPS + 1));
        (steps, steps.map_or(if self.exit_row_is_passable() { 10 } else { 11 }, |steps| steps as usize - 2))
    }
}

/// The line that answers a board.
pub(crate) fn answer_line(length: Option<u32>) -> Vec<u8> {
    [itoa::Buffer::new().format(length.map_or(-1, i64::from)).as_bytes(), b"\n"].concat()
}

impl Instance for Board {
    fn clean_text(&self) -> String {
        let mut text = String::with_capacity(80);
        for (cell, owner) in self.owners().into_iter().enumerate() {
            text += itoa::Buffer::new().format(owner.map_or(0, |index| self.vehicles[index].id));
            text.push(if cell % 6 == 5 { '\n' } else { ' ' });
        }
        text
    }

    fn solve(&self) -> Vec<u8> {
        answer_line(Board::solve(self, Metric::Steps, Some(CONTEST_STEPS)))
    }

    fn picture(&self, _output: Source) -> io::Result<Option<Picture>> {
        Ok(Some(Picture::Board(drawing::picture(self, Metric::Steps))))
    }

    fn oddities(&self) -> Vec<String> {
        let (red, count) = (self.vehicles[0], self.vehicles.len());
        let oddities = [
            (count > CONTEST_VEHICLES, "the board has over 10 vehicles, the most that the contest allows"),
            (self.vehicles.iter().any(|vehicle| vehicle.id > count as u64), "the vehicle ids have gaps"),
            (red.length == 3, "the red vehicle has length 3"),
            (!red.is_on_exit_row(), "the red vehicle is not horizontal in row 3, so it can never leave"),
        ];
        oddities.into_iter().filter(|(holds, _)| *holds).map(|(_, text)| text.into()).collect()
    }

    fn identity(&self) -> u128 {
        // Each vehicle's kind, in three bits at its first cell.
        let code = |(index, vehicle): (usize, &board::Vehicle)| {
            let kind = if index == 0 { 7 } else { 1 + vehicle.kind() };
            let red_kind = if index == 0 { vehicle.kind() << 108 } else { 0 };
            red_kind | kind << (3 * (vehicle.row * 6 + vehicle.column))
        };
        self.vehicles.iter().enumerate().map(code).sum()
    }

    fn classify(&self) -> ([usize; 2], Option<Vec<u8>>) {
        let (steps, class) = self.step_class();
        let crowding = [2, 5, 8, 10].iter().filter(|least| self.vehicles.len() >= **least).count();
        ([class, crowding], Some(answer_line(steps.filter(|steps| *steps <= CONTEST_STEPS))))
    }

    fn simpler(&self) -> Vec<Box<dyn Instance>> {
        generator::simpler(self).into_iter().map(|board| Box::new(board) as _).collect()
    }
}
