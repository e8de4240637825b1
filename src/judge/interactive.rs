//! The verdict on an interaction.

use super::outside::{self, Reply};
use super::running::{self, Attempt, os_strings};
use super::{Judge, Loaded};
use crate::error::Result;
use crate::exec::dialogue::{self, Dialogue};
use crate::exec::program::Program;
use crate::exec::{Breach, Ending, Invocation, Limits};
use crate::files::Content;
use crate::report::{CaseResult, Verdict};
use crate::suite::{Helper, Protocol};

impl Judge<'_> {
    /// In order: a broken interactor is JE; one that rejected before the solution ended is WA;
    /// then the solution's own failure; then the interactor's verdict.
    pub(super) fn interact(
        &self,
        loaded: &Loaded,
        program: &Program,
        helper: &Helper,
        (limits, enforced): (Limits, Limits),
    ) -> Result<Attempt> {
        let (settings, interactor_program) = (loaded.settings, self.helper(&helper.recipe)?);
        let (mut runner, mut interactor_runner) =
            (self.lease_with_files(loaded, program)?, self.sandbox.pool.lease(interactor_program.role)?);
        let own = settings.helper_limits();
        let interactor_run = Invocation {
            program: interactor_program,
            arguments: outside::arguments(helper, loaded, interactor_runner.scratch())?,
            // It has to outlast the solution, and may have as much to say as any input holds.
            limits: Limits {
                wall: own.wall + enforced.wall,
                output: own.output.max(crate::units::Bytes::mib(1024)),
                ..own
            },
        };
        let solution_run =
            Invocation { program, arguments: os_strings(&settings.arguments), limits: enforced };
        let may_accept: &[i32] = if helper.protocol == Protocol::Icpc { &[42] } else { &[0, 7] };
        let is_final = |ending: &Ending| !ending.code().is_some_and(|code| may_accept.contains(&code));
        let Dialogue { solution, interactor, interactor_ended_first, transcript } = dialogue::converse(
            (&mut runner, &solution_run),
            (&mut interactor_runner, &interactor_run),
            is_final,
        )?;

        let reply = Reply { helper, settings, ending: &interactor.ending, stderr: &interactor.stderr }
            .verdict(interactor_runner.scratch());
        let was_kept_waiting =
            solution.ending.breach == Some(Breach::Wall) && interactor.ending.cpu > solution.ending.wall / 2;
        let mut result = match (reply, running::failure(&solution.ending, &limits, program, &solution.stderr))
        {
            (Err(error), _) => CaseResult::new(Verdict::JudgeError, error),
            _ if was_kept_waiting => CaseResult::new(
                Verdict::JudgeError,
                "the interactor is so slow that the solution ran out of wall time",
            ),
            (Ok(reply), _)
                if interactor_ended_first
                    && is_final(&interactor.ending)
                    && solution.ending.cpu <= limits.cpu =>
            {
                reply
            }
            (_, Some(failure)) => failure,
            (Ok(reply), None)
                if reply.verdict == Verdict::Accepted
                    && helper.protocol == Protocol::Testlib
                    && settings.checker.is_some() =>
            {
                let written = running::left_in(interactor_runner.scratch(), outside::OUTPUT_FILE)?;
                self.check(loaded, &written.unwrap_or(Content::Small(Vec::new())))?
            }
            (Ok(reply), None) => reply,
        };
        if result.verdict.is_failure() {
            result.evidence_mut().dialogue = transcript;
        }
        Ok(Attempt::new(result, &solution.ending, &limits, solution.stderr))
    }
}
