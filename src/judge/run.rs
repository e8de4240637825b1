//! Judges every entrant on every selected case, and fills in the report.

use std::fmt::Write;
use std::ops::ControlFlow;
use std::sync::atomic::{AtomicBool, Ordering};

use super::entrants::Entrant;
use super::time_limits::{self, Calibration};
use super::{Clock, Contestant, Judge};
use crate::progress::Progress;
use crate::report::compare::Baseline;
use crate::report::expectation::Expectations;
use crate::report::publisher::Publisher;
use crate::report::{CaseResult, Fingerprint, Report, Shard, Verdict};
use crate::suite::selection::ShardChoice;
use crate::suite::{Case, Suite};
use crate::units::millis;
use crate::{interrupt, parallel};

pub(crate) struct Run<'a> {
    pub(crate) judge: &'a Judge<'a>,
    pub(crate) suite: &'a Suite,
    pub(crate) entrants: &'a [Entrant<'a>],
    pub(crate) shard: Option<ShardChoice>,
    pub(crate) fail_fast: bool,
    /// Failures that it knows do not stop a fail-fast run.
    pub(crate) baseline: Option<&'a Report>,
}

#[derive(Clone, Copy)]
struct Job {
    entrant: u32,
    case: u32,
    /// Among the jobs of all shards.
    position: u32,
}

