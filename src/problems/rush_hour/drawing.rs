//! Draws a Rush Hour board and its solution as text.

use std::fmt::Write;

use crate::problems::picture::{BoardPicture, Direction, Slide};
use crate::problems::rush_hour::CONTEST_STEPS;
use crate::problems::rush_hour::board::{self, Board, Metric, Shift};
use crate::units::counted;

/// Solves `board`, with no limit, and returns the data for drawing it.
pub(crate) fn picture(board: &Board, metric: Metric) -> BoardPicture {
    let solution = board.solution(metric, None).map(|shifts| slides(board, &shifts));
    BoardPicture { cells: cell_labels(board), red: vehicle_label(board, 0), solution }
}

fn vehicle_label(board: &Board, index: usize) -> String {
    board.label(board.vehicles[index].id)
}

fn cell_labels(board: &Board) -> Vec<String> {
    let mut labels = Vec::with_capacity(36);
    for (square, owner) in (0..).zip(board.owners()) {
        labels.push(match owner {
            Some(index) => vehicle_label(board, index),
            None if board.has_wall(board::cell(square / 6, square % 6)) => "x".into(),
            None => String::new(),
        });
    }
    labels
}

/// Converts shifts to slides, joining consecutive shifts of the same vehicle.
fn slides(board: &Board, shifts: &[Shift]) -> Vec<Slide> {
    shifts.chunk_by(|left, right| left.vehicle == right.vehicle).map(|run| slide(board, run)).collect()
}

/// Joins consecutive shifts of one vehicle into one slide.
fn slide(board: &Board, run: &[Shift]) -> Slide {
    let vehicle = run[0].vehicle;
    let cells: i8 = run.iter().map(|shift| shift.cells).sum();
    let direction = match (board.vehicles[vehicle].horizontal, cells > 0) {
        (true, true) => Direction::Right,
        (true, false) => Direction::Left,
        (false, true) => Direction::Down,
        (false, false) => Direction::Up,
    };
    Slide { vehicle: vehicle_label(board, vehicle), direction, cells: cells.unsigned_abs() }
}

/// Explains why the contest's answer is -1, if it is.
pub(crate) fn explain_minus_one(picture: &BoardPicture) -> Option<String> {
    let Some(slides) = &picture.solution else {
        return Some("The answer is -1: there is no way out.".into());
    };
    let steps: u32 = slides.iter().map(|slide| u32::from(slide.cells)).sum();
    (steps > CONTEST_STEPS).then(|| {
        format!(
            "The answer is -1: the shortest way out takes {steps} steps, and the limit is {CONTEST_STEPS}."
        )
    })
}

/// Draws the board and lists the slides. With `every_board`, it also draws the board after each slide.
pub(crate) fn text(picture: &BoardPicture, every_board: bool) -> String {
    let mut text = format!("Board ({} is the red car):\n{}", picture.red, grid(&picture.cells));
    let Some(slides) = &picture.solution else { return text + "The red car cannot leave.\n" };
    let steps = slides.iter().map(|slide| usize::from(slide.cells)).sum();
    text +=
        &format!("An optimal solution, {} in {}:\n", counted(steps, "step"), counted(slides.len(), "move"));
    let mut cells = picture.cells.clone();
    for (number, slide) in (1..).zip(slides) {
        let direction = format!("{:?}", slide.direction).to_lowercase();
        let _ = writeln!(text, "{number:3}. vehicle {} {direction} {}", slide.vehicle, slide.cells);
        if every_board {
            cells = after(&cells, slide);
            text += &grid(&cells);
        }
    }
    text
}

/// Returns the labels of the squares after `slide`. Whatever slides off the board disappears.
fn after(cells: &[String], slide: &Slide) -> Vec<String> {
    let distance = isize::from(slide.cells);
    let (down, right) = match slide.direction {
        Direction::Left => (0, -distance),
        Direction::Right => (0, distance),
        Direction::Up => (-distance, 0),
        Direction::Down => (distance, 0),
    };
    let mut moved = cells.to_vec();
    for label in &mut moved {
        if *label == slide.vehicle {
            label.clear();
        }
    }
    for (square, label) in (0..).zip(cells) {
        let row = square / 6 + down;
        let column = square % 6 + right;
        if *label == slide.vehicle && (0..6).contains(&row) && (0..6).contains(&column) {
            moved[(row * 6 + column) as usize].clone_from(label);
        }
    }
    moved
}

/// Draws the labels of the 36 squares inside a frame.
fn grid(cells: &[String]) -> String {
    let width = cells.iter().map(String::len).max().unwrap_or(1).clamp(1, 20);
    let edge = format!("     +{}+\n", "-".repeat((width + 1) * 6 + 1));
    let mut text = edge.clone();
    for (row, labels) in (0..).zip(cells.chunks(6)) {
        text += "     |";
        for label in labels {
            let _ = write!(text, " {:>width$}", if label.is_empty() { "." } else { label });
        }
        text += if row == board::EXIT_ROW { " => exit\n" } else { " |\n" };
    }
    text + &edge
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_picture_labels_vehicles_and_walls_and_joins_steps() {
        let board = "x.............AA....................".parse().unwrap();
        let picture = picture(&board, Metric::Steps);
        assert_eq!(picture.cells.concat(), "xAA");
        let way_out = Slide { vehicle: "A".into(), direction: Direction::Right, cells: 4 };
        assert_eq!(after(&picture.cells, &way_out).concat(), "x");
        assert_eq!(picture.solution, Some(vec![way_out]));
    }
}
