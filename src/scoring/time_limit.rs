//! Derives a package's time limit from the times of its submissions, and describes the safety margins around a limit.
//!
//! A good limit is some factor above the slowest submission that should finish in time, and some factor below the
//! fastest one that should time out. The package's [`TimeLimitRules`] gives both factors.

use std::cmp::Ordering;
use std::sync::Arc;
use std::time::Duration;

use crate::model::TimeLimitRules;
use crate::units::{millis, show_millis, show_time};

const MAX_TIME_LIMIT: Duration = Duration::from_secs(86_400);

/// Returns the lowest multiple of the package's resolution that is at least `accepted_factor` times `slowest_millis`,
/// the slowest time of a submission that should finish in time. The result is at most one day.
pub(crate) fn derive(rules: TimeLimitRules, slowest_millis: f64) -> Duration {
    let min_seconds = slowest_millis / 1000.0 * rules.accepted_factor.max(1.0);
    let steps = (min_seconds / rules.resolution.as_secs_f64()).ceil().max(1.0);
    rules.resolution.mul_f64(steps).min(MAX_TIME_LIMIT)
}

/// A submission's time on its slowest case, which bounds the time limit from below or above.
pub(crate) struct SlowestTime {
    pub(crate) solution: Arc<str>,
    pub(crate) millis: f64,
}

impl SlowestTime {
    /// Orders by time, for `min_by` and `max_by`.
    pub(crate) fn by_time(&self, other: &Self) -> Ordering {
        self.millis.total_cmp(&other.millis)
    }
}

/// A package's time limit, and the submissions that come closest to it on each side.
pub(crate) struct TimeLimitMargins {
    pub(crate) rules: TimeLimitRules,
    pub(crate) limit: Duration,
    /// Whether the limit came from [`derive()`], rather than from the package or a flag.
    pub(crate) is_derived: bool,
    /// The slowest of the submissions that should finish in time.
    pub(crate) slowest_in_time: Option<SlowestTime>,
    /// The fastest of the submissions that should time out, if that is known.
    pub(crate) fastest_too_slow: Option<SlowestTime>,
}

impl TimeLimitMargins {
    /// Returns a line for the user that gives the limit and both margins.
    pub(crate) fn describe(&self) -> String {
        let mut text = format!("time limit {}", show_time(self.limit));
        if self.is_derived {
            text += ", derived";
        }
        if let Some(bound) = &self.slowest_in_time
            && bound.millis.is_finite()
        {
            text += &self.describe_lower_margin(bound);
        }
        if let Some(bound) = &self.fastest_too_slow {
            text += &self.describe_upper_margin(bound);
        }
        text
    }

    fn describe_lower_margin(&self, bound: &SlowestTime) -> String {
        let needed = self.rules.accepted_factor;
        let margin = millis(self.limit) / bound.millis.max(0.1);
        let comparison = if margin < needed { "SHORT of" } else { "needs" };
        let time = show_millis(bound.millis);
        format!(
            "; slowest in time: {}, {time}, a margin of {margin:.1}x ({comparison} {needed}x)",
            bound.solution
        )
    }

    fn describe_upper_margin(&self, bound: &SlowestTime) -> String {
        let needed = self.rules.too_slow_factor;
        let margin = bound.millis / millis(self.limit);
        if margin >= needed {
            return format!("; every too-slow submission takes {needed}x the limit or more");
        }
        let time = show_millis(bound.millis);
        let mut text = format!(
            "; fastest too slow: {}, {time}, a margin of {margin:.1}x (SHORT of {needed}x)",
            bound.solution
        );
        if self.is_derived
            && self.slowest_in_time.as_ref().is_some_and(|bound| bound.solution.ends_with(".py"))
        {
            text += "; such packages usually assume PyPy, so check that `casejudge doctor` finds pypy3";
        }
        text
    }

    /// Returns whether the package requires both margins and no derived limit has them.
    ///
    /// A submission that does not exceed the limit at all is not reported here, since it already fails its expectation.
    pub(crate) fn cannot_both_be_met(&self) -> bool {
        let Some(bound) = &self.fastest_too_slow else { return false };
        let margin = bound.millis / millis(self.limit);
        self.rules.is_strict && self.is_derived && margin > 1.0 && margin < self.rules.too_slow_factor
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const TIMING: TimeLimitRules = TimeLimitRules {
        accepted_factor: 2.0,
        too_slow_factor: 1.5,
        resolution: Duration::from_millis(500),
        is_strict: true,
    };

    fn margins(too_slow_millis: f64) -> TimeLimitMargins {
        TimeLimitMargins {
            rules: TIMING,
            limit: Duration::from_secs(1),
            is_derived: true,
            slowest_in_time: Some(SlowestTime { solution: "fast.c".into(), millis: 400.0 }),
            fastest_too_slow: Some(SlowestTime { solution: "slow.c".into(), millis: too_slow_millis }),
        }
    }

    #[test]
    fn a_limit_is_rounded_up_to_its_resolution() {
        let limits = [0.0, 250.0, 251.0, 1e12].map(|slowest| derive(TIMING, slowest).as_millis());
        assert_eq!(limits, [500, 500, 1000, 86_400_000]);
    }

    #[test]
    fn a_solution_that_is_barely_too_slow_makes_the_margins_impossible() {
        assert_eq!(
            [900.0, 1200.0, 1500.0].map(|time| margins(time).cannot_both_be_met()),
            [false, true, false]
        );
        assert_eq!(
            margins(1200.0).describe(),
            "time limit 1 s, derived; slowest in time: fast.c, 400 ms, a margin of 2.5x (needs 2x); \
             fastest too slow: slow.c, 1.2 s, a margin of 1.2x (SHORT of 1.5x)"
        );
    }
}
