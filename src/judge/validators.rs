//! Runs the jury's input and answer validators on a case.

use serde::{Deserialize, Serialize};

use super::case::OpenCase;
use super::checker_program;
use super::launch::{lease_with_case_files, os_strings};
use crate::checkers::{Source, visible};
use crate::context::{Context, JuryRole};
use crate::error::{Error, IoContext, Result};
use crate::exec::{self, Captured, Invocation, Lease, Program, Tmp};
use crate::files::Content;
use crate::model::JuryProgram;
use crate::protocol;

/// How much of a validator's standard output is quoted.
const QUOTED_BYTES: usize = 1024;

/// A validator's reason for rejecting an input or an answer.
#[derive(Serialize, Deserialize)]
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

/// Says of each of `inputs` whether the input validators of `case` accept it, starting each validator only once.
///
/// That is possible for validators in Python, which take far longer to start than to read a small input. For any others,
/// or if the attempt fails, this returns `None`. The runs share a working folder and their limits, so confirm with
/// [`validate_input`] before telling the user that an input is valid.
pub(crate) fn screen_inputs(
    context: &Context,
    case: &OpenCase,
    inputs: &[&[u8]],
) -> Result<Option<Vec<bool>>> {
    let mut programs = Vec::new();
    for validator in &case.spec.validation.validators {
        let built = context.build(&validator.recipe, JuryRole::Trusted).ok();
        match built.and_then(|program| program.through_python_script(include_str!("validate_many.py"))) {
            Some(program) if !validator.arguments.iter().any(|word| word == JuryProgram::INPUT_PATH) => {
                programs.push((validator, program.with_variables(&validator.environment)))
            }
            _ => return Ok(None),
        }
    }

    let mut is_valid = vec![true; inputs.len()];
    for (validator, program) in &programs {
        let remaining: Vec<usize> = (0..inputs.len()).filter(|index| is_valid[*index]).collect();
        let mut lease = lease_for(context, case, validator, program)?;
        for (number, index) in remaining.iter().enumerate() {
            exec::write_working_file(
                lease.working_folder(),
                format!("input-{number}"),
                Source::Bytes(inputs[*index]),
            )?;
        }
        let mut arguments = vec![remaining.len().to_string().into()];
        arguments.extend(os_strings(&validator.arguments));
        let invocation = Invocation { program, arguments, limits: case.spec.jury_limits() };
        let Captured { process, stdout, .. } = lease.run(&invocation, Source::Bytes(b""))?;
        let printed = String::from_utf8_lossy(stdout.small_bytes(&validator.recipe.path)?);
        if process.termination.code() != Some(0) || printed.lines().count() != remaining.len() {
            return Ok(None);
        }
        for (index, code) in remaining.into_iter().zip(printed.lines()) {
            is_valid[index] = code.parse() == Ok(protocol::of(validator).valid_input_code());
        }
    }
    Ok(Some(is_valid))
}

/// Runs an input validator with `flag` and the name of a file, and returns what it wrote there.
///
/// The log is empty if it wrote none, or if it rejects the input.
pub(crate) fn validator_log(
    context: &Context,
    case: &OpenCase,
    validator: &JuryProgram,
    flag: &str,
) -> Result<String> {
    const LOG_FILE: &str = "bounds.log";
    let mut validator = validator.clone();
    validator.arguments.extend([flag.into(), LOG_FILE.into()]);
    let (captured, mut lease) =
        run(context, case, &validator, &*context.jury_program(&validator)?, &case.input)?;
    let is_valid = captured.process.termination.code() == Some(protocol::of(&validator).valid_input_code());
    match exec::open_working_file(lease.working_folder(), LOG_FILE)?.filter(|_| is_valid) {
        Some(log) => Ok(String::from_utf8_lossy(log.small_bytes(LOG_FILE.as_ref())?).into()),
        None => Ok(String::new()),
    }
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
    let mut lease = lease_for(context, case, validator, program)?;
    let mut arguments = os_strings(&validator.arguments);
    if let Some(path) = arguments.iter_mut().find(|argument| *argument == JuryProgram::INPUT_PATH) {
        *path = checker_program::input_file(case, lease.working_folder())?.into();
    }
    let captured =
        lease.run(&Invocation { program, arguments, limits: case.spec.jury_limits() }, content.source())?;
    Ok((captured, lease))
}

/// Borrows a supervisor whose working folder has the files that `validator` is given.
fn lease_for<'a>(
    context: &'a Context,
    case: &OpenCase,
    validator: &JuryProgram,
    program: &Program,
) -> Result<Lease<'a>> {
    let mut lease = lease_with_case_files(context, case, program, case.lease_options, Tmp::Real)?;
    for file in &validator.files {
        let name = file.file_name().unwrap_or_default();
        exec::write_working_file(lease.working_folder(), name, Content::open(file)?.source())?;
    }
    Ok(lease)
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
