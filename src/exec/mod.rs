//! Supervises, limits and confines outside programs. It reports facts; verdicts are made elsewhere.
//!
//! The judge never starts a program itself. Each worker keeps a small supervisor process, which gives
//! programs their own peak memory, adopts their orphans, and ends them all if the judge dies.

mod access;
mod capture;
pub(crate) mod dialogue;
mod hindrance;
mod isolation;
mod platform;
mod pool;
mod program;
mod protocol;
mod reads;
mod runner;
mod sandbox;
mod scratch;
mod supervisor;
mod termination;

pub(crate) use capture::{Captured, Invocation};
use hindrance::Footprint;
pub(crate) use hindrance::IsolationFailure;
pub(crate) use isolation::{Confinement, Role};
pub(crate) use platform::exchange;
#[cfg(fuzzing)]
pub(crate) use platform::read_listing_for_fuzzing;
pub(crate) use pool::{Lease, LeaseOptions, Pool};
pub(crate) use program::{Command, Home, Place, Program, Word};
pub(crate) use reads::{LoggedRead, ReadKind, ReadLog, Reads};
pub(crate) use runner::ProcessResult;
pub(crate) use sandbox::{Needs, Sandbox};
pub(crate) use scratch::{ProgramFiles, WORKING_FOLDER, left_in, put_in, remove as remove_folder};
pub(crate) use termination::{ExceededLimit, Exit, Termination};
