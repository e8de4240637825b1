//! Rush Hour: find the fewest one-cell steps that take the red car off a 6 x 6 board.
//!
//! An input is a [`Board`] (`board.rs`), which `reader.rs` parses. `solver.rs` chooses between two searches:
//! `deepening.rs` is faster for the short solutions that the contest asks for, and `breadth_first.rs` handles
//! any length. `generator.rs` generates and simplifies boards, and `drawing.rs` shows a solution. This file
//! implements the problem's traits.

mod board;
mod breadth_first;
mod deepening;
pub(crate) mod drawing;
mod generator;
mod reader;
mod solver;

use std::io;
use std::time::Duration;

pub use board::{Board, Metric};
pub(crate) use reader::read_boards;

use crate::checkers::Source;
use crate::problems::picture::Picture;
use crate::problems::random::Random;
use crate::problems::table::{Shape, Table};
use crate::problems::{Dimension, InputError, Instance, Problem, class_of};
use crate::units::Bytes;

pub(crate) const NAME: &str = "rush-hour";
/// The contest's limit on steps. A board that needs more has the answer -1.
pub(crate) const CONTEST_STEPS: u32 = 10;
/// The most vehicles that the contest allows on a board.
const CONTEST_VEHICLES: usize = 10;
const SHAPE: Shape = Shape { rows: 6, columns: 6 };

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

    fn shape(&self) -> Shape {
        SHAPE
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

/// The coverage classes for the length of a shortest solution.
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
const OVER_11_OR_STUCK: usize = 10;
const EXIT_ROW_BLOCKED: usize = 11;

impl Board {
    /// Returns the length of a shortest solution, if it is short enough to have an "exactly" class.
    fn steps_for_class(&self) -> Option<u32> {
        self.solve(Metric::Steps, Some(CONTEST_STEPS + 1))
    }

    /// Returns the index into [`STEP_CLASSES`], given the result of [`Self::steps_for_class`].
    fn step_class(&self, steps: Option<u32>) -> usize {
        match steps {
            Some(steps) => steps as usize - 2,
            None if self.exit_row_is_passable() => OVER_11_OR_STUCK,
            None => EXIT_ROW_BLOCKED,
        }
    }
}

/// Formats an answer: the length of the solution, or -1 if there is none.
pub(crate) fn answer_line(length: Option<u32>) -> Vec<u8> {
    [itoa::Buffer::new().format(length.map_or(-1, i64::from)).as_bytes(), b"\n"].concat()
}

impl Instance for Board {
    fn canonical_text(&self) -> String {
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

    fn constraint_violations(&self) -> Vec<String> {
        let red = self.vehicles[0];
        let count = self.vehicles.len();
        let mut constraint_violations = Vec::new();
        if count > CONTEST_VEHICLES {
            constraint_violations
                .push("the board has over 10 vehicles, the most that the contest allows".into());
        }
        if self.vehicles.iter().any(|vehicle| vehicle.id > count as u64) {
            constraint_violations.push("the vehicle ids have gaps".into());
        }
        if red.length == 3 {
            constraint_violations.push("the red vehicle has length 3".into());
        }
        if !red.is_on_exit_row() {
            constraint_violations
                .push("the red vehicle is not horizontal in row 3, so it can never leave".into());
        }
        constraint_violations
    }

    fn identity(&self) -> u128 {
        // Each of the 36 cells gets three bits. At a vehicle's first cell they hold its kind plus 1, or
        // `RED_MARK` for the red car, whose kind is stored after the last cell.
        const RED_MARK: u128 = 7;
        let red = self.vehicles[0];
        let mut identity = red.kind() << (3 * 36) | RED_MARK << (3 * red.first_square());
        for vehicle in &self.vehicles[1..] {
            identity |= (1 + vehicle.kind()) << (3 * vehicle.first_square());
        }
        identity
    }

    fn classify(&self) -> ([usize; 2], Option<Vec<u8>>) {
        let steps = self.steps_for_class();
        let crowding = class_of(self.vehicles.len(), &[2, 5, 8, 10]);
        let answer = answer_line(steps.filter(|steps| *steps <= CONTEST_STEPS));
        ([self.step_class(steps), crowding], Some(answer))
    }

    fn simpler(&self) -> Vec<Box<dyn Instance>> {
        generator::simpler(self).into_iter().map(|board| Box::new(board) as _).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Returns a board with these third and fourth rows.
    fn board(exit_row: &str, below: &str) -> Board {
        format!("............{exit_row}{below}............").parse().unwrap()
    }

    #[test]
    fn identity_ignores_names_but_not_which_car_is_red() {
        let identity = board("AA....", "BBCC..").identity();
        assert_eq!(identity, board("AA....", "ZZBB..").identity());
        assert_ne!(identity, board("BB....", "AACC..").identity());
        assert_ne!(identity, board("AAA...", "BBCC..").identity());
    }

    #[test]
    fn boards_get_their_step_class_and_answer() {
        for (board, class, answer) in [
            (board("....AA", "......"), "exactly 2", "2\n"),
            (board("AA...B", ".....B"), "exactly 7", "7\n"),
            (board("AA..BB", "......"), "exit row blocked", "-1\n"),
        ] {
            let ([steps, _], solved) = board.classify();
            assert_eq!(STEP_CLASSES[steps], class);
            assert_eq!(solved.unwrap(), answer.as_bytes());
        }
    }

    #[test]
    fn broken_contest_constraints_are_listed() {
        assert_eq!(
            board("AAA...", "CC....").constraint_violations(),
            ["the vehicle ids have gaps", "the red vehicle has length 3"]
        );
    }
}
