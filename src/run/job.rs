//! Judges one job once: opens its case, takes its run from the cache or executes it, and labels the result.

use std::collections::HashSet;
use std::sync::OnceLock;

use tracing::debug;
use tracing::subscriber::NoSubscriber;

use super::builds::Builds;
use super::time_limits::TimeLimits;
use crate::accept::CapturedOutputs;
use crate::cancel::Cancel;
use crate::context::JuryRole;
use crate::error::{Error, Result};
use crate::exec::{LeaseOptions, ReadLog};
use crate::files::{self, Content};
use crate::identity;
use crate::judge::{
    self, BuiltSolution, EXPECTED_EXIT_HINT, OpenCase, Output, RunResult, SuiteRun, TimePolicy,
};
use crate::model::{Case, CaseResult, CaseSpec, Fingerprint, Recipe, Report, UnitTest, Verdict};
use crate::plan::Job;
use crate::report::compare::Baseline;
use crate::reuse::{CaseCache, ResultCache};
use crate::scoring::{Expectations, GroupTree, rounded};

/// The verdicts of a reference solution that show the overlay to be broken. Being slow or large shows nothing.
const BROKEN_OVERLAY_VERDICTS: [Verdict; 2] = [Verdict::WrongAnswer, Verdict::RuntimeError];

/// What all the jobs of a run share.
pub(super) struct JobRunner<'a> {
    pub(super) builds: &'a Builds<'a>,
    /// The tree of the suite's groups.
    pub(super) groups: GroupTree<'a>,
    baseline: Option<&'a Baseline<'a>>,
    baseline_has_flaky_cases: bool,
    /// The cache of results, or the reason why it cannot be used. It is `None` if no case asks for it.
    cache: Option<Result<ResultCache<'a>, String>>,
    /// Takes wrong outputs for `accept`. It is set only in a run of one solution.
    captured: Option<&'a CapturedOutputs>,
    /// Whether the reads of checkers and interactors are recorded even on cases whose results are not cached.
    records_jury_reads: bool,
    /// All reads that have been recorded.
    reads: ReadLog,
    /// By solution.
    expectations: Vec<Expectations<'a>>,
    /// By case, so that several solutions hash a case only once. It is empty if there is one solution.
    fingerprints: Vec<OnceLock<Fingerprint>>,
    /// By case, the reference solution's verdict if it fails there. It is empty unless the run is of a class.
    reference_failures: Vec<OnceLock<Option<Verdict>>>,
}

/// How one job is to be run.
#[derive(Clone, Copy)]
pub(super) struct JobOptions<'a> {
    pub(super) time: TimePolicy,
    /// Stops this job without stopping the run.
    pub(super) cancel: &'a Cancel,
    pub(super) cache_use: CacheUse,
    /// Whether this repeats a borderline run while nothing else is running.
    pub(super) is_rerun_alone: bool,
}

/// Which cached runs may stand in for a new one, on a case whose results are cached at all.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum CacheUse {
    /// None may, and the new run is not stored.
    Off,
    /// None may, and the new run replaces what is stored.
    Refresh,
    /// Those whose time is clearly on one side of the limit.
    ClearResults,
    /// Those whose time is near the limit, too.
    AllResults,
}

/// One execution of a solution, which serves all the jobs of a task. It is empty until the first of them is judged.
///
/// Subtasks often repeat each other's cases. Cases with the same input, arguments and limits share one execution,
/// which is then evaluated against the answer of each. So do the tests of a `[[tests]]` suite.
#[derive(Default)]
pub(super) struct SharedRun<'a> {
    of_case: Option<CaseRun<'a>>,
    /// The result of each listed test.
    of_suite: Option<Vec<CaseResult>>,
}

/// A solution's run on an ordinary case.
struct CaseRun<'a> {
    run: RunResult<'a>,
    is_reused: bool,
}

/// Why a job has no result yet.
pub(super) enum Unfinished {
    /// It was stopped, and will get none.
    Cancelled,
    /// Its time was so near the limit that it must be run again while nothing else runs.
    NeedsRerunAlone,
    /// It has had its run alone, and its remaining repeats can be run beside other jobs again.
    HasRepeatsLeft,
    /// It waits for more urgent work. See [`expected_timeouts`](super::expected_timeouts).
    Postponed,
}

