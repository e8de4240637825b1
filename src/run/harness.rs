//! One run from start to end.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::SystemTime;

use rayon::prelude::*;

use super::builds::Builds;
use super::duplicates::DuplicateCases;
use super::files_read::FilesRead;
use super::job::JobRunner;
use super::order::TaskOrder;
use super::speed::SpeedGate;
use super::time_limits::{SlowestTimes, TimeLimits};
use super::{graders, judging_phase, package_summaries, test_lists, timing_phase};
use crate::accept::CapturedOutputs;
use crate::build::Candidates;
use crate::cancel::Cancel;
use crate::context::{Context, FileAccess};
use crate::error::{Error, Result};
use crate::event::{Event, Sink};
use crate::exec::Pool;
use crate::files;
use crate::generate::{self, ExistingFiles};
use crate::model::{CaseResult, IsolationMode, Report};
use crate::plan::{Job, Plan, PlannedSolution};
use crate::report::Recorder;
use crate::report::audience::Audience;
use crate::report::compare::Baseline;
use crate::report::publisher::Publisher;
use crate::report::regrade::Regrade;
use crate::store::{self, FileHashes};

/// Runs any number of plans, on the caller's rayon pool.
///
/// Between runs it keeps only what is slow to get again: the supervisor processes, and the hashes of files.
pub(crate) struct Harness {
    pool: Arc<Pool>,
    hashes: Arc<FileHashes>,
    /// Whether this is `watch`. Earlier failures then go first, and the files that checkers read are recorded.
    pub(crate) is_watching: bool,
}

/// What a run knows about earlier ones, and where it writes as it goes. By default it has none of this.
#[derive(Default)]
pub(crate) struct RunOptions<'a> {
    /// The last run into the same report folder. It shows which jobs are likely to be slow or to fail.
    pub(crate) previous: Option<&'a Report>,
    /// The report given to `--baseline`. The failures in it stop neither `--fail-fast` nor `--lazy`.
    pub(crate) baseline: Option<&'a Report>,
    /// Writes the diff of each failure. Without it, the report keeps the evidence in memory.
    pub(crate) publisher: Option<&'a mut Publisher>,
    /// Takes the outputs that differ from their answers, for `accept`.
    pub(crate) captured: Option<&'a CapturedOutputs>,
}

/// What [`Harness::run`] returns.
pub(crate) struct RunOutput {
    /// The graded report. If the run was cancelled, it has the results so far and is marked as incomplete.
    pub(crate) report: Report,
    /// The user's files that the programs were built from, or are known to have read.
    pub(crate) sources: Vec<PathBuf>,
    /// Every path that the builds and programs are known to have read or looked for, including the system's files.
    pub(crate) files_read: Vec<PathBuf>,
}

impl Harness {
    pub(crate) fn new(isolation: IsolationMode, cancel: &Cancel) -> Result<Self> {
        // A malformed cache size would otherwise show up as a JE on every case.
        store::size_limit()?;
        Ok(Self { pool: Arc::new(Pool::new(isolation, cancel)?), hashes: Arc::default(), is_watching: false })
    }

    /// Starts a supervisor ahead of time. See [`Pool::warm_up`].
    pub(crate) fn warm_up(&self, reuses_results: bool) {
        self.pool.warm_up(reuses_results && self.pool.can_record_reads());
    }

    /// Lets the supervisors exit while the report is written. No plan can be run afterwards.
    pub(crate) fn begin_shutdown(&self) {
        self.pool.begin_shutdown();
    }

    /// Judges `plan`, and shows each event to `listener`.
    ///
    /// A case that cannot be judged gets `JE`. An `Err` means that the run could not start.
    pub(crate) fn run(
        &self,
        plan: &mut Plan,
        options: RunOptions,
        mut listener: impl FnMut(&Event) + Send,
    ) -> Result<RunOutput> {
        self.list_tests(plan, options.previous)?;
        plan.read_adjustments(options.previous)?;
        let context = self.context(plan)?;
        if let Some(gaps) = context.isolation_gaps()
            && (plan.request.names_programs() || !plan.program_paths().is_empty())
        {
            listener(&Event::IsolationIncomplete(gaps));
        }
        generate_declared_cases(&context, plan, &mut |event| listener(&event))?;
        self.judge(&context, plan, options, listener)
    }

    /// Lists the unit tests of `plan`, unless that has been done. A regrade keeps the lists of the `previous` report.
    pub(super) fn list_tests(&self, plan: &mut Plan, previous: Option<&Report>) -> Result<()> {
        if plan.suite.test_suites.is_empty() {
            return Ok(());
        }
        let context = self.context(plan)?;
        let stored =
            previous.filter(|_| plan.request.is_regrade()).map_or(&[][..], |report| &report.test_lists);
        let audience = Audience::new(plan.request.show_hidden);
        plan.add_unit_tests(|suite| test_lists::list_tests(&context, suite, stored, audience))
    }

    fn context(&self, plan: &Plan) -> Result<Context> {
        let request = &plan.request;
        let access = FileAccess {
            solutions: &plan.program_paths(),
            private: &[&request.outputs[..], &request.reports, &plan.class.private_paths].concat(),
            classes: &request.classes,
            allowed: &request.allow_read,
            new_cases: None,
        };
        let mut context = Context::new(Arc::clone(&self.pool), &plan.suite, access)?;
        context.hashes = Arc::clone(&self.hashes);
        if !context.sandbox.protections().files && !request.accepts_weak_isolation {
            refuse_if_cases_are_secret(plan)?;
        }
        Ok(context)
    }

