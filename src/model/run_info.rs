//! Which run a report is of. Only the page shows this, so that equal runs give equal files otherwise.

use std::path::PathBuf;

#[derive(Clone, Debug, Default)]
pub(crate) struct RunInfo {
    pub(crate) time: String,
    pub(crate) command: String,
    pub(crate) commit: Option<String>,
    pub(crate) machine: String,
    /// Where the report is written, resolved.
    pub(crate) folder: PathBuf,
    /// Those into the same folder, the latest first.
    pub(crate) earlier_runs: Vec<EarlierRun>,
}

#[derive(Clone, Debug)]
pub(crate) struct EarlierRun {
    /// Its time and commit.
    pub(crate) when: String,
    pub(crate) is_whole: bool,
    pub(crate) passed: usize,
    pub(crate) failed: usize,
}
