//! Builds, supervises, limits and confines outside programs. It reports facts; verdicts are made elsewhere.
//!
//! The judge never starts a program itself. Each worker keeps a small supervisor process, which gives
//! programs their own peak memory, adopts their orphans, and ends them all if the judge dies.

mod access;
mod capture;
pub(crate) mod dialogue;
mod ending;
mod isolation;
mod platform;
mod pool;
pub(crate) mod program;
mod protocol;
mod runner;
mod sandbox;
mod scratch;
pub(crate) mod supervisor;

pub(crate) use capture::{Captured, Invocation};
pub(crate) use ending::{Breach, Ending, Exit, Limits};
pub(crate) use isolation::{Confinement, IsolationMode, Protections, Role};
pub(crate) use platform::exchange;
pub(crate) use pool::{Lease, Pool};
pub(crate) use sandbox::Sandbox;
