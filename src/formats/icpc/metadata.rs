//! `problem.yaml`.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::Deserialize;

use super::limits::{PackageLimits, WrittenLimits};
use super::version::{Keys, Version};
use crate::error::Result;
use crate::formats::BAD_TIME_LIMIT;
use crate::formats::words::{Words, is_one_of};
use crate::formats::yaml::{Document, Value};
use crate::model::{Constants, Diagnostic};
use crate::units;

/// The last four common ones are BAPCtools'.
const KEYS: Keys = Keys {
    common: "problem_format_version type name uuid source license rights_owner limits keywords languages \
             verified comment ans_is_output timelimit",
    legacy: "author source_url validation validator_flags grading scoring libraries",
    new: "version credits embargo_until allow_file_writing constants",
};
const MOST_CONSTANTS: usize = 1000;
const TYPES: &str = "pass-fail scoring interactive multi-pass submit-answer";
const VALIDATIONS: &str = "default custom interactive score multi-pass";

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
    limits: Option<WrittenLimits>,
    languages: Words,
    constants: Value,
    ans_is_output: Option<bool>,
    timelimit: Option<f64>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Grading {
    objective: Option<String>,
}

pub(super) struct Metadata {
    pub(super) version: Version,
    pub(super) is_scoring: bool,
    pub(super) is_interactive: bool,
    pub(super) is_multi_pass: bool,
    /// `validation: custom score`.
    pub(super) validator_scores: bool,
    /// The key that calls for an output validator, if one does.
    pub(super) validator_needed_by: Option<&'static str>,
    pub(super) validator_flags: Vec<String>,
    pub(super) minimise: bool,
    pub(super) takes_answers: bool,
    /// Whether each `.ans` file should pass as an output.
    pub(super) answer_is_output: bool,
    pub(super) limits: PackageLimits,
    /// Empty for all.
    pub(super) languages: Vec<String>,
    pub(super) constants: Arc<Constants>,
    pub(super) notes: Vec<Diagnostic>,
}

impl Metadata {
    pub(super) fn parse(document: &Document) -> Result<Self> {
        let mut file: File = document.parse()?;
        let version = file.version(document)?;
        let mut notes = version.odd_keys(document, &[], &document.keys()?, &KEYS);
        file.check_kind(document)?;
        let mut limits =
            PackageLimits::new(file.limits.take().unwrap_or_default(), version, document, &mut notes)?;
        if let (None, Some(seconds)) = (limits.time, file.timelimit) {
            let bad_time = || document.fault(&["timelimit"], BAD_TIME_LIMIT);
            limits.time = Some(units::seconds(seconds).ok_or_else(bad_time)?);
        }
        let has_one_output = !file.is("interactive") && !file.is("multi-pass");
        Ok(Self {
            version,
            is_scoring: file.is("scoring"),
            is_interactive: file.is("interactive"),
            is_multi_pass: file.is("multi-pass"),
            validator_scores: file.is("score"),
            validator_needed_by: file.validator_needed_by(),
            takes_answers: file.is("submit-answer"),
            answer_is_output: has_one_output && file.ans_is_output != Some(false),
            validator_flags: file.validator_flags.all,
            minimise: file.grading.is_some_and(|grading| grading.objective.as_deref() == Some("min")),
            limits,
            languages: if file.languages.has("all") { Vec::new() } else { file.languages.all },
            constants: Arc::new(constants(&file.constants, document)?),
            notes,
        })
    }
}

impl File {
    fn version(&self, document: &Document) -> Result<Version> {
        let name = self.problem_format_version.as_deref().unwrap_or("legacy");
        let Some(version) = Version::named(name) else {
            let cause = format!("the format version `{name}` is not known; use legacy or 2025-09");
            return Err(document.fault(&["problem_format_version"], cause));
        };
        Ok(version)
    }

    fn check_kind(&self, document: &Document) -> Result<()> {
        check_words(document, "type", &self.kind, TYPES)?;
        check_words(document, "validation", &self.validation, VALIDATIONS)?;
        if self.kind.has("pass-fail") && self.kind.has("scoring") {
            return Err(document.fault(&["type"], "a problem cannot be both pass-fail and scoring"));
        }
        if self.is("submit-answer") && (self.is("interactive") || self.is("multi-pass")) {
            return Err(
                document.fault(&["type"], "a submit-answer problem cannot be interactive or multi-pass")
            );
        }
        Ok(())
    }

    /// The legacy version says in `validation` some of what 2025-09 says in `type`.
    fn is(&self, kind: &str) -> bool {
        self.kind.has(kind) || self.validation.has(kind)
    }

    fn validator_needed_by(&self) -> Option<&'static str> {
        if ["custom", "interactive", "multi-pass"].iter().any(|word| self.validation.has(word)) {
            Some("validation")
        } else if self.kind.has("interactive") || self.kind.has("multi-pass") {
            Some("type")
        } else {
            None
        }
    }
}

fn check_words(document: &Document, key: &str, words: &Words, known: &str) -> Result<()> {
    match words.all.iter().find(|word| !is_one_of(word, known)) {
        Some(word) => Err(document.fault(&[key], format!("`{word}` is not a `{key}`; use one of: {known}"))),
        None => Ok(()),
    }
}

