//! The GentleBots checker. It accepts any legal plan, and names the first rule that an illegal one breaks.
//!
//! A plan has one line for each moment, with the positions of both robots. `syntax.rs` parses a line, and
//! this file applies the rules in the order that `docs/problems.md` lists them. The checker shares only its
//! types and [`distance`] with the solver.

mod syntax;

use std::io;

use crate::checkers::encoding::UNMARKED_UTF16;
use crate::checkers::window::{Decoding, Window};
use crate::checkers::{Focus, Outcome, Rejection, Source};
use syntax::Line;

const MAX_LINES: u64 = 7000;
const MAX_COORDINATE: i32 = 1_000_000;

/// The coordinates of a cell.
pub(crate) type Point = [i32; 3];
/// The positions of both robots at one moment.
pub(crate) type Positions = [Point; 2];

/// For each robot, whether it broke a rule.
type Robots = [bool; 2];
const NEITHER: Robots = [false; 2];
const BOTH: Robots = [true; 2];

/// A GentleBots input: where each robot starts and where it must go.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Mission {
    pub(crate) starts: Positions,
    pub(crate) goals: Positions,
}

/// Checks that `plan` is legal and completes `mission`.
pub(crate) fn check(mission: &Mission, plan: Source) -> io::Result<Outcome> {
    replay(mission, plan, |_| {})
}

/// Does the same as [`check`], and calls `visit` for each line that parses and is in bounds, including the
/// one that breaks a rule.
pub(crate) fn replay(mission: &Mission, plan: Source, visit: impl FnMut(&Positions)) -> io::Result<Outcome> {
    let mut window = Window::open(plan, Decoding::Decoded);
    let result = follow_plan(mission, &mut window, visit);
    window.finish()?;
    let Err(mut rejection) = result else { return Ok(Outcome::Accepted) };
    // A plan in UTF-16 without a byte order mark always fails on line 1, which holds a NUL.
    if rejection.line == 1 && plan.has_nuls_like_utf16()? {
        rejection.message += &format!("; the output {UNMARKED_UTF16}");
    }
    Ok(Outcome::Rejected(rejection))
}

/// Returns the sentence that explains the rule called `name`.
pub(crate) fn rule_text(name: &str) -> Option<&'static str> {
    Some(match name {
        "line-limit" => "A plan has at most 7000 lines.",
        "syntax" => "Each line is two bracketed triples of integers: (X Y Z) (X Y Z).",
        "bounds" => "No coordinate's absolute value is over 1,000,000.",
        "start" => "Line 1 holds the two starts.",
        "step" => "In one move a robot waits, or goes one unit along one axis.",
        "collision" => "The robots are never in the same cell.",
        "swap" => "The robots never exchange cells in one move.",
        "goal" => "The last line holds the two goals.",
        _ => return None,
    })
}

/// Reads the plan line by line, up to its end or the first broken rule.
fn follow_plan(
    mission: &Mission,
    plan: &mut Window,
    mut visit: impl FnMut(&Positions),
) -> Result<(), Rejection> {
    let mut previous = mission.starts;
    let mut line = 0;
    loop {
        line += 1;
        let now = match syntax::read_line(plan) {
            Line::End if line == 1 => return Err(reject("syntax", 1, NEITHER, "the output is empty".into())),
            Line::End => return expect_positions("goal", line - 1, &previous, &mission.goals),
            Line::Blank => {
                let message =
                    "there is a blank line before or inside the plan; blank lines may only follow it";
                return Err(reject("syntax", line, NEITHER, message.into()));
            }
            _ if line > MAX_LINES => {
                let message = format!("the plan has over {MAX_LINES} lines");
                return Err(reject("line-limit", line, NEITHER, message));
            }
            Line::Malformed(message) => return Err(reject("syntax", line, NEITHER, message)),
            Line::Positions(positions) => positions,
        };
        check_bounds(line, &now)?;
        visit(&now);
        if line == 1 {
            expect_positions("start", line, &now, &mission.starts)?;
        }
        check_move(line, &previous, &now)?;
        previous = now;
    }
}

