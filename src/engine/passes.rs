//! Multi-pass problems: the checker or interactor may have the solution run again, on an input of its own.

use std::path::{Path, PathBuf};

use super::clock::RunLimits;
use super::run::{Exchange, Facts, Output, Run, Trail, Word};
use super::{Judge, OpenCase, failure, outside};
use crate::error::{Error, IoContext, Result};
use crate::exec::{self, Captured, IsolationFailure, LeaseOptions, Program};
use crate::files::Content;
use crate::model::{CaseResult, Checker, Verdict};
use crate::protocol::icpc::{FEEDBACK_FOLDER, NEXT_INPUT};

/// What the helper left in its feedback folder, by the path from its working folder.
#[derive(Default)]
pub(super) struct Feedback(Vec<(PathBuf, Content)>);

impl Feedback {
    /// Empty unless the case has passes.
    pub(super) fn left_in(working_folder: &Path, case: &OpenCase) -> Result<Self> {
        let mut feedback = Self::default();
        if case.spec.checking.most_passes.is_none() {
            return Ok(feedback);
        }
        for entry in walkdir::WalkDir::new(working_folder.join(FEEDBACK_FOLDER)) {
            let entry = entry.cannot("read", "the feedback folder")?;
            if entry.file_type().is_file()
                && let Ok(name) = entry.path().strip_prefix(working_folder)
            {
                feedback.0.push((name.into(), Content::open(entry.path())?));
            }
        }
        Ok(feedback)
    }

    pub(super) fn put_back(&self, working_folder: &Path) -> Result<()> {
        for (name, content) in &self.0 {
            exec::put_in(working_folder, name, content.source())?;
        }
        Ok(())
    }

    fn take_next_input(&mut self) -> Option<Content> {
        let wanted = Path::new(FEEDBACK_FOLDER).join(NEXT_INPUT);
        let position = self.0.iter().position(|(name, _)| *name == wanted)?;
        Some(self.0.remove(position).1)
    }
}

struct Pass {
    facts: Facts,
    result: CaseResult,
    feedback: Feedback,
}

impl Judge<'_> {
    /// The passes as one run. Each has the limits to itself, so it shows the most time and memory of any.
    pub(super) fn run_passes(
        &self,
        case: &OpenCase,
        program: &Program,
        limits: RunLimits,
        most: u32,
    ) -> Result<Run<'static>> {
        let mut pass = self.run_pass(case, program, limits)?;
        let mut number = 1;
        while pass.result.verdict == Verdict::Accepted
            && let Some(input) = pass.feedback.take_next_input()
        {
            if number == most {
                return Err(Error::setup(format!(
                    "the checker asks for more than the {most} passes of `validation_passes`"
                )));
            }
            number += 1;
            let earlier = pass.facts.finished.termination;
            pass = self.run_pass(&case.for_next_pass(input, pass.feedback)?, program, limits)?;
            let termination = &mut pass.facts.finished.termination;
            termination.cpu = termination.cpu.max(earlier.cpu);
            termination.wall = termination.wall.max(earlier.wall);
            termination.peak = termination.peak.max(earlier.peak);
        }
        let Pass { mut facts, mut result, .. } = pass;
        if result.verdict != Verdict::Accepted {
            result.message =
                Some(format!("in pass {number}: {}", result.message().unwrap_or_default()).into());
        }
        let silent =
            || Exchange { outcome: None, transcript: Vec::new(), hindrance: IsolationFailure::default() };
        facts.exchange.get_or_insert_with(silent).outcome = Some(Word(result));
        Ok(Run { facts, output: Output::AtHand(Content::Small(Vec::new())), leavings: Vec::new() })
    }

    /// A pass that the noting of its reads may have disturbed is repeated without that.
    fn run_pass(&self, case: &OpenCase, program: &Program, limits: RunLimits) -> Result<Pass> {
        let mut trail = Trail::default();
        let pass = self.try_pass(case, program, limits, case.terms, &mut trail);
        if !trail.was_interrupted() {
            return pass;
        }
        self.try_pass(case, program, limits, LeaseOptions { notes_reads: false, ..case.terms }, &mut trail)
    }

    fn try_pass<'p>(
        &'p self,
        case: &OpenCase,
        program: &'p Program,
        limits: RunLimits,
        terms: LeaseOptions,
        trail: &mut Trail<'p>,
    ) -> Result<Pass> {
        if let Some(interactor) = &case.spec.checking.interactor {
            let (run, feedback) = self.interact(case, program, interactor, limits, terms, trail)?;
            let result = run.facts.outcome_of_dialogue().cloned().ok_or_else(needs_icpc_helper)?;
            return Ok(Pass { facts: run.facts, result, feedback });
        }
        let Some(Checker::Outside(checkers)) = &case.spec.checking.checker else {
            return Err(needs_icpc_helper());
        };
        let [checker] = &checkers[..] else { return Err(needs_icpc_helper()) };
        let (Captured { finished, stdout, written, .. }, _) =
            self.execute(case, program, limits.enforced, terms)?;
        let facts = Facts { finished, written, exchange: None };
        let (mut result, feedback) = match failure::of_run(&facts, case.spec, &limits.judged, program) {
            Some(failure) => (failure, Feedback::default()),
            None => self.ask(checker, case, stdout.source(), terms, trail)?,
        };
        if result.verdict != Verdict::Accepted {
            outside::show_openings(&mut result, case, stdout.source())?;
        }
        Ok(Pass { facts, result, feedback })
    }
}

fn needs_icpc_helper() -> Error {
    Error::setup("a multi-pass problem needs one checker or interactor of the ICPC protocol")
}
