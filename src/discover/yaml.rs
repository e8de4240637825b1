//! Reads YAML files, with errors that name the file and the line.
//!
//! Most readers parse a [`YamlFile`] into a struct with `#[derive(Deserialize)]`. Some keys accept several
//! shapes, and `serde-saphyr` has no value type for them, so this module adds [`Node`], and builds [`Value`]
//! and [`Words`] on it. The parser limits nesting depth and alias expansion.

use std::collections::{BTreeMap, HashMap};
use std::fmt;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde::de::{self, DeserializeOwned, IgnoredAny};
use serde_saphyr::{NonFiniteFloatPolicy, Options, Spanned};

use super::settings_files::is_one_of;
use crate::checkers::encoding;
use crate::error::{Error, Result};
use crate::files;
use crate::model::Diagnostic;
use crate::units::Bytes;

/// The most unknown keys to report for one map. Finding each key's line parses the file again.
const MAX_NOTES: usize = 20;

/// The text of a YAML file, with the path to name in errors.
#[derive(Clone)]
pub(crate) struct YamlFile {
    path: PathBuf,
    text: String,
}

impl YamlFile {
    pub(crate) fn new(path: &Path, text: String) -> Self {
        Self { path: path.into(), text }
    }

    /// Reads the file at `path` and passes its text through `edit`. Returns `None` if there is no such file.
    pub(crate) fn read(path: &Path, edit: impl Fn(&str) -> String) -> Result<Option<Self>> {
        if path.symlink_metadata().is_err() {
            return Ok(None);
        }
        Ok(Some(Self::new(path, edit(&files::read_text(path)?))))
    }

    /// Reads the file at `path`, treating a missing file as an empty one.
    pub(crate) fn read_or_empty(path: &Path) -> Result<Self> {
        Ok(Self::read(path, str::to_string)?.unwrap_or_else(|| Self::new(path, String::new())))
    }

    /// Deserialises the file. An empty file gives the default value.
    ///
    /// No part of `T` may use `#[serde(flatten)]` or `#[serde(untagged)]`. They buffer values, which loses
    /// both the line of an error and the spelling of a number.
    pub(crate) fn parse<T: DeserializeOwned + Default>(&self) -> Result<T> {
        let parsed = serde_saphyr::from_str_with_options::<Option<T>>(&self.text, options());
        parsed.map(Option::unwrap_or_default).map_err(|error| parse_error(&self.path, &error))
    }

    /// Creates an error on the line of a nested key. `keys` is the path to it from the top-level map. If part
    /// of the path is missing, the error is on the line of the last key that exists.
    pub(crate) fn error(&self, keys: &[&str], cause: impl ToString) -> Error {
        let root: Value = self.parse().unwrap_or_default();
        let (mut value, mut line) = (&root, 1);
        for key in keys {
            let Some(entry) = value.entry(key) else { break };
            (value, line) = (&entry.value, entry.line);
        }
        self.error_on_line(line, cause)
    }

    pub(crate) fn error_on_line(&self, line: u64, cause: impl ToString) -> Error {
        Error::content(&self.path, Some(line), cause)
    }

    /// Returns a number or boolean that was parsed from this file, exactly as it is written there.
    pub(crate) fn spelling<T>(&self, scalar: &Spanned<T>) -> Option<&str> {
        let span = scalar.defined.span();
        let (start, length) = (span.byte_offset()? as usize, span.byte_len()? as usize);
        Some(self.text.get(start..start + length)?.trim_matches(['"', '\'']))
    }

    pub(crate) fn path(&self) -> &Path {
        &self.path
    }

    pub(crate) fn text(&self) -> &str {
        &self.text
    }

    /// Returns the keys of the top-level map, sorted.
    pub(crate) fn keys(&self) -> Result<Vec<String>> {
        Ok(self.parse::<BTreeMap<String, IgnoredAny>>()?.into_keys().collect())
    }

    /// Returns a note for each of `keys` that is not in the space-separated list `known`. `parents` is the
    /// path to the map that contains them.
    pub(crate) fn unknown_keys(
        &self,
        parents: &[&str],
        keys: impl IntoIterator<Item = impl AsRef<str>>,
        known: &str,
    ) -> Vec<Diagnostic> {
        let unknown = keys.into_iter().filter(|key| !is_one_of(key.as_ref(), known));
        let note = |key: &str| {
            Diagnostic::from_error(&self.error(
                &[parents, &[key]].concat(),
                format!("the key `{key}` is not known, and has no effect"),
            ))
        };
        unknown.take(MAX_NOTES).map(|key| note(key.as_ref())).collect()
    }
}

/// Deserialises a machine-written file of up to `limit` bytes, which may be far larger than a settings file.
pub(crate) fn read_large<T: DeserializeOwned>(path: &Path, limit: Bytes) -> Result<T> {
    let saved = files::read_up_to(path, limit)?;
    let mut options = options();
    options.budget = None;
    // A value that nothing reads, such as the short hash `12e4567`, may look like a number that is out of range.
    options.non_finite_float_policy = NonFiniteFloatPolicy::AsString;
    serde_saphyr::from_slice_with_options(&encoding::decode(&saved), options)
        .map_err(|error| parse_error(path, &error))
}

