//! The time allowed for measuring one problem.
//!
//! Each stage must stop at a fixed fraction of it, so that a slow stage leaves time to prove what has been found.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

/// The stages of a measurement, in order.
#[derive(Clone, Copy)]
pub(super) enum Stage {
    BuildingMutants,
    RunningCases,
    Searching,
    Proving,
}

/// A time allowance that is running.
pub(super) struct Budget {
    started: Instant,
    total: Duration,
    has_skipped_work: AtomicBool,
}

impl Budget {
    pub(super) fn start(total: Duration) -> Self {
        Self { started: Instant::now(), total, has_skipped_work: AtomicBool::new(false) }
    }

    /// Whether `stage` must stop. A true result marks the measurement as incomplete, so ask only if work remains.
    pub(super) fn is_spent(&self, stage: Stage) -> bool {
        let fraction = match stage {
            Stage::BuildingMutants => 0.4,
            Stage::RunningCases => 0.6,
            Stage::Searching => 0.8,
            Stage::Proving => 1.0,
        };
        let is_spent = self.started.elapsed() >= self.total.mul_f64(fraction);
        self.has_skipped_work.fetch_or(is_spent, Ordering::Relaxed);
        is_spent
    }

    /// Whether any stage has had to stop early.
    pub(super) fn has_skipped_work(&self) -> bool {
        self.has_skipped_work.load(Ordering::Relaxed)
    }
}
