//! `problem.yaml`.

use std::collections::BTreeMap;
use std::time::Duration;

use serde::Deserialize;
use serde::de::IgnoredAny;

use super::super::Timing;
use super::yaml::{Document, Words};
use crate::error::Result;
use crate::exec::Limits;
use crate::exec::program::Constants;
use crate::units::{self, Bytes};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Version {
    Legacy,
    /// The drafts of 2025-09, whose packages mix old names and new.
    Draft,
    Final,
}

impl Version {
    /// The keys of this version, given those of both, of the legacy one, and of 2025-09.
    pub(super) fn keys(self, [common, old, new]: [&'static str; 3]) -> Vec<&'static str> {
        match self {
            Self::Legacy => vec![common, old],
            Self::Draft => vec![common, old, new],
            Self::Final => vec![common, new],
        }
    }
}

const KEYS: [&str; 3] = [
    "problem_format_version type name uuid source license rights_owner limits keywords",
    "author source_url validation validator_flags grading scoring libraries languages",
    "version credits embargo_until languages allow_file_writing constants",
];
const LIMIT_KEYS: [&str; 3] = [
    "memory output code compilation_time compilation_memory validation_time validation_memory validation_output",
    "time_multiplier time_safety_margin",
    "time_limit time_resolution time_multipliers validation_passes",
];

#[derive(Default, Deserialize)]
#[serde(default)]
struct File {
    problem_format_version: Option<String>,
    #[serde(rename = "type")]
    kind: Words,
    validation: Words,
    validator_flags: Words,
    #[serde(alias = "scoring")]
    grading: Option<Grading>,
    limits: Option<LimitValues>,
    languages: Words,
    constants: BTreeMap<String, Words>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Grading {
    objective: Option<String>,
    show_test_data_groups: Option<IgnoredAny>,
}

#[derive(Default, Deserialize)]
struct LimitValues {
    time_multipliers: Option<BTreeMap<String, f64>>,
    #[serde(flatten)]
    numbers: BTreeMap<String, f64>,
}

pub(crate) struct Metadata {
    pub(super) version: Version,
    pub(super) is_scoring: bool,
    pub(super) is_interactive: bool,
    /// `validation: custom`.
    pub(super) says_custom: bool,
    /// `validation: custom score`.
    pub(super) validator_scores: bool,
    pub(super) validator_flags: Vec<String>,
    pub(super) minimise: bool,
    /// A kind of problem that we cannot judge.
    pub(super) unsupported: Option<&'static str>,
    pub(super) time: Option<Duration>,
    pub(super) timing: Timing,
    pub(super) memory: Bytes,
    pub(super) output: Bytes,
    pub(super) code: Option<Bytes>,
    pub(super) build_limits: Limits,
    pub(super) helper_limits: Limits,
    /// Empty for all.
    pub(super) languages: Vec<String>,
    pub(super) constants: Constants,
}

impl Metadata {
    pub(crate) fn parse(document: &Document) -> Result<Self> {
        let file: File = document.parse()?;
        let version = match file.problem_format_version.as_deref() {
            None | Some("legacy" | "legacy-icpc") => Version::Legacy,
            Some("2023-07-draft" | "2023-07" | "2025-09-draft" | "draft") => Version::Draft,
            Some("2025-09") => Version::Final,
            Some(other) => {
                return Err(document.fault(
                    "problem_format_version",
                    format!("the format version `{other}` is not known; use legacy or 2025-09"),
                ));
            }
        };
        document.allow_only(&document.keys()?, &version.keys(KEYS))?;
        let words = |key: &str, words: &Words, known: &str| match words
            .all
            .iter()
            .find(|word| !known.split(' ').any(|known| known == *word))
        {
            Some(word) => Err(document.fault(key, format!("`{word}` is not a `{key}`; use one of: {known}"))),
            None => Ok(()),
        };
        words("type", &file.kind, "pass-fail scoring interactive multi-pass submit-answer")?;
        words("validation", &file.validation, "default custom interactive score multi-pass")?;
        if file.kind.has("pass-fail") && file.kind.has("scoring") {
            return Err(document.fault("type", "a problem cannot be both pass-fail and scoring"));
        }
        let LimitValues { time_multipliers, numbers: mut limits } = file.limits.unwrap_or_default();
        let nested_key = time_multipliers.as_ref().map(|_| "time_multipliers".to_string());
        document.allow_only(limits.keys().chain(&nested_key), &version.keys(LIMIT_KEYS))?;
        document.allow_only(
            time_multipliers.iter().flat_map(BTreeMap::keys),
            &["ac_to_time_limit time_limit_to_tle"],
        )?;
        limits.extend(time_multipliers.unwrap_or_default());
        if let Some((key, value)) = limits.iter().find(|(_, value)| !(0.001..=1e6).contains(*value)) {
            return Err(
                document.fault(key, format!("`{key}` is {value}, but must be above 0 and at most a million"))
            );
        }
        let number = |key: &str| limits.get(key).copied();
        let time = |key: &str| {
            number(key)
                .map(|value| {
                    units::seconds(value).ok_or_else(|| document.fault(key, format!("`{key}` is over a day")))
                })
                .transpose()
        };
        let mebibytes =
            |key: &str, default: f64| Bytes((number(key).unwrap_or(default) * f64::from(1 << 20)) as u64);
        let guarantee = |step: &str| -> Result<Limits> {
            let cpu = time(&format!("{step}_time"))?.unwrap_or(Duration::from_secs(60));
            Ok(Limits::new(
                cpu,
                mebibytes(&format!("{step}_memory"), 2048.0),
                mebibytes("validation_output", 8.0),
            ))
        };
        let is_legacy = version == Version::Legacy;
        let has = |word: &str| file.kind.has(word) || file.validation.has(word);
        Ok(Self {
            version,
            is_scoring: has("scoring"),
            is_interactive: has("interactive"),
            says_custom: has("custom"),
            validator_scores: has("score"),
            unsupported: ["multi-pass", "submit-answer"].into_iter().find(|kind| has(kind)),
            validator_flags: file.validator_flags.all,
            minimise: file.grading.is_some_and(|grading| grading.objective.as_deref() == Some("min")),
            time: time("time_limit")?,
            timing: Timing {
                accepted_factor: number("ac_to_time_limit")
                    .or(number("time_multiplier"))
                    .unwrap_or(if is_legacy { 5.0 } else { 2.0 }),
                too_slow_factor: number("time_limit_to_tle")
                    .or(number("time_safety_margin"))
                    .unwrap_or(if is_legacy { 2.0 } else { 1.5 }),
                resolution: time("time_resolution")?.unwrap_or(Duration::from_secs(1)),
                is_strict: !is_legacy,
            },
            memory: mebibytes("memory", 2048.0),
            output: mebibytes("output", 8.0),
            code: number("code").map(|kib| Bytes::kib(kib as u64)),
            build_limits: guarantee("compilation")?,
            helper_limits: guarantee("validation")?,
            languages: if file.languages.has("all") { Vec::new() } else { file.languages.all },
            constants: constants(file.constants),
        })
    }
}

/// `name`, `name.value` and `name.VARIANT`.
fn constants(entries: BTreeMap<String, Words>) -> Constants {
    let mut values = BTreeMap::new();
    for (name, Words { all, by_name }) in entries {
        let value = by_name.get("value").map_or(&all, |value| &value.all).join(" ");
        values
            .extend(by_name.iter().map(|(variant, text)| (format!("{name}.{variant}"), text.all.join(" "))));
        values.extend([(format!("{name}.value"), value.clone()), (name, value)]);
    }
    Constants(values)
}
