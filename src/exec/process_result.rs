//! The result of one run: how the program ended, and what else may explain a failure.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::broker_report::{BrokerReport, Reads};
use super::termination::Termination;
use crate::error::Error;
use crate::units::Bytes;

/// Everything that is known about a finished run, except its standard output.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct ProcessResult {
    pub(crate) termination: Termination,
    /// The start and the end of standard error, escaped for display.
    pub(crate) stderr: String,
    pub(crate) circumstances: RunCircumstances,
    /// The status that the program's driver wrote. See `Driver::STATUS_VARIABLE`.
    pub(crate) driver_status: Option<String>,
    /// Whether the program may have written files, even if it left none. It is always true without a broker.
    pub(crate) may_have_written_files: bool,
    /// Whether it certainly did not read its standard input.
    #[serde(skip)]
    pub(crate) has_ignored_input: bool,
    /// The paths that it accessed, if the lease asked for them and the system can record them.
    #[serde(skip)]
    pub(crate) reads: Option<Reads>,
    /// The total size of the files that it left.
    pub(super) files: Bytes,
    /// The total that it wrote to files and pipes. It is measured only in an interactive run.
    pub(super) bytes_written: Option<Bytes>,
}

#[cfg(test)]
impl ProcessResult {
    pub(crate) fn with(termination: Termination) -> Self {
        Self {
            termination,
            stderr: String::new(),
            circumstances: RunCircumstances::default(),
            driver_status: None,
            may_have_written_files: false,
            has_ignored_input: false,
            reads: None,
            files: Bytes(0),
            bytes_written: None,
        }
    }
}

/// Circumstances that may have made a run fail although the program is correct: isolation, or a full disk.
///
/// Every run has one. It matters only when the run has failed, and is then used to explain why.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct RunCircumstances {
    /// The last operation that isolation denied, worded to follow "isolation refused".
    pub(crate) refused: Option<String>,
    /// Whether the program's access to files was restricted.
    pub(crate) is_confined: bool,
    /// Whether it was isolated without a broker. More is denied then, and `refused` is never known.
    pub(crate) is_missing_broker: bool,
    /// Whether it had a `/tmp` of its own.
    #[serde(skip)]
    pub(crate) has_private_tmp: bool,
    /// A path in `/tmp` that isolation kept it from using. Such a run is never cached.
    #[serde(skip)]
    pub(crate) refused_tmp_path: Option<PathBuf>,
    /// A folder that the program could write in, and whose disk was nearly full.
    #[serde(skip)]
    pub(super) full_folder: Option<PathBuf>,
}

impl RunCircumstances {
    /// Fails if the disk was nearly full, because a failure of this run then says nothing about the program.
    pub(crate) fn check_disk(&self) -> Result<(), Error> {
        let Some(folder) = &self.full_folder else { return Ok(()) };
        Err(Error::setup(format!(
            "no space is left on the disk of {}, which may be why the program failed; free some, or point \
             TMPDIR or CASEJUDGE_CACHE_DIR elsewhere",
            folder.display()
        )))
    }
}

/// Whether a full disk may have stopped a program that was allowed to write `output_limit` bytes in `folder`.
///
/// The file system is always asked, because a program can print any message.
pub(super) fn is_disk_nearly_full(
    folder: &Path,
    broker_report: Option<&BrokerReport>,
    output_limit: Bytes,
    stderr: &str,
) -> bool {
    let mentions_full_disk =
        stderr.contains("No space left on device") || stderr.contains("Disk quota exceeded");
    // The file that did not fit may have been removed since, so a little free space proves nothing.
    let threshold = match broker_report {
        _ if mentions_full_disk => Bytes::mib(128),
        Some(report) if report.wrote_files => Bytes::mib(16),
        Some(_) => return false,
        None => Bytes::mib(1),
    };
    let Ok(disk) = rustix::fs::statvfs(folder) else { return false };
    let free = Bytes(disk.f_bavail.saturating_mul(disk.f_frsize));
    let is_out_of_inodes = disk.f_files > 0 && disk.f_favail < 16;
    free < threshold.min(output_limit) || is_out_of_inodes || (mentions_full_disk && is_over_quota(folder))
}

/// Tests the user's disk quota by writing a temporary file. `statvfs` does not show quotas.
fn is_over_quota(folder: &Path) -> bool {
    let written = tempfile::tempfile_in(folder)
        .and_then(|mut file| std::io::Write::write_all(&mut file, &[0; 1 << 20]));
    written.is_err_and(|error| error.kind() == std::io::ErrorKind::QuotaExceeded)
}
