//! Sizes and times as people write them.

use std::fmt;
use std::str::FromStr;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::checkers::number;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct Bytes(pub(crate) u64);

impl Bytes {
    pub(crate) const fn mib(count: u64) -> Self {
        Self(count.saturating_mul(1 << 20))
    }

    pub(crate) const fn kib(count: u64) -> Self {
        Self(count.saturating_mul(1 << 10))
    }

    pub(crate) fn in_kib(self) -> u64 {
        self.0 >> 10
    }
}

impl FromStr for Bytes {
    type Err = String;

    /// A unit is required: a bare 256 means MiB in some judges and bytes in others.
    fn from_str(text: &str) -> Result<Self, String> {
        let size = split_unit(text).and_then(|(value, unit)| {
            let shift = match unit.as_str() {
                "b" => 0,
                "k" | "kb" | "kib" => 10,
                "m" | "mb" | "mib" => 20,
                "g" | "gb" | "gib" => 30,
                _ => return None,
            };
            Some(value * f64::from(1 << shift)).filter(|size| (1.0..=(1u64 << 40) as f64).contains(size))
        });
        size.map(|size| Self(size as u64)).ok_or_else(|| {
            format!("`{text}` is not a size from 1B to 1024G with a unit, such as 256M or 64K")
        })
    }
}

impl fmt::Display for Bytes {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let (shift, unit) = match self.0 {
            0..0x400 => (0, "bytes"),
            0x400..0x10_0000 => (10, "KiB"),
            _ => (20, "MiB"),
        };
        write!(formatter, "{} {unit}", (self.0 as f64 / f64::from(1 << shift) * 10.0).round() / 10.0)
    }
}

/// Parses `2s`, `500ms`, `1m`, or a bare number of seconds.
pub(crate) fn parse_time(text: &str) -> Result<Duration, String> {
    let time = split_unit(text).and_then(|(value, unit)| match unit.as_str() {
        "" | "s" | "sec" => seconds(value),
        "ms" => seconds(value / 1000.0),
        "m" | "min" => seconds(value * 60.0),
        _ => None,
    });
    time.ok_or_else(|| format!("`{text}` is not a time from 1ms to a day, such as 2s or 500ms"))
}

/// A time limit from 1 ms to a day.
pub(crate) fn seconds(count: f64) -> Option<Duration> {
    (0.001..=86_400.0).contains(&count).then(|| Duration::from_secs_f64(count))
}

pub(crate) fn show_time(time: Duration) -> String {
    show_millis(millis(time))
}

pub(crate) fn show_millis(millis: f64) -> String {
    match millis {
        ..10.0 => format!("{} ms", (millis * 10.0).round() / 10.0),
        ..999.5 => format!("{millis:.0} ms"),
        _ => format!("{} s", (millis / 10.0).round() / 100.0),
    }
}

/// Milliseconds, to the microsecond.
pub(crate) fn millis(time: Duration) -> f64 {
    time.as_micros() as f64 / 1000.0
}

/// `count` and `noun`, made plural where needed.
pub(crate) fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

fn split_unit(text: &str) -> Option<(f64, String)> {
    let text = text.trim();
    let digits = text.trim_end_matches(|character: char| character.is_ascii_alphabetic());
    Some((number::parse(digits.trim_end().as_bytes())?, text[digits.len()..].to_ascii_lowercase()))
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
    fn times_default_to_seconds() {
        assert_eq!(parse_time("2"), Ok(Duration::from_secs(2)));
        assert_eq!(parse_time("250ms"), Ok(Duration::from_millis(250)));
        for bad in ["0", "-1s", "inf", "1e99s", "2 weeks", ""] {
            assert!(parse_time(bad).is_err(), "{bad}");
        }
    }
}
