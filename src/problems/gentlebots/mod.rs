//! GentleBots: move two robots to their goals on a three-dimensional grid, without colliding or swapping
//! cells.
//!
//! An input is a [`Mission`]. This file parses it and implements the problem's traits. `solver.rs` finds a
//! shortest plan and `writer.rs` prints it. `generator.rs`, `coverage.rs` and `shrink.rs` generate, classify
//! and simplify inputs. Any legal plan is correct, so outputs are judged by `checkers/gentlebots/` and there
//! are no answers.

mod coverage;
mod generator;
mod shrink;
mod solver;
mod writer;

use std::io;
use std::ops::RangeInclusive;
use std::time::Duration;

use crate::checkers::gentlebots::{self as checker, Mission, Positions};
use crate::checkers::{Focus, Outcome, Source};
use crate::error::{Error, IoContext};
use crate::problems::picture::{Frame, PathsPicture, Picture};
use crate::problems::random::Random;
use crate::problems::table::{Shape, Table};
use crate::problems::{Dimension, InputError, Instance, Problem};
use crate::units::Bytes;

/// The range of every coordinate in an input.
const RANGE: RangeInclusive<i32> = -1000..=1000;

#[derive(Debug)]
pub(super) struct GentleBots;

impl Problem for GentleBots {
    fn name(&self) -> &'static str {
        "gentlebots"
    }

    fn limits(&self) -> (Duration, Bytes) {
        (Duration::from_secs(1), Bytes::mib(512))
    }

    fn has_answers(&self) -> bool {
        false
    }

    fn shape(&self) -> Shape {
        Shape { rows: 2, columns: 6 }
    }

    fn interpret(&self, table: &Table) -> Result<Box<dyn Instance>, InputError> {
        Ok(Box::new(from_table(table)?))
    }

    fn generate(&self, random: &mut Random, index: u64) -> Box<dyn Instance> {
        Box::new(generator::generate(random, index))
    }

    fn coverage(&self) -> &'static [Dimension] {
        &coverage::DIMENSIONS
    }
}

/// Returns a GentleBots plan with the fewest possible lines. Fails if `input` is not a legal input.
pub fn solve_gentlebots(input: &[u8]) -> Result<Vec<u8>, Error> {
    Ok(read(input)?.solve())
}

/// Checks a GentleBots plan against all eight rules. Fails if `input` is not a legal input.
pub fn check_gentlebots(input: &[u8], plan: &[u8]) -> Result<Outcome, Error> {
    checker::check(&read(input)?, Source::Bytes(plan)).cannot("read", "the plan")
}

fn read(input: &[u8]) -> Result<Mission, Error> {
    Table::read(input, GentleBots.shape())
        .and_then(|table| from_table(&table))
        .map_err(|error| error.in_file("input".as_ref()))
}

/// Checks the range of the coordinates, and that the robots have different starts and different goals.
fn from_table(table: &Table) -> Result<Mission, InputError> {
    let mut numbers = [0; 12];
    for (index, cell) in table.cells.iter().enumerate() {
        match i32::try_from(cell.value) {
            Ok(value) if RANGE.contains(&value) => numbers[index] = value,
            _ => {
                let location = format!("row {}, column {}", index / 6 + 1, index % 6 + 1);
                return Err(InputError::at(
                    cell.line,
                    format!("{location}: {} is outside -1000..1000", cell.value),
                ));
            }
        }
    }
    let mission = from_numbers(numbers);
    match shared_endpoint(&mission) {
        Some(end) => Err(InputError::at(table.cells[11].line, format!("the two robots have the same {end}"))),
        None => Ok(mission),
    }
}

/// Builds a mission from its coordinates in input order: the first robot's start and goal, and then the
/// second's.
fn from_numbers(numbers: [i32; 12]) -> Mission {
    let points = numbers.as_chunks::<3>().0;
    Mission { starts: [points[0], points[2]], goals: [points[1], points[3]] }
}

/// Returns the coordinates in input order.
fn to_numbers(mission: &Mission) -> [i32; 12] {
    let points = [mission.starts[0], mission.goals[0], mission.starts[1], mission.goals[1]];
    std::array::from_fn(|index| points[index / 3][index % 3])
}

/// Returns `"start"` or `"goal"` if both robots have the same one, which makes the input illegal.
fn shared_endpoint(Mission { starts, goals }: &Mission) -> Option<&'static str> {
    if starts[0] == starts[1] {
        Some("start")
    } else if goals[0] == goals[1] {
        Some("goal")
    } else {
        None
    }
}

/// Returns the greater of the robots' distances to their goals, which is a lower bound on the number of
/// moves.
fn longest_distance(Mission { starts, goals }: &Mission) -> u32 {
    checker::distance(starts[0], goals[0]).max(checker::distance(starts[1], goals[1]))
}

/// Chooses the lines to draw from a plan whose last line breaks a rule.
fn sample_frames(lines: &[Positions]) -> Vec<Frame> {
    /// This many lines at the end are all drawn, and about as many of the earlier ones.
    const RECENT_LINES: usize = 30;
    let first_recent = lines.len().saturating_sub(RECENT_LINES);
    let earlier = (0..first_recent).step_by(first_recent / RECENT_LINES + 1);
    earlier.chain(first_recent..lines.len()).map(|index| Frame(index as u64 + 1, lines[index])).collect()
}

impl Instance for Mission {
    fn canonical_text(&self) -> String {
        let numbers = to_numbers(self).map(|number| number.to_string());
        format!("{}\n{}\n", numbers[..6].join(" "), numbers[6..].join(" "))
    }

    fn solve(&self) -> Vec<u8> {
        writer::write(&solver::solve(self))
    }

    fn check(&self, output: Source) -> Option<io::Result<Outcome>> {
        Some(checker::check(self, output))
    }

    fn picture(&self, output: Source) -> io::Result<Option<Picture>> {
        let mut lines = Vec::new();
        let outcome = checker::replay(self, output, |positions| lines.push(*positions))?;
        let Outcome::Rejected(rejection) = outcome else { return Ok(None) };
        let Focus::Robots(at_fault) = rejection.focus else { return Ok(None) };
        let frames = sample_frames(&lines);
        Ok(Some(Picture::Paths(PathsPicture { starts: self.starts, goals: self.goals, frames, at_fault })))
    }

    fn identity(&self) -> u128 {
        xxhash_rust::xxh3::xxh3_128(to_numbers(self).map(i32::to_le_bytes).as_flattened())
    }

    fn classify(&self) -> ([usize; 2], Option<Vec<u8>>) {
        (coverage::classify(self), None)
    }

    fn simpler(&self) -> Vec<Box<dyn Instance>> {
        shrink::simpler(self).into_iter().map(|mission| Box::new(mission) as _).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_input_is_one_row_for_each_robot() {
        let text = "1 2 3 4 5 6\n7 8 9 10 11 12\n";
        let mission = read(text.as_bytes()).unwrap();
        assert_eq!(mission.starts, [[1, 2, 3], [7, 8, 9]]);
        assert_eq!(mission.canonical_text(), text);
    }

    #[test]
    fn frames_thin_out_far_from_the_error() {
        let lines: Vec<u64> =
            sample_frames(&[Positions::default(); 100]).iter().map(|frame| frame.0).collect();
        assert_eq!(lines, (1..=70).step_by(3).chain(71..=100).collect::<Vec<_>>());
    }
}
