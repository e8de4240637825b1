//! The time limits of packages: deriving one where a package gives none, and checking its margins.
//!
//! A package says, as data, which of its submissions must be well within the limit and which well over it. This module
//! keeps their times, and [`crate::scoring::time_limit`] does the arithmetic.

use std::collections::HashMap;
use std::hash::Hash;
use std::time::Duration;

use crate::judge::TimePolicy;
use crate::model::{CaseResult, Package, PathGlob, Suite, TimeBound, TimeLimitMargins, Verdict, relative_to};
use crate::plan::{Job, PlannedSolution};
use crate::scoring::time_limit;
use crate::units::millis;

/// The margin below the limit that counts as safe in a format that requires none. It is the default of the ICPC format.
const CUSTOMARY_MARGIN: f64 = 2.0;

/// The time limit of each case of a run.
pub(super) struct TimeLimits<'a> {
    suite: &'a Suite,
    solutions: &'a [PlannedSolution<'a>],
    /// For each solution, the cases on which its time is a lower bound for the limit, in order.
    bounding_cases: Vec<Vec<usize>>,
    /// For each solution, the sets of cases of which one must take it well past the limit. Each set is in order.
    too_slow_cases: Vec<Vec<Vec<usize>>>,
    /// The limits that were derived, by the index of their package.
    derived: HashMap<usize, Duration>,
    /// The results of the timing runs, by solution and case. They serve as those jobs' results too.
    timed: HashMap<(usize, usize), CaseResult>,
}

/// The slowest runs of the packages' own submissions.
#[derive(Default)]
pub(super) struct SlowestTimes {
    /// The slowest run on its bounding cases, by the index of the solution.
    in_time: HashMap<usize, TimeBound>,
    /// The slowest run, by the index of the solution and of one of its sets of too slow cases.
    too_slow: HashMap<(usize, usize), TimeBound>,
}

/// The margins above the time limit that a submission which must be too slow has not shown yet.
#[derive(Default)]
pub(super) struct UnprovenMargins {
    limit: Duration,
    /// How many times the limit a run must take.
    factor: f64,
    /// The sets of cases in which no run has taken that long.
    sets: Vec<Vec<usize>>,
}

impl UnprovenMargins {
    /// Returns how many times the limit a run of `jobs` must be allowed, if it could show a margin.
    pub(super) fn factor_for(&self, jobs: &[Job]) -> Option<f64> {
        let is_covered = |job: &Job| self.sets.iter().any(|set| set.binary_search(&job.case()).is_ok());
        jobs.iter().any(is_covered).then_some(self.factor)
    }

