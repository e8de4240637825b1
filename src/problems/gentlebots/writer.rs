//! Prints a plan. Numbers come from a table, because formatting would cost more than all the rest.

use std::sync::LazyLock;

use super::solver::{Route, stretches};

/// A step aside goes one past the input range.
const FARTHEST: i32 = 1001;
/// The longest line, and room for the last fixed-width copy.
const LINE_ROOM: usize = 48;

/// Each number's text, padded with spaces, with its length in the last byte.
static NUMBERS: LazyLock<Vec<[u8; 8]>> = LazyLock::new(|| {
    let entry = |number: i32| {
        let (mut entry, mut digits) = ([b' '; 8], itoa::Buffer::new());
        let text = digits.format(number).as_bytes();
        entry[..text.len()].copy_from_slice(text);
        entry[7] = text.len() as u8;
        entry
    };
    (-FARTHEST..=FARTHEST).map(entry).collect()
});

pub(super) fn write([first, second]: &[Route; 2]) -> Vec<u8> {
    let numbers = &NUMBERS[..];
    let lines = 1 + first.legs.iter().map(|leg| leg.count as usize).sum::<usize>();
    let mut text = Vec::with_capacity(lines * LINE_ROOM);
    let mut write_line = |positions: &[[i32; 3]; 2]| {
        let start = text.len();
        text.extend_from_slice(&[0; LINE_ROOM]);
        let line = &mut text[start..];
        let mut at = 0;
        for (point, after) in positions.iter().zip(*b" \n") {
            line[at] = b'(';
            at += 1;
            for coordinate in point {
                let entry = &numbers[(coordinate + FARTHEST) as usize];
                line[at..at + 8].copy_from_slice(entry);
                at += usize::from(entry[7]) + 1;
            }
            line[at - 1..=at].copy_from_slice(&[b')', after]);
            at += 1;
        }
        text.truncate(start + at);
    };
    let mut positions = [first.start, second.start];
    write_line(&positions);
    for stretch in stretches(first, second) {
        for _ in 0..stretch.count {
            for (coordinate, step) in
                positions.as_flattened_mut().iter_mut().zip(stretch.steps.as_flattened())
            {
                *coordinate += step;
            }
            write_line(&positions);
        }
    }
    text
}
