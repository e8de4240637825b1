//! Runs untrusted programs under limits and isolation, and reports what happened.
//!
//! A [`Program`], its limits and its input go in. A [`ProcessResult`] and the program's output come out. The
//! result holds facts, such as the exit status and the limit that was exceeded; verdicts are decided
//! elsewhere.
//!
//! ```text
//! let mut lease = sandbox.pool.lease(&program)?;
//! let captured = lease.run(&Invocation { program: &program, arguments, limits }, input)?;
//! ```
//!
//! The judge never starts such a program itself. It asks a *supervisor*, a small helper process that is
//! reused from run to run, for three reasons. Linux passes a parent's peak memory on to its children, so
//! programs must start from a small process. A supervisor adopts a program's orphans, so none escapes the
//! accounting. And it outlives the judge, so it can kill them all if the judge dies.
//!
//! | Side | File | Job |
//! |---|---|---|
//! | Judge | `sandbox`, `program` | Decide what a program may see, and describe how it is started |
//! | Judge | `pool`, `runner`, `capture` | Lend out supervisors, run one program, and read its output |
//! | Judge | `dialogue` | Run a solution against an interactor |
//! | Judge | `process_result`, `read_log` | The result of a run, and the files that it read, for the cache |
//! | Both | `protocol` | The messages between the judge and a supervisor |
//! | Both | `isolation`, `termination`, `broker_report` | The data in those messages |
//! | Both | `scratch` | The folder that a program may write in |
//! | Supervisor | `supervisor` | Start a program, enforce its limits, and clean up after it |
//! | Supervisor | `platform` | The system calls for that, with Landlock and seccomp on Linux |
//!
//! `unsafe` code is confined to `platform` and `supervisor::process`.

mod broker_report;
mod capture;
pub(crate) mod dialogue;
mod isolation;
mod platform;
mod pool;
mod process_result;
mod program;
mod protocol;
mod read_log;
mod runner;
mod sandbox;
mod scratch;
mod supervisor;
mod termination;

pub(crate) use broker_report::{ReadKind, Reads};
pub(crate) use isolation::{Confinement, Role};
pub(crate) use platform::exchange;
#[cfg(fuzzing)]
pub(crate) use platform::read_listing_for_fuzzing;
pub(crate) use pool::{Lease, LeaseOptions, Pool, Tmp};
pub(crate) use process_result::{ProcessResult, RunCircumstances};
pub(crate) use program::{Argument, BuildOutput, Command, Program, StepLimits, WorkingDir};
pub(crate) use read_log::{LoggedRead, ReadLog};
pub(crate) use runner::{Captured, Invocation};
pub(crate) use sandbox::Sandbox;
pub(crate) use scratch::{
    ProgramFiles, TMP, WORKING_FOLDER, open_working_file, remove as remove_folder, top_tmp_entry,
    write_working_file,
};
pub(crate) use termination::{ExceededLimit, Exit, Termination};
