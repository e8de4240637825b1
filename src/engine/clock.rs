//! How a run is timed.

use std::time::Duration;

use super::run::Facts;
use crate::exec::{ExceededLimit, Termination};
use crate::model::{CaseSpec, Limits};

/// A run that ends within this many times the limit may owe that to its neighbours.
const BORDERLINE: f64 = 1.25;
/// A time that differs from the limit by this factor gives the same verdict on another day.
pub(super) const CLEAR: f64 = 1.5;

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Clock {
    /// In place of the case's own limit.
    pub(super) limit: Option<Duration>,
    /// Lets the run go on to this many times the limit, to see how slow it is.
    pub(super) overrun: Option<f64>,
    pub(super) has_neighbours: bool,
    /// Whether the time will set a limit.
    pub(super) is_measuring: bool,
    /// Whether the run is stored. One that is too slow then goes on until that is clear.
    pub(super) is_stored: bool,
}

#[derive(Clone, Copy)]
pub(super) struct RunLimits {
    /// The verdict goes by these.
    pub(super) judged: Limits,
    /// The run is stopped at these, which may be looser.
    pub(super) enforced: Limits,
}

impl Clock {
    /// For a program whose speed is not in question, or not yet known.
    pub(crate) const PATIENT: Self = Self {
        limit: Some(Duration::from_secs(60)),
        overrun: None,
        has_neighbours: false,
        is_measuring: true,
        is_stored: false,
    };

    /// With this CPU time in place of the case's own.
    pub(crate) fn limited(time: Duration) -> Self {
        Self { limit: Some(time), ..Self::default() }
    }

    /// For one of `runs` that share the workers.
    pub(crate) fn among(runs: usize) -> Self {
        Self { has_neighbours: runs > 1 && rayon::current_num_threads() > 1, ..Self::default() }
    }

    pub(super) fn limits(self, spec: &CaseSpec) -> RunLimits {
        let own = spec.solution_limits();
        let judged = Limits::new(self.limit.unwrap_or(own.cpu), own.memory, own.output);
        let cpu = judged.cpu.mul_f64(self.overrun.unwrap_or(1.0).max(self.least_overrun()));
        let enforced = match self.overrun {
            Some(_) => Limits::new(cpu, own.memory, own.output),
            None => Limits { cpu, ..judged },
        };
        RunLimits { judged, enforced }
    }

    /// Whether `cost`, which is no work of the program's own, may have decided a verdict or will move a limit.
    pub(super) fn is_distorted_by(self, cost: Duration, termination: &Termination, limit: Duration) -> bool {
        const UNFELT_IN_A_LIMIT: Duration = Duration::from_millis(20);
        if self.is_measuring {
            return cost > UNFELT_IN_A_LIMIT;
        }
        let is_late = termination.cpu > limit || termination.exceeded == Some(ExceededLimit::Wall);
        is_late && cost > limit / 100 && termination.cpu.saturating_sub(cost) <= limit
    }

    fn least_overrun(self) -> f64 {
        if self.is_stored && !self.is_measuring {
            CLEAR
        } else if self.has_neighbours {
            BORDERLINE
        } else {
            1.0
        }
    }
}

/// Whether a run was too slow by so little that it should be run again alone.
pub(super) fn is_borderline(facts: &Facts, limits: &Limits) -> bool {
    let termination = &facts.finished.termination;
    match termination.exceeded {
        Some(ExceededLimit::Starved) => true,
        // A program that only sleeps is no victim of a busy machine.
        Some(ExceededLimit::Wall) => termination.cpu > limits.cpu / 5 && termination.cpu <= limits.cpu,
        _ => {
            facts.is_too_slow(limits)
                && !termination.stopped
                && termination.cpu <= limits.cpu.mul_f64(BORDERLINE)
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_run_may_go_on_past_the_limit_that_it_is_judged_by() {
        let millis = |clock: Clock| {
            let RunLimits { judged, enforced } = clock.limits(&CaseSpec::default());
            [judged.cpu, enforced.cpu, enforced.wall].map(|time| time.as_millis())
        };
        assert_eq!(millis(Clock::default()), [2000, 2000, 5000]);
        assert_eq!(millis(Clock { has_neighbours: true, ..Clock::default() }), [2000, 2500, 5000]);
        assert_eq!(
            millis(Clock { overrun: Some(1.5), has_neighbours: true, ..Clock::default() }),
            [2000, 3000, 7000]
        );
        assert_eq!(millis(Clock { is_stored: true, ..Clock::default() }), [2000, 3000, 5000]);
    }
}
