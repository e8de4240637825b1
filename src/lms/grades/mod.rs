//! The parts of an export that are the same for every course system.
//!
//! An export starts from a report, which [`submission`] splits into one [`GradedSubmission`] for each student.
//!
//! - To fill in a gradebook, [`sheet`] reads the teacher's CSV file, [`roster`] finds the people in it with the help of
//!   the system's [`roster::GradebookFormat`], and [`matching`] pairs those people with submissions, using [`names`].
//! - To give feedback, [`feedback`] renders what one student may see, with an [`explanation`] of each failure.
//! - In both cases [`destination`] writes the result.
//!
//! Mistakes here end up in real grades, so each step prefers doing nothing to guessing. A doubtful match is no match,
//! an ambiguous number is an error, only the filled-in cells of a sheet change, and no edited file is overwritten.

mod destination;
pub(super) mod explanation;
pub(super) mod feedback;
mod matching;
pub(super) mod names;
pub(super) mod roster;
pub(super) mod sheet;
mod submission;

pub(crate) use destination::Destination;
pub(super) use matching::{Matches, strip_program_extension};
pub(super) use submission::{GradedSubmission, GroupResults};