fn parse_error(path: &Path, error: &serde_saphyr::Error) -> Error {
    let line = Some(error.location().map_or(1, |location| location.line().max(1)));
    match error {
        serde_saphyr::Error::DuplicateMappingKey { key: Some(key), .. } => {
            Error::content(path, line, format!("the key `{key}` is here a second time; keep one of the two"))
        }
        _ => Error::content(path, line, error),
    }
}

fn options() -> Options {
    let mut options = Options::default();
    options.with_snippet = false;
    options.strict_booleans = true;
    // This stops aliases from expanding a small file into a huge value.
    options.alias_limits.max_total_replayed_events = 50_000;
    options
}

/// Any YAML value, for a file whose structure depends on its contents.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(from = "ValueNode")]
pub(crate) enum Value {
    #[default]
    Null,
    Text(String),
    /// A number or boolean, in canonical form: `1.50` becomes `1.5`.
    Bare(String),
    List(Vec<Value>),
    /// The entries in the order in which they are written.
    Map(Vec<MapEntry>),
}

/// One key of a map, with its position and its value.
#[derive(Clone, Debug)]
pub(crate) struct MapEntry {
    /// The key, which is empty if it is null.
    pub(crate) key: String,
    /// The line of the key, counted from 1. Behind an alias, it is the line where the key is written out.
    pub(crate) line: u64,
    /// The column of the key, counted from 1.
    pub(crate) column: u64,
    pub(crate) value: Value,
}

type ValueNode = Node<Vec<Value>, HashMap<Spanned<Option<String>>, Value>>;

impl From<ValueNode> for Value {
    fn from(node: ValueNode) -> Self {
        match node {
            Node::Null => Self::Null,
            Node::Text(text) => Self::Text(text),
            Node::Bare(text) => Self::Bare(text),
            Node::List(items) => Self::List(items),
            Node::Map(map) => {
                let entries = map.into_iter().map(|(key, value)| MapEntry {
                    key: key.value.unwrap_or_default(),
                    line: key.defined.line().max(1),
                    column: key.defined.column().max(1),
                    value,
                });
                let mut entries: Vec<MapEntry> = entries.collect();
                entries.sort_by_key(|entry| (entry.line, entry.column));
                Self::Map(entries)
            }
        }
    }
}

impl Value {
    /// Returns the entries of a map, or nothing for any other value.
    pub(crate) fn entries(&self) -> &[MapEntry] {
        match self {
            Self::Map(entries) => entries,
            _ => &[],
        }
    }

    /// Returns the text of a scalar, or `None` for any other value.
    pub(crate) fn text(&self) -> Option<&str> {
        match self {
            Self::Text(text) | Self::Bare(text) => Some(text),
            _ => None,
        }
    }

    pub(crate) fn entry(&self, key: &str) -> Option<&MapEntry> {
        self.entries().iter().find(|entry| entry.key == key)
    }

    pub(crate) fn get(&self, key: &str) -> Option<&Self> {
        self.entry(key).map(|entry| &entry.value)
    }

    /// Formats the value on one line, as JSON.
    pub(crate) fn to_flow(&self) -> String {
        let quoted = |text: &str| serde_json::Value::from(text).to_string();
        match self {
            Self::Null => "null".into(),
            Self::Text(text) => quoted(text),
            Self::Bare(text) => text.clone(),
            Self::List(items) => {
                format!("[{}]", items.iter().map(Self::to_flow).collect::<Vec<_>>().join(", "))
            }
            Self::Map(entries) => {
                let pair = |entry: &MapEntry| format!("{}: {}", quoted(&entry.key), entry.value.to_flow());
                format!("{{{}}}", entries.iter().map(pair).collect::<Vec<_>>().join(", "))
            }
        }
    }
}

/// A list of words that a package may give as one string, as a list, or as a map from a program's name to
/// either.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(from = "WordsNode")]
pub(crate) struct Words {
    /// The words, unless the value is a map. The items of a list keep their spelling.
    pub(crate) all: Vec<String>,
    /// The words for each program, if the value is a map.
    pub(crate) by_name: BTreeMap<String, Words>,
}

type WordsNode = Node<Vec<String>, BTreeMap<String, Words>>;

impl From<WordsNode> for Words {
    fn from(node: WordsNode) -> Self {
        match node {
            Node::Null => Self::default(),
            Node::Text(text) | Node::Bare(text) => {
                Self { all: text.split_whitespace().map(String::from).collect(), ..Self::default() }
            }
            Node::List(all) => Self { all, ..Self::default() },
            Node::Map(by_name) => Self { by_name, ..Self::default() },
        }
    }
}

