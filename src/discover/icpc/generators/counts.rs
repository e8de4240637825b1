//! Expands `count`, and computes the names and seeds of cases as BAPCtools does.

use sha2::{Digest, Sha512};

use super::section::is_case;
use crate::discover::yaml::{MapEntry, Value};
use crate::model::GeneratorCall;

const MAX_COUNT: i64 = 100;
const BAD_COUNT: &str = "`count` takes a number from 1 to 100, a range such as -4..=5, or a list, of at most 100 \
    different whole numbers";

/// Returns the values of a `count`, each of which gives one case.
pub(super) fn values(count: &Value) -> Result<Vec<i64>, &'static str> {
    let number = |text: &str| text.parse::<i64>().map_err(|_| BAD_COUNT);
    let range = |first: i64, last: i64| (first..=last).take(MAX_COUNT as usize + 1).collect();
    let values: Vec<i64> = match count {
        Value::Bare(text) => range(1, number(text)?),
        Value::Text(text) => {
            let (first, last) = text.split_once("..=").ok_or(BAD_COUNT)?;
            range(number(first)?, number(last)?)
        }
        Value::List(items) => items.iter().map(|item| number(&item.to_flow())).collect::<Result<_, _>>()?,
        _ => return Err(BAD_COUNT),
    };
    let has_repeat = || (1..values.len()).any(|index| values[..index].contains(&values[index]));
    if values.is_empty() || values.len() > MAX_COUNT as usize || has_repeat() {
        return Err(BAD_COUNT);
    }
    Ok(values)
}

/// Returns the suffix that each value adds to a case's name. Consecutive values are padded, so that they sort
/// correctly.
pub(super) fn suffixes(values: &[i64]) -> Vec<String> {
    let span = values.iter().max().zip(values.iter().min()).map(|(most, least)| most.abs_diff(*least));
    let is_consecutive = span == Some(values.len() as u64 - 1);
    let widest = values.iter().map(|value| value.to_string().len()).max().unwrap_or(0);
    let width = if is_consecutive { widest } else { 0 };
    values.iter().map(|value| format!("-{value:0width$}")).collect()
}

/// Computes a case's seed. `value` is its value of `count`, and `command` has its constants and `{count}`
/// filled in.
pub(super) fn seed(salt: &str, value: i64, command: &str) -> u64 {
    let count = if value == 1 { String::new() } else { format!(":{}", i128::from(value) - 1) };
    let hash = Sha512::digest([salt, &count, command.trim()].concat());
    let last_bytes = hash.last_chunk().copied().unwrap_or_default();
    u64::from_be_bytes(last_bytes) % GeneratorCall::SEED_COUNT
}

pub(super) fn numbered_name(number: usize, width: usize, key: &str) -> String {
    if key.is_empty() { format!("{number:0width$}") } else { format!("{number:0width$}-{key}") }
}

/// Counts the numbered cases in and below `folder`. All numbers are padded to the width of this total.
pub(super) fn numbered_cases(folder: &Value) -> usize {
    let (maps, is_numbered) = match folder.get("data") {
        Some(Value::List(items)) => (&items[..], true),
        Some(map) => (std::slice::from_ref(map), false),
        None => return 0,
    };
    let count = |entry: &MapEntry| {
        if !is_case(&entry.value) {
            return numbered_cases(&entry.value);
        }
        let cases =
            entry.value.get("count").and_then(|count| values(count).ok()).map_or(1, |values| values.len());
        if is_numbered { cases } else { 0 }
    };
    maps.iter().flat_map(Value::entries).map(count).sum()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn seeds_are_those_of_bapctools() {
        assert_eq!(seed("", 1, " gen.py {seed} 10\n"), 1_438_169_198);
        assert_eq!(seed("", 2, "gen.py {seed} 10"), 2_029_072_358);
        assert_eq!(seed("abc", 1, "gen.py {seed} 10"), 1_648_978_056);
    }

    #[test]
    fn only_consecutive_values_are_padded() {
        assert_eq!(suffixes(&[9, 10]), ["-09", "-10"]);
        assert_eq!(suffixes(&[-1, 0]), ["--1", "-00"]);
        assert_eq!(suffixes(&[1, 10]), ["-1", "-10"]);
    }

    #[test]
    fn a_count_is_bounded() {
        assert_eq!(values(&Value::Text("-1..=1".into())), Ok(vec![-1, 0, 1]));
        assert_eq!(values(&Value::Bare("100".into())).map(|values| values.len()), Ok(100));
        for text in ["0", "101", "9999999999999", "1.5"] {
            assert!(values(&Value::Bare(text.into())).is_err(), "{text}");
        }
        assert!(values(&Value::List(vec![Value::Bare("1".into()); 2])).is_err());
    }
}
