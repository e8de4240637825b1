//! Decides whether a program has exceeded its wall time limit. Time that it lost to a busy machine, a
//! suspended judge or its interactor does not count against it.

use std::time::{Duration, Instant};

use crate::exec::platform::{Partner, PartnerTime, Platform};
use crate::exec::termination::ExceededLimit;

/// Whatever delayed it, a program is stopped after this multiple of its wall limit.
const STARVATION_FACTOR: u32 = 20;
/// A program is excused up to this multiple of its wall limit for its partner's CPU time.
const PARTNER_FACTOR: u32 = 2;
/// A supervisor that wakes later than this is assumed to have been suspended.
const LONGEST_OVERSLEEPING: Duration = Duration::from_secs(1);

/// The wall time of one run.
pub(super) struct WallClock {
    limit: Duration,
    started: Instant,
    last_tick: Instant,
    /// The total time for which the judge or the whole machine was suspended.
    suspended: Duration,
    partner: Option<Partner>,
    /// The largest figures seen so far. The partner's can no longer be read once it has ended.
    partner_time: PartnerTime,
    /// The relay thread's time at the first sample. Its counters include earlier runs.
    relaying_before: Option<Duration>,
    /// How long the program had waited for a core before the clock was started.
    waited_before: Duration,
}

impl WallClock {
    pub(super) fn new(started: Instant, limit: Duration, partner: Option<Partner>) -> Self {
        Self {
            limit,
            started,
            last_tick: started,
            suspended: Duration::ZERO,
            partner,
            partner_time: PartnerTime::default(),
            relaying_before: None,
            waited_before: Duration::ZERO,
        }
    }

    /// Starts the clock again, for a new step of the program.
    pub(super) fn restart(&mut self, limit: Duration, platform: &dyn Platform) {
        let waited_before = platform.time_waiting_for_a_core();
        *self = Self { waited_before, ..Self::new(Instant::now(), limit, self.partner) };
    }

    /// The time since the program started, without the time spent suspended.
    pub(super) fn elapsed(&self) -> Duration {
        self.started.elapsed().saturating_sub(self.suspended)
    }

    /// Takes into account that the supervisor woke up `time` later than it meant to.
    ///
    /// A long delay means that it was suspended, together with the judge and the program.
    pub(super) fn account_for_oversleeping(&mut self, time: Duration) {
        if time > LONGEST_OVERSLEEPING {
            self.suspended += time;
            self.last_tick = Instant::now();
        }
    }

    /// Advances the clock to now. The time since the last tick does not count if the judge is stopped.
    pub(super) fn tick(&mut self, is_judge_stopped: bool) {
        if is_judge_stopped {
            self.suspended += self.last_tick.elapsed();
        }
        self.last_tick = Instant::now();
    }

    /// Samples the time that the partner has used, in an interactive run.
    pub(super) fn sample_partner(&mut self, platform: &dyn Platform) {
        let Some(partner) = self.partner else { return };
        let now = platform.partner_time(partner);
        let relaying_before = *self.relaying_before.get_or_insert(now.relaying);
        self.partner_time = PartnerTime {
            working: self.partner_time.working.max(now.working),
            delayed: self.partner_time.delayed.max(now.delayed),
            relaying: now.relaying.saturating_sub(relaying_before),
        };
    }

    /// Returns `Wall` if the program has used up its limit, or `Starved` if it was delayed beyond all reason.
    pub(super) fn exceeded(&self, platform: &dyn Platform) -> Option<ExceededLimit> {
        let elapsed = self.elapsed();
        if elapsed <= self.limit {
            return None;
        }
        let PartnerTime { working, delayed, relaying } = self.partner_time;
        let excused = platform.time_waiting_for_a_core().saturating_sub(self.waited_before)
            + working.min(self.limit * PARTNER_FACTOR)
            + delayed
            + relaying;
        if elapsed.saturating_sub(excused) > self.limit {
            return Some(ExceededLimit::Wall);
        }
        (elapsed > self.limit * STARVATION_FACTOR).then_some(ExceededLimit::Starved)
    }
}
