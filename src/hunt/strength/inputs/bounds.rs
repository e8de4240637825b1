//! Guesses a problem's bounds from the numbers in its programs' source. A wrong guess only costs an invalid input.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex_automata::meta::Regex;

use crate::problems::random::Random;

/// Matches `200000`, `2e5`, `10**9`, `2 * 10^5` and `1LL << 40`, with or without digit separators. The groups are the
/// factor, the base, the operator and the exponent.
static NUMBER: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"(?-u)(?:([0-9]+) ?\* ?)?([0-9][0-9'_]*)(?:[lLuU]* ?(e|E|\*\*|\^|<<) ?([0-9]+))?";
    Regex::new(pattern).expect("the pattern is valid")
});

/// These appear in every ICPC validator, and are not bounds.
const VALIDATOR_EXIT_CODES: [i64; 2] = [42, 43];

/// Numbers that may be bounds of a problem. They are above 1 and in ascending order.
pub(crate) struct Bounds(Vec<i64>);

impl Bounds {
    /// Collects the numbers that appear in some source files.
    pub(crate) fn in_sources(sources: &[Vec<u8>]) -> Self {
        let mut numbers = BTreeSet::new();
        for source in sources {
            for captures in NUMBER.captures_iter(source) {
                let group = |index: usize| captures.get_group(index).map(|span| &source[span.range()]);
                let number = |index: usize| -> Option<i64> {
                    str::from_utf8(group(index)?).ok()?.replace(['\'', '_'], "").parse().ok()
                };
                let value = number(2).and_then(|base| apply_exponent(base, group(3), number(4)));
                numbers.extend(value.and_then(|value| value.checked_mul(number(1).unwrap_or(1))));
            }
        }
        Self(
            numbers
                .into_iter()
                .filter(|number| *number > 1 && !VALIDATOR_EXIT_CODES.contains(number))
                .collect(),
        )
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Picks a bound of at most `max`, with a bias towards large ones. Sometimes it picks a power of ten instead.
    pub(super) fn pick_up_to(&self, max: i64, random: &mut Random) -> i64 {
        let bounds = &self.0[..self.0.partition_point(|bound| *bound <= max)];
        if bounds.is_empty() || random.one_in(8) {
            return 10i64.pow(random.within(1..=max.ilog10().min(9) as i32) as u32);
        }
        random.pick(bounds).max(random.pick(bounds))
    }
}

/// Evaluates `base`, `operator` and `exponent` as written in source. It returns `None` on overflow.
fn apply_exponent(base: i64, operator: Option<&[u8]>, exponent: Option<i64>) -> Option<i64> {
    let Some(operator) = operator else { return Some(base) };
    let exponent = exponent?.try_into().ok()?;
    match operator {
        b"e" | b"E" => base.checked_mul(10i64.checked_pow(exponent)?),
        b"<<" => base.checked_mul(2i64.checked_pow(exponent)?),
        _ => base.checked_pow(exponent),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_are_found_however_they_are_written() {
        let source = b"INT(1, 2 * 10^5) assert n <= 10 ** 9; 3e2; 1'000, 7_000 1LL << 40, 9e99 \xff";
        assert_eq!(
            Bounds::in_sources(&[source.into()]).0,
            [300, 1000, 7000, 200_000, 1_000_000_000, 1 << 40]
        );
    }
}
