//! The time limits of packages. A package says, as data, which of its solutions bound the limit and by what margins.
//! This keeps their times, and [`crate::scoring::time_limit`] does the sums.

use std::collections::HashMap;
use std::time::Duration;

use super::Clock;
use super::event::RunSummary;
use super::schedule::Job;
use super::solutions::PlannedSolution;
use crate::model::{CaseResult, Package, PathGlob, Suite, Verdict, within};
use crate::scoring::time_limit::{self, Bound, Margins};
use crate::units::millis;

pub(super) struct TimeLimits<'a> {
    suite: &'a Suite,
    solutions: &'a [PlannedSolution<'a>],
    /// For each solution, the cases on which its time is a lower bound for the limit, in order.
    bounding_cases: Vec<Vec<usize>>,
    /// By package.
    derived: HashMap<usize, Duration>,
    /// The results that deriving gave, by solution and case. They are not judged again.
    timed: HashMap<(usize, usize), CaseResult>,
}

/// By solution, in milliseconds.
#[derive(Default)]
pub(super) struct SlowestTimes {
    on_bounding_cases: HashMap<usize, f64>,
    on_any_case: HashMap<usize, f64>,
}

/// How slow a solution has to be on some case.
#[derive(Clone, Copy)]
pub(super) struct Margin {
    limit: Duration,
    pub(super) factor: f64,
}

impl Margin {
    pub(super) fn is_shown_by(self, result: &CaseResult) -> bool {
        slowness(result, Some(self.limit)).is_some_and(|time| time >= millis(self.limit) * self.factor)
    }
}

