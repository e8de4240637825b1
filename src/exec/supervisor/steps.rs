//! Times a program step by step, so that each of the unit tests in one process has a time limit of its own.
//!
//! The program appends to a file, the step counter, whenever it begins a step. The file's length is odd during a
//! test, and even during anything else, such as an import or a fixture. The supervisor looks at the length with each
//! sample, and starts the clocks again if it has changed.

use std::path::{Path, PathBuf};

use crate::exec::program::StepLimits;
use crate::exec::scratch::STEP_COUNTER;
use crate::model::Limits;

/// Follows the step counter of one run.
pub(super) struct StepCounter {
    path: PathBuf,
    limits: StepLimits,
    length: u64,
}

impl StepCounter {
    pub(super) fn new(scratch: &Path, limits: StepLimits) -> Self {
        Self { path: scratch.join(STEP_COUNTER), limits, length: 0 }
    }

    /// Returns whether a new step has begun since the last call.
    pub(super) fn has_advanced(&mut self) -> bool {
        let length = self.path.symlink_metadata().map_or(0, |file| file.len());
        let has_advanced = length > self.length && length <= self.limits.longest_counter;
        if has_advanced {
            self.length = length;
        }
        has_advanced
    }

    /// Returns the limits of the current step, given those of a test.
    pub(super) fn limits(&self, of_test: Limits) -> Limits {
        if self.length % 2 == 1 { of_test } else { self.limits.for_set_up(of_test) }
    }
}
