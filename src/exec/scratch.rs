//! Measures and empties the folder that a program may write in.

use std::fs;
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::ending::MAX_FILES;
use crate::units::Bytes;

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(super) struct Usage {
    pub(super) bytes: u64,
    entries: u64,
    /// Something could not be looked at.
    obscured: bool,
}

impl Usage {
    fn add(&mut self, metadata: &fs::Metadata) {
        self.entries += 1;
        self.bytes += if metadata.is_file() { metadata.len() } else { 0 };
    }

    pub(super) fn is_nothing(self) -> bool {
        self.entries == 0 && !self.obscured
    }

    /// Whether more than `limit` was added since the folder held `before`.
    pub(super) fn exceeds(self, before: Self, limit: Bytes) -> bool {
        self.bytes > before.bytes + limit.0 || self.entries > before.entries + MAX_FILES
    }
}

pub(super) fn measure(folder: &Path) -> Usage {
    let mut usage = Usage::default();
    let entries = walkdir::WalkDir::new(folder).min_depth(1).into_iter().take(4 * MAX_FILES as usize);
    for entry in entries {
        match entry.and_then(|entry| entry.metadata()) {
            Ok(metadata) => usage.add(&metadata),
            Err(_) => usage.obscured = true,
        }
    }
    usage
}

/// Removes everything in `folder`. Nested folders are moved up first, so no depth is too great.
pub(super) fn empty(folder: &Path) -> io::Result<()> {
    let unlock = |path: &Path| _ = fs::set_permissions(path, fs::Permissions::from_mode(0o700));
    let (mut lifted, mut pending) = (0u64, true);
    while std::mem::take(&mut pending) {
        for entry in fs::read_dir(folder)?.collect::<io::Result<Vec<_>>>()? {
            if !entry.file_type()?.is_dir() {
                fs::remove_file(entry.path())?;
                continue;
            }
            unlock(&entry.path());
            for inner in fs::read_dir(entry.path())? {
                let inner = inner?;
                if inner.file_type()?.is_dir() {
                    unlock(&inner.path());
                    (lifted, pending) = (lifted + 1, true);
                    fs::rename(inner.path(), folder.join(format!(".casejudge-lifted-{lifted}")))?;
                } else {
                    fs::remove_file(inner.path())?;
                }
            }
            fs::remove_dir(entry.path())?;
        }
    }
    Ok(())
}

pub(super) fn remove(folder: &Path) {
    // Nobody is left to tell about a failure.
    let _ = empty(folder).and_then(|()| fs::remove_dir(folder));
}
