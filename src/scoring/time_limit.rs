//! Derives a package's time limit from the times of its submissions, and describes the safety margins around a limit.
//!
//! A good limit is some factor above the slowest submission that should finish in time, and some factor below the
//! fastest one that should time out. The package's [`TimeLimitRules`] gives both factors.

use std::time::Duration;

use crate::model::{TimeBound, TimeLimitMargins, TimeLimitRules};
use crate::units::show_millis;

const MAX_TIME_LIMIT: Duration = Duration::from_secs(86_400);

/// Returns the lowest multiple of the package's resolution that is at least `accepted_factor` times `slowest_millis`,
/// the slowest time of a submission that should finish in time. The result is at most one day.
pub(crate) fn derive(rules: TimeLimitRules, slowest_millis: f64) -> Duration {
    let min_seconds = slowest_millis / 1000.0 * rules.accepted_factor.max(1.0);
    let steps = (min_seconds / rules.resolution.as_secs_f64()).ceil().max(1.0);
    rules.resolution.mul_f64(steps).min(MAX_TIME_LIMIT)
}

/// The ratio between a time limit and a submission's time on one side of it.
pub(crate) struct Margin<'a> {
    pub(crate) bound: &'a TimeBound,
    ratio: f64,
}

impl Margin<'_> {
    pub(crate) fn is_short(&self) -> bool {
        self.ratio < self.bound.needed
    }

    /// Words the margin, as in `2.5x` or `1.2x, SHORT of 1.5x`. It is rounded down, so that a short one looks short.
    pub(crate) fn describe(&self) -> String {
        let shown = (self.ratio * 10.0 + 1e-9).floor() / 10.0;
        match self.bound {
            TimeBound { needed, .. } if self.is_short() => format!("{shown:.1}x, SHORT of {needed}x"),
            TimeBound { needed, timed_out: true, .. } => format!("{needed}x or more"),
            _ if shown >= 10.0 => format!("{}x", shown.floor()),
            _ => format!("{shown:.1}x"),
        }
    }
}

impl TimeLimitMargins {
    /// Returns the margin below the limit. There is none if a submission that should finish in time does not.
    pub(crate) fn lower(&self) -> Option<Margin<'_>> {
        let bound = self.slowest_in_time.as_ref().filter(|bound| !bound.timed_out)?;
        Some(Margin { bound, ratio: self.limit_ms / bound.cpu_ms.max(0.1) })
    }

    /// Returns the margin above the limit.
    pub(crate) fn upper(&self) -> Option<Margin<'_>> {
        let bound = self.fastest_too_slow.as_ref()?;
        let has_margin = bound.cpu_ms >= self.limit_ms * bound.needed;
        Some(Margin { bound, ratio: if has_margin { bound.needed } else { bound.cpu_ms / self.limit_ms } })
    }

    pub(crate) fn has_short_margin(&self) -> bool {
        self.lower().into_iter().chain(self.upper()).any(|margin| margin.is_short())
    }

    /// Words the limit alone, as in `2 s, derived`.
    pub(crate) fn describe_limit(&self) -> String {
        format!("{}{}", show_millis(self.limit_ms), if self.derived { ", derived" } else { "" })
    }

    /// Returns a line for the user that gives the limit, and the submission that sets each margin.
    pub(crate) fn describe(&self) -> String {
        let mut text = format!("time limit {}", self.describe_limit());
        let upper = self.upper().filter(Margin::is_short);
        for (label, margin) in [("slowest in time", self.lower()), ("fastest too slow", upper)] {
            if let Some(margin) = margin {
                let TimeBound { solution, cpu_ms, .. } = margin.bound;
                let time = show_millis(*cpu_ms);
                text += &format!("; {label}: {solution}, {time}, a margin of {}", margin.describe());
            }
        }
        text
    }

    /// Returns whether the package requires both margins and no derived limit has them.
    ///
    /// A submission that does not exceed the limit at all is not reported here, since it already fails its expectation.
    pub(crate) fn cannot_both_be_met(&self, rules: TimeLimitRules) -> bool {
        let is_short = self.upper().is_some_and(|margin| margin.ratio > 1.0 && margin.is_short());
        rules.is_strict && self.derived && is_short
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

    fn margins(in_time_ms: f64, too_slow_ms: f64) -> TimeLimitMargins {
        let bound = |solution: &str, cpu_ms: f64, needed| {
            Some(TimeBound { solution: solution.into(), cpu_ms, timed_out: cpu_ms > 1000.0, needed })
        };
        TimeLimitMargins {
            limit_ms: 1000.0,
            derived: true,
            slowest_in_time: bound("fast.c", in_time_ms, 2.0),
            fastest_too_slow: bound("slow.c", too_slow_ms, 1.5),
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
            [900.0, 1200.0, 1500.0].map(|time| margins(400.0, time).cannot_both_be_met(TIMING)),
            [false, true, false]
        );
        assert_eq!(
            margins(400.0, 1200.0).describe(),
            "time limit 1 s, derived; slowest in time: fast.c, 400 ms, a margin of 2.5x; \
             fastest too slow: slow.c, 1.2 s, a margin of 1.2x, SHORT of 1.5x"
        );
    }

    #[test]
    fn a_margin_that_is_just_short_is_not_rounded_up_to_what_is_needed() {
        assert_eq!(margins(501.0, 1500.0).lower().unwrap().describe(), "1.9x, SHORT of 2x");
        assert!(!margins(500.0, 1500.0).has_short_margin());
    }

    #[test]
    fn a_solution_that_timed_out_is_not_called_in_time() {
        assert_eq!(margins(1100.0, 1500.0).describe(), "time limit 1 s, derived");
    }
}
