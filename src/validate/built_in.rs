//! Decides which built-in problem each case is checked as, and checks an answer against that problem.
//!
//! A setting or a folder's name declares the problem. Without one, the shape of the inputs gives only a guess: the
//! answers can refute it, and nothing is written on the strength of it.

use std::io;

use super::report::ValidationReport;
use crate::checkers::{Comparison, Outcome, Source};
use crate::files::Content;
use crate::judge::{OpenCase, ValidatorError};
use crate::model::{Case, CaseSpec, Suite};
use crate::problems::{self, Problem};

/// A guess looks at this many of a folder's inputs, and as many of its answers.
const GUESS_SAMPLE: usize = 15;

/// A case, with the built-in problem that it is checked as.
#[derive(Clone, Copy)]
pub(super) struct CaseWithProblem<'a> {
    pub(super) case: &'a Case,
    pub(super) problem: Option<&'static dyn Problem>,
    /// Whether the problem was guessed from the shape of the inputs.
    pub(super) is_guess: bool,
}

/// Returns each selected case with its built-in problem. Each guess adds a note to `report`.
pub(super) fn assign_problems<'a>(
    suite: &'a Suite,
    report: &mut ValidationReport,
) -> Vec<CaseWithProblem<'a>> {
    let mut assigned = Vec::with_capacity(suite.cases.len());
    for cases in suite.cases.chunk_by(Case::shares_spec) {
        let spec = &cases[0].spec;
        let guess = if may_guess(spec) { guess_problem(cases, report) } else { None };
        let (problem, is_guess) = (spec.checking.problem.or(guess), guess.is_some());
        let selected = cases.iter().filter(|case| case.selected);
        assigned.extend(selected.map(|case| CaseWithProblem { case, problem, is_guess }));
    }
    assigned
}

/// Checks an answer against `solver_output`, if there is one, and otherwise with the problem's own checker.
///
/// Returns why the answer is wrong. A case of no built-in problem passes.
pub(super) fn check_answer(
    open: &OpenCase,
    answer: &Content,
    solver_output: Option<&[u8]>,
) -> io::Result<Option<ValidatorError>> {
    let (outcome, summary) = if let Some(expected) = solver_output {
        let outcome = Comparison::exact().check_sources(answer.source(), Source::Bytes(expected))?;
        (outcome, "the built-in solver disagrees")
    } else if let Some(instance) = &open.instance
        && !answer.is_empty()
        && let Some(outcome) = instance.check(answer.source())
    {
        (outcome?, "the checker rejects this output")
    } else {
        return Ok(None);
    };
    let Outcome::Rejected(rejection) = outcome else { return Ok(None) };
    let message = match rejection.rule {
        Some(rule) => format!("{summary}: {rule}: {}", rejection.message),
        None => format!("{summary}: {}", rejection.message),
    };
    Ok(Some(ValidatorError { line: Some(rejection.line), message }))
}

/// Whether no setting says how the cases are to be checked.
fn may_guess(spec: &CaseSpec) -> bool {
    !spec.checking.never_guess
        && spec.checking.problem.is_none()
        && spec.checking.checker.is_none()
        && spec.checking.interactor.is_none()
        && spec.validation.reference.is_none()
        && spec.validation.validators.is_empty()
}

/// Returns the problem that the inputs look like, unless the answers refute it. The `cases` share their settings.
fn guess_problem(cases: &[Case], report: &mut ValidationReport) -> Option<&'static dyn Problem> {
    let usable = || cases.iter().filter(|case| case.error.is_none());
    let votes: Vec<_> = usable().take(GUESS_SAMPLE).map(problem_by_shape).collect();
    let problem = majority(&votes)?;
    let name = problem.name();
    let answers: Vec<bool> =
        usable().filter_map(|case| is_answer_right(case, problem)).take(GUESS_SAMPLE).collect();
    // One wrong answer among right ones is an error in that answer, and not in the guess.
    let is_confirmed =
        answers.is_empty() || 2 * answers.iter().filter(|is_right| **is_right).count() > answers.len();
    report.add_note(if is_confirmed {
        format!(
            "inputs that have the shape of {name} are checked as {name}; `problem = \"none\"` in casejudge.toml stops that"
        )
    } else {
        format!(
            "some inputs have the shape of {name}, but their answers do not fit it, so they are not checked as {name}; \
             `--problem {name}` declares it"
        )
    });
    is_confirmed.then_some(problem)
}

fn problem_by_shape(case: &Case) -> Option<&'static dyn Problem> {
    let input = Content::open(&case.input).ok()?;
    problems::by_shape(input.small_bytes(&case.input).ok()?).ok()
}

/// Returns the problem that has at least half of the votes. One look-alike among other inputs is not enough.
fn majority(votes: &[Option<&'static dyn Problem>]) -> Option<&'static dyn Problem> {
    let needed = votes.len().div_ceil(2).max(1);
    let support = |name: &str| votes.iter().flatten().filter(|vote| vote.name() == name).count();
    problems::ALL.into_iter().find(|problem| support(problem.name()) >= needed)
}

/// Whether the case's answer would be right for `problem`. Returns `None` if it has no answer that can be read.
fn is_answer_right(case: &Case, problem: &'static dyn Problem) -> Option<bool> {
    let answer = Content::open(case.answer.as_deref()?).ok().filter(|answer| !answer.is_empty())?;
    let mut open = OpenCase::new(&case.spec, Content::open(&case.input).ok()?, &case.input);
    open.problem = Some(problem);
    if open.parse_input(false).is_err() {
        return Some(false);
    }
    let solver_output =
        open.instance.as_ref().filter(|_| problem.has_answers()).map(|instance| instance.solve());
    Some(check_answer(&open, &answer, solver_output.as_deref()).ok()?.is_none())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn winner(votes: &[&str]) -> Option<&'static str> {
        let votes: Vec<_> = votes.iter().map(|name| problems::named(name)).collect();
        majority(&votes).map(Problem::name)
    }

    #[test]
    fn a_problem_needs_half_of_the_votes() {
        assert_eq!(winner(&["gentlebots"]), Some("gentlebots"));
        assert_eq!(winner(&["gentlebots", "other"]), Some("gentlebots"));
        assert_eq!(winner(&["gentlebots", "other", "other"]), None);
        assert_eq!(winner(&["gentlebots", "rush-hour", "gentlebots"]), Some("gentlebots"));
        assert_eq!(winner(&[]), None);
    }
}
