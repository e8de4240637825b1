//! One run from start to end.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::SystemTime;

use super::event::{Event, RunSummary, Sink};
use super::making::Kept;
use super::reuse::{Reuse, files_read};
use super::rulings::Docket;
use super::schedule::Schedule;
use super::solutions::{self, PlannedSolution};
use super::speed::Speedway;
use super::time_limits::TimeLimits;
use super::{Judge, Plan, Steering, choosing, making};
use crate::build::{Builder, ProtectedPaths};
use crate::cancel::Cancel;
use crate::error::{Error, Result};
use crate::exec::{Pool, Sandbox};
use crate::model::IsolationMode;
use crate::store::{self, FileHashes};

/// Runs plans, any number of them, on the workers of the caller. In between it keeps only what is slow to get again.
pub(crate) struct Session {
    isolation: IsolationMode,
    pool: Arc<Pool>,
    hashes: FileHashes,
    /// Whether somebody waits for changes to the files that a run reads, so that they are noted even without reuse.
    pub(crate) is_watched: bool,
}

impl Session {
    pub(crate) fn new(isolation: IsolationMode, cancel: &Cancel) -> Result<Self> {
        // A slip in it would otherwise show as a JE for each case.
        store::size_limit()?;
        let pool = Arc::new(Pool::new(isolation, cancel)?);
        Ok(Self { isolation, pool, hashes: FileHashes::default(), is_watched: false })
    }

    /// See [`Pool::warm_up`].
    pub(crate) fn warm_up(&self, reuses: bool) {
        self.pool.warm_up(reuses && self.pool.can_note_reads());
    }

    /// See [`Pool::wind_down`]. No plan can be run afterwards.
    pub(crate) fn wind_down(&self) {
        self.pool.wind_down();
    }

    /// Makes the plan's declared data, checks any copy on disk against it, and judges the cases.
    pub(crate) fn run(
        &self,
        plan: &mut Plan,
        steering: Steering,
        mut sink: impl FnMut(Event) + Send,
    ) -> Result<()> {
        let programs = plan.program_paths();
        let others = [&plan.request.outputs[..], &plan.request.reports, &plan.class.private].concat();
        let secrets = plan.suite.secrets(&programs, &others);
        let sandbox = Arc::new(self.sandbox(plan, &secrets)?);
        if !sandbox.protections().files && !plan.request.accepts_weak_isolation {
            refuse_secrets(plan)?;
        }
        let builder = Builder::new(Arc::clone(&sandbox), Arc::new(secrets));
        if self.isolation == IsolationMode::Auto
            && (plan.request.names_programs() || !programs.is_empty())
            && let Some(gaps) = sandbox.protections().gaps()
        {
            sink(Event::IsolationIncomplete(gaps));
        }

        let declared = plan.declared_cases();
        if !declared.is_empty() {
            // A slip in the flags is better found before a long wait than after it.
            let judged = must_pass(plan, &solutions::list(plan)?);
            let kept = Kept::Checked { judged: &judged };
            match making::supply(
                &mut plan.suite,
                &declared,
                kept,
                &sandbox,
                &builder,
                &self.hashes,
                &mut sink,
            ) {
                // The run then ends as any that is cancelled does.
                Err(error) if error.is_interrupted() => {}
                outcome => outcome?,
            }
        }
        self.judge(plan, steering, &sandbox, &builder, &mut sink)
    }

    fn judge(
        &self,
        plan: &Plan,
        steering: Steering,
        sandbox: &Sandbox,
        builder: &Builder,
        sink: Sink,
    ) -> Result<()> {
        let suite = &plan.suite;
        let solutions = solutions::list(plan)?;
        let graders = suite.packages.iter().flat_map(|package| package.scorers.values());
        let helpers = suite.specs().flat_map(|spec| spec.jury_programs()).chain(graders);
        let mut judge = Judge::with_unbuilt(sandbox, helpers.map(|helper| &helper.recipe));
        judge.notes_helpers_reads = self.is_watched || !plan.request.classes.is_empty();
        let began = SystemTime::now();
        let mut closing = RunSummary::default();
        if wants_reuse(plan, &solutions) {
            match Reuse::new(&judge, builder, &self.hashes) {
                Ok(reuse) => judge.reuse = Some(reuse),
                Err(cause) => closing.notes.push(format!("no result was reused or stored: {cause}")),
            }
        }

        let mut speedway = Speedway::prepare(plan, &solutions, builder)?;
        let mut time_limits = TimeLimits::new(suite, &solutions);
        let schedule = Schedule::new(plan, &solutions, &judge, builder, &self.hashes, steering);
        let mut docket = Docket::new(plan);
        let times = schedule.carry_out(&mut time_limits, &mut |event: Event| {
            docket.note(&event);
            speedway.note(&event, steering);
            sink(event);
        });
        closing.speed = speedway.race(&judge, &time_limits, steering, sink);

        closing.is_complete = !judge.cancel().is_cancelled();
        docket.close(&judge, &mut closing);
        time_limits.describe_margins(&times, closing.is_complete && plan.has_every_case(), &mut closing);
        if let Some(error) = judge.reuse.as_ref().and_then(Reuse::trouble) {
            closing.notes.push(format!("some results could not be stored in the cache: {error}"));
        }
        closing.notes.extend(choosing::unanswered(plan, &solutions));
        files_read::describe(plan, &judge, builder, began, &mut closing);
        sink(Event::Finished(closing));
        Ok(())
    }

    fn sandbox(&self, plan: &Plan, secrets: &ProtectedPaths) -> Result<Sandbox> {
        let mut private = secrets.private_paths();
        private.extend(plan.request.classes.iter().cloned());
        private.extend(secret_case_files(plan));
        Sandbox::new(Arc::clone(&self.pool), private, plan.request.allow_read.clone())
    }
}

/// The files of hidden cases and of a class's cases. They stay closed even where the user allows reading their folder.
fn secret_case_files(plan: &Plan) -> Vec<PathBuf> {
    let Plan { request, suite, .. } = plan;
    if request.allow_read.is_empty() && suite.specs().all(|spec| spec.tool_settings.allow_read.is_empty()) {
        return Vec::new();
    }
    let mut paths = Vec::new();
    for case in suite.cases.iter().filter(|case| case.spec.hidden || !request.classes.is_empty()) {
        paths.extend(case.files().map(PathBuf::from));
        paths.extend(case.spec.io.files.clone().filter(|_| case.spec.hidden));
    }
    paths
}

/// Refuses a run in which a solution could read a classmate's work or a hidden case.
fn refuse_secrets(plan: &Plan) -> Result<()> {
    let secrets = if !plan.request.classes.is_empty() {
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

/// The locations of the programs that this run holds to passing every case.
fn must_pass(plan: &Plan, solutions: &[PlannedSolution]) -> Vec<PathBuf> {
    let must_pass = |solution: &&PlannedSolution| {
        let may_fail = solution.record.expect.iter().any(|rule| rule.permits_a_failure());
        solution.is_reported() && !may_fail && plan.only_failed.is_none()
    };
    let recipes = solutions.iter().filter(must_pass).filter_map(|solution| solution.source.recipe());
    recipes.map(|recipe| crate::files::location(&recipe.path)).collect()
}

/// Built-in solvers and saved outputs are judged faster than they could be looked up.
fn wants_reuse(plan: &Plan, solutions: &[PlannedSolution]) -> bool {
    plan.suite.specs().any(|spec| spec.reuse)
        && solutions.iter().any(|solution| solution.source.starts_processes())
}
