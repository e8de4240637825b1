//! Gives one run a `/tmp` of its own, in a mount namespace. An ordinary user needs a user namespace for that too.
//!
//! The new `/tmp` is a subfolder of the scratch folder, so it is measured and removed with that. It covers the real
//! one, in which the scratch folder, the cache, a tool or an `--allow-read` path may lie. What the program needs of
//! those is therefore mounted again, under the same paths.
//!
//! Landlock's permission to change `/tmp` extends to everything that is mounted below it. So the mounts themselves must
//! grant no more than the profile does: only the readable paths are mounted, and read-only. The folders that lead to
//! them are empty imitations. Those are read-only too, so the program cannot redirect a path that the supervisor uses.

use std::collections::BTreeMap;
use std::ffi::{CStr, CString, c_ulong};
use std::os::fd::AsFd;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{FileTypeExt, PermissionsExt, symlink};
use std::path::{Component, Path, PathBuf};
use std::sync::mpsc;
use std::thread::JoinHandle;
use std::{fs, io, ptr};

use rustix::fs::{AtFlags, StatxFlags};
use rustix::thread::{CapabilitySet, CapabilitySets};

use crate::exec::isolation::SandboxProfile;
use crate::exec::scratch::{self, TMP, top_tmp_entry};

/// The name of the subfolder of a scratch folder that becomes `/tmp`.
const TMP_FOLDER: &str = ".casejudge-tmp";
/// The kernel follows no more links than this in one path.
const MAX_LINKS: u32 = 40;

/// The private `/tmp` of this supervisor. Dropping it removes the scratch folder.
pub(crate) struct PrivateTmp {
    /// A thread that stays in the original mount namespace, because mount points cannot be removed from inside their
    /// own. It removes the scratch folder when the sender is dropped.
    remover: Option<(mpsc::Sender<()>, JoinHandle<()>)>,
}

/// What the private `/tmp` has at a path that exists in the real one.
enum Replica {
    /// An empty folder, on the way to something else.
    Folder,
    /// A symbolic link to this target.
    Link(PathBuf),
    /// The real file or folder, read-only.
    Original,
}

impl PrivateTmp {
    /// Moves this thread into a namespace whose `/tmp` suits a program with `profile`.
    ///
    /// The process must have one thread, and must not be confined yet. After an error it is fit only to exit.
    pub(crate) fn mount(profile: &SandboxProfile, scratch: &Path) -> io::Result<Self> {
        let replicas = plan_replicas(profile, scratch)?;
        // In a user namespace, root would lose its access to other users' tools.
        let is_root = rustix::process::geteuid().is_root();
        if !is_root {
            enter_user_namespace().map_err(because("user namespaces are not allowed"))?;
        }
        let private = Self::start_remover(scratch.into())?;
        unshare(libc::CLONE_NEWNS)
            .and_then(|()| mount(None, Path::new("/"), None, libc::MS_REC | libc::MS_PRIVATE))
            .map_err(because("mount namespaces are not allowed"))?;
        replace_tmp(&replicas, profile, scratch).map_err(because("it cannot be mounted"))?;
        if !is_root {
            let none = CapabilitySet::empty();
            let sets = CapabilitySets { effective: none, permitted: none, inheritable: none };
            rustix::thread::set_capabilities(None, sets)?;
        }
        Ok(private)
    }

    fn start_remover(scratch: PathBuf) -> io::Result<Self> {
        let (sender, receiver) = mpsc::channel();
        let thread = std::thread::Builder::new().spawn(move || {
            let _ = super::drop_privileges();
            let _ = receiver.recv();
            scratch::remove(&scratch);
        })?;
        Ok(Self { remover: Some((sender, thread)) })
    }
}

impl Drop for PrivateTmp {
    fn drop(&mut self) {
        if let Some((sender, thread)) = self.remover.take() {
            drop(sender);
            let _ = thread.join();
        }
    }
}

