//! Runs a solution against an interactor, and decides which of the two is responsible for a failure.

use std::path::Path;

use super::case::OpenCase;
use super::launch::{lease_with_case_files, os_strings};
use super::run_result::{Interaction, ObservedReads, Output, ProgramRun, RunFacts};
use super::time_policy::RunLimits;
use super::{checker_program, private_tmp, verdict};
use crate::checkers::Source;
use crate::context::Context;
use crate::error::Result;
use crate::exec::dialogue::{self, Conversation, Dialogue, Wiring};
use crate::exec::{self, ExceededLimit, Invocation, Lease, LeaseOptions, Program, Termination, Tmp};
use crate::files::Content;
use crate::model::{CaseResult, JuryProgram, Limits, Verdict};
use crate::protocol::{self, Reply};
use crate::units::Bytes;

/// The least output limit of an interactor, which may have to send the whole input.
const LEAST_INTERACTOR_OUTPUT: Bytes = Bytes::mib(1024);

/// A solution and an interactor on one case.
struct InteractiveRun<'a, 'b> {
    context: &'a Context,
    case: &'b OpenCase<'b>,
    solution: Invocation<'b>,
    /// The limits that the solution is judged by. Those of its invocation may be longer.
    limits: Limits,
    interactor: &'b JuryProgram,
    interactor_program: &'b Program,
    options: LeaseOptions<'b>,
    /// What the solution finds at `/tmp`.
    tmp: Tmp,
}

/// Runs `program` against `interactor`. The lease keeps the interactor's working folder, with any files that it wrote.
pub(super) fn run<'a, 'p>(
    context: &'a Context,
    case: &OpenCase,
    program: &'p Program,
    interactor: &JuryProgram,
    limits: RunLimits,
    options: LeaseOptions,
) -> Result<(ProgramRun<'p>, Lease<'a>)> {
    private_tmp::provide_if_needed(context, case, |tmp| {
        run_once(context, case, program, interactor, limits, options, tmp)
    })
}

fn run_once<'a, 'p>(
    context: &'a Context,
    case: &OpenCase,
    program: &'p Program,
    interactor: &JuryProgram,
    limits: RunLimits,
    options: LeaseOptions,
    tmp: Tmp,
) -> Result<(ProgramRun<'p>, Lease<'a>)> {
    let interactor_program = &*context.jury_program(interactor)?;
    let solution =
        Invocation { program, arguments: os_strings(&case.spec.io.arguments), limits: limits.enforced };
    let run = InteractiveRun {
        context,
        case,
        solution,
        limits: limits.judged,
        interactor,
        interactor_program,
        options,
        tmp,
    };

    let (mut dialogue, mut lease) = run.final_dialogue()?;
    let (result, output) = run.decide(&dialogue, lease.working_folder())?;

    let mut reads = ObservedReads::default();
    reads.take_from(program, &mut dialogue.solution);
    reads.take_from(interactor_program, &mut dialogue.interactor);
    let interaction = Interaction {
        result,
        transcript: dialogue.transcript,
        interactor_circumstances: dialogue.interactor.circumstances,
    };
    let facts = RunFacts { interaction: Some(interaction), ..RunFacts::new(dialogue.solution, Bytes(0)) };
    Ok((ProgramRun { reads, ..ProgramRun::new(program, limits.judged, facts, output) }, lease))
}

