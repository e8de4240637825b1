//! Decides whether a cached run still shows how the program would fare, under today's limits and on this machine.
//!
//! The limits are not part of a run's key, so changing one does not throw the cache away. The price is that a cached
//! run is used only where its measurements are clearly on one side of each limit.

use crate::exec::{ExceededLimit, Exit};
use crate::judge::{CLEAR_FACTOR, RunFacts, TimePolicy};
use crate::model::{Limits, Verdict};
use crate::units::Bytes;

/// No machine that people judge on is this many times slower than another.
const CLEAR_FACTOR_ON_ANY_MACHINE: f64 = 10.0;
/// Peak memory differs from run to run by less than this factor.
const CLEAR_MEMORY_FACTOR: f64 = 1.1;

/// Whether a run may be cached: its outcome is the solution's own doing, and not the judge's, the disk's or another
/// process's.
pub(super) fn is_cacheable(facts: &RunFacts) -> bool {
    let termination = &facts.process.termination;
    let was_killed_from_outside = !termination.stopped
        && matches!(termination.exit, Exit::Signal(libc::SIGKILL | libc::SIGTERM | libc::SIGINT));
    let is_judge_error =
        facts.interaction_result().is_some_and(|result| result.verdict == Verdict::JudgeError);
    let interactor_circumstances =
        facts.interaction.iter().map(|interaction| &interaction.interactor_circumstances);
    let had_disk_space = interactor_circumstances
        .chain([&facts.process.circumstances])
        .all(|failure| failure.check_disk().is_ok());
    // Nobody knows how long after the wall limit a program would have ended.
    let hit_wall_limit = matches!(termination.exceeded, Some(ExceededLimit::Wall | ExceededLimit::Starved));
    let was_refused_tmp = facts.process.circumstances.refused_tmp_path.is_some();
    had_disk_space && !(hit_wall_limit || was_killed_from_outside || is_judge_error || was_refused_tmp)
}

/// The conditions of a cached run, next to those of the run that it would replace.
pub(super) struct Conditions {
    /// The limits of the cached run.
    pub(super) then: Limits,
    /// The limits of today's run.
    pub(super) now: Limits,
    /// The memory limit of `now`, plus the allowance for the program's runtime.
    pub(super) memory_allowed: Bytes,
    /// The time policy of today's run.
    pub(super) time: TimePolicy,
    pub(super) is_same_machine: bool,
    /// Whether a time near the limit will do, because the caller can accept either verdict.
    pub(super) accepts_near_limit: bool,
}

impl Conditions {
    /// The facts that a new run would have, or `None` if only a new run can show that.
    pub(super) fn predict(&self, mut facts: RunFacts) -> Option<RunFacts> {
        if self.time.is_distorted_by(facts.recording_overhead, &facts.process.termination, self.now.cpu) {
            return None;
        }
        let is_fast = self.is_clearly_fast(&facts);
        let shows_verdict = is_fast || self.is_clearly_slow(&facts) || self.is_accepted_near_limit(&facts);
        if !shows_verdict || !self.output_limit_acts_alike(&facts) {
            return None;
        }
        if self.memory_limit_acts_alike(&facts) {
            return Some(facts);
        }
        // A run that passed, with a peak well above today's lower limit, is now an MLE.
        let termination = &mut facts.process.termination;
        let is_clearly_large = termination.peak.0 as f64 > self.memory_allowed.0 as f64 * CLEAR_MEMORY_FACTOR;
        if is_fast && is_clearly_large && termination.code() == Some(0) && facts.interaction.is_none() {
            termination.exceeded = Some(ExceededLimit::Memory);
            return Some(facts);
        }
        None
    }

    fn is_clearly_fast(&self, facts: &RunFacts) -> bool {
        if !self.is_same_machine && self.time.derives_limit {
            return false;
        }
        let factor = if self.is_same_machine { CLEAR_FACTOR } else { CLEAR_FACTOR_ON_ANY_MACHINE };
        let termination = &facts.process.termination;
        termination.exceeded != Some(ExceededLimit::Cpu)
            && !facts.is_too_slow(&self.now)
            && termination.cpu.mul_f64(factor) <= self.now.cpu
            && termination.wall.mul_f64(factor) <= self.now.wall
    }

