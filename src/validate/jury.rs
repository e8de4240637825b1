//! Builds the jury's programs, and uses them to decide whether an answer is right.
//!
//! When a reference solution fails a case, either it or the answer is wrong. A package's reference is only one of its
//! accepted submissions, so the others are asked for a [`SecondOpinion`] before an answer is blamed or written.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;

use rayon::prelude::*;

use crate::build::BuildError;
use crate::context::{Context, JuryRole, distinct_recipes};
use crate::error::{Error, IoContext, Result};
use crate::exec::Program;
use crate::files::{self, Content};
use crate::judge::{OpenCase, ValidatorError};
use crate::model::{
    ANSWER, Case, CaseSpec, Finding, FindingCode, JuryProgram, Package, Recipe, Suite, Verdict,
};
use crate::reuse::{JuryCache, Keep};

/// The validators, checkers, interactors, graders and reference solutions of a suite.
pub(super) struct Jury<'a> {
    pub(super) context: &'a Context,
    /// Runs the programs, or finds what they said before.
    pub(super) cache: JuryCache<'a>,
    suite: &'a Suite,
    /// Whether the user named the reference solution, so that nothing else may overrule it.
    trust_reference: bool,
}

/// What running the reference solution on a case showed.
#[derive(Default)]
pub(super) struct ReferenceCheck {
    /// `None` if the reference passed, or if there was nothing to check.
    pub(super) finding: Option<Finding>,
    /// Whether the case shows that the reference solution, and not the answer, is wrong.
    pub(super) refutes_reference: bool,
}

/// How a package's other accepted submissions do against a case's answer.
enum SecondOpinion {
    /// There is no other submission to ask.
    Unavailable,
    /// None of them can run here. This is the name of the first.
    CannotRun(String),
    /// The submission with this name passes the case.
    Agrees(String),
    /// All of those that can run fail the case. This is the name of the first.
    Disagrees(String),
}

impl<'a> Jury<'a> {
    pub(super) fn new(context: &'a Context, suite: &'a Suite, trust_reference: bool) -> Self {
        Self { context, cache: JuryCache::new(context), suite, trust_reference }
    }

    /// Builds all of the programs in parallel, and returns a finding for each that does not build.
    ///
    /// That is the only report of the failure: the checks on single cases skip such a program.
    pub(super) fn build_all(&self) -> Result<Vec<Finding>> {
        let by_role =
            [(JuryRole::Trusted, self.trusted_recipes()), (JuryRole::Reference, self.reference_recipes())];
        by_role.par_iter().for_each(|(role, recipes)| {
            let distinct = distinct_recipes(recipes.iter().copied());
            distinct.into_par_iter().for_each(|recipe| drop(self.context.build(recipe, *role)));
        });
        self.context.cancel().check()?;

        let mut findings = Vec::new();
        for (role, recipes) in by_role {
            let mut reported = BTreeSet::new();
            for recipe in recipes {
                if let Err(error) = self.context.build(recipe, role)
                    && reported.insert(recipe.id())
                {
                    findings.push(self.build_failure(&recipe.path, &error));
                }
            }
        }
        Ok(findings)
    }

    /// Whether inspecting a case may start a program.
    pub(super) fn has_programs(&self) -> bool {
        !self.trusted_recipes().is_empty() || !self.reference_recipes().is_empty()
    }

