//! Rewrites `problem.yaml` and the settings of groups in the terms that a contest system reads.
//!
//! Kattis's tools know the version 2025-09 as `2023-07-draft`, reject unknown keys, and still read `testdata.yaml`.
//! DOMjudge takes `type` only as a string, and the output validator's arguments only from `validator_flags`.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::path::Path;
use std::time::Duration;

use super::{ContestSystem, Upload};
use crate::discover::settings_files::{self, is_one_of};
use crate::discover::yaml::{MapEntry, Value, Words, YamlFile};
use crate::error::Result;
use crate::files;
use crate::model::{CaseSpec, Checker, Package};

pub(super) const PROBLEM_YAML: &str = "problem.yaml";
/// The names of a group's settings in the legacy version, and in 2025-09.
pub(super) const GROUP_FILES: [&str; 2] = ["testdata.yaml", "test_group.yaml"];

const KATTIS_KEYS: &str = "problem_format_version type name uuid source license rights_owner limits keywords";
const KATTIS_LEGACY_KEYS: &str = "author source_url validation validator_flags grading";
const KATTIS_NEW_KEYS: &str = "version credits embargo_until languages allow_file_writing";
const KATTIS_LIMITS: &str = "memory output code compilation_time compilation_memory validation_time validation_memory validation_output";
const KATTIS_LEGACY_LIMITS: &str = "time_multiplier time_safety_margin";
const KATTIS_NEW_LIMITS: &str = "time_limit time_multipliers time_resolution validation_passes";
const LEGACY_SCORING_KEYS: &str = "on_reject grading grader_flags accept_score reject_score range";

/// A package's `problem.yaml`.
pub(super) struct ProblemYaml {
    file: YamlFile,
    value: Value,
}

impl ProblemYaml {
    pub(super) fn read(package: &Path) -> Result<Self> {
        let file = YamlFile::read_or_empty(&settings_files::locate(package, PROBLEM_YAML)?)?;
        Ok(Self { value: file.parse()?, file })
    }

    pub(super) fn path(&self) -> &Path {
        self.file.path()
    }

    pub(super) fn has(&self, key: &str) -> bool {
        self.value.get(key).is_some_and(|value| !matches!(value, Value::Null))
    }

    pub(super) fn is_legacy(&self) -> bool {
        self.value
            .get("problem_format_version")
            .and_then(Value::text)
            .is_none_or(|name| name.starts_with("legacy"))
    }

    pub(super) fn is_scoring(&self) -> bool {
        self.types().contains(&"scoring")
    }

    fn types(&self) -> Vec<&str> {
        match self.value.get("type") {
            Some(Value::List(items)) => items.iter().filter_map(Value::text).collect(),
            other => other.and_then(Value::text).unwrap_or_default().split_whitespace().collect(),
        }
    }
}

/// Returns the text of the uploaded `problem.yaml`, and the keys that it lacks because the system would reject them.
pub(super) fn problem_yaml(upload: Upload, time_limit: Duration) -> (String, Vec<String>) {
    let yaml = upload.yaml;
    let mut keys = yaml.value.entries().to_vec();
    let mut limits = yaml.value.get("limits").map(Value::entries).unwrap_or_default().to_vec();
    // The constants are filled in wherever they are used, and the time limit is written once.
    keys.retain(|entry| !is_one_of(&entry.key, "constants timelimit") && !matches!(entry.value, Value::Null));
    limits.retain(|entry| entry.key != "time_limit");
    if !yaml.is_legacy() {
        set(&mut limits, "time_limit", Value::Bare(time_limit.as_secs_f64().to_string()));
    }

    let mut dropped = Vec::new();
    let types = yaml.types();
    match upload.system {
        ContestSystem::Domjudge => {
            if !types.is_empty() {
                set(&mut keys, "type", Value::Text(types.join(" ")));
            }
            let flags = checker_flags(&upload.cases()[0].spec);
            if !flags.is_empty() {
                set(&mut keys, "validator_flags", Value::Text(flags.join(" ")));
            }
        }
        ContestSystem::Kattis => {
            let (version, own_keys, own_limits) = match yaml.is_legacy() {
                true => ("legacy", KATTIS_LEGACY_KEYS, KATTIS_LEGACY_LIMITS),
                false => ("2023-07-draft", KATTIS_NEW_KEYS, KATTIS_NEW_LIMITS),
            };
            set(&mut keys, "problem_format_version", Value::Text(version.into()));
            // The legacy version has only one name.
            if let Some(names @ Value::Map(entries)) = yaml.value.get("name").filter(|_| yaml.is_legacy())
                && let Some(name) = names.get("en").or(entries.first().map(|entry| &entry.value))
            {
                set(&mut keys, "name", name.clone());
            }
            if types.len() > 1 {
                set(
                    &mut keys,
                    "type",
                    Value::List(types.iter().map(|name| Value::Text((*name).into())).collect()),
                );
            }
            for (entries, common, own) in
                [(&mut keys, KATTIS_KEYS, own_keys), (&mut limits, KATTIS_LIMITS, own_limits)]
            {
                let unknown = entries
                    .extract_if(.., |entry| !is_one_of(&entry.key, common) && !is_one_of(&entry.key, own));
                dropped.extend(unknown.map(|entry| entry.key));
            }
        }
    }
    if limits.is_empty() {
        keys.retain(|entry| entry.key != "limits");
    } else {
        set(&mut keys, "limits", Value::Map(limits));
    }
    (block_text(&keys, 0), dropped)
}

