//! Rush Hour by breadth-first search over whole grids, in which the red car really drives off the board.

use std::collections::{HashSet, VecDeque};

use super::dice::Dice;

pub type Grid = [[u8; 6]; 6];

pub fn text(grid: &Grid) -> String {
    grid.iter().map(|row| row.map(|id| id.to_string()).join(" ") + "\n").collect()
}

/// Returns a board with the red car in row 3 and the other vehicles anywhere. A crowded board may get fewer
/// vehicles than asked for.
pub fn random_grid(dice: &mut Dice, vehicles: usize) -> Grid {
    let mut grid = Grid::default();
    let column = dice.below(5);
    grid[2][column..column + 2].fill(1);
    if vehicles > 15 {
        return tiled(dice, grid, vehicles);
    }
    let mut next = 2;
    for _ in 0..1000 {
        let length = if vehicles < 13 && dice.below(4) == 0 { 3 } else { 2 };
        let across = dice.below(2) == 0;
        let line = dice.below(6);
        let start = dice.below(7 - length);
        let cells: Vec<_> =
            (start..start + length).map(|at| if across { (line, at) } else { (at, line) }).collect();
        if next <= vehicles && cells.iter().all(|(row, column)| grid[*row][*column] == 0) {
            for (row, column) in cells {
                grid[row][column] = next as u8;
            }
            next += 1;
        }
    }
    grid
}

/// Fills a board with cars in reading order, because placing them at random rarely fills one.
fn tiled(dice: &mut Dice, start: Grid, vehicles: usize) -> Grid {
    loop {
        let mut grid = start;
        let mut next = 2;
        for (row, column) in (0..36).map(|cell| (cell / 6, cell % 6)) {
            let (down, right) = if dice.below(2) == 0 { (row + 1, column) } else { (row, column + 1) };
            if next <= vehicles
                && grid[row][column] == 0
                && grid.get(down).and_then(|row| row.get(right)) == Some(&0)
            {
                grid[row][column] = next as u8;
                grid[down][right] = next as u8;
                next += 1;
            }
        }
        if next > vehicles {
            return grid;
        }
    }
}

struct Vehicle {
    id: u8,
    across: bool,
    length: usize,
}

pub fn fewest_steps(start: &Grid, limit: u32) -> Option<u32> {
    let vehicles = vehicles_of(start);
    let mut queue = VecDeque::from([(*start, 0)]);
    let mut seen = HashSet::from([*start]);
    while let Some((grid, steps)) = queue.pop_front() {
        if !grid.as_flattened().contains(&1) {
            return Some(steps);
        }
        if steps == limit {
            continue;
        }
        for vehicle in &vehicles {
            let cells = cells_of(&grid, vehicle.id);
            for sign in [1, -1] {
                if let Some(next) = after_step(&grid, vehicle, &cells, sign)
                    && seen.insert(next)
                {
                    queue.push_back((next, steps + 1));
                }
            }
        }
    }
    None
}

fn vehicles_of(grid: &Grid) -> Vec<Vehicle> {
    let ids: HashSet<u8> = grid.as_flattened().iter().copied().filter(|id| *id != 0).collect();
    let mut vehicles = Vec::new();
    for id in ids {
        let cells = cells_of(grid, id);
        vehicles.push(Vehicle { id, across: cells[0].0 == cells[1].0, length: cells.len() });
    }
    vehicles
}

/// Returns the row and the column of each cell of a vehicle.
fn cells_of(grid: &Grid, id: u8) -> Vec<(i32, i32)> {
    memchr::memchr_iter(id, grid.as_flattened()).map(|cell| (cell as i32 / 6, cell as i32 % 6)).collect()
}

/// Returns the board after one step of a vehicle, or `None` if it cannot move that way.
fn after_step(grid: &Grid, vehicle: &Vehicle, cells: &[(i32, i32)], sign: i32) -> Option<Grid> {
    // A car that is part of the way out only goes on.
    if cells.len() < vehicle.length && sign < 0 {
        return None;
    }
    let mut next = *grid;
    for (row, column) in cells {
        next[*row as usize][*column as usize] = 0;
    }
    for &(row, column) in cells {
        let (row, column) = if vehicle.across { (row, column + sign) } else { (row + sign, column) };
        if vehicle.id == 1 && (row, column) == (2, 6) {
            continue;
        }
        let cell = next.get_mut(row as usize)?.get_mut(column as usize)?;
        if *cell != 0 {
            return None;
        }
        *cell = vehicle.id;
    }
    Some(next)
}
