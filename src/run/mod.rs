//! Runs a [`Plan`](crate::plan::Plan): builds its solutions, judges its jobs in parallel, and collects the results into a report.
//!
//! [`Harness::run`] is the whole of it, for the command line and for the library alike. It goes through these steps:
//!
//! 1. It generates the cases that are declared and not on disk.
//! 2. It derives the time limits that packages leave open, by timing their accepted submissions ([`timing_phase`]).
//! 3. It judges every job ([`judging_phase`]). [`schedule`] shares the work out with rayon, and [`job`] does one piece of it.
//! 4. It compares speed if that was asked for ([`speed`]), and has packages' own graders score the results ([`graders`]).
//!
//! Jobs finish in any order, but their results are delivered in the order of the report, and neither the results nor
//! their order depend on the number of workers. Nothing here prints, and nothing here knows a package format: a
//! package's rules arrive as data in the suite.
//!
//! [`report_folder`] adds what the command line needs on top: the previous report, the baseline and a place to publish.

mod builds;
mod candidates;
mod duplicates;
mod expected_timeouts;
mod files_read;
mod graders;
mod harness;
mod header;
mod job;
mod judging_phase;
mod order;
mod package_summaries;
mod queue;
mod repeats;
mod report_folder;
mod schedule;
mod speed;
mod student_settings;
mod task;
mod test_candidates;
pub(crate) mod test_lists;
mod time_limits;
mod timing_phase;

pub(crate) use harness::{Harness, RunOptions};
pub(crate) use report_folder::{JudgedRun, PreparedRun};
