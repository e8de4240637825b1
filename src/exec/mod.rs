//! Supervises, limits and confines outside programs. It reports facts; verdicts are made elsewhere.
//!
//! The judge never starts a program itself. Each worker keeps a small supervisor process, which gives
//! programs their own peak memory, adopts their orphans, and ends them all if the judge dies.

mod access;
mod capture;
pub(crate) mod dialogue;
mod ending;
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

pub(crate) use capture::{Captured, Invocation};
pub(crate) use ending::{Breach, Ending, Exit};
use hindrance::Footprint;
pub(crate) use hindrance::Hindrance;
pub(crate) use isolation::{Confinement, Role};
pub(crate) use platform::exchange;
#[cfg(fuzzing)]
pub(crate) use platform::read_listing_for_fuzzing;
pub(crate) use pool::{Lease, Pool, Terms};
pub(crate) use program::{Command, Home, Place, Program, Word};
pub(crate) use reads::{LoggedRead, ReadLog, Reads, Touch};
pub(crate) use runner::Finished;
pub(crate) use sandbox::{Needs, Sandbox};
pub(crate) use scratch::{Stock, WORKING_FOLDER, left_in, put_in, remove as remove_folder};
