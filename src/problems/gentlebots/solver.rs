//! Finds a plan with the fewest lines, in time linear in the distance.
//!
//! No plan is shorter than the longer of the two distances. From that length upwards, the solver
//! tries a fixed family of routes for each robot: an optional wait, an optional step aside, the
//! three axes in some order, and the step back. Two robots can hinder each other only at a shared
//! cell or by having to cross within a plane, and one wait or one step aside resolves either.
//! The tests compare the result with an exhaustive search.

use super::{distance, longest_distance};
use crate::checkers::gentlebots::{Mission, Point};

/// A move that is repeated. The zero move is a wait.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Leg {
    pub(super) step: Point,
    pub(super) count: u32,
}

/// Legs whose counts add up to the plan's number of moves.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Route {
    pub(super) start: Point,
    pub(super) legs: Vec<Leg>,
}

const WAIT: Point = [0; 3];
const SIDESTEPS: [Point; 7] = [WAIT, [0, 0, 1], [0, 0, -1], [0, 1, 0], [0, -1, 0], [1, 0, 0], [-1, 0, 0]];
const AXIS_ORDERS: [[usize; 3]; 6] = [[0, 1, 2], [2, 1, 0], [1, 0, 2], [1, 2, 0], [0, 2, 1], [2, 0, 1]];

pub(super) fn solve(mission: &Mission) -> [Route; 2] {
    let plan_of = |moves: u32| {
        let [first, second] = [0, 1].map(|robot| routes(mission.starts[robot], mission.goals[robot], moves));
        first.into_iter().find_map(|first| {
            second.clone().find(|second| never_meet(&first, second)).map(|second| [first, second])
        })
    };
    (longest_distance(mission)..).find_map(plan_of).expect("the range has no end")
}

/// The family of routes that take exactly `moves` moves, plainest first.
fn routes(start: Point, goal: Point, moves: u32) -> impl Iterator<Item = Route> + Clone {
    let slack = moves - distance(start, goal);
    SIDESTEPS.into_iter().flat_map(move |aside| {
        let detour = u32::from(aside != WAIT);
        let spare = slack.checked_sub(2 * detour);
        let waits = spare.into_iter().flat_map(|spare| {
            [0, 1, spare].into_iter().take(spare as usize + 1).map(move |first| (first, spare - first))
        });
        waits.flat_map(move |(first_wait, last_wait)| {
            AXIS_ORDERS.into_iter().map(move |order| {
                let mut legs =
                    vec![Leg { step: WAIT, count: first_wait }, Leg { step: aside, count: detour }];
                legs.extend(order.map(|axis| {
                    let mut step = WAIT;
                    step[axis] = (goal[axis] - start[axis]).signum();
                    Leg { step, count: goal[axis].abs_diff(start[axis]) }
                }));
                // Waiting before the step back keeps the goal free while the other robot passes.
                legs.push(Leg { step: WAIT, count: last_wait });
                legs.push(Leg { step: aside.map(|part| -part), count: detour });
                legs.retain(|leg| leg.count > 0);
                Route { start, legs }
            })
        })
    })
}

/// A stretch of time in which neither robot changes its move.
pub(super) struct Stretch {
    pub(super) steps: [Point; 2],
    pub(super) count: u32,
}

pub(super) fn stretches<'a>(first: &'a Route, second: &'a Route) -> impl Iterator<Item = Stretch> {
    let mut legs = [first, second].map(|route| route.legs.iter().copied());
    let mut current = [None::<Leg>; 2];
    std::iter::from_fn(move || {
        let mut next =
            |robot: usize| current[robot].filter(|leg| leg.count > 0).or_else(|| legs[robot].next());
        let pair = [next(0)?, next(1)?];
        let count = pair[0].count.min(pair[1].count);
        current = pair.map(|leg| Some(Leg { count: leg.count - count, ..leg }));
        Some(Stretch { steps: pair.map(|leg| leg.step), count })
    })
}

/// Within a stretch the gap between the robots changes by a constant, so one division finds any meeting.
fn never_meet(first: &Route, second: &Route) -> bool {
    let mut gap: Point = std::array::from_fn(|axis| first.start[axis] - second.start[axis]);
    stretches(first, second).all(|Stretch { steps, count }| {
        let drift: Point = std::array::from_fn(|axis| steps[0][axis] - steps[1][axis]);
        // Time is counted in half moves: a swap is a meeting half-way through a move.
        let meet = (0..3).find(|axis| drift[*axis] != 0).is_some_and(|axis| {
            let halves = -2 * gap[axis] / drift[axis];
            (1..=2 * count as i32).contains(&halves)
                && (0..3).all(|axis| 2 * gap[axis] + halves * drift[axis] == 0)
        });
        gap = std::array::from_fn(|axis| gap[axis] + drift[axis] * count as i32);
        !meet
    })
}
