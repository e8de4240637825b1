//! Turns a plan into an ordered stream of events.
//!
//! Read it from the top down: [`plan`] says what is to be judged, [`session`] does that step by step, [`schedule`]
//! shares out the jobs, and [`judge`] gives one solution its result on one case. The engine prints nothing, writes no
//! report, hides nothing, and knows no package format. An `Err` about one case is our own failure to judge it, and
//! becomes `JE`.

mod assignment;
mod checking;
mod choosing;
mod clock;
mod driver;

mod excerpts;
mod execution;
mod expected_outputs;
mod expecting;
mod failure;
mod forms;
pub(crate) mod hints;
mod identity;
mod interactive;
mod judge;
pub(crate) mod keeping;
mod launching;
mod naming;
mod open_case;
mod outline;
mod outside;
mod passes;
mod plan;
mod reuse;
mod rulings;
mod run;
mod saved_outputs;
mod schedule;
mod secrets;
mod sharding;
mod solutions;
mod speed;
mod terms;
mod time_limits;
mod validators;

pub(crate) use crate::event::{self, Event};
pub(crate) use checking::check_in_process;
pub(crate) use choosing::Failures;
pub(crate) use clock::Clock;
pub(crate) use execution::{Unchecked, os_strings};
pub(crate) use forms::SolutionForm;
pub(crate) use judge::Judge;
pub(crate) use open_case::OpenCase;
pub(crate) use plan::{Plan, Request, Steering};
pub(crate) use solutions::recipe_for;
pub(crate) use speed::{OlderProgram, SpeedRequest};
pub(crate) use validators::Objection;