/// Why judging a case gave no result of its own.
enum NoResult {
    Unfinished(Unfinished),
    /// The case could not be judged, and gets `JE`.
    Error(Error),
}

impl From<Error> for NoResult {
    fn from(error: Error) -> Self {
        if error.is_interrupted() { Self::Unfinished(Unfinished::Cancelled) } else { Self::Error(error) }
    }
}

/// One solution on one case, while it is being judged.
struct OpenJob<'a, 'r, 'o> {
    runner: &'r JobRunner<'a>,
    case: &'r Case,
    solution: &'r BuiltSolution,
    cache: Option<CaseCache<'r>>,
    captured: Option<&'r CapturedOutputs>,
    options: JobOptions<'o>,
}

impl<'a> JobRunner<'a> {
    pub(super) fn new(
        builds: &'a Builds<'a>,
        baseline: Option<&'a Baseline<'a>>,
        captured: Option<&'a CapturedOutputs>,
        is_watching: bool,
    ) -> Self {
        let Builds { context, plan, solutions, .. } = builds;
        let case_count = plan.suite.cases.len();
        // Built-in solvers and saved outputs are judged faster than they could be looked up.
        let wants_cache = plan.suite.specs().any(CaseSpec::reuses_results) && builds.has_program_solutions();
        Self {
            builds,
            groups: GroupTree::new(&plan.suite.groups),
            baseline,
            baseline_has_flaky_cases: baseline.is_some_and(Baseline::has_flaky_cases),
            cache: wants_cache.then(|| ResultCache::open(context)),
            captured: captured
                .filter(|_| solutions.iter().filter(|solution| solution.is_reported()).count() == 1),
            records_jury_reads: is_watching || plan.request.is_class(),
            reads: ReadLog::default(),
            expectations: solutions.iter().map(|solution| Expectations::of(&solution.record)).collect(),
            fingerprints: vec![OnceLock::new(); if solutions.len() > 1 { case_count } else { 0 }],
            reference_failures: vec![OnceLock::new(); if plan.request.is_class() { case_count } else { 0 }],
        }
    }

