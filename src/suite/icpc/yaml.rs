//! The only module that knows the YAML parser.

use std::collections::BTreeMap;
use std::fmt;
use std::path::{Path, PathBuf};

use serde::de::{self, Deserialize, DeserializeOwned, IgnoredAny};

use crate::error::{Error, Result};
use crate::files;

pub(crate) struct Document {
    pub(super) path: PathBuf,
    text: String,
}

impl Document {
    pub(crate) fn new(path: &Path, text: String) -> Self {
        Self { path: path.into(), text }
    }

    /// The file at `path` after `edit`, if there is one.
    pub(super) fn read(path: &Path, edit: impl Fn(&str) -> String) -> Result<Option<Self>> {
        path.symlink_metadata()
            .is_ok()
            .then(|| Ok(Self::new(path, edit(&files::read_text(path)?))))
            .transpose()
    }

    /// An empty document gives the default. The budgets stop aliases from blowing a small file up.
    pub(super) fn parse<T: DeserializeOwned + Default>(&self) -> Result<T> {
        let mut options = serde_saphyr::Options::default();
        options.with_snippet = false;
        options.strict_booleans = true;
        options.alias_limits.max_total_replayed_events = 50_000;
        let parsed = serde_saphyr::from_str_with_options::<Option<T>>(&self.text, options);
        parsed.map(Option::unwrap_or_default).map_err(|error| {
            Error::content(
                &self.path,
                Some(error.location().map_or(1, |location| location.line().max(1))),
                error,
            )
        })
    }

    pub(super) fn keys(&self) -> Result<Vec<String>> {
        Ok(self.parse::<BTreeMap<String, IgnoredAny>>()?.into_keys().collect())
    }

    /// Refuses any of `keys` that is not in one of the space-separated lists.
    pub(super) fn allow_only<'a>(
        &self,
        keys: impl IntoIterator<Item = &'a String>,
        lists: &[&str],
    ) -> Result<()> {
        let known = || lists.iter().flat_map(|list| list.split_whitespace());
        keys.into_iter().find(|key| !known().any(|known| known == *key)).map_or(Ok(()), |key| {
            Err(self.fault(
                key,
                format!(
                    "unknown key `{key}`; this format version has {}",
                    known().collect::<Vec<_>>().join(", ")
                ),
            ))
        })
    }

    /// An error on the line where `key` stands.
    pub(super) fn fault(&self, key: &str, cause: impl ToString) -> Error {
        let has_key = |line: &str| line.split('#').next().is_some_and(|code| code.contains(key));
        Error::content(&self.path, Some(1 + self.text.lines().position(has_key).unwrap_or(0) as u64), cause)
    }
}

/// Words given as one string, as a list, or as a map from a program's name to either.
#[derive(Clone, Debug, Default)]
pub(super) struct Words {
    pub(super) all: Vec<String>,
    pub(super) by_name: BTreeMap<String, Words>,
}

impl<'de> Deserialize<'de> for Words {
    fn deserialize<D: de::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Self::default())
    }
}

impl<'de> de::Visitor<'de> for Words {
    type Value = Self;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("a string or a list of strings")
    }

    fn visit_unit<E>(self) -> Result<Self, E> {
        Ok(self)
    }

    fn visit_str<E>(self, text: &str) -> Result<Self, E> {
        Ok(Self { all: text.split_whitespace().map(String::from).collect(), ..self })
    }

    fn visit_bool<E: de::Error>(self, value: bool) -> Result<Self, E> {
        self.visit_str(&value.to_string())
    }

    fn visit_i64<E: de::Error>(self, value: i64) -> Result<Self, E> {
        self.visit_str(&value.to_string())
    }

    fn visit_u64<E: de::Error>(self, value: u64) -> Result<Self, E> {
        self.visit_str(&value.to_string())
    }

    fn visit_f64<E: de::Error>(self, value: f64) -> Result<Self, E> {
        self.visit_str(&format!("{value:?}"))
    }

    fn visit_seq<A: de::SeqAccess<'de>>(self, list: A) -> Result<Self, A::Error> {
        Ok(Self { all: Deserialize::deserialize(de::value::SeqAccessDeserializer::new(list))?, ..self })
    }

    fn visit_map<A: de::MapAccess<'de>>(self, map: A) -> Result<Self, A::Error> {
        Ok(Self { by_name: Deserialize::deserialize(de::value::MapAccessDeserializer::new(map))?, ..self })
    }
}

impl Words {
    pub(super) fn has(&self, word: &str) -> bool {
        self.all.iter().any(|own| own == word)
    }

    /// `None` unless every word is a number. `inf` is one.
    pub(super) fn numbers(&self) -> Option<Vec<f64>> {
        self.all.iter().map(|word| word.parse().ok().filter(|number: &f64| !number.is_nan())).collect()
    }
}
