//! Builds case ids and sorts them in natural order.

/// Ends the part of a key that ignores letter case and leading zeros. It sorts first, so `a` precedes `ab`.
const END: u8 = 0;
/// Replaces `/` in a key. It sorts before any other character, so that a folder's cases stay together.
const SLASH: u8 = 1;

/// Returns a sort key that puts 2 before 10, and ignores letter case unless that is the only difference.
///
/// Crates for natural order offer comparators. A key is faster on a million ids, since it is computed once
/// for each.
pub(crate) fn natural_key(id: &str) -> Box<[u8]> {
    let mut key = Vec::with_capacity(2 * id.len() + 8);
    for run in id.as_bytes().chunk_by(|left, right| left.is_ascii_digit() && right.is_ascii_digit()) {
        match run[0] {
            b'0'..=b'9' => push_number(&mut key, run),
            b'/' => key.push(SLASH),
            other => key.push(other.to_ascii_lowercase()),
        }
    }
    key.push(END);
    key.extend(id.as_bytes());
    key.into()
}

/// Appends a number to a key. Its length comes before its digits, because a longer number is greater.
fn push_number(key: &mut Vec<u8>, digits: &[u8]) {
    let zeros = digits.iter().take_while(|digit| **digit == b'0').count();
    let significant = &digits[zeros..];
    key.extend([b'0', u8::try_from(significant.len()).unwrap_or(u8::MAX)]);
    key.extend(significant);
}

/// Joins two parts of a case id or a group name with `/`. Either part may be empty.
pub(super) fn join(parent: &str, name: &str) -> String {
    if parent.is_empty() || name.is_empty() { [parent, name].concat() } else { [parent, "/", name].concat() }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn names_sort_as_people_expect() {
        let expected = ["0", "01", "1", "2", "10", "A", "a", "a/2", "a/10", "a-b", "a2", "a10", "ab", "B"];
        let mut names = expected;
        names.reverse();
        names.sort_by_key(|name| natural_key(name));
        assert_eq!(names, expected);
    }

    #[test]
    fn an_empty_part_of_a_name_takes_no_slash() {
        assert_eq!(join("a", "b"), "a/b");
        assert_eq!(join("", "b"), "b");
        assert_eq!(join("a", ""), "a");
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: RngSeed::Fixed(1),
            failure_persistence: None,
            ..ProptestConfig::default()
        })]

        #[test]
        fn numbers_sort_by_value(prefix in "[a-zA-Z/_-]{0,4}", left in 0..2000u32, right in 0..2000u32) {
            prop_assume!(left != right);
            let padded = natural_key(&format!("{prefix}{left:03}x"));
            let plain = natural_key(&format!("{prefix}{right}"));
            prop_assert_eq!(padded.cmp(&plain), left.cmp(&right));
        }

        #[test]
        fn only_equal_names_tie(left in "[aA01/]{0,3}", right in "[aA01/]{0,3}") {
            prop_assert_eq!(natural_key(&left) == natural_key(&right), left == right);
        }
    }
}
