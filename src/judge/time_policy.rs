//! Which time limit a run is judged by, and how far past that it may go on.

use std::time::Duration;

use super::run_result::RunFacts;
use crate::exec::{ExceededLimit, Termination};
use crate::model::{CaseSpec, Limits};

/// A run that ends within this many times the limit may have been slowed down by the other workers' programs.
const BORDERLINE_FACTOR: f64 = 1.25;
/// A time that differs from the limit by this factor would get the same verdict on another day.
pub(crate) const CLEAR_FACTOR: f64 = 1.5;
/// Less overhead than this does not move a derived time limit.
const NEGLIGIBLE_OVERHEAD: Duration = Duration::from_millis(20);

/// How a run is timed. The default uses the case's own limit, and stops the program there.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct TimePolicy {
    /// The CPU time limit, in place of the case's own.
    pub(crate) limit: Option<Duration>,
    /// Lets the program run on to this many times the limit, to show how much too slow it is.
    pub(crate) overrun_factor: Option<f64>,
    /// Whether other programs may be running at the same time.
    pub(crate) is_parallel: bool,
    /// Whether a time limit will be derived from the run's time.
    pub(crate) derives_limit: bool,
    /// Whether the run will be cached. A slow program then runs on until it is clearly too slow, so that the cached
    /// run can stand in for a later one.
    pub(crate) is_cached: bool,
    /// Whether the program is stopped at the limit whatever the fields above say, and a narrow `TLE` is left to stand.
    pub(crate) stops_at_limit: bool,
}

/// The two sets of limits of a run.
#[derive(Clone, Copy)]
pub(crate) struct RunLimits {
    /// The limits that decide the verdict.
    pub(crate) judged: Limits,
    /// The limits at which the program is killed. Their times may be longer.
    pub(crate) enforced: Limits,
}

impl TimePolicy {
    /// The policy for a program whose speed is not being judged, or is being measured to derive a limit.
    pub(crate) const GENEROUS: Self = Self {
        limit: Some(Duration::from_secs(60)),
        overrun_factor: None,
        is_parallel: false,
        derives_limit: true,
        is_cached: false,
        stops_at_limit: false,
    };

    /// The policy with this CPU time limit in place of the case's own.
    pub(crate) fn limited(time: Duration) -> Self {
        Self { limit: Some(time), ..Self::default() }
    }

    /// The policy for one of `runs` runs that share the workers.
    pub(crate) fn parallel(runs: usize) -> Self {
        Self { is_parallel: runs > 1 && rayon::current_num_threads() > 1, ..Self::default() }
    }

    /// The limits of a run on a case with these settings.
    pub(crate) fn limits(self, spec: &CaseSpec) -> RunLimits {
        let Limits { cpu, memory, output, .. } = spec.solution_limits();
        let judged = Limits::new(self.limit.unwrap_or(cpu), memory, output);
        if self.stops_at_limit {
            return RunLimits { judged, enforced: judged };
        }
        let least_factor = if self.is_cached && !self.derives_limit {
            CLEAR_FACTOR
        } else if self.is_parallel {
            BORDERLINE_FACTOR
        } else {
            1.0
        };
        let enforced = match self.overrun_factor {
            Some(factor) => Limits::new(judged.cpu.mul_f64(factor.max(least_factor)), memory, output),
            None => Limits { cpu: judged.cpu.mul_f64(least_factor), ..judged },
        };
        RunLimits { judged, enforced }
    }

    /// Whether a run was too slow by so little that other programs may have caused it.
    pub(super) fn is_borderline(self, facts: &RunFacts, limits: &Limits) -> bool {
        let is_too_slow = facts.is_too_slow(limits) && !self.stops_at_limit;
        self.is_parallel && Self::is_near_limit(&facts.process.termination, is_too_slow, limits)
    }

    /// Whether a little more speed would have changed how a process ended.
    pub(super) fn is_near_limit(termination: &Termination, is_too_slow: bool, limits: &Limits) -> bool {
        let Termination { exceeded, cpu, stopped, .. } = *termination;
        match exceeded {
            Some(ExceededLimit::Starved) => true,
            // A busy machine does not slow down a program that only sleeps.
            Some(ExceededLimit::Wall) => cpu > limits.cpu / 5 && cpu <= limits.cpu,
            _ => is_too_slow && !stopped && cpu <= limits.cpu.mul_f64(BORDERLINE_FACTOR),
        }
    }

    /// Whether `overhead`, which is part of a run's time but not the program's own work, may have decided its verdict
    /// or would move a derived limit.
    pub(crate) fn is_distorted_by(
        self,
        overhead: Duration,
        termination: &Termination,
        limit: Duration,
    ) -> bool {
        if self.derives_limit {
            return overhead > NEGLIGIBLE_OVERHEAD;
        }
        let hit_a_time_limit = termination.cpu > limit || termination.exceeded == Some(ExceededLimit::Wall);
        let may_have_decided = overhead > limit / 100 && termination.cpu.saturating_sub(overhead) <= limit;
        // A large overhead can also fake a margin, or hide a failure of another kind.
        hit_a_time_limit && (overhead > limit / 10 || (may_have_decided && !self.stops_at_limit))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_run_may_go_on_past_the_limit_that_it_is_judged_by() {
        let millis = |time: TimePolicy| {
            let RunLimits { judged, enforced } = time.limits(&CaseSpec::default());
            [judged.cpu, enforced.cpu, enforced.wall].map(|time| time.as_millis())
        };
        let plain = TimePolicy::default();
        assert_eq!(millis(plain), [2000, 2000, 5000]);
        assert_eq!(millis(TimePolicy { is_parallel: true, ..plain }), [2000, 2500, 5000]);
        assert_eq!(
            millis(TimePolicy { overrun_factor: Some(1.5), is_parallel: true, ..plain }),
            [2000, 3000, 7000]
        );
        assert_eq!(millis(TimePolicy { is_cached: true, ..plain }), [2000, 3000, 5000]);
        assert_eq!(millis(TimePolicy { is_cached: true, stops_at_limit: true, ..plain }), [2000, 2000, 5000]);
    }
}
