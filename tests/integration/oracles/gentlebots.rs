//! GentleBots by exhaustive search, and a checker that works on strings.

use std::collections::HashSet;

pub type Point = [i64; 3];
/// Where robots 1 and 2 are.
type Pair = (Point, Point);

/// The start and the goal of robot 1, and then those of robot 2.
#[derive(Clone, Copy, Debug)]
pub struct Input(pub [Point; 4]);

impl Input {
    fn starts(&self) -> Pair {
        (self.0[0], self.0[2])
    }

    fn goals(&self) -> Pair {
        (self.0[1], self.0[3])
    }

    pub fn is_legal(&self) -> bool {
        self.0[0] != self.0[2] && self.0[1] != self.0[3]
    }

    pub fn text(&self) -> String {
        let [a, b, c, d] = self.0.map(|[x, y, z]| format!("{x} {y} {z}"));
        format!("{a} {b}\n{c} {d}\n")
    }
}

fn distance(from: Point, to: Point) -> i64 {
    from.iter().zip(to).map(|(from, to)| (from - to).abs()).sum()
}

/// Returns the length of a shortest plan. It tries every pair of moves in unbounded space, allowing one more
/// line each time.
pub fn fewest_lines(input: &Input) -> usize {
    let mut moves = 0;
    while !reaches(input.starts(), input.goals(), moves, &mut HashSet::new()) {
        moves += 1;
    }
    moves as usize + 1
}

fn reaches(now: Pair, goals: Pair, moves: i64, tried: &mut HashSet<(Pair, i64)>) -> bool {
    if now == goals {
        return true;
    }
    if !tried.insert((now, moves)) {
        return false;
    }
    for first in next_cells(now.0, goals.0, moves) {
        for second in next_cells(now.1, goals.1, moves) {
            let is_legal = first != second && (second, first) != now;
            if is_legal && reaches((first, second), goals, moves - 1, tried) {
                return true;
            }
        }
    }
    false
}

/// Returns the cells where a robot may go next and still reach `goal` within `moves` moves in all.
fn next_cells(from: Point, goal: Point, moves: i64) -> impl Iterator<Item = Point> {
    let steps = [[0, 0, 0], [1, 0, 0], [-1, 0, 0], [0, 1, 0], [0, -1, 0], [0, 0, 1], [0, 0, -1]];
    steps
        .into_iter()
        .map(move |[x, y, z]| [from[0] + x, from[1] + y, from[2] + z])
        .filter(move |to| distance(*to, goal) < moves)
}

/// Returns the first rule that `plan` breaks, and the line.
pub fn first_broken_rule(input: &Input, plan: &str) -> Option<(&'static str, u64)> {
    let plan = plan.strip_prefix('\u{feff}').unwrap_or(plan);
    let mut lines: Vec<&str> = plan.split('\n').map(|line| line.strip_suffix('\r').unwrap_or(line)).collect();
    while lines.pop_if(|line| line.trim_matches([' ', '\t', '\r']).is_empty()).is_some() {}
    let mut before = input.starts();
    for (number, line) in (1..).zip(&lines) {
        let rule = match parse(line) {
            _ if number > 7000 && !line.trim().is_empty() => "line-limit",
            None => "syntax",
            Some(now) if now.0.iter().chain(&now.1).any(|coordinate| coordinate.abs() > 1_000_000) => {
                "bounds"
            }
            Some(now) if number == 1 && now != before => "start",
            Some(now) if distance(now.0, before.0) > 1 || distance(now.1, before.1) > 1 => "step",
            Some(now) if now.0 == now.1 => "collision",
            Some(now) if now == (before.1, before.0) => "swap",
            Some(now) => {
                before = now;
                continue;
            }
        };
        return Some((rule, number));
    }
    if lines.is_empty() {
        Some(("syntax", 1))
    } else if before != input.goals() {
        Some(("goal", lines.len() as u64))
    } else {
        None
    }
}

fn parse(line: &str) -> Option<Pair> {
    let spaced = line.replace('(', " ( ").replace(')', " ) ");
    let words: Vec<&str> = spaced.split([' ', '\t']).filter(|word| !word.is_empty()).collect();
    let ["(", a, b, c, ")", "(", d, e, f, ")"] = words[..] else { return None };
    Some(([number(a)?, number(b)?, number(c)?], [number(d)?, number(e)?, number(f)?]))
}

/// A number that is too large to parse comes out as one that is out of bounds.
fn number(word: &str) -> Option<i64> {
    let digits = word.strip_prefix('-').unwrap_or(word);
    if digits.is_empty() || !digits.bytes().all(|byte| byte.is_ascii_digit()) {
        return None;
    }
    Some(word.parse::<i32>().map_or(1 << 40, i64::from))
}
