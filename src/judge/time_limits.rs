//! Derives a package's time limit from its submissions, and checks the margins on both sides of it.

use std::collections::HashMap;
use std::ops::ControlFlow;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use super::entrants::Entrant;
use super::{Clock, Contestant, Judge};
use crate::parallel;
use crate::progress::Progress;
use crate::report::expectation::{PathGlob, within};
use crate::report::{CaseResult, Report, Verdict};
use crate::suite::{Package, Suite, Timing};
use crate::units::{millis, show_millis, show_time};

impl Package {
    pub(super) fn derives_limit(&self, suite: &Suite) -> bool {
        self.timing.is_some()
            && suite.cases[self.cases.clone()].iter().any(|case| case.settings.time.is_none())
    }
}

impl Entrant<'_> {
    /// The cases on which its time is a lower bound for the limit.
    fn bounding_cases(&self, suite: &Suite) -> Vec<usize> {
        let globs = self.submission.iter().flat_map(|submission| &submission.lower_bound);
        let globs: Vec<_> =
            globs.map(|glob| glob.as_ref().and_then(|glob| PathGlob::new(glob).ok())).collect();
        let is_bounding = |case: &usize| {
            globs.iter().any(|glob| {
                glob.as_ref()
                    .is_none_or(|glob| glob.covers(within(&self.solution.scope, &suite.cases[*case].id)))
            })
        };
        self.cases
            .clone()
            .filter(|_| matches!(self.contestant, Contestant::Program(_)))
            .filter(is_bounding)
            .collect()
    }
}

/// The derived limits, and the results that deriving them gave.
#[derive(Default)]
pub(super) struct Calibration {
    /// By package.
    pub(super) limits: HashMap<usize, Duration>,
    /// By entrant and case.
    pub(super) results: HashMap<(usize, usize), CaseResult>,
}

/// Runs the lower-bound submissions on every case, selected or not, so that a filter or shard gets the same limit.
pub(super) fn calibrate(judge: &Judge, suite: &Suite, entrants: &[Entrant]) -> Calibration {
    let members = |package: &Package| -> Vec<usize> {
        (0..entrants.len())
            .filter(|index| entrants[*index].submission.is_some() && entrants[*index].cases == package.cases)
            .collect()
    };
    let deriving = || suite.packages.iter().enumerate().filter(|(_, package)| package.derives_limit(suite));
    let runs = deriving().flat_map(|(_, package)| members(package));
    let runs: Vec<_> = runs
        .flat_map(|entrant| {
            entrants[entrant].bounding_cases(suite).into_iter().map(move |case| (entrant, case))
        })
        .collect();
    let mut calibration = Calibration::default();
    if runs.is_empty() {
        return calibration;
    }
    let hit_ceiling: Vec<AtomicBool> = entrants.iter().map(|_| AtomicBool::default()).collect();
    let mut progress = Progress::start("timing", runs.len());
    let work = |index: usize| {
        let (entrant, case) = runs[index];
        let is_hopeless = hit_ceiling[entrant].load(Ordering::Relaxed);
        let result = (!is_hopeless)
            .then(|| judge.judge(&suite.cases[case], &entrants[entrant].contestant, Clock::PATIENT))??;
        hit_ceiling[entrant].fetch_or(result.verdict == Verdict::TimeLimit, Ordering::Relaxed);
        Some(result)
    };
    parallel::in_order(runs.len(), false, work, |index, result| {
        progress.advance(false);
        calibration.results.extend(result.map(|result| (runs[index], result)));
        ControlFlow::Continue(())
    });
    // One that never ends sets no limit, and is judged under the limit that the others set.
    calibration.results.retain(|(entrant, _), result| {
        !hit_ceiling[*entrant].load(Ordering::Relaxed) || result.verdict == Verdict::TimeLimit
    });
    for (index, package) in deriving() {
        if let Some(((_, time), timing)) = calibration.slowest(package).zip(package.timing) {
            let steps = (time / 1000.0 * timing.accepted_factor.max(1.0) / timing.resolution.as_secs_f64())
                .ceil()
                .max(1.0);
            calibration
                .limits
                .insert(index, timing.resolution.mul_f64(steps).min(Duration::from_secs(86_400)));
        }
    }
    calibration
}