    fn trusted_recipes(&self) -> Vec<&'a Recipe> {
        let of_cases =
            self.suite.specs().flat_map(|spec| spec.jury_programs().chain(spec.validation.all_validators()));
        let graders = self.suite.packages.iter().flat_map(|package| package.group_graders.values());
        of_cases.chain(graders).map(|program| &program.recipe).collect()
    }

    fn reference_recipes(&self) -> Vec<&'a Recipe> {
        self.suite.specs().flat_map(|spec| &spec.validation.reference).collect()
    }

    /// A package's program in a language that is not installed gets a code of its own, which users can ignore.
    fn build_failure(&self, path: &Path, error: &BuildError) -> Finding {
        match error {
            BuildError::Unsupported(_) if self.package_of(path).is_some() => {
                Finding::new(FindingCode::Unsupported, path, None, format!("not run: {error}"))
            }
            _ => Finding::new(FindingCode::CannotCheck, path, None, error),
        }
    }

    fn package_of(&self, path: &Path) -> Option<&'a Package> {
        self.suite.packages.iter().find(|package| path.starts_with(&package.path))
    }

    /// Returns the reference solution of a case, if it has one and that builds.
    pub(super) fn reference(&self, spec: &CaseSpec) -> Option<Arc<Program>> {
        self.context.build(spec.validation.reference.as_ref()?, JuryRole::Reference).ok()
    }

    pub(super) fn is_built(&self, program: &JuryProgram) -> bool {
        self.context.build(&program.recipe, JuryRole::Trusted).is_ok()
    }

    /// Whether outputs can be checked, which needs the case's checker and interactor to have been built.
    fn can_check(&self, spec: &CaseSpec) -> bool {
        spec.jury_programs().all(|program| self.is_built(program))
    }

    /// Runs the answer validators on the case's answer, and then the checker with the answer as the output.
    ///
    /// Returns the first rejection, with its code.
    pub(super) fn validate_answer(
        &self,
        open: &mut OpenCase,
        keep: Keep,
    ) -> Result<Option<(FindingCode, ValidatorError)>> {
        let spec = open.spec;
        let runs_checker =
            spec.validation.answer_is_output && spec.jury_programs().next().is_some() && self.can_check(spec);
        if !runs_checker && spec.validation.answer_validators.is_empty() {
            return Ok(None);
        }
        open.prepare_answer(false)?;
        let Some(answer) = &open.answer else { return Ok(None) };
        if let Some(rejection) = self.cache.validate_answer(open, answer, keep)? {
            return Ok(Some((FindingCode::InvalidAnswer, rejection)));
        }
        if !runs_checker {
            return Ok(None);
        }
        let message = match self.cache.check(open, answer, keep) {
            Ok(result) if result.verdict == Verdict::Accepted => return Ok(None),
            Ok(result) => format!("the checker rejects this answer as an output: {}", result.explanation()),
            Err(error) => format!("given this answer as an output, {error}"),
        };
        Ok(Some((FindingCode::RejectedAnswer, ValidatorError { line: None, message })))
    }

    /// Judges the reference solution against the answer in `open`. If it fails, this decides which of the two is wrong.
    ///
    /// `answer_path` is the file that findings on the answer name.
    pub(super) fn check_reference(
        &self,
        case: &Case,
        open: &mut OpenCase,
        answer_path: &Path,
    ) -> ReferenceCheck {
        self.try_check_reference(case, open, answer_path).unwrap_or_else(|error| ReferenceCheck {
            finding: Some(Finding::new(FindingCode::CannotCheck, answer_path, None, error)),
            refutes_reference: false,
        })
    }

    fn try_check_reference(
        &self,
        case: &Case,
        open: &mut OpenCase,
        answer_path: &Path,
    ) -> Result<ReferenceCheck> {
        let spec = open.spec;
        let (Some(recipe), Some(reference)) = (&spec.validation.reference, self.reference(spec)) else {
            return Ok(ReferenceCheck::default());
        };
        if !open.reads_answer_file() || !self.can_check(spec) {
            return Ok(ReferenceCheck::default());
        }
        open.prepare_answer(false)?;
        let result = self.cache.judge(open, reference)?;
        let verdict = result.verdict;
        if verdict == Verdict::Accepted {
            return Ok(ReferenceCheck::default());
        }
        let mut details = result.message().unwrap_or_default().to_string();
        if let Some(evidence) = result.evidence.as_ref().filter(|_| verdict == Verdict::RuntimeError) {
            details += format!("\n{}", evidence.stderr).trim_end();
        }

        let refutes_reference = match self.second_opinion(open)? {
            SecondOpinion::Agrees(other) => {
                let declared = case.declared.as_ref().map(|declaration| &*declaration.answer_location);
                let answer = declared.unwrap_or(answer_path).display();
                let message = format!(
                    "it gets {verdict} on {answer}, although {other} agrees with that answer: {details}"
                );
                let finding = Finding::new(FindingCode::FailingSubmission, &recipe.path, None, message);
                return Ok(ReferenceCheck { finding: Some(finding), refutes_reference: true });
            }
            SecondOpinion::Disagrees(_) => false,
            SecondOpinion::Unavailable | SecondOpinion::CannotRun(_) => self.answer_outranks(case, recipe),
        };
        let finding = if verdict == Verdict::WrongAnswer {
            let message = format!("the reference solution is rejected by this answer: {details}");
            Finding::new(FindingCode::WrongAnswer, answer_path, result.line.map(u64::from), message)
        } else {
            let message = format!("the reference solution got {verdict}: {details}");
            Finding::new(FindingCode::CannotCheck, answer_path, None, message)
        };
        Ok(ReferenceCheck { finding: Some(finding), refutes_reference })
    }

    /// Whether the case's answer is better evidence than the `reference` alone.
    ///
    /// That holds for a package's samples, and for answers that a declaration spells out, since a person checked them.
    fn answer_outranks(&self, case: &Case, reference: &Recipe) -> bool {
        if self.trust_reference {
            return false;
        }
        match &case.declared {
            Some(declaration) => declaration.provided_parts.contains_key(ANSWER),
            None => {
                let package = self.package_of(&reference.path);
                !case.is_secret && package.is_some_and(|package| case.input.starts_with(&package.path))
            }
        }
    }

    /// Fails, with the reason, unless an `answer` that a program made may be written. It becomes the answer in `open`.
    ///
    /// `overrules_old_answer` says that the reference solution fails the answer which this one would replace.
    pub(super) fn approve_new_answer(
        &self,
        open: &mut OpenCase,
        answer: &Content,
        overrules_old_answer: bool,
    ) -> Result<()> {
        let refuse = |cause: String| Err(Error::setup(format!("no answer was written, since {cause}")));
        if !self.can_check(open.spec) {
            return refuse("the checker did not build".into());
        }
        open.answer = Some(answer.try_clone().cannot("read", "the new answer")?);
        open.answer_path = None;
        open.prepare_answer(false)?;
        if let Some(rejection) = self.cache.validate_answer(open, answer, Keep::Acceptance)? {
            return refuse(rejection.message);
        }
        // A built-in comparison accepts any output against itself, but a checker program need not.
        if let Some(reference) = self.reference(open.spec)
            && open.spec.jury_programs().next().is_some()
        {
            let result = self.cache.judge(open, reference)?;
            if result.verdict != Verdict::Accepted {
                let (verdict, cause) = (result.verdict, result.explanation());
                return refuse(format!(
                    "the reference solution gets {verdict} even with the new one: {cause}"
                ));
            }
        }
        let advice = "name the one that is right with --reference";
        match self.second_opinion(open)? {
            SecondOpinion::Disagrees(other) => {
                refuse(format!("{other} disagrees with the reference solution; {advice}"))
            }
            SecondOpinion::CannotRun(other) if overrules_old_answer => {
                refuse(format!("{other} cannot run here to confirm the reference solution; {advice}"))
            }
            _ => Ok(()),
        }
    }

    /// Judges the other accepted submissions against the answer in `open`, until one passes. They are built on demand.
    fn second_opinion(&self, open: &OpenCase) -> Result<SecondOpinion> {
        let mut opinion = SecondOpinion::Unavailable;
        let Some(reference) = &open.spec.validation.reference else { return Ok(opinion) };
        if self.trust_reference || !self.can_check(open.spec) {
            return Ok(opinion);
        }
        for recipe in self.other_accepted_submissions(reference) {
            let name = files::name_of(&recipe.path);
            let Ok(program) = self.context.build(recipe, JuryRole::Reference) else {
                if matches!(opinion, SecondOpinion::Unavailable) {
                    opinion = SecondOpinion::CannotRun(name);
                }
                continue;
            };
            if self.cache.judge(open, program)?.verdict == Verdict::Accepted {
                return Ok(SecondOpinion::Agrees(name));
            }
            if !matches!(opinion, SecondOpinion::Disagrees(_)) {
                opinion = SecondOpinion::Disagrees(name);
            }
        }
        Ok(opinion)
    }

    /// The submissions that must pass every case, in the package that holds `reference`, apart from that one.
    fn other_accepted_submissions(&self, reference: &Recipe) -> impl Iterator<Item = &Recipe> {
        let accepted = self.package_of(&reference.path).into_iter().flat_map(Package::accepted_recipes);
        accepted.filter(|recipe| recipe.path != reference.path)
    }
}