    fn is_clearly_slow(&self, facts: &RunFacts) -> bool {
        let termination = &facts.process.termination;
        // A run that was killed shows only that the program takes at least that long.
        let wanted_factor = self.time.overrun_factor.filter(|_| termination.stopped).unwrap_or(CLEAR_FACTOR);
        self.is_same_machine && termination.cpu >= self.now.cpu.mul_f64(wanted_factor.max(CLEAR_FACTOR))
    }

    /// Whether the caller accepts a time near the limit, and the run shows a verdict. One that was killed below today's
    /// limit shows none.
    fn is_accepted_near_limit(&self, facts: &RunFacts) -> bool {
        let termination = &facts.process.termination;
        let ended_in_time = termination.exceeded != Some(ExceededLimit::Cpu)
            && termination.wall.mul_f64(CLEAR_FACTOR) <= self.now.wall;
        self.accepts_near_limit && self.is_same_machine && (ended_in_time || termination.cpu >= self.now.cpu)
    }

    /// Whether today's memory limit would end the run, or let it end, just as the old one did.
    ///
    /// A lower limit also means a smaller stack, and a program's peak does not show how much of that it reserves.
    fn memory_limit_acts_alike(&self, facts: &RunFacts) -> bool {
        let termination = &facts.process.termination;
        if termination.exceeded == Some(ExceededLimit::Memory) {
            return self.now.memory <= self.then.memory && termination.stopped;
        }
        let is_clearly_small =
            termination.peak.0 as f64 * CLEAR_MEMORY_FACTOR <= self.memory_allowed.0 as f64;
        let has_crashed = termination.exceeded.is_none() && termination.code() != Some(0);
        let would_end_alike =
            self.now.memory == self.then.memory || (self.now.memory > self.then.memory && !has_crashed);
        is_clearly_small && would_end_alike
    }

