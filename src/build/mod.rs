//! Carries out the plans of [`resolve`](crate::resolve), and turns what they make into a [`Program`] that can be run.
//!
//! A command creates one [`Builder`] and shares it between threads. Its input is a `Recipe`, which names a path and the
//! settings that apply to it. [`Builder::candidates`] takes these steps:
//!
//! 1. `builder` has `resolve` read the files, add any overlay, and plan the build.
//! 2. `cached` hashes the files and the plan into a key, and looks in the cache.
//! 3. On a miss, `compile` carries out the plan in a `BuildDir`, which then becomes the cache entry. Every command runs
//!    in the sandbox.
//! 4. `start` makes the command that runs each result, and `runtimes` passes the memory limit to its runtime.
//!
//! The output is a [`Candidate`] for each program. Nothing here chooses between a solution's candidates:
//! `run::candidates` runs them on the cases.
//!
//! An executable or a `--command` needs no build, and takes a shorter path through `command`. `tools` finds the
//! compilers and interpreters, and `precompiled` speeds up C++. A solution that is tested by a `[[tests]]` suite goes
//! through `unit_tests`.

mod build_dir;
mod builder;
mod cached;
mod command;
mod compile;
mod dependencies;
#[cfg(fuzzing)]
pub(crate) mod fuzzing;
mod placeholders;
mod precompiled;
mod runtimes;
mod sanitize;
mod standard;
mod start;
mod tool_cache;
pub(crate) mod tools;
mod unit_tests;

use serde::{Deserialize, Serialize};

pub(crate) use builder::Builder;
pub(crate) use compile::missing_package;
pub(crate) use unit_tests::{HIDDEN_BUILD_FAILURE, REPORT_NAME, REPORT_VARIABLE};

use crate::exec::Program;
pub(crate) use crate::resolve::BuildError;

/// A program that has been built.
pub(crate) struct Built {
    pub(crate) program: Program,
    pub(crate) summary: BuildSummary,
}

/// One of the programs that a solution holds.
pub(crate) struct Candidate {
    /// The path of the file that starts it, with whatever else tells it from the other candidates.
    pub(crate) name: String,
    /// How many folders there are between it and the top of the solution.
    pub(crate) depth: usize,
    /// Whether it counts only if none of the other candidates passes a case.
    pub(crate) is_fallback: bool,
    pub(crate) summary: BuildSummary,
    pub(crate) program: Result<Program, BuildError>,
}

/// The programs that a solution holds.
pub(crate) struct Candidates {
    /// In [`Scope::Main`] there is at least one.
    pub(crate) list: Vec<Candidate>,
    /// Whether [`Scope::Fallbacks`] would give more.
    pub(crate) has_fallbacks: bool,
}

/// Which of a solution's candidates to build.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub(crate) enum Scope {
    /// The candidates that are always tried. If there are none, the fallbacks take their place.
    Main,
    Fallbacks,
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
