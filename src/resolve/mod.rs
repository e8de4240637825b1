//! Works out which programs a solution's files may hold, and how each is to be built. Nothing here runs a tool.
//!
//! 1. `gather` reads the files into a [`SourceTree`](tree::SourceTree). The compiler sees only this copy.
//!    `access_policy` keeps out cases and other solutions.
//! 2. `overlay` adds the teacher's files, if there are any. For a `[[tests]]` suite, `unit_tests` does that instead, and
//!    the other steps are left out.
//! 3. [`plan::resolve`], a pure function, turns the tree into a [`BuildPlan`](plan::BuildPlan): the build files to run,
//!    and every file that can start a program. `entry` matches the `entry` setting with files.
//! 4. While `build` carries the plan out, it asks `link` which sources belong to each program.
//!
//! `languages` is the table of languages, and `scan` and `script` read facts from a file's content. No name of a
//! student's file or folder rules a program in or out.

pub(crate) mod access_policy;
pub(crate) mod entry;
mod error;
pub(crate) mod gather;
pub(crate) mod languages;
pub(crate) mod link;
pub(crate) mod overlay;
pub(crate) mod plan;
pub(crate) mod scan;
pub(crate) mod script;
pub(crate) mod tree;
pub(crate) mod unit_tests;

pub(crate) use access_policy::ProtectedPaths;
pub(crate) use error::BuildError;
pub(crate) use languages::is_header;
pub(crate) use overlay::{absent_dependency, overlay_code, setup_fault_in_run};

/// The most programs that one solution may hold.
pub(crate) const MOST_CANDIDATES: usize = 64;