/// Lists what a program with `profile` needs of the real `/tmp`, with parents first.
fn plan_replicas(profile: &SandboxProfile, scratch: &Path) -> io::Result<BTreeMap<PathBuf, Replica>> {
    if fs::canonicalize(TMP)? != Path::new(TMP) {
        return Err(io::Error::other("/tmp is a link"));
    }
    let mut replicas = BTreeMap::new();
    for path in profile.paths().chain([scratch]) {
        add_way_to(path, PathBuf::new(), &mut replicas, &mut 0);
    }
    for path in profile.readable.iter().map(Path::new) {
        if Path::new(TMP).starts_with(path) {
            return Err(io::Error::other("the program may read all of the real /tmp"));
        }
        if path.starts_with(TMP) && path.exists() {
            check_for_pipes(path)?;
            replicas.insert(path.into(), Replica::Original);
        }
    }
    let is_inside_original = |path: &&PathBuf| {
        path.ancestors().skip(1).any(|above| matches!(replicas.get(above), Some(Replica::Original)))
    };
    let covered: Vec<PathBuf> = replicas.keys().filter(is_inside_original).cloned().collect();
    covered.iter().for_each(|path| drop(replicas.remove(path)));
    Ok(replicas)
}

/// Follows `path` from the resolved folder `place` as the kernel would, and returns where it leads. It adds the folders
/// and links below `/tmp` that it passes. `links` counts the links that have been followed.
fn add_way_to(
    path: &Path,
    mut place: PathBuf,
    replicas: &mut BTreeMap<PathBuf, Replica>,
    links: &mut u32,
) -> PathBuf {
    for component in path.components() {
        if component == Component::ParentDir {
            place.pop();
            continue;
        }
        place.push(component);
        let is_below_tmp = top_tmp_entry(&place).is_some();
        match fs::read_link(&place) {
            Ok(target) if *links < MAX_LINKS => {
                *links += 1;
                if is_below_tmp {
                    replicas.insert(place.clone(), Replica::Link(target.clone()));
                }
                place.pop();
                place = add_way_to(&target, place, replicas, links);
            }
            Err(_) if is_below_tmp && place.is_dir() => drop(replicas.insert(place.clone(), Replica::Folder)),
            _ => {}
        }
    }
    place
}

/// Fails if there is a named pipe at or below `path`. Those can be written to even on a read-only mount.
fn check_for_pipes(path: &Path) -> io::Result<()> {
    for entry in walkdir::WalkDir::new(path) {
        match entry {
            Ok(entry) if entry.file_type().is_fifo() => {
                return Err(io::Error::other(format!("{} is a named pipe", entry.path().display())));
            }
            Err(error) if error.io_error().is_none_or(|error| error.kind() != io::ErrorKind::NotFound) => {
                return Err(error.into());
            }
            _ => {}
        }
    }
    Ok(())
}

/// Enters a new user namespace, in which this process has the same user and group as before.
fn enter_user_namespace() -> io::Result<()> {
    let (user, group) = (rustix::process::geteuid().as_raw(), rustix::process::getegid().as_raw());
    unshare(libc::CLONE_NEWUSER)?;
    fs::write("/proc/self/setgroups", "deny")?;
    fs::write("/proc/self/uid_map", format!("{user} {user} 1"))?;
    fs::write("/proc/self/gid_map", format!("{group} {group} 1"))
}