#[inline]
fn check_bounds(line: u64, now: &Positions) -> Result<(), Rejection> {
    let outside = now.map(|[x, y, z]| x.abs().max(y.abs()).max(z.abs()) > MAX_COORDINATE);
    if outside == NEITHER {
        return Ok(());
    }
    Err(reject_robots("bounds", line, outside, |_| format!("has a coordinate beyond ±{MAX_COORDINATE}")))
}

/// Applies the rules `step`, `collision` and `swap` to one move.
#[inline]
fn check_move(line: u64, before: &Positions, now: &Positions) -> Result<(), Rejection> {
    let jumped = [distance(before[0], now[0]) > 1, distance(before[1], now[1]) > 1];
    if jumped != NEITHER {
        return Err(reject_robots("step", line, jumped, |robot| describe_jump(before[robot], now[robot])));
    }
    if now[0] == now[1] {
        return Err(reject("collision", line, BOTH, format!("both robots are in {}", show(now[0]))));
    }
    if now[0] == before[1] && now[1] == before[0] {
        let message = format!("the robots exchange {} and {} in one move", show(before[0]), show(before[1]));
        return Err(reject("swap", line, BOTH, message));
    }
    Ok(())
}

/// Returns the Manhattan distance, which is the fewest moves from one point to another.
#[inline]
pub(crate) fn distance(from: Point, to: Point) -> u32 {
    (0..3).map(|axis| (from[axis] - to[axis]).unsigned_abs()).sum()
}

fn describe_jump(from: Point, to: Point) -> String {
    format!("jumps from {} to {}, {} units", show(from), show(to), distance(from, to))
}

/// Applies the rule `start` or `goal`.
fn expect_positions(
    rule: &'static str,
    line: u64,
    found: &Positions,
    expected: &Positions,
) -> Result<(), Rejection> {
    if found == expected {
        return Ok(());
    }
    let wrong = [found[0] != expected[0], found[1] != expected[1]];
    Err(reject_robots(rule, line, wrong, |robot| {
        format!("is at {}, expected its {rule} {}", show(found[robot]), show(expected[robot]))
    }))
}

/// Builds a rejection with one clause, from `describe`, for each robot that broke the rule.
#[cold]
fn reject_robots(
    rule: &'static str,
    line: u64,
    robots: Robots,
    describe: impl Fn(usize) -> String,
) -> Rejection {
    let mut messages = Vec::new();
    for (robot, broke_rule) in robots.into_iter().enumerate() {
        if broke_rule {
            messages.push(format!("robot {} {}", robot + 1, describe(robot)));
        }
    }
    reject(rule, line, robots, messages.join("; "))
}

#[cold]
fn reject(rule: &'static str, line: u64, robots: Robots, message: String) -> Rejection {
    Rejection { rule: Some(rule), line, message, focus: Focus::Robots(robots) }
}

fn show([x, y, z]: Point) -> String {
    format!("({x} {y} {z})")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn rejection(plan: &str) -> Rejection {
        let mission = Mission { starts: [[0, 0, 0], [1, 0, 0]], goals: [[1, 0, 0], [0, 0, 0]] };
        match check(&mission, Source::Bytes(plan.as_bytes())).unwrap() {
            Outcome::Rejected(rejection) => rejection,
            Outcome::Accepted => panic!("accepted {plan:?}"),
        }
    }

    #[test]
    fn only_the_robot_that_broke_the_rule_is_named() {
        let rejection = rejection("(0 0 0) (1 0 0)\n(0 1 0) (2 0 -2)\n");
        assert_eq!(rejection.message, "robot 2 jumps from (1 0 0) to (2 0 -2), 3 units");
        assert_eq!(rejection.focus, Focus::Robots([false, true]));
    }

    #[test]
    fn the_rejection_of_unmarked_utf16_names_the_cause() {
        assert!(rejection("(\x000\0 \0").message.ends_with(&format!("; the output {UNMARKED_UTF16}")));
    }
}
