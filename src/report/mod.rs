//! Turns the results of a run into a report folder, a summary and an outcome.
//!
//! A run passes through this module in three steps.
//!
//! 1. Before judging, [`finish::EarlierReports`] loads the baseline and the previous results, and
//!    [`publisher::Publisher`] opens the report folder. A bad baseline or an unwritable folder therefore fails
//!    before any work is done.
//! 2. While judging, each event is redacted by [`audience`], drawn by [`progress`], and added to a `Report` by
//!    the [`Recorder`]. The `.diff` of each failure is written at once, which keeps memory bounded.
//! 3. After judging, [`finish::finish_run`] protects a class's grades, updates the history, compares the report
//!    with the baseline, and publishes the folder. The command line prints what it returns.
//!
//! `report.json` holds every result, and the other files are rendered from it. The [`outcome::Outcome`] is
//! decided once, in an [`outcome::Evaluation`], so the exit code, the closing line and the files cannot disagree.
//!
//! | Job | Files |
//! |---|---|
//! | Deciding the outcome | `outcome`, and `compare/` for the changes since a baseline |
//! | Combining reports | `join`, called by `merge` (shards), `regrade` (some students) and `previous` (partial runs) |
//! | Remembering earlier runs | `previous` (`previous.json`), `journal` (`history.json`), `saved_baseline`, `class_grades`, `judged_work` |
//! | Writing the folder | `publisher` chooses the files, from the table in `renderings`; `folder` replaces them safely |
//! | The formats | `json`, `html/`, and `render/` for the terminal, Markdown, JUnit, CSV, diffs and GitHub |

pub(crate) mod audience;
pub(crate) mod class_grades;
pub(crate) mod compare;
pub(crate) mod finish;
pub(crate) mod folder;
pub(crate) mod html;
mod join;
pub(crate) mod journal;
mod json;
mod judged_work;
pub(crate) mod merge;
pub(crate) mod outcome;
pub(crate) mod previous;
pub(crate) mod progress;
pub(crate) mod publisher;
mod recorder;
pub(crate) mod regrade;
pub(crate) mod render;
mod renderings;
pub(crate) mod run_info;
#[cfg(test)]
mod samples;
mod saved_baseline;

pub(crate) use json::{locate, schema};
pub(crate) use recorder::Recorder;
