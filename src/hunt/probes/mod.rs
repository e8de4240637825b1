//! Tests a problem's checker and input validators on files that they ought to reject.
//!
//! A probe is junk, or a correct file with one thing damaged. The jury's programs are the only source of truth about
//! a problem, so a damage counts against them only if no sensible problem could allow it. [`checker`] damages
//! outputs, [`validators`] damages inputs, and [`damage`] has the edits and the choice of cases that both use.
//!
//! [`bounds`] asks the validators the opposite question: which of the inputs that they allow are in no case.

mod bounds;
mod bounds_log;
mod checker;
mod damage;
mod validators;

pub(crate) use bounds::BoundsProbe;
#[cfg(fuzzing)]
pub(super) use bounds_log::read_for_fuzzing;
pub(crate) use checker::probe_checker;
pub(crate) use damage::ProbeDepth;
pub(crate) use validators::{Leniency, probe_validators};
