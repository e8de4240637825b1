//! The time limits of packages: deriving one where a package gives none, and checking its margins.
//!
//! A package says, as data, which of its submissions must be well within the limit and which well over it. This module
//! keeps their times, and [`crate::scoring::time_limit`] does the arithmetic.

use std::collections::HashMap;
use std::time::Duration;

use crate::judge::TimePolicy;
use crate::model::{CaseResult, Package, PathGlob, Report, Suite, Verdict, relative_to};
use crate::plan::{Job, PlannedSolution};
use crate::scoring::time_limit::{self, SlowestTime, TimeLimitMargins};
use crate::units::millis;

/// The time limit of each case of a run.
pub(super) struct TimeLimits<'a> {
    suite: &'a Suite,
    solutions: &'a [PlannedSolution<'a>],
    /// For each solution, the cases on which its time is a lower bound for the limit, in order.
    bounding_cases: Vec<Vec<usize>>,
    /// The limits that were derived, by the index of their package.
    derived: HashMap<usize, Duration>,
    /// The results of the timing runs, by solution and case. They serve as those jobs' results too.
    timed: HashMap<(usize, usize), CaseResult>,
}

/// The longest CPU time of each of a package's submissions, in milliseconds, by the index of the solution.
#[derive(Default)]
pub(super) struct SlowestTimes {
    on_bounding_cases: HashMap<usize, f64>,
    on_any_case: HashMap<usize, f64>,
}

/// How slow a submission that must be too slow has to be on some case: `factor` times `limit`.
#[derive(Clone, Copy)]
pub(super) struct Margin {
    limit: Duration,
    pub(super) factor: f64,
}

impl Margin {
    /// Whether `result` is that slow.
    pub(super) fn is_shown_by(self, result: &CaseResult) -> bool {
        effective_cpu_ms(result, Some(self.limit))
            .is_some_and(|time| time >= millis(self.limit) * self.factor)
    }
}

/// A result's CPU time in milliseconds. A run that slept until the wall limit counts as infinitely slow.
fn effective_cpu_ms(result: &CaseResult, limit: Option<Duration>) -> Option<f64> {
    let time = f64::from(result.cpu_ms?);
    Some(if result.hit_wall_limit(limit.map(millis)) { f64::INFINITY } else { time })
}

