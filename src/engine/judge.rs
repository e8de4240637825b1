//! One solution on one case.

use std::collections::BTreeMap;
use std::sync::{OnceLock, PoisonError, RwLock, RwLockReadGuard, RwLockWriteGuard};
use std::time::{Instant, SystemTime};

use rayon::prelude::*;

use super::execution::FreshRun;
use super::keeping::{Basket, Keeper};
use super::reuse::{Recollection, Reuse};
use super::{Clock, OpenCase, SolutionForm, hints, launching};
use crate::build::{BuildError, Builder};
use crate::cancel::Cancel;
use crate::error::{Error, IoContext, Result};
use crate::exec::{LeaseOptions, Program, ReadLog, Role, Sandbox};
use crate::files::{self, Content};
use crate::model::{Case, CaseResult, Fingerprint, Recipe, RecipeId, Verdict, within};
use crate::scoring::rounded;
use crate::units::millis;

pub(crate) struct Judge<'a> {
    pub(crate) sandbox: &'a Sandbox,
    /// Checkers, interactors and validators.
    helpers: BTreeMap<RecipeId, HelperBuild>,
    /// Set if results can be stored.
    pub(super) reuse: Option<Reuse<'a>>,
    /// Whether the reads of checkers and interactors are noted even on cases whose results are not stored.
    pub(super) notes_helpers_reads: bool,
    /// All reads that were noted while cases were judged.
    pub(super) reads: ReadLog,
    /// Shared by every run and build, and held alone by a rerun.
    machine: RwLock<()>,
}

struct HelperBuild {
    recipe: Recipe,
    built: OnceLock<Result<Program, BuildError>>,
}

/// One solution's turn on one case, or on several that are the same to it.
pub(super) struct Sitting<'a> {
    form: &'a SolutionForm,
    clock: Clock,
    /// Ends this turn alone.
    cancel: Option<&'a Cancel>,
    run: Option<FreshRun>,
    /// The path that the solution was told for its input in that run, if it was told one.
    input_copy: Option<String>,
    pub(super) keeper: Option<&'a Keeper>,
    /// Whether the solution is started, whatever is stored.
    pub(super) is_fresh: bool,
}

impl<'a> Sitting<'a> {
    pub(super) fn new(form: &'a SolutionForm, clock: Clock, cancel: Option<&'a Cancel>) -> Self {
        Self { form, clock, cancel, run: None, input_copy: None, keeper: None, is_fresh: false }
    }

    /// On the same terms, and with a run of its own.
    pub(super) fn another(&self) -> Self {
        Self { run: None, input_copy: None, ..*self }
    }
}