    pub(super) fn record(&mut self, job: Job, result: &CaseResult) {
        if effective_cpu_ms(result, Some(self.limit))
            .is_some_and(|time| time >= millis(self.limit) * self.factor)
        {
            self.sets.retain(|set| set.binary_search(&job.case()).is_err());
        }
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
            too_slow_cases: solutions.iter().map(|solution| too_slow_cases(solution, suite)).collect(),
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
                let limit = time_limit::derive(rules, slowest.cpu_ms);
                tracing::debug!(
                    "Derived a time limit of {limit:?} from {} ms of {:?}.",
                    slowest.cpu_ms,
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

    /// Returns the margins that a solution must show, if its package says that it is too slow.
    pub(super) fn margins_to_prove(&self, solution: usize) -> UnprovenMargins {
        let first_case = self.solutions[solution].cases.start;
        let margins = || {
            let factor =
                self.suite.packages[self.suite.package_of(first_case)?].time_limit_rules?.too_slow_factor;
            Some(UnprovenMargins {
                limit: self.limit_for(first_case)?,
                factor,
                sets: self.too_slow_cases[solution].clone(),
            })
        };
        margins().unwrap_or_default()
    }

    /// Updates `times` with a result of one of a package's own submissions.
    pub(super) fn record_time(&self, job: Job, result: &CaseResult, times: &mut SlowestTimes) {
        let solution = job.solution();
        if self.solutions[solution].in_package().is_none() {
            return;
        }
        let (Some(package), Some(limit)) = (self.suite.package_of(job.case()), self.limit_for(job.case()))
        else {
            return;
        };
        let Some(cpu_ms) = effective_cpu_ms(result, Some(limit)) else { return };
        let rules = self.suite.packages[package].time_limit_rules;
        let bound = |needed: f64| TimeBound {
            solution: result.solution.clone(),
            cpu_ms: cpu_ms.min(millis(limit) * needed.max(1.0)),
            timed_out: result.verdict == Verdict::TimeLimit,
            needed,
        };
        let has_case = |cases: &[usize]| cases.binary_search(&job.case()).is_ok();
        if has_case(&self.bounding_cases[solution]) {
            keep_slower(
                &mut times.in_time,
                solution,
                bound(rules.map_or(CUSTOMARY_MARGIN, |rules| rules.accepted_factor)),
            );
        }
        for (set, cases) in self.too_slow_cases[solution].iter().enumerate() {
            if let Some(rules) = rules.filter(|_| has_case(cases)) {
                keep_slower(&mut times.too_slow, (solution, set), bound(rules.too_slow_factor));
            }
        }
    }

    /// Returns the limit of the package with this index, and the submissions that come closest to it.
    ///
    /// Only a run on every case shows how fast a submission that must be too slow really is.
    pub(super) fn margins(
        &self,
        index: usize,
        times: &SlowestTimes,
        has_every_case: bool,
    ) -> Option<TimeLimitMargins> {
        let package = &self.suite.packages[index];
        let limit = self.limit_for(package.cases.start).filter(|_| !package.is_output_only)?;
        let in_time = self.solutions_of(package).filter_map(|solution| times.in_time.get(&solution).cloned());
        let too_slow: Vec<(usize, usize)> = self
            .solutions_of(package)
            .flat_map(|solution| (0..self.too_slow_cases[solution].len()).map(move |set| (solution, set)))
            .collect();
        let fastest_too_slow =
            too_slow.iter().filter_map(|key| times.too_slow.get(key).cloned()).min_by(TimeBound::by_time);
        let mut margins = TimeLimitMargins {
            limit_ms: millis(limit),
            derived: self.derived.contains_key(&index),
            slowest_in_time: in_time.chain(self.slowest_timed(package)).max_by(TimeBound::by_time),
            fastest_too_slow,
        };
        // An excluded submission might be faster. So the margin is known only if all of them ran, or if one already
        // misses it.
        let is_known = too_slow.iter().all(|(solution, _)| self.solutions[*solution].is_reported())
            || margins.upper().is_some_and(|margin| margin.is_short());
        margins.fastest_too_slow.take_if(|_| !has_every_case || !is_known);
        Some(margins)
    }

    /// Whether the report has any of the package's own submissions.
    pub(super) fn judges_submissions_of(&self, package: &Package) -> bool {
        self.solutions_of(package).any(|solution| self.solutions[solution].is_reported())
    }

    /// The package's slowest run that ended, among those that its limit is derived from.
    fn slowest_timed(&self, package: &Package) -> Option<TimeBound> {
        let needed = package.time_limit_rules?.accepted_factor;
        let mut bounds = Vec::new();
        for ((solution, case), result) in &self.timed {
            if package.cases.contains(case)
                && result.verdict != Verdict::TimeLimit
                && let Some(time) = result.cpu_ms
            {
                let solution = self.solutions[*solution].record.name.clone();
                bounds.push(TimeBound { solution, cpu_ms: time.into(), timed_out: false, needed });
            }
        }
        bounds.into_iter().max_by(TimeBound::by_time)
    }

    /// The indices of a package's own submissions.
    fn solutions_of(&self, package: &Package) -> impl Iterator<Item = usize> {
        let is_in_package =
            |solution: &PlannedSolution| solution.in_package().is_some() && solution.cases == package.cases;
        (0..self.solutions.len()).filter(move |index| is_in_package(&self.solutions[*index]))
    }
}

fn keep_slower<K: Eq + Hash>(slowest: &mut HashMap<K, TimeBound>, key: K, bound: TimeBound) {
    if slowest.get(&key).is_none_or(|earlier| earlier.by_time(&bound).is_lt()) {
        slowest.insert(key, bound);
    }
}

/// The cases on which the solution's time is a lower bound for the limit.
///
/// In a format that has no rule for this, those are all the cases of a submission that must pass them all.
fn bounding_cases(solution: &PlannedSolution, suite: &Suite) -> Vec<usize> {
    let Some(listed) = solution.in_package() else { return Vec::new() };
    let package = suite.package_of(solution.cases.start).map(|index| &suite.packages[index]);
    if package.is_some_and(|package| package.time_limit_rules.is_none())
        && solution.must_pass_under(&listed.expect, suite)
    {
        return solution.cases.clone().collect();
    }
    cases_matching(&listed.limit_setting_cases, solution, suite)
}

fn too_slow_cases(solution: &PlannedSolution, suite: &Suite) -> Vec<Vec<usize>> {
    let globs = solution.in_package().into_iter().flat_map(|listed| listed.too_slow_cases.chunks(1));
    globs.map(|glob| cases_matching(glob, solution, suite)).collect()
}

/// The solution's cases that any of `globs` covers. A `None` covers them all.
fn cases_matching(globs: &[Option<String>], solution: &PlannedSolution, suite: &Suite) -> Vec<usize> {
    let covers_all = globs.contains(&None);
    let globs: Vec<PathGlob> = globs.iter().flatten().filter_map(|glob| PathGlob::new(glob).ok()).collect();
    let is_covered = |case: &usize| {
        let id = relative_to(&solution.record.scope, &suite.cases[*case].id);
        covers_all || globs.iter().any(|glob| glob.covers(id))
    };
    solution.cases.clone().filter(is_covered).collect()
}
