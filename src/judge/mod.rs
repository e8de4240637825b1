//! Judges one solution on one case.
//!
//! [`judge`] does that in three steps, which callers can also take one at a time:
//!
//! 1. [`execute`] runs the solution and returns a [`RunResult`]: what it printed, how it ended and what it used.
//!    That is a record of facts, with no verdict in it.
//! 2. [`evaluate`] compares those facts with the limits. `TLE`, `MLE`, `OLE` and `RTE` are decided in [`verdict`].
//! 3. If the run ended normally, `evaluate` has [`check`] look at the output, which decides between `AC` and `WA`.
//!
//! The steps are separate so that `reuse/` can put a cache in front of `execute` and `check`, and so that one
//! execution can be evaluated against the answers of several cases.
//!
//! The tests of a `[[tests]]` suite are judged all at once, by [`SuiteRun::execute`].
//!
//! An `Err` from any of these functions means that the case could not be judged, through no fault of the solution.
//! A run reports it as `JE`. Results are complete even for hidden cases; `report::audience` removes what a reader
//! may not see. Nothing here knows about package formats, reports or other jobs.

mod case;
mod check;
mod checker_program;
mod driver;
mod evaluate;
mod excerpts;
mod execute;
mod given;
mod hints;
mod interactive;
mod launch;
mod multi_pass;
mod private_tmp;
mod run_result;
mod sanitize;
mod saved_outputs;
mod shell_line;
mod solution;
mod text;
mod time_policy;
mod unit_tests;
mod validators;
mod verdict;

pub(crate) use case::{OpenCase, open_expected};
pub(crate) use check::{CheckResult, check, check_in_process};
pub(crate) use driver::is_blank;
pub(crate) use evaluate::{Judgement, Mismatches, evaluate};
pub(crate) use execute::{execute, execute_program, reference_output};
pub(crate) use hints::EXPECTED_EXIT_HINT;
pub(crate) use launch::{input_copy_path, os_strings};
pub(crate) use run_result::{ObservedReads, Output, ProgramRun, RunFacts, RunResult, as_json};
pub(crate) use saved_outputs::saved_output_path;
pub(crate) use solution::BuiltSolution;
pub(crate) use time_policy::{CLEAR_FACTOR, TimePolicy};
pub(crate) use unit_tests::{SuiteResults, SuiteRun};
pub(crate) use validators::{ValidatorError, screen_inputs, validate_answer, validate_input, validator_log};

use crate::context::Context;
use crate::error::Result;

/// Executes `solution` on `case` and evaluates the run, without any cache.
///
/// The case's answer must be ready: see [`OpenCase::prepare_answer`].
pub(crate) fn judge(
    context: &Context,
    case: &OpenCase,
    solution: &BuiltSolution,
    time: TimePolicy,
) -> Result<Judgement> {
    let run = execute(context, case, solution, time)?;
    evaluate(context, case, &run, |output| Ok(check(context, case, output.content()?)?.result))
}
