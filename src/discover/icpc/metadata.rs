//! Parses `problem.yaml`.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_saphyr::Spanned;

use super::group_file::GroupFile;
use super::limits::PackageLimits;
use super::version::{KnownKeys, Version};
use crate::discover::package::BAD_TIME_LIMIT;
use crate::discover::settings_files::is_one_of;
use crate::discover::yaml::{Node, Value, Words, YamlFile};
use crate::error::Result;
use crate::model::{Constants, Diagnostic};
use crate::units;

/// The top-level keys. The last four common keys are BAPCtools' additions.
const KEYS: KnownKeys = KnownKeys {
    common: "problem_format_version type name uuid source license rights_owner limits keywords languages \
             verified comment ans_is_output timelimit",
    legacy: "author source_url validation validator_flags grading scoring libraries",
    new: "version credits embargo_until allow_file_writing constants",
};
/// The keys of one version that only describe the problem.
const DESCRIPTIVE_KEYS: &str = "author source_url version credits embargo_until";
const MAX_CONSTANTS: usize = 1000;
const TYPES: &str = "pass-fail scoring interactive multi-pass submit-answer";
const VALIDATIONS: &str = "default custom interactive score multi-pass";

/// The keys of `problem.yaml` that affect judging, as they are written.
#[derive(Default, Deserialize)]
#[serde(default)]
struct ProblemYaml {
    problem_format_version: Option<String>,
    #[serde(rename = "type")]
    kind: Words,
    validation: Words,
    validator_flags: Words,
    #[serde(alias = "scoring")]
    grading: Option<Grading>,
    limits: Value,
    languages: Words,
    constants: Node<IgnoredAny, BTreeMap<String, Constant>>,
    ans_is_output: Option<bool>,
    timelimit: Option<f64>,
}

/// The legacy `grading` map.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Grading {
    pub(super) objective: Option<String>,
    pub(super) accept_score: Option<Words>,
    pub(super) reject_score: Option<Words>,
    pub(super) range: Option<Words>,
    pub(super) on_reject: Option<String>,
}

/// The value of one constant: a scalar, or a map of its variants. The span gives access to a number's
/// spelling.
type Constant = Spanned<Node<IgnoredAny, BTreeMap<String, Variant>>>;
/// One variant of a constant, which must be a scalar.
type Variant = Spanned<Node<IgnoredAny, IgnoredAny>>;

/// The checked contents of `problem.yaml`, in a form that is the same for all versions.
pub(super) struct Metadata {
    pub(super) version: Version,
    pub(super) is_scoring: bool,
    pub(super) is_interactive: bool,
    pub(super) is_multi_pass: bool,
    /// Whether the output validator gives the scores, as with `validation: custom score`.
    pub(super) validator_scores: bool,
    /// The key that makes an output validator necessary, if there is one.
    pub(super) validator_needed_by: Option<&'static str>,
    pub(super) validator_flags: Vec<String>,
    /// Whether a lower score is better.
    pub(super) minimise: bool,
    /// The scoring keys that apply to every group.
    pub(super) grading: GroupFile,
    /// Whether submissions are output files and not programs.
    pub(super) is_output_only: bool,
    /// Whether each `.ans` file should be accepted as an output.
    pub(super) answer_is_output: bool,
    pub(super) limits: PackageLimits,
    /// The codes of the permitted languages. It is empty if all are permitted.
    pub(super) languages: Vec<String>,
    pub(super) constants: Arc<Constants>,
    pub(super) notes: Vec<Diagnostic>,
    /// Departures from the format that cannot affect judging, which only `validate` reports.
    pub(super) harmless_departures: Vec<Diagnostic>,
}

impl Metadata {
    pub(super) fn parse(document: &YamlFile) -> Result<Self> {
        let mut file: ProblemYaml = document.parse()?;
        let version = file.version(document)?;
        let (descriptive_keys, other_keys): (Vec<String>, Vec<String>) =
            document.keys()?.into_iter().partition(|key| is_one_of(key, DESCRIPTIVE_KEYS));
        let mut notes = version.unexpected_keys(document, &[], &other_keys, &KEYS);
        let grading = file.grading.take().unwrap_or_default();
        file.check_kind(document)?;
        let mut limits = PackageLimits::new(&file.limits, version, document, &mut notes)?;
        if let (None, Some(seconds)) = (limits.time, file.timelimit) {
            let bad_time = || document.error(&["timelimit"], BAD_TIME_LIMIT);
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
            is_output_only: file.is("submit-answer"),
            answer_is_output: has_one_output && file.ans_is_output != Some(false),
            validator_flags: file.validator_flags.all,
            minimise: grading.objective.as_deref() == Some("min"),
            grading: GroupFile::of_grading(grading, document)?,
            limits,
            languages: if file.languages.has("all") { Vec::new() } else { file.languages.all },
            constants: Arc::new(constants(&file.constants, document)?),
            notes,
            harmless_departures: version.unexpected_keys(document, &[], &descriptive_keys, &KEYS),
        })
    }
}

