//! Generates Rush Hour boards, and simpler versions of a board.
//!
//! A seed must give the same cases in every release, so the order in which random numbers are drawn must not
//! change.

use crate::problems::random::Random;
use crate::problems::rush_hour::board::{BORDER, Board, EXIT_ROW, Vehicle};
use crate::problems::rush_hour::{CONTEST_VEHICLES, STEP_CLASSES};

/// Draws random boards until one is in the step class that `index` selects. Every class has a chance of at
/// least one in a hundred.
pub(super) fn generate(random: &mut Random, index: u64) -> Board {
    let class = (index % STEP_CLASSES.len() as u64) as usize;
    loop {
        let count = match index % 5 {
            0 => CONTEST_VEHICLES,
            // Only the classes of up to 6 steps have a board with the red car alone.
            1 if class <= 4 && index < 120 => 1,
            _ => random.within(2..=CONTEST_VEHICLES as i32) as usize,
        };
        let board = random_board(random, count);
        if board.step_class(board.steps_for_class()) == class {
            return board;
        }
    }
}

/// Returns a board with the red car and, if they fit, `count - 1` other vehicles.
fn random_board(random: &mut Random, count: usize) -> Board {
    let red =
        Vehicle { id: 1, row: EXIT_ROW, column: random.within(0..=4) as u8, length: 2, horizontal: true };
    let mut vehicles = vec![red];
    let mut occupied = BORDER | red.mask();
    // The attempts are limited because trucks can leave no space for the last vehicles.
    for _ in 0..500 {
        if vehicles.len() == count {
            break;
        }
        let vehicle = random_vehicle(random, vehicles.len() as u64 + 1);
        if vehicle.mask() & occupied == 0 {
            occupied |= vehicle.mask();
            vehicles.push(vehicle);
        }
    }
    Board { vehicles, walls: 0, lettered: false }
}

fn random_vehicle(random: &mut Random, id: u64) -> Vehicle {
    let length = if random.one_in(4) { 3 } else { 2 };
    let horizontal = random.one_in(2);
    let along = random.within(0..=6 - i32::from(length)) as u8;
    let across = random.within(0..=5) as u8;
    if horizontal {
        Vehicle { id, row: across, column: along, length, horizontal }
    } else {
        Vehicle { id, row: along, column: across, length, horizontal }
    }
}

/// Returns the board with each vehicle removed, and then with each truck shortened to a car. The red car is
/// never changed.
pub(super) fn simpler(board: &Board) -> Vec<Board> {
    let mut boards = Vec::new();
    for index in 1..board.vehicles.len() {
        let mut emptier = board.clone();
        emptier.vehicles.remove(index);
        boards.push(renumbered(emptier));
    }
    for index in 1..board.vehicles.len() {
        if board.vehicles[index].length == 3 {
            let mut shorter = board.clone();
            shorter.vehicles[index].length = 2;
            boards.push(renumbered(shorter));
        }
    }
    boards
}

/// Numbers the vehicles from 1, so that the ids have no gaps.
fn renumbered(mut board: Board) -> Board {
    for (id, vehicle) in (1..).zip(&mut board.vehicles) {
        vehicle.id = id;
    }
    board
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::problems::Instance;

    #[test]
    fn simpler_boards_lose_a_vehicle_or_a_cell_and_leave_no_gaps_in_the_ids() {
        let board = "BBB.CC......AA......................".parse().unwrap();
        let texts: Vec<String> = simpler(&board).iter().map(Instance::canonical_text).collect();
        let top_rows: Vec<&str> = texts.iter().map(|text| &text[..11]).collect();
        assert_eq!(top_rows, ["0 0 0 0 2 2", "2 2 2 0 0 0", "2 2 0 0 3 3"]);
    }
}
