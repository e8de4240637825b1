//! Adds a case to `generators.yaml`, as a few lines of text, so that the setter's comments and layout stay as they are.

use std::path::{Path, PathBuf};

use bstr::ByteSlice;

use super::FILE;
use super::case::FOLDER;
use super::section::is_case;
use crate::discover::settings_files;
use crate::discover::yaml::{MapEntry, Value, YamlFile};
use crate::error::{Error, IoContext, Result};

/// The folder, within `generators`, that holds the files of added cases.
const MANUAL_FOLDER: &str = "manual";

/// The subfolder for cases that are added to a list. One more item would renumber other cases, and orphan their files.
const UNNUMBERED_FOLDER: &str = "witnesses";

/// A package's `generators.yaml`.
pub(crate) struct Declarations {
    file: YamlFile,
    /// The line end that the file was saved with.
    line_end: &'static str,
}

impl Declarations {
    /// Reads the file of the package in `folder`, or returns `None` if it has none.
    pub(crate) fn of_package(folder: &Path) -> Result<Option<Self>> {
        let path = settings_files::locate(&folder.join(FOLDER), FILE)?;
        let Some(file) = YamlFile::read(&path, str::to_string)? else { return Ok(None) };
        let has_crlf = std::fs::read(&path).cannot("read", &path)?.contains_str("\r\n");
        Ok(Some(Self { file, line_end: if has_crlf { "\r\n" } else { "\n" } }))
    }

    pub(crate) fn path(&self) -> &Path {
        self.file.path()
    }

    /// Returns the folder in which the files of an added case belong.
    pub(crate) fn folder_for_files(&self) -> PathBuf {
        self.path().with_file_name(MANUAL_FOLDER)
    }

    /// Returns the file's text with a case `name`, a copy of the files of that name, at the end of `folder` below `data`.
    pub(crate) fn with_case(&self, folder: &[String], name: &str) -> Result<String> {
        let copy = format!("{{copy: {MANUAL_FOLDER}/{name}}}");
        let root: Value = self.file.parse()?;
        let mut keys: Vec<&str> =
            folder.iter().flat_map(|name| ["data", name]).chain(["data", name]).collect();
        let (mut parent, mut value) = (None, &root);
        while let Some(entry) = keys.first().and_then(|key| find(value, key)) {
            (parent, value) = (Some(entry), &entry.value);
            keys.remove(0);
            if keys.len() == 1 && matches!(value, Value::List(_)) {
                keys.splice(..0, [UNNUMBERED_FOLDER, "data"]);
            }
        }
        if keys.is_empty() {
            return Ok(self.file.text().lines().flat_map(|line| [line, self.line_end]).collect());
        }

        let text =
            with_entry(self.file.text(), parent, value, &keys, &copy).join(self.line_end) + self.line_end;
        let edited = YamlFile::new(self.path(), text.clone()).parse::<Value>();
        let (old, new) = (leaves(&root), edited.as_ref().map(leaves).unwrap_or_default());
        if new.len() == old.len() + 1
            && new.iter().filter(|leaf| !leaf.ends_with(&format!("/{name}\""))).eq(&old)
        {
            return Ok(text);
        }
        let cause = format!(
            "a case cannot be added here, since this is not in block style; add `{name}: {copy}` yourself"
        );
        Err(Error::content(self.path(), parent.map(|entry| entry.line), cause))
    }
}

/// Finds a key in a map, or in a list of cases and folders, where the name of a folder on disk starts with its number.
fn find<'a>(value: &'a Value, name: &str) -> Option<&'a MapEntry> {
    let Value::List(items) = value else { return value.entry(name) };
    let entries = || items.iter().flat_map(Value::entries);
    let (number, key) = name.split_once('-').unwrap_or((name, ""));
    let numbered = || {
        entries().filter(|entry| !is_case(&entry.value)).nth(number.parse::<usize>().ok()?.checked_sub(1)?)
    };
    numbered().filter(|entry| entry.key == key).or_else(|| entries().find(|entry| entry.key == name))
}