/// Returns the uploaded settings of a group or a case, or `None` if no key is left. DOMjudge rejects such a file.
pub(super) fn group_file(system: ContestSystem, file: &YamlFile) -> Result<Option<String>> {
    let original = file.parse::<Value>()?.entries().to_vec();
    let mut keys = original.clone();
    match system {
        ContestSystem::Domjudge => keys.retain(|entry| !entry.key.starts_with("output_validator_")),
        ContestSystem::Kattis => {
            // Unlike a `Value`, these keep the spelling of a number.
            let arguments: BTreeMap<String, Words> = file.parse()?;
            for program in ["input_validator", "output_validator"] {
                if let Some(words) = arguments.get(&format!("{program}_args")) {
                    let words = words.by_name.values().next().unwrap_or(words);
                    set(&mut keys, &format!("{program}_flags"), Value::Text(words.all.join(" ")));
                }
            }
            let is_flags = |key: &str| is_one_of(key, "input_validator_flags output_validator_flags");
            keys.retain(|entry| is_flags(&entry.key) || is_one_of(&entry.key, LEGACY_SCORING_KEYS));
        }
    }
    let text = block_text(&keys, 0);
    Ok((!keys.is_empty()).then(|| if text == block_text(&original, 0) { file.text().into() } else { text }))
}

/// Whether any settings of the package's groups have one of the legacy keys for scores.
pub(super) fn has_legacy_scoring(package: &Package) -> bool {
    let on_disk = walkdir::WalkDir::new(&package.data_folder).into_iter().flatten();
    let on_disk =
        on_disk.filter(|entry| is_group_file(entry.path())).flat_map(|entry| files::read_text(entry.path()));
    let mut texts = on_disk.chain(package.extra_declared_files.iter().map(|(_, text)| text.clone()));
    texts.any(|text| {
        YamlFile::new(&package.path, text)
            .keys()
            .iter()
            .flatten()
            .any(|key| is_one_of(key, LEGACY_SCORING_KEYS))
    })
}

pub(super) fn is_group_file(path: &Path) -> bool {
    GROUP_FILES.iter().any(|name| settings_files::name_matches(path.file_name().unwrap_or_default(), name))
}

/// Returns the arguments of a case's output validator, whether that is the package's or the default one.
pub(super) fn checker_flags(spec: &CaseSpec) -> Vec<String> {
    match (spec.jury_programs().next(), &spec.checking.checker) {
        (Some(program), _) => program.arguments.clone(),
        (None, Some(Checker::Compare(comparison))) if comparison.is_icpc_default() => {
            let name = comparison.to_string();
            name.split_once(':').iter().flat_map(|(_, flags)| flags.split(' ')).map(String::from).collect()
        }
        _ => Vec::new(),
    }
}

fn set(entries: &mut Vec<MapEntry>, key: &str, value: Value) {
    match entries.iter_mut().find(|entry| entry.key == key) {
        Some(entry) => entry.value = value,
        None => entries.push(MapEntry { key: key.into(), line: 0, column: 0, value }),
    }
}

/// Writes a map as YAML. Every text is quoted, since the systems' parsers disagree on what a bare word means.
fn block_text(entries: &[MapEntry], indent: usize) -> String {
    let mut text = String::new();
    for MapEntry { key, value, .. } in entries {
        // To some parsers the language code `no` is a boolean.
        let is_plain = key.len() > 3 && key.bytes().all(|byte| byte.is_ascii_lowercase() || byte == b'_');
        let key = if is_plain { key.clone() } else { Value::Text(key.clone()).to_flow() };
        let _ = match value {
            Value::Map(inner) if !inner.is_empty() => {
                write!(text, "{:indent$}{key}:\n{}", "", block_text(inner, indent + 2))
            }
            _ => writeln!(text, "{:indent$}{key}: {}", "", value.to_flow()),
        };
    }
    text
}
