//! Runs a generator. Declared cases, `stress` and `strength` all go through [`run_generator`].

use std::ffi::OsString;

use crate::checkers::Source;
use crate::context::Context;
use crate::error::Result;
use crate::exec::{self, ExceededLimit, Invocation, Lease, LeaseOptions, Program};
use crate::files::Content;
use crate::model::{GeneratorCall, INPUT};

/// What a generator produced in a run that succeeded.
pub(crate) struct GeneratorOutput<'a> {
    pub(crate) stdout: Content,
    /// The lease whose working folder holds the files that the generator wrote. They last only as long as it does.
    pub(crate) lease: Lease<'a>,
}

/// The last attempt of a generator that never exited with code 0.
pub(crate) struct GeneratorFailure {
    /// The arguments of that attempt, with the seed filled in.
    pub(crate) arguments: Vec<String>,
    /// How it ended, as a phrase to follow its name, and then its standard error on the following lines.
    pub(crate) description: String,
}

impl GeneratorOutput<'_> {
    /// Returns the generated input: the file that `call` names for it if that was written, or else standard output.
    pub(crate) fn into_input(mut self, call: &GeneratorCall) -> Result<Content> {
        let Some((name, _)) = call.writes.iter().find(|(_, part)| *part == INPUT) else {
            return Ok(self.stdout);
        };
        Ok(exec::open_working_file(self.lease.working_folder(), name)?.unwrap_or(self.stdout))
    }
}

/// Runs `program` as `call` describes, in a fresh working folder that holds the call's files.
///
/// A generator that fails is tried with the next seed, up to `call.tries` times in all, unless it ran out of time.
/// The outer error means that we could not run it, and the inner one that the generator itself failed.
pub(crate) fn run_generator<'a>(
    context: &'a Context,
    program: &Program,
    call: &GeneratorCall,
    options: LeaseOptions,
) -> Result<Result<GeneratorOutput<'a>, GeneratorFailure>> {
    let limits = GeneratorCall::limits(call.time);
    let mut attempt = 0;
    loop {
        let mut lease = context.sandbox.pool.lease_with(program, options)?;
        for (name, original) in &call.files {
            exec::write_working_file(lease.working_folder(), name, Content::open(original)?.source())?;
        }
        let arguments = call.arguments_for(attempt);
        let invocation =
            Invocation { program, arguments: arguments.iter().map(OsString::from).collect(), limits };
        let run = lease.run(&invocation, Source::Bytes(b""))?;
        let termination = run.process.termination;
        if termination.code() == Some(0) {
            // A generator may ignore a failed write, and leave a truncated input.
            run.process.circumstances.check_disk()?;
            return Ok(Ok(GeneratorOutput { stdout: run.stdout, lease }));
        }
        attempt += 1;
        let timed_out = matches!(termination.exceeded, Some(ExceededLimit::Cpu | ExceededLimit::Wall));
        if timed_out || attempt >= call.tries {
            let description = format!("{}\n{}", termination.describe(&limits), run.process.stderr);
            return Ok(Err(GeneratorFailure { arguments, description: description.trim_end().into() }));
        }
    }
}
