//! GentleBots by exhaustive search, and a checker that works on strings.

use std::collections::HashSet;

use super::dice::Dice;

pub type Point = [i64; 3];

/// Start and goal of robot 1, then of robot 2.
#[derive(Clone, Copy, Debug)]
pub struct Input(pub [Point; 4]);

impl Input {
    pub fn random(dice: &mut Dice, radii: Point) -> Self {
        std::iter::repeat_with(|| Self([(); 4].map(|()| radii.map(|radius| dice.around_zero(radius)))))
            .find(Self::is_legal)
            .unwrap()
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

/// Tries every pair of moves in unbounded space, for one more line each time.
pub fn fewest_lines(input: &Input) -> usize {
    fn reaches(
        now: (Point, Point),
        goals: (Point, Point),
        moves: i64,
        dead: &mut HashSet<((Point, Point), i64)>,
    ) -> bool {
        let options = |from: Point, goal: Point| {
            let steps = [[0, 0, 0], [1, 0, 0], [-1, 0, 0], [0, 1, 0], [0, -1, 0], [0, 0, 1], [0, 0, -1]];
            steps
                .into_iter()
                .map(move |[x, y, z]| [from[0] + x, from[1] + y, from[2] + z])
                .filter(move |to| distance(*to, goal) < moves)
        };
        let pairs = options(now.0, goals.0)
            .flat_map(|first| options(now.1, goals.1).map(move |second| (first, second)));
        let mut legal = pairs.filter(|next| next.0 != next.1 && *next != (now.1, now.0));
        now == goals || (dead.insert((now, moves)) && legal.any(|next| reaches(next, goals, moves - 1, dead)))
    }
    let [first, first_goal, second, second_goal] = input.0;
    (0..)
        .find(|moves| reaches((first, second), (first_goal, second_goal), *moves, &mut HashSet::new()))
        .unwrap() as usize
        + 1
}

/// The first broken rule and its line.
pub fn first_fault(input: &Input, plan: &str) -> Option<(&'static str, u64)> {
    let plan = plan.strip_prefix('\u{feff}').unwrap_or(plan);
    let mut lines: Vec<&str> = plan.split('\n').map(|line| line.strip_suffix('\r').unwrap_or(line)).collect();
    while lines.pop_if(|line| line.trim_matches([' ', '\t', '\r']).is_empty()).is_some() {}
    let mut before = (input.0[0], input.0[2]);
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
    } else {
        (before != (input.0[1], input.0[3])).then_some(("goal", lines.len() as u64))
    }
}

fn parse(line: &str) -> Option<(Point, Point)> {
    let spaced = line.replace('(', " ( ").replace(')', " ) ");
    let words: Vec<&str> = spaced.split([' ', '\t']).filter(|word| !word.is_empty()).collect();
    let number = |word: &str| {
        let digits = word.strip_prefix('-').unwrap_or(word);
        (!digits.is_empty() && digits.bytes().all(|byte| byte.is_ascii_digit()))
            .then(|| word.parse::<i32>().map_or(1 << 40, i64::from))
    };
    let ["(", a, b, c, ")", "(", d, e, f, ")"] = words[..] else { return None };
    Some(([number(a)?, number(b)?, number(c)?], [number(d)?, number(e)?, number(f)?]))
}