impl Run<'_> {
    pub(crate) fn execute(&self, publisher: &mut Publisher) -> Report {
        let (mut report, jobs) = (self.empty_report(), self.jobs());
        let calibration = if jobs.is_empty() {
            Calibration::default()
        } else {
            time_limits::calibrate(self.judge, self.suite, self.entrants)
        };
        self.note_time_limits(&calibration, &mut report);
        report.results.reserve_exact(jobs.len());
        let expectations: Vec<_> =
            self.entrants.iter().map(|entrant| Expectations::of(&entrant.solution)).collect();
        let baseline = self.baseline.map(|old| Baseline::new(old, report.solutions.len() > 1));
        let has_shown_margin: Vec<AtomicBool> = self.entrants.iter().map(|_| AtomicBool::default()).collect();
        let label = |job: Job, mut result: CaseResult| {
            result.solution = self.entrants[job.entrant as usize].solution.name.clone();
            result.expected = expectations[job.entrant as usize].excuse(&result);
            CaseResult { position: self.shard.map(|_| job.position), ..result }
        };
        let work = |index: usize| {
            let job = jobs[index];
            Some(label(
                job,
                self.judge_one(job, &calibration, &has_shown_margin[job.entrant as usize], jobs.len())?,
            ))
        };
        let is_quick = !self.runs_programs()
            && self.suite.settings().all(|settings| settings.judging_helpers().next().is_none());
        let (mut progress, mut stopped_after) = (Progress::start("judging", jobs.len()), None);
        parallel::in_order(jobs.len(), is_quick, work, |index, result| {
            let Some(result) = result else { return ControlFlow::Continue(()) };
            progress.advance(result.is_surprise());
            let stops = self.fail_fast
                && result.is_surprise()
                && !baseline.as_ref().is_some_and(|old| old.knows_failure(&result));
            publisher.record(&mut report, result, None);
            stopped_after = stops.then_some(index);
            if stops { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        });
        let skipped =
            Contestant::Absent(CaseResult::new(Verdict::Skipped, "not run, because of --fail-fast").into());
        for job in stopped_after.map_or(&[][..], |index| &jobs[index + 1..]) {
            let result = self.judge.judge(&self.suite.cases[job.case as usize], &skipped, Clock::default());
            report.results.extend(result.map(|result| label(*job, result)));
        }
        report.complete = interrupt::received().is_none();
        calibration.describe(self.suite, self.entrants, &mut report);
        report.regrade();
        report
    }

    fn reported(&self) -> impl Iterator<Item = (usize, &Entrant<'_>)> {
        self.entrants.iter().enumerate().filter(|(_, entrant)| entrant.is_reported)
    }

    fn runs_programs(&self) -> bool {
        self.entrants.iter().any(|entrant| matches!(entrant.contestant, Contestant::Program(_)))
    }

    fn jobs(&self) -> Vec<Job> {
        let pairs =
            self.reported().flat_map(|(index, entrant)| entrant.cases.clone().map(move |case| (index, case)));
        let jobs = (0..).zip(pairs.filter(|(_, case)| self.suite.cases[*case].selected));
        let in_shard = jobs
            .filter(|(_, (_, case))| self.shard.is_none_or(|shard| shard.holds(&self.suite.cases[*case].id)));
        in_shard
            .map(|(position, (entrant, case))| Job { entrant: entrant as u32, case: case as u32, position })
            .collect()
    }

    fn package_of(&self, case: usize) -> Option<usize> {
        self.suite.packages.iter().position(|package| package.cases.contains(&case))
    }

    fn judge_one(
        &self,
        job: Job,
        calibration: &Calibration,
        has_shown_margin: &AtomicBool,
        jobs: usize,
    ) -> Option<CaseResult> {
        let (entrant, case) = (&self.entrants[job.entrant as usize], &self.suite.cases[job.case as usize]);
        let Some(package) = self.package_of(job.case as usize) else {
            return self.judge.judge(case, &entrant.contestant, Clock::among(jobs));
        };
        if let Some(result) = calibration.results.get(&(job.entrant as usize, job.case as usize)) {
            return Some(result.clone());
        }
        let limit = case.settings.time.or(calibration.limits.get(&package).copied());
        if limit.is_none() && matches!(entrant.contestant, Contestant::Program(_)) {
            let cause = "the package gives no time limit, and has no accepted submission that runs here to derive one from; pass --time-limit";
            return self.judge.judge(
                case,
                &Contestant::Absent(CaseResult::new(Verdict::JudgeError, cause).into()),
                Clock::default(),
            );
        }
        // One case past the margin is proof enough, and the others can stop at the limit.
        let must_show_margin = entrant.submission.is_some_and(|own| own.upper_bound)
            && !has_shown_margin.load(Ordering::Relaxed);
        let overrun = self.suite.packages[package]
            .timing
            .filter(|_| must_show_margin)
            .map(|timing| timing.too_slow_factor);
        let result =
            self.judge.judge(case, &entrant.contestant, Clock { limit, overrun, ..Clock::among(jobs) })?;
        let margin = limit.zip(overrun).map(|(limit, factor)| millis(limit) * factor);
        has_shown_margin.fetch_or(
            margin.zip(result.cpu_ms).is_some_and(|(margin, time)| f64::from(time) >= margin),
            Ordering::Relaxed,
        );
        Some(result)
    }

    fn empty_report(&self) -> Report {
        let texts = |remarks: &[crate::suite::Remark]| {
            remarks.iter().map(|remark| remark.text.clone()).collect::<Vec<_>>()
        };
        let mut errors = texts(&self.suite.errors);
        for package in self
            .suite
            .packages
            .iter()
            .filter(|package| self.suite.cases[package.cases.clone()].iter().any(|case| case.selected))
        {
            let is_skipped = |entrant: &Entrant| matches!(&entrant.contestant, Contestant::Absent(result) if result.verdict == Verdict::Skipped);
            if !self
                .reported()
                .any(|(_, entrant)| entrant.cases.contains(&package.cases.start) && !is_skipped(entrant))
            {
                errors.push(format!(
                    "{}: the package has no submission that can run here; give one with --solution",
                    package.path.display()
                ));
            }
        }
        Report {
            format: Report::FORMAT,
            filtered: self.suite.cases.iter().any(|case| !case.selected),
            shard: self.shard.map(|shard| self.shard_identity(shard)),
            isolation: self.runs_programs().then(|| self.judge.sandbox.protections()),
            errors,
            notes: texts(&self.suite.notes),
            groups: self.suite.groups.clone(),
            solutions: self.reported().map(|(_, entrant)| entrant.solution.clone()).collect(),
            ..Report::default()
        }
    }

    /// What all shards of one run must agree on. No path goes into it, since machines keep files in different places.
    fn shard_identity(&self, ShardChoice { index, count }: ShardChoice) -> Shard {
        let ids: String =
            self.suite.cases.iter().filter(|case| case.selected).flat_map(|case| [&*case.id, "\0"]).collect();
        let mut described = std::collections::BTreeSet::new();
        for own in self.suite.settings() {
            let (checker, interactor) = (
                own.checker.as_ref().map(ToString::to_string),
                own.interactor.as_ref().map(|helper| helper.name()),
            );
            let mut text = format!(
                "{:?}",
                (&own.group, own.problem, checker, interactor, own.limits(), own.hidden, &own.arguments)
            );
            own.judging_helpers()
                .filter_map(|helper| self.judge.helper(&helper.recipe).ok())
                .for_each(|program| _ = write!(text, "{}", program.digest));
            described.insert(text);
        }
        let settings = format!("{described:?}{:?}", self.suite.groups);
        Shard {
            index,
            count,
            cases: Fingerprint::of(ids.as_bytes()),
            settings: Fingerprint::of(settings.as_bytes()),
        }
    }

    fn note_time_limits(&self, calibration: &Calibration, report: &mut Report) {
        let (mut limits, mut index) = (std::collections::HashMap::new(), 0);
        for run in self.suite.cases.chunk_by(Case::shares_settings) {
            let derived =
                self.package_of(index).and_then(|package| calibration.limits.get(&package).copied());
            limits.entry(&run[0].settings.group).or_insert(derived.unwrap_or(run[0].settings.limits().cpu));
            index += run.len();
        }
        report
            .groups
            .iter_mut()
            .for_each(|group| group.time_limit_ms = limits.get(&group.name).copied().map(millis));
    }
}
