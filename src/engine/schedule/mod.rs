//! The jobs of a run: each is one solution on one case.
//!
//! A solution's jobs form a [`lane`], in the [`order`] that suits it, with [`twins`] taken together. Workers take
//! builds and turns from a [`board`], and the [`outlet`] puts the results back into the order of the report.

mod board;
mod judging;
mod lane;
mod order;
mod outlet;
mod reference_check;
mod repeating;
mod timing;
mod twins;

use std::collections::HashSet;
use std::path::PathBuf;
use std::sync::OnceLock;

use super::event::Sink;
use super::judge::Sitting;
use super::solutions::PlannedSolution;
use super::time_limits::{SlowestTimes, TimeLimits};
use super::{Clock, Judge, Plan, SolutionForm, Steering, saved_outputs};
use crate::build::Builder;
use crate::cancel::Cancel;
use crate::model::{Case, CaseResult, Fingerprint, Report, Verdict};
use crate::store::FileHashes;
use board::Build;
use reference_check::ReferenceFailures;
use repeating::Repeats;
use twins::Twins;

/// There may be millions, so the indices are small.
#[derive(Clone, Copy)]
pub(super) struct Job {
    solution: u32,
    case: u32,
    /// Among the jobs of all shards.
    position: u32,
}

impl Job {
    pub(super) fn new(solution: usize, case: usize, position: u32) -> Self {
        Self { solution: solution as u32, case: case as u32, position }
    }

    pub(super) fn solution(self) -> usize {
        self.solution as usize
    }

    pub(super) fn case(self) -> usize {
        self.case as usize
    }
}

pub(super) struct Schedule<'a> {
    plan: &'a Plan,
    solutions: &'a [PlannedSolution<'a>],
    judge: &'a Judge<'a>,
    builder: &'a Builder,
    hashes: &'a FileHashes,
    steering: Steering<'a>,
    /// In the order of the report.
    jobs: Vec<Job>,
    /// Whether any job starts a process.
    is_slow: bool,
    twins: Twins,
    /// By case, so that several solutions hash it once. Empty if there is one solution.
    fingerprints: Vec<OnceLock<Fingerprint>>,
    reference_failures: ReferenceFailures,
}