    /// Judges `job`. If `shared_run` holds a run, that is evaluated and nothing is run. Otherwise it receives the new one.
    ///
    /// An error in judging becomes the verdict `JE`.
    pub(super) fn judge<'r>(
        &'r self,
        job: Job,
        shared_run: &mut SharedRun<'r>,
        options: JobOptions,
    ) -> Result<CaseResult, Unfinished> {
        let (case, solution) = (self.builds.case_of(job), &self.builds.solutions[job.solution()]);
        let _span =
            tracing::debug_span!("judge", solution = ?solution.record.name, case = ?case.id).entered();
        let captured = self.captured.filter(|_| solution.is_reported());
        let reuses_failures = self.builds.reuses_unexpected_failures(&case.spec);
        // A timeout that will not be reused has no need to run on until it is a clear one.
        let is_cached = self.result_cache().is_some() && (reuses_failures || self.permits_timeout(job));
        let time = TimePolicy { is_cached, ..options.time };
        let judge = |shared_run: &mut SharedRun<'r>, cache_use| {
            let options = JobOptions { time, cache_use, ..options };
            let result =
                self.judge_case(job.case(), self.builds.solution_of(job), shared_run, captured, options)?;
            Ok(self.complete_result(job, result))
        };

        let mut result = judge(shared_run, options.cache_use)?;
        if result.reused && result.is_unexpected_failure() && !reuses_failures {
            debug!("Not reusing it after all, since {} is an unexpected failure.", result.verdict);
            *shared_run = SharedRun::default();
            result = judge(shared_run, CacheUse::Refresh)?;
        }
        debug!("The verdict is {}.", result.verdict);
        Ok(result)
    }

    /// Whether a `TLE` on `job` would be an expected failure. A unit test's never counts, as its suite is timed whole.
    pub(super) fn permits_timeout(&self, job: Job) -> bool {
        let Case { id, spec, .. } = self.builds.case_of(job);
        spec.unit_test.is_none()
            && self.expectations[job.solution()].permits(Verdict::TimeLimit, id, &spec.scoring.group)
    }

    /// Removes from the cache the runs of each solution that missed an expectation without failing any case, as when
    /// a wrong submission passed by luck. That is an unexpected failure too, so the next run has to repeat it.
    pub(super) fn forget_unmet_solutions(&self, report: &Report, jobs: &[Job], time_limits: &TimeLimits) {
        let Some(cache) = self.result_cache() else { return };
        let unmet = report.grades.iter().filter(|grade| !grade.unmet.is_empty());
        let mut names: HashSet<&str> = unmet.map(|grade| &*grade.solution).collect();
        if names.is_empty() {
            return;
        }
        for result in report.results.iter().filter(|result| result.is_unexpected_failure()) {
            names.remove(&*result.solution);
        }
        for job in
            jobs.iter().filter(|job| names.contains(&*self.builds.solutions[job.solution()].record.name))
        {
            let case = self.builds.case_of(*job);
            if !self.builds.reuses_unexpected_failures(&case.spec)
                && let BuiltSolution::Program(program) = self.builds.solution_of(*job)
                && let Some(cache) = cache.for_case(case)
            {
                cache.forget_run(
                    program,
                    TimePolicy { limit: time_limits.limit_for(job.case()), ..TimePolicy::default() },
                );
            }
        }
    }

    fn judge_case<'r>(
        &'r self,
        case_index: usize,
        solution: &'r BuiltSolution,
        shared_run: &mut SharedRun<'r>,
        captured: Option<&'r CapturedOutputs>,
        options: JobOptions,
    ) -> Result<CaseResult, Unfinished> {
        if let BuiltSolution::Unavailable(result) = solution {
            return Ok((**result).clone());
        }
        let case = &self.builds.plan.suite.cases[case_index];
        let uses_cache = options.cache_use != CacheUse::Off && matches!(solution, BuiltSolution::Program(_));
        let unshared_fingerprint = OnceLock::new();
        let fingerprint = self.fingerprints.get(case_index).unwrap_or(&unshared_fingerprint);
        let open_job = OpenJob {
            runner: self,
            case,
            solution,
            cache: self.result_cache().filter(|_| uses_cache).and_then(|cache| cache.for_case(case)),
            // Only an answer file that the user keeps can be replaced by an output.
            captured: captured.filter(|_| case.spec.compares_with_answer() && case.declared.is_none()),
            options,
        };

        // The lines of `--verbose` can name a file that a solution looked for, and so reveal a hidden case.
        let _silence = (case.spec.hidden
            && !self.builds.plan.request.show_hidden
            && tracing::enabled!(tracing::Level::DEBUG))
        .then(|| tracing::subscriber::set_default(NoSubscriber::new()));
        let judged = match &case.spec.unit_test {
            Some(test) => open_job.judge_test(test, &mut shared_run.of_suite),
            None => open_job.open_and_judge(&mut shared_run.of_case, fingerprint),
        };
        let mut result = match judged {
            Ok(result) => result,
            Err(NoResult::Unfinished(reason)) => return Err(reason),
            Err(NoResult::Error(error)) => CaseResult::new(Verdict::JudgeError, error),
        };
        result.fingerprint = fingerprint.get().copied();
        // A generated answer is in the cache, and that path would be of no use to the reader.
        if result.verdict.is_failure()
            && case.declared.is_none()
            && let Some(evidence) = &mut result.evidence
        {
            evidence.answer_file = case.answer.as_deref().map(|path| files::name_text(path).into());
        }
        Ok(result)
    }

    /// Completes a result with everything that is known about its job without running it.
    ///
    /// Every result of a run passes through here, including those of jobs that were skipped.
    pub(super) fn complete_result(&self, job: Job, result: CaseResult) -> CaseResult {
        let (case, request) = (self.builds.case_of(job), &self.builds.plan.request);
        let scoring = &case.spec.scoring;
        let is_accepted = result.verdict == Verdict::Accepted;
        let score =
            result.score.or(scoring.max_score.filter(|_| is_accepted && scoring.has_explicit_max_score));
        let partial = match (score, scoring.max_score) {
            (Some(score), Some(max_score)) if is_accepted => rounded(score) < rounded(max_score),
            (Some(score), _) => !is_accepted && score > 0.0,
            (None, _) => false,
        };
        let mut result = CaseResult {
            case: case.id.clone(),
            solution: self.builds.solutions[job.solution()].record.name.clone(),
            group: scoring.group.clone(),
            hidden: case.spec.hidden,
            secret: case.is_secret,
            score,
            max_score: scoring.max_score.filter(|_| scoring.has_explicit_max_score),
            partial,
            position: request.shard.map(|_| job.position),
            file: result.verdict.is_failure().then(|| files::name_text(case.input_location()).into()),
            ..result
        };
        result.expected = self.expectations[job.solution()].is_expected_failure(&result);
        // One passing run does not show that a case is no longer flaky, so the result keeps the baseline's mark.
        let rules_out_flakiness = request.repeat.is_some_and(|runs| runs >= Report::STABLE_RUNS);
        result.flaky |= !result.is_unexpected_failure() && !rules_out_flakiness && self.was_flaky(&result);
        result
    }

    /// The result of a job that is not run, for a reason that has nothing to do with its case.
    pub(super) fn not_run(&self, job: Job, verdict: Verdict, reason: &str) -> CaseResult {
        self.complete_result(
            job,
            CaseResult { is_independent_of_case: true, ..CaseResult::new(verdict, reason) },
        )
    }

    /// Turns a student's failure under an overlay into `JE`, if the reference solution fails the same case.
    ///
    /// The reference is run when the first student fails that case, and only then.
    pub(super) fn blame_overlay(&self, job: Job, result: CaseResult) -> CaseResult {
        if BROKEN_OVERLAY_VERDICTS.contains(&result.verdict)
            && self.builds.case_of(job).spec.tool_settings.overlay.is_some()
            && self.builds.case_of(job).spec.unit_test.is_none()
            && let Some(failure) = self.reference_failures.get(job.case())
            && let Some(verdict) = failure.get_or_init(|| self.reference_failure(job))
        {
            let cause = format!(
                "the reference solution gets {verdict} on this case too, so the overlay or the case is at fault; \
                 judge the reference with --solution to see why"
            );
            return CaseResult {
                fingerprint: result.fingerprint,
                ..self.not_run(job, Verdict::JudgeError, &cause)
            };
        }
        result
    }

    fn reference_failure(&self, job: Job) -> Option<Verdict> {
        let (context, spec) = (self.builds.context, &self.builds.case_of(job).spec);
        let recipe = Recipe { entry: spec.tool_settings.entry.clone(), ..spec.validation.reference.clone()? };
        let reference = BuiltSolution::Program(context.build(&recipe, JuryRole::Reference).ok()?);
        let options = JobOptions {
            time: TimePolicy::default(),
            cancel: context.cancel(),
            cache_use: CacheUse::ClearResults,
            is_rerun_alone: false,
        };
        let verdict =
            self.judge_case(job.case(), &reference, &mut SharedRun::default(), None, options).ok()?.verdict;
        BROKEN_OVERLAY_VERDICTS.contains(&verdict).then_some(verdict)
    }

    /// False if the job's case is known to be broken, or its solution did not build. Its result then costs nothing.
    pub(super) fn has_something_to_run(&self, job: Job) -> bool {
        let case = self.builds.case_of(job);
        let is_unavailable = matches!(self.builds.solution_of(job), BuiltSolution::Unavailable(_));
        case.error.is_none() && !case.has_no_answer() && !is_unavailable
    }

    /// Whether `result` is a failure that the baseline has too.
    pub(super) fn is_known_failure(&self, result: &CaseResult) -> bool {
        result.is_unexpected_failure()
            && self.baseline.is_some_and(|baseline| baseline.is_known_failure(result))
    }

    /// Whether the baseline marks the case of `result` as flaky.
    pub(super) fn was_flaky(&self, result: &CaseResult) -> bool {
        self.baseline_has_flaky_cases && self.baseline.is_some_and(|baseline| baseline.marks_flaky(result))
    }

    pub(super) fn result_cache(&self) -> Option<&ResultCache<'a>> {
        self.cache.as_ref()?.as_ref().ok()
    }

    /// A note for the report, if results were to be cached and some or all could not be.
    pub(super) fn cache_note(&self) -> Option<String> {
        match self.cache.as_ref()? {
            Ok(cache) => {
                Some(format!("some results could not be stored in the cache: {}", cache.store_error()?))
            }
            Err(cause) => {
                let was_asked_for = self.builds.plan.suite.specs().any(|spec| spec.reuse == Some(true));
                was_asked_for.then(|| format!("no result was reused or stored: {cause}"))
            }
        }
    }

    /// The files that the run's programs have read, if those were being recorded.
    pub(super) fn reads(&self) -> Option<&ReadLog> {
        (self.records_jury_reads || self.result_cache().is_some()).then_some(&self.reads)
    }
}

