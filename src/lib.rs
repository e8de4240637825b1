//! A batch judge and checker harness.
//!
//! Most of casejudge is its command line. The library is a small core for use in other tools:
//! judging a set with [`Run`], the comparing checkers, the two built-in problems, and reading reports.
//!
//! ```
//! use casejudge::{Board, Comparison, Metric, Outcome, check_gentlebots, solve_gentlebots};
//!
//! let checker: Comparison = "float:1e-6".parse()?;
//! assert_eq!(checker.check(b"0.3333333\n", b"0.33333333\n"), Outcome::Accepted);
//! let Outcome::Rejected(rejection) = checker.check(b"1\n3\n", b"1\n2\n") else { panic!("3 is not 2") };
//! assert_eq!(rejection.line, 2);
//!
//! let board: Board = "oooooooooBooAAoBoooooooooooooooooooo".parse()?;
//! assert_eq!(board.solve(Metric::Steps, Some(10)), Some(7));
//!
//! let input = b"0 0 0 1 0 0\n1 0 0 0 0 0\n";
//! assert_eq!(check_gentlebots(input, &solve_gentlebots(input)?)?, Outcome::Accepted);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod accept;
mod bench;
mod build;
mod cancel;
#[path = "../checkers/mod.rs"]
mod checkers;
mod cli;
mod context;
mod discover;
mod error;
mod event;
mod exec;
mod files;
#[cfg(fuzzing)]
pub mod fuzzing;
mod generate;
mod hunt;
mod identity;
mod judge;
mod library;
mod lms;
mod model;
mod pack;
mod parallel;
mod plan;
mod problems;
mod protocol;
mod report;
mod resolve;
mod reuse;
mod run;
mod scoring;
mod store;
mod units;
mod validate;
mod watch;

pub use cancel::Cancel;
pub use checkers::{Comparison, Outcome, ParseComparisonError, Rejection};
pub use cli::main;
pub use error::Error;
pub use library::{Event, Run};
pub use model::{CaseResult, Report, Verdict};
pub use problems::gentlebots::{check_gentlebots, solve_gentlebots};
pub use problems::rush_hour::{Board, Metric};