impl Words {
    pub(crate) fn has(&self, word: &str) -> bool {
        self.all.iter().any(|item| item == word)
    }

    /// Parses every word as a number, or returns `None` if one is not. `inf` counts as a number.
    pub(crate) fn numbers(&self) -> Option<Vec<f64>> {
        self.all.iter().map(|word| word.parse().ok().filter(|number: &f64| !number.is_nan())).collect()
    }

    /// Returns the value if it is exactly one finite number.
    pub(crate) fn number(&self) -> Option<f64> {
        match self.numbers()?[..] {
            [number] if number.is_finite() => Some(number),
            _ => None,
        }
    }
}

/// A YAML value of any shape, whose list is read as an `L` and whose map is read as an `M`.
///
/// This does the job of an untagged enum without buffering, so `L` and `M` still see line numbers and
/// original spellings.
#[derive(Default)]
pub(crate) enum Node<L, M> {
    #[default]
    Null,
    Text(String),
    /// A number or boolean, in canonical form.
    Bare(String),
    List(L),
    Map(M),
}

impl<'de, L: Deserialize<'de>, M: Deserialize<'de>> Deserialize<'de> for Node<L, M> {
    fn deserialize<D: de::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Self::Null)
    }
}

impl<'de, L: Deserialize<'de>, M: Deserialize<'de>> de::Visitor<'de> for Node<L, M> {
    type Value = Self;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("a value")
    }

    fn visit_unit<E>(self) -> Result<Self, E> {
        Ok(Self::Null)
    }

    fn visit_str<E>(self, text: &str) -> Result<Self, E> {
        Ok(Self::Text(text.into()))
    }

    fn visit_bool<E>(self, value: bool) -> Result<Self, E> {
        Ok(Self::Bare(value.to_string()))
    }

    fn visit_i64<E>(self, value: i64) -> Result<Self, E> {
        Ok(Self::Bare(value.to_string()))
    }

    fn visit_u64<E>(self, value: u64) -> Result<Self, E> {
        Ok(Self::Bare(value.to_string()))
    }

    fn visit_i128<E>(self, value: i128) -> Result<Self, E> {
        Ok(Self::Bare(value.to_string()))
    }

    fn visit_u128<E>(self, value: u128) -> Result<Self, E> {
        Ok(Self::Bare(value.to_string()))
    }

    fn visit_f64<E>(self, value: f64) -> Result<Self, E> {
        Ok(Self::Bare(format!("{value:?}")))
    }

    fn visit_seq<A: de::SeqAccess<'de>>(self, list: A) -> Result<Self, A::Error> {
        L::deserialize(de::value::SeqAccessDeserializer::new(list)).map(Self::List)
    }

    fn visit_map<A: de::MapAccess<'de>>(self, map: A) -> Result<Self, A::Error> {
        M::deserialize(de::value::MapAccessDeserializer::new(map)).map(Self::Map)
    }
}

#[cfg(test)]
impl YamlFile {
    pub(crate) fn of(text: &str) -> Self {
        Self::new(Path::new("f.yaml"), text.into())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_error_is_on_the_line_of_its_key() {
        for (text, line) in [
            ("# limits: memory\nlimits:\n  memory: 1", 3),
            ("name: memory limits\nlimits:\n  memory: 1", 3),
            ("limits:\n  validation_memory: 1\n  memory: 1", 3),
            ("memory: 1\nconstants:\n  memory: 1\nlimits:\n  memory: 1", 5),
            ("name: |\n  limits:\n    memory: 1\nlimits:\n  memory: 1", 5),
            ("limits: {a: 'x # y',\n  \"m\\x65mory\":\n    1}", 2),
            ("a: [0.5, ~, {1: 2}]\n3: b\nlimits:\n  memory:\n    - 1", 4),
            ("a: &shared\n  b: 1\n  memory: 1\nlimits: *shared", 3),
            ("a: &shared\n  b: 1\n  memory: 1\nlimits:\n  <<: *shared", 3),
            ("a: &shared\n  memory: 1\nlimits:\n  <<: *shared\n  memory: 2", 5),
            ("a: 1\nlimits: 1", 2),
            ("", 1),
        ] {
            let error = YamlFile::of(text).error(&["limits", "memory"], "bad");
            assert_eq!(error.to_string(), format!("f.yaml:{line}: bad"), "{text}");
        }
    }

    #[test]
    fn the_items_of_a_word_list_keep_their_spelling() {
        let words: Words = YamlFile::of("[1.50, 1e-6, 007, True, 'a b']").parse().unwrap();
        assert_eq!(words.all, ["1.50", "1e-6", "007", "True", "a b"]);
    }

    #[test]
    fn a_map_keeps_the_order_of_its_keys() {
        let value: Value = YamlFile::of("z: {c: 1, a: 2, b: 3}\nm: ~\na: x").parse().unwrap();
        assert_eq!(value.to_flow(), r#"{"z": {"c": 1, "a": 2, "b": 3}, "m": null, "a": "x"}"#);
    }
}
