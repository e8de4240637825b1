//! The `limits` of `problem.yaml`.

use std::collections::BTreeMap;
use std::fmt;
use std::time::Duration;

use serde::de::{self, Deserialize, DeserializeSeed, IgnoredAny};

use super::version::{Keys, Version};
use crate::error::{Error, Result};
use crate::formats::words::is_one_of;
use crate::formats::yaml::Document;
use crate::model::{Diagnostic, GeneratorCall, Limits, Timing};
use crate::units::{self, Bytes};

const LIMITS: &str = "limits";
const MULTIPLIERS: &str = "time_multipliers";
/// DOMjudge and BAPCtools take the last four common ones in any version.
const KEYS: Keys = Keys {
    common: "memory output code compilation_time compilation_memory validation_time validation_memory \
             validation_output time_limit validation_passes generator_time visualizer_time",
    legacy: "time_multiplier time_safety_margin",
    new: "time_resolution time_multipliers",
};
const MULTIPLIER_KEYS: &str = "ac_to_time_limit time_limit_to_tle";

/// With the format's defaults filled in.
pub(super) struct PackageLimits {
    pub(super) time: Option<Duration>,
    pub(super) timing: Timing,
    pub(super) memory: Bytes,
    pub(super) output: Bytes,
    pub(super) code: Option<Bytes>,
    pub(super) for_builds: Limits,
    pub(super) for_jury: Limits,
    pub(super) generator_time: Duration,
    pub(super) passes: u32,
}

impl PackageLimits {
    pub(super) fn new(
        written: WrittenLimits,
        version: Version,
        document: &Document,
        notes: &mut Vec<Diagnostic>,
    ) -> Result<Self> {
        notes.extend(version.odd_keys(document, &[LIMITS], &written.keys, &KEYS));
        notes.extend(document.unknown_keys(
            &[LIMITS, MULTIPLIERS],
            written.multipliers.keys(),
            MULTIPLIER_KEYS,
        ));
        let values = Values::checked(written, document)?;
        Ok(Self {
            time: values.time("time_limit")?,
            timing: values.timing(version)?,
            memory: values.mebibytes("memory", 2048.0),
            output: values.mebibytes("output", 8.0),
            code: values.number("code").map(|kibibytes| Bytes::kib(kibibytes as u64)),
            for_builds: values.for_step("compilation")?,
            for_jury: values.for_step("validation")?,
            generator_time: values.time("generator_time")?.unwrap_or(GeneratorCall::USUAL_TIME),
            passes: values.number("validation_passes").map_or(2, |count| count.max(1.0) as u32),
        })
    }
}

/// The numbers by key, the multipliers among them.
struct Values<'a> {
    numbers: BTreeMap<String, f64>,
    document: &'a Document,
}

impl<'a> Values<'a> {
    fn checked(written: WrittenLimits, document: &'a Document) -> Result<Self> {
        let WrittenLimits { mut numbers, multipliers, .. } = written;
        let known = multipliers.into_iter().filter(|(key, _)| is_one_of(key, MULTIPLIER_KEYS));
        numbers.extend(known.filter_map(|(key, value)| Some((key, value?))));
        let values = Self { numbers, document };
        for (key, value) in &values.numbers {
            if !(0.001..=1e6).contains(value) {
                let cause = format!("`{key}` is {value}, but must be above 0 and at most a million");
                return Err(values.fault(key, cause));
            }
        }
        Ok(values)
    }

    fn fault(&self, key: &str, cause: String) -> Error {
        if is_one_of(key, MULTIPLIER_KEYS) {
            self.document.fault(&[LIMITS, MULTIPLIERS, key], cause)
        } else {
            self.document.fault(&[LIMITS, key], cause)
        }
    }

    fn number(&self, key: &str) -> Option<f64> {
        self.numbers.get(key).copied()
    }

    fn time(&self, key: &str) -> Result<Option<Duration>> {
        let Some(seconds) = self.number(key) else { return Ok(None) };
        match units::seconds(seconds) {
            Some(time) => Ok(Some(time)),
            None => Err(self.fault(key, format!("`{key}` is over a day"))),
        }
    }

    fn mebibytes(&self, key: &str, default: f64) -> Bytes {
        Bytes((self.number(key).unwrap_or(default) * f64::from(1 << 20)) as u64)
    }

    /// What the package is guaranteed for `compilation` or for `validation`.
    fn for_step(&self, step: &str) -> Result<Limits> {
        let time = self.time(&format!("{step}_time"))?.unwrap_or(Duration::from_secs(60));
        let memory = self.mebibytes(&format!("{step}_memory"), 2048.0);
        Ok(Limits::new(time, memory, self.mebibytes("validation_output", 8.0)))
    }

    fn timing(&self, version: Version) -> Result<Timing> {
        let is_legacy = version == Version::Legacy;
        let accepted_factor = self.number("ac_to_time_limit").or(self.number("time_multiplier"));
        let too_slow_factor = self.number("time_limit_to_tle").or(self.number("time_safety_margin"));
        Ok(Timing {
            accepted_factor: accepted_factor.unwrap_or(if is_legacy { 5.0 } else { 2.0 }),
            too_slow_factor: too_slow_factor.unwrap_or(if is_legacy { 2.0 } else { 1.5 }),
            resolution: self.time("time_resolution")?.unwrap_or(Duration::from_secs(1)),
            is_strict: !is_legacy,
        })
    }
}

/// As the file has them.
#[derive(Default)]
pub(super) struct WrittenLimits {
    keys: Vec<String>,
    numbers: BTreeMap<String, f64>,
    multipliers: BTreeMap<String, Option<f64>>,
}

impl<'de> Deserialize<'de> for WrittenLimits {
    fn deserialize<D: de::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Self::default())
    }
}

impl<'de> de::Visitor<'de> for WrittenLimits {
    type Value = Self;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("a map of limits")
    }

    fn visit_map<A: de::MapAccess<'de>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some(key) = map.next_key::<String>()? {
            self.keys.push(key.clone());
            if key == MULTIPLIERS {
                self.multipliers = map.next_value::<Option<_>>()?.unwrap_or_default();
            } else if ![KEYS.common, KEYS.legacy, KEYS.new].iter().any(|list| is_one_of(&key, list)) {
                map.next_value::<IgnoredAny>()?;
            } else if let Some(number) = map.next_value_seed(Number)? {
                self.numbers.insert(key, number);
            }
        }
        Ok(self)
    }
}

/// Reads a number, or null. Its error quotes what stands there instead, which the parser's own does not.
struct Number;

impl<'de> DeserializeSeed<'de> for Number {
    type Value = Option<f64>;

    fn deserialize<D: de::Deserializer<'de>>(self, deserializer: D) -> Result<Option<f64>, D::Error> {
        deserializer.deserialize_any(self)
    }
}

impl de::Visitor<'_> for Number {
    type Value = Option<f64>;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("f64")
    }

    fn visit_unit<E>(self) -> Result<Option<f64>, E> {
        Ok(None)
    }

    fn visit_i64<E>(self, value: i64) -> Result<Option<f64>, E> {
        Ok(Some(value as f64))
    }

    fn visit_u64<E>(self, value: u64) -> Result<Option<f64>, E> {
        Ok(Some(value as f64))
    }

    fn visit_f64<E>(self, value: f64) -> Result<Option<f64>, E> {
        Ok(Some(value))
    }
}