/// CPU time in milliseconds. A run that slept until the wall limit is as slow as can be.
fn slowness(result: &CaseResult, limit: Option<Duration>) -> Option<f64> {
    let time = f64::from(result.cpu_ms?);
    let has_slept = result.verdict == Verdict::TimeLimit && limit.is_some_and(|limit| time <= millis(limit));
    Some(if has_slept { f64::INFINITY } else { time })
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

    /// The bounding solutions on every case, selected or not, so that a part of a run gets the limit of the whole.
    pub(super) fn jobs_to_time(&self) -> Vec<Job> {
        let mut jobs = Vec::new();
        for (_, package) in self.deriving_packages() {
            for solution in self.solutions_of(package) {
                jobs.extend(self.bounding_cases[solution].iter().map(|case| Job::new(solution, *case, 0)));
            }
        }
        jobs
    }

    /// Those that need a limit for some solution of this run.
    fn deriving_packages(&self) -> Vec<(usize, &'a Package)> {
        let is_judged = |package: &Package| {
            let mut reported = self.solutions.iter().filter(|solution| solution.is_reported());
            reported.any(|solution| solution.cases.contains(&package.cases.start))
        };
        let packages = self.suite.packages.iter().enumerate();
        packages.filter(|(_, package)| self.suite.derives_time_limit(package) && is_judged(package)).collect()
    }

    /// Takes the results of [`TimeLimits::jobs_to_time`].
    pub(super) fn derive(&mut self, timed: Vec<(Job, CaseResult)>) {
        self.timed = timed.into_iter().map(|(job, result)| ((job.solution(), job.case()), result)).collect();
        for (index, package) in self.deriving_packages() {
            if let Some(timing) = package.timing
                && let Some(slowest) = self.slowest_timed(package)
            {
                self.derived.insert(index, time_limit::derive(timing, slowest.millis));
            }
        }
    }

    /// `None` also for a run that the derived limit would have cut short, as one that sleeps. That is run again.
    pub(super) fn timed_result(&self, job: Job) -> Option<&CaseResult> {
        let result = self.timed.get(&(job.solution(), job.case()))?;
        let clock = Clock { limit: self.limit_for(job.case()), ..Clock::default() };
        let limits = clock.limits(&self.suite.cases[job.case()].spec).judged;
        let is_over = |time: Option<f32>, limit| time.is_some_and(|time| f64::from(time) > millis(limit));
        let is_late = is_over(result.cpu_ms, limits.cpu) || is_over(result.wall_ms, limits.wall);
        (!is_late || result.verdict == Verdict::TimeLimit).then_some(result)
    }

    /// The derived limit of the package that holds a case.
    pub(super) fn derived_for(&self, case: usize) -> Option<Duration> {
        self.derived.get(&self.suite.package_of(case)?).copied()
    }

    /// As it was set, or as it was derived.
    pub(super) fn limit_for(&self, case: usize) -> Option<Duration> {
        self.suite.cases[case].spec.limits.time.or(self.derived_for(case))
    }

    /// Set for a solution that its package wants to be too slow.
    pub(super) fn margin_of(&self, solution: usize) -> Option<Margin> {
        let solution = &self.solutions[solution];
        if !solution.in_package()?.upper_bound {
            return None;
        }
        let package = &self.suite.packages[self.suite.package_of(solution.cases.start)?];
        Some(Margin {
            limit: self.package_limit(solution.cases.start)?,
            factor: package.timing?.too_slow_factor,
        })
    }

    pub(super) fn note_time(&self, job: Job, result: &CaseResult, times: &mut SlowestTimes) {
        let solution = &self.solutions[job.solution()];
        if solution.in_package().is_none() {
            return;
        }
        let Some(time) = slowness(result, self.package_limit(solution.cases.start)) else { return };
        let raise = |slowest: &mut HashMap<usize, f64>| {
            let slowest = slowest.entry(job.solution()).or_insert(time);
            *slowest = slowest.max(time);
        };
        raise(&mut times.on_any_case);
        if self.bounding_cases[job.solution()].binary_search(&job.case()).is_ok() {
            raise(&mut times.on_bounding_cases);
        }
    }

    fn package_limit(&self, first_case: usize) -> Option<Duration> {
        self.derived_for(first_case).or(self.suite.cases[first_case].spec.limits.time)
    }

    /// Says, for each package, where its limit came from and how much room there is on each side.
    /// Only a run on every case shows how fast a solution that is too slow can be.
    pub(super) fn describe_margins(
        &self,
        times: &SlowestTimes,
        has_every_case: bool,
        closing: &mut RunSummary,
    ) {
        for (index, package) in self.suite.packages.iter().enumerate() {
            let Some(timing) = package.timing else { continue };
            let Some(limit) = self.package_limit(package.cases.start) else { continue };
            let in_time = self
                .solutions_of(package)
                .filter_map(|solution| self.bound(solution, &times.on_bounding_cases));
            let must_be_too_slow =
                |solution: &usize| self.solutions[*solution].in_package().is_some_and(|own| own.upper_bound);
            let too_slow: Vec<usize> = self.solutions_of(package).filter(must_be_too_slow).collect();
            let fastest_too_slow = too_slow
                .iter()
                .filter_map(|solution| self.bound(*solution, &times.on_any_case))
                .min_by(Bound::by_time);
            // One that was left out may be faster, so the others can show only that the margin is missed.
            let is_short = |bound: &Bound| bound.millis < millis(limit) * timing.too_slow_factor;
            let is_known = too_slow.iter().all(|solution| self.solutions[*solution].is_reported())
                || fastest_too_slow.as_ref().is_some_and(is_short);
            let margins = Margins {
                timing,
                limit,
                is_derived: self.derived.contains_key(&index),
                slowest_in_time: self.slowest_timed(package).or_else(|| in_time.max_by(Bound::by_time)),
                fastest_too_slow: if has_every_case && is_known { fastest_too_slow } else { None },
            };
            let text = match &*package.scope {
                "" => margins.describe(),
                scope => format!("{scope}: {}", margins.describe()),
            };
            if margins.cannot_both_be_met() {
                closing.errors.push(format!("{text}. No limit meets both margins"));
            } else {
                closing.notes.push(text);
            }
        }
    }

    fn bound(&self, solution: usize, slowest: &HashMap<usize, f64>) -> Option<Bound> {
        Some(Bound {
            solution: self.solutions[solution].record.name.clone(),
            millis: *slowest.get(&solution)?,
        })
    }

    /// The package's slowest run that ended, among those that its limit is derived from.
    fn slowest_timed(&self, package: &Package) -> Option<Bound> {
        let mut bounds = Vec::new();
        for ((solution, case), result) in &self.timed {
            if package.cases.contains(case)
                && result.verdict != Verdict::TimeLimit
                && let Some(time) = result.cpu_ms
            {
                bounds.push(Bound {
                    solution: self.solutions[*solution].record.name.clone(),
                    millis: time.into(),
                });
            }
        }
        bounds.into_iter().max_by(Bound::by_time)
    }

    /// The indices of the solutions that a package brought.
    fn solutions_of(&self, package: &Package) -> impl Iterator<Item = usize> {
        let is_own =
            |solution: &PlannedSolution| solution.in_package().is_some() && solution.cases == package.cases;
        (0..self.solutions.len()).filter(move |index| is_own(&self.solutions[*index]))
    }
}

fn bounding_cases(solution: &PlannedSolution, suite: &Suite) -> Vec<usize> {
    let Some(own) = solution.in_package() else { return Vec::new() };
    let covers_all = own.lower_bound.contains(&None);
    let globs: Vec<PathGlob> =
        own.lower_bound.iter().flatten().filter_map(|glob| PathGlob::new(glob).ok()).collect();
    let is_bounding = |case: &usize| {
        let id = within(&solution.record.scope, &suite.cases[*case].id);
        covers_all || globs.iter().any(|glob| glob.covers(id))
    };
    solution.cases.clone().filter(is_bounding).collect()
}