/// Returns the lines of `text` with nested `keys` at the end of `value`, which is that of `parent`. The last key gets `leaf`.
fn with_entry(
    text: &str,
    parent: Option<&MapEntry>,
    value: &Value,
    keys: &[&str],
    leaf: &str,
) -> Vec<String> {
    let mut lines: Vec<String> = text.lines().map(String::from).collect();
    let indent_of = |line: &str| line.len() - line.trim_start_matches(' ').len();
    let is_content = |line: &str| !line.trim().is_empty() && !line.trim_start().starts_with('#');
    let is_list = matches!(value, Value::List(_));
    let (mut end, mut indent) = (lines.len(), 0);
    if let Some(parent) = parent {
        let (start, outer) = (parent.line as usize, parent.column as usize - 1);
        // The items of a list need not be indented.
        let is_inside = |line: &str| {
            indent_of(line) > outer
                || (is_list && indent_of(line) == outer && line.trim_start().starts_with('-'))
        };
        let block = &lines[start..];
        let block = &block[..block.iter().take_while(|line| !is_content(line) || is_inside(line)).count()];
        end = start
            + block
                .iter()
                .rposition(|line| !line.trim().is_empty() && is_inside(line))
                .map_or(0, |last| last + 1);
        indent = block.iter().find(|line| is_content(line)).map_or(outer + 2, |line| indent_of(line));
    }
    let mut added = Vec::new();
    for (depth, key) in keys.iter().enumerate() {
        let dash = if is_list && depth == 0 { "- " } else { "" };
        let value = if depth + 1 == keys.len() { format!(" {leaf}") } else { String::new() };
        added.push(format!("{}{dash}{key}:{value}", " ".repeat(indent)));
        indent += dash.len() + 2;
    }
    lines.splice(end..end, added);
    lines
}

/// Lists each scalar of a file that is not null, after the keys that lead to it.
fn leaves(value: &Value) -> Vec<String> {
    match value {
        Value::Null => Vec::new(),
        Value::Text(_) | Value::Bare(_) => vec![value.to_flow()],
        Value::List(items) => items.iter().flat_map(leaves).collect(),
        Value::Map(entries) => {
            let below = |entry: &MapEntry| {
                Vec::from_iter(leaves(&entry.value).iter().map(|leaf| format!("{}: {leaf}", entry.key)))
            };
            entries.iter().flat_map(below).collect()
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn added(text: &str, folder: &str) -> Result<String> {
        let folder: Vec<String> = folder.split('/').map(String::from).collect();
        let line_end = if text.contains('\r') { "\r\n" } else { "\n" };
        Declarations { file: YamlFile::new(Path::new(FILE), text.into()), line_end }.with_case(&folder, "new")
    }

    #[test]
    fn a_case_goes_after_the_last_line_of_its_folder() {
        let before = "data:\n  secret:\n    data:\n      grid:\n        in: |\n          .\n          #\n";
        let after = "\n# Self-tests\n  invalid_input:\n    data:\n      empty: {in: ''}\n";
        let expected = format!("{before}      new: {{copy: manual/new}}\n{after}");
        assert_eq!(added(&format!("{before}{after}"), "secret").unwrap(), expected);
        assert_eq!(added(&expected, "secret").unwrap(), expected);
    }

    #[test]
    fn a_numbered_folder_is_found_and_its_list_keeps_its_numbers() {
        let text = "data:\r\n  secret:\r\n    data:\r\n    - a: g 1\r\n    - small:\r\n        data:\r\n        - b: g 2\r\n";
        let large = "    - large:\r\n        data:\r\n        - c: g 3\r\n";
        assert_eq!(
            added(&format!("{text}{large}"), "secret/1-small").unwrap(),
            format!(
                "{text}        - witnesses:\r\n            data:\r\n              new: {{copy: manual/new}}\r\n{large}"
            )
        );
    }

    #[test]
    fn missing_folders_are_declared_too() {
        assert_eq!(
            added("data:\n  sample:\n    data:\n      a: g 1", "secret").unwrap(),
            "data:\n  sample:\n    data:\n      a: g 1\n  secret:\n    data:\n      new: {copy: manual/new}\n"
        );
    }

    #[test]
    fn a_folder_in_flow_style_is_left_to_the_setter() {
        let error = added("data:\n  secret:\n    data: {a: g 1}\n", "secret").unwrap_err();
        assert!(error.to_string().starts_with("generators.yaml:3: a case cannot be added here"), "{error}");
    }
}
