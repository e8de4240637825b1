//! Asks the input and answer validators about a case.

use super::{Judge, OpenCase, os_strings};
use crate::checkers::visible;
use crate::error::{Error, IoContext, Result};
use crate::exec::{self, Captured, Invocation, Lease, Program};
use crate::files::Content;
use crate::model::JuryProgram;
use crate::protocol;

/// How much of a validator's standard output is quoted.
const QUOTED_BYTES: usize = 1024;

/// Why an input or an answer is not right.
pub(crate) struct Objection {
    pub(crate) line: Option<u64>,
    pub(crate) message: String,
}

impl Judge<'_> {
    /// The first input validator's objection. One that did not build is passed over, and is the caller's to report.
    pub(crate) fn objection_to_input(&self, open: &OpenCase) -> Result<Option<Objection>> {
        self.first_objection(open, &open.spec.validation.validators, &open.input)
    }

    /// Likewise for the answer validators.
    pub(crate) fn objection_to_answer(&self, open: &OpenCase, answer: &Content) -> Result<Option<Objection>> {
        self.first_objection(open, &open.spec.validation.answer_validators, answer)
    }

    fn first_objection(
        &self,
        open: &OpenCase,
        validators: &[JuryProgram],
        checked: &Content,
    ) -> Result<Option<Objection>> {
        for validator in validators {
            if let Ok(program) = self.helper(&validator.recipe)
                && let Some(objection) = self.run_validator(open, validator, program, checked)?
            {
                return Ok(Some(objection));
            }
        }
        Ok(None)
    }

    /// What an input validator leaves in the file `name` when it is given `more` arguments.
    pub(crate) fn validators_log(
        &self,
        open: &OpenCase,
        validator: &JuryProgram,
        more: &[&str],
        name: &str,
    ) -> Result<Option<Content>> {
        let mut validator = validator.clone();
        validator.arguments.extend(more.iter().map(ToString::to_string));
        let (_, mut runner) =
            self.call_validator(open, &validator, self.helper(&validator.recipe)?, &open.input)?;
        exec::left_in(runner.working_folder(), name)
    }

    /// The lease keeps the validator's working folder.
    fn call_validator(
        &self,
        open: &OpenCase,
        validator: &JuryProgram,
        program: &Program,
        checked: &Content,
    ) -> Result<(Captured, Lease<'_>)> {
        let limits = open.spec.jury_limits();
        let program = &program.with_variables(&validator.environment);
        let mut runner = self.lease_with_files(open, program, open.terms)?;
        for file in &validator.files {
            let name = file.file_name().unwrap_or_default();
            exec::put_in(runner.working_folder(), name, Content::open(file)?.source())?;
        }
        let mut arguments = os_strings(&validator.arguments);
        if let Some(path) = arguments.iter_mut().find(|argument| *argument == JuryProgram::INPUT_PATH) {
            *path = super::outside::input_file(open, runner.working_folder())?.into();
        }
        let run = runner.run(&Invocation { program, arguments, limits }, checked.source())?;
        Ok((run, runner))
    }

    fn run_validator(
        &self,
        open: &OpenCase,
        validator: &JuryProgram,
        program: &Program,
        checked: &Content,
    ) -> Result<Option<Objection>> {
        let limits = open.spec.jury_limits();
        let protocol = protocol::of(validator);
        let (run, _) = self.call_validator(open, validator, program, checked)?;
        let termination = run.finished.termination.describe(&limits);
        if run.finished.termination.exceeded.is_some() {
            return Err(Error::setup(format!("the validator {} {termination}", validator.name())));
        }
        if run.finished.termination.code() == Some(protocol.valid_input_code()) {
            return Ok(None);
        }
        let stdout = run.stdout.head(QUOTED_BYTES + 1).cannot("read", "the validator's output")?;
        let said = format!("{}\n{}", run.finished.stderr, visible::escape_block(&stdout, QUOTED_BYTES));
        let message = format!(
            "the validator {} does not accept it: it {termination}\n{}",
            validator.name(),
            said.trim()
        );
        Ok(Some(Objection { line: line_named_in(&said), message: message.trim_end().into() }))
    }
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
