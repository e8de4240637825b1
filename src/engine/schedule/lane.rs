//! One solution's jobs, in the order in which they are tried.
//!
//! A lazy lane decides on each turn from the results of the turns before it alone. Workers may run ahead of that, so
//! what is spared does not depend on how many there are.

use std::collections::HashMap;

use crate::cancel::Cancel;
use crate::engine::Steering;
use crate::engine::time_limits::Margin;
use crate::model::CaseResult;
use crate::scoring::{EarlyStop, Place};

/// A job, by its index, and its result. `None` if it was spared.
pub(super) type Arrival = (usize, Option<CaseResult>);

/// The jobs that one run of the solution serves, in their order.
pub(super) type Turn = Vec<usize>;

pub(super) struct Lane<'a> {
    pub(super) solution: usize,
    /// Whether it should start before the other solutions are built.
    pub(super) is_urgent: bool,
    turns: Vec<Turn>,
    /// Indices into `turns`.
    order: Vec<usize>,
    /// How far into `order` turns have been handed out.
    started: usize,
    running: HashMap<usize, Cancel>,
    laziness: Option<Laziness<'a>>,
    /// While its results come from the cache, it takes one turn at a time. A worker that ran ahead would start what
    /// the last run left out, or cut short.
    is_recalling: bool,
}

pub(super) struct Laziness<'a> {
    settlement: EarlyStop<'a>,
    /// The place of each job's case. A job whose result costs nothing has none.
    place_of: &'a (dyn Fn(usize) -> Option<Place<'a>> + Sync),
    steering: Steering<'a>,
    /// Until some result has shown it.
    margin: Option<Margin>,
    /// How far into the lane's order turns are final.
    decided: usize,
    /// The turns after those that have ended, by index.
    ended: HashMap<usize, Fate>,
}

enum Fate {
    Ran(Vec<CaseResult>),
    Spared,
}

impl<'a> Lane<'a> {
    /// `turns` are tried in the order given.
    pub(super) fn new(solution: usize, turns: Vec<Turn>) -> Self {
        Self {
            solution,
            is_urgent: false,
            order: (0..turns.len()).collect(),
            turns,
            started: 0,
            running: HashMap::new(),
            laziness: None,
            is_recalling: false,
        }
    }

    pub(super) fn make_lazy(&mut self, laziness: Laziness<'a>) {
        self.laziness = Some(laziness);
    }

    pub(super) fn recall_first(&mut self) {
        self.is_recalling = true;
    }

    pub(super) fn is_idle(&self) -> bool {
        self.running.is_empty()
    }

    /// Whether its next turn is certain to be needed.
    pub(super) fn has_a_sure_turn(&self) -> bool {
        self.is_idle() || (self.laziness.is_none() && !self.is_recalling)
    }

    pub(super) fn may_run_ahead(&self) -> bool {
        !self.is_recalling
    }

    /// The turn's index, its jobs, and the switch that ends it. `None` once there are no more.
    pub(super) fn start_turn(&mut self) -> Option<(usize, Turn, Cancel)> {
        loop {
            let turn = *self.order.get(self.started)?;
            self.started += 1;
            if self.running.contains_key(&turn) {
                continue;
            }
            if let Some(laziness) = &mut self.laziness
                && !laziness.wants(turn, &self.turns[turn])
            {
                continue;
            }
            let cancel = Cancel::new();
            self.running.insert(turn, cancel.clone());
            return Some((turn, self.turns[turn].clone(), cancel));
        }
    }

    /// Takes a turn's results, which are `None` if it was cancelled, and gives what is final now.
    pub(super) fn finish(&mut self, turn: usize, results: Option<Vec<CaseResult>>) -> Vec<Arrival> {
        // One that was given up has been accounted for.
        if self.running.remove(&turn).is_none() {
            return Vec::new();
        }
        let Some(results) = results else { return Vec::new() };
        self.is_recalling &= results.iter().all(|result| result.reused);
        let Some(laziness) = &mut self.laziness else {
            return self.turns[turn].iter().copied().zip(results.into_iter().map(Some)).collect();
        };
        laziness.ended.insert(turn, Fate::Ran(results));
        self.decide()
    }

    fn decide(&mut self) -> Vec<Arrival> {
        let mut arrivals = Vec::new();
        let Some(laziness) = &mut self.laziness else { return arrivals };
        while let Some(turn) = self.order.get(laziness.decided).copied() {
            let jobs = &self.turns[turn];
            let Some(fate) = laziness.fate(turn, jobs) else { break };
            laziness.decided += 1;
            let Fate::Ran(results) = fate else {
                if let Some(cancel) = self.running.remove(&turn) {
                    cancel.cancel();
                }
                arrivals.extend(jobs.iter().map(|job| (*job, None)));
                continue;
            };
            let had_surprise = laziness.settlement.has_surprise();
            for (job, result) in jobs.iter().zip(results) {
                laziness.note(*job, &result);
                arrivals.push((*job, Some(result)));
            }
            // Its verdict is now that of its first failure, which is found soonest from the front.
            if laziness.settlement.has_surprise() && !had_surprise {
                self.order[laziness.decided..].sort_by_key(|turn| self.turns[*turn][0]);
                self.started = laziness.decided;
            }
        }
        self.started = self.started.max(laziness.decided);
        arrivals
    }

    pub(super) fn cancel_turns(&self) {
        self.running.values().for_each(Cancel::cancel);
    }
}

impl<'a> Laziness<'a> {
    pub(super) fn new(
        settlement: EarlyStop<'a>,
        place_of: &'a (dyn Fn(usize) -> Option<Place<'a>> + Sync),
        steering: Steering<'a>,
        margin: Option<Margin>,
    ) -> Self {
        Self { settlement, place_of, steering, margin, decided: 0, ended: HashMap::new() }
    }

    /// Whether a turn is still to be started. One that is found needless stays so.
    fn wants(&mut self, turn: usize, jobs: &[usize]) -> bool {
        if !self.ended.contains_key(&turn) && !self.needs(jobs) {
            self.ended.insert(turn, Fate::Spared);
        }
        !self.ended.contains_key(&turn)
    }

    /// Of the first turn that is not final. `None` while it is needed and has not ended.
    fn fate(&mut self, turn: usize, jobs: &[usize]) -> Option<Fate> {
        let fate = self.ended.remove(&turn);
        if self.needs(jobs) { fate } else { Some(Fate::Spared) }
    }

    fn needs(&self, jobs: &[usize]) -> bool {
        let lacks_margin = self.margin.is_some() && !self.settlement.has_surprise();
        lacks_margin
            || jobs.iter().any(|job| (self.place_of)(*job).is_none_or(|place| self.settlement.needs(place)))
    }

    fn note(&mut self, job: usize, result: &CaseResult) {
        if self.margin.is_some_and(|margin| margin.is_shown_by(result)) {
            self.margin = None;
        }
        if !self.steering.is_known_failure(result) {
            self.settlement.note(job, result);
        }
    }
}