impl<'a> Schedule<'a> {
    pub(super) fn new(
        plan: &'a Plan,
        solutions: &'a [PlannedSolution<'a>],
        judge: &'a Judge<'a>,
        builder: &'a Builder,
        hashes: &'a FileHashes,
        mut steering: Steering<'a>,
    ) -> Self {
        if solutions.iter().filter(|solution| solution.is_reported()).count() != 1 {
            steering.keeper = None;
        }
        let is_slow =
            judge.helper_count() > 0 || solutions.iter().any(|solution| solution.source.starts_processes());
        let twins = if is_slow { Twins::find(&plan.suite, hashes) } else { Twins::default() };
        let shared_cases = if solutions.len() > 1 { plan.suite.cases.len() } else { 0 };
        let fingerprints = vec![OnceLock::new(); shared_cases];
        let class_cases = if plan.request.classes.is_empty() { 0 } else { plan.suite.cases.len() };
        Self {
            plan,
            solutions,
            judge,
            builder,
            hashes,
            steering,
            jobs: jobs_of(plan, solutions),
            is_slow,
            twins,
            fingerprints,
            reference_failures: ReferenceFailures::new(class_cases),
        }
    }

    /// Derives the time limits that packages leave open, and then judges every job.
    pub(super) fn carry_out(&self, time_limits: &mut TimeLimits, sink: Sink) -> SlowestTimes {
        let helpers = (0..self.judge.helper_count()).map(Build::JuryProgram);
        let reported = (0..self.solutions.len()).filter(|index| self.solutions[*index].is_reported());
        let mut builds: Vec<Build> = helpers.chain(reported.map(Build::Solution)).collect();

        let to_time = if self.jobs.is_empty() { Vec::new() } else { time_limits.jobs_to_time() };
        self.foresee_builds(&to_time);
        if !to_time.is_empty() {
            time_limits.derive(timing::time(self, &to_time, std::mem::take(&mut builds), sink));
        }
        judging::judge(self, time_limits, builds, sink)
    }

    fn foresee_builds(&self, to_time: &[Job]) {
        let timed: HashSet<usize> = to_time.iter().map(|job| job.solution()).collect();
        let built = self
            .solutions
            .iter()
            .enumerate()
            .filter(|(index, own)| own.is_reported() || timed.contains(index));
        self.builder.foresee(built.filter_map(|(_, solution)| solution.source.recipe()));
    }

    fn case(&self, job: Job) -> &'a Case {
        &self.plan.suite.cases[job.case()]
    }

    /// What a job that starts no process is likely to read.
    fn files_of(&self, job: Job) -> Vec<PathBuf> {
        let case = self.case(job);
        let mut files = vec![case.input.to_path_buf()];
        files.extend(case.answer.as_deref().map(PathBuf::from));
        if let SolutionForm::Outputs(folder) = self.solutions[job.solution()].form_for(case) {
            files.push(saved_outputs::usual_path(folder, &case.id));
        }
        files
    }

    fn build(&self, build: Build) {
        let _shared = self.judge.share_machine();
        match build {
            Build::JuryProgram(index) => self.judge.build_helper(index, self.builder),
            Build::Solution(index) => self.solutions[index].build(self.plan, self.builder),
        }
    }

    /// False for a case that is known to be broken, or a solution that did not build. That must have been tried.
    fn has_something_to_run(&self, job: Job) -> bool {
        let case = self.case(job);
        let is_absent = matches!(self.solutions[job.solution()].form_for(case), SolutionForm::Absent(_));
        case.fault.is_none() && !case.lacks_answer() && !is_absent
    }

    fn sitting<'s>(&'s self, job: Job, clock: Clock, cancel: Option<&'s Cancel>) -> Sitting<'s> {
        let solution = &self.solutions[job.solution()];
        let mut sitting = Sitting::new(solution.form_for(self.case(job)), clock, cancel);
        sitting.keeper = self.steering.keeper.filter(|_| solution.is_reported());
        sitting.is_fresh = self.plan.request.repeat.is_some();
        sitting
    }

    fn is_minimised(&self, case: &Case) -> bool {
        self.plan.suite.groups.iter().any(|group| group.minimise && group.name == case.spec.scoring.group)
    }

    /// `None` if it was cancelled first.
    fn judge_in(&self, job: Job, sitting: &mut Sitting) -> Option<CaseResult> {
        let unshared = OnceLock::new();
        let case = self.case(job);
        let fingerprint = self.fingerprints.get(job.case()).unwrap_or(&unshared);
        let mut result = self.judge.judge(case, sitting, fingerprint)?;
        let was_flaky = |result: &CaseResult| {
            self.steering.was_flaky(&self.solutions[job.solution()].record.name, result)
        };
        let needs_retries =
            |result: &CaseResult| Verdict::RUN_FAILURES.contains(&result.verdict) && was_flaky(result);
        let asked_runs = self.plan.request.repeat.unwrap_or(1);
        if !result.is_about_solution && (asked_runs > 1 || needs_retries(&result)) {
            let mut repeats = Repeats::after(result, self.is_minimised(case));
            // A case that used to be flaky is excused only if it is seen to pass again.
            let is_in_doubt = |repeats: &Repeats| {
                repeats.runs() < Report::STEADY_RUNS && !repeats.is_flaky() && needs_retries(repeats.worst())
            };
            while repeats.runs() < asked_runs || is_in_doubt(&repeats) {
                let mut another = sitting.another();
                another.is_fresh = true;
                repeats.add(self.judge.judge(case, &mut another, fingerprint)?);
            }
            result = repeats.into_result();
        }
        Some(self.checked_against_reference(job.case(), result))
    }
}

fn jobs_of(plan: &Plan, solutions: &[PlannedSolution]) -> Vec<Job> {
    let Plan { sharding, suite, only_failed, .. } = plan;
    let mut jobs = Vec::new();
    let mut position = 0;
    for (index, solution) in solutions.iter().enumerate().filter(|(_, solution)| solution.is_reported()) {
        for case in solution.cases.clone() {
            let Case { id, selected, .. } = &suite.cases[case];
            let is_wanted = only_failed.as_ref().is_none_or(|failed| failed.holds(&solution.record.name, id));
            if !selected || !is_wanted {
                continue;
            }
            if sharding.holds(case, id) {
                jobs.push(Job::new(index, case, position));
            }
            position += 1;
        }
    }
    jobs
}
