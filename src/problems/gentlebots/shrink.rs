//! Proposes simpler versions of a GentleBots input, for shrinking a failing case.

use std::collections::HashSet;

use crate::checkers::gentlebots::Mission;
use crate::problems::gentlebots::{RANGE, from_numbers, shared_endpoint, to_numbers};

/// The coordinates in input order. The axis of a coordinate is its index modulo 3.
type Numbers = [i32; 12];

/// Returns legal inputs whose coordinates are closer to zero in total, with the largest changes first.
pub(super) fn simpler(mission: &Mission) -> Vec<Mission> {
    let numbers = to_numbers(mission);
    let mut seen = HashSet::new();
    let mut missions = Vec::new();
    for candidate in candidates(numbers) {
        let mission = from_numbers(candidate);
        let is_legal =
            candidate.iter().all(|value| RANGE.contains(value)) && shared_endpoint(&mission).is_none();
        if is_legal && size(candidate) < size(numbers) && seen.insert(candidate) {
            missions.push(mission);
        }
    }
    missions
}

/// Returns changes to all the numbers, then to one axis, and then to one number. Some may be illegal or no
/// simpler.
fn candidates(numbers: Numbers) -> Vec<Numbers> {
    let ranked = ranks(numbers);
    let halved = numbers.map(|value| value / 2);
    let nudged = numbers.map(|value| value - value.signum());
    let mut candidates = vec![ranked, halved];
    for axis in 0..3 {
        let mut changes = vec![[0; 12], ranked];
        for origin in on_axis(numbers, axis) {
            changes.push(numbers.map(|value| value - origin));
        }
        changes.extend([halved, nudged]);
        for changed in changes {
            candidates.push(with_axis_from(numbers, axis, changed));
        }
    }
    for divisor in [1, 2, 8, 64, 1000] {
        for (index, value) in numbers.into_iter().enumerate() {
            let mut candidate = numbers;
            candidate[index] -= value.signum() * (value.abs() / divisor).max(1);
            candidates.push(candidate);
        }
    }
    candidates
}

/// Replaces the four values on each axis by small numbers in the same order, because that order decides how
/// the robots meet.
fn ranks(numbers: Numbers) -> Numbers {
    let count_below =
        |index: usize| on_axis(numbers, index % 3).filter(|other| *other < numbers[index]).count();
    std::array::from_fn(|index| count_below(index) as i32 - 1)
}

fn on_axis(numbers: Numbers, axis: usize) -> impl Iterator<Item = i32> {
    numbers.into_iter().skip(axis).step_by(3)
}

/// Returns `numbers` with the values on `axis` taken from `changed`.
fn with_axis_from(numbers: Numbers, axis: usize, changed: Numbers) -> Numbers {
    std::array::from_fn(|index| if index % 3 == axis { changed[index] } else { numbers[index] })
}

/// Returns the measure that shrinking reduces.
fn size(numbers: Numbers) -> i32 {
    numbers.iter().map(|value| value.abs()).sum()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_first_candidate_preserves_only_the_order_on_each_axis() {
        let mission = from_numbers([10, 7, 7, 900, 7, 7, 500, 7, 7, 20, 7, 7]);
        assert_eq!(to_numbers(&simpler(&mission)[0]), [-1, -1, -1, 2, -1, -1, 1, -1, -1, 0, -1, -1]);
    }

    #[test]
    fn a_smallest_input_has_no_simpler_version() {
        assert_eq!(simpler(&from_numbers([0, 0, 0, 1, 0, 0, 1, 0, 0, 0, 0, 0])), []);
    }
}