impl<'a> Judge<'a> {
    /// Builds the helpers, in parallel.
    pub(crate) fn new<'b>(
        sandbox: &'a Sandbox,
        builder: &Builder,
        helpers: impl IntoIterator<Item = &'b Recipe>,
    ) -> Self {
        let judge = Self::with_unbuilt(sandbox, helpers);
        (0..judge.helper_count()).into_par_iter().for_each(|index| judge.build_helper(index, builder));
        judge
    }

    /// Each helper has to go through [`Judge::build_helper`] before a case needs it.
    pub(super) fn with_unbuilt<'b>(
        sandbox: &'a Sandbox,
        recipes: impl IntoIterator<Item = &'b Recipe>,
    ) -> Self {
        let mut helpers = BTreeMap::new();
        for recipe in recipes {
            helpers
                .entry(recipe.id())
                .or_insert_with(|| HelperBuild { recipe: recipe.clone(), built: OnceLock::new() });
        }
        Self {
            sandbox,
            helpers,
            reuse: None,
            notes_helpers_reads: false,
            reads: ReadLog::default(),
            machine: RwLock::default(),
        }
    }

    pub(super) fn helper_count(&self) -> usize {
        self.helpers.len()
    }

    /// One that does not build fails only the cases that need it.
    pub(super) fn build_helper(&self, index: usize, builder: &Builder) {
        if let Some(HelperBuild { recipe, built }) = self.helpers.values().nth(index) {
            built.get_or_init(|| builder.build(recipe, Role::Trusted).map(|built| built.program));
        }
    }

    pub(crate) fn cancel(&self) -> &Cancel {
        &self.sandbox.pool.cancel
    }

    pub(crate) fn build_error(&self, recipe: &Recipe) -> Option<&BuildError> {
        self.built_helper(recipe)?.as_ref().err()
    }

    pub(crate) fn helper(&self, recipe: &Recipe) -> Result<&Program> {
        match self.built_helper(recipe) {
            Some(Ok(program)) => Ok(program),
            Some(Err(error)) => Err(error.to_error(&recipe.path)),
            None => Err(Error::content(&recipe.path, None, "it was not built")),
        }
    }

    fn built_helper(&self, recipe: &Recipe) -> Option<&Result<Program, BuildError>> {
        self.helpers.get(&recipe.id())?.built.get()
    }

    /// A thread may not take this twice.
    pub(super) fn share_machine(&self) -> RwLockReadGuard<'_, ()> {
        self.machine.read().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn take_machine(&self) -> RwLockWriteGuard<'_, ()> {
        self.machine.write().unwrap_or_else(PoisonError::into_inner)
    }

    /// The whole result, also of a hidden case. `None` if it was cancelled first.
    ///
    /// `fingerprint` is the case's, and is set once its files are open: a case that then cannot be judged has one too.
    pub(super) fn judge(
        &self,
        case: &Case,
        sitting: &mut Sitting,
        fingerprint: &OnceLock<Fingerprint>,
    ) -> Option<CaseResult> {
        if let SolutionForm::Absent(result) = sitting.form {
            return Some(on_case(case, (**result).clone()));
        }
        let mut result = match self.open_and_attempt(case, sitting, fingerprint) {
            Ok(result) => result,
            Err(error) if error.is_interrupted() => return None,
            Err(error) => CaseResult::new(Verdict::JudgeError, error),
        };
        // A generated answer lies in the cache, whose paths are no user's business.
        if result.verdict.is_failure()
            && case.declared.is_none()
            && let Some(evidence) = &mut result.evidence
        {
            evidence.answer_file = case.answer.as_deref().map(|path| files::name_text(path).into());
        }
        Some(CaseResult { fingerprint: fingerprint.get().copied(), ..on_case(case, result) })
    }

    fn open_and_attempt(
        &self,
        case: &Case,
        sitting: &mut Sitting,
        fingerprint: &OnceLock<Fingerprint>,
    ) -> Result<CaseResult> {
        let reuse = match (&self.reuse, sitting.form) {
            (Some(reuse), SolutionForm::Program(program))
                if case.spec.reuse && case.spec.checking.most_passes.is_none() && !sitting.is_fresh =>
            {
                Some((reuse, program, SystemTime::now()))
            }
            _ => None,
        };
        let is_built_in = matches!(sitting.form, SolutionForm::BuiltIn);
        let mut open = OpenCase::open(case, is_built_in)?;
        let fingerprint = match fingerprint.get() {
            Some(known) => *known,
            None => {
                let own = open.fingerprint()?;
                *fingerprint.get_or_init(|| own)
            }
        };
        if case.spec.compares_with_answer() && case.declared.is_none() {
            open.basket = sitting.keeper.map(|keeper| Basket { keeper, case, fingerprint });
        }
        // The built-in solver must not be judged by its own answer.
        let may_solve_for_answer = !is_built_in;
        match open.settle_answer(may_solve_for_answer) {
            Err(error) if case.lacks_answer() && open.basket.is_some() => {
                return self.run_for_answer(open, &case.id, sitting, &error);
            }
            settled => settled?,
        }
        let recollection =
            reuse.map(|(reuse, program, opened)| Recollection::new(reuse, self, case, program, opened));
        open.terms = LeaseOptions {
            notes_reads: recollection.is_some() || self.notes_helpers_reads,
            notes_helpers_only: recollection.is_none(),
            log: Some(&self.reads),
            cancel: sitting.cancel,
        };
        self.attempt_in(&open, &case.id, sitting, recollection.as_ref())
    }

    /// A case that has no answer cannot be judged. The solution is run all the same, so that it can give one.
    fn run_for_answer(
        &self,
        mut open: OpenCase,
        id: &str,
        sitting: &mut Sitting,
        lack: &Error,
    ) -> Result<CaseResult> {
        let mut result = CaseResult::new(Verdict::JudgeError, lack);
        open.answer = Some(Content::Small(Vec::new()));
        match self.attempt_in(&open, id, sitting, None) {
            Ok(run) if matches!(run.verdict, Verdict::Accepted | Verdict::WrongAnswer) => {
                result.add_hint("`casejudge accept` makes this run's output the answer");
            }
            Ok(run) => {
                result.add_line(&format!("and {}", run.message().unwrap_or_default()));
                if run.verdict == Verdict::RuntimeError {
                    result.add_hint(hints::EXPECTED_EXIT);
                }
                result.evidence = run.evidence;
            }
            Err(error) if error.is_interrupted() => return Err(error),
            Err(_) => {}
        }
        Ok(result)
    }

    /// The result on a case that is open and has its answer settled.
    pub(crate) fn attempt(
        &self,
        case: &OpenCase,
        id: &str,
        form: &SolutionForm,
        clock: Clock,
    ) -> Result<CaseResult> {
        self.attempt_in(case, id, &mut Sitting::new(form, clock, None), None)
    }

    fn attempt_in(
        &self,
        case: &OpenCase,
        id: &str,
        sitting: &mut Sitting,
        recollection: Option<&Recollection>,
    ) -> Result<CaseResult> {
        let mut result = match sitting.form {
            SolutionForm::Absent(result) => return Ok((**result).clone()),
            SolutionForm::Program(program) => {
                // A program that is told the name of its input can tell cases apart that are otherwise the same.
                let input_copy = launching::path_of_copy(case.spec, case.input_path, program);
                if sitting.input_copy != input_copy {
                    (sitting.run, sitting.input_copy) = (None, input_copy);
                }
                self.judge_program(case, program, sitting.clock, recollection, &mut sitting.run)?
            }
            _ if !case.spec.checks_one_output() => {
                return Err(Error::setup(
                    "an interactive or multi-pass problem needs a program as its solution",
                ));
            }
            _ if case.spec.extras.as_ref().is_some_and(|extras| extras.needs_a_program()) => {
                let cause = "this case asks for more than an output, so it needs a program as its solution";
                return Err(Error::content(case.input_path, None, cause));
            }
            SolutionForm::Outputs(folder) => self.check_saved(case, folder, id)?,
            SolutionForm::Answers { folder, scope } => {
                self.check_handed_in(case, folder, within(scope, id))?
            }
            SolutionForm::BuiltIn => self.solve(case)?,
        };
        note_expected_messages(case, &mut result);
        if result.verdict.is_failure() {
            hints::blame_isolation(self.sandbox, case, sitting.form, &mut result)
                .cannot("read", case.input_path)?;
            hints::show_input(case, sitting.form, &mut result).cannot("read", case.input_path)?;
        }
        Ok(result)
    }

    fn solve(&self, case: &OpenCase) -> Result<CaseResult> {
        let Some(instance) = &case.instance else {
            let cause = "not a case of a built-in problem; give a solution with --solution";
            return Err(Error::content(case.input_path, None, cause));
        };
        let started = Instant::now();
        let output = Content::Small(instance.solve());
        let wall_ms = Some(millis(started.elapsed()) as f32);
        Ok(CaseResult { wall_ms, ..self.check_and_keep(case, &output)? })
    }
}

/// A hidden case's message is dropped before it is searched for what the solution is expected to cause.
fn note_expected_messages(case: &OpenCase, result: &mut CaseResult) {
    let sought = &case.spec.checking.sought_messages;
    if !sought.is_empty() {
        result.expected_messages =
            Some(sought.iter().filter(|text| result.has_message(text)).cloned().collect());
    }
}

/// Adds what is known of the case without opening it.
pub(super) fn on_case(case: &Case, mut result: CaseResult) -> CaseResult {
    let scoring = &case.spec.scoring;
    result.case = case.id.clone();
    result.group = scoring.group.clone();
    result.hidden = case.spec.hidden;
    result.secret = case.is_secret;
    if result.verdict == Verdict::Accepted && scoring.has_own_worth {
        result.score = result.score.or(scoring.worth);
    }
    result.partial = is_partial(&result, scoring.worth);
    if result.verdict.is_failure() {
        result.file = Some(files::name_text(case.input_place()).into());
    }
    result
}

fn is_partial(result: &CaseResult, worth: Option<f64>) -> bool {
    let Some(score) = result.score else { return false };
    if result.verdict == Verdict::Accepted {
        worth.is_some_and(|worth| rounded(score) < rounded(worth))
    } else {
        score > 0.0
    }
}
