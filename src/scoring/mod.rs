//! Points, grades, expected verdicts and time limits, as pure functions of the model.

mod coverage;
mod expectations;
mod grade;
mod losses;
mod points;
mod problems;
mod settlement;
pub(crate) mod time_limit;
mod tree;

pub(crate) use coverage::{Coverage, Gap, Selection};
pub(crate) use expectations::Expectations;
pub(crate) use grade::ask_for_rulings;
pub(crate) use points::rounded;
pub(crate) use settlement::{EarlyStop, Place};
pub(crate) use tree::Tree;
