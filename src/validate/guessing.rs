//! Which built-in problem each case is checked as.
//!
//! A problem is declared by a setting or by a folder's name. Otherwise the shape of the inputs is only a guess,
//! which the answers can refute, and on which nothing is written.

use super::inspection::built_in_objection;
use crate::engine::OpenCase;
use crate::files::Content;
use crate::model::{Case, CaseSpec, Suite};
use crate::problems::{self, Problem};

/// How many inputs of a folder, and how many answers, vote on which built-in problem it holds.
const SHAPE_SAMPLE: usize = 15;

/// A case to inspect.
#[derive(Clone, Copy)]
pub(super) struct Subject<'a> {
    pub(super) case: &'a Case,
    pub(super) problem: Option<&'static dyn Problem>,
    /// Whether the problem was guessed from the shape of the inputs.
    pub(super) is_guess: bool,
}

/// Each selected case with its built-in problem. A problem that was guessed gets a line in `notes`.
pub(super) fn subjects<'a>(suite: &'a Suite, notes: &mut Vec<String>) -> Vec<Subject<'a>> {
    let mut subjects = Vec::with_capacity(suite.cases.len());
    for cases in suite.cases.chunk_by(Case::shares_spec) {
        let spec = &cases[0].spec;
        let guess = if may_guess(spec) { guess(cases, notes) } else { None };
        let subject =
            |case| Subject { case, problem: spec.checking.problem.or(guess), is_guess: guess.is_some() };
        subjects.extend(cases.iter().filter(|case| case.selected).map(subject));
    }
    subjects
}

/// The problem that the inputs look like, unless the answers speak against it. `cases` share a spec.
fn guess(cases: &[Case], notes: &mut Vec<String>) -> Option<&'static dyn Problem> {
    let usable = || cases.iter().filter(|case| case.fault.is_none());
    let votes: Vec<_> = usable().take(SHAPE_SAMPLE).map(shape_of).collect();
    let problem = elect(&votes)?;
    let name = problem.name();
    let answers: Vec<bool> =
        usable().filter_map(|case| answer_fits(case, problem)).take(SHAPE_SAMPLE).collect();
    // One wrong answer among right ones is a fault in that answer, and not in the guess.
    let stands = answers.is_empty() || 2 * answers.iter().filter(|fits| **fits).count() > answers.len();
    let note = if stands {
        format!(
            "inputs that have the shape of {name} are checked as {name}; `problem = \"none\"` in casejudge.toml stops that"
        )
    } else {
        format!(
            "some inputs have the shape of {name}, but their answers do not fit it, so they are not checked as {name}; \
             `--problem {name}` declares it"
        )
    };
    if !notes.contains(&note) {
        notes.push(note);
    }
    stands.then_some(problem)
}

/// Whether the case's answer is right, if the case is one of `problem`. `None` if it has no answer to tell by.
fn answer_fits(case: &Case, problem: &'static dyn Problem) -> Option<bool> {
    let answer = Content::open(case.answer.as_deref()?).ok().filter(|answer| !answer.is_empty())?;
    let mut open = OpenCase::new(&case.spec, Content::open(&case.input).ok()?, &case.input);
    open.problem = Some(problem);
    if open.understand(false).is_err() {
        return Some(false);
    }
    let solved = open.instance.as_ref().filter(|_| problem.has_answers()).map(|instance| instance.solve());
    Some(built_in_objection(&open, &answer, solved).ok()?.is_none())
}

/// Whether nothing says how the cases are to be checked.
fn may_guess(spec: &CaseSpec) -> bool {
    !spec.checking.never_guess
        && spec.checking.problem.is_none()
        && spec.checking.checker.is_none()
        && spec.checking.interactor.is_none()
        && spec.validation.reference.is_none()
        && spec.validation.validators.is_empty()
}

fn shape_of(case: &Case) -> Option<&'static dyn Problem> {
    let input = Content::open(&case.input).ok()?;
    problems::by_shape(input.small(&case.input).ok()?).ok()
}

/// At least half of the inputs must agree, so that one look-alike among another problem's inputs is not checked as ours.
fn elect(votes: &[Option<&'static dyn Problem>]) -> Option<&'static dyn Problem> {
    let needed = votes.len().div_ceil(2).max(1);
    let support = |name: &str| votes.iter().flatten().filter(|vote| vote.name() == name).count();
    problems::ALL.into_iter().find(|problem| support(problem.name()) >= needed)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn elected(votes: &[&str]) -> Option<&'static str> {
        let votes: Vec<_> = votes.iter().map(|name| problems::named(name)).collect();
        elect(&votes).map(Problem::name)
    }

    #[test]
    fn a_problem_needs_half_of_the_votes() {
        assert_eq!(elected(&["gentlebots"]), Some("gentlebots"));
        assert_eq!(elected(&["gentlebots", "other"]), Some("gentlebots"));
        assert_eq!(elected(&["gentlebots", "other", "other"]), None);
        assert_eq!(elected(&["gentlebots", "rush-hour", "gentlebots"]), Some("gentlebots"));
        assert_eq!(elected(&[]), None);
    }
}
