//! Generates GentleBots inputs. A seed must give the same cases in every release, so the order in which
//! random numbers are drawn must not change.

use crate::checkers::gentlebots::{Mission, Point};
use crate::problems::gentlebots::{RANGE, shared_endpoint};
use crate::problems::random::Random;

/// Generates a legal input of the kind that `index` selects.
pub(super) fn generate(random: &mut Random, index: u64) -> Mission {
    loop {
        let mut mission = candidate(random, index);
        if random.one_in(2) {
            mission.starts.reverse();
            mission.goals.reverse();
        }
        if shared_endpoint(&mission).is_none() {
            return mission;
        }
    }
}

/// Generates an input that may not be legal. Half of them are cramped, because that is where solutions go
/// wrong.
fn candidate(random: &mut Random, index: u64) -> Mission {
    let radius = random.pick(&[1, 2, 3, 30, 1000]);
    let [a, b, c, d] = [(); 4].map(|()| point(random, radius));
    let [near, inner, outer, far] = on_a_line(random, radius.max(2));
    let corner = [(); 3].map(|()| random.pick(&[*RANGE.start(), *RANGE.end()]));
    let opposite = corner.map(|part| -part);
    match index % 16 {
        1 => Mission { starts: [a, b], goals: [b, a] },
        3 => Mission { starts: [near, far], goals: [outer, inner] },
        5 => Mission { starts: [near, inner], goals: [far, inner] },
        7 if random.one_in(2) => Mission { starts: [near, inner], goals: [outer, far] },
        7 => Mission { starts: [near, inner], goals: [far, outer] },
        9 => Mission { starts: [corner, opposite], goals: [opposite, random.pick(&[corner, d])] },
        11 => anywhere_within(random, 1000),
        13 if index % 64 == 13 => Mission { starts: [a, b], goals: [a, b] },
        13 => Mission { starts: [near, far], goals: [far, near] },
        15 => Mission { starts: [a, b], goals: [c, d] },
        _ => {
            let cramped = random.pick(&[1, 1, 1, 2]);
            anywhere_within(random, cramped)
        }
    }
}

fn anywhere_within(random: &mut Random, radius: i32) -> Mission {
    let starts = [point(random, radius), point(random, radius)];
    let goals = [point(random, radius), point(random, radius)];
    Mission { starts, goals }
}

fn point(random: &mut Random, radius: i32) -> Point {
    [(); 3].map(|()| random.within(-radius..=radius))
}

/// Returns four random points, in order along a line that is parallel to an axis.
fn on_a_line(random: &mut Random, radius: i32) -> [Point; 4] {
    let base = point(random, radius);
    let axis = random.pick(&[0, 1, 2]);
    let sign = random.pick(&[-1, 1]);
    let mut offsets = [(); 4].map(|()| random.within(-radius..=radius));
    offsets.sort_unstable();
    let mut points = [base; 4];
    for (point, offset) in points.iter_mut().zip(offsets) {
        point[axis] = sign * offset;
    }
    points
}