impl<'r> OpenJob<'_, 'r, '_> {
    /// Returns the result of a unit test. The first test to be judged runs its whole suite, and fills in `results`.
    fn judge_test(
        &self,
        test: &UnitTest,
        results: &mut Option<Vec<CaseResult>>,
    ) -> Result<CaseResult, NoResult> {
        if results.is_none() {
            *results = Some(match self.run_suite(&test.list.tests) {
                Err(NoResult::Error(error)) => {
                    vec![CaseResult::new(Verdict::JudgeError, error); test.list.tests.len()]
                }
                other => other?,
            });
        }
        Ok(results.as_ref().map(|results| results[test.index].clone()).expect("the suite has been run"))
    }

    fn run_suite(&self, list: &[String]) -> Result<Vec<CaseResult>, NoResult> {
        let BuiltSolution::Program(program) = self.solution else {
            return Err(Error::setup("unit tests need a program as their solution").into());
        };
        let run = SuiteRun {
            context: self.runner.builds.context,
            spec: &self.case.spec,
            program,
            list: Some(list),
            time: self.options.time,
            lease_options: LeaseOptions { cancel: Some(self.options.cancel), ..LeaseOptions::default() },
        };
        let (results, reused) = match self.runner.result_cache().filter(|_| self.cache.is_some()) {
            Some(cache) => cache.run_suite(run, &self.runner.reads)?,
            None => (run.execute()?, false),
        };
        if results.needs_rerun_alone {
            debug!("A test's time is borderline, so the suite will be run again while nothing else runs.");
            return Err(NoResult::Unfinished(Unfinished::NeedsRerunAlone));
        }
        let is_rerun =
            |result: &CaseResult| self.options.is_rerun_alone && result.verdict == Verdict::TimeLimit;
        let complete = |(_, result)| CaseResult { reused, rerun_alone: is_rerun(&result), ..result };
        Ok(results.tests.into_iter().map(complete).collect())
    }

