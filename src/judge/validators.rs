//! Runs the jury's input and answer validators on a case.

use super::case::OpenCase;
use super::checker_program;
use super::launch::{lease_with_case_files, os_strings};
use crate::checkers::visible;
use crate::context::{Context, JuryRole};
use crate::error::{Error, IoContext, Result};
use crate::exec::{self, Captured, Invocation, Lease, Program, Tmp};
use crate::files::Content;
use crate::model::JuryProgram;
use crate::protocol;

/// How much of a validator's standard output is quoted.
const QUOTED_BYTES: usize = 1024;

/// A validator's reason for rejecting an input or an answer.
pub(crate) struct ValidatorError {
    /// The line of the file that the validator pointed at, if it did.
    pub(crate) line: Option<u64>,
    pub(crate) message: String,
}

/// Runs the case's input validators, and returns the first rejection.
///
/// A validator that does not build is skipped. The caller must report that.
pub(crate) fn validate_input(context: &Context, case: &OpenCase) -> Result<Option<ValidatorError>> {
    first_rejection(context, case, &case.spec.validation.validators, &case.input)
}

/// Runs the case's answer validators on `answer`, as [`validate_input`] does for the input.
pub(crate) fn validate_answer(
    context: &Context,
    case: &OpenCase,
    answer: &Content,
) -> Result<Option<ValidatorError>> {
    first_rejection(context, case, &case.spec.validation.answer_validators, answer)
}

/// Runs an input validator with `extra_arguments`, and returns the file called `name` if it wrote one.
pub(crate) fn validator_log(
    context: &Context,
    case: &OpenCase,
    validator: &JuryProgram,
    extra_arguments: &[&str],
    name: &str,
) -> Result<Option<Content>> {
    let mut validator = validator.clone();
    validator.arguments.extend(extra_arguments.iter().map(ToString::to_string));
    let (_, mut lease) = run(context, case, &validator, &*context.jury_program(&validator)?, &case.input)?;
    exec::open_working_file(lease.working_folder(), name)
}

fn first_rejection(
    context: &Context,
    case: &OpenCase,
    validators: &[JuryProgram],
    content: &Content,
) -> Result<Option<ValidatorError>> {
    for validator in validators {
        let Ok(program) = context.build(&validator.recipe, JuryRole::Trusted) else { continue };
        let (Captured { process, stdout, .. }, _) = run(context, case, validator, &program, content)?;
        let (name, how) = (validator.name(), process.termination.describe(&case.spec.jury_limits()));
        if process.termination.exceeded.is_some() {
            return Err(Error::setup(format!("the validator {name} {how}")));
        }
        if process.termination.code() != Some(protocol::of(validator).valid_input_code()) {
            let stdout = stdout.head(QUOTED_BYTES + 1).cannot("read", "the validator's output")?;
            let printed = format!("{}\n{}", process.stderr, visible::escape_block(&stdout, QUOTED_BYTES));
            let message = format!("the validator {name} does not accept it: it {how}\n{}", printed.trim());
            return Ok(Some(ValidatorError {
                line: line_named_in(&printed),
                message: message.trim_end().into(),
            }));
        }
    }
    Ok(None)
}

/// Runs a validator with `content` on its standard input. The lease keeps its working folder.
fn run<'a>(
    context: &'a Context,
    case: &OpenCase,
    validator: &JuryProgram,
    program: &Program,
    content: &Content,
) -> Result<(Captured, Lease<'a>)> {
    let program = &program.with_variables(&validator.environment);
    let mut lease = lease_with_case_files(context, case, program, case.lease_options, Tmp::Real)?;
    for file in &validator.files {
        let name = file.file_name().unwrap_or_default();
        exec::write_working_file(lease.working_folder(), name, Content::open(file)?.source())?;
    }
    let mut arguments = os_strings(&validator.arguments);
    if let Some(path) = arguments.iter_mut().find(|argument| *argument == JuryProgram::INPUT_PATH) {
        *path = checker_program::input_file(case, lease.working_folder())?.into();
    }
    let captured =
        lease.run(&Invocation { program, arguments, limits: case.spec.jury_limits() }, content.source())?;
    Ok((captured, lease))
}

/// The line of the input that a testlib validator's message points at.
fn line_named_in(message: &str) -> Option<u64> {
    let (_, rest) = message.split_once("(stdin, line ")?;
    let (number, _) = rest.split_once(')')?;
    number.parse().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_testlib_message_names_its_line() {
        assert_eq!(line_named_in("FAIL Expected EOLN (stdin, line 12)\n"), Some(12));
        for message in ["too big", "(stdin, line 12", "(stdin, line twelve)"] {
            assert_eq!(line_named_in(message), None, "{message}");
        }
    }
}
