//! Parses and formats sizes, times and counts for people.

use std::fmt;
use std::str::FromStr;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::checkers::number;

const LARGEST_SIZE: Bytes = Bytes::mib(1024 * 1024);

/// A size in bytes. It is parsed from and displayed with binary units, so `1K` is 1024 bytes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct Bytes(pub(crate) u64);

impl Bytes {
    pub(crate) const fn mib(count: u64) -> Self {
        Self(count.saturating_mul(1 << 20))
    }

    pub(crate) const fn kib(count: u64) -> Self {
        Self(count.saturating_mul(1 << 10))
    }

    /// Returns the size in KiB, rounded down.
    pub(crate) fn in_kib(self) -> u64 {
        self.0 >> 10
    }
}

impl FromStr for Bytes {
    type Err = String;

    /// Parses a size such as `256M`. The unit is required, because a bare 256 means MiB in some judges and
    /// bytes in others.
    fn from_str(text: &str) -> Result<Self, String> {
        parse_size(text).ok_or_else(|| {
            format!("`{text}` is not a size from 1B to 1024G with a unit, such as 256M or 64K")
        })
    }
}

fn parse_size(text: &str) -> Option<Bytes> {
    let Quantity { value, unit } = Quantity::parse(text)?;
    let unit_size = match unit.as_str() {
        "b" => Bytes(1),
        "k" | "kb" | "kib" => Bytes::kib(1),
        "m" | "mb" | "mib" => Bytes::mib(1),
        "g" | "gb" | "gib" => Bytes::mib(1024),
        _ => return None,
    };
    let size = value * unit_size.0 as f64;
    (1.0..=LARGEST_SIZE.0 as f64).contains(&size).then_some(Bytes(size as u64))
}

impl fmt::Display for Bytes {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let (unit_size, unit) = if *self >= Self::mib(1) {
            (Self::mib(1), "MiB")
        } else if *self >= Self::kib(1) {
            (Self::kib(1), "KiB")
        } else {
            (Self(1), "bytes")
        };
        let value = self.0 as f64 / unit_size.0 as f64;
        write!(formatter, "{} {unit}", to_tenths(value))
    }
}

/// Parses `2s`, `500ms`, `1m`, or a bare number of seconds.
pub(crate) fn parse_time(text: &str) -> Result<Duration, String> {
    parse_seconds(text)
        .and_then(seconds)
        .ok_or_else(|| format!("`{text}` is not a time from 1ms to a day, such as 2s or 500ms"))
}

fn parse_seconds(text: &str) -> Option<f64> {
    let Quantity { value, unit } = Quantity::parse(text)?;
    match unit.as_str() {
        "" | "s" | "sec" => Some(value),
        "ms" => Some(value / 1000.0),
        "m" | "min" => Some(value * 60.0),
        _ => None,
    }
}

/// Converts seconds to a time limit, or returns `None` unless they are from 1 ms to a day.
pub(crate) fn seconds(count: f64) -> Option<Duration> {
    (0.001..=86_400.0).contains(&count).then(|| Duration::from_secs_f64(count))
}

/// Formats a time as [`show_millis`] does.
pub(crate) fn show_time(time: Duration) -> String {
    show_millis(millis(time))
}

/// Formats milliseconds with a precision that suits their size, as in `1.3 ms`, `250 ms` or `1.23 s`.
pub(crate) fn show_millis(millis: f64) -> String {
    match millis {
        ..10.0 => format!("{} ms", to_tenths(millis)),
        ..999.5 => format!("{millis:.0} ms"),
        _ => format!("{} s", (millis / 10.0).round() / 100.0),
    }
}

/// Lists up to `most` names and counts the rest, as in `a, b and 3 more`.
pub(crate) fn list_first_few(names: impl ExactSizeIterator<Item = impl ToString>, most: usize) -> String {
    let others = names.len().saturating_sub(most);
    let first = names.take(most).map(|name| name.to_string()).collect::<Vec<_>>().join(", ");
    if others > 0 { format!("{first} and {others} more") } else { first }
}

/// Lists solutions in an error message, in which a whole class would be too long.
pub(crate) fn list_solutions(names: impl ExactSizeIterator<Item = impl ToString>) -> String {
    list_first_few(names, 12)
}

/// Rounds points for display.
pub(crate) fn two_decimals(points: f64) -> f64 {
    (points * 100.0).round() / 100.0
}

/// Converts a time to milliseconds, with a precision of one microsecond.
pub(crate) fn millis(time: Duration) -> f64 {
    time.as_micros() as f64 / 1000.0
}

/// Formats a count and its noun, as in `1 case` or `2 cases`. The plural must be regular.
pub(crate) fn counted(count: usize, noun: &str) -> String {
    let suffix = if count == 1 { "" } else { "s" };
    format!("{count} {noun}{suffix}")
}

fn to_tenths(value: f64) -> f64 {
    (value * 10.0).round() / 10.0
}

/// A number followed by a unit, which may be empty.
struct Quantity {
    value: f64,
    /// The unit, in lower case.
    unit: String,
}

impl Quantity {
    fn parse(text: &str) -> Option<Self> {
        let text = text.trim();
        let digits = text.trim_end_matches(|character: char| character.is_ascii_alphabetic());
        let value = number::parse(digits.trim_end().as_bytes())?;
        Some(Self { value, unit: text[digits.len()..].to_ascii_lowercase() })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sizes_need_a_unit_and_a_sane_value() {
        assert_eq!("256M".parse(), Ok(Bytes::mib(256)));
        assert_eq!("1.5 GiB".parse(), Ok(Bytes::mib(1536)));
        for bad in ["256", "0M", "-1K", "nanM", "1e30G", "M", "2X"] {
            assert!(bad.parse::<Bytes>().is_err(), "{bad}");
        }
    }

    #[test]
    fn sizes_are_shown_in_the_largest_unit_that_fits() {
        let shown = [1023, 1024, 1536, 1 << 20, 5 << 30].map(|size| Bytes(size).to_string());
        assert_eq!(shown, ["1023 bytes", "1 KiB", "1.5 KiB", "1 MiB", "5120 MiB"]);
    }

    #[test]
    fn longer_times_are_shown_less_finely() {
        assert_eq!(
            [1.26, 10.4, 999.4, 999.5, 1234.0].map(show_millis),
            ["1.3 ms", "10 ms", "999 ms", "1 s", "1.23 s"]
        );
    }

    #[test]
    fn only_one_is_singular() {
        assert_eq!([0, 1, 2].map(|count| counted(count, "case")), ["0 cases", "1 case", "2 cases"]);
    }

    #[test]
    fn times_default_to_seconds() {
        assert_eq!(parse_time("2"), Ok(Duration::from_secs(2)));
        assert_eq!(parse_time("250ms"), Ok(Duration::from_millis(250)));
        for bad in ["0", "-1s", "inf", "1e99s", "2 weeks", ""] {
            assert!(parse_time(bad).is_err(), "{bad}");
        }
    }
}