impl<'a> TimeLimits<'a> {
    pub(super) fn new(suite: &'a Suite, solutions: &'a [PlannedSolution<'a>]) -> Self {
        Self {
            suite,
            solutions,
            bounding_cases: solutions.iter().map(|solution| bounding_cases(solution, suite)).collect(),
            derived: HashMap::new(),
            timed: HashMap::new(),
        }
    }

    /// The jobs from whose times limits are derived.
    ///
    /// They include the cases that are not selected, so that a part of a run gets the same limit as the whole.
    pub(super) fn timing_jobs(&self) -> Vec<Job> {
        let mut jobs = Vec::new();
        for (_, package) in self.deriving_packages() {
            for solution in self.solutions_of(package) {
                for case in &self.bounding_cases[solution] {
                    jobs.push(Job::new(jobs.len(), solution, *case));
                }
            }
        }
        jobs
    }

    /// The packages that have no limit and need one for some solution of this run, with their indices.
    fn deriving_packages(&self) -> Vec<(usize, &'a Package)> {
        let is_judged = |package: &Package| {
            let mut reported = self.solutions.iter().filter(|solution| solution.is_reported());
            reported.any(|solution| solution.cases.contains(&package.cases.start))
        };
        let packages = self.suite.packages.iter().enumerate();
        packages.filter(|(_, package)| self.suite.derives_time_limit(package) && is_judged(package)).collect()
    }

    /// Derives the limits from the results of [`TimeLimits::timing_jobs`].
    pub(super) fn derive(&mut self, timed: Vec<(Job, CaseResult)>) {
        self.timed = timed.into_iter().map(|(job, result)| ((job.solution(), job.case()), result)).collect();
        for (index, package) in self.deriving_packages() {
            if let Some(rules) = package.time_limit_rules
                && let Some(slowest) = self.slowest_timed(package)
            {
                let limit = time_limit::derive(rules, slowest.millis);
                tracing::debug!(
                    "Derived a time limit of {limit:?} from {} ms of {:?}.",
                    slowest.millis,
                    slowest.solution
                );
                self.derived.insert(index, limit);
            }
        }
    }

    /// The result that `job` got when it was timed, if it was.
    ///
    /// A run that the derived limit would have cut short, such as one that sleeps, does not count and is run again.
    pub(super) fn timed_result(&self, job: Job) -> Option<&CaseResult> {
        let result = self.timed.get(&(job.solution(), job.case()))?;
        let time_policy = TimePolicy { limit: self.limit_for(job.case()), ..TimePolicy::default() };
        let limits = time_policy.limits(&self.suite.cases[job.case()].spec).judged;
        let is_over = |time: Option<f32>, limit| time.is_some_and(|time| f64::from(time) > millis(limit));
        let is_late = is_over(result.cpu_ms, limits.cpu) || is_over(result.wall_ms, limits.wall);
        (!is_late || result.verdict == Verdict::TimeLimit).then_some(result)
    }

    /// The limit of the case with this index, whether it was set or derived. It is `None` if it is neither.
    pub(super) fn limit_for(&self, case: usize) -> Option<Duration> {
        let derived = || self.derived.get(&self.suite.package_of(case)?).copied();
        self.suite.cases[case].spec.limits.time.or_else(derived)
    }

    /// The margin that a solution must show, if its package says that it is too slow.
    pub(super) fn margin_of(&self, solution: usize) -> Option<Margin> {
        let solution = &self.solutions[solution];
        if !solution.in_package()?.must_be_too_slow {
            return None;
        }
        let package = &self.suite.packages[self.suite.package_of(solution.cases.start)?];
        Some(Margin {
            limit: self.limit_for(solution.cases.start)?,
            factor: package.time_limit_rules?.too_slow_factor,
        })
    }

    /// Updates `times` with a result of one of a package's own submissions.
    pub(super) fn record_time(&self, job: Job, result: &CaseResult, times: &mut SlowestTimes) {
        let solution = &self.solutions[job.solution()];
        if solution.in_package().is_none() {
            return;
        }
        let Some(time) = effective_cpu_ms(result, self.limit_for(solution.cases.start)) else { return };
        let raise = |slowest: &mut HashMap<usize, f64>| {
            let slowest = slowest.entry(job.solution()).or_insert(time);
            *slowest = slowest.max(time);
        };
        raise(&mut times.on_any_case);
        if self.bounding_cases[job.solution()].binary_search(&job.case()).is_ok() {
            raise(&mut times.on_bounding_cases);
        }
    }

    /// Adds a note to `report` for each package, on where its limit came from and how much margin it has on each side.
    ///
    /// Only a run on every case shows how fast a submission that must be too slow really is.
    pub(super) fn describe_margins(&self, times: &SlowestTimes, has_every_case: bool, report: &mut Report) {
        for (index, package) in self.suite.packages.iter().enumerate() {
            let Some(rules) = package.time_limit_rules else { continue };
            let Some(limit) = self.limit_for(package.cases.start) else { continue };
            let in_time = self
                .solutions_of(package)
                .filter_map(|solution| self.slowest_time_of(solution, &times.on_bounding_cases));
            let must_be_too_slow = |solution: &usize| {
                self.solutions[*solution].in_package().is_some_and(|listed| listed.must_be_too_slow)
            };
            let too_slow: Vec<usize> = self.solutions_of(package).filter(must_be_too_slow).collect();
            let fastest_too_slow = too_slow
                .iter()
                .filter_map(|solution| self.slowest_time_of(*solution, &times.on_any_case))
                .min_by(SlowestTime::by_time);
            // An excluded submission might be faster. So the margin is reported only if all of them ran, or if one
            // already misses it.
            let is_short = |slowest_time_of: &SlowestTime| {
                slowest_time_of.millis < millis(limit) * rules.too_slow_factor
            };
            let is_known = too_slow.iter().all(|solution| self.solutions[*solution].is_reported())
                || fastest_too_slow.as_ref().is_some_and(is_short);
            let margins = TimeLimitMargins {
                rules,
                limit,
                is_derived: self.derived.contains_key(&index),
                slowest_in_time: self.slowest_timed(package).or_else(|| in_time.max_by(SlowestTime::by_time)),
                fastest_too_slow: if has_every_case && is_known { fastest_too_slow } else { None },
            };
            let text = match &*package.scope {
                "" => margins.describe(),
                scope => format!("{scope}: {}", margins.describe()),
            };
            if margins.cannot_both_be_met() {
                report.errors.push(format!("{text}. No limit meets both margins"));
            } else {
                report.notes.push(text);
            }
        }
    }

    fn slowest_time_of(&self, solution: usize, slowest: &HashMap<usize, f64>) -> Option<SlowestTime> {
        Some(SlowestTime {
            solution: self.solutions[solution].record.name.clone(),
            millis: *slowest.get(&solution)?,
        })
    }

    /// The package's slowest run that ended, among those that its limit is derived from.
    fn slowest_timed(&self, package: &Package) -> Option<SlowestTime> {
        let mut bounds = Vec::new();
        for ((solution, case), result) in &self.timed {
            if package.cases.contains(case)
                && result.verdict != Verdict::TimeLimit
                && let Some(time) = result.cpu_ms
            {
                bounds.push(SlowestTime {
                    solution: self.solutions[*solution].record.name.clone(),
                    millis: time.into(),
                });
            }
        }
        bounds.into_iter().max_by(SlowestTime::by_time)
    }

    /// The indices of a package's own submissions.
    fn solutions_of(&self, package: &Package) -> impl Iterator<Item = usize> {
        let is_in_package =
            |solution: &PlannedSolution| solution.in_package().is_some() && solution.cases == package.cases;
        (0..self.solutions.len()).filter(move |index| is_in_package(&self.solutions[*index]))
    }
}

/// The cases on which the solution's time is a lower bound for the limit.
fn bounding_cases(solution: &PlannedSolution, suite: &Suite) -> Vec<usize> {
    let Some(listed) = solution.in_package() else { return Vec::new() };
    let covers_all = listed.limit_setting_cases.contains(&None);
    let globs: Vec<PathGlob> =
        listed.limit_setting_cases.iter().flatten().filter_map(|glob| PathGlob::new(glob).ok()).collect();
    let is_bounding = |case: &usize| {
        let id = relative_to(&solution.record.scope, &suite.cases[*case].id);
        covers_all || globs.iter().any(|glob| glob.covers(id))
    };
    solution.cases.clone().filter(is_bounding).collect()
}
