//! Whether the facts of a stored run still tell how it would go, under today's limits and on this machine.

use crate::engine::Clock;
use crate::engine::clock::CLEAR;
use crate::engine::run::Facts;
use crate::exec::{ExceededLimit, Exit};
use crate::model::{Limits, Verdict};
use crate::units::Bytes;

/// No machine that people judge on is this many times slower than another.
const CLEAR_ON_ANY_MACHINE: f64 = 10.0;
/// Peak memory differs from run to run by less than this factor.
const CLEAR_OF_MEMORY: f64 = 1.1;

/// Whether a run's facts are its own doing, and not the judge's, the disk's or another process's.
pub(super) fn is_about_the_solution(facts: &Facts) -> bool {
    let termination = &facts.finished.termination;
    let was_killed_from_outside = !termination.stopped
        && matches!(termination.exit, Exit::Signal(libc::SIGKILL | libc::SIGTERM | libc::SIGINT));
    let mut hindrances =
        facts.exchange.iter().map(|exchange| &exchange.hindrance).chain([&facts.finished.hindrance]);
    let is_unjudged =
        facts.outcome_of_dialogue().is_some_and(|outcome| outcome.verdict == Verdict::JudgeError);
    // Nobody knows how long after the wall limit a program would have ended.
    !matches!(termination.exceeded, Some(ExceededLimit::Wall | ExceededLimit::Starved))
        && !was_killed_from_outside
        && !is_unjudged
        && hindrances.all(|hindrance| hindrance.check_disk().is_ok())
}

pub(super) struct Occasion {
    pub(super) then: Limits,
    pub(super) now: Limits,
    /// The memory limit of `now`, with the room that the program's runtime gets.
    pub(super) memory_allowed: Bytes,
    pub(super) clock: Clock,
    pub(super) is_same_machine: bool,
}

impl Occasion {
    /// The facts that a new run would have. `None` if only a new run can tell.
    pub(super) fn replay(&self, mut facts: Facts) -> Option<Facts> {
        let is_quick = self.is_clearly_quick(&facts);
        if !(is_quick || self.is_clearly_slow(&facts)) || !self.output_fares_alike(&facts) {
            return None;
        }
        if self.memory_fares_alike(&facts) {
            return Some(facts);
        }
        let termination = &mut facts.finished.termination;
        let is_clearly_large = termination.peak.0 as f64 > self.memory_allowed.0 as f64 * CLEAR_OF_MEMORY;
        if is_quick && is_clearly_large && termination.code() == Some(0) && facts.exchange.is_none() {
            termination.exceeded = Some(ExceededLimit::Memory);
            return Some(facts);
        }
        None
    }

    fn is_clearly_quick(&self, facts: &Facts) -> bool {
        if !self.is_same_machine && self.clock.is_measuring {
            return false;
        }
        let factor = if self.is_same_machine { CLEAR } else { CLEAR_ON_ANY_MACHINE };
        let termination = &facts.finished.termination;
        termination.exceeded != Some(ExceededLimit::Cpu)
            && !facts.is_too_slow(&self.now)
            && termination.cpu.mul_f64(factor) <= self.now.cpu
            && termination.wall.mul_f64(factor) <= self.now.wall
    }

    fn is_clearly_slow(&self, facts: &Facts) -> bool {
        let termination = &facts.finished.termination;
        // A run that was stopped shows only that it takes at least so long.
        let factor = if termination.stopped { self.clock.overrun.unwrap_or(CLEAR).max(CLEAR) } else { CLEAR };
        self.is_same_machine && termination.cpu >= self.now.cpu.mul_f64(factor)
    }

    /// A lower limit also means a smaller stack, and a program's peak does not show how much of that it reserves.
    fn memory_fares_alike(&self, facts: &Facts) -> bool {
        let termination = &facts.finished.termination;
        if termination.exceeded == Some(ExceededLimit::Memory) {
            return self.now.memory <= self.then.memory && termination.stopped;
        }
        let is_clearly_small = termination.peak.0 as f64 * CLEAR_OF_MEMORY <= self.memory_allowed.0 as f64;
        let has_crashed = termination.exceeded.is_none() && termination.code() != Some(0);
        let would_end_alike =
            self.now.memory == self.then.memory || (self.now.memory > self.then.memory && !has_crashed);
        is_clearly_small && would_end_alike
    }

