//! Runs a program on a case.

use std::ffi::OsString;
use std::time::Duration;

use super::reuse::Recollection;
use super::run::{Facts, Output, Run, Trail};
use super::{Clock, Judge, OpenCase, checking, clock, driver, failure};
use crate::checkers::Outcome;
use crate::error::{Error, IoContext, Result};
use crate::exec::{Captured, LeaseOptions, Program};
use crate::files::Content;
use crate::model::{CaseResult, Limits, Verdict};

/// A run that has just been made.
pub(super) struct FreshRun {
    run: Run<'static>,
    was_repeated_alone: bool,
}

pub(crate) struct Unchecked {
    /// Set if the run failed, or an interactor has judged it.
    pub(crate) result: Option<CaseResult>,
    pub(crate) output: Content,
    pub(crate) cpu: Duration,
}

impl Judge<'_> {
    /// The result of `program` on a case. `twins_run` is its run on a case that is the same, and gets this one.
    pub(super) fn judge_program(
        &self,
        case: &OpenCase,
        program: &Program,
        clock: Clock,
        recollection: Option<&Recollection>,
        twins_run: &mut Option<FreshRun>,
    ) -> Result<CaseResult> {
        let clock = Clock { is_stored: recollection.is_some(), ..clock };
        let limits = clock.limits(case.spec).judged;
        let fresh = match twins_run {
            Some(fresh) => fresh,
            None => {
                if let Some(stored) = recollection.and_then(|recollection| recollection.run(clock)) {
                    match self.assess(case, program, &stored, &limits, recollection) {
                        Ok(result) => return Ok(CaseResult { reused: true, ..result }),
                        Err(error) if error.is_interrupted() => return Err(error),
                        // Its output may have been pruned. If the fault is another, a new run shows it again.
                        Err(_) => {}
                    }
                }
                twins_run.insert(self.run_fairly(case, program, clock, recollection)?)
            }
        };
        let result = self.assess(case, program, &fresh.run, &limits, recollection)?;
        Ok(CaseResult { rerun_alone: fresh.was_repeated_alone, ..result })
    }

    /// A run that may owe its time to its neighbours is repeated alone.
    fn run_fairly(
        &self,
        case: &OpenCase,
        program: &Program,
        clock: Clock,
        recollection: Option<&Recollection>,
    ) -> Result<FreshRun> {
        let limits = clock.limits(case.spec).judged;
        let shared = self.share_machine();
        let (mut run, mut trail) = self.run_undisturbed(case, program, clock)?;
        drop(shared);

        let was_repeated_alone = clock.has_neighbours && clock::is_borderline(&run.facts, &limits);
        if was_repeated_alone {
            let _alone = self.take_machine();
            (run, trail) = self.run_undisturbed(case, program, Clock { has_neighbours: false, ..clock })?;
        }
        if let Some(recollection) = recollection {
            recollection.keep_run(&run, &trail, clock);
        }
        Ok(FreshRun { run, was_repeated_alone })
    }

    /// A run that the noting of its reads may have disturbed is repeated without that.
    /// What was noted then holds only if both went alike.
    fn run_undisturbed<'p>(
        &'p self,
        case: &OpenCase,
        program: &'p Program,
        clock: Clock,
    ) -> Result<(Run<'static>, Trail<'p>)> {
        let (noted, trail) = self.run_program(case, program, clock, case.terms)?;
        let limit = clock.limits(case.spec).judged.cpu;
        if !trail.was_interrupted()
            && !clock.is_distorted_by(trail.cost(), &noted.facts.finished.termination, limit)
        {
            return Ok((noted, trail));
        }
        let (plain, no_trail) =
            self.run_program(case, program, clock, LeaseOptions { notes_reads: false, ..case.terms })?;
        let trail = if plain.went_like(&noted) { trail } else { no_trail };
        Ok((plain, trail))
    }

    fn run_program<'p>(
        &'p self,
        case: &OpenCase,
        program: &'p Program,
        clock: Clock,
        terms: LeaseOptions,
    ) -> Result<(Run<'static>, Trail<'p>)> {
        let limits = clock.limits(case.spec);
        let mut trail = Trail::default();
        if let Some(most) = case.spec.checking.most_passes {
            return Ok((self.run_passes(case, program, limits, most)?, trail));
        }
        if let Some(interactor) = &case.spec.checking.interactor {
            if program.takes_input_path() {
                return Err(Error::setup("a solution to an interactive problem is not given {input}"));
            }
            let (run, _) = self.interact(case, program, interactor, limits, terms, &mut trail)?;
            return Ok((run, trail));
        }
        let (Captured { mut finished, stdout, written, .. }, leavings) =
            self.execute(case, program, limits.enforced, terms)?;
        trail.follow(program, &mut finished);
        let facts = Facts { finished, written, exchange: None };
        Ok((Run { facts, output: Output::AtHand(stdout), leavings }, trail))
    }

    /// Holds a run against the limits, and then has its output checked.
    fn assess(
        &self,
        case: &OpenCase,
        program: &Program,
        run: &Run,
        limits: &Limits,
        recollection: Option<&Recollection>,
    ) -> Result<CaseResult> {
        let Run { facts, output, .. } = run;
        let mut result = if let Some(outcome) = facts.outcome_of_dialogue() {
            outcome.clone()
        } else if let Some(mut result) = failure::of_run(facts, case.spec, limits, program) {
            show_unfinished_output(case, &mut result, output)?;
            result
        } else if driver::has_passed_tests(case, &facts.finished) {
            self.check_once(case, &Output::AtHand(Content::Small(Vec::new())), None)?
        } else {
            self.check_run(case, run, recollection)?
        };
        if let Some(driver) = &program.driver
            && let Some(overruled) = driver::overrule(result.verdict, driver, case, &facts.finished)
        {
            result = overruled;
        }
        if let Some(exchange) = &facts.exchange
            && result.verdict.is_failure()
        {
            exchange.hindrance.check_disk()?;
            result.evidence_mut().dialogue.clone_from(&exchange.transcript);
        }
        failure::with_facts(result, &facts.finished)
    }

    /// The output of a reference solution, which must end well. In a dialogue it is what the interactor leaves.
    pub(crate) fn reference_output(&self, case: &OpenCase, program: &Program) -> Result<Content> {
        let limits = Clock::PATIENT.limits(case.spec).judged;
        let (Run { facts, output, .. }, _) = self.run_program(case, program, Clock::PATIENT, case.terms)?;
        let Facts { finished, .. } = &facts;
        let cause = match (facts.outcome_of_dialogue(), output) {
            (Some(outcome), _) if outcome.verdict != Verdict::Accepted => {
                format!("got {}: {}", outcome.verdict, outcome.explanation())
            }
            (_, Output::AtHand(content)) if finished.termination.code() == Some(case.exit_code()) => {
                finished.hindrance.check_disk()?;
                return Ok(content);
            }
            _ => format!("{}\n{}", finished.termination.describe(&limits), finished.stderr),
        };
        Err(Error::setup(format!("the reference solution {}", cause.trim_end())))
    }

    /// Runs a program, and leaves the checking of its output to the caller.
    pub(crate) fn run_unchecked(
        &self,
        case: &OpenCase,
        program: &Program,
        clock: Clock,
    ) -> Result<Unchecked> {
        let limits = clock.limits(case.spec).judged;
        let (Run { facts, output, .. }, _) = self.run_program(case, program, clock, case.terms)?;
        let result = match facts.outcome_of_dialogue() {
            Some(outcome) => Some(outcome.clone()),
            None => failure::of_run(&facts, case.spec, &limits, program),
        };
        let verdict = result.as_ref().map_or(Verdict::Accepted, |result| result.verdict);
        let overruled =
            program.driver.as_ref().and_then(|own| driver::overrule(verdict, own, case, &facts.finished));
        let result = overruled.or(result);
        Ok(Unchecked {
            result: result.map(|result| failure::with_facts(result, &facts.finished)).transpose()?,
            output: output.content()?.try_clone().cannot("read", "the output")?,
            cpu: facts.finished.termination.cpu,
        })
    }
}

/// Shows what a stopped or crashed solution had printed, and whether that was already beyond saving.
fn show_unfinished_output(case: &OpenCase, result: &mut CaseResult, output: &Output) -> Result<()> {
    if let Some(opening) = output.opening()? {
        result.evidence_mut().output = Some(opening);
    }
    if let Some(answer) = case.answer.as_ref().filter(|answer| !answer.is_empty()) {
        result.evidence_mut().expected =
            Some(checking::opening(answer.source()).cannot("read", "the answer")?);
    }
    let Some(instance) = &case.instance else { return Ok(()) };
    let output = output.content()?.source();
    if let Some(Outcome::Rejected(rejection)) =
        instance.check(output).transpose().cannot("read", "the output")?
        && let Some(rule @ "line-limit") = rejection.rule
    {
        result.add_hint(&format!("by then it had broken the rule `{rule}`: {}", rejection.message));
    }
    checking::illustrate(case, result, output).cannot("read", "the output")
}

pub(crate) fn os_strings(words: &[String]) -> Vec<OsString> {
    words.iter().map(OsString::from).collect()
}
