//! Accessors for the YAML tree of `generators.yaml`, with errors that name the line.

use crate::discover::yaml::{MapEntry, Value, YamlFile};
use crate::error::{Error, Result};
use crate::model::{ANSWER, INPUT};

/// One map of the file. The reader takes out the keys that it knows, and those that remain are unknown.
#[derive(Clone)]
pub(super) struct Section<'a> {
    remaining: Vec<&'a MapEntry>,
}

impl<'a> Section<'a> {
    pub(super) fn new(entries: &'a [MapEntry]) -> Self {
        Self { remaining: entries.iter().collect() }
    }

    /// Wraps the value of `entry`, which must be a map or null.
    pub(super) fn of(document: &YamlFile, entry: &'a MapEntry) -> Result<Self> {
        match &entry.value {
            Value::Map(entries) => Ok(Self::new(entries)),
            Value::Null => Ok(Self::new(&[])),
            _ => Err(type_error(document, entry, "a map")),
        }
    }

    pub(super) fn take(&mut self, key: &str) -> Option<&'a MapEntry> {
        let position = self.remaining.iter().position(|entry| entry.key == key)?;
        Some(self.remaining.remove(position))
    }

    pub(super) fn take_unless_null(&mut self, key: &str) -> Option<&'a MapEntry> {
        self.take(key).filter(|entry| !matches!(entry.value, Value::Null))
    }

    /// Returns the entries that were not taken.
    pub(super) fn into_entries(self) -> Vec<&'a MapEntry> {
        self.remaining
    }
}

/// Creates the error for a value of the wrong type. `wanted` describes the right one.
pub(super) fn type_error(document: &YamlFile, entry: &MapEntry, wanted: &str) -> Error {
    Error::content(document.path(), Some(entry.line), format!("`{}` takes {wanted}", entry.key))
}

/// Returns the value of `entry` as a string. A number is refused, because its spelling is lost by now: `1.50`
/// would become `1.5`.
pub(super) fn text(document: &YamlFile, entry: &MapEntry) -> Result<String> {
    match &entry.value {
        Value::Text(text) => Ok(text.clone()),
        Value::Bare(_) => Err(type_error(document, entry, "text; put the value in quotes")),
        _ => Err(type_error(document, entry, "text")),
    }
}

/// Returns the value of `entry` as a list of strings. It may also be a single string, or null.
pub(super) fn texts(document: &YamlFile, entry: &MapEntry) -> Result<Vec<String>> {
    let items = match &entry.value {
        Value::List(items) => &items[..],
        Value::Null => &[],
        other => std::slice::from_ref(other),
    };
    let text_of = |item: &Value| match item {
        Value::Text(text) | Value::Bare(text) => Ok(text.clone()),
        _ => Err(type_error(document, entry, "a list of strings")),
    };
    items.iter().map(text_of).collect()
}

/// Returns the value of `entry` as the text of a separate YAML file. The author's text is kept if it means
/// the same by itself. Otherwise, for example if it uses an alias, the value is written as JSON.
pub(super) fn as_standalone_file(document: &YamlFile, entry: &MapEntry) -> String {
    let flow = entry.value.to_flow();
    let indent_of = |line: &str| line.len() - line.trim_start_matches(' ').len();
    let is_inside = |line: &&str| line.trim().is_empty() || indent_of(line) as u64 >= entry.column;
    let block: Vec<&str> = document.text().lines().skip(entry.line as usize).take_while(is_inside).collect();
    let indent = block.iter().filter(|line| !line.trim().is_empty()).map(|line| indent_of(line)).min();
    let lines: Vec<&str> = block.iter().map(|line| line.get(indent.unwrap_or(0)..).unwrap_or("")).collect();
    let original_text = format!("{}\n", lines.join("\n").trim_end());
    let reread = YamlFile::new(document.path(), original_text.clone()).parse::<Value>();
    if reread.is_ok_and(|value| value.to_flow() == flow) { original_text } else { flow + "\n" }
}

/// Wraps `text` as a file whose line numbers continue from the line of `entry`, so that errors point into
/// `generators.yaml`.
pub(super) fn with_line_numbers(document: &YamlFile, entry: &MapEntry, text: &str) -> YamlFile {
    YamlFile::new(document.path(), "\n".repeat(entry.line as usize) + text)
}

/// The extension of a case's settings file.
pub(super) const CASE_SETTINGS: &str = "yaml";

/// The extensions of the files of a case whose contents can be given inline.
pub(super) const TEXT_PARTS: [&str; 9] = [
    INPUT,
    ANSWER,
    "out",
    "in.statement",
    "ans.statement",
    "in.download",
    "ans.download",
    "interaction",
    CASE_SETTINGS,
];

/// Returns whether `value` declares a case. Any other map declares a folder.
pub(super) fn is_case(value: &Value) -> bool {
    let is_case_key =
        |key: &str| ["generate", "copy", "count", "match"].contains(&key) || TEXT_PARTS.contains(&key);
    match value {
        Value::Null | Value::Text(_) => true,
        _ => value.entries().iter().any(|entry| is_case_key(&entry.key)),
    }
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use super::*;

    fn file_of_last_key(text: &str) -> String {
        let document = YamlFile::new(Path::new("g.yaml"), text.into());
        let Ok(Value::Map(entries)) = document.parse() else { panic!("not a map") };
        as_standalone_file(&document, entries.last().unwrap())
    }

    #[test]
    fn a_block_keeps_its_spelling() {
        assert_eq!(
            file_of_last_key("a:\n    b: [x, '1']  # why\n    c:\n      d: 2\n\n"),
            "b: [x, '1']  # why\nc:\n  d: 2\n"
        );
    }

    #[test]
    fn inline_maps_and_aliases_are_written_as_json() {
        assert_eq!(file_of_last_key("a: {b: x}"), "{\"b\": \"x\"}\n");
        assert_eq!(file_of_last_key("z: &z [1]\na:\n  b: *z\n"), "{\"b\": [1]}\n");
    }
}
