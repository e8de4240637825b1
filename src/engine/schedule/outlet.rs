//! Takes results in any order, and passes them on in that of the report.

use std::collections::BTreeMap;
use std::ops::ControlFlow;

use super::Schedule;
use crate::engine::event::{Event, Sink};
use crate::engine::outline;
use crate::engine::time_limits::{SlowestTimes, TimeLimits};
use crate::model::CaseResult;

pub(super) struct Outlet<'a> {
    schedule: &'a Schedule<'a>,
    time_limits: &'a TimeLimits<'a>,
    sink: Sink<'a>,
    /// No result goes out before the outline.
    is_outlined: bool,
    /// The job whose result goes out next.
    next: usize,
    /// The results that came early, by job.
    waiting: BTreeMap<usize, CaseResult>,
    has_failed_fast: bool,
    times: SlowestTimes,
}

impl<'a> Outlet<'a> {
    pub(super) fn new(schedule: &'a Schedule<'a>, time_limits: &'a TimeLimits<'a>, sink: Sink<'a>) -> Self {
        sink(Event::JudgingStarted(schedule.jobs.len()));
        Self {
            schedule,
            time_limits,
            sink,
            is_outlined: false,
            next: 0,
            waiting: BTreeMap::new(),
            has_failed_fast: false,
            times: SlowestTimes::default(),
        }
    }

    pub(super) fn outline(&mut self) {
        if std::mem::replace(&mut self.is_outlined, true) {
            return;
        }
        let Schedule { plan, solutions, judge, hashes, .. } = self.schedule;
        (self.sink)(Event::Header(Box::new(outline::of(plan, solutions, judge, hashes, self.time_limits))));
        self.release_waiting();
    }

    /// It breaks once the run should stop.
    pub(super) fn take(&mut self, job: usize, result: CaseResult) -> ControlFlow<()> {
        if !self.has_failed_fast {
            (self.sink)(Event::Completed(&result));
            if self.is_outlined && job == self.next {
                self.release(job, result);
                self.release_waiting();
            } else {
                self.waiting.insert(job, result);
            }
        }
        if self.has_failed_fast { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    }

    fn release_waiting(&mut self) {
        while !self.has_failed_fast
            && let Some(result) = self.waiting.remove(&self.next)
        {
            self.release(self.next, result);
        }
    }

    fn release(&mut self, job: usize, result: CaseResult) {
        let steering = &self.schedule.steering;
        self.has_failed_fast |=
            steering.fail_fast && result.is_unexpected_failure() && !steering.is_known_failure(&result);
        self.time_limits.note_time(self.schedule.jobs[job], &result, &mut self.times);
        (self.sink)(Event::Judged(result));
        self.next = job + 1;
    }

    /// After failing fast, each job that is left gets its result from `skipped`.
    pub(super) fn close(mut self, skipped: impl Fn(usize) -> CaseResult) -> SlowestTimes {
        self.outline();
        if self.has_failed_fast {
            (self.next..self.schedule.jobs.len()).for_each(|job| (self.sink)(Event::Judged(skipped(job))));
        } else {
            // A run that was cancelled has gaps.
            for (job, result) in std::mem::take(&mut self.waiting) {
                self.release(job, result);
            }
        }
        self.times
    }
}
