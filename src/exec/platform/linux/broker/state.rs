//! The state that the broker's handlers share.

use std::os::fd::OwnedFd;
use std::path::{Path, PathBuf};

use super::listener::Answer;
use super::reading::CallerMemory;
use super::tmp::TmpState;
use crate::exec::broker_report::BrokerReport;

/// What the broker knows about the current program, and what it has seen it do.
pub(super) struct BrokerState {
    /// The scratch folder. It is held open because the program can rename what is in it.
    pub(super) scratch: OwnedFd,
    pub(super) scratch_path: PathBuf,
    pub(super) records_reads: bool,
    pub(super) caller_memory: CallerMemory,
    /// The scratch folder, and any other folder that the program may change.
    pub(super) writable: Vec<PathBuf>,
    pub(super) tmp: TmpState,
    pub(super) report: BrokerReport,
}

impl BrokerState {
    pub(super) fn is_writable(&self, path: &Path) -> bool {
        self.writable.iter().any(|folder| path.starts_with(folder))
    }

    /// Denies a call, and remembers `what` it was for the message of a failure.
    pub(super) fn refuse(&mut self, what: impl Into<String>) -> Answer {
        self.report.refused = Some(what.into());
        Answer::Fail(libc::EPERM)
    }
}