/// Assembles the new `/tmp` in the scratch folder, while the real one can still be seen, and then moves it into place.
fn replace_tmp(
    replicas: &BTreeMap<PathBuf, Replica>,
    profile: &SandboxProfile,
    scratch: &Path,
) -> io::Result<()> {
    let new_tmp = scratch.join(TMP_FOLDER);
    let place_of = |path: &Path| new_tmp.join(path.strip_prefix(TMP).unwrap_or(path));
    fs::create_dir(&new_tmp)?;
    fs::set_permissions(&new_tmp, fs::Permissions::from_mode(0o1777))?;
    mount(Some(&new_tmp), &new_tmp, None, libc::MS_BIND)?;
    // This keeps it out of the copy of a readable folder that has the scratch folder in it.
    mount(None, &new_tmp, None, libc::MS_UNBINDABLE)?;

    let is_at_top = |path: &Path| path.parent() == Some(Path::new(TMP));
    for (path, replica) in replicas {
        let place = place_of(path);
        match replica {
            Replica::Link(target) => symlink(target, place)?,
            Replica::Folder => {
                fs::create_dir(&place)?;
                if is_at_top(path) {
                    mount(Some(Path::new("tmpfs")), &place, Some(c"tmpfs"), 0)?;
                }
            }
            Replica::Original => {
                if path.is_dir() { fs::create_dir(&place) } else { fs::write(&place, "") }?;
                mount(Some(path), &place, None, libc::MS_BIND | libc::MS_REC)?;
            }
        }
    }
    for (path, replica) in replicas {
        if is_at_top(path) && !matches!(replica, Replica::Link(_)) {
            make_read_only(&place_of(path))?;
        }
    }
    for folder in profile.writable.iter().map(Path::new).chain([scratch]) {
        let folder = fs::canonicalize(folder)?;
        if folder.starts_with(TMP) {
            mount(Some(&folder), &place_of(&folder), None, libc::MS_BIND)?;
        }
    }
    mount(Some(&new_tmp), Path::new(TMP), None, libc::MS_MOVE)
}

/// Identifies the mount through which `file` was opened.
pub(super) fn mount_id(file: impl AsFd) -> io::Result<u64> {
    let status = rustix::fs::statx(file, "", AtFlags::EMPTY_PATH, StatxFlags::MNT_ID)?;
    let is_known = StatxFlags::from_bits_retain(status.stx_mask).contains(StatxFlags::MNT_ID);
    if is_known { Ok(status.stx_mnt_id) } else { Err(io::ErrorKind::Unsupported.into()) }
}

fn unshare(flags: libc::c_int) -> io::Result<()> {
    // SAFETY: the call takes no pointers, and none of our flags affects the table of descriptors.
    checked(unsafe { libc::unshare(flags) }.into())
}

fn mount(source: Option<&Path>, target: &Path, kind: Option<&CStr>, flags: c_ulong) -> io::Result<()> {
    let (source, target) = (source.map(c_path).transpose()?, c_path(target)?);
    let pointer = |text: Option<&CStr>| text.map_or(ptr::null(), CStr::as_ptr);
    // SAFETY: each pointer is null or points at a string that outlives the call.
    let result = unsafe {
        libc::mount(pointer(source.as_deref()), target.as_ptr(), pointer(kind), flags, ptr::null())
    };
    checked(result.into())
}

/// Makes the mount at `path` and all mounts below it read-only, and closes the devices in them.
fn make_read_only(path: &Path) -> io::Result<()> {
    const READ_ONLY: u64 = 1;
    const NO_DEVICES: u64 = 4;
    const RECURSIVE: libc::c_uint = 0x8000;
    // This is `struct mount_attr`, whose first field holds the attributes to set.
    let attributes = [READ_ONLY | NO_DEVICES, 0, 0, 0];
    let (path, size) = (c_path(path)?, size_of_val(&attributes));
    // SAFETY: the call only reads the path and `size` bytes of the attributes.
    checked(unsafe {
        libc::syscall(libc::SYS_mount_setattr, libc::AT_FDCWD, path.as_ptr(), RECURSIVE, &attributes, size)
    })
}

fn c_path(path: &Path) -> io::Result<CString> {
    Ok(CString::new(path.as_os_str().as_bytes())?)
}

fn checked(result: libc::c_long) -> io::Result<()> {
    if result < 0 { Err(io::Error::last_os_error()) } else { Ok(()) }
}

/// Returns a function that puts `cause` in front of an error.
fn because(cause: &str) -> impl Fn(io::Error) -> io::Error {
    move |error| io::Error::other(format!("{cause}: {error}"))
}