impl ProblemYaml {
    fn version(&self, document: &YamlFile) -> Result<Version> {
        let name = self.problem_format_version.as_deref().unwrap_or("legacy");
        let Some(version) = Version::named(name) else {
            let cause = format!("the format version `{name}` is not known; use legacy or 2025-09");
            return Err(document.error(&["problem_format_version"], cause));
        };
        Ok(version)
    }

    fn check_kind(&self, document: &YamlFile) -> Result<()> {
        check_words(document, "type", &self.kind, TYPES)?;
        check_words(document, "validation", &self.validation, VALIDATIONS)?;
        if self.kind.has("pass-fail") && self.kind.has("scoring") {
            return Err(document.error(&["type"], "a problem cannot be both pass-fail and scoring"));
        }
        if self.is("submit-answer") && (self.is("interactive") || self.is("multi-pass")) {
            return Err(
                document.error(&["type"], "a submit-answer problem cannot be interactive or multi-pass")
            );
        }
        Ok(())
    }

    /// Returns whether the problem is of this kind. The legacy version puts some kinds under `validation`
    /// that 2025-09 puts under `type`.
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

fn check_words(document: &YamlFile, key: &str, words: &Words, known: &str) -> Result<()> {
    match words.all.iter().find(|word| !is_one_of(word, known)) {
        Some(word) => Err(document.error(&[key], format!("`{word}` is not a `{key}`; use one of: {known}"))),
        None => Ok(()),
    }
}

/// Builds the table of constants. Each is available as `name` and `name.value`, and each variant as
/// `name.VARIANT`.
fn constants(
    written: &Node<IgnoredAny, BTreeMap<String, Constant>>,
    document: &YamlFile,
) -> Result<Constants> {
    let mut values = BTreeMap::new();
    let Node::Map(constants) = written else { return Ok(Constants(values)) };
    for (name, constant) in constants {
        let keys = ["constants", name.as_str()];
        if let Node::Map(variants) = &constant.value {
            for (variant, value) in variants {
                let text = constant_text(value, &["constants", name, variant], document)?;
                values.insert(format!("{name}.{variant}"), text);
            }
        } else {
            values.insert(format!("{name}.value"), constant_text(constant, &keys, document)?);
        }
        if values.len() > 2 * MAX_CONSTANTS {
            return Err(document.error(&keys, format!("there are over {MAX_CONSTANTS} constants")));
        }
        let Some(value) = values.get(&format!("{name}.value")).cloned() else {
            return Err(document.error(&keys, format!("the constant `{name}` has no `value`")));
        };
        values.insert(name.clone(), value);
    }
    Ok(Constants(values))
}

/// Returns the text to substitute for a constant. An integer is written in plain decimal, which every
/// language can read. Any other number keeps its spelling.
fn constant_text<L, M>(node: &Spanned<Node<L, M>>, keys: &[&str], document: &YamlFile) -> Result<String> {
    match &node.value {
        Node::Text(text) => Ok(text.clone()),
        Node::Bare(text) if text.parse::<i128>().is_ok() => Ok(text.clone()),
        Node::Bare(text) => Ok(document.spelling(node).unwrap_or(text).into()),
        _ => Err(document.error(keys, "a constant is a number or a string")),
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;
    use crate::units::Bytes;

    const NEW: &str = "problem_format_version: 2025-09\n";

    fn parse(text: &str) -> Result<Metadata> {
        Metadata::parse(&YamlFile::of(text))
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
    fn a_constant_keeps_its_spelling_behind_an_alias_or_a_tag() {
        let text = "name: Größe\nconstants:\n  a: &x 1.50 # note\n  b: *x\n  c: !!float '2.50'\n  d: 0x10\n  e: True";
        let constants = parse(&format!("{NEW}{text}")).unwrap().constants;
        assert_eq!(constants.substitute("{{a}} {{b}} {{c}} {{d}} {{e}}"), "1.50 1.50 2.50 16 True");
    }

    #[test]
    fn a_key_that_is_null_is_not_set() {
        let text = "type:\nlanguages:\nconstants:\nlimits:\n  memory:\n  time_limit: ~\n  time_multipliers:";
        let metadata = parse(&format!("{NEW}{text}")).unwrap();
        assert_eq!((metadata.limits.time, metadata.limits.memory), (None, Bytes::mib(2048)));
        assert!(metadata.notes.is_empty());
    }

    #[test]
    fn an_unexpected_key_is_noted_on_its_line() {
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
    fn an_error_names_the_line_of_its_key() {
        for (text, line, cause) in [
            ("name: a type of tree\ntype: guess", 3, "`guess` is not a `type`"),
            ("limits:\n  validation_output: 1\n  output: 0", 4, "`output` is 0"),
            ("limits:\n  time_multipliers:\n    ac_to_time_limit: 2\n  time_limit: 99999", 5, "over a day"),
            ("limits:\n  time_multipliers:\n    time_limit_to_tle: 0", 4, "above 0"),
            ("limits:\n  code: 1\n  memory: lots\n  output: 1\nname: x", 4, "takes a number, not \"lots\""),
        ] {
            let (found_line, found_cause) = parse(&format!("{NEW}{text}")).err().expect(text).without_file();
            assert!(
                found_line == Some(line) && found_cause.contains(cause),
                "{text}: {found_line:?} {found_cause}"
            );
        }
    }
}
