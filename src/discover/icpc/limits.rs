//! Parses the `limits` map of `problem.yaml`.

use std::collections::BTreeMap;
use std::time::Duration;

use super::version::{KnownKeys, Version};
use crate::discover::settings_files::is_one_of;
use crate::discover::yaml::{MapEntry, Value, YamlFile};
use crate::error::{Error, Result};
use crate::model::{Diagnostic, GeneratorCall, Limits, TimeLimitRules};
use crate::units::{self, Bytes};

const LIMITS: &str = "limits";
const MULTIPLIERS: &str = "time_multipliers";
/// The keys of `limits`. DOMjudge and BAPCtools accept the last four common keys in any version.
const KEYS: KnownKeys = KnownKeys {
    common: "memory output code compilation_time compilation_memory validation_time validation_memory \
             validation_output time_limit validation_passes generator_time visualizer_time",
    legacy: "time_multiplier time_safety_margin",
    new: "time_resolution time_multipliers",
};
const MULTIPLIER_KEYS: &str = "ac_to_time_limit time_limit_to_tle";

/// A package's limits, with the format's defaults filled in.
pub(super) struct PackageLimits {
    /// The time limit, if `problem.yaml` states one.
    pub(super) time: Option<Duration>,
    /// The margins for deriving or checking the time limit.
    pub(super) timing: TimeLimitRules,
    pub(super) memory: Bytes,
    pub(super) output: Bytes,
    /// The largest allowed size of a solution's source.
    pub(super) code: Option<Bytes>,
    pub(super) for_builds: Limits,
    pub(super) for_jury: Limits,
    pub(super) generator_time: Duration,
    /// The most passes that a multi-pass problem may take.
    pub(super) passes: u32,
}

impl PackageLimits {
    /// Checks the `written` value of `limits`, and adds a note for each unknown key.
    pub(super) fn new(
        written: &Value,
        version: Version,
        document: &YamlFile,
        notes: &mut Vec<Diagnostic>,
    ) -> Result<Self> {
        let multipliers = written.get(MULTIPLIERS).unwrap_or(&Value::Null);
        let keys_of =
            |map: &Value| -> Vec<String> { map.entries().iter().map(|entry| entry.key.clone()).collect() };
        notes.extend(version.unexpected_keys(document, &[LIMITS], &keys_of(written), &KEYS));
        notes.extend(document.unknown_keys(&[LIMITS, MULTIPLIERS], keys_of(multipliers), MULTIPLIER_KEYS));
        let mut values = LimitValues { numbers: BTreeMap::new(), document };
        values.add(written, &[LIMITS], &[KEYS.common, KEYS.legacy, KEYS.new].join(" "))?;
        values.add(multipliers, &[LIMITS, MULTIPLIERS], MULTIPLIER_KEYS)?;
        Ok(Self {
            time: values.time("time_limit")?,
            timing: values.timing(version)?,
            memory: values.mebibytes("memory", 2048.0),
            output: values.mebibytes("output", 8.0),
            code: values.number("code").map(|kibibytes| Bytes::kib(kibibytes as u64)),
            for_builds: values.for_step("compilation")?,
            for_jury: values.for_step("validation")?,
            generator_time: values.time("generator_time")?.unwrap_or(GeneratorCall::DEFAULT_TIME_LIMIT),
            passes: values.number("validation_passes").map_or(2, |count| count.max(1.0) as u32),
        })
    }
}

/// The numbers in `limits` and in its `time_multipliers`, by key.
struct LimitValues<'a> {
    numbers: BTreeMap<String, f64>,
    document: &'a YamlFile,
}

impl LimitValues<'_> {
    /// Checks and adds the values of the `known` keys in `map`. `keys` is the path to that map in the file.
    fn add(&mut self, map: &Value, keys: &[&str], known: &str) -> Result<()> {
        if !matches!(map, Value::Map(_) | Value::Null) {
            return Err(self.document.error(keys, format!("`{}` takes a map", keys.join("."))));
        }
        for MapEntry { key, value, .. } in map.entries() {
            if key == MULTIPLIERS || !is_one_of(key, known) || matches!(value, Value::Null) {
                continue;
            }
            let Some(number) = value.text().and_then(|text| text.parse::<f64>().ok()) else {
                return Err(self.error(key, format!("`{key}` takes a number, not {}", value.to_flow())));
            };
            if !(0.001..=1e6).contains(&number) {
                let cause = format!("`{key}` is {number}, but must be above 0 and at most a million");
                return Err(self.error(key, cause));
            }
            self.numbers.insert(key.clone(), number);
        }
        Ok(())
    }

    fn error(&self, key: &str, cause: String) -> Error {
        if is_one_of(key, MULTIPLIER_KEYS) {
            self.document.error(&[LIMITS, MULTIPLIERS, key], cause)
        } else {
            self.document.error(&[LIMITS, key], cause)
        }
    }

    fn number(&self, key: &str) -> Option<f64> {
        self.numbers.get(key).copied()
    }

    fn time(&self, key: &str) -> Result<Option<Duration>> {
        let Some(seconds) = self.number(key) else { return Ok(None) };
        match units::seconds(seconds) {
            Some(time) => Ok(Some(time)),
            None => Err(self.error(key, format!("`{key}` is over a day"))),
        }
    }

    fn mebibytes(&self, key: &str, default: f64) -> Bytes {
        Bytes((self.number(key).unwrap_or(default) * f64::from(1 << 20)) as u64)
    }

    /// Returns the limits for a `step`, which is `compilation` or `validation`.
    fn for_step(&self, step: &str) -> Result<Limits> {
        let time = self.time(&format!("{step}_time"))?.unwrap_or(Duration::from_secs(60));
        let memory = self.mebibytes(&format!("{step}_memory"), 2048.0);
        Ok(Limits::new(time, memory, self.mebibytes("validation_output", 8.0)))
    }

    fn timing(&self, version: Version) -> Result<TimeLimitRules> {
        let is_legacy = version == Version::Legacy;
        let accepted_factor = self.number("ac_to_time_limit").or(self.number("time_multiplier"));
        let too_slow_factor = self.number("time_limit_to_tle").or(self.number("time_safety_margin"));
        Ok(TimeLimitRules {
            accepted_factor: accepted_factor.unwrap_or(if is_legacy { 5.0 } else { 2.0 }),
            too_slow_factor: too_slow_factor.unwrap_or(if is_legacy { 2.0 } else { 1.5 }),
            resolution: self.time("time_resolution")?.unwrap_or(Duration::from_secs(1)),
            is_strict: !is_legacy,
        })
    }
}
