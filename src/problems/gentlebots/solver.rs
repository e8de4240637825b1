//! Finds a GentleBots plan with the fewest lines.
//!
//! No plan is shorter than the longer of the two distances. From that length upwards, the solver tries a
//! fixed family of routes for each robot: an optional wait, an optional step aside, the three axes in some
//! order, and the step back. Two robots can hinder each other only at a shared cell or by having to cross
//! within a plane, and one wait or one step aside resolves either. That the family always holds a shortest
//! plan is not proved; the tests compare it with an exhaustive search.

use crate::checkers::gentlebots::{Mission, Point, distance};
use crate::problems::gentlebots::longest_distance;

/// A move that is repeated `count` times. The zero move is a wait.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Leg {
    pub(super) step: Point,
    pub(super) count: u32,
}

/// One robot's part of a plan. The counts of its legs add up to the plan's number of moves.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Route {
    pub(super) start: Point,
    pub(super) legs: Vec<Leg>,
}

const WAIT: Point = [0; 3];
const SIDESTEPS: [Point; 7] = [WAIT, [0, 0, 1], [0, 0, -1], [0, 1, 0], [0, -1, 0], [1, 0, 0], [-1, 0, 0]];
const AXIS_ORDERS: [[usize; 3]; 6] = [[0, 1, 2], [2, 1, 0], [1, 0, 2], [1, 2, 0], [0, 2, 1], [2, 0, 1]];

/// The waits and the step aside that a route adds to the direct path.
#[derive(Clone, Copy)]
struct Evasion {
    /// The step aside, or [`WAIT`] for none.
    aside: Point,
    /// The number of moves to wait at the start.
    first_wait: u32,
    /// The number of moves to wait before the step back.
    last_wait: u32,
}

/// Returns the routes of both robots in a shortest plan.
pub(super) fn solve(mission: &Mission) -> [Route; 2] {
    (longest_distance(mission)..)
        .find_map(|moves| plan_with_length(mission, moves))
        .expect("the range has no end")
}

/// Returns the first pair of routes of exactly `moves` moves on which the robots never meet.
fn plan_with_length(mission: &Mission, moves: u32) -> Option<[Route; 2]> {
    let second_routes = routes(mission.starts[1], mission.goals[1], moves);
    for first in routes(mission.starts[0], mission.goals[0], moves) {
        if let Some(second) = second_routes.clone().find(|second| never_meet(&first, second)) {
            return Some([first, second]);
        }
    }
    None
}

/// Returns the family of routes that take exactly `moves` moves, with the simplest first.
fn routes(start: Point, goal: Point, moves: u32) -> impl Iterator<Item = Route> + Clone {
    let slack = moves - distance(start, goal);
    SIDESTEPS
        .into_iter()
        .flat_map(move |aside| evasions(aside, slack))
        .flat_map(move |evasion| AXIS_ORDERS.into_iter().map(move |order| route(start, goal, evasion, order)))
}

/// Returns the ways to spend exactly `slack` moves on waits, the step `aside` and the step back.
fn evasions(aside: Point, slack: u32) -> impl Iterator<Item = Evasion> + Clone {
    let waits = if aside == WAIT { Some(slack) } else { slack.checked_sub(2) };
    waits.into_iter().flat_map(move |waits| ways_to_wait(aside, waits))
}

/// Returns the evasions that put none, one or all of `waits` at the start, and the rest at the end.
fn ways_to_wait(aside: Point, waits: u32) -> impl Iterator<Item = Evasion> + Clone {
    let first_waits = [0, 1, waits].into_iter().take(waits as usize + 1);
    first_waits.map(move |first_wait| Evasion { aside, first_wait, last_wait: waits - first_wait })
}

