//! Sorts GentleBots inputs into the classes that a good set of cases should cover.

use std::ops::RangeInclusive;

use crate::checkers::gentlebots::{Mission, Point, distance};
use crate::problems::gentlebots::longest_distance;
use crate::problems::{Dimension, class_of};

pub(super) const DIMENSIONS: [Dimension; 2] = [
    Dimension { name: "longest distance", classes: &["0", "1 to 9", "10 to 999", "1000 to 5999", "6000"] },
    Dimension {
        name: "encounter",
        classes: &["exchanging places", "head-on", "following", "parked in the way", "crossing", "apart"],
    },
];

/// How the two robots get in each other's way. The variants are in the same order as the names in
/// [`DIMENSIONS`].
#[derive(Clone, Copy, Debug, PartialEq)]
enum Encounter {
    ExchangingPlaces,
    HeadOn,
    Following,
    ParkedInTheWay,
    Crossing,
    Apart,
}

/// Returns the index of the input's class in each of the [`DIMENSIONS`].
pub(super) fn classify(mission: &Mission) -> [usize; 2] {
    [class_of(longest_distance(mission), &[1, 10, 1000, 6000]), encounter(mission) as usize]
}

fn encounter(mission: &Mission) -> Encounter {
    const STILL: Point = [0; 3];
    let Mission { starts, goals } = mission;
    let first = heading(starts[0], goals[0]);
    let second = heading(starts[1], goals[1]);
    let is_straight = distance(first, STILL) == 1;
    if !boxes_meet(mission) {
        Encounter::Apart
    } else if starts[0] == goals[1] && starts[1] == goals[0] {
        Encounter::ExchangingPlaces
    } else if is_straight && first == second.map(|sign| -sign) {
        Encounter::HeadOn
    } else if is_straight && first == second {
        Encounter::Following
    } else if first == STILL || second == STILL {
        Encounter::ParkedInTheWay
    } else {
        Encounter::Crossing
    }
}

/// Returns the direction from `start` to `goal` on each axis, as -1, 0 or 1.
fn heading(start: Point, goal: Point) -> Point {
    std::array::from_fn(|axis| (goal[axis] - start[axis]).signum())
}

/// Returns whether the bounding boxes of the two robots' shortest paths share a cell.
fn boxes_meet(Mission { starts, goals }: &Mission) -> bool {
    for axis in 0..3 {
        let first = span(starts[0][axis], goals[0][axis]);
        let second = span(starts[1][axis], goals[1][axis]);
        if first.end() < second.start() || second.end() < first.start() {
            return false;
        }
    }
    true
}

fn span(from: i32, to: i32) -> RangeInclusive<i32> {
    from.min(to)..=from.max(to)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::problems::gentlebots::from_numbers;

    #[test]
    fn each_encounter_gets_the_class_of_its_name() {
        for (numbers, name) in [
            ([0, 0, 0, 5, 0, 0, 5, 0, 0, 0, 0, 0], "exchanging places"),
            ([0, 0, 0, 5, 0, 0, 6, 0, 0, 1, 0, 0], "head-on"),
            ([0, 0, 0, 5, 0, 0, 1, 0, 0, 6, 0, 0], "following"),
            ([0, 0, 0, 5, 0, 0, 2, 0, 0, 2, 0, 0], "parked in the way"),
            ([0, 0, 0, 5, 0, 0, 2, -1, 0, 2, 1, 0], "crossing"),
            ([0, 0, 0, 5, 0, 0, 0, 0, 1, 5, 0, 1], "apart"),
        ] {
            let [length, encounter] = classify(&from_numbers(numbers));
            assert_eq!(DIMENSIONS[0].classes[length], "1 to 9");
            assert_eq!(DIMENSIONS[1].classes[encounter], name);
        }
    }
}
