//! Command lines with `{placeholders}`. They are split into words first, so no value can add a word.

use std::ffi::OsString;
use std::path::Path;

use serde::Deserialize;

use super::super::Limits;

const PLACEHOLDERS: [&str; 8] =
    ["sources", "main", "binary", "folder", "class", "cache", "memory_mib", "stack_kib"];

#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "String")]
pub(crate) struct Template {
    /// From a leading `env NAME=VALUE ...`.
    pub(super) environment: Vec<(String, String)>,
    pub(super) words: Vec<String>,
}

impl TryFrom<String> for Template {
    type Error = String;

    fn try_from(line: String) -> Result<Self, String> {
        let names = line.split('{').skip(1).filter_map(|rest| Some(rest.split_once('}')?.0));
        let is_name = |name: &&str| name.bytes().all(|byte| byte.is_ascii_lowercase() || byte == b'_');
        if let Some(unknown) = names.filter(is_name).find(|name| !PLACEHOLDERS.contains(name)) {
            return Err(format!("unknown placeholder {{{unknown}}}; use {{{}}}", PLACEHOLDERS.join("}, {")));
        }
        Self::split(&line)
    }
}

impl Template {
    pub(super) fn split(line: &str) -> Result<Self, String> {
        let mut words =
            shell_words::split(line).map_err(|error| format!("cannot split `{line}` into words: {error}"))?;
        let settings =
            words.iter().skip(1).map_while(|word| word.split_once('=').filter(|_| words[0] == "env"));
        let environment: Vec<(String, String)> =
            settings.map(|(name, value)| (name.into(), value.into())).collect();
        if !environment.is_empty() {
            words.drain(..=environment.len());
        }
        if words.is_empty() { Err("the command is empty".into()) } else { Ok(Self { environment, words }) }
    }

    /// The installed program that the command starts, unless it starts what was built.
    pub(crate) fn tool(&self) -> Option<&str> {
        Some(self.words[0].as_str()).filter(|word| !word.contains('{'))
    }

    pub(super) fn mentions(&self, name: &str) -> bool {
        let placeholder = format!("{{{name}}}");
        self.words
            .iter()
            .chain(self.environment.iter().map(|(_, value)| value))
            .any(|word| word.contains(&placeholder))
    }

    /// `folder` is where the sources and the binary are when the command runs.
    pub(super) fn expand(&self, values: &Values, folder: &Path) -> (Vec<Word>, Vec<(OsString, OsString)>) {
        let value_of = |name: &str| {
            Some(match name {
                "main" => folder.join(values.main).into(),
                "binary" => folder.join(BINARY).into(),
                "folder" => folder.into(),
                "class" => values.class.into(),
                "cache" => values.cache.into(),
                _ => return None,
            })
        };
        let mut words = Vec::new();
        for word in &self.words {
            if word == "{sources}" {
                words.extend(values.sources.iter().map(|source| Word::Fixed(folder.join(source).into())));
            } else if word.contains("{memory_mib}") || word.contains("{stack_kib}") {
                words.push(Word::WithLimits(fill(word, "{", "}", value_of).to_string_lossy().into()));
            } else {
                words.push(Word::Fixed(fill(word, "{", "}", value_of)));
            }
        }
        (
            words,
            self.environment
                .iter()
                .map(|(name, value)| (name.into(), fill(value, "{", "}", value_of)))
                .collect(),
        )
    }
}

/// The name of what a compiler makes.
const BINARY: &str = "solution.bin";

/// Paths are relative to the program's folder.
pub(super) struct Values<'a> {
    pub(super) sources: &'a [&'a Path],
    pub(super) main: &'a Path,
    pub(super) class: &'a str,
    pub(super) cache: &'a Path,
}

#[derive(Clone, Debug)]
pub(super) enum Word {
    Fixed(OsString),
    /// Limits differ from case to case, so these are filled in last.
    WithLimits(String),
}

impl Word {
    pub(super) fn under(&self, limits: &Limits) -> OsString {
        /// The most that a JVM takes.
        const LARGEST_STACK_KIB: u64 = 1 << 20;
        match self {
            Self::Fixed(word) => word.clone(),
            Self::WithLimits(word) => fill(word, "{", "}", |name| match name {
                "memory_mib" => Some((limits.memory.in_kib() >> 10).max(8).to_string().into()),
                "stack_kib" => Some(limits.memory.in_kib().clamp(1024, LARGEST_STACK_KIB).to_string().into()),
                _ => None,
            }),
        }
    }
}

/// Replaces each known name between `open` and `close`, in one pass.
pub(super) fn fill(
    text: &str,
    open: &str,
    close: &str,
    value_of: impl Fn(&str) -> Option<OsString>,
) -> OsString {
    let (mut filled, mut rest) = (OsString::new(), text);
    while let Some(start) = rest.find(open) {
        let after = &rest[start + open.len()..];
        let length =
            after.find(|character: char| !character.is_ascii_alphanumeric() && !"_.".contains(character));
        let (name, tail) = after.split_at(length.unwrap_or(after.len()));
        match tail.strip_prefix(close).and_then(|tail| Some((value_of(name)?, tail))) {
            Some((value, tail)) => {
                filled.extend([rest[..start].as_ref(), value.as_os_str()]);
                rest = tail;
            }
            None => {
                filled.push(&rest[..=start]);
                rest = &rest[start + 1..];
            }
        }
    }
    filled.push(rest);
    filled
}
