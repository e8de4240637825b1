//! Builds the solutions of a run, and turns a failed build into the verdict that its cases get.

use std::path::Path;
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;

use super::candidates::Trial;
use super::test_candidates;
use crate::build::{BuildError, BuildSummary, Candidate, Candidates, Scope};
use crate::checkers::visible;
use crate::context::{Context, JuryRole, distinct_recipes};
use crate::exec::Argument;
use crate::files::Content;
use crate::judge::{self, BuiltSolution, OpenCase, TimePolicy};
use crate::lms::Submission;
use crate::model::{
    AssignedProblem, Build, Case, CaseResult, CaseSpec, Package, PackageSolution, Recipe, Solution, Suite,
    ToolSettings, Verdict,
};
use crate::parallel::lock;
use crate::plan::{self, Job, Plan, PlannedSolution, SolutionSource};
use crate::scoring::PendingCase;

/// Where every case repeats a compiler's message, the message is cut to this many bytes.
const SHORT_LOG_BYTES: usize = 800;

const NOTHING_TO_JUDGE: &str = "these cases are of no built-in problem, and in no package that casejudge reads (ICPC, \
    Polygon, Library Checker, CMS); give a solution with --solution, or name a built-in problem with --problem";

const NOTHING_TO_TEST: &str = "unit tests need a solution's source files; give --solution or --submissions";
const UNUSABLE_SUITE: &str = "nobody can be graded on this suite, because of an error in the set-up";

/// The solutions of a run, each of which is built once.
pub(super) struct Builds<'a> {
    pub(super) context: &'a Context,
    pub(super) plan: &'a Plan,
    pub(super) solutions: &'a [PlannedSolution<'a>],
    /// The checkers, interactors and graders that the run needs.
    pub(super) jury: Vec<&'a Recipe>,
    /// By solution.
    built: Vec<OnceLock<SolutionBuild>>,
    /// By solution, the candidates for each of its tool settings, if they were built before one could be chosen.
    prepared: Vec<Mutex<Vec<Result<Candidates, BuildError>>>>,
    /// By case, the time limit that was derived for it. This is set once the timing phase is over.
    pub(super) derived_limits: OnceLock<Vec<Option<Duration>>>,
    /// Whether a compiler's message is given in full. The report then shows it once, and its other cases point there.
    keeps_whole_logs: bool,
    /// The assignment's problems, if it has several.
    pub(super) problems: Vec<AssignedProblem>,
}

/// What came of building one solution.
pub(super) struct SolutionBuild {
    /// What the report says about the solution.
    pub(super) record: Solution,
    /// What the report says about each build, whether or not it succeeded.
    pub(super) programs: Vec<Build>,
    /// Folders of cases can have different overlays, entries and languages, so a solution is built once for each.
    by_settings: Vec<(Arc<ToolSettings>, BuiltSolution)>,
}

