//! Turns a source file, a folder, an executable or a command line into something that can be run.

mod builder;
mod cache;
mod companions;
mod java;
pub(crate) mod languages;
mod ready;
mod sources;
mod template;
pub(crate) mod tools;

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::Arc;

pub(crate) use builder::Builder;
pub(crate) use cache::cache_folder;
pub(crate) use companions::is_header;

use super::protocol::Surroundings;
use super::{Limits, Role};
use crate::error::Error;
use template::Word;

/// Where a program's source is, and what a package adds to it.
#[derive(Clone, Debug, Default)]
pub(crate) struct Recipe {
    pub(crate) path: PathBuf,
    /// Overrides the choice by file extension.
    pub(crate) language: Option<String>,
    /// Empty for all.
    pub(crate) permitted_languages: Vec<String>,
    /// Whether Python 3 runs on PyPy where that is installed.
    pub(crate) prefers_pypy: bool,
    pub(crate) entry_point: Option<String>,
    /// A folder with a subfolder for each language, which is copied over the source.
    pub(crate) overlays: Option<PathBuf>,
    /// Where headers that are not beside the source are found.
    pub(crate) headers: Option<PathBuf>,
    pub(crate) constants: Arc<Constants>,
    pub(crate) build_limits: Option<Limits>,
}

impl Recipe {
    pub(crate) fn at(path: impl Into<PathBuf>) -> Self {
        Self { path: path.into(), ..Self::default() }
    }
}

/// Values for `{{name}}` in a package's files.
#[derive(Debug, Default)]
pub(crate) struct Constants(pub(crate) BTreeMap<String, String>);

impl Constants {
    pub(crate) fn substitute(&self, text: &str) -> String {
        template::fill(text, "{{", "}}", |name| self.0.get(name).map(OsString::from))
            .to_string_lossy()
            .into_owned()
    }
}

#[cfg(fuzzing)]
pub(crate) fn scan_for_fuzzing(text: &str) {
    for language in ["cpp", "rust", "javascript", "python3"] {
        companions::mentioned(language, text);
    }
    let constants = Constants([("a".into(), "{{a}}".into())].into());
    let _ =
        (java::public_type(text), template::Template::try_from(text.to_string()), constants.substitute(text));
}

/// A program that is ready to run.
#[derive(Debug)]
pub(crate) struct Program {
    pub(crate) role: Role,
    /// Changes when the program does, and is the same on every machine.
    pub(crate) digest: String,
    /// What its runtime prints on hitting the memory limit that we gave it.
    pub(crate) out_of_memory: Option<String>,
    /// Where it runs, if not in the scratch folder.
    pub(super) working_folder: Option<PathBuf>,
    pub(super) surroundings: Arc<Surroundings>,
    words: Vec<Word>,
}

impl Program {
    pub(super) fn command_line(&self, limits: &Limits) -> Vec<OsString> {
        self.words.iter().map(|word| word.under(limits)).collect()
    }
}

#[derive(Debug, thiserror::Error)]
pub(crate) enum BuildError {
    /// The program's own fault, with the compiler's message.
    #[error("{0}")]
    Rejected(String),
    /// Its language is not known or not installed.
    #[error("{0}")]
    Unsupported(String),
    #[error(transparent)]
    Failed(#[from] Error),
}
