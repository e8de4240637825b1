//! Chooses between the two searches for a shortest solution.

use crate::problems::rush_hour::board::{Board, Metric, Shift};
use crate::problems::rush_hour::{breadth_first, deepening};

/// The longest solution for which iterative deepening, which remembers no visited boards, is the faster
/// search.
const DEEPENING_STEPS: u32 = 11;

impl Board {
    /// Returns the length of a shortest solution, or `None` if there is none within `limit`.
    pub fn solve(&self, metric: Metric, limit: Option<u32>) -> Option<u32> {
        let shifts = self.solution(metric, limit)?;
        Some(match metric {
            Metric::Steps => shifts.iter().map(|shift| u32::from(shift.cells.unsigned_abs())).sum(),
            Metric::Moves => shifts.len() as u32,
        })
    }

    /// Returns a shortest solution, which ends with the red car off the board.
    pub(super) fn solution(&self, metric: Metric, limit: Option<u32>) -> Option<Vec<Shift>> {
        if !self.exit_row_is_passable() {
            return None;
        }
        let limit = limit.unwrap_or(u32::MAX);
        if metric == Metric::Steps {
            let found = deepening::solve(self, limit.min(DEEPENING_STEPS));
            if found.is_some() || limit <= DEEPENING_STEPS {
                return found;
            }
        }
        breadth_first::solve(self, metric, limit)
    }
}
