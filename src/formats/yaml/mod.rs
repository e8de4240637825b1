//! The only module that knows the YAML parser.

mod value;

use std::collections::BTreeMap;
use std::fmt;
use std::path::{Path, PathBuf};

use serde::de::{self, DeserializeOwned, DeserializeSeed, IgnoredAny};
use serde_saphyr::{Options, Spanned};

pub(super) use value::{Entry, Value};

use super::words::is_one_of;
use crate::checkers::encoding;
use crate::error::{Error, Result};
use crate::files;
use crate::model::Diagnostic;
use crate::units::Bytes;

/// Finding a key's line takes a pass over the file.
const MOST_NOTES: usize = 20;

#[derive(Clone)]
pub(super) struct Document {
    path: PathBuf,
    text: String,
}

impl Document {
    pub(super) fn new(path: &Path, text: String) -> Self {
        Self { path: path.into(), text }
    }

    /// The file at `path` after `edit`, if there is one.
    pub(super) fn read(path: &Path, edit: impl Fn(&str) -> String) -> Result<Option<Self>> {
        if path.symlink_metadata().is_err() {
            return Ok(None);
        }
        Ok(Some(Self::new(path, edit(&files::read_text(path)?))))
    }

    pub(super) fn read_or_empty(path: &Path) -> Result<Self> {
        Ok(Self::read(path, str::to_string)?.unwrap_or_else(|| Self::new(path, String::new())))
    }

    /// An empty document gives the default.
    ///
    /// No part of `T` may use `#[serde(flatten)]`, which reads values only after the parser has left their lines.
    pub(super) fn parse<T: DeserializeOwned + Default>(&self) -> Result<T> {
        match serde_saphyr::from_str_with_options::<Option<T>>(&self.text, options()) {
            Ok(value) => Ok(value.unwrap_or_default()),
            Err(error) => {
                let line = error.location().map_or(1, |location| location.line().max(1));
                Err(Error::content(&self.path, Some(line), error))
            }
        }
    }

    pub(super) fn path(&self) -> &Path {
        &self.path
    }

    pub(super) fn text(&self) -> &str {
        &self.text
    }

    pub(super) fn keys(&self) -> Result<Vec<String>> {
        Ok(self.parse::<BTreeMap<String, IgnoredAny>>()?.into_keys().collect())
    }

    /// A note for each of `keys`, which stand under `parents`, that is not in the space-separated list `known`.
    pub(super) fn unknown_keys(
        &self,
        parents: &[&str],
        keys: impl IntoIterator<Item = impl AsRef<str>>,
        known: &str,
    ) -> Vec<Diagnostic> {
        let unknown = keys.into_iter().filter(|key| !is_one_of(key.as_ref(), known));
        let note = |key: &str| {
            Diagnostic::of_fault(&self.fault(
                &[parents, &[key]].concat(),
                format!("the key `{key}` is not known, and has no effect"),
            ))
        };
        unknown.take(MOST_NOTES).map(|key| note(key.as_ref())).collect()
    }

    /// An error on the line of the last of `keys`, each of which stands under the one before it.
    pub(super) fn fault(&self, keys: &[&str], cause: impl ToString) -> Error {
        Error::content(&self.path, Some(self.find(keys).line), cause)
    }

    /// The scalar that `keys` lead to, as it is written.
    pub(super) fn spelling(&self, keys: &[&str]) -> Option<String> {
        self.find(keys).spelling
    }

    fn find(&self, keys: &[&str]) -> Found {
        let mut found = Found { line: 1, spelling: None };
        let search = KeySearch { keys, found: &mut found };
        // If the search fails part-way, the last key that it found is the best line that there is.
        let _ = serde_saphyr::with_deserializer_from_str_with_options(&self.text, options(), |parser| {
            search.deserialize(parser)
        });
        found
    }
}

/// For a file that a program wrote, and that may be far larger than a settings file.
pub(crate) fn read_large<T: DeserializeOwned>(path: &Path, limit: Bytes) -> Result<T> {
    let saved = files::read_up_to(path, limit)?;
    let mut options = options();
    options.budget = None;
    serde_saphyr::from_slice_with_options(&encoding::decode(&saved), options).map_err(|error| {
        let line = error.location().map_or(1, |location| location.line().max(1));
        Error::content(path, Some(line), error)
    })
}

struct Found {
    line: u64,
    spelling: Option<String>,
}

fn options() -> Options {
    let mut options = Options::default();
    options.with_snippet = false;
    options.strict_booleans = true;
    // This stops aliases from blowing a small file up.
    options.alias_limits.max_total_replayed_events = 50_000;
    options
}

/// Follows `keys` down through the maps of a document, noting the line of each.
struct KeySearch<'a> {
    keys: &'a [&'a str],
    found: &'a mut Found,
}

impl<'de> DeserializeSeed<'de> for KeySearch<'_> {
    type Value = ();

    fn deserialize<D: de::Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        if self.keys.is_empty() {
            self.found.spelling = Some(de::Deserialize::deserialize(deserializer)?);
            return Ok(());
        }
        deserializer.deserialize_map(self)
    }
}

impl<'de> de::Visitor<'de> for KeySearch<'_> {
    type Value = ();

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("a map")
    }

    fn visit_map<A: de::MapAccess<'de>>(self, mut map: A) -> Result<(), A::Error> {
        while let Some(key) = map.next_key::<Spanned<String>>()? {
            if key.value == self.keys[0] {
                // Behind an alias, this is where the key is written out.
                self.found.line = key.defined.line().max(1);
                map.next_value_seed(KeySearch { keys: &self.keys[1..], found: self.found })?;
            } else {
                map.next_value::<IgnoredAny>()?;
            }
        }
        Ok(())
    }
}

#[cfg(test)]
impl Document {
    pub(super) fn of(text: &str) -> Self {
        Self::new(Path::new("f.yaml"), text.into())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_fault_is_on_the_line_of_its_own_key() {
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
            let error = Document::of(text).fault(&["limits", "memory"], "bad");
            assert_eq!(error.to_string(), format!("f.yaml:{line}: bad"), "{text}");
        }
    }
}
