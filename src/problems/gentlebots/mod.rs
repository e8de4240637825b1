//! GentleBots: move two robots to their goals in three dimensions without meeting.

mod generator;
mod solver;
mod writer;

use std::io;
use std::ops::RangeInclusive;
use std::time::Duration;

use super::numbers::Table;
use super::picture::{Frame, PathsPicture, Picture};
use super::random::Random;
use super::{Dimension, InputError, Instance, Problem};
use crate::checkers::gentlebots::{self as checker, Mission, Point};
use crate::checkers::{Focus, Outcome, Source};
use crate::error::{Error, IoContext};
use crate::units::Bytes;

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

    fn shape(&self) -> (usize, usize) {
        (2, 6)
    }

    fn interpret(&self, table: &Table) -> Result<Box<dyn Instance>, InputError> {
        Ok(Box::new(from_table(table)?))
    }

    fn generate(&self, random: &mut Random, index: u64) -> Box<dyn Instance> {
        Box::new(generator::generate(random, index))
    }

    fn coverage(&self) -> &'static [Dimension] {
        &[
            Dimension {
                name: "longest distance",
                classes: &["0", "1 to 9", "10 to 999", "1000 to 5999", "6000"],
            },
            Dimension {
                name: "encounter",
                classes: &[
                    "exchanging places",
                    "head-on",
                    "following",
                    "parked in the way",
                    "crossing",
                    "apart",
                ],
            },
        ]
    }
}

/// A GentleBots plan with the fewest possible lines. Fails if `input` is not a legal input.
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

fn from_table(table: &Table) -> Result<Mission, InputError> {
    let mut numbers = [0; 12];
    for (index, cell) in table.cells.iter().enumerate() {
        numbers[index] =
            cell.value.try_into().ok().filter(|value| RANGE.contains(value)).ok_or_else(|| {
                let place = format!("row {}, column {}", index / 6 + 1, index % 6 + 1);
                InputError::at(cell.line, format!("{place}: {} is outside -1000..1000", cell.value))
            })?;
    }
    let mission = from_numbers(numbers);
    match shared_end(&mission) {
        Some(end) => Err(InputError::at(table.cells[11].line, format!("the two robots have the same {end}"))),
        None => Ok(mission),
    }
}

fn from_numbers(numbers: [i32; 12]) -> Mission {
    let points = numbers.as_chunks::<3>().0;
    Mission { starts: [points[0], points[2]], goals: [points[1], points[3]] }
}

/// The numbers in input order.
fn to_numbers(mission: &Mission) -> [i32; 12] {
    let points = [mission.starts[0], mission.goals[0], mission.starts[1], mission.goals[1]];
    std::array::from_fn(|index| points[index / 3][index % 3])
}

fn shared_end(mission: &Mission) -> Option<&'static str> {
    let ends = [("start", mission.starts), ("goal", mission.goals)];
    ends.into_iter().find(|(_, [first, second])| first == second).map(|(name, _)| name)
}

fn distance(from: Point, to: Point) -> u32 {
    (0..3).map(|axis| from[axis].abs_diff(to[axis])).sum()
}

fn longest_distance(Mission { starts, goals }: &Mission) -> u32 {
    distance(starts[0], goals[0]).max(distance(starts[1], goals[1]))
}

/// An index into the classes of the "encounter" dimension.
fn encounter(Mission { starts, goals }: &Mission) -> usize {
    let span = |robot: usize, axis: usize| {
        (starts[robot][axis].min(goals[robot][axis]), starts[robot][axis].max(goals[robot][axis]))
    };
    let boxes_meet =
        (0..3).all(|axis| span(0, axis).0 <= span(1, axis).1 && span(1, axis).0 <= span(0, axis).1);
    let headings =
        [0, 1].map(|robot| [0, 1, 2].map(|axis| (goals[robot][axis] - starts[robot][axis]).signum()));
    let is_straight = distance(headings[0], [0; 3]) == 1;
    match () {
        _ if !boxes_meet => 5,
        _ if starts[0] == goals[1] && starts[1] == goals[0] => 0,
        _ if is_straight && headings[0] == headings[1].map(|sign| -sign) => 1,
        _ if is_straight && headings[0] == headings[1] => 2,
        _ if headings.contains(&[0; 3]) => 3,
        _ => 4,
    }
}

impl Instance for Mission {
    fn clean_text(&self) -> String {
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
        /// This many lines before the fault are all kept, and about as many of the earlier ones.
        const CLOSE_UP: usize = 30;
        let mut lines = Vec::new();
        let outcome = checker::replay(self, output, |positions| lines.push(*positions))?;
        let Outcome::Rejected(rejection) = outcome else { return Ok(None) };
        let Focus::Robots(at_fault) = rejection.focus else { return Ok(None) };
        let close_from = lines.len().saturating_sub(CLOSE_UP);
        let kept = (0..close_from).step_by(close_from / CLOSE_UP + 1).chain(close_from..lines.len());
        let frames = kept.map(|index| Frame(index as u64 + 1, lines[index])).collect();
        Ok(Some(Picture::Paths(PathsPicture { starts: self.starts, goals: self.goals, frames, at_fault })))
    }

    fn identity(&self) -> u128 {
        xxhash_rust::xxh3::xxh3_128(to_numbers(self).map(i32::to_le_bytes).as_flattened())
    }

    fn classify(&self) -> ([usize; 2], Option<Vec<u8>>) {
        let longest = longest_distance(self);
        ([[1, 10, 1000, 6000].iter().filter(|least| longest >= **least).count(), encounter(self)], None)
    }

    fn simpler(&self) -> Vec<Box<dyn Instance>> {
        generator::simpler(self).into_iter().map(|mission| Box::new(mission) as _).collect()
    }
}