    /// `fingerprint` is set as soon as the case's files are open, so that even a `JE` usually has one.
    fn open_and_judge(
        &self,
        shared_run: &mut Option<CaseRun<'r>>,
        fingerprint: &OnceLock<Fingerprint>,
    ) -> Result<CaseResult, NoResult> {
        let is_built_in = matches!(self.solution, BuiltSolution::BuiltIn);
        let mut open = OpenCase::open(self.case, is_built_in)?;
        let fingerprint = match fingerprint.get() {
            Some(known) => *known,
            None => {
                let new = identity::fingerprint(&open)?;
                *fingerprint.get_or_init(|| new)
            }
        };
        open.lease_options = LeaseOptions {
            records_reads: self.cache.is_some() || self.runner.records_jury_reads,
            records_jury_programs_only: self.cache.is_none(),
            log: Some(&self.runner.reads),
            cancel: Some(self.options.cancel),
        };

        // The built-in solver must not be judged by an answer that it made itself.
        match open.prepare_answer(!is_built_in) {
            Ok(()) => self.execute_and_evaluate(&open, fingerprint, shared_run),
            Err(error) if self.case.has_no_answer() && self.captured.is_some() => {
                self.run_without_answer(open, fingerprint, shared_run, &error)
            }
            Err(error) => Err(error.into()),
        }
    }