impl<'a> Builds<'a> {
    pub(super) fn new(context: &'a Context, plan: &'a Plan, solutions: &'a [PlannedSolution<'a>]) -> Self {
        let graders = plan.suite.packages.iter().flat_map(|package| package.group_graders.values());
        let jury = plan.suite.specs().flat_map(CaseSpec::jury_programs).chain(graders);
        let problems = plan.problems();
        Self {
            context,
            plan,
            solutions,
            jury: distinct_recipes(jury.map(|jury| &jury.recipe)),
            built: solutions.iter().map(|_| OnceLock::new()).collect(),
            prepared: solutions.iter().map(|_| Mutex::default()).collect(),
            derived_limits: OnceLock::new(),
            keeps_whole_logs: plan.request.is_class() || !problems.is_empty(),
            problems,
        }
    }

    /// Tells the builder which programs are coming, so that it can precompile a header that they share.
    pub(super) fn announce(&self, timing_jobs: &[Job]) {
        let is_timed = |index: usize| timing_jobs.iter().any(|job| job.solution() == index);
        let coming = self
            .solutions
            .iter()
            .enumerate()
            .filter(|(index, solution)| solution.is_reported() || is_timed(*index));
        let solutions = coming.filter_map(|(_, solution)| solution.source.recipe());
        self.context.builder.announce_builds(solutions.chain(self.jury.iter().copied()));
    }

    /// Whether any solution is a program, rather than a built-in solver or a folder of outputs.
    pub(super) fn has_program_solutions(&self) -> bool {
        self.solutions.iter().any(|solution| solution.source.starts_processes())
    }

    /// Whether the jobs go through [`schedule`](super::schedule). If they start no process and none can be skipped, each
    /// takes microseconds, and their order does not matter.
    pub(super) fn needs_scheduler(&self) -> bool {
        self.has_program_solutions() || !self.jury.is_empty() || self.plan.request.lazy
    }

    /// The build of the solution with this index, which is made now if it has not been.
    pub(super) fn get(&self, solution: usize) -> &SolutionBuild {
        let prepared = || std::mem::take(&mut *lock(&self.prepared[solution]));
        self.built[solution].get_or_init(|| self.build_from(&self.solutions[solution], prepared()))
    }

    /// Compiles the solution with this index ahead of time. Its candidates can be compared only once the time limits
    /// are known, so until then that is left for [`Builds::get`].
    pub(super) fn prepare(&self, solution: usize) {
        if self.derived_limits.get().is_some() {
            self.get(solution);
        } else {
            *lock(&self.prepared[solution]) = self.candidates_of(&self.solutions[solution]);
        }
    }

    /// Builds the candidates of a solution that is a program, for each of the tool settings that its cases have.
    pub(super) fn candidates_of(&self, solution: &PlannedSolution) -> Vec<Result<Candidates, BuildError>> {
        let _span = tracing::debug_span!("build", solution = ?solution.record.name).entered();
        let cases = first_case_of_each_setting(&self.plan.suite.cases[solution.cases.clone()]);
        let cases = cases.into_iter().filter(|case| self.without_building(solution, case).is_none());
        cases.map(|case| self.build_candidates(solution, &case.spec, Scope::Main)).collect()
    }

    /// The build of the solution with this index, unless the run was cancelled before it was made.
    pub(super) fn finished(&self, solution: usize) -> Option<&SolutionBuild> {
        self.built[solution].get()
    }

    pub(super) fn case_of(&self, job: Job) -> &'a Case {
        &self.plan.suite.cases[job.case()]
    }

    /// The job's case, as [`EarlyStop`](crate::scoring::EarlyStop) is asked about it.
    pub(super) fn pending_case(&self, job: Job) -> PendingCase<'a> {
        let case = self.case_of(job);
        PendingCase { position: job.index(), case: &case.id, group: &case.spec.scoring.group }
    }

    /// Whether a cached failure that nobody expects may stand on cases with these settings.
    ///
    /// A package's setter acts on such a failure, so it must come from a new run. Students' failures are routine.
    pub(super) fn reuses_unexpected_failures(&self, spec: &CaseSpec) -> bool {
        spec.reuses_results() && (!spec.is_in_package || self.plan.request.is_class())
    }

    /// The job's solution, as it is built for the job's case.
    pub(super) fn solution_of(&self, job: Job) -> &BuiltSolution {
        self.get(job.solution()).for_case(self.case_of(job))
    }

    /// Builds `solution` for each of the tool settings that its cases have.
    pub(super) fn build(&self, solution: &PlannedSolution) -> SolutionBuild {
        self.build_from(solution, Vec::new())
    }

    fn build_from(
        &self,
        solution: &PlannedSolution,
        prepared: Vec<Result<Candidates, BuildError>>,
    ) -> SolutionBuild {
        let mut candidates =
            if prepared.is_empty() { self.candidates_of(solution) } else { prepared }.into_iter();
        let mut build =
            SolutionBuild { record: solution.record.clone(), programs: Vec::new(), by_settings: Vec::new() };
        let first_cases = first_case_of_each_setting(&self.plan.suite.cases[solution.cases.clone()]);
        for case in &first_cases {
            let built = self.without_building(solution, case).unwrap_or_else(|| {
                // The report has to say which build is which only if there are several.
                let is_only_build = first_cases.len() == 1;
                let candidates = candidates.next().expect("each setting has been built");
                let program = candidates
                    .and_then(|candidates| self.choose(solution, case, candidates))
                    .and_then(|mut chosen| {
                        chosen.note_if_unsanitized(&case.spec.tool_settings);
                        build.add_summary(chosen.summary, case, is_only_build);
                        chosen.program
                    });
                match program {
                    Ok(program) => {
                        build.record.digest.get_or_insert_with(|| program.digest.clone());
                        BuiltSolution::Program(Arc::new(program))
                    }
                    Err(error) => build.add_failure(
                        self.for_teacher(self.blame_overlay(error, &case.spec), solution, &case.spec),
                        solution,
                        &case.spec,
                        is_only_build,
                        self.keeps_whole_logs,
                    ),
                }
            });
            build.by_settings.push((Arc::clone(&case.spec.tool_settings), built));
        }
        build
    }

    /// Chooses among the candidates for all cases with the tool settings of `first`, even if this run does not judge them.
    fn choose(
        &self,
        solution: &PlannedSolution,
        first: &Case,
        candidates: Candidates,
    ) -> Result<Candidate, BuildError> {
        let _span = tracing::debug_span!("choose", solution = ?solution.record.name).entered();
        let spec = &first.spec;
        if spec.tool_settings.tests.is_some() {
            let time = TimePolicy { limit: self.own_time_limit(solution, first), ..TimePolicy::default() };
            return test_candidates::choose(self.context, spec, time, candidates.list);
        }
        let limit = |index: usize| {
            let derived = self.derived_limits.get().map(|limits| limits.get(index).copied().flatten());
            let own = self.own_time_limit(solution, &self.plan.suite.cases[index]);
            own.or(derived.unwrap_or(TimePolicy::GENEROUS.limit))
        };
        let indices = solution.cases.clone().filter(|_| candidates.needs_cases());
        let cases = indices.map(|index| (&self.plan.suite.cases[index], limit(index)));
        let cases = cases.filter(|(case, _)| case.spec.tool_settings == spec.tool_settings).collect();
        let chosen = Trial { context: self.context, cases }
            .choose(candidates, || self.build_candidates(solution, spec, Scope::Fallbacks))?;
        tracing::debug!(
            "The program is {}.",
            visible::escape(&[&*chosen.name, &chosen.summary.reason].join(", because "))
        );
        Ok(chosen)
    }

    /// The solution in its final form, if there is nothing to build for `case` and the like.
    fn without_building(&self, solution: &PlannedSolution, case: &Case) -> Option<BuiltSolution> {
        use SolutionSource::{BuiltIn, Command, InPackage, Outputs, Program, Student};
        let has_tests = case.spec.tool_settings.tests.is_some();
        match &solution.source {
            _ if has_tests && case.spec.unit_test.is_none() => {
                Some(BuiltSolution::unavailable(Verdict::JudgeError, UNUSABLE_SUITE))
            }
            BuiltIn | Outputs(_) | Command(_) if has_tests => {
                Some(BuiltSolution::unavailable(Verdict::JudgeError, NOTHING_TO_TEST))
            }
            BuiltIn => Some(built_in_solver(&self.plan.suite.cases[solution.cases.clone()])),
            Outputs(folder) => Some(BuiltSolution::Outputs(folder.into())),
            InPackage(PackageSolution { skip: Some(reason), .. }, _) => {
                Some(BuiltSolution::unavailable(Verdict::Skipped, reason))
            }
            Student(Submission { error: Some(_), .. }, ..) => None,
            Program(recipe, Some(package)) | Student(_, recipe, Some(package)) if package.is_output_only => {
                Some(output_only(recipe, package))
            }
            InPackage(listed, package) if package.is_output_only => {
                Some(output_only(&listed.recipe, package))
            }
            _ => None,
        }
    }

    /// Builds a solution that is a program, for the cases with these settings.
    fn build_candidates(
        &self,
        solution: &PlannedSolution,
        spec: &CaseSpec,
        scope: Scope,
    ) -> Result<Candidates, BuildError> {
        use SolutionSource::{BuiltIn, Command, InPackage, Outputs, Program, Student};
        let (suite, settings) = (&self.plan.suite, &spec.tool_settings);
        let is_from_student = matches!(solution.source, Student(..)) || spec.kit.is_some();
        let for_these_cases = |recipe: &Recipe| Recipe {
            tool_settings: Arc::clone(settings),
            caches_compile_errors: self.reuses_unexpected_failures(spec),
            is_from_student,
            expects_no_output: settings.overlay.is_some() && expects_no_output(suite, settings),
            ..recipe.clone()
        };
        let refuse = |cause: &str| Err(BuildError::Unsupported(cause.into()));

        match &solution.source {
            BuiltIn | Outputs(_) => refuse("this solution is not a program"),
            Command(_) if settings.overlay.is_some() => refuse("an overlay cannot be applied to a --command"),
            Command(line) => self.context.builder.command(line, settings).map(Candidates::from),
            Student(Submission { error: Some(cause), .. }, ..) => refuse(cause),
            InPackage(listed, package) => {
                self.build_within_size_limit(&for_these_cases(&listed.recipe), Some(package), scope)
            }
            Program(recipe, package) | Student(_, recipe, package) => {
                let mut recipe = for_these_cases(recipe);
                if recipe.entry.is_none() {
                    recipe.entry.clone_from(&settings.entry);
                    // A single file that the user names is meant for these cases, whatever it is called.
                    if is_from_student || recipe.path.is_dir() {
                        let others = plan::entries_if_several(suite)
                            .into_iter()
                            .filter(|entry| Some(*entry) != recipe.entry.as_deref());
                        recipe.other_entries = others.map(String::from).collect();
                    }
                }
                recipe.entry = self.own_entry(solution, settings).or(recipe.entry);
                self.build_within_size_limit(&recipe, *package, scope)
            }
        }
    }

    fn build_within_size_limit(
        &self,
        recipe: &Recipe,
        package: Option<&Package>,
        scope: Scope,
    ) -> Result<Candidates, BuildError> {
        if let Some(limit) = package.and_then(|package| package.code_limit)
            && size_of_files(&recipe.path) > limit.0
        {
            return Err(BuildError::Rejected(format!("the source is over the problem's limit of {limit}")));
        }
        self.context.builder.candidates(recipe, scope)
    }

    /// Makes `error` the set-up's rather than the student's, if the overlay does not build with the reference either.
    fn blame_overlay(&self, error: BuildError, spec: &CaseSpec) -> BuildError {
        if let BuildError::WithOverlay { is_setups_fault: false, .. } = error
            && spec.tool_settings.tests.is_none()
            && let Some(reference) = &spec.validation.reference
            && let Err(reference_error) = self.context.build(reference, JuryRole::Reference)
            && let BuildError::WithOverlay { whole, .. } = &*reference_error
        {
            let shown = "the overlay does not build with the reference solution either; --show-hidden shows the message";
            return BuildError::WithOverlay {
                is_setups_fault: true,
                shown: shown.into(),
                whole: whole.clone(),
            };
        }
        error
    }
}