impl<'a> InteractiveRun<'a, '_> {
    /// Runs the two programs, and returns the dialogue that counts with the interactor's lease.
    ///
    /// Normally the judge relays what each side says. If the messages come so fast that relaying would double their
    /// time, the dialogue starts again on direct pipes. Those have no buffer and no output limit, so if either may
    /// have mattered, it is relayed after all.
    fn final_dialogue(&self) -> Result<(Dialogue, Lease<'a>)> {
        let mut wiring = Wiring::RelayedUnlessRapid;
        let mut relayed_transcript = None;
        loop {
            match self.converse(wiring)? {
                (Conversation::Rapid { transcript }, _) => {
                    tracing::debug!(
                        "Starting the interaction again on direct pipes, since its messages are so frequent."
                    );
                    relayed_transcript = Some(transcript);
                    wiring = Wiring::Direct;
                }
                (Conversation::Ended(dialogue), _)
                    if wiring == Wiring::Direct && dialogue.may_need_relay(&self.solution) =>
                {
                    relayed_transcript = None;
                    wiring = Wiring::Relayed;
                }
                (Conversation::Ended(mut dialogue), lease) => {
                    dialogue.transcript = relayed_transcript.unwrap_or(dialogue.transcript);
                    return Ok((*dialogue, lease));
                }
            }
        }
    }

    fn converse(&self, wiring: Wiring) -> Result<(Conversation, Lease<'a>)> {
        let Self { context, case, options, .. } = *self;
        let mut solution_lease =
            lease_with_case_files(context, case, self.solution.program, options, self.tmp)?;
        let mut interactor_lease = context.sandbox.pool.lease_with(self.interactor_program, options)?;

        let jury_limits = case.spec.jury_limits();
        let interactor = Invocation {
            program: self.interactor_program,
            arguments: checker_program::arguments(self.interactor, case, interactor_lease.working_folder())?,
            limits: Limits {
                // It has to outlast the solution.
                wall: jury_limits.wall + self.solution.limits.wall,
                output: jury_limits.output.max(LEAST_INTERACTOR_OUTPUT),
                ..jury_limits
            },
        };
        let conversation = dialogue::converse(
            (&mut solution_lease, &self.solution),
            (&mut interactor_lease, &interactor),
            wiring,
            |termination| self.rules_out_acceptance(termination),
        )?;
        Ok((conversation, interactor_lease))
    }

    /// Whether the interactor ended in such a way that the solution cannot pass, whatever it does next.
    fn rules_out_acceptance(&self, interactor: &Termination) -> bool {
        !interactor.code().is_some_and(|code| protocol::of(self.interactor).may_accept(code))
    }

    /// Returns either the result of the dialogue, or the output that the interactor left in `folder` for the checker.
    fn decide(&self, dialogue: &Dialogue, folder: &Path) -> Result<(Option<CaseResult>, Output<'static>)> {
        let result = self.result_of(dialogue, folder);
        if result.verdict == Verdict::Accepted
            && self.case.spec.checking.checker.is_some()
            && let Some(name) = protocol::of(self.interactor).output_file()
        {
            return Ok((
                None,
                exec::open_working_file(folder, name)?.map_or_else(Output::empty, Output::Content),
            ));
        }
        Ok((Some(result), Output::empty()))
    }

    /// The verdict on a dialogue. Whichever side failed first is responsible.
    fn result_of(&self, dialogue: &Dialogue, folder: &Path) -> CaseResult {
        let (solution, interactor) = (&dialogue.solution.termination, &dialogue.interactor.termination);
        let was_kept_waiting =
            solution.exceeded == Some(ExceededLimit::Wall) && interactor.cpu > solution.wall / 2;
        if was_kept_waiting && !dialogue.was_flooded {
            let cause = "the interactor is so slow that the solution ran out of wall time";
            return CaseResult::new(Verdict::JudgeError, cause);
        }

        let failure = verdict::process_failure(&dialogue.solution, &self.limits, self.solution.program);
        if let Some(failure) = &failure
            && (!dialogue.interactor_ended_first || solution.cpu > self.limits.cpu)
        {
            return failure.clone();
        }
        if dialogue.was_flooded
            && matches!(
                interactor.exceeded,
                Some(ExceededLimit::Cpu | ExceededLimit::Wall | ExceededLimit::Stdout)
            )
        {
            let how = interactor.describe(&self.case.spec.jury_limits());
            let mut result = CaseResult::new(
                Verdict::TimeLimit,
                format!("the solution said so much that the interactor {how}"),
            );
            result.add_hint("if a right solution has to say that much, raise `checker-time-limit`");
            return result;
        }

        match (self.interactor_reply(dialogue, folder), failure) {
            (Err(error), _) => CaseResult::new(Verdict::JudgeError, error),
            (Ok(_), Some(failure)) if !self.rules_out_acceptance(interactor) => failure,
            (Ok(reply), _) => reply,
        }
    }

    fn interactor_reply(&self, dialogue: &Dialogue, folder: &Path) -> Result<CaseResult> {
        let transcript = dialogue.transcript.join("\n");
        let reply = Reply {
            jury: self.interactor,
            spec: self.case.spec,
            process: &dialogue.interactor,
            stdout: &Content::Small(Vec::new()),
            folder,
            output: Source::Bytes(transcript.as_bytes()),
        };
        reply.result()
    }
}
