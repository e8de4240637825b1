//! Prints a GentleBots plan. The text of each number comes from a table, because formatting it would take
//! longer than everything else in the solver.

use std::sync::LazyLock;

use crate::checkers::gentlebots::Positions;
use crate::problems::gentlebots::solver::{Route, stretches};

/// The largest coordinate in a plan. A step aside can go one past the range of the input.
const FARTHEST: i32 = 1001;
/// The length of the longest line, plus space for the padding of its last [`NumberText`].
const LINE_CAPACITY: usize = 48;

/// The text of a number, padded with spaces, with its length in the last byte.
type NumberText = [u8; 8];

/// The text of every coordinate, from `-FARTHEST` upwards.
static NUMBERS: LazyLock<Vec<NumberText>> =
    LazyLock::new(|| (-FARTHEST..=FARTHEST).map(number_text).collect());

fn number_text(number: i32) -> NumberText {
    let mut digits = itoa::Buffer::new();
    let text = digits.format(number).as_bytes();
    let mut padded = [b' '; 8];
    padded[..text.len()].copy_from_slice(text);
    padded[7] = text.len() as u8;
    padded
}

/// Returns the text of the plan in which the robots follow these routes.
pub(super) fn write([first, second]: &[Route; 2]) -> Vec<u8> {
    let numbers = &NUMBERS[..];
    let lines = 1 + first.legs.iter().map(|leg| leg.count as usize).sum::<usize>();
    let mut text = Vec::with_capacity(lines * LINE_CAPACITY);
    let mut positions = [first.start, second.start];
    write_line(&mut text, &positions, numbers);
    for stretch in stretches(first, second) {
        for _ in 0..stretch.count {
            for (coordinate, step) in
                positions.as_flattened_mut().iter_mut().zip(stretch.steps.as_flattened())
            {
                *coordinate += step;
            }
            write_line(&mut text, &positions, numbers);
        }
    }
    text
}

/// Appends one line. Each number is copied at its full width, and the next copy overwrites all of its padding
/// but one space.
#[inline]
fn write_line(text: &mut Vec<u8>, positions: &Positions, numbers: &[NumberText]) {
    let start = text.len();
    text.extend_from_slice(&[0; LINE_CAPACITY]);
    let line = &mut text[start..];
    let mut at = 0;
    for (point, after) in positions.iter().zip(*b" \n") {
        line[at] = b'(';
        at += 1;
        for coordinate in point {
            let number_text = &numbers[(coordinate + FARTHEST) as usize];
            line[at..at + 8].copy_from_slice(number_text);
            at += usize::from(number_text[7]) + 1;
        }
        line[at - 1..=at].copy_from_slice(&[b')', after]);
        at += 1;
    }
    text.truncate(start + at);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_longest_line_fits() {
        let mut text = Vec::new();
        write_line(&mut text, &[[-FARTHEST; 3]; 2], &NUMBERS);
        write_line(&mut text, &[[0, -1, 20], [300, FARTHEST, 5]], &NUMBERS);
        assert_eq!(text, b"(-1001 -1001 -1001) (-1001 -1001 -1001)\n(0 -1 20) (300 1001 5)\n");
    }
}
