//! The GentleBots checker: accepts any legal plan, and names the first rule that an illegal one breaks.

mod syntax;

use std::io;

use super::{Focus, Outcome, Rejection, Source, Window};
use syntax::Line;

pub(crate) const MAX_LINES: u64 = 7000;
const MAX_COORDINATE: i32 = 1_000_000;

pub(crate) type Point = [i32; 3];
/// Where both robots are at one time.
pub(crate) type Positions = [Point; 2];

/// A GentleBots input.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Mission {
    pub(crate) starts: Positions,
    pub(crate) goals: Positions,
}

pub(crate) fn check(mission: &Mission, plan: Source) -> io::Result<Outcome> {
    replay(mission, plan, |_| {})
}

/// Checks `plan`, calling `visit` for each line that parses and is in bounds, the faulty one included.
pub(crate) fn replay(mission: &Mission, plan: Source, visit: impl FnMut(&Positions)) -> io::Result<Outcome> {
    let mut window = Window::open(plan, true);
    let result = follow(mission, &mut window, visit);
    window.finish()?;
    Ok(result.map_or_else(Outcome::Rejected, |()| Outcome::Accepted))
}

/// The rule called `name`, in words.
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

fn follow(mission: &Mission, plan: &mut Window, mut visit: impl FnMut(&Positions)) -> Result<(), Rejection> {
    let mut previous = mission.starts;
    let mut line = 0;
    loop {
        line += 1;
        let now = match syntax::read_line(plan) {
            Line::End if line == 1 => return Err(reject("syntax", 1, NEITHER, "the output is empty".into())),
            Line::End => return expect_positions("goal", line - 1, &previous, &mission.goals),
            Line::Blank => {
                let message = "a blank line stands before or inside the plan; blank lines may only follow it";
                return Err(reject("syntax", line, NEITHER, message.into()));
            }
            _ if line > MAX_LINES => {
                return Err(reject(
                    "line-limit",
                    line,
                    NEITHER,
                    format!("the plan has over {MAX_LINES} lines"),
                ));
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

const NEITHER: [bool; 2] = [false; 2];
const BOTH: [bool; 2] = [true; 2];

#[inline]
fn check_bounds(line: u64, now: &Positions) -> Result<(), Rejection> {
    let outside = now.map(|[x, y, z]| x.abs().max(y.abs()).max(z.abs()) > MAX_COORDINATE);
    if outside == NEITHER {
        return Ok(());
    }
    Err(blame("bounds", line, outside, |_| format!("has a coordinate beyond ±{MAX_COORDINATE}")))
}

#[inline]
fn check_move(line: u64, before: &Positions, now: &Positions) -> Result<(), Rejection> {
    let distance =
        |robot: usize| (0..3).map(|axis| (now[robot][axis] - before[robot][axis]).abs()).sum::<i32>();
    let jumped = [distance(0) > 1, distance(1) > 1];
    if jumped != NEITHER {
        let describe = |robot: usize| {
            format!("jumps from {} to {}, {} units", show(before[robot]), show(now[robot]), distance(robot))
        };
        return Err(blame("step", line, jumped, describe));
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

fn expect_positions(
    rule: &'static str,
    line: u64,
    found: &Positions,
    wanted: &Positions,
) -> Result<(), Rejection> {
    if found == wanted {
        return Ok(());
    }
    let wrong = [found[0] != wanted[0], found[1] != wanted[1]];
    Err(blame(rule, line, wrong, |robot| {
        format!("is at {}, expected its {rule} {}", show(found[robot]), show(wanted[robot]))
    }))
}

#[cold]
fn blame(rule: &'static str, line: u64, robots: [bool; 2], describe: impl Fn(usize) -> String) -> Rejection {
    let faults =
        (0..2).filter(|robot| robots[*robot]).map(|robot| format!("robot {} {}", robot + 1, describe(robot)));
    reject(rule, line, robots, faults.collect::<Vec<_>>().join("; "))
}

#[cold]
fn reject(rule: &'static str, line: u64, robots: [bool; 2], message: String) -> Rejection {
    Rejection { rule: Some(rule), line, message, focus: Focus::Robots(robots) }
}

fn show([x, y, z]: Point) -> String {
    format!("({x} {y} {z})")
}