    fn execute_and_evaluate(
        &self,
        open: &OpenCase,
        fingerprint: Fingerprint,
        shared_run: &mut Option<CaseRun<'r>>,
    ) -> Result<CaseResult, NoResult> {
        let JobOptions { time, cache_use, .. } = self.options;
        let time = TimePolicy { is_cached: time.is_cached && self.cache.is_some(), ..time };
        if shared_run.is_none()
            && cache_use != CacheUse::Refresh
            && let (Some(cache), BuiltSolution::Program(program)) = (&self.cache, self.solution)
            && let Some(run) = cache.find_run(program, time, cache_use == CacheUse::AllResults)
        {
            *shared_run = Some(CaseRun { run: RunResult::Program(run.into()), is_reused: true });
        }
        if let Some(shared_run) = shared_run {
            match self.evaluate(open, fingerprint, shared_run) {
                // The cached output may have been pruned. If the cause is another, a new run will show it again.
                Err(error) if shared_run.is_reused && !error.is_interrupted() => {
                    debug!("Not reusing it after all: {error}.")
                }
                result => return Ok(result?),
            }
        }

        let run = judge::execute(self.runner.builds.context, open, self.solution, time)?;
        if let Some(run) = run.program_run() {
            if run.needs_rerun_alone {
                debug!("Its time is borderline, so it will be run again while nothing else runs.");
                return Err(NoResult::Unfinished(Unfinished::NeedsRerunAlone));
            }
            self.cache.iter().for_each(|cache| cache.store_run(run));
        }
        Ok(self.evaluate(open, fingerprint, shared_run.insert(CaseRun { run, is_reused: false }))?)
    }

    fn evaluate(
        &self,
        open: &OpenCase,
        fingerprint: Fingerprint,
        shared_run: &CaseRun,
    ) -> Result<CaseResult> {
        let context = self.runner.builds.context;
        let check = |output: &Output| match &self.cache {
            Some(cache) if self.options.cache_use == CacheUse::Refresh => cache.check_again(open, output),
            Some(cache) => cache.check(open, output),
            None => Ok(judge::check(context, open, output.content()?)?.result),
        };
        let judgement = judge::evaluate(context, open, &shared_run.run, check)?;
        if let (Some(captured), Some(mismatches)) = (self.captured, &judgement.mismatches) {
            captured.add(self.case, fingerprint, &shared_run.run, mismatches)?;
        }
        let rerun_alone = self.options.is_rerun_alone && !shared_run.is_reused;
        Ok(CaseResult { reused: shared_run.is_reused, rerun_alone, ..judgement.result })
    }

    /// Runs the solution on a case that has no answer, so that `accept` can make its output the answer.
    ///
    /// The verdict is `JE` in any event, with `missing_answer` as its message.
    fn run_without_answer(
        &self,
        mut open: OpenCase,
        fingerprint: Fingerprint,
        shared_run: &mut Option<CaseRun<'r>>,
        missing_answer: &Error,
    ) -> Result<CaseResult, NoResult> {
        open.answer = Some(Content::Small(Vec::new()));
        open.lease_options.records_jury_programs_only = true;
        let mut result = CaseResult::new(Verdict::JudgeError, missing_answer);
        match (OpenJob { cache: None, ..*self }).execute_and_evaluate(&open, fingerprint, shared_run) {
            Ok(run) if matches!(run.verdict, Verdict::Accepted | Verdict::WrongAnswer) => {
                result.add_hint("`casejudge accept` makes this run's output the answer");
            }
            Ok(run) => {
                result.add_line(&format!("and {}", run.message().unwrap_or_default()));
                if run.verdict == Verdict::RuntimeError {
                    result.add_hint(EXPECTED_EXIT_HINT);
                }
                result.evidence = run.evidence;
            }
            Err(NoResult::Error(_)) => {}
            Err(unfinished) => return Err(unfinished),
        }
        Ok(result)
    }
}
