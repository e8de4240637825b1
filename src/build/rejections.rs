//! Keeps a compiler's refusal, so that `--reuse` does not compile a class's broken programs on every run.

use serde::{Deserialize, Serialize};

use super::manifest::Inputs;
use crate::store::{Cache, Key};

const VERSION: u32 = 2;

/// One of these shows that a compiler has read the source, and found a fault in it.
const SIGNS_OF_A_FAULT: [&str; 6] =
    [": error", "error[", "SyntaxError", "IndentationError", "TabError", "undefined reference"];
/// With one of these the machine may be the cause, and nothing would tell when that is mended.
const SIGNS_OF_THE_MACHINE: [&str; 10] = [
    "no such file",
    "not found",
    "cannot find -l",
    "could not find",
    "denied",
    "refused",
    "killed",
    "signal",
    "memory",
    "internal compiler error",
];

#[derive(Serialize, Deserialize)]
pub(super) struct CachedBuildFailure {
    pub(super) inputs: Inputs,
    pub(super) log: String,
}

impl CachedBuildFailure {
    /// `build` is the key of the build that failed.
    pub(super) fn find(cache: &Cache, build: Key) -> Option<Self> {
        cache.record(key_for(build))
    }

    pub(super) fn keep(&self, cache: &Cache, build: Key) {
        if is_about_the_source(&self.log) {
            // A cache that is full or damaged costs only time.
            let _ = cache.put_record(key_for(build), self);
        }
    }
}

fn key_for(build: Key) -> Key {
    Key::of("rejection", VERSION, &build)
}

fn is_about_the_source(log: &str) -> bool {
    let lowered = log.to_lowercase();
    SIGNS_OF_A_FAULT.iter().any(|sign| log.contains(sign))
        && !SIGNS_OF_THE_MACHINE.iter().any(|sign| lowered.contains(sign))
}