    fn judge(
        &self,
        context: &Context,
        plan: &Plan,
        options: RunOptions,
        mut listener: impl FnMut(&Event) + Send,
    ) -> Result<RunOutput> {
        let began = SystemTime::now();
        let solutions = &plan.solutions()?;
        let jobs = &plan.jobs(solutions);
        let baseline = options.baseline.map(|report| Baseline::new(report, plan.solution_count() > 1));
        let builds = Builds::new(context, plan, solutions);
        let mut speed_gate = SpeedGate::new(&builds, options.baseline, baseline.as_ref())?;
        let runner = JobRunner::new(&builds, baseline.as_ref(), options.captured, self.is_watching);
        let duplicates = DuplicateCases::find(&builds);
        let order = TaskOrder::new(&builds, options.previous.or(options.baseline), self.is_watching);

        let audience = Audience::new(plan.request.show_hidden);
        let regrade =
            options.previous.filter(|_| plan.request.is_regrade()).map(|earlier| Regrade { earlier });
        let mut recorder = Recorder::new(options.publisher);
        let sink: Sink = &mut |mut event| {
            if let (Event::Header(header), Some(regrade)) = (&mut event, regrade) {
                regrade.complete_header(header);
            }
            let event = audience.event(event);
            listener(&event);
            recorder.take(event);
        };

        let mut time_limits = TimeLimits::new(&plan.suite, solutions);
        let timing_jobs = if jobs.is_empty() { Vec::new() } else { time_limits.timing_jobs() };
        builds.announce(&timing_jobs);
        if !timing_jobs.is_empty() {
            time_limits.derive(timing_phase::run(&runner, &duplicates, &order, &timing_jobs, sink));
        }

        let derived_cases = if timing_jobs.is_empty() { 0 } else { plan.suite.cases.len() };
        builds
            .derived_limits
            .get_or_init(|| (0..derived_cases).map(|case| time_limits.limit_for(case)).collect());

        let mut slowest = SlowestTimes::default();
        let on_result = &mut |job: Job, result: &CaseResult| {
            time_limits.record_time(job, result, &mut slowest);
            speed_gate.iter_mut().for_each(|gate| gate.record(job, result));
        };
        judging_phase::run(&runner, &duplicates, &order, &time_limits, jobs, sink, on_result);
        let speed = speed_gate.map(|gate| gate.run(&time_limits, sink));

        let mut report = recorder.into_ungraded_report();
        report.complete = !context.cancel().is_cancelled();
        report.speed = speed;
        report.notes.extend(runner.cache_note());
        graders::score_groups(context, plan, &mut report);
        let has_every_case = report.complete && plan.has_every_case();
        package_summaries::add_to(&mut report, &plan.suite, &time_limits, &slowest, has_every_case);
        report.notes.extend(plan.only_failed.iter().flat_map(|failures| failures.notes(solutions)));

        let FilesRead { sources, all, jury_file_hashes } =
            FilesRead::collect(context, plan, runner.reads(), began);
        report.jury_files = jury_file_hashes;
        report.compute_grades();
        // A regrade's report has only the students who are judged again. `finish_run` adds the others.
        if !plan.request.is_regrade() {
            report.apply_adjustments();
        }
        runner.forget_unmet_solutions(&report, jobs, &time_limits);
        Ok(RunOutput { report, sources, files_read: all })
    }
}

/// Generates the declared cases that the plan needs, and checks any copy on disk against its declaration.
fn generate_declared_cases(context: &Context, plan: &mut Plan, sink: Sink) -> Result<()> {
    let mut declared = plan.declared_cases();
    let all: Vec<usize> =
        (0..plan.suite.cases.len()).filter(|index| plan.suite.cases[*index].declared.is_some()).collect();
    if all.len() > declared.len() && compares_candidates(context, plan)? {
        declared = all;
    }
    if declared.is_empty() {
        return Ok(());
    }
    // Listing the solutions first also finds a mistake in the flags before a long wait, rather than after it.
    let must_pass = |solution: &&PlannedSolution| {
        solution.is_reported()
            && plan.only_failed.is_none()
            && solution.must_pass_under(&solution.record.expect, &plan.suite)
    };
    let solutions = plan.solutions()?;
    let recipes = solutions.iter().filter(must_pass).filter_map(|solution| solution.source.recipe());
    let judged: Vec<PathBuf> = recipes.map(|recipe| files::resolve_parent(&recipe.path)).collect();

    let existing = ExistingFiles::Verify { judged_solutions: &judged };
    match generate::prepare_cases(context, &mut plan.suite, &declared, existing, sink) {
        // The run then ends like any other that is cancelled, with an incomplete report.
        Err(error) if error.is_interrupted() => Ok(()),
        outcome => outcome,
    }
}

/// Returns whether some solution holds several programs. Those are compared on every case, whatever the run selects.
fn compares_candidates(context: &Context, plan: &Plan) -> Result<bool> {
    let solutions = plan.solutions()?;
    let builds = Builds::new(context, plan, &solutions);
    let is_folder = |solution: &&PlannedSolution| {
        solution.is_reported() && solution.source.recipe().is_some_and(|recipe| recipe.path.is_dir())
    };
    Ok(solutions
        .par_iter()
        .filter(is_folder)
        .any(|solution| builds.candidates_of(solution).iter().flatten().any(Candidates::needs_cases)))
}

/// Refuses a run in which a solution that can read any file would reach a classmate's work or a hidden case.
fn refuse_if_cases_are_secret(plan: &Plan) -> Result<()> {
    let secrets = if plan.request.is_class() {
        "the answers and each other's work"
    } else if plan.request.names_programs() && plan.suite.specs().any(|spec| spec.hidden) {
        "the hidden cases"
    } else {
        return Ok(());
    };
    Err(Error::setup(format!(
        "this system cannot isolate files, so solutions could read {secrets}; see `casejudge doctor`. To run them \
         all the same, with what isolation there is, pass --isolation auto"
    )))
}
