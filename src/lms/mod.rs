//! Reads submissions from learning management systems (the manual says "course systems"), and writes grades and
//! feedback in the forms that they accept.
//!
//! There are two jobs, one on each side of a run:
//!
//! - [`Class::gather`] turns the zips and folders named by `--submissions` into one [`Submission`] for each student.
//! - [`export::export`] turns the report of that run into a filled-in gradebook, feedback files or an autograder's
//!   result.
//!
//! Both sides use [`adjustments`], which reads the teacher's decisions about single students.
//!
//! Everything that is specific to one system is in that system's module:
//!
//! | Module | Reads | Writes |
//! |---|---|---|
//! | [`canvas`] | The submissions zip | The gradebook |
//! | [`moodle`] | The submissions zip | The grading worksheet and the feedback zip |
//! | [`gradescope`] | The submissions export | `results.json` |
//! | [`blackboard`] | The assignment download | |
//! | [`git`] | A folder of cloned repositories | |
//!
//! What the systems share is in [`download`] (listing, choosing an attempt, unpacking) and [`grades`] (CSV sheets,
//! matching students to rows, feedback, writing files safely). Those two folders import no system. The systems import
//! them, and only [`class`] and [`export`] import the systems.
//!
//! To support another system's download, write a [`download::DownloadReader`] and add it to `READERS` in [`class`].
//! To fill in its gradebook, implement [`grades::roster::GradebookFormat`].

pub(crate) mod adjustments;
mod blackboard;
mod canvas;
mod class;
mod download;
pub(crate) mod export;
mod git;
mod grades;
mod gradescope;
mod moodle;
mod students;

pub(crate) use class::Class;
pub(crate) use download::{Assignment, Submission, archives_at, contains_code};