    /// Whether today's output limit would act as the old one did.
    ///
    /// Only the final size of written files is known, so another limit rules out any run that may have written some.
    fn output_limit_acts_alike(&self, facts: &RunFacts) -> bool {
        if self.now.output == self.then.output {
            return true;
        }
        let was_over = matches!(
            facts.process.termination.exceeded,
            Some(ExceededLimit::Stdout | ExceededLimit::Stderr | ExceededLimit::Files)
        );
        !was_over && facts.written <= self.now.output && !facts.process.may_have_written_files
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;
    use crate::exec::{ProcessResult, Termination};

    fn limits(millis: u64, mib: u64) -> Limits {
        Limits::new(Duration::from_millis(millis), Bytes::mib(mib), Bytes::mib(1))
    }

    /// The facts of a run that took 100 MiB, and printed 2 KiB.
    fn facts(millis: u64, exceeded: Option<ExceededLimit>) -> RunFacts {
        let time = Duration::from_millis(millis);
        let stopped = exceeded.is_some();
        let termination = Termination {
            exit: Exit::Code(0),
            exceeded,
            cpu: time,
            wall: time,
            peak: Bytes::mib(100),
            stopped,
        };
        RunFacts::new(ProcessResult::with(termination), Bytes::kib(2))
    }

    fn conditions(now: Limits) -> Conditions {
        let time = TimePolicy::default();
        Conditions {
            then: limits(1000, 256),
            now,
            memory_allowed: now.memory,
            time,
            is_same_machine: true,
            accepts_near_limit: false,
        }
    }

    fn is_reused(conditions: &Conditions, facts: RunFacts) -> bool {
        conditions.predict(facts).is_some()
    }

    #[test]
    fn a_time_near_the_limit_is_not_reused() {
        let same = conditions(limits(1000, 256));
        let reused = [666, 667, 1000, 1499, 1500].map(|millis| is_reused(&same, facts(millis, None)));
        assert_eq!(reused, [true, false, false, false, true]);
    }

    #[test]
    fn a_time_near_the_limit_is_reused_on_request_if_it_shows_a_verdict() {
        let lenient = |millis| Conditions { accepts_near_limit: true, ..conditions(limits(millis, 256)) };
        assert!(is_reused(&lenient(1000), facts(900, None)));
        let stopped = || facts(1005, Some(ExceededLimit::Cpu));
        assert_eq!([1000, 1100].map(|millis| is_reused(&lenient(millis), stopped())), [true, false]);
        assert!(!is_reused(&Conditions { is_same_machine: false, ..lenient(1000) }, stopped()));
    }

    #[test]
    fn a_time_that_recording_inflated_gives_neither_a_timeout_nor_a_derived_limit() {
        let inflated = || RunFacts { recording_overhead: Duration::from_millis(300), ..facts(400, None) };
        assert_eq!(
            [200, 1000].map(|millis| is_reused(&conditions(limits(millis, 256)), inflated())),
            [false, true]
        );
        let deriving = Conditions { time: TimePolicy::GENEROUS, ..conditions(limits(60_000, 256)) };
        assert!(!is_reused(&deriving, inflated()) && is_reused(&deriving, facts(400, None)));
    }

    #[test]
    fn a_stopped_run_tells_only_of_lower_limits() {
        let stopped = || facts(1505, Some(ExceededLimit::Cpu));
        let reused =
            [500, 1000, 1100, 60_000].map(|millis| is_reused(&conditions(limits(millis, 256)), stopped()));
        assert_eq!(reused, [true, true, false, false]);

        let time = TimePolicy { overrun_factor: Some(2.0), ..TimePolicy::default() };
        let wants_margin = Conditions { time, ..conditions(limits(1000, 256)) };
        assert!(!is_reused(&wants_margin, stopped()));
        assert!(is_reused(&wants_margin, facts(1505, None)));
    }

    #[test]
    fn another_machines_time_decides_nothing() {
        let elsewhere = Conditions { is_same_machine: false, ..conditions(limits(1000, 256)) };
        assert_eq!(
            [100, 101, 50_000].map(|millis| is_reused(&elsewhere, facts(millis, None))),
            [true, false, false]
        );
        assert!(!is_reused(&Conditions { time: TimePolicy::GENEROUS, ..elsewhere }, facts(1, None)));
    }

    #[test]
    fn another_memory_limit_is_compared_with_the_peak() {
        let exceeded_under =
            |mib| Some(conditions(limits(1000, mib)).predict(facts(1, None))?.process.termination.exceeded);
        assert_eq!(
            [512, 256, 128, 95, 64].map(exceeded_under),
            [Some(None), Some(None), None, None, Some(Some(ExceededLimit::Memory))]
        );

        let stopped = |mib| is_reused(&conditions(limits(1000, mib)), facts(1, Some(ExceededLimit::Memory)));
        assert_eq!([128, 256, 257].map(stopped), [true, true, false]);
    }

    #[test]
    fn another_output_limit_is_compared_with_what_was_written() {
        let under = |kib, exceeded| {
            is_reused(
                &conditions(Limits { output: Bytes::kib(kib), ..limits(1000, 256) }),
                facts(1, exceeded),
            )
        };
        assert!(under(2, None) && !under(1, None));
        assert!(under(1024, Some(ExceededLimit::Stdout)) && !under(2048, Some(ExceededLimit::Stdout)));
    }

    #[test]
    fn what_may_be_the_machines_doing_is_not_stored() {
        assert!(is_cacheable(&facts(1, None)));
        assert!(!is_cacheable(&facts(1, Some(ExceededLimit::Starved))));
        assert!(!is_cacheable(&facts(1, Some(ExceededLimit::Wall))));
        let mut killed = facts(1, None);
        killed.process.termination.exit = Exit::Signal(libc::SIGKILL);
        assert!(!is_cacheable(&killed));
    }
}
