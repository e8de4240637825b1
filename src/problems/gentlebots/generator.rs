//! Makes inputs, and simpler versions of an input.

use super::super::random::Random;
use super::{RANGE, from_numbers, shared_end, to_numbers};
use crate::checkers::gentlebots::{Mission, Point};

/// Half of the inputs are cramped, because that is where solutions go wrong.
pub(super) fn generate(random: &mut Random, index: u64) -> Mission {
    loop {
        let radius = random.pick(&[1, 2, 3, 30, 1000]);
        let [a, b, c, d] = [(); 4].map(|()| point(random, radius));
        let [near, inner, outer, far] = on_a_line(random, radius.max(2));
        let corner = [(); 3].map(|()| random.pick(&[*RANGE.start(), *RANGE.end()]));
        let (starts, goals) = match index % 16 {
            1 => ([a, b], [b, a]),
            3 => ([near, far], [outer, inner]),
            5 => ([near, inner], [far, inner]),
            7 if random.one_in(2) => ([near, inner], [outer, far]),
            7 => ([near, inner], [far, outer]),
            9 => ([corner, corner.map(|part| -part)], [corner.map(|part| -part), random.pick(&[corner, d])]),
            11 => ([point(random, 1000), point(random, 1000)], [point(random, 1000), point(random, 1000)]),
            13 if index % 64 == 13 => ([a, b], [a, b]),
            13 => ([near, far], [far, near]),
            15 => ([a, b], [c, d]),
            _ => {
                let radius = random.pick(&[1, 1, 1, 2]);
                (
                    [point(random, radius), point(random, radius)],
                    [point(random, radius), point(random, radius)],
                )
            }
        };
        let mut mission = Mission { starts, goals };
        if random.one_in(2) {
            mission.starts.reverse();
            mission.goals.reverse();
        }
        if shared_end(&mission).is_none() {
            return mission;
        }
    }
}

fn point(random: &mut Random, radius: i32) -> Point {
    [(); 3].map(|()| random.within(-radius..=radius))
}

/// Four points in order along an axis.
fn on_a_line(random: &mut Random, radius: i32) -> [Point; 4] {
    let (base, axis, sign) = (point(random, radius), random.pick(&[0, 1, 2]), random.pick(&[-1, 1]));
    let mut offsets = [(); 4].map(|()| random.within(-radius..=radius));
    offsets.sort_unstable();
    offsets.map(|offset| std::array::from_fn(|each| if each == axis { sign * offset } else { base[each] }))
}

/// Legal inputs whose coordinates are closer to zero in total.
pub(super) fn simpler(mission: &Mission) -> Vec<Mission> {
    let numbers = to_numbers(mission);
    let changed =
        |change: &dyn Fn(usize, i32) -> i32| std::array::from_fn(|index| change(index, numbers[index]));
    let on_axis = |axis: usize| numbers.into_iter().skip(axis).step_by(3);
    // Keeps the order of the four values on the axis, which is what decides how the robots meet.
    let rank =
        |index: usize, value: i32| on_axis(index % 3).filter(|other| *other < value).count() as i32 - 1;
    let mut candidates: Vec<[i32; 12]> = vec![changed(&rank), changed(&|_, value| value / 2)];
    for axis in 0..3 {
        let mut change_axis = |change: &dyn Fn(usize, i32) -> i32| {
            candidates
                .push(changed(&|index, value| if index % 3 == axis { change(index, value) } else { value }));
        };
        change_axis(&|_, _| 0);
        change_axis(&rank);
        on_axis(axis).for_each(|origin| change_axis(&|_, value| value - origin));
        change_axis(&|_, value| value / 2);
        change_axis(&|_, value| value - value.signum());
    }
    for divisor in [1, 2, 8, 64, 1000] {
        let nearer = |value: i32| value - value.signum() * (value.abs() / divisor).max(1);
        candidates.extend(
            (0..12)
                .map(|chosen| changed(&|index, value| if index == chosen { nearer(value) } else { value })),
        );
    }
    let size = |numbers: &[i32; 12]| numbers.iter().map(|value| value.abs()).sum::<i32>();
    let mut seen = std::collections::HashSet::new();
    candidates.retain(|candidate| {
        size(candidate) < size(&numbers)
            && candidate.iter().all(|value| RANGE.contains(value))
            && seen.insert(*candidate)
    });
    candidates.into_iter().map(from_numbers).filter(|mission| shared_end(mission).is_none()).collect()
}