impl Calibration {
    /// The entrant and time in milliseconds of the package's slowest finished run.
    fn slowest(&self, package: &Package) -> Option<(usize, f64)> {
        let finished = self.results.iter().filter(|((_, case), result)| {
            package.cases.contains(case) && result.verdict != Verdict::TimeLimit
        });
        finished
            .filter_map(|((entrant, _), result)| Some((*entrant, f64::from(result.cpu_ms?))))
            .max_by(|left, right| left.1.total_cmp(&right.1))
    }

    /// Says, for each package, where its limit came from and how much room there is on each side.
    pub(super) fn describe(&self, suite: &Suite, entrants: &[Entrant], report: &mut Report) {
        for (index, package) in suite.packages.iter().enumerate() {
            let derived = self.limits.get(&index).copied();
            let Some((timing, limit)) =
                package.timing.zip(derived.or(suite.cases[package.cases.start].settings.time))
            else {
                continue;
            };
            let slowest_of = |entrant: &Entrant, cases: Vec<usize>| {
                let ids: std::collections::HashSet<&str> =
                    cases.into_iter().map(|case| &*suite.cases[case].id).collect();
                let own = report
                    .results
                    .iter()
                    .filter(|result| result.solution == entrant.solution.name && ids.contains(&*result.case));
                // A run that slept until the wall limit is as slow as can be.
                let time = |result: &CaseResult| {
                    result.cpu_ms.map(f64::from).map(|time| {
                        if result.verdict == Verdict::TimeLimit && time <= millis(limit) {
                            f64::INFINITY
                        } else {
                            time
                        }
                    })
                };
                Some((entrant.solution.name.clone(), own.filter_map(time).reduce(f64::max)?))
            };
            let members = || {
                entrants.iter().filter(|entrant| {
                    entrant.is_reported && entrant.submission.is_some() && entrant.cases == package.cases
                })
            };
            let measured =
                self.slowest(package).map(|(entrant, time)| (entrants[entrant].solution.name.clone(), time));
            let lower = measured.or_else(|| {
                members()
                    .filter_map(|entrant| slowest_of(entrant, entrant.bounding_cases(suite)))
                    .max_by(|left, right| left.1.total_cmp(&right.1))
            });
            let too_slow = members().filter(|entrant| {
                report.is_whole() && entrant.submission.is_some_and(|submission| submission.upper_bound)
            });
            let upper = too_slow
                .filter_map(|entrant| slowest_of(entrant, entrant.cases.clone().collect()))
                .min_by(|left, right| left.1.total_cmp(&right.1));
            let (text, is_tight) = margins(limit, derived.is_some(), timing, lower, upper);
            let text = if package.scope.is_empty() { text } else { format!("{}: {text}", package.scope) };
            if is_tight && timing.is_strict && derived.is_some() {
                report.errors.push(format!("{text}. No limit meets both margins"));
            } else {
                report.notes.push(text);
            }
        }
    }
}

type Bound = Option<(std::sync::Arc<str>, f64)>;

/// The description, and whether a solution that is too slow is so by less than the margin.
fn margins(limit: Duration, is_derived: bool, timing: Timing, lower: Bound, upper: Bound) -> (String, bool) {
    let mut text = format!("time limit {}{}", show_time(limit), if is_derived { ", derived" } else { "" });
    let rests_on_python = is_derived && lower.as_ref().is_some_and(|(name, _)| name.ends_with(".py"));
    if let Some((name, time)) = lower.filter(|(_, time)| time.is_finite()) {
        let room = millis(limit) / time.max(0.1);
        let verdict = if room < timing.accepted_factor { "SHORT of" } else { "needs" };
        text += &format!(
            "; slowest in time: {name}, {}, a margin of {room:.1}x ({verdict} {}x)",
            show_millis(time),
            timing.accepted_factor
        );
    }
    let Some((name, time)) = upper else { return (text, false) };
    let room = time / millis(limit);
    text += &if room >= timing.too_slow_factor {
        format!("; every too-slow submission takes {}x the limit or more", timing.too_slow_factor)
    } else {
        format!(
            "; fastest too slow: {name}, {}, a margin of {room:.1}x (SHORT of {}x)",
            show_millis(time),
            timing.too_slow_factor
        )
    };
    if rests_on_python && room < timing.too_slow_factor {
        text += "; such packages count on PyPy, so see that `casejudge doctor` finds pypy3";
    }
    // One that is not too slow at all fails its own expectation instead.
    (text, room > 1.0 && room < timing.too_slow_factor)
}
