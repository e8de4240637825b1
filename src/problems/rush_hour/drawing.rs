//! Shows a board and its solution as text.

use std::fmt::Write;

use super::super::picture::{BoardPicture, Direction, Slide};
use super::board::{self, Board, Metric};
use crate::units::counted;

pub(crate) fn picture(board: &Board, metric: Metric) -> BoardPicture {
    let label = |index: usize| board.label(board.vehicles[index].id);
    let cell_label = |(cell, owner): (u8, Option<usize>)| match owner {
        Some(index) => label(index),
        None if board.walls >> board::cell(cell / 6, cell % 6) & 1 != 0 => "x".into(),
        None => String::new(),
    };
    let slide = |run: &[board::Shift]| {
        let cells: i8 = run.iter().map(|shift| shift.cells).sum();
        let direction = match (board.vehicles[run[0].vehicle].horizontal, cells > 0) {
            (true, true) => Direction::Right,
            (true, false) => Direction::Left,
            (false, true) => Direction::Down,
            (false, false) => Direction::Up,
        };
        Slide { vehicle: label(run[0].vehicle), direction, cells: cells.unsigned_abs() }
    };
    let solution = board.solution(metric, None);
    BoardPicture {
        cells: (0..).zip(board.owners()).map(cell_label).collect(),
        red: label(0),
        solution: solution
            .map(|shifts| shifts.chunk_by(|left, right| left.vehicle == right.vehicle).map(slide).collect()),
    }
}

/// The board and the list of slides; with `every_board`, also the board after each slide.
pub(crate) fn text(picture: &BoardPicture, every_board: bool) -> String {
    let mut text = format!("Board ({} is the red car):\n{}", picture.red, grid(&picture.cells));
    let Some(slides) = &picture.solution else { return text + "The red car cannot leave.\n" };
    let steps = slides.iter().map(|slide| usize::from(slide.cells)).sum();
    let _ = writeln!(
        text,
        "An optimal solution, {} in {}:",
        counted(steps, "step"),
        counted(slides.len(), "move")
    );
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

fn after(cells: &[String], slide: &Slide) -> Vec<String> {
    let distance = isize::from(slide.cells);
    let (down, right) = match slide.direction {
        Direction::Left => (0, -distance),
        Direction::Right => (0, distance),
        Direction::Up => (-distance, 0),
        Direction::Down => (distance, 0),
    };
    let label = |(cell, here): (isize, &String)| {
        let (row, column) = (cell / 6 - down, cell % 6 - right);
        let source =
            ((0..6).contains(&row) && (0..6).contains(&column)).then(|| &cells[(row * 6 + column) as usize]);
        match source {
            Some(source) if *source == slide.vehicle => source.clone(),
            _ if *here == slide.vehicle => String::new(),
            _ => here.clone(),
        }
    };
    (0..).zip(cells).map(label).collect()
}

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
