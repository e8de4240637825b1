//! The verdict on an interaction.

use std::path::Path;

use super::clock::RunLimits;
use super::passes::Feedback;
use super::run::{Exchange, Facts, Output, Run, Trail, Word};
use super::{Judge, OpenCase, failure, os_strings, outside};
use crate::checkers::Source;
use crate::error::Result;
use crate::exec::dialogue::{self, Conversation, Dialogue, Wiring};
use crate::exec::{self, ExceededLimit, Invocation, Lease, LeaseOptions, Program, Termination};
use crate::files::Content;
use crate::model::{CaseResult, JuryProgram, Limits, Verdict};
use crate::protocol::{self, Reply};
use crate::units::Bytes;

/// A solution and an interactor on one case.
struct Meeting<'a> {
    judge: &'a Judge<'a>,
    case: &'a OpenCase<'a>,
    helper: &'a JuryProgram,
    solution: Invocation<'a>,
    /// The limits to judge the solution by. It may be stopped at looser ones.
    limits: Limits,
    terms: LeaseOptions<'a>,
}

/// What decides the verdict on a dialogue.
enum Decision {
    Made(Box<CaseResult>),
    /// The checker, on this output of the interactor's.
    Checker(Content),
}

impl From<CaseResult> for Decision {
    fn from(result: CaseResult) -> Self {
        Self::Made(Box::new(result))
    }
}

impl Judge<'_> {
    pub(super) fn interact<'p>(
        &'p self,
        case: &OpenCase,
        program: &'p Program,
        helper: &JuryProgram,
        limits: RunLimits,
        terms: LeaseOptions,
        trail: &mut Trail<'p>,
    ) -> Result<(Run<'static>, Feedback)> {
        let solution =
            Invocation { program, arguments: os_strings(&case.spec.io.arguments), limits: limits.enforced };
        let meeting = Meeting { judge: self, case, helper, solution, limits: limits.judged, terms };
        let (mut dialogue, mut interactor) = meeting.hold()?;
        let (outcome, output) = match meeting.decide(&dialogue, &mut interactor)? {
            Decision::Made(result) => (Some(Word(*result)), Content::Small(Vec::new())),
            Decision::Checker(output) => (None, output),
        };
        trail.follow(program, &mut dialogue.solution);
        trail.follow(self.helper(&helper.recipe)?, &mut dialogue.interactor);
        let exchange =
            Exchange { outcome, transcript: dialogue.transcript, hindrance: dialogue.interactor.hindrance };
        let facts = Facts { finished: dialogue.solution, written: Bytes(0), exchange: Some(exchange) };
        let feedback = Feedback::left_in(interactor.working_folder(), case)?;
        Ok((Run { facts, output: Output::AtHand(output), leavings: Vec::new() }, feedback))
    }
}

