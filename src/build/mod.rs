//! Turns a source file, a project folder, an executable or a command line into a [`Program`] that can be run.
//!
//! The input is a `Recipe`, which names the path and the settings that apply to it. The output is a
//! [`Built`], or a [`BuildError`] that says whether the program is to blame (`CE`) or the set-up is (`JE`). A
//! command creates one [`Builder`] and shares it between threads. [`Builder::build`] takes these steps:
//!
//! 1. `gather` reads the program's files into memory as `Sources`. The compiler sees only this copy.
//!    `access_policy` excludes cases and other solutions, and `assignment` adds the teacher's overlay.
//! 2. `evidence` works out the language and the entry point from those files.
//! 3. `builder` hashes all of that into a key, and looks in the cache. A stored build is used if its
//!    `manifest` shows that the tools and the other files that it read are unchanged.
//! 4. Otherwise `projects` tries the folder's build tool, such as Cargo or Make, and `direct` falls back on
//!    the language's command from `languages.toml`. Every command runs in the sandbox, in a `BuildDir` that
//!    then becomes the cache entry.
//! 5. `start` makes the command that runs the result, and `runtimes` passes the memory limit to the runtime.
//!
//! An executable or a `--command` needs no build, and takes a shorter path through `command`. `tools` finds
//! the compilers and interpreters, and `precompiled` speeds up C++. `--verbose` shows the decisions of steps
//! 2 to 4.

mod access_policy;
mod assignment;
mod build_dir;
mod builder;
mod command;
mod dependencies;
mod direct;
mod evidence;
#[cfg(fuzzing)]
pub(crate) mod fuzzing;
mod gather;
pub(crate) mod languages;
mod manifest;
mod placeholders;
mod precompiled;
mod projects;
mod rejections;
mod runtimes;
mod script;
mod sources;
mod standard;
mod start;
mod tool_cache;
pub(crate) mod tools;

use std::path::Path;

use serde::{Deserialize, Serialize};

pub(crate) use access_policy::ProtectedPaths;
pub(crate) use assignment::{overlay_code, setup_fault_in_run};
pub(crate) use builder::Builder;
pub(crate) use languages::is_header;

use crate::error::Error;
use crate::exec::Program;
use crate::files;

pub(crate) struct Built {
    pub(crate) program: Program,
    pub(crate) summary: BuildSummary,
}

/// How a program was built and is started, for people to read. It names no folder of this machine.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct BuildSummary {
    pub(crate) language: Option<String>,
    /// The commands that made it.
    pub(crate) build: Vec<String>,
    pub(crate) run: String,
    /// Why it was not built in the way that its files ask for, or what was passed over.
    pub(crate) note: Option<String>,
}

#[derive(Debug, thiserror::Error)]
pub(crate) enum BuildError {
    /// The program's own fault, with the compiler's message.
    #[error("{0}")]
    Rejected(String),
    /// The same, from the cache. Only a recipe that `caches_compile_errors` gets this.
    #[error("{0}")]
    RejectedBefore(String),
    /// The build failed with a message that may quote the overlay. Only the teacher may see the `whole` of it.
    #[error("{shown}\n{whole}")]
    WithOverlay { is_setups_fault: bool, shown: String, whole: String },
    /// Its language, or something that it depends on, is not known or not installed.
    #[error("{0}")]
    Unsupported(String),
    /// Nothing says which of several programs is meant.
    #[error("{0}")]
    Unclear(String),
    /// Nothing was handed in for this problem of an assignment.
    #[error("{0}")]
    Missing(String),
    #[error(transparent)]
    Failed(#[from] Error),
}

impl BuildError {
    /// For a program that a job cannot do without, such as a checker. `source` is the program's path.
    pub(crate) fn to_error(&self, source: &Path) -> Error {
        match self {
            Self::Failed(error) => Error::setup(error),
            _ => Error::content(source, None, self),
        }
    }

    /// A program that does not build has no account to hold the note.
    fn with_note(self, note: Option<&str>) -> Self {
        match (self, note) {
            (Self::Rejected(log), Some(note)) => Self::Rejected(format!("{log}\nnote: {note}")),
            (Self::RejectedBefore(log), Some(note)) => Self::RejectedBefore(format!("{log}\nnote: {note}")),
            (Self::WithOverlay { is_setups_fault: false, shown, whole }, Some(note)) => Self::WithOverlay {
                is_setups_fault: false,
                shown: format!("{shown}\nnote: {note}"),
                whole: format!("{whole}\nnote: {note}"),
            },
            (error, _) => error,
        }
    }

    fn unknown_language(what: &str) -> Self {
        Self::Unsupported(format!(
            "no language is known for {what}; casejudge.toml can add one under [languages]"
        ))
    }

    fn two_versions(paths: [&Path; 2]) -> Self {
        let [first, second] = paths.map(files::name_text);
        Self::Unclear(format!("cannot tell which of {first} and {second} is meant; remove the other"))
    }

    /// `wanted` is an entry that was asked for and is not there.
    fn unclear(wanted: Option<&str>, candidates: impl IntoIterator<Item = String>) -> Self {
        const MOST_NAMED: usize = 12;
        let mut names: Vec<String> = candidates.into_iter().collect();
        if names.len() > MOST_NAMED {
            let more = names.split_off(MOST_NAMED).len();
            names.push(format!("{more} more"));
        }
        let cause = match wanted {
            Some(entry) => format!("found no single entry point called `{entry}`"),
            None => "cannot tell where the program starts".into(),
        };
        let candidates = if names.is_empty() { "none".into() } else { names.join(", ") };
        Self::Unclear(format!(
            "{cause}; the candidates are {candidates}. Name one with --entry, or with `entry` in casejudge.toml"
        ))
    }
}
