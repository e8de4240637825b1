//! Rush Hour by breadth-first search over whole grids, in which the red car really drives off the board.

use std::collections::{HashSet, VecDeque};

use super::dice::Dice;

pub type Grid = [[u8; 6]; 6];

pub fn text(grid: &Grid) -> String {
    grid.iter().map(|row| row.map(|id| id.to_string()).join(" ") + "\n").collect()
}

/// The red car is in row 3, and the other vehicles go anywhere. A crowded board may end up with fewer than asked for.
pub fn random_grid(dice: &mut Dice, vehicles: usize) -> Grid {
    let mut grid = Grid::default();
    let column = dice.below(5);
    grid[2][column..column + 2].fill(1);
    if vehicles > 15 {
        return tiled(dice, grid, vehicles);
    }
    let mut next = 2;
    for _ in 0..1000 {
        let (length, across) = (if vehicles < 13 && dice.below(4) == 0 { 3 } else { 2 }, dice.below(2) == 0);
        let (line, start) = (dice.below(6), dice.below(7 - length));
        let cells: Vec<_> =
            (start..start + length).map(|at| if across { (line, at) } else { (at, line) }).collect();
        if next <= vehicles && cells.iter().all(|(row, column)| grid[*row][*column] == 0) {
            cells.iter().for_each(|(row, column)| grid[*row][*column] = next as u8);
            next += 1;
        }
    }
    grid
}

/// Cars dropped at random rarely fill a board, so the fullest ones are laid in reading order.
fn tiled(dice: &mut Dice, start: Grid, vehicles: usize) -> Grid {
    loop {
        let (mut grid, mut next) = (start, 2);
        for (row, column) in (0..36).map(|cell| (cell / 6, cell % 6)) {
            let (down, right) = if dice.below(2) == 0 { (row + 1, column) } else { (row, column + 1) };
            if next <= vehicles
                && grid[row][column] == 0
                && grid.get(down).and_then(|row| row.get(right)) == Some(&0)
            {
                (grid[row][column], grid[down][right]) = (next as u8, next as u8);
                next += 1;
            }
        }
        if next > vehicles {
            return grid;
        }
    }
}

pub fn fewest_steps(start: &Grid, limit: u32) -> Option<u32> {
    let cells_of = |grid: &Grid, id: u8| -> Vec<(i32, i32)> {
        (0..36)
            .map(|cell| (cell / 6, cell % 6))
            .filter(|(row, column)| grid[*row as usize][*column as usize] == id)
            .collect()
    };
    let ids: HashSet<u8> = start.as_flattened().iter().copied().filter(|id| *id != 0).collect();
    let axes: Vec<_> = ids
        .iter()
        .map(|id| (*id, cells_of(start, *id)))
        .map(|(id, cells)| (id, cells[0].0 == cells[1].0, cells.len()))
        .collect();
    let (mut queue, mut seen) = (VecDeque::from([(*start, 0)]), HashSet::from([*start]));
    while let Some((grid, steps)) = queue.pop_front() {
        if !grid.as_flattened().contains(&1) {
            return Some(steps);
        }
        for (id, across, length) in axes.iter().filter(|_| steps < limit) {
            let cells = cells_of(&grid, *id);
            // A car that is part of the way out only goes on.
            for sign in [1, -1].into_iter().take(if cells.len() < *length { 1 } else { 2 }) {
                let mut next = grid;
                cells.iter().for_each(|(row, column)| next[*row as usize][*column as usize] = 0);
                let mut moved = cells
                    .iter()
                    .map(|(row, column)| if *across { (*row, column + sign) } else { (row + sign, *column) });
                let fits = moved.all(|(row, column)| {
                    match next.get_mut(row as usize).and_then(|row| row.get_mut(column as usize)) {
                        Some(cell) => std::mem::replace(cell, *id) == 0,
                        None => *id == 1 && (row, column) == (2, 6),
                    }
                });
                if fits && seen.insert(next) {
                    queue.push_back((next, steps + 1));
                }
            }
        }
    }
    None
}
