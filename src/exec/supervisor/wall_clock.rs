//! The wall time that a program answers for: not that in which it had no core, or was kept waiting by us.

use std::time::{Duration, Instant};

use crate::exec::ExceededLimit;
use crate::exec::platform::{Partner, PartnerTime, Platform};

/// However long a program is kept waiting, it is stopped at this many wall limits.
const STARVATION_FACTOR: u32 = 20;
/// A program may wait this many wall limits for the work of the other side of a dialogue.
const PARTNER_FACTOR: u32 = 2;
const LONGEST_OVERSLEEPING: Duration = Duration::from_secs(1);

pub(super) struct WallClock {
    limit: Duration,
    started: Instant,
    last_tick: Instant,
    suspended: Duration,
    partner: Option<Partner>,
    /// The most that was seen, since a process takes its figures with it when it ends.
    partner_time: PartnerTime,
    relaying_before: Option<Duration>,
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
        }
    }

    /// Without the time that the judge spent suspended.
    pub(super) fn elapsed(&self) -> Duration {
        self.started.elapsed().saturating_sub(self.suspended)
    }

    /// A supervisor that woke this much too late may have been suspended, with the judge and the program.
    pub(super) fn note_oversleeping(&mut self, time: Duration) {
        if time > LONGEST_OVERSLEEPING {
            self.suspended += time;
            self.last_tick = Instant::now();
        }
    }

    pub(super) fn tick(&mut self, is_judge_stopped: bool) {
        if is_judge_stopped {
            self.suspended += self.last_tick.elapsed();
        }
        self.last_tick = Instant::now();
    }

    pub(super) fn note_partner(&mut self, platform: &dyn Platform) {
        let Some(partner) = self.partner else { return };
        let now = platform.partner_time(partner);
        let relaying_before = *self.relaying_before.get_or_insert(now.relaying);
        self.partner_time = PartnerTime {
            working: self.partner_time.working.max(now.working),
            delayed: self.partner_time.delayed.max(now.delayed),
            relaying: now.relaying.saturating_sub(relaying_before),
        };
    }

    pub(super) fn exceeded(&self, platform: &dyn Platform) -> Option<ExceededLimit> {
        let elapsed = self.elapsed();
        if elapsed <= self.limit {
            return None;
        }
        let PartnerTime { working, delayed, relaying } = self.partner_time;
        let excused =
            platform.time_without_a_core() + working.min(self.limit * PARTNER_FACTOR) + delayed + relaying;
        if elapsed.saturating_sub(excused) > self.limit {
            return Some(ExceededLimit::Wall);
        }
        (elapsed > self.limit * STARVATION_FACTOR).then_some(ExceededLimit::Starved)
    }
}
