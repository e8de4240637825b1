//! When, where and how a run was started. Only the HTML page shows this, so that equal runs give equal report
//! files otherwise.

use std::path::PathBuf;

/// The circumstances of a run, formatted for display.
#[derive(Clone, Debug, Default)]
pub(crate) struct RunInfo {
    /// When the run took place.
    pub(crate) time: String,
    /// The command line.
    pub(crate) command: String,
    /// The Git commit that was checked out, if there was one.
    pub(crate) commit: Option<String>,
    /// A description of the machine.
    pub(crate) machine: String,
    /// The resolved path of the report folder.
    pub(crate) folder: PathBuf,
    /// The earlier runs that wrote to the same folder, newest first.
    pub(crate) earlier_runs: Vec<EarlierRun>,
}

/// A summary of one run in a report folder's history.
#[derive(Clone, Debug)]
pub(crate) struct EarlierRun {
    /// The run's time and commit.
    pub(crate) when: String,
    /// Whether the run covered all the cases.
    pub(crate) is_whole: bool,
    /// The number of results that passed.
    pub(crate) passed: usize,
    /// The number of results that failed.
    pub(crate) failed: usize,
}
