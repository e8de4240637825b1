//! Everything that differs between operating systems.
//!
//! A supervisor talks to the system through the [`Platform`] trait, in `interface`. `linux` implements it
//! with isolation and exact accounting, and `portable` with only what every Unix has. Both start processes
//! with the code in `process`. This file chooses between them, and has the few system-specific calls that the
//! judge itself makes.

#![allow(unsafe_code)]

mod cores;
mod interface;
#[cfg(target_os = "linux")]
mod linux;
mod portable;
mod process;

use std::fs::File;
use std::io;
use std::path::Path;

pub(super) use cores::SharedCore;
pub(super) use interface::{Partner, PartnerTime, Platform};
#[cfg(target_os = "linux")]
pub(super) use linux::{PrivateTmp, has_one_thread};
#[cfg(target_os = "linux")]
use linux::{broker::is_available as can_have_broker, strongest};
#[cfg(fuzzing)]
pub(crate) use portable::read_listing_for_fuzzing;
pub(super) use process::{
    HANDLED_SIGNALS, Pid, PreparedCommand, Reaped, close_inherited_descriptors, reap, wait_for,
};

use super::isolation::{Confinement, Role};
use crate::error::{Error, Result};
use crate::model::IsolationMode;

impl Confinement {
    /// Finds the strongest confinement that this system offers under `mode`.
    ///
    /// `CASEJUDGE_SANDBOX` can force a weaker one. It is a comma-separated list of `portable`, `no-listener`
    /// (no broker), `no-namespaces` (no private `/tmp`), and `landlock:N` for an older version of Landlock.
    pub(crate) fn detect(mode: IsolationMode) -> Result<Self> {
        let forced = std::env::var("CASEJUDGE_SANDBOX").unwrap_or_default();
        let mut highest_abi = u8::MAX;
        let mut plain = Self {
            portable: !cfg!(target_os = "linux"),
            clean_environment: mode != IsolationMode::Off,
            wants_broker: true,
            may_use_namespaces: true,
            ..Self::default()
        };
        for setting in forced.split_terminator(',') {
            match (setting, setting.strip_prefix("landlock:").map(str::parse)) {
                ("portable", _) => plain.portable = true,
                ("no-listener", _) => plain.wants_broker = false,
                ("no-namespaces", _) => plain.may_use_namespaces = false,
                (_, Some(Ok(abi))) => highest_abi = abi,
                _ => {
                    return Err(Error::setup(format!(
                        "CASEJUDGE_SANDBOX is `{forced}`; use `portable`, `no-listener`, `no-namespaces` or `landlock:N`"
                    )));
                }
            }
        }
        if plain.portable || mode == IsolationMode::Off {
            return Ok(plain);
        }
        Ok(strongest(plain, highest_abi))
    }

    /// Whether programs are denied `chmod`, `tmpfile` and shared memory because no broker can be started.
    pub(crate) fn is_missing_broker(self) -> bool {
        self.seccomp && !(self.wants_broker && can_have_broker())
    }
}

/// Sets this process up as a supervisor. On Linux that confines it for good.
#[cfg_attr(not(target_os = "linux"), allow(unused_variables))]
pub(super) fn set_up_supervisor(
    confinement: Confinement,
    role: Role,
    scratch: &Path,
) -> io::Result<Box<dyn Platform>> {
    #[cfg(target_os = "linux")]
    if !confinement.portable {
        return Ok(Box::new(linux::Linux::new(confinement, role, scratch)?));
    }
    Ok(Box::new(portable::Portable::default()))
}

/// Stands in for the private `/tmp` that only Linux can make.
#[cfg(not(target_os = "linux"))]
pub(super) enum PrivateTmp {}

#[cfg(not(target_os = "linux"))]
impl PrivateTmp {
    pub(super) fn mount(_profile: &super::isolation::SandboxProfile, _scratch: &Path) -> io::Result<Self> {
        Err(io::ErrorKind::Unsupported.into())
    }
}

#[cfg(not(target_os = "linux"))]
fn strongest(plain: Confinement, _highest_abi: u8) -> Confinement {
    plain
}

#[cfg(not(target_os = "linux"))]
fn can_have_broker() -> bool {
    false
}

/// Whether [`Platform::bytes_written`] is available under `confinement`.
pub(super) fn counts_bytes_written(confinement: Confinement) -> bool {
    !confinement.portable && Path::new("/proc/self/io").exists()
}

/// The id under which the system accounts for this thread. Outside Linux that is the process id.
pub(super) fn thread_id() -> Pid {
    #[cfg(target_os = "linux")]
    return rustix::thread::gettid().as_raw_pid();
    #[cfg(not(target_os = "linux"))]
    return std::process::id() as Pid;
}

/// Creates a file that has no path, for a program's standard input. On Linux, `/dev/stdin` can reopen it from
/// inside the sandbox.
#[cfg_attr(not(target_os = "linux"), allow(unused_variables))]
pub(super) fn unnamed_file(confinement: Confinement) -> io::Result<File> {
    #[cfg(target_os = "linux")]
    if !confinement.portable {
        return Ok(rustix::fs::memfd_create("input", rustix::fs::MemfdFlags::CLOEXEC)?.into());
    }
    tempfile::tempfile()
}

/// Swaps two paths atomically. It fails on systems other than Linux.
#[cfg_attr(not(target_os = "linux"), allow(unused_variables))]
pub(crate) fn exchange(left: &Path, right: &Path) -> io::Result<()> {
    #[cfg(target_os = "linux")]
    {
        use rustix::fs::{CWD, RenameFlags, renameat_with};
        Ok(renameat_with(CWD, left, CWD, right, RenameFlags::EXCHANGE)?)
    }
    #[cfg(not(target_os = "linux"))]
    Err(io::ErrorKind::Unsupported.into())
}