fn route(start: Point, goal: Point, evasion: Evasion, order: [usize; 3]) -> Route {
    let Evasion { aside, first_wait, last_wait } = evasion;
    let sidesteps = if aside == WAIT { 0 } else { 1 };
    let mut legs = vec![
        Leg { step: WAIT, count: first_wait },
        Leg { step: aside, count: sidesteps },
        along_axis(start, goal, order[0]),
        along_axis(start, goal, order[1]),
        along_axis(start, goal, order[2]),
        // Waiting before the step back leaves the goal free while the other robot passes.
        Leg { step: WAIT, count: last_wait },
        Leg { step: aside.map(|part| -part), count: sidesteps },
    ];
    legs.retain(|leg| leg.count > 0);
    Route { start, legs }
}

fn along_axis(start: Point, goal: Point, axis: usize) -> Leg {
    let mut step = WAIT;
    step[axis] = (goal[axis] - start[axis]).signum();
    Leg { step, count: goal[axis].abs_diff(start[axis]) }
}

/// A period in which neither robot changes its move.
pub(super) struct Stretch {
    pub(super) steps: [Point; 2],
    pub(super) count: u32,
}

/// Divides two routes of equal length into stretches.
pub(super) fn stretches<'a>(first: &'a Route, second: &'a Route) -> impl Iterator<Item = Stretch> {
    Stretches { current: [Leg { step: WAIT, count: 0 }; 2], later: [first.legs.iter(), second.legs.iter()] }
}

struct Stretches<'a> {
    /// The remainder of the leg that each robot is on.
    current: [Leg; 2],
    later: [std::slice::Iter<'a, Leg>; 2],
}

impl Iterator for Stretches<'_> {
    type Item = Stretch;

    #[inline]
    fn next(&mut self) -> Option<Stretch> {
        for (leg, later) in self.current.iter_mut().zip(&mut self.later) {
            if leg.count == 0 {
                *leg = *later.next()?;
            }
        }
        let count = self.current[0].count.min(self.current[1].count);
        for leg in &mut self.current {
            leg.count -= count;
        }
        Some(Stretch { steps: self.current.map(|leg| leg.step), count })
    }
}

/// Returns whether the robots neither collide nor swap cells on these routes.
fn never_meet(first: &Route, second: &Route) -> bool {
    let mut gap = difference(first.start, second.start);
    for Stretch { steps, count } in stretches(first, second) {
        let drift = difference(steps[0], steps[1]);
        if gap_closes(gap, drift, count) {
            return false;
        }
        gap = std::array::from_fn(|axis| gap[axis] + drift[axis] * count as i32);
    }
    true
}

/// Returns whether the robots meet within `moves` moves. In a stretch the gap between them changes by the
/// constant `drift`, so one division finds the time of any meeting.
fn gap_closes(gap: Point, drift: Point, moves: u32) -> bool {
    let Some(axis) = (0..3).find(|axis| drift[*axis] != 0) else { return false };
    // Time is counted in half moves: a swap is a meeting half-way through a move.
    let halves = -2 * gap[axis] / drift[axis];
    (1..=2 * moves as i32).contains(&halves) && (0..3).all(|axis| 2 * gap[axis] + halves * drift[axis] == 0)
}

fn difference(left: Point, right: Point) -> Point {
    std::array::from_fn(|axis| left[axis] - right[axis])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_collision_and_a_swap_both_close_the_gap() {
        assert!(gap_closes([-4, 0, 0], [2, 0, 0], 2));
        assert!(gap_closes([-3, 0, 0], [2, 0, 0], 2));
        assert!(!gap_closes([-5, 0, 0], [2, 0, 0], 2));
        assert!(!gap_closes([-4, 1, 0], [2, 0, 0], 2));
    }

    #[test]
    fn a_stretch_ends_where_either_robot_turns() {
        let first = routes([0; 3], [2, 3, 0], 5).next().unwrap();
        let second = routes([0; 3], [0, 0, 4], 5).next().unwrap();
        let counts: Vec<u32> = stretches(&first, &second).map(|stretch| stretch.count).collect();
        assert_eq!(counts, [2, 2, 1]);
    }
}
