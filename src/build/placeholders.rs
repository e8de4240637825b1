//! Fills in the `{placeholders}` of a language's commands.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use crate::exec::{Argument, Command};
use crate::model::CommandTemplate;
use crate::model::template::fill;

impl CommandTemplate {
    pub(super) fn expand(&self, values: &Values) -> Command {
        let mut command = Command::default();
        for word in &self.words {
            if word == "{sources}" {
                for source in values.sources {
                    command.push(values.source_folder.join(source));
                }
            } else {
                command.argv.push(values.fill(word));
            }
        }
        for (name, value) in &self.environment {
            command.variables.push((name.into(), values.fill(value)));
        }
        command
    }
}

/// The name of what a compiler makes.
pub(super) const BINARY: &str = "solution.bin";

/// What each placeholder stands for.
pub(super) struct Values<'a> {
    /// Where `sources` and `main` are when the command runs.
    pub(super) source_folder: &'a Path,
    /// Where the built files are.
    pub(super) folder: &'a Path,
    pub(super) binary: &'a Path,
    pub(super) sources: &'a [PathBuf],
    pub(super) main: &'a Path,
    pub(super) class: &'a str,
    pub(super) cache: &'a Path,
}

impl Values<'_> {
    fn fill(&self, word: &str) -> Argument {
        let filled = fill(word, "{", "}", |name| self.value_of(name));
        if Argument::LIMIT_PLACEHOLDERS.iter().any(|placeholder| word.contains(placeholder)) {
            Argument::WithLimits(filled.to_string_lossy().into())
        } else {
            Argument::Fixed(filled)
        }
    }

    fn value_of(&self, name: &str) -> Option<OsString> {
        match name {
            "main" => Some(self.source_folder.join(self.main).into()),
            "binary" => Some(self.binary.into()),
            "folder" => Some(self.folder.into()),
            "class" => Some(self.class.into()),
            "cache" => Some(self.cache.into()),
            _ => None,
        }
    }
}
