//! What a report draws for a failure on a built-in problem.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::checkers::gentlebots::Positions;

/// A drawing of a failure.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Picture {
    Board(BoardPicture),
    Paths(PathsPicture),
}

/// A Rush Hour board and an optimal solution.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct BoardPicture {
    /// The label in each of the 36 cells, row by row: empty for none, `x` for a wall.
    pub(crate) cells: Vec<String>,
    /// The red car's label.
    pub(crate) red: String,
    /// Absent when the red car cannot leave.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) solution: Option<Vec<Slide>>,
}

/// One vehicle moving in a straight line.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Slide {
    pub(crate) vehicle: String,
    pub(crate) direction: Direction,
    pub(crate) cells: u8,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Direction {
    Left,
    Right,
    Up,
    Down,
}

/// The two robots' paths up to a fault.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct PathsPicture {
    pub(crate) starts: Positions,
    pub(crate) goals: Positions,
    /// Every line just before the fault, and a sample of the earlier ones.
    pub(crate) frames: Vec<Frame>,
    /// Which robots broke the rule.
    pub(crate) at_fault: [bool; 2],
}

/// A line number of the plan, and the positions on it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Frame(pub(crate) u64, pub(crate) Positions);
