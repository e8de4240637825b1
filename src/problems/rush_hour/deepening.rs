//! Iterative-deepening A* search, for short solutions. It allocates nothing until it has found one.
//!
//! Two things keep the search tree small. The lower bound looks two vehicles deep: at those that block the
//! red car, and at those that block them. And sleep sets make the search try independent steps in only one
//! order: once a step has been tried, it is "asleep" in the sibling branches until a dependent step wakes it.

use crate::problems::rush_hour::board::{BORDER, Board, EXIT_CELL, Shift};

/// A cost that exceeds every budget, and is small enough to be summed a few times in a `u32`.
const NEVER: u32 = 1000;
/// The vehicle index that stands for a wall. The tables have a slot for it, so that a lookup needs no branch.
const WALL: u8 = 31;

/// A set of steps. Bit `2 * vehicle` is that vehicle's step right or down, and the next bit is its step left
/// or up.
type Steps = u64;

/// The current cells of a vehicle's two ends, and its stride. A wall has the stride 0.
#[derive(Clone, Copy, Default)]
struct Piece {
    head: u8,
    tail: u8,
    stride: u8,
}

/// The board as the search modifies it. The tables' sizes are powers of two, so that `%` can replace bounds
/// checks.
struct Search {
    pieces: [Piece; 32],
    /// The number of vehicles.
    count: usize,
    walls: u64,
    occupied: u64,
    /// The index of the vehicle in each cell. It is meaningful only for occupied cells.
    owners: [u8; 64],
    /// The solution, with the last step first.
    found: Vec<Shift>,
}

/// Returns a shortest solution of at most `limit` steps. The board must satisfy
/// [`Board::exit_row_is_passable`].
pub(super) fn solve(board: &Board, limit: u32) -> Option<Vec<Shift>> {
    let red_length = board.vehicles[0].length;
    let mut search = Search::new(board);
    let largest_budget = limit.checked_sub(red_length.into())?;
    let mut budgets = search.lower_bound()..=largest_budget;
    if !budgets.any(|budget| search.reaches_exit(budget, 0)) {
        return None;
    }
    search.found.reverse();
    search.found.push(Shift { vehicle: 0, cells: red_length as i8 });
    Some(search.found)
}

impl Search {
    fn new(board: &Board) -> Self {
        let walls = BORDER | board.walls;
        let mut search = Self {
            pieces: Default::default(),
            count: board.vehicles.len(),
            walls,
            occupied: walls,
            owners: [WALL; 64],
            found: Vec::new(),
        };
        for (index, vehicle) in board.vehicles.iter().enumerate() {
            let head = vehicle.head();
            let stride = vehicle.stride();
            let tail = head + stride * (vehicle.length - 1);
            search.pieces[index] = Piece { head, tail, stride };
            for cell in [head, head + stride, tail] {
                search.occupied |= 1 << cell;
                search.owners[usize::from(cell)] = index as u8;
            }
        }
        search
    }

    #[inline]
    fn is_occupied(&self, cell: u8) -> bool {
        self.occupied >> (cell % 64) & 1 != 0
    }

    #[inline]
    fn owner(&self, cell: u8) -> usize {
        usize::from(self.owners[usize::from(cell % 64)] % 32)
    }

    /// Returns whether the red car can touch the exit within `budget` steps, the first of which is not in
    /// `asleep`.
    fn reaches_exit(&mut self, budget: u32, mut asleep: Steps) -> bool {
        if self.pieces[0].tail == EXIT_CELL {
            self.found.reserve(12);
            return true;
        }
        let possible = self.possible_steps();
        // A step that is blocked now does not commute with whatever unblocks it.
        asleep &= possible;
        let mut untried = possible & !asleep;
        while untried != 0 {
            let step = untried.trailing_zeros() as usize;
            untried &= untried - 1;
            let vehicle = step / 2;
            let forward = step.is_multiple_of(2);
            self.take_step(vehicle, forward);
            let this_vehicle = 0b11 << (2 * vehicle);
            let undo = 1 << (step ^ 1);
            if self.lower_bound() < budget && self.reaches_exit(budget - 1, asleep & !this_vehicle | undo) {
                self.found.push(Shift { vehicle, cells: if forward { 1 } else { -1 } });
                return true;
            }
            self.take_step(vehicle, !forward);
            asleep |= 1 << step;
        }
        false
    }

