//! Makes boards, and simpler versions of a board.

use super::super::random::Random;
use super::board::{BORDER, Board, EXIT_ROW, Vehicle};
use super::{CONTEST_VEHICLES, STEP_CLASSES};

/// A board of the step class that `index` falls on. Every class has at least one chance in a hundred.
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
        if board.step_class().1 == class {
            return board;
        }
    }
}

fn random_board(random: &mut Random, count: usize) -> Board {
    let red =
        Vehicle { id: 1, row: EXIT_ROW, column: random.within(0..=4) as u8, length: 2, horizontal: true };
    let (mut vehicles, mut occupied) = (vec![red], BORDER | red.mask());
    // Trucks can leave no room for the last vehicles.
    for _ in 0..500 {
        if vehicles.len() == count {
            break;
        }
        let (length, horizontal) = (if random.one_in(4) { 3 } else { 2 }, random.one_in(2));
        let (along, across) = (random.within(0..=6 - length) as u8, random.within(0..=5) as u8);
        let (row, column) = if horizontal { (across, along) } else { (along, across) };
        let vehicle =
            Vehicle { id: vehicles.len() as u64 + 1, row, column, length: length as u8, horizontal };
        if vehicle.mask() & occupied == 0 {
            occupied |= vehicle.mask();
            vehicles.push(vehicle);
        }
    }
    Board { vehicles, walls: 0, lettered: false }
}

/// The board without each vehicle in turn, then with each truck cut down to a car.
pub(super) fn simpler(board: &Board) -> Vec<Board> {
    let changed = |change: &dyn Fn(&mut Vec<Vehicle>)| {
        let mut board = board.clone();
        change(&mut board.vehicles);
        (1..).zip(&mut board.vehicles).for_each(|(id, vehicle)| vehicle.id = id);
        board
    };
    let others = 1..board.vehicles.len();
    let removed = others.clone().map(|index| changed(&|vehicles| _ = vehicles.remove(index)));
    let trucks = others.filter(|index| board.vehicles[*index].length == 3);
    removed.chain(trucks.map(|index| changed(&|vehicles| vehicles[index].length = 2))).collect()
}