impl Meeting<'_> {
    /// The dialogue that counts, and the interactor's supervisor, whose folder holds what that wrote.
    ///
    /// A rapid dialogue is held again without the relay, and once more with it if that may have mattered.
    fn hold(&self) -> Result<(Dialogue, Lease<'_>)> {
        let mut wiring = Wiring::RelayedUnlessRapid;
        let mut opening = None;
        loop {
            match self.converse(wiring)? {
                (Conversation::Rapid { transcript }, _) => {
                    opening = Some(transcript);
                    wiring = Wiring::Direct;
                }
                (Conversation::Ended(dialogue), _)
                    if wiring == Wiring::Direct && dialogue.may_need_relay(&self.solution) =>
                {
                    opening = None;
                    wiring = Wiring::Relayed;
                }
                (Conversation::Ended(mut dialogue), interactor) => {
                    dialogue.transcript = opening.unwrap_or(dialogue.transcript);
                    return Ok((*dialogue, interactor));
                }
            }
        }
    }

    fn converse(&self, wiring: Wiring) -> Result<(Conversation, Lease<'_>)> {
        let program = self.judge.helper(&self.helper.recipe)?;
        let mut solution_runner =
            self.judge.lease_with_files(self.case, self.solution.program, self.terms)?;
        let mut interactor_runner = self.judge.sandbox.pool.lease_on(program, self.terms)?;
        let own = self.case.spec.jury_limits();
        let interactor = Invocation {
            program,
            arguments: outside::arguments(self.helper, self.case, interactor_runner.working_folder())?,
            // It has to outlast the solution, and may have as much to say as any input holds.
            limits: Limits {
                wall: own.wall + self.solution.limits.wall,
                output: own.output.max(Bytes::mib(1024)),
                ..own
            },
        };
        let conversation = dialogue::converse(
            (&mut solution_runner, &self.solution),
            (&mut interactor_runner, &interactor),
            wiring,
            |termination| self.is_final(termination),
        )?;
        Ok((conversation, interactor_runner))
    }

    /// Whether the interactor ended in a way that no more from the solution can turn into a pass.
    fn is_final(&self, termination: &Termination) -> bool {
        !termination.code().is_some_and(|code| protocol::of(self.helper).may_accept(code))
    }

    /// Whoever failed first is to blame.
    fn decide(&self, dialogue: &Dialogue, interactor_runner: &mut Lease) -> Result<Decision> {
        let Dialogue { solution, interactor, interactor_ended_first, was_flooded, .. } = dialogue;
        let was_kept_waiting = solution.termination.exceeded == Some(ExceededLimit::Wall)
            && interactor.termination.cpu > solution.termination.wall / 2;
        if was_kept_waiting && !was_flooded {
            let cause = "the interactor is so slow that the solution ran out of wall time";
            return Ok(CaseResult::new(Verdict::JudgeError, cause).into());
        }
        let failure = failure::of(solution, &self.limits, self.solution.program);
        let failed_first = !interactor_ended_first || solution.termination.cpu > self.limits.cpu;
        if let Some(failure) = &failure
            && failed_first
        {
            return Ok(failure.clone().into());
        }
        if *was_flooded
            && matches!(
                interactor.termination.exceeded,
                Some(ExceededLimit::Cpu | ExceededLimit::Wall | ExceededLimit::Stdout)
            )
        {
            return Ok(self.flood(&interactor.termination).into());
        }
        let reply = match self.reply(dialogue, interactor_runner.working_folder()) {
            Ok(reply) => reply,
            Err(error) => return Ok(CaseResult::new(Verdict::JudgeError, error).into()),
        };
        match failure {
            Some(failure) if !self.is_final(&interactor.termination) => Ok(failure.into()),
            _ => self.leave_to_checker(reply, interactor_runner.working_folder()),
        }
    }

    fn flood(&self, interactor: &Termination) -> CaseResult {
        let how = interactor.describe(&self.case.spec.jury_limits());
        let mut result = CaseResult::new(
            Verdict::TimeLimit,
            format!("the solution said so much that the interactor {how}"),
        );
        result.add_hint("if a right solution has to say that much, raise `checker-time-limit`");
        result
    }

    fn reply(&self, dialogue: &Dialogue, folder: &Path) -> Result<CaseResult> {
        let heard = dialogue.transcript.join("\n");
        let output = Source::Bytes(heard.as_bytes());
        let stdout = &Content::Small(Vec::new());
        Reply {
            helper: self.helper,
            spec: self.case.spec,
            finished: &dialogue.interactor,
            stdout,
            folder,
            output,
        }
        .result()
    }

    /// In some protocols an interactor that accepts leaves an output for the checker.
    fn leave_to_checker(&self, reply: CaseResult, folder: &Path) -> Result<Decision> {
        let Some(name) = protocol::of(self.helper).output_file() else { return Ok(reply.into()) };
        if reply.verdict != Verdict::Accepted || self.case.spec.checking.checker.is_none() {
            return Ok(reply.into());
        }
        Ok(Decision::Checker(exec::left_in(folder, name)?.unwrap_or(Content::Small(Vec::new()))))
    }
}
