//! Notices that a solution needs a `/tmp` of its own, and tells its files from all others once it has one.
//!
//! Noticing only observes. Landlock refuses the call, and the judge then runs the solution again: see `private_tmp`.

use std::collections::BTreeSet;
use std::ffi::{c_int, c_long};
use std::os::fd::OwnedFd;
use std::path::{Path, PathBuf};
use std::{fs, io};

use super::listener::Call;
use super::sockets::socket_path;
use super::state::BrokerState;
use crate::exec::isolation::{Confinement, Role, SandboxProfile};
use crate::exec::platform::linux::private_tmp::mount_id;
use crate::exec::scratch::{TMP, top_tmp_entry};
use crate::files;

/// Every JVM that is not told otherwise tries to make a folder with this prefix, and works just as well without it.
const JVM_STATISTICS: &[u8] = b"/tmp/hsperfdata_";

/// What the broker knows about `/tmp`.
pub(super) struct TmpState {
    /// The id of the mount, if `/tmp` is private.
    private_mount: Option<u64>,
    /// Whether the programs are solutions whose changes to `/tmp` Landlock would refuse.
    is_watched: bool,
    /// The entries of `/tmp` that hold something of the current profile's, or the scratch folder. They are not the
    /// program's to change, even in a private `/tmp`.
    taken: BTreeSet<PathBuf>,
}

impl TmpState {
    pub(super) fn new(confinement: Confinement, role: Role) -> io::Result<Self> {
        Ok(Self {
            private_mount: confinement.has_private_tmp.then(|| mount_id(fs::File::open(TMP)?)).transpose()?,
            is_watched: role == Role::Solution && confinement.landlock_abi > 0,
            taken: BTreeSet::new(),
        })
    }

    pub(super) fn prepare(&mut self, profile: &SandboxProfile, scratch: &Path) {
        self.taken = profile.paths().chain([scratch]).filter_map(top_tmp_entry).collect();
    }

    pub(super) fn is_private(&self) -> bool {
        self.private_mount.is_some()
    }

    /// Whether `path` names a private `/tmp`, or something of the program's own in it.
    pub(super) fn is_own_path(&self, path: &Path) -> bool {
        let is_free = |top| !self.taken.contains(&top);
        self.is_private() && (path == Path::new(TMP) || top_tmp_entry(path).is_some_and(is_free))
    }

    /// Whether `file` is in a private `/tmp`. Its path cannot prove that, since a file in the real `/tmp` has the same.
    pub(super) fn is_own_file(&self, file: &OwnedFd) -> bool {
        self.is_private() && mount_id(file).ok() == self.private_mount
    }
}

/// What a call does to a path.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Change {
    /// It may create the path.
    Create,
    /// It changes or removes what is there.
    Alter,
}

/// The paths that a call other than `open` and `bind` changes. Each has the index of its argument, after that of the
/// descriptor of the folder that it starts from, if the call takes one.
fn changed_paths(number: c_long) -> &'static [(Option<usize>, usize, Change)] {
    use Change::{Alter, Create};
    match number {
        libc::SYS_mkdirat | libc::SYS_mknodat => &[(Some(0), 1, Create)],
        libc::SYS_symlinkat => &[(Some(1), 2, Create)],
        libc::SYS_linkat => &[(Some(2), 3, Create)],
        libc::SYS_unlinkat => &[(Some(0), 1, Alter)],
        libc::SYS_truncate => &[(None, 0, Alter)],
        libc::SYS_renameat2 => &[(Some(0), 1, Alter), (Some(2), 3, Create)],
        #[cfg(not(target_arch = "riscv64"))]
        libc::SYS_renameat => &[(Some(0), 1, Alter), (Some(2), 3, Create)],
        #[cfg(target_arch = "x86_64")]
        libc::SYS_mkdir | libc::SYS_mknod => &[(None, 0, Create)],
        #[cfg(target_arch = "x86_64")]
        libc::SYS_symlink | libc::SYS_link => &[(None, 1, Create)],
        #[cfg(target_arch = "x86_64")]
        libc::SYS_unlink | libc::SYS_rmdir => &[(None, 0, Alter)],
        #[cfg(target_arch = "x86_64")]
        libc::SYS_rename => &[(None, 0, Alter), (None, 1, Create)],
        _ => &[],
    }
}

impl BrokerState {
    /// Notes what a call other than `open` is about to change in `/tmp`.
    pub(super) fn note_tmp_changes(&mut self, call: &Call) {
        if !self.tmp.is_watched {
            return;
        }
        if call.number == libc::SYS_bind
            && let Ok(path) = socket_path(call)
        {
            self.note_tmp_change(call, libc::AT_FDCWD, &path, Change::Create);
        }
        for (folder, argument, change) in changed_paths(call.number) {
            if let Ok(path) = call.path(*argument) {
                let folder = folder.map_or(libc::AT_FDCWD, |folder| call.integer(folder));
                self.note_tmp_change(call, folder, &path, *change);
            }
        }
    }

    /// Notes that `call` is about to change `path`, which starts from its descriptor `folder`, if that is in `/tmp` and
    /// will be refused.
    pub(super) fn note_tmp_change(&mut self, call: &Call, folder: c_int, path: &Path, change: Change) {
        if !self.tmp.is_watched {
            return;
        }
        let start = if path.is_relative() { fs::read_link(call.folder_link(folder)).ok() } else { None };
        let path = files::normalize_lexically(&start.unwrap_or_default().join(path));
        let Some(top) = top_tmp_entry(&path) else { return };
        if self.is_writable(&path) || self.tmp.is_own_path(&path) {
            return;
        }
        // A project or a cache that happens to lie in `/tmp` is closed just as it would be anywhere else.
        let is_other_folder = self.tmp.taken.contains(&top) && top.is_dir();
        let is_optional = top.as_os_str().as_encoded_bytes().starts_with(JVM_STATISTICS);
        // If this is missing, the call fails in the same way without isolation.
        let needed = if change == Change::Create { files::folder_of(&path) } else { &path };
        if !is_other_folder && !is_optional && fs::symlink_metadata(needed).is_ok() {
            self.report.add_refused_tmp_path(&path);
        }
    }
}
