//! Seeded random numbers that are the same on every machine and in every release.
//!
//! The mapping from bits to ranges is written here because the `rand` crate may change its own between
//! releases.

use std::ops::RangeInclusive;

use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{RngCore, SeedableRng};

/// A deterministic random number generator.
pub(crate) struct Random(ChaCha8Rng);

impl Random {
    /// Creates a generator. The streams of one seed are independent, so cases can be generated in any order.
    pub(crate) fn new(seed: u64, stream: u64) -> Self {
        let mut generator = ChaCha8Rng::seed_from_u64(seed);
        generator.set_stream(stream);
        Self(generator)
    }

    /// Returns a number in `range`, whose width must fit an `i32`.
    pub(crate) fn within(&mut self, range: RangeInclusive<i32>) -> i32 {
        let width = (range.end() - range.start() + 1) as u64;
        range.start() + ((u64::from(self.0.next_u32()) * width) >> 32) as i32
    }

    /// Returns a number from `least` to `most` inclusive, however far apart they are.
    pub(crate) fn between(&mut self, least: i64, most: i64) -> i64 {
        let width = u128::from(most.abs_diff(least)) + 1;
        let offset = (u128::from(self.0.next_u64()) * width) >> 64;
        least.min(most).wrapping_add_unsigned(offset as u64)
    }

    /// Returns an index below `count`, which must not be 0.
    pub(crate) fn below(&mut self, count: usize) -> usize {
        self.between(0, count as i64 - 1) as usize
    }

    pub(crate) fn shuffle<T>(&mut self, items: &mut [T]) {
        for last in (1..items.len()).rev() {
            items.swap(last, self.below(last + 1));
        }
    }

    /// Returns true with a probability of 1 in `count`.
    pub(crate) fn one_in(&mut self, count: i32) -> bool {
        self.within(1..=count) == 1
    }

    /// Returns one of `choices`, which must not be empty.
    pub(crate) fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.within(0..=choices.len() as i32 - 1) as usize]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_seed_and_stream_always_give_the_same_numbers() {
        let mut random = Random::new(1, 2);
        assert_eq!([(); 4].map(|()| random.within(-1000..=1000)), [134, 753, 840, 366]);
    }
}