impl SolutionBuild {
    /// The solution as it is built for `case`. A case that is only timed, and not selected, may get the first build.
    pub(super) fn for_case(&self, case: &Case) -> &BuiltSolution {
        let (first, others) = self.by_settings.split_first().expect("every solution has a case");
        &others.iter().find(|(settings, _)| *settings == case.spec.tool_settings).unwrap_or(first).1
    }

    /// Whether the solution is a program that did build.
    pub(super) fn is_program(&self) -> bool {
        self.by_settings.iter().any(|(_, built)| matches!(built, BuiltSolution::Program(_)))
    }

    /// Whether the solution is not run at all, for example because its language is not installed.
    pub(super) fn is_skipped(&self) -> bool {
        self.by_settings
            .iter()
            .all(|(_, built)| matches!(built, BuiltSolution::Unavailable(result) if result.verdict == Verdict::Skipped))
    }

    /// Records how the program for `case` and the like was built.
    fn add_summary(&mut self, summary: BuildSummary, case: &Case, is_only_build: bool) {
        let BuildSummary { language, build, run, compiled, left_out, reason, note } = summary;
        self.programs.push(Build {
            solution: self.record.name.clone(),
            first_case: (!is_only_build).then(|| case.id.clone()),
            language,
            build,
            run: Argument::WithLimits(run).expand(&case.spec.solution_limits()).to_string_lossy().into(),
            compiled,
            left_out,
            reason: Some(reason).filter(|reason| !reason.is_empty()),
            note,
        });
    }

