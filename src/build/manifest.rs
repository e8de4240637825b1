//! What a build was made from, beyond its key, and how its program starts.

use std::collections::BTreeMap;
use std::ffi::OsString;

use serde::{Deserialize, Serialize};

use super::BuildSummary;
use super::start::Start;
use crate::store::Dependencies;

/// A finished build.
pub(super) type StoredBuild = crate::store::CacheEntry<Manifest>;

/// Paths are kept as `OsString`s, which need not be UTF-8.
#[derive(Serialize, Deserialize)]
pub(super) struct Manifest {
    pub(super) inputs: Inputs,
    pub(super) start: Start,
    pub(super) summary: BuildSummary,
    pub(super) digest: String,
}

/// What only building showed the program to depend on.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Inputs {
    /// Each tool that was looked for, and which one was found.
    pub(super) tools: BTreeMap<String, Option<String>>,
    /// The paths outside the build's folder that its commands looked at, and those of any precompiled header.
    pub(super) dependencies: Vec<Dependencies>,
    /// Files that the compiler asked for, from the folder of the sources, with their hashes.
    pub(super) supplied: BTreeMap<OsString, Option<u64>>,
    /// Where it was built, if a project's tool may have written that into the program.
    pub(super) built_at: Option<OsString>,
}
