//! Breadth-first search over bitboards, for long solutions and for the moves metric.
//!
//! No 6 x 6 board reaches more than a few million others, which bounds time and memory.

use std::collections::HashSet;

use super::board::{BORDER, Board, EXIT_CELL, MAX_VEHICLES, Metric, Shift};

type Heads = [u8; MAX_VEHICLES];

struct Node {
    heads: Heads,
    parent: u32,
}

pub(super) fn solve(board: &Board, metric: Metric, limit: u32) -> Option<Vec<Shift>> {
    let shapes: Vec<(u64, i8)> =
        board.vehicles.iter().map(|vehicle| (vehicle.shape(), vehicle.stride() as i8)).collect();
    let start: Heads =
        std::array::from_fn(|index| board.vehicles.get(index).map_or(0, |vehicle| vehicle.head()));
    let red_length = board.vehicles[0].length;
    let (reach, leaving) = if metric == Metric::Steps { (1, u32::from(red_length)) } else { (4, 1) };
    let mut nodes = vec![Node { heads: start, parent: 0 }];
    let mut seen = HashSet::from([start]);
    let mut level = 0..1;
    for _ in 0..=limit.checked_sub(leaving)? {
        for index in level.clone() {
            let heads = nodes[index].heads;
            let occupied = shapes
                .iter()
                .zip(heads)
                .fold(BORDER | board.walls, |all, ((shape, _), head)| all | shape << head);
            let front = heads[0] + red_length - 1;
            let is_clear = (front + 1..=EXIT_CELL).all(|cell| occupied >> cell & 1 == 0);
            if front == EXIT_CELL || (metric == Metric::Moves && is_clear) {
                let mut shifts = trace(&nodes, index, &shapes);
                shifts.push(Shift { vehicle: 0, cells: (EXIT_CELL + 1 - heads[0]) as i8 });
                return Some(shifts);
            }
            for (vehicle, (shape, stride)) in shapes.iter().enumerate() {
                let others = occupied & !(shape << heads[vehicle]);
                for step in [*stride, -stride] {
                    let mut next = heads;
                    for _ in 0..reach {
                        next[vehicle] = next[vehicle].wrapping_add_signed(step);
                        if shape << next[vehicle] & others != 0 {
                            break;
                        }
                        if seen.insert(next) {
                            nodes.push(Node { heads: next, parent: index as u32 });
                        }
                    }
                }
            }
        }
        level = level.end..nodes.len();
        if level.is_empty() {
            break;
        }
    }
    None
}

fn trace(nodes: &[Node], mut index: usize, shapes: &[(u64, i8)]) -> Vec<Shift> {
    let mut shifts = Vec::new();
    while index != 0 {
        let (after, before) = (&nodes[index], &nodes[nodes[index].parent as usize]);
        shifts.extend(shapes.iter().enumerate().find_map(|(vehicle, (_, stride))| {
            let cells = (after.heads[vehicle] as i8 - before.heads[vehicle] as i8) / stride;
            (cells != 0).then_some(Shift { vehicle, cells })
        }));
        index = after.parent as usize;
    }
    shifts.reverse();
    shifts
}
