//! What stood in a program's way that was not its own doing: isolation, or a full disk.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::Reads;
use crate::error::Error;
use crate::units::Bytes;

/// What the broker saw of a run.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(super) struct Footprint {
    /// If not, the scratch folder is certainly as it was.
    pub(super) may_have_changed_files: bool,
    pub(super) changed_attributes: bool,
    /// Whether it opened a file of its own for writing.
    pub(super) wrote_files: bool,
    /// The last thing that it was denied.
    pub(super) refused: Option<String>,
    /// `None` unless they were asked for.
    pub(super) reads: Option<Reads>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct IsolationFailure {
    /// What isolation refused it, to follow "isolation refused".
    pub(crate) refused: Option<String>,
    /// Whether it was kept from files.
    pub(crate) is_confined: bool,
    /// It was isolated without a broker, so more was refused, and nobody saw what.
    pub(crate) lacks_broker: bool,
    /// A folder that it wrote in, and whose disk had too little room.
    #[serde(skip)]
    pub(super) full_folder: Option<PathBuf>,
}

impl IsolationFailure {
    /// Fails if a full disk means that a failure of this run proves nothing.
    pub(crate) fn check_disk(&self) -> Result<(), Error> {
        let Some(folder) = &self.full_folder else { return Ok(()) };
        Err(Error::setup(format!(
            "no space is left on the disk of {}, which may be why the program failed; free some, or point \
             TMPDIR or CASEJUDGE_CACHE_DIR elsewhere",
            folder.display()
        )))
    }
}

/// Whether the disk may have refused a program that was entitled to write `entitled` bytes in `folder`.
/// The disk is asked, because a program can print any message.
pub(super) fn lacks_room(
    folder: &Path,
    footprint: Option<&Footprint>,
    entitled: Bytes,
    stderr: &str,
) -> bool {
    let complains = stderr.contains("No space left on device") || stderr.contains("Disk quota exceeded");
    // What did not fit may have been removed since, so some free room proves little.
    let doubtful_below = match footprint {
        _ if complains => Bytes::mib(128),
        Some(footprint) if footprint.wrote_files => Bytes::mib(16),
        Some(_) => return false,
        None => Bytes::mib(1),
    };
    let Ok(disk) = rustix::fs::statvfs(folder) else { return false };
    let free = Bytes(disk.f_bavail.saturating_mul(disk.f_frsize));
    let lacks_inodes = disk.f_files > 0 && disk.f_favail < 16;
    free < doubtful_below.min(entitled) || lacks_inodes || (complains && is_over_quota(folder))
}

fn is_over_quota(folder: &Path) -> bool {
    let written = tempfile::tempfile_in(folder)
        .and_then(|mut file| std::io::Write::write_all(&mut file, &[0; 1 << 20]));
    written.is_err_and(|error| error.kind() == std::io::ErrorKind::QuotaExceeded)
}
