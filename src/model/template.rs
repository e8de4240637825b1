//! Command lines with `{placeholders}`. A line is split into arguments before the placeholders are filled in,
//! so a value with spaces or quotes stays one argument.

use std::ffi::OsString;

use serde::{Deserialize, Serialize};

/// The placeholders that a language's commands may use.
const PLACEHOLDERS: [&str; 8] =
    ["sources", "main", "binary", "folder", "class", "cache", "memory_mib", "stack_kib"];

/// A command line that has been split into arguments, with its placeholders not yet filled in.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub(crate) struct CommandTemplate {
    /// The variables from a leading `env NAME=VALUE ...`.
    pub(crate) environment: Vec<(String, String)>,
    /// The program and its arguments. This is never empty.
    pub(crate) words: Vec<String>,
}

impl TryFrom<String> for CommandTemplate {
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

impl CommandTemplate {
    /// Splits `line` as a shell would, without checking the names of its placeholders.
    pub(crate) fn split(line: &str) -> Result<Self, String> {
        let mut words =
            shell_words::split(line).map_err(|error| format!("cannot split `{line}` into words: {error}"))?;
        let mut environment: Vec<(String, String)> = Vec::new();
        if words.first().is_some_and(|word| word == "env") {
            let settings = words[1..].iter().map_while(|word| word.split_once('='));
            environment.extend(settings.map(|(name, value)| (name.into(), value.into())));
        }
        if !environment.is_empty() {
            words.drain(..=environment.len());
        }
        if words.is_empty() { Err("the command is empty".into()) } else { Ok(Self { environment, words }) }
    }

    /// Returns the installed program that the command starts, or `None` if it starts the program that was
    /// built.
    pub(crate) fn tool(&self) -> Option<&str> {
        Some(self.words[0].as_str()).filter(|word| !word.contains('{'))
    }

    /// Returns whether the command uses the placeholder `name`.
    pub(crate) fn mentions(&self, name: &str) -> bool {
        let placeholder = format!("{{{name}}}");
        self.words
            .iter()
            .chain(self.environment.iter().map(|(_, value)| value))
            .any(|word| word.contains(&placeholder))
    }

    /// Returns the command with `flag` added. The flag replaces an argument that is the same up to its `=`,
    /// and otherwise becomes the first argument.
    pub(crate) fn with_flag(&self, flag: &str) -> Self {
        let mut template = self.clone();
        let name = flag.split_inclusive('=').next().unwrap_or(flag);
        match template.words.iter_mut().find(|word| word.starts_with(name)) {
            Some(word) => *word = flag.into(),
            None => template.words.insert(1, flag.into()),
        }
        template
    }
}

/// Replaces each name between `open` and `close` for which `value_of` has a value. Inserted values are not
/// scanned again.
pub(crate) fn fill(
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
