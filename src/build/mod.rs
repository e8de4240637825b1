//! Turns a source file, a project folder, an executable or a command line into a [`Program`] that can be run.
//!
//! The input is a `Recipe`, which names the path and the settings that apply to it. A command creates one [`Builder`]
//! and shares it between threads. [`Builder::candidates`] takes these steps:
//!
//! 1. `gather` reads the program's files into a `SourceTree`. The compiler sees only this copy. `access_policy`
//!    keeps out cases and other solutions, and `overlay` adds the teacher's files.
//! 2. `resolve`, a pure function, turns the tree into a `BuildPlan`: the build files to run, and every file that can
//!    start a program. It uses `entry` and the text scans in `scan`.
//! 3. `cached` hashes the tree and the plan into a key, and looks in the cache.
//! 4. On a miss, `compile` carries out the plan in a `BuildDir`, which then becomes the cache entry. `link` chooses the
//!    files of each program. Every command runs in the sandbox.
//! 5. `start` makes the command that runs each result, and `runtimes` passes the memory limit to its runtime.
//!
//! The output is a [`Candidate`] for each program. Nothing here chooses between a solution's candidates:
//! `run::candidates` runs them on the cases. A [`BuildError`] says whether the program is to blame (`CE`) or the
//! set-up is (`JE`).
//!
//! An executable or a `--command` needs no build, and takes a shorter path through `command`. `tools` finds the
//! compilers and interpreters, and `precompiled` speeds up C++.

mod access_policy;
mod build_dir;
mod builder;
mod cached;
mod command;
mod compile;
mod dependencies;
mod entry;
#[cfg(fuzzing)]
pub(crate) mod fuzzing;
mod gather;
pub(crate) mod languages;
mod link;
mod overlay;
mod placeholders;
mod precompiled;
mod resolve;
mod runtimes;
mod scan;
mod script;
mod standard;
mod start;
mod tool_cache;
pub(crate) mod tools;
mod tree;

use std::path::Path;

use serde::{Deserialize, Serialize};

pub(crate) use access_policy::ProtectedPaths;
pub(crate) use builder::Builder;
pub(crate) use compile::missing_package;
pub(crate) use languages::is_header;
pub(crate) use overlay::{overlay_code, setup_fault_in_run};
pub(crate) use resolve::is_named_main;

use crate::error::Error;
use crate::exec::Program;
use crate::units::list_first_few;

/// The most programs that one solution may hold.
const MOST_CANDIDATES: usize = 64;

/// A program that has been built.
pub(crate) struct Built {
    pub(crate) program: Program,
    pub(crate) summary: BuildSummary,
}

/// One of the programs that a solution holds.
pub(crate) struct Candidate {
    /// The path of the file that starts it, with whatever else tells it from the other candidates.
    pub(crate) name: String,
    /// How many folders lie between it and the top of the solution.
    pub(crate) depth: usize,
    /// Whether it counts only if none of the other candidates passes a case.
    pub(crate) is_fallback: bool,
    pub(crate) summary: BuildSummary,
    pub(crate) program: Result<Program, BuildError>,
}

/// The programs that a solution holds.
pub(crate) struct Candidates {
    /// There is at least one.
    pub(crate) list: Vec<Candidate>,
    /// Whether [`Scope::All`] would give more.
    pub(crate) has_fallbacks: bool,
}

/// Which of a solution's candidates to build.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub(crate) enum Scope {
    /// The fallbacks are built only if there is nothing else.
    WithoutFallbacks,
    All,
}

/// How a program was built and is started, for people to read. It names no folder of this machine.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct BuildSummary {
    pub(crate) language: Option<String>,
    /// The commands that made it.
    pub(crate) build: Vec<String>,
    /// The command that starts it. The placeholders for limits are not yet filled in.
    pub(crate) run: String,
    /// The sources that the compiler was given.
    pub(crate) compiled: Vec<String>,
    /// The other sources in its language, and the folders that tools have made.
    pub(crate) left_out: Vec<String>,
    /// Why this program is the one, as a clause of its own.
    pub(crate) reason: String,
    /// Why it was not built in the way that its files ask for, or what was passed over.
    pub(crate) note: Option<String>,
}

#[derive(Debug, thiserror::Error, Serialize, Deserialize)]
pub(crate) enum BuildError {
    /// The program's own error, with the compiler's message.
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
    /// Nothing shows which of several programs is meant.
    #[error("{0}")]
    Unclear(String),
    /// Nothing was submitted for this problem of an assignment.
    #[error("{0}")]
    Missing(String),
    /// The judge itself failed. This is never cached.
    #[error(transparent)]
    #[serde(skip)]
    Failed(#[from] Error),
}

/// Several candidates can fail for one cause. A copy of [`BuildError::Failed`] keeps only the message.
impl Clone for BuildError {
    fn clone(&self) -> Self {
        match self {
            Self::Rejected(log) => Self::Rejected(log.clone()),
            Self::RejectedBefore(log) => Self::RejectedBefore(log.clone()),
            Self::WithOverlay { is_setups_fault, shown, whole } => Self::WithOverlay {
                is_setups_fault: *is_setups_fault,
                shown: shown.clone(),
                whole: whole.clone(),
            },
            Self::Unsupported(cause) => Self::Unsupported(cause.clone()),
            Self::Unclear(cause) => Self::Unclear(cause.clone()),
            Self::Missing(cause) => Self::Missing(cause.clone()),
            Self::Failed(error) => Self::Failed(Error::setup(error)),
        }
    }
}

impl BuildError {
    /// Converts the error of a program that a job cannot do without, such as a checker. `source` is its path.
    pub(crate) fn to_error(&self, source: &Path) -> Error {
        match self {
            Self::Failed(error) => Error::setup(error),
            _ => Error::content(source, None, self),
        }
    }

    /// Returns whether the program is to blame, so that this is a `CE`.
    pub(crate) fn is_compile_error(&self) -> bool {
        matches!(
            self,
            Self::Rejected(_) | Self::RejectedBefore(_) | Self::WithOverlay { is_setups_fault: false, .. }
        )
    }

    /// Makes the error that asks the user to choose among `candidates`.
    pub(crate) fn unclear(cause: &str, candidates: Vec<String>) -> Self {
        let names = if candidates.is_empty() {
            String::new()
        } else {
            format!("; the candidates are {}", list_first_few(candidates.iter(), 12))
        };
        Self::Unclear(format!("{cause}{names}. Name one with --entry, or with `entry` in casejudge.toml"))
    }

    fn too_many_candidates() -> Self {
        Self::unclear(&format!("the solution holds more than {MOST_CANDIDATES} programs"), Vec::new())
    }

    fn unknown_language(what: &str) -> Self {
        Self::Unsupported(format!(
            "no language is known for {what}; casejudge.toml can add one under [languages]"
        ))
    }
}

impl Candidates {
    /// Returns whether the cases have a choice to make.
    pub(crate) fn needs_cases(&self) -> bool {
        self.list.len() > 1 || self.has_fallbacks
    }
}

impl From<Built> for Candidates {
    fn from(Built { program, summary }: Built) -> Self {
        let only = Candidate {
            name: summary.run.clone(),
            depth: 0,
            is_fallback: false,
            summary,
            program: Ok(program),
        };
        Self { list: vec![only], has_fallbacks: false }
    }
}
