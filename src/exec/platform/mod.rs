//! The boundary between systems. All Linux-only code and all `unsafe` stand below this module.

#![allow(unsafe_code)]

#[cfg(target_os = "linux")]
mod linux;
mod portable;
mod process;
mod twin;

use std::fs::File;
use std::io;
use std::os::fd::BorrowedFd;
use std::path::Path;
use std::time::Duration;

pub(super) use process::{Launch, Pid, Reaped, close_inherited_descriptors, reap};
pub(super) use twin::Twin;

use super::protocol::Surroundings;
use super::{Confinement, Role};
use crate::units::Bytes;

/// What the living processes of a tree use.
#[derive(Debug, Default)]
pub(super) struct Sample {
    pub(super) cpu: Duration,
    pub(super) memory: Bytes,
    pub(super) processes: usize,
}

/// What a supervisor needs from the system. The defaults are what a system without the feature gives.
pub(super) trait Platform {
    fn spawn(&self, launch: &Launch) -> io::Result<Pid>;
    fn sample_interval(&self) -> Duration;
    fn sample(&self, leader: Pid) -> Sample;
    /// How long the tree was ready to run but had no core.
    fn time_without_a_core(&self) -> Duration;
    /// `has_children` says whether the supervisor still has any to wait for.
    fn kill_all(&self, leader: Pid, has_children: bool);

    /// Builds the rules for the programs that follow.
    fn prepare(&mut self, _surroundings: &Surroundings, _scratch: &Path) -> io::Result<()> {
        Ok(())
    }
    /// The size of the files in `scratch` that were removed but are still open.
    fn unlinked_bytes(&self, _scratch: &Path) -> u64 {
        0
    }
    /// Readable when a program waits for [`Platform::answer_question`].
    fn questions(&self) -> Option<BorrowedFd<'_>> {
        None
    }
    fn answer_question(&self) {}
}

/// Makes this process a supervisor.
#[cfg_attr(not(target_os = "linux"), allow(unused_variables))]
pub(super) fn adopt(confinement: Confinement, role: Role) -> io::Result<Box<dyn Platform>> {
    #[cfg(target_os = "linux")]
    if !confinement.portable {
        return Ok(Box::new(linux::Linux::new(confinement, role)?));
    }
    Ok(Box::new(portable::Portable::default()))
}

#[cfg(target_os = "linux")]
pub(super) use linux::strongest;

#[cfg(not(target_os = "linux"))]
pub(super) fn strongest(plain: Confinement, _highest_abi: u8) -> Confinement {
    plain
}

/// A file with no path. On Linux, `/dev/stdin` can reopen it from inside the sandbox.
#[cfg_attr(not(target_os = "linux"), allow(unused_variables))]
pub(super) fn unnamed_file(confinement: Confinement) -> io::Result<File> {
    #[cfg(target_os = "linux")]
    if !confinement.portable {
        return Ok(rustix::fs::memfd_create("input", rustix::fs::MemfdFlags::CLOEXEC)?.into());
    }
    tempfile::tempfile()
}

/// Swaps two paths in one step.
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
