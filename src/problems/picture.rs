//! The data from which a report draws a failure on a built-in problem. These types are part of `report.json`.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::checkers::gentlebots::Positions;

/// A drawing of a failure: a `board` for Rush Hour, or `paths` for GentleBots.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Picture {
    Board(BoardPicture),
    Paths(PathsPicture),
}

/// A Rush Hour board and an optimal solution.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct BoardPicture {
    /// The label of each of the 36 cells, row by row. It is empty for a free cell and `x` for a wall.
    pub(crate) cells: Vec<String>,
    /// The red car's label.
    pub(crate) red: String,
    /// The moves of a shortest solution. It is absent if the red car cannot leave.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) solution: Option<Vec<Slide>>,
}

/// One move of a vehicle in a straight line.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Slide {
    /// The vehicle's label.
    pub(crate) vehicle: String,
    pub(crate) direction: Direction,
    /// The number of cells that it moves.
    pub(crate) cells: u8,
}

/// The direction of a move. The exit is on the right.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Direction {
    Left,
    Right,
    Up,
    Down,
}

/// The paths of the two GentleBots robots, up to the line that breaks a rule.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct PathsPicture {
    /// The start of each robot.
    pub(crate) starts: Positions,
    /// The goal of each robot.
    pub(crate) goals: Positions,
    /// Every line just before the error, and a sample of the earlier ones.
    pub(crate) frames: Vec<Frame>,
    /// For each robot, whether it broke the rule.
    pub(crate) at_fault: [bool; 2],
}

/// A line number of the plan, and the positions of both robots on that line.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Frame(pub(crate) u64, pub(crate) Positions);