    /// Of files, only the size at the end is known.
    fn output_fares_alike(&self, facts: &Facts) -> bool {
        if self.now.output == self.then.output {
            return true;
        }
        let was_over = matches!(
            facts.finished.termination.exceeded,
            Some(ExceededLimit::Stdout | ExceededLimit::Stderr | ExceededLimit::Files)
        );
        !was_over && facts.written <= self.now.output && !facts.finished.may_have_written_files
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

    /// It took 100 MiB, and printed 2 KiB.
    fn facts(millis: u64, exceeded: Option<ExceededLimit>) -> Facts {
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
        Facts { finished: ProcessResult::with(termination), written: Bytes::kib(2), exchange: None }
    }

    fn occasion(now: Limits) -> Occasion {
        let clock = Clock::default();
        Occasion { then: limits(1000, 256), now, memory_allowed: now.memory, clock, is_same_machine: true }
    }

    fn holds(occasion: &Occasion, facts: Facts) -> bool {
        occasion.replay(facts).is_some()
    }

    #[test]
    fn a_time_near_the_limit_is_not_reused() {
        let same = occasion(limits(1000, 256));
        let reused = [666, 667, 1000, 1499, 1500].map(|millis| holds(&same, facts(millis, None)));
        assert_eq!(reused, [true, false, false, false, true]);
    }

    #[test]
    fn a_stopped_run_tells_only_of_lower_limits() {
        let stopped = || facts(1505, Some(ExceededLimit::Cpu));
        let reused = [500, 1000, 1100, 60_000].map(|millis| holds(&occasion(limits(millis, 256)), stopped()));
        assert_eq!(reused, [true, true, false, false]);

        let clock = Clock { overrun: Some(2.0), ..Clock::default() };
        let wants_margin = Occasion { clock, ..occasion(limits(1000, 256)) };
        assert!(!holds(&wants_margin, stopped()));
        assert!(holds(&wants_margin, facts(1505, None)));
    }

    #[test]
    fn another_machines_time_decides_nothing() {
        let elsewhere = Occasion { is_same_machine: false, ..occasion(limits(1000, 256)) };
        assert_eq!(
            [100, 101, 50_000].map(|millis| holds(&elsewhere, facts(millis, None))),
            [true, false, false]
        );
        assert!(!holds(&Occasion { clock: Clock::PATIENT, ..elsewhere }, facts(1, None)));
    }

    #[test]
    fn another_memory_limit_is_held_against_the_peak() {
        let breach_under =
            |mib| Some(occasion(limits(1000, mib)).replay(facts(1, None))?.finished.termination.exceeded);
        assert_eq!(
            [512, 256, 128, 95, 64].map(breach_under),
            [Some(None), Some(None), None, None, Some(Some(ExceededLimit::Memory))]
        );

        let stopped = |mib| holds(&occasion(limits(1000, mib)), facts(1, Some(ExceededLimit::Memory)));
        assert_eq!([128, 256, 257].map(stopped), [true, true, false]);
    }

    #[test]
    fn another_output_limit_is_held_against_what_was_written() {
        let under = |kib, exceeded| {
            holds(&occasion(Limits { output: Bytes::kib(kib), ..limits(1000, 256) }), facts(1, exceeded))
        };
        assert!(under(2, None) && !under(1, None));
        assert!(under(1024, Some(ExceededLimit::Stdout)) && !under(2048, Some(ExceededLimit::Stdout)));
    }

    #[test]
    fn what_may_be_the_machines_doing_is_not_stored() {
        assert!(is_about_the_solution(&facts(1, None)));
        assert!(!is_about_the_solution(&facts(1, Some(ExceededLimit::Starved))));
        assert!(!is_about_the_solution(&facts(1, Some(ExceededLimit::Wall))));
        let mut killed = facts(1, None);
        killed.finished.termination.exit = Exit::Signal(libc::SIGKILL);
        assert!(!is_about_the_solution(&killed));
    }
}