    /// Records a failed build, and returns the result that each of its cases gets.
    fn add_failure(
        &mut self,
        error: BuildError,
        solution: &PlannedSolution,
        spec: &CaseSpec,
        is_only_build: bool,
        keeps_whole_log: bool,
    ) -> BuiltSolution {
        let (error, withheld) = if spec.tool_settings.teachers_folders().next().is_some() {
            split_off_overlay_text(error)
        } else {
            (error, None)
        };
        let reused = matches!(error, BuildError::RejectedBefore(_));
        let (verdict, message) = match error {
            BuildError::Rejected(log) | BuildError::RejectedBefore(log) => {
                // A solution has one log in the report, so with several builds the results must hold theirs in full.
                let most_bytes = if keeps_whole_log || !is_only_build { log.len() } else { SHORT_LOG_BYTES };
                let message = visible::escape_block(log.as_bytes(), most_bytes);
                if keeps_whole_log || is_only_build {
                    self.record.build_log.get_or_insert(log);
                }
                (Verdict::CompileError, message)
            }
            BuildError::Missing(cause) => {
                push_once(&mut self.record.missing, spec.tool_settings.entry.as_deref().unwrap_or_default());
                (Verdict::CompileError, cause)
            }
            BuildError::Unsupported(reason) if solution.in_package().is_some() => (Verdict::Skipped, reason),
            BuildError::Unsupported(cause)
            | BuildError::Unclear(cause)
            | BuildError::WithOverlay { shown: cause, .. } => {
                push_once(&mut self.record.errors, &cause);
                (Verdict::JudgeError, cause)
            }
            BuildError::Failed(error) => (Verdict::JudgeError, error.to_string()),
        };

        let mut result =
            CaseResult { is_independent_of_case: true, reused, ..CaseResult::new(verdict, message) };
        if let Some(withheld) = withheld.filter(|text| !text.is_empty()) {
            result.evidence_mut().withheld = withheld;
        }
        BuiltSolution::Unavailable(Box::new(result))
    }
}