/// `name`, `name.value` and `name.VARIANT`.
fn constants(written: &Value, document: &Document) -> Result<Constants> {
    let mut values = BTreeMap::new();
    for constant in written.entries() {
        let name = constant.key.as_str();
        let mut forms = vec![("value", vec!["constants", name], &constant.value)];
        if let Value::Map(variants) = &constant.value {
            forms = variants
                .iter()
                .map(|own| (own.key.as_str(), vec!["constants", name, &own.key], &own.value))
                .collect();
        }
        for (variant, keys, value) in forms {
            if values.len() >= 2 * MOST_CONSTANTS {
                return Err(document.fault(&keys, format!("there are over {MOST_CONSTANTS} constants")));
            }
            values.insert(format!("{name}.{variant}"), constant_text(value, &keys, document)?);
        }
        let lacks_value =
            || document.fault(&["constants", name], format!("the constant `{name}` has no `value`"));
        values.insert(name.into(), values.get(&format!("{name}.value")).cloned().ok_or_else(lacks_value)?);
    }
    Ok(Constants(values))
}

/// An integer gets its plain form, which every language reads. Any other number stays as it is written.
fn constant_text(value: &Value, keys: &[&str], document: &Document) -> Result<String> {
    match value {
        Value::Text(text) => Ok(text.clone()),
        Value::Bare(text) if text.parse::<i128>().is_ok() => Ok(text.clone()),
        Value::Bare(text) => Ok(document.spelling(keys).unwrap_or_else(|| text.clone())),
        _ => Err(document.fault(keys, "a constant is a number or a string")),
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;
    use crate::units::Bytes;

    const NEW: &str = "problem_format_version: 2025-09\n";

    fn parse(text: &str) -> Result<Metadata> {
        Metadata::parse(&Document::of(text))
    }

    #[test]
    fn each_version_has_its_own_margins() {
        let legacy = parse("").unwrap().limits.timing;
        assert_eq!((legacy.accepted_factor, legacy.too_slow_factor, legacy.is_strict), (5.0, 2.0, false));
        let new = parse(NEW).unwrap().limits.timing;
        assert_eq!((new.accepted_factor, new.too_slow_factor, new.is_strict), (2.0, 1.5, true));
    }

    #[test]
    fn limits_are_in_the_formats_units() {
        let text = "limits: {time_limit: 0.5, memory: 64, code: 8, time_multipliers: {ac_to_time_limit: 3}}";
        let limits = parse(&format!("{NEW}{text}")).unwrap().limits;
        assert_eq!(limits.time, Some(Duration::from_millis(500)));
        assert_eq!(limits.memory, Bytes::mib(64));
        assert_eq!(limits.code, Some(Bytes::kib(8)));
        assert_eq!(limits.timing.accepted_factor, 3.0);
    }

    #[test]
    fn a_constant_may_have_variants() {
        let metadata = parse(&format!("{NEW}constants:\n  n: 5\n  m: {{value: 1000, tex: '10^3'}}")).unwrap();
        assert_eq!(metadata.constants.substitute("{{n}} {{n.value}} {{m}} {{m.tex}}"), "5 5 1000 10^3");
    }

    #[test]
    fn a_constant_keeps_its_spelling() {
        let text = "constants: {a: 1e-6, b: 2.50, c: 'x  y', d: {value: 1e9}, e: 100000000000000000000000}";
        let constants = parse(&format!("{NEW}{text}")).unwrap().constants;
        assert_eq!(
            constants.substitute("{{a}} {{b}} {{c}} {{d}} {{e}}"),
            "1e-6 2.50 x  y 1e9 100000000000000000000000"
        );
    }

    #[test]
    fn a_key_that_is_null_is_not_set() {
        let text = "type:\nlanguages:\nconstants:\nlimits:\n  memory:\n  time_limit: ~\n  time_multipliers:";
        let metadata = parse(&format!("{NEW}{text}")).unwrap();
        assert_eq!((metadata.limits.time, metadata.limits.memory), (None, Bytes::mib(2048)));
        assert!(metadata.notes.is_empty());
    }

    #[test]
    fn an_odd_key_is_noted_on_its_line() {
        for (text, note) in [
            ("limits:\n  memory: 1\nmemory: 1", "4: the key `memory` is not known"),
            ("name: x\nlimits:\n  name: x", "4: the key `name` is not known"),
            ("limits:\n  memory: 1\n  time_multipliers:\n    memory: 1", "5: the key `memory` is not known"),
            ("validator_flags: x", "2: the key `validator_flags` belongs to another version"),
        ] {
            let notes = parse(&format!("{NEW}{text}")).unwrap().notes;
            assert!(notes.len() == 1 && notes[0].text.contains(note), "{text}: {notes:?}");
        }
    }

    #[test]
    fn a_fault_names_the_true_line() {
        for (text, line, cause) in [
            ("name: a type of tree\ntype: guess", 3, "`guess` is not a `type`"),
            ("limits:\n  validation_output: 1\n  output: 0", 4, "`output` is 0"),
            ("limits:\n  time_multipliers:\n    ac_to_time_limit: 2\n  time_limit: 99999", 5, "over a day"),
            ("limits:\n  time_multipliers:\n    time_limit_to_tle: 0", 4, "above 0"),
            ("limits:\n  code: 1\n  memory: lots\n  output: 1\nname: x", 4, "string \"lots\""),
        ] {
            let (found_line, found_cause) = parse(&format!("{NEW}{text}")).err().expect(text).without_file();
            assert!(
                found_line == Some(line) && found_cause.contains(cause),
                "{text}: {found_line:?} {found_cause}"
            );
        }
    }
}