    #[inline]
    fn possible_steps(&self) -> Steps {
        let mut possible: Steps = 0;
        for (index, piece) in self.pieces[..self.count].iter().enumerate() {
            // This uses bit operations because branches here would be unpredictable.
            let forward = u64::from(!self.is_occupied(piece.tail + piece.stride));
            let backward = u64::from(!self.is_occupied(piece.head - piece.stride));
            possible |= (forward | backward << 1) << (2 * index);
        }
        possible
    }

    #[inline]
    fn take_step(&mut self, vehicle: usize, forward: bool) {
        let Piece { head, tail, stride } = self.pieces[vehicle % 32];
        let (left, entered, moved) = if forward {
            (head, tail + stride, Piece { head: head + stride, tail: tail + stride, stride })
        } else {
            (tail, head - stride, Piece { head: head - stride, tail: tail - stride, stride })
        };
        self.pieces[vehicle % 32] = moved;
        self.occupied ^= 1 << left | 1 << entered;
        self.owners[usize::from(entered % 64)] = vehicle as u8;
    }

    /// Returns a lower bound on the steps until the red car touches the exit.
    ///
    /// It adds up the red car's steps, each blocker's steps, and the steps of the vehicles that obstruct the
    /// most obstructed blocker. Blockers may share an obstacle, so only one blocker's obstacles are counted.
    #[inline]
    fn lower_bound(&self) -> u32 {
        let front = self.pieces[0].tail;
        let mut total = u32::from(EXIT_CELL - front);
        let mut obstacles = 0;
        let mut blocked = self.occupied & ((2 << EXIT_CELL) - (2 << front));
        while blocked != 0 {
            let cell = blocked.trailing_zeros() as u8;
            blocked &= blocked - 1;
            let blocker = self.pieces[self.owner(cell)];
            let up = u32::from(blocker.tail - cell) / 8 + 1;
            let down = u32::from(cell - blocker.head) / 8 + 1;
            let above = self.obstacles(blocker.head, -8, up);
            let below = self.obstacles(blocker.tail, 8, down);
            let blocker_steps = if above >= NEVER {
                down
            } else if below >= NEVER {
                up
            } else {
                up.min(down)
            };
            total += blocker_steps;
            obstacles = obstacles.max((up + above).min(down + below) - blocker_steps);
        }
        total + obstacles
    }

    /// Returns the fewest steps by other vehicles that let the end of a vertical vehicle move `distance`
    /// cells from `cell`.
    #[inline]
    fn obstacles(&self, mut cell: u8, stride: i8, mut distance: u32) -> u32 {
        let mut steps = 0;
        while distance > 0 {
            cell = cell.wrapping_add_signed(stride);
            if self.is_occupied(cell) {
                let other = self.pieces[self.owner(cell)];
                match other.stride {
                    0 => return NEVER,
                    1 => steps += self.steps_aside(other, cell),
                    _ => {
                        // A vertical vehicle in the same column must move just as far. Continue from its far end.
                        steps += distance;
                        cell = if stride > 0 { other.tail } else { other.head };
                        continue;
                    }
                }
            }
            distance -= 1;
        }
        steps
    }

    /// Returns the fewest steps that take a horizontal vehicle off `cell`.
    #[inline]
    fn steps_aside(&self, piece: Piece, cell: u8) -> u32 {
        let right = cell - piece.head + 1;
        let left = piece.tail - cell + 1;
        self.unless_walled(right, piece.tail + 1).min(self.unless_walled(left, piece.head - left))
    }

    /// Returns `steps`, or [`NEVER`] if there is a wall in that many cells from `first` rightwards.
    #[inline]
    fn unless_walled(&self, steps: u8, first: u8) -> u32 {
        if self.walls >> first & ((1 << steps) - 1) == 0 { u32::from(steps) } else { NEVER }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn lower_bound(rows: [&str; 6]) -> u32 {
        Search::new(&rows.concat().parse().unwrap()).lower_bound()
    }

    #[test]
    fn the_bound_counts_the_red_car_a_blocker_and_its_obstacle() {
        assert_eq!(lower_bound(["......", "......", "AA....", "......", "......", "......"]), 4);
        assert_eq!(lower_bound([".....B", ".....B", "AA...B", "......", "......", "......"]), 7);
        assert_eq!(lower_bound([".....B", ".....B", "AA...B", "......", "....CC", "......"]), 8);
    }

    #[test]
    fn a_blocker_between_walls_exceeds_every_budget() {
        assert!(lower_bound([".....B", ".....B", "AA...B", ".....x", "......", "......"]) >= NEVER);
    }
}
