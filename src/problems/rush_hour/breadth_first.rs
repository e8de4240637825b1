//! Breadth-first search over bitboards, for long solutions and for the moves metric.
//!
//! No 6 x 6 board can reach more than a few million others, which bounds the time and the memory.

use std::collections::HashSet;

use crate::problems::rush_hour::board::{BORDER, Board, EXIT_CELL, MAX_VEHICLES, Metric, Shift};

/// A state of the board: the cell of each vehicle's head.
type Heads = [u8; MAX_VEHICLES];

/// A state that the search has reached.
struct Node {
    heads: Heads,
    /// The index of the node that it was reached from.
    parent: u32,
}

/// The properties of a vehicle that do not change as it moves.
#[derive(Clone, Copy)]
struct VehicleShape {
    shape: u64,
    stride: i8,
}

/// The state of a breadth-first search.
struct Search {
    shapes: Vec<VehicleShape>,
    walls: u64,
    red_length: u8,
    metric: Metric,
    /// The nodes in the order in which they were found, so each level is a range. The first is the start.
    nodes: Vec<Node>,
    seen: HashSet<Heads>,
}

/// Returns a shortest solution of at most `limit` steps or moves. The board must satisfy
/// [`Board::exit_row_is_passable`].
pub(super) fn solve(board: &Board, metric: Metric, limit: u32) -> Option<Vec<Shift>> {
    let mut search = Search::new(board, metric);
    let cost_of_leaving = match metric {
        Metric::Steps => u32::from(search.red_length),
        Metric::Moves => 1,
    };
    let mut level = 0..1;
    for _ in 0..=limit.checked_sub(cost_of_leaving)? {
        for index in level.clone() {
            let heads = search.nodes[index].heads;
            let occupied = search.occupied(heads);
            if search.red_can_leave(heads[0], occupied) {
                return Some(search.solution_through(index));
            }
            search.expand(index, occupied);
        }
        level = level.end..search.nodes.len();
        if level.is_empty() {
            break;
        }
    }
    None
}

impl Search {
    fn new(board: &Board, metric: Metric) -> Self {
        let mut start = Heads::default();
        let mut shapes = Vec::with_capacity(board.vehicles.len());
        for (head, vehicle) in start.iter_mut().zip(&board.vehicles) {
            *head = vehicle.head();
            shapes.push(VehicleShape { shape: vehicle.shape(), stride: vehicle.stride() as i8 });
        }
        Self {
            shapes,
            walls: BORDER | board.walls,
            red_length: board.vehicles[0].length,
            metric,
            nodes: vec![Node { heads: start, parent: 0 }],
            seen: HashSet::from([start]),
        }
    }

    #[inline]
    fn occupied(&self, heads: Heads) -> u64 {
        self.shapes.iter().zip(heads).fold(self.walls, |all, (body, head)| all | body.shape << head)
    }

    /// Returns whether the only cost that remains is driving the red car off the board.
    #[inline]
    fn red_can_leave(&self, head: u8, occupied: u64) -> bool {
        let front = head + self.red_length - 1;
        match self.metric {
            Metric::Steps => front == EXIT_CELL,
            Metric::Moves => (front + 1..=EXIT_CELL).all(|cell| occupied >> cell & 1 == 0),
        }
    }

    /// Adds the unseen boards that are one step or move from the node at `index`.
    #[inline]
    fn expand(&mut self, index: usize, occupied: u64) {
        let heads = self.nodes[index].heads;
        let reach = match self.metric {
            Metric::Steps => 1,
            Metric::Moves => 4,
        };
        for (vehicle, &VehicleShape { shape, stride }) in self.shapes.iter().enumerate() {
            let others = occupied & !(shape << heads[vehicle]);
            for step in [stride, -stride] {
                let mut next = heads;
                for _ in 0..reach {
                    next[vehicle] = next[vehicle].wrapping_add_signed(step);
                    if shape << next[vehicle] & others != 0 {
                        break;
                    }
                    if self.seen.insert(next) {
                        self.nodes.push(Node { heads: next, parent: index as u32 });
                    }
                }
            }
        }
    }

    /// Returns the shifts from the start to the node at `index`, followed by the red car's exit.
    fn solution_through(&self, mut index: usize) -> Vec<Shift> {
        let red_head = self.nodes[index].heads[0];
        let mut shifts = vec![Shift { vehicle: 0, cells: (EXIT_CELL + 1 - red_head) as i8 }];
        while index != 0 {
            let after = &self.nodes[index];
            index = after.parent as usize;
            shifts.push(self.shift_between(self.nodes[index].heads, after.heads));
        }
        shifts.reverse();
        shifts
    }

    fn shift_between(&self, before: Heads, after: Heads) -> Shift {
        let moved = (0..MAX_VEHICLES).find(|vehicle| before[*vehicle] != after[*vehicle]);
        let vehicle = moved.expect("a node differs from its parent");
        let cells = (after[vehicle] as i8 - before[vehicle] as i8) / self.shapes[vehicle].stride;
        Shift { vehicle, cells }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_limit_counts_the_way_off_the_board() {
        let board: Board = "............AA...B.....B............".parse().unwrap();
        assert_eq!(solve(&board, Metric::Moves, 2).unwrap().len(), 2);
        assert!(solve(&board, Metric::Moves, 1).is_none());
        let shifts = solve(&board, Metric::Steps, 7).unwrap();
        assert_eq!(shifts.iter().map(|shift| shift.cells.abs()).sum::<i8>(), 7);
        assert!(solve(&board, Metric::Steps, 6).is_none());
    }
}