/// Splits a build error into what a student may see, and the full text, which may quote the teacher's overlay.
fn split_off_overlay_text(error: BuildError) -> (BuildError, Option<String>) {
    match error {
        BuildError::WithOverlay { is_setups_fault: true, shown, whole } => {
            (BuildError::Unsupported(shown), Some(whole))
        }
        BuildError::WithOverlay { shown, whole, .. } => (BuildError::Rejected(shown), Some(whole)),
        // The builder has made sure that these are only about the student's files.
        BuildError::Rejected(_) | BuildError::RejectedBefore(_) => (error, None),
        // In any other error the first line is ours, and the rest is a tool's output.
        _ => match error.to_string().split_once('\n') {
            Some((first_line, _)) => (BuildError::Unsupported(first_line.into()), Some(error.to_string())),
            None => (error, None),
        },
    }
}

/// Whether all the cases with these tool settings expect an empty output and nothing else.
fn expects_no_output(suite: &Suite, settings: &Arc<ToolSettings>) -> bool {
    let is_blank = |path: &Path| Content::open(path).is_ok_and(|answer| judge::is_blank(&answer));
    suite.cases.iter().filter(|case| case.spec.tool_settings == *settings).all(|case| {
        let expects_more = case.spec.extras.as_ref().is_some_and(|extras| {
            extras.script.is_some()
                || !extras.expected_outputs.is_empty()
                || extras.exit.as_ref().is_some_and(|exit| exit.code != Some(0))
        });
        case.spec.compares_with_answer() && !expects_more && case.answer.as_deref().is_some_and(is_blank)
    })
}

/// The built-in solver for `cases`. If none of them is a built-in problem's, one message says so for all of them.
fn built_in_solver(cases: &[Case]) -> BuiltSolution {
    let selected = || cases.iter().filter(|case| case.selected && case.spec.tool_settings.tests.is_none());
    let is_unknown = |case: &Case| {
        let is_readable = case.error.is_none() && case.input.is_file();
        let parses = || OpenCase::open(case, true).is_ok_and(|open| open.instance.is_some());
        case.spec.checking.problem.is_none() && !(is_readable && parses())
    };
    if selected().nth(1).is_some()
        && selected().all(is_unknown)
        && selected().any(|case| case.error.is_none())
    {
        return BuiltSolution::unavailable(Verdict::JudgeError, NOTHING_TO_JUDGE);
    }
    BuiltSolution::BuiltIn
}

fn output_only(recipe: &Recipe, package: &Package) -> BuiltSolution {
    if !recipe.path.is_dir() {
        let cause =
            "this problem is answered with files, so a solution is a folder that holds one for each case";
        return BuiltSolution::unavailable(
            Verdict::JudgeError,
            format!("{}: {cause}", recipe.path.display()),
        );
    }
    BuiltSolution::OutputOnly { folder: recipe.path.clone(), scope: Arc::clone(&package.scope) }
}

/// For each of the tool settings among the selected `cases`, the first case that has it. There is always at least one.
fn first_case_of_each_setting(cases: &[Case]) -> Vec<&Case> {
    let mut firsts: Vec<&Case> = Vec::new();
    for neighbours in cases.chunk_by(Case::shares_spec) {
        if let Some(case) = neighbours.iter().find(|case| case.selected)
            && !firsts.iter().any(|first| first.spec.tool_settings == case.spec.tool_settings)
        {
            firsts.push(case);
        }
    }
    if firsts.is_empty() { cases.iter().take(1).collect() } else { firsts }
}

fn push_once(lines: &mut Vec<String>, line: &str) {
    if !lines.iter().any(|present| present == line) {
        lines.push(line.into());
    }
}

fn size_of_files(path: &Path) -> u64 {
    let entries = walkdir::WalkDir::new(path).into_iter().filter_map(|entry| entry.ok()?.metadata().ok());
    entries.filter(|entry| entry.is_file()).map(|file| file.len()).sum()
}
